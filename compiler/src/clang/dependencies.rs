//! The headers that a source includes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Header {
    pub path: PathBuf,
    /// Whether it is in one of the system's folders, or one that `-isystem` names.
    pub is_system: bool,
}

/// Of the first rule for make, as clang and the linkers write it.
pub(super) fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let rule = rule.replace(" \\\n", " ").replace("\\ ", "\0");
    let unescape = |word: &str| {
        PathBuf::from(
            word.replace('\0', " ")
                .replace("\\#", "#")
                .replace("$$", "$"),
        )
    };
    let first = rule.lines().next().and_then(|line| line.split_once(": "));
    let words = first
        .into_iter()
        .flat_map(|(_, words)| words.split_ascii_whitespace());
    words.map(unescape).collect()
}
