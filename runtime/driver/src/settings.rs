//! What `wavekit exec` tells the driver. It travels in the environment as JSON, and so reaches child
//! processes too.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wavekit_emulator::Checks;
use wavekit_isa::Target;
use wavekit_report::CheckFilter;

pub const MAX_GPUS: u32 = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    #[serde(with = "as_text")]
    pub target: Target,
    pub has_sramecc: bool,
    pub gpus: u32,
    #[serde(with = "as_text")]
    pub checks: Checks,
    #[serde(with = "as_text")]
    pub filter: CheckFilter,
    pub seed: Option<u64>,
    pub threads: Option<NonZeroUsize>,
    pub profile: Option<ProfileBy>,
    pub cycles: bool,
    pub outputs: Outputs,
}

/// What the rows of a profile are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProfileBy {
    Lines,
    Instructions,
    /// Lines if the code has any.
    Default,
}

/// The files that every process adds to. They exist already, and their paths are absolute.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outputs {
    pub findings_json: Option<PathBuf>,
    pub findings_sarif: Option<PathBuf>,
    /// What the paths in findings are relative to.
    pub root: PathBuf,
    pub stats: Option<PathBuf>,
    pub trace: Option<PathBuf>,
}

impl Settings {
    pub const VARIABLE: &str = "WAVEKIT_EXEC";

    pub fn parse(text: &str) -> Option<Settings> {
        let settings: Settings = serde_json::from_str(text).ok()?;
        (1..=MAX_GPUS).contains(&settings.gpus).then_some(settings)
    }

    /// Fails if a path is not UTF-8.
    pub fn to_text(&self) -> serde_json::Result<String> {
        serde_json::to_string(self)
    }

    /// Whether launches are counted or timed.
    pub fn measures(&self) -> bool {
        let Outputs { stats, trace, .. } = &self.outputs;
        self.profile.is_some() || self.cycles || stats.is_some() || trace.is_some()
    }

    /// Whether the driver must tell the program's kernels and buffers from the runtime's.
    pub fn watches(&self) -> bool {
        self.checks != Checks::NONE || self.measures()
    }
}

/// For the types that users spell on a command line.
mod as_text {
    use std::fmt::Display;
    use std::str::FromStr;

    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(value: &impl Display, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(value)
    }

    pub fn deserialize<'de, T: FromStr<Err: Display>, D: Deserializer<'de>>(
        from: D,
    ) -> Result<T, D::Error> {
        String::deserialize(from)?
            .parse()
            .map_err(de::Error::custom)
    }
}
