//! IR and bitcode that clang is to compile. Left alone, it would replace the module's data layout, let the module
//! overrule our flags, and drop without a word each function that was made for another processor.

use wavekit_formats::CodeObject;
use wavekit_formats::interface;

use super::{front_end, mending};
use crate::agreement::{agree, wave_size};
use crate::native::ir::{DataLayout, Module, Space};
use crate::native::parse::outline;
use crate::native::problem::Problem;
use crate::native::stated_data_layout;
use crate::{Emit, Error, Language, Options, Output, Source, SourceError, parameters};

pub(super) fn compile(source: &Source, options: &Options, emit: Emit) -> Result<Output, Error> {
    let (name, text) = match source.language {
        Language::Bitcode => (source.name_as_ir(), as_clang_reads_it(source, options)?.into()),
        _ => (source.name.clone(), source.text()),
    };
    let module = outline(&text);
    let locate = |problem: Box<Problem>| problem.in_text(&name, &text);
    let mut options = agree(&module, options).map_err(locate)?;
    match stated_data_layout(&source.bytes) {
        Some(layout) => check_layout(source, &DataLayout::read(&layout, 0, Space), &options)?,
        None => check_layout(source, &module.data_layout, &options)?,
    }
    // This decides for the device libraries, and for functions that state no size.
    let wave_size = wave_size(&module, options.wave_size());
    if wave_size.is_some_and(|size| size != options.wave_size()) {
        options.clang_arguments.insert(0, "-mwavefrontsize64".into());
    }

    let mut output = mending::compile(source, &options, emit)?;
    if let Ok(object) = CodeObject::parse(&output.bytes) {
        check_kernels(source, &module, &object)?;
        let mut records = parameters::records(&module);
        records.extend(wave_size.and_then(|size| super::wave_size_record(&object, size)));
        output.bytes = interface::append_to(object.elf(), &records);
    }
    Ok(output)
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
    let probe = as_clang_reads_it(&Source::new(&source.name, Language::Ir, "; nothing")?, options)?;
    let own = outline(&probe).data_layout;
    let Some(entry) = layout.differences.iter().find(|entry| !own.differences.contains(entry)) else { return Ok(()) };
    let message = format!("its data layout has `{entry}`, which LLVM would replace with the target's own");
    Err(SourceError { name: source.name.clone(), message }.into())
}

fn check_kernels(source: &Source, module: &Module, object: &CodeObject) -> Result<(), Error> {
    let compiled = object.wave_sizes()?;
    let mut exported =
        module.definitions().filter(|(data, function)| function.is_kernel && data.is_exact() && !data.is_local());
    let Some((lost, _)) =
        exported.find(|(data, _)| !data.name.is_empty() && !compiled.is_kernel(data.name.trim_start_matches('\u{1}')))
    else {
        return Ok(());
    };
    let processor = object.target().processor();
    let message =
        format!("LLVM drops the kernel `{}`, whose \"target-features\" ask for more than {processor} has", lost.name);
    Err(SourceError { name: source.name.clone(), message }.into())
}
