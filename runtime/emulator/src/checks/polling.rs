//! Recognises plain loads that stand for atomic ones.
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
//!
//! Where the hardware lacks an atomic update, compilers repeat a compare-and-swap until it succeeds.
//! A plain load gives that loop its first guess, and a stale guess only costs another round.

use super::dataflow::{code_from, steps_between};
use crate::memory::Memory;
use wavekit_isa::{Access, Atomic, Dialect, Inst, Opcode, Operand};

/// The most instructions that a waiting loop may have, and that may lead up to it.
const LONGEST_LOOP: usize = 24;
/// The most from a first guess to the end of its loop. Sums of bf16 take the most.
const LONGEST_UPDATE: usize = 96;

/// An update of a whole word takes no more arithmetic than this. One of 8 or 16 bits does, and its
/// swap also covers the neighbours, which other work-items may write as they like.
const STEPS_OF_UPDATE: std::ops::RangeInclusive<u32> = 1..=3;

/// The registers that an access takes its address from.
fn address_registers(inst: &Inst) -> impl Iterator<Item = Operand> {
    let sources = inst.opcode.info().sources().iter().zip(inst.src);
    sources
        .filter(|(ty, operand)| ty.is_addressing() && !operand.registers().is_empty())
        .map(|(_, operand)| operand)
}

/// What a load has to do with the compare-and-swap in a loop that follows it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    /// It has the same address.
    Plain,
    /// The swap at this address expects its value, and stores what is computed from that. The
    /// loop corrects a wrong guess, wherever that came from.
    OfUpdate(u64),
}

/// Whether `load`, at `pc`, is the first guess of the next access that writes.
pub fn first_guess(memory: &Memory, dialect: Dialect, pc: u64, load: &Inst) -> Option<Guess> {
    let mut later = code_from(memory, dialect, pc).skip(1).take(LONGEST_UPDATE);
    let next_access = later.find(|(_, inst)| {
        matches!(
            inst.opcode.info().access,
            Some(Access::Store(_) | Access::Atomic(_))
        )
    });
    let (swap_pc, swap) = next_access?;
    let is_in_loop = |(at, inst): (u64, Inst)| {
        inst.branch_target(at)
            .is_some_and(|target| pc < target && target <= swap_pc)
    };
    if swap.opcode.info().access != Some(Access::Atomic(Atomic::CompareSwap))
        || !later.any(is_in_loop)
    {
        return None;
    }
    let steps = steps_between(memory, dialect, pc, swap_pc);
    if steps.contains(&0)
        && steps
            .iter()
            .max()
            .is_some_and(|most| STEPS_OF_UPDATE.contains(most))
    {
        return Some(Guess::OfUpdate(swap_pc));
    }
    let has_same_address = swap.offset == load.offset
        && address_registers(load).all(|own| address_registers(&swap).any(|other| other == own));
    has_same_address.then_some(Guess::Plain)
}

/// Whether `store`, at `pc`, is in a loop that reads its address back at once. Lanes settle that way
/// which of them has won. A compiler would have kept the value, unless the load is volatile.
pub fn is_read_back(memory: &Memory, dialect: Dialect, pc: u64, store: &Inst) -> bool {
    let mut later = code_from(memory, dialect, pc).skip(1).take(LONGEST_LOOP);
    let next_access =
        later.find(|(_, inst)| inst.opcode.info().access.is_some() || !is_quiet(inst));
    next_access.is_some_and(|(_, load)| {
        matches!(load.opcode.info().access, Some(Access::Load(_)))
            && load.offset == store.offset
            && address_registers(&load).eq(address_registers(store))
    }) && later.any(|(at, inst)| inst.branch_target(at).is_some_and(|target| target <= pc))
}

/// Whether `load`, at `pc`, is in a loop that waits for a flag, or just before one that repeats it.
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
        code_from(memory, dialect, pc)
            .take(LONGEST_LOOP)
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
