//! The command line for one run of clang.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wavekit_isa::Target;

use super::job::{FILES, Job, Pending, words};
use super::{Clang, Toolchain};
use crate::cache::Key;
use crate::{Emit, Language, Options, Source};

/// Under a name of its own, so that neither messages nor debug information have a temporary one.
const OLD_HIP_SUPPORT: &str = concat!("#line 1 \"<wavekit>\"\n", include_str!("hip/old_hip.h"));

/// The first that lacks the macro for the wave size, which HIP's headers before ROCm 7 need.
const WITHOUT_WAVE_SIZE_MACRO: u32 = 22;
/// What earlier ones gave the host for it.
const WAVE_SIZE_OF_HOST: u32 = 64;

/// What few runs need beyond their options.
#[derive(Clone, Default)]
pub struct Extras<'a> {
    /// Compiles the host's side of HIP, rather than the device's.
    pub host: Option<&'a Host>,
    /// By their names. They are found before any other.
    pub headers: &'a [(&'a str, &'a str)],
    pub is_preprocessed: bool,
    /// Bitcode to link into the source.
    pub linked: &'a [Source],
}

/// What the host's side of a HIP source must know of the other.
pub struct Host {
    pub targets: Vec<Target>,
    /// With `-fgpu-rdc` there is none until the program is linked.
    pub fat_binary: Option<Pending>,
    /// Where clang is to write its output itself.
    pub output: Option<PathBuf>,
}

pub fn job<'a>(
    toolchain: Toolchain,
    source: &'a Source,
    options: &'a Options,
    emit: Emit,
    extras: &Extras<'a>,
) -> Job<'a> {
    let (clang, _) = toolchain;
    let is_ir = matches!(source.language, Language::Ir | Language::Bitcode);
    let is_plain_hip = source.language == Language::Hip && !extras.is_preprocessed;
    let mut job = Job {
        clang,
        source,
        settings: settings(toolchain, source.language, options, extras.host),
        request: Vec::new(),
        overrides: &options.clang_arguments,
        prelude: if is_plain_hip { OLD_HIP_SUPPORT } else { "" },
        files: Vec::new(),
        input: extras.host.and_then(|host| host.fat_binary.clone()),
        reads_headers: !is_ir && !extras.is_preprocessed,
        may_precompile: is_plain_hip && emit != Emit::Preprocessed,
    };
    add_request(&mut job, options, emit, extras);
    job
}

pub fn target(options: &Options) -> Vec<OsString> {
    words([
        "--target=amdgcn-amd-amdhsa",
        &format!("-mcpu={}", options.target),
        &code_object_version(options),
    ])
}

fn code_object_version(options: &Options) -> String {
    format!(
        "-mcode-object-version={}",
        options.code_object_version.number()
    )
}

fn settings(
    (clang, libs): Toolchain,
    language: Language,
    options: &Options,
    host: Option<&Host>,
) -> Vec<OsString> {
    let mut settings = match language {
        Language::Hip => side_flags(clang, options, host.map(|host| &host.targets[..])),
        _ => target(options),
    };
    if language == Language::OpenCl {
        settings.extend(words([
            "-cl-std=CL2.0",
            "-cl-kernel-arg-info",
            // Kernels often mix `float *` and `float4 *`, and only clang 22 made that an error.
            "-Wno-error=incompatible-pointer-types",
        ]));
    }
    // ROCm's vstorea_half3 also stores a fourth, undefined half. vstore_half3 does not, and differs
    // only in its stride.
    if language == Language::OpenCl && libs.is_some() {
        let define = |mode| {
            format!(
                "-Dvstorea_half3{mode}(data,offset,p)=vstore_half3{mode}(data,0,(p)+4*(size_t)(offset))"
            )
        };
        settings.extend(["", "_rte", "_rtz", "_rtp", "_rtn"].map(|mode| define(mode).into()));
    }
    // Otherwise clang trusts its input, and can loop for ever on IR that is not valid.
    if matches!(language, Language::Ir | Language::Bitcode) && clang.major >= 19 {
        settings.push("-fverify-intermediate-code".into());
    }
    settings.push(match libs {
        Some(libs) => joined("--rocm-device-lib-path=", &libs.folder),
        None => "-nogpulib".into(),
    });
    settings.extend(words([
        "-fno-crash-diagnostics",
        "-Wno-unused-command-line-argument",
        "-Wno-override-module",
        &format!("-O{}", options.opt_level as u8),
    ]));
    settings.extend(options.debug_info.then(|| "-g".into()));
    settings.extend(
        options
            .defines
            .iter()
            .map(|define| format!("-D{define}").into()),
    );
    settings.extend(
        options
            .include_folders
            .iter()
            .map(|folder| joined("-I", folder)),
    );
    settings
}

