//! Calls of intrinsics. This file tells them apart by name, and has those that fit in none of the
//! others.

mod cross_lane;
mod floats;
mod integers;
mod signature;
mod target;

use smallvec::smallvec;
use wavekit_ir::error::Result;
use wavekit_ir::{self as ir, Call, ConstantKind, Instruction, Type};
use wavekit_isa::Opcode::s_trap;

pub(super) use self::signature::TypeRule;
use self::signature::TypeRule::*;
use super::memory::Place;
use super::transfers::Origin;
use super::{Lowering, Parts};
use crate::native::abi::{DEBUG_TRAP_ID, Input, TRAP_ID};
use crate::native::lir::{Op, Width};

/// A call of an intrinsic.
pub(super) struct Site<'a> {
    /// Without `llvm.` and the suffixes that spell its types.
    pub name: &'a str,
    pub instruction: &'a Instruction,
    pub arguments: &'a [ir::Value],
}

fn without_type_suffixes(mut name: &str) -> &str {
    let is_type = |part: &str| {
        let part = part.strip_prefix('v').map_or(part, |rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_digit())
        });
        ["i", "f", "bf", "p"].iter().any(|kind| {
            part.strip_prefix(kind)
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        })
    };
    while let Some((rest, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = rest;
    }
    name
}

impl<'a> Lowering<'a> {
    pub(super) fn intrinsic(
        &mut self,
        name: &'a str,
        instruction: &'a Instruction,
        call: &Call,
    ) -> Result<Parts> {
        // The types of a matrix product look like the suffixes of an overload, which for those are
        // all vectors.
        let is_matrix = name.starts_with("amdgcn.wmma.")
            || name.starts_with("amdgcn.mfma.")
            || name.contains(".fdot2.");
        let name = if is_matrix {
            name.split(".v").next().unwrap_or(name)
        } else {
            without_type_suffixes(name)
        };
        let arguments = &instruction.operands[..call.arguments.len()];
        let site = &Site {
            name,
            instruction,
            arguments,
        };
        let lowered = match name {
            _ if name.starts_with("amdgcn.") => self.target_intrinsic(site)?,
            _ if let Some(parts) = self.packed_intrinsic(name, instruction.ty, arguments)? => {
                Some(parts)
            }
            _ if let Some(parts) = self.stack_intrinsic(site)? => Some(parts),
            _ if let Some(name) = name.strip_prefix("experimental.constrained.") => {
                self.constrained(name, site)?
            }
            "read_register" | "read_volatile_register" => self.read_register(site)?,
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
            "trap" | "debugtrap" => {
                self.check_signature(site, &[Void], &[])?;
                let needs_queue = name == "trap" && self.machine.traps_with_queue();
                let queue = needs_queue
                    .then(|| self.input(Input::QueuePointer))
                    .transpose()?;
                self.b.effect(
                    s_trap,
                    if name == "trap" {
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
        };
        lowered.map_or_else(
            || self.unsupported(format!("the intrinsic `llvm.{name}`")),
            Ok,
        )
    }

    fn read_register(&mut self, site: &Site) -> Result<Option<Parts>> {
        self.check_signature(site, &[Int], &[Any])?;
        let name = match site.arguments[0] {
            ir::Value::Constant(name)
                if let ConstantKind::Metadata(ir::Metadata::Node(node)) =
                    self.module.constants[name].kind =>
            {
                self.module.node_text(node, 0)
            }
            _ => None,
        };
        let (first, width) = match (
            name.unwrap_or_default(),
            self.types.element_bits(site.instruction.ty),
        ) {
            ("exec", 64) => (0, Width::PAIR),
            ("exec_lo", 32) => (0, Width::WORD),
            ("exec_hi", 32) => (1, Width::WORD),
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
