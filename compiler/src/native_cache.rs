//! Lets the cache keep what the native back end makes of large IR.

use std::env;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::cache::{Cache, Inputs, Key};
use crate::module_passes::libraries;
use crate::{Error, Options};

/// Less IR than this compiles in about the time that keeping it takes.
const SMALLEST_KEPT: usize = 100_000;

/// Assembly within the IR may read further files with these.
const INCLUDES: [&str; 2] = [".include", ".incbin"];

#[derive(Serialize, Deserialize)]
struct Entry {
    inputs: Inputs,
    #[serde(with = "serde_bytes")]
    output: Vec<u8>,
}

/// What `compile` gives, which is to depend on nothing but the other arguments.
pub fn kept_or(
    name: &str,
    ir: &[u8],
    options: &Options,
    compile: impl FnOnce() -> Result<Vec<u8>, Error>,
) -> Result<Vec<u8>, Error> {
    let is_worth_it = ir.len() >= SMALLEST_KEPT
        && !INCLUDES
            .iter()
            .any(|word| memchr::memmem::find(ir, word.as_bytes()).is_some());
    let Some(cache) = Cache::get()?.filter(|_| is_worth_it) else {
        return compile();
    };
    let files = compiler_files();
    let mut key = Key::new("native");
    key.add_words([name, &format!("{options:?}")]);
    key.add_words(env::current_dir().iter().chain(&files));
    key.add(ir);
    if let Some(entry) = cache
        .read::<Entry>(&key)
        .filter(|entry| entry.inputs.are_unchanged())
    {
        return Ok(entry.output);
    }
    let mut recorder = Inputs::default().record(SystemTime::now(), Default::default());
    let output = compile()?;
    if files
        .iter()
        .try_for_each(|path| recorder.add_stamp(path))
        .is_none()
    {
        return Ok(output);
    }
    let entry = Entry {
        inputs: recorder.finish(),
        output,
    };
    cache.write(&key, &entry);
    Ok(entry.output)
}

/// This program, whose version does not change with every build of it, and the libraries that it may
/// link in.
fn compiler_files() -> Vec<PathBuf> {
    env::current_exe()
        .into_iter()
        .chain(libraries::rocm_files())
        .collect()
}
