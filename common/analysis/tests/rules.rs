//! Each rule at its limit, and the walk over branches.

use std::collections::BTreeSet;

use wavekit_analysis::hazards::{Entry, Function, Hardware, Report, check};
use wavekit_assembler::assemble;
use wavekit_isa::{Hazard, Processor, Target};

/// `target` may end in `/64` for that wave size, and `;` ends a line.
fn report(target: &str, entry: Entry, text: &str) -> Report {
    let (target, is_wide) = target
        .strip_suffix("/64")
        .map_or((target, false), |target| (target, true));
    let target: Target = target.parse().unwrap();
    let hardware = Hardware::new(
        target,
        if is_wide {
            64
        } else {
            target.processor().default_wave_size()
        },
    )
    .unwrap();
    let code = assemble(hardware.dialect(), &text.replace(';', "\n"))
        .unwrap_or_else(|error| panic!("{text}: {error}"));
    check(
        &hardware,
        Function {
            address: 0x100,
            code: &code.bytes,
            entry,
        },
    )
}

fn broken(target: &str, text: &str) -> Vec<&'static str> {
    report(target, Entry::Fresh, text)
        .findings
        .iter()
        .map(|finding| finding.rule.name())
        .collect()
}

/// The rule, processors, the earlier instructions, the wait states or the instruction between, and
/// the later one.
const CASES: &str = "
    valu-sgpr-to-smem | gfx600 | v_readfirstlane_b32 s0, v0 | 4 | s_load_dword s4, s[0:1], 0x0
    salu-to-scalar-buffer-load | gfx600 | s_mov_b32 s3, 0 | 4 | s_buffer_load_dword s4, s[0:3], 0x0
    valu-sgpr-to-vmem | gfx803 gfx900 gfx942 | v_readfirstlane_b32 s4, v0 | 5 | buffer_load_dword v1, off, s[0:3], s4
    valu-sgpr-to-lane-select | gfx600 gfx900 | v_readfirstlane_b32 s4, v0 | 4 | v_readlane_b32 s0, v1, s4
    valu-vcc-to-div-fmas | gfx700 gfx900 | v_cmp_eq_u32 vcc, v0, v1 | 4 | v_div_fmas_f32 v0, v1, v2, v3
    valu-vgpr-to-dpp | gfx803 gfx90a | v_mov_b32 v0, 0 | 2 | v_mov_b32_dpp v1, v0 row_shr:1
    valu-exec-to-dpp | gfx803 | v_cmpx_eq_u32 vcc, v0, v1 | 5 | v_mov_b32_dpp v1, v0 row_shr:1
    setreg | gfx600 gfx900 | s_setreg_b32 hwreg(HW_REG_MODE), s0 | 2 | s_getreg_b32 s1, hwreg(HW_REG_MODE)
    setreg | gfx700 | s_setreg_b32 hwreg(HW_REG_MODE), s0 | 1 | s_setreg_b32 hwreg(HW_REG_MODE), s1
    setreg | gfx803 | s_setreg_b32 hwreg(HW_REG_TRAPSTS), s0 | 1 | s_rfe_b64 s[2:3]
    salu-m0 | gfx803 gfx900 | s_mov_b32 m0, 0 | 1 | s_sendmsg sendmsg(MSG_INTERRUPT)
    salu-m0 | gfx900 | s_mov_b32 m0, 0 | 1 | s_movrels_b32 s0, s1
    salu-m0 | gfx900 gfx950 | s_mov_b32 m0, 0 | 1 | buffer_load_dword v0, s[0:3], 0 offen lds
    wide-store-data | gfx900 | tbuffer_store_format_xyzw v[4:7], off, s[8:11], 0 | 1 | v_mov_b32 v7, 0
    wide-store-data | gfx700 gfx900 | flat_store_dwordx4 v[0:1], v[4:7] | 1 | v_mov_b32 v7, 0
    wide-store-data | gfx942 | flat_store_dwordx4 v[0:1], v[4:7] | 2 | v_mov_b32 v7, 0
    wide-store-data | gfx942 | buffer_store_dwordx4 v[4:7], v0, s[8:11], 0 offen | 2 | v_mov_b32 v5, 1
    wide-store-data | gfx942 gfx9-4-generic | buffer_store_dwordx4 v[4:7], v0, s[8:11], s12 offen | 1 | v_mov_b32 v5, 1
    scalar-clause-replay | gfx900 gfx1010 | s_load_dword s4, s[0:1], 0x0 | s_nop 0 | s_load_dword s0, s[2:3], 0x0
    vector-clause-replay | gfx90a:xnack+ | flat_load_dword v0, v[0:1] | s_nop 0 | flat_load_dword v4, v[2:3]
    transcendental-to-valu | gfx942 | v_rcp_f32 v0, v1 | 1 | v_mul_f32 v2, v0, v0
    partial-write-to-valu | gfx942 | v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 | 1 | v_mov_b32 v2, v0
    partial-write-to-valu | gfx942 | v_mad_u16 v0, v1, v2, v3 op_sel:[0,0,0,1] | 1 | v_mov_b32 v0, v2
    partial-write-to-valu | gfx942 gfx950 | v_cvt_sr_fp8_f32 v0, v1, v2 op_sel:[0,0,1,0] | 1 | v_mov_b32 v2, v0
    partial-write-to-valu | gfx950 | v_cvt_scalef32_pk_fp8_f32 v0, v1, v2, v3 op_sel:[0,0,0,1] | 1 | v_mov_b32 v2, v0
    partial-write-to-valu | gfx950 | v_cvt_scalef32_sr_pk_fp4_f16 v0, v1, v2, v3 | 1 | v_mov_b32 v2, v0
    valu-vgpr-to-lane-swap | gfx950 | v_mov_b32 v0, 0 | 2 | v_permlane16_swap_b32 v0, v1
    valu-vgpr-to-lane-swap | gfx950 | v_permlane16_swap_b32 v0, v1 | 2 | v_permlane32_swap_b32 v2, v1
    cmpx-to-lane-swap | gfx950 | v_cmpx_eq_u32 vcc, v0, v1 | 4 | v_permlane32_swap_b32 v0, v1
    valu-sgpr-to-valu | gfx942 | v_cmp_eq_u32 vcc, v0, v1 | 2 | v_cndmask_b32 v0, v1, v2, vcc
    valu-vgpr-to-readlane | gfx942 | v_mov_b32 v0, 0 | 1 | v_readfirstlane_b32 s0, v0
    valu-exec-to-lane-access | gfx942 | v_cmpx_eq_u32 vcc, v0, v1 | 4 | v_readfirstlane_b32 s0, v0
    valu-exec-to-mfma | gfx908 gfx90a | v_cmpx_eq_u32 vcc, v0, v1 | 4 | SMALL a[0:3], v0, v1, a[0:3]
    valu-vgpr-to-mfma | gfx908 gfx942 | v_mov_b32 v0, 0 | 2 | SMALL a[0:3], v0, v1, a[0:3]
    valu-vgpr-to-mfma | gfx90a | v_swap_b32 v5, v0 | 2 | SMALL a[0:3], v0, v1, a[0:3]
    valu-vgpr-to-mfma | gfx908 | v_accvgpr_write_b32 a0, 0 | 1 | SMALL a[0:3], v0, v1, a[0:3]
    valu-vgpr-to-mfma | gfx908 | v_accvgpr_write_b32 a0, 0 | 3 | v_accvgpr_read_b32 v0, a0
    mfma-result | gfx908 gfx942 | SMALL a[0:3], v0, v1, a[0:3] | 4 | v_accvgpr_read_b32 v0, a3
    mfma-result | gfx90a | SMALL a[0:3], v0, v1, a[0:3] | 5 | v_accvgpr_read_b32 v0, a3
    mfma-result | gfx908 gfx90a | SMALL a[0:3], v0, v1, a[0:3] | 2 | SMALL a[8:11], v0, v1, a[2:5]
    mfma-result | gfx90a | v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], 0 | 19 | v_mov_b32 v20, v9
    mfma-result | gfx942 | v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], 0 | 11 | v_mov_b32 v20, v9
    mfma-result | gfx950 gfx9-4-generic | v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], 0 | 12 | v_mov_b32 v20, v9
    mfma-result | gfx950 gfx9-4-generic | v_mfma_f64_16x16x4_f64 v[0:7], v[16:17], v[18:19], 0 | 19 | v_mov_b32 v20, v1
    mfma-result | gfx90a gfx942 | DOUBLE v[0:1], v[2:3], v[4:5], 0 | 9 | ds_write_b32 v8, v1
    mfma-result | gfx950 | v_mfma_f32_32x32x64_f8f6f4 v[0:15], v[16:23], v[24:31], 0 | 20 | v_mov_b32 v40, v9
    mfma-result | gfx950 | v_mfma_f32_32x32x64_f8f6f4 v[0:15], v[16:19], v[24:29], 0 cbsz:4 blgp:2 | 12 | v_mov_b32 v40, v9
    mfma-result | gfx950 | SPARSE v[0:3], v[4:5], v[6:9], v10 | 8 | v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[16:23], v[24:31], v[0:3], v12, v3
    mfma-result | gfx942 | SPARSE v[0:3], v[4:5], v[6:9], v10 | 7 | SPARSE v[12:15], v[4:5], v[6:9], v0
    mfma-result | gfx942 | SPARSE v[0:3], v[4:5], v[6:9], v10 | 5 | SPARSE v[2:5], v[12:13], v[6:9], v10
    valu-vgpr-to-mfma | gfx942 | v_mov_b32 v10, 0 | 2 | SPARSE v[0:3], v[4:5], v[6:9], v10
    mfma-addend-overwritten | gfx908 | v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, a[4:7] | 5 | v_accvgpr_write_b32 a4, 0
    mfma-addend-overwritten | gfx90a | v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, a[4:7] | 7 | v_accvgpr_write_b32 a4, 0
    accvgpr-read-to-memory | gfx908 | v_accvgpr_read_b32 v0, a0 | 2 | ds_write_b32 v1, v0
    valu-accvgpr-memory | gfx908 | v_mov_b32 v0, 0; v_accvgpr_read_b32 v2, a0 | s_nop 0 | ds_write_b32 v1, v0
    valu-dgemm-memory | gfx90a | v_mov_b32 v8, 0; DOUBLE v[0:1], v[2:3], v[4:5], 0 | s_nop 0 | ds_write_b32 v9, v8
    dgemm-to-fma-f64 | gfx90a gfx942 | DOUBLE v[0:1], v[2:3], v[4:5], 0 | 2 | v_fma_f64 v[8:9], v[2:3], v[2:3], v[2:3]
    dot-result | gfx90a gfx942 | v_dot4_i32_i8 v0, v1, v2, v0 | 3 | v_mov_b32 v3, v0
    vmem-sgpr-overwritten | gfx1010 | global_load_dword v0, v1, s[0:1] | s_waitcnt_depctr 0xffe3 | s_mov_b32 s1, 0
    smem-sgpr-overwritten | gfx1010 | s_load_dword s4, s[0:1], 0x0 | s_mov_b32 null, 0 | v_readfirstlane_b32 s0, v0
    exec-read-to-cmpx | gfx1010 | s_mov_b32 s0, exec_lo | s_waitcnt_depctr 0xfffe | v_cmpx_eq_u32 v0, v1
    lds-branch-vmem | gfx1012 | ds_write_b32 v0, v1; s_branch 1f; 1: | s_waitcnt_vscnt null, 0x0 | global_load_dword v0, v1, s[0:1]
    float-atomic-to-denorm-mode | gfx1030 | global_atomic_fmin v0, v1, s[0:1] | 3 | s_denorm_mode 0
    cmpx-to-permlane | gfx1010 gfx1100 gfx1200 | v_cmpx_eq_u32 v0, v1; v_nop | v_mov_b32 v0, v0 | v_permlane16_b32 v1, v0, s0, s1
    transcendental-result | gfx1100 | v_rcp_f32 v0, v1; v_nop; v_nop; v_nop; v_nop; v_nop | v_nop | v_mov_b32 v2, v0
    transcendental-result | gfx1100 | v_rcp_f32 v0, v1 | s_waitcnt_depctr 0xfff | v_dual_mov_b32 v2, v5 :: v_dual_mov_b32 v3, v0
    mask-overwritten | gfx1100/64 | v_cndmask_b32 v0, v1, v2, s[2:3]; s_mov_b64 s[2:3], 0 | s_waitcnt_depctr 0xfffe | s_mov_b32 s0, s2
    mask-overwritten | gfx1100/64 | v_cndmask_b32 v0, v1, v2, s[2:3]; v_mov_b32 v3, s8; s_mov_b32 s3, 0 | s_waitcnt_depctr 0xfffe | s_mov_b32 s0, s3
    mask-overwritten | gfx1100/64 gfx1151/64 | v_cndmask_b32 v0, v1, v2, vcc; v_cmp_eq_u32 vcc, v0, v1 | s_waitcnt_depctr 0xfffd | v_cndmask_b32 v0, v1, v2, vcc
    mask-overwritten | gfx11-generic/64 | v_cndmask_b32 v0, v1, v2, s[2:3]; v_cmp_eq_u32 s[2:3], v0, v1 | s_waitcnt_depctr 0xf1ff | v_mov_b32 v0, s2
    sgpr-overwritten | gfx1200 gfx1201/64 | v_mov_b32 v0, s0; s_mov_b32 s1, 1 | s_wait_alu 0xfffe | s_mov_b32 s2, s1
    sgpr-overwritten | gfx12-generic | v_mov_b32 v0, s0; v_readfirstlane_b32 s0, v1 | s_wait_alu 0xf1ff | v_mov_b32 v0, s0
    sgpr-overwritten | gfx1200 | v_add_co_ci_u32 v0, vcc_lo, v1, v2, vcc_lo | s_wait_alu 0xfffd | v_cndmask_b32 v0, v1, v2, vcc_lo
    sgpr-overwritten | gfx1200 | v_mov_b32 v0, s0; s_mov_b32 s0, 1 | s_wait_alu 0xfffe | s_setpc_b64 s[30:31]
    vopd-parity | gfx1100 gfx1150 | v_mov_b32 v2, 0 | s_waitcnt_depctr 0xfff | v_dual_mov_b32 v6, v0 :: v_dual_mov_b32 v7, v2
    vopd-parity | gfx1100 | v_mov_b32 v3, 0 | s_delay_alu instid0(VALU_DEP_1) | v_dual_add_f32 v6, v0, v1 :: v_dual_add_f32 v7, v1, v3
    vopd-parity | gfx1100 | v_div_scale_f32 v2, s0, v1, v1, v1 | s_mov_b32 s1, s2 | v_dual_mov_b32 v6, v0 :: v_dual_mov_b32 v7, v2
    vopd-parity | gfx1100 | v_mov_b32 v2, 0; s_mov_b32 s1, s2 | v_cmp_eq_u32 s0, v1, v1; s_mov_b32 s1, s2 | v_dual_mov_b32 v6, v0 :: v_dual_mov_b32 v7, v2
    partial-forwarding | gfx1100/64 | v_mov_b32 v0, 0; s_mov_b64 exec, -1; v_mov_b32 v1, 0 | s_waitcnt_depctr 0xfff | v_add_f32 v2, v0, v1
    partial-forwarding | gfx1150/64 | v_mov_b32 v0, 0; v_nop; s_mov_b64 exec, -1; v_nop; v_mov_b32 v1, 0; v_nop; v_nop; v_nop; v_nop | v_nop | v_add_f32 v2, v0, v1
    dealloc-without-nop | gfx1100 gfx1200 | global_store_b32 v0, v1, s[0:1] | 1 | s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
    wmma-result | gfx1100 | v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7] | v_nop | v_wmma_f32_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]
    wmma-result | gfx1200 | v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[8:11], v[0:7] | v_nop | v_swmmac_f32_16x16x32_f16 v[16:23], v[8:11], v[8:15], v0
    lds-before-wait | gfx600 gfx900 gfx950 gfx1030 | buffer_load_dword v1, s[0:3], 0 offen lds | s_waitcnt vmcnt(0) | ds_read_b32 v2, v3
    use-before-wait | gfx900 | buffer_load_dword v2, off, s[0:3], 0; buffer_load_dword v1, s[0:3], 0 offen lds | s_waitcnt vmcnt(1) | v_mov_b32 v3, v2
    use-before-wait | gfx600 gfx900 gfx1100 | ds_read_b32 v1, v0; ds_read_b32 v2, v0 | s_waitcnt lgkmcnt(1) | v_mov_b32 v3, v1
    use-before-wait | gfx900 | s_load_dword s4, s[0:1], 0x0; s_load_dword s5, s[0:1], 0x0; s_waitcnt lgkmcnt(1) | s_waitcnt lgkmcnt(0) | s_mov_b32 s6, s4
    use-before-wait | gfx900 | flat_load_dword v2, v[0:1]; s_waitcnt vmcnt(0) | s_waitcnt lgkmcnt(0) | v_mov_b32 v3, v2
    use-before-wait | gfx900 | global_load_dword v2, v0, s[0:1]; global_store_dword v0, v1, s[0:1] | s_waitcnt vmcnt(1) | v_mov_b32 v3, v2
    use-before-wait | gfx1030 | global_load_dword v2, v0, s[0:1]; global_store_dword v0, v1, s[0:1]; s_waitcnt vmcnt(1) | s_waitcnt vmcnt(0) | v_mov_b32 v3, v2
    use-before-wait | gfx1200 | s_load_b32 s4, s[0:1], 0x0; s_wait_dscnt 0x0 | s_wait_kmcnt 0x0 | s_mov_b32 s6, s4
    overwrite-before-wait | gfx900 | global_load_dword v2, v0, s[0:1] | s_waitcnt vmcnt(0) | v_mov_b32 v2, 0
    overwrite-before-wait | gfx1200 | global_load_b32 v2, v0, s[0:1] | s_wait_loadcnt 0x0 | global_load_b32 v2, v1, s[0:1]
    overwrite-store-data | gfx600 | buffer_store_dword v0, off, s[0:3], 0 | s_waitcnt expcnt(0) | v_mov_b32 v0, 0
    vccz-during-scalar-load | gfx700 | s_load_dword s4, s[0:1], 0x0 | s_waitcnt lgkmcnt(0) | s_cbranch_vccz 1f; 1: s_endpgm
    return-before-wait | gfx900 | ds_read_b32 v1, v0 | s_waitcnt lgkmcnt(0) | s_setpc_b64 s[30:31]";

