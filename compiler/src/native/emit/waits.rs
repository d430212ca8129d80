//! Inserts a wait before a register is touched that a memory instruction has yet to write.
//!
//! Vector memory completes in order, and so does LDS, so a wait can leave the later accesses outstanding. Scalar loads
//! complete in any order, and before GFX10 a flat access may be of either kind, so while one of those is out only 0 is
//! safe. The waits that earlier passes ask for are dropped where nothing is outstanding.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use wavekit_isa::Opcode::*;
use wavekit_isa::{Access, Format, Generation, Inst, Operand, WaitCount};

use super::{AsmFunction, AsmItem};
use crate::native::machine::Machine;
use crate::native::mir::{Block, Function};

const LOADS: usize = 0;
/// Before GFX10 these count with the loads.
const STORES: usize = 1;
const LDS: usize = 2;
/// Before GFX12 these count with LDS.
const SCALARS: usize = 3;
/// GFX6 counts the stores that have yet to read their data.
const EXPORTS: usize = 4;

/// For each counter, how many accesses may stay outstanding.
type Wait = [u8; 5];
const NO_WAIT: Wait = [u8::MAX; 5];

/// One hardware counter.
#[derive(Clone, Default, PartialEq, Eq)]
struct Counter {
    /// Registers that are yet to be written, each with the fewest accesses that were started after its own. Sorted.
    pending: SmallVec<[(u16, u8); 16]>,
    is_busy: bool,
    is_unordered: bool,
}

impl Counter {
    fn start(&mut self, held: Operand, is_unordered: bool, limit: u8) {
        self.pending.iter_mut().for_each(|(_, later)| *later = (*later + 1).min(limit - 1));
        for register in held.registers() {
            match self.pending.binary_search_by_key(&register, |&(register, _)| register) {
                Ok(index) => self.pending[index].1 = 0,
                Err(index) => self.pending.insert(index, (register, 0)),
            }
        }
        (self.is_busy, self.is_unordered) = (true, self.is_unordered || is_unordered);
    }

    fn count_for(&self, operands: impl Iterator<Item = Operand>) -> u8 {
        if self.pending.is_empty() {
            return u8::MAX;
        }
        let counts = operands.flat_map(|operand| {
            let registers = operand.registers();
            let first = self.pending.partition_point(|(register, _)| *register < registers.start);
            self.pending[first..].iter().take_while(move |(register, _)| *register < registers.end)
        });
        counts.map(|&(_, later)| if self.is_unordered { 0 } else { later }).min().unwrap_or(u8::MAX)
    }

    /// Returns the count, or no wait if there is nothing to wait for.
    fn wait(&mut self, count: u8) -> u8 {
        let was_busy = self.is_busy;
        if count == 0 {
            *self = Self::default();
        } else if !self.is_unordered {
            self.pending.retain(|&mut (_, later)| later < count);
        }
        if was_busy { count } else { u8::MAX }
    }

    fn join(&mut self, other: &Self) {
        if other.is_busy {
            self.pending.extend_from_slice(&other.pending);
            self.pending.sort_unstable();
            self.pending.dedup_by_key(|(register, _)| *register);
            (self.is_busy, self.is_unordered) = (true, self.is_unordered || other.is_unordered);
        }
    }
}

/// What a line waits for, if it is a wait.
fn asked_by(line: &AsmItem, generation: Generation) -> Option<Wait> {
    let AsmItem::One(inst, _) = line else { return None };
    let counter = match inst.opcode {
        s_waitcnt => {
            let count = WaitCount::from_simm16(generation, inst.simm16);
            return Some([count.vm, u8::MAX, count.lgkm, count.lgkm, count.exp]);
        }
        s_wait_loadcnt => LOADS,
        s_wait_storecnt => STORES,
        s_wait_dscnt => LDS,
        s_wait_kmcnt => SCALARS,
        _ => return None,
    };
    let mut wait = NO_WAIT;
    wait[counter] = inst.simm16 as u8 & 63;
    Some(wait)
}

fn write_wait(lines: &mut Vec<AsmItem>, mut wait: Wait, generation: Generation) {
    let mut add = |inst| lines.push(AsmItem::inserted(inst));
    if generation < Generation::Gfx12 {
        let count = WaitCount { vm: wait[LOADS], exp: wait[EXPORTS], lgkm: wait[LDS] };
        if count != WaitCount::NONE {
            add(count.to_inst(generation));
        }
        if wait[STORES] != u8::MAX {
            add(Inst { simm16: wait[STORES].into(), ..Inst::new(s_waitcnt_vscnt, &[], &[Operand::NULL]) });
        }
        return;
    }
    for (counter, with_lds) in [(LOADS, s_wait_loadcnt_dscnt), (STORES, s_wait_storecnt_dscnt)] {
        if wait[counter].max(wait[LDS]) != u8::MAX {
            add(Inst::with_simm16(with_lds, u16::from_le_bytes([wait[LDS], wait[counter]])));
            (wait[counter], wait[LDS]) = (u8::MAX, u8::MAX);
        }
    }
    let waits = [s_wait_loadcnt, s_wait_storecnt, s_wait_dscnt, s_wait_kmcnt, s_wait_expcnt].into_iter().zip(wait);
    waits
        .filter(|&(_, count)| count != u8::MAX)
        .for_each(|(opcode, count)| add(Inst::with_simm16(opcode, count.into())));
}

