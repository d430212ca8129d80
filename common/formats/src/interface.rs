//! What a compiler knows about an object's functions, and the standard format has no place for.
//!
//! wavekit's compilers record it in a section that is not loaded, and that other tools carry along
//! or drop. The section is a list of strings, each ended by a NUL, so a linker can join several by
//! putting one after another:
//!
//! ```text
//! wave_size 32               the functions that are not kernels run in waves of 32
//! own_lds true reduce        `reduce` uses LDS that was laid out for this object's kernels
//! parameters f32,-,i32 add   the numbers that each parameter of the kernel `add` holds or points to
//! array lds,0,128,0,384,few k   `few` has the bytes 0..128 of LDS in `k`, and nothing else has 0..384
//! ```
//!
//! Nothing depends on the section being there, and a string of an unknown kind is passed over.

use std::fmt;
use std::ops::Range;

use object::{LittleEndian as LE, elf};

use crate::NumberType;
use crate::elf_file::Elf;
use crate::object::{Object, SectionKind};

pub const SECTION: &str = ".wavekit.interface";

/// Stands for a parameter whose type is no number, or is not known.
const UNKNOWN: &str = "-";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record<'a> {
    WaveSize(u32),
    OwnLds {
        function: &'a str,
        is_used: bool,
    },
    Parameters {
        kernel: &'a str,
        types: Vec<Option<NumberType>>,
    },
    /// An array that has gaps around it, for the emulator's check of bounds. Its name has no spaces.
    Array {
        kernel: &'a str,
        space: ArraySpace,
        name: &'a str,
        bytes: Range<u32>,
        with_gaps: Range<u32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArraySpace {
    Lds,
    Private,
}

impl ArraySpace {
    fn keyword(self) -> &'static str {
        match self {
            ArraySpace::Lds => "lds",
            ArraySpace::Private => "private",
        }
    }
}

impl<'a> Record<'a> {
    fn parse(text: &'a str) -> Option<Record<'a>> {
        let (kind, rest) = text.split_once(' ')?;
        let (value, name) = rest.split_once(' ').unwrap_or((rest, ""));
        match kind {
            "wave_size" => Some(Record::WaveSize(value.parse().ok()?)),
            "own_lds" => Some(Record::OwnLds {
                function: name,
                is_used: value.parse().ok()?,
            }),
            "parameters" => Some(Record::Parameters {
                kernel: name,
                types: value.split(',').map(NumberType::named).collect(),
            }),
            "array" => {
                let mut fields = value.splitn(6, ',');
                let keyword = fields.next()?;
                let mut spaces = [ArraySpace::Lds, ArraySpace::Private].into_iter();
                let mut number = || fields.next()?.parse().ok();
                Some(Record::Array {
                    kernel: name,
                    space: spaces.find(|space| space.keyword() == keyword)?,
                    bytes: number()?..number()?,
                    with_gaps: number()?..number()?,
                    name: fields.next()?,
                })
            }
            _ => None,
        }
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Record::WaveSize(size) => write!(f, "wave_size {size}"),
            Record::OwnLds { function, is_used } => write!(f, "own_lds {is_used} {function}"),
            Record::Array {
                kernel,
                space,
                name,
                bytes,
                with_gaps,
            } => {
                let ranges =
                    [bytes, with_gaps].map(|range| format!("{},{}", range.start, range.end));
                write!(
                    f,
                    "array {},{},{name} {kernel}",
                    space.keyword(),
                    ranges.join(",")
                )
            }
            Record::Parameters { kernel, types } => {
                let name = |number: &Option<NumberType>| {
                    number.map_or(UNKNOWN.to_owned(), |number| number.to_string())
                };
                write!(
                    f,
                    "parameters {} {kernel}",
                    types.iter().map(name).collect::<Vec<_>>().join(",")
                )
            }
        }
    }
}

fn parse(section: &[u8]) -> impl Iterator<Item = Record<'_>> {
    section
        .split(|&byte| byte == 0)
        .filter_map(|text| Record::parse(str::from_utf8(text).ok()?))
}

/// The records of an object or a code object.
pub fn of_file<'a>(file: &Elf<'a>) -> impl Iterator<Item = Record<'a>> + use<'a> {
    let section = file.sections.section_by_name(LE, SECTION.as_bytes());
    parse(section.map_or(&[], |(_, header)| file.data(header)))
}

fn contents(records: &[Record]) -> String {
    records.iter().map(|record| format!("{record}\0")).collect()
}

/// A copy of another compiler's object with the section added. All that the file has stays where it
/// is, and the table of sections and their names are written again behind it.
pub fn append_to(file: &Elf, records: &[Record]) -> Vec<u8> {
    let contents = contents(records);
    let added = [(SECTION, contents.as_bytes())];
    let longer = (!records.is_empty()).then(|| file.with_sections(&added, elf::SectionFlags(0)));
    longer.flatten().unwrap_or_else(|| file.bytes.to_vec())
}

impl Object<'_> {
    pub fn interface(&self) -> impl Iterator<Item = Record<'_>> {
        self.sections
            .iter()
            .filter(|section| section.name == SECTION)
            .flat_map(|section| parse(&section.data))
    }

    /// Adds the section, unless there is nothing to record.
    pub fn add_interface(&mut self, records: &[Record]) {
        if !records.is_empty() {
            let section = self.add_section(SECTION, SectionKind::Unloaded);
            self[section].append(contents(records).as_bytes(), 1);
        }
    }
}
