//! GFX6 to GFX9, where results pass between units without an interlock.

use wavekit_isa::Opcode::*;
use wavekit_isa::{
    Faults, Flags, Form, Format, HardwareField, Hazard, Inst, Number, Processor, Select, Type, Unit,
};

use super::{
    always, fixed, open_if, transcendental_writes, valu_writes_exec, valu_writes_scalar,
    valu_writes_vector,
};
use crate::hazards::Step;
use crate::hazards::rule::{Closes, Rule, Window};
use crate::hazards::step::{Span, Spans};

pub(super) static RULES: &[Rule] = &[
    Rule {
        hazard: Hazard::ValuSgprToSmem,
        opens: valu_writes_scalar,
        closes: fixed!(4, |window, later| later.unit == Unit::ScalarMemory
            && later.reads(window.span)),
    },
    Rule {
        hazard: Hazard::SaluToScalarBufferLoad,
        opens: |step, spans| open_if(step.is_salu(), spans, step.writes.iter().copied()),
        closes: fixed!(4, |window, later| later.unit == Unit::ScalarMemory
            && later.info.sources().contains(&Type::Resource)
            && later.reads(window.span)),
    },
    Rule {
        hazard: Hazard::ValuSgprToVmem,
        opens: valu_writes_scalar,
        closes: fixed!(5, |window, later| later.unit == Unit::VectorMemory
            && later.reads(window.span)),
    },
    Rule {
        hazard: Hazard::ValuSgprToLaneSelect,
        opens: valu_writes_scalar,
        closes: fixed!(4, |window, later| matches!(
            later.opcode(),
            v_readlane_b32 | v_writelane_b32
        ) && later
            .source(1)
            .overlaps(window.span)),
    },
    Rule {
        hazard: Hazard::ValuVccToDivFmas,
        opens: valu_writes_scalar,
        closes: fixed!(4, |window, later| matches!(
            later.opcode(),
            v_div_fmas_f32 | v_div_fmas_f64
        ) && later.mask().overlaps(window.span)),
    },
    Rule {
        hazard: Hazard::ValuVgprToDpp,
        opens: valu_writes_vector,
        closes: fixed!(2, |window, later| is_dpp(later) && later.reads(window.span)),
    },
    Rule {
        hazard: Hazard::ValuExecToDpp,
        opens: valu_writes_exec,
        closes: fixed!(5, |_, later| is_dpp(later)),
    },
    Rule {
        hazard: Hazard::Setreg,
        opens: |step, spans| {
            open_if(
                matches!(step.opcode(), s_setreg_b32 | s_setreg_imm32_b32),
                spans,
                [Span::NONE],
            )
        },
        closes: Closes::After {
            longest: 2,
            needed: after_setreg,
            lasts: always,
        },
    },
    Rule {
        hazard: Hazard::SaluM0,
        opens: |step, spans| open_if(step.is_salu() && step.changes(Span::M0), spans, [Span::M0]),
        closes: Closes::After {
            longest: 1,
            needed: after_m0,
            lasts: always,
        },
    },
    Rule {
        hazard: Hazard::WideStoreData,
        // An SGPR offset has already cost the cycle.
        opens: |step, spans| {
            open_if(
                !step.has_scalar_buffer_offset(),
                spans,
                late_store_data(step),
            )
        },
        closes: Closes::After {
            longest: 2,
            needed: after_wide_store,
            lasts: always,
        },
    },
    Rule {
        hazard: Hazard::ScalarClauseReplay,
        opens: |step, spans| clause_sources(Unit::ScalarMemory, step, spans),
        closes: clause!(Unit::ScalarMemory),
    },
    Rule {
        hazard: Hazard::VectorClauseReplay,
        opens: |step, spans| clause_sources(Unit::VectorMemory, step, spans),
        closes: clause!(Unit::VectorMemory),
    },
    Rule {
        hazard: Hazard::TranscendentalToValu,
        opens: transcendental_writes,
        closes: fixed!(1, |window, later| later.is_valu()
            && later.reads(window.span)
            && !later.is_transcendental()),
    },
    Rule {
        hazard: Hazard::PartialWriteToValu,
        opens: |step, spans| open_if(places_result(step), spans, step.writes.first().copied()),
        closes: fixed!(1, |window, later| later.is_valu()
            && later.reads(window.span)),
    },
    Rule {
        hazard: Hazard::ValuSgprToValu,
        opens: valu_writes_scalar,
        closes: fixed!(2, |window, later| later.is_valu()
            && later.reads(window.span)),
    },
    Rule {
        hazard: Hazard::ValuVgprToReadlane,
        opens: valu_writes_vector,
        closes: fixed!(1, |window, later| matches!(
            later.opcode(),
            v_readlane_b32 | v_readfirstlane_b32
        ) && later.reads(window.span)),
    },
    Rule {
        hazard: Hazard::ValuExecToLaneAccess,
        opens: valu_writes_exec,
        closes: fixed!(4, |_, later| matches!(
            later.opcode(),
            v_readlane_b32 | v_readfirstlane_b32 | v_writelane_b32
        )),
    },
    Rule {
        hazard: Hazard::ValuVgprToLaneSwap,
        opens: valu_writes_vector,
        closes: fixed!(2, |window, later| later.info.swaps_lanes()
            && later.reads(window.span)),
    },
    Rule {
        hazard: Hazard::CmpxToLaneSwap,
        opens: |step, spans| {
            if step.info.format == Format::Vopc {
                valu_writes_exec(step, spans);
            }
        },
        closes: fixed!(4, |_, later| later.info.swaps_lanes()),
    },
];

