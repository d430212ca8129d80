//! EXEC, and values that cross lanes.

use wavekit_emulator::Checks;
use wavekit_isa::Processor;

use crate::rig::{Rig, by_lane, v3_after, v3_after_on};

const KEPT: u32 = 77;

#[track_caller]
fn check(text: &str, expected: impl Fn(u32) -> u32) {
    assert_eq!(
        v3_after(&format!(
            "v_mov_b32 v3, {KEPT}\nv_add_u32 v4, 100, v0\n{text}"
        )),
        by_lane(expected),
        "{text}"
    );
}

#[test]
fn inactive_lanes_keep_their_values() {
    check(
        "v_cmpx_gt_u32 vcc, 40, v0\ns_mov_b32 s20, 5\nv_mov_b32 v3, s20",
        |lane| if lane < 40 { 5 } else { KEPT },
    );
    check(
        "s_mov_b64 exec, 6\nv_cmp_ne_u32 vcc, 1, v0\ns_mov_b64 exec, -1\nv_mov_b32 v3, vcc_lo",
        |_| 4,
    );
    check(
        "s_mov_b64 exec, 0\nglobal_load_dword v3, v[20:21], off",
        |_| KEPT,
    );
}

#[test]
fn single_lanes() {
    check(
        "s_mov_b64 exec, 48\nv_readfirstlane_b32 s20, v4\nv_writelane_b32 v3, s20, 1",
        |lane| {
            if lane == 1 { 104 } else { KEPT }
        },
    );
    check(
        "s_mov_b32 m0, 66\nv_readlane_b32 s20, v4, m0\nv_mov_b32 v3, s20",
        |_| 102,
    );
    check(
        "v_mbcnt_lo_u32_b32 v3, -1, 0\nv_mbcnt_hi_u32_b32 v3, 5, v3",
        |lane| lane.min(32) + [32, 34].into_iter().filter(|&set| set < lane).count() as u32,
    );
}

#[test]
fn each_wave_reads_its_own_sgprs() {
    // s[20:21] has only a high word, which is the same in waves 0 and 1 and changes in the second
    // round.
    let text =
        "v_readfirstlane_b32 s21, v0\ns_lshr_b32 s21, s21, 7\ns_mov_b32 s20, 0\ns_mov_b32 s22, 1\nv_mov_b32 v3, 0
        v_lshrrev_b64 v[4:5], v0, s[20:21]\nv_add3_u32 v3, s21, v3, v4\ns_add_u32 s21, s21, 5
        s_sub_u32 s22, s22, 1\ns_cbranch_scc0 -7\nv_lshlrev_b32 v1, 2, v0\nglobal_store_dword v1, v3, s[4:5]";
    let round =
        |item: u32, high: u32| high.wrapping_add((u64::from(high) << 32 >> (item % 64)) as u32);
    let expected = Vec::from_iter(
        (0..256).map(|item| round(item, item / 128).wrapping_add(round(item, item / 128 + 5))),
    );
    for checks in [Checks::NONE, Checks::ALL] {
        let mut rig = Rig::new(text).grid([256, 1, 1], [256, 1, 1]);
        rig.options.checks = checks;
        assert_eq!(rig.run()[..256], expected);
    }
}

#[test]
fn dpp() {
    check("v_mov_b32 v3, v4 quad_perm:[3,2,1,0]", |lane| {
        100 + (lane ^ 3)
    });
    check("v_mov_b32 v3, v4 row_shr:2", |lane| {
        if lane % 16 < 2 { KEPT } else { 98 + lane }
    });
    check("v_mov_b32 v3, v4 row_shl:2 bound_ctrl:1", |lane| {
        if lane % 16 >= 14 { 0 } else { 102 + lane }
    });
    check(
        "v_mov_b32 v3, v4 row_ror:1 row_mask:2 bank_mask:1",
        |lane| match lane {
            16 => 131,
            17..20 => 99 + lane,
            _ => KEPT,
        },
    );
    check("v_mov_b32 v3, v4 wave_rol:1", |lane| 100 + (lane + 1) % 64);
    check("s_mov_b64 exec, 13\nv_mov_b32 v3, v4 wave_shr:1", |lane| {
        if lane == 3 { 102 } else { KEPT }
    });
    // The inclusive scan that LLVM builds for atomics.
    let scan = [
        "row_shr:1",
        "row_shr:2",
        "row_shr:4",
        "row_shr:8",
        "row_bcast:15 row_mask:0xa",
        "row_bcast:31 row_mask:0xc",
    ];
    let steps = scan
        .map(|control| format!("v_add_u32 v3, v3, v3 {control}"))
        .join("\n");
    check(&format!("v_mov_b32 v3, v0\n{steps}"), |lane| {
        lane * (lane + 1) / 2
    });
}

