//! LLVM's target-independent intrinsics on integers.

use smallvec::smallvec;
use wavekit_ir::error::Result;
use wavekit_ir::{Binary, Predicate, Space};

use super::Site;
use super::signature::TypeRule::*;
use crate::native::lir::{Op, Value, Width};
use crate::native::lower::{Lowering, Parts};

impl Lowering<'_> {
    pub(super) fn integer_intrinsic(&mut self, site: &Site) -> Result<Option<Parts>> {
        let name = site.name;
        let bits = self.types.element_bits(self.argument_type(site, 0));
        let is_signed = name.starts_with('s');
        let arithmetic = name
            .get(1..4)
            .and_then(Binary::from_keyword)
            .unwrap_or(Binary::Add);
        match name {
            "smin" | "smax" | "umin" | "umax" => {
                self.map_elements(site, Ints, &[Ints, Ints], |this, x| {
                    Ok(this.named_extremum(name, bits, x[0], x[1]))
                })
            }
            "abs" => self.map_elements(site, Ints, &[Ints, I1], |this, x| {
                Ok(this.absolute(bits, x[0]))
            }),
            "ctpop" | "ctlz" | "cttz" => {
                let (op, arguments): (_, &[_]) = match name {
                    "ctpop" => (Op::CountOnes, &[Ints]),
                    "ctlz" => (Op::LeadingZeros, &[Ints, I1]),
                    _ => (Op::TrailingZeros, &[Ints, I1]),
                };
                self.map_elements(site, Ints, arguments, |this, x| {
                    let count = this.count_bits(op, bits, x[0]);
                    Ok(this.b.pad(count, Width::of_bits(bits)))
                })
            }
            "bswap" | "bitreverse" => self.map_elements(site, Ints, &[Ints], |this, x| {
                Ok(this.reverse(bits, x[0], name == "bswap"))
            }),
            "fshl" | "fshr" => self.map_elements(site, Ints, &[Ints, Ints, Ints], |this, x| {
                Ok(this.funnel_shift(bits, [x[0], x[1], x[2]], name == "fshl"))
            }),
            "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" => {
                self.map_elements(site, Ints, &[Ints, Ints], |this, x| {
                    Ok(this.saturating(arithmetic, is_signed, bits, x[0], x[1]))
                })
            }
            "sadd.with.overflow" | "uadd.with.overflow" | "ssub.with.overflow"
            | "usub.with.overflow" | "smul.with.overflow" | "umul.with.overflow"
                if bits <= 1024 =>
            {
                self.map_to_pairs(site, [Ints, Bools], &[Ints, Ints], |this, x| {
                    this.with_overflow(arithmetic, is_signed, bits, x[0], x[1])
                })
            }
            "scmp" | "ucmp" => {
                let result_bits = self.types.element_bits(site.instruction.ty);
                let greater = if is_signed {
                    Predicate::Sgt
                } else {
                    Predicate::Ugt
                };
                self.map_elements(site, AnyInts, &[Ints, Ints], |this, x| {
                    let [above, below] = [greater, greater.swapped()]
                        .map(|predicate| this.compare_integers(predicate, bits, x[0], x[1]));
                    let one = this.b.word(1);
                    let rest = this.extend(below, 1, true);
                    let order = this.b.select(above, one, rest);
                    Ok(this.resize(order, 32, result_bits, true))
                })
            }
            // In a pointer into a buffer, the mask concerns only the offset.
            "ptrmask" if self.types.space(site.instruction.ty) == Some(Space::BUFFER) => self
                .map_elements(site, Same, &[Same, I32], |this, x| {
                    let mut words = this.b.words(x[0]);
                    words[0] = this.b.and(words[0], x[1]);
                    Ok(this.b.collect(&words))
                }),
            "ptrmask"
                if bits > 1 && bits == self.types.element_bits(self.argument_type(site, 1)) =>
            {
                self.map_elements(site, Same, &[Same, AnyInts], |this, x| {
                    Ok(this.b.and(x[0], x[1]))
                })
            }
            _ => name
                .strip_prefix("vector.reduce.")
                .map_or(Ok(None), |operation| self.reduce(site, operation, bits)),
        }
    }

    fn named_extremum(&mut self, name: &str, bits: u32, a: Value, b: Value) -> Value {
        let predicate = if name.starts_with('s') {
            Predicate::Sgt
        } else {
            Predicate::Ugt
        };
        self.extremum(
            if name.ends_with("max") {
                predicate
            } else {
                predicate.swapped()
            },
            bits,
            a,
            b,
        )
    }

    fn reduce(&mut self, site: &Site, operation: &str, bits: u32) -> Result<Option<Parts>> {
        let binary = Binary::from_keyword(operation);
        let is_known = binary.is_some() || matches!(operation, "smin" | "smax" | "umin" | "umax");
        if !is_known || self.types.element_type(self.argument_type(site, 0)) != site.instruction.ty
        {
            return Ok(None);
        }
        self.check_signature(site, &[Int], &[Any])?;
        let elements = self.parts(site.arguments[0])?;
        let result = elements[1..]
            .iter()
            .fold(elements[0], |sum, &element| match binary {
                Some(op) => self.integer_binary(op, bits, sum, element),
                None => self.named_extremum(operation, bits, sum, element),
            });
        Ok(Some(smallvec![result]))
    }
}
