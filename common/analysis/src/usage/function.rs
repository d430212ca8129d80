//! The registers and the frame of one function.
//!
//! The registers are the highest that it names. The frame shows in how it treats the stack pointer:
//!
//! ```text
//! s_add_i32 s32, s32, 0x400                           a caller steps past its frame
//! buffer_store_dword v0, off, s[0:3], s32 offset:8    a leaf only uses what lies above
//! ```

use rustc_hash::FxHashMap;
use wavekit_isa::{
    Dialect, Flags, Format, Inst, InstructionSet, Named, Opcode, Operand, Register, Type,
};

use super::reader::Reader;
use super::{Extent, Usage, calls, pointers};

/// Those that [`Survey::note_implied`] looks for.
const IMPLIED_REGISTERS: Flags = Flags::READS_VCC.union(Flags::WRITES_EXEC);

const STACK_REGISTER: Register = Register::sgpr(32);
const STACK_POINTER: Operand = Operand::register(STACK_REGISTER, 1);
const FRAME_POINTER: Operand = Operand::sgpr(33, 1);
const BASE_POINTER: Operand = Operand::sgpr(34, 1);

pub(super) struct Function {
    pub usage: Usage,
    /// Bytes for each work-item. `None` where the code does not show it.
    pub frame: Option<u64>,
    /// The addresses that it calls or jumps to, outside itself.
    pub targets: Vec<u64>,
}

/// How a function treats the stack pointer. One that calls moves it past its frame. One that does
/// not leaves it alone and uses what lies above, so that its frame shows only in the offsets of its
/// loads and stores.
#[derive(Default)]
struct Frame {
    /// The sum of its steps, in the pointer's own units.
    advance: u64,
    highest_access: u64,
    /// Whether it computes addresses from the pointer, as for an array.
    is_indexed: bool,
}

impl Function {
    pub fn read(
        set: InstructionSet,
        reader: &Reader,
        extent: &Extent,
        got: &FxHashMap<u64, u64>,
    ) -> Function {
        let mut survey = Survey::new(set, extent.code.len());
        survey.take(reader, extent.code);
        let Survey {
            mut usage,
            frame,
            touches_lds,
            scalar_steps,
            ..
        } = survey;
        // No other object calls a kernel, so it is not worth a closer look.
        usage.may_use_lds_variables = touches_lds
            && (extent.is_kernel || pointers::uses_variables(reader.read_all(extent.code)));
        let targets = calls::find(reader, extent, &scalar_steps, got, &mut usage);
        let Dialect {
            processor,
            wave_size,
        } = extent.dialect;
        let scale = if processor.has_architected_scratch() {
            1
        } else {
            wave_size.into()
        };
        let frame = match frame.advance {
            0 if frame.is_indexed && !extent.is_kernel => None,
            advance => Some(advance.div_ceil(scale) + frame.highest_access),
        };
        Function {
            usage,
            frame,
            targets,
        }
    }
}

/// What one pass over the instructions shows.
struct Survey {
    set: InstructionSet,
    usage: Usage,
    frame: Frame,
    touches_lds: bool,
    /// The offsets and opcodes of those that can change where the wave goes, or what a scalar
    /// register holds.
    scalar_steps: Vec<(usize, Opcode)>,
}

impl Survey {
    fn new(set: InstructionSet, code_size: usize) -> Survey {
        /// Room for a step in so many bytes of code saves most functions from growing the list.
        const BYTES_TO_A_STEP: usize = 16;
        Survey {
            set,
            usage: Usage::default(),
            frame: Frame::default(),
            touches_lds: false,
            scalar_steps: Vec::with_capacity(code_size / BYTES_TO_A_STEP),
        }
    }

    fn take(&mut self, reader: &Reader, code: &[u8]) {
        let mut named = Named::default();
        let mut offset = 0;
        while let Some(rest) = code.get(offset..).filter(|rest| !rest.is_empty()) {
            let Some(skimmed) = reader.skimmer.skim(rest) else {
                offset += self.note_unskimmed(reader, offset, rest);
                continue;
            };
            named.add(&skimmed);
            let opcode = skimmed.opcode();
            if named.take(STACK_REGISTER) || opcode.info().has(IMPLIED_REGISTERS) {
                self.note_in_full(reader, rest);
            }
            if skimmed.is_scalar() {
                self.scalar_steps.push((offset, opcode));
            }
            offset += skimmed.size();
        }
        named.for_each(|first, count| self.note_register(first, count));
    }

