//! Scalar and buffer memory instructions.

macro_rules! buffer_rows { ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
    Smem {
        s_load_dword (Base, Offset) -> (B32) load(Dwords) [Gfx6..Gfx10: 0x00, Gfx11..Gfx12: 0x00 = "s_load_b32"];
        s_load_dwordx2 (Base, Offset) -> (B64) load(Dwords) [Gfx6..Gfx10: 0x01, Gfx11..Gfx12: 0x01 = "s_load_b64"];
        s_load_dwordx4 (Base, Offset) -> (B128) load(Dwords) [Gfx6..Gfx10: 0x02, Gfx11..Gfx12: 0x02 = "s_load_b128"];
        s_load_dwordx8 (Base, Offset) -> (B256) load(Dwords) [Gfx6..Gfx10: 0x03, Gfx11..Gfx12: 0x03 = "s_load_b256"];
        s_load_dwordx16 (Base, Offset) -> (B512) load(Dwords) [Gfx6..Gfx10: 0x04, Gfx11..Gfx12: 0x04 = "s_load_b512"];
        s_scratch_load_dword (Base, Offset) -> (B32) load(Dwords), SCALAR_SCRATCH [Gfx9..Gfx1011: 0x05];
        s_scratch_load_dwordx2 (Base, Offset) -> (B64) load(Dwords), SCALAR_SCRATCH [Gfx9..Gfx1011: 0x06];
        s_scratch_load_dwordx4 (Base, Offset) -> (B128) load(Dwords), SCALAR_SCRATCH [Gfx9..Gfx1011: 0x07];
        s_buffer_load_dword (Resource, Offset) -> (B32) load(Dwords)
            [Gfx6..Gfx10: 0x08, Gfx11: 0x08 = "s_buffer_load_b32", Gfx12: 0x10 = "s_buffer_load_b32"];
        s_buffer_load_dwordx2 (Resource, Offset) -> (B64) load(Dwords)
            [Gfx6..Gfx10: 0x09, Gfx11: 0x09 = "s_buffer_load_b64", Gfx12: 0x11 = "s_buffer_load_b64"];
        s_buffer_load_dwordx4 (Resource, Offset) -> (B128) load(Dwords)
            [Gfx6..Gfx10: 0x0a, Gfx11: 0x0a = "s_buffer_load_b128", Gfx12: 0x12 = "s_buffer_load_b128"];
        s_buffer_load_dwordx8 (Resource, Offset) -> (B256) load(Dwords)
            [Gfx6..Gfx10: 0x0b, Gfx11: 0x0b = "s_buffer_load_b256", Gfx12: 0x13 = "s_buffer_load_b256"];
        s_buffer_load_dwordx16 (Resource, Offset) -> (B512) load(Dwords)
            [Gfx6..Gfx10: 0x0c, Gfx11: 0x0c = "s_buffer_load_b512", Gfx12: 0x14 = "s_buffer_load_b512"];
        s_store_dword (B32, Base, Offset) -> () store(Dwords) [Gfx8..Gfx1011: 0x10];
        s_store_dwordx2 (B64, Base, Offset) -> () store(Dwords) [Gfx8..Gfx1011: 0x11];
        s_store_dwordx4 (B128, Base, Offset) -> () store(Dwords) [Gfx8..Gfx1011: 0x12];
        s_scratch_store_dword (B32, Base, Offset) -> () store(Dwords), SCALAR_SCRATCH [Gfx9..Gfx1011: 0x15];
        s_scratch_store_dwordx2 (B64, Base, Offset) -> () store(Dwords), SCALAR_SCRATCH [Gfx9..Gfx1011: 0x16];
        s_scratch_store_dwordx4 (B128, Base, Offset) -> () store(Dwords), SCALAR_SCRATCH [Gfx9..Gfx1011: 0x17];
        s_buffer_store_dword (B32, Resource, Offset) -> () store(Dwords) [Gfx8..Gfx1011: 0x18];
        s_buffer_store_dwordx2 (B64, Resource, Offset) -> () store(Dwords) [Gfx8..Gfx1011: 0x19];
        s_buffer_store_dwordx4 (B128, Resource, Offset) -> () store(Dwords) [Gfx8..Gfx1011: 0x1a];
        s_dcache_inv () -> () INVALIDATES_CACHE [Gfx6..Gfx7: 0x1f, Gfx8..Gfx10: 0x20, Gfx11..Gfx12: 0x21];
        s_dcache_wb () -> () WRITES_BACK_CACHE [Gfx8..Gfx1011: 0x21];
        s_dcache_inv_vol () -> () INVALIDATES_CACHE [Gfx7: 0x1d, Gfx8..Gfx9: 0x22];
        s_dcache_wb_vol () -> () WRITES_BACK_CACHE [Gfx8..Gfx9: 0x23];
        s_memtime () -> (B64) [Gfx6..Gfx7: 0x1e, Gfx8..Gfx10: 0x24];
        s_memrealtime () -> (B64) [Gfx8..Gfx10: 0x25];
        s_dcache_discard (Base, Offset) -> () [Gfx9..Gfx1011: 0x28];
        s_dcache_discard_x2 (Base, Offset) -> () [Gfx9..Gfx1011: 0x29];
        s_buffer_atomic_swap (B32, Resource, Offset) -> (B32) atomic(Swap) [Gfx9..Gfx1011: 0x40];
        s_buffer_atomic_cmpswap (B64, Resource, Offset) -> (B32) atomic(CompareSwap) [Gfx9..Gfx1011: 0x41];
        s_buffer_atomic_add (B32, Resource, Offset) -> (B32) atomic(Add) [Gfx9..Gfx1011: 0x42];
        s_buffer_atomic_sub (B32, Resource, Offset) -> (B32) atomic(Sub) [Gfx9..Gfx1011: 0x43];
        s_buffer_atomic_smin (B32, Resource, Offset) -> (B32) atomic(MinSigned) [Gfx9..Gfx1011: 0x44];
        s_buffer_atomic_umin (B32, Resource, Offset) -> (B32) atomic(MinUnsigned) [Gfx9..Gfx1011: 0x45];
        s_buffer_atomic_smax (B32, Resource, Offset) -> (B32) atomic(MaxSigned) [Gfx9..Gfx1011: 0x46];
        s_buffer_atomic_umax (B32, Resource, Offset) -> (B32) atomic(MaxUnsigned) [Gfx9..Gfx1011: 0x47];
        s_buffer_atomic_and (B32, Resource, Offset) -> (B32) atomic(And) [Gfx9..Gfx1011: 0x48];
        s_buffer_atomic_or (B32, Resource, Offset) -> (B32) atomic(Or) [Gfx9..Gfx1011: 0x49];
        s_buffer_atomic_xor (B32, Resource, Offset) -> (B32) atomic(Xor) [Gfx9..Gfx1011: 0x4a];
        s_buffer_atomic_inc (B32, Resource, Offset) -> (B32) atomic(Increment) [Gfx9..Gfx1011: 0x4b];
        s_buffer_atomic_dec (B32, Resource, Offset) -> (B32) atomic(Decrement) [Gfx9..Gfx1011: 0x4c];
        s_buffer_atomic_swap_x2 (B64, Resource, Offset) -> (B64) atomic(Swap) [Gfx9..Gfx1011: 0x60];
        s_buffer_atomic_cmpswap_x2 (B128, Resource, Offset) -> (B64) atomic(CompareSwap) [Gfx9..Gfx1011: 0x61];
        s_buffer_atomic_add_x2 (B64, Resource, Offset) -> (B64) atomic(Add) [Gfx9..Gfx1011: 0x62];
        s_buffer_atomic_sub_x2 (B64, Resource, Offset) -> (B64) atomic(Sub) [Gfx9..Gfx1011: 0x63];
        s_buffer_atomic_smin_x2 (B64, Resource, Offset) -> (B64) atomic(MinSigned) [Gfx9..Gfx1011: 0x64];
        s_buffer_atomic_umin_x2 (B64, Resource, Offset) -> (B64) atomic(MinUnsigned) [Gfx9..Gfx1011: 0x65];
        s_buffer_atomic_smax_x2 (B64, Resource, Offset) -> (B64) atomic(MaxSigned) [Gfx9..Gfx1011: 0x66];
        s_buffer_atomic_umax_x2 (B64, Resource, Offset) -> (B64) atomic(MaxUnsigned) [Gfx9..Gfx1011: 0x67];
        s_buffer_atomic_and_x2 (B64, Resource, Offset) -> (B64) atomic(And) [Gfx9..Gfx1011: 0x68];
        s_buffer_atomic_or_x2 (B64, Resource, Offset) -> (B64) atomic(Or) [Gfx9..Gfx1011: 0x69];
        s_buffer_atomic_xor_x2 (B64, Resource, Offset) -> (B64) atomic(Xor) [Gfx9..Gfx1011: 0x6a];
        s_buffer_atomic_inc_x2 (B64, Resource, Offset) -> (B64) atomic(Increment) [Gfx9..Gfx1011: 0x6b];
        s_buffer_atomic_dec_x2 (B64, Resource, Offset) -> (B64) atomic(Decrement) [Gfx9..Gfx1011: 0x6c];
        s_atomic_swap (B32, Base, Offset) -> (B32) atomic(Swap) [Gfx9..Gfx1011: 0x80];
        s_atomic_cmpswap (B64, Base, Offset) -> (B32) atomic(CompareSwap) [Gfx9..Gfx1011: 0x81];
        s_atomic_add (B32, Base, Offset) -> (B32) atomic(Add) [Gfx9..Gfx1011: 0x82];
        s_atomic_sub (B32, Base, Offset) -> (B32) atomic(Sub) [Gfx9..Gfx1011: 0x83];
        s_atomic_smin (B32, Base, Offset) -> (B32) atomic(MinSigned) [Gfx9..Gfx1011: 0x84];
        s_atomic_umin (B32, Base, Offset) -> (B32) atomic(MinUnsigned) [Gfx9..Gfx1011: 0x85];
        s_atomic_smax (B32, Base, Offset) -> (B32) atomic(MaxSigned) [Gfx9..Gfx1011: 0x86];
        s_atomic_umax (B32, Base, Offset) -> (B32) atomic(MaxUnsigned) [Gfx9..Gfx1011: 0x87];
        s_atomic_and (B32, Base, Offset) -> (B32) atomic(And) [Gfx9..Gfx1011: 0x88];
        s_atomic_or (B32, Base, Offset) -> (B32) atomic(Or) [Gfx9..Gfx1011: 0x89];
        s_atomic_xor (B32, Base, Offset) -> (B32) atomic(Xor) [Gfx9..Gfx1011: 0x8a];
        s_atomic_inc (B32, Base, Offset) -> (B32) atomic(Increment) [Gfx9..Gfx1011: 0x8b];
        s_atomic_dec (B32, Base, Offset) -> (B32) atomic(Decrement) [Gfx9..Gfx1011: 0x8c];
        s_atomic_swap_x2 (B64, Base, Offset) -> (B64) atomic(Swap) [Gfx9..Gfx1011: 0xa0];
        s_atomic_cmpswap_x2 (B128, Base, Offset) -> (B64) atomic(CompareSwap) [Gfx9..Gfx1011: 0xa1];
        s_atomic_add_x2 (B64, Base, Offset) -> (B64) atomic(Add) [Gfx9..Gfx1011: 0xa2];
        s_atomic_sub_x2 (B64, Base, Offset) -> (B64) atomic(Sub) [Gfx9..Gfx1011: 0xa3];
        s_atomic_smin_x2 (B64, Base, Offset) -> (B64) atomic(MinSigned) [Gfx9..Gfx1011: 0xa4];
        s_atomic_umin_x2 (B64, Base, Offset) -> (B64) atomic(MinUnsigned) [Gfx9..Gfx1011: 0xa5];
        s_atomic_smax_x2 (B64, Base, Offset) -> (B64) atomic(MaxSigned) [Gfx9..Gfx1011: 0xa6];
        s_atomic_umax_x2 (B64, Base, Offset) -> (B64) atomic(MaxUnsigned) [Gfx9..Gfx1011: 0xa7];
        s_atomic_and_x2 (B64, Base, Offset) -> (B64) atomic(And) [Gfx9..Gfx1011: 0xa8];
        s_atomic_or_x2 (B64, Base, Offset) -> (B64) atomic(Or) [Gfx9..Gfx1011: 0xa9];
        s_atomic_xor_x2 (B64, Base, Offset) -> (B64) atomic(Xor) [Gfx9..Gfx1011: 0xaa];
        s_atomic_inc_x2 (B64, Base, Offset) -> (B64) atomic(Increment) [Gfx9..Gfx1011: 0xab];
        s_atomic_dec_x2 (B64, Base, Offset) -> (B64) atomic(Decrement) [Gfx9..Gfx1011: 0xac];
        s_atc_probe (Base, Offset) -> () PROBE [Gfx8..Gfx10: 0x26, Gfx11..Gfx12: 0x22];
        s_atc_probe_buffer (Resource, Offset) -> () PROBE [Gfx8..Gfx10: 0x27, Gfx11..Gfx12: 0x23];
        s_gl1_inv () -> () INVALIDATES_CACHE [Gfx10: 0x1f, Gfx11: 0x20];
        s_get_waveid_in_workgroup () -> (B32) [Gfx1010..Gfx1011: 0x2a];
        s_load_dwordx3 (Base, Offset) -> (B96) load(Dwords) [Gfx12: 0x05 = "s_load_b96"];
        s_load_sbyte (Base, Offset) -> (B32) load(I8) [Gfx12: 0x08 = "s_load_i8"];
        s_load_ubyte (Base, Offset) -> (B32) load(U8) [Gfx12: 0x09 = "s_load_u8"];
        s_load_sshort (Base, Offset) -> (B32) load(I16) [Gfx12: 0x0a = "s_load_i16"];
        s_load_ushort (Base, Offset) -> (B32) load(U16) [Gfx12: 0x0b = "s_load_u16"];
        s_buffer_load_dwordx3 (Resource, Offset) -> (B96) load(Dwords) [Gfx12: 0x15 = "s_buffer_load_b96"];
        s_buffer_load_sbyte (Resource, Offset) -> (B32) load(I8) [Gfx12: 0x18 = "s_buffer_load_i8"];
        s_buffer_load_ubyte (Resource, Offset) -> (B32) load(U8) [Gfx12: 0x19 = "s_buffer_load_u8"];
        s_buffer_load_sshort (Resource, Offset) -> (B32) load(I16) [Gfx12: 0x1a = "s_buffer_load_i16"];
        s_buffer_load_ushort (Resource, Offset) -> (B32) load(U16) [Gfx12: 0x1b = "s_buffer_load_u16"];
        s_prefetch_inst (Base, Offset) -> () PREFETCH [Gfx12: 0x24];
        s_prefetch_inst_pc_rel (Offset) -> () PREFETCH [Gfx12: 0x25];
        s_prefetch_data (Base, Offset) -> () PREFETCH [Gfx12: 0x26];
        s_buffer_prefetch_data (Resource, Offset) -> () PREFETCH [Gfx12: 0x27];
        s_prefetch_data_pc_rel (Offset) -> () PREFETCH [Gfx12: 0x28];
    }
    Mubuf {
        buffer_load_format_x (Address, Resource, Offset) -> (B32) load(Formatted) [Gfx6..Gfx12: 0x00];
        buffer_load_format_xy (Address, Resource, Offset) -> (B64) load(Formatted) [Gfx6..Gfx12: 0x01];
        buffer_load_format_xyz (Address, Resource, Offset) -> (B96) load(Formatted) [Gfx6..Gfx12: 0x02];
        buffer_load_format_xyzw (Address, Resource, Offset) -> (B128) load(Formatted) [Gfx6..Gfx12: 0x03];
        buffer_store_format_x (B32, Address, Resource, Offset) -> () store(Formatted) [Gfx6..Gfx12: 0x04];
        buffer_store_format_xy (B64, Address, Resource, Offset) -> () store(Formatted) [Gfx6..Gfx12: 0x05];
        buffer_store_format_xyz (B96, Address, Resource, Offset) -> () store(Formatted) [Gfx6..Gfx12: 0x06];
        buffer_store_format_xyzw (B128, Address, Resource, Offset) -> () store(Formatted) [Gfx6..Gfx12: 0x07];
        buffer_load_format_d16_x (Address, Resource, Offset) -> (B32) load(Formatted), half_components(1)
            [Gfx8..Gfx9: 0x08, Gfx10: 0x80, Gfx11..Gfx12: 0x08 = "buffer_load_d16_format_x"];
        buffer_load_format_d16_xy (Address, Resource, Offset) -> (B32) load(Formatted), half_components(2)
            [Gfx8..Gfx9: 0x09, Gfx10: 0x81, Gfx11..Gfx12: 0x09 = "buffer_load_d16_format_xy"];
        buffer_load_format_d16_xyz (Address, Resource, Offset) -> (B64) load(Formatted), half_components(3)
            [Gfx8..Gfx9: 0x0a, Gfx10: 0x82, Gfx11..Gfx12: 0x0a = "buffer_load_d16_format_xyz"];
        buffer_load_format_d16_xyzw (Address, Resource, Offset) -> (B64) load(Formatted), half_components(4)
            [Gfx8..Gfx9: 0x0b, Gfx10: 0x83, Gfx11..Gfx12: 0x0b = "buffer_load_d16_format_xyzw"];
        buffer_store_format_d16_x (B32, Address, Resource, Offset) -> () store(Formatted), half_components(1)
            [Gfx8..Gfx9: 0x0c, Gfx10: 0x84, Gfx11..Gfx12: 0x0c = "buffer_store_d16_format_x"];
        buffer_store_format_d16_xy (B32, Address, Resource, Offset) -> () store(Formatted), half_components(2)
            [Gfx8..Gfx9: 0x0d, Gfx10: 0x85, Gfx11..Gfx12: 0x0d = "buffer_store_d16_format_xy"];
        buffer_store_format_d16_xyz (B64, Address, Resource, Offset) -> () store(Formatted), half_components(3)
            [Gfx8..Gfx9: 0x0e, Gfx10: 0x86, Gfx11..Gfx12: 0x0e = "buffer_store_d16_format_xyz"];
        buffer_store_format_d16_xyzw (B64, Address, Resource, Offset) -> () store(Formatted), half_components(4)
            [Gfx8..Gfx9: 0x0f, Gfx10: 0x87, Gfx11..Gfx12: 0x0f = "buffer_store_d16_format_xyzw"];
        buffer_load_ubyte (Address, Resource, Offset) -> (B32) load(U8)
            [Gfx6..Gfx7: 0x08, Gfx8..Gfx9: 0x10, Gfx10: 0x08, Gfx11..Gfx12: 0x10 = "buffer_load_u8"];
        buffer_load_sbyte (Address, Resource, Offset) -> (B32) load(I8)
            [Gfx6..Gfx7: 0x09, Gfx8..Gfx9: 0x11, Gfx10: 0x09, Gfx11..Gfx12: 0x11 = "buffer_load_i8"];
        buffer_load_ushort (Address, Resource, Offset) -> (B32) load(U16)
            [Gfx6..Gfx7: 0x0a, Gfx8..Gfx9: 0x12, Gfx10: 0x0a, Gfx11..Gfx12: 0x12 = "buffer_load_u16"];
        buffer_load_sshort (Address, Resource, Offset) -> (B32) load(I16)
            [Gfx6..Gfx7: 0x0b, Gfx8..Gfx9: 0x13, Gfx10: 0x0b, Gfx11..Gfx12: 0x13 = "buffer_load_i16"];
        buffer_load_dword (Address, Resource, Offset) -> (B32) load(Dwords)
            [Gfx6..Gfx7: 0x0c, Gfx8..Gfx9: 0x14, Gfx10: 0x0c, Gfx11..Gfx12: 0x14 = "buffer_load_b32"];
        buffer_load_dwordx2 (Address, Resource, Offset) -> (B64) load(Dwords)
            [Gfx6..Gfx7: 0x0d, Gfx8..Gfx9: 0x15, Gfx10: 0x0d, Gfx11..Gfx12: 0x15 = "buffer_load_b64"];
        buffer_load_dwordx3 (Address, Resource, Offset) -> (B96) load(Dwords)
            [Gfx6..Gfx7: 0x0f, Gfx8..Gfx9: 0x16, Gfx10: 0x0f, Gfx11..Gfx12: 0x16 = "buffer_load_b96"];
        buffer_load_dwordx4 (Address, Resource, Offset) -> (B128) load(Dwords)
            [Gfx6..Gfx7: 0x0e, Gfx8..Gfx9: 0x17, Gfx10: 0x0e, Gfx11..Gfx12: 0x17 = "buffer_load_b128"];
        buffer_store_byte (B32, Address, Resource, Offset) -> () store(U8)
            [Gfx6..Gfx10: 0x18, Gfx11..Gfx12: 0x18 = "buffer_store_b8"];
        buffer_store_byte_d16_hi (B32, Address, Resource, Offset) -> () store(U8), D16_HIGH
            [Gfx9..Gfx10: 0x19, Gfx11..Gfx12: 0x24 = "buffer_store_d16_hi_b8"];
        buffer_store_short (B32, Address, Resource, Offset) -> () store(U16)
            [Gfx6..Gfx10: 0x1a, Gfx11..Gfx12: 0x19 = "buffer_store_b16"];
        buffer_store_short_d16_hi (B32, Address, Resource, Offset) -> () store(U16), D16_HIGH
            [Gfx9..Gfx10: 0x1b, Gfx11..Gfx12: 0x25 = "buffer_store_d16_hi_b16"];
        buffer_store_dword (B32, Address, Resource, Offset) -> () store(Dwords)
            [Gfx6..Gfx10: 0x1c, Gfx11..Gfx12: 0x1a = "buffer_store_b32"];
        buffer_store_dwordx2 (B64, Address, Resource, Offset) -> () store(Dwords)
            [Gfx6..Gfx10: 0x1d, Gfx11..Gfx12: 0x1b = "buffer_store_b64"];
        buffer_store_dwordx3 (B96, Address, Resource, Offset) -> () store(Dwords)
            [Gfx6..Gfx7: 0x1f, Gfx8..Gfx9: 0x1e, Gfx10: 0x1f, Gfx11..Gfx12: 0x1c = "buffer_store_b96"];
        buffer_store_dwordx4 (B128, Address, Resource, Offset) -> () store(Dwords)
            [Gfx6..Gfx7: 0x1e, Gfx8..Gfx9: 0x1f, Gfx10: 0x1e, Gfx11..Gfx12: 0x1d = "buffer_store_b128"];
        buffer_load_ubyte_d16 (Address, Resource, Offset) -> (B32) load(U8), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x20, Gfx11..Gfx12: 0x1e = "buffer_load_d16_u8"];
        buffer_load_ubyte_d16_hi (Address, Resource, Offset) -> (B32) load(U8), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x21, Gfx11..Gfx12: 0x21 = "buffer_load_d16_hi_u8"];
        buffer_load_sbyte_d16 (Address, Resource, Offset) -> (B32) load(I8), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x22, Gfx11..Gfx12: 0x1f = "buffer_load_d16_i8"];
        buffer_load_sbyte_d16_hi (Address, Resource, Offset) -> (B32) load(I8), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x23, Gfx11..Gfx12: 0x22 = "buffer_load_d16_hi_i8"];
        buffer_load_short_d16 (Address, Resource, Offset) -> (B32) load(U16), D16_LOW, READS_RESULT
            [Gfx9..Gfx10: 0x24, Gfx11..Gfx12: 0x20 = "buffer_load_d16_b16"];
        buffer_load_short_d16_hi (Address, Resource, Offset) -> (B32) load(U16), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x25, Gfx11..Gfx12: 0x23 = "buffer_load_d16_hi_b16"];
        buffer_load_format_d16_hi_x (Address, Resource, Offset) -> (B32) load(Formatted), D16_HIGH, READS_RESULT
            [Gfx9..Gfx10: 0x26, Gfx11..Gfx12: 0x26 = "buffer_load_d16_hi_format_x"];
        buffer_store_format_d16_hi_x (B32, Address, Resource, Offset) -> () store(Formatted), D16_HIGH
            [Gfx9..Gfx10: 0x27, Gfx11..Gfx12: 0x27 = "buffer_store_d16_hi_format_x"];
        buffer_wbinvl1 () -> () INVALIDATES_CACHE [Gfx6..Gfx7: 0x71, Gfx8..Gfx90a: 0x3e];
        buffer_wbinvl1_vol () -> () INVALIDATES_CACHE [Gfx7: 0x70, Gfx8..Gfx90a: 0x3f];
        buffer_atomic_swap (B32, Address, Resource, Offset) -> (B32) atomic(Swap)
            [Gfx6..Gfx7: 0x30, Gfx8..Gfx9: 0x40, Gfx10: 0x30, Gfx11..Gfx12: 0x33 = "buffer_atomic_swap_b32"];
        buffer_atomic_cmpswap (B64, Address, Resource, Offset) -> (B32) atomic(CompareSwap)
            [Gfx6..Gfx7: 0x31, Gfx8..Gfx9: 0x41, Gfx10: 0x31, Gfx11..Gfx12: 0x34 = "buffer_atomic_cmpswap_b32"];
        buffer_atomic_add (B32, Address, Resource, Offset) -> (B32) atomic(Add)
            [Gfx6..Gfx7: 0x32, Gfx8..Gfx9: 0x42, Gfx10: 0x32, Gfx11..Gfx12: 0x35 = "buffer_atomic_add_u32"];
        buffer_atomic_sub (B32, Address, Resource, Offset) -> (B32) atomic(Sub)
            [Gfx6..Gfx7: 0x33, Gfx8..Gfx9: 0x43, Gfx10: 0x33, Gfx11..Gfx12: 0x36 = "buffer_atomic_sub_u32"];
        buffer_atomic_smin (B32, Address, Resource, Offset) -> (B32) atomic(MinSigned)
            [Gfx6..Gfx7: 0x35, Gfx8..Gfx9: 0x44, Gfx10: 0x35, Gfx11..Gfx12: 0x38 = "buffer_atomic_min_i32"];
        buffer_atomic_umin (B32, Address, Resource, Offset) -> (B32) atomic(MinUnsigned)
            [Gfx6..Gfx7: 0x36, Gfx8..Gfx9: 0x45, Gfx10: 0x36, Gfx11..Gfx12: 0x39 = "buffer_atomic_min_u32"];
        buffer_atomic_smax (B32, Address, Resource, Offset) -> (B32) atomic(MaxSigned)
            [Gfx6..Gfx7: 0x37, Gfx8..Gfx9: 0x46, Gfx10: 0x37, Gfx11..Gfx12: 0x3a = "buffer_atomic_max_i32"];
        buffer_atomic_umax (B32, Address, Resource, Offset) -> (B32) atomic(MaxUnsigned)
            [Gfx6..Gfx7: 0x38, Gfx8..Gfx9: 0x47, Gfx10: 0x38, Gfx11..Gfx12: 0x3b = "buffer_atomic_max_u32"];
        buffer_atomic_and (B32, Address, Resource, Offset) -> (B32) atomic(And)
            [Gfx6..Gfx7: 0x39, Gfx8..Gfx9: 0x48, Gfx10: 0x39, Gfx11..Gfx12: 0x3c = "buffer_atomic_and_b32"];
        buffer_atomic_or (B32, Address, Resource, Offset) -> (B32) atomic(Or)
            [Gfx6..Gfx7: 0x3a, Gfx8..Gfx9: 0x49, Gfx10: 0x3a, Gfx11..Gfx12: 0x3d = "buffer_atomic_or_b32"];
        buffer_atomic_xor (B32, Address, Resource, Offset) -> (B32) atomic(Xor)
            [Gfx6..Gfx7: 0x3b, Gfx8..Gfx9: 0x4a, Gfx10: 0x3b, Gfx11..Gfx12: 0x3e = "buffer_atomic_xor_b32"];
        buffer_atomic_inc (B32, Address, Resource, Offset) -> (B32) atomic(Increment)
            [Gfx6..Gfx7: 0x3c, Gfx8..Gfx9: 0x4b, Gfx10: 0x3c, Gfx11..Gfx12: 0x3f = "buffer_atomic_inc_u32"];
        buffer_atomic_dec (B32, Address, Resource, Offset) -> (B32) atomic(Decrement)
            [Gfx6..Gfx7: 0x3d, Gfx8..Gfx9: 0x4c, Gfx10: 0x3d, Gfx11..Gfx12: 0x40 = "buffer_atomic_dec_u32"];
        buffer_atomic_swap_x2 (B64, Address, Resource, Offset) -> (B64) atomic(Swap)
            [Gfx6..Gfx7: 0x50, Gfx8..Gfx9: 0x60, Gfx10: 0x50, Gfx11..Gfx12: 0x41 = "buffer_atomic_swap_b64"];
        buffer_atomic_cmpswap_x2 (B128, Address, Resource, Offset) -> (B64) atomic(CompareSwap)
            [Gfx6..Gfx7: 0x51, Gfx8..Gfx9: 0x61, Gfx10: 0x51, Gfx11..Gfx12: 0x42 = "buffer_atomic_cmpswap_b64"];
        buffer_atomic_add_x2 (B64, Address, Resource, Offset) -> (B64) atomic(Add)
            [Gfx6..Gfx7: 0x52, Gfx8..Gfx9: 0x62, Gfx10: 0x52, Gfx11..Gfx12: 0x43 = "buffer_atomic_add_u64"];
        buffer_atomic_sub_x2 (B64, Address, Resource, Offset) -> (B64) atomic(Sub)
            [Gfx6..Gfx7: 0x53, Gfx8..Gfx9: 0x63, Gfx10: 0x53, Gfx11..Gfx12: 0x44 = "buffer_atomic_sub_u64"];
        buffer_atomic_smin_x2 (B64, Address, Resource, Offset) -> (B64) atomic(MinSigned)
            [Gfx6..Gfx7: 0x55, Gfx8..Gfx9: 0x64, Gfx10: 0x55, Gfx11..Gfx12: 0x45 = "buffer_atomic_min_i64"];
        buffer_atomic_umin_x2 (B64, Address, Resource, Offset) -> (B64) atomic(MinUnsigned)
            [Gfx6..Gfx7: 0x56, Gfx8..Gfx9: 0x65, Gfx10: 0x56, Gfx11..Gfx12: 0x46 = "buffer_atomic_min_u64"];
        buffer_atomic_smax_x2 (B64, Address, Resource, Offset) -> (B64) atomic(MaxSigned)
            [Gfx6..Gfx7: 0x57, Gfx8..Gfx9: 0x66, Gfx10: 0x57, Gfx11..Gfx12: 0x47 = "buffer_atomic_max_i64"];
        buffer_atomic_umax_x2 (B64, Address, Resource, Offset) -> (B64) atomic(MaxUnsigned)
            [Gfx6..Gfx7: 0x58, Gfx8..Gfx9: 0x67, Gfx10: 0x58, Gfx11..Gfx12: 0x48 = "buffer_atomic_max_u64"];
        buffer_atomic_and_x2 (B64, Address, Resource, Offset) -> (B64) atomic(And)
            [Gfx6..Gfx7: 0x59, Gfx8..Gfx9: 0x68, Gfx10: 0x59, Gfx11..Gfx12: 0x49 = "buffer_atomic_and_b64"];
        buffer_atomic_or_x2 (B64, Address, Resource, Offset) -> (B64) atomic(Or)
            [Gfx6..Gfx7: 0x5a, Gfx8..Gfx9: 0x69, Gfx10: 0x5a, Gfx11..Gfx12: 0x4a = "buffer_atomic_or_b64"];
        buffer_atomic_xor_x2 (B64, Address, Resource, Offset) -> (B64) atomic(Xor)
            [Gfx6..Gfx7: 0x5b, Gfx8..Gfx9: 0x6a, Gfx10: 0x5b, Gfx11..Gfx12: 0x4b = "buffer_atomic_xor_b64"];
        buffer_atomic_inc_x2 (B64, Address, Resource, Offset) -> (B64) atomic(Increment)
            [Gfx6..Gfx7: 0x5c, Gfx8..Gfx9: 0x6b, Gfx10: 0x5c, Gfx11..Gfx12: 0x4c = "buffer_atomic_inc_u64"];
        buffer_atomic_dec_x2 (B64, Address, Resource, Offset) -> (B64) atomic(Decrement)
            [Gfx6..Gfx7: 0x5d, Gfx8..Gfx9: 0x6c, Gfx10: 0x5d, Gfx11..Gfx12: 0x4d = "buffer_atomic_dec_u64"];
        buffer_atomic_fcmpswap (B64, Address, Resource, Offset) -> (B32) atomic(CompareSwapFloat)
            [Gfx6..Gfx7: 0x3e, Gfx10: 0x3e, Gfx11: 0x50 = "buffer_atomic_cmpswap_f32"];
        buffer_atomic_fmin (B32, Address, Resource, Offset) -> (B32) atomic(MinFloat)
            [Gfx6..Gfx7: 0x3f, Gfx10: 0x3f, Gfx11: 0x51 = "buffer_atomic_min_f32",
             Gfx12: 0x51 = "buffer_atomic_min_num_f32"];
        buffer_atomic_fmax (B32, Address, Resource, Offset) -> (B32) atomic(MaxFloat)
            [Gfx6..Gfx7: 0x40, Gfx10: 0x40, Gfx11: 0x52 = "buffer_atomic_max_f32",
             Gfx12: 0x52 = "buffer_atomic_max_num_f32"];
        buffer_atomic_fcmpswap_x2 (B128, Address, Resource, Offset) -> (B64) atomic(CompareSwapFloat)
            [Gfx6..Gfx7: 0x5e, Gfx10: 0x5e];
        buffer_atomic_fmin_x2 (B64, Address, Resource, Offset) -> (B64) atomic(MinFloat)
            [Gfx6..Gfx7: 0x5f, Gfx10: 0x5f];
        buffer_atomic_fmax_x2 (B64, Address, Resource, Offset) -> (B64) atomic(MaxFloat)
            [Gfx6..Gfx7: 0x60, Gfx10: 0x60];
        buffer_wbinvl1_sc () -> () INVALIDATES_CACHE [Gfx6: 0x70];
        buffer_atomic_add_f32 (B32, Address, Resource, Offset) -> (B32) atomic(AddFloat)
            [Gfx908..Gfx950: 0x4d, Gfx11..Gfx12: 0x56];
        buffer_atomic_pk_add_f16 (B32, Address, Resource, Offset) -> (B32) atomic(AddHalves)
            [Gfx908..Gfx950: 0x4e, Gfx12: 0x59];
        buffer_wbl2 () -> () CACHE_POLICY, WRITES_BACK_CACHE [Gfx90a..Gfx950: 0x28];
        buffer_invl2 () -> () INVALIDATES_CACHE [Gfx90a: 0x29];
        buffer_atomic_add_f64 (B64, Address, Resource, Offset) -> (B64) atomic(AddFloat) [Gfx90a..Gfx950: 0x4f];
        buffer_atomic_min_f64 (B64, Address, Resource, Offset) -> (B64) atomic(MinFloat) [Gfx90a..Gfx950: 0x50];
        buffer_atomic_max_f64 (B64, Address, Resource, Offset) -> (B64) atomic(MaxFloat) [Gfx90a..Gfx950: 0x51];
        buffer_inv () -> () CACHE_POLICY, INVALIDATES_CACHE [Gfx942..Gfx950: 0x29];
        buffer_gl0_inv () -> () INVALIDATES_CACHE [Gfx10: 0x71, Gfx11: 0x2b];
        buffer_gl1_inv () -> () INVALIDATES_CACHE [Gfx10: 0x72, Gfx11: 0x2c];
        buffer_atomic_csub (B32, Address, Resource, Offset) -> (B32) atomic(SubClamp)
            [Gfx1030: 0x34, Gfx11: 0x37 = "buffer_atomic_csub_u32", Gfx12: 0x37 = "buffer_atomic_sub_clamp_u32"];
        buffer_atomic_cond_sub (B32, Address, Resource, Offset) -> (B32) atomic(SubIfFits)
            [Gfx12: 0x50 = "buffer_atomic_cond_sub_u32"];
        buffer_atomic_pk_add_bf16 (B32, Address, Resource, Offset) -> (B32) atomic(AddBrainHalves)
            [Gfx950: 0x52, Gfx12: 0x5a];
        buffer_load_lds_format_x (Address, Resource, Offset) -> () load(Formatted), to_lds(1)
            [Gfx6..Gfx10: 0x100 = "buffer_load_format_x"];
        buffer_load_lds_ubyte (Address, Resource, Offset) -> () load(U8), to_lds(1)
            [Gfx6..Gfx7: 0x108 = "buffer_load_ubyte", Gfx8..Gfx9: 0x110 = "buffer_load_ubyte",
             Gfx10: 0x108 = "buffer_load_ubyte"];
        buffer_load_lds_sbyte (Address, Resource, Offset) -> () load(I8), to_lds(1)
            [Gfx6..Gfx7: 0x109 = "buffer_load_sbyte", Gfx8..Gfx9: 0x111 = "buffer_load_sbyte",
             Gfx10: 0x109 = "buffer_load_sbyte"];
        buffer_load_lds_ushort (Address, Resource, Offset) -> () load(U16), to_lds(1)
            [Gfx6..Gfx7: 0x10a = "buffer_load_ushort", Gfx8..Gfx9: 0x112 = "buffer_load_ushort",
             Gfx10: 0x10a = "buffer_load_ushort"];
        buffer_load_lds_sshort (Address, Resource, Offset) -> () load(I16), to_lds(1)
            [Gfx6..Gfx7: 0x10b = "buffer_load_sshort", Gfx8..Gfx9: 0x113 = "buffer_load_sshort",
             Gfx10: 0x10b = "buffer_load_sshort"];
        buffer_load_lds_dword (Address, Resource, Offset) -> () load(Dwords), to_lds(1)
            [Gfx6..Gfx7: 0x10c = "buffer_load_dword", Gfx8..Gfx9: 0x114 = "buffer_load_dword",
             Gfx10: 0x10c = "buffer_load_dword"];
        buffer_load_lds_dwordx3 (Address, Resource, Offset) -> () load(Dwords), to_lds(3)
            [Gfx950: 0x116 = "buffer_load_dwordx3"];
        buffer_load_lds_dwordx4 (Address, Resource, Offset) -> () load(Dwords), to_lds(4)
            [Gfx950: 0x117 = "buffer_load_dwordx4"];
        buffer_store_lds_dword (Resource, Offset) -> () store(Dwords), FROM_LDS, READS_M0 [Gfx8..Gfx90a: 0x13d];
    }
    TypedBuffer {
        tbuffer_load_format_x (Address, Resource, Offset) -> (B32) load(Formatted) [Gfx6..Gfx12: 0x00];
        tbuffer_load_format_xy (Address, Resource, Offset) -> (B64) load(Formatted) [Gfx6..Gfx12: 0x01];
        tbuffer_load_format_xyz (Address, Resource, Offset) -> (B96) load(Formatted) [Gfx6..Gfx12: 0x02];
        tbuffer_load_format_xyzw (Address, Resource, Offset) -> (B128) load(Formatted) [Gfx6..Gfx12: 0x03];
        tbuffer_store_format_x (B32, Address, Resource, Offset) -> () store(Formatted) [Gfx6..Gfx12: 0x04];
        tbuffer_store_format_xy (B64, Address, Resource, Offset) -> () store(Formatted) [Gfx6..Gfx12: 0x05];
        tbuffer_store_format_xyz (B96, Address, Resource, Offset) -> () store(Formatted) [Gfx6..Gfx12: 0x06];
        tbuffer_store_format_xyzw (B128, Address, Resource, Offset) -> () store(Formatted) [Gfx6..Gfx12: 0x07];
        tbuffer_load_format_d16_x (Address, Resource, Offset) -> (B32) load(Formatted), half_components(1)
            [Gfx8..Gfx10: 0x08, Gfx11..Gfx12: 0x08 = "tbuffer_load_d16_format_x"];
        tbuffer_load_format_d16_xy (Address, Resource, Offset) -> (B32) load(Formatted), half_components(2)
            [Gfx8..Gfx10: 0x09, Gfx11..Gfx12: 0x09 = "tbuffer_load_d16_format_xy"];
        tbuffer_load_format_d16_xyz (Address, Resource, Offset) -> (B64) load(Formatted), half_components(3)
            [Gfx8..Gfx10: 0x0a, Gfx11..Gfx12: 0x0a = "tbuffer_load_d16_format_xyz"];
        tbuffer_load_format_d16_xyzw (Address, Resource, Offset) -> (B64) load(Formatted), half_components(4)
            [Gfx8..Gfx10: 0x0b, Gfx11..Gfx12: 0x0b = "tbuffer_load_d16_format_xyzw"];
        tbuffer_store_format_d16_x (B32, Address, Resource, Offset) -> () store(Formatted), half_components(1)
            [Gfx8..Gfx10: 0x0c, Gfx11..Gfx12: 0x0c = "tbuffer_store_d16_format_x"];
        tbuffer_store_format_d16_xy (B32, Address, Resource, Offset) -> () store(Formatted), half_components(2)
            [Gfx8..Gfx10: 0x0d, Gfx11..Gfx12: 0x0d = "tbuffer_store_d16_format_xy"];
        tbuffer_store_format_d16_xyz (B64, Address, Resource, Offset) -> () store(Formatted), half_components(3)
            [Gfx8..Gfx10: 0x0e, Gfx11..Gfx12: 0x0e = "tbuffer_store_d16_format_xyz"];
        tbuffer_store_format_d16_xyzw (B64, Address, Resource, Offset) -> () store(Formatted), half_components(4)
            [Gfx8..Gfx10: 0x0f, Gfx11..Gfx12: 0x0f = "tbuffer_store_d16_format_xyzw"];
    }
}}}

pub(super) use buffer_rows;
