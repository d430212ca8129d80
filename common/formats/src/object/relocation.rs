use std::fmt;

use super::SymbolId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationKind,
    pub symbol: SymbolId,
    pub addend: i64,
}

macro_rules! relocation_kinds {
    ($($(#[$doc:meta])* $variant:ident = $number:literal $name:literal $size:literal;)*) => {
        /// S is the symbol's address, A the addend, P the address of the field, and G that of the
        /// symbol's GOT entry.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum RelocationKind {
            $($(#[$doc])* $variant = $number,)*
        }

        impl RelocationKind {
            pub fn from_number(number: u32) -> Option<RelocationKind> {
                match number {
                    $($number => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// By a name such as `R_AMDGPU_ABS32`.
            pub fn from_name(name: &str) -> Option<RelocationKind> {
                match name.strip_prefix("R_AMDGPU_")? {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The size of the field in bytes.
            pub fn size(self) -> usize {
                match self {
                    $(Self::$variant => $size,)*
                }
            }
        }

        impl fmt::Display for RelocationKind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => concat!("R_AMDGPU_", $name),)*
                })
            }
        }
    };
}

relocation_kinds! {
    /// Changes nothing. Assembly can ask for it, and the reader of objects drops it.
    None = 0 "NONE" 0;
    /// The low half of S + A.
    Abs32Lo = 1 "ABS32_LO" 4;
    Abs32Hi = 2 "ABS32_HI" 4;
    Abs64 = 3 "ABS64" 8;
    /// S + A - P.
    Rel32 = 4 "REL32" 4;
    Rel64 = 5 "REL64" 8;
    Abs32 = 6 "ABS32" 4;
    /// G + A - P.
    GotPcRel = 7 "GOTPCREL" 4;
    GotPcRel32Lo = 8 "GOTPCREL32_LO" 4;
    GotPcRel32Hi = 9 "GOTPCREL32_HI" 4;
    Rel32Lo = 10 "REL32_LO" 4;
    Rel32Hi = 11 "REL32_HI" 4;
    /// The load address + A. Only in linked code objects.
    Relative64 = 13 "RELATIVE64" 8;
    /// (S + A - P - 4) / 4: the distance of a branch.
    Rel16 = 14 "REL16" 2;
}

impl RelocationKind {
    pub fn uses_got(self) -> bool {
        matches!(
            self,
            Self::GotPcRel | Self::GotPcRel32Lo | Self::GotPcRel32Hi
        )
    }

    /// Whether P is taken off the value.
    pub fn is_relative(self) -> bool {
        self.uses_got()
            || matches!(
                self,
                Self::Rel32 | Self::Rel64 | Self::Rel32Lo | Self::Rel32Hi | Self::Rel16
            )
    }

    /// Stores this kind's part of `value` at the start of `field`. Returns false where it does not
    /// fit.
    #[must_use]
    pub fn store(self, field: &mut [u8], value: u64) -> bool {
        let signed = value as i64;
        let (part, fits) = match self {
            Self::Abs32Hi | Self::Rel32Hi | Self::GotPcRel32Hi => (value >> 32, true),
            Self::Abs32 => (
                value,
                u32::try_from(value).is_ok() || i32::try_from(signed).is_ok(),
            ),
            Self::Rel32 | Self::GotPcRel => (value, i32::try_from(signed).is_ok()),
            Self::Rel16 => {
                let words = signed.saturating_sub(4) / 4;
                (words as u64, i16::try_from(words).is_ok())
            }
            _ => (value, true),
        };
        field[..self.size()].copy_from_slice(&part.to_le_bytes()[..self.size()]);
        fits
    }
}
