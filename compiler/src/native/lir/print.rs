//! The low-level IR as text. `parse` reads it back, and describes it.

use std::fmt::{self, Display, Formatter};

use super::notation::spell;
use super::{Block, Function, KnownBits, Op, Terminator, Value, Width};

impl Function {
    /// The function's text, in which `comment` may have something to say about each value.
    pub fn display_with(&self, comment: impl Fn(Value) -> Option<String>) -> impl Display {
        fmt::from_fn(move |f| {
            self.write_declarations(f)?;
            self.blocks
                .keys()
                .try_for_each(|block| self.write_block(f, block, &comment))
        })
    }

    fn write_declarations(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (name, bytes) in [
            ("incoming_bytes", self.incoming_bytes),
            ("outgoing_bytes", self.outgoing_bytes),
        ] {
            if bytes > 0 {
                writeln!(f, "{name} {bytes}")?;
            }
        }
        if self.grows_stack {
            writeln!(f, "grows_stack")?;
        }
        for (object, data) in &self.frame {
            writeln!(f, "{object} {}", spell(data))?;
        }
        for (index, assembly) in self.assembly.iter().enumerate() {
            writeln!(f, "asm{index} {}", spell(assembly))?;
        }
        Ok(())
    }

    fn write_block(
        &self,
        f: &mut Formatter<'_>,
        block: Block,
        comment: impl Fn(Value) -> Option<String>,
    ) -> fmt::Result {
        let data = &self[block];
        let parameters: Vec<String> = data
            .parameters
            .iter()
            .map(|&value| self.definition(value))
            .collect();
        write!(f, "{block}{}:", in_brackets(parameters.join(", ")))?;
        write_comment(
            f,
            data.parameters.iter().filter_map(|&value| comment(value)),
        )?;
        for &value in &data.body {
            write!(f, "  {}", self.definition(value))?;
            write_comment(f, comment(value))?;
        }
        let operands = self.operands(data.terminator.arguments());
        match data.terminator {
            Terminator::Unreachable => writeln!(f, "  unreachable"),
            Terminator::Jump(target, _) => writeln!(f, "  jump {target}{}", in_brackets(operands)),
            Terminator::Branch(_, then, otherwise) => {
                writeln!(f, "  branch {operands}, {then}, {otherwise}")
            }
            Terminator::Return(_) => writeln!(f, "  {}", format!("return {operands}").trim_end()),
        }
    }

    fn definition(&self, value: Value) -> String {
        let node = &self[value];
        let mut text = value.to_string();
        if node.width != Width::NONE {
            text += &format!(": {}", node.width);
        }
        if node.known != KnownBits::of(self, node.op, node.width, &node.arguments) {
            text += &format!(" known({:#x}, {})", node.known.ones, node.known.signed_bits);
        }
        if node.op != Op::Parameter {
            text += &format!(" = {}", spell(&node.op));
        }
        if !node.arguments.is_empty() {
            text += &format!(" {}", self.operands(&node.arguments));
        }
        text
    }

    fn operands(&self, values: &[Value]) -> String {
        values
            .iter()
            .map(|&value| self.operand(value))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn operand(&self, value: Value) -> String {
        let node = &self[value];
        let text = match node.op {
            Op::Constant(bits) if node.width == Width::Bool => return (bits != 0).to_string(),
            Op::Constant(bits @ ..1000) => bits.to_string(),
            Op::Constant(bits) => format!("{bits:#x}"),
            Op::Undefined => "undefined".to_owned(),
            Op::Frame(object) => object.to_string(),
            Op::StackTop => "stack_top".to_owned(),
            _ => return value.to_string(),
        };
        if node.width == Width::WORD {
            text
        } else {
            format!("{text}:{}", node.width)
        }
    }
}

fn in_brackets(list: String) -> String {
    if list.is_empty() {
        list
    } else {
        format!("({list})")
    }
}

/// Ends the line.
fn write_comment(f: &mut Formatter<'_>, remarks: impl IntoIterator<Item = String>) -> fmt::Result {
    let remarks: Vec<String> = remarks.into_iter().collect();
    if remarks.is_empty() {
        writeln!(f)
    } else {
        writeln!(f, "  ; {}", remarks.join(", "))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.display_with(|_| None).fmt(f)
    }
}
