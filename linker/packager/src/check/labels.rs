//! Labels that contradict what they are on. A runtime goes by the label, so any entry can do harm.

use wavekit_formats::FormatError;
use wavekit_formats::code_object::{identify, version_number};
use wavekit_formats::fat::{Label, target_name};
use wavekit_isa::CodeObjectVersion;

use super::{FindingKind, Found, Subject};

pub(super) fn check(subject: &Subject, found: &mut Found) -> Result<(), FormatError> {
    let (Some(file), label) = (subject.contents.elf(), &subject.entry.label) else {
        return Ok(());
    };
    if CodeObjectVersion::from_number(version_number(file)).is_none() {
        return if subject.is_chosen {
            identify(file).map(drop)
        } else {
            Ok(())
        };
    }
    let content = target_name(file)?;
    let is_right = match (label, identify(file)) {
        // v3 cannot leave a setting open, so its labels say less than its headers.
        (Label::Gpu(label), Ok((content, CodeObjectVersion::V3))) => {
            content.merge(*label).is_some()
        }
        (Label::Gpu(label), Ok((content, _))) => {
            let is_stated = |setting| label.stated_settings().any(|stated| stated == setting);
            content.fit(*label).is_ok() && content.stated_settings().all(is_stated)
        }
        (Label::Gpu(_), Err(_)) => false,
        // An id may have no processor, or a feature that is new to us.
        (Label::UnknownGpu(id), Ok((content, _))) => {
            id.is_empty() || id.split(':').next() == Some(content.processor().name())
        }
        _ => true,
    };
    if !is_right {
        found.push((
            FindingKind::Mislabelled,
            format!("the entry labelled {label} holds code for {content}"),
        ));
    }
    Ok(())
}
