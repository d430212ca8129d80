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
pub(crate) mod ir;
mod kernel;
mod lds;
mod limits;
mod lir;
mod lower;
mod machine;
mod mir;
mod output;
pub(crate) mod parse;
mod pipeline;
pub(crate) mod problem;
mod program;
mod refusals;
mod select;

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::allocate::KnownClobbers;
pub use self::bitcode::library_as_text;
pub(crate) use self::bitcode::{defined_in_library, stated_data_layout};
use self::ir::Global;
use self::machine::Machine;
use self::pipeline::Compiled;
use self::problem::Problem;
use self::program::Program;
use crate::{Emit, Error, Options, agreement, printf};

/// Fewer instructions than this compile sooner than threads start.
const PARALLEL_FROM: usize = 2000;

pub(crate) fn compile(name: &str, text: &str, options: &Options) -> Result<Vec<u8>, Error> {
    let locate = |problem: Box<Problem>| problem.in_text(name, text);
    let processor = options.target.processor();
    let mut module = parse::parse(text).map_err(locate)?;
    // Words for clang have had their effect on the IR, or else have none.
    let options = &Options { clang_arguments: Vec::new(), ..options.clone() };
    let options = &agreement::agree(&module, options).map_err(locate)?;
    // `--emit ir` shows the user's module alone.
    if options.emit == Emit::Ir {
        ir::verify(&module).map_err(locate)?;
        enqueue::lower_enqueued_blocks(&mut module);
        return Ok(module.to_string().into_bytes());
    }
    let Some(set) = processor.instruction_set() else {
        return Err(Error::Unsupported(format!(
            "the native back end cannot compile for {processor}; use `--backend llvm`"
        )));
    };
    let machine = Machine::new(processor, set, &module).map_err(locate)?;
    refusals::check(&module, machine).map_err(locate)?;
    if let Some(lowered) = printf::lower(&module, text).map_err(locate)? {
        return compile(name, &lowered, options);
    }
    let ours = OnceCell::new();
    let library = || ours.get_or_init(|| crate::library::text(text, options)).as_str();
    module = parse::link_library(module, library).map_err(locate)?;
    module = constructors::lower_constructors(module).map_err(locate)?;
    let from_rocm = bitcode::device_library_text(&module, machine, options).map_err(locate)?;
    module = parse::link_library(module, || &from_rocm).map_err(locate)?;
    ir::verify(&module).map_err(locate)?;
    enqueue::lower_enqueued_blocks(&mut module);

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
    let mut functions: Vec<_> = program.functions().filter(|&(global, _)| program.facts[global].is_emitted).collect();
    let height = |&(global, _): &(Global, _)| program.facts[global].height;
    functions.sort_by_key(height);
    let (mut results, mut known_clobbers) = (FxHashMap::default(), KnownClobbers::new());
    for round in functions.chunk_by(|a, b| height(a) == height(b)) {
        let compile =
            |&(global, function): &_| (global, pipeline::compile_function(program, global, function, &known_clobbers));
        let size: usize = round.iter().map(|(_, function)| function.instructions.len()).sum();
        let finished: Vec<_> = match round.len() < 2 || size < PARALLEL_FROM {
            true => round.iter().map(compile).collect(),
            false => round.par_iter().map(compile).collect(),
        };
        for (global, result) in finished {
            let exact = result.as_ref().ok().filter(|_| program.module.globals[global].is_exact());
            known_clobbers[global] = exact.map(|compiled| compiled.clobbered_vgprs);
            results.insert(global, result);
        }
    }

    // Folding may have removed every call of a function, as it does of the device libraries' for other processors.
    let mut is_needed = SecondaryMap::<Global, bool>::new();
    let mut pending: Vec<Global> =
        results.keys().copied().filter(|&global| !program.facts[global].is_only_called).collect();
    while let Some(global) = pending.pop() {
        if let (false, Some(Ok(compiled))) = (std::mem::replace(&mut is_needed[global], true), results.get(&global)) {
            pending.extend(compiled.callees.iter().flatten());
        }
    }
    program
        .module
        .order
        .iter()
        .filter(|&&global| is_needed[global])
        .filter_map(|global| results.remove(global))
        .collect()
}
