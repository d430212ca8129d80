//! Instructions of the local data share.

macro_rules! lds_rows { ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
    Ds {
        ds_add_u32 (Address, B32) -> () atomic(Add) [Gfx6..Gfx12: 0x00];
        ds_sub_u32 (Address, B32) -> () atomic(Sub) [Gfx6..Gfx12: 0x01];
        ds_rsub_u32 (Address, B32) -> () atomic(ReverseSub) [Gfx6..Gfx12: 0x02];
        ds_inc_u32 (Address, B32) -> () atomic(Increment) [Gfx6..Gfx12: 0x03];
        ds_dec_u32 (Address, B32) -> () atomic(Decrement) [Gfx6..Gfx12: 0x04];
        ds_min_i32 (Address, B32) -> () atomic(MinSigned) [Gfx6..Gfx12: 0x05];
        ds_max_i32 (Address, B32) -> () atomic(MaxSigned) [Gfx6..Gfx12: 0x06];
        ds_min_u32 (Address, B32) -> () atomic(MinUnsigned) [Gfx6..Gfx12: 0x07];
        ds_max_u32 (Address, B32) -> () atomic(MaxUnsigned) [Gfx6..Gfx12: 0x08];
        ds_and_b32 (Address, B32) -> () atomic(And) [Gfx6..Gfx12: 0x09];
        ds_or_b32 (Address, B32) -> () atomic(Or) [Gfx6..Gfx12: 0x0a];
        ds_xor_b32 (Address, B32) -> () atomic(Xor) [Gfx6..Gfx12: 0x0b];
        ds_mskor_b32 (Address, B32, B32) -> () atomic(MaskOr) [Gfx6..Gfx12: 0x0c];
        ds_write_b32 (Address, B32) -> () store(Dwords) [Gfx6..Gfx10: 0x0d, Gfx11..Gfx12: 0x0d = "ds_store_b32"];
        ds_write2_b32 (Address, B32, B32) -> () store(Dwords), TWO_ADDRESSES
            [Gfx6..Gfx10: 0x0e, Gfx11..Gfx12: 0x0e = "ds_store_2addr_b32"];
        ds_write2st64_b32 (Address, B32, B32) -> () store(Dwords), TWO_ADDRESSES, STRIDE_64
            [Gfx6..Gfx10: 0x0f, Gfx11..Gfx12: 0x0f = "ds_store_2addr_stride64_b32"];
        ds_cmpst_b32 (Address, B32, B32) -> () atomic(CompareSwap) [Gfx6..Gfx10: 0x10];
        ds_cmpst_f32 (Address, B32, B32) -> () atomic(CompareSwapFloat) [Gfx6..Gfx10: 0x11];
        ds_min_f32 (Address, B32) -> () atomic(MinFloat) [Gfx6..Gfx11: 0x12, Gfx12: 0x12 = "ds_min_num_f32"];
        ds_max_f32 (Address, B32) -> () atomic(MaxFloat) [Gfx6..Gfx11: 0x13, Gfx12: 0x13 = "ds_max_num_f32"];
        ds_nop () -> () NO_OFFSET [Gfx7..Gfx12: 0x14];
        ds_add_f32 (Address, B32) -> () atomic(AddFloat) [Gfx8..Gfx12: 0x15];
        ds_write_addtid_b32 (B32) -> () store(Dwords), READS_M0
            [Gfx9: 0x1d, Gfx10: 0xb0, Gfx11..Gfx12: 0xb0 = "ds_store_addtid_b32"];
        ds_write_b8 (Address, B32) -> () store(U8) [Gfx6..Gfx10: 0x1e, Gfx11..Gfx12: 0x1e = "ds_store_b8"];
        ds_write_b16 (Address, B32) -> () store(U16) [Gfx6..Gfx10: 0x1f, Gfx11..Gfx12: 0x1f = "ds_store_b16"];
        ds_add_rtn_u32 (Address, B32) -> (B32) atomic(Add) [Gfx6..Gfx12: 0x20];
        ds_sub_rtn_u32 (Address, B32) -> (B32) atomic(Sub) [Gfx6..Gfx12: 0x21];
        ds_rsub_rtn_u32 (Address, B32) -> (B32) atomic(ReverseSub) [Gfx6..Gfx12: 0x22];
        ds_inc_rtn_u32 (Address, B32) -> (B32) atomic(Increment) [Gfx6..Gfx12: 0x23];
        ds_dec_rtn_u32 (Address, B32) -> (B32) atomic(Decrement) [Gfx6..Gfx12: 0x24];
        ds_min_rtn_i32 (Address, B32) -> (B32) atomic(MinSigned) [Gfx6..Gfx12: 0x25];
        ds_max_rtn_i32 (Address, B32) -> (B32) atomic(MaxSigned) [Gfx6..Gfx12: 0x26];
        ds_min_rtn_u32 (Address, B32) -> (B32) atomic(MinUnsigned) [Gfx6..Gfx12: 0x27];
        ds_max_rtn_u32 (Address, B32) -> (B32) atomic(MaxUnsigned) [Gfx6..Gfx12: 0x28];
        ds_and_rtn_b32 (Address, B32) -> (B32) atomic(And) [Gfx6..Gfx12: 0x29];
        ds_or_rtn_b32 (Address, B32) -> (B32) atomic(Or) [Gfx6..Gfx12: 0x2a];
        ds_xor_rtn_b32 (Address, B32) -> (B32) atomic(Xor) [Gfx6..Gfx12: 0x2b];
        ds_mskor_rtn_b32 (Address, B32, B32) -> (B32) atomic(MaskOr) [Gfx6..Gfx12: 0x2c];
        ds_wrxchg_rtn_b32 (Address, B32) -> (B32) atomic(Swap)
            [Gfx6..Gfx10: 0x2d, Gfx11..Gfx12: 0x2d = "ds_storexchg_rtn_b32"];
        ds_wrxchg2_rtn_b32 (Address, B32, B32) -> (B64) atomic(Swap), TWO_ADDRESSES
            [Gfx6..Gfx10: 0x2e, Gfx11..Gfx12: 0x2e = "ds_storexchg_2addr_rtn_b32"];
        ds_wrxchg2st64_rtn_b32 (Address, B32, B32) -> (B64) atomic(Swap), TWO_ADDRESSES, STRIDE_64
            [Gfx6..Gfx10: 0x2f, Gfx11..Gfx12: 0x2f = "ds_storexchg_2addr_stride64_rtn_b32"];
        ds_cmpst_rtn_b32 (Address, B32, B32) -> (B32) atomic(CompareSwap) [Gfx6..Gfx10: 0x30];
        ds_cmpst_rtn_f32 (Address, B32, B32) -> (B32) atomic(CompareSwapFloat) [Gfx6..Gfx10: 0x31];
        ds_min_rtn_f32 (Address, B32) -> (B32) atomic(MinFloat) [Gfx6..Gfx11: 0x32, Gfx12: 0x32 = "ds_min_num_rtn_f32"];
        ds_max_rtn_f32 (Address, B32) -> (B32) atomic(MaxFloat) [Gfx6..Gfx11: 0x33, Gfx12: 0x33 = "ds_max_num_rtn_f32"];
        ds_wrap_rtn_b32 (Address, B32, B32) -> (B32) atomic(Wrap) [Gfx7..Gfx11: 0x34];
        ds_add_rtn_f32 (Address, B32) -> (B32) atomic(AddFloat) [Gfx8..Gfx9: 0x35, Gfx10: 0x55, Gfx11..Gfx12: 0x79];
        ds_read_b32 (Address) -> (B32) load(Dwords) [Gfx6..Gfx10: 0x36, Gfx11..Gfx12: 0x36 = "ds_load_b32"];
        ds_read2_b32 (Address) -> (B64) load(Dwords), TWO_ADDRESSES
            [Gfx6..Gfx10: 0x37, Gfx11..Gfx12: 0x37 = "ds_load_2addr_b32"];
        ds_read2st64_b32 (Address) -> (B64) load(Dwords), TWO_ADDRESSES, STRIDE_64
            [Gfx6..Gfx10: 0x38, Gfx11..Gfx12: 0x38 = "ds_load_2addr_stride64_b32"];
        ds_read_i8 (Address) -> (B32) load(I8) [Gfx6..Gfx10: 0x39, Gfx11..Gfx12: 0x39 = "ds_load_i8"];
        ds_read_u8 (Address) -> (B32) load(U8) [Gfx6..Gfx10: 0x3a, Gfx11..Gfx12: 0x3a = "ds_load_u8"];
        ds_read_i16 (Address) -> (B32) load(I16) [Gfx6..Gfx10: 0x3b, Gfx11..Gfx12: 0x3b = "ds_load_i16"];
        ds_read_u16 (Address) -> (B32) load(U16) [Gfx6..Gfx10: 0x3c, Gfx11..Gfx12: 0x3c = "ds_load_u16"];
        ds_swizzle_b32 (Address) -> (B32) MOVES_BITS [Gfx6..Gfx7: 0x35, Gfx8..Gfx9: 0x3d, Gfx10..Gfx12: 0x35];
        ds_permute_b32 (Address, B32) -> (B32) MOVES_BITS [Gfx8..Gfx9: 0x3e, Gfx10..Gfx12: 0xb2];
        ds_bpermute_b32 (Address, B32) -> (B32) MOVES_BITS [Gfx8..Gfx9: 0x3f, Gfx10..Gfx12: 0xb3];
        ds_add_u64 (Address, B64) -> () atomic(Add) [Gfx6..Gfx12: 0x40];
        ds_sub_u64 (Address, B64) -> () atomic(Sub) [Gfx6..Gfx12: 0x41];
        ds_rsub_u64 (Address, B64) -> () atomic(ReverseSub) [Gfx6..Gfx12: 0x42];
        ds_inc_u64 (Address, B64) -> () atomic(Increment) [Gfx6..Gfx12: 0x43];
        ds_dec_u64 (Address, B64) -> () atomic(Decrement) [Gfx6..Gfx12: 0x44];
        ds_min_i64 (Address, B64) -> () atomic(MinSigned) [Gfx6..Gfx12: 0x45];
        ds_max_i64 (Address, B64) -> () atomic(MaxSigned) [Gfx6..Gfx12: 0x46];
        ds_min_u64 (Address, B64) -> () atomic(MinUnsigned) [Gfx6..Gfx12: 0x47];
        ds_max_u64 (Address, B64) -> () atomic(MaxUnsigned) [Gfx6..Gfx12: 0x48];
        ds_and_b64 (Address, B64) -> () atomic(And) [Gfx6..Gfx12: 0x49];
        ds_or_b64 (Address, B64) -> () atomic(Or) [Gfx6..Gfx12: 0x4a];
        ds_xor_b64 (Address, B64) -> () atomic(Xor) [Gfx6..Gfx12: 0x4b];
        ds_mskor_b64 (Address, B64, B64) -> () atomic(MaskOr) [Gfx6..Gfx12: 0x4c];
        ds_write_b64 (Address, B64) -> () store(Dwords) [Gfx6..Gfx10: 0x4d, Gfx11..Gfx12: 0x4d = "ds_store_b64"];
        ds_write2_b64 (Address, B64, B64) -> () store(Dwords), TWO_ADDRESSES
            [Gfx6..Gfx10: 0x4e, Gfx11..Gfx12: 0x4e = "ds_store_2addr_b64"];
        ds_write2st64_b64 (Address, B64, B64) -> () store(Dwords), TWO_ADDRESSES, STRIDE_64
            [Gfx6..Gfx10: 0x4f, Gfx11..Gfx12: 0x4f = "ds_store_2addr_stride64_b64"];
        ds_cmpst_b64 (Address, B64, B64) -> () atomic(CompareSwap) [Gfx6..Gfx10: 0x50];
        ds_cmpst_f64 (Address, B64, B64) -> () atomic(CompareSwapFloat) [Gfx6..Gfx10: 0x51];
        ds_min_f64 (Address, B64) -> () atomic(MinFloat) [Gfx6..Gfx11: 0x52, Gfx12: 0x52 = "ds_min_num_f64"];
        ds_max_f64 (Address, B64) -> () atomic(MaxFloat) [Gfx6..Gfx11: 0x53, Gfx12: 0x53 = "ds_max_num_f64"];
        ds_write_b8_d16_hi (Address, B32) -> () store(U8), D16_HIGH
            [Gfx9: 0x54, Gfx10: 0xa0, Gfx11..Gfx12: 0xa0 = "ds_store_b8_d16_hi"];
        ds_write_b16_d16_hi (Address, B32) -> () store(U16), D16_HIGH
            [Gfx9: 0x55, Gfx10: 0xa1, Gfx11..Gfx12: 0xa1 = "ds_store_b16_d16_hi"];
        ds_read_u8_d16 (Address) -> (B32) load(U8), D16_LOW, READS_RESULT
            [Gfx9: 0x56, Gfx10: 0xa2, Gfx11..Gfx12: 0xa2 = "ds_load_u8_d16"];
        ds_read_u8_d16_hi (Address) -> (B32) load(U8), D16_HIGH, READS_RESULT
            [Gfx9: 0x57, Gfx10: 0xa3, Gfx11..Gfx12: 0xa3 = "ds_load_u8_d16_hi"];
        ds_read_i8_d16 (Address) -> (B32) load(I8), D16_LOW, READS_RESULT
            [Gfx9: 0x58, Gfx10: 0xa4, Gfx11..Gfx12: 0xa4 = "ds_load_i8_d16"];
        ds_read_i8_d16_hi (Address) -> (B32) load(I8), D16_HIGH, READS_RESULT
            [Gfx9: 0x59, Gfx10: 0xa5, Gfx11..Gfx12: 0xa5 = "ds_load_i8_d16_hi"];
        ds_read_u16_d16 (Address) -> (B32) load(U16), D16_LOW, READS_RESULT
            [Gfx9: 0x5a, Gfx10: 0xa6, Gfx11..Gfx12: 0xa6 = "ds_load_u16_d16"];
        ds_read_u16_d16_hi (Address) -> (B32) load(U16), D16_HIGH, READS_RESULT
            [Gfx9: 0x5b, Gfx10: 0xa7, Gfx11..Gfx12: 0xa7 = "ds_load_u16_d16_hi"];
        ds_add_rtn_u64 (Address, B64) -> (B64) atomic(Add) [Gfx6..Gfx12: 0x60];
        ds_sub_rtn_u64 (Address, B64) -> (B64) atomic(Sub) [Gfx6..Gfx12: 0x61];
        ds_rsub_rtn_u64 (Address, B64) -> (B64) atomic(ReverseSub) [Gfx6..Gfx12: 0x62];
        ds_inc_rtn_u64 (Address, B64) -> (B64) atomic(Increment) [Gfx6..Gfx12: 0x63];
        ds_dec_rtn_u64 (Address, B64) -> (B64) atomic(Decrement) [Gfx6..Gfx12: 0x64];
        ds_min_rtn_i64 (Address, B64) -> (B64) atomic(MinSigned) [Gfx6..Gfx12: 0x65];
        ds_max_rtn_i64 (Address, B64) -> (B64) atomic(MaxSigned) [Gfx6..Gfx12: 0x66];
        ds_min_rtn_u64 (Address, B64) -> (B64) atomic(MinUnsigned) [Gfx6..Gfx12: 0x67];
        ds_max_rtn_u64 (Address, B64) -> (B64) atomic(MaxUnsigned) [Gfx6..Gfx12: 0x68];
        ds_and_rtn_b64 (Address, B64) -> (B64) atomic(And) [Gfx6..Gfx12: 0x69];
        ds_or_rtn_b64 (Address, B64) -> (B64) atomic(Or) [Gfx6..Gfx12: 0x6a];
        ds_xor_rtn_b64 (Address, B64) -> (B64) atomic(Xor) [Gfx6..Gfx12: 0x6b];
        ds_mskor_rtn_b64 (Address, B64, B64) -> (B64) atomic(MaskOr) [Gfx6..Gfx12: 0x6c];
        ds_wrxchg_rtn_b64 (Address, B64) -> (B64) atomic(Swap)
            [Gfx6..Gfx10: 0x6d, Gfx11..Gfx12: 0x6d = "ds_storexchg_rtn_b64"];
        ds_wrxchg2_rtn_b64 (Address, B64, B64) -> (B128) atomic(Swap), TWO_ADDRESSES
            [Gfx6..Gfx10: 0x6e, Gfx11..Gfx12: 0x6e = "ds_storexchg_2addr_rtn_b64"];
        ds_wrxchg2st64_rtn_b64 (Address, B64, B64) -> (B128) atomic(Swap), TWO_ADDRESSES, STRIDE_64
            [Gfx6..Gfx10: 0x6f, Gfx11..Gfx12: 0x6f = "ds_storexchg_2addr_stride64_rtn_b64"];
        ds_cmpst_rtn_b64 (Address, B64, B64) -> (B64) atomic(CompareSwap) [Gfx6..Gfx10: 0x70];
        ds_cmpst_rtn_f64 (Address, B64, B64) -> (B64) atomic(CompareSwapFloat) [Gfx6..Gfx10: 0x71];
        ds_min_rtn_f64 (Address, B64) -> (B64) atomic(MinFloat) [Gfx6..Gfx11: 0x72, Gfx12: 0x72 = "ds_min_num_rtn_f64"];
        ds_max_rtn_f64 (Address, B64) -> (B64) atomic(MaxFloat) [Gfx6..Gfx11: 0x73, Gfx12: 0x73 = "ds_max_num_rtn_f64"];
        ds_read_b64 (Address) -> (B64) load(Dwords) [Gfx6..Gfx10: 0x76, Gfx11..Gfx12: 0x76 = "ds_load_b64"];
        ds_read2_b64 (Address) -> (B128) load(Dwords), TWO_ADDRESSES
            [Gfx6..Gfx10: 0x77, Gfx11..Gfx12: 0x77 = "ds_load_2addr_b64"];
        ds_read2st64_b64 (Address) -> (B128) load(Dwords), TWO_ADDRESSES, STRIDE_64
            [Gfx6..Gfx10: 0x78, Gfx11..Gfx12: 0x78 = "ds_load_2addr_stride64_b64"];
        ds_condxchg32_rtn_b64 (Address, B64) -> (B64) [Gfx7..Gfx12: 0x7e];
        ds_add_src2_u32 (Address) -> () [Gfx6..Gfx908: 0x80, Gfx1010..Gfx1011: 0x80];
        ds_sub_src2_u32 (Address) -> () [Gfx6..Gfx908: 0x81, Gfx1010..Gfx1011: 0x81];
        ds_rsub_src2_u32 (Address) -> () [Gfx6..Gfx908: 0x82, Gfx1010..Gfx1011: 0x82];
        ds_inc_src2_u32 (Address) -> () [Gfx6..Gfx908: 0x83, Gfx1010..Gfx1011: 0x83];
        ds_dec_src2_u32 (Address) -> () [Gfx6..Gfx908: 0x84, Gfx1010..Gfx1011: 0x84];
        ds_min_src2_i32 (Address) -> () [Gfx6..Gfx908: 0x85, Gfx1010..Gfx1011: 0x85];
        ds_max_src2_i32 (Address) -> () [Gfx6..Gfx908: 0x86, Gfx1010..Gfx1011: 0x86];
        ds_min_src2_u32 (Address) -> () [Gfx6..Gfx908: 0x87, Gfx1010..Gfx1011: 0x87];
        ds_max_src2_u32 (Address) -> () [Gfx6..Gfx908: 0x88, Gfx1010..Gfx1011: 0x88];
        ds_and_src2_b32 (Address) -> () [Gfx6..Gfx908: 0x89, Gfx1010..Gfx1011: 0x89];
        ds_or_src2_b32 (Address) -> () [Gfx6..Gfx908: 0x8a, Gfx1010..Gfx1011: 0x8a];
        ds_xor_src2_b32 (Address) -> () [Gfx6..Gfx908: 0x8b, Gfx1010..Gfx1011: 0x8b];
        ds_write_src2_b32 (Address) -> () [Gfx6..Gfx908: 0x8d, Gfx1010..Gfx1011: 0x8d];
        ds_min_src2_f32 (Address) -> () [Gfx6..Gfx908: 0x92, Gfx1010..Gfx1011: 0x92];
        ds_max_src2_f32 (Address) -> () [Gfx6..Gfx908: 0x93, Gfx1010..Gfx1011: 0x93];
        ds_add_src2_f32 (Address) -> () [Gfx8..Gfx908: 0x95, Gfx1010..Gfx1011: 0x95];
        ds_gws_sema_release_all () -> () GDS, READS_M0 [Gfx7: 0x18, Gfx8..Gfx9: 0x98, Gfx10..Gfx11: 0x18];
        ds_gws_init (Address) -> () GDS, READS_M0 [Gfx6..Gfx7: 0x19, Gfx8..Gfx9: 0x99, Gfx10..Gfx11: 0x19];
        ds_gws_sema_v () -> () GDS, READS_M0 [Gfx6..Gfx7: 0x1a, Gfx8..Gfx9: 0x9a, Gfx10..Gfx11: 0x1a];
        ds_gws_sema_br (Address) -> () GDS, READS_M0 [Gfx6..Gfx7: 0x1b, Gfx8..Gfx9: 0x9b, Gfx10..Gfx11: 0x1b];
        ds_gws_sema_p () -> () GDS, READS_M0 [Gfx6..Gfx7: 0x1c, Gfx8..Gfx9: 0x9c, Gfx10..Gfx11: 0x1c];
        ds_gws_barrier (Address) -> () GDS, READS_M0 [Gfx6..Gfx7: 0x1d, Gfx8..Gfx9: 0x9d, Gfx10..Gfx11: 0x1d];
        ds_read_addtid_b32 () -> (B32) load(Dwords), READS_M0
            [Gfx9: 0xb6, Gfx10: 0xb1, Gfx11..Gfx12: 0xb1 = "ds_load_addtid_b32"];
        ds_consume () -> (B32) READS_M0 [Gfx6..Gfx7: 0x3d, Gfx8..Gfx9: 0xbd, Gfx10..Gfx12: 0x3d];
        ds_append () -> (B32) READS_M0 [Gfx6..Gfx7: 0x3e, Gfx8..Gfx9: 0xbe, Gfx10..Gfx12: 0x3e];
        ds_ordered_count (Address) -> (B32) GDS, READS_M0 [Gfx6..Gfx7: 0x3f, Gfx8..Gfx908: 0xbf, Gfx10..Gfx11: 0x3f];
        ds_add_src2_u64 (Address) -> () [Gfx6..Gfx908: 0xc0, Gfx1010..Gfx1011: 0xc0];
        ds_sub_src2_u64 (Address) -> () [Gfx6..Gfx908: 0xc1, Gfx1010..Gfx1011: 0xc1];
        ds_rsub_src2_u64 (Address) -> () [Gfx6..Gfx908: 0xc2, Gfx1010..Gfx1011: 0xc2];
        ds_inc_src2_u64 (Address) -> () [Gfx6..Gfx908: 0xc3, Gfx1010..Gfx1011: 0xc3];
        ds_dec_src2_u64 (Address) -> () [Gfx6..Gfx908: 0xc4, Gfx1010..Gfx1011: 0xc4];
        ds_min_src2_i64 (Address) -> () [Gfx6..Gfx908: 0xc5, Gfx1010..Gfx1011: 0xc5];
        ds_max_src2_i64 (Address) -> () [Gfx6..Gfx908: 0xc6, Gfx1010..Gfx1011: 0xc6];
        ds_min_src2_u64 (Address) -> () [Gfx6..Gfx908: 0xc7, Gfx1010..Gfx1011: 0xc7];
        ds_max_src2_u64 (Address) -> () [Gfx6..Gfx908: 0xc8, Gfx1010..Gfx1011: 0xc8];
        ds_and_src2_b64 (Address) -> () [Gfx6..Gfx908: 0xc9, Gfx1010..Gfx1011: 0xc9];
        ds_or_src2_b64 (Address) -> () [Gfx6..Gfx908: 0xca, Gfx1010..Gfx1011: 0xca];
        ds_xor_src2_b64 (Address) -> () [Gfx6..Gfx908: 0xcb, Gfx1010..Gfx1011: 0xcb];
        ds_write_src2_b64 (Address) -> () [Gfx6..Gfx908: 0xcd, Gfx1010..Gfx1011: 0xcd];
        ds_min_src2_f64 (Address) -> () [Gfx6..Gfx908: 0xd2, Gfx1010..Gfx1011: 0xd2];
        ds_max_src2_f64 (Address) -> () [Gfx6..Gfx908: 0xd3, Gfx1010..Gfx1011: 0xd3];
        ds_write_b96 (Address, B96) -> () store(Dwords) [Gfx7..Gfx10: 0xde, Gfx11..Gfx12: 0xde = "ds_store_b96"];
        ds_write_b128 (Address, B128) -> () store(Dwords) [Gfx7..Gfx10: 0xdf, Gfx11..Gfx12: 0xdf = "ds_store_b128"];
        ds_read_b96 (Address) -> (B96) load(Dwords) [Gfx7..Gfx10: 0xfe, Gfx11..Gfx12: 0xfe = "ds_load_b96"];
        ds_read_b128 (Address) -> (B128) load(Dwords) [Gfx7..Gfx10: 0xff, Gfx11..Gfx12: 0xff = "ds_load_b128"];
        ds_add_f64 (Address, B64) -> () atomic(AddFloat) [Gfx90a..Gfx950: 0x5c];
        ds_add_rtn_f64 (Address, B64) -> (B64) atomic(AddFloat) [Gfx90a..Gfx950: 0x7c];
        ds_pk_add_f16 (Address, B32) -> () atomic(AddHalves) [Gfx942..Gfx950: 0x17, Gfx12: 0x9a];
        ds_pk_add_bf16 (Address, B32) -> () atomic(AddBrainHalves) [Gfx942..Gfx950: 0x18, Gfx12: 0x9b];
        ds_pk_add_rtn_f16 (Address, B32) -> (B32) atomic(AddHalves) [Gfx942..Gfx950: 0xb7, Gfx12: 0xaa];
        ds_pk_add_rtn_bf16 (Address, B32) -> (B32) atomic(AddBrainHalves) [Gfx942..Gfx950: 0xb8, Gfx12: 0xab];
        ds_cmpstore_b32 (Address, B32, B32) -> () atomic(CompareSwap), NEW_VALUE_FIRST [Gfx11..Gfx12: 0x10];
        ds_cmpstore_f32 (Address, B32, B32) -> () atomic(CompareSwapFloat), NEW_VALUE_FIRST [Gfx11: 0x11];
        ds_cmpstore_rtn_b32 (Address, B32, B32) -> (B32) atomic(CompareSwap), NEW_VALUE_FIRST [Gfx11..Gfx12: 0x30];
        ds_cmpstore_rtn_f32 (Address, B32, B32) -> (B32) atomic(CompareSwapFloat), NEW_VALUE_FIRST [Gfx11: 0x31];
        ds_cmpstore_b64 (Address, B64, B64) -> () atomic(CompareSwap), NEW_VALUE_FIRST [Gfx11..Gfx12: 0x50];
        ds_cmpstore_f64 (Address, B64, B64) -> () atomic(CompareSwapFloat), NEW_VALUE_FIRST [Gfx11: 0x51];
        ds_cmpstore_rtn_b64 (Address, B64, B64) -> (B64) atomic(CompareSwap), NEW_VALUE_FIRST [Gfx11..Gfx12: 0x70];
        ds_cmpstore_rtn_f64 (Address, B64, B64) -> (B64) atomic(CompareSwapFloat), NEW_VALUE_FIRST [Gfx11: 0x71];
        ds_add_gs_reg_rtn (B32) -> (B64) GDS [Gfx11: 0x7a];
        ds_sub_gs_reg_rtn (B32) -> (B64) GDS [Gfx11: 0x7b];
        ds_bvh_stack_rtn_b32 (Address, B32, B128) -> (B32) SWAPS [Gfx11: 0xad];
        ds_cond_sub_u32 (Address, B32) -> () atomic(SubIfFits) [Gfx12: 0x98];
        ds_sub_clamp_u32 (Address, B32) -> () atomic(SubClamp) [Gfx12: 0x99];
        ds_cond_sub_rtn_u32 (Address, B32) -> (B32) atomic(SubIfFits) [Gfx12: 0xa8];
        ds_sub_clamp_rtn_u32 (Address, B32) -> (B32) atomic(SubClamp) [Gfx12: 0xa9];
        ds_bpermute_fi_b32 (Address, B32) -> (B32) MOVES_BITS [Gfx12: 0xcd];
        ds_bvh_stack_push4_pop1_rtn_b32 (Address, B32, B128) -> (B32) SWAPS [Gfx12: 0xe0];
        ds_bvh_stack_push8_pop1_rtn_b32 (Address, B32, B256) -> (B32) SWAPS [Gfx12: 0xe1];
        ds_bvh_stack_push8_pop2_rtn_b64 (Address, B32, B256) -> (B64) SWAPS [Gfx12: 0xe2];
        ds_read_b64_tr_b4 (Address) -> (B64) load(Transposed(4)) [Gfx950: 0xe0];
        ds_read_b96_tr_b6 (Address) -> (B96) load(Transposed(6)) [Gfx950: 0xe1];
        ds_read_b64_tr_b8 (Address) -> (B64) load(Transposed(8)) [Gfx950: 0xe2];
        ds_read_b64_tr_b16 (Address) -> (B64) load(Transposed(16)) [Gfx950: 0xe3];
    }
}}}

pub(super) use lds_rows;
