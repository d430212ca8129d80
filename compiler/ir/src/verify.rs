//! Checks what the grammar cannot: operand types, phis, and that definitions come before their
//! uses. Later passes rely on all of it.

use cranelift_entity::SecondaryMap;

use crate::error::{Result, invalid};
use crate::graph::Dominators;
use crate::limits;
use crate::{
    Block, Cast, ConstantKind, Function, GlobalData, Instruction, Kind, Local, Location, Module,
    Op, ParameterAttributes, Rmw, Space, Type, Value,
};

pub fn verify(module: &Module) -> Result<()> {
    for constant in module.constants.values() {
        if let ConstantKind::Expression(expression) = &constant.kind {
            check_types(module, None, expression)?;
        }
    }
    for data in module.order.iter().map(|&global| &module.globals[global]) {
        if let Some(variable) = data
            .variable()
            .filter(|variable| variable.initializer.is_some())
        {
            check_sized(module, variable.ty, data.location)?;
        }
        if let Some(function) = data.body() {
            check_signature(module, data, function)?;
            function
                .instructions
                .iter()
                .try_for_each(|instruction| check_types(module, Some(function), instruction))?;
            check_flow(function)?;
        }
    }
    Ok(())
}

fn check_sized(module: &Module, ty: Type, location: Location) -> Result<()> {
    if module.types.is_sized(ty) {
        return Ok(());
    }
    let ty = module.types.display(ty);
    invalid(
        location,
        format!(
            "`{ty}` has no size: it is opaque, contains itself, or is too large or too deeply nested"
        ),
    )
}

/// A value is held in registers, so its type must be small.
fn check_value_type(module: &Module, ty: Type, location: Location) -> Result<()> {
    if matches!(module.types.kind(ty), Kind::Void | Kind::Other(_)) {
        return Ok(());
    }
    check_sized(module, ty, location)?;
    if module.types.leaves(ty) > limits::SCALARS_IN_VALUE {
        let ty = module.types.display(ty);
        let limit = limits::SCALARS_IN_VALUE;
        return invalid(
            location,
            format!("a value of type `{ty}` has more than {limit} scalars; pass a pointer to it"),
        );
    }
    Ok(())
}

fn check_parameter(
    module: &Module,
    ty: Type,
    attributes: &ParameterAttributes,
    location: Location,
) -> Result<()> {
    let Some(pointee) = attributes.by_value.or(attributes.by_reference) else {
        return Ok(());
    };
    if !matches!(module.types.kind(ty), Kind::Pointer(_)) {
        return invalid(location, "`byval` and `byref` apply to pointers");
    }
    check_sized(module, pointee, location)
}

fn check_signature(module: &Module, data: &GlobalData, function: &Function) -> Result<()> {
    if function.is_kernel && function.result != Type::VOID {
        return invalid(data.location, "a kernel must return `void`");
    }
    check_value_type(module, function.result, data.location)?;
    function.parameters.iter().try_for_each(|parameter| {
        check_sized(module, parameter.ty, data.location)?;
        check_value_type(module, parameter.ty, data.location)?;
        check_parameter(module, parameter.ty, &parameter.attributes, data.location)
    })
}

