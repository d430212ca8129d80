//! Gives the operands of one instruction their registers, as its constraints demand.

use smallvec::SmallVec;
use wavekit_isa::{Opcode, Register};

use super::{Step, Walk};
use crate::native::mir::{Constraint, Instruction, Kind, RegisterSet, VReg};
use crate::native::regalloc::OutOfRegisters;
use crate::native::regalloc::places::moves_between;
use crate::native::regalloc::reserved::{callee_saved, clobbers};

impl Walk<'_> {
    /// Whether it is more than sources that are in registers and at most one result, which may go
    /// anywhere.
    fn is_constrained(&self, instruction: &Instruction) -> bool {
        let is_ours = |vreg: VReg| self.function.vregs[vreg].class == self.class;
        let mut uses = instruction
            .uses
            .iter()
            .filter(|used| is_ours(used.slice.vreg));
        let mut defs = instruction.defs.iter().filter(|def| is_ours(def.vreg));
        uses.any(|used| {
            used.constraint != Constraint::Any || self.places[used.slice.vreg].is_none()
        }) || defs
            .next()
            .is_some_and(|def| def.constraint != Constraint::Any)
            || defs.next().is_some()
    }

    /// The short way through `instruction`, for nearly all of them.
    fn plain_instruction(
        &mut self,
        instruction: &mut Instruction,
    ) -> Result<Option<Instruction>, OutOfRegisters> {
        let mut pinned = RegisterSet::EMPTY;
        let mut dying = RegisterSet::EMPTY;
        for used in &mut instruction.uses {
            let Some(first) = self.places[used.slice.vreg] else {
                continue;
            };
            let registers = RegisterSet::run(first, self.words(used.slice.vreg));
            used.at = self.class.register(first + u16::from(used.slice.offset));
            pinned |= registers;
            dying |= if used.is_last {
                registers
            } else {
                RegisterSet::EMPTY
            };
        }
        let result = instruction
            .defs
            .iter()
            .position(|def| self.function.vregs[def.vreg].class == self.class);
        let mut moves = None;
        if let Some(index) = result {
            self.step.forbidden = RegisterSet::EMPTY;
            self.step.pinned = pinned;
            self.step.moved.clear();
            let vreg = instruction.defs[index].vreg;
            let wish = dying_addend(instruction).filter(|_| !self.hints.leads_anywhere(vreg));
            let first = self.take(vreg, wish.as_slice(), dying)?;
            instruction.defs[index].at = self.class.register(first);
            moves = self.gather_moves(instruction, &[]);
        }
        self.move_past(instruction);
        Ok(moves)
    }

    /// Frees the sources that die, and enters the results.
    fn move_past(&mut self, instruction: &Instruction) {
        instruction
            .uses
            .iter()
            .filter(|used| used.is_last)
            .for_each(|used| self.release(used.slice.vreg));
        for def in &instruction.defs {
            if self.function.vregs[def.vreg].class == self.class {
                self.assign(def.vreg, def.at.index());
                self.hints.note_placed(def.vreg, def.at.index());
                self.note_result(instruction, def.vreg, def.at.index());
                if def.is_dead {
                    self.release(def.vreg);
                }
            }
        }
    }

    /// Returns the moves that must come before the instruction.
    pub(super) fn instruction(
        &mut self,
        instruction: &mut Instruction,
    ) -> Result<Option<Instruction>, OutOfRegisters> {
        self.note_sources(instruction);
        let class = self.class;
        let vregs = &self.function.vregs;
        if let (Kind::Machine(_), false) = (&instruction.kind, self.is_constrained(instruction)) {
            return self.plain_instruction(instruction);
        }
        let uses: SmallVec<[usize; 4]> = (0..instruction.uses.len())
            .filter(|&n| vregs[instruction.uses[n].slice.vreg].class == class)
            .collect();
        let defs: SmallVec<[usize; 2]> = (0..instruction.defs.len())
            .filter(|&n| vregs[instruction.defs[n].vreg].class == class)
            .collect();
        let clobbered = clobbers(self.function, &instruction.kind, class);
        if uses.is_empty() && defs.is_empty() && clobbered == RegisterSet::EMPTY {
            return Ok(None);
        }
        self.step = Step {
            forbidden: clobbered,
            ..Step::default()
        };
        // What a call destroys counts only where our own caller would expect otherwise.
        self.outcome.changed |= if matches!(instruction.kind, Kind::Call { .. }) {
            clobbered & callee_saved(self.function, class)
        } else {
            clobbered
        };

        // A source with a constraint is copied to its place, so the virtual register itself can be
        // anywhere, or die at once.
        let mut copies = SmallVec::<[(usize, Option<u16>); 4]>::new();
        let mut in_place = SmallVec::<[VReg; 4]>::new();
        for &index in &uses {
            let used = instruction.uses[index];
            match used.constraint {
                Constraint::Fixed(register) => {
                    self.step.forbidden |= RegisterSet::run(register.index(), used.slice.words)
                }
                Constraint::InResult { .. } => {}
                _ => {
                    in_place.push(used.slice.vreg);
                    continue;
                }
            }
            copies.push((index, self.places[used.slice.vreg]));
        }
        for used in copies.iter().map(|&(index, _)| instruction.uses[index]) {
            if used.is_last && !in_place.contains(&used.slice.vreg) {
                self.release(used.slice.vreg);
            }
        }
        for def in defs.iter().map(|&index| instruction.defs[index]) {
            if let Constraint::Fixed(register) = def.constraint {
                self.step.forbidden |= RegisterSet::run(register.index(), self.words(def.vreg));
            }
        }
        if self.step.forbidden & self.occupied != RegisterSet::EMPTY {
            self.clear(self.step.forbidden);
        }
        self.load_sources(&in_place)?;

        let mut dying = RegisterSet::EMPTY;
        for &index in &uses {
            let used = &mut instruction.uses[index];
            if let Some(first) =
                self.places[used.slice.vreg].filter(|_| used.constraint == Constraint::Any)
            {
                used.at = class.register(first + u16::from(used.slice.offset));
                if used.is_last {
                    dying |= RegisterSet::run(first, self.words(used.slice.vreg));
                }
            }
        }
        for &index in &defs {
            self.place_result(instruction, index, &copies, dying)?;
        }
        let moves = self.gather_moves(instruction, &copies);
        self.move_past(instruction);
        Ok(moves)
    }

    /// Pins these virtual registers. Those that are in registers go first, so that reloading others
    /// cannot displace them.
    fn load_sources(&mut self, vregs: &[VReg]) -> Result<(), OutOfRegisters> {
        for &vreg in vregs {
            if let Some(first) = self.places[vreg] {
                self.step.pinned |= RegisterSet::run(first, self.words(vreg));
            }
        }
        for &vreg in vregs {
            if self.places[vreg].is_none() {
                self.note_moved(vreg);
                let first = self.take(vreg, &[], RegisterSet::EMPTY)?;
                self.assign(vreg, first);
                self.step.pinned |= RegisterSet::run(first, self.words(vreg));
            }
        }
        Ok(())
    }

    /// `copies` are the uses that are copied to their place, each with where it was.
    fn place_result(
        &mut self,
        instruction: &mut Instruction,
        index: usize,
        copies: &[(usize, Option<u16>)],
        dying: RegisterSet,
    ) -> Result<(), OutOfRegisters> {
        let def = instruction.defs[index];
        // Each part that is copied in would like to stay where it is.
        let mut wishes = SmallVec::<[u16; 4]>::new();
        let mut is_early = def.constraint == Constraint::Early;
        for &(used, origin) in copies {
            let used = instruction.uses[used];
            if let Constraint::InResult { result, word } = used.constraint
                && usize::from(result) == index
            {
                wishes.extend(origin.and_then(|first| {
                    (first + u16::from(used.slice.offset)).checked_sub(word.into())
                }));
                is_early = true;
            }
        }
        let first = match def.constraint {
            Constraint::Fixed(register) => register.index(),
            Constraint::InSource(word) => instruction.uses[0].at.index() + u16::from(word),
            _ => self.take(
                def.vreg,
                &wishes,
                if is_early { RegisterSet::EMPTY } else { dying },
            )?,
        };
        self.step.forbidden |= RegisterSet::run(first, self.words(def.vreg));
        instruction.defs[index].at = self.class.register(first);
        Ok(())
    }

    /// The moves of all that has changed place, and of the `copies`.
    fn gather_moves(
        &mut self,
        instruction: &mut Instruction,
        copies: &[(usize, Option<u16>)],
    ) -> Option<Instruction> {
        let mut moves = Vec::new();
        for &(vreg, origin) in &self.step.moved {
            if let Some(first) = self.places[vreg] {
                let slice = self.function.whole(vreg);
                moves.extend(moves_between(self.class, slice, origin, vreg, Some(first)));
            }
        }
        for &(index, origin) in copies {
            let used = &mut instruction.uses[index];
            used.at = match used.constraint {
                Constraint::InResult { result, word } => {
                    Register(instruction.defs[usize::from(result)].at.0 + u16::from(word))
                }
                Constraint::Fixed(register) => register,
                _ => unreachable!("only constrained sources are copied"),
            };
            self.outcome.changed |= RegisterSet::run(used.at.index(), used.slice.words);
            moves.extend(moves_between(
                self.class,
                used.slice,
                origin,
                used.slice.vreg,
                Some(used.at.index()),
            ));
        }
        (!moves.is_empty()).then(|| Instruction::new(Kind::Moves(self.class, moves)))
    }
}

/// A multiply-add has a shorter form if its result takes the place of its addend.
fn dying_addend(instruction: &Instruction) -> Option<u16> {
    const ADDEND: u8 = 2;
    let is_fma = matches!(instruction.kind, Kind::Machine(inst) if matches!(inst.opcode, Opcode::v_fma_f32 | Opcode::v_fma_f64));
    let addend = instruction.uses.iter().find(|used| used.field == ADDEND)?;
    (is_fma && addend.is_last && addend.at.is_vector()).then(|| addend.at.index())
}
