//! Supplies the functions that a module leaves undefined from a library of IR text.

use rustc_hash::FxHashMap;

use super::parse_into;
use crate::native::ir::{ConstantKind, Global, Linkage, Module, Visibility};
use crate::native::problem::Result;

fn is_named_in(library: &str, name: &str) -> bool {
    [format!("@{name}("), format!("@\"{name}\"")].iter().any(|spelling| library.contains(spelling))
}

/// All of the library becomes internal, so only what the module reaches is compiled, and two objects never clash.
/// The library cannot refer to the module.
pub(crate) fn link_library<'a>(module: Module<'a>, library: impl Fn() -> &'a str) -> Result<Module<'a>> {
    let undefined = module.globals.iter().filter(|(_, data)| data.function().is_some() && !data.is_defined());
    let wanted = undefined.filter(|(_, data)| !data.name.starts_with("llvm.") && is_named_in(library(), &data.name));
    let wanted: Vec<Global> = wanted.map(|(global, _)| global).collect();
    let Some(&first) = wanted.first() else { return Ok(module) };

    let (own, place) = (module.globals.len(), module.globals[first].offset);
    let mut module = parse_into(module, library(), Some(place))?;
    let mut supplied = FxHashMap::default();
    for (global, data) in module.globals.iter_mut().skip(own).filter(|(_, data)| data.is_defined()) {
        let name = format!("wavekit.{}", data.name);
        supplied.insert(std::mem::replace(&mut data.name, name), global);
        (data.linkage, data.visibility) = (Linkage::Internal, Visibility::Default);
    }
    for constant in module.constants.values_mut() {
        if let ConstantKind::Address(global) = &mut constant.kind
            && wanted.contains(global)
        {
            *global = supplied.get(&module.globals[*global].name).copied().unwrap_or(*global);
        }
    }
    Ok(module)
}
