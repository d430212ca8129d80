//! The one way to watch a kernel run.

use crate::execute::{Group, MemoryAccess, Op};
use crate::fault::FaultKind;
use crate::state::{Flow, Mode, Wave};
use std::ops::Range;
use wavekit_isa::Inst;

/// Is told of everything that one thread runs. It must leave the waves as it found them.
///
/// The calls come in this order:
///
/// ```text
/// for each batch of groups:  start_batch
///     for each group:  start_group
///         for each turn of a wave:  start_turn
///             for each instruction:  skips, and unless that is true:
///                 before_instruction, before_op and after_op for each micro-op, after_instruction
///         end_turn
///         pass_barrier, whenever all waves have come to one
/// end_batch
/// finish
/// ```
///
/// Observed code runs one wave at a time, and without fusion or shortcuts, so it is slower. A
/// dispatch without an observer pays nothing for this trait.
pub trait Observer {
    /// What it wants to know about an instruction whenever that runs.
    type Facts;

    /// Works out the facts. They are kept with the translated code, also for later dispatches.
    fn describe(&self, pc: u64, inst: &Inst, mode: Mode) -> Self::Facts;

    /// `places` are those of its groups in the order in which groups start. The batches of all
    /// threads leave none out.
    fn start_batch(&mut self, places: Range<u64>);

    fn start_group(&mut self, number: u64, waves: &[Wave]);

    fn start_turn(&mut self, wave: usize);

    /// Whether it needs to see no more of an instruction, which must then make no access.
    fn skips(&mut self, facts: &Self::Facts) -> bool;

    fn before_instruction(
        &mut self,
        context: &mut WaveContext,
        instruction: &Instruction<Self::Facts>,
    );

    fn before_op(&mut self, context: &WaveContext, facts: &Self::Facts, op: &Op);

    /// An error stops the dispatch, as a fault of this instruction.
    fn after_op(
        &mut self,
        context: &mut WaveContext,
        instruction: &Instruction<Self::Facts>,
        op: &Op,
        accesses: &[MemoryAccess],
    ) -> Result<(), FaultKind>;

    fn after_instruction(
        &mut self,
        context: &WaveContext,
        instruction: &Instruction<Self::Facts>,
        flow: Flow,
    );

    /// `flow` is that of its last instruction, which may have been skipped.
    fn end_turn(&mut self, pc: u64, flow: Flow);

    /// Every wave that has not ended is at a barrier, and is about to go on.
    fn pass_barrier(&mut self, waves: &[Wave]);

    /// An error stops the dispatch.
    fn end_batch(&mut self, has_faulted: bool) -> Result<(), FaultKind>;

    /// The thread has no more groups to run.
    fn finish(self);

    /// The addresses of a wave's calls that have not returned, outermost first.
    fn callers(&self, wave: usize) -> &[u64];

    /// Whether a group seems to wait for another, which a serial dispatch must then start.
    fn is_spinning(&self) -> bool;

    /// Whether it makes groups wait in the middle, until all earlier ones have ended.
    fn holds_groups_back(&self) -> bool;
}

/// The wave whose turn it is.
pub struct WaveContext<'a> {
    /// Its number within the group.
    pub index: usize,
    pub wave: &'a mut Wave,
    pub group: &'a mut Group,
}

pub struct Instruction<'a, Facts> {
    pub pc: u64,
    pub facts: &'a Facts,
    pub ops: &'a [Op],
}
