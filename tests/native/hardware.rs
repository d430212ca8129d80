//! What hardware needs of our code and the emulator does not: waits, nops and ways around faults.

use wavekit_isa::{Dialect, Processor};
use wavekit_testkit::{
    CLANG, DEVICE_LIBS, LLC_22, LLC_JUDGE, LLVM_MC_22, Suite, Verdict, judge_with_llc, tests,
};

use crate::generator::random_module;
use crate::{Workspace, code_of};

/// Each with its processor and wave size.
const ONCE_WRONG: [(&str, &str, u32, &str); 7] = [
    (
        "a_mask_is_overwritten_by_a_comparison",
        "gfx1100",
        64,
        include_str!("faults/mask-wave64.ll"),
    ),
    (
        "half_a_mask_is_overwritten",
        "gfx1100",
        64,
        include_str!("faults/half-a-mask-overwritten.ll"),
    ),
    (
        "the_pc_overwrites_a_mask",
        "gfx1100",
        64,
        include_str!("faults/pc-overwrites-a-mask.ll"),
    ),
    (
        "a_swap_is_forwarded",
        "gfx1100",
        64,
        include_str!("faults/swap-is-forwarded.ll"),
    ),
    (
        "a_swap_feeds_an_mfma",
        "gfx90a",
        64,
        include_str!("faults/swap-then-mfma.ll"),
    ),
    (
        "a_shift_takes_the_last_vgpr",
        "gfx90a",
        64,
        include_str!("faults/shift64.ll"),
    ),
    ("a_packed_result_is_read", "gfx942", 64, PACKED),
];

const PACKED: &str = "define <2 x half> @f(<2 x half> %a, <2 x half> %b) {
  %sum = fadd <2 x half> %a, %b
  %product = fmul <2 x half> %sum, %b
  ret <2 x half> %product
}";

pub fn add(suite: &mut Suite) {
    for (what, processor, wave_size, ir) in ONCE_WRONG {
        suite.test(format!("no_hazard_where_{what}"), &LLC_JUDGE, move || {
            has_no_hazard(processor, wave_size, ir)
        });
    }
    tests!(suite, LLC_JUDGE: the_judge_misses_what_is_taken_out, the_judge_reports_what_it_cannot_judge);
    tests!(suite, LLC_JUDGE: the_judge_is_silent_on_llcs_code, generic_code_suits_every_member);
    tests!(suite, []: no_pair_of_gfx11_has_sources_of_equal_parity, generic_targets_refuse_what_a_member_lacks);
    tests!(suite, []: bound_ctrl_0_is_off_from_gfx11_on, gfx6_pairs_lds_stores, gfx12_pairs_run_with_a_shared_source);
    tests!(suite, []: packed_constants_are_read_as_llvm_writes_them);
    tests!(suite, [LLC_22, LLVM_MC_22]: waves_are_promised_forward_progress);
    tests!(suite, [CLANG, DEVICE_LIBS]: all_work_items_reach_a_last_barrier, rules_newer_than_the_compiler_warn_once);
}

fn judge_file(workspace: &Workspace, name: &str, processor: &str, wave_size: u32) -> Verdict {
    judge_with_llc(
        processor,
        wave_size,
        &[(name.to_owned(), workspace.files.read(name))],
    )
}

fn has_no_hazard(processor: &'static str, wave_size: u32, ir: &str) {
    let few_registers = ir.replace(
        r#""amdgpu-waves-per-eu"="1""#,
        r#""amdgpu-waves-per-eu"="20""#,
    );
    for workspace in [ir, &few_registers].map(|ir| Workspace::new(ir).on(processor)) {
        for level in ["-O0", "-O2"] {
            workspace.run(&format!("compile k.ll {level} --arch $ARCH -o k.o"));
            let verdict = judge_file(&workspace, "k.o", processor, wave_size);
            assert!(verdict.is_clean(), "{level}: {verdict}");
            if ir.contains("amdgpu_kernel") {
                workspace.run("link k.o -o k.hsaco");
                workspace.run("check k.hsaco");
            }
        }
    }
}

fn function(name: &str, body: &str) -> String {
    format!(
        ".type {name},@function\n{name}:\n{}\ns_endpgm\n.size {name}, .-{name}\n",
        body.replace("; ", "\n")
    )
}

