//! The memory model: what a release and an acquire must wait for, write back and drop, by their scope.
//!
//! Before GFX10 a work-group runs on one compute unit, whose vector accesses stay in order through one cache, so within
//! it only LDS has to be waited for. From GFX10 on it may be spread over two, each with a cache of its own. gfx90a's and
//! later second-level caches can hold dirty lines that the host, and on gfx942 another die, does not see.

use wavekit_isa::Opcode::*;
use wavekit_isa::{Generation, InstructionSet, WaitCount};

use super::Lowering;
use crate::native::lir::{Coherence, Op, Width};
use wavekit_ir::Scope;

impl Lowering<'_> {
    pub(super) fn wait(&mut self, count: WaitCount) {
        self.b.effect(s_waitcnt, count.to_simm16(self.machine.generation()), &[]);
    }

    /// Waits for this wave's vector loads and stores, and with `lgkm` 0 for its LDS accesses too.
    pub(super) fn wait_for_memory(&mut self, lgkm: u8) {
        self.wait(WaitCount { vm: 0, lgkm, ..WaitCount::NONE });
        if self.machine.generation() >= Generation::Gfx10 {
            self.b.effect(s_wait_storecnt, 0, &[]);
        }
    }

    /// Waits until this wave's accesses have gone far enough for `scope`.
    pub(super) fn complete(&mut self, scope: Scope) {
        match scope {
            // No instruction is needed, but nothing may move across.
            Scope::Thread | Scope::Wave => self.wait(WaitCount::NONE),
            Scope::Group if self.machine.generation() < Generation::Gfx10 => {
                self.wait(WaitCount { lgkm: 0, ..WaitCount::NONE })
            }
            _ => self.wait_for_memory(0),
        }
    }

    pub(super) fn release(&mut self, scope: Scope) {
        let write_back = match (self.machine.set, Coherence::of(scope)) {
            (InstructionSet::Gfx90a, Coherence::System) => Some((buffer_wbl2, Coherence::Any)),
            (InstructionSet::Gfx942, far @ (Coherence::Agent | Coherence::System)) => Some((buffer_wbl2, far)),
            (InstructionSet::Gfx12, Coherence::System) => Some((global_wb, Coherence::System)),
            _ => None,
        };
        if let Some((opcode, coherence)) = write_back {
            self.b.emit(Op::Cache(opcode, coherence), Width::NONE, &[]);
        }
        self.complete(scope);
    }

    /// Drops what the caches below `scope` hold. The accesses before it must be complete.
    pub(super) fn invalidate(&mut self, scope: Scope) {
        let (coherence, set) = (Coherence::of(scope), self.machine.set);
        let opcodes: &[_] = match (set.generation(), coherence) {
            (_, Coherence::Any) => &[],
            (Generation::Gfx12, _) => &[global_inv],
            (Generation::Gfx10 | Generation::Gfx11, Coherence::Group) => &[buffer_gl0_inv],
            (Generation::Gfx10 | Generation::Gfx11, _) => &[buffer_gl1_inv, buffer_gl0_inv],
            (_, Coherence::Group) => &[],
            (Generation::Gfx6, _) => &[buffer_wbinvl1],
            _ if set == InstructionSet::Gfx942 => &[buffer_inv],
            (_, Coherence::System) if set == InstructionSet::Gfx90a => &[buffer_invl2, buffer_wbinvl1_vol],
            _ => &[buffer_wbinvl1_vol],
        };
        for &opcode in opcodes {
            self.b.emit(Op::Cache(opcode, coherence), Width::NONE, &[]);
        }
    }
}
