//! Integers with known ranges, and arithmetic on them that promises only what is true.

use super::Generator;

/// Both ends belong to it.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub low: i128,
    pub high: i128,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Signedness {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Add,
    Sub,
    Mul,
}

impl Interval {
    pub fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub fn only(number: i128) -> Self {
        Self::new(number, number)
    }

    pub fn of_type(bits: u32, signedness: Signedness) -> Self {
        match signedness {
            Signedness::Signed => Self::new(-1 << (bits - 1), (1 << (bits - 1)) - 1),
            Signedness::Unsigned => Self::new(0, (1 << bits) - 1),
        }
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn apply(self, operation: Operation, other: Self) -> Self {
        let corner = |a: i128, b: i128| {
            Self::only(match operation {
                Operation::Add => a + b,
                Operation::Sub => a - b,
                Operation::Mul => a.saturating_mul(b),
            })
        };
        let side = |a| corner(a, other.low).hull(corner(a, other.high));
        side(self.low).hull(side(self.high))
    }

    pub fn plus(self, number: i128) -> Self {
        self.apply(Operation::Add, Self::only(number))
    }

    /// What the low bits of these numbers mean, unless they wrap round within the interval.
    pub fn read_as(self, bits: u32, signedness: Signedness) -> Option<Self> {
        let all = Interval::of_type(bits, signedness);
        let low = all.low + (self.low - all.low).rem_euclid(1 << bits);
        Some(self.plus(low - self.low)).filter(|&moved| all.contains(moved))
    }
}

/// A value that has the low bits of some number in its range.
#[derive(Clone)]
pub(super) struct Bounded {
    pub name: String,
    pub bits: u32,
    pub range: Interval,
}

impl Bounded {
    pub fn constant(bits: u32, number: i128) -> Self {
        let spare = i128::BITS - bits;
        Self {
            name: (number << spare >> spare).to_string(),
            bits,
            range: Interval::only(number),
        }
    }

    pub fn read_as(&self, signedness: Signedness) -> Option<Interval> {
        self.range.read_as(self.bits, signedness)
    }
}

impl Generator {
    /// Most of those that are true.
    fn flags(&mut self, operation: Operation, a: &Bounded, b: &Bounded) -> String {
        let never_wraps = |signedness| {
            let result = a
                .read_as(signedness)?
                .apply(operation, b.read_as(signedness)?);
            Some(Interval::of_type(a.bits, signedness).contains(result))
        };
        [(Signedness::Unsigned, "nuw "), (Signedness::Signed, "nsw ")]
            .into_iter()
            .filter(|&(signedness, _)| never_wraps(signedness) == Some(true) && !self.one_in(6))
            .map(|(_, flag)| flag)
            .collect()
    }

    pub(super) fn compute(&mut self, operation: Operation, a: &Bounded, b: &Bounded) -> Bounded {
        let flags = self.flags(operation, a, b);
        let (mnemonic, second) = match (operation, b.name.as_str()) {
            (Operation::Add, _) => ("add", b.name.as_str()),
            (Operation::Sub, name) => ("sub", name),
            (Operation::Mul, "2") => ("shl", "1"),
            (Operation::Mul, "4") => ("shl", "2"),
            (Operation::Mul, name) => ("mul", name),
        };
        let bits = a.bits;
        Bounded {
            name: self.emit(format!("{mnemonic} {flags}i{bits} {}, {second}", a.name)),
            bits,
            range: a.range.apply(operation, b.range),
        }
    }

    pub(super) fn compute_with(&mut self, operation: Operation, a: &Bounded, b: i128) -> Bounded {
        self.compute(operation, a, &Bounded::constant(a.bits, b))
    }

    /// Where the value wraps round within its range, it is first moved to start at 0.
    pub(super) fn resize(&mut self, value: &Bounded, bits: u32) -> Bounded {
        let mut value = value.clone();
        if value.bits == bits {
            return value;
        }
        let (mut cast, signedness) =
            self.pick(&[("sext", Signedness::Signed), ("zext", Signedness::Unsigned)]);
        if value.bits > bits {
            cast = "trunc";
        } else if let Some(range) = value.read_as(signedness) {
            value.range = range;
        } else {
            value = self.compute_with(Operation::Sub, &value, value.range.low);
        }
        Bounded {
            name: self.emit(format!("{cast} i{} {} to i{bits}", value.bits, value.name)),
            bits,
            range: value.range,
        }
    }

    /// One of the numbers from 0 to `most`, which is not known until the kernel runs.
    pub(super) fn small_number(&mut self, bits: u32, most: u32) -> Bounded {
        let is_uniform = self.one_in(2);
        let variable = self.variable(is_uniform);
        let high = self.emit(format!("lshr i32 {variable}, 9"));
        let word = Bounded {
            name: self.emit(format!("urem i32 {high}, {}", most + 1)),
            bits: 32,
            range: Interval::new(0, most.into()),
        };
        self.resize(&word, bits)
    }
}
