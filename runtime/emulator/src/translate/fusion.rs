//! Joins the two halves of a 64-bit addition, which is how code works out most addresses, into one op.

use super::{Step, index};
use crate::alu::integer::{ADD_64, ADD_UNIFORM_64};
use crate::mode::Mode;
use crate::op::Source;
use wavekit_isa::{Form, Inst, Opcode, Operand, Register};

/// The last instruction of the trace that has ops.
pub struct Earlier {
    pub inst: Inst,
    pub first_op: usize,
}

fn is_plain(inst: &Inst, opcode: Opcode) -> bool {
    inst.opcode == opcode && matches!(inst.form, Form::Base | Form::Vop3) && !inst.clamp
}

fn overlap(a: Operand, b: Operand) -> bool {
    a.registers().any(|register| b.registers().contains(&register))
}

impl Step<'_> {
    /// Replaces the ops of `low` if `high` completes its sum. Says whether it did.
    pub(super) fn fuse(&mut self, Earlier { inst: low, first_op }: &Earlier, high: &Inst) -> bool {
        let is_pair = |low: Operand, high: Operand| {
            let (first, second) = (low.registers(), high.registers());
            let is_aligned_sgpr = first.end < self.setting.sgprs && first.start % 2 == 0;
            first.len() == 1 && second == (first.end..first.end + 1) && (low.is_vector() || is_aligned_sgpr)
        };
        let carry = low.dst[1];
        let can_fuse = is_plain(low, Opcode::v_add_co_u32)
            && is_plain(high, Opcode::v_addc_co_u32)
            && !self.setting.is_watched
            && !self.mode.has(Mode::GPR_INDEXING)
            && (high.src[2], high.dst[1]) == (carry, carry)
            && !carry.is_null()
            && !overlap(carry, Operand::register(Register::EXEC, 2))
            && is_pair(low.dst[0], high.dst[0])
            && (0..2).all(|position| {
                let source = high.src[position];
                is_pair(low.src[position], source) && !overlap(source, low.dst[0]) && !overlap(source, carry)
            });
        let (routine, sources) = match [low.src[0], low.src[1]] {
            _ if !can_fuse => return false,
            [a, b] if a.is_vector() && b.is_vector() => (ADD_64, [a, b]),
            [a, b] | [b, a] if b.is_vector() => (ADD_UNIFORM_64, [a, b]),
            _ => return false,
        };
        self.code.ops.truncate(*first_op);
        let op = self.emit(routine, sources.map(|source| Source::at(index(source))));
        (op.dst, op.mask_dst) = (index(low.dst[0]), index(carry));
        true
    }
}
