//! Removes what lowering and folding leave behind: dead blocks and nodes, needless parameters and jumps.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{Block, Function, Op, Terminator, Value};
use wavekit_ir::graph::{Edges, reverse_postorder};

/// Leaves the blocks in reverse postorder.
pub(crate) fn clean_up(function: &mut Function) {
    drop_unreachable_blocks(function);
    let mut predecessors = SecondaryMap::<Block, Edges<Block>>::new();
    for (block, data) in &function.blocks {
        data.terminator.targets().into_iter().for_each(|target| predecessors[target].push(block));
    }
    forward_trivial_parameters(function, &predecessors);
    remove_dead_nodes(function, &predecessors);
    if join_straight_lines(function, &predecessors) {
        drop_unreachable_blocks(function);
    }
}

fn drop_unreachable_blocks(function: &mut Function) {
    let order = reverse_postorder(Function::ENTRY, |block| function[block].terminator.targets());
    function.reorder_blocks(&order);
}

/// Values that stand for others.
#[derive(Default)]
struct Aliases(SecondaryMap<Value, PackedOption<Value>>);

impl Aliases {
    fn resolve(&mut self, mut value: Value) -> Value {
        let mut root = value;
        while let Some(next) = self.0[root].expand() {
            root = next;
        }
        while value != root {
            value = std::mem::replace(&mut self.0[value], root.into()).unwrap();
        }
        root
    }
}

/// Replaces each parameter that only ever receives one value, or itself, by that value.
fn forward_trivial_parameters(function: &mut Function, predecessors: &SecondaryMap<Block, Edges<Block>>) {
    let (mut aliases, mut found_any, mut changed) = (Aliases::default(), false, true);
    while std::mem::take(&mut changed) {
        for (block, data) in function.blocks.iter().skip(1) {
            for (index, &parameter) in data.parameters.iter().enumerate() {
                if aliases.0[parameter].is_some() {
                    continue;
                }
                let arguments = predecessors[block].iter().map(|&from| function[from].terminator.arguments()[index]);
                let mut others =
                    arguments.map(|argument| aliases.resolve(argument)).filter(|&other| other != parameter);
                if let Some(first) = others.next().filter(|&first| others.all(|other| other == first)) {
                    aliases.0[parameter] = first.into();
                    (found_any, changed) = (true, true);
                }
            }
        }
    }
    if found_any {
        for block in function.blocks.values_mut() {
            for &value in &block.body {
                function.nodes[value].arguments.iter_mut().for_each(|argument| *argument = aliases.resolve(*argument));
            }
            block.terminator.arguments_mut().iter_mut().for_each(|argument| *argument = aliases.resolve(*argument));
        }
    }
}

fn remove_dead_nodes(function: &mut Function, predecessors: &SecondaryMap<Block, Edges<Block>>) {
    let mut places = SecondaryMap::<Value, (PackedOption<Block>, u32)>::new();
    let mut pending = Vec::new();
    for (block, data) in &function.blocks {
        for (index, &parameter) in data.parameters.iter().enumerate() {
            places[parameter] = (block.into(), index as u32);
        }
        pending.extend(data.body.iter().filter(|&&value| function[value].op.has_effect()));
        if !matches!(data.terminator, Terminator::Jump(..)) {
            pending.extend(data.terminator.arguments());
        }
    }
    let mut is_live = SecondaryMap::<Value, bool>::with_capacity(function.nodes.len());
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_live[value], true) {
            continue;
        }
        pending.extend(&function[value].arguments);
        if function[value].op == Op::Parameter {
            let (block, index) = places[value];
            pending.extend(
                predecessors[block.unwrap()].iter().map(|&from| function[from].terminator.arguments()[index as usize]),
            );
        }
    }
    for block in function.blocks.keys() {
        let mut parameters = std::mem::take(&mut function[block].parameters);
        for &from in &predecessors[block] {
            if let Terminator::Jump(_, arguments) = &mut function[from].terminator {
                let mut parameters = parameters.iter();
                arguments.retain(|_| parameters.next().is_some_and(|&parameter| is_live[parameter]));
            }
        }
        parameters.retain(|&parameter| is_live[parameter]);
        function[block].parameters = parameters;
        function[block].body.retain(|&value| is_live[value]);
    }
}

/// Appends a block to its only predecessor. Its parameters are gone by now, being trivial.
fn join_straight_lines(function: &mut Function, predecessors: &SecondaryMap<Block, Edges<Block>>) -> bool {
    let mut changed = false;
    for block in function.blocks.keys() {
        while let Terminator::Jump(next, _) = function[block].terminator
            && predecessors[next].len() == 1
        {
            let mut next = std::mem::take(&mut function[next]);
            function[block].body.append(&mut next.body);
            (function[block].terminator, function[block].exit_location) = (next.terminator, next.exit_location);
            changed = true;
        }
    }
    changed
}
