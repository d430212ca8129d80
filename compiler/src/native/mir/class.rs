//! The classes of registers, and the two kinds of edge that their values flow along.

use std::ops::{Index, IndexMut};

use wavekit_isa::Register;

use crate::native::lir::{AsmPlace, Assembly};
use crate::native::machine::Machine;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum RegClass {
    /// SGPRs.
    Scalar,
    /// VGPRs.
    Vector,
    /// AGPRs.
    Accumulator,
    /// VGPRs that are written in the inactive lanes too. See `isel::whole_wave`.
    WholeWave,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum EdgeKind {
    /// Where the wave goes next.
    Wave,
    /// Where one lane runs next.
    Lane,
}

impl RegClass {
    pub const ALL: [RegClass; 4] = [
        RegClass::Scalar,
        RegClass::Vector,
        RegClass::Accumulator,
        RegClass::WholeWave,
    ];

    pub fn of(register: Register) -> RegClass {
        if register.is_accumulator() {
            RegClass::Accumulator
        } else if register.is_vector() {
            RegClass::Vector
        } else {
            RegClass::Scalar
        }
    }

    pub fn edges(self) -> EdgeKind {
        match self {
            RegClass::Scalar => EdgeKind::Wave,
            _ => EdgeKind::Lane,
        }
    }

    pub fn register(self, index: u16) -> Register {
        match self {
            RegClass::Scalar => Register::sgpr(index),
            RegClass::Vector | RegClass::WholeWave => Register::vgpr(index),
            RegClass::Accumulator => Register(Register::A0.0 + index),
        }
    }

    /// What the first register of a tuple must be a multiple of.
    pub fn alignment(self, machine: Machine, words: u8) -> u8 {
        let most = match self {
            RegClass::Scalar => 4,
            _ if machine.aligns_vector_tuples() => 2,
            _ => 1,
        };
        words.min(most).next_power_of_two()
    }
}

impl Assembly {
    /// That of the registers which hold an operand.
    pub fn class_of(&self, place: AsmPlace) -> RegClass {
        match place {
            AsmPlace::Scalar
            | AsmPlace::Special(_)
            | AsmPlace::Saved(_)
            | AsmPlace::Immediate(_)
            | AsmPlace::Symbol(_) => RegClass::Scalar,
            AsmPlace::Vector => RegClass::Vector,
            AsmPlace::Accumulator => RegClass::Accumulator,
            AsmPlace::Fixed(register) => RegClass::of(register),
            AsmPlace::Tied(output) => self.class_of(self.outputs[usize::from(output)].place),
        }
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

table!(PerClass, RegClass, 4);
table!(PerEdgeKind, EdgeKind, 2);

impl<T> PerClass<T> {
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }
}
