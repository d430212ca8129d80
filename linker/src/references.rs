//! Which functions and variables refer to which, going by the relocations, which works for every
//! processor.

use wavekit_formats::object::{Place, Relocation, RelocationKind, SectionId, SymbolKind};

use crate::files::File;
use crate::symbols::{SymbolRef, Symbols};

/// Each node is a stretch of a section, cut at both ends of every symbol that has a size.
pub struct References<'r> {
    files: &'r [File<'r>],
    symbols: &'r Symbols<'r>,
    /// For each input, its first node, and the section and offset at which each of its nodes
    /// begins.
    starts: Vec<(usize, Vec<(SectionId, u64)>)>,
    /// The node that is referred to, and the one that refers to it, in order.
    edges: Vec<(usize, usize)>,
}

impl<'r> References<'r> {
    pub fn new(files: &'r [File<'r>], symbols: &'r Symbols<'r>) -> References<'r> {
        let mut graph = References {
            files,
            symbols,
            starts: Vec::new(),
            edges: Vec::new(),
        };
        for file in files {
            let mut starts: Vec<_> = (0..file.object.sections.len() as u32)
                .map(|id| (SectionId(id), 0))
                .collect();
            for symbol in file.object.symbols.iter().filter(|symbol| symbol.size > 0) {
                if let Place::Section { section, offset } = symbol.place {
                    starts.extend([
                        (section, offset),
                        (section, offset.saturating_add(symbol.size)),
                    ]);
                }
            }
            starts.sort_unstable();
            starts.dedup();
            graph.starts.push((graph.node_count(), starts));
        }
        let edges = graph.sites().filter_map(|(from, _, relocation, to)| {
            let is_by_section = to.get(files).kind == SymbolKind::Section;
            Some((
                graph.node_of(
                    to,
                    if is_by_section {
                        relocation.addend.max(0)
                    } else {
                        0
                    },
                )?,
                from,
            ))
        });
        graph.edges = edges.collect();
        graph.edges.sort_unstable();
        graph
    }

    /// For each node, whether it or anything that it leads to refers to a definition that is
    /// `wanted`, which is also told the input that does so.
    pub fn leading_to(&self, mut wanted: impl FnMut(usize, SymbolRef) -> bool) -> Vec<bool> {
        self.spread_back(
            self.sites()
                .filter(|&(_, file, _, to)| wanted(file, to))
                .map(|site| site.0)
                .collect(),
        )
    }

    /// For each node, whether it is one of these definitions or leads to one.
    pub fn leading_to_any(&self, definitions: impl Iterator<Item = SymbolRef>) -> Vec<bool> {
        self.spread_back(
            definitions
                .filter_map(|definition| self.node_of(definition, 0))
                .collect(),
        )
    }

    fn spread_back(&self, mut pending: Vec<usize>) -> Vec<bool> {
        let mut marks = vec![false; self.node_count()];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut marks[node], true) {
                let edges = &self.edges[self.edges.partition_point(|&(to, _)| to < node)..];
                pending.extend(
                    edges
                        .iter()
                        .take_while(|&&(to, _)| to == node)
                        .map(|&(_, from)| from),
                );
            }
        }
        marks
    }

    /// The node of the code that a kernel's descriptor points at.
    pub fn entry(&self, descriptor: SymbolRef) -> Option<usize> {
        let (symbol, addend) = self.files[descriptor.file].entry(descriptor.symbol)?;
        self.node_of(
            self.symbols.definition(SymbolRef {
                symbol,
                ..descriptor
            }),
            addend,
        )
    }

    /// Each reference: its node, its input, and the definition that it comes to. A descriptor's
    /// reference to its kernel is left out, since launching a kernel is not calling it.
    fn sites(&self) -> impl Iterator<Item = (usize, usize, &Relocation, SymbolRef)> {
        self.files
            .iter()
            .enumerate()
            .flat_map(move |(index, file)| {
                file.kept_sections()
                    .filter(|(_, section)| section.kind.is_loaded())
                    .flat_map(move |(id, section)| {
                        section
                            .relocations
                            .iter()
                            .filter(|relocation| relocation.kind != RelocationKind::Rel64)
                            .map(move |relocation| {
                                let to = self.symbols.definition(SymbolRef {
                                    file: index,
                                    symbol: relocation.symbol,
                                });
                                (
                                    self.node_at(index, id, relocation.offset),
                                    index,
                                    relocation,
                                    to,
                                )
                            })
                    })
            })
    }

    fn node_of(&self, symbol: SymbolRef, addend: i64) -> Option<usize> {
        let Place::Section { section, offset } = self.files[symbol.file].place(symbol.symbol)?
        else {
            return None;
        };
        Some(self.node_at(symbol.file, section, offset.saturating_add_signed(addend)))
    }

    fn node_at(&self, file: usize, section: SectionId, offset: u64) -> usize {
        let (first, starts) = &self.starts[file];
        first + starts.partition_point(|&start| start <= (section, offset)) - 1
    }

    fn node_count(&self) -> usize {
        self.starts
            .last()
            .map_or(0, |(first, starts)| first + starts.len())
    }
}
