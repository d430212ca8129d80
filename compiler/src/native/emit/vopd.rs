//! Joins two vector instructions into one, which GFX11 and later issue together in wave32 (VOPD).
//!
//! ```text
//! v_mul_f32 v0, v1, v2
//! s_add_u32 s0, s0, 1         becomes     v_dual_mul_f32 v0, v1, v2 :: v_dual_mov_b32 v5, v4
//! v_mov_b32 v5, v4                        s_add_u32 s0, s0, 1
//! ```
//!
//! The second moves up to the first, so it must be independent of all that it passes. The encoder
//! knows which registers can stand together. This runs before hazards are cured, since it moves
//! instructions.

use wavekit_isa::Opcode::*;
use wavekit_isa::{Features, Form, Hazard, Inst, Operand, encode};

use super::effects::{reads, results, writes};
use super::{AsmFunction, AsmItem};
use crate::native::isel::commuted;
use crate::native::machine::Machine;

/// How many instructions one may move up to its partner.
const REACH: usize = 6;

fn may_be_paired(inst: &Inst) -> bool {
    inst.form == Form::Base
        && inst.op_sel == 0
        && inst.opcode.has_dual_form()
        && inst.opcode.info().dot.is_none()
}

fn is_independent(a: &Inst, b: &Inst) -> bool {
    results(a).all(|result| !reads(b, result) && !writes(b, result))
        && results(b).all(|result| !reads(a, result))
}

/// Whether a later instruction may move up past it.
fn may_be_passed(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    let computes =
        info.format.is_vector_alu() || info.format.is_scalar_alu() && info.immediate.is_none();
    let is_transfer = matches!(inst.opcode, s_swappc_b64 | s_setpc_b64);
    computes && !is_transfer && !info.results().is_empty() && !writes(inst, Operand::EXEC)
}

fn is_sound(machine: Machine, pair: &Inst) -> bool {
    let ports = |part: Inst| {
        [
            part.src[0],
            part.src[1],
            if part.opcode == v_fmac_f32 {
                part.dst[0]
            } else {
                part.src[2]
            },
        ]
    };
    let loses_interlock =
        machine.has_hazard(Hazard::VopdParity) && pair.sources_of_equal_parity().next().is_some();
    // GFX12 allows this, but LLVM 22 could then not assemble our listing.
    let shares_vgpr = pair.parts().is_some_and(|[x, y]| {
        let are_moves = x.opcode == v_mov_b32 && y.opcode == v_mov_b32;
        !are_moves
            && ports(x)
                .into_iter()
                .zip(ports(y))
                .any(|(own, other)| own.is_vector() && own == other)
    });
    !loses_interlock && !shares_vgpr && encode(machine.dialect(), pair).is_ok()
}

/// The two operations must not read one bank of VGPRs in the same place.
fn with_sources_swapped(mut inst: Inst) -> Option<Inst> {
    if inst.opcode != v_fmac_f32 {
        inst.opcode = commuted(inst.opcode)?;
    }
    inst.src.swap(0, 1);
    inst.src[1].is_vector().then_some(inst)
}

/// Where the partner of the first line stands, and the two as one.
fn find_partner(machine: Machine, lines: &[Option<AsmItem>]) -> Option<(usize, Inst)> {
    let inst_at = |index: usize| {
        if let Some(AsmItem::One(inst, _)) = &lines[index] {
            Some(inst)
        } else {
            None
        }
    };
    let first = *inst_at(0).filter(|inst| may_be_paired(inst))?;
    for index in (1..lines.len().min(REACH + 1)).filter(|&index| lines[index].is_some()) {
        let second = *inst_at(index).filter(|inst| may_be_passed(inst))?;
        if may_be_paired(&second)
            && (0..index)
                .filter_map(inst_at)
                .all(|passed| is_independent(passed, &second))
        {
            let ways = [Some(second), with_sources_swapped(second)]
                .into_iter()
                .flatten();
            let pairs =
                ways.flat_map(|second| [Inst::dual(first, second), Inst::dual(second, first)]);
            if let Some(pair) = pairs.flatten().find(|pair| is_sound(machine, pair)) {
                return Some((index, pair));
            }
        }
    }
    None
}

pub(crate) fn pair_instructions(code: &mut AsmFunction) {
    if !code.machine.has_feature(Features::VOPD) || code.machine.wave_size != 32 {
        return;
    }
    for block in code.blocks.values_mut() {
        let mut lines: Vec<Option<AsmItem>> = block.lines.drain(..).map(Some).collect();
        for index in 0..lines.len() {
            if let Some((distance, pair)) = find_partner(code.machine, &lines[index..])
                && let Some(AsmItem::One(first, _)) = &mut lines[index]
            {
                *first = pair;
                lines[index + distance] = None;
            }
        }
        block.lines.extend(lines.into_iter().flatten());
    }
}
