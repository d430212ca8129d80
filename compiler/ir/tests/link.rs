//! Linking modules, against llvm-link.

use wavekit_ir::{Module, Selection, text, verify};
use wavekit_testkit::{LLVM_LINK_22, Scratch, Suite, run, tests};

/// A name, a module, and the module that is linked into it.
const CASES: &[(&str, &str, &str)] = &[
    (
        "declarations take definitions",
        "@v = external addrspace(1) global i32
         declare i32 @f(i32)
         define i32 @g() { %x = load i32, ptr addrspace(1) @v, align 4\n %y = call i32 @f(i32 %x)\n ret i32 %y }",
        "@v = addrspace(1) global i32 7
         declare i32 @g()
         define i32 @f(i32 %x) { %y = call i32 @g()\n ret i32 %y }",
    ),
    ("strong replaces weak", "@v = weak addrspace(1) global i32 1", "@v = addrspace(1) global i32 2"),
    ("strong stays", "@v = addrspace(1) global i32 1", "@v = weak addrspace(1) global i32 2"),
    ("the first weak stays", "@v = weak addrspace(1) global i32 1", "@v = weak addrspace(1) global i32 2"),
    (
        "weak replaces linkonce",
        "define linkonce i32 @f() { ret i32 1 }\n @use = addrspace(1) global ptr @f",
        "define weak i32 @f() { ret i32 2 }",
    ),
    (
        "the larger common stays",
        "@v = common addrspace(1) global i32 0, align 8",
        "@v = common addrspace(1) global i64 0, align 8",
    ),
    (
        "a copy for inlining gives way",
        "define available_externally i32 @f() { ret i32 1 }",
        "define i32 @f() { ret i32 2 }",
    ),
    (
        "the stricter visibility stays",
        "@v = external hidden addrspace(1) global i32\n @use = addrspace(1) global ptr addrspace(1) @v",
        "@v = addrspace(1) global i32 2",
    ),
    (
        "a COMDAT stays whole",
        "$f = comdat any
         @guard = weak_odr addrspace(1) global i32 1, comdat($f)
         define weak_odr i32 @f() comdat { ret i32 1 }",
        "$f = comdat any
         @guard = weak_odr addrspace(1) global i32 2, comdat($f)
         define weak_odr i32 @f() comdat { ret i32 2 }",
    ),
    (
        "lists are appended",
        "@a = addrspace(1) global i32 1
         @llvm.used = appending addrspace(1) global [1 x ptr addrspace(1)] [ptr addrspace(1) @a], section \"llvm.metadata\"",
        "@b = addrspace(1) global i32 2
         @llvm.used = appending addrspace(1) global [1 x ptr addrspace(1)] [ptr addrspace(1) @b], section \"llvm.metadata\"",
    ),
    (
        "an alias follows its target",
        "declare i32 @alias()\n define i32 @g() { %x = call i32 @alias()\n ret i32 %x }",
        "define i32 @f() { ret i32 2 }\n @alias = alias i32 (), ptr @f",
    ),
];

fn main() {
    let mut suite = Suite::default();
    for &(name, own, other) in CASES {
        suite.test(name, &[LLVM_LINK_22], move || agrees_with_llvm(own, other));
    }
    tests!(suite, []: locals_stay_apart, a_library_gives_what_is_needed, conflicts_name_their_place);
    suite.run();
}

fn parse(name: &str, text: &str) -> Module {
    text::parse(name, text).unwrap()
}

fn link(own: &str, other: &str, selection: Selection) -> Module {
    let mut module = parse("own.ll", own);
    module.link(&parse("other.ll", other), selection).unwrap();
    verify(&module).unwrap();
    module
}

/// The globals as they are printed, in an order that does not depend on the linker.
fn printed_globals(module: &Module) -> Vec<String> {
    let text = module
        .to_string()
        .replace("\n  ", " ")
        .replace("\n}", " }")
        .replace("{\n", "{ ");
    let mut lines: Vec<String> = text
        .lines()
        .filter(|line| !line.is_empty())
        .map(String::from)
        .collect();
    lines.sort();
    lines
}

fn agrees_with_llvm(own: &str, other: &str) {
    let files = Scratch::default();
    files.write("own.ll", own);
    files.write("other.ll", other);
    let expected = run(LLVM_LINK_22
        .command()
        .current_dir(files.folder())
        .args(["-S", "own.ll", "other.ll"]));
    assert_eq!(
        printed_globals(&link(own, other, Selection::All)),
        printed_globals(&parse("llvm.ll", &expected))
    );
}

/// LLVM numbers the new names differently, so this looks at what each pointer points at.
fn locals_stay_apart() {
    let with = |linkage: &str, value: u32| {
        format!(
            "@v = {linkage} addrspace(1) global i32 {value}\n@use{value} = addrspace(1) global ptr addrspace(1) @v"
        )
    };
    for (own, other) in [("internal", "internal"), ("internal", ""), ("", "private")] {
        let text = link(&with(own, 1), &with(other, 2), Selection::All).to_string();
        let line_of = |name: &str| {
            text.lines()
                .find(|line| line.starts_with(&format!("{name} =")))
                .unwrap()
        };
        for (linkage, value) in [(own, 1), (other, 2)] {
            let target = line_of(&format!("@use{value}")).rsplit(' ').next().unwrap();
            assert!(line_of(target).contains(&format!("i32 {value}")), "{text}");
            assert!(
                !linkage.is_empty() || target == "@v",
                "only a local may be renamed:\n{text}"
            );
        }
    }
}

fn a_library_gives_what_is_needed() {
    let mut module = parse(
        "own.ll",
        "declare i32 @wanted()\n define i32 @own() { ret i32 1 }",
    );
    let library = parse(
        "library.ll",
        "define i32 @unwanted() { ret i32 0 }
         define internal i32 @helper() { %x = call i32 @own()\n ret i32 %x }
         define linkonce_odr i32 @own() { ret i32 2 }
         define linkonce_odr i32 @wanted() { %x = call i32 @helper()\n ret i32 %x }",
    );
    let taken = module.link(&library, Selection::Needed).unwrap();
    module.internalize(&taken);
    let text = module.to_string();
    for expected in [
        "define internal i32 @wanted(",
        "define internal i32 @helper(",
        "define i32 @own(",
        "ret i32 1",
    ] {
        assert!(text.contains(expected), "no {expected} in\n{text}");
    }
    assert!(
        !text.contains("unwanted") && !text.contains("ret i32 2"),
        "{text}"
    );
}

fn conflicts_name_their_place() {
    for (own, other, cause) in [
        (
            "define void @f() { ret void }",
            "define void @f() { ret void }",
            "@f",
        ),
        (
            "@v = appending global [1 x i32] [i32 1]",
            "@v = global [1 x i32] [i32 1]",
            "@v",
        ),
        (
            "target datalayout = \"e-A5\"",
            "target datalayout = \"e-i64:64-i128:128-A5\"",
            "data layouts",
        ),
    ] {
        let mut module = parse("own.ll", own);
        let error = module
            .link(&parse("other.ll", other), Selection::All)
            .unwrap_err();
        let error = module.sources.locate(*error);
        assert_eq!(error.file, "other.ll");
        assert!(error.message.contains(cause), "{}", error.message);
    }
}
