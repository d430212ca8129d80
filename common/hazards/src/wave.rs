//! What one wave has in flight, and the rules that its next instruction may break.

use std::fmt;

use wavekit_isa::{
    Dialect, Faults, Generation, InstructionSet, Opcode, Operand, Setting, Target, UnknownInstructionSet,
};

use crate::counters::Counters;
use crate::sgprs::{Copies, Sgprs};
use crate::windows::{Rule, Windows};
use crate::{Step, rules};

/// The oldest LLVM that the rules were compared with. A rule that it obeys counts as one that every compiler does.
pub const OLDEST_LLVM: u32 = 19;

const SHIFT64_RULE: &str = "shift64-last-vgpr";

/// A processor in the modes that decide which rules hold.
pub struct Hardware {
    pub(crate) dialect: Dialect,
    pub(crate) set: InstructionSet,
    /// Whether an access that faults may be issued again.
    pub(crate) may_replay: bool,
    /// Whether a flat address may lie in LDS.
    pub(crate) flat_reaches_lds: bool,
    /// Each with the first version of LLVM that obeys it.
    pub(crate) rules: Vec<(u32, &'static Rule)>,
    pub(crate) copies: Option<Copies>,
    /// The VGPR from which a 64-bit shift cannot take its amount.
    unfit_for_shifts: Option<Operand>,
}

impl Hardware {
    pub fn new(target: Target, wave_size: u32) -> Result<Hardware, UnknownInstructionSet> {
        let dialect = Dialect { processor: target.processor(), wave_size };
        let mut hardware = Hardware {
            dialect,
            set: dialect.set()?,
            may_replay: dialect.processor.supports_xnack() && target.xnack() != Setting::Off,
            // Before GFX9 flat instructions also serve for global memory, and the code does not show which is meant.
            flat_reaches_lds: dialect.generation() >= Generation::Gfx9,
            rules: Vec::new(),
            copies: None,
            unfit_for_shifts: None,
        };
        hardware.rules = rules::all().filter(|(_, rule)| (rule.holds_on)(&hardware)).collect();
        hardware.copies = Copies::on(&hardware);
        Ok(hardware)
    }

    /// For kernels whose work-groups may be spread over compute units, and so have no LDS.
    #[must_use]
    pub fn with_split_groups(self) -> Hardware {
        Hardware { flat_reaches_lds: false, ..self }
    }

    /// For a kernel whose waves are granted this many VGPRs.
    #[must_use]
    pub fn with_vgprs(self, granted: u16) -> Hardware {
        let last = granted.checked_sub(1).filter(|&last| last < 256).map(|last| Operand::vgpr(last, 1));
        Hardware { unfit_for_shifts: last.filter(|_| self.has_fault(Faults::SHIFT64_LAST_VGPR)), ..self }
    }

    /// Without the rules that this version of LLVM does not obey yet.
    #[must_use]
    pub fn with_rules_of_llvm(mut self, version: u32) -> Hardware {
        self.rules.retain(|&(since_llvm, _)| since_llvm <= version);
        self.copies = self.copies.filter(|copies| copies.since_llvm() <= version);
        self
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The names of the hazard rules that hold here.
    pub fn rule_names(&self) -> impl Iterator<Item = &'static str> {
        let others = [self.copies.map(Copies::rule), self.unfit_for_shifts.map(|_| SHIFT64_RULE)];
        self.rules.iter().map(|(_, rule)| rule.name).chain(others.into_iter().flatten())
    }

    pub(crate) fn has_fault(&self, faults: Faults) -> bool {
        self.dialect.processor.has_fault(faults)
    }

    pub(crate) fn generation(&self) -> Generation {
        self.set.generation()
    }

    pub(crate) fn wait_states(&self, step: &Step) -> u8 {
        let longest_nop = if self.generation() < Generation::Gfx8 { 7 } else { 15 };
        if step.opcode() == Opcode::s_nop { (step.inst.simm16 as u8 & longest_nop) + 1 } else { 1 }
    }
}

/// A rule that an instruction breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation {
    pub rule: &'static str,
    /// The first version of LLVM that obeys the rule in this case.
    pub since_llvm: u32,
    /// The address of the instruction that it follows too closely. `None` for one in the caller.
    pub earlier: Option<u64>,
    pub remedy: Remedy,
}

