//! The rarer things that front ends emit: growing stacks, variable arguments, constructors,
//! libraries and line tables.

use wavekit_testkit::{
    CLANG, CLANG_22, DEVICE_LIBS, LLVM_DWARFDUMP, LLVM_MC, Random, Suite, tests,
};

use crate::{IDS, LAUNCH, Workspace, kernel};

pub fn add(suite: &mut Suite) {
    tests!(suite, []: each_lane_grows_its_own_stack, the_remainder_of_floats_is_exact, powers_and_bounded_conversions);
    tests!(suite, []: constructors_run_in_the_order_of_their_priorities, missing_device_libraries_are_named);
    tests!(suite, [CLANG, CLANG_22, DEVICE_LIBS]: what_clang_emits_at_each_level_gives_the_same);
    tests!(suite, [CLANG, DEVICE_LIBS]: device_library_functions_give_what_llvms_do);
    tests!(suite, [CLANG, DEVICE_LIBS, LLVM_DWARFDUMP, LLVM_MC]: line_tables_name_the_source);
}

fn each_lane_grows_its_own_stack() {
    let body = "br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %result, %loop ]
  %saved = call ptr addrspace(5) @llvm.stacksave.p5()
  %count = add i32 %id, 1
  %room = alloca i32, i32 %count, align 64, addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %room, i32 %id
  store i32 %id, ptr addrspace(5) %last
  %depth = call i32 @descend(i32 3)
  %kept = load i32, ptr addrspace(5) %last
  %address = ptrtoint ptr addrspace(5) %room to i32
  %misalignment = and i32 %address, 63
  call void @llvm.stackrestore.p5(ptr addrspace(5) %saved)
  %own = add i32 %kept, %misalignment
  %both = add i32 %own, %depth
  %result = add i32 %sum, %both
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, 500
  br i1 %more, label %loop, label %done
done:";
    let function = "define internal i32 @descend(i32 %n) {
  %is.bottom = icmp eq i32 %n, 0
  br i1 %is.bottom, label %bottom, label %deeper
bottom:
  ret i32 0
deeper:
  %room = alloca i32, i32 %n, addrspace(5)
  store volatile i32 %n, ptr addrspace(5) %room
  %less = sub i32 %n, 1
  %below = call i32 @descend(i32 %less)
  %own = load volatile i32, ptr addrspace(5) %room
  %sum = add i32 %own, %below
  ret i32 %sum
}";
    Workspace::new(&(kernel("", body) + function)).expect(LAUNCH, IDS.map(|id| 500 * (id + 6)));
}

fn the_remainder_of_floats_is_exact() {
    let ir = "define amdgpu_kernel void @k(ptr addrspace(1) %pairs) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <2 x double>, ptr addrspace(1) %pairs, i32 %id
  %pair = load <2 x double>, ptr addrspace(1) %at
  %a = extractelement <2 x double> %pair, i32 0
  %b = extractelement <2 x double> %pair, i32 1
  %wide = frem double %a, %b
  %c = fptrunc double %a to float
  %d = fptrunc double %b to float
  %narrow = frem float %c, %d
  %second = fpext float %narrow to double
  %one = insertelement <2 x double> poison, double %wide, i32 0
  %both = insertelement <2 x double> %one, double %second, i32 1
  store <2 x double> %both, ptr addrspace(1) %at
  ret void
}";
    let edges = [
        0.0,
        -0.0,
        1.0,
        -3.0,
        5.5,
        1e30,
        1e-40,
        5e-324,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let mut random = Random(1);
    let workspace = Workspace::new(ir);
    let mut pairs: Vec<[f64; 2]> = edges.iter().flat_map(|&a| edges.map(|b| [a, b])).collect();
    pairs.resize_with(256, || {
        [(); 2].map(|()| f32::from_bits(random.bits() as u32).into())
    });
    workspace.files.write("in", bytemuck::cast_slice(&pairs));
    workspace.run("run k.ll --check all --global 256 --local 256 --arg buf=in --save 0=out");
    let found: Vec<f64> = workspace
        .files
        .read("out")
        .chunks(8)
        .map(bytemuck::pod_read_unaligned)
        .collect();
    for ([a, b], found) in pairs.into_iter().zip(found.chunks(2)) {
        assert_eq!(
            format!("{found:?}"),
            format!("{:?}", [a % b, (a as f32 % b as f32).into()]),
            "{a} % {b}"
        );
    }
}

