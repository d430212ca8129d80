//! Loads into LDS, and the check of their waits.

use crate::rig::{Rig, by_lane};
use wavekit_emulator::{Checks, Mistake};
use wavekit_isa::Processor;

const RESULTS: usize = 1024;

/// What the lanes find in LDS at `lane * stride + offset` after `load`, whose offsets are in v1.
/// The buffer holds 1000, 1001 and so on.
fn filled(processor: Processor, load: &str, [stride, offset]: [u32; 2]) -> Vec<u32> {
    let text = format!(
        "s_mov_b64 s[20:21], s[4:5]\ns_movk_i32 s22, 512\ns_mov_b32 s23, 0x27000
        v_lshlrev_b32 v1, 4, v0\nv_mul_u32_u24 v2, {stride}, v0\nv_add_u32 v2, {offset}, v2
        {load}
        s_waitcnt vmcnt(0)\nds_read_b32 v3, v2\ns_waitcnt 0
        v_lshlrev_b32 v1, 2, v0\nv_add_u32 v1, {}, v1\nglobal_store_dword v1, v3, s[4:5]",
        4 * RESULTS
    );
    let mut rig = Rig::on(processor, &text);
    rig.packet.group_segment_size = processor.lds_size();
    for (word, value) in rig.data.iter_mut().zip(1000..) {
        *word = value;
    }
    rig.run()[RESULTS..][..64].to_vec()
}

#[test]
fn each_lane_has_a_word_or_four() {
    assert_eq!(
        filled(
            Processor::GFX900,
            "s_mov_b32 m0, 64\nglobal_load_dword v1, s[4:5] offset:8 lds",
            [4, 72]
        ),
        by_lane(|lane| 1002 + 4 * lane)
    );
    assert_eq!(
        filled(
            Processor::GFX942,
            "s_mov_b32 m0, 0\nglobal_load_lds_ubyte v1, s[4:5]",
            [4, 0]
        ),
        by_lane(|lane| (1000 + 4 * lane) % 256)
    );
    assert_eq!(
        filled(
            Processor::GFX950,
            "s_mov_b32 m0, 150000\nglobal_load_lds_dwordx3 v1, s[4:5]",
            [16, 150_008]
        ),
        by_lane(|lane| 1002 + 4 * lane)
    );
    // Lanes that are out of range write zeros.
    assert_eq!(
        filled(
            Processor::GFX950,
            "s_mov_b32 m0, 0\nbuffer_load_dwordx4 v1, s[20:23], 0 offen lds",
            [16, 12]
        ),
        by_lane(|lane| if lane < 32 { 1003 + 4 * lane } else { 0 })
    );
}

/// For each finding, whether it blames another wave. Each of two waves begins two loads, to its
/// part of the first 512 bytes and then of the second. It has its lanes' addresses in v1, and those
/// of the other wave in v2.
fn blamed(text: &str) -> Vec<bool> {
    let text = format!(
        "v_lshlrev_b32 v1, 2, v0\nv_xor_b32 v2, 256, v1\nv_readfirstlane_b32 s20, v1
        s_mov_b32 m0, s20\nglobal_load_lds_dword v1, s[4:5]\nglobal_load_lds_dword v1, s[4:5] offset:512
        {text}"
    );
    let findings = Rig::on(Processor::GFX942, &text)
        .grid([128, 1, 1], [128, 1, 1])
        .found(Checks::WAITS);
    let blames_other = |mistake| match mistake {
        Mistake::LdsStillFilling {
            is_by_other_wave, ..
        } => is_by_other_wave,
        other => panic!("{other:?}"),
    };
    findings
        .into_iter()
        .map(|finding| blames_other(finding.mistake))
        .collect()
}

#[test]
fn lds_must_not_be_read_while_it_fills() {
    for (text, expected) in [
        ("ds_read_b32 v3, v1", &[false][..]),
        ("s_waitcnt vmcnt(1)\nds_read_b32 v3, v1", &[]),
        (
            "s_waitcnt vmcnt(1)\nds_read_b32 v3, v1 offset:512",
            &[false],
        ),
        ("s_waitcnt vmcnt(1)\ns_barrier\nds_read_b32 v3, v2", &[]),
        (
            "s_waitcnt vmcnt(1)\ns_barrier\nds_read_b32 v3, v2 offset:512",
            &[true],
        ),
        ("s_barrier\ns_waitcnt vmcnt(0)\nds_read_b32 v3, v2", &[true]),
    ] {
        assert_eq!(blamed(text), expected, "{text}");
    }
}
