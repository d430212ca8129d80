//! Writes a module that passes have changed, for LLVM to go on with.
//!
//! A [`Module`] lacks the hints and most of the debug information of the text that it was read
//! from, and LLVM should not lose those. So the text is kept, and only what differs is printed
//! afresh.

use std::fmt::Write;
use std::ops::Range;

use super::print::Printer;
use crate::{Function, Global, Location, Module, Op};

/// The attribute groups and the nodes of what is added are numbered from here, far above those of
/// any front end.
const FIRST_NUMBER: usize = 2_000_000_000;

/// `before` was parsed from text that LLVM printed, which has a line for each declaration and each
/// instruction. `after` is its clone, in which passes may have changed calls, renamed or defined
/// declarations, and added globals and named metadata.
pub fn rewrite(before: &Module, after: &Module) -> String {
    let text = before
        .sources
        .first_text()
        .expect("it was parsed from text");
    let mut replacements = Vec::new();
    let mut added = Vec::new();
    for &global in &after.order {
        let new = &after.globals[global];
        match before.globals.get(global) {
            None => added.push(global),
            Some(old) if old.name != new.name || old.is_defined() != new.is_defined() => {
                replacements.push((line_around(text, old.location), String::new()));
                added.push(global);
            }
            Some(old) => {
                if let (Some(old), Some(new)) = (old.body(), new.body()) {
                    replacements.extend(changed_calls(text, (before, old), (after, new)));
                }
            }
        }
    }

    replacements.sort_by_key(|(range, _)| range.start);
    let mut rewritten = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in replacements {
        rewritten += &text[copied..range.start];
        rewritten += &replacement;
        copied = range.end;
    }
    rewritten += &text[copied..];
    write!(rewritten, "\n{}", additions(before, after, &added)).expect("a string takes any text");
    rewritten
}

fn line_around(text: &str, location: Location) -> Range<usize> {
    let offset = location.0 as usize;
    let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let end = text[offset..]
        .find('\n')
        .map_or(text.len(), |newline| offset + newline);
    start..end
}

/// Each keeps the name of its result and its attachments, which follow the last parenthesis.
fn changed_calls(
    text: &str,
    before: (&Module, &Function),
    after: (&Module, &Function),
) -> Vec<(Range<usize>, String)> {
    let old_printer = Printer::within(before.0, before.1);
    let new_printer = Printer::within(after.0, after.1);
    let mut replacements = Vec::new();
    for (old, new) in before.1.instructions.iter().zip(&after.1.instructions) {
        if !matches!(old.op, Op::Call(_)) {
            continue;
        }
        let call = new_printer.instruction(new, false);
        if call != old_printer.instruction(old, false) {
            let start = old.location.0 as usize;
            let line = &text[start..line_around(text, old.location).end];
            let arguments_end = line.rfind(')').unwrap_or(0);
            let length = line[arguments_end..]
                .find(", !")
                .map_or(line.len(), |attachments| arguments_end + attachments);
            replacements.push((start..start + length, call));
        }
    }
    replacements
}

fn additions<'a>(
    before: &'a Module,
    after: &'a Module,
    globals: &'a [Global],
) -> impl std::fmt::Display + 'a {
    std::fmt::from_fn(move |f| {
        let mut printer = Printer::numbering_from(after, FIRST_NUMBER);
        printer.type_definitions(f, before.types.names.len())?;
        printer.globals(f, globals)?;
        // LLVM joins lists of one name.
        let lists = after
            .named_metadata
            .iter()
            .map(|(name, nodes)| (name, &nodes[before.named_nodes(name).len()..]));
        printer.metadata(f, lists.filter(|(_, nodes)| !nodes.is_empty()).collect())
    })
}
