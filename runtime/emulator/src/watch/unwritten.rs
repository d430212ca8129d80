//! The check for values from memory that was never written.
//!
//! Every bit of LDS, of private memory and of a buffer that began unwritten has a twin that says whether it has been
//! written. Loads and stores carry those to and from the [`Shadow`] of the registers. Copying such bits is harmless until
//! they decide an address or a branch, or reach global memory.

use super::bounds::Overhang;
use super::notes::{Effect, Notes};
use super::shadow::{Cause, Cell, Shadow};
use super::{Details, Fact, Scene, Space, Touch};
use crate::dispatch::Launch;
use crate::lanes::{LANES, lanes_of, mask_where};
use crate::op::Op;
use crate::wave::{Group, Wave};
use crate::{Checks, Contents, Copied, Earlier, Place};
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use wavekit_isa::{Access, Atomic, Element, Flags, Register};

#[derive(Default)]
pub struct Unwritten {
    shadows: Vec<Shadow>,
    /// These grow as far as they are reached. Private memory has one for each lane of each wave.
    lds: Vec<AtomicU8>,
    private: Vec<Vec<AtomicU8>>,
    /// Where the unwritten bits came from that were stored in a word of LDS, or of a wave's private memory.
    stored: FxHashMap<(Option<usize>, u64), Cause>,
}

/// The unwritten ones among the bits of `size` bytes. What is not tracked counts as written.
#[inline]
fn load(written: &[AtomicU8], at: u64, size: u32) -> u32 {
    let bytes = written.get(at as usize..).unwrap_or_default().iter().take(size as usize);
    bytes.rev().fold(0, |bits, byte| bits << 8 | u32::from(!byte.load(Relaxed)))
}

#[inline]
fn store(written: &[AtomicU8], at: u64, size: u32, unwritten: u32) {
    let bytes = written.get(at as usize..).unwrap_or_default().iter().take(size as usize);
    bytes.zip((!unwritten).to_le_bytes()).for_each(|(byte, bits)| byte.store(bits, Relaxed));
}

fn grow(written: &mut Vec<AtomicU8>, end: u64, limit: u32) {
    if end > written.len() as u64 {
        written.resize_with(end.min(limit.into()) as usize, AtomicU8::default);
    }
}

/// `sink` completes "reaches".
fn report(scene: &mut Scene, cause: Cause, lanes: u64, sink: &str, target: Option<&Touch>, copied: Option<Copied>) {
    let check = if cause.is_outside { Checks::BOUNDS } else { Checks::UNINIT };
    let memory = match cause.place {
        _ if cause.is_outside => "past the end of a buffer or variable",
        Place::Device(_) => "device memory that was never written",
        Place::Lds { .. } => "LDS that was never written",
        Place::Private { .. } => "private memory that was never written",
    };
    scene.report(Fact { check, lanes, other: Some(cause.pc), copied }, |scene, lane| Details {
        summary: format!("a value from {memory} reaches {sink}"),
        place: target.map(|touch| touch.place(scene.launch, touch.address(lane))),
        earlier: Some(Earlier {
            role: "it was read by".to_owned(),
            site: scene.site(scene.group, cause.item, cause.pc),
            place: Some(cause.place),
        }),
    });
}

impl Unwritten {
    pub fn start_group(&mut self, launch: &Launch, waves: &[Wave]) {
        self.shadows.truncate(waves.len());
        for (index, wave) in waves.iter().enumerate() {
            match self.shadows.get_mut(index) {
                Some(shadow) if shadow.is_clean() => {}
                Some(shadow) => *shadow = Shadow::new(wave.rows.len()),
                None => self.shadows.push(Shadow::new(wave.rows.len())),
            }
        }
        self.lds.clear();
        self.stored.clear();
        if launch.private_bytes > 0 {
            self.private.resize_with(waves.len() * LANES, Vec::new);
            self.private.iter_mut().for_each(Vec::clear);
        }
    }

