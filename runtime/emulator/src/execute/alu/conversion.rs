//! Runs a [`FloatConversion`].

use super::integer::next_random;
use crate::execute::lanes::lanes;
use crate::execute::op::{Op, Routine, baseline, fields};
use crate::state::row::{Row, put_bits};
use crate::state::{BitField, Flow, Wave};
use crate::uop::FloatConversion;
use arrayvec::ArrayVec;
use half::bf16;
use wavekit_formats::{FloatFormat, block_scale};

const F32_EXPONENT: BitField = BitField::new(23, 8);
const MOST_RESULT_WORDS: usize = 32;

/// The E8M0 code in an f32 that is given as a scale.
pub fn scale_code(float: u32) -> u8 {
    F32_EXPONENT.extract(float) as u8
}

pub fn routine(conversion: &FloatConversion) -> Routine {
    let is_plain = !(conversion.is_stochastic || conversion.is_scaled || conversion.saturates);
    // Kernels on bf16 run these two all the time.
    match (conversion.from, conversion.to, conversion.count) {
        (FloatFormat::BF16, FloatFormat::F32, 1) if is_plain => lanes!(|a: u32| a << 16),
        (FloatFormat::F32, FloatFormat::BF16, 2) if is_plain => lanes!(|a: f32, b: f32| {
            u32::from(bf16::from_f32(a).to_bits()) | u32::from(bf16::from_f32(b).to_bits()) << 16
        }),
        _ => baseline!(|wave, op, _| {
            fields!(op, Convert(ref conversion));
            convert(conversion, wave, op);
            Flow::Next
        }),
    }
}

fn convert(conversion: &FloatConversion, wave: &mut Wave, op: &Op) {
    let FloatConversion { from, to, .. } = *conversion;
    let count = usize::from(conversion.count);
    let [from_bits, to_bits] = [from, to].map(|format| format.bits() as usize);
    let (values, others) = op.src.split_at(conversion.value_sources.into());
    let mut others = others.iter();
    let seeds = conversion.is_stochastic.then(|| others.next()).flatten();
    let scales = others.next().filter(|_| conversion.is_scaled);
    let largest = to.largest();
    let mut results: ArrayVec<Row, MOST_RESULT_WORDS> =
        std::iter::repeat_n(Row::splat(0), (count * to_bits).div_ceil(32)).collect();
    for lane in 0..wave.size() {
        let mut random = seeds.map(|seeds| wave.read_bits(seeds, lane, 0));
        let scale = scales.map_or(1.0, |scales| {
            block_scale(scale_code(wave.read_bits(scales, lane, 0)))
        });
        let factor = if to_bits < from_bits {
            scale.recip()
        } else {
            scale
        };
        let places = (0..).flat_map(|item| values.iter().map(move |source| (source, item)));
        for (index, (source, item)) in places.take(count).enumerate() {
            let mut value = from.decode(wave.read_bits(source, lane, item * from_bits)) * factor;
            // In 8 bits, even infinity saturates.
            if conversion.saturates && (value.is_finite() || to_bits <= 8) {
                value = value.clamp(-largest, largest);
            }
            let code = match random {
                Some(random) => to.encode_stochastically(value, random),
                None => to.encode(value),
            };
            put_bits(&mut results, lane, index * to_bits, to_bits, code);
            random = random.map(next_random);
        }
    }
    wave.write_rows(op.dst, &results);
}
