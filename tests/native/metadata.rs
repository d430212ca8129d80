//! What the object says about its kernels.

use wavekit_formats::CodeObject;
use wavekit_formats::metadata::{Argument, Kernel, ValueKind};
use wavekit_testkit::{LLC, Suite, tests};

use crate::Workspace;

pub fn add(suite: &mut Suite) {
    tests!(suite, []: version_3_lists_types_and_few_hidden_arguments, group_counts_are_limited, enqueued_blocks_get_handles);
    crate::on_each_generation(
        suite,
        "later_versions_follow_llc",
        &[LLC, wavekit_testkit::LLC_22],
        later_versions_follow_llc,
    );
}

pub const KERNELS: &str = r#"%Pair = type { i8, double }
define amdgpu_kernel void @typed(<3 x i16> addrspace(1)* noalias readonly %in, i8 %small, <4 x float> addrspace(3)* align 16 %tile,
    %Pair addrspace(4)* byref(%Pair) align 8 %pair, i8 addrspace(4)* %picture) #0
    !kernel_arg_type !0 !kernel_arg_base_type !0 !kernel_arg_type_qual !1 !kernel_arg_access_qual !2
    !reqd_work_group_size !3 !work_group_size_hint !3 !vec_type_hint !4 {
  %hidden = call i8 addrspace(4)* @llvm.amdgcn.implicitarg.ptr()
  %byte = load volatile i8, i8 addrspace(4)* %hidden
  ret void
}
define amdgpu_kernel void @bare(i16 %0) #1 {
  ret void
}
declare i8 addrspace(4)* @llvm.amdgcn.implicitarg.ptr()
attributes #0 = { "amdgpu-flat-work-group-size"="64,64" "uniform-work-group-size"="true" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" }
attributes #1 = { "amdgpu-no-implicitarg-ptr" "amdgpu-max-num-workgroups"="2,3,4" }
!0 = !{!"ushort3*", !"char", !"float4*", !"Pair", !"image2d_t"}
!1 = !{!"const restrict", !"", !"volatile", !"", !""}
!2 = !{!"none", !"none", !"none", !"none", !"read_only"}
!3 = !{i32 16, i32 4, i32 1}
!4 = !{<2 x i64> undef, i32 0}
!5 = !{i32 1, i32 2}
!6 = !{!"1:1:4:%d"}
!opencl.ocl.version = !{!5}
!llvm.printf.fmts = !{!6}
"#;

fn kinds(kernel: &Kernel) -> Vec<&str> {
    kernel
        .args
        .iter()
        .map(|argument| argument.value_kind.as_str())
        .collect()
}

fn version_3_lists_types_and_few_hidden_arguments() {
    let ir = KERNELS
        .replace("\"amdgpu-no-implicitarg-ptr\"", "\"calls-enqueue-kernel\"")
        .replace("align 16 %tile", "%tile");
    let metadata = Workspace::new(&ir).metadata("--code-object-version 3");
    let [typed, bare] = &metadata.kernels[..] else {
        panic!("{metadata:?}")
    };
    let summary = |argument: &Argument| {
        (
            argument.offset,
            argument.size,
            argument.value_type.clone().unwrap(),
            argument.pointee_align,
        )
    };
    let expected = [
        (0, 8, "u16", None),
        (8, 1, "i8", None),
        (12, 4, "f32", Some(16)),
        (16, 16, "struct", None),
        (32, 8, "i8", None),
    ];
    assert_eq!(
        typed.explicit_args().map(summary).collect::<Vec<_>>(),
        expected.map(|(a, b, ty, c)| (a, b, ty.to_owned(), c))
    );
    assert_eq!(
        kinds(typed)[..5],
        [
            "global_buffer",
            "by_value",
            "dynamic_shared_pointer",
            "by_value",
            "image"
        ]
    );
    assert!(typed.args[0].is_const && typed.args[0].is_restrict && typed.args[2].is_volatile);
    assert_eq!(
        (typed.vec_type_hint.as_deref(), typed.reqd_workgroup_size),
        (Some("ulong2"), Some([16, 4, 1]))
    );
    assert_eq!(
        kinds(bare)[4..],
        [
            "hidden_printf_buffer",
            "hidden_default_queue",
            "hidden_completion_action"
        ]
    );
    assert_eq!(
        (metadata.version, &metadata.printf[..]),
        ([1, 0], &["1:1:4:%d".to_owned()][..])
    );
}

