//! C's `printf` on arguments that a kernel left in memory, with OpenCL's vectors.

use fish_printf::ToArg;

/// Widths and precisions come from the kernel, and are cut to this.
const LONGEST_FIELD: i64 = 1 << 16;

/// The arguments of one call, which each kind of record lays out in its own way.
pub trait Arguments<'a> {
    /// The bytes of a number, or of all the numbers of a vector.
    fn number(&mut self) -> Option<&'a [u8]>;

    fn string(&mut self) -> Option<&'a [u8]>;
}

pub fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}

/// One `%...`.
struct Conversion {
    flags: String,
    width: usize,
    precision: Option<usize>,
    lanes: usize,
    /// Of an integer, by its length modifier.
    bits: u32,
    letter: u8,
}

/// Appends the text to `out`. A conversion that is malformed or lacks its argument is copied as it
/// stands.
pub fn format<'a>(mut template: &[u8], arguments: &mut dyn Arguments<'a>, out: &mut Vec<u8>) {
    while let Some(start) = template.iter().position(|&byte| byte == b'%') {
        out.extend_from_slice(&template[..start]);
        let mut rest = &template[start + 1..];
        if Conversion::read(&mut rest, arguments)
            .and_then(|conversion| conversion.write(arguments, out))
            .is_none()
        {
            out.extend_from_slice(&template[start..template.len() - rest.len()]);
        }
        template = rest;
    }
    out.extend_from_slice(template);
}

fn take<'t>(text: &mut &'t [u8], allowed: &[u8]) -> &'t [u8] {
    let length = text
        .iter()
        .take_while(|byte| allowed.contains(byte))
        .count();
    text.split_off(..length).unwrap_or_default()
}

fn eat(text: &mut &[u8], byte: u8) -> bool {
    text.first() == Some(&byte) && text.split_off_first().is_some()
}

fn integer(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .take(8)
        .rev()
        .fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Digits, or `*` for the next argument.
fn count<'a>(text: &mut &[u8], arguments: &mut dyn Arguments<'a>) -> Option<i64> {
    if eat(text, b'*') {
        return Some(
            i64::from(integer(arguments.number()?) as i32).clamp(-LONGEST_FIELD, LONGEST_FIELD),
        );
    }
    Some(take(text, b"0123456789").iter().fold(0, |count, digit| {
        (10 * count + i64::from(digit - b'0')).min(LONGEST_FIELD)
    }))
}

