//! Inserts `s_waitcnt` before a register is touched that a memory instruction has yet to write.
//!
//! Vector memory completes in order, and so does LDS, so a wait can leave the later accesses outstanding. Scalar loads
//! complete in any order, and a flat access may be of either kind, so while one of those is out only 0 is safe.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use wavekit_isa::{Format, Generation, Inst, Opcode, WaitCount};

use super::{Code, Line};
use crate::native::mir::{Block, Function};

/// One hardware counter.
#[derive(Clone, Default, PartialEq, Eq)]
struct Counter {
    /// Registers that are yet to be written, each with the fewest accesses that were started after its own. Sorted.
    pending: SmallVec<[(u16, u8); 16]>,
    is_busy: bool,
    is_unordered: bool,
}

impl Counter {
    fn start(&mut self, inst: &Inst, is_unordered: bool, limit: u8) {
        self.pending.iter_mut().for_each(|(_, later)| *later = (*later + 1).min(limit - 1));
        for register in inst.dst[0].registers() {
            match self.pending.binary_search_by_key(&register, |&(register, _)| register) {
                Ok(index) => self.pending[index].1 = 0,
                Err(index) => self.pending.insert(index, (register, 0)),
            }
        }
        (self.is_busy, self.is_unordered) = (true, self.is_unordered || is_unordered);
    }

    fn count_for(&self, line: &Line) -> u8 {
        if self.pending.is_empty() {
            return u8::MAX;
        }
        let counts = line.operands().flat_map(|operand| {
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
        self.pending.extend_from_slice(&other.pending);
        self.pending.sort_unstable();
        self.pending.dedup_by_key(|(register, _)| *register);
        (self.is_busy, self.is_unordered) = (self.is_busy || other.is_busy, self.is_unordered || other.is_unordered);
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
struct State {
    vm: Counter,
    lgkm: Counter,
}

impl State {
    /// Steps over a line, and returns the wait that must come before it, or in its place if it is one.
    fn step(&mut self, line: &Line, generation: Generation) -> WaitCount {
        let mut wait = WaitCount { vm: self.vm.count_for(line), lgkm: self.lgkm.count_for(line), ..WaitCount::NONE };
        match line {
            Line::One(inst, _) if inst.opcode == Opcode::s_waitcnt => {
                wait = WaitCount::from_simm16(generation, inst.simm16)
            }
            // The barrier does not wait for memory by itself.
            Line::One(inst, _) if inst.opcode == Opcode::s_barrier => (wait.vm, wait.lgkm) = (0, 0),
            _ => {}
        }
        // A flat access that is out holds up both counters, and only both together say that it is done.
        if self.vm.is_unordered
            && wait.vm.min(wait.lgkm) != u8::MAX
            && !matches!(line, Line::One(inst, _) if inst.opcode == Opcode::s_waitcnt)
        {
            (wait.vm, wait.lgkm) = (0, 0);
        }
        (wait.vm, wait.lgkm) = (self.vm.wait(wait.vm), self.lgkm.wait(wait.lgkm));

        let limits = WaitCount::limits(generation);
        for inst in line.insts() {
            let info = inst.opcode.info();
            if info.counts_in_vm() {
                self.vm.start(inst, info.format == Format::Flat, limits.vm);
            }
            if info.counts_in_lgkm() {
                self.lgkm.start(inst, info.format != Format::Ds, limits.lgkm);
            }
            // A callee waits for everything, both when it starts and before it returns.
            if inst.opcode == Opcode::s_swappc_b64 {
                *self = Self::default();
            }
        }
        // Only the wait at the start of a function is about exports, which we never make.
        WaitCount { exp: if wait.vm.min(wait.lgkm) == u8::MAX { u8::MAX } else { wait.exp }, ..wait }
    }
}

/// `is_kernel` says that nothing is outstanding at the start.
pub(crate) fn insert_waits(code: &mut Code, generation: Generation, is_kernel: bool) {
    let mut entries = SecondaryMap::<Block, State>::new();
    let unknown = Counter { is_busy: !is_kernel, ..Counter::default() };
    entries[Function::ENTRY] = State { vm: unknown.clone(), lgkm: unknown };
    let mut changed = code.blocks.len() > 1;
    while std::mem::take(&mut changed) {
        for (block, data) in code.blocks.iter().filter(|(_, data)| !data.successors.is_empty()) {
            let mut state = entries[block].clone();
            data.lines.iter().for_each(|line| _ = state.step(line, generation));
            for &next in &data.successors {
                let before = (next <= block).then(|| entries[next].clone());
                entries[next].vm.join(&state.vm);
                entries[next].lgkm.join(&state.lgkm);
                changed |= before.is_some_and(|before| before != entries[next]);
            }
        }
    }
    for (block, data) in code.blocks.iter_mut() {
        let mut state = std::mem::take(&mut entries[block]);
        let (mut lines, mut owed) = (Vec::with_capacity(data.lines.len() + 4), WaitCount::NONE);
        let settle = |owed: &mut WaitCount| {
            Some(std::mem::replace(owed, WaitCount::NONE)).filter(|&wait| wait != WaitCount::NONE)
        };
        for line in data.lines.drain(..) {
            owed = owed.min(state.step(&line, generation));
            if !matches!(line, Line::One(Inst { opcode: Opcode::s_waitcnt, .. }, _)) {
                lines.extend(settle(&mut owed).map(|wait| Line::One(wait.to_inst(generation), 0)));
                lines.push(line);
            }
        }
        lines.extend(settle(&mut owed).map(|wait| Line::One(wait.to_inst(generation), 0)));
        data.lines = lines;
    }
}
