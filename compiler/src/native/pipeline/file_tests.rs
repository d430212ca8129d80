//! Runs one pass on a small input, for the tests in `compiler/tests/passes`.

use wavekit_ir::error::Result as IrResult;
use wavekit_ir::text;

use super::pass::{Form, Necessity, Pass, PassInfo};
use super::runner::{PassRunner, find_pass};
use super::units::{FunctionUnit, ModuleUnit, Unit};
use super::{FUNCTION_PASSES, MODULE_PASSES};
use crate::native::lir;
use crate::native::machine::Machine;
use crate::native::plan::ModulePlan;
use crate::native::regalloc::KnownClobbers;
use crate::{Error, Options};

/// The code after the pass named `name`, or with `skips` what it would have been given. Before it,
/// only the required passes run.
///
/// With `lir`, that takes the place of lowering each function of `module`.
pub fn show_pass(
    module: &str,
    lir: Option<&str>,
    options: &Options,
    name: &str,
    skips: bool,
) -> Result<String, Error> {
    let test = Test {
        pass: find_pass(name)?,
        skips,
    };
    let mut module = text::parse("test.ll", module)?;
    let machine = Machine::for_module(&module, options)?;
    let mut unit = ModuleUnit::new(&mut module, machine, options);
    let shown = test.run(MODULE_PASSES, &mut unit);
    let locate = |error: Box<_>| module.sources.locate(*error);
    if let Some(text) = shown.map_err(locate)? {
        return Ok(text);
    }

    let plan = ModulePlan::analyze(&module, machine, options).map_err(locate)?;
    let known_clobbers = KnownClobbers::new();
    let mut text = String::new();
    for (global, source) in plan
        .functions()
        .filter(|&(global, _)| plan.info[global].is_emitted)
    {
        let mut unit = FunctionUnit::new(&plan, global, source, &known_clobbers);
        if let Some(lir) = lir {
            unit.lir = lir::parse(lir, machine).map_err(Error::Unsupported)?;
        }
        let passes = FUNCTION_PASSES
            .iter()
            .filter(|pass| lir.is_none() || pass.info.needs >= Form::Lir);
        text.extend(test.run(passes, &mut unit).map_err(locate)?);
    }
    Ok(text)
}

/// Parses a function of LIR, and prints it again.
pub fn reprint_lir(text: &str) -> Result<String, String> {
    Ok(lir::parse(text, Machine::default())?.to_string())
}

struct Test {
    pass: &'static PassInfo,
    skips: bool,
}

impl Test {
    /// None if the pass is not among these.
    fn run<'a, U: Unit, Run: Fn(&mut U) -> IrResult<()> + 'a>(
        &self,
        passes: impl IntoIterator<Item = &'a Pass<Run>>,
        unit: &mut U,
    ) -> IrResult<Option<String>> {
        let runner = PassRunner::default();
        for pass in passes {
            if pass.info.name == self.pass.name {
                if self.skips {
                    return Ok(Some(unit.text(pass.info.needs)));
                }
                runner.run(pass, unit)?;
                return Ok(Some(unit.text(pass.info.leaves)));
            } else if pass.info.necessity == Necessity::Required {
                runner.run(pass, unit)?;
            }
        }
        Ok(None)
    }
}
