//! One machine instruction.

use crate::bits::{bits, has_bit};
use crate::{
    BufferFormat, Dialect, Flags, Format, Generation, Immediate, Info, Opcode, Operand, Type,
};

/// An instruction, as the encoder takes it and the decoder gives it.
///
/// `dst` and `src` hold the operands in the order that LLVM prints them, which is that of
/// [`Info::results`] and [`Info::sources`]. The `vcc` of the one-word forms is written out. The
/// rest are [`Operand::Off`].
///
/// | Format | `dst` | `src` |
/// |---|---|---|
/// | SOPK | the register, if written | the register, if only read; or the literal of `s_setreg_imm32_b32` |
/// | VOP | result, carry out | sources, then carry in or select mask; `v_madmk` and `v_madak` with their literal |
/// | SMEM | loaded | (data), base or resource, SGPR offset or off |
/// | DS | loaded | address, (data), (data) |
/// | MUBUF, MTBUF | loaded | (data), VGPR index and offset or off, resource, scalar offset |
/// | FLAT | loaded | address, (data) |
/// | GLOBAL | loaded | 64-bit address or 32-bit offset, (data), off or SGPR base |
/// | SCRATCH | loaded | VGPR offset or off, (data), off or SGPR offset |
///
/// An atomic outside LDS has a result only with `glc`. In SMEM and MUBUF it starts at the same
/// register as the data.
///
/// [`Info::results`]: crate::Info::results
/// [`Info::sources`]: crate::Info::sources
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub opcode: Opcode,
    pub form: Form,
    pub dst: [Operand; 2],
    pub src: [Operand; 5],
    /// A bit for each source. In packed operations this is `neg_lo`.
    pub neg: u8,
    pub neg_hi: u8,
    pub abs: u8,
    /// Bits 0 to 2 choose the high half of a source, and bit 3 that of the result. From GFX11 on
    /// the one-word forms have them too, for the first 128 VGPRs. Conversions and matrix products
    /// give them other meanings: see [`Inst::source_part`] and the methods beside it.
    pub op_sel: u8,
    pub op_sel_hi: u8,
    pub clamp: bool,
    pub omod: Omod,
    /// Its meaning is [`Info::immediate`](crate::Info::immediate).
    pub simm16: u16,
    /// In bytes; or `offset0`, in elements, where a DS instruction has two.
    pub offset: i32,
    pub offset1: u8,
    /// gfx942 calls `glc`, `slc` and `scc` `sc0`, `nt` and `sc1`. In GFX12 the first three are the
    /// bits of `th`.
    pub glc: bool,
    pub slc: bool,
    pub dlc: bool,
    pub scc: bool,
    /// GFX12's: 0 to 3 for the compute unit, shader engine, device and system.
    pub scope: u8,
    /// `cbsz`, `abid` and `blgp` of MFMA.
    pub broadcast: [u8; 3],
    /// In SMEM, keeps an `offset` of 0 in the encoding beside an SGPR offset, which changes nothing
    /// else.
    pub offen: bool,
    pub idxen: bool,
    pub addr64: bool,
    pub gds: bool,
    /// A buffer load gives one more word, which says whether it failed.
    pub tfe: bool,
    /// The code of a typed access's [`BufferFormat`](crate::BufferFormat).
    pub format: u8,
    /// Of `v_bitop3`: bit `4a + 2b + c` is the result where the sources have the bits a, b and c.
    pub truth_table: u8,
}

/// Which of an operation's encodings is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// That of [`Info::format`](crate::Info::format): `_e32` for VOP1, VOP2 and VOPC.
    Base,
    /// `_e64`. For operations that have no shorter form, the same as `Base`.
    Vop3,
    Sdwa(Sdwa),
    Dpp(Dpp),
    /// With a second operation; see [`Inst::parts`].
    Dual(Dual),
}

