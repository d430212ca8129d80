//! A quick reading of ALU instructions, for a caller that only asks which registers code names.
//!
//! [`decode`](crate::decode) works through each operand's type, reads every modifier and checks
//! every rule. But in the plain forms of the ALU, the opcode alone says where the operands lie and
//! how wide they are. So that is worked out once for each opcode, as a row of fields:
//!
//! ```text
//! v_add_f32     result: bits 17 to 24, a VGPR     sources: bits 0 to 8; bits 9 to 16, a VGPR
//! ```
//!
//! Whatever has no such row is left to the decoder.

use std::sync::OnceLock;

use crate::decode::{decode_unchecked, short_operand};
use crate::dialect::{DPP_CODE, DPP8_CODE, DPP8_INACTIVE_CODE, LITERAL_CODE, SDWA_CODE};
use crate::layout::Vop3Layout;
use crate::{Dialect, Format, Generation, Info, Inst, Opcode, Operand, Register, Type};

/// The top bits of a word, which are enough to tell the formats of the ALU apart.
const PREFIX_BITS: u32 = 9;
const PREFIX_AT: u32 = u32::BITS - PREFIX_BITS;

const RESULTS: usize = 2;
const SOURCES: usize = 3;

/// Reads the instructions of one dialect. Making one takes time, so keep it.
pub struct Skimmer {
    dialect: Dialect,
    by_prefix: Box<[Family; 1 << PREFIX_BITS]>,
    rows: Box<[Slot]>,
}

/// Filled when the opcode first comes.
type Slot = OnceLock<Option<Row>>;

/// The instructions that begin with one prefix.
#[derive(Clone, Copy)]
struct Family {
    /// The part of the opcode that is not in the prefix.
    opcode: Field,
    first_row: u16,
    /// In bytes, without any literal.
    size: u8,
}

#[derive(Clone, Copy)]
struct Row {
    opcode: Opcode,
    has_immediate: bool,
    is_scalar: bool,
    /// The results, and then the sources.
    operands: [Field; RESULTS + SOURCES],
    /// How many registers each takes, or 0 where the operation has no such operand.
    dwords: [u8; RESULTS + SOURCES],
}

/// A number that is some bits of the first two words, plus a base.
#[derive(Clone, Copy)]
struct Field {
    lowest: u8,
    mask: u16,
    base: u16,
}

/// An instruction without its modifiers. It may break a rule, such as that of the constant bus.
#[derive(Clone, Copy)]
pub struct Skimmed<'a> {
    row: &'a Row,
    generation: Generation,
    codes: [u16; RESULTS + SOURCES],
    bytes: &'a [u8],
}

impl Field {
    const NONE: Field = Field::constant(0);
    const VCC: Field = Field::constant(Register::VCC.0);

    const fn constant(base: u16) -> Field {
        Field {
            lowest: 0,
            mask: 0,
            base,
        }
    }

    const fn bits(lowest: u8, width: u8) -> Field {
        Field {
            lowest,
            mask: (1 << width) - 1,
            base: 0,
        }
    }

    const fn vgpr(lowest: u8) -> Field {
        Field {
            base: Register::V0.0,
            ..Field::bits(lowest, 8)
        }
    }

    #[inline]
    fn get(self, words: u64) -> u16 {
        ((words >> self.lowest) as u16 & self.mask) + self.base
    }
}

impl Skimmer {
    pub fn new(dialect: Dialect) -> Skimmer {
        let mut row_count = 0;
        let family = |prefix: usize| {
            let encoding = Encoding::of(dialect.generation(), (prefix as u32) << PREFIX_AT);
            let family = Family {
                opcode: encoding.map_or(Field::NONE, Encoding::rest_of_opcode),
                first_row: row_count,
                size: encoding.map_or(0, Encoding::size),
            };
            row_count += family.opcode.mask + 1;
            family
        };
        let by_prefix = Box::new(std::array::from_fn(family));
        Skimmer {
            dialect,
            by_prefix,
            rows: (0..row_count).map(|_| OnceLock::new()).collect(),
        }
    }

    /// The instruction at the start of `bytes`, or `None` if it takes the decoder to read it.
    #[inline(always)]
    pub fn skim<'a>(&'a self, bytes: &'a [u8]) -> Option<Skimmed<'a>> {
        let words = match bytes.first_chunk() {
            Some(&two) => u64::from_le_bytes(two),
            None => u32::from_le_bytes(*bytes.first_chunk()?).into(),
        };
        let prefix = words as u32 >> PREFIX_AT;
        let family = &self.by_prefix[prefix as usize];
        let slot = &self.rows[usize::from(family.first_row + family.opcode.get(words))];
        let row = slot
            .get()
            .unwrap_or_else(|| self.fill(slot, family, words as u32))
            .as_ref()?;
        let codes: [u16; _] = std::array::from_fn(|index| row.operands[index].get(words));
        let [_, _, first, second, third] = codes.map(u32::from);
        if matches!(first, SDWA_CODE | DPP_CODE | DPP8_CODE | DPP8_INACTIVE_CODE) {
            return None;
        }
        let mut size = usize::from(family.size);
        if [first, second, third].contains(&LITERAL_CODE) {
            // With a jump here, the next instruction can be read before this row has been.
            std::hint::cold_path();
            size += size_of::<u32>();
        }
        Some(Skimmed {
            row,
            generation: self.dialect.generation(),
            codes,
            bytes: bytes.get(..size)?,
        })
    }

