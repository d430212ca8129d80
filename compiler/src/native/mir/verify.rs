//! Checks the machine IR's invariants before registers are allocated. A failure is a bug in a pass.

use cranelift_entity::SecondaryMap;
use wavekit_ir::graph::Dominators;

use super::{Block, Function, RegClass, Slice, VReg};

/// Checks that the registers of each class are in SSA form, along the edges that they follow.
pub(crate) fn verify(function: &Function) -> Result<(), String> {
    RegClass::ALL
        .into_iter()
        .try_for_each(|class| verify_class(function, class))
}

fn verify_class(function: &Function, class: RegClass) -> Result<(), String> {
    let edges = class.edges();
    let dominators = Dominators::new(Function::ENTRY, |block| {
        function.blocks[block].successors[edges].clone()
    });
    let is_ours = |vreg: VReg| function.vregs[vreg].class == class;
    let mut homes = SecondaryMap::<VReg, Option<Block>>::new();
    for &block in &dominators.reverse_postorder {
        let data = &function.blocks[block];
        let define = |homes: &mut SecondaryMap<VReg, Option<Block>>, vreg: VReg| match homes[vreg]
            .replace(block)
        {
            Some(_) => Err(format!("{vreg} is defined twice")),
            None => Ok(()),
        };
        let check_use = |homes: &SecondaryMap<VReg, Option<Block>>,
                         Slice {
                             vreg,
                             offset,
                             words,
                         }| {
            if offset + words > function.vregs[vreg].words {
                Err(format!(
                    "in {block}, words are used that {vreg} does not have"
                ))
            } else if is_ours(vreg)
                && !homes[vreg].is_some_and(|home| dominators.dominates(home, block))
            {
                Err(format!(
                    "{vreg} is used in {block}, where it is not yet defined"
                ))
            } else {
                Ok(())
            }
        };
        data.parameters[class]
            .iter()
            .try_for_each(|parameter| define(&mut homes, parameter.vreg))?;
        for instruction in &data.instructions {
            instruction
                .uses
                .iter()
                .try_for_each(|used| check_use(&homes, used.slice))?;
            instruction
                .defs
                .iter()
                .try_for_each(|def| define(&mut homes, def.vreg))?;
        }
        let arguments = &data.arguments[class];
        arguments
            .iter()
            .filter_map(|argument| argument.slice())
            .try_for_each(|slice| check_use(&homes, slice))?;

        let successors = &data.successors[edges];
        for &next in successors {
            let wanted = function.blocks[next].parameters[class]
                .iter()
                .map(|parameter| function.vregs[parameter.vreg].words);
            if !arguments.iter().map(|argument| argument.words()).eq(wanted) {
                return Err(format!(
                    "{block}'s arguments do not match the parameters of {next}"
                ));
            } else if successors.len() > 1 && dominators.predecessors[next].len() > 1 {
                return Err(format!("the edge from {block} to {next} is critical"));
            }
        }
    }
    Ok(())
}
