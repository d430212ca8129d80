//! What would keep the code from loading or launching, by the loader's own account.

use wavekit_formats::{CodeObject, FormatError};
use wavekit_loader::{Defect, defects};

use super::{FindingKind, Found, Subject};

pub(super) fn check(subject: &Subject, found: &mut Found) -> Result<(), FormatError> {
    let Some(elf) = subject
        .contents
        .elf()
        .filter(|file| subject.is_chosen && file.is_linked())
    else {
        return Ok(());
    };
    let file = match CodeObject::parse(elf.bytes) {
        // The other passes say that it was not examined.
        Err(FormatError::Target(_)) => return Ok(()),
        file => file?,
    };
    file.segments()?;
    file.metadata()?;
    for defect in defects(&file)? {
        let kind = match defect {
            Defect::UndefinedSymbol(_) => FindingKind::UndefinedSymbol,
            Defect::NoMetadata(_) => FindingKind::NoMetadata,
            Defect::NoDescriptor(_) => FindingKind::Unreadable,
            Defect::TooMuchLds { .. } => FindingKind::TooMuchLds,
            Defect::NoValidCode { .. } => FindingKind::NoValidCode,
        };
        found.push((
            kind,
            format!("in the code for {}, {defect}", subject.entry.label),
        ));
    }
    Ok(())
}
