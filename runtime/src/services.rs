//! The host services that kernels reach through hidden arguments and that this runtime lacks.
//!
//! Having such an argument does not mean using it: unoptimised kernels list them all. So a launch is not refused.
//! The service gets an address where nothing is mapped, and a fault there says that it was wanted.

use wavekit_loader::Environment;

const HEAP: std::ops::Range<u64> = 0x0dea_0000_0000..0x0deb_0000_0000;

pub fn add_to(environment: Environment) -> Environment {
    Environment { heap: HEAP.start, ..environment }
}

pub fn wanted_at(address: u64) -> Option<&'static str> {
    HEAP.contains(&address).then_some("malloc")
}
