//! Vector comparisons. All sixteen conditions come from five, by swapping the sources and inverting the result.

use super::modifiers::widen;
use super::real::{Real, class};
use crate::lanes::{lanes, rare};
use crate::op::Routine;
use wavekit_isa::{Condition, Type};

pub struct Comparison {
    pub routine: Routine,
    pub swapped: bool,
    pub inverted: bool,
}

/// Compares sources of type `ty`. Those of 16 bits must have been widened.
pub fn comparison(mut condition: Condition, ty: Type, signed: bool) -> Comparison {
    const LESS: Condition = Condition::LESS;
    const EQUAL: Condition = Condition::EQUAL;
    const GREATER: Condition = Condition::GREATER;
    // Integers are never unordered, so they can treat it in whichever way leaves fewer relations.
    if !ty.is_float() {
        condition.set(Condition::UNORDERED, (condition - Condition::UNORDERED).iter().count() > 1);
    }
    let inverted = condition.contains(Condition::UNORDERED);
    let condition = if inverted { !condition } else { condition };
    let swapped = condition & (LESS | GREATER) == GREATER;
    let relations = [LESS, EQUAL, GREATER].map(|relation| condition.contains(relation));

    macro_rules! integers {
        ($ty:ty) => {
            if relations[1] { lanes!(|a: $ty, b: $ty| a == b) } else { lanes!(|a: $ty, b: $ty| a < b) }
        };
    }
    macro_rules! floats {
        ($ty:ty) => {
            match relations {
                [true, true, true] => lanes!(|a: $ty, b: $ty| !a.is_nan() & !b.is_nan()),
                [true, false, true] => lanes!(|a: $ty, b: $ty| (a < b) | (b < a)),
                [false, true, false] => lanes!(|a: $ty, b: $ty| a == b),
                [_, true, _] => lanes!(|a: $ty, b: $ty| a <= b),
                _ => lanes!(|a: $ty, b: $ty| a < b),
            }
        };
    }
    let routine = match (ty, signed) {
        _ if condition.is_empty() => rare!(|_a: u32| false),
        (Type::F64, _) => floats!(f64),
        (Type::F32 | Type::F16, _) => floats!(f32),
        (Type::I64, _) => integers!(i64),
        (Type::B64, _) => integers!(u64),
        (_, true) => integers!(i32),
        (_, false) => integers!(u32),
    };
    Comparison { routine, swapped, inverted }
}

pub fn classification(ty: Type) -> Routine {
    match ty {
        Type::F16 => rare!(|a: f32, classes: u32| class(a, widen(0x0400)) & classes != 0),
        Type::F32 => lanes!(|a: f32, classes: u32| class(a, f32::MIN_NORMAL) & classes != 0),
        _ => lanes!(|a: f64, classes: u32| class(a, f64::MIN_NORMAL) & classes != 0),
    }
}
