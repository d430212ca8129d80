//! Hands a source to an installed clang.
//!
//! A machine may have several clangs and several sets of ROCm's device libraries, and not every
//! pair works: a clang cannot read bitcode from a newer LLVM, and each knows only some processors
//! and code object versions. The pairs are tried from the likeliest down, and the reasons against
//! each are kept for the error.

mod dependencies;
mod find;
mod ir_input;
mod repairs;

use std::cmp::Reverse;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::Path;
use std::process::{self, Command, Stdio};

pub use dependencies::included_files;
use find::{Clang, DeviceLibs};
pub use find::{clangs, device_libs};
use repairs::Printf;
use wavekit_formats::CodeObject;
use wavekit_formats::interface::{self, Record};

use crate::{Emit, Error, Language, Options, Output, Source};

/// The first with `-fhip-emit-relocatable`.
const OLDEST_FOR_HIP: u32 = 17;
const OLD_HIP_SUPPORT: &str = concat!(include_str!("old_hip.h"), "#line 1\n");

pub(crate) fn compile(source: &Source, options: &Options, emit: Emit) -> Result<Output, Error> {
    if matches!(source.language, Language::Ir | Language::Bitcode) {
        return ir_input::compile(source, options, emit);
    }
    let mut output = repairs::compile(source, options, emit, Printf::Lower)?;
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
    let mut options = options.clone();
    if source.language == Language::OpenCl {
        options
            .clang_arguments
            .insert(0, "-fno-builtin-printf".into());
    }
    repairs::compile(source, &options, Emit::Ir, Printf::Keep)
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
    let mut options = options.clone();
    options
        .clang_arguments
        .extend(["-Xclang".into(), "-disable-llvm-passes".into()]);
    compile_once(source, &options, Emit::Ir)
}

