//! The check for values from memory that was never written.
//!
//! Every bit of LDS, of private memory and of a buffer that began unwritten has a twin that says
//! whether it has been written. Loads and stores carry those to and from the [`Shadow`] of the
//! registers, where unwritten bits are *marked*. Copying marked bits is harmless until they decide
//! an address or a branch, or reach global memory.

use super::facts::{Effect, InstFacts};
use super::finding::{Copied, Earlier, Mistake, Sink};
use super::reporter::{Details, Occurrence, Reporter, place_of};
use super::selection::Checks;
use super::shadow::{Cause, Flaw, Flawed, Shadow};
use crate::execute::{MemoryAccess, Op, Space, Word};
use crate::launch::{Instruction, Launch, WaveContext};
use crate::memory::Contents;
use crate::state::row::{LANES, has_lane, lanes_of, mask_where};
use crate::state::{BitField, Location, Wave};
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use wavekit_isa::{Access, Atomic, Element, Flags, Register};

/// The widest store, with which compilers copy structs.
const WIDEST_STORE_BYTES: u32 = 16;

/// The state of one group.
#[derive(Default)]
pub struct Uninit {
    shadows: Vec<Shadow>,
    /// The twins. They grow as far as they are reached. Private memory has a list for each lane of
    /// each wave.
    lds: Vec<AtomicU8>,
    private: Vec<Vec<AtomicU8>>,
    /// Where the marked bits came from that were stored in LDS or in private memory.
    stored: FxHashMap<LocalWord, Cause>,
}

/// A word of LDS, or the same word of private memory in all lanes of a wave.
#[derive(PartialEq, Eq, Hash)]
struct LocalWord {
    wave: Option<usize>,
    index: u64,
}

/// The twins of the memory that one access reaches.
#[derive(Clone, Copy)]
enum Twins<'a> {
    /// For the bytes from the address `start` on. What is not among them counts as written.
    Shared { start: u64, bytes: &'a [AtomicU8] },
    /// For each lane.
    Private(&'a [Vec<AtomicU8>]),
}

impl<'a> Twins<'a> {
    const UNTRACKED: Twins<'static> = Twins::Shared {
        start: 0,
        bytes: &[],
    };

    #[inline(always)]
    fn of_word(
        self,
        access: &MemoryAccess,
        lane: usize,
        word: Word,
    ) -> impl DoubleEndedIterator<Item = &'a AtomicU8> {
        let address = access.address(lane).wrapping_add(word.offset.into());
        let (bytes, offset) = match self {
            Twins::Shared { start, bytes } => (bytes, address.wrapping_sub(start)),
            Twins::Private(lanes) => (&lanes[lane][..], address),
        };
        bytes
            .get(offset as usize..)
            .unwrap_or_default()
            .iter()
            .take(word.size as usize)
    }

    /// The unwritten bits of a lane's word.
    #[inline(always)]
    fn load(self, access: &MemoryAccess, lane: usize, word: Word) -> u32 {
        self.of_word(access, lane, word)
            .rev()
            .fold(0, |bits, byte| bits << 8 | u32::from(!byte.load(Relaxed)))
    }

    #[inline(always)]
    fn store(self, access: &MemoryAccess, lane: usize, word: Word, unwritten: u32) {
        for (byte, bits) in self
            .of_word(access, lane, word)
            .zip((!unwritten).to_le_bytes())
        {
            byte.store(bits, Relaxed);
        }
    }
}

fn grow(twins: &mut Vec<AtomicU8>, end: u64, limit: u32) {
    if end > twins.len() as u64 {
        twins.resize_with(end.min(limit.into()) as usize, AtomicU8::default);
    }
}

