//! What an instruction's modifiers choose: parts of registers, and the types of factors.
//!
//! Small floats share a register, and each kind of instruction says in its own way which of them it
//! means. These three all convert the third byte of `v1`:
//!
//! ```text
//! v_cvt_f32_fp8_sdwa v0, v1 src0_sel:BYTE_2            gfx942
//! v_cvt_scalef32_f32_fp8 v0, v1, 1.0 op_sel:[0,1,0]    gfx950
//! v_cvt_f32_fp8 v0, v1 byte_sel:2                      GFX12, where op_sel has the bits reversed
//! ```
//!
//! The methods here give and take the meaning, so that no other code need know the bits. Each wants
//! the row as the processor has it.

use crate::bits::{bit_if, bits, has_bit};
use crate::{
    Flags, Form, Format, Generation, Info, Inst, MatrixShape, Number, Omod, Operand, Sdwa, Select,
    Type, Unused,
};

/// Exchanges the two low bits.
fn reversed(pair: u8) -> u8 {
    bit_if(has_bit(pair, 0), 1) | bit_if(has_bit(pair, 1), 0)
}

impl Inst {
    /// Which byte or half of its first source a conversion reads, if its values fill only that.
    pub fn source_part(&self, info: &Info) -> u8 {
        let width = info
            .conversion
            .map_or(32, |conversion| conversion.source_bits());
        let pair = bits(0, 2).get(self.op_sel.into()) as u8;
        match (self.form, width) {
            (Form::Sdwa(sdwa), 8 | 16) => (sdwa.src_sel[0].bit_range().0 as usize / width) as u8,
            (_, 8) if info.generation() >= Generation::Gfx12 => reversed(pair),
            (_, 8) => pair,
            (_, 16) => bit_if(self.selects_high_half(0), 0),
            _ => 0,
        }
    }

    /// Sets that, and changes to the form that can say it.
    pub fn set_source_part(&mut self, info: &Info, part: u8) {
        let is_byte = info
            .conversion
            .is_some_and(|conversion| conversion.source_bits() == 8);
        if part == 0 {
            return;
        }
        if info.has_sdwa_form() {
            let first = if is_byte {
                Select::Byte0
            } else {
                Select::Word0
            };
            let select = Select::NAMED[first as usize + usize::from(part)].1;
            self.form = Form::Sdwa(Sdwa {
                dst_unused: Unused::Preserve,
                src_sel: [select, Select::Dword],
                ..Sdwa::default()
            });
            return;
        }
        let is_reversed = is_byte && info.generation() >= Generation::Gfx12;
        self.op_sel |= if is_reversed { reversed(part) } else { part };
        if info.format.is_short_vector() && self.form == Form::Base {
            self.form = Form::Vop3;
        }
    }

    /// Which byte or half of its result a conversion writes, if its values fill only that. It keeps
    /// the rest.
    pub fn result_part(&self, info: &Info) -> u8 {
        match info.conversion.map(|conversion| conversion.result_bits()) {
            Some(8) => self.op_sel >> 2,
            Some(16) => self.op_sel >> Inst::RESULT,
            _ => 0,
        }
    }

    pub fn set_result_part(&mut self, info: &Info, part: u8) {
        self.op_sel |= part
            << if info.converts_to_byte() {
                2
            } else {
                Inst::RESULT
            };
    }

    /// Which bytes of its last two sources hold the scales of A and B in a scaled MFMA.
    pub fn scale_bytes(&self) -> [u8; 2] {
        [0, 1].map(|factor| {
            bit_if(has_bit(self.op_sel, factor), 0) | bit_if(has_bit(self.op_sel_hi, factor), 1)
        })
    }

    pub fn set_scale_bytes(&mut self, [left, right]: [u8; 2]) {
        let gather = |bit| bit_if(has_bit(left, bit), 0) | bit_if(has_bit(right, bit), 1);
        self.op_sel = gather(0);
        self.op_sel_hi = gather(1);
    }

    /// The shape of a matrix product, with the factors that this instruction chooses and the passes
    /// that those take.
    pub fn matrix_shape(&self, info: &Info) -> Option<MatrixShape> {
        let mut shape = info.matrix?;
        if info.has(Flags::CHOOSES_FACTORS) {
            let [cbsz, _, blgp] = self.broadcast;
            shape.factors = [cbsz, blgp].map(|choice| {
                *Number::CHOICES
                    .get(usize::from(choice))
                    .unwrap_or(&Number::FP8)
            });
            if shape.factors.iter().all(|factor| factor.bits() < 8) {
                shape.passes /= 2;
            }
        }
        Some(shape)
    }

    /// Whether it has a modifier that LLVM encodes, but to which AMD's manuals give no meaning.
    pub fn has_meaningless_modifier(&self, info: &Info) -> bool {
        let has_only_words = info
            .sources()
            .iter()
            .chain(info.results())
            .all(|&ty| ty == Type::B32);
        let selects_in_words =
            info.format == Format::Vop3 && has_only_words && info.conversion.is_none();
        (self.omod != Omod::None && info.turns_float_to_integer())
            || (self.op_sel != 0 && selects_in_words)
            || (matches!(self.form, Form::Sdwa(_))
                && info.has(Flags::READS_RESULT)
                && info.results() == [Type::PackedF16])
    }

    /// What a matrix product adds to.
    pub fn addend(&self, info: &Info) -> Operand {
        if info.is_sparse() {
            self.dst[0]
        } else {
            self.src[2]
        }
    }

    /// How many registers a source must have. For an address, that depends on more.
    #[inline]
    pub fn source_dwords(&self, info: &Info, index: usize, wave_size: u32) -> u8 {
        match info.sources()[index] {
            Type::Address => self.address_dwords(),
            // Each lane has 32 elements.
            _ if index < 2 && info.has(Flags::CHOOSES_FACTORS) => self
                .matrix_shape(info)
                .map_or(0, |shape| shape.factors[index].bits() as u8),
            ty => ty.dwords(wave_size),
        }
    }

    #[inline]
    pub fn result_dwords(&self, info: &Info, index: usize, wave_size: u32) -> u8 {
        let status = if self.tfe { 1 } else { 0 };
        info.results()[index].dwords(wave_size) + status
    }
}

impl Info {
    /// How many sets of indices fit in the third source of a sparse product. SWMMAC chooses one by
    /// `index_key`, which is [`Inst::op_sel`], and SMFMAC by `abid` while `cbsz` is 0.
    pub fn index_sets(&self, wave_size: u32) -> u8 {
        let Some(shape) = self.matrix.filter(|shape| shape.is_sparse) else {
            return 0;
        };
        let elements =
            32 * usize::from(self.sources()[0].dwords(wave_size)) / shape.factors[0].bits();
        (32 / (2 * elements)) as u8
    }

    /// Whether the first result must not share a register with any source, as the instruction
    /// writes some of it before it has read them all.
    pub fn writes_result_early(&self) -> bool {
        self.format == Format::Vop3
            && self.conversion.is_some_and(|conversion| {
                conversion.count > 2 || (conversion.count == 2 && self.has(Flags::STOCHASTIC))
            })
    }
}
