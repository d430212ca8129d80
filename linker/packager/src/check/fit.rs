//! Whether every bundle has code for the GPU, going by the labels.

use std::collections::BTreeSet;

use wavekit_formats::fat::Label;
use wavekit_isa::{Features, Misfit, Processor, Target, Version};

use super::{BundleFacts, Finding, FindingKind};
use crate::error::list;

pub(super) fn check(bundles: &[BundleFacts], device: Option<Target>) -> Vec<Finding> {
    let about = |kind, message, bundles: &[&BundleFacts]| Finding {
        kind,
        message,
        places: bundles.iter().map(|bundle| bundle.place.clone()).collect(),
    };
    let device = match device {
        _ if bundles.is_empty() => {
            return vec![about(
                FindingKind::NoTarget,
                "it has no code for any AMD GPU".into(),
                &[],
            )];
        }
        None => return Vec::new(),
        Some(device) => device,
    };
    let (served, unserved): (Vec<&BundleFacts>, Vec<&BundleFacts>) =
        bundles.iter().partition(|bundle| bundle.chosen.is_some());
    let (by_spirv, lacking): (Vec<&BundleFacts>, Vec<&BundleFacts>) = unserved
        .into_iter()
        .partition(|bundle| bundle.labels.contains(&Label::Spirv));

    let mut findings = Vec::new();
    if !by_spirv.is_empty() {
        let message = format!(
            "only SPIR-V serves {device}; HIP 7 compiles that as it loads, and HIP 6.3 cannot"
        );
        findings.push(about(FindingKind::NeedsNewerRuntime, message, &by_spirv));
        findings.push(about(
            FindingKind::NotExamined,
            "wavekit does not read SPIR-V".into(),
            &by_spirv,
        ));
    }
    for variant in variants(device) {
        let runs =
            |bundle: &&BundleFacts| targets(bundle).any(|target| target.fit(variant).is_ok());
        let failing: Vec<&BundleFacts> = served
            .iter()
            .copied()
            .filter(|bundle| !runs(bundle))
            .collect();
        if !failing.is_empty() {
            findings.push(about(
                FindingKind::OneSettingOnly,
                format!("there is no code for {variant}"),
                &failing,
            ));
        }
    }
    if lacking.len() < bundles.len() && !lacking.is_empty() {
        let message = format!(
            "{} of {} bundles have no code for {device}",
            lacking.len(),
            bundles.len()
        );
        findings.push(about(FindingKind::SomeBundlesLackTarget, message, &lacking));
    }
    if !lacking.is_empty() {
        let labels: BTreeSet<&Label> = lacking.iter().flat_map(|bundle| &bundle.labels).collect();
        let reasons = explain(&labels, device, lacking.len() == bundles.len());
        findings.extend(
            reasons
                .into_iter()
                .map(|(kind, message)| about(kind, message, &[])),
        );
    }
    findings
}

fn targets(bundle: &BundleFacts) -> impl Iterator<Item = Target> {
    bundle.labels.iter().filter_map(Label::target)
}

/// The GPU with one of the settings that its name leaves open, each way.
fn variants(device: Target) -> impl Iterator<Item = Target> {
    let settings = ["sramecc+", "sramecc-", "xnack+", "xnack-"];
    settings
        .into_iter()
        .filter_map(move |setting| format!("{device}:{setting}").parse().ok())
}

/// Why none of these labels serves the device.
fn explain(
    labels: &BTreeSet<&Label>,
    device: Target,
    is_whole_file: bool,
) -> Vec<(FindingKind, String)> {
    let mut reasons = Vec::new();
    let targets = || labels.iter().filter_map(|label| label.target());
    for target in targets() {
        match target.fit(device) {
            Ok(_) => reasons.push((
                FindingKind::NotLinked,
                format!("the code for {target} is bitcode, not yet compiled"),
            )),
            Err(misfit @ Misfit::Setting { feature, needs_on }) => {
                let hint = match feature {
                    "xnack" if needs_on => "; HSA_XNACK=1 asks the driver for that",
                    "xnack" => "; HSA_XNACK=0 asks the driver for that",
                    _ => "",
                };
                reasons.push((
                    FindingKind::WrongSetting,
                    format!("the code for {target} {misfit}{hint}"),
                ));
            }
            Err(_) => {}
        }
    }
    if !reasons.is_empty() {
        return reasons;
    }
    if is_whole_file {
        let list = list(labels.iter().copied());
        reasons.push((
            FindingKind::NoTarget,
            format!("there is no code for {device}; the file has {list}"),
        ));
    }
    let ours = device.processor();
    if let Some(relative) = targets()
        .map(Target::processor)
        .find(|&other| is_relative(ours, other))
    {
        let Version {
            major,
            minor,
            stepping,
        } = relative.version();
        let message = format!(
            "{relative} is a near relative of {ours}. HSA_OVERRIDE_GFX_VERSION={major}.{minor}.{stepping} makes \
             ROCm take its code, which often works but is not supported"
        );
        reasons.push((FindingKind::NearRelative, message));
    }
    reasons
}

/// Members of a generic family. CDNA 3 and 4, which alone have scope bits, count as one, since LLVM
/// has dropped the first of them and put them in none.
fn is_relative(ours: Processor, other: Processor) -> bool {
    let share_a_family = ours.generic().is_some() && ours.generic() == other.generic();
    !other.is_generic()
        && (share_a_family || ours.has(Features::SCOPE_BITS) && other.has(Features::SCOPE_BITS))
}
