//! Vector instructions that move values between lanes or between registers.

use super::lane_patterns::{dpp_enabled, dpp_lanes, partner_lanes};
use super::translator::{Translation, Translator, has_bit};
use crate::state::row::mask_where;
use crate::state::{BitField, Location};
use crate::uop::{CrossLaneOp, ModifierOp, Source, VectorOp};
use wavekit_isa::{Dpp, DppControl, Inst, Opcode, Operand, Type};

/// What each lane has read from another.
pub struct Shuffled {
    pub value: Location,
    /// The mask of the lanes that the instruction may write.
    pub enabled: Location,
}

impl Translator {
    fn shuffle(&mut self, shuffle: CrossLaneOp, value: Source, lanes: Source) -> Shuffled {
        let enabled = self.temporary_scalar();
        let value = self.then(shuffle, [value, lanes]);
        self.last_uop().mask_result = Some(enabled.index());
        Shuffled { value, enabled }
    }

    pub(super) fn dpp(&mut self, dpp: Dpp, value: Source, ty: Type) -> Shuffled {
        let shuffle = CrossLaneOp::Shuffle {
            reads_inactive: dpp.fetch_inactive,
            writes_zeros: dpp.bound_ctrl || matches!(dpp.control, DppControl::Eight(_)),
            enabled: dpp_enabled(dpp),
        };
        let lanes = Source::Table(dpp_lanes(dpp.control).into());
        let shuffled = self.shuffle(shuffle, value.clone(), lanes.clone());
        if let (Source::Register(low), 2) = (value, ty.dwords(64)) {
            self.emit_to(shuffled.value.plus(1), shuffle, [low.plus(1).into(), lanes]);
        }
        shuffled
    }

    /// Of each two neighbouring runs of lanes, the result's second changes places with the source's
    /// first.
    pub(super) fn swap_lanes(&mut self, inst: &Inst) {
        let run = if inst.opcode == Opcode::v_permlane16_swap_b32 {
            16
        } else {
            32
        };
        let second_runs = mask_where(|lane| lane / run % 2 == 1);
        let [result, source] = [inst.dst[0], inst.src[0]].map(Location::of);
        let moves = [
            (result, source, second_runs),
            (source, result, !second_runs),
        ];
        let moves = moves.map(|(to, from, enabled)| {
            let shuffle = CrossLaneOp::Shuffle {
                reads_inactive: has_bit(inst.op_sel, 0),
                writes_zeros: has_bit(inst.op_sel, 1),
                enabled,
            };
            (
                to,
                self.shuffle(
                    shuffle,
                    from.into(),
                    Source::Table(partner_lanes(run).into()),
                ),
            )
        });
        for (to, Shuffled { value, enabled }) in moves {
            self.emit_to(to, VectorOp::SELECT, [to, value, enabled].map(Source::from));
        }
    }

    pub(super) fn permute_lanes(&mut self, inst: &Inst) -> Translation {
        use Opcode::*;
        let crosses_rows = matches!(inst.opcode, v_permlanex16_b32 | v_permlanex16_var_b32);
        let lanes = match inst.opcode {
            v_permlane64_b32 if self.machine.dialect.wave_size == 32 => return Ok(()),
            v_permlane64_b32 => Source::Table(partner_lanes(32).into()),
            v_permlane16_b32 | v_permlanex16_b32 => {
                let low = self.scalar_source(inst.src[1], Type::B32)?;
                let high = self.scalar_source(inst.src[2], Type::B32)?;
                self.then(
                    CrossLaneOp::LanesFromSelectors { crosses_rows },
                    [low, high],
                )
                .into()
            }
            _ => self
                .then(
                    CrossLaneOp::LanesFromVector { crosses_rows },
                    [Source::of(inst.src[1])],
                )
                .into(),
        };
        // These keep `fi` and `bound_ctrl` in the first two bits of `op_sel`.
        let shuffle = CrossLaneOp::Shuffle {
            reads_inactive: has_bit(inst.op_sel, 0) || inst.opcode == v_permlane64_b32,
            writes_zeros: has_bit(inst.op_sel, 1),
            enabled: u64::MAX,
        };
        let Shuffled { value, enabled } = self.shuffle(shuffle, Source::of(inst.src[0]), lanes);
        let result = Location::of(inst.dst[0]);
        self.emit_to(
            result,
            VectorOp::SELECT,
            [result, value, enabled].map(Source::from),
        );
        Ok(())
    }

    /// `v_readfirstlane_b32`, `v_readlane_b32` and `v_writelane_b32`.
    pub(super) fn access_lane(&mut self, inst: &Inst, operation: CrossLaneOp) -> Translation {
        let mut sources = vec![match operation {
            CrossLaneOp::WriteLane => self.scalar_source(inst.src[0], Type::B32)?,
            _ => self.source_at(inst, 0, Type::B32)?,
        }];
        if operation != CrossLaneOp::ReadFirstLane {
            sources.push(self.scalar_source(inst.src[1], Type::B32)?);
        }
        self.emit_to(Location::of(inst.dst[0]), operation, sources);
        Ok(())
    }

    /// M0 is added to the number of the source, the result or both.
    pub(super) fn move_relative(&mut self, inst: &Inst) -> Translation {
        let m0 = Source::of(Operand::M0);
        let mut value = self.source_at(inst, 0, Type::B32)?;
        if inst.opcode != Opcode::v_movreld_b32 {
            value = self
                .then(ModifierOp::ReadRelative, [value, m0.clone()])
                .into();
        }
        let distance = if inst.opcode == Opcode::v_movrels_b32 {
            Source::Constant(0)
        } else {
            m0
        };
        self.emit_to(
            Location::of(inst.dst[0]),
            ModifierOp::WriteRelative,
            [value, distance],
        );
        Ok(())
    }

    pub(super) fn swap(&mut self, inst: &Inst) {
        let [first, second] = [inst.dst[0], inst.src[0]].map(Location::of);
        let saved = self.then(VectorOp::MOVE, [first.into()]);
        self.emit_to(first, VectorOp::MOVE, [second.into()]);
        self.emit_to(second, VectorOp::MOVE, [saved.into()]);
    }

    pub(super) fn swap_halves(&mut self, inst: &Inst) {
        let places = [(inst.src[0], 0), (inst.dst[0], Inst::RESULT)].map(|(operand, position)| {
            (
                Location::of(operand),
                BitField::half(inst.selects_high_half(position)),
            )
        });
        let values = places.map(|(row, half)| self.then(ModifierOp::Extract(half), [row.into()]));
        for ((row, half), value) in places.into_iter().rev().zip(values) {
            self.emit_to(row, ModifierOp::Insert(half), [value.into(), row.into()]);
        }
    }
}
