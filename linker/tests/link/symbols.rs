//! Symbols, relocations and the shape of the file. Where ld.lld can link the same, its output must
//! pass too.

use wavekit_formats::CodeObject;
use wavekit_testkit::{
    CLANG, CLANG_22, LD_LLD, LLC, LLVM_DWARFDUMP, LLVM_MC, LLVM_READELF, Scratch, Suite, run, tests,
};

use crate::{Loaded, assemble, kernel_object, link, link_with_lld, translate};

pub fn add(suite: &mut Suite) {
    tests!(suite, []: settings_and_notes_are_merged);
    tests!(suite, [LLVM_MC]: halves_of_addresses_are_left_to_the_loader);
    tests!(suite, [LLVM_MC, LD_LLD]: relocations_reach_their_symbols, constructors_are_sorted);
    tests!(suite, [LLVM_MC, LD_LLD, LLVM_READELF]: symbols_resolve_as_with_lld);
    tests!(suite, [LLC, LLVM_READELF]: a_kernel_in_two_objects_is_listed_once);
    tests!(suite, [CLANG, LLVM_DWARFDUMP]: debug_information_follows_the_code);
    tests!(suite, [CLANG, CLANG_22]: an_older_caller_of_a_newer_callee_is_refused);
}

fn both_ways(objects: &[Vec<u8>]) -> [Vec<u8>; 2] {
    [link(objects).unwrap().bytes, link_with_lld(objects)]
}

fn readelf(flags: &str, bytes: &[u8]) -> String {
    let scratch = Scratch::default();
    let output = LLVM_READELF
        .command()
        .args(flags.split(' '))
        .arg(scratch.write("file", bytes))
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    String::from_utf8(output.stdout).unwrap()
}

fn relocations_reach_their_symbols() {
    let user = "
        .protected near, function
        relative: s_add_u32 s0, s0, near@rel32@lo+4
                  s_addc_u32 s1, s1, near@rel32@hi+12
        through_got: s_add_u32 s0, s0, far@gotpcrel32@lo+4
                  s_addc_u32 s1, s1, far@gotpcrel32@hi+12
        short_got: s_add_u32 s0, s0, far@gotpcrel+4
        branch:   s_branch elsewhere
        .section .text.other
        elsewhere: s_endpgm
        .data
        absolute: .quad far + 3
        distance: .quad function - .
        short_distance: .long function - .";
    let owner = "
        .globl near, far, function
        .type far, @object
        .p2align 8
        function: s_endpgm
        .rodata
        near: .long 1
        .bss
        far: .zero 8";
    for bytes in both_ways(&[assemble(user), assemble(owner)]) {
        let loaded = Loaded::new(&bytes);
        let at = |name| loaded.address(name);
        let pair = |start: u64| {
            start.wrapping_add(
                u64::from(loaded.u32(start + 4)) | u64::from(loaded.u32(start + 12)) << 32,
            )
        };
        let signed =
            |origin: u64, field| origin.wrapping_add_signed((loaded.u32(field) as i32).into());
        assert_eq!(pair(at("relative")), at("near"));
        assert_eq!(loaded.u64(pair(at("through_got"))), at("far"));
        assert_eq!(
            signed(at("short_got"), at("short_got") + 4),
            pair(at("through_got"))
        );
        assert_eq!(
            (at("branch") + 4).wrapping_add_signed(4 * i64::from(loaded.u32(at("branch")) as i16)),
            at("elsewhere")
        );
        assert_eq!(loaded.u64(at("absolute")), at("far") + 3);
        assert_eq!(
            at("distance").wrapping_add(loaded.u64(at("distance"))),
            at("function")
        );
        assert_eq!(
            signed(at("short_distance"), at("short_distance")),
            at("function")
        );
        assert_eq!(at("function") % 256, 0);
    }
}

