//! The scalar ALU.

use super::integer::{leading_sign_bits, leading_zeros, trailing_zeros};
use super::real::{Real, flushed_half, widen};
use crate::execute::op::{Op, Routine, baseline, fields};
use crate::state::{BitField, Flow, Wave};
use crate::uop::{Compared, Flag, ScalarOp};
use std::cmp::Ordering;
use std::sync::LazyLock;
use std::time::Instant;
use wavekit_isa::{Condition, Opcode, Register, Type};

const LOW_HALF: BitField = BitField::LOW_HALF;
const HIGH_HALF: BitField = BitField::HIGH_HALF;

/// A type that a scalar function can take or give.
trait Scalar: Copy {
    fn read(wave: &Wave, op: &Op, index: usize) -> Self;
    fn write(self, wave: &mut Wave, op: &Op);
}

macro_rules! scalars {
    ($($ty:ty: $read:ident $write:ident),*) => { $(
        impl Scalar for $ty {
            #[inline(always)]
            fn read(wave: &Wave, op: &Op, index: usize) -> $ty {
                wave.$read(&op.src[index]) as $ty
            }

            #[inline(always)]
            fn write(self, wave: &mut Wave, op: &Op) {
                wave.$write(op.dst, self as _);
            }
        }
    )* };
}
scalars!(u32: read32 set_scalar, i32: read32 set_scalar, u64: read64 set_pair, i64: read64 set_pair);

/// SCC, which uses no source and so goes last.
impl Scalar for bool {
    #[inline(always)]
    fn read(wave: &Wave, _: &Op, _: usize) -> bool {
        wave.scc
    }

    #[inline(always)]
    fn write(self, wave: &mut Wave, _: &Op) {
        wave.scc = self;
    }
}

/// Runs a function of the sources, and hands its value to `$finish`.
macro_rules! scalar_routine {
    (|$($name:ident: $ty:ty),*| $body:expr, |$value:pat_param, $wave:ident, $op:ident| $finish:block) => {
        baseline!(|$wave, $op, _| {
            let mut indices = 0..;
            $(let $name = <$ty>::read($wave, $op, indices.next().unwrap_or_default());)*
            let $value = $body;
            $finish
            Flow::Next
        })
    };
}

/// Writes the value to the result register, or to SCC if it is a `bool`.
macro_rules! value {
    ($($function:tt)*) => { scalar_routine!($($function)*, |value, wave, op| { value.write(wave, op); }) };
}

/// Also sets SCC if the value is not 0.
macro_rules! tested {
    ($($function:tt)*) => { scalar_routine!($($function)*, |value, wave, op| {
        value.write(wave, op);
        wave.scc = value != 0;
    }) };
}

/// The function gives both the value and SCC.
macro_rules! flagged {
    ($($function:tt)*) => { scalar_routine!($($function)*, |(value, scc), wave, op| {
        value.write(wave, op);
        wave.scc = scc;
    }) };
}

/// The function gives the new EXEC, and the old one is the result. There is a routine for 32 and
/// for 64 bits.
macro_rules! save_exec {
    ($is_wide:ident, |$mask:ident, $exec:ident| $body:expr) => {
        if $is_wide {
            save_exec!(u64, pair, set_pair, |$mask, $exec| $body)
        } else {
            save_exec!(u32, scalar, set_scalar, |$mask, $exec| $body)
        }
    };
    ($ty:ty, $get:ident, $set:ident, |$mask:ident, $exec:ident| $body:expr) => {
        scalar_routine!(|$mask: $ty| $mask, |$mask, wave, op| {
            let $exec = wave.$get(Register::EXEC.0);
            wave.$set(Register::EXEC.0, $body);
            wave.scc = wave.$get(Register::EXEC.0) != 0;
            wave.$set(op.dst, $exec);
        })
    };
}

impl Wave {
    pub fn flag(&self, flag: Flag) -> bool {
        match flag {
            Flag::Scc => self.scc,
            Flag::VccIsZero => self.vcc() == 0,
            Flag::ExecIsZero => self.exec() == 0,
        }
    }
}

