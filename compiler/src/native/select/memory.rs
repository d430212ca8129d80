//! Addresses, loads, stores and atomics.

use smallvec::{SmallVec, smallvec};
use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Flags, Inst, Operand, Register, Setting};

use super::Selector;
use super::operands::COPY_LIFETIME;
use crate::native::abi::{SCRATCH_RESOURCE, STACK_POINTER, WAVE_SIZE};
use crate::native::ir::{Global, Rmw, Visibility};
use crate::native::lir::{Memory, Op, Segment, Value, two_offsets};
use crate::native::mir::{Constraint, Def, File, Instruction, Kind, Source};

type Sources = SmallVec<[Source; 4]>;

/// The load and the store.
fn transfer(segment: Segment, bytes: u8) -> (Opcode, Opcode) {
    match (segment, bytes) {
        (Segment::Flat, 1) => (flat_load_ubyte, flat_store_byte),
        (Segment::Flat, 2) => (flat_load_ushort, flat_store_short),
        (Segment::Flat, 4) => (flat_load_dword, flat_store_dword),
        (Segment::Flat, 8) => (flat_load_dwordx2, flat_store_dwordx2),
        (Segment::Flat, 12) => (flat_load_dwordx3, flat_store_dwordx3),
        (Segment::Flat, _) => (flat_load_dwordx4, flat_store_dwordx4),
        (Segment::Local, 1) => (ds_read_u8, ds_write_b8),
        (Segment::Local, 2) => (ds_read_u16, ds_write_b16),
        (Segment::Local, 4) => (ds_read_b32, ds_write_b32),
        (Segment::Local, 8) => (ds_read_b64, ds_write_b64),
        (Segment::Local, _) => (ds_read_b128, ds_write_b128),
        (Segment::Private, 1) => (buffer_load_ubyte, buffer_store_byte),
        (Segment::Private, 2) => (buffer_load_ushort, buffer_store_short),
        (Segment::Private, _) => (buffer_load_dword, buffer_store_dword),
        (_, 1) => (global_load_ubyte, global_store_byte),
        (_, 2) => (global_load_ushort, global_store_short),
        (_, 4) => (global_load_dword, global_store_dword),
        (_, 8) => (global_load_dwordx2, global_store_dwordx2),
        (_, 12) => (global_load_dwordx3, global_store_dwordx3),
        _ => (global_load_dwordx4, global_store_dwordx4),
    }
}

/// The load that extends its sign, and the store that takes the high half of a word.
fn special_transfer(segment: Segment, bytes: u8) -> (Opcode, Opcode) {
    match (segment, bytes) {
        (Segment::Flat, 1) => (flat_load_sbyte, flat_store_byte_d16_hi),
        (Segment::Flat, _) => (flat_load_sshort, flat_store_short_d16_hi),
        (Segment::Local, 1) => (ds_read_i8, ds_write_b8_d16_hi),
        (Segment::Local, _) => (ds_read_i16, ds_write_b16_d16_hi),
        (Segment::Private, 1) => (buffer_load_sbyte, buffer_store_byte_d16_hi),
        (Segment::Private, _) => (buffer_load_sshort, buffer_store_short_d16_hi),
        (_, 1) => (global_load_sbyte, global_store_byte_d16_hi),
        _ => (global_load_sshort, global_store_short_d16_hi),
    }
}

/// The distance between the halves of an LDS access with two addresses.
fn stride_of(memory: Memory) -> i32 {
    if memory.stride == 0 { (memory.bytes / 2).into() } else { memory.stride.into() }
}

/// What is left of the offset beyond the last place from which two addresses can count, so that neighbours share it.
fn near_offset(memory: Memory) -> i32 {
    memory.offset % (128 * i32::from(memory.bytes))
}

