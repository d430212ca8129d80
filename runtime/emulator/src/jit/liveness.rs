//! Which registers the code from some place on may read before it writes them.
//!
//! Code leaves much behind that nothing reads, such as the carry of every address. This looks a
//! little way ahead along all paths, and takes every register for live where it stops looking.
//! A write to a row leaves its inactive lanes, so a row is dead only if no path reads it at all.

use super::entry::Site;
use super::ir::Slot;
use crate::memory::Memory;
use crate::state::Location;
use crate::translate;
use crate::uop::{
    Addressing, ControlOp, Flag, ModifierOp, Operation, ScalarOp, Source, Uop, VectorOp,
};
use rustc_hash::FxHashMap;
use wavekit_isa::{Flags, Opcode, Register, Type};

/// For each exit.
const MOST_INSTRUCTIONS: usize = 96;
/// The scalars that are followed. The others, such as EXEC and M0, are read without being named.
const FOLLOWED_SCALARS: u16 = Register::VCC.0 + 2;
/// The first of the SGPRs that hold flat scratch on some processor.
const FLAT_SCRATCH: u16 = 102;
/// Of a buffer descriptor, which is the widest scalar source.
const DESCRIPTOR_WORDS: u16 = 4;

/// A set of slots. Those that it has no bit for are always in it, unless the wave has ended.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Live {
    scalars: u128,
    rows: u128,
    scc: bool,
    others: bool,
}

fn bits(first: u16, count: u16) -> u128 {
    (!u128::MAX.unbounded_shl(count.into())).unbounded_shl(first.into())
}

impl Live {
    pub const NOTHING: Live = Live {
        scalars: 0,
        rows: 0,
        scc: false,
        others: false,
    };
    pub const EVERYTHING: Live = Live {
        scalars: u128::MAX,
        rows: u128::MAX,
        scc: true,
        others: true,
    };

    pub fn has(self, slot: Slot) -> bool {
        match slot {
            Slot::Scalar(index @ ..FOLLOWED_SCALARS) => self.scalars & bits(index, 1) != 0,
            Slot::Chunk {
                row: row @ ..128, ..
            } => self.rows & bits(row, 1) != 0,
            Slot::Scc => self.scc,
            _ => self.others,
        }
    }

    pub fn union(self, other: Live) -> Live {
        Live {
            scalars: self.scalars | other.scalars,
            rows: self.rows | other.rows,
            scc: self.scc | other.scc,
            others: self.others | other.others,
        }
    }

    /// Those that are live before a micro-op that falls through, if these are after it.
    fn before(mut self, uop: &Uop, mask_words: u16) -> Live {
        let mut scalar_words = 2;
        match uop.operation {
            Operation::Vector(VectorOp::Float(Opcode::v_div_fmas_f32 | Opcode::v_div_fmas_f64))
            | Operation::Vector(
                VectorOp::Unpack(_) | VectorOp::Pack(_) | VectorOp::RoundedFloat { .. },
            )
            | Operation::Modifier(ModifierOp::ReadIndexed(_) | ModifierOp::ReadRelative) => {
                return Live::EVERYTHING;
            }
            Operation::Vector(_) | Operation::Modifier(_) => {
                self.scalars &= !uop.mask_result.map_or(0, |first| bits(first, mask_words));
            }
            Operation::Scalar(ScalarOp::Compare { .. }) => self.scc = false,
            Operation::Scalar(ScalarOp::Alu(opcode)) => {
                let info = opcode.info();
                let words = info.results().first().map_or(0, |ty| ty.dwords(64));
                self.scalars &= !uop
                    .result
                    .map_or(0, |first| bits(first.index(), words.into()));
                self.scc = self.scc && !info.has(Flags::WRITES_SCC) || info.has(Flags::READS_SCC);
            }
            Operation::Memory(memory) if !memory.addressing.is_scalar() => {
                // Flat scratch may lie among the SGPRs.
                if matches!(memory.addressing, Addressing::Scratch | Addressing::Flat) {
                    self.scalars |= bits(FLAT_SCRATCH, 4);
                }
                if memory.transfer.writes() {
                    for first in memory.transfer.data {
                        self.rows |= bits(first, memory.transfer.words.max(4).into());
                    }
                }
                scalar_words = DESCRIPTOR_WORDS;
            }
            Operation::Control(ControlOp::Fence) => {}
            _ => return Live::EVERYTHING,
        }
        for source in &uop.sources {
            match *source {
                Source::Register(Location::Row(row)) => self.rows |= bits(row, 2),
                Source::Register(Location::Scalar(scalar)) | Source::Splat { scalar, .. } => {
                    self.scalars |= bits(scalar, scalar_words) | bits(scalar & !1, 2);
                }
                Source::Constant(_) | Source::Table(_) => {}
            }
        }
        self
    }
}

pub struct Liveness<'a> {
    memory: &'a Memory,
    site: Site,
    known: FxHashMap<u64, Live>,
    /// The instructions that may still be read for the current exit.
    budget: usize,
}

impl<'a> Liveness<'a> {
    /// For code with the mode and the machine of this site.
    pub fn new(memory: &'a Memory, site: Site) -> Liveness<'a> {
        Liveness {
            memory,
            site,
            known: FxHashMap::default(),
            budget: 0,
        }
    }

    pub fn at(&mut self, pc: u64) -> Live {
        self.budget = MOST_INSTRUCTIONS;
        Live {
            others: true,
            ..self.follow(pc)
        }
    }

    fn follow(&mut self, pc: u64) -> Live {
        if let Some(&live) = self.known.get(&pc) {
            return live;
        }
        if self.budget == 0 {
            return Live::EVERYTHING;
        }
        self.budget -= 1;
        // A loop that comes back here finds this.
        self.known.insert(pc, Live::EVERYTHING);
        let Site { mode, machine, .. } = self.site;
        let (translated, next) = translate::instruction(self.memory, pc, mode, machine);
        let live = match translated.uops[..] {
            [
                Uop {
                    operation: Operation::Control(ref control),
                    ..
                },
            ] if *control != ControlOp::Fence => match *control {
                ControlOp::End => Live::NOTHING,
                ControlOp::Jump { target: next } | ControlOp::Barrier { next } => self.follow(next),
                ControlOp::Branch { flag, target, .. } => {
                    let mut live = self.follow(next).union(self.follow(target));
                    live.scc |= flag == Flag::Scc;
                    live.scalars |= if flag == Flag::VccIsZero {
                        bits(Register::VCC.0, 2)
                    } else {
                        0
                    };
                    live
                }
                _ => Live::EVERYTHING,
            },
            ref uops => {
                let mask_words = Type::Mask.dwords(machine.dialect.wave_size).into();
                let after = self.follow(next);
                uops.iter()
                    .rfold(after, |live, uop| live.before(uop, mask_words))
            }
        };
        self.known.insert(pc, live);
        live
    }
}
