//! Addresses, and loads and stores in the sizes that each segment allows.

use smallvec::SmallVec;

use super::values::pieces;
use super::{Lowering, Parts};
use crate::native::abi::STACK_ALIGN;
use crate::native::ir::{self, Access, Instruction, Kind, Space, Type};
use crate::native::limits;
use crate::native::lir::{Arguments, FrameObjectData, Memory, Op, Segment, Value, Width};
use crate::native::problem::{Result, invalid};

/// An address, with what is known about accesses to it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub segment: Segment,
    pub address: Value,
    pub align: u64,
    pub is_ordered: bool,
    pub bypasses_cache: bool,
}

impl Place {
    pub fn new(segment: Segment, address: Value, align: u64) -> Self {
        Self { segment, address, align, is_ordered: false, bypasses_cache: false }
    }

    /// One access of `bytes` here.
    pub fn memory(self, bytes: u64) -> Memory {
        let Self { segment, is_ordered, bypasses_cache, .. } = self;
        Memory { segment, bytes: bytes as u8, align: self.align.min(16) as u8, offset: 0, is_ordered, bypasses_cache }
    }

    /// How much of `bytes` one access can move from here.
    fn largest_access(self, bytes: u64) -> u64 {
        let most = match self.segment {
            // HSA runs with unaligned access enabled for global memory.
            Segment::Global | Segment::Constant => 16,
            _ if self.align < 4 => self.align,
            Segment::Flat => 16,
            // Two halves can be moved at once.
            Segment::Local => (2 * self.align).min(16),
            Segment::Private => 4,
        };
        match bytes.min(most) {
            12..16 if matches!(self.segment, Segment::Global | Segment::Flat) => 12,
            size => 1 << size.ilog2(),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn place(&mut self, pointer: ir::Value, align: u64) -> Result<Place> {
        let (space, address) = (self.space_of(self.type_of(pointer)), self.scalar(pointer)?);
        let segment = match space {
            Space::FLAT => Segment::Flat,
            Space::GLOBAL => Segment::Global,
            Space::CONSTANT => Segment::Constant,
            Space::CONSTANT_32BIT => return Ok(Place::new(Segment::Constant, self.b.pad(address, Width::PAIR), align)),
            Space::LOCAL => Segment::Local,
            Space::PRIVATE => Segment::Private,
            _ => return self.unsupported(format!("memory access in address space {}", space.0)),
        };
        Ok(Place::new(segment, address, align))
    }

    /// The place `offset` bytes further on.
    pub(super) fn advance(&mut self, place: Place, offset: u64) -> Place {
        let align = if offset == 0 { place.align } else { place.align.min(1 << offset.trailing_zeros()) };
        Place { address: self.b.with(Op::Add, place.address, offset), align, ..place }
    }

    pub(super) fn alloca(
        &mut self,
        instruction: &Instruction,
        element: Type,
        align: Option<u32>,
        block: ir::Block,
    ) -> Result<Value> {
        match self.module.bits_of(instruction.operands[0]) {
            Some(count) if block == ir::Function::ENTRY => {
                let align = align.map_or(self.types.align(element), u64::from);
                self.frame_object(self.types.size(element).saturating_mul(count), align)
            }
            _ => self.unsupported("`alloca` of a run-time size or outside the entry block"),
        }
    }

    /// The address of new room in the frame.
    pub(super) fn frame_object(&mut self, size: u64, align: u64) -> Result<Value> {
        // A function's frame is aligned no better than the stack, so a stricter object finds its place in a larger one.
        let slack = if self.root.is_kernel { 0 } else { align.saturating_sub(STACK_ALIGN.into()) };
        if size.saturating_add(slack) > limits::FRAME_BYTES || align > limits::FRAME_BYTES {
            let limit = limits::FRAME_BYTES;
            return invalid(
                self.offset,
                format!("{size} bytes aligned to {align} exceed the {limit} that a work-item's frame can have"),
            );
        }
        let data = FrameObjectData {
            size: (size + slack) as u32,
            align: (align - slack).max(4) as u32,
            incoming_offset: None,
        };
        let object = self.b.function.frame.push(data);
        let start = self.b.function.floating(Op::Frame(object), Width::WORD);
        if slack == 0 {
            return Ok(start);
        }
        let end = self.b.with(Op::Add, start, slack);
        Ok(self.b.with(Op::And, end, align.wrapping_neg()))
    }

    /// One element of a `getelementptr`. Constant offsets are added last, where an access can absorb them.
    pub(super) fn element_pointer(
        &mut self,
        instruction: &Instruction,
        mut ty: Type,
        operands: &[Value],
    ) -> Result<Value> {
        let bits = self.types.element_bits(instruction.ty);
        if bits > 64 {
            return self.unsupported("`getelementptr` on buffer pointers");
        }
        let (mut address, mut offset) = self.split_constant(operands[0]);
        for (position, (&index, &written)) in operands.iter().zip(&instruction.operands).enumerate().skip(1) {
            if position > 1 {
                let field = self.b.function.constant(index).unwrap_or(0);
                let outer = std::mem::replace(&mut ty, Type::VOID);
                ty = self.types.member(outer, field).expect("the path was verified");
                if matches!(self.types.kind(outer), Kind::Struct { .. }) {
                    offset = offset.wrapping_add(self.types.member_offset(outer, field));
                    continue;
                }
            }
            let index = self.resize(index, self.types.element_bits(self.type_of(written)), bits, true);
            let ((index, constant), stride) = (self.split_constant(index), self.types.size(ty));
            offset = offset.wrapping_add(constant.wrapping_mul(stride));
            let stride = self.b.constant(self.b.width(address), stride);
            let distance = self.multiply(index, stride);
            address = self.b.add(address, distance);
        }
        Ok(self.b.with(Op::Add, address, offset))
    }

    fn split_constant(&mut self, value: Value) -> (Value, u64) {
        match self.b.function.constant(value) {
            Some(constant) => (self.b.constant(self.b.width(value), 0), constant),
            None => self.b.function.with_constant(value, Op::Add).unwrap_or((value, 0)),
        }
    }

    pub(super) fn load(&mut self, ty: Type, pointer: ir::Value, access: Access) -> Result<Parts> {
        self.access_memory(ty, pointer, access, false, |this, place| Ok(this.load_value(ty, place)))
    }

    pub(super) fn store(&mut self, value: ir::Value, pointer: ir::Value, access: Access) -> Result<()> {
        let (ty, parts) = (self.type_of(value), self.parts(value)?);
        self.access_memory(ty, pointer, access, true, |this, place| {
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
            let (own, rest) = parts.split_at(self.types.elements(piece).1 as usize);
            let (mut words, place, bits) = (self.pack(piece, own), self.advance(place, offset), self.types.bits(piece));
            // Others read the last byte whole, as they do a stored `i1`.
            if let Some(last) = words.last_mut().filter(|_| bits % 8 != 0) {
                *last = self.b.with(Op::And, *last, (1 << (bits % 32)) - 1);
            }
            self.store_bytes(place, &words, bits.div_ceil(8));
            parts = rest;
        }
    }

    /// The accesses that cover `bytes`: each one's place, start and size.
    fn split(&mut self, place: Place, bytes: u64) -> SmallVec<[(Place, u64, u64); 2]> {
        let (mut accesses, mut done) = (SmallVec::new(), 0);
        while done < bytes {
            let part = self.advance(place, done);
            let size = part.largest_access(bytes - done);
            accesses.push((part, done, size));
            done += size;
        }
        accesses
    }

    pub(super) fn load_bytes(&mut self, mut place: Place, mut bytes: u64) -> Arguments {
        // The scalar unit loads only aligned words, so take those around the bytes where their position is known.
        let mut skipped = 0;
        let wanted = bytes;
        if place.segment == Segment::Constant && !place.is_ordered {
            let (base, offset) = self.split_constant(place.address);
            if place.align < 4 && matches!(self.b.function[base].op, Op::Input(_)) {
                skipped = offset % 4;
                place = Place { address: self.b.with(Op::Add, base, offset - skipped), align: 4, ..place };
            }
            if place.align >= 4 {
                bytes = (skipped + bytes).next_multiple_of(4);
            }
        }
        let accesses = self.split(place, bytes);
        let load = |(part, _, size): (Place, u64, u64)| (self.b.load(part.memory(size), part.address), 8 * size as u32);
        let fields: SmallVec<[_; 2]> = accesses.into_iter().map(load).collect();
        let words = self.b.pack(&fields);
        let word = |index: u64| {
            self.b.bit_field(&words, 8 * (skipped + 4 * index) as u32, 8 * (wanted - 4 * index).min(4) as u32)
        };
        (0..wanted.div_ceil(4)).map(word).collect()
    }

    pub(super) fn store_bytes(&mut self, place: Place, words: &[Value], bytes: u64) {
        // The IR may not write there, and the hardware has no such segment.
        let segment = if place.segment == Segment::Constant { Segment::Global } else { place.segment };
        for (part, start, size) in self.split(Place { segment, ..place }, bytes) {
            let data = self.b.unpack(words, 8 * start as u32, 8 * size as u32);
            self.b.emit(Op::Store(part.memory(size)), Width::NONE, &[part.address, data]);
        }
    }
}
