//! The native compiler: LLVM IR text to a relocatable object. `docs/compiler.md` gives the overview, and
//! `pipeline` lists the passes.

mod abi;
mod allocate;
mod attributes;
mod enqueue;
mod finish;
mod graph;
mod ir;
mod kernel;
mod lds;
mod limits;
mod lir;
mod lower;
mod mir;
mod output;
mod parse;
mod pipeline;
mod problem;
mod program;
mod select;

use rayon::prelude::*;

use self::pipeline::Compiled;
use self::problem::Problem;
use self::program::Program;
use crate::{Diagnostic, Emit, Error, Options};

/// Fewer instructions than this compile sooner than threads start.
const PARALLEL_FROM: usize = 2000;

pub(crate) fn compile(name: &str, text: &str, library: &str, options: &Options) -> Result<Vec<u8>, Error> {
    let locate = |problem: Box<Problem>| {
        let diagnostic = Diagnostic::at(name, text, problem.offset as usize, problem.message);
        Error::from(if problem.is_unsupported { diagnostic.with_help("try `--backend llvm`") } else { diagnostic })
    };
    let mut module = parse::parse(text).map_err(locate)?;
    // `--emit ir` shows the user's module alone.
    if options.emit != Emit::Ir {
        module = parse::link_library(module, library).map_err(locate)?;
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
    let program = Program::analyze(&module, options).map_err(locate)?;
    let functions = compile_functions(&program).map_err(locate)?;
    let output = output::build_object(&program, &functions).map_err(locate)?;
    Ok(if options.emit == Emit::Assembly {
        output::assembly_text(&output).into_bytes()
    } else {
        output.object.to_bytes()?
    })
}

/// The results, and the error if there are several, are the same for any number of threads.
fn compile_functions<'a>(program: &'a Program<'a>) -> problem::Result<Vec<Compiled>> {
    let functions: Vec<_> = program.functions().filter(|&(global, _)| program.facts[global].is_emitted).collect();
    let compile = |&(global, function): &_| pipeline::compile_function(program, global, function);
    if functions.len() < 2
        || functions.iter().map(|(_, function)| function.instructions.len()).sum::<usize>() < PARALLEL_FROM
    {
        return functions.iter().map(compile).collect();
    }
    functions.par_iter().map(compile).collect::<Vec<_>>().into_iter().collect()
}
