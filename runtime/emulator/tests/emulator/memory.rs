//! Global memory, LDS, scratch and buffers.

use crate::rig::{DATA_BYTES, Rig, by_lane, v3_after};

const SET_UP_SCRATCH: &str = "s_add_u32 s0, s0, s11
    s_addc_u32 s1, s1, 0
    s_add_u32 flat_scratch_lo, s6, s11
    s_addc_u32 flat_scratch_hi, s7, 0";

#[track_caller]
fn check(text: &str, expected: impl Fn(u32) -> u32) {
    assert_eq!(
        v3_after(&format!(
            "{SET_UP_SCRATCH}\nv_lshlrev_b32 v4, 2, v0\n{text}"
        )),
        by_lane(expected),
        "{text}"
    );
}

#[test]
fn every_address_pattern_reads_the_right_words() {
    // The middle of the buffer is a 4 GiB boundary, so the lanes' high words differ.
    let middle = DATA_BYTES as u32 / 8;
    for (shift, step) in [(0, 1), (0, 3), (3, 1), (6, 0)] {
        for exec in [-1, 0x7fff_fffe] {
            let mut rig = Rig::new(&format!(
                "s_mov_b32 exec_lo, {exec}
                v_lshrrev_b32 v4, {shift}, v0
                v_mul_u32_u24 v4, {step}, v4
                v_add_u32 v4, {middle} - 5, v4
                v_mad_u64_u32 v[4:5], vcc, v4, 4, s[4:5]
                global_load_dwordx3 v[6:8], v[4:5], off offset:-8
                v_mul_u32_u24 v4, 12, v0
                s_waitcnt vmcnt(0)
                global_store_dwordx3 v4, v[6:8], s[4:5]"
            ));
            rig.data = (0..DATA_BYTES as u32 / 4).collect();
            for (at, word) in (0..).zip(&rig.run()[..192]) {
                let is_active = at / 3 >= 32 || exec >> (at / 3) & 1 == 1;
                assert_eq!(
                    *word,
                    if is_active {
                        middle - 7 + ((at / 3) >> shift) * step + at % 3
                    } else {
                        at
                    }
                );
            }
        }
    }
}

#[test]
fn bytes_and_halves() {
    let store = "v_mov_b32 v3, 0x8182f3f4\nglobal_store_dword v4, v3, s[4:5]";
    check(
        &format!("{store}\nglobal_load_sbyte v3, v4, s[4:5] offset:1"),
        |_| 0xffff_fff3,
    );
    check(
        &format!("{store}\nglobal_load_ushort v3, v4, s[4:5] offset:1"),
        |_| 0x82f3,
    );
    check(
        &format!("{store}\nglobal_load_sbyte_d16_hi v3, v4, s[4:5]"),
        |_| 0xfff4_f3f4,
    );
    check(
        &format!("{store}\nds_write_b16_d16_hi v4, v3\nds_read_u8_d16 v3, v4 offset:1"),
        |_| 0x8182_0081,
    );
}

#[test]
fn two_addresses_in_lds() {
    let fill = "v_add_u32 v5, 64, v0\nds_write2st64_b32 v4, v0, v5 offset1:1";
    let subtract = "s_waitcnt lgkmcnt(0)\nv_mad_u32_u24 v3, v4, 64, v5";
    check(
        &format!("{fill}\nds_read2_b32 v[4:5], v4 offset0:1 offset1:5\n{subtract}"),
        |lane| 65 * lane + 69,
    );
    check(
        &format!("{fill}\nds_read2_b32 v[4:5], v4 offset0:5 offset1:1\n{subtract}"),
        |lane| 65 * lane + 321,
    );
    check(
        &format!(
            "{fill}\nds_read2_b64 v[4:7], v4 offset1:2\ns_waitcnt lgkmcnt(0)\nv_mov_b32 v3, v7"
        ),
        |lane| lane + 5,
    );
}

#[test]
fn every_way_to_scratch_reaches_the_same_private_bytes() {
    let store = "v_add_u32 v5, 0x100, v0\nv_mov_b32 v6, 0x0807\nbuffer_store_dwordx2 v[5:6], off, s[0:3], 0 offset:8";
    let flat = "s_mov_b64 s[20:21], src_private_base\nv_mov_b32 v7, 4\nv_mov_b32 v8, s21";
    for load in [
        "s_movk_i32 s20, 4 * 64\nbuffer_load_dword v3, off, s[0:3], s20 offset:4",
        "v_mov_b32 v7, -4\nbuffer_load_dword v3, v7, s[0:3], 0 offen offset:12",
        "s_mov_b32 s20, 12\nscratch_load_dword v3, off, s20 offset:-4",
        &format!("{flat}\nflat_load_dword v3, v[7:8] offset:4"),
    ] {
        check(&format!("{store}\n{load}"), |lane| 0x100 + lane);
    }
    check(
        &format!("{store}\nbuffer_load_dword v3, off, s[0:3], 0 offset:9"),
        |_| 0x0700_0001,
    );
}

