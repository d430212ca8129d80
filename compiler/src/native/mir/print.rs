//! The machine IR as text, for reports of a broken invariant.

use std::fmt::{Display, Formatter, Result};

use wavekit_isa::{Operand, Register, Type};

use super::{Function, Instruction, Kind, Origin, RegClass, Slice, Source, Storage};

fn show_register(register: Register) -> impl Display {
    Operand::register(register, 1).display(Type::B32)
}

impl Display for Slice {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}[{}..{}]", self.vreg, self.offset, self.offset + self.words)
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Source::VReg(slice) => slice.fmt(f),
            Source::Constant { bits, .. } => write!(f, "{bits:#x}"),
            Source::Fixed(operand) => operand.display(Type::B32).fmt(f),
            Source::Undefined { .. } => f.write_str("undefined"),
        }
    }
}

impl Display for Storage {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Storage::Register(register) => show_register(*register).fmt(f),
            Storage::Slot(vreg, word) => write!(f, "slot({vreg}[{word}])"),
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.defs.iter().try_for_each(|def| write!(f, "{}@{} = ", def.vreg, show_register(def.at)))?;
        match &self.kind {
            Kind::Machine(inst) => {
                write!(f, "{}", inst.opcode)?;
                let known = inst.dst.iter().chain(&inst.src).filter(|&&operand| operand != Operand::Off);
                known.into_iter().try_for_each(|operand| write!(f, " {}", operand.display(Type::B32)))?;
            }
            Kind::Split => f.write_str("split")?,
            Kind::Start => f.write_str("start")?,
            Kind::Collect(constants) => write!(f, "collect {constants:x?}")?,
            Kind::Address { global, .. } => write!(f, "address {global}")?,
            Kind::ReadIndexed => f.write_str("read_indexed")?,
            Kind::WriteIndexed => f.write_str("write_indexed")?,
            Kind::Call { .. } => f.write_str("call")?,
            Kind::Return => f.write_str("return")?,
            Kind::Asm(index) => write!(f, "asm {index}")?,
            Kind::Moves(_, moves) => moves.iter().try_for_each(|step| match step.from {
                Origin::Storage(from) => write!(f, "{} <- {from}; ", step.to),
                Origin::Constant(bits) => write!(f, "{} <- {bits:#x}; ", step.to),
            })?,
        }
        self.uses.iter().try_for_each(|used| write!(f, " {}@{}", used.slice, show_register(used.at)))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for (block, data) in &self.blocks {
            write!(f, "{block}:")?;
            for parameter in data.parameters[RegClass::Scalar].iter().chain(&data.parameters[RegClass::Vector]) {
                write!(
                    f,
                    " {}@{}",
                    parameter.vreg,
                    parameter.at.map_or(Storage::Slot(parameter.vreg, 0), Storage::Register)
                )?;
            }
            data.instructions.iter().try_for_each(|instruction| write!(f, "\n  {instruction}"))?;
            for (file, name) in [(RegClass::Scalar, "wave"), (RegClass::Vector, "lanes")] {
                write!(f, "\n  {name} ->")?;
                data.successors[file].iter().try_for_each(|next| write!(f, " {next}"))?;
                data.arguments[file].iter().try_for_each(|argument| write!(f, " {argument}"))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
