//! Buffers: global memory that is reached by a resource and an offset, and whose range the hardware
//! checks.
//!
//! | Address space | Its pointer, from the lowest word |
//! |---|---|
//! | 8 | The four words of a resource |
//! | 7 | An offset, and a resource |
//! | 9 | An offset, an index, and a resource |

use wavekit_ir::Space;
use wavekit_isa::{Atomic, Flags, Format, Opcode};

use super::Lowering;
use super::memory::{Buffer, Place};
use crate::native::isel::{atomic_instruction, transfer_instructions};
use crate::native::lir::{Arguments, ExactAccess, Op, Segment, Value, Width};

pub(super) const RESOURCE: Width = Width::Words(4);
/// The bits of an address in a resource's second word. The stride lies above them.
pub(super) const HIGH_ADDRESS_BITS: u32 = 16;

impl Lowering<'_> {
    /// The pointer to the start of a resource's buffer.
    pub(super) fn buffer_pointer(&mut self, resource: Value, space: Space) -> Value {
        let zero = self.b.word(0);
        let extra = (space.pointer_bits() - RESOURCE.bits()) as usize / 32;
        let mut words = Arguments::from_elem(zero, extra);
        words.extend(self.b.words(resource));
        self.b.collect(&words)
    }

    pub(super) fn place_in_buffer(&mut self, pointer: Value, align: u64) -> Place {
        let words = self.b.words(pointer);
        let (address, resource) = words.split_at(words.len() - usize::from(RESOURCE.words()));
        let buffer = Buffer {
            resource: self.b.collect(resource),
            index: address.get(1).copied(),
            scalar_offset: self.b.word(0),
            policy: 0,
        };
        Place {
            buffer: Some(buffer),
            ..Place::new(Segment::Buffer, address[0], align)
        }
    }

    /// The address that a place stands for. For a buffer it leaves the index out.
    pub(super) fn global_address(&mut self, place: Place) -> Value {
        let Some(buffer) = place.buffer else {
            return place.address;
        };
        let (low, high) = self.b.halves(buffer.resource);
        let high = self.extend(high, HIGH_ADDRESS_BITS, false);
        let base = self.b.collect(&[low, high]);
        let offset = self.b.widen(place.address, false);
        self.b.add(base, offset)
    }

    /// What stands for a load, a store or an atomic of the low-level IR.
    pub(super) fn plain_buffer_access(
        &mut self,
        op: Op,
        width: Width,
        place: Place,
        data: &[Value],
    ) -> Value {
        let memory = op.memory().expect("it is an access");
        let (load, store) = transfer_instructions(Format::Mubuf, memory);
        let atomic = |operation| {
            atomic_instruction(self.machine, operation, memory, true)
                .expect("the instruction was found before")
        };
        let opcode = match op {
            Op::Load(_) => load,
            Op::Store(_) => store,
            Op::Atomic(operation, _) => atomic(operation),
            _ => atomic(Atomic::CompareSwap),
        };
        let data = (!data.is_empty()).then(|| self.b.collect(data));
        self.buffer_access(ExactAccess::new(opcode), width, place, data)
    }

    /// `data` is what it stores, or for a load into LDS the address there.
    pub(super) fn buffer_access(
        &mut self,
        mut access: ExactAccess,
        width: Width,
        place: Place,
        data: Option<Value>,
    ) -> Value {
        let buffer = place.buffer.expect("the place is in a buffer");
        // The instruction's own offset moves the address in LDS too.
        let loads_to_lds = access.opcode.info().has(Flags::TO_LDS);
        let mut offset = place.address;
        if !loads_to_lds {
            (offset, access.offset) = self.split_offset(access.opcode, offset);
        }
        let offset = Some(offset).filter(|&offset| self.b.function.constant(offset) != Some(0));
        access.has_index = buffer.index.is_some();
        access.has_offset = offset.is_some();
        access.policy = buffer.policy;
        access.coherence = place.coherence;
        access.is_ordered = place.is_ordered;
        let address: Arguments = buffer.index.into_iter().chain(offset).collect();
        let address = if address.is_empty() {
            self.b.undefined(Width::WORD)
        } else {
            self.b.collect(&address)
        };
        let mut arguments =
            Arguments::from_slice(&[address, buffer.resource, buffer.scalar_offset]);
        if let Some(data) = data {
            arguments.insert(if loads_to_lds { arguments.len() } else { 0 }, data);
        }
        self.b.emit(Op::Exact(access), width, &arguments)
    }

    /// An offset as a word for a register, and a constant that the instruction has room for.
    pub(super) fn split_offset(&mut self, opcode: Opcode, offset: Value) -> (Value, i32) {
        let (variable, constant) = self.split_constant(offset);
        let limit = i64::from(*self.machine.info(opcode).offset_range().end()) + 1;
        let own = (i64::from((constant as i32).max(0)) % limit) as i32;
        let rest = constant.wrapping_sub(own as u64);
        (self.b.with(Op::Add, variable, rest), own)
    }
}
