//! The library that `wavekit cc` links to a program whose kernels launch kernels.
//!
//! Like `preload.rs`, it is built as a program, and so holds nothing but jumps.

#![cfg_attr(preload, no_main)]

/// The host's linker gives a function that it wraps this prefix.
#[cfg(preload)]
macro_rules! jumps {
    ($($name:ident = $function:ident,)+) => { $(
        std::arch::global_asm!(
            concat!(".globl __wrap_", stringify!($name)),
            concat!(".type __wrap_", stringify!($name), ", @function"),
            concat!("__wrap_", stringify!($name), ": jmp {}"),
            sym wavekit_runtime::hosted::calls::$function,
        );
    )+ };
}

#[cfg(preload)]
wavekit_runtime::with_wrapped!(jumps);

// The first is the compiler's `LINK_MARKER`. The second is where the library starts if it is run.
#[cfg(preload)]
std::arch::global_asm!(
    ".globl wavekit_cc_must_link_programs_that_launch_from_the_device",
    ".type wavekit_cc_must_link_programs_that_launch_from_the_device, @function",
    "wavekit_cc_must_link_programs_that_launch_from_the_device: ret",
    ".globl refuse_to_run",
    "refuse_to_run:",
    "mov eax, 1; mov edi, 2; lea rsi, [rip + 2f]; lea rdx, [rip + 3f]; sub rdx, rsi; syscall",
    "mov eax, 60; mov edi, 2; syscall",
    r#"2: .ascii "wavekit-launch is a library, which `wavekit cc` links to programs\n""#,
    "3:",
);

#[cfg(not(preload))]
fn main() {
    eprintln!("wavekit-launch serves `wavekit cc`, and needs Linux on x86-64 with glibc");
    std::process::exit(2);
}
