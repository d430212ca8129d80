//! Runs a [`MatrixProduct`].

use super::real::widen;
use crate::execute::op::{Op, Routine, baseline, fields};
use crate::state::row::Row;
use crate::state::{BitField, Flow, Wave};
use crate::uop::{MatrixProduct, SumLayout};
use half::{bf16, f16};
use wavekit_isa::Number;

/// The positions of the sources.
const A: usize = 0;
const B: usize = 1;
const C: usize = 2;

pub const PRODUCT: Routine = baseline!(|wave, op, _| {
    fields!(op, Matrix(ref product));
    multiply(product, wave, op);
    Flow::Next
});

/// Where an operand has one of its elements.
#[derive(Clone, Copy)]
struct Place {
    lane: usize,
    item: usize,
}

/// Every kind of number is exact as an f64.
fn value_of(number: Number, bits: u64, is_signed: bool) -> f64 {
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

fn bits_of(number: Number, value: f64, saturates: bool) -> u64 {
    match number {
        Number::F64 => value.to_bits(),
        Number::F16 => f16::from_f32(value as f32).to_bits().into(),
        Number::BF16 => bf16::from_f32(value as f32).to_bits().into(),
        Number::Int32 if saturates => (value as i32 as u32).into(),
        Number::Int32 => (value as i64 as u32).into(),
        _ => (value as f32).to_bits().into(),
    }
}

/// Of column `k` in this row of A, which is also that of row `k` in this column of B.
fn factor_place(product: &MatrixProduct, block: usize, row: usize, k: usize) -> Place {
    let group = block + product.blocks * (k / product.factor_items);
    Place {
        lane: row + product.side * group,
        item: k % product.factor_items,
    }
}

fn sum_place(
    product: &MatrixProduct,
    wave_size: usize,
    block: usize,
    row: usize,
    column: usize,
) -> Place {
    let groups = wave_size / product.side;
    let (group, item) = match product.sum_layout {
        SumLayout::RowForEachGroup => (block + product.blocks * row, 0),
        SumLayout::RunsOfFour => {
            let run = (block * product.side + row) / 4;
            (run % groups, run / groups * 4 + row % 4)
        }
        SumLayout::Interleaved => (row % groups, row / groups),
        SumLayout::InterleavedInHalf { is_high: false } => (row % groups, row / groups * 2),
        SumLayout::InterleavedInHalf { is_high: true } => (row % groups, row / groups * 2 + 1),
        SumLayout::Contiguous if groups == 2 => (row / 8, row % 8),
        SumLayout::Contiguous => (row / 8 + row / 4 % 2 * 2, row % 4),
    };
    Place {
        lane: column + product.side * group,
        item,
    }
}

/// The lane of B that `lane` reads.
fn permuted(pattern: usize, lane: usize) -> usize {
    match pattern {
        0 => lane,
        1 | 2 => lane % 32 + 32 * (pattern - 1),
        3 => (lane + 16) % 64,
        _ => lane % 16 + 16 * (pattern - 4),
    }
}

/// An element of A, B or C, with the instruction's modifiers.
fn read(product: &MatrixProduct, wave: &Wave, op: &Op, position: usize, place: Place) -> f64 {
    let source = &op.src[position];
    let number = if position == C {
        product.sum
    } else {
        product.factor
    };
    let bit = place.item * number.bits();
    let word = |offset: usize| {
        u64::from(wave.rows[usize::from(source.index) + bit / 32 + offset][place.lane])
    };
    let bits = if source.is_constant() {
        source.value
    } else {
        (word(1) << 32 | word(0)) >> (bit % 32)
    };
    let value = value_of(number, bits, position == C || product.is_signed[position]);
    let value = if position == C && product.is_sum_absolute {
        value.abs()
    } else {
        value
    };
    value
        * if product.is_negated[position][place.item % 2] {
            -1.0
        } else {
            1.0
        }
}

fn write(product: &MatrixProduct, results: &mut [Row], place: Place, sum: f64) {
    let bits = bits_of(product.sum, sum, product.saturates);
    let width = product.sum.bits();
    for done in (0..width).step_by(16) {
        let bit = place.item * width + done;
        let word = &mut results[bit / 32][place.lane];
        *word = BitField::new(bit as u32 % 32, 16).insert(*word, (bits >> done) as u32);
    }
}

fn multiply(product: &MatrixProduct, wave: &mut Wave, op: &Op) {
    let MatrixProduct {
        side,
        depth,
        blocks,
        blocks_sharing,
        ..
    } = *product;
    let add_product = |sum: f64, (&a, &b): (&f64, &f64)| match product.factor {
        Number::F32 => (a as f32).mul_add(b as f32, sum as f32).into(),
        Number::F64 => a.mul_add(b, sum),
        _ => a * b + sum,
    };
    // D may overlap the sources, so it is written last.
    let first = usize::from(op.dst);
    let mut results = wave.rows[first..][..product.result_words].to_vec();
    let mut rows_of_a = Vec::new();
    let mut columns_of_b = Vec::new();
    for block in 0..blocks {
        let block_of_a =
            (block - block % blocks_sharing + product.shared_block % blocks_sharing) % blocks;
        rows_of_a.clear();
        columns_of_b.clear();
        for (row, k) in (0..side).flat_map(|row| (0..depth).map(move |k| (row, k))) {
            rows_of_a.push(read(
                product,
                wave,
                op,
                A,
                factor_place(product, block_of_a, row, k),
            ));
            let place = factor_place(product, block, row, k);
            let place = Place {
                lane: permuted(product.lane_pattern, place.lane),
                ..place
            };
            columns_of_b.push(read(product, wave, op, B, place));
        }
        for (row, a) in rows_of_a.chunks(depth).enumerate() {
            for (column, b) in columns_of_b.chunks(depth).enumerate() {
                let place = sum_place(product, wave.size(), block, row, column);
                let sum = a
                    .iter()
                    .zip(b)
                    .fold(read(product, wave, op, C, place), add_product);
                write(product, &mut results, place, sum);
            }
        }
    }
    wave.rows[first..][..results.len()].copy_from_slice(&results);
}
