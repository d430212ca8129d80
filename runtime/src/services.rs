//! The host services that kernels reach through hidden arguments, none of which this runtime provides.
//!
//! Having such an argument does not mean using it: unoptimised kernels list them all. So a launch is not refused.
//! Each service gets an address of its own where nothing is mapped, and a fault there says which one was wanted.

use wavekit_loader::Environment;

const FIRST_ADDRESS: u64 = 0x0dea_0000_0000;
const SPAN: u64 = 1 << 32;

const SERVICES: [&str; 3] = ["printf", "a call to the host, such as HIP's printf or assert", "malloc"];

pub fn add_to(environment: Environment) -> Environment {
    let [printf_buffer, hostcall_buffer, heap] = [0, 1, 2].map(|index| FIRST_ADDRESS + index * SPAN);
    Environment { printf_buffer, hostcall_buffer, heap, ..environment }
}

pub fn wanted_at(address: u64) -> Option<&'static str> {
    SERVICES.get((address.checked_sub(FIRST_ADDRESS)? / SPAN) as usize).copied()
}
