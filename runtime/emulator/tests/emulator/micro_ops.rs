//! What instructions are translated to.

use crate::rig::Rig;

/// The micro-ops of `text`, without the instructions and without those of the final `s_endpgm`.
fn micro_ops(text: &str) -> Vec<String> {
    let listing = Rig::new(text).micro_ops();
    let uops = listing.lines().filter_map(|line| line.strip_prefix("    "));
    uops.filter(|&uop| uop != "End")
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_plain_instruction_is_one_micro_op() {
    let listing = Rig::new("v_add_u32 v1, s4, v2\ns_nop 0").micro_ops();
    assert_eq!(
        listing,
        "v_add_u32_e32 v1, s4, v2\n    v1 = v_add_u32 splat(s4), v2\ns_nop 0\ns_endpgm\n    End\n"
    );
}

#[test]
fn each_modifier_is_a_step_of_its_own() {
    let expected = [
        "t0 = Sign(clear 0x0, flip 0x80000000) v2",
        "t0 = v_add_f32 t0, splat(s4)",
        "v1 = Clamp(F32) t0",
    ];
    assert_eq!(micro_ops("v_add_f32_e64 v1, -v2, s4 clamp"), expected);
}

#[test]
fn a_comparison_is_reduced_by_swapping_and_negating() {
    let less = |is_negated| {
        format!("vcc_lo = Compare {{ relation: Less, ty: U32, is_negated: {is_negated} }} v2, v1")
    };
    assert_eq!(micro_ops("v_cmp_gt_u32 vcc, v1, v2"), [less(false)]);
    assert_eq!(micro_ops("v_cmp_le_u32 vcc, v1, v2"), [less(true)]);
}

#[test]
fn an_access_shows_its_registers_and_its_offset() {
    let uops = micro_ops("global_load_dwordx2 v[2:3], v1, s[4:5] offset:-8\nds_write_b16 v1, v2");
    assert_eq!(
        uops,
        [
            "v2 = Load(Dwords) of 8 bytes at GlobalFromBase-8 v1, s4",
            "Store(U16) of 2 bytes from v2 at Lds+0 v1"
        ]
    );
}

#[test]
fn the_halves_of_a_sum_are_fused_unless_one_overwrites_a_source() {
    let sum = |low: u32| {
        let high = low + 1;
        micro_ops(&format!(
            "v_add_co_u32 v{low}, vcc, v0, v4\ns_nop 0\nv_addc_co_u32 v{high}, vcc, v1, v5, vcc"
        ))
    };
    assert_eq!(sum(2), ["v2, vcc_lo = Add64 v0, v4"]);
    assert_eq!(
        sum(1),
        [
            "v1, vcc_lo = v_add_co_u32 v0, v4",
            "v2, vcc_lo = v_addc_co_u32 v1, v5, vcc_lo"
        ]
    );
}

#[test]
fn what_cannot_run_ends_the_superblock_with_a_fault() {
    assert_eq!(
        micro_ops("s_trap 2\nv_mov_b32 v1, 0"),
        ["Fault: trap 2 (an abort or a failed assertion)"]
    );
}
