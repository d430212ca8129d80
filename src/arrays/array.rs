use std::fmt;

use super::element::{Element, ElementType};
use super::error::Error;

/// Numbers of one type, with a shape. The last index changes fastest, as in C.
///
/// It is displayed as its numbers on one line, each in the shortest text that reads back the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub(super) element: ElementType,
    pub(super) shape: Vec<u64>,
    pub(super) bytes: Vec<u8>,
}

impl Array {
    /// An array of one dimension.
    pub fn from_slice<T: Element>(numbers: &[T]) -> Array {
        Array::flat(T::TYPE, bytemuck::cast_slice(numbers).to_vec())
    }

    /// Reads numbers that are separated by commas. Integers may be hexadecimal, after `0x`.
    pub fn parse(element: ElementType, list: &str) -> Result<Array, Error> {
        let mut bytes = Vec::new();
        for word in list.split(',').map(str::trim) {
            let not_a_value = || Error::new(format!("`{word}` is not a value of {element}"));
            element
                .parse_number(word, &mut bytes)
                .ok_or_else(not_a_value)?;
        }
        Ok(Array::flat(element, bytes))
    }

    fn flat(element: ElementType, bytes: Vec<u8>) -> Array {
        Array {
            element,
            shape: vec![(bytes.len() / element.size()) as u64],
            bytes,
        }
    }

    /// Takes integers of 8 or 16 bits for the bits of a float that numpy lacks. An array that has
    /// that type already stays as it is.
    pub fn view(self, element: ElementType) -> Result<Array, Error> {
        if !self.element.can_hold_bits_of(element) {
            return Err(self.is_not_of(element));
        }
        Ok(Array { element, ..self })
    }

    fn is_not_of(&self, element: ElementType) -> Error {
        Error::new(format!("the array holds {}, not {element}", self.element))
    }

    /// The type of its numbers.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// Its extent in each dimension.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// Its numbers as a device holds them, which is little-endian.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its numbers, which must be of this type.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>, Error> {
        if self.element != T::TYPE {
            return Err(self.is_not_of(T::TYPE));
        }
        Ok(self
            .bytes
            .chunks_exact(size_of::<T>())
            .map(bytemuck::pod_read_unaligned)
            .collect())
    }
}

impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, number) in self.bytes.chunks_exact(self.element.size()).enumerate() {
            if index > 0 {
                f.write_str(" ")?;
            }
            self.element.print_number(number, f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn echo(name: &str, list: &str) -> Result<String, Error> {
        Ok(Array::parse(name.parse()?, list)?.to_string())
    }

    #[test]
    fn numbers_read_back() {
        assert_eq!(echo("i8", "-128, 0x7f,-0x10").unwrap(), "-128 127 -16");
        assert_eq!(
            echo("u64", "18446744073709551615").unwrap(),
            "18446744073709551615"
        );
        assert_eq!(
            echo("f32", "1,-0,0.1,1e30,1e-40,-inf,NaN").unwrap(),
            "1 -0 0.1 1e30 1e-40 -inf nan"
        );
        assert_eq!(
            echo("bf16", "1.01,-3e38").unwrap(),
            "1.0078125 -3.0040553e38"
        );
        assert_eq!(echo("f8e4m3fn", "0.3,450,nan").unwrap(), "0.3125 448 nan");
        assert_eq!(echo("float8_e5m2", "-inf,9").unwrap(), "-inf 8");
        assert_eq!(echo("f8e4m3fnuz", "-0,240").unwrap(), "0 240");
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        for (name, list) in [
            ("i8", "128"),
            ("u8", "-1"),
            ("i32", "1.5"),
            ("f16", "70000"),
            ("f8e4m3fn", "inf"),
            ("f8e4m3fnuz", "250"),
            ("fp8", "1"),
            ("f32", "1,,2"),
            ("int", "1"),
        ] {
            assert!(echo(name, list).is_err(), "{name}={list}");
        }
    }
}
