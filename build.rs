//! Links the program `wavekit-driver` as a shared library, which `wavekit exec` preloads.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(preload)");
    let is = |name, value| std::env::var(name).is_ok_and(|found| found == value);
    // ROCm itself is released for nothing else.
    if is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && is("CARGO_CFG_TARGET_ARCH", "x86_64")
    {
        let exports = std::path::Path::new(&std::env::var_os("OUT_DIR").expect("cargo sets it"))
            .join("exports");
        // The patterns cover the names in `wavekit_driver::interpose!`. Everything else stays
        // inside.
        let script = "{ global: open*; fopen*; readdir*; closedir; ioctl; sem_open; shm_open; drm*; amdgpu_*; \
            hipMalloc; __hipRegisterManagedVar; hipDeviceGetAttribute; hsa_agent_get_info; local: *; };";
        std::fs::write(&exports, script).expect("cargo's folder can be written");
        println!("cargo::rustc-cfg=preload");
        for argument in [
            "-shared",
            "-Wl,--entry=refuse_to_run",
            &format!("-Wl,--version-script={}", exports.display()),
        ] {
            println!("cargo::rustc-link-arg-bin=wavekit-driver={argument}");
        }
    }
}
