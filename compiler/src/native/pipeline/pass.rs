//! What a pass says about itself.

use std::fmt;

use crate::OptLevel;

/// The forms that code goes through, in order. Each form of LIR also has the invariants of those
/// before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Form {
    /// LLVM IR, as the user gave it.
    Module,
    /// LLVM IR that has been verified.
    ValidModule,
    /// The low-level IR. See `lir::verify`.
    Lir,
    /// Every block can be reached, and comes after those that dominate it.
    OrderedLir,
    /// The blocks are in the wave's order, and `FunctionUnit::loops` holds. A pass may add no block
    /// or edge.
    LirWithLoops,
    /// Values leave loops only through `LoopExitValue`s, and `FunctionUnit::uniformity` holds. A
    /// pass must enter each node that it adds there.
    LirWithUniformity,
    /// The machine IR, in SSA form on virtual registers. See `mir::verify`.
    Mir,
    /// The same, with a register for each operand.
    AllocatedMir,
    /// Blocks of plain instructions. A wait may still be one that the processor lacks.
    Asm,
    /// The same, with all the waits that loads need, in the processor's own instructions.
    AsmWithWaits,
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Form::Module | Form::ValidModule => "LLVM IR",
            Form::Lir | Form::OrderedLir | Form::LirWithLoops | Form::LirWithUniformity => "LIR",
            Form::Mir | Form::AllocatedMir => "MIR",
            Form::Asm | Form::AsmWithWaits => "assembly",
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Necessity {
    /// The code would be wrong without it, or there would be none.
    Required,
    /// It runs at every level, and may be skipped.
    Skippable,
    /// It runs from this level on, and may be skipped.
    Optimisation(OptLevel),
}

pub struct PassInfo {
    pub name: &'static str,
    pub summary: &'static str,
    pub necessity: Necessity,
    pub(super) needs: Form,
    /// The runner verifies this after the pass.
    pub(super) leaves: Form,
}

impl PassInfo {
    /// A pass that needs `form`, and leaves it.
    pub(super) const fn required(name: &'static str, form: Form, summary: &'static str) -> Self {
        Self {
            name,
            summary,
            necessity: Necessity::Required,
            needs: form,
            leaves: form,
        }
    }

    pub(super) const fn skippable(name: &'static str, form: Form, summary: &'static str) -> Self {
        Self {
            necessity: Necessity::Skippable,
            ..Self::required(name, form, summary)
        }
    }

    pub(super) const fn optimisation(
        name: &'static str,
        form: Form,
        summary: &'static str,
    ) -> Self {
        Self {
            necessity: Necessity::Optimisation(OptLevel::O1),
            ..Self::required(name, form, summary)
        }
    }

    /// An optimisation that is left out where the time to compile counts most.
    pub(super) const fn thorough(name: &'static str, form: Form, summary: &'static str) -> Self {
        Self {
            necessity: Necessity::Optimisation(OptLevel::O2),
            ..Self::required(name, form, summary)
        }
    }

    pub(super) const fn leaving(self, form: Form) -> Self {
        Self {
            leaves: form,
            ..self
        }
    }

    /// The language of what it leaves.
    pub fn language(&self) -> impl fmt::Display + use<> {
        self.leaves
    }
}

pub(super) struct Pass<Run> {
    pub info: PassInfo,
    pub run: Run,
}
