//! `devices`.

use std::io::Write;

use anyhow::Result;
use wavekit::Device;

use crate::terminal;

pub fn list() -> Result<()> {
    let gpus = Device::gpu_count()
        .inspect_err(|error| terminal::note(&error.to_string()))
        .unwrap_or(0);
    let emulated = Device::emulated_targets()
        .into_iter()
        .map(|target| format!("emu:{target}"));
    terminal::print(|out| {
        for name in (0..gpus)
            .map(|index| format!("hip:{index}"))
            .chain(emulated)
        {
            match Device::open(&name) {
                Ok(device) => writeln!(
                    out,
                    "{device:12} {}",
                    terminal::escape_controls(&device.description())
                )?,
                Err(error) => terminal::warning(&error.to_string()),
            }
        }
        Ok(())
    })
}
