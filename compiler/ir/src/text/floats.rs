//! Float literals. The last three spellings are new in LLVM 23.
//!
//! | Spelling | Means |
//! |---|---|
//! | `1.5e+00` | The nearest number of the type |
//! | `0x3FF8000000000000` | The bits of a double, whose value the type must hold exactly |
//! | `0xH3E00`, `0xR3FC0` | The bits of a `half` and of a `bfloat` |
//! | `f0x3FC00000` | The bits of the type itself |
//! | `0x1.8p+0` | As in C. The type must hold it exactly |
//! | `-inf`, `+qnan`, `+nan(0x1)`, `+snan(0x1)` | An infinity, or a NaN with its payload |

use crate::Float;

/// A literal's encoding, if the type can hold it.
pub(super) fn float_bits(text: &str, float: Float) -> Option<u64> {
    let own_prefix = match float {
        Float::Half => text.strip_prefix("0xH"),
        Float::Brain => text.strip_prefix("0xR"),
        _ => None,
    };
    if let Some(digits) = own_prefix.or(text.strip_prefix("f0x")) {
        return hexadecimal(digits).filter(|bits| bits.unbounded_shr(float.bits()) == 0);
    }
    let sign = if text.starts_with('-') {
        1 << (float.bits() - 1)
    } else {
        0
    };
    let magnitude = text.trim_start_matches(['-', '+']);
    let bits = match magnitude.strip_prefix("0x") {
        Some(digits) if digits.contains('.') => exactly(binary_fraction(digits)?, float),
        Some(digits) => exactly(f64::from_bits(hexadecimal(digits)?), float),
        None if magnitude.starts_with(char::is_alphabetic) => non_finite(magnitude, float),
        None => nearest(magnitude, float),
    };
    Some(sign | bits?)
}

fn hexadecimal(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

/// The value of `1.8p+3`, if a double has enough digits for it.
fn binary_fraction(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.')?;
    let fraction = fraction.trim_end_matches('0');
    let significand = hexadecimal(&format!("{whole}{fraction}"))?;
    let places = i32::try_from(4 * fraction.len()).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(places)?;
    // Either power is in range, although their product may not be.
    let [first, second] = [exponent / 2, exponent - exponent / 2].map(|part| 2f64.powi(part));
    let value = significand as f64 * first * second;
    let is_exact = value.is_finite() && (value / second / first) as u64 == significand;
    is_exact.then_some(value)
}

fn non_finite(text: &str, float: Float) -> Option<u64> {
    let infinity = float.encode(f64::INFINITY);
    let quiet = 1 << (infinity.trailing_zeros() - 1);
    let Some((kind, payload)) = text.trim_end_matches(')').split_once("(0x") else {
        return Some(if text == "inf" {
            infinity
        } else {
            infinity | quiet
        });
    };
    let payload = hexadecimal(payload).filter(|&payload| payload < quiet)?;
    if kind == "nan" {
        Some(infinity | quiet | payload)
    } else {
        (payload != 0).then_some(infinity | payload)
    }
}

/// None if it overflows.
fn nearest(decimal: &str, float: Float) -> Option<u64> {
    let value = match float {
        Float::Single => decimal.parse::<f32>().ok()?.into(),
        _ => decimal.parse().ok()?,
    };
    Some(float.encode(value)).filter(|&bits| bits != float.encode(f64::INFINITY))
}

fn exactly(double: f64, float: Float) -> Option<u64> {
    let bits = float.encode(double);
    let back = match float {
        // A conversion would make a signalling NaN quiet.
        Float::Single if double.is_nan() => {
            let wide = double.to_bits();
            return Some((wide >> 32 & 0x8000_0000) | 0x7f80_0000 | (wide >> 29 & 0x7f_ffff));
        }
        Float::Half => half::f16::from_bits(bits as u16).into(),
        Float::Brain => half::bf16::from_bits(bits as u16).into(),
        Float::Single => f32::from_bits(bits as u32).into(),
        Float::Double => double,
    };
    (back == double || double.is_nan()).then_some(bits)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Float::*;

    #[test]
    fn each_spelling_gives_its_bits() {
        let cases = [
            ("f0x3FB8AA3B", Single, Some(0x3fb8_aa3b)),
            ("f0x13C00", Half, None),
            ("1.000000e-01", Single, Some(0x3dcc_cccd)),
            ("-0.0", Half, Some(0x8000)),
            ("7.0e4", Half, None),
            ("-0x1.8p+1", Single, Some(0xc040_0000)),
            ("0x1.0p-1074", Double, Some(1)),
            ("0x1.000001p0", Single, None),
            ("0x3FB999999999999A", Single, None),
            ("-inf", Brain, Some(0xff80)),
            ("+qnan", Double, Some(0x7ff8 << 48)),
            ("+nan(0x3F)", Brain, Some(0x7fff)),
            ("+nan(0x40)", Brain, None),
            ("-snan(0x1)", Half, Some(0xfc01)),
        ];
        for (text, float, bits) in cases {
            assert_eq!(float_bits(text, float), bits, "{text}");
        }
    }
}
