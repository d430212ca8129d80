//! Grids, barriers and threads.

use crate::rig::Rig;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use wavekit_emulator::FaultKind;

#[test]
fn every_work_item_of_an_uneven_grid_runs_once() {
    let text = "v_mad_u32_u24 v0, s8, 7, v0
        v_mad_u32_u24 v1, s9, 5, v1
        v_mad_u32_u24 v2, s10, 3, v2
        v_mad_u32_u24 v1, v2, 11, v1
        v_mad_u32_u24 v0, v1, 23, v0
        v_lshlrev_b32 v0, 2, v0
        v_mov_b32 v1, 1
        global_atomic_add v0, v1, s[4:5]";
    let data = Rig::new(text).grid([23, 11, 7], [7, 5, 3]).run();
    let (inside, outside) = data.split_at(23 * 11 * 7);
    assert!(inside.iter().all(|&count| count == 1) && outside.iter().all(|&count| count == 0));
}

#[test]
fn a_barrier_waits_for_the_waves_that_have_not_ended() {
    let text = "v_cmpx_gt_u32 vcc, 0xc0, v0
        s_cbranch_execz done
        v_lshlrev_b32 v1, 2, v0
        ds_write_b32 v1, v0
        s_waitcnt lgkmcnt(0)
        s_barrier
        v_sub_u32 v2, 4 * 191, v1
        ds_read_b32 v2, v2
        s_waitcnt lgkmcnt(0)
        global_store_dword v1, v2, s[4:5]
        done:";
    assert_eq!(
        Rig::new(text).grid([256, 1, 1], [256, 1, 1]).run()[..192],
        (0..192).rev().collect::<Vec<_>>()
    );
}

/// Each wave spins until the counter reaches the number of waves after it, and then adds 1.
fn in_reverse_order(last: u32) -> String {
    format!(
        "v_readfirstlane_b32 s20, v0
        s_lshr_b32 s20, s20, 6
        s_add_u32 s20, s20, s8
        s_sub_u32 s20, {last}, s20
        s_mov_b64 exec, 1
        v_mov_b32 v1, 0
        spin: global_load_dword v2, v1, s[4:5] glc
        s_waitcnt vmcnt(0)
        v_cmp_eq_u32 vcc, s20, v2
        s_cbranch_vccz spin
        v_add_u32 v2, 1, v2
        global_store_dword v1, v2, s[4:5]"
    )
}

#[test]
fn waves_that_wait_for_each_other_make_progress() {
    assert_eq!(
        Rig::new(&in_reverse_order(15))
            .grid([1024, 1, 1], [1024, 1, 1])
            .run()[0],
        16
    );
    let mut rig = Rig::new(&in_reverse_order(2)).grid([192, 1, 1], [64, 1, 1]);
    rig.options.threads = NonZeroUsize::new(3);
    assert_eq!(rig.run()[0], 3);
}

#[test]
fn atomics_and_counts_hold_across_threads() {
    let text = "v_mov_b32 v1, 0\nv_mov_b32 v2, -1\nv_mov_b32 v3, 0\nglobal_atomic_add_x2 v1, v[2:3], s[4:5]";
    let mut rig = Rig::new(text).grid([1 << 21, 1, 1], [128, 1, 1]);
    rig.options.threads = NonZeroUsize::new(4);
    assert_eq!(rig.try_run().unwrap().wave_instructions, 5 << 15);
    assert_eq!(
        u64::from(rig.data[1]) << 32 | u64::from(rig.data[0]),
        u64::from(u32::MAX) << 21
    );
}

#[test]
fn instructions_are_counted_along_the_path_taken() {
    let text = format!(
        "s_mov_b32 s20, 10\nagain: {}s_sub_u32 s20, s20, 1\ns_cbranch_scc0 again",
        "s_nop 0\n".repeat(300)
    );
    assert_eq!(
        Rig::new(&text).try_run().unwrap().wave_instructions,
        1 + 11 * 302 + 1
    );
}

#[test]
fn endless_kernels_can_be_stopped() {
    for text in [
        "again: s_branch again",
        "again: s_barrier\ns_branch again",
        "",
    ] {
        let endless = || Rig::new(text).grid([u32::MAX, 1 << 20, 1], [64, 1, 1]);
        let mut rig = endless();
        rig.options.deadline = Some(Instant::now() + Duration::from_millis(10));
        assert_eq!(rig.fault(), FaultKind::TimedOut);

        let mut rig = endless();
        let cancel = Arc::new(AtomicBool::new(false));
        rig.options.cancel = Some(cancel.clone());
        let running = std::thread::spawn(|| rig.fault());
        cancel.store(true, Ordering::Relaxed);
        assert_eq!(running.join().unwrap(), FaultKind::Cancelled);
    }
}
