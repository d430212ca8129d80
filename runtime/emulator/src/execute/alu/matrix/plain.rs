//! A matrix product, an element at a time.
//!
//! It gathers the matrices from the lanes as f64, in which every kind of element is exact. It then
//! multiplies them as any program would, and deals the result out again.

use crate::execute::alu::real::widen;
use crate::execute::op::{Op, Routine, baseline, fields};
use crate::state::row::Row;
use crate::state::{BitField, Flow, Wave};
use crate::uop::{Factor, MatrixProduct, Place, Scale};
use half::{bf16, f16};
use wavekit_formats::block_scale;
use wavekit_isa::Number;

const A: usize = MatrixProduct::A;
const B: usize = MatrixProduct::B;
const C: usize = MatrixProduct::C;

/// The elements of a row of A, or of a column of B, that share a scale.
pub const SCALED_TOGETHER: usize = 32;

pub const PRODUCT: Routine = baseline!(|wave, op, _| {
    fields!(op, Matrix(ref product));
    // D may overlap the sources, so it is written last.
    let first = usize::from(op.dst);
    let mut results = wave.rows[first..][..product.result_words].to_vec();
    for block in 0..product.blocks {
        let operands = Operands {
            product,
            wave,
            op,
            block,
        };
        let mut sums = operands.addend();
        add_products(product, &operands.left(), &operands.right(), &mut sums);
        operands.deal_out(&sums, &mut results);
    }
    wave.rows[first..][..results.len()].copy_from_slice(&results);
    Flow::Next
});

/// An element of A, with the row of B that it multiplies.
#[derive(Clone, Copy)]
struct Term {
    value: f64,
    row_of_b: usize,
}

/// `a` is by columns, and the other two are by rows.
#[inline(always)]
fn add_products(product: &MatrixProduct, a: &[Term], b: &[f64], sums: &mut [f64]) {
    let side = product.side;
    for column_of_a in a.chunks_exact(side) {
        for (term, sums) in column_of_a.iter().zip(sums.chunks_exact_mut(side)) {
            let a = term.value;
            let pairs = sums.iter_mut().zip(&b[term.row_of_b * side..][..side]);
            match product.factors[A].number {
                Number::F32 => {
                    for (sum, &b) in pairs {
                        *sum = (a as f32).mul_add(b as f32, *sum as f32).into();
                    }
                }
                Number::F64 => {
                    for (sum, &b) in pairs {
                        *sum = a.mul_add(b, *sum);
                    }
                }
                _ => {
                    for (sum, &b) in pairs {
                        *sum += a * b;
                    }
                }
            }
        }
    }
}

/// The matrices of one block.
struct Operands<'a> {
    product: &'a MatrixProduct,
    wave: &'a Wave,
    op: &'a Op,
    block: usize,
}

