//! Registers, stacks and LDS across objects. llc's figures for the same functions in one module are
//! the judge.

use wavekit_analysis::usage::CallGraph;
use wavekit_formats::metadata::Kernel;
use wavekit_formats::{CodeObject, KernelDescriptor};
use wavekit_isa::Generation;
use wavekit_linker::{Error, Linked, Warning};
use wavekit_testkit::{LLC, LLC_22, LLVM_MC, Suite, Tool, tests};

use crate::{BASE, Loaded, assemble, link, translate};

pub fn add(suite: &mut Suite) {
    for llc in [LLC, LLC_22] {
        for level in ["-O0", "-O2"] {
            let name = format!(
                "needs are raised to those of one module ({} {level})",
                llc.name
            );
            suite.test(name, &[llc], move || {
                needs_are_those_of_one_module(llc, level)
            });
        }
        let name = format!(
            "every generation gets the needs of one module ({})",
            llc.name
        );
        suite.test(name, &[llc], move || {
            every_generation_gets_the_needs_of_one_module(llc)
        });
    }
    tests!(suite, [LLC]: recursion_and_pointers_are_bounded, groups_shrink_to_fit, handles_follow_their_kernel);
    tests!(suite, [LLC]: unknown_code_gets_the_whole_budget, lds_of_another_module_is_refused);
    tests!(suite, [LLVM_MC, LLC]: shared_lds_is_laid_out);
    tests!(suite, [LLVM_MC]: data_among_code_names_no_registers);
}

fn compile(llc: Tool, flags: &str, source: &str) -> Vec<u8> {
    translate(
        llc,
        format!("-mtriple=amdgcn-amd-amdhsa -filetype=obj {flags}").trim(),
        source,
    )
}

fn link_sources(flags: &str, sources: &[&str]) -> Result<Linked, Error> {
    link(
        &sources
            .iter()
            .map(|source| compile(LLC, flags, source))
            .collect::<Vec<_>>(),
    )
}

/// A kernel's metadata and descriptor, which must agree.
fn kernel(bytes: &[u8], name: &str) -> (Kernel, KernelDescriptor) {
    let file = CodeObject::parse(bytes).unwrap();
    let loaded = Loaded::new(bytes);
    let kernel = loaded
        .metadata
        .kernels
        .iter()
        .find(|kernel| kernel.name == name)
        .unwrap()
        .clone();
    let (descriptor, _) = file.descriptor(loaded.symbol(&kernel.symbol)).unwrap();
    assert!(descriptor.next_free_vgpr >= kernel.vgpr_count);
    assert!(
        file.target().processor().generation() >= Generation::Gfx10
            || descriptor.sgpr_count(file.target()) >= kernel.sgpr_count
    );
    assert_eq!(
        descriptor.private_segment_fixed_size,
        kernel.private_segment_fixed_size
    );
    assert_eq!(
        descriptor.group_segment_fixed_size,
        kernel.group_segment_fixed_size
    );
    (kernel, descriptor)
}

const SMALL_GROUPS: &str = r#""amdgpu-flat-work-group-size"="1,256""#;

/// A function that writes `register`.
fn function(name: &str, register: &str, body: &str) -> String {
    let file = &register[..1];
    format!(
        r#"define void @{name}(i32 %n) noinline norecurse {SMALL_GROUPS} {{
          call void asm sideeffect "{file}_mov_b32 {register}, 0", "~{{{register}}}"()
          {body}
          ret void
        }}
        "#
    )
}

const ARRAY: &str = "%array = alloca [300 x i32], addrspace(5)
    %slot = getelementptr i32, ptr addrspace(5) %array, i32 %n
    store volatile i32 1, ptr addrspace(5) %slot";

/// The call is in a loop, out of which its address is hoisted.
fn caller(attributes: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(i32 %n) {attributes} {{
          br label %loop
        loop:
          %i = phi i32 [0, %0], [%next, %loop]
          call void @first(i32 %i)
          %next = add i32 %i, 1
          %again = icmp ult i32 %next, %n
          br i1 %again, label %loop, label %end
        end:
          ret void
        }}
        define amdgpu_kernel void @alone() {{ ret void }}
        "
    )
}

const FIRST: &str = "declare void @first(i32)\n";
const SECOND: &str = "declare void @second(i32)\n";

