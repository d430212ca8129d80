//! LLVM's code and ours for each generation, through the emulator, the assembler and the
//! disassembler.

use std::collections::BTreeMap;

use wavekit_testkit::{
    CLANG, CLANG_22, DEVICE_LIBS_V6, LIBROCRAND, LLVM_OBJDUMP, Random, Suite, Tool, tests,
};

use crate::Shell;

/// The target to build for, with clang's further words, and the processor that runs it.
const BUILDS: [(&str, &str); 22] = [
    ("gfx600", "gfx600"),
    ("gfx700", "gfx700"),
    ("gfx802", "gfx802"),
    ("gfx803", "gfx803"),
    ("gfx906", "gfx906"),
    ("gfx908", "gfx908"),
    ("gfx90a:xnack+", "gfx90a:xnack+"),
    ("gfx942", "gfx942"),
    ("gfx942 -- -mllvm -amdgpu-kernarg-preload-count=2", "gfx942"),
    ("gfx1010", "gfx1010"),
    ("gfx1030", "gfx1030"),
    ("gfx1030 -- -mwavefrontsize64", "gfx1030"),
    ("gfx1100", "gfx1100"),
    ("gfx1100 -- -mwavefrontsize64", "gfx1100"),
    ("gfx1151", "gfx1151"),
    ("gfx1200", "gfx1200"),
    ("gfx1201 -- -mwavefrontsize64", "gfx1201"),
    ("gfx9-generic", "gfx906"),
    ("gfx10-1-generic", "gfx1012"),
    ("gfx10-3-generic", "gfx1032"),
    ("gfx11-generic", "gfx1103"),
    ("gfx12-generic", "gfx1201"),
];

pub fn add(suite: &mut Suite) {
    for (index, (target, device)) in BUILDS.into_iter().enumerate() {
        // Before GFX9, clang 22's unoptimised functions need flat addressing and look for its
        // apertures at address 0xc0.
        let clang = if index < 4 {
            CLANG
        } else {
            [CLANG_22, CLANG][index % 2]
        };
        let name = format!("code from {} for {target} runs and assembles", clang.name);
        suite.test(name, &[clang, DEVICE_LIBS_V6], move || {
            code_runs_and_assembles(clang, target, device)
        });
    }
    for (processor, wave_size) in [
        ("gfx908", 64),
        ("gfx90a", 64),
        ("gfx942", 64),
        ("gfx1100", 32),
        ("gfx1200", 32),
    ] {
        for backend in ["llvm", "native"] {
            let name = format!("matrix products on {processor} match the host ({backend})");
            suite.test(name, &[CLANG_22, DEVICE_LIBS_V6], move || {
                matrix_products_match_the_host(processor, wave_size, backend)
            });
        }
    }
    tests!(suite, [LIBROCRAND, LLVM_OBJDUMP]: rocrand_disassembles_as_with_llvm_objdump);
}

fn mixed_on_the_host(input: &[u32]) -> Vec<u32> {
    let mut out = vec![
        input
            .iter()
            .filter(|&&x| x % 3 != 0)
            .fold(0u32, |sum, &x| sum.wrapping_add(x)),
    ];
    for (id, &x) in input.iter().enumerate() {
        let group = id / 96;
        let y = input[id / 96 * 96 + (id + 37) % 96];
        let row = [
            (x, 0),
            (y, 0),
            (x, 1),
            (y, 2),
            (x, 3),
            (y, 4),
            (x, 5),
            (y, 6),
        ]
        .map(|(a, b)| a.wrapping_add(b));
        out.extend([
            (0..y % 7).fold(y, |at, step| {
                (x.wrapping_mul(at % 40) ^ y).wrapping_add(step)
            }),
            row[x as usize % 8].wrapping_add(row[group]),
            ((u64::from(x) * u64::from(x) + u64::from(y)) / u64::from(y | 1)) as u32,
            (f64::from(x) / f64::from(y | 1) * 1000.0) as u32,
            (i32::from((x as u16).wrapping_mul((y >> 16) as u16)) + i32::from(y as i8)) as u32,
            (input[group] as f32).mul_add(0.25, group as f32).to_bits(),
        ]);
    }
    out
}

