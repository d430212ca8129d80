//! AMD GPU processors and instructions.
//!
//! One table (see [`Opcode::info`]) drives [`encode`], [`decode`], [`Inst::display`], [`parse`] and [`assemble`].
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

mod assemble;
mod decode;
mod dialect;
mod dual;
mod encode;
mod features;
mod immediate;
mod info;
mod inst;
mod layout;
mod legal;
mod occupancy;
mod operand;
mod parse;
mod print;
mod processor;
mod properties;
pub mod syntax;
mod table;
mod target;

pub use assemble::{AssembleError, Assembly, Statement, assemble};
pub use decode::{DecodeError, decode};
pub use dialect::{Dialect, InstructionSet, UnknownInstructionSet, check_instruction_set};
pub use dual::Dual;
pub use encode::{EncodeError, Encoded, encode};
pub use features::{Faults, Features};
pub use immediate::{AluWait, HardwareField, Swizzle, WaitCount, delayed_for_valu};
pub use info::{Access, Atomic, Condition, Element, Flags, Format, Immediate, Info, Type};
pub use inst::{Dpp, DppControl, Form, Inst, Omod, Sdwa, Select, Unused};
pub use legal::{Illegal, Place, Rule};
pub use occupancy::{Demand, Occupancy, Resource};
pub use operand::{Inline, Operand, Register};
pub use parse::{ParseError, Parsed, SymbolKind, SymbolRef, parse, parse_with};
pub use processor::{Generation, Processor};
pub use table::Opcode;
pub use target::{CodeObjectVersion, Fit, Misfit, Setting, Target, TargetError};