/// ld.lld refuses all of these, but AMD's loader knows them.
fn halves_of_addresses_are_left_to_the_loader() {
    let user = "
        .globl code
        .type code, @function
        .weak absent
        code: s_mov_b32 s0, private@abs32@lo
              s_mov_b32 s1, private@abs32@hi
              s_mov_b32 s2, number@abs32@hi
        .rodata
        private: .quad absent
        .long private + 1";
    let bytes = link(&[assemble(user), assemble(".globl number\nnumber = 7 << 32")])
        .unwrap()
        .bytes;
    let loaded = Loaded::new(&bytes);
    let code = loaded.address("code");
    let private = loaded.address("private");
    assert_eq!(
        [4, 12, 20].map(|offset| loaded.u32(code + offset)),
        [private as u32, (private >> 32) as u32, 7]
    );
    assert_eq!(
        (loaded.u64(private), loaded.u32(private + 8)),
        (0, private as u32 + 1)
    );
}

fn symbols_resolve_as_with_lld() {
    let source = |value: u32, [weak, strong, hidden]: [&str; 3], common_size: u32| {
        let variable = |binding: &str, name: &str| {
            format!(
                "{binding} {name}\n.type {name}, @object\n{name}: .long {value}\n.size {name}, 4\n"
            )
        };
        let data = [
            variable(weak, "overridden"),
            variable(strong, "kept"),
            variable(".weak", "first"),
            variable(".weak", "secret"),
        ];
        format!(
            ".data\n{}{hidden} secret\n.comm common, {common_size}, 4\n.section .data.g,\"awG\",@progbits,grouped,comdat\n{}",
            data.concat(),
            variable(".globl", "grouped"),
        )
    };
    let objects = [
        source(1, [".weak", ".globl", ".protected"], 8),
        source(2, [".globl", ".weak", ".hidden"], 32),
    ];
    let outputs = both_ways(&objects.map(|source| assemble(&source)));
    for bytes in &outputs {
        let loaded = Loaded::new(bytes);
        let values = ["overridden", "kept", "first", "secret", "grouped"]
            .map(|name| loaded.u32(loaded.address(name)));
        assert_eq!(values, [2, 1, 1, 1, 1]);
        assert_eq!(loaded.address("common") % 16, 0);
    }
    // Each symbol's size, type, binding, visibility and name, from both tables and by way of the
    // hash table.
    let [ours, theirs] = outputs.map(|bytes| {
        readelf("--all --hash-symbols", &bytes);
        let listing = readelf("--symbols --dyn-syms", &bytes);
        let rows = listing
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>());
        let mut rows: Vec<String> = rows
            .filter(|row| row.get(3) == Some(&"OBJECT"))
            .map(|row| row[2..6].join(" ") + row[7])
            .collect();
        rows.sort();
        rows
    });
    assert_eq!(ours, theirs);
    assert_eq!(ours.len(), 11);
}

fn constructors_are_sorted() {
    let entry = |section: &str, value: u32| {
        format!(".section .init_array{section},\"aw\",@init_array\n.quad {value}\n")
    };
    let bounds = ".hidden __init_array_start, __init_array_end\n.data\nbounds: .quad __init_array_start, __init_array_end";
    let sources = [
        entry("", 3) + &entry(".200", 2) + bounds,
        entry("", 4) + &entry(".00007", 1),
    ];
    for bytes in both_ways(&sources.map(|source| assemble(&source))) {
        let loaded = Loaded::new(&bytes);
        let [start, end] = [0, 8].map(|offset| loaded.u64(loaded.address("bounds") + offset));
        assert_eq!(
            (start..end)
                .step_by(8)
                .map(|address| loaded.u64(address))
                .collect::<Vec<_>>(),
            [1, 2, 3, 4]
        );
    }
}

