//! LLVM's target-independent intrinsics on floats.

use smallvec::smallvec;
use wavekit_ir::error::Result;
use wavekit_ir::{self as ir, Cast, Float, FloatBinary, FloatPredicate};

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
                    this.compare_with(FloatPredicate::Oeq, float, size, f64::INFINITY);
                let fraction = this.add_floats(float, x[0], whole, true, false);
                let zero = this.float_constant(float, 0.0);
                let fraction = this.b.select(is_infinite, zero, fraction);
                (this.copy_sign(bits, fraction, x[0]), whole)
            }),
            _ if let Some(operation) = name.strip_prefix("vector.reduce.f") => {
                self.reduce_floats(site, operation)
            }
            "convert.to.fp16" if result_bits == 16 => {
                self.map_elements(site, Int, &[Floats], |this, x| {
                    Ok(this.convert_float(x[0], float, Float::Half))
                })
            }
            "convert.from.fp16" => self.map_elements(site, Floats, &[Int], |this, x| {
                let half = this.b.extract(x[0], 0);
                Ok(this.convert_float(half, Float::Half, this.float_of(site.instruction.ty)))
            }),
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

    /// Each is the plain operation. Rounding is left to the mode register, which the code has set to
    /// what it says here, and the hardware raises no exceptions unless asked to.
    pub(super) fn constrained(&mut self, name: &str, site: &Site) -> Result<Option<Parts>> {
        let is_value = |&&argument: &&ir::Value| self.types.bits(self.type_of(argument)) > 0;
        let count = site.arguments.iter().take_while(is_value).count();
        let plain = &Site {
            name,
            arguments: &site.arguments[..count],
            ..*site
        };
        let ty = site.instruction.ty;
        let from = self.argument_type(site, 0);
        if let Some(op) = FloatBinary::from_keyword(name) {
            return self.map_elements(plain, Floats, &[Floats, Floats], |this, x| {
                Ok(this.float_binary(op, site.instruction, x[0], x[1]))
            });
        } else if let "fcmp" | "fcmps" = name {
            let predicate = self
                .text_argument(site, 2)
                .and_then(FloatPredicate::from_keyword);
            let Some(predicate) = predicate else {
                return self.wrong_types(site);
            };
            return self.map_elements(plain, Bools, &[Floats, Floats], |this, x| {
                Ok(this.compare_floats(predicate, this.float_of(from), x[0], x[1]))
            });
        }
        let Some(cast) = Cast::from_keyword(name) else {
            return self.float_intrinsic(plain);
        };
        let is_float = |ty| self.types.float(ty).is_some();
        let fits = match cast {
            Cast::FpTrunc | Cast::FpExt => is_float(from) && is_float(ty),
            Cast::FpToSi | Cast::FpToUi => is_float(from) && self.types.is_int(ty),
            Cast::SiToFp | Cast::UiToFp => self.types.is_int(from) && is_float(ty),
            _ => return Ok(None),
        };
        if !fits || count != 1 || self.types.element_count(from) != self.types.element_count(ty) {
            return self.wrong_types(site);
        }
        self.cast(cast, site.arguments[0], ty).map(Some)
    }
}