impl Operands<'_> {
    /// A, by columns.
    fn left(&self) -> Vec<Term> {
        let MatrixProduct { side, indices, .. } = *self.product;
        let columns = self.product.columns_of_a();
        let mut terms = Vec::with_capacity(columns * side);
        for k in 0..columns {
            let first = self.product.factor_place(A, self.block, k);
            terms.extend((0..side).map(|row| {
                let place = Place {
                    lane: first.lane + row,
                    ..first
                };
                let row_of_b = indices.map_or(k, |indices| {
                    let index = BitField::new((indices.first_bit + 2 * place.item) as u32, 2);
                    let word = self.wave.rows[usize::from(indices.row)][place.lane];
                    k / 2 * 4 + index.extract(word) as usize
                });
                Term {
                    value: self.factor(A, place) * self.scale(A, row, k),
                    row_of_b,
                }
            }));
        }
        terms
    }

    /// B, by rows.
    fn right(&self) -> Vec<f64> {
        let MatrixProduct { side, depth, .. } = *self.product;
        let mut values = Vec::with_capacity(depth * side);
        for k in 0..depth {
            let first = self.product.factor_place(B, self.block, k);
            values.extend((0..side).map(|column| {
                let lane = self.product.lane_of_b(first.lane + column);
                self.factor(B, Place { lane, ..first }) * self.scale(B, column, k)
            }));
        }
        values
    }

    /// C, by rows.
    fn addend(&self) -> Vec<f64> {
        let MatrixProduct {
            side,
            sum,
            is_sum_absolute,
            ..
        } = *self.product;
        let mut values = Vec::with_capacity(side * side);
        for row in 0..side {
            let first = self.product.sum_place(self.wave.size(), self.block, row);
            values.extend((first.lane..first.lane + side).map(|lane| {
                let place = Place { lane, ..first };
                let value = value_of(sum, self.bits(C, sum, place), true);
                self.signed(C, place, if is_sum_absolute { value.abs() } else { value })
            }));
        }
        values
    }

    fn deal_out(&self, sums: &[f64], results: &mut [Row]) {
        let MatrixProduct {
            side,
            sum,
            saturates,
            ..
        } = *self.product;
        for (row, sums) in sums.chunks_exact(side).enumerate() {
            let first = self.product.sum_place(self.wave.size(), self.block, row);
            let first_bit = first.item * sum.bits();
            let field = BitField::new(first_bit as u32 % 32, sum.bits().min(32) as u32);
            for (lane, &value) in (first.lane..).zip(sums) {
                let bits = bits_of(sum, value, saturates);
                let word = &mut results[first_bit / 32][lane];
                *word = field.insert(*word, bits as u32);
                if sum == Number::F64 {
                    results[first_bit / 32 + 1][lane] = (bits >> 32) as u32;
                }
            }
        }
    }

    /// A constant stands for every item.
    #[inline(always)]
    fn bits(&self, position: usize, number: Number, place: Place) -> u64 {
        let source = &self.op.src[position];
        let first_bit = place.item * number.bits();
        let word = |first_bit| u64::from(self.wave.read_bits(source, place.lane, first_bit));
        match number {
            _ if source.is_constant() => source.value,
            Number::F64 => word(first_bit + 32) << 32 | word(first_bit),
            _ => word(first_bit),
        }
    }

    #[inline(always)]
    fn signed(&self, position: usize, place: Place, value: f64) -> f64 {
        if self.product.is_negated[position][place.item % 2] {
            -value
        } else {
            value
        }
    }

    #[inline(always)]
    fn factor(&self, position: usize, place: Place) -> f64 {
        let Factor {
            number,
            format,
            is_signed,
            ..
        } = self.product.factors[position];
        let bits = self.bits(position, number, place);
        let value = match format {
            Some(format) => format.decode(bits as u32),
            None => value_of(number, bits, is_signed),
        };
        self.signed(position, place, value)
    }

    /// Of element `k` in this row of A or column of B.
    #[inline(always)]
    fn scale(&self, position: usize, line: usize, k: usize) -> f64 {
        match self.product.factors[position].scale {
            None => 1.0,
            Some(Scale::Constant(code)) => block_scale(code),
            Some(Scale::Byte { row, byte }) => {
                let lane = line + self.product.side * (k / SCALED_TOGETHER);
                block_scale(self.wave.rows[usize::from(row)][lane].to_le_bytes()[byte])
            }
        }
    }
}

/// For integers, and floats of 16 bits or more.
#[inline(always)]
pub fn value_of(number: Number, bits: u64, is_signed: bool) -> f64 {
    const XF32_DROPPED_BITS: u32 = 13;
    let unused = 64 - number.bits();
    match number {
        Number::F64 => f64::from_bits(bits),
        Number::F32 => f32::from_bits(bits as u32).into(),
        Number::XF32 => {
            f32::from_bits(bits as u32 >> XF32_DROPPED_BITS << XF32_DROPPED_BITS).into()
        }
        Number::F16 => widen(bits as u32).into(),
        Number::BF16 => bf16::from_bits(bits as u16).into(),
        _ if is_signed => ((bits << unused) as i64 >> unused) as f64,
        _ => (bits << unused >> unused) as f64,
    }
}

#[inline(always)]
pub fn bits_of(number: Number, value: f64, saturates: bool) -> u64 {
    match number {
        Number::F64 => value.to_bits(),
        Number::F16 => f16::from_f32(value as f32).to_bits().into(),
        Number::BF16 => bf16::from_f32(value as f32).to_bits().into(),
        Number::Int32 if saturates => (value as i32 as u32).into(),
        Number::Int32 => (value as i64 as u32).into(),
        _ => (value as f32).to_bits().into(),
    }
}