impl Uninit {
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
    #[inline]
    pub fn before(
        &mut self,
        reporter: &mut Reporter,
        context: &mut WaveContext,
        instruction: &Instruction<InstFacts>,
    ) {
        let shadow = &mut self.shadows[context.index];
        if shadow.is_clean() {
            return;
        }
        let facts = instruction.facts;
        match facts.effect {
            Effect::Moves | Effect::Computes => {
                if let Some((cause, lanes)) = shadow.propagate(context, instruction) {
                    report(reporter, cause, lanes, Sink::Branch, None, None);
                }
            }
            Effect::Accesses => check_address(reporter, shadow, context.wave, facts),
            Effect::Branches | Effect::Controls => {
                if facts.effect == Effect::Branches {
                    check_branch(reporter, shadow, context.wave, facts);
                }
                facts
                    .writes
                    .iter()
                    .for_each(|&location| shadow.clear(location));
            }
        }
    }

    /// Follows an op that only carries the data of an access, and that has just run.
    pub fn follow_move(&mut self, context: &mut WaveContext, op: &Op) {
        let shadow = &mut self.shadows[context.index];
        if !shadow.is_clean() {
            shadow.carry(context, op);
        }
    }

    /// Follows an access that has been made. What is `flawed` in a load is marked too.
    pub fn transfer(
        &mut self,
        reporter: &mut Reporter,
        access: &MemoryAccess,
        contents: Option<&Contents>,
        flawed: Flawed,
    ) {
        let launch = reporter.launch;
        let twins = match access.space {
            _ if !launch.manner.tracks_writes => Twins::UNTRACKED,
            Space::Nowhere { .. } | Space::BeyondLds => Twins::UNTRACKED,
            Space::Device { .. } => match contents.and_then(Contents::written) {
                Some((start, bytes)) => Twins::Shared { start, bytes },
                None => Twins::UNTRACKED,
            },
            Space::Lds => {
                grow(&mut self.lds, u64::MAX, launch.packet.group_segment_size);
                Twins::Shared {
                    start: 0,
                    bytes: &self.lds,
                }
            }
            Space::Private => {
                let of_wave = self
                    .private
                    .get_mut(reporter.wave * LANES..)
                    .unwrap_or_default();
                for lane in lanes_of(access.lanes) {
                    let end = access.address(lane) + u64::from(access.transfer.span());
                    grow(&mut of_wave[lane], end, launch.packet.private_segment_size);
                }
                Twins::Private(of_wave)
            }
        };
        let shadow = &mut self.shadows[reporter.wave];
        if shadow.is_clean()
            && flawed.lanes == 0
            && matches!(twins, Twins::Shared { bytes: [], .. })
        {
            return;
        }
        if access.transfer.writes() {
            check_store(reporter, shadow, access);
        }
        let mut transfer = MarkTransfer {
            reporter,
            access,
            twins,
            shadow,
            stored: &mut self.stored,
        };
        for word in access.words() {
            match access.transfer.access {
                Access::Store(_) => transfer.store(word),
                Access::Load(_) | Access::Atomic(_) => transfer.load(word, flawed),
            }
        }
    }
}

/// Carries the marks of one access between the twins and the shadow.
struct MarkTransfer<'a, 'r> {
    reporter: &'a mut Reporter<'r>,
    access: &'a MemoryAccess,
    twins: Twins<'a>,
    shadow: &'a mut Shadow,
    stored: &'a mut FxHashMap<LocalWord, Cause>,
}

impl MarkTransfer<'_, '_> {
    /// `None` in device memory.
    fn local_word(&self, lane: usize, word: Word) -> Option<LocalWord> {
        let index = self.access.address(lane).wrapping_add(word.offset.into()) / 4;
        match self.access.space {
            Space::Lds => Some(LocalWord { wave: None, index }),
            Space::Private => Some(LocalWord {
                wave: Some(self.reporter.wave),
                index,
            }),
            _ => None,
        }
    }

