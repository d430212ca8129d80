//! The emulator, mostly on code that LLVM made.

use crate::Shell;
use wavekit_testkit::{CLANG, DEVICE_LIBS, Random, Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(suite, [CLANG, DEVICE_LIBS]: each_deleted_wait_is_reported, double_mathematics_matches_the_host);
    tests!(suite, [CLANG, DEVICE_LIBS]: half_arithmetic_matches_the_host, wave_scans_match_the_host);
    tests!(suite, []: the_helpers_of_division_follow_the_hardware, sram_ecc_decides_what_a_half_load_keeps);
    tests!(suite, []: native_code_joins_halves_under_sram_ecc, the_stack_size_can_be_set);
}

fn shell() -> Shell {
    Shell::new().with("WAVEKIT_CLANG", CLANG.path())
}

fn shell_with(name: &str, source: &str) -> Shell {
    let shell = Shell::new();
    shell.files.write(name, source);
    shell
}

/// Runs the only kernel of `source` with its checks on, and gives its first argument as it then is.
fn run(source: &str, items: usize, input: &[u8], output_size: usize, flags: &str) -> Vec<u8> {
    let shell = shell();
    shell.files.write("kernel.cl", source);
    shell.files.write("input", input);
    let arguments = format!("--arg buf:u8:{output_size} --arg buf=input --save 0=output");
    shell.ok(&format!(
        "run kernel.cl --device emu:gfx900 --check all --global {items} {arguments} {flags}"
    ));
    shell.files.read("output")
}

fn the_helpers_of_division_follow_the_hardware() {
    let shell = shell_with("k.ll", include_str!("emulator/division-helpers.ll"));
    for processor in ["gfx803", "gfx900", "gfx1100"] {
        let launch = "--global 1 --arg buf:f32:4 --arg f32=0 --arg f32=1 --print 0";
        let printed = shell.ok(&format!("run k.ll --device emu:{processor} {launch}"));
        let values = Vec::from_iter(
            printed
                .split_whitespace()
                .map(|value| value.parse::<f32>().unwrap()),
        );
        assert_eq!(values, [3.0 * 2f32.powi(-64), 1.0, 1.0, 1.0], "{processor}");
    }
}

fn sram_ecc_decides_what_a_half_load_keeps() {
    let source = r#"define amdgpu_kernel void @k(ptr addrspace(1) %out) {
        %both = call i32 asm sideeffect "global_load_short_d16_hi $0, $1, off\0As_waitcnt vmcnt(0)", "=v,v,0"(ptr addrspace(1) %out, i32 1)
        store i32 %both, ptr addrspace(1) %out
        ret void
    }"#;
    let shell = shell_with("k.ll", source);
    let cleared = 2 << 16;
    let kept = 2 << 16 | 1;
    for (code, device, expected) in [
        ("gfx900", "gfx900", kept),
        ("gfx1030", "gfx1030", kept),
        ("gfx906", "gfx906", cleared),
        ("gfx908", "gfx908", cleared),
        ("gfx942", "gfx942", cleared),
        ("gfx90a", "gfx90a:sramecc+", cleared),
        ("gfx90a", "gfx90a:sramecc-", kept),
        ("gfx90a:sramecc-", "gfx90a", kept),
        ("gfx9-generic", "gfx906", kept),
    ] {
        shell.ok(&format!("build k.ll --arch {code} -o k.hsaco"));
        let printed = shell.ok(&format!(
            "run k.hsaco --device emu:{device} --global 1 --arg buf:u32=2 --print 0"
        ));
        assert_eq!(printed, format!("{expected}\n"), "{code} on {device}");
    }
}

/// This is the shape that LLVM makes two half loads of, where the other half is kept.
fn native_code_joins_halves_under_sram_ecc() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) %values) {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %first = getelementptr i16, ptr addrspace(1) %values, i32 %id
        %third = getelementptr i16, ptr addrspace(1) %first, i32 2
        %high = load volatile i16, ptr addrspace(1) %first
        %low = load volatile i16, ptr addrspace(1) %third
        %half = insertelement <2 x i16> poison, i16 %low, i32 0
        %both = insertelement <2 x i16> %half, i16 %high, i32 1
        store <2 x i16> %both, ptr addrspace(1) %first
        ret void
    }";
    let shell = shell_with("k.ll", source);
    for processor in ["gfx906", "gfx908", "gfx90a", "gfx942"] {
        let line = format!(
            "run k.ll --device emu:{processor}:sramecc+ --global 1 --arg buf:u16=1,2,3 --print 0"
        );
        assert_eq!(shell.ok(&line), "3 1 3\n", "{processor}");
    }
}

fn the_stack_size_can_be_set() {
    let shell = shell_with("k.ll", include_str!("emulator/recursion.ll"));
    for version in [4, 5] {
        shell.ok(&format!(
            "build k.ll --arch gfx900 --code-object-version {version} -o k.hsaco"
        ));
        let run = |flags: &str| {
            format!("run k.hsaco --global 1 --arg buf:i32:1 --arg i32=200 --print 0 {flags}")
        };
        shell.fails(&run(""), &["a stack overflow"]);
        assert_eq!(shell.ok(&run("--stack-size 100000 --check all")), "20100\n");
        shell.fails(&run("--stack-size 200000"), &["the limit is 131056"]);
    }
    let shallow = "run k.hsaco --global 1 --arg buf:i32:1 --arg i32=10";
    shell.ok(shallow);
    shell.fails(
        &format!("{shallow} --stack-size 1000"),
        &["a stack overflow", "`--stack-size`"],
    );
}

