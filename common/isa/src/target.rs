//! Target ids, such as `gfx90a:xnack-`: their text, their number in a code object, and what runs
//! where.

use std::fmt;
use std::str::FromStr;

use crate::bits::bits;
use crate::{Architecture, Processor};

/// The version of AMD's code object format. It displays as `v5`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[warn(missing_docs)]
pub enum CodeObjectVersion {
    /// Version 3, which cannot leave xnack and sramecc open.
    V3 = 3,
    /// Version 4, which has target ids.
    V4,
    /// Version 5, which has more hidden arguments and lets a kernel ask for a stack. It is the
    /// default.
    #[default]
    V5,
    /// Version 6, which generic processors need.
    V6,
}

#[warn(missing_docs)]
impl CodeObjectVersion {
    #[doc(hidden)]
    pub const ALL: [CodeObjectVersion; 4] = [Self::V3, Self::V4, Self::V5, Self::V6];

    /// The version with this number, if it is one of these.
    pub fn from_number(number: u32) -> Option<CodeObjectVersion> {
        Self::ALL
            .into_iter()
            .find(|version| version.number() == number)
    }

    /// Its number: 5 for `V5`.
    pub fn number(self) -> u32 {
        self as u32
    }
}

impl fmt::Display for CodeObjectVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.number())
    }
}

/// What a target says about xnack or sramecc. A processor without the feature always has `Any`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Setting {
    #[default]
    Any,
    Off,
    On,
}

/// A processor with its settings: what code was built for, or what a device is.
///
/// It is parsed from a target id, such as `gfx1100`, `gfx90a:xnack-` or `gfx11-generic`, and
/// displays as one. Code for a target that leaves a setting out runs with that setting on or off.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    processor: Processor,
    /// In the order of [`FEATURES`].
    settings: [Setting; 2],
}

struct Feature {
    name: &'static str,
    supported_by: fn(Processor) -> bool,
    /// The one bit of ELF flags that it has in v3.
    v3_bit: u32,
    /// The lower of its two bits from v4 on.
    shift: u8,
}

/// In the order of a canonical target id.
const FEATURES: [Feature; 2] = [
    Feature {
        name: "sramecc",
        supported_by: Processor::supports_sramecc,
        v3_bit: 0x200,
        shift: 10,
    },
    Feature {
        name: "xnack",
        supported_by: Processor::supports_xnack,
        v3_bit: 0x100,
        shift: 8,
    },
];

/// Generic processors are versioned, and so far every one is at its first version.
const GENERIC_VERSION_FLAGS: u32 = 1 << 24;

/// Why a target id, or the flags of a code object, name no [`Target`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[warn(missing_docs)]
pub enum TargetError {
    /// No processor has this name.
    #[error("unknown processor `{}`; {}", name.escape_debug(), match nearest {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "names look like gfx900, gfx90a:xnack- or gfx1100".to_string(),
    })]
    #[non_exhaustive]
    UnknownProcessor {
        /// As it was given.
        name: String,
        /// A known name that is spelled much like it.
        nearest: Option<&'static str>,
    },
    /// A code object is for a processor that this release does not know.
    #[error("unknown processor number {number:#04x}")]
    #[non_exhaustive]
    UnknownNumber {
        /// The processor's number in the flags of the ELF header.
        number: u32,
    },
    /// What follows a colon is not a feature's name with `+` or `-`.
    #[error("unknown target feature `{}`; there are xnack+, xnack-, sramecc+ and sramecc-", text.escape_debug())]
    #[non_exhaustive]
    UnknownFeature {
        /// As it was given.
        text: String,
    },
    /// The processor lacks a feature that the id sets.
    #[error("{processor} has no {feature} setting")]
    #[non_exhaustive]
    UnsupportedFeature {
        /// The processor's name.
        processor: &'static str,
        /// The feature's name.
        feature: &'static str,
    },
    /// The triple names one processor or family, and the id another.
    #[error("{processor} does not belong to `{}`", triple.escape_debug())]
    #[non_exhaustive]
    OtherTriple {
        /// The first part of the triple.
        triple: String,
        /// The processor's name.
        processor: &'static str,
    },
    /// The id sets a feature more than once.
    #[error("{feature} is set twice")]
    #[non_exhaustive]
    RepeatedFeature {
        /// The feature's name.
        feature: &'static str,
    },
}

