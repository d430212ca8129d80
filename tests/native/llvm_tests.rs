//! Five files from LLVM's own test suite, where they lie beside the repository. Their CHECK lines
//! pin one version's registers and order, so these tests check what the lines mean.

use std::collections::BTreeMap;

use wavekit_formats::CodeObject;
use wavekit_formats::object::Place;
use wavekit_testkit::{LLVM_TESTS, Suite};

use crate::{Workspace, code_of, on_each_generation};

pub fn add(suite: &mut Suite) {
    on_each_generation(
        suite,
        "captured_frame_index",
        &[LLVM_TESTS],
        captured_frame_index,
    );
    on_each_generation(
        suite,
        "indirect_addressing",
        &[LLVM_TESTS],
        indirect_addressing,
    );
    on_each_generation(
        suite,
        "metadata_of_version_3",
        &[LLVM_TESTS],
        metadata_of_version_3,
    );
    on_each_generation(suite, "enqueue_kernel", &[LLVM_TESTS], enqueue_kernel);
    on_each_generation(
        suite,
        "max_num_workgroups",
        &[LLVM_TESTS],
        max_num_workgroups,
    );
}

fn open(name: &str, processor: &'static str) -> (Workspace, String) {
    let folder = LLVM_TESTS.path();
    let folder = if folder.is_dir() {
        &folder
    } else {
        folder.parent().unwrap()
    };
    let text = std::fs::read_to_string(folder.join(name)).unwrap();
    (Workspace::new(&text).on(processor), text)
}

fn captured_frame_index(processor: &'static str) {
    let (workspace, _) = open("captured-frame-index.ll", processor);
    workspace
        .files
        .write("g1.ll", "@g1 = addrspace(1) global ptr addrspace(5) null");
    for level in ["-O0", "-O2"] {
        workspace.run(&format!("build k.ll g1.ll --arch $ARCH {level} -o k.hsaco"));
        let launch = |kernel: &str, arguments: &str| {
            workspace.launch(&format!("k.hsaco --kernel {kernel} --global 1 {arguments}"))
        };
        for (kernel, offset) in [
            ("stored_fi_to_global", 0),
            ("stored_fi_to_global_2_small_objects", 8),
            ("kernel_stored_fi_to_global_huge_frame_offset", 56),
        ] {
            assert_eq!(
                launch(kernel, "--arg buf:i32=-1 --print 0"),
                [offset],
                "{kernel}"
            );
        }
        for kernel in ["stored_fi_to_lds", "stored_fi_to_lds_2_small_objects"] {
            launch(kernel, "--arg local:4");
        }
        for kernel in [
            "stored_fi_to_self",
            "stored_fi_to_self_offset",
            "stored_fi_to_fi",
            "kernel_alloca_offset_use_asm_sgpr",
            "kernel_alloca_offset_use_asm_vgpr",
        ] {
            launch(kernel, "");
        }

        let listing = workspace.emit("asm", level);
        assert_eq!(listing.matches(".amdhsa_kernel ").count(), 12);
        let (scaled, from_frame) = match processor {
            "gfx942" | "gfx950" | "gfx1100" | "gfx1200" => ("s32", "s33"),
            "gfx1010" | "gfx1030" => ("s32, 5", "s33, 5"),
            _ => ("s32, 6", "s33, 6"),
        };
        let aperture = if matches!(processor, "gfx600" | "gfx700" | "gfx802") {
            "s_load_dword"
        } else {
            "src_private_base"
        };
        for (function, parts) in [
            (
                "func_stored_fi_to_global_huge_frame_offset",
                &[scaled, ", 56"][..],
            ),
            (
                "func_alloca_offset0__use_asm_phys_sgpr",
                &[&format!("_b32 s8, {scaled}")],
            ),
            (
                "func_alloca_offset0__use_asm_phys_vgpr",
                &[scaled, "v_mov_b32_e32 v8, s"],
            ),
            ("func_alloca_offset_use_asm_sgpr", &[scaled, "0x4000"]),
            (
                "cannot_select_assertzext_valuetype",
                &["g1@gotpcrel32@lo+", "g1@gotpcrel32@hi+"],
            ),
            (
                "live_out_physreg_copy_add_fi",
                &[aperture, from_frame, "v_readfirstlane_b32", "s_swappc_b64"],
            ),
        ] {
            let code = code_of(&listing, function);
            assert!(
                parts.iter().all(|part| code.contains(part)),
                "{function} lacks one of {parts:?}:\n{code}"
            );
        }
    }
}

