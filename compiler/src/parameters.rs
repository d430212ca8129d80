//! The numbers that a module's kernels take, which a launch is checked against. Metadata names them
//! only for OpenCL.

use wavekit_formats::NumberType;
use wavekit_formats::interface::Record;

use wavekit_ir::{Float, Function, GlobalData, Kind, Module, Type, Types};

/// One for each kernel about which anything is known.
pub(crate) fn records<'m>(module: &'m Module) -> Vec<Record<'m>> {
    let mut records = Vec::new();
    for (data, kernel) in module
        .definitions()
        .filter(|(_, function)| function.is_kernel)
    {
        let types: Vec<_> = (0..kernel.parameters.len())
            .map(|index| numbers_of(module, data, kernel, index))
            .collect();
        if types.iter().any(Option::is_some) {
            records.push(Record::Parameters {
                kernel: &data.name,
                types,
            });
        }
    }
    records
}

fn numbers_of(
    module: &Module,
    data: &GlobalData,
    kernel: &Function,
    index: usize,
) -> Option<NumberType> {
    // It sees through typedefs, as the type's name in the metadata does not.
    if let Some(names) = data.attachment("kernel_arg_base_type") {
        return NumberType::in_source_type(module.node_text(names, index)?);
    }
    let parameter = &kernel.parameters[index];
    let pointee = parameter.pointee.map(|(direct, _)| direct);
    numbers_in(
        &module.types,
        parameter
            .attributes
            .by_reference
            .or(pointee)
            .unwrap_or(parameter.ty),
    )
}

fn numbers_in(types: &Types, ty: Type) -> Option<NumberType> {
    Some(match types.element_kind(ty) {
        Kind::Int(8) => NumberType::I8,
        Kind::Int(16) => NumberType::I16,
        Kind::Int(32) => NumberType::I32,
        Kind::Int(64) => NumberType::I64,
        Kind::Float(Float::Half) => NumberType::F16,
        Kind::Float(Float::Brain) => NumberType::Bf16,
        Kind::Float(Float::Single) => NumberType::F32,
        Kind::Float(Float::Double) => NumberType::F64,
        _ => return None,
    })
}
