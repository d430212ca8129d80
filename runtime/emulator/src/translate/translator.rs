//! The state of one instruction's translation, and the steps that all kinds of instruction share.

use crate::fault::FaultKind;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::state::{Location, Mode, TEMPORARY_ROWS, TEMPORARY_SCALARS};
use crate::uop::{Flag, IndexedOperand, ModifierOp, Operation, ScalarOp, Source, Uop, VectorOp};
use wavekit_formats::FloatFormat;
use wavekit_isa::{Dialect, Features, Info, Inst, Number, Operand, Register, Type};

pub type Translation<T = ()> = Result<T, FaultKind>;

pub fn unsupported<T>(what: impl ToString) -> Translation<T> {
    Err(FaultKind::UnsupportedInstruction(what.to_string()))
}

/// Whether a modifier such as `neg` or `op_sel`, with a bit for each operand, has that of this one.
pub fn has_bit(modifier: u8, position: usize) -> bool {
    modifier >> position & 1 != 0
}

/// What a translation depends on, beside the code and the mode.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Machine {
    pub dialect: Dialect,
    /// How many of each kind of register a wave has been given.
    pub vgprs: u16,
    pub agprs: u16,
    pub sgprs: u16,
    pub has_sramecc: bool,
}

impl Machine {
    /// Checks that the wave has the instruction's registers, and numbers each AGPR as the further
    /// VGPR that holds it.
    pub fn renumber(&self, inst: &Inst) -> Translation<Inst> {
        let mut inst = *inst;
        for operand in inst.dst.iter_mut().chain(&mut inst.src) {
            *operand = self.renumber_operand(*operand)?;
        }
        if let Some([_, second]) = inst.parts() {
            second
                .dst
                .iter()
                .chain(&second.src)
                .try_for_each(|&operand| self.renumber_operand(operand).map(drop))?;
        }
        Ok(inst)
    }

    fn renumber_operand(&self, operand: Operand) -> Translation<Operand> {
        let Operand::Register {
            first,
            count: length,
        } = operand
        else {
            return Ok(operand);
        };
        let Some(last) = operand.registers().last().map(Register) else {
            return Ok(operand);
        };
        let (count, first) = match last {
            _ if last.is_accumulator() => (self.agprs, Register::vgpr(self.vgprs + first.index())),
            _ if last.is_vector() => (self.vgprs, first),
            _ if self.dialect.set().is_ok_and(|set| last.0 < set.sgprs()) => (self.sgprs, first),
            _ => return Ok(operand),
        };
        if last.index() < count {
            Ok(Operand::register(first, length))
        } else {
            Err(FaultKind::RegisterBeyondCount {
                register: last,
                count,
            })
        }
    }
}

pub struct Translator {
    pub machine: Machine,
    pub mode: Mode,
    pub pc: u64,
    pub uops: Vec<Uop>,
    temporary_rows: u16,
    temporary_scalars: u16,
}

impl Translator {
    pub fn new(machine: Machine, mode: Mode, pc: u64) -> Translator {
        Translator {
            machine,
            mode,
            pc,
            uops: Vec::new(),
            temporary_rows: 0,
            temporary_scalars: 0,
        }
    }

