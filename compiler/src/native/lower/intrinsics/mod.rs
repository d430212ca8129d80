//! Calls of intrinsics. This file tells them apart by name, and has those that fit in none of the
//! others.

mod accesses;
mod buffers;
mod conversions;
mod cross_lane;
mod floats;
mod integers;
mod masked;
mod modes;
mod signature;
mod target;

use smallvec::smallvec;
use wavekit_ir::error::Result;
use wavekit_ir::{self as ir, Call, ConstantKind, Instruction, Predicate, Type};
use wavekit_isa::Opcode::s_trap;
use wavekit_isa::Register;

pub(super) use self::signature::TypeRule;
use self::signature::TypeRule::*;
use super::memory::Place;
use super::transfers::Origin;
use super::{Lowering, Parts};
use crate::native::abi::{DEBUG_TRAP_ID, Input, TRAP_ID};
use crate::native::lir::{Op, Value, Width};

/// A call of an intrinsic.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    /// Without `llvm.` and the suffixes that spell its overloaded types.
    pub name: &'a str,
    pub instruction: &'a Instruction,
    pub arguments: &'a [ir::Value],
}

/// `name` without its last part, if that spells a type, such as `i32`, `v4f32` or `p1`.
fn without_type_suffix(name: &str) -> Option<&str> {
    let (rest, last) = name.rsplit_once('.')?;
    let starts_type = |kind: &&str| {
        let size = last.strip_prefix(*kind);
        size.is_some_and(|size| size.starts_with(|c: char| c.is_ascii_digit()))
    };
    let is_type = ["i", "f", "bf", "p", "v", "a"].iter().any(starts_type)
        || last.starts_with("sl_")
        || last.starts_with("s_")
        || last == "ptr";
    is_type.then_some(rest)
}

impl<'a> Lowering<'a> {
    pub(super) fn intrinsic(
        &mut self,
        full_name: &'a str,
        instruction: &'a Instruction,
        call: &Call,
    ) -> Result<Parts> {
        let arguments = &instruction.operands[..call.arguments.len()];
        let site = |name| Site {
            name,
            instruction,
            arguments,
        };
        let names = std::iter::successors(Some(full_name), |name| without_type_suffix(name));
        if full_name.starts_with("amdgcn.") {
            // Some of these have names that end like a type, as `mul.i24` does. The longest wins.
            for name in names {
                if let Some(parts) = self.target_intrinsic(&site(name))? {
                    return Ok(parts);
                }
            }
        } else if let Some(parts) =
            self.common_intrinsic(&site(names.last().unwrap_or(full_name)), call)?
        {
            return Ok(parts);
        }
        self.unsupported(format!("the intrinsic `llvm.{full_name}`"))
    }