    fn store(&mut self, word: Word) {
        let access = self.access;
        let data = data_register(access, word);
        // A race has been reported by now, and its value counts as written.
        let cause = self
            .shadow
            .cause(data)
            .filter(|cause| cause.flaw != Flaw::Raced);
        for lane in lanes_of(access.lanes) {
            let marked = cause.map_or(0, |_| self.shadow.bits(data, lane));
            self.twins.store(access, lane, word, marked);
        }
        if let Some(cause) = cause {
            for lane in lanes_of(access.lanes).filter(|&lane| self.shadow.bits(data, lane) != 0) {
                self.stored
                    .extend(self.local_word(lane, word).map(|word| (word, cause)));
            }
        }
    }

    /// For a load or an atomic.
    fn load(&mut self, word: Word, flawed: Flawed) {
        let access = self.access;
        let transfer = &access.transfer;
        // What is flawed is the last bytes of the whole access, so it takes the top of this word.
        let end_of_word = 4 * u32::from(word.index) + 4;
        let flawed_bytes = (end_of_word + flawed.bytes).saturating_sub(transfer.size().max(4));
        let flawed_bits =
            BitField::new(0, 8 * word.size).extract(!u32::MAX.unbounded_shr(8 * flawed_bytes));
        let result = transfer
            .result
            .filter(|&first| !access.is_scalar || first < Register::NULL.0);
        let result = result.map(|first| register(access, first, word));
        let mut marked_lanes = 0;
        for lane in lanes_of(access.lanes) {
            let bits = self.twins.load(access, lane, word)
                | if has_lane(flawed.lanes, lane) {
                    flawed_bits
                } else {
                    0
                };
            if bits != 0 {
                marked_lanes |= 1 << lane;
            }
            let bits = match transfer.access {
                Access::Load(Element::I8) => bits as i8 as u32,
                Access::Load(Element::I16) => bits as i16 as u32,
                Access::Atomic(operation) => {
                    let kept = if operation == Atomic::Swap { 0 } else { bits };
                    self.twins.store(
                        access,
                        lane,
                        word,
                        kept | self.shadow.bits(data_register(access, word), lane),
                    );
                    bits
                }
                _ => bits,
            };
            if let Some(result) = result {
                self.shadow.set_bits(result, lane, bits);
            }
        }
        let cause = lanes_of(marked_lanes)
            .next()
            .map(|lane| self.cause(lane, word, flawed));
        if let Some(result) = result {
            self.shadow.update_cause(result, cause);
        }
        if let (Some(cause), Space::Device { .. }, Access::Atomic(operation)) =
            (cause, access.space, transfer.access)
            && operation != Atomic::Swap
        {
            report(
                self.reporter,
                cause,
                marked_lanes,
                Sink::AtomicUpdate,
                None,
                None,
            );
        }
    }

    /// Of the marked bits that a lane has loaded: this load, unless they were only kept here.
    fn cause(&self, lane: usize, word: Word, flawed: Flawed) -> Cause {
        let Reporter {
            launch, wave, pc, ..
        } = *self.reporter;
        let earlier = self
            .local_word(lane, word)
            .and_then(|word| self.stored.get(&word));
        earlier.copied().unwrap_or_else(|| Cause {
            pc,
            item: launch.item(wave, lane),
            place: place_of(
                launch,
                self.access,
                self.access.address(lane) + u64::from(word.offset),
            ),
            flaw: if has_lane(flawed.lanes, lane) {
                flawed.flaw
            } else {
                Flaw::Unwritten
            },
            is_computed: false,
        })
    }
}

fn register(access: &MemoryAccess, first: u16, word: Word) -> Location {
    if access.is_scalar {
        Location::Scalar(first + word.index)
    } else {
        Location::Row(first + word.index)
    }
}

fn data_register(access: &MemoryAccess, word: Word) -> Location {
    register(access, access.transfer.data[0], word)
}

fn check_address(reporter: &mut Reporter, shadow: &Shadow, wave: &Wave, facts: &InstFacts) {
    let active = if facts.uses_lanes {
        wave.exec()
    } else {
        1 << wave.first_active_lane()
    };
    for &location in &facts.reads {
        let Some(cause) = shadow.cause(location) else {
            continue;
        };
        let lanes = active & mask_where(|lane| shadow.bits(location, lane) != 0);
        if lanes != 0 {
            return report(reporter, cause, lanes, Sink::Address, None, None);
        }
    }
}

