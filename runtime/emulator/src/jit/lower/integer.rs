//! Vector instructions on integers and bits.

use super::Lowering;
use super::chunks::{Words, chunks, rule_out};
use crate::jit::x86::{Mask, Vector};
use crate::uop::{Compared, Relation, Source, Uop};
use wavekit_isa::Opcode;

const LOW_16: u32 = 0xffff;
const LOW_24: u32 = 0xff_ffff;

impl<'a> Lowering<'a> {
    pub(super) fn copy(&mut self, is_pair: bool, uop: &Uop) -> Option<()> {
        match is_pair {
            true => chunks!(self, uop, |a: Words| a),
            false => chunks!(self, uop, |a: Vector| a),
        }
    }

    pub(super) fn truth_table(&mut self, table: u8, uop: &Uop) -> Option<()> {
        chunks!(self, uop, |a: Vector, b: Vector, c: Vector| {
            Vector::truth_table(table, [a, b, c])
        })
    }

    /// The source, if the trace knows it to be one constant.
    fn constant(&mut self, source: &Source) -> Option<u32> {
        let row = self.whole_row(source, 0);
        let is_alike = row.iter().all(|chunk| chunk.value == row[0].value);
        row[0].as_constant().filter(|_| is_alike)
    }

    #[rustfmt::skip]
    pub(super) fn integer(&mut self, opcode: Opcode, uop: &Uop) -> Option<()> {
        use Opcode::*;
        type V<'a> = Vector<'a>;
        macro_rules! each {
            ($($function:tt)*) => { chunks!(self, uop, $($function)*) };
        }
        match opcode {
            v_mov_b32 | v_mov_b16 | v_accvgpr_read_b32 | v_accvgpr_write_b32 | v_accvgpr_mov_b32 => self.copy(false, uop),
            v_mov_b64 => self.copy(true, uop),
            v_cndmask_b32 | v_cndmask_b16 => each!(|a: V, b: V, mask: Mask| mask.select(b, a)),

            v_add_u32 | v_add_i32 => each!(|a: V, b: V| a + b),
            v_sub_u32 | v_sub_i32 => each!(|a: V, b: V| a - b),
            v_subrev_u32 => each!(|a: V, b: V| b - a),
            v_add_co_u32 => each!(|a: V, b: V| (a + b, (a + b).is_below(a))),
            v_sub_co_u32 => each!(|a: V, b: V| (a - b, a.is_below(b))),
            v_subrev_co_u32 => each!(|a: V, b: V| (b - a, b.is_below(a))),
            v_addc_co_u32 => each!(|a: V, b: V, carry: Mask| add_carrying(a, b, carry)),
            v_subb_co_u32 => each!(|a: V, b: V, borrow: Mask| subtract_borrowing(a, b, borrow)),
            v_subbrev_co_u32 => each!(|a: V, b: V, borrow: Mask| subtract_borrowing(b, a, borrow)),
            v_add3_u32 => each!(|a: V, b: V, c: V| a + b + c),
            v_xad_u32 => each!(|a: V, b: V, c: V| (a ^ b) + c),
            v_lshl_add_u32 => each!(|a: V, by: V, c: V| a.shift_left(by) + c),
            v_add_lshl_u32 => each!(|a: V, b: V, by: V| (a + b).shift_left(by)),
            v_lshl_add_u64 => {
                let by = self.constant(&uop.sources[1])? % 8;
                each!(|a: Words, _by: V, c: Words| add_words(shift_words_left(a, by), c).0)
            }

            v_mul_lo_u32 | v_mul_lo_i32 => each!(|a: V, b: V| a * b),
            v_mul_hi_u32 => each!(|a: V, b: V| a.multiply_wide(b, false, None)[1]),
            v_mul_hi_i32 => each!(|a: V, b: V| a.multiply_wide(b, true, None)[1]),
            v_mul_u32_u24 => each!(|a: V, b: V| (a & LOW_24) * (b & LOW_24)),
            v_mul_i32_i24 => each!(|a: V, b: V| a.sign_extended(24) * b.sign_extended(24)),
            v_mad_u32_u24 => each!(|a: V, b: V, c: V| (a & LOW_24) * (b & LOW_24) + c),
            v_mad_i32_i24 => each!(|a: V, b: V, c: V| a.sign_extended(24) * b.sign_extended(24) + c),
            v_mad_u32_u16 => each!(|a: V, b: V, c: V| (a & LOW_16) * (b & LOW_16) + c),
            v_mad_u64_u32 => each!(|a: V, b: V, c: Words| {
                let sum = a.multiply_wide(b, false, Some(c));
                (sum, are_words_less(sum, c, V::is_below))
            }),
            v_mad_i64_i32 => each!(|a: V, b: V, c: Words| {
                let sum = a.multiply_wide(b, true, Some(c));
                // The sign of the exact sum is the addends' own, unless they differ in it.
                let product = a.multiply_wide(b, true, None)[1];
                let sign = product & c[1] | (product ^ c[1]) & sum[1];
                (sum, sign.is_less(a.like(0)))
            }),

            v_min_u32 => each!(|a: V, b: V| a.min(b)),
            v_min_i32 => each!(|a: V, b: V| a.min_signed(b)),
            v_max_u32 => each!(|a: V, b: V| a.max(b)),
            v_max_i32 => each!(|a: V, b: V| a.max_signed(b)),
            v_min3_u32 => each!(|a: V, b: V, c: V| a.min(b).min(c)),
            v_min3_i32 => each!(|a: V, b: V, c: V| a.min_signed(b).min_signed(c)),
            v_max3_u32 => each!(|a: V, b: V, c: V| a.max(b).max(c)),
            v_max3_i32 => each!(|a: V, b: V, c: V| a.max_signed(b).max_signed(c)),
            v_med3_u32 => each!(|a: V, b: V, c: V| a.min(b).max(a.max(b).min(c))),
            v_med3_i32 => each!(|a: V, b: V, c: V| a.min_signed(b).max_signed(a.max_signed(b).min_signed(c))),

            v_not_b32 | v_not_b16 => each!(|a: V| !a),
            v_and_b32 | v_and_b16 => each!(|a: V, b: V| a & b),
            v_or_b32 | v_or_b16 => each!(|a: V, b: V| a | b),
            v_xor_b32 | v_xor_b16 => each!(|a: V, b: V| a ^ b),
            v_xor3_b32 => each!(|a: V, b: V, c: V| a ^ b ^ c),
            v_or3_b32 => each!(|a: V, b: V, c: V| a | b | c),
            v_and_or_b32 => each!(|a: V, b: V, c: V| a & b | c),
            v_bfi_b32 => each!(|mask: V, a: V, b: V| b ^ (a ^ b) & mask),
            v_lshlrev_b32 => each!(|by: V, a: V| a.shift_left(by)),
            v_lshrrev_b32 => each!(|by: V, a: V| a.shift_right(by)),
            v_ashrrev_i32 => each!(|by: V, a: V| a.shift_right_signed(by)),
            v_ashrrev_i64 => {
                let by = self.constant(&uop.sources[0])? % 64;
                each!(|_by: V, a: Words| shift_words_right(a, by, V::shift_right_signed))
            }
            v_lshl_or_b32 => each!(|a: V, by: V, c: V| a.shift_left(by) | c),
            v_alignbit_b32 => each!(|high: V, low: V, by: V| low.shift_right(by) | (high << 1).shift_left(!by)),
            v_bfe_u32 => each!(|a: V, by: V, width: V| a.shift_right(by) & !a.like(u32::MAX).shift_left(width)),
            v_bfe_i32 => {
                let width = Some(self.constant(&uop.sources[2])? % 32).filter(|&width| width > 0)?;
                each!(|a: V, by: V| a.shift_right_signed(by).sign_extended(width))
            }
            v_perm_b32 => {
                rule_out!(self, uop, |_high: V, _low: V, selectors: V| spreads_signs(selectors))?;
                each!(|high: V, low: V, selectors: V| permuted_bytes(high, low, selectors))
            }
            v_mbcnt_lo_u32_b32 | v_mbcnt_hi_u32_b32 => {
                let mask = u64::from(self.constant(&uop.sources[0])?);
                let mask = if opcode == v_mbcnt_hi_u32_b32 { mask << 32 } else { mask };
                let builder = self.builder;
                self.each_chunk(uop, &|registers, chunk| {
                    let first = chunk * builder.extension.lanes();
                    let before = builder.table(|lane| (mask & !(u64::MAX << (first + lane))).count_ones());
                    (registers.word(&uop.sources[1], 0, chunk) + before).into()
                })
            }

            v_add_u16 | v_add_i16 | v_pk_add_u16 | v_pk_add_i16 => each!(|a: V, b: V| (a + b) & LOW_16),
            v_sub_u16 | v_sub_i16 | v_pk_sub_u16 | v_pk_sub_i16 => each!(|a: V, b: V| (a - b) & LOW_16),
            v_mul_lo_u16 | v_pk_mul_lo_u16 => each!(|a: V, b: V| (a * b) & LOW_16),
            v_mad_u16 | v_mad_i16 | v_mad_legacy_u16 | v_mad_legacy_i16 | v_pk_mad_u16 | v_pk_mad_i16 => {
                each!(|a: V, b: V, c: V| (a * b + c) & LOW_16)
            }
            v_lshlrev_b16 | v_pk_lshlrev_b16 => each!(|by: V, a: V| a.shift_left(by & 15) & LOW_16),
            v_lshrrev_b16 | v_pk_lshrrev_b16 => each!(|by: V, a: V| (a & LOW_16).shift_right(by & 15)),
            v_ashrrev_i16 | v_pk_ashrrev_i16 => each!(|by: V, a: V| a.sign_extended(16).shift_right(by & 15) & LOW_16),
            _ => None,
        }
    }