fn indirect_addressing(processor: &'static str) {
    let (workspace, _) = open("indirect-addressing-si.ll", processor);
    let one = "--arg buf:i32:1";
    let four = "--arg buf:i32:4";
    let vector = "--arg buf:i32=5,6,7,8";
    let cases: [(&str, String, &[i64]); 13] = [
        (
            "extract_w_offset",
            "--arg buf:f32:1 --arg i32=1".into(),
            &[3],
        ),
        (
            "extract_wo_offset",
            "--arg buf:f32:1 --arg i32=3".into(),
            &[4],
        ),
        (
            "extract_w_offset_salu_use_vector",
            format!("{one} --arg i32=2 --arg i32=8,16,32,64"),
            &[68],
        ),
        (
            "extract_neg_offset_sgpr",
            format!("{one} --arg i32=514"),
            &[2],
        ),
        (
            "extract_neg_offset_sgpr_loaded",
            format!("{one} --arg i32=1,2,3,4 --arg i32=8,16,32,64 --arg i32=513"),
            &[18],
        ),
        (
            "insert_w_offset",
            "--arg buf:f32:4 --arg i32=1".into(),
            &[1, 2, 5, 4],
        ),
        (
            "insert_wo_offset",
            "--arg buf:f32:4 --arg i32=0".into(),
            &[5, 2, 3, 4],
        ),
        (
            "extract_vgpr_offset_multiple_in_block",
            format!("{one} --arg null --arg buf:i32=0,2"),
            &[],
        ),
        (
            "insert_vgpr_offset_multiple_in_block",
            format!("{four} --arg null --arg buf:i32=0,2 --arg i32=1,2,3,4"),
            &[],
        ),
        (
            "extract_largest_inbounds_offset",
            format!("{one} {vector} --arg i32=0"),
            &[8],
        ),
        (
            "extract_out_of_bounds_offset",
            format!("{one} {vector} --arg i32=-3"),
            &[6],
        ),
        (
            "extractelement_v4i32_or_index",
            format!("{one} {vector} --arg i32=0"),
            &[6],
        ),
        (
            "insertelement_v4f32_or_index",
            "--arg buf:f32:4 --arg f32=1,2,3,4 --arg i32=0".into(),
            &[1, 5, 3, 4],
        ),
    ];
    for level in ["-O0", "-O2"] {
        assert_eq!(workspace.metadata(level).kernels.len(), 24);
        let launch = |kernel: &str, rest: &str| {
            workspace.launch(&format!("k.hsaco --kernel {kernel} {rest}"))
        };
        for (kernel, arguments, expected) in cases.iter().filter(|case| !case.2.is_empty()) {
            assert_eq!(
                launch(kernel, &format!("--global 1 --print 0 {arguments}")),
                *expected,
                "{kernel} at {level}"
            );
        }
        assert_eq!(
            launch(
                "insert_neg_offset_sgpr",
                &format!("--global 1 --arg null {four} --arg i32=515 --print 1")
            ),
            [0, 1, 2, 5]
        );
        let loaded =
            format!("--global 1 --arg null {four} --arg i32=9,8,7,6 --arg i32=513 --print 1");
        assert_eq!(
            launch("insert_neg_offset_sgpr_loadreg", &loaded),
            [9, 5, 7, 6]
        );
        // Nearly all lanes are out of range here, which must harm nothing. They also race for the
        // one result.
        let racing = |kernel: &str, arguments: &str| {
            let flags = "--device emu:$ARCH --check bounds,uninit,barrier,waits,hazards";
            workspace.run(&format!(
                "run k.hsaco --kernel {kernel} --global 32 {arguments} {flags}"
            ));
        };
        racing("extract_neg_offset_vgpr", one);
        for kernel in ["insert_neg_offset_vgpr", "insert_neg_inline_offset_vgpr"] {
            racing(kernel, &format!("--arg null {four}"));
        }
        assert!(
            workspace
                .metadata(level)
                .kernels
                .iter()
                .all(|kernel| kernel.private_segment_fixed_size == 0)
        );
    }
    let listing = workspace.emit("asm", "-O0");
    let divergent = [
        "extract_neg_offset_vgpr",
        "insert_neg_offset_vgpr",
        "insert_neg_inline_offset_vgpr",
        "broken_phi_bb",
    ];
    for kernel in cases.iter().map(|case| case.0).chain(divergent) {
        let code = code_of(&listing, kernel);
        assert!(
            code.contains(if processor.starts_with("gfx9") {
                "s_set_gpr_idx_on"
            } else {
                "v_movrel"
            }),
            "{kernel}:\n{code}"
        );
        assert_eq!(
            code.contains("v_readfirstlane_b32"),
            kernel.contains("vgpr") || divergent.contains(&kernel),
            "{kernel}:\n{code}"
        );
    }
}

