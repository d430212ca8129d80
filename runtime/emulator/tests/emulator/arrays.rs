//! Accesses that fall in the gaps between the arrays of LDS and private memory.

use crate::rig::{PROCESSOR, Rig};
use wavekit_emulator::{Array, Checks, Emulator, Layout, Mistake};

/// The arrays that `access` overruns, with `offset` in v1.
fn overrun(access: &str, offset: u32) -> Vec<String> {
    let array = |name: &str, bytes| Array {
        name: name.to_owned(),
        bytes,
    };
    let layout = Layout {
        arrays: vec![array("second", 32..48), array("first", 0..14)],
        gaps: vec![48..56, 14..32],
    };
    let mut rig = Rig::new(&format!(
        "s_add_u32 s0, s0, s11\nv_mov_b32 v1, {offset}\n{access}"
    ));
    rig.options.checks = Checks::BOUNDS;
    rig.options.conventions.lds = layout.clone();
    rig.options.conventions.private = layout;
    let outcome = rig.run_on(Emulator::new(PROCESSOR).unwrap()).unwrap();
    let name = |mistake| match mistake {
        Mistake::OutsideArray { array, .. } => array,
        other => panic!("{other:?}"),
    };
    outcome
        .findings
        .into_iter()
        .map(|finding| name(finding.mistake))
        .collect()
}

#[test]
fn an_access_in_a_gap_names_the_nearest_array() {
    for access in [
        "ds_write_b32 v1, v0",
        "buffer_store_dword v0, v1, s[0:3], 0 offen",
    ] {
        for inside in [0, 8, 32, 44, 56] {
            assert!(overrun(access, inside).is_empty(), "{access} at {inside}");
        }
        for (offset, array) in [(12, "first"), (16, "first"), (28, "second"), (48, "second")] {
            assert_eq!(overrun(access, offset), [array], "{access} at {offset}");
        }
    }
}
