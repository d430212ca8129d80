//! Accesses whose addresses are no multiples of their sizes.

use crate::rig::Rig;
use wavekit_emulator::{Checks, Mistake};

#[test]
fn misaligned_accesses_are_reported_on_request() {
    for (access, expected) in [
        ("global_load_ubyte v2, v1, s[4:5] offset:1", None),
        ("global_load_ushort v2, v1, s[4:5] offset:1", Some(2)),
        ("global_store_dword v1, v1, s[4:5] offset:2", Some(4)),
        ("global_load_dwordx3 v[2:4], v1, s[4:5] offset:4", None),
        ("global_load_dwordx4 v[2:5], v1, s[4:5] offset:8", Some(16)),
        ("global_load_dwordx4 v[2:5], v1, s[4:5] offset:16", None),
        ("ds_write_b64 v1, v[0:1] offset:4", Some(8)),
        ("ds_write2_b32 v1, v0, v0 offset0:1 offset1:2", None),
        ("s_load_dwordx4 s[20:23], s[4:5], 4", None),
        ("s_load_dword s20, s[4:5], 1", Some(4)),
    ] {
        let found = |checks| {
            Rig::new(&format!("v_lshlrev_b32 v1, 4, v0\n{access}"))
                .grid([8, 1, 1], [8, 1, 1])
                .found(checks)
        };
        let alignment = found(Checks::MISALIGNED)
            .first()
            .map(|finding| match finding.mistake {
                Mistake::Misaligned { alignment, .. } => alignment,
                ref other => panic!("{other:?}"),
            });
        assert_eq!(alignment, expected, "{access}");
        assert!(found(Checks::ALL).is_empty(), "{access}");
    }
}
