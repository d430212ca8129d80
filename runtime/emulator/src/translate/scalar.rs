//! Scalar arithmetic and program control.

use super::memory::READ_CLOCK;
use super::{Step, Translated, index, unsupported};
use crate::alu::scalar::{self, MOVE_64};
use crate::mode::Mode;
use crate::op::{Flow, Op, Routine, Source, plain};
use crate::wave::{HIDDEN_FLAT_SCRATCH, Wave};
use crate::{FaultKind, LDS_APERTURE, SCRATCH_APERTURE};
use std::sync::atomic::{Ordering, fence};
use wavekit_isa::{Flags, Format, Generation, HardwareField, Inst, Opcode, Register, Type};

pub const JUMP: Routine = plain!(|_, _, _| Flow::Jump);

macro_rules! branch_if {
    (|$wave:ident| $condition:expr) => {
        plain!(|$wave, _, _| if $condition { Flow::Jump } else { Flow::Next })
    };
}

/// The trap that a debugger would stop at. Without one, the wave goes on.
const DEBUG_TRAP: u16 = 3;

const MESSAGE_INTERRUPT: u16 = 1;
const MESSAGE_FREE_VGPRS: u16 = 3;
const MESSAGE_REAL_TIME: u16 = 131;

const INTERRUPT: Routine = plain!(|wave, _, group| {
    group.interrupts.iter().for_each(|hear| hear(wave.scalar(Register::M0.0)));
    Flow::Next
});

/// Jumps to the first source, and leaves the address in `parameter` in the result.
const CALL: Routine = plain!(|wave, op, _| {
    wave.pc = wave.read64(&op.src[0]);
    wave.set_pair(op.dst, op.parameter);
    Flow::JumpToPc
});

/// Replaces the bits in the second source with those of the first, moved up by the third.
fn insert_field(old: u32, wave: &Wave, op: &Op) -> u32 {
    let [value, bits, offset] = op.src.each_ref().map(|source| wave.read32(source));
    old & !bits | value << offset & bits
}

/// The bits in the second source of the first, moved down by the third.
const READ_FIELD: Routine = plain!(|wave, op, _| {
    let [value, bits, offset] = op.src.each_ref().map(|source| wave.read32(source));
    wave.set_scalar(op.dst, (value & bits) >> offset);
    Flow::Next
});

const SET_MODE: Routine = plain!(|wave, op, _| {
    (wave.mode, wave.pc) = (Mode(insert_field(wave.mode.0, wave, op)), op.parameter);
    Flow::JumpToPc
});

const SET_M0: Routine = plain!(|wave, op, _| {
    wave.set_scalar(Register::M0.0, insert_field(wave.scalar(Register::M0.0), wave, op));
    Flow::Next
});

/// Moves the SGPRs in `parameter` words, with M0 added to the number of the source or the result. The third source is
/// the number of SGPRs, beyond which s0 is read and nothing is written.
fn move_relative(wave: &mut Wave, op: &Op, indexes_result: bool) -> Flow {
    let indexed = |first: u16| {
        let first = u64::from(first) + u64::from(wave.scalar(Register::M0.0));
        (first + op.parameter <= op.src[2].value).then_some(first as u16)
    };
    let (from, to) = match indexes_result {
        true => (op.src[0].index, indexed(op.dst)),
        false => (indexed(op.src[0].index).unwrap_or(0), Some(op.dst)),
    };
    let words = [0, 1].map(|word| wave.scalar(from + word) | (op.src[0].value >> (32 * word)) as u32);
    if let Some(to) = to {
        (to..).zip(words).take(op.parameter as usize).for_each(|(index, word)| wave.set_scalar(index, word));
    }
    Flow::Next
}

