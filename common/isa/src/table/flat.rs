//! Flat, global and scratch memory instructions.

macro_rules! flat_rows { ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
    Flat {
        flat_load_ubyte (Address) -> (B32) load(U8)
            [Gfx7: 0x08, Gfx8..Gfx9: 0x10, Gfx10: 0x08, Gfx11..Gfx12: 0x10 = "flat_load_u8"];
        flat_load_sbyte (Address) -> (B32) load(I8)
            [Gfx7: 0x09, Gfx8..Gfx9: 0x11, Gfx10: 0x09, Gfx11..Gfx12: 0x11 = "flat_load_i8"];
        flat_load_ushort (Address) -> (B32) load(U16)
            [Gfx7: 0x0a, Gfx8..Gfx9: 0x12, Gfx10: 0x0a, Gfx11..Gfx12: 0x12 = "flat_load_u16"];
        flat_load_sshort (Address) -> (B32) load(I16)
            [Gfx7: 0x0b, Gfx8..Gfx9: 0x13, Gfx10: 0x0b, Gfx11..Gfx12: 0x13 = "flat_load_i16"];
        flat_load_dword (Address) -> (B32) load(Dwords)
            [Gfx7: 0x0c, Gfx8..Gfx9: 0x14, Gfx10: 0x0c, Gfx11..Gfx12: 0x14 = "flat_load_b32"];
        flat_load_dwordx2 (Address) -> (B64) load(Dwords)
            [Gfx7: 0x0d, Gfx8..Gfx9: 0x15, Gfx10: 0x0d, Gfx11..Gfx12: 0x15 = "flat_load_b64"];
        flat_load_dwordx3 (Address) -> (B96) load(Dwords)
            [Gfx7: 0x0f, Gfx8..Gfx9: 0x16, Gfx10: 0x0f, Gfx11..Gfx12: 0x16 = "flat_load_b96"];
        flat_load_dwordx4 (Address) -> (B128) load(Dwords)
            [Gfx7: 0x0e, Gfx8..Gfx9: 0x17, Gfx10: 0x0e, Gfx11..Gfx12: 0x17 = "flat_load_b128"];
        flat_store_byte (Address, B32) -> () store(U8) [Gfx7..Gfx10: 0x18, Gfx11..Gfx12: 0x18 = "flat_store_b8"];
        flat_store_byte_d16_hi (Address, B32) -> () store(U8), D16_HIGH
            [Gfx9..Gfx10: 0x19, Gfx11..Gfx12: 0x24 = "flat_store_d16_hi_b8"];
        flat_store_short (Address, B32) -> () store(U16) [Gfx7..Gfx10: 0x1a, Gfx11..Gfx12: 0x19 = "flat_store_b16"];
        flat_store_short_d16_hi (Address, B32) -> () store(U16), D16_HIGH
            [Gfx9..Gfx10: 0x1b, Gfx11..Gfx12: 0x25 = "flat_store_d16_hi_b16"];
        flat_store_dword (Address, B32) -> () store(Dwords) [Gfx7..Gfx10: 0x1c, Gfx11..Gfx12: 0x1a = "flat_store_b32"];
        flat_store_dwordx2 (Address, B64) -> () store(Dwords)
            [Gfx7..Gfx10: 0x1d, Gfx11..Gfx12: 0x1b = "flat_store_b64"];
        flat_store_dwordx3 (Address, B96) -> () store(Dwords)
            [Gfx7: 0x1f, Gfx8..Gfx9: 0x1e, Gfx10: 0x1f, Gfx11..Gfx12: 0x1c = "flat_store_b96"];
        flat_store_dwordx4 (Address, B128) -> () store(Dwords)
            [Gfx7: 0x1e, Gfx8..Gfx9: 0x1f, Gfx10: 0x1e, Gfx11..Gfx12: 0x1d = "flat_store_b128"];
        flat_load_ubyte_d16 (Address) -> (B32) load(U8), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x20, Gfx11..Gfx12: 0x1e = "flat_load_d16_u8"];
        flat_load_ubyte_d16_hi (Address) -> (B32) load(U8), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x21, Gfx11..Gfx12: 0x21 = "flat_load_d16_hi_u8"];
        flat_load_sbyte_d16 (Address) -> (B32) load(I8), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x22, Gfx11..Gfx12: 0x1f = "flat_load_d16_i8"];
        flat_load_sbyte_d16_hi (Address) -> (B32) load(I8), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x23, Gfx11..Gfx12: 0x22 = "flat_load_d16_hi_i8"];
        flat_load_short_d16 (Address) -> (B32) load(U16), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x24, Gfx11..Gfx12: 0x20 = "flat_load_d16_b16"];
        flat_load_short_d16_hi (Address) -> (B32) load(U16), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x25, Gfx11..Gfx12: 0x23 = "flat_load_d16_hi_b16"];
        flat_atomic_swap (Address, B32) -> (B32) atomic(Swap)
            [Gfx7: 0x30, Gfx8..Gfx9: 0x40, Gfx10: 0x30, Gfx11..Gfx12: 0x33 = "flat_atomic_swap_b32"];
        flat_atomic_cmpswap (Address, B64) -> (B32) atomic(CompareSwap)
            [Gfx7: 0x31, Gfx8..Gfx9: 0x41, Gfx10: 0x31, Gfx11..Gfx12: 0x34 = "flat_atomic_cmpswap_b32"];
        flat_atomic_add (Address, B32) -> (B32) atomic(Add)
            [Gfx7: 0x32, Gfx8..Gfx9: 0x42, Gfx10: 0x32, Gfx11..Gfx12: 0x35 = "flat_atomic_add_u32"];
        flat_atomic_sub (Address, B32) -> (B32) atomic(Sub)
            [Gfx7: 0x33, Gfx8..Gfx9: 0x43, Gfx10: 0x33, Gfx11..Gfx12: 0x36 = "flat_atomic_sub_u32"];
        flat_atomic_smin (Address, B32) -> (B32) atomic(MinSigned)
            [Gfx7: 0x35, Gfx8..Gfx9: 0x44, Gfx10: 0x35, Gfx11..Gfx12: 0x38 = "flat_atomic_min_i32"];
        flat_atomic_umin (Address, B32) -> (B32) atomic(MinUnsigned)
            [Gfx7: 0x36, Gfx8..Gfx9: 0x45, Gfx10: 0x36, Gfx11..Gfx12: 0x39 = "flat_atomic_min_u32"];
        flat_atomic_smax (Address, B32) -> (B32) atomic(MaxSigned)
            [Gfx7: 0x37, Gfx8..Gfx9: 0x46, Gfx10: 0x37, Gfx11..Gfx12: 0x3a = "flat_atomic_max_i32"];
        flat_atomic_umax (Address, B32) -> (B32) atomic(MaxUnsigned)
            [Gfx7: 0x38, Gfx8..Gfx9: 0x47, Gfx10: 0x38, Gfx11..Gfx12: 0x3b = "flat_atomic_max_u32"];
        flat_atomic_and (Address, B32) -> (B32) atomic(And)
            [Gfx7: 0x39, Gfx8..Gfx9: 0x48, Gfx10: 0x39, Gfx11..Gfx12: 0x3c = "flat_atomic_and_b32"];
        flat_atomic_or (Address, B32) -> (B32) atomic(Or)
            [Gfx7: 0x3a, Gfx8..Gfx9: 0x49, Gfx10: 0x3a, Gfx11..Gfx12: 0x3d = "flat_atomic_or_b32"];
        flat_atomic_xor (Address, B32) -> (B32) atomic(Xor)
            [Gfx7: 0x3b, Gfx8..Gfx9: 0x4a, Gfx10: 0x3b, Gfx11..Gfx12: 0x3e = "flat_atomic_xor_b32"];
        flat_atomic_inc (Address, B32) -> (B32) atomic(Increment)
            [Gfx7: 0x3c, Gfx8..Gfx9: 0x4b, Gfx10: 0x3c, Gfx11..Gfx12: 0x3f = "flat_atomic_inc_u32"];
        flat_atomic_dec (Address, B32) -> (B32) atomic(Decrement)
            [Gfx7: 0x3d, Gfx8..Gfx9: 0x4c, Gfx10: 0x3d, Gfx11..Gfx12: 0x40 = "flat_atomic_dec_u32"];
        flat_atomic_swap_x2 (Address, B64) -> (B64) atomic(Swap)
            [Gfx7: 0x50, Gfx8..Gfx9: 0x60, Gfx10: 0x50, Gfx11..Gfx12: 0x41 = "flat_atomic_swap_b64"];
        flat_atomic_cmpswap_x2 (Address, B128) -> (B64) atomic(CompareSwap)
            [Gfx7: 0x51, Gfx8..Gfx9: 0x61, Gfx10: 0x51, Gfx11..Gfx12: 0x42 = "flat_atomic_cmpswap_b64"];
        flat_atomic_add_x2 (Address, B64) -> (B64) atomic(Add)
            [Gfx7: 0x52, Gfx8..Gfx9: 0x62, Gfx10: 0x52, Gfx11..Gfx12: 0x43 = "flat_atomic_add_u64"];
        flat_atomic_sub_x2 (Address, B64) -> (B64) atomic(Sub)
            [Gfx7: 0x53, Gfx8..Gfx9: 0x63, Gfx10: 0x53, Gfx11..Gfx12: 0x44 = "flat_atomic_sub_u64"];
        flat_atomic_smin_x2 (Address, B64) -> (B64) atomic(MinSigned)
            [Gfx7: 0x55, Gfx8..Gfx9: 0x64, Gfx10: 0x55, Gfx11..Gfx12: 0x45 = "flat_atomic_min_i64"];
        flat_atomic_umin_x2 (Address, B64) -> (B64) atomic(MinUnsigned)
            [Gfx7: 0x56, Gfx8..Gfx9: 0x65, Gfx10: 0x56, Gfx11..Gfx12: 0x46 = "flat_atomic_min_u64"];
        flat_atomic_smax_x2 (Address, B64) -> (B64) atomic(MaxSigned)
            [Gfx7: 0x57, Gfx8..Gfx9: 0x66, Gfx10: 0x57, Gfx11..Gfx12: 0x47 = "flat_atomic_max_i64"];
        flat_atomic_umax_x2 (Address, B64) -> (B64) atomic(MaxUnsigned)
            [Gfx7: 0x58, Gfx8..Gfx9: 0x67, Gfx10: 0x58, Gfx11..Gfx12: 0x48 = "flat_atomic_max_u64"];
        flat_atomic_and_x2 (Address, B64) -> (B64) atomic(And)
            [Gfx7: 0x59, Gfx8..Gfx9: 0x68, Gfx10: 0x59, Gfx11..Gfx12: 0x49 = "flat_atomic_and_b64"];
        flat_atomic_or_x2 (Address, B64) -> (B64) atomic(Or)
            [Gfx7: 0x5a, Gfx8..Gfx9: 0x69, Gfx10: 0x5a, Gfx11..Gfx12: 0x4a = "flat_atomic_or_b64"];
        flat_atomic_xor_x2 (Address, B64) -> (B64) atomic(Xor)
            [Gfx7: 0x5b, Gfx8..Gfx9: 0x6a, Gfx10: 0x5b, Gfx11..Gfx12: 0x4b = "flat_atomic_xor_b64"];
        flat_atomic_inc_x2 (Address, B64) -> (B64) atomic(Increment)
            [Gfx7: 0x5c, Gfx8..Gfx9: 0x6b, Gfx10: 0x5c, Gfx11..Gfx12: 0x4c = "flat_atomic_inc_u64"];
        flat_atomic_dec_x2 (Address, B64) -> (B64) atomic(Decrement)
            [Gfx7: 0x5d, Gfx8..Gfx9: 0x6c, Gfx10: 0x5d, Gfx11..Gfx12: 0x4d = "flat_atomic_dec_u64"];
        flat_atomic_fcmpswap (Address, B64) -> (B32) atomic(CompareSwapFloat)
            [Gfx7: 0x3e, Gfx10: 0x3e, Gfx11: 0x50 = "flat_atomic_cmpswap_f32"];
        flat_atomic_fmin (Address, B32) -> (B32) atomic(MinFloat)
            [Gfx7: 0x3f, Gfx10: 0x3f, Gfx11: 0x51 = "flat_atomic_min_f32", Gfx12: 0x51 = "flat_atomic_min_num_f32"];
        flat_atomic_fmax (Address, B32) -> (B32) atomic(MaxFloat)
            [Gfx7: 0x40, Gfx10: 0x40, Gfx11: 0x52 = "flat_atomic_max_f32", Gfx12: 0x52 = "flat_atomic_max_num_f32"];
        flat_atomic_fcmpswap_x2 (Address, B128) -> (B64) atomic(CompareSwapFloat) [Gfx7: 0x5e, Gfx10: 0x5e];
        flat_atomic_fmin_x2 (Address, B64) -> (B64) atomic(MinFloat) [Gfx7: 0x5f, Gfx10: 0x5f];
        flat_atomic_fmax_x2 (Address, B64) -> (B64) atomic(MaxFloat) [Gfx7: 0x60, Gfx10: 0x60];
        flat_atomic_add_f64 (Address, B64) -> (B64) atomic(AddFloat) [Gfx90a..Gfx950: 0x4f];
        flat_atomic_min_f64 (Address, B64) -> (B64) atomic(MinFloat) [Gfx90a..Gfx950: 0x50];
        flat_atomic_max_f64 (Address, B64) -> (B64) atomic(MaxFloat) [Gfx90a..Gfx950: 0x51];
        flat_atomic_add_f32 (Address, B32) -> (B32) atomic(AddFloat) [Gfx942..Gfx950: 0x4d, Gfx11..Gfx12: 0x56];
        flat_atomic_pk_add_f16 (Address, B32) -> (B32) atomic(AddHalves) [Gfx942..Gfx950: 0x4e, Gfx12: 0x59];
        flat_atomic_pk_add_bf16 (Address, B32) -> (B32) atomic(AddBrainHalves) [Gfx942..Gfx950: 0x52, Gfx12: 0x5a];
        flat_atomic_csub (Address, B32) -> (B32) atomic(SubClamp) [Gfx12: 0x37 = "flat_atomic_sub_clamp_u32"];
        flat_atomic_cond_sub (Address, B32) -> (B32) atomic(SubIfFits) [Gfx12: 0x50 = "flat_atomic_cond_sub_u32"];
    }
    Global {
        global_load_ubyte (Address, Base) -> (B32) load(U8)
            [Gfx9: 0x10, Gfx10: 0x08, Gfx11..Gfx12: 0x10 = "global_load_u8"];
        global_load_sbyte (Address, Base) -> (B32) load(I8)
            [Gfx9: 0x11, Gfx10: 0x09, Gfx11..Gfx12: 0x11 = "global_load_i8"];
        global_load_ushort (Address, Base) -> (B32) load(U16)
            [Gfx9: 0x12, Gfx10: 0x0a, Gfx11..Gfx12: 0x12 = "global_load_u16"];
        global_load_sshort (Address, Base) -> (B32) load(I16)
            [Gfx9: 0x13, Gfx10: 0x0b, Gfx11..Gfx12: 0x13 = "global_load_i16"];
        global_load_dword (Address, Base) -> (B32) load(Dwords)
            [Gfx9: 0x14, Gfx10: 0x0c, Gfx11..Gfx12: 0x14 = "global_load_b32"];
        global_load_dwordx2 (Address, Base) -> (B64) load(Dwords)
            [Gfx9: 0x15, Gfx10: 0x0d, Gfx11..Gfx12: 0x15 = "global_load_b64"];
        global_load_dwordx3 (Address, Base) -> (B96) load(Dwords)
            [Gfx9: 0x16, Gfx10: 0x0f, Gfx11..Gfx12: 0x16 = "global_load_b96"];
        global_load_dwordx4 (Address, Base) -> (B128) load(Dwords)
            [Gfx9: 0x17, Gfx10: 0x0e, Gfx11..Gfx12: 0x17 = "global_load_b128"];
        global_store_byte (Address, B32, Base) -> () store(U8)
            [Gfx9..Gfx10: 0x18, Gfx11..Gfx12: 0x18 = "global_store_b8"];
        global_store_byte_d16_hi (Address, B32, Base) -> () store(U8), D16_HIGH
            [Gfx9..Gfx10: 0x19, Gfx11..Gfx12: 0x24 = "global_store_d16_hi_b8"];
        global_store_short (Address, B32, Base) -> () store(U16)
            [Gfx9..Gfx10: 0x1a, Gfx11..Gfx12: 0x19 = "global_store_b16"];
        global_store_short_d16_hi (Address, B32, Base) -> () store(U16), D16_HIGH
            [Gfx9..Gfx10: 0x1b, Gfx11..Gfx12: 0x25 = "global_store_d16_hi_b16"];
        global_store_dword (Address, B32, Base) -> () store(Dwords)
            [Gfx9..Gfx10: 0x1c, Gfx11..Gfx12: 0x1a = "global_store_b32"];
        global_store_dwordx2 (Address, B64, Base) -> () store(Dwords)
            [Gfx9..Gfx10: 0x1d, Gfx11..Gfx12: 0x1b = "global_store_b64"];
        global_store_dwordx3 (Address, B96, Base) -> () store(Dwords)
            [Gfx9: 0x1e, Gfx10: 0x1f, Gfx11..Gfx12: 0x1c = "global_store_b96"];
        global_store_dwordx4 (Address, B128, Base) -> () store(Dwords)
            [Gfx9: 0x1f, Gfx10: 0x1e, Gfx11..Gfx12: 0x1d = "global_store_b128"];
        global_load_ubyte_d16 (Address, Base) -> (B32) load(U8), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x20, Gfx11..Gfx12: 0x1e = "global_load_d16_u8"];
        global_load_ubyte_d16_hi (Address, Base) -> (B32) load(U8), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x21, Gfx11..Gfx12: 0x21 = "global_load_d16_hi_u8"];
        global_load_sbyte_d16 (Address, Base) -> (B32) load(I8), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x22, Gfx11..Gfx12: 0x1f = "global_load_d16_i8"];
        global_load_sbyte_d16_hi (Address, Base) -> (B32) load(I8), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x23, Gfx11..Gfx12: 0x22 = "global_load_d16_hi_i8"];
        global_load_short_d16 (Address, Base) -> (B32) load(U16), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x24, Gfx11..Gfx12: 0x20 = "global_load_d16_b16"];
        global_load_short_d16_hi (Address, Base) -> (B32) load(U16), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x25, Gfx11..Gfx12: 0x23 = "global_load_d16_hi_b16"];
        global_atomic_swap (Address, B32, Base) -> (B32) atomic(Swap)
            [Gfx9: 0x40, Gfx10: 0x30, Gfx11..Gfx12: 0x33 = "global_atomic_swap_b32"];
        global_atomic_cmpswap (Address, B64, Base) -> (B32) atomic(CompareSwap)
            [Gfx9: 0x41, Gfx10: 0x31, Gfx11..Gfx12: 0x34 = "global_atomic_cmpswap_b32"];
        global_atomic_add (Address, B32, Base) -> (B32) atomic(Add)
            [Gfx9: 0x42, Gfx10: 0x32, Gfx11..Gfx12: 0x35 = "global_atomic_add_u32"];
        global_atomic_sub (Address, B32, Base) -> (B32) atomic(Sub)
            [Gfx9: 0x43, Gfx10: 0x33, Gfx11..Gfx12: 0x36 = "global_atomic_sub_u32"];
        global_atomic_smin (Address, B32, Base) -> (B32) atomic(MinSigned)
            [Gfx9: 0x44, Gfx10: 0x35, Gfx11..Gfx12: 0x38 = "global_atomic_min_i32"];
        global_atomic_umin (Address, B32, Base) -> (B32) atomic(MinUnsigned)
            [Gfx9: 0x45, Gfx10: 0x36, Gfx11..Gfx12: 0x39 = "global_atomic_min_u32"];
        global_atomic_smax (Address, B32, Base) -> (B32) atomic(MaxSigned)
            [Gfx9: 0x46, Gfx10: 0x37, Gfx11..Gfx12: 0x3a = "global_atomic_max_i32"];
        global_atomic_umax (Address, B32, Base) -> (B32) atomic(MaxUnsigned)
            [Gfx9: 0x47, Gfx10: 0x38, Gfx11..Gfx12: 0x3b = "global_atomic_max_u32"];
        global_atomic_and (Address, B32, Base) -> (B32) atomic(And)
            [Gfx9: 0x48, Gfx10: 0x39, Gfx11..Gfx12: 0x3c = "global_atomic_and_b32"];
        global_atomic_or (Address, B32, Base) -> (B32) atomic(Or)
            [Gfx9: 0x49, Gfx10: 0x3a, Gfx11..Gfx12: 0x3d = "global_atomic_or_b32"];
        global_atomic_xor (Address, B32, Base) -> (B32) atomic(Xor)
            [Gfx9: 0x4a, Gfx10: 0x3b, Gfx11..Gfx12: 0x3e = "global_atomic_xor_b32"];
        global_atomic_inc (Address, B32, Base) -> (B32) atomic(Increment)
            [Gfx9: 0x4b, Gfx10: 0x3c, Gfx11..Gfx12: 0x3f = "global_atomic_inc_u32"];
        global_atomic_dec (Address, B32, Base) -> (B32) atomic(Decrement)
            [Gfx9: 0x4c, Gfx10: 0x3d, Gfx11..Gfx12: 0x40 = "global_atomic_dec_u32"];
        global_atomic_swap_x2 (Address, B64, Base) -> (B64) atomic(Swap)
            [Gfx9: 0x60, Gfx10: 0x50, Gfx11..Gfx12: 0x41 = "global_atomic_swap_b64"];
        global_atomic_cmpswap_x2 (Address, B128, Base) -> (B64) atomic(CompareSwap)
            [Gfx9: 0x61, Gfx10: 0x51, Gfx11..Gfx12: 0x42 = "global_atomic_cmpswap_b64"];
        global_atomic_add_x2 (Address, B64, Base) -> (B64) atomic(Add)
            [Gfx9: 0x62, Gfx10: 0x52, Gfx11..Gfx12: 0x43 = "global_atomic_add_u64"];
        global_atomic_sub_x2 (Address, B64, Base) -> (B64) atomic(Sub)
            [Gfx9: 0x63, Gfx10: 0x53, Gfx11..Gfx12: 0x44 = "global_atomic_sub_u64"];
        global_atomic_smin_x2 (Address, B64, Base) -> (B64) atomic(MinSigned)
            [Gfx9: 0x64, Gfx10: 0x55, Gfx11..Gfx12: 0x45 = "global_atomic_min_i64"];
        global_atomic_umin_x2 (Address, B64, Base) -> (B64) atomic(MinUnsigned)
            [Gfx9: 0x65, Gfx10: 0x56, Gfx11..Gfx12: 0x46 = "global_atomic_min_u64"];
        global_atomic_smax_x2 (Address, B64, Base) -> (B64) atomic(MaxSigned)
            [Gfx9: 0x66, Gfx10: 0x57, Gfx11..Gfx12: 0x47 = "global_atomic_max_i64"];
        global_atomic_umax_x2 (Address, B64, Base) -> (B64) atomic(MaxUnsigned)
            [Gfx9: 0x67, Gfx10: 0x58, Gfx11..Gfx12: 0x48 = "global_atomic_max_u64"];
        global_atomic_and_x2 (Address, B64, Base) -> (B64) atomic(And)
            [Gfx9: 0x68, Gfx10: 0x59, Gfx11..Gfx12: 0x49 = "global_atomic_and_b64"];
        global_atomic_or_x2 (Address, B64, Base) -> (B64) atomic(Or)
            [Gfx9: 0x69, Gfx10: 0x5a, Gfx11..Gfx12: 0x4a = "global_atomic_or_b64"];
        global_atomic_xor_x2 (Address, B64, Base) -> (B64) atomic(Xor)
            [Gfx9: 0x6a, Gfx10: 0x5b, Gfx11..Gfx12: 0x4b = "global_atomic_xor_b64"];
        global_atomic_inc_x2 (Address, B64, Base) -> (B64) atomic(Increment)
            [Gfx9: 0x6b, Gfx10: 0x5c, Gfx11..Gfx12: 0x4c = "global_atomic_inc_u64"];
        global_atomic_dec_x2 (Address, B64, Base) -> (B64) atomic(Decrement)
            [Gfx9: 0x6c, Gfx10: 0x5d, Gfx11..Gfx12: 0x4d = "global_atomic_dec_u64"];
        global_atomic_add_f32 (Address, B32, Base) -> (B32) atomic(AddFloat) [Gfx908..Gfx950: 0x4d, Gfx11..Gfx12: 0x56];
        global_atomic_pk_add_f16 (Address, B32, Base) -> (B32) atomic(AddHalves) [Gfx908..Gfx950: 0x4e, Gfx12: 0x59];
        global_atomic_add_f64 (Address, B64, Base) -> (B64) atomic(AddFloat) [Gfx90a..Gfx950: 0x4f];
        global_atomic_min_f64 (Address, B64, Base) -> (B64) atomic(MinFloat) [Gfx90a..Gfx950: 0x50];
        global_atomic_max_f64 (Address, B64, Base) -> (B64) atomic(MaxFloat) [Gfx90a..Gfx950: 0x51];
        global_atomic_pk_add_bf16 (Address, B32, Base) -> (B32) atomic(AddBrainHalves)
            [Gfx942..Gfx950: 0x52, Gfx12: 0x5a];
        global_atomic_fcmpswap (Address, B64, Base) -> (B32) atomic(CompareSwapFloat)
            [Gfx10: 0x3e, Gfx11: 0x50 = "global_atomic_cmpswap_f32"];
        global_atomic_fmin (Address, B32, Base) -> (B32) atomic(MinFloat)
            [Gfx10: 0x3f, Gfx11: 0x51 = "global_atomic_min_f32", Gfx12: 0x51 = "global_atomic_min_num_f32"];
        global_atomic_fmax (Address, B32, Base) -> (B32) atomic(MaxFloat)
            [Gfx10: 0x40, Gfx11: 0x52 = "global_atomic_max_f32", Gfx12: 0x52 = "global_atomic_max_num_f32"];
        global_atomic_fcmpswap_x2 (Address, B128, Base) -> (B64) atomic(CompareSwapFloat) [Gfx10: 0x5e];
        global_atomic_fmin_x2 (Address, B64, Base) -> (B64) atomic(MinFloat) [Gfx10: 0x5f];
        global_atomic_fmax_x2 (Address, B64, Base) -> (B64) atomic(MaxFloat) [Gfx10: 0x60];
        global_load_dword_addtid (Base) -> (B32) load(Dwords)
            [Gfx1030: 0x16, Gfx11..Gfx12: 0x28 = "global_load_addtid_b32"];
        global_store_dword_addtid (B32, Base) -> () store(Dwords)
            [Gfx1030: 0x17, Gfx11..Gfx12: 0x29 = "global_store_addtid_b32"];
        global_atomic_csub (Address, B32, Base) -> (B32) atomic(SubClamp)
            [Gfx1030: 0x34, Gfx11: 0x37 = "global_atomic_csub_u32", Gfx12: 0x37 = "global_atomic_sub_clamp_u32"];
        global_inv () -> () CACHE_POLICY, INVALIDATES_CACHE [Gfx12: 0x2b];
        global_wb () -> () CACHE_POLICY, WRITES_BACK_CACHE [Gfx12: 0x2c];
        global_wbinv () -> () CACHE_POLICY, INVALIDATES_CACHE, WRITES_BACK_CACHE [Gfx12: 0x4f];
        global_atomic_cond_sub (Address, B32, Base) -> (B32) atomic(SubIfFits)
            [Gfx12: 0x50 = "global_atomic_cond_sub_u32"];
        global_load_block (Address, Base) -> (B1024) load(Block), READS_M0, READS_RESULT [Gfx12: 0x53];
        global_store_block (Address, B1024, Base) -> () store(Block), READS_M0 [Gfx12: 0x54];
        global_load_tr_b128 (Address, Base) -> (Tile128) load(Transposed(16)) [Gfx12: 0x57];
        global_load_tr_b64 (Address, Base) -> (Tile64) load(Transposed(8)) [Gfx12: 0x58];
        global_atomic_ordered_add_b64 (Address, B64, Base) -> (B64) atomic(OrderedAdd) [Gfx12: 0x73];
        global_load_lds_ubyte (Address, Base) -> () load(U8), to_lds(1)
            [Gfx900..Gfx90a: 0x110 = "global_load_ubyte", Gfx942..Gfx950: 0x26,
             Gfx10: 0x108 = "global_load_ubyte"];
        global_load_lds_sbyte (Address, Base) -> () load(I8), to_lds(1)
            [Gfx900..Gfx90a: 0x111 = "global_load_sbyte", Gfx942..Gfx950: 0x27,
             Gfx10: 0x109 = "global_load_sbyte"];
        global_load_lds_ushort (Address, Base) -> () load(U16), to_lds(1)
            [Gfx900..Gfx90a: 0x112 = "global_load_ushort", Gfx942..Gfx950: 0x28,
             Gfx10: 0x10a = "global_load_ushort"];
        global_load_lds_sshort (Address, Base) -> () load(I16), to_lds(1)
            [Gfx900..Gfx90a: 0x113 = "global_load_sshort", Gfx942..Gfx950: 0x29,
             Gfx10: 0x10b = "global_load_sshort"];
        global_load_lds_dword (Address, Base) -> () load(Dwords), to_lds(1)
            [Gfx900..Gfx90a: 0x114 = "global_load_dword", Gfx942..Gfx950: 0x2a,
             Gfx10: 0x10c = "global_load_dword"];
        global_load_lds_dwordx3 (Address, Base) -> () load(Dwords), to_lds(3) [Gfx950: 0x7e];
        global_load_lds_dwordx4 (Address, Base) -> () load(Dwords), to_lds(4) [Gfx950: 0x7d];
    }
    Scratch {
        scratch_load_ubyte (Address, Offset) -> (B32) load(U8)
            [Gfx9: 0x10, Gfx10: 0x08, Gfx11..Gfx12: 0x10 = "scratch_load_u8"];
        scratch_load_sbyte (Address, Offset) -> (B32) load(I8)
            [Gfx9: 0x11, Gfx10: 0x09, Gfx11..Gfx12: 0x11 = "scratch_load_i8"];
        scratch_load_ushort (Address, Offset) -> (B32) load(U16)
            [Gfx9: 0x12, Gfx10: 0x0a, Gfx11..Gfx12: 0x12 = "scratch_load_u16"];
        scratch_load_sshort (Address, Offset) -> (B32) load(I16)
            [Gfx9: 0x13, Gfx10: 0x0b, Gfx11..Gfx12: 0x13 = "scratch_load_i16"];
        scratch_load_dword (Address, Offset) -> (B32) load(Dwords)
            [Gfx9: 0x14, Gfx10: 0x0c, Gfx11..Gfx12: 0x14 = "scratch_load_b32"];
        scratch_load_dwordx2 (Address, Offset) -> (B64) load(Dwords)
            [Gfx9: 0x15, Gfx10: 0x0d, Gfx11..Gfx12: 0x15 = "scratch_load_b64"];
        scratch_load_dwordx3 (Address, Offset) -> (B96) load(Dwords)
            [Gfx9: 0x16, Gfx10: 0x0f, Gfx11..Gfx12: 0x16 = "scratch_load_b96"];
        scratch_load_dwordx4 (Address, Offset) -> (B128) load(Dwords)
            [Gfx9: 0x17, Gfx10: 0x0e, Gfx11..Gfx12: 0x17 = "scratch_load_b128"];
        scratch_store_byte (Address, B32, Offset) -> () store(U8)
            [Gfx9..Gfx10: 0x18, Gfx11..Gfx12: 0x18 = "scratch_store_b8"];
        scratch_store_byte_d16_hi (Address, B32, Offset) -> () store(U8), D16_HIGH
            [Gfx9..Gfx10: 0x19, Gfx11..Gfx12: 0x24 = "scratch_store_d16_hi_b8"];
        scratch_store_short (Address, B32, Offset) -> () store(U16)
            [Gfx9..Gfx10: 0x1a, Gfx11..Gfx12: 0x19 = "scratch_store_b16"];
        scratch_store_short_d16_hi (Address, B32, Offset) -> () store(U16), D16_HIGH
            [Gfx9..Gfx10: 0x1b, Gfx11..Gfx12: 0x25 = "scratch_store_d16_hi_b16"];
        scratch_store_dword (Address, B32, Offset) -> () store(Dwords)
            [Gfx9..Gfx10: 0x1c, Gfx11..Gfx12: 0x1a = "scratch_store_b32"];
        scratch_store_dwordx2 (Address, B64, Offset) -> () store(Dwords)
            [Gfx9..Gfx10: 0x1d, Gfx11..Gfx12: 0x1b = "scratch_store_b64"];
        scratch_store_dwordx3 (Address, B96, Offset) -> () store(Dwords)
            [Gfx9: 0x1e, Gfx10: 0x1f, Gfx11..Gfx12: 0x1c = "scratch_store_b96"];
        scratch_store_dwordx4 (Address, B128, Offset) -> () store(Dwords)
            [Gfx9: 0x1f, Gfx10: 0x1e, Gfx11..Gfx12: 0x1d = "scratch_store_b128"];
        scratch_load_ubyte_d16 (Address, Offset) -> (B32) load(U8), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x20, Gfx11..Gfx12: 0x1e = "scratch_load_d16_u8"];
        scratch_load_ubyte_d16_hi (Address, Offset) -> (B32) load(U8), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x21, Gfx11..Gfx12: 0x21 = "scratch_load_d16_hi_u8"];
        scratch_load_sbyte_d16 (Address, Offset) -> (B32) load(I8), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x22, Gfx11..Gfx12: 0x1f = "scratch_load_d16_i8"];
        scratch_load_sbyte_d16_hi (Address, Offset) -> (B32) load(I8), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x23, Gfx11..Gfx12: 0x22 = "scratch_load_d16_hi_i8"];
        scratch_load_short_d16 (Address, Offset) -> (B32) load(U16), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x24, Gfx11..Gfx12: 0x20 = "scratch_load_d16_b16"];
        scratch_load_short_d16_hi (Address, Offset) -> (B32) load(U16), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x25, Gfx11..Gfx12: 0x23 = "scratch_load_d16_hi_b16"];
        scratch_load_block (Address, Offset) -> (B1024) load(Block), READS_M0, READS_RESULT [Gfx12: 0x53];
        scratch_store_block (Address, B1024, Offset) -> () store(Block), READS_M0 [Gfx12: 0x54];
        scratch_load_lds_ubyte (Address, Offset) -> () load(U8), to_lds(1)
            [Gfx900..Gfx90a: 0x110 = "scratch_load_ubyte", Gfx942..Gfx950: 0x26,
             Gfx10: 0x108 = "scratch_load_ubyte"];
        scratch_load_lds_sbyte (Address, Offset) -> () load(I8), to_lds(1)
            [Gfx900..Gfx90a: 0x111 = "scratch_load_sbyte", Gfx942..Gfx950: 0x27,
             Gfx10: 0x109 = "scratch_load_sbyte"];
        scratch_load_lds_ushort (Address, Offset) -> () load(U16), to_lds(1)
            [Gfx900..Gfx90a: 0x112 = "scratch_load_ushort", Gfx942..Gfx950: 0x28,
             Gfx10: 0x10a = "scratch_load_ushort"];
        scratch_load_lds_sshort (Address, Offset) -> () load(I16), to_lds(1)
            [Gfx900..Gfx90a: 0x113 = "scratch_load_sshort", Gfx942..Gfx950: 0x29,
             Gfx10: 0x10b = "scratch_load_sshort"];
        scratch_load_lds_dword (Address, Offset) -> () load(Dwords), to_lds(1)
            [Gfx900..Gfx90a: 0x114 = "scratch_load_dword", Gfx942..Gfx950: 0x2a,
             Gfx10: 0x10c = "scratch_load_dword"];
    }
}}}

pub(super) use flat_rows;
