//! Kernels' names as their source has them.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use wavekit_formats::demangle::demangled;

/// Every target has the same kernels, so each name is demangled once.
#[derive(Default)]
pub struct Names(Mutex<HashMap<String, Arc<str>>>);

impl Names {
    /// The name itself where it is not that of a C++ function.
    pub fn get(&self, mangled: &str) -> Arc<str> {
        if let Some(name) = self.0.lock().get(mangled) {
            return name.clone();
        }
        let name: Arc<str> = demangled(mangled).into();
        self.0.lock().insert(mangled.to_string(), name.clone());
        name
    }

    /// `name` may leave out the parameters, the template arguments as well, and the namespaces.
    pub fn is_called(&self, mangled: &str, name: &str) -> bool {
        let whole = self.get(mangled);
        let is_at = |(start, _): (usize, &str)| {
            let before = &whole[..start];
            let after = &whole[start + name.len()..];
            (before.is_empty()
                || before.ends_with("::")
                    && !before
                        .replace("(anonymous namespace)", "")
                        .contains(['<', '(']))
                && (after.is_empty() || after.starts_with(['<', '(']))
        };
        mangled == name || whole.match_indices(name).any(is_at)
    }
}
