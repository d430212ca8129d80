//! Accesses that are out of range of a buffer descriptor or of LDS, which read 0 and write nothing.

use crate::rig::{Rig, by_lane, v3_after};
use wavekit_emulator::{AddressSpace, Checks, Finding, Mistake};
use wavekit_isa::Processor;

/// The last word of a descriptor: a format, and from GFX10 on the kind of range check.
const WORDS: u32 = 0x2_4fac;
const STRUCTURED: u32 = WORDS;
const INDEX_ONLY: u32 = WORDS | 1 << 28;
const UNCHECKED: u32 = WORDS | 2 << 28;
const RAW: u32 = WORDS | 3 << 28;

/// The first four words of a buffer that holds 1, 2, 3 and so on, after one lane has run `access`.
/// That has the descriptor in s[20:23], `index` in v2, `offset` in v3 and 16 in s24. What it leaves
/// in v[4:5] is stored first.
fn after(
    processor: Processor,
    [stride, records, last]: [u32; 3],
    [index, offset]: [i32; 2],
    access: &str,
) -> [u32; 4] {
    let text = format!(
        "s_mov_b32 s20, s4\ns_or_b32 s21, s5, {}\ns_mov_b32 s22, {records}\ns_mov_b32 s23, {last}\ns_mov_b32 s24, 16
        v_mov_b32 v2, {index}\nv_mov_b32 v3, {offset}\nv_mov_b32 v4, 77\nv_mov_b32 v5, 88
        {access}
        s_waitcnt 0\nglobal_store_dwordx2 v0, v[4:5], s[4:5] offset:8",
        stride << 16
    );
    let mut rig = Rig::on(processor, &text).grid([1; 3], [1; 3]);
    rig.data
        .iter_mut()
        .zip(1..)
        .for_each(|(word, value)| *word = value);
    *rig.run().first_chunk().unwrap()
}

fn loaded(
    processor: Processor,
    descriptor: [u32; 3],
    address: [i32; 2],
    operands: &str,
) -> [u32; 2] {
    let [_, _, low, high] = after(
        processor,
        descriptor,
        address,
        &format!("buffer_load_dwordx2 v[4:5], {operands}"),
    );
    [low, high]
}

#[test]
fn a_raw_buffer_is_checked_word_by_word_with_every_offset() {
    for (processor, last) in [
        (Processor::GFX900, WORDS),
        (Processor::GFX1030, RAW),
        (Processor::GFX1100, RAW),
    ] {
        for (records, offset, operands, expected) in [
            (24, 0, "s24 offen", [5, 6]),
            (23, 0, "s24 offen", [5, 0]),
            (16, 0, "s24 offen", [0, 0]),
            (8, 0, "s24 offen", [0, 0]),
            (28, 4, "s24 offen offset:4", [7, 0]),
            // The vector and the immediate offset wrap round, but no later sum does.
            (24, -4, "0 offen offset:8", [2, 3]),
            (24, -16, "s24 offen", [0, 0]),
            (1 << 31, -4, "0 offen", [0, 0]),
        ] {
            let got = loaded(
                processor,
                [0, records, last],
                [0, offset],
                &format!("v3, s[20:23], {operands}"),
            );
            assert_eq!(
                got, expected,
                "{processor}: {records} bytes, {offset}, {operands}"
            );
        }
        let store = "buffer_store_dwordx2 v[4:5], v3, s[20:23], 0 offen";
        assert_eq!(
            after(processor, [0, 1 << 31, last], [0, -1], store)[..2],
            [1, 2]
        );
        assert_eq!(after(processor, [0, 4, last], [0, 0], store)[..2], [77, 2]);
        // Without a format, there is no buffer.
        assert_eq!(
            loaded(
                processor,
                [0, 24, last & !WORDS],
                [0, 0],
                "v3, s[20:23], 0 offen"
            ),
            [0, 0]
        );
    }
}

