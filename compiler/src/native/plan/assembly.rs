//! The assembly that a module has outside its functions, and the globals that any of its assembly
//! names.

use rustc_hash::FxHashSet;
use wavekit_assembler::{Definitions, ParseError, add_module_assembly};
use wavekit_formats::Object;
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{Global, Location, Module, Op};
use wavekit_isa::Target;

#[derive(Default)]
pub(crate) struct ModuleAssembly {
    pub text: String,
    /// Where each `module asm` is in the IR, and where it ends in `text`.
    pieces: Vec<(Location, usize)>,
    /// What it leaves defined for inline assembly.
    pub definitions: Definitions,
}

impl ModuleAssembly {
    pub fn of(module: &Module, target: Target) -> Result<Self> {
        let mut assembly = Self::default();
        for (location, piece) in &module.assembly {
            assembly.text.extend([piece, "\n"]);
            assembly.pieces.push((*location, assembly.text.len()));
        }
        if !assembly.text.is_empty() {
            let definitions = Definitions::of(&assembly.text, target);
            assembly.definitions = definitions.or_else(|error| assembly.refuse(&error))?;
        }
        Ok(assembly)
    }

    pub fn add_to(&self, object: Object<'static>) -> Result<Object<'static>> {
        if self.text.is_empty() {
            return Ok(object);
        }
        add_module_assembly(object, &self.text).or_else(|error| self.refuse(&error))
    }

    fn refuse<T>(&self, error: &ParseError) -> Result<T> {
        let index = self.pieces.partition_point(|&(_, end)| end <= error.offset);
        let (location, _) = self.pieces[index.min(self.pieces.len() - 1)];
        invalid(location, describe_error(&self.text, error))
    }
}

/// Quotes the line, since the IR may hold many on one of its own.
pub(crate) fn describe_error(text: &str, error: &ParseError) -> String {
    let start = text[..error.offset]
        .rfind('\n')
        .map_or(0, |newline| newline + 1);
    let line = text[start..].lines().next().unwrap_or_default().trim();
    format!("in the assembly {line:?}: {error}")
}

/// These must be kept although no IR may use them. A word that is only a comment does no harm.
pub(super) fn named_globals(module: &Module) -> Vec<Global> {
    let instructions = module
        .definitions()
        .flat_map(|(_, function)| &function.instructions);
    let inline = instructions.filter_map(|instruction| match &instruction.op {
        Op::Call(call) => Some(&call.asm.as_ref()?.template),
        _ => None,
    });
    let texts = module.assembly.iter().map(|(_, text)| text).chain(inline);
    let is_separator = |c: char| !c.is_alphanumeric() && !"_.$".contains(c);
    let words: FxHashSet<&str> = texts.flat_map(|text| text.split(is_separator)).collect();
    let is_named = |&global: &Global| {
        let data = &module.globals[global];
        !data.name.is_empty() && words.contains(data.name.as_str())
    };
    module.order.iter().copied().filter(is_named).collect()
}
