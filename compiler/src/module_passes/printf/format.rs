//! A format of `printf`, as the metadata holds it.

/// What one argument in a record is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    /// The call's next argument, for a conversion or for a `*` in one.
    Number { is_signed: bool },
    /// The string that the call's next argument points to.
    String,
    /// A character of the format itself.
    Character(u8),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Format {
    pub text: String,
    pub fields: Vec<Field>,
}

/// What may stand between a `%` and its letter.
const MODIFIERS: &str = "-+ #0123456789.*vhljztL";

impl Format {
    /// The metadata's escapes are `\n` and its like, and `\72` for a colon, but there is none for a
    /// backslash. Nor can it hold bytes that are not UTF-8. Each of those becomes a `%c`, which any
    /// runtime prints right.
    pub fn new(bytes: &[u8]) -> Format {
        let mut format = Format {
            text: String::new(),
            fields: Vec::new(),
        };
        for chunk in bytes.utf8_chunks() {
            let mut is_in_conversion = false;
            for character in chunk.valid().chars() {
                if is_in_conversion {
                    is_in_conversion = format.add_to_conversion(character);
                } else {
                    format.add_text(character);
                    is_in_conversion = character == '%';
                }
            }
            chunk
                .invalid()
                .iter()
                .for_each(|&byte| format.add_as_argument(byte));
        }
        format
    }

    /// Returns whether the conversion goes on.
    fn add_to_conversion(&mut self, character: char) -> bool {
        self.add_text(character);
        match character {
            's' => self.fields.push(Field::String),
            '*' | 'd' | 'i' => self.fields.push(Field::Number { is_signed: true }),
            _ if "cpouxXfFeEgGaA".contains(character) => {
                self.fields.push(Field::Number { is_signed: false })
            }
            _ => {}
        }
        MODIFIERS.contains(character)
    }

    fn add_text(&mut self, character: char) {
        match character {
            '\\' => self.add_as_argument(b'\\'),
            ':' => self.text += "\\72",
            '\x07' => self.text += "\\a",
            '\x08' => self.text += "\\b",
            '\x0b' => self.text += "\\v",
            '\x0c' => self.text += "\\f",
            '\n' => self.text += "\\n",
            '\r' => self.text += "\\r",
            _ => self.text.push(character),
        }
    }

    fn add_as_argument(&mut self, byte: u8) {
        self.text += "%c";
        self.fields.push(Field::Character(byte));
    }
}

#[cfg(test)]
mod tests {
    use super::Field::*;
    use super::*;

    #[test]
    fn each_argument_is_found_and_each_backslash_becomes_one() {
        let format = Format::new(b"C:\\new %%s %*.*s %v2hhx\xff\n");
        assert_eq!(format.text, "C\\72%cnew %%s %*.*s %v2hhx%c\\n");
        let star = Number { is_signed: true };
        assert_eq!(
            format.fields,
            [
                Character(b'\\'),
                star,
                star,
                String,
                Number { is_signed: false },
                Character(0xff)
            ]
        );
    }
}
