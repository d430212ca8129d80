//! A test harness that ignores a test whose judge is missing, except under CI, where it fails.

use libtest_mimic::{Arguments, Trial};

use crate::Tool;

#[derive(Default)]
pub struct Suite {
    trials: Vec<Trial>,
}

impl Suite {
    /// Adds a test, which fails by panicking as any other does.
    pub fn test(
        &mut self,
        name: impl Into<String>,
        judges: &[Tool],
        body: impl FnOnce() + Send + 'static,
    ) {
        let missing: Vec<&Tool> = judges
            .iter()
            .filter(|judge| judge.find().is_none())
            .collect();
        if missing.is_empty() {
            return self.trials.push(Trial::test(name, || {
                body();
                Ok(())
            }));
        }
        let names = missing
            .iter()
            .map(|judge| judge.name)
            .collect::<Vec<_>>()
            .join(", ");
        let must_fail =
            std::env::var_os("CI").is_some() && missing.iter().any(|judge| judge.required_in_ci);
        let message = format!("missing: {names}; scripts/test installs the judges");
        let trial = Trial::test(name, move || Err(message.into()));
        self.trials.push(
            trial
                .with_kind(format!("needs {names}"))
                .with_ignored_flag(!must_fail),
        );
    }

    pub fn run(self) -> ! {
        libtest_mimic::run(&Arguments::from_args(), self.trials).exit()
    }
}

/// Adds functions to a [`Suite`] under their own names: `tests!(suite, [LLC, LD_LLD]: first,
/// second)`.
#[macro_export]
macro_rules! tests {
    ($suite:expr, $judges:tt: $($test:ident),+ $(,)?) => {
        $($suite.test(stringify!($test), &$judges, $test);)+
    };
}
