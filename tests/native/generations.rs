//! What differs between processors: the memory model, lane operations, far branches, and what a
//! processor lacks.

use std::collections::BTreeSet;
use std::fmt::Write;

use wavekit_testkit::{LLC_22, Suite, tests};

use crate::{IDS, LAUNCH, Workspace, code_of, kernel, on_each_generation};

pub fn add(suite: &mut Suite) {
    on_each_generation(
        suite,
        "orderings_and_scopes_are_as_with_llc",
        &[LLC_22],
        orderings_and_scopes_are_as_with_llc,
    );
    tests!(suite, []: what_a_processor_lacks_is_named, kernels_choose_their_wave_size, rows_of_lanes_are_permuted);
    tests!(suite, []: dot_products_add_up, later_instructions_are_used, no_branch_of_rdna1_spans_63_words);
}

/// Each access or cache control with its modifiers, and the counters that are drained before it.
fn memory_events(code: &str) -> Vec<(String, BTreeSet<&'static str>)> {
    let counters = [
        (
            "loads",
            &["vmcnt(0)", "s_wait_loadcnt 0x0", "s_wait_loadcnt_dscnt 0x0"][..],
        ),
        (
            "stores",
            &[
                "s_waitcnt_vscnt null, 0x0",
                "s_wait_storecnt 0x0",
                "s_wait_storecnt_dscnt 0x0",
            ],
        ),
        ("LDS", &["lgkmcnt(0)", "s_wait_dscnt 0x0", "_dscnt 0x0"]),
    ];
    let mut events = Vec::new();
    let mut drained = BTreeSet::new();
    for line in code
        .lines()
        .map(|line| line.split(';').next().unwrap().trim())
    {
        drained.extend(
            counters
                .iter()
                .filter(|(_, waits)| waits.iter().any(|wait| line.contains(wait)))
                .map(|c| c.0),
        );
        let name = line.split(' ').next().unwrap();
        if ["global_", "flat_", "buffer_", "ds_", "s_endpgm"]
            .iter()
            .any(|start| name.starts_with(start))
        {
            let is_modifier = |word: &&str| {
                ["glc", "dlc", "slc", "sc0", "sc1", "nt"].contains(word) || word.contains("SCOPE")
            };
            let modifiers: Vec<&str> = line.split(' ').filter(is_modifier).collect();
            events.push((format!("{name} {}", modifiers.join(" ")), drained.clone()));
            // What follows has to be waited for afresh.
            match name {
                _ if name.starts_with("ds_") => _ = drained.remove("LDS"),
                _ if name.contains("_inv") || name.contains("wbinv") || name.contains("_wb") => {}
                _ => drained.retain(|&counter| counter == "LDS"),
            }
        }
    }
    events
}

/// The same accesses and cache controls must come in the same order, and we must wait for at least
/// what llc does.
fn orderings_and_scopes_are_as_with_llc(processor: &'static str) {
    let operations = [
        (
            "%r = load atomic i32, ptr addrspace(1) %p SCOPE, align 4",
            &["monotonic", "acquire", "seq_cst"][..],
        ),
        (
            "store atomic i32 %id, ptr addrspace(1) %p SCOPE, align 4",
            &["monotonic", "release", "seq_cst"],
        ),
        (
            "%r = atomicrmw xchg ptr addrspace(1) %p, i32 %id SCOPE",
            &["monotonic", "acquire", "release", "acq_rel", "seq_cst"],
        ),
        (
            "%s = cmpxchg ptr addrspace(1) %p, i32 1, i32 %id SCOPE monotonic",
            &["monotonic", "acquire", "release", "seq_cst"],
        ),
        (
            "%s = cmpxchg ptr addrspace(1) %p, i32 1, i32 %id SCOPE seq_cst",
            &["monotonic"],
        ),
        ("fence SCOPE", &["acquire", "release", "acq_rel", "seq_cst"]),
    ];
    let mut bodies = vec![
        "%r = load volatile i32, ptr addrspace(1) %p".to_owned(),
        "store volatile i32 %id, ptr addrspace(1) %p".to_owned(),
    ];
    for (operation, orderings) in operations {
        for scope in ["singlethread", "wavefront", "workgroup", "agent", ""] {
            let with = |ordering| {
                operation.replace("SCOPE", &format!("syncscope(\"{scope}\") {ordering}"))
            };
            bodies.extend(orderings.iter().map(with));
        }
    }
    let mut ir = "declare i32 @llvm.amdgcn.workitem.id.x()\n".to_owned();
    for (number, body) in bodies.iter().enumerate() {
        // The accesses before it leave something to wait for. Being atomic, they all stay in order.
        let order = "syncscope(\"singlethread\") monotonic, align 4";
        let result = if body.starts_with("%r") { "%r" } else { "%id" };
        writeln!(
            ir,
            "define amdgpu_kernel void @k{number}(ptr addrspace(1) %all, ptr addrspace(3) %lds) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %all, i32 %id
  store atomic i32 %id, ptr addrspace(3) %lds {order}
  store atomic i32 %id, ptr addrspace(1) %p {order}
  {body}
  store atomic i32 {result}, ptr addrspace(1) %p {order}
  ret void
}}"
        )
        .unwrap();
    }
    let workspace = Workspace::new(&ir).on(processor);
    let ours = workspace.emit("asm", "");
    let theirs = workspace.judge(
        LLC_22,
        "-mtriple=amdgcn-amd-amdhsa -mcpu=$ARCH -O1 k.ll -o -",
    );
    for (number, body) in bodies.iter().enumerate() {
        let code = theirs
            .split_once(&format!("\nk{number}:"))
            .unwrap()
            .1
            .split(".Lfunc_end")
            .next()
            .unwrap();
        let ours = memory_events(code_of(&ours, &format!("k{number}")));
        let theirs = memory_events(code);
        // Before the first two, llc waits only for the kernel's arguments.
        let agrees = ours.len() == theirs.len()
            && (0..)
                .zip(ours.iter().zip(&theirs))
                .all(|(at, (a, b))| a.0 == b.0 && (at < 2 || a.1.is_superset(&b.1)));
        assert!(agrees, "{body}\nours:   {ours:?}\ntheirs: {theirs:?}");
    }
}

