//! Vector comparisons.

use super::real::{Real, SMALLEST_NORMAL_F16, class};
use crate::execute::lanes::{lanes, lanes_baseline};
use crate::execute::op::Routine;
use crate::uop::{Compared, Relation};
use wavekit_isa::Type;

pub fn comparison(relation: Relation, ty: Compared) -> Routine {
    macro_rules! integers {
        ($ty:ty) => {
            match relation {
                Relation::Equal => lanes!(|a: $ty, b: $ty| a == b),
                Relation::Less => lanes!(|a: $ty, b: $ty| a < b),
                _ => unreachable!("integers need only these two"),
            }
        };
    }
    macro_rules! floats {
        ($ty:ty) => {
            match relation {
                Relation::Ordered => lanes!(|a: $ty, b: $ty| !a.is_nan() & !b.is_nan()),
                Relation::LessOrGreater => lanes!(|a: $ty, b: $ty| (a < b) | (b < a)),
                Relation::Equal => lanes!(|a: $ty, b: $ty| a == b),
                Relation::LessOrEqual => lanes!(|a: $ty, b: $ty| a <= b),
                Relation::Less => lanes!(|a: $ty, b: $ty| a < b),
                Relation::Never => NEVER,
            }
        };
    }
    const NEVER: Routine = lanes_baseline!(|_a: u32| false);
    match ty {
        _ if relation == Relation::Never => NEVER,
        Compared::F64 => floats!(f64),
        Compared::F32 | Compared::F16 => floats!(f32),
        Compared::I64 => integers!(i64),
        Compared::U64 => integers!(u64),
        Compared::I32 => integers!(i32),
        Compared::U32 => integers!(u32),
    }
}

pub fn classification(ty: Type) -> Routine {
    match ty {
        Type::F16 => {
            lanes_baseline!(|a: f32, classes: u32| class(a, SMALLEST_NORMAL_F16) & classes != 0)
        }
        Type::F32 => lanes!(|a: f32, classes: u32| class(a, f32::MIN_NORMAL) & classes != 0),
        _ => lanes!(|a: f64, classes: u32| class(a, f64::MIN_NORMAL) & classes != 0),
    }
}
