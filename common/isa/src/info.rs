//! What a row of the instruction table says about an operation.

use std::ops::RangeInclusive;

use crate::bits::{bit_if, has_bit};
use crate::{Conversion, DotShape, Features, Generation, InstructionSet, MatrixShape, Type};

/// The number of the result among the operands that `op_sel` has a bit for.
pub(crate) const RESULT: usize = 3;

/// The most sources that an operation has.
pub(crate) const MOST_SOURCES: usize = 5;

/// Added to the opcode of an operation that shares it with another, as `table/mod.rs` explains.
pub(crate) const VARIANT: u16 = 0x100;

/// The family of encodings that an operation belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    /// Shares the opcodes of VOP3P.
    Mfma,
    Ds,
    Mubuf,
    /// MTBUF: a buffer access with a format of its own.
    TypedBuffer,
    Flat,
    Global,
    Scratch,
    // The instructions of the rest are known only by name.
    Image,
    Interpolation,
    Parameter,
    Export,
}

impl Format {
    pub(crate) const COUNT: usize = Format::Export as usize + 1;

    pub const fn is_scalar_alu(self) -> bool {
        matches!(
            self,
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp
        )
    }

    pub const fn is_vector_alu(self) -> bool {
        matches!(
            self,
            Format::Vop1
                | Format::Vop2
                | Format::Vopc
                | Format::Vop3
                | Format::Vop3p
                | Format::Mfma
        )
    }

    pub const fn is_vector_memory(self) -> bool {
        self.is_buffer() || matches!(self, Format::Flat | Format::Global | Format::Scratch)
    }

    /// Whether it is a vector access through a buffer descriptor.
    pub const fn is_buffer(self) -> bool {
        matches!(self, Format::Mubuf | Format::TypedBuffer)
    }

    /// Whether the base encoding is a single word, with VOP3, SDWA and DPP as its longer forms.
    pub const fn is_short_vector(self) -> bool {
        matches!(self, Format::Vop1 | Format::Vop2 | Format::Vopc)
    }
}

bitflags::bitflags! {
    /// What an operation does beyond its written operands, and the modifiers that its types do not
    /// imply.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u64 {
        const READS_SCC = 1 << 0;
        const WRITES_SCC = 1 << 1;
        const READS_VCC = 1 << 2;
        /// Set for every vector instruction but those that name their lane.
        const READS_EXEC = 1 << 3;
        const WRITES_EXEC = 1 << 4;
        const READS_M0 = 1 << 5;
        const WRITES_M0 = 1 << 6;
        /// The first result is also a source, or is only partly written.
        const READS_RESULT = 1 << 7;
        /// Compares signed integers.
        const SIGNED = 1 << 8;
        /// Takes `clamp` although it works on integers.
        const CLAMP = 1 << 9;
        /// A VOP3 instruction that takes `op_sel`.
        const OP_SEL = 1 << 10;
        /// Takes `neg` and `abs` although its sources are plain bits.
        const FLOAT_MODIFIERS = 1 << 11;
        /// `op_sel_hi` chooses between f32 and f16 for each source.
        const MIX = 1 << 12;
        /// Loads into the low half of a register and keeps the other.
        const D16_LOW = 1 << 13;
        /// Loads into, or stores from, the high half of a register.
        const D16_HIGH = 1 << 14;
        /// Reaches two places in LDS, with offsets counted in elements.
        const TWO_ADDRESSES = 1 << 15;
        /// Those offsets count 64 elements each.
        const STRIDE_64 = 1 << 16;
        /// Exists only with the `gds` modifier.
        const GDS = 1 << 17;
        /// An LDS compare-and-swap whose operands are in the order of the other formats.
        const NEW_VALUE_FIRST = 1 << 18;
        /// Cache control that takes the modifiers of an access.
        const CACHE_POLICY = 1 << 19;
        /// A VOP3P matrix product.
        const MATRIX = 1 << 20;
        /// A vector instruction that reads no VGPR.
        const SCALAR_SOURCES = 1 << 21;
        /// A one-word instruction without a VOP3 form.
        const ONE_FORM = 1 << 22;
        /// Known only by its name, so that it can be refused by that.
        const OPAQUE = 1 << 23;
        /// Left out when GFX11 gave DPP to nearly every instruction.
        const NO_DPP = 1 << 24;
        /// The first source is also a result.
        const SWAPS = 1 << 25;
        /// Runs in the slower unit for logarithms, roots, reciprocals and the like.
        const TRANSCENDENTAL = 1 << 26;
        /// A dot product.
        const DOT = 1 << 27;
        /// One of the `v_permlane` instructions.
        const PERMUTES_LANES = 1 << 28;
        /// Copies, selects, shifts or masks, so that each bit of its result comes from single bits
        /// of its sources.
        const MOVES_BITS = 1 << 29;
        /// A minimum, a maximum or a median.
        const MIN_MAX = 1 << 30;
        /// M0 is added to the number of a register that it reads or writes.
        const INDEXED_BY_M0 = 1 << 31;
        /// Its result is the new EXEC, and not the old one.
        const RETURNS_NEW_EXEC = 1 << 32;
        /// Drops what a cache holds.
        const INVALIDATES_CACHE = 1 << 33;
        /// Writes a cache's changed lines out.
        const WRITES_BACK_CACHE = 1 << 34;
        /// A scalar access to private memory.
        const SCALAR_SCRATCH = 1 << 35;
        /// An MFMA whose `blgp` field negates its sources.
        const NEGATES_WITH_BLGP = 1 << 36;
        /// Takes no offset, although its format has one.
        const NO_OFFSET = 1 << 37;
        /// A load whose data goes to LDS, at an address in M0, and not to a register.
        const TO_LDS = 1 << 38;
        /// A store whose data comes from there.
        const FROM_LDS = 1 << 39;
        /// Works out any function of three bits, which [`Inst::truth_table`](crate::Inst) gives.
        const TRUTH_TABLE = 1 << 40;
        /// An MFMA whose `cbsz` and `blgp` choose the types of A and B.
        const CHOOSES_FACTORS = 1 << 41;
        /// The last source of a conversion, or the last two of an MFMA, are powers of two that scale
        /// its small floats.
        const BLOCK_SCALES = 1 << 42;
        /// A conversion that rounds by adding the random bits in a source.
        const STOCHASTIC = 1 << 43;
    }
}

