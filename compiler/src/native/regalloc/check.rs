//! Proves an allocation right, without trusting liveness or anything else that the allocator worked
//! out.
//!
//! It runs the function on names instead of numbers: each location holds one word of some virtual
//! register, or nothing known. At a join only what all ways agree on is kept. Every source must
//! then find its own words where it looks.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use wavekit_isa::Register;

use super::Slots;
use super::places::location;
use super::reserved::clobbers;
use crate::native::mir::{Block, Function, Kind, Origin, RegClass, Source, Storage, VReg};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Word(VReg, u8),
    Constant(u32),
}

/// Slots are told apart by number, since virtual registers share them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Register(Register),
    Slot(u32),
}

type State = FxHashMap<Cell, Content>;

pub(super) fn check(function: &Function, class: RegClass, slots: &Slots) -> Result<(), String> {
    let checker = Checker {
        function,
        class,
        slots,
    };
    let mut entries = SecondaryMap::<Block, Option<State>>::new();
    entries[Function::ENTRY] = Some(State::default());
    // States only shrink, so a source that is missing on an early sweep is missing in the end too.
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (block, data) in &function.blocks {
            let Some(mut state) = entries[block].clone() else {
                continue;
            };
            checker
                .run(block, &mut state)
                .map_err(|problem| format!("in {block}, {problem}"))?;
            for &next in &data.successors[class.edges()] {
                let known = entries[next].get_or_insert_with(|| state.clone());
                let before = known.len();
                known.retain(|cell, content| state.get(cell) == Some(content));
                changed |= known.len() != before && next <= block;
            }
        }
    }
    Ok(())
}

struct Checker<'a> {
    function: &'a Function,
    class: RegClass,
    slots: &'a Slots,
}

impl Checker<'_> {
    fn cell(&self, vreg: VReg, at: Option<Register>, word: u8) -> Cell {
        self.cell_of(location(self.class, vreg, at.map(Register::index), word))
    }

    fn cell_of(&self, storage: Storage) -> Cell {
        match storage {
            Storage::Register(register) => Cell::Register(register),
            Storage::Slot(vreg, word) => Cell::Slot(self.slots.first_words[vreg] + u32::from(word)),
        }
    }

    fn expect(
        &self,
        state: &State,
        source: Source,
        vreg: VReg,
        at: Option<Register>,
    ) -> Result<(), String> {
        let holds = |word: u8| {
            let wanted = match source {
                Source::VReg(slice) => Content::Word(slice.vreg, slice.offset + word),
                Source::Constant { bits, .. } => Content::Constant((bits >> (32 * word)) as u32),
                _ => return true,
            };
            state.get(&self.cell(vreg, at, word)) == Some(&wanted)
        };
        match source {
            _ if (0..source.words()).all(holds) => Ok(()),
            Source::VReg(slice) => Err(format!("{} is not where it is read", slice.vreg)),
            _ => Err(format!("the constant for {vreg} is not where it is read")),
        }
    }

    fn define(&self, state: &mut State, vreg: VReg, at: Option<Register>) {
        state.extend(
            (0..self.function.vregs[vreg].words)
                .map(|word| (self.cell(vreg, at, word), Content::Word(vreg, word))),
        );
    }

    fn run(&self, block: Block, state: &mut State) -> Result<(), String> {
        let function = self.function;
        let class = self.class;
        let data = &function.blocks[block];
        let is_ours = |vreg: VReg| function.vregs[vreg].class == class;
        for (index, instruction) in data.instructions.iter().enumerate() {
            if let Kind::Moves(moved, moves) = &instruction.kind
                && *moved == class
            {
                let read = |from| match from {
                    Origin::Storage(from) => state.get(&self.cell_of(from)).copied(),
                    Origin::Constant(bits) => Some(Content::Constant(bits)),
                };
                for (cell, content) in moves
                    .iter()
                    .map(|step| (self.cell_of(step.to), read(step.from)))
                    .collect::<Vec<_>>()
                {
                    match content {
                        Some(content) => state.insert(cell, content),
                        None => state.remove(&cell),
                    };
                }
            }
            for used in instruction
                .uses
                .iter()
                .filter(|used| is_ours(used.slice.vreg))
            {
                self.expect(
                    state,
                    Source::VReg(used.slice),
                    used.slice.vreg,
                    Some(used.at),
                )
                .map_err(|problem| format!("{problem} by instruction {index}"))?;
            }
            for register in clobbers(function, &instruction.kind, class).iter() {
                state.remove(&Cell::Register(class.register(register)));
            }
            instruction
                .defs
                .iter()
                .filter(|def| is_ours(def.vreg))
                .for_each(|def| self.define(state, def.vreg, Some(def.at)));
        }
        if let [next] = data.successors[class.edges()][..] {
            let parameters = &function.blocks[next].parameters[class];
            for (&argument, parameter) in data.arguments[class].iter().zip(parameters) {
                self.expect(state, argument, parameter.vreg, parameter.at)?;
            }
            parameters
                .iter()
                .for_each(|parameter| self.define(state, parameter.vreg, parameter.at));
        }
        Ok(())
    }
}
