//! Where virtual registers are, and the moves between two such places.

use cranelift_entity::SecondaryMap;

use crate::native::mir::{Block, Move, Origin, RegClass, RegisterSet, Slice, Storage, VReg};

/// The virtual registers that are in registers at some point, with the first register of each.
pub(super) type Snapshot = Vec<(VReg, u16)>;

/// What the walk has decided, beyond the operands' registers.
#[derive(Default)]
pub(super) struct Outcome {
    /// Without the block's parameters.
    pub entries: SecondaryMap<Block, Snapshot>,
    pub exits: SecondaryMap<Block, Snapshot>,
    pub is_spilled: SecondaryMap<VReg, bool>,
    /// The registers that the function writes.
    pub changed: RegisterSet,
}

pub(super) fn place_of(snapshot: &Snapshot, vreg: VReg) -> Option<u16> {
    snapshot
        .iter()
        .find(|&&(other, _)| other == vreg)
        .map(|&(_, first)| first)
}

/// A word of a virtual register that is in registers from `first` on, or else in its slot.
pub(super) fn location(class: RegClass, vreg: VReg, first: Option<u16>, word: u8) -> Storage {
    first.map_or(Storage::Slot(vreg, word), |first| {
        Storage::Register(class.register(first + u16::from(word)))
    })
}

/// The moves that take `slice` from where its virtual register is to the place of `target`.
pub(super) fn moves_between(
    class: RegClass,
    slice: Slice,
    from: Option<u16>,
    target: VReg,
    to: Option<u16>,
) -> impl Iterator<Item = Move> {
    let ends = (0..slice.words).map(move |word| {
        (
            location(class, target, to, word),
            location(class, slice.vreg, from, slice.offset + word),
        )
    });
    ends.filter(|(to, from)| to != from).map(|(to, from)| Move {
        to,
        from: Origin::Storage(from),
    })
}
