//! The classes of registers, and the two kinds of edge that their values flow along.

use std::ops::{Index, IndexMut};

use wavekit_isa::Register;

use crate::native::machine::Machine;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum RegClass {
    /// SGPRs.
    Scalar,
    /// VGPRs.
    Vector,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum EdgeKind {
    /// Where the wave goes next.
    Wave,
    /// Where one lane runs next.
    Lane,
}

impl RegClass {
    pub fn of(register: Register) -> RegClass {
        if register.is_vector() {
            RegClass::Vector
        } else {
            RegClass::Scalar
        }
    }

    pub fn edges(self) -> EdgeKind {
        match self {
            RegClass::Scalar => EdgeKind::Wave,
            RegClass::Vector => EdgeKind::Lane,
        }
    }

    pub fn register(self, index: u16) -> Register {
        match self {
            RegClass::Scalar => Register::sgpr(index),
            RegClass::Vector => Register::vgpr(index),
        }
    }

    /// What the first register of a tuple must be a multiple of.
    pub fn alignment(self, machine: Machine, words: u8) -> u8 {
        let most = match self {
            RegClass::Scalar => 4,
            RegClass::Vector if machine.aligns_vector_tuples() => 2,
            RegClass::Vector => 1,
        };
        words.min(most).next_power_of_two()
    }
}

/// Declares a small table with an entry for each variant of an enum.
macro_rules! table {
    ($name:ident, $key:ty, $length:literal) => {
        #[derive(Clone, Default)]
        pub(crate) struct $name<T>([T; $length]);

        impl<T> Index<$key> for $name<T> {
            type Output = T;

            fn index(&self, key: $key) -> &T {
                &self.0[key as usize]
            }
        }

        impl<T> IndexMut<$key> for $name<T> {
            fn index_mut(&mut self, key: $key) -> &mut T {
                &mut self.0[key as usize]
            }
        }
    };
}

table!(PerClass, RegClass, 2);
table!(PerEdgeKind, EdgeKind, 2);
