//! Writes the file, with its symbols and dynamic tables.

use object::elf;
use wavekit_analysis::usage::STACK_SIZES;
use wavekit_formats::elf_writer::{ENCODER, ElfWriter, SymbolTable, segment_of};
use wavekit_formats::metadata::Outline;
use wavekit_formats::object::{
    Binding, Place, SectionId, SectionKind, Symbol, SymbolId, SymbolKind, Visibility,
};
use wavekit_isa::{CodeObjectVersion, Target};

use crate::files::File;
use crate::layout::OutputSection;
use crate::metadata::Note;
use crate::relocate::{Needs, Relocator};
use crate::segments::{Placer, Tables};
use crate::symbols::{SymbolRef, Symbols};
use crate::{Error, fill, threads};

pub struct Program<'a> {
    pub files: Vec<File<'a>>,
    pub symbols: Symbols<'a>,
    pub needs: Needs,
    pub layout: Vec<OutputSection>,
    pub outline: Outline<'a>,
    /// That of each of the metadata's kernels.
    pub descriptors: Vec<SymbolRef>,
    /// The static LDS that each kernel had before the linker placed any.
    pub compiled_lds: Vec<u32>,
    pub target: Target,
    pub version: CodeObjectVersion,
}

/// A program that is linked far enough to read its code.
pub struct Draft {
    pub bytes: Vec<u8>,
    /// The symbol of each kernel's descriptor there.
    pub descriptors: Vec<Symbol<'static>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Without the metadata, the hash table and debug information.
    Draft,
    Final,
}

impl Stage {
    pub fn wants(self, output: &OutputSection) -> bool {
        self == Stage::Final || output.kind.is_loaded() || output.name == STACK_SIZES
    }
}

/// Where each input's sections have gone.
struct Homes {
    addresses: Vec<Vec<u64>>,
    /// The index of the output section.
    sections: Vec<Vec<u32>>,
}

impl Homes {
    fn new(program: &Program, indices: &[u32], writer: &mut ElfWriter) -> Homes {
        let counts = program.files.iter().map(|file| file.object.sections.len());
        let mut homes = Homes {
            addresses: counts.clone().map(|count| vec![0; count]).collect(),
            sections: counts.map(|count| vec![0; count]).collect(),
        };
        for (output, &index) in program.layout.iter().zip(indices) {
            let start = writer.header_mut(index).sh_addr;
            for piece in &output.pieces {
                let section = piece.section.0 as usize;
                homes.addresses[piece.file][section] = start + piece.offset;
                homes.sections[piece.file][section] = index;
            }
        }
        homes
    }

    /// The place in the output of a place in an input.
    fn of(&self, file: usize, place: Place) -> Place {
        let Place::Section { section, offset } = place else {
            return place;
        };
        Place::Section {
            section: SectionId(self.sections[file][section.0 as usize]),
            offset: self.addresses[file][section.0 as usize] + offset,
        }
    }
}

pub fn write(program: &Program) -> Result<Vec<u8>, Error> {
    Ok(write_stage(program, Stage::Final)?.0)
}

pub fn draft(program: &Program) -> Result<Draft, Error> {
    let (bytes, homes) = write_stage(program, Stage::Draft)?;
    let placed = |descriptor: &SymbolRef| {
        let symbol = descriptor.get(&program.files);
        Symbol {
            place: homes.of(descriptor.file, symbol.place),
            size: symbol.size,
            ..Symbol::default()
        }
    };
    let descriptors = program.descriptors.iter().map(placed).collect();
    Ok(Draft { bytes, descriptors })
}

fn write_stage(program: &Program, stage: Stage) -> Result<(Vec<u8>, Homes), Error> {
    let size = program.files.len().max(program.descriptors.len());
    let (note, (mut locals, mut exports, hashes)) = threads::join(
        size,
        || (stage == Stage::Final).then(|| Note::encode(&program.outline)),
        || {
            let (locals, exports) = listed_symbols(program);
            let hashes = (stage == Stage::Final).then(|| hash_table(&exports));
            (locals, exports, hashes.unwrap_or_default())
        },
    );
    let note = note.as_ref().map(Note::parts).unwrap_or_default();

    let mut placer = Placer::new(program, stage);
    let tables = placer.place_all(&note, &exports, &hashes);
    let Placer {
        mut writer,
        mut segments,
        indices,
        ..
    } = placer;
    let homes = Homes::new(program, &indices, &mut writer);
    for (file, symbol) in locals.iter_mut().chain(&mut exports) {
        symbol.place = homes.of(*file, symbol.place);
    }
    let (dynsym, symtab) = threads::join(
        size,
        || symbol_table(&exports),
        || symbol_table(locals.iter().chain(&exports)),
    );
    writer.add_symbol_table(&symtab);
    for (index, data) in [
        (tables.dynsym, dynsym.entries()),
        (tables.dynstr, dynsym.names()),
        (tables.hash, &hashes),
    ] {
        writer.data_mut(index).copy_from_slice(data);
    }
    write_dynamic(&mut writer, &tables);

    let mut relocator = Relocator {
        files: &program.files,
        symbols: &program.symbols,
        needs: &program.needs,
        addresses: &homes.addresses,
        got_address: tables.got.map_or(0, |got| writer.header_mut(got).sh_addr),
        anchor: anchor(&exports),
        dynamic: Vec::new(),
    };
    let mut data = writer.all_data_mut();
    let mut take_data = |index: u32| std::mem::take(&mut data[index as usize]);
    let mut jobs = fill::with_parts(take_data(tables.note), &note);
    for (output, &index) in program.layout.iter().zip(&indices) {
        if output.kind != SectionKind::Zeroed && stage.wants(output) {
            jobs.extend(fill::with_pieces(take_data(index), output));
        }
    }
    let from_sections = threads::try_map(size, jobs, |job| job.run(&relocator))?;
    if let Some(got) = tables.got {
        relocator.fill_got(writer.data_mut(got));
    }
    if let Some(relocations) = tables.relocations {
        let entries = [relocator.dynamic, from_sections.concat()].concat();
        writer.data_mut(relocations).copy_from_slice(&entries);
    }

    segments.push(segment_of(
        writer.header_mut(tables.dynamic),
        elf::PT_DYNAMIC,
        elf::PF_R | elf::PF_W,
    ));
    segments.push(segment_of(
        writer.header_mut(tables.note),
        elf::PT_NOTE,
        elf::PF_R,
    ));
    let bytes = writer.finish(elf::ET_DYN, program.target, program.version, &segments);
    Ok((bytes, homes))
}

