//! The values of `--arg`.

use std::path::Path;

use anyhow::{Context, Result};
use wavekit::{Arg, Buffer, Device};

use crate::element::{ElementType, Layout};
use crate::files;
use crate::notation::Notation;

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
        match Notation::parse(text)? {
            Notation::Value(bytes) => Ok(Argument::Value(bytes)),
            Notation::Elements(element, bytes) => filled(Layout::flat(element, bytes.len()), &bytes),
            Notation::Zeros(element, size) => Ok(Argument::Buffer(device.zeros(size)?, Layout::flat(element, size))),
            Notation::Unwritten(element, size) => {
                Ok(Argument::Buffer(device.unwritten(size)?, Layout::flat(element, size)))
            }
            Notation::File(path) => {
                let file = files::read(Path::new(path))?;
                if !files::has_extension(Path::new(path), "npy") {
                    return filled(Layout::flat(ElementType::bytes(), file.bytes.len()), &file.bytes);
                }
                let (layout, bytes) = Layout::from_npy(&file.bytes).context(file.name)?;
                filled(layout, &bytes)
            }
            Notation::Local(size) => Ok(Argument::Local(size)),
            Notation::Queue(number) => Ok(Argument::Queue(number)),
            Notation::Null => Ok(Argument::Null),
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
