//! Writes a module that passes have changed, for LLVM to go on with.
//!
//! A [`Module`] lacks the hints and most of the debug information of the text that it was read
//! from, and LLVM should not lose those. So the text is kept, and only what differs is printed
//! afresh.

use super::Editor;
use super::print::Printer;
use crate::{Function, Global, Module, Op};

/// The attribute groups and the nodes of what is added are numbered from here, far above those of
/// any front end.
const FIRST_NUMBER: usize = 2_000_000_000;

/// `before` was parsed from text that LLVM printed, which has a line for each declaration and each
/// instruction. `after` is its clone, in which passes may have changed calls, renamed or defined
/// declarations, and added globals and named metadata.
pub fn rewrite(before: &Module, after: &Module) -> String {
    let mut editor = Editor::new(before);
    let mut added = Vec::new();
    for &global in &after.order {
        let new = &after.globals[global];
        match before.globals.get(global) {
            None => added.push(global),
            Some(old) if old.name != new.name || old.is_defined() != new.is_defined() => {
                editor.replace_line(old.location, String::new());
                added.push(global);
            }
            Some(old) => {
                if let (Some(old), Some(new)) = (old.body(), new.body()) {
                    replace_changed_calls(&mut editor, (before, old), (after, new));
                }
            }
        }
    }
    editor.append(&additions(before, after, &added).to_string());
    editor.finish()
}

fn replace_changed_calls(
    editor: &mut Editor,
    before: (&Module, &Function),
    after: (&Module, &Function),
) {
    let old_printer = Printer::within(before.0, before.1);
    let new_printer = Printer::within(after.0, after.1);
    for (old, new) in before.1.instructions.iter().zip(&after.1.instructions) {
        if !matches!(old.op, Op::Call(_)) {
            continue;
        }
        let call = new_printer.instruction(new, false);
        if call != old_printer.instruction(old, false) {
            editor.replace_call(old, call);
        }
    }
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
