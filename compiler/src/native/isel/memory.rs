//! Addresses, loads, stores and atomics.

use smallvec::{SmallVec, smallvec};
use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{
    Atomic, CodeObjectVersion, Faults, Flags, Format, Inst, Operand, Register, Setting,
};

use super::Selector;
use super::operands::COPY_LIFETIME;
use super::transfers::{atomic, format_for, set_cache_bits, transfer};
use crate::native::abi::{SCRATCH_RESOURCE, STACK_POINTER};
use crate::native::lir::{Coherence, Memory, Op, Segment, TwoOffsets, Value};
use crate::native::mir::{Constraint, Def, Instruction, Kind, RegClass, Source};
use wavekit_ir::{Global, Visibility};

type Sources = SmallVec<[Source; 4]>;

/// Where the high halves of flat addresses are kept, on processors that have no registers for them.
struct ApertureOffsets {
    lds: i32,
    private: i32,
}

/// In HSA's `amd_queue_t`.
const APERTURES_IN_QUEUE: ApertureOffsets = ApertureOffsets {
    lds: 64,
    private: 68,
};
const APERTURES_IN_HIDDEN_ARGUMENTS: ApertureOffsets = ApertureOffsets {
    lds: 196,
    private: 192,
};

/// Something that is made for an address, and that the accesses which soon follow can share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum AddressPart {
    Sum(Source, i32),
    Pair(Value, i32),
    /// The descriptor of a buffer that starts here.
    Resource(Source),
}

/// The distance between the halves of an LDS access with two addresses.
fn stride_of(memory: Memory) -> i32 {
    if memory.stride == 0 {
        (memory.bytes / 2).into()
    } else {
        memory.stride.into()
    }
}

/// What is left of the offset beyond the last place from which two addresses can count, so that
/// neighbours share it.
fn near_offset(memory: Memory) -> i32 {
    memory.offset % (128 * i32::from(memory.bytes))
}

