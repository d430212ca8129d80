//! Lets LLVM's own passes say what finished machine code lacks.
//!
//! Our compiler and our checker rest on one reading of LLVM's rules, and so can share a mistake.
//! This judge has no rules of its own. It lifts an object's functions back to LLVM's machine IR
//! (MIR), and has llc 22 verify them and run the passes that insert waits and cure hazards.
//! Whatever those add, the code lacks.

mod compare;
mod lift;

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fmt, fs};

use wavekit_formats::CodeObject;
use wavekit_isa::{Generation, Inst, Operand, Processor, decode};

use self::lift::Function;
use crate::{LLC_22, Scratch, Tool, run};

const LLVM_CONFIG: Tool = Tool::program("llvm-config-22");
const CLANG_CXX: Tool = Tool::program("clang++-22");
const LLVM_LIBRARIES: Tool = Tool::file(
    "llvm-22-dev",
    &["/usr/lib/llvm-22/lib/libLLVMAMDGPUUtils.a"],
);
const ZSTD: Tool = Tool::file("libzstd-dev", &["/usr/include/zstd.h"]);

/// What [`judge_with_llc`] needs.
pub const LLC_JUDGE: [Tool; 5] = [LLC_22, LLVM_CONFIG, CLANG_CXX, LLVM_LIBRARIES, ZSTD];

const PASSES: &str = "si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards";

#[derive(Debug, Default)]
pub struct Verdict {
    /// Those that were judged.
    pub functions: usize,
    pub instructions: usize,
    /// Each place where a pass added or changed something.
    pub lacks: Vec<String>,
    /// Each function that could not be lifted or that LLVM's verifier refused, with the cause.
    pub unjudged: Vec<String>,
}

impl Verdict {
    pub fn add(&mut self, other: Verdict) {
        self.functions += other.functions;
        self.instructions += other.instructions;
        self.lacks.extend(other.lacks);
        self.unjudged.extend(other.unjudged);
    }

    pub fn is_clean(&self) -> bool {
        self.functions > 0 && self.lacks.is_empty() && self.unjudged.is_empty()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 20;
        let Verdict {
            functions,
            instructions,
            lacks,
            unjudged,
        } = self;
        write!(f, "{functions} functions, {instructions} instructions, ")?;
        write!(
            f,
            "{} places lack something, {} functions not judged",
            lacks.len(),
            unjudged.len()
        )?;
        lacks
            .iter()
            .take(MOST_SHOWN)
            .chain(unjudged.iter().take(MOST_SHOWN))
            .try_for_each(|line| write!(f, "\n{line}"))
    }
}

/// Judges every function of `objects`, which each have a name for the verdict, as code for
/// `processor`.
pub fn judge_with_llc(processor: &str, wave_size: u32, objects: &[(String, Vec<u8>)]) -> Verdict {
    let known = Processor::from_name(processor).expect("a processor");
    // From GFX11 on an operand can be half a register, which LLVM models only on request.
    let halves = if known.generation() >= Generation::Gfx11 {
        ",+real-true16"
    } else {
        ""
    };
    let llc = Llc {
        processor,
        features: format!("+wavefrontsize{wave_size}{halves}"),
        files: Scratch::default(),
    };
    let paths = objects
        .iter()
        .enumerate()
        .map(|(index, (_, bytes))| llc.files.write(&format!("{index}.o"), bytes));
    let hints = llc.files.write("hints.s", hints(known, objects));
    let listing = run(Command::new(&*DECODER)
        .args([processor, &llc.features])
        .arg(hints)
        .args(paths));

    let mut verdict = Verdict::default();
    let mut functions = Vec::new();
    for function in lift::read(&listing, objects.iter().map(|(name, _)| name.as_str())) {
        match function.to_mir() {
            Ok(body) => functions.push((function, body)),
            Err(cause) => verdict.unjudged.push(format!("{}: {cause}", function.name)),
        }
    }
    llc.judge(&functions, &mut verdict);
    verdict
}

/// The text of each instruction, if LLVM cannot disassemble for the processor. See `decode.cpp`.
fn hints(processor: Processor, objects: &[(String, Vec<u8>)]) -> String {
    if processor.generation() >= Generation::Gfx8 {
        return String::new();
    }
    let mut lines = BTreeSet::new();
    for (_, bytes) in objects {
        for section in CodeObject::parse(bytes)
            .and_then(|file| file.code())
            .expect("an object")
        {
            let mut rest = section.data;
            while !rest.is_empty() {
                let decoded = decode(processor, rest).ok();
                lines.extend(decoded.map(|(inst, _)| spell(processor, &inst)));
                rest = &rest[decoded.map_or(4, |(_, size)| size).min(rest.len())..];
            }
        }
    }
    lines.into_iter().collect()
}

