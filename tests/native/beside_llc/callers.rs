//! Gives each function a kernel that calls it.
//!
//! Each work-item has a row of the table. It takes the function's arguments from there, and leaves
//! the result there. An `inreg` argument comes from the first row.

use std::fmt::Write;

use wavekit_ir::{Function, Kind, Module, Space, Type, Types};

/// Each argument has a cell of the row, and the result has the last.
pub const CELL_BYTES: usize = 256;
pub const ROW_BYTES: usize = 16 * CELL_BYTES;
/// The LDS that pointers lead into. It starts as a copy of the memory, and is copied back.
pub const LDS_BYTES: usize = 16 << 10;

/// A kernel to launch.
pub struct Entry<'m> {
    pub kernel: String,
    /// The kernel itself, or the function that it calls.
    pub function: &'m Function,
}

/// Makes shaders plain functions. Many of LLVM's tests are shaders only so as to get their
/// arguments in registers.
pub fn without_shaders(ir: String) -> String {
    let conventions = [
        "amdgpu_ps ",
        "amdgpu_vs ",
        "amdgpu_gs ",
        "amdgpu_cs ",
        "amdgpu_gfx ",
    ];
    conventions.iter().fold(ir, |ir, word| ir.replace(word, ""))
}

pub fn with_callers<'m>(ir: &str, module: &'m Module) -> (String, Vec<Entry<'m>>) {
    let mut text = format!(
        "{ir}\n@caller.lds = internal addrspace(3) global [{LDS_BYTES} x i8] poison, align 16\n"
    );
    let mut entries = Vec::new();
    for (data, function) in module.definitions() {
        if function.is_kernel {
            entries.push(Entry {
                kernel: data.name.clone(),
                function,
            });
        } else if data.number.is_none() && is_callable(&module.types, function) {
            text += &caller(&module.types, &data.name, function);
            entries.push(Entry {
                kernel: format!("call.{}", data.name),
                function,
            });
        }
    }
    (text, entries)
}

fn is_callable(types: &Types, function: &Function) -> bool {
    let fits = |ty: Type| types.is_sized(ty) && types.size(ty) <= CELL_BYTES as u64;
    function.parameters.len() < ROW_BYTES / CELL_BYTES
        && !function.is_variadic
        && (function.result == Type::VOID
            || fits(function.result) && !has_pointer(types, function.result))
        && function.parameters.iter().all(|parameter| {
            fits(parameter.ty)
                && types.space(parameter.ty) != Some(Space::PRIVATE)
                && !(types.is_vector(parameter.ty)
                    && has_pointer(types, types.element_type(parameter.ty)))
        })
}

/// Two compilers need not agree on an address.
fn has_pointer(types: &Types, ty: Type) -> bool {
    matches!(types.kind(ty), Kind::Pointer(Space::LOCAL | Space::PRIVATE))
}

fn caller(types: &Types, name: &str, function: &Function) -> String {
    let uses_lds = function
        .parameters
        .iter()
        .any(|parameter| types.space(parameter.ty) == Some(Space::LOCAL));
    let features = function
        .attributes
        .get("target-features")
        .unwrap_or_default();
    let mut attributes =
        format!(r#""amdgpu-flat-work-group-size"="1,64" "target-features"="{features}""#);
    for mode in ["denormal-fp-math", "denormal-fp-math-f32"] {
        if let Some(value) = function.attributes.get(mode) {
            write!(attributes, r#" "{mode}"="{value}""#).unwrap();
        }
    }
    let mut text = format!(
        r#"define amdgpu_kernel void @"call.{name}"(ptr addrspace(1) noalias %table, ptr addrspace(1) %memory) {attributes} {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [{ROW_BYTES} x i8], ptr addrspace(1) %table, i32 %id
"#
    );
    if uses_lds {
        text += &copy_lds(
            "in",
            "ptr addrspace(3) align 16 %in.lds, ptr addrspace(1) align 16 %in.memory",
            "p3.p1",
        );
    }
    let mut arguments = Vec::new();
    for (index, parameter) in function.parameters.iter().enumerate() {
        let ty = types.display(parameter.ty);
        let (row, place) = if parameter.attributes.in_register {
            ("%table", "inreg")
        } else {
            ("%row", "")
        };
        writeln!(text, "  %cell{index} = getelementptr [{CELL_BYTES} x i8], ptr addrspace(1) {row}, i32 {index}").unwrap();
        if types.space(parameter.ty) == Some(Space::LOCAL) {
            writeln!(
                text,
                "  %offset{index} = load i32, ptr addrspace(1) %cell{index}"
            )
            .unwrap();
            writeln!(text, "  %argument{index} = getelementptr i8, ptr addrspace(3) @caller.lds, i32 %offset{index}").unwrap();
        } else {
            writeln!(
                text,
                "  %argument{index} = load {ty}, ptr addrspace(1) %cell{index}"
            )
            .unwrap();
        }
        arguments.push(format!("{ty} {place} %argument{index}"));
    }
    let ty = types.display(function.result);
    // llc 22's callers and callees disagree about where `inreg` arguments go.
    let has_inreg = function
        .parameters
        .iter()
        .any(|parameter| parameter.attributes.in_register);
    let inlining = if has_inreg { "alwaysinline" } else { "" };
    let call = format!(
        r#"call {ty} @"{name}"({}) {inlining}"#,
        arguments.join(", ")
    );
    if function.result == Type::VOID {
        writeln!(text, "  {call}").unwrap();
    } else {
        writeln!(
            text,
            "  %result = {call}
  %last = getelementptr i8, ptr addrspace(1) %row, i32 {}
  store {ty} %result, ptr addrspace(1) %last",
            ROW_BYTES - CELL_BYTES
        )
        .unwrap();
    }
    if uses_lds {
        text += &copy_lds(
            "out",
            "ptr addrspace(1) align 16 %out.memory, ptr addrspace(3) align 16 %out.lds",
            "p1.p3",
        );
    }
    text + "  ret void\n}\n"
}

/// Each work-item copies a part, between two fences.
fn copy_lds(label: &str, pointers: &str, spaces: &str) -> String {
    let part = LDS_BYTES / 64;
    format!(
        r#"  fence syncscope("workgroup") acq_rel
  %{label}.lds = getelementptr [{part} x i8], ptr addrspace(3) @caller.lds, i32 %id
  %{label}.memory = getelementptr [{part} x i8], ptr addrspace(1) %memory, i32 %id
  call void @llvm.memcpy.{spaces}.i32({pointers}, i32 {part}, i1 false)
  fence syncscope("workgroup") acq_rel
"#
    )
}
