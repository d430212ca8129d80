//! What kernels compute, against answers worked out on the host.

use wavekit_testkit::{Suite, tests};

use crate::{IDS, LAUNCH, Workspace, code_of, kernel};

pub fn add(suite: &mut Suite) {
    tests!(suite, []: scalar_loads_suit_the_hardware, only_products_of_the_same_type_are_fused, division_works_in_whatever_mode_its_caller_has);
    tests!(suite, []: uniform_values_stay_scalar, lanes_leave_a_loop_with_their_own_values, a_cycle_may_have_two_entries);
    tests!(suite, []: a_group_shares_lds_across_a_barrier, functions_share_lds_with_their_kernels, flat_pointers_reach_every_segment);
    tests!(suite, []: atomics_count_every_item, private_pointers_are_frame_offsets, frames_may_pass_the_offset_field);
    tests!(suite, []: assembly_gets_its_operands, vectors_are_indexed_in_registers, lanes_exchange_values);
    tests!(suite, []: variables_are_initialised, memory_is_copied_and_moved, branches_reach_across_large_blocks);
    tests!(suite, []: hazards_get_their_wait_states, an_endless_loop_can_be_left_alone, bf16_rounds_to_even);
    tests!(suite, []: a_product_without_contract_is_rounded, the_dynamic_part_of_lds_suits_each_of_its_names);
    tests!(suite, []: short_constant_pointers_get_their_high_bits, an_operand_may_be_what_other_assembly_clobbers);
}

/// The emulator finishes each access at once, so this is read off the code.
fn scalar_loads_suit_the_hardware() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %old = load <4 x i32>, ptr addrspace(1) %q, align 4
  store i32 7, ptr addrspace(1) %p
  store <4 x i32> %old, ptr addrspace(1) %p
  ret void
}";
    let listing = Workspace::new(ir).emit("asm", "");
    let (_, load) = listing.rsplit_once("s_load_dwordx4 s[").unwrap();
    // It must be over before a store may change what it reads, and a replay must find its base.
    assert!(
        load.split("global_store")
            .next()
            .unwrap()
            .contains("s_waitcnt lgkmcnt(0)"),
        "{listing}"
    );
    let numbers: Vec<u32> = load
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .take(3)
        .collect();
    assert!(
        !(numbers[0]..=numbers[1]).contains(&numbers[2]),
        "{listing}"
    );
}

fn only_products_of_the_same_type_are_fused() {
    let body = "%float = uitofp i32 %id to float
  %product = fmul contract float %float, 2.0
  %halves = bitcast float %product to <2 x half>
  %low = extractelement <2 x half> %halves, i32 0
  %sum = fadd contract half %low, 1.0
  %result = fptoui half %sum to i32";
    Workspace::new(&kernel("", body)).expect(LAUNCH, IDS.map(|_| 1));
}

/// 4097 squared is odd, and needs 25 bits.
fn a_product_without_contract_is_rounded() {
    let body = "%loose = fmul contract float %x, %x
  %strict = fmul float %x, %x
  %rest = fsub contract float %strict, 16785408.0
  %result = fptosi float %rest to i32";
    Workspace::new(&kernel(", float %x", body))
        .expect(&format!("{LAUNCH} --arg f32=4097"), IDS.map(|_| 0));
}

fn short_constant_pointers_get_their_high_bits() {
    let body = "%short = inttoptr i32 %id to ptr addrspace(6)
  %long = addrspacecast ptr addrspace(6) %short to ptr addrspace(4)
  %bits = ptrtoint ptr addrspace(4) %long to i64
  %high = lshr i64 %bits, 32
  %result = trunc i64 %high to i32";
    let ir = kernel("", body).replace(
        "%out) {",
        r#"%out) "amdgpu-32bit-address-high-bits"="0x8000" {"#,
    );
    Workspace::new(&ir).expect(LAUNCH, IDS.map(|_| 0x8000));
}

fn division_works_in_whatever_mode_its_caller_has() {
    let function = r#"define internal float @f(float %a, float %b) noinline "denormal-fp-math"="dynamic" {
  %quotient = fdiv float %a, %b
  ret float %quotient
}"#;
    let body = "%float = uitofp i32 %id to float\n%half = call float @f(float %float, float 2.0)\n%result = fptoui float %half to i32";
    let workspace = Workspace::new(&(kernel("", body) + function));
    workspace.expect(LAUNCH, IDS.map(|id| id / 2));
    let listing = workspace.emit("asm", "");
    assert!(
        listing.contains("s_getreg_b32") && listing.contains("s_setreg_b32"),
        "{listing}"
    );
}