    pub(super) fn shift_pair(&mut self, opcode: Opcode, by: u32, uop: &Uop) -> Option<()> {
        let by = by % 64;
        chunks!(self, uop, |a: Words| match opcode {
            Opcode::v_lshlrev_b64 => shift_words_left(a, by),
            Opcode::v_lshrrev_b64 => shift_words_right(a, by, Vector::shift_right),
            _ => shift_words_right(a, by, Vector::shift_right_signed),
        })
    }

    pub(super) fn compare(&mut self, relation: Relation, ty: Compared, uop: &Uop) -> Option<()> {
        let is_less = match ty {
            Compared::F16 | Compared::F32 | Compared::F64 => {
                return self.compare_floats(relation, ty == Compared::F64, uop);
            }
            Compared::I32 | Compared::I64 => Vector::is_less,
            Compared::U32 | Compared::U64 => Vector::is_below,
        };
        match (relation, matches!(ty, Compared::I64 | Compared::U64)) {
            (Relation::Equal, false) => chunks!(self, uop, |a: Vector, b: Vector| a.equals(b)),
            (Relation::Less, false) => chunks!(self, uop, |a: Vector, b: Vector| is_less(a, b)),
            (Relation::Equal, true) => {
                chunks!(self, uop, |a: Words, b: Words| a[0].equals(b[0])
                    & a[1].equals(b[1]))
            }
            (Relation::Less, true) => {
                chunks!(self, uop, |a: Words, b: Words| are_words_less(
                    a, b, is_less
                ))
            }
            _ => None,
        }
    }
}

