//! What is particular to launching through HIP. The rest of the runtime's tests run on it by
//! `WAVEKIT_TEST_DEVICE`.

use std::process::Command;

use wavekit_testkit::{HIP_5, Scratch, Tool, run, runner, use_hip};

use crate::WAVEKIT;

const KERNELS: &str = r#"
    @step = internal addrspace(1) global i32 5
    @link = internal addrspace(1) global ptr addrspace(1) @step

    define hidden amdgpu_kernel void @count(ptr addrspace(1) %out, i8 %last) {
      %at = load volatile ptr addrspace(1), ptr addrspace(1) @link
      %step = load i32, ptr addrspace(1) %at
      %more = zext i8 %last to i32
      %sum = add i32 %step, %more
      %old = atomicrmw add ptr addrspace(1) %out, i32 %sum monotonic
      ret void
    }

    define amdgpu_kernel void @trap() {
      call void @llvm.trap()
      ret void
    }

    define amdgpu_kernel void @scratch(ptr addrspace(1) %out, i32 %index) {
      %array = alloca [100 x i32], addrspace(5)
      %at = getelementptr i32, ptr addrspace(5) %array, i32 %index
      store volatile i32 %index, ptr addrspace(5) %at
      %value = load volatile i32, ptr addrspace(5) %at
      store i32 %value, ptr addrspace(1) %out
      ret void
    }

    define amdgpu_kernel void @spin() {
      br label %loop
    loop:
      br label %loop
    }

    define amdgpu_kernel void @"odd.managed.kd"(ptr addrspace(1) %out, ptr addrspace(4) byref([16000 x i32]) %many) {
      %at = getelementptr i32, ptr addrspace(4) %many, i32 15999
      %last = load i32, ptr addrspace(4) %at
      store i32 %last, ptr addrspace(1) %out
      ret void
    }

    define amdgpu_kernel void @too_many(ptr addrspace(4) byref([17000 x i32]) %many) {
      ret void
    }"#;

struct Rig {
    hip: Tool,
    processor: &'static str,
    files: Scratch,
}

impl Rig {
    fn new(hip: Tool, flags: &str) -> Rig {
        let files = Scratch::default();
        files.write("k.ll", KERNELS);
        run(Command::new(WAVEKIT)
            .current_dir(files.folder())
            .args(format!("build k.ll -o k.hsaco {flags}").split(' ')));
        Rig {
            hip,
            processor: "gfx900",
            files,
        }
    }

    /// Standard output and standard error, with two GPUs.
    #[track_caller]
    fn ends_with(&self, status: i32, line: &str) -> [String; 2] {
        let mut command = Command::new(WAVEKIT);
        command
            .current_dir(self.files.folder())
            .args(["exec", "--gpus=2", "--arch", self.processor, "--"])
            .args(runner(self.hip))
            .arg(WAVEKIT)
            .args(line.split(' '));
        let output = use_hip(&mut command, self.hip, &self.files)
            .output()
            .unwrap();
        // Debian's ROCr 7 counts its signals at every exit, however the program has used them.
        let is_ours = |line: &&str| !line.contains("Resource leak detected by SharedSignalPool");
        let texts = [output.stdout, output.stderr].map(|bytes| {
            String::from_iter(
                str::from_utf8(&bytes)
                    .unwrap()
                    .split_inclusive('\n')
                    .filter(is_ours),
            )
        });
        assert_eq!(
            output.status.code(),
            Some(status),
            "{line:.100}\n{}",
            texts[1]
        );
        texts
    }

    #[track_caller]
    fn fails(&self, line: &str, part: &str) {
        let [_, message] = self.ends_with(1, line);
        assert!(message.contains(part), "{message}");
    }
}

const COUNT: &str =
    "run k.hsaco --kernel count --global 100 --local 64 --arg buf:i32:1 --arg u8=2 --print 0";