fn needs_are_those_of_one_module(llc: Tool, level: &str) {
    let body = format!("{ARRAY}\ncall void @second(i32 %n)\nfence seq_cst");
    let first = function("first", "s70", &body);
    let second = function("second", "v99", ARRAY);
    let unused = function("unused", "v200", "");
    let parts = [
        caller(SMALL_GROUPS) + FIRST,
        first.clone() + SECOND,
        second.clone() + &unused,
    ];
    let objects =
        parts.map(|source| compile(llc, &format!("{level} -stack-size-section"), &source));
    let linked = link(&objects).unwrap();
    let whole = compile(llc, level, &(caller(SMALL_GROUPS) + &first + &second));
    let ours = kernel(&linked.bytes, "k").0;
    let theirs = kernel(&link(&[whole]).unwrap().bytes, "k").0;
    assert_eq!(
        (ours.vgpr_count, linked.warnings),
        (theirs.vgpr_count, Vec::new())
    );
    assert!(
        (77..=theirs.sgpr_count.max(108)).contains(&ours.sgpr_count),
        "{}",
        ours.sgpr_count
    );
    let excess =
        i64::from(ours.private_segment_fixed_size) - i64::from(theirs.private_segment_fixed_size);
    assert!((0..100).contains(&excess), "{excess}");
    assert!(kernel(&linked.bytes, "alone").0.vgpr_count < 40);

    // Without the section, the frame of a function that calls nothing can only be assumed.
    let objects = [
        objects[0].clone(),
        compile(llc, level, &(first + SECOND)),
        compile(llc, level, &second),
    ];
    assert!(
        kernel(&link(&objects).unwrap().bytes, "k")
            .0
            .private_segment_fixed_size
            >= theirs.private_segment_fixed_size
    );
}

fn recursion_and_pointers_are_bounded() {
    let first = function("first", "v1", "call void @second(i32 %n)\nfence seq_cst")
        .replace("norecurse", "")
        + SECOND;
    let second = function("second", "v80", "call void @first(i32 %n)").replace("norecurse", "");
    let by_pointer = format!(
        "define amdgpu_kernel void @k(ptr %f) {SMALL_GROUPS} {{ call void %f(i32 1)\n ret void }}"
    );
    for version in [4, 5] {
        let flags = format!("--amdhsa-code-object-version={version}");
        for caller in [caller(SMALL_GROUPS) + FIRST, by_pointer.clone()] {
            let linked =
                link_sources(&flags, &[&caller, &first, &(second.clone() + FIRST)]).unwrap();
            let (kernel, descriptor) = kernel(&linked.bytes, "k");
            assert_eq!(kernel.vgpr_count, 81);
            assert!(version == 4 || descriptor.uses_dynamic_stack);
            assert!(kernel.private_segment_fixed_size > if version == 5 { 0 } else { 16384 });
        }
    }
}

fn groups_shrink_to_fit() {
    let linked = link_sources("", &[&(caller("") + FIRST), &function("first", "v99", "")]).unwrap();
    assert_eq!(kernel(&linked.bytes, "k").0.max_flat_workgroup_size, 512);
    assert_eq!(
        linked.warnings,
        [Warning::SmallerGroups {
            kernel: "k".into(),
            vgprs: 100,
            most: 512,
            before: 1024
        }]
    );
    let required = caller("!reqd_work_group_size !{i32 1024, i32 1, i32 1}") + FIRST;
    let error = link_sources("", &[&required, &function("first", "v99", "")])
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("kernel `k` requires groups of 1024 work-items, but with the 100 VGPRs"),
        "{error}"
    );
}