/// The second operation of a pair. The first is the [`Inst`] that holds this in its form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dual {
    pub(crate) opcode: Opcode,
    pub(crate) result: u8,
    /// Its first source that is no literal, by the number of the register or the code of the
    /// constant.
    pub(crate) first: Option<u16>,
    pub(crate) second: u8,
    pub(crate) literal: [u8; 4],
}

/// Scales a float result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Omod {
    #[default]
    None,
    Mul2,
    Mul4,
    Div2,
}

/// A part of a register.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Select {
    pub(crate) const NAMED: [(&str, Select); 7] = [
        ("BYTE_0", Select::Byte0),
        ("BYTE_1", Select::Byte1),
        ("BYTE_2", Select::Byte2),
        ("BYTE_3", Select::Byte3),
        ("WORD_0", Select::Word0),
        ("WORD_1", Select::Word1),
        ("DWORD", Select::Dword),
    ];

    /// The part's lowest bit and its width.
    pub fn bit_range(self) -> (u32, u32) {
        match self {
            Select::Byte0 | Select::Byte1 | Select::Byte2 | Select::Byte3 => (8 * self as u32, 8),
            Select::Word0 => (0, 16),
            Select::Word1 => (16, 16),
            Select::Dword => (0, 32),
        }
    }
}

/// What becomes of the rest of a register when SDWA writes a part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unused {
    Pad,
    SignExtend,
    #[default]
    Preserve,
}

impl Unused {
    pub(crate) const NAMED: [(&str, Unused); 3] = [
        ("UNUSED_PAD", Unused::Pad),
        ("UNUSED_SEXT", Unused::SignExtend),
        ("UNUSED_PRESERVE", Unused::Preserve),
    ];
}

/// Sub-dword addressing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sdwa {
    pub dst_sel: Select,
    pub dst_unused: Unused,
    pub src_sel: [Select; 2],
    /// A bit for each source whose part is extended by its sign.
    pub sext: u8,
}

/// Takes the first source from another lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dpp {
    pub control: DppControl,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane whose source is missing or inactive reads 0, where it would otherwise not be written.
    pub bound_ctrl: bool,
    /// Inactive lanes are read like any other.
    pub fetch_inactive: bool,
    /// Whether an operation that has a one-word form is in its VOP3 form.
    pub is_vop3: bool,
}

