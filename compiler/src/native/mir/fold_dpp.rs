//! Lets an instruction read another lane's value by itself, in place of a move that fetches it.
//!
//! ```text
//! %2 = v_mov_b32 %1 row_shr:1
//! %3 = v_add_f32 %1, %2          becomes      %3 = v_add_f32 %1 row_shr:1, %1
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use wavekit_isa::{Dpp, Flags, Form, Format, Opcode, Operand, Type};

use super::{Constraint, Function, Instruction, Kind, RegClass, Slice, VReg};
use crate::native::isel::commuted;

/// Their sources are reversed, and DPP can reach the second one in place of the first.
/// See `docs/hazards.md`.
const REVERSED: [Opcode; 4] = [
    Opcode::v_subrev_u32,
    Opcode::v_lshlrev_b32,
    Opcode::v_lshrrev_b32,
    Opcode::v_ashrrev_i32,
];

/// The moves are left for `remove_dead_code`.
pub(crate) fn fold_dpp(function: &mut Function) {
    let instructions = function.blocks.values().flat_map(|data| &data.instructions);
    if !instructions
        .clone()
        .any(|instruction| as_fetch(instruction).is_some())
    {
        return;
    }
    let mut use_counts = SecondaryMap::<VReg, u32>::new();
    for used in instructions.flat_map(|instruction| &instruction.uses) {
        use_counts[used.slice.vreg] += 1;
    }
    for block in function.blocks.keys() {
        let mut instructions = std::mem::take(&mut function.blocks[block].instructions);
        let mut fetches = FxHashMap::default();
        for instruction in &mut instructions {
            if let Some(fetch) = as_fetch(instruction) {
                let result = instruction.defs[0].vreg;
                fetches.extend((use_counts[result] == 1).then_some((result, fetch)));
            } else if instruction.has_effect && instruction.memory.is_none() {
                // It may change which lanes are active.
                fetches.clear();
            } else {
                fold(function, instruction, &fetches);
            }
        }
        function.blocks[block].instructions = instructions;
    }
}

/// A move that leaves no old value in any lane, with its source.
fn as_fetch(instruction: &Instruction) -> Option<(Dpp, Slice)> {
    let (Kind::Machine(inst), [source]) = (&instruction.kind, &instruction.uses[..]) else {
        return None;
    };
    let Form::Dpp(dpp) = inst.form else {
        return None;
    };
    // Where the old value was undefined, it may as well be 0.
    let filling = Dpp {
        bound_ctrl: true,
        ..dpp
    };
    let has_all_lanes = dpp.row_mask & dpp.bank_mask == Dpp::new(dpp.control).row_mask;
    (inst.opcode == Opcode::v_mov_b32 && has_all_lanes).then_some((filling, source.slice))
}

fn fold(
    function: &Function,
    instruction: &mut Instruction,
    fetches: &FxHashMap<VReg, (Dpp, Slice)>,
) -> Option<()> {
    let Kind::Machine(mut inst) = instruction.kind else {
        return None;
    };
    let uses = &mut instruction.uses;
    let index = uses
        .iter()
        .position(|used| fetches.contains_key(&used.slice.vreg))?;
    if uses[index].field == 1 && inst.neg | inst.abs == 0 {
        inst.opcode = commuted(inst.opcode)?;
    } else if uses[index].field != 0 {
        return None;
    }
    let info = function.machine.info(inst.opcode);
    let mut types = info.sources().iter().chain(info.results());
    let is_in_vgpr = |used: &super::Use| {
        let class = function.vregs[used.slice.vreg].class;
        used.constraint == Constraint::Any
            && matches!(class, RegClass::Vector | RegClass::WholeWave)
    };
    let is_plain = info.format == Format::Vop2
        && !REVERSED.contains(&inst.opcode)
        && inst.form == Form::Base
        && inst.src.iter().all(|&source| source == Operand::Off)
        && !info.has(Flags::READS_RESULT)
        && types.all(|ty| matches!(ty, Type::B32 | Type::F32));
    if !is_plain || !info.has_dpp_form(false) || !uses.iter().all(is_in_vgpr) {
        return None;
    }
    let (dpp, source) = fetches[&uses[index].slice.vreg];
    uses[index].slice = source;
    uses[index].field = 0;
    uses[1 - index].field = 1;
    inst.form = Form::Dpp(dpp);
    instruction.kind = Kind::Machine(inst);
    Some(())
}
