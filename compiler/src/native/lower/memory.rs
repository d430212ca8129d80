//! Addresses, and loads and stores in the sizes that each segment allows.

use smallvec::SmallVec;

use super::values::pieces;
use super::{Lowering, Parts};
use crate::native::lir::{Arguments, Coherence, Memory, Op, Segment, Value, Width};
use crate::native::machine::Machine;
use wavekit_ir::error::Result;
use wavekit_ir::{self as ir, Access, Binary, Cast, Instruction, Kind, Space, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AccessKind {
    Load,
    Store,
    Update,
}

/// What an access to a buffer needs beside its offset.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub resource: Value,
    pub index: Option<Value>,
    pub scalar_offset: Value,
    /// See `ExactAccess::policy`.
    pub policy: u8,
}

/// An address, with what is known about accesses to it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub segment: Segment,
    /// In a buffer, the offset.
    pub address: Value,
    pub buffer: Option<Buffer>,
    pub align: u64,
    pub is_ordered: bool,
    /// It must not be split.
    pub is_atomic: bool,
    pub coherence: Coherence,
    /// See `Memory::object`.
    pub object: u8,
}

impl Place {
    pub fn new(segment: Segment, address: Value, align: u64) -> Self {
        Self {
            segment,
            address,
            buffer: None,
            align,
            is_ordered: false,
            is_atomic: false,
            coherence: Coherence::Any,
            object: 0,
        }
    }

    /// One access of `bytes` here.
    pub fn memory(self, bytes: u64) -> Memory {
        let plain = Memory::new(self.segment, bytes as u8, self.align.min(16) as u8);
        Memory {
            is_ordered: self.is_ordered,
            coherence: self.coherence,
            object: self.object,
            ..plain
        }
    }

    /// How much of `bytes` one access can move from here.
    fn largest_access(self, machine: Machine, bytes: u64) -> u64 {
        if self.is_atomic {
            return bytes;
        }
        let fits = |&size: &u8| {
            u64::from(size) <= bytes
                && self
                    .segment
                    .supports_access(machine, size, self.align.min(16) as u8)
        };
        [16, 12, 8, 4, 2].into_iter().find(fits).unwrap_or(1).into()
    }
}

/// How many instructions are looked through for the parts of an address.
const ADDRESS_DEPTH: usize = 8;