fn code_runs_and_assembles(clang: Tool, target: &str, device: &str) {
    let shell = Shell::new().with("WAVEKIT_CLANG", clang.path());
    let mut random = Random(7);
    let input: Vec<u32> = (0..8 * 96).map(|_| random.bits() as u32).collect();
    let expected = mixed_on_the_host(&input);
    shell.files.write("mixed.cl", include_str!("mixed.cl"));
    shell.files.write("input", bytemuck::cast_slice(&input));
    let arguments = format!(
        "--arg buf:u32:{} --arg buf=input --save 0=output",
        expected.len()
    );
    for level in [
        "-O0 --backend native",
        "-O2 --backend native",
        "-O0 --backend llvm",
        "-O2 --backend llvm",
    ] {
        shell.ok(&format!(
            "build mixed.cl -o k.hsaco {level} --arch {target}"
        ));
        shell.ok(&format!("check k.hsaco --arch {device}"));
        shell.ok(&format!("run k.hsaco --device emu:{device} --check all --global 48,4,4 --local 24,2,2 {arguments}"));
        assert!(
            shell.files.read("output") == bytemuck::cast_slice::<_, u8>(&expected),
            "{level}"
        );
    }
    shell.ok(&format!(
        "compile mixed.cl -o k.s -O2 --emit asm --backend llvm --arch {target}"
    ));
    shell.ok(&format!(
        "build k.s -o ours.hsaco --backend native --arch {}",
        target.split(' ').next().unwrap()
    ));
    assert_eq!(
        instructions(&shell.ok("disasm ours.hsaco"), ";"),
        instructions(&shell.ok("disasm k.hsaco"), ";")
    );
}

/// Small integers make every product exact in every type.
fn matrix_products_match_the_host(processor: &str, wave_size: u32, backend: &str) {
    let shell = Shell::new().with("WAVEKIT_CLANG", CLANG_22.path());
    shell
        .files
        .write("products.cl", include_str!("products.cl"));
    shell.ok(&format!(
        "build products.cl --backend {backend} --arch {processor} -o k.hsaco"
    ));
    shell.ok(&format!("check k.hsaco --arch {processor}"));
    let json = shell.json("k.hsaco");
    let mut random = Random(3);
    let kernels = json["code_objects"][0]["kernels"].as_array().unwrap();
    assert!(kernels.len() >= 3);
    for name in kernels
        .iter()
        .map(|kernel| kernel["name"].as_str().unwrap())
    {
        let [side, depth] =
            [1, 2].map(|part| name.split('_').nth(part).unwrap().parse::<usize>().unwrap());
        let [a, b, c] = [("a", depth), ("b", depth), ("c", side)].map(|(file, length)| {
            let tile: Vec<f32> = (0..side * length)
                .map(|_| random.below(41) as f32 - 20.0)
                .collect();
            shell.files.write(file, bytemuck::cast_slice(&tile));
            tile
        });
        let arguments = format!(
            "--arg buf:f32:{} --arg buf=a --arg buf=b --arg buf=c --save 0=d",
            c.len()
        );
        shell.ok(&format!(
            "run k.hsaco --kernel {name} --check all --global {wave_size} {arguments}"
        ));
        let element = |at: usize| {
            (0..depth)
                .map(|k| a[at / side * depth + k] * b[k * side + at % side])
                .sum::<f32>()
        };
        let expected: Vec<f32> = (0..c.len()).map(|at| element(at) + c[at]).collect();
        let got: Vec<f32> = shell
            .files
            .read("d")
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_le_bytes(bytes))
            .collect();
        assert_eq!(got, expected, "{name}");
    }
}

/// Without padding, and without the targets of branches, for which we print labels.
fn instructions<'a>(listing: &'a str, comment: &str) -> Vec<&'a str> {
    located(listing, comment)
        .into_values()
        .filter(|&text| text != "s_code_end")
        .collect()
}

fn located<'a>(listing: &'a str, comment: &str) -> BTreeMap<u64, &'a str> {
    let line = |line: &'a str| {
        let (text, note) = line.strip_prefix([' ', '\t'])?.split_once(comment)?;
        let text = text.trim();
        let address = note.trim().split(':').next()?;
        let is_branch = text.starts_with("s_branch") || text.starts_with("s_cbranch");
        Some((
            u64::from_str_radix(address, 16).ok()?,
            if is_branch {
                text.split(' ').next()?
            } else {
                text
            },
        ))
    };
    listing.lines().filter_map(line).collect()
}

fn rocrand_disassembles_as_with_llvm_objdump() {
    let shell = Shell::new();
    let files = shell.ok(&format!("extract {} -o out", LIBROCRAND.path().display()));
    assert_eq!(files.lines().count(), 7);
    for file in files.lines() {
        let listings = [
            shell.ok(&format!("disasm {file}")),
            shell.judge(LLVM_OBJDUMP, &format!("-d {file}")),
        ];
        let ours = located(&listings[0], ";");
        let theirs = located(&listings[1], "//");
        assert!(theirs.len() > 10_000);
        for (address, text) in theirs {
            // Between functions. The last two are what zeros decode as.
            let is_padding = matches!(
                text,
                "s_nop 0" | "s_code_end" | "v_illegal" | "v_cndmask_b32_e32 v0, s0, v0, vcc"
            );
            assert_eq!(
                ours.get(&address).or(is_padding.then_some(&text)),
                Some(&text),
                "{file} at {address:#x}"
            );
        }
    }
}