/// What chooses one side of a HIP source: the host's if it is given all the targets, and otherwise the
/// device's.
pub fn side_flags(
    clang: &Clang,
    options: &Options,
    all_targets: Option<&[Target]>,
) -> Vec<OsString> {
    let (mut settings, targets, wave_size) = match all_targets {
        Some(targets) => (words(["--cuda-host-only"]), targets, WAVE_SIZE_OF_HOST),
        None => (
            words(["--cuda-device-only", "--no-gpu-bundle-output"]),
            std::slice::from_ref(&options.target),
            options.wave_size(),
        ),
    };
    settings.extend(
        targets
            .iter()
            .map(|target| format!("--offload-arch={target}").into()),
    );
    settings.push(code_object_version(options).into());
    // The other driver leaves the registering of kernels to a linker of its own.
    settings.push("--no-offload-new-driver".into());
    if clang.major >= WITHOUT_WAVE_SIZE_MACRO {
        settings.push(format!("-D__AMDGCN_WAVEFRONT_SIZE={wave_size}").into());
    }
    settings
}

fn add_request<'a>(job: &mut Job<'a>, options: &Options, emit: Emit, extras: &Extras<'a>) {
    let Job {
        source,
        request,
        files,
        ..
    } = job;
    request.extend(match emit {
        Emit::Object => words(["-c"]),
        Emit::Assembly => words(["-S"]),
        Emit::Ir => words(["-S", "-emit-llvm"]),
        Emit::Bitcode => words(["-c", "-emit-llvm"]),
        Emit::Preprocessed => words(["-E"]),
    });
    if source.language == Language::Hip {
        request.push(format!("-cuid={}", unit_id(source, options)).into());
        if emit == Emit::Object && extras.host.is_none() {
            request.push("-fhip-emit-relocatable".into());
        }
    }
    if job.input.is_some() {
        request.extend(words([
            "-Xclang",
            "-fcuda-include-gpubinary",
            "-Xclang",
            "/dev/stdin",
        ]));
    }
    for (name, text) in extras.headers {
        files.push((format!("include/{name}"), text.as_bytes()));
    }
    if !extras.headers.is_empty() {
        request.extend(words(["-I", &format!("{FILES}include")]));
    }
    for (number, other) in extras.linked.iter().enumerate() {
        // clang's messages call it by this name.
        let name = format!("{number}/{}", other.name.replace('/', "_"));
        request.extend(words([
            "-Xclang",
            "-mlink-bitcode-file",
            "-Xclang",
            &format!("{FILES}{name}"),
        ]));
        files.push((name, &other.bytes));
    }
    request.extend(words([
        "-x",
        match source.language {
            Language::OpenCl => "cl",
            Language::Hip => "hip",
            Language::Ir | Language::Bitcode => "ir",
            Language::Assembly => "assembler",
        },
    ]));
    let input = match &source.path {
        Some(path) if path.to_string_lossy().starts_with(['-', '@']) => {
            Path::new(".").join(path).into()
        }
        Some(path) => path.into(),
        None if job.input.is_none() && !saves_temporaries(options) => "-".into(),
        None => {
            let name = Path::new(&source.name)
                .file_name()
                .unwrap_or("source".as_ref());
            let name = format!("source/{}", name.display());
            request.push(format!("-ffile-prefix-map={FILES}source/=").into());
            let path = format!("{FILES}{name}");
            files.push((name, &source.bytes));
            path.into()
        }
    };
    request.push(input);
    let output = extras.host.and_then(|host| host.output.as_deref());
    let output = output.filter(|_| emit != Emit::Preprocessed);
    request.extend(["-o".into(), output.unwrap_or(Path::new("-")).into()]);
}

/// clang names those after its input, and would then take their names for flags if that were `-`.
fn saves_temporaries(options: &Options) -> bool {
    let mut flags = options
        .clang_arguments
        .iter()
        .filter_map(|word| word.to_str());
    flags.any(|flag| flag.trim_start_matches('-').starts_with("save-temps"))
}

/// Part of the names of symbols that must differ between sources. clang would derive it from their
/// paths.
pub fn unit_id(source: &Source, options: &Options) -> String {
    let mut key = Key::new("unit");
    key.add_words([&source.name].into_iter().chain(&options.defines));
    key.add(&source.bytes);
    key.to_id()
}

fn joined(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}
