//! Times a launch beside the same one made with HIP alone, and counts the pages of a large bundle
//! that loading reads.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::process::Command;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use wavekit::{CodeObjectVersion, Device, Grid, Input, Language, Options, Source};
use wavekit_testkit::{HIP_5, HIP_6, Scratch, run};

const WAVEKIT: &str = env!("CARGO_BIN_EXE_wavekit");
const ROUNDS: usize = 200;
/// Few enough that HIP never waits for room in its queue.
const BATCH: u32 = 200;

const KERNEL: &str = "
    define amdgpu_kernel void @add(ptr addrspace(1) %sum, ptr addrspace(1) %left, ptr addrspace(1) %right, i32 %at) {
      %a = load i32, ptr addrspace(1) %left
      %b = load i32, ptr addrspace(1) %right
      %c = add i32 %a, %b
      %to = getelementptr i32, ptr addrspace(1) %sum, i32 %at
      store i32 %c, ptr addrspace(1) %to
      ret void
    }";

/// With `WAVEKIT_HIP` and a GPU, measures that. Otherwise it starts itself again under
/// `wavekit exec` with each runtime.
pub fn report() -> Result<()> {
    if let Some((device, library)) = Device::first_gpu().zip(std::env::var_os("WAVEKIT_HIP")) {
        // SAFETY: it is loaded already.
        return launches(&device, &unsafe { Library::new(library) }?)
            .and_then(|()| bundle(&device));
    }
    for library in [HIP_5, HIP_6].iter().filter_map(|hip| hip.find()) {
        let mut command = Command::new(WAVEKIT);
        command
            .args(["exec", "--"])
            .arg(std::env::current_exe()?)
            .arg("hip")
            .env("WAVEKIT_HIP", library);
        ensure!(
            command.status()?.success(),
            "the benchmark failed under wavekit exec"
        );
    }
    Ok(())
}

type Handle = *mut c_void;

fn launches(device: &Device, hip: &Library) -> Result<()> {
    // HIP 5 loads nothing newer by itself.
    let mut options = Options::new(device.target());
    options.code_object_version = CodeObjectVersion::V4;
    let code = wavekit::build(
        &[Input::Source(&Source::new("add.ll", Language::Ir, KERNEL)?)],
        &options,
    )?
    .bytes;
    let kernel = device.load(&code)?.kernel("add")?;
    let stream = device.stream()?;
    let [sum, left, right] = [
        device.upload(&[0, 0])?,
        device.upload(&[2])?,
        device.upload(&[3])?,
    ];
    let ours = || {
        kernel
            .launch(Grid::new(&[64]).local(&[64]))
            .arg(&sum)
            .arg(&left)
            .arg(&right)
            .arg(0u32)
    };

    macro_rules! function {
        ($name:ident($($argument:ty),* $(,)?)) => {
            *hip.get::<unsafe extern "C" fn($($argument),*) -> c_int>(stringify!($name))?
        };
    }
    let mut module = null_mut();
    let mut function = null_mut();
    let mut queue = null_mut();
    let values = [sum.address(), left.address(), right.address(), 1];
    let pointers = values.each_ref().map(std::ptr::from_ref);
    // SAFETY: these are the signatures in HIP's headers, and the arguments are those of the kernel.
    let (theirs, their_wait) = unsafe {
        let statuses = [
            function!(hipModuleLoadData(*mut Handle, *const u8))(&mut module, code.as_ptr()),
            function!(hipModuleGetFunction(*mut Handle, Handle, *const c_char))(
                &mut function,
                module,
                c"add".as_ptr(),
            ),
            function!(hipStreamCreateWithFlags(*mut Handle, c_uint))(&mut queue, 1),
        ];
        ensure!(statuses == [0; 3], "HIP gave {statuses:?}");
        let launch = function!(
            hipModuleLaunchKernel(
                Handle,
                u32,
                u32,
                u32,
                u32,
                u32,
                u32,
                u32,
                Handle,
                *const *const u64,
                Handle,
            )
        );
        let wait = function!(hipStreamSynchronize(Handle));
        (
            move || {
                launch(
                    function,
                    1,
                    1,
                    1,
                    64,
                    1,
                    1,
                    0,
                    queue,
                    pointers.as_ptr(),
                    null_mut(),
                )
            },
            move || wait(queue),
        )
    };

    let kept = ours();
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        let start = Instant::now();
        (0..BATCH).try_for_each(|_| ours().submit(&stream))?;
        times[0].push(start.elapsed());
        stream.synchronize()?;
        let start = Instant::now();
        (0..BATCH).try_for_each(|_| kept.submit(&stream))?;
        times[1].push(start.elapsed());
        stream.synchronize()?;
        let start = Instant::now();
        ensure!((0..BATCH).all(|_| theirs() == 0), "HIP refused the launch");
        times[2].push(start.elapsed());
        ensure!(their_wait() == 0);
    }
    ensure!(sum.read()? == [5, 5], "one of the two did not run");
    println!("{}\n", device.description());
    println!(
        "| Host time | HIP alone, ns | Kept `Launch`, ns | Ratio | New `Launch`, ns | Ratio |\n|---|--:|--:|--:|--:|--:|"
    );
    for (name, rank) in [("least", 0), ("median", ROUNDS / 2)] {
        let each = |times: &mut Vec<Duration>| {
            times.select_nth_unstable(rank).1.as_secs_f64() * 1e9 / f64::from(BATCH)
        };
        let [new, kept, theirs] = times.each_mut().map(each);
        println!(
            "| {name} | {theirs:.0} | {kept:.0} | {:.2} | {new:.0} | {:.2} |",
            kept / theirs,
            new / theirs
        );
    }
    Ok(())
}

