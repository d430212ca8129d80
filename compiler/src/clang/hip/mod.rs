//! HIP, whose one source holds the code of both the host and the device.
//!
//! clang reads such a source once for the host and once for each target. Each of those runs first
//! takes the source as it is. Only if clang refuses it for launching from the device does it go the
//! longer way, in `launches`.

mod installation;
mod launches;

use std::ffi::OsStr;

pub use installation::Installation;
pub use launches::LINK_MARKER;
pub(super) use launches::asks_for_launches;

use super::arguments::Extras;
pub use super::arguments::{Host, side_flags};
pub use super::job::{Pending, has_side_effects};
use super::repairs::{self, Printf};
use super::{Clang, no_toolchain, run, toolchains, without_passes};
use crate::cache::Key;
use crate::{Backend, Emit, Error, Language, Options, Output, Source};

/// The flag that lets device code refer to that of other sources.
pub const RELOCATABLE: &str = "-fgpu-rdc";

/// Flags that begin so bear on compiling IR. The rest are for the front end, and some are errors
/// where the host is not the target.
const FLAGS_FOR_IR: [&str; 9] = [
    "-O",
    "-R",
    "-g",
    "-mcumode",
    "-mtgsplit",
    "-mwavefrontsize64",
    "-nogpulib",
    "--rocm-path=",
    "-fno-unroll-loops",
];

/// The clangs that may be able to compile HIP for all of these, the likeliest first. There is at least
/// one.
pub fn clangs_for(targets: &[Options]) -> Result<Vec<&'static Clang>, Error> {
    let source = Source::new("HIP", Language::Hip, "\n")?;
    let mut common: Option<Vec<&Clang>> = None;
    for options in targets {
        let mut objections = Vec::new();
        let toolchains = toolchains(&source, options, &mut objections)?;
        let able: Vec<&Clang> = toolchains.into_iter().map(|(clang, _)| clang).collect();
        let common = common.get_or_insert_with(|| able.clone());
        common.retain(|clang| able.contains(clang));
        if common.is_empty() {
            return Err(no_toolchain(&source, options, &objections));
        }
    }
    Ok(common.unwrap_or_default())
}

/// The flag that gives both sides of a source the same id, which differs with any of `words`.
pub fn unit_flag(words: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let mut key = Key::new("unit");
    key.add_words(words);
    format!("-cuid={}", key.to_id())
}

pub(super) fn is_unit_flag(word: &OsStr) -> bool {
    word.as_encoded_bytes().starts_with(b"-cuid=")
}

/// `launches` says that the device's side is known to launch.
pub fn compile_host(
    source: &Source,
    options: &Options,
    host: &Host,
    launches: bool,
) -> Result<Output, Error> {
    let extras = Extras {
        host: Some(host),
        ..Extras::default()
    };
    // clang 19 passes the id on only to the device's side.
    let id = options
        .clang_arguments
        .iter()
        .rfind(|word| is_unit_flag(word));
    let options = &options.with_clang_arguments(
        id.into_iter()
            .flat_map(|id| ["-Xclang".as_ref(), id.as_os_str()]),
    );
    let plain = (!launches).then(|| run(source, options, options.emit, &extras));
    let mut output = match plain.filter(|result| !result.as_ref().is_err_and(is_refused_launch)) {
        Some(result) => result?.output,
        None => launches::compile(source, options, options.emit, &extras)?,
    };
    if let Some(path) = &host.output {
        let unreadable =
            |error| Error::Unsupported(format!("cannot read {}: {error}", path.display()));
        output.bytes = std::fs::read(path).map_err(unreadable)?;
    }
    Ok(output)
}

pub(super) fn compile_device(
    source: &Source,
    options: &Options,
    emit: Emit,
) -> Result<Output, Error> {
    match repairs::compile(source, options, emit, Printf::Lower) {
        Err(error) if is_refused_launch(&error) => {}
        result => return result,
    }
    // The optimiser would take a call of a kernel for one that is never made.
    let unoptimised =
        |emit| launches::compile(source, &without_passes(options), emit, &Extras::default());
    if emit == Emit::Bitcode && options.has_clang_argument(RELOCATABLE) {
        return unoptimised(Emit::Bitcode);
    }
    finish(
        &source.name,
        unoptimised(Emit::Ir)?,
        options,
        emit,
        Exports::Kernels,
    )
}