impl Dpp {
    pub fn new(control: DppControl) -> Dpp {
        Dpp {
            control,
            row_mask: 0xf,
            bank_mask: 0xf,
            bound_ctrl: false,
            fetch_inactive: false,
            is_vop3: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum DppControl {
    /// Two bits for each lane of a quad.
    QuadPerm(u8),
    RowShl(u8),
    RowShr(u8),
    RowRor(u8),
    WaveShl,
    WaveRol,
    WaveShr,
    WaveRor,
    RowMirror,
    RowHalfMirror,
    RowBcast15,
    RowBcast31,
    /// Every lane reads this one of its row. CDNA calls it `row_newbcast`.
    RowShare(u8),
    RowXmask(u8),
    /// Three bits for each of eight lanes. It has no masks.
    Eight([u8; 3]),
}

impl DppControl {
    /// The controls without a free argument: name, the argument written after it, and code.
    pub(crate) const FIXED: [(DppControl, &str, Option<i64>, u32); 8] = [
        (DppControl::WaveShl, "wave_shl", Some(1), 0x130),
        (DppControl::WaveRol, "wave_rol", Some(1), 0x134),
        (DppControl::WaveShr, "wave_shr", Some(1), 0x138),
        (DppControl::WaveRor, "wave_ror", Some(1), 0x13c),
        (DppControl::RowMirror, "row_mirror", None, 0x140),
        (DppControl::RowHalfMirror, "row_half_mirror", None, 0x141),
        (DppControl::RowBcast15, "row_bcast", Some(15), 0x142),
        (DppControl::RowBcast31, "row_bcast", Some(31), 0x143),
    ];

    pub(crate) fn code(self) -> Option<u32> {
        let shift =
            |base: u32, lanes: u8| (1..16).contains(&lanes).then_some(base + u32::from(lanes));
        match self {
            DppControl::QuadPerm(lanes) => Some(lanes.into()),
            DppControl::RowShl(lanes) => shift(0x100, lanes),
            DppControl::RowShr(lanes) => shift(0x110, lanes),
            DppControl::RowRor(lanes) => shift(0x120, lanes),
            DppControl::RowShare(lane @ ..16) => Some(0x150 + u32::from(lane)),
            DppControl::RowXmask(mask @ ..16) => Some(0x160 + u32::from(mask)),
            _ => DppControl::FIXED
                .iter()
                .find(|fixed| fixed.0 == self)
                .map(|fixed| fixed.3),
        }
    }

    pub fn from_code(code: u32) -> Option<DppControl> {
        let lanes = bits(0, 4).get(code.into()) as u8;
        match code {
            ..=0xff => Some(DppControl::QuadPerm(code as u8)),
            0x101..=0x10f => Some(DppControl::RowShl(lanes)),
            0x111..=0x11f => Some(DppControl::RowShr(lanes)),
            0x121..=0x12f => Some(DppControl::RowRor(lanes)),
            0x150..=0x15f => Some(DppControl::RowShare(lanes)),
            0x160..=0x16f => Some(DppControl::RowXmask(lanes)),
            _ => DppControl::FIXED
                .iter()
                .find(|fixed| fixed.3 == code)
                .map(|fixed| fixed.0),
        }
    }
}

impl Inst {
    /// The number of the result among the operands that `op_sel` has a bit for.
    pub const RESULT: usize = crate::info::RESULT;

    pub const MOST_SOURCES: usize = crate::info::MOST_SOURCES;

    /// An instruction in its base form, without modifiers. An atomic that is given a result gets
    /// `glc`.
    ///
    /// # Panics
    /// With more than two results or five sources.
    #[inline]
    pub fn new(opcode: Opcode, results: &[Operand], sources: &[Operand]) -> Inst {
        let info = opcode.info();
        let mut inst = Inst {
            opcode,
            form: Form::Base,
            dst: [Operand::Off; 2],
            src: [Operand::Off; Inst::MOST_SOURCES],
            neg: 0,
            neg_hi: 0,
            abs: 0,
            op_sel: 0,
            op_sel_hi: if info.is_packed() {
                info.op_sel_hi_sources()
            } else {
                0
            },
            clamp: false,
            omod: Omod::None,
            simm16: 0,
            offset: 0,
            offset1: 0,
            glc: info.returns_with_glc()
                && results
                    .first()
                    .is_some_and(|&result| result != Operand::Off),
            slc: false,
            dlc: false,
            scc: false,
            scope: 0,
            broadcast: [0; 3],
            offen: false,
            idxen: false,
            addr64: false,
            gds: info.has(Flags::GDS),
            tfe: false,
            format: if info.format == Format::TypedBuffer {
                BufferFormat::DEFAULT_CODE
            } else {
                0
            },
            truth_table: 0,
        };
        inst.dst[..results.len()].copy_from_slice(results);
        inst.src[..sources.len()].copy_from_slice(sources);
        inst
    }

    /// An instruction whose only operand is its immediate, as in SOPP.
    pub fn with_simm16(opcode: Opcode, simm16: u16) -> Inst {
        Inst {
            simm16,
            ..Inst::new(opcode, &[], &[])
        }
    }

    pub fn results(&self) -> &[Operand] {
        &self.dst[..self.opcode.info().results().len()]
    }

    pub fn sources(&self) -> &[Operand] {
        &self.src[..self.opcode.info().sources().len()]
    }

    /// Whether `op_sel` is set for a source, by its number, or for [`Inst::RESULT`].
    pub fn selects_high_half(&self, operand: usize) -> bool {
        has_bit(self.op_sel, operand)
    }

    /// The first source of type `ty`, or `Off`. This finds the parts of a memory instruction's
    /// address.
    pub fn source_of_type(&self, ty: Type) -> Operand {
        let index = self
            .opcode
            .info()
            .sources()
            .iter()
            .position(|&source| source == ty);
        index.map_or(Operand::Off, |index| self.src[index])
    }

    /// The sources that a memory instruction stores, with `Off` for those that it lacks.
    pub fn data(&self) -> [Operand; 2] {
        let sources = self.opcode.info().sources().iter().zip(self.src);
        let mut data = sources
            .filter(|(ty, _)| !ty.is_addressing())
            .map(|(_, operand)| operand);
        [
            data.next().unwrap_or_default(),
            data.next().unwrap_or_default(),
        ]
    }

    /// The first two sources, without any literal that the operation always has.
    pub(crate) fn fields(&self) -> [Operand; 2] {
        let sources = self.opcode.info().sources().iter().zip(self.src);
        let mut fields = sources
            .filter(|(ty, _)| !ty.is_literal())
            .map(|(_, operand)| operand);
        [
            fields.next().unwrap_or_default(),
            fields.next().unwrap_or_default(),
        ]
    }

    #[inline]
    pub fn literal(&self) -> Option<u32> {
        for source in self.src {
            if let Operand::Literal(word) = source {
                return Some(word);
            }
        }
        match self.form {
            Form::Dual(_) => self.parts()?[1].literal(),
            _ => None,
        }
    }

    /// Bytes taken when encoded.
    pub fn size(&self, dialect: impl Into<Dialect>) -> usize {
        self.size_of(dialect.into().info_or_general(self.opcode))
    }

    #[inline]
    pub(crate) fn size_of(&self, info: &Info) -> usize {
        let words = match (info.format, info.generation()) {
            _ if self.is_one_word(info) => 1,
            _ if info.is_scaled_mfma() => 4,
            (Format::Smem, Generation::Gfx6 | Generation::Gfx7) if self.offset < 1024 => 1,
            (format, Generation::Gfx12) if format.is_vector_memory() => 3,
            _ if matches!(self.form, Form::Dpp(_)) && self.is_vop3(info) => 3,
            _ => 2,
        };
        4 * if self.literal().is_some() {
            words + 1
        } else {
            words
        }
    }

    /// Where this instruction, placed at `address`, branches to.
    #[inline]
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        let is_branch = self.opcode.info().immediate == Some(Immediate::Branch);
        is_branch.then(|| address.wrapping_add_signed(4 + 4 * i64::from(self.simm16 as i16)))
    }

    /// How many VGPRs the `Address` operand must have, given the other fields. A scratch access may
    /// have none instead.
    pub(crate) fn address_dwords(&self) -> u8 {
        match self.opcode.info().format {
            Format::Mubuf | Format::TypedBuffer => {
                let parts = [(self.offen, 1), (self.idxen, 1), (self.addr64, 2)];
                parts
                    .iter()
                    .filter(|(is_used, _)| *is_used)
                    .map(|(_, dwords)| dwords)
                    .sum()
            }
            Format::Flat | Format::Global if self.source_of_type(Type::Base) == Operand::Off => 2,
            _ => 1,
        }
    }

    /// Whether the encoding, without any literal, is a single word that may have one.
    pub(crate) fn is_one_word(&self, info: &Info) -> bool {
        info.format.is_scalar_alu() || (info.format.is_short_vector() && self.form == Form::Base)
    }

    /// Whether the encoding has three fields for any source, as VOP3P and MFMA have too.
    pub(crate) fn is_vop3(&self, info: &Info) -> bool {
        let is_widened = matches!(self.form, Form::Vop3 | Form::Dpp(Dpp { is_vop3: true, .. }));
        info.format.is_vector_alu() && (is_widened || !info.format.is_short_vector())
    }
}
