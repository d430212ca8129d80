//! Hands a source to an installed clang.
//!
//! A machine may have several clangs and several sets of ROCm's device libraries, and not every
//! pair works: a clang cannot read bitcode from a newer LLVM, and each knows only some processors
//! and code object versions. The pairs are tried from the likeliest down, and the reasons against
//! each are kept for the error.

mod arguments;
mod dependencies;
mod find;
pub mod hip;
mod host_link;
mod ir_input;
mod job;
mod precompiled;
mod repairs;
mod transcript;

use std::cmp::Reverse;
use std::path::PathBuf;
use std::process::Command;

pub use dependencies::Header;
use find::DeviceLibs;
pub use find::{Clang, clangs, device_libs};
pub use host_link::{HostLink, Linked};
use repairs::Printf;
use wavekit_formats::CodeObject;
use wavekit_formats::interface::{self, Record};

use crate::{Emit, Error, Language, OptLevel, Options, Output, Source};

/// The first with `-fhip-emit-relocatable`.
const OLDEST_FOR_HIP: u32 = 17;

pub(crate) fn compile(source: &Source, options: &Options, emit: Emit) -> Result<Output, Error> {
    if matches!(source.language, Language::Ir | Language::Bitcode) {
        return ir_input::compile(source, options, emit);
    }
    let mut output = match source.language {
        Language::Hip => hip::compile_device(source, options, emit)?,
        _ => repairs::compile(source, options, emit, Printf::Lower)?,
    };
    if source.language != Language::Assembly
        && let Ok(object) = CodeObject::parse(&output.bytes)
        && let Some(record) = wave_size_record(&object, options.wave_size())
    {
        output.bytes = interface::append_to(object.elf(), &[record]);
    }
    Ok(output)
}

/// Optimised IR for the native back end, which lowers `printf` itself.
pub(crate) fn to_ir(source: &Source, options: &Options) -> Result<Output, Error> {
    if source.language == Language::Hip {
        return hip::compile_device(source, options, Emit::Ir);
    }
    let mut options = options.clone();
    options
        .clang_arguments
        .insert(0, "-fno-builtin-printf".into());
    repairs::compile(source, &options, Emit::Ir, Printf::Keep)
}

/// Compiles IR that clang has made from a source in `language`, without optimising it again.
pub(crate) fn generate_code(
    ir: &Source,
    options: &Options,
    language: Language,
) -> Result<Output, Error> {
    let mut options = hip::for_ir(options);
    // At that level the device libraries may still need optimising.
    if options.opt_level != OptLevel::O0 {
        options = without_passes(&options);
    }
    match language {
        Language::Ir | Language::Bitcode => ir_input::compile(ir, &options, Emit::Object),
        _ => repairs::compile(ir, &options, Emit::Object, Printf::Lower),
    }
}

/// The headers that compiling this source reads, those of the system included.
pub fn included_files(source: &Source, options: &Options) -> Result<Vec<PathBuf>, Error> {
    if !matches!(source.language, Language::OpenCl | Language::Hip) {
        return Ok(Vec::new());
    }
    let headers = compile_once(source, options, Emit::Preprocessed)?
        .output
        .headers;
    Ok(headers.into_iter().map(|header| header.path).collect())
}

/// Only a kernel's descriptor states a wave size, and the linker needs that of an object without
/// kernels too.
fn wave_size_record(object: &CodeObject, size: u32) -> Option<Record<'static>> {
    let has_choice = object.target().processor().default_wave_size() == 32;
    let has_kernels =
        wavekit_formats::metadata::count_kernels(object.elf()).is_ok_and(|count| count > 0);
    (has_choice && !has_kernels).then_some(Record::WaveSize(size))
}

struct Compiled {
    output: Output,
    toolchain: Toolchain,
}

/// The source as IR that has not been optimised.
fn front_end(source: &Source, options: &Options) -> Result<Compiled, Error> {
    compile_once(source, &without_passes(options), Emit::Ir)
}

fn without_passes(options: &Options) -> Options {
    options.with_clang_arguments(["-Xclang", "-disable-llvm-passes"])
}

fn compile_once(source: &Source, options: &Options, emit: Emit) -> Result<Compiled, Error> {
    run(source, options, emit, &arguments::Extras::default())
}

fn run(
    source: &Source,
    options: &Options,
    emit: Emit,
    extras: &arguments::Extras,
) -> Result<Compiled, Error> {
    let mut objections = Vec::new();
    for toolchain @ (clang, _) in toolchains(source, options, &mut objections)? {
        let outcome = arguments::job(toolchain, source, options, emit, extras).run()?;
        let Some(status) = outcome.failure else {
            let output = Output {
                bytes: outcome.output,
                warnings: outcome.messages,
                headers: outcome.headers,
                launches: false,
            };
            return Ok(Compiled { output, toolchain });
        };
        // Vendors' clangs learn processors early, so a version number cannot settle this and clang
        // has to be asked.
        if !hip::asks_for_launches(&outcome.messages)
            && let Some(objection) = refused_target(clang, options)
        {
            objections.push(objection);
            continue;
        }
        // clang 19 reports IR that is not valid as if it had crashed.
        let mut parts = outcome
            .messages
            .split("fatal error: error in backend: Broken module");
        let cause = parts.next().filter(|cause| !cause.is_empty());
        return Err(Error::Clang {
            clang: clang.to_string(),
            name: source.name.clone(),
            target: extras.host.is_none().then_some(options.target),
            output: cause.map_or(status, str::to_owned),
        });
    }
    Err(no_toolchain(source, options, &objections))
}

