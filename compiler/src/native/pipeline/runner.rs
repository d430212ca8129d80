//! Runs a list of passes: skipping, timing, printing and verifying as it is asked to.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use wavekit_ir::error::Result;

use super::pass::{Necessity, Pass, PassInfo};
use super::units::{FunctionUnit, ModuleUnit, Unit};
use super::{FUNCTION_PASSES, MODULE_PASSES};
use crate::Error;

/// The native back end's passes, in order.
pub fn passes() -> impl Iterator<Item = &'static PassInfo> {
    let on_modules = MODULE_PASSES.iter().map(|pass| &pass.info);
    on_modules.chain(FUNCTION_PASSES.iter().map(|pass| &pass.info))
}

pub(super) fn find_pass(name: &str) -> std::result::Result<&'static PassInfo, Error> {
    passes().find(|pass| pass.name == name).ok_or_else(|| {
        Error::Unsupported(format!(
            "there is no pass named `{name}`; `--print-after list` names them"
        ))
    })
}

/// The default just runs the passes. With debug assertions on, or once it prints or skips, it also
/// verifies the code after each.
#[derive(Default)]
pub struct PassRunner<'a> {
    printed: Vec<&'static str>,
    skipped: Vec<&'static str>,
    print: Option<&'a (dyn Fn(&str) + Sync)>,
    /// Of each pass or other step, in the order that they first ran.
    times: Option<Mutex<Vec<(&'static str, Duration)>>>,
}

impl<'a> PassRunner<'a> {
    /// Gives `print` the code after the pass with this name, once for each function.
    pub fn print_after(
        &mut self,
        name: &str,
        print: &'a (dyn Fn(&str) + Sync),
    ) -> std::result::Result<(), Error> {
        self.printed.push(find_pass(name)?.name);
        self.print = Some(print);
        Ok(())
    }

    pub fn skip(&mut self, name: &str) -> std::result::Result<(), Error> {
        let pass = find_pass(name)?;
        if pass.necessity == Necessity::Required {
            return Err(Error::Unsupported(format!(
                "`{name}` cannot be skipped, since the code would be wrong without it; \
                 `--print-after list` marks the passes that can"
            )));
        }
        self.skipped.push(pass.name);
        Ok(())
    }

    pub fn measure_times(&mut self) {
        self.times = Some(Mutex::default());
    }

    /// How long each pass and each step around the passes took, summed over all functions.
    pub fn into_times(self) -> Vec<(&'static str, Duration)> {
        self.times.map_or_else(Vec::new, |times| {
            times.into_inner().expect("no pass runs under the lock")
        })
    }

    /// Whether it does more than run the passes.
    pub(crate) fn is_watching(&self) -> bool {
        self.prints() || !self.skipped.is_empty() || self.times.is_some()
    }

    /// If so, functions must be compiled one at a time, so that their text comes in order.
    pub(crate) fn prints(&self) -> bool {
        self.print.is_some()
    }

    pub(crate) fn timed<T>(&self, name: &'static str, step: impl FnOnce() -> T) -> T {
        let Some(times) = &self.times else {
            return step();
        };
        let start = Instant::now();
        let result = step();
        let elapsed = start.elapsed();
        let mut times = times.lock().expect("no pass runs under the lock");
        match times.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += elapsed,
            None => times.push((name, elapsed)),
        }
        result
    }

    pub(crate) fn run_on_module(&self, unit: &mut ModuleUnit) -> Result<()> {
        MODULE_PASSES
            .iter()
            .try_for_each(|pass| self.run(pass, unit))
    }

    pub(crate) fn run_on_function(&self, unit: &mut FunctionUnit) -> Result<()> {
        FUNCTION_PASSES
            .iter()
            .try_for_each(|pass| self.run(pass, unit))
    }

    pub(super) fn run<U: Unit>(
        &self,
        pass: &Pass<impl Fn(&mut U) -> Result<()>>,
        unit: &mut U,
    ) -> Result<()> {
        let PassInfo { name, leaves, .. } = pass.info;
        let why_not = match pass.info.necessity {
            Necessity::Optimisation(least) if unit.options().opt_level < least => {
                Some(" (not run at this level)")
            }
            _ if self.skipped.contains(&name) => Some(" (skipped)"),
            _ => None,
        };
        if why_not.is_none() {
            self.timed(name, || (pass.run)(unit))?;
        }
        if let Some(print) = self.print.filter(|_| self.printed.contains(&name)) {
            print(&format!(
                "; {} after {name}{}\n{}",
                unit.name(),
                why_not.unwrap_or_default(),
                unit.text(leaves)
            ));
        }
        let verifies = cfg!(debug_assertions) || self.prints() || !self.skipped.is_empty();
        if verifies
            && why_not.is_none()
            && let Err(problem) = self.timed("(verify)", || unit.verify(leaves))
        {
            panic!(
                "the pass `{name}` broke {}: {problem}\n{}",
                unit.name(),
                unit.text(leaves)
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_gets_the_form_that_it_needs() {
        for (before, pass) in passes().zip(passes().skip(1)) {
            assert_eq!(
                before.leaves, pass.needs,
                "`{}` cannot follow `{}`",
                pass.name, before.name
            );
            assert!(
                pass.necessity == Necessity::Required || pass.needs == pass.leaves,
                "{} changes the form",
                pass.name
            );
            assert_eq!(
                passes().filter(|other| other.name == pass.name).count(),
                1,
                "two are named {}",
                pass.name
            );
        }
    }
}
