//! The values of `--arg`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use wavekit::{Arg, Buffer, Device};

use crate::element::{ElementType, Layout};
use crate::files;

pub enum Argument {
    Value(Vec<u8>),
    Buffer(Buffer<u8>, Layout),
    Local(u32),
    Queue(u32),
    Null,
}

impl Argument {
    /// Reads the text of one `--arg`, and puts any buffer that it describes on the device.
    pub fn create(text: &str, device: &Device) -> Result<Argument> {
        let filled = |layout, bytes: &[u8]| Ok(Argument::Buffer(device.upload(bytes)?, layout));
        let (head, values) = text.split_once('=').map_or((text, None), |(head, values)| (head, Some(values)));
        match (&head.split(':').collect::<Vec<_>>()[..], values) {
            (["null"], None) => Ok(Argument::Null),
            (["local", size], None) => {
                Ok(Argument::Local(size.parse().with_context(|| format!("`{size}` is not a size"))?))
            }
            (["queue"], None) => Ok(Argument::Queue(0)),
            (["queue", number], None) => {
                Ok(Argument::Queue(number.parse().with_context(|| format!("`{number}` is not a queue's number"))?))
            }
            (["buf"], Some(path)) => {
                let file = files::read(Path::new(path))?;
                if !files::has_extension(Path::new(path), "npy") {
                    return filled(Layout::flat(ElementType::bytes(), file.bytes.len()), &file.bytes);
                }
                let (layout, bytes) = Layout::from_npy(&file.bytes).context(file.name)?;
                filled(layout, &bytes)
            }
            (["buf", name], Some(values)) => {
                let element = ElementType::named(name)?;
                let bytes = element.parse(values)?;
                filled(Layout::flat(element, bytes.len()), &bytes)
            }
            (["buf", name, count], None) => {
                let element = ElementType::named(name)?;
                let size = count.parse().ok().and_then(|count| element.size.checked_mul(count));
                let size = size.with_context(|| format!("`{count}` is not a number of elements"))?;
                Ok(Argument::Buffer(device.zeros(size)?, Layout::flat(element, size)))
            }
            ([name], Some(values)) => Ok(Argument::Value(ElementType::named(name)?.parse(values)?)),
            _ => bail!(
                "arguments look like i32=7, f32=1,2,3,4, buf:f32=1,2,3, buf:f32:1024, buf=PATH, local:256, queue or null"
            ),
        }
    }

    pub fn as_arg(&self) -> Arg {
        match self {
            Argument::Value(bytes) => Arg::bytes(bytes),
            Argument::Buffer(buffer, _) => buffer.into(),
            Argument::Local(size) => Arg::local(*size),
            Argument::Queue(number) => Arg::queue(*number),
            Argument::Null => Arg::null(),
        }
    }
}
