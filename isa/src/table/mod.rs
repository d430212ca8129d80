//! The instruction table. A row reads
//!
//! ```text
//! mnemonic (sources) -> (results) [opcode by generation] properties;
//! ```
//!
//! An opcode holds for one generation (`Gfx9: 1`) or a range of them (`Gfx10..Gfx12: 3`). Each file adds its rows to
//! those that it was handed and passes them on, so that one enum can be declared from all of them.

mod compare;
mod lds;
mod memory;
mod scalar;
mod vector;

use crate::Generation;
use crate::info::words::*;
use crate::info::{Format, Info, Type};
use compare::compare_rows;
use lds::lds_rows;
use memory::memory_rows;
use scalar::scalar_rows;
use std::collections::HashMap;
use std::fmt;
use std::sync::{LazyLock, OnceLock};
use vector::vector_rows;

macro_rules! declare {
    ([] $($format:ident { $(
        $name:ident ($($source:ident),*) -> ($($result:ident),*)
        [$($first:ident $(..$last:ident)?: $code:literal),*] $($property:expr),*;
    )* })*) => {
        /// An operation, by its mnemonic in AMD's manuals.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u16)]
        pub enum Opcode { $($($name,)*)* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$($(Opcode::$name,)*)*];
        }

        static TABLE: [Info; Opcode::ALL.len()] = [$($(
            Info::row(
                stringify!($name),
                Format::$format,
                &[$(Type::$source),*],
                &[$(Type::$result),*],
                &[$((&[Generation::$first $(, Generation::$last)?], $code)),*],
                &[$($property),*],
            ),
        )*)*];
    };
}

scalar_rows!([vector_rows compare_rows memory_rows lds_rows declare]);

impl Opcode {
    #[inline]
    pub fn info(self) -> &'static Info {
        &TABLE[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub fn from_name(name: &str) -> Option<Opcode> {
        static BY_NAME: LazyLock<HashMap<&str, Opcode>> =
            LazyLock::new(|| Opcode::ALL.iter().map(|&opcode| (opcode.name(), opcode)).collect());
        BY_NAME.get(name).copied()
    }

    /// The operation that `code` selects in instructions of `format`.
    pub(crate) fn from_code(generation: Generation, format: Format, code: u16) -> Option<Opcode> {
        type ByCode = Vec<Vec<Option<Opcode>>>;
        static BY_CODE: [OnceLock<ByCode>; Info::GENERATIONS] = [const { OnceLock::new() }; _];
        let by_code = BY_CODE[generation as usize].get_or_init(|| {
            let mut by_code = vec![Vec::new(); Format::COUNT];
            for &opcode in Opcode::ALL {
                if let Some(code) = opcode.info().code(generation).map(usize::from) {
                    let codes = &mut by_code[opcode.info().format as usize];
                    codes.resize(codes.len().max(code + 1), None);
                    codes[code] = Some(opcode);
                }
            }
            by_code
        });
        *by_code[format as usize].get(usize::from(code))?
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
