//! Removes what lowering and folding leave behind: dead blocks and nodes, needless parameters and
//! jumps.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use wavekit_ir::graph::{Edges, reverse_postorder};

use crate::native::lir::{Block, Function, Op, Replacements, Terminator, Value};

type Predecessors = SecondaryMap<Block, Edges<Block>>;

/// Leaves the blocks in reverse postorder.
pub(crate) fn clean_up(function: &mut Function) {
    drop_unreachable_blocks(function);
    let mut predecessors = Predecessors::new();
    for (block, data) in &function.blocks {
        data.terminator
            .targets()
            .into_iter()
            .for_each(|target| predecessors[target].push(block));
    }
    forward_trivial_parameters(function, &predecessors);
    remove_dead_nodes(function, &predecessors);
    if join_straight_lines(function, &predecessors) {
        drop_unreachable_blocks(function);
    }
}

fn drop_unreachable_blocks(function: &mut Function) {
    let order = reverse_postorder(Function::ENTRY, |block| {
        function[block].terminator.targets()
    });
    function.reorder_blocks(&order);
}

/// Replaces each parameter that only ever receives one value, or itself, by that value.
fn forward_trivial_parameters(function: &mut Function, predecessors: &Predecessors) {
    let mut replacements = Replacements::default();
    let mut changed = true;
    while changed {
        changed = false;
        for (block, data) in function.blocks.iter().skip(1) {
            for (index, &parameter) in data.parameters.iter().enumerate() {
                if replacements.contains(parameter) {
                    continue;
                }
                let mut received = predecessors[block]
                    .iter()
                    .map(|&from| replacements.resolve(function[from].terminator.arguments()[index]))
                    .filter(|&argument| argument != parameter);
                if let Some(first) = received.next()
                    && received.all(|other| other == first)
                {
                    replacements.insert(parameter, first);
                    changed = true;
                }
            }
        }
    }
    function.replace_uses(&mut replacements);
}

/// What an effect, a branch or a return depends on.
fn find_live_values(function: &Function, predecessors: &Predecessors) -> SecondaryMap<Value, bool> {
    // Each parameter's block, and its index there.
    let mut places = SecondaryMap::<Value, (PackedOption<Block>, u32)>::new();
    let mut pending = Vec::<Value>::new();
    for (block, data) in &function.blocks {
        for (index, &parameter) in data.parameters.iter().enumerate() {
            places[parameter] = (block.into(), index as u32);
        }
        pending.extend(
            data.body
                .iter()
                .filter(|&&value| function[value].op.has_effect()),
        );
        if !matches!(data.terminator, Terminator::Jump(..)) {
            pending.extend(data.terminator.arguments());
        }
    }
    let mut is_live = SecondaryMap::with_capacity(function.nodes.len());
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_live[value], true) {
            continue;
        }
        pending.extend(&function[value].arguments);
        if function[value].op == Op::Parameter {
            let (block, index) = places[value];
            let passed_by = |&from: &Block| function[from].terminator.arguments()[index as usize];
            pending.extend(predecessors[block.unwrap()].iter().map(passed_by));
        }
    }
    is_live
}

fn remove_dead_nodes(function: &mut Function, predecessors: &Predecessors) {
    let is_live = find_live_values(function, predecessors);
    for block in function.blocks.keys() {
        let mut parameters = std::mem::take(&mut function[block].parameters);
        for &from in &predecessors[block] {
            if let Terminator::Jump(_, arguments) = &mut function[from].terminator {
                let mut parameters = parameters.iter();
                arguments.retain(|_| {
                    parameters
                        .next()
                        .is_some_and(|&parameter| is_live[parameter])
                });
            }
        }
        parameters.retain(|&parameter| is_live[parameter]);
        function[block].parameters = parameters;
        function[block].body.retain(|&value| is_live[value]);
    }
}

/// Appends a block to its only predecessor, and says whether it found any. Its parameters are gone
/// by now, being trivial.
fn join_straight_lines(function: &mut Function, predecessors: &Predecessors) -> bool {
    let mut changed = false;
    for block in function.blocks.keys() {
        while let Terminator::Jump(next, _) = function[block].terminator
            && predecessors[next].len() == 1
        {
            let mut next = std::mem::take(&mut function[next]);
            function[block].body.append(&mut next.body);
            function[block].terminator = next.terminator;
            function[block].terminator_location = next.terminator_location;
            changed = true;
        }
    }
    changed
}