fn no_toolchain(source: &Source, options: &Options, objections: &[String]) -> Error {
    Error::Toolchain(format!(
        "no installed clang can compile {} for {}:\n  {}\nhelp: install a clang and ROCm device libraries that suit \
         each other and the target, such as clang 19 with those of ROCm 6.4; WAVEKIT_CLANG and WAVEKIT_DEVICE_LIBS \
         say where they are",
        source.name,
        options.target,
        objections.join("\n  "),
    ))
}

type Toolchain = (&'static Clang, Option<&'static DeviceLibs>);

/// Each clang worth trying, with the first libraries that it can read. The newest libraries come
/// first, each with the clang that is closest in age.
fn toolchains(
    source: &Source,
    options: &Options,
    objections: &mut Vec<String>,
) -> Result<Vec<Toolchain>, Error> {
    let is_ir = matches!(source.language, Language::Ir | Language::Bitcode);
    let takes_libs = source.language != Language::Assembly
        && !["-nogpulib", "--no-offloadlib"]
            .iter()
            .any(|flag| options.has_clang_argument(flag));
    // IR may well be complete as it is. If not, the linker names what is missing.
    let needs_libs = takes_libs && !is_ir;
    let source_llvm = wavekit_formats::signing_clang(&source.bytes).filter(|_| is_ir);

    let all_libs = if takes_libs {
        find::device_libs_with(options.rocm_path())?
    } else {
        Vec::new()
    };
    let mut libs = Vec::new();
    for &candidate in &all_libs {
        match candidate.objection(options.target.processor(), options.code_object_version) {
            Some(objection) if needs_libs => objections.push(objection),
            Some(_) => {}
            None => libs.push(candidate),
        }
    }
    if needs_libs && all_libs.is_empty() {
        objections
            .push("ROCm's device libraries were not found (Debian and conda-forge call them rocm-device-libs)".into());
    }
    let clangs = find::clangs()?;
    if clangs.is_empty() {
        objections.push("no clang was found on the PATH or in ROCm's folder".into());
    }

    let mut toolchains = Vec::new();
    for clang in clangs.iter().filter(|clang| options.admits(clang)) {
        let can_read =
            |producer: Option<u32>| producer.is_none_or(|producer| producer <= clang.major);
        match libs.iter().find(|libs| can_read(libs.llvm_major)) {
            _ if source.language == Language::Bitcode && !can_read(source_llvm) => {
                objections.push(format!(
                    "{clang} cannot read bitcode from LLVM {}",
                    source_llvm.unwrap_or_default()
                ));
            }
            _ if source.language == Language::Hip && clang.major < OLDEST_FOR_HIP => {
                objections.push(format!(
                    "{clang} cannot compile HIP to a relocatable object, as {OLDEST_FOR_HIP} can"
                ));
            }
            None if needs_libs => objections.extend(
                libs.first()
                    .map(|libs| format!("{clang} is older than {libs}")),
            ),
            libs => toolchains.push((clang, libs.copied())),
        }
    }
    // With nothing to go by, the newest clang reads the most.
    toolchains.sort_by_key(|(clang, libs)| {
        match source_llvm.max(libs.and_then(|libs| libs.llvm_major)) {
            Some(oldest) => (
                clang.major < oldest || libs.is_none(),
                Reverse(oldest),
                clang.major.abs_diff(oldest),
            ),
            None => (true, Reverse(0), u32::MAX - clang.major),
        }
    });
    Ok(toolchains)
}

/// Why this clang cannot compile anything at all for the target, if that is so.
fn refused_target(clang: &Clang, options: &Options) -> Option<String> {
    let accepts = |add: &dyn Fn(&mut Command)| {
        let mut command = Command::new(&clang.path);
        add(&mut command);
        command
            .args(["-nogpulib", "-fsyntax-only", "-x", "cl", "-"])
            .output()
            .is_ok_and(|output| output.status.success())
    };
    if accepts(&|command| _ = command.args(arguments::target(options))) {
        return None;
    }
    let knows_processor = accepts(&|command| {
        _ = command.args([
            "--target=amdgcn-amd-amdhsa",
            &format!("-mcpu={}", options.target),
        ])
    });
    Some(
        match knows_processor && !options.target.processor().is_generic() {
            true => format!(
                "{clang} does not write code object {}",
                options.code_object_version
            ),
            false => format!("{clang} does not know {}", options.target),
        },
    )
}
