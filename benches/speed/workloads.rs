//! The kernels, with their inputs.

use wavekit_testkit::Random;

/// A kernel whose arguments are its output, then its inputs, then perhaps a number.
pub struct Workload {
    pub name: &'static str,
    pub source: &'static str,
    pub global: &'static [u32],
    pub local: &'static [u32],
    pub output_words: usize,
    pub inputs: Vec<Vec<u32>>,
    pub number: Option<u32>,
}

pub fn all() -> Vec<Workload> {
    let mut random = Random(1);
    let mut words = |count: usize| (0..count).map(|_| random.bits() as u32).collect::<Vec<_>>();
    // Small whole numbers keep float results exact, whether or not a device fuses its multiplications.
    let floats = |words: Vec<u32>| words.into_iter().map(|word| ((word % 16) as f32).to_bits()).collect();
    macro_rules! workload {
        ($name:literal, $global:expr, $local:expr, $output_words:expr, [$($input:expr),*], $number:expr) => {
            Workload {
                name: $name,
                source: include_str!(concat!("kernels/", $name, ".cl")),
                global: &$global,
                local: &$local,
                output_words: $output_words,
                inputs: vec![$($input),*],
                number: $number,
            }
        };
    }
    vec![
        workload!("matrix", [512, 512], [16, 16], 1 << 18, [floats(words(1 << 18)), floats(words(1 << 18))], Some(512)),
        workload!("mandelbrot", [1024, 1024], [16, 16], 1 << 20, [], Some(256)),
        workload!("hash", [1 << 20], [256], 1 << 21, [words(1 << 21)], Some(32)),
        workload!("reduction", [1 << 23], [256], 1 << 15, [words(1 << 23)], None),
        workload!("histogram", [1 << 21], [256], 256, [words(1 << 21)], None),
        workload!("stencil", [4096, 4096], [64, 4], 1 << 24, [floats(words(1 << 24))], Some(4096)),
    ]
}
