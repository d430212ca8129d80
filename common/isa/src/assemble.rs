//! Assembles a snippet: instructions and labels, without directives.

use crate::syntax::{is_name_character, is_numeric_label, numeric_label_in};
use crate::{Dialect, Inst, SymbolKind, SymbolRef, encode, parse};
use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct AssembleError {
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub inst: Inst,
    /// Bytes from the start of the snippet.
    pub offset: usize,
    pub line: usize,
    /// What the snippet leaves open: a symbol in a literal, or a branch to a label that it does not define.
    pub symbol: Option<SymbolRef>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assembly {
    pub statements: Vec<Statement>,
    /// Each label with its byte offset, in order.
    pub labels: Vec<(String, usize)>,
    /// The machine code, with 0 for whatever is left open.
    pub bytes: Vec<u8>,
}

/// Assembles one instruction a line, and resolves branches to the snippet's own labels.
///
/// A label that is a number may be defined many times: `1b` is the nearest `1:` before, and `1f` the nearest after.
pub fn assemble(dialect: impl Into<Dialect>, text: &str) -> Result<Assembly, AssembleError> {
    let dialect = dialect.into();
    let mut assembly = Assembly::default();
    let mut offsets: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut offset = 0;
    let text = without_block_comments(text.strip_prefix('\u{feff}').unwrap_or(text));
    for (line, whole) in (1..).zip(text.lines()) {
        let mut rest = whole.trim_start();
        let error = |rest: &str, column: usize, message: String| AssembleError {
            line,
            column: whole[..whole.len() - rest.len()].chars().count() + column,
            message,
        };
        while let Some((label, after)) = rest.split_once(':')
            && let label = label.trim_end()
            && !label.is_empty()
            && label.chars().all(is_name_character)
        {
            let definitions = offsets.entry(label).or_default();
            if !definitions.is_empty() && !is_numeric_label(label) {
                return Err(error(rest, 1, format!("the label `{label}` is defined twice")));
            }
            definitions.push(offset);
            assembly.labels.push((label.to_owned(), offset));
            rest = after.trim_start();
        }
        if rest.is_empty() || rest.starts_with([';', '#']) || rest.starts_with("//") {
            continue;
        }
        if rest.starts_with('.') {
            return Err(error(rest, 1, "directives are not supported here, only instructions and labels".to_owned()));
        }
        let parsed = parse(dialect, rest).map_err(|cause| error(rest, cause.column, cause.message))?;
        assembly.statements.push(Statement { inst: parsed.inst, offset, line, symbol: parsed.symbol });
        offset += parsed.inst.size(dialect);
    }
    for statement in &mut assembly.statements {
        let line = statement.line;
        let error = |message| AssembleError { line, column: 1, message };
        if let Some(symbol @ SymbolRef { kind: SymbolKind::Branch, .. }) = &statement.symbol
            && let Some(target) = find_label(&offsets, &symbol.name, statement.offset)
        {
            let bytes = (target as i64 - statement.offset as i64 - 4).saturating_add(symbol.addend);
            let words = i16::try_from(bytes / 4).ok().filter(|_| bytes % 4 == 0);
            statement.inst.simm16 = words.ok_or_else(|| error(format!("a branch cannot reach `{symbol}`")))? as u16;
            statement.symbol = None;
        }
        encode(dialect, &statement.inst).map_err(|cause| error(cause.to_string()))?.write_to(&mut assembly.bytes);
    }
    Ok(assembly)
}

fn find_label(offsets: &HashMap<&str, Vec<usize>>, name: &str, from: usize) -> Option<usize> {
    let Some(number) = numeric_label_in(name) else {
        return offsets.get(name)?.first().copied();
    };
    let definitions = offsets.get(number)?;
    let (before, after) = definitions.split_at(definitions.partition_point(|&offset| offset <= from));
    (if name.ends_with('b') { before.last() } else { after.first() }).copied()
}

/// Blanks out `/* */` comments, keeping lines and columns where they were.
fn without_block_comments(mut text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    while let Some(start) = text.find([';', '/']) {
        let (before, rest) = text.split_at(start);
        clean.push_str(before);
        let length = if let Some(comment) = rest.strip_prefix("/*") {
            let length = comment.find("*/").map_or(rest.len(), |end| end + 4);
            clean.extend(rest[..length].chars().map(|c| if c == '\n' { c } else { ' ' }));
            length
        } else {
            let is_comment = rest.starts_with(';') || rest.starts_with("//");
            let length = if is_comment { rest.find('\n').unwrap_or(rest.len()) } else { 1 };
            clean.push_str(&rest[..length]);
            length
        };
        text = &rest[length..];
    }
    clean + text
}
