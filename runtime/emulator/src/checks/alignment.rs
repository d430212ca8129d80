//! The check that the address of an access is a multiple of its size.

use super::finding::Mistake;
use super::reporter::{Details, Occurrence, Reporter, kind_of, place_of};
use super::selection::Checks;
use crate::execute::{MemoryAccess, Space};
use crate::state::row::mask_where;
use wavekit_isa::{Flags, Info};

/// Compilers gather scalars, and the words of a stack, into accesses of any size.
const WORD_BYTES: u32 = 4;

pub fn check(reporter: &mut Reporter, access: &MemoryAccess, info: &Info) {
    let size = access.transfer.size();
    // Two words that happen to be neighbours may be moved as one.
    let has_two_addresses = info.has(Flags::TWO_ADDRESSES);
    let alignment = match access.space {
        Space::BeyondLds | Space::Nowhere { .. } => return,
        Space::Private => size.min(WORD_BYTES),
        _ if access.is_scalar || has_two_addresses || !size.is_power_of_two() => {
            size.min(WORD_BYTES)
        }
        _ => size,
    };
    let address = |lane: usize| {
        access
            .address(lane)
            .wrapping_add(access.dropped_bytes.into())
    };
    let lanes = access.lanes & mask_where(|lane| address(lane) as u32 & (alignment - 1) != 0);
    if lanes != 0 {
        let launch = reporter.launch;
        reporter.report(Occurrence::new(Checks::MISALIGNED, lanes, None), |lane| {
            Details {
                mistake: Mistake::Misaligned {
                    access: kind_of(access),
                    size,
                    alignment,
                },
                place: Some(place_of(launch, access, address(lane))),
                earlier: None,
            }
        });
    }
}
