//! What differs between processors is stated in `common/isa`, so that a new one needs only its row.

use std::path::{Path, PathBuf};

use wavekit_isa::Processor;
use wavekit_testkit::{Suite, repository, tests};

use crate::{Shell, printed};

/// Fewer lines than this may name a generation, an instruction set or a processor. Those that do
/// choose a default, or read a layout that belongs to a generation.
const MOST_NAMING_LINES: usize = 40;

pub fn add(suite: &mut Suite) {
    tests!(suite, []: few_lines_name_a_processor, no_code_takes_a_mnemonic_apart, a_processor_needs_only_its_row);
}

fn rust_files(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy();
        if path.is_dir()
            && !name.starts_with('.')
            && !["target", "tests", "benches", "samples"].contains(&&*name)
        {
            rust_files(&path, found);
        } else if name.ends_with(".rs") {
            found.push(path);
        }
    }
}

/// The lines of code that ship, without comments and tests. Each has its place in front.
fn product_lines(is_wanted: impl Fn(&Path) -> bool) -> Vec<String> {
    let root = repository();
    let mut files = Vec::new();
    rust_files(root, &mut files);
    let mut lines = Vec::new();
    for file in files
        .iter()
        .map(|file| file.strip_prefix(root).unwrap())
        .filter(|file| is_wanted(file))
    {
        let text = std::fs::read_to_string(root.join(file)).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let numbered = (1..)
            .zip(code.lines().map(str::trim))
            .filter(|(_, line)| !line.starts_with("//"));
        lines.extend(numbered.map(|(number, line)| format!("{}:{number}: {line}", file.display())));
    }
    assert!(lines.len() > 10_000, "the sources were not found");
    lines
}

fn is_outside_isa(file: &Path) -> bool {
    !file.starts_with("common/isa")
}

fn few_lines_name_a_processor() {
    let names_one = |line: &&String| {
        let numbered = |prefix| {
            line.split(prefix)
                .skip(1)
                .any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        numbered("Gfx") || numbered("::GFX") || numbered("\"gfx")
    };
    let lines = product_lines(is_outside_isa);
    let naming: Vec<&String> = lines.iter().filter(names_one).collect();
    assert!(
        naming.len() < MOST_NAMING_LINES,
        "ask for a feature instead: {naming:#?}"
    );
}

fn no_code_takes_a_mnemonic_apart() {
    let signs = [
        "opcode.name().",
        "info.name.",
        "info().name.",
        "format!(\"v_",
        "format!(\"s_",
        "format!(\"ds_",
    ];
    let lines = product_lines(is_outside_isa);
    let offending: Vec<&String> = lines
        .iter()
        .filter(|line| signs.iter().any(|sign| line.contains(sign)))
        .collect();
    assert!(
        offending.is_empty(),
        "put the fact in the instruction's row instead: {offending:#?}"
    );
}

/// Each work-item reads its neighbour's id through LDS, and adds that to its element.
const KERNEL: &str = r#"
@ids = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @ids, i32 %id
  store i32 %id, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %neighbour = xor i32 %id, 1
  %other = getelementptr i32, ptr addrspace(3) @ids, i32 %neighbour
  %value = load i32, ptr addrspace(3) %other
  %element = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %old = atomicrmw add ptr addrspace(1) %element, i32 %value syncscope("agent") acq_rel
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
"#;

/// Most processors are named by their row and by no other code. Each of those must get through the
/// compiler, the assembler, the linker, the checker and the emulator.
fn a_processor_needs_only_its_row() {
    let elsewhere = product_lines(|file| !file.ends_with("isa/src/processor.rs"))
        .concat()
        .to_lowercase();
    let real = Processor::all()
        .filter(|processor| processor.instruction_set().is_some() && !processor.is_generic());
    let unnamed: Vec<Processor> = real
        .filter(|processor| !elsewhere.contains(processor.name()))
        .collect();
    assert!(unnamed.len() >= 30, "{unnamed:?}");

    let shell = Shell::with_file("k.ll", KERNEL);
    for processor in unnamed {
        shell.ok(&format!(
            "compile k.ll --arch {processor} --emit asm -o k.s"
        ));
        shell.ok(&format!("compile k.s --arch {processor} -o k.o"));
        shell.ok("link k.o -o k.hsaco");
        shell.ok(&format!("check k.hsaco --arch {processor}"));
        let launch = "--check all --global 64 --local 64 --arg buf:i32:64 --print 0";
        let output = shell.ok(&format!("run k.hsaco --device emu:{processor} {launch}"));
        assert_eq!(output, printed((0..64).map(|id| id ^ 1)), "{processor}");
    }
}
