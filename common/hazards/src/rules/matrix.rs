//! CDNA's matrix and dot products, whose results come many cycles after their issue.

use wavekit_isa::InstructionSet::{Gfx90a, Gfx908, Gfx942};
use wavekit_isa::Opcode::{self, *};

use super::{always, fixed, open_if, valu_writes_exec, valu_writes_vector};
use crate::step::{Span, Spans};
use crate::windows::{Closes, Rule, Window};
use crate::{Hardware, Step};

pub(super) static RULES: &[Rule] = &[
    Rule {
        name: "valu-exec-to-mfma",
        holds_on: is_cdna,
        opens: valu_writes_exec,
        closes: Closes::After {
            longest: 4,
            needed: |hardware, _, later| 4 * u8::from(enters_matrix_unit(hardware, later)),
            lasts: always,
        },
    },
    Rule {
        name: "valu-vgpr-to-mfma",
        holds_on: is_cdna,
        opens: |step, spans| {
            if !step.is_mfma() {
                valu_writes_vector(step, spans);
            }
        },
        closes: Closes::After { longest: 3, needed: after_valu, lasts: always },
    },
    Rule {
        name: "mfma-result",
        holds_on: is_cdna,
        opens: |step, spans| open_if(step.is_mfma(), spans, step.writes.first().copied()),
        closes: Closes::After {
            longest: 19,
            needed: after_mfma,
            lasts: |window, later| !(later.is_mfma() && later.writes(window.span)),
        },
    },
    Rule {
        name: "mfma-addend-overwritten",
        holds_on: is_cdna,
        opens: |step, spans| open_if(step.is_mfma() && step.source(2).is_vector(), spans, [step.source(2)]),
        closes: Closes::After { longest: 15, needed: before_overwriting_addend, lasts: always },
    },
    Rule {
        name: "accvgpr-read-to-memory",
        holds_on: |hardware| hardware.set == Gfx908,
        opens: |step, spans| open_if(step.opcode() == v_accvgpr_read_b32, spans, step.writes.first().copied()),
        closes: fixed!(2, |window, later| later.is_lane_memory() && later.reads(window.span)),
    },
    Rule {
        name: "valu-accvgpr-memory",
        holds_on: |hardware| hardware.set == Gfx908,
        opens: |step, spans| {
            if !step.is_mfma() && !moves_accumulator(step) {
                valu_writes_vector(step, spans);
            }
        },
        closes: sandwich!(moves_accumulator),
    },
    Rule {
        name: "valu-dgemm-memory",
        holds_on: |hardware| hardware.set == Gfx90a,
        opens: valu_writes_vector,
        closes: sandwich!(|step: &Step| step.is_mfma() && is_double(step.opcode())),
    },
    Rule {
        name: "dgemm-to-fma-f64",
        holds_on: is_unified,
        opens: |step, spans| open_if(is_double(step.opcode()), spans, [Span::NONE]),
        closes: fixed!(2, |_, later| matches!(later.opcode(), v_fma_f64 | v_fmac_f64)),
    },
    Rule {
        name: "dot-result",
        holds_on: is_unified,
        opens: dot_writes,
        closes: Closes::After {
            longest: 3,
            needed: after_dot,
            lasts: |window, later| !(later.opcode() == window.opcode && later.writes(window.span)),
        },
    },
];

/// The hardware fails to hold back a memory access to a fresh result if just this kind of instruction lies between.
macro_rules! sandwich {
    ($is_filling:expr) => {
        Closes::After {
            longest: 2,
            needed: |_, window, later| {
                2 * u8::from(window.stage == 1 && later.is_lane_memory() && later.reads(window.span))
            },
            lasts: |window, later| {
                window.stage = 1;
                $is_filling(later)
            },
        }
    };
}
use sandwich;

fn is_cdna(hardware: &Hardware) -> bool {
    (Gfx908..=Gfx942).contains(&hardware.set)
}

fn is_unified(hardware: &Hardware) -> bool {
    hardware.set.has_unified_registers()
}

fn moves_accumulator(step: &Step) -> bool {
    matches!(step.opcode(), v_accvgpr_read_b32 | v_accvgpr_write_b32)
}

fn enters_matrix_unit(hardware: &Hardware, step: &Step) -> bool {
    step.is_mfma() || (hardware.set == Gfx908 && step.opcode() == v_accvgpr_write_b32)
}

fn is_double(opcode: Opcode) -> bool {
    matches!(opcode, v_mfma_f64_16x16x4_f64 | v_mfma_f64_4x4x4_4b_f64)
}

fn is_dot(opcode: Opcode) -> bool {
    opcode.info().has(wavekit_isa::Flags::DOT)
}

fn dot_writes(step: &Step, spans: &mut Spans) {
    open_if(is_dot(step.opcode()), spans, step.writes.first().copied());
}

/// Whether it runs in the matrix core proper. gfx942 multiplies f32 elsewhere, as all do f64.
fn is_in_core(hardware: &Hardware, opcode: Opcode) -> bool {
    !is_double(opcode) && (hardware.set != Gfx942 || !opcode.name().ends_with("_f32"))
}

