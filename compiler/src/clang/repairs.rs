//! Runs clang once where that is enough, and otherwise in two steps with our own changes to the IR
//! between them.
//!
//! The second step links the device libraries again, which the changed IR may need.

use wavekit_ir::{Module, text};

use super::{Compiled, compile_once};
use crate::module_passes::mangling::Renamings;
use crate::module_passes::{enqueue, libraries, printf};
use crate::{Emit, Error, Language, OptLevel, Options, Output, Source};

/// What is to become of calls of OpenCL's `printf`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Printf {
    Lower,
    Keep,
}

/// Parts of the names of OpenCL's enqueue functions and of block kernels, one of which survives any
/// optimisation.
const SIGNS_OF_ENQUEUE: [&str; 8] = [
    enqueue::ENQUEUED_BLOCK,
    "enqueue_kernel",
    "enqueue_marker",
    "_block_invoke",
    "get_default_queue",
    "create_user_event",
    "ocl_clkevent",
    "_Z10ndrange_",
];

/// The first LLVM that leaves it to the front end to make a block's handle.
const WITHOUT_HANDLE_PASS: u32 = 21;

pub(super) fn compile(
    source: &Source,
    options: &Options,
    emit: Emit,
    printf: Printf,
) -> Result<Output, Error> {
    // A header or a macro can hide the need until the output shows it.
    if !shows_need(source, &source.bytes, printf) {
        match compile_once(source, options, emit) {
            Ok(compiled)
                if !shows_need(source, &compiled.output.bytes, printf)
                    && renamings(source, &compiled).is_none() =>
            {
                return Ok(compiled.output);
            }
            Err(error) if !may_be_fault_of_libraries(source, options, &error) => return Err(error),
            _ => {}
        }
    }
    let mut ir = mended_ir(source, options, printf)?;
    let repaired = Source::new(&source.name, Language::Ir, std::mem::take(&mut ir.bytes))?;
    let compiled = match compile_once(&repaired, options, emit) {
        // The front end has marked the user's own functions `optnone`, so only the libraries are
        // optimised.
        Err(error) if may_be_fault_of_libraries(source, options, &error) => compile_once(
            &repaired,
            &Options {
                opt_level: OptLevel::O1,
                ..options.clone()
            },
            emit,
        )?,
        result => result?,
    };
    Ok(Output {
        bytes: compiled.output.bytes,
        warnings: ir.warnings + &compiled.output.warnings,
        ..ir
    })
}

/// Whether a source, or what clang made of it, may print in OpenCL's way or use device enqueue.
fn shows_need(source: &Source, bytes: &[u8], printf: Printf) -> bool {
    let signs: &[&str] = match source.language {
        Language::Assembly | Language::Hip => return false,
        _ if printf == Printf::Keep => &[],
        Language::OpenCl => &["printf"],
        // HIP's IR has other functions with that word in their names.
        Language::Ir | Language::Bitcode => &["@printf(", "__printf_alloc"],
    };
    let text = String::from_utf8_lossy(bytes);
    signs
        .iter()
        .chain(&SIGNS_OF_ENQUEUE)
        .any(|sign| text.contains(sign))
}

/// The device libraries hold code for every processor behind tests of constants. Unless those are
/// folded, LLVM is asked for instructions that this processor lacks.
fn may_be_fault_of_libraries(source: &Source, options: &Options, error: &Error) -> bool {
    options.opt_level == OptLevel::O0
        && source.language != Language::Assembly
        && matches!(error, Error::Clang { .. })
}

/// Those that the output needs.
fn renamings(source: &Source, compiled: &Compiled) -> Option<Renamings> {
    let (clang, libs) = compiled.toolchain;
    let libs = libs.filter(|libs| libs.llvm_major != Some(clang.major))?;
    if matches!(source.language, Language::Assembly | Language::Hip) {
        return None;
    }
    // If the library cannot be read, the linker names what is missing.
    let renamings =
        Renamings::of(&*libraries::open(&libs.folder.join(libraries::OPENCL_FILE)).ok()?);
    renamings
        .are_needed_by(&compiled.output.bytes)
        .then_some(renamings)
}

/// The source as IR that has not been optimised, with the front end's warnings.
fn mended_ir(source: &Source, options: &Options, printf: Printf) -> Result<Output, Error> {
    let front_end = super::front_end(source, options)?;
    let renamings = renamings(source, &front_end);
    if renamings.is_none() && !shows_need(source, &front_end.output.bytes, printf) {
        return Ok(front_end.output);
    }
    let original = text::parse(
        &source.name_as_ir(),
        &String::from_utf8_lossy(&front_end.output.bytes),
    )?;
    let mut module = original.clone();
    if let Some(renamings) = renamings {
        renamings.apply(&mut module);
    }
    run_passes(&mut module, options, printf).map_err(|error| module.sources.locate(*error))?;
    let (clang, _) = front_end.toolchain;
    // A block's address may be anywhere, so then the whole module is printed.
    let text = if clang.major >= WITHOUT_HANDLE_PASS && enqueue::associate_handles(&mut module) {
        module.to_string()
    } else {
        text::rewrite(&original, &module)
    };
    Ok(Output {
        bytes: text.into_bytes(),
        ..front_end.output
    })
}

fn run_passes(
    module: &mut Module,
    options: &Options,
    printf: Printf,
) -> wavekit_ir::error::Result<()> {
    enqueue::pass_ranges_as_pointers(module);
    if printf == Printf::Lower {
        printf::lower(module)?;
    }
    libraries::link_own(module, options).map(drop)
}