/// The mnemonics of atomics follow one pattern in each segment. `op` is None for compare and swap.
fn atomic(op: Option<Rmw>, memory: Memory, returns: bool) -> Opcode {
    let (name, in_lds, kind) = match op {
        None => ("cmpswap", "cmpst", 'b'),
        Some(Rmw::Xchg) => ("swap", "wrxchg", 'b'),
        Some(op @ (Rmw::And | Rmw::Or | Rmw::Xor)) => (op.keyword(), op.keyword(), 'b'),
        Some(Rmw::Max) => ("smax", "max", 'i'),
        Some(Rmw::Min) => ("smin", "min", 'i'),
        Some(Rmw::UMax) => ("umax", "max", 'u'),
        Some(Rmw::UMin) => ("umin", "min", 'u'),
        Some(Rmw::Increment) => ("inc", "inc", 'u'),
        Some(Rmw::Decrement) => ("dec", "dec", 'u'),
        Some(Rmw::FAdd) => ("add", "add", 'f'),
        Some(op) => (op.keyword(), op.keyword(), 'u'),
    };
    let pair = if memory.bytes == 8 { "_x2" } else { "" };
    let mnemonic = match memory.segment {
        Segment::Local => format!("ds_{in_lds}{}_{kind}{}", if returns { "_rtn" } else { "" }, 8 * memory.bytes),
        Segment::Flat => format!("flat_atomic_{name}{pair}"),
        _ => format!("global_atomic_{name}{pair}"),
    };
    Opcode::from_name(&mnemonic).expect("lowering keeps only the atomics that are instructions")
}

