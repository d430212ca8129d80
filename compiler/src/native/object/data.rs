//! Variables and aliases.

use wavekit_formats::object::{Place, Relocation, RelocationKind, SectionKind};

use super::Output;
use crate::native::limits;
use wavekit_ir::error::{Result, invalid, unsupported};
use wavekit_ir::{
    Binary, Cast, Constant, ConstantKind, Definition, Global, Kind, Module, Op, Space, Value,
    Variable,
};

/// A value that the linker can work out: an address, if any, plus a number.
type Sum = (Option<Global>, u64);

fn evaluate(module: &Module, value: Value) -> Option<Sum> {
    let Value::Constant(constant) = value else {
        return None;
    };
    let types = &module.types;
    let data = &module.constants[constant];
    let expression = match &data.kind {
        &ConstantKind::Address(global) if module.globals[global].space == Space::LOCAL => {
            return Some((None, module.absolute_address(global)?));
        }
        &ConstantKind::Address(global) => return Some((Some(global), 0)),
        ConstantKind::Undefined => return Some((None, 0)),
        // A null pointer into a buffer is wider than any other value here.
        ConstantKind::Expression(cast)
            if matches!(cast.op, Op::Cast(Cast::AddrSpace))
                && types.bits(data.ty) > 64
                && module.bits_of(cast.operands[0]) == Some(0) =>
        {
            return Some((None, 0));
        }
        ConstantKind::Expression(expression)
            if (1..=64).contains(&types.bits(data.ty)) && !types.is_vector(data.ty) =>
        {
            expression
        }
        _ => return Some((None, module.bits_of(value)?)),
    };
    let type_of = |value: Value| {
        if let Value::Constant(constant) = value {
            module.constants[constant].ty
        } else {
            data.ty
        }
    };
    let first = type_of(expression.operands[0]);
    let (base, offset) = evaluate(module, expression.operands[0])?;
    let number = |index: usize| {
        let operand = expression.operands[index];
        let spare = 64u64.checked_sub(types.bits(type_of(expression.operands[index])))?;
        evaluate(module, operand)
            .filter(|sum| sum.0.is_none())
            .map(|sum| ((sum.1 << spare) as i64 >> spare) as u64)
    };
    let keeps_width = types.bits(first) == types.bits(data.ty);
    let offset = match expression.op {
        Op::Cast(Cast::AddrSpace)
            if base.is_none() && offset == types.space(first)?.null_address() =>
        {
            types.space(data.ty)?.null_address()
        }
        Op::Cast(Cast::AddrSpace | Cast::Bitcast | Cast::PtrToInt | Cast::IntToPtr)
            if keeps_width =>
        {
            offset
        }
        Op::Cast(Cast::PtrToInt | Cast::IntToPtr | Cast::Trunc | Cast::ZExt) if base.is_none() => {
            offset
        }
        Op::Binary(Binary::Add) => offset.wrapping_add(number(1)?),
        Op::Binary(Binary::Sub) => offset.wrapping_sub(number(1)?),
        Op::GetElementPtr(mut ty) => {
            (1..expression.operands.len()).try_fold(offset, |offset, position| {
                let index = number(position)?;
                if position == 1 {
                    return Some(offset.wrapping_add(index.wrapping_mul(types.size(ty))));
                }
                let distance = types.member_offset(ty, index);
                ty = types.member(ty, index)?;
                Some(offset.wrapping_add(distance))
            })?
        }
        _ => return None,
    };
    Some((
        base,
        offset & crate::native::lir::low_mask(types.bits(data.ty) as u32),
    ))
}

/// A variable's contents.
struct Image<'a> {
    module: &'a Module,
    bytes: Vec<u8>,
    addresses: Vec<(u64, Global, i64)>,
}