    /// One that LLVM has on every target. None if we do not know it.
    fn common_intrinsic(&mut self, site: &Site, call: &Call) -> Result<Option<Parts>> {
        let Site {
            name,
            instruction,
            arguments,
        } = *site;
        Ok(match name {
            _ if let Some(parts) = self.mode_intrinsic(site)? => Some(parts),
            _ if let Some(parts) = self.packed_intrinsic(name, instruction.ty, arguments)? => {
                Some(parts)
            }
            _ if let Some(parts) = self.stack_intrinsic(site)? => Some(parts),
            _ if let Some(name) = name.strip_prefix("experimental.constrained.") => {
                self.constrained(name, site)?
            }
            "masked.load" | "masked.gather" | "masked.store" | "masked.scatter" => {
                self.masked_access(site, call)?
            }
            "experimental.memset.pattern" => self.fill_with_pattern(site, call)?,
            "read_register" | "read_volatile_register" => self.read_register(site)?,
            "write_register" => {
                self.check_signature(site, &[Void], &[Any, Int])?;
                self.write_register(self.register_name(site), arguments[1])?;
                Some(Parts::new())
            }
            // The size is unknown, which is 0 for one who asks for the least.
            "objectsize" => self.map_elements(
                site,
                Int,
                &[Pointer, Immediate, Immediate, Immediate],
                |this, x| {
                    let answer = this.b.select_words(x[1], 0, u32::MAX);
                    Ok(this.resize(answer, 32, this.types.element_bits(instruction.ty), true))
                },
            )?,
            "lifetime.start" | "lifetime.end" | "assume" | "donothing" | "sideeffect"
            | "invariant.end" | "prefetch" => {
                self.check_signature(site, &[Void], &vec![Any; arguments.len()])?;
                Some(Parts::new())
            }
            "invariant.start" => Some(self.undefined_result(site)),
            // Lanes meet again as early as they can, which is what any token asks for.
            "experimental.convergence.entry"
            | "experimental.convergence.anchor"
            | "experimental.convergence.loop" => Some(Parts::new()),
            "allow.runtime.check" | "allow.ubsan.check" => {
                self.check_signature(site, &[I1], &[Any])?;
                Some(smallvec![self.b.truth(true)])
            }
            // There is no way back to a caller's own caller.
            "returnaddress" => self.map_elements(site, Pointer, &[Immediate], |this, x| {
                let is_known = !this.root.is_kernel && this.b.function.constant(x[0]) == Some(0);
                let address = if is_known {
                    this.b.emit(Op::ReturnAddress, Width::PAIR, &[])
                } else {
                    this.b.constant(Width::PAIR, 0)
                };
                Ok(this.resize(address, 64, this.types.element_bits(instruction.ty), false))
            })?,
            "stepvector" => {
                self.check_signature(site, &[Ints], &[])?;
                let width = Width::of_bits(self.types.element_bits(instruction.ty));
                let indices = 0..self.types.element_count(instruction.ty);
                Some(
                    indices
                        .map(|index| self.b.constant(width, index.into()))
                        .collect(),
                )
            }
            "vector.insert" | "vector.extract" => self.subvector(site)?,
            "expect"
            | "expect.with.probability"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "ssa.copy"
            | "arithmetic.fence" => {
                let mut rules = vec![Any; arguments.len().max(1)];
                rules[0] = Same;
                self.check_signature(site, &[Same], &rules)?;
                Some(self.parts(arguments[0])?)
            }
            "is.constant" => {
                self.check_signature(site, &[I1], &[Any])?;
                Some(smallvec![
                    self.b.truth(self.module.bits_of(arguments[0]).is_some())
                ])
            }
            "trap" | "ubsantrap" | "debugtrap" => {
                let kind: &[_] = if name == "ubsantrap" {
                    &[Immediate]
                } else {
                    &[]
                };
                self.check_signature(site, &[Void], kind)?;
                let needs_queue = name != "debugtrap" && self.machine.traps_with_queue();
                let queue = needs_queue
                    .then(|| self.input(Input::QueuePointer))
                    .transpose()?;
                self.b.effect(
                    s_trap,
                    if name != "debugtrap" {
                        TRAP_ID
                    } else {
                        DEBUG_TRAP_ID
                    },
                    queue.as_slice(),
                );
                Some(Parts::new())
            }
            "readcyclecounter" | "readsteadycounter" => {
                self.check_signature(site, &[I64], &[])?;
                Some(smallvec![if name == "readcyclecounter" {
                    self.cycles()
                } else {
                    self.steady_time()
                }])
            }
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                Some(self.memory_intrinsic(site, call)?)
            }
            _ => match self.float_intrinsic(site)? {
                None => self.integer_intrinsic(site)?,
                lowered => lowered,
            },
        })
    }

    /// `llvm.vector.insert` and `llvm.vector.extract`.
    fn subvector(&mut self, site: &Site) -> Result<Option<Parts>> {
        let inserts = site.name == "vector.insert";
        let rules: &[_] = if inserts {
            &[Same, Any, Immediate]
        } else {
            &[Any, Immediate]
        };
        self.check_signature(site, &[Same], rules)?;
        let part = if inserts {
            self.argument_type(site, 1)
        } else {
            site.instruction.ty
        };
        let mut whole = self.parts(site.arguments[0])?;
        let start = self.constant_argument(site, rules.len() - 1) as usize;
        let range = start..start.saturating_add(self.types.element_count(part) as usize);
        let element = self.types.element_type(self.argument_type(site, 0));
        if range.end > whole.len() || self.types.element_type(part) != element {
            return Ok(None);
        } else if !inserts {
            return Ok(Some(whole[range].into()));
        }
        whole[range].copy_from_slice(&self.parts(site.arguments[1])?);
        Ok(Some(whole))
    }

    /// The result's scalars, all undefined.
    fn undefined_result(&mut self, site: &Site) -> Parts {
        let widths = super::values::scalar_widths(self.types, site.instruction.ty);
        widths
            .into_iter()
            .map(|width| self.b.undefined(width))
            .collect()
    }

    fn register_name(&self, site: &Site) -> &'a str {
        let name = match site.arguments[0] {
            ir::Value::Constant(name)
                if let ConstantKind::Metadata(ir::Metadata::Node(node)) =
                    self.module.constants[name].kind =>
            {
                self.module.node_text(node, 0)
            }
            _ => None,
        };
        name.unwrap_or_default()
    }

    fn read_register(&mut self, site: &Site) -> Result<Option<Parts>> {
        self.check_signature(site, &[Int], &[Any])?;
        let (first, width) = match (
            self.register_name(site),
            self.types.element_bits(site.instruction.ty),
        ) {
            ("exec", 64) => (0, Width::PAIR),
            ("exec_lo", 32) => (0, Width::WORD),
            ("exec_hi", 32) => (1, Width::WORD),
            ("m0", 32) => {
                let word = self.b.emit(Op::Register(Register::M0), Width::WORD, &[]);
                return Ok(Some(smallvec![word]));
            }
            (name @ ("flat_scratch" | "flat_scratch_lo" | "flat_scratch_hi"), bits)
                if let Some(pair) = self.machine.set.flat_scratch()
                    && (bits == 64) == (name == "flat_scratch") =>
            {
                let halves = [pair, Register(pair.0 + 1)];
                let halves = halves.map(|half| self.b.emit(Op::Register(half), Width::WORD, &[]));
                let whole = self.b.collect(&halves[usize::from(name.ends_with("hi"))..]);
                return Ok(Some(smallvec![self.resize(
                    whole,
                    self.b.width(whole).bits(),
                    bits,
                    false
                )]));
            }
            (name, bits) => {
                return self.unsupported(format!("reading {bits} bits of the register `{name}`"));
            }
        };
        let always = self.b.truth(true);
        let lanes = self.b.ballot(always);
        Ok(Some(smallvec![self.b.emit(
            Op::Extract(first),
            width,
            &[lanes]
        )]))
    }

    /// The type of an argument, or void if the call lacks it.
    pub(super) fn argument_type(&self, site: &Site, index: usize) -> Type {
        site.arguments
            .get(index)
            .map_or(Type::VOID, |&argument| self.type_of(argument))
    }

    /// (pointer, value, count, volatile)
    fn fill_with_pattern(&mut self, site: &Site, call: &Call) -> Result<Option<Parts>> {
        self.check_signature(site, &[Void], &[Pointer, Any, Int, Immediate])?;
        let ty = self.argument_type(site, 1);
        let pattern = self.parts(site.arguments[1])?;
        let mut start = self.place(
            site.arguments[0],
            call.arguments[0].align.unwrap_or(1).into(),
        )?;
        start.is_ordered = self.constant_argument(site, 3) == 1;
        let count = self.scalar(site.arguments[2])?;
        let bits = self.types.element_bits(self.argument_type(site, 2));
        let count = self.resize(count, bits, self.b.width(start.address).bits(), false);
        let has_more = |this: &mut Self, [left, _]: [Value; 2]| {
            this.b.with(Op::Compare(Predicate::Ne), left, 0)
        };
        self.repeat_while([count, start.address], has_more, |this, [left, address]| {
            let next = this.advance(Place { address, ..start }, this.types.size(ty));
            this.store_value(ty, &pattern, Place { address, ..next });
            [this.b.with(Op::Sub, left, 1), next.address]
        });
        Ok(Some(Parts::new()))
    }

    fn memory_intrinsic(&mut self, site: &Site, call: &Call) -> Result<Parts> {
        // LLVM 6 gave the alignment as an argument, before the volatile flag.
        let arguments = site.arguments;
        let fills = site.name.starts_with("memset");
        let rules = [
            Pointer,
            if fills { I8 } else { Pointer },
            Int,
            Immediate,
            Immediate,
        ];
        self.check_signature(site, &[Void], &rules[..arguments.len().clamp(4, 5)])?;
        let common_align = self
            .module
            .bits_of(arguments[3])
            .filter(|align| arguments.len() == 5 && align.is_power_of_two());
        let is_ordered = self.module.bits_of(arguments[arguments.len() - 1]) == Some(1);
        let place = |this: &mut Self, index: usize| {
            let align = call.arguments[index]
                .align
                .map(u64::from)
                .or(common_align)
                .unwrap_or(1);
            this.place(arguments[index], align).map(|place| Place {
                is_ordered,
                ..place
            })
        };
        let destination = place(self, 0)?;
        let origin = match fills {
            true => Origin::Byte(self.scalar(arguments[1])?),
            false => Origin::Memory {
                place: place(self, 1)?,
                may_overlap: site.name == "memmove",
            },
        };
        let bits = self.types.element_bits(self.type_of(arguments[2]));
        let length = self.scalar(arguments[2])?;
        let length = self.resize(
            length,
            bits,
            self.b.width(destination.address).bits(),
            false,
        );
        self.transfer(destination, origin, length);
        Ok(Parts::new())
    }
}
