//! The table of types.

use super::codes::{keyword_in, ty};
use super::stream::Record;
use super::{OrDamaged, damaged, text_of};
use crate::error::{Result, invalid};
use crate::{Float, Kind, Location, Module, Name, Space, Type, limits};

/// A file may list a type that we do not support, and that is an error only where it is used.
#[derive(Clone, Copy)]
pub(super) enum TypeEntry {
    Known(Type),
    /// With its keyword, or that of the member that is at fault.
    Unsupported(&'static str),
}

/// Types share their members, so the text of one could double with each level.
const MOST_PARTS: u32 = 1 << 16;

/// How large a type is when it is written out.
#[derive(Clone, Copy)]
struct Extent {
    depth: u32,
    parts: u32,
}

const LEAF: Extent = Extent { depth: 0, parts: 1 };

pub(super) fn read_types(records: &[Record], module: &mut Module) -> Result<Vec<TypeEntry>> {
    let whole = Location::default();
    let mut entries: Vec<TypeEntry> = Vec::new();
    let mut extents: Vec<Extent> = Vec::new();
    let mut name = None;
    for record in records {
        let member_numbers = match (record.code, &record.fields[..]) {
            (ty::COUNT, _) => continue,
            (ty::NAME, letters) => {
                name = Some(Name::Text(text_of(letters).into()));
                continue;
            }
            (ty::ARRAY | ty::VECTOR, [_, element, ..]) => std::slice::from_ref(element),
            (ty::STRUCT | ty::NAMED_STRUCT | ty::FUNCTION, [_, members @ ..]) => members,
            _ => &[],
        };
        let mut members = Vec::new();
        let mut extent = LEAF;
        let mut unsupported = keyword_in(&ty::UNSUPPORTED, record.code);
        for &number in member_numbers {
            match *entries.get(number as usize).or_damaged("a type", whole)? {
                TypeEntry::Known(member) => members.push(member),
                TypeEntry::Unsupported(keyword) => unsupported = Some(keyword),
            }
            let of_member = extents[number as usize];
            extent.depth = extent.depth.max(of_member.depth + 1);
            extent.parts = extent.parts.saturating_add(of_member.parts);
        }
        let is_named = matches!(record.code, ty::NAMED_STRUCT | ty::OPAQUE);
        if extent.depth > limits::NESTING || extent.parts > MOST_PARTS && !is_named {
            return invalid(
                whole,
                format!(
                    "a type has more than {} levels or {MOST_PARTS} parts",
                    limits::NESTING
                ),
            );
        }

        let name = name
            .take()
            .unwrap_or(Name::Number(module.types.names.len() as u32));
        entries.push(match unsupported {
            Some(keyword) => TypeEntry::Unsupported(keyword),
            None => TypeEntry::Known(read_type(record, members, name, module)?),
        });
        extents.push(if is_named { LEAF } else { extent });
    }
    Ok(entries)
}

fn read_type(record: &Record, members: Vec<Type>, name: Name, module: &mut Module) -> Result<Type> {
    let whole = Location::default();
    let space = |number: u64| {
        u32::try_from(number)
            .ok()
            .map(Space)
            .or_damaged("an address space", whole)
    };
    let kind = match (record.code, &record.fields[..]) {
        (ty::VOID, _) => Kind::Void,
        (ty::HALF, _) => Kind::Float(Float::Half),
        (ty::BFLOAT, _) => Kind::Float(Float::Brain),
        (ty::FLOAT, _) => Kind::Float(Float::Single),
        (ty::DOUBLE, _) => Kind::Float(Float::Double),
        (ty::LABEL, _) => Kind::Other("label"),
        (ty::METADATA, _) => Kind::Other("metadata"),
        (ty::TOKEN, _) => Kind::Other("token"),
        (ty::OPAQUE, _) => Kind::Opaque,
        (ty::INTEGER, &[bits]) => return module.integer_type(bits.try_into().ok(), whole),
        (ty::VECTOR, &[length, _]) => return module.vector_type(members[0], length, whole),
        (ty::POINTER, &[number]) | (ty::TYPED_POINTER, &[_, number]) => {
            Kind::Pointer(space(number)?)
        }
        (ty::ARRAY, &[length, _]) => Kind::Array(members[0], length),
        (ty::STRUCT | ty::NAMED_STRUCT, &[is_packed, ..]) => Kind::Struct {
            fields: members,
            packed: is_packed != 0,
        },
        (ty::FUNCTION, &[is_variadic, _, ..]) => Kind::Function {
            result: members[0],
            parameters: members[1..].to_vec(),
            variadic: is_variadic != 0,
        },
        _ => return Err(damaged("a type", whole)),
    };
    if !matches!(record.code, ty::NAMED_STRUCT | ty::OPAQUE) {
        return Ok(module.types.intern(kind));
    }
    let named = module.types.declare_named(name);
    module.types.define_named(named, kind);
    Ok(named)
}