fn check_types(
    module: &Module,
    function: Option<&Function>,
    instruction: &Instruction,
) -> Result<()> {
    let types = &module.types;
    let result = instruction.ty;
    let location = instruction.location;
    let type_of = |value: &Value| match *value {
        Value::Constant(constant) => module.constants[constant].ty,
        Value::Local(local) => function.expect("constants refer to no locals").locals[local].ty,
    };
    let operands: smallvec::SmallVec<[Type; 4]> =
        instruction.operands.iter().map(type_of).collect();
    operands
        .iter()
        .chain([&result])
        .try_for_each(|&ty| check_value_type(module, ty, location))?;

    let is_pointer = |ty| matches!(types.kind(ty), Kind::Pointer(_));
    let is_index = |ty| matches!(types.kind(ty), Kind::Int(_));
    let is_float = |ty| types.float(ty).is_some();
    let fits_shape = |ty| {
        !types.is_vector(ty)
            || types.is_vector(result) && types.element_count(ty) == types.element_count(result)
    };
    let (is_valid, rule) = match (&instruction.op, &operands[..]) {
        (Op::Binary(_), &[a, b]) => (
            a == b && types.is_int(a),
            "it needs two integers of one type",
        ),
        (Op::FloatBinary(_) | Op::FCmp(_), &[a, b]) => {
            (a == b && is_float(a), "it needs two floats of one type")
        }
        (Op::FNeg, &[a]) => (is_float(a), "it needs a float"),
        (Op::ICmp(_), &[a, b]) => (
            a == b && (types.is_int(a) || types.space(a).is_some()),
            "it needs two integers or pointers of one type",
        ),
        (Op::Cast(cast), &[from]) => (
            is_valid_cast(module, *cast, from, result),
            "this cast does not connect them",
        ),
        (Op::Select, &[condition, a, b]) => {
            let is_condition = types.element_type(condition) == Type::I1 && fits_shape(condition);
            (
                a == b && is_condition,
                "it needs an `i1` and two values of one type",
            )
        }
        (Op::ExtractElement, &[vector, index]) => (
            types.is_vector(vector) && is_index(index),
            "it needs a vector and an index",
        ),
        (Op::InsertElement, &[vector, element, index]) => {
            let fits = types.is_vector(vector) && types.element_type(vector) == element;
            (
                fits && is_index(index),
                "it needs a vector, one of its elements and an index",
            )
        }
        (Op::ShuffleVector, &[a, b, mask]) => {
            let is_mask = matches!(types.kind(mask), Kind::Vector(Type::I32, _))
                && matches!(instruction.operands[2], Value::Constant(_));
            (
                a == b && types.is_vector(a) && is_mask,
                "it needs two vectors of one type and a constant vector of `i32`",
            )
        }
        (Op::Alloca { element, .. }, &[count]) => {
            check_sized(module, *element, location)?;
            (
                is_index(count) && types.space(result) == Some(Space::PRIVATE),
                "on AMDGPU it needs `addrspace(5)`",
            )
        }
        (Op::Load(_), &[pointer]) => (
            is_pointer(pointer) && types.is_sized(result),
            "it needs a type and a pointer",
        ),
        (Op::Store(_), &[value, pointer]) => (
            is_pointer(pointer) && types.is_sized(value),
            "it needs a value and a pointer",
        ),
        (Op::AtomicRmw(rmw, _), &[pointer, value]) => {
            let fits = match rmw {
                Rmw::Xchg => types.bits(value) > 0 && !types.is_vector(value),
                Rmw::FAdd | Rmw::FSub | Rmw::FMax | Rmw::FMin | Rmw::FMaximum | Rmw::FMinimum => {
                    is_float(value)
                }
                _ => is_index(value),
            };
            (
                is_pointer(pointer) && fits,
                "it needs a pointer and a value that suits the operation",
            )
        }
        (Op::CmpXchg(_), &[pointer, a, b]) => {
            let fits = a == b && (is_index(a) || is_pointer(a));
            (
                is_pointer(pointer) && fits,
                "it needs a pointer and two integers or pointers of one type",
            )
        }
        (Op::GetElementPtr(element), all) => {
            check_sized(module, *element, location)?;
            let is_path =
                instruction
                    .operands
                    .iter()
                    .skip(2)
                    .try_fold(*element, |outer, &index| match types.kind(outer) {
                        Kind::Struct { .. } => types.member(outer, field_index(module, index)?),
                        _ => types.member(outer, 0),
                    });
            let are_indices =
                all[1..].iter().all(|&ty| types.is_int(ty)) && all.iter().all(|&ty| fits_shape(ty));
            (
                is_path.is_some() && are_indices,
                "its indices must lead to a member, with constants for struct fields",
            )
        }
        (Op::Call(call), all) => {
            for (&ty, attributes) in all.iter().zip(&call.arguments) {
                check_parameter(module, ty, attributes, location)?;
            }
            (true, "")
        }
        (Op::Branch, &[condition]) => (condition == Type::I1, "the condition must be an `i1`"),
        (Op::Switch, &[value, ref cases @ ..]) => (
            is_index(value) && cases.iter().all(|&case| case == value),
            "it needs integers of one type",
        ),
        (Op::Return, returned) => {
            let wanted = function.map(|function| function.result);
            (
                Some(returned.first().copied().unwrap_or(Type::VOID)) == wanted,
                "the function returns another type",
            )
        }
        _ => (true, ""),
    };
    if is_valid {
        return Ok(());
    }
    let mut shown: Vec<_> = operands
        .iter()
        .map(|&ty| format!("`{}`", types.display(ty)))
        .collect();
    shown.extend((result != Type::VOID).then(|| format!("result `{}`", types.display(result))));
    invalid(
        location,
        format!(
            "wrong types for this instruction ({}): {rule}",
            shown.join(", ")
        ),
    )
}

