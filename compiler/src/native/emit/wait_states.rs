//! How far apart two instructions must be on GFX6 to GFX9, which do not notice every dependence by themselves.

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{
    Access, Faults, Flags, Form, Format, Generation, HardwareField, Hazard, Inst, InstructionSet, Operand, Select, Type,
};

use super::effects::{is_transcendental, overlaps, reads, results, writes};
use crate::native::machine::Machine;

/// No rule needs more wait states than this, or without matrix and dot products than the next.
pub(super) const LONGEST_WITH_PRODUCTS: u32 = 20;
pub(super) const LONGEST: u32 = 5;

/// The most that `wait_states` can be for this as the later instruction, products apart.
pub(super) fn reach(machine: Machine, inst: &Inst) -> u32 {
    let format = inst.opcode.info().format;
    match inst.opcode {
        v_readlane_b32 | v_readfirstlane_b32 | v_writelane_b32 | v_div_fmas_f32 | v_div_fmas_f64 => LONGEST,
        s_getreg_b32 | s_setreg_b32 | s_setreg_imm32_b32 => 2,
        _ if format.is_vector_memory() || format == Format::Smem || matches!(inst.form, Form::Dpp(_)) => LONGEST,
        _ => 1 + u32::from(machine.has_hazard(Hazard::ValuSgprToValu) && format.is_vector_alu()),
    }
}

fn writes_source(earlier: &Inst, later: &Inst, test: fn(Operand) -> bool) -> bool {
    later.src.iter().any(|&source| test(source) && writes(earlier, source))
}

/// The wait states that must lie between the two.
pub(super) fn wait_states(machine: Machine, earlier: &Inst, later: &Inst) -> u32 {
    let (before, after) = (earlier.opcode.info(), later.opcode.info());
    let is_dpp = matches!(later.form, Form::Dpp(_));
    // `valu-vgpr-to-dpp`. DPP reads its result too, for the lanes that it does not write.
    let feeds_dpp = is_dpp
        && (writes_source(earlier, later, Operand::is_vector)
            || later.dst[0].is_vector() && writes(earlier, later.dst[0]));
    match before.format {
        format if format.is_vector_alu() => match later.opcode {
            _ if after.format.is_vector_memory() => {
                5 * u32::from(
                    writes_source(earlier, later, Operand::is_scalar_register) || writes(earlier, Operand::EXEC),
                )
            }
            _ if after.format == Format::Smem && machine.generation() == Generation::Gfx6 => {
                4 * u32::from(writes_source(earlier, later, Operand::is_scalar_register))
            }
            v_readlane_b32 | v_writelane_b32 if writes(earlier, later.src[1]) => 4,
            v_div_fmas_f32 | v_div_fmas_f64 if writes(earlier, Operand::VCC) => 4,
            _ if is_dpp && writes(earlier, Operand::EXEC) => 5,
            _ if feeds_dpp => 2,
            _ if machine.has_hazard(Hazard::ValuSgprToValu) && after.format.is_vector_alu() => {
                without_forwarding(earlier, later)
            }
            _ => 0,
        },
        _ if feeds_dpp => 2,
        // `wide-store-data`: more than 64 bits are still being read a cycle after the store was issued.
        format if format.is_vector_memory() && !matches!(before.access, Some(Access::Load(_))) => {
            let data = earlier.data()[0];
            match after.format.is_vector_alu() && data.registers().len() > 2 && writes(later, data) {
                true if machine.has_fault(Faults::LATE_STORE_DATA) => 2,
                true => 1,
                false => 0,
            }
        }
        _ => match (earlier.opcode, later.opcode) {
            (s_setreg_b32 | s_setreg_imm32_b32, s_getreg_b32 | s_setreg_b32 | s_setreg_imm32_b32) => {
                let register = |inst: &Inst| HardwareField::from_simm16(inst.simm16).register;
                2 * u32::from(register(earlier) == register(later))
            }
            // The move before this wrote a register that is known only at run time.
            (s_set_gpr_idx_off, _) => u32::from(is_dpp),
            _ => u32::from(after.has(Flags::READS_M0) && !after.format.is_vector_alu() && writes(earlier, Operand::M0)),
        },
    }
}

