//! Matrix products.

macro_rules! matrix_rows { ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
    Vop3p {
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
        v_swmmac_f32_16x16x32_f16 (Tile128, Tile256, Vector32) -> (Tile256) MATRIX, READS_RESULT,
            sparse_wmma([16, 16, 32], [F16, F16, F32]) [Gfx12: 0x50];
        v_swmmac_f32_16x16x32_bf16 (Tile128, Tile256, Vector32) -> (Tile256) MATRIX, READS_RESULT,
            sparse_wmma([16, 16, 32], [BF16, BF16, F32]) [Gfx12: 0x51];
        v_swmmac_f16_16x16x32_f16 (Tile128, Tile256, Vector32) -> (Tile128) MATRIX, READS_RESULT,
            sparse_wmma([16, 16, 32], [F16, F16, F16]) [Gfx12: 0x52];
        v_swmmac_bf16_16x16x32_bf16 (Tile128, Tile256, Vector32) -> (Tile128) MATRIX, READS_RESULT,
            sparse_wmma([16, 16, 32], [BF16, BF16, BF16]) [Gfx12: 0x53];
        v_swmmac_i32_16x16x32_iu8 (Tile64, Tile128, Vector32) -> (Tile256) MATRIX, READS_RESULT, CLAMP,
            sparse_wmma([16, 16, 32], [Int8, Int8, Int32]) [Gfx12: 0x54];
        v_swmmac_i32_16x16x32_iu4 (B32, Tile64, Vector32) -> (Tile256) MATRIX, READS_RESULT, CLAMP,
            sparse_wmma([16, 16, 32], [Int4, Int4, Int32]) [Gfx12: 0x55];
        v_swmmac_i32_16x16x64_iu4 (Tile64, Tile128, Vector32) -> (Tile256) MATRIX, READS_RESULT, CLAMP,
            sparse_wmma([16, 16, 64], [Int4, Int4, Int32]) [Gfx12: 0x56];
        v_swmmac_f32_16x16x32_fp8_fp8 (Tile64, Tile128, Vector32) -> (Tile256) MATRIX, READS_RESULT, NEEDS_FP8,
            sparse_wmma([16, 16, 32], [FP8, FP8, F32]) [Gfx12: 0x57];
        v_swmmac_f32_16x16x32_fp8_bf8 (Tile64, Tile128, Vector32) -> (Tile256) MATRIX, READS_RESULT, NEEDS_FP8,
            sparse_wmma([16, 16, 32], [FP8, BF8, F32]) [Gfx12: 0x58];
        v_swmmac_f32_16x16x32_bf8_fp8 (Tile64, Tile128, Vector32) -> (Tile256) MATRIX, READS_RESULT, NEEDS_FP8,
            sparse_wmma([16, 16, 32], [BF8, FP8, F32]) [Gfx12: 0x59];
        v_swmmac_f32_16x16x32_bf8_bf8 (Tile64, Tile128, Vector32) -> (Tile256) MATRIX, READS_RESULT, NEEDS_FP8,
            sparse_wmma([16, 16, 32], [BF8, BF8, F32]) [Gfx12: 0x5a];
    }
    Mfma {
        v_mfma_f32_32x32x1_2b_f32 (B32, B32, B1024) -> (B1024) mfma([32, 32, 1], 2, [F32, F32, F32])
            [Gfx908..Gfx90a: 0x40 = "v_mfma_f32_32x32x1f32" passes 16, Gfx942..Gfx950: 0x40 passes 16];
        v_mfma_f32_16x16x1_4b_f32 (B32, B32, B512) -> (B512) mfma([16, 16, 1], 4, [F32, F32, F32])
            [Gfx908..Gfx90a: 0x41 = "v_mfma_f32_16x16x1f32" passes 8, Gfx942..Gfx950: 0x41 passes 8];
        v_mfma_f32_4x4x1_16b_f32 (B32, B32, B128) -> (B128) mfma([4, 4, 1], 16, [F32, F32, F32])
            [Gfx908..Gfx90a: 0x42 = "v_mfma_f32_4x4x1f32" passes 2, Gfx942..Gfx950: 0x42 passes 2];
        v_mfma_f32_32x32x2_f32 (B32, B32, B512) -> (B512) mfma([32, 32, 2], 1, [F32, F32, F32])
            [Gfx908..Gfx90a: 0x44 = "v_mfma_f32_32x32x2f32" passes 16, Gfx942..Gfx950: 0x44 passes 16];
        v_mfma_f32_16x16x4_f32 (B32, B32, B128) -> (B128) mfma([16, 16, 4], 1, [F32, F32, F32])
            [Gfx908..Gfx90a: 0x45 = "v_mfma_f32_16x16x4f32" passes 8, Gfx942..Gfx950: 0x45 passes 8];
        v_mfma_f32_32x32x4_2b_f16 (B64, B64, B1024) -> (B1024) mfma([32, 32, 4], 2, [F16, F16, F32])
            [Gfx908..Gfx90a: 0x48 = "v_mfma_f32_32x32x4f16" passes 16, Gfx942..Gfx950: 0x48 passes 16];
        v_mfma_f32_16x16x4_4b_f16 (B64, B64, B512) -> (B512) mfma([16, 16, 4], 4, [F16, F16, F32])
            [Gfx908..Gfx90a: 0x49 = "v_mfma_f32_16x16x4f16" passes 8, Gfx942..Gfx950: 0x49 passes 8];
        v_mfma_f32_4x4x4_16b_f16 (B64, B64, B128) -> (B128) mfma([4, 4, 4], 16, [F16, F16, F32])
            [Gfx908..Gfx90a: 0x4a = "v_mfma_f32_4x4x4f16" passes 2, Gfx942..Gfx950: 0x4a passes 2];
        v_mfma_f32_32x32x8_f16 (B64, B64, B512) -> (B512) mfma([32, 32, 8], 1, [F16, F16, F32])
            [Gfx908..Gfx90a: 0x4c = "v_mfma_f32_32x32x8f16" passes 16, Gfx942..Gfx950: 0x4c passes 8];
        v_mfma_f32_16x16x16_f16 (B64, B64, B128) -> (B128) mfma([16, 16, 16], 1, [F16, F16, F32])
            [Gfx908..Gfx90a: 0x4d = "v_mfma_f32_16x16x16f16" passes 8, Gfx942..Gfx950: 0x4d passes 4];
        v_mfma_i32_32x32x4_2b_i8 (B32, B32, B1024) -> (B1024) mfma([32, 32, 4], 2, [Int8, Int8, Int32])
            [Gfx908..Gfx90a: 0x50 = "v_mfma_i32_32x32x4i8" passes 16, Gfx942..Gfx950: 0x50 passes 16];
        v_mfma_i32_16x16x4_4b_i8 (B32, B32, B512) -> (B512) mfma([16, 16, 4], 4, [Int8, Int8, Int32])
            [Gfx908..Gfx90a: 0x51 = "v_mfma_i32_16x16x4i8" passes 8, Gfx942..Gfx950: 0x51 passes 8];
        v_mfma_i32_4x4x4_16b_i8 (B32, B32, B128) -> (B128) mfma([4, 4, 4], 16, [Int8, Int8, Int32])
            [Gfx908..Gfx90a: 0x52 = "v_mfma_i32_4x4x4i8" passes 2, Gfx942..Gfx950: 0x52 passes 2];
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
            [Gfx90a: 0x63 = "v_mfma_f32_32x32x4bf16_1k" passes 16, Gfx942..Gfx950: 0x5d passes 16];
        v_mfma_f32_16x16x4_4b_bf16 (B64, B64, B512) -> (B512) mfma([16, 16, 4], 4, [BF16, BF16, F32])
            [Gfx90a: 0x64 = "v_mfma_f32_16x16x4bf16_1k" passes 8, Gfx942..Gfx950: 0x5e passes 8];
        v_mfma_f32_4x4x4_16b_bf16 (B64, B64, B128) -> (B128) mfma([4, 4, 4], 16, [BF16, BF16, F32])
            [Gfx90a: 0x65 = "v_mfma_f32_4x4x4bf16_1k" passes 2, Gfx942..Gfx950: 0x5f passes 2];
        v_mfma_f32_32x32x8_bf16 (B64, B64, B512) -> (B512) mfma([32, 32, 8], 1, [BF16, BF16, F32])
            [Gfx90a: 0x66 = "v_mfma_f32_32x32x8bf16_1k" passes 16, Gfx942..Gfx950: 0x60 passes 8];
        v_mfma_f32_16x16x16_bf16 (B64, B64, B128) -> (B128) mfma([16, 16, 16], 1, [BF16, BF16, F32])
            [Gfx90a: 0x67 = "v_mfma_f32_16x16x16bf16_1k" passes 8, Gfx942..Gfx950: 0x61 passes 4];
        v_mfma_f64_16x16x4_f64 (B64, B64, B256) -> (B256) mfma([16, 16, 4], 1, [F64, F64, F64])
            [Gfx90a: 0x6e = "v_mfma_f64_16x16x4f64" passes 8, Gfx942: 0x6e passes 8, Gfx950: 0x6e passes 16];
        v_mfma_f64_4x4x4_4b_f64 (B64, B64, F64) -> (F64) mfma([4, 4, 4], 4, [F64, F64, F64])
            [Gfx90a: 0x6f = "v_mfma_f64_4x4x4f64" passes 4, Gfx942..Gfx950: 0x6f passes 4];
        v_mfma_f32_16x16x8_xf32 (B64, B64, B128) -> (B128) NEEDS_XF32, mfma([16, 16, 8], 1, [XF32, XF32, F32])
            [Gfx942: 0x3e passes 4];
        v_mfma_f32_32x32x4_xf32 (B64, B64, B512) -> (B512) NEEDS_XF32, mfma([32, 32, 4], 1, [XF32, XF32, F32])
            [Gfx942: 0x3f passes 8];
        v_mfma_i32_32x32x16_i8 (B64, B64, B512) -> (B512) mfma([32, 32, 16], 1, [Int8, Int8, Int32])
            [Gfx942..Gfx950: 0x56 passes 8];
        v_mfma_i32_16x16x32_i8 (B64, B64, B128) -> (B128) mfma([16, 16, 32], 1, [Int8, Int8, Int32])
            [Gfx942..Gfx950: 0x57 passes 4];
        v_mfma_f32_16x16x32_bf8_bf8 (B64, B64, B128) -> (B128) NEEDS_FP8, mfma([16, 16, 32], 1, [BF8, BF8, F32])
            [Gfx942..Gfx950: 0x70 passes 4];
        v_mfma_f32_16x16x32_bf8_fp8 (B64, B64, B128) -> (B128) NEEDS_FP8, mfma([16, 16, 32], 1, [BF8, FP8, F32])
            [Gfx942..Gfx950: 0x71 passes 4];
        v_mfma_f32_16x16x32_fp8_bf8 (B64, B64, B128) -> (B128) NEEDS_FP8, mfma([16, 16, 32], 1, [FP8, BF8, F32])
            [Gfx942..Gfx950: 0x72 passes 4];
        v_mfma_f32_16x16x32_fp8_fp8 (B64, B64, B128) -> (B128) NEEDS_FP8, mfma([16, 16, 32], 1, [FP8, FP8, F32])
            [Gfx942..Gfx950: 0x73 passes 4];
        v_mfma_f32_32x32x16_bf8_bf8 (B64, B64, B512) -> (B512) NEEDS_FP8, mfma([32, 32, 16], 1, [BF8, BF8, F32])
            [Gfx942..Gfx950: 0x74 passes 8];
        v_mfma_f32_32x32x16_bf8_fp8 (B64, B64, B512) -> (B512) NEEDS_FP8, mfma([32, 32, 16], 1, [BF8, FP8, F32])
            [Gfx942..Gfx950: 0x75 passes 8];
        v_mfma_f32_32x32x16_fp8_bf8 (B64, B64, B512) -> (B512) NEEDS_FP8, mfma([32, 32, 16], 1, [FP8, BF8, F32])
            [Gfx942..Gfx950: 0x76 passes 8];
        v_mfma_f32_32x32x16_fp8_fp8 (B64, B64, B512) -> (B512) NEEDS_FP8, mfma([32, 32, 16], 1, [FP8, FP8, F32])
            [Gfx942..Gfx950: 0x77 passes 8];
        v_mfma_f32_16x16x32_f16 (B128, B128, B128) -> (B128) mfma([16, 16, 32], 1, [F16, F16, F32])
            [Gfx950: 0x54 passes 4];
        v_mfma_f32_32x32x16_f16 (B128, B128, B512) -> (B512) mfma([32, 32, 16], 1, [F16, F16, F32])
            [Gfx950: 0x55 passes 8];
        v_mfma_f32_16x16x32_bf16 (B128, B128, B128) -> (B128) mfma([16, 16, 32], 1, [BF16, BF16, F32])
            [Gfx950: 0x35 passes 4];
        v_mfma_f32_32x32x16_bf16 (B128, B128, B512) -> (B512) mfma([32, 32, 16], 1, [BF16, BF16, F32])
            [Gfx950: 0x37 passes 8];
        v_mfma_i32_16x16x64_i8 (B128, B128, B128) -> (B128) mfma([16, 16, 64], 1, [Int8, Int8, Int32])
            [Gfx950: 0x36 passes 4];
        v_mfma_i32_32x32x32_i8 (B128, B128, B512) -> (B512) mfma([32, 32, 32], 1, [Int8, Int8, Int32])
            [Gfx950: 0x38 passes 8];
        v_mfma_f32_16x16x128_f8f6f4 (B256, B256, B128) -> (B128) CHOOSES_FACTORS,
            mfma([16, 16, 128], 1, [FP8, FP8, F32]) [Gfx950: 0x2d passes 8];
        v_mfma_scale_f32_16x16x128_f8f6f4 (B256, B256, B128, B32, B32) -> (B128) CHOOSES_FACTORS, BLOCK_SCALES,
            mfma([16, 16, 128], 1, [FP8, FP8, F32]) [Gfx950: 0x12d passes 8];
        v_mfma_f32_32x32x64_f8f6f4 (B256, B256, B512) -> (B512) CHOOSES_FACTORS, mfma([32, 32, 64], 1, [FP8, FP8, F32])
            [Gfx950: 0x2e passes 16];
        v_mfma_scale_f32_32x32x64_f8f6f4 (B256, B256, B512, B32, B32) -> (B512) CHOOSES_FACTORS, BLOCK_SCALES,
            mfma([32, 32, 64], 1, [FP8, FP8, F32]) [Gfx950: 0x12e passes 16];
        v_smfmac_f32_16x16x32_f16 (B64, B128, Vector32) -> (B128) READS_RESULT,
            sparse_mfma([16, 16, 32], [F16, F16, F32]) [Gfx942..Gfx950: 0x62 passes 4];
        v_smfmac_f32_32x32x16_f16 (B64, B128, Vector32) -> (B512) READS_RESULT,
            sparse_mfma([32, 32, 16], [F16, F16, F32]) [Gfx942..Gfx950: 0x64 passes 8];
        v_smfmac_f32_16x16x32_bf16 (B64, B128, Vector32) -> (B128) READS_RESULT,
            sparse_mfma([16, 16, 32], [BF16, BF16, F32]) [Gfx942..Gfx950: 0x66 passes 4];
        v_smfmac_f32_32x32x16_bf16 (B64, B128, Vector32) -> (B512) READS_RESULT,
            sparse_mfma([32, 32, 16], [BF16, BF16, F32]) [Gfx942..Gfx950: 0x68 passes 8];
        v_smfmac_i32_16x16x64_i8 (B64, B128, Vector32) -> (B128) READS_RESULT,
            sparse_mfma([16, 16, 64], [Int8, Int8, Int32]) [Gfx942..Gfx950: 0x6a passes 4];
        v_smfmac_i32_32x32x32_i8 (B64, B128, Vector32) -> (B512) READS_RESULT,
            sparse_mfma([32, 32, 32], [Int8, Int8, Int32]) [Gfx942..Gfx950: 0x6c passes 8];
        v_smfmac_f32_16x16x64_bf8_bf8 (B64, B128, Vector32) -> (B128) READS_RESULT, NEEDS_FP8,
            sparse_mfma([16, 16, 64], [BF8, BF8, F32]) [Gfx942..Gfx950: 0x78 passes 4];
        v_smfmac_f32_16x16x64_bf8_fp8 (B64, B128, Vector32) -> (B128) READS_RESULT, NEEDS_FP8,
            sparse_mfma([16, 16, 64], [BF8, FP8, F32]) [Gfx942..Gfx950: 0x79 passes 4];
        v_smfmac_f32_16x16x64_fp8_bf8 (B64, B128, Vector32) -> (B128) READS_RESULT, NEEDS_FP8,
            sparse_mfma([16, 16, 64], [FP8, BF8, F32]) [Gfx942..Gfx950: 0x7a passes 4];
        v_smfmac_f32_16x16x64_fp8_fp8 (B64, B128, Vector32) -> (B128) READS_RESULT, NEEDS_FP8,
            sparse_mfma([16, 16, 64], [FP8, FP8, F32]) [Gfx942..Gfx950: 0x7b passes 4];
        v_smfmac_f32_32x32x32_bf8_bf8 (B64, B128, Vector32) -> (B512) READS_RESULT, NEEDS_FP8,
            sparse_mfma([32, 32, 32], [BF8, BF8, F32]) [Gfx942..Gfx950: 0x7c passes 8];
        v_smfmac_f32_32x32x32_bf8_fp8 (B64, B128, Vector32) -> (B512) READS_RESULT, NEEDS_FP8,
            sparse_mfma([32, 32, 32], [BF8, FP8, F32]) [Gfx942..Gfx950: 0x7d passes 8];
        v_smfmac_f32_32x32x32_fp8_bf8 (B64, B128, Vector32) -> (B512) READS_RESULT, NEEDS_FP8,
            sparse_mfma([32, 32, 32], [FP8, BF8, F32]) [Gfx942..Gfx950: 0x7e passes 8];
        v_smfmac_f32_32x32x32_fp8_fp8 (B64, B128, Vector32) -> (B512) READS_RESULT, NEEDS_FP8,
            sparse_mfma([32, 32, 32], [FP8, FP8, F32]) [Gfx942..Gfx950: 0x7f passes 8];
        v_smfmac_f32_16x16x64_f16 (B128, B256, Vector32) -> (B128) READS_RESULT,
            sparse_mfma([16, 16, 64], [F16, F16, F32]) [Gfx950: 0x5a passes 4];
        v_smfmac_f32_32x32x32_f16 (B128, B256, Vector32) -> (B512) READS_RESULT,
            sparse_mfma([32, 32, 32], [F16, F16, F32]) [Gfx950: 0x5b passes 8];
        v_smfmac_f32_16x16x64_bf16 (B128, B256, Vector32) -> (B128) READS_RESULT,
            sparse_mfma([16, 16, 64], [BF16, BF16, F32]) [Gfx950: 0x39 passes 4];
        v_smfmac_f32_32x32x32_bf16 (B128, B256, Vector32) -> (B512) READS_RESULT,
            sparse_mfma([32, 32, 32], [BF16, BF16, F32]) [Gfx950: 0x46 passes 8];
        v_smfmac_i32_16x16x128_i8 (B128, B256, Vector32) -> (B128) READS_RESULT,
            sparse_mfma([16, 16, 128], [Int8, Int8, Int32]) [Gfx950: 0x3a passes 4];
        v_smfmac_i32_32x32x64_i8 (B128, B256, Vector32) -> (B512) READS_RESULT,
            sparse_mfma([32, 32, 64], [Int8, Int8, Int32]) [Gfx950: 0x47 passes 8];
        v_smfmac_f32_16x16x128_bf8_bf8 (B128, B256, Vector32) -> (B128) READS_RESULT, NEEDS_FP8,
            sparse_mfma([16, 16, 128], [BF8, BF8, F32]) [Gfx950: 0x3b passes 4];
        v_smfmac_f32_16x16x128_bf8_fp8 (B128, B256, Vector32) -> (B128) READS_RESULT, NEEDS_FP8,
            sparse_mfma([16, 16, 128], [BF8, FP8, F32]) [Gfx950: 0x3c passes 4];
        v_smfmac_f32_16x16x128_fp8_bf8 (B128, B256, Vector32) -> (B128) READS_RESULT, NEEDS_FP8,
            sparse_mfma([16, 16, 128], [FP8, BF8, F32]) [Gfx950: 0x3d passes 4];
        v_smfmac_f32_16x16x128_fp8_fp8 (B128, B256, Vector32) -> (B128) READS_RESULT, NEEDS_FP8,
            sparse_mfma([16, 16, 128], [FP8, FP8, F32]) [Gfx950: 0x43 passes 4];
        v_smfmac_f32_32x32x64_bf8_bf8 (B128, B256, Vector32) -> (B512) READS_RESULT, NEEDS_FP8,
            sparse_mfma([32, 32, 64], [BF8, BF8, F32]) [Gfx950: 0x4b passes 8];
        v_smfmac_f32_32x32x64_bf8_fp8 (B128, B256, Vector32) -> (B512) READS_RESULT, NEEDS_FP8,
            sparse_mfma([32, 32, 64], [BF8, FP8, F32]) [Gfx950: 0x4e passes 8];
        v_smfmac_f32_32x32x64_fp8_bf8 (B128, B256, Vector32) -> (B512) READS_RESULT, NEEDS_FP8,
            sparse_mfma([32, 32, 64], [FP8, BF8, F32]) [Gfx950: 0x4f passes 8];
        v_smfmac_f32_32x32x64_fp8_fp8 (B128, B256, Vector32) -> (B512) READS_RESULT, NEEDS_FP8,
            sparse_mfma([32, 32, 64], [FP8, FP8, F32]) [Gfx950: 0x53 passes 8];
    }
}}}

pub(super) use matrix_rows;
