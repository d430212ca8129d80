//! Fills in and assembles the text of inline assembly.

use wavekit_assembler::{SnippetError, assemble};
use wavekit_isa::{Operand, Type};

use super::expand::{Expander, source_operand};
use super::{AsmItem, Bundle};
use crate::native::lir::{AsmPlace, Assembly};
use crate::native::mir::Instruction;
use wavekit_ir::error::{Result, invalid, unsupported};

/// Replaces `$0`, `${0}` and `${0:modifier}` by operands, and `$$` by `$`. The error is the
/// reference that fails.
fn substitute<'t>(
    mut template: &'t str,
    operands: &[String],
) -> std::result::Result<String, &'t str> {
    let mut text = String::new();
    while let Some((before, after)) = template.split_once('$') {
        let (reference, rest) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').ok_or(after)?,
            None if after.starts_with('$') => after.split_at(1),
            None => after.split_at(
                after
                    .find(|c: char| !c.is_ascii_digit())
                    .unwrap_or(after.len()),
            ),
        };
        let operand = |number: &str| {
            operands
                .get(number.parse::<usize>().ok()?)
                .map(String::as_str)
        };
        text += before;
        text += match reference.split_once(':') {
            None if reference == "$" => "$",
            // Labels are local to each piece of assembly anyway.
            Some(("", "uid")) => "0",
            Some((number, "r" | "c")) => operand(number).ok_or(reference)?,
            _ => operand(reference).ok_or(reference)?,
        };
        template = rest;
    }
    Ok(text + template)
}

impl Expander<'_> {
    pub fn assembly(&mut self, assembly: &Assembly, instruction: &Instruction) -> Result<()> {
        let mut touches: Vec<Operand> = instruction
            .defs
            .iter()
            .map(|def| self.result_operand(def))
            .collect();
        let mut operands: Vec<String> = touches
            .iter()
            .map(|output| output.display(Type::B32).to_string())
            .collect();
        let mut inputs = instruction
            .uses
            .iter()
            .map(source_operand)
            .inspect(|&input| touches.push(input));
        operands.extend(assembly.inputs.iter().map(|place| {
            match place {
                AsmPlace::Immediate(number) => number.to_string(),
                _ => inputs
                    .next()
                    .unwrap_or_default()
                    .display(Type::B32)
                    .to_string(),
            }
        }));
        touches.extend(
            assembly
                .clobbers
                .iter()
                .map(|&register| Operand::register(register, 1)),
        );

        let text = match substitute(&assembly.template, &operands) {
            Ok(text) => text,
            Err(reference) => {
                return invalid(
                    assembly.location,
                    format!("`${reference}` in this assembly names no operand"),
                );
            }
        };
        let insts = match assemble(self.machine.dialect(), &text) {
            Ok(snippet) => snippet.insts,
            Err(SnippetError::Invalid(error)) => {
                let start = text[..error.offset]
                    .rfind('\n')
                    .map_or(0, |newline| newline + 1);
                let line = text[start..].lines().next().unwrap_or_default().trim();
                return invalid(
                    assembly.location,
                    format!("in the assembly {line:?}: {error}"),
                );
            }
            Err(SnippetError::OutsideSymbol(name)) => {
                return unsupported(
                    assembly.location,
                    format!("inline assembly that refers to `{name}`, outside itself"),
                );
            }
            Err(error) => {
                return unsupported(
                    assembly.location,
                    format!("this inline assembly, since {error}"),
                );
            }
        };
        self.lines.push(AsmItem::Bundle(
            Box::new(Bundle {
                insts,
                touches,
                symbol: None,
                is_assembly: true,
            }),
            self.location,
        ));
        Ok(())
    }
}