/// See [`Relocator::anchor`].
fn anchor(exports: &[Listed]) -> Option<(u32, u64)> {
    let mut numbered = exports.iter().zip(1..);
    numbered.find_map(|((_, symbol), index)| match (symbol.kind, symbol.place) {
        (SymbolKind::Function | SymbolKind::Object, Place::Section { offset, .. }) => {
            Some((index, offset))
        }
        _ => None,
    })
}

fn hash_table(exports: &[Listed]) -> Vec<u8> {
    let count = exports.len() as u32 + 1;
    let mut table = Vec::new();
    ENCODER.hash_table(&mut table, count, count, |index| {
        let (_, symbol) = &exports[index.checked_sub(1)? as usize];
        Some(elf::hash(symbol.name.as_bytes()))
    });
    table
}

/// A symbol, and the input whose sections it refers to.
pub type Listed<'p> = (usize, Symbol<'p>);

/// The local symbols, among which are the hidden ones, and those that are exported.
fn listed_symbols<'p>(program: &Program<'p>) -> (Vec<Listed<'p>>, Vec<Listed<'p>>) {
    let is_listed = |reference: SymbolRef| {
        let symbol = reference.get(&program.files);
        matches!(
            program.files[reference.file].place(reference.symbol),
            Some(Place::Section { .. } | Place::Absolute(_))
        ) && !symbol.name.is_empty()
            && !matches!(symbol.kind, SymbolKind::Section | SymbolKind::File)
    };
    let mut locals = Vec::new();
    let mut exports = Vec::new();
    for (index, file) in program.files.iter().enumerate() {
        for (id, symbol) in (0..).map(SymbolId).zip(&file.object.symbols) {
            if symbol.binding == Binding::Local
                && is_listed(SymbolRef {
                    file: index,
                    symbol: id,
                })
            {
                locals.push((index, symbol.clone()));
            }
        }
    }
    for global in program.symbols.globals() {
        let Some(definition) = global
            .definition
            .filter(|&definition| is_listed(definition))
        else {
            continue;
        };
        let symbol = Symbol {
            visibility: global.visibility,
            ..definition.get(&program.files).clone()
        };
        match global.visibility {
            Visibility::Hidden => locals.push((
                definition.file,
                Symbol {
                    binding: Binding::Local,
                    ..symbol
                },
            )),
            _ => exports.push((definition.file, symbol)),
        }
    }
    (locals, exports)
}

fn symbol_table<'s>(symbols: impl IntoIterator<Item = &'s Listed<'s>>) -> SymbolTable {
    let mut table = SymbolTable::default();
    for (_, symbol) in symbols {
        table.push(symbol, |section| section.0);
    }
    table
}

/// The entries that are left over stay zero, which ends the list.
fn write_dynamic(writer: &mut ElfWriter, tables: &Tables) {
    let [dynsym, dynstr, hash] =
        [tables.dynsym, tables.dynstr, tables.hash].map(|index| writer.header_mut(index).clone());
    let mut entries = vec![
        (elf::DT_SYMTAB, dynsym.sh_addr),
        (elf::DT_SYMENT, dynsym.sh_entsize),
        (elf::DT_STRTAB, dynstr.sh_addr),
        (elf::DT_STRSZ, dynstr.sh_size),
        (elf::DT_HASH, hash.sh_addr),
    ];
    if let Some(table) = tables.relocations.map(|index| writer.header_mut(index)) {
        entries.extend([
            (elf::DT_RELA, table.sh_addr),
            (elf::DT_RELASZ, table.sh_size),
            (elf::DT_RELAENT, table.sh_entsize),
        ]);
    }
    let bytes: Vec<u8> = entries
        .iter()
        .flat_map(|(tag, value)| [tag.0.to_le_bytes(), value.to_le_bytes()])
        .flatten()
        .collect();
    writer.data_mut(tables.dynamic)[..bytes.len()].copy_from_slice(&bytes);
}
