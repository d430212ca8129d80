//! Whether every bundle has code for the GPU, going by the labels.

use std::collections::BTreeSet;

use wavekit_formats::fat::Label;
use wavekit_isa::{Generation, Misfit, Processor, Target};

use super::{Finding, Kind, Offer};

pub(super) fn check(offers: &[Offer], device: Option<Target>) -> Vec<Finding> {
    let about = |kind, message, offers: &[&Offer]| Finding {
        kind,
        message,
        places: offers.iter().map(|offer| offer.place.clone()).collect(),
    };
    let device = match device {
        _ if offers.is_empty() => return vec![about(Kind::NoTarget, "it has no code for any AMD GPU".into(), &[])],
        None => return Vec::new(),
        Some(device) => device,
    };
    let (served, unserved): (Vec<&Offer>, Vec<&Offer>) = offers.iter().partition(|offer| offer.chosen.is_some());
    let (by_spirv, lacking): (Vec<&Offer>, Vec<&Offer>) =
        unserved.into_iter().partition(|offer| offer.labels.contains(&Label::Spirv));

    let mut findings = Vec::new();
    if !by_spirv.is_empty() {
        let message = format!("only SPIR-V serves {device}; HIP 7 compiles that as it loads, and HIP 6.3 cannot");
        findings.push(about(Kind::NeedsNewerRuntime, message, &by_spirv));
        findings.push(about(Kind::NotExamined, "wavekit does not read SPIR-V".into(), &by_spirv));
    }
    for variant in variants(device) {
        let runs = |offer: &&Offer| targets(offer).any(|target| target.fit(variant).is_ok());
        let failing: Vec<&Offer> = served.iter().copied().filter(|offer| !runs(offer)).collect();
        if !failing.is_empty() {
            findings.push(about(Kind::OneSettingOnly, format!("there is no code for {variant}"), &failing));
        }
    }
    if lacking.len() < offers.len() && !lacking.is_empty() {
        let message = format!("{} of {} bundles have no code for {device}", lacking.len(), offers.len());
        findings.push(about(Kind::SomeBundlesLackTarget, message, &lacking));
    }
    if !lacking.is_empty() {
        let labels: BTreeSet<&Label> = lacking.iter().flat_map(|offer| &offer.labels).collect();
        let reasons = explain(&labels, device, lacking.len() == offers.len());
        findings.extend(reasons.into_iter().map(|(kind, message)| about(kind, message, &[])));
    }
    findings
}

fn targets(offer: &Offer) -> impl Iterator<Item = Target> {
    offer.labels.iter().filter_map(Label::target)
}

/// The GPU with one of the settings that its name leaves open, each way.
fn variants(device: Target) -> impl Iterator<Item = Target> {
    let settings = ["sramecc+", "sramecc-", "xnack+", "xnack-"];
    settings.into_iter().filter_map(move |setting| format!("{device}:{setting}").parse().ok())
}

/// Why none of these labels serves the device.
fn explain(labels: &BTreeSet<&Label>, device: Target, is_whole_file: bool) -> Vec<(Kind, String)> {
    let mut reasons = Vec::new();
    let targets = || labels.iter().filter_map(|label| label.target());
    for target in targets() {
        match target.fit(device) {
            Ok(_) => reasons.push((Kind::NotLinked, format!("the code for {target} is bitcode, not yet compiled"))),
            Err(misfit @ Misfit::Setting { feature, needs_on }) => {
                let hint = match feature {
                    "xnack" => format!("; HSA_XNACK={} asks the driver for that", u8::from(needs_on)),
                    _ => String::new(),
                };
                reasons.push((Kind::WrongSetting, format!("the code for {target} {misfit}{hint}")));
            }
            Err(_) => {}
        }
    }
    if !reasons.is_empty() {
        return reasons;
    }
    if is_whole_file {
        let list = labels.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        reasons.push((Kind::NoTarget, format!("there is no code for {device}; the file has {list}")));
    }
    let ours = device.processor();
    if let Some(relative) = targets().map(Target::processor).find(|&other| is_relative(ours, other)) {
        let message = format!(
            "{relative} is a near relative of {ours}. HSA_OVERRIDE_GFX_VERSION={} makes ROCm take its code, \
             which often works but is not supported",
            dotted(relative)
        );
        reasons.push((Kind::NearRelative, message));
    }
    reasons
}

/// Members of a generic family, or for the CDNA 3 that LLVM has dropped, of one instruction set.
fn is_relative(ours: Processor, other: Processor) -> bool {
    let is_cdna3 =
        |processor: Processor| processor.generation() == Generation::Gfx9 && processor.has_architected_scratch();
    !other.is_generic()
        && (ours.generic().is_some() && ours.generic() == other.generic() || is_cdna3(ours) && is_cdna3(other))
}

/// `10.3.0` for gfx1030. The last two digits of a name are hexadecimal.
fn dotted(processor: Processor) -> String {
    let digits = processor.name().trim_start_matches("gfx");
    let (major, rest) = digits.split_at(digits.len() - 2);
    rest.chars().filter_map(|digit| digit.to_digit(16)).fold(major.to_string(), |text, part| format!("{text}.{part}"))
}
