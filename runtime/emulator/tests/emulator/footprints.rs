//! What a dispatch tells of the memory that it has used.

use crate::rig::{DATA, PROCESSOR, Rig};
use std::ops::Range;
use wavekit_emulator::{AccessKind, Emulator, Footprint};

/// Of 128 work-items that run `access` with `stride` times their number in v1.
fn footprint(stride: u32, access: &str) -> Footprint {
    let mut rig = Rig::new(&format!("v_mul_u32_u24 v1, {stride}, v0\n{access}"))
        .grid([128, 1, 1], [128, 1, 1]);
    let outcome = rig.run_on(Emulator::new(PROCESSOR).unwrap()).unwrap();
    outcome.footprint.unwrap()
}

fn offsets(footprint: &Footprint, access: AccessKind) -> Vec<Range<u64>> {
    let extents = footprint.extents(access).into_iter();
    extents
        .map(|extent| extent.addresses.start - DATA..extent.addresses.end - DATA)
        .collect()
}

#[test]
fn a_footprint_is_exact_to_the_byte() {
    let loads = footprint(16, "global_load_dwordx4 v[4:7], v1, s[4:5] offset:4");
    assert_eq!(offsets(&loads, AccessKind::Read), vec![4..2052; 1]);
    assert_eq!(offsets(&loads, AccessKind::Write), []);
    let stores = footprint(3, "global_store_short v1, v0, s[4:5]");
    let expected = Vec::from_iter((0..128).map(|item| 3 * item..3 * item + 2));
    assert_eq!(offsets(&stores, AccessKind::Write), expected);
}

#[test]
fn footprints_conflict_where_one_writes_what_the_other_uses() {
    let even = footprint(2, "global_store_byte v1, v0, s[4:5]");
    let odd = footprint(2, "global_store_byte v1, v0, s[4:5] offset:1");
    let loads = footprint(4, "global_load_dword v2, v1, s[4:5] offset:200");
    let sums = footprint(4, "global_atomic_add v1, v0, s[4:5]");
    assert!(even.conflicts(&odd).is_empty());
    assert!(loads.conflicts(&loads).is_empty());
    assert!(sums.conflicts(&sums).is_empty());
    assert_eq!(sums.conflicts(&loads).len(), 1);
    let [conflict] = &odd.conflicts(&loads)[..] else {
        panic!("one pair of instructions")
    };
    assert_eq!(conflict.own.address, DATA + 201);
    assert_eq!(conflict.own.site.work_item, [100, 0, 0]);
    assert_eq!(conflict.other.site.work_item, [0, 0, 0]);

    let copy = |start, access| {
        loads
            .conflicts_with_range(DATA + start..DATA + 999, access)
            .len()
    };
    assert_eq!(copy(711, AccessKind::Write), 1);
    assert_eq!(copy(712, AccessKind::Write), 0);
    assert_eq!(copy(0, AccessKind::Read), 0);
}
