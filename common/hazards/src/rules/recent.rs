//! Rules that LLVM 19 does not obey. Each has the first version that may be expected to.
//!
//! Most widen an older rule, and go by its name. `sgprs` has two more.

use wavekit_isa::{AluWait, Faults};

use super::gcn::{late_store_data, places_result};
use super::matrix::after_mfma_on_gfx950;
use super::{fixed, open_if, valu_writes_vector};
use crate::step::Span;
use crate::windows::{Closes, Rule};

pub(super) static RULES: &[(u32, Rule)] = &[
    (
        20,
        Rule {
            name: "partial-write-to-valu",
            holds_on: |hardware| hardware.has_fault(Faults::VALU_FORWARDING),
            opens: |step, spans| open_if(places_result(step), spans, step.writes.first().copied()),
            // A write may keep part of the register, and reads all of it for the error-correcting code.
            closes: fixed!(1, |window, later| later.is_valu() && later.writes(window.span)),
        },
    ),
    (
        23,
        Rule {
            name: "wide-store-data",
            holds_on: |hardware| hardware.has_fault(Faults::LATE_STORE_DATA),
            opens: |step, spans| open_if(step.has_scalar_buffer_offset(), spans, late_store_data(step)),
            closes: fixed!(1, |window, later| later.is_valu() && later.writes(window.span)),
        },
    ),
    (
        23,
        Rule {
            name: "mfma-result",
            holds_on: |hardware| hardware.has_fault(Faults::LATE_MFMA_RESULT),
            opens: |step, spans| open_if(step.is_mfma(), spans, step.writes.first().copied()),
            closes: Closes::After {
                longest: 20,
                needed: after_mfma_on_gfx950,
                lasts: |window, later| !(later.is_mfma() && later.writes(window.span)),
            },
        },
    ),
    (
        24,
        Rule {
            name: "vopd-parity",
            holds_on: |hardware| hardware.has_fault(Faults::VOPD_PARITY) && hardware.dialect.wave_size == 32,
            opens: valu_writes_vector,
            closes: Closes::With {
                remedy: "`s_waitcnt_depctr depctr_va_vdst(0)`, or sources of which one is even and one odd,",
                forbids: |window, later| {
                    let mut at_risk = later.inst.sources_of_equal_parity();
                    !later.is_delayed_for_valu && at_risk.any(|source| Span::of(source).overlaps(window.span))
                },
                // The interlock matters only while the result is on its way and nothing else has waited for it.
                lasts: |window, later| {
                    window.stage += 1;
                    let has_waited = later.is_delayed_for_valu
                        || later.is_lane_memory()
                        || later.reads(window.span)
                        || AluWait::of(&later.inst).contains(AluWait::VALU_VGPRS);
                    window.stage < VALU_LATENCY && !has_waited
                },
            },
        },
    ),
];

/// The instructions after which a VALU result is in its register.
const VALU_LATENCY: u8 = 4;
