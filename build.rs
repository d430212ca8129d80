//! Links the programs `wavekit-driver` and `wavekit-launch` as shared libraries. `wavekit exec`
//! preloads the first, and `wavekit cc` links programs to the second. It also links `wavekit` itself
//! so that it starts quickly.

/// The patterns cover the names in `wavekit_driver::interpose!`.
const DRIVER_EXPORTS: &str = "open*; fopen*; readdir*; closedir; ioctl; sem_open; shm_open; drm*; amdgpu_*; \
    hip*; _Z24hip*; __hipRegisterManagedVar; hsa_*;";
const LAUNCH_EXPORTS: &str = "__wrap_*; wavekit_cc_*;";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(preload)");
    let is = |name, value| std::env::var(name).is_ok_and(|found| found == value);
    // ROCm itself is released for nothing else.
    if is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && is("CARGO_CFG_TARGET_ARCH", "x86_64")
    {
        println!("cargo::rustc-cfg=preload");
        link_as_library("wavekit-driver", DRIVER_EXPORTS, &[]);
        // It starts threads, so it must stay loaded. It is copied beside programs, so it should be small.
        let flags = [
            "-Wl,-soname,libwavekit-launch.so.1",
            "-Wl,-z,nodelete",
            "-Wl,--strip-all",
        ];
        link_as_library("wavekit-launch", LAUNCH_EXPORTS, &flags);
        link_for_quick_start("wavekit");
    }
}

/// Starting is much of the time that compiling a small kernel takes, so the loader is left little
/// to do. At a fixed address the program's tables need no relocating, and with its own copy of the
/// unwinder it opens one library fewer.
fn link_for_quick_start(program: &str) {
    for argument in [
        "-no-pie",
        "-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state",
    ] {
        println!("cargo::rustc-link-arg-bin={program}={argument}");
    }
}

fn link_as_library(program: &str, exports: &str, flags: &[&str]) {
    let script =
        std::path::Path::new(&std::env::var_os("OUT_DIR").expect("cargo sets it")).join(program);
    std::fs::write(&script, format!("{{ global: {exports} local: *; }};"))
        .expect("cargo's folder can be written");
    let script = format!("-Wl,--version-script={}", script.display());
    for argument in ["-shared", "-Wl,--entry=refuse_to_run", &script]
        .iter()
        .chain(flags)
    {
        println!("cargo::rustc-link-arg-bin={program}={argument}");
    }
}
