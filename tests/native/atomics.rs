//! Which atomics may be single instructions, judged by llc 22, and that either form gives the right
//! value.

use std::fmt::Write;

use wavekit_testkit::{LLC_22, Suite, Tool, tests};

use crate::{GENERATIONS, Workspace, code_of, on_each_generation};

pub fn add(suite: &mut Suite) {
    on_each_generation(
        suite,
        "atomics_are_loops_where_llc_has_them",
        &[LLC_22],
        atomics_are_loops_where_llc_has_them,
    );
    tests!(suite, []: what_pcie_lacks_is_a_loop, wide_flat_atomics_reach_private_memory, promises_survive_printing);
    tests!(suite, []: promised_atomics_give_the_same_values);
    tests!(suite, [LLC_22]: promises_are_read_from_bitcode);
}

const NOT_REMOTE: &str = ", !amdgpu.no.remote.memory !{}";
const NOT_FINE_GRAINED: &str = ", !amdgpu.no.fine.grained.memory !{}";
const EVERY_PROMISE: &str = ", !amdgpu.no.remote.memory !{}, !amdgpu.no.fine.grained.memory !{}, !amdgpu.ignore.denormal.mode !{}";
const NOT_PRIVATE: &str = ", !noalias.addrspace !{i32 5, i32 6}";

/// The body of each function that the comparison with llc takes, with the type of its pointer and
/// its operand.
fn updates(processor: &str) -> Vec<(String, &'static str, &'static str)> {
    let integers = [
        ("add", "i64"),
        ("xchg", "i32"),
        ("or", "i32"),
        ("sub", "i64"),
        ("umin", "i32"),
        ("uinc_wrap", "i32"),
    ];
    let sums = ["float", "double", "<2 x half>", "<2 x bfloat>"].map(|ty| ("fadd", ty));
    let extremes = [("fmin", "float"), ("fmax", "double")];
    let mut updates = Vec::new();
    for (op, ty) in [&integers[..], &sums, &extremes].concat() {
        let local = "ptr addrspace(3)";
        updates.push((
            format!("%old = atomicrmw {op} {local} %p, {ty} %x monotonic\nret {ty} %old"),
            local,
            ty,
        ));
        for pointer in ["ptr addrspace(1)", "ptr"]
            .into_iter()
            .filter(|&ty| ty != "ptr" || processor != "gfx600")
        {
            for scope in ["", "syncscope(\"agent\")"] {
                for promises in ["", NOT_REMOTE, NOT_FINE_GRAINED, EVERY_PROMISE] {
                    let update = format!(
                        "%old = atomicrmw {op} {pointer} %p, {ty} %x {scope} monotonic{promises}"
                    );
                    updates.push((format!("{update}{NOT_PRIVATE}\nret {ty} %old"), pointer, ty));
                }
            }
        }
    }
    let global = "ptr addrspace(1)";
    updates.push((
        format!("atomicrmw fadd {global} %p, float %x monotonic{EVERY_PROMISE}\nret float %x"),
        global,
        "float",
    ));
    updates.push((
        format!("%old = atomicrmw or {global} %p, i32 0 monotonic\nret i32 %old"),
        global,
        "i32",
    ));
    updates
}

fn is_loop(code: &str) -> bool {
    code.contains("cmpswap") || code.contains("cmpst")
}

