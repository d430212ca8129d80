//! Calls, within our own code and to and from LLVM's.

use wavekit_testkit::{LLC, LLC_22, Suite, tests};

use crate::{IDS, LAUNCH, Workspace, kernel, llcs_for};

pub fn add(suite: &mut Suite) {
    tests!(suite, []: unknown_callees_get_room_but_no_lds, values_stay_in_what_known_callees_leave_alone);
    tests!(suite, []: each_lane_may_call_another_function, functions_recurse, a_kernel_may_call_a_kernel, our_objects_call_each_other);
    tests!(suite, [LLC_22]: llcs_functions_find_their_inreg_arguments);
    tests!(suite, []: assembly_takes_a_symbol_as_an_operand);
    crate::on_each_generation(
        suite,
        "llvm_and_we_call_each_other",
        &[LLC, LLC_22],
        llvm_and_we_call_each_other,
    );
}

fn each_lane_may_call_another_function() {
    let body = "%kind = urem i32 %id, 3
  %entry.at = getelementptr ptr, ptr addrspace(4) @table, i32 %kind
  %function = load ptr, ptr addrspace(4) %entry.at
  %result = call i32 %function(i32 %id)";
    let rest = "@table = addrspace(4) constant [3 x ptr] [ptr @double, ptr @negate, ptr @own]
define internal i32 @double(i32 %a) {\n %r = add i32 %a, %a\n ret i32 %r\n}
define internal i32 @negate(i32 %a) {\n %r = sub i32 0, %a\n ret i32 %r\n}
define internal i32 @own(i32 %a) {\n %r = call i32 @llvm.amdgcn.workitem.id.x()\n ret i32 %r\n}";
    Workspace::new(&(kernel("", body) + rest))
        .expect(LAUNCH, IDS.map(|id| [2 * id, -id, id][id as usize % 3]));
}

fn unknown_callees_get_room_but_no_lds() {
    let caller = kernel("", "%result = call i32 @f()")
        .replace(") {\nentry", ") \"amdgpu-waves-per-eu\"=\"8\" {\nentry");
    let workspace = Workspace::new(&(caller + "define weak i32 @f() {\n ret i32 0\n}"));
    let kernel = &workspace.metadata("").kernels[0];
    assert_eq!(
        (kernel.vgpr_count, kernel.uses_dynamic_stack),
        (64, Some(true))
    );

    let other = "@own = internal addrspace(3) global i32 poison\ndefine i32 @f() {\n %a = load i32, ptr addrspace(3) @own\n ret i32 %a\n}";
    workspace.files.write("f.ll", other);
    assert!(
        workspace
            .try_run("build k.ll f.ll --arch $ARCH -o k.hsaco")
            .unwrap_err()
            .contains("which uses LDS")
    );
}

fn values_stay_in_what_known_callees_leave_alone() {
    let with_leaf = |linkage: &str| {
        let functions = format!(
            "define {linkage} i32 @leaf(i32 %a) noinline {{
               call void asm sideeffect \"v_mov_b32 v2, 0\\0A v_mov_b32 v4, 0\", \"~{{v2}},~{{v4}}\"()
               %triple = mul i32 %a, 3
               ret i32 %triple
             }}
             define internal i32 @middle(i32 %a, i32 %b) noinline {{
               %x = call i32 @leaf(i32 %a)
               %y = call i32 @leaf(i32 %b)
               %sum = add i32 %x, %y
               %all = add i32 %sum, %a
               ret i32 %all
             }}"
        );
        let body = "%square = mul i32 %id, %id
            %inner = call i32 @middle(i32 %id, i32 %square)
            %result = sub i32 %inner, %square";
        Workspace::new(&(kernel("", body) + &functions))
    };
    // The linker may take another compiler's copy of a `linkonce_odr` function.
    for (linkage, is_known) in [("internal", true), ("", true), ("linkonce_odr", false)] {
        let workspace = with_leaf(linkage);
        workspace.expect(LAUNCH, IDS.map(|id| 4 * id + 2 * id * id));
        let used = workspace.metadata("").kernels[0].vgpr_count;
        assert!(
            if is_known { used <= 12 } else { used > 40 },
            "{linkage}: {used}"
        );
    }
}

fn functions_recurse() {
    let function = "define internal i32 @fibonacci(i32 %n) {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %done, label %split
split:
  %a = sub i32 %n, 1
  %b = sub i32 %n, 2
  %x = call i32 @fibonacci(i32 %a)
  %y = call i32 @fibonacci(i32 %b)
  %sum = add i32 %x, %y
  ret i32 %sum
done:
  ret i32 %n
}";
    let workspace = Workspace::new(
        &(kernel(
            "",
            "%n = and i32 %id, 7\n%result = call i32 @fibonacci(i32 %n)",
        ) + function),
    );
    workspace.expect(
        LAUNCH,
        IDS.map(|id| [0, 1, 1, 2, 3, 5, 8, 13][id as usize % 8]),
    );
    assert_eq!(
        workspace.metadata("").kernels[0].uses_dynamic_stack,
        Some(true)
    );
}

