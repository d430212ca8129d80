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
//! `wavekit-isa` reads single instructions and expressions. Macros and conditionals are not
//! supported.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

mod comments;
mod directives;
pub mod dwarf;
mod evaluate;
mod finish;
mod instruction;
mod kernel;
mod lines;
mod snippet;
mod symbols;

use std::collections::HashMap;

pub use snippet::{Snippet, SnippetError, assemble};
use symbols::Symbols;
use wavekit_formats::Object;
use wavekit_formats::object::{RelocationKind, SectionId, SectionKind, SymbolId};
pub use wavekit_isa::ParseError;
use wavekit_isa::syntax::Cursor;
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

struct Assembler {
    object: Object<'static>,
    symbols: Symbols,
    section: SectionId,
    /// By name, group and the number after `unique`.
    sections: HashMap<(String, Option<SymbolId>, i64), SectionId>,
    data_size: u64,
    max_data_size: u64,
    fixups: Vec<Fixup>,
    sizes: Vec<(SymbolId, Expression)>,
    descriptors: Vec<kernel::Descriptor>,
    block: Block,
    line_table: dwarf::LineTable,
    /// What `is_stmt` was last set to in a `.loc`.
    is_statement: bool,
    /// `None` for a whole file.
    snippet_dialect: Option<Dialect>,
}

/// What the next line is part of.
enum Block {
    None,
    /// The last of the descriptors.
    Kernel,
    /// YAML that starts after the line of the directive that is at this byte.
    Metadata {
        at: usize,
    },
}

/// Makes a relocatable object. The file may narrow `target`, and choose another `version`.
pub fn assemble_file(
    text: &str,
    target: Target,
    version: CodeObjectVersion,
) -> Result<Object<'static>> {
    let mut assembler = Assembler::new(target, version);
    assembler.read(text)?;
    assembler.finish()
}

impl Assembler {
    fn new(target: Target, version: CodeObjectVersion) -> Assembler {
        let mut object = Object::new(target, version);
        let section = object.add_section(".text", SectionKind::Code);
        object[section].align = 4;
        Assembler {
            object,
            symbols: Symbols::default(),
            section,
            sections: [((".text".to_string(), None, 0), section)].into(),
            data_size: 0,
            max_data_size: MAX_FILE_DATA,
            fixups: Vec::new(),
            sizes: Vec::new(),
            descriptors: Vec::new(),
            block: Block::None,
            line_table: dwarf::LineTable::default(),
            is_statement: true,
            snippet_dialect: None,
        }
    }

    fn read(&mut self, text: &str) -> Result<()> {
        for name in [kernel::NEXT_FREE_VGPR, kernel::NEXT_FREE_SGPR] {
            self.symbols.raise(&mut self.object, name, 0);
        }
        let mut open_comment = None;
        let mut start = 0;
        for whole in text.split_inclusive('\n') {
            if let Block::Metadata { at } = self.block {
                if whole.trim_start().starts_with(".end_amdgpu_metadata") {
                    self.metadata(text, at, start)?;
                }
            } else {
                let code = comments::without_comments(whole, start, &mut open_comment);
                self.statement(&mut Cursor::new(&code, start))?;
            }
            start += whole.len();
        }
        match (open_comment, &self.block, self.descriptors.last()) {
            (Some(at), ..) => problem(at, "this comment never ends"),
            (_, &Block::Metadata { at }, _) => problem(at, "`.end_amdgpu_metadata` is missing"),
            (_, Block::Kernel, Some(descriptor)) => {
                problem(descriptor.at, "`.end_amdhsa_kernel` is missing")
            }
            _ => Ok(()),
        }
    }

    fn statement(&mut self, line: &mut Cursor) -> Result<()> {
        while !line.at_end() {
            let start = *line;
            let at = start.at();
            let name = line.name()?;
            if matches!(self.block, Block::Kernel) {
                self.kernel_directive(&name, at, line)?;
            } else if line.eat(":") {
                let place = self.here();
                self.symbols
                    .define_label(&mut self.object, &name, place, at)?;
                continue;
            } else if line.eat("=") {
                self.assign(&name, at, line)?;
            } else if name.starts_with('.') {
                self.check_snippet_directive(&name, at)?;
                self.directive(&name, at, line)?;
            } else {
                return self.instruction(start);
            }
            line.expect_end()?;
        }
        Ok(())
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
