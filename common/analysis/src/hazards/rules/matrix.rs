//! CDNA's matrix and dot products, whose results come many cycles after their issue.
//!
//! An MFMA goes through its unit in several passes, and nothing holds back an instruction that uses
//! its result. How long that must wait depends on the passes, on the unit, and on the use:
//!
//! ```text
//! v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]     4 passes on gfx942
//! v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[6:7], v[0:3]     at once: the sum is forwarded
//! s_nop 6
//! v_mov_b32 v10, v0                                          4 + 3 wait states
//! ```

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Dialect, Faults, Hazard, MatrixShape, Processor};

use super::{always, fixed, open_if, valu_writes_exec, valu_writes_vector};
use crate::hazards::Step;
use crate::hazards::rule::{Closes, Rule, Window};
use crate::hazards::step::{Span, Spans};

pub(super) static RULES: &[Rule] = &[
    Rule {
        hazard: Hazard::ValuExecToMfma,
        opens: valu_writes_exec,
        closes: Closes::After {
            longest: 4,
            needed: |processor, _, later| {
                if enters_matrix_unit(processor, later) {
                    4
                } else {
                    0
                }
            },
            lasts: always,
        },
    },
    Rule {
        hazard: Hazard::ValuVgprToMfma,
        opens: |step, spans| {
            if !step.is_mfma() {
                valu_writes_vector(step, spans);
            }
        },
        closes: Closes::After {
            longest: 3,
            needed: after_valu,
            lasts: always,
        },
    },
    Rule {
        hazard: Hazard::MfmaResult,
        opens: |step, spans| open_if(step.is_mfma(), spans, step.writes.first().copied()),
        closes: Closes::After {
            longest: 20,
            needed: |processor, window, later| {
                // For a generic target, the longer times are one of the recent rules.
                if processor.has_fault(Faults::LATE_MFMA_RESULT) && !processor.is_generic() {
                    after_late_mfma(processor, window, later)
                } else {
                    after_mfma(processor, window, later)
                }
            },
            lasts: |window, later| !(later.is_mfma() && later.writes(window.span)),
        },
    },
    Rule {
        hazard: Hazard::MfmaAddendOverwritten,
        opens: |step, spans| {
            open_if(
                step.is_mfma() && step.addend().is_vector(),
                spans,
                [step.addend()],
            )
        },
        closes: Closes::After {
            longest: 15,
            needed: before_overwriting_addend,
            lasts: always,
        },
    },
    Rule {
        hazard: Hazard::AccvgprReadToMemory,
        opens: |step, spans| {
            open_if(
                step.opcode() == v_accvgpr_read_b32,
                spans,
                step.writes.first().copied(),
            )
        },
        closes: fixed!(2, |window, later| later.is_lane_memory()
            && later.reads(window.span)),
    },
    Rule {
        hazard: Hazard::ValuAccvgprMemory,
        opens: |step, spans| {
            if !step.is_mfma() && !moves_accumulator(step) {
                valu_writes_vector(step, spans);
            }
        },
        closes: sandwich!(moves_accumulator),
    },
    Rule {
        hazard: Hazard::ValuDgemmMemory,
        opens: valu_writes_vector,
        closes: sandwich!(|step: &Step| step.is_mfma() && is_double(step.opcode())),
    },
    Rule {
        hazard: Hazard::DgemmToFmaF64,
        opens: |step, spans| open_if(is_double(step.opcode()), spans, [Span::NONE]),
        closes: fixed!(2, |_, later| matches!(
            later.opcode(),
            v_fma_f64 | v_fmac_f64
        )),
    },
    Rule {
        hazard: Hazard::DotResult,
        opens: dot_writes,
        closes: Closes::After {
            longest: 3,
            needed: after_dot,
            lasts: |window, later| !(later.opcode() == window.opcode && later.writes(window.span)),
        },
    },
];

/// The hardware fails to hold back a memory access to a fresh result if just this kind of
/// instruction lies between.
macro_rules! sandwich {
    ($is_filling:expr) => {
        Closes::After {
            longest: 2,
            needed: |_, window, later| {
                if window.is_armed && later.is_lane_memory() && later.reads(window.span) {
                    2
                } else {
                    0
                }
            },
            lasts: |window, later| {
                window.is_armed = true;
                $is_filling(later)
            },
        }
    };
}
use sandwich;

/// On gfx908 the sums are in a file of their own, which only the matrix unit reaches.
fn has_separate_accumulators(processor: Processor) -> bool {
    !processor.has_unified_registers()
}

fn moves_accumulator(step: &Step) -> bool {
    matches!(step.opcode(), v_accvgpr_read_b32 | v_accvgpr_write_b32)
}

fn enters_matrix_unit(processor: Processor, step: &Step) -> bool {
    step.is_mfma() || (has_separate_accumulators(processor) && step.opcode() == v_accvgpr_write_b32)
}

