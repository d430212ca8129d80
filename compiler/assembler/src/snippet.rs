//! Snippets: instructions that stand alone, with their own labels and constants.
//!
//! A snippet is assembled like a file that has only `.text`. The compiler then needs to see its
//! instructions, to add waits around them, so the finished bytes are decoded again. That way an
//! instruction may also be spelt as `.long 0xbf800000`.

use wavekit_formats::object::{Place, SymbolId};
use wavekit_isa::{CodeObjectVersion, Dialect, Inst, decode, encode};

use super::{Assembler, ParseError, Result, problem};

const MAX_SNIPPET_BYTES: u64 = 16 << 20;

/// Those that mean the same wherever the snippet is placed.
const DIRECTIVES: [&str; 12] = [
    ".set", ".equ", ".byte", ".short", ".hword", ".2byte", ".long", ".int", ".4byte", ".quad",
    ".8byte", ".fill",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snippet {
    pub bytes: Vec<u8>,
    pub insts: Vec<Inst>,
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

pub fn assemble(dialect: impl Into<Dialect>, text: &str) -> Result<Snippet, SnippetError> {
    let dialect = dialect.into();
    let file = Assembler::new(dialect.processor.into(), CodeObjectVersion::default());
    let mut assembler = Assembler {
        snippet_dialect: Some(dialect),
        max_data_size: MAX_SNIPPET_BYTES,
        ..file
    };
    assembler.read(text)?;
    if let Some(name) = assembler.first_undefined() {
        return Err(SnippetError::OutsideSymbol(name));
    }
    let section = assembler.section;
    let object = assembler.finish()?;
    if !object[section].relocations.is_empty() {
        return Err(SnippetError::OwnAddress);
    }
    let bytes = object[section].data.to_vec();
    Ok(Snippet {
        insts: instructions(dialect, &bytes)?,
        bytes,
    })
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

    fn first_undefined(&self) -> Option<String> {
        let mut symbols = (0..).map(SymbolId).zip(&self.object.symbols);
        let (_, symbol) = symbols.find(|(id, symbol)| {
            symbol.place == Place::Undefined && !self.symbols.assigned.contains_key(id)
        })?;
        Some(symbol.name.to_string())
    }
}
