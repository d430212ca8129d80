//! An instruction as the rules see it: its unit, and the registers that it reads and writes.

use arrayvec::ArrayVec;
use wavekit_isa::{
    Access, Dialect, Features, Flags, Format, HardwareField, Immediate, Implicit, Info, Inst,
    Opcode, Operand, Register, Type, Unit,
};

/// Consecutive registers, numbered as [`Register`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Span {
    start: u16,
    end: u16,
}

pub(super) type Spans = ArrayVec<Span, 10>;

impl Span {
    pub const NONE: Span = Span { start: 0, end: 0 };
    pub const SGPRS: Span = Span {
        start: 0,
        end: Register::FLAT_SCRATCH.0,
    };
    pub const VECTORS: Span = Span {
        start: Register::V0.0,
        end: u16::MAX,
    };
    pub const EXEC: Span = Span {
        start: Register::EXEC.0,
        end: Register::EXEC.0 + 2,
    };
    pub const M0: Span = Span {
        start: Register::M0.0,
        end: Register::M0.0 + 1,
    };

    pub fn of(operand: Operand) -> Span {
        let registers = operand.registers();
        Span {
            start: registers.start,
            end: registers.end,
        }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Half {
    Low,
    High,
}

/// What the code before an instruction shows of its use of LDS. The default is nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LdsUse {
    /// Where the group's first work-item reads or writes. A few instructions have two places.
    pub addresses: [Option<u32>; 2],
    /// How many bytes at each.
    pub size: u8,
    /// It reads, and LDS has nothing but what loads are still bringing.
    pub reads_unfilled: bool,
}

impl LdsUse {
    /// Whether it is sure to need what a load brings to `address`.
    pub fn needs(self, address: Option<u32>) -> bool {
        let covers = |start: u32| {
            address.is_some_and(|address| address.wrapping_sub(start) < self.size.into())
        };
        self.reads_unfilled || self.addresses.into_iter().flatten().any(covers)
    }
}

/// An instruction at its address, prepared for [`Wave::run`](super::Wave::run).
#[derive(Clone, Debug)]
pub struct Step {
    pub(super) address: u64,
    pub(super) inst: Inst,
    pub(super) info: &'static Info,
    pub(super) unit: Unit,
    /// Without EXEC and M0 where they are only implied.
    pub(super) reads: Spans,
    pub(super) writes: Spans,
    has_half_registers: bool,
    /// An `s_delay_alu` holds it back until a VALU result is there.
    pub(super) is_delayed_for_valu: bool,
    pub(super) lds: LdsUse,
}

#[inline]
fn add_registers(spans: &mut Spans, operand: Operand) {
    let span = Span::of(operand);
    if span.len() > 0 {
        spans.push(span);
    }
}

impl Step {
    #[inline]
    pub fn new(dialect: Dialect, address: u64, inst: Inst) -> Step {
        let info = dialect.info_or_general(inst.opcode);
        let mut reads = Spans::new();
        let mut writes = Spans::new();
        let mut add_operands = |operation: &Inst| {
            let row = operation.opcode.info();
            let implicit = Implicit::TIED | Implicit::VCC;
            for operand in row.reads(operation, dialect.wave_size, implicit) {
                add_registers(&mut reads, operand);
            }
            for operand in row.writes(operation, dialect.wave_size, implicit) {
                add_registers(&mut writes, operand);
            }
        };
        match inst.parts() {
            Some(parts) => parts.iter().for_each(&mut add_operands),
            None => add_operands(&inst),
        }
        let has_half_registers = dialect.processor.has(Features::HALF_REGISTERS);
        Step {
            address,
            inst,
            info,
            unit: info.unit(),
            reads,
            writes,
            has_half_registers,
            is_delayed_for_valu: false,
            lds: LdsUse::default(),
        }
    }

    pub(super) fn opcode(&self) -> Opcode {
        self.inst.opcode
    }

    pub(super) fn reads(&self, span: Span) -> bool {
        self.reads.iter().any(|read| read.overlaps(span))
    }

    /// Like [`Step::reads`], where only one half of the register may matter.
    pub(super) fn reads_part(&self, span: Span, half: Option<Half>) -> bool {
        if half.is_none() {
            return self.reads(span);
        }
        let is_other_half =
            |index: usize| self.half(index).is_some_and(|named| Some(named) != half);
        let overlapping = self.reads.iter().filter(|read| read.overlaps(span)).count();
        let operands = [self.inst.src[0], self.inst.src[1], self.inst.src[2]].into_iter();
        let operands = operands.chain(
            self.info
                .has(Flags::READS_RESULT)
                .then_some(self.inst.dst[0]),
        );
        let harmless = |&(index, operand): &(usize, Operand)| {
            is_other_half(index) && Span::of(operand).overlaps(span)
        };
        overlapping > operands.enumerate().filter(harmless).count()
    }

