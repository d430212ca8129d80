//! Unobserved code has its own routines for common accesses and sums, and runs several waves at
//! once. It must compute what observed code does.

use wavekit_emulator::{Checks, Emulator};
use wavekit_testkit::Random;

use crate::rig::{PROCESSOR, Rig};

/// Runs `text` in four waves under `exec`, with the work-item in v0 and its own 32 bytes at s[4:5]
/// plus v1. Then keeps v[10:13] there.
fn agrees(text: &str, exec: u64, random: &mut Random) {
    let low = exec as u32;
    let high = (exec >> 32) as u32;
    let text = format!(
        "v_lshlrev_b32 v1, 5, v0\nv_add_u32 v1, 0x2000, v1\nv_lshlrev_b32 v2, 2, v0
        global_load_dwordx4 v[10:13], v1, s[4:5]\nglobal_load_dwordx4 v[14:17], v1, s[4:5] offset:16
        s_waitcnt vmcnt(0)\nds_write_b32 v2, v14\ns_waitcnt lgkmcnt(0)\ns_barrier
        s_mov_b32 exec_lo, {low:#x}\ns_mov_b32 exec_hi, {high:#x}
        {text}
        s_waitcnt 0\ns_mov_b64 exec, -1\ns_barrier\nv_lshlrev_b32 v2, 2, v0\nds_read_b32 v14, v2\ns_waitcnt 0
        global_store_dwordx4 v1, v[10:13], s[4:5]\nglobal_store_dword v1, v14, s[4:5] offset:16"
    );
    let mut rig = Rig::new(&text).grid([256, 1, 1], [256, 1, 1]);
    let edges = [0, 1, u32::MAX, 1 << 31];
    rig.data.fill_with(|| {
        edges
            .get(random.bits() as usize % 8)
            .copied()
            .unwrap_or(random.bits() as u32)
    });
    let start = rig.data.clone();
    let mut run = |checks: Checks, emulator: Emulator| {
        rig.options.checks = checks;
        rig.data = start.clone();
        let outcome = rig
            .run_on(emulator)
            .map(|outcome| outcome.wave_instructions);
        outcome
            .map(|count| (count, rig.data.clone()))
            .map_err(|fault| std::mem::discriminant(&fault.kind))
    };
    let observed = run(Checks::BARRIER, Emulator::new(PROCESSOR).unwrap());
    for emulator in Emulator::variants(PROCESSOR).unwrap() {
        assert!(run(Checks::NONE, emulator) == observed, "{text}");
    }
}

const MASKS: [u64; 7] = [
    u64::MAX,
    0xffff_ffff,
    0xffff_ffff << 32,
    0xff00_ffff_0000_ff00,
    0x7fff_ffff_ffff_fffe,
    1,
    0,
];

#[test]
fn accesses_in_runs_do_what_those_by_lanes_do() {
    // Each leaves an offset in v2. No two lanes share one in the first four.
    let patterns = [
        "",
        "v_xor_b32 v2, 0x60, v2",
        "v_xor_b32 v2, 4, v2",
        "v_add_u32 v2, 4, v2",
        "v_and_b32 v2, 0x3c, v2",
        "v_and_b32 v2, 0x3e0, v2",
        "v_and_b32 v2, 0x380, v2",
        "v_mov_b32 v2, 0x3fc",
    ];
    let flat = "v_mov_b32 v3, s5\nv_add_co_u32 v2, vcc, s4, v2\nv_addc_co_u32 v3, vcc, 0, v3, vcc";
    let loads = [
        "ds_read_b32 v10, v2",
        "ds_read_b32 v2, v2\ns_waitcnt 0\nv_mov_b32 v10, v2",
        "ds_read2_b32 v[10:11], v2 offset1:1",
        "global_load_dword v10, v2, s[4:5] offset:8",
        "global_load_dwordx4 v[10:13], v2, s[4:5]",
        "global_load_dword v10, v2, s[4:5] offset:-4",
        &format!("{flat}\nflat_load_dwordx2 v[10:11], v[2:3]"),
        &format!("{flat}\nflat_load_dword v2, v[2:3]\ns_waitcnt 0\nv_mov_b32 v10, v2"),
        // The first access shows the second its range, which one lane then leaves by its high word
        // alone.
        &format!(
            "{flat}\ns_mov_b32 s20, 1\nflat_load_dword v10, v[2:3]\nv_writelane_b32 v3, 7, 63
            s_sub_u32 s20, s20, 1\ns_cbranch_scc0 -6"
        ),
    ];
    let stores = [
        "ds_write_b32 v2, v10",
        "global_store_dword v2, v10, s[4:5]",
        &format!("{flat}\nflat_store_dword v[2:3], v10"),
    ];
    let mut random = Random(1);
    for (number, pattern) in patterns.into_iter().enumerate() {
        for access in loads
            .iter()
            .chain(if number < 4 { &stores[..] } else { &[] })
        {
            MASKS
                .into_iter()
                .for_each(|exec| agrees(&format!("{pattern}\n{access}"), exec, &mut random));
        }
    }
}

#[test]
fn a_fused_sum_does_what_its_halves_do() {
    let mut random = Random(2);
    for [result, a, b] in [
        [10, 10, 14],
        [10, 14, 16],
        [11, 10, 14],
        [10, 11, 14],
        [10, 14, 14],
        [11, 14, 10],
    ] {
        let result_high = result + 1;
        let a_high = a + 1;
        let b_high = b + 1;
        for between in ["", "s_nop 0", "s_mov_b64 vcc, 5"] {
            let text = format!(
                "v_add_co_u32 v{result}, vcc, v{a}, v{b}\n{between}
                v_addc_co_u32 v{result_high}, vcc, v{a_high}, v{b_high}, vcc\nv_cndmask_b32 v13, 0, v13, vcc"
            );
            MASKS
                .into_iter()
                .for_each(|exec| agrees(&text, exec, &mut random));
        }
    }
}

#[test]
fn waves_that_part_each_go_their_own_way() {
    let text = "v_readfirstlane_b32 s20, v0\ns_lshr_b32 s20, s20, 6\ns_mul_i32 s20, s20, 7\ns_and_b32 s20, s20, 3
        v_add_u32 v10, 1, v10\ns_sub_u32 s20, s20, 1\ns_cbranch_scc0 -3\ns_load_dwordx2 s[22:23], s[4:5], 4
        s_waitcnt 0\nv_mov_b32 v11, s23";
    agrees(text, u64::MAX, &mut Random(3));
}
