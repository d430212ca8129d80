//! Finds where a function's calls go.
//!
//! A call is `s_swappc_b64` on a pair of registers. For a direct one the pair was filled earlier,
//! perhaps outside a loop, by `s_getpc_b64` and an addition, or by a load from the GOT. So
//! addresses are followed through the scalar registers, and one counts as known at a call only if
//! it is the same on every path there.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavekit_isa::{Immediate, Inst, Opcode, Operand, Type};

use super::reader::Reader;
use super::{Extent, Usage};

const RETURN_ADDRESS: Operand = Operand::sgpr(30, 2);

/// The registers that hold the low half of a known address.
type Known = Vec<(u16, u64)>;

fn changes_flow(opcode: Opcode) -> bool {
    opcode.info().immediate == Some(Immediate::Branch)
        || matches!(
            opcode,
            Opcode::s_swappc_b64 | Opcode::s_setpc_b64 | Opcode::s_endpgm
        )
}

/// `steps` are the offsets and opcodes of the instructions that can change where the wave goes or
/// what a scalar register holds.
pub(super) fn find(
    reader: &Reader,
    extent: &Extent,
    steps: &[(usize, Opcode)],
    got: &FxHashMap<u64, u64>,
    usage: &mut Usage,
) -> Vec<u64> {
    let address_of = |offset: usize| extent.address.wrapping_add(offset as u64);
    let is_inside = |address: u64| address.wrapping_sub(extent.address) < extent.code.len() as u64;
    let mut at_labels: BTreeMap<usize, Known> = BTreeMap::new();
    // What is known at a label only shrinks, so the walk is repeated until a jump back takes
    // nothing away.
    loop {
        let mut known = Some(Known::new());
        let mut targets = Vec::new();
        let mut is_settled = true;
        usage.calls_by_pointer = false;
        for (index, &(offset, opcode)) in steps.iter().enumerate() {
            if let Some(at_label) = at_labels.get_mut(&index) {
                at_label.retain(|fact| known.as_ref().is_none_or(|known| known.contains(fact)));
                known = Some(at_label.clone());
            }
            // Nothing that has been seen leads here, so this may be a loop that is entered from
            // below.
            let Some(facts) = &mut known else { continue };
            // Every known address begins with `s_getpc_b64`.
            if facts.is_empty() && opcode != Opcode::s_getpc_b64 && !changes_flow(opcode) {
                continue;
            }
            let (Some(inst), _) = &reader.read(&extent.code[offset..]) else {
                continue;
            };
            let address = address_of(offset);
            let is_call = matches!(inst.opcode, Opcode::s_swappc_b64 | Opcode::s_call_b64);
            let through_registers =
                matches!(inst.opcode, Opcode::s_swappc_b64 | Opcode::s_setpc_b64);
            match if through_registers {
                lookup(facts, inst.src[0])
            } else {
                inst.branch_target(address)
            } {
                Some(target) if is_call || !is_inside(target) => targets.push(target),
                Some(target) => {
                    let label = steps.partition_point(|&(offset, _)| address_of(offset) < target);
                    let before = at_labels.get(&label).map(Vec::len);
                    let at_label = at_labels.entry(label).or_insert_with(|| facts.clone());
                    at_label.retain(|fact| facts.contains(fact));
                    is_settled &= label > index || before == Some(at_label.len());
                }
                None => {
                    usage.calls_by_pointer |=
                        is_call || through_registers && inst.src[0] != RETURN_ADDRESS
                }
            }
            follow(facts, address, inst, got);
            if matches!(
                inst.opcode,
                Opcode::s_branch | Opcode::s_setpc_b64 | Opcode::s_endpgm
            ) {
                known = None;
            }
        }
        let can_reach_end = known.is_some() || at_labels.contains_key(&steps.len());
        targets.extend(
            (extent.is_open && can_reach_end)
                .then_some(extent.address.wrapping_add(extent.code.len() as u64)),
        );
        if is_settled {
            usage.has_calls = usage.calls_by_pointer || !targets.is_empty();
            targets.sort_unstable();
            targets.dedup();
            return targets;
        }
    }
}

fn lookup(known: &Known, operand: Operand) -> Option<u64> {
    let register = operand.registers().next()?;
    known
        .iter()
        .find(|&&(holder, _)| holder == register)
        .map(|&(_, address)| address)
}

/// What is known after an instruction.
fn follow(known: &mut Known, address: u64, inst: &Inst, got: &FxHashMap<u64, u64>) {
    let first = || lookup(known, inst.src[0]);
    let distance = || {
        inst.src[1]
            .constant_bits(Type::B32)
            .map(|bits| i64::from(bits as i32))
    };
    let result = match inst.opcode {
        Opcode::s_getpc_b64 => Some(address.wrapping_add(4)),
        Opcode::s_mov_b32 | Opcode::s_mov_b64 => first(),
        Opcode::s_add_u32 => first()
            .zip(distance())
            .map(|(base, distance)| base.wrapping_add_signed(distance)),
        Opcode::s_sub_u32 => first()
            .zip(distance())
            .map(|(base, distance)| base.wrapping_add_signed(-distance)),
        Opcode::s_load_dwordx2 if matches!(inst.src[1], Operand::Off | Operand::NULL) => first()
            .and_then(|base| {
                got.get(&base.wrapping_add_signed(inst.offset.into()))
                    .copied()
            }),
        _ => None,
    };
    known.retain(|(holder, _)| {
        !inst
            .dst
            .iter()
            .any(|written| written.registers().contains(holder))
    });
    known.extend(result.map(|address| (inst.dst[0].registers().start, address)));
}
