//! libFuzzer's entry. `WAVEKIT_FUZZ` names the target, whose seeds are first written to the folder
//! `WAVEKIT_CORPUS`.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use wavekit_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("WAVEKIT_FUZZ").unwrap_or_default();
    TARGETS
        .iter()
        .find(|target| target.name == name)
        .expect("WAVEKIT_FUZZ names a target")
});

fn write_seeds() {
    let Some(folder) = std::env::var_os("WAVEKIT_CORPUS") else {
        return;
    };
    for (number, seed) in (TARGET.seeds)().into_iter().enumerate() {
        std::fs::write(Path::new(&folder).join(format!("seed-{number}")), seed)
            .expect("the folder can be written");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| (TARGET.run)(bytes));