fn powers_and_bounded_conversions() {
    let body = "%small = srem i32 %id, 9
  %exponent = sub i32 %small, 3
  %power = call double @llvm.powi.f64.i32(double -2.0, i32 %exponent)
  %cube = call double @llvm.powi.f64.i32(double %power, i32 3)
  %bounded = call i8 @llvm.fptosi.sat.i8.f64(double %cube)
  %nearest = call i32 @llvm.lround.i32.f64(double %power)
  %wide = sext i8 %bounded to i32
  %result = add i32 %wide, %nearest";
    let power = |id: i64| (-2f64).powi(id as i32 % 9 - 3);
    let expected = IDS
        .map(power)
        .map(|power| i64::from(power.powi(3) as i8) + power.round() as i64);
    Workspace::new(&kernel("", body)).expect(LAUNCH, expected);
}

fn constructors_run_in_the_order_of_their_priorities() {
    let appends = |digit: u32| {
        format!(
            "define internal void @append{digit}() {{
  %old = load i32, ptr addrspace(1) @digits
  %shifted = mul i32 %old, 10
  %new = add i32 %shifted, {digit}
  store i32 %new, ptr addrspace(1) @digits
  ret void
}}\n"
        )
    };
    let entries = [(65535, 3), (200, 2), (101, 1)].map(|(priority, digit)| {
        format!("{{ i32, ptr, ptr }} {{ i32 {priority}, ptr @append{digit}, ptr null }}")
    });
    let lists = ["ctors", "dtors"].map(|list| {
        format!(
            "@llvm.global_{list} = appending addrspace(1) global [3 x {{ i32, ptr, ptr }}] [{}]\n",
            entries.join(", ")
        )
    });
    let code = kernel("", "%result = load i32, ptr addrspace(1) @digits")
        + &[1, 2, 3].map(appends).concat();
    let workspace = Workspace::new(&format!(
        "@digits = addrspace(1) global i32 0\n{}{code}",
        lists.concat()
    ));
    workspace.expect(LAUNCH, IDS.map(|_| 123));
    workspace.files.write("k.s", workspace.emit("asm", ""));
    assert_eq!(
        workspace.launch(&format!("k.s --kernel k {LAUNCH}"))[0],
        123
    );
}

const PROGRAM: &str = "typedef struct { long a; char b[3]; } Pair;
static long sum(int count, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, count);
    long total = __builtin_va_arg(list, Pair).b[2];
    while (count--) total += __builtin_va_arg(list, int) * (long)__builtin_va_arg(list, double);
    __builtin_va_end(list);
    return total;
}
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__attribute__((amdgpu_kernel)) void k(__attribute__((address_space(1))) int *out) {
    int id = __builtin_amdgcn_workitem_id_x(), count = id % 5 + 1, squares[count];
    for (int i = 0; i < count; i++) squares[i] = i * i;
    unsigned __int128 wide = ((unsigned __int128)(id + 1) << 100) / (((unsigned __int128)1 << 98) + id);
    Pair pair = {1, {2, 3, id}};
    out[id] = sum(2, pair, 3, 4.0, id, 2.0) + squares[count - 1] + fibonacci(id % 8) + (int)(float)wide;
}";

fn what_clang_emits_at_each_level_gives_the_same() {
    let wide = |id: i64| (((id as u128 + 1) << 100) / ((1 << 98) + id as u128)) as i64;
    let expected = IDS.map(|id| {
        3 * id + 12 + (id % 5).pow(2) + [0, 1, 1, 2, 3, 5, 8, 13][id as usize % 8] + wide(id)
    });
    let workspace = Workspace::default();
    workspace.files.write("k.c", PROGRAM);
    for clang in [CLANG, CLANG_22] {
        for level in ["-O0", "-O1", "-O3", "-O2 -Xclang -disable-llvm-passes"] {
            workspace.judge(
                clang,
                &format!(
                    "--target=amdgcn-amd-amdhsa -mcpu=$ARCH -nogpulib -S -emit-llvm {level} k.c"
                ),
            );
            workspace.forget_processor();
            workspace.expect_from("gfx700", LAUNCH, expected.clone());
        }
    }
}

