//! Where a virtual register would best go, so that the moves into tuples, parameters and fixed
//! registers vanish.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavekit_isa::{Register, Type};

use crate::native::mir::{Constraint, Function, Kind, RegClass, VReg};

/// How far a wish is passed along a chain of copies.
const CHAIN: usize = 4;

#[derive(Default)]
pub(super) struct Hints {
    /// The virtual register that this one ends up in, and at which word of it.
    destinations: SecondaryMap<VReg, Option<(VReg, i16)>>,
    registers: SecondaryMap<VReg, Option<u16>>,
    /// In VCC, a mask lets its instructions take their short form.
    suits_vcc: SecondaryMap<VReg, bool>,
    /// For a tuple, the position at which each word is written.
    filled_at: FxHashMap<VReg, SmallVec<[u32; 4]>>,
}

impl Hints {
    pub fn collect(function: &Function, class: RegClass) -> Self {
        let mut hints = Self::default();
        let mut position = 0;
        let mut defined_at = SecondaryMap::<VReg, u32>::with_capacity(function.vregs.len());
        let mut goes_round = SecondaryMap::<VReg, bool>::new();
        for (own, block) in &function.blocks {
            for instruction in &block.instructions {
                instruction
                    .defs
                    .iter()
                    .for_each(|def| defined_at[def.vreg] = position);
                if let (Kind::Collect(_), [tuple]) = (&instruction.kind, &instruction.defs[..])
                    && function.vregs[tuple.vreg].class == class
                    && function.vregs[tuple.vreg].words > 1
                {
                    let mut positions =
                        SmallVec::from_elem(position, function.vregs[tuple.vreg].words.into());
                    for used in instruction
                        .uses
                        .iter()
                        .filter(|used| used.is_last && used.constraint != Constraint::Any)
                    {
                        positions[used.field.into()..][..used.slice.words.into()]
                            .fill(defined_at[used.slice.vreg]);
                    }
                    hints.filled_at.insert(tuple.vreg, positions);
                }
                position += 1;
                for used in instruction
                    .uses
                    .iter()
                    .filter(|used| function.vregs[used.slice.vreg].class == class)
                {
                    let vreg = used.slice.vreg;
                    let offset = used.slice.offset;
                    match used.constraint {
                        Constraint::Fixed(register) if hints.registers[vreg].is_none() => {
                            hints.registers[vreg] = register.index().checked_sub(offset.into());
                            hints.suits_vcc[vreg] |= register == Register::VCC;
                        }
                        Constraint::InResult { result, word } if used.is_last => {
                            hints.destinations[vreg] = Some((
                                instruction.defs[usize::from(result)].vreg,
                                i16::from(word) - i16::from(offset),
                            ));
                        }
                        _ => {}
                    }
                }
                if let (Kind::Machine(inst), RegClass::Scalar) = (&instruction.kind, class) {
                    let results = instruction.defs.iter().zip(inst.opcode.info().results());
                    results
                        .filter(|(_, ty)| **ty == Type::Mask)
                        .for_each(|(def, _)| hints.suits_vcc[def.vreg] = true);
                }
            }
            position += 1;
            if let [next] = block.successors[class.edges()][..] {
                for (argument, parameter) in block.arguments[class]
                    .iter()
                    .zip(&function.blocks[next].parameters[class])
                {
                    if let Some(slice) = argument
                        .slice()
                        .filter(|slice| slice.vreg != parameter.vreg)
                    {
                        // A copy on the way out of a loop costs less than one on each way round.
                        if next <= own || !goes_round[slice.vreg] {
                            goes_round[slice.vreg] = next <= own;
                            hints.destinations[slice.vreg] =
                                Some((parameter.vreg, -i16::from(slice.offset)));
                        }
                    }
                }
            }
        }
        hints
    }

    /// `vreg` and what it ends up in, each with the word where `vreg` starts.
    pub fn chain(&self, vreg: VReg) -> impl Iterator<Item = (VReg, i16)> {
        let next = |&(vreg, word): &(VReg, i16)| {
            self.destinations[vreg].map(|(outer, offset)| (outer, word + offset))
        };
        std::iter::successors(Some((vreg, 0)), next).take(CHAIN)
    }

    pub fn registers(&self, vreg: VReg) -> impl Iterator<Item = u16> {
        self.chain(vreg)
            .filter_map(|(outer, word)| self.registers[outer]?.checked_add_signed(word))
    }

    /// Whether any place would save a copy.
    pub fn leads_anywhere(&self, vreg: VReg) -> bool {
        self.destinations[vreg].is_some() || self.registers[vreg].is_some()
    }

    pub fn filled_at(&self, tuple: VReg) -> Option<&[u32]> {
        self.filled_at.get(&tuple).map(|positions| &positions[..])
    }

    pub fn suits_vcc(&self, vreg: VReg) -> bool {
        self.suits_vcc[vreg]
    }

    /// Lets all that ends up in the same place as `vreg` follow it.
    pub fn note_placed(&mut self, vreg: VReg, register: u16) {
        self.registers[vreg] = Some(register);
        let mut inner = vreg;
        let mut word = 0;
        for _ in 1..CHAIN {
            let Some((outer, offset)) =
                self.destinations[inner].filter(|&(outer, _)| self.registers[outer].is_none())
            else {
                return;
            };
            inner = outer;
            word += offset;
            self.registers[outer] = register.checked_add_signed(-word);
        }
    }
}
