//! The instruction table. A row reads
//!
//! ```text
//! mnemonic (sources) -> (results) properties [opcode by instruction set];
//! ```
//!
//! An opcode holds for one instruction set or generation (`Gfx906: 1`, `Gfx9: 1`) or a range of
//! them (`Gfx8..Gfx90a: 3`). It may be `in` another format there, and `=` another name, and an MFMA
//! says how many `passes` it takes. `properties.rs` has the words for the properties.
//!
//! Some operations share an opcode, and differ by something else in the encoding: a load's `lds`
//! bit, or the two words before a scaled MFMA. The marked one has 0x100 added to its opcode.
//!
//! One row is one meaning, whatever it is called: the mnemonic is GFX9's where that has the
//! operation. Each file adds its rows to those that it was handed and passes them on, so that one
//! enum can be declared from all of them.

mod adapt;
mod aliases;
mod buffer;
mod compare;
mod conversions;
mod flat;
mod graphics;
mod lds;
mod matrix;
mod packed;
mod scalar;
mod vector;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::OnceLock;

use buffer::buffer_rows;
use compare::compare_rows;
use conversions::conversion_rows;
use flat::flat_rows;
use graphics::graphics_rows;
use lds::lds_rows;
use matrix::matrix_rows;
use packed::packed_rows;
use scalar::scalar_rows;
use vector::vector_rows;

use crate::generation::optional;
use crate::info::Encoding;
use crate::properties::*;
use crate::{Format, Info, InstructionSet, Type};

/// The first and last instruction set of each name that a row may use.
#[allow(non_upper_case_globals)]
mod sets {
    use crate::InstructionSet as Set;

    macro_rules! single {
        ($($name:ident)*) => { $(pub const $name: [Set; 2] = [Set::$name; 2];)* };
    }
    single!(Gfx6 Gfx7 Gfx900 Gfx904 Gfx906 Gfx908 Gfx90a Gfx942 Gfx950 Gfx1010 Gfx1011 Gfx1030 Gfx1150 Gfx12);
    pub const Gfx8: [Set; 2] = [Set::Gfx8, Set::Gfx810];
    pub const Gfx9: [Set; 2] = [Set::Gfx900, Set::Gfx950];
    pub const Gfx10: [Set; 2] = [Set::Gfx1010, Set::Gfx1030];
    pub const Gfx11: [Set; 2] = [Set::Gfx1100, Set::Gfx1150];
}

macro_rules! first {
    ($first:expr $(, $rest:expr)?) => {
        $first
    };
}

macro_rules! declare {
    ([] $($format:ident { $(
        $name:ident ($($source:ident),*) -> ($($result:ident),*) $($property:ident $(($($argument:expr),*))?),*
        [$($first:ident $(..$last:ident)?: $code:literal $(in $other_format:ident)? $(= $other_name:literal)?
           $(passes $passes:literal)?),*];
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
                &[$($property $(($($argument),*))?),*],
                &[$(Encoding {
                    sets: [sets::$first[0], first!($(sets::$last,)? sets::$first)[1]],
                    code: $code,
                    format: first!($(Format::$other_format,)? Format::$format),
                    name: optional!($($other_name)?),
                    passes: optional!($($passes)?),
                }),*],
            ),
        )*)*];
    };
}

scalar_rows!([
    vector_rows conversion_rows packed_rows matrix_rows compare_rows buffer_rows flat_rows lds_rows graphics_rows declare
]);

type LazyRow = OnceLock<Option<Box<Info>>>;

/// What is worked out from the table for one instruction set, each part when it is first needed.
struct Derived {
    /// By opcode. Only those in use are made, since a short run needs few.
    rows: OnceLock<Box<[LazyRow]>>,
    by_code: OnceLock<Vec<Vec<Option<Opcode>>>>,
    by_name: OnceLock<HashMap<Cow<'static, str>, Opcode>>,
}

static DERIVED: [Derived; InstructionSet::COUNT] = [const {
    Derived {
        rows: OnceLock::new(),
        by_code: OnceLock::new(),
        by_name: OnceLock::new(),
    }
}; _];

fn encodings(set: InstructionSet) -> impl Iterator<Item = (Opcode, &'static Encoding)> {
    Opcode::ALL
        .iter()
        .filter_map(move |&opcode| Some((opcode, opcode.info().encoding(set)?)))
}

impl Opcode {
    /// The row, with the format and the limits of gfx900 or else of the first that has it.
    /// [`Dialect::info`](crate::Dialect::info) gives those of another processor.
    #[inline]
    pub fn info(self) -> &'static Info {
        &TABLE[self as usize]
    }

    #[inline]
    pub(crate) fn info_in(self, set: InstructionSet) -> Option<&'static Info> {
        let rows = DERIVED[set as usize]
            .rows
            .get_or_init(|| Opcode::ALL.iter().map(|_| OnceLock::new()).collect());
        rows[self as usize]
            .get_or_init(|| self.info().adapted(self, set).map(Box::new))
            .as_deref()
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// By the name of its row. A search of the table costs a short run less than making an index
    /// would.
    pub fn from_name(name: &str) -> Option<Opcode> {
        TABLE
            .iter()
            .position(|row| row.name == name)
            .map(|index| Opcode::ALL[index])
    }

    /// The vector instruction that `llvm.amdgcn.NAME` is named after, which `set` may lack.
    pub fn from_intrinsic_in(set: InstructionSet, name: &str) -> Option<Opcode> {
        Opcode::from_name_in(set, &format!("v_{}", name.replace('.', "_")))
    }

    /// By its name in `set`, or else by an alias or the name of its row, as LLVM takes most older names.
    pub fn from_name_in(set: InstructionSet, name: &str) -> Option<Opcode> {
        let by_name = DERIVED[set as usize].by_name.get_or_init(|| {
            let own: Vec<_> = encodings(set)
                .filter(|(_, encoding)| !encoding.has_lds_bit())
                .collect();
            let rows = Opcode::ALL
                .iter()
                .map(|&opcode| (opcode.name().into(), opcode));
            let aliases = aliases::aliases(set, &own)
                .into_iter()
                .map(|(name, opcode)| (name.into(), opcode));
            let own = own
                .iter()
                .map(|&(opcode, encoding)| (encoding.name.unwrap_or(opcode.name()).into(), opcode));
            // The later ones take the place of the earlier.
            rows.chain(aliases).chain(own).collect()
        });
        by_name.get(name).copied()
    }

    /// The operation that `code` selects in instructions of `format`.
    #[inline]
    pub(crate) fn from_code(
        set: InstructionSet,
        format: Format,
        code: u16,
    ) -> Option<(Opcode, &'static Info)> {
        let by_code = DERIVED[set as usize].by_code.get_or_init(|| {
            let mut by_code = vec![Vec::new(); Format::COUNT];
            for (opcode, encoding) in encodings(set) {
                let codes = &mut by_code[encoding.format as usize];
                let code = usize::from(encoding.code);
                codes.resize(codes.len().max(code + 1), None);
                codes[code] = Some(opcode);
            }
            by_code
        });
        let opcode = (*by_code[format as usize].get(usize::from(code))?)?;
        Some((opcode, opcode.info_in(set)?))
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
