//! Names in IR text, which may be used before they are defined.

use rustc_hash::FxHashMap;

use super::lexer::unescape_text;
use crate::error::{Result, invalid};
use crate::{Block, FunctionBuilder, Local, Location, Name, Type};

/// What follows `%` or `@`, without quotes but with its escapes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Spelling<'a> {
    Number(u32),
    Text(&'a str),
}

impl From<Spelling<'_>> for Name {
    #[inline]
    fn from(spelling: Spelling) -> Name {
        match spelling {
            Spelling::Number(number) => Name::Number(number),
            Spelling::Text(text) if text.contains('\\') => Name::Text(unescape_text(text).into()),
            Spelling::Text(text) => Name::Text(text.into()),
        }
    }
}

impl std::fmt::Display for Spelling<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Name::from(*self).fmt(f)
    }
}

/// Something that may be used before it is defined.
#[derive(Clone, Copy)]
pub(super) struct Forward<T> {
    pub id: T,
    /// Where it was first used, until it is defined.
    pub undefined_at: Option<Location>,
}

/// Fails at the first use of a name that was never defined.
pub(super) fn check_defined<K: std::fmt::Display, T>(
    names: &FxHashMap<K, Forward<T>>,
    what: &str,
) -> Result<()> {
    let uses = names
        .iter()
        .filter_map(|(name, entry)| Some((entry.undefined_at?, name)));
    match uses.min_by_key(|&(location, _)| location) {
        Some((location, name)) => {
            invalid(location, format!("{what}{name} is used but never defined"))
        }
        None => Ok(()),
    }
}

/// The function being read.
pub(super) struct Scope<'a> {
    pub builder: FunctionBuilder,
    pub local_names: FxHashMap<Spelling<'a>, Forward<Local>>,
    pub block_names: FxHashMap<Spelling<'a>, Forward<Block>>,
    /// The number that the next value or block without a name gets.
    pub next_number: u32,
}

impl<'a> Scope<'a> {
    pub fn new(result: Type) -> Self {
        Scope {
            builder: FunctionBuilder::new(result),
            local_names: FxHashMap::default(),
            block_names: FxHashMap::default(),
            next_number: 0,
        }
    }

    pub fn name_or_number(&mut self, name: Option<Spelling<'a>>) -> Spelling<'a> {
        let name = name.unwrap_or(Spelling::Number(self.next_number));
        if let Spelling::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        name
    }

    pub fn local(
        &mut self,
        name: Spelling<'a>,
        ty: Type,
        location: Location,
    ) -> &mut Forward<Local> {
        let declare = || Forward {
            id: self.builder.add_local(ty, name.into()),
            undefined_at: Some(location),
        };
        self.local_names.entry(name).or_insert_with(declare)
    }

    pub fn block(&mut self, name: Spelling<'a>, location: Location) -> &mut Forward<Block> {
        let declare = || Forward {
            id: self.builder.add_block(name.into()),
            undefined_at: Some(location),
        };
        self.block_names.entry(name).or_insert_with(declare)
    }

    pub fn type_of(&self, local: Local) -> Type {
        self.builder.function.locals[local].ty
    }
}
