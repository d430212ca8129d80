//! The native compiler: LLVM IR text to a relocatable object. `docs/compiler.md` gives the overview, and
//! `pipeline` lists the passes.

mod abi;
mod allocate;
mod attributes;
mod bitcode;
mod constructors;
mod enqueue;
mod finish;
mod graph;
mod ir;
mod kernel;
mod lds;
mod limits;
mod lir;
mod lower;
mod machine;
mod mir;
mod output;
mod parse;
mod pipeline;
mod problem;
mod program;
mod select;

use std::cell::OnceCell;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::ir::Global;
use self::machine::Machine;
use self::pipeline::Compiled;
use self::problem::Problem;
use self::program::Program;
use crate::{Diagnostic, Emit, Error, Options};

/// Fewer instructions than this compile sooner than threads start.
const PARALLEL_FROM: usize = 2000;

pub(crate) fn compile(name: &str, text: &str, options: &Options) -> Result<Vec<u8>, Error> {
    let locate = |problem: Box<Problem>| {
        let diagnostic = Diagnostic::at(name, text, problem.offset as usize, problem.message);
        Error::from(if problem.is_unsupported { diagnostic.with_help("try `--backend llvm`") } else { diagnostic })
    };
    let (machine, ours, from_rocm) = (Machine::new(options.target.processor()), OnceCell::new(), OnceCell::new());
    let mut module = parse::parse(text).map_err(locate)?;
    // `--emit ir` shows the user's module alone.
    if options.emit != Emit::Ir {
        let library = || ours.get_or_init(|| crate::library::text(text, options.code_object_version)).as_str();
        module = parse::link_library(module, library).map_err(locate)?;
        module = constructors::lower_constructors(module).map_err(locate)?;
        let functions = bitcode::device_library_text(&module, machine, options).map_err(locate)?;
        let functions = from_rocm.get_or_init(|| functions);
        module = parse::link_library(module, || functions).map_err(locate)?;
    }
    ir::verify(&module).map_err(locate)?;
    enqueue::lower_enqueued_blocks(&mut module);
    if options.emit == Emit::Ir {
        return Ok(module.to_string().into_bytes());
    }
    let processor = options.target.processor();
    if processor.instruction_set() != Some(wavekit_isa::InstructionSet::Gfx900) {
        return Err(Error::Unsupported(format!(
            "the native back end cannot compile for {processor}; use `--backend llvm`"
        )));
    }
    let program = Program::analyze(&module, machine, options).map_err(locate)?;
    let functions = compile_functions(&program).map_err(locate)?;
    let mut output = output::build_object(&program, &functions).map_err(locate)?;
    let locator = options.debug_info.then(|| output::Locator::new(&module, name, text));
    if options.emit == Emit::Assembly {
        return Ok(output::assembly_text(&output, locator).into_bytes());
    }
    locator.into_iter().for_each(|locator| output.add_line_table(locator));
    Ok(output.object.to_bytes()?)
}

/// The results, and the error if there are several, are the same for any number of threads.
fn compile_functions<'a>(program: &'a Program<'a>) -> problem::Result<Vec<Compiled>> {
    let functions: Vec<_> = program.functions().filter(|&(global, _)| program.facts[global].is_emitted).collect();
    let compile = |&(global, function): &_| pipeline::compile_function(program, global, function);
    let size: usize = functions.iter().map(|(_, function)| function.instructions.len()).sum();
    let results: Vec<_> = match functions.len() < 2 || size < PARALLEL_FROM {
        true => functions.iter().map(compile).collect(),
        false => functions.par_iter().map(compile).collect(),
    };

    // Folding may have removed every call of a function, as it does of the device libraries' for other processors.
    let index_of: FxHashMap<Global, usize> = functions.iter().map(|&(global, _)| global).zip(0..).collect();
    let mut is_needed = vec![false; functions.len()];
    let mut pending: Vec<usize> =
        (0..functions.len()).filter(|&index| !program.facts[functions[index].0].is_only_called).collect();
    while let Some(index) = pending.pop() {
        if let (false, Ok(compiled)) = (std::mem::replace(&mut is_needed[index], true), &results[index]) {
            pending.extend(compiled.callees.iter().filter_map(|callee| index_of.get(callee.as_ref()?)));
        }
    }
    results.into_iter().zip(is_needed).filter(|&(_, is_needed)| is_needed).map(|(result, _)| result).collect()
}