fn spell(processor: Processor, inst: &Inst) -> String {
    let text = inst.display(processor).to_string();
    match (inst.sources().last(), text.rsplit_once(", ")) {
        // The linker has yet to fill it in, and the assembler must not make it an inline constant.
        (Some(Operand::Literal(0)), Some((start, "0"))) => format!("{start}, lit(0)\n"),
        _ => text + "\n",
    }
}

struct Llc<'a> {
    processor: &'a str,
    features: String,
    files: Scratch,
}

impl Llc<'_> {
    /// Each function comes with its body in MIR.
    fn judge(&self, functions: &[(Function, String)], verdict: &mut Verdict) {
        if functions.is_empty() {
            return;
        }
        match (self.run_passes(functions), functions) {
            (Ok(output), _) => {
                let bodies: Vec<&str> = output.split("\nbody:").skip(1).collect();
                assert_eq!(bodies.len(), functions.len());
                for ((function, _), body) in functions.iter().zip(bodies) {
                    verdict.functions += 1;
                    verdict.instructions += function.instructions.len();
                    verdict.lacks.extend(compare::additions(function, body));
                }
            }
            (Err(error), [(function, _)]) => {
                verdict
                    .unjudged
                    .push(format!("{}: {}", function.name, gist(&error)))
            }
            // llc stops at the first function that it refuses.
            (Err(_), _) => functions
                .chunks(functions.len().div_ceil(2))
                .for_each(|half| self.judge(half, verdict)),
        }
    }

    fn run_passes(&self, functions: &[(Function, String)]) -> Result<String, String> {
        let mut declarations = String::from("--- |\n");
        let mut bodies = String::new();
        for (index, (function, body)) in functions.iter().enumerate() {
            let (convention, info) = match function.is_kernel {
                true => ("amdgpu_kernel", "isEntryFunction: true"),
                false => ("", "stackPtrOffsetReg: '$sgpr32'"),
            };
            declarations += &format!("  define {convention} void @f{index}() {{ ret void }}\n");
            bodies += &format!(
                "---\nname: f{index}\nmachineFunctionInfo:\n  {info}\nbody: |\n{body}...\n"
            );
        }
        let mut llc = LLC_22.command();
        llc.arg(
            self.files
                .write("lifted.mir", format!("{declarations}...\n{bodies}")),
        );
        llc.args([
            "-mtriple=amdgcn-amd-amdhsa",
            "-mcpu",
            self.processor,
            "-mattr",
            &self.features,
        ]);
        // When optimising, the passes also free the VGPRs early, which no code needs.
        llc.args([
            "-O0",
            "-run-pass",
            PASSES,
            "-simplify-mir",
            "-disable-symbolication",
            "-o",
            "-",
        ]);
        let output = llc.output().expect("llc starts");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(text(&output.stderr))
        }
    }
}

/// The verifier prints the whole function before it names the fault.
fn gist(error: &str) -> String {
    let start = error.find("*** Bad machine code").unwrap_or(0);
    error[start..].lines().take(4).collect::<Vec<_>>().join(" ")
}

/// The program of `decode.cpp`, which is built once for each version of its source.
static DECODER: LazyLock<PathBuf> = LazyLock::new(|| {
    const SOURCE: &str = include_str!("decode.cpp");
    let folder = env::home_dir()
        .expect("a home folder")
        .join(".cache/wavekit");
    let program = folder.join(format!(
        "decode-{:x}",
        BuildHasherDefault::<DefaultHasher>::default().hash_one(SOURCE)
    ));
    if !program.exists() {
        // The shared library hides two of the functions that it calls.
        let request = "--link-static --cxxflags --ldflags --libs amdgpuasmparser amdgpudisassembler object --system-libs";
        let flags = run(LLVM_CONFIG.command().args(request.split(' ')));
        let sources = Scratch::default();
        fs::create_dir_all(&folder).expect("a folder for the decoder");
        let unfinished = tempfile::NamedTempFile::new_in(&folder)
            .expect("room for the decoder")
            .into_temp_path();
        let mut build = CLANG_CXX.command();
        build
            .arg(sources.write("decode.cpp", SOURCE))
            .args(["-O1", "-o"])
            .arg(&unfinished);
        run(build.args(flags.split_whitespace()));
        unfinished
            .persist(&program)
            .expect("the decoder can be renamed");
    }
    program
});