/// How many times it passes through its unit, which takes a wait state each time.
fn passes(hardware: &Hardware, opcode: Opcode) -> u8 {
    let name = opcode.name();
    let shape = &name["v_mfma_f32_".len()..];
    let usual = match shape.as_bytes()[0] {
        b'4' if is_double(opcode) => return 4,
        b'4' => return 2,
        b'1' => 8,
        _ => 16,
    };
    // gfx942 is twice as fast on a single block of a narrow type.
    let has_blocks = name.contains("b_");
    if hardware.set == Gfx942 && is_in_core(hardware, opcode) && !has_blocks { usual / 2 } else { usual }
}

fn reads_factor(step: &Step, span: Span) -> bool {
    step.source(0).overlaps(span) || step.source(1).overlaps(span)
}

fn after_valu(hardware: &Hardware, window: &Window, later: &Step) -> u8 {
    match hardware.set {
        Gfx908 if window.span.is_accumulator() => match later.is_valu() {
            true if reads_factor(later, window.span) => 3,
            true => u8::from(later.reads(window.span)),
            false => 0,
        },
        _ if hardware.set != Gfx908 && is_dot(window.opcode) => 0,
        _ => 2 * u8::from(enters_matrix_unit(hardware, later) && later.reads(window.span)),
    }
}

fn after_dot(_: &Hardware, window: &Window, later: &Step) -> u8 {
    let conflicts = match later.opcode() == window.opcode {
        true => reads_factor(later, window.span),
        false => !later.is_mfma() && (later.reads(window.span) || later.writes(window.span)),
    };
    3 * u8::from(conflicts)
}

fn after_mfma(hardware: &Hardware, window: &Window, later: &Step) -> u8 {
    let is_read = later.reads(window.span);
    if !is_read && (later.is_mfma() || !later.writes(window.span)) {
        return 0;
    }
    let passes = passes(hardware, window.opcode);
    if later.is_mfma() && !reads_factor(later, window.span) {
        return before_accumulating(hardware, window, later, passes);
    }
    match (hardware.set, window.opcode) {
        (Gfx908, _) if later.is_mfma() => 4,
        (Gfx908, _) if is_read => passes + 2,
        (Gfx908, _) => passes - 1,
        (_, v_mfma_f64_4x4x4_4b_f64) if is_read && later.is_lane_memory() => 9,
        (_, v_mfma_f64_4x4x4_4b_f64) => 6,
        (_, v_mfma_f64_16x16x4_f64) if is_read && later.is_lane_memory() => 18,
        (_, v_mfma_f64_16x16x4_f64) => 11,
        (_, opcode) => passes + 2 + u8::from(is_in_core(hardware, opcode)),
    }
}

/// gfx950 runs the code of gfx9-4-generic too.
pub(super) fn after_mfma_on_gfx950(hardware: &Hardware, window: &Window, later: &Step) -> u8 {
    let on_gfx942 = after_mfma(hardware, window, later);
    let accumulates = later.is_mfma() && !reads_factor(later, window.span);
    match window.opcode {
        _ if on_gfx942 == 0 || accumulates && later.source(2) == window.span => on_gfx942,
        v_mfma_f64_16x16x4_f64 if accumulates => 17,
        v_mfma_f64_16x16x4_f64 if later.is_valu() && later.reads(window.span) => 19,
        opcode if !is_in_core(hardware, opcode) => on_gfx942,
        opcode if passes(hardware, opcode) > 2 || accumulates && is_in_core(hardware, later.opcode()) => on_gfx942 + 1,
        _ => on_gfx942,
    }
}

/// The later product takes the result as its addend. In exactly the same registers it is mostly forwarded.
fn before_accumulating(hardware: &Hardware, window: &Window, later: &Step, passes: u8) -> u8 {
    let (first, second, is_exact) = (window.opcode, later.opcode(), later.source(2) == window.span);
    match hardware.set {
        Gfx908 => 2 * u8::from(!is_exact),
        _ if is_exact && first == v_mfma_f64_4x4x4_4b_f64 && second == first => 4,
        _ if is_exact => 2 * u8::from(hardware.set == Gfx942 && passes == 2),
        _ if is_in_core(hardware, second) && !is_in_core(hardware, first) => 0,
        _ if first == v_mfma_f64_4x4x4_4b_f64 => 4,
        _ if first == v_mfma_f64_16x16x4_f64 => 9,
        Gfx942 => passes + u8::from(is_in_core(hardware, first)),
        _ => passes + u8::from(is_double(second)),
    }
}

fn before_overwriting_addend(hardware: &Hardware, window: &Window, later: &Step) -> u8 {
    if later.is_mfma() || !later.writes(window.span) || !is_in_core(hardware, window.opcode) {
        return 0;
    }
    passes(hardware, window.opcode).saturating_sub(if hardware.set == Gfx908 { 3 } else { 1 })
}