impl Image<'_> {
    /// Writes `constant` at a bit position, since a vector's elements need not be whole bytes.
    fn write(&mut self, constant: Constant, position: u64) -> Result<()> {
        let module = self.module;
        let types = &self.module.types;
        let data = &module.constants[constant];
        let start = (position / 8) as usize;
        match &data.kind {
            ConstantKind::Zero | ConstantKind::Undefined | ConstantKind::Metadata(_) => {}
            ConstantKind::Bytes(bytes) => self.bytes[start..][..bytes.len()].copy_from_slice(bytes),
            ConstantKind::Bits(words) => self.write_bits(words, types.bits(data.ty), position),
            ConstantKind::Aggregate(members) => {
                for (index, &member) in (0..).zip(members) {
                    let offset = match types.kind(data.ty) {
                        Kind::Vector(element, _) => index * types.bits(*element),
                        _ => 8 * types.member_offset(data.ty, index),
                    };
                    self.write(member, position + offset)?;
                }
            }
            kind @ (ConstantKind::Address(_) | ConstantKind::Expression(_)) => {
                match (evaluate(module, Value::Constant(constant)), kind) {
                    (Some((None, bits)), _) => {
                        self.write_bits(&[bits], types.bits(data.ty), position)
                    }
                    (Some((Some(global), addend)), _) if types.bits(data.ty) == 64 => {
                        self.addresses.push((position / 8, global, addend as i64))
                    }
                    (_, ConstantKind::Expression(expression)) => {
                        return unsupported(
                            expression.location,
                            "this expression in an initialiser",
                        );
                    }
                    (_, &ConstantKind::Address(global)) => {
                        return unsupported(
                            module.globals[global].location,
                            "this variable's address in an initialiser",
                        );
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn write_bits(&mut self, words: &[u64], bits: u64, position: u64) {
        let bytes = words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .take(bits.div_ceil(8) as usize);
        for (index, byte) in ((position / 8) as usize..).zip(bytes) {
            let [low, high] = (u16::from(byte) << (position % 8)).to_le_bytes();
            self.bytes[index] |= low;
            self.bytes
                .get_mut(index + 1)
                .into_iter()
                .for_each(|next| *next |= high);
        }
    }
}

impl Output<'_> {
    pub(super) fn add_variables(&mut self) -> Result<()> {
        let module = self.plan.module;
        let mut total = 0;
        let emitted = || {
            module
                .order
                .iter()
                .copied()
                .filter(|&global| self.plan.info[global].is_emitted)
        };
        let emitted: Vec<Global> = emitted().collect();
        for &global in &emitted {
            let data = &module.globals[global];
            let Some(variable) = data.variable() else {
                continue;
            };
            match data.space {
                _ if data.is_built_in() => {}
                Space::LOCAL => {}
                Space::FLAT | Space::GLOBAL | Space::CONSTANT | Space::CONSTANT_32BIT => {
                    self.add_variable(global, variable, &mut total)?
                }
                space => {
                    return unsupported(
                        data.location,
                        format!("a variable in address space {}", space.0),
                    );
                }
            }
        }
        for global in emitted {
            if let Definition::Alias(target) = module.globals[global].definition {
                self.add_alias(global, target)?;
            }
        }
        Ok(())
    }

    fn add_variable(&mut self, global: Global, variable: &Variable, total: &mut u64) -> Result<()> {
        let module = self.plan.module;
        let data = &module.globals[global];
        let size = module.types.size(variable.ty);
        let align = data
            .align
            .map_or(module.types.align(variable.ty), u64::from);
        let initializer = variable.initializer.expect("only definitions are emitted");
        let is_blank = matches!(
            module.constants[initializer].kind,
            ConstantKind::Zero | ConstantKind::Undefined
        );
        if is_blank && !variable.is_constant && data.section.is_none() {
            let section = self.section(".bss", SectionKind::Zeroed);
            let offset = self.object[section].append_zeros(size, align);
            self.define(global, Place::Section { section, offset }, size);
            return Ok(());
        }
        *total += size + align;
        if *total > limits::DATA_BYTES {
            return invalid(
                data.location,
                format!(
                    "a module's initialised variables can have at most {} bytes",
                    limits::DATA_BYTES
                ),
            );
        }
        let mut image = Image {
            module,
            bytes: vec![0; size as usize],
            addresses: Vec::new(),
        };
        image.write(initializer, 0)?;
        // The loader writes addresses, so data that holds any cannot be read-only.
        let (name, kind) = match (variable.is_constant, image.addresses.is_empty()) {
            (true, true) => (".rodata", SectionKind::ReadOnly),
            (true, false) => (".data.rel.ro", SectionKind::Data),
            (false, _) => (".data", SectionKind::Data),
        };
        let name = data.section.as_deref().unwrap_or(name);
        let lists = [
            (".init_array", SectionKind::InitArray),
            (".fini_array", SectionKind::FiniArray),
        ];
        let section = self.section(
            name,
            lists
                .into_iter()
                .find(|list| name.starts_with(list.0))
                .map_or(kind, |list| list.1),
        );
        let start = self.object[section].append(&image.bytes, align);
        for (offset, target, addend) in image.addresses {
            let relocation = Relocation {
                offset: start + offset,
                kind: RelocationKind::Abs64,
                symbol: self.symbol(target),
                addend,
            };
            self.object[section].relocations.push(relocation);
        }
        self.define(
            global,
            Place::Section {
                section,
                offset: start,
            },
            size,
        );
        Ok(())
    }

    fn add_alias(&mut self, alias: Global, mut target: Constant) -> Result<()> {
        let module = self.plan.module;
        let mut distance = 0u64;
        for _ in 0..wavekit_ir::limits::NESTING {
            let Some((Some(global), addend)) = evaluate(module, Value::Constant(target)) else {
                break;
            };
            distance = distance.wrapping_add(addend);
            if let Definition::Alias(next) = module.globals[global].definition {
                target = next;
                continue;
            }
            if distance != 0 && module.globals[global].function().is_some() {
                return unsupported(
                    module.globals[alias].location,
                    "an alias into the middle of a function",
                );
            }
            let original = self.symbol(global);
            let original = self.object[original].clone();
            let Place::Section { section, offset } = original.place else {
                break;
            };
            let Some(size) = original.size.checked_sub(distance) else {
                break;
            };
            self.define(
                alias,
                Place::Section {
                    section,
                    offset: offset + distance,
                },
                size,
            );
            let symbol = self.symbol(alias);
            self.object[symbol].kind = original.kind;
            return Ok(());
        }
        invalid(
            module.globals[alias].location,
            "an alias must lead into a function or variable that this module defines",
        )
    }
}
