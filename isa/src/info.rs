//! What a row of the instruction table says about an operation.

use crate::Generation;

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
    Ds,
    Mubuf,
    Flat,
    Global,
    Scratch,
}

impl Format {
    pub(crate) const COUNT: usize = Format::Scratch as usize + 1;

    pub const fn is_scalar_alu(self) -> bool {
        matches!(self, Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp)
    }

    pub const fn is_vector_alu(self) -> bool {
        matches!(self, Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p)
    }

    pub const fn is_vector_memory(self) -> bool {
        matches!(self, Format::Mubuf | Format::Flat | Format::Global | Format::Scratch)
    }

    /// Whether the base encoding is a single word, with VOP3, SDWA and DPP as its longer forms.
    pub const fn is_short_vector(self) -> bool {
        matches!(self, Format::Vop1 | Format::Vop2 | Format::Vopc)
    }
}

/// What an operand holds. `B` types are integers or plain bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    B16,
    B32,
    B64,
    /// Differs from `B64` only in that a literal is extended by its sign.
    I64,
    B96,
    B128,
    B256,
    B512,
    F16,
    F32,
    F64,
    PackedB16,
    PackedF16,
    /// One bit per lane, in scalar registers.
    Mask,
    /// An operand of a vector instruction that cannot be a VGPR.
    Scalar32,
    /// An operand of a vector instruction that must be a VGPR.
    Vector32,
    /// A half-precision number that always follows the instruction as a literal.
    Literal16,
    /// A word that always follows the instruction as a literal.
    Literal32,
    /// Each lane's address, index or offset. The instruction's other fields decide how many VGPRs it takes.
    Address,
    /// A 64-bit address in SGPRs.
    Base,
    /// A buffer descriptor in four SGPRs.
    Resource,
    /// A scalar byte offset.
    Offset,
}

impl Type {
    /// Registers taken in a wave of `wave_size` lanes. `Address` counts as one.
    pub const fn dwords(self, wave_size: u32) -> u8 {
        match self {
            Type::B64 | Type::I64 | Type::F64 | Type::Base => 2,
            Type::B96 => 3,
            Type::B128 | Type::Resource => 4,
            Type::B256 => 8,
            Type::B512 => 16,
            Type::Mask => (wave_size / 32) as u8,
            _ => 1,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64 | Type::PackedF16)
    }

    pub const fn is_literal(self) -> bool {
        matches!(self, Type::Literal16 | Type::Literal32)
    }

    /// Whether a memory instruction uses this operand to find its address, as opposed to storing it.
    pub const fn is_addressing(self) -> bool {
        matches!(self, Type::Address | Type::Base | Type::Resource | Type::Offset)
    }
}

bitflags::bitflags! {
    /// What an operation does beyond its written operands, and the modifiers that its types do not imply.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u32 {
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
    }
}

/// The meaning of an instruction's `simm16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    Number,
    /// A number that is left out when it is 0.
    OptionalNumber,
    /// An arithmetic operand.
    Hex,
    /// Signed words from the end of the instruction.
    Branch,
    WaitCount,
    HardwareRegister,
    Message,
    /// Which operands `s_set_gpr_idx_on` indexes: bits 0 to 2 for the sources, 3 for the result.
    IndexMode,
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
    /// Converted as the buffer descriptor says.
    Formatted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Swap,
    CompareSwap,
    CompareSwapFloat,
    Add,
    AddFloat,
    Sub,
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

/// One word of a row's last column.
#[derive(Clone, Copy)]
pub(crate) enum Property {
    Flag(Flags),
    IgnoresExec,
    Immediate(Immediate),
    Access(Access),
    Condition(Condition),
}

/// The vocabulary of the table's last column.
pub(crate) mod words {
    use super::{Access, Atomic, Condition, Element, Flags, Immediate, Property};
    pub(crate) use super::{Atomic::*, Element::*};

    macro_rules! flags {
        ($($name:ident)*) => { $(pub(crate) const $name: Property = Property::Flag(Flags::$name);)* };
    }
    flags!(READS_SCC WRITES_SCC READS_VCC READS_EXEC WRITES_EXEC READS_M0 WRITES_M0 READS_RESULT SIGNED CLAMP OP_SEL);
    flags!(FLOAT_MODIFIERS MIX D16_LOW D16_HIGH TWO_ADDRESSES STRIDE_64 GDS);
    pub(crate) const IGNORES_EXEC: Property = Property::IgnoresExec;

    macro_rules! immediates {
        ($($name:ident = $kind:ident),*) => {
            $(pub(crate) const $name: Property = Property::Immediate(Immediate::$kind);)*
        };
    }
    immediates!(NUMBER = Number, OPTIONAL_NUMBER = OptionalNumber, HEX = Hex, BRANCH = Branch);
    immediates!(WAIT_COUNT = WaitCount, HWREG = HardwareRegister, MESSAGE = Message, INDEX_MODE = IndexMode);

    macro_rules! conditions {
        ($($name:ident = [$($relation:ident)*]),*) => { $(
            pub(crate) const $name: Property = Property::Condition(Condition::empty()$(.union(Condition::$relation))*);
        )* };
    }
    conditions! {
        NEVER = [], LT = [LESS], EQ = [EQUAL], LE = [LESS EQUAL], GT = [GREATER], LG = [LESS GREATER],
        GE = [GREATER EQUAL], ORDERED = [LESS EQUAL GREATER], UNORDERED = [UNORDERED], NGE = [UNORDERED LESS],
        NLG = [UNORDERED EQUAL], NGT = [UNORDERED LESS EQUAL], NLE = [UNORDERED GREATER],
        NEQ = [UNORDERED LESS GREATER], NLT = [UNORDERED GREATER EQUAL], ALWAYS = [UNORDERED LESS EQUAL GREATER]
    }

