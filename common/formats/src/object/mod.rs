//! A relocatable object as plain data: what a compiler makes and the linker takes.

mod read;
mod relocation;
mod write;

use std::borrow::Cow;

pub use relocation::{Relocation, RelocationKind};
use wavekit_isa::{CodeObjectVersion, Target};

use crate::{KernelDescriptor, Metadata};

#[derive(Clone, Debug, PartialEq)]
pub struct Object<'a> {
    pub target: Target,
    pub version: CodeObjectVersion,
    pub sections: Vec<Section<'a>>,
    /// In any order: the writer puts the local ones first.
    pub symbols: Vec<Symbol<'a>>,
    pub groups: Vec<Group>,
    pub metadata: Option<Metadata>,
}

/// An index into [`Object::sections`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionId(pub u32);

/// An index into [`Object::symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    pub name: Cow<'a, str>,
    pub kind: SectionKind,
    /// A power of two.
    pub align: u64,
    /// Empty in a `Zeroed` section.
    pub data: Cow<'a, [u8]>,
    /// The size of a `Zeroed` section.
    pub zeros: u64,
    pub relocations: Vec<Relocation>,
    /// Stays although nothing refers to it, when the linker drops what is unused.
    pub is_retained: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SectionKind {
    Code,
    ReadOnly,
    Data,
    /// Writable, and takes no room in the file.
    Zeroed,
    InitArray,
    FiniArray,
    /// A note other than the metadata.
    Note,
    /// Stays in the file, as debug information does.
    Unloaded,
    /// Stays in the file and holds strings that a linker may merge.
    UnloadedStrings,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbol<'a> {
    pub name: Cow<'a, str>,
    pub place: Place,
    pub size: u64,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Undefined,
    /// In a linked code object, `offset` is an address.
    Section {
        section: SectionId,
        offset: u64,
    },
    Absolute(u64),
    /// Zeroed data that the linker places.
    Common {
        align: u64,
    },
    /// LDS that the compiler left for the linker to place.
    Lds {
        align: u64,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    #[default]
    Untyped,
    Object,
    Function,
    /// Stands for its section, and has no name.
    Section,
    File,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    Local,
    #[default]
    Global,
    Weak,
}

/// From the least restrictive to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    #[default]
    Default,
    Protected,
    Hidden,
}

/// A COMDAT group: of all groups with one signature, the linker keeps the sections of the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub signature: SymbolId,
    pub sections: Vec<SectionId>,
}

impl<'a> Object<'a> {
    pub fn new(target: Target, version: CodeObjectVersion) -> Object<'a> {
        Object {
            target,
            version,
            sections: Vec::new(),
            symbols: Vec::new(),
            groups: Vec::new(),
            metadata: None,
        }
    }

    /// Adds an empty section, even if there is one of that name.
    pub fn add_section(&mut self, name: impl Into<Cow<'a, str>>, kind: SectionKind) -> SectionId {
        let data = Cow::Borrowed(&[][..]);
        self.sections.push(Section {
            name: name.into(),
            kind,
            align: 1,
            data,
            zeros: 0,
            relocations: Vec::new(),
            is_retained: false,
        });
        SectionId(self.sections.len() as u32 - 1)
    }

    pub fn add_symbol(&mut self, symbol: Symbol<'a>) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    /// A section's symbol goes by the section's name.
    pub fn symbol_name(&self, symbol: SymbolId) -> &str {
        match self[symbol].place {
            Place::Section { section, .. } if self[symbol].kind == SymbolKind::Section => {
                &self[section].name
            }
            _ => &self[symbol].name,
        }
    }

    /// Appends a kernel's descriptor to `section`, with the symbol `NAME.kd` and a relocation that
    /// finds the code.
    ///
    /// The descriptor takes the kernel's binding and visibility, and a kernel of default visibility
    /// becomes protected.
    pub fn add_descriptor(
        &mut self,
        section: SectionId,
        kernel: SymbolId,
        descriptor: &KernelDescriptor,
    ) -> SymbolId {
        let bytes = descriptor.to_bytes(self.target);
        let offset = self[section].append(&bytes, KernelDescriptor::ALIGN);
        self[section].relocations.push(Relocation {
            offset: offset + KernelDescriptor::ENTRY_OFFSET_AT,
            kind: RelocationKind::Rel64,
            symbol: kernel,
            addend: KernelDescriptor::ENTRY_OFFSET_AT as i64,
        });
        let symbol = Symbol {
            name: format!("{}.kd", self[kernel].name).into(),
            place: Place::Section { section, offset },
            size: bytes.len() as u64,
            kind: SymbolKind::Object,
            ..self[kernel]
        };
        // Other linkers refuse a relative reference to a symbol that could be replaced at load
        // time.
        self[kernel].visibility = self[kernel].visibility.max(Visibility::Protected);
        self.add_symbol(symbol)
    }
}

impl Section<'_> {
    pub fn size(&self) -> u64 {
        self.data.len() as u64 + self.zeros
    }

    /// Pads to `align`, adds the bytes and returns their offset. Code is padded with `s_nop`.
    pub fn append(&mut self, bytes: &[u8], align: u64) -> u64 {
        let offset = self.append_zeros(0, align);
        self.data.to_mut().extend_from_slice(bytes);
        offset
    }

    /// Like [`Section::append`], and the only way to grow a `Zeroed` section.
    pub fn append_zeros(&mut self, size: u64, align: u64) -> u64 {
        self.align = self.align.max(align);
        let offset = self.size().next_multiple_of(align);
        if self.kind == SectionKind::Zeroed {
            self.zeros = offset + size;
            return offset;
        }
        let data = self.data.to_mut();
        let end = data.len();
        data.resize((offset + size) as usize, 0);
        if self.kind == SectionKind::Code {
            fill_with_nops(&mut data[end..offset as usize]);
        }
        offset
    }
}

/// Fills a gap that ends at an instruction boundary.
pub fn fill_with_nops(gap: &mut [u8]) {
    const S_NOP: u32 = 0xbf80_0000;
    gap.as_rchunks_mut().1.fill(S_NOP.to_le_bytes());
}

impl SectionKind {
    pub fn is_loaded(self) -> bool {
        !matches!(self, SectionKind::Unloaded | SectionKind::UnloadedStrings)
    }

    pub fn is_writable(self) -> bool {
        matches!(
            self,
            SectionKind::Data
                | SectionKind::Zeroed
                | SectionKind::InitArray
                | SectionKind::FiniArray
        )
    }
}

macro_rules! index_by {
    ($id:ident, $list:ident, $item:ident) => {
        impl<'a> std::ops::Index<$id> for Object<'a> {
            type Output = $item<'a>;

            fn index(&self, id: $id) -> &$item<'a> {
                &self.$list[id.0 as usize]
            }
        }

        impl<'a> std::ops::IndexMut<$id> for Object<'a> {
            fn index_mut(&mut self, id: $id) -> &mut $item<'a> {
                &mut self.$list[id.0 as usize]
            }
        }
    };
}

index_by!(SectionId, sections, Section);
index_by!(SymbolId, symbols, Symbol);
