//! Removes instructions whose results selection ended up folding into their users.

use cranelift_entity::SecondaryMap;
use wavekit_isa::Flags;

use super::{Function, VReg};

/// One backward pass is enough: only block arguments flow backwards, and those all count as used.
pub(crate) fn remove_dead_code(function: &mut Function) {
    let mut is_used = SecondaryMap::<VReg, bool>::with_capacity(function.vregs.len());
    let mut verdicts = Vec::new();
    for block in function.blocks.values_mut().rev() {
        block
            .arguments
            .values()
            .flatten()
            .filter_map(|argument| argument.slice())
            .for_each(|slice| is_used[slice.vreg] = true);
        let mut is_scc_used = block
            .condition
            .is_some_and(|branch| branch.info().has(Flags::READS_SCC));
        verdicts.extend(block.instructions.iter().rev().map(|instruction| {
            let flags = instruction.flags();
            let sets_used_scc =
                flags.contains(Flags::WRITES_SCC) && std::mem::take(&mut is_scc_used);
            let stays = instruction.has_effect
                || sets_used_scc
                || instruction.defs.iter().any(|def| is_used[def.vreg]);
            if stays {
                is_scc_used |= flags.contains(Flags::READS_SCC);
                instruction
                    .uses
                    .iter()
                    .for_each(|used| is_used[used.slice.vreg] = true);
            }
            stays
        }));
        block.instructions.retain(|_| verdicts.pop() == Some(true));
    }
}
