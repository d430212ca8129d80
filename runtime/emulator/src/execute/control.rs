//! Branches, barriers and whatever else changes no register.

use super::access::check_lds_limit;
use super::op::{Routine, baseline, fields};
use crate::state::Flow;
use crate::uop::{ControlOp, Flag};
use std::sync::atomic::{Ordering, fence};

pub fn routine(operation: &ControlOp) -> Routine {
    macro_rules! branch_if {
        (|$wave:ident| $condition:expr) => {
            baseline!(|$wave, _, _| if $condition { Flow::Jump } else { Flow::Next })
        };
    }
    match *operation {
        ControlOp::Jump { .. } => baseline!(|_, _, _| Flow::Jump),
        ControlOp::Branch { flag, value, .. } => match (flag, value) {
            (Flag::Scc, true) => branch_if!(|wave| wave.scc),
            (Flag::Scc, false) => branch_if!(|wave| !wave.scc),
            (Flag::VccIsZero, true) => branch_if!(|wave| wave.vcc() == 0),
            (Flag::VccIsZero, false) => branch_if!(|wave| wave.vcc() != 0),
            (Flag::ExecIsZero, true) => branch_if!(|wave| wave.exec() == 0),
            (Flag::ExecIsZero, false) => branch_if!(|wave| wave.exec() != 0),
        },
        ControlOp::JumpIndirect { .. } => baseline!(|wave, op, _| {
            fields!(op, Control(ControlOp::JumpIndirect { next }));
            wave.pc = wave.read64(&op.src[0]);
            wave.set_pair(op.dst, next);
            Flow::JumpToPc
        }),
        ControlOp::SetMode { .. } => baseline!(|wave, op, _| {
            fields!(op, Control(ControlOp::SetMode { field, next }));
            wave.mode = wave.mode.with_field(field, wave.read32(&op.src[0]));
            wave.pc = next;
            Flow::JumpToPc
        }),
        ControlOp::Barrier { .. } => baseline!(|_, _, _| Flow::Barrier),
        ControlOp::Signal { .. } => baseline!(|wave, op, group| {
            fields!(op, Control(ControlOp::Signal { tells_if_first }));
            if tells_if_first {
                wave.scc = !group.is_barrier_signalled;
            }
            group.is_barrier_signalled = true;
            Flow::Next
        }),
        ControlOp::Yield { .. } => baseline!(|_, _, _| Flow::Yield),
        ControlOp::End => baseline!(|_, _, _| Flow::End),
        ControlOp::Fault(_) => baseline!(|wave, op, group| {
            fields!(op, Control(ControlOp::Fault(ref kind)));
            group.fail(wave.first_active_lane(), kind.clone())
        }),
        ControlOp::Interrupt => baseline!(|wave, _, group| {
            if let Some(interrupt) = &group.interrupts {
                interrupt(wave.m0());
            }
            Flow::Next
        }),
        ControlOp::Fence => baseline!(|_, _, _| {
            fence(Ordering::SeqCst);
            Flow::Next
        }),
        ControlOp::CheckLdsLimit { .. } => baseline!(|wave, op, group| {
            fields!(op, Control(ControlOp::CheckLdsLimit { offset }));
            let outcome = check_lds_limit(wave, op, group, offset);
            group.finish(outcome)
        }),
        ControlOp::StartInstruction(_) => baseline!(|_, _, _| Flow::Next),
    }
}