/// What must come between two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    WaitStates {
        needed: u8,
        present: u8,
    },
    /// A wait until at most `count` operations are outstanding.
    Counter {
        name: &'static str,
        count: u8,
    },
    Instruction(&'static str),
    /// The instruction is wrong by itself, and needs this.
    Change(&'static str),
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Remedy::WaitStates { needed: 1, .. } => write!(f, "a wait state"),
            Remedy::WaitStates { needed, present } => write!(f, "{needed} wait states, not {present},"),
            Remedy::Counter { name, count } => write!(f, "a wait for {name}({count})"),
            Remedy::Instruction(text) | Remedy::Change(text) => f.write_str(text),
        }
    }
}

/// The default is a wave that has just started. Its size has a bound, however long the path.
#[derive(Clone, Debug, Default)]
pub struct Wave {
    counters: Counters,
    windows: Windows,
    sgprs: Sgprs,
}

impl Wave {
    /// At the start of a function. By the calling convention, its caller may have left any register loading.
    pub(crate) fn called(hardware: &Hardware) -> Wave {
        Wave { counters: Counters::of_caller(hardware), ..Wave::after_call(hardware) }
    }

    pub(crate) fn after_call(hardware: &Hardware) -> Wave {
        Wave { sgprs: Sgprs::after_unknown_code(hardware), ..Wave::default() }
    }

    /// Takes the next instruction, and reports each rule that it breaks.
    pub fn run(&mut self, hardware: &Hardware, step: &Step, report: &mut impl FnMut(Violation)) {
        self.counters.run(hardware, step, report);
        self.windows.run(hardware, step, report);
        if let Some(copies) = hardware.copies {
            self.sgprs.run(copies, step, report);
        }
        if hardware.unfit_for_shifts == Some(step.inst.src[0]) && step.info.shifts_64_bits() {
            let remedy = Remedy::Change("its amount in another VGPR than the last that the kernel is granted");
            report(Violation { rule: SHIFT64_RULE, since_llvm: OLDEST_LLVM, earlier: None, remedy });
        }
    }

    /// After a call or a return. Compilers keep instructions apart only within a function, and so do these rules.
    pub fn change_function(&mut self) {
        self.windows = Windows::default();
    }

    /// Reports the loads that a returning function leaves to a caller, which will not wait for them.
    pub(crate) fn leave(&self, hardware: &Hardware, report: &mut impl FnMut(Violation)) {
        self.counters.leave(hardware, report);
    }

    /// Takes an instruction whose operands are unknown, giving the code the benefit of the doubt.
    pub(crate) fn pass_unknown(&mut self) {
        self.counters.pass_unknown();
        self.windows = Windows::default();
        self.sgprs = Sgprs::default();
    }

    /// Takes in what another path to the same place leaves in flight. Tells whether that made anything worse.
    /// `self` must not have run anything.
    pub(crate) fn join(&mut self, other: &Wave) -> bool {
        self.counters.join(&other.counters) | self.windows.join(&other.windows) | self.sgprs.join(&other.sgprs)
    }
}

/// Something in flight. Of two that are alike, the younger is the more dangerous and stands for both.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aged<T> {
    pub what: T,
    pub age: u8,
    pub origin: Option<u64>,
}

pub(crate) fn start<T: PartialEq>(list: &mut Vec<Aged<T>>, what: T, address: u64) {
    let new = Aged { what, age: 0, origin: Some(address) };
    match list.iter_mut().find(|old| old.what == new.what) {
        Some(old) => *old = new,
        None => list.push(new),
    }
}

/// `list` is sorted, and stays so. Tells whether it changed.
pub(crate) fn join<T: Ord + Copy>(list: &mut Vec<Aged<T>>, other: &[Aged<T>]) -> bool {
    let mut has_changed = false;
    for &new in other {
        match list.binary_search_by(|old| old.what.cmp(&new.what)) {
            Ok(index) if list[index].age <= new.age => continue,
            Ok(index) => list[index] = new,
            Err(index) => list.insert(index, new),
        }
        has_changed = true;
    }
    has_changed
}
