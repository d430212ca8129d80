//! Branches, barriers, messages and the hardware registers.

use super::translator::{Translation, Translator, unsupported};
use crate::fault::FaultKind;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::state::{BitField, HIDDEN_FLAT_SCRATCH, Location, Mode};
use crate::uop::{ControlOp, Flag, IndexedOperand, ScalarOp, Source};
use wavekit_isa::{Counter, Features, HardwareField, Inst, Opcode, Register, Type};

/// The trap that a debugger would stop at. Without one, the wave goes on.
const DEBUG_TRAP: u16 = 3;

const MESSAGE_INTERRUPT: u16 = 1;
const MESSAGE_FREE_VGPRS: u16 = 3;
const MESSAGE_REAL_TIME: u16 = 131;

/// The shader clock runs at 1 GHz here, and the real-time clock at 100 MHz as on a GPU.
pub const SHADER_CLOCK: ScalarOp = ScalarOp::ReadClock {
    tick_nanoseconds: 1,
};
pub const REAL_TIME_CLOCK: ScalarOp = ScalarOp::ReadClock {
    tick_nanoseconds: 10,
};

impl Translator {
    /// `source` is the instruction's first, or 0.
    pub(super) fn control(&mut self, inst: &Inst, source: Source) -> Translation {
        use Opcode::*;
        let result = Location::of(inst.dst[0]);
        let next = self.pc + inst.size(self.machine.dialect) as u64;
        let target = inst.branch_target(self.pc).unwrap_or(next);
        let immediate = Source::Constant(inst.simm16.into());
        let branch = |flag: Flag, value: bool| ControlOp::Branch {
            flag,
            value,
            target,
        };
        let sgprs = self.machine.sgprs;
        let words = inst.dst[0].registers().len() as u16;
        match inst.opcode {
            s_cbranch_scc0 => _ = self.emit(branch(Flag::Scc, false), []),
            s_cbranch_scc1 => _ = self.emit(branch(Flag::Scc, true), []),
            s_cbranch_vccz => _ = self.emit(branch(Flag::VccIsZero, true), []),
            s_cbranch_vccnz => _ = self.emit(branch(Flag::VccIsZero, false), []),
            s_cbranch_execz => _ = self.emit(branch(Flag::ExecIsZero, true), []),
            s_cbranch_execnz => _ = self.emit(branch(Flag::ExecIsZero, false), []),
            s_branch => _ = self.emit(ControlOp::Jump { target }, []),
            s_getpc_b64 => _ = self.emit_to(result, ScalarOp::MOVE_64, [Source::Constant(next)]),
            s_call_b64 => {
                self.emit_to(result, ScalarOp::MOVE_64, [Source::Constant(next)]);
                self.emit(ControlOp::Jump { target }, []);
            }
            s_setpc_b64 => _ = self.emit(ControlOp::JumpIndirect { next }, [source]),
            s_swappc_b64 => _ = self.emit_to(result, ControlOp::JumpIndirect { next }, [source]),
            s_endpgm => _ = self.emit(ControlOp::End, []),
            s_trap if inst.simm16 != DEBUG_TRAP => {
                return Err(FaultKind::Trap { code: inst.simm16 });
            }
            s_sleep | s_sleep_var => _ = self.emit(ControlOp::Yield { next }, []),

            // A wave arrives at a split barrier when it waits for it, which is never earlier than
            // on the hardware. The work-group's own barrier has the number -1.
            s_barrier_signal | s_barrier_signal_isfirst
                if inst.src[0].constant_bits(Type::B32) == Some(u64::MAX) =>
            {
                let tells_if_first = inst.opcode == s_barrier_signal_isfirst;
                self.emit(ControlOp::Signal { tells_if_first }, []);
            }
            s_barrier_wait if inst.simm16 != u16::MAX => return unsupported("named barriers"),
            s_barrier | s_barrier_wait => _ = self.emit(ControlOp::Barrier { next }, []),

            s_sendmsg if inst.simm16 == MESSAGE_INTERRUPT => {
                _ = self.emit(ControlOp::Interrupt, [])
            }
            s_sendmsg
                if inst.simm16 == MESSAGE_FREE_VGPRS && self.has(Features::VGPR_DEALLOCATION) => {}
            s_sendmsg_rtn_b32 | s_sendmsg_rtn_b64 if inst.simm16 == MESSAGE_REAL_TIME => {
                let time = self.read_clock(REAL_TIME_CLOCK);
                let copy = if inst.opcode == s_sendmsg_rtn_b64 {
                    ScalarOp::MOVE_64
                } else {
                    ScalarOp::MOVE_32
                };
                self.emit_to(result, copy, [time.into()]);
            }

            s_movrels_b32 | s_movrels_b64 => {
                _ = self.emit_to(result, ScalarOp::ReadRelative { words, sgprs }, [source])
            }
            s_movreld_b32 | s_movreld_b64 => {
                _ = self.emit_to(result, ScalarOp::WriteRelative { words, sgprs }, [source])
            }
            s_set_gpr_idx_idx => self.set_m0_field(IndexedOperand::M0_INDEX, source),
            s_set_gpr_idx_mode => self.set_m0_field(IndexedOperand::M0_OPERANDS, immediate),
            s_set_gpr_idx_on => {
                self.set_m0_field(IndexedOperand::M0_INDEX, source);
                self.set_m0_field(IndexedOperand::M0_OPERANDS, immediate);
                self.emit(
                    ControlOp::SetMode {
                        field: Mode::GPR_INDEXING_FIELD,
                        next,
                    },
                    [Source::Constant(1)],
                );
            }
            s_set_gpr_idx_off => {
                self.emit(
                    ControlOp::SetMode {
                        field: Mode::GPR_INDEXING_FIELD,
                        next,
                    },
                    [Source::Constant(0)],
                );
            }
            s_round_mode => {
                _ = self.emit(
                    ControlOp::SetMode {
                        field: Mode::ROUNDING,
                        next,
                    },
                    [immediate],
                )
            }
            s_denorm_mode => {
                _ = self.emit(
                    ControlOp::SetMode {
                        field: Mode::DENORMALS,
                        next,
                    },
                    [immediate],
                )
            }
            s_getreg_b32 => self.get_hardware_register(inst)?,
            s_setreg_b32 | s_setreg_imm32_b32 => self.set_hardware_register(inst, source, next)?,

            // Every access finishes at once. But a wait for stores is how a kernel releases them,
            // which takes a fence on a host that does not keep stores in order as an x86 does.
            _ if let Some(wait) = self.machine.dialect.processor.wait_counters().decode(inst) => {
                if wait.count(Counter::Store).is_some() && !cfg!(target_arch = "x86_64") {
                    self.emit(ControlOp::Fence, []);
                }
            }
            s_waitcnt_depctr | s_wait_samplecnt | s_wait_bvhcnt => {}
            // No debugger is attached.
            s_cbranch_cdbgsys
            | s_cbranch_cdbguser
            | s_cbranch_cdbgsys_or_user
            | s_cbranch_cdbgsys_and_user
            | s_trap
            | s_ttracedata
            | s_ttracedata_imm => {}
            // There is no timing to affect.
            s_nop | s_clause | s_delay_alu | s_inst_prefetch | s_version | s_wakeup | s_setprio
            | s_icache_inv | s_incperflevel | s_decperflevel => {}
            _ => return unsupported(self.info(inst).name),
        }
        Ok(())
    }

