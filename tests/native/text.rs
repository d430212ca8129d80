//! IR as each version of LLVM spells it goes in; IR and assembly that LLVM's tools read come out.

use wavekit_isa::Processor;
use wavekit_testkit::{CLANG, CLANG_22, DEVICE_LIBS, LLVM_AS, LLVM_MC, LLVM_MC_22, Suite, tests};

use crate::generator::random_module;
use crate::{IDS, LAUNCH, Workspace};

pub fn add(suite: &mut Suite) {
    tests!(suite, []: every_spelling_means_the_same, files_from_other_editors_compile_alike, our_text_compiles_to_the_same_code);
    tests!(suite, []: threads_do_not_change_the_output, a_signalling_nan_is_printed_as_it_was_read);
    tests!(suite, [LLVM_AS, LLVM_MC]: llvm_reads_our_text);
    crate::on_each_generation(
        suite,
        "listings_assemble_to_the_same_code",
        &[LLVM_MC_22],
        listings_assemble_to_the_same_code,
    );
    tests!(suite, [CLANG, CLANG_22, DEVICE_LIBS]: clang_output_with_debug_records_is_read);
}

/// One program as LLVM 6, 12 and 22 would write it: each work-item stores `id + 7`.
pub const OLD_AND_NEW: [&str; 3] = [
    r#"target datalayout = "e-p:32:32-p1:64:64-p2:64:64-p3:32:32-p4:64:64-p5:32:32-i64:64-n32:64"
target triple = "amdgcn--amdhsa"
%pair = type { i32, i32 }
@seven = internal unnamed_addr addrspace(2) constant %pair { i32 0, i32 7 }, align 4
define internal fastcc i32 @second(%pair* byval nocapture readonly) noinline {
  %2 = getelementptr inbounds %pair, %pair* %0, i32 0, i32 1
  %3 = load i32, i32* %2, align 4
  ret i32 %3
}
define amdgpu_kernel void @k(i32 addrspace(1)* nocapture) local_unnamed_addr #0 {
  %2 = alloca %pair, align 4
  %3 = bitcast %pair* %2 to i8*
  call void @llvm.memcpy.p0i8.p2i8.i32(i8* %3, i8 addrspace(2)* bitcast (%pair addrspace(2)* @seven to i8 addrspace(2)*), i32 8, i32 4, i1 false)
  br label %4

; <label>:4:
  %5 = tail call i32 @llvm.amdgcn.workitem.id.x() #1, !range !0
  %6 = call fastcc i32 @second(%pair* byval nonnull %2)
  %7 = add nuw nsw i32 %5, %6
  %8 = getelementptr inbounds i32, i32 addrspace(1)* %0, i32 %5
  store i32 %7, i32 addrspace(1)* %8, align 4
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x() #1
declare void @llvm.memcpy.p0i8.p2i8.i32(i8* nocapture writeonly, i8 addrspace(2)* nocapture readonly, i32, i32, i1)
attributes #0 = { nounwind "target-features"="+fp64-fp16-denormals,-fp32-denormals" }
attributes #1 = { nounwind readnone speculatable }
!0 = !{i32 0, i32 256}
"#,
    r#"source_filename = "k.cl"
%"a pair" = type { i32, [1 x i32] }
$k = comdat any
@seven = linkonce_odr hidden addrspace(4) constant %"a pair" { i32 0, [1 x i32] [i32 7] }, comdat($k)
@llvm.used = appending global [1 x i8*] [i8* addrspacecast (i8 addrspace(4)* bitcast (%"a pair" addrspace(4)* @seven to i8 addrspace(4)*) to i8*)], section "llvm.metadata"
define dso_local amdgpu_kernel void @k(i32 addrspace(1)* noalias %out) #0 comdat !dbg !1 {
entry:
  %id = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !2
  call void @llvm.dbg.value(metadata i32 %id, metadata !1, metadata !DIExpression(DW_OP_stack_value)), !dbg !2
  %0 = load i32, i32 addrspace(4)* getelementptr inbounds (%"a pair", %"a pair" addrspace(4)* @seven, i64 0, i32 1, i64 0), align 4
  %"the sum" = add i32 %id, %0
  %frozen = freeze i32 %"the sum"
  %slot = getelementptr inbounds i32, i32 addrspace(1)* %out, i32 %id
  store atomic volatile i32 %frozen, i32 addrspace(1)* %slot syncscope("agent-one-as") release, align 4
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.dbg.value(metadata, metadata, metadata)
attributes #0 = { argmemonly mustprogress alignstack=4 "frame-pointer"="all" }
!1 = distinct !DISubprogram(name: "k", line: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, retainedNodes: !{})
!2 = !DILocation(line: 2, column: 12, scope: !1)
"#,
    r#"define protected amdgpu_kernel void @k(ptr addrspace(1) noundef writeonly align 4 captures(none) initializes((0, 4)) %out) #0 {
  %own = alloca i32, align 4, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %own)
  %id = tail call noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x()
    #dbg_value(i32 %id, !0, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !0)
  %wide = zext nneg i32 %id to i64
  %both = insertelement <2 x i32> splat (i32 u0x7), i32 %id, i64 0
  %small = icmp samesign ult i32 %id, 1024 /* always */
  call void @llvm.assume(i1 %small) [ "align"(ptr addrspace(1) %out, i64 4) ]
  %sum = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %both)
  %real = uitofp nneg i32 %sum to float
  %same = call reassoc nofpclass(nan inf) float @llvm.maximumnum.f32(float nofpclass(nan) %real, float 0.0)
  %whole = fptosi float %same to i32
  %slot = getelementptr inbounds nuw [4 x i8], ptr addrspace(1) %out, i64 %wide
  %old = atomicrmw xchg ptr addrspace(1) %slot, i32 %whole syncscope("agent") monotonic, align 4, !amdgpu.no.remote.memory !0
  ret void
}
attributes #0 = { memory(argmem: readwrite, inaccessiblemem: none) uwtable(sync) "amdgpu-agpr-alloc"="0" }
!0 = !{}
"#,
];

