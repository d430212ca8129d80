//! Holds what a module says about its target against what it is being compiled for.
//!
//! A front end bakes its target into the IR: the offsets of hidden arguments, the wave size, the
//! sizes of structs, and the device libraries' choices for the processor. Compiled for anything
//! else, such IR computes wrong values. So each statement is either taken over or refused, by both
//! back ends alike.

use wavekit_isa::{Architecture, CodeObjectVersion, Processor, Setting, Target};

use crate::Options;
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{Function, GlobalData, Location, Module};

/// LLVM 17 and earlier used the second name.
const VERSION_FLAGS: [&str; 2] = ["amdhsa_code_object_version", "amdgpu_code_object_version"];

/// The options under which the module is compiled as it asks.
pub(crate) fn agree(module: &Module, options: &Options) -> Result<Options> {
    let mut agreed = options.clone();
    agreed.code_object_version = version(module, options)?;
    check_triple(module, options.target.processor())?;
    for (data, function) in module.definitions() {
        check_processor(data, function, options.target.processor())?;
        check_features(data, function, options)?;
    }
    for (name, setting) in settings(options.target) {
        if let Some((location, value)) = module.flag(&format!("amdgpu.{name}")) {
            check_setting(location, name, value != 0, setting, options.target)?;
        }
    }
    check_wave_sizes(module, options.wave_size())?;
    Ok(agreed)
}

fn version(module: &Module, options: &Options) -> Result<CodeObjectVersion> {
    let Some((location, hundredfold)) = VERSION_FLAGS.iter().find_map(|name| module.flag(name))
    else {
        return Ok(options.code_object_version);
    };
    let number = u32::try_from(hundredfold / 100)
        .ok()
        .filter(|_| hundredfold % 100 == 0);
    let Some(stated) = number.and_then(CodeObjectVersion::from_number) else {
        return invalid(
            location,
            format!("the code object version is {hundredfold}, but must be 300, 400, 500 or 600"),
        );
    };
    let processor = options.target.processor();
    match options.required_version() {
        Some(required) if required != stated => invalid(
            location,
            format!(
                "this module was made for code object {stated}, but {required} is asked for; make it again for {required}"
            ),
        ),
        _ if processor.is_generic() && stated < CodeObjectVersion::V6 => invalid(
            location,
            format!("this module was made for code object {stated}, but {processor} needs v6"),
        ),
        _ => Ok(stated),
    }
}

fn check_triple(module: &Module, wanted: Processor) -> Result<()> {
    let Some((location, triple)) = &module.triple else {
        return Ok(());
    };
    if Architecture::of_triple(triple).is_some_and(|stated| stated.admits(wanted)) {
        return Ok(());
    }
    invalid(
        *location,
        format!("this module was made for `{triple}`, but {wanted} is asked for"),
    )
}

fn check_processor(data: &GlobalData, function: &Function, wanted: Processor) -> Result<()> {
    let stated = function.attributes.get("target-cpu").unwrap_or_default();
    let is_open = matches!(stated, "" | "generic" | "generic-hsa");
    let fits = |stated: Processor| stated == wanted || wanted.generic() == Some(stated);
    if is_open || Processor::from_name(stated).is_some_and(fits) {
        return Ok(());
    }
    invalid(
        data.location,
        format!(
            "this function was made for {stated} (\"target-cpu\"), but {wanted} is asked for; make the IR again for \
             {wanted}, or take the attribute out if the code suits any processor"
        ),
    )
}

fn check_features(data: &GlobalData, function: &Function, options: &Options) -> Result<()> {
    let target = options.target;
    if function.stated_wave_size() == Some(32) && options.wave_size() == 64 {
        let message = format!(
            "this function was made for waves of 32, but waves of 64 on {target} are asked for"
        );
        return invalid(data.location, message);
    }
    for (name, setting) in settings(target) {
        if let Some(is_on) = function.feature(name) {
            check_setting(data.location, name, is_on, setting, target)?;
        }
    }
    Ok(())
}

fn settings(target: Target) -> [(&'static str, Setting); 2] {
    [("xnack", target.xnack()), ("sramecc", target.sramecc())]
}

/// Code for a target that leaves the setting open serves either way.
fn check_setting(
    location: Location,
    name: &str,
    is_on: bool,
    wanted: Setting,
    target: Target,
) -> Result<()> {
    match (is_on, wanted) {
        (true, Setting::Off) => invalid(
            location,
            format!("this was made for {name}+, but {target} is asked for"),
        ),
        (false, Setting::On) => invalid(
            location,
            format!("this was made for {name}-, but {target} is asked for"),
        ),
        _ => Ok(()),
    }
}

/// A function runs in its caller's waves, so one that states a size needs a kernel of that size.
fn check_wave_sizes(module: &Module, unstated: u32) -> Result<()> {
    let Some(size) = wave_size(module, unstated) else {
        return Ok(());
    };
    for (data, function) in module.definitions() {
        if let Some(stated) = function.stated_wave_size().filter(|&stated| stated != size) {
            let message = format!(
                "this function was made for waves of {stated}, but the module's kernels have {size}"
            );
            return invalid(data.location, message);
        }
    }
    Ok(())
}

/// The wave size of the module's kernels, or without kernels of the functions that it exports, if
/// they all have one.
pub(crate) fn wave_size(module: &Module, unstated: u32) -> Option<u32> {
    let has_kernels = module.definitions().any(|(_, function)| function.is_kernel);
    let deciding = module.definitions().filter(|(data, function)| {
        if has_kernels {
            function.is_kernel
        } else {
            !data.is_local()
        }
    });
    let mut sizes = deciding.map(|(_, function)| function.stated_wave_size().unwrap_or(unstated));
    let first = sizes.next()?;
    sizes.all(|size| size == first).then_some(first)
}
