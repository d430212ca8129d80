//! The values of `--arg`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use wavekit::{Arg, Buffer, Device};

use crate::element::{ElementType, Layout, NPY_MAGIC};
use crate::files;
use crate::notation::Notation;

pub enum Argument {
    Value(&'static ElementType, Vec<u8>),
    Buffer(Buffer<u8>, Layout),
    Local(u32),
    Queue(u32),
    Null,
}

impl Argument {
    /// Reads the text of one `--arg`, and puts any buffer that it describes on the device.
    pub fn create(text: &str, device: &Device) -> Result<Argument> {
        let filled = |layout, bytes: &[u8]| Ok(Argument::Buffer(device.upload(bytes)?, layout));
        let raw = |bytes: &[u8]| filled(Layout::flat(ElementType::bytes(), bytes.len()), bytes);
        match Notation::parse(text)? {
            Notation::Value(element, bytes) => Ok(Argument::Value(element, bytes)),
            Notation::Elements(element, bytes) => filled(Layout::flat(element, bytes.len()), &bytes),
            Notation::Zeros(element, size) => Ok(Argument::Buffer(device.zeros(size)?, Layout::flat(element, size))),
            Notation::Unwritten(element, size) => {
                Ok(Argument::Buffer(device.unwritten(size)?, Layout::flat(element, size)))
            }
            Notation::File(path) => {
                let file = files::read(Path::new(path))?;
                if files::has_extension(Path::new(path), "npy") || file.bytes.starts_with(NPY_MAGIC) {
                    let (layout, bytes) = Layout::from_npy(&file.bytes).context(file.name)?;
                    return filled(layout, &bytes);
                }
                if let Some(format) = packaged_format(Path::new(path), &file.bytes) {
                    bail!(
                        "{}: it is {format}, and not the bytes of an array; save the array with numpy.save as .npy, \
                         or pass the file as it is with buf:raw=PATH",
                        file.name
                    );
                }
                raw(&file.bytes)
            }
            Notation::RawFile(path) => raw(&files::read(Path::new(path))?.bytes),
            Notation::Local(size) => Ok(Argument::Local(size)),
            Notation::Queue(number) => Ok(Argument::Queue(number)),
            Notation::Null => Ok(Argument::Null),
        }
    }

    pub fn as_arg(&self) -> Arg {
        match self {
            Argument::Value(element, bytes) => Arg::bytes(bytes).holding(element.number),
            Argument::Buffer(buffer, layout) => Arg::from(buffer).holding(layout.element.number),
            Argument::Local(size) => Arg::local(*size),
            Argument::Queue(number) => Arg::queue(*number),
            Argument::Null => Arg::null(),
        }
    }
}

/// What a file is, if its name says that its numbers are spelled out or wrapped up. A kernel would compute on the wrapping.
fn packaged_format(path: &Path, bytes: &[u8]) -> Option<&'static str> {
    const FORMATS: [(&[&str], &str); 7] = [
        (&["csv", "tsv"], "a table in text"),
        (&["json"], "JSON"),
        (&["npz"], "an archive of arrays"),
        (&["pt", "pth", "pkl", "pickle", "safetensors"], "a store of tensors or Python objects"),
        (&["h5", "hdf5", "mat", "parquet", "arrow", "feather"], "a container of arrays or tables"),
        (&["xlsx", "xls", "ods"], "a spreadsheet"),
        (&["gz", "bz2", "xz", "zst", "zip"], "compressed"),
    ];
    // Other text may well be what the kernel works on.
    if files::has_extension(path, "txt") && is_numbers_as_text(bytes) {
        return Some("numbers in text");
    }
    let is_named = |extensions: &[&str]| extensions.iter().any(|extension| files::has_extension(path, extension));
    FORMATS.iter().find(|(extensions, _)| is_named(extensions)).map(|&(_, format)| format)
}

fn is_numbers_as_text(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    // numpy.savetxt writes its header after a `#`.
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
    let mut words = lines.flat_map(|line| line.split([' ', '\t', ',', ';'])).filter(|word| !word.is_empty()).peekable();
    words.peek().is_some() && words.all(|word| word.parse::<f64>().is_ok())
}