/// Each scalar in metadata as (kernel, argument, key) and its values. The kernel is "" for the keys
/// of the whole file.
type Facts = BTreeMap<(String, Option<usize>, String), Vec<String>>;

/// Reads lines of YAML without relying on their indentation, which the CHECK lines lack.
fn facts<'a>(lines: impl Iterator<Item = &'a str>) -> Facts {
    const OF_ARGUMENT: &str = ".name .type_name .value_kind .value_type .offset .size .address_space .pointee_align .access \
        .is_const .is_restrict .is_volatile .is_pipe";
    // In that file's order of keys, one comes before the kernel's symbol.
    const EARLY: &str = "the next kernel";
    let mut facts = Facts::new();
    let mut kernel = String::new();
    let mut argument = None;
    let mut in_arguments = false;
    let mut last = (String::new(), None, String::new());
    for line in lines.map(str::trim).filter(|line| *line != "---") {
        let (starts_item, line) = line
            .strip_prefix("- ")
            .map_or((false, line), |rest| (true, rest.trim()));
        let Some((key, value)) = line
            .split_once(':')
            .filter(|_| line.starts_with(['.', 'a']))
        else {
            facts
                .entry(last.clone())
                .or_default()
                .push(line.trim_matches('\'').to_owned());
            continue;
        };
        let value = value.trim().trim_matches('\'');
        in_arguments = key == ".args"
            || in_arguments && OF_ARGUMENT.split_whitespace().any(|known| known == key);
        match key {
            ".symbol" => {
                kernel = value.to_owned();
                let early =
                    facts.remove(&(EARLY.to_owned(), None, ".reqd_workgroup_size".to_owned()));
                facts.extend(early.map(|size| {
                    (
                        (kernel.clone(), None, ".reqd_workgroup_size".to_owned()),
                        size,
                    )
                }));
            }
            ".reqd_workgroup_size" => kernel = EARLY.to_owned(),
            ".args" => argument = None,
            _ if key.starts_with("amdhsa") => kernel.clear(),
            _ if in_arguments && (starts_item || argument.is_none()) => {
                argument = Some(argument.map_or(0, |index| index + 1))
            }
            _ => {}
        }
        last = (
            kernel.clone(),
            argument.filter(|_| in_arguments),
            key.to_owned(),
        );
        if !value.is_empty() {
            facts
                .entry(last.clone())
                .or_default()
                .push(value.to_owned());
        }
    }
    facts
}

fn metadata_of_version_3(processor: &'static str) {
    let (workspace, text) = open("hsa-metadata-full-v3.ll", processor);
    workspace.run("compile k.ll --arch $ARCH --code-object-version 3 -o k.o");
    let metadata = wavekit_formats::CodeObject::parse(&workspace.files.read("k.o"))
        .unwrap()
        .metadata()
        .unwrap()
        .unwrap();
    assert_eq!(metadata.kernels.len(), 34);
    let tree = serde_json::to_value(&metadata).unwrap();
    let expected = facts(text.lines().filter_map(|line| {
        line.strip_prefix("; CHECK:")
            .or(line.strip_prefix("; CHECK-NEXT:"))
    }));
    assert!(expected.len() > 900, "{}", expected.len());
    for ((symbol, argument, key), values) in &expected {
        let kernel = tree["amdhsa.kernels"]
            .as_array()
            .unwrap()
            .iter()
            .find(|kernel| kernel[".symbol"] == **symbol)
            .unwrap_or(&tree);
        let found = &argument.map_or(kernel, |index| &kernel[".args"][index])[key];
        let show =
            |value: &serde_json::Value| value.as_str().map_or(value.to_string(), str::to_owned);
        let found = found
            .as_array()
            .map_or(vec![show(found)], |list| list.iter().map(show).collect());
        assert_eq!(found, *values, "{key} of {symbol}, argument {argument:?}");
    }
    // Nothing may follow the last hidden argument that the file lists.
    for kernel in metadata
        .kernels
        .iter()
        .filter(|kernel| kernel.name != "unknown_addrspace_kernarg")
    {
        let listed = expected
            .keys()
            .filter(|key| key.0 == kernel.symbol)
            .filter_map(|key| key.1)
            .max();
        assert_eq!(listed, Some(kernel.args.len() - 1), "{}", kernel.name);
    }
    assert_eq!(
        workspace.metadata("--code-object-version 3").kernels.len(),
        34
    );
    workspace.launch(
        "k.hsaco --kernel test_multi_arg --global 1 --arg i32=1 --arg i16=1,2 --arg i8=1,2,3,4",
    );
}