fn each_deleted_wait_is_reported() {
    let buffers = "--arg buf:u8:4096 --arg buf:u8:4096";
    for (source, launch) in [
        (
            include_str!("../../benches/speed/kernels/matrix.cl"),
            "--global 32,32 --local 16,16 --arg buf:f32:1024 --arg i32=32",
        ),
        (
            include_str!("../../benches/speed/kernels/reduction.cl"),
            "--global 256 --local 256",
        ),
        (
            include_str!("../../benches/speed/kernels/histogram.cl"),
            "--global 256 --local 256",
        ),
    ] {
        let shell = shell();
        shell.files.write("kernel.cl", source);
        shell.ok("compile kernel.cl --arch gfx900 --emit asm -o whole.s");
        let run =
            |file: &str| format!("run {file} --device emu:gfx900 --check all {buffers} {launch}");
        shell.ok(&run("whole.s"));

        let whole = String::from_utf8(shell.files.read("whole.s")).unwrap();
        let waits: Vec<usize> = whole.match_indices("s_waitcnt").map(|(at, _)| at).collect();
        assert!(waits.len() > 2);
        for at in waits {
            shell
                .files
                .write("broken.s", format!("{}; {}", &whole[..at], &whole[at..]));
            shell.fails(&run("broken.s"), &["waits: ", "before an s_waitcnt"]);
        }
    }
}

/// piglit has few cases in double precision, and none that reduce a huge angle.
fn double_mathematics_matches_the_host() {
    type Function = (&'static str, fn(f64) -> f64);
    let functions: [Function; 8] = [
        ("sin(x)", f64::sin),
        ("cos(x)", f64::cos),
        ("sqrt(x)", f64::sqrt),
        ("log(x)", f64::ln),
        ("exp(x)", f64::exp),
        ("cbrt(x)", f64::cbrt),
        ("atan(x)", f64::atan),
        ("fmod(x, 7.1)", |x| x % 7.1),
    ];
    let results = functions.map(|(call, _)| call).join(", ");
    let source = format!(
        "kernel void k(global double8 *out, global double *in) {{
            double x = in[get_global_id(0)];
            out[get_global_id(0)] = (double8)({results});
        }}"
    );
    let mut random = Random(1);
    let mut inputs: Vec<f64> = (0..2000)
        .map(|_| f64::from_bits(random.bits() >> 1))
        .filter(|x| x.is_finite())
        .collect();
    inputs.extend(
        (0..2000)
            .map(|_| random.bits() as f64 / 1e17)
            .chain([0.0, 5e-324, f64::MAX]),
    );
    let output = run(
        &source,
        inputs.len(),
        bytemuck::cast_slice(&inputs),
        64 * inputs.len(),
        "",
    );
    let mut output = output
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f64::from_le_bytes(bytes));
    for x in inputs {
        for ((call, host), got) in functions.into_iter().zip(&mut output) {
            assert!(
                got.to_bits().abs_diff(host(x).to_bits()) <= 4,
                "{call} of {x:e} is {got:e}, not {:e}",
                host(x)
            );
        }
    }
}

/// Every f16, against a neighbour, through the packed and the mixed-precision instructions.
fn half_arithmetic_matches_the_host() {
    use half::f16;
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global half8 *out, global half2 *in) {
            half2 v = in[get_global_id(0)];
            half tripled = (float)v.x * 3.0f;
            out[get_global_id(0)] = (half8)(v * v.yx, v - v.yx, floor(v.x), fmax(v.x, v.y), sqrt(v.x), tripled);
        }";
    let pairs: Vec<[f16; 2]> = (0..=u16::MAX)
        .map(|bits| [bits, bits.wrapping_mul(40503) | 1].map(f16::from_bits))
        .collect();
    let pairs: Vec<[f16; 2]> = pairs
        .into_iter()
        .filter(|[x, y]| !x.is_nan() && !y.is_nan())
        .collect();
    let output = run(
        source,
        pairs.len(),
        bytemuck::cast_slice(&pairs),
        16 * pairs.len(),
        "",
    );
    let mut output = output
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f16::from_le_bytes(bytes));
    for [x, y] in pairs.into_iter().map(|pair| pair.map(f16::to_f32)) {
        let expected = [
            x * y,
            y * x,
            x - y,
            y - x,
            x.floor(),
            x.max(y),
            x.sqrt(),
            x * 3.0,
        ]
        .map(f16::from_f32);
        for (place, (expected, got)) in expected.into_iter().zip(&mut output).enumerate() {
            assert!(
                got == expected || (got.is_nan() && expected.is_nan()),
                "result {place} of {x}, {y} is {got}"
            );
        }
    }
}

/// LLVM turns an atomic on one address into a scan across the wave, with DPP or with a loop over
/// its lanes.
fn wave_scans_match_the_host() {
    let source = "kernel void k(global uint *out, global uint *in) {
        uint id = get_global_id(0);
        if (in[id] % 3) out[1 + id] = atomic_add(out, in[id]);
    }";
    let mut random = Random(2);
    let values: Vec<u32> = (0..61).map(|_| random.below(1000) as u32).collect();
    let mut expected = vec![0; 62];
    for (id, value) in values
        .iter()
        .enumerate()
        .filter(|(_, value)| *value % 3 != 0)
    {
        expected[1 + id] = expected[0];
        expected[0] += value;
    }
    for strategy in ["DPP", "Iterative", "None"] {
        let flags = format!("--local 61 -- -mllvm -amdgpu-atomic-optimizer-strategy={strategy}");
        let output = run(source, 61, bytemuck::cast_slice(&values), 4 * 62, &flags);
        assert_eq!(
            output,
            bytemuck::cast_slice::<u32, u8>(&expected),
            "{strategy}"
        );
    }
}
