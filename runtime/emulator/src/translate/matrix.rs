//! Matrix products: MFMA and WMMA, and their sparse and scaled forms.

use super::translator::{Translation, Translator, has_bit, unsupported};
use crate::execute::scale_code;
use crate::state::Location;
use crate::uop::{Factor, MatrixProduct, Operation, Scale, Source, SparseIndices, SumLayout};
use wavekit_isa::{Flags, Inst, MatrixLayout, MatrixShape, Number, Type};

/// In an MFMA, a lane holds no more bits of neighbouring elements than this, if they are whole
/// bytes. A sparse A is the exception.
const MFMA_RUN_BITS: usize = 128;
/// The position of A's scale, which B's follows.
const FIRST_SCALE: usize = 3;

impl Translator {
    pub(super) fn matrix_product(&mut self, inst: &Inst, shape: MatrixShape) -> Translation {
        let info = self.info(inst);
        let is_mfma = shape.layout == MatrixLayout::Mfma;
        let [cbsz, abid, blgp] = inst.broadcast;
        let has_float_modifiers = !is_mfma && shape.sum.is_float();
        let is_negated = [0, 1, 2].map(|position| match position {
            _ if info.has(Flags::NEGATES_WITH_BLGP) => [has_bit(blgp, position); 2],
            _ if !has_float_modifiers => [false; 2],
            2 => [has_bit(inst.neg, position); 2],
            _ => [has_bit(inst.neg, position), has_bit(inst.neg_hi, position)],
        });
        // In these, the fields mean something else or nothing.
        let broadcasts = !(shape.is_f64() || shape.is_sparse || info.has(Flags::CHOOSES_FACTORS));
        let [cbsz, abid, blgp] = if broadcasts {
            [cbsz, abid, blgp]
        } else {
            [0; 3]
        };
        let product = MatrixProduct {
            side: shape.m.into(),
            depth: shape.k.into(),
            blocks: shape.blocks.into(),
            factors: [self.factor(inst, shape, 0)?, self.factor(inst, shape, 1)?],
            indices: shape.is_sparse.then(|| self.sparse_indices(inst, shape)),
            sum: shape.sum,
            sum_layout: sum_layout(inst, shape),
            result_words: inst.dst[0].registers().len(),
            is_negated,
            is_sum_absolute: has_float_modifiers && has_bit(inst.neg_hi, 2),
            saturates: inst.clamp,
            blocks_sharing: 1 << cbsz,
            shared_block: abid.into(),
            lane_pattern: blgp.into(),
            pieces: Default::default(),
            small_floats: Default::default(),
        };
        let product = product.complete(self.machine.dialect.wave_size as usize);
        let addend = match shape.sum {
            _ if shape.is_sparse => Source::of(inst.dst[0]),
            Number::F64 => self.source_at(inst, 2, Type::F64)?,
            Number::F16 => self.source_at(inst, 2, Type::F16)?,
            _ => self.source_at(inst, 2, Type::F32)?,
        };
        self.emit_to(
            Location::of(inst.dst[0]),
            Operation::Matrix(Box::new(product)),
            [Source::of(inst.src[0]), Source::of(inst.src[1]), addend],
        );
        Ok(())
    }

    /// A at position 0, or B at 1.
    fn factor(&self, inst: &Inst, shape: MatrixShape, position: usize) -> Translation<Factor> {
        let number = shape.factors[position];
        let is_mfma = shape.layout == MatrixLayout::Mfma;
        let is_sparse = shape.is_sparse && position == 0;
        let elements = usize::from(if is_sparse { shape.k / 2 } else { shape.k });
        let words = inst.source_dwords(self.info(inst), position, self.machine.dialect.wave_size);
        let items = 32 * usize::from(words) / number.bits();
        let groups = elements.div_ceil(items);
        Ok(Factor {
            number,
            format: self
                .float_format(number)
                .filter(|format| format.bits() <= 8),
            // In WMMA, `neg` says which integers are signed.
            is_signed: is_mfma || has_bit(inst.neg, position),
            run: if is_mfma && !is_sparse && number.bits() >= 8 {
                items.min(MFMA_RUN_BITS / number.bits())
            } else {
                items
            },
            groups,
            alternates_halves: shape.layout == MatrixLayout::WmmaSplit && groups == 4,
            scale: self.scale(inst, position)?,
        })
    }

    fn scale(&self, inst: &Inst, factor: usize) -> Translation<Option<Scale>> {
        let operand = inst.src[FIRST_SCALE + factor];
        Ok(match operand.constant_bits(Type::F32) {
            _ if !self.info(inst).is_scaled_mfma() => None,
            Some(float) => Some(Scale::Constant(scale_code(float as u32))),
            None if operand.is_vector() => Some(Scale::Byte {
                row: Location::of(operand).index(),
                byte: inst.scale_bytes()[factor].into(),
            }),
            None => return unsupported("matrix products with a scale in an SGPR"),
        })
    }

    fn sparse_indices(&self, inst: &Inst, shape: MatrixShape) -> SparseIndices {
        let sets = self.info(inst).index_sets(self.machine.dialect.wave_size);
        let set = match (shape.layout, inst.broadcast) {
            (MatrixLayout::Mfma, [0, abid, _]) => abid,
            (MatrixLayout::Mfma, _) => 0,
            _ => inst.op_sel,
        };
        SparseIndices {
            row: Location::of(inst.src[2]).index(),
            first_bit: usize::from(set % sets * (32 / sets)),
        }
    }
}

fn sum_layout(inst: &Inst, shape: MatrixShape) -> SumLayout {
    match (shape.layout, shape.sum) {
        (MatrixLayout::Mfma, Number::F64) if shape.blocks > 1 => SumLayout::RowForEachGroup,
        (MatrixLayout::Mfma, Number::F64) => SumLayout::Interleaved,
        (MatrixLayout::Mfma, _) => SumLayout::RunsOfFour,
        (MatrixLayout::WmmaReplicated, Number::F16 | Number::BF16) => {
            SumLayout::InterleavedInHalf {
                is_high: inst.selects_high_half(2),
            }
        }
        (MatrixLayout::WmmaReplicated, _) => SumLayout::Interleaved,
        (MatrixLayout::WmmaSplit, _) => SumLayout::Contiguous,
    }
}
