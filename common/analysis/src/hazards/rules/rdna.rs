//! GFX10 and later. They interlock most things, and time alone seldom cures what is left.

use wavekit_isa::Opcode::*;
use wavekit_isa::{
    Access, AluWait, Atomic, Flags, Format, Hazard, Immediate, Info, Unit, WaitCount,
};

use super::{fixed, open_if, transcendental_writes, valu_writes_vector};
use crate::hazards::Step;
use crate::hazards::rule::{Closes, Rule, Window};
use crate::hazards::step::Span;

const DEALLOC_VGPRS: u16 = 3;

pub(super) static RULES: &[Rule] = &[
    Rule {
        hazard: Hazard::VmemSgprOverwritten,
        opens: |step, spans| {
            open_if(
                step.is_lane_memory(),
                spans,
                step.all_reads().filter(|span| span.is_scalar()),
            )
        },
        closes: Closes::With {
            remedy: "`s_waitcnt_depctr depctr_vm_vsrc(0)` or a VALU instruction",
            forbids: |window, later| !later.is_valu() && later.writes(window.span),
            lasts: |_, later| {
                !(later.is_valu()
                    || drains(later, AluWait::MEMORY_SOURCES)
                    || (later.opcode() == s_waitcnt && later.inst.simm16 == 0))
            },
        },
    },
    Rule {
        hazard: Hazard::SmemSgprOverwritten,
        opens: |step, spans| {
            open_if(
                step.unit == Unit::ScalarMemory,
                spans,
                step.reads.iter().copied(),
            )
        },
        closes: Closes::With {
            remedy: "an SALU instruction, such as `s_mov_b32 null, 0`,",
            forbids: |window, later| later.is_valu() && later.changes(window.span),
            lasts: |_, later| !separates_from_scalar_load(later),
        },
    },
    Rule {
        hazard: Hazard::ExecReadToCmpx,
        opens: |step, spans| {
            open_if(
                !step.is_valu() && step.all_reads().any(|span| span.overlaps(Span::EXEC)),
                spans,
                [Span::EXEC],
            );
        },
        closes: Closes::With {
            remedy: "`s_waitcnt_depctr depctr_sa_sdst(0)`",
            forbids: |_, later| later.is_valu() && later.changes(Span::EXEC),
            lasts: |_, later| {
                !(drains(later, AluWait::SALU_SGPRS)
                    || (later.is_valu() && has_scalar_result(later)))
            },
        },
    },
    Rule {
        hazard: Hazard::LdsBranchVmem,
        opens: |step, spans| open_if(names_its_memory(step), spans, [Span::NONE]),
        closes: Closes::With {
            remedy: "`s_waitcnt_vscnt null, 0`",
            forbids: |window, later| {
                let reaches_lds = |info: &Info| info.unit() == Unit::Lds || info.has(Flags::TO_LDS);
                window.is_armed
                    && names_its_memory(later)
                    && reaches_lds(window.opcode.info()) != reaches_lds(later.info)
            },
            lasts: |window, later| {
                window.is_armed |= later.info.immediate == Some(Immediate::Branch);
                !(names_its_memory(later)
                    || (later.opcode() == s_waitcnt_vscnt && later.inst.simm16 == 0))
            },
        },
    },
    Rule {
        hazard: Hazard::FloatAtomicToDenormMode,
        opens: |step, spans| {
            open_if(
                step.unit == Unit::VectorMemory && is_float_atomic(step),
                spans,
                [Span::NONE],
            )
        },
        closes: Closes::After {
            longest: 3,
            needed: |_, _, later| {
                if later.opcode() == s_denorm_mode {
                    3
                } else {
                    0
                }
            },
            lasts: |_, later| {
                let waits = [
                    s_waitcnt,
                    s_waitcnt_vscnt,
                    s_waitcnt_vmcnt,
                    s_waitcnt_expcnt,
                    s_waitcnt_lgkmcnt,
                    s_wait_idle,
                ];
                !later.is_valu() && !waits.contains(&later.opcode())
            },
        },
    },
    Rule {
        hazard: Hazard::CmpxToPermlane,
        opens: |step, spans| {
            open_if(
                step.info.format == Format::Vopc && step.changes(Span::EXEC),
                spans,
                [Span::EXEC],
            )
        },
        closes: Closes::With {
            remedy: "a VALU instruction other than `v_nop`",
            forbids: |_, later| later.info.has(Flags::PERMUTES_LANES),
            lasts: |_, later| !later.is_valu() || later.opcode() == v_nop,
        },
    },
    Rule {
        hazard: Hazard::TranscendentalResult,
        opens: transcendental_writes,
        closes: Closes::With {
            remedy: "`s_waitcnt_depctr depctr_va_vdst(0)`",
            forbids: |window, later| later.is_valu() && later.reads_part(window.span, window.half),
            lasts: outlasts_transcendental,
        },
    },
    Rule {
        hazard: Hazard::MaskOverwritten,
        opens: |step, spans| {
            let mask = step.mask();
            open_if(
                step.is_valu() && mask != Span::NONE && !mask.overlaps(Span::EXEC),
                spans,
                [mask],
            );
        },
        closes: Closes::With {
            remedy: "`s_waitcnt_depctr depctr_sa_sdst(0)`, after the SALU write of the mask,",
            forbids: |window, later| {
                window.is_armed && !later.is_lane_memory() && later.reads(window.span)
            },
            lasts: outlasts_mask,
        },
    },
    partial_forwarding::<1>(),
    partial_forwarding::<2>(),
    partial_forwarding::<3>(),
    Rule {
        hazard: Hazard::DeallocWithoutNop,
        opens: |step, spans| open_if(step.opcode() != s_nop, spans, [Span::NONE]),
        closes: fixed!(1, |_, later| later.opcode() == s_sendmsg
            && later.inst.simm16 == DEALLOC_VGPRS),
    },
    Rule {
        hazard: Hazard::WmmaResult,
        opens: |step, spans| {
            open_if(
                step.info.has(Flags::MATRIX),
                spans,
                step.writes.first().copied(),
            )
        },
        closes: Closes::With {
            remedy: "a VALU instruction, such as `v_nop`,",
            forbids: |window, later| {
                later.info.has(Flags::MATRIX) && later.reads_factor(window.span)
            },
            lasts: |_, later| !later.is_valu(),
        },
    },
];

