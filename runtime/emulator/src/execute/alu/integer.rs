//! Vector instructions on integers and bits.

use crate::execute::lanes::{LaneIndex, Uniform, Words, lanes, lanes_baseline};
use crate::execute::op::Routine;
use crate::uop::VectorOp;
use wavekit_isa::Opcode;

pub const ADD_64: Routine = lanes!(|a: Words, b: Words| add_words(a, b));
pub const ADD_UNIFORM_64: Routine =
    lanes!(|a: Uniform<u64>, b: Words| add_words(Words(a.0 as u32, (a.0 >> 32) as u32), b));

pub const TRUTH_TABLE: Routine = lanes!(Vector(VectorOp::TruthTable(table)) => |a: u32, b: u32, c: u32| {
    let entry = |index: u32| (u32::from(table) >> index & 1).wrapping_neg();
    let choose = |by: u32, zero: u32, one: u32| by & one | !by & zero;
    let by_c = |first: u32| choose(c, entry(first), entry(first + 1));
    choose(a, choose(b, by_c(0), by_c(2)), choose(b, by_c(4), by_c(6)))
});

/// One step of the shift register behind `v_prng_b32` and stochastic rounding.
#[inline(always)]
pub fn next_random(state: u32) -> u32 {
    const TAPS: u32 = 197;
    state << 1 ^ if state.cast_signed() < 0 { TAPS } else { 0 }
}

