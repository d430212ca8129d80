//! The constraints and operands of inline assembly.

use wavekit_isa::{Operand, Register};

use super::values::pieces;
use super::{Lowering, Parts};
use crate::native::abi::{FRAME_POINTER, SCRATCH_RESOURCE, STACK_POINTER};
use crate::native::lir::{Arguments, AsmOutput, AsmPlace, Assembly, Op, Value, Width};
use crate::native::machine::Machine;
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{self as ir, Call, Instruction, Type};

const MOST_WORDS: u64 = 32;

/// The first register and the count, from `v3`, `s[4:7]` or a name.
fn parse_register(name: &str) -> Option<(Register, u16)> {
    let named =
        |register: Register, offset: u16, count| Some((Register(register.0 + offset), count));
    let (first, size) = match name {
        "vcc" => return named(Register::VCC, 0, 2),
        "vcc_lo" => return named(Register::VCC, 0, 1),
        "vcc_hi" => return named(Register::VCC, 1, 1),
        "m0" => return named(Register::M0, 0, 1),
        _ if name.starts_with('v') => (Register::V0, 256),
        _ if name.starts_with('a') => (Register::A0, 256),
        _ if name.starts_with('s') => (Register(0), 102),
        _ => return None,
    };
    let numbers = name[1..].trim_start_matches('[').trim_end_matches(']');
    let (low, high) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let low: u16 = low.parse().ok()?;
    let high: u16 = high.parse().ok()?;
    (low <= high && high < size).then(|| (Register(first.0 + low), high - low + 1))
}

fn reaches_stack(machine: Machine, first: Register, count: u16) -> bool {
    let reserved = [
        if machine.has_scratch_resource() {
            SCRATCH_RESOURCE
        } else {
            Operand::Off
        },
        STACK_POINTER,
        FRAME_POINTER,
    ];
    (first.0..first.0 + count).any(|number| {
        reserved
            .iter()
            .any(|operand| operand.registers().contains(&number))
    })
}

/// Whether two outputs or two inputs, each with its words, ask for the same register.
fn has_clash(outputs: &[AsmOutput], inputs: impl Iterator<Item = (AsmPlace, u8)>) -> bool {
    let any_twice = |places: Vec<(AsmPlace, u8)>| {
        let mut taken = std::collections::HashSet::new();
        !places.into_iter().all(|(place, words)| {
            let tied_to = if let AsmPlace::Tied(index) = place {
                Some(usize::from(index))
            } else {
                None
            };
            match tied_to.map_or(place, |index| outputs[index].place) {
                AsmPlace::Fixed(first) => {
                    (0..words.into()).all(|word| taken.insert(Ok(first.0 + word)))
                }
                _ => tied_to.is_none_or(|index| taken.insert(Err(index))),
            }
        })
    };
    any_twice(
        outputs
            .iter()
            .map(|output| (output.place, output.words))
            .collect(),
    ) || any_twice(inputs.collect())
}