impl Lowering<'_> {
    pub(super) fn place(&mut self, pointer: ir::Value, align: u64) -> Result<Place> {
        let space = self.space_of(self.type_of(pointer));
        let address = self.scalar(pointer)?;
        Ok(Place {
            object: self.object_of(pointer),
            ..self.place_at(address, space, align)?
        })
    }

    pub(super) fn place_at(&mut self, address: Value, space: Space, align: u64) -> Result<Place> {
        let segment = match space {
            Space::FLAT => {
                let (segment, address) = self
                    .b
                    .segment_address(address)
                    .unwrap_or((Segment::Flat, address));
                return Ok(Place::new(segment, address, align));
            }
            Space::GLOBAL => Segment::Global,
            Space::CONSTANT => Segment::Constant,
            Space::CONSTANT_32BIT => {
                return Ok(Place::new(
                    Segment::Constant,
                    self.whole_address(address)?,
                    align,
                ));
            }
            Space::LOCAL => Segment::Local,
            Space::PRIVATE => Segment::Private,
            Space::BUFFER | Space::STRIDED_BUFFER => {
                return Ok(self.place_in_buffer(address, align));
            }
            // LLVM takes any further space as global memory.
            _ if space.0 > Space::STRIDED_BUFFER.0 => Segment::Global,
            _ => return self.unsupported(format!("memory access in address space {}", space.0)),
        };
        Ok(Place::new(segment, address, align))
    }

    /// Emits a load, a store or an atomic. `data` are its arguments after the address.
    pub(super) fn access(&mut self, op: Op, width: Width, place: Place, data: &[Value]) -> Value {
        if place.buffer.is_some() {
            return self.plain_buffer_access(op, width, place, data);
        }
        let mut arguments = Arguments::from_slice(&[place.address]);
        arguments.extend_from_slice(data);
        self.b.emit(op, width, &arguments)
    }

    /// One load of `bytes`.
    pub(super) fn load_at(&mut self, place: Place, bytes: u64) -> Value {
        let width = Width::Words(bytes.div_ceil(4) as u8);
        self.access(Op::Load(place.memory(bytes)), width, place, &[])
    }

    /// The place `offset` bytes further on.
    pub(super) fn advance(&mut self, place: Place, offset: u64) -> Place {
        let align = if offset == 0 {
            place.align
        } else {
            place.align.min(1 << offset.trailing_zeros())
        };
        Place {
            address: self.b.with(Op::Add, place.address, offset),
            align,
            ..place
        }
    }

    /// One element of a `getelementptr`. Constant offsets are added last, where an access can
    /// absorb them.
    pub(super) fn element_pointer(
        &mut self,
        instruction: &Instruction,
        mut ty: Type,
        operands: &[Value],
    ) -> Result<Value> {
        let space = self.space_of(instruction.ty);
        if space == Space::RESOURCE {
            return self.unsupported("`getelementptr` on a buffer resource");
        }
        // A pointer into a buffer has its offset in its first word.
        let mut words = Arguments::new();
        let mut start = operands[0];
        if matches!(space, Space::BUFFER | Space::STRIDED_BUFFER) {
            words = self.b.words(start);
            start = words[0];
        }
        let bits = self.b.width(start).bits();
        let (mut address, mut offset) = self.split_constant(start);
        for (position, (&index, &written)) in operands
            .iter()
            .zip(&instruction.operands)
            .enumerate()
            .skip(1)
        {
            if position > 1 {
                let field = self.b.function.constant(index).unwrap_or(0);
                let outer = std::mem::replace(&mut ty, Type::VOID);
                ty = self
                    .types
                    .member(outer, field)
                    .expect("the path was verified");
                if matches!(self.types.kind(outer), Kind::Struct { .. }) {
                    offset = offset.wrapping_add(self.types.member_offset(outer, field));
                    continue;
                }
            }
            let (index, constant) = self.split_index(written, index, bits)?;
            let stride = self.types.size(ty);
            offset = offset.wrapping_add(constant.wrapping_mul(stride));
            let stride = self.b.constant(self.b.width(address), stride);
            let distance = self.multiply(index, stride);
            address = self.b.add(address, distance);
        }
        let address = self.b.with(Op::Add, address, offset);
        let Some(first) = words.first_mut() else {
            return Ok(address);
        };
        *first = address;
        Ok(self.b.collect(&words))
    }

    /// An index of `bits` bits, and a constant to add to it. A sum can be taken apart after it was
    /// extended only if it says that it does not wrap.
    fn split_index(&mut self, written: ir::Value, index: Value, bits: u32) -> Result<(Value, u64)> {
        let mut inner = written;
        let mut is_signed = true;
        let mut constant = 0u64;
        let bits_of = |this: &Self, value: ir::Value| this.types.element_bits(this.type_of(value));
        for _ in 0..ADDRESS_DEPTH {
            let Some(step) = self
                .definition(inner)
                .filter(|step| !self.types.is_vector(step.ty))
            else {
                break;
            };
            let own_bits = bits_of(self, inner);
            let never_wraps = if is_signed {
                step.flags.keeps_sign
            } else {
                step.flags.never_carries
            };
            match step.op {
                ir::Op::Cast(Cast::ZExt) if own_bits <= 64 => is_signed = false,
                ir::Op::Cast(Cast::SExt) if is_signed || own_bits >= bits => is_signed = true,
                ir::Op::Binary(op @ (Binary::Add | Binary::Or))
                    if own_bits <= 64 && (never_wraps || op == Binary::Add && own_bits == bits) =>
                {
                    let Some(term) = self.module.bits_of(step.operands[1]) else {
                        break;
                    };
                    let spare = if is_signed { 64 - own_bits } else { 0 };
                    constant = constant.wrapping_add(((term << spare) as i64 >> spare) as u64);
                }
                _ => break,
            }
            inner = step.operands[0];
        }
        let (index, from, is_signed) = match constant {
            0 => (index, bits_of(self, written), true),
            _ => (self.scalar(inner)?, bits_of(self, inner), is_signed),
        };
        let index = self.resize(index, from, bits, is_signed);
        let (index, rest) = self.split_constant(index);
        Ok((index, constant.wrapping_add(rest)))
    }

    pub(super) fn split_constant(&mut self, value: Value) -> (Value, u64) {
        match self.b.function.constant(value) {
            Some(constant) => (self.b.constant(self.b.width(value), 0), constant),
            None => self.b.constant_term(value).unwrap_or((value, 0)),
        }
    }

    pub(super) fn load(&mut self, load: &Instruction, access: Access) -> Result<Parts> {
        let ty = load.ty;
        let pointer = load.operands[0];
        if let Some(value) = self
            .constant_at(pointer, ty)
            .filter(|_| !access.is_volatile)
        {
            return self.parts(value);
        }
        let is_invariant = load.flags.is_invariant || self.is_read_only(pointer);
        self.access_memory(ty, pointer, access, AccessKind::Load, |this, mut place| {
            if is_invariant && place.segment == Segment::Global && !place.is_ordered {
                place.segment = Segment::Constant;
            }
            Ok(this.load_value(ty, place))
        })
    }

    /// The value of a constant scalar variable.
    fn constant_at(&self, pointer: ir::Value, ty: Type) -> Option<ir::Value> {
        let data = &self.module.globals[self.module.global_of(pointer)?];
        let variable = data
            .variable()
            .filter(|variable| variable.is_constant && !variable.is_externally_initialized)?;
        let value = ir::Value::Constant(variable.initializer?);
        self.module
            .bits_of(value)
            .filter(|_| variable.ty == ty && !data.is_replaceable())
            .and(Some(value))
    }

    pub(super) fn store(
        &mut self,
        value: ir::Value,
        pointer: ir::Value,
        access: Access,
    ) -> Result<()> {
        let ty = self.type_of(value);
        let parts = self.parts(value)?;
        self.access_memory(ty, pointer, access, AccessKind::Store, |this, place| {
            this.store_value(ty, &parts, place);
            Ok(())
        })
    }

    pub(super) fn load_value(&mut self, ty: Type, place: Place) -> Parts {
        let mut parts = Parts::new();
        for (piece, offset) in pieces(self.types, ty) {
            let place = self.advance(place, offset);
            let words = self.load_bytes(place, self.types.bits(piece).div_ceil(8));
            parts.extend(self.unpack(piece, &words));
        }
        parts
    }

    pub(super) fn store_value(&mut self, ty: Type, mut parts: &[Value], place: Place) {
        for (piece, offset) in pieces(self.types, ty) {
            let (own, rest) = parts.split_at(self.types.element_count(piece) as usize);
            let mut words = self.pack(piece, own);
            let place = self.advance(place, offset);
            let bits = self.types.bits(piece);
            // Others read the last byte whole, as they do a stored `i1`.
            if let Some(last) = words.last_mut().filter(|_| !bits.is_multiple_of(8)) {
                *last = self.b.with(Op::And, *last, (1 << (bits % 32)) - 1);
            }
            self.store_bytes(place, &words, bits.div_ceil(8));
            parts = rest;
        }
    }

    /// The accesses that cover `bytes`: each one's place, start and size.
    fn split(&mut self, place: Place, bytes: u64) -> SmallVec<[(Place, u64, u64); 2]> {
        let mut accesses = SmallVec::new();
        let mut done = 0;
        while done < bytes {
            let part = self.advance(place, done);
            let size = part.largest_access(self.machine, bytes - done);
            accesses.push((part, done, size));
            done += size;
        }
        accesses
    }

    pub(super) fn load_bytes(&mut self, mut place: Place, mut bytes: u64) -> Arguments {
        // The scalar unit loads only aligned words, so take those around the bytes where their
        // position is known.
        let mut skipped = 0;
        let wanted = bytes;
        if place.segment == Segment::Constant && !place.is_ordered {
            let (base, offset) = self.split_constant(place.address);
            if place.align < 4 && matches!(self.b.function[base].op, Op::Input(_)) {
                skipped = offset % 4;
                place = Place {
                    address: self.b.with(Op::Add, base, offset - skipped),
                    align: 4,
                    ..place
                };
            }
            if place.align >= 4 {
                bytes = (skipped + bytes).next_multiple_of(4);
            }
        }
        let accesses = self.split(place, bytes);
        let load = |(part, _, size): (Place, u64, u64)| (self.load_at(part, size), 8 * size as u32);
        let fields: SmallVec<[_; 2]> = accesses.into_iter().map(load).collect();
        let words = self.b.pack(&fields);
        let word = |index: u64| {
            self.b.bit_field(
                &words,
                8 * (skipped + 4 * index) as u32,
                8 * (wanted - 4 * index).min(4) as u32,
            )
        };
        (0..wanted.div_ceil(4)).map(word).collect()
    }

    pub(super) fn store_bytes(&mut self, place: Place, words: &[Value], bytes: u64) {
        // The IR may not write there, and the hardware has no such segment.
        let segment = if place.segment == Segment::Constant {
            Segment::Global
        } else {
            place.segment
        };
        for (part, start, size) in self.split(Place { segment, ..place }, bytes) {
            let data = self.b.unpack(words, 8 * start as u32, 8 * size as u32);
            self.access(Op::Store(part.memory(size)), Width::NONE, part, &[data]);
        }
    }
}
