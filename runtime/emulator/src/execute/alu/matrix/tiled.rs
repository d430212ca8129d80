//! A matrix product on the CPU's vectors.
//!
//! Neighbouring lanes hold neighbouring elements of a column of A, or of a row of B, C or D. So
//! each such [`Piece`] is converted as one vector. The sums of a few rows stay in the CPU's
//! registers while all their products are added, in the same order and precision as in `plain`.

use super::plain::{self, SCALED_TOGETHER, bits_of, value_of};
use crate::execute::group::Group;
use crate::execute::op::{Op, fields, handler};
use crate::state::row::Row;
use crate::state::{BitField, Flow, Wave};
use crate::uop::{MatrixProduct, Piece, Scale};
use bytemuck::Pod;
use std::arch::x86_64::*;
use std::array::from_fn;
use std::ops::{Mul, Neg};
use wavekit_formats::block_scale;
use wavekit_isa::Number;

const A: usize = MatrixProduct::A;
const B: usize = MatrixProduct::B;
const C: usize = MatrixProduct::C;
const WIDE: usize = MatrixProduct::PIECE_LANES;
/// The side of the smallest matrices.
const NARROW: usize = 4;

handler!(
    #[target_feature(enable = "avx2,fma,f16c")]
    pub(super) avx2,
    |wave, op, group| run::<2>(wave, op, group, |words| halves_avx2(words))
);

handler!(
    #[target_feature(enable = "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")]
    pub(super) avx512,
    |wave, op, group| run::<8>(wave, op, group, |words| halves_avx512(words))
);

/// From the f16 in the low half of each word.
#[target_feature(enable = "avx2,f16c")]
#[inline]
fn halves_avx2(words: [u32; WIDE]) -> [f32; WIDE] {
    let quarters: [__m128i; 4] = bytemuck::cast(words.map(|word| word & 0xffff));
    let eight =
        |first: usize| _mm256_cvtph_ps(_mm_packus_epi32(quarters[first], quarters[first + 1]));
    bytemuck::cast([eight(0), eight(2)])
}

#[target_feature(enable = "avx512f")]
#[inline]
fn halves_avx512(words: [u32; WIDE]) -> [f32; WIDE] {
    bytemuck::cast(_mm512_cvtph_ps(_mm512_cvtepi32_epi16(bytemuck::cast(
        words,
    ))))
}

/// The type in which products are summed.
trait Sum: Pod + From<f32> + Into<f64> + Neg<Output = Self> + Mul<Output = Self> {
    /// The value must be exact in it.
    fn of(value: f64) -> Self;
    fn add_product(self, a: Self, b: Self) -> Self;
}

macro_rules! sums {
    ($($ty:ty),*) => { $(
        impl Sum for $ty {
            #[inline(always)]
            fn of(value: f64) -> $ty {
                value as $ty
            }

            #[inline(always)]
            fn add_product(self, a: $ty, b: $ty) -> $ty {
                a.mul_add(b, self)
            }
        }
    )* };
}
sums!(f32, f64);

/// The CPU has the registers for the sums of `ROWS` rows.
#[inline(always)]
fn run<const ROWS: usize>(
    wave: &mut Wave,
    op: &Op,
    group: &mut Group,
    halves: impl Fn([u32; WIDE]) -> [f32; WIDE] + Copy,
) -> Flow {
    fields!(op, Matrix(ref product));
    // Each piece of D is written as soon as that of C has been used.
    let shift = usize::from(op.src[C].index.abs_diff(op.dst));
    if !op.src[C].is_constant() && (1..product.result_words).contains(&shift) {
        return op.run_instead(plain::PRODUCT, wave, group);
    }
    let tiles = Tiles {
        product,
        op,
        halves,
    };
    let room = &mut group.factors.get_or_insert_default().0;
    match (product.factors[A].number, product.side) {
        (Number::F32, NARROW) => tiles.multiply::<f32, NARROW, NARROW>(wave, room),
        (Number::F32, _) => tiles.multiply::<f32, ROWS, WIDE>(wave, room),
        (_, NARROW) => tiles.multiply::<f64, NARROW, NARROW>(wave, room),
        _ => tiles.multiply::<f64, ROWS, WIDE>(wave, room),
    }
    Flow::Next
}

struct Tiles<'a, Halves> {
    product: &'a MatrixProduct,
    op: &'a Op,
    halves: Halves,
}

/// The words that hold a piece, or those after them at 1.
#[inline(always)]
fn words<const N: usize>(rows: &[Row], piece: Piece, word: usize) -> [u32; N] {
    let row = &rows[usize::from(piece.word) + word];
    row.as_chunks().0[usize::from(piece.lane) / N % (row.len() / N)]
}

