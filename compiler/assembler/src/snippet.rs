//! Snippets: instructions that stand alone, with their own labels, constants and macros.
//!
//! A snippet is assembled like a file that has only `.text`. The compiler then needs to see its
//! instructions, to add waits around them, so the finished bytes are decoded again. That way an
//! instruction may also be spelt as `.long 0xbf800000`.

use wavekit_formats::Object;
use wavekit_formats::object::{Place, Relocation};
use wavekit_isa::{CodeObjectVersion, Dialect, Inst, SymbolKind, SymbolRef, decode, encode};

use super::instruction::{SUFFIXES, relocation_kind};
use super::{Assembler, Definitions, ParseError, Result, problem};

const MAX_SNIPPET_BYTES: u64 = 16 << 20;

/// Those that mean the same wherever the snippet is placed.
const DIRECTIVES: [&str; 16] = [
    ".equiv", ".err", ".error", ".extern", ".set", ".equ", ".byte", ".short", ".hword", ".2byte",
    ".long", ".int", ".4byte", ".quad", ".8byte", ".fill",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snippet {
    pub bytes: Vec<u8>,
    pub insts: Vec<Inst>,
    /// The symbols that literals and branches name, each with the index of its instruction. Those
    /// fields are left 0.
    pub symbols: Vec<(usize, SymbolRef)>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SnippetError {
    #[error(transparent)]
    Invalid(#[from] ParseError),
    #[error("it refers to `{0}`, outside itself")]
    OutsideSymbol(String),
    #[error("it needs the address of one of its labels")]
    OwnAddress,
    #[error("the data at byte {offset} of its code is no instruction: {cause}")]
    NotCode { offset: usize, cause: String },
}

/// Assembles a snippet that refers to nothing outside itself.
pub fn assemble(dialect: impl Into<Dialect>, text: &str) -> Result<Snippet, SnippetError> {
    let snippet = assemble_with(&Definitions::default(), dialect.into(), text)?;
    match snippet.symbols.first() {
        Some((_, symbol)) => Err(SnippetError::OutsideSymbol(symbol.name.clone())),
        None => Ok(snippet),
    }
}

/// Assembles one that may use its module's `definitions`, and name any symbol.
pub fn assemble_with(
    definitions: &Definitions,
    dialect: Dialect,
    text: &str,
) -> Result<Snippet, SnippetError> {
    let mut assembler = Assembler::new(Object::new(
        dialect.processor.into(),
        CodeObjectVersion::default(),
    ));
    assembler.snippet_dialect = Some(dialect);
    assembler.max_data_size = MAX_SNIPPET_BYTES;
    assembler.macros = definitions.macros.clone();
    assembler
        .symbols
        .given
        .extend(definitions.constants.clone());
    assembler.read_embedded(text)?;
    assembler
        .symbols
        .make_undefined_global(&mut assembler.object);
    assembler
        .finish()
        .map_err(|error| assembler.in_first_text(error))?;
    let object = &assembler.object;
    let section = &object[assembler.section];
    let insts = instructions(dialect, &section.data)?;
    let mut end = 0;
    let ends: Vec<u64> = insts
        .iter()
        .map(|inst| {
            end += inst.size(dialect) as u64;
            end
        })
        .collect();
    let mut symbols = Vec::new();
    for relocation in &section.relocations {
        // The field is in the last word of its instruction.
        let index = ends.binary_search(&(relocation.offset + 4));
        let symbol = reference(object, relocation)?;
        let has_field =
            |&index: &usize| symbol.kind == SymbolKind::Branch || insts[index].literal().is_some();
        let index = index
            .ok()
            .filter(has_field)
            .ok_or_else(|| SnippetError::OutsideSymbol(symbol.name.clone()))?;
        symbols.push((index, symbol));
    }
    Ok(Snippet {
        bytes: section.data.to_vec(),
        insts,
        symbols,
    })
}

fn reference(object: &Object, relocation: &Relocation) -> Result<SymbolRef, SnippetError> {
    let symbol = &object[relocation.symbol];
    if symbol.place != Place::Undefined {
        return Err(SnippetError::OwnAddress);
    }
    let name = symbol.name.to_string();
    let suffixes = SUFFIXES.iter().map(|pair| pair.0);
    let mut kinds = suffixes.chain([SymbolKind::Plain, SymbolKind::Branch]);
    match kinds.find(|&kind| relocation_kind(kind) == relocation.kind) {
        Some(kind) => Ok(SymbolRef {
            name,
            kind,
            addend: relocation.addend,
        }),
        None => Err(SnippetError::OutsideSymbol(name)),
    }
}

fn instructions(dialect: Dialect, bytes: &[u8]) -> Result<Vec<Inst>, SnippetError> {
    let mut insts = Vec::new();
    let mut encoded = Vec::with_capacity(bytes.len());
    while encoded.len() < bytes.len() {
        let offset = encoded.len();
        let not_code = |cause: String| SnippetError::NotCode { offset, cause };
        let (inst, size) =
            decode(dialect, &bytes[offset..]).map_err(|error| not_code(error.to_string()))?;
        encode(dialect, &inst)
            .map_err(|error| not_code(error.to_string()))?
            .write_to(&mut encoded);
        if encoded[offset..] != bytes[offset..offset + size] {
            return Err(not_code("it has bits set that mean nothing".to_owned()));
        }
        insts.push(inst);
    }
    Ok(insts)
}

impl Assembler {
    pub(super) fn check_snippet_directive(&self, name: &str, at: usize) -> Result<()> {
        if self.snippet_dialect.is_some() && !DIRECTIVES.contains(&name) {
            return problem(
                at,
                format!("the directive `{name}` is not supported in inline assembly"),
            );
        }
        Ok(())
    }
}
