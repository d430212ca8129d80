//! How operations and their like are spelled in the IR's text: in RON, which reads much as Rust
//! does.

use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use serde::Serialize;
use serde::de::DeserializeOwned;

fn options() -> ron::Options {
    let shorter = Extensions::UNWRAP_VARIANT_NEWTYPES
        | Extensions::UNWRAP_NEWTYPES
        | Extensions::IMPLICIT_SOME;
    ron::Options::default().with_default_extension(shorter)
}

pub(super) fn spell(value: &impl Serialize) -> String {
    options()
        .to_string_pretty(value, PrettyConfig::new().depth_limit(0))
        .expect("the IR's types all have a spelling")
}

/// Reads the value that `text` starts with, and leaves the rest in it.
pub(super) fn read<T: DeserializeOwned>(text: &mut &str) -> Result<T, String> {
    let mut reader = ron::Deserializer::from_str_with_options(text, &options())
        .map_err(|error| error.to_string())?;
    let value = T::deserialize(&mut reader).map_err(|error| error.to_string())?;
    *text = &text[text.len() - reader.remainder().len()..];
    Ok(value)
}

/// Fields that hold their default are left out.
pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// An opcode is spelled as its mnemonic, in quotes.
pub(super) mod opcode {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use wavekit_isa::Opcode;

    pub fn serialize<S: Serializer>(opcode: &Opcode, writer: S) -> Result<S::Ok, S::Error> {
        writer.serialize_str(opcode.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(reader: D) -> Result<Opcode, D::Error> {
        let name = String::deserialize(reader)?;
        Opcode::from_name(&name)
            .ok_or_else(|| D::Error::custom(format!("there is no instruction `{name}`")))
    }
}
