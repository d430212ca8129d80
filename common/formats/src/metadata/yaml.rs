//! Metadata as the YAML text between `.amdgpu_metadata` and `.end_amdgpu_metadata`.

use rmpv::Value;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, TScalarStyle};
use yaml_rust2::{ScanError, Yaml};

use super::{MAX_DEPTH, Metadata};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct YamlError {
    /// The byte offset in the text; 0 where the fault is in what the text says rather than how.
    pub offset: usize,
    pub message: String,
}

impl Metadata {
    pub fn from_yaml(text: &str) -> Result<Metadata, YamlError> {
        let value = read_document(text).map_err(|error| YamlError {
            offset: byte_offset(text, error.marker()),
            message: format!("bad metadata: {}", error.info()),
        })?;
        let msgpack = rmp_serde::to_vec(&value).expect("every value has a MessagePack form");
        Metadata::from_msgpack(&msgpack).map_err(|error| YamlError {
            offset: 0,
            message: error.to_string(),
        })
    }

    /// One document, from `---` to `...`, laid out as LLVM does.
    pub fn to_yaml(&self) -> String {
        let value: Value =
            rmp_serde::from_slice(&self.to_msgpack()).expect("our own MessagePack is valid");
        let mut text = String::from("---\n");
        write_block(&mut text, &value, 0);
        text + "...\n"
    }
}

fn byte_offset(text: &str, marker: &Marker) -> usize {
    let line_start: usize = text
        .split_inclusive('\n')
        .take(marker.line().saturating_sub(1))
        .map(str::len)
        .sum();
    line_start
        + text[line_start..]
            .chars()
            .take(marker.col())
            .map(char::len_utf8)
            .sum::<usize>()
}

type Events<'a> = Parser<std::str::Chars<'a>>;

fn read_document(text: &str) -> Result<Value, ScanError> {
    let mut events = Parser::new_from_str(text);
    while matches!(events.peek()?.0, Event::StreamStart | Event::DocumentStart) {
        events.next_token()?;
    }
    read_value(&mut events, 0)
}

fn read_value(events: &mut Events, depth: usize) -> Result<Value, ScanError> {
    let (event, marker) = events.next_token()?;
    if depth > MAX_DEPTH {
        return Err(ScanError::new(marker, "it nests too deeply"));
    }
    let value = match event {
        Event::Scalar(text, TScalarStyle::Plain, _, None) => return Ok(plain_scalar(&text)),
        Event::Scalar(text, _, _, Some(tag)) if tag.suffix != "str" => {
            return Ok(plain_scalar(&text));
        }
        Event::Scalar(text, ..) => return Ok(text.into()),
        Event::SequenceStart(..) => {
            let mut items = Vec::new();
            while events.peek()?.0 != Event::SequenceEnd {
                items.push(read_value(events, depth + 1)?);
            }
            Value::Array(items)
        }
        Event::MappingStart(..) => {
            let mut entries = Vec::new();
            while events.peek()?.0 != Event::MappingEnd {
                entries.push((
                    read_value(events, depth + 1)?,
                    read_value(events, depth + 1)?,
                ));
            }
            Value::Map(entries)
        }
        Event::Alias(_) => return Err(ScanError::new(marker, "aliases are not supported")),
        _ => return Err(ScanError::new(marker, "expected a value")),
    };
    events.next_token()?;
    Ok(value)
}

fn plain_scalar(text: &str) -> Value {
    match Yaml::from_str(text) {
        Yaml::Integer(integer) => integer.into(),
        Yaml::Boolean(boolean) => boolean.into(),
        Yaml::Real(_) if text.contains('.') => text
            .parse::<f64>()
            .map_or_else(|_| text.into(), Value::from),
        _ => text
            .parse::<u64>()
            .map_or_else(|_| text.into(), Value::from),
    }
}

/// Writes a value whose first line is already indented, and ends the line.
fn write_block(text: &mut String, value: &Value, indent: usize) {
    let start_entry = |text: &mut String, index: usize| {
        text.push_str(&" ".repeat(if index > 0 { indent } else { 0 }))
    };
    match value {
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                start_entry(text, index);
                text.push_str("- ");
                write_block(text, item, indent + 2);
            }
        }
        Value::Map(entries) if !entries.is_empty() => {
            for (index, (key, value)) in entries.iter().enumerate() {
                start_entry(text, index);
                let key = scalar(key) + ":";
                let is_block = value.as_array().is_some_and(|items| !items.is_empty())
                    || value.as_map().is_some_and(|entries| !entries.is_empty());
                text.push_str(&if is_block {
                    format!("{key}\n{}", " ".repeat(indent + 2))
                } else {
                    format!("{key:16} ")
                });
                write_block(text, value, indent + 2);
            }
        }
        _ => text.push_str(&(scalar(value) + "\n")),
    }
}

fn scalar(value: &Value) -> String {
    let Some(text) = value.as_str() else {
        return value.to_string();
    };
    // LLVM guesses the type of any scalar without a tag, quoted or not.
    let words = [
        "y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", ".nan", "",
    ];
    let looks_typed = words.iter().any(|word| word.eq_ignore_ascii_case(text))
        || text.parse::<f64>().is_ok()
        || ["0x", "0X", "0b", "0o"]
            .iter()
            .any(|prefix| text.starts_with(prefix));
    let is_plain = text
        .starts_with(|first: char| first.is_ascii_alphabetic() || "_.".contains(first))
        && !text.ends_with(' ')
        && text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "_.- ".contains(character));
    let quoted = if is_plain && !looks_typed {
        text.to_string()
    } else if text.contains(char::is_control) {
        let escape = |character: char| match character {
            '"' | '\\' => format!("\\{character}"),
            _ if character.is_control() => format!("\\x{:02x}", u32::from(character)),
            _ => character.to_string(),
        };
        format!("\"{}\"", text.chars().map(escape).collect::<String>())
    } else {
        format!("'{}'", text.replace('\'', "''"))
    };
    if looks_typed {
        format!("!str {quoted}")
    } else {
        quoted
    }
}
