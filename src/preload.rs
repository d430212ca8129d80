//! The library that `wavekit exec` preloads.
//!
//! The compiler takes this for a program, and would reach any thread-local from here in a way that
//! a library cannot. So there is nothing here but jumps to `wavekit_driver`.

#![cfg_attr(preload, no_main)]

#[cfg(preload)]
wavekit_driver::interpose!();

// Where the library starts if it is run. Nothing is relocated then, so it can only make system
// calls.
#[cfg(preload)]
std::arch::global_asm!(
    ".globl refuse_to_run",
    "refuse_to_run:",
    "mov eax, 1; mov edi, 2; lea rsi, [rip + 2f]; lea rdx, [rip + 3f]; sub rdx, rsi; syscall",
    "mov eax, 60; mov edi, 2; syscall",
    r#"2: .ascii "wavekit-driver is a library; run `wavekit exec -- PROGRAM` instead\n""#,
    "3:",
);

#[cfg(not(preload))]
fn main() {
    eprintln!("wavekit-driver serves `wavekit exec`, which needs Linux on x86-64 with glibc");
    std::process::exit(2);
}
