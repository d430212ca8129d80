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
    Dialect, Flags, Format, Inst, InstructionSet, Opcode, Operand, Register, Type, decode,
    undecoded_size,
};

use super::pointers::Pointers;
use super::{Extent, Usage, calls};

const STACK_POINTER: Operand = Operand::sgpr(32, 1);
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
    pub fn read(set: InstructionSet, extent: &Extent, got: &FxHashMap<u64, u64>) -> Function {
        let Dialect {
            processor,
            wave_size,
        } = extent.dialect;
        let mut usage = Usage::default();
        let mut frame = Frame::default();
        let mut steps = Vec::new();
        let mut pointers = Pointers::default();
        let mut offset = 0;
        while offset < extent.code.len() {
            offset += match decode(extent.dialect, &extent.code[offset..]) {
                Ok((inst, size)) => {
                    let parts = inst.parts();
                    for part in parts
                        .as_ref()
                        .map_or(std::slice::from_ref(&inst), |parts| parts)
                    {
                        note_registers(&mut usage, set, part);
                        pointers.note(part);
                        frame.note(&mut usage, part);
                    }
                    if calls::matters(&inst) {
                        steps.push((extent.address.wrapping_add(offset as u64), inst));
                    }
                    size
                }
                Err(_) => {
                    usage.is_partly_unknown = true;
                    undecoded_size(extent.dialect, &extent.code[offset..])
                }
            };
        }
        usage.may_use_lds_variables = pointers.uses_variables;
        let targets = calls::find(extent, &steps, got, &mut usage);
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

fn note_registers(usage: &mut Usage, set: InstructionSet, inst: &Inst) {
    for &operand in inst.dst.iter().chain(&inst.src) {
        let Operand::Register { first, count } = operand else {
            continue;
        };
        let end = u32::from(first.index()) + u32::from(count);
        let pair = first.pair();
        match first {
            _ if first.is_accumulator() => usage.agprs = usage.agprs.max(end),
            _ if first.is_vector() => usage.vgprs = usage.vgprs.max(end),
            _ if first.0 < set.sgprs() => usage.sgprs = usage.sgprs.max(end),
            _ if Some(pair) == set.flat_scratch() => usage.uses_flat_scratch = true,
            Register::EXEC if count == 2 => usage.names_exec = true,
            Register::EXEC => usage.names_exec_low = true,
            _ if pair == Register::EXEC => usage.names_exec_high = true,
            _ => usage.uses_vcc |= pair == Register::VCC,
        }
    }
    let info = inst.opcode.info();
    usage.uses_vcc |= info.has(Flags::READS_VCC);
    // These write EXEC without naming it, and save as much of it as they write.
    if info.format.is_scalar_alu() && info.has(Flags::WRITES_EXEC) {
        usage.names_exec |= inst.dst[0].registers().len() == 2;
        usage.names_exec_low |= inst.dst[0].registers().len() == 1;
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
