//! Packed arithmetic, dot products and matrix products.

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
        v_dot2_f32_f16 (PackedF16, PackedF16, F32) -> (F32) dot(2, F16) [Gfx906..Gfx942: 0x23, Gfx1011..Gfx12: 0x13];
        v_dot2_i32_i16 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(2, Int16)
            [Gfx906..Gfx942: 0x26, Gfx1011..Gfx1030: 0x14];
        v_dot2_u32_u16 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(2, Int16)
            [Gfx906..Gfx942: 0x27, Gfx1011..Gfx1030: 0x15];
        v_dot4_i32_i8 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(4, Int8)
            [Gfx906..Gfx942: 0x28, Gfx1011..Gfx1030: 0x16];
        v_dot4_u32_u8 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(4, Int8)
            [Gfx906..Gfx942: 0x29, Gfx1011..Gfx12: 0x17];
        v_dot8_i32_i4 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(8, Int4)
            [Gfx906..Gfx942: 0x2a, Gfx1011..Gfx1030: 0x18];
        v_dot8_u32_u4 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(8, Int4)
            [Gfx906..Gfx942: 0x2b, Gfx1011..Gfx12: 0x19];
        v_accvgpr_read_b32 (Accumulator) -> (B32) MOVES_BITS [Gfx908..Gfx942: 0x58];
        v_accvgpr_write_b32 (B32) -> (Accumulator) MOVES_BITS [Gfx908..Gfx942: 0x59];
        v_pk_fma_f32 (PackedF32, PackedF32, PackedF32) -> (PackedF32) [Gfx90a..Gfx942: 0x30];
        v_pk_mul_f32 (PackedF32, PackedF32) -> (PackedF32) [Gfx90a..Gfx942: 0x31];
        v_pk_add_f32 (PackedF32, PackedF32) -> (PackedF32) [Gfx90a..Gfx942: 0x32];
        v_pk_mov_b32 (PackedF32, PackedF32) -> (PackedF32) [Gfx90a..Gfx942: 0x33];
        v_smfmac_f32_16x16x32_f16 () -> () OPAQUE [Gfx942: 0x62];
        v_smfmac_f32_32x32x16_f16 () -> () OPAQUE [Gfx942: 0x64];
        v_smfmac_f32_16x16x32_bf16 () -> () OPAQUE [Gfx942: 0x66];
        v_smfmac_f32_32x32x16_bf16 () -> () OPAQUE [Gfx942: 0x68];
        v_smfmac_i32_16x16x64_i8 () -> () OPAQUE [Gfx942: 0x6a];
        v_smfmac_i32_32x32x32_i8 () -> () OPAQUE [Gfx942: 0x6c];
        v_smfmac_f32_16x16x64_bf8_bf8 () -> () OPAQUE, NEEDS_FP8 [Gfx942: 0x78];
        v_smfmac_f32_16x16x64_bf8_fp8 () -> () OPAQUE, NEEDS_FP8 [Gfx942: 0x79];
        v_smfmac_f32_16x16x64_fp8_bf8 () -> () OPAQUE, NEEDS_FP8 [Gfx942: 0x7a];
        v_smfmac_f32_16x16x64_fp8_fp8 () -> () OPAQUE, NEEDS_FP8 [Gfx942: 0x7b];
        v_smfmac_f32_32x32x32_bf8_bf8 () -> () OPAQUE, NEEDS_FP8 [Gfx942: 0x7c];
        v_smfmac_f32_32x32x32_bf8_fp8 () -> () OPAQUE, NEEDS_FP8 [Gfx942: 0x7d];
        v_smfmac_f32_32x32x32_fp8_bf8 () -> () OPAQUE, NEEDS_FP8 [Gfx942: 0x7e];
        v_smfmac_f32_32x32x32_fp8_fp8 () -> () OPAQUE, NEEDS_FP8 [Gfx942: 0x7f];
        v_dot4_i32_iu8 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(4, Int8) [Gfx11..Gfx12: 0x16];
        v_dot8_i32_iu4 (PackedB16, PackedB16, B32) -> (B32) CLAMP, dot(8, Int4) [Gfx11..Gfx12: 0x18];
        v_dot2_f32_bf16 (PackedBF16, PackedBF16, F32) -> (F32) dot(2, BF16) [Gfx11..Gfx12: 0x1a];
        v_wmma_f32_16x16x16_f16 (B256, B256, Tile256) -> (Tile256) MATRIX, wmma([16, 16, 16], [F16, F16, F32])
            [Gfx11: 0x40];
        v_wmma_f32_16x16x16_bf16 (B256, B256, Tile256) -> (Tile256) MATRIX, wmma([16, 16, 16], [BF16, BF16, F32])
            [Gfx11: 0x41];
        v_wmma_f16_16x16x16_f16 (B256, B256, Tile256) -> (Tile256) MATRIX, wmma([16, 16, 16], [F16, F16, F16])
            [Gfx11: 0x42];
        v_wmma_bf16_16x16x16_bf16 (B256, B256, Tile256) -> (Tile256) MATRIX, wmma([16, 16, 16], [BF16, BF16, BF16])
            [Gfx11: 0x43];
        v_wmma_i32_16x16x16_iu8 (B128, B128, Tile256) -> (Tile256) MATRIX, CLAMP,
            wmma([16, 16, 16], [Int8, Int8, Int32]) [Gfx11: 0x44];
        v_wmma_i32_16x16x16_iu4 (B64, B64, Tile256) -> (Tile256) MATRIX, CLAMP, wmma([16, 16, 16], [Int4, Int4, Int32])
            [Gfx11: 0x45];
        v_pk_minimum_f16 (PackedF16, PackedF16) -> (PackedF16) MIN_MAX [Gfx12: 0x1d];
        v_pk_maximum_f16 (PackedF16, PackedF16) -> (PackedF16) MIN_MAX [Gfx12: 0x1e];
        v_dot4_f32_fp8_bf8 (B32, B32, F32) -> (F32) NEEDS_FP8, dot(4, FP8) [Gfx12: 0x24];
        v_dot4_f32_bf8_fp8 (B32, B32, F32) -> (F32) NEEDS_FP8, dot(4, BF8) [Gfx12: 0x25];
        v_dot4_f32_fp8_fp8 (B32, B32, F32) -> (F32) NEEDS_FP8, dot(4, FP8) [Gfx12: 0x26];
        v_dot4_f32_bf8_bf8 (B32, B32, F32) -> (F32) NEEDS_FP8, dot(4, BF8) [Gfx12: 0x27];
        v_wmma_f32_16x16x16_f16_split (Tile128, Tile128, Tile256) -> (Tile256) MATRIX,
            split_wmma([16, 16, 16], [F16, F16, F32]) [Gfx12: 0x40 = "v_wmma_f32_16x16x16_f16"];
        v_wmma_f32_16x16x16_bf16_split (Tile128, Tile128, Tile256) -> (Tile256) MATRIX,
            split_wmma([16, 16, 16], [BF16, BF16, F32]) [Gfx12: 0x41 = "v_wmma_f32_16x16x16_bf16"];
        v_wmma_f16_16x16x16_f16_split (Tile128, Tile128, Tile128) -> (Tile128) MATRIX,
            split_wmma([16, 16, 16], [F16, F16, F16]) [Gfx12: 0x42 = "v_wmma_f16_16x16x16_f16"];
        v_wmma_bf16_16x16x16_bf16_split (Tile128, Tile128, Tile128) -> (Tile128) MATRIX,
            split_wmma([16, 16, 16], [BF16, BF16, BF16]) [Gfx12: 0x43 = "v_wmma_bf16_16x16x16_bf16"];
        v_wmma_i32_16x16x16_iu8_split (Tile64, Tile64, Tile256) -> (Tile256) MATRIX, CLAMP,
            split_wmma([16, 16, 16], [Int8, Int8, Int32]) [Gfx12: 0x44 = "v_wmma_i32_16x16x16_iu8"];
        v_wmma_i32_16x16x16_iu4_split (B32, B32, Tile256) -> (Tile256) MATRIX, CLAMP,
            split_wmma([16, 16, 16], [Int4, Int4, Int32]) [Gfx12: 0x45 = "v_wmma_i32_16x16x16_iu4"];
        v_wmma_f32_16x16x16_fp8_fp8 (Tile64, Tile64, Tile256) -> (Tile256) MATRIX, NEEDS_FP8,
            split_wmma([16, 16, 16], [FP8, FP8, F32]) [Gfx12: 0x46];
        v_wmma_f32_16x16x16_fp8_bf8 (Tile64, Tile64, Tile256) -> (Tile256) MATRIX, NEEDS_FP8,
            split_wmma([16, 16, 16], [FP8, BF8, F32]) [Gfx12: 0x47];
        v_wmma_f32_16x16x16_bf8_fp8 (Tile64, Tile64, Tile256) -> (Tile256) MATRIX, NEEDS_FP8,
            split_wmma([16, 16, 16], [BF8, FP8, F32]) [Gfx12: 0x48];
        v_wmma_f32_16x16x16_bf8_bf8 (Tile64, Tile64, Tile256) -> (Tile256) MATRIX, NEEDS_FP8,
            split_wmma([16, 16, 16], [BF8, BF8, F32]) [Gfx12: 0x49];
        v_wmma_i32_16x16x32_iu4 (Tile64, Tile64, Tile256) -> (Tile256) MATRIX, CLAMP,
            split_wmma([16, 16, 32], [Int4, Int4, Int32]) [Gfx12: 0x4a];
        v_swmmac_f32_16x16x32_f16 () -> () OPAQUE [Gfx12: 0x50];
        v_swmmac_f32_16x16x32_bf16 () -> () OPAQUE [Gfx12: 0x51];
        v_swmmac_f16_16x16x32_f16 () -> () OPAQUE [Gfx12: 0x52];
        v_swmmac_bf16_16x16x32_bf16 () -> () OPAQUE [Gfx12: 0x53];
        v_swmmac_i32_16x16x32_iu8 () -> () OPAQUE [Gfx12: 0x54];
        v_swmmac_i32_16x16x32_iu4 () -> () OPAQUE [Gfx12: 0x55];
        v_swmmac_i32_16x16x64_iu4 () -> () OPAQUE [Gfx12: 0x56];
        v_swmmac_f32_16x16x32_fp8_fp8 () -> () OPAQUE, NEEDS_FP8 [Gfx12: 0x57];
        v_swmmac_f32_16x16x32_fp8_bf8 () -> () OPAQUE, NEEDS_FP8 [Gfx12: 0x58];
        v_swmmac_f32_16x16x32_bf8_fp8 () -> () OPAQUE, NEEDS_FP8 [Gfx12: 0x59];
        v_swmmac_f32_16x16x32_bf8_bf8 () -> () OPAQUE, NEEDS_FP8 [Gfx12: 0x5a];
    }
    Mfma {
        v_mfma_f32_32x32x1_2b_f32 (B32, B32, B1024) -> (B1024) mfma([32, 32, 1], 2, [F32, F32, F32])
            [Gfx908..Gfx90a: 0x40 = "v_mfma_f32_32x32x1f32" passes 16, Gfx942: 0x40 passes 16];
        v_mfma_f32_16x16x1_4b_f32 (B32, B32, B512) -> (B512) mfma([16, 16, 1], 4, [F32, F32, F32])
            [Gfx908..Gfx90a: 0x41 = "v_mfma_f32_16x16x1f32" passes 8, Gfx942: 0x41 passes 8];
        v_mfma_f32_4x4x1_16b_f32 (B32, B32, B128) -> (B128) mfma([4, 4, 1], 16, [F32, F32, F32])
            [Gfx908..Gfx90a: 0x42 = "v_mfma_f32_4x4x1f32" passes 2, Gfx942: 0x42 passes 2];
        v_mfma_f32_32x32x2_f32 (B32, B32, B512) -> (B512) mfma([32, 32, 2], 1, [F32, F32, F32])
            [Gfx908..Gfx90a: 0x44 = "v_mfma_f32_32x32x2f32" passes 16, Gfx942: 0x44 passes 16];
        v_mfma_f32_16x16x4_f32 (B32, B32, B128) -> (B128) mfma([16, 16, 4], 1, [F32, F32, F32])
            [Gfx908..Gfx90a: 0x45 = "v_mfma_f32_16x16x4f32" passes 8, Gfx942: 0x45 passes 8];
        v_mfma_f32_32x32x4_2b_f16 (B64, B64, B1024) -> (B1024) mfma([32, 32, 4], 2, [F16, F16, F32])
            [Gfx908..Gfx90a: 0x48 = "v_mfma_f32_32x32x4f16" passes 16, Gfx942: 0x48 passes 16];
        v_mfma_f32_16x16x4_4b_f16 (B64, B64, B512) -> (B512) mfma([16, 16, 4], 4, [F16, F16, F32])
            [Gfx908..Gfx90a: 0x49 = "v_mfma_f32_16x16x4f16" passes 8, Gfx942: 0x49 passes 8];
        v_mfma_f32_4x4x4_16b_f16 (B64, B64, B128) -> (B128) mfma([4, 4, 4], 16, [F16, F16, F32])
            [Gfx908..Gfx90a: 0x4a = "v_mfma_f32_4x4x4f16" passes 2, Gfx942: 0x4a passes 2];
        v_mfma_f32_32x32x8_f16 (B64, B64, B512) -> (B512) mfma([32, 32, 8], 1, [F16, F16, F32])
            [Gfx908..Gfx90a: 0x4c = "v_mfma_f32_32x32x8f16" passes 16, Gfx942: 0x4c passes 8];
        v_mfma_f32_16x16x16_f16 (B64, B64, B128) -> (B128) mfma([16, 16, 16], 1, [F16, F16, F32])
            [Gfx908..Gfx90a: 0x4d = "v_mfma_f32_16x16x16f16" passes 8, Gfx942: 0x4d passes 4];
        v_mfma_i32_32x32x4_2b_i8 (B32, B32, B1024) -> (B1024) mfma([32, 32, 4], 2, [Int8, Int8, Int32])
            [Gfx908..Gfx90a: 0x50 = "v_mfma_i32_32x32x4i8" passes 16, Gfx942: 0x50 passes 16];
        v_mfma_i32_16x16x4_4b_i8 (B32, B32, B512) -> (B512) mfma([16, 16, 4], 4, [Int8, Int8, Int32])
            [Gfx908..Gfx90a: 0x51 = "v_mfma_i32_16x16x4i8" passes 8, Gfx942: 0x51 passes 8];
        v_mfma_i32_4x4x4_16b_i8 (B32, B32, B128) -> (B128) mfma([4, 4, 4], 16, [Int8, Int8, Int32])
            [Gfx908..Gfx90a: 0x52 = "v_mfma_i32_4x4x4i8" passes 2, Gfx942: 0x52 passes 2];
        v_mfma_i32_32x32x8i8 (B32, B32, B512) -> (B512) mfma([32, 32, 8], 1, [Int8, Int8, Int32])
            [Gfx908..Gfx90a: 0x54 passes 16];
        v_mfma_i32_16x16x16i8 (B32, B32, B128) -> (B128) mfma([16, 16, 16], 1, [Int8, Int8, Int32])
            [Gfx908..Gfx90a: 0x55 passes 8];
        v_mfma_f32_32x32x2bf16 (B32, B32, B1024) -> (B1024) mfma([32, 32, 2], 2, [BF16, BF16, F32])
            [Gfx908..Gfx90a: 0x68 passes 16];
        v_mfma_f32_16x16x2bf16 (B32, B32, B512) -> (B512) mfma([16, 16, 2], 4, [BF16, BF16, F32])
            [Gfx908..Gfx90a: 0x69 passes 8];
        v_mfma_f32_4x4x2bf16 (B32, B32, B128) -> (B128) mfma([4, 4, 2], 16, [BF16, BF16, F32])
            [Gfx908..Gfx90a: 0x6b passes 2];
        v_mfma_f32_32x32x4bf16 (B32, B32, B512) -> (B512) mfma([32, 32, 4], 1, [BF16, BF16, F32])
            [Gfx908..Gfx90a: 0x6c passes 16];
        v_mfma_f32_16x16x8bf16 (B32, B32, B128) -> (B128) mfma([16, 16, 8], 1, [BF16, BF16, F32])
            [Gfx908..Gfx90a: 0x6d passes 8];
        v_mfma_f32_32x32x4_2b_bf16 (B64, B64, B1024) -> (B1024) mfma([32, 32, 4], 2, [BF16, BF16, F32])
            [Gfx90a: 0x63 = "v_mfma_f32_32x32x4bf16_1k" passes 16, Gfx942: 0x5d passes 16];
        v_mfma_f32_16x16x4_4b_bf16 (B64, B64, B512) -> (B512) mfma([16, 16, 4], 4, [BF16, BF16, F32])
            [Gfx90a: 0x64 = "v_mfma_f32_16x16x4bf16_1k" passes 8, Gfx942: 0x5e passes 8];
        v_mfma_f32_4x4x4_16b_bf16 (B64, B64, B128) -> (B128) mfma([4, 4, 4], 16, [BF16, BF16, F32])
            [Gfx90a: 0x65 = "v_mfma_f32_4x4x4bf16_1k" passes 2, Gfx942: 0x5f passes 2];
        v_mfma_f32_32x32x8_bf16 (B64, B64, B512) -> (B512) mfma([32, 32, 8], 1, [BF16, BF16, F32])
            [Gfx90a: 0x66 = "v_mfma_f32_32x32x8bf16_1k" passes 16, Gfx942: 0x60 passes 8];
        v_mfma_f32_16x16x16_bf16 (B64, B64, B128) -> (B128) mfma([16, 16, 16], 1, [BF16, BF16, F32])
            [Gfx90a: 0x67 = "v_mfma_f32_16x16x16bf16_1k" passes 8, Gfx942: 0x61 passes 4];
        v_mfma_f64_16x16x4_f64 (B64, B64, B256) -> (B256) mfma([16, 16, 4], 1, [F64, F64, F64])
            [Gfx90a: 0x6e = "v_mfma_f64_16x16x4f64" passes 8, Gfx942: 0x6e passes 8];
        v_mfma_f64_4x4x4_4b_f64 (B64, B64, F64) -> (F64) mfma([4, 4, 4], 4, [F64, F64, F64])
            [Gfx90a: 0x6f = "v_mfma_f64_4x4x4f64" passes 4, Gfx942: 0x6f passes 4];
        v_mfma_f32_16x16x8_xf32 (B64, B64, B128) -> (B128) NEEDS_XF32, mfma([16, 16, 8], 1, [XF32, XF32, F32])
            [Gfx942: 0x3e passes 4];
        v_mfma_f32_32x32x4_xf32 (B64, B64, B512) -> (B512) NEEDS_XF32, mfma([32, 32, 4], 1, [XF32, XF32, F32])
            [Gfx942: 0x3f passes 8];
        v_mfma_i32_32x32x16_i8 (B64, B64, B512) -> (B512) mfma([32, 32, 16], 1, [Int8, Int8, Int32])
            [Gfx942: 0x56 passes 8];
        v_mfma_i32_16x16x32_i8 (B64, B64, B128) -> (B128) mfma([16, 16, 32], 1, [Int8, Int8, Int32])
            [Gfx942: 0x57 passes 4];
        v_mfma_f32_16x16x32_bf8_bf8 (B64, B64, B128) -> (B128) NEEDS_FP8, mfma([16, 16, 32], 1, [BF8, BF8, F32])
            [Gfx942: 0x70 passes 4];
        v_mfma_f32_16x16x32_bf8_fp8 (B64, B64, B128) -> (B128) NEEDS_FP8, mfma([16, 16, 32], 1, [BF8, FP8, F32])
            [Gfx942: 0x71 passes 4];
        v_mfma_f32_16x16x32_fp8_bf8 (B64, B64, B128) -> (B128) NEEDS_FP8, mfma([16, 16, 32], 1, [FP8, BF8, F32])
            [Gfx942: 0x72 passes 4];
        v_mfma_f32_16x16x32_fp8_fp8 (B64, B64, B128) -> (B128) NEEDS_FP8, mfma([16, 16, 32], 1, [FP8, FP8, F32])
            [Gfx942: 0x73 passes 4];
        v_mfma_f32_32x32x16_bf8_bf8 (B64, B64, B512) -> (B512) NEEDS_FP8, mfma([32, 32, 16], 1, [BF8, BF8, F32])
            [Gfx942: 0x74 passes 8];
        v_mfma_f32_32x32x16_bf8_fp8 (B64, B64, B512) -> (B512) NEEDS_FP8, mfma([32, 32, 16], 1, [BF8, FP8, F32])
            [Gfx942: 0x75 passes 8];
        v_mfma_f32_32x32x16_fp8_bf8 (B64, B64, B512) -> (B512) NEEDS_FP8, mfma([32, 32, 16], 1, [FP8, BF8, F32])
            [Gfx942: 0x76 passes 8];
        v_mfma_f32_32x32x16_fp8_fp8 (B64, B64, B512) -> (B512) NEEDS_FP8, mfma([32, 32, 16], 1, [FP8, FP8, F32])
            [Gfx942: 0x77 passes 8];
    }
}}}

pub(super) use packed_rows;
