//! Checks the lanes' addresses in device memory, LDS and private memory, and finds them on the
//! host.

use super::transfer::{Outcome, fault};
use crate::execute::group::{Group, LaneFault};
use crate::execute::memory_access::{MemoryAccess, Space};
use crate::fault::FaultKind;
use crate::memory::{Access, Range, SCRATCH_APERTURE};
use crate::state::row::{LANES, Row, first_lane, keep_lanes, lanes_of};
use crate::state::{JUNK, Wave};
use crate::uop::{MemoryOp, Transfer};

/// Bytes between a work-item's successive words in scratch.
const SCRATCH_STRIDE: u32 = 4 * LANES as u32;

/// Accesses device memory at `base` plus `offsets`. One vectorised comparison shows which lanes lie
/// in the same range as the first. Those are moved together, and any others go round again.
#[inline(always)]
pub fn global(
    wave: &mut Wave,
    pc: u64,
    transfer: &Transfer,
    group: &mut Group,
    base: u64,
    offsets: &Row,
    mut left: u64,
) -> Outcome {
    let span = transfer.span();
    while left != 0 {
        let lane = first_lane(left);
        let address = base.wrapping_add(offsets[lane].into());
        let found = group.view.find(pc, address, span, transfer.writes());
        let range = found.map_err(|kind| LaneFault { kind, lane })?;
        let room = |bytes: u64| bytes.min(1 << 30) as u32;
        let least = offsets[lane].saturating_sub(room(address - range.start));
        let most = offsets[lane]
            .saturating_add(room(range.start + range.size - u64::from(span) - address));
        let lanes = keep_lanes(left, |lane| {
            offsets[lane].wrapping_sub(least) <= most.wrapping_sub(least)
        });
        // SAFETY: these lanes lie whole in a range that its owner keeps valid.
        unsafe {
            if let Some(accesses) = &mut group.accesses {
                accesses
                    .push_mut(MemoryAccess::new(
                        device(range),
                        transfer,
                        base,
                        offsets,
                        lanes,
                    ))
                    .find_unchanged_lanes(&wave.rows, range.host(base));
            }
            transfer.run(wave, range.host(base), offsets, lanes, true)?;
        }
        left &= !lanes;
    }
    Ok(())
}

pub fn device(range: Range) -> Space {
    Space::Device {
        range: range.start,
        is_writable: range.access == Access::ReadWrite,
    }
}

/// The lanes among `lanes` for which `span` bytes at their offset do not fit in `words`.
#[inline(always)]
fn outside(words: &[u32], span: u32, offsets: &Row, lanes: u64) -> u64 {
    let end = (size_of_val(words) as u32 + 1).saturating_sub(span);
    lanes & !keep_lanes(lanes, |lane| offsets[lane] < end)
}

/// Lanes that are out of range read 0 and write nothing.
#[inline(always)]
pub fn skip(
    wave: &mut Wave,
    transfer: &Transfer,
    group: &mut Group,
    space: Space,
    base: u64,
    offsets: &Row,
    lanes: u64,
) {
    if lanes != 0 {
        transfer.clear_results(wave, lanes);
        if let Some(accesses) = &mut group.accesses {
            accesses.push(MemoryAccess::new(space, transfer, base, offsets, lanes));
        }
    }
}

#[inline(always)]
pub fn lds(
    wave: &mut Wave,
    transfer: &Transfer,
    group: &mut Group,
    offsets: &Row,
    lanes: u64,
) -> Outcome {
    if outside(&group.lds, transfer.span(), offsets, lanes) != 0 {
        return lds_out_of_range(wave, transfer, group, offsets, lanes);
    }
    let host = group.lds.as_mut_ptr().cast();
    // SAFETY: every lane's span lies in the LDS.
    unsafe {
        if let Some(accesses) = &mut group.accesses {
            accesses
                .push_mut(MemoryAccess::new(Space::Lds, transfer, 0, offsets, lanes))
                .find_unchanged_lanes(&wave.rows, host);
        }
        transfer.run(wave, host, offsets, lanes, false)
    }
}

/// The hardware forgives an offset beyond the group's LDS, and rocBLAS clears registers by reading
/// from one.
#[inline(never)]
fn lds_out_of_range(
    wave: &mut Wave,
    transfer: &Transfer,
    group: &mut Group,
    offsets: &Row,
    lanes: u64,
) -> Outcome {
    // Word by word, since the two addresses of a `ds_read2` may be one transfer.
    for (skipped, word) in transfer.pieces() {
        let offsets = Row::from_fn(|lane| offsets[lane].wrapping_add(skipped));
        let beyond = outside(&group.lds, word.span(), &offsets, lanes);
        lds(wave, &word, group, &offsets, lanes & !beyond)?;
        skip(wave, &word, group, Space::BeyondLds, 0, &offsets, beyond);
    }
    Ok(())
}

