//! Writes an address as a sum of terms, each a product of a constant and one or two values.
//!
//! `base + 4 * sext(row * n + i + 1)` becomes `base + 4 * sext(row * n) + 4 * sext(i) + 4`. An
//! extension can be moved inwards like that only past operations that promise not to wrap.

use smallvec::SmallVec;

use super::{Homes, InnerLoop};
use crate::native::lir::{Builder, Function, NoWrap, Op, Value, Width};

/// How many nodes are looked at for one address.
const MOST_NODES: u32 = 24;

/// How a word counts within a pair.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extension {
    /// The value is as wide as the sum.
    None,
    Zero,
    Sign,
}

impl Extension {
    pub fn passes(self, no_wrap: NoWrap) -> bool {
        match self {
            Extension::None => true,
            Extension::Zero => no_wrap.unsigned,
            Extension::Sign => no_wrap.signed,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Factor {
    pub value: Value,
    pub extension: Extension,
}

impl Factor {
    fn emit(self, builder: &mut Builder) -> Value {
        match self.extension {
            Extension::None => self.value,
            _ => builder.widen(self.value, self.extension == Extension::Sign),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    /// It comes from before the loop, or is a parameter in it.
    pub factor: Factor,
    /// It comes from before the loop.
    scale: Option<Factor>,
    coefficient: u64,
}

impl Term {
    /// The term with `value` for that of its factor.
    pub fn emit_with(self, builder: &mut Builder, value: Value) -> Value {
        let mut product = Factor {
            value,
            ..self.factor
        }
        .emit(builder);
        if let Some(scale) = self.scale {
            let scale = scale.emit(builder);
            product = builder.multiply(product, scale);
        }
        let coefficient = builder.constant(builder.width(product), self.coefficient);
        builder.multiply(product, coefficient)
    }
}

pub(super) struct Affine {
    /// Sorted.
    pub terms: SmallVec<[Term; 4]>,
    pub constant: u64,
    /// How many of the loop's nodes it was made from.
    pub nodes: u32,
}

impl Affine {
    pub fn of(
        function: &Function,
        homes: &Homes,
        inner: InnerLoop,
        address: Value,
    ) -> Option<Self> {
        let mut expansion = Expansion {
            function,
            homes,
            inner,
            sum: Affine {
                terms: SmallVec::new(),
                constant: 0,
                nodes: 0,
            },
        };
        expansion.add(Term {
            factor: Factor {
                value: address,
                extension: Extension::None,
            },
            scale: None,
            coefficient: 1,
        })?;
        expansion.sum.terms.sort_unstable();
        Some(expansion.sum)
    }
}

struct Expansion<'a> {
    function: &'a Function,
    homes: &'a Homes,
    inner: InnerLoop,
    sum: Affine,
}

impl Expansion<'_> {
    fn constant(&self, Factor { value, extension }: Factor) -> Option<u64> {
        let bits = self.function.constant(value)?;
        Some(match extension {
            Extension::Sign => i64::from(bits as i32) as u64,
            _ => bits,
        })
    }

    /// Adds a term whose factor is yet to be taken apart.
    fn add(&mut self, term: Term) -> Option<()> {
        let Factor { value, extension } = term.factor;
        let node = &self.function[value];
        let factor = |value, extension| Factor { value, extension };
        let with = |value, by: u64| Term {
            factor: factor(value, extension),
            coefficient: term.coefficient.wrapping_mul(by),
            ..term
        };
        if let Some(constant) = self.constant(term.factor) {
            let coefficient = term.coefficient.wrapping_mul(constant);
            match term.scale {
                Some(factor) => self.sum.terms.push(Term {
                    factor,
                    scale: None,
                    coefficient,
                }),
                None => self.sum.constant = self.sum.constant.wrapping_add(coefficient),
            }
            return Some(());
        }
        if node.op == Op::Parameter || !self.homes.is_inside(self.inner, value) {
            self.sum.terms.push(term);
            return Some(());
        }
        self.sum.nodes += 1;
        let &[a, b] = &node.arguments[..] else {
            return None;
        };
        match node.op {
            _ if self.sum.nodes > MOST_NODES => None,
            Op::Collect if node.width == Width::PAIR => {
                let factor = factor(a, self.extension_of(a, b)?);
                self.add(Term { factor, ..term })
            }
            Op::MulWide => self.add_product(term, [a, b], Extension::Zero),
            Op::MulWideSigned => self.add_product(term, [a, b], Extension::Sign),
            _ if !extension.passes(node.no_wrap) => None,
            Op::Or if node.no_wrap != NoWrap::BOTH => None,
            Op::Add | Op::Or => self.add(with(a, 1)).and(self.add(with(b, 1))),
            Op::Sub => self.add(with(a, 1)).and(self.add(with(b, u64::MAX))),
            Op::ShiftLeft => {
                let amount = self.function.constant(b)? % u64::from(node.width.bits());
                self.add(with(a, 1 << amount))
            }
            Op::Mul => self.add_product(term, [a, b], extension),
            _ => None,
        }
    }

    fn extension_of(&self, low: Value, high: Value) -> Option<Extension> {
        if self.function.constant(high) == Some(0) {
            return Some(Extension::Zero);
        }
        let is_sign = self.function.with_constant(high, Op::ShiftRightSigned) == Some((low, 31));
        is_sign.then_some(Extension::Sign)
    }

    /// `term` has the product of these for its factor.
    fn add_product(
        &mut self,
        term: Term,
        mut values: [Value; 2],
        extension: Extension,
    ) -> Option<()> {
        if self.homes.is_inside(self.inner, values[1]) {
            values.reverse();
        }
        let [factor, scale] = values.map(|value| Factor { value, extension });
        match self.constant(scale) {
            Some(constant) => self.add(Term {
                factor,
                coefficient: term.coefficient.wrapping_mul(constant),
                ..term
            }),
            None if term.scale.is_some() || self.homes.is_inside(self.inner, scale.value) => None,
            None => self.add(Term {
                factor,
                scale: Some(scale),
                ..term
            }),
        }
    }
}
