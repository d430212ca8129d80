//! Float instructions and the MODE register.

use crate::rig::{check_words, evaluate};
use half::f16;
use wavekit_testkit::Random;

const ONE: u32 = 1f32.to_bits();
const NAN: u32 = 0x7fc0_0000;
const SIGNALLING: u32 = 0x7f80_0001;
const MINUS_ZERO: u32 = 1 << 31;

fn bits(value: f32) -> u32 {
    value.to_bits()
}

/// Floats of `width` bits with `fraction` of them after the point, often near the ends of their
/// range or simple.
fn floats(width: u32, fraction: u32) -> Vec<[u64; 3]> {
    let mut random = Random(2);
    let top = (1 << (width - 1 - fraction)) - 1;
    let mut float = || {
        let near = random.below(4) as u64;
        let exponent = [
            near,
            top - near,
            top / 2 + near,
            random.bits() % top,
            random.bits() % top,
        ][random.below(5)];
        let digits = random.bits() >> (64 - fraction);
        let digits = [
            digits,
            digits,
            digits >> random.below(fraction as usize),
            digits & 7 << (fraction - 3),
        ][random.below(4)];
        (random.bits() & 1) << (width - 1) | exponent << fraction | digits
    };
    (0..40_000).map(|_| [float(), float(), float()]).collect()
}

#[test]
fn llvms_f32_division_is_correctly_rounded() {
    let text = "v_div_scale_f32 v12, s[20:21], v6, v6, v4
        v_div_scale_f32 v13, vcc, v4, v6, v4
        v_rcp_f32 v14, v12
        v_fma_f32 v15, -v12, v14, 1.0
        v_fma_f32 v14, v15, v14, v14
        v_mul_f32 v15, v13, v14
        v_fma_f32 v16, -v12, v15, v13
        v_fma_f32 v15, v16, v14, v15
        v_fma_f32 v12, -v12, v15, v13
        v_div_fmas_f32 v12, v12, v14, v15
        v_div_fixup_f32 v10, v12, v6, v4";
    let inputs = floats(32, 23);
    for (got, [a, b, _]) in evaluate(text, &inputs, |_| ()).into_iter().zip(&inputs) {
        let [got, a, b] = [got, *a, *b].map(|bits| f32::from_bits(bits as u32));
        assert!(
            got.to_bits() == (a / b).to_bits() || (got.is_nan() && (a / b).is_nan()),
            "{a:e} / {b:e} gave {got:e}"
        );
    }
}

#[test]
fn llvms_f64_division_is_correctly_rounded() {
    let text = "v_div_scale_f64 v[12:13], s[20:21], v[6:7], v[6:7], v[4:5]
        v_rcp_f64 v[14:15], v[12:13]
        v_fma_f64 v[16:17], -v[12:13], v[14:15], 1.0
        v_fma_f64 v[14:15], v[14:15], v[16:17], v[14:15]
        v_div_scale_f64 v[18:19], vcc, v[4:5], v[6:7], v[4:5]
        v_fma_f64 v[16:17], -v[12:13], v[14:15], 1.0
        v_fma_f64 v[14:15], v[14:15], v[16:17], v[14:15]
        v_mul_f64 v[16:17], v[18:19], v[14:15]
        v_fma_f64 v[12:13], -v[12:13], v[16:17], v[18:19]
        v_div_fmas_f64 v[12:13], v[12:13], v[14:15], v[16:17]
        v_div_fixup_f64 v[10:11], v[12:13], v[6:7], v[4:5]";
    let inputs = floats(64, 52);
    for (got, [a, b, _]) in evaluate(text, &inputs, |_| ()).into_iter().zip(&inputs) {
        let [got, a, b] = [got, *a, *b].map(f64::from_bits);
        assert!(
            got.to_bits() == (a / b).to_bits() || (got.is_nan() && (a / b).is_nan()),
            "{a:e} / {b:e} gave {got:e}"
        );
    }
}