/// Names that need quotes, an alignment, and calls that take metadata.
const ODDITIES: &str = r#"@"a-b" = protected addrspace(1) global float 1.0
@"1st" = protected addrspace(1) global i64 0
define protected amdgpu_kernel void @k() strictfp {
  %lanes = call i64 @llvm.read_register.i64(metadata !0) strictfp
  store i64 %lanes, ptr addrspace(1) @"1st"
  %old = load float, ptr addrspace(1) @"a-b"
  %new = call float @llvm.experimental.constrained.fadd.f32(float %old, float 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  store float %new, ptr addrspace(1) @"a-b"
  ret void
}
define protected void @aligned() align 1024 {
  ret void
}
declare i64 @llvm.read_register.i64(metadata)
declare float @llvm.experimental.constrained.fadd.f32(float, float, metadata, metadata)
!0 = !{!"exec"}
"#;

fn every_spelling_means_the_same() {
    for ir in OLD_AND_NEW {
        Workspace::new(ir).expect(LAUNCH, IDS.map(|id| id + 7));
    }
}

fn object_of(workspace: &Workspace, input: &str) -> Vec<u8> {
    workspace.run(&format!("compile {input} --arch $ARCH -o out.o"));
    workspace.files.read("out.o")
}

fn files_from_other_editors_compile_alike() {
    let ir = OLD_AND_NEW[1];
    let workspace = Workspace::new(OLD_AND_NEW[1]);
    let latin = [b"; caf\xe9\n", ir.as_bytes()].concat();
    for variant in [
        ir.replace('\n', "\r\n").into(),
        format!("; old\n{ir}").replace('\n', "\r").into(),
        format!("\u{feff}{ir}").into(),
        ir.replace("  ", "\t").trim_end().into(),
        latin,
    ] {
        workspace.files.write("variant.LL", variant);
        assert_eq!(
            object_of(&workspace, "variant.LL"),
            object_of(&workspace, "k.ll")
        );
    }
}

fn samples() -> impl Iterator<Item = Workspace> {
    let written = OLD_AND_NEW
        .into_iter()
        .chain([crate::metadata::KERNELS, ODDITIES])
        .map(str::to_owned);
    written
        .chain((0..8).map(|seed| random_module(Processor::GFX900.into(), seed..seed + 1, 4)))
        .map(|ir| {
            let workspace = Workspace::new(&ir);
            workspace.files.write("again.ll", workspace.emit("ir", ""));
            workspace.files.write("again.s", workspace.emit("asm", ""));
            workspace
        })
}

/// The code, its symbols and its metadata, once linked.
fn linked(workspace: &Workspace, input: &str) -> (String, wavekit_formats::Metadata) {
    workspace.run(&format!("build {input} --arch $ARCH -o linked.hsaco"));
    let metadata = wavekit_formats::CodeObject::parse(&workspace.files.read("linked.hsaco"))
        .unwrap()
        .metadata()
        .unwrap();
    (workspace.run("disasm linked.hsaco"), metadata.unwrap())
}

fn our_text_compiles_to_the_same_code() {
    for workspace in samples() {
        assert_eq!(linked(&workspace, "again.s"), linked(&workspace, "k.ll"));
        assert_eq!(
            linked(&workspace, "again.ll").0,
            linked(&workspace, "k.ll").0
        );
    }
}

fn a_signalling_nan_is_printed_as_it_was_read() {
    let ir = Workspace::new("@nan = addrspace(1) global float 0xFFF0000020000000").emit("ir", "");
    assert!(ir.contains("float 0xFFF0000020000000"), "{ir}");
}

fn listings_assemble_to_the_same_code(processor: &'static str) {
    let workspace = Workspace::new(&random_module(
        Processor::from_name(processor).unwrap().into(),
        0..6,
        1,
    ))
    .on(processor);
    workspace.files.write("k.s", workspace.emit("asm", ""));
    let halves = if matches!(processor, "gfx1100" | "gfx1200") {
        "-mattr=+real-true16"
    } else {
        ""
    };
    workspace.judge(
        LLVM_MC_22,
        &format!("-triple=amdgcn-amd-amdhsa -mcpu=$ARCH {halves} -filetype=obj k.s -o llvm.o"),
    );
    let direct = linked(&workspace, "k.ll");
    assert!(linked(&workspace, "k.s") == direct && linked(&workspace, "llvm.o") == direct);
}

fn llvm_reads_our_text() {
    for (index, workspace) in samples().enumerate() {
        // Intrinsics keep their names, and LLVM 19 knows neither the oldest nor the newest.
        if index != 0 && index != 2 {
            workspace.judge(LLVM_AS, "again.ll -o again.bc");
        }
        workspace.judge(
            LLVM_MC,
            "-triple=amdgcn-amd-amdhsa -mcpu=$ARCH -filetype=obj again.s -o again.o",
        );
        assert_eq!(linked(&workspace, "again.o"), linked(&workspace, "k.ll"));
    }
}

fn threads_do_not_change_the_output() {
    let workspace = Workspace::new(&random_module(Processor::GFX900.into(), 0..30, 4));
    let objects = ["1", "3"].map(|threads| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_wavekit"));
        command
            .env("RAYON_NUM_THREADS", threads)
            .current_dir(workspace.files.folder());
        wavekit_testkit::run(command.args(["compile", "k.ll", "--arch", "gfx900", "-o", "k.o"]));
        workspace.files.read("k.o")
    });
    assert_eq!(objects[0], objects[1]);
}

fn clang_output_with_debug_records_is_read() {
    let workspace = Workspace::default();
    let source = "typedef struct { int values[9]; } Table;
        int pick(Table table, int index) { return table.values[index % 9]; }
        kernel void k(global int *out) {
            Table table;
            for (int i = 0; i < 9; i++) table.values[i] = (int)sqrt((float)(i * i * 16) + 0.5f);
            out[get_global_id(0)] = pick(table, get_local_id(0));
        }";
    workspace.files.write("k.cl", source);
    for clang in [CLANG, CLANG_22] {
        for level in ["-O0", "-O3"] {
            let libraries = DEVICE_LIBS.path();
            let libraries = if libraries.is_dir() {
                &libraries
            } else {
                libraries.parent().unwrap()
            };
            let flags = format!(
                "-target amdgcn-amd-amdhsa -mcpu=$ARCH -mcode-object-version=5 -cl-std=CL2.0 --rocm-device-lib-path={}",
                libraries.display()
            );
            workspace.judge(
                clang,
                &format!("{flags} {level} -g -S -emit-llvm k.cl -o k.ll"),
            );
            workspace.forget_processor();
            workspace.expect(LAUNCH, IDS.map(|id| id % 9 * 4));
        }
    }
}