pub fn gpus_are_listed_and_chosen(hip: Tool) {
    let rig = Rig::new(hip, "--arch gfx900");
    let [list, _] = rig.ends_with(0, "devices");
    let line = format!(
        "hip:1        wavekit emulator (gfx900:xnack-), 16 GiB, through {}.",
        hip.name
    );
    assert!(
        list.starts_with("hip:0 ") && list.contains(&line) && list.contains("emu:gfx900"),
        "{list}"
    );
    for (flags, device) in [
        ("", "hip:0"),
        (" --device hip:1", "hip:1"),
        (" --check all", "emu:gfx900"),
    ] {
        assert_eq!(
            rig.ends_with(0, &format!("{COUNT}{flags}")),
            ["700\n".to_owned(), format!("running on {device}\n")]
        );
    }
    rig.fails(
        &format!("{COUNT} --device hip:2"),
        "the GPUs are hip:0 to hip:1",
    );
    rig.fails(
        &format!("{COUNT} --device hip:0 --check all"),
        "only the emulator takes checks",
    );
    Rig::new(hip, "--arch gfx902").fails(COUNT, "gfx902");
}

/// By itself HIP 5 refuses all but the first two of these, and HIP 6 the generic one.
pub fn every_code_object_is_adapted(hip: Tool) {
    for (target, version) in [
        ("gfx900:xnack-", 3),
        ("gfx900", 4),
        ("gfx900", 5),
        ("gfx900", 6),
        ("gfx9-generic", 6),
    ] {
        let rig = Rig::new(
            hip,
            &format!("--arch {target} --code-object-version {version}"),
        );
        assert_eq!(rig.ends_with(0, COUNT)[0], "700\n", "{target} v{version}");
    }
}

pub fn later_processors_work(hip: Tool) {
    let known = if hip.name == HIP_5.name {
        3
    } else {
        usize::MAX
    };
    for processor in [
        "gfx906", "gfx90a", "gfx1030", "gfx942", "gfx1100", "gfx1200",
    ]
    .into_iter()
    .take(known)
    {
        let rig = Rig {
            processor,
            ..Rig::new(hip, &format!("--arch {processor} --backend llvm"))
        };
        assert_eq!(
            rig.ends_with(0, COUNT),
            ["700\n", "running on hip:0\n"],
            "{processor}"
        );
        let scratch =
            "run k.hsaco --kernel scratch --global 1 --arg buf:i32:1 --arg i32=99 --print 0";
        assert_eq!(rig.ends_with(0, scratch)[0], "99\n", "{processor}");
    }
}

pub fn what_hip_would_abort_on_is_handled_first(hip: Tool) {
    let rig = Rig::new(hip, "--arch gfx900");
    let words = |count: u32| {
        (0..count)
            .map(|word| word.to_string())
            .collect::<Vec<_>>()
            .join(",")
    };
    let line = format!(
        "run k.hsaco --kernel odd.managed.kd --global 1 --arg buf:i32:1 --arg u32={} --print 0",
        words(16000)
    );
    assert_eq!(rig.ends_with(0, &line)[0], "15999\n");
    rig.fails(
        &format!(
            "run k.hsaco --kernel too_many --global 1 --arg u32={}",
            words(17000)
        ),
        "the limit is 65536",
    );
    rig.fails(
        "run k.hsaco --kernel count --global 1 --arg buf:u8:100000000000 --arg u8=2",
        "hipMalloc failed with error 2",
    );
    rig.fails(
        "run k.hsaco --kernel spin --global 1 --timeout 0.1",
        "HIP cannot stop a kernel",
    );
}

/// Earlier releases abort the process.
pub fn a_fault_is_an_error(hip: Tool) {
    let rig = Rig::new(hip, "--arch gfx900");
    for flags in ["", " --timeout 100"] {
        for (launch, kernel, code) in [
            ("--arg null --arg u8=2", "count", 700),
            ("--local 1", "trap", 719),
        ] {
            let [_, message] = rig.ends_with(
                1,
                &format!("run k.hsaco --kernel {kernel} --global 1 {launch}{flags}"),
            );
            let ours = message
                .lines()
                .find(|line| line.starts_with(&format!("error: kernel `{kernel}`: ")));
            assert!(
                ours.is_some_and(
                    |line| line.contains(&format!("error {code}")) && line.contains("has faulted")
                ),
                "{message}"
            );
        }
    }
}

pub fn a_missing_library_is_explained() {
    let output = Command::new(WAVEKIT)
        .arg("devices")
        .env("WAVEKIT_HIP", "/absent.so")
        .output()
        .unwrap();
    let [list, message] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let cause = "there is no GPU: the library that WAVEKIT_HIP names cannot be opened: /absent.so";
    assert!(
        output.status.success() && list.starts_with("emu:") && message.contains(cause),
        "{list}{message}"
    );
}
