//! Runs clang once where that is enough, and otherwise in two steps with our own changes to the IR between them.
//!
//! The second step links the device libraries again, which the changed IR may need.

use super::mangling::Renamings;
use super::{Compiled, compile_once, enqueue};
use crate::native::parse::{outline, parse};
use crate::{Emit, Error, Language, OptLevel, Options, Output, Source, library, printf};

pub(crate) fn compile(source: &Source, options: &Options, emit: Emit) -> Result<Output, Error> {
    // A header or a macro can hide the need until the output shows it.
    if !shows_need(source, &source.bytes) {
        match compile_once(source, options, emit) {
            Ok(compiled) if !shows_need(source, &compiled.output.bytes) && renamings(source, &compiled).is_none() => {
                return Ok(compiled.output);
            }
            Err(error) if !may_be_fault_of_libraries(source, options, &error) => return Err(error),
            _ => {}
        }
    }
    let ir = mended_ir(source, options)?;
    let mended = Source::new(&source.name, Language::Ir, ir.bytes)?;
    let compiled = match compile_once(&mended, options, emit) {
        // The front end has marked the user's own functions `optnone`, so only the libraries are optimised.
        Err(error) if may_be_fault_of_libraries(source, options, &error) => {
            compile_once(&mended, &Options { opt_level: OptLevel::O1, ..options.clone() }, emit)?
        }
        result => result?,
    };
    Ok(Output { bytes: compiled.output.bytes, warnings: ir.warnings + &compiled.output.warnings })
}

/// Whether a source, or what clang made of it, may print in OpenCL's way or use device enqueue.
fn shows_need(source: &Source, bytes: &[u8]) -> bool {
    let signs: &[&str] = match source.language {
        Language::Assembly | Language::Hip => return false,
        Language::OpenCl => &["printf"],
        // HIP's IR has other functions with that word in their names.
        Language::Ir | Language::Bitcode => &["@printf(", "__printf_alloc"],
    };
    let text = String::from_utf8_lossy(bytes);
    signs.iter().chain(&enqueue::SIGNS).any(|sign| text.contains(sign))
}

/// The device libraries hold code for every processor behind tests of constants. Unless those are folded, LLVM is asked
/// for instructions that this processor lacks.
fn may_be_fault_of_libraries(source: &Source, options: &Options, error: &Error) -> bool {
    options.opt_level == OptLevel::O0 && source.language != Language::Assembly && matches!(error, Error::Clang { .. })
}

/// Those that the output needs.
fn renamings(source: &Source, compiled: &Compiled) -> Option<Renamings> {
    let (clang, libs) = compiled.toolchain;
    let libs = libs.filter(|libs| libs.llvm_major != Some(clang.major))?;
    let renamings = (!matches!(source.language, Language::Assembly | Language::Hip)).then(|| Renamings::of(libs));
    renamings.filter(|renamings| renamings.are_needed_by(&compiled.output.bytes))
}

/// The source as IR that has not been optimised, with the front end's warnings.
fn mended_ir(source: &Source, options: &Options) -> Result<Output, Error> {
    let front_end = super::front_end(source, options)?;
    let mut text = enqueue::without_byval(&String::from_utf8_lossy(&front_end.output.bytes));
    if let Some(renamings) = renamings(source, &front_end) {
        text = renamings.apply(&outline(&text), &text);
    }
    if source.language != Language::Hip && text.contains("@printf(") {
        let lowered = parse(&text).and_then(|module| printf::lower(&module, &text));
        if let Some(lowered) = lowered.map_err(|problem| problem.in_text(&source.name_as_ir(), &text))? {
            text = lowered;
        }
    }
    Ok(Output { bytes: library::supply(&text, options).into_bytes(), ..front_end.output })
}