fn bundle(device: &Device) -> Result<()> {
    const OTHERS: [&str; 14] = [
        "gfx700", "gfx801", "gfx802", "gfx803", "gfx810", "gfx904", "gfx909", "gfx1010", "gfx1011",
        "gfx1012", "gfx1013", "gfx1033", "gfx1034", "gfx1036",
    ];
    const TABLE: usize = 10_000_000;
    let scratch = Scratch::default();
    let table = format!(
        "@table = addrspace(1) global <{{ i8, [{TABLE} x i8] }}> <{{ i8 1, [{TABLE} x i8] zeroinitializer }}>"
    );
    scratch.write("big.ll", format!("{table}\n{KERNEL}"));
    let targets = [
        &OTHERS[..7],
        &[device.target().processor().name()],
        &OTHERS[7..],
    ]
    .concat()
    .join(",");
    // A temporary folder may be in memory, where no page can be dropped.
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("big.hipfb");
    let build = [
        "build",
        "big.ll",
        "--backend",
        "llvm",
        "--arch",
        &targets,
        "-o",
    ];
    run(Command::new(WAVEKIT)
        .current_dir(scratch.folder())
        .args(build)
        .arg(&path));

    let file = File::open(&path)?;
    file.sync_all()?;
    // SAFETY: this is only advice about a file that is open.
    unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) };
    let before = cached_megabytes(&file)?;
    let sum = device.zeros::<u32>(1)?;
    let one = device.upload(&[1u32])?;
    device
        .load_kernel(&path, "add")?
        .launch(Grid::new(&[1]))
        .args([&sum, &one, &one])
        .arg(0u32)
        .run()?;
    ensure!(sum.read()? == [2]);
    let size = file.metadata()?.len() as f64 / 1e6;
    let read = cached_megabytes(&file)? - before;
    println!(
        "\nOf a bundle of {size:.1} MB, whose 15 entries have {:.1} MB each, loading read {read:.1} MB.\n",
        size / 15.0
    );
    Ok(std::fs::remove_file(path)?)
}

fn cached_megabytes(file: &File) -> Result<f64> {
    const PAGE: usize = 4096;
    let map = memmap2::MmapOptions::new().map_raw_read_only(file)?;
    let mut pages = vec![0u8; map.len().div_ceil(PAGE)];
    // SAFETY: there is a byte for each page of the mapping.
    let status = unsafe { libc::mincore(map.as_mut_ptr().cast(), map.len(), pages.as_mut_ptr()) };
    (status == 0)
        .then(|| (pages.iter().filter(|page| **page & 1 == 1).count() * PAGE) as f64 / 1e6)
        .context("mincore failed")
}
