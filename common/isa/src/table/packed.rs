//! Packed arithmetic and dot products.

macro_rules! packed_rows { ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
    Vop3p {
        v_pk_mad_i16 (PackedB16, PackedB16, PackedB16) -> (PackedB16) CLAMP [Gfx9..Gfx12: 0x00];
        v_pk_mul_lo_u16 (PackedB16, PackedB16) -> (PackedB16) CLAMP [Gfx9..Gfx12: 0x01];
        v_pk_add_i16 (PackedB16, PackedB16) -> (PackedB16) CLAMP [Gfx9..Gfx12: 0x02];
        v_pk_sub_i16 (PackedB16, PackedB16) -> (PackedB16) CLAMP [Gfx9..Gfx12: 0x03];
        v_pk_lshlrev_b16 (PackedB16, PackedB16) -> (PackedB16) CLAMP [Gfx9..Gfx12: 0x04];
        v_pk_lshrrev_b16 (PackedB16, PackedB16) -> (PackedB16) CLAMP [Gfx9..Gfx12: 0x05];
        v_pk_ashrrev_i16 (PackedB16, PackedB16) -> (PackedB16) CLAMP [Gfx9..Gfx12: 0x06];
        v_pk_max_i16 (PackedB16, PackedB16) -> (PackedB16) CLAMP, MIN_MAX [Gfx9..Gfx12: 0x07];
        v_pk_min_i16 (PackedB16, PackedB16) -> (PackedB16) CLAMP, MIN_MAX [Gfx9..Gfx12: 0x08];
        v_pk_mad_u16 (PackedB16, PackedB16, PackedB16) -> (PackedB16) CLAMP [Gfx9..Gfx12: 0x09];
        v_pk_add_u16 (PackedB16, PackedB16) -> (PackedB16) CLAMP [Gfx9..Gfx12: 0x0a];
        v_pk_sub_u16 (PackedB16, PackedB16) -> (PackedB16) CLAMP [Gfx9..Gfx12: 0x0b];
        v_pk_max_u16 (PackedB16, PackedB16) -> (PackedB16) CLAMP, MIN_MAX [Gfx9..Gfx12: 0x0c];
        v_pk_min_u16 (PackedB16, PackedB16) -> (PackedB16) CLAMP, MIN_MAX [Gfx9..Gfx12: 0x0d];
        v_pk_fma_f16 (PackedF16, PackedF16, PackedF16) -> (PackedF16) [Gfx9..Gfx12: 0x0e];
        v_pk_add_f16 (PackedF16, PackedF16) -> (PackedF16) [Gfx9..Gfx12: 0x0f];
        v_pk_mul_f16 (PackedF16, PackedF16) -> (PackedF16) [Gfx9..Gfx12: 0x10];
        v_pk_min_f16 (PackedF16, PackedF16) -> (PackedF16) MIN_MAX
            [Gfx9..Gfx11: 0x11, Gfx12: 0x1b = "v_pk_min_num_f16"];
        v_pk_max_f16 (PackedF16, PackedF16) -> (PackedF16) MIN_MAX
            [Gfx9..Gfx11: 0x12, Gfx12: 0x1c = "v_pk_max_num_f16"];
        v_mad_mix_f32 (F16, F16, F16) -> (F32) MIX, NEEDS_MAD_MIX [Gfx900: 0x20];
        v_mad_mixlo_f16 (F16, F16, F16) -> (F16) MIX, READS_RESULT, NEEDS_MAD_MIX [Gfx900: 0x21];
        v_mad_mixhi_f16 (F16, F16, F16) -> (F16) MIX, READS_RESULT, NEEDS_MAD_MIX [Gfx900: 0x22];
        v_fma_mix_f32 (F16, F16, F16) -> (F32) MIX [Gfx904..Gfx12: 0x20];
        v_fma_mixlo_f16 (F16, F16, F16) -> (F16) MIX, READS_RESULT [Gfx904..Gfx12: 0x21];
        v_fma_mixhi_f16 (F16, F16, F16) -> (F16) MIX, READS_RESULT [Gfx904..Gfx12: 0x22];
        v_dot2_f32_f16 (PackedF16, PackedF16, F32) -> (F32) dot(2, F16) [Gfx906..Gfx950: 0x23, Gfx1011..Gfx12: 0x13];
        v_dot2_i32_i16 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(2, Int16)
            [Gfx906..Gfx950: 0x26, Gfx1011..Gfx1030: 0x14];
        v_dot2_u32_u16 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(2, Int16)
            [Gfx906..Gfx950: 0x27, Gfx1011..Gfx1030: 0x15];
        v_dot4_i32_i8 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(4, Int8)
            [Gfx906..Gfx950: 0x28, Gfx1011..Gfx1030: 0x16];
        v_dot4_u32_u8 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(4, Int8)
            [Gfx906..Gfx950: 0x29, Gfx1011..Gfx12: 0x17];
        v_dot8_i32_i4 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(8, Int4)
            [Gfx906..Gfx950: 0x2a, Gfx1011..Gfx1030: 0x18];
        v_dot8_u32_u4 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(8, Int4)
            [Gfx906..Gfx950: 0x2b, Gfx1011..Gfx12: 0x19];
        v_accvgpr_read_b32 (Accumulator) -> (B32) MOVES_BITS [Gfx908..Gfx950: 0x58];
        v_accvgpr_write_b32 (B32) -> (Accumulator) MOVES_BITS [Gfx908..Gfx950: 0x59];
        v_pk_fma_f32 (PackedF32, PackedF32, PackedF32) -> (PackedF32) [Gfx90a..Gfx950: 0x30];
        v_pk_mul_f32 (PackedF32, PackedF32) -> (PackedF32) [Gfx90a..Gfx950: 0x31];
        v_pk_add_f32 (PackedF32, PackedF32) -> (PackedF32) [Gfx90a..Gfx950: 0x32];
        v_pk_mov_b32 (PackedF32, PackedF32) -> (PackedF32) [Gfx90a..Gfx950: 0x33];
        v_dot4_i32_iu8 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(4, Int8) [Gfx11..Gfx12: 0x16];
        v_dot8_i32_iu4 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(8, Int4) [Gfx11..Gfx12: 0x18];
        v_dot2_f32_bf16 (PackedBF16, PackedBF16, F32) -> (F32) dot(2, BF16) [Gfx950: 0x1a, Gfx11..Gfx12: 0x1a];
        v_pk_minimum_f16 (PackedF16, PackedF16) -> (PackedF16) MIN_MAX [Gfx12: 0x1d];
        v_pk_maximum_f16 (PackedF16, PackedF16) -> (PackedF16) MIN_MAX [Gfx12: 0x1e];
        v_dot4_f32_fp8_bf8 (B32, B32, F32) -> (F32) NEEDS_FP8, dot(4, FP8) [Gfx12: 0x24];
        v_dot4_f32_bf8_fp8 (B32, B32, F32) -> (F32) NEEDS_FP8, dot(4, BF8) [Gfx12: 0x25];
        v_dot4_f32_fp8_fp8 (B32, B32, F32) -> (F32) NEEDS_FP8, dot(4, FP8) [Gfx12: 0x26];
        v_dot4_f32_bf8_bf8 (B32, B32, F32) -> (F32) NEEDS_FP8, dot(4, BF8) [Gfx12: 0x27];
        v_pk_minimum3_f16 (PackedF16, PackedF16, PackedF16) -> (PackedF16) MIN_MAX [Gfx950: 0x1b];
        v_pk_maximum3_f16 (PackedF16, PackedF16, PackedF16) -> (PackedF16) MIN_MAX [Gfx950: 0x1c];
        v_mfma_ld_scale_b32 (B32, B32) -> () [Gfx950: 0x2c];
    }
}}}

pub(super) use packed_rows;
