//! Where a temporary would best go, so that the moves into tuples, parameters and fixed registers vanish.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavekit_isa::{Register, Type};

use crate::native::mir::{Constraint, File, Function, Kind, Temp};

/// How far a wish is passed along a chain of copies.
const CHAIN: usize = 4;

#[derive(Default)]
pub(super) struct Hints {
    /// The temporary that this one ends up in, and at which word of it.
    destinations: SecondaryMap<Temp, Option<(Temp, i16)>>,
    registers: SecondaryMap<Temp, Option<u16>>,
    /// In VCC, a mask lets its instructions take their short form.
    suits_vcc: SecondaryMap<Temp, bool>,
    /// For a tuple, the position at which each word is written.
    filled_at: FxHashMap<Temp, SmallVec<[u32; 4]>>,
}

impl Hints {
    pub fn collect(function: &Function, file: File) -> Self {
        let (mut hints, mut position) = (Self::default(), 0);
        let mut defined_at = SecondaryMap::<Temp, u32>::with_capacity(function.temps.len());
        for block in function.blocks.values() {
            for instruction in &block.instructions {
                instruction.defs.iter().for_each(|def| defined_at[def.temp] = position);
                if let (Kind::Collect(_), [tuple]) = (&instruction.kind, &instruction.defs[..])
                    && function.temps[tuple.temp].file == file
                    && function.temps[tuple.temp].words > 1
                {
                    let mut positions = SmallVec::from_elem(position, function.temps[tuple.temp].words.into());
                    for used in
                        instruction.uses.iter().filter(|used| used.is_last && used.constraint != Constraint::Any)
                    {
                        positions[used.field.into()..][..used.slice.words.into()].fill(defined_at[used.slice.temp]);
                    }
                    hints.filled_at.insert(tuple.temp, positions);
                }
                position += 1;
                for used in instruction.uses.iter().filter(|used| function.temps[used.slice.temp].file == file) {
                    let (temp, offset) = (used.slice.temp, used.slice.offset);
                    match used.constraint {
                        Constraint::Fixed(register) if hints.registers[temp].is_none() => {
                            hints.registers[temp] = register.index().checked_sub(offset.into());
                            hints.suits_vcc[temp] |= register == Register::VCC;
                        }
                        Constraint::InResult { result, word } if used.is_last => {
                            hints.destinations[temp] =
                                Some((instruction.defs[usize::from(result)].temp, i16::from(word) - i16::from(offset)));
                        }
                        _ => {}
                    }
                }
                if let (Kind::Machine(inst), File::Scalar) = (&instruction.kind, file) {
                    let results = instruction.defs.iter().zip(inst.opcode.info().results());
                    results.filter(|(_, ty)| **ty == Type::Mask).for_each(|(def, _)| hints.suits_vcc[def.temp] = true);
                }
            }
            position += 1;
            if let [next] = block.successors[file][..] {
                for (argument, parameter) in block.arguments[file].iter().zip(&function.blocks[next].parameters[file]) {
                    if let Some(slice) = argument.slice().filter(|slice| slice.temp != parameter.temp) {
                        hints.destinations[slice.temp] = Some((parameter.temp, -i16::from(slice.offset)));
                    }
                }
            }
        }
        hints
    }

    /// `temp` and what it ends up in, each with the word where `temp` starts.
    pub fn chain(&self, temp: Temp) -> impl Iterator<Item = (Temp, i16)> {
        let next = |&(temp, word): &(Temp, i16)| self.destinations[temp].map(|(outer, offset)| (outer, word + offset));
        std::iter::successors(Some((temp, 0)), next).take(CHAIN)
    }

    pub fn registers(&self, temp: Temp) -> impl Iterator<Item = u16> {
        self.chain(temp).filter_map(|(outer, word)| self.registers[outer]?.checked_add_signed(word))
    }

    pub fn filled_at(&self, tuple: Temp) -> Option<&[u32]> {
        self.filled_at.get(&tuple).map(|positions| &positions[..])
    }

    pub fn suits_vcc(&self, temp: Temp) -> bool {
        self.suits_vcc[temp]
    }

    /// Lets all that ends up in the same place as `temp` follow it.
    pub fn note_placed(&mut self, temp: Temp, register: u16) {
        self.registers[temp] = Some(register);
        let (mut inner, mut word) = (temp, 0);
        for _ in 1..CHAIN {
            let Some((outer, offset)) = self.destinations[inner].filter(|&(outer, _)| self.registers[outer].is_none())
            else {
                return;
            };
            (inner, word) = (outer, word + offset);
            self.registers[outer] = register.checked_add_signed(-word);
        }
    }
}
