//! Runtime handles, in each form that compilers leave them in.

use wavekit_formats::object::{
    Binding, Place, Relocation, RelocationKind, SectionKind, Symbol, SymbolKind, Visibility,
};
use wavekit_linker::Warning;
use wavekit_testkit::{CLANG, CLANG_22, DEVICE_LIBS, LLC, Suite, Tool, tests};

use crate::{Loaded, kernel_object, link, translate};

const LLC_15: Tool = Tool::program("llc-15").optional();

pub fn add(suite: &mut Suite) {
    tests!(suite, []: a_handle_may_start_anywhere, the_first_claim_to_a_handle_wins);
    suite.test("handle from llc 15", &[LLC_15], || {
        from_llc(LLC_15, r#""enqueued-block""#, "@child to i64")
    });
    suite.test("handle from llc 19", &[LLC], || {
        from_llc(LLC, r#""enqueued-block""#, "@child to i64")
    });
    suite.test("handle left undefined", &[LLC], || {
        from_llc(
            LLC,
            r#""runtime-handle"="handle""#,
            "addrspacecast (ptr addrspace(1) @handle to ptr) to i64",
        )
    });
    suite.test("handle from clang 19", &[CLANG, DEVICE_LIBS], || {
        from_clang(CLANG)
    });
    suite.test("handle from clang 22", &[CLANG_22, DEVICE_LIBS], || {
        from_clang(CLANG_22)
    });
}

/// Checks the one handle of a code object, and that the parent's way to it, through the GOT, leads
/// there.
fn check(bytes: &[u8], least_scratch: u32, lds: u32) {
    let loaded = Loaded::new(bytes);
    let child = loaded
        .metadata
        .kernels
        .iter()
        .find(|kernel| kernel.device_enqueue_symbol.is_some())
        .unwrap();
    let name = child.device_enqueue_symbol.as_ref().unwrap();
    let symbol = loaded.symbol(name);
    let handle = loaded.address(name);
    assert_eq!(
        (symbol.size, symbol.kind, symbol.binding, symbol.visibility),
        (16, SymbolKind::Object, Binding::Global, Visibility::Default)
    );
    let descriptor = loaded.u64(handle);
    assert_eq!((handle % 8, descriptor), (0, loaded.address(&child.symbol)));
    assert_eq!(
        [loaded.u32(handle + 8), loaded.u32(handle + 12)],
        [loaded.u32(descriptor + 4), loaded.u32(descriptor)]
    );
    assert!(loaded.u32(handle + 8) >= least_scratch && loaded.u32(handle + 12) == lds);
    assert!(
        loaded.memory.as_chunks().0.contains(&handle.to_le_bytes()),
        "nothing points at the handle"
    );
}

fn from_llc(llc: Tool, attribute: &str, address: &str) {
    let source = format!(
        "@handle = external addrspace(1) externally_initialized constant ptr addrspace(1)
        @lds = internal addrspace(3) global [10 x i32] undef
        define amdgpu_kernel void @parent(ptr addrspace(1) %out) {{
          store i64 ptrtoint (ptr {address}), ptr addrspace(1) %out
          ret void
        }}
        define amdgpu_kernel void @child(i32 %n) {attribute} {{
          %array = alloca [100 x i32], addrspace(5)
          %slot = getelementptr i32, ptr addrspace(5) %array, i32 %n
          store volatile i32 1, ptr addrspace(5) %slot
          store volatile i32 1, ptr addrspace(3) @lds
          ret void
        }}"
    );
    check(
        &link(&[translate(
            llc,
            "-mtriple=amdgcn-amd-amdhsa -filetype=obj -O0",
            &source,
        )])
        .unwrap()
        .bytes,
        400,
        40,
    );
}

fn from_clang(clang: Tool) {
    let source = "kernel void parent(global int *out) {
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ volatile int array[100]; array[*out] = 1; });
    }";
    let libs = DEVICE_LIBS.path();
    let flags = "--target=amdgcn-amd-amdhsa -mcode-object-version=5 -cl-std=CL2.0 -O2 -c -x cl";
    let flags = format!("{flags} --rocm-device-lib-path={}", libs.display());
    check(
        &link(&[translate(clang, &flags, source)]).unwrap().bytes,
        400,
        0,
    );
}

fn a_handle_may_start_anywhere() {
    let homes = [
        (".bss", SectionKind::Zeroed),
        (".rodata", SectionKind::ReadOnly),
        (".amdgpu.kernel.runtime.handle", SectionKind::ReadOnly),
    ];
    for home in homes.map(Some).into_iter().chain([None]) {
        let mut child = kernel_object("child", "gfx900");
        let kernel = &mut child.metadata.as_mut().unwrap().kernels[0];
        kernel.device_enqueue_symbol = Some("handle".into());
        kernel.private_segment_fixed_size = 24;
        kernel.group_segment_fixed_size = 48;
        child.sections[1].data.to_mut()[..8]
            .copy_from_slice([48u32, 24].map(u32::to_le_bytes).as_flattened());
        if let Some((name, kind)) = home {
            let section = child.add_section(name, kind);
            let place = Place::Section {
                section,
                offset: child[section].append_zeros(16, 8),
            };
            child.add_symbol(Symbol {
                name: "handle".into(),
                place,
                size: 16,
                ..Symbol::default()
            });
        }

        let mut parent = kernel_object("parent", "gfx900");
        let symbol = parent.add_symbol(Symbol {
            name: "handle".into(),
            size: 8,
            ..Symbol::default()
        });
        let offset = parent.sections[0].append_zeros(4, 4);
        parent.sections[0].relocations.push(Relocation {
            offset,
            kind: RelocationKind::GotPcRel32Lo,
            symbol,
            addend: 0,
        });
        check(
            &link(&[parent, child].map(|object| object.to_bytes().unwrap()))
                .unwrap()
                .bytes,
            24,
            48,
        );
    }
}

fn the_first_claim_to_a_handle_wins() {
    let linked = link(&["first", "second"].map(|name| {
        let mut object = kernel_object(name, "gfx900");
        object.metadata.as_mut().unwrap().kernels[0].device_enqueue_symbol = Some("handle".into());
        object.to_bytes().unwrap()
    }));
    let linked = linked.unwrap();
    assert_eq!(
        linked.warnings,
        [Warning::SharedHandle {
            handle: "handle".into(),
            first: "first".into(),
            second: "second".into()
        }]
    );
    let loaded = Loaded::new(&linked.bytes);
    assert_eq!(
        loaded.u64(loaded.address("handle")),
        loaded.address("first.kd")
    );
}
