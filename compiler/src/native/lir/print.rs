//! The low-level IR as text, for reports of a broken invariant.

use std::fmt::{Display, Formatter, Result};

use super::{Function, Terminator, Value, Width};

impl Function {
    fn show_all(&self, values: &[Value]) -> String {
        let show = |&value: &Value| {
            if self[value].op.is_blockless() { format!("{:?}", self[value].op) } else { value.to_string() }
        };
        values.iter().map(show).collect::<Vec<_>>().join(", ")
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for (block, data) in &self.blocks {
            writeln!(f, "{block}:")?;
            for &value in data.parameters.iter().chain(&data.body) {
                let node = &self[value];
                match node.width {
                    Width::NONE => write!(f, "  {value}: ")?,
                    width => write!(f, "  {value}: b{} = ", width.bits())?,
                }
                writeln!(f, "{:?} {}", node.op, self.show_all(&node.arguments))?;
            }
            let arguments = self.show_all(data.terminator.arguments());
            match data.terminator {
                Terminator::Unreachable => writeln!(f, "  unreachable")?,
                Terminator::Jump(target, _) => writeln!(f, "  jump {target}({arguments})")?,
                Terminator::Branch(_, then, otherwise) => writeln!(f, "  branch {arguments}, {then}, {otherwise}")?,
                Terminator::Return(_) => writeln!(f, "  return {arguments}")?,
            }
        }
        Ok(())
    }
}
