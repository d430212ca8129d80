//! What the optimiser is for, read off the code. The random kernels check that it keeps results as
//! they are.

use wavekit_testkit::{CLANG, DEVICE_LIBS, Suite, tests};

use crate::shapes::SHAPES;
use crate::{IDS, LAUNCH, Workspace, code_of, kernel};

pub fn add(suite: &mut Suite) {
    tests!(suite, []: operations_are_fused_and_packed, neighbouring_accesses_merge, loads_start_before_their_uses);
    tests!(suite, []: elements_are_finished_in_turn, code_grows_as_its_kernel_does);
    tests!(suite, []: a_value_outlives_the_merged_store_of_it);
    tests!(suite, []: a_load_that_nothing_needs_keeps_its_address);
    tests!(suite, []: fused_arithmetic_respects_a_changed_mode);
    tests!(suite, [CLANG, DEVICE_LIBS]: unoptimised_input_needs_no_memory_of_its_own);
}

/// `%a` and `%b` differ between lanes, and nothing is known about them.
fn listing_of(parameters: &str, body: &str) -> String {
    let start =
        "%own = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id\n%pair = load <2 x i32>, ptr addrspace(1) %own
%a = extractelement <2 x i32> %pair, i32 0\n%b = extractelement <2 x i32> %pair, i32 1";
    code_of(
        &Workspace::new(&kernel(parameters, &format!("{start}\n{body}"))).emit("asm", ""),
        "k",
    )
    .to_owned()
}

fn fused_arithmetic_respects_a_changed_mode() {
    // The product is +0. As a sum with -0, it would round down to -0.
    let body = "call void @llvm.set.rounding(i32 3)
  %zero = load half, ptr addrspace(1) %in
  %single = fpext half %zero to float
  %factor = uitofp i32 %id to float
  %product = fmul float %single, %factor
  %result = bitcast float %product to i32";
    Workspace::new(&kernel(", ptr addrspace(1) %in", body))
        .expect(&format!("{LAUNCH} --arg buf:i32:1"), IDS.map(|_| 0));

    // Each maximum has its own mode for denormals.
    let body = "%x = bitcast i32 %a to float
  %y = bitcast i32 %b to float
  %inner = call nnan float @llvm.maxnum.f32(float %x, float %y)
  CHANGE
  %outer = call nnan float @llvm.maxnum.f32(float %inner, float 1.0)
  %result = bitcast float %outer to i32";
    let is_fused = |change| listing_of("", &body.replace("CHANGE", change)).contains("v_max3_f32");
    assert!(is_fused(""));
    assert!(!is_fused(
        "call void @llvm.amdgcn.s.setreg(i32 2305, i32 0)"
    ));
}

/// Its address is otherwise worked out only as far as the result needs, which is not at all.
fn a_load_that_nothing_needs_keeps_its_address() {
    let body = "%mixed = mul i32 %id, 357607479
  %index = and i32 %mixed, 31
  %wide = zext i32 %index to i64
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %wide
  %word = load i32, ptr addrspace(1) %at
  %high = shl i32 %word, 24
  %sum = add i32 %high, %id
  %result = and i32 %sum, 255";
    let ir = kernel(", ptr addrspace(1) %in", &body.replace("%out", "%in"));
    Workspace::new(&ir).expect(&format!("{LAUNCH} --arg buf:i32:32"), IDS);
}

fn operations_are_fused_and_packed() {
    let packed = |operation: &str, ty: &str| {
        format!(
            "%x = bitcast i32 %a to {ty}\n%y = bitcast i32 %b to {ty}\n%z = {operation} {ty} %x, %y\n%result = bitcast {ty} %z to i32"
        )
    };
    for (body, instruction) in [
        (
            "%x = shl i32 %a, 3\n%result = add i32 %x, %b",
            "v_lshl_add_u32",
        ),
        (
            "%x = lshr i32 %a, 8\n%y = and i32 %x, 255\n%result = sub i32 %y, %b",
            "src0_sel:BYTE_1",
        ),
        (
            "%x = ashr i32 %a, 8\n%y = ashr i32 %b, 9\n%z = mul i32 %x, %y\n%result = add i32 %z, %id",
            "v_mad_i32_i24",
        ),
        (
            "%x = and i32 %a, 65535\n%y = shl i32 %b, 16\n%result = or i32 %x, %y",
            "v_perm_b32",
        ),
        (
            "%x = zext i32 %a to i64\n%y = add i64 %x, 5\n%result = trunc i64 %y to i32",
            "v_add_u32",
        ),
        (
            "%result = call i32 @llvm.usub.sat.i32(i32 %a, i32 %b)",
            "clamp",
        ),
        (&packed("add", "<2 x i16>"), "v_pk_add_u16"),
        (&packed("fsub", "<2 x half>"), "neg_lo:[0,1] neg_hi:[0,1]"),
        (&packed("xor", "<4 x i8>"), "v_xor_b32"),
    ] {
        let listing = listing_of("", body);
        let work = listing
            .split("vmcnt(0)")
            .nth(1)
            .unwrap()
            .lines()
            .filter(|line| line.starts_with("\tv_"));
        assert!(
            listing.contains(instruction) && work.count() <= 4,
            "{body}\n{listing}"
        );
    }
}

