//! A symbol in an instruction, such as `table@rel32@lo+4`.

use std::fmt;

use super::{numeric_label_in, spell_name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SymbolRef {
    pub name: String,
    pub kind: SymbolKind,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// The target of a branch.
    Branch,
    /// A literal without a suffix.
    Plain,
    Abs32Lo,
    Abs32Hi,
    Rel32Lo,
    Rel32Hi,
    GotPcRel32Lo,
    GotPcRel32Hi,
    GotPcRel,
    /// These two are for data.
    Abs64,
    Rel64,
}

impl SymbolKind {
    pub(super) const SUFFIXES: [(&str, SymbolKind); 9] = [
        ("@abs32@lo", SymbolKind::Abs32Lo),
        ("@abs32@hi", SymbolKind::Abs32Hi),
        ("@rel32@lo", SymbolKind::Rel32Lo),
        ("@rel32@hi", SymbolKind::Rel32Hi),
        ("@gotpcrel32@lo", SymbolKind::GotPcRel32Lo),
        ("@gotpcrel32@hi", SymbolKind::GotPcRel32Hi),
        ("@gotpcrel", SymbolKind::GotPcRel),
        ("@abs64", SymbolKind::Abs64),
        ("@rel64", SymbolKind::Rel64),
    ];
}

impl fmt::Display for SymbolRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = SymbolKind::SUFFIXES
            .iter()
            .find(|suffix| suffix.1 == self.kind)
            .map_or("", |suffix| suffix.0);
        let is_label = self.kind == SymbolKind::Branch && numeric_label_in(&self.name).is_some();
        write!(
            f,
            "{}{suffix}",
            if is_label {
                self.name.as_str().into()
            } else {
                spell_name(&self.name)
            }
        )?;
        if self.addend == 0 {
            Ok(())
        } else {
            write!(f, "{:+}", self.addend)
        }
    }
}