fn a_kernel_may_call_a_kernel() {
    let ir = kernel(", i32 %n", "%result = add i32 %id, %n").replace("@k(", "@inner(")
        + "define amdgpu_kernel void @k(ptr addrspace(1) %out) {\n call void @inner(ptr addrspace(1) %out, i32 5)\n ret void\n}";
    Workspace::new(&ir).expect(LAUNCH, IDS.map(|id| id + 5));
}

const PARAMETERS: &str = "ptr addrspace(5) byval([5 x i32]) align 4 %copy, i8 signext %byte, <3 x i16> %shorts, <2 x i8> %bytes, \
    i1 %flag, <32 x i32> %many, double %real";

/// Passes every kind of argument, some on the stack, and keeps values of both register files across
/// the call.
fn caller() -> String {
    let keep = |n| {
        format!(
            "%s{n} = call i32 asm sideeffect \"s_mov_b32 $0, {n}\", \"=s\"()\n%v{n} = mul i32 %id, {n}\n"
        )
    };
    let add = |n| {
        format!(
            "%w{n} = call i32 asm sideeffect \"v_sad_u32 $0, $1, 0, $2\", \"=v,s,v\"(i32 %s{n}, i32 %v{n})\n%sum{} = add i32 %sum{n}, %w{n}\n",
            n + 1
        )
    };
    let body = format!(
        "%copy = alloca [5 x i32], addrspace(5)
  ; LLVM grants a kernel only the registers that its own module uses.
  call void asm sideeffect \"\", \"~{{s99}},~{{v63}}\"()
  %fifth = getelementptr i32, ptr addrspace(5) %copy, i32 4
  store i32 %id, ptr addrspace(5) %fifth
  %byte = sub i8 0, 3
  %shorts = add <3 x i16> <i16 1, i16 2, i16 3>, zeroinitializer
  %bytes = add <2 x i8> <i8 4, i8 5>, zeroinitializer
  %flag = trunc i32 %id to i1
  %many = insertelement <32 x i32> zeroinitializer, i32 100, i32 31
  %real = uitofp i32 %id to double
  {}
  %answer = call {{ [40 x i32], i16 }} @callee({PARAMETERS})
  %last = extractvalue {{ [40 x i32], i16 }} %answer, 0, 39
  %kept = load i32, ptr addrspace(5) %fifth
  %sum0 = add i32 %last, %kept
  {}
  %result = add i32 %sum30, 0",
        (0..30).map(keep).collect::<String>(),
        (0..30).map(add).collect::<String>(),
    );
    kernel("", &body) + &format!("declare {{ [40 x i32], i16 }} @callee({PARAMETERS})")
}

/// Destroys every register that it may, so that it has to save all that its caller relies on.
fn callee() -> String {
    let registers: Vec<_> = (34..96)
        .map(|n| format!("s{n}"))
        .chain((32..56).map(|n| format!("v{n}")))
        .collect();
    let destroy: String = registers
        .iter()
        .map(|name| format!("{}_mov_b32 {name}, -1\\0A", &name[..1]))
        .collect();
    let clobbers = registers
        .iter()
        .map(|name| format!("~{{{name}}}"))
        .collect::<Vec<_>>()
        .join(",");
    format!(
        r#"define {{ [40 x i32], i16 }} @callee({PARAMETERS}) {{
  call void asm sideeffect "{destroy}", "{clobbers}"()
  %fifth = getelementptr i32, ptr addrspace(5) %copy, i32 4
  %a = load i32, ptr addrspace(5) %fifth
  store volatile i32 0, ptr addrspace(5) %fifth
  %b = sext i8 %byte to i32
  %short = extractelement <3 x i16> %shorts, i32 2
  %c = zext i16 %short to i32
  %small = extractelement <2 x i8> %bytes, i32 1
  %d = zext i8 %small to i32
  %e = zext i1 %flag to i32
  %f = extractelement <32 x i32> %many, i32 31
  %g = fptoui double %real to i32
  %h = call i32 @llvm.amdgcn.workitem.id.x()
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %ef = add i32 %e, %f
  %gh = add i32 %g, %h
  %abcd = add i32 %ab, %cd
  %efgh = add i32 %ef, %gh
  %all = add i32 %abcd, %efgh
  %answer = insertvalue {{ [40 x i32], i16 }} zeroinitializer, i32 %all, 0, 39
  ret {{ [40 x i32], i16 }} %answer
}}"#
    )
}

