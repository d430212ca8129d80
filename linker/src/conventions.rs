//! Refuses calls that go wrong between LLVM's two calling conventions.
//!
//! Up to LLVM 20 a function restores every SGPR from s34 up. From LLVM 21 on it restores only every
//! other eight of them. So an older caller loses values to a newer callee. The other way round is
//! harmless, and our own code gets along with both.

use wavekit_formats::object::{Place, SectionKind, SymbolId, SymbolKind};

use crate::files::File;
use crate::symbols::{SymbolRef, Symbols};
use crate::{Error, threads};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Convention {
    Older,
    Newer,
}

/// Goes by the sections that LLVM's code generator leaves, since a signature only says which clang
/// wrote the IR.
fn convention(file: &File) -> Option<Convention> {
    let section = |name: &str| {
        file.object
            .sections
            .iter()
            .find(|section| section.name == name)
    };
    section(".note.GNU-stack")?;
    let is_from_20_on = section(".AMDGPU.gpr_maximums").is_some();
    if !is_from_20_on {
        return Some(Convention::Older);
    }
    let signature = section(".comment").map_or(&[][..], |comment| &comment.data);
    let is_amds = String::from_utf8_lossy(signature).contains("AMD clang");
    match wavekit_formats::signing_clang(signature) {
        // AMD's releases branch from LLVM between its own, and keep the earlier number.
        Some(..20) if is_amds => Some(Convention::Older),
        Some(20) if is_amds => None,
        Some(20) => Some(Convention::Older),
        _ => Some(Convention::Newer),
    }
}

pub fn check(files: &[File], symbols: &Symbols) -> Result<(), Error> {
    let conventions = threads::map(files.len(), files, convention);
    if !conventions.contains(&Some(Convention::Newer)) {
        return Ok(());
    }
    for (index, file) in files
        .iter()
        .enumerate()
        .filter(|&(index, _)| conventions[index] == Some(Convention::Older))
    {
        for (id, symbol) in (0..).map(SymbolId).zip(&file.object.symbols) {
            let definition = symbols.definition(SymbolRef {
                file: index,
                symbol: id,
            });
            if conventions[definition.file] == Some(Convention::Newer)
                && definition.get(files).kind == SymbolKind::Function
                && (symbol.place == Place::Undefined || is_referenced(file, id))
            {
                return Err(Error::MixedConventions {
                    function: symbol.name.to_string(),
                    caller: file.name.to_string(),
                    callee: files[definition.file].name.to_string(),
                });
            }
        }
    }
    Ok(())
}

/// Whether code that stays refers to the symbol, as it may to an inline function whose other copy
/// was chosen.
fn is_referenced(file: &File, symbol: SymbolId) -> bool {
    let mut code = file
        .kept_sections()
        .filter(|(_, section)| section.kind == SectionKind::Code);
    code.any(|(_, section)| {
        section
            .relocations
            .iter()
            .any(|relocation| relocation.symbol == symbol)
    })
}
