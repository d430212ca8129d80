//! Works out where a call's operands belong among a kernel's arguments.
//!
//! clang calls a kernel as it would a device function. So a struct arrives as an integer, as its
//! members one by one, as a pointer to a copy, or, if it is empty, not at all. The kernel itself
//! takes each struct whole. Only the types on both sides are left to say which was which.

use wavekit_ir::{Kind, Parameter, Space, Type, Types};

/// A struct up to this size is passed as integers.
const PACKED_BYTES: u64 = 8;
/// Only empty structs leave a choice, so real calls need a few dozen steps.
const MOST_STEPS: u32 = 100_000;

/// One operand, and its place among the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub operand: usize,
    pub offset: u64,
    /// If the operand points to the argument, the size of that.
    pub copied_bytes: Option<u64>,
    /// Whether it is a whole argument, rather than part of a struct.
    pub is_whole: bool,
}

pub struct Passing {
    /// By their offsets. One may run past its argument, into room that the next then fills.
    pub pieces: Vec<Piece>,
    /// With room for the last to do so.
    pub bytes: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Mismatch {
    OtherTypes,
    Ambiguous,
}

pub fn work_out(
    types: &Types,
    parameters: &[Parameter],
    operands: &[Type],
) -> Result<Passing, Mismatch> {
    let mut end = 0u64;
    let slots = parameters.iter().map(|parameter| {
        let attributes = parameter.attributes;
        let ty = attributes.by_reference.unwrap_or(parameter.ty);
        let stated = attributes.by_reference.and(attributes.align);
        let offset = end.next_multiple_of(stated.map_or(types.align(ty), u64::from).max(1));
        end = offset + types.size(ty);
        Slot {
            ty,
            offset,
            is_struct: attributes.by_reference.is_some(),
        }
    });
    let mut search = Search {
        types,
        slots: &slots.collect::<Vec<_>>(),
        operands,
        steps: 0,
        found: Vec::new(),
    };
    search.extend(&mut Vec::new(), 0);
    Ok(Passing {
        pieces: search.agreed()?,
        bytes: end + PACKED_BYTES,
    })
}

#[derive(Clone, Copy)]
struct Slot {
    ty: Type,
    offset: u64,
    is_struct: bool,
}

/// The pieces of each slot.
type Reading = Vec<Vec<Piece>>;

struct Search<'a> {
    types: &'a Types,
    slots: &'a [Slot],
    operands: &'a [Type],
    steps: u32,
    found: Vec<Reading>,
}

impl Search<'_> {
    fn extend(&mut self, reading: &mut Reading, next_operand: usize) {
        self.steps += 1;
        let Some(&slot) = self
            .slots
            .get(reading.len())
            .filter(|_| self.steps < MOST_STEPS)
        else {
            if reading.len() == self.slots.len() && next_operand == self.operands.len() {
                self.found.push(reading.clone());
            }
            return;
        };
        let nothing = (slot.is_struct && self.may_be_empty(slot.ty)).then(Vec::new);
        for pieces in self.pieces(slot, next_operand).into_iter().chain(nothing) {
            let count = pieces.len();
            reading.push(pieces);
            self.extend(reading, next_operand + count);
            reading.pop();
        }
    }

    /// Those of a slot that is not empty, if the operands from `first` on can be it.
    fn pieces(&self, slot: Slot, first: usize) -> Option<Vec<Piece>> {
        let types = self.types;
        let ty = *self.operands.get(first)?;
        let size = types.size(slot.ty);
        let piece = Piece {
            operand: first,
            offset: slot.offset,
            copied_bytes: None,
            is_whole: !slot.is_struct,
        };
        // The pointers of the source are all flat.
        if types.space(ty) == Some(Space::PRIVATE) {
            return Some(vec![Piece {
                copied_bytes: Some(size),
                ..piece
            }]);
        }
        if !slot.is_struct {
            let fits = ty == slot.ty || types.space(ty).and(types.space(slot.ty)).is_some();
            return fits.then(|| vec![piece]);
        }
        if size <= PACKED_BYTES {
            let is_packed = matches!(
                types.kind(ty),
                Kind::Int(16 | 32) | Kind::Array(Type::I32, 2)
            );
            return (is_packed && types.size(ty) == size.next_power_of_two().max(2))
                .then(|| vec![piece]);
        }
        let members = (0..types.member_count(slot.ty)).zip(first..);
        members
            .map(|(member, operand)| {
                (types.member(slot.ty, member) == self.operands.get(operand).copied()).then(|| {
                    Piece {
                        operand,
                        offset: slot.offset + types.member_offset(slot.ty, member),
                        ..piece
                    }
                })
            })
            .collect()
    }

    /// An empty struct is only bytes of padding.
    fn may_be_empty(&self, ty: Type) -> bool {
        match self.types.kind(ty) {
            Kind::Struct { fields, .. } => fields.iter().all(|&field| self.may_be_empty(field)),
            &Kind::Array(element, _) => self.may_be_empty(element),
            _ => ty == Type::I8,
        }
    }

    /// Where one reading fills a slot that another takes for empty, filling it suits both.
    fn agreed(&self) -> Result<Vec<Piece>, Mismatch> {
        if self.steps >= MOST_STEPS {
            return Err(Mismatch::Ambiguous);
        }
        // Nearly every empty struct has one byte.
        let oddness = |reading: &Reading| {
            let slots = self.slots.iter().zip(reading);
            slots
                .filter(|(slot, pieces)| pieces.is_empty() && self.types.size(slot.ty) > 1)
                .count()
        };
        let least = self
            .found
            .iter()
            .map(oddness)
            .min()
            .ok_or(Mismatch::OtherTypes)?;
        let likely: Vec<&Reading> = self
            .found
            .iter()
            .filter(|reading| oddness(reading) == least)
            .collect();
        let mut agreed = Vec::new();
        for slot in 0..self.slots.len() {
            let mut filled = likely
                .iter()
                .map(|reading| &reading[slot])
                .filter(|pieces| !pieces.is_empty());
            if let Some(pieces) = filled.next() {
                if filled.any(|other| other != pieces) {
                    return Err(Mismatch::Ambiguous);
                }
                agreed.extend(pieces);
            }
        }
        Ok(agreed)
    }
}