/// The meaning of an instruction's `simm16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    Number,
    /// A number that is left out when it is 0.
    OptionalNumber,
    SignedNumber,
    /// An arithmetic operand.
    Hex,
    /// Signed words from the end of the instruction.
    Branch,
    WaitCount,
    HardwareRegister,
    Message,
    /// Which operands `s_set_gpr_idx_on` indexes: bits 0 to 2 for the sources, 3 for the result.
    IndexMode,
    /// Which earlier instructions the next two depend on.
    Delay,
    /// The counters of reads and writes of registers to wait for.
    Dependencies,
    /// The kinds of access that `s_atc_probe` asks about.
    Probe,
    /// With the scalar offset, how many lines to fetch beyond the first.
    PrefetchLength,
}

impl Immediate {
    /// Whether it is written before the sources.
    pub(crate) fn comes_first(self) -> bool {
        matches!(self, Immediate::HardwareRegister | Immediate::Probe)
    }
}

/// What one lane moves to or from memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    U8,
    I8,
    U16,
    I16,
    /// As many whole words as the data operand has.
    Dwords,
    /// Converted as the buffer descriptor says, or a typed access itself.
    Formatted,
    /// Elements of so many bits, which the lanes exchange so as to transpose a matrix.
    Transposed(u8),
    /// Those of 32 registers that have their bit set in M0.
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Atomic {
    Swap,
    CompareSwap,
    CompareSwapFloat,
    Add,
    AddFloat,
    /// Two f16.
    AddHalves,
    /// Two bf16.
    AddBrainHalves,
    Sub,
    /// Stops at 0.
    SubClamp,
    /// Leaves the value alone if it is the smaller.
    SubIfFits,
    ReverseSub,
    MinSigned,
    MinUnsigned,
    MinFloat,
    MaxSigned,
    MaxUnsigned,
    MaxFloat,
    And,
    Or,
    Xor,
    MaskOr,
    Increment,
    Decrement,
    Wrap,
    /// Adds to the high word if the low one holds the ticket given, which it then advances.
    OrderedAdd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load(Element),
    Store(Element),
    Atomic(Atomic),
}

bitflags::bitflags! {
    /// The relations between two values for which a comparison is true.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Condition: u8 {
        const LESS = 1;
        const EQUAL = 2;
        const GREATER = 4;
        const UNORDERED = 8;
    }
}

/// The part of a compute unit that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The SALU, which also branches and waits.
    ScalarAlu,
    ScalarMemory,
    /// The VALU, with the matrix and transcendental units.
    VectorAlu,
    VectorMemory,
    Lds,
}