/// How well code suits a device. Greater is better: exact before generic, then more settings in
/// common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    exact_processor: bool,
    same_settings: usize,
}

/// Why code does not run on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    #[error("built for another processor")]
    Processor,
    #[error("built for a family that {device} is not in")]
    Family { device: Processor },
    #[error("needs {feature} {}", if *needs_on { "on, and the device has it off" } else { "off, and the device has it on" })]
    Setting {
        feature: &'static str,
        needs_on: bool,
    },
}

#[warn(missing_docs)]
impl Target {
    /// The target that works with any setting.
    #[doc(hidden)]
    pub const fn new(processor: Processor) -> Target {
        Target {
            processor,
            settings: [Setting::Any; 2],
        }
    }

    #[doc(hidden)]
    pub fn processor(self) -> Processor {
        self.processor
    }

    #[doc(hidden)]
    pub fn sramecc(self) -> Setting {
        self.settings[0]
    }

    #[doc(hidden)]
    pub fn xnack(self) -> Setting {
        self.settings[1]
    }

    /// Whether an access that faults may be issued again.
    #[doc(hidden)]
    pub fn may_replay(self) -> bool {
        self.processor.supports_xnack() && self.xnack() != Setting::Off
    }

    /// The id with the triple in front, as metadata and `.amdgcn_target` have it.
    #[doc(hidden)]
    pub fn with_triple(self) -> String {
        format!("amdgcn-amd-amdhsa--{self}")
    }

    /// The `e_flags` of an ELF header. v3 cannot say "any", and there, as in LLVM, it becomes "on".
    #[doc(hidden)]
    pub fn elf_flags(self, version: CodeObjectVersion) -> u32 {
        let mut flags = u32::from(self.processor.elf_number());
        for (feature, setting) in FEATURES.iter().zip(self.settings) {
            if (feature.supported_by)(self.processor) {
                flags |= match (version, setting) {
                    (CodeObjectVersion::V3, Setting::Off) => 0,
                    (CodeObjectVersion::V3, _) => feature.v3_bit,
                    _ => (setting as u32 + 1) << feature.shift,
                };
            }
        }
        if self.processor.is_generic() {
            flags | GENERIC_VERSION_FLAGS
        } else {
            flags
        }
    }

    #[doc(hidden)]
    pub fn from_elf_flags(flags: u32, version: CodeObjectVersion) -> Result<Target, TargetError> {
        let number = flags as u8;
        let processor = Processor::from_elf_number(number).ok_or(TargetError::UnknownNumber {
            number: number.into(),
        })?;
        let settings = FEATURES.each_ref().map(|feature| {
            match (version, bits(feature.shift, 2).get(flags.into())) {
                _ if !(feature.supported_by)(processor) => Setting::Any,
                (CodeObjectVersion::V3, _) if flags & feature.v3_bit != 0 => Setting::On,
                (CodeObjectVersion::V3, _) | (_, 2) => Setting::Off,
                (_, 3) => Setting::On,
                _ => Setting::Any,
            }
        });
        Ok(Target {
            processor,
            settings,
        })
    }

    /// Whether code built for this target runs on `device`. A device that leaves a setting open
    /// takes either.
    #[doc(hidden)]
    pub fn fit(self, device: Target) -> Result<Fit, Misfit> {
        let exact_processor = self.processor == device.processor;
        if !exact_processor && device.processor.generic() != Some(self.processor) {
            let family = Misfit::Family {
                device: device.processor,
            };
            return Err(if self.processor.is_generic() {
                family
            } else {
                Misfit::Processor
            });
        }
        let mut same_settings = 0;
        for ((feature, code), device) in FEATURES.iter().zip(self.settings).zip(device.settings) {
            if code == device {
                same_settings += 1;
            } else if code != Setting::Any && device != Setting::Any {
                return Err(Misfit::Setting {
                    feature: feature.name,
                    needs_on: code == Setting::On,
                });
            }
        }
        Ok(Fit {
            exact_processor,
            same_settings,
        })
    }

