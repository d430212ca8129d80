//! Integer instructions, scalar and vector.

use crate::rig::{check_words, evaluate, v3_after};
use wavekit_testkit::Random;

fn inputs() -> Vec<[u64; 3]> {
    let mut random = Random(1);
    let edges = [
        0,
        1,
        31,
        32,
        63,
        64,
        0x7fff_ffff,
        0x8000_0000,
        0xffff_ffff,
        1 << 63,
        u64::MAX,
    ];
    let mut value = || {
        if random.below(2) == 0 {
            edges[random.below(edges.len())]
        } else {
            random.bits()
        }
    };
    (0..1000).map(|_| [value(), value(), value()]).collect()
}

#[test]
fn wide_arithmetic_matches_the_host() {
    type Case = (&'static str, fn([u64; 3]) -> u64);
    let cases: [Case; 9] = [
        (
            "v_mad_u64_u32 v[12:13], vcc, v4, v6, v[8:9]\nv_cndmask_b32 v10, 0, 1, vcc\nv_mov_b32 v11, 0",
            |[a, b, c]| {
                (u64::from(a as u32) * u64::from(b as u32))
                    .checked_add(c)
                    .is_none()
                    .into()
            },
        ),
        (
            "v_add_co_u32 v10, vcc, v4, v6\nv_addc_co_u32 v11, vcc, v5, v7, vcc",
            |[a, b, _]| a.wrapping_add(b),
        ),
        (
            "v_sub_co_u32 v10, s[20:21], v4, v6\nv_subbrev_co_u32 v11, vcc, v7, v5, s[20:21]",
            |[a, b, _]| a.wrapping_sub(b),
        ),
        (
            "v_mad_u64_u32 v[10:11], vcc, v4, v6, v[8:9]",
            |[a, b, c]| (u64::from(a as u32) * u64::from(b as u32)).wrapping_add(c),
        ),
        ("v_mad_i64_i32 v[10:11], vcc, v4, v6, -3", |[a, b, _]| {
            (i64::from(a as i32) * i64::from(b as i32) - 3) as u64
        }),
        ("v_ashrrev_i64 v[10:11], v4, v[6:7]", |[a, b, _]| {
            (b as i64 >> (a % 64)) as u64
        }),
        (
            "v_alignbit_b32 v10, v5, v4, v6\nv_mov_b32 v11, 0",
            |[a, b, _]| a >> (b % 32) & 0xffff_ffff,
        ),
        (
            "v_cmp_le_i64 vcc, v[4:5], v[6:7]\nv_cndmask_b32 v10, v6, v4, vcc\nv_cndmask_b32 v11, v7, v5, vcc",
            |[a, b, _]| (a as i64).min(b as i64) as u64,
        ),
        (
            "v_add_co_u32 v12, vcc, v4, v6\nv_addc_co_u32 v12, vcc, v5, v7, vcc
            v_cndmask_b32 v10, 0, 1, vcc\nv_mov_b32 v11, 0",
            |[a, b, _]| a.checked_add(b).is_none().into(),
        ),
    ];
    let inputs = inputs();
    for (text, host) in cases {
        assert_eq!(
            evaluate(text, &inputs, |_| ()),
            inputs.iter().map(|&input| host(input)).collect::<Vec<_>>(),
            "{text}"
        );
    }
}

#[test]
fn wide_shifts_by_constants_match_the_host() {
    let inputs = &inputs()[..64];
    for by in [0, 1, 31, 32, 33, 63, 64] {
        for name in ["lshlrev_b64", "lshrrev_b64", "ashrrev_i64"] {
            let host = |&[a, ..]: &[u64; 3]| match name {
                "lshlrev_b64" => a.wrapping_shl(by),
                "lshrrev_b64" => a.wrapping_shr(by),
                _ => (a as i64).wrapping_shr(by) as u64,
            };
            let text = format!("v_{name} v[10:11], {by}, v[4:5]");
            assert_eq!(
                evaluate(&text, inputs, |_| ()),
                inputs.iter().map(host).collect::<Vec<_>>(),
                "{text}"
            );
        }
    }
}

#[test]
fn every_integer_comparison_matches_the_host() {
    let inputs = inputs();
    let conditions = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];
    for (ty, width) in ["i", "u"]
        .into_iter()
        .flat_map(|ty| [16, 32, 64].map(|width| (ty, width)))
    {
        let number = |bits: u64| match ty {
            "i" => i128::from((bits << (64 - width)) as i64),
            _ => i128::from(bits << (64 - width)),
        };
        let sources = if width == 64 {
            "v[4:5], v[6:7]"
        } else {
            "v4, v6"
        };
        for (index, condition) in conditions.into_iter().enumerate() {
            let text = format!(
                "v_cmp_{condition}_{ty}{width} vcc, {sources}\nv_cndmask_b32 v10, 0, 1, vcc"
            );
            for (got, &[a, b, _]) in evaluate(&text, &inputs, |_| ()).into_iter().zip(&inputs) {
                let a = number(a);
                let b = number(b);
                assert_eq!(
                    got as u32 == 1,
                    [false, a < b, a == b, a <= b, a > b, a != b, a >= b, true][index],
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn vector_bit_operations() {
    check_words(
        |_| (),
        &[
            ("v_bfe_i32 v10, v4, v6, v8", [0xf00, 8, 4], u32::MAX),
            ("v_bfe_i32 v10, v4, v6, v8", [0xf00, 8, 32], 0),
            ("v_bfe_u32 v10, v4, v6, v8", [0xabcd_0000, 28, 8], 0xa),
            ("v_bfm_b32 v10, v4, v6", [3, 4, 0], 0x70),
            (
                "v_perm_b32 v10, v4, v6, v8",
                [0x8877_6655, 0x4433_2211, 0x0c0d_0700],
                0x00ff_8811,
            ),
            (
                "v_perm_b32 v10, v4, v6, v8",
                [0x8000_0000, 0x0000_8000, 0x0b0a_0908],
                0xff00_00ff,
            ),
            ("v_ffbh_i32 v10, v4", [0xffff_3333, 0, 0], 16),
            ("v_ffbh_u32 v10, v4", [0, 0, 0], u32::MAX),
            (
                "v_mul_hi_i32_i24 v10, v4, v6",
                [0x80_0000, 0x7f_ffff, 0],
                0xffff_c000,
            ),
            ("v_add_u32 v10, v4, v6 clamp", [u32::MAX, 5, 0], u32::MAX),
            (
                "v_sub_i32 v10, v4, v6 clamp",
                [0x8000_0000, 5, 0],
                0x8000_0000,
            ),
            (
                "v_msad_u8 v10, v4, v6, v8",
                [0x0a0a_0a0a, 0x000c_0007, 100],
                105,
            ),
            (
                "v_mov_b32 v5, 9\nv_mqsad_u32_u8 v[12:15], v[4:5], v6, v[8:11]\nv_mov_b32 v10, v15",
                [0x0300_0000, 0x0101, 0],
                0x1234_5682,
            ),
            (
                "v_swap_b32 v10, v4\nv_sub_u32 v10, v4, v10",
                [0x78, 0, 0],
                0x1234_5600,
            ),
        ],
    );
}

#[test]
fn parts_of_registers() {
    check_words(
        |_| (),
        &[
            ("v_add_u16 v10, v4, v6", [0x1_ffff, 2, 0], 1),
            ("v_mad_legacy_u16 v10, v4, v6, v8", [2, 3, 4], 10),
            ("v_mad_u16 v10, v4, v6, v8", [2, 3, 4], 0x1234_000a),
            (
                "v_mad_u16 v10, v4, v6, v8 op_sel:[1,0,0,1]",
                [0x5_0002, 3, 4],
                0x0013_5678,
            ),
            (
                "v_pk_sub_i16 v10, v4, v6 op_sel:[1,0] op_sel_hi:[0,1] clamp",
                [0x0005_8000, 0x0001_0002, 0],
                0x8000_0003,
            ),
            ("v_pk_add_u16 v10, v4, 1", [0x0005_0007, 0, 0], 0x0005_0008),
            (
                "v_add_u32 v10, sext(v4), v6 src0_sel:BYTE_1 src1_sel:WORD_1",
                [0xfe00, 0x5_0000, 0],
                3,
            ),
            (
                "v_mov_b32 v10, v4 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE",
                [0x1ab, 0, 0],
                0x12ab_5678,
            ),
            (
                "v_mov_b32 v10, v4 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT",
                [0x1ab, 0, 0],
                0xffff_ab00,
            ),
            (
                "v_mov_b32 v10, v4 dst_sel:WORD_1 dst_unused:UNUSED_PAD",
                [0x1ab, 0, 0],
                0x01ab_0000,
            ),
        ],
    );
}

#[test]
fn scalar_results_and_scc() {
    for (text, value, scc) in [
        ("s_add_u32 s20, -1, 2", 1, true),
        ("s_add_i32 s20, -1, 2", 1, false),
        ("s_add_i32 s20, 0x7fffffff, 1", 0x8000_0000, true),
        ("s_cmp_eq_u32 0, 0\ns_subb_u32 s20, 5, 5", u32::MAX, true),
        ("s_bfe_i32 s20, -16, 0x20003", -2i32 as u32, true),
        ("s_bfe_u32 s20, -1, 0x28001c", 15, true),
        (
            "s_mov_b64 s[22:23], 0x80000000\ns_lshr_b32 s20, s23, 0",
            0,
            false,
        ),
        ("s_ashr_i64 s[20:21], 0x80000000, 32", u32::MAX, true),
        (
            "s_movk_i32 s20, -2\ns_cmpk_gt_u32 s20, 0xffff",
            -2i32 as u32,
            true,
        ),
        (
            "s_movk_i32 s20, -2\ns_cmpk_lt_i32 s20, -3",
            -2i32 as u32,
            false,
        ),
        (
            "s_movk_i32 s20, 3\ns_mulk_i32 s20, -2\ns_addk_i32 s20, 7",
            1,
            false,
        ),
        ("s_wqm_b32 s20, 0x1020", 0xf0f0, true),
        ("s_quadmask_b32 s20, 0x1020", 0b1010, true),
        ("s_lshl2_add_u32 s20, 0x40000001, 1", 5, true),
        ("s_andn2_saveexec_b64 s[20:21], 3", u32::MAX, false),
        (
            "s_mov_b32 s25, 9\ns_mov_b32 m0, 3\ns_movrels_b32 s20, s22\ns_bitcmp1_b32 s20, 3",
            9,
            true,
        ),
        (
            "s_call_b64 s[22:23], f\ns_branch done\nf: s_or_b32 s20, 7, 0\ns_setpc_b64 s[22:23]\ndone:",
            7,
            true,
        ),
    ] {
        let text = format!(
            "{text}\ns_mov_b64 exec, -1\nv_mov_b32 v3, src_scc\nv_writelane_b32 v3, s20, 0"
        );
        assert_eq!(v3_after(&text)[..2], [value, scc.into()], "{text}");
    }
}