impl Selector<'_> {
    pub(super) fn address(&mut self, global: Global) -> Source {
        let data = &self.plan.module.globals[global];
        // A symbol that the loader may bind elsewhere, or leave null, is reached through the table.
        let is_near =
            data.is_local() || data.is_dso_local || data.visibility != Visibility::Default;
        let is_in_table = !is_near || data.linkage == wavekit_ir::Linkage::ExternWeak;
        let address = self.new_vreg(RegClass::Scalar, 2);
        let defs = [Def::new(address.vreg, Constraint::Any)].into();
        self.push(Instruction {
            defs,
            ..Instruction::new(Kind::Address {
                global,
                is_in_table,
            })
        });
        if is_in_table {
            self.emit(
                Inst::new(s_load_dwordx2, &[], &[]),
                &[Source::VReg(address)],
                1,
            )
        } else {
            Source::VReg(address)
        }
    }

    pub(super) fn aperture(&mut self, segment: Segment, arguments: &[Value]) -> Source {
        let is_lds = segment == Segment::Local;
        let Some(&pointer) = arguments.first() else {
            let base = if is_lds {
                Register::SHARED_BASE
            } else {
                Register::PRIVATE_BASE
            };
            return self
                .salu(s_mov_b64, [Source::Fixed(Operand::register(base, 2))])
                .part(1, 1);
        };
        let in_queue = self.plan.options.code_object_version < CodeObjectVersion::V5;
        let offsets = if in_queue {
            APERTURES_IN_QUEUE
        } else {
            APERTURES_IN_HIDDEN_ARGUMENTS
        };
        let offset = if is_lds { offsets.lds } else { offsets.private };
        let base = self.offset_pair(RegClass::Scalar, pointer, 0);
        self.emit(
            Inst {
                offset,
                ..Inst::new(s_load_dword, &[], &[])
            },
            &[base],
            1,
        )
    }

    /// A lane's own address of a place in the frame. `base` is as the stack pointer counts.
    pub(super) fn frame_address(&mut self, base: Operand, offset: u32) -> Source {
        let start = Source::Fixed(base);
        let shift = self.machine.stack_shift();
        let start = match (shift, offset) {
            _ if !base.is_scalar_register() => return Source::word(offset),
            (0, 0) => self.salu(s_mov_b32, [start]),
            (0, _) => start,
            _ => self.salu(s_lshr_b32, [start, Source::word(shift)]),
        };
        if offset == 0 {
            start
        } else {
            self.salu(s_add_i32, [start, Source::word(offset)])
        }
    }

    pub(super) fn control_caches(&mut self, opcode: Opcode, coherence: Coherence) -> Source {
        let mut inst = Inst::new(opcode, &[], &[]);
        set_cache_bits(self.machine, &mut inst, coherence);
        self.emit(inst, &[], 0);
        self.last().has_effect = true;
        Source::OFF
    }

    pub(super) fn access(&mut self, value: Value, memory: Memory) -> Source {
        let node = &self.lir[value];
        let is_lds = memory.segment == Segment::Local;
        let machine = self.machine;
        let address = node.arguments[0];
        let operands = &node.arguments[1..];
        if matches!(node.op, Op::Load(_)) && self.class_of(value) == RegClass::Scalar {
            return self.scalar_load(address, memory);
        }
        let half = i32::from(memory.bytes / 2);
        let format = format_for(machine, memory.segment);
        let is_far = memory.stride > 0
            && TwoOffsets::new(memory.offset, stride_of(memory), half)
                .is_some_and(|fields| fields.is_st64);
        let (load, store) = match memory.bytes {
            8 if is_far => (ds_read2st64_b32, ds_write2st64_b32),
            16 if is_far => (ds_read2st64_b64, ds_write2st64_b64),
            // Two halves would be no better aligned than the whole.
            _ if memory.align < 4 => transfer(format, memory),
            8 if is_lds && memory.align < 8 => (ds_read2_b32, ds_write2_b32),
            16 if is_lds && (memory.align < 16 || !machine.has(ds_read_b128)) => {
                (ds_read2_b64, ds_write2_b64)
            }
            _ => transfer(format, memory),
        };
        // LDS has no swap without a result.
        let returns = self.is_used[value]
            || matches!(node.op, Op::Load(_))
            || is_lds && matches!(node.op, Op::Atomic(Atomic::Swap, _));
        let atomic = |operation| {
            atomic(machine, operation, memory, returns).expect("lowering found the instruction")
        };
        let opcode = match node.op {
            Op::Load(_) => load,
            Op::Store(_) => store,
            Op::Atomic(operation, _) => atomic(operation),
            _ => atomic(Atomic::CompareSwap),
        };
        let info = machine.info(opcode);
        let mut inst = Inst {
            glc: returns && info.returns_with_glc(),
            ..Inst::new(opcode, &[], &[])
        };
        if !is_lds {
            set_cache_bits(machine, &mut inst, memory.coherence);
        }
        let data: Sources = match (node.op, operands) {
            (Op::CompareSwap(_), &[new, expected])
                if is_lds && !info.has(Flags::NEW_VALUE_FIRST) =>
            {
                smallvec![self.vector_value(expected), self.vector_value(new)]
            }
            (Op::Store(_), &[both]) if info.has(Flags::TWO_ADDRESSES) => {
                let halves = self.halves_of_tuple(both);
                halves.map(|half| self.vector(half)).into_iter().collect()
            }
            (Op::CompareSwap(_), _) if !is_lds => {
                smallvec![self.collect_values(RegClass::Vector, operands)]
            }
            _ => operands
                .iter()
                .map(|&operand| self.vector_value(operand))
                .collect(),
        };
        let sources: Sources = match format {
            Format::Ds => [self.lds_address(&mut inst, address, memory)]
                .into_iter()
                .chain(data)
                .collect(),
            // The hardware picks the segment before it adds an offset, so the address must be
            // whole.
            Format::Flat => [self.offset_pair(RegClass::Vector, address, memory.offset)]
                .into_iter()
                .chain(data)
                .collect(),
            Format::Global => {
                let (vector, base) = self.global_address(&mut inst, address, memory.offset);
                [vector].into_iter().chain(data).chain([base]).collect()
            }
            Format::Scratch => {
                let (vector, base) = self.private_address(&mut inst, address, memory.offset);
                let base = if base.is_scalar_register() {
                    Source::Fixed(base)
                } else {
                    Source::OFF
                };
                [vector].into_iter().chain(data).chain([base]).collect()
            }
            _ if memory.segment == Segment::Private => {
                let (vector, base) = self.private_address(&mut inst, address, memory.offset);
                inst.offen = vector != Source::OFF;
                data.into_iter()
                    .chain([vector, Source::Fixed(SCRATCH_RESOURCE), Source::Fixed(base)])
                    .collect()
            }
            _ => data
                .into_iter()
                .chain(self.buffer_address(&mut inst, address, memory.offset))
                .collect(),
        };
        if info.has(Flags::READS_M0) {
            self.open_lds();
        }
        let result = self.emit(inst, &sources, usize::from(returns));
        self.last().has_effect = node.op.has_effect();
        if let (true, Source::VReg(old)) = (info.returns_in_data(), result) {
            self.out.vregs[old.vreg].words = sources[0].words();
            self.last().uses[0].constraint = Constraint::InResult { result: 0, word: 0 };
        }
        result
    }

    /// Lets M0 allow any address of LDS.
    pub(super) fn open_lds(&mut self) {
        if !self.lds_is_open {
            self.set_special(Operand::M0, s_mov_b32, [Source::word(u32::MAX)]);
            self.lds_is_open = true;
        }
    }

    /// GFX6 reaches global memory as a buffer that starts at a uniform address, or else at 0.
    fn buffer_address(&mut self, inst: &mut Inst, address: Value, offset: i32) -> [Source; 3] {
        /// Lets the buffer's addresses be translated, and gives it a format of words.
        const SETTINGS: u32 = 0x0100_f000;
        inst.offset = offset.max(0) % self.offset_limit(inst);
        inst.addr64 = self.class_of(address) == RegClass::Vector;
        let whole = self.offset_pair(self.class_of(address), address, offset - inst.offset);
        let (vector, start, size) = if inst.addr64 {
            (whole, Source::pair(0), 0)
        } else {
            (Source::OFF, whole, u32::MAX)
        };
        let resource = self.unless_recent(AddressPart::Resource(start), |this| {
            Source::VReg(this.collect(
                RegClass::Scalar,
                &[start, Source::word(size), Source::word(SETTINGS)],
            ))
        });
        [vector, resource, Source::word(0)]
    }

    fn unless_recent(
        &mut self,
        key: AddressPart,
        make: impl FnOnce(&mut Self) -> Source,
    ) -> Source {
        let now = self.out.blocks[self.block].instructions.len();
        let recent = self
            .address_parts
            .get(&key)
            .filter(|(_, then)| now - then < COPY_LIFETIME)
            .map(|&(made, _)| made);
        let made = recent.unwrap_or_else(|| make(self));
        self.address_parts.insert(key, (made, now));
        made
    }

    fn offset_limit(&self, inst: &Inst) -> i32 {
        self.machine
            .info(inst.opcode)
            .offset_range()
            .end()
            .saturating_add(1)
    }

    /// Some processors check an address against its bounds before they add the offset.
    fn is_surely_positive(&self, address: Value) -> bool {
        self.lir[address].known.significant_bits() < 32
    }

    /// `address + offset` in registers of `class`.
    fn offset_pair(&mut self, class: RegClass, address: Value, offset: i32) -> Source {
        let sum = match offset {
            0 if class == RegClass::Vector => self.vector_value(address),
            0 => self.source(address),
            _ => self.unless_recent(AddressPart::Pair(address, offset), |this| {
                let halves = this.halves(address);
                this.add_pairs(
                    this.class_of(address),
                    false,
                    halves,
                    [
                        Source::word(offset as u32),
                        Source::word((offset >> 31) as u32),
                    ],
                )
            }),
        };
        Source::VReg(self.in_class(sum, class))
    }

    /// `address + offset` in a VGPR.
    fn offset_word(&mut self, address: Value, offset: i32) -> Source {
        match self.source(address) {
            Source::Constant { bits, .. } => {
                self.vector(Source::word((bits as u32).wrapping_add_signed(offset)))
            }
            source if offset == 0 => self.vector(source),
            source => self.unless_recent(AddressPart::Sum(source, offset), |this| {
                this.valu(v_add_u32, &[Source::word(offset as u32), source])
            }),
        }
    }

    fn scalar_load(&mut self, address: Value, memory: Memory) -> Source {
        let opcode = [s_load_dword, s_load_dwordx2, s_load_dwordx4, s_load_dwordx8]
            [(memory.bytes / 4).ilog2() as usize];
        // Base and offset are each rounded down to a word, and a negative offset misbehaves on some
        // processors.
        let fits = (0..=*self.machine.info(opcode).offset_range().end()).contains(&memory.offset)
            && memory.offset % 4 == 0;
        let offset = if fits { memory.offset } else { 0 };
        let base = self.offset_pair(RegClass::Scalar, address, memory.offset - offset);
        let result = self.emit(
            Inst {
                offset,
                ..Inst::new(opcode, &[], &[])
            },
            &[base],
            1,
        );
        // One that crosses a page can fault half way and be replayed, and then needs its base
        // again.
        if memory.align < memory.bytes
            && matches!(self.plan.options.target.xnack(), Setting::Any | Setting::On)
        {
            self.last().defs[0].constraint = Constraint::Early;
        }
        result
    }

    /// The vector and the scalar part of the address.
    pub(super) fn global_address(
        &mut self,
        inst: &mut Inst,
        address: Value,
        offset: i32,
    ) -> (Source, Source) {
        let lir = self.lir;
        let limit = self.offset_limit(inst);
        inst.offset = offset % limit;
        let rest = offset - inst.offset;
        if self.class_of(address) == RegClass::Scalar {
            return (
                self.vector(Source::word(0)),
                self.offset_pair(RegClass::Scalar, address, rest),
            );
        }
        if let (Op::Add, &[a, b]) = (lir[address].op, &lir[address].arguments[..]) {
            let suits = |&(base, index): &(Value, Value)| {
                self.class_of(base) == RegClass::Scalar && lir[index].known.significant_bits() <= 32
            };
            if let Some((base, index)) = [(a, b), (b, a)].into_iter().find(suits) {
                let [low, _] = self.halves(index);
                return (
                    self.vector(low),
                    self.offset_pair(RegClass::Scalar, base, rest),
                );
            }
        }
        (
            self.offset_pair(RegClass::Vector, address, rest),
            Source::OFF,
        )
    }

    fn lds_address(&mut self, inst: &mut Inst, address: Value, memory: Memory) -> Source {
        let known = self
            .lir
            .constant(address)
            .map(|base| (base as i32).wrapping_add(memory.offset));
        let takes_offset =
            !self.machine.has_fault(Faults::NEGATIVE_LDS_BASE) || self.is_surely_positive(address);
        if !inst.opcode.info().has(Flags::TWO_ADDRESSES) {
            inst.offset = Some(known.unwrap_or(memory.offset))
                .filter(|offset| takes_offset && inst.opcode.info().offset_range().contains(offset))
                .unwrap_or(0);
            return self.offset_word(address, memory.offset.wrapping_sub(inst.offset));
        }
        let is_st64 = inst.opcode.info().has(Flags::STRIDE_64);
        let element = i32::from(memory.bytes / 2);
        let with_fields = |offset: i32| {
            Some((
                offset,
                TwoOffsets::with(offset, stride_of(memory), element, is_st64)?,
            ))
        };
        let (offset, fields) = known
            .into_iter()
            .chain([memory.offset, near_offset(memory)])
            .filter(|_| takes_offset)
            .chain([0])
            .find_map(with_fields)
            .expect("the halves are near enough");
        inst.offset = fields.first.into();
        inst.offset1 = fields.second;
        self.offset_word(address, memory.offset.wrapping_sub(offset))
    }

    pub(super) fn grow_stack(&mut self, end: Value) -> Source {
        let end = self.source(end);
        self.set_special(
            STACK_POINTER,
            s_lshl_b32,
            [end, Source::word(self.machine.stack_shift())],
        );
        Source::OFF
    }

    /// The vector offset and the scalar one.
    fn private_address(
        &mut self,
        inst: &mut Inst,
        address: Value,
        offset: i32,
    ) -> (Source, Operand) {
        let (base, start) = match self.lir[address].op {
            Op::Frame(object) => (Some(self.out.frame_base()), self.frame_offsets[object]),
            Op::StackTop => (Some(STACK_POINTER), 0),
            _ => (None, 0),
        };
        let takes_any_base = self.machine.takes_negative_scratch_base();
        let offset = offset.wrapping_add_unsigned(start);
        if takes_any_base || base.is_some() || self.is_surely_positive(address) {
            inst.offset = offset.max(0) % self.offset_limit(inst);
        }
        let vector = match (base, offset - inst.offset) {
            (Some(_), 0) => Source::OFF,
            (Some(_), rest) => self.vector(Source::word(rest as u32)),
            (None, rest) => self.offset_word(address, rest),
        };
        (vector, base.unwrap_or(Operand::b32(0)))
    }
}
