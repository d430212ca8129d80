//! The buffer that OpenCL's `printf`, and HIP's buffered one, append records to.
//!
//! It starts with the bytes in use and the limit. An OpenCL record is an id and its arguments,
//! whose sizes the metadata has. A HIP record starts with its length, and names its format by a
//! hash or holds it.

use std::collections::HashMap;

use super::Output;
use super::format::{Arguments, Words, format, until_nul};

pub const HEADER_BYTES: usize = 8;
/// The records that one launch may leave.
pub const ROOM: usize = 16 << 20;
/// A kernel cannot say that a record did not fit. So it gets this much more, and whatever lands
/// there is dropped and reported by us. Only a single record that is larger could be lost in
/// silence.
pub const OVERFLOW: usize = 1 << 20;

/// The control word that a HIP record starts with has its length above two flags.
const HIP_FLAG_BITS: u32 = 2;
/// The control word, and the hash of the format.
const SHORTEST_HIP_RECORD: usize = 12;

#[derive(Clone, Debug, PartialEq)]
struct OpenClFormat {
    argument_sizes: Vec<usize>,
    template: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct Formats {
    /// `None` where two formats have one id, which linkers other than ours allow.
    by_id: HashMap<u32, Option<OpenClFormat>>,
    by_hash: HashMap<u64, Vec<u8>>,
}

/// LLVM writes a colon and most control characters as escapes, but a backslash as itself.
fn unescape(text: &str) -> Vec<u8> {
    let escapes = [
        ("\\72", ":"),
        ("\\n", "\n"),
        ("\\a", "\x07"),
        ("\\b", "\x08"),
        ("\\f", "\x0c"),
        ("\\r", "\r"),
        ("\\v", "\x0b"),
    ];
    escapes
        .iter()
        .fold(text.to_owned(), |text, (escape, character)| {
            text.replace(escape, character)
        })
        .into_bytes()
}

impl Formats {
    /// From the metadata's `id:count:size:...:format` and `0:0:hash,format`.
    pub fn new(entries: &[String]) -> Formats {
        let mut formats = Formats::default();
        // An entry that is malformed shows when a record refers to it.
        entries.iter().for_each(|entry| _ = formats.add(entry));
        formats
    }

    fn add(&mut self, entry: &str) -> Option<()> {
        if let Some(rest) = entry.strip_prefix("0:0:") {
            let (hash, text) = rest.split_once(',')?;
            self.by_hash
                .insert(u64::from_str_radix(hash, 16).ok()?, text.into());
            return Some(());
        }
        let mut rest = entry;
        let mut number = || {
            let (digits, after) = rest.split_once(':')?;
            rest = after;
            digits.parse::<u32>().ok()
        };
        let id = number()?;
        let count = number()?;
        let sizes = (0..count)
            .map(|_| Some(number()? as usize))
            .collect::<Option<_>>()?;
        let format = Some(OpenClFormat {
            argument_sizes: sizes,
            template: unescape(rest),
        });
        let known = self.by_id.entry(id).or_insert_with(|| format.clone());
        if *known != format {
            *known = None;
        }
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty() && self.by_hash.is_empty()
    }

    /// Prints the records that lie within `ROOM`, or says why the rest cannot be read.
    pub fn print(&self, all: &[u8], output: &mut Output) -> Result<(), String> {
        let mut records = all;
        while let Some((&first, _)) = records.split_first_chunk() {
            let first = u32::from_le_bytes(first);
            let at = all.len() - records.len();
            let as_hip = Some(first as usize >> HIP_FLAG_BITS)
                .filter(|&length| length >= SHORTEST_HIP_RECORD && !self.by_hash.is_empty());
            let length = match (self.by_id.get(&first), as_hip) {
                (Some(Some(format)), None) => 4 + format.argument_sizes.iter().sum::<usize>(),
                (None, Some(length)) => length,
                (Some(_), _) => {
                    return Err(format!(
                        "several formats have the id {first}; build their sources together"
                    ));
                }
                (None, None) => {
                    return Err(format!(
                        "the record at byte {at} has the unknown id {first}"
                    ));
                }
            };
            if at + length > ROOM {
                break;
            }
            let record = records
                .split_off(..length)
                .ok_or_else(|| format!("the record at byte {at} is cut short"))?;
            match self.by_id.get(&first).and_then(Option::as_ref) {
                Some(OpenClFormat {
                    argument_sizes: sizes,
                    template,
                }) => format(
                    template,
                    &mut Sized {
                        sizes,
                        bytes: &record[4..],
                    },
                    &mut output.standard,
                ),
                None => self
                    .print_hip(first, Words(&record[4..]), output)
                    .ok_or_else(|| format!("the record at byte {at} has no format"))?,
            }
        }
        Ok(())
    }

    fn print_hip(&self, control: u32, mut words: Words, output: &mut Output) -> Option<()> {
        const IS_CONSTANT: u32 = 2;
        let template = match control & IS_CONSTANT {
            0 => words.string()?,
            _ => self
                .by_hash
                .get(&u64::from_le_bytes(words.number()?.try_into().ok()?))?,
        };
        format(template, &mut words, output.stream(control.into()));
        Some(())
    }
}

struct Sized<'a> {
    sizes: &'a [usize],
    bytes: &'a [u8],
}

impl<'a> Arguments<'a> for Sized<'a> {
    fn number(&mut self) -> Option<&'a [u8]> {
        self.bytes.split_off(..*self.sizes.split_off_first()?)
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        self.number().map(until_nul)
    }
}
