//! Arguments that are on a device, ready for a launch.

use std::path::Path;

use wavekit_loader::FileBytes;

use super::array::Array;
use super::element::ElementType;
use super::error::Error;
use super::notation::{Notation, not_a_count};
use super::npy;
use crate::{Arg, Buffer, Device};

/// An [`Array`] in a device's memory.
#[derive(Debug)]
pub struct DeviceArray {
    buffer: Buffer<u8>,
    element: ElementType,
    shape: Vec<u64>,
}

impl DeviceArray {
    /// Copies an array to a device.
    pub fn upload(device: &Device, array: &Array) -> Result<DeviceArray, crate::Error> {
        Ok(DeviceArray {
            buffer: device.upload(&array.bytes)?,
            element: array.element,
            shape: array.shape.clone(),
        })
    }

    /// What it now holds, with the type and shape that it was made with.
    pub fn read(&self) -> Result<Array, crate::Error> {
        Ok(Array {
            element: self.element,
            shape: self.shape.clone(),
            bytes: self.buffer.read()?,
        })
    }

    /// Its bytes.
    pub fn buffer(&self) -> &Buffer<u8> {
        &self.buffer
    }

    fn flat(element: ElementType, buffer: Buffer<u8>) -> DeviceArray {
        DeviceArray {
            shape: vec![(buffer.len() / element.size()) as u64],
            element,
            buffer,
        }
    }
}

/// Its type is checked against the kernel's, as a typed buffer's is.
impl From<&DeviceArray> for Arg {
    fn from(array: &DeviceArray) -> Arg {
        Arg::from(&array.buffer).holding(array.element.number_type())
    }
}

/// What a [`Notation`] describes, on a device. `Launch::arg` takes a reference to it.
#[derive(Debug)]
#[non_exhaustive]
pub enum Argument {
    /// Numbers by value.
    Value(Array),
    /// A buffer, which can be read after the launch.
    Buffer(DeviceArray),
    /// So many bytes of LDS.
    Local(u32),
    /// The device queue of this number.
    Queue(u32),
    /// A null pointer.
    Null,
}

impl Argument {
    /// Reads any file that the notation names, and puts any buffer on the device.
    pub fn new(device: &Device, notation: Notation) -> Result<Argument, Error> {
        let size = |element: ElementType, count| {
            element
                .size()
                .checked_mul(count)
                .ok_or_else(|| not_a_count(count))
        };
        let flat = |element, buffer| Argument::Buffer(DeviceArray::flat(element, buffer));
        Ok(match notation {
            Notation::Value(array) => Argument::Value(array),
            Notation::Buffer(array) => Argument::Buffer(DeviceArray::upload(device, &array)?),
            Notation::Zeros(element, count) => flat(element, device.zeros(size(element, count)?)?),
            Notation::Unwritten(element, count) => {
                flat(element, device.unwritten(size(element, count)?)?)
            }
            Notation::File(path) => Argument::Buffer(upload_file(device, &path, None)?),
            Notation::TypedFile(element, path) => {
                Argument::Buffer(upload_file(device, &path, Some(element))?)
            }
            Notation::RawFile(path) => flat(ElementType::U8, device.upload(&read(&path)?)?),
            Notation::Local(size) => Argument::Local(size),
            Notation::Queue(number) => Argument::Queue(number),
            Notation::Null => Argument::Null,
        })
    }

    /// Its buffer, if it is one.
    pub fn as_buffer(&self) -> Option<&DeviceArray> {
        if let Argument::Buffer(array) = self {
            Some(array)
        } else {
            None
        }
    }
}

impl From<&Argument> for Arg {
    fn from(argument: &Argument) -> Arg {
        match argument {
            Argument::Value(array) => Arg::bytes(&array.bytes).holding(array.element.number_type()),
            Argument::Buffer(array) => Arg::from(array),
            Argument::Local(size) => Arg::local(*size),
            Argument::Queue(number) => Arg::queue(*number),
            Argument::Null => Arg::null(),
        }
    }
}

fn read(path: &Path) -> Result<FileBytes, Error> {
    FileBytes::open_or_stdin(path)
        .map_err(|error| Error::new(error).in_file(&FileBytes::name_of(path)))
}

/// `element` is the type of its numbers, if the user has named one.
fn upload_file(
    device: &Device,
    path: &Path,
    element: Option<ElementType>,
) -> Result<DeviceArray, Error> {
    let bytes = read(path)?;
    let name = FileBytes::name_of(path);
    if has_extension(path, "npy") || bytes.starts_with(npy::MAGIC) {
        let array = Array::from_npy(&bytes)
            .and_then(|array| match element {
                Some(element) => array.view(element),
                None => Ok(array),
            })
            .map_err(|error| error.in_file(&name))?;
        return Ok(DeviceArray::upload(device, &array)?);
    }
    if let Some(format) = packaged_format(path, &bytes) {
        return Err(Error::new(format!(
            "{name}: it is {format}, and not the bytes of an array; save the array with numpy.save as .npy, \
             or pass the file as it is with buf:raw=PATH"
        )));
    }
    let element = element.unwrap_or(ElementType::U8);
    if !bytes.len().is_multiple_of(element.size()) {
        let size = bytes.len();
        return Err(Error::new(format!(
            "{name}: its {size} bytes are not a whole number of {element}"
        )));
    }
    Ok(DeviceArray::flat(element, device.upload(&bytes)?))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// What a file is, if its name says that its numbers are spelled out or wrapped up. A kernel would
/// compute on the wrapping.
fn packaged_format(path: &Path, bytes: &[u8]) -> Option<&'static str> {
    const FORMATS: [(&[&str], &str); 7] = [
        (&["csv", "tsv"], "a table in text"),
        (&["json"], "JSON"),
        (&["npz"], "an archive of arrays"),
        (
            &["pt", "pth", "pkl", "pickle", "safetensors"],
            "a store of tensors or Python objects",
        ),
        (
            &["h5", "hdf5", "mat", "parquet", "arrow", "feather"],
            "a container of arrays or tables",
        ),
        (&["xlsx", "xls", "ods"], "a spreadsheet"),
        (&["gz", "bz2", "xz", "zst", "zip"], "compressed"),
    ];
    // Other text may well be what the kernel works on.
    if has_extension(path, "txt") && is_numbers_as_text(bytes) {
        return Some("numbers in text");
    }
    let is_named = |extensions: &[&str]| {
        extensions
            .iter()
            .any(|extension| has_extension(path, extension))
    };
    FORMATS
        .iter()
        .find(|(extensions, _)| is_named(extensions))
        .map(|&(_, format)| format)
}

fn is_numbers_as_text(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    // numpy.savetxt writes its header after a `#`.
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| !line.starts_with('#'));
    let mut words = lines
        .flat_map(|line| line.split([' ', '\t', ',', ';']))
        .filter(|word| !word.is_empty())
        .peekable();
    words.peek().is_some() && words.all(|word| word.parse::<f64>().is_ok())
}
