//! Fills in and assembles the text of inline assembly.

use wavekit_assembler::{Snippet, SnippetError, assemble_with};
use wavekit_ir::Global;
use wavekit_isa::Opcode::{s_cmp_lg_u32, s_cselect_b32, s_mov_b32};
use wavekit_isa::syntax::spell_name;
use wavekit_isa::{Inst, Operand, Register, Type};

use super::expand::{Expander, source_operand};
use super::{AsmItem, Bundle};
use crate::native::lir::{AsmPlace, Assembly};
use crate::native::mir::Instruction;
use crate::native::plan::describe_error;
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
        let Operands {
            names,
            mut touches,
            before,
            after,
        } = self.asm_operands(assembly, instruction);
        touches.extend(
            assembly
                .clobbers
                .iter()
                .map(|&register| Operand::register(register, 1)),
        );

        let text = match substitute(&assembly.template, &names) {
            Ok(text) => text,
            Err(reference) => {
                return invalid(
                    assembly.location,
                    format!("`${reference}` in this assembly names no operand"),
                );
            }
        };
        let definitions = &self.plan.assembly.definitions;
        let Snippet { insts, symbols, .. } =
            match assemble_with(definitions, self.machine.dialect(), &text) {
                Ok(snippet) => snippet,
                Err(SnippetError::Invalid(error)) => {
                    return invalid(assembly.location, describe_error(&text, &error));
                }
                Err(error) => {
                    return unsupported(
                        assembly.location,
                        format!("this inline assembly, since {error}"),
                    );
                }
            };
        before.into_iter().for_each(|copy| self.add(copy));
        self.lines.push(AsmItem::Bundle(
            Box::new(Bundle {
                insts,
                touches,
                symbols,
                is_assembly: true,
            }),
            self.location,
        ));
        after.into_iter().for_each(|copy| self.add(copy));
        Ok(())
    }

    fn asm_operands(&self, assembly: &Assembly, instruction: &Instruction) -> Operands {
        let mut operands = Operands::default();
        let mut restores = Vec::new();
        let name = |operand: Operand| operand.display(Type::B32).to_string();
        for (output, def) in assembly.outputs.iter().zip(&instruction.defs) {
            let mut operand = self.result_operand(def);
            match output.place {
                AsmPlace::Saved(register) => {
                    let special = Operand::register(register, output.words);
                    operands.before.extend(copies(operand, special));
                    restores.extend(copies(special, operand));
                    continue;
                }
                AsmPlace::Special(register) => {
                    let special = Operand::register(register, output.words);
                    operands.after.extend(copies(operand, special));
                    operand = special;
                }
                _ => {}
            }
            operands.touches.push(operand);
            operands.names.push(name(operand));
        }
        operands.after.extend(restores);

        let mut uses = instruction.uses.iter();
        for &place in &assembly.inputs {
            let constant = match place {
                AsmPlace::Immediate(number) => Some(number.to_string()),
                AsmPlace::Symbol(index) => {
                    let name = self.plan.module.symbol_name(Global::from_u32(index));
                    Some(spell_name(&name).into_owned())
                }
                _ => None,
            };
            if let Some(text) = constant {
                operands.names.push(text);
                continue;
            }
            let used = uses.next().expect("each other input is a use");
            let mut operand = source_operand(used);
            let place = match place {
                AsmPlace::Tied(output) => assembly.outputs[usize::from(output)].place,
                _ => place,
            };
            if let AsmPlace::Special(register) = place {
                let special = Operand::register(register, used.slice.words);
                operands.before.extend(copies(special, operand));
                operand = special;
            }
            operands.touches.push(operand);
            operands.names.push(name(operand));
        }
        operands.names.extend_from_slice(&assembly.clobber_names);
        operands
    }
}

#[derive(Default)]
struct Operands {
    /// What `$0`, `$1` and so on stand for.
    names: Vec<String>,
    touches: Vec<Operand>,
    /// The copies to and from special registers.
    before: Vec<Inst>,
    after: Vec<Inst>,
}

/// Copies scalar registers. SCC is 1 for any word but 0.
fn copies(to: Operand, from: Operand) -> impl Iterator<Item = Inst> {
    to.registers().zip(from.registers()).map(|pair| {
        let [to, from] = <[u16; 2]>::from(pair).map(Register);
        let [result, source] = [to, from].map(|register| Operand::register(register, 1));
        let [zero, one] = [0, 1].map(Operand::b32);
        match (to, from) {
            (Register::SCC, _) => Inst::new(s_cmp_lg_u32, &[], &[source, zero]),
            (_, Register::SCC) => Inst::new(s_cselect_b32, &[result], &[one, zero]),
            _ => Inst::new(s_mov_b32, &[result], &[source]),
        }
    })
}
