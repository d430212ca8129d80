//! How far apart two instructions must be on GFX6 to GFX9. `mfma.rs` adds the matrix instructions.
//!
//! A result travels back to the registers for some cycles, and only some readers are held back or
//! served by a shortcut. For the others, code must put wait states in between: each instruction is
//! one, and `s_nop N` is N + 1.
//!
//! ```text
//! v_mov_b32 v0, 1
//! s_mov_b32 s0, 0                     one wait state
//! s_nop 0                             and another, for `valu-vgpr-to-dpp`
//! v_mov_b32_dpp v1, v0 row_shr:1
//! ```

use wavekit_isa::Hazard::*;
use wavekit_isa::Opcode::*;
use wavekit_isa::{
    Access, Faults, Flags, Form, Format, HardwareField, Inst, Number, Operand, Select, Unit,
};

use super::Distance;
use crate::native::emit::effects::{reads, results, writes};
use crate::native::machine::Machine;

/// No rule here needs more wait states.
pub(super) const LONGEST: u32 = 5;

/// The most that [`wait_states`] can be for this as the later instruction.
pub(super) fn longest_before(machine: Machine, inst: &Inst) -> u32 {
    match inst.opcode.info().unit() {
        Unit::VectorMemory | Unit::ScalarMemory => LONGEST,
        Unit::VectorAlu if is_dpp(inst) || names_lane(inst) || is_div_fmas(inst) => LONGEST,
        Unit::VectorAlu if inst.opcode.info().swaps_lanes() => 4,
        Unit::VectorAlu if machine.has_hazard(ValuSgprToValu) => 2,
        Unit::ScalarAlu if names_hardware_register(inst) => 2,
        _ => 1,
    }
}

/// The wait states that must lie between the two.
pub(super) fn wait_states(machine: Machine, earlier: &Inst, later: &Inst) -> u32 {
    let mut distance = Distance::new(machine);
    let before = earlier.opcode.info();
    let after = later.opcode.info();
    if is_dpp(later) {
        // DPP reads its result too, for the lanes that it does not write.
        distance.require(ValuVgprToDpp, 2, || {
            writes_source(earlier, later, Operand::is_vector)
                || later.dst[0].is_vector() && writes(earlier, later.dst[0])
        });
        // The move before this wrote a register that is known only at run time.
        distance.require(ValuVgprToDpp, 1, || earlier.opcode == s_set_gpr_idx_off);
    }
    match before.unit() {
        Unit::VectorAlu => after_valu(&mut distance, earlier, later),
        Unit::VectorMemory if !matches!(before.access, Some(Access::Load(_))) => {
            let wait_states = if machine.has_fault(Faults::LATE_STORE_DATA) {
                2
            } else {
                1
            };
            distance.require(WideStoreData, wait_states, || {
                let data = earlier.data()[0];
                after.unit() == Unit::VectorAlu && data.registers().len() > 2 && writes(later, data)
            });
        }
        _ => {
            let register = |inst: &Inst| HardwareField::from_simm16(inst.simm16).register;
            distance.require(Setreg, 2, || {
                matches!(earlier.opcode, s_setreg_b32 | s_setreg_imm32_b32)
                    && names_hardware_register(later)
                    && register(earlier) == register(later)
            });
            distance.require(SaluM0, 1, || {
                after.has(Flags::READS_M0)
                    && after.unit() != Unit::VectorAlu
                    && writes(earlier, Operand::M0)
            });
        }
    }
    distance.wait_states
}

