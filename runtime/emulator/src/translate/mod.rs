//! Turns machine code into micro-ops, a superblock at a time.
//!
//! Whatever is wrong with an instruction becomes a micro-op that faults, so that only code that is
//! reached can fail.

mod control;
mod conversion;
mod cross_lane;
mod equivalents;
mod fusion;
mod lane_patterns;
mod matrix;
mod memory;
mod products;
mod scalar;
mod staged;
mod translator;
mod vector;

pub use fusion::fuse_additions;
pub use translator::Machine;

use crate::fault::FaultKind;
use crate::memory::Memory;
use crate::state::Mode;
use crate::uop::{ControlOp, Superblock, Translated, Uop};
use translator::{Translation, Translator, unsupported};
use wavekit_isa::{DecodeError, Dialect, Inst, decode};

/// Superblocks may overlap, so their length bounds how often one instruction is translated.
const MAX_SUPERBLOCK_INSTRUCTIONS: usize = 128;
const MAX_INSTRUCTION_BYTES: usize = 16;

/// The superblock at `pc`. It is cut off where it would run into one that `is_known` already.
pub fn superblock(
    memory: &Memory,
    mut pc: u64,
    mode: Mode,
    machine: Machine,
    is_known: impl Fn(u64) -> bool,
) -> Superblock {
    let mut block = Superblock {
        dialect: machine.dialect,
        instructions: Vec::new(),
        continues_at: None,
    };
    loop {
        let (translated, next) = instruction(memory, pc, mode, machine);
        let is_terminator = |uop: &Uop| uop.operation.is_terminator();
        let is_last = translated.uops.last().is_some_and(is_terminator);
        block.instructions.push(translated);
        if is_last {
            return block;
        }
        pc = next;
        if block.instructions.len() == MAX_SUPERBLOCK_INSTRUCTIONS || is_known(pc) {
            block.continues_at = Some(pc);
            return block;
        }
    }
}

/// The instruction at `pc`, and the address of the next.
pub fn instruction(memory: &Memory, pc: u64, mode: Mode, machine: Machine) -> (Translated, u64) {
    let translated = fetch(machine.dialect, memory, pc)
        .and_then(|(inst, size)| Ok((Some(inst), size, uops(&inst, pc, mode, machine)?)));
    let fault = |kind| {
        (
            None,
            0,
            vec![Uop::new(ControlOp::Fault(Box::new(kind)), [])],
        )
    };
    let (inst, size, uops) = translated.unwrap_or_else(fault);
    (Translated { pc, inst, uops }, pc + size as u64)
}

fn uops(decoded: &Inst, pc: u64, mode: Mode, machine: Machine) -> Translation<Vec<Uop>> {
    let inst = machine.renumber(decoded)?;
    let mut translator = Translator::new(machine, mode, pc);
    match translator.info(&inst).format {
        format if format.is_scalar_alu() => translator.scalar(&inst)?,
        _ if mode.contains(Mode::SKIP_VECTORS) => {
            return unsupported("instructions while VSKIP is set");
        }
        format if format.is_vector_alu() => translator.vector(&inst)?,
        _ => translator.memory(&inst)?,
    }
    Ok(translator.uops)
}

/// Decodes the instruction at `address`, and gives its size. It reads no byte beyond that.
pub fn fetch(dialect: Dialect, memory: &Memory, address: u64) -> Result<(Inst, usize), FaultKind> {
    let mut bytes = [0; MAX_INSTRUCTION_BYTES];
    let mut size = 4;
    loop {
        if !address.is_multiple_of(4) || memory.read(address, &mut bytes[..size]).is_err() {
            return Err(FaultKind::NoCode { address });
        }
        match decode(dialect, &bytes[..size]) {
            Err(DecodeError::Truncated { needed, .. }) => size = needed,
            Err(DecodeError::Unsupported { name, .. }) => return unsupported(name),
            decoded => return decoded.map_err(FaultKind::UnknownInstruction),
        }
    }
}
