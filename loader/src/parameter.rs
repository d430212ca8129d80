//! The type of one of a kernel's parameters.

use wavekit_formats::NumberType;
use wavekit_formats::metadata::{self, ValueKind};

/// What an argument holds, where that is one type of number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentType {
    Value(NumberType),
    Buffer(NumberType),
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    /// Its type in the source's words, such as `const float*`.
    pub spelling: Option<String>,
    pub holds: Option<ArgumentType>,
}

impl std::fmt::Display for ArgumentType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            ArgumentType::Value(number) => write!(f, "a value of {number}"),
            ArgumentType::Buffer(number) => write!(f, "a buffer of {number}"),
        }
    }
}

impl Parameter {
    /// `mangled` is its type in the kernel's mangled name, and `recorded` the one that our
    /// compilers noted.
    pub fn new(
        slot: &metadata::Argument,
        mangled: Option<&str>,
        recorded: Option<NumberType>,
    ) -> Parameter {
        let spelling = slot.type_name.as_deref().or(mangled);
        let number = spelling.and_then(NumberType::in_source_type).or(recorded);
        let holds = match slot.value_kind {
            ValueKind::ByValue => number.map(ArgumentType::Value),
            ValueKind::GlobalBuffer => number.map(ArgumentType::Buffer),
            _ => None,
        };
        Parameter {
            spelling: spelling.map(str::to_owned),
            holds,
        }
    }
}