fn cases() -> impl Iterator<Item = [&'static str; 5]> {
    CASES.trim().lines().map(|line| {
        line.trim()
            .split(" | ")
            .collect::<Vec<_>>()
            .try_into()
            .unwrap()
    })
}

#[test]
fn each_rule_is_kept_by_just_enough() {
    for [rule, targets, earlier, between, later] in cases() {
        let (too_little, enough) = match between.parse::<usize>() {
            Ok(states) => ("s_nop 0;".repeat(states - 1), "s_nop 0;".repeat(states)),
            Err(_) => (String::new(), format!("{between};")),
        };
        let with = |between| {
            let text = format!("{earlier};{between}{later}");
            text.replace("SMALL", "v_mfma_f32_4x4x1_16b_f32")
                .replace("SPARSE", "v_smfmac_f32_16x16x32_f16")
                .replace("DOUBLE", "v_mfma_f64_4x4x4_4b_f64")
        };
        for target in targets.split(' ') {
            assert_eq!(
                broken(target, &with(&too_little)),
                [rule],
                "{target}: {}",
                with(&too_little)
            );
            assert_eq!(
                broken(target, &with(&enough)),
                [""; 0],
                "{target}: {}",
                with(&enough)
            );
        }
    }
}

#[test]
fn each_rule_is_tested_and_documented() {
    let tested: BTreeSet<&str> = cases().map(|[rule, ..]| rule).collect();
    for &hazard in Hazard::ALL {
        // That one needs the kernel's descriptor, and has its own test.
        assert!(
            tested.contains(hazard.name()) || hazard == Hazard::Shift64LastVgpr,
            "{hazard} is not tested"
        );
        assert!(
            include_str!("../../../docs/hazards.md").contains(&format!("| `{hazard}` |")),
            "{hazard}"
        );
    }
}