/// One word of a row, after its operands.
#[derive(Clone, Copy)]
pub(crate) enum Property {
    Flag(Flags),
    IgnoresExec,
    Immediate(Immediate),
    Access(Access),
    Condition(Condition),
    Needs(Features),
    Matrix(MatrixShape),
    Dot(DotShape),
    Conversion(Conversion),
    HalfComponents(u8),
    ToLds(u8),
}

/// How a range of instruction sets has an operation.
#[derive(Debug)]
pub(crate) struct Encoding {
    pub sets: [InstructionSet; 2],
    pub code: u16,
    pub format: Format,
    pub name: Option<&'static str>,
    /// Of an MFMA.
    pub passes: Option<u8>,
}

impl Encoding {
    /// Whether it differs from a plain access by its `lds` bit.
    pub fn has_lds_bit(&self) -> bool {
        self.format.is_vector_memory() && self.code >= VARIANT
    }
}

/// One row of the table, as one instruction set has it.
#[derive(Clone, Debug)]
pub struct Info {
    pub name: &'static str,
    pub set: InstructionSet,
    pub format: Format,
    /// The number in the opcode field of that format.
    pub(crate) code: u16,
    pub flags: Flags,
    pub immediate: Option<Immediate>,
    /// `None` for arithmetic, and for cache control, permutes and the like.
    pub access: Option<Access>,
    pub condition: Option<Condition>,
    pub matrix: Option<MatrixShape>,
    pub dot: Option<DotShape>,
    /// Of a formatted access to 16-bit components, how many it has.
    pub half_components: Option<u8>,
    pub conversion: Option<Conversion>,
    /// Of a load into LDS, the words that each lane writes there. Otherwise 0.
    pub lds_dwords: u8,
    /// Unless this is empty, a processor has the operation only with one of these.
    pub(crate) needs: Features,
    pub(crate) sources: [Type; MOST_SOURCES],
    pub(crate) results: [Type; 2],
    pub(crate) source_count: u8,
    pub(crate) result_count: u8,
    pub(crate) half_registers: u8,
    pub(crate) encodings: &'static [Encoding],
}

impl Info {
    pub(crate) const fn row(
        name: &'static str,
        format: Format,
        sources: &[Type],
        results: &[Type],
        mut properties: &[Property],
        encodings: &'static [Encoding],
    ) -> Info {
        let is_vector = !format.is_scalar_alu() && !matches!(format, Format::Smem);
        let mut info = Info {
            name,
            set: InstructionSet::Gfx900,
            format,
            code: 0,
            flags: if is_vector {
                Flags::READS_EXEC
            } else {
                Flags::empty()
            },
            immediate: None,
            access: None,
            condition: None,
            matrix: None,
            dot: None,
            half_components: None,
            conversion: None,
            lds_dwords: 0,
            needs: Features::empty(),
            sources: [Type::B32; MOST_SOURCES],
            results: [Type::B32; 2],
            source_count: sources.len() as u8,
            result_count: results.len() as u8,
            half_registers: 0,
            encodings,
        };
        info.sources
            .split_at_mut(sources.len())
            .0
            .copy_from_slice(sources);
        info.results
            .split_at_mut(results.len())
            .0
            .copy_from_slice(results);
        while let [property, rest @ ..] = properties {
            match *property {
                Property::Flag(flag) => info.flags = info.flags.union(flag),
                Property::IgnoresExec => info.flags = info.flags.difference(Flags::READS_EXEC),
                Property::Immediate(immediate) => info.immediate = Some(immediate),
                Property::Access(access) => info.access = Some(access),
                Property::Condition(condition) => info.condition = Some(condition),
                Property::Needs(features) => info.needs = features,
                Property::Matrix(shape) => info.matrix = Some(shape),
                Property::Dot(shape) => {
                    info.dot = Some(shape);
                    info.flags = info.flags.union(Flags::DOT);
                }
                Property::Conversion(conversion) => info.conversion = Some(conversion),
                Property::ToLds(dwords) => {
                    info.lds_dwords = dwords;
                    info.flags = info.flags.union(Flags::TO_LDS).union(Flags::READS_M0);
                }
                Property::HalfComponents(count) => info.half_components = Some(count),
            }
            properties = rest;
        }
        info
    }

    #[inline]
    pub fn sources(&self) -> &[Type] {
        &self.sources[..usize::from(self.source_count)]
    }

    #[inline]
    pub fn results(&self) -> &[Type] {
        &self.results[..usize::from(self.result_count)]
    }

