//! Binary floats of up to 32 bits, down to the 4-bit ones of machine learning.
//!
//! All have a sign, an exponent and a fraction, and denormals where the exponent is 0. They differ
//! in what they spend on infinity and NaN. The 4-bit one spends nothing:
//!
//! ```text
//! exponent    0       1       2     3
//! values      0 0.5   1 1.5   2 3   4 6
//! ```
//!
//! Without the sign, the codes count the values in order. So rounding comes down to counting steps:
//! 2.6 is 2.6 steps of 1, which rounds to 3, and two codes come before that exponent's 0.

/// The layout of a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatFormat {
    exponent_bits: u32,
    fraction_bits: u32,
    bias: i32,
    specials: Specials,
}

/// Which codes are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    /// The highest exponent is for infinity and NaN.
    Ieee,
    /// The highest magnitude is NaN.
    HighestIsNan,
    /// What would be -0 is NaN.
    NegativeZeroIsNan,
    None,
}

const F64_FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const F64_BIAS: i32 = f64::MAX_EXP - 1;

#[inline]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + F64_BIAS) as u64) << F64_FRACTION_BITS)
}

/// The value of an E8M0 code, which scales a block of small floats. It is only an exponent.
#[inline]
pub fn block_scale(code: u8) -> f64 {
    match code {
        u8::MAX => f64::NAN,
        _ => power_of_two(i32::from(code) - FloatFormat::F32.bias),
    }
}

impl FloatFormat {
    pub const F32: FloatFormat = FloatFormat::new(8, 23, 127, Specials::Ieee);
    pub const F16: FloatFormat = FloatFormat::new(5, 10, 15, Specials::Ieee);
    pub const BF16: FloatFormat = FloatFormat::new(8, 7, 127, Specials::Ieee);
    /// The Open Compute Project's fp8.
    pub const E4M3_FN: FloatFormat = FloatFormat::new(4, 3, 7, Specials::HighestIsNan);
    /// Its bf8.
    pub const E5M2: FloatFormat = FloatFormat::new(5, 2, 15, Specials::Ieee);
    /// The fp8 of gfx942.
    pub const E4M3_FNUZ: FloatFormat = FloatFormat::new(4, 3, 8, Specials::NegativeZeroIsNan);
    /// Its bf8.
    pub const E5M2_FNUZ: FloatFormat = FloatFormat::new(5, 2, 16, Specials::NegativeZeroIsNan);
    /// fp6.
    pub const E2M3: FloatFormat = FloatFormat::new(2, 3, 1, Specials::None);
    /// bf6.
    pub const E3M2: FloatFormat = FloatFormat::new(3, 2, 3, Specials::None);
    /// fp4.
    pub const E2M1: FloatFormat = FloatFormat::new(2, 1, 1, Specials::None);
    /// The components of packed buffer formats, which are stored without the sign.
    pub const E5M6: FloatFormat = FloatFormat::new(5, 6, 15, Specials::Ieee);
    pub const E5M5: FloatFormat = FloatFormat::new(5, 5, 15, Specials::Ieee);

    const fn new(exponent_bits: u32, fraction_bits: u32, bias: i32, specials: Specials) -> Self {
        FloatFormat {
            exponent_bits,
            fraction_bits,
            bias,
            specials,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    #[inline]
    fn sign_bit(self) -> u32 {
        1 << (self.bits() - 1)
    }

    #[inline]
    fn largest_code(self) -> u32 {
        let highest = self.sign_bit() - 1;
        match self.specials {
            Specials::Ieee => highest - (1 << self.fraction_bits),
            Specials::HighestIsNan => highest - 1,
            Specials::NegativeZeroIsNan | Specials::None => highest,
        }
    }

    /// The largest finite value.
    pub fn largest(self) -> f64 {
        self.decode(self.largest_code())
    }

    /// The value of the low bits of `code`.
    #[inline]
    pub fn decode(self, code: u32) -> f64 {
        let is_negative = code & self.sign_bit() != 0;
        let unsigned = code & (self.sign_bit() - 1);
        let magnitude = match self.specials {
            Specials::NegativeZeroIsNan if is_negative && unsigned == 0 => f64::NAN,
            Specials::Ieee if unsigned == self.largest_code() + 1 => f64::INFINITY,
            _ if unsigned > self.largest_code() => f64::NAN,
            _ => {
                let exponent = (unsigned >> self.fraction_bits).max(1);
                let steps = unsigned - ((exponent - 1) << self.fraction_bits);
                f64::from(steps) * power_of_two(self.step_power(exponent as i32))
            }
        };
        if is_negative { -magnitude } else { magnitude }
    }

    /// The code of the nearest value, or of the even one of two. What is too large becomes
    /// infinity, or failing that NaN, or failing that the largest value. Where there is no NaN,
    /// that becomes 0.
    #[inline]
    pub fn encode(self, value: f64) -> u32 {
        // A sum this large has no bits after the point, so adding rounds.
        let shifter = power_of_two(F64_FRACTION_BITS as i32);
        self.encode_by(value, |steps| steps + shifter - shifter)
    }

    /// As [`encode`](Self::encode), but rounds away from zero with a chance in proportion to the
    /// remainder. Of `random` it uses as many high bits as an f32's fraction loses.
    #[inline]
    pub fn encode_stochastically(self, value: f64, random: u32) -> u32 {
        let lost_bits = FloatFormat::F32.fraction_bits - self.fraction_bits;
        let used = random.unbounded_shr(u32::BITS - lost_bits);
        let fraction = f64::from(used) * power_of_two(-(lost_bits as i32));
        self.encode_by(value, |steps| steps + fraction)
    }

    /// The power of two that lies between neighbouring values with this biased exponent.
    #[inline]
    fn step_power(self, exponent: i32) -> i32 {
        exponent - self.bias - self.fraction_bits as i32
    }

    /// `round` gives a number whose whole part is the count of steps.
    #[inline]
    fn encode_by(self, value: f64, round: impl Fn(f64) -> f64) -> u32 {
        let sign = if value.is_sign_negative() {
            self.sign_bit()
        } else {
            0
        };
        let past_largest = self.largest_code() + 1;
        if value.is_nan() {
            return match self.specials {
                Specials::Ieee => sign | past_largest | 1 << (self.fraction_bits - 1),
                Specials::HighestIsNan | Specials::NegativeZeroIsNan => sign | past_largest,
                Specials::None => 0,
            };
        }
        let power = (value.abs().to_bits() >> F64_FRACTION_BITS) as i32 - F64_BIAS;
        let exponent = (power + self.bias).clamp(1, (1 << self.exponent_bits) - 1);
        let steps = round(value.abs() * power_of_two(-self.step_power(exponent))) as u32;
        let unsigned = steps.saturating_add((exponent as u32 - 1) << self.fraction_bits);
        match self.specials {
            Specials::NegativeZeroIsNan if unsigned == 0 => 0,
            Specials::None => sign | unsigned.min(self.largest_code()),
            _ => sign | unsigned.min(past_largest),
        }
    }
}