fn after_valu(distance: &mut Distance, earlier: &Inst, later: &Inst) {
    let writes_scalar_source = || writes_source(earlier, later, Operand::is_scalar_register);
    let writes_exec = || writes(earlier, Operand::EXEC);
    match later.opcode.info().unit() {
        Unit::VectorMemory => {
            distance.require(ValuSgprToVmem, 5, || {
                writes_scalar_source() || writes_exec()
            });
            // LLVM counts a load into LDS among the vector unit's instructions too.
            if later.opcode.info().has(Flags::TO_LDS) {
                without_forwarding(distance, earlier, later);
            }
        }
        Unit::ScalarMemory => distance.require(ValuSgprToSmem, 4, writes_scalar_source),
        Unit::VectorAlu => {
            distance.require(ValuExecToDpp, 5, || is_dpp(later) && writes_exec());
            distance.require(ValuSgprToLaneSelect, 4, || {
                matches!(later.opcode, v_readlane_b32 | v_writelane_b32)
                    && writes(earlier, later.src[1])
            });
            distance.require(ValuVccToDivFmas, 4, || {
                is_div_fmas(later) && writes(earlier, Operand::VCC)
            });
            if later.opcode.info().swaps_lanes() {
                distance.require(CmpxToLaneSwap, 4, writes_exec);
                distance.require(ValuVgprToLaneSwap, 2, || {
                    results(earlier).any(|result| result.is_vector() && reads(later, result))
                });
            }
            without_forwarding(distance, earlier, later);
        }
        Unit::ScalarAlu | Unit::Lds => {}
    }
}

/// gfx942 lacks some of the paths by which a vector instruction's result reaches the next one.
fn without_forwarding(distance: &mut Distance, earlier: &Inst, later: &Inst) {
    let reads_result = |is_of_kind: fn(Operand) -> bool| {
        results(earlier).any(|result| is_of_kind(result) && reads(later, result))
    };
    let is_transcendental = |inst: &Inst| inst.opcode.info().has(Flags::TRANSCENDENTAL);
    distance.require(ValuExecToLaneAccess, 4, || {
        names_lane(later) && writes(earlier, Operand::EXEC)
    });
    distance.require(ValuSgprToValu, 2, || {
        reads_result(Operand::is_scalar_register)
    });
    distance.require(ValuVgprToReadlane, 1, || {
        names_lane(later) && reads_result(Operand::is_vector)
    });
    distance.require(TranscendentalToValu, 1, || {
        is_transcendental(earlier) && !is_transcendental(later) && reads_result(Operand::is_vector)
    });
    // A write reads the register too, for its error-correcting code.
    distance.require(PartialWriteToValu, 1, || {
        let is_used =
            |result: Operand| result.is_vector() && (reads(later, result) || writes(later, result));
        places_result(earlier) && results(earlier).any(is_used)
    });
}

fn writes_source(earlier: &Inst, later: &Inst, is_of_kind: fn(Operand) -> bool) -> bool {
    later
        .src
        .iter()
        .any(|&source| is_of_kind(source) && writes(earlier, source))
}

fn is_dpp(inst: &Inst) -> bool {
    matches!(inst.form, Form::Dpp(_))
}

fn names_lane(inst: &Inst) -> bool {
    matches!(
        inst.opcode,
        v_readlane_b32 | v_readfirstlane_b32 | v_writelane_b32
    )
}

fn is_div_fmas(inst: &Inst) -> bool {
    matches!(inst.opcode, v_div_fmas_f32 | v_div_fmas_f64)
}

fn names_hardware_register(inst: &Inst) -> bool {
    matches!(
        inst.opcode,
        s_getreg_b32 | s_setreg_b32 | s_setreg_imm32_b32
    )
}

/// Whether its result goes through the logic that moves bits to their place in a register.
fn places_result(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    match inst.form {
        Form::Sdwa(sdwa) => sdwa.dst_sel != Select::Dword,
        _ if let Some(conversion) = info.conversion => {
            let is_placed = inst.result_part(info) != 0 || inst.selects_high_half(Inst::RESULT);
            is_placed || conversion.to == Number::FP4
        }
        _ if info.format == Format::Vop3p => inst.op_sel_hi != 0 || info.has(Flags::READS_RESULT),
        _ => inst.selects_high_half(Inst::RESULT),
    }
}