/// gfx942 lacks some of the paths by which a vector instruction's result reaches the next one.
fn without_forwarding(earlier: &Inst, later: &Inst) -> u32 {
    let names_lane = matches!(later.opcode, v_readlane_b32 | v_readfirstlane_b32 | v_writelane_b32);
    if names_lane && writes(earlier, Operand::EXEC) {
        return 4;
    }
    let is_late = names_lane || is_transcendental(earlier.opcode) && !is_transcendental(later.opcode);
    let needed = |result: Operand| match result.is_vector() {
        false if reads(later, result) => 2,
        true if reads(later, result) && is_late => 1,
        // `partial-write-to-valu`. A write reads the register too, for its error-correcting code.
        true if places_result(earlier) && (reads(later, result) || writes(later, result)) => 1,
        _ => 0,
    };
    results(earlier).into_iter().map(needed).max().unwrap_or(0)
}

/// Whether its result goes through the logic that moves bits to their place in a register.
fn places_result(inst: &Inst) -> bool {
    const RESULT_HALF: u8 = 1 << 3;
    let info = inst.opcode.info();
    match inst.form {
        Form::Sdwa(sdwa) => sdwa.dst_sel != Select::Dword,
        _ if info.format == Format::Vop3p => inst.op_sel_hi != 0 || info.has(Flags::READS_RESULT),
        _ => inst.op_sel & RESULT_HALF != 0,
    }
}

fn is_matrix(inst: &Inst) -> bool {
    inst.opcode.info().format == Format::Mfma
}

fn is_dot(inst: &Inst) -> bool {
    inst.opcode.info().has(Flags::DOT)
}

pub(super) fn is_product(inst: &Inst) -> bool {
    is_matrix(inst) || inst.dst[0].is_accumulator() || inst.src[0].is_accumulator() || is_dot(inst)
}

fn is_double(opcode: Opcode) -> bool {
    opcode.name().starts_with("v_mfma_f64")
}

/// The wait states from a matrix product to when its result is there for anyone.
fn latency(machine: Machine, opcode: Opcode) -> u32 {
    let name = opcode.name();
    let lateness = if machine.has_fault(Faults::LATE_MFMA_RESULT) { 1 } else { 0 };
    let passes = match &name["v_mfma_f32_".len()..][..2] {
        "4x" if is_double(opcode) => return 9,
        _ if is_double(opcode) => return 18 + lateness,
        "4x" => return 5,
        "16" => 8,
        _ => 16,
    };
    let is_halved = machine.set == InstructionSet::Gfx942 && !name.ends_with("_f32") && !name.contains("b_");
    (passes >> u8::from(is_halved)) + 3 + lateness
}

/// Like `wait_states`, for the rules about CDNA's matrix and dot products.
pub(super) fn around_products(machine: Machine, earlier: &Inst, later: &Inst) -> u32 {
    let (before, after, is_first) = (earlier.opcode.info(), later.opcode.info(), machine.set == InstructionSet::Gfx908);
    let (result, is_memory) = (earlier.dst[0], after.format.is_vector_memory() || after.format == Format::Ds);
    // Whatever lies beyond a call may use the result.
    let is_touched =
        reads(later, result) || writes(later, result) || matches!(later.opcode, s_swappc_b64 | s_setpc_b64);
    let is_addend = |index: usize| later.opcode == earlier.opcode && later.src[index] == result;
    let only_accumulates = is_addend(2) && !later.src[..2].iter().any(|&factor| overlaps(factor, result));
    if is_matrix(earlier) {
        return match () {
            _ if only_accumulates && is_double(earlier.opcode) => 4 * u32::from(before.results() == [Type::F64]),
            _ if only_accumulates => 2 * u32::from(latency(machine, earlier.opcode) == 5),
            _ if is_touched || !is_matrix(later) && writes(later, earlier.src[2]) => latency(machine, earlier.opcode),
            _ => {
                2 * u32::from(
                    is_double(earlier.opcode) && (is_memory || matches!(later.opcode, v_fma_f64 | v_fmac_f64)),
                )
            }
        };
    }
    let enters_unit = is_matrix(later) || is_first && later.opcode == v_accvgpr_write_b32;
    match () {
        _ if !before.format.is_vector_alu() => 0,
        _ if enters_unit && writes(earlier, Operand::EXEC) => 4,
        _ if is_dot(earlier) && !is_first && is_touched && !only_accumulates => 3,
        _ if result.is_accumulator() && is_first && reads(later, result) => 3,
        _ if is_memory && is_first => 2 * u32::from(matches!(earlier.opcode, v_accvgpr_read_b32 | v_accvgpr_write_b32)),
        // `valu-vgpr-to-mfma`. A swap has two results.
        _ if enters_unit && results(earlier).into_iter().any(|result| result.is_vector() && reads(later, result)) => 2,
        _ => 0,
    }
}
