//! Tells what each instruction of one wave changes.

use super::facts::InstFacts;
use crate::state::row::{Row, has_lane};
use crate::state::{NAMED_SCALARS, TEMPORARY_ROWS, Wave};
use crate::translate::Machine;
use std::fmt;
use std::sync::Arc;
use wavekit_isa::{Register, Type};

/// The wave to follow, and who is told of it.
#[derive(Clone)]
pub struct WaveTrace {
    pub group: [u32; 3],
    /// Its number within the group.
    pub wave: usize,
    pub listener: Arc<dyn Fn(Traced) + Send + Sync>,
}

impl fmt::Debug for WaveTrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wave {} of work-group {:?}", self.wave, self.group)
    }
}

/// An instruction that has run.
pub struct Traced {
    pub pc: u64,
    pub instruction: String,
    /// Whether its result is an f32.
    pub is_float: bool,
    pub changes: Vec<Change>,
}

/// The new value of a register.
pub enum Change {
    /// `None` in the lanes that were not written.
    Vector(Register, Vec<Option<u32>>),
    Scalar(Register, u32),
    Scc(bool),
}

/// A copy from before an instruction.
pub struct Registers {
    scalars: [u32; NAMED_SCALARS],
    scc: bool,
    rows: Vec<Row>,
    exec: u64,
}

impl Registers {
    pub fn of(wave: &Wave) -> Registers {
        let scalars = std::array::from_fn(|index| wave.scalar(index as u16));
        Registers {
            scalars,
            scc: wave.scc,
            rows: wave.rows.clone(),
            exec: wave.exec(),
        }
    }
}

impl WaveTrace {
    pub(super) fn tell(
        &self,
        machine: Machine,
        pc: u64,
        facts: &InstFacts,
        before: &Registers,
        wave: &Wave,
    ) {
        let mut changes = Vec::new();
        let rows = before
            .rows
            .iter()
            .zip(&wave.rows)
            .skip(TEMPORARY_ROWS.into());
        for (index, (old, new)) in (0u16..).zip(rows) {
            if old[..wave.size()] == new[..wave.size()] {
                continue;
            }
            let is_written = |lane: usize| {
                facts.uses_lanes && has_lane(before.exec, lane) || old[lane] != new[lane]
            };
            let values = (0..wave.size()).map(|lane| is_written(lane).then_some(new[lane]));
            let accumulator = index
                .checked_sub(machine.vgprs)
                .map(|index| Register(Register::A0.0 + index));
            changes.push(Change::Vector(
                accumulator.unwrap_or(Register::vgpr(index)),
                values.collect(),
            ));
        }
        for (index, old) in (0..).zip(before.scalars) {
            if wave.scalar(index) != old {
                changes.push(Change::Scalar(Register(index), wave.scalar(index)));
            }
        }
        if wave.scc != before.scc {
            changes.push(Change::Scc(wave.scc));
        }
        let is_float =
            facts.info.results().first() == Some(&Type::F32) && facts.inst.parts().is_none();
        (self.listener)(Traced {
            pc,
            instruction: facts.text(),
            is_float,
            changes,
        });
    }
}
