//! The general routines for LDS, FLAT, GLOBAL and SCRATCH instructions.

use super::spaces::{aperture, global, lds, scratch};
use super::transfer::{Outcome, fault};
use crate::execute::group::Group;
use crate::execute::op::{Op, Routine, vectorised};
use crate::fault::FaultKind;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::state::row::{Row, first_lane, keep_lanes};
use crate::state::{Flow, Wave};
use crate::uop::{Addressing, MemoryOp};

pub const GLOBAL_FROM_BASE: Routine = vectorised!(|wave, op, group| {
    let MemoryOp {
        offset, transfer, ..
    } = op.memory();
    let base = wave
        .read64(&op.src[1])
        .wrapping_add_signed((*offset).into());
    let offsets = wave.read_rows(&op.src[0])[0];
    let outcome = global(wave, op.pc, transfer, group, base, &offsets, wave.exec());
    group.finish(outcome)
});

/// For 64-bit addresses. Lanes whose addresses have the same high word are taken together.
pub const FLAT: Routine = vectorised!(|wave, op, group| {
    let MemoryOp {
        addressing,
        offset,
        transfer,
    } = op.memory();
    let mut left = wave.exec();
    while left != 0 {
        let [low, high] = wave.read_rows(&op.src[0]);
        let segment = high[first_lane(left)];
        let lanes = keep_lanes(left, |lane| high[lane] == segment);
        let offsets = *low;
        let base = u64::from(segment) << 32;
        let outcome =
            if *addressing == Addressing::Flat && matches!(base, LDS_APERTURE | SCRATCH_APERTURE) {
                aperture(wave, op.memory(), group, base, &offsets, lanes)
            } else {
                global(
                    wave,
                    op.pc,
                    transfer,
                    group,
                    base.wrapping_add_signed((*offset).into()),
                    &offsets,
                    lanes,
                )
            };
        if outcome.is_err() {
            return group.finish(outcome);
        }
        left &= !lanes;
    }
    Flow::Next
});

pub const LDS: Routine = vectorised!(|wave, op, group| {
    let MemoryOp {
        offset, transfer, ..
    } = op.memory();
    let offsets = offsets(wave, op, *offset as u32);
    let outcome = lds(wave, transfer, group, &offsets, wave.exec());
    group.finish(outcome)
});

pub const SCRATCH: Routine = vectorised!(|wave, op, group| {
    let MemoryOp {
        offset, transfer, ..
    } = op.memory();
    let offsets = offsets(
        wave,
        op,
        wave.read32(&op.src[1]).wrapping_add_signed(*offset),
    );
    let outcome = scratch(
        wave,
        transfer,
        group,
        wave.flat_scratch_base(),
        &offsets,
        wave.exec(),
    );
    group.finish(outcome)
});

/// An offset beyond the group's LDS is let through, since the access will ignore it.
pub fn check_lds_limit(wave: &Wave, op: &Op, group: &Group, offset: u32) -> Outcome {
    let offsets = offsets(wave, op, offset);
    let limit = wave.m0();
    let is_allowed =
        |lane: usize| offsets[lane] < limit || offsets[lane] as usize >= 4 * group.lds.len();
    match wave.exec() & !keep_lanes(wave.exec(), is_allowed) {
        0 => Ok(()),
        bad => fault(bad, |lane| FaultKind::BeyondM0 {
            offset: offsets[lane],
            limit,
        }),
    }
}

/// The first source, plus `more`.
#[inline(always)]
pub fn offsets(wave: &Wave, op: &Op, more: u32) -> Row {
    let addresses = &wave.read_rows(&op.src[0])[0];
    Row::from_fn(|lane| addresses[lane].wrapping_add(more))
}
