//! AMD's runtimes, which judge us under `wavekit exec`, and the device that the runtime's tests
//! use.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Scratch, Tool};

pub const HIPCC: Tool = Tool::program("hipcc");
pub const ROCRAND: Tool = Tool::file("rocRAND", &["/usr/include/rocrand/rocrand.h"]);
pub const LIBROCRAND: Tool =
    Tool::file("librocrand", &["/usr/lib/x86_64-linux-gnu/librocrand.so.1"]);
pub const ROCPRIM: Tool = Tool::file("rocPRIM", &["/usr/include/rocprim/rocprim.hpp"]);
/// Debian's, which programs find by themselves.
pub const HIP_5: Tool = Tool::file("HIP 5", &["/usr/lib/x86_64-linux-gnu/libamdhip64.so.5"]);
/// conda-forge's, which `scripts/test` installs if there is a `micromamba`.
pub const HIP_6: Tool = Tool::cached("HIP 6", "hip-6/lib/libamdhip64.so.6");
pub const HIP_7: Tool = Tool::unpacked("HIP 7", "WAVEKIT_TEST_HIP_7", "lib/libamdhip64.so.7");
pub const ROCBLAS: Tool = Tool::unpacked("rocBLAS", "WAVEKIT_TEST_ROCBLAS", "lib/librocblas.so");

/// Names the [`runner`] of the HIP that the test device is reached through.
const RUNNER: &str = "WAVEKIT_TEST_RUNNER";

/// An unpacked ROCm needs a newer libc, so a program that uses it must be started through this
/// script.
pub fn runner(rocm: Tool) -> Option<PathBuf> {
    rocm.unpacked_in().map(|folder| folder.join("run"))
}

/// A command for a program that opens the test device.
pub fn command_on_test_device(program: impl AsRef<OsStr>) -> Command {
    let Some(runner) = std::env::var_os(RUNNER) else {
        return Command::new(program);
    };
    let mut command = Command::new(runner);
    command.arg(program);
    command
}

/// Makes a command, and any program that it starts, use this HIP runtime. Unless that has a
/// [`runner`], it does not matter which one the program was linked with.
pub fn use_hip<'c>(command: &'c mut Command, hip: Tool, scratch: &Scratch) -> &'c mut Command {
    if let Some(runner) = runner(hip) {
        return command.env(RUNNER, runner).env("WAVEKIT_HIP", hip.path());
    }
    let library = hip.path();
    let folder = scratch.folder().join(hip.name);
    if std::fs::create_dir(&folder).is_ok() {
        #[cfg(unix)]
        std::os::unix::fs::symlink(&library, folder.join("libamdhip64.so.5"))
            .expect("a link in a new folder");
    }
    let folders = [&*folder, library.parent().unwrap_or(Path::new("/"))];
    command
        .env(
            "LD_LIBRARY_PATH",
            std::env::join_paths(folders).expect("no colons"),
        )
        .env("WAVEKIT_HIP", library)
}

/// What `WAVEKIT_TEST_DEVICE` names, by default the emulator.
pub fn device_name() -> String {
    std::env::var("WAVEKIT_TEST_DEVICE").unwrap_or_else(|_| "emu:gfx900".to_owned())
}

/// Only then can a test fault or hang a kernel and go on.
pub fn device_is_emulator() -> bool {
    device_name().starts_with("emu")
}
