//! Scalar arithmetic and program control.

macro_rules! scalar_rows { ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
    Sop2 {
        s_add_u32 (B32, B32) -> (B32) WRITES_SCC [Gfx6..Gfx11: 0x00, Gfx12: 0x00 = "s_add_co_u32"];
        s_sub_u32 (B32, B32) -> (B32) WRITES_SCC [Gfx6..Gfx11: 0x01, Gfx12: 0x01 = "s_sub_co_u32"];
        s_add_i32 (B32, B32) -> (B32) WRITES_SCC [Gfx6..Gfx11: 0x02, Gfx12: 0x02 = "s_add_co_i32"];
        s_sub_i32 (B32, B32) -> (B32) WRITES_SCC [Gfx6..Gfx11: 0x03, Gfx12: 0x03 = "s_sub_co_i32"];
        s_addc_u32 (B32, B32) -> (B32) WRITES_SCC, READS_SCC [Gfx6..Gfx11: 0x04, Gfx12: 0x04 = "s_add_co_ci_u32"];
        s_subb_u32 (B32, B32) -> (B32) WRITES_SCC, READS_SCC [Gfx6..Gfx11: 0x05, Gfx12: 0x05 = "s_sub_co_ci_u32"];
        s_min_i32 (B32, B32) -> (B32) WRITES_SCC, MIN_MAX [Gfx6..Gfx10: 0x06, Gfx11..Gfx12: 0x12];
        s_min_u32 (B32, B32) -> (B32) WRITES_SCC, MIN_MAX [Gfx6..Gfx10: 0x07, Gfx11..Gfx12: 0x13];
        s_max_i32 (B32, B32) -> (B32) WRITES_SCC, MIN_MAX [Gfx6..Gfx10: 0x08, Gfx11..Gfx12: 0x14];
        s_max_u32 (B32, B32) -> (B32) WRITES_SCC, MIN_MAX [Gfx6..Gfx10: 0x09, Gfx11..Gfx12: 0x15];
        s_cselect_b32 (B32, B32) -> (B32) READS_SCC, MOVES_BITS [Gfx6..Gfx10: 0x0a, Gfx11..Gfx12: 0x30];
        s_cselect_b64 (B64, B64) -> (B64) READS_SCC, MOVES_BITS [Gfx6..Gfx10: 0x0b, Gfx11..Gfx12: 0x31];
        s_and_b32 (B32, B32) -> (B32) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x0e, Gfx8..Gfx9: 0x0c, Gfx10: 0x0e, Gfx11..Gfx12: 0x16];
        s_and_b64 (B64, B64) -> (B64) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x0f, Gfx8..Gfx9: 0x0d, Gfx10: 0x0f, Gfx11..Gfx12: 0x17];
        s_or_b32 (B32, B32) -> (B32) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x10, Gfx8..Gfx9: 0x0e, Gfx10: 0x10, Gfx11..Gfx12: 0x18];
        s_or_b64 (B64, B64) -> (B64) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x11, Gfx8..Gfx9: 0x0f, Gfx10: 0x11, Gfx11..Gfx12: 0x19];
        s_xor_b32 (B32, B32) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x12, Gfx8..Gfx9: 0x10, Gfx10: 0x12, Gfx11..Gfx12: 0x1a];
        s_xor_b64 (B64, B64) -> (B64) WRITES_SCC [Gfx6..Gfx7: 0x13, Gfx8..Gfx9: 0x11, Gfx10: 0x13, Gfx11..Gfx12: 0x1b];
        s_andn2_b32 (B32, B32) -> (B32) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x14, Gfx8..Gfx9: 0x12, Gfx10: 0x14, Gfx11..Gfx12: 0x22 = "s_and_not1_b32"];
        s_andn2_b64 (B64, B64) -> (B64) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x15, Gfx8..Gfx9: 0x13, Gfx10: 0x15, Gfx11..Gfx12: 0x23 = "s_and_not1_b64"];
        s_orn2_b32 (B32, B32) -> (B32) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x16, Gfx8..Gfx9: 0x14, Gfx10: 0x16, Gfx11..Gfx12: 0x24 = "s_or_not1_b32"];
        s_orn2_b64 (B64, B64) -> (B64) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x17, Gfx8..Gfx9: 0x15, Gfx10: 0x17, Gfx11..Gfx12: 0x25 = "s_or_not1_b64"];
        s_nand_b32 (B32, B32) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x18, Gfx8..Gfx9: 0x16, Gfx10: 0x18, Gfx11..Gfx12: 0x1c];
        s_nand_b64 (B64, B64) -> (B64) WRITES_SCC [Gfx6..Gfx7: 0x19, Gfx8..Gfx9: 0x17, Gfx10: 0x19, Gfx11..Gfx12: 0x1d];
        s_nor_b32 (B32, B32) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x1a, Gfx8..Gfx9: 0x18, Gfx10: 0x1a, Gfx11..Gfx12: 0x1e];
        s_nor_b64 (B64, B64) -> (B64) WRITES_SCC [Gfx6..Gfx7: 0x1b, Gfx8..Gfx9: 0x19, Gfx10: 0x1b, Gfx11..Gfx12: 0x1f];
        s_xnor_b32 (B32, B32) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x1c, Gfx8..Gfx9: 0x1a, Gfx10: 0x1c, Gfx11..Gfx12: 0x20];
        s_xnor_b64 (B64, B64) -> (B64) WRITES_SCC [Gfx6..Gfx7: 0x1d, Gfx8..Gfx9: 0x1b, Gfx10: 0x1d, Gfx11..Gfx12: 0x21];
        s_lshl_b32 (B32, B32) -> (B32) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x1e, Gfx8..Gfx9: 0x1c, Gfx10: 0x1e, Gfx11..Gfx12: 0x08];
        s_lshl_b64 (B64, B32) -> (B64) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x1f, Gfx8..Gfx9: 0x1d, Gfx10: 0x1f, Gfx11..Gfx12: 0x09];
        s_lshr_b32 (B32, B32) -> (B32) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x20, Gfx8..Gfx9: 0x1e, Gfx10: 0x20, Gfx11..Gfx12: 0x0a];
        s_lshr_b64 (B64, B32) -> (B64) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x21, Gfx8..Gfx9: 0x1f, Gfx10: 0x21, Gfx11..Gfx12: 0x0b];
        s_ashr_i32 (B32, B32) -> (B32) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x22, Gfx8..Gfx9: 0x20, Gfx10: 0x22, Gfx11..Gfx12: 0x0c];
        s_ashr_i64 (I64, B32) -> (B64) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x23, Gfx8..Gfx9: 0x21, Gfx10: 0x23, Gfx11..Gfx12: 0x0d];
        s_bfm_b32 (B32, B32) -> (B32) [Gfx6..Gfx7: 0x24, Gfx8..Gfx9: 0x22, Gfx10: 0x24, Gfx11..Gfx12: 0x2a];
        s_bfm_b64 (B32, B32) -> (B64) [Gfx6..Gfx7: 0x25, Gfx8..Gfx9: 0x23, Gfx10: 0x25, Gfx11..Gfx12: 0x2b];
        s_mul_i32 (B32, B32) -> (B32) [Gfx6..Gfx7: 0x26, Gfx8..Gfx9: 0x24, Gfx10: 0x26, Gfx11..Gfx12: 0x2c];
        s_bfe_u32 (B32, B32) -> (B32) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x27, Gfx8..Gfx9: 0x25, Gfx10: 0x27, Gfx11..Gfx12: 0x26];
        s_bfe_i32 (B32, B32) -> (B32) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x28, Gfx8..Gfx9: 0x26, Gfx10: 0x28, Gfx11..Gfx12: 0x27];
        s_bfe_u64 (B64, B32) -> (B64) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x29, Gfx8..Gfx9: 0x27, Gfx10: 0x29, Gfx11..Gfx12: 0x28];
        s_bfe_i64 (I64, B32) -> (B64) WRITES_SCC, MOVES_BITS
            [Gfx6..Gfx7: 0x2a, Gfx8..Gfx9: 0x28, Gfx10: 0x2a, Gfx11..Gfx12: 0x29];
        s_cbranch_g_fork (B64, B64) -> () READS_EXEC, WRITES_EXEC [Gfx6..Gfx7: 0x2b, Gfx8..Gfx9: 0x29];
        s_absdiff_i32 (B32, B32) -> (B32) WRITES_SCC
            [Gfx6..Gfx7: 0x2c, Gfx8..Gfx9: 0x2a, Gfx10: 0x2c, Gfx11..Gfx12: 0x06];
        s_rfe_restore_b64 (B64, B32) -> () [Gfx8..Gfx9: 0x2b];
        s_mul_hi_u32 (B32, B32) -> (B32) [Gfx9: 0x2c, Gfx10: 0x35, Gfx11..Gfx12: 0x2d];
        s_mul_hi_i32 (B32, B32) -> (B32) [Gfx9: 0x2d, Gfx10: 0x36, Gfx11..Gfx12: 0x2e];
        s_lshl1_add_u32 (B32, B32) -> (B32) WRITES_SCC [Gfx9..Gfx10: 0x2e, Gfx11..Gfx12: 0x0e];
        s_lshl2_add_u32 (B32, B32) -> (B32) WRITES_SCC [Gfx9..Gfx10: 0x2f, Gfx11..Gfx12: 0x0f];
        s_lshl3_add_u32 (B32, B32) -> (B32) WRITES_SCC [Gfx9..Gfx10: 0x30, Gfx11..Gfx12: 0x10];
        s_lshl4_add_u32 (B32, B32) -> (B32) WRITES_SCC [Gfx9..Gfx10: 0x31, Gfx11..Gfx12: 0x11];
        s_pack_ll_b32_b16 (B32, B32) -> (B32) MOVES_BITS [Gfx9..Gfx12: 0x32];
        s_pack_lh_b32_b16 (B32, B32) -> (B32) MOVES_BITS [Gfx9..Gfx12: 0x33];
        s_pack_hh_b32_b16 (B32, B32) -> (B32) MOVES_BITS [Gfx9..Gfx12: 0x34];
        s_pack_hl_b32_b16 (B32, B32) -> (B32) MOVES_BITS [Gfx11..Gfx12: 0x35];
        s_add_f32 (F32, F32) -> (F32) [Gfx1150..Gfx12: 0x40];
        s_sub_f32 (F32, F32) -> (F32) [Gfx1150..Gfx12: 0x41];
        s_min_f32 (F32, F32) -> (F32) MIN_MAX [Gfx1150: 0x42, Gfx12: 0x42 = "s_min_num_f32"];
        s_max_f32 (F32, F32) -> (F32) MIN_MAX [Gfx1150: 0x43, Gfx12: 0x43 = "s_max_num_f32"];
        s_mul_f32 (F32, F32) -> (F32) [Gfx1150..Gfx12: 0x44];
        s_fmaak_f32 (F32, F32, Literal32) -> (F32) [Gfx1150..Gfx12: 0x45];
        s_fmamk_f32 (F32, Literal32, F32) -> (F32) [Gfx1150..Gfx12: 0x46];
        s_fmac_f32 (F32, F32) -> (F32) READS_RESULT [Gfx1150..Gfx12: 0x47];
        s_cvt_pk_rtz_f16_f32 (F32, F32) -> (PackedF16) [Gfx1150..Gfx12: 0x48];
        s_add_f16 (F16, F16) -> (F16) [Gfx1150..Gfx12: 0x49];
        s_sub_f16 (F16, F16) -> (F16) [Gfx1150..Gfx12: 0x4a];
        s_min_f16 (F16, F16) -> (F16) MIN_MAX [Gfx1150: 0x4b, Gfx12: 0x4b = "s_min_num_f16"];
        s_max_f16 (F16, F16) -> (F16) MIN_MAX [Gfx1150: 0x4c, Gfx12: 0x4c = "s_max_num_f16"];
        s_mul_f16 (F16, F16) -> (F16) [Gfx1150..Gfx12: 0x4d];
        s_fmac_f16 (F16, F16) -> (F16) READS_RESULT [Gfx1150..Gfx12: 0x4e];
        s_minimum_f32 (F32, F32) -> (F32) MIN_MAX [Gfx12: 0x4f];
        s_maximum_f32 (F32, F32) -> (F32) MIN_MAX [Gfx12: 0x50];
        s_minimum_f16 (F16, F16) -> (F16) MIN_MAX [Gfx12: 0x51];
        s_maximum_f16 (F16, F16) -> (F16) MIN_MAX [Gfx12: 0x52];
        s_add_nc_u64 (B64, B64) -> (B64) [Gfx12: 0x53];
        s_sub_nc_u64 (B64, B64) -> (B64) [Gfx12: 0x54];
        s_mul_u64 (B64, B64) -> (B64) [Gfx12: 0x55];
    }
    Sopk {
        s_movk_i32 () -> (B32) HEX, MOVES_BITS [Gfx6..Gfx12: 0x00];
        s_cmovk_i32 () -> (B32) HEX, READS_SCC, READS_RESULT [Gfx6..Gfx7: 0x02, Gfx8..Gfx9: 0x01, Gfx10..Gfx12: 0x02];
        s_cmpk_eq_i32 (B32) -> () HEX, WRITES_SCC, EQ, SIGNED [Gfx6..Gfx7: 0x03, Gfx8..Gfx9: 0x02, Gfx10..Gfx11: 0x03];
        s_cmpk_lg_i32 (B32) -> () HEX, WRITES_SCC, LG, SIGNED [Gfx6..Gfx7: 0x04, Gfx8..Gfx9: 0x03, Gfx10..Gfx11: 0x04];
        s_cmpk_gt_i32 (B32) -> () HEX, WRITES_SCC, GT, SIGNED [Gfx6..Gfx7: 0x05, Gfx8..Gfx9: 0x04, Gfx10..Gfx11: 0x05];
        s_cmpk_ge_i32 (B32) -> () HEX, WRITES_SCC, GE, SIGNED [Gfx6..Gfx7: 0x06, Gfx8..Gfx9: 0x05, Gfx10..Gfx11: 0x06];
        s_cmpk_lt_i32 (B32) -> () HEX, WRITES_SCC, LT, SIGNED [Gfx6..Gfx7: 0x07, Gfx8..Gfx9: 0x06, Gfx10..Gfx11: 0x07];
        s_cmpk_le_i32 (B32) -> () HEX, WRITES_SCC, LE, SIGNED [Gfx6..Gfx7: 0x08, Gfx8..Gfx9: 0x07, Gfx10..Gfx11: 0x08];
        s_cmpk_eq_u32 (B32) -> () HEX, WRITES_SCC, EQ [Gfx6..Gfx7: 0x09, Gfx8..Gfx9: 0x08, Gfx10..Gfx11: 0x09];
        s_cmpk_lg_u32 (B32) -> () HEX, WRITES_SCC, LG [Gfx6..Gfx7: 0x0a, Gfx8..Gfx9: 0x09, Gfx10..Gfx11: 0x0a];
        s_cmpk_gt_u32 (B32) -> () HEX, WRITES_SCC, GT [Gfx6..Gfx7: 0x0b, Gfx8..Gfx9: 0x0a, Gfx10..Gfx11: 0x0b];
        s_cmpk_ge_u32 (B32) -> () HEX, WRITES_SCC, GE [Gfx6..Gfx7: 0x0c, Gfx8..Gfx9: 0x0b, Gfx10..Gfx11: 0x0c];
        s_cmpk_lt_u32 (B32) -> () HEX, WRITES_SCC, LT [Gfx6..Gfx7: 0x0d, Gfx8..Gfx9: 0x0c, Gfx10..Gfx11: 0x0d];
        s_cmpk_le_u32 (B32) -> () HEX, WRITES_SCC, LE [Gfx6..Gfx7: 0x0e, Gfx8..Gfx9: 0x0d, Gfx10..Gfx11: 0x0e];
        s_addk_i32 () -> (B32) HEX, WRITES_SCC, READS_RESULT
            [Gfx6..Gfx7: 0x0f, Gfx8..Gfx9: 0x0e, Gfx10..Gfx11: 0x0f, Gfx12: 0x0f = "s_addk_co_i32"];
        s_mulk_i32 () -> (B32) HEX, READS_RESULT [Gfx6..Gfx7: 0x10, Gfx8..Gfx9: 0x0f, Gfx10..Gfx12: 0x10];
        s_cbranch_i_fork (B64) -> () BRANCH, READS_EXEC, WRITES_EXEC [Gfx6..Gfx7: 0x11, Gfx8..Gfx9: 0x10];
        s_getreg_b32 () -> (B32) HWREG [Gfx6..Gfx7: 0x12, Gfx8..Gfx9: 0x11, Gfx10: 0x12, Gfx11..Gfx12: 0x11];
        s_setreg_b32 (B32) -> () HWREG [Gfx6..Gfx7: 0x13, Gfx8..Gfx9: 0x12, Gfx10: 0x13, Gfx11..Gfx12: 0x12];
        s_setreg_imm32_b32 (Literal32) -> () HWREG
            [Gfx6..Gfx7: 0x15, Gfx8..Gfx9: 0x14, Gfx10: 0x15, Gfx11..Gfx12: 0x13];
        s_call_b64 () -> (B64) BRANCH [Gfx9: 0x15, Gfx10: 0x16, Gfx11..Gfx12: 0x14];
        s_version () -> () HEX [Gfx10..Gfx12: 0x01];
        s_waitcnt_vscnt (B32) -> () HEX [Gfx10: 0x17, Gfx11: 0x18];
        s_waitcnt_vmcnt (B32) -> () HEX [Gfx10: 0x18, Gfx11: 0x19];
        s_waitcnt_expcnt (B32) -> () HEX [Gfx10: 0x19, Gfx11: 0x1a];
        s_waitcnt_lgkmcnt (B32) -> () HEX [Gfx10: 0x1a, Gfx11: 0x1b];
        s_subvector_loop_begin () -> (B32) BRANCH, READS_RESULT, READS_EXEC, WRITES_EXEC [Gfx10: 0x1b, Gfx11: 0x16];
        s_subvector_loop_end () -> (B32) BRANCH, READS_RESULT, READS_EXEC, WRITES_EXEC [Gfx10: 0x1c, Gfx11: 0x17];
    }
    Sop1 {
        s_mov_b32 (B32) -> (B32) MOVES_BITS [Gfx6..Gfx7: 0x03, Gfx8..Gfx9: 0x00, Gfx10: 0x03, Gfx11..Gfx12: 0x00];
        s_mov_b64 (B64) -> (B64) MOVES_BITS [Gfx6..Gfx7: 0x04, Gfx8..Gfx9: 0x01, Gfx10: 0x04, Gfx11..Gfx12: 0x01];
        s_cmov_b32 (B32) -> (B32) READS_SCC, READS_RESULT
            [Gfx6..Gfx7: 0x05, Gfx8..Gfx9: 0x02, Gfx10: 0x05, Gfx11..Gfx12: 0x02];
        s_cmov_b64 (B64) -> (B64) READS_SCC, READS_RESULT
            [Gfx6..Gfx7: 0x06, Gfx8..Gfx9: 0x03, Gfx10: 0x06, Gfx11..Gfx12: 0x03];
        s_not_b32 (B32) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x07, Gfx8..Gfx9: 0x04, Gfx10: 0x07, Gfx11..Gfx12: 0x1e];
        s_not_b64 (B64) -> (B64) WRITES_SCC [Gfx6..Gfx7: 0x08, Gfx8..Gfx9: 0x05, Gfx10: 0x08, Gfx11..Gfx12: 0x1f];
        s_wqm_b32 (B32) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x09, Gfx8..Gfx9: 0x06, Gfx10: 0x09, Gfx11..Gfx12: 0x1c];
        s_wqm_b64 (B64) -> (B64) WRITES_SCC [Gfx6..Gfx7: 0x0a, Gfx8..Gfx9: 0x07, Gfx10: 0x0a, Gfx11..Gfx12: 0x1d];
        s_brev_b32 (B32) -> (B32) [Gfx6..Gfx7: 0x0b, Gfx8..Gfx9: 0x08, Gfx10: 0x0b, Gfx11..Gfx12: 0x04];
        s_brev_b64 (B64) -> (B64) [Gfx6..Gfx7: 0x0c, Gfx8..Gfx9: 0x09, Gfx10: 0x0c, Gfx11..Gfx12: 0x05];
        s_bcnt0_i32_b32 (B32) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x0d, Gfx8..Gfx9: 0x0a, Gfx10: 0x0d, Gfx11..Gfx12: 0x16];
        s_bcnt0_i32_b64 (B64) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x0e, Gfx8..Gfx9: 0x0b, Gfx10: 0x0e, Gfx11..Gfx12: 0x17];
        s_bcnt1_i32_b32 (B32) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x0f, Gfx8..Gfx9: 0x0c, Gfx10: 0x0f, Gfx11..Gfx12: 0x18];
        s_bcnt1_i32_b64 (B64) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x10, Gfx8..Gfx9: 0x0d, Gfx10: 0x10, Gfx11..Gfx12: 0x19];
        s_ff0_i32_b32 (B32) -> (B32) [Gfx6..Gfx7: 0x11, Gfx8..Gfx9: 0x0e, Gfx10: 0x11];
        s_ff0_i32_b64 (B64) -> (B32) [Gfx6..Gfx7: 0x12, Gfx8..Gfx9: 0x0f, Gfx10: 0x12];
        s_ff1_i32_b32 (B32) -> (B32)
            [Gfx6..Gfx7: 0x13, Gfx8..Gfx9: 0x10, Gfx10: 0x13, Gfx11..Gfx12: 0x08 = "s_ctz_i32_b32"];
        s_ff1_i32_b64 (B64) -> (B32)
            [Gfx6..Gfx7: 0x14, Gfx8..Gfx9: 0x11, Gfx10: 0x14, Gfx11..Gfx12: 0x09 = "s_ctz_i32_b64"];
        s_flbit_i32_b32 (B32) -> (B32)
            [Gfx6..Gfx7: 0x15, Gfx8..Gfx9: 0x12, Gfx10: 0x15, Gfx11..Gfx12: 0x0a = "s_clz_i32_u32"];
        s_flbit_i32_b64 (B64) -> (B32)
            [Gfx6..Gfx7: 0x16, Gfx8..Gfx9: 0x13, Gfx10: 0x16, Gfx11..Gfx12: 0x0b = "s_clz_i32_u64"];
        s_flbit_i32 (B32) -> (B32) [Gfx6..Gfx7: 0x17, Gfx8..Gfx9: 0x14, Gfx10: 0x17, Gfx11..Gfx12: 0x0c = "s_cls_i32"];
        s_flbit_i32_i64 (I64) -> (B32)
            [Gfx6..Gfx7: 0x18, Gfx8..Gfx9: 0x15, Gfx10: 0x18, Gfx11..Gfx12: 0x0d = "s_cls_i32_i64"];
        s_sext_i32_i8 (B32) -> (B32) [Gfx6..Gfx7: 0x19, Gfx8..Gfx9: 0x16, Gfx10: 0x19, Gfx11..Gfx12: 0x0e];
        s_sext_i32_i16 (B32) -> (B32) [Gfx6..Gfx7: 0x1a, Gfx8..Gfx9: 0x17, Gfx10: 0x1a, Gfx11..Gfx12: 0x0f];
        s_bitset0_b32 (B32) -> (B32) READS_RESULT [Gfx6..Gfx7: 0x1b, Gfx8..Gfx9: 0x18, Gfx10: 0x1b, Gfx11..Gfx12: 0x10];
        s_bitset0_b64 (B32) -> (B64) READS_RESULT [Gfx6..Gfx7: 0x1c, Gfx8..Gfx9: 0x19, Gfx10: 0x1c, Gfx11..Gfx12: 0x11];
        s_bitset1_b32 (B32) -> (B32) READS_RESULT [Gfx6..Gfx7: 0x1d, Gfx8..Gfx9: 0x1a, Gfx10: 0x1d, Gfx11..Gfx12: 0x12];
        s_bitset1_b64 (B32) -> (B64) READS_RESULT [Gfx6..Gfx7: 0x1e, Gfx8..Gfx9: 0x1b, Gfx10: 0x1e, Gfx11..Gfx12: 0x13];
        s_getpc_b64 () -> (B64) [Gfx6..Gfx7: 0x1f, Gfx8..Gfx9: 0x1c, Gfx10: 0x1f, Gfx11..Gfx12: 0x47];
        s_setpc_b64 (B64) -> () [Gfx6..Gfx7: 0x20, Gfx8..Gfx9: 0x1d, Gfx10: 0x20, Gfx11..Gfx12: 0x48];
        s_swappc_b64 (B64) -> (B64) [Gfx6..Gfx7: 0x21, Gfx8..Gfx9: 0x1e, Gfx10: 0x21, Gfx11..Gfx12: 0x49];
        s_rfe_b64 (B64) -> () [Gfx6..Gfx7: 0x22, Gfx8..Gfx9: 0x1f, Gfx10: 0x22, Gfx11..Gfx12: 0x4a];
        s_and_saveexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx6..Gfx7: 0x24, Gfx8..Gfx9: 0x20, Gfx10: 0x24, Gfx11..Gfx12: 0x21];
        s_or_saveexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx6..Gfx7: 0x25, Gfx8..Gfx9: 0x21, Gfx10: 0x25, Gfx11..Gfx12: 0x23];
        s_xor_saveexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC
            [Gfx6..Gfx7: 0x26, Gfx8..Gfx9: 0x22, Gfx10: 0x26, Gfx11..Gfx12: 0x25];
        s_andn2_saveexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx6..Gfx7: 0x27, Gfx8..Gfx9: 0x23, Gfx10: 0x27, Gfx11..Gfx12: 0x31 = "s_and_not1_saveexec_b64"];
        s_orn2_saveexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx6..Gfx7: 0x28, Gfx8..Gfx9: 0x24, Gfx10: 0x28, Gfx11..Gfx12: 0x33 = "s_or_not1_saveexec_b64"];
        s_nand_saveexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC
            [Gfx6..Gfx7: 0x29, Gfx8..Gfx9: 0x25, Gfx10: 0x29, Gfx11..Gfx12: 0x27];
        s_nor_saveexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC
            [Gfx6..Gfx7: 0x2a, Gfx8..Gfx9: 0x26, Gfx10: 0x2a, Gfx11..Gfx12: 0x29];
        s_xnor_saveexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC
            [Gfx6..Gfx7: 0x2b, Gfx8..Gfx9: 0x27, Gfx10..Gfx12: 0x2b];
        s_quadmask_b32 (B32) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x2c, Gfx8..Gfx9: 0x28, Gfx10: 0x2c, Gfx11..Gfx12: 0x1a];
        s_quadmask_b64 (B64) -> (B64) WRITES_SCC [Gfx6..Gfx7: 0x2d, Gfx8..Gfx9: 0x29, Gfx10: 0x2d, Gfx11..Gfx12: 0x1b];
        s_movrels_b32 (B32) -> (B32) READS_M0, MOVES_BITS, INDEXED_BY_M0
            [Gfx6..Gfx7: 0x2e, Gfx8..Gfx9: 0x2a, Gfx10: 0x2e, Gfx11..Gfx12: 0x40];
        s_movrels_b64 (B64) -> (B64) READS_M0, MOVES_BITS, INDEXED_BY_M0
            [Gfx6..Gfx7: 0x2f, Gfx8..Gfx9: 0x2b, Gfx10: 0x2f, Gfx11..Gfx12: 0x41];
        s_movreld_b32 (B32) -> (B32) READS_M0, MOVES_BITS, INDEXED_BY_M0
            [Gfx6..Gfx7: 0x30, Gfx8..Gfx9: 0x2c, Gfx10: 0x30, Gfx11..Gfx12: 0x42];
        s_movreld_b64 (B64) -> (B64) READS_M0, MOVES_BITS, INDEXED_BY_M0
            [Gfx6..Gfx7: 0x31, Gfx8..Gfx9: 0x2d, Gfx10: 0x31, Gfx11..Gfx12: 0x43];
        s_cbranch_join (B32) -> () READS_EXEC, WRITES_EXEC [Gfx6..Gfx7: 0x32, Gfx8..Gfx9: 0x2e];
        s_abs_i32 (B32) -> (B32) WRITES_SCC [Gfx6..Gfx7: 0x34, Gfx8..Gfx9: 0x30, Gfx10: 0x34, Gfx11..Gfx12: 0x15];
        s_set_gpr_idx_idx (B32) -> () READS_M0, WRITES_M0 [Gfx8..Gfx9: 0x32];
        s_andn1_saveexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx9: 0x33, Gfx10: 0x37, Gfx11..Gfx12: 0x2d = "s_and_not0_saveexec_b64"];
        s_orn1_saveexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx9: 0x34, Gfx10: 0x38, Gfx11..Gfx12: 0x2f = "s_or_not0_saveexec_b64"];
        s_andn1_wrexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS, RETURNS_NEW_EXEC
            [Gfx9: 0x35, Gfx10: 0x39, Gfx11..Gfx12: 0x35 = "s_and_not0_wrexec_b64"];
        s_andn2_wrexec_b64 (B64) -> (B64) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS, RETURNS_NEW_EXEC
            [Gfx9: 0x36, Gfx10: 0x3a, Gfx11..Gfx12: 0x37 = "s_and_not1_wrexec_b64"];
        s_bitreplicate_b64_b32 (B32) -> (B64) [Gfx9: 0x37, Gfx10: 0x3b, Gfx11..Gfx12: 0x14];
        s_and_saveexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx10: 0x3c, Gfx11..Gfx12: 0x20];
        s_or_saveexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx10: 0x3d, Gfx11..Gfx12: 0x22];
        s_xor_saveexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC [Gfx10: 0x3e, Gfx11..Gfx12: 0x24];
        s_andn2_saveexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx10: 0x3f, Gfx11..Gfx12: 0x30 = "s_and_not1_saveexec_b32"];
        s_orn2_saveexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx10: 0x40, Gfx11..Gfx12: 0x32 = "s_or_not1_saveexec_b32"];
        s_nand_saveexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC [Gfx10: 0x41, Gfx11..Gfx12: 0x26];
        s_nor_saveexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC [Gfx10: 0x42, Gfx11..Gfx12: 0x28];
        s_xnor_saveexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC [Gfx10: 0x43, Gfx11..Gfx12: 0x2a];
        s_andn1_saveexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx10: 0x44, Gfx11..Gfx12: 0x2c = "s_and_not0_saveexec_b32"];
        s_orn1_saveexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS
            [Gfx10: 0x45, Gfx11..Gfx12: 0x2e = "s_or_not0_saveexec_b32"];
        s_andn1_wrexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS, RETURNS_NEW_EXEC
            [Gfx10: 0x46, Gfx11..Gfx12: 0x34 = "s_and_not0_wrexec_b32"];
        s_andn2_wrexec_b32 (B32) -> (B32) WRITES_SCC, READS_EXEC, WRITES_EXEC, MOVES_BITS, RETURNS_NEW_EXEC
            [Gfx10: 0x47, Gfx11..Gfx12: 0x36 = "s_and_not1_wrexec_b32"];
        s_movrelsd_2_b32 (B32) -> (B32) READS_M0, MOVES_BITS, INDEXED_BY_M0 [Gfx10: 0x49, Gfx11..Gfx12: 0x44];
        s_sendmsg_rtn_b32 () -> (B32) MESSAGE [Gfx11..Gfx12: 0x4c];
        s_sendmsg_rtn_b64 () -> (B64) MESSAGE [Gfx11..Gfx12: 0x4d];
        s_ceil_f32 (F32) -> (F32) [Gfx1150..Gfx12: 0x60];
        s_floor_f32 (F32) -> (F32) [Gfx1150..Gfx12: 0x61];
        s_trunc_f32 (F32) -> (F32) [Gfx1150..Gfx12: 0x62];
        s_rndne_f32 (F32) -> (F32) [Gfx1150..Gfx12: 0x63];
        s_cvt_f32_i32 (B32) -> (F32) [Gfx1150..Gfx12: 0x64];
        s_cvt_f32_u32 (B32) -> (F32) [Gfx1150..Gfx12: 0x65];
        s_cvt_i32_f32 (F32) -> (B32) [Gfx1150..Gfx12: 0x66];
        s_cvt_u32_f32 (F32) -> (B32) [Gfx1150..Gfx12: 0x67];
        s_cvt_f16_f32 (F32) -> (F16) [Gfx1150..Gfx12: 0x68];
        s_cvt_f32_f16 (F16) -> (F32) [Gfx1150..Gfx12: 0x69];
        s_cvt_hi_f32_f16 (B32) -> (F32) [Gfx1150..Gfx12: 0x6a];
        s_ceil_f16 (F16) -> (F16) [Gfx1150..Gfx12: 0x6b];
        s_floor_f16 (F16) -> (F16) [Gfx1150..Gfx12: 0x6c];
        s_trunc_f16 (F16) -> (F16) [Gfx1150..Gfx12: 0x6d];
        s_rndne_f16 (F16) -> (F16) [Gfx1150..Gfx12: 0x6e];
        s_barrier_signal (B32) -> () [Gfx12: 0x4e];
        s_barrier_signal_isfirst (B32) -> () WRITES_SCC [Gfx12: 0x4f];
        s_get_barrier_state (B32) -> (B32) [Gfx12: 0x50];
        s_barrier_init (B32) -> () READS_M0 [Gfx12: 0x51];
        s_barrier_join (B32) -> () [Gfx12: 0x52];
        s_alloc_vgpr (B32) -> () WRITES_SCC [Gfx12: 0x53];
        s_sleep_var (B32) -> () [Gfx12: 0x58];
    }
    Sopc {
        s_cmp_eq_i32 (B32, B32) -> () WRITES_SCC, EQ, SIGNED [Gfx6..Gfx12: 0x00];
        s_cmp_lg_i32 (B32, B32) -> () WRITES_SCC, LG, SIGNED [Gfx6..Gfx12: 0x01];
        s_cmp_gt_i32 (B32, B32) -> () WRITES_SCC, GT, SIGNED [Gfx6..Gfx12: 0x02];
        s_cmp_ge_i32 (B32, B32) -> () WRITES_SCC, GE, SIGNED [Gfx6..Gfx12: 0x03];
        s_cmp_lt_i32 (B32, B32) -> () WRITES_SCC, LT, SIGNED [Gfx6..Gfx12: 0x04];
        s_cmp_le_i32 (B32, B32) -> () WRITES_SCC, LE, SIGNED [Gfx6..Gfx12: 0x05];
        s_cmp_eq_u32 (B32, B32) -> () WRITES_SCC, EQ [Gfx6..Gfx12: 0x06];
        s_cmp_lg_u32 (B32, B32) -> () WRITES_SCC, LG [Gfx6..Gfx12: 0x07];
        s_cmp_gt_u32 (B32, B32) -> () WRITES_SCC, GT [Gfx6..Gfx12: 0x08];
        s_cmp_ge_u32 (B32, B32) -> () WRITES_SCC, GE [Gfx6..Gfx12: 0x09];
        s_cmp_lt_u32 (B32, B32) -> () WRITES_SCC, LT [Gfx6..Gfx12: 0x0a];
        s_cmp_le_u32 (B32, B32) -> () WRITES_SCC, LE [Gfx6..Gfx12: 0x0b];
        s_bitcmp0_b32 (B32, B32) -> () WRITES_SCC [Gfx6..Gfx12: 0x0c];
        s_bitcmp1_b32 (B32, B32) -> () WRITES_SCC [Gfx6..Gfx12: 0x0d];
        s_bitcmp0_b64 (B64, B32) -> () WRITES_SCC [Gfx6..Gfx12: 0x0e];
        s_bitcmp1_b64 (B64, B32) -> () WRITES_SCC [Gfx6..Gfx12: 0x0f];
        s_setvskip (B32, B32) -> () [Gfx6..Gfx9: 0x10];
        s_set_gpr_idx_on (B32) -> () READS_M0, WRITES_M0, INDEX_MODE [Gfx8..Gfx9: 0x11];
        s_cmp_eq_u64 (B64, B64) -> () WRITES_SCC, EQ [Gfx8..Gfx10: 0x12, Gfx11..Gfx12: 0x10];
        s_cmp_lg_u64 (B64, B64) -> () WRITES_SCC, LG [Gfx8..Gfx10: 0x13, Gfx11..Gfx12: 0x11];
        s_cmp_lt_f32 (F32, F32) -> () WRITES_SCC, LT [Gfx1150..Gfx12: 0x41];
        s_cmp_eq_f32 (F32, F32) -> () WRITES_SCC, EQ [Gfx1150..Gfx12: 0x42];
        s_cmp_le_f32 (F32, F32) -> () WRITES_SCC, LE [Gfx1150..Gfx12: 0x43];
        s_cmp_gt_f32 (F32, F32) -> () WRITES_SCC, GT [Gfx1150..Gfx12: 0x44];
        s_cmp_lg_f32 (F32, F32) -> () WRITES_SCC, LG [Gfx1150..Gfx12: 0x45];
        s_cmp_ge_f32 (F32, F32) -> () WRITES_SCC, GE [Gfx1150..Gfx12: 0x46];
        s_cmp_o_f32 (F32, F32) -> () WRITES_SCC, ORDERED [Gfx1150..Gfx12: 0x47];
        s_cmp_u_f32 (F32, F32) -> () WRITES_SCC, UNORDERED [Gfx1150..Gfx12: 0x48];
        s_cmp_nge_f32 (F32, F32) -> () WRITES_SCC, NGE [Gfx1150..Gfx12: 0x49];
        s_cmp_nlg_f32 (F32, F32) -> () WRITES_SCC, NLG [Gfx1150..Gfx12: 0x4a];
        s_cmp_ngt_f32 (F32, F32) -> () WRITES_SCC, NGT [Gfx1150..Gfx12: 0x4b];
        s_cmp_nle_f32 (F32, F32) -> () WRITES_SCC, NLE [Gfx1150..Gfx12: 0x4c];
        s_cmp_neq_f32 (F32, F32) -> () WRITES_SCC, NEQ [Gfx1150..Gfx12: 0x4d];
        s_cmp_nlt_f32 (F32, F32) -> () WRITES_SCC, NLT [Gfx1150..Gfx12: 0x4e];
        s_cmp_lt_f16 (F16, F16) -> () WRITES_SCC, LT [Gfx1150..Gfx12: 0x51];
        s_cmp_eq_f16 (F16, F16) -> () WRITES_SCC, EQ [Gfx1150..Gfx12: 0x52];
        s_cmp_le_f16 (F16, F16) -> () WRITES_SCC, LE [Gfx1150..Gfx12: 0x53];
        s_cmp_gt_f16 (F16, F16) -> () WRITES_SCC, GT [Gfx1150..Gfx12: 0x54];
        s_cmp_lg_f16 (F16, F16) -> () WRITES_SCC, LG [Gfx1150..Gfx12: 0x55];
        s_cmp_ge_f16 (F16, F16) -> () WRITES_SCC, GE [Gfx1150..Gfx12: 0x56];
        s_cmp_o_f16 (F16, F16) -> () WRITES_SCC, ORDERED [Gfx1150..Gfx12: 0x57];
        s_cmp_u_f16 (F16, F16) -> () WRITES_SCC, UNORDERED [Gfx1150..Gfx12: 0x58];
        s_cmp_nge_f16 (F16, F16) -> () WRITES_SCC, NGE [Gfx1150..Gfx12: 0x59];
        s_cmp_nlg_f16 (F16, F16) -> () WRITES_SCC, NLG [Gfx1150..Gfx12: 0x5a];
        s_cmp_ngt_f16 (F16, F16) -> () WRITES_SCC, NGT [Gfx1150..Gfx12: 0x5b];
        s_cmp_nle_f16 (F16, F16) -> () WRITES_SCC, NLE [Gfx1150..Gfx12: 0x5c];
        s_cmp_neq_f16 (F16, F16) -> () WRITES_SCC, NEQ [Gfx1150..Gfx12: 0x5d];
        s_cmp_nlt_f16 (F16, F16) -> () WRITES_SCC, NLT [Gfx1150..Gfx12: 0x5e];
    }
    Sopp {
        s_nop () -> () NUMBER [Gfx6..Gfx12: 0x00];
        s_endpgm () -> () OPTIONAL_NUMBER [Gfx6..Gfx10: 0x01, Gfx11..Gfx12: 0x30];
        s_branch () -> () BRANCH [Gfx6..Gfx10: 0x02, Gfx11..Gfx12: 0x20];
        s_wakeup () -> () [Gfx8..Gfx10: 0x03, Gfx11..Gfx12: 0x34];
        s_cbranch_scc0 () -> () BRANCH, READS_SCC [Gfx6..Gfx10: 0x04, Gfx11..Gfx12: 0x21];
        s_cbranch_scc1 () -> () BRANCH, READS_SCC [Gfx6..Gfx10: 0x05, Gfx11..Gfx12: 0x22];
        s_cbranch_vccz () -> () BRANCH, READS_VCC [Gfx6..Gfx10: 0x06, Gfx11..Gfx12: 0x23];
        s_cbranch_vccnz () -> () BRANCH, READS_VCC [Gfx6..Gfx10: 0x07, Gfx11..Gfx12: 0x24];
        s_cbranch_execz () -> () BRANCH, READS_EXEC [Gfx6..Gfx10: 0x08, Gfx11..Gfx12: 0x25];
        s_cbranch_execnz () -> () BRANCH, READS_EXEC [Gfx6..Gfx10: 0x09, Gfx11..Gfx12: 0x26];
        s_barrier () -> () [Gfx6..Gfx10: 0x0a, Gfx11: 0x3d];
        s_setkill () -> () NUMBER [Gfx6..Gfx10: 0x0b, Gfx11..Gfx12: 0x01];
        s_waitcnt () -> () WAIT_COUNT [Gfx6..Gfx10: 0x0c, Gfx11..Gfx12: 0x09];
        s_sethalt () -> () NUMBER [Gfx6..Gfx10: 0x0d, Gfx11..Gfx12: 0x02];
        s_sleep () -> () NUMBER [Gfx6..Gfx10: 0x0e, Gfx11..Gfx12: 0x03];
        s_setprio () -> () NUMBER [Gfx6..Gfx10: 0x0f, Gfx11..Gfx12: 0x35];
        s_sendmsg () -> () MESSAGE, READS_M0 [Gfx6..Gfx10: 0x10, Gfx11..Gfx12: 0x36];
        s_sendmsghalt () -> () MESSAGE, READS_M0 [Gfx6..Gfx10: 0x11, Gfx11..Gfx12: 0x37];
        s_trap () -> () NUMBER [Gfx6..Gfx10: 0x12, Gfx11..Gfx12: 0x10];
        s_icache_inv () -> () INVALIDATES_CACHE [Gfx6..Gfx10: 0x13, Gfx11..Gfx12: 0x3c];
        s_incperflevel () -> () NUMBER [Gfx6..Gfx10: 0x14, Gfx11..Gfx12: 0x38];
        s_decperflevel () -> () NUMBER [Gfx6..Gfx10: 0x15, Gfx11..Gfx12: 0x39];
        s_ttracedata () -> () READS_M0 [Gfx6..Gfx10: 0x16, Gfx11..Gfx12: 0x3a];
        s_cbranch_cdbgsys () -> () BRANCH [Gfx6..Gfx10: 0x17, Gfx11: 0x27];
        s_cbranch_cdbguser () -> () BRANCH [Gfx6..Gfx10: 0x18, Gfx11: 0x28];
        s_cbranch_cdbgsys_or_user () -> () BRANCH [Gfx6..Gfx10: 0x19, Gfx11: 0x29];
        s_cbranch_cdbgsys_and_user () -> () BRANCH [Gfx6..Gfx10: 0x1a, Gfx11: 0x2a];
        s_endpgm_saved () -> () [Gfx8..Gfx10: 0x1b, Gfx11..Gfx12: 0x31];
        s_set_gpr_idx_off () -> () [Gfx8..Gfx9: 0x1c];
        s_set_gpr_idx_mode () -> () INDEX_MODE, READS_M0, WRITES_M0 [Gfx8..Gfx9: 0x1d];
        s_endpgm_ordered_ps_done () -> () [Gfx9..Gfx10: 0x1e, Gfx11: 0x32];
        s_code_end () -> () [Gfx10..Gfx12: 0x1f];
        s_inst_prefetch () -> () HEX [Gfx10: 0x20, Gfx11: 0x04 = "s_set_inst_prefetch_distance"];
        s_clause () -> () HEX [Gfx10: 0x21, Gfx11..Gfx12: 0x05];
        s_wait_idle () -> () [Gfx10: 0x22, Gfx11..Gfx12: 0x0a];
        s_waitcnt_depctr () -> () DEPENDENCIES [Gfx10: 0x23, Gfx11: 0x08, Gfx12: 0x08 = "s_wait_alu"];
        s_round_mode () -> () HEX [Gfx10: 0x24, Gfx11..Gfx12: 0x11];
        s_denorm_mode () -> () NUMBER [Gfx10: 0x25, Gfx11..Gfx12: 0x12];
        s_ttracedata_imm () -> () HEX [Gfx10: 0x28, Gfx11..Gfx12: 0x3b];
        s_delay_alu () -> () DELAY [Gfx11..Gfx12: 0x07];
        s_wait_event () -> () HEX [Gfx11..Gfx12: 0x0b];
        s_barrier_wait () -> () SIGNED_NUMBER [Gfx12: 0x14];
        s_barrier_leave () -> () [Gfx12: 0x15];
        s_wait_loadcnt () -> () HEX [Gfx12: 0x40];
        s_wait_storecnt () -> () HEX [Gfx12: 0x41];
        s_wait_samplecnt () -> () HEX [Gfx12: 0x42];
        s_wait_bvhcnt () -> () HEX [Gfx12: 0x43];
        s_wait_expcnt () -> () HEX [Gfx12: 0x44];
        s_wait_dscnt () -> () HEX [Gfx12: 0x46];
        s_wait_kmcnt () -> () HEX [Gfx12: 0x47];
        s_wait_loadcnt_dscnt () -> () HEX [Gfx12: 0x48];
        s_wait_storecnt_dscnt () -> () HEX [Gfx12: 0x49];
    }
}}}

pub(super) use scalar_rows;