impl Lowering<'_> {
    pub(super) fn inline_asm(&mut self, instruction: &Instruction, call: &Call) -> Result<Parts> {
        let asm = call
            .asm
            .as_ref()
            .expect("a call without a callee is assembly");
        let mut assembly = Assembly {
            template: asm.template.clone(),
            outputs: Vec::new(),
            inputs: Vec::new(),
            clobbers: Vec::new(),
            location: self.location(),
        };
        let results = pieces(self.types, instruction.ty);
        let mut arguments = Arguments::new();
        let miscount = || {
            invalid(
                instruction.location,
                "the constraints do not match the results and arguments of this assembly",
            )
        };
        for constraint in asm
            .constraints
            .split(',')
            .map(str::trim)
            .filter(|constraint| !constraint.is_empty())
        {
            if let Some(name) = constraint
                .strip_prefix("~{")
                .and_then(|rest| rest.strip_suffix('}'))
            {
                match parse_register(name) {
                    // A register that the processor lacks holds nothing.
                    Some((first, _)) if self.lacks_register(first) => {}
                    Some((first, count)) => assembly
                        .clobbers
                        .extend((0..count).map(|index| Register(first.0 + index))),
                    // No value is ever kept in these, and nothing moves across assembly.
                    None if matches!(
                        name,
                        "memory" | "scc" | "cc" | "exec" | "exec_lo" | "exec_hi"
                    ) => {}
                    None => {
                        return self.unsupported(format!("the assembly clobber `{constraint}`"));
                    }
                }
            } else if let Some(code) = constraint.strip_prefix('=') {
                let Some(&(ty, _)) = results.get(assembly.outputs.len()) else {
                    return miscount();
                };
                let words = self.asm_words(ty)?;
                let is_early = code.starts_with('&');
                let place = self.register_place(code.trim_start_matches('&'), words)?;
                if matches!(place, AsmPlace::Fixed(Register::M0)) {
                    return self.unsupported("an assembly output in m0");
                }
                assembly.outputs.push(AsmOutput {
                    place,
                    words,
                    is_early,
                });
            } else {
                let Some(&argument) = instruction.operands.get(arguments.len()) else {
                    return miscount();
                };
                let (place, value) = self.asm_input(constraint, argument, &assembly.outputs)?;
                assembly.inputs.push(place);
                arguments.push(value);
            }
        }
        if assembly.outputs.len() != results.len() || arguments.len() != instruction.operands.len()
        {
            return miscount();
        }
        if has_clash(
            &assembly.outputs,
            assembly
                .inputs
                .iter()
                .zip(&arguments)
                .map(|(&place, &value)| (place, self.b.width(value).words())),
        ) {
            return invalid(
                self.location(),
                "two operands of this assembly ask for the same register",
            );
        }
        let node = self.b.emit(
            Op::Asm(self.b.function.assembly.len() as u32),
            Width::NONE,
            &arguments,
        );
        let result = |(index, output): (usize, &AsmOutput)| {
            self.b
                .emit(Op::Result(index as u8), Width::Words(output.words), &[node])
        };
        let values: Arguments = assembly.outputs.iter().enumerate().map(result).collect();
        self.b.function.assembly.push(assembly);
        let mut parts = Parts::new();
        for (&(ty, _), value) in results.iter().zip(values) {
            let words = self.b.words(value);
            parts.extend(self.unpack(ty, &words));
        }
        Ok(parts)
    }

    fn lacks_register(&self, register: Register) -> bool {
        register.is_accumulator() && !self.machine.processor.has_accumulators()
    }

    fn asm_words(&self, ty: Type) -> Result<u8> {
        match self.types.bits(ty) {
            bits @ 2.. if bits <= 32 * MOST_WORDS => Ok(bits.div_ceil(32) as u8),
            _ => self.unsupported(format!(
                "an assembly operand of type `{}`",
                self.types.display(ty)
            )),
        }
    }

    fn register_place(&self, code: &str, words: u8) -> Result<AsmPlace> {
        if let Some(name) = code
            .strip_prefix('{')
            .and_then(|rest| rest.strip_suffix('}'))
        {
            return match parse_register(name) {
                Some((first, count))
                    if count == words.into()
                        && !self.lacks_register(first)
                        && !reaches_stack(self.machine, first, count) =>
                {
                    Ok(AsmPlace::Fixed(first))
                }
                _ => self.unsupported(format!(
                    "an assembly operand of {} bits in `{name}`",
                    32 * u32::from(words)
                )),
            };
        }
        // `^VA` leaves the choice between a VGPR and an AGPR to us.
        let letters = code.replace("^VA", "v");
        match letters
            .chars()
            .find(|letter| "vsra".contains(*letter))
            .filter(|_| !code.contains('*'))
        {
            Some('v') => Ok(AsmPlace::Vector),
            Some('a') if self.lacks_register(Register::A0) => self.lacks("AGPRs"),
            Some('a') => Ok(AsmPlace::Accumulator),
            Some(_) => Ok(AsmPlace::Scalar),
            None => self.unsupported(format!("the assembly constraint `{code}`")),
        }
    }

    fn asm_input(
        &mut self,
        code: &str,
        argument: ir::Value,
        outputs: &[AsmOutput],
    ) -> Result<(AsmPlace, Value)> {
        let ty = self.type_of(argument);
        let parts = self.parts(argument)?;
        if !code.starts_with('{')
            && code != "^VA"
            && code.contains(|letter| "inIJABC".contains(letter))
        {
            let spare = if self.types.is_int(ty) && ty != Type::I1 {
                64u32.saturating_sub(self.types.element_bits(ty))
            } else {
                0
            };
            match self.module.bits_of(argument) {
                Some(bits) => {
                    return Ok((
                        AsmPlace::Immediate((bits << spare) as i64 >> spare),
                        self.b.word(0),
                    ));
                }
                None if !code.contains(['v', 's', 'r']) => {
                    return invalid(
                        self.location(),
                        format!("the constraint `{code}` needs a constant"),
                    );
                }
                None => {}
            }
        }
        let words = self.asm_words(ty)?;
        let packed = self.pack(ty, &parts);
        let place = match code.parse::<u8>() {
            Ok(index)
                if outputs
                    .get(usize::from(index))
                    .is_some_and(|output| output.words == words) =>
            {
                AsmPlace::Tied(index)
            }
            Ok(index) => {
                return invalid(
                    self.location(),
                    format!(
                        "an input is tied to output {index}, which is missing or of another size"
                    ),
                );
            }
            Err(_) => self.register_place(code, words)?,
        };
        Ok((place, self.b.collect(&packed)))
    }
}
