//! A function's blocks as text, before they are laid out.

use std::fmt::{self, Display};

use super::{AsmFunction, AsmItem};

impl AsmFunction {
    /// Each block ends with the branches that it would need if it were followed by none of its
    /// successors.
    pub fn display(&self) -> impl Display {
        fmt::from_fn(move |f| {
            for (block, data) in &self.blocks {
                writeln!(f, "{block}:")?;
                for item in &data.lines {
                    if let AsmItem::Bundle(bundle, _) = item {
                        for (_, symbol) in &bundle.symbols {
                            writeln!(f, "  ; with {symbol}")?;
                        }
                    }
                    for inst in item.insts() {
                        writeln!(f, "  {}", inst.display(self.machine.dialect()))?;
                    }
                }
                if let Some(condition) = data.condition {
                    writeln!(f, "  {condition} {}", data.successors[0])?;
                }
                if let Some(next) = data.successors.last() {
                    writeln!(f, "  s_branch {next}")?;
                }
            }
            Ok(())
        })
    }
}