#[test]
fn rules_hold_only_where_they_should() {
    for (target, text) in [
        (
            "gfx900:xnack-",
            "s_load_dword s4, s[0:1], 0x0; s_load_dword s0, s[2:3], 0x0",
        ),
        (
            "gfx1030",
            "global_load_dword v0, v1, s[0:1]; s_mov_b32 s1, 0",
        ),
        ("gfx1030", "v_mov_b32 v0, 0; v_mov_b32_dpp v1, v0 row_shr:1"),
        ("gfx1100", "v_log_f16 v0.l, v0.l; v_log_f16 v0.h, v0.h"),
        (
            "gfx950",
            "v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[6:9], v10; v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[6:9], v10; v_mov_b32 v10, 0",
        ),
        (
            "gfx950",
            "v_cvt_scalef32_pk_fp4_f16 v0, v1, v2; v_mov_b32 v2, v0",
        ),
        (
            "gfx942",
            "v_pk_mul_f32 v[0:1], v[2:3], v[4:5]; v_mov_b32 v2, v1",
        ),
        (
            "gfx1200",
            "v_mov_b32 v0, s0; s_mov_b32 s0, 1; tbuffer_store_format_x v0, off, s[4:7], null; s_mov_b32 s2, s0",
        ),
        ("gfx1150", "v_rcp_f32 v0, v1; v_mov_b32 v2, v0"),
        (
            "gfx1100/64",
            "v_cndmask_b32 v0, v1, v2, s[2:3]; v_cmp_eq_u32 s[2:3], v0, v1; s_waitcnt_depctr 0xf1ff; s_not_b64 s[2:3], s[2:3]; s_mov_b32 s0, s2",
        ),
        (
            "gfx1100",
            "global_load_b32 v2, v0, s[0:1]; global_load_b32 v2, v1, s[0:1]",
        ),
        (
            "gfx900",
            "v_readfirstlane_b32 s4, v0; s_nop 4; buffer_load_dword v1, off, s[0:3], s4",
        ),
        (
            "gfx90a",
            "buffer_store_dwordx4 v[4:7], v0, s[8:11], s12 offen; v_mov_b32 v5, 1",
        ),
        (
            "gfx942",
            "flat_load_dword v40, v[0:1]; s_waitcnt lgkmcnt(0); scratch_load_dword v40, off, s33",
        ),
        (
            "gfx1100",
            "v_cndmask_b32 v0, v1, v2, vcc_lo; v_cmp_eq_u32 vcc_lo, v0, v1; v_cndmask_b32 v0, v1, v2, vcc_lo",
        ),
        (
            "gfx1100",
            "v_mov_b32 v1, 0; v_dual_mov_b32 v6, v0 :: v_dual_mov_b32 v7, v1",
        ),
        (
            "gfx1200",
            "v_mov_b32 v2, 0; v_dual_sub_f32 v11, v11, v2 :: v_dual_sub_f32 v12, v12, v2",
        ),
        (
            "gfx1100/64",
            "v_mov_b16 v0.h, 0; s_mov_b64 exec, -1; v_mov_b16 v1.l, 0; v_add_f16 v2.l, v0.l, v1.l",
        ),
        (
            "gfx1200",
            "v_mov_b32 v0, s0; s_mov_b32 s2, 1; v_mov_b32 v0, s2",
        ),
        (
            "gfx1200",
            "v_mov_b32 v0, s0; v_readfirstlane_b32 s0, v1; s_mov_b32 s2, s0",
        ),
    ] {
        assert_eq!(broken(target, text), [""; 0], "{target}: {text}");
    }
    // Without the wait, the flat load may be in LDS and finish last.
    let hasty = "flat_load_dword v40, v[0:1]; scratch_load_dword v40, off, s33";
    assert_eq!(broken("gfx942:xnack-", hasty), ["overwrite-before-wait"]);
}