fn what_a_processor_lacks_is_named() {
    let cases = [
        (
            "gfx600",
            "%flat = inttoptr i32 %id to ptr\n%result = load i32, ptr %flat",
            "flat addressing",
        ),
        (
            "gfx700",
            "%result = call i32 @llvm.amdgcn.ds.bpermute(i32 %id, i32 %id)",
            "`ds_bpermute_b32`",
        ),
        (
            "gfx1030",
            "%result = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %id, i32 322, i32 15, i32 15, i1 0)",
            "RowBcast15",
        ),
        (
            "gfx900",
            "%result = call i32 @llvm.amdgcn.udot4(i32 %id, i32 %id, i32 %id, i1 0)",
            "`v_dot4_u32_u8`",
        ),
    ];
    for (processor, body, missing) in cases {
        let error = Workspace::new(&kernel("", body))
            .on(processor)
            .try_run("compile k.ll --arch $ARCH -o k.o")
            .unwrap_err();
        let line = 4 + body.lines().count();
        assert!(
            error.contains(&format!("{missing}, which {processor} lacks")),
            "{error}"
        );
        assert!(error.contains(&format!("k.ll:{line}:")), "{error}");
    }
    let error = Workspace::new(&kernel("", "%result = add i32 0, 0"))
        .try_run("compile k.ll --arch gfx1250 -o k.o")
        .unwrap_err();
    assert!(error.contains("cannot compile for gfx1250"), "{error}");
}

fn kernels_choose_their_wave_size() {
    let body = "%lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %count = call i64 @llvm.ctpop.i64(i64 %lanes)
  %result = trunc i64 %count to i32";
    let in_waves_of = |size: i64| IDS.map(move |id| if id < 64 { size } else { 6 });
    let narrow = kernel("", body);
    let wide = narrow.replace(
        "%out) {",
        "%out) \"target-features\"=\"+wavefrontsize64\" {",
    );
    for processor in ["gfx1010", "gfx1030", "gfx1100", "gfx1200"] {
        Workspace::new(&narrow)
            .on(processor)
            .expect_here(LAUNCH, in_waves_of(32));
        Workspace::new(&wide)
            .on(processor)
            .expect_here(LAUNCH, in_waves_of(64));
    }
    let both = wide + "define amdgpu_kernel void @other() { ret void }";
    let error = Workspace::new(&both)
        .try_run("compile k.ll --arch gfx1100 -o k.o")
        .unwrap_err();
    assert!(error.contains("another wave size"), "{error}");
}