    /// The target of code linked from both, or `None` where no device could run it.
    #[doc(hidden)]
    pub fn merge(mut self, other: Target) -> Option<Target> {
        for (ours, theirs) in self.settings.iter_mut().zip(other.settings) {
            if *ours == Setting::Any {
                *ours = theirs;
            } else if theirs != Setting::Any && theirs != *ours {
                return None;
            }
        }
        (self.processor == other.processor).then_some(self)
    }

    /// The settings that are not left open, as a name and whether it is on.
    #[doc(hidden)]
    pub fn stated_settings(self) -> impl Iterator<Item = (&'static str, bool)> {
        let stated = FEATURES
            .iter()
            .zip(self.settings)
            .filter(|(_, setting)| *setting != Setting::Any);
        stated.map(|(feature, setting)| (feature.name, setting == Setting::On))
    }
}

#[doc(hidden)]
impl From<Processor> for Target {
    fn from(processor: Processor) -> Target {
        Target::new(processor)
    }
}

impl FromStr for Target {
    type Err = TargetError;

    /// Reads an id, with or without its triple. A triple that names a processor is enough by itself.
    fn from_str(text: &str) -> Result<Target, TargetError> {
        let architecture = Architecture::of_triple(text.split(':').next().unwrap_or_default());
        let id = if architecture.is_some() {
            without_triple(text)
        } else {
            text
        };
        let mut words = id.split(':');
        let implied = architecture.and_then(Architecture::processor_name);
        let written = words.next().filter(|name| !name.is_empty());
        let name = written.or(implied.as_deref()).unwrap_or(text);
        let processor =
            Processor::from_name(name).ok_or_else(|| TargetError::UnknownProcessor {
                name: name.to_string(),
                nearest: nearest_name(name),
            })?;
        if architecture.is_some_and(|architecture| !architecture.admits(processor)) {
            return Err(TargetError::OtherTriple {
                triple: text.split('-').next().unwrap_or_default().to_string(),
                processor: processor.name(),
            });
        }
        let mut target = Target::new(processor);
        for word in words {
            let unknown = || TargetError::UnknownFeature {
                text: word.to_string(),
            };
            let name = word.strip_suffix(['+', '-']).ok_or_else(unknown)?;
            let index = FEATURES
                .iter()
                .position(|feature| feature.name == name)
                .ok_or_else(unknown)?;
            let feature = &FEATURES[index];
            if !(feature.supported_by)(processor) {
                return Err(TargetError::UnsupportedFeature {
                    processor: processor.name(),
                    feature: feature.name,
                });
            }
            if target.settings[index] != Setting::Any {
                return Err(TargetError::RepeatedFeature {
                    feature: feature.name,
                });
            }
            target.settings[index] = if word.ends_with('+') {
                Setting::On
            } else {
                Setting::Off
            };
        }
        Ok(target)
    }
}

/// What follows the triple, which may be just its first part.
fn without_triple(text: &str) -> &str {
    let rest = text.trim_start_matches(|character| !matches!(character, '-' | ':'));
    let parts = ["-amd-amdhsa", "-unknown", "-", "-"];
    parts
        .iter()
        .fold(rest, |rest, part| rest.strip_prefix(part).unwrap_or(rest))
}