/// The code is right with the instruction in the middle, and lacks just that without it.
fn the_judge_misses_what_is_taken_out() {
    let cases = [
        (
            "gfx600",
            64,
            "ds_read_b32 v1, v0",
            "s_waitcnt lgkmcnt(0)",
            "v_mov_b32 v2, v1",
        ),
        (
            "gfx900",
            64,
            "ds_read_b32 v1, v0; ds_read_b32 v2, v0; s_waitcnt lgkmcnt(1)",
            "s_waitcnt lgkmcnt(0)",
            "v_mov_b32 v3, v2",
        ),
        (
            "gfx900",
            64,
            "v_mov_b32 v0, 0; s_nop 0",
            "s_nop 0",
            "v_mov_b32_dpp v1, v0 row_shr:1",
        ),
        (
            "gfx900",
            64,
            "1: v_readlane_b32 s0, v1, s4; v_readfirstlane_b32 s4, v0; s_nop 1",
            "s_nop 0",
            "s_cbranch_scc0 1b",
        ),
        (
            "gfx90a",
            64,
            "v_swap_b32 v1, v0",
            "s_nop 1",
            "v_mfma_f32_4x4x1f32 v[4:7], v0, v2, v[4:7]",
        ),
        (
            "gfx90a",
            64,
            "v_mov_b32 v7, 1",
            "v_mov_b32 v8, 0",
            "v_lshlrev_b64 v[0:1], v7, v[2:3]",
        ),
        (
            "gfx942",
            64,
            "v_pk_add_f16 v0, v1, v2",
            "s_nop 0",
            "v_mov_b32 v3, v0",
        ),
        (
            "gfx950",
            64,
            "v_mov_b32 v0, 0; s_nop 0",
            "s_nop 0",
            "v_permlane32_swap_b32 v0, v1",
        ),
        (
            "gfx950",
            64,
            "v_cvt_scalef32_sr_pk_fp4_f16 v0, v1, v2, v3",
            "s_nop 0",
            "v_mov_b32 v4, v0",
        ),
        (
            "gfx950",
            64,
            "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:7], v[8:11], v[0:3], v12, v13 cbsz:4 blgp:4; s_nop 6",
            "s_nop 0",
            "v_mov_b32 v4, v0",
        ),
        (
            "gfx950",
            64,
            "s_mov_b32 m0, 0",
            "s_nop 0",
            "global_load_lds_dwordx4 v[0:1], off",
        ),
        (
            "gfx9-4-generic",
            64,
            "v_mov_b32 v10, 0; s_nop 0",
            "s_nop 0",
            "v_smfmac_f32_16x16x32_f16 v[0:3], v[4:5], v[6:9], v10",
        ),
        (
            "gfx1010",
            32,
            "global_store_dword v0, v1, s[0:1]",
            "s_waitcnt_depctr 0xffe3",
            "s_mov_b32 s1, 0",
        ),
        (
            "gfx1100",
            32,
            "v_rcp_f32 v0, v1",
            "s_waitcnt_depctr 0xfff",
            "v_mov_b32 v2, v0",
        ),
        (
            "gfx1100",
            64,
            "v_cndmask_b32 v0, v1, v2, vcc; v_cmp_eq_u32 vcc, v0, v1",
            "s_waitcnt_depctr 0xfffd",
            "v_nop",
        ),
        (
            "gfx1200",
            32,
            "global_load_b32 v1, v0, s[0:1]",
            "s_wait_loadcnt 0x0",
            "v_mov_b32 v2, v1",
        ),
        (
            "gfx1200",
            32,
            "v_mov_b32 v0, s0; s_mov_b32 s0, 1",
            "s_wait_alu 0xfffe",
            "v_mov_b32 v1, s0",
        ),
    ];
    for (processor, wave_size, before, needed, after) in cases {
        let start = match processor {
            "gfx1200" => {
                "s_wait_loadcnt_dscnt 0; s_wait_expcnt 0; s_wait_samplecnt 0; s_wait_bvhcnt 0; s_wait_kmcnt 0"
            }
            _ => "s_waitcnt 0",
        };
        let whole = function("whole", &format!("{start}; {before}; {needed}; {after}"));
        let hasty = function("hasty", &format!("{start}; {before}; {after}"));
        let workspace = Workspace::default().on(processor);
        workspace.files.write("k.s", whole + &hasty);
        let flags = format!(
            "-triple=amdgcn-amd-amdhsa -mcpu=$ARCH -mattr=+wavefrontsize{wave_size} -filetype=obj"
        );
        workspace.judge(LLVM_MC_22, &format!("{flags} k.s -o k.o"));
        let verdict = judge_file(&workspace, "k.o", processor, wave_size);
        assert_eq!(
            (verdict.functions, verdict.lacks.len()),
            (2, 1),
            "{processor}, {needed}: {verdict}"
        );
        assert!(
            verdict.lacks[0].starts_with("k.o: hasty lacks"),
            "{verdict}"
        );
    }
}

