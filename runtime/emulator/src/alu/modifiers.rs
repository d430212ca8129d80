//! The steps before and after a vector instruction's own work.

use super::real::{self, Real};
use crate::lanes::{LANES, Parameters, Row, Uniform, lanes, rare};
use crate::mode::Mode;
use crate::op::{Flow, Routine, Source, plain};
use crate::wave::{TEMPORARY_ROWS, Wave};
use half::f16;
use half::slice::HalfFloatSliceExt;
use wavekit_isa::{Register, Select, Type};

pub const BROADCAST_32: Routine = lanes!(|a: Uniform<u32>| a.0);
pub const BROADCAST_64: Routine = lanes!(|a: Uniform<u64>| a.0);

/// `abs` and `neg`: the parameters are the bits to clear in the top word, and then those to flip.
pub const SIGN_32: Routine = lanes!(|a: u32, bits: Parameters| a & !bits.0 ^ bits.1);
pub const SIGN_64: Routine =
    lanes!(|a: u64, bits: Parameters| a & !(u64::from(bits.0) << 32) ^ u64::from(bits.1) << 32);

/// The parameters of the four routines below: the part's lowest bit, and how many bits it lacks.
pub fn part(select: Select) -> u64 {
    let (lowest, width) = select.bit_range();
    u64::from(32 - width) << 32 | u64::from(lowest)
}

pub const EXTRACT: Routine = lanes!(|a: u32, part: Parameters| a.wrapping_shr(part.0) & u32::MAX.wrapping_shr(part.1));
pub const EXTRACT_SIGNED: Routine =
    lanes!(|a: i32, part: Parameters| a.wrapping_shr(part.0).wrapping_shl(part.1).wrapping_shr(part.1));
pub const INSERT: Routine = lanes!(|new: u32, old: u32, part: Parameters| {
    let bits = u32::MAX.wrapping_shr(part.1).wrapping_shl(part.0);
    new.wrapping_shl(part.0) & bits | old & !bits
});
pub const INSERT_SIGNED: Routine =
    rare!(|new: i32, part: Parameters| new.wrapping_shl(part.1).wrapping_shr(part.1).wrapping_shl(part.0));

/// The f16 in the low half of `bits`. Unlike a conversion, this leaves a signalling NaN as it is.
#[inline(always)]
pub fn widen(bits: u32) -> f32 {
    let magnitude = bits & 0x7fff;
    let widened = match magnitude {
        ..0x0400 => (magnitude as i32 as f32 * f32::power_of_two(-24)).to_bits(),
        0x0400..0x7c00 => (magnitude << 13) + ((127 - 15) << 23),
        _ => magnitude << 13 | f32::INFINITY.to_bits(),
    };
    f32::from_bits(widened | (bits & 0x8000) << 16)
}

pub const WIDEN: Routine = lanes!(|a: u32| widen(a));

/// To f16, rounding to nearest.
pub const NARROW: Routine = plain!(|wave, op, _| {
    let mut halves = [f16::ZERO; LANES];
    halves.convert_from_f32_slice(bytemuck::cast_slice(&wave.read_rows(&op.src[0])[0].0));
    wave.write_row(op.dst, &Row::from_fn(|lane| halves[lane].to_bits().into()));
    Flow::Next
});

pub fn flush(ty: Type) -> Routine {
    match ty {
        Type::F16 => rare!(|a: u16| if a & 0x7c00 == 0 { a & 0x8000 } else { a }),
        Type::F32 => lanes!(|a: f32| a.flushed()),
        _ => lanes!(|a: f64| a.flushed()),
    }
}

pub const CLAMP_32: Routine = lanes!(|a: f32, mode: Mode| real::clamp(a, mode));
pub const CLAMP_64: Routine = rare!(|a: f64, mode: Mode| real::clamp(a, mode));

/// What M0 adds to operand `position` while indexing is on. The result is at position 3.
pub fn index_offset(wave: &Wave, position: u64) -> u16 {
    let m0 = wave.scalar(Register::M0.0);
    if m0 >> (12 + position) & 1 == 0 { 0 } else { u16::from(m0 as u8) }
}

/// Reads a pair of rows, indexed as the position in `parameter` is. Beyond the last register, v0 is read.
pub const READ_INDEXED: Routine = plain!(|wave, op, _| {
    let row = usize::from(op.src[0].index + index_offset(wave, op.parameter));
    let row = if row + 1 < wave.rows.len() { row } else { TEMPORARY_ROWS.into() };
    wave.rows.copy_within(row..row + 2, op.dst.into());
    Flow::Next
});

/// Writes one row of the result. Beyond the last register, nothing is written.
pub const WRITE_INDEXED: Routine = plain!(|wave, op, _| {
    let (row, values) = (op.dst + index_offset(wave, 3), wave.read_rows(&op.src[0])[0]);
    if usize::from(row) + 1 < wave.rows.len() {
        wave.write_row(row, &values);
    }
    Flow::Next
});

/// The row so many after the first as the second source says, if the wave has it.
fn relative(wave: &Wave, first: u16, by: &Source) -> Option<u16> {
    let row = usize::from(first) + wave.read32(by) as usize;
    (row + 1 < wave.rows.len()).then_some(row as u16)
}

/// Beyond the last register, v0 is read.
pub const READ_RELATIVE: Routine = plain!(|wave, op, _| {
    let row = relative(wave, op.src[0].index, &op.src[1]).unwrap_or(TEMPORARY_ROWS);
    wave.rows[usize::from(op.dst)] = wave.rows[usize::from(row)];
    Flow::Next
});

/// Beyond the last register, nothing is written.
pub const WRITE_RELATIVE: Routine = plain!(|wave, op, _| {
    let values = wave.read_rows(&op.src[0])[0];
    relative(wave, op.dst, &op.src[1]).into_iter().for_each(|row| wave.write_row(row, &values));
    Flow::Next
});