pub fn routine(operation: ScalarOp) -> Option<Routine> {
    Some(match operation {
        ScalarOp::Alu(opcode) => alu_routine(opcode)?,
        ScalarOp::Compare { ty, .. } => match ty {
            Compared::U32 => baseline!(|wave, op, _| compare_integers::<u32>(wave, op)),
            Compared::I32 => baseline!(|wave, op, _| compare_integers::<i32>(wave, op)),
            Compared::F16 | Compared::F32 => baseline!(|wave, op, _| compare_floats(wave, op)),
            Compared::U64 | Compared::I64 | Compared::F64 => return None,
        },
        ScalarOp::AndMasks => baseline!(|wave, op, _| {
            wave.set_mask(
                op.dst,
                wave.read_mask(&op.src[0]) & wave.read_mask(&op.src[1]),
            );
            Flow::Next
        }),
        ScalarOp::ReadFlag(_) => baseline!(|wave, op, _| {
            fields!(op, Scalar(ScalarOp::ReadFlag(flag)));
            wave.set_pair(op.dst, if wave.flag(flag) { 1 } else { 0 });
            Flow::Next
        }),
        ScalarOp::Extract(_) => baseline!(|wave, op, _| {
            fields!(op, Scalar(ScalarOp::Extract(field)));
            wave.set_scalar(op.dst, field.extract(wave.read32(&op.src[0])));
            Flow::Next
        }),
        ScalarOp::Insert(_) => baseline!(|wave, op, _| {
            fields!(op, Scalar(ScalarOp::Insert(field)));
            wave.set_scalar(
                op.dst,
                field.insert(wave.read32(&op.src[1]), wave.read32(&op.src[0])),
            );
            Flow::Next
        }),
        ScalarOp::ReadClock { .. } => baseline!(|wave, op, _| {
            static START: LazyLock<Instant> = LazyLock::new(Instant::now);
            fields!(op, Scalar(ScalarOp::ReadClock { tick_nanoseconds }));
            wave.set_pair(op.dst, START.elapsed().as_nanos() as u64 / tick_nanoseconds);
            Flow::Next
        }),
        ScalarOp::ReadRelative { .. } => baseline!(|wave, op, _| {
            fields!(op, Scalar(ScalarOp::ReadRelative { words, sgprs }));
            let from = after_m0(wave, op.src[0].index, words, sgprs).unwrap_or(0);
            move_words(wave, op, from, op.dst, words);
            Flow::Next
        }),
        ScalarOp::WriteRelative { .. } => baseline!(|wave, op, _| {
            fields!(op, Scalar(ScalarOp::WriteRelative { words, sgprs }));
            if let Some(to) = after_m0(wave, op.dst, words, sgprs) {
                move_words(wave, op, op.src[0].index, to, words);
            }
            Flow::Next
        }),
    })
}

