//! The triple of LLVM 23 and later wherever a target is read, and the limits of gfx950.

use wavekit_formats::Pieces;
use wavekit_formats::fat::bundle;
use wavekit_testkit::{Suite, tests};

use crate::{Shell, printed};

pub fn add(suite: &mut Suite) {
    tests!(suite, []: the_later_triple_is_read_in_assembly, the_later_triple_is_read_in_bundles);
    tests!(suite, []: only_gfx950_has_160_kib_of_lds);
}

const LATER_ID: &str = "amdgpu9.50-amd-amdhsa-unknown-gfx950";
const LAUNCH: &str = "--check all --global 4 --local 4 --arg buf:i32:4 --print 0";

/// Each work-item passes its id through the end of LDS.
fn kernel(name: &str, id: &str, lds_bytes: u32) -> String {
    format!(
        ".amdgcn_target \"{id}\"
.globl {name}
.type {name}, @function
.p2align 8
{name}:
    s_load_dwordx2 s[2:3], s[0:1], 0
    v_lshlrev_b32 v1, 2, v0
    v_add_u32 v2, {lds_bytes} - 16, v1
    ds_write_b32 v2, v0
    ds_read_b32 v3, v2
    s_waitcnt lgkmcnt(0)
    global_store_dword v1, v3, s[2:3]
    s_endpgm
.size {name}, . - {name}
.rodata
.amdhsa_kernel {name}
    .amdhsa_group_segment_fixed_size {lds_bytes}
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 4
    .amdhsa_accum_offset 4
    .amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.target: {id}
amdhsa.kernels:
  - {{ .name: {name}, .symbol: {name}.kd, .vgpr_count: 4, .sgpr_count: 10, .wavefront_size: 64,
      .kernarg_segment_size: 8, .kernarg_segment_align: 8, .max_flat_workgroup_size: 4,
      .group_segment_fixed_size: {lds_bytes}, .private_segment_fixed_size: 0,
      .args: [{{ .offset: 0, .size: 8, .value_kind: global_buffer }}] }}
.end_amdgpu_metadata
"
    )
}

fn the_later_triple_is_read_in_assembly() {
    let shell = Shell::with_file("later.s", &kernel("later", LATER_ID, 16));
    let earlier = kernel("earlier", "amdgcn-amd-amdhsa--gfx950", 16);
    shell.files.write("earlier.s", earlier);
    shell.ok("build later.s earlier.s --arch amdgpu9.50-amd-amdhsa -o k.hsaco");
    shell.ok("check k.hsaco --arch amdgpu9.50");
    for name in ["later", "earlier"] {
        let line = format!("run k.hsaco --kernel {name} --device emu:amdgpu9.50 {LAUNCH}");
        assert_eq!(shell.ok(&line), printed(0..4));
    }
    shell.fails(
        "compile later.s --arch amdgpu9.42",
        &["later.s:1:", "is for gfx950, not gfx942"],
    );
}

fn the_later_triple_is_read_in_bundles() {
    let shell = Shell::with_file("k.s", &kernel("k", LATER_ID, 16));
    shell.ok("build k.s --arch gfx950 -o k.hsaco");
    let code = shell.files.read("k.hsaco");
    let entries = vec![("hip-amdgpu9.50-amd-amdhsa--gfx950", Pieces::of(code))];
    shell
        .files
        .write("k.hipfb", bundle::assemble(entries, 4096).to_vec());
    let report = shell.ok("check k.hipfb --arch gfx950");
    assert!(report.contains("[hidden-from-hip]"), "{report}");
    assert_eq!(shell.ok(&format!("run k.hipfb {LAUNCH}")), printed(0..4));
    shell.fails(
        "trim k.hipfb --arch gfx942 -o cut.hipfb",
        &["having only gfx950"],
    );
}

fn only_gfx950_has_160_kib_of_lds() {
    let build = |processor: &str, lds_bytes| {
        let id = format!("amdgcn-amd-amdhsa--{processor}");
        let shell = Shell::with_file("k.s", &kernel("k", &id, lds_bytes));
        shell.ok(&format!("build k.s --arch {processor} -o k.hipfb"));
        shell
    };
    let run = |device: &str| format!("run k.hipfb --device emu:{device} {LAUNCH}");

    let full = build("gfx950", 160 << 10);
    full.ok("check k.hipfb --arch gfx950");
    assert_eq!(full.ok(&run("gfx950")), printed(0..4));
    let [_, refusal] = full.ends_with(1, &format!("{} --shared 4", run("gfx950")));
    assert!(refusal.contains("has 163840"), "{refusal}");

    let generic = build("gfx9-4-generic", 64 << 10);
    for member in ["gfx942", "gfx950"] {
        generic.ok(&format!("check k.hipfb --arch {member}"));
        assert_eq!(generic.ok(&run(member)), printed(0..4));
    }

    for (processor, lds_bytes) in [("gfx950", (160 << 10) + 4), ("gfx942", (64 << 10) + 4)] {
        let [report, _] = build(processor, lds_bytes).ends_with(1, "check k.hipfb");
        assert!(report.contains("[too-much-lds]"), "{report}");
    }
}