#[test]
fn a_full_counter_proves_a_flat_load_finished() {
    let after = |later: usize| {
        let others = "flat_store_dword v[0:1], v3;".repeat(later);
        broken(
            "gfx900:xnack-",
            &format!(
                "flat_load_dword v2, v[0:1]; {others} s_waitcnt vmcnt(5) lgkmcnt(0); v_mov_b32 v4, v2"
            ),
        )
    };
    assert_eq!(after(62), ["use-before-wait"]);
    assert_eq!(after(63), [""; 0]);
}

#[test]
fn lds_is_reported_only_where_it_must_be_the_loads() {
    let load = |address: &str| {
        format!("s_mov_b32 m0, {address}; s_nop 0; global_load_lds_dword v[2:3], off")
    };
    let [first, second, unknown] = ["0", "0x100", "s9"].map(load);
    let read = |offset: u32| format!("v_lshlrev_b32 v1, 2, v0; ds_read_b32 v4, v1 offset:{offset}");
    let [read_first, read_second] = [0, 256].map(read);
    let write = "ds_write_b32 v8, v9";
    for early in [
        format!("{unknown}; s_barrier; ds_read_b32 v4, v8"),
        format!("{write}; {second}; {read_second}"),
        format!("{first}; {second}; s_waitcnt vmcnt(1); {read_second}"),
        format!("{write}; {second}; ds_read2st64_b32 v[4:5], v0 offset1:1"),
        format!("{first}; ds_write_b32 v0, v9"),
        format!("1: {first}; {read_first}; s_waitcnt vmcnt(0) lgkmcnt(0); s_cbranch_scc0 1b"),
    ] {
        assert_eq!(broken("gfx950", &early), ["lds-before-wait"], "{early}");
    }
    for right in [
        format!("{first}; {second}; s_waitcnt vmcnt(1); {read_first}"),
        format!("{unknown}; {unknown}; s_waitcnt vmcnt(1); ds_read_b32 v4, v8"),
        format!("{write}; {first}; {read_second}"),
        // The first lane may not be among those that read.
        format!("{write}; {first}; s_mov_b64 exec, s[4:5]; {read_first}"),
        // Other waves write, and come to a barrier of their own.
        format!(
            "s_cbranch_scc0 1f; {write}; s_barrier; s_endpgm; 1: {first}; s_barrier; {read_second}"
        ),
        // Two buffers take turns.
        format!(
            "s_mov_b32 s9, 0; v_mov_b32 v8, 0x100;
             1: {unknown}; s_waitcnt vmcnt(1); ds_read_b32 v4, v8; s_waitcnt lgkmcnt(0);
             s_xor_b32 s9, s9, 0x100; v_xor_b32 v8, 0x100, v8; s_cbranch_scc0 1b"
        ),
    ] {
        assert_eq!(broken("gfx950", &right), [""; 0], "{right}");
    }
    let in_function = format!("s_waitcnt 0; {first}; {read_first}");
    assert_eq!(report("gfx950", Entry::Called, &in_function).findings, []);
}

