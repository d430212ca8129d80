//! Scalar memory instructions. Their [`Transfer`] names SGPRs where others name rows.
//!
//! The first source is the base or the descriptor, the second a scalar offset, and `parameter` the immediate one.

use super::atomic::Word;
use super::{Resource, Transfer, device};
use crate::FaultKind;
use crate::lanes::Row;
use crate::op::{Flow, Op, Routine, plain};
use crate::watch::Touch;
use crate::wave::{Group, Wave};
use wavekit_isa::{Access, Element};

pub const FROM_BASE: Routine = plain!(|wave, op, group| {
    let address = wave.pair(op.src[0].index).wrapping_add(offset(wave, op));
    access(wave, op, group, address, op.transfer.words.into())
});

/// A short routine for a load from a base that nobody watches, if there is one for so many words.
pub fn short_load(words: u8) -> Option<Routine> {
    #[inline(always)]
    fn load<const WORDS: usize>(wave: &mut Wave, op: &Op, group: &mut Group) -> Flow {
        let address = wave.pair(op.src[0].index).wrapping_add(offset(wave, op)) & !3;
        let range = group.view.hint(op.origin.pc, false).filter(|range| range.holds(address, 4 * WORDS as u64));
        let registers = op.transfer.result.and_then(|first| wave.scalars().get_mut(first.into()..)?.first_chunk_mut());
        let Some((range, registers)) = range.zip(registers) else { return op.run_instead(FROM_BASE, wave, group) };
        // SAFETY: the range holds all the words, and host memory is aligned as device memory is.
        *registers = unsafe { range.host(address).cast::<[u32; WORDS]>().read() };
        Flow::Next
    }
    Some(match words {
        1 => plain!(|wave, op, group| load::<1>(wave, op, group)),
        2 => plain!(|wave, op, group| load::<2>(wave, op, group)),
        4 => plain!(|wave, op, group| load::<4>(wave, op, group)),
        8 => plain!(|wave, op, group| load::<8>(wave, op, group)),
        _ => return None,
    })
}

/// Words beyond the buffer's end read as 0 and are not written.
pub const FROM_BUFFER: Routine = plain!(|wave, op, group| {
    let (resource, offset) = (Resource::read(wave, op.src[0].index), offset(wave, op));
    let size = u64::from(resource.records()) * u64::from(resource.stride().max(1));
    let all = usize::from(op.transfer.words);
    let fitting = all.min((size.saturating_sub(offset & !3) / 4) as usize);
    let words = if op.transfer.is_atomic() && fitting < all { 0 } else { fitting };
    if let Some(first) = op.transfer.result {
        wave.scalars()[first.into()..][words..all].fill(0);
    }
    if words == 0 { Flow::Next } else { access(wave, op, group, resource.base().wrapping_add(offset), words) }
});

#[inline(always)]
fn offset(wave: &Wave, op: &Op) -> u64 {
    op.parameter.wrapping_add(wave.read32(&op.src[1]).into())
}

#[inline(always)]
fn access(wave: &mut Wave, op: &Op, group: &mut Group, address: u64, words: usize) -> Flow {
    let transfer = &op.transfer;
    // The hardware ignores the bits that would misalign it.
    let size = transfer.size().min(4 * words as u32);
    let address = address & !u64::from(size.min(4) - 1);
    let range = match group.view.find(op.origin.pc, address, size, transfer.writes()) {
        Ok(range) => range,
        Err(kind) => return group.fail(wave.first_active_lane(), kind),
    };
    if let Some(touches) = &mut group.touches {
        let (transfer, lane) = (Transfer { words: words as u8, ..*transfer }, 1 << wave.first_active_lane());
        touches.push(Touch { is_scalar: true, ..Touch::new(device(range), &transfer, address, &Row::splat(0), lane) });
    }
    let host = range.host(address).cast::<u32>();
    let registers = &mut wave.scalars()[transfer.result.unwrap_or(transfer.data[0]).into()..][..words];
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
                (0..).zip(pairs).for_each(|(index, pair)| *pair = host.cast::<[u32; 2]>().add(index).read());
                rest.iter_mut().for_each(|last| *last = host.add(words - 1).read());
            }
            (Access::Store(_), registers) => host.copy_from(registers.as_ptr(), words),
            (Access::Atomic(_), _) if !address.is_multiple_of(size.into()) => {
                return group.fail(wave.first_active_lane(), FaultKind::MisalignedAtomic { size });
            }
            (Access::Atomic(operation), [_]) => {
                let old = u32::update(host, operation, transfer.data.map(|index| wave.scalar(index)));
                transfer.result.into_iter().for_each(|index| wave.set_scalar(index, old));
            }
            (Access::Atomic(operation), _) => {
                let old = u64::update(host.cast(), operation, transfer.data.map(|index| wave.pair(index)));
                transfer.result.into_iter().for_each(|index| wave.set_pair(index, old));
            }
        }
    }
    Flow::Next
}