fn later_versions_follow_llc(processor: &'static str) {
    let workspace = Workspace::new(KERNELS).on(processor);
    for version in [4, 5, 6] {
        // Unoptimised, llc goes by the attributes as they are written.
        workspace.judge(crate::llcs_for(processor)[0], &format!("-O0 -mtriple=amdgcn-amd-amdhsa -mcpu=$ARCH --amdhsa-code-object-version={version} -filetype=obj k.ll -o llc.o"));
        let mut theirs = CodeObject::parse(&workspace.files.read("llc.o"))
            .unwrap()
            .metadata()
            .unwrap()
            .unwrap();
        let ours = workspace.metadata(&format!("--code-object-version {version}"));
        for (theirs, ours) in theirs.kernels.iter_mut().zip(&ours.kernels) {
            theirs.sgpr_count = ours.sgpr_count;
            theirs.vgpr_count = ours.vgpr_count;
        }
        assert_eq!(ours.to_yaml(), theirs.to_yaml(), "version {version}");
    }
}

fn group_counts_are_limited() {
    let workspace = Workspace::new(KERNELS);
    let limits = |kernel: &Kernel| {
        [
            kernel.max_num_workgroups_x,
            kernel.max_num_workgroups_y,
            kernel.max_num_workgroups_z,
        ]
    };
    assert_eq!(
        limits(&workspace.metadata("").kernels[1]),
        [2, 3, 4].map(Some)
    );
    workspace.launch("k.ll --kernel bare --global 2,3,4 --local 1,1,1 --arg i16=0");
    assert!(
        workspace
            .try_run("run k.ll --kernel bare --global 2,4,4 --local 1,1,1 --arg i16=0")
            .is_err()
    );
    assert_eq!(
        limits(
            &Workspace::new(&KERNELS.replace("2,3,4", "2,0,4"))
                .metadata("")
                .kernels[1]
        ),
        [None; 3]
    );
}

fn enqueued_blocks_get_handles() {
    let ir = r#"@scratch = addrspace(3) global [5 x i32] undef
define internal amdgpu_kernel void @block() "enqueued-block" {
  store volatile i32 0, ptr addrspace(3) @scratch
  ret void
}
define internal amdgpu_kernel void @0() "enqueued-block" {
  ret void
}
define internal amdgpu_kernel void @1() "enqueued-block" {
  ret void
}
define internal <4 x i32> @read() noinline {
  %handle = load <4 x i32>, ptr @block, align 8
  ret <4 x i32> %handle
}
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %handle = call <4 x i32> @read()
  store <4 x i32> %handle, ptr addrspace(1) %out
  ret void
}
define amdgpu_kernel void @bystander() {
  ret void
}"#;
    let workspace = Workspace::new(ir);
    let metadata = workspace.metadata("");
    let handles: Vec<_> = metadata
        .kernels
        .iter()
        .map(|kernel| kernel.device_enqueue_symbol.as_deref())
        .collect();
    let names = [
        "block.runtime_handle",
        "__amdgpu_enqueued_kernel.runtime_handle",
        "__amdgpu_enqueued_kernel.1.runtime_handle",
    ];
    assert_eq!(handles, [&names.map(Some)[..], &[None, None]].concat());
    let has_queue = |kernel: &Kernel| {
        kernel
            .args
            .iter()
            .any(|argument| argument.value_kind == ValueKind::HiddenDefaultQueue)
    };
    assert_eq!(
        metadata.kernels.iter().map(has_queue).collect::<Vec<_>>(),
        [false, false, false, true, false]
    );
    assert!(workspace.emit("ir", "").contains(
        "load <4 x i32>, ptr addrspacecast (ptr addrspace(1) @block.runtime_handle to ptr)"
    ));

    // The descriptor's address, no private memory, and 20 bytes of LDS.
    let handle = workspace.launch("k.hsaco --kernel k --global 1 --arg buf:u32:4 --print 0");
    assert!(
        handle[0] % 64 == 0 && handle[..2] != [0, 0] && handle[2..] == [0, 20],
        "{handle:?}"
    );
}
