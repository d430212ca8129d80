//! The memory model: what a release and an acquire must wait for, write back and drop, by their
//! scope.
//!
//! Between a wave and memory lie several caches, and two waves agree only at the first one that
//! they share. To publish its stores, a wave waits until they have reached that cache (release). To
//! see another's, it drops what the nearer caches hold (acquire). On gfx900, at agent scope:
//!
//! ```text
//! global_store_dword ...      the data           global_load_dword ... glc    the flag
//! s_waitcnt vmcnt(0)          release            s_waitcnt vmcnt(0)
//! global_store_dword ...      the flag           buffer_wbinvl1_vol           acquire
//! ```
//!
//! Before GFX10 a work-group runs on one compute unit, whose vector accesses stay in order through
//! one cache, so within it only LDS has to be waited for. From GFX10 on it may be spread over two,
//! each with a cache of its own. From gfx90a on, the second-level cache can hold dirty lines that
//! the host does not see, and on gfx942 neither does another die.

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Counter, Features, WaitCount};

use super::Lowering;
use crate::native::lir::{Coherence, Op, Width};
use crate::native::machine::Machine;
use wavekit_ir::Scope;

impl Lowering<'_> {
    pub(super) fn wait(&mut self, count: WaitCount) {
        self.b
            .effect(s_waitcnt, count.to_simm16(self.machine.generation()), &[]);
    }

    /// Waits for this wave's vector loads and stores, and with `lgkm` 0 for its LDS accesses too.
    pub(super) fn wait_for_memory(&mut self, lgkm: u8) {
        self.wait(WaitCount {
            vm: 0,
            lgkm,
            ..WaitCount::NONE
        });
        if self.machine.wait_counters().has(Counter::Store) {
            self.b.effect(s_wait_storecnt, 0, &[]);
        }
    }

    /// Waits until this wave's accesses have gone far enough for `scope`.
    pub(super) fn complete(&mut self, scope: Scope) {
        match scope {
            // No instruction is needed, but nothing may move across.
            Scope::Thread | Scope::Wave => self.wait(WaitCount::NONE),
            Scope::Group if !self.machine.has_feature(Features::WORKGROUP_PROCESSORS) => {
                self.wait(WaitCount {
                    lgkm: 0,
                    ..WaitCount::NONE
                })
            }
            _ => self.wait_for_memory(0),
        }
    }

    pub(super) fn release(&mut self, scope: Scope) {
        let coherence = Coherence::of(scope);
        if let Some((opcode, reach)) = write_back(self.machine, coherence) {
            self.b.emit(Op::Cache(opcode, reach), Width::NONE, &[]);
        }
        self.complete(scope);
    }

    /// Drops what the caches below `scope` hold. The accesses before it must be complete.
    pub(super) fn invalidate(&mut self, scope: Scope) {
        let coherence = Coherence::of(scope);
        for &opcode in invalidations(self.machine, coherence) {
            self.b.emit(Op::Cache(opcode, coherence), Width::NONE, &[]);
        }
    }
}

/// The instruction that writes dirty lines out, where a cache can hold any, with its own scope.
fn write_back(machine: Machine, coherence: Coherence) -> Option<(Opcode, Coherence)> {
    match coherence {
        Coherence::Agent | Coherence::System if machine.has_feature(Features::SCOPE_BITS) => {
            Some((buffer_wbl2, coherence))
        }
        Coherence::System if machine.has(buffer_wbl2) => Some((buffer_wbl2, Coherence::Any)),
        Coherence::System if machine.has(global_wb) => Some((global_wb, coherence)),
        _ => None,
    }
}

/// The caches that a processor has show in the instructions that it has for dropping them.
fn invalidations(machine: Machine, coherence: Coherence) -> &'static [Opcode] {
    match coherence {
        Coherence::Any => &[],
        Coherence::Group if !machine.has_feature(Features::WORKGROUP_PROCESSORS) => &[],
        // These two are told the scope.
        _ if machine.has(global_inv) => &[global_inv],
        _ if machine.has(buffer_inv) => &[buffer_inv],
        Coherence::Group => &[buffer_gl0_inv],
        _ if machine.has(buffer_gl1_inv) => &[buffer_gl1_inv, buffer_gl0_inv],
        Coherence::System if machine.has(buffer_invl2) => &[buffer_invl2, buffer_wbinvl1_vol],
        _ if machine.has(buffer_wbinvl1_vol) => &[buffer_wbinvl1_vol],
        _ => &[buffer_wbinvl1],
    }
}