fn uniform_values_stay_scalar() {
    let workspace = Workspace::new(&kernel(
        ", i32 %a, i32 %b",
        "%same = mul i32 %a, %b\n%result = xor i32 %same, %id",
    ));
    workspace.expect(
        &format!("{LAUNCH} --arg i32=6 --arg i32=7"),
        IDS.map(|id| 42 ^ id),
    );
    let listing = workspace.emit("asm", "");
    assert!(
        listing.contains("s_mul_i32") && listing.contains("v_xor_b32"),
        "{listing}"
    );
}

fn lanes_leave_a_loop_with_their_own_values() {
    // The counter and its parity are uniform within the loop, but not after it.
    let body = "br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %again ]
  %odd = trunc i32 %count to i1
  %square = mul i32 %count, %count
  %enough = icmp uge i32 %square, %id
  br i1 %enough, label %done, label %again
again:
  %next = add i32 %count, 1
  %limit = icmp eq i32 %next, 8
  br i1 %limit, label %done, label %loop
done:
  %negated = sub i32 0, %count
  %result = select i1 %odd, i32 %negated, i32 %count";
    let count = |id| (0..7).find(|count| count * count >= id).unwrap_or(7);
    Workspace::new(&kernel("", body)).expect(
        LAUNCH,
        IDS.map(count)
            .map(|count| if count % 2 == 1 { -count } else { count }),
    );
}

fn a_cycle_may_have_two_entries() {
    let body = "%odd = trunc i32 %id to i1
  br i1 %odd, label %triple, label %step
triple:
  %a = phi i32 [ %id, %entry ], [ %more, %step ]
  %result = mul i32 %a, 3
  %large = icmp ugt i32 %result, 100
  br i1 %large, label %done, label %step
step:
  %b = phi i32 [ %id, %entry ], [ %result, %triple ]
  %more = add i32 %b, 1
  br label %triple
done:";
    let results =
        |id: i64| std::iter::successors(Some(3 * (id | 1)), |value| Some(3 * (value + 1)));
    Workspace::new(&kernel("", body)).expect(
        LAUNCH,
        IDS.map(|id| results(id).find(|&value| value > 100).unwrap()),
    );
}

const BARRIER: &str = r#"fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire"#;

fn a_group_shares_lds_across_a_barrier() {
    let body = format!(
        "%mine = getelementptr [70 x i16], ptr addrspace(3) @fixed, i32 0, i32 %id
  %short = trunc i32 %id to i16
  store i16 %short, ptr addrspace(3) %mine
  %mine.too = getelementptr i32, ptr addrspace(3) %given, i32 %id
  store i32 1000, ptr addrspace(3) %mine.too
  {BARRIER}
  %other = sub i32 69, %id
  %theirs = getelementptr i16, ptr addrspace(3) @fixed, i32 %other
  %theirs.too = getelementptr i32, ptr addrspace(3) %given, i32 %other
  %a = load i16, ptr addrspace(3) %theirs
  %b = load i32, ptr addrspace(3) %theirs.too
  %wide = zext i16 %a to i32
  %result = add i32 %wide, %b"
    );
    let ir = kernel(", ptr addrspace(3) align 4 %given", &body)
        + "@fixed = internal addrspace(3) global [70 x i16] undef";
    Workspace::new(&ir).expect(
        &format!("{LAUNCH} --arg local:280"),
        IDS.map(|id| 1069 - id),
    );
}

fn functions_share_lds_with_their_kernels() {
    let body = format!(
        "store i32 5, ptr addrspace(3) @own
  store i32 7, ptr addrspace(3) @shared
  {BARRIER}
  %a = call i32 @read()
  %b = load i32, ptr addrspace(3) @own
  %result = mul i32 %a, %b"
    );
    let rest = "@own = addrspace(3) global i32 poison\n@shared = addrspace(3) global i32 poison
define internal i32 @read() noinline {\n %value = load i32, ptr addrspace(3) @shared\n ret i32 %value\n}";
    let workspace = Workspace::new(&(kernel("", &body) + rest));
    workspace.expect(LAUNCH, IDS.map(|_| 35));
    assert_eq!(
        workspace.metadata("").kernels[0].group_segment_fixed_size,
        8
    );
}