    fn read_clock(&mut self, clock: ScalarOp) -> Location {
        let time = self.temporary_scalar();
        self.emit_to(time, clock, []);
        time
    }

    fn set_m0_field(&mut self, field: BitField, value: Source) {
        let m0 = Location::Scalar(Register::M0.0);
        self.emit_to(m0, ScalarOp::Insert(field), [value, m0.into()]);
    }

    /// The half of flat scratch that the field is, if it is one.
    fn flat_scratch_half(
        &self,
        HardwareField {
            register,
            offset,
            width,
        }: HardwareField,
    ) -> Option<Location> {
        let is_half = matches!(
            register,
            HardwareField::FLAT_SCRATCH_LOW | HardwareField::FLAT_SCRATCH_HIGH
        );
        (is_half && self.has(Features::HIDDEN_FLAT_SCRATCH) && offset == 0 && width == 32).then(
            || {
                Location::Scalar(
                    HIDDEN_FLAT_SCRATCH + u16::from(register - HardwareField::FLAT_SCRATCH_LOW),
                )
            },
        )
    }

    fn set_hardware_register(&mut self, inst: &Inst, source: Source, next: u64) -> Translation {
        let field = HardwareField::from_simm16(inst.simm16);
        if field.register == HardwareField::MODE {
            self.emit(
                ControlOp::SetMode {
                    field: bits_of(field),
                    next,
                },
                [source],
            );
        } else if let Some(half) = self.flat_scratch_half(field) {
            self.emit_to(half, ScalarOp::MOVE_32, [source]);
        } else {
            return unsupported("writes to hardware registers but MODE");
        }
        Ok(())
    }

    fn get_hardware_register(&mut self, inst: &Inst) -> Translation {
        let field = HardwareField::from_simm16(inst.simm16);
        let constant = |value: u32| Source::Constant(value.into());
        let whole = match field.register {
            _ if let Some(half) = self.flat_scratch_half(field) => half.into(),
            HardwareField::SHADER_CYCLES | HardwareField::SHADER_CYCLES_HIGH
                if self.has(Features::SHADER_CYCLES) =>
            {
                self.read_clock(SHADER_CLOCK)
                    .plus((field.register - HardwareField::SHADER_CYCLES).into())
                    .into()
            }
            HardwareField::MODE => constant((self.mode - Mode::QUIETS).bits()),
            HardwareField::MEMORY_BASES => {
                constant(((LDS_APERTURE >> 48) << 16 | SCRATCH_APERTURE >> 48) as u32)
            }
            // Every wave seems to be on the first compute unit.
            HardwareField::HW_ID | HardwareField::HW_ID1 | HardwareField::HW_ID2 => constant(0),
            // Elsewhere its number is that of flat scratch.
            HardwareField::XCC_ID if !self.has(Features::HIDDEN_FLAT_SCRATCH) => constant(0),
            _ => return unsupported("reads of this hardware register"),
        };
        self.emit_to(
            Location::of(inst.dst[0]),
            ScalarOp::Extract(bits_of(field)),
            [whole],
        );
        Ok(())
    }
}

fn bits_of(field: HardwareField) -> BitField {
    BitField::new(field.offset.into(), field.width.into())
}