fn alu_routine(opcode: Opcode) -> Option<Routine> {
    use Opcode::*;
    let is_wide = opcode.info().results() == [Type::B64];
    Some(match opcode {
        s_mov_b32 | s_movk_i32 => value!(|a: u32| a),
        s_mov_b64 => value!(|a: u64| a),
        s_cselect_b32 | s_cmov_b32 | s_cmovk_i32 => {
            value!(|a: u32, b: u32, scc: bool| if scc { a } else { b })
        }
        s_cselect_b64 | s_cmov_b64 => value!(|a: u64, b: u64, scc: bool| if scc { a } else { b }),

        s_add_u32 => flagged!(|a: u32, b: u32| a.overflowing_add(b)),
        s_sub_u32 => flagged!(|a: u32, b: u32| a.overflowing_sub(b)),
        s_add_i32 | s_addk_i32 => flagged!(|a: i32, b: i32| a.overflowing_add(b)),
        s_sub_i32 => flagged!(|a: i32, b: i32| a.overflowing_sub(b)),
        s_addc_u32 => flagged!(|a: u32, b: u32, carry: bool| a.carrying_add(b, carry)),
        s_subb_u32 => flagged!(|a: u32, b: u32, borrow: bool| a.borrowing_sub(b, borrow)),
        s_lshl1_add_u32 => flagged!(|a: u32, b: u32| shift_add(a, 1, b)),
        s_lshl2_add_u32 => flagged!(|a: u32, b: u32| shift_add(a, 2, b)),
        s_lshl3_add_u32 => flagged!(|a: u32, b: u32| shift_add(a, 3, b)),
        s_lshl4_add_u32 => flagged!(|a: u32, b: u32| shift_add(a, 4, b)),
        s_min_i32 => flagged!(|a: i32, b: i32| (a.min(b), a < b)),
        s_min_u32 => flagged!(|a: u32, b: u32| (a.min(b), a < b)),
        s_max_i32 => flagged!(|a: i32, b: i32| (a.max(b), a > b)),
        s_max_u32 => flagged!(|a: u32, b: u32| (a.max(b), a > b)),
        s_mul_i32 | s_mulk_i32 => value!(|a: u32, b: u32| a.wrapping_mul(b)),
        s_mul_hi_u32 => value!(|a: u32, b: u32| a.carrying_mul(b, 0).1),
        s_mul_hi_i32 => value!(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        s_add_nc_u64 => value!(|a: u64, b: u64| a.wrapping_add(b)),
        s_sub_nc_u64 => value!(|a: u64, b: u64| a.wrapping_sub(b)),
        s_mul_u64 => value!(|a: u64, b: u64| a.wrapping_mul(b)),
        s_abs_i32 => tested!(|a: i32| a.wrapping_abs()),
        s_absdiff_i32 => tested!(|a: i32, b: i32| a.wrapping_sub(b).wrapping_abs()),

        s_not_b32 => tested!(|a: u32| !a),
        s_not_b64 => tested!(|a: u64| !a),
        s_and_b32 => tested!(|a: u32, b: u32| a & b),
        s_and_b64 => tested!(|a: u64, b: u64| a & b),
        s_or_b32 => tested!(|a: u32, b: u32| a | b),
        s_or_b64 => tested!(|a: u64, b: u64| a | b),
        s_xor_b32 => tested!(|a: u32, b: u32| a ^ b),
        s_xor_b64 => tested!(|a: u64, b: u64| a ^ b),
        s_andn1_wrexec_b32 => tested!(|a: u32, b: u32| !a & b),
        s_andn2_b32 | s_andn2_wrexec_b32 => tested!(|a: u32, b: u32| a & !b),
        s_andn2_b64 | s_andn2_wrexec_b64 => tested!(|a: u64, b: u64| a & !b),
        s_andn1_wrexec_b64 => tested!(|a: u64, b: u64| !a & b),
        s_orn2_b32 => tested!(|a: u32, b: u32| a | !b),
        s_orn2_b64 => tested!(|a: u64, b: u64| a | !b),
        s_nand_b32 => tested!(|a: u32, b: u32| !(a & b)),
        s_nand_b64 => tested!(|a: u64, b: u64| !(a & b)),
        s_nor_b32 => tested!(|a: u32, b: u32| !(a | b)),
        s_nor_b64 => tested!(|a: u64, b: u64| !(a | b)),
        s_xnor_b32 => tested!(|a: u32, b: u32| !(a ^ b)),
        s_xnor_b64 => tested!(|a: u64, b: u64| !(a ^ b)),

        s_and_saveexec_b32 | s_and_saveexec_b64 => save_exec!(is_wide, |mask, exec| mask & exec),
        s_or_saveexec_b32 | s_or_saveexec_b64 => save_exec!(is_wide, |mask, exec| mask | exec),
        s_xor_saveexec_b32 | s_xor_saveexec_b64 => save_exec!(is_wide, |mask, exec| mask ^ exec),
        s_andn1_saveexec_b32 | s_andn1_saveexec_b64 => {
            save_exec!(is_wide, |mask, exec| !mask & exec)
        }
        s_andn2_saveexec_b32 | s_andn2_saveexec_b64 => {
            save_exec!(is_wide, |mask, exec| mask & !exec)
        }
        s_orn1_saveexec_b32 | s_orn1_saveexec_b64 => save_exec!(is_wide, |mask, exec| !mask | exec),
        s_orn2_saveexec_b32 | s_orn2_saveexec_b64 => save_exec!(is_wide, |mask, exec| mask | !exec),
        s_nand_saveexec_b32 | s_nand_saveexec_b64 => {
            save_exec!(is_wide, |mask, exec| !(mask & exec))
        }
        s_nor_saveexec_b32 | s_nor_saveexec_b64 => save_exec!(is_wide, |mask, exec| !(mask | exec)),
        s_xnor_saveexec_b32 | s_xnor_saveexec_b64 => {
            save_exec!(is_wide, |mask, exec| !(mask ^ exec))
        }

        s_lshl_b32 => tested!(|a: u32, by: u32| a.wrapping_shl(by)),
        s_lshl_b64 => tested!(|a: u64, by: u32| a.wrapping_shl(by)),
        s_lshr_b32 => tested!(|a: u32, by: u32| a.wrapping_shr(by)),
        s_lshr_b64 => tested!(|a: u64, by: u32| a.wrapping_shr(by)),
        s_ashr_i32 => tested!(|a: i32, by: u32| a.wrapping_shr(by)),
        s_ashr_i64 => tested!(|a: i64, by: u32| a.wrapping_shr(by)),
        s_bfm_b32 => value!(|width: u32, by: u32| (1u32.wrapping_shl(width) - 1).wrapping_shl(by)),
        s_bfm_b64 => value!(|width: u32, by: u32| (1u64.wrapping_shl(width) - 1).wrapping_shl(by)),
        s_bfe_u32 => {
            tested!(|a: u32, field: u32| low_bits(a.wrapping_shr(field).into(), field) as u32)
        }
        s_bfe_u64 => tested!(|a: u64, field: u32| low_bits(a.wrapping_shr(field), field)),
        s_bfe_i32 => tested!(|a: i32, field: u32| signed_low_bits(
            a.wrapping_shr(field).into(),
            field
        ) as i32),
        s_bfe_i64 => tested!(|a: i64, field: u32| signed_low_bits(a.wrapping_shr(field), field)),
        s_sext_i32_i8 => value!(|a: u32| i32::from(a as i8)),
        s_sext_i32_i16 => value!(|a: u32| i32::from(a as i16)),
        s_pack_ll_b32_b16 => value!(|a: u32, b: u32| HIGH_HALF.insert(a, b)),
        s_pack_lh_b32_b16 => value!(|a: u32, b: u32| LOW_HALF.insert(b, a)),
        s_pack_hl_b32_b16 => value!(|a: u32, b: u32| HIGH_HALF.insert(a >> 16, b)),
        s_pack_hh_b32_b16 => value!(|a: u32, b: u32| LOW_HALF.insert(b, a >> 16)),

        s_brev_b32 => value!(|a: u32| a.reverse_bits()),
        s_brev_b64 => value!(|a: u64| a.reverse_bits()),
        s_bcnt0_i32_b32 => tested!(|a: u32| a.count_zeros()),
        s_bcnt0_i32_b64 => tested!(|a: u64| a.count_zeros()),
        s_bcnt1_i32_b32 => tested!(|a: u32| a.count_ones()),
        s_bcnt1_i32_b64 => tested!(|a: u64| a.count_ones()),
        s_ff0_i32_b32 => value!(|a: u32| trailing_zeros(!a)),
        s_ff1_i32_b32 => value!(|a: u32| trailing_zeros(a)),
        s_ff0_i32_b64 => value!(|a: u64| found(a.trailing_ones())),
        s_ff1_i32_b64 => value!(|a: u64| found(a.trailing_zeros())),
        s_flbit_i32_b32 => value!(|a: u32| leading_zeros(a)),
        s_flbit_i32_b64 => value!(|a: u64| found(a.leading_zeros())),
        s_flbit_i32 => value!(|a: i32| leading_sign_bits(a)),
        s_flbit_i32_i64 => value!(|a: i64| found((a ^ a >> 63).leading_zeros())),
        s_bitset0_b32 => value!(|bit: u32, old: u32| old & !1u32.wrapping_shl(bit)),
        s_bitset0_b64 => value!(|bit: u32, old: u64| old & !1u64.wrapping_shl(bit)),
        s_bitset1_b32 => value!(|bit: u32, old: u32| old | 1u32.wrapping_shl(bit)),
        s_bitset1_b64 => value!(|bit: u32, old: u64| old | 1u64.wrapping_shl(bit)),
        s_bitcmp0_b32 => value!(|a: u32, bit: u32| a.wrapping_shr(bit) & 1 == 0),
        s_bitcmp0_b64 => value!(|a: u64, bit: u32| a.wrapping_shr(bit) & 1 == 0),
        s_bitcmp1_b32 => value!(|a: u32, bit: u32| a.wrapping_shr(bit) & 1 != 0),
        s_bitcmp1_b64 => value!(|a: u64, bit: u32| a.wrapping_shr(bit) & 1 != 0),
        s_wqm_b32 => tested!(|a: u32| regroup(a.into(), 4, 4) as u32),
        s_wqm_b64 => tested!(|a: u64| regroup(a, 4, 4)),
        s_quadmask_b32 => tested!(|a: u32| regroup(a.into(), 4, 1) as u32),
        s_quadmask_b64 => tested!(|a: u64| regroup(a, 4, 1)),
        s_bitreplicate_b64_b32 => value!(|a: u32| regroup(a.into(), 1, 2)),
        s_cmp_eq_u64 => value!(|a: u64, b: u64| a == b),
        s_cmp_lg_u64 => value!(|a: u64, b: u64| a != b),
        _ => return None,
    })
}

#[inline(always)]
fn compare_integers<T: Scalar + Ord>(wave: &mut Wave, op: &Op) -> Flow {
    fields!(op, Scalar(ScalarOp::Compare { condition, .. }));
    wave.scc = condition.intersects(relation(T::read(wave, op, 0).cmp(&T::read(wave, op, 1))));
    Flow::Next
}

fn compare_floats(wave: &mut Wave, op: &Op) -> Flow {
    fields!(op, Scalar(ScalarOp::Compare { condition, ty }));
    let read = |position: usize| match (ty, wave.read32(&op.src[position])) {
        (Compared::F16, bits) if wave.mode.flushes_inputs(Type::F16) => flushed_half(widen(bits)),
        (Compared::F16, bits) => widen(bits),
        (_, bits) if wave.mode.flushes_inputs(Type::F32) => f32::from_bits(bits).flushed(),
        (_, bits) => f32::from_bits(bits),
    };
    wave.scc = condition.intersects(
        read(0)
            .partial_cmp(&read(1))
            .map_or(Condition::UNORDERED, relation),
    );
    Flow::Next
}

/// The register that lies M0 after `first`, if so many words from there are all SGPRs.
fn after_m0(wave: &Wave, first: u16, words: u16, sgprs: u16) -> Option<u16> {
    let first = u64::from(first) + u64::from(wave.m0());
    (first + u64::from(words) <= sgprs.into()).then_some(first as u16)
}

/// Moves the op's source, whose registers have turned out to start at `from`.
fn move_words(wave: &mut Wave, op: &Op, from: u16, to: u16, words: u16) {
    let values =
        [0, 1].map(|word| wave.scalar(from + word) | (op.src[0].value >> (32 * word)) as u32);
    for (index, value) in (to..to + words).zip(values) {
        wave.set_scalar(index, value);
    }
}

#[inline(always)]
fn relation(order: Ordering) -> Condition {
    match order {
        Ordering::Less => Condition::LESS,
        Ordering::Equal => Condition::EQUAL,
        Ordering::Greater => Condition::GREATER,
    }
}

fn shift_add(a: u32, by: u32, b: u32) -> (u32, bool) {
    let sum = (u64::from(a) << by) + u64::from(b);
    (sum as u32, sum > u32::MAX.into())
}

/// A bit's position, or -1 if the search ran through all 64.
fn found(position: u32) -> u32 {
    if position == 64 { u32::MAX } else { position }
}

/// How many of 64 bits lie above the width that `s_bfe` finds in `field`.
fn bits_above(field: u32) -> u32 {
    const WIDTH: BitField = BitField::new(16, 7);
    64u32.saturating_sub(WIDTH.extract(field))
}

fn low_bits(value: u64, field: u32) -> u64 {
    value & u64::MAX.unbounded_shr(bits_above(field))
}

fn signed_low_bits(value: i64, field: u32) -> i64 {
    value
        .unbounded_shl(bits_above(field))
        .unbounded_shr(bits_above(field))
}

/// Gives `to` ones for each group of `from` bits that is not 0.
fn regroup(value: u64, from: u32, to: u32) -> u64 {
    let groups =
        (0..64 / from.max(to)).filter(|group| value >> (group * from) & ((1 << from) - 1) != 0);
    groups.map(|group| ((1 << to) - 1) << (group * to)).sum()
}
