//! What compilers do on purpose, beside the mistakes that look like it.

use crate::rig::Rig;
use wavekit_emulator::Checks;

#[test]
fn the_first_guess_of_an_update_is_no_race() {
    let races = |load: &str| {
        let text = format!(
            "v_mov_b32 v1, 0\nv_mov_b32 v6, 4\nglobal_atomic_add v1, v6, s[4:5]\nglobal_atomic_add v6, v6, s[4:5]
            {load}\ns_waitcnt 0
            again: v_add_u32 v2, 1, v3\nglobal_atomic_cmpswap v2, v1, v[2:3], s[4:5] glc\ns_waitcnt 0
            v_cmp_ne_u32 vcc, v2, v3\nv_mov_b32 v3, v2\ns_and_b64 exec, exec, vcc\ns_cbranch_execnz again"
        );
        Rig::new(&text)
            .grid([2, 1, 1], [1; 3])
            .found(Checks::RACE)
            .len()
    };
    assert_eq!(races("global_load_dword v3, v1, s[4:5]"), 0);
    assert_eq!(
        races("s_load_dword s20, s[4:5], 0\ns_waitcnt 0\nv_mov_b32 v3, s20"),
        0
    );
    assert_eq!(
        races("global_load_dword v3, v1, s[4:5]\nds_read_b32 v7, v1"),
        0
    );
    // A compiler may hold one address in two registers.
    assert_eq!(
        races("v_mov_b32 v7, 0\nglobal_load_dword v3, v7, s[4:5]"),
        0
    );
    // These are no guesses, since the swap does not expect them.
    assert_ne!(races("global_load_dword v7, v6, s[4:5]"), 0);
    assert_ne!(races("global_load_dword v7, v1, s[4:5] offset:4"), 0);
}

#[test]
fn a_narrow_atomic_may_swap_the_last_word() {
    let found = |access: &str| {
        let mut rig =
            Rig::new(&format!("s_mov_b32 m0, -1\nv_mov_b32 v1, 4\n{access}")).grid([1; 3], [1; 3]);
        rig.packet.group_segment_size = 6;
        rig.found(Checks::BOUNDS).len()
    };
    let update = "ds_read_b32 v2, v1\nagain: s_waitcnt 0\nv_xor_b32 v3, 1, v2\nds_cmpst_rtn_b32 v3, v1, v2, v3
        s_waitcnt 0\nv_cmp_ne_u32 vcc, v2, v3\nv_mov_b32 v2, v3\ns_cbranch_vccnz again";
    assert_eq!(found(update), 0);
    assert_eq!(found("ds_read_b32 v2, v1"), 1);
    assert_eq!(found("ds_add_u32 v1, v1"), 1);
    assert_eq!(found("ds_cmpst_b32 v1, v0, v0 offset:4"), 1);
}

#[test]
fn a_spare_wave_races_only_if_it_uses_what_it_loads() {
    let races = |seed: Option<u64>, afterwards: &str| {
        let text = format!(
            "v_mov_b32 v1, 0\nglobal_load_dword v2, v1, s[4:5]\ns_waitcnt 0\nv_add_u32 v2, 1, v2
            v_cmpx_eq_u32 vcc, 0, v0\nglobal_store_dword v1, v2, s[4:5]\ns_mov_b64 exec, -1
            v_lshlrev_b32 v1, 2, v0\n{afterwards}"
        );
        let mut rig = Rig::new(&text).grid([256, 1, 1], [256, 1, 1]);
        rig.options.seed = seed;
        rig.found(Checks::RACE).len()
    };
    for seed in std::iter::once(None).chain((0..20).map(Some)) {
        assert_eq!(races(seed, ""), 0, "{seed:?}");
    }
    for using in [
        "global_store_dword v1, v2, s[4:5] offset:4",
        "ds_write_b32 v1, v2",
        "v_cmp_eq_u32 vcc, 1, v2\ns_cbranch_vccz end\nend:",
    ] {
        assert_eq!(races(None, using), 1, "{using}");
    }
}
