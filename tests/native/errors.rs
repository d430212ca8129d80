//! Bad IR gets one error with its place, and never a panic.

use wavekit_compiler::{Language, Options, Source};
use wavekit_testkit::{Random, Suite, tests};

use crate::generator::random_module;
use crate::{Workspace, kernel};

pub fn add(suite: &mut Suite) {
    tests!(suite, []: an_error_shows_its_line, faults_in_a_body_are_named, faults_in_a_module_are_named);
    tests!(suite, []: what_is_unsupported_offers_the_other_back_end, damaged_text_never_panics, long_chains_need_no_stack);
    tests!(suite, []: nesting_is_compiled_up_to_its_limit, assembly_with_many_vgprs_rules_out_large_groups);
}

#[track_caller]
fn error_of(ir: &str) -> String {
    let workspace = Workspace::new(ir);
    let error = workspace
        .try_run("compile k.ll --arch $ARCH -o k.o")
        .expect_err(ir);
    assert!(!workspace.files.path("k.o").exists());
    error
}

fn an_error_shows_its_line() {
    let expected = "error: k.ll:5:26: %missing is used but never defined\n 5 |   %result = add i32 %id, %missing\n   |                          ^\n";
    assert_eq!(
        error_of(&kernel("", "  %result = add i32 %id, %missing")),
        expected
    );
}

fn faults_in_a_body_are_named() {
    for (line, message) in [
        ("%a = ad i32 1, 2", "`ad` is not an instruction"),
        (
            "%a = add i64 %id, 1",
            "%id has type `i32`, but `i64` is needed",
        ),
        ("%a = fadd i32 %id, %id", "it needs two floats"),
        (
            "%a = zext i32 %id to i16",
            "this cast does not connect them",
        ),
        ("%id = add i32 1, 1", "%id is defined twice"),
        ("%a = add i32 %a, 1", "%a is not defined on every path"),
        (
            "%a = fadd float 0x3FB999999999999A, 1.0",
            "not exactly a `float`",
        ),
        ("%a = alloca i32", "needs `addrspace(5)`"),
        (
            "%a = alloca [1000000 x i32], addrspace(5)",
            "a work-item's frame",
        ),
        ("%a = load [5000 x i8], ptr null", "more than 4096 scalars"),
        ("%a = load i32, ptr null, align 3", "not a power of two"),
        (
            "%a = getelementptr { i32 }, ptr null, i32 0, i32 1",
            "must lead to a member",
        ),
        ("%a = extractvalue { i32 } undef, 1", "has no member 1"),
        (
            "%a = call i32 @llvm.fabs.f32(i32 1)",
            "`llvm.fabs` does not take or return these types",
        ),
        ("call void @absent()", "@absent is used but never defined"),
        (
            "br label %absent\nnext:",
            "the block %absent is used but never defined",
        ),
        (
            "br label %next\nnext:\n%a = phi i32 [ 1, %next ]",
            "no value for the block %entry",
        ),
        ("next:", "must end with"),
        (
            "call void asm \"s_nope 1\", \"\"()",
            "in the assembly \"s_nope 1\"",
        ),
        (
            "call void asm \"s_nop $1\", \"i\"(i32 1)",
            "`$1` in this assembly names no operand",
        ),
        (
            "%a = call { i32, i32 } asm \"\", \"={v1},={v1}\"()",
            "ask for the same register",
        ),
        (
            "%a = call i32 asm \"\", \"={v1},0,{v1}\"(i32 1, i32 2)",
            "ask for the same register",
        ),
        (
            "%a = call i32 asm \"\", \"=v,0,0\"(i32 1, i32 2)",
            "ask for the same register",
        ),
        (
            "call void asm \"\", \"v,v\"(i32 1)",
            "the constraints do not match",
        ),
    ] {
        let error = error_of(&kernel("", &format!("{line}\n%result = add i32 %id, 0")));
        assert!(
            error.starts_with("error: k.ll:") && error.contains(message),
            "{line}\n{error}"
        );
    }
}

fn faults_in_a_module_are_named() {
    let deep = format!(
        "@a = global {}i8{} zeroinitializer",
        "[1 x ".repeat(100_000),
        "]".repeat(100_000)
    );
    for (ir, message) in [
        ("; nothing", "empty"),
        (
            "define void @f() {\n  %a = add i32 1,",
            "the file ends here",
        ),
        (
            "target triple = \"x86_64-linux-gnu\"",
            "this IR is for `x86_64-linux-gnu`",
        ),
        (
            "%T = type { %T }\n@a = addrspace(1) global %T zeroinitializer",
            "contains itself",
        ),
        (
            "define amdgpu_kernel i32 @k() {\n ret i32 0\n}",
            "a kernel must return `void`",
        ),
        (
            "define amdgpu_kernel void @k() \"amdgpu-max-num-workgroups\"=\"1,2\" {\n ret void\n}",
            "must be \"X,Y,Z\"",
        ),
        (
            "@a = addrspace(3) global i32 1\ndefine amdgpu_kernel void @k() {\n store i32 0, ptr addrspace(3) @a\n ret void\n}",
            "must be `undef`",
        ),
        (
            "@a = addrspace(3) global [70000 x i8] undef\ndefine amdgpu_kernel void @k() {\n store i8 0, ptr addrspace(3) @a\n ret void\n}",
            "70000 bytes of LDS",
        ),
        (
            "define void @f() align 131072 {\n ret void\n}",
            "aligned to at most 65536 bytes",
        ),
        (
            "@a = alias i8, getelementptr (i8, ptr @f, i64 4)\ndefine void @f() {\n ret void\n}",
            "an alias into the middle of a function",
        ),
        (&deep, "nested more than 128 levels"),
    ] {
        let error = error_of(ir);
        assert!(error.contains(message), "{message}\n{error}");
    }
}