    pub(crate) const fn load(element: Element) -> Property {
        Property::Access(Access::Load(element))
    }

    pub(crate) const fn store(element: Element) -> Property {
        Property::Access(Access::Store(element))
    }

    pub(crate) const fn atomic(atomic: Atomic) -> Property {
        Property::Access(Access::Atomic(atomic))
    }
}

/// One row of the table.
#[derive(Debug)]
pub struct Info {
    pub name: &'static str,
    pub format: Format,
    pub flags: Flags,
    pub immediate: Option<Immediate>,
    /// `None` for arithmetic, and for cache control, permutes and the like.
    pub access: Option<Access>,
    pub condition: Option<Condition>,
    sources: [Type; 4],
    results: [Type; 2],
    source_count: u8,
    result_count: u8,
    codes: [Option<u16>; Info::GENERATIONS],
}

impl Info {
    pub(crate) const GENERATIONS: usize = Generation::Gfx12 as usize + 1;

    pub(crate) const fn row(
        name: &'static str,
        format: Format,
        sources: &[Type],
        results: &[Type],
        mut codes: &[(&[Generation], u16)],
        mut properties: &[Property],
    ) -> Info {
        let is_vector = !format.is_scalar_alu() && !matches!(format, Format::Smem);
        let mut info = Info {
            name,
            format,
            flags: if is_vector { Flags::READS_EXEC } else { Flags::empty() },
            immediate: None,
            access: None,
            condition: None,
            sources: [Type::B32; 4],
            results: [Type::B32; 2],
            source_count: sources.len() as u8,
            result_count: results.len() as u8,
            codes: [None; Info::GENERATIONS],
        };
        info.sources.split_at_mut(sources.len()).0.copy_from_slice(sources);
        info.results.split_at_mut(results.len()).0.copy_from_slice(results);
        while let [(range, code), rest @ ..] = codes {
            let mut generation = range[0] as usize;
            while generation <= range[range.len() - 1] as usize {
                info.codes[generation] = Some(*code);
                generation += 1;
            }
            codes = rest;
        }
        while let [property, rest @ ..] = properties {
            match *property {
                Property::Flag(flag) => info.flags = info.flags.union(flag),
                Property::IgnoresExec => info.flags = info.flags.difference(Flags::READS_EXEC),
                Property::Immediate(immediate) => info.immediate = Some(immediate),
                Property::Access(access) => info.access = Some(access),
                Property::Condition(condition) => info.condition = Some(condition),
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

    /// The number in the opcode field of the base encoding, if `generation` has this operation.
    #[inline]
    pub fn code(&self, generation: Generation) -> Option<u16> {
        self.codes[generation as usize]
    }

    #[inline]
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// Whether the instruction is outstanding in `vmcnt` until it completes.
    pub fn counts_in_vm(&self) -> bool {
        self.format.is_vector_memory() && self.access.is_some()
    }

    /// Whether the instruction is outstanding in `lgkmcnt` until it completes. FLAT counts in both.
    pub fn counts_in_lgkm(&self) -> bool {
        matches!(self.format, Format::Smem | Format::Ds | Format::Flat) || self.immediate == Some(Immediate::Message)
    }

    /// Whether this is an atomic that has a result only with `glc`.
    pub fn returns_with_glc(&self) -> bool {
        matches!(self.access, Some(Access::Atomic(_))) && self.format != Format::Ds
    }

    /// Whether such a result replaces the start of the data operand, and so is not written out.
    pub fn returns_in_data(&self) -> bool {
        self.returns_with_glc() && matches!(self.format, Format::Smem | Format::Mubuf)
    }

    pub fn has_vop3_form(&self) -> bool {
        self.format.is_short_vector() && !self.sources().iter().any(|&ty| ty.is_literal() || ty == Type::Vector32)
    }

    pub fn has_sdwa_form(&self) -> bool {
        self.has_narrow_operands() && !self.has(Flags::READS_RESULT)
    }

    pub fn has_dpp_form(&self) -> bool {
        self.has_narrow_operands() && self.format != Format::Vopc
    }

    fn has_narrow_operands(&self) -> bool {
        let narrow = self.sources().iter().chain(self.results()).all(|ty| ty.dwords(32) == 1);
        self.has_vop3_form() && self.source_count > 0 && narrow
    }

    /// Whether the VOP3 or VOP3P encoding takes `clamp`.
    pub fn takes_clamp(&self) -> bool {
        let reads_floats = self.source_count > 0 && self.sources().iter().all(|ty| ty.is_float());
        self.has(Flags::CLAMP) || reads_floats || self.results().first().is_some_and(|ty| ty.is_float())
    }

    pub fn takes_omod(&self) -> bool {
        let scales = matches!(self.results().first(), Some(Type::F16 | Type::F32 | Type::F64));
        scales && self.format != Format::Vop3p
    }

    /// The sources that take `neg`, a bit each.
    pub fn negatable_sources(&self) -> u8 {
        let plain = self.has(Flags::FLOAT_MODIFIERS);
        let takes = |ty: Type| ty.is_float() || ty == Type::PackedB16 || (plain && ty != Type::Mask);
        self.sources().iter().enumerate().map(|(index, &ty)| u8::from(takes(ty)) << index).sum()
    }

    /// Whether this is a VOP3P operation on two halves at once.
    pub fn is_packed(&self) -> bool {
        self.format == Format::Vop3p && !self.has(Flags::MIX)
    }
}
