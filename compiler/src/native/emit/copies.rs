//! Turns moves that happen all at once into a sequence. None of it changes SCC between scalar
//! instructions.

use rustc_hash::FxHashMap;
use wavekit_isa::Opcode::*;
use wavekit_isa::{Inst, Operand, Register, Type};

use super::expand::Expander;
use crate::native::machine::Machine;
use crate::native::mir::{Move, Origin, RegClass, Storage, VReg};

impl Expander<'_> {
    pub fn parallel_moves(&mut self, class: RegClass, moves: &[Move]) {
        if let [_] = moves {
            return self.ordered_moves(class, moves);
        }
        // A move can be made once nothing still wants to read its destination.
        let mut readers = FxHashMap::<Origin, u32>::default();
        let mut by_destination = FxHashMap::<Storage, Origin>::default();
        for step in moves {
            *readers.entry(step.from).or_default() += 1;
            by_destination.insert(step.to, step.from);
        }
        let mut ordered = Vec::with_capacity(moves.len());
        for step in moves {
            let mut to = step.to;
            while readers
                .get(&Origin::Storage(to))
                .is_none_or(|&count| count == 0)
                && let Some(from) = by_destination.remove(&to)
            {
                ordered.push(Move { to, from });
                readers.entry(from).and_modify(|count| *count -= 1);
                let Origin::Storage(freed) = from else { break };
                to = freed;
            }
        }
        self.ordered_moves(class, &ordered);

        // What is left are cycles, in which each location takes the next one's value.
        for step in moves {
            let mut cycle = Vec::new();
            let mut to = step.to;
            while let Some(Origin::Storage(from)) = by_destination.remove(&to) {
                cycle.push(std::mem::replace(&mut to, from));
            }
            self.rotate(class, &cycle);
        }
    }

    /// One of the two registers where a move of `class` can stop on its way.
    pub fn spare(&self, class: RegClass, which: usize) -> Register {
        if class == RegClass::Scalar {
            Register::sgpr(self.allocation.spare[class][which])
        } else {
            Register::vgpr(self.allocation.spare[RegClass::Vector][which])
        }
    }

    fn rotate(&mut self, class: RegClass, cycle: &[Storage]) {
        let register = |location: &Storage| {
            if let Storage::Register(register) = *location {
                Some(Operand::register(register, 1))
            } else {
                None
            }
        };
        // A function that spills has paid for the spare registers. It may also hold a word from a slot
        // that was never written, which a swap by xor would spread in the eyes of `--check uninit`.
        let prefers_spare = class == RegClass::Vector
            && self.allocation.slots[class].words > 0
            && !self.machine.has(v_swap_b32);
        if matches!(class, RegClass::Vector | RegClass::WholeWave)
            && !prefers_spare
            && let Some(registers) = cycle.iter().map(register).collect::<Option<Vec<_>>>()
        {
            return registers
                .windows(2)
                .for_each(|pair| self.swap(pair[0], pair[1]));
        }
        let spare = Storage::Register(self.spare(class, 1));
        let chain = || {
            [spare]
                .into_iter()
                .chain(cycle.iter().copied())
                .chain([spare])
        };
        for (to, from) in chain().zip(chain().skip(1)).filter(|(to, from)| to != from) {
            self.one_move(
                class,
                Move {
                    to,
                    from: Origin::Storage(from),
                },
            );
        }
    }

    fn swap(&mut self, a: Operand, b: Operand) {
        match self.machine.has(v_swap_b32) {
            true => self.push(v_swap_b32, &[a], &[b]),
            false => [a, b, a]
                .into_iter()
                .for_each(|result| self.push(v_xor_b32, &[result], &[a, b])),
        }
    }

    /// Makes the moves in this order, pairs in one go where an instruction can.
    pub fn ordered_moves(&mut self, class: RegClass, mut moves: &[Move]) {
        let machine = self.machine;
        let opcode = if class == RegClass::Scalar {
            s_mov_b64
        } else {
            v_mov_b64
        };
        while let [first, rest @ ..] = moves {
            if let Some(words) = self.wide_spill(class, moves) {
                moves = &moves[words..];
                continue;
            }
            moves = match rest
                .first()
                .filter(|_| machine.has(opcode))
                .and_then(|second| {
                    as_pair(machine, first, second).or(as_pair(machine, second, first))
                }) {
                Some((to, from)) => {
                    self.push(opcode, &[to], &[from]);
                    &rest[1..]
                }
                None => {
                    self.one_move(class, *first);
                    rest
                }
            };
        }
    }

    /// Makes some of the first moves by one access to the frame, if it can. Says how many.
    fn wide_spill(&mut self, class: RegClass, moves: &[Move]) -> Option<usize> {
        let ends = |step: &Move| match (step.to, step.from) {
            (Storage::Register(to), Origin::Storage(Storage::Slot(vreg, word))) => Some((
                to,
                self.slot_offset(class, self.slot(class, vreg, word))?,
                false,
            )),
            (Storage::Slot(vreg, word), Origin::Storage(Storage::Register(from))) => Some((
                from,
                self.slot_offset(class, self.slot(class, vreg, word))?,
                true,
            )),
            _ => None,
        };
        let (first, offset, stores) = ends(&moves[0])?;
        let follows = |&(word, step): &(u16, &Move)| {
            ends(step)
                == Some((
                    Register(first.0 + word),
                    offset + 4 * u32::from(word),
                    stores,
                ))
        };
        let words = (0..4).zip(moves).take_while(follows).count() as u8;
        let is_aligned = first
            .index()
            .is_multiple_of(class.alignment(self.machine, words).into());
        if words == 1 || !is_aligned || self.machine.has_scratch_resource() {
            return None;
        }
        self.access_frame(first, words, offset, stores);
        Some(words.into())
    }

    fn slot(&self, class: RegClass, vreg: VReg, word: u8) -> u32 {
        self.allocation.slots[class].first_words[vreg] + u32::from(word)
    }

    fn one_move(&mut self, class: RegClass, step: Move) {
        match (step.to, step.from) {
            (Storage::Register(to), Origin::Storage(Storage::Slot(vreg, word))) => {
                self.access_slot(class, to, self.slot(class, vreg, word), false)
            }
            (Storage::Slot(vreg, word), Origin::Storage(Storage::Register(from))) => {
                self.access_slot(class, from, self.slot(class, vreg, word), true)
            }
            (Storage::Slot(..), from) => {
                let spare = Storage::Register(self.spare(class, 0));
                self.one_move(class, Move { to: spare, from });
                self.one_move(
                    class,
                    Move {
                        to: step.to,
                        from: Origin::Storage(spare),
                    },
                );
            }
            (Storage::Register(to), Origin::Storage(Storage::Register(from))) => {
                self.copy(to, Operand::register(from, 1))
            }
            (Storage::Register(to), Origin::Constant(bits)) => self.load_constant(to, bits),
        }
    }

    /// Without a literal, where there is a way.
    fn load_constant(&mut self, to: Register, bits: u32) {
        let result = [Operand::register(to, 1)];
        let constant = |bits: u32| {
            self.machine
                .constant(bits.into(), Type::B32)
                .unwrap_or(Operand::Literal(bits))
        };
        match (constant(bits), constant(bits.reverse_bits())) {
            (constant, _) if to.is_accumulator() => self.copy(to, constant),
            (Operand::Literal(_), _) if !to.is_vector() && i16::try_from(bits as i32).is_ok() => {
                self.add(Inst {
                    simm16: bits as u16,
                    ..Inst::new(s_movk_i32, &result, &[])
                })
            }
            (Operand::Literal(_), reversed @ Operand::Inline(_)) => self.push(
                if to.is_vector() {
                    v_bfrev_b32
                } else {
                    s_brev_b32
                },
                &result,
                &[reversed],
            ),
            (constant, _) => self.copy(to, constant),
        }
    }

    pub fn copy(&mut self, to: Register, from: Operand) {
        let opcode = match RegClass::of(to) {
            RegClass::Scalar => s_mov_b32,
            RegClass::Vector if from.is_accumulator() => v_accvgpr_read_b32,
            RegClass::Vector => v_mov_b32,
            _ if from.is_accumulator() && self.machine.has(v_accvgpr_mov_b32) => v_accvgpr_mov_b32,
            _ if matches!(from, Operand::Inline(_))
                || from.is_vector() && !from.is_accumulator() =>
            {
                v_accvgpr_write_b32
            }
            _ => {
                let spare = self.spare(RegClass::Vector, 0);
                self.copy(spare, from);
                return self.copy(to, Operand::register(spare, 1));
            }
        };
        self.push(opcode, &[Operand::register(to, 1)], &[from]);
    }
}

/// The operands of one 64-bit move that does both.
fn as_pair(machine: Machine, low: &Move, high: &Move) -> Option<(Operand, Operand)> {
    let pair = |low, high| match (low, high) {
        (Storage::Register(low), Storage::Register(high))
            if low.0 % 2 == 0 && high.0 == low.0 + 1 && !low.is_accumulator() =>
        {
            Some(Operand::register(low, 2))
        }
        _ => None,
    };
    let from = match (low.from, high.from) {
        (Origin::Storage(low), Origin::Storage(high)) => pair(low, high)?,
        (Origin::Constant(low), Origin::Constant(high)) => machine
            .constant(u64::from(high) << 32 | u64::from(low), Type::B64)
            .filter(|constant| matches!(constant, Operand::Inline(_)))?,
        _ => return None,
    };
    Some((pair(low.to, high.to)?, from))
}
