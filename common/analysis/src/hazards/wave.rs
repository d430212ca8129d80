//! What one wave has in flight, and the rules that its next instruction may break.

use wavekit_isa::Hazard;

use super::counters::Counters;
use super::sgprs::Sgprs;
use super::windows::Windows;
use super::{Hardware, OLDEST_LLVM, Remedy, Step, Violation};

/// The default is a wave that has just started. Its size has a bound, however long the path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wave {
    counters: Counters,
    windows: Windows,
    sgprs: Sgprs,
}

impl Wave {
    /// At the start of a function. By the calling convention, its caller may have left any register
    /// loading.
    pub(super) fn called(hardware: &Hardware) -> Wave {
        Wave {
            counters: Counters::of_caller(hardware),
            ..Wave::after_call(hardware)
        }
    }

    pub(super) fn after_call(hardware: &Hardware) -> Wave {
        Wave {
            sgprs: Sgprs::after_unknown_code(hardware.copies),
            ..Wave::default()
        }
    }

    /// Takes the next instruction, and reports each rule that it breaks.
    pub fn run(&mut self, hardware: &Hardware, step: &Step, report: &mut impl FnMut(Violation)) {
        self.counters.run(hardware, step, report);
        self.windows.run(hardware, step, report);
        if let Some(copies) = hardware.copies {
            self.sgprs.run(copies, step, report);
        }
        if hardware.unfit_for_shifts == Some(step.inst.src[0]) && step.info.shifts_64_bits() {
            let remedy = Remedy::Change(
                "its amount in another VGPR than the last that the kernel is granted",
            );
            report(Violation {
                rule: Hazard::Shift64LastVgpr,
                since_llvm: OLDEST_LLVM,
                earlier: None,
                remedy,
            });
        }
    }

    /// After a call or a return. Compilers keep instructions apart only within a function, and so
    /// do these rules.
    pub fn change_function(&mut self) {
        self.windows = Windows::default();
    }

    /// Reports the loads that a returning function leaves to a caller, which will not wait for
    /// them.
    pub(super) fn leave(&self, hardware: &Hardware, report: &mut impl FnMut(Violation)) {
        self.counters.leave(hardware, report);
    }

    /// Takes an instruction whose operands are unknown, giving the code the benefit of the doubt.
    pub(super) fn pass_unknown(&mut self) {
        self.counters.pass_unknown();
        self.windows = Windows::default();
        self.sgprs = Sgprs::default();
    }

    /// Takes in what another path to the same place leaves in flight. Tells whether that made
    /// anything worse. `self` must not have run anything.
    pub(super) fn join(&mut self, other: &Wave) -> bool {
        self.counters.join(&other.counters)
            | self.windows.join(&other.windows)
            | self.sgprs.join(&other.sgprs)
    }
}
