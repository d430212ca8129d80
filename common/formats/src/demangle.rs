//! The names of C++ functions.

use std::borrow::Cow;
use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A mangled name can refer back to its own parts, and so stand for far more text than anyone could
/// read.
const MAX_LENGTH: usize = 64 << 10;

/// The name itself where it is not that of a C++ function.
pub fn demangled(name: &str) -> Cow<'_, str> {
    let mut text = Bounded(String::new());
    let options = DemangleOptions::new().no_return_type();
    let symbol = Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
    symbol
        .and_then(|symbol| symbol.structured_demangle(&mut text, &options).ok())
        .map_or(name.into(), |()| text.0.into())
}

/// The type of each parameter as C++ spells it, if this is the mangled name of a function.
pub fn parameter_types(name: &str) -> Option<Vec<String>> {
    let declaration = demangled(name);
    let mut rest = declaration.strip_suffix(')')?;
    let mut types = Vec::new();
    // The function's own name may hold any brackets, so the list is read from its end.
    let mut depth = 0u32;
    for (position, character) in rest.char_indices().rev() {
        match character {
            '(' | ',' if depth == 0 => {
                types.push(rest[position + 1..].trim().to_owned());
                rest = &rest[..position];
                if character == '(' {
                    types.reverse();
                    return Some(types);
                }
            }
            ')' | '>' | '}' => depth += 1,
            '(' | '<' | '{' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_LENGTH {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::parameter_types;

    #[test]
    fn parameters_are_told_apart_from_template_arguments() {
        let types = parameter_types("_Z1kIfLi3EEvPKT_P15HIP_vector_typeIdLj2EEi").unwrap();
        assert_eq!(types.len(), 3);
        assert_eq!([&types[0], &types[2]], ["float const*", "int"]);
        assert_eq!(
            crate::NumberType::in_source_type(&types[1]),
            Some(crate::NumberType::F64),
            "{types:?}"
        );
        assert_eq!(parameter_types("plain"), None);
    }
}