fn the_dynamic_part_of_lds_suits_each_of_its_names() {
    let ir = "@words = external addrspace(3) global [0 x i32], align 4
@quads = external addrspace(3) global [0 x i32], align 16
@fixed = addrspace(3) global [5 x i32] poison
define internal void @f() noinline {\n store i32 1, ptr addrspace(3) @words\n ret void\n}
define amdgpu_kernel void @a() {\n call void @f()\n store i32 2, ptr addrspace(3) @quads\n ret void\n}
define amdgpu_kernel void @b() {\n call void @f()\n store i32 3, ptr addrspace(3) @fixed\n ret void\n}";
    assert_eq!(
        Workspace::new(ir).metadata("").kernels[0].group_segment_fixed_size,
        32
    );
}

fn flat_pointers_reach_every_segment() {
    let body = "%own = alloca i32, addrspace(5)
  store i32 1, ptr addrspace(5) %own
  store i32 2, ptr addrspace(3) @local
  %private = addrspacecast ptr addrspace(5) %own to ptr
  %kind = urem i32 %id, 3
  %is.private = icmp eq i32 %kind, 0
  %is.local = icmp eq i32 %kind, 1
  %other = select i1 %is.local, ptr addrspacecast (ptr addrspace(3) @local to ptr), ptr addrspacecast (ptr addrspace(4) @table to ptr)
  %pointer = select i1 %is.private, ptr %private, ptr %other
  %value = load i32, ptr %pointer
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %pointer)
  %bonus = select i1 %shared, i32 10, i32 0
  %result = add i32 %value, %bonus";
    let rest = "@local = addrspace(3) global i32 undef\n@table = addrspace(4) constant i32 3";
    Workspace::new(&(kernel("", body) + rest)).expect_from(
        "gfx700",
        LAUNCH,
        IDS.map(|id| [1, 12, 3][id as usize % 3]),
    );
}

fn atomics_count_every_item() {
    // Only the first is an instruction; the rest are loops around a swap, two of them on halves of
    // one word.
    let ir = r#"define amdgpu_kernel void @k(ptr addrspace(1) %words, ptr addrspace(1) %float, ptr addrspace(1) %halves) {
  %a = atomicrmw add ptr addrspace(1) %words, i32 3 syncscope("agent") monotonic
  %largest = getelementptr i32, ptr addrspace(1) %words, i32 1
  %b = atomicrmw umax ptr addrspace(1) %largest, i32 %a seq_cst
  %c = atomicrmw fadd ptr addrspace(1) %float, float 2.0 acq_rel
  %d = atomicrmw add ptr addrspace(1) %halves, i16 1 monotonic
  %high = getelementptr i16, ptr addrspace(1) %halves, i32 1
  %e = atomicrmw sub ptr addrspace(1) %high, i16 2 monotonic
  %once = getelementptr i32, ptr addrspace(1) %words, i32 2
  %f = cmpxchg ptr addrspace(1) %once, i32 0, i32 9 acquire monotonic
  %won = extractvalue { i32, i1 } %f, 1
  %one = zext i1 %won to i32
  %winners = getelementptr i32, ptr addrspace(1) %words, i32 3
  %g = atomicrmw add ptr addrspace(1) %winners, i32 %one monotonic
  ret void
}"#;
    let arguments = "--global 1000 --local 100 --arg buf:i32:4 --arg buf:f32:1 --arg buf:i16:2 --print 0 --print 1 --print 2";
    Workspace::new(ir).expect(arguments, [3000, 2997, 9, 1, 2000, 1000, -2000]);
}

fn private_pointers_are_frame_offsets() {
    let objects = "%first = alloca [3 x i32], addrspace(5)
  %second = alloca i32, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %first
  %address = ptrtoint ptr addrspace(5) %second to i32";
    Workspace::new(&kernel(
        "",
        &format!("{objects}\n%result = add i32 %address, 0"),
    ))
    .expect(LAUNCH, IDS.map(|_| 12));

    // A function's frame follows its caller's, which is rounded up to 16 bytes.
    let function = format!("define internal i32 @f() noinline {{\n{objects}\nret i32 %address\n}}");
    let workspace = Workspace::new(
        &(kernel(
            "",
            &format!("{objects}\n%inner = call i32 @f()\n%result = sub i32 %inner, %address"),
        ) + &function),
    );
    workspace.expect(LAUNCH, IDS.map(|_| 16));
    assert!(code_of(&workspace.emit("asm", ""), "f").contains(", s32, 6"));
}

