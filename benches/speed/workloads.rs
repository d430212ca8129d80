//! The kernels, with their inputs.

use std::cell::RefCell;

use half::f16;
use wavekit_testkit::Random;

/// A kernel whose arguments are its output, then its inputs, then perhaps a number.
pub struct Workload {
    pub name: &'static str,
    pub source: &'static str,
    pub global: Vec<u32>,
    pub local: &'static [u32],
    pub output_words: usize,
    pub inputs: Vec<Vec<u32>>,
    pub number: Option<u32>,
    /// Whether its output is floats whose last bits depend on the device.
    pub is_approximate: bool,
}

impl Workload {
    /// What its buffers start with.
    pub fn contents(&self) -> impl Iterator<Item = Vec<u32>> {
        std::iter::once(vec![0; self.output_words]).chain(self.inputs.iter().cloned())
    }

    /// Tune the emulator without these. They show whether a gain holds for other code.
    pub fn is_set_aside(&self) -> bool {
        SET_ASIDE.contains(&self.name)
    }

    fn output(mut self, words: usize) -> Workload {
        self.output_words = words;
        self
    }

    fn input(mut self, words: Vec<u32>) -> Workload {
        self.inputs.push(words);
        self
    }

    fn number(mut self, number: u32) -> Workload {
        self.number = Some(number);
        self
    }

    fn approximate(mut self) -> Workload {
        self.is_approximate = true;
        self
    }
}

const SET_ASIDE: [&str; 8] = [
    "triad",
    "lookup",
    "rotate_image",
    "logistic",
    "ripple",
    "half_rows",
    "commonest",
    "scan",
];

/// Those that come first, and are also part of the compiler's corpus.
pub const IN_CORPUS: usize = 6;

macro_rules! kernel {
    ($name:literal, $global:expr, $local:expr) => {
        Workload {
            name: $name,
            source: include_str!(concat!("kernels/", $name, ".cl")),
            global: $global.into(),
            local: &$local,
            output_words: 0,
            inputs: Vec::new(),
            number: None,
            is_approximate: false,
        }
    };
}

pub fn all() -> Vec<Workload> {
    shrunk(0)
}

/// With a quarter of the work for each of `steps`, or less.
pub fn shrunk(steps: u32) -> Vec<Workload> {
    let side = |side: u32| side >> steps;
    let area = |power: u32| 1usize << (power - 2 * steps);
    let line = |power: u32| [area(power) as u32];
    let random = RefCell::new(Random(1));
    let draw = |count: usize, value: &dyn Fn(u32) -> u32| -> Vec<u32> {
        let random = &mut *random.borrow_mut();
        (0..count).map(|_| value(random.bits() as u32)).collect()
    };
    let words = |count: usize| draw(count, &|word| word);
    // Small whole numbers keep float results exact, whether or not a device fuses its
    // multiplications.
    let floats = |count: usize| draw(count, &|word| ((word % 16) as f32).to_bits());
    let half = |word: u32| u32::from(f16::from_f32((word % 16) as f32).to_bits());
    let halves = |count: usize| draw(count / 2, &|word| half(word >> 16) << 16 | half(word));
    let mut workloads = vec![
        kernel!("matrix", [side(512); 2], [16, 16])
            .output(area(18))
            .input(floats(area(18)))
            .input(floats(area(18)))
            .number(side(512)),
        kernel!("mandelbrot", [side(1024); 2], [16, 16])
            .output(area(20))
            .number(256),
        kernel!("hash", line(20), [256])
            .output(area(21))
            .input(words(area(21)))
            .number(32),
        kernel!("reduction", line(23), [256])
            .output(area(15))
            .input(words(area(23))),
        kernel!("histogram", line(21), [256])
            .output(256)
            .input(words(area(21))),
        kernel!("stencil", [side(4096); 2], [64, 4])
            .output(area(24))
            .input(floats(area(24)))
            .number(side(4096)),
    ];

    let rows = area(18);
    let mut row_starts = vec![0];
    for length in draw(rows, &|word| 8 + word % 17) {
        row_starts.push(row_starts[row_starts.len() - 1] + length);
    }
    let entries = row_starts[rows] as usize;
    workloads.extend([
        kernel!("axpy", line(24), [256])
            .output(area(24))
            .input(floats(area(24)))
            .input(floats(area(24)))
            .number(area(24) as u32),
        kernel!("transpose", [side(2048); 2], [16, 16])
            .output(area(22))
            .input(floats(area(22)))
            .number(side(2048)),
        kernel!("sparse", line(18), [256])
            .output(rows)
            .input(row_starts)
            .input(draw(entries, &|word| word % rows as u32))
            .input(floats(entries))
            .input(floats(rows)),
        kernel!("gravity", [side(4096)], [128])
            .output(side(4096) as usize)
            .input(floats(side(4096) as usize))
            .number(side(4096))
            .approximate(),
        kernel!("options", line(20), [256])
            .output(area(20))
            .input(floats(area(20)))
            .input(floats(area(20)))
            .approximate(),
        kernel!("halves", line(23), [256])
            .output(area(22))
            .input(halves(area(23))),
        kernel!("median", line(16), [64])
            .output(area(16))
            .input(words(area(21)))
            .number(32),
        kernel!("tally", line(21), [256])
            .output(1 << 16)
            .input(words(area(21))),
        kernel!("digits", line(21), [256])
            .output(area(21))
            .input(words(area(21)))
            .number(10),
        kernel!("grey", line(23), [256])
            .output(area(21))
            .input(words(3 * area(21))),
        kernel!("triad", line(22), [256])
            .output(area(24))
            .input(floats(area(24)))
            .input(floats(area(24))),
        kernel!("lookup", line(23), [256])
            .output(area(23))
            .input(words(area(23)))
            .input(floats(4097)),
        kernel!("rotate_image", [side(2048); 2], [16, 16])
            .output(area(22))
            .input(words(area(22)))
            .number(side(2048)),
        kernel!("logistic", line(17), [256])
            .output(area(17))
            .input(floats(area(17)))
            .number(200)
            .approximate(),
        kernel!("ripple", line(20), [256])
            .output(area(20))
            .input(floats(area(20)))
            .approximate(),
        kernel!("half_rows", [side(4096)], [128])
            .output(side(4096) as usize)
            .input(halves(area(24)))
            .input(halves(side(4096) as usize))
            .number(side(4096)),
        kernel!("commonest", line(16), [64])
            .output(area(16))
            .input(words(area(22)))
            .number(64),
        kernel!("scan", line(21), [256])
            .output(area(21) + 1)
            .input(words(area(21))),
    ]);
    workloads
}
