//! Every format, cut and corrupted: each job either works or says at which byte it stopped, and
//! takes little memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use wavekit_formats::fat::compressed::{self, Compression, Version};
use wavekit_formats::fat::{self, bundle};
use wavekit_formats::object::{Place, SectionKind, Symbol, SymbolKind};
use wavekit_formats::{FormatError, KernelDescriptor, Metadata, Object, metadata};
use wavekit_isa::{CodeObjectVersion, Target};
use wavekit_packager::{Binary, Error, KernelFilter, Selection, TrimOptions};
use wavekit_testkit::{Random, Scratch, Suite, Tool, run, tests};

const CC: Tool = Tool::program("cc");
const PACKAGER: Tool = Tool::program("clang-offload-packager-19");

/// The samples are a few pages each. Compressing them takes zstd's own memory, which is not
/// counted.
const MOST_AT_ONCE: usize = 2 << 20;

struct Watching;

static LARGEST: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.fetch_max(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watching = Watching;

fn main() {
    let mut suite = Suite::default();
    tests!(suite, []: code_objects, plain_bundles, compressed_bundles, a_false_size_allocates_nothing);
    tests!(suite, [PACKAGER]: offload_binaries);
    tests!(suite, [CC]: host_files);
    suite.run();
}

fn object(target: Target) -> Vec<u8> {
    let mut object = Object::new(target, CodeObjectVersion::V5);
    let section = object.add_section(".text", SectionKind::Code);
    let place = Place::Section {
        section,
        offset: object[section].append(&0xbf81_0000u32.to_le_bytes(), 256),
    };
    let code = Symbol {
        name: "k".into(),
        place,
        size: 4,
        kind: SymbolKind::Function,
        ..Symbol::default()
    };
    let code = object.add_symbol(code);
    let rodata = object.add_section(".rodata", SectionKind::ReadOnly);
    object.add_descriptor(rodata, code, &KernelDescriptor::new(target.processor()));
    let debug = object.add_section(".debug_info", SectionKind::Unloaded);
    object[debug].append(&[7; 100], 1);
    let kernel = metadata::Kernel {
        name: "k".into(),
        symbol: "k.kd".into(),
        ..Default::default()
    };
    object.metadata = Some(Metadata {
        kernels: vec![kernel],
        ..Metadata::new(target, object.version)
    });
    object.to_bytes().unwrap()
}

fn code_object(id: &str) -> Vec<u8> {
    let input = wavekit_linker::Input {
        name: id,
        bytes: &object(id.parse().unwrap()),
    };
    wavekit_linker::link(&[input], &Default::default())
        .unwrap()
        .bytes
}

fn plain_bundle(align: u64) -> Vec<u8> {
    let entry = |id: &'static str| {
        (
            id,
            wavekit_formats::Pieces::of(code_object(id.rsplit('-').next().unwrap())),
        )
    };
    let entries = [
        "hipv4-amdgcn-amd-amdhsa--gfx900",
        "hipv4-amdgcn-amd-amdhsa--gfx1030",
    ]
    .map(entry);
    bundle::assemble(entries.into(), align).to_vec()
}

/// All that the commands do with a file.
fn use_file(file: &[u8]) -> Result<(), Error> {
    let binary = Binary::parse(file)?;
    let everything = Selection::default();
    binary.summary(&everything)?;
    binary.kernels(&everything, &KernelFilter::default())?;
    binary.for_each_entry(
        &everything,
        |entry| entry.kernels(&KernelFilter::default()),
        |_| Ok(()),
    )?;
    binary.check("gfx900".parse().ok())?;
    _ = wavekit_loader::choose_with_kernel(file, "gfx900".parse().unwrap(), Some("k"));
    let mut options = TrimOptions::default();
    options.selection = Selection::new(["gfx900"]);
    options.strip_debug = true;
    binary.trim(&options)?.to_vec();
    Ok(())
}

fn has_a_place(error: &FormatError) -> bool {
    match error {
        FormatError::Within { part, error } => part.contains("byte ") || has_a_place(error),
        FormatError::Damaged(_) | FormatError::Truncated { .. } | FormatError::Metadata(_) => {
            error.to_string().contains("byte ")
        }
        // These name what the file is, or a feature that it has.
        _ => true,
    }
}