fn a_value_outlives_the_merged_store_of_it() {
    let body = "%first = getelementptr [512 x [2 x i32]], ptr addrspace(3) @pairs, i32 0, i32 %id
%second = getelementptr i32, ptr addrspace(3) %first, i32 1
%twice = shl i32 %id, 1
store i32 %id, ptr addrspace(3) %first
store i32 %twice, ptr addrspace(3) %second
%back = load volatile i32, ptr addrspace(3) %second
%result = sub i32 %back, %id";
    let pairs = "@pairs = internal addrspace(3) global [512 x [2 x i32]] poison, align 4";
    Workspace::new(&format!("{pairs}\n{}", kernel("", body))).expect(LAUNCH, crate::IDS);
}

fn neighbouring_accesses_merge() {
    let body = "%first = getelementptr i32, ptr addrspace(1) %out, i32 %a
%index = add nsw i32 %a, 1
%second = getelementptr i32, ptr addrspace(1) %out, i32 %index
%x = load i32, ptr addrspace(1) %first
%y = load i32, ptr addrspace(1) %second
%near = getelementptr i32, ptr addrspace(3) %lds, i32 %b
%far = getelementptr i32, ptr addrspace(3) %near, i32 7
store i32 %x, ptr addrspace(3) %near
store i32 %y, ptr addrspace(3) %far
%result = add i32 %id, 0";
    let listing = listing_of(", ptr addrspace(3) %lds", body);
    assert!(
        listing.matches("global_load_dwordx2").count() == 2 && listing.contains("ds_write2_b32"),
        "{listing}"
    );
}

fn loads_start_before_their_uses() {
    let step = |n: u32| {
        format!(
            "%p{n} = getelementptr i32, ptr addrspace(1) %own, i32 {}\n%l{n} = load i32, ptr addrspace(1) %p{n}\n%x{} = mul i32 %x{n}, %l{n}\n",
            100 * n + 9,
            n + 1
        )
    };
    let listing = listing_of(
        "",
        &format!(
            "%x0 = add i32 %id, 1\n{}%result = add i32 %x4, 1",
            (0..4).map(step).collect::<String>()
        ),
    );
    assert!(
        listing.rfind("global_load") < listing.find("v_mul") && listing.contains("vmcnt(3)"),
        "{listing}"
    );
}

fn elements_are_finished_in_turn() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <16 x float>, ptr addrspace(1) %out, i32 %id
  %x = load <16 x float>, ptr addrspace(1) %at
  %a = fmul <16 x float> %x, %x
  %b = fadd <16 x float> %x, splat (float 1.0)
  %c = fsub <16 x float> %x, %a
  %d = fmul <16 x float> %b, %c
  %e = fadd <16 x float> %d, %a
  store <16 x float> %e, ptr addrspace(1) %at
  ret void
}";
    let used = Workspace::new(ir).metadata("").kernels[0].vgpr_count;
    assert!(used <= 24, "{used}");
}

fn unoptimised_input_needs_no_memory_of_its_own() {
    let workspace = Workspace::default();
    workspace.files.write(
        "k.cl",
        "typedef struct { int low, high; } Range;
        static Range widen(Range range, const int *by) { return (Range){range.low - *by, range.high + *by}; }
        kernel void k(global int *out) {
            int id = get_local_id(0), table[4] = {1, 2, 3, 4}, *own = out + id;
            Range range = {id, id};
            for (int i = 0; i < 3; i++) range = widen(range, &table[(id + i) % 4]);
            *own = range.high - range.low;
        }",
    );
    workspace.run("compile k.cl --arch $ARCH --emit ir -o k.ll -- -Xclang -disable-llvm-passes");
    workspace.forget_processor();
    workspace.expect_from(
        "gfx700",
        LAUNCH,
        crate::IDS.map(|id| 2 * (10 - (id + 3) % 4 - 1)),
    );
    let listing = workspace.emit("asm", "");
    assert!(
        ["buffer_", "flat_load", "flat_store", "s_swappc"]
            .iter()
            .all(|word| !code_of(&listing, "k").contains(word)),
        "{listing}"
    );
}

/// The benchmark has the times. Deep nesting must not overflow the stack either.
fn code_grows_as_its_kernel_does() {
    for shape in &SHAPES {
        let sizes = if shape.is_straight {
            [1000, 5000]
        } else {
            [200, 1000]
        };
        let [small, large] = sizes.map(|size| Workspace::new(&shape.kernel(size)));
        let [few, many] = [&small, &large]
            .map(|workspace| code_of(&workspace.emit("asm", ""), "k").lines().count());
        assert!(
            many < 12 * few,
            "{}: {few} instructions became {many}",
            shape.name
        );
        let [plain, optimised] =
            ["-O0", "-O2"].map(|level| small.launch(&format!("k.ll {level} {LAUNCH}")));
        assert_eq!(plain, optimised, "{}", shape.name);
    }
}