/// A constant, or a vector of equal ones.
fn field_index(module: &Module, index: Value) -> Option<u64> {
    match index {
        Value::Constant(constant)
            if let ConstantKind::Aggregate(members) = &module.constants[constant].kind =>
        {
            let mut indices = members
                .iter()
                .map(|&member| module.bits_of(Value::Constant(member)));
            indices
                .next()?
                .filter(|&first| indices.all(|other| other == Some(first)))
        }
        _ => module.bits_of(index),
    }
}

fn is_valid_cast(module: &Module, cast: Cast, from: Type, to: Type) -> bool {
    let types = &module.types;
    let same_shape = types.is_vector(from) == types.is_vector(to)
        && types.element_count(from) == types.element_count(to);
    let growth = types.element_bits(to).cmp(&types.element_bits(from));
    match (cast, types.element_kind(from), types.element_kind(to)) {
        (Cast::Bitcast, Kind::Pointer(a), Kind::Pointer(b)) => {
            a == b && types.bits(from) == types.bits(to)
        }
        (Cast::Bitcast, Kind::Int(_) | Kind::Float(_), Kind::Int(_) | Kind::Float(_)) => {
            types.bits(from) == types.bits(to)
        }
        (Cast::Trunc, Kind::Int(_), Kind::Int(_))
        | (Cast::FpTrunc, Kind::Float(_), Kind::Float(_)) => same_shape && growth.is_lt(),
        (Cast::ZExt | Cast::SExt, Kind::Int(_), Kind::Int(_))
        | (Cast::FpExt, Kind::Float(_), Kind::Float(_)) => same_shape && growth.is_gt(),
        (Cast::FpToUi | Cast::FpToSi, Kind::Float(_), Kind::Int(_))
        | (Cast::UiToFp | Cast::SiToFp, Kind::Int(_), Kind::Float(_))
        | (Cast::PtrToInt | Cast::PtrToAddr, Kind::Pointer(_), Kind::Int(_))
        | (Cast::IntToPtr, Kind::Int(_), Kind::Pointer(_))
        | (Cast::AddrSpace, Kind::Pointer(_), Kind::Pointer(_)) => same_shape,
        _ => false,
    }
}

fn check_flow(function: &Function) -> Result<()> {
    let dominators = Dominators::new(Function::ENTRY, |block| function.successors(block));
    let mut definitions = SecondaryMap::<Local, Option<(Block, usize)>>::new();
    for (block, data) in &function.blocks {
        for index in data.instructions.clone() {
            if let Some(result) = function.instructions[index].result {
                definitions[result] = Some((block, index));
            }
        }
    }
    // The last phi that has an operand for each block.
    let mut covered_by = SecondaryMap::<Block, Option<usize>>::new();
    for &block in &dominators.reverse_postorder {
        let range = function.blocks[block].instructions.clone();
        for index in range.clone() {
            let instruction = &function.instructions[index];
            let location = instruction.location;
            let is_phi = matches!(instruction.op, Op::Phi);
            if is_phi {
                if block == Function::ENTRY
                    || index > range.start
                        && !matches!(function.instructions[index - 1].op, Op::Phi)
                {
                    return invalid(
                        location,
                        "a phi must stand at the start of a block, and not in the entry block",
                    );
                }
                instruction
                    .blocks
                    .iter()
                    .for_each(|&from| covered_by[from] = Some(index));
                if let Some(&missing) = dominators.predecessors[block]
                    .iter()
                    .find(|&&from| covered_by[from] != Some(index))
                {
                    return invalid(
                        location,
                        format!(
                            "this phi has no value for the block %{}",
                            function.blocks[missing].name
                        ),
                    );
                }
            } else if instruction.blocks.contains(&Function::ENTRY) {
                return invalid(location, "nothing may branch to the entry block");
            }
            for (position, &operand) in instruction.operands.iter().enumerate() {
                let Value::Local(local) = operand else {
                    continue;
                };
                let Some((home, defined_at)) = definitions[local] else {
                    continue;
                };
                let is_available = if is_phi {
                    let from = instruction.blocks[position];
                    !dominators.is_reachable(from) || dominators.dominates(home, from)
                } else if home == block {
                    defined_at < index
                } else {
                    dominators.dominates(home, block)
                };
                if !is_available {
                    let name = &function.locals[local].name;
                    return invalid(
                        location,
                        format!("%{name} is not defined on every path that leads here"),
                    );
                }
            }
        }
    }
    Ok(())
}
