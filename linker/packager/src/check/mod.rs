//! Whether a file will run on a GPU, and if not, why.
//!
//! Each kind of finding comes from one function in `PASSES` or in `fit`. A pass sees one entry, and
//! says what it found in words that do not name the place, so that the same finding in many bundles
//! is reported once.

mod fit;
mod hazards;
mod labels;
mod loading;
mod registers;
mod runtimes;

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use rayon::prelude::*;
use wavekit_formats::FormatError;
use wavekit_formats::fat::{Container, Entry, Label, Opened};
use wavekit_isa::Target;

use crate::binary::Binary;
use crate::contents::Contents;
use crate::error::Error;
use crate::selection::is_superseded;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// The code will not run as it should.
    Error,
    /// It may not, depending on the runtime or the GPU's settings.
    Warning,
    /// Something else that is worth knowing.
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        })
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal $severity:ident;)*) => {
        /// What a finding is about, the most severe first.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum FindingKind {
            $($(#[$doc])* $kind,)*
        }

        impl FindingKind {
            /// Its name in the output of `wavekit check`.
            pub fn name(self) -> &'static str {
                match self {
                    $(FindingKind::$kind => $name,)*
                }
            }

            /// How much it matters.
            pub fn severity(self) -> Severity {
                match self {
                    $(FindingKind::$kind => Severity::$severity,)*
                }
            }
        }
    };
}

kinds! {
    /// There is no code for the GPU.
    NoTarget "no-target" Error;
    /// There is code for the processor, with another xnack or sramecc setting.
    WrongSetting "wrong-setting" Error;
    /// Only some bundles have code for the GPU.
    SomeBundlesLackTarget "some-bundles-lack-target" Error;
    /// Bitcode, or a relocatable object.
    NotLinked "not-linked" Error;
    /// An entry's label and its code name different targets.
    Mislabelled "mislabelled" Error;
    /// An entry is damaged.
    Unreadable "unreadable" Error;
    /// The code refers to a symbol that it does not define.
    UndefinedSymbol "undefined-symbol" Error;
    /// A kernel has a descriptor alone.
    NoMetadata "no-metadata" Error;
    /// A code object that should have kernels has none.
    NoKernel "no-kernel" Error;
    /// A kernel does not begin with an instruction.
    NoValidCode "no-valid-code" Error;
    /// A kernel needs more LDS than the GPU has.
    TooMuchLds "too-much-lds" Error;
    /// A descriptor grants fewer registers than its kernel uses.
    TooFewRegisters "too-few-registers" Error;
    /// A register is used before the counter of its load or store has been waited for.
    MissingWait "missing-wait" Error;
    /// Two instructions are closer than the processor allows.
    Hazard "hazard" Error;
    /// Hazards that were found after the compiler that signed the code was released.
    OlderCompiler "older-compiler" Warning;
    /// The GPU's name leaves a setting open, and only one choice has code.
    OneSettingOnly "one-setting-only" Warning;
    /// Only recent versions of HIP load it.
    NeedsNewerRuntime "needs-newer-runtime" Warning;
    /// Recent versions of HIP do not load it.
    NeedsOlderRuntime "needs-older-runtime" Warning;
    /// It has no symbol table.
    Stripped "stripped" Warning;
    /// HIP would pass over an entry that is there.
    HiddenFromHip "hidden-from-hip" Warning;
    /// There is code for a processor that is much like the GPU's.
    NearRelative "near-relative" Note;
    /// What the formats in use ask of a runtime, where current ones all have it.
    OldestRuntime "oldest-runtime" Note;
    /// Some code could not be read, and so was not checked.
    NotExamined "not-examined" Note;
}

/// One thing that [`Binary::check`] found, in any number of bundles.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// For people to read.
    pub message: String,
    /// The bundles that it is about. Empty where it is about the whole file.
    pub places: Vec<String>,
}

/// What [`Binary::check`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The most severe first.
    pub findings: Vec<Finding>,
    /// The labels of the entries that the GPU would run, each once.
    pub chosen: Vec<Label>,
}

/// Whether a file will run, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// All of the code was examined, and nothing keeps it from running.
    Runs,
    /// No error was found, but some code could not be read.
    NotExamined,
    /// There is an error.
    Fails,
}

impl Report {
    /// What the findings come to.
    pub fn verdict(&self) -> Verdict {
        if self.has_errors() {
            Verdict::Fails
        } else if self
            .findings
            .iter()
            .any(|finding| finding.kind == FindingKind::NotExamined)
        {
            Verdict::NotExamined
        } else {
            Verdict::Runs
        }
    }

    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.kind.severity() == Severity::Error)
    }
}

/// One entry, as a pass sees it.
struct Subject<'s> {
    opened: &'s Opened<'s, 's>,
    entry: &'s Entry<'s>,
    contents: Contents<'s>,
    /// Whether the GPU would run it. With no GPU named, every entry counts.
    is_chosen: bool,
}

type Found = Vec<(FindingKind, String)>;
type Pass = fn(&Subject, &mut Found) -> Result<(), FormatError>;