#[test]
fn one_flat_access_reaches_three_spaces() {
    let text = "s_mov_b64 s[20:21], src_shared_base
        s_mov_b64 s[22:23], src_private_base
        v_mad_u64_u32 v[6:7], vcc, v0, 4, s[4:5]
        v_cmpx_gt_u32 vcc, 40, v0
        v_mad_u64_u32 v[6:7], vcc, v0, 4, s[20:21]
        v_cmpx_gt_u32 vcc, 20, v0
        v_lshlrev_b64 v[6:7], 0, s[22:23]
        s_mov_b64 exec, -1
        flat_store_dword v[6:7], v0
        s_waitcnt 0
        global_load_dword v3, v4, s[4:5]
        v_cmpx_gt_u32 vcc, 40, v0
        s_waitcnt 0
        ds_read_b32 v3, v4
        v_cmpx_gt_u32 vcc, 20, v0
        s_waitcnt 0
        buffer_load_dword v3, off, s[0:3], 0";
    check(text, |lane| lane);
}

#[test]
fn buffers_forgive_what_is_out_of_range() {
    let fill = "v_add_u32 v5, 1, v0\nglobal_store_dword v4, v5, s[4:5]\ns_mov_b64 s[20:21], s[4:5]\ns_mov_b32 s23, 0x24fac";
    check(
        &format!("{fill}\ns_mov_b32 s22, 40\nbuffer_load_dword v3, v4, s[20:23], 0 offen offset:4"),
        |lane| {
            if lane < 9 { lane + 2 } else { 0 }
        },
    );
    check(
        &format!(
            "{fill}\ns_mov_b32 s22, 5\ns_bitset1_b32 s21, 19\nbuffer_load_dword v3, v0, s[20:23], 4 idxen"
        ),
        |lane| {
            if lane < 5 { 2 * lane + 2 } else { 0 }
        },
    );
    let scalar = "s_mov_b32 s22, 12\ns_buffer_load_dwordx2 s[24:25], s[20:23], 8
        s_waitcnt 0\ns_lshl4_add_u32 s24, s24, s25";
    check(&format!("{fill}\n{scalar}\nv_mov_b32 v3, s24"), |_| 48);
}

#[test]
fn atomics_return_what_each_lane_found() {
    let start = "v_mov_b32 v5, 0\nv_mov_b32 v6, 9\nv_add_u32 v8, 1, v0\nv_mov_b32 v9, v0\nds_write_b32 v5, v5";
    check(
        &format!("{start}\nglobal_atomic_inc v3, v5, v6, s[4:5] glc"),
        |lane| lane % 10,
    );
    check(&format!("{start}\nds_dec_rtn_u32 v3, v5, v6"), |lane| {
        (10 - lane % 10) % 10
    });
    check(
        &format!("{start}\nglobal_atomic_cmpswap v3, v5, v[8:9], s[4:5] glc"),
        |lane| lane,
    );
    check(
        &format!("{start}\nds_cmpst_rtn_b32 v3, v5, v9, v8"),
        |lane| lane,
    );
    check(
        &format!("{start}\ns_mov_b32 m0, 0\nds_append v3\nds_append v3"),
        |_| 64,
    );
    check(
        "s_mov_b32 s20, 7\ns_atomic_add s20, s[4:5], 0\ns_atomic_add s20, s[4:5], 0 glc\ns_waitcnt 0\nv_mov_b32 v3, s20",
        |_| 7,
    );
}

#[test]
fn nothing_starts_as_zero() {
    for text in [
        "v_mov_b32 v3, v20",
        "v_mov_b32 v3, s30",
        "ds_read_b32 v3, v0",
        "buffer_load_dword v3, off, s[0:3], 0",
    ] {
        assert!(
            !v3_after(&format!("{SET_UP_SCRATCH}\n{text}")).contains(&0),
            "{text}"
        );
    }
}

#[test]
fn m0_chooses_the_registers_of_a_block() {
    let text = "s_mov_b32 m0, 0b1101\nv_lshlrev_b32 v0, 4, v0\nv_mov_b32 v31, v0\nv_mov_b32 v1, 7
        global_load_block v[0:31], v0, s[4:5]\ns_wait_loadcnt 0
        s_mov_b32 m0, 0b0111\nglobal_store_block v31, v[0:31], s[4:5] offset:1024";
    let mut rig = Rig::on(wavekit_isa::Processor::GFX1200, text);
    rig.data[..256].copy_from_slice(&Vec::from_iter(100..356));
    assert_eq!(rig.run()[256..264], [100, 7, 102, 0, 104, 7, 106, 0]);
}