#[test]
fn findings_say_which_llvm_knows_the_rule() {
    let since = |target, text| report(target, Entry::Fresh, text).findings[0].since_llvm;
    assert_eq!(
        since(
            "gfx1100",
            "flat_load_d16_b16 v2, v[0:1]; flat_load_d16_b16 v2, v[0:1]"
        ),
        19
    );
    assert_eq!(
        since(
            "gfx1100",
            "flat_load_d16_b16 v2, v[0:1]; flat_load_d16_hi_b16 v2, v[0:1]"
        ),
        22
    );
    assert_eq!(
        since(
            "gfx1100/64",
            "v_cndmask_b32 v0, v1, v2, vcc; s_mov_b64 vcc, 0; s_mov_b32 s0, vcc_lo"
        ),
        19
    );
    assert_eq!(
        since(
            "gfx1100/64",
            "v_cndmask_b32 v0, v1, v2, vcc; v_cmp_eq_u32 vcc, v0, v1; v_mov_b32 v0, vcc_lo"
        ),
        22
    );
}

#[test]
fn gfx90a_cannot_shift_by_its_last_vgpr() {
    let broken = |processor, granted| {
        let hardware = Hardware::new(Target::new(processor), 64)
            .unwrap()
            .with_vgprs(granted);
        let code = assemble(hardware.dialect(), "v_lshlrev_b64 v[0:1], v7, v[2:3]")
            .unwrap()
            .bytes;
        let findings = check(
            &hardware,
            Function {
                address: 0,
                code: &code,
                entry: Entry::Fresh,
            },
        )
        .findings;
        findings
            .iter()
            .map(|finding| finding.rule.name())
            .collect::<Vec<_>>()
    };
    assert_eq!(broken(Processor::GFX90A, 8), ["shift64-last-vgpr"]);
    assert_eq!(broken(Processor::GFX90A, 16), [""; 0]);
    assert_eq!(broken(Processor::GFX942, 8), [""; 0]);
}

