//! Precompiles the headers that a HIP source starts with, where clang spends most of its time.
//!
//! The *preamble* of a source is its first lines, as far as they only include HIP's headers and the
//! standard ones. Nothing of the source can have changed what those mean. clang saves its state
//! after them, and later starts from that state and skips those lines.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::job::{Job, Outcome, words};
use crate::cache::{Cache, Hash, Inputs};
use crate::{Language, Source};

/// About the size of HIP's headers when precompiled, for each of several targets.
const USUAL_BYTES: u64 = 30_000_000;

/// The headers of C. Those of C++ are known by having no extension.
const C_HEADERS: [&str; 16] = [
    "assert", "ctype", "errno", "float", "inttypes", "limits", "math", "stdarg", "stdbool",
    "stddef", "stdint", "stdio", "stdlib", "string", "time", "unistd",
];

/// These would come before the preamble, or bring precompiled headers of their own.
const CONFLICTING_FLAGS: [&str; 4] = ["-include", "--include", "-imacros", "-Wp,"];

pub struct Precompiled {
    path: PathBuf,
    preamble_bytes: usize,
    pub inputs: Inputs,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    inputs: Inputs,
    /// `None` if these headers are not to be precompiled, which is worth remembering too.
    file: Option<Hash>,
}

impl Precompiled {
    /// Makes them if the cache lacks them.
    pub fn get(cache: &Cache, job: &Job) -> Option<Precompiled> {
        let conflicts = |word: &OsString| {
            (CONFLICTING_FLAGS.iter())
                .any(|flag| word.as_encoded_bytes().starts_with(flag.as_bytes()))
        };
        if !job.may_precompile
            || job.overrides.iter().any(conflicts)
            || !cache.has_room_for(USUAL_BYTES)
        {
            return None;
        }
        let (directives, preamble_bytes) = preamble(&job.source.text());
        let mut key = job.key_of_settings("precompiled headers");
        key.add(directives.as_bytes());

        let known = cache
            .read::<Entry>(&key)
            .filter(|entry| entry.inputs.are_unchanged());
        let (inputs, path) = match known
            .map(|entry| (entry.inputs, entry.file.map(|file| cache.find_plain(&file))))
        {
            Some((_, None)) => return None,
            Some((inputs, Some(Some(path)))) => (inputs, path),
            _ => {
                let entry = precompile(cache, job, &directives)?;
                cache.write(&key, &entry);
                (entry.inputs, cache.find_plain(&entry.file?)?)
            }
        };
        Some(Precompiled {
            path,
            preamble_bytes: preamble_bytes
                + job.source.path.as_ref().map_or(0, |_| job.source.skipped),
            inputs,
        })
    }

    pub fn arguments(&self) -> Vec<OsString> {
        let skip = format!("-preamble-bytes={},1", self.preamble_bytes);
        // The cache has checked the headers' contents. clang would go by their times.
        let words = [
            "-include-pch".into(),
            self.path.clone().into(),
            "-fno-validate-pch".into(),
            skip.into(),
        ];
        words
            .into_iter()
            .flat_map(|word: OsString| ["-Xclang".into(), word])
            .collect()
    }

    /// Whether clang might have done better without them, as when they were evicted meanwhile.
    pub fn may_have_spoiled(&self, outcome: &Outcome) -> bool {
        outcome.failure.is_some()
            && (!outcome.messages.contains("generated when compiling for") || !self.path.exists())
    }
}

fn precompile(cache: &Cache, job: &Job, directives: &str) -> Option<Entry> {
    let source = Source::new(
        "<preamble>",
        Language::Hip,
        format!("{}\n{directives}", job.prelude),
    )
    .ok()?;
    let job = Job {
        source: &source,
        // Instantiating the templates that the headers themselves use would be half of each later run.
        request: words([
            "-fpch-instantiate-templates",
            "-S",
            "-Xclang",
            "-emit-pch",
            "-x",
            "hip",
            "-",
            "-o",
            "-",
        ]),
        prelude: "",
        input: None,
        ..job.clone()
    };
    let run = job.run_now(None, true).ok()?;
    // Warnings would be lost, and so would some errors in functions that turn out to be used. The
    // system's headers have neither.
    let is_usable = run.outcome.messages.is_empty()
        && (run.outcome.headers.iter()).all(|header| header.is_system && header.path.is_absolute());
    Some(Entry {
        inputs: run.inputs?,
        file: if is_usable {
            Some(cache.write_plain(&run.outcome.output)?)
        } else {
            None
        },
    })
}

/// The preamble's directives alone, and the length of its lines with their comments.
fn preamble(text: &str) -> (String, usize) {
    let mut directives = String::new();
    let mut length = 0;
    let mut read = 0;
    let mut is_in_comment = false;
    for line in text.split_inclusive('\n') {
        read += line.len();
        let mut code = line.trim();
        // A line that goes on in the next one is not what it seems.
        if code.ends_with('\\')
            || code.ends_with("??/")
            || code.contains(['\r', '\u{fffd}'])
            || !line.ends_with('\n')
        {
            break;
        }
        if !is_in_comment && let Some(comment) = code.strip_prefix("/*") {
            (is_in_comment, code) = (true, comment);
        }
        if is_in_comment {
            let Some((_, after)) = code.split_once("*/") else {
                continue;
            };
            (is_in_comment, code) = (false, after);
        }
        let code = code
            .split_once("//")
            .map_or(code, |(before, _)| before)
            .trim();
        match known_header(code) {
            Some(name) => directives += &format!("#include <{name}>\n"),
            None if code.is_empty() => continue,
            None => break,
        }
        length = read;
    }
    (directives, length)
}

fn known_header(directive: &str) -> Option<&str> {
    let operand = directive
        .strip_prefix('#')?
        .trim_start()
        .strip_prefix("include")?;
    let name = operand.trim_start().strip_prefix('<')?.strip_suffix('>')?;
    let is_word = |text: &str| {
        text.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let is_known = match name.strip_suffix(".h") {
        Some(stem) => C_HEADERS.contains(&stem) || stem.strip_prefix("hip/").is_some_and(is_word),
        None => is_word(name),
    };
    is_known.then_some(name)
}

#[cfg(test)]
mod tests {
    use super::preamble;

    #[test]
    fn a_preamble_ends_where_the_source_could_change_a_header() {
        let start =
            "/* A\n#include <map> */\n#include <vector> // B\r\n\n# include <hip/hip_runtime.h>\n";
        let directives = "#include <vector>\n#include <hip/hip_runtime.h>\n";
        for rest in [
            "",
            "#define NDEBUG\n#include <cassert>\n",
            "#include \"own.h\"\n#include <cassert>\n",
            "#include <own/library.h>\n",
            "// hidden: \\\n#include <cassert>\n",
            "/* A */ int x;\n#include <cassert>\n",
            "#include <cassert> /* open\n",
        ] {
            assert_eq!(
                preamble(&format!("{start}{rest}")),
                (directives.to_owned(), start.len()),
                "{rest}"
            );
        }
    }
}
