//! LLVM's target-independent intrinsics on floats.

use smallvec::smallvec;
use wavekit_ir::error::Result;
use wavekit_ir::{self as ir, Float};

use super::Site;
use super::signature::TypeRule::*;
use crate::native::lower::floats::{
    ADD, CEIL, CLASS, FLOOR, FMA, FloatOpcodes, MAX, MIN, MUL, ROUND_TO_EVEN, TRUNC,
};
use crate::native::lower::{Lowering, Parts};

/// Intrinsics that are one instruction on each element, with their number of operands.
fn float_instruction(name: &str) -> Option<(FloatOpcodes, usize)> {
    Some(match name {
        "fma" | "fmuladd" => (FMA, 3),
        "minnum" => (MIN, 2),
        "maxnum" => (MAX, 2),
        "trunc" => (TRUNC, 1),
        "floor" => (FLOOR, 1),
        "ceil" => (CEIL, 1),
        "rint" | "nearbyint" | "roundeven" => (ROUND_TO_EVEN, 1),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn float_intrinsic(&mut self, site: &Site) -> Result<Option<Parts>> {
        // Where the argument is no float, the signature check fails before this is used.
        let float = self
            .types
            .float(self.argument_type(site, 0))
            .unwrap_or(Float::Single);
        let name = site.name;
        let bits = float.bits();
        let result_bits = self.types.element_bits(site.instruction.ty);
        if let Some((family, count)) = float_instruction(name) {
            return self.map_elements(site, Floats, &[Floats; 3][..count], |this, x| {
                Ok(this.float_op(family, float, x))
            });
        }
        let extremum = if name.starts_with("min") { MIN } else { MAX };
        match name {
            "fabs" => self.map_elements(site, Floats, &[Floats], |this, x| {
                Ok(this.absolute_float(bits, x[0]))
            }),
            "copysign" => self.map_elements(site, Floats, &[Floats, Floats], |this, x| {
                Ok(this.copy_sign(bits, x[0], x[1]))
            }),
            "canonicalize" => self.map_elements(site, Floats, &[Floats], |this, x| {
                Ok(this.float_op(MAX, float, &[x[0], x[0]]))
            }),
            "round" => self.map_elements(site, Floats, &[Floats], |this, x| {
                Ok(this.round(float, x[0]))
            }),
            "minimum" | "maximum" => {
                self.map_elements(site, Floats, &[Floats, Floats], |this, x| {
                    Ok(this.extremum_or_nan(extremum, float, x[0], x[1]))
                })
            }
            // The instructions let a signalling NaN win, so make it quiet first.
            "minimumnum" | "maximumnum" => {
                self.map_elements(site, Floats, &[Floats, Floats], |this, x| {
                    let quiet =
                        [x[0], x[1]].map(|value| this.float_op(MAX, float, &[value, value]));
                    Ok(this.float_op(extremum, float, &quiet))
                })
            }
            "sqrt" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "sin" | "cos" => {
                let error = self.allowed_error(site.instruction);
                self.map_elements(site, Floats, &[Floats], |this, x| {
                    this.transcendental(name, float, x[0], error)
                })
            }
            "pow" if float != Float::Double => {
                self.map_elements(site, Floats, &[Floats, Floats], |this, x| {
                    Ok(this.power(float, x[0], x[1]))
                })
            }
            "powi" => self.map_elements(site, Floats, &[Floats, I32], |this, x| {
                Ok(this.integer_power(float, x[0], x[1]))
            }),
            "lround" | "llround" | "lrint" | "llrint" => {
                self.map_elements(site, AnyInts, &[Floats], |this, x| {
                    let whole = if name.ends_with("round") {
                        this.round(float, x[0])
                    } else {
                        this.float_op(ROUND_TO_EVEN, float, x)
                    };
                    Ok(this.float_to_integer(whole, float, result_bits, true))
                })
            }
            "fptosi.sat" | "fptoui.sat" if (2..=64).contains(&result_bits) => {
                self.map_elements(site, AnyInts, &[Floats], |this, x| {
                    Ok(this.float_to_bounded_integer(
                        x[0],
                        float,
                        result_bits,
                        name == "fptosi.sat",
                    ))
                })
            }
            "modf" => self.map_to_pairs(site, [Floats, Floats], &[Floats], |this, x| {
                let whole = this.float_op(TRUNC, float, x);
                let size = this.absolute_float(bits, x[0]);
                let is_infinite =
                    this.compare_with(ir::FloatPredicate::Oeq, float, size, f64::INFINITY);
                let fraction = this.add_floats(float, x[0], whole, true, false);
                let zero = this.float_constant(float, 0.0);
                let fraction = this.b.select(is_infinite, zero, fraction);
                (this.copy_sign(bits, fraction, x[0]), whole)
            }),
            _ if let Some(operation) = name.strip_prefix("vector.reduce.f") => {
                self.reduce_floats(site, operation)
            }
            "ldexp" => self.ldexp(site, float),
            "frexp" => {
                let exponent_bits = self
                    .types
                    .member(site.instruction.ty, 1)
                    .map_or(32, |ty| self.types.element_bits(ty));
                self.map_to_pairs(site, [Floats, AnyInts], &[Floats], |this, x| {
                    let exponent = this.exponent_of(float, x[0]);
                    (
                        this.mantissa_of(float, x[0]),
                        this.resize(exponent, 32, exponent_bits, true),
                    )
                })
            }
            // LLVM numbers the classes as the hardware does.
            "is.fpclass" => self.map_elements(site, Bools, &[Floats, I32], |this, x| {
                Ok(this.float_op(CLASS, float, x))
            }),
            _ => Ok(None),
        }
    }

    /// From the first element on, after the starting value if there is one.
    fn reduce_floats(&mut self, site: &Site, operation: &str) -> Result<Option<Parts>> {
        let (family, arguments): (_, &[_]) = match operation {
            "add" => (ADD, &[Floats, Any]),
            "mul" => (MUL, &[Floats, Any]),
            "min" | "minimum" => (MIN, &[Any]),
            "max" | "maximum" => (MAX, &[Any]),
            _ => return Ok(None),
        };
        self.check_signature(site, &[Floats], arguments)?;
        let ty = site.instruction.ty;
        let mut terms = Parts::new();
        if self
            .types
            .element_type(self.argument_type(site, arguments.len() - 1))
            != ty
        {
            return Ok(None);
        }
        for &argument in site.arguments {
            terms.extend(self.parts(argument)?);
        }
        let float = self.float_of(ty);
        let combine = |all, term| match operation.ends_with("imum") {
            true => self.extremum_or_nan(family, float, all, term),
            false => self.float_op(family, float, &[all, term]),
        };
        Ok(terms.into_iter().reduce(combine).map(|all| smallvec![all]))
    }

    pub(super) fn ldexp(&mut self, site: &Site, float: Float) -> Result<Option<Parts>> {
        let exponent_bits = self.types.element_bits(self.argument_type(site, 1));
        if exponent_bits > 32 {
            return self.unsupported("`llvm.ldexp` with an exponent of more than 32 bits");
        }
        self.map_elements(site, Floats, &[Floats, AnyInts], |this, x| {
            let exponent = this.extend(x[1], exponent_bits, true);
            Ok(this.scale_by_power_of_two(float, x[0], exponent))
        })
    }

    /// Rounding is left to the mode register, which the code has set to what it says here.
    pub(super) fn constrained(&mut self, name: &str, site: &Site) -> Result<Option<Parts>> {
        let site = &Site {
            arguments: &site.arguments[..site.arguments.len().saturating_sub(2)],
            ..*site
        };
        let float = self
            .types
            .float(site.instruction.ty)
            .unwrap_or(Float::Single);
        match name {
            "fadd" | "fsub" => self.map_elements(site, Floats, &[Floats, Floats], |this, x| {
                Ok(this.add_floats(float, x[0], x[1], name == "fsub", false))
            }),
            "fmul" => self.map_elements(site, Floats, &[Floats, Floats], |this, x| {
                Ok(this.multiply_floats(float, x[0], x[1], false))
            }),
            "fma" | "fmuladd" => {
                self.map_elements(site, Floats, &[Floats, Floats, Floats], |this, x| {
                    Ok(this.float_op(FMA, float, x))
                })
            }
            _ => Ok(None),
        }
    }
}