fn device_library_functions_give_what_llvms_do() {
    let calls = [
        ("float", "__ocml_sin_f32(float %x)"),
        ("float", "__ocml_pow_f32(float %x, float 1.5)"),
        ("float", "__ocml_tgamma_f32(float %x)"),
        ("float", "__ocml_cvtrtz_f32_u32(i32 -1)"),
        ("double", "__ocml_exp_f64(double %y)"),
        ("double", "__ocml_cos_f64(double %y)"),
        ("double", "__ocml_erf_f64(double %y)"),
        ("i32", "__ockl_wfred_add_i32(i32 %id)"),
        ("i64", "__ockl_get_local_size(i32 0)"),
    ];
    let mut ir = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {\n%id = call i32 @llvm.amdgcn.workitem.id.x()
%whole = uitofp i32 %id to float\n%x = fmul float %whole, 0.375\n%y = fpext float %x to double\n"
        .to_owned();
    let mut declarations = "declare i32 @llvm.amdgcn.workitem.id.x()\n".to_owned();
    for (index, (ty, call)) in calls.into_iter().enumerate() {
        let widen = if ty.starts_with('i') {
            "sitofp"
        } else if ty == "float" {
            "fpext"
        } else {
            "bitcast"
        };
        ir += &format!(
            "%r{index} = call {ty} @{call}\n%d{index} = {widen} {ty} %r{index} to double
%p{index} = getelementptr [{} x double], ptr addrspace(1) %out, i32 %id, i32 {index}
store double %d{index}, ptr addrspace(1) %p{index}\n",
            calls.len()
        );
        let (name, arguments) = call.split_once('(').unwrap();
        let types: Vec<&str> = arguments
            .split(", ")
            .filter_map(|argument| argument.split(' ').next())
            .collect();
        declarations += &format!("declare {ty} @{name}({})\n", types.join(", "));
    }
    let workspace = Workspace::new(&format!("{ir}ret void\n}}\n{declarations}"));
    let results = |flags: &str| -> Vec<f64> {
        let line = format!(
            "run k.ll {flags} --check all --global 64 --local 64 --print 0 --arg buf:f64:{}",
            64 * calls.len()
        );
        workspace
            .run(&line)
            .split_whitespace()
            .map(|number| number.parse().unwrap())
            .collect()
    };
    let expected = results("--backend llvm");
    for level in ["-O0", "-O2"] {
        for (index, (found, &expected)) in results(level).into_iter().zip(&expected).enumerate() {
            let (ty, call) = calls[index % calls.len()];
            let tolerance = expected.abs() * if ty == "float" { 1e-6 } else { 1e-15 };
            assert!(
                found == expected || (found - expected).abs() <= tolerance,
                "{call} {level}: {found}, not {expected}"
            );
        }
    }
}

fn missing_device_libraries_are_named() {
    let workspace = Workspace::new(
        &(kernel("", "%result = call i32 @__ockl_lane_u32()") + "declare i32 @__ockl_lane_u32()"),
    );
    for name in ["ocml.bc", "ockl.bc"] {
        workspace.files.write(name, b"BC\xc0\xde and no more");
    }
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_wavekit"));
    command
        .args("compile k.ll --arch gfx900 -o k.o".split(' '))
        .current_dir(workspace.files.folder());
    for (folder, cause) in [(".", "damaged"), ("absent", "holds no ocml.bc")] {
        let error = String::from_utf8(
            command
                .env("WAVEKIT_DEVICE_LIBS", folder)
                .output()
                .unwrap()
                .stderr,
        )
        .unwrap();
        assert!(
            error.contains("k.ll:") && error.contains("@__ockl_lane_u32") && error.contains(cause),
            "{error}"
        );
    }
}

fn line_tables_name_the_source() {
    let workspace = Workspace::new(&kernel("", "%result = mul i32 %id, %id"));
    workspace.files.write(
        "square.cl",
        "kernel void k(global int *p) {\n  int x = p[get_local_id(0)];\n  p[1] = x * x;\n}",
    );
    for (source, line) in [("k.ll", 5), ("square.cl", 3)] {
        let flags = format!("{source} --backend native --arch $ARCH -g");
        workspace.run(&format!("build {flags} -o k.hsaco"));
        workspace.judge(LLVM_DWARFDUMP, "--verify k.hsaco");
        let code = workspace.judge(wavekit_testkit::LLVM_OBJDUMP, "-d k.hsaco");
        let product = code.lines().find(|line| line.contains("v_mul")).unwrap();
        let address = product
            .split_once("// ")
            .unwrap()
            .1
            .split(':')
            .next()
            .unwrap();
        let found = workspace.judge(LLVM_DWARFDUMP, &format!("--lookup=0x{address} k.hsaco"));
        assert!(
            found.contains(&format!("{source}', line {line}, ")),
            "{found}"
        );

        workspace.run(&format!("compile {flags} --emit asm -o k.s"));
        workspace.judge(
            LLVM_MC,
            "-triple=amdgcn-amd-amdhsa -mcpu=$ARCH -filetype=obj k.s -o k.o",
        );
        assert!(
            workspace
                .judge(LLVM_DWARFDUMP, "--debug-line k.o")
                .contains(source)
        );
    }
    let without_lines = |listing: String| {
        listing
            .lines()
            .filter(|line| !line.starts_with("\t.loc") && !line.starts_with("\t.file"))
            .collect::<String>()
    };
    assert_eq!(
        without_lines(workspace.emit("asm", "-g")),
        without_lines(workspace.emit("asm", ""))
    );
}
