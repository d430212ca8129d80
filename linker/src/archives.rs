//! Takes from archives the members that are needed. As in ld.lld, the order of the inputs does not
//! matter.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use wavekit_formats::fat::Magic;
use wavekit_formats::object::{Binding, Place, Symbol};
use wavekit_formats::{CodeObject, archive};

use crate::{Error, Input};

/// An object, which may be a member of an archive.
pub struct Part<'a> {
    pub name: Cow<'a, str>,
    pub bytes: &'a [u8],
    is_taken: bool,
}

/// The objects to link, in the order of the inputs. `whole` names the archives of which every
/// member is wanted.
pub fn select<'a>(inputs: &[Input<'a>], whole: &[String]) -> Result<Vec<Part<'a>>, Error> {
    let mut parts = Vec::new();
    for &Input { name, bytes } in inputs {
        if Magic::of(bytes) != Magic::Archive {
            parts.push(Part {
                name: name.into(),
                bytes,
                is_taken: true,
            });
            continue;
        }
        let is_taken = whole.iter().any(|whole| whole == name);
        for member in archive::members(bytes).map_err(|error| Error::in_file(name, error))? {
            parts.push(Part {
                name: format!("{name}({})", member.name).into(),
                bytes: member.bytes,
                is_taken,
            });
        }
    }
    if !parts.iter().all(|part| part.is_taken) {
        take_needed(&mut parts)?;
        parts.retain(|part| part.is_taken);
        if parts.is_empty() {
            return Err(Error::OnlyArchives);
        }
    }
    Ok(parts)
}

fn take_needed(parts: &mut [Part]) -> Result<(), Error> {
    let read = |part: &Part<'_>| -> Result<Vec<(String, Mention)>, Error> {
        let symbols = CodeObject::parse(part.bytes).and_then(|file| file.symbols());
        let symbols = symbols.map_err(|error| Error::in_file(&part.name, error))?;
        Ok(symbols
            .into_iter()
            .filter_map(|symbol| Mention::of(&symbol).map(|how| (symbol.name.into(), how)))
            .collect())
    };
    let tables = parts.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let names = |part: usize, how: Mention| {
        tables[part]
            .iter()
            .filter(move |&&(_, mention)| mention == how)
            .map(|(name, _)| name.as_str())
    };

    let mut offers = FxHashMap::default();
    for part in (0..parts.len()).rev() {
        offers.extend(names(part, Mention::Defines).map(|name| (name, part)));
    }
    let mut taken: Vec<usize> = (0..parts.len())
        .filter(|&part| parts[part].is_taken)
        .collect();
    let mut defined: FxHashSet<&str> = taken
        .iter()
        .flat_map(|&part| names(part, Mention::Defines))
        .collect();
    let mut next = 0;
    while let Some(&part) = taken.get(next) {
        for name in names(part, Mention::Needs) {
            if let Some(&member) = offers.get(name).filter(|_| !defined.contains(name)) {
                defined.extend(names(member, Mention::Defines));
                parts[member].is_taken = true;
                taken.push(member);
            }
        }
        next += 1;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mention {
    Defines,
    Needs,
}

impl Mention {
    /// A weak reference brings in no member.
    fn of(symbol: &Symbol) -> Option<Mention> {
        match (symbol.binding, symbol.place) {
            (Binding::Local, _) | (Binding::Weak, Place::Undefined) => None,
            (_, Place::Undefined) => Some(Mention::Needs),
            _ => Some(Mention::Defines),
        }
    }
}
