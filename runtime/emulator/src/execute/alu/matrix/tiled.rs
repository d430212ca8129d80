//! A matrix product on the CPU's vectors.
//!
//! Neighbouring lanes hold neighbouring elements of a column of A, or of a row of B, C or D. So
//! each such [`Piece`] is converted as one vector. The sums of a few rows stay in the CPU's
//! registers while all their products are added, in the same order and precision as in `plain`.

use super::plain::{self, SCALED_TOGETHER, bits_of, value_of};
use super::units::{Avx2, Avx512, Sum, Unit};
use crate::execute::group::Group;
use crate::execute::op::{Op, fields, handler};
use crate::state::row::{LANES, Row};
use crate::state::{BitField, Flow, Wave};
use crate::uop::{MatrixProduct, Piece, Scale};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::array::from_fn;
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
    |wave, op, group| run::<2>(Avx2::new(), wave, op, group)
);

handler!(
    #[target_feature(enable = "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")]
    pub(super) avx512,
    |wave, op, group| run::<8>(Avx512::new(), wave, op, group)
);

/// The CPU has the registers for the sums of `ROWS` rows.
#[inline(always)]
fn run<const ROWS: usize>(unit: impl Unit, wave: &mut Wave, op: &Op, group: &mut Group) -> Flow {
    fields!(op, Matrix(ref product));
    // Each piece of D is written as soon as that of C has been used.
    let shift = usize::from(op.src[C].index.abs_diff(op.dst));
    if !op.src[C].is_constant() && (1..product.result_words).contains(&shift) {
        return op.run_instead(plain::PRODUCT, wave, group);
    }
    let tiles = Tiles { product, op, unit };
    let room = &mut group.factors.get_or_insert_default().0;
    let is_usual = product.sum == Number::F32
        && product.indices.is_none()
        && !product.is_sum_absolute
        && product.is_negated[C] == [false; 2]
        && !op.src[C].is_constant();
    match (product.factors[A].number, product.side, is_usual) {
        (Number::F32, NARROW, _) => tiles.multiply::<f32, NARROW, NARROW, false>(wave, room),
        (Number::F32, _, true) => tiles.multiply::<f32, ROWS, WIDE, true>(wave, room),
        (Number::F32, _, false) => tiles.multiply::<f32, ROWS, WIDE, false>(wave, room),
        (_, NARROW, _) => tiles.multiply::<f64, NARROW, NARROW, false>(wave, room),
        (_, _, true) => tiles.multiply::<f64, ROWS, WIDE, true>(wave, room),
        (_, _, false) => tiles.multiply::<f64, ROWS, WIDE, false>(wave, room),
    }
    Flow::Next
}

struct Tiles<'a, U> {
    product: &'a MatrixProduct,
    op: &'a Op,
    unit: U,
}

/// The words that hold a piece, or those after them at 1.
#[inline(always)]
fn words<const N: usize>(rows: &[Row], piece: Piece, word: usize) -> [u32; N] {
    let first = usize::from(piece.word) + word * LANES;
    *cast_slice(rows)[first..first + N]
        .as_array()
        .expect("it has N words")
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

impl<U: Unit> Tiles<'_, U> {
    /// A piece has `N` lanes. It `IS_USUAL` if A is dense, and C is f32 in registers as they are.
    #[inline(always)]
    fn multiply<T: Sum, const ROWS: usize, const N: usize, const IS_USUAL: bool>(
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
        let room = cast_slice_mut::<_, T>(room).as_chunks_mut::<N>().0;
        let (a, b) = room.split_at_mut(pieces[A].len());
        let b = &mut b[..pieces[B].len()];
        self.read_factor(A, wave, a);
        self.read_factor(B, wave, b);
        let indices = self.product.indices.filter(|_| !IS_USUAL);
        let indices =
            indices.map(|indices| (wave.rows[usize::from(indices.row)], indices.first_bit));

        let across = side / N;
        let lines = [self.product.columns_of_a(), self.product.depth, side];
        let [in_a, in_b, in_sum] = lines.map(|lines| lines * across);
        for block in 0..blocks {
            let a = a[block * in_a..][..in_a].as_flattened();
            let b = &b[block * in_b..][..in_b];
            for first_row in (0..side).step_by(ROWS) {
                for column in 0..across {
                    let tile = &pieces[C][block * in_sum + first_row * across + column..];
                    let tile: [Piece; ROWS] = from_fn(|row| tile[row * across]);
                    let mut sums = [[T::zeroed(); N]; ROWS];
                    for (sums, piece) in sums.iter_mut().zip(tile) {
                        *sums = match IS_USUAL {
                            true => self.read(
                                &wave.rows[self.op.src[C].index.into()..],
                                piece,
                                Number::F32,
                                true,
                            ),
                            false => self.addend(wave, piece),
                        };
                    }
                    match &indices {
                        None => add_products(
                            self.unit,
                            &mut sums,
                            &a[first_row..],
                            side,
                            &b[column..],
                            across,
                            self.product.depth,
                        ),
                        Some((indices, first_bit)) => {
                            for (k, pieces) in pieces[A].chunks_exact(across).enumerate() {
                                let Piece { lane, item, .. } = pieces[0];
                                let field =
                                    BitField::new((first_bit + 2 * usize::from(item)) as u32, 2);
                                for (row, sums) in (first_row..).zip(&mut sums) {
                                    let index = field.extract(indices[usize::from(lane) + row]);
                                    let b = &b[(k / 2 * 4 + index as usize) * across + column];
                                    *sums = T::add_products(self.unit, *sums, a[k * side + row], b);
                                }
                            }
                        }
                    }
                    let number = if IS_USUAL {
                        Number::F32
                    } else {
                        self.product.sum
                    };
                    for (sums, piece) in sums.iter().zip(tile) {
                        self.write(wave, piece, number, sums);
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
                let floats = self.unit.halves(each(|lane| bits[lane % N]));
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
    fn write<T: Sum, const N: usize>(
        &self,
        wave: &mut Wave,
        piece: Piece,
        sum: Number,
        sums: &[T; N],
    ) {
        let saturates = self.product.saturates;
        let words: &mut [u32] = cast_slice_mut(&mut wave.rows[self.op.dst.into()..]);
        let mut set = |word: usize, value: [u32; N], field: BitField| {
            let first = usize::from(piece.word) + word * LANES;
            let old: &mut [u32; N] = words[first..first + N]
                .as_mut_array()
                .expect("it has N words");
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
    unit: impl Unit,
    sums: &mut [[T; N]; ROWS],
    a: &[T],
    a_step: usize,
    b: &[[T; N]],
    b_step: usize,
    depth: usize,
) {
    let mut tile = *sums;
    for k in 0..depth {
        let column: &[T; ROWS] = a[k * a_step..]
            .first_chunk()
            .expect("a column has these rows");
        let row = &b[k * b_step];
        for (sums, &a) in tile.iter_mut().zip(column) {
            *sums = T::add_products(unit, *sums, a, row);
        }
    }
    *sums = tile;
}