fn frames_may_pass_the_offset_field() {
    let body = "%large = alloca [3000 x i32], addrspace(5)
  %aligned = alloca i32, align 256, addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %large, i32 2999
  store i32 %id, ptr addrspace(5) %last
  store volatile i32 100, ptr addrspace(5) %aligned
  %index = or i32 %id, 2999
  %bounded = call i32 @llvm.umin.i32(i32 %index, i32 2999)
  %again = getelementptr i32, ptr addrspace(5) %large, i32 %bounded
  %a = load i32, ptr addrspace(5) %again
  %b = load volatile i32, ptr addrspace(5) %aligned
  %address = ptrtoint ptr addrspace(5) %aligned to i32
  %misalignment = and i32 %address, 255
  %sum = add i32 %a, %b
  %result = add i32 %sum, %misalignment";
    Workspace::new(&kernel("", body)).expect(LAUNCH, IDS.map(|id| id + 100));
    let function =
        format!("define internal i32 @f(i32 %id) noinline {{\n{body}\nret i32 %result\n}}");
    let call = "%own = alloca i32, addrspace(5)\nstore volatile i32 0, ptr addrspace(5) %own\n%result = call i32 @f(i32 %id)";
    Workspace::new(&(kernel("", call) + &function)).expect(LAUNCH, IDS.map(|id| id + 100));
}

fn an_operand_may_be_what_other_assembly_clobbers() {
    let body = r#"%a = call i32 asm sideeffect "s_mov_b32 $0, 5", "={s28}"()
  call void asm sideeffect "s_mov_b32 s28, 0", "~{s28}"()
  %result = add i32 %a, %id"#;
    Workspace::new(&kernel("", body)).expect(LAUNCH, IDS.map(|id| id + 5));
}

fn assembly_gets_its_operands() {
    let body = r#"%a = call i32 asm ".set step, $2\0A s_add_u32 $0, $1, step", "=s,s,i,~{scc}"(i32 %n, i32 -2)
  %b = call i32 asm sideeffect "v_sad_u32 $0, s8, 0, v8", "=v,{s8},{v8}"(i32 %a, i32 %id)
  call void asm sideeffect "v_mov_b32 v0, 0\0A v_mov_b32 v8, 0\0A s_mov_b64 s[4:5], 0", "~{v0},~{v8},~{s[4:5]}"()
  %c = call i32 asm "v_or_b32 $0, 0, $0 ; unchanged", "=v,0"(i32 1065353216)
  %pair = call { i32, i32 } asm "v_mov_b32 $0, $2\0A s_branch 1f\0A v_mov_b32 $0, 0\0A1: v_mov_b32 $1, $3", "=&v,={v20},v,v"(i32 %b, i32 %id)
  %d = extractvalue { i32, i32 } %pair, 0
  %e = extractvalue { i32, i32 } %pair, 1
  %one = lshr i32 %c, 29
  %sum = add i32 %d, %e
  %result = add i32 %sum, %one"#;
    Workspace::new(&kernel(", i32 %n", body)).expect(
        &format!("{LAUNCH} --arg i32=12"),
        IDS.map(|id| 10 + 2 * id + 1),
    );
}

fn vectors_are_indexed_in_registers() {
    let body = |index| {
        format!(
            "%index = and i32 {index}, 3
  %beyond = add i32 %index, -512
  %wild = insertelement <4 x i64> zeroinitializer, i64 1, i32 %beyond
  call void asm sideeffect \"\", \"v\"(<4 x i64> %wild)
  %changed = insertelement <4 x i32> <i32 10, i32 20, i32 30, i32 40>, i32 %id, i32 %index
  %mirror = and i32 %n, %index
  %result = extractelement <4 x i32> %changed, i32 %mirror"
        )
    };
    let uniform = Workspace::new(&kernel(", i32 %n", &body("%n")));
    let divergent = Workspace::new(&kernel(", i32 %n", &body("%id")));
    uniform.expect(&format!("{LAUNCH} --arg i32=6"), IDS);
    divergent.expect(
        &format!("{LAUNCH} --arg i32=6"),
        IDS.map(|id| [id, 10, id, 30][id as usize % 4]),
    );
    for (workspace, has_loop) in [(uniform, false), (divergent, true)] {
        let listing = workspace.emit("asm", "-O0");
        assert!(
            listing.contains("s_set_gpr_idx_on") && !listing.contains("buffer_"),
            "{listing}"
        );
        assert_eq!(listing.contains("s_cbranch_execnz"), has_loop, "{listing}");
    }
}

