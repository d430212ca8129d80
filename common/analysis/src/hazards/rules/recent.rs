//! Rules that LLVM 19 does not obey. Each has the first version that may be expected to.
//!
//! Most widen an older rule, and go by its name. `sgprs` has two more.

use wavekit_isa::{AluWait, Faults, Flags, Hazard, Processor, Type, Unit};

use super::gcn::{late_store_data, places_result};
use super::matrix::after_late_mfma;
use super::{fixed, open_if, valu_writes_vector};
use crate::hazards::Step;
use crate::hazards::rule::{Closes, Rule};
use crate::hazards::step::Span;

pub(super) struct Recent {
    pub since_llvm: u32,
    /// Whether the older rule is not enough for a processor.
    pub applies_to: fn(Processor) -> bool,
    pub rule: Rule,
}

pub(super) static RULES: &[Recent] = &[
    Recent {
        since_llvm: 20,
        applies_to: |_| true,
        rule: Rule {
            hazard: Hazard::PartialWriteToValu,
            opens: |step, spans| open_if(places_result(step), spans, step.writes.first().copied()),
            // A write may keep part of the register, and reads all of it for the error-correcting
            // code.
            closes: fixed!(1, |window, later| later.is_valu()
                && later.writes(window.span)),
        },
    },
    Recent {
        since_llvm: 23,
        applies_to: |processor| processor.has_fault(Faults::LATE_STORE_DATA),
        rule: Rule {
            hazard: Hazard::WideStoreData,
            opens: |step, spans| {
                open_if(
                    step.has_scalar_buffer_offset(),
                    spans,
                    late_store_data(step),
                )
            },
            closes: fixed!(1, |window, later| later.is_valu()
                && later.writes(window.span)),
        },
    },
    Recent {
        since_llvm: 23,
        applies_to: |processor| {
            processor.has_fault(Faults::LATE_MFMA_RESULT) && processor.is_generic()
        },
        rule: Rule {
            hazard: Hazard::MfmaResult,
            opens: |step, spans| open_if(step.is_mfma(), spans, step.writes.first().copied()),
            closes: Closes::After {
                longest: 20,
                needed: after_late_mfma,
                lasts: |window, later| !(later.is_mfma() && later.writes(window.span)),
            },
        },
    },
    Recent {
        since_llvm: 24,
        applies_to: |_| true,
        rule: Rule {
            hazard: Hazard::VopdParity,
            opens: valu_writes_vector,
            closes: Closes::With {
                remedy: "`s_waitcnt_depctr depctr_va_vdst(0)`, or sources of which one is even and one odd,",
                forbids: |window, later| {
                    let mut at_risk = later.inst.sources_of_equal_parity();
                    !later.is_delayed_for_valu
                        && at_risk.any(|source| Span::of(source).overlaps(window.span))
                },
                // The interlock matters only while the result is on its way and nothing else has
                // waited for it.
                lasts: |window, later| {
                    window.passed += 1;
                    let follows_sgpr_result =
                        window.is_armed || window.opcode.info().results().contains(&Type::Mask);
                    window.is_armed |= later.is_valu() && later.all_writes().any(Span::is_scalar);
                    let has_waited = later.is_delayed_for_valu
                        || follows_sgpr_result && waits_for_sgpr_results(later)
                        || later.is_lane_memory()
                        || later.reads(window.span)
                        || AluWait::of(&later.inst).contains(AluWait::VALU_VGPRS);
                    window.passed < VALU_LATENCY && !has_waited
                },
            },
        },
    },
];

/// The instructions after which a VALU result is in its register.
const VALU_LATENCY: u8 = 4;

/// The scalar units hold such an instruction back until the VALU has written all its SGPRs, and so
/// has finished every instruction before the last that did.
fn waits_for_sgpr_results(step: &Step) -> bool {
    let has_registers = step.all_reads().chain(step.all_writes()).next().is_some()
        || step.info.has(Flags::READS_SCC | Flags::WRITES_SCC);
    step.unit == Unit::ScalarMemory || step.is_salu() && has_registers
}
