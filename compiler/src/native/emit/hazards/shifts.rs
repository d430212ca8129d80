//! `shift64-last-vgpr`: gfx90a misreads the amount of a 64-bit shift from the last VGPR that the
//! wave was granted.
//!
//! A function cannot know how many its kernel is granted. But they come in blocks of eight, so only
//! the last of a block is at risk, and only if the function does not use the next one. The amount
//! then goes through the shift's result, which selection has kept apart from the sources:
//!
//! ```text
//! v_lshlrev_b64 v[0:1], v7, v[2:3]    becomes     v_mov_b32 v0, v7
//!                                                 v_lshlrev_b64 v[0:1], v0, v[2:3]
//! ```

use wavekit_isa::Opcode::v_mov_b32;
use wavekit_isa::{Hazard, Inst, Operand, Register};

use crate::native::emit::{AsmFunction, AsmItem};

const VGPRS_IN_BLOCK: u16 = 8;

pub(crate) fn move_shift_amounts(code: &mut AsmFunction) {
    if !code.machine.has_hazard(Hazard::Shift64LastVgpr) {
        return;
    }
    // By the block of VGPRs: whether the first of the next block is used.
    let mut is_followed = [false; 256 / VGPRS_IN_BLOCK as usize];
    let insts = code
        .blocks
        .values()
        .flat_map(|block| &block.lines)
        .flat_map(AsmItem::insts);
    let operands = insts
        .flat_map(|inst| inst.dst.iter().chain(&inst.src))
        .filter(|operand| is_vgpr(**operand));
    for index in operands
        .flat_map(|operand| operand.registers())
        .map(|register| Register(register).index())
    {
        if index > 0 && index % VGPRS_IN_BLOCK == 0 {
            is_followed[usize::from(index / VGPRS_IN_BLOCK - 1)] = true;
        }
    }
    let may_be_last = |amount: Operand| {
        let index = Register(amount.registers().start).index();
        (index + 1).is_multiple_of(VGPRS_IN_BLOCK)
            && !is_followed[usize::from(index / VGPRS_IN_BLOCK)]
    };
    for block in code.blocks.values_mut() {
        for mut line in std::mem::take(&mut block.lines) {
            if let AsmItem::One(shift, location) = &mut line
                && shift.opcode.info().shifts_64_bits()
                && is_vgpr(shift.src[0])
                && may_be_last(shift.src[0])
            {
                assert!(
                    !shift.dst[0].overlaps(shift.src[1]),
                    "the result of a shift was not kept apart"
                );
                let low_half = Operand::register(Register(shift.dst[0].registers().start), 1);
                block.lines.push(AsmItem::One(
                    Inst::new(v_mov_b32, &[low_half], &[shift.src[0]]),
                    *location,
                ));
                shift.src[0] = low_half;
            }
            block.lines.push(line);
        }
    }
}

fn is_vgpr(operand: Operand) -> bool {
    operand.is_vector() && !operand.is_accumulator()
}
