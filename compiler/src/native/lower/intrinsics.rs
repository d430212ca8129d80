//! LLVM's target-independent intrinsics.

use smallvec::{SmallVec, smallvec};
use wavekit_isa::Opcode::*;

use super::floats::{ADD, CEIL, CLASS, FLOOR, FMA, Family, MAX, MIN, MUL, ROUND_TO_EVEN, TRUNC};
use super::transfers::Origin;
use super::{Lowering, Parts};
use crate::native::abi::Input;
use crate::native::lir::{Op, Value, Width};
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{self as ir, Binary, Call, ConstantKind, Float, Instruction, Kind, Predicate, Type};

/// A call of an intrinsic.
pub(super) struct Site<'a> {
    /// Without `llvm.` and the suffixes that spell its types.
    pub name: &'a str,
    pub instruction: &'a Instruction,
    pub arguments: &'a [ir::Value],
}

fn without_type_suffixes(mut name: &str) -> &str {
    let is_type = |part: &str| {
        let part = part.strip_prefix('v').map_or(part, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        ["i", "f", "bf", "p"]
            .iter()
            .any(|kind| part.strip_prefix(kind).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())))
    };
    while let Some((rest, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = rest;
    }
    name
}

/// Intrinsics that are one instruction on each element, with their number of operands.
fn float_instruction(name: &str) -> Option<(Family, usize)> {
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

impl<'a> Lowering<'a> {
    pub(super) fn intrinsic(&mut self, name: &'a str, instruction: &'a Instruction, call: &Call) -> Result<Parts> {
        // The types of a matrix product look like the suffixes of an overload, which for those are all vectors.
        let is_matrix =
            name.starts_with("amdgcn.wmma.") || name.starts_with("amdgcn.mfma.") || name.contains(".fdot2.");
        let name = if is_matrix { name.split(".v").next().unwrap_or(name) } else { without_type_suffixes(name) };
        let arguments = &instruction.operands[..call.arguments.len()];
        let site = &Site { name, instruction, arguments };
        let lowered = match name {
            _ if name.starts_with("amdgcn.") => self.target_intrinsic(site)?,
            _ if let Some(parts) = self.packed_intrinsic(name, instruction.ty, arguments)? => Some(parts),
            _ if let Some(parts) = self.stack_intrinsic(site)? => Some(parts),
            _ if let Some(name) = name.strip_prefix("experimental.constrained.") => self.constrained(name, site)?,
            "read_register" | "read_volatile_register" => self.read_register(site)?,
            // The size is unknown, which is 0 for one who asks for the least.
            "objectsize" => self.map_elements(site, ("n", "pkkk"), |this, x| {
                let answer = this.b.select_words(x[1], 0, u32::MAX);
                Ok(this.resize(answer, 32, this.types.element_bits(instruction.ty), true))
            })?,
            "lifetime.start" | "lifetime.end" | "assume" | "donothing" | "sideeffect" | "invariant.end"
            | "prefetch" => {
                self.check_signature(site, "-", &"?".repeat(arguments.len()))?;
                Some(Parts::new())
            }
            "invariant.start" => Some(
                super::values::scalar_widths(self.types, instruction.ty)
                    .into_iter()
                    .map(|width| self.b.undefined(width))
                    .collect(),
            ),
            "expect"
            | "expect.with.probability"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "ssa.copy"
            | "arithmetic.fence" => {
                self.check_signature(site, "T", &format!("T{}", "?".repeat(arguments.len().saturating_sub(1))))?;
                Some(self.parts(arguments[0])?)
            }
            "is.constant" => {
                self.check_signature(site, "b", "?")?;
                Some(smallvec![self.b.truth(self.module.bits_of(arguments[0]).is_some())])
            }
            "trap" | "debugtrap" => {
                self.check_signature(site, "-", "")?;
                let needs_queue = name == "trap" && self.machine.traps_with_queue();
                let queue = needs_queue.then(|| self.input(Input::QueuePointer)).transpose()?;
                self.b.effect(s_trap, if name == "trap" { 2 } else { 3 }, queue.as_slice());
                Some(Parts::new())
            }
            "readcyclecounter" | "readsteadycounter" => {
                self.check_signature(site, "l", "")?;
                Some(smallvec![if name == "readcyclecounter" { self.cycles() } else { self.steady_time() }])
            }
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                Some(self.memory_intrinsic(site, call)?)
            }
            _ => match self.float_intrinsic(site)? {
                None => self.integer_intrinsic(site)?,
                lowered => lowered,
            },
        };
        lowered.map_or_else(|| self.unsupported(format!("the intrinsic `llvm.{name}`")), Ok)
    }

    /// Rounding is left to the mode register, which the code has set to what it says here.
    fn constrained(&mut self, name: &str, site: &Site) -> Result<Option<Parts>> {
        let site = &Site { arguments: &site.arguments[..site.arguments.len().saturating_sub(2)], ..*site };
        let float = self.types.float(site.instruction.ty).unwrap_or(Float::Single);
        match name {
            "fadd" | "fsub" => self.map_elements(site, ("F", "FF"), |this, x| {
                Ok(this.add_floats(float, x[0], x[1], name == "fsub", false))
            }),
            "fmul" => {
                self.map_elements(site, ("F", "FF"), |this, x| Ok(this.multiply_floats(float, x[0], x[1], false)))
            }
            "fma" | "fmuladd" => self.map_elements(site, ("F", "FFF"), |this, x| Ok(this.float_op(FMA, float, x))),
            _ => Ok(None),
        }
    }

    fn read_register(&mut self, site: &Site) -> Result<Option<Parts>> {
        self.check_signature(site, "n", "?")?;
        let name = match site.arguments[0] {
            ir::Value::Constant(name)
                if let ConstantKind::Metadata(ir::Metadata::Node(node)) = self.module.constants[name].kind =>
            {
                self.module.node_text(node, 0)
            }
            _ => None,
        };
        let (first, width) = match (name.unwrap_or_default(), self.types.element_bits(site.instruction.ty)) {
            ("exec", 64) => (0, Width::PAIR),
            ("exec_lo", 32) => (0, Width::WORD),
            ("exec_hi", 32) => (1, Width::WORD),
            (name, bits) => return self.unsupported(format!("reading {bits} bits of the register `{name}`")),
        };
        let always = self.b.truth(true);
        let lanes = self.b.ballot(always);
        Ok(Some(smallvec![self.b.emit(Op::Extract(first), width, &[lanes])]))
    }

    /// Checks the types of a call against a letter for each result and argument.
    ///
    /// `T`, `F` and `I` are one and the same type: any, of floats, or of integers of 2 bits or more. `N` is any
    /// integers and `B` truth values, in the shape of that type or scalar. The rest are scalars: `b` i1, `c` i8, `w`
    /// i32, `l` i64, `s` f32, `d` f64, `n` any integer, `k` a constant one, `p` a pointer. `?` is anything, `-` void.
    pub(super) fn check_signature(&self, site: &Site, results: &str, arguments: &str) -> Result<()> {
        let types = self.types;
        let result_types = match types.kind(site.instruction.ty) {
            Kind::Struct { fields, .. } if results.len() > 1 => &fields[..],
            _ => std::slice::from_ref(&site.instruction.ty),
        };
        let is_counted = result_types.len() == results.len() && site.arguments.len() == arguments.len();
        let values = site.arguments.iter().map(|&value| (self.type_of(value), self.module.bits_of(value).is_some()));
        let letters = results.chars().chain(arguments.chars());
        let pairs: SmallVec<[_; 8]> = letters.zip(result_types.iter().map(|&ty| (ty, false)).chain(values)).collect();
        let main =
            pairs.iter().find(|(letter, _)| matches!(letter, 'T' | 'F' | 'I')).map_or(Type::VOID, |&(_, (ty, _))| ty);
        let fits = |&(index, &(letter, (ty, is_constant))): &(usize, &(char, (Type, bool)))| {
            let is_scalar = !types.is_vector(ty);
            let is_shaped = types.elements(ty).1 == types.elements(main).1 || is_scalar && index >= results.len();
            match letter {
                'T' => ty == main,
                'F' => ty == main && types.float(ty).is_some(),
                'I' => ty == main && types.is_int(ty) && types.element_bits(ty) > 1,
                'N' => types.is_int(ty) && is_shaped,
                'B' => types.elements(ty).0 == Type::I1 && is_shaped,
                'b' => ty == Type::I1,
                'c' => ty == Type::I8,
                'w' => ty == Type::I32,
                'l' => ty == Type::I64,
                's' => *types.kind(ty) == Kind::Float(Float::Single),
                'd' => *types.kind(ty) == Kind::Float(Float::Double),
                'n' | 'k' => types.is_int(ty) && is_scalar && (letter == 'n' || is_constant),
                'p' => types.space(ty).is_some() && is_scalar,
                '-' => ty == Type::VOID,
                _ => true,
            }
        };
        if is_counted && pairs.iter().enumerate().all(|pair| fits(&pair)) {
            return Ok(());
        }
        if is_counted && pairs.iter().any(|&(letter, (ty, _))| letter == 'I' && types.elements(ty).0 == Type::I1) {
            return self.unsupported(format!("`llvm.{}` on i1", site.name));
        }
        invalid(self.location(), format!("`llvm.{}` does not take or return these types", site.name))
    }

    /// Checks the signature, and applies `each` to the arguments' elements.
    pub(super) fn map_elements(
        &mut self,
        site: &Site,
        (result, arguments): (&str, &str),
        each: impl FnMut(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Option<Parts>> {
        self.check_signature(site, result, arguments)?;
        self.for_each_element(site.instruction.ty, site.arguments, each).map(Some)
    }

    /// The same for an intrinsic with two results.
    fn map_to_pairs(
        &mut self,
        site: &Site,
        (results, arguments): (&str, &str),
        mut each: impl FnMut(&mut Self, &[Value]) -> (Value, Value),
    ) -> Result<Option<Parts>> {
        self.check_signature(site, results, arguments)?;
        let mut seconds = Parts::new();
        let mut parts = self.for_each_element(self.type_of(site.arguments[0]), site.arguments, |this, operands| {
            let (first, second) = each(this, operands);
            seconds.push(second);
            Ok(first)
        })?;
        parts.extend(seconds);
        Ok(Some(parts))
    }

    /// The type of an argument, or void if the call lacks it.
    pub(super) fn argument_type(&self, site: &Site, index: usize) -> Type {
        site.arguments.get(index).map_or(Type::VOID, |&argument| self.type_of(argument))
    }

    fn float_intrinsic(&mut self, site: &Site) -> Result<Option<Parts>> {
        // Where the argument is no float, the signature check fails before this is used.
        let float = self.types.float(self.argument_type(site, 0)).unwrap_or(Float::Single);
        let (name, bits, result_bits) = (site.name, float.bits(), self.types.element_bits(site.instruction.ty));
        if let Some((family, count)) = float_instruction(name) {
            return self.map_elements(site, ("F", &"FFF"[..count]), |this, x| Ok(this.float_op(family, float, x)));
        }
        let extremum = if name.starts_with("min") { MIN } else { MAX };
        match name {
            "fabs" => self.map_elements(site, ("F", "F"), |this, x| Ok(this.absolute_float(bits, x[0]))),
            "copysign" => self.map_elements(site, ("F", "FF"), |this, x| Ok(this.copy_sign(bits, x[0], x[1]))),
            "canonicalize" => {
                self.map_elements(site, ("F", "F"), |this, x| Ok(this.float_op(MAX, float, &[x[0], x[0]])))
            }
            "round" => self.map_elements(site, ("F", "F"), |this, x| Ok(this.round(float, x[0]))),
            "minimum" | "maximum" => {
                self.map_elements(site, ("F", "FF"), |this, x| Ok(this.extremum_or_nan(extremum, float, x[0], x[1])))
            }
            // The instructions let a signalling NaN win, so make it quiet first.
            "minimumnum" | "maximumnum" => self.map_elements(site, ("F", "FF"), |this, x| {
                let quiet = [x[0], x[1]].map(|value| this.float_op(MAX, float, &[value, value]));
                Ok(this.float_op(extremum, float, &quiet))
            }),
            "sqrt" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "sin" | "cos" => {
                let error = self.allowed_error(site.instruction);
                self.map_elements(site, ("F", "F"), |this, x| this.transcendental(name, float, x[0], error))
            }
            "pow" if float != Float::Double => {
                self.map_elements(site, ("F", "FF"), |this, x| Ok(this.power(float, x[0], x[1])))
            }
            "powi" => self.map_elements(site, ("F", "Fw"), |this, x| Ok(this.integer_power(float, x[0], x[1]))),
            "lround" | "llround" | "lrint" | "llrint" => self.map_elements(site, ("N", "F"), |this, x| {
                let whole = if name.ends_with("round") {
                    this.round(float, x[0])
                } else {
                    this.float_op(ROUND_TO_EVEN, float, x)
                };
                Ok(this.float_to_integer(whole, float, result_bits, true))
            }),
            "fptosi.sat" | "fptoui.sat" if (2..=64).contains(&result_bits) => {
                self.map_elements(site, ("N", "F"), |this, x| {
                    Ok(this.float_to_bounded_integer(x[0], float, result_bits, name == "fptosi.sat"))
                })
            }
            "modf" => self.map_to_pairs(site, ("FF", "F"), |this, x| {
                let (whole, size) = (this.float_op(TRUNC, float, x), this.absolute_float(bits, x[0]));
                let is_infinite = this.compare_with(ir::FloatPredicate::Oeq, float, size, f64::INFINITY);
                let (fraction, zero) =
                    (this.add_floats(float, x[0], whole, true, false), this.float_constant(float, 0.0));
                let fraction = this.b.select(is_infinite, zero, fraction);
                (this.copy_sign(bits, fraction, x[0]), whole)
            }),
            _ if let Some(operation) = name.strip_prefix("vector.reduce.f") => self.reduce_floats(site, operation),
            "ldexp" => self.ldexp(site, float),
            "frexp" => {
                let exponent_bits =
                    self.types.member(site.instruction.ty, 1).map_or(32, |ty| self.types.element_bits(ty));
                self.map_to_pairs(site, ("FN", "F"), |this, x| {
                    let exponent = this.exponent_of(float, x[0]);
                    (this.mantissa_of(float, x[0]), this.resize(exponent, 32, exponent_bits, true))
                })
            }
            // LLVM numbers the classes as the hardware does.
            "is.fpclass" => self.map_elements(site, ("B", "Fw"), |this, x| Ok(this.float_op(CLASS, float, x))),
            _ => Ok(None),
        }
    }

    /// From the first element on, after the starting value if there is one.
    fn reduce_floats(&mut self, site: &Site, operation: &str) -> Result<Option<Parts>> {
        let (family, arguments) = match operation {
            "add" => (ADD, "F?"),
            "mul" => (MUL, "F?"),
            "min" | "minimum" => (MIN, "?"),
            "max" | "maximum" => (MAX, "?"),
            _ => return Ok(None),
        };
        self.check_signature(site, "F", arguments)?;
        let (ty, mut terms) = (site.instruction.ty, Parts::new());
        if self.types.elements(self.argument_type(site, arguments.len() - 1)).0 != ty {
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
        self.map_elements(site, ("F", "FN"), |this, x| {
            let exponent = this.extend(x[1], exponent_bits, true);
            Ok(this.scale_by_power_of_two(float, x[0], exponent))
        })
    }

    fn integer_intrinsic(&mut self, site: &Site) -> Result<Option<Parts>> {
        let (name, bits) = (site.name, self.types.element_bits(self.argument_type(site, 0)));
        let is_signed = name.starts_with('s');
        let arithmetic = name.get(1..4).and_then(Binary::from_keyword).unwrap_or(Binary::Add);
        match name {
            "smin" | "smax" | "umin" | "umax" => {
                self.map_elements(site, ("I", "II"), |this, x| Ok(this.named_extremum(name, bits, x[0], x[1])))
            }
            "abs" => self.map_elements(site, ("I", "Ib"), |this, x| Ok(this.absolute(bits, x[0]))),
            "ctpop" | "ctlz" | "cttz" => {
                let (op, arguments) = match name {
                    "ctpop" => (Op::CountOnes, "I"),
                    "ctlz" => (Op::LeadingZeros, "Ib"),
                    _ => (Op::TrailingZeros, "Ib"),
                };
                self.map_elements(site, ("I", arguments), |this, x| {
                    let count = this.count_bits(op, bits, x[0]);
                    Ok(this.b.pad(count, Width::of_bits(bits)))
                })
            }
            "bswap" | "bitreverse" => {
                self.map_elements(site, ("I", "I"), |this, x| Ok(this.reverse(bits, x[0], name == "bswap")))
            }
            "fshl" | "fshr" => self.map_elements(site, ("I", "III"), |this, x| {
                Ok(this.funnel_shift(bits, [x[0], x[1], x[2]], name == "fshl"))
            }),
            "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" => self.map_elements(site, ("I", "II"), |this, x| {
                Ok(this.saturating(arithmetic, is_signed, bits, x[0], x[1]))
            }),
            "sadd.with.overflow" | "uadd.with.overflow" | "ssub.with.overflow" | "usub.with.overflow"
            | "smul.with.overflow" | "umul.with.overflow"
                if bits <= 1024 =>
            {
                self.map_to_pairs(site, ("IB", "II"), |this, x| {
                    this.with_overflow(arithmetic, is_signed, bits, x[0], x[1])
                })
            }
            "scmp" | "ucmp" => {
                let (result_bits, greater) = (
                    self.types.element_bits(site.instruction.ty),
                    if is_signed { Predicate::Sgt } else { Predicate::Ugt },
                );
                self.map_elements(site, ("N", "II"), |this, x| {
                    let [above, below] = [greater, greater.swapped()]
                        .map(|predicate| this.compare_integers(predicate, bits, x[0], x[1]));
                    let (one, rest) = (this.b.word(1), this.extend(below, 1, true));
                    let order = this.b.select(above, one, rest);
                    Ok(this.resize(order, 32, result_bits, true))
                })
            }
            "ptrmask" if bits > 1 && bits == self.types.element_bits(self.argument_type(site, 1)) => {
                self.map_elements(site, ("T", "TN"), |this, x| Ok(this.b.and(x[0], x[1])))
            }
            _ => name.strip_prefix("vector.reduce.").map_or(Ok(None), |operation| self.reduce(site, operation, bits)),
        }
    }

    fn named_extremum(&mut self, name: &str, bits: u32, a: Value, b: Value) -> Value {
        let predicate = if name.starts_with('s') { Predicate::Sgt } else { Predicate::Ugt };
        self.extremum(if name.ends_with("max") { predicate } else { predicate.swapped() }, bits, a, b)
    }

    fn reduce(&mut self, site: &Site, operation: &str, bits: u32) -> Result<Option<Parts>> {
        let binary = Binary::from_keyword(operation);
        let is_known = binary.is_some() || matches!(operation, "smin" | "smax" | "umin" | "umax");
        if !is_known || self.types.elements(self.argument_type(site, 0)).0 != site.instruction.ty {
            return Ok(None);
        }
        self.check_signature(site, "n", "?")?;
        let elements = self.parts(site.arguments[0])?;
        let result = elements[1..].iter().fold(elements[0], |sum, &element| match binary {
            Some(op) => self.integer_binary(op, bits, sum, element),
            None => self.named_extremum(operation, bits, sum, element),
        });
        Ok(Some(smallvec![result]))
    }

    fn memory_intrinsic(&mut self, site: &Site, call: &Call) -> Result<Parts> {
        // LLVM 6 gave the alignment as an argument, before the volatile flag.
        let (arguments, fills) = (site.arguments, site.name.starts_with("memset"));
        let signature = [if fills { "pcn" } else { "ppn" }, if arguments.len() == 5 { "kk" } else { "k" }].concat();
        self.check_signature(site, "-", &signature)?;
        let common_align =
            self.module.bits_of(arguments[3]).filter(|align| arguments.len() == 5 && align.is_power_of_two());
        let is_ordered = self.module.bits_of(arguments[arguments.len() - 1]) == Some(1);
        let place = |this: &mut Self, index: usize| {
            let align = call.arguments[index].align.map(u64::from).or(common_align).unwrap_or(1);
            this.place(arguments[index], align).map(|place| super::memory::Place { is_ordered, ..place })
        };
        let destination = place(self, 0)?;
        let origin = match fills {
            true => Origin::Byte(self.scalar(arguments[1])?),
            false => Origin::Memory { place: place(self, 1)?, may_overlap: site.name == "memmove" },
        };
        let (bits, length) = (self.types.element_bits(self.type_of(arguments[2])), self.scalar(arguments[2])?);
        let length = self.resize(length, bits, self.b.width(destination.address).bits(), false);
        self.transfer(destination, origin, length);
        Ok(Parts::new())
    }
}