/// `array::map`, which is not always inlined.
#[inline(always)]
fn each<T: Pod, const N: usize>(value: impl Fn(usize) -> T) -> [T; N] {
    let mut values = [T::zeroed(); N];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

impl<Halves: Fn([u32; WIDE]) -> [f32; WIDE] + Copy> Tiles<'_, Halves> {
    /// A piece has `N` lanes.
    #[inline(always)]
    fn multiply<T: Sum, const ROWS: usize, const N: usize>(
        &self,
        wave: &mut Wave,
        room: &mut [f64],
    ) {
        let MatrixProduct {
            side,
            blocks,
            ref pieces,
            ..
        } = *self.product;
        // D may overlap the factors, so those of all blocks are read first.
        let room = bytemuck::cast_slice_mut::<_, T>(room)
            .as_chunks_mut::<N>()
            .0;
        let (a, b) = room.split_at_mut(pieces[A].len());
        let b = &mut b[..pieces[B].len()];
        self.read_factor(A, wave, a);
        self.read_factor(B, wave, b);
        let indices = self
            .product
            .indices
            .map(|indices| (wave.rows[usize::from(indices.row)], indices.first_bit));

        let across = side / N;
        let [in_a, in_b, in_sum] = [A, B, C].map(|position| pieces[position].len() / blocks);
        for block in 0..blocks {
            let a = a[block * in_a..][..in_a].as_flattened();
            let b = &b[block * in_b..][..in_b];
            for first_row in (0..side).step_by(ROWS) {
                for column in 0..across {
                    let piece = |row: usize| {
                        pieces[C][block * in_sum + (first_row + row) * across + column]
                    };
                    let mut sums = [[T::zeroed(); N]; ROWS];
                    for (row, sums) in sums.iter_mut().enumerate() {
                        *sums = self.addend(wave, piece(row));
                    }
                    match &indices {
                        None => {
                            add_products(&mut sums, &a[first_row..], side, &b[column..], across)
                        }
                        Some((indices, first_bit)) => {
                            for (k, pieces) in pieces[A].chunks_exact(across).enumerate() {
                                let Piece { lane, item, .. } = pieces[0];
                                let field =
                                    BitField::new((first_bit + 2 * usize::from(item)) as u32, 2);
                                for (row, sums) in (first_row..).zip(&mut sums) {
                                    let index = field.extract(indices[usize::from(lane) + row]);
                                    let b = &b[(k / 2 * 4 + index as usize) * across + column];
                                    *sums = each(|lane| {
                                        sums[lane].add_product(a[k * side + row], b[lane])
                                    });
                                }
                            }
                        }
                    }
                    for (row, sums) in sums.iter().enumerate() {
                        self.write(wave, piece(row), sums);
                    }
                }
            }
        }
    }

    /// A by columns, or B by rows.
    #[inline(always)]
    fn read_factor<T: Sum, const N: usize>(
        &self,
        position: usize,
        wave: &Wave,
        values: &mut [[T; N]],
    ) {
        let product = self.product;
        let factor = product.factors[position];
        let rows = &wave.rows[self.op.src[position].index.into()..];
        let pieces = &product.pieces[position];
        macro_rules! read_all {
            ($number:expr) => {
                for (values, &piece) in values.iter_mut().zip(pieces) {
                    *values = self.read(rows, piece, $number, factor.is_signed);
                }
            };
        }
        match factor.number {
            _ if let Some(table) = &product.small_floats[position] => {
                for (values, &piece) in values.iter_mut().zip(pieces) {
                    let bits: [u32; N] = shifted(rows, piece);
                    *values = each(|lane| f32::from_bits(table[bits[lane] as usize % 256]).into());
                }
            }
            Number::F16 => read_all!(Number::F16),
            Number::BF16 => read_all!(Number::BF16),
            Number::F32 => read_all!(Number::F32),
            number => read_all!(number),
        }
        if product.is_negated[position].contains(&true) {
            for (values, piece) in values.iter_mut().zip(pieces) {
                if product.is_negated[position][usize::from(piece.item % 2)] {
                    *values = each(|lane| -values[lane]);
                }
            }
        }
        if let Some(scale) = factor.scale {
            let across = product.side / N;
            for (run, values) in values.chunks_mut(SCALED_TOGETHER * across).enumerate() {
                for part in 0..across {
                    let scales: [T; N] = from_fn(|lane| {
                        T::of(block_scale(match scale {
                            Scale::Constant(code) => code,
                            Scale::Byte { row, byte } => wave.rows[usize::from(row)]
                                [run * product.side + part * N + lane]
                                .to_le_bytes()[byte],
                        }))
                    });
                    for values in values[part..].iter_mut().step_by(across) {
                        *values = each(|lane| values[lane] * scales[lane]);
                    }
                }
            }
        }
    }

    /// For integers, and floats of 16 bits or more.
    #[inline(always)]
    fn read<T: Sum, const N: usize>(
        &self,
        rows: &[Row],
        piece: Piece,
        number: Number,
        is_signed: bool,
    ) -> [T; N] {
        let whole: [u32; N] = words(rows, piece, 0);
        let bits: [u32; N] = each(|lane| whole[lane].wrapping_shr(piece.shift.into()));
        match number {
            Number::F32 => each(|lane| f32::from_bits(whole[lane]).into()),
            Number::F64 => {
                let high: [u32; N] = words(rows, piece, 1);
                each(|lane| {
                    T::of(f64::from_bits(
                        u64::from(high[lane]) << 32 | u64::from(whole[lane]),
                    ))
                })
            }
            Number::F16 => {
                let floats = (self.halves)(each(|lane| bits[lane % N]));
                each(|lane| floats[lane].into())
            }
            Number::BF16 => each(|lane| f32::from_bits(bits[lane] << 16).into()),
            Number::XF32 => each(|lane| T::of(value_of(Number::XF32, whole[lane].into(), true))),
            _ => {
                let field = BitField::new(0, number.bits() as u32);
                let integers: [u32; N] = each(|lane| match is_signed {
                    true => field.sign_extend(bits[lane]),
                    false => field.extract(bits[lane]),
                });
                each(|lane| T::of(integers[lane].cast_signed().into()))
            }
        }
    }

    #[inline(always)]
    fn addend<T: Sum, const N: usize>(&self, wave: &Wave, piece: Piece) -> [T; N] {
        let product = self.product;
        let source = &self.op.src[C];
        let values: [T; N] = match product.sum {
            number if source.is_constant() => [T::of(value_of(number, source.value, true)); N],
            Number::F32 => self.read(&wave.rows[source.index.into()..], piece, Number::F32, true),
            number => self.read(&wave.rows[source.index.into()..], piece, number, true),
        };
        let values: [T; N] = match product.is_sum_absolute {
            true => each(|lane| T::of(values[lane].into().abs())),
            false => values,
        };
        match product.is_negated[C][usize::from(piece.item % 2)] {
            true => each(|lane| -values[lane]),
            false => values,
        }
    }

    #[inline(always)]
    fn write<T: Sum, const N: usize>(&self, wave: &mut Wave, piece: Piece, sums: &[T; N]) {
        let MatrixProduct { sum, saturates, .. } = *self.product;
        let first = usize::from(self.op.dst) + usize::from(piece.word);
        let mut set = |word: usize, value: [u32; N], field: BitField| {
            let old =
                &mut wave.rows[first + word].as_chunks_mut::<N>().0[usize::from(piece.lane) / N];
            *old = each(|lane| field.insert(old[lane], value[lane]));
        };
        const WHOLE: BitField = BitField::new(0, 32);
        let bits = |number: Number, lane: usize| bits_of(number, sums[lane].into(), saturates);
        match sum {
            Number::F32 => set(0, each(|lane| bits(Number::F32, lane) as u32), WHOLE),
            Number::Int32 => set(0, each(|lane| bits(Number::Int32, lane) as u32), WHOLE),
            Number::F64 => {
                set(0, each(|lane| bits(Number::F64, lane) as u32), WHOLE);
                set(
                    1,
                    each(|lane| (bits(Number::F64, lane) >> 32) as u32),
                    WHOLE,
                );
            }
            _ => set(
                0,
                each(|lane| bits(sum, lane) as u32),
                BitField::new(piece.shift.into(), 16),
            ),
        }
    }
}

/// An element of six bits may go on in the next word.
#[inline(always)]
fn shifted<const N: usize>(rows: &[Row], piece: Piece) -> [u32; N] {
    let [low, high]: [[u32; N]; 2] = [words(rows, piece, 0), words(rows, piece, 1)];
    let by = u32::from(piece.shift);
    each(|lane| low[lane].wrapping_shr(by) | (high[lane] << 1).wrapping_shl(!by))
}

/// The steps lead from one column of A to the next, and from one row of B to the next.
#[inline(always)]
fn add_products<T: Sum, const ROWS: usize, const N: usize>(
    sums: &mut [[T; N]; ROWS],
    a: &[T],
    a_step: usize,
    b: &[[T; N]],
    b_step: usize,
) {
    let mut tile = *sums;
    for (column, row) in a.chunks(a_step).zip(b.chunks(b_step)) {
        let column: &[T; ROWS] = column.first_chunk().expect("a column has these rows");
        for (sums, &a) in tile.iter_mut().zip(column) {
            *sums = each(|lane| sums[lane].add_product(a, row[0][lane]));
        }
    }
    *sums = tile;
}
