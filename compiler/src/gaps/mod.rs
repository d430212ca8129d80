//! Leaves gaps between the arrays of LDS and of private memory, so that the check `bounds` sees an
//! overrun of one before it reaches the next.
//!
//! No code generator says where it has put an array. So the arrays become parts of one block, in which
//! we choose their places. That is done to the optimised IR as text, which both back ends take and which
//! keeps its debug information. The places go into the object's interface section.

mod lds;
mod private;

use std::ops::Range;

use wavekit_formats::CodeObject;
use wavekit_formats::interface::{self, ArraySpace, Record};
use wavekit_ir::text::{self, Editor};
use wavekit_ir::{Global, Module, bitcode};

use crate::{Backend, Emit, Error, Language, Options, Output, PassRunner, Source, clang};

/// For clang's optimiser.
const KEEP_ARRAYS: [&str; 7] = [
    // For the arrays' names.
    "-fno-discard-value-names",
    // Otherwise a small array goes to registers, where an overrun leaves no trace.
    "-fno-unroll-loops",
    "-mllvm",
    "-disable-promote-alloca-to-vector",
    "-mllvm",
    "-disable-loop-idiom-all",
    // ROCm's `vload_half` reads halves as shorts, which goes wrong once the array stays in memory.
    "-fno-strict-aliasing",
];

/// Each part of a block is aligned at least so.
const LEAST_ALIGN: u64 = 16;

/// A variable that is to become part of a block.
struct Part {
    name: String,
    size: u64,
    align: u64,
}

/// The places of some parts.
struct Block {
    parts: Vec<Range<u64>>,
    end: u64,
}

impl Block {
    /// From `start` on, with `gap(part)` bytes at least after each.
    fn new(start: u64, parts: &[Part], gap: impl Fn(&Part) -> u64) -> Block {
        let mut end = start;
        let place = |part: &Part| {
            let start = end.next_multiple_of(part.align.max(LEAST_ALIGN));
            end = start + part.size + gap(part);
            start..start + part.size
        };
        Block {
            parts: parts.iter().map(place).collect(),
            end: end.next_multiple_of(LEAST_ALIGN),
        }
    }

    /// Each part with the gap after it. The first also has what lies between `start` and it.
    fn arrays(&self, kernel: Global, space: ArraySpace, start: u64, parts: &[Part]) -> Vec<Array> {
        let array = |(index, (part, bytes)): (usize, (&Part, &Range<u64>))| {
            let from = if index == 0 { start } else { bytes.start };
            let to = self
                .parts
                .get(index + 1)
                .map_or(self.end, |next| next.start);
            Array {
                kernel,
                space,
                name: part
                    .name
                    .replace(|c: char| c.is_whitespace() || c.is_control(), "_"),
                bytes: bytes.start as u32..bytes.end as u32,
                with_gaps: from as u32..to as u32,
            }
        };
        parts
            .iter()
            .zip(&self.parts)
            .enumerate()
            .map(array)
            .collect()
    }
}

struct Array {
    kernel: Global,
    space: ArraySpace,
    name: String,
    bytes: Range<u32>,
    with_gaps: Range<u32>,
}

/// Compiles to an object, with gaps if there are arrays and room.
pub(crate) fn compile(
    source: &Source,
    options: &Options,
    backend: Backend,
) -> Result<Output, Error> {
    let options = &Options {
        array_gaps: false,
        backend: Some(backend),
        ..options.clone()
    };
    let cause = match with_gaps(source, options, backend) {
        Ok(Some(output)) => return Ok(output),
        Ok(None) => None,
        Err(error) => Some(error.to_string()),
    };
    // If the source is at fault, this says so in the source's terms.
    let mut output = crate::compile(source, options)?;
    if let Some(cause) = cause {
        output.warnings += &format!(
            "warning: {} has no gaps between its arrays, so an overrun into the next goes unseen: {}\n",
            source.name,
            cause.lines().next().unwrap_or_default()
        );
    }
    Ok(output)
}

/// `None` if there is nothing to set apart.
fn with_gaps(
    source: &Source,
    options: &Options,
    backend: Backend,
) -> Result<Option<Output>, Error> {
    let (name, ir) = optimised_ir(source, options, backend)?;
    let module = text::parse(&name, &crate::source::as_text(&ir.bytes))?;
    let mut editor = Editor::new(&module);
    let mut arrays = lds::set_apart(&module, options, &mut editor);
    arrays.extend(private::set_apart(&module, &mut editor));
    if arrays.is_empty() {
        return Ok(None);
    }
    let edited = Source::new(name, Language::Ir, editor.finish())?;
    let compiled = match backend {
        Backend::Native => crate::compile_natively(&edited, options, &PassRunner::default())?,
        Backend::Llvm => clang::generate_code(&edited, options, source.language)?,
    };
    let object = CodeObject::parse(&compiled.bytes)
        .map_err(|error| Error::Unsupported(error.to_string()))?;
    lds::confirm(&module, &object, &mut arrays)?;
    let kernels = Vec::from_iter(arrays.iter().map(|array| module.symbol_name(array.kernel)));
    let records = arrays
        .iter()
        .zip(&kernels)
        .map(|(array, kernel)| Record::Array {
            kernel,
            space: array.space,
            name: &array.name,
            bytes: array.bytes.clone(),
            with_gaps: array.with_gaps.clone(),
        });
    Ok(Some(Output {
        bytes: interface::append_to(object.elf(), &Vec::from_iter(records)),
        warnings: ir.warnings + &compiled.warnings,
        ..ir
    }))
}

/// The text that the code generator would start from, and what messages call it.
fn optimised_ir(
    source: &Source,
    options: &Options,
    backend: Backend,
) -> Result<(String, Output), Error> {
    let for_clang = &options.with_clang_arguments(KEEP_ARRAYS);
    let as_it_is = |bytes| {
        (
            source.name.clone(),
            Output {
                bytes,
                ..Output::default()
            },
        )
    };
    Ok(match (backend, source.language) {
        (Backend::Llvm, _) => (
            source.name.clone(),
            clang::compile(source, for_clang, Emit::Ir)?,
        ),
        (_, Language::Ir) => as_it_is(source.bytes.clone()),
        (_, Language::Bitcode) => {
            let module = bitcode::File::open(&source.name, source.bytes.clone())?.read()?;
            as_it_is(module.to_string().into_bytes())
        }
        _ => (source.name_as_ir(), clang::to_ir(source, for_clang)?),
    })
}

fn kernels(module: &Module) -> impl Iterator<Item = Global> {
    let is_kernel = |global: &Global| {
        module.globals[*global]
            .body()
            .is_some_and(|body| body.is_kernel)
    };
    module.order.iter().copied().filter(is_kernel)
}
