//! The numbers that a Rust type holds.

use std::any::TypeId;

use half::{bf16, f16};
use wavekit_formats::NumberType;

/// Known for a number, and for an array of as many as a vector can have. Anything else is taken as
/// bytes.
#[inline]
pub(crate) fn numbers_in<T: 'static>() -> Option<NumberType> {
    use NumberType::*;
    let types = [
        (is_made_of::<T, u8>(), U8),
        (is_made_of::<T, i8>(), I8),
        (is_made_of::<T, u16>(), U16),
        (is_made_of::<T, i16>(), I16),
        (is_made_of::<T, u32>(), U32),
        (is_made_of::<T, i32>(), I32),
        (is_made_of::<T, u64>(), U64),
        (is_made_of::<T, i64>(), I64),
        (is_made_of::<T, usize>(), U64),
        (is_made_of::<T, isize>(), I64),
        (is_made_of::<T, f16>(), F16),
        (is_made_of::<T, bf16>(), Bf16),
        (is_made_of::<T, f32>(), F32),
        (is_made_of::<T, f64>(), F64),
    ];
    types
        .into_iter()
        .find_map(|(is_that, number)| is_that.then_some(number))
}

#[inline]
fn is_made_of<T: 'static, Number: 'static>() -> bool {
    let whole = TypeId::of::<T>();
    whole == TypeId::of::<Number>()
        || whole == TypeId::of::<[Number; 2]>()
        || whole == TypeId::of::<[Number; 3]>()
        || whole == TypeId::of::<[Number; 4]>()
        || whole == TypeId::of::<[Number; 8]>()
        || whole == TypeId::of::<[Number; 16]>()
}
