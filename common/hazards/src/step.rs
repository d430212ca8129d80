//! An instruction as the rules see it: its unit, and the registers that it reads and writes.

use arrayvec::ArrayVec;
use wavekit_isa::{
    Access, Dialect, Flags, Format, Generation, HardwareField, Immediate, Info, Inst, Opcode, Operand, Register, Type,
};

/// Consecutive registers, numbered as [`Register`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    start: u16,
    end: u16,
}

pub(crate) type Spans = ArrayVec<Span, 10>;

impl Span {
    pub const NONE: Span = Span { start: 0, end: 0 };
    pub const SGPRS: Span = Span { start: 0, end: Register::FLAT_SCRATCH.0 };
    pub const VECTORS: Span = Span { start: Register::V0.0, end: u16::MAX };
    pub const EXEC: Span = Span { start: Register::EXEC.0, end: Register::EXEC.0 + 2 };
    pub const M0: Span = Span { start: Register::M0.0, end: Register::M0.0 + 1 };

    pub fn of(operand: Operand) -> Span {
        let registers = operand.registers();
        Span { start: registers.start, end: registers.end }
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn is_vector(self) -> bool {
        Register(self.start).is_vector()
    }

    pub fn is_accumulator(self) -> bool {
        Register(self.start).is_accumulator()
    }

    pub fn is_scalar(self) -> bool {
        !self.is_vector()
    }

    pub fn registers(self) -> std::ops::Range<u16> {
        self.start..self.end
    }

    pub fn len(self) -> u16 {
        self.end - self.start
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    ScalarAlu,
    ScalarMemory,
    VectorAlu,
    VectorMemory,
    Lds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Half {
    Low,
    High,
}

/// An instruction at its address, prepared for [`Wave::run`](crate::Wave::run).
#[derive(Clone, Debug)]
pub struct Step {
    pub(crate) address: u64,
    pub(crate) inst: Inst,
    pub(crate) info: &'static Info,
    pub(crate) unit: Unit,
    /// Without EXEC and M0 where they are only implied.
    pub(crate) reads: Spans,
    pub(crate) writes: Spans,
    /// An `s_delay_alu` holds it back until a VALU result is there.
    pub(crate) is_delayed_for_valu: bool,
}

impl Step {
    pub fn new(dialect: Dialect, address: u64, inst: Inst) -> Step {
        let info = dialect.info_or_general(inst.opcode);
        let unit = match info.format {
            Format::Smem => Unit::ScalarMemory,
            Format::Ds => Unit::Lds,
            format if format.is_scalar_alu() => Unit::ScalarAlu,
            format if format.is_vector_alu() => Unit::VectorAlu,
            _ => Unit::VectorMemory,
        };
        let mut step =
            Step { address, inst, info, unit, reads: Spans::new(), writes: Spans::new(), is_delayed_for_valu: false };
        match inst.parts() {
            Some(parts) => parts.iter().for_each(|part| step.add_operands(dialect, part)),
            None => step.add_operands(dialect, &inst),
        }
        step
    }

    fn add_operands(&mut self, dialect: Dialect, inst: &Inst) {
        let add = |spans: &mut Spans, operand| spans.extend(Some(Span::of(operand)).filter(|span| span.len() > 0));
        let info = inst.opcode.info();
        inst.src.iter().for_each(|&source| add(&mut self.reads, source));
        inst.dst.iter().for_each(|&result| add(&mut self.writes, result));
        // A load into half a register leaves the other half alone without reading it.
        if info.has(Flags::READS_RESULT) && info.access.is_none() {
            add(&mut self.reads, inst.dst[0]);
        }
        if info.has(Flags::READS_VCC) {
            add(&mut self.reads, dialect.vcc());
        }
        if info.has(Flags::SWAPS) {
            add(&mut self.writes, inst.src[0]);
        }
    }

    pub(crate) fn opcode(&self) -> Opcode {
        self.inst.opcode
    }

    pub(crate) fn reads(&self, span: Span) -> bool {
        self.reads.iter().any(|read| read.overlaps(span))
    }

    /// Like [`Step::reads`], where only one half of the register may matter.
    pub(crate) fn reads_part(&self, span: Span, half: Option<Half>) -> bool {
        if half.is_none() {
            return self.reads(span);
        }
        let is_other_half = |index: usize| self.half(index).is_some_and(|named| Some(named) != half);
        let overlapping = self.reads.iter().filter(|read| read.overlaps(span)).count();
        let operands = [self.inst.src[0], self.inst.src[1], self.inst.src[2]].into_iter();
        let operands = operands.chain(self.info.has(Flags::READS_RESULT).then_some(self.inst.dst[0]));
        let harmless = |&(index, operand): &(usize, Operand)| is_other_half(index) && Span::of(operand).overlaps(span);
        overlapping > operands.enumerate().filter(harmless).count()
    }

    /// The half to which it writes its result, where halves are registers of their own.
    pub(crate) fn result_half(&self) -> Option<Half> {
        match self.info.flags {
            _ if self.info.generation() < Generation::Gfx11 => None,
            flags if flags.contains(Flags::D16_LOW) => Some(Half::Low),
            flags if flags.contains(Flags::D16_HIGH) => Some(Half::High),
            _ => self.half(3),
        }
    }

    /// Operands are numbered as in `op_sel`.
    fn half(&self, operand: usize) -> Option<Half> {
        let half = if self.inst.op_sel >> operand & 1 == 0 { Half::Low } else { Half::High };
        (self.info.half_registers() >> operand & 1 != 0).then_some(half)
    }

    pub(crate) fn writes(&self, span: Span) -> bool {
        self.writes.iter().any(|written| written.overlaps(span))
    }

    pub(crate) fn source(&self, index: usize) -> Span {
        Span::of(self.inst.src[index])
    }

    /// With EXEC and M0 where they are implied.
    pub(crate) fn all_reads(&self) -> impl Iterator<Item = Span> {
        self.reads.iter().copied().chain(self.implied(Flags::READS_EXEC, Flags::READS_M0))
    }

    pub(crate) fn all_writes(&self) -> impl Iterator<Item = Span> {
        self.writes.iter().copied().chain(self.implied(Flags::WRITES_EXEC, Flags::WRITES_M0))
    }

    fn implied(&self, exec: Flags, m0: Flags) -> impl Iterator<Item = Span> {
        self.info.has(exec).then_some(Span::EXEC).into_iter().chain(self.info.has(m0).then_some(Span::M0))
    }

    pub(crate) fn changes(&self, span: Span) -> bool {
        self.all_writes().any(|written| written.overlaps(span))
    }

    /// The lane mask that it takes as a carry or to select by.
    pub(crate) fn mask(&self) -> Span {
        match self.info.has(Flags::READS_VCC) {
            true => Span::of(Operand::VCC),
            false => Span::of(self.inst.source_of_type(Type::Mask)),
        }
    }

    /// The one that `s_getreg_b32` or `s_setreg_b32` names, and otherwise 0.
    pub(crate) fn hardware_register(&self) -> u8 {
        let names_one = self.info.immediate == Some(Immediate::HardwareRegister);
        if names_one { HardwareField::from_simm16(self.inst.simm16).register } else { 0 }
    }

    pub(crate) fn is_valu(&self) -> bool {
        self.unit == Unit::VectorAlu
    }

    pub(crate) fn is_salu(&self) -> bool {
        self.unit == Unit::ScalarAlu
    }

    /// Whether each lane reaches memory or LDS.
    pub(crate) fn is_lane_memory(&self) -> bool {
        matches!(self.unit, Unit::VectorMemory | Unit::Lds)
    }

    pub(crate) fn is_mfma(&self) -> bool {
        self.info.format == Format::Mfma
    }

    pub(crate) fn is_call(&self) -> bool {
        matches!(self.opcode(), Opcode::s_swappc_b64 | Opcode::s_call_b64)
    }

    pub(crate) fn is_return(&self) -> bool {
        self.opcode() == Opcode::s_setpc_b64 && self.inst.src[0] == Operand::sgpr(30, 2)
    }

    pub(crate) fn stores(&self) -> bool {
        matches!(self.info.access, Some(Access::Store(_) | Access::Atomic(_)))
    }

    pub(crate) fn has_scalar_buffer_offset(&self) -> bool {
        self.info.format == Format::Mubuf && self.inst.source_of_type(Type::Offset).is_scalar_register()
    }

    pub(crate) fn is_transcendental(&self) -> bool {
        self.info.has(Flags::TRANSCENDENTAL)
    }
}
