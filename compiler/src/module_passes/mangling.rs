//! Bridges a change in how OpenCL's functions are named.
//!
//! clang 19 writes the generic address space into a name, as in `_Z5fractfPU3AS0f`, and so the
//! device libraries that it built have such names. clang 22 leaves it out, and calls `_Z5fractfPf`.
//! That concerns every atomic function of OpenCL 2.0, and all else that takes a generic pointer.

use rustc_hash::FxHashMap;
use wavekit_ir::Module;
use wavekit_ir::bitcode::File;

const GENERIC_SPACE: &str = "U3AS0";

/// The library's name for each function that a later clang calls otherwise.
pub(crate) struct Renamings(FxHashMap<String, String>);

impl Renamings {
    pub fn of(library: &File) -> Renamings {
        let older = library
            .exports()
            .filter(|name| name.contains(GENERIC_SPACE));
        Renamings(
            older
                .map(|name| (name.replace(GENERIC_SPACE, ""), name.to_owned()))
                .collect(),
        )
    }

    /// Whether an object, assembly or IR mentions any of the later names.
    pub fn are_needed_by(&self, output: &[u8]) -> bool {
        let words = output.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        words
            .filter_map(|word| str::from_utf8(word).ok())
            .any(|word| self.0.contains_key(word))
    }

    /// Renames what the module leaves undefined.
    pub fn apply(&self, module: &mut Module) {
        for global in module.globals.keys() {
            let data = &module.globals[global];
            if let Some(older) = self
                .0
                .get(&data.name)
                .filter(|older| !data.is_defined() && module.global_named(older).is_none())
            {
                module.globals[global].name.clone_from(older);
            }
        }
    }
}