impl Conversion {
    fn read<'a>(text: &mut &[u8], arguments: &mut dyn Arguments<'a>) -> Option<Conversion> {
        let mut flags: String = take(text, b"-+ #0")
            .iter()
            .copied()
            .map(char::from)
            .collect();
        let width = count(text, arguments)?;
        flags.extend((width < 0).then_some('-'));
        let precision = if eat(text, b'.') {
            usize::try_from(count(text, arguments)?).ok()
        } else {
            None
        };
        let lanes = if eat(text, b'v') {
            count(text, arguments)? as usize
        } else {
            1
        };
        let bits = match take(text, b"hljztL") {
            b"hh" => 8,
            b"h" => 16,
            b"" | b"hl" => 32,
            _ => 64,
        };
        let letter = *text.split_off_first()?;
        matches!(lanes, 1..=4 | 8 | 16).then_some(Conversion {
            flags,
            width: width.unsigned_abs() as usize,
            precision,
            lanes,
            bits,
            letter,
        })
    }

    fn write<'a>(&self, arguments: &mut dyn Arguments<'a>, out: &mut Vec<u8>) -> Option<()> {
        match self.letter {
            b'%' => out.push(b'%'),
            b'c' => self.pad(arguments.number()?.get(..1)?, out),
            b's' => {
                let text = arguments.string()?;
                self.pad(
                    &text[..text.len().min(self.precision.unwrap_or(usize::MAX))],
                    out,
                );
            }
            b'p' => match integer(arguments.number()?) {
                0 => self.pad(b"(nil)", out),
                address => self.pad(format!("{address:#x}").as_bytes(), out),
            },
            letter if b"diouxXfFeEgGaA".contains(&letter) => {
                // A vector of three takes the room of four.
                let bytes = arguments.number()?;
                let size =
                    Some(bytes.len() / self.lanes.next_power_of_two()).filter(|&size| size > 0)?;
                let lanes = bytes
                    .chunks(size)
                    .take(self.lanes)
                    .map(|lane| self.number(lane))
                    .collect::<Option<Vec<_>>>()?;
                out.extend_from_slice(lanes.join(",").as_bytes());
            }
            _ => return None,
        }
        Some(())
    }

    fn pad(&self, text: &[u8], out: &mut Vec<u8>) {
        let padding = vec![b' '; self.width.saturating_sub(text.len())];
        out.extend(
            if self.flags.contains('-') {
                [text, &padding]
            } else {
                [&padding, text]
            }
            .concat(),
        );
    }

    fn number(&self, bytes: &[u8]) -> Option<String> {
        let bits = integer(bytes);
        let spare = 64 - self.bits.min(8 * bytes.len() as u32);
        let argument = match (self.letter, bytes.len()) {
            (b'd' | b'i', _) => ((bits << spare) as i64 >> spare).to_arg(),
            (b'o' | b'u' | b'x' | b'X', _) => (bits << spare >> spare).to_arg(),
            (_, 2) => f64::from(half::f16::from_bits(bits as u16)).to_arg(),
            (_, 4) => f64::from(f32::from_bits(bits as u32)).to_arg(),
            (_, 8) => f64::from_bits(bits).to_arg(),
            _ => return None,
        };
        let width = if self.width > 0 {
            self.width.to_string()
        } else {
            String::new()
        };
        let precision = self
            .precision
            .map_or(String::new(), |precision| format!(".{precision}"));
        let template = format!(
            "%{}{width}{precision}{}",
            self.flags,
            char::from(self.letter)
        );
        let mut text = String::new();
        fish_printf::printf_c_locale(&mut text, template.as_str(), &mut [argument]).ok()?;
        Some(text)
    }
}

/// HIP's layout: 8 bytes for each number, and each string with its NUL padded to 8.
pub struct Words<'a>(pub &'a [u8]);

impl<'a> Arguments<'a> for Words<'a> {
    fn number(&mut self) -> Option<&'a [u8]> {
        self.0.split_off(..8)
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        let length = until_nul(self.0).len();
        self.0
            .split_off(..(length + 1).next_multiple_of(8))
            .map(until_nul)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn formatted(template: &str, words: &[u64]) -> String {
        let mut out = Vec::new();
        format(
            template.as_bytes(),
            &mut Words(bytemuck::cast_slice(words)),
            &mut out,
        );
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn conversions_are_those_of_c() {
        assert_eq!(
            formatted(
                "%+05d|%-4hhu|%#llx|%*d|",
                &[u32::MAX.into(), 257, 1 << 40, -3i64 as u64, 7]
            ),
            "-0001|1   |0x10000000000|7  |"
        );
        assert_eq!(
            formatted(
                "%.2e %g %a %5.1f%%",
                &[1234.5, 0.0001, 1.5, -0.25].map(f64::to_bits)
            ),
            "1.23e+03 0.0001 0x1.8p+0  -0.2%"
        );
        assert_eq!(
            formatted(
                "[%5.2s][%-3c][%p]",
                &[u64::from_le_bytes(*b"abc\0\0\0\0\0"), b'x'.into(), 0]
            ),
            "[   ab][x  ][(nil)]"
        );
    }

    #[test]
    fn what_cannot_be_converted_is_shown() {
        assert_eq!(formatted("%d %n %v5d %s %", &[1]), "1 %n %v5d %s %");
        assert_eq!(
            formatted("%99999999999999999999d", &[1]).len(),
            LONGEST_FIELD as usize
        );
    }
}