fn survives(file: &[u8], rounds: usize) {
    use_file(file).unwrap();
    let mut random = Random(file.len() as u64);
    // Padding is left out of the draw, or most damage would fall on it.
    let places: Vec<usize> = (0..file.len())
        .filter(|&at| {
            file[at.saturating_sub(7)..=at]
                .iter()
                .any(|&byte| byte != 0)
        })
        .collect();
    let dense: Vec<u8> = places.iter().map(|&at| file[at]).collect();
    let mut refused = 0;
    for _ in 0..rounds {
        let changed = random.damage(&dense);
        let mut damaged = file.to_vec();
        places
            .iter()
            .zip(&changed)
            .for_each(|(&at, &byte)| damaged[at] = byte);
        damaged.truncate(places.get(changed.len()).copied().unwrap_or(file.len()));
        if let Err(error) = use_file(&damaged) {
            assert!(error.format_error().is_none_or(has_a_place), "{error}");
            refused += 1;
        }
    }
    assert!(refused > rounds / 10, "only {refused} were refused");
    assert!(LARGEST.load(Ordering::Relaxed) <= MOST_AT_ONCE);
}

fn code_objects() {
    survives(&object("gfx900".parse().unwrap()), 3000);
    survives(&code_object("gfx900"), 3000);
}

fn plain_bundles() {
    survives(
        &[plain_bundle(1), plain_bundle(64), vec![0; 9]].concat(),
        4000,
    );
}

fn compressed_bundle(version: Version) -> Vec<u8> {
    compressed::write(
        &wavekit_formats::Pieces::of(plain_bundle(8)),
        Compression { version, level: 1 },
    )
    .unwrap()
}

fn compressed_bundles() {
    let [second, third] = [Version::V2, Version::V3].map(compressed_bundle);
    // Version 1 is version 2 without the total.
    let first = [b"CCOB\x01\0\x01\0", &second[12..]].concat();
    let mut zlib = flate2::write::ZlibEncoder::new(
        [b"CCOB\x01\0\0\0", &second[12..24]].concat(),
        Default::default(),
    );
    zlib.write_all(&plain_bundle(8)).unwrap();
    let all = [first, zlib.finish().unwrap(), second, third];
    assert_eq!(fat::scan(&all.concat()).unwrap().len(), 4);
    for file in all {
        assert_eq!(
            *fat::scan(&file).unwrap()[0].open().unwrap().plain,
            plain_bundle(8)
        );
        survives(&file, 1000);
    }
}

fn a_false_size_allocates_nothing() {
    let mut file = compressed_bundle(Version::V3);
    for (size, cause) in [
        (u32::MAX.into(), "does not hold the stated 4294967295 bytes"),
        (1u64 << 40, "the limit is 4 GiB"),
    ] {
        file[16..24].copy_from_slice(&size.to_le_bytes());
        let message = use_file(&file).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(LARGEST.load(Ordering::Relaxed) <= MOST_AT_ONCE);
}

fn offload_binaries() {
    let scratch = Scratch::default();
    let images = ["gfx900", "gfx1030"].map(|id| {
        scratch.write(&format!("{id}.o"), object(id.parse().unwrap()));
        format!("--image=file={id}.o,triple=amdgcn-amd-amdhsa,arch={id},kind=hip")
    });
    run(PACKAGER
        .command()
        .args(images)
        .args(["-o", "out"])
        .current_dir(scratch.folder()));
    survives(&scratch.read("out"), 4000);
}

fn host_files() {
    let scratch = Scratch::default();
    scratch.write("bundle", plain_bundle(4096));
    let bundle = |name| {
        format!(".section .hip_fatbin,\"a\"\n.balign 4096\n{name}: .incbin \"bundle\"\n.byte 0\n")
    };
    let record =
        |name| format!(".section .hipFatBinSegment,\"aw\"\n.long 0x48495046, 1\n.quad {name}, 0\n");
    let tail = ".section .gcc_except_table,\"a\"\n.quad 1\n.section .note.GNU-stack\n";
    scratch.write(
        "host.s",
        [
            bundle("a"),
            bundle("b"),
            record("a"),
            record("b"),
            tail.to_string(),
        ]
        .concat(),
    );
    for line in [
        "cc -c host.s",
        "cc -shared -nostdlib host.o -o host.so",
        "ar rcs host.a host.o",
    ] {
        let (program, words) = line.split_once(' ').unwrap();
        run(Command::new(program)
            .args(words.split(' '))
            .current_dir(scratch.folder()));
    }
    for name in ["host.o", "host.so", "host.a"] {
        survives(&scratch.read(name), 6000);
    }
}