    /// The half to which it writes its result, where halves are registers of their own.
    pub(super) fn result_half(&self) -> Option<Half> {
        match self.info.flags {
            _ if !self.has_half_registers => None,
            flags if flags.contains(Flags::D16_LOW) => Some(Half::Low),
            flags if flags.contains(Flags::D16_HIGH) => Some(Half::High),
            _ => self.half(Inst::RESULT),
        }
    }

    /// Operands are numbered as in `op_sel`.
    fn half(&self, operand: usize) -> Option<Half> {
        let half = if self.inst.selects_high_half(operand) {
            Half::High
        } else {
            Half::Low
        };
        self.info.names_half_register(operand).then_some(half)
    }

    pub(super) fn writes(&self, span: Span) -> bool {
        self.writes.iter().any(|written| written.overlaps(span))
    }

    pub(super) fn source(&self, index: usize) -> Span {
        Span::of(self.inst.src[index])
    }

    /// What a product adds to.
    pub(super) fn addend(&self) -> Span {
        Span::of(self.inst.addend(self.info))
    }

    /// Whether a product reads `span` as anything but its addend: also as indices or a scale.
    pub(super) fn reads_factor(&self, span: Span) -> bool {
        const ADDEND: usize = 2;
        (0..Inst::MOST_SOURCES)
            .filter(|&index| index != ADDEND || self.info.is_sparse())
            .any(|index| self.source(index).overlaps(span))
    }

    /// Those of an MFMA, and otherwise 0.
    pub(super) fn passes(&self) -> u8 {
        let shape = self.inst.matrix_shape(self.info);
        shape.map_or(0, |shape| shape.passes)
    }

    /// With EXEC and M0 where they are implied.
    pub(super) fn all_reads(&self) -> impl Iterator<Item = Span> {
        self.reads
            .iter()
            .copied()
            .chain(self.implied(Flags::READS_EXEC, Flags::READS_M0))
    }

    pub(super) fn all_writes(&self) -> impl Iterator<Item = Span> {
        self.writes
            .iter()
            .copied()
            .chain(self.implied(Flags::WRITES_EXEC, Flags::WRITES_M0))
    }

    fn implied(&self, exec: Flags, m0: Flags) -> impl Iterator<Item = Span> {
        self.info
            .has(exec)
            .then_some(Span::EXEC)
            .into_iter()
            .chain(self.info.has(m0).then_some(Span::M0))
    }

    pub(super) fn changes(&self, span: Span) -> bool {
        self.all_writes().any(|written| written.overlaps(span))
    }

    /// The lane mask that it takes as a carry or to select by.
    pub(super) fn mask(&self) -> Span {
        match self.info.has(Flags::READS_VCC) {
            true => Span::of(Operand::VCC),
            false => Span::of(self.inst.source_of_type(Type::Mask)),
        }
    }

    /// The one that `s_getreg_b32` or `s_setreg_b32` names, and otherwise 0.
    pub(super) fn hardware_register(&self) -> u8 {
        let names_one = self.info.immediate == Some(Immediate::HardwareRegister);
        if names_one {
            HardwareField::from_simm16(self.inst.simm16).register
        } else {
            0
        }
    }

    pub(super) fn is_valu(&self) -> bool {
        self.unit == Unit::VectorAlu
    }

    pub(super) fn is_salu(&self) -> bool {
        self.unit == Unit::ScalarAlu
    }

    /// Whether each lane reaches memory or LDS.
    pub(super) fn is_lane_memory(&self) -> bool {
        matches!(self.unit, Unit::VectorMemory | Unit::Lds)
    }

    pub(super) fn is_mfma(&self) -> bool {
        self.info.format == Format::Mfma
    }

    pub(super) fn is_call(&self) -> bool {
        matches!(self.opcode(), Opcode::s_swappc_b64 | Opcode::s_call_b64)
    }

    pub(super) fn is_return(&self) -> bool {
        self.opcode() == Opcode::s_setpc_b64 && self.inst.src[0] == Operand::sgpr(30, 2)
    }

    pub(super) fn stores(&self) -> bool {
        matches!(self.info.access, Some(Access::Store(_) | Access::Atomic(_)))
    }

    pub(super) fn has_scalar_buffer_offset(&self) -> bool {
        self.info.format.is_buffer() && self.inst.source_of_type(Type::Offset).is_scalar_register()
    }

    pub(super) fn is_transcendental(&self) -> bool {
        self.info.has(Flags::TRANSCENDENTAL)
    }
}
