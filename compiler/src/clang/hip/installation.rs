//! Finds HIP's headers, and the runtime that goes with them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use wavekit_isa::{CodeObjectVersion, Target};

use crate::Error;
use crate::clang::find;
use crate::environment::variable;

const VERSION_HEADER: &str = "include/hip/hip_version.h";
/// clang searches its headers anyway, and must do so after those of C++.
const SYSTEM_PREFIX: &str = "/usr";

#[derive(Debug)]
pub struct Installation {
    pub prefix: PathBuf,
    /// Major, minor and patch.
    pub version: [u32; 3],
}

impl Installation {
    /// The one in the folder that the user names, or else the first in the usual places.
    pub fn find(named: Option<&Path>) -> Result<Installation, Error> {
        let prefixes: Vec<PathBuf> = match named {
            Some(prefix) => vec![prefix.to_owned()],
            None => {
                let usual = [
                    variable("HIP_PATH"),
                    Some(find::rocm()),
                    variable("CONDA_PREFIX"),
                ];
                usual
                    .into_iter()
                    .flatten()
                    .chain([SYSTEM_PREFIX.into()])
                    .collect()
            }
        };
        prefixes.iter().find_map(|prefix| Installation::at(prefix)).ok_or_else(|| {
            let places: Vec<String> = prefixes.iter().map(|prefix| prefix.display().to_string()).collect();
            Error::Toolchain(format!(
                "HIP's headers were not found: there is no {VERSION_HEADER} in {}\nhelp: install them (Debian calls \
                 them libamdhip64-dev), or name their ROCm with --rocm-path",
                places.join(" or ")
            ))
        })
    }

    fn at(prefix: &Path) -> Option<Installation> {
        let header = fs::read_to_string(prefix.join(VERSION_HEADER)).ok()?;
        let number = |part: &str| {
            let (_, rest) = header.split_once(&format!("#define HIP_VERSION_{part}"))?;
            rest.split_whitespace().next()?.parse().ok()
        };
        Some(Installation {
            prefix: std::path::absolute(prefix).ok()?,
            version: [
                number("MAJOR")?,
                number("MINOR")?,
                number("PATCH").unwrap_or(0),
            ],
        })
    }

    pub fn is_of_system(&self) -> bool {
        self.prefix == Path::new(SYSTEM_PREFIX)
    }

    /// What makes clang use these headers, in any language.
    pub fn arguments(&self) -> Vec<OsString> {
        let [major, minor, patch] = self.version;
        let mut arguments = vec![
            [OsString::from("--rocm-path="), self.prefix.clone().into()]
                .into_iter()
                .collect(),
            format!("--hip-version={major}.{minor}.{patch}").into(),
            "-D__HIP_PLATFORM_AMD__".into(),
        ];
        // clang itself would look there last, and so prefer another HIP in the system's folders.
        if !self.is_of_system() {
            arguments.extend(["-isystem".into(), self.prefix.join("include").into()]);
        }
        arguments
    }

    /// The usual one that this HIP loads.
    pub fn code_object_version(&self, target: Target) -> Result<CodeObjectVersion, Error> {
        const FIRST_WITH_GENERIC_TARGETS: [u32; 3] = [6, 4, 0];
        match self.version {
            version if target.processor().is_generic() && version < FIRST_WITH_GENERIC_TARGETS => {
                Err(Error::Toolchain(format!(
                    "{self} cannot load code for {target}, as HIP 6.4 and later can"
                )))
            }
            _ if target.processor().is_generic() => Ok(CodeObjectVersion::V6),
            [..6, _, _] => Ok(CodeObjectVersion::V4),
            _ => Ok(CodeObjectVersion::V5),
        }
    }

    pub fn runtime(&self) -> Result<PathBuf, Error> {
        let name = format!("libamdhip64.so.{}", self.version[0]);
        let folders = [
            "lib".to_owned(),
            "lib64".to_owned(),
            format!("lib/{}-linux-gnu", env::consts::ARCH),
        ];
        let mut paths = folders
            .iter()
            .map(|folder| self.prefix.join(folder).join(&name));
        paths.find(|path| path.exists()).ok_or_else(|| {
            Error::Toolchain(format!(
                "{self} has headers, but no {name} in its lib folder to link with"
            ))
        })
    }
}

impl fmt::Display for Installation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, _] = self.version;
        write!(f, "HIP {major}.{minor} ({})", self.prefix.display())
    }
}