fn handles_follow_their_kernel() {
    let child = caller(r#""runtime-handle"="handle""#) + FIRST;
    let bytes = link_sources("", &[&child, &function("first", "v1", ARRAY)])
        .unwrap()
        .bytes;
    let loaded = Loaded::new(&bytes);
    let scratch = kernel(&bytes, "k").0.private_segment_fixed_size;
    assert!(scratch >= 1200 && loaded.u32(loaded.address("handle") + 8) == scratch);
}

fn every_generation_gets_the_needs_of_one_module(llc: Tool) {
    let accumulating = r#"call void asm sideeffect "v_accvgpr_write_b32 a70, 0", "~{a70}"()"#;
    let paired = r#"call void asm sideeffect "v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v121, 0", "~{v0},~{v121}"()"#;
    for (processor, extra) in [
        ("gfx600", ""),
        ("gfx803", ""),
        ("gfx908", &accumulating.replace("a70", "a110")),
        ("gfx90a", accumulating),
        ("gfx942", accumulating),
        ("gfx1030", ""),
        ("gfx1030 -mattr=+wavefrontsize64", ""),
        ("gfx1100", paired),
        ("gfx1200", paired),
    ] {
        let flags = format!("-mcpu={processor}");
        let first = function(
            "first",
            "s70",
            &format!("{ARRAY}\ncall void @second(i32 %n)\nfence seq_cst"),
        );
        let second = function("second", "v98", extra);
        let parts = [
            caller(SMALL_GROUPS) + FIRST,
            first.clone() + SECOND,
            second.clone(),
        ];
        let Linked { bytes, warnings } =
            link(&parts.map(|source| compile(llc, &flags, &source))).unwrap();
        let whole = link(&[compile(
            llc,
            &flags,
            &(caller(SMALL_GROUPS) + &first + &second),
        )])
        .unwrap()
        .bytes;
        let registers = |(kernel, descriptor): &(Kernel, KernelDescriptor)| {
            (
                kernel.vgpr_count,
                kernel.agpr_count,
                descriptor.accum_offset,
            )
        };
        let ours = kernel(&bytes, "k");
        let theirs = kernel(&whole, "k");
        assert_eq!(
            (registers(&ours), warnings),
            (registers(&theirs), Vec::new()),
            "{processor}"
        );
        let excess = i64::from(ours.0.private_segment_fixed_size)
            - i64::from(theirs.0.private_segment_fixed_size);
        assert!(
            (0..100).contains(&excess) && ours.0.sgpr_count > 70,
            "{processor}: {excess}"
        );
    }
}

fn unknown_code_gets_the_whole_budget() {
    for (processor, budget) in [
        ("gfx803", 256),
        ("gfx90a", 512),
        ("gfx1030", 256),
        ("gfx1100", 256),
    ] {
        let first = function(
            "first",
            "v99",
            r#"call void asm sideeffect ".long -1", ""()"#,
        );
        let linked = link_sources(
            &format!("-mcpu={processor}"),
            &[&(caller(SMALL_GROUPS) + FIRST), &first],
        );
        let Linked { bytes, warnings } = linked.unwrap();
        let (raised, descriptor) = kernel(&bytes, "k");
        assert_eq!(raised.vgpr_count, budget, "{processor}");
        assert!(processor != "gfx90a" || descriptor.accum_offset == 256);
        assert!(kernel(&bytes, "alone").0.vgpr_count < 40);
        assert!(
            matches!(&warnings[..], [Warning::GuessedRegisters { kernel, others: 0, .. }] if kernel == "k")
        );
    }
}

const OWN_LDS: &str = "@own = internal addrspace(3) global [10 x i32] undef\n";
const STORE: &str = "store volatile i32 1, ptr addrspace(3) @own\n";

fn with_lds(caller: &str) -> String {
    caller.replace("br label %loop\n", &format!("{STORE} br label %loop\n")) + OWN_LDS
}

fn lds_of_another_module_is_refused() {
    let library = function("first", "v1", STORE)
        + OWN_LDS
        + &caller("").replace("@k", "@its").replace("@alone", "@other");
    let error = link_sources("", &[&(caller("") + FIRST), &library])
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("kernel `k` calls `first`, which seems to use LDS")
            && error.contains("b.o"),
        "{error}"
    );
    assert_eq!(
        link_sources("", &[&(with_lds(&caller("")) + FIRST), &library])
            .unwrap_err()
            .to_string(),
        error
    );
}

fn shared_lds_is_laid_out() {
    let library = |size: u32| {
        assemble(&format!(
            ".amdhsa_code_object_version 5
            .amdgpu_lds shared, {size}, 16
            .text
            .globl first
            first: v_mov_b32 v0, shared@abs32@lo
            ds_write_b32 v0, v0
            s_setpc_b64 s[30:31]"
        ))
    };
    let user = compile(LLC, "", &(with_lds(&caller("")) + FIRST));
    let bytes = link(&[user.clone(), library(100)]).unwrap().bytes;
    let loaded = Loaded::new(&bytes);
    assert_eq!(loaded.u32(loaded.address("first") + 4), 48);
    assert_eq!(
        [kernel(&bytes, "k"), kernel(&bytes, "alone")]
            .map(|kernel| kernel.0.group_segment_fixed_size),
        [148, 0]
    );
    let error = link(&[user, library(65_500)]).unwrap_err().to_string();
    assert_eq!(
        error,
        "`shared` would end at byte 65548 of LDS, but gfx900 has 65536"
    );
}

fn data_among_code_names_no_registers() {
    // The second word has the fields of `v_cndmask_b32 v0, s3, v129, vcc`, which is illegal.
    let source = ".globl f\nf: v_mov_b32 v3, 0\n.long 0xffffffff, 0x00010203\ns_endpgm";
    let bytes = link(&[assemble(source)]).unwrap().bytes;
    let graph = CallGraph::read(&CodeObject::parse(&bytes).unwrap());
    let address = Loaded::new(&bytes).address("f") - BASE;
    let usage = graph.unwrap().unwrap().certain(address).unwrap();
    assert_eq!((usage.vgprs, usage.is_partly_unknown), (4, true));
}