#[test]
fn the_worst_path_counts() {
    let skipped =
        "ds_read_b32 v1, v0; s_cbranch_scc0 1f; s_waitcnt lgkmcnt(0); 1: v_mov_b32 v2, v1";
    let uneven = "ds_read_b32 v1, v0; s_cbranch_scc0 1f; ds_read_b32 v2, v0; 1: s_waitcnt lgkmcnt(1); v_mov_b32 v3, v1";
    let round = "1: v_mov_b32 v2, v1; 2: s_cbranch_scc0 1b; ds_read_b32 v1, v0; s_cbranch_scc1 2b";
    let far = "ds_read_b32 v1, v0; s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 16; s_addc_u32 s5, s5, 0; s_setpc_b64 s[4:5];
               s_endpgm; v_mov_b32 v2, v1";
    for text in [skipped, uneven, round, far] {
        assert_eq!(broken("gfx900", text), ["use-before-wait"], "{text}");
    }
    assert_eq!(
        broken(
            "gfx900",
            "ds_read_b32 v1, v0; s_branch 1f; v_mov_b32 v2, v1; 1: s_endpgm"
        ),
        [""; 0]
    );

    let text = "1: v_readlane_b32 s0, v1, s4; v_readfirstlane_b32 s4, v0; s_cbranch_scc0 1b";
    assert_eq!(
        report("gfx900", Entry::Fresh, text).findings[0].to_string(),
        "valu-sgpr-to-lane-select: `v_readlane_b32 s0, v1, s4` at 0x100 needs 4 wait states, not 1, after \
         `v_readfirstlane_b32 s4, v0` at 0x108"
    );
}

