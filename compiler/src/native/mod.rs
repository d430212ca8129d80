//! The native compiler: a module of LLVM IR to a relocatable object. `pipeline` lists the passes,
//! and `docs/compiler-guide.md` follows a kernel through them.

mod abi;
mod analysis;
mod compiled;
mod emit;
mod isel;
mod kernel;
mod limits;
mod lir;
mod lower;
mod machine;
mod mir;
mod object;
mod opt;
pub(crate) mod pipeline;
mod plan;
mod refusals;
mod regalloc;

use cranelift_entity::SecondaryMap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wavekit_ir::error::Result;
use wavekit_ir::{Function, Global, Module};

use self::compiled::Compiled;
use self::machine::Machine;
use self::pipeline::{FunctionUnit, ModuleUnit, PassRunner};
use self::plan::ModulePlan;
use self::regalloc::KnownClobbers;
use crate::module_passes::{agreement, enqueue};
use crate::{Emit, Error, Options};

/// Fewer instructions than this compile sooner than threads start.
const PARALLEL_FROM: usize = 2000;

pub(crate) fn compile(
    mut module: Module,
    options: &Options,
    runner: &PassRunner,
) -> std::result::Result<Vec<u8>, Error> {
    // Arguments for clang have had their effect on the IR, or else have none.
    let options = &Options {
        clang_arguments: Vec::new(),
        ..options.clone()
    };
    let options =
        &agreement::agree(&module, options).map_err(|error| module.sources.locate(*error))?;
    // `--emit ir` shows the user's module alone.
    if options.emit == Emit::Ir {
        wavekit_ir::verify(&module).map_err(|error| module.sources.locate(*error))?;
        enqueue::lower_enqueued_blocks(&mut module);
        return Ok(module.to_string().into_bytes());
    }
    let machine = Machine::for_module(&module, options)?;
    let result = runner.run_on_module(&mut ModuleUnit::new(&mut module, machine, options));
    let locate = |error: Box<_>| module.sources.locate(*error);
    result.map_err(locate)?;

    let plan = runner
        .timed("(plan)", || ModulePlan::analyze(&module, machine, options))
        .map_err(locate)?;
    let functions = compile_functions(&plan, runner).map_err(locate)?;
    runner.timed("(write)", || {
        let mut output = object::build_object(&plan, &functions).map_err(locate)?;
        let locator = options.debug_info.then(|| object::Locator::new(&module));
        if options.emit == Emit::Assembly {
            return Ok(object::assembly_text(&output, locator).into_bytes());
        }
        locator
            .into_iter()
            .for_each(|locator| output.add_line_table(locator));
        let object = plan.assembly.add_to(output.object).map_err(locate)?;
        Ok(object.to_bytes()?)
    })
}

/// The results, and the error if there are several, are the same for any number of threads.
fn compile_functions<'a>(plan: &'a ModulePlan<'a>, runner: &PassRunner) -> Result<Vec<Compiled>> {
    let mut functions: Vec<_> = plan
        .functions()
        .filter(|&(global, _)| plan.info[global].is_emitted)
        .collect();
    let height = |&(global, _): &(Global, _)| plan.info[global].height;
    functions.sort_by_key(height);
    let mut results = FxHashMap::default();
    let mut known_clobbers = KnownClobbers::new();
    for batch in functions.chunk_by(|a, b| height(a) == height(b)) {
        let compile = |&(global, function): &(Global, &Function)| {
            let mut unit = FunctionUnit::new(plan, global, function, &known_clobbers);
            (
                global,
                runner
                    .run_on_function(&mut unit)
                    .map(|()| runner.timed("(encode)", || unit.finish())),
            )
        };
        let size: usize = batch
            .iter()
            .map(|(_, function)| function.instructions.len())
            .sum();
        let finished: Vec<_> = if batch.len() < 2 || size < PARALLEL_FROM || runner.prints() {
            batch.iter().map(compile).collect()
        } else {
            batch.par_iter().map(compile).collect()
        };
        for (global, result) in finished {
            let exact = result
                .as_ref()
                .ok()
                .filter(|_| plan.module.globals[global].is_exact());
            known_clobbers[global] = exact.map(|compiled| compiled.clobbered_vgprs);
            results.insert(global, result);
        }
    }

    // Folding may have removed every call of a function, as it does of the device libraries' for
    // other processors.
    let mut is_needed = SecondaryMap::<Global, bool>::new();
    let mut pending: Vec<Global> = results
        .keys()
        .copied()
        .filter(|&global| !plan.info[global].is_only_called)
        .collect();
    while let Some(global) = pending.pop() {
        if let (false, Some(Ok(compiled))) = (
            std::mem::replace(&mut is_needed[global], true),
            results.get(&global),
        ) {
            pending.extend(compiled.callees.iter().flatten());
        }
    }
    plan.module
        .order
        .iter()
        .filter(|&&global| is_needed[global])
        .filter_map(|global| results.remove(global))
        .collect()
}