    #[cold]
    fn fill<'a>(&self, slot: &'a Slot, family: &Family, word: u32) -> &'a Option<Row> {
        let opcode = u32::from(family.opcode.mask) << family.opcode.lowest;
        slot.get_or_init(|| Row::new(self.dialect, word & (u32::MAX << PREFIX_AT | opcode)))
    }
}

/// The formats of the ALU, as far as they lay out their fields differently.
#[derive(Clone, Copy)]
enum Encoding {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Vop1,
    Vop2,
    Vopc,
    /// Also VOP3P.
    Vop3,
}

impl Encoding {
    fn of(generation: Generation, word: u32) -> Option<Encoding> {
        const VOP3_PREFIX_AT: u32 = 26;
        let layout = Vop3Layout::of(generation);
        let has_packed = generation >= Generation::Gfx9;
        Some(match word >> PREFIX_AT {
            0x17f => Encoding::Sopp,
            0x17e => Encoding::Sopc,
            0x17d => Encoding::Sop1,
            0x160..0x17d => Encoding::Sopk,
            0x100..0x160 => Encoding::Sop2,
            0x0fc..0x100 => Encoding::Vop1,
            0x0f8..0x0fc => Encoding::Vopc,
            0x000..0x0f8 => Encoding::Vop2,
            prefix if has_packed && prefix == layout.packed_prefix >> PREFIX_AT => Encoding::Vop3,
            _ if word >> VOP3_PREFIX_AT == layout.prefix >> VOP3_PREFIX_AT => Encoding::Vop3,
            _ => return None,
        })
    }

    fn fields(self) -> ([Field; RESULTS], [Field; SOURCES]) {
        let scalar = Field::bits(16, 7);
        let scalar_sources = [Field::bits(0, 8), Field::bits(8, 8), Field::NONE];
        let short_sources = [Field::bits(0, 9), Field::vgpr(9), Field::VCC];
        match self {
            Encoding::Sop1 | Encoding::Sop2 | Encoding::Sopc | Encoding::Sopp => {
                ([scalar, Field::NONE], scalar_sources)
            }
            Encoding::Sopk => ([scalar, Field::NONE], [scalar, Field::NONE, Field::NONE]),
            Encoding::Vop1 | Encoding::Vop2 => ([Field::vgpr(17), Field::VCC], short_sources),
            Encoding::Vopc => ([Field::VCC, Field::NONE], short_sources),
            Encoding::Vop3 => (
                [Field::vgpr(0), Field::bits(8, 7)],
                [32, 41, 50].map(|lowest| Field::bits(lowest, 9)),
            ),
        }
    }

    /// The bits of the opcode that lie below the prefix.
    fn rest_of_opcode(self) -> Field {
        match self {
            Encoding::Sop2 | Encoding::Sopk | Encoding::Vop2 => Field::NONE,
            Encoding::Sop1 => Field::bits(8, 8),
            Encoding::Vop1 => Field::bits(9, 8),
            Encoding::Vopc => Field::bits(17, 6),
            Encoding::Sopc | Encoding::Sopp | Encoding::Vop3 => Field::bits(16, 7),
        }
    }

    fn size(self) -> u8 {
        if let Encoding::Vop3 = self { 8 } else { 4 }
    }
}

impl Row {
    /// `word` has the bits of the format and the opcode, and no others.
    fn new(dialect: Dialect, word: u32) -> Option<Row> {
        let encoding = Encoding::of(dialect.generation(), word)?;
        // The zeros after it stand for a second word and a literal.
        let words = [word, 0, 0].map(u32::to_le_bytes);
        let opcode = decode_unchecked(dialect, words.as_flattened()).ok()?.opcode;
        let info = dialect
            .info(opcode)
            .filter(|info| is_plain(encoding, opcode, info))?;

        let mut row = Row {
            opcode,
            has_immediate: info.immediate.is_some(),
            is_scalar: info.format.is_scalar_alu() || info.results().iter().any(is_scalar),
            operands: [Field::NONE; _],
            dwords: [0; _],
        };
        let mut set = |index: usize, ty: Type, mut field: Field| {
            // A scalar operand in the place of a VGPR has the same bits.
            if is_scalar(&ty) {
                field.base %= Register::V0.0;
            }
            row.operands[index] = field;
            row.dwords[index] = ty.dwords(dialect.wave_size);
        };
        let (results, sources) = encoding.fields();
        for (index, (&ty, field)) in info.results().iter().zip(results).enumerate() {
            set(index, ty, field);
        }
        let mut fields = sources.into_iter();
        for (index, &ty) in info.sources().iter().enumerate() {
            let field = match ty.is_literal() {
                true => Field::constant(LITERAL_CODE as u16),
                false => fields.next()?,
            };
            set(RESULTS + index, ty, field);
        }
        Some(row)
    }
}