/// The values are by the rules that AMD's rocjitsu has from measurements.
#[test]
fn each_helper_of_division_is_right_by_itself() {
    let power = |power: i32| bits(2f64.powi(power) as f32);
    // The operands are the value, the denominator and the numerator.
    let scale = "v_div_scale_f32 v10, vcc, v4, v6, v8";
    let fmas = "s_mov_b64 vcc, -1\nv_div_fmas_f32 v10, v4, v6, v8";
    let flag = &*format!("{scale}\nv_cndmask_b32 v10, 0, 1, vcc");
    let cases = [
        (flag, [0, ONE, 0], 1),
        (flag, [ONE, ONE, power(-95)], 0),
        (flag, [ONE, ONE, power(-96)], 1),
        (scale, [power(-96), ONE, power(-96)], power(-32)),
        (scale, [ONE, ONE, power(-96)], ONE),
        (scale, [power(-103), power(-50), power(-103)], power(-39)),
        (scale, [power(-102), power(-50), power(-102)], power(-102)),
        (scale, [power(126), power(126), power(100)], power(62)),
        (scale, [ONE, power(127), ONE], ONE),
        (fmas, [ONE, ONE, ONE], power(-63)),
        (fmas, [ONE, power(1), power(1)], power(66)),
    ];
    check_words(|_| (), &cases);
    let keeps_denormal = (
        "s_mov_b64 vcc, 0\nv_div_fmas_f32 v10, v4, v6, v8",
        [power(-140), power(100), 0],
        power(-40),
    );
    check_words(
        |descriptor| descriptor.float_denorm_mode_32 = 0,
        &[keeps_denormal],
    );
    let fixup = "v_div_fixup_f32 v10, v4, v6, v8";
    let upwards = [
        (fixup, [0, power(100), power(-100)], 1),
        (
            fixup,
            [NAN, power(-100), power(100) | MINUS_ZERO],
            bits(f32::MIN),
        ),
        (fixup, [NAN, 0, ONE | MINUS_ZERO], bits(f32::NEG_INFINITY)),
    ];
    check_words(|descriptor| descriptor.float_round_mode_32 = 1, &upwards);
}

