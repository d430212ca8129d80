//! The native compiler: a module of LLVM IR to a relocatable object. `docs/compiler.md` gives the overview, and
//! `pipeline` lists the passes.

mod abi;
mod attributes;
mod emit;
mod isel;
mod kernel;
mod lds;
mod limits;
mod lir;
mod lower;
mod machine;
mod mir;
mod object;
mod pipeline;
mod plan;
mod refusals;
mod regalloc;

use cranelift_entity::SecondaryMap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use self::attributes::DenormalModes;
use self::machine::Machine;
use self::pipeline::Compiled;
use self::plan::ModulePlan;
use self::regalloc::KnownClobbers;
use crate::module_passes::{agreement, constructors, enqueue, libraries, printf};
use crate::{Emit, Error, Options};
use wavekit_ir::error::Result;
use wavekit_ir::{Global, Module};

/// Fewer instructions than this compile sooner than threads start.
const PARALLEL_FROM: usize = 2000;

pub(crate) fn compile(mut module: Module, options: &Options) -> std::result::Result<Vec<u8>, Error> {
    // Words for clang have had their effect on the IR, or else have none.
    let options = &Options { clang_arguments: Vec::new(), ..options.clone() };
    let options = &agreement::agree(&module, options).map_err(|error| module.sources.locate(*error))?;
    // `--emit ir` shows the user's module alone.
    if options.emit == Emit::Ir {
        wavekit_ir::verify(&module).map_err(|error| module.sources.locate(*error))?;
        enqueue::lower_enqueued_blocks(&mut module);
        return Ok(module.to_string().into_bytes());
    }
    let processor = options.target.processor();
    let Some(set) = processor.instruction_set() else {
        return Err(Error::Unsupported(format!(
            "the native back end cannot compile for {processor}; use `--backend llvm`"
        )));
    };
    let machine = Machine::new(processor, set, &module).map_err(|error| module.sources.locate(*error))?;
    run_module_passes(&mut module, machine, options).map_err(|error| module.sources.locate(*error))?;

    let locate = |error: Box<_>| module.sources.locate(*error);
    let plan = ModulePlan::analyze(&module, machine, options).map_err(locate)?;
    let functions = compile_functions(&plan).map_err(locate)?;
    let mut output = object::build_object(&plan, &functions).map_err(locate)?;
    let locator = options.debug_info.then(|| object::Locator::new(&module));
    if options.emit == Emit::Assembly {
        return Ok(object::assembly_text(&output, locator).into_bytes());
    }
    locator.into_iter().for_each(|locator| output.add_line_table(locator));
    Ok(output.object.to_bytes()?)
}

fn run_module_passes(module: &mut Module, machine: Machine, options: &Options) -> Result<()> {
    refusals::check(module, machine)?;
    printf::lower(module)?;
    let mut supplied = libraries::link_own(module, options)?;
    constructors::lower_constructors(module)?;
    supplied.extend(libraries::link_rocm(module, machine.wave_size, options)?);
    // So that a listing or a profile shows whose they are.
    for global in supplied {
        module.globals[global].name.insert_str(0, "wavekit.");
    }
    wavekit_ir::verify(module)?;
    enqueue::lower_enqueued_blocks(module);
    Ok(())
}

/// The results, and the error if there are several, are the same for any number of threads.
fn compile_functions<'a>(plan: &'a ModulePlan<'a>) -> Result<Vec<Compiled>> {
    let mut functions: Vec<_> = plan.functions().filter(|&(global, _)| plan.info[global].is_emitted).collect();
    let height = |&(global, _): &(Global, _)| plan.info[global].height;
    functions.sort_by_key(height);
    let (mut results, mut known_clobbers) = (FxHashMap::default(), KnownClobbers::new());
    for round in functions.chunk_by(|a, b| height(a) == height(b)) {
        let compile =
            |&(global, function): &_| (global, pipeline::compile_function(plan, global, function, &known_clobbers));
        let size: usize = round.iter().map(|(_, function)| function.instructions.len()).sum();
        let finished: Vec<_> = match round.len() < 2 || size < PARALLEL_FROM {
            true => round.iter().map(compile).collect(),
            false => round.par_iter().map(compile).collect(),
        };
        for (global, result) in finished {
            let exact = result.as_ref().ok().filter(|_| plan.module.globals[global].is_exact());
            known_clobbers[global] = exact.map(|compiled| compiled.clobbered_vgprs);
            results.insert(global, result);
        }
    }

    // Folding may have removed every call of a function, as it does of the device libraries' for other processors.
    let mut is_needed = SecondaryMap::<Global, bool>::new();
    let mut pending: Vec<Global> =
        results.keys().copied().filter(|&global| !plan.info[global].is_only_called).collect();
    while let Some(global) = pending.pop() {
        if let (false, Some(Ok(compiled))) = (std::mem::replace(&mut is_needed[global], true), results.get(&global)) {
            pending.extend(compiled.callees.iter().flatten());
        }
    }
    plan.module.order.iter().filter(|&&global| is_needed[global]).filter_map(|global| results.remove(global)).collect()
}
