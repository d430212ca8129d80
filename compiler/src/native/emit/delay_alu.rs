//! Tells GFX11 and later which vector instructions depend on which. It changes no result.
//!
//! An instruction whose source is still on its way stalls the whole unit. After `s_delay_alu` the
//! wave steps aside instead, and another wave runs:
//!
//! ```text
//! v_mul_f32 v0, v1, v2
//! v_mov_b32 v5, v4
//! s_delay_alu instid0(VALU_DEP_2)     the next one needs the second VALU result back
//! v_add_f32 v3, v0, v0
//! ```
//!
//! It counts instructions, so it runs last.

use wavekit_isa::Opcode::{s_delay_alu, s_waitcnt_depctr};
use wavekit_isa::{AluDelay, Flags, Inst, Operand, Unit};

use super::effects::all_sources;
use super::{AsmFunction, AsmItem};
use crate::native::machine::Machine;

pub(crate) fn insert_delays(code: &mut AsmFunction) {
    if !code.machine.has(s_delay_alu) {
        return;
    }
    for block in code.blocks.values_mut() {
        let mut lines = Vec::with_capacity(block.lines.len() * 5 / 4);
        let mut in_flight = InFlight::default();
        // One `s_delay_alu` can speak for two instructions. This is the last, if it has room.
        let mut half_used: Option<usize> = None;
        for line in block.lines.drain(..) {
            match &line {
                AsmItem::One(inst, _) => {
                    if let Some(delay) = in_flight.step(code.machine, inst) {
                        half_used = add_delay(&mut lines, half_used, delay);
                    }
                }
                AsmItem::Bundle(..) | AsmItem::Marker(_) => {
                    in_flight = InFlight::default();
                    half_used = None;
                }
            }
            lines.push(line);
        }
        block.lines = lines;
    }
}

/// Holds back the instruction that will follow `lines`. Returns where an `s_delay_alu` has room.
fn add_delay(lines: &mut Vec<AsmItem>, half_used: Option<usize>, delay: AluDelay) -> Option<usize> {
    if let Some(at) = half_used
        && let [AsmItem::One(shared, _), _first, between @ ..] = &mut lines[at..]
        && between.len() <= AluDelay::MOST_BETWEEN
    {
        delay.add_to(shared, between.len());
        return None;
    }
    lines.push(AsmItem::inserted(delay.to_inst()));
    Some(lines.len() - 1)
}

/// The one or two results of an instruction.
#[derive(Clone, Copy, Default)]
struct Results {
    registers: [Operand; 2],
    /// They are there once this many instructions have started.
    ready_at: u32,
}

/// The results that are still on their way, the latest first.
#[derive(Default)]
struct InFlight {
    valu: [Results; 4],
    transcendental: [Results; 3],
    salu: Operand,
    started: u32,
}

impl InFlight {
    /// Steps over an instruction, and returns the nearest one that it has to wait for.
    fn step(&mut self, machine: Machine, inst: &Inst) -> Option<AluDelay> {
        self.started += 1;
        let now = self.started;
        let info = inst.opcode.info();
        let mut delay = None;
        match info.unit() {
            Unit::VectorAlu => {
                delay = await_sources(&mut self.transcendental, inst, now)
                    .map(AluDelay::Transcendental)
                    .or_else(|| await_sources(&mut self.valu, inst, now).map(AluDelay::Valu))
                    .or_else(|| needs(inst, self.salu).then_some(AluDelay::SaluCycle));
                let queue = if info.has(Flags::TRANSCENDENTAL) {
                    &mut self.transcendental[..]
                } else {
                    &mut self.valu
                };
                queue.rotate_right(1);
                let ready_at = now + u32::from(machine.dialect().timing(inst).latency);
                let registers = [
                    inst.dst[0],
                    inst.parts()
                        .map_or(inst.dst[1], |[_, second]| second.dst[0]),
                ];
                queue[0] = Results {
                    registers,
                    ready_at,
                };
            }
            // These wait for the VALU by themselves.
            Unit::VectorMemory | Unit::Lds => *self = Self::default(),
            Unit::ScalarAlu if inst.opcode == s_waitcnt_depctr => *self = Self::default(),
            Unit::ScalarAlu | Unit::ScalarMemory => {}
        }
        self.salu = if info.unit() == Unit::ScalarAlu {
            inst.dst[0]
        } else {
            Operand::Off
        };
        delay
    }
}

fn needs(inst: &Inst, result: Operand) -> bool {
    all_sources(inst).any(|source| source.overlaps(result))
}

/// How far back the latest result in `queue` lies that `inst` needs. That one and the older ones
/// have then arrived.
fn await_sources(queue: &mut [Results], inst: &Inst, now: u32) -> Option<u16> {
    let index = queue.iter().position(|results| {
        results.ready_at > now && results.registers.iter().any(|&result| needs(inst, result))
    })?;
    queue[index..].fill(Results::default());
    Some(index as u16 + 1)
}