fn lanes_exchange_values() {
    let body = "%odd = trunc i32 %id to i1
  %ballot = call i64 @llvm.amdgcn.ballot.i64(i1 %odd)
  %count = call i64 @llvm.ctpop.i64(i64 %ballot)
  %a = trunc i64 %count to i32
  %b = call i32 @llvm.amdgcn.readlane.i32(i32 %id, i32 3)
  %c = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)
  %neighbour = xor i32 %id, 1
  %address = shl i32 %neighbour, 2
  %d = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %id)
  %e = call i32 @llvm.amdgcn.update.dpp.i32(i32 1000, i32 %id, i32 273, i32 15, i32 15, i1 false)
  %f = call i32 @llvm.amdgcn.writelane.i32(i32 500, i32 %n, i32 0)
  %all = insertelement <6 x i32> poison, i32 %a, i32 0
  %all.b = insertelement <6 x i32> %all, i32 %b, i32 1
  %all.c = insertelement <6 x i32> %all.b, i32 %c, i32 2
  %all.d = insertelement <6 x i32> %all.c, i32 %d, i32 3
  %all.e = insertelement <6 x i32> %all.d, i32 %e, i32 4
  %all.f = insertelement <6 x i32> %all.e, i32 %f, i32 5
  %result = call i32 @llvm.vector.reduce.add.v6i32(<6 x i32> %all.f)";
    let expected = |id: i64| {
        let (first, odd_lanes) = if id < 64 { (0, 32) } else { (64, 3) };
        odd_lanes
            + (first + 3)
            + first
            + (id ^ 1)
            + if id % 16 == 0 { 1000 } else { id - 1 }
            + if id == first + 2 { 500 } else { 0 }
    };
    for processor in ["gfx802", "gfx900", "gfx942"] {
        Workspace::new(&kernel(", i32 %n", body))
            .on(processor)
            .expect_here(&format!("{LAUNCH} --arg i32=2"), IDS.map(expected));
    }
}

fn variables_are_initialised() {
    let body = "%entry.at = getelementptr %Entry, ptr addrspace(4) @alias, i32 0, i32 1
  %text = load ptr addrspace(1), ptr addrspace(4) %entry.at
  %index = and i32 %id, 1
  %letter.at = getelementptr i8, ptr addrspace(1) %text, i32 %index
  %letter = load i8, ptr addrspace(1) %letter.at
  %zero = load i32, ptr addrspace(1) @blank
  %wide = zext i8 %letter to i32
  %result = add i32 %wide, %zero";
    let variables = r#"%Entry = type { <3 x i1>, ptr addrspace(1), double }
@text = private addrspace(1) global [4 x i8] c"a\62c\00"
@blank = addrspace(1) global [100 x i32] zeroinitializer
@entry = addrspace(4) constant %Entry { <3 x i1> splat (i1 true), ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @text, i64 1), double 0.5 }
@alias = alias %Entry, ptr addrspace(4) @entry
"#;
    Workspace::new(&(variables.to_owned() + &kernel("", body)))
        .expect(LAUNCH, IDS.map(|id| 98 + id % 2));
}

fn memory_is_copied_and_moved() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %bytes, i64 %length) {
  %copy = alloca [200 x i8], addrspace(5)
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %copy, ptr addrspace(1) %bytes, i64 150, i1 false)
  %later = getelementptr i8, ptr addrspace(5) %copy, i32 3
  call void @llvm.memmove.p5.p5.i64(ptr addrspace(5) %later, ptr addrspace(5) %copy, i64 %length, i1 false)
  call void @llvm.memmove.p1.p5.i64(ptr addrspace(1) %bytes, ptr addrspace(5) %copy, i64 150, i1 false)
  %tail = getelementptr i8, ptr addrspace(1) %bytes, i32 101
  call void @llvm.memset.p1.i64(ptr addrspace(1) %tail, i8 7, i64 %length, i1 false)
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %bytes, ptr addrspace(1) %tail, i64 2, i1 false)
  ret void
}";
    let mut bytes: Vec<i64> = (0..150).collect();
    let list = bytes
        .iter()
        .map(i64::to_string)
        .collect::<Vec<_>>()
        .join(",");
    bytes.copy_within(..37, 3);
    bytes[101..138].fill(7);
    bytes[..2].fill(7);
    Workspace::new(ir).expect(
        &format!("--global 1 --arg buf:u8={list} --arg i64=37 --print 0"),
        bytes,
    );
}

