//! A call into another object is made right or refused, whichever compilers made the two.

use wavekit_testkit::{CLANG, CLANG_22, DEVICE_LIBS, LLC, LLC_22, Suite, tests};

use crate::Shell;

/// Ours, clang through us, and LLVM by itself, whose objects record nothing for us.
const COMPILERS: [&str; 3] = ["native", "llvm", "llc"];

pub fn add(suite: &mut Suite) {
    tests!(suite, [CLANG, LLC]: lds_of_another_object_is_refused, a_pointer_into_lds_may_cross);
    tests!(suite, [CLANG, LLC]: another_wave_size_is_refused);
    tests!(suite, [CLANG, DEVICE_LIBS]: a_function_without_branches_keeps_its_wave_size);
    tests!(suite, [LLC, LLC_22, CLANG_22]: conventions_are_told_by_the_code_generator);
}

fn compile(shell: &Shell, compiler: &str, arch: &str, name: &str, source: &str) {
    shell.files.write("in.ll", source);
    match compiler {
        "llc" => shell.judge(
            LLC,
            &format!("-mtriple=amdgcn-amd-amdhsa -mcpu={arch} -filetype=obj in.ll -o {name}"),
        ),
        backend => shell.ok(&format!(
            "compile in.ll --arch {arch} --backend {backend} -o {name}"
        )),
    };
}

/// A kernel that keeps 1000 in LDS of its own across a call, and stores that plus the call's
/// result.
fn kernel(name: &str, call: &str) -> String {
    format!(
        "@{name}.own = internal addrspace(3) global [2 x i32] undef
        define amdgpu_kernel void @{name}(ptr addrspace(1) %out) {{
          store volatile i32 1000, ptr addrspace(3) @{name}.own
          %spare = getelementptr i32, ptr addrspace(3) @{name}.own, i32 1
          {call}
          %kept = load volatile i32, ptr addrspace(3) @{name}.own
          %sum = add i32 %kept, %result
          store i32 %sum, ptr addrspace(1) %out
          ret void
        }}\n"
    )
}

fn lds_of_another_object_is_refused() {
    let direct = "%result = call i32 @f(i32 0)";
    let by_pointer =
        "%target = load volatile ptr, ptr addrspace(1) @table\n %result = call i32 %target(i32 0)";
    let function = |element: &str| {
        format!(
            "@shared = internal addrspace(3) global [8 x {element}] undef
            @table = addrspace(1) global ptr @f
            define i32 @f(i32 %index) noinline {{
              %at = getelementptr {element}, ptr addrspace(3) @shared, i32 %index
              store volatile {element} 1, ptr addrspace(3) %at
              ret i32 %index
            }}\n"
        )
    };
    let declarations = "declare i32 @f(i32)\n@table = external addrspace(1) global ptr";
    let shell = Shell::new();
    for compiler in COMPILERS {
        for (element, call) in [("i32", direct), ("i8", direct), ("i32", by_pointer)] {
            compile(
                &shell,
                compiler,
                "gfx900",
                "a.o",
                &(function(element) + &kernel("a", direct)),
            );
            compile(
                &shell,
                compiler,
                "gfx900",
                "b.o",
                &(kernel("b", call) + declarations),
            );
            shell.fails(
                "link a.o b.o -o out",
                &["kernel `b` calls `f`", "LDS", "a.o"],
            );
        }
    }
    // No kernel of its own makes room for the variable.
    compile(&shell, "native", "gfx900", "a.o", &function("i32"));
    shell.fails(
        "link a.o b.o -o out",
        &["kernel `b` calls `f`, which uses LDS"],
    );
}

