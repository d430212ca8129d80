//! Finds from the code whether a store writes what was computed from an earlier load.

use crate::memory::Memory;
use crate::translate::fetch;
use rustc_hash::FxHashMap;
use wavekit_isa::{Access, Dialect, Flags, Format, Implicit, Inst, Operand};

/// The most instructions from the load to the store.
const FURTHEST: usize = 1024;

/// Where a value is kept.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Register(u16),
    /// At this offset from a stack pointer.
    Stack(i32),
}

/// The instructions from `pc` on, each with its address.
pub fn code_from(memory: &Memory, dialect: Dialect, pc: u64) -> impl Iterator<Item = (u64, Inst)> {
    let read = move |pc: u64| {
        fetch(dialect, memory, pc)
            .ok()
            .map(|(inst, size)| (pc, inst, size as u64))
    };
    std::iter::successors(read(pc), move |&(pc, _, size)| read(pc + size))
        .map(|(pc, inst, _)| (pc, inst))
}

fn holders(operands: impl IntoIterator<Item = Operand>) -> impl Iterator<Item = Holder> {
    operands
        .into_iter()
        .flat_map(Operand::registers)
        .map(Holder::Register)
}

fn data_of(access: &Inst) -> impl Iterator<Item = Holder> {
    let sources = access.opcode.info().sources().iter().zip(access.src);
    holders(
        sources
            .filter(|(ty, _)| !ty.is_addressing())
            .map(|(_, operand)| operand),
    )
}

/// For each word of the data of the access at `store_pc` that depends on the load at `load_pc`, how
/// many steps of arithmetic lead to it. The code between is read straight through, past any branches.
pub fn steps_between(memory: &Memory, dialect: Dialect, load_pc: u64, store_pc: u64) -> Vec<u32> {
    let mut code = code_from(memory, dialect, load_pc)
        .take(FURTHEST)
        .take_while(|&(pc, _)| pc <= store_pc);
    let Some((_, load)) = code.next() else {
        return Vec::new();
    };
    let mut steps: FxHashMap<Holder, u32> = holders(load.dst).map(|holder| (holder, 0)).collect();
    let implicit = Implicit::TIED | Implicit::VCC | Implicit::SCC;
    for (pc, inst) in code {
        if pc == store_pc {
            return data_of(&inst)
                .filter_map(|holder| steps.get(&holder).copied())
                .collect();
        }
        let mut results = Vec::new();
        for part in inst.operations() {
            let info = dialect.info_or_general(part.opcode);
            let stack = matches!(info.format, Format::Scratch | Format::Mubuf)
                .then_some(Holder::Stack(part.offset));
            let mut targets =
                Vec::from_iter(holders(info.writes(&part, dialect.wave_size, implicit)));
            let sources = match info.access {
                None => Vec::from_iter(holders(info.reads(&part, dialect.wave_size, implicit))),
                Some(Access::Load(_)) => Vec::from_iter(stack),
                Some(Access::Store(_)) => {
                    targets.extend(stack);
                    Vec::from_iter(data_of(&part))
                }
                Some(Access::Atomic(_)) => Vec::new(),
            };
            let is_copy = info.access.is_some() || info.has(Flags::MOVES_BITS);
            let most = sources.iter().filter_map(|holder| steps.get(holder)).max();
            let result = most.map(|&most| if is_copy { most } else { most + 1 });
            results.extend(targets.into_iter().map(|target| (target, result)));
        }
        for (target, result) in results {
            match result {
                Some(result) => steps.insert(target, result),
                None => steps.remove(&target),
            };
        }
    }
    Vec::new()
}
