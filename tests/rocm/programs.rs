//! Builds the test programs, each once for all the tests that use it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use wavekit_testkit::{CLANG_22, HIPCC, Tool, repository, run};

pub fn source(name: &str) -> PathBuf {
    repository().join("tests/rocm").join(name)
}

/// A program that this runtime can run. HIP 6 from conda-forge has no headers, and runs what was
/// built for HIP 5.
pub fn build(hip: Tool, name: &str, flags: &[&str]) -> PathBuf {
    let unpacked = hip.unpacked_in();
    let suffix = if unpacked.is_some() { "unpacked" } else { "" };
    let target = flags
        .iter()
        .find_map(|flag| flag.strip_prefix("--offload-arch="));
    let program = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(name)
        .with_extension(format!("{}{suffix}", target.unwrap_or_default()));
    once(&program, || {
        let mut command = compiler(name, unpacked.as_deref());
        run(command
            .arg(source(name))
            .args(flags)
            .args(["-O2", "-lamdhip64", "-o"])
            .arg(&program));
    });
    program
}

fn compiler(name: &str, unpacked: Option<&Path>) -> Command {
    let language = Path::new(name)
        .extension()
        .and_then(|extension| extension.to_str());
    let mut command = match (language, unpacked) {
        (Some("c"), _) => Command::new("cc"),
        (_, None) => HIPCC.command(),
        (_, Some(_)) => CLANG_22.command(),
    };
    if language != Some("c") {
        command
            .args(unpacked.map(|_| "--driver-mode=g++"))
            .arg("-std=c++17");
    }
    if language != Some("hip") {
        command.arg("-D__HIP_PLATFORM_AMD__");
    }
    if let Some(folder) = unpacked {
        let prefix = folder.join("rocm");
        command
            .arg("-isystem")
            .arg(prefix.join("include"))
            .arg("-L")
            .arg(prefix.join("lib"));
        // Its libraries need a newer libc, which the runner supplies.
        command.arg("-Wl,--allow-shlib-undefined");
        if language == Some("hip") {
            command.arg(format!("--rocm-path={}", prefix.display()));
        }
    }
    command
}

/// The same, by `wavekit cc`.
pub fn build_with_cc(hip: Tool, clang: Tool, name: &str, flags: &[&str]) -> PathBuf {
    let rocm = hip.unpacked_in().map(|folder| folder.join("rocm"));
    let suffix = if rocm.is_some() { "unpacked" } else { "" };
    let stem = Path::new(name).file_stem().unwrap().display();
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!(
        "{stem}-{}{}{suffix}",
        clang.name,
        flags.concat()
    ));
    once(&program, || {
        let mut command = Command::new(crate::WAVEKIT);
        command.env("WAVEKIT_CLANG", clang.path());
        command
            .args(["cc", crate::GFX900, "-std=c++17"])
            .args(flags);
        command.args(
            rocm.iter()
                .flat_map(|rocm| [Path::new("--rocm-path"), rocm]),
        );
        run(command.arg(source(name)).arg("-o").arg(&program));
    });
    program
}

fn once(program: &Path, build: impl FnOnce()) {
    static BUILT: Mutex<BTreeMap<PathBuf, Arc<OnceLock<()>>>> = Mutex::new(BTreeMap::new());
    let built = BUILT
        .lock()
        .unwrap()
        .entry(program.to_owned())
        .or_default()
        .clone();
    built.get_or_init(build);
}
