//! Which entries a list of targets asks for.

use wavekit_formats::fat::{Entry, Label, Magic};
use wavekit_isa::{Setting, Target, TargetError};

/// The entries that some GPUs would run. With no GPU, which is the default, all are selected.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    wanted: Vec<(String, Result<Target, TargetError>)>,
}

impl Selection {
    /// Takes target ids such as `gfx90a:xnack-`. A name that wavekit does not know may be that of a
    /// newer processor, so it is an error only once it has matched nothing.
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Selection {
        let parse = |name: &str| (name.to_string(), name.parse());
        Selection {
            wanted: names
                .into_iter()
                .map(|name| parse(name.as_ref().trim()))
                .collect(),
        }
    }

    /// Whether it names no GPU.
    pub fn is_everything(&self) -> bool {
        self.wanted.is_empty()
    }

    /// Whether one of the GPUs would use `entry`.
    pub(crate) fn takes(&self, entry: &Entry, siblings: &[Entry]) -> bool {
        let would_use = |wanted: &(String, Result<Target, TargetError>)| {
            suits(wanted, &entry.label)
                && !wanted
                    .1
                    .as_ref()
                    .is_ok_and(|&device| is_superseded(entry, siblings, device))
        };
        self.is_everything() || self.wanted.iter().any(would_use)
    }

    /// The names that none of a file's labels suits.
    pub(crate) fn unmatched<'l>(
        &self,
        labels: impl Iterator<Item = &'l Label> + Clone,
    ) -> Result<Vec<&str>, TargetError> {
        let unmatched = self
            .wanted
            .iter()
            .filter(|wanted| !labels.clone().any(|label| suits(wanted, label)));
        unmatched
            .map(|(name, target)| target.clone().map(|_| name.as_str()))
            .collect()
    }
}

/// A generic entry is not used beside code for the processor itself that fits whatever settings are
/// left open.
pub(crate) fn is_superseded(entry: &Entry, siblings: &[Entry], device: Target) -> bool {
    let beats = |sibling: &Entry| {
        sibling
            .label
            .target()
            .is_some_and(|target| target.merge(device) == Some(device))
            && Magic::of(sibling.bytes) != Magic::Bitcode
    };
    entry
        .label
        .target()
        .is_some_and(|target| target.processor() != device.processor())
        && siblings.iter().any(beats)
}

fn suits((name, device): &(String, Result<Target, TargetError>), label: &Label) -> bool {
    match (label, device) {
        (Label::Gpu(target), Ok(device)) => target.fit(*device).is_ok(),
        (Label::UnknownGpu(id), _) => {
            let [code, device] = [id, name].map(|id| id.split(':').collect::<Vec<_>>());
            let setting = |words: &[&str], feature: &str| match words
                .iter()
                .find_map(|word| word.strip_prefix(feature))
            {
                Some("+") => Setting::On,
                Some("-") => Setting::Off,
                _ => Setting::Any,
            };
            let agrees = |word: &&str| {
                let feature = word.trim_end_matches(['+', '-']);
                [Setting::Any, setting(&code, feature)].contains(&setting(&device, feature))
            };
            code[0].eq_ignore_ascii_case(device[0]) && code[1..].iter().all(agrees)
        }
        (Label::Spirv, _) => name == "amdgcnspirv",
        _ => false,
    }
}
