//! Line tables. They name the source's lines where the IR says what those are, and else the IR's own.

use rustc_hash::FxHashMap;
use wavekit_formats::object::{Binding, Place, Relocation, RelocationKind, SectionId, SectionKind, Symbol};

use super::Output;
use crate::line_table::LineTable;
use crate::native::emit::Entry;
use wavekit_ir::{Location, Module, Node};

/// Turns locations into a file's number, a line and a column.
pub(crate) struct Locator<'a> {
    module: &'a Module,
    numbers: FxHashMap<File<'a>, i64>,
    /// The folder and name of each file so far, from number 1.
    pub files: Vec<[&'a str; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum File<'a> {
    /// One that the debug information describes.
    Described(Node),
    /// The IR itself.
    Source(&'a str),
}

impl<'a> Locator<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, numbers: FxHashMap::default(), files: Vec::new() }
    }

    /// Ends the last line of the function before, in case this one has none of its own.
    pub fn nowhere(&self) -> Option<[i64; 3]> {
        (!self.files.is_empty()).then_some([1, 0, 0])
    }

    pub fn locate(&mut self, location: Location) -> Option<[i64; 3]> {
        let debug = &self.module.debug;
        let (file, (line, column)) = if debug.locations.is_empty() {
            let source = self.module.sources.containing(location);
            (File::Source(&source.name), source.line_and_column(location)?)
        } else {
            let innermost = debug.nodes.get(debug.locations.get(&location)?)?;
            let scopes = std::iter::successors(Some(innermost), |inner| debug.nodes.get(&inner.scope?));
            let file = scopes.take(wavekit_ir::limits::NESTING as usize).find_map(|scope| scope.file)?;
            (File::Described(file), (innermost.line, innermost.column))
        };
        let number = *self.numbers.entry(file).or_insert_with(|| {
            self.files.push(match file {
                File::Source(name) => ["", name],
                File::Described(node) => {
                    debug.nodes.get(&node).map_or(["", ""], |file| [&file.directory, &file.filename])
                }
            });
            self.files.len() as i64
        });
        Some([number, line.into(), column.into()])
    }
}

/// The one kind of entry in `.debug_info`: a unit without children, with its name, its lines, and its code's start and size.
const ABBREVIATIONS: [u8; 14] = [1, 0x11, 0, 0x03, 0x08, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0, 0];

impl Output<'_> {
    pub fn add_line_table(&mut self, mut locator: Locator) {
        let (text, mut table, mut last) = (self.section(".text", SectionKind::Code), LineTable::default(), None);
        for function in self.functions {
            let symbol = self.symbol(function.global);
            let Place::Section { offset: mut address, .. } = self.object[symbol].place else { continue };
            if let Some(nowhere) = locator.nowhere() {
                table.add_row((text, address), *last.insert(nowhere), &[]);
            }
            for entry in &function.listing.entries {
                if let Entry::Source(location) = *entry
                    && let Some(place) = locator.locate(location).filter(|&place| last.replace(place) != Some(place))
                {
                    table.add_row((text, address), place, &[]);
                }
                address += entry.inst().map_or(0, |inst| inst.size(self.object.target.processor()) as u64);
            }
        }
        let Some(&[_, name]) = locator.files.first() else { return };
        table.files = (1..).zip(&locator.files).map(|(number, file)| (number, file.map(Vec::from))).collect();
        let (size, [lines, abbreviations, units]) = (
            self.object[text].size(),
            [".debug_line", ".debug_abbrev", ".debug_info"].map(|name| self.section(name, SectionKind::Unloaded)),
        );
        let (bytes, addresses) = table.encode(|_| size);
        self.object[lines].append(&bytes, 1);
        addresses.into_iter().for_each(|(offset, section)| self.refer(lines, offset, RelocationKind::Abs64, section));
        self.object[abbreviations].append(&ABBREVIATIONS, 1);

        // After its length come the version, the abbreviations' offset, the size of an address and the entry's kind.
        let start = [&[4, 0, 0, 0, 0, 0, 8, 1], name.as_bytes(), &[0]].concat();
        let (fields, unit) = (4 + start.len() as u64, [&start[..], &[0; 12], &(size as u32).to_le_bytes()].concat());
        self.object[units].append(&[&(unit.len() as u32).to_le_bytes()[..], &unit].concat(), 1);
        self.refer(units, 6, RelocationKind::Abs32, abbreviations);
        self.refer(units, fields, RelocationKind::Abs32, lines);
        self.refer(units, fields + 4, RelocationKind::Abs64, text);
    }

    /// Has the linker put the start of `section` in a field of `user`.
    fn refer(&mut self, user: SectionId, offset: u64, kind: RelocationKind, section: SectionId) {
        let place = Place::Section { section, offset: 0 };
        let symbol =
            self.object.add_symbol(Symbol { name: ".L".into(), place, binding: Binding::Local, ..Symbol::default() });
        self.object[user].relocations.push(Relocation { offset, kind, symbol, addend: 0 });
    }
}
