//! Turns machine code into ops, a trace at a time.
//!
//! A trace runs from wherever a wave arrives, through conditional branches that are not taken, to the first instruction
//! that cannot fall through. Whatever is wrong with an instruction becomes an op that faults, so that only code that is
//! reached can fail.

mod composite;
mod fusion;
mod memory;
mod scalar;
mod vector;

use crate::lanes::Row;
use crate::mode::Mode;
use crate::op::{Flow, Op, Origin, Routine, Rows, Source, Vectors, plain};
use crate::watch::Notes;
use crate::wave::{SINK_SCALAR, TEMPORARY_ROWS, TEMPORARY_SCALARS};
use crate::{FaultKind, LDS_APERTURE, Memory, SCRATCH_APERTURE};
use fusion::Earlier;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use wavekit_isa::{DecodeError, Dialect, Info, Inst, Operand, Register, Type, decode};

/// Traces may overlap, so their length bounds how often one instruction is translated.
const MAX_TRACE_INSTRUCTIONS: u16 = 128;

/// What, beside the mode, a translation depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Setting {
    pub dialect: Dialect,
    pub vgprs: u16,
    /// Their rows follow those of the VGPRs.
    pub agprs: u16,
    pub sgprs: u16,
    pub has_sramecc: bool,
    pub is_watched: bool,
}

/// All that one worker has translated.
pub struct Code {
    pub ops: Vec<Op>,
    traces: FxHashMap<(u64, Mode, Setting), u32>,
    /// Shared between ops, to stay in the CPU's cache.
    constants: FxHashMap<u64, Arc<[Row; 2]>>,
    vectors: Vectors,
}

impl Code {
    pub fn new(vectors: Vectors) -> Code {
        Code { ops: Vec::new(), traces: FxHashMap::default(), constants: FxHashMap::default(), vectors }
    }

    /// The first op of the trace at `pc`.
    pub fn trace(&mut self, memory: &Memory, mut pc: u64, mode: Mode, setting: Setting) -> u32 {
        let first = self.ops.len() as u32;
        let known = *self.traces.entry((pc, mode, setting)).or_insert(first);
        if known != first {
            return known;
        }
        let mut earlier = None;
        for count in 1.. {
            let (dialect, fetched) = (setting.dialect, fetch(setting.dialect, memory, pc));
            let origin = Arc::new(Origin {
                pc,
                dialect,
                inst: fetched.as_ref().ok().map(|fetched| fetched.0),
                fault: None,
                notes: None,
            });
            let start = self.ops.len();
            let mut step =
                Step { code: self, dialect, mode, setting, origin, count, rows: 0, scalars: 0, ends_trace: false };
            match fetched.and_then(|(inst, size)| step.instruction(memory, &inst, &mut earlier).map(|()| size)) {
                Ok(size) => pc += size as u64,
                Err(kind) => {
                    step.code.ops.truncate(start);
                    step.origin = Arc::new(Origin { fault: Some(kind), notes: None, ..*step.origin });
                    step.leave(FAULT, 0);
                }
            }
            if !step.ends_trace
                && (count == MAX_TRACE_INSTRUCTIONS || step.code.traces.contains_key(&(pc, mode, setting)))
            {
                step.leave(scalar::JUMP, pc);
            }
            if step.ends_trace {
                break;
            }
        }
        first
    }
}

pub fn fetch(dialect: Dialect, memory: &Memory, address: u64) -> Result<(Inst, usize), FaultKind> {
    let mut bytes = [0; 12];
    let mut size = 4;
    loop {
        if !address.is_multiple_of(4) || memory.read(address, &mut bytes[..size]).is_err() {
            return Err(FaultKind::NoCode { address });
        }
        match decode(dialect, &bytes[..size]) {
            Err(DecodeError::Truncated { needed, .. }) => size = needed,
            Err(DecodeError::Unsupported { name, by_modifier: false, .. }) => return unsupported(name),
            decoded => return decoded.map_err(FaultKind::UnknownInstruction),
        }
    }
}

const FAULT: Routine = plain!(|wave, op, group| {
    group.fail(wave.first_active_lane(), op.origin.fault.clone().expect("a faulting op has its fault"))
});

/// Copies SCC, VCCZ or EXECZ, as named by `parameter`, to a scalar pair.
const READ_FLAG: Routine = plain!(|wave, op, _| {
    let flag = match Register(op.parameter as u16) {
        Register::VCCZ => wave.vcc() == 0,
        Register::EXECZ => wave.exec() == 0,
        _ => wave.scc,
    };
    wave.set_pair(op.dst, flag.into());
    Flow::Next
});

type Translated<T = ()> = Result<T, FaultKind>;

fn unsupported<T>(what: impl ToString) -> Translated<T> {
    Err(FaultKind::UnsupportedInstruction(what.to_string()))
}

/// A register operand's scalar index, or its row.
pub fn index(operand: Operand) -> u16 {
    match operand {
        Operand::Register { first, .. } if first.is_vector() => first.0 - Register::V0.0 + TEMPORARY_ROWS,
        _ if operand.is_null() || operand == Operand::Off => SINK_SCALAR,
        _ => operand.registers().start,
    }
}

/// The translation of one instruction.
struct Step<'a> {
    code: &'a mut Code,
    dialect: Dialect,
    mode: Mode,
    setting: Setting,
    origin: Arc<Origin>,
    count: u16,
    /// Temporary rows and scalars in use.
    rows: u16,
    scalars: u16,
    ends_trace: bool,
}