/// Runs a kernel from one object with its callee from another.
fn cross(workspace: &Workspace, caller: &str, callee: &str) {
    workspace.run(&format!("link {caller} {callee} -o k.hsaco"));
    let expected: Vec<i64> = IDS
        .map(|id| 4 * id + 105 + id % 2 + 435 * (id + 1))
        .collect();
    assert_eq!(
        workspace.launch(&format!("k.hsaco {LAUNCH}")),
        expected,
        "{caller} {callee}"
    );
}

fn compiled_pair(processor: &'static str) -> Workspace {
    let workspace = Workspace::default().on(processor);
    for (name, ir) in [("caller", caller()), ("callee", callee())] {
        workspace.files.write(&format!("{name}.ll"), ir);
        workspace.run(&format!("compile {name}.ll --arch $ARCH -o {name}.o"));
    }
    workspace
}

fn our_objects_call_each_other() {
    cross(&compiled_pair("gfx900"), "caller.o", "callee.o");
}

fn llvm_and_we_call_each_other(processor: &'static str) {
    // On gfx802, llc runs out of SGPRs for this.
    let workspace = compiled_pair(if processor == "gfx802" {
        "gfx803"
    } else {
        processor
    });
    for &llc in llcs_for(processor) {
        for name in ["caller", "callee"] {
            let flags = "-mtriple=amdgcn-amd-amdhsa -mcpu=$ARCH --amdhsa-code-object-version=5 -filetype=obj";
            workspace.judge(llc, &format!("{flags} {name}.ll -o {name}-llvm.o"));
        }
        cross(&workspace, "caller.o", "callee-llvm.o");
        cross(&workspace, "caller-llvm.o", "callee.o");
    }
}

/// There are more of them than SGPRs for them.
fn llcs_functions_find_their_inreg_arguments() {
    let callee = "define i32 @callee(i16 inreg %short, i32 %lane, <32 x i32> inreg %many) {
  %first = sext i16 %short to i32
  %early = extractelement <32 x i32> %many, i32 1
  %late = extractelement <32 x i32> %many, i32 31
  %product = mul i32 %early, %lane
  %sum = add i32 %first, %late
  %result = add i32 %sum, %product
  ret i32 %result
}";
    let body = "%some = insertelement <32 x i32> zeroinitializer, i32 3, i32 1
  %many = insertelement <32 x i32> %some, i32 100, i32 31
  %result = call i32 @callee(i16 inreg -7, i32 %id, <32 x i32> inreg %many)";
    let caller = kernel("", body) + "declare i32 @callee(i16 inreg, i32, <32 x i32> inreg)";
    for processor in ["gfx900", "gfx942", "gfx1100"] {
        let workspace = Workspace::new(&caller).on(processor);
        workspace.files.write("callee.ll", callee);
        workspace.run("compile k.ll --arch $ARCH -o k.o");
        workspace.run("compile callee.ll --arch $ARCH -o ours.o");
        let flags = "-mtriple=amdgcn-amd-amdhsa -mcpu=$ARCH --amdhsa-code-object-version=5";
        workspace.judge(
            LLC_22,
            &format!("{flags} -filetype=obj callee.ll -o llcs.o"),
        );
        for object in ["ours.o", "llcs.o"] {
            workspace.run(&format!("link k.o {object} -o k.hsaco"));
            let found = workspace.launch(&format!("k.hsaco {LAUNCH}"));
            assert!(
                found.into_iter().eq(IDS.map(|id| 93 + 3 * id)),
                "{object} on {processor}"
            );
        }
    }
}

/// The listing of such a module must assemble too.
fn assembly_takes_a_symbol_as_an_operand() {
    let body = r#"%place = call ptr addrspace(1) asm "s_getpc_b64 s[8:9]
    s_add_u32 s8, s8, $1@rel32@lo+4
    s_addc_u32 s9, s9, $1@rel32@hi+12", "={s[8:9]},i,~{scc}"(ptr addrspace(1) @"a b")
  %first = load i32, ptr addrspace(1) %place
  %second = load i32, ptr addrspace(1) @defined_in_assembly
  %result = add i32 %first, %second"#;
    let globals = r#"@"a b" = internal addrspace(1) global i32 40
@defined_in_assembly = external protected addrspace(1) global i32
module asm ".data\0Adefined_in_assembly: .long 2""#;
    let workspace = Workspace::new(&(kernel("", body) + globals));
    workspace.expect_here(LAUNCH, IDS.map(|_| 42));
    workspace.files.write("k.s", workspace.emit("asm", ""));
    assert_eq!(workspace.launch(&format!("k.s {LAUNCH}")), [42; 70]);
}
