//! Lets a vector instruction negate its sources, or read just a byte or half of them.

use wavekit_isa::{Flags, Opcode, Select, Type};

use super::combine::Combiner;
use crate::native::analysis::demand_on;
use crate::native::lir::{Arguments, Modifiers, Op, Value, Width, low_mask, shifted};

const PARTS: [Select; 6] = [
    Select::Byte0,
    Select::Byte1,
    Select::Byte2,
    Select::Byte3,
    Select::Word0,
    Select::Word1,
];

/// Reading a part makes an instruction twice as long, so one with more users than this is taken out
/// once.
const MOST_USERS_OF_PART: u32 = 3;

impl Combiner<'_> {
    /// `opcode` on `arguments` gives `value`.
    pub(super) fn with_modifiers(
        &self,
        value: Value,
        opcode: Opcode,
        mut arguments: Arguments,
    ) -> (Op, Arguments) {
        let info = self.machine.info(opcode);
        let mut modifiers = Modifiers::default();
        // `v_div_scale` tells its sources apart by their registers, and has no room for `abs`.
        let sources = if info.results().len() == 1 {
            info.sources()
        } else {
            &[]
        };
        let may_negate = info.negatable_sources();
        for (index, &ty) in sources
            .iter()
            .enumerate()
            .filter(|(index, ty)| may_negate >> index & 1 == 1 && **ty != Type::PackedB16)
        {
            if let Some(inner) = self.without_sign_operation(arguments[index], ty, Op::Xor) {
                arguments[index] = inner;
                modifiers.negated |= 1 << index;
            }
            if let Some(inner) = self
                .without_sign_operation(arguments[index], ty, Op::And)
                .filter(|_| !info.is_packed())
            {
                arguments[index] = inner;
                modifiers.absolute |= 1 << index;
            }
        }
        if info.has(Flags::OP_SEL) || info.half_registers() != 0 {
            for index in (0..sources.len())
                .filter(|&index| matches!(opcode.info().sources()[index], Type::F16 | Type::B16))
            {
                if let Some((whole, 16)) = self
                    .function
                    .with_constant(arguments[index], Op::ShiftRight)
                {
                    arguments[index] = whole;
                    modifiers.high_halves |= 1 << index;
                }
            }
        } else if info.has_sdwa_form()
            && !sources.contains(&Type::Mask)
            && self.machine.reads_register_parts()
        {
            self.read_parts(value, sources, &mut arguments, &mut modifiers);
        }
        (
            if modifiers == Modifiers::default() {
                Op::Vector(opcode)
            } else {
                Op::Modified(opcode, modifiers)
            },
            arguments,
        )
    }

    fn read_parts(
        &self,
        value: Value,
        sources: &[Type],
        arguments: &mut Arguments,
        modifiers: &mut Modifiers,
    ) {
        let node = &self.function[value];
        let mut wholes = arguments.clone();
        let mut new = *modifiers;
        for (index, &ty) in sources.iter().enumerate() {
            // The node's own arguments may be in another order, or hidden behind a negation.
            let places = (0..node.arguments.len())
                .filter(|&place| node.arguments[place] == arguments[index]);
            let demand = places
                .map(|place| demand_on(self.function, node, self.demands[value], place))
                .reduce(|a, b| a | b);
            let demand = demand.unwrap_or(u64::MAX)
                & low_mask(if matches!(ty, Type::F16 | Type::B16) {
                    16
                } else {
                    32
                });
            if self.is_scalar(arguments[index]) || self.uses[arguments[index]] > MOST_USERS_OF_PART
            {
                continue;
            }
            let signed = self
                .signed_part(arguments[index])
                .filter(|_| !ty.is_float());
            let unsigned = || self.unsigned_part(arguments[index], demand as u32);
            if let Some((whole, part)) = signed
                .or_else(unsigned)
                .filter(|(_, part)| !ty.is_float() || *part == Select::Word1 && ty == Type::F16)
            {
                wholes[index] = whole;
                new.parts[index] = part;
                if signed.is_some() {
                    new.sign_extended |= 1 << index;
                }
            }
        }
        if sources
            .first()
            .is_some_and(|&ty| self.fit_long_form(&wholes, ty, false))
        {
            *arguments = wholes;
            *modifiers = new;
        }
    }

    fn unsigned_part(&self, word: Value, demand: u32) -> Option<(Value, Select)> {
        let field = Some(self.function.field(word)).filter(|field| field.source != word)?;
        let ones = field.mask & shifted(self.function[field.source].known.ones as u32, field.shift);
        let fits = |part: &Select| {
            let start = part.bit_range().0;
            let bits = low_mask(part.bit_range().1) as u32;
            field.shift == -(start as i32)
                && demand & bits & !field.mask == 0
                && demand & !bits & ones == 0
        };
        Some((field.source, PARTS.into_iter().rev().find(fits)?))
    }

    fn signed_part(&self, word: Value) -> Option<(Value, Select)> {
        let (whole, range) = match self.function[word].op {
            Op::SignExtend(bits)
                if self.may_load_signed(self.function[word].arguments[0], bits) =>
            {
                return None;
            }
            Op::SignExtend(bits) => {
                let inner = self.function[word].arguments[0];
                let shifts = [Op::ShiftRight, Op::ShiftRightSigned];
                let (whole, start) = shifts
                    .into_iter()
                    .find_map(|op| self.function.with_constant(inner, op))
                    .unwrap_or((inner, 0));
                (whole, (start as u32, bits.into()))
            }
            _ => self
                .function
                .with_constant(word, Op::ShiftRightSigned)
                .map(|(whole, start)| (whole, (start as u32, 32u32.wrapping_sub(start as u32))))?,
        };
        Some((
            whole,
            PARTS.into_iter().find(|part| part.bit_range() == range)?,
        ))
    }

    /// The float of which `value` flips the sign with `Xor`, or clears it with `And`.
    fn without_sign_operation(&self, value: Value, ty: Type, op: Op) -> Option<Value> {
        let lir = &*self.function;
        let (sign, bits) = match ty {
            Type::F16 => (0x8000, 0xffff),
            Type::PackedF16 => (0x8000_8000, 0xffff_ffff),
            _ => (0x8000_0000, 0xffff_ffff),
        };
        let wanted = if op == Op::Xor { sign } else { bits & !sign };
        let changed = |word| {
            lir.with_constant(word, op)
                .filter(|&(_, mask)| mask & bits == wanted)
        };
        if ty != Type::F64 {
            return Some(changed(value)?.0);
        }
        let (Op::Collect, &[low, high]) = (lir[value].op, &lir[value].arguments[..]) else {
            return None;
        };
        let low = &lir[low];
        let high = &lir[changed(high)?.0];
        let is_one_pair = low.op == Op::Extract(0)
            && high.op == Op::Extract(1)
            && low.arguments == high.arguments;
        is_one_pair
            .then(|| low.arguments[0])
            .filter(|&pair| lir[pair].width == Width::PAIR)
    }
}
