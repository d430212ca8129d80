//! The emulator on code that LLVM made.

use crate::Shell;
use wavekit_testkit::{CLANG, DEVICE_LIBS, Random, Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(suite, [CLANG, DEVICE_LIBS]: each_deleted_wait_is_reported, double_mathematics_matches_the_host);
    tests!(suite, [CLANG, DEVICE_LIBS]: half_arithmetic_matches_the_host, wave_scans_match_the_host);
}

fn shell() -> Shell {
    Shell::new().with("WAVEKIT_CLANG", CLANG.path())
}

/// Runs the only kernel of `source` with its checks on, and gives its first argument as it then is.
fn run(source: &str, items: usize, input: &[u8], output_size: usize, flags: &str) -> Vec<u8> {
    let shell = shell();
    shell.files.write("kernel.cl", source);
    shell.files.write("input", input);
    let arguments = format!("--arg buf:u8:{output_size} --arg buf=input --save 0=output");
    shell.ok(&format!("run kernel.cl --device emu:gfx900 --check all --global {items} {arguments} {flags}"));
    shell.files.read("output")
}

fn each_deleted_wait_is_reported() {
    let buffers = "--arg buf:u32:1024 --arg buf:u32:1024";
    for (source, launch) in [
        (
            include_str!("../../benches/speed/kernels/matrix.cl"),
            "--global 32,32 --local 16,16 --arg buf:u32:1024 --arg i32=32",
        ),
        (include_str!("../../benches/speed/kernels/reduction.cl"), "--global 256 --local 256"),
        (include_str!("../../benches/speed/kernels/histogram.cl"), "--global 256 --local 256"),
    ] {
        let shell = shell();
        shell.files.write("kernel.cl", source);
        shell.ok("compile kernel.cl --arch gfx900 --emit asm -o whole.s");
        let run = |file: &str| format!("run {file} --device emu:gfx900 --check all {buffers} {launch}");
        shell.ok(&run("whole.s"));

        let whole = String::from_utf8(shell.files.read("whole.s")).unwrap();
        let waits: Vec<usize> = whole.match_indices("s_waitcnt").map(|(at, _)| at).collect();
        assert!(waits.len() > 2);
        for at in waits {
            shell.files.write("broken.s", format!("{}; {}", &whole[..at], &whole[at..]));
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
    let mut inputs: Vec<f64> =
        (0..2000).map(|_| f64::from_bits(random.bits() >> 1)).filter(|x| x.is_finite()).collect();
    inputs.extend((0..2000).map(|_| random.bits() as f64 / 1e17).chain([0.0, 5e-324, f64::MAX]));
    let output = run(&source, inputs.len(), bytemuck::cast_slice(&inputs), 64 * inputs.len(), "");
    let mut output = output.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
    for x in inputs {
        for ((call, host), got) in functions.into_iter().zip(&mut output) {
            assert!(got.to_bits().abs_diff(host(x).to_bits()) <= 4, "{call} of {x:e} is {got:e}, not {:e}", host(x));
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
    let pairs: Vec<[f16; 2]> =
        (0..=u16::MAX).map(|bits| [bits, bits.wrapping_mul(40503) | 1].map(f16::from_bits)).collect();
    let pairs: Vec<[f16; 2]> = pairs.into_iter().filter(|[x, y]| !x.is_nan() && !y.is_nan()).collect();
    let output = run(source, pairs.len(), bytemuck::cast_slice(&pairs), 16 * pairs.len(), "");
    let mut output = output.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes));
    for [x, y] in pairs.into_iter().map(|pair| pair.map(f16::to_f32)) {
        let expected = [x * y, y * x, x - y, y - x, x.floor(), x.max(y), x.sqrt(), x * 3.0].map(f16::from_f32);
        for (place, (expected, got)) in expected.into_iter().zip(&mut output).enumerate() {
            assert!(got == expected || (got.is_nan() && expected.is_nan()), "result {place} of {x}, {y} is {got}");
        }
    }
}

/// LLVM turns an atomic on one address into a scan across the wave, with DPP or with a loop over its lanes.
fn wave_scans_match_the_host() {
    let source = "kernel void k(global uint *out, global uint *in) {
        uint id = get_global_id(0);
        if (in[id] % 3) out[1 + id] = atomic_add(out, in[id]);
    }";
    let mut random = Random(2);
    let values: Vec<u32> = (0..61).map(|_| random.below(1000) as u32).collect();
    let mut expected = vec![0; 62];
    for (id, value) in values.iter().enumerate().filter(|(_, value)| *value % 3 != 0) {
        expected[1 + id] = expected[0];
        expected[0] += value;
    }
    for strategy in ["DPP", "Iterative", "None"] {
        let flags = format!("--local 61 -- -mllvm -amdgpu-atomic-optimizer-strategy={strategy}");
        let output = run(source, 61, bytemuck::cast_slice(&values), 4 * 62, &flags);
        assert_eq!(output, bytemuck::cast_slice::<u32, u8>(&expected), "{strategy}");
    }
}