#[test]
fn conversions_and_splitting_match_the_host() {
    type Case = (&'static str, fn(f32, i32) -> u32);
    let cases: [Case; 6] = [
        ("v_cvt_i32_f32 v10, v4", |a, _| a as i32 as u32),
        ("v_cvt_u32_f32 v10, v4", |a, _| a as u32),
        ("v_frexp_mant_f32 v10, v4", |a, _| {
            libm::frexpf(a).0.to_bits()
        }),
        ("v_frexp_exp_i32_f32 v10, v4", |a, _| {
            libm::frexpf(a).1 as u32
        }),
        (
            "v_bfe_i32 v6, v6, 0, 9\nv_ldexp_f32 v10, v4, v6",
            |a, power| libm::scalbnf(a, power << 23 >> 23).to_bits(),
        ),
        ("v_cvt_f16_f32 v10, v4\nv_cvt_f32_f16 v10, v10", |a, _| {
            f16::from_f32(a).to_f32().to_bits()
        }),
    ];
    let mut inputs = floats(32, 23);
    inputs.retain(|input| !f32::from_bits(input[0] as u32).is_nan());
    for (text, host) in cases {
        for (got, &[a, b, _]) in evaluate(text, &inputs, |_| ()).into_iter().zip(&inputs) {
            assert_eq!(
                got as u32,
                host(f32::from_bits(a as u32), b as i32),
                "{text} on {a:#x}, {b:#x}"
            );
        }
    }
}

#[test]
fn every_float_comparison_matches_the_host() {
    let inputs = &floats(16, 10)[..2000];
    let conditions = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru";
    for (index, condition) in conditions.split(' ').enumerate() {
        let text = format!("v_cmp_{condition}_f16 vcc, v4, v6\nv_cndmask_b32 v10, 0, 1, vcc");
        for (got, &[a, b, _]) in evaluate(&text, inputs, |_| ()).into_iter().zip(inputs) {
            let [a, b] = [a, b].map(|bits| f16::from_bits(bits as u16));
            let ordered = a.partial_cmp(&b);
            let truths = [
                false,
                a < b,
                a == b,
                a <= b,
                a > b,
                ordered.is_some() && a != b,
                a >= b,
                ordered.is_some(),
            ];
            assert_eq!(
                got as u32 == 1,
                if index < 8 {
                    truths[index]
                } else {
                    !truths[15 - index]
                },
                "{text} on {a}, {b}"
            );
        }
    }
}

#[test]
fn classes() {
    let singles = [
        SIGNALLING,
        NAN,
        0xff80_0000,
        bits(-1.0),
        0x8000_0001,
        MINUS_ZERO,
        0,
        1,
        ONE,
        0x7f80_0000,
    ];
    let halves = [
        0x7c01, 0x7e00, 0xfc00, 0xbc00, 0x8001, 0x8000, 0, 0x03ff, 0x0400, 0x7c00,
    ];
    for (ty, values) in [("f32", singles), ("f16", halves)] {
        let inputs: Vec<_> = (0..100)
            .map(|case| [values[case / 10].into(), 1 << (case % 10), 0])
            .collect();
        let text = format!("v_cmp_class_{ty} vcc, v4, v6\nv_cndmask_b32 v10, 0, 1, vcc");
        for (case, got) in evaluate(&text, &inputs, |descriptor| {
            descriptor.float_denorm_mode_32 = 0
        })
        .into_iter()
        .enumerate()
        {
            assert_eq!(got as u32 == 1, case / 10 == case % 10, "{ty} case {case}");
        }
    }
}

#[test]
fn special_cases() {
    check_words(
        |_| (),
        &[
            ("v_min_f32 v10, v4, v6", [0, MINUS_ZERO, 0], MINUS_ZERO),
            ("v_max_f32 v10, v4, v6", [MINUS_ZERO, 0, 0], 0),
            ("v_max_f32 v10, v4, v6", [NAN, ONE, 0], ONE),
            ("v_min_f32 v10, v4, v6", [ONE, NAN, 0], ONE),
            ("v_min_f32 v10, v4, v6", [ONE, SIGNALLING, 0], NAN | 1),
            ("v_med3_f32 v10, v4, v6, v8", [bits(3.0), NAN, ONE], ONE),
            (
                "v_add_f32 v10, -|v4|, v6 clamp",
                [bits(0.25), ONE, 0],
                bits(0.75),
            ),
            ("v_add_f32 v10, v4, v6 clamp", [NAN, ONE, 0], 0),
            ("v_add_f32 v10, v4, v6 mul:2", [ONE, ONE, 0], bits(2.0)),
            ("v_mul_legacy_f32 v10, v4, v6", [0, NAN, 0], 0),
            ("v_fract_f32 v10, v4", [bits(-1e-20), 0, 0], ONE - 1),
            ("v_cvt_i32_f32 v10, v4", [NAN, 0, 0], 0),
            ("v_sin_f32 v10, v4", [bits(-1.25), 0, 0], bits(-1.0)),
            ("v_cos_f32 v10, v4", [bits(0.25), 0, 0], 0),
            ("v_rcp_f32 v10, v4", [0x0040_0000, 0, 0], 0x7f80_0000),
            (
                "v_fma_f32 v10, v4, v6, v8",
                [ONE + 1, ONE - 2, bits(-1.0)],
                bits(-(2f32.powi(-46))),
            ),
            (
                "v_mad_f32 v10, v4, v6, v8",
                [ONE + 1, ONE - 2, bits(-1.0)],
                0,
            ),
            (
                "v_madmk_f32 v10, v4, 3.0, v6",
                [bits(2.0), ONE, 0],
                bits(7.0),
            ),
            // The exact result is just below a tie, which rounding to f32 first would turn into
            // one.
            (
                "v_fma_f16 v10, v4, v6, v8",
                [0x6401, 0x4200, 0x8001],
                0x1234_6a01,
            ),
            (
                "v_pk_mul_f16 v10, v4, v6 neg_hi:[1,0]",
                [0x4000_4200, 0x4400_4400, 0],
                0xc800_4a00,
            ),
            (
                "v_mad_mix_f32 v10, v4, v6, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,0]",
                [0x4000_0000, bits(3.0), 0],
                bits(7.0),
            ),
            (
                "v_mad_mixhi_f16 v10, v4, v6, 1.0 op_sel_hi:[0,0,1]",
                [bits(2.0), bits(3.0), 0],
                0x4700_5678,
            ),
            (
                "v_cvt_pkrtz_f16_f32 v10, v4, v6",
                [bits(1e9), bits(-1.0009), 0],
                0xbc00_7bff,
            ),
        ],
    );
}

#[test]
fn denormal_modes() {
    let tiny = 0x0040_0000;
    let least_normal = 0x0080_0000;
    for mode in 0..4 {
        check_words(
            |descriptor| descriptor.float_denorm_mode_32 = mode,
            &[
                (
                    "v_add_f32 v10, v4, v4",
                    [tiny, 0, 0],
                    if mode & 1 == 0 { 0 } else { least_normal },
                ),
                (
                    "v_mul_f32 v10, -0.5, v4",
                    [least_normal, 0, 0],
                    MINUS_ZERO | if mode & 2 == 0 { 0 } else { tiny },
                ),
                ("v_mad_f32 v10, v4, 2.0, 0", [tiny, 0, 0], 0),
                ("v_mov_b32 v10, v4", [tiny, 0, 0], tiny),
                ("v_add_f16 v10, v4, v4", [1, 0, 0], 2),
            ],
        );
    }
    let setup = |descriptor: &mut wavekit_formats::KernelDescriptor| {
        descriptor.float_denorm_mode_32 = 0;
        descriptor.float_denorm_mode_16_64 = 0;
        descriptor.ieee_mode = false;
    };
    check_words(
        setup,
        &[
            ("v_add_f16 v10, v4, v4", [1, 0, 0], 0),
            ("v_add_f32 v10, v4, v4 div:2", [ONE, 0, 0], ONE),
            ("v_min_f32 v10, v4, v6", [ONE, SIGNALLING, 0], ONE),
            (
                "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3\nv_add_f32 v10, v4, v4",
                [1, 0, 0],
                2,
            ),
            (
                "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 2
                s_getreg_b32 s20, hwreg(HW_REG_MODE, 4, 6)\nv_mov_b32 v10, s20",
                [0; 3],
                0x12,
            ),
        ],
    );
}

#[test]
fn rounding_modes() {
    let small = bits(1e-10);
    // To nearest, up, down, and towards zero.
    for (mode, [above, below]) in (0..).zip([[0, 0], [1, 0], [0, 1], [0, 0]]) {
        check_words(
            |descriptor| descriptor.float_round_mode_32 = mode,
            &[
                ("v_add_f32 v10, v4, v6", [ONE, small, 0], ONE + above),
                (
                    "v_fma_f32 v10, -v4, v4, -v6",
                    [ONE, small, 0],
                    bits(-1.0) + below,
                ),
                (
                    "v_cvt_f32_u32 v10, v4",
                    [(1 << 30) + 1, 0, 0],
                    bits(2f32.powi(30)) + above,
                ),
                ("v_cvt_f16_f32 v10, v4", [ONE + 1, 0, 0], 0x3c00),
            ],
        );
        check_words(
            |descriptor| descriptor.float_round_mode_16_64 = mode,
            &[
                ("v_cvt_f16_f32 v10, v4", [ONE + 1, 0, 0], 0x3c00 + above),
                ("v_sub_f16 v10, -1.0, v4", [1, 0, 0], 0xbc00 + below),
                ("v_add_f64 v[10:11], 1.0, v[4:5]", [1, 0, 0], above),
            ],
        );
    }
}

#[test]
fn the_pieces_of_two_over_pi_add_up() {
    let pieces = evaluate(
        "v_trig_preop_f64 v[10:11], v[4:5], v6",
        &[[0, 0, 0], [0, 1, 0]],
        |_| (),
    );
    assert_eq!(
        f64::from_bits(pieces[0]) + f64::from_bits(pieces[1]),
        std::f64::consts::FRAC_2_PI
    );
}
