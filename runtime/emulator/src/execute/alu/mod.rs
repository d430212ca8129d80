//! What the arithmetic micro-ops compute.

mod compare;
mod components;
pub mod conversion;
pub mod cross_lane;
mod division;
mod dot;
mod exact;
mod float;
mod integer;
pub mod matrix;
pub mod modifiers;
mod real;
mod rounding;
pub mod scalar;
mod series;

use super::lanes::{LaneIndex, Uniform, lanes, lanes_baseline};
use super::op::Routine;
use crate::state::Location;
use crate::uop::{Source, VectorOp};

/// The low bits of a buffer descriptor that hold its base.
const BUFFER_BASE_BITS: u32 = 48;

pub fn vector_routine(operation: VectorOp, sources: &[Source]) -> Option<Routine> {
    Some(match operation {
        VectorOp::Float(opcode) => float::routine(opcode).or_else(|| division::routine(opcode))?,
        VectorOp::RoundedFloat { opcode, mode_of } => rounding::routine(opcode, mode_of)?,
        VectorOp::Integer(opcode) => integer::routine(opcode)?,
        VectorOp::SaturatingInteger(opcode) => integer::saturating_routine(opcode)?,
        VectorOp::ShiftByConstant { opcode, by } => integer::constant_shift(opcode, by)?,
        VectorOp::TruthTable(_) => integer::TRUTH_TABLE,
        VectorOp::Add64 => match sources {
            [Source::Register(Location::Scalar(_)), _] => integer::ADD_UNIFORM_64,
            _ => integer::ADD_64,
        },
        VectorOp::Compare { relation, ty, .. } => compare::comparison(relation, ty),
        VectorOp::Classify(ty) => compare::classification(ty),
        VectorOp::IntegerDot(_) => dot::INTEGERS,
        VectorOp::FloatDot(opcode) => dot::float_routine(opcode)?,
        VectorOp::LimitTurns => float::LIMIT_TURNS,
        VectorOp::Broadcast { is_pair: false } => lanes!(|a: Uniform<u32>| a.0),
        VectorOp::Broadcast { is_pair: true } => lanes!(|a: Uniform<u64>| a.0),
        VectorOp::ZeroExtend => lanes_baseline!(|a: u32| u64::from(a)),
        VectorOp::AddBufferBase => lanes!(
            |address: u64, descriptor: Uniform<u64>, offset: Uniform<u32>| {
                address
                    .wrapping_add(descriptor.0 % (1 << BUFFER_BASE_BITS))
                    .wrapping_add(offset.0.into())
            }
        ),
        VectorOp::LdsAddress { .. } => {
            lanes_baseline!(Vector(VectorOp::LdsAddress { field, lane_stride }) => |m0: Uniform<u32>, lane: LaneIndex| {
                field.extract(m0.0) + lane_stride * lane.0
            })
        }
        VectorOp::Unpack(_) => components::UNPACK,
        VectorOp::Pack(_) => components::PACK,
    })
}