fn a_pointer_into_lds_may_cross() {
    let call = "%result = call i32 @f(ptr addrspace(3) %spare, i32 0)";
    let function = "define i32 @f(ptr addrspace(3) %words, i32 %index) noinline {
          %at = getelementptr i32, ptr addrspace(3) %words, i32 %index
          store volatile i32 1, ptr addrspace(3) %at
          %back = load volatile i32, ptr addrspace(3) %at
          ret i32 %back
        }\n";
    let shell = Shell::new();
    for compiler in COMPILERS {
        for arch in ["gfx803", "gfx900", "gfx1100"] {
            compile(
                &shell,
                compiler,
                arch,
                "a.o",
                &(kernel("a", call) + function),
            );
            compile(
                &shell,
                compiler,
                arch,
                "b.o",
                &(kernel("b", call) + "declare i32 @f(ptr addrspace(3), i32)"),
            );
            assert_eq!(
                shell.ends_with(0, "link a.o b.o -o out"),
                ["", ""],
                "{compiler} for {arch}"
            );
            assert_eq!(
                shell.ok("run out --kernel b --global 1 --arg buf:i32:1 --print 0 --check all"),
                "1001\n"
            );
        }
    }
}

fn another_wave_size_is_refused() {
    let features = |size: u32| format!("\"target-features\"=\"+wavefrontsize{size}\"");
    let caller = |size| {
        let call = "%id = call i32 @llvm.amdgcn.workitem.id.x()\n call void @f(ptr addrspace(1) %out, i32 %id)";
        format!(
            "declare void @f(ptr addrspace(1), i32)\ndeclare i32 @llvm.amdgcn.workitem.id.x()
            define amdgpu_kernel void @k(ptr addrspace(1) %out) {} {{ {call}\n ret void }}",
            features(size)
        )
    };
    let callee = |size| {
        format!(
            "define void @f(ptr addrspace(1) %out, i32 %id) {} {{
              %is.last = icmp eq i32 %id, 63
              br i1 %is.last, label %write, label %done
            write:
              store i32 %id, ptr addrspace(1) %out
              br label %done
            done:
              ret void
            }}",
            features(size)
        )
    };
    let shell = Shell::new();
    for compiler in COMPILERS {
        for (size, other) in [(64, 32), (32, 64)] {
            compile(&shell, compiler, "gfx1100", "k.o", &caller(size));
            compile(&shell, compiler, "gfx1100", "other.o", &callee(other));
            let message = format!(
                "waves of {size}, but calls `f` in other.o, which was compiled for waves of {other}"
            );
            shell.fails("link k.o other.o -o out", &[&message]);
            compile(&shell, compiler, "gfx1100", "same.o", &callee(size));
            shell.ok("link k.o same.o -o out");
            assert_eq!(
                shell.ok("run out --global 64 --arg buf:i32:1 --print 0 --check all"),
                "63\n"
            );
        }
    }
}

/// Nothing in its code shows the size, but its result is wrong for any other.
fn a_function_without_branches_keeps_its_wave_size() {
    let shell = Shell::with_file(
        "k.cl",
        "uint f(void); kernel void k(global uint *out) { *out = f(); }",
    );
    shell.files.write(
        "f.cl",
        "uint f(void) { return __builtin_amdgcn_wavefrontsize(); }",
    );
    for backend in ["native", "llvm"] {
        shell.ok(&format!(
            "compile k.cl --arch gfx1100 --backend {backend} -- -mwavefrontsize64"
        ));
        shell.ok(&format!("compile f.cl --arch gfx1100 --backend {backend}"));
        shell.fails("link k.o f.o -o out", &["waves of 64", "`f` in f.o"]);
    }
}

fn conventions_are_told_by_the_code_generator() {
    let shell = Shell::new().with("WAVEKIT_CLANG", CLANG_22.path());
    let caller = "declare void @f()\ndefine amdgpu_kernel void @k() { call void @f()\n ret void }";
    // The signature of the front end says nothing about the code.
    let callee =
        "define void @f() { ret void }\n!llvm.ident = !{!0}\n!0 = !{!\"clang version 19.1.0\"}";
    compile(&shell, "llc", "gfx900", "old.o", caller);
    compile(&shell, "native", "gfx900", "ours.o", caller);
    compile(&shell, "llvm", "gfx900", "new.o", callee);
    shell.fails(
        "link old.o new.o -o out",
        &["old.o was compiled by LLVM 20 or earlier", "`f` in new.o"],
    );
    shell.ok("link ours.o new.o -o out");
    shell.judge(
        LLC_22,
        "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 --amdhsa-code-object-version=5 -filetype=obj in.ll -o new.o",
    );
    shell.fails("link old.o new.o -o out", &["LLVM 20 or earlier"]);
}