fn check_branch(reporter: &mut Reporter, shadow: &Shadow, wave: &Wave, facts: &InstFacts) {
    // One lane that is surely set decides a branch on VCC.
    let [low, high] =
        [0, 1].map(|word| u64::from(shadow.bits(Location::Scalar(Register::VCC.0 + word), 0)));
    let is_decided = facts.info.has(Flags::READS_VCC) && wave.vcc() & !(high << 32 | low) != 0;
    if !is_decided
        && let Some(cause) = facts
            .reads
            .iter()
            .find_map(|&location| shadow.cause(location))
    {
        report(
            reporter,
            cause,
            1 << wave.first_active_lane(),
            Sink::Branch,
            None,
            None,
        );
    }
}

/// Reports the lanes that store marked bits to global memory, or bits that were not merely unwritten
/// to LDS.
fn check_store(reporter: &mut Reporter, shadow: &Shadow, access: &MemoryAccess) {
    let marked_bytes = |lane: usize, word: Word| {
        let bytes = shadow.bits(data_register(access, word), lane).to_le_bytes();
        bytes
            .into_iter()
            .take(word.size as usize)
            .map(|byte| byte != 0)
    };
    for word in access.words() {
        let Some(cause) = shadow.cause(data_register(access, word)) else {
            continue;
        };
        let sink = match access.space {
            Space::Device { .. } => Sink::GlobalMemory,
            Space::Lds if cause.flaw != Flaw::Unwritten => Sink::Lds,
            Space::Private if cause.flaw == Flaw::Raced => {
                reporter.findings.confirm(cause.pc);
                continue;
            }
            _ => continue,
        };
        let lanes =
            access.lanes & mask_where(|lane| marked_bytes(lane, word).any(|is_marked| is_marked));
        if lanes == 0 {
            continue;
        }
        // Padding is stored unchanged. So is whatever the fourth register of a vector of three
        // holds.
        let is_fourth_element = word.index == 3;
        let is_copy = !cause.is_computed
            && (cause.flaw == Flaw::Unwritten || is_fourth_element)
            && !access.transfer.is_atomic();
        // Padding also comes with the members around it, unless it fills the widest store.
        let is_all_marked = |lane| {
            access
                .words()
                .all(|word| marked_bytes(lane, word).all(|is_marked| is_marked))
        };
        let alone = if access.transfer.size() < WIDEST_STORE_BYTES {
            lanes & mask_where(is_all_marked)
        } else {
            0
        };
        let (lanes, copied) = match alone {
            _ if !is_copy => (lanes, None),
            0 => (lanes, Some(Copied::LikePadding)),
            _ => (alone, Some(Copied::Alone)),
        };
        return report(reporter, cause, lanes, sink, Some(access), copied);
    }
}

/// `store` is the access that takes the marked bits to the sink, if one does.
fn report(
    reporter: &mut Reporter,
    cause: Cause,
    lanes: u64,
    sink: Sink,
    store: Option<&MemoryAccess>,
    copied: Option<Copied>,
) {
    let Reporter { launch, group, .. } = *reporter;
    let (check, mistake) = match cause.flaw {
        Flaw::Raced => return reporter.findings.confirm(cause.pc),
        Flaw::Outside => (Checks::BOUNDS, Mistake::ValuePastEnd { sink }),
        Flaw::Unwritten => {
            let memory = cause.place.address_space();
            (Checks::UNINIT, Mistake::Uninitialized { memory, sink })
        }
    };
    reporter.report(
        Occurrence {
            check,
            lanes,
            other_pc: Some(cause.pc),
            copied,
        },
        |lane| Details {
            mistake,
            place: store.map(|access| place_of(launch, access, access.address(lane))),
            earlier: Some(Earlier {
                site: launch.site(group, cause.item, cause.pc),
                place: Some(cause.place),
            }),
        },
    );
}