#[test]
fn one_comparison_has_one_result() {
    let skipping = |between: &str, second: &str| {
        let text = format!(
            "s_cmp_eq_u32 s5, 1; s_cbranch_scc1 1f; ds_read_b32 v1, v0; 1: {between}; {second} 2f;
             s_waitcnt lgkmcnt(0); 2: v_mov_b32 v2, v1"
        );
        broken("gfx900", &text)
    };
    let same = "s_cmp_eq_u32 s5, 1; s_cbranch_scc1";
    for between in [
        "",
        "s_mov_b32 s6, 0",
        "s_cmp_eq_u32 s6, 0; s_cbranch_scc0 3f; s_nop 0; 3:",
    ] {
        assert_eq!(skipping(between, same), [""; 0], "{between}");
    }
    assert_eq!(
        skipping("", "s_cmp_eq_u32 s5, 1; s_mov_b32 s6, 0; s_cbranch_scc1"),
        [""; 0]
    );
    for (between, second) in [
        ("s_mov_b32 s5, 1", same),
        ("s_mov_b64 s[4:5], 1", same),
        ("s_movreld_b32 s0, s1", same),
        ("s_cbranch_vccz 3f; v_readfirstlane_b32 s5, v0; 3:", same),
        ("", "s_cmp_eq_u32 s5, 1; s_cbranch_scc0"),
        ("", "s_cmp_eq_u32 s5, 2; s_cbranch_scc1"),
        (
            "",
            "s_cmp_eq_u32 s5, 1; s_add_u32 s6, s6, 1; s_cbranch_scc1",
        ),
    ] {
        assert_eq!(
            skipping(between, second),
            ["use-before-wait"],
            "{between}; {second}"
        );
    }
}