#[test]
fn permutes() {
    check(
        "v_lshlrev_b32 v5, 2, v0\nds_bpermute_b32 v3, v5, v4 offset:12",
        |lane| 100 + (lane + 3) % 64,
    );
    check(
        "v_lshlrev_b32 v5, 3, v0\nds_permute_b32 v3, v5, v4",
        |lane| if lane % 2 == 0 { 132 + lane / 2 } else { 0 },
    );
    check("ds_swizzle_b32 v3, v4 offset:swizzle(SWAP,16)", |lane| {
        100 + (lane ^ 16)
    });
    check(
        "ds_swizzle_b32 v3, v4 offset:swizzle(BROADCAST,8,1)",
        |lane| 101 + lane / 8 * 8,
    );
}

#[test]
fn registers_by_index() {
    check(
        "s_set_gpr_idx_on 3, gpr_idx(SRC0)\nv_mov_b32 v3, v1\ns_set_gpr_idx_off",
        |lane| 100 + lane,
    );
    check(
        "s_set_gpr_idx_on 2, gpr_idx(DST)\nv_mov_b32 v1, v4\ns_set_gpr_idx_off",
        |lane| 100 + lane,
    );
    check(
        "s_set_gpr_idx_on 200, gpr_idx(SRC0)\nv_mov_b32 v3, v4\ns_set_gpr_idx_off",
        |lane| lane,
    );
    check(
        "s_set_gpr_idx_on 200, gpr_idx(DST)\nv_mov_b32 v3, v4\ns_set_gpr_idx_off",
        |_| KEPT,
    );
}

/// The expected lanes are from the examples in AMD's manuals.
#[test]
fn rotating_and_fft_swizzles() {
    let first_lanes =
        |offset: u16| v3_after(&format!("ds_swizzle_b32 v3, v0 offset:{offset}"))[32..40].to_vec();
    for (offset, expected) in [
        (0xe000, [0, 16, 8, 24, 4, 20, 12, 28]),
        (0xe010, [0, 8, 4, 12, 2, 10, 6, 14]),
        (0xc020, [1, 2, 3, 4, 5, 6, 7, 8]),
        (0xc420, [31, 0, 1, 2, 3, 4, 5, 6]),
        (0xc021, [0, 3, 2, 5, 4, 7, 6, 9]),
    ] {
        assert_eq!(
            first_lanes(offset),
            expected.map(|lane| lane + 32),
            "{offset:#x}"
        );
    }
}

#[test]
fn two_registers_swap_lanes() {
    for run in [16, 32] {
        let after = |operands: &str| {
            let text = format!(
                "v_mov_b32 v3, v0\nv_add_u32 v4, 100, v0\nv_permlane{run}_swap_b32 {operands}"
            );
            v3_after_on(Processor::GFX950, &text)
        };
        let is_second = |lane: u32| lane / run % 2 == 1;
        assert_eq!(
            after("v3, v4"),
            by_lane(|lane| if is_second(lane) {
                100 + lane - run
            } else {
                lane
            })
        );
        assert_eq!(
            after("v4, v3"),
            by_lane(|lane| if is_second(lane) {
                lane
            } else {
                100 + lane + run
            })
        );
    }
}

#[test]
fn dpp_moves_pairs_and_factors() {
    let after = |text: &str| {
        v3_after_on(
            Processor::GFX942,
            &format!("v_mov_b32 v3, 7\nv_mov_b32 v1, v0\n{text}"),
        )
    };
    assert_eq!(
        after("v_mov_b64_dpp v[2:3], v[0:1] row_newbcast:5 row_mask:3 bank_mask:0xf"),
        by_lane(|lane| if lane < 32 { lane / 16 * 16 + 5 } else { 7 })
    );
    assert_eq!(
        after("v_dot4c_i32_i8_dpp v3, v0, v1 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf"),
        by_lane(|lane| 7 + lane * (lane ^ 1))
    );
}

#[test]
fn one_wave_is_the_first_to_signal_each_barrier() {
    let count = "s_barrier_signal_isfirst -1\ns_cselect_b32 s20, 1, 0\ns_barrier_wait -1
        v_mov_b32 v2, s20\nglobal_atomic_add_u32 v1, v2, s[4:5]";
    let rig = Rig::on(
        Processor::GFX1200,
        &format!("v_mov_b32 v1, 0\ns_mov_b32 exec_hi, 0\ns_mov_b32 exec_lo, 1\n{count}\n{count}"),
    );
    assert_eq!(rig.grid([256, 1, 1], [256, 1, 1]).run()[0], 2);
}
