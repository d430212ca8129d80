//! Helps GFX11 and later to issue vector instructions: joins two into one (VOPD), and says which depend on which, so
//! that a wave steps aside where it would stall the unit. Neither changes a result.

use wavekit_isa::Opcode::*;
use wavekit_isa::{Features, Flags, Form, Hazard, Inst, Operand, encode};

use super::effects::{is_transcendental, operations, overlaps, reads, results, sources, writes};
use super::{AsmFunction, AsmItem};
use crate::native::machine::Machine;

/// How many instructions one may move up to its partner.
const REACH: usize = 6;

fn may_be_paired(inst: &Inst) -> bool {
    inst.form == Form::Base
        && inst.op_sel == 0
        && matches!(
            inst.opcode,
            v_fmac_f32
                | v_fmaak_f32
                | v_fmamk_f32
                | v_mul_f32
                | v_add_f32
                | v_sub_f32
                | v_subrev_f32
                | v_mov_b32
                | v_cndmask_b32
                | v_max_f32
                | v_min_f32
                | v_add_u32
                | v_lshlrev_b32
                | v_and_b32
        )
}

fn is_independent(a: &Inst, b: &Inst) -> bool {
    results(a).into_iter().all(|result| !reads(b, result) && !writes(b, result))
        && results(b).into_iter().all(|result| !reads(a, result))
}

fn may_be_passed(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    let computes = info.format.is_vector_alu() || info.format.is_scalar_alu() && info.immediate.is_none();
    let is_transfer = matches!(inst.opcode, s_swappc_b64 | s_setpc_b64);
    computes && !is_transfer && !info.results().is_empty() && !writes(inst, Operand::EXEC)
}

fn is_sound(machine: Machine, pair: &Inst) -> bool {
    let ports =
        |part: Inst| [part.src[0], part.src[1], if part.opcode == v_fmac_f32 { part.dst[0] } else { part.src[2] }];
    let loses_interlock = machine.has_hazard(Hazard::VopdParity) && pair.sources_of_equal_parity().next().is_some();
    // GFX12 allows this, but LLVM 22 could then not assemble our listing.
    let shares_vgpr = pair.parts().is_some_and(|[x, y]| {
        let are_moves = x.opcode == v_mov_b32 && y.opcode == v_mov_b32;
        !are_moves && ports(x).into_iter().zip(ports(y)).any(|(own, other)| own.is_vector() && own == other)
    });
    !loses_interlock && !shares_vgpr && encode(machine.dialect(), pair).is_ok()
}

/// Where the partner of the first line stands, and the two as one.
fn find_partner(machine: Machine, lines: &[Option<AsmItem>]) -> Option<(usize, Inst)> {
    let inst_at = |index: usize| if let Some(AsmItem::One(inst, _)) = &lines[index] { Some(inst) } else { None };
    let first = *inst_at(0).filter(|inst| may_be_paired(inst))?;
    for index in (1..lines.len().min(REACH + 1)).filter(|&index| lines[index].is_some()) {
        let second = *inst_at(index).filter(|inst| may_be_passed(inst))?;
        if may_be_paired(&second) && (0..index).filter_map(inst_at).all(|passed| is_independent(passed, &second)) {
            let pairs = [Inst::dual(first, second), Inst::dual(second, first)].into_iter().flatten();
            if let Some(pair) = pairs.into_iter().find(|pair| is_sound(machine, pair)) {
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

/// The numbers by which `s_delay_alu` names the last instruction of each kind. Those before it follow.
const LAST_VECTOR: u16 = 1;
const LAST_TRANSCENDENTAL: u16 = 5;
const SCALAR_CYCLE: u16 = 9;

/// The results that are still on their way, the latest first.
#[derive(Default)]
struct InFlight {
    vector: [[Operand; 2]; 4],
    transcendental: [[Operand; 2]; 3],
    scalar: Operand,
}

impl InFlight {
    /// The nearest instruction that `inst` has to wait for, or 0.
    fn step(&mut self, inst: &Inst) -> u16 {
        let (info, mut delay) = (inst.opcode.info(), 0);
        let is_needed = |result: Operand| {
            operations(inst).flat_map(|operation| sources(&operation)).any(|source| overlaps(source, result))
        };
        if info.format.is_vector_alu() {
            for (first, results) in
                [(LAST_TRANSCENDENTAL, &mut self.transcendental[..]), (LAST_VECTOR, &mut self.vector)]
            {
                if let Some(age) =
                    results.iter().position(|pair| pair.iter().copied().any(is_needed)).filter(|_| delay == 0)
                {
                    results[age..].fill([Operand::Off; 2]);
                    delay = first + age as u16;
                }
            }
            if delay == 0 && is_needed(self.scalar) {
                delay = SCALAR_CYCLE;
            }
            let second = inst.parts().map_or(inst.dst[1], |parts| parts[1].dst[0]);
            let results = if is_transcendental(inst.opcode) { &mut self.transcendental[..] } else { &mut self.vector };
            results.rotate_right(1);
            results[0] = [inst.dst[0], second];
        } else if !info.format.is_scalar_alu() && info.has(Flags::READS_EXEC) || inst.opcode == s_waitcnt_depctr {
            // These wait for the vector unit by themselves.
            *self = Self::default();
        }
        self.scalar = if info.format.is_scalar_alu() { inst.dst[0] } else { Operand::Off };
        delay
    }
}

pub(crate) fn insert_delays(code: &mut AsmFunction) {
    if !code.machine.has(s_delay_alu) {
        return;
    }
    for block in code.blocks.values_mut() {
        let (mut lines, mut in_flight) = (Vec::with_capacity(block.lines.len() * 5 / 4), InFlight::default());
        // One `s_delay_alu` can also speak for one of the five instructions after the next.
        let mut half_used: Option<usize> = None;
        for line in block.lines.drain(..) {
            let delay = match &line {
                AsmItem::One(inst, _) => in_flight.step(inst),
                AsmItem::Bundle(..) => {
                    (in_flight, half_used) = (InFlight::default(), None);
                    0
                }
            };
            if delay != 0 {
                let count = lines.len();
                match half_used.take().filter(|&at| count - at <= 6).map(|at| (count - at - 1, &mut lines[at])) {
                    Some((skipped, AsmItem::One(shared, _))) => shared.simm16 |= (skipped as u16) << 4 | delay << 7,
                    _ => {
                        half_used = Some(count);
                        lines.push(AsmItem::inserted(Inst::with_simm16(s_delay_alu, delay)));
                    }
                }
            }
            lines.push(line);
        }
        block.lines = lines;
    }
}
