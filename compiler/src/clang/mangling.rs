//! Bridges a change in how OpenCL's functions are named.
//!
//! clang 19 writes the generic address space into a name, as in `_Z5fractfPU3AS0f`, and so the device libraries that it
//! built have such names. clang 22 leaves it out, and calls `_Z5fractfPf`. That concerns every atomic function of OpenCL 2.0,
//! and all else that takes a generic pointer.

use rustc_hash::FxHashMap;

use super::find::DeviceLibs;
use crate::native::defined_in_library;
use crate::native::ir::Module;

const GENERIC_SPACE: &str = "U3AS0";

/// The library's name for each function that a later clang calls otherwise.
pub struct Renamings(FxHashMap<String, String>);

impl Renamings {
    /// A library that cannot be read has none, and the linker then names what is missing.
    pub fn of(libs: &DeviceLibs) -> Renamings {
        let names = defined_in_library(&libs.folder.join("opencl.bc")).unwrap_or_default();
        let older = names.into_iter().filter(|name| name.contains(GENERIC_SPACE));
        Renamings(older.map(|name| (name.replace(GENERIC_SPACE, ""), name)).collect())
    }

    /// Whether an object, assembly or IR mentions any of the later names.
    pub fn are_needed_by(&self, output: &[u8]) -> bool {
        let words = output.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        words.filter_map(|word| str::from_utf8(word).ok()).any(|word| self.0.contains_key(word))
    }

    /// Renames what the module leaves undefined.
    pub fn apply(&self, module: &Module, text: &str) -> String {
        let undefined = module.globals.values().filter(|data| !data.is_defined());
        let wanted: FxHashMap<&String, &String> =
            undefined.filter_map(|data| self.0.get_key_value(&data.name)).collect();
        let mut pieces = text.split('@');
        let mut renamed = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_at(piece.find('(').unwrap_or(0));
            renamed.extend(["@", wanted.get(&name.to_owned()).map_or(name, |name| name), rest]);
        }
        renamed
    }
}