#[derive(Clone, Default, PartialEq, Eq)]
struct State([Counter; 5]);

impl State {
    /// Neither side of a call waits for its stores, where those have their own counter.
    fn after_call(generation: Generation) -> Self {
        let mut state = Self::default();
        state.0[STORES].is_busy = generation >= Generation::Gfx10;
        state
    }

    /// Steps over a line, and returns the wait that must come before it, or in its place if it is one.
    fn step(&mut self, line: &AsmItem, machine: Machine) -> Wait {
        let (generation, counters) = (machine.generation(), &mut self.0);
        let mut wait = asked_by(line, generation).unwrap_or_else(|| {
            let mut wait = NO_WAIT;
            [LOADS, LDS, SCALARS]
                .into_iter()
                .for_each(|index| wait[index] = counters[index].count_for(line.operands()));
            wait[EXPORTS] = counters[EXPORTS].count_for(line.results());
            // A flat access that is out holds up both counters, and only both together say that it is done.
            if counters[LOADS].is_unordered && wait[LOADS].min(wait[LDS]) != u8::MAX {
                (wait[LOADS], wait[LDS]) = (0, 0);
            }
            // Before gfx90a a wave cannot be stopped at a barrier with accesses outstanding.
            let is_barrier = matches!(line, AsmItem::One(Inst { opcode: s_barrier, .. }, _));
            if is_barrier && machine.set < wavekit_isa::InstructionSet::Gfx90a { [0; 5] } else { wait }
        });
        if wait != NO_WAIT {
            counters.iter_mut().zip(&mut wait).for_each(|(counter, count)| *count = counter.wait(*count));
        }
        line.insts().iter().for_each(|inst| self.start(inst, generation));
        wait
    }

    fn start(&mut self, inst: &Inst, generation: Generation) {
        let (info, limits, is_late) =
            (inst.opcode.info(), WaitCount::limits(generation), generation >= Generation::Gfx10);
        let (result, is_flat, stores) =
            (inst.dst[0], info.format == Format::Flat, if is_late { STORES } else { LOADS });
        if info.counts_in_vm() {
            self.0[if result == Operand::Off { stores } else { LOADS }].start(result, is_flat && !is_late, limits.vm);
            if generation == Generation::Gfx6 && !matches!(info.access, Some(Access::Load(_))) {
                self.0[EXPORTS].start(inst.data()[0], false, limits.exp);
            }
        }
        if info.counts_in_lgkm() {
            let is_scalar = !is_flat && info.format != Format::Ds;
            let counter = if is_scalar && generation >= Generation::Gfx12 { SCALARS } else { LDS };
            self.0[counter].start(result, is_scalar || is_flat && !is_late, limits.lgkm);
        }
        match inst.opcode {
            buffer_wbl2 | global_wb => self.0[stores].is_busy = true,
            global_inv => self.0[LOADS].is_busy = true,
            // A callee waits for the rest, both when it starts and before it returns.
            s_swappc_b64 => *self = Self::after_call(generation),
            _ => {}
        }
    }
}

/// `is_kernel` says that nothing is outstanding at the start.
pub(crate) fn insert_waits(code: &mut AsmFunction, is_kernel: bool) {
    let (mut entries, machine, generation) =
        (SecondaryMap::<Block, State>::new(), code.machine, code.machine.generation());
    if !is_kernel {
        let start = &mut entries[Function::ENTRY];
        *start = State::after_call(generation);
        [LOADS, LDS, EXPORTS].into_iter().for_each(|counter| start.0[counter].is_busy = true);
        start.0[SCALARS].is_busy = generation >= Generation::Gfx12;
    }
    let mut changed = code.blocks.len() > 1;
    while std::mem::take(&mut changed) {
        for (block, data) in code.blocks.iter().filter(|(_, data)| !data.successors.is_empty()) {
            let mut state = entries[block].clone();
            data.lines.iter().for_each(|line| _ = state.step(line, machine));
            for &next in &data.successors {
                let before = (next <= block).then(|| entries[next].clone());
                entries[next].0.iter_mut().zip(&state.0).for_each(|(known, new)| known.join(new));
                changed |= before.is_some_and(|before| before != entries[next]);
            }
        }
    }
    for (block, data) in code.blocks.iter_mut() {
        let mut state = std::mem::take(&mut entries[block]);
        let (mut lines, mut owed) = (Vec::with_capacity(data.lines.len() + 4), NO_WAIT);
        for line in data.lines.drain(..) {
            let wait = state.step(&line, machine);
            owed = std::array::from_fn(|counter| owed[counter].min(wait[counter]));
            if asked_by(&line, generation).is_none() {
                if owed != NO_WAIT {
                    write_wait(&mut lines, std::mem::replace(&mut owed, NO_WAIT), generation);
                }
                lines.push(line);
            }
        }
        write_wait(&mut lines, owed, generation);
        data.lines = lines;
    }
}
