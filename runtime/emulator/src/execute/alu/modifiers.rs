//! The steps before and after a vector instruction's own work.

use super::exact::narrow;
use super::real::{self, F16_EXPONENT, F16_SIGN, Real, widen};
use crate::execute::lanes::{Words, lanes, lanes_baseline};
use crate::execute::op::{Routine, baseline, fields};
use crate::execute::operand::Operand;
use crate::state::row::{LANES, Row};
use crate::state::{BitField, Flow, Mode, TEMPORARY_ROWS, Wave};
use crate::uop::IndexedOperand;
use crate::uop::ModifierOp::{self, *};
use half::f16;
use half::slice::HalfFloatSliceExt;
use wavekit_isa::Type;

pub fn routine(operation: ModifierOp) -> Routine {
    match operation {
        Extract(_) => lanes!(Modifier(Extract(field)) => |a: u32| field.extract(a)),
        ExtractSigned(_) => {
            lanes!(Modifier(ExtractSigned(field)) => |a: u32| field.sign_extend(a.wrapping_shr(field.offset)))
        }
        Insert(_) => lanes!(Modifier(Insert(field)) => |new: u32, old: u32| field.insert(old, new)),
        InsertSigned(_) => {
            lanes_baseline!(Modifier(InsertSigned(field)) => |new: u32| field.sign_extend(new) << field.offset)
        }
        PickHalves { .. } => {
            lanes_baseline!(Modifier(PickHalves { low, high }) => |a: u32| low.extract(a) | high.extract(a) << 16)
        }
        Sign(_) => lanes!(Modifier(Sign(bits)) => |a: u32| a & !bits.clear ^ bits.flip),
        Sign64(_) => {
            lanes!(Modifier(Sign64(bits)) => |a: Words| Words(a.0, a.1 & !bits.clear ^ bits.flip))
        }
        Widen => lanes!(|a: u32| widen(a)),
        Narrow => baseline!(|wave, op, _| {
            let mut halves = [f16::ZERO; LANES];
            halves.convert_from_f32_slice(bytemuck::cast_slice(&wave.read_rows(&op.src[0])[0].0));
            wave.write_row(op.dst, &Row::from_fn(|lane| halves[lane].to_bits().into()));
            Flow::Next
        }),
        NarrowByMode => lanes_baseline!(|a: f32, mode: Mode| {
            let half = narrow(a, mode.rounding(Type::F16));
            let has_overflowed = a.is_finite() && half & !F16_SIGN == F16_EXPONENT;
            // The largest finite number comes just before infinity.
            if has_overflowed && mode.contains(Mode::FP16_OVERFLOW) {
                half - 1
            } else {
                half
            }
        }),
        Flush(Type::F16) => lanes_baseline!(|a: u32| (if a & F16_EXPONENT == 0 {
            a & F16_SIGN
        } else {
            a
        }) as u16),
        Flush(Type::F32) => lanes!(|a: f32| a.flushed()),
        Flush(_) => lanes!(|a: f64| a.flushed()),
        Clamp(Type::F64) => lanes_baseline!(|a: f64, mode: Mode| real::clamp(a, mode)),
        Clamp(_) => lanes!(|a: f32, mode: Mode| real::clamp(a, mode)),

        // Beyond the last register, v0 is read and nothing is written.
        ReadIndexed(_) => baseline!(|wave, op, _| {
            fields!(op, Modifier(ReadIndexed(operand)));
            let row = row_after(wave, op.src[0].index, index_offset(wave, operand).into());
            let row = usize::from(row.unwrap_or(TEMPORARY_ROWS));
            wave.rows.copy_within(row..row + 2, op.dst.into());
            Flow::Next
        }),
        WriteIndexed => baseline!(|wave, op, _| {
            write_after(
                wave,
                op.dst,
                index_offset(wave, IndexedOperand::Result).into(),
                &op.src[0],
            )
        }),
        ReadRelative => baseline!(|wave, op, _| {
            let row =
                row_after(wave, op.src[0].index, wave.read32(&op.src[1])).unwrap_or(TEMPORARY_ROWS);
            wave.rows[usize::from(op.dst)] = wave.rows[usize::from(row)];
            Flow::Next
        }),
        WriteRelative => {
            baseline!(|wave, op, _| write_after(wave, op.dst, wave.read32(&op.src[1]), &op.src[0]))
        }
    }
}

/// What M0 adds to the number of an operand while indexing is on.
pub fn index_offset(wave: &Wave, operand: IndexedOperand) -> u16 {
    let is_indexed = BitField::new(
        IndexedOperand::M0_OPERANDS.offset + operand.position() as u32,
        1,
    );
    if is_indexed.extract(wave.m0()) == 0 {
        0
    } else {
        IndexedOperand::M0_INDEX.extract(wave.m0()) as u16
    }
}

/// The row that lies `distance` after `first`, if the wave has it.
fn row_after(wave: &Wave, first: u16, distance: u32) -> Option<u16> {
    let row = usize::from(first) + distance as usize;
    (row + 1 < wave.rows.len()).then_some(row as u16)
}

fn write_after(wave: &mut Wave, first: u16, distance: u32, source: &Operand) -> Flow {
    if let Some(row) = row_after(wave, first, distance) {
        let values = wave.read_rows(source)[0];
        wave.write_row(row, &values);
    }
    Flow::Next
}
