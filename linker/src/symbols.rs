//! Decides which definition each global name stands for.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use wavekit_formats::object::{Binding, Place, SectionKind, Symbol, SymbolId, Visibility};

use crate::Error;
use crate::files::File;
use crate::layout::{FIRST_PRIORITY, LAST_PRIORITY};

/// A symbol of one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolRef {
    pub file: usize,
    pub symbol: SymbolId,
}

impl SymbolRef {
    pub fn get<'f, 'a>(self, files: &'f [File<'a>]) -> &'f Symbol<'a> {
        &files[self.file].object[self.symbol]
    }
}

#[derive(Clone, Copy, Default)]
pub struct Global {
    pub definition: Option<SymbolRef>,
    /// The most restrictive that any input gives it.
    pub visibility: Visibility,
    common_align: u64,
}

#[derive(Default)]
pub struct Symbols<'a> {
    /// In the order of first mention, which makes the output repeatable.
    globals: Vec<Global>,
    by_name: FxHashMap<Cow<'a, str>, usize>,
    /// For each input and each of its symbols, the global that it names.
    mentions: Vec<Vec<Option<usize>>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Weak,
    Common { size: u64 },
    Strong,
}

fn strength(symbol: &Symbol) -> Strength {
    match (symbol.binding, symbol.place) {
        (Binding::Weak, _) => Strength::Weak,
        (_, Place::Common { .. } | Place::Lds { .. }) => Strength::Common { size: symbol.size },
        _ => Strength::Strong,
    }
}

pub fn resolve<'a>(files: &[File<'a>]) -> Result<Symbols<'a>, Error> {
    let mut symbols = Symbols::default();
    let is_global = |symbol: &&Symbol| symbol.binding != Binding::Local;
    let count_globals = |file: &File| file.object.symbols.iter().filter(is_global).count();
    symbols
        .by_name
        .reserve(files.iter().map(count_globals).sum());
    for (index, file) in files.iter().enumerate() {
        let mut mentions = Vec::with_capacity(file.object.symbols.len());
        for id in 0..file.object.symbols.len() as u32 {
            let reference = SymbolRef {
                file: index,
                symbol: SymbolId(id),
            };
            mentions.push(symbols.mention(files, reference)?);
        }
        symbols.mentions.push(mentions);
    }
    Ok(symbols)
}

impl<'a> Symbols<'a> {
    fn mention(
        &mut self,
        files: &[File<'a>],
        reference: SymbolRef,
    ) -> Result<Option<usize>, Error> {
        let symbol = reference.get(files);
        if symbol.binding == Binding::Local {
            return Ok(None);
        }
        let index = self.index_of(symbol.name.clone());
        let global = &mut self.globals[index];
        global.visibility = global.visibility.max(symbol.visibility);
        match files[reference.file].place(reference.symbol) {
            None | Some(Place::Undefined) => return Ok(Some(index)),
            Some(Place::Common { align }) => global.common_align = global.common_align.max(align),
            Some(_) => {}
        }
        match global
            .definition
            .map(|earlier| (earlier, strength(earlier.get(files))))
        {
            Some((earlier, Strength::Strong)) if strength(symbol) == Strength::Strong => {
                let files =
                    [earlier, reference].map(|reference| files[reference.file].name.to_string());
                return Err(Error::Duplicate {
                    name: symbol.name.to_string(),
                    files,
                });
            }
            Some((_, earlier)) if earlier >= strength(symbol) => {}
            _ => global.definition = Some(reference),
        }
        Ok(Some(index))
    }

    fn index_of(&mut self, name: Cow<'a, str>) -> usize {
        *self.by_name.entry(name).or_insert_with(|| {
            self.globals.push(Global::default());
            self.globals.len() - 1
        })
    }

    pub fn globals(&self) -> &[Global] {
        &self.globals
    }

    pub fn lookup(&self, name: &str) -> Option<&Global> {
        self.by_name.get(name).map(|&index| &self.globals[index])
    }

    /// The symbol that a reference comes to. It is the reference itself if that is local or has no
    /// definition.
    pub fn definition(&self, reference: SymbolRef) -> SymbolRef {
        let global = self.mentions[reference.file]
            .get(reference.symbol.0 as usize)
            .copied()
            .flatten();
        global
            .and_then(|index| self.globals[index].definition)
            .unwrap_or(reference)
    }

    /// Adds a symbol to a file and makes it the definition of its name, whatever the inputs said.
    pub fn redefine(&mut self, files: &mut [File<'a>], file: usize, symbol: Symbol<'a>) {
        let index = self.index_of(symbol.name.clone());
        self.globals[index].visibility = symbol.visibility;
        self.globals[index].definition = Some(SymbolRef {
            file,
            symbol: files[file].object.add_symbol(symbol),
        });
    }

    /// Keeps a definition out of the dynamic symbol table.
    pub fn hide(&mut self, definition: SymbolRef) {
        if let Some(&Some(index)) = self.mentions[definition.file].get(definition.symbol.0 as usize)
        {
            self.globals[index].visibility = Visibility::Hidden;
        }
    }

    pub fn place_commons(&self, files: &mut [File]) {
        for global in &self.globals {
            let Some(SymbolRef { file, symbol }) = global.definition else {
                continue;
            };
            let object = &mut files[file].object;
            if let Place::Common { .. } = object[symbol].place {
                let section = object.add_section(".bss", SectionKind::Zeroed);
                let size = object[symbol].size;
                let offset = object[section].append_zeros(size, global.common_align);
                object[symbol].place = Place::Section { section, offset };
            }
        }
    }

    /// The init and fini kernels find the lists of constructors and destructors by these names.
    pub fn define_array_bounds(&mut self, files: &mut [File<'a>]) {
        for (array, kind) in [
            ("init_array", SectionKind::InitArray),
            ("fini_array", SectionKind::FiniArray),
        ] {
            for (bound, priority) in [("start", FIRST_PRIORITY), ("end", LAST_PRIORITY)] {
                let name = format!("__{array}_{bound}");
                if self
                    .lookup(&name)
                    .is_some_and(|global| global.definition.is_none())
                {
                    let section = files[0]
                        .object
                        .add_section(format!(".{array}.{priority}"), kind);
                    let place = Place::Section { section, offset: 0 };
                    let symbol = Symbol {
                        name: name.into(),
                        place,
                        visibility: Visibility::Hidden,
                        ..Symbol::default()
                    };
                    self.redefine(files, 0, symbol);
                }
            }
        }
    }
}
