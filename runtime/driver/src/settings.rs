//! What `wavekit exec` tells the driver. It travels in the environment, and so reaches child
//! processes too.

use std::fmt;
use std::num::NonZeroUsize;

use wavekit_emulator::Checks;
use wavekit_isa::Processor;

pub const MAX_GPUS: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub processor: Processor,
    pub has_sramecc: bool,
    pub gpus: u32,
    pub checks: Checks,
    pub seed: Option<u64>,
    pub threads: Option<NonZeroUsize>,
}

impl Settings {
    pub const VARIABLE: &str = "WAVEKIT_EXEC";

    /// Reads what `Display` wrote.
    pub fn parse(text: &str) -> Option<Settings> {
        let [processor, has_sramecc, gpus, checks, seed, threads] =
            text.split(' ').collect::<Vec<_>>().try_into().ok()?;
        Some(Settings {
            processor: Processor::from_name(processor)?,
            has_sramecc: has_sramecc.parse().ok()?,
            gpus: gpus
                .parse()
                .ok()
                .filter(|gpus| (1..=MAX_GPUS).contains(gpus))?,
            checks: checks.parse().ok()?,
            seed: seed.parse().ok(),
            threads: NonZeroUsize::new(threads.parse().ok()?),
        })
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seed = self.seed.map_or("-".to_owned(), |seed| seed.to_string());
        let Settings {
            processor,
            has_sramecc,
            gpus,
            checks,
            ..
        } = self;
        write!(
            f,
            "{processor} {has_sramecc} {gpus} {checks} {seed} {}",
            self.threads.map_or(0, usize::from)
        )
    }
}
