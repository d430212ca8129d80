//! Scalar memory instructions. Their [`Transfer`] names SGPRs where others name rows.

use super::atomic::Word;
use super::buffer::descriptor;
use super::spaces::device;
use crate::execute::group::Group;
use crate::execute::memory_access::MemoryAccess;
use crate::execute::op::{Op, Routine, baseline};
use crate::fault::FaultKind;
use crate::state::row::Row;
use crate::state::{Flow, Wave};
use crate::uop::Transfer;
use wavekit_isa::{Access, Element};

pub const FROM_BASE: Routine = baseline!(|wave, op, group| {
    let address = wave.pair(op.src[0].index).wrapping_add(offset(wave, op));
    access(wave, op, group, address, op.memory().transfer.words.into())
});

/// A quicker [`FROM_BASE`] for a load of so many words, which records nothing for an observer.
pub fn load_shortcut(words: u8) -> Routine {
    #[inline(always)]
    fn load<const WORDS: usize>(wave: &mut Wave, op: &Op, group: &mut Group) -> Flow {
        let address = wave.pair(op.src[0].index).wrapping_add(offset(wave, op)) / 4 * 4;
        let range = group
            .view
            .hint(op.pc, false)
            .filter(|range| range.holds(address, 4 * WORDS as u64));
        let registers = op
            .memory()
            .transfer
            .result
            .and_then(|first| wave.scalars().get_mut(first.into()..)?.first_chunk_mut());
        let Some((range, registers)) = range.zip(registers) else {
            return op.run_instead(FROM_BASE, wave, group);
        };
        // SAFETY: the range holds all the words, and host memory is aligned as device memory is.
        *registers = unsafe { range.host(address).cast::<[u32; WORDS]>().read() };
        Flow::Next
    }
    match words {
        1 => baseline!(|wave, op, group| load::<1>(wave, op, group)),
        2 => baseline!(|wave, op, group| load::<2>(wave, op, group)),
        4 => baseline!(|wave, op, group| load::<4>(wave, op, group)),
        8 => baseline!(|wave, op, group| load::<8>(wave, op, group)),
        _ => FROM_BASE,
    }
}

/// Words beyond the buffer's end read as 0 and are not written.
pub const FROM_BUFFER: Routine = baseline!(|wave, op, group| {
    let descriptor = descriptor(wave, op, 0);
    let offset = offset(wave, op);
    let size = u64::from(descriptor.records()) * u64::from(descriptor.stride().max(1));
    let all = usize::from(op.memory().transfer.words);
    let fitting = all.min((size.saturating_sub(offset / 4 * 4) / 4) as usize);
    let words = if op.memory().transfer.is_atomic() && fitting < all {
        0
    } else {
        fitting
    };
    if let Some(first) = op.memory().transfer.result {
        wave.scalars()[first.into()..][words..all].fill(0);
    }
    if words == 0 {
        Flow::Next
    } else {
        access(
            wave,
            op,
            group,
            descriptor.base().wrapping_add(offset),
            words,
        )
    }
});

#[inline(always)]
fn offset(wave: &Wave, op: &Op) -> u64 {
    u64::from(wave.read32(&op.src[1])).wrapping_add_signed(op.memory().offset.into())
}

#[inline(always)]
fn access(wave: &mut Wave, op: &Op, group: &mut Group, address: u64, words: usize) -> Flow {
    let transfer = &op.memory().transfer;
    // The hardware ignores the bits that would misalign it.
    let size = transfer.size().min(4 * words as u32);
    let dropped_bytes = address as u8 & (size.min(4) - 1) as u8;
    let address = address - u64::from(dropped_bytes);
    let range = match group.view.find(op.pc, address, size, transfer.writes()) {
        Ok(range) => range,
        Err(kind) => return group.fail(wave.first_active_lane(), kind),
    };
    if let Some(accesses) = &mut group.accesses {
        let transfer = Transfer {
            words: words as u8,
            ..*transfer
        };
        let lane = 1 << wave.first_active_lane();
        accesses.push(MemoryAccess {
            is_scalar: true,
            dropped_bytes,
            ..MemoryAccess::new(device(range), &transfer, address, &Row::splat(0), lane)
        });
    }
    let host = range.host(address).cast::<u32>();
    let registers = &mut wave.scalars()[transfer.first_register()..][..words];
    // SAFETY: the range holds all the words, and host memory is aligned as device memory is.
    unsafe {
        match (transfer.access, registers) {
            (Access::Load(Element::U8), [one]) => *one = host.cast::<u8>().read().into(),
            (Access::Load(Element::I8), [one]) => *one = host.cast::<i8>().read() as u32,
            (Access::Load(Element::U16), [one]) => *one = host.cast::<u16>().read().into(),
            (Access::Load(Element::I16), [one]) => *one = host.cast::<i16>().read() as u32,
            (Access::Load(_), [one]) => *one = host.read(),
            (Access::Load(_), registers) => {
                let (pairs, rest) = registers.as_chunks_mut::<2>();
                (0..)
                    .zip(pairs)
                    .for_each(|(index, pair)| *pair = host.cast::<[u32; 2]>().add(index).read());
                rest.iter_mut()
                    .for_each(|last| *last = host.add(words - 1).read());
            }
            (Access::Store(_), registers) => host.copy_from(registers.as_ptr(), words),
            (Access::Atomic(_), _) if !address.is_multiple_of(size.into()) => {
                return group.fail(
                    wave.first_active_lane(),
                    FaultKind::MisalignedAtomic { size },
                );
            }
            (Access::Atomic(operation), [_]) => {
                let old = u32::update(
                    host,
                    operation,
                    transfer.data.map(|index| wave.scalar(index)),
                );
                transfer
                    .result
                    .into_iter()
                    .for_each(|index| wave.set_scalar(index, old));
            }
            (Access::Atomic(operation), _) => {
                let old = u64::update(
                    host.cast(),
                    operation,
                    transfer.data.map(|index| wave.pair(index)),
                );
                transfer
                    .result
                    .into_iter()
                    .for_each(|index| wave.set_pair(index, old));
            }
        }
    }
    Flow::Next
}
