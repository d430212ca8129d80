//! Lets arithmetic on f32 read halves without converting them first, by `v_fma_mix_f32`.

use wavekit_isa::Opcode::{self, *};

use super::combine::Combiner;
use crate::native::lir::{Arguments, Modifiers, Op, Value, Width};

/// The instruction is twice as long, so a half with more users than this is converted once.
const MOST_USERS: u32 = 3;

impl Combiner<'_> {
    pub(super) fn with_halves(
        &mut self,
        opcode: Opcode,
        arguments: &[Value],
    ) -> Option<(Op, Arguments)> {
        let is_half = |value: &Value| {
            let node = &self.function[*value];
            node.op == Op::Vector(v_cvt_f32_f16)
                && !self.function[node.arguments[0]].op.is_blockless()
                && self.uses[*value] <= MOST_USERS
        };
        if !self.machine.has(v_fma_mix_f32) || !arguments.iter().any(is_half) {
            return None;
        }
        // A conversion must stay in its mode, and rounding down makes -0 of the sum of 0 and -0.
        if !self.function.is_movable(Op::Vector(opcode)) {
            return None;
        }
        let halves: Arguments = arguments.iter().copied().filter(is_half).collect();
        let mut constant = |number: f32| {
            self.function
                .intern(Op::Constant(number.to_bits().into()), Width::WORD)
        };
        // Adding -0 changes no product, not even a zero.
        let (mut sources, negated) = match (opcode, arguments) {
            (v_fma_f32, &[a, b, c]) => ([a, b, c], 0b000),
            (v_add_f32, &[a, b]) => ([a, constant(1.0), b], 0b000),
            (v_sub_f32, &[a, b]) => ([a, constant(1.0), b], 0b100),
            (v_mul_f32, &[a, b]) => ([a, b, constant(0.0)], 0b100),
            _ => return None,
        };
        let mut modifiers = Modifiers {
            negated,
            ..Modifiers::default()
        };
        for (index, source) in sources.iter_mut().enumerate() {
            if halves.contains(source) {
                *source = self.function[*source].arguments[0];
                modifiers.mixed_halves |= 1 << index;
                if let Some((whole, 16)) = self.function.with_constant(*source, Op::ShiftRight) {
                    *source = whole;
                    modifiers.high_halves |= 1 << index;
                }
            }
        }
        Some((Op::Modified(v_fma_mix_f32, modifiers), sources[..].into()))
    }
}
