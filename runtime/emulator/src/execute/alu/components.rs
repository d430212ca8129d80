//! Converts between the components of a formatted buffer's element and the numbers in registers.
//!
//! In the format `8_8_8_8_UNORM`, the bytes `ff 00 33 ff` are loaded as the floats 1, 0, 0.2 and 1.
//! Integer formats give integers, and all others floats.

use crate::execute::access::{descriptor, element_format};
use crate::execute::op::{Op, Routine, baseline, fields};
use crate::state::row::{Row, put_bits};
use crate::state::{BitField, Flow, Wave};
use crate::uop::{Components, VectorOp};
use wavekit_formats::FloatFormat;
use wavekit_isa::{ComponentSource, NumberFormat};

pub const UNPACK: Routine = baseline!(|wave, op, _| {
    fields!(op, Vector(VectorOp::Unpack(components)));
    let element = Element::of(components, wave, op);
    let in_register = Component::in_register(components, element.number);
    let mut results = [Row::splat(0); 4];
    for (index, source) in element
        .sources
        .into_iter()
        .take(components.count.into())
        .enumerate()
    {
        let stored = match source {
            ComponentSource::Memory(index) => element.components().nth(index),
            _ => None,
        };
        for lane in 0..wave.size() {
            let bits = match stored {
                Some((first_bit, stored)) => {
                    stored.convert(wave.read_bits(&op.src[0], lane, first_bit), in_register)
                }
                None if source == ComponentSource::One => in_register.encode(1.0),
                None => 0,
            };
            put_bits(
                &mut results,
                lane,
                index * usize::from(components.stride),
                in_register.width,
                bits,
            );
        }
    }
    // An odd number of halves leaves the last one alone.
    let words = usize::from(components.words());
    if components.count * components.stride % 32 != 0 {
        let old = wave.rows[usize::from(op.dst) + words - 1];
        let new = results[words - 1];
        results[words - 1] = Row::from_fn(|lane| BitField::LOW_HALF.insert(old[lane], new[lane]));
    }
    wave.write_rows(op.dst, &results[..words]);
    Flow::Next
});

pub const PACK: Routine = baseline!(|wave, op, _| {
    fields!(op, Vector(VectorOp::Pack(components)));
    let element = Element::of(components, wave, op);
    let in_register = Component::in_register(components, element.number);
    let stand_in = components
        .formatting
        .processor
        .repeats_first_component()
        .then_some(0);
    let mut results = [Row::splat(0); Components::ELEMENT_WORDS as usize];
    for (index, (first_bit, stored)) in element.components().enumerate() {
        // A component is stored where a load would take it from.
        let mut sources = element.sources.iter().take(components.count.into());
        let given = sources.position(|&source| source == ComponentSource::Memory(index));
        let Some(given) = given.or(stand_in) else {
            continue;
        };
        for lane in 0..wave.size() {
            let bits = wave.read_bits(&op.src[0], lane, given * usize::from(components.stride));
            put_bits(
                &mut results,
                lane,
                first_bit,
                stored.width,
                in_register.convert(bits, stored),
            );
        }
    }
    wave.write_rows(op.dst, &results);
    Flow::Next
});

/// An element in memory.
struct Element {
    widths: &'static [u8],
    number: NumberFormat,
    /// For each component in the registers.
    sources: [ComponentSource; 4],
}

impl Element {
    fn of(components: Components, wave: &Wave, op: &Op) -> Element {
        let descriptor = descriptor(wave, op, 1);
        let format = element_format(components.formatting, descriptor);
        Element {
            widths: format.map_or(&[], |format| format.widths()),
            number: format.map_or(NumberFormat::Uint, |format| format.number),
            sources: match components.formatting.typed {
                Some(_) => [0, 1, 2, 3].map(ComponentSource::Memory),
                None => descriptor.component_sources(),
            },
        }
    }

    /// Each with its first bit.
    fn components(&self) -> impl Iterator<Item = (usize, Component)> {
        self.widths.iter().scan(0, |next_bit, &width| {
            let component = Component {
                number: self.number,
                width: width.into(),
            };
            Some((
                std::mem::replace(next_bit, *next_bit + component.width),
                component,
            ))
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Component {
    number: NumberFormat,
    width: usize,
}

impl Component {
    fn in_register(components: Components, stored: NumberFormat) -> Component {
        let is_integer = matches!(stored, NumberFormat::Uint | NumberFormat::Sint);
        Component {
            number: if is_integer {
                stored
            } else {
                NumberFormat::Float
            },
            width: components.bits.into(),
        }
    }

    fn convert(self, bits: u32, to: Component) -> u32 {
        if self == to {
            bits
        } else {
            to.encode(self.decode(bits))
        }
    }

    fn float_format(self) -> FloatFormat {
        match self.width {
            10 => FloatFormat::E5M5,
            11 => FloatFormat::E5M6,
            16 => FloatFormat::F16,
            _ => FloatFormat::F32,
        }
    }

    fn is_signed_integer(self) -> bool {
        matches!(
            self.number,
            NumberFormat::Snorm | NumberFormat::Sscaled | NumberFormat::Sint
        )
    }

    /// The least and the greatest of its bits as an integer.
    fn integers(self) -> (f64, f64) {
        let count = (1u64 << self.width) as f64;
        if self.is_signed_integer() {
            (-count / 2.0, count / 2.0 - 1.0)
        } else {
            (0.0, count - 1.0)
        }
    }

    fn decode(self, bits: u32) -> f64 {
        let field = BitField::new(0, self.width as u32);
        let bits = field.extract(bits);
        let integer = if self.is_signed_integer() {
            f64::from(field.sign_extend(bits).cast_signed())
        } else {
            f64::from(bits)
        };
        match self.number {
            NumberFormat::Float => self.float_format().decode(bits),
            NumberFormat::Unorm | NumberFormat::Snorm => (integer / self.integers().1).max(-1.0),
            _ => integer,
        }
    }

    /// What does not fit an integer saturates.
    fn encode(self, value: f64) -> u32 {
        let (least, greatest) = self.integers();
        let integer = match self.number {
            NumberFormat::Float => {
                let format = self.float_format();
                let lacks_sign = format.bits() as usize > self.width;
                return format.encode(if lacks_sign && value < 0.0 {
                    0.0
                } else {
                    value
                });
            }
            NumberFormat::Unorm | NumberFormat::Snorm => {
                (value.clamp(-1.0, 1.0) * greatest).round_ties_even()
            }
            _ => value,
        };
        integer.clamp(least, greatest) as i64 as u32
    }
}