/// A packed instruction's routine is that of one half.
pub fn routine(opcode: Opcode) -> Option<Routine> {
    use Opcode::*;
    Some(match opcode {
        v_mov_b32 | v_mov_b16 | v_accvgpr_read_b32 | v_accvgpr_write_b32 | v_accvgpr_mov_b32 => {
            lanes!(|a: u32| a)
        }
        v_mov_b64 => lanes!(|a: Words| a),
        v_cndmask_b32 | v_cndmask_b16 => {
            lanes!(|a: u32, b: u32, mask: bool| if mask { b } else { a })
        }
        v_cvt_u32_u16 => lanes_baseline!(|a: u16| u32::from(a)),
        v_cvt_i32_i16 => lanes_baseline!(|a: i16| i32::from(a)),

        v_add_u32 | v_add_i32 => lanes!(|a: u32, b: u32| a.wrapping_add(b)),
        v_sub_u32 | v_sub_i32 => lanes!(|a: u32, b: u32| a.wrapping_sub(b)),
        v_subrev_u32 => lanes!(|a: u32, b: u32| b.wrapping_sub(a)),
        v_add_co_u32 => lanes!(|a: u32, b: u32| (a.wrapping_add(b), a > !b)),
        v_sub_co_u32 => lanes!(|a: u32, b: u32| (a.wrapping_sub(b), a < b)),
        v_subrev_co_u32 => lanes!(|a: u32, b: u32| (b.wrapping_sub(a), b < a)),
        v_addc_co_u32 => lanes!(|a: u32, b: u32, carry: bool| add_carrying(a, b, carry)),
        v_subb_co_u32 => lanes!(|a: u32, b: u32, borrow: bool| subtract_borrowing(a, b, borrow)),
        v_subbrev_co_u32 => lanes!(|a: u32, b: u32, borrow: bool| subtract_borrowing(b, a, borrow)),
        v_add3_u32 => lanes!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        v_xad_u32 => lanes!(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        v_lshl_add_u32 => lanes!(|a: u32, by: u32, c: u32| a.wrapping_shl(by).wrapping_add(c)),
        v_lshl_add_u64 => lanes!(|a: u64, by: u32, c: u64| (a << (by % 8)).wrapping_add(c)),
        v_add_lshl_u32 => lanes!(|a: u32, b: u32, by: u32| a.wrapping_add(b).wrapping_shl(by)),

        v_mul_lo_u32 | v_mul_lo_i32 => lanes!(|a: u32, b: u32| a.wrapping_mul(b)),
        v_mul_hi_u32 => lanes!(|a: u32, b: u32| (product(a, b) >> 32) as u32),
        v_mul_hi_i32 => lanes!(|a: i32, b: i32| (signed_product(a, b) >> 32) as i32),
        v_mul_u32_u24 => lanes!(|a: u32, b: u32| u24(a).wrapping_mul(u24(b))),
        v_mul_i32_i24 => lanes!(|a: i32, b: i32| i24(a).wrapping_mul(i24(b))),
        v_mul_hi_u32_u24 => lanes!(|a: u32, b: u32| (product(u24(a), u24(b)) >> 32) as u32),
        v_mul_hi_i32_i24 => lanes!(|a: i32, b: i32| (signed_product(i24(a), i24(b)) >> 32) as i32),
        v_mad_u32_u24 => {
            lanes!(|a: u32, b: u32, c: u32| u24(a).wrapping_mul(u24(b)).wrapping_add(c))
        }
        v_mad_i32_i24 => {
            lanes!(|a: i32, b: i32, c: i32| i24(a).wrapping_mul(i24(b)).wrapping_add(c))
        }
        v_mad_u32_u16 => {
            lanes_baseline!(|a: u16, b: u16, c: u32| (u32::from(a) * u32::from(b)).wrapping_add(c))
        }
        v_mad_i32_i16 => {
            lanes_baseline!(|a: i16, b: i16, c: i32| (i32::from(a) * i32::from(b)).wrapping_add(c))
        }
        v_mad_u64_u32 => lanes!(|a: u32, b: u32, c: Words| {
            let (low, carry) = add_carrying(a.wrapping_mul(b), c.0, false);
            // The high word of a product is never all ones, so it has room for the carry.
            let (high, carry) = add_carrying(
                ((product(a, b) >> 32) as u32).wrapping_add(carry.into()),
                c.1,
                false,
            );
            (Words(low, high), carry)
        }),
        // The flag is bit 64 of the exact sum, which is its sign.
        v_mad_i64_i32 => lanes!(|a: i32, b: i32, c: i64| {
            (
                signed_product(a, b).wrapping_add(c),
                c < signed_product(a, b).wrapping_neg(),
            )
        }),

        v_min_u32 => lanes!(|a: u32, b: u32| a.min(b)),
        v_min_i32 => lanes!(|a: i32, b: i32| a.min(b)),
        v_max_u32 => lanes!(|a: u32, b: u32| a.max(b)),
        v_max_i32 => lanes!(|a: i32, b: i32| a.max(b)),
        v_min3_u32 => lanes!(|a: u32, b: u32, c: u32| a.min(b).min(c)),
        v_min3_i32 => lanes!(|a: i32, b: i32, c: i32| a.min(b).min(c)),
        v_max3_u32 => lanes!(|a: u32, b: u32, c: u32| a.max(b).max(c)),
        v_max3_i32 => lanes!(|a: i32, b: i32, c: i32| a.max(b).max(c)),
        v_minmax_u32 => lanes_baseline!(|a: u32, b: u32, c: u32| a.min(b).max(c)),
        v_minmax_i32 => lanes_baseline!(|a: i32, b: i32, c: i32| a.min(b).max(c)),
        v_maxmin_u32 => lanes_baseline!(|a: u32, b: u32, c: u32| a.max(b).min(c)),
        v_maxmin_i32 => lanes_baseline!(|a: i32, b: i32, c: i32| a.max(b).min(c)),
        v_med3_u32 => lanes!(|a: u32, b: u32, c: u32| median(a, b, c)),
        v_med3_i32 => lanes!(|a: i32, b: i32, c: i32| median(a, b, c)),

        v_not_b32 | v_not_b16 => lanes!(|a: u32| !a),
        v_and_b32 | v_and_b16 => lanes!(|a: u32, b: u32| a & b),
        v_or_b32 | v_or_b16 => lanes!(|a: u32, b: u32| a | b),
        v_xor_b32 | v_xor_b16 => lanes!(|a: u32, b: u32| a ^ b),
        v_xnor_b32 => lanes_baseline!(|a: u32, b: u32| !(a ^ b)),
        v_xor3_b32 => lanes!(|a: u32, b: u32, c: u32| a ^ b ^ c),
        v_or3_b32 => lanes!(|a: u32, b: u32, c: u32| a | b | c),
        v_and_or_b32 => lanes!(|a: u32, b: u32, c: u32| a & b | c),
        v_bfi_b32 => lanes!(|mask: u32, a: u32, b: u32| mask & a | !mask & b),
        v_lshlrev_b32 => lanes!(|by: u32, a: u32| a.wrapping_shl(by)),
        v_lshrrev_b32 => lanes!(|by: u32, a: u32| a.wrapping_shr(by)),
        v_ashrrev_i32 => lanes!(|by: u32, a: i32| a.wrapping_shr(by)),
        v_lshlrev_b64 => lanes!(|by: u32, a: u64| a.wrapping_shl(by)),
        v_lshrrev_b64 => lanes!(|by: u32, a: u64| a.wrapping_shr(by)),
        v_ashrrev_i64 => lanes!(|by: u32, a: i64| a.wrapping_shr(by)),
        v_ashr_pk_i8_i32 => lanes_baseline!(|a: i32, b: i32, by: u32| {
            u16::from_le_bytes([a, b].map(|value| value.wrapping_shr(by).clamp(-128, 127) as u8))
        }),
        v_ashr_pk_u8_i32 => lanes_baseline!(|a: i32, b: i32, by: u32| {
            u16::from_le_bytes([a, b].map(|value| value.wrapping_shr(by).clamp(0, 255) as u8))
        }),
        v_prng_b32 => lanes_baseline!(|a: u32| next_random(a)),
        v_lshl_or_b32 => lanes!(|a: u32, by: u32, c: u32| a.wrapping_shl(by) | c),
        v_alignbit_b32 => lanes!(|high: u32, low: u32, by: u32| funnel(high, low, by)),
        v_alignbyte_b32 => lanes!(|high: u32, low: u32, by: u32| funnel(high, low, by % 4 * 8)),
        v_bfm_b32 => lanes!(|width: u32, by: u32| low_ones(width).wrapping_shl(by)),
        v_bfe_u32 => lanes!(|a: u32, by: u32, width: u32| a.wrapping_shr(by) & low_ones(width)),
        v_bfe_i32 => lanes!(|a: i32, by: u32, width: u32| {
            let above = width.wrapping_neg();
            if width % 32 == 0 {
                0
            } else {
                a.wrapping_shr(by).wrapping_shl(above).wrapping_shr(above)
            }
        }),
        v_perm_b32 => lanes!(|high: u32, low: u32, selectors: u32| {
            let byte = |shift: u32| permuted_byte(high, low, (selectors >> shift) % 256) << shift;
            byte(0) | byte(8) | byte(16) | byte(24)
        }),
        v_bfrev_b32 => lanes!(|a: u32| a.reverse_bits()),
        v_ffbh_u32 => lanes!(|a: u32| leading_zeros(a)),
        v_ffbh_i32 => lanes!(|a: i32| leading_sign_bits(a)),
        v_ffbl_b32 => lanes!(|a: u32| trailing_zeros(a)),
        v_bcnt_u32_b32 => lanes!(|a: u32, sum: u32| a.count_ones().wrapping_add(sum)),
        v_mbcnt_lo_u32_b32 => lanes!(|mask: u32, sum: u32, lane: LaneIndex| {
            (mask
                & if lane.0 < 32 {
                    low_ones(lane.0)
                } else {
                    u32::MAX
                })
            .count_ones()
            .wrapping_add(sum)
        }),
        v_mbcnt_hi_u32_b32 => lanes!(|mask: u32, sum: u32, lane: LaneIndex| {
            (mask & if lane.0 < 32 { 0 } else { low_ones(lane.0) })
                .count_ones()
                .wrapping_add(sum)
        }),

        v_add_u16 | v_add_i16 | v_pk_add_u16 | v_pk_add_i16 => {
            lanes!(|a: u16, b: u16| a.wrapping_add(b))
        }
        v_sub_u16 | v_sub_i16 | v_pk_sub_u16 | v_pk_sub_i16 => {
            lanes!(|a: u16, b: u16| a.wrapping_sub(b))
        }
        v_subrev_u16 => lanes_baseline!(|a: u16, b: u16| b.wrapping_sub(a)),
        v_mul_lo_u16 | v_pk_mul_lo_u16 => lanes!(|a: u16, b: u16| a.wrapping_mul(b)),
        v_mad_u16 | v_mad_i16 | v_mad_legacy_u16 | v_mad_legacy_i16 | v_pk_mad_u16
        | v_pk_mad_i16 => {
            lanes!(|a: u16, b: u16, c: u16| a.wrapping_mul(b).wrapping_add(c))
        }
        v_lshlrev_b16 | v_pk_lshlrev_b16 => lanes!(|by: u32, a: u32| (a << (by % 16)) as u16),
        v_lshrrev_b16 | v_pk_lshrrev_b16 => lanes!(|by: u32, a: u16| u32::from(a) >> (by % 16)),
        v_ashrrev_i16 | v_pk_ashrrev_i16 => {
            lanes!(|by: u32, a: i16| (i32::from(a) >> (by % 16)) as i16)
        }
        v_min_u16 | v_pk_min_u16 => lanes!(|a: u16, b: u16| a.min(b)),
        v_min_i16 | v_pk_min_i16 => lanes!(|a: i16, b: i16| a.min(b)),
        v_max_u16 | v_pk_max_u16 => lanes!(|a: u16, b: u16| a.max(b)),
        v_max_i16 | v_pk_max_i16 => lanes!(|a: i16, b: i16| a.max(b)),
        v_min3_u16 => lanes_baseline!(|a: u16, b: u16, c: u16| a.min(b).min(c)),
        v_min3_i16 => lanes_baseline!(|a: i16, b: i16, c: i16| a.min(b).min(c)),
        v_max3_u16 => lanes_baseline!(|a: u16, b: u16, c: u16| a.max(b).max(c)),
        v_max3_i16 => lanes_baseline!(|a: i16, b: i16, c: i16| a.max(b).max(c)),
        v_med3_u16 => lanes_baseline!(|a: u16, b: u16, c: u16| median(a, b, c)),
        v_med3_i16 => lanes_baseline!(|a: i16, b: i16, c: i16| median(a, b, c)),

        v_cvt_pk_u16_u32 => {
            lanes_baseline!(|a: u32, b: u32| pack_halves(
                a.min(u16::MAX.into()) as u16,
                b.min(u16::MAX.into()) as u16
            ))
        }
        v_cvt_pk_i16_i32 => {
            lanes_baseline!(|a: i32, b: i32| pack_halves(
                saturate_i16(a) as u16,
                saturate_i16(b) as u16
            ))
        }
        v_sat_pk_u8_i16 => {
            lanes_baseline!(|a: i32| (a << 16 >> 16).clamp(0, 255) | (a >> 16).clamp(0, 255) << 8)
        }
        v_lerp_u8 => lanes_baseline!(|a: u32, b: u32, round: u32| {
            let mean = |shift: u32| {
                ((a >> shift) % 256 + (b >> shift) % 256 + (round >> shift) % 2) >> 1 << shift
            };
            mean(0) | mean(8) | mean(16) | mean(24)
        }),
        v_sad_u8 => {
            lanes_baseline!(|a: u32, b: u32, sum: u32| sum.wrapping_add(byte_distance(a, b, false)))
        }
        v_msad_u8 => {
            lanes_baseline!(|a: u32, b: u32, sum: u32| sum.wrapping_add(byte_distance(a, b, true)))
        }
        v_sad_hi_u8 => lanes_baseline!(
            |a: u32, b: u32, sum: u32| sum.wrapping_add(byte_distance(a, b, false) << 16)
        ),
        v_sad_u16 => {
            lanes_baseline!(|a: u32, b: u32, sum: u32| sum.wrapping_add(half_distance(a, b)))
        }
        v_sad_u32 => lanes_baseline!(|a: u32, b: u32, sum: u32| sum.wrapping_add(a.abs_diff(b))),
        v_qsad_pk_u16_u8 => {
            lanes_baseline!(|a: u64, b: u32, sums: u64| sliding_distances(a, b, sums, false))
        }
        v_mqsad_pk_u16_u8 => {
            lanes_baseline!(|a: u64, b: u32, sums: u64| sliding_distances(a, b, sums, true))
        }
        _ => return None,
    })
}

/// A faster routine for a 64-bit shift by a constant, which works on the two words apart.
pub fn constant_shift(opcode: Opcode, by: u32) -> Option<Routine> {
    macro_rules! shift {
        (|$a:ident, $by:ident| $body:expr) => {
            lanes!(Vector(VectorOp::ShiftByConstant { by: $by, .. }) => |$a: Words| $body)
        };
    }
    // The shifts of a word take their amount modulo 32.
    let is_within_word = by % 64 < 32;
    Some(match (opcode, is_within_word) {
        (Opcode::v_lshlrev_b64, true) => {
            shift!(|a, by| Words(
                a.0.wrapping_shl(by),
                a.1.wrapping_shl(by) | (a.0 >> 1).wrapping_shr(!by)
            ))
        }
        (Opcode::v_lshrrev_b64, true) => {
            shift!(|a, by| Words(funnel(a.1, a.0, by), a.1.wrapping_shr(by)))
        }
        (Opcode::v_ashrrev_i64, true) => {
            shift!(|a, by| Words(funnel(a.1, a.0, by), (a.1 as i32).wrapping_shr(by) as u32))
        }
        (Opcode::v_lshlrev_b64, false) => shift!(|a, by| Words(0, a.0.wrapping_shl(by))),
        (Opcode::v_lshrrev_b64, false) => shift!(|a, by| Words(a.1.wrapping_shr(by), 0)),
        _ => return None,
    })
}

/// The routine for an instruction with `clamp`.
pub fn saturating_routine(opcode: Opcode) -> Option<Routine> {
    use Opcode::*;
    Some(match opcode {
        v_add_u32 => lanes_baseline!(|a: u32, b: u32| a.saturating_add(b)),
        v_add_i32 => lanes_baseline!(|a: i32, b: i32| a.saturating_add(b)),
        v_sub_u32 => lanes_baseline!(|a: u32, b: u32| a.saturating_sub(b)),
        v_sub_i32 => lanes_baseline!(|a: i32, b: i32| a.saturating_sub(b)),
        v_subrev_u32 => lanes_baseline!(|a: u32, b: u32| b.saturating_sub(a)),
        v_add_co_u32 => lanes_baseline!(|a: u32, b: u32| (a.saturating_add(b), a > !b)),
        v_sub_co_u32 => lanes_baseline!(|a: u32, b: u32| (a.saturating_sub(b), a < b)),
        v_subrev_co_u32 => lanes_baseline!(|a: u32, b: u32| (b.saturating_sub(a), b < a)),
        v_addc_co_u32 => lanes_baseline!(|a: u32, b: u32, carry: bool| or_limit(
            add_carrying(a, b, carry),
            u32::MAX
        )),
        v_subb_co_u32 => lanes_baseline!(|a: u32, b: u32, borrow: bool| or_limit(
            subtract_borrowing(a, b, borrow),
            0
        )),
        v_subbrev_co_u32 => {
            lanes_baseline!(|a: u32, b: u32, borrow: bool| or_limit(
                subtract_borrowing(b, a, borrow),
                0
            ))
        }
        v_mul_u32_u24 => lanes_baseline!(|a: u32, b: u32| u24(a).saturating_mul(u24(b))),
        v_mul_i32_i24 => lanes_baseline!(|a: i32, b: i32| i24(a).saturating_mul(i24(b))),
        v_mad_u32_u24 => lanes_baseline!(|a: u32, b: u32, c: u32| u24(a)
            .saturating_mul(u24(b))
            .saturating_add(c)),
        v_mad_i32_i24 => lanes_baseline!(|a: i32, b: i32, c: i32| {
            (signed_product(i24(a), i24(b)) + i64::from(c)).clamp(i32::MIN.into(), i32::MAX.into())
                as i32
        }),
        v_mad_u32_u16 => {
            lanes_baseline!(|a: u16, b: u16, c: u32| (u32::from(a) * u32::from(b)).saturating_add(c))
        }
        v_mad_i32_i16 => {
            lanes_baseline!(|a: i16, b: i16, c: i32| (i32::from(a) * i32::from(b)).saturating_add(c))
        }
        v_mad_u64_u32 => {
            lanes_baseline!(|a: u32, b: u32, c: u64| (
                product(a, b).saturating_add(c),
                product(a, b) > !c
            ))
        }
        v_mad_i64_i32 => {
            lanes_baseline!(|a: i32, b: i32, c: i64| (
                signed_product(a, b).saturating_add(c),
                c < -signed_product(a, b)
            ))
        }
        v_add_u16 | v_pk_add_u16 => lanes_baseline!(|a: u16, b: u16| a.saturating_add(b)),
        v_add_i16 | v_pk_add_i16 => lanes_baseline!(|a: i16, b: i16| a.saturating_add(b)),
        v_sub_u16 | v_pk_sub_u16 => lanes_baseline!(|a: u16, b: u16| a.saturating_sub(b)),
        v_sub_i16 | v_pk_sub_i16 => lanes_baseline!(|a: i16, b: i16| a.saturating_sub(b)),
        v_subrev_u16 => lanes_baseline!(|a: u16, b: u16| b.saturating_sub(a)),
        v_mad_u16 | v_mad_legacy_u16 | v_pk_mad_u16 => {
            lanes_baseline!(|a: u16, b: u16, c: u16| a.saturating_mul(b).saturating_add(c))
        }
        v_mad_i16 | v_mad_legacy_i16 | v_pk_mad_i16 => {
            lanes_baseline!(|a: i16, b: i16, c: i16| saturate_i16(
                i32::from(a) * i32::from(b) + i32::from(c)
            ))
        }
        v_sad_u8 => lanes_baseline!(
            |a: u32, b: u32, sum: u32| sum.saturating_add(byte_distance(a, b, false))
        ),
        v_msad_u8 => {
            lanes_baseline!(|a: u32, b: u32, sum: u32| sum.saturating_add(byte_distance(a, b, true)))
        }
        v_sad_hi_u8 => lanes_baseline!(
            |a: u32, b: u32, sum: u32| sum.saturating_add(byte_distance(a, b, false) << 16)
        ),
        v_sad_u16 => {
            lanes_baseline!(|a: u32, b: u32, sum: u32| sum.saturating_add(half_distance(a, b)))
        }
        v_sad_u32 => lanes_baseline!(|a: u32, b: u32, sum: u32| sum.saturating_add(a.abs_diff(b))),
        // These cannot overflow.
        v_min3_u16 | v_min3_i16 | v_max3_u16 | v_max3_i16 | v_med3_u16 | v_med3_i16
        | v_pk_min_u16 | v_pk_min_i16 | v_pk_max_u16 | v_pk_max_i16 => return routine(opcode),
        _ => return None,
    })
}

#[inline(always)]
fn add_words(a: Words, b: Words) -> (Words, bool) {
    let (high, carry) = add_carrying(a.1, b.1, a.0 > !b.0);
    (Words(a.0.wrapping_add(b.0), high), carry)
}

#[inline(always)]
fn add_carrying(a: u32, b: u32, carry: bool) -> (u32, bool) {
    (
        a.wrapping_add(b).wrapping_add(carry.into()),
        (a > !b) | (carry & (a == !b)),
    )
}

#[inline(always)]
fn subtract_borrowing(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    (
        a.wrapping_sub(b).wrapping_sub(borrow.into()),
        (a < b) | (borrow & (a == b)),
    )
}

fn or_limit((value, overflowed): (u32, bool), limit: u32) -> (u32, bool) {
    (if overflowed { limit } else { value }, overflowed)
}

#[inline(always)]
fn product(a: u32, b: u32) -> u64 {
    u64::from(a).wrapping_mul(b.into())
}

#[inline(always)]
fn signed_product(a: i32, b: i32) -> i64 {
    i64::from(a).wrapping_mul(b.into())
}

#[inline(always)]
fn u24(a: u32) -> u32 {
    a % (1 << 24)
}

#[inline(always)]
fn i24(a: i32) -> i32 {
    a << 8 >> 8
}

#[inline(always)]
fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

/// `width` modulo 32 ones.
#[inline(always)]
fn low_ones(width: u32) -> u32 {
    !u32::MAX.wrapping_shl(width)
}

#[inline(always)]
fn funnel(high: u32, low: u32, by: u32) -> u32 {
    low.wrapping_shr(by) | (high << 1).wrapping_shl(!by)
}

fn pack_halves(low: u16, high: u16) -> u32 {
    u32::from(high) << 16 | u32::from(low)
}

fn saturate_i16(a: i32) -> i16 {
    a.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// One byte of `v_perm_b32`. The selectors 0 to 7 pick a byte of the two words, and 8 to 11 spread
/// the sign of one of their four halves. 12 gives zeros, and the rest ones.
#[inline(always)]
fn permuted_byte(high: u32, low: u32, selector: u32) -> u32 {
    let byte = (if selector & 4 == 0 { low } else { high }).wrapping_shr(selector.wrapping_mul(8));
    let sign = ((if selector & 2 == 0 { low } else { high }) << (!selector << 4 & 16)) as i32 >> 31;
    0xff & match selector {
        ..8 => byte,
        8..12 => sign as u32,
        12 => 0,
        _ => 0xff,
    }
}

#[inline(always)]
pub fn leading_zeros(a: u32) -> u32 {
    if a == 0 { u32::MAX } else { a.leading_zeros() }
}

#[inline(always)]
pub fn trailing_zeros(a: u32) -> u32 {
    if a == 0 { u32::MAX } else { a.trailing_zeros() }
}

#[inline(always)]
pub fn leading_sign_bits(a: i32) -> u32 {
    leading_zeros((a ^ a >> 31) as u32)
}

/// The sum of the bytes' absolute differences. If `masked`, bytes where `reference` is 0 are left
/// out.
fn byte_distance(a: u32, reference: u32, masked: bool) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(reference.to_le_bytes());
    pairs
        .map(|(a, b)| {
            if masked && b == 0 {
                0
            } else {
                u32::from(a.abs_diff(b))
            }
        })
        .sum()
}

fn half_distance(a: u32, b: u32) -> u32 {
    u32::from((a as u16).abs_diff(b as u16)) + (a >> 16).abs_diff(b >> 16)
}

/// Adds to each of four 16-bit sums the distance from the word that starts a byte further into `a`.
fn sliding_distances(a: u64, reference: u32, sums: u64, masked: bool) -> u64 {
    let sum = |at: u32| {
        ((sums >> (16 * at)) as u16).wrapping_add(byte_distance(
            (a >> (8 * at)) as u32,
            reference,
            masked,
        ) as u16)
    };
    (0..4).map(|at| u64::from(sum(at)) << (16 * at)).sum()
}
