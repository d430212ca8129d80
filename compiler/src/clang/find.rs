//! Looks for clangs and for ROCm's device libraries, once in each process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, fmt, fs};

use wavekit_formats::signing_clang;
use wavekit_isa::{CodeObjectVersion, Processor};

use crate::Error;
use crate::environment::variable;

#[derive(Debug, PartialEq, Eq)]
pub struct Clang {
    pub path: PathBuf,
    pub major: u32,
}

pub struct DeviceLibs {
    pub folder: PathBuf,
    /// The LLVM that wrote them, where they say.
    pub llvm_major: Option<u32>,
}

/// The one that `WAVEKIT_CLANG` names, or else ROCm's and those on the `PATH`.
pub fn clangs() -> Result<&'static [Clang], Error> {
    static FOUND: LazyLock<Result<Vec<Clang>, Error>> = LazyLock::new(|| {
        if let Some(path) = variable("WAVEKIT_CLANG") {
            let refusal = format!(
                "WAVEKIT_CLANG is `{}`, which does not run as a clang",
                path.display()
            );
            return Ok(vec![Clang::at(path).ok_or(Error::Toolchain(refusal))?]);
        }
        let search_path = env::var_os("PATH").unwrap_or_default();
        let folders = [rocm().join("llvm/bin")]
            .into_iter()
            .chain(env::split_paths(&search_path));
        let mut seen = Vec::new();
        let mut clangs = Vec::new();
        for path in folders.flat_map(|folder| clangs_in(&folder)) {
            if let Some(real) = path.canonicalize().ok().filter(|real| !seen.contains(real)) {
                seen.push(real);
                clangs.extend(Clang::at(path));
            }
        }
        Ok(clangs)
    });
    FOUND.as_deref().map_err(Error::clone)
}

/// The ones that `WAVEKIT_DEVICE_LIBS` names, or else those in the usual places.
pub fn device_libs() -> Result<&'static [DeviceLibs], Error> {
    static FOUND: LazyLock<Result<Vec<DeviceLibs>, Error>> = LazyLock::new(|| {
        if let Some(folder) = variable("WAVEKIT_DEVICE_LIBS") {
            let refusal = format!(
                "WAVEKIT_DEVICE_LIBS is `{}`, which holds no ocml.bc",
                folder.display()
            );
            return Ok(vec![
                DeviceLibs::under(&folder).ok_or(Error::Toolchain(refusal))?,
            ]);
        }
        let prefixes = [
            Some(rocm()),
            variable("CONDA_PREFIX"),
            env::home_dir().map(|home| home.join(".cache/wavekit/device-libs")),
            Some(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into()),
            Some("/usr/lib64".into()),
            Some("/usr".into()),
        ];
        Ok(prefixes
            .iter()
            .flatten()
            .filter_map(|prefix| DeviceLibs::under(prefix))
            .collect())
    });
    FOUND.as_deref().map_err(Error::clone)
}

/// The same, after those of the ROCm that the user has named.
pub fn device_libs_with(rocm: Option<&Path>) -> Result<Vec<&'static DeviceLibs>, Error> {
    static NAMED: Mutex<BTreeMap<PathBuf, Option<&DeviceLibs>>> = Mutex::new(BTreeMap::new());
    let named = rocm
        .filter(|_| variable("WAVEKIT_DEVICE_LIBS").is_none())
        .and_then(|rocm| {
            let find = || DeviceLibs::under(rocm).map(|libs| &*Box::leak(Box::new(libs)));
            let mut named = NAMED.lock().unwrap_or_else(PoisonError::into_inner);
            *named.entry(rocm.to_owned()).or_insert_with(find)
        });
    Ok(named.into_iter().chain(device_libs()?).collect())
}

pub fn rocm() -> PathBuf {
    variable("ROCM_PATH").unwrap_or_else(|| "/opt/rocm".into())
}

/// `clang`, then each `clang-N`.
fn clangs_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_clang = |name: &std::ffi::OsStr| name == "clang" || major_in_name(name).is_some();
    let mut paths: Vec<PathBuf> = entries
        .filter(|entry| is_clang(&entry.file_name()))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

fn major_in_name(name: &std::ffi::OsStr) -> Option<u32> {
    name.to_str()?.strip_prefix("clang-")?.parse().ok()
}

impl Clang {
    fn at(path: PathBuf) -> Option<Clang> {
        // Starting clang takes as long as a small compilation, so its name is trusted where that
        // has the version.
        let real = path.canonicalize().ok();
        let named = (real.iter().flat_map(|real| [&path, real]))
            .find_map(|path| major_in_name(path.file_name()?));
        let major = named.or_else(|| {
            signing_clang(&Command::new(&path).arg("--version").output().ok()?.stdout)
        })?;
        Some(Clang { path, major })
    }
}

impl DeviceLibs {
    fn under(prefix: &Path) -> Option<DeviceLibs> {
        let folders = [
            prefix.to_path_buf(),
            prefix.join("amdgcn/bitcode"),
            prefix.join("lib/amdgcn/bitcode"),
        ];
        let folder = folders
            .into_iter()
            .find(|folder| folder.join("ocml.bc").exists())?;
        let smallest = fs::read(folder.join("oclc_wavefrontsize64_on.bc")).unwrap_or_default();
        Some(DeviceLibs {
            folder,
            llvm_major: signing_clang(&smallest),
        })
    }

    /// Why they cannot serve this target, if that is so.
    pub fn objection(&self, processor: Processor, version: CodeObjectVersion) -> Option<String> {
        let lacks = |file: String| !self.folder.join(file).exists();
        if lacks(format!(
            "oclc_isa_version_{}.bc",
            processor.name().trim_start_matches("gfx")
        )) {
            Some(format!("{self} do not cover {processor}"))
        } else if version >= CodeObjectVersion::V5
            && lacks(format!("oclc_abi_version_{}00.bc", version.number()))
        {
            Some(format!("{self} do not cover code object {version}"))
        } else {
            None
        }
    }
}

impl fmt::Display for Clang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "clang {} ({})", self.major, self.path.display())
    }
}

impl fmt::Display for DeviceLibs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.llvm_major {
            Some(major) => write!(
                f,
                "the device libraries from LLVM {major} ({})",
                self.folder.display()
            ),
            None => write!(f, "the device libraries in {}", self.folder.display()),
        }
    }
}