/// One instruction may not read two fresh results between whose making the SALU wrote EXEC. The
/// second result is that of the `NTH` VALU instruction after the first. The window counts those
/// instructions, and the write of EXEC arms it.
const fn partial_forwarding<const NTH: u8>() -> Rule {
    Rule {
        hazard: Hazard::PartialForwarding,
        opens: valu_writes_vector,
        closes: Closes::With {
            remedy: "`s_waitcnt_depctr depctr_va_vdst(0)`",
            forbids: |window, later| {
                // LLVM lets it pass if a third source is fresher still, and the window does not
                // remember that.
                let is_certain = window.passed == NTH
                    || later.reads.iter().all(|&span| {
                        span.is_scalar() || span == window.span || span == window.second
                    });
                later.is_valu()
                    && later.reads_part(window.span, window.half)
                    && later.reads_part(window.second, window.second_half)
                    && is_certain
            },
            lasts: |window, later| {
                if !later.is_valu() {
                    window.is_armed |= later.changes(Span::EXEC);
                    return !(later.is_lane_memory() || drains(later, AluWait::VALU_VGPRS));
                }
                let is_overwritten = later.writes(window.span) || later.writes(window.second);
                window.passed += 1;
                if window.passed == NTH {
                    window.second = later
                        .writes
                        .first()
                        .copied()
                        .filter(|span| span.is_vector())
                        .unwrap_or(Span::NONE);
                    window.second_half = later.result_half();
                }
                !is_overwritten
                    && (window.is_armed || window.passed < NTH)
                    && window.passed <= NTH + 4
            },
        },
    }
}

fn drains(step: &Step, counter: AluWait) -> bool {
    AluWait::of(&step.inst).contains(counter)
}

/// NULL counts, since the result still takes its way to the scalar registers.
fn has_scalar_result(step: &Step) -> bool {
    step.info.has(Flags::WRITES_EXEC)
        || step
            .inst
            .dst
            .iter()
            .any(|result| result.is_scalar_register())
}

fn names_its_memory(step: &Step) -> bool {
    step.is_lane_memory() && step.info.format != Format::Flat
}

fn is_float_atomic(step: &Step) -> bool {
    use Atomic::*;
    matches!(
        step.info.access,
        Some(Access::Atomic(
            AddFloat | MinFloat | MaxFloat | CompareSwapFloat
        ))
    )
}

fn separates_from_scalar_load(step: &Step) -> bool {
    match step.opcode() {
        s_waitcnt => WaitCount::from_simm16(step.info.generation(), step.inst.simm16).lgkm == 0,
        s_waitcnt_lgkmcnt => step.inst.simm16 == 0,
        s_version | s_waitcnt_vscnt | s_waitcnt_vmcnt | s_waitcnt_expcnt => false,
        _ => step.is_salu() && step.info.format != Format::Sopp,
    }
}

/// The result is safe after six VALU instructions or two transcendental ones. The first of those
/// arms the window.
fn outlasts_transcendental(window: &mut Window, later: &Step) -> bool {
    if later.is_valu() {
        window.passed += 1;
    }
    let is_late = window.passed >= 6 || window.is_armed && later.is_transcendental();
    window.is_armed |= later.is_transcendental();
    !(is_late || later.is_lane_memory() || drains(later, AluWait::VALU_VGPRS))
}

/// The SALU's write of the mask arms the window. Until then, any other scalar source of the VALU
/// displaces it, and so does a mask that the VALU writes there.
fn outlasts_mask(window: &mut Window, later: &Step) -> bool {
    window.is_armed |= later.is_salu() && later.writes(window.span);
    let displaces = || {
        later.inst.literal().is_some()
            || later.writes.contains(&window.span)
            || later
                .reads
                .iter()
                .any(|span| span.is_scalar() && !span.overlaps(Span::EXEC))
    };
    !(drains(later, AluWait::SALU_SGPRS) || (!window.is_armed && later.is_valu() && displaces()))
}