#[test]
fn from_gfx10_on_the_descriptor_chooses_the_check() {
    for (descriptor, address, expected) in [
        ([8, 3, STRUCTURED], [2, 0], [5, 6]),
        ([8, 3, STRUCTURED], [1, 4], [4, 0]),
        ([8, 3, STRUCTURED], [3, 0], [0, 0]),
        ([8, 3, INDEX_ONLY], [2, 8], [7, 8]),
        ([8, 3, INDEX_ONLY], [3, 0], [0, 0]),
        ([8, 1, UNCHECKED], [3, 8], [9, 10]),
        ([8, 0, UNCHECKED], [0, 0], [0, 0]),
    ] {
        for processor in [Processor::GFX1030, Processor::GFX1100] {
            let got = loaded(
                processor,
                descriptor,
                address,
                "v[2:3], s[20:23], 0 idxen offen",
            );
            assert_eq!(got, expected, "{processor}: {descriptor:x?}, {address:?}");
        }
    }
}

/// The group has 1024 bytes, in which lane `n` has written `n + 1` to the word `192 + n`.
fn with_lds(text: &str) -> String {
    format!(
        "v_lshlrev_b32 v4, 2, v0\nv_add_u32 v5, 1, v0\nds_write_b32 v4, v5 offset:768\nv_mov_b32 v3, 9\n{text}"
    )
}

#[test]
fn lds_forgives_what_is_out_of_range() {
    let check = |text: &str, expected: fn(u32) -> u32| {
        assert_eq!(v3_after(&with_lds(text)), by_lane(expected), "{text}")
    };
    check("ds_read_b32 v3, v4 offset:1008", |lane| {
        if lane < 4 { lane + 61 } else { 0 }
    });
    check("ds_read2st64_b32 v[3:4], v4 offset0:3 offset1:4", |lane| {
        lane + 1
    });
    check("ds_read2st64_b32 v[2:3], v4 offset0:3 offset1:4", |_| 0);
    check("ds_add_rtn_u32 v3, v4, v5 offset:1024", |_| 0);
    check(
        "ds_write_b32 v4, v3 offset:1792\nds_read_b32 v3, v4 offset:768",
        |lane| lane + 1,
    );
}

#[test]
fn only_an_offset_near_the_lds_is_a_finding() {
    for (offset, is_near) in [
        (1024, true),
        (-4, true),
        (70_000, true),
        (0xf0_0000, false),
        (i32::MIN, false),
    ] {
        for access in ["ds_read_b32 v3, v4", "ds_write_b32 v4, v3"] {
            let found =
                Rig::new(&format!("v_mov_b32 v4, {offset}\n{access}")).found(Checks::BOUNDS);
            let is_outside_lds = |finding: &Finding| {
                matches!(
                    finding.mistake,
                    Mistake::OutOfBounds {
                        memory: AddressSpace::Lds,
                        ..
                    }
                )
            };
            assert_eq!(
                found.iter().any(is_outside_lds),
                is_near,
                "{offset}: {access}"
            );
        }
    }
}

#[test]
fn bounds_tells_a_near_miss_from_a_mask() {
    const LOAD: &str = "buffer_load_dword v4, v3, s[20:23], 0 offen";
    const STORE: &str = "buffer_store_dword v0, v3, s[20:23], 0 offen";
    let used = format!("{LOAD}\ns_waitcnt 0\nglobal_store_dword v0, v4, s[4:5]");
    for (bytes, offset, access, is_found) in [
        (i32::MAX - 1, -4, LOAD, true),
        (i32::MAX - 1, -4, STORE, true),
        (i32::MAX - 1, i32::MIN, STORE, false),
        (i32::MAX - 1, i32::MIN, &used, false),
        (64, -1, STORE, false),
        (64, 64, STORE, true),
        (64, 64, LOAD, false),
        (64, 64, &used, true),
        (64, 1 << 24, STORE, false),
        (0, 0, STORE, false),
    ] {
        let text = format!(
            "s_mov_b64 s[20:21], s[4:5]\ns_mov_b32 s22, {bytes}\ns_mov_b32 s23, {WORDS}\nv_mov_b32 v3, {offset}\n{access}"
        );
        let findings = Rig::new(&text).grid([1; 3], [1; 3]).found(Checks::BOUNDS);
        assert_eq!(
            !findings.is_empty(),
            is_found,
            "{bytes} bytes, {offset}, {access}"
        );
    }
}
