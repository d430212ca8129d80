//! LLVM judges the hazard checker: that is silent on its code, and speaks once a wait or nop is
//! taken out.

mod deletion;

use std::collections::BTreeSet;

use wavekit_formats::CodeObject;
use wavekit_packager::functions::routines;
use wavekit_packager::{Binary, FindingKind};
use wavekit_testkit::{LIBROCRAND, LLC, LLC_22, LLVM_MC_22, Scratch, Suite, Tool, run, tests};

/// Each processor with any features, and the hazards that the test's code must come to break there.
const TARGETS: [(&str, &str, &[&str]); 12] = [
    (
        "gfx600",
        "",
        &["overwrite-store-data", "valu-sgpr-to-lane-select", "setreg"],
    ),
    ("gfx700", "", &["valu-sgpr-to-lane-select", "setreg"]),
    (
        "gfx803",
        "",
        &["valu-sgpr-to-lane-select", "valu-vgpr-to-dpp"],
    ),
    (
        "gfx900",
        "",
        &["valu-sgpr-to-lane-select", "valu-vgpr-to-dpp"],
    ),
    ("gfx908", "", &["mfma-result", "valu-vgpr-to-mfma"]),
    ("gfx90a", "", &["mfma-result", "valu-vgpr-to-mfma"]),
    ("gfx942", "", &["mfma-result", "valu-sgpr-to-valu"]),
    ("gfx1010", "", &["vmem-sgpr-overwritten", "lds-branch-vmem"]),
    ("gfx1030", "", &[]),
    ("gfx1100", "", &["transcendental-result"]),
    ("gfx1100", "+wavefrontsize64", &["transcendental-result"]),
    ("gfx1200", "", &[]),
];

/// LLVM 19 lacks this processor.
const GFX950_HAZARDS: &[&str] = &[
    "mfma-result",
    "valu-vgpr-to-lane-swap",
    "partial-write-to-valu",
    "salu-m0",
    "lds-before-wait",
];

fn main() {
    let mut suite = Suite::default();
    for (llc, version) in [(LLC, 19), (LLC_22, 22)] {
        for (processor, features, hazards) in TARGETS {
            let name = format!("{}::{processor}{features}", llc.name);
            suite.test(name, &[llc], move || {
                deleted_waits_are_missed(llc, version, processor, features, hazards)
            });
        }
    }
    suite.test("llc-22::gfx950", &[LLC_22], || {
        deleted_waits_are_missed(LLC_22, 22, "gfx950", "", GFX950_HAZARDS)
    });
    tests!(suite, [LLVM_MC_22]: a_kernel_must_not_shift_by_its_last_vgpr);
    tests!(suite, [LIBROCRAND]: rocrand_breaks_no_rule);
    suite.run();
}

/// Errors, and what was passed over.
fn complaints(bytes: &[u8]) -> Vec<String> {
    let findings = Binary::parse(bytes).unwrap().check(None).unwrap().findings;
    let kinds = [
        FindingKind::Hazard,
        FindingKind::MissingWait,
        FindingKind::TooFewRegisters,
        FindingKind::NotExamined,
        FindingKind::Unreadable,
    ];
    findings
        .into_iter()
        .filter(|finding| kinds.contains(&finding.kind))
        .map(|finding| finding.message)
        .collect()
}

fn deleted_waits_are_missed(
    llc: Tool,
    version: u32,
    processor: &str,
    features: &str,
    hazards: &[&str],
) {
    let mut source = include_str!("common.ll").to_string();
    if !["gfx600", "gfx700"].contains(&processor) {
        source += include_str!("dpp.ll");
    }
    if hazards.contains(&"mfma-result") {
        source += include_str!("mfma.ll");
    }
    if processor == "gfx950" {
        source += include_str!("gfx950.ll");
    }
    // As clang signs its code. The rules that came later then give a warning.
    source += &format!("!llvm.ident = !{{!900}}\n!900 = !{{!\"clang version {version}.1.0\"}}\n");
    let scratch = Scratch::default();
    run(llc
        .command()
        .args([
            "-mtriple=amdgcn-amd-amdhsa",
            "-filetype=obj",
            &format!("-mcpu={processor}"),
            &format!("-mattr={features}"),
        ])
        .arg(scratch.write("code.ll", source)));
    let object = scratch.read("code.o");
    assert_eq!(complaints(&object), [""; 0]);

    let mut broken = BTreeSet::new();
    let mut unnoticed = Vec::new();
    for routine in routines(&CodeObject::parse(&object).unwrap())
        .unwrap()
        .iter()
        .filter(|routine| routine.name.is_some())
    {
        for deletion in deletion::deletions(routine, version) {
            if deletion.broken.is_empty() && is_examined(processor, &deletion.text) {
                unnoticed.push(format!("{} at {:#x}", deletion.text, deletion.address));
            }
            broken.extend(deletion.broken);
        }
    }
    assert_eq!(unnoticed, [""; 0]);
    let recent: &[&str] = match (version, processor, features) {
        (22, "gfx1200", _) => &["sgpr-overwritten"],
        (22, "gfx1100", "+wavefrontsize64") => &["mask-overwritten"],
        _ => &[],
    };
    for rule in ["use-before-wait"].iter().chain(hazards).chain(recent) {
        assert!(broken.contains(rule), "{rule} is not among {broken:?}");
    }
}

/// From GFX10 on, nops only align loops. There are no images or exports here. And LLVM waits for
/// the write of an SGPR whether or not anything reads it too soon, so only some of those waits are
/// missed.
fn is_examined(processor: &str, wait: &str) -> bool {
    let exceptions = [
        "s_nop",
        "s_wait_samplecnt",
        "s_wait_bvhcnt",
        "s_wait_expcnt",
        "s_wait_alu",
        "va_vcc",
    ];
    !(processor.starts_with("gfx1") && exceptions.iter().any(|exception| wait.contains(exception)))
}

fn a_kernel_must_not_shift_by_its_last_vgpr() {
    for (vgprs, expected) in [(8, 1), (9, 0)] {
        let source = format!(
            ".type k,@function\nk: v_lshlrev_b64 v[0:1], v7, v[2:3]\ns_endpgm\n.size k, .-k\n.rodata\n.amdhsa_kernel k
.amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 8\n.end_amdhsa_kernel"
        );
        let scratch = Scratch::default();
        let flags = [
            "-triple=amdgcn-amd-amdhsa",
            "-mcpu=gfx90a",
            "-filetype=obj",
            "-o",
        ];
        run(LLVM_MC_22
            .command()
            .args(flags)
            .arg(scratch.path("k.o"))
            .arg(scratch.write("k.s", source)));
        let complaints = complaints(&scratch.read("k.o"));
        assert_eq!(
            complaints
                .iter()
                .filter(|it| it.contains("shift64-last-vgpr"))
                .count(),
            expected,
            "{complaints:?}"
        );
    }
}

fn rocrand_breaks_no_rule() {
    assert_eq!(
        complaints(&std::fs::read(LIBROCRAND.path()).unwrap()),
        [""; 0]
    );
}