fn is_dpp(step: &Step) -> bool {
    matches!(step.inst.form, Form::Dpp(_))
}

/// Whether its result goes through the logic that moves bits to their place in a register.
pub(super) fn places_result(step: &Step) -> bool {
    let draws_fp4 = step.info.has(Flags::STOCHASTIC)
        && (step.info.conversion).is_some_and(|conversion| conversion.to == Number::FP4);
    if draws_fp4 || step.inst.result_part(step.info) != 0 {
        return true;
    }
    match (step.inst.form, step.info.format) {
        (Form::Sdwa(sdwa), format) => sdwa.dst_sel != Select::Dword && format != Format::Vopc,
        (_, format) => format == Format::Vop3 && step.inst.selects_high_half(Inst::RESULT),
    }
}

fn after_setreg(processor: Processor, window: &Window, later: &Step) -> u8 {
    let is_same = later.hardware_register() == window.hardware_register;
    let is_late = processor.has_fault(Faults::LATE_SETREG);
    match later.opcode() {
        s_setreg_b32 | s_setreg_imm32_b32 if is_same && !is_late => 1,
        s_setreg_b32 | s_setreg_imm32_b32 | s_getreg_b32 if is_same => 2,
        s_rfe_b64 if is_late && window.hardware_register == HardwareField::TRAP_STATUS => 1,
        _ => 0,
    }
}

fn after_m0(processor: Processor, _: &Window, later: &Step) -> u8 {
    let reads_early = match later.opcode() {
        s_sendmsg | s_sendmsghalt | s_ttracedata => true,
        s_movrels_b32 | s_movrels_b64 | s_movreld_b32 | s_movreld_b64 | ds_read_addtid_b32
        | ds_write_addtid_b32 => processor.has_fault(Faults::LATE_M0_INDEX),
        _ if later.info.has(Flags::TO_LDS | Flags::FROM_LDS) => {
            processor.has_fault(Faults::LATE_M0_INDEX)
        }
        _ => later.inst.gds,
    };
    if reads_early { 1 } else { 0 }
}

fn after_wide_store(processor: Processor, window: &Window, later: &Step) -> u8 {
    if !later.is_valu() || !later.writes(window.span) {
        return 0;
    }
    if processor.has_fault(Faults::LATE_STORE_DATA) {
        2
    } else {
        1
    }
}

/// The data of a store of more than two words, which is read a cycle late.
pub(super) fn late_store_data(step: &Step) -> Option<Span> {
    let is_store = step.unit == Unit::VectorMemory && step.stores();
    is_store
        .then(|| Span::of(step.inst.data()[0]))
        .filter(|data| data.len() > 2)
}

/// Consecutive accesses of one unit are issued again together after a page fault, so they must
/// leave their sources intact. A load that overwrites its own opens a window on no register, and
/// must stand alone.
fn clause_sources(unit: Unit, step: &Step, spans: &mut Spans) {
    if step.unit == unit && !step.writes.is_empty() {
        spans.extend(step.reads.iter().copied());
        open_if(overwrites_own_source(step), spans, [Span::NONE]);
    }
}

fn overwrites_own_source(step: &Step) -> bool {
    step.writes.iter().any(|&written| step.reads(written))
}

macro_rules! clause {
    ($unit:expr) => {
        Closes::With {
            remedy: "an instruction of another kind, such as `s_nop 0`,",
            forbids: |window, later| {
                later.unit == $unit
                    && (window.span == Span::NONE
                        || later.writes(window.span)
                        || overwrites_own_source(later))
            },
            // LLVM looks back five instructions.
            lasts: |window, later| {
                window.passed += 1;
                later.unit == $unit && window.passed < 5
            },
        }
    };
}
use clause;