fn is_refused_launch(error: &Error) -> bool {
    matches!(error, Error::Clang { output, .. } if asks_for_launches(output))
}

/// The device's side as bitcode, for [`link`].
pub fn compile_relocatable(source: &Source, options: &Options) -> Result<Output, Error> {
    compile_device(
        source,
        &options.with_clang_arguments([RELOCATABLE]),
        Emit::Bitcode,
    )
}

/// Whether it is bitcode that clang made from HIP.
pub fn is_relocatable(source: &Source) -> bool {
    is_bitcode_with(source, "__hip_cuid_")
}

/// Whether it is bitcode with launches, which only [`link`] can compile.
pub fn needs_linking(source: &Source) -> bool {
    is_bitcode_with(source, launches::CONFIGURE)
}

fn is_bitcode_with(source: &Source, symbol: &str) -> bool {
    source.language == Language::Bitcode
        && memchr::memmem::find(&source.bytes, symbol.as_bytes()).is_some()
}

/// Which functions other objects can call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exports {
    Kernels,
    All,
}

/// Compiles pieces of bitcode as one module, to an object.
pub fn link(
    name: &str,
    pieces: &[Source],
    options: &Options,
    exports: Exports,
) -> Result<Output, Error> {
    let mut pieces = pieces.to_vec();
    // The first one chooses the clang, which must be able to read them all.
    pieces.sort_by_cached_key(|piece| {
        std::cmp::Reverse(wavekit_formats::signing_clang(&piece.bytes))
    });
    let Some((first, linked)) = pieces.split_first_mut() else {
        return Err(Error::Unsupported(format!(
            "{name}: there is no device code to link"
        )));
    };
    first.name = name.to_owned();
    let extras = Extras {
        linked,
        ..Extras::default()
    };
    // Unless asked to, clang does not check what it links, and so lets a launch pass.
    let joining = without_passes(&for_ir(options))
        .with_clang_arguments(["-nogpulib", "-fno-verify-intermediate-code"]);
    let joined = run(first, &joining, Emit::Ir, &extras)?;
    let options = &Options {
        clang: Some(joined.toolchain.0),
        ..options.clone()
    };
    if options.backend != Some(Backend::Native) {
        return finish(name, joined.output, options, Emit::Object, exports);
    }
    let mut output = finish(name, joined.output, options, Emit::Ir, exports)?;
    let optimised = Source::new(
        format!("{name} (as IR)"),
        Language::Ir,
        std::mem::take(&mut output.bytes),
    )?;
    output.bytes = crate::compile(&optimised, options)?.bytes;
    Ok(output)
}

/// Lowers the launches in IR that holds all of a program's device code, and compiles it.
fn finish(
    name: &str,
    ir: Output,
    options: &Options,
    emit: Emit,
    exports: Exports,
) -> Result<Output, Error> {
    let text = String::from_utf8_lossy(&ir.bytes);
    let lowered = launches::lower(name, &text)?;
    let source = Source::new(name, Language::Ir, lowered.as_deref().unwrap_or(&text))?;
    let mut options = for_ir(options);
    if exports == Exports::Kernels {
        options = options.with_clang_arguments(["-mllvm", "-amdgpu-internalize-symbols"]);
    }
    let compiled = super::compile(&source, &options, emit)?;
    Ok(Output {
        bytes: compiled.bytes,
        warnings: ir.warnings + &compiled.warnings,
        headers: ir.headers,
        launches: ir.launches || lowered.is_some(),
    })
}

pub(super) fn for_ir(options: &Options) -> Options {
    let mut kept = Vec::new();
    let mut words = options.clang_arguments.iter();
    while let Some(word) = words.next() {
        let begins_with = |flag: &&str| word.as_encoded_bytes().starts_with(flag.as_bytes());
        if word == "-mllvm" {
            kept.extend([word].into_iter().chain(words.next()).cloned());
        } else if word == "-Xarch_host" {
            words.next();
        } else if FLAGS_FOR_IR.iter().any(begins_with)
            && !has_side_effects(std::slice::from_ref(word))
        {
            kept.push(word.clone());
        }
    }
    Options {
        clang_arguments: kept,
        ..options.clone()
    }
}