fn atomics_are_loops_where_llc_has_them(processor: &'static str) {
    let updates = updates(processor);
    let mut ir = String::new();
    for (number, (body, pointer, ty)) in updates.iter().enumerate() {
        writeln!(
            ir,
            "define {ty} @f{number}({pointer} %p, {ty} %x) {{\n{body}\n}}"
        )
        .unwrap();
    }
    let workspace = Workspace::new(&ir).on(processor);
    let ours = workspace.emit("asm", "");
    let theirs = workspace.judge(
        LLC_22,
        "-mtriple=amdgcn-amd-amdhsa -mcpu=$ARCH -stop-after=atomic-expand k.ll -o -",
    );
    let mut differences = Vec::new();
    for (number, (body, ..)) in updates.iter().enumerate() {
        let theirs = theirs
            .split_once(&format!("@f{number}("))
            .unwrap()
            .1
            .split("\n  }")
            .next()
            .unwrap();
        // Where a flat sum is missing, llc branches to one in LDS or one in global memory. We have
        // a loop for both.
        let needs_loop = theirs.contains("cmpxchg") || theirs.contains("is.shared");
        if is_loop(code_of(&ours, &format!("f{number}"))) != needs_loop {
            differences.push(format!(
                "llc has {}: {body}",
                if needs_loop {
                    "a loop"
                } else {
                    "an instruction"
                }
            ));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn what_pcie_lacks_is_a_loop() {
    for (processor, loops) in [
        ("gfx90a", 6),
        ("gfx942", 5),
        ("gfx1030", 6),
        ("gfx1100", 6),
        ("gfx1200", 5),
    ] {
        let listing = Workspace::new(include_str!("faults/pcie-atomics.ll"))
            .on(processor)
            .emit("asm", "");
        assert_eq!(
            listing.matches("global_atomic_cmpswap").count(),
            loops,
            "{listing}"
        );
        assert_eq!(listing.matches("global_atomic_").count(), 6, "{listing}");
    }
}

fn wide_flat_atomics_reach_private_memory() {
    let sum = include_str!("faults/flat64-private.ll");
    let update = "%old = atomicrmw add ptr %p, i64 7 syncscope(\"agent\") monotonic";
    let exchange = sum.replace(
        update,
        "%old = cmpxchg ptr %p, i64 5, i64 12 monotonic monotonic",
    );
    let halves = sum.replace(
        update,
        "%old = atomicrmw fadd ptr %p, <4 x half> <half 0xH0007, half 0.0, half 0.0, half 0.0> monotonic",
    );
    for ir in [sum, &exchange, &halves] {
        for (which, expected) in [(1, 12), (0, 5)] {
            Workspace::new(ir).expect_from(
                "gfx700",
                &format!("--global 1 --arg buf:u64:1 --arg u32={which} --print 0"),
                [expected],
            );
        }
    }
    let tests_aperture = |attachment: &str| {
        let ir = format!("define void @f(ptr %p) {{\n{update}{attachment}\nret void\n}}");
        Workspace::new(&ir)
            .on("gfx1100")
            .emit("asm", "")
            .contains("src_private_base")
    };
    assert!(tests_aperture(""));
    assert!(tests_aperture(", !noalias.addrspace !{i32 3, i32 5}"));
    assert!(!tests_aperture(NOT_PRIVATE));
    assert!(!tests_aperture(
        ", !noalias.addrspace !{i32 1, i32 2, i32 4, i32 0}"
    ));
}

fn promises_survive_printing() {
    let ir = format!(
        "define void @f(ptr %p) {{\natomicrmw fadd ptr %p, double 1.0 monotonic{EVERY_PROMISE}{NOT_PRIVATE}\nret void\n}}"
    );
    let workspace = Workspace::new(&ir).on("gfx90a");
    let listing = workspace.emit("asm", "");
    assert!(
        listing.contains("flat_atomic_add_f64") && !listing.contains("private_base"),
        "{listing}"
    );
    assert_eq!(
        Workspace::new(&workspace.emit("ir", ""))
            .on("gfx90a")
            .emit("asm", ""),
        listing
    );
}

/// Each of 70 work-items updates one value, in global memory and in LDS, with its id as the
/// operand.
fn promised_atomics_give_the_same_values() {
    let cases = [
        ("or", "i32", 127),
        ("umax", "i64", 69),
        ("fadd", "float", 2415),
        ("fadd", "double", 2415),
        ("fmax", "float", 69),
        ("fmax", "double", 69),
    ];
    let mut body = String::new();
    for (index, (op, ty, _)) in cases.into_iter().enumerate() {
        let (to, from) = if op.starts_with('f') {
            ("uitofp", "fptoui")
        } else {
            ("trunc", "zext")
        };
        for (slot, (space, base)) in (2 * index..).zip([(1, "%scratch"), (3, "@lds")]) {
            let pointer = format!("ptr addrspace({space}) %p{slot}");
            writeln!(
                body,
                "%p{slot} = getelementptr i64, ptr addrspace({space}) {base}, i32 {slot}
  store atomic {ty} zeroinitializer, {pointer} seq_cst, align 8
  call void @meet()
  %x{slot} = {to} i128 %wide to {ty}
  atomicrmw {op} {pointer}, {ty} %x{slot} seq_cst{EVERY_PROMISE}
  call void @meet()
  %y{slot} = load atomic {ty}, {pointer} seq_cst, align 8
  %z{slot} = {from} {ty} %y{slot} to i128
  %w{slot} = trunc i128 %z{slot} to i32
  %q{slot} = getelementptr i32, ptr addrspace(1) %out, i32 {slot}
  store atomic i32 %w{slot}, ptr addrspace(1) %q{slot} monotonic, align 4"
            )
            .unwrap();
        }
    }
    let ir = format!(
        "@lds = internal addrspace(3) global [12 x i64] undef, align 8
define internal void @meet() {{
  fence release
  call void @llvm.amdgcn.s.barrier()
  fence acquire
  ret void
}}
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %scratch) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %id to i128
{body}  ret void
}}"
    );
    for processor in GENERATIONS {
        let expected = cases.into_iter().flat_map(|(.., result)| [result; 2]);
        let launch = "--global 70 --local 70 --print 0 --arg buf:i32:12 --arg buf:i64:12";
        Workspace::new(&ir)
            .on(processor)
            .expect_here(launch, expected);
    }
}

/// The first range is used twice, which puts it in the module's metadata rather than in a
/// function's.
fn promises_are_read_from_bitcode() {
    let attachments = [
        format!("{NOT_PRIVATE}{NOT_REMOTE}"),
        NOT_PRIVATE.to_owned(),
        ", !noalias.addrspace !{i32 2, i32 4}".to_owned(),
    ];
    let function = |(number, attachments)| {
        format!(
            "define void @f{number}(ptr %p) {{\nfence release\natomicrmw or ptr %p, i64 1 monotonic{attachments}\nret void\n}}\n"
        )
    };
    let workspace = Workspace::new(
        &attachments
            .iter()
            .enumerate()
            .map(function)
            .collect::<String>(),
    );
    workspace.judge(Tool::program("llvm-as-22"), "k.ll");
    let text = workspace.run("compile k.bc --backend native --arch $ARCH --emit ir -o -");
    let promises = [
        "!amdgpu.no.remote.memory",
        "!noalias.addrspace",
        "!{i32 5, i32 6}",
        "!{i32 2, i32 4}",
    ];
    assert_eq!(
        promises.map(|promise| text.matches(promise).count()),
        [1, 3, 1, 1],
        "{text}"
    );
}