    #[inline(never)]
    fn note_in_full(&mut self, reader: &Reader, code: &[u8]) {
        if let (Some(inst), _) = &reader.read(code) {
            self.note_operation(inst);
        }
    }

    /// Returns the size of the instruction.
    #[inline(never)]
    fn note_unskimmed(&mut self, reader: &Reader, offset: usize, code: &[u8]) -> usize {
        let (inst, size) = reader.decode(code);
        let Some(inst) = &inst else {
            self.usage.is_partly_unknown = true;
            return size;
        };
        match inst.parts() {
            Some(parts) => parts.iter().for_each(|part| self.note_operation(part)),
            None => self.note_operation(inst),
        }
        let writes_scalar = inst.dst.iter().any(|written| written.is_scalar_register());
        if writes_scalar || inst.opcode.info().format.is_scalar_alu() {
            self.scalar_steps.push((offset, inst.opcode));
        }
        size
    }

    fn note_operation(&mut self, inst: &Inst) {
        for &operand in inst.dst.iter().chain(&inst.src) {
            if let Operand::Register { first, count } = operand {
                self.note_register(first, count);
            }
        }
        self.note_implied(inst.opcode, inst.dst[0]);
        self.frame.note(&mut self.usage, inst);
        self.touches_lds |= pointers::accesses_lds(inst);
    }

    #[inline]
    fn note_register(&mut self, first: Register, count: u8) {
        let usage = &mut self.usage;
        let end = u32::from(first.index()) + u32::from(count);
        let pair = first.pair();
        match first {
            _ if first.is_accumulator() => usage.agprs = usage.agprs.max(end),
            _ if first.is_vector() => usage.vgprs = usage.vgprs.max(end),
            _ if first.is_read_only() => self.touches_lds |= first == Register::SHARED_BASE,
            _ if first.0 < self.set.sgprs() => usage.sgprs = usage.sgprs.max(end),
            _ if Some(pair) == self.set.flat_scratch() => usage.uses_flat_scratch = true,
            Register::EXEC if count == 2 => usage.names_exec = true,
            Register::EXEC => usage.names_exec_low = true,
            _ if pair == Register::EXEC => usage.names_exec_high = true,
            _ => usage.uses_vcc |= pair == Register::VCC,
        }
    }

    fn note_implied(&mut self, opcode: Opcode, result: Operand) {
        let info = opcode.info();
        self.usage.uses_vcc |= info.has(Flags::READS_VCC);
        // These write EXEC without naming it, and save as much of it as they write.
        if info.has(Flags::WRITES_EXEC) && info.format.is_scalar_alu() {
            self.usage.names_exec |= result.registers().len() == 2;
            self.usage.names_exec_low |= result.registers().len() == 1;
        }
    }
}

impl Frame {
    fn note(&mut self, usage: &mut Usage, inst: &Inst) {
        const WIDEST_ACCESS: u64 = 16;
        if inst.dst[0] == STACK_POINTER {
            let constant =
                |operand: Operand| operand.constant_bits(Type::B32).map(|bits| bits as i32);
            let step = match (inst.opcode, inst.src) {
                (Opcode::s_addk_i32 | Opcode::s_movk_i32, _) => Some((inst.simm16 as i16).into()),
                (Opcode::s_add_i32 | Opcode::s_add_u32, [STACK_POINTER, step, ..]) => {
                    constant(step)
                }
                (Opcode::s_sub_i32 | Opcode::s_sub_u32, [STACK_POINTER, step, ..]) => {
                    constant(step).map(i32::wrapping_neg)
                }
                (Opcode::s_mov_b32, [FRAME_POINTER | BASE_POINTER, ..]) => Some(0),
                (Opcode::s_mov_b32, [start, ..]) => constant(start),
                _ => None,
            };
            usage.is_stack_unbounded |= step.is_none();
            self.advance += step.unwrap_or(0).max(0) as u64;
        } else if inst
            .src
            .iter()
            .any(|source| matches!(*source, STACK_POINTER))
        {
            match inst.opcode.info().format {
                Format::Mubuf | Format::Scratch
                    if !inst.offen && !inst.source_of_type(Type::Address).is_vector() =>
                {
                    self.highest_access = self
                        .highest_access
                        .max(inst.offset.max(0) as u64 + WIDEST_ACCESS);
                }
                _ => {
                    self.is_indexed |=
                        (inst.opcode, inst.dst[0]) != (Opcode::s_mov_b32, FRAME_POINTER)
                }
            }
        }
    }
}
