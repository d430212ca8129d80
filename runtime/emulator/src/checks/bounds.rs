//! The check that an access stays within its data. Leaving the pages around that is a fault, with
//! or without this check.
//!
//! A compiler may load more than the source asks for, such as 16 bytes for a `float3`, where
//! alignment shows that this cannot fault. So a load that starts inside its data and ends outside
//! is not reported here. Its last bytes are an *overhang*, which `uninit` follows like unwritten
//! ones, and reports if they are used.
//!
//! A buffer instruction does nothing outside the range of its descriptor. Compilers switch lanes off
//! that way, with offsets such as 2^31. So only an access near the range is taken for a mistake.

use super::facts::InstFacts;
use super::finding::Mistake;
use super::reporter::{Details, Occurrence, Reporter, kind_of, place_of};
use super::selection::{Array, Checks, Layout};
use super::shadow::{Flaw, Flawed};
use crate::execute::{MemoryAccess, Pieces, Space};
use crate::memory::{Access, Contents, Part};
use crate::state::row::{keep_lanes, lanes_of};

/// An offset that is this far from LDS or from a descriptor's range is no overrun. Kernels use such
/// offsets to switch lanes off and to clear registers.
const FAR: u32 = 1 << 20;
/// Nor is one from here up, where a range that stands for "no limit" ends.
const FIRST_MASK_OFFSET: u32 = (1 << 31) - FAR;

/// Whether other lanes are in the variable that ends where these constants begin.
fn overruns(access: &MemoryAccess, contents: &Contents, constants: &Part) -> bool {
    let before = contents.part_near(constants.addresses.start.saturating_sub(1));
    let before = before
        .filter(|before| before.is_object && before.addresses.end == constants.addresses.start);
    before.is_some_and(|before| {
        lanes_of(access.lanes).any(|lane| before.addresses.contains(&access.address(lane)))
    })
}

/// Whether a compiler may have added the last `bytes`. It widens scalar loads, and aligned vectors
/// of three elements, which gain no more than a quarter of their size.
fn may_be_widened(access: &MemoryAccess, address: u64, bytes: u32) -> bool {
    let MemoryAccess {
        transfer,
        is_scalar,
        ..
    } = access;
    let is_aligned_vector = transfer.words > 1 && transfer.stride == 4 && address.is_multiple_of(8);
    !transfer.writes() && (*is_scalar || is_aligned_vector && bytes <= transfer.span() / 4)
}

/// Checks lanes that are outside a descriptor's range of so many bytes. A load past the end is an
/// overhang, since compilers also load first and choose afterwards.
pub fn check_range(reporter: &mut Reporter, access: &MemoryAccess, range: u32) -> Flawed {
    // An empty range switches the whole access off.
    let lanes = if range == 0 { 0 } else { access.lanes };
    let size = access.transfer.size();
    // An offset of all ones is a mask too, unless it is where the element before the first lies.
    let before = keep_lanes(lanes, |lane| {
        (size..FAR).contains(&access.offsets[lane].wrapping_neg())
    });
    let end_of_near = range.saturating_add(FAR).min(FIRST_MASK_OFFSET);
    let after = keep_lanes(lanes, |lane| access.offsets[lane] < end_of_near);
    let (outside, overhanging) = if access.transfer.writes() {
        (before | after, 0)
    } else {
        (before, after)
    };
    if outside != 0 {
        let launch = reporter.launch;
        reporter.report(Occurrence::new(Checks::BOUNDS, outside, None), |lane| {
            Details {
                mistake: Mistake::OutsideRange {
                    access: kind_of(access),
                    size,
                },
                place: Some(place_of(launch, access, access.address(lane))),
                earlier: None,
            }
        });
    }
    Flawed {
        flaw: Flaw::Outside,
        bytes: size.max(4),
        lanes: overhanging,
    }
}

/// LDS or private memory, as the parts between its gaps.
pub struct LocalMemory<'a> {
    contents: Contents,
    layout: &'a Layout,
}

impl LocalMemory<'_> {
    pub fn new(size: u32, layout: &Layout) -> LocalMemory<'_> {
        let mut gaps = Vec::from_iter(layout.gaps.iter().filter(|gap| !gap.is_empty()));
        gaps.sort_by_key(|gap| gap.start);
        let mut parts = Vec::new();
        let mut start = 0;
        for gap in gaps.into_iter().chain([&(size..size)]) {
            let end = gap.start.min(size);
            parts.push(Part::buffer(start.min(end).into()..end.into()));
            start = gap.end.max(start);
        }
        LocalMemory {
            contents: Contents::new(parts),
            layout,
        }
    }

    /// The array that these bytes have overrun, if they reach a gap.
    fn overrun_array(&self, start: u64, span: u64) -> Option<&Array> {
        let end = start + span;
        let Layout { arrays, gaps } = self.layout;
        gaps.iter()
            .find(|gap| start < gap.end.into() && end > gap.start.into())?;
        arrays.iter().min_by_key(|array| {
            let before = u64::from(array.bytes.start).saturating_sub(start);
            before.max(end.saturating_sub(array.bytes.end.into()))
        })
    }
}

