use std::path::PathBuf;
use std::str::FromStr;

use super::array::Array;
use super::element::ElementType;
use super::error::Error;

/// What the text of a `wavekit run --arg` says. Parsing it touches no file and no device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notation {
    /// `i32=7` or `f32=1,2,3,4`: these bytes by value.
    Value(Array),
    /// `buf:f32=1,2,3`: a buffer of these numbers.
    Buffer(Array),
    /// `buf:f32:1024`: a buffer of so many zeros.
    Zeros(ElementType, usize),
    /// `buf:f32:1024:unwritten`: the same, but the `uninit` check holds it to be unwritten.
    Unwritten(ElementType, usize),
    /// `buf=PATH`: a buffer from a `.npy` file, or from a file of raw bytes. `-` is standard input.
    File(PathBuf),
    /// `buf:bf16:file=PATH`: the same, where the file does not say the type of its numbers.
    TypedFile(ElementType, PathBuf),
    /// `buf:raw=PATH`: a buffer of the file's bytes, whatever its format.
    RawFile(PathBuf),
    /// `local:256`: so many bytes of LDS.
    Local(u32),
    /// `queue` or `queue:1`: the default device queue, or a further one.
    Queue(u32),
    /// `null`: a null pointer.
    Null,
}

impl FromStr for Notation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Notation, Error> {
        let (head, values) = text
            .split_once('=')
            .map_or((text, None), |(head, values)| (head, Some(values)));
        Ok(match (&head.split(':').collect::<Vec<_>>()[..], values) {
            (["null"], None) => Notation::Null,
            (["local", size], None) => Notation::Local(number(size, "a size")?),
            (["queue"], None) => Notation::Queue(0),
            (["queue", index], None) => Notation::Queue(number(index, "a queue's number")?),
            (["buf"], Some(path)) if !path.is_empty() => Notation::File(path.into()),
            (["buf", "raw"], Some(path)) if !path.is_empty() => Notation::RawFile(path.into()),
            (["buf", name, "file"], Some(path)) if !path.is_empty() => {
                Notation::TypedFile(name.parse()?, path.into())
            }
            (["buf", name], Some(values)) => Notation::Buffer(Array::parse(name.parse()?, values)?),
            (["buf", name, count], None) => Notation::Zeros(name.parse()?, element_count(count)?),
            (["buf", name, count, "unwritten"], None) => {
                Notation::Unwritten(name.parse()?, element_count(count)?)
            }
            ([name], Some(values)) if *name != "buf" => {
                Notation::Value(Array::parse(name.parse()?, values)?)
            }
            _ => {
                return Err(Error::new(
                    "arguments look like i32=7, f32=1,2,3,4, buf:f32=1,2,3, buf:f32:1024, buf=PATH, local:256, \
                     queue or null",
                ));
            }
        })
    }
}

fn number(word: &str, what: &str) -> Result<u32, Error> {
    word.parse()
        .map_err(|error| Error::new(format!("`{word}` is not {what}: {error}")))
}

fn element_count(word: &str) -> Result<usize, Error> {
    word.parse().map_err(|_| not_a_count(word))
}

pub(super) fn not_a_count(word: impl std::fmt::Display) -> Error {
    Error::new(format!("`{word}` is not a number of elements"))
}
