//! What a module says about its target is obeyed or refused, by both back ends.

use wavekit_testkit::{CLANG, CLANG_22, DEVICE_LIBS, LLVM_AS, Suite, Tool, tests};

use crate::Shell;

const OPT_22: Tool = Tool::program("opt-22");

pub fn add(suite: &mut Suite) {
    let both: [(_, fn(&str)); 5] = [
        (
            "the_modules_version_is_obeyed",
            the_modules_version_is_obeyed,
        ),
        ("another_processor_is_refused", another_processor_is_refused),
        (
            "another_wave_size_or_setting_is_refused",
            another_wave_size_or_setting_is_refused,
        ),
        (
            "a_stated_wave_size_holds_for_the_whole_module",
            a_stated_wave_size_holds_for_the_whole_module,
        ),
        (
            "another_data_layout_is_refused",
            another_data_layout_is_refused,
        ),
    ];
    for (name, test) in both {
        suite.test(format!("{name} (native)"), &[], move || test("native"));
        suite.test(format!("{name} (llvm)"), &[CLANG], move || test("llvm"));
    }
    tests!(suite, []: aligned_wide_integers_are_obeyed, stated_lds_is_obeyed, what_would_change_a_result_is_refused);
    tests!(suite, [CLANG, LLVM_AS]: bitcode_is_held_to_the_same);
    tests!(suite, [CLANG]: a_kernel_that_llvm_drops_is_an_error);
    tests!(suite, [CLANG, DEVICE_LIBS]: other_sources_follow_a_stated_version);
    tests!(suite, [OPT_22, CLANG_22]: lds_that_llvm_has_placed_is_kept);
}

/// It stores the first hidden argument, which in version 4 is the global offset.
const VERSION_4: &str = r#"define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
      %offset = load i64, ptr addrspace(4) %hidden
      store i64 %offset, ptr addrspace(1) %out
      ret void
    }
    declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
    !llvm.module.flags = !{!0}
    !0 = !{i32 1, !"amdhsa_code_object_version", i32 400}"#;
const RUN_VERSION_4: &str = "--kernel k --global 1 --offset 3 --arg buf:i64:1 --print 0";

/// It stores the offset of the `i128` and the size of the struct.
const WIDE_FIELD: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %field = getelementptr {i64, i128}, ptr addrspace(1) null, i64 0, i32 1
      %next = getelementptr {i64, i128}, ptr addrspace(1) null, i64 1
      store ptr addrspace(1) %field, ptr addrspace(1) %out
      %second = getelementptr i64, ptr addrspace(1) %out, i64 1
      store ptr addrspace(1) %next, ptr addrspace(1) %second
      ret void
    }";

fn kernel_with(attributes: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out) {attributes} {{\n store i32 7, ptr addrspace(1) %out\n ret void\n}}\n"
    )
}

fn with_layout(layout: &str) -> String {
    format!("target datalayout = \"{layout}\"\n{WIDE_FIELD}")
}

fn the_modules_version_is_obeyed(backend: &str) {
    let shell = Shell::with_file("k.ll", VERSION_4);
    for flag in ["", "--code-object-version 4"] {
        assert_eq!(
            shell.ok(&format!(
                "run k.ll --backend {backend} {flag} {RUN_VERSION_4}"
            )),
            "3\n"
        );
    }
    let compile = format!("compile k.ll --backend {backend} --arch");
    shell.fails(
        &format!("{compile} gfx900 --code-object-version 5"),
        &["k.ll:9:", "v4, but v5 is asked for"],
    );
    shell.fails(
        &format!("{compile} gfx9-generic"),
        &["v4, but gfx9-generic needs v6"],
    );
    shell.files.write("k.ll", VERSION_4.replace("400", "450"));
    shell.fails(&format!("{compile} gfx900"), &["450"]);
}

fn other_sources_follow_a_stated_version() {
    let shell = Shell::with_file("k.ll", VERSION_4);
    shell.files.write(
        "other.cl",
        "kernel void other(global long *out) { *out = get_global_offset(0); }",
    );
    shell.ok("build other.cl k.ll --arch gfx900 -o both.hsaco");
    assert_eq!(shell.ok(&format!("run both.hsaco {RUN_VERSION_4}")), "3\n");
    assert_eq!(
        shell.ok("run both.hsaco --kernel other --global 1 --offset 5 --arg buf:i64:1 --print 0"),
        "5\n"
    );
}

