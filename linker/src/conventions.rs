//! Notices calls between LLVM's two calling conventions, which keep different registers across a call.

use wavekit_formats::object::{Place, SectionKind, SymbolId, SymbolKind};

use crate::Warning;
use crate::files::File;
use crate::symbols::{SymbolRef, Symbols};

const LAST_KNOWN_OLD: u32 = 19;
const FIRST_KNOWN_NEW: u32 = 22;

/// The first such call. Only objects that clang signed can be told apart, and ours get along with both.
pub fn check(files: &[File], symbols: &Symbols) -> Option<Warning> {
    let signature = |file: &File| {
        let comment = file.object.sections.iter().find(|section| section.name == ".comment")?;
        wavekit_formats::signing_clang(&comment.data)
    };
    let clangs: Vec<Option<u32>> = files.iter().map(signature).collect();
    for (index, file) in files.iter().enumerate() {
        let Some(caller) = clangs[index] else { continue };
        for (id, symbol) in (0..).map(SymbolId).zip(&file.object.symbols) {
            let definition = symbols.definition(SymbolRef { file: index, symbol: id });
            if let Some(callee) = clangs[definition.file]
                && caller.min(callee) <= LAST_KNOWN_OLD
                && caller.max(callee) >= FIRST_KNOWN_NEW
                && definition.get(files).kind == SymbolKind::Function
                && (symbol.place == Place::Undefined || is_referenced(file, id))
            {
                let names = [file, &files[definition.file]].map(|file| file.name.to_string());
                return Some(Warning::MixedConventions {
                    function: symbol.name.to_string(),
                    files: names,
                    clangs: [caller, callee],
                });
            }
        }
    }
    None
}

/// Whether code that stays refers to the symbol, as it may to an inline function whose other copy was chosen.
fn is_referenced(file: &File, symbol: SymbolId) -> bool {
    let mut code = file.kept_sections().filter(|(_, section)| section.kind == SectionKind::Code);
    code.any(|(_, section)| section.relocations.iter().any(|relocation| relocation.symbol == symbol))
}