fn the_judge_reports_what_it_cannot_judge() {
    let workspace = Workspace::default();
    let two_sgprs = ".long 0xd1010000, 0x00000200";
    let functions = [
        ("fine", "s_waitcnt 0"),
        ("garbage", ".long 0xffffffff"),
        ("illegal", two_sgprs),
    ];
    workspace.files.write(
        "k.s",
        functions.map(|(name, body)| function(name, body)).concat(),
    );
    workspace.judge(
        LLVM_MC_22,
        "-triple=amdgcn-amd-amdhsa -mcpu=$ARCH -filetype=obj k.s -o k.o",
    );
    let verdict = judge_file(&workspace, "k.o", "gfx900", 64);
    assert_eq!(
        (verdict.functions, verdict.unjudged.len()),
        (1, 2),
        "{verdict}"
    );
    assert!(
        !verdict.is_clean() && verdict.unjudged[1].contains("constant bus"),
        "{verdict}"
    );
}

fn the_judge_is_silent_on_llcs_code() {
    for (processor, wave_size) in [("gfx942", 64), ("gfx1100", 64), ("gfx1200", 32)] {
        let dialect = Dialect {
            processor: Processor::from_name(processor).unwrap(),
            wave_size,
        };
        let workspace = Workspace::new(&random_module(dialect, 0..8, 1)).on(processor);
        workspace.judge(
            LLC_22,
            "-mtriple=amdgcn-amd-amdhsa -mcpu=$ARCH -O1 -filetype=obj k.ll -o k.o",
        );
        let verdict = judge_file(&workspace, "k.o", processor, wave_size);
        assert!(verdict.is_clean(), "{processor}: {verdict}");
    }
}

fn generic_code_suits_every_member() {
    for generic in Processor::all().filter(|processor| processor.is_generic()) {
        let workspace = Workspace::new(&random_module(generic.into(), 0..16, 1)).on(generic.name());
        workspace.run("compile k.ll --arch $ARCH --code-object-version 6 -o k.o");
        for member in [generic.members().next(), generic.members().last()]
            .into_iter()
            .flatten()
        {
            let verdict = judge_file(
                &workspace,
                "k.o",
                member.name(),
                generic.default_wave_size(),
            );
            assert!(verdict.is_clean(), "{generic} on {member}: {verdict}");
        }
    }
}

fn no_pair_of_gfx11_has_sources_of_equal_parity() {
    for processor in ["gfx1100", "gfx1151"] {
        let listing = Workspace::new(&random_module(Processor::GFX1100.into(), 0..40, 1))
            .on(processor)
            .emit("asm", "");
        let pairs: Vec<(&str, &str)> = listing
            .lines()
            .filter_map(|line| line.split_once(" :: "))
            .collect();
        assert!(pairs.len() > 20, "{listing}");
        let parities = |operation: &str| -> Vec<Option<u32>> {
            let sources = operation.split(", ").skip(1).take(2);
            sources
                .map(|source| Some(source.trim().strip_prefix('v')?.parse::<u32>().ok()? % 2))
                .collect()
        };
        for (x, y) in pairs {
            assert!(
                parities(x)
                    .into_iter()
                    .zip(parities(y))
                    .all(|(a, b)| a.is_none() || a != b),
                "{x} :: {y}"
            );
        }
    }
}

fn generic_targets_refuse_what_a_member_lacks() {
    let workspace = Workspace::new(include_str!("faults/generic-xf32.ll"));
    workspace.run("compile k.ll --arch gfx942 -o k.o");
    let error = workspace
        .try_run("compile k.ll --arch gfx9-4-generic -o k.o")
        .unwrap_err();
    assert!(
        error.contains("`v_mfma_f32_16x16x8_xf32`, which gfx9-4-generic lacks"),
        "{error}"
    );
}

fn bound_ctrl_0_is_off_from_gfx11_on() {
    for (processor, first) in [
        ("gfx900", 0),
        ("gfx1030", 0),
        ("gfx1100", 7),
        ("gfx1200", 7),
    ] {
        let workspace = Workspace::new(include_str!("faults/bound-ctrl.ll")).on(processor);
        workspace.expect_here(
            "--global 4 --arg buf:i32:4 --print 0",
            [first, 100, 101, 102],
        );
    }
}

fn gfx6_pairs_lds_stores() {
    let pair = include_str!("faults/gfx6-lds-pair.ll");
    assert!(code_of(&Workspace::new(pair).on("gfx600").emit("asm", ""), "f").contains("ds_write2"));
    let caller = "@lds = internal addrspace(3) global [400 x i32] undef
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %start) {
  %p = getelementptr i32, ptr addrspace(3) @lds, i32 %start
  call void @f(ptr addrspace(3) %p, i32 11, i32 22)
  %first = load volatile i32, ptr addrspace(3) @lds
  %second = load volatile i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @lds, i32 192)
  %next = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %first, ptr addrspace(1) %out
  store i32 %second, ptr addrspace(1) %next
  ret void
}";
    Workspace::new(&format!("{pair}{caller}")).expect(
        "--global 1 --arg buf:i32:2 --arg i32=-64 --print 0",
        [11, 22],
    );
}

