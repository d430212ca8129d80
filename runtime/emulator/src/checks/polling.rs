//! Recognises a loop that waits for a flag in memory.
//!
//! Within a work-group, an atomic load is the same instruction as a plain one. But a compiler would
//! have moved a plain load out of a loop that repeats it at one address and writes no memory. So a
//! load in such a loop must be atomic or volatile, and is no race:
//!
//! ```text
//! again:  ds_read_b32 v1, v0
//!         s_waitcnt lgkmcnt(0)
//!         v_cmp_eq_u32 vcc, 0, v1
//!         s_cbranch_vccnz again
//! ```

use crate::memory::Memory;
use crate::translate::fetch;
use wavekit_isa::{Access, Dialect, Inst, Opcode, Operand};

/// The most instructions that such a loop may have, and that may lead up to it.
const LONGEST_LOOP: usize = 24;

/// Whether `load`, at `pc`, is in such a loop or just before one that repeats it.
pub fn is_polling(memory: &Memory, dialect: Dialect, pc: u64, load: &Inst) -> bool {
    let Some(body) = quiet_loop(memory, dialect, pc) else {
        return false;
    };
    let writers = |operand: Operand| {
        body.iter()
            .filter(move |inst| inst.dst.iter().any(|dst| dst.overlaps(operand)))
    };
    // A load may overwrite its own address, which is then copied afresh from elsewhere.
    let is_copy =
        |inst: &Inst| inst.opcode == Opcode::v_mov_b32 && writers(inst.src[0]).next().is_none();
    let is_fixed = |&operand: &Operand| {
        writers(operand).next().is_none()
            || writers(operand).any(is_copy)
                && writers(operand).all(|inst| is_copy(inst) || inst.opcode == load.opcode)
    };
    let repeats = |inst: &Inst| {
        inst.opcode == load.opcode && inst.src == load.src && inst.offset == load.offset
    };
    body.iter().any(repeats) && load.src.iter().all(is_fixed)
}

/// The body of the first loop that ends soon after `pc`, if all of it, and the way there, is quiet.
fn quiet_loop(memory: &Memory, dialect: Dialect, pc: u64) -> Option<Vec<Inst>> {
    let quiet_from = |pc: u64| {
        let read = move |pc: u64| {
            fetch(dialect, memory, pc)
                .ok()
                .map(|(inst, size)| (pc, inst, size as u64))
        };
        let all = std::iter::successors(read(pc), move |&(pc, _, size)| read(pc + size));
        all.take(LONGEST_LOOP)
            .map(|(pc, inst, _)| (pc, inst))
            .take_while(|(_, inst)| is_quiet(inst))
    };
    let backward_branch = |(at, inst): (u64, Inst)| {
        Some((inst.branch_target(at).filter(|&target| target <= at)?, at))
    };
    let (start, end) = quiet_from(pc).find_map(backward_branch)?;
    let body = Vec::from_iter(quiet_from(start).take_while(|(at, _)| *at <= end));
    let is_whole = body.last().is_some_and(|(at, _)| *at == end);
    is_whole.then(|| body.into_iter().map(|(_, inst)| inst).collect())
}

/// Whether it writes no memory, and lets no other code run that might.
fn is_quiet(inst: &Inst) -> bool {
    let lets_others_run = matches!(
        inst.opcode,
        Opcode::s_barrier | Opcode::s_barrier_wait | Opcode::s_swappc_b64
    );
    !lets_others_run && matches!(inst.opcode.info().access, None | Some(Access::Load(_)))
}
