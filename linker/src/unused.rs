//! `--gc-sections`: drops the loaded sections that nothing leads to.

use wavekit_formats::object::{Place, SectionId, SectionKind, Visibility};

use crate::files::File;
use crate::symbols::{SymbolRef, Symbols};

/// Kernels, exported symbols, constructors and what is marked as retained all stay, with what they
/// refer to.
pub fn discard(files: &mut [File], symbols: &Symbols, descriptors: &[SymbolRef]) {
    let section_of = |symbol: SymbolRef| match files[symbol.file].place(symbol.symbol)? {
        Place::Section { section, .. } => Some((symbol.file, section)),
        _ => None,
    };
    let exports = symbols
        .globals()
        .iter()
        .filter(|global| global.visibility != Visibility::Hidden);
    let exports = exports.filter_map(|global| global.definition);
    let mut pending: Vec<_> = exports
        .chain(descriptors.iter().copied())
        .filter_map(section_of)
        .collect();
    for (index, file) in files.iter().enumerate() {
        let roots = file.kept_sections().filter(|(_, section)| {
            section.is_retained
                || matches!(
                    section.kind,
                    SectionKind::InitArray | SectionKind::FiniArray | SectionKind::Note
                )
        });
        pending.extend(roots.map(|(id, _)| (index, id)));
    }

    let mut is_used: Vec<Vec<bool>> = files
        .iter()
        .map(|file| vec![false; file.object.sections.len()])
        .collect();
    while let Some((file, section)) = pending.pop() {
        if !std::mem::replace(&mut is_used[file][section.0 as usize], true) {
            let relocations = files[file].object[section].relocations.iter();
            let targets = relocations.map(|relocation| {
                symbols.definition(SymbolRef {
                    file,
                    symbol: relocation.symbol,
                })
            });
            pending.extend(targets.filter_map(section_of));
        }
    }
    for (file, is_used) in files.iter_mut().zip(is_used) {
        for (id, is_used) in (0..).map(SectionId).zip(is_used) {
            if !is_used && file.object[id].kind.is_loaded() {
                file.discard(id);
            }
        }
    }
}