impl Step<'_> {
    fn instruction(&mut self, memory: &Memory, decoded: &Inst, earlier: &mut Option<Earlier>) -> Translated {
        let mut inst = *decoded;
        for operand in inst.dst.iter_mut().chain(&mut inst.src) {
            *operand = self.place(*operand)?;
        }
        let second = inst.parts().map(|[_, second]| second);
        second
            .iter()
            .flat_map(|second| second.dst.iter().chain(&second.src))
            .try_for_each(|&operand| self.place(operand).map(drop))?;
        if earlier.take_if(|earlier| self.fuse(earlier, &inst)).is_some() {
            return Ok(());
        }
        let (marker, pc) = (self.code.ops.len(), self.origin.pc);
        if self.setting.is_watched {
            self.emit(plain!(|_, _, _| Flow::Next), []);
        }
        match self.info(&inst).format {
            format if format.is_scalar_alu() => self.scalar(&inst)?,
            _ if self.mode.has(Mode::SKIP_VECTORS) => return unsupported("instructions while VSKIP is set"),
            format if format.is_vector_alu() => self.vector(&inst)?,
            _ => self.memory(&inst)?,
        }
        if self.code.ops.len() > marker {
            *earlier = Some(Earlier { inst, first_op: marker });
        }
        if self.setting.is_watched {
            let notes = Notes::new(memory, pc, *decoded, &inst, self.setting, self.mode);
            let notes = Some(Box::new(Notes { ops: self.code.ops.len() - marker - 1, ..notes }));
            self.code.ops[marker].origin = Arc::new(Origin { fault: None, notes, ..*self.origin });
        }
        Ok(())
    }

    /// The operation as this processor has it, unless it stands in for another that the processor has.
    fn info(&self, inst: &Inst) -> &'static Info {
        self.dialect.info(inst.opcode).unwrap_or(inst.opcode.info())
    }

    /// Checks that the wave has the operand's registers, and numbers an AGPR as the further VGPR that holds it.
    fn place(&self, operand: Operand) -> Translated<Operand> {
        let (Operand::Register { first, count: length }, Some(last)) =
            (operand, operand.registers().last().map(Register))
        else {
            return Ok(operand);
        };
        let Setting { vgprs, agprs, sgprs, .. } = self.setting;
        let (count, first) = match last {
            _ if last.is_accumulator() => (agprs, Register::vgpr(vgprs + first.index())),
            _ if last.is_vector() => (vgprs, first),
            _ if self.dialect.set().is_ok_and(|set| last.0 < set.sgprs()) => (sgprs, first),
            _ => return Ok(operand),
        };
        if last.index() < count {
            Ok(Operand::register(first, length))
        } else {
            Err(FaultKind::RegisterBeyondCount { register: last, count })
        }
    }

    fn emit(&mut self, routine: Routine, sources: impl IntoIterator<Item = Source>) -> &mut Op {
        let mut op = Op::new(routine, self.code.vectors, self.origin.clone(), self.count);
        op.src.iter_mut().zip(sources).for_each(|(slot, source)| *slot = source);
        self.code.ops.push_mut(op)
    }

    /// Ends the trace with an op that never falls through.
    fn leave(&mut self, routine: Routine, target: u64) -> &mut Op {
        self.ends_trace = true;
        let op = self.emit(routine, []);
        op.parameter = target;
        op
    }

    /// A free pair of rows.
    fn temporary(&mut self) -> u16 {
        self.rows += 2;
        assert!(self.rows <= TEMPORARY_ROWS, "no instruction needs this many temporaries");
        self.rows - 2
    }

    fn temporary_scalar(&mut self) -> u16 {
        self.scalars += 2;
        TEMPORARY_SCALARS + self.scalars - 2
    }

    /// An operand that is not a VGPR, with `off` as 0.
    fn scalar_source(&mut self, operand: Operand, ty: Type) -> Translated<Source> {
        let Operand::Register { first, .. } = operand else {
            return Ok(Source::constant(operand.constant_bits(ty).unwrap_or(0)));
        };
        Ok(match first {
            Register::NULL => Source::constant(0),
            Register::SHARED_BASE => Source::constant(LDS_APERTURE),
            Register::SHARED_LIMIT => Source::constant(LDS_APERTURE | 0xffff_ffff),
            Register::PRIVATE_BASE => Source::constant(SCRATCH_APERTURE),
            Register::PRIVATE_LIMIT => Source::constant(SCRATCH_APERTURE | 0xffff_ffff),
            Register::SCC | Register::VCCZ | Register::EXECZ => {
                let dst = self.temporary_scalar();
                let op = self.emit(READ_FLAG, []);
                (op.dst, op.parameter) = (dst, first.0.into());
                Source::at(dst)
            }
            _ if first.is_read_only() => return unsupported(format_args!("instructions that read {first}")),
            _ => Source::at(first.0),
        })
    }

    fn vector_constant(&mut self, value: u64) -> Source {
        let rows = || Arc::new([Row::splat(value as u32), Row::splat((value >> 32) as u32)]);
        Source {
            rows: Rows::Constant(self.code.constants.entry(value).or_insert_with(rows).clone()),
            ..Source::constant(value)
        }
    }
}

/// A constant with a different value in each lane.
fn table(row: Row) -> Source {
    Source { rows: Rows::Constant(Arc::new([row; 2])), ..Source::constant(0) }
}
