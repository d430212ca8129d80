//! The arrays in a function's frame, from DWARF.
//!
//! LLVM describes variables in LDS too, but without their addresses.

use gimli::{AttributeValue, DebuggingInformationEntry, Operation, Reader, UnitOffset, UnitRef};
use wavekit_emulator::Array;

/// Damaged information may refer to itself.
const DEEPEST_TYPE: u32 = 32;

/// Those of the function with this entry, and of the functions that are inlined into it.
pub fn frame_arrays<R: Reader<Offset = usize>>(
    unit: UnitRef<R>,
    function: UnitOffset,
) -> Option<Vec<Array>> {
    let mut cursor = unit.entries_at_offset(function).ok()?;
    let depth = cursor.next_dfs().ok()??.depth();
    let mut arrays = Vec::new();
    while let Some(entry) = cursor
        .next_dfs()
        .ok()?
        .filter(|entry| entry.depth() > depth)
    {
        if entry.tag() == gimli::DW_TAG_variable {
            arrays.extend(array(unit, entry));
        }
    }
    Some(arrays)
}

fn array<R: Reader<Offset = usize>>(
    unit: UnitRef<R>,
    variable: &DebuggingInformationEntry<R>,
) -> Option<Array> {
    let location = variable
        .attr_value(gimli::DW_AT_location)?
        .exprloc_value()?;
    let mut operations = location.operations(unit.encoding());
    let Operation::FrameOffset { offset } = operations.next().ok()?? else {
        return None;
    };
    // The optimiser may have split it.
    while let Some(operation) = operations.next().ok()? {
        if matches!(operation, Operation::Piece { .. }) {
            return None;
        }
    }
    let origin = referred(unit, variable, gimli::DW_AT_abstract_origin);
    let declared = origin.as_ref().unwrap_or(variable);
    let ty = underlying(unit, declared).filter(|ty| ty.tag() == gimli::DW_TAG_array_type)?;
    let start = u32::try_from(offset).ok()?;
    let size = u32::try_from(size_of_type(unit, &ty, DEEPEST_TYPE)?).ok()?;
    let name = unit
        .attr_string(declared.attr_value(gimli::DW_AT_name)?)
        .ok()?;
    Some(Array {
        name: name.to_string_lossy().ok()?.into_owned(),
        bytes: start..start.checked_add(size)?,
    })
}

fn referred<R: Reader<Offset = usize>>(
    unit: UnitRef<R>,
    entry: &DebuggingInformationEntry<R>,
    attribute: gimli::DwAt,
) -> Option<DebuggingInformationEntry<R>> {
    match entry.attr_value(attribute)? {
        AttributeValue::UnitRef(offset) => unit.entry(offset).ok(),
        _ => None,
    }
}

/// The type of a variable or of an array's elements, without its other names and its qualifiers.
fn underlying<R: Reader<Offset = usize>>(
    unit: UnitRef<R>,
    entry: &DebuggingInformationEntry<R>,
) -> Option<DebuggingInformationEntry<R>> {
    const WRAPPERS: [gimli::DwTag; 3] = [
        gimli::DW_TAG_typedef,
        gimli::DW_TAG_const_type,
        gimli::DW_TAG_volatile_type,
    ];
    let type_of = |entry: &_| referred(unit, entry, gimli::DW_AT_type);
    let mut types = std::iter::successors(type_of(entry), type_of).take(DEEPEST_TYPE as usize);
    types.find(|ty| !WRAPPERS.contains(&ty.tag()))
}

fn size_of_type<R: Reader<Offset = usize>>(
    unit: UnitRef<R>,
    ty: &DebuggingInformationEntry<R>,
    depth: u32,
) -> Option<u64> {
    if let Some(size) = ty.attr_value(gimli::DW_AT_byte_size) {
        return size.udata_value();
    } else if ty.tag() != gimli::DW_TAG_array_type {
        return None;
    }
    let mut size = size_of_type(unit, &underlying(unit, ty)?, depth.checked_sub(1)?)?;
    let mut tree = unit.entries_tree(Some(ty.offset())).ok()?;
    let mut dimensions = tree.root().ok()?.children();
    while let Some(dimension) = dimensions.next().ok()? {
        size = size.checked_mul(
            dimension
                .entry()
                .attr_value(gimli::DW_AT_count)?
                .udata_value()?,
        )?;
    }
    Some(size)
}
