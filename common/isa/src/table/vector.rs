//! Vector arithmetic.

macro_rules! vector_rows { ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
    Vop2 {
        v_cndmask_b32 (B32, B32, Mask) -> (B32) FLOAT_MODIFIERS, MOVES_BITS [Gfx6..Gfx9: 0x00, Gfx10..Gfx12: 0x01];
        v_add_f32 (F32, F32) -> (F32) [Gfx6..Gfx7: 0x03, Gfx8..Gfx9: 0x01, Gfx10..Gfx12: 0x03];
        v_sub_f32 (F32, F32) -> (F32) [Gfx6..Gfx7: 0x04, Gfx8..Gfx9: 0x02, Gfx10..Gfx12: 0x04];
        v_subrev_f32 (F32, F32) -> (F32) [Gfx6..Gfx7: 0x05, Gfx8..Gfx9: 0x03, Gfx10..Gfx12: 0x05];
        v_mul_legacy_f32 (F32, F32) -> (F32)
            [Gfx6..Gfx7: 0x07, Gfx8..Gfx908: 0x04, Gfx90a..Gfx950: 0x2a1 in Vop3, Gfx10: 0x07,
             Gfx11..Gfx12: 0x07 = "v_mul_dx9_zero_f32"];
        v_mul_f32 (F32, F32) -> (F32) [Gfx6..Gfx7: 0x08, Gfx8..Gfx9: 0x05, Gfx10..Gfx12: 0x08];
        v_mul_i32_i24 (B32, B32) -> (B32) CLAMP [Gfx6..Gfx7: 0x09, Gfx8..Gfx9: 0x06, Gfx10..Gfx12: 0x09];
        v_mul_hi_i32_i24 (B32, B32) -> (B32) [Gfx6..Gfx7: 0x0a, Gfx8..Gfx9: 0x07, Gfx10..Gfx12: 0x0a];
        v_mul_u32_u24 (B32, B32) -> (B32) CLAMP [Gfx6..Gfx7: 0x0b, Gfx8..Gfx9: 0x08, Gfx10..Gfx12: 0x0b];
        v_mul_hi_u32_u24 (B32, B32) -> (B32) [Gfx6..Gfx7: 0x0c, Gfx8..Gfx9: 0x09, Gfx10..Gfx12: 0x0c];
        v_min_f32 (F32, F32) -> (F32) MIN_MAX
            [Gfx6..Gfx7: 0x0f, Gfx8..Gfx9: 0x0a, Gfx10..Gfx11: 0x0f, Gfx12: 0x15 = "v_min_num_f32"];
        v_max_f32 (F32, F32) -> (F32) MIN_MAX
            [Gfx6..Gfx7: 0x10, Gfx8..Gfx9: 0x0b, Gfx10..Gfx11: 0x10, Gfx12: 0x16 = "v_max_num_f32"];
        v_min_i32 (B32, B32) -> (B32) MIN_MAX [Gfx6..Gfx7: 0x11, Gfx8..Gfx9: 0x0c, Gfx10..Gfx12: 0x11];
        v_max_i32 (B32, B32) -> (B32) MIN_MAX [Gfx6..Gfx7: 0x12, Gfx8..Gfx9: 0x0d, Gfx10..Gfx12: 0x12];
        v_min_u32 (B32, B32) -> (B32) MIN_MAX [Gfx6..Gfx7: 0x13, Gfx8..Gfx9: 0x0e, Gfx10..Gfx12: 0x13];
        v_max_u32 (B32, B32) -> (B32) MIN_MAX [Gfx6..Gfx7: 0x14, Gfx8..Gfx9: 0x0f, Gfx10..Gfx12: 0x14];
        v_lshrrev_b32 (B32, B32) -> (B32) MOVES_BITS
            [Gfx6..Gfx7: 0x16, Gfx8..Gfx9: 0x10, Gfx10: 0x16, Gfx11..Gfx12: 0x19];
        v_ashrrev_i32 (B32, B32) -> (B32) MOVES_BITS
            [Gfx6..Gfx7: 0x18, Gfx8..Gfx9: 0x11, Gfx10: 0x18, Gfx11..Gfx12: 0x1a];
        v_lshlrev_b32 (B32, B32) -> (B32) MOVES_BITS
            [Gfx6..Gfx7: 0x1a, Gfx8..Gfx9: 0x12, Gfx10: 0x1a, Gfx11..Gfx12: 0x18];
        v_and_b32 (B32, B32) -> (B32) MOVES_BITS [Gfx6..Gfx7: 0x1b, Gfx8..Gfx9: 0x13, Gfx10..Gfx12: 0x1b];
        v_or_b32 (B32, B32) -> (B32) MOVES_BITS [Gfx6..Gfx7: 0x1c, Gfx8..Gfx9: 0x14, Gfx10..Gfx12: 0x1c];
        v_xor_b32 (B32, B32) -> (B32) [Gfx6..Gfx7: 0x1d, Gfx8..Gfx9: 0x15, Gfx10..Gfx12: 0x1d];
        v_mac_f32 (F32, F32) -> (F32) READS_RESULT [Gfx6..Gfx7: 0x1f, Gfx8..Gfx90a: 0x16, Gfx1010..Gfx1011: 0x1f];
        v_madmk_f32 (F32, Literal32, F32) -> (F32) [Gfx6..Gfx7: 0x20, Gfx8..Gfx90a: 0x17, Gfx1010..Gfx1011: 0x20];
        v_madak_f32 (F32, F32, Literal32) -> (F32) [Gfx6..Gfx7: 0x21, Gfx8..Gfx90a: 0x18, Gfx1010..Gfx1011: 0x21];
        v_add_co_u32 (B32, B32) -> (B32, Mask) CLAMP
            [Gfx6..Gfx7: 0x25 = "v_add_i32", Gfx8: 0x19 = "v_add_u32", Gfx9: 0x19, Gfx10: 0x30f in Vop3,
             Gfx11..Gfx12: 0x300 in Vop3];
        v_sub_co_u32 (B32, B32) -> (B32, Mask) CLAMP
            [Gfx6..Gfx7: 0x26 = "v_sub_i32", Gfx8: 0x1a = "v_sub_u32", Gfx9: 0x1a, Gfx10: 0x310 in Vop3,
             Gfx11..Gfx12: 0x301 in Vop3];
        v_subrev_co_u32 (B32, B32) -> (B32, Mask) CLAMP
            [Gfx6..Gfx7: 0x27 = "v_subrev_i32", Gfx8: 0x1b = "v_subrev_u32", Gfx9: 0x1b, Gfx10: 0x319 in Vop3,
             Gfx11..Gfx12: 0x302 in Vop3];
        v_addc_co_u32 (B32, B32, Mask) -> (B32, Mask) CLAMP
            [Gfx6..Gfx7: 0x28 = "v_addc_u32", Gfx8: 0x1c = "v_addc_u32", Gfx9: 0x1c, Gfx10: 0x28 = "v_add_co_ci_u32",
             Gfx11..Gfx12: 0x20 = "v_add_co_ci_u32"];
        v_subb_co_u32 (B32, B32, Mask) -> (B32, Mask) CLAMP
            [Gfx6..Gfx7: 0x29 = "v_subb_u32", Gfx8: 0x1d = "v_subb_u32", Gfx9: 0x1d, Gfx10: 0x29 = "v_sub_co_ci_u32",
             Gfx11..Gfx12: 0x21 = "v_sub_co_ci_u32"];
        v_subbrev_co_u32 (B32, B32, Mask) -> (B32, Mask) CLAMP
            [Gfx6..Gfx7: 0x2a = "v_subbrev_u32", Gfx8: 0x1e = "v_subbrev_u32", Gfx9: 0x1e,
             Gfx10: 0x2a = "v_subrev_co_ci_u32", Gfx11..Gfx12: 0x22 = "v_subrev_co_ci_u32"];
        v_add_f16 (F16, F16) -> (F16) [Gfx8..Gfx9: 0x1f, Gfx10..Gfx12: 0x32];
        v_sub_f16 (F16, F16) -> (F16) [Gfx8..Gfx9: 0x20, Gfx10..Gfx12: 0x33];
        v_subrev_f16 (F16, F16) -> (F16) [Gfx8..Gfx9: 0x21, Gfx10..Gfx12: 0x34];
        v_mul_f16 (F16, F16) -> (F16) [Gfx8..Gfx9: 0x22, Gfx10..Gfx12: 0x35];
        v_mac_f16 (F16, F16) -> (F16) READS_RESULT [Gfx8..Gfx9: 0x23];
        v_madmk_f16 (F16, Literal16, F16) -> (F16) [Gfx8..Gfx9: 0x24];
        v_madak_f16 (F16, F16, Literal16) -> (F16) [Gfx8..Gfx9: 0x25];
        v_add_u16 (B16, B16) -> (B16) CLAMP [Gfx8..Gfx9: 0x26, Gfx10..Gfx12: 0x303 in Vop3 = "v_add_nc_u16"];
        v_sub_u16 (B16, B16) -> (B16) CLAMP [Gfx8..Gfx9: 0x27, Gfx10..Gfx12: 0x304 in Vop3 = "v_sub_nc_u16"];
        v_subrev_u16 (B16, B16) -> (B16) CLAMP [Gfx8..Gfx9: 0x28];
        v_mul_lo_u16 (B16, B16) -> (B16) [Gfx8..Gfx9: 0x29, Gfx10..Gfx12: 0x305 in Vop3];
        v_lshlrev_b16 (B16, B16) -> (B16) MOVES_BITS
            [Gfx8..Gfx9: 0x2a, Gfx10: 0x314 in Vop3, Gfx11..Gfx12: 0x338 in Vop3];
        v_lshrrev_b16 (B16, B16) -> (B16) MOVES_BITS
            [Gfx8..Gfx9: 0x2b, Gfx10: 0x307 in Vop3, Gfx11..Gfx12: 0x339 in Vop3];
        v_ashrrev_i16 (B16, B16) -> (B16) MOVES_BITS
            [Gfx8..Gfx9: 0x2c, Gfx10: 0x308 in Vop3, Gfx11..Gfx12: 0x33a in Vop3];
        v_max_f16 (F16, F16) -> (F16) MIN_MAX [Gfx8..Gfx9: 0x2d, Gfx10..Gfx11: 0x39, Gfx12: 0x31 = "v_max_num_f16"];
        v_min_f16 (F16, F16) -> (F16) MIN_MAX [Gfx8..Gfx9: 0x2e, Gfx10..Gfx11: 0x3a, Gfx12: 0x30 = "v_min_num_f16"];
        v_max_u16 (B16, B16) -> (B16) MIN_MAX [Gfx8..Gfx9: 0x2f, Gfx10..Gfx12: 0x309 in Vop3];
        v_max_i16 (B16, B16) -> (B16) MIN_MAX [Gfx8..Gfx9: 0x30, Gfx10..Gfx12: 0x30a in Vop3];
        v_min_u16 (B16, B16) -> (B16) MIN_MAX [Gfx8..Gfx9: 0x31, Gfx10..Gfx12: 0x30b in Vop3];
        v_min_i16 (B16, B16) -> (B16) MIN_MAX [Gfx8..Gfx9: 0x32, Gfx10..Gfx12: 0x30c in Vop3];
        v_ldexp_f16 (F16, B16) -> (F16) [Gfx8..Gfx9: 0x33, Gfx10..Gfx12: 0x3b];
        v_add_u32 (B32, B32) -> (B32) CLAMP [Gfx9: 0x34, Gfx10..Gfx12: 0x25 = "v_add_nc_u32"];
        v_sub_u32 (B32, B32) -> (B32) CLAMP [Gfx9: 0x35, Gfx10..Gfx12: 0x26 = "v_sub_nc_u32"];
        v_subrev_u32 (B32, B32) -> (B32) CLAMP [Gfx9: 0x36, Gfx10..Gfx12: 0x27 = "v_subrev_nc_u32"];
        v_min_legacy_f32 (F32, F32) -> (F32) MIN_MAX [Gfx6..Gfx7: 0x0d];
        v_max_legacy_f32 (F32, F32) -> (F32) MIN_MAX [Gfx6..Gfx7: 0x0e];
        v_lshr_b32 (B32, B32) -> (B32) MOVES_BITS [Gfx6..Gfx7: 0x15];
        v_ashr_i32 (B32, B32) -> (B32) MOVES_BITS [Gfx6..Gfx7: 0x17];
        v_lshl_b32 (B32, B32) -> (B32) MOVES_BITS [Gfx6..Gfx7: 0x19];
        v_mac_legacy_f32 (F32, F32) -> (F32) READS_RESULT [Gfx6..Gfx7: 0x06, Gfx1010..Gfx1011: 0x06];
        v_fmac_f32 (F32, F32) -> (F32) READS_RESULT [Gfx906..Gfx950: 0x3b, Gfx10..Gfx12: 0x2b];
        v_xnor_b32 (B32, B32) -> (B32) [Gfx906..Gfx950: 0x3d, Gfx10..Gfx12: 0x1e];
        v_dot2c_f32_f16 (PackedF16, PackedF16) -> (F32) READS_RESULT, dot(2, F16)
            [Gfx908..Gfx950: 0x37, Gfx1011..Gfx1030: 0x02, Gfx11: 0x02 = "v_dot2acc_f32_f16"];
        v_dot2c_i32_i16 (B32, B32) -> (B32) READS_RESULT, dot(2, Int16) [Gfx908..Gfx950: 0x38];
        v_dot4c_i32_i8 (B32, B32) -> (B32) READS_RESULT, dot(4, Int8) [Gfx908..Gfx950: 0x39, Gfx1011..Gfx1030: 0x0d];
        v_dot8c_i32_i4 (B32, B32) -> (B32) READS_RESULT, dot(8, Int4) [Gfx908..Gfx950: 0x3a];
        v_pk_fmac_f16 (PackedF16, PackedF16) -> (PackedF16) READS_RESULT, NO_DPP [Gfx908..Gfx12: 0x3c];
        v_fmac_f64 (F64, F64) -> (F64) READS_RESULT [Gfx90a..Gfx950: 0x04];
        v_fmamk_f32 (F32, Literal32, F32) -> (F32) [Gfx942..Gfx950: 0x17, Gfx10..Gfx12: 0x2c];
        v_fmaak_f32 (F32, F32, Literal32) -> (F32) [Gfx942..Gfx950: 0x18, Gfx10..Gfx12: 0x2d];
        v_fmac_f16 (F16, F16) -> (F16) READS_RESULT [Gfx10..Gfx12: 0x36];
        v_fmamk_f16 (F16, Literal16, F16) -> (F16) [Gfx10..Gfx12: 0x37];
        v_fmaak_f16 (F16, F16, Literal16) -> (F16) [Gfx10..Gfx12: 0x38];
        v_fmac_legacy_f32 (F32, F32) -> (F32) READS_RESULT, NO_DPP [Gfx1030: 0x06, Gfx11: 0x06 = "v_fmac_dx9_zero_f32"];
        v_dot2c_f32_bf16 (PackedBF16, PackedBF16) -> (F32) READS_RESULT, dot(2, BF16) [Gfx950: 0x16];
    }
    Vop1 {
        v_nop () -> () [Gfx6..Gfx12: 0x00];
        v_mov_b32 (B32) -> (B32) MOVES_BITS [Gfx6..Gfx12: 0x01];
        v_readfirstlane_b32 (Vector32) -> (Scalar32) MOVES_BITS [Gfx6..Gfx12: 0x02];
        v_cvt_i32_f64 (F64) -> (B32) [Gfx6..Gfx12: 0x03];
        v_cvt_f64_i32 (B32) -> (F64) [Gfx6..Gfx12: 0x04];
        v_cvt_f32_i32 (B32) -> (F32) [Gfx6..Gfx12: 0x05];
        v_cvt_f32_u32 (B32) -> (F32) [Gfx6..Gfx12: 0x06];
        v_cvt_u32_f32 (F32) -> (B32) [Gfx6..Gfx12: 0x07];
        v_cvt_i32_f32 (F32) -> (B32) [Gfx6..Gfx12: 0x08];
        v_cvt_f16_f32 (F32) -> (F16) [Gfx6..Gfx12: 0x0a];
        v_cvt_f32_f16 (F16) -> (F32) [Gfx6..Gfx12: 0x0b];
        v_cvt_rpi_i32_f32 (F32) -> (B32) [Gfx6..Gfx10: 0x0c, Gfx11..Gfx12: 0x0c = "v_cvt_nearest_i32_f32"];
        v_cvt_flr_i32_f32 (F32) -> (B32) [Gfx6..Gfx10: 0x0d, Gfx11..Gfx12: 0x0d = "v_cvt_floor_i32_f32"];
        v_cvt_off_f32_i4 (B32) -> (F32) [Gfx6..Gfx12: 0x0e];
        v_cvt_f32_f64 (F64) -> (F32) [Gfx6..Gfx12: 0x0f];
        v_cvt_f64_f32 (F32) -> (F64) [Gfx6..Gfx12: 0x10];
        v_cvt_f32_ubyte0 (B32) -> (F32) [Gfx6..Gfx12: 0x11];
        v_cvt_f32_ubyte1 (B32) -> (F32) [Gfx6..Gfx12: 0x12];
        v_cvt_f32_ubyte2 (B32) -> (F32) [Gfx6..Gfx12: 0x13];
        v_cvt_f32_ubyte3 (B32) -> (F32) [Gfx6..Gfx12: 0x14];
        v_cvt_u32_f64 (F64) -> (B32) [Gfx6..Gfx12: 0x15];
        v_cvt_f64_u32 (B32) -> (F64) [Gfx6..Gfx12: 0x16];
        v_trunc_f64 (F64) -> (F64) [Gfx7..Gfx12: 0x17];
        v_ceil_f64 (F64) -> (F64) [Gfx7..Gfx12: 0x18];
        v_rndne_f64 (F64) -> (F64) [Gfx7..Gfx12: 0x19];
        v_floor_f64 (F64) -> (F64) [Gfx7..Gfx12: 0x1a];
        v_fract_f32 (F32) -> (F32) [Gfx6..Gfx7: 0x20, Gfx8..Gfx9: 0x1b, Gfx10..Gfx12: 0x20];
        v_trunc_f32 (F32) -> (F32) [Gfx6..Gfx7: 0x21, Gfx8..Gfx9: 0x1c, Gfx10..Gfx12: 0x21];
        v_ceil_f32 (F32) -> (F32) [Gfx6..Gfx7: 0x22, Gfx8..Gfx9: 0x1d, Gfx10..Gfx12: 0x22];
        v_rndne_f32 (F32) -> (F32) [Gfx6..Gfx7: 0x23, Gfx8..Gfx9: 0x1e, Gfx10..Gfx12: 0x23];
        v_floor_f32 (F32) -> (F32) [Gfx6..Gfx7: 0x24, Gfx8..Gfx9: 0x1f, Gfx10..Gfx12: 0x24];
        v_exp_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x25, Gfx8..Gfx9: 0x20, Gfx10..Gfx12: 0x25];
        v_log_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x27, Gfx8..Gfx9: 0x21, Gfx10..Gfx12: 0x27];
        v_rcp_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x2a, Gfx8..Gfx9: 0x22, Gfx10..Gfx12: 0x2a];
        v_rcp_iflag_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x2b, Gfx8..Gfx9: 0x23, Gfx10..Gfx12: 0x2b];
        v_rsq_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x2e, Gfx8..Gfx9: 0x24, Gfx10..Gfx12: 0x2e];
        v_rcp_f64 (F64) -> (F64) TRANSCENDENTAL [Gfx6..Gfx7: 0x2f, Gfx8..Gfx9: 0x25, Gfx10..Gfx12: 0x2f];
        v_rsq_f64 (F64) -> (F64) TRANSCENDENTAL [Gfx6..Gfx7: 0x31, Gfx8..Gfx9: 0x26, Gfx10..Gfx12: 0x31];
        v_sqrt_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x33, Gfx8..Gfx9: 0x27, Gfx10..Gfx12: 0x33];
        v_sqrt_f64 (F64) -> (F64) TRANSCENDENTAL [Gfx6..Gfx7: 0x34, Gfx8..Gfx9: 0x28, Gfx10..Gfx12: 0x34];
        v_sin_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x35, Gfx8..Gfx9: 0x29, Gfx10..Gfx12: 0x35];
        v_cos_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x36, Gfx8..Gfx9: 0x2a, Gfx10..Gfx12: 0x36];
        v_not_b32 (B32) -> (B32) [Gfx6..Gfx7: 0x37, Gfx8..Gfx9: 0x2b, Gfx10..Gfx12: 0x37];
        v_bfrev_b32 (B32) -> (B32) [Gfx6..Gfx7: 0x38, Gfx8..Gfx9: 0x2c, Gfx10..Gfx12: 0x38];
        v_ffbh_u32 (B32) -> (B32)
            [Gfx6..Gfx7: 0x39, Gfx8..Gfx9: 0x2d, Gfx10: 0x39, Gfx11..Gfx12: 0x39 = "v_clz_i32_u32"];
        v_ffbl_b32 (B32) -> (B32)
            [Gfx6..Gfx7: 0x3a, Gfx8..Gfx9: 0x2e, Gfx10: 0x3a, Gfx11..Gfx12: 0x3a = "v_ctz_i32_b32"];
        v_ffbh_i32 (B32) -> (B32) [Gfx6..Gfx7: 0x3b, Gfx8..Gfx9: 0x2f, Gfx10: 0x3b, Gfx11..Gfx12: 0x3b = "v_cls_i32"];
        v_frexp_exp_i32_f64 (F64) -> (B32) [Gfx6..Gfx7: 0x3c, Gfx8..Gfx9: 0x30, Gfx10..Gfx12: 0x3c];
        v_frexp_mant_f64 (F64) -> (F64) [Gfx6..Gfx7: 0x3d, Gfx8..Gfx9: 0x31, Gfx10..Gfx12: 0x3d];
        v_fract_f64 (F64) -> (F64) [Gfx6..Gfx7: 0x3e, Gfx8..Gfx9: 0x32, Gfx10..Gfx12: 0x3e];
        v_frexp_exp_i32_f32 (F32) -> (B32) [Gfx6..Gfx7: 0x3f, Gfx8..Gfx9: 0x33, Gfx10..Gfx12: 0x3f];
        v_frexp_mant_f32 (F32) -> (F32) [Gfx6..Gfx7: 0x40, Gfx8..Gfx9: 0x34, Gfx10..Gfx12: 0x40];
        v_clrexcp () -> () [Gfx6..Gfx7: 0x41, Gfx8..Gfx9: 0x35, Gfx10: 0x41];
        v_screen_partition_4se_b32 (B32) -> (B32) [Gfx9: 0x37];
        v_cvt_f16_u16 (B16) -> (F16) [Gfx8..Gfx9: 0x39, Gfx10..Gfx12: 0x50];
        v_cvt_f16_i16 (B16) -> (F16) [Gfx8..Gfx9: 0x3a, Gfx10..Gfx12: 0x51];
        v_cvt_u16_f16 (F16) -> (B16) [Gfx8..Gfx9: 0x3b, Gfx10..Gfx12: 0x52];
        v_cvt_i16_f16 (F16) -> (B16) [Gfx8..Gfx9: 0x3c, Gfx10..Gfx12: 0x53];
        v_rcp_f16 (F16) -> (F16) TRANSCENDENTAL [Gfx8..Gfx9: 0x3d, Gfx10..Gfx12: 0x54];
        v_sqrt_f16 (F16) -> (F16) TRANSCENDENTAL [Gfx8..Gfx9: 0x3e, Gfx10..Gfx12: 0x55];
        v_rsq_f16 (F16) -> (F16) TRANSCENDENTAL [Gfx8..Gfx9: 0x3f, Gfx10..Gfx12: 0x56];
        v_log_f16 (F16) -> (F16) TRANSCENDENTAL [Gfx8..Gfx9: 0x40, Gfx10..Gfx12: 0x57];
        v_exp_f16 (F16) -> (F16) TRANSCENDENTAL [Gfx8..Gfx9: 0x41, Gfx10..Gfx12: 0x58];
        v_frexp_mant_f16 (F16) -> (F16) [Gfx8..Gfx9: 0x42, Gfx10..Gfx12: 0x59];
        v_frexp_exp_i16_f16 (F16) -> (B16) [Gfx8..Gfx9: 0x43, Gfx10..Gfx12: 0x5a];
        v_floor_f16 (F16) -> (F16) [Gfx8..Gfx9: 0x44, Gfx10..Gfx12: 0x5b];
        v_ceil_f16 (F16) -> (F16) [Gfx8..Gfx9: 0x45, Gfx10..Gfx12: 0x5c];
        v_trunc_f16 (F16) -> (F16) [Gfx8..Gfx9: 0x46, Gfx10..Gfx12: 0x5d];
        v_rndne_f16 (F16) -> (F16) [Gfx8..Gfx9: 0x47, Gfx10..Gfx12: 0x5e];
        v_fract_f16 (F16) -> (F16) [Gfx8..Gfx9: 0x48, Gfx10..Gfx12: 0x5f];
        v_sin_f16 (F16) -> (F16) TRANSCENDENTAL [Gfx8..Gfx9: 0x49, Gfx10..Gfx12: 0x60];
        v_cos_f16 (F16) -> (F16) TRANSCENDENTAL [Gfx8..Gfx9: 0x4a, Gfx10..Gfx12: 0x61];
        v_exp_legacy_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx7: 0x46, Gfx8..Gfx9: 0x4b];
        v_log_legacy_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx7: 0x45, Gfx8..Gfx9: 0x4c];
        v_cvt_norm_i16_f16 (F16) -> (B16) [Gfx9: 0x4d, Gfx10..Gfx12: 0x63];
        v_cvt_norm_u16_f16 (F16) -> (B16) [Gfx9: 0x4e, Gfx10..Gfx12: 0x64];
        v_sat_pk_u8_i16 (B32) -> (B32) [Gfx9: 0x4f, Gfx10..Gfx12: 0x62];
        v_swap_b32 (Vector32) -> (B32) READS_RESULT, SWAPS, MOVES_BITS [Gfx9: 0x51, Gfx10..Gfx12: 0x65];
        v_log_clamp_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x26];
        v_rcp_clamp_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x28];
        v_rcp_legacy_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x29];
        v_rsq_clamp_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x2c];
        v_rsq_legacy_f32 (F32) -> (F32) TRANSCENDENTAL [Gfx6..Gfx7: 0x2d];
        v_rcp_clamp_f64 (F64) -> (F64) TRANSCENDENTAL [Gfx6..Gfx7: 0x30];
        v_rsq_clamp_f64 (F64) -> (F64) TRANSCENDENTAL [Gfx6..Gfx7: 0x32];
        v_movreld_b32 (B32) -> (B32) READS_M0, MOVES_BITS, INDEXED_BY_M0
            [Gfx6..Gfx7: 0x42, Gfx8: 0x36, Gfx10..Gfx12: 0x42];
        v_movrels_b32 (Vector32) -> (B32) READS_M0, MOVES_BITS, INDEXED_BY_M0
            [Gfx6..Gfx7: 0x43, Gfx8: 0x37, Gfx10..Gfx12: 0x43];
        v_movrelsd_b32 (Vector32) -> (B32) READS_M0, MOVES_BITS, INDEXED_BY_M0
            [Gfx6..Gfx7: 0x44, Gfx8: 0x38, Gfx10..Gfx12: 0x44];
        v_accvgpr_mov_b32 (Accumulator) -> (Accumulator) MOVES_BITS [Gfx90a..Gfx950: 0x52];
        v_mov_b64 (B64) -> (B64) MOVES_BITS [Gfx942..Gfx950: 0x38];
        v_pipeflush () -> () [Gfx10..Gfx12: 0x1b];
        v_movrelsd_2_b32 (Vector32) -> (B32) READS_M0, MOVES_BITS, INDEXED_BY_M0 [Gfx10..Gfx12: 0x48];
        v_swaprel_b32 (Vector32) -> (B32) READS_RESULT, READS_M0, SWAPS, MOVES_BITS, INDEXED_BY_M0 [Gfx10..Gfx12: 0x68];
        v_mov_b16 (B16) -> (B16) MOVES_BITS [Gfx11..Gfx12: 0x1c];
        v_swap_b16 (B16) -> (B16) READS_RESULT, ONE_FORM, NO_DPP, SWAPS, MOVES_BITS [Gfx11..Gfx12: 0x66];
        v_permlane64_b32 (Vector32) -> (B32) PERMUTES_LANES, MOVES_BITS [Gfx11..Gfx12: 0x67];
        v_not_b16 (B16) -> (B16) [Gfx11..Gfx12: 0x69];
        v_cvt_i32_i16 (B16) -> (B32) [Gfx11..Gfx12: 0x6a];
        v_cvt_u32_u16 (B16) -> (B32) [Gfx11..Gfx12: 0x6b];
        v_prng_b32 (B32) -> (B32) [Gfx950: 0x58];
        v_permlane16_swap_b32 (Vector32) -> (B32) READS_RESULT, OP_SEL, SWAPS, PERMUTES_LANES, MOVES_BITS
            [Gfx950: 0x59];
        v_permlane32_swap_b32 (Vector32) -> (B32) READS_RESULT, OP_SEL, SWAPS, PERMUTES_LANES, MOVES_BITS
            [Gfx950: 0x5a];
    }
    Vop3 {
        v_mad_legacy_f32 (F32, F32, F32) -> (F32) [Gfx6..Gfx7: 0x140, Gfx8..Gfx90a: 0x1c0, Gfx1010..Gfx1011: 0x140];
        v_mad_f32 (F32, F32, F32) -> (F32) [Gfx6..Gfx7: 0x141, Gfx8..Gfx90a: 0x1c1, Gfx1010..Gfx1011: 0x141];
        v_mad_i32_i24 (B32, B32, B32) -> (B32) CLAMP
            [Gfx6..Gfx7: 0x142, Gfx8..Gfx9: 0x1c2, Gfx10: 0x142, Gfx11..Gfx12: 0x20a];
        v_mad_u32_u24 (B32, B32, B32) -> (B32) CLAMP
            [Gfx6..Gfx7: 0x143, Gfx8..Gfx9: 0x1c3, Gfx10: 0x143, Gfx11..Gfx12: 0x20b];
        v_cubeid_f32 (F32, F32, F32) -> (F32) [Gfx6..Gfx7: 0x144, Gfx8..Gfx9: 0x1c4, Gfx10: 0x144, Gfx11..Gfx12: 0x20c];
        v_cubesc_f32 (F32, F32, F32) -> (F32) [Gfx6..Gfx7: 0x145, Gfx8..Gfx9: 0x1c5, Gfx10: 0x145, Gfx11..Gfx12: 0x20d];
        v_cubetc_f32 (F32, F32, F32) -> (F32) [Gfx6..Gfx7: 0x146, Gfx8..Gfx9: 0x1c6, Gfx10: 0x146, Gfx11..Gfx12: 0x20e];
        v_cubema_f32 (F32, F32, F32) -> (F32) [Gfx6..Gfx7: 0x147, Gfx8..Gfx9: 0x1c7, Gfx10: 0x147, Gfx11..Gfx12: 0x20f];
        v_bfe_u32 (B32, B32, B32) -> (B32) MOVES_BITS
            [Gfx6..Gfx7: 0x148, Gfx8..Gfx9: 0x1c8, Gfx10: 0x148, Gfx11..Gfx12: 0x210];
        v_bfe_i32 (B32, B32, B32) -> (B32) MOVES_BITS
            [Gfx6..Gfx7: 0x149, Gfx8..Gfx9: 0x1c9, Gfx10: 0x149, Gfx11..Gfx12: 0x211];
        v_bfi_b32 (B32, B32, B32) -> (B32) MOVES_BITS
            [Gfx6..Gfx7: 0x14a, Gfx8..Gfx9: 0x1ca, Gfx10: 0x14a, Gfx11..Gfx12: 0x212];
        v_fma_f32 (F32, F32, F32) -> (F32) [Gfx6..Gfx7: 0x14b, Gfx8..Gfx9: 0x1cb, Gfx10: 0x14b, Gfx11..Gfx12: 0x213];
        v_fma_f64 (F64, F64, F64) -> (F64) [Gfx6..Gfx7: 0x14c, Gfx8..Gfx9: 0x1cc, Gfx10: 0x14c, Gfx11..Gfx12: 0x214];
        v_lerp_u8 (B32, B32, B32) -> (B32) [Gfx6..Gfx7: 0x14d, Gfx8..Gfx9: 0x1cd, Gfx10: 0x14d, Gfx11..Gfx12: 0x215];
        v_alignbit_b32 (B32, B32, B32) -> (B32) MOVES_BITS
            [Gfx6..Gfx7: 0x14e, Gfx8..Gfx9: 0x1ce, Gfx10: 0x14e, Gfx11..Gfx12: 0x216];
        v_alignbyte_b32 (B32, B32, B32) -> (B32) MOVES_BITS
            [Gfx6..Gfx7: 0x14f, Gfx8..Gfx9: 0x1cf, Gfx10: 0x14f, Gfx11..Gfx12: 0x217];
        v_min3_f32 (F32, F32, F32) -> (F32) MIN_MAX
            [Gfx6..Gfx7: 0x151, Gfx8..Gfx9: 0x1d0, Gfx10: 0x151, Gfx11: 0x219, Gfx12: 0x229 = "v_min3_num_f32"];
        v_min3_i32 (B32, B32, B32) -> (B32) MIN_MAX
            [Gfx6..Gfx7: 0x152, Gfx8..Gfx9: 0x1d1, Gfx10: 0x152, Gfx11..Gfx12: 0x21a];
        v_min3_u32 (B32, B32, B32) -> (B32) MIN_MAX
            [Gfx6..Gfx7: 0x153, Gfx8..Gfx9: 0x1d2, Gfx10: 0x153, Gfx11..Gfx12: 0x21b];
        v_max3_f32 (F32, F32, F32) -> (F32) MIN_MAX
            [Gfx6..Gfx7: 0x154, Gfx8..Gfx9: 0x1d3, Gfx10: 0x154, Gfx11: 0x21c, Gfx12: 0x22a = "v_max3_num_f32"];
        v_max3_i32 (B32, B32, B32) -> (B32) MIN_MAX
            [Gfx6..Gfx7: 0x155, Gfx8..Gfx9: 0x1d4, Gfx10: 0x155, Gfx11..Gfx12: 0x21d];
        v_max3_u32 (B32, B32, B32) -> (B32) MIN_MAX
            [Gfx6..Gfx7: 0x156, Gfx8..Gfx9: 0x1d5, Gfx10: 0x156, Gfx11..Gfx12: 0x21e];
        v_med3_f32 (F32, F32, F32) -> (F32) MIN_MAX
            [Gfx6..Gfx7: 0x157, Gfx8..Gfx9: 0x1d6, Gfx10: 0x157, Gfx11: 0x21f, Gfx12: 0x231 = "v_med3_num_f32"];
        v_med3_i32 (B32, B32, B32) -> (B32) MIN_MAX
            [Gfx6..Gfx7: 0x158, Gfx8..Gfx9: 0x1d7, Gfx10: 0x158, Gfx11..Gfx12: 0x220];
        v_med3_u32 (B32, B32, B32) -> (B32) MIN_MAX
            [Gfx6..Gfx7: 0x159, Gfx8..Gfx9: 0x1d8, Gfx10: 0x159, Gfx11..Gfx12: 0x221];
        v_sad_u8 (B32, B32, B32) -> (B32) CLAMP
            [Gfx6..Gfx7: 0x15a, Gfx8..Gfx9: 0x1d9, Gfx10: 0x15a, Gfx11..Gfx12: 0x222];
        v_sad_hi_u8 (B32, B32, B32) -> (B32) CLAMP
            [Gfx6..Gfx7: 0x15b, Gfx8..Gfx9: 0x1da, Gfx10: 0x15b, Gfx11..Gfx12: 0x223];
        v_sad_u16 (B32, B32, B32) -> (B32) CLAMP
            [Gfx6..Gfx7: 0x15c, Gfx8..Gfx9: 0x1db, Gfx10: 0x15c, Gfx11..Gfx12: 0x224];
        v_sad_u32 (B32, B32, B32) -> (B32) CLAMP
            [Gfx6..Gfx7: 0x15d, Gfx8..Gfx9: 0x1dc, Gfx10: 0x15d, Gfx11..Gfx12: 0x225];
        v_cvt_pk_u8_f32 (F32, B32, B32) -> (B32) CLAMP
            [Gfx6..Gfx7: 0x15e, Gfx8..Gfx9: 0x1dd, Gfx10: 0x15e, Gfx11..Gfx12: 0x226];
        v_div_fixup_f32 (F32, F32, F32) -> (F32) NO_DPP
            [Gfx6..Gfx7: 0x15f, Gfx8..Gfx9: 0x1de, Gfx10: 0x15f, Gfx11..Gfx12: 0x227];
        v_div_fixup_f64 (F64, F64, F64) -> (F64)
            [Gfx6..Gfx7: 0x160, Gfx8..Gfx9: 0x1df, Gfx10: 0x160, Gfx11..Gfx12: 0x228];
        v_div_scale_f32 (F32, F32, F32) -> (F32, Mask) NO_DPP
            [Gfx6..Gfx7: 0x16d, Gfx8..Gfx9: 0x1e0, Gfx10: 0x16d, Gfx11..Gfx12: 0x2fc];
        v_div_scale_f64 (F64, F64, F64) -> (F64, Mask)
            [Gfx6..Gfx7: 0x16e, Gfx8..Gfx9: 0x1e1, Gfx10: 0x16e, Gfx11..Gfx12: 0x2fd];
        v_div_fmas_f32 (F32, F32, F32) -> (F32) READS_VCC, NO_DPP
            [Gfx6..Gfx7: 0x16f, Gfx8..Gfx9: 0x1e2, Gfx10: 0x16f, Gfx11..Gfx12: 0x237];
        v_div_fmas_f64 (F64, F64, F64) -> (F64) READS_VCC
            [Gfx6..Gfx7: 0x170, Gfx8..Gfx9: 0x1e3, Gfx10: 0x170, Gfx11..Gfx12: 0x238];
        v_msad_u8 (B32, B32, B32) -> (B32) CLAMP
            [Gfx6..Gfx7: 0x171, Gfx8..Gfx9: 0x1e4, Gfx10: 0x171, Gfx11..Gfx12: 0x239];
        v_qsad_pk_u16_u8 (B64, B32, B64) -> (B64) CLAMP
            [Gfx7: 0x172, Gfx8..Gfx9: 0x1e5, Gfx10: 0x172, Gfx11..Gfx12: 0x23a];
        v_mqsad_pk_u16_u8 (B64, B32, B64) -> (B64) CLAMP
            [Gfx6..Gfx7: 0x173, Gfx8..Gfx9: 0x1e6, Gfx10: 0x173, Gfx11..Gfx12: 0x23b];
        v_mqsad_u32_u8 (B64, B32, B128) -> (B128) CLAMP
            [Gfx7: 0x175, Gfx8..Gfx9: 0x1e7, Gfx10: 0x175, Gfx11..Gfx12: 0x23d];
        v_mad_u64_u32 (B32, B32, B64) -> (B64, Mask) CLAMP
            [Gfx7: 0x176, Gfx8..Gfx9: 0x1e8, Gfx10: 0x176, Gfx11: 0x2fe, Gfx12: 0x2fe = "v_mad_co_u64_u32"];
        v_mad_i64_i32 (B32, B32, B64) -> (B64, Mask) CLAMP
            [Gfx7: 0x177, Gfx8..Gfx9: 0x1e9, Gfx10: 0x177, Gfx11: 0x2ff, Gfx12: 0x2ff = "v_mad_co_i64_i32"];
        v_mad_legacy_f16 (F16, F16, F16) -> (F16) [Gfx8: 0x1ea = "v_mad_f16", Gfx9: 0x1ea];
        v_mad_legacy_u16 (B16, B16, B16) -> (B16) CLAMP [Gfx8: 0x1eb = "v_mad_u16", Gfx9: 0x1eb];
        v_mad_legacy_i16 (B16, B16, B16) -> (B16) CLAMP [Gfx8: 0x1ec = "v_mad_i16", Gfx9: 0x1ec];
        v_perm_b32 (B32, B32, B32) -> (B32) MOVES_BITS [Gfx8..Gfx9: 0x1ed, Gfx10: 0x344, Gfx11..Gfx12: 0x244];
        v_fma_legacy_f16 (F16, F16, F16) -> (F16) [Gfx8: 0x1ee = "v_fma_f16", Gfx9: 0x1ee];
        v_div_fixup_legacy_f16 (F16, F16, F16) -> (F16) [Gfx8: 0x1ef = "v_div_fixup_f16", Gfx9: 0x1ef];
        v_cvt_pkaccum_u8_f32 (F32, B32) -> (B32) READS_RESULT, CLAMP [Gfx6..Gfx7: 0x2c in Vop2, Gfx8..Gfx9: 0x1f0];
        v_mad_u32_u16 (B16, B16, B32) -> (B32) CLAMP, OP_SEL [Gfx9: 0x1f1, Gfx10: 0x373, Gfx11..Gfx12: 0x259];
        v_mad_i32_i16 (B16, B16, B32) -> (B32) CLAMP, OP_SEL [Gfx9: 0x1f2, Gfx10: 0x375, Gfx11..Gfx12: 0x25a];
        v_xad_u32 (B32, B32, B32) -> (B32) [Gfx9: 0x1f3, Gfx10: 0x345, Gfx11..Gfx12: 0x245];
        v_min3_f16 (F16, F16, F16) -> (F16) OP_SEL, MIN_MAX
            [Gfx9: 0x1f4, Gfx10: 0x351, Gfx11: 0x249, Gfx12: 0x22b = "v_min3_num_f16"];
        v_min3_i16 (B16, B16, B16) -> (B16) CLAMP, OP_SEL, MIN_MAX [Gfx9: 0x1f5, Gfx10: 0x352, Gfx11..Gfx12: 0x24a];
        v_min3_u16 (B16, B16, B16) -> (B16) CLAMP, OP_SEL, MIN_MAX [Gfx9: 0x1f6, Gfx10: 0x353, Gfx11..Gfx12: 0x24b];
        v_max3_f16 (F16, F16, F16) -> (F16) OP_SEL, MIN_MAX
            [Gfx9: 0x1f7, Gfx10: 0x354, Gfx11: 0x24c, Gfx12: 0x22c = "v_max3_num_f16"];
        v_max3_i16 (B16, B16, B16) -> (B16) CLAMP, OP_SEL, MIN_MAX [Gfx9: 0x1f8, Gfx10: 0x355, Gfx11..Gfx12: 0x24d];
        v_max3_u16 (B16, B16, B16) -> (B16) CLAMP, OP_SEL, MIN_MAX [Gfx9: 0x1f9, Gfx10: 0x356, Gfx11..Gfx12: 0x24e];
        v_med3_f16 (F16, F16, F16) -> (F16) OP_SEL, MIN_MAX
            [Gfx9: 0x1fa, Gfx10: 0x357, Gfx11: 0x24f, Gfx12: 0x232 = "v_med3_num_f16"];
        v_med3_i16 (B16, B16, B16) -> (B16) CLAMP, OP_SEL, MIN_MAX [Gfx9: 0x1fb, Gfx10: 0x358, Gfx11..Gfx12: 0x250];
        v_med3_u16 (B16, B16, B16) -> (B16) CLAMP, OP_SEL, MIN_MAX [Gfx9: 0x1fc, Gfx10: 0x359, Gfx11..Gfx12: 0x251];
        v_lshl_add_u32 (B32, B32, B32) -> (B32) [Gfx9: 0x1fd, Gfx10: 0x346, Gfx11..Gfx12: 0x246];
        v_add_lshl_u32 (B32, B32, B32) -> (B32) [Gfx9: 0x1fe, Gfx10: 0x347, Gfx11..Gfx12: 0x247];
        v_add3_u32 (B32, B32, B32) -> (B32) [Gfx9: 0x1ff, Gfx10: 0x36d, Gfx11..Gfx12: 0x255];
        v_lshl_or_b32 (B32, B32, B32) -> (B32) MOVES_BITS [Gfx9: 0x200, Gfx10: 0x36f, Gfx11..Gfx12: 0x256];
        v_and_or_b32 (B32, B32, B32) -> (B32) MOVES_BITS [Gfx9: 0x201, Gfx10: 0x371, Gfx11..Gfx12: 0x257];
        v_or3_b32 (B32, B32, B32) -> (B32) MOVES_BITS [Gfx9: 0x202, Gfx10: 0x372, Gfx11..Gfx12: 0x258];
        v_mad_f16 (F16, F16, F16) -> (F16) OP_SEL [Gfx9: 0x203];
        v_mad_u16 (B16, B16, B16) -> (B16) CLAMP, OP_SEL [Gfx9: 0x204, Gfx10: 0x340, Gfx11..Gfx12: 0x241];
        v_mad_i16 (B16, B16, B16) -> (B16) CLAMP, OP_SEL [Gfx9: 0x205, Gfx10: 0x35e, Gfx11..Gfx12: 0x253];
        v_fma_f16 (F16, F16, F16) -> (F16) OP_SEL [Gfx9: 0x206, Gfx10: 0x34b, Gfx11..Gfx12: 0x248];
        v_div_fixup_f16 (F16, F16, F16) -> (F16) OP_SEL [Gfx9: 0x207, Gfx10: 0x35f, Gfx11..Gfx12: 0x254];
        v_add_f64 (F64, F64) -> (F64)
            [Gfx6..Gfx7: 0x164, Gfx8..Gfx9: 0x280, Gfx10: 0x164, Gfx11: 0x327, Gfx12: 0x02 in Vop2];
        v_mul_f64 (F64, F64) -> (F64)
            [Gfx6..Gfx7: 0x165, Gfx8..Gfx9: 0x281, Gfx10: 0x165, Gfx11: 0x328, Gfx12: 0x06 in Vop2];
        v_min_f64 (F64, F64) -> (F64) MIN_MAX
            [Gfx6..Gfx7: 0x166, Gfx8..Gfx9: 0x282, Gfx10: 0x166, Gfx11: 0x329, Gfx12: 0x0d in Vop2 = "v_min_num_f64"];
        v_max_f64 (F64, F64) -> (F64) MIN_MAX
            [Gfx6..Gfx7: 0x167, Gfx8..Gfx9: 0x283, Gfx10: 0x167, Gfx11: 0x32a, Gfx12: 0x0e in Vop2 = "v_max_num_f64"];
        v_ldexp_f64 (F64, B32) -> (F64) [Gfx6..Gfx7: 0x168, Gfx8..Gfx9: 0x284, Gfx10: 0x168, Gfx11..Gfx12: 0x32b];
        v_mul_lo_u32 (B32, B32) -> (B32) NO_DPP
            [Gfx6..Gfx7: 0x169, Gfx8..Gfx9: 0x285, Gfx10: 0x169, Gfx11..Gfx12: 0x32c];
        v_mul_hi_u32 (B32, B32) -> (B32) NO_DPP
            [Gfx6..Gfx7: 0x16a, Gfx8..Gfx9: 0x286, Gfx10: 0x16a, Gfx11..Gfx12: 0x32d];
        v_mul_hi_i32 (B32, B32) -> (B32) NO_DPP
            [Gfx6..Gfx7: 0x16c, Gfx8..Gfx9: 0x287, Gfx10: 0x16c, Gfx11..Gfx12: 0x32e];
        v_ldexp_f32 (F32, B32) -> (F32)
            [Gfx6..Gfx7: 0x2b in Vop2, Gfx8..Gfx9: 0x288, Gfx10: 0x362, Gfx11..Gfx12: 0x31c];
        v_readlane_b32 (Vector32, Scalar32) -> (Scalar32) IGNORES_EXEC, MOVES_BITS
            [Gfx6..Gfx7: 0x01 in Vop2, Gfx8..Gfx9: 0x289, Gfx10..Gfx12: 0x360];
        v_writelane_b32 (Scalar32, Scalar32) -> (B32) IGNORES_EXEC, READS_RESULT, MOVES_BITS
            [Gfx6..Gfx7: 0x02 in Vop2, Gfx8..Gfx9: 0x28a, Gfx10..Gfx12: 0x361];
        v_bcnt_u32_b32 (B32, B32) -> (B32)
            [Gfx6..Gfx7: 0x22 in Vop2, Gfx8..Gfx9: 0x28b, Gfx10: 0x364, Gfx11..Gfx12: 0x31e];
        v_mbcnt_lo_u32_b32 (B32, B32) -> (B32)
            [Gfx6..Gfx7: 0x23 in Vop2, Gfx8..Gfx9: 0x28c, Gfx10: 0x365, Gfx11..Gfx12: 0x31f];
        v_mbcnt_hi_u32_b32 (B32, B32) -> (B32)
            [Gfx6..Gfx7: 0x24 in Vop2, Gfx8..Gfx9: 0x28d, Gfx10: 0x366, Gfx11..Gfx12: 0x320];
        v_lshlrev_b64 (B32, B64) -> (B64) MOVES_BITS
            [Gfx8..Gfx9: 0x28f, Gfx10: 0x2ff, Gfx11: 0x33c, Gfx12: 0x1f in Vop2];
        v_lshrrev_b64 (B32, B64) -> (B64) MOVES_BITS [Gfx8..Gfx9: 0x290, Gfx10: 0x300, Gfx11..Gfx12: 0x33d];
        v_ashrrev_i64 (B32, B64) -> (B64) MOVES_BITS [Gfx8..Gfx9: 0x291, Gfx10: 0x301, Gfx11..Gfx12: 0x33e];
        v_trig_preop_f64 (F64, B32) -> (F64) [Gfx6..Gfx7: 0x174, Gfx8..Gfx9: 0x292, Gfx10: 0x174, Gfx11..Gfx12: 0x32f];
        v_bfm_b32 (B32, B32) -> (B32) [Gfx6..Gfx7: 0x1e in Vop2, Gfx8..Gfx9: 0x293, Gfx10: 0x363, Gfx11..Gfx12: 0x31d];
        v_cvt_pknorm_i16_f32 (F32, F32) -> (PackedB16)
            [Gfx6..Gfx7: 0x2d in Vop2, Gfx8..Gfx9: 0x294, Gfx10: 0x368, Gfx11..Gfx12: 0x321 = "v_cvt_pk_norm_i16_f32"];
        v_cvt_pknorm_u16_f32 (F32, F32) -> (PackedB16)
            [Gfx6..Gfx7: 0x2e in Vop2, Gfx8..Gfx9: 0x295, Gfx10: 0x369, Gfx11..Gfx12: 0x322 = "v_cvt_pk_norm_u16_f32"];
        v_cvt_pkrtz_f16_f32 (F32, F32) -> (PackedF16)
            [Gfx6..Gfx7: 0x2f in Vop2, Gfx8..Gfx9: 0x296, Gfx10: 0x2f in Vop2,
             Gfx11..Gfx12: 0x2f in Vop2 = "v_cvt_pk_rtz_f16_f32"];
        v_cvt_pk_u16_u32 (B32, B32) -> (PackedB16)
            [Gfx6..Gfx7: 0x30 in Vop2, Gfx8..Gfx9: 0x297, Gfx10: 0x36a, Gfx11..Gfx12: 0x323];
        v_cvt_pk_i16_i32 (B32, B32) -> (PackedB16)
            [Gfx6..Gfx7: 0x31 in Vop2, Gfx8..Gfx9: 0x298, Gfx10: 0x36b, Gfx11..Gfx12: 0x324];
        v_cvt_pknorm_i16_f16 (F16, F16) -> (PackedB16) OP_SEL
            [Gfx9: 0x299, Gfx10: 0x312, Gfx11..Gfx12: 0x312 = "v_cvt_pk_norm_i16_f16"];
        v_cvt_pknorm_u16_f16 (F16, F16) -> (PackedB16) OP_SEL
            [Gfx9: 0x29a, Gfx10: 0x313, Gfx11..Gfx12: 0x313 = "v_cvt_pk_norm_u16_f16"];
        v_add_i32 (B32, B32) -> (B32) CLAMP
            [Gfx9: 0x29c, Gfx10: 0x37f = "v_add_nc_i32", Gfx11..Gfx12: 0x326 = "v_add_nc_i32"];
        v_sub_i32 (B32, B32) -> (B32) CLAMP
            [Gfx9: 0x29d, Gfx10: 0x376 = "v_sub_nc_i32", Gfx11..Gfx12: 0x325 = "v_sub_nc_i32"];
        v_add_i16 (B16, B16) -> (B16) CLAMP, OP_SEL [Gfx9: 0x29e, Gfx10..Gfx12: 0x30d = "v_add_nc_i16"];
        v_sub_i16 (B16, B16) -> (B16) CLAMP, OP_SEL [Gfx9: 0x29f, Gfx10..Gfx12: 0x30e = "v_sub_nc_i16"];
        v_pack_b32_f16 (F16, F16) -> (PackedF16) OP_SEL, MOVES_BITS [Gfx9: 0x2a0, Gfx10..Gfx12: 0x311];
        v_lshl_b64 (B64, B32) -> (B64) MOVES_BITS [Gfx6..Gfx7: 0x161];
        v_lshr_b64 (B64, B32) -> (B64) MOVES_BITS [Gfx6..Gfx7: 0x162];
        v_ashr_i64 (B64, B32) -> (B64) MOVES_BITS [Gfx6..Gfx7: 0x163];
        v_mul_lo_i32 (B32, B32) -> (B32) [Gfx6..Gfx7: 0x16b, Gfx1010..Gfx1011: 0x16b];
        v_mullit_f32 (F32, F32, F32) -> (F32) [Gfx6..Gfx7: 0x150, Gfx10: 0x150, Gfx11..Gfx12: 0x218];
        v_lshl_add_u64 (B64, B32, B64) -> (B64) [Gfx942..Gfx950: 0x208];
        v_xor3_b32 (B32, B32, B32) -> (B32) [Gfx10: 0x178, Gfx11..Gfx12: 0x240];
        v_permlane16_b32 (Vector32, Scalar32, Scalar32) -> (B32) READS_RESULT, OP_SEL, PERMUTES_LANES, MOVES_BITS
            [Gfx10: 0x377, Gfx11..Gfx12: 0x25b];
        v_permlanex16_b32 (Vector32, Scalar32, Scalar32) -> (B32) READS_RESULT, OP_SEL, PERMUTES_LANES, MOVES_BITS
            [Gfx10: 0x378, Gfx11..Gfx12: 0x25c];
        v_fma_legacy_f32 (F32, F32, F32) -> (F32) NO_DPP [Gfx1030: 0x140, Gfx11..Gfx12: 0x209 = "v_fma_dx9_zero_f32"];
        v_cndmask_b16 (B16, B16, Mask) -> (B16) FLOAT_MODIFIERS, MOVES_BITS [Gfx11..Gfx12: 0x25d];
        v_maxmin_f32 (F32, F32, F32) -> (F32) MIN_MAX [Gfx11: 0x25e, Gfx12: 0x269 = "v_maxmin_num_f32"];
        v_minmax_f32 (F32, F32, F32) -> (F32) MIN_MAX [Gfx11: 0x25f, Gfx12: 0x268 = "v_minmax_num_f32"];
        v_maxmin_f16 (F16, F16, F16) -> (F16) MIN_MAX [Gfx11: 0x260, Gfx12: 0x26b = "v_maxmin_num_f16"];
        v_minmax_f16 (F16, F16, F16) -> (F16) MIN_MAX [Gfx11: 0x261, Gfx12: 0x26a = "v_minmax_num_f16"];
        v_maxmin_u32 (B32, B32, B32) -> (B32) MIN_MAX [Gfx11..Gfx12: 0x262];
        v_minmax_u32 (B32, B32, B32) -> (B32) MIN_MAX [Gfx11..Gfx12: 0x263];
        v_maxmin_i32 (B32, B32, B32) -> (B32) MIN_MAX [Gfx11..Gfx12: 0x264];
        v_minmax_i32 (B32, B32, B32) -> (B32) MIN_MAX [Gfx11..Gfx12: 0x265];
        v_dot2_f16_f16 (PackedF16, PackedF16, F16) -> (F16) dot(2, F16) [Gfx11..Gfx12: 0x266];
        v_dot2_bf16_bf16 (PackedBF16, PackedBF16, BF16) -> (B16) FLOAT_MODIFIERS, dot(2, BF16) [Gfx11..Gfx12: 0x267];
        v_cvt_pk_i16_f32 (F32, F32) -> (PackedB16) [Gfx11..Gfx12: 0x306];
        v_cvt_pk_u16_f32 (F32, F32) -> (PackedB16) [Gfx11..Gfx12: 0x307];
        v_and_b16 (B16, B16) -> (B16) MOVES_BITS [Gfx11..Gfx12: 0x362];
        v_or_b16 (B16, B16) -> (B16) MOVES_BITS [Gfx11..Gfx12: 0x363];
        v_xor_b16 (B16, B16) -> (B16) [Gfx11..Gfx12: 0x364];
        v_minimum3_f32 (F32, F32, F32) -> (F32) MIN_MAX [Gfx950: 0x2a8, Gfx12: 0x22d];
        v_maximum3_f32 (F32, F32, F32) -> (F32) MIN_MAX [Gfx950: 0x2a9, Gfx12: 0x22e];
        v_minimum3_f16 (F16, F16, F16) -> (F16) MIN_MAX [Gfx12: 0x22f];
        v_maximum3_f16 (F16, F16, F16) -> (F16) MIN_MAX [Gfx12: 0x230];
        v_minimummaximum_f32 (F32, F32, F32) -> (F32) MIN_MAX [Gfx12: 0x26c];
        v_maximumminimum_f32 (F32, F32, F32) -> (F32) MIN_MAX [Gfx12: 0x26d];
        v_minimummaximum_f16 (F16, F16, F16) -> (F16) MIN_MAX [Gfx12: 0x26e];
        v_maximumminimum_f16 (F16, F16, F16) -> (F16) MIN_MAX [Gfx12: 0x26f];
        v_s_exp_f32 (F32) -> (Scalar32) SCALAR_SOURCES, TRANSCENDENTAL [Gfx12: 0x280];
        v_s_exp_f16 (F16) -> (Scalar32) SCALAR_SOURCES, TRANSCENDENTAL [Gfx12: 0x281];
        v_s_log_f32 (F32) -> (Scalar32) SCALAR_SOURCES, TRANSCENDENTAL [Gfx12: 0x282];
        v_s_log_f16 (F16) -> (Scalar32) SCALAR_SOURCES, TRANSCENDENTAL [Gfx12: 0x283];
        v_s_rcp_f32 (F32) -> (Scalar32) SCALAR_SOURCES, TRANSCENDENTAL [Gfx12: 0x284];
        v_s_rcp_f16 (F16) -> (Scalar32) SCALAR_SOURCES, TRANSCENDENTAL [Gfx12: 0x285];
        v_s_rsq_f32 (F32) -> (Scalar32) SCALAR_SOURCES, TRANSCENDENTAL [Gfx12: 0x286];
        v_s_rsq_f16 (F16) -> (Scalar32) SCALAR_SOURCES, TRANSCENDENTAL [Gfx12: 0x287];
        v_s_sqrt_f32 (F32) -> (Scalar32) SCALAR_SOURCES, TRANSCENDENTAL [Gfx12: 0x288];
        v_s_sqrt_f16 (F16) -> (Scalar32) SCALAR_SOURCES, TRANSCENDENTAL [Gfx12: 0x289];
        v_permlane16_var_b32 (Vector32, Vector32) -> (B32) READS_RESULT, OP_SEL, PERMUTES_LANES, MOVES_BITS
            [Gfx12: 0x30f];
        v_permlanex16_var_b32 (Vector32, Vector32) -> (B32) READS_RESULT, OP_SEL, PERMUTES_LANES, MOVES_BITS
            [Gfx12: 0x310];
        v_minimum_f64 (F64, F64) -> (F64) MIN_MAX [Gfx12: 0x341];
        v_maximum_f64 (F64, F64) -> (F64) MIN_MAX [Gfx12: 0x342];
        v_minimum_f32 (F32, F32) -> (F32) MIN_MAX [Gfx12: 0x365];
        v_maximum_f32 (F32, F32) -> (F32) MIN_MAX [Gfx12: 0x366];
        v_minimum_f16 (F16, F16) -> (F16) MIN_MAX [Gfx12: 0x367];
        v_maximum_f16 (F16, F16) -> (F16) MIN_MAX [Gfx12: 0x368];
        v_bitop3_b16 (B16, B16, B16) -> (B16) OP_SEL, TRUTH_TABLE [Gfx950: 0x233];
        v_bitop3_b32 (B32, B32, B32) -> (B32) TRUTH_TABLE [Gfx950: 0x234];
        v_ashr_pk_i8_i32 (B32, B32, B32) -> (B16) OP_SEL [Gfx950: 0x265];
        v_ashr_pk_u8_i32 (B32, B32, B32) -> (B16) OP_SEL [Gfx950: 0x266];
    }
}}}

pub(super) use vector_rows;
