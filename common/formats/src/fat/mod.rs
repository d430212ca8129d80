//! Finds the device code in any file that can hold some, by its content.
//!
//! A file holds [`Container`]s, usually one for each source that went into it, and each of those
//! holds an [`Entry`] for each target. [`scan`] reads only tables. Nothing is decompressed until a
//! container is opened, and no payload is touched until it is asked about.

pub mod bundle;
pub mod compressed;
mod label;
pub(crate) mod magic;
pub mod offload;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

pub use label::Label;
pub use magic::Magic;
use object::LittleEndian as LE;
use object::read::elf::{FileHeader as _, SectionHeader as _};

use crate::code_object::{identify, parse_device_elf};
use crate::elf_file::Elf;
use crate::{FormatError, Metadata, archive};

/// The section of a host file that holds HIP's bundles.
pub const FATBIN_SECTION: &[u8] = b".hip_fatbin";
/// The one that holds offload binaries.
pub const OFFLOADING_SECTION: &[u8] = b".llvm.offloading";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A code object that stands alone.
    Bare,
    Bundle,
    Compressed(compressed::Header),
    /// Offload binaries, one after another.
    OffloadBinaries,
    /// A host object with a section for each entry, as `-fgpu-rdc` makes.
    Sections,
}

#[derive(Clone, Debug)]
pub struct Container<'a> {
    pub form: Form,
    /// The member of an archive that it is in.
    pub member: Option<Cow<'a, str>>,
    /// From the start of the file.
    pub offset: u64,
    pub bytes: &'a [u8],
    /// Empty where it is compressed.
    records: Vec<Record>,
}

#[derive(Clone, Debug)]
struct Record {
    id: String,
    range: Range<usize>,
    head_size: usize,
}

impl Record {
    fn new(id: String, range: Range<usize>) -> Record {
        Record {
            id,
            range,
            head_size: 0,
        }
    }
}

/// A container whose entries can be read.
pub struct Opened<'c, 'a> {
    pub container: &'c Container<'a>,
    /// What the entries' offsets count in: the container, decompressed if need be.
    pub plain: Cow<'a, [u8]>,
    records: Cow<'c, [Record]>,
}

#[derive(Clone, Debug)]
pub struct Entry<'a> {
    /// Such as `hipv4-amdgcn-amd-amdhsa--gfx906:xnack-`. Where the format has no ids, one is made
    /// up.
    pub id: &'a str,
    pub label: Label,
    pub offset: usize,
    /// In an offload binary, all of it that comes before the image.
    pub head: &'a [u8],
    pub bytes: &'a [u8],
}

/// The containers of a file, in order. A host file or an archive may have none.
pub fn scan(file: &[u8]) -> Result<Vec<Container<'_>>, FormatError> {
    if Magic::of(file) != Magic::Archive {
        return scan_member(file);
    }
    let mut containers = Vec::new();
    for member in archive::members(file)? {
        if !Magic::of(member.bytes).may_hold_entries() {
            continue;
        }
        let place = |error: FormatError| {
            error.within(format_args!("`{}` at byte {}", member.name, member.offset))
        };
        for container in scan_member(member.bytes).map_err(place)? {
            let offset = member.offset + container.offset;
            let member = Some(member.name.clone());
            containers.push(Container {
                offset,
                member,
                ..container
            });
        }
    }
    Ok(containers)
}

/// The bundle that `bytes` begin with, where other things may follow it, as in a program's memory.
pub fn first_bundle(bytes: &[u8]) -> Result<&[u8], FormatError> {
    let size = match Magic::of(bytes) {
        Magic::Bundle => bundle::read(bytes)?.1,
        Magic::CompressedBundle => compressed::read(bytes)?.1,
        _ => return Err(FormatError::Foreign("it is not a bundle")),
    };
    Ok(&bytes[..size])
}

fn scan_member(file: &[u8]) -> Result<Vec<Container<'_>>, FormatError> {
    match Magic::of(file) {
        Magic::Bundle | Magic::CompressedBundle | Magic::OffloadBinary => scan_run(file, 0),
        Magic::HostElf => scan_host(&Elf::parse(file)?),
        Magic::Unknown => Err(FormatError::Foreign(
            "it is not an ELF file, a bundle or an archive",
        )),
        _ => {
            let id = format!(
                "hipv4-amdgcn-amd-amdhsa--{}",
                target_name(&parse_device_elf(file)?)?
            );
            Ok(vec![Container::new(
                Form::Bare,
                0,
                file,
                vec![Record::new(id, 0..file.len())],
            )])
        }
    }
}

/// The target that a code object states. A processor that we do not know is named by the metadata.
pub fn target_name(file: &Elf) -> Result<String, FormatError> {
    let stated = || {
        Metadata::of(file)
            .ok()??
            .target?
            .split_once("--")
            .map(|(_triple, id)| id.to_string())
    };
    match identify(file) {
        Ok((target, _)) => Ok(target.to_string()),
        Err(FormatError::Target(_)) => {
            let name = stated().filter(|name| name.parse::<wavekit_isa::Target>().is_err());
            Ok(name
                .unwrap_or_else(|| format!("processor-{:#04x}", file.header.e_flags(LE).0 as u8)))
        }
        Err(error) => Err(error),
    }
}

