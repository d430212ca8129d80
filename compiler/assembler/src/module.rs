//! The assembly that a module of IR has outside its functions.
//!
//! It can define symbols and data, which go into the compiler's object. It can also define macros
//! and constants, which the module's inline assembly may then use.

use std::collections::HashMap;

use wavekit_formats::Object;
use wavekit_isa::{CodeObjectVersion, Target};

use super::macros::Macros;
use super::texts::Origin;
use super::{Assembler, ParseError, Result};

/// The macros and constants that some assembly leaves defined.
#[derive(Clone, Default)]
pub struct Definitions {
    pub(super) macros: Macros,
    pub(super) constants: HashMap<String, i64>,
}

impl Definitions {
    /// The offset of an error is one in `text`.
    pub fn of(text: &str, target: Target) -> Result<Definitions> {
        let mut assembler = Assembler::new(Object::new(target, CodeObjectVersion::default()));
        assembler.read_embedded(text)?;
        Ok(Definitions {
            constants: assembler.symbols.constants(),
            macros: assembler.macros,
        })
    }
}

/// Adds to `object` what `text` defines. Each can use the symbols of the other. The offset of an
/// error is one in `text`.
pub fn add_module_assembly(object: Object<'static>, text: &str) -> Result<Object<'static>> {
    let mut assembler = Assembler::new(object);
    assembler.read_embedded(text)?;
    assembler
        .finish()
        .map_err(|error| assembler.in_first_text(error))?;
    Ok(assembler.object)
}

impl Assembler {
    /// Reads a text that is no file of its own.
    pub(super) fn read_embedded(&mut self, text: &str) -> Result<()> {
        let origin = Origin::File {
            name: String::new(),
            folder: None,
        };
        self.read_whole(text, origin)
            .map_err(|error| self.in_first_text(error))
    }

    /// Moves an error from within a macro to its use.
    pub(super) fn in_first_text(&self, error: ParseError) -> ParseError {
        ParseError::new(self.texts.outermost(error.offset), error.message)
    }
}
