//! The values that are constant for a group's first work-item, whose id is 0.
//!
//! Addresses in LDS mostly come from that id by a few sums and shifts, so this finds many of them:
//!
//! ```text
//! v_lshlrev_b32 v1, 2, v0         v1 is 0
//! v_add_u32 v1, 0x400, v1         v1 is 1024
//! ```

use std::collections::BTreeMap;

use wavekit_isa::Opcode::{self, *};
use wavekit_isa::{Flags, Form, Operand, Register, Type};

use super::Step;
use super::step::Span;

/// The default knows nothing.
#[derive(Clone, Default)]
pub(super) struct FirstLane {
    /// By the number of the register.
    values: BTreeMap<u16, u32>,
    /// Whether the lane is sure to be active, which it is until EXEC first changes.
    pub is_active: bool,
}

impl FirstLane {
    pub fn of_kernel() -> FirstLane {
        FirstLane {
            values: BTreeMap::from([(Register::V0.0, 0)]),
            is_active: true,
        }
    }

    pub fn value(&self, operand: Operand) -> Option<u32> {
        match operand {
            Operand::Register { first, count: 1 } => self.values.get(&first.0).copied(),
            _ => operand.constant_bits(Type::B32).map(|bits| bits as u32),
        }
    }

    pub fn run(&mut self, step: &Step) {
        if step.is_call()
            || step.info.has(Flags::INDEXED_BY_M0)
            || step.opcode() == s_set_gpr_idx_on
        {
            *self = FirstLane::default();
            return;
        }
        let result = self.result(step);
        for register in step.all_writes().flat_map(Span::registers) {
            self.values.remove(&register);
        }
        if let (Some(value), Operand::Register { first, .. }) = (result, step.inst.dst[0]) {
            self.values.insert(first.0, value);
        }
        self.is_active &= !step.changes(Span::EXEC);
    }

    fn result(&self, step: &Step) -> Option<u32> {
        let inst = &step.inst;
        let has_modifiers = inst.clamp || inst.neg | inst.abs | inst.op_sel != 0;
        let is_plain = matches!(inst.form, Form::Base | Form::Vop3) && !has_modifiers;
        if !is_plain || step.is_valu() && !self.is_active {
            return None;
        }
        let immediate = inst.simm16 as i16 as u32;
        match inst.opcode {
            s_movk_i32 => Some(immediate),
            s_addk_i32 => Some(self.value(inst.dst[0])?.wrapping_add(immediate)),
            // No lane comes before the first.
            v_mbcnt_lo_u32_b32 | v_mbcnt_hi_u32_b32 => self.value(inst.src[1]),
            opcode => {
                let mut sources = [0; 3];
                for (value, &operand) in sources.iter_mut().zip(inst.sources()) {
                    *value = self.value(operand)?;
                }
                arithmetic(opcode, sources)
            }
        }
    }

    /// Keeps what another path agrees with, and tells whether that lost anything.
    pub fn join(&mut self, other: &FirstLane) -> bool {
        let before = (self.values.len(), self.is_active);
        self.values
            .retain(|register, value| other.values.get(register) == Some(value));
        self.is_active &= other.is_active;
        before != (self.values.len(), self.is_active)
    }
}

/// What addresses are made with.
fn arithmetic(opcode: Opcode, [a, b, c]: [u32; 3]) -> Option<u32> {
    let product_of_24_bits = (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff);
    Some(match opcode {
        s_mov_b32 | v_mov_b32 | v_readfirstlane_b32 => a,
        s_add_u32 | s_add_i32 | v_add_u32 | v_add_co_u32 | v_add3_u32 => {
            a.wrapping_add(b).wrapping_add(c)
        }
        s_sub_u32 | s_sub_i32 | v_sub_u32 | v_sub_co_u32 => a.wrapping_sub(b),
        s_mul_i32 | v_mul_lo_u32 => a.wrapping_mul(b),
        v_mul_u32_u24 | v_mad_u32_u24 => product_of_24_bits.wrapping_add(c),
        s_and_b32 | v_and_b32 | v_and_or_b32 => a & b | c,
        s_or_b32 | v_or_b32 | v_or3_b32 => a | b | c,
        s_xor_b32 | v_xor_b32 => a ^ b,
        s_lshl_b32 | v_lshl_add_u32 => a.wrapping_shl(b).wrapping_add(c),
        v_lshl_or_b32 => a.wrapping_shl(b) | c,
        v_add_lshl_u32 => a.wrapping_add(b).wrapping_shl(c),
        v_lshlrev_b32 => b.wrapping_shl(a),
        s_lshr_b32 => a.wrapping_shr(b),
        v_lshrrev_b32 => b.wrapping_shr(a),
        v_bfe_u32 => a.wrapping_shr(b) & !u32::MAX.wrapping_shl(c),
        _ => return None,
    })
}
