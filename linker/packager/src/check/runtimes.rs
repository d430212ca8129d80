//! What the code that a GPU would run asks of the HIP runtime.

use object::read::elf::SectionHeader as _;
use object::{LittleEndian as LE, elf};
use wavekit_formats::FormatError;
use wavekit_formats::fat::{Form, bundle};

use super::{FindingKind, Found, Subject};

pub(super) fn check(subject: &Subject, found: &mut Found) -> Result<(), FormatError> {
    let Subject {
        opened,
        entry,
        contents,
        is_chosen: true,
    } = subject
    else {
        return Ok(());
    };
    let form = opened.container.form;
    let label = &entry.label;
    let mut report = |kind, message: &str| found.push((kind, message.to_string()));

    if contents.elf().is_some_and(|file| !file.is_linked()) {
        report(
            FindingKind::NotLinked,
            &format!("the code for {label} is a relocatable object, not yet linked"),
        );
    }
    if label
        .target()
        .is_some_and(|target| target.processor().is_generic())
    {
        report(
            FindingKind::NeedsNewerRuntime,
            &format!("{label} is a generic target, which HIP 7 takes and HIP 6.3 does not"),
        );
    }
    if contents.elf().is_some_and(|file| {
        !file
            .sections
            .iter()
            .any(|section| section.sh_type(LE) == elf::SHT_SYMTAB)
    }) {
        let message = format!(
            "the code for {label} has been stripped of its symbol table, which HIP needs: 5.2, 6.3 and 6.4 crash on \
             it, and 7.2 refuses it. wavekit's own runtime loads it"
        );
        report(FindingKind::Stripped, &message);
    }
    if contents.elf().is_none() {
        report(
            FindingKind::NotExamined,
            &format!(
                "the entry for {label} is {}, not machine code",
                contents.kind()
            ),
        );
    }
    match contents.version() {
        Some(3) => report(
            FindingKind::NeedsOlderRuntime,
            "HIP 7 cannot load code object v3; 5.2 to 6.4 can",
        ),
        Some(5) => report(
            FindingKind::OldestRuntime,
            "code object v5 needs a later HIP than 5.2",
        ),
        Some(6) => report(
            FindingKind::OldestRuntime,
            "code object v6 needs HIP 6.2 or later",
        ),
        _ => {}
    }
    match form {
        Form::Compressed(header) => match header.version {
            1 => report(
                FindingKind::HiddenFromHip,
                "HIP misreads the size of a compressed bundle v1; `trim --compress` fixes that",
            ),
            2 => report(
                FindingKind::OldestRuntime,
                "a compressed bundle needs HIP 6.2 or later",
            ),
            _ => report(
                FindingKind::NeedsNewerRuntime,
                "HIP 6.3 cannot read a compressed bundle v3; `trim --compress` makes it v2",
            ),
        },
        Form::Bundle
            if bundle::table_size(opened.entries().map(|entry| entry.id)) > bundle::PAGE =>
        {
            report(
                FindingKind::HiddenFromHip,
                "HIP reads only 4096 bytes of a bundle's table, and this one is longer",
            );
        }
        Form::OffloadBinaries if contents.elf().is_some_and(|file| file.is_linked()) => {
            report(
                FindingKind::HiddenFromHip,
                "HIP does not load offload binaries",
            );
        }
        _ => {}
    }
    let is_usual = ["hip", "hipv4"]
        .iter()
        .any(|kind| entry.id.starts_with(&format!("{kind}-amdgcn-amd-amdhsa--")));
    if matches!(form, Form::Bundle | Form::Compressed(_)) && contents.elf().is_some() && !is_usual {
        report(
            FindingKind::HiddenFromHip,
            &format!("HIP 6 does not recognise the id `{}`", entry.id),
        );
    }
    Ok(())
}
