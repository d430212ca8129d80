//! Links in what a module leaves undefined, from our device library and from ROCm's.
//!
//! What is taken becomes internal, so only what the module reaches is compiled, and two objects
//! never clash.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use wavekit_ir::bitcode::File;
use wavekit_ir::error::{LocatedError, Result, invalid};
use wavekit_ir::{Attributes, Definition, Global, Location, Module, Selection};
use wavekit_isa::Processor;

use super::mangling::Renamings;
use crate::attributes::DenormalModes;
use crate::clang::device_libs;
use crate::{Options, library};

/// One of ROCm's files, and how the names of its functions begin.
struct RocmLibrary {
    file: &'static str,
    prefix: &'static str,
    /// Whether only this library can define such a name. If not, another object may.
    owns_prefix: bool,
}

pub(crate) const OPENCL_FILE: &str = "opencl.bc";

/// Each may need those after it, and the last two need each other.
const ROCM_LIBRARIES: [RocmLibrary; 3] = [
    RocmLibrary {
        file: OPENCL_FILE,
        prefix: "_Z",
        owns_prefix: false,
    },
    RocmLibrary {
        file: "ocml.bc",
        prefix: "__ocml_",
        owns_prefix: true,
    },
    RocmLibrary {
        file: "ockl.bc",
        prefix: "__ockl_",
        owns_prefix: true,
    },
];

/// Those of ROCm's that [`link_rocm`] may read.
pub(crate) fn rocm_files() -> impl Iterator<Item = PathBuf> {
    let libs = device_libs().unwrap_or_default().first();
    let paths = ROCM_LIBRARIES
        .iter()
        .filter_map(move |library| Some(libs?.folder.join(library.file)));
    paths.filter(|path| path.exists())
}

/// Returns what was taken.
pub(crate) fn link_own(module: &mut Module, options: &Options) -> Result<Vec<Global>> {
    if module.undefined().all(|data| data.function().is_none()) {
        return Ok(Vec::new());
    }
    let taken = module.link(&library::module_for(module, options), Selection::Needed)?;
    module.internalize(&taken);
    Ok(taken)
}

/// Does for the native back end what clang does for LLVM's. Returns what was taken.
pub(crate) fn link_rocm(
    module: &mut Module,
    wave_size: u32,
    options: &Options,
) -> Result<Vec<Global>> {
    let mut taken = Vec::new();
    loop {
        let count = taken.len();
        for library in &ROCM_LIBRARIES {
            taken.extend(library.link_into(module)?);
        }
        if taken.len() == count {
            break;
        }
    }
    if taken.is_empty() {
        return Ok(taken);
    }
    for &global in &taken {
        if let Definition::Function(function) = &mut module.globals[global].definition {
            // They serve any mode. Their other attributes are meant for LLVM's inliner, and ours
            // weighs for itself.
            function.attributes = Attributes::default();
            function.attributes.set("denormal-fp-math", "dynamic");
        }
    }
    taken.extend(module.link(&settings(module, wave_size, options), Selection::Needed)?);
    module.internalize(&taken);
    Ok(taken)
}

impl RocmLibrary {
    fn link_into(&self, module: &mut Module) -> Result<Vec<Global>> {
        let Some(first) = module
            .undefined()
            .find(|data| data.name.starts_with(self.prefix))
        else {
            return Ok(Vec::new());
        };
        let location = first.location;
        let name = first.name.clone();
        let fail = |cause: String| failure(location, &name, &cause);
        let folder = match device_libs() {
            Ok([libs, ..]) => &libs.folder,
            _ if !self.owns_prefix => return Ok(Vec::new()),
            Ok([]) => {
                return fail(
                    "they were not found; install them (Debian and conda-forge call them rocm-device-libs), or name \
                     their folder in WAVEKIT_DEVICE_LIBS"
                        .to_owned(),
                );
            }
            Err(error) => return fail(error.to_string()),
        };
        let path = folder.join(self.file);
        if !self.owns_prefix && !path.exists() {
            return Ok(Vec::new());
        }
        let file = match open(&path) {
            Ok(file) => file,
            Err(cause) => return fail(cause),
        };
        if module
            .undefined()
            .any(|data| data.name.starts_with("_Z") && !file.defines(&data.name))
        {
            Renamings::of(&file).apply(module);
        }
        let needed = match file.read_needed(module.undefined().map(|data| data.name.as_str())) {
            Ok(needed) => needed,
            Err(error) => return fail(unreadable(&error)),
        };
        module.link(&needed, Selection::Needed)
    }
}

fn failure<T>(location: Location, name: &str, cause: &str) -> Result<T> {
    invalid(
        location,
        format!("@{name} comes from ROCm's device libraries, but {cause}"),
    )
}

/// A process that compiles many kernels reads each file once.
pub(crate) fn open(path: &Path) -> std::result::Result<Arc<File>, String> {
    static OPENED: Mutex<Vec<(PathBuf, Arc<File>)>> = Mutex::new(Vec::new());
    let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, file)) = opened.iter().find(|(known, _)| known == path) {
        return Ok(file.clone());
    }
    let bytes =
        std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let file = Arc::new(
        File::open(&path.display().to_string(), bytes).map_err(|error| unreadable(&error))?,
    );
    opened.push((path.to_owned(), file.clone()));
    Ok(file)
}

fn unreadable(error: &LocatedError) -> String {
    format!("{} cannot be used: {}", error.file, error.message)
}

/// The variables through which the libraries learn about the target. clang links a tiny file for
/// each.
fn settings(module: &Module, wave_size: u32, options: &Options) -> Module {
    let mut kernels = module
        .definitions()
        .map(|(_, function)| function)
        .filter(|function| function.is_kernel)
        .peekable();
    let flushes =
        kernels.peek().is_some() && kernels.all(|kernel| DenormalModes::read(kernel).single == 0);
    let numbers = [
        ("ISA_version", isa_version(options.target.processor())),
        (
            "ABI_version",
            100 * options.code_object_version.number().max(4),
        ),
        ("wavefrontsize_log2", wave_size.ilog2()),
    ];
    let switches = [
        ("wavefrontsize64", wave_size == 64),
        ("correctly_rounded_sqrt32", true),
        ("daz_opt", flushes),
        ("finite_only_opt", false),
        ("unsafe_math_opt", false),
    ];
    let define =
        |name: &str, value: String| format!("@__oclc_{name} = addrspace(4) constant {value}\n");
    let numbers = numbers.map(|(name, number)| define(name, format!("i32 {number}")));
    let switches =
        switches.map(|(name, is_on)| define(name, format!("i8 {}", if is_on { 1 } else { 0 })));
    wavekit_ir::text::parse(
        "the device libraries' settings",
        &(numbers.concat() + &switches.concat()),
    )
    .expect("it is valid")
}

/// gfx90a is 9010 and gfx1030 is 10300.
fn isa_version(processor: Processor) -> u32 {
    let version = processor.version();
    1000 * version.major + 100 * version.minor + version.stepping
}
