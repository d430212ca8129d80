//! The one way to watch a kernel run.

use crate::execute::{Group, MemoryAccess, Op};
use crate::fault::FaultKind;
use crate::state::{Flow, Mode, Wave};
use wavekit_isa::Inst;

/// Is told of everything that one thread runs. It must leave the waves as it found them.
///
/// The calls come in this order:
///
/// ```text
/// for each group:  start_group
///     for each turn of a wave:  start_turn
///         for each instruction:  before_instruction, after_op for each micro-op, after_instruction
///     end_turn
///     pass_barrier, whenever all waves have come to one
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

    fn start_group(&mut self, number: u64, waves: &[Wave]);

    fn start_turn(&mut self);

    fn before_instruction(
        &mut self,
        context: &mut WaveContext,
        instruction: &Instruction<Self::Facts>,
    );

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

    fn end_turn(&mut self);

    /// Every wave that has not ended is at a barrier, and is about to go on.
    fn pass_barrier(&mut self, waves: &[Wave]);

    /// The thread has no more groups to run.
    fn finish(self);

    /// The addresses of a wave's calls that have not returned, outermost first.
    fn callers(&self, wave: usize) -> &[u64];

    /// Whether the group seems to wait for another, which a serial dispatch must then start.
    fn is_spinning(&self) -> bool;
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