    /// Looks at an instruction that is about to run.
    pub fn before(&mut self, scene: &mut Scene, wave: &mut Wave, group: &mut Group, notes: &Notes, body: &[Op]) {
        let shadow = &mut self.shadows[scene.wave];
        if shadow.is_clean() {
            return;
        }
        let first_lane = 1 << wave.first_active_lane();
        match notes.effect {
            Effect::Moves | Effect::Computes => {
                if let Some((cause, lanes)) = shadow.predict(wave, group, notes, body) {
                    report(scene, cause, lanes, "a branch", None, None);
                }
            }
            Effect::Accesses => {
                let active = if notes.uses_lanes { wave.exec() } else { first_lane };
                let marked = |&cell: &Cell| {
                    let cause = shadow.cause(cell)?;
                    Some((cause, active & mask_where(|lane| shadow.bits(cell, lane) != 0))).filter(|found| found.1 != 0)
                };
                if let Some((cause, lanes)) = notes.reads.iter().find_map(marked) {
                    report(scene, cause, lanes, "an address", None, None);
                }
            }
            Effect::Branches | Effect::Controls => {
                // One lane that is surely set decides a branch on VCC.
                let vcc = [1, 0].map(|word| u64::from(shadow.bits(Cell::Scalar(Register::VCC.0 + word), 0)));
                let is_decided = notes.info.has(Flags::READS_VCC) && wave.vcc() & !(vcc[0] << 32 | vcc[1]) != 0;
                let cause = notes.reads.iter().find_map(|&cell| shadow.cause(cell));
                if let Some(cause) = cause.filter(|_| notes.effect == Effect::Branches && !is_decided) {
                    report(scene, cause, first_lane, "a branch", None, None);
                }
                notes.writes.iter().for_each(|&cell| shadow.clear(cell));
            }
        }
    }

    /// Follows an op that only carries the data of a memory instruction to or from its register.
    pub fn follow_move(&mut self, index: usize, wave: &mut Wave, group: &mut Group, op: &Op) {
        let shadow = &mut self.shadows[index];
        if !shadow.is_clean() {
            std::mem::swap(&mut wave.rows, &mut shadow.rows);
            op.run(wave, group);
            std::mem::swap(&mut wave.rows, &mut shadow.rows);
            shadow.settle(Cell::Row(op.dst), shadow.cause(Cell::Row(op.src[0].index)));
        }
    }

