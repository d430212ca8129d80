//! Text from files, made fit to show.

use std::borrow::Cow;

/// Escapes what could drive a terminal, since names come from files.
pub fn escape_controls(line: &str) -> Cow<'_, str> {
    if line.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return line.into();
    }
    line.chars()
        .map(|c| {
            if is_harmful(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// Like [`escape_controls`], for JSON, which by itself escapes only the first 32 controls.
pub fn escape_json_controls(text: String) -> String {
    let needs_escape = |character: char| character > '~' && is_harmful(character);
    if !text.contains(needs_escape) {
        return text;
    }
    text.chars()
        .map(|c| {
            if needs_escape(c) {
                format!("\\u{:04x}", u32::from(c))
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// Controls, and the marks that turn the direction of the text around them.
fn is_harmful(character: char) -> bool {
    character.is_control() && character != '\t'
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
