//! The `target datalayout` of a module, held against the one that AMDGPU has.
//!
//! A layout is a list of entries such as `p3:32:32` or `i64:64`: a type, and its size and alignment
//! in bits. Only what is written counts. For the rest the target's own holds, as it does in LLVM's
//! tests, which often write just `A5`.

use crate::{Location, Space, Types};

/// The one entry that we obey although LLVM 22 lacks it. Without it no integer is aligned to more
/// than 8 bytes.
const ALIGNED_I128: &str = "i128:128";

#[derive(Clone, Default)]
pub struct DataLayout {
    pub location: Location,
    /// The entries that lay data out otherwise than LLVM 22's AMDGPU target does.
    pub differences: Vec<String>,
}

impl DataLayout {
    /// `space_of` gives the meaning of the text's address space numbers.
    pub fn read(text: &str, location: Location, space_of: impl Fn(u32) -> Space) -> DataLayout {
        let entries = text.split('-').filter(|entry| !entry.is_empty());
        let differences = entries.filter(|entry| agrees(entry, &space_of) != Some(true));
        DataLayout {
            location,
            differences: differences.map(str::to_owned).collect(),
        }
    }

    /// The first difference that we cannot obey and that may matter to these types. LLVM 24 gives
    /// sizes to address spaces that few modules use.
    pub fn conflict(&self, types: &Types) -> Option<&str> {
        let is_for_unused_space = |entry: &str| {
            let number = entry
                .strip_prefix('p')
                .and_then(|rest| rest.split(':').next()?.parse().ok());
            number.is_some_and(|number| {
                number > Space::STRIDED_BUFFER.0 && !types.has_pointer_to(Space(number))
            })
        };
        let mut entries = self.differences.iter().map(String::as_str);
        entries.find(|entry| *entry != ALIGNED_I128 && !is_for_unused_space(entry))
    }

    pub fn aligns_i128(&self) -> bool {
        self.differences.iter().any(|entry| entry == ALIGNED_I128)
    }
}

/// None for an entry that is malformed or unknown.
fn agrees(entry: &str, space_of: impl Fn(u32) -> Space) -> Option<bool> {
    let (letter, rest) = entry.split_at_checked(1)?;
    let mut numbers = rest.split(':').map(|text| {
        if text.is_empty() {
            Some(0)
        } else {
            text.parse::<u32>().ok()
        }
    });
    let mut next = || numbers.next().flatten();
    Some(match letter {
        "E" => false,
        // Little-endian, then what only guides optimisers or is spelled out again at each use.
        "e" | "m" | "n" | "S" | "F" | "A" | "G" => true,
        "P" => next()? == 0,
        "p" => {
            let bits = space_of(next()?).pointer_bits();
            next()? == bits && next()? == bits.next_power_of_two()
        }
        "i" => next()?.checked_next_power_of_two()?.clamp(8, 64) == next()?,
        "f" | "v" => next()?.checked_next_power_of_two()? == next()?,
        "a" => next().and(next())? <= 8,
        _ => return None,
    })
}
