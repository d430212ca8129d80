//! Assembly in LLVM's syntax: [whole files](assemble_file), as llc and clang write them, and
//! [snippets](assemble) such as inline assembly. Both go through the same code.
//!
//! The text is read once. Whatever depends on a symbol that may come later gets its room at once,
//! and its value at the end:
//!
//! ```text
//!     s_branch done       four bytes now, and a fixup that holds the expression `done`
//!     s_nop 0
//! done:                   at the end the fixup writes 1, or a relocation if it cannot know
//! ```
//!
//! `wavekit-isa` reads single instructions and expressions.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

mod arguments;
mod comments;
mod conditions;
mod directives;
pub mod dwarf;
mod evaluate;
mod finish;
mod instruction;
mod kernel;
mod lines;
mod macros;
mod module;
mod reading;
mod sections;
mod snippet;
mod symbols;
mod texts;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use conditions::Conditions;
pub use instruction::relocation_kind;
use macros::Macros;
pub use module::{Definitions, add_module_assembly};
pub use snippet::{Snippet, SnippetError, assemble, assemble_with};
use symbols::Symbols;
pub use texts::Message;
use texts::{Origin, Texts};
use wavekit_formats::Object;
use wavekit_formats::object::{RelocationKind, SectionId, SectionKind, SymbolId};
pub use wavekit_isa::ParseError;
use wavekit_isa::{CodeObjectVersion, Dialect, Target};

/// The most data that a file may spell out or ask for with `.zero`, `.fill` and the like, apart
/// from zeroed sections.
const MAX_FILE_DATA: u64 = 1 << 30;

type Expression = wavekit_isa::syntax::Expression<SymbolId>;

type Result<T, E = ParseError> = std::result::Result<T, E>;

fn problem<T>(at: usize, message: impl Into<String>) -> Result<T> {
    Err(ParseError::new(at, message))
}

/// A field whose value is found at the end.
struct Fixup {
    section: SectionId,
    offset: u64,
    field: Field,
    value: Expression,
}

#[derive(Clone, Copy)]
enum Field {
    /// This many bytes, which take a constant or an address.
    Data(usize),
    /// An instruction's literal that names a symbol without a suffix, which makes it relative.
    Literal,
    Branch,
    /// Always left to the linker.
    Relocation(RelocationKind),
}

impl Field {
    /// Checks that a suffix asks for as many bytes as there is room for.
    fn expect_size(self, size: usize, at: usize) -> Result<()> {
        match self {
            Field::Relocation(kind) if kind.size() != size => problem(
                at,
                format!("{kind} fills {} bytes, not {size}", kind.size()),
            ),
            _ => Ok(()),
        }
    }
}

/// A relocation that `.reloc` asks for by name.
struct StatedRelocation {
    /// The one that was current, for an offset that is a plain number.
    section: SectionId,
    offset: Expression,
    kind: RelocationKind,
    value: Option<Expression>,
}

struct Assembler {
    texts: Texts,
    include_folders: Vec<PathBuf>,
    /// How many texts are being read within the first.
    nesting: usize,
    macros: Macros,
    conditions: Conditions,
    warnings: Vec<ParseError>,
    object: Object<'static>,
    symbols: Symbols,
    section: SectionId,
    /// The one that `.previous` returns to.
    previous_section: SectionId,
    /// Those two, as each `.pushsection` found them.
    section_stack: Vec<[SectionId; 2]>,
    /// By name, group and the number after `unique`.
    sections: HashMap<(String, Option<SymbolId>, i64), SectionId>,
    data_size: u64,
    max_data_size: u64,
    fixups: Vec<Fixup>,
    sizes: Vec<(SymbolId, Expression)>,
    descriptors: Vec<kernel::Descriptor>,
    /// Whether the last of those is still open.
    is_in_descriptor: bool,
    relocations: Vec<StatedRelocation>,
    line_table: dwarf::LineTable,
    /// What `is_stmt` was last set to in a `.loc`.
    is_statement: bool,
    /// `None` for a whole file.
    snippet_dialect: Option<Dialect>,
}

/// A file of assembly.
pub struct File<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// The folder that it lies in, if it was read from one.
    pub folder: Option<&'a Path>,
    pub include_folders: &'a [PathBuf],
}

pub struct Assembled {
    pub object: Object<'static>,
    /// From `.warning` and `.print`.
    pub warnings: Vec<Message>,
}

/// Makes a relocatable object. The file may narrow `target`, and choose another `version`.
pub fn assemble_file(
    file: &File,
    target: Target,
    version: CodeObjectVersion,
) -> Result<Assembled, Message> {
    let mut assembler = Assembler::new(Object::new(target, version));
    assembler.include_folders = file.include_folders.to_vec();
    let origin = Origin::File {
        name: file.name.to_owned(),
        folder: file.folder.map(Path::to_path_buf),
    };
    assembler
        .read_whole(file.text, origin)
        .and_then(|()| assembler.finish())
        .map_err(|error| assembler.texts.explain(error))?;
    let warnings = assembler.warnings.into_iter();
    Ok(Assembled {
        warnings: warnings
            .map(|warning| assembler.texts.explain(warning))
            .collect(),
        object: assembler.object,
    })
}

impl Assembler {
    /// One that adds to `object`.
    fn new(mut object: Object<'static>) -> Assembler {
        let mut sections = sections::ungrouped(&object);
        let section = *sections
            .entry((".text".to_owned(), None, 0))
            .or_insert_with(|| object.add_section(".text", SectionKind::Code));
        object[section].align = object[section].align.max(4);
        Assembler {
            texts: Texts::default(),
            include_folders: Vec::new(),
            nesting: 0,
            macros: Macros::default(),
            conditions: Conditions::default(),
            warnings: Vec::new(),
            symbols: Symbols::of(&mut object),
            object,
            section,
            previous_section: section,
            section_stack: Vec::new(),
            sections,
            data_size: 0,
            max_data_size: MAX_FILE_DATA,
            fixups: Vec::new(),
            sizes: Vec::new(),
            descriptors: Vec::new(),
            is_in_descriptor: false,
            relocations: Vec::new(),
            line_table: dwarf::LineTable::default(),
            is_statement: true,
            snippet_dialect: None,
        }
    }

    fn here(&self) -> (SectionId, u64) {
        (self.section, self.object[self.section].size())
    }

    /// Adds bytes to the current section and returns their offset.
    fn emit(&mut self, bytes: &[u8], at: usize) -> Result<u64> {
        self.repeat(bytes, 1, at)
    }

    fn repeat(&mut self, pattern: &[u8], count: u64, at: usize) -> Result<u64> {
        let size = count.saturating_mul(pattern.len() as u64);
        let section = &mut self.object[self.section];
        if section.kind != SectionKind::Zeroed {
            self.data_size = self.data_size.saturating_add(size);
            if self.data_size > self.max_data_size {
                return problem(
                    at,
                    format!(
                        "the object would be larger than {} bytes",
                        self.max_data_size
                    ),
                );
            }
            Ok(section.append(&pattern.repeat(count as usize), 1))
        } else if pattern.iter().any(|&byte| byte != 0) {
            problem(at, format!("`{}` can hold only zeros", section.name))
        } else if section.size().saturating_add(size) > wavekit_formats::code_object::MAX_IMAGE_SIZE
        {
            problem(
                at,
                format!(
                    "`{}` would be larger than a code object can be",
                    section.name
                ),
            )
        } else {
            Ok(section.append_zeros(size, 1))
        }
    }
}
