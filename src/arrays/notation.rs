//! What the text of an `--arg` says.

use anyhow::{Context, Result, bail};

use crate::element::ElementType;

pub enum Notation<'a> {
    Value(&'static ElementType, Vec<u8>),
    Elements(&'static ElementType, Vec<u8>),
    /// With its size in bytes.
    Zeros(&'static ElementType, usize),
    Unwritten(&'static ElementType, usize),
    File(&'a str),
    /// The bytes of a file, whatever it holds.
    RawFile(&'a str),
    Local(u32),
    Queue(u32),
    Null,
}

impl Notation<'_> {
    pub fn parse(text: &str) -> Result<Notation<'_>> {
        let (head, values) = text.split_once('=').map_or((text, None), |(head, values)| (head, Some(values)));
        Ok(match (&head.split(':').collect::<Vec<_>>()[..], values) {
            (["null"], None) => Notation::Null,
            (["local", size], None) => {
                Notation::Local(size.parse().with_context(|| format!("`{size}` is not a size"))?)
            }
            (["queue"], None) => Notation::Queue(0),
            (["queue", number], None) => {
                Notation::Queue(number.parse().with_context(|| format!("`{number}` is not a queue's number"))?)
            }
            (["buf"], Some(path)) if !path.is_empty() => Notation::File(path),
            (["buf", "raw"], Some(path)) if !path.is_empty() => Notation::RawFile(path),
            (["buf", name], Some(values)) => {
                let element = ElementType::named(name)?;
                Notation::Elements(element, element.parse(values)?)
            }
            (["buf", name, count, state @ ..], None) if matches!(state, [] | ["unwritten"]) => {
                let element = ElementType::named(name)?;
                let size = count.parse().ok().and_then(|count| element.size.checked_mul(count));
                let size = size.with_context(|| format!("`{count}` is not a number of elements"))?;
                if state.is_empty() { Notation::Zeros(element, size) } else { Notation::Unwritten(element, size) }
            }
            ([name], Some(values)) if *name != "buf" => {
                let element = ElementType::named(name)?;
                Notation::Value(element, element.parse(values)?)
            }
            _ => bail!(
                "arguments look like i32=7, f32=1,2,3,4, buf:f32=1,2,3, buf:f32:1024, buf=PATH, local:256, queue or null"
            ),
        })
    }
}
