//! What a module can say that would change a result, and that the native compiler does not do.
//!
//! Everything else that the reader meets is obeyed, or is a hint, a promise or a permission that is
//! safe to leave unused. `docs/compiler.md` sorts them.

use super::machine::Machine;
use wavekit_ir::error::{Result, invalid, unsupported};
use wavekit_ir::{Attributes, Location, Module, Op};

/// Attributes of functions and calls, with what they ask for. A value of 0 asks for nothing.
const UNSUPPORTED: [(&str, &str); 9] = [
    ("naked", "a function without a prologue"),
    ("musttail", "a call that must reuse its caller's frame"),
    ("amdgpu-gds-size", "the global data share"),
    (
        "amdgpu-dynamic-vgpr-block-size",
        "VGPRs that are allocated at run time",
    ),
    ("trap-func-name", "a function in place of a trap"),
    ("instrument-function-entry", "instrumentation"),
    ("instrument-function-exit", "instrumentation"),
    ("instrument-function-entry-inlined", "instrumentation"),
    ("instrument-function-exit-inlined", "instrumentation"),
];

pub(crate) fn check(module: &Module, machine: Machine) -> Result<()> {
    let layout = &module.data_layout;
    if let Some(entry) = layout.conflict(&module.types) {
        return invalid(
            layout.location,
            format!("this data layout has `{entry}`, which does not hold on AMDGPU"),
        );
    }
    for (data, function) in module.definitions() {
        check_attributes(&function.attributes, data.location)?;
        check_denormal_modes(&function.attributes, data.location)?;
        // With it the stack pointer counts other units, which only the code of other objects could
        // notice.
        let has_other_stack =
            machine.has_scratch_resource() && function.feature("enable-flat-scratch") == Some(true);
        if has_other_stack && !function.is_kernel && !data.is_local() {
            return unsupported(
                data.location,
                "`+enable-flat-scratch` on a function that other objects can call",
            );
        }
        for instruction in &function.instructions {
            if let Op::Call(call) = &instruction.op {
                check_attributes(&call.attributes, instruction.location)?;
            }
        }
    }
    Ok(())
}

fn check_attributes(attributes: &Attributes, location: Location) -> Result<()> {
    for (name, _) in attributes
        .entries
        .iter()
        .filter(|(_, value)| value.as_deref() != Some("0"))
    {
        if let Some((_, meaning)) = UNSUPPORTED
            .iter()
            .find(|(unsupported, _)| unsupported == name)
        {
            return unsupported(location, format!("{meaning} (`{name}`)"));
        }
    }
    Ok(())
}

/// The hardware keeps the sign of what it flushes, so it has no `positive-zero`.
fn check_denormal_modes(attributes: &Attributes, location: Location) -> Result<()> {
    let texts = ["denormal-fp-math", "denormal-fp-math-f32"]
        .into_iter()
        .filter_map(|key| attributes.get(key));
    match texts
        .flat_map(|text| text.split(','))
        .find(|mode| !matches!(*mode, "" | "ieee" | "preserve-sign" | "dynamic"))
    {
        Some(mode) => invalid(
            location,
            format!("AMD's GPUs have no denormal mode `{mode}`"),
        ),
        None => Ok(()),
    }
}