/// The lowest bit of each byte.
const EACH_BYTE: u32 = 0x0101_0101;

/// Whether a selector of `v_perm_b32` is other than 0 to 7 for a byte, or 12 for zero.
fn spreads_signs(selectors: Vector) -> Mask {
    let from_8 = selectors >> 3 & EACH_BYTE;
    let not_12 = (selectors ^ (4 * EACH_BYTE)) & ((from_8 << 3) - from_8);
    !(selectors & (0xf0 * EACH_BYTE) | not_12).equals(selectors.like(0))
}

fn permuted_bytes<'a>(high: Vector<'a>, low: Vector<'a>, selectors: Vector<'a>) -> Vector<'a> {
    // Each of these is in the highest bit of its byte.
    let (is_high, is_zero) = (selectors << 5, selectors << 4);
    let of = |word: Vector<'a>, is_other: Vector<'a>| {
        word.permute_bytes(selectors & (3 * EACH_BYTE) | (is_other | is_zero) & (0x80 * EACH_BYTE))
    };
    of(low, is_high) | of(high, !is_high)
}

fn add_carrying<'a>(a: Vector<'a>, b: Vector<'a>, carry: Mask<'a>) -> (Vector<'a>, Mask<'a>) {
    let sum = (a + b).incremented(carry);
    (sum, sum.is_below(a) | carry & sum.equals(a))
}

fn subtract_borrowing<'a>(
    a: Vector<'a>,
    b: Vector<'a>,
    borrow: Mask<'a>,
) -> (Vector<'a>, Mask<'a>) {
    (
        (a - b).decremented(borrow),
        a.is_below(b) | borrow & a.equals(b),
    )
}

fn add_words<'a>(a: Words<'a>, b: Words<'a>) -> (Words<'a>, Mask<'a>) {
    let low = a[0] + b[0];
    let (high, carry) = add_carrying(a[1], b[1], low.is_below(a[0]));
    ([low, high], carry)
}

/// `is_less` compares the high words.
fn are_words_less<'a>(
    a: Words<'a>,
    b: Words<'a>,
    is_less: fn(Vector<'a>, Vector<'a>) -> Mask<'a>,
) -> Mask<'a> {
    is_less(a[1], b[1]) | a[1].equals(b[1]) & a[0].is_below(b[0])
}

fn shift_words_left([low, high]: Words, by: u32) -> Words {
    match by {
        0 => [low, high],
        1..32 => [low << by, high << by | low >> (32 - by)],
        _ => [low.like(0), low << by],
    }
}

/// `shift` is that of the high word.
fn shift_words_right<'a>(
    [low, high]: Words<'a>,
    by: u32,
    shift: fn(Vector<'a>, Vector<'a>) -> Vector<'a>,
) -> Words<'a> {
    let shifted = |word: Vector<'a>, by: u32| shift(word, word.like(by));
    match by {
        0 => [low, high],
        1..32 => [low >> by | high << (32 - by), shifted(high, by)],
        _ => [shifted(high, by), shifted(shifted(high, 31), 1)],
    }
}
