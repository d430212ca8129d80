//! `scalar-clause-replay` and `vector-clause-replay`.
//!
//! A clause is a run of memory instructions of one unit. With XNACK, a page fault in one of them
//! may replay the whole clause. So none of them may overwrite what any of them reads:
//!
//! ```text
//! s_load_dword s4, s[0:1], 0x0
//! s_nop 0                             ends the clause
//! s_load_dword s0, s[2:3], 0x0        or a replay of the first load would use this s0
//! ```

use wavekit_isa::{Access, Inst, Operand, Unit};

use crate::native::emit::effects::writes;

/// Longer clauses are simply cut, so that the search stays short.
const LONGEST_CLAUSE: usize = 16;

/// Whether `later` must not join the clause before it. `earlier` goes backwards from there.
pub(super) fn would_spoil_clause<'a>(
    earlier: impl Iterator<Item = &'a Inst> + Clone,
    later: &Inst,
) -> bool {
    let unit = later.opcode.info().unit();
    if !matches!(unit, Unit::ScalarMemory | Unit::VectorMemory) {
        return false;
    }
    let clause = || {
        earlier
            .clone()
            .take_while(|inst| inst.opcode.info().unit() == unit)
    };
    let has_result = |inst: &Inst| inst.dst[0] != Operand::Off;
    if !clause().take(LONGEST_CLAUSE).any(has_result) {
        return false;
    }
    // A store must not join loads, whose replay could then read what it wrote.
    let is_load = matches!(later.opcode.info().access, Some(Access::Load(_)));
    if !is_load || clause().nth(LONGEST_CLAUSE - 1).is_some() {
        return true;
    }
    let spoils =
        |writer: &Inst, reader: &Inst| reader.src.iter().any(|&source| writes(writer, source));
    // Stores can only open a clause, and its first load has not been compared with them.
    let mut stores = clause().filter(|inst| !has_result(inst));
    spoils(later, later)
        || clause().any(|inst| spoils(inst, later) || spoils(later, inst) || spoils(inst, inst))
        || stores.any(|store| clause().any(|inst| spoils(inst, store)))
}