fn is_double(opcode: Opcode) -> bool {
    opcode.info().matrix.is_some_and(|shape| shape.is_f64())
}

fn is_dot(opcode: Opcode) -> bool {
    opcode.info().dot.is_some()
}

fn dot_writes(step: &Step, spans: &mut Spans) {
    open_if(is_dot(step.opcode()), spans, step.writes.first().copied());
}

fn shape(processor: Processor, mfma: Opcode) -> MatrixShape {
    Dialect::from(processor)
        .info_or_general(mfma)
        .matrix
        .expect("an MFMA has a shape")
}

fn opening_shape(processor: Processor, window: &Window) -> MatrixShape {
    MatrixShape {
        passes: window.passes,
        ..shape(processor, window.opcode)
    }
}

fn after_valu(processor: Processor, window: &Window, later: &Step) -> u8 {
    if !later.reads(window.span) {
        return 0;
    }
    if has_separate_accumulators(processor) && window.span.is_accumulator() {
        return match later.is_valu() {
            true if later.reads_factor(window.span) => 3,
            true => 1,
            false => 0,
        };
    }
    let is_dot_result = !has_separate_accumulators(processor) && is_dot(window.opcode);
    if enters_matrix_unit(processor, later) && !is_dot_result {
        2
    } else {
        0
    }
}

fn after_dot(_: Processor, window: &Window, later: &Step) -> u8 {
    let conflicts = match later.opcode() == window.opcode {
        true => later.reads_factor(window.span),
        false => !later.is_mfma() && (later.reads(window.span) || later.writes(window.span)),
    };
    if conflicts { 3 } else { 0 }
}

fn after_mfma(processor: Processor, window: &Window, later: &Step) -> u8 {
    let is_read = later.reads(window.span);
    if !is_read && (later.is_mfma() || !later.writes(window.span)) {
        return 0;
    }
    if later.is_mfma() && !later.reads_factor(window.span) {
        return before_accumulating(processor, window, later);
    }
    let MatrixShape { passes, is_xdl, .. } = opening_shape(processor, window);
    if has_separate_accumulators(processor) {
        return match is_read {
            true if later.is_mfma() => 4,
            true => passes + 2,
            false => passes - 1,
        };
    }
    match window.opcode {
        v_mfma_f64_4x4x4_4b_f64 if is_read && later.is_lane_memory() => 9,
        v_mfma_f64_4x4x4_4b_f64 => 6,
        v_mfma_f64_16x16x4_f64 if is_read && later.is_lane_memory() => 18,
        v_mfma_f64_16x16x4_f64 => 11,
        _ if is_xdl => passes + 3,
        _ => passes + 2,
    }
}

/// With [`Faults::LATE_MFMA_RESULT`]: on gfx950, and so on gfx9-4-generic.
pub(super) fn after_late_mfma(processor: Processor, window: &Window, later: &Step) -> u8 {
    let usual = after_mfma(processor, window, later);
    let accumulates = later.is_mfma() && !later.reads_factor(window.span);
    let first = opening_shape(processor, window);
    match window.opcode {
        _ if usual == 0 || accumulates && later.addend() == window.span => usual,
        v_mfma_f64_16x16x4_f64 if accumulates => 17,
        v_mfma_f64_16x16x4_f64 if later.is_valu() && later.reads(window.span) => 19,
        _ if !first.is_xdl => usual,
        _ if first.passes > 2 || accumulates && shape(processor, later.opcode()).is_xdl => {
            usual + 1
        }
        _ => usual,
    }
}

/// The later product takes the result as its addend. In exactly the same registers it is mostly
/// forwarded.
fn before_accumulating(processor: Processor, window: &Window, later: &Step) -> u8 {
    let is_exact = later.addend() == window.span;
    if has_separate_accumulators(processor) {
        return if is_exact { 0 } else { 2 };
    }
    let first = opening_shape(processor, window);
    let second = shape(processor, later.opcode());
    let is_late = processor.has_fault(Faults::LATE_MFMA_ADDEND);
    match window.opcode {
        v_mfma_f64_4x4x4_4b_f64 if is_exact && later.opcode() == window.opcode => 4,
        _ if is_exact && is_late && first.passes == 2 => 2,
        _ if is_exact || second.is_xdl && !first.is_xdl => 0,
        v_mfma_f64_4x4x4_4b_f64 => 4,
        v_mfma_f64_16x16x4_f64 => 9,
        _ if is_late && first.is_xdl || !is_late && second.is_f64() => first.passes + 1,
        _ => first.passes,
    }
}

fn before_overwriting_addend(processor: Processor, window: &Window, later: &Step) -> u8 {
    if later.is_mfma() || !later.writes(window.span) {
        return 0;
    }
    match opening_shape(processor, window) {
        MatrixShape { is_xdl: false, .. } => 0,
        MatrixShape { passes, .. } if has_separate_accumulators(processor) => {
            passes.saturating_sub(3)
        }
        MatrixShape { passes, .. } => passes - 1,
    }
}