fn compile_once(source: &Source, options: &Options, emit: Emit) -> Result<Compiled, Error> {
    let mut objections = Vec::new();
    for (clang, libs) in toolchains(source, options, &mut objections)? {
        let mut command = Command::new(&clang.path);
        add_arguments(&mut command, clang, libs, source, options, emit);
        let output = run(command, source).map_err(|error| cannot_run(clang, &error))?;
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() {
            return Ok(Compiled {
                output: Output {
                    bytes: output.stdout,
                    warnings: messages,
                },
                toolchain: (clang, libs),
            });
        }
        // Vendors' clangs learn processors early, so a version number cannot settle this and clang
        // has to be asked.
        match refused_target(clang, options) {
            Some(objection) => objections.push(objection),
            None => {
                // clang 19 reports IR that is not valid as if it had crashed.
                let cause = messages
                    .split("fatal error: error in backend: Broken module")
                    .next()
                    .unwrap_or_default();
                let output = if cause.is_empty() {
                    output.status.to_string()
                } else {
                    cause.to_string()
                };
                return Err(Error::Clang {
                    clang: clang.to_string(),
                    name: source.name.clone(),
                    target: options.target,
                    output,
                });
            }
        }
    }
    Err(Error::Toolchain(format!(
        "no installed clang can compile {} for {}:\n  {}\nhelp: install a clang and ROCm device libraries that suit \
         each other and the target, such as clang 19 with those of ROCm 6.4; WAVEKIT_CLANG and WAVEKIT_DEVICE_LIBS \
         say where they are",
        source.name,
        options.target,
        objections.join("\n  "),
    )))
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
        find::device_libs()?
    } else {
        &[]
    };
    let mut libs = Vec::new();
    for candidate in all_libs {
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
    for clang in clangs {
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

fn add_arguments(
    command: &mut Command,
    clang: &Clang,
    libs: Option<&DeviceLibs>,
    source: &Source,
    options: &Options,
    emit: Emit,
) {
    if source.language == Language::Hip {
        command.args([
            "--cuda-device-only",
            "--no-gpu-bundle-output",
            &format!("--offload-arch={}", options.target),
        ]);
        command.arg(format!(
            "-mcode-object-version={}",
            options.code_object_version.number()
        ));
        command.args((emit == Emit::Object).then_some("-fhip-emit-relocatable"));
        // This names a symbol that must differ between sources. clang would derive it from their
        // paths.
        let id =
            BuildHasherDefault::<DefaultHasher>::default().hash_one((&source.name, &source.bytes));
        command.arg(format!("-cuid={id:x}"));
        if source.path.is_some() {
            command.args(["-include", "/dev/stdin"]);
        }
        // HIP's headers before ROCm 7 need this macro, which clang 22 dropped.
        if clang.major >= 22 {
            command.arg(format!("-D__AMDGCN_WAVEFRONT_SIZE={}", options.wave_size()));
        }
    } else {
        add_target(command, options);
    }
    // ROCm's vstorea_half3 also stores a fourth, undefined half. vstore_half3 does not, and differs
    // only in its stride.
    if source.language == Language::OpenCl && libs.is_some() {
        let define = |mode| {
            format!(
                "-Dvstorea_half3{mode}(data,offset,p)=vstore_half3{mode}(data,0,(p)+4*(size_t)(offset))"
            )
        };
        command.args(["", "_rte", "_rtz", "_rtp", "_rtn"].map(define));
    }
    // Otherwise clang trusts its input, and can loop for ever on IR that is not valid.
    if matches!(source.language, Language::Ir | Language::Bitcode) && clang.major >= 19 {
        command.arg("-fverify-intermediate-code");
    }
    match libs {
        Some(libs) => command.arg(joined("--rocm-device-lib-path=", &libs.folder)),
        None => command.arg("-nogpulib"),
    };
    command.args([
        "-fno-crash-diagnostics",
        "-Wno-unused-command-line-argument",
        "-Wno-override-module",
    ]);
    command
        .arg(format!("-O{}", options.opt_level as u8))
        .args(options.debug_info.then_some("-g"));
    command.args(options.defines.iter().map(|define| format!("-D{define}")));
    command.args(
        options
            .include_folders
            .iter()
            .map(|folder| joined("-I", folder)),
    );
    command.args(match emit {
        Emit::Object => &["-c"][..],
        Emit::Assembly => &["-S"],
        Emit::Ir => &["-S", "-emit-llvm"],
    });
    command.args(match source.language {
        Language::OpenCl => &[
            "-x",
            "cl",
            "-cl-std=CL2.0",
            "-cl-kernel-arg-info",
            // Kernels often mix `float *` and `float4 *`, and only clang 22 made that an error.
            "-Wno-error=incompatible-pointer-types",
        ][..],
        Language::Hip => &["-x", "hip"],
        Language::Ir | Language::Bitcode => &["-x", "ir"],
        Language::Assembly => &["-x", "assembler"],
    });
    match &source.path {
        Some(path) if path.to_string_lossy().starts_with(['-', '@']) => {
            command.arg(Path::new(".").join(path))
        }
        Some(path) => command.arg(path),
        None => command.arg("-"),
    };
    command.args(["-o", "-"]).args(&options.clang_arguments);
}

fn add_target(command: &mut Command, options: &Options) {
    command.args([
        "--target=amdgcn-amd-amdhsa",
        &format!("-mcpu={}", options.target),
    ]);
    command.arg(format!(
        "-mcode-object-version={}",
        options.code_object_version.number()
    ));
}

fn joined(flag: &str, path: &Path) -> std::ffi::OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}

/// Standard input carries what is in no file: our prelude for HIP, and a source from memory.
fn run(mut command: Command, source: &Source) -> std::io::Result<process::Output> {
    let prelude = if source.language == Language::Hip {
        OLD_HIP_SUPPORT.as_bytes()
    } else {
        &[]
    };
    let input = [
        prelude,
        if source.path.is_none() {
            &source.bytes
        } else {
            &[]
        },
    ]
    .concat();
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut stdin = child.stdin.take().expect("standard input is piped");
    std::thread::scope(|scope| {
        // If clang stops reading, its exit status and messages say why.
        scope.spawn(move || stdin.write_all(&input));
        child.wait_with_output()
    })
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
    if accepts(&|command| add_target(command, options)) {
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

fn cannot_run(clang: &Clang, error: &std::io::Error) -> Error {
    Error::Toolchain(format!("cannot run {clang}: {error}"))
}