fn another_processor_is_refused(backend: &str) {
    let shell = Shell::with_file("k.ll", &kernel_with(r#""target-cpu"="gfx900""#));
    let build = format!("build k.ll --backend {backend} -o k.hipfb --arch");
    shell.fails(
        &format!("{build} gfx900,gfx1100"),
        &["k.ll:1:", "made for gfx900", "gfx1100 is asked for"],
    );
    shell.fails(&format!("{build} gfx9-generic"), &["made for gfx900"]);
    shell.ok(&format!("{build} gfx900:xnack-"));
    shell
        .files
        .write("k.ll", kernel_with(r#""target-cpu"="fiji""#));
    shell.ok(&format!("{build} gfx803"));
}

fn another_wave_size_or_setting_is_refused(backend: &str) {
    let compile = format!("compile k.ll --backend {backend} --arch");
    let shell = Shell::with_file(
        "k.ll",
        &kernel_with(r#""target-features"="+wavefrontsize32""#),
    );
    shell.fails(&format!("{compile} gfx900"), &["made for waves of 32"]);
    shell
        .files
        .write("k.ll", kernel_with(r#""target-features"="+xnack""#));
    shell.fails(&format!("{compile} gfx90a:xnack-"), &["made for xnack+"]);
    let function = r#"define void @f() "target-features"="+wavefrontsize64" { ret void }"#;
    shell.files.write("k.ll", kernel_with("") + function);
    shell.fails(
        &format!("{compile} gfx1100"),
        &["k.ll:5:", "waves of 64, but the module's kernels have 32"],
    );
}

fn a_stated_wave_size_holds_for_the_whole_module(backend: &str) {
    let source = r#"define internal i32 @triangle(i32 %n) noinline {
        start:
          br label %again
        again:
          %step = phi i32 [ 0, %start ], [ %next, %again ]
          %sum = phi i32 [ 0, %start ], [ %more, %again ]
          %square = mul i32 %step, %sum
          %mixed = and i32 %square, 0
          %term = or i32 %mixed, %step
          %more = add i32 %sum, %term
          %next = call i32 asm "v_add_nc_u32 $0, 1, $1", "=v,v"(i32 %step)
          %goes.on = icmp ule i32 %next, %n
          br i1 %goes.on, label %again, label %done
        done:
          ret i32 %more
        }
        declare i32 @llvm.amdgcn.workitem.id.x()
        define amdgpu_kernel void @k(ptr addrspace(1) %out) "target-features"="+wavefrontsize64" {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %sum = call i32 @triangle(i32 %id)
          %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 %sum, ptr addrspace(1) %at
          ret void
        }"#;
    let line = format!(
        "run k.ll --backend {backend} --device emu:gfx1100 --global 64 --arg buf:i32:64 --print 0 --timeout 60"
    );
    assert_eq!(
        Shell::with_file("k.ll", source).ok(&line),
        crate::printed((0..64).map(|n| n * (n + 1) / 2))
    );
}

fn another_data_layout_is_refused(backend: &str) {
    let run = format!("run k.ll --backend {backend} --global 1 --arg buf:u64:2 --print 0");
    for layout in [
        "A5",
        "e-p:64:64-p3:32:32-i64:64-v96:128-n32:64-S32-A5-G1-ni:7:8",
    ] {
        assert_eq!(
            Shell::with_file("k.ll", &with_layout(layout)).ok(&run),
            "8 24\n"
        );
    }
    for entry in [
        "E", "p3:64:64", "p:32:32", "i64:32", "f64:32", "v96:32", "a:64",
    ] {
        Shell::with_file("k.ll", &with_layout(entry)).fails(&run, &["k.ll", &format!("`{entry}`")]);
    }
    if backend == "llvm" {
        Shell::with_file("k.ll", &with_layout("i128:128")).fails(&run, &["`i128:128`"]);
    }
}

fn aligned_wide_integers_are_obeyed() {
    let shell = Shell::with_file("k.ll", &with_layout("e-i64:64-i128:128-A5"));
    shell.ok("compile k.ll --arch gfx900 --emit ir -o again.ll");
    for file in ["k.ll", "again.ll"] {
        assert_eq!(
            shell.ok(&format!("run {file} --global 1 --arg buf:u64:2 --print 0")),
            "16 32\n"
        );
    }
}

fn bitcode_is_held_to_the_same() {
    let shell = Shell::new();
    let assemble = |text: &str| {
        shell.files.write(
            "k.ll",
            format!("target triple = \"amdgcn-amd-amdhsa\"\n{text}"),
        );
        shell.judge(LLVM_AS, "k.ll -o k.bc");
    };
    for backend in ["llvm", "native"] {
        let build = format!("build k.bc --backend {backend} -o k.hipfb --arch");
        assemble(&kernel_with(r#""target-cpu"="gfx900""#));
        shell.fails(
            &format!("{build} gfx900,gfx1100"),
            &["k.bc", "made for gfx900"],
        );
        assemble(&with_layout("e-i64:64-i128:128-A5"));
        if backend == "llvm" {
            shell.fails(&format!("{build} gfx900"), &["k.bc", "`i128:128`"]);
        }
        assemble(VERSION_4);
        shell.fails(
            &format!("{build} gfx900 --code-object-version 5"),
            &["v4, but v5"],
        );
        assert_eq!(
            shell.ok(&format!("run k.bc --backend {backend} {RUN_VERSION_4}")),
            "3\n"
        );
    }
}

fn a_kernel_that_llvm_drops_is_an_error() {
    let shell = Shell::with_file("k.ll", &kernel_with(r#""target-features"="+gfx11-insts""#));
    shell.fails(
        "compile k.ll --backend llvm --arch gfx900",
        &["drops the kernel `k`"],
    );
}

fn stated_lds_is_obeyed() {
    // It writes through the constant address, and reads through the variable.
    let source = r#"@placed = internal addrspace(3) global i32 undef, !absolute_symbol !0
        @free = internal addrspace(3) global i32 undef
        define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-lds-size"="1024" {
          store volatile i32 5, ptr addrspace(3) inttoptr (i32 64 to ptr addrspace(3))
          store volatile i32 6, ptr addrspace(3) inttoptr (i32 1020 to ptr addrspace(3))
          store volatile i32 9, ptr addrspace(3) @free
          %value = load volatile i32, ptr addrspace(3) @placed
          %first = insertelement <2 x i32> poison, i32 %value, i32 0
          %both = insertelement <2 x i32> %first, i32 ptrtoint (ptr addrspace(3) @free to i32), i32 1
          store <2 x i32> %both, ptr addrspace(1) %out
          ret void
        }
        !0 = !{i32 64, i32 65}"#;
    let shell = Shell::with_file("k.ll", source);
    let run = "run k.ll --global 1 --arg buf:i32:2 --print 0 --check all";
    assert_eq!(shell.ok(run), "5 1024\n");
    shell
        .files
        .write("k.ll", source.replace("\"1024\"", "\"1024,1024\""));
    shell.fails(run, &["needs 1028 bytes of LDS", "allows 1024"]);
    shell
        .files
        .write("k.ll", source.replace("i32 65}", "i32 128}"));
    shell.fails(run, &["k.ll:1:", "a range of addresses"]);
}

fn lds_that_llvm_has_placed_is_kept() {
    let kernel = |name: &str, own: u32| {
        format!(
            "@{name}.own = internal addrspace(3) global [{own} x i32] undef
            define amdgpu_kernel void @{name}(ptr addrspace(1) %out) {{
              store volatile i32 {own}, ptr addrspace(3) @{name}.own
              %shared = call i32 @through.lds(i32 100)
              %own = load volatile i32, ptr addrspace(3) @{name}.own
              %sum = add i32 %shared, %own
              store i32 %sum, ptr addrspace(1) %out
              ret void
            }}\n"
        )
    };
    let function = "@shared = internal addrspace(3) global i32 undef
        define internal i32 @through.lds(i32 %value) noinline {
          store volatile i32 %value, ptr addrspace(3) @shared
          %back = load volatile i32, ptr addrspace(3) @shared
          ret i32 %back
        }";
    let shell = Shell::with_file("k.ll", &(kernel("a", 1) + &kernel("b", 20) + function));
    for strategy in ["module", "table"] {
        let flags =
            format!("-passes=amdgpu-lower-module-lds -amdgpu-lower-module-lds-strategy={strategy}");
        shell.judge(
            OPT_22,
            &format!("-mtriple=amdgcn-amd-amdhsa {flags} -S k.ll -o placed.ll"),
        );
        let run = |name| {
            shell.ok(&format!(
                "run placed.ll --kernel {name} --global 1 --arg buf:i32:1 --print 0 --check all"
            ))
        };
        assert_eq!(["a", "b"].map(run), ["101\n", "120\n"], "{strategy}");
    }
}

fn what_would_change_a_result_is_refused() {
    let call =
        |line: &str| format!("declare void @g()\ndefine void @f() {{\n {line}\n ret void\n}}");
    for (source, named) in [
        (kernel_with("naked"), "`naked`"),
        (
            kernel_with(r#""amdgpu-gds-size"="64""#),
            "`amdgpu-gds-size`",
        ),
        (
            kernel_with(r#""denormal-fp-math-f32"="positive-zero""#),
            "`positive-zero`",
        ),
        (
            kernel_with("#0") + "attributes #0 = { denormal_fpenv(float: positivezero) }",
            "`positive-zero`",
        ),
        (call("musttail call void @g()"), "`musttail`"),
        (
            call(r#"call void @llvm.trap() "trap-func-name"="g""#),
            "`trap-func-name`",
        ),
        (call(r#"call void @g() [ "deopt"(i32 1) ]"#), "\"deopt\""),
        (
            "define void @f(ptr addrspace(5) byval(i32) alignstack(64) %p) { ret void }".to_owned(),
            "`alignstack`",
        ),
    ] {
        Shell::with_file("k.ll", &source).fails("compile k.ll --arch gfx900", &["k.ll:", named]);
    }
}
