//! The check that an access stays within its data. Leaving the pages around that is a fault, with or without it.

use super::{Details, Fact, Scene, Space, Touch};
use crate::lanes::{keep_lanes, lanes_of};
use crate::{Access, Checks, Contents, Part};

/// An LDS offset that is this far from 0 or further, either way, is no overrun. Hand-written kernels use such offsets to
/// switch lanes off and to clear registers.
const FAR_FROM_LDS: u32 = 1 << 20;

/// Whether other lanes are in the variable that ends where these constants begin.
fn overruns(touch: &Touch, contents: &Contents, constants: &Part) -> bool {
    let before = contents.part_near(constants.addresses.start.saturating_sub(1));
    let before = before.filter(|before| before.is_object && before.addresses.end == constants.addresses.start);
    before.is_some_and(|before| lanes_of(touch.lanes).any(|lane| before.addresses.contains(&touch.address(lane))))
}

/// The last bytes of a load, which lie outside its data in these lanes. It is a finding once they are used.
#[derive(Clone, Copy, Default)]
pub struct Overhang {
    pub bytes: u32,
    pub lanes: u64,
}

/// Compilers widen scalar loads, and those of three elements, where alignment shows that this cannot fault.
fn may_be_widened(touch: &Touch, address: u64) -> bool {
    let Touch { transfer, is_scalar, .. } = touch;
    let is_aligned_vector = transfer.words > 1 && transfer.stride == 4 && address.is_multiple_of(8);
    !transfer.writes() && (*is_scalar || is_aligned_vector)
}

pub fn check(scene: &mut Scene, touch: &Touch, contents: Option<&Contents>) -> Overhang {
    let (packet, span) = (&scene.launch.packet, u64::from(touch.transfer.span()));
    let (whole, what) = match (touch.space, contents) {
        (Space::Lds | Space::BeyondLds, _) => (packet.group_segment_size, "the work-group's LDS"),
        (Space::Private, _) => (packet.private_segment_size, "the work-item's private memory"),
        (_, Some(_)) => (0, "any buffer or variable"),
        (_, None) => return Overhang::default(),
    };
    let mut part = &Part::buffer(0..whole.into());
    let (mut outside, mut constant, mut overhang) = (0, 0, Overhang::default());
    let lanes = match touch.space {
        Space::BeyondLds => {
            keep_lanes(touch.lanes, |lane| touch.offsets[lane].cast_signed().unsigned_abs() < FAR_FROM_LDS)
        }
        _ => touch.lanes,
    };
    for lane in lanes_of(lanes) {
        let address = touch.address(lane);
        if !part.addresses.contains(&address) {
            part = contents.and_then(|contents| contents.part_near(address)).unwrap_or(part);
        }
        if !part.addresses.contains(&address)
            || !part.is_object && contents.is_some_and(|contents| overruns(touch, contents, part))
        {
            outside |= 1 << lane;
        } else if let bytes @ 1.. = (address + span).saturating_sub(part.addresses.end) as u32 {
            // A vector that has been widened has gained no more than a quarter of its size.
            let is_slight = touch.is_scalar || 4 * u64::from(bytes) <= span;
            if may_be_widened(touch, address) && is_slight && [0, bytes].contains(&overhang.bytes) {
                overhang = Overhang { bytes, lanes: overhang.lanes | 1 << lane };
            } else {
                outside |= 1 << lane;
            }
        } else if part.access == Access::ReadOnly && touch.transfer.writes() {
            constant |= 1 << lane;
        }
    }
    for (lanes, words) in [(outside, ["that is not within", what]), (constant, ["to", "read-only memory"])] {
        if lanes != 0 {
            scene.report(Fact::new(Checks::BOUNDS, lanes, None), |scene, lane| Details {
                summary: format!("{} {}", touch.action(), words.join(" ")),
                place: Some(touch.place(scene.launch, touch.address(lane))),
                earlier: None,
            });
        }
    }
    overhang
}
