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
//! A wait for the write must come before the third. On GFX11 the first must read a lane mask, in wave64. On GFX12 any
//! read puts its whole pair of registers at risk, for good.

use wavekit_isa::{AluWait, Faults, Format, Opcode, Register};

use crate::step::{Span, Unit};
use crate::wave::{Aged, join, start};
use crate::{Hardware, Remedy, Step, Violation};

/// Which of the two rules holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Copies {
    OfMasks,
    OfAnyPair,
}

impl Copies {
    pub fn on(hardware: &Hardware) -> Option<Copies> {
        if hardware.has_fault(Faults::SGPR_WRITE) {
            return Some(Copies::OfAnyPair);
        }
        (hardware.has_fault(Faults::MASK_WRITE) && hardware.dialect.wave_size == 64).then_some(Copies::OfMasks)
    }

    pub fn rule(self) -> &'static str {
        match self {
            Copies::OfMasks => "mask-overwritten",
            Copies::OfAnyPair => "sgpr-overwritten",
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

#[derive(Clone, Debug, Default)]
pub(crate) struct Sgprs {
    /// A bit for each register that the VALU may hold a copy of.
    copied: u128,
    /// The writes of those that nothing has waited for.
    writes: Vec<Aged<(Span, Writer)>>,
}

/// The numbered SGPRs and VCC.
const ALL: u128 = (1 << (Register::VCC.0 + 2)) - 1;
const VCC: u128 = 0b11 << Register::VCC.0;

fn bits(span: Span) -> u128 {
    span.registers().filter_map(|register| 1u128.checked_shl(register.into())).sum::<u128>() & ALL
}

fn whole_pairs(registers: u128) -> u128 {
    const EVEN: u128 = u128::MAX / 3;
    let pairs = (registers | registers >> 1) & EVEN;
    pairs | pairs << 1
}

impl Sgprs {
    /// At the start of a function, and after a call.
    pub fn after_unknown_code(hardware: &Hardware) -> Sgprs {
        Sgprs { copied: if hardware.copies == Some(Copies::OfAnyPair) { ALL } else { 0 }, writes: Vec::new() }
    }

    pub fn run(&mut self, copies: Copies, step: &Step, report: &mut impl FnMut(Violation)) {
        let written = step.writes.iter().fold(0, |all, &span| all | bits(span));
        if step.unit == Unit::ScalarMemory && copies == Copies::OfMasks {
            self.copied &= !written;
        }
        match step.unit {
            Unit::ScalarAlu | Unit::VectorAlu => {}
            // These wait for every write of an SGPR.
            Unit::ScalarMemory => return self.writes.clear(),
            _ if step.info.format == Format::Mubuf => return self.writes.clear(),
            // A run of these is how LLVM makes the VALU forget its copies.
            _ if step.opcode() == Opcode::ds_nop => return self.copied = 0,
            _ => return,
        }
        let read = step.reads.iter().fold(0, |all, &span| all | bits(span));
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
                    Writer::Valu => read & !VCC != 0,
                    Writer::ValuToVcc => read & VCC != 0,
                };
            if waits.contains(wait) || is_interlocked {
                return false;
            }
            if leaves || read & bits(span) != 0 {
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
            self.copied |= whole_pairs(read);
        }
        for &span in step.writes.iter().filter(|&&span| bits(span) & self.copied != 0) {
            let writer = match step.unit {
                Unit::ScalarAlu => Writer::Salu,
                _ if bits(span) & VCC != 0 => Writer::ValuToVcc,
                _ => Writer::Valu,
            };
            start(&mut self.writes, (span, writer), step.address);
        }
        if copies == Copies::OfMasks {
            self.copied &= !written;
            self.copied |= if step.is_valu() { bits(step.mask()) } else { 0 };
        }
    }

    pub fn join(&mut self, other: &Sgprs) -> bool {
        let has_more = other.copied & !self.copied != 0;
        self.copied |= other.copied;
        join(&mut self.writes, &other.writes) | has_more
    }
}