    /// The overhang of a load counts as unwritten.
    pub fn transfer(&mut self, scene: &mut Scene, touch: &Touch, contents: Option<&Contents>, overhang: Overhang) {
        let Unwritten { shadows, lds, private, stored } = self;
        let (shadow, transfer, launch) = (&mut shadows[scene.wave], &touch.transfer, scene.launch);
        let is_wanted = launch.checks.contains(Checks::UNINIT);
        let end = |lane: usize| touch.address(lane) + u64::from(transfer.span());
        let first_lane = scene.wave * LANES;
        let (start, shared): (u64, Option<&[AtomicU8]>) = match touch.space {
            _ if !is_wanted => (0, Some(&[])),
            Space::Nowhere | Space::BeyondLds => (0, Some(&[])),
            Space::Device { .. } => {
                contents.and_then(Contents::written).map_or((0, Some(&[])), |(at, bits)| (at, Some(bits)))
            }
            Space::Lds => {
                grow(lds, u64::MAX, launch.packet.group_segment_size);
                (0, Some(lds))
            }
            Space::Private => {
                let limit = launch.packet.private_segment_size;
                lanes_of(touch.lanes).for_each(|lane| grow(&mut private[first_lane + lane], end(lane), limit));
                (0, None)
            }
        };
        if shadow.is_clean() && overhang.lanes == 0 && shared.is_some_and(<[_]>::is_empty) {
            return;
        }
        let written = |lane: usize| shared.unwrap_or_else(|| &private[first_lane + lane]);
        let at = |lane: usize, skipped: u32| touch.address(lane).wrapping_sub(start).wrapping_add(skipped.into());
        let cell = |first: u16, word: u16| match touch.is_scalar {
            true => Cell::Scalar(first + word),
            false => Cell::Row(first + word),
        };
        let cause_at = |scene: &Scene, lane: usize, skipped: u32| Cause {
            pc: scene.pc,
            item: scene.item(lane),
            place: touch.place(launch, touch.address(lane) + u64::from(skipped)),
            is_outside: overhang.lanes >> lane & 1 != 0,
            is_computed: false,
        };
        let owner = (touch.space == Space::Private).then_some(scene.wave);
        let key = |lane: usize, skipped: u32| (owner, at(lane, skipped) / 4);
        let is_local = matches!(touch.space, Space::Lds | Space::Private);
        if transfer.writes() {
            check_store(scene, shadow, touch, |word| cell(transfer.data[0], word));
        }

        for (word, skipped, size) in touch.words() {
            let data = cell(transfer.data[0], word);
            if let Access::Store(_) = transfer.access {
                for lane in lanes_of(touch.lanes) {
                    store(written(lane), at(lane, skipped), size, shadow.bits(data, lane));
                }
                if let Some(cause) = shadow.cause(data).filter(|_| is_local) {
                    let marked = lanes_of(touch.lanes).filter(|&lane| shadow.bits(data, lane) != 0);
                    stored.extend(marked.map(|lane| (key(lane, skipped), cause)));
                }
                continue;
            }
            let outside = !u32::MAX
                .unbounded_shr(8 * (4 * u32::from(word) + 4 + overhang.bytes).saturating_sub(transfer.size().max(4)));
            let result = transfer.result.filter(|&first| !touch.is_scalar || first < Register::NULL.0);
            let (result, mut marked) = (result.map(|first| cell(first, word)), 0u64);
            for lane in lanes_of(touch.lanes) {
                let bits = load(written(lane), at(lane, skipped), size)
                    | if overhang.lanes >> lane & 1 == 0 { 0 } else { outside };
                marked |= u64::from(bits != 0) << lane;
                let bits = match transfer.access {
                    Access::Load(Element::I8) => bits as i8 as u32,
                    Access::Load(Element::I16) => bits as i16 as u32,
                    Access::Atomic(operation) => {
                        let kept = if operation == Atomic::Swap { 0 } else { bits };
                        store(written(lane), at(lane, skipped), size, kept | shadow.bits(data, lane));
                        bits
                    }
                    _ => bits,
                };
                result.into_iter().for_each(|result| shadow.set_bits(result, lane, bits));
            }
            let cause = lanes_of(marked).next().map(|lane| {
                let earlier = stored.get(&key(lane, skipped)).filter(|_| is_local);
                earlier.copied().unwrap_or_else(|| cause_at(scene, lane, skipped))
            });
            result.into_iter().for_each(|result| shadow.settle(result, cause));
            if let (Some(cause), Space::Device { .. }, Access::Atomic(operation)) =
                (cause, touch.space, transfer.access)
                && operation != Atomic::Swap
            {
                report(scene, cause, marked, "global memory, through an atomic update", None, None);
            }
        }
    }
}

/// Reports the lanes that store unwritten bits to global memory, or bits from outside a buffer to LDS.
fn check_store(scene: &mut Scene, shadow: &Shadow, touch: &Touch, data: impl Fn(u16) -> Cell) {
    let marked =
        |lane: usize, word: u16, size: u32| shadow.bits(data(word), lane).to_le_bytes().into_iter().take(size as usize);
    let is_global = matches!(touch.space, Space::Device { .. });
    for (word, _, size) in touch.words() {
        let is_sink = |cause: &Cause| is_global || cause.is_outside && touch.space == Space::Lds;
        let Some(cause) = shadow.cause(data(word)).filter(is_sink) else { continue };
        let lanes = touch.lanes & mask_where(|lane| marked(lane, word, size).any(|byte| byte != 0));
        // Padding comes with the members around it, and unchanged.
        let is_whole = |lane| touch.words().all(|(word, _, size)| marked(lane, word, size).all(|byte| byte != 0));
        // A vector of three is stored with whatever the fourth register holds.
        let is_copy = !cause.is_computed && (!cause.is_outside || word == 3) && !touch.transfer.is_atomic();
        let alone = if touch.transfer.size() < 16 { lanes & mask_where(is_whole) } else { 0 };
        let (lanes, copied) = match alone {
            _ if !is_copy => (lanes, None),
            0 => (lanes, Some(Copied::LikePadding)),
            _ => (alone, Some(Copied::Alone)),
        };
        if lanes != 0 {
            return report(scene, cause, lanes, if is_global { "global memory" } else { "LDS" }, Some(touch), copied);
        }
    }
}
