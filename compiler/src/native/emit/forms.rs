//! Chooses each vector instruction's encoding, now that its registers are known.

use wavekit_isa::Opcode::*;
use wavekit_isa::{Form, Format, Inst, Operand, Register, Type};

use crate::native::machine::Machine;

pub(super) fn shortest_form(machine: Machine, inst: Inst) -> Inst {
    if inst.form != Form::Base || matches!(inst.opcode, v_fmaak_f32 | v_fmamk_f32) {
        return inst;
    }
    let long = || Inst {
        form: Form::Vop3,
        ..inst
    };
    with_implied_operand(machine, inst).unwrap_or_else(|| {
        if needs_long_form(machine, &inst) {
            long()
        } else {
            inst
        }
    })
}

/// Whether an instruction that has a one-word form cannot use it.
fn needs_long_form(machine: Machine, inst: &Inst) -> bool {
    let info = machine.info(inst.opcode);
    if !info.has_vop3_form() {
        return false;
    }
    let mut operands = info
        .results()
        .iter()
        .zip(inst.dst)
        .chain(info.sources().iter().zip(inst.src));
    // The one-word forms spend a bit of the register's number on the half.
    let lacks_half = |(index, operand): (usize, Operand)| {
        info.names_half_register(index)
            && (operand.registers().end > Register::vgpr(128).0
                || inst.selects_high_half(index) && !operand.is_vector())
    };
    inst.neg | inst.abs != 0
        || info.format != Format::Vop1 && !inst.src[1].is_vector()
        || operands.any(|(&ty, operand)| ty == Type::Mask && operand != machine.dialect().vcc())
        || [inst.src[0], inst.src[1], inst.src[2], inst.dst[0]]
            .into_iter()
            .enumerate()
            .any(lacks_half)
}

/// A shorter multiply-add, if its addend is its result or one of its operands is a literal.
fn with_implied_operand(machine: Machine, inst: Inst) -> Option<Inst> {
    let [a, b, c, ..] = inst.src;
    let result = inst.dst[0];
    if !matches!(inst.opcode, v_fma_f32 | v_fma_f64) || inst.neg | inst.abs != 0 || inst.clamp {
        return None;
    }
    let is_literal = |operand| matches!(operand, Operand::Literal(_));
    let [a, b] = if b.is_vector() { [a, b] } else { [b, a] };
    let (opcode, sources): (_, &[Operand]) = match inst.opcode {
        _ if !b.is_vector() => return None,
        v_fma_f32 if c == result => (v_fmac_f32, &[a, b]),
        v_fma_f64 if c == result => (v_fmac_f64, &[a, b]),
        v_fma_f32 if is_literal(c) && !is_literal(a) => (v_fmaak_f32, &[a, b, c]),
        v_fma_f32 if is_literal(a) && c.is_vector() => (v_fmamk_f32, &[b, a, c]),
        _ => return None,
    };
    machine
        .has(opcode)
        .then(|| Inst::new(opcode, &[result], sources))
}
