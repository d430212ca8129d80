//! Floats of 16 bits and fewer. tests/conformance/frameworks compares more with `ml_dtypes`.

use crate::rig::{OLD, check_words_on, evaluate_on};
use rustc_apfloat::ieee::{BFloat, Float8E4M3FN, Float8E5M2, Half, Single};
use rustc_apfloat::{Float, FloatConvert};
use wavekit_formats::FloatFormat;
use wavekit_isa::Processor;
use wavekit_testkit::Random;

fn bits(value: f32) -> u32 {
    value.to_bits()
}

/// Tries every value, the ties between them, and the numbers beside those.
fn agrees_with<Soft: Float + FloatConvert<Single>>(format: FloatFormat)
where
    Single: FloatConvert<Soft>,
{
    let widen = |code: u32| {
        let wide: Single = Soft::from_bits(code.into()).convert(&mut false).value;
        f32::from_bits(wide.to_bits() as u32)
    };
    let is_same = |a: f32, b: f32| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
    for code in 0..1 << format.bits() {
        let value = widen(code);
        assert!(
            is_same(format.decode(code) as f32, value),
            "{format:?} {code:#x}"
        );
        let step = value - widen(code.saturating_sub(1));
        let tie = value + step / 2.0;
        for input in [value, tie, tie.next_down(), tie.next_up(), value * 3.0] {
            let narrow: Soft = Single::from_bits(input.to_bits().into())
                .convert(&mut false)
                .value;
            let got = widen(format.encode(input.into()));
            assert!(
                is_same(got, widen(narrow.to_bits() as u32)),
                "{format:?} {input} gave {got}"
            );
        }
    }
}

#[test]
fn formats_agree_with_apfloat() {
    agrees_with::<Half>(FloatFormat::F16);
    agrees_with::<BFloat>(FloatFormat::BF16);
    agrees_with::<Float8E4M3FN>(FloatFormat::E4M3_FN);
    agrees_with::<Float8E5M2>(FloatFormat::E5M2);
}

#[test]
fn the_processor_decides_the_encoding() {
    let narrow = "v_cvt_pk_fp8_f32 v10, v4, -v6 op_sel:[0,0,1]";
    let inputs = [bits(1.0), bits(300.0), 0];
    // 300 is too large for FNUZ, and becomes its NaN.
    check_words_on(
        Processor::GFX942,
        |_| {},
        &[
            (narrow, inputs, 0x8040_5678),
            (
                "v_cvt_f32_bf8_sdwa v10, v4 src0_sel:BYTE_2",
                [0x0040_0000, 0, 0],
                bits(1.0),
            ),
        ],
    );
    check_words_on(Processor::GFX950, |_| {}, &[(narrow, inputs, 0xf938_5678)]);
    check_words_on(
        Processor::GFX1200,
        |_| {},
        &[
            (narrow, inputs, 0xf938_5678),
            (
                "v_cvt_f32_bf8 v10, v4 byte_sel:2",
                [0x0040_0000, 0, 0],
                bits(2.0),
            ),
            (
                "v_dot4_f32_fp8_bf8 v10, v4, v6, v8",
                [0x3800_0040, 0x4400_00bc, bits(0.5)],
                bits(2.5),
            ),
            (
                "v_dot4_f32_fp8_bf8 v10, v4, v6, v8 neg_hi:[0,0,1]",
                [0x3800_0040, 0x4400_00bc, bits(-0.5)],
                bits(2.5),
            ),
        ],
    );
}

#[test]
fn overflow_saturates_if_the_mode_says_so() {
    let inputs = [bits(1e6), bits(f32::NEG_INFINITY), bits(1.0)];
    let cases = [
        ("v_cvt_pk_fp8_f32 v10, v4, v6", 0x1234_ff7f, 0x1234_fe7e),
        ("v_cvt_pk_bf8_f32 v10, v4, v6", 0x1234_fc7c, 0x1234_fb7b),
        ("v_cvt_pk_f16_f32 v10, v4, v6", 0xfc00_7c00, 0xfc00_7bff),
        (
            "v_cvt_scalef32_pk_fp4_f32 v10, v4, v6, v8",
            0x1234_56f7,
            0x1234_56f7,
        ),
    ];
    for (text, plain, saturated) in cases {
        check_words_on(Processor::GFX950, |_| {}, &[(text, inputs, plain)]);
        check_words_on(
            Processor::GFX950,
            |mode| mode.fp16_overflow = true,
            &[(text, inputs, saturated)],
        );
    }
}

#[test]
fn stochastic_rounding_is_unbiased() {
    let mut random = Random(1);
    // A quarter of the way from 1 to the next fp8.
    let inputs =
        Vec::from_iter((0..1024).map(|_| [bits(1.03125).into(), random.below(1 << 32) as u64, 0]));
    let results = evaluate_on(
        Processor::GFX950,
        "v_cvt_sr_fp8_f32 v10, v4, v6",
        &inputs,
        |_| {},
    );
    for (result, [_, seed, _]) in results.into_iter().zip(inputs) {
        let code = if seed >= 3 << 30 { 0x39 } else { 0x38 };
        assert_eq!(result as u32, OLD >> 8 << 8 | code, "{seed:#x}");
    }
}

#[test]
fn other_arithmetic_of_gfx950() {
    let [a, b, c] = [0xf0f0_1234, 0xcccc_5678, 0xaaaa_9abc];
    check_words_on(
        Processor::GFX950,
        |_| {},
        &[
            (
                "v_bitop3_b32 v10, v4, v6, v8 bitop3:0x6c",
                [a, b, c],
                b ^ a & c,
            ),
            (
                "v_bitop3_b16 v10, v4, v6, v8 bitop3:0x96 op_sel:[0,0,0,1]",
                [a, b, c],
                (a ^ b ^ c) << 16 | 0x5678,
            ),
            (
                "v_ashr_pk_i8_i32 v10, v4, v6, v8",
                [-4000i32 as u32, 40, 3],
                0x1234_0580,
            ),
            (
                "v_ashr_pk_u8_i32 v10, v4, v6, v8",
                [-8i32 as u32, 4000, 3],
                0x1234_ff00,
            ),
            ("v_prng_b32 v10, v4", [0x8000_0001, 0, 0], 2 ^ 197),
            (
                "v_cvt_f32_bf16_sdwa v10, -v4 src0_sel:WORD_1",
                [0x3fc0_0000, 0, 0],
                bits(-1.5),
            ),
            (
                "v_pk_maximum3_f16 v10, v4, v6, v8",
                [0x3c00_4000, 0x4400_3c00, 0],
                0x4400_4000,
            ),
            (
                "v_mov_b32 v10, v8\nv_dot2c_f32_bf16 v10, v4, v6",
                [0x3f80_4000, 0x4040_4080, bits(1.0)],
                bits(12.0),
            ),
        ],
    );
}
