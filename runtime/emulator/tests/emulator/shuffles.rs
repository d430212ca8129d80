//! Values that are read from lanes which take no part in a shuffle.

use crate::rig::Rig;
use wavekit_emulator::{Checks, Mistake};
use wavekit_isa::Processor;

/// Whether it is reported that the first 32 lanes store v3 after `text`. v1 has 4 times the lane.
fn is_reported(processor: Processor, text: &str) -> bool {
    let text = format!(
        "v_lshlrev_b32 v1, 2, v0\ns_mov_b32 exec_hi, 0\n{text}\ns_waitcnt 0\nglobal_store_dword v1, v3, s[4:5]"
    );
    let findings = Rig::on(processor, &text).found(Checks::UNINIT);
    assert!(
        findings
            .iter()
            .all(|finding| matches!(finding.mistake, Mistake::InactiveLane { .. })),
        "{findings:#?}"
    );
    !findings.is_empty()
}

#[test]
fn a_value_from_an_inactive_lane_is_reported_once_it_is_used() {
    let next = "ds_bpermute_b32 v3, v1, v0 offset:4\ns_waitcnt 0";
    for (text, is_wrong) in [
        (next.to_owned(), true),
        (format!("{next}\nv_add_u32 v3, v3, v0"), true),
        (
            format!("{next}\nv_cmp_eq_u32 vcc, 31, v0\nv_cndmask_b32 v3, v3, v0, vcc"),
            false,
        ),
        (format!("{next}\ns_mov_b32 exec_lo, 1"), false),
        (
            format!("{next}\nds_write_b32 v1, v3\nv_mov_b32 v3, 0"),
            false,
        ),
        (
            format!("{next}\nds_write_b32 v1, v3\nds_read_b32 v3, v1"),
            true,
        ),
        ("ds_bpermute_b32 v3, v1, v0".to_owned(), false),
        ("v_mov_b32_dpp v3, v0 wave_shl:1".to_owned(), true),
        (
            "v_add_u32_dpp v3, v0, v0 wave_shl:1 bound_ctrl:1".to_owned(),
            true,
        ),
        // The lane beyond a row is no lane at all.
        (
            "v_mov_b32_dpp v3, v0 row_shl:1 bound_ctrl:1".to_owned(),
            false,
        ),
        (
            "v_mov_b32_dpp v3, v0 wave_shl:1 row_mask:1".to_owned(),
            false,
        ),
        (
            "s_mov_b32 exec_lo, 1\nds_swizzle_b32 v3, v0 offset:swizzle(SWAP,1)".to_owned(),
            true,
        ),
    ] {
        assert_eq!(is_reported(Processor::GFX900, &text), is_wrong, "{text}");
    }
    let across = "s_mov_b32 exec_lo, 0xffff\nv_permlanex16_b32 v3, v0, 0, 0";
    assert!(is_reported(Processor::GFX1030, across));
    assert!(!is_reported(
        Processor::GFX1030,
        &format!("{across} op_sel:[1,0]")
    ));
}

#[test]
fn compilers_read_inactive_lanes_for_spills_and_after_whole_wave_mode() {
    let reads = |before: &str, lane: u32| {
        is_reported(
            Processor::GFX900,
            &format!("{before}\nv_readlane_b32 s20, v2, {lane}\nv_mov_b32 v3, s20"),
        )
    };
    assert!(reads("v_mov_b32 v2, v0", 32));
    assert!(!reads("v_mov_b32 v2, v0", 31));
    assert!(!reads("v_writelane_b32 v2, s8, 32", 32));
    assert!(!reads(
        "s_or_saveexec_b64 s[22:23], -1\nv_mov_b32 v2, v0\ns_mov_b64 exec, s[22:23]",
        63
    ));
}
