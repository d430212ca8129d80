//! Keeps the cache within its size, by deleting the entries that were used longest ago.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;

/// Only files with this extension are ever deleted, since the folder may hold the user's too.
pub const EXTENSION: &str = "wavekit-entry";

/// Holds the bytes written since the folder was last measured, plus that measure. So the folder is
/// listed only when it may be full.
const TALLY: &str = "wavekit-size";

/// Counts a new entry.
pub fn grow(folder: &Path, bytes: u64, max_bytes: u64) -> io::Result<()> {
    let mut tally = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(folder.join(TALLY))?;
    tally.lock()?;
    let before: Option<u64> = io::read_to_string(&tally)
        .ok()
        .and_then(|text| text.parse().ok());
    let total = match before.map(|before| before.saturating_add(bytes)) {
        Some(total) if total <= max_bytes => total,
        // Some room is left, so that the next entry does not cause another listing.
        _ => evict(folder, max_bytes / 4 * 3)?,
    };
    tally.set_len(0)?;
    tally.rewind()?;
    write!(tally, "{total}")
}

/// Returns the bytes that are left.
fn evict(folder: &Path, max_bytes: u64) -> io::Result<u64> {
    let mut entries: Vec<_> = fs::read_dir(folder)?
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|found| found == EXTENSION))
        .filter_map(|path| {
            let metadata = path.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        })
        .collect();
    entries.sort();
    let mut total: u64 = entries.iter().map(|&(_, bytes, _)| bytes).sum();
    for (_, bytes, path) in entries {
        if total > max_bytes && fs::remove_file(path).is_ok() {
            total -= bytes;
        }
    }
    Ok(total)
}