/// A flat access to LDS or to private memory.
#[inline(never)]
pub fn aperture(
    wave: &mut Wave,
    op: &MemoryOp,
    group: &mut Group,
    aperture: u64,
    offsets: &Row,
    lanes: u64,
) -> Outcome {
    let transfer = &op.transfer;
    let offsets = Row::from_fn(|lane| offsets[lane].wrapping_add(op.offset as u32));
    if aperture == SCRATCH_APERTURE {
        if transfer.is_atomic() && transfer.words > 1 {
            return fault(lanes, |_| FaultKind::WidePrivateAtomic);
        }
        return scratch(
            wave,
            transfer,
            group,
            wave.flat_scratch_base(),
            &offsets,
            lanes,
        );
    }
    let limit = size_of_val(&group.lds[..]) as u32;
    match outside(&group.lds, transfer.span(), &offsets, lanes) {
        0 => lds(wave, transfer, group, &offsets, lanes),
        bad => fault(bad, |lane| FaultKind::OutsideLds {
            offset: offsets[lane],
            limit,
            is_write: transfer.writes(),
        }),
    }
}

/// Where a lane's byte at `offset` lies, from the start of a frame.
#[inline(always)]
fn swizzled(offset: u32, lane: usize) -> u32 {
    (offset / 4).wrapping_mul(SCRATCH_STRIDE) | (lane as u32) << 2 | (offset % 4)
}

/// Accesses private memory at `offsets` from the frame at the device address `base`.
#[inline(always)]
pub fn scratch(
    wave: &mut Wave,
    transfer: &Transfer,
    group: &mut Group,
    base: u64,
    offsets: &Row,
    lanes: u64,
) -> Outcome {
    if lanes == 0 {
        return Ok(());
    }
    // Code counts a frame's place for as many lanes as its wave has, and we keep room for 64.
    let Ok(frame) = u32::try_from(
        base.wrapping_sub(wave.scratch_address)
            .saturating_mul((LANES / wave.size()) as u64),
    ) else {
        return fault(lanes, |_| FaultKind::BadScratchBase { base });
    };
    if let Some(accesses) = &mut group.accesses {
        accesses.push(record_scratch(wave, transfer, frame, offsets, lanes));
    }
    let size = transfer.size();
    let crossing = lanes & !keep_lanes(lanes, |lane| offsets[lane] % 4 + size.min(4) <= 4);
    let places = Row::from_fn(|lane| swizzled(offsets[lane], lane).wrapping_add(frame));
    let strided = Transfer {
        stride: SCRATCH_STRIDE,
        ..*transfer
    };
    match outside(&wave.scratch, strided.span(), &places, lanes) {
        _ if crossing != 0 || transfer.is_atomic() => {
            scratch_by_bytes(wave, transfer, frame, offsets, lanes)
        }
        0 => {
            let host = wave.scratch.as_mut_ptr().cast();
            // SAFETY: every lane's span lies in the scratch, which a transfer reaches in no other
            // way.
            unsafe { strided.run(wave, host, &places, lanes, false) }
        }
        bad => outside_scratch(wave, transfer, frame, offsets, bad),
    }
}

/// Also fills the scratch with junk as far as the access reaches. Most of a large stack is never
/// reached.
#[inline(always)]
fn record_scratch(
    wave: &mut Wave,
    transfer: &Transfer,
    frame: u32,
    offsets: &Row,
    lanes: u64,
) -> MemoryAccess {
    let offsets = Row::from_fn(|lane| offsets[lane].wrapping_add(frame / LANES as u32));
    let access = MemoryAccess::new(Space::Private, transfer, 0, &offsets, lanes);
    let end = access.shape.highest as usize + transfer.size() as usize;
    let end = (end.div_ceil(4) * LANES).clamp(wave.junked_scratch, wave.scratch.len());
    wave.scratch[std::mem::replace(&mut wave.junked_scratch, end)..end].fill(JUNK);
    access
}

#[cold]
fn outside_scratch(
    wave: &Wave,
    transfer: &Transfer,
    frame: u32,
    offsets: &Row,
    lanes: u64,
) -> Outcome {
    let limit = (4 * wave.scratch.len() / LANES) as u32;
    let is_write = transfer.writes();
    let offset = |lane: usize| offsets[lane].wrapping_add(frame / LANES as u32);
    fault(lanes, |lane| FaultKind::OutsideScratch {
        offset: offset(lane),
        limit,
        is_write,
    })
}

/// For values whose bytes are not next to each other in scratch: each is gathered, accessed and put
/// back.
#[inline(never)]
fn scratch_by_bytes(
    wave: &mut Wave,
    transfer: &Transfer,
    frame: u32,
    offsets: &Row,
    lanes: u64,
) -> Outcome {
    for lane in lanes_of(lanes) {
        let place = |byte: u32| {
            swizzled(offsets[lane].wrapping_add(byte), lane).wrapping_add(frame) as usize
        };
        let places = (0..transfer.size()).map(place);
        if places.clone().any(|place| place >= 4 * wave.scratch.len()) {
            return outside_scratch(wave, transfer, frame, offsets, 1 << lane);
        }
        let mut value = [0u64; 2];
        for (byte, place) in bytemuck::bytes_of_mut(&mut value)
            .iter_mut()
            .zip(places.clone())
        {
            *byte = bytemuck::cast_slice(&wave.scratch)[place];
        }
        // SAFETY: a transfer of consecutive words spans at most these 16 bytes.
        unsafe {
            transfer.run(
                wave,
                value.as_mut_ptr().cast(),
                &Row::splat(0),
                1 << lane,
                false,
            )?
        };
        for (&byte, place) in bytemuck::bytes_of(&value).iter().zip(places) {
            bytemuck::cast_slice_mut(&mut wave.scratch)[place] = byte;
        }
    }
    Ok(())
}
