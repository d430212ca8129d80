//! The constraints and operands of inline assembly.

use wavekit_isa::{Operand, Register};

use super::values::pieces;
use super::{Lowering, Parts};
use crate::native::abi::{FRAME_POINTER, SCRATCH_RESOURCE, STACK_POINTER};
use crate::native::lir::{Arguments, AsmOutput, AsmPlace, Assembly, Op, Value, Width};
use crate::native::machine::Machine;
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{self as ir, Call, Global, Instruction, Space, Type};

const MOST_WORDS: u64 = 32;

/// The first register and the count, from `v3`, `s[4:7]` or a name.
fn parse_register(machine: Machine, name: &str) -> Option<(Register, u16)> {
    let (stem, half) = match (name.strip_suffix("_lo"), name.strip_suffix("_hi")) {
        (Some(stem), _) => (stem, Some(0)),
        (_, Some(stem)) => (stem, Some(1)),
        _ => (name, None),
    };
    let pair =
        |first: Register| Some(half.map_or((first, 2), |half| (Register(first.0 + half), 1)));
    let (first, size) = match stem {
        "vcc" => return pair(Register::VCC),
        "exec" => return pair(Register::EXEC),
        "flat_scratch" => return pair(machine.set.flat_scratch()?),
        "m0" => return Some((Register::M0, 1)),
        "scc" => return Some((Register::SCC, 1)),
        _ if name.starts_with('v') => (Register::V0, 256),
        _ if name.starts_with('a') && machine.processor.has_accumulators() => (Register::A0, 256),
        _ if name.starts_with('s') => (Register(0), machine.processor.addressable_sgprs() as u16),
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

/// Whether it is none of the SGPRs, VGPRs, AGPRs and VCC.
fn is_special(machine: Machine, register: Register) -> bool {
    let is_sgpr = u32::from(register.0) < machine.processor.addressable_sgprs();
    !(is_sgpr || register.is_vector() || register.pair() == Register::VCC)
}

/// Whether a clobber of this name needs nothing of us, although it names none of the processor's
/// registers. Nothing moves across assembly, and a register that is not there holds nothing.
fn is_harmless_clobber(name: &str) -> bool {
    let is_numbered = name
        .strip_prefix(['a', 's'])
        .is_some_and(|number| number.parse::<u8>().is_ok());
    let stem = name.trim_end_matches("_lo").trim_end_matches("_hi");
    is_numbered || matches!(stem, "memory" | "cc" | "flat_scratch" | "xnack_mask")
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
                AsmPlace::Fixed(first) | AsmPlace::Special(first) => {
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
            location: self.location(),
            ..Assembly::default()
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
                assembly.clobber_names.push(name.to_owned());
                match parse_register(self.machine, name) {
                    // No value is ever kept in these.
                    Some((first, _)) if is_special(self.machine, first) => {}
                    Some((first, count)) => assembly
                        .clobbers
                        .extend((0..count).map(|index| Register(first.0 + index))),
                    None if is_harmless_clobber(name) => {}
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
        self.save_stack_registers(&mut assembly, &arguments);
        let node = self.b.emit(
            Op::Asm(self.b.function.assembly.len() as u32),
            Width::NONE,
            &arguments,
        );
        let result = |(index, output): (usize, &AsmOutput)| {
            self.b
                .emit(Op::Result(index as u8), Width::Words(output.words), &[node])
        };
        let values: Arguments = assembly.outputs[..results.len()]
            .iter()
            .enumerate()
            .map(result)
            .collect();
        self.b.function.assembly.push(assembly);
        let mut parts = Parts::new();
        for (&(ty, _), value) in results.iter().zip(values) {
            let words = self.b.words(value);
            parts.extend(self.unpack(ty, &words));
        }
        Ok(parts)
    }

    /// It is the same as assembly without instructions that wants the value there.
    pub(super) fn write_register(&mut self, name: &str, value: ir::Value) -> Result<()> {
        let (place, value) = self.asm_input(&format!("{{{name}}}"), value, &[])?;
        if !matches!(place, AsmPlace::Special(register) if is_special(self.machine, register)) {
            return self.unsupported(format!("writing the register `{name}`"));
        }
        let index = self.b.function.assembly.len() as u32;
        self.b.emit(Op::Asm(index), Width::NONE, &[value]);
        let assembly = Assembly {
            inputs: vec![place],
            location: self.location(),
            ..Assembly::default()
        };
        self.b.function.assembly.push(assembly);
        Ok(())
    }

    /// Adds an output for each operand that takes the place of the stack's registers.
    fn save_stack_registers(&self, assembly: &mut Assembly, arguments: &[Value]) {
        let outputs = assembly
            .outputs
            .iter()
            .map(|output| (output.place, output.words));
        let widths = arguments.iter().map(|&value| self.b.width(value).words());
        let mut saved = Vec::new();
        for (place, words) in outputs.chain(assembly.inputs.iter().copied().zip(widths)) {
            if let AsmPlace::Special(first) = place
                && reaches_stack(self.machine, first, words.into())
            {
                saved.push(AsmOutput {
                    place: AsmPlace::Saved(first),
                    words,
                    is_early: true,
                });
                // The others are in use too.
                assembly
                    .clobbers
                    .extend((0..words.into()).map(|word| Register(first.0 + word)));
            }
        }
        assembly.outputs.extend(saved);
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
            let register = parse_register(self.machine, name);
            return match register.filter(|&(_, count)| count == words.into()) {
                Some((first, count))
                    if is_special(self.machine, first)
                        || reaches_stack(self.machine, first, count) =>
                {
                    Ok(AsmPlace::Special(first))
                }
                Some((first, _)) => Ok(AsmPlace::Fixed(first)),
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
            Some('a') if !self.machine.processor.has_accumulators() => self.lacks("AGPRs"),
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
        let is_in_memory = |&global: &Global| self.module.globals[global].space != Space::LOCAL;
        if code == "i"
            && let Some(global) = self.module.global_of(argument).filter(is_in_memory)
        {
            return Ok((AsmPlace::Symbol(global.as_u32()), self.b.word(0)));
        }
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
