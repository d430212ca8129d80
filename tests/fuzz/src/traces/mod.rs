//! The emulator's quick paths must do what its plain ones do. The bytes are the choices from which
//! a kernel is made.

mod access;
mod arithmetic;
mod device;
mod kernel;

use wavekit_emulator::{Compiling, Emulator};
use wavekit_isa::{Dialect, Features, Processor};
use wavekit_testkit::Random;

use kernel::{Choices, Kernel};

const PROCESSORS: [Processor; 7] = [
    Processor::GFX900,
    Processor::GFX90A,
    Processor::GFX942,
    Processor::GFX950,
    Processor::GFX1030,
    Processor::GFX1100,
    Processor::GFX1201,
];

pub fn seeds() -> Vec<Vec<u8>> {
    (0..64).map(random_choices).collect()
}

/// From a few instructions to some dozens.
pub fn random_choices(seed: u64) -> Vec<u8> {
    let mut random = Random(seed);
    let length = 16 << random.below(7);
    (0..length).map(|_| random.bits() as u8).collect()
}

fn dialect(choices: &mut Choices) -> Dialect {
    let processor = choices.one_of(&PROCESSORS);
    let has_wave32 = processor.has(Features::WAVE32);
    Dialect {
        processor,
        wave_size: if has_wave32 && choices.below(4) > 0 {
            32
        } else {
            64
        },
    }
}

fn variants(kernel: &Kernel) -> impl Iterator<Item = Emulator> {
    Emulator::variants(kernel.dialect.processor).expect("it is emulated")
}

/// Compiled traces give the bits, the count of instructions and the fault that the interpreter
/// gives, with each kind of the CPU's vectors.
pub fn run(bytes: &[u8]) {
    let choices = &mut Choices(bytes);
    let kernel = Kernel::mixed(dialect(choices), choices);
    for (plain, quick) in variants(&kernel).zip(variants(&kernel)).skip(1) {
        let plain = device::run(plain.with_compiling(Compiling::Never), &kernel);
        let quick = device::run(quick.with_compiling(Compiling::AtOnce), &kernel);
        plain.assert_same(&quick, &kernel);
    }
}

/// A matrix product gives the same with wide vectors as without. Says whether there was one.
pub fn run_product(bytes: &[u8]) -> bool {
    let choices = &mut Choices(bytes);
    let Some(kernel) = Kernel::product(dialect(choices), choices) else {
        return false;
    };
    let mut results = variants(&kernel).map(|emulator| device::run(emulator, &kernel));
    let plain = results.next().expect("every CPU has its baseline");
    results.for_each(|quick| plain.assert_same(&quick, &kernel));
    plain.fault.is_none()
}
