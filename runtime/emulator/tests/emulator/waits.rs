//! The check for missing waits: each mistake beside its corrected twin.

use crate::rig::Rig;
use wavekit_emulator::{Checks, Mistake};

/// Each finding as its register, use, wait and earlier instruction.
fn missing_waits(rig: Rig) -> String {
    let describe = |finding: wavekit_emulator::Finding| {
        let earlier = finding.earlier.unwrap().site.instruction;
        match finding.mistake {
            Mistake::MissingWait {
                register,
                is_overwritten,
                wait,
                ..
            } => {
                format!(
                    "{register} is {} before {wait} / {earlier}",
                    if is_overwritten {
                        "overwritten"
                    } else {
                        "read"
                    }
                )
            }
            Mistake::MissingWaitAtBarrier { .. } => format!("a barrier is reached / {earlier}"),
            other => panic!("{other:?}"),
        }
    };
    rig.found(Checks::WAITS).into_iter().map(describe).collect()
}

const LOAD_V3: &str = "global_load_dword v3, v1, s[4:5]";
const LOAD_V4: &str = "global_load_dword v4, v1, s[4:5]";
const FLAT_V3: &str = "v_lshlrev_b64 v[8:9], 0, s[4:5]\nflat_load_dword v3, v[8:9]";
const FLAT_LDS_V3: &str = "v_lshlrev_b64 v[8:9], 0, src_shared_base\nflat_load_dword v3, v[8:9]";

#[test]
fn a_wait_that_is_too_weak_is_reported() {
    let two_loads = format!("{LOAD_V3}\n{LOAD_V4}");
    let then_store = format!("{LOAD_V3}\nglobal_store_dword v1, v1, s[4:5]");
    let flat_first = format!("{FLAT_V3}\n{LOAD_V4}");
    let flat_lds_first = format!("{FLAT_LDS_V3}\n{LOAD_V4}");
    for (before, enough, too_weak, after, message) in [
        (
            &*two_loads,
            "vmcnt(1)",
            "vmcnt(2)",
            "v_mov_b32 v5, v3",
            "v3 is read before s_waitcnt vmcnt / global_load_dword v3,",
        ),
        (
            &two_loads,
            "vmcnt(0)",
            "vmcnt(1)",
            "v_add_f64 v[6:7], 0, v[3:4]",
            "v4 is read",
        ),
        (
            &then_store,
            "vmcnt(1)",
            "lgkmcnt(0)",
            "v_mov_b32 v3, 0",
            "v3 is overwritten",
        ),
        (
            LOAD_V3,
            "vmcnt(0)",
            "vmcnt(1)",
            "ds_read_b32 v3, v1",
            "v3 is overwritten",
        ),
        (
            "ds_read_b32 v3, v1\nds_read_b32 v4, v1",
            "lgkmcnt(1)",
            "vmcnt(0)",
            "v_mac_f32 v3, v1, v1",
            "v3",
        ),
        (
            "s_load_dword s20, s[4:5]\nds_read_b32 v4, v1",
            "lgkmcnt(0)",
            "lgkmcnt(1)",
            "v_mov_b32 v5, s20",
            "s20 is read",
        ),
        (
            "ds_read_b32 v4, v1\ns_load_dword s20, s[4:5]",
            "lgkmcnt(0)",
            "lgkmcnt(1)",
            "v_mov_b32 v5, v4",
            "v4 is read",
        ),
        (
            "s_load_dwordx2 vcc, s[4:5]",
            "lgkmcnt(0)",
            "vmcnt(0)",
            "s_cbranch_vccz 0",
            "vcc_lo is read",
        ),
        (
            FLAT_V3,
            "vmcnt(0)",
            "lgkmcnt(0)",
            "v_mov_b32 v5, v3",
            "vmcnt / flat_load_dword",
        ),
        (
            FLAT_LDS_V3,
            "vmcnt(0) lgkmcnt(0)",
            "vmcnt(0)",
            "v_mov_b32 v5, v3",
            "lgkmcnt / flat_load_dword",
        ),
        (
            &flat_first,
            "vmcnt(1)",
            "vmcnt(2)",
            "v_mov_b32 v5, v3",
            "vmcnt / flat_load_dword",
        ),
        (
            &flat_lds_first,
            "0",
            "vmcnt(1) lgkmcnt(0)",
            "v_mov_b32 v5, v3",
            "vmcnt / flat_load_dword",
        ),
        (
            "ds_write_b32 v1, v1",
            "lgkmcnt(0)",
            "vmcnt(0)",
            "s_barrier",
            "a barrier is reached",
        ),
    ] {
        let rig = |wait: &str| Rig::new(&format!("{before}\ns_waitcnt {wait}\n{after}"));
        rig(enough).run();
        let report = missing_waits(rig(too_weak));
        assert!(report.contains(message), "{before}\n{report}");
        assert!(rig(too_weak).found(Checks::NONE).is_empty());
    }
}

#[test]
fn loads_that_finish_in_order_may_share_a_register() {
    let text = format!("{LOAD_V3}\n{LOAD_V3}\n{LOAD_V4}\ns_waitcnt vmcnt(1)\nv_mov_b32 v5, v3");
    assert!(Rig::new(&text).found(Checks::WAITS).is_empty());
    assert_eq!(
        Rig::new(&text.replace("vmcnt(1)", "vmcnt(2)"))
            .found(Checks::WAITS)
            .len(),
        1
    );
}

/// LLVM 22 writes this.
#[test]
fn a_load_may_overwrite_a_flat_one_that_has_left_lds() {
    for flat in [FLAT_V3, FLAT_LDS_V3] {
        let text = format!(
            "{flat}\ns_waitcnt lgkmcnt(0)\n{LOAD_V3}\ns_waitcnt vmcnt(0)\nv_mov_b32 v5, v3"
        );
        assert!(Rig::new(&text).found(Checks::WAITS).is_empty(), "{text}");
    }
    let found = missing_waits(Rig::new(&format!("{FLAT_LDS_V3}\n{LOAD_V3}")));
    assert!(
        found.contains("v3 is overwritten before s_waitcnt lgkmcnt"),
        "{found:?}"
    );
}
