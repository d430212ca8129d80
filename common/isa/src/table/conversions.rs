//! Conversions to and from small floats, which their rows describe in full.

macro_rules! conversion_rows { ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
    Vop1 {
        v_cvt_f32_fp8 (B32) -> (F32) NEEDS_FP8, convert(1, FP8, F32) [Gfx942..Gfx950: 0x54, Gfx12: 0x6c];
        v_cvt_f32_bf8 (B32) -> (F32) NEEDS_FP8, convert(1, BF8, F32) [Gfx942..Gfx950: 0x55, Gfx12: 0x6d];
        v_cvt_pk_f32_fp8 (B32) -> (B64) NEEDS_FP8, convert(2, FP8, F32) [Gfx942..Gfx950: 0x56, Gfx12: 0x6e];
        v_cvt_pk_f32_bf8 (B32) -> (B64) NEEDS_FP8, convert(2, BF8, F32) [Gfx942..Gfx950: 0x57, Gfx12: 0x6f];
        v_cvt_f32_bf16 (BF16) -> (F32) convert(1, BF16, F32) [Gfx950: 0x5b];
    }
    Vop3 {
        v_cvt_pk_fp8_f32 (F32, F32) -> (B16) OP_SEL, NEEDS_FP8, convert(2, F32, FP8)
            [Gfx942..Gfx950: 0x2a2, Gfx12: 0x369];
        v_cvt_pk_bf8_f32 (F32, F32) -> (B16) OP_SEL, NEEDS_FP8, convert(2, F32, BF8)
            [Gfx942..Gfx950: 0x2a3, Gfx12: 0x36a];
        v_cvt_sr_fp8_f32 (F32, B32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, NEEDS_FP8, convert(1, F32, FP8)
            [Gfx942..Gfx950: 0x2a4, Gfx12: 0x36b];
        v_cvt_sr_bf8_f32 (F32, B32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, NEEDS_FP8, convert(1, F32, BF8)
            [Gfx942..Gfx950: 0x2a5, Gfx12: 0x36c];
        v_cvt_pk_f16_f32 (F32, F32) -> (PackedF16) convert(2, F32, F16) [Gfx950: 0x267];
        v_cvt_pk_bf16_f32 (F32, F32) -> (PackedBF16) convert(2, F32, BF16) [Gfx950: 0x268];
        v_cvt_sr_f16_f32 (F32, B32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, convert(1, F32, F16) [Gfx950: 0x2a6];
        v_cvt_sr_bf16_f32 (F32, B32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, convert(1, F32, BF16) [Gfx950: 0x2a7];
        v_cvt_scalef32_pk_fp8_f32 (F32, F32, F32) -> (B32) OP_SEL, READS_RESULT, BLOCK_SCALES, convert(2, F32, FP8)
            [Gfx950: 0x235];
        v_cvt_scalef32_pk_bf8_f32 (F32, F32, F32) -> (B32) OP_SEL, READS_RESULT, BLOCK_SCALES, convert(2, F32, BF8)
            [Gfx950: 0x236];
        v_cvt_scalef32_sr_fp8_f32 (F32, B32, F32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, BLOCK_SCALES,
            convert(1, F32, FP8) [Gfx950: 0x237];
        v_cvt_scalef32_sr_bf8_f32 (F32, B32, F32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, BLOCK_SCALES,
            convert(1, F32, BF8) [Gfx950: 0x238];
        v_cvt_scalef32_pk_f32_fp8 (B32, F32) -> (PackedF32) OP_SEL, BLOCK_SCALES, convert(2, FP8, F32) [Gfx950: 0x239];
        v_cvt_scalef32_pk_f32_bf8 (B32, F32) -> (PackedF32) OP_SEL, BLOCK_SCALES, convert(2, BF8, F32) [Gfx950: 0x23a];
        v_cvt_scalef32_f32_fp8 (B32, F32) -> (F32) OP_SEL, BLOCK_SCALES, convert(1, FP8, F32) [Gfx950: 0x23b];
        v_cvt_scalef32_f32_bf8 (B32, F32) -> (F32) OP_SEL, BLOCK_SCALES, convert(1, BF8, F32) [Gfx950: 0x23c];
        v_cvt_scalef32_pk_fp4_f32 (F32, F32, F32) -> (B32) OP_SEL, READS_RESULT, BLOCK_SCALES, convert(2, F32, FP4)
            [Gfx950: 0x23d];
        v_cvt_scalef32_sr_pk_fp4_f32 (PackedF32, B32, F32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, BLOCK_SCALES,
            convert(2, F32, FP4) [Gfx950: 0x23e];
        v_cvt_scalef32_pk_f32_fp4 (B32, F32) -> (PackedF32) OP_SEL, BLOCK_SCALES, convert(2, FP4, F32) [Gfx950: 0x23f];
        v_cvt_scalef32_pk_fp8_f16 (PackedF16, F32) -> (B32) OP_SEL, READS_RESULT, BLOCK_SCALES, convert(2, F16, FP8)
            [Gfx950: 0x240];
        v_cvt_scalef32_pk_bf8_f16 (PackedF16, F32) -> (B32) OP_SEL, READS_RESULT, BLOCK_SCALES, convert(2, F16, BF8)
            [Gfx950: 0x241];
        v_cvt_scalef32_sr_fp8_f16 (F16, B32, F32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, BLOCK_SCALES,
            convert(1, F16, FP8) [Gfx950: 0x242];
        v_cvt_scalef32_sr_bf8_f16 (F16, B32, F32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, BLOCK_SCALES,
            convert(1, F16, BF8) [Gfx950: 0x243];
        v_cvt_scalef32_pk_fp8_bf16 (PackedBF16, F32) -> (B32) OP_SEL, READS_RESULT, BLOCK_SCALES, convert(2, BF16, FP8)
            [Gfx950: 0x244];
        v_cvt_scalef32_pk_bf8_bf16 (PackedBF16, F32) -> (B32) OP_SEL, READS_RESULT, BLOCK_SCALES, convert(2, BF16, BF8)
            [Gfx950: 0x245];
        v_cvt_scalef32_sr_fp8_bf16 (BF16, B32, F32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, BLOCK_SCALES,
            convert(1, BF16, FP8) [Gfx950: 0x246];
        v_cvt_scalef32_sr_bf8_bf16 (BF16, B32, F32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, BLOCK_SCALES,
            convert(1, BF16, BF8) [Gfx950: 0x247];
        v_cvt_scalef32_pk_f16_fp8 (B32, F32) -> (PackedF16) OP_SEL, BLOCK_SCALES, convert(2, FP8, F16) [Gfx950: 0x248];
        v_cvt_scalef32_pk_f16_bf8 (B32, F32) -> (PackedF16) OP_SEL, BLOCK_SCALES, convert(2, BF8, F16) [Gfx950: 0x249];
        v_cvt_scalef32_f16_fp8 (B32, F32) -> (B32) OP_SEL, READS_RESULT, BLOCK_SCALES, convert(1, FP8, F16)
            [Gfx950: 0x24a];
        v_cvt_scalef32_f16_bf8 (B32, F32) -> (B32) OP_SEL, READS_RESULT, BLOCK_SCALES, convert(1, BF8, F16)
            [Gfx950: 0x24b];
        v_cvt_scalef32_pk_fp4_f16 (PackedF16, F32) -> (B32) OP_SEL, READS_RESULT, BLOCK_SCALES, convert(2, F16, FP4)
            [Gfx950: 0x24c];
        v_cvt_scalef32_pk_fp4_bf16 (PackedBF16, F32) -> (B32) OP_SEL, READS_RESULT, BLOCK_SCALES, convert(2, BF16, FP4)
            [Gfx950: 0x24d];
        v_cvt_scalef32_sr_pk_fp4_f16 (PackedF16, B32, F32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, BLOCK_SCALES,
            convert(2, F16, FP4) [Gfx950: 0x24e];
        v_cvt_scalef32_sr_pk_fp4_bf16 (PackedBF16, B32, F32) -> (B32) OP_SEL, READS_RESULT, STOCHASTIC, BLOCK_SCALES,
            convert(2, BF16, FP4) [Gfx950: 0x24f];
        v_cvt_scalef32_pk_f16_fp4 (B32, F32) -> (PackedF16) OP_SEL, BLOCK_SCALES, convert(2, FP4, F16) [Gfx950: 0x250];
        v_cvt_scalef32_pk_bf16_fp4 (B32, F32) -> (PackedBF16) OP_SEL, BLOCK_SCALES, convert(2, FP4, BF16)
            [Gfx950: 0x251];
        v_cvt_scalef32_2xpk16_fp6_f32 (B512, B512, F32) -> (B192) BLOCK_SCALES, convert(32, F32, FP6) [Gfx950: 0x252];
        v_cvt_scalef32_2xpk16_bf6_f32 (B512, B512, F32) -> (B192) BLOCK_SCALES, convert(32, F32, BF6) [Gfx950: 0x253];
        v_cvt_scalef32_sr_pk32_fp6_f32 (B1024, B32, F32) -> (B192) STOCHASTIC, BLOCK_SCALES, convert(32, F32, FP6)
            [Gfx950: 0x254];
        v_cvt_scalef32_sr_pk32_bf6_f32 (B1024, B32, F32) -> (B192) STOCHASTIC, BLOCK_SCALES, convert(32, F32, BF6)
            [Gfx950: 0x255];
        v_cvt_scalef32_pk32_f32_fp6 (B192, F32) -> (B1024) BLOCK_SCALES, convert(32, FP6, F32) [Gfx950: 0x256];
        v_cvt_scalef32_pk32_f32_bf6 (B192, F32) -> (B1024) BLOCK_SCALES, convert(32, BF6, F32) [Gfx950: 0x257];
        v_cvt_scalef32_pk32_fp6_f16 (B512, F32) -> (B192) BLOCK_SCALES, convert(32, F16, FP6) [Gfx950: 0x258];
        v_cvt_scalef32_pk32_fp6_bf16 (B512, F32) -> (B192) BLOCK_SCALES, convert(32, BF16, FP6) [Gfx950: 0x259];
        v_cvt_scalef32_pk32_bf6_f16 (B512, F32) -> (B192) BLOCK_SCALES, convert(32, F16, BF6) [Gfx950: 0x25a];
        v_cvt_scalef32_pk32_bf6_bf16 (B512, F32) -> (B192) BLOCK_SCALES, convert(32, BF16, BF6) [Gfx950: 0x25b];
        v_cvt_scalef32_sr_pk32_fp6_f16 (B512, B32, F32) -> (B192) STOCHASTIC, BLOCK_SCALES, convert(32, F16, FP6)
            [Gfx950: 0x25c];
        v_cvt_scalef32_sr_pk32_fp6_bf16 (B512, B32, F32) -> (B192) STOCHASTIC, BLOCK_SCALES, convert(32, BF16, FP6)
            [Gfx950: 0x25d];
        v_cvt_scalef32_sr_pk32_bf6_f16 (B512, B32, F32) -> (B192) STOCHASTIC, BLOCK_SCALES, convert(32, F16, BF6)
            [Gfx950: 0x25e];
        v_cvt_scalef32_sr_pk32_bf6_bf16 (B512, B32, F32) -> (B192) STOCHASTIC, BLOCK_SCALES, convert(32, BF16, BF6)
            [Gfx950: 0x25f];
        v_cvt_scalef32_pk32_f16_fp6 (B192, F32) -> (B512) BLOCK_SCALES, convert(32, FP6, F16) [Gfx950: 0x260];
        v_cvt_scalef32_pk32_bf16_fp6 (B192, F32) -> (B512) BLOCK_SCALES, convert(32, FP6, BF16) [Gfx950: 0x261];
        v_cvt_scalef32_pk32_f16_bf6 (B192, F32) -> (B512) BLOCK_SCALES, convert(32, BF6, F16) [Gfx950: 0x262];
        v_cvt_scalef32_pk32_bf16_bf6 (B192, F32) -> (B512) BLOCK_SCALES, convert(32, BF6, BF16) [Gfx950: 0x263];
        v_cvt_scalef32_pk_bf16_fp8 (B32, F32) -> (PackedBF16) OP_SEL, BLOCK_SCALES, convert(2, FP8, BF16)
            [Gfx950: 0x269];
        v_cvt_scalef32_pk_bf16_bf8 (B32, F32) -> (PackedBF16) OP_SEL, BLOCK_SCALES, convert(2, BF8, BF16)
            [Gfx950: 0x26a];
    }
}}}

pub(super) use conversion_rows;