/// A kernel that stores the `i32` which some assembly leaves in v1. It starts with 5 in v2 and
/// 0x3c003c00 in v3.
fn with_assembly(text: &str) -> String {
    let constraints = "={v1},{v2},{v3},~{v4}";
    crate::kernel(
        "",
        &format!("%result = call i32 asm \"{text}\", \"{constraints}\"(i32 5, i32 u0x3c003c00)"),
    )
}

fn gfx12_pairs_run_with_a_shared_source() {
    let ir = with_assembly(
        "v_dual_mov_b32 v1, v2 :: v_dual_add_nc_u32 v4, v2, v2\\0Av_add_nc_u32 v1, v1, v4",
    );
    Workspace::new(&ir)
        .on("gfx1201")
        .expect_here("--global 1 --arg buf:i32:1 --print 0", [15]);
}

fn packed_constants_are_read_as_llvm_writes_them() {
    let cases = [
        // 2.0 is in the low half alone, and 0x40004000 in both. The second is the inline constant.
        ("v_mov_b32 v1, 0\\0Av_pk_fmac_f16 v1, 2.0, v3", 0x4000),
        (
            "v_mov_b32 v1, 0\\0Av_pk_fmac_f16 v1, 0x40004000, v3",
            0x4000_4000,
        ),
        // 3 times 2, from the low halves.
        ("v_dot2_f32_bf16 v1, 3.0, 2.0, 0", 6f32.to_bits().into()),
    ];
    for (text, expected) in cases {
        Workspace::new(&with_assembly(text))
            .on("gfx1100")
            .expect_here("--global 1 --arg buf:i32:1 --print 0", [expected]);
    }
}

fn waves_are_promised_forward_progress() {
    for processor in ["gfx1010", "gfx1030", "gfx1100", "gfx1200"] {
        let workspace = Workspace::new("define amdgpu_kernel void @k() { ret void }").on(processor);
        let theirs = workspace.judge(LLC_22, "-mtriple=amdgcn-amd-amdhsa -mcpu=$ARCH k.ll -o -");
        workspace.run("compile k.ll --arch $ARCH -o k.o");
        let ours = workspace.judge(
            wavekit_testkit::Tool::program("llvm-objdump-22"),
            "-D -j .rodata k.o",
        );
        for listing in [theirs, ours, workspace.emit("asm", "")] {
            assert!(listing.contains(".amdhsa_forward_progress 1"), "{listing}");
        }
    }
}

fn all_work_items_reach_a_last_barrier() {
    for processor in ["gfx900", "gfx1100", "gfx1200"] {
        let workspace = Workspace::default().on(processor);
        workspace
            .files
            .write("k.cl", include_str!("faults/last-barrier.cl"));
        let printed = workspace
            .launch("k.cl --backend native --global 64 --local 64 --arg buf:i32:4 --print 0");
        assert_eq!(printed, [1, 1, 1, 0]);
    }
}

/// clang 19 has no waits for GFX12's SGPRs. That is an error only in code that does not say who
/// wrote it.
fn rules_newer_than_the_compiler_warn_once() {
    let source = "kernel void k(global int *out, int n) { for (int i = 0; i < n; i++) out[get_local_id(0) * i] += i; }";
    let workspace = Workspace::default();
    workspace.files.write("k.cl", source);
    let libs = DEVICE_LIBS.path();
    let flags = format!(
        "--target=amdgcn-amd-amdhsa -mcpu=gfx1200 -O2 -c --rocm-device-lib-path={}",
        libs.display()
    );
    workspace.judge(CLANG, &format!("{flags} k.cl -o signed.o"));
    workspace.run("link signed.o -o signed.hsaco");
    let report = workspace.run("check signed.hsaco");
    assert_eq!(report.matches("sgpr-overwritten").count(), 1, "{report}");
    assert!(
        report.contains("clang 19 is older than this rule") && report.contains("[older-compiler]"),
        "{report}"
    );

    let mut unsigned = workspace.files.read("signed.hsaco");
    while let Some(at) = unsigned
        .windows(13)
        .position(|text| text == b"clang version")
    {
        unsigned[at] = b'?';
    }
    workspace.files.write("unsigned.hsaco", unsigned);
    let report = workspace.try_run("check unsigned.hsaco").unwrap_err();
    assert!(
        report.contains("sgpr-overwritten") && report.contains("[hazard]"),
        "{report}"
    );
}
