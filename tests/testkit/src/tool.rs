//! Finds and runs the outside programs and files that tests compare against.

use std::env;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A program or file that a test needs and that Rust alone does not bring.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    pub name: &'static str,
    place: Place,
    /// Whether `scripts/test` installs it, so that CI must have it.
    pub(crate) required_in_ci: bool,
}

#[derive(Clone, Copy, Debug)]
enum Place {
    Program,
    FirstOf(&'static [&'static str]),
    /// The first folder of device libraries, if it has this file.
    DeviceLibs(&'static str),
    /// Below the folder where `scripts/test` keeps what it downloads.
    Cached(&'static str),
    /// Below the folder that an environment variable names.
    Named {
        variable: &'static str,
        path: &'static str,
    },
}

pub const CLANG: Tool = Tool::program("clang-19");
pub const CMAKE: Tool = Tool::program("cmake");
pub const MAKE: Tool = Tool::program("make");
pub const LD_LLD: Tool = Tool::program("ld.lld-19");
pub const LLC: Tool = Tool::program("llc-19");
pub const LLVM_AS: Tool = Tool::program("llvm-as-19");
pub const LLVM_DWARFDUMP: Tool = Tool::program("llvm-dwarfdump-19");
pub const LLVM_MC: Tool = Tool::program("llvm-mc-19");
pub const LLVM_OBJDUMP: Tool = Tool::program("llvm-objdump-19");
pub const LLVM_READELF: Tool = Tool::program("llvm-readelf-19");
pub const OFFLOAD_BUNDLER: Tool = Tool::program("clang-offload-bundler-19");
pub const OPT: Tool = Tool::program("opt-19");

pub const CLANG_22: Tool = Tool::program("clang-22");
pub const LD_LLD_22: Tool = Tool::program("ld.lld-22");
pub const LLC_22: Tool = Tool::program("llc-22");
pub const LLVM_LINK_22: Tool = Tool::program("llvm-link-22");
pub const LLVM_MCA_22: Tool = Tool::program("llvm-mca-22");
pub const LLVM_MC_22: Tool = Tool::program("llvm-mc-22");

/// The folder with `ocml.bc` and the rest of ROCm's device libraries.
pub const DEVICE_LIBS: Tool = Tool {
    name: "ROCm's device libraries",
    place: Place::DeviceLibs("ocml.bc"),
    required_in_ci: true,
};
/// The same, if they cover code object v6. Debian's, which are the last resort of `scripts/test`,
/// do not.
pub const DEVICE_LIBS_V6: Tool = Tool {
    name: "ROCm 6's device libraries",
    place: Place::DeviceLibs("oclc_abi_version_600.bc"),
    required_in_ci: false,
};
pub const HIP_HEADERS: Tool = Tool::file(
    "HIP's headers",
    &[
        "/usr/include/hip/hip_runtime.h",
        "/opt/rocm/include/hip/hip_runtime.h",
    ],
);
/// The folder with five files of LLVM's test suite, which are not part of the repository.
pub const LLVM_TESTS: Tool =
    Tool::unpacked("WAVEKIT_TEST_LLVM_FILES", "WAVEKIT_TEST_LLVM_FILES", "");
/// LLVM's tests of its code generator, as `scripts/unpack-llvm-tests` leaves them.
pub const LLVM_SUITE: Tool = Tool::unpacked(
    "WAVEKIT_TEST_LLVM_SUITE",
    "WAVEKIT_TEST_LLVM_SUITE",
    "CodeGen",
);
/// The Python into which `scripts/test` installs Triton.
pub const TRITON_PYTHON: Tool = Tool::cached("Python with Triton", "python/bin/python");

impl Tool {
    /// A program on the `PATH`.
    pub const fn program(name: &'static str) -> Tool {
        Tool {
            name,
            place: Place::Program,
            required_in_ci: true,
        }
    }

    /// The first of these paths that exists.
    pub const fn file(name: &'static str, paths: &'static [&'static str]) -> Tool {
        Tool {
            name,
            place: Place::FirstOf(paths),
            required_in_ci: true,
        }
    }

    pub(crate) const fn cached(name: &'static str, path: &'static str) -> Tool {
        Tool {
            name,
            place: Place::Cached(path),
            required_in_ci: false,
        }
    }

    /// A file below the folder that this variable names, such as a ROCm that `scripts/test-rocm`
    /// has unpacked.
    pub const fn unpacked(name: &'static str, variable: &'static str, path: &'static str) -> Tool {
        Tool {
            name,
            place: Place::Named { variable, path },
            required_in_ci: false,
        }
    }

    /// That folder, if it is such a file.
    pub fn unpacked_in(&self) -> Option<PathBuf> {
        let Place::Named { variable, .. } = self.place else {
            return None;
        };
        env::var_os(variable).map(PathBuf::from)
    }

    /// The same judge, but CI may lack it.
    pub const fn optional(self) -> Tool {
        Tool {
            required_in_ci: false,
            ..self
        }
    }

    pub fn find(&self) -> Option<PathBuf> {
        let candidates: Vec<PathBuf> = match self.place {
            Place::Program => env::split_paths(&env::var_os("PATH")?)
                .map(|folder| folder.join(self.name))
                .collect(),
            Place::FirstOf(paths) => paths.iter().map(PathBuf::from).collect(),
            Place::Cached(path) => vec![env::home_dir()?.join(".cache/wavekit").join(path)],
            Place::Named { path, .. } => vec![self.unpacked_in()?.join(path)],
            Place::DeviceLibs(file) => {
                let cached = env::home_dir()?.join(".cache/wavekit/device-libs/lib/amdgcn/bitcode");
                let debian = format!("/usr/lib/{}-linux-gnu/amdgcn/bitcode", env::consts::ARCH);
                let chosen = env::var_os("WAVEKIT_DEVICE_LIBS").map(PathBuf::from);
                let mut folders = chosen.into_iter().chain([
                    "/opt/rocm/amdgcn/bitcode".into(),
                    cached,
                    debian.into(),
                ]);
                return folders
                    .find(|folder| folder.exists())
                    .filter(|folder| folder.join(file).exists());
            }
        };
        candidates.into_iter().find(|path| path.exists())
    }

    #[track_caller]
    pub fn path(&self) -> PathBuf {
        self.find()
            .unwrap_or_else(|| panic!("{} is missing, and the test does not list it", self.name))
    }

    #[track_caller]
    pub fn command(&self) -> Command {
        Command::new(self.path())
    }
}

/// The top folder of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("this crate lies in the repository")
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Like [`run`], with `input` on the command's standard input.
#[track_caller]
pub fn run_with_input(command: &mut Command, input: &[u8]) -> String {
    let mut file = tempfile::tempfile().expect("a temporary file");
    file.write_all(input)
        .and_then(|()| file.rewind())
        .expect("room for a temporary file");
    run(command.stdin(Stdio::from(file)))
}
