//! A 64-bit little-endian ELF file for any machine, whose sections are known to lie within it.

use object::read::elf::{FileHeader as _, SectionHeader as _, SectionTable};
use object::{LittleEndian as LE, Pod, elf, pod};

use crate::bytes::slice;
use crate::{At, FormatError};

/// The header's ABI version is the code object version less this.
pub(crate) const ABI_VERSION_BIAS: u32 = 2;
pub(crate) const NOTE_OWNER: &[u8] = b"AMDGPU";
pub(crate) const NT_AMDGPU_METADATA: elf::NoteType = elf::NoteType(32);
pub(crate) const OS_ABI_AMDHSA: elf::OsAbi = elf::OsAbi(64);
pub(crate) const SHN_AMDGPU_LDS: elf::SymbolSection = elf::SymbolSection(0xff00);

pub type Header = elf::FileHeader64<LE>;
pub type SectionHeader = elf::SectionHeader64<LE>;
pub type SegmentHeader = elf::ProgramHeader64<LE>;

#[derive(Clone, Copy)]
pub struct Elf<'a> {
    pub bytes: &'a [u8],
    pub header: &'a Header,
    pub sections: SectionTable<'a, Header>,
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Elf<'a>, FormatError> {
        let start = slice(bytes, 0, size_of::<Header>() as u64, "its header")?;
        if start[4..6] != [elf::ELFCLASS64.0, elf::ELFDATA2LSB.0] {
            return Err(FormatError::Unsupported(
                "an ELF file that is not 64-bit and little-endian".to_string(),
            ));
        }
        let header = Header::parse(bytes).at(0)?;
        let table = header.e_shoff(LE);
        let count = u64::from(header.e_shnum(LE));
        slice(
            bytes,
            table,
            count * size_of::<SectionHeader>() as u64,
            "its section table",
        )?;
        let sections = header.sections(LE, bytes).at(table)?;
        let mut total = 0;
        for (index, section) in sections.enumerate().skip(1) {
            if let Some((offset, size)) = section.file_range(LE) {
                total += slice(bytes, offset, size, format_args!("section {}", index.0))?.len();
            }
        }
        // So no walk over the sections takes longer than one over the file.
        if total > bytes.len() {
            return Err(FormatError::damaged(
                table,
                "the table has sections that overlap",
            ));
        }
        Ok(Elf {
            bytes,
            header,
            sections,
        })
    }

    pub fn is_linked(&self) -> bool {
        self.header.e_type(LE) != elf::ET_REL
    }

    pub fn name(&self, section: &SectionHeader) -> Result<&'a [u8], FormatError> {
        self.sections
            .section_name(LE, section)
            .at(self.offset_of(section))
    }

    /// Empty where the section takes no room in the file.
    pub fn data(&self, section: &SectionHeader) -> &'a [u8] {
        section.data(LE, self.bytes).unwrap_or_default()
    }

    /// A section that is an array of `T`.
    pub fn table<T: Pod>(&self, section: &SectionHeader) -> Result<&'a [T], FormatError> {
        section
            .data_as_array(LE, self.bytes)
            .at(self.offset_of(section))
    }

    pub fn segments(&self) -> Result<&'a [SegmentHeader], FormatError> {
        self.header
            .program_headers(LE, self.bytes)
            .at(self.header.e_phoff(LE))
    }

    /// A copy with further sections that are not loaded, unless it has too many already.
    pub fn with_sections(
        &self,
        added: &[(&str, &[u8])],
        flags: elf::SectionFlags,
    ) -> Option<Vec<u8>> {
        let mut headers: Vec<SectionHeader> = self.sections.iter().copied().collect();
        // From that number on, the header has no room for the count.
        if headers.len() + added.len() >= elf::SHN_LORESERVE.into() {
            return None;
        }
        let names_index = self.header.shstrndx(LE, self.bytes).ok()? as usize;
        let mut names = self.data(headers.get(names_index)?).to_vec();
        let mut bytes = self.bytes.to_vec();
        let mut place = |header: &mut SectionHeader, data: &[u8]| {
            header.sh_offset.set(LE, bytes.len() as u64);
            header.sh_size.set(LE, data.len() as u64);
            bytes.extend(data);
        };
        for (name, contents) in added {
            let mut header = headers[0];
            header.sh_name.set(LE, names.len() as u32);
            header.sh_type.set(LE, elf::SHT_PROGBITS);
            header.sh_flags.set(LE, flags);
            header.sh_addralign.set(LE, 1);
            place(&mut header, contents);
            headers.push(header);
            names.extend([name.as_bytes(), b"\0"].concat());
        }
        place(&mut headers[names_index], &names);

        bytes.resize(bytes.len().next_multiple_of(8), 0);
        let mut header = *self.header;
        header.e_shoff.set(LE, bytes.len() as u64);
        header.e_shnum.set(LE, headers.len() as u16);
        bytes[..size_of_val(&header)].copy_from_slice(pod::bytes_of(&header));
        bytes.extend(pod::bytes_of_slice(&headers));
        Some(bytes)
    }

    /// Where something that is borrowed from the file lies in it.
    pub fn offset_of<T: ?Sized>(&self, part: &T) -> u64 {
        std::ptr::from_ref(part)
            .addr()
            .wrapping_sub(self.bytes.as_ptr().addr()) as u64
    }
}