fn enqueue_kernel(processor: &'static str) {
    let (workspace, text) = open("enqueue-kernel.ll", processor);
    workspace.run("compile k.ll --arch $ARCH -o k.o");
    let ir = workspace.emit("ir", "");
    let attributes_of = |ir: &str, name: &str| {
        let head = ir
            .lines()
            .find(|line| line.starts_with("define") && line.contains(&format!("@{name}(")))
            .unwrap();
        let group = head.split(' ').find(|word| word.starts_with('#'))?;
        Some(
            ir.lines()
                .find_map(|line| line.strip_prefix(&format!("attributes {group} = ")))?
                .to_owned(),
        )
    };
    let listed: Vec<&str> = text
        .lines()
        .filter_map(|line| line.strip_prefix("; CHECK: attributes ")?.split_once(" = "))
        .map(|(_, set)| set)
        .collect();
    let blocks = [
        "__test_block_invoke_kernel",
        "__test_block_invoke_2_kernel",
        "__amdgpu_enqueued_kernel",
        "__amdgpu_enqueued_kernel.1",
    ];
    for (block, attributes) in blocks.into_iter().zip(&listed[1..]) {
        assert!(
            ir.contains(&format!(
                "@{block}.runtime_handle = addrspace(1) global [2 x i64] zeroinitializer"
            )),
            "{ir}"
        );
        assert!(
            ir.contains(&format!(
                "addrspacecast (ptr addrspace(1) @{block}.runtime_handle to ptr)"
            )),
            "{ir}"
        );
        assert_eq!(attributes_of(&ir, block).as_deref(), Some(*attributes));
    }
    for user in ["caller", "caller_indirect", "inlined_caller"] {
        assert_eq!(attributes_of(&ir, user).as_deref(), Some(listed[0]));
    }
    assert_eq!((attributes_of(&ir, "non_caller"), listed.len()), (None, 5));
    assert_eq!(
        workspace.emit("asm", "").matches(".amdhsa_kernel ").count(),
        8
    );

    if processor == "gfx600" {
        let error = workspace
            .try_run("build k.ll --arch $ARCH -o k.hsaco")
            .unwrap_err();
        return assert!(
            error.contains("device enqueue needs flat addressing"),
            "{error}"
        );
    }
    // Our device library defines what it leaves undefined. Code objects are loaded at multiples of
    // 2 MiB.
    workspace.run("build k.ll --arch $ARCH -o k.hsaco");
    let file = workspace.files.read("k.hsaco");
    let symbols = CodeObject::parse(&file).unwrap().symbols().unwrap();
    let descriptor = symbols
        .iter()
        .find(|symbol| symbol.name == "__test_block_invoke_kernel.kd")
        .unwrap();
    let Place::Section { offset, .. } = descriptor.place else {
        panic!("{descriptor:?}")
    };
    let arguments = "--arg null --arg i8=0 --arg buf:u64:1 --arg i64=0 --print 2";
    let address = workspace.launch(&format!(
        "k.hsaco --kernel inlined_caller --global 1 {arguments}"
    ))[0] as u64;
    assert!(
        address > offset && (address - offset).is_multiple_of(2 << 20),
        "{address:#x}"
    );
}

fn max_num_workgroups(processor: &'static str) {
    let (workspace, _) = open("max-num-workgroups.ll", processor);
    let kernels = workspace.metadata("").kernels;
    let limits: Vec<_> = kernels
        .iter()
        .map(|k| {
            [
                k.max_num_workgroups_x,
                k.max_num_workgroups_y,
                k.max_num_workgroups_z,
            ]
        })
        .collect();
    assert_eq!(
        limits,
        [&[[None; 3]; 4][..], &[[1, 2, 3].map(Some), [Some(1024); 3]]].concat()
    );
    for kernel in &kernels {
        assert_eq!(
            (
                kernel.max_flat_workgroup_size,
                kernel.private_segment_fixed_size,
                kernel.args.is_empty()
            ),
            (1024, 0, false)
        );
        workspace.launch(&format!(
            "k.hsaco --kernel {} --global 1,2,3 --local 1,1,1",
            kernel.name
        ));
    }
    let error = workspace
        .try_run("run k.hsaco --kernel empty_max_num_workgroups_1_2_3 --global 2,2,3 --local 1,1,1")
        .unwrap_err();
    assert!(error.contains("groups"), "{error}");
}
