//! The copies that the VALU keeps of SGPRs, which a later write can miss.
//!
//! The hazard takes three instructions, at any distance from each other:
//!
//! ```text
//! v_cndmask_b32 v0, v1, v2, s[2:3]    the VALU reads the registers
//! v_cmp_eq_u32  s[2:3], v3, v4        either ALU writes them
//! v_cndmask_b32 v0, v1, v2, s[2:3]    a read may see the old value
//! ```
//!
//! A wait for the write must come before the third. On GFX11 the first must read a lane mask, in
//! wave64. On GFX12 any read puts its whole pair of registers at risk, for good.

use wavekit_isa::{AluWait, Dialect, Hazard, Opcode, ScalarSet, Unit};

use super::aged::{Aged, join, start};
use super::step::Span;
use super::{Remedy, Step, Violation};

/// Which of the two rules holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Copies {
    OfMasks,
    OfAnyPair,
}

impl Copies {
    pub fn on(dialect: Dialect) -> Option<Copies> {
        [Copies::OfAnyPair, Copies::OfMasks]
            .into_iter()
            .find(|copies| dialect.has_hazard(copies.rule()))
    }

    fn rule(self) -> Hazard {
        match self {
            Copies::OfMasks => Hazard::MaskOverwritten,
            Copies::OfAnyPair => Hazard::SgprOverwritten,
        }
    }

    pub fn since_llvm(self) -> u32 {
        match self {
            Copies::OfMasks => 22,
            Copies::OfAnyPair => 21,
        }
    }
}

/// The counter that a write is outstanding in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Writer {
    Salu,
    Valu,
    ValuToVcc,
}

impl Writer {
    fn wait(self) -> (AluWait, &'static str) {
        match self {
            Writer::Salu => (AluWait::SALU_SGPRS, "a wait for `depctr_sa_sdst(0)`"),
            Writer::Valu => (AluWait::VALU_SGPRS, "a wait for `depctr_va_sdst(0)`"),
            Writer::ValuToVcc => (AluWait::VALU_VCC, "a wait for `depctr_va_vcc(0)`"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Sgprs {
    /// The registers that the VALU may hold a copy of.
    copied: ScalarSet,
    /// The writes of those that nothing has waited for.
    writes: Vec<Aged<(Span, Writer)>>,
}

fn registers(span: Span) -> ScalarSet {
    ScalarSet::of_range(span.registers()) & ScalarSet::GENERAL
}

fn all_registers(spans: &[Span]) -> ScalarSet {
    spans
        .iter()
        .fold(ScalarSet::EMPTY, |all, &span| all | registers(span))
}

impl Sgprs {
    /// At the start of a function, and after a call.
    pub fn after_unknown_code(copies: Option<Copies>) -> Sgprs {
        let copied = if copies == Some(Copies::OfAnyPair) {
            ScalarSet::GENERAL
        } else {
            ScalarSet::EMPTY
        };
        Sgprs {
            copied,
            writes: Vec::new(),
        }
    }

    pub fn run(&mut self, copies: Copies, step: &Step, report: &mut impl FnMut(Violation)) {
        let written = all_registers(&step.writes);
        if step.unit == Unit::ScalarMemory && copies == Copies::OfMasks {
            self.copied -= written;
        }
        match step.unit {
            Unit::ScalarAlu | Unit::VectorAlu => {}
            // These wait for every write of an SGPR.
            Unit::ScalarMemory => return self.writes.clear(),
            _ if step.info.format.is_buffer() => return self.writes.clear(),
            // A run of these is how LLVM makes the VALU forget its copies.
            _ if step.opcode() == Opcode::ds_nop => return self.copied = ScalarSet::EMPTY,
            _ => return,
        }
        let read = all_registers(&step.reads);
        // The other side of a call does not know what is outstanding.
        let leaves = copies == Copies::OfAnyPair && (step.is_call() || step.is_return());
        let waits = AluWait::of(&step.inst);
        self.writes.retain(|write| {
            let (span, writer) = write.what;
            let (wait, remedy) = writer.wait();
            // The SALU waits for the VALU by itself.
            let is_interlocked = step.is_salu()
                && match writer {
                    Writer::Salu => false,
                    Writer::Valu => !(read - ScalarSet::VCC).is_empty(),
                    Writer::ValuToVcc => read.intersects(ScalarSet::VCC),
                };
            if waits.contains(wait) || is_interlocked {
                return false;
            }
            if leaves || read.intersects(registers(span)) {
                let remedy = Remedy::Instruction(remedy);
                report(Violation {
                    rule: copies.rule(),
                    since_llvm: copies.since_llvm(),
                    earlier: write.origin,
                    remedy,
                });
                return false;
            }
            !step.writes(span)
        });

        if step.is_valu() && copies == Copies::OfAnyPair {
            self.copied |= read.whole_pairs();
        }
        for &span in step
            .writes
            .iter()
            .filter(|&&span| registers(span).intersects(self.copied))
        {
            let writer = match step.unit {
                Unit::ScalarAlu => Writer::Salu,
                _ if registers(span).intersects(ScalarSet::VCC) => Writer::ValuToVcc,
                _ => Writer::Valu,
            };
            start(&mut self.writes, (span, writer), step.address);
        }
        if copies == Copies::OfMasks {
            self.copied -= written;
            if step.is_valu() {
                self.copied |= registers(step.mask());
            }
        }
    }

    pub fn join(&mut self, other: &Sgprs) -> bool {
        let has_more = !(other.copied - self.copied).is_empty();
        self.copied |= other.copied;
        join(&mut self.writes, &other.writes) | has_more
    }
}
