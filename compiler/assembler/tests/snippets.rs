//! Snippets, as inline assembly has them. `compiler/tests/assembly.rs` holds whole files against
//! llvm-mc.

use wavekit_assembler::{Definitions, SnippetError, add_module_assembly, assemble, assemble_with};
use wavekit_formats::Object;
use wavekit_formats::object::{Binding, Place, Symbol};
use wavekit_isa::{CodeObjectVersion, Processor};

fn printed(text: &str) -> Vec<String> {
    let snippet =
        assemble(Processor::GFX900, text).unwrap_or_else(|error| panic!("{text}: {error}"));
    snippet
        .insts
        .iter()
        .map(|inst| inst.display(Processor::GFX900).to_string())
        .collect()
}

#[test]
fn labels_are_resolved() {
    let text = "1: s_nop 0 /* a\r\nb */\r\ns_branch 1f\r\n1:\r\n s_branch 1b\r\ns_branch end ; x: /*\r\ns_nop 1\nend:";
    assert_eq!(
        printed(text),
        [
            "s_nop 0",
            "s_branch 0",
            "s_branch 65535",
            "s_branch 1",
            "s_nop 1"
        ]
    );
    assert_eq!(
        printed("a: s_mov_b32 s0, (b - a) << 8\nb:"),
        ["s_mov_b32 s0, 0x800"]
    );
}

#[test]
fn constants_can_be_set_and_set_again() {
    let text = ".set n, 2\nv_mov_b32 v[n], n * 3\nn = n + 1\n.equ m, max(n, 1)\ns_nop m\ns_mov_b32 s0, later\nlater = 99";
    assert_eq!(
        printed(text),
        ["v_mov_b32_e32 v2, 6", "s_nop 3", "s_mov_b32 s0, 0x63"]
    );
}

#[test]
fn data_is_read_as_instructions() {
    assert_eq!(
        printed(".long 0xbf800001\n.fill 2, 4, 0xbf800000"),
        ["s_nop 1", "s_nop 0", "s_nop 0"]
    );
}

#[test]
fn what_cannot_stand_alone_is_refused() {
    for (text, message) in [
        ("s_branch out", "it refers to `out`, outside itself"),
        (
            "s_add_u32 s0, s0, f@rel32@lo+4",
            "it refers to `f`, outside itself",
        ),
        (
            "a: s_mov_b32 s0, a@abs32@lo",
            "it needs the address of one of its labels",
        ),
        (
            ".p2align 8",
            "the directive `.p2align` is not supported in inline assembly",
        ),
        (
            ".section .data",
            "the directive `.section` is not supported in inline assembly",
        ),
        (
            "s_nop 0\n.byte 1",
            "the data at byte 4 of its code is no instruction",
        ),
        (".fill 1 << 28, 4, 0", "the object would be larger"),
    ] {
        let error = assemble(Processor::GFX900, text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{text}: {error}");
    }
    let Err(SnippetError::Invalid(error)) = assemble(Processor::GFX900, "a:\n  a: s_nop 0") else {
        panic!()
    };
    assert_eq!(
        (error.offset, error.message.as_str()),
        (5, "`a` is already defined")
    );
}

#[test]
fn a_snippet_can_use_its_module() {
    let module = "STEP = 4\n.macro address name\ns_add_u32 s0, s0, \\name@rel32@lo+STEP\n.endm";
    let definitions = Definitions::of(module, Processor::GFX900.into()).unwrap();
    let text = "s_nop STEP\naddress table\ns_branch out";
    let snippet = assemble_with(&definitions, Processor::GFX900.into(), text).unwrap();
    let symbols: Vec<_> = snippet
        .symbols
        .iter()
        .map(|(index, symbol)| format!("{index} {symbol}"))
        .collect();
    assert_eq!(symbols, ["1 table@rel32@lo+4", "2 out"]);
    assert_eq!(snippet.insts[0].simm16, 4);
    let error = assemble_with(
        &definitions,
        Processor::GFX900.into(),
        "s_nop 0\naddress ()",
    )
    .unwrap_err();
    assert!(matches!(error, SnippetError::Invalid(error) if error.offset == 8));
}

#[test]
fn module_assembly_defines_what_the_object_declares() {
    let mut object = Object::new(Processor::GFX900.into(), CodeObjectVersion::V5);
    object.add_symbol(Symbol {
        name: "table".into(),
        ..Symbol::default()
    });
    let object =
        add_module_assembly(object, ".data\n.long 1\n.globl table\ntable: .long 2").unwrap();
    let [table] = &object.symbols[..] else {
        panic!("{:?}", object.symbols)
    };
    assert!(matches!(table.place, Place::Section { offset: 4, .. }));
    assert_eq!(table.binding, Binding::Global);
}
