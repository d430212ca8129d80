//! Files of JSON that all the processes of one `wavekit exec` add to.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde_json::Value;
use wavekit_report::escape_json_controls;

use super::system::print_error;

/// Changes the file whole or not at all, and says whether it could.
pub fn update(path: &Path, change: impl FnOnce(&mut Value)) -> bool {
    let result = try_update(path, change);
    if let Err(error) = &result {
        print_error(&format!("cannot write {}: {error}", path.display()));
    }
    result.is_ok()
}

fn try_update(path: &Path, change: impl FnOnce(&mut Value)) -> io::Result<()> {
    // The file is replaced, so a lock on it would not keep the next process out.
    let folder = File::open(path.parent().unwrap_or(path))?;
    folder.lock()?;
    let mut draft = path.as_os_str().to_owned();
    draft.push(".wavekit-draft");
    let rewrite = || {
        let mut document = serde_json::from_slice(&fs::read(path)?)?;
        change(&mut document);
        fs::write(&draft, escape_json_controls(format!("{document:#}\n")))?;
        fs::rename(&draft, path)
    };
    let result = rewrite().inspect_err(|_| _ = fs::remove_file(&draft));
    // Closing would not do, if another thread has forked meanwhile.
    folder.unlock()?;
    result
}