fn is_scalar(ty: &Type) -> bool {
    matches!(ty, Type::Mask | Type::Scalar32)
}

/// Whether the fields alone say what its operands and its size are.
fn is_plain(encoding: Encoding, opcode: Opcode, info: &Info) -> bool {
    let is_usual = |&ty: &Type| ty != Type::Accumulator && ty.dwords(32).is_power_of_two();
    let mut types = info.sources().iter().chain(info.results());
    let fits_encoding = match encoding {
        // Their immediate lies in the place of a source.
        Encoding::Sop1 | Encoding::Sopc => info.immediate.is_none(),
        Encoding::Sop2 | Encoding::Sopk | Encoding::Sopp => true,
        // The field of the first source also marks SDWA and DPP.
        _ if info.sources().is_empty() => false,
        Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc => info.half_registers() == 0,
        Encoding::Vop3 => info.format != Format::Mfma && opcode != Opcode::v_mfma_ld_scale_b32,
    };
    fits_encoding && info.sources().len() <= SOURCES && types.all(is_usual)
}

impl Skimmed<'_> {
    #[inline]
    pub fn opcode(&self) -> Opcode {
        self.row.opcode
    }

    /// In bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Whether it is of the scalar ALU, or has a scalar result.
    #[inline]
    pub fn is_scalar(&self) -> bool {
        self.row.is_scalar
    }

    /// Its opcode, operands and immediate.
    #[inline]
    pub fn without_modifiers(&self) -> Inst {
        let words = self.bytes.as_chunks().0;
        let word = |index: usize| u32::from_le_bytes(words[index]);
        let mut inst = Inst::new(self.opcode(), &[], &[]);
        let places = inst.dst.iter_mut().chain(&mut inst.src);
        for ((place, code), dwords) in places.zip(self.codes).zip(self.row.dwords) {
            *place = match code.into() {
                _ if dwords == 0 => continue,
                LITERAL_CODE => Operand::Literal(word(words.len() - 1)),
                code => short_operand(self.generation, code, dwords),
            };
        }
        if self.row.has_immediate {
            inst.simm16 = word(0) as u16;
        }
        inst
    }
}

/// The registers that some skimmed instructions name.
pub struct Named {
    /// For each code, the widths at which it occurs. They are powers of two, and so take a bit each.
    widths: [u8; Register::A0.0 as usize],
    /// The code before which the highest VGPR ends, or 0.
    end: u16,
}

impl Default for Named {
    fn default() -> Named {
        Named {
            widths: [0; _],
            end: 0,
        }
    }
}

impl Named {
    #[inline(always)]
    pub fn add(&mut self, skimmed: &Skimmed) {
        let mut end = self.end;
        for index in 0..RESULTS + SOURCES {
            let code = skimmed.codes[index];
            let dwords = skimmed.row.dwords[index];
            self.widths[usize::from(code) % self.widths.len()] |= dwords;
            let is_vector = Register(code).is_vector();
            end = end.max(if is_vector {
                code + u16::from(dwords)
            } else {
                0
            });
        }
        self.end = end;
    }

    /// Whether one SGPR has been named by itself, which is then forgotten.
    #[inline]
    pub fn take(&mut self, sgpr: Register) -> bool {
        let widths = &mut self.widths[usize::from(sgpr.0)];
        let is_named = *widths & 1 != 0;
        if is_named {
            *widths -= 1;
        }
        is_named
    }

    /// Calls `visit` with the highest VGPR, and with the first register and the width of each other
    /// operand. Constants come as [read-only](Register::is_read_only) registers, and from GFX11 on
    /// M0 and NULL have each other's numbers.
    pub fn for_each(&self, mut visit: impl FnMut(Register, u8)) {
        const GROUP: usize = 8;
        if self.end > 0 {
            visit(Register(self.end.min(Register::A0.0) - 1), 1);
        }
        let (groups, _) = self.widths[..Register::V0.0.into()].as_chunks::<GROUP>();
        for (first, &group) in (0..).step_by(GROUP).zip(groups) {
            let mut bits = u64::from_le_bytes(group);
            while bits != 0 {
                let bit = bits.trailing_zeros();
                bits &= bits - 1;
                visit(
                    Register(first + (bit / u8::BITS) as u16),
                    1 << (bit % u8::BITS),
                );
            }
        }
    }
}
