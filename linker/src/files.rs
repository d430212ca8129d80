//! Reads the inputs, checks that they belong together, and settles which of their sections stay.

use rustc_hash::FxHashSet;
use wavekit_formats::demangle::demangled;
use wavekit_formats::metadata::Outline;
use wavekit_formats::object::{Place, Section, SectionId, SectionKind, SymbolId};
use wavekit_formats::{CodeObject, KernelDescriptor, Object};
use wavekit_isa::{CodeObjectVersion, Target};

use crate::archives::Part;
use crate::{Error, threads};

pub struct File<'a> {
    pub name: &'a str,
    pub object: Object<'a>,
    pub outline: Outline<'a>,
    /// Whether it had formats of `printf`.
    pub prints: bool,
    discarded: FxHashSet<SectionId>,
}

impl<'a> File<'a> {
    pub fn kept_sections(&self) -> impl Iterator<Item = (SectionId, &Section<'a>)> {
        (0..)
            .map(SectionId)
            .zip(&self.object.sections)
            .filter(|(id, _)| !self.discarded.contains(id))
    }

    pub fn discard(&mut self, section: SectionId) {
        self.discarded.insert(section);
    }

    /// The code that a descriptor points at, as a symbol and a distance from it.
    pub fn entry(&self, descriptor: SymbolId) -> Option<(SymbolId, i64)> {
        let Place::Section { section, offset } = self.object[descriptor].place else {
            return None;
        };
        let relocations = &self.object[section].relocations;
        let field = offset + KernelDescriptor::ENTRY_OFFSET_AT;
        // Compilers write them in order, but nothing says that they must.
        let in_order = relocations
            .binary_search_by_key(&field, |relocation| relocation.offset)
            .ok();
        let index = in_order.or_else(|| {
            relocations
                .iter()
                .position(|relocation| relocation.offset == field)
        })?;
        let addend = relocations[index]
            .addend
            .wrapping_sub(KernelDescriptor::ENTRY_OFFSET_AT as i64);
        Some((relocations[index].symbol, addend))
    }

    /// Where the symbol is, or `None` if its section was discarded.
    pub fn place(&self, symbol: SymbolId) -> Option<Place> {
        match self.object[symbol].place {
            Place::Section { section, .. } if self.discarded.contains(&section) => None,
            place => Some(place),
        }
    }

    /// Names a place for a message: by the function or variable around it, if there is one.
    pub fn describe(&self, section: SectionId, offset: u64) -> String {
        let around = self
            .object
            .symbols
            .iter()
            .find(|symbol| match symbol.place {
                Place::Section {
                    section: its,
                    offset: start,
                } => its == section && offset.wrapping_sub(start) < symbol.size,
                _ => false,
            });
        match around {
            Some(symbol) => format!("{}: `{}`", self.name, demangled(&symbol.name)),
            None => format!("{}: {}+{offset:#x}", self.name, self.object[section].name),
        }
    }
}

pub fn read<'a>(inputs: &'a [Part]) -> Result<Vec<File<'a>>, Error> {
    let read_one = |input: &'a Part| {
        let read = |file| {
            Ok((
                Object::read_without_metadata(&file)?,
                Outline::of(file.elf())?,
            ))
        };
        let (object, outline) = CodeObject::parse(input.bytes)
            .and_then(read)
            .map_err(|error| Error::in_file(&input.name, error))?;
        // LLVM leaves a few empty sections as markers.
        let is_marker =
            |section: &Section| section.kind == SectionKind::Unloaded && section.size() == 0;
        let markers = (0..)
            .map(SectionId)
            .zip(&object.sections)
            .filter(|(_, section)| is_marker(section));
        Ok(File {
            name: &input.name,
            discarded: markers.map(|(id, _)| id).collect(),
            object,
            outline,
            prints: false,
        })
    };
    threads::try_map(inputs.len(), inputs, read_one)
}

/// The target that has every setting that any input asks for.
pub fn common_target(files: &[File]) -> Result<(Target, CodeObjectVersion), Error> {
    let first = files.first().ok_or(Error::NoInput)?;
    let mut target = first.object.target;
    for file in files {
        if file.object.version != first.object.version {
            let sides = [first, file].map(|file| (file.name, file.object.version.to_string()));
            return Err(Error::clash("code object version", sides));
        }
        target = target.merge(file.object.target).ok_or_else(|| {
            let earlier = files
                .iter()
                .find(|earlier| earlier.object.target.merge(file.object.target).is_none());
            Error::clash(
                "target",
                [earlier.unwrap_or(first), file]
                    .map(|file| (file.name, file.object.target.to_string())),
            )
        })?;
    }
    Ok((target, first.object.version))
}

pub fn discard_repeated_groups(files: &mut [File]) {
    let mut seen = FxHashSet::default();
    for file in files {
        for group in &file.object.groups {
            if !seen.insert(file.object.symbol_name(group.signature).to_string()) {
                file.discarded.extend(&group.sections);
            }
        }
    }
}