fn settings_and_notes_are_merged() {
    let mut objects = [
        kernel_object("a", "gfx906:xnack-"),
        kernel_object("b", "gfx906:sramecc+"),
    ];
    for (object, format) in objects.iter_mut().zip(["1:0:one", "2:0:two"]) {
        let metadata = object.metadata.as_mut().unwrap();
        metadata.printf = vec![format.into(), "3:0:both".into()];
        metadata.kernels[0]
            .other
            .insert(".novelty".into(), format.into());
    }
    let bytes = link(&objects.map(|object| object.to_bytes().unwrap()))
        .unwrap()
        .bytes;
    assert_eq!(
        CodeObject::parse(&bytes).unwrap().target().to_string(),
        "gfx906:sramecc+:xnack-"
    );
    let metadata = Loaded::new(&bytes).metadata;
    assert_eq!(
        metadata.target.unwrap(),
        "amdgcn-amd-amdhsa--gfx906:sramecc+:xnack-"
    );
    assert_eq!(metadata.printf, ["1:0:one", "3:0:both", "2:0:two"]);
    assert_eq!(metadata.kernels[1].other[".novelty"], "2:0:two".into());
}

fn a_kernel_in_two_objects_is_listed_once() {
    let object = |own: &str| {
        let source = format!(
            "$template = comdat any
            define weak_odr amdgpu_kernel void @template(i32 %{own}) comdat {{ ret void }}
            define amdgpu_kernel void @{own}() {{ ret void }}"
        );
        translate(LLC, "-mtriple=amdgcn-amd-amdhsa -filetype=obj", &source)
    };
    let bytes = link(&[object("first"), object("second")]).unwrap().bytes;
    assert_eq!(
        readelf("--notes", &bytes)
            .matches("NT_AMDGPU_METADATA")
            .count(),
        1
    );
    let loaded = Loaded::new(&bytes);
    let kernels = &loaded.metadata.kernels;
    assert_eq!(
        kernels
            .iter()
            .map(|kernel| &kernel.name)
            .collect::<Vec<_>>(),
        ["template", "first", "second"]
    );
    assert_eq!(kernels[0].args[0].name.as_deref(), Some("first"));
    for kernel in kernels {
        let descriptor = loaded.address(&kernel.symbol);
        assert_eq!(
            descriptor.wrapping_add(loaded.u64(descriptor + 16)),
            loaded.address(&kernel.name)
        );
    }
}

const CLANG_FLAGS: &str =
    "--target=amdgcn-amd-amdhsa -mcode-object-version=5 -nogpulib -O1 -c -x cl";
const CALLER: &str = "int twice(int x);\nkernel void k(global int *p) { *p = twice(*p); }";
const CALLEE: &str = "\n\n\nint twice(int x) { return 2 * x; }";

fn debug_information_follows_the_code() {
    let objects =
        [CALLER, CALLEE].map(|source| translate(CLANG, &format!("{CLANG_FLAGS} -g"), source));
    let bytes = link(&objects).unwrap().bytes;
    let scratch = Scratch::default();
    let path = scratch.write("out", &bytes);
    run(LLVM_DWARFDUMP.command().arg("--verify").arg(&path));
    let address = Loaded::new(&bytes).address("twice") - crate::BASE;
    let found = run(LLVM_DWARFDUMP
        .command()
        .arg(format!("--lookup={address}"))
        .arg(&path));
    assert!(
        found.contains("(\"twice\")") && found.contains(", line 4,"),
        "{found}"
    );
}

fn an_older_caller_of_a_newer_callee_is_refused() {
    let link = |caller, callee| {
        link(&[
            translate(caller, CLANG_FLAGS, CALLER),
            translate(callee, CLANG_FLAGS, CALLEE),
        ])
    };
    assert_eq!(link(CLANG_22, CLANG_22).unwrap().warnings, []);
    assert_eq!(link(CLANG_22, CLANG).unwrap().warnings, []);
    let error = link(CLANG, CLANG_22).unwrap_err().to_string();
    assert!(
        error.starts_with("a.o was compiled by LLVM 20 or earlier, and calls `twice` in b.o"),
        "{error}"
    );
}