impl Step<'_> {
    pub(super) fn scalar(&mut self, inst: &Inst) -> Translated {
        if self.scalar_float(inst)? {
            return Ok(());
        }
        let (info, dst) = (self.info(inst), index(inst.dst[0]));
        let mut sources = Vec::new();
        for (&operand, &ty) in inst.src.iter().zip(info.sources()) {
            sources.push(self.scalar_source(operand, ty)?);
        }
        if info.format == Format::Sopk {
            let is_unsigned = info.condition.is_some() && !info.has(Flags::SIGNED);
            sources.push(Source::constant(if is_unsigned { inst.simm16.into() } else { inst.simm16 as i16 as u64 }));
        }
        if info.has(Flags::READS_RESULT) {
            sources.push(Source::at(dst));
        }
        let writes_both = inst.opcode.name().contains("wrexec");
        if writes_both {
            sources.push(Source::at(Register::EXEC.0));
        }
        if let Some(routine) = scalar::routine(inst.opcode) {
            self.emit(routine, sources).dst = dst;
            if writes_both {
                let routine = if info.results() == [Type::B64] { MOVE_64 } else { scalar::MOVE_32 };
                self.emit(routine, [Source::at(dst)]).dst = Register::EXEC.0;
            }
        } else if let (Some(condition), [ty @ (Type::F16 | Type::F32), _]) = (info.condition, info.sources()) {
            sources.push(Source::constant((*ty == Type::F16).into()));
            self.emit(scalar::FLOAT_COMPARISON, sources).parameter = condition.bits().into();
        } else if let Some(condition) = info.condition {
            self.emit(scalar::comparison(info.has(Flags::SIGNED)), sources).parameter = condition.bits().into();
        } else {
            self.control(inst, sources.into_iter().next().unwrap_or(Source::constant(0)))?;
        }
        Ok(())
    }

    fn control(&mut self, inst: &Inst, source: Source) -> Translated {
        use Opcode::*;
        let (dst, next) = (index(inst.dst[0]), self.origin.pc + inst.size(self.dialect) as u64);
        let target = inst.branch_target(self.origin.pc).unwrap_or(next);
        let constant = |value: u32| Source::constant(value.into());
        match inst.opcode {
            s_cbranch_scc0 => self.emit(branch_if!(|wave| !wave.scc), []).parameter = target,
            s_cbranch_scc1 => self.emit(branch_if!(|wave| wave.scc), []).parameter = target,
            s_cbranch_vccz => self.emit(branch_if!(|wave| wave.vcc() == 0), []).parameter = target,
            s_cbranch_vccnz => self.emit(branch_if!(|wave| wave.vcc() != 0), []).parameter = target,
            s_cbranch_execz => self.emit(branch_if!(|wave| wave.exec() == 0), []).parameter = target,
            s_cbranch_execnz => self.emit(branch_if!(|wave| wave.exec() != 0), []).parameter = target,
            s_branch => _ = self.leave(JUMP, target),
            // Waves arrive at a split barrier when they wait for it, which is never earlier than on the hardware.
            s_barrier_signal if inst.src[0].constant_bits(Type::B32) == Some(u64::MAX) => {}
            s_barrier_wait if inst.simm16 != u16::MAX => return unsupported("named barriers"),
            s_round_mode | s_denorm_mode => {
                let lowest = if inst.opcode == s_round_mode { 0 } else { 4 };
                self.leave(SET_MODE, next).src = [inst.simm16.into(), 15 << lowest, lowest].map(constant);
            }
            s_sendmsg if inst.simm16 == MESSAGE_FREE_VGPRS && self.dialect.generation() >= Generation::Gfx11 => {}
            s_sendmsg_rtn_b32 | s_sendmsg_rtn_b64 if inst.simm16 == MESSAGE_REAL_TIME => {
                let time = self.temporary_scalar();
                let op = self.emit(READ_CLOCK, []);
                (op.dst, op.parameter) = (time, 10);
                self.emit(
                    if inst.opcode == s_sendmsg_rtn_b64 { MOVE_64 } else { scalar::MOVE_32 },
                    [Source::at(time)],
                )
                .dst = dst;
            }
            s_barrier | s_barrier_wait => _ = self.leave(plain!(|_, _, _| Flow::Barrier), next),
            s_sleep | s_sleep_var => _ = self.leave(plain!(|_, _, _| Flow::Yield), next),
            s_endpgm => _ = self.leave(plain!(|_, _, _| Flow::End), 0),
            s_trap if inst.simm16 != DEBUG_TRAP => return Err(FaultKind::Trap { code: inst.simm16 }),
            s_sendmsg if inst.simm16 == MESSAGE_INTERRUPT => _ = self.emit(INTERRUPT, []),
            s_getpc_b64 => self.emit(MOVE_64, [Source::constant(next)]).dst = dst,
            s_call_b64 => {
                self.emit(MOVE_64, [Source::constant(next)]).dst = dst;
                self.leave(JUMP, target);
            }
            s_setpc_b64 | s_swappc_b64 => {
                let dst = if inst.opcode == s_swappc_b64 { dst } else { self.temporary_scalar() };
                let op = self.leave(CALL, next);
                (op.src[0], op.dst) = (source, dst);
            }
            s_movrels_b32 | s_movrels_b64 | s_movreld_b32 | s_movreld_b64 => {
                let routine = match inst.opcode {
                    s_movrels_b32 | s_movrels_b64 => plain!(|wave, op, _| move_relative(wave, op, false)),
                    _ => plain!(|wave, op, _| move_relative(wave, op, true)),
                };
                let count = self.setting.sgprs;
                let op = self.emit(routine, [source, constant(0), constant(count.into())]);
                (op.dst, op.parameter) = (dst, inst.dst[0].registers().len() as u64);
            }
            s_getreg_b32 | s_setreg_b32 | s_setreg_imm32_b32 => self.hardware_register(inst, source, next)?,
            s_set_gpr_idx_idx | s_set_gpr_idx_mode | s_set_gpr_idx_on | s_set_gpr_idx_off => {
                if !inst.sources().is_empty() {
                    self.emit(SET_M0, [source, constant(0xff)]);
                }
                if inst.opcode.info().immediate.is_some() {
                    self.emit(SET_M0, [constant(inst.simm16.into()), constant(0xf000), constant(12)]);
                }
                if matches!(inst.opcode, s_set_gpr_idx_on | s_set_gpr_idx_off) {
                    let value = if inst.opcode == s_set_gpr_idx_on { Mode::GPR_INDEXING } else { 0 };
                    self.leave(SET_MODE, next).src = [value, Mode::GPR_INDEXING, 0].map(constant);
                }
            }
            // This is how a kernel releases its stores. An x86 keeps them in order anyway.
            s_waitcnt | s_waitcnt_vscnt | s_wait_storecnt | s_wait_storecnt_dscnt | s_wait_idle => {
                if !cfg!(target_arch = "x86_64") {
                    self.emit(FENCE, []);
                }
            }
            s_waitcnt_vmcnt | s_waitcnt_lgkmcnt | s_waitcnt_expcnt | s_waitcnt_depctr | s_wait_loadcnt
            | s_wait_dscnt | s_wait_kmcnt | s_wait_loadcnt_dscnt | s_wait_expcnt | s_wait_samplecnt | s_wait_bvhcnt => {
            }
            // No debugger is attached, and there is no timing to affect.
            s_cbranch_cdbgsys
            | s_cbranch_cdbguser
            | s_cbranch_cdbgsys_or_user
            | s_cbranch_cdbgsys_and_user
            | s_trap
            | s_nop
            | s_clause
            | s_delay_alu
            | s_inst_prefetch
            | s_version
            | s_ttracedata_imm
            | s_wakeup
            | s_setprio
            | s_icache_inv
            | s_incperflevel
            | s_decperflevel
            | s_ttracedata => {}
            _ => return unsupported(self.info(inst).name),
        }
        Ok(())
    }

    fn hardware_register(&mut self, inst: &Inst, source: Source, next: u64) -> Translated {
        let HardwareField { register, offset, width } = HardwareField::from_simm16(inst.simm16);
        let bits = u32::MAX >> (32 - width) << offset;
        let is_rdna = self.dialect.generation() >= Generation::Gfx10;
        let value = match register {
            HardwareField::MODE if inst.opcode != Opcode::s_getreg_b32 => {
                self.leave(SET_MODE, next).src =
                    [source, Source::constant(bits.into()), Source::constant(offset.into())];
                return Ok(());
            }
            HardwareField::FLAT_SCRATCH_LOW | HardwareField::FLAT_SCRATCH_HIGH if is_rdna && bits == u32::MAX => {
                let hidden = HIDDEN_FLAT_SCRATCH + u16::from(register - HardwareField::FLAT_SCRATCH_LOW);
                let is_read = inst.opcode == Opcode::s_getreg_b32;
                let (from, to) = if is_read { (Source::at(hidden), index(inst.dst[0])) } else { (source, hidden) };
                self.emit(scalar::MOVE_32, [from]).dst = to;
                return Ok(());
            }
            HardwareField::SHADER_CYCLES | HardwareField::SHADER_CYCLES_HIGH
                if is_rdna && inst.opcode == Opcode::s_getreg_b32 =>
            {
                let time = self.temporary_scalar();
                let op = self.emit(READ_CLOCK, []);
                (op.dst, op.parameter) = (time, 1);
                let word = Source::at(time + u16::from(register - HardwareField::SHADER_CYCLES));
                let op = self.emit(READ_FIELD, [word, Source::constant(bits.into()), Source::constant(offset.into())]);
                op.dst = index(inst.dst[0]);
                return Ok(());
            }
            _ if inst.opcode != Opcode::s_getreg_b32 => return unsupported("writes to hardware registers but MODE"),
            HardwareField::MODE => self.mode.0 & !Mode::QUIETS,
            HardwareField::MEMORY_BASES => ((LDS_APERTURE >> 48) << 16 | SCRATCH_APERTURE >> 48) as u32,
            // Every wave seems to be on the first compute unit.
            HardwareField::HW_ID | HardwareField::HW_ID1 | HardwareField::HW_ID2 => 0,
            HardwareField::XCC_ID if !is_rdna => 0,
            _ => return unsupported("reads of this hardware register"),
        };
        self.emit(scalar::MOVE_32, [Source::constant(((value & bits) >> offset).into())]).dst = index(inst.dst[0]);
        Ok(())
    }
}

pub const FENCE: Routine = plain!(|_, _, _| {
    fence(Ordering::SeqCst);
    Flow::Next
});