impl Selector<'_> {
    pub(super) fn address(&mut self, global: Global) -> Source {
        let data = &self.program.module.globals[global];
        // A symbol that the loader may bind elsewhere, or leave null, is reached through the table.
        let is_near = data.is_local() || data.is_dso_local || data.visibility != Visibility::Default;
        let is_in_table = !is_near || data.linkage == crate::native::ir::Linkage::ExternWeak;
        let address = self.new_temp(File::Scalar, 2);
        let defs = [Def::new(address.temp, Constraint::Any)].into();
        self.push(Instruction { defs, ..Instruction::new(Kind::Address { global, is_in_table }) });
        if is_in_table {
            self.emit(Inst::new(s_load_dwordx2, &[], &[]), &[Source::Temp(address)], 1)
        } else {
            Source::Temp(address)
        }
    }

    pub(super) fn aperture(&mut self, segment: Segment) -> Source {
        let base = if segment == Segment::Local { Register::SHARED_BASE } else { Register::PRIVATE_BASE };
        self.salu(s_mov_b64, [Source::Fixed(Operand::register(base, 2))]).part(1, 1)
    }

    /// A lane's own address of a place in the frame. `base` counts the bytes of the whole wave.
    pub(super) fn frame_address(&mut self, base: Operand, offset: u32) -> Source {
        if !base.is_scalar_register() {
            return Source::word(offset);
        }
        let start = self.salu(s_lshr_b32, [Source::Fixed(base), Source::word(WAVE_SIZE.ilog2())]);
        if offset == 0 { start } else { self.salu(s_add_i32, [start, Source::word(offset)]) }
    }

    pub(super) fn access(&mut self, value: Value, memory: Memory) -> Source {
        let (node, is_lds) = (&self.lir[value], memory.segment == Segment::Local);
        let (address, operands) = (node.arguments[0], &node.arguments[1..]);
        if matches!(node.op, Op::Load(_)) && self.file_of(value) == File::Scalar {
            return self.scalar_load(address, memory);
        }
        let half = i32::from(memory.bytes / 2);
        let is_far =
            memory.stride > 0 && two_offsets(memory.offset, stride_of(memory), half).is_some_and(|fields| fields.2);
        let (load, store) = match memory.bytes {
            bytes if memory.is_signed_or_high => special_transfer(memory.segment, bytes),
            8 if is_far => (ds_read2st64_b32, ds_write2st64_b32),
            16 if is_far => (ds_read2st64_b64, ds_write2st64_b64),
            8 if is_lds && memory.align < 8 => (ds_read2_b32, ds_write2_b32),
            16 if is_lds && memory.align < 16 => (ds_read2_b64, ds_write2_b64),
            bytes => transfer(memory.segment, bytes),
        };
        // LDS has no swap without a result.
        let returns = self.is_used[value]
            || matches!(node.op, Op::Load(_))
            || is_lds && matches!(node.op, Op::Atomic(Rmw::Xchg, _));
        let mut inst = Inst::new(load, &[], &[]);
        let mut data: Sources = match (node.op, operands) {
            // LDS takes the expected value first.
            (Op::CompareSwap(_), &[new, expected]) if is_lds => {
                smallvec![self.vector_value(expected), self.vector_value(new)]
            }
            (Op::CompareSwap(_), _) => smallvec![self.collect_values(File::Vector, operands)],
            _ => operands.iter().map(|&operand| self.vector_value(operand)).collect(),
        };
        (inst.opcode, inst.glc) = match node.op {
            Op::Load(_) => (load, memory.bypasses_cache && !is_lds),
            Op::Store(_) => (store, false),
            Op::Atomic(op, _) => (atomic(Some(op), memory, returns), returns && !is_lds),
            _ => (atomic(None, memory, returns), returns && !is_lds),
        };
        if inst.opcode.info().has(Flags::TWO_ADDRESSES) && !data.is_empty() {
            let half = memory.bytes / 8;
            data = smallvec![data[0].part(0, half), data[0].part(half, half)];
        }
        let sources: Sources = match memory.segment {
            Segment::Private => {
                data.into_iter().chain(self.private_address(&mut inst, address, memory.offset)).collect()
            }
            Segment::Local => [self.lds_address(&mut inst, address, memory)].into_iter().chain(data).collect(),
            // The hardware picks the segment before it adds an offset, so the address must be whole.
            Segment::Flat => [self.offset_pair(File::Vector, address, memory.offset)].into_iter().chain(data).collect(),
            Segment::Global | Segment::Constant => {
                let (vector, base) = self.global_address(&mut inst, address, memory.offset);
                [vector].into_iter().chain(data).chain([base]).collect()
            }
        };
        let result = self.emit(inst, &sources, usize::from(returns));
        self.last().has_effect = node.op.has_effect();
        result
    }

    /// `address + offset` in registers of `file`.
    fn offset_pair(&mut self, file: File, address: Value, offset: i32) -> Source {
        let sum = match offset {
            0 if file == File::Vector => self.vector_value(address),
            0 => self.source(address),
            _ => {
                let halves = self.halves(address);
                self.add_pairs(
                    self.file_of(address),
                    false,
                    halves,
                    [Source::word(offset as u32), Source::word((offset >> 31) as u32)],
                )
            }
        };
        Source::Temp(self.in_file(sum, file))
    }

    /// `address + offset` in a VGPR.
    fn offset_word(&mut self, address: Value, offset: i32) -> Source {
        match self.source(address) {
            Source::Constant { bits, .. } => self.vector(Source::word((bits as u32).wrapping_add_signed(offset))),
            source if offset == 0 => self.vector(source),
            source => {
                let now = self.out.blocks[self.block].instructions.len();
                let recent =
                    self.sums.get(&(source, offset)).filter(|(_, then)| now - then < COPY_LIFETIME).map(|sum| sum.0);
                let sum = recent.unwrap_or_else(|| self.valu(v_add_u32, &[Source::word(offset as u32), source]));
                self.sums.insert((source, offset), (sum, now));
                sum
            }
        }
    }

    fn scalar_load(&mut self, address: Value, memory: Memory) -> Source {
        let opcode =
            [s_load_dword, s_load_dwordx2, s_load_dwordx4, s_load_dwordx8][(memory.bytes / 4).ilog2() as usize];
        // Base and offset are each rounded down to a word, and a negative offset misbehaves on some processors.
        let fits = (0..=*opcode.info().offset_range().end()).contains(&memory.offset) && memory.offset % 4 == 0;
        let offset = if fits { memory.offset } else { 0 };
        let base = self.offset_pair(File::Scalar, address, memory.offset - offset);
        let result = self.emit(Inst { offset, ..Inst::new(opcode, &[], &[]) }, &[base], 1);
        // One that crosses a page can fault half way and be replayed, and then needs its base again.
        if memory.align < memory.bytes && matches!(self.program.options.target.xnack(), Setting::Any | Setting::On) {
            self.last().defs[0].constraint = Constraint::Early;
        }
        result
    }

    /// The vector and the scalar part of the address.
    fn global_address(&mut self, inst: &mut Inst, address: Value, offset: i32) -> (Source, Source) {
        let (lir, limit) = (self.lir, inst.opcode.info().offset_range().end() + 1);
        inst.offset = offset % limit;
        let rest = offset - inst.offset;
        if self.file_of(address) == File::Scalar {
            return (self.vector(Source::word(0)), self.offset_pair(File::Scalar, address, rest));
        }
        if let (Op::Add, &[a, b]) = (lir[address].op, &lir[address].arguments[..]) {
            let suits = |&(base, index): &(Value, Value)| {
                self.file_of(base) == File::Scalar && lir[index].known.significant_bits() <= 32
            };
            if let Some((base, index)) = [(a, b), (b, a)].into_iter().find(suits) {
                let [low, _] = self.halves(index);
                return (self.vector(low), self.offset_pair(File::Scalar, base, rest));
            }
        }
        (self.offset_pair(File::Vector, address, rest), Source::OFF)
    }

    fn lds_address(&mut self, inst: &mut Inst, address: Value, memory: Memory) -> Source {
        let known = self.lir.constant(address).map(|base| (base as i32).wrapping_add(memory.offset));
        if !inst.opcode.info().has(Flags::TWO_ADDRESSES) {
            inst.offset = Some(known.unwrap_or(memory.offset))
                .filter(|offset| inst.opcode.info().offset_range().contains(offset))
                .unwrap_or(0);
            return self.offset_word(address, memory.offset.wrapping_sub(inst.offset));
        }
        let is_far = inst.opcode.info().has(Flags::STRIDE_64);
        let fields = |offset: i32| {
            let fields = two_offsets(offset, stride_of(memory), (memory.bytes / 2).into())?;
            (fields.2 == is_far).then_some((offset, fields.0, fields.1))
        };
        let (offset, first, second) = known
            .into_iter()
            .chain([memory.offset, near_offset(memory), 0])
            .find_map(fields)
            .expect("the halves are near enough");
        (inst.offset, inst.offset1) = (first.into(), second);
        self.offset_word(address, memory.offset.wrapping_sub(offset))
    }

    pub(super) fn grow_stack(&mut self, end: Value) -> Source {
        let end = self.source(end);
        self.set_special(STACK_POINTER, s_lshl_b32, [end, Source::word(WAVE_SIZE.ilog2())]);
        Source::OFF
    }

    /// The vector offset, the resource and the scalar offset.
    fn private_address(&mut self, inst: &mut Inst, address: Value, offset: i32) -> [Source; 3] {
        let (base, start) = match self.lir[address].op {
            Op::Frame(object) => (Some(self.out.frame_base()), self.frame_offsets[object]),
            Op::StackTop => (Some(STACK_POINTER), 0),
            _ => (None, 0),
        };
        let (offset, limit) = (offset.wrapping_add_unsigned(start), inst.opcode.info().offset_range().end() + 1);
        inst.offset = offset.max(0) % limit;
        let vector = match (base, offset - inst.offset) {
            (Some(_), 0) => Source::OFF,
            (Some(_), rest) => self.vector(Source::word(rest as u32)),
            (None, rest) => self.offset_word(address, rest),
        };
        inst.offen = vector != Source::OFF;
        [vector, Source::Fixed(SCRATCH_RESOURCE), Source::Fixed(base.unwrap_or(Operand::b32(0)))]
    }
}
