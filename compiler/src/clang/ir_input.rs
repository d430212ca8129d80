//! IR and bitcode that clang is to compile. Left alone, it would replace the module's data layout,
//! let the module overrule our flags, and drop without a word each function that was made for
//! another processor.

use wavekit_formats::CodeObject;
use wavekit_formats::interface;

use wavekit_ir::text::outline;
use wavekit_ir::{DataLayout, Module, bitcode};

use super::repairs::Printf;
use super::{front_end, repairs};
use crate::module_passes::agreement::{agree, wave_size};
use crate::{Emit, Error, Language, Options, Output, Source, SourceError, parameters};

pub(super) fn compile(source: &Source, options: &Options, emit: Emit) -> Result<Output, Error> {
    let module = match source.language {
        Language::Bitcode => read_bitcode(source, options)?,
        _ => outline(&source.name, &source.text()),
    };
    let mut options = agree(&module, options).map_err(|error| module.sources.locate(*error))?;
    check_layout(source, &module.data_layout, &options)?;
    // This decides for the device libraries, and for functions that state no size.
    let wave_size = wave_size(&module, options.wave_size());
    if wave_size.is_some_and(|size| size != options.wave_size()) {
        options
            .clang_arguments
            .insert(0, "-mwavefrontsize64".into());
    }

    let mut output = repairs::compile(source, &options, emit, Printf::Lower)?;
    if let Ok(object) = CodeObject::parse(&output.bytes) {
        check_kernels(source, &module, &object)?;
        let mut records = parameters::records(&module);
        records.extend(wave_size.and_then(|size| super::wave_size_record(&object, size)));
        output.bytes = interface::append_to(object.elf(), &records);
    }
    Ok(output)
}

/// clang may know bitcode that we do not, and then says what is in it. Only the data layout is lost
/// that way.
fn read_bitcode(source: &Source, options: &Options) -> Result<Module, Error> {
    let file = bitcode::File::open(&source.name, source.bytes.clone()).ok();
    if let Some(module) = file.as_ref().and_then(|file| file.read().ok()) {
        return Ok(module);
    }
    let mut module = outline(&source.name_as_ir(), &as_clang_reads_it(source, options)?);
    module.data_layout = file
        .map(|file| file.data_layout().clone())
        .unwrap_or_default();
    Ok(module)
}

/// The text of the module, without the device libraries.
fn as_clang_reads_it(source: &Source, options: &Options) -> Result<String, Error> {
    let mut options = options.clone();
    options.clang_arguments.push("-nogpulib".into());
    Ok(String::from_utf8_lossy(&front_end(source, &options)?.output.bytes).into_owned())
}

fn check_layout(source: &Source, layout: &DataLayout, options: &Options) -> Result<(), Error> {
    if layout.differences.is_empty() {
        return Ok(());
    }
    // A later LLVM may have made the difference its own.
    let probe = as_clang_reads_it(
        &Source::new(&source.name, Language::Ir, "; nothing")?,
        options,
    )?;
    let own = outline(&source.name, &probe).data_layout;
    let Some(entry) = layout
        .differences
        .iter()
        .find(|entry| !own.differences.contains(entry))
    else {
        return Ok(());
    };
    let message =
        format!("its data layout has `{entry}`, which LLVM would replace with the target's own");
    Err(SourceError {
        name: source.name.clone(),
        message,
    }
    .into())
}

fn check_kernels(source: &Source, module: &Module, object: &CodeObject) -> Result<(), Error> {
    let compiled = object.wave_sizes()?;
    let mut exported = module
        .definitions()
        .filter(|(data, function)| function.is_kernel && data.is_exact() && !data.is_local());
    let Some((lost, _)) = exported.find(|(data, _)| {
        !data.name.is_empty() && !compiled.is_kernel(data.name.trim_start_matches('\u{1}'))
    }) else {
        return Ok(());
    };
    let processor = object.target().processor();
    let message = format!(
        "LLVM drops the kernel `{}`, whose \"target-features\" ask for more than {processor} has",
        lost.name
    );
    Err(SourceError {
        name: source.name.clone(),
        message,
    }
    .into())
}
