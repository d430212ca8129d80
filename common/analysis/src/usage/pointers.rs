//! Whether a function may use LDS variables, or only follows pointers into LDS.
//!
//! A variable's address is a constant in the code, so `table[i]` is `i * 4 + 64` and `pointer[i]`
//! is `i * 4 + pointer`. An address therefore counts as following a pointer if it is a sum, one of
//! whose terms came unchanged from the caller or from memory. With single bytes the two look alike,
//! so those never count.

use rustc_hash::FxHashSet;
use wavekit_isa::Opcode::*;
use wavekit_isa::{Format, Inst, Operand, Register, Type};

pub(super) fn accesses_lds(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    info.format == Format::Ds && info.access.is_some() && !inst.gds
}

/// Takes the instructions in the order of their addresses, and does not follow branches. So a
/// register may be thought computed where it is not, which errs towards refusing.
pub(super) fn uses_variables(instructions: impl Iterator<Item = Inst>) -> bool {
    let mut pointers = Pointers::default();
    instructions.flat_map(|inst| inst.operations()).any(|inst| {
        pointers.note(&inst);
        pointers.uses_variables
    })
}

#[derive(Default)]
struct Pointers {
    /// The registers that hold no such sum.
    computed: FxHashSet<u16>,
    uses_variables: bool,
}

impl Pointers {
    fn note(&mut self, inst: &Inst) {
        let info = inst.opcode.info();
        if accesses_lds(inst) {
            let is_single_byte = matches!(
                inst.opcode,
                ds_read_u8
                    | ds_read_i8
                    | ds_read_u8_d16
                    | ds_read_i8_d16
                    | ds_read_u8_d16_hi
                    | ds_read_i8_d16_hi
                    | ds_write_b8
                    | ds_write_b8_d16_hi
            );
            self.uses_variables |=
                is_single_byte || !self.is_pointer(inst.source_of_type(Type::Address));
        }
        // It makes a flat address of one in LDS, which it may have got either way.
        self.uses_variables |= inst
            .src
            .iter()
            .any(|source| source.registers().contains(&Register::SHARED_BASE.0));

        let terms: &[Operand] = match inst.opcode {
            v_mov_b32 | s_mov_b32 | v_readfirstlane_b32 | v_sub_u32 | v_sub_co_u32 => {
                &inst.src[..1]
            }
            v_add_u32 | v_add_co_u32 | s_add_i32 | s_add_u32 | v_cndmask_b32 => &inst.src[..2],
            v_add3_u32 => &inst.src[..3],
            v_lshl_add_u32 | v_mad_u32_u24 | v_mad_i32_i24 | v_mad_u64_u32 => &inst.src[2..3],
            _ => &[],
        };
        let is_pointer = info.access.is_some() || terms.iter().any(|&term| self.is_pointer(term));
        for register in inst.dst.iter().flat_map(|written| written.registers()) {
            if is_pointer {
                self.computed.remove(&register);
            } else {
                self.computed.insert(register);
            }
        }
    }

    fn is_pointer(&self, operand: Operand) -> bool {
        operand
            .registers()
            .next()
            .is_some_and(|register| !self.computed.contains(&register))
    }
}
