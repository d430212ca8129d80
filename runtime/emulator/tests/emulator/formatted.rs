//! Buffer accesses that convert their data.

use crate::rig::Rig;
use wavekit_emulator::{Checks, Mistake};
use wavekit_isa::Processor;

/// Descriptors' last words before GFX10.
const RGBA8_UNORM: u32 = 10 << 15 | 0o7654;
const BGR1_8_UINT: u32 = 10 << 15 | 4 << 12 | 0o1456;

/// One lane, with a descriptor of `bytes` bytes in s[20:23], and `data` in v[4:7]. Those registers
/// are then stored after the buffer's first four words.
fn rig(
    processor: Processor,
    [bytes, last]: [u32; 2],
    memory: [u32; 4],
    data: [u32; 4],
    access: &str,
) -> Rig {
    let [a, b, c, d] = data;
    let text = format!(
        "s_mov_b64 s[20:21], s[4:5]\ns_mov_b32 s22, {bytes}\ns_mov_b32 s23, {last}\ns_mov_b32 s24, 0
        v_mov_b32 v4, {a}\nv_mov_b32 v5, {b}\nv_mov_b32 v6, {c}\nv_mov_b32 v7, {d}
        {access}
        s_waitcnt 0\nglobal_store_dwordx4 v0, v[4:7], s[4:5] offset:16"
    );
    let mut rig = Rig::on(processor, &text).grid([1; 3], [1; 3]);
    rig.data[..4].copy_from_slice(&memory);
    rig
}

fn loaded(processor: Processor, descriptor: [u32; 2], memory: [u32; 4], access: &str) -> Vec<u32> {
    rig(processor, descriptor, memory, [u32::MAX; 4], access).run()[4..8].to_vec()
}

#[test]
fn loads_follow_the_descriptor() {
    let load = |descriptor, name: &str| {
        let access = format!("buffer_load_format_{name}, off, s[20:23], s24");
        loaded(
            Processor::GFX900,
            descriptor,
            [0xff33_00ff, 0, 0, 0],
            &access,
        )
    };
    assert_eq!(
        load([4, RGBA8_UNORM], "xyzw v[4:7]"),
        [1.0, 0.0, 0.2, 1.0].map(f32::to_bits)
    );
    assert_eq!(load([4, BGR1_8_UINT], "xyzw v[4:7]"), [0x33, 0, 0xff, 1]);
    // An element that does not fit is not read at all.
    assert_eq!(load([3, BGR1_8_UINT], "xyzw v[4:7]"), [0, 0, 0, 1]);
    assert_eq!(
        load([4, RGBA8_UNORM], "d16_xyz v[4:5]")[..2],
        [0x3c00, 0xffff_3266]
    );
    assert_eq!(load([4, BGR1_8_UINT], "d16_hi_x v4")[0], 0x0033_ffff);
}

#[test]
fn gfx8_gives_each_half_a_register() {
    let text = format!(
        "s_mov_b64 s[20:21], s[4:5]\ns_mov_b32 s22, 64\ns_mov_b32 s23, {RGBA8_UNORM}
        buffer_load_format_d16_xyzw v[4:7], off, s[20:23], 0\ns_waitcnt 0
        buffer_store_format_d16_xyzw v[4:7], off, s[20:23], 0 offset:4
        buffer_store_dwordx4 v[4:7], off, s[20:23], 0 offset:8"
    );
    let mut rig = Rig::on(Processor::GFX803, &text).grid([1; 3], [1; 3]);
    rig.data[0] = 0xff33_00ff;
    assert_eq!(rig.run()[1..6], [0xff33_00ff, 0x3c00, 0, 0x3266, 0x3c00]);
}

#[test]
fn typed_accesses_have_their_own_format() {
    const RAW: u32 = 0x3101_6fac;
    for processor in [Processor::GFX1030, Processor::GFX1100, Processor::GFX1200] {
        for (format, memory, values) in [
            ("16_16_SNORM", [0x8001_7fff, 0], [1.0, -1.0, 0.0]),
            (
                "10_11_11_FLOAT",
                [0x1e8 << 22 | 0x400 << 11 | 0x380, 0],
                [0.5, 2.0, 1.25],
            ),
            ("16_16_16_16_FLOAT", [0xc000_3c00, 0x4200], [1.0, -2.0, 3.0]),
            ("32_32_FLOAT", [0x3f80_0000, 0x4000_0000], [1.0, 2.0, 0.0]),
        ] {
            let operands = format!("v[4:7], off, s[20:23], s24 format:[BUF_FMT_{format}]");
            let memory = [memory[0], memory[1], 0, 0];
            let data = [values[0], values[1], values[2], 0.0].map(f32::to_bits);
            let load = format!("tbuffer_load_format_xyzw {operands}");
            assert_eq!(
                loaded(processor, [16, RAW], memory, &load),
                data,
                "{processor} {format}"
            );
            let store = format!("tbuffer_store_format_xyzw {operands}");
            let stored = rig(processor, [16, RAW], [0; 4], data, &store).run();
            assert_eq!(stored[..4], memory, "{processor} {format}");
        }
    }
}

#[test]
fn stores_round_and_saturate() {
    let store = "buffer_store_format_xyzw v[4:7], off, s[20:23], s24";
    let data = [0.2, -3.0, 7.0, 0.5].map(f32::to_bits);
    let stored = rig(Processor::GFX900, [16, RGBA8_UNORM], [9; 4], data, store).run();
    assert_eq!(stored[..2], [0x80ff_0033, 9]);
}

#[test]
fn unwritten_bits_are_followed_component_by_component() {
    let found = |store: &str| {
        let text = format!(
            "ds_read_b32 v5, v0\ns_waitcnt 0\nv_add_f32 v5, 1.0, v5
            buffer_store_format_{store}, off, s[20:23], s24\nv_mov_b32 v5, 0"
        );
        rig(Processor::GFX900, [16, RGBA8_UNORM], [0; 4], [0; 4], &text).found(Checks::UNINIT)
    };
    assert!(found("x v4").is_empty());
    assert!(matches!(
        found("xy v[4:5]")[0].mistake,
        Mistake::Uninitialized { .. }
    ));
}
