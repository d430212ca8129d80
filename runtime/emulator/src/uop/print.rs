//! Micro-ops as text, for people who work on the emulator.

use super::{
    ControlOp, Location, MemoryOp, Operation, ScalarOp, SignBits, Source, Superblock, Uop, VectorOp,
};
use crate::state::{
    HIDDEN_FLAT_SCRATCH, SINK_SCALAR, TEMPORARY_ROWS, TEMPORARY_SCALARS, WAVE_NUMBER,
};
use std::fmt::{self, Display, Formatter};
use wavekit_isa::Register;

/// Temporary rows are `t0` and so on, and temporary scalars `u0`. An AGPR shows as the VGPR that
/// holds it.
impl Display for Location {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Location::Row(row @ ..TEMPORARY_ROWS) => write!(f, "t{row}"),
            Location::Row(row) => write!(f, "v{}", row - TEMPORARY_ROWS),
            Location::Scalar(scalar @ ..TEMPORARY_SCALARS) => write!(f, "{}", Register(scalar)),
            Location::Scalar(scalar @ ..HIDDEN_FLAT_SCRATCH) => {
                write!(f, "u{}", scalar - TEMPORARY_SCALARS)
            }
            Location::Scalar(scalar @ ..SINK_SCALAR) => {
                write!(f, "flat_scratch{}", scalar - HIDDEN_FLAT_SCRATCH)
            }
            Location::Scalar(WAVE_NUMBER) => write!(f, "wave_number"),
            Location::Scalar(_) => write!(f, "null"),
        }
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Source::Register(location) => write!(f, "{location}"),
            Source::Splat { scalar, .. } => write!(f, "splat({})", Location::Scalar(*scalar)),
            Source::Constant(value) => write!(f, "{value:#x}"),
            Source::Table(row) => write!(f, "{:?}", row.0),
        }
    }
}

impl fmt::Debug for SignBits {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "clear {:#x}, flip {:#x}", self.clear, self.flip)
    }
}

impl Display for MemoryOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let MemoryOp {
            addressing,
            offset,
            transfer,
        } = self;
        let register = if addressing.is_scalar() {
            Location::Scalar
        } else {
            Location::Row
        };
        if let Some(result) = transfer.result {
            write!(f, "{} = ", register(result))?;
        }
        write!(f, "{:?} of {} bytes", transfer.access, transfer.size())?;
        if transfer.writes() {
            write!(f, " from {}", register(transfer.data[0]))?;
        }
        if transfer.data[0] != transfer.data[1] {
            write!(f, " and {}", register(transfer.data[1]))?;
        }
        if transfer.stride != 4 {
            write!(f, " with stride {}", transfer.stride)?;
        }
        write!(f, " at {addressing:?}{offset:+}")
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Operation::Vector(
                VectorOp::Float(opcode) | VectorOp::Integer(opcode) | VectorOp::FloatDot(opcode),
            )
            | Operation::Scalar(ScalarOp::Alu(opcode)) => write!(f, "{opcode}"),
            Operation::Vector(operation) => write!(f, "{operation:?}"),
            Operation::Modifier(operation) => write!(f, "{operation:?}"),
            Operation::CrossLane(operation) => write!(f, "{operation:?}"),
            Operation::Convert(operation) => write!(f, "{operation:?}"),
            Operation::Matrix(operation) => write!(f, "{operation:?}"),
            Operation::Memory(operation) => write!(f, "{operation}"),
            Operation::Scalar(operation) => write!(f, "{operation:?}"),
            Operation::Control(ControlOp::Fault(kind)) => write!(f, "Fault: {kind}"),
            // Its numbers are addresses.
            Operation::Control(operation) => write!(f, "{operation:x?}"),
        }
    }
}

impl Display for Uop {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let results = self
            .result
            .into_iter()
            .chain(self.mask_result.map(Location::Scalar));
        let results = Vec::from_iter(results.map(|result| result.to_string()));
        if !results.is_empty() {
            write!(f, "{} = ", results.join(", "))?;
        }
        write!(f, "{}", self.operation)?;
        for (position, source) in self.sources.iter().enumerate() {
            let separator = if position == 0 { " " } else { ", " };
            write!(f, "{separator}{source}")?;
        }
        Ok(())
    }
}

/// Each instruction, with its micro-ops indented below it.
impl Display for Superblock {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for translated in &self.instructions {
            match &translated.inst {
                Some(inst) => writeln!(f, "{}", inst.display(self.dialect))?,
                None => writeln!(f, "at {:#x}", translated.pc)?,
            }
            translated
                .uops
                .iter()
                .try_for_each(|uop| writeln!(f, "    {uop}"))?;
        }
        self.continues_at
            .iter()
            .try_for_each(|pc| writeln!(f, "continues at {pc:#x}"))
    }
}
