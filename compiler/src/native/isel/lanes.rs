//! Operations that cross lanes, index registers, or are a single instruction with an effect.

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Dpp, Form, Inst, Operand, Type};

use super::Selector;
use crate::native::lir::{Op, Value};
use crate::native::mir::{Constraint, Def, Instruction, Kind, RegClass, Source, Use};

impl Selector<'_> {
    pub(super) fn cross_lane(&mut self, op: Op, arguments: &[Value]) -> Source {
        let first = self.source(arguments[0]);
        let plain = |opcode| Inst::new(opcode, &[], &[]);
        match op {
            Op::Ballot if self.has_only_active_lanes(first) => first,
            Op::Ballot => self.on_masks(s_and_b64, [first, self.exec()]),
            Op::ReadFirstLane | Op::ReadLane if !self.is_in(first, RegClass::Vector) => first,
            Op::ReadFirstLane => self.scalar(first),
            Op::ReadLane => {
                let lane = self.lane_number(arguments[1]);
                self.emit(plain(v_readlane_b32), &[first, lane], 1)
            }
            Op::WriteLane => {
                let word = self.scalar(first);
                let mut lane = self.lane_number(arguments[1]);
                let old = self.vector_value(arguments[2]);
                // Two scalar registers would not fit the constant bus, but M0 does not count.
                if lane.slice().is_some() {
                    self.set_special(Operand::M0, s_mov_b32, [lane]);
                    lane = Source::Fixed(Operand::M0);
                }
                self.emit(plain(v_writelane_b32), &[word, lane], 1);
                self.start_result_as(old)
            }
            Op::Permute(opcode, offset) => {
                let sources: smallvec::SmallVec<[Source; 2]> = arguments
                    .iter()
                    .map(|&value| self.vector_value(value))
                    .collect();
                self.emit(
                    Inst {
                        offset: offset.into(),
                        ..plain(opcode)
                    },
                    &sources,
                    1,
                )
            }
            Op::PermuteLanes(opcode, op_sel) => {
                let old = self.vector(first);
                let mut sources = vec![self.vector_value(arguments[1])];
                for (&selector, &ty) in arguments[2..].iter().zip(&opcode.info().sources()[1..]) {
                    let selector = self.source(selector);
                    sources.push(if ty == Type::Vector32 {
                        self.vector(selector)
                    } else {
                        self.scalar(selector)
                    });
                }
                self.emit(
                    Inst {
                        op_sel,
                        ..plain(opcode)
                    },
                    &sources,
                    1,
                );
                self.start_result_as(old)
            }
            Op::Dpp {
                control,
                row_mask,
                bank_mask,
                bound_ctrl,
            } => {
                let keeps_none = bound_ctrl && row_mask & bank_mask == Dpp::new(control).row_mask;
                let old = match first {
                    Source::Undefined { .. } => first,
                    _ if keeps_none => Source::Undefined { words: 1 },
                    _ => self.vector(first),
                };
                let source = self.vector_value(arguments[1]);
                self.emit(
                    Inst {
                        form: Form::Dpp(Dpp {
                            row_mask,
                            bank_mask,
                            bound_ctrl,
                            ..Dpp::new(control)
                        }),
                        ..plain(v_mov_b32)
                    },
                    &[source],
                    1,
                );
                self.start_result_as(old)
            }
            _ => unreachable!("{op:?} crosses no lanes"),
        }
    }

    fn lane_number(&mut self, value: Value) -> Source {
        match self.source(value) {
            Source::Constant { bits, .. } => Source::word(bits as u32 % self.machine.wave_size),
            source => self.scalar(source),
        }
    }

    /// For a last instruction that writes only some lanes of its result.
    pub(super) fn start_result_as(&mut self, old: Source) -> Source {
        let tied = old.slice().map(|old| {
            Use::new(
                old,
                Use::NO_FIELD,
                Constraint::InResult { result: 0, word: 0 },
            )
        });
        self.last().uses.extend(tied);
        self.result(0)
    }

    pub(super) fn swap_lanes(&mut self, value: Value, opcode: Opcode, op_sel: u8) -> Source {
        let [first, second] =
            [0, 1].map(|index| self.vector_value(self.lir[value].arguments[index]));
        let inst = Inst {
            op_sel,
            form: if op_sel == 0 { Form::Base } else { Form::Vop3 },
            ..Inst::new(opcode, &[], &[])
        };
        let other = self.new_vreg(RegClass::Vector, 1);
        self.emit(inst, &[second], 1);
        self.last().defs.push(Def::new(other.vreg, Constraint::Any));
        self.last().uses[0].constraint = Constraint::InResult { result: 1, word: 0 };
        self.further_results.insert((value, 1), Source::VReg(other));
        self.start_result_as(first)
    }

    pub(super) fn indexed(&mut self, op: Op, arguments: &[Value]) -> Source {
        let words = self.vector_value(arguments[0]);
        let index = self.source(arguments[1]);
        let words = self.in_class(words, RegClass::Vector);
        let index = self.in_class(index, RegClass::Scalar);
        let reads = op == Op::ReadIndexed;
        let mut instruction = Instruction::new(if reads {
            Kind::ReadIndexed
        } else {
            Kind::WriteIndexed
        });
        let constraint = if reads {
            Constraint::Any
        } else {
            Constraint::InResult { result: 0, word: 0 }
        };
        instruction.uses.extend([
            Use::new(words, 0, constraint),
            Use::new(index, 1, Constraint::Any),
        ]);
        if !reads {
            let word = self.source(arguments[2]);
            instruction.uses.push(Use::new(
                self.in_class(word, RegClass::Vector),
                2,
                Constraint::Any,
            ));
        }
        let result = self.new_vreg(RegClass::Vector, if reads { 1 } else { words.words });
        instruction
            .defs
            .push(Def::new(result.vreg, Constraint::Any));
        self.push(instruction);
        Source::VReg(result)
    }

    pub(super) fn effect(
        &mut self,
        mut opcode: Opcode,
        immediate: u16,
        arguments: &[Value],
    ) -> Source {
        let mut source = arguments.first().map(|&value| self.source(value));
        if let (s_setreg_b32, Some(Source::Constant { bits, .. })) = (opcode, source) {
            opcode = s_setreg_imm32_b32;
            source = Some(Source::Fixed(Operand::Literal(bits as u32)));
        }
        let info = opcode.info();
        match info.sources().first() {
            // The handler takes the queue in s[0:1]. It does not come back, so nothing there is
            // missed.
            None if opcode == s_trap => source
                .take()
                .into_iter()
                .for_each(|queue| self.set_special(Operand::sgpr(0, 2), s_mov_b64, [queue])),
            // A barrier is named by a constant, or in M0.
            _ if matches!(
                opcode,
                s_barrier_signal
                    | s_barrier_signal_isfirst
                    | s_get_barrier_state
                    | s_barrier_init
                    | s_barrier_join
            ) =>
            {
                let is_inline = |word: &Source| matches!(*word, Source::Constant { bits, .. } if self.machine.is_inline(bits, Type::B32));
                if let Some(word) =
                    source.filter(|word| opcode == s_barrier_init || !is_inline(word))
                {
                    self.set_special(Operand::M0, s_mov_b32, [word]);
                    source = Some(Source::Fixed(Operand::M0));
                }
                // In a group of one wave the instruction does nothing, and that wave is the first.
                if opcode == s_barrier_signal_isfirst {
                    self.salu(s_cmp_eq_u32, [Source::word(0); 2]);
                    self.last().has_effect = true;
                }
            }
            None => source
                .take()
                .into_iter()
                .for_each(|word| self.set_special(Operand::M0, s_mov_b32, [word])),
            Some(ty) if !ty.is_literal() => source = source.map(|word| self.scalar(word)),
            Some(_) => {}
        }
        let result = self.emit(
            Inst::with_simm16(opcode, immediate),
            source.as_slice(),
            info.results().len(),
        );
        self.last().has_effect = true;
        if opcode == s_barrier_signal_isfirst {
            // The answer comes as a message, and only then sets SCC.
            self.effect(s_wait_kmcnt, 0, &[]);
            return self.salu(s_cselect_b32, [Source::word(1), Source::word(0)]);
        }
        result
    }
}
