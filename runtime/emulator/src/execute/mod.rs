//! Runs micro-ops.
//!
//! The emulator is a threaded interpreter. [`Binder`] turns each micro-op into an [`Op`], which has
//! a pointer to the function that does its work, and operands in the form that is quickest to read.
//! Running code is then a loop that calls one such function after another.
//!
//! The functions are in `alu`, `access` and `control`. Most are plain loops over lanes, which the
//! Rust compiler vectorises: see `lanes`.

mod access;
mod alu;
mod control;
mod group;
mod inactive_lanes;
mod lanes;
mod memory_access;
mod op;
mod operand;

pub use access::{descriptor_at, is_scratch};
pub use alu::conversion::scale_code;
pub use alu::modifiers::index_offset;
pub use group::{Group, Interrupts};
pub use inactive_lanes::readers_of_inactive_lanes;
pub use memory_access::{MemoryAccess, Pieces, Shape, Space, Word};
pub use op::{Op, SimdLevel};

use crate::state::row::Row;
use crate::state::{Location, SINK_SCALAR};
use crate::uop::{Operation, Source, Uop};
use op::Routine;
use operand::{Broadcast, Operand, Rows};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Whether there is a function for this operation. Only one that names an opcode can lack it.
pub fn can_run(operation: impl Into<Operation>) -> bool {
    routine(&operation.into(), &[], false).is_some()
}

fn routine(operation: &Operation, sources: &[Source], is_observed: bool) -> Option<Routine> {
    match operation {
        Operation::Vector(operation) => alu::vector_routine(*operation, sources),
        Operation::Modifier(operation) => Some(alu::modifiers::routine(*operation)),
        Operation::CrossLane(operation) => Some(alu::cross_lane::routine(*operation)),
        Operation::Convert(conversion) => Some(alu::conversion::routine(conversion)),
        Operation::Matrix(_) => Some(alu::matrix::PRODUCT),
        Operation::Memory(operation) => Some(access::routine(operation, is_observed)),
        Operation::Scalar(operation) => alu::scalar::routine(*operation),
        Operation::Control(operation) => Some(control::routine(operation)),
    }
}

/// Makes [`Op`]s for one thread.
pub struct Binder {
    simd_level: SimdLevel,
    /// Ops share the rows of a constant, so that these stay in the CPU's cache.
    constants: FxHashMap<u64, Arc<[Row; 2]>>,
}

impl Binder {
    pub fn new(simd_level: SimdLevel) -> Binder {
        Binder {
            simd_level,
            constants: FxHashMap::default(),
        }
    }

    /// `pc` and `count` are as in [`Op`]. An observed op records each of its memory accesses, and
    /// so takes no shortcuts.
    pub fn bind(&mut self, uop: Uop, pc: u64, count: u16, is_observed: bool) -> Op {
        let routine = routine(&uop.operation, &uop.sources, is_observed)
            .expect("translation has asked `can_run`");
        let has_lanes = !matches!(uop.operation, Operation::Scalar(_));
        let mut op = Op::new(routine, self.simd_level, uop.operation, pc, count);
        for (operand, source) in op.src.iter_mut().zip(uop.sources) {
            *operand = self.operand(source, has_lanes);
        }
        op.dst = uop.result.map_or(SINK_SCALAR, Location::index);
        op.mask_dst = uop.mask_result.unwrap_or(SINK_SCALAR);
        op.carries_memory_data = uop.carries_memory_data;
        op
    }

    fn operand(&mut self, source: Source, has_lanes: bool) -> Operand {
        match source {
            Source::Register(location) => Operand::register(location.index()),
            Source::Splat { scalar, is_pair } => Operand {
                rows: Rows::Broadcast(Box::new(Broadcast::new(scalar, is_pair))),
                ..Operand::constant(0)
            },
            Source::Constant(value) if has_lanes => {
                let splat =
                    || Arc::new([Row::splat(value as u32), Row::splat((value >> 32) as u32)]);
                let rows = self.constants.entry(value).or_insert_with(splat).clone();
                Operand {
                    rows: Rows::Constant(rows),
                    ..Operand::constant(value)
                }
            }
            Source::Constant(value) => Operand::constant(value),
            Source::Table(row) => Operand {
                rows: Rows::Constant(Arc::new([*row; 2])),
                ..Operand::constant(0)
            },
        }
    }
}