const PASSES: [Pass; 5] = [
    labels::check,
    runtimes::check,
    loading::check,
    registers::check,
    hazards::check,
];

impl Binary<'_> {
    /// Says whether the file will run on `device`, and if not, why. Without a device, this finds
    /// only what is wrong with the file itself.
    pub fn check(&self, device: Option<Target>) -> Result<Report, Error> {
        let mut report = Report::default();
        let mut bundles = Vec::new();
        let mut position_of_message = HashMap::new();
        self.for_each_container(
            |_, container| examine(container, device),
            |(bundle, found)| {
                for (kind, message) in found {
                    let position = *position_of_message
                        .entry(message.clone())
                        .or_insert(report.findings.len());
                    if position == report.findings.len() {
                        report.findings.push(Finding {
                            kind,
                            message,
                            places: Vec::new(),
                        });
                    }
                    let places = &mut report.findings[position].places;
                    if places.last() != Some(&bundle.place) {
                        places.push(bundle.place.clone());
                    }
                }
                report.chosen.extend(
                    bundle
                        .chosen
                        .clone()
                        .filter(|label| !report.chosen.contains(label)),
                );
                bundles.push(bundle);
                Ok(())
            },
        )?;
        bundles.retain(|bundle| !bundle.labels.is_empty());
        report.findings.extend(fit::check(&bundles, device));
        report.findings.extend(missing_kernels(&bundles));
        report.findings.sort_by_key(|finding| finding.kind);
        Ok(report)
    }
}

/// What one container has for AMD's GPUs.
struct BundleFacts {
    place: String,
    labels: Vec<Label>,
    chosen: Option<Label>,
    /// The linked code objects among the entries.
    code_objects: Vec<KernelCount>,
}

struct KernelCount {
    label: Label,
    is_chosen: bool,
    kernels: usize,
}

/// Code objects that should have kernels, and have none. A library has a bundle for each of its
/// sources, many of which hold only host code, so an empty one counts where it has fuller
/// neighbours in its bundle or is all that there is.
fn missing_kernels(bundles: &[BundleFacts]) -> Vec<Finding> {
    let has_kernels =
        |bundle: &BundleFacts| bundle.code_objects.iter().any(|count| count.kernels > 0);
    let file_has_kernels = bundles.iter().any(has_kernels);
    let mut places: BTreeMap<&Label, Vec<String>> = BTreeMap::new();
    for bundle in bundles
        .iter()
        .filter(|bundle| has_kernels(bundle) || !file_has_kernels)
    {
        for count in bundle
            .code_objects
            .iter()
            .filter(|count| count.is_chosen && count.kernels == 0)
        {
            places
                .entry(&count.label)
                .or_default()
                .push(bundle.place.clone());
        }
    }
    let finding = |(label, places)| Finding {
        kind: FindingKind::NoKernel,
        message: format!("the code for {label} has no kernel"),
        places,
    };
    places.into_iter().map(finding).collect()
}

fn examine(
    container: &Container,
    device: Option<Target>,
) -> Result<(BundleFacts, Found), FormatError> {
    let opened = container.open()?;
    let entries: Vec<Entry> = opened
        .device_entries()
        .filter(|entry| entry.label.is_for_amd_gpus())
        .collect();
    let chosen = device.and_then(|device| wavekit_loader::best_entry(&opened, device));
    let mut found = Found::new();
    let mut code_objects = Vec::new();
    for entry in &entries {
        // With a setting left open, the GPU may run any entry that fits.
        let fits = |device: Target| {
            chosen.is_some()
                && entry
                    .label
                    .target()
                    .is_some_and(|target| target.fit(device).is_ok())
                && !is_superseded(entry, &entries, device)
        };
        let run_passes = |contents| {
            let subject = Subject {
                opened: &opened,
                entry,
                contents,
                is_chosen: device.is_none_or(fits),
            };
            let run = |pass: &Pass| {
                let mut found = Found::new();
                let result = pass(&subject, &mut found);
                (found, result)
            };
            for (by_pass, result) in PASSES.par_iter().map(run).collect::<Vec<_>>() {
                found.extend(by_pass);
                result?;
            }
            let is_linked = subject.contents.elf().is_some_and(|file| file.is_linked());
            if let Some(kernels) = subject.contents.count_kernels()?.filter(|_| is_linked) {
                code_objects.push(KernelCount {
                    label: entry.label.clone(),
                    is_chosen: subject.is_chosen,
                    kernels,
                });
            }
            Ok(())
        };
        if let Err(error) = Contents::of(entry).and_then(run_passes) {
            found.push((
                FindingKind::Unreadable,
                format!("the entry for {} cannot be used: {error}", entry.label),
            ));
        }
    }
    let labels = entries.into_iter().map(|entry| entry.label).collect();
    Ok((
        BundleFacts {
            place: container.to_string(),
            labels,
            chosen: chosen.map(|entry| entry.label),
            code_objects,
        },
        found,
    ))
}
