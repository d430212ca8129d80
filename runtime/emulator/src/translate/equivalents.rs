//! Instructions that do the work of others, so that fewer need a function of their own.

use wavekit_isa::Opcode;

/// The instruction whose function does the work of `opcode`, once its operands are widened and in
/// order.
pub fn canonical(opcode: Opcode) -> Opcode {
    use Opcode::*;
    match opcode {
        v_add_f16 | v_pk_add_f16 => v_add_f32,
        v_sub_f16 => v_sub_f32,
        v_subrev_f16 => v_subrev_f32,
        v_mul_f16 | v_pk_mul_f16 => v_mul_f32,
        v_fma_legacy_f16 | v_pk_fma_f16 | v_fmac_f16 | v_pk_fmac_f16 | v_fmaak_f16
        | v_fmamk_f16 => v_fma_f16,
        v_fmac_f32 | v_fmaak_f32 | v_fmamk_f32 | v_fma_mix_f32 | v_fma_mixlo_f16
        | v_fma_mixhi_f16 => v_fma_f32,
        v_fmac_f64 => v_fma_f64,
        v_fmac_legacy_f32 => v_fma_legacy_f32,
        v_mac_legacy_f32 => v_mad_legacy_f32,
        v_minmax_f16 => v_minmax_f32,
        v_maxmin_f16 => v_maxmin_f32,
        v_minimum_f16 | v_pk_minimum_f16 => v_minimum_f32,
        v_maximum_f16 | v_pk_maximum_f16 => v_maximum_f32,
        v_minimum3_f16 | v_pk_minimum3_f16 => v_minimum3_f32,
        v_maximum3_f16 | v_pk_maximum3_f16 => v_maximum3_f32,
        v_minimummaximum_f16 => v_minimummaximum_f32,
        v_maximumminimum_f16 => v_maximumminimum_f32,
        v_mac_f16 | v_madak_f16 | v_madmk_f16 | v_mad_legacy_f16 => v_mad_f16,
        v_mac_f32 | v_madak_f32 | v_madmk_f32 | v_mad_mix_f32 | v_mad_mixlo_f16
        | v_mad_mixhi_f16 => v_mad_f32,
        v_min_f16 | v_pk_min_f16 => v_min_f32,
        v_max_f16 | v_pk_max_f16 => v_max_f32,
        v_min3_f16 => v_min3_f32,
        v_max3_f16 => v_max3_f32,
        v_med3_f16 => v_med3_f32,
        v_floor_f16 => v_floor_f32,
        v_ceil_f16 => v_ceil_f32,
        v_trunc_f16 => v_trunc_f32,
        v_rndne_f16 => v_rndne_f32,
        v_frexp_mant_f16 => v_frexp_mant_f32,
        v_rcp_f16 | v_rcp_iflag_f32 => v_rcp_f32,
        v_sqrt_f16 => v_sqrt_f32,
        v_rsq_f16 => v_rsq_f32,
        v_exp_f16 | v_exp_legacy_f32 => v_exp_f32,
        v_log_f16 | v_log_legacy_f32 => v_log_f32,
        v_sin_f16 => v_sin_f32,
        v_cos_f16 => v_cos_f32,
        v_div_fixup_f16 | v_div_fixup_legacy_f16 => v_div_fixup_f32,
        v_cvt_f16_f32 => v_cvt_f32_f16,
        v_cvt_pknorm_i16_f16 => v_cvt_pknorm_i16_f32,
        v_cvt_pknorm_u16_f16 => v_cvt_pknorm_u16_f32,
        v_cvt_pkaccum_u8_f32 => v_cvt_pk_u8_f32,
        other => other,
    }
}

/// The vector instruction that does for each lane what this one does once.
pub fn vector_equivalent(opcode: Opcode) -> Option<Opcode> {
    macro_rules! twins {
        ($($scalar:ident $vector:ident),*) => {
            match opcode { $(Opcode::$scalar => Some(Opcode::$vector),)* _ => None }
        };
    }
    twins! {
        s_add_f32 v_add_f32, s_sub_f32 v_sub_f32, s_mul_f32 v_mul_f32, s_min_f32 v_min_f32, s_max_f32 v_max_f32,
        s_add_f16 v_add_f16, s_sub_f16 v_sub_f16, s_mul_f16 v_mul_f16, s_min_f16 v_min_f16, s_max_f16 v_max_f16,
        s_fmac_f32 v_fmac_f32, s_fmaak_f32 v_fmaak_f32, s_fmamk_f32 v_fmamk_f32, s_fmac_f16 v_fmac_f16,
        s_minimum_f32 v_minimum_f32, s_maximum_f32 v_maximum_f32, s_minimum_f16 v_minimum_f16, s_maximum_f16 v_maximum_f16,
        s_ceil_f32 v_ceil_f32, s_floor_f32 v_floor_f32, s_trunc_f32 v_trunc_f32, s_rndne_f32 v_rndne_f32,
        s_ceil_f16 v_ceil_f16, s_floor_f16 v_floor_f16, s_trunc_f16 v_trunc_f16, s_rndne_f16 v_rndne_f16,
        s_cvt_f32_i32 v_cvt_f32_i32, s_cvt_f32_u32 v_cvt_f32_u32, s_cvt_i32_f32 v_cvt_i32_f32, s_cvt_u32_f32 v_cvt_u32_f32,
        s_cvt_f16_f32 v_cvt_f16_f32, s_cvt_f32_f16 v_cvt_f32_f16, s_cvt_hi_f32_f16 v_cvt_f32_f16,
        s_cvt_pk_rtz_f16_f32 v_cvt_pkrtz_f16_f32,
        v_s_exp_f32 v_exp_f32, v_s_log_f32 v_log_f32, v_s_rcp_f32 v_rcp_f32, v_s_rsq_f32 v_rsq_f32, v_s_sqrt_f32 v_sqrt_f32,
        v_s_exp_f16 v_exp_f16, v_s_log_f16 v_log_f16, v_s_rcp_f16 v_rcp_f16, v_s_rsq_f16 v_rsq_f16, v_s_sqrt_f16 v_sqrt_f16
    }
}

/// The instruction that does the same with its two sources swapped.
pub fn reversed(opcode: Opcode) -> Option<Opcode> {
    use Opcode::*;
    Some(match opcode {
        v_lshl_b32 => v_lshlrev_b32,
        v_lshr_b32 => v_lshrrev_b32,
        v_ashr_i32 => v_ashrrev_i32,
        v_lshl_b64 => v_lshlrev_b64,
        v_lshr_b64 => v_lshrrev_b64,
        v_ashr_i64 => v_ashrrev_i64,
        _ => return None,
    })
}