fn nearest_name(name: &str) -> Option<&'static str> {
    let name: String = name.to_ascii_lowercase().chars().take(32).collect();
    let distances = Processor::all()
        .flat_map(Processor::names)
        .map(|known| (strsim::osa_distance(&name, known), known));
    distances
        .min_by_key(|&(distance, _)| distance)
        .filter(|&(distance, _)| distance <= 3)
        .map(|(_, known)| known)
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings = self
            .stated_settings()
            .map(|(name, on)| format!(":{name}{}", if on { '+' } else { '-' }));
        f.pad(&format!(
            "{}{}",
            self.processor,
            settings.collect::<String>()
        ))
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(id: &str) -> Target {
        id.parse().unwrap()
    }

    #[test]
    fn ids_print_in_canonical_form() {
        assert_eq!(
            target("gfx90a:xnack-:sramecc+").to_string(),
            "gfx90a:sramecc+:xnack-"
        );
        assert_eq!(target("tahiti").to_string(), "gfx600");
        assert_eq!(
            target("amdgcn-amd-amdhsa--gfx9-generic").to_string(),
            "gfx9-generic"
        );
    }

    #[test]
    fn the_triples_of_later_llvm_are_read() {
        for (text, id) in [
            ("amdgpu9.42", "gfx942"),
            ("amdgpu9.0a:xnack-", "gfx90a:xnack-"),
            ("amdgpu11-amd-amdhsa", "gfx11-generic"),
            (
                "amdgpu9.42-amd-amdhsa-unknown-gfx942:xnack+",
                "gfx942:xnack+",
            ),
            ("amdgpu10.3-amd-amdhsa--gfx1031", "gfx1031"),
            ("amdgpu-amd-amdhsa--gfx900", "gfx900"),
        ] {
            assert_eq!(target(text).to_string(), id);
        }
        let error = "amdgpu9.42-amd-amdhsa--gfx90a".parse::<Target>();
        assert_eq!(
            error.unwrap_err().to_string(),
            "gfx90a does not belong to `amdgpu9.42`"
        );
    }

    #[test]
    fn mistakes_are_explained() {
        let message = |id: &str| id.parse::<Target>().unwrap_err().to_string();
        assert_eq!(
            message("gxf900"),
            "unknown processor `gxf900`; did you mean `gfx900`?"
        );
        assert_eq!(message("gfx1030:xnack+"), "gfx1030 has no xnack setting");
        assert_eq!(message("gfx900:xnack+:xnack-"), "xnack is set twice");
        assert!(message("gfx900:xnack").starts_with("unknown target feature `xnack`"));
        assert!(message("sm_80").contains("names look like"));
    }

    #[test]
    fn flags_round_trip() {
        for id in [
            "gfx803",
            "gfx900",
            "gfx906:sramecc-",
            "gfx90a:sramecc+:xnack-",
            "gfx11-generic",
        ] {
            let flags = target(id).elf_flags(CodeObjectVersion::V6);
            assert_eq!(
                Target::from_elf_flags(flags, CodeObjectVersion::V6),
                Ok(target(id))
            );
        }
        assert_eq!(
            target("gfx906:sramecc-").elf_flags(CodeObjectVersion::V3),
            0x12f
        );
        assert_eq!(
            Target::from_elf_flags(0x12f, CodeObjectVersion::V3),
            Ok(target("gfx906:sramecc-:xnack+"))
        );
    }

    #[test]
    fn exact_code_fits_best() {
        let device = target("gfx906:sramecc+:xnack-");
        let best_first = [
            "gfx906:sramecc+:xnack-",
            "gfx906:xnack-",
            "gfx906",
            "gfx9-generic",
        ];
        assert!(
            best_first
                .map(|id| target(id).fit(device).unwrap())
                .is_sorted_by(|a, b| a > b)
        );
        assert_eq!(
            target("gfx906:xnack+").fit(device),
            Err(Misfit::Setting {
                feature: "xnack",
                needs_on: true
            })
        );
        assert_eq!(target("gfx900").fit(device), Err(Misfit::Processor));
        assert_eq!(
            target("gfx11-generic").fit(device),
            Err(Misfit::Family {
                device: Processor::GFX906
            })
        );
    }

    #[test]
    fn merging_keeps_what_either_states() {
        assert_eq!(
            target("gfx906:xnack-").merge(target("gfx906:sramecc+")),
            Some(target("gfx906:sramecc+:xnack-"))
        );
        assert_eq!(target("gfx906:xnack-").merge(target("gfx906:xnack+")), None);
        assert_eq!(target("gfx906").merge(target("gfx900")), None);
    }
}
