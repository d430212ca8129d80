//! Cures the hazards: the pairs of instructions that go wrong if the second comes too soon.
//!
//! The hardware does not notice every dependence. On gfx900 this reads an old `s4`:
//!
//! ```text
//! v_readfirstlane_b32 s4, v0
//! v_readlane_b32 s0, v1, s4       needs `s_nop 3` before it
//! ```
//!
//! Each cure is named after its [`Hazard`](wavekit_isa::Hazard), which `docs/hazards.md` describes.
//!
//! | File | Cures | By |
//! |---|---|---|
//! | `gcn`, `mfma` | Those of GFX6 to GFX9 | Wait states, which `nops` inserts |
//! | `clauses` | The replay of a run of accesses | A nop that ends the run |
//! | `rdna` | Those of GFX10 and later | A wait, or an instruction of a certain kind |
//! | `shifts` | `shift64-last-vgpr` | Another register |
//!
//! `vopd-parity` is avoided where pairs are formed. The rest concern instructions that only inline
//! assembly has, such as `s_denorm_mode`.

mod clauses;
mod gcn;
mod mfma;
mod nops;
mod rdna;
mod shifts;

use wavekit_isa::{Features, Hazard, Target};

pub(crate) use self::shifts::move_shift_amounts;
use super::AsmFunction;
use crate::native::machine::Machine;

/// Needs the instructions in their final order, with their waits. Nothing may be removed or moved
/// afterwards, since that could reopen a hazard.
pub(crate) fn cure_hazards(code: &mut AsmFunction, target: Target, is_kernel: bool) {
    let has_interlocks = code.machine.has_feature(Features::INTERLOCKS);
    let may_replay = target.may_replay();
    if has_interlocks {
        rdna::insert_cures(code, is_kernel);
    }
    if !has_interlocks || may_replay {
        nops::insert_nops(code, may_replay);
    }
}

/// The most wait states that any hazard needs between two instructions.
struct Distance {
    machine: Machine,
    wait_states: u32,
}

impl Distance {
    fn new(machine: Machine) -> Self {
        Self {
            machine,
            wait_states: 0,
        }
    }

    /// Asks for `wait_states` if the processor has the hazard and the two instructions are a case
    /// of it.
    #[inline]
    fn require(&mut self, hazard: Hazard, wait_states: u32, is_case: impl FnOnce() -> bool) {
        // These are cured on neighbouring processors too, which costs little.
        let is_always_cured = matches!(
            hazard,
            Hazard::ValuSgprToVmem
                | Hazard::SaluM0
                | Hazard::WideStoreData
                | Hazard::ValuDgemmMemory
        );
        if wait_states > self.wait_states
            && (is_always_cured || self.machine.has_hazard(hazard))
            && is_case()
        {
            self.wait_states = wait_states;
        }
    }
}