    #[inline]
    pub fn generation(&self) -> Generation {
        self.set.generation()
    }

    pub(crate) fn encoding(&self, set: InstructionSet) -> Option<&'static Encoding> {
        self.encodings
            .iter()
            .find(|encoding| (encoding.sets[0]..=encoding.sets[1]).contains(&set))
    }

    #[inline]
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    #[inline]
    pub fn unit(&self) -> Unit {
        match self.format {
            Format::Smem => Unit::ScalarMemory,
            Format::Ds => Unit::Lds,
            format if format.is_scalar_alu() => Unit::ScalarAlu,
            format if format.is_vector_alu() => Unit::VectorAlu,
            _ => Unit::VectorMemory,
        }
    }

    /// Whether a 16-bit result leaves the other half of its register alone, and does not clear it.
    pub fn keeps_other_half(&self) -> bool {
        match self.generation() {
            Generation::Gfx9 => {
                self.has(Flags::OP_SEL | Flags::READS_RESULT)
                    || self.sources().contains(&Type::Literal16)
            }
            generation => generation > Generation::Gfx9,
        }
    }

    /// Whether this is an atomic that has a result only with `glc`.
    pub fn returns_with_glc(&self) -> bool {
        matches!(self.access, Some(Access::Atomic(_))) && self.format != Format::Ds
    }

    /// Whether such a result replaces the start of the data operand, and so is not written out.
    pub fn returns_in_data(&self) -> bool {
        self.returns_with_glc() && matches!(self.format, Format::Smem | Format::Mubuf)
    }

    /// Whether an operand of this type keeps the operation to its base form.
    fn is_special(&self, ty: Type) -> bool {
        match ty {
            Type::Vector32 => !self.is_indexed_move(),
            _ => ty.is_literal() || matches!(ty, Type::Scalar32 | Type::Accumulator),
        }
    }

    fn is_indexed_move(&self) -> bool {
        self.has(Flags::INDEXED_BY_M0) && !self.has(Flags::SWAPS)
    }

    pub fn has_vop3_form(&self) -> bool {
        let is_special = |&ty: &Type| self.is_special(ty);
        self.format.is_short_vector()
            && !self.has(Flags::ONE_FORM)
            && (self.swaps_lanes() || !self.sources().iter().any(is_special))
    }

    /// Whether it exchanges some lanes of one register with others of a second.
    pub fn swaps_lanes(&self) -> bool {
        self.flags.contains(Flags::SWAPS | Flags::PERMUTES_LANES)
    }

    pub fn is_sparse(&self) -> bool {
        self.matrix.is_some_and(|shape| shape.is_sparse)
    }

    /// Whether it is two instructions' worth of words: one that loads scales, and an MFMA.
    pub fn is_scaled_mfma(&self) -> bool {
        self.format == Format::Mfma && self.has(Flags::BLOCK_SCALES)
    }

    /// Whether it differs from a plain access by its `lds` bit.
    pub(crate) fn has_lds_bit(&self) -> bool {
        self.format.is_vector_memory() && self.code >= VARIANT
    }

    /// Whether it is a conversion that writes one byte of its result.
    pub(crate) fn converts_to_byte(&self) -> bool {
        self.conversion
            .is_some_and(|conversion| conversion.result_bits() == 8)
    }

    /// Whether its SDWA form has no say over the result, as in conversions from 8-bit floats.
    pub fn selects_only_source(&self) -> bool {
        self.conversion
            .is_some_and(|conversion| conversion.from.bits() == 8)
    }

    /// The bits of `op_sel` that GFX12 writes as `byte_sel`.
    pub(crate) fn byte_sel_bits(&self) -> u8 {
        match self.conversion {
            _ if self.generation() < Generation::Gfx12 => 0,
            Some(conversion) if conversion.source_bits() == 8 => 0b0011,
            Some(conversion) if conversion.result_bits() == 8 => 0b1100,
            _ => 0,
        }
    }

    /// Whether it is a conversion that takes `clamp` and `omod`, if it is a conversion.
    fn conversion_takes_output_modifiers(&self) -> Option<bool> {
        let is_plain = !self.has(Flags::BLOCK_SCALES | Flags::STOCHASTIC)
            && self.generation() < Generation::Gfx12;
        Some(self.conversion?.to.bits() >= 16 && is_plain)
    }

    pub fn has_sdwa_form(&self) -> bool {
        let is_possible =
            self.has_vop3_form() && (self.has_narrow_operands() || self.conversion.is_some());
        match self.generation() {
            Generation::Gfx8 => is_possible && !self.is_indexed_move(),
            Generation::Gfx9 if self.results() == [Type::PackedF16] => is_possible,
            Generation::Gfx9 | Generation::Gfx10 => is_possible && !self.has(Flags::READS_RESULT),
            _ => false,
        }
    }

    /// For a one-word operation, `is_vop3` asks for DPP on top of its VOP3 form.
    pub fn has_dpp_form(&self, is_vop3: bool) -> bool {
        let is_plain = self.format.is_vector_alu() && self.has_narrow_operands();
        match (self.generation(), self.format) {
            (Generation::Gfx6 | Generation::Gfx7, _) => false,
            (Generation::Gfx8, _) if self.is_indexed_move() => false,
            (Generation::Gfx11 | Generation::Gfx12, _) if self.has(Flags::NO_DPP) => false,
            (Generation::Gfx11 | Generation::Gfx12, Format::Vop3p)
                if self.is_packed() && self.results() != [Type::F32] =>
            {
                false
            }
            (Generation::Gfx11 | Generation::Gfx12, Format::Vop3 | Format::Vop3p) => {
                is_plain && !is_vop3
            }
            (Generation::Gfx11 | Generation::Gfx12, _) => {
                is_plain && (!is_vop3 || self.has_vop3_form())
            }
            // With `row_newbcast` alone.
            (_, Format::Vop1 | Format::Vop2)
                if self.set.has_unified_registers() && self.source_count > 0 =>
            {
                self.has_vop3_form() && !is_vop3 && !self.swaps_lanes()
            }
            (_, format) => is_plain && matches!(format, Format::Vop1 | Format::Vop2) && !is_vop3,
        }
    }

    pub(crate) fn has_narrow_operands(&self) -> bool {
        let is_narrow = |&ty: &Type| ty.dwords(32) == 1 && !self.is_special(ty);
        self.source_count > 0 && self.sources().iter().chain(self.results()).all(is_narrow)
    }

    /// The operands that name half a register from GFX11 on: bits 0 to 2 for the sources, and 3 for
    /// the result.
    #[inline]
    pub fn half_registers(&self) -> u8 {
        self.half_registers
    }

    pub(crate) fn find_half_registers(&self) -> u8 {
        if self.generation() < Generation::Gfx11
            || !(self.format.is_short_vector() || self.format == Format::Vop3)
        {
            return 0;
        }
        let operands = (0..)
            .zip(self.sources())
            .chain((RESULT..=RESULT).zip(self.results()));
        let halves = operands
            .filter(|(_, ty)| ty.is_half())
            .map(|(index, _)| 1 << index);
        if self.has(Flags::SCALAR_SOURCES) {
            0
        } else {
            halves.sum()
        }
    }

    /// Whether one operand, numbered as in [`Info::half_registers`], is among those.
    #[inline]
    pub fn names_half_register(&self, operand: usize) -> bool {
        has_bit(self.half_registers(), operand)
    }

    /// The bits of `op_sel` that the VOP3 or VOP3P encoding takes.
    pub(crate) fn op_sel_operands(&self) -> u8 {
        let sources = (1 << self.source_count) - 1;
        match self.format {
            // These are `index_key`.
            Format::Vop3p if self.is_sparse() => 0b11,
            Format::Mfma => self.op_sel_hi_sources(),
            _ if self.byte_sel_bits() != 0 => self.byte_sel_bits(),
            _ if self.converts_to_byte() => 0b1111,
            // In GFX11 a 16-bit sum lies in one half of its registers.
            Format::Vop3p if self.has(Flags::MATRIX) => {
                bit_if(self.generation() == Generation::Gfx11, 2)
            }
            Format::Vop3p => self.op_sel_hi_sources(),
            // For `v_permlane16_b32` and the like, the two bits are `fi` and `bound_ctrl`.
            _ if self.has(Flags::OP_SEL) && self.sources[0] == Type::Vector32 => 3,
            _ if self.half_registers() != 0 => self.half_registers(),
            _ if self.has(Flags::OP_SEL) => sources | 1 << RESULT,
            _ => 0,
        }
    }

    /// Whether `op_sel` repeats the half of the result, as that of a third source.
    pub(crate) fn accumulates_in_half(&self) -> bool {
        self.has(Flags::READS_RESULT) && self.source_count == 2 && self.names_half_register(RESULT)
    }

    pub(crate) fn op_sel_hi_sources(&self) -> u8 {
        let takes =
            self.format == Format::Vop3p && self.source_count > 1 && !self.has(Flags::MATRIX);
        if takes {
            (1 << self.source_count) - 1
        } else if self.is_scaled_mfma() {
            // One for each scale.
            0b11
        } else {
            0
        }
    }

    /// The values that [`Inst::offset`](crate::Inst::offset) can take. Those of SMEM before GFX8
    /// are also whole words.
    pub fn offset_range(&self) -> RangeInclusive<i32> {
        use Generation::*;
        let unsigned = |bits: u32| 0..=(1 << bits) - 1;
        let signed = |bits: u32| -1 << (bits - 1)..=(1 << (bits - 1)) - 1;
        let is_buffer = self.sources().contains(&Type::Resource);
        match (self.format, self.generation()) {
            (Format::Ds, _) if self.has(Flags::NO_OFFSET) => 0..=0,
            (Format::Ds, _) => unsigned(if self.has(Flags::TWO_ADDRESSES) {
                8
            } else {
                16
            }),
            (format, _)
                if self.sources().is_empty()
                    || !(format.is_vector_memory() || format == Format::Smem) =>
            {
                0..=0
            }
            (_, Gfx12) if is_buffer => unsigned(23),
            (_, Gfx12) => signed(24),
            (Format::Smem, Gfx6) => 0..=1020,
            (Format::Smem, Gfx7) => 0..=i32::MAX - 3,
            (Format::Smem, generation) if is_buffer || generation == Gfx8 => unsigned(20),
            (Format::Smem, _) => signed(21),
            (Format::Mubuf | Format::TypedBuffer, _) | (Format::Flat, Gfx9 | Gfx11) => unsigned(12),
            (Format::Flat, Gfx10) => unsigned(11),
            (Format::Flat, _) => 0..=0,
            (_, Gfx10) => signed(12),
            _ => signed(13),
        }
    }

    /// How many different scalar values a vector instruction can read.
    pub fn constant_bus(&self) -> usize {
        if self.generation() >= Generation::Gfx10 && !self.shifts_64_bits() {
            2
        } else {
            1
        }
    }

    /// Whether the VOP3 or VOP3P encoding takes `clamp`.
    pub(crate) fn takes_clamp(&self) -> bool {
        if let Some(takes) = self.conversion_takes_output_modifiers() {
            return takes;
        }
        let reads_floats = self.source_count > 0 && self.sources().iter().all(|ty| ty.is_float());
        let gives_float = self.results().first().is_some_and(|ty| ty.is_float());
        if self.generation() < Generation::Gfx8 {
            return gives_float && self.result_count < 2;
        }
        self.has(Flags::CLAMP) || reads_floats || gives_float
    }

    pub(crate) fn turns_float_to_integer(&self) -> bool {
        self.format == Format::Vop1
            && matches!((self.sources(), self.results()), ([source], [Type::B16 | Type::B32]) if source.is_float())
    }

    pub(crate) fn takes_omod(&self) -> bool {
        if let Some(takes) = self.conversion_takes_output_modifiers() {
            return takes;
        }
        let scales = matches!(
            self.results().first(),
            Some(Type::F16 | Type::F32 | Type::F64)
        );
        (scales || self.has(Flags::SCALAR_SOURCES) || self.turns_float_to_integer())
            && !matches!(self.format, Format::Vop3p | Format::Mfma)
    }

    /// The sources that take `neg`, a bit each.
    pub fn negatable_sources(&self) -> u8 {
        let plain = self.has(Flags::FLOAT_MODIFIERS | Flags::MATRIX);
        let is_wide_conversion = self
            .conversion
            .is_some_and(|conversion| conversion.count > 2);
        let takes = |ty: Type| {
            let is_like_float = matches!(ty, Type::PackedB16 | Type::PackedBF16 | Type::BF16);
            let is_index = self.is_sparse() && ty == Type::Vector32;
            self.format != Format::Mfma
                && !is_wide_conversion
                && (ty.is_float() || is_like_float || (plain && ty != Type::Mask && !is_index))
        };
        self.sources()
            .iter()
            .enumerate()
            .map(|(index, &ty)| bit_if(takes(ty), index))
            .sum()
    }

    /// Whether it shifts 64 bits by the amount in its first source.
    pub fn shifts_64_bits(&self) -> bool {
        self.format.is_vector_alu() && self.sources() == [Type::B32, Type::B64]
    }

    /// Whether this is a VOP3P operation on two halves at once.
    pub fn is_packed(&self) -> bool {
        self.format == Format::Vop3p && !self.has(Flags::MIX)
    }
}