/// Tensile's kernels rely on the first product to hold the second back, but LLVM does not.
#[test]
fn an_mfma_is_one_wait_state() {
    let text = "v_or_b32 v15, v15, v50; v_mfma_f32_16x16x16f16 a[0:3], v[12:13], v[22:23], a[0:3];
                v_mfma_f32_16x16x16f16 a[4:7], v[14:15], v[22:23], a[4:7]";
    for target in ["gfx908", "gfx90a"] {
        assert_eq!(broken(target, text), ["valu-vgpr-to-mfma"]);
    }
}

#[test]
fn the_callee_waits() {
    let count = |text| report("gfx900", Entry::Called, text).findings.len();
    assert_eq!(count("v_mov_b32 v0, v1; s_setpc_b64 s[30:31]"), 1);
    assert_eq!(
        count("s_waitcnt vmcnt(0) lgkmcnt(0); v_mov_b32 v0, v1; s_setpc_b64 s[30:31]"),
        0
    );
    assert_eq!(
        broken(
            "gfx900",
            "ds_read_b32 v1, v0; s_swappc_b64 s[30:31], s[4:5]; v_mov_b32 v2, v1"
        ),
        [""; 0]
    );
}

#[test]
fn what_cannot_be_decoded_is_reported() {
    let hardware = Hardware::new(Target::new(Processor::GFX900), 64).unwrap();
    let report = check(
        &hardware,
        Function {
            address: 8,
            code: &[0xff; 6],
            entry: Entry::Fresh,
        },
    );
    assert_eq!(
        report
            .undecoded
            .iter()
            .map(|(address, _)| *address)
            .collect::<Vec<_>>(),
        [8, 12]
    );
}