fn what_is_unsupported_offers_the_other_back_end() {
    for (line, construct) in [
        (
            "%a = call double @llvm.sin.f64(double 1.0)",
            "`llvm.sin` on f64",
        ),
        (
            "%a = call i1 @llvm.umin.i1(i1 true, i1 false)",
            "`llvm.umin` on i1",
        ),
        ("%a = load i32, ptr addrspace(2) null", "address space 2"),
        (
            "%a = call float @llvm.amdgcn.image.load.1d.f32.i32(i32 1)",
            "the intrinsic `llvm.amdgcn.image.load.1d.f32.i32`",
        ),
    ] {
        let error = error_of(&kernel("", &format!("{line}\n%result = add i32 %id, 0")));
        assert!(
            error.contains("k.ll:5:")
                && error.contains(construct)
                && error.contains("--backend llvm"),
            "{error}"
        );
    }
}

/// Swaps, drops and repeats words and lines, which gets much further than damaged bytes do.
fn damaged_text_never_panics() {
    let options = Options::new("gfx900".parse().unwrap());
    let sources = [
        random_module(wavekit_isa::Processor::GFX900.into(), 2..3, 1),
        crate::text::OLD_AND_NEW[1].to_owned(),
        crate::text::OLD_AND_NEW[2].to_owned(),
        crate::metadata::KERNELS.to_owned(),
    ];
    let mut random = Random(1);
    let mut compiled = 0;
    for round in 0..4000 {
        let source = &sources[round % sources.len()];
        let mut pieces: Vec<&str> = source
            .split_inclusive(if round % 3 == 0 {
                &['\n'][..]
            } else {
                &[' ', ',', '(', '\n']
            })
            .collect();
        let a = random.below(pieces.len());
        let b = random.below(pieces.len());
        match random.below(4) {
            0 => pieces.swap(a, b),
            1 => pieces[a] = "",
            2 => {
                pieces[a] = [
                    "0 ",
                    "-1 ",
                    "i1 ",
                    "i64 ",
                    "ptr ",
                    "{} ",
                    "undef ",
                    "4294967296 ",
                    "<2 x i32> ",
                ][b % 9]
            }
            _ => pieces[a] = pieces[b],
        }
        let text = pieces.concat();
        let outcome = std::panic::catch_unwind(|| {
            Source::new("k.ll", Language::Ir, text.as_str())
                .map_err(Into::into)
                .and_then(|source| wavekit_compiler::compile(&source, &options))
        });
        compiled += usize::from(outcome.unwrap_or_else(|_| panic!("{text}")).is_ok());
    }
    assert!(
        compiled > 100,
        "only {compiled} variants reached the back end"
    );
}

fn long_chains_need_no_stack() {
    const DEPTH: usize = 3000;
    let nest = |n| {
        format!("%c{n} = icmp ugt i32 %id, {n}\nbr i1 %c{n}, label %b{n}, label %done\nb{n}:\n")
    };
    let incoming: String = (0..DEPTH)
        .map(|n| format!(", [ {}, %b{n} ]", n + 1))
        .collect();
    let body = format!(
        "{}br label %done\ndone:\n%result = phi i32 [ 0, %entry ]{incoming}",
        (0..DEPTH).map(nest).collect::<String>()
    );
    Workspace::new(&kernel("", &body)).expect(crate::LAUNCH, crate::IDS);
}

fn nesting_is_compiled_up_to_its_limit() {
    for nest in [crate::shapes::nested_ifs, crate::shapes::nested_loops] {
        let ir = |depth| kernel("", &format!("%x0 = add i32 %id, 0\n{}", nest(depth, depth)));
        Workspace::new(&ir(1000)).run("compile k.ll --arch $ARCH -o k.o");
        assert!(error_of(&ir(5000)).contains("nested more than 1024 deep"));
    }
}

fn assembly_with_many_vgprs_rules_out_large_groups() {
    let ir = kernel(
        "",
        "call void asm \"\", \"~{v200}\"()\n%result = add i32 %id, 0",
    );
    let metadata = Workspace::new(&ir).metadata("");
    assert_eq!(metadata.kernels[0].max_flat_workgroup_size, 256);

    let large = ir.replace(
        "%out) {",
        "%out) \"amdgpu-flat-work-group-size\"=\"512,1024\" {",
    );
    let error = error_of(&large);
    assert!(
        error.contains("uses 201 VGPRs, but a work-group of 512 can have 128"),
        "{error}"
    );
}
