//! The kernels, with their inputs.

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
}

impl Workload {
    /// What its buffers start with.
    pub fn contents(&self) -> impl Iterator<Item = Vec<u32>> {
        std::iter::once(vec![0; self.output_words]).chain(self.inputs.iter().cloned())
    }
}

pub fn all() -> Vec<Workload> {
    shrunk(0)
}

/// With a quarter of the work-items for each of `steps`.
pub fn shrunk(steps: u32) -> Vec<Workload> {
    let side = |side: u32| side >> steps;
    let area = |power: u32| 1usize << (power - 2 * steps);
    let line = |power: u32| [area(power) as u32];
    let mut random = Random(1);
    let mut words = |count: usize| (0..count).map(|_| random.bits() as u32).collect::<Vec<_>>();
    // Small whole numbers keep float results exact, whether or not a device fuses its
    // multiplications.
    let floats = |words: Vec<u32>| {
        words
            .into_iter()
            .map(|word| ((word % 16) as f32).to_bits())
            .collect()
    };
    macro_rules! workload {
        ($name:literal, $global:expr, $local:expr, $output_words:expr, [$($input:expr),*], $number:expr) => {
            Workload {
                name: $name,
                source: include_str!(concat!("kernels/", $name, ".cl")),
                global: $global.into(),
                local: &$local,
                output_words: $output_words,
                inputs: vec![$($input),*],
                number: $number,
            }
        };
    }
    vec![
        workload!(
            "matrix",
            [side(512); 2],
            [16, 16],
            area(18),
            [floats(words(area(18))), floats(words(area(18)))],
            Some(side(512))
        ),
        workload!(
            "mandelbrot",
            [side(1024); 2],
            [16, 16],
            area(20),
            [],
            Some(256)
        ),
        workload!(
            "hash",
            line(20),
            [256],
            area(21),
            [words(area(21))],
            Some(32)
        ),
        workload!(
            "reduction",
            line(23),
            [256],
            area(15),
            [words(area(23))],
            None
        ),
        workload!("histogram", line(21), [256], 256, [words(area(21))], None),
        workload!(
            "stencil",
            [side(4096); 2],
            [64, 4],
            area(24),
            [floats(words(area(24)))],
            Some(side(4096))
        ),
    ]
}