    /// The operation as this processor has it, unless it stands in for another that it has.
    pub fn info(&self, inst: &Inst) -> &'static Info {
        self.machine.dialect.info_or_general(inst.opcode)
    }

    pub fn has(&self, features: Features) -> bool {
        self.machine.dialect.processor.has(features)
    }

    /// How this processor lays out a float of up to 32 bits.
    pub fn float_format(&self, number: Number) -> Option<FloatFormat> {
        let is_fnuz = self.has(Features::FP8_FNUZ);
        Some(match number {
            Number::F32 => FloatFormat::F32,
            Number::F16 => FloatFormat::F16,
            Number::BF16 => FloatFormat::BF16,
            Number::FP8 if is_fnuz => FloatFormat::E4M3_FNUZ,
            Number::BF8 if is_fnuz => FloatFormat::E5M2_FNUZ,
            Number::FP8 => FloatFormat::E4M3_FN,
            Number::BF8 => FloatFormat::E5M2,
            Number::FP6 => FloatFormat::E2M3,
            Number::BF6 => FloatFormat::E3M2,
            Number::FP4 => FloatFormat::E2M1,
            _ => return None,
        })
    }

    /// Adds a micro-op that has no result yet.
    pub fn emit(
        &mut self,
        operation: impl Into<Operation>,
        sources: impl IntoIterator<Item = Source>,
    ) -> &mut Uop {
        self.uops.push_mut(Uop::new(operation, sources))
    }

    pub fn emit_to(
        &mut self,
        result: Location,
        operation: impl Into<Operation>,
        sources: impl IntoIterator<Item = Source>,
    ) -> &mut Uop {
        let uop = self.emit(operation, sources);
        uop.result = Some(result);
        uop
    }

    /// Adds a micro-op whose result is a temporary row. That is its first source, if that is one.
    pub fn then(
        &mut self,
        operation: impl Into<Operation>,
        sources: impl IntoIterator<Item = Source>,
    ) -> Location {
        let mut sources = sources.into_iter().peekable();
        let result = sources
            .peek()
            .and_then(as_temporary)
            .unwrap_or_else(|| self.temporary());
        self.emit_to(result, operation, sources);
        result
    }

    pub fn last_uop(&mut self) -> &mut Uop {
        self.uops.last_mut().expect("a value has been computed")
    }

    /// A free pair of rows.
    pub fn temporary(&mut self) -> Location {
        self.temporary_of(2)
    }

    /// So many free rows, and at least a pair.
    pub fn temporary_of(&mut self, words: u8) -> Location {
        let first = self.temporary_rows;
        self.temporary_rows += u16::from(words.max(2));
        assert!(
            self.temporary_rows <= TEMPORARY_ROWS,
            "no instruction needs this many temporaries"
        );
        Location::Row(first)
    }

    /// A free pair of scalars.
    pub fn temporary_scalar(&mut self) -> Location {
        let first = TEMPORARY_SCALARS + self.temporary_scalars;
        self.temporary_scalars += 2;
        Location::Scalar(first)
    }

    /// Makes `value`, which the last micro-op computed, the instruction's result.
    pub fn write(&mut self, value: Location, result: Operand) {
        if self.mode.contains(Mode::GPR_INDEXING) {
            for word in 0..result.registers().len() as u16 {
                self.emit_to(
                    Location::of(result).plus(word),
                    ModifierOp::WriteIndexed,
                    [value.plus(word).into()],
                );
            }
        } else {
            self.last_uop().result = Some(Location::of(result));
        }
    }

    /// An operand that is not a VGPR, with `off` as 0.
    pub fn scalar_source(&mut self, operand: Operand, ty: Type) -> Translation<Source> {
        const APERTURE_END: u64 = u32::MAX as u64;
        let Operand::Register { first, .. } = operand else {
            return Ok(Source::Constant(operand.constant_bits(ty).unwrap_or(0)));
        };
        Ok(match first {
            Register::NULL => Source::Constant(0),
            Register::SHARED_BASE => Source::Constant(LDS_APERTURE),
            Register::SHARED_LIMIT => Source::Constant(LDS_APERTURE + APERTURE_END),
            Register::PRIVATE_BASE => Source::Constant(SCRATCH_APERTURE),
            Register::PRIVATE_LIMIT => Source::Constant(SCRATCH_APERTURE + APERTURE_END),
            Register::SCC => self.flag(Flag::Scc),
            Register::VCCZ => self.flag(Flag::VccIsZero),
            Register::EXECZ => self.flag(Flag::ExecIsZero),
            _ if first.is_read_only() => {
                return unsupported(format_args!("instructions that read {first}"));
            }
            _ => Source::scalar(first.0),
        })
    }

    fn flag(&mut self, flag: Flag) -> Source {
        let result = self.temporary_scalar();
        self.emit_to(result, ScalarOp::ReadFlag(flag), []);
        result.into()
    }

    /// Any operand, as rows or a constant.
    pub fn vector_source(
        &mut self,
        operand: Operand,
        ty: Type,
        role: IndexedOperand,
    ) -> Translation<Source> {
        if operand.is_vector() && self.mode.contains(Mode::GPR_INDEXING) {
            return Ok(self
                .then(ModifierOp::ReadIndexed(role), [Source::of(operand)])
                .into());
        }
        if operand.is_vector() {
            return Ok(Source::of(operand));
        }
        Ok(match self.scalar_source(operand, ty)? {
            constant @ Source::Constant(_) => constant,
            scalar => self
                .then(
                    VectorOp::Broadcast {
                        is_pair: is_pair(ty),
                    },
                    [scalar],
                )
                .into(),
        })
    }

    /// The instruction's source at `position`, as [`vector_source`](Self::vector_source) gives it.
    pub fn source_at(&mut self, inst: &Inst, position: usize, ty: Type) -> Translation<Source> {
        self.vector_source(inst.src[position], ty, IndexedOperand::Source(position))
    }

    /// What the result's register holds before the instruction.
    pub fn old_result(&mut self, inst: &Inst, ty: Type) -> Translation<Source> {
        self.vector_source(inst.dst[0], ty, IndexedOperand::Result)
    }

    /// As [`source_at`](Self::source_at), for a micro-op that can read an SGPR as a splat.
    pub fn splat_or_source_at(
        &mut self,
        inst: &Inst,
        position: usize,
        ty: Type,
    ) -> Translation<Source> {
        match inst.src[position] {
            Operand::Register { first, .. } if first.0 < self.machine.sgprs => Ok(Source::Splat {
                scalar: first.0,
                is_pair: is_pair(ty),
            }),
            _ => self.source_at(inst, position, ty),
        }
    }
}

fn is_pair(ty: Type) -> bool {
    ty.dwords(64) == 2
}

pub fn as_temporary(source: &Source) -> Option<Location> {
    match *source {
        Source::Register(row @ Location::Row(..TEMPORARY_ROWS)) => Some(row),
        _ => None,
    }
}
