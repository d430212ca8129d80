//! AMD GPU processors and instructions.
//!
//! One table (see [`Opcode::info`]) drives [`encode`], [`decode`], [`Inst::display`] and [`parse`].
//!
//! Every fact about the hardware is stated here once, and other crates ask for it:
//!
//! | Question | Answer |
//! |---|---|
//! | Does this processor have an instruction? | [`Dialect::has`] |
//! | What else can it do, and what does it get wrong? | [`Features`], [`Faults`] and [`Hazard`] |
//! | What kind of instruction is this? | [`Info::unit`], [`Flags`], [`Info::access`], [`Info::conversion`], [`Info::matrix`] and [`Info::dot`] |
//! | Which registers does it use? | [`Info::reads`] and [`Info::writes`] |
//! | What must wait for it, or what does it wait for? | [`WaitCounters`] |
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

mod bits;
mod buffer_descriptor;
mod buffer_format;
mod decode;
mod dialect;
mod dual;
mod effects;
mod encode;
mod features;
mod generation;
mod hazard;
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
mod scalar_set;
mod selectors;
mod shape;
mod skim;
pub mod syntax;
mod table;
mod target;
mod timing;
mod traits;
mod triple;
mod types;
mod wait;

pub use buffer_descriptor::{BufferDescriptor, BufferLimits, ComponentSource};
pub use buffer_format::{BufferFormat, NumberFormat};
pub use decode::{DecodeError, decode, undecoded_size};
pub use dialect::{Dialect, UnknownInstructionSet, check_instruction_set};
pub use effects::Implicit;
pub use encode::{EncodeError, Encoded, encode};
pub use features::{Faults, Features};
pub use generation::{Generation, InstructionSet};
pub use hazard::Hazard;
pub use immediate::{AluDelay, AluWait, HardwareField, Swizzle, WaitCount, delayed_for_valu};
pub use info::{Access, Atomic, Condition, Element, Flags, Format, Immediate, Info, Unit};
pub use inst::{Dpp, DppControl, Dual, Form, Inst, Omod, Sdwa, Select, Unused};
pub use legal::{Illegal, Place, Rule};
pub use occupancy::{Demand, Occupancy, Resource};
pub use operand::{Inline, Operand, Register};
pub use parse::{Parsed, parse, parse_with};
pub use processor::{Processor, Version};
pub use scalar_set::ScalarSet;
pub use shape::{Conversion, DotShape, MatrixLayout, MatrixShape, Number};
pub use skim::{Named, Skimmed, Skimmer};
pub use syntax::{ParseError, SymbolKind, SymbolRef};
pub use table::Opcode;
pub use target::{CodeObjectVersion, Fit, Misfit, Setting, Target, TargetError};
pub use timing::{Pipe, Timing};
pub use triple::Architecture;
pub use types::Type;
pub use wait::{Counter, Order, Queue, Wait, WaitCounters};
