//! The check for values from memory that was never written.
//!
//! Every bit of LDS, of private memory and of a buffer that began unwritten has a [twin](super::twins) that says
//! whether it has been written. Loads and stores carry those to and from the [`Shadow`] of the
//! registers, where unwritten bits are *marked*. Copying marked bits is harmless until they decide
//! an address or a branch, or reach global memory.

use super::facts::{Effect, InstFacts};
use super::finding::{AddressSpace, Copied, Earlier, Mistake, Place, Sink};
use super::reporter::{Details, Occurrence, Reporter, place_of};
use super::selection::Checks;
use super::shadow::{Cause, Flaw, Flawed, Shadow};
use super::twins::{LdsTwins, PrivateTwins, Twins};
use crate::execute::{MemoryAccess, Op, Space, Word};
use crate::launch::{Instruction, WaveContext};
use crate::memory::Contents;
use crate::state::row::{first_lane, has_lane, lanes_of, mask_where};
use crate::state::{BitField, Location, Wave};
use rustc_hash::FxHashMap;
use wavekit_isa::{Access, Atomic, Element, Flags, Opcode, Register};

/// The widest store, with which compilers copy structs.
const WIDEST_STORE_BYTES: u32 = 16;

/// The state of one group.
#[derive(Default)]
pub struct Uninit {
    shadows: Vec<Shadow>,
    lds: LdsTwins,
    /// For each wave.
    private: Vec<PrivateTwins>,
    /// Where the marked bits came from that were stored in LDS or in private memory.
    stored: FxHashMap<LocalWord, Cause>,
}

/// A word of LDS, or the same word of private memory in all lanes of a wave.
#[derive(PartialEq, Eq, Hash)]
struct LocalWord {
    wave: Option<usize>,
    index: u64,
}

impl Uninit {
    pub fn start_group(&mut self, waves: &[Wave]) {
        self.shadows.truncate(waves.len());
        for (index, wave) in waves.iter().enumerate() {
            match self.shadows.get_mut(index) {
                Some(shadow) => shadow.clear_all(),
                None => self.shadows.push(Shadow::new(wave.rows.len())),
            }
        }
        self.lds.restart();
        self.stored.clear();
        self.private.resize_with(waves.len(), PrivateTwins::default);
        self.private.iter_mut().for_each(PrivateTwins::restart);
    }

    /// Whether no register of the wave is marked.
    #[inline]
    pub fn is_clean(&self, wave: usize) -> bool {
        self.shadows[wave].is_clean()
    }

    /// Marks the result of an instruction that has just run, in the lanes that read an inactive one.
    pub fn mark_shuffled(&mut self, reporter: &Reporter, facts: &InstFacts, lanes: u64) {
        let Reporter {
            launch, wave, pc, ..
        } = *reporter;
        let shadow = &mut self.shadows[wave];
        let cause = Cause {
            pc,
            item: launch.item(wave, first_lane(lanes)),
            place: None,
            flaw: Flaw::Inactive,
            is_computed: true,
        };
        // The mask of a comparison is left alone, since its other bits are sound.
        let is_value = |result: &&Location| {
            matches!(result, Location::Row(_)) || facts.inst.opcode == Opcode::v_readlane_b32
        };
        for &result in facts
            .writes
            .iter()
            .filter(is_value)
            .filter(|_| !facts.is_indexed)
        {
            lanes_of(lanes).for_each(|lane| shadow.set_bits(result, lane, u32::MAX));
            shadow.update_cause(result, Some(cause));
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
    #[inline]
    pub fn transfer(
        &mut self,
        reporter: &mut Reporter,
        access: &MemoryAccess,
        contents: Option<&Contents>,
        flawed: Flawed,
    ) {
        let launch = reporter.launch;
        let shadow = &mut self.shadows[reporter.wave];
        let transfer = &access.transfer;
        let is_marked = |first: u16| {
            access
                .words()
                .any(|word| shadow.is_marked(register(access, first, word)))
        };
        let stores_marks = !shadow.is_clean() && transfer.writes() && is_marked(transfer.data[0]);
        let twins = match access.space {
            _ if !launch.manner.tracks_writes => Twins::UNTRACKED,
            Space::Nowhere { .. } | Space::BeyondLds => Twins::UNTRACKED,
            Space::Device { .. } => match contents.and_then(Contents::written) {
                Some((start, bytes)) => Twins::Shared { start, bytes },
                None => Twins::UNTRACKED,
            },
            Space::Lds if stores_marks => {
                self.lds.may_unwrite(access);
                self.lds.get(launch.packet.group_segment_size)
            }
            Space::Lds if self.lds.is_written_through(access) => Twins::UNTRACKED,
            Space::Lds => self.lds.get(launch.packet.group_segment_size),
            Space::Private => {
                self.private[reporter.wave].get(access, launch.packet.private_segment_size)
            }
        };
        if !stores_marks {
            if let Access::Store(_) = transfer.access {
                return twins.fill(access);
            }
            if flawed.lanes == 0 && twins.cover(access) {
                if let Some(first) = result_register(access).filter(|_| !shadow.is_clean()) {
                    for word in access.words() {
                        shadow.clear_lanes(register(access, first, word), access.lanes);
                    }
                }
                return;
            }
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

    #[inline(never)]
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
    #[inline(never)]
    fn load(&mut self, word: Word, flawed: Flawed) {
        let access = self.access;
        let transfer = &access.transfer;
        // What is flawed is the last bytes of the whole access, so it takes the top of this word.
        let end_of_word = 4 * u32::from(word.index) + 4;
        let flawed_bytes = (end_of_word + flawed.bytes).saturating_sub(transfer.size().max(4));
        let flawed_bits =
            BitField::new(0, 8 * word.size).extract(!u32::MAX.unbounded_shr(8 * flawed_bytes));
        let result = result_register(access).map(|first| register(access, first, word));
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
            place: Some(place_of(
                launch,
                self.access,
                self.access.address(lane) + u64::from(word.offset),
            )),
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

/// The first that a load or an atomic writes.
fn result_register(access: &MemoryAccess) -> Option<u16> {
    access
        .transfer
        .result
        .filter(|&first| !access.is_scalar || first < Register::NULL.0)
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

/// Reports the lanes that store marked bits to global memory, or those of a flawed load to LDS.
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
            Space::Lds if matches!(cause.flaw, Flaw::Outside | Flaw::Raced) => Sink::Lds,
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
        Flaw::Inactive => (Checks::UNINIT, Mistake::InactiveLane { sink }),
        Flaw::Unwritten => {
            let memory = cause
                .place
                .map_or(AddressSpace::Global, Place::address_space);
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
                place: cause.place,
            }),
        },
    );
}