/// `contents` are those of an access to device memory, and `local` is the memory of any other.
#[inline]
pub fn check(
    reporter: &mut Reporter,
    access: &MemoryAccess,
    facts: &InstFacts,
    contents: Option<&Contents>,
    local: Option<&LocalMemory>,
) -> Flawed {
    let Some(contents) = contents.or(local.map(|local| &local.contents)) else {
        return Flawed::default();
    };
    let hull = access.hull();
    let holds_all_lanes = |part: &Part| {
        part.addresses.start <= hull.start
            && hull.end <= part.addresses.end
            && (part.is_object || !overruns(access, contents, part))
            && (part.access == Access::ReadWrite || !access.transfer.writes())
    };
    if contents.part_near(hull.start).is_some_and(holds_all_lanes) {
        return Flawed::default();
    }
    check_lanes(reporter, access, facts, contents, local)
}

#[inline(never)]
fn check_lanes(
    reporter: &mut Reporter,
    access: &MemoryAccess,
    facts: &InstFacts,
    contents: &Contents,
    local: Option<&LocalMemory>,
) -> Flawed {
    let launch = reporter.launch;
    let lanes = match access.space {
        Space::BeyondLds => keep_lanes(access.lanes, |lane| {
            access.offsets[lane].cast_signed().unsigned_abs() < FAR
        }),
        _ => access.lanes,
    };
    // The words of an instruction such as `ds_read2_b32` may lie in two arrays, with a gap between.
    let pieces = Pieces::of(&access.transfer);
    let span = u64::from(pieces.size);
    let first_outside = |lane: usize| {
        let is_inside = |&start: &u64| {
            let part = contents.part_near(start);
            part.is_some_and(|part| {
                part.addresses.start <= start && start + span <= part.addresses.end
            })
        };
        let first = access.address(lane);
        let mut starts = (0..pieces.count).map(|piece| first + u64::from(piece * pieces.stride));
        starts
            .find(|start| pieces.count == 1 || !is_inside(start))
            .unwrap_or(first)
    };
    // The part that the last lane was in, and the next probably is.
    let mut part = &Part::buffer(0..0);
    let mut outside = 0;
    let mut to_constants = 0;
    let mut overhang = Flawed::default();
    for lane in lanes_of(lanes) {
        let address = first_outside(lane);
        if !part.addresses.contains(&address) {
            part = contents.part_near(address).unwrap_or(part);
        }
        if !part.addresses.contains(&address) || !part.is_object && overruns(access, contents, part)
        {
            outside |= 1 << lane;
        } else if let bytes @ 1.. = (address + span).saturating_sub(part.addresses.end) as u32 {
            // An atomic on 8 or 16 bits swaps the whole word around them, and keeps the rest.
            if facts.compares_and_swaps && span == 4 && address.is_multiple_of(4) {
                continue;
            }
            if may_be_widened(access, address, bytes)
                && (overhang.lanes == 0 || overhang.bytes == bytes)
            {
                overhang = Flawed {
                    flaw: Flaw::Outside,
                    bytes,
                    lanes: overhang.lanes | 1 << lane,
                };
            } else {
                outside |= 1 << lane;
            }
        } else if part.access == Access::ReadOnly && access.transfer.writes() {
            to_constants |= 1 << lane;
        }
    }

    let size = access.transfer.size();
    let place = |lane: usize| place_of(launch, access, first_outside(lane));
    if outside != 0 {
        reporter.report(Occurrence::new(Checks::BOUNDS, outside, None), |lane| {
            let memory = place(lane).address_space();
            let array = local.and_then(|local| local.overrun_array(first_outside(lane), span));
            let access = kind_of(access);
            Details {
                mistake: match array {
                    Some(Array { name, bytes }) => Mistake::OutsideArray {
                        access,
                        size,
                        memory,
                        array: name.clone(),
                        array_size: bytes.len() as u32,
                    },
                    None => Mistake::OutOfBounds {
                        access,
                        size,
                        memory,
                    },
                },
                place: Some(place(lane)),
                earlier: None,
            }
        });
    }
    if to_constants != 0 {
        reporter.report(
            Occurrence::new(Checks::BOUNDS, to_constants, None),
            |lane| Details {
                mistake: Mistake::WriteToConstant {
                    access: kind_of(access),
                    size,
                },
                place: Some(place(lane)),
                earlier: None,
            },
        );
    }
    overhang
}