fn scan_host<'a>(file: &Elf<'a>) -> Result<Vec<Container<'a>>, FormatError> {
    if file.sections.is_empty() {
        return Err(FormatError::Unsupported(
            "looking for device code in a file without section headers".to_string(),
        ));
    }
    let mut containers = Vec::new();
    let mut records = Vec::new();
    for section in file.sections.iter().skip(1) {
        let name = file.name(section)?;
        let data = file.data(section);
        let offset = section.sh_offset(LE);
        if name == FATBIN_SECTION || name == OFFLOADING_SECTION {
            containers.extend(scan_run(data, offset)?);
        } else if let Some(id) = name
            .strip_prefix(bundle::MAGIC)
            .filter(|_| !data.is_empty())
        {
            let range = offset as usize..offset as usize + data.len();
            records.push(Record::new(String::from_utf8_lossy(id).into_owned(), range));
        }
    }
    containers.extend(
        (!records.is_empty()).then(|| Container::new(Form::Sections, 0, file.bytes, records)),
    );
    Ok(containers)
}

/// Containers one after another, with or without zeros between them. `base` is where `bytes` lie in
/// the file.
fn scan_run(bytes: &[u8], base: u64) -> Result<Vec<Container<'_>>, FormatError> {
    let mut containers: Vec<Container> = Vec::new();
    let mut start = 0;
    while let Some(padding) = bytes[start..].iter().position(|&byte| byte != 0) {
        start += padding;
        let rest = &bytes[start..];
        let offset = base + start as u64;
        let place = |error: FormatError| match offset {
            0 => error,
            _ => error.within(format_args!("the bundle at byte {offset}")),
        };
        let (form, records, size) = match Magic::of(rest) {
            Magic::Bundle => {
                bundle::read(rest).map(|(records, size)| (Form::Bundle, records, size))
            }
            Magic::CompressedBundle => compressed::read(rest)
                .map(|(header, size)| (Form::Compressed(header), Vec::new(), size)),
            Magic::OffloadBinary => {
                offload::read(rest).map(|(image, size)| (Form::OffloadBinaries, vec![image], size))
            }
            _ => {
                return Err(FormatError::damaged(
                    offset,
                    "there is neither a bundle nor padding",
                ));
            }
        }
        .map_err(place)?;
        match containers.last_mut() {
            // One source has one binary for each target, so a target that comes again begins the
            // next source's.
            Some(last)
                if [form, last.form] == [Form::OffloadBinaries; 2]
                    && last.records.len() < bundle::MAX_ENTRIES as usize
                    && last.records.iter().all(|record| record.id != records[0].id) =>
            {
                let distance = (offset - last.offset) as usize;
                let Record {
                    id,
                    range,
                    head_size,
                } = records[0].clone();
                last.records.push(Record {
                    id,
                    range: distance + range.start..distance + range.end,
                    head_size,
                });
                last.bytes = &bytes[start - distance..start + size];
            }
            _ => containers.push(Container::new(form, offset, &rest[..size], records)),
        }
        start += size;
    }
    Ok(containers)
}

impl<'a> Container<'a> {
    fn new(form: Form, offset: u64, bytes: &'a [u8], records: Vec<Record>) -> Container<'a> {
        Container {
            form,
            member: None,
            offset,
            bytes,
            records,
        }
    }

    /// The bytes that it takes in the file.
    pub fn size(&self) -> u64 {
        match self.form {
            Form::Sections => self
                .records
                .iter()
                .map(|record| record.range.len() as u64)
                .sum(),
            _ => self.bytes.len() as u64,
        }
    }

    /// The size once it is opened.
    pub fn plain_size(&self) -> u64 {
        if let Form::Compressed(header) = self.form {
            header.plain_size
        } else {
            self.size()
        }
    }

    pub fn open(&self) -> Result<Opened<'_, 'a>, FormatError> {
        let Form::Compressed(header) = self.form else {
            return Ok(Opened {
                container: self,
                plain: self.bytes.into(),
                records: self.records.as_slice().into(),
            });
        };
        let plain = header
            .expand(self.bytes)
            .map_err(|error| error.within(self))?;
        let (records, _) = bundle::read(&plain)
            .map_err(|error| error.within(format_args!("what {self} holds")))?;
        Ok(Opened {
            container: self,
            plain: plain.into(),
            records: records.into(),
        })
    }
}

impl fmt::Display for Container<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = match self.form {
            Form::Bare => "code object",
            Form::Bundle | Form::Sections => "bundle",
            Form::Compressed(_) => "compressed bundle",
            Form::OffloadBinaries => "offload binaries",
        };
        write!(f, "the {noun} at byte {}", self.offset)?;
        self.member
            .iter()
            .try_for_each(|member| write!(f, ", in `{member}`"))
    }
}

impl<'a> Opened<'_, 'a> {
    /// With the host's.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.records.iter().map(
            |Record {
                 id,
                 range,
                 head_size,
             }| Entry {
                id,
                label: Label::of(id),
                offset: range.start,
                head: &self.plain[range.start - head_size..range.start],
                bytes: &self.plain[range.clone()],
            },
        )
    }

    /// Those that are for some device and hold something.
    pub fn device_entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.entries()
            .filter(|entry| entry.label != Label::Host && !entry.bytes.is_empty())
    }

    /// An entry's bytes, for longer than this lives. They are copied only if they were compressed.
    pub fn keep(&self, entry: &Entry) -> Cow<'a, [u8]> {
        match self.plain {
            Cow::Borrowed(plain) => plain[entry.offset..][..entry.bytes.len()].into(),
            Cow::Owned(_) => entry.bytes.to_vec().into(),
        }
    }

    /// Says where an error about an entry's contents lies.
    pub fn locate(&self, entry: &Entry, error: FormatError) -> FormatError {
        let container = self.container;
        match container.form {
            Form::Bare if container.offset == 0 => error,
            Form::Bare => error.within(container),
            Form::Compressed(_) => {
                error.within(format_args!("the entry for {} of {container}", entry.label))
            }
            _ => {
                let offset = container.offset + entry.offset as u64;
                error.within(format_args!(
                    "the entry for {} at byte {offset}",
                    entry.label
                ))
            }
        }
    }
}
