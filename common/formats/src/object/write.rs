//! An [`Object`] to the bytes of an ELF file.

use object::elf;
use object::write::elf::SectionHeader;

use super::{Binding, Object, SectionId};
use crate::FormatError;
use crate::elf_writer::{self, ENCODER, ElfWriter, SymbolTable};

impl Object<'_> {
    pub fn to_bytes(&self) -> Result<Vec<u8>, FormatError> {
        // The order is: groups, sections, the relocations of those that have any, symbols, and the
        // rest.
        let first_section = 1 + self.groups.len() as u32;
        let section_index = |id: SectionId| first_section + id.0;
        let mut symtab_index = first_section + self.sections.len() as u32;
        let mut relocations_index = Vec::new();
        for section in &self.sections {
            relocations_index.push((!section.relocations.is_empty()).then_some(symtab_index));
            if !section.relocations.is_empty() {
                symtab_index += 1;
            }
        }
        if symtab_index + 4 > elf::SHN_LORESERVE.into() {
            return Err(FormatError::Unsupported(format!(
                "an object of {symtab_index} sections"
            )));
        }

        let mut symbols = SymbolTable::default();
        let mut symbol_index = vec![0; self.symbols.len()];
        for locals in [true, false] {
            for (symbol, index) in self.symbols.iter().zip(&mut symbol_index) {
                if (symbol.binding == Binding::Local) == locals {
                    *index = symbols.push(symbol, section_index);
                }
            }
        }

        let mut writer = ElfWriter::new(0);
        let mut group_flags = vec![elf::SectionFlags(0); self.sections.len()];
        for group in &self.groups {
            let mut words = vec![elf::GRP_COMDAT.0];
            for &section in &group.sections {
                group_flags[section.0 as usize] = elf::SHF_GROUP;
                words.push(section_index(section));
                words.extend(relocations_index[section.0 as usize]);
            }
            let sh_info = symbol_index[group.signature.0 as usize];
            let header = SectionHeader {
                sh_link: symtab_index,
                sh_info,
                ..ENCODER.comdat_section_header()
            };
            writer.add(
                ".group",
                header,
                &words
                    .into_iter()
                    .flat_map(u32::to_le_bytes)
                    .collect::<Vec<u8>>(),
            );
        }
        for (section, &group_flag) in self.sections.iter().zip(&group_flags) {
            let mut header = elf_writer::section_header(section.kind, section.align);
            header.sh_flags |= group_flag;
            if section.is_retained {
                header.sh_flags |= elf::SHF_GNU_RETAIN;
            }
            header.sh_size = section.zeros;
            writer.add(&section.name, header, &section.data);
        }
        for (index, section) in self
            .sections
            .iter()
            .enumerate()
            .filter(|(_, section)| !section.relocations.is_empty())
        {
            let mut table = Vec::new();
            for relocation in &section.relocations {
                let symbol = symbol_index[relocation.symbol.0 as usize];
                elf_writer::write_relocation(
                    &mut table,
                    relocation.offset,
                    relocation.kind,
                    symbol,
                    relocation.addend,
                );
            }
            let header = SectionHeader {
                sh_flags: elf::SHF_INFO_LINK | group_flags[index],
                sh_link: symtab_index,
                sh_info: first_section + index as u32,
                ..ENCODER.relocation_section_header(true)
            };
            writer.add(&format!(".rela{}", section.name), header, &table);
        }
        writer.add_symbol_table(&symbols);
        if let Some(metadata) = &self.metadata {
            writer.add(
                ".note",
                elf_writer::section_header(super::SectionKind::Note, 4),
                &elf_writer::note(&metadata.to_msgpack()),
            );
        }
        Ok(writer.finish(elf::ET_REL, self.target, self.version, &[]))
    }
}