fn rows_of_lanes_are_permuted() {
    let launch = "--global 32 --local 32 --print 0 --arg buf:i32:32";
    let reversed = "i32 %id, i32 %id, i32 u0x89abcdef, i32 u0x01234567, i1 0, i1 0";
    type SourceLane = fn(i64) -> i64;
    let cases: [(String, SourceLane); 4] = [
        (format!("permlane16.i32({reversed})"), |lane| lane ^ 15),
        (format!("permlanex16.i32({reversed})"), |lane| lane ^ 31),
        ("mov.dpp8.i32(i32 %id, i32 342391)".to_owned(), |lane| {
            lane ^ 7
        }),
        (
            "update.dpp.i32(i32 0, i32 %id, i32 339, i32 15, i32 15, i1 0)".to_owned(),
            |lane| lane & 16 | 3,
        ),
    ];
    for (call, source) in cases {
        for processor in ["gfx1010", "gfx1100", "gfx1200"] {
            let workspace = Workspace::new(&kernel(
                "",
                &format!("%result = call i32 @llvm.amdgcn.{call}"),
            ))
            .on(processor);
            workspace.expect_here(launch, (0..32).map(source));
        }
    }
}

fn dot_products_add_up() {
    // The bytes of the second factor are 2, -1, 0 and 0.
    let cases = [
        ("gfx906", "sdot4(i32 %both, i32 65282, i32 7, i1 0)", 1),
        ("gfx90a", "udot4(i32 %both, i32 65282, i32 7, i1 0)", 257),
        ("gfx1030", "sdot4(i32 %both, i32 65282, i32 7, i1 0)", 1),
        (
            "gfx1100",
            "sudot4(i1 0, i32 %both, i1 1, i32 65282, i32 7, i1 0)",
            1,
        ),
        (
            "gfx1200",
            "sudot4(i1 1, i32 %both, i1 0, i32 65282, i32 7, i1 0)",
            257,
        ),
    ];
    for (processor, call, factor) in cases {
        let body = format!("%both = mul i32 %id, 257\n%result = call i32 @llvm.amdgcn.{call}");
        Workspace::new(&kernel("", &body))
            .on(processor)
            .expect_here(LAUNCH, IDS.map(|id| id * factor + 7));
    }
}

fn later_instructions_are_used() {
    let body = "%x = uitofp i32 %id to float
  %twice = fadd float %scale, %scale
  %first = insertelement <2 x float> <float 0.0, float 3.0>, float %x, i32 0
  %second = insertelement <2 x float> <float 5.0, float 0.0>, float %x, i32 1
  %sums = fsub <2 x float> %first, %second
  %products = fmul <2 x float> %sums, <float 2.0, float 2.0>
  %a = extractelement <2 x float> %products, i32 0
  %b = extractelement <2 x float> %products, i32 1
  %c = fmul float %a, %twice
  %sum = fadd float %c, %b
  %result = fptosi float %sum to i32";
    let ir = kernel(", float %scale", body);
    Workspace::new(&ir).expect(
        &format!("{LAUNCH} --arg f32=2"),
        IDS.map(|id| 8 * (id - 5) + 2 * (3 - id)),
    );
    for (processor, part) in [
        ("gfx90a", "v_pk_add_f32"),
        ("gfx1100", "v_dual_"),
        ("gfx1100", "s_delay_alu"),
        ("gfx1200", "s_add_f32"),
    ] {
        let listing = Workspace::new(&ir).on(processor).emit("asm", "");
        assert!(listing.contains(part), "{part} is not in\n{listing}");
    }
}

fn no_branch_of_rdna1_spans_63_words() {
    let mut distances = BTreeSet::new();
    for nops in 56..68 {
        let body = format!(
            "%is_first = icmp eq i32 %skip, 0\nbr i1 %is_first, label %idle, label %done\nidle:
  call void asm sideeffect \"{}\", \"\"()\nbr label %done\ndone:\n%result = add i32 %id, 1",
            "s_nop 0\\0A".repeat(nops)
        );
        let workspace = Workspace::new(&kernel(", i32 %skip", &body)).on("gfx1010");
        workspace.expect_here(&format!("{LAUNCH} --arg i32=1"), IDS.map(|id| id + 1));
        workspace.run("compile k.ll --arch $ARCH -o k.o");
        let file = workspace.files.read("k.o");
        // Conditional branches on SCC are 0xbf84 and 0xbf85, with the distance in the low half.
        let branches = file
            .as_chunks::<4>()
            .0
            .iter()
            .filter(|word| word[3] == 0xbf && word[2] & !1 == 0x84);
        distances.extend(branches.map(|word| word[0]));
    }
    assert!(
        distances.contains(&62) && distances.contains(&64) && !distances.contains(&63),
        "{distances:?}"
    );
}