fn branches_reach_across_large_blocks() {
    // Each step takes 16 bytes, and a branch reaches 131,072.
    const STEPS: u32 = 9000;
    let step = |n: u32| {
        format!(
            "%m{n} = mul i32 %x{n}, 3\n%x{} = add i32 %m{n}, {}\n",
            n + 1,
            1000 + n
        )
    };
    let body = format!(
        "br label %loop\nloop:\n%x0 = phi i32 [ %id, %entry ], [ %x{STEPS}, %long ]\n%round = phi i32 [ 0, %entry ], [ %next, %long ]
%is.done = icmp eq i32 %round, 2\nbr i1 %is.done, label %done, label %long\nlong:\n{}%next = add i32 %round, 1
br label %loop\ndone:\n%result = add i32 %x0, 0",
        (0..STEPS).map(step).collect::<String>()
    );
    let expected = |id| {
        (0..STEPS).chain(0..STEPS).fold(id as i32, |x, n| {
            x.wrapping_mul(3).wrapping_add(1000 + n as i32)
        })
    };
    let workspace = Workspace::new(&kernel("", &body));
    workspace.expect(LAUNCH, IDS.map(|id| expected(id).into()));
    assert!(workspace.emit("asm", "").contains("s_setpc_b64"));
}

/// The emulator does not model wait states, so these are read off the code.
fn hazards_get_their_wait_states() {
    let cases = [
        (
            "%a = call i32 asm \"v_readfirstlane_b32 $0, $1\", \"=s,v\"(i32 %id)",
            "%result = call i32 @llvm.amdgcn.readlane.i32(i32 %id, i32 %a)",
            3,
        ),
        (
            "%a = mul i32 %id, %id",
            "%result = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %a, i32 273, i32 15, i32 15, i1 true)",
            1,
        ),
        (
            "call void @llvm.amdgcn.s.setreg(i32 1, i32 0)",
            "%result = call i32 @llvm.amdgcn.s.getreg(i32 1)",
            1,
        ),
        (
            "%result = add i32 %id, 0",
            "call void @llvm.amdgcn.s.sendmsg(i32 1, i32 0)",
            0,
        ),
    ];
    for (first, second, count) in cases {
        let listing = Workspace::new(&kernel("", &format!("{first}\n{second}")))
            .emit("asm", "--skip-pass hide-latency");
        assert!(
            listing.contains(&format!("s_nop {count}")),
            "{second}\n{listing}"
        );
    }
}

fn an_endless_loop_can_be_left_alone() {
    let body = "%stuck = icmp ugt i32 %id, %limit
  br i1 %stuck, label %spin, label %go
spin:
  br label %spin
go:
  %impossible = icmp eq i32 %id, 999
  br i1 %impossible, label %never, label %done
never:
  call void @llvm.trap()
  unreachable
done:
  %result = add i32 %id, 0";
    let workspace = Workspace::new(&kernel(", i32 %limit", body));
    workspace.expect(&format!("{LAUNCH} --arg i32=100"), IDS);
    let error = workspace
        .try_run(&format!("run k.ll {LAUNCH} --arg i32=68 --timeout 0.2"))
        .unwrap_err();
    assert!(error.contains("time"), "{error}");
}

fn bf16_rounds_to_even() {
    let body = "%number = add i32 %id, 250
  %narrow = uitofp i32 %number to bfloat
  %twice = fadd bfloat %narrow, %narrow
  %result = fptosi bfloat %twice to i32";
    let rounded = |number: i64| {
        if number < 256 || number % 2 == 0 {
            number
        } else {
            (number + 1) / 4 * 4
        }
    };
    Workspace::new(&kernel("", body)).expect(LAUNCH, IDS.map(|id| 2 * rounded(id + 250)));
}
