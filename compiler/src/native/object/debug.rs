//! Line tables. They name the source's lines where the IR says what those are, and else the IR's
//! own.

use rustc_hash::FxHashMap;
use wavekit_assembler::dwarf::{LineTable, Row, SourceFile};
use wavekit_formats::object::{Place, SectionKind};

use super::Output;
use crate::native::emit::Entry;
use wavekit_ir::{Location, Module, Node};

/// Turns locations into a file's number, a line and a column.
pub(crate) struct Locator<'a> {
    module: &'a Module,
    numbers: FxHashMap<File<'a>, u32>,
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
        Self {
            module,
            numbers: FxHashMap::default(),
            files: Vec::new(),
        }
    }

    /// Ends the last line of the function before, in case this one has none of its own.
    pub fn nowhere(&self) -> Option<Row> {
        (!self.files.is_empty()).then_some(Row::new(1, 0, 0))
    }

    pub fn locate(&mut self, location: Location) -> Option<Row> {
        let debug = &self.module.debug;
        let (file, (line, column)) = if debug.locations.is_empty() {
            let source = self.module.sources.containing(location);
            (
                File::Source(&source.name),
                source.line_and_column(location)?,
            )
        } else {
            let innermost = debug.nodes.get(debug.locations.get(&location)?)?;
            let scopes =
                std::iter::successors(Some(innermost), |inner| debug.nodes.get(&inner.scope?));
            let file = scopes
                .take(wavekit_ir::limits::NESTING as usize)
                .find_map(|scope| scope.file)?;
            (File::Described(file), (innermost.line, innermost.column))
        };
        let number = *self.numbers.entry(file).or_insert_with(|| {
            self.files.push(match file {
                File::Source(name) => ["", name],
                File::Described(node) => debug
                    .nodes
                    .get(&node)
                    .map_or(["", ""], |file| [&file.directory, &file.filename]),
            });
            self.files.len() as u32
        });
        Some(Row::new(number, line, column))
    }
}

impl Output<'_> {
    pub fn add_line_table(&mut self, mut locator: Locator) {
        let text = self.section(".text", SectionKind::Code);
        let mut table = LineTable::default();
        for function in self.functions {
            let symbol = self.symbol(function.global);
            let Place::Section {
                offset: mut address,
                ..
            } = self.object[symbol].place
            else {
                continue;
            };
            let mut last = locator.nowhere();
            if let Some(nowhere) = last {
                table.add_row(text, address, nowhere);
            }
            for entry in &function.listing.entries {
                if let Entry::Source(location) = *entry
                    && let Some(row) = locator.locate(location).filter(|&row| last != Some(row))
                {
                    table.add_row(text, address, row);
                    last = Some(row);
                }
                address += entry
                    .inst()
                    .map_or(0, |inst| inst.size(self.object.target.processor()) as u64);
            }
        }
        let files = locator.files.iter().map(|&[folder, name]| SourceFile {
            folder: folder.into(),
            name: name.into(),
        });
        table.files = (1..).zip(files).collect();
        table.write_with_unit(&mut self.object, text);
    }
}
