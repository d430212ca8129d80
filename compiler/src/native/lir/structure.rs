//! Gives control flow the shape that running lanes together needs.
//!
//! Afterwards there is one return, which every block can reach, and each cycle is a loop with one header, entered
//! by one jump and repeated by one other.

use cranelift_entity::SecondaryMap;

use super::{Arguments, Block, Function, Loops, Op, Terminator, Value, Width};
use wavekit_ir::Predicate;
use wavekit_ir::graph::{Dominators, Edges};

pub(crate) fn structure(function: &mut Function) -> Loops {
    let mut dominators = function.dominators();
    if !dominators.is_reducible {
        for entries in find_cycles_with_many_entries(&dominators, function) {
            funnel_through_one_header(function, &dominators, &entries);
        }
        dominators = function.dominators();
    }
    let before = function.blocks.len();
    let latches = give_loops_one_preheader_and_latch(function, &dominators);
    unify_returns(function, &dominators, &latches);
    if function.blocks.len() != before {
        dominators = function.dominators();
    }
    if function.blocks.len() > LONG_SIDE as usize {
        dominators = with_short_sides_first(function, &dominators);
    }
    Loops::order_blocks(function, &dominators)
}

/// In blocks. Up to this, the two sides of a branch keep their order.
const LONG_SIDE: u32 = 16;

/// The lanes of one side wait in registers while the other runs. In a chain of early exits, all would wait at once.
fn with_short_sides_first(function: &Function, dominators: &Dominators<Block>) -> Dominators<Block> {
    Dominators::new(Function::ENTRY, |block| {
        let mut targets = function[block].terminator.targets();
        targets.sort_by_key(|&target| dominators.subtree_size(target).max(LONG_SIDE));
        targets
    })
}

/// The entries of each. They are siblings in the dominator tree that lead to each other, through what they dominate.
fn find_cycles_with_many_entries(dominators: &Dominators<Block>, function: &Function) -> Vec<Vec<Block>> {
    let (mut depths, mut path) = (SecondaryMap::<Block, usize>::new(), Vec::new());
    let mut reached_from = SecondaryMap::<Block, Edges<Block>>::new();
    dominators.preorder.iter().skip(1).for_each(|&block| depths[block] = depths[dominators.parent(block)] + 1);
    for &block in &dominators.preorder {
        path.truncate(depths[block]);
        path.push(block);
        function[block]
            .terminator
            .targets()
            .into_iter()
            .for_each(|target| reached_from[target].extend(path.get(depths[target]).copied()));
    }
    // Kosaraju's second pass: taken in reverse postorder, what leads to a block and is left is in a cycle with it.
    let (mut is_taken, mut cycles) = (SecondaryMap::<Block, bool>::new(), Vec::new());
    for &block in &dominators.reverse_postorder {
        let (mut members, mut pending) = (Vec::new(), vec![block]);
        while let Some(member) = pending.pop() {
            if !std::mem::replace(&mut is_taken[member], true) {
                members.push(member);
                pending.extend(&reached_from[member]);
            }
        }
        cycles.extend(Some(members).filter(|members| members.len() > 1));
    }
    cycles
}

fn copy_parameters(function: &mut Function, from: Block, to: Block) -> Arguments {
    let parameters = function[from].parameters.clone();
    parameters.into_iter().map(|parameter| function.add_parameter(to, function[parameter].width)).collect()
}

fn undefined_like(function: &mut Function, values: &[Value]) -> Arguments {
    values.iter().map(|&value| function.intern(Op::Undefined, function[value].width)).collect()
}

/// Sends every jump to one of `entries` through a new header, which is told where to go on to.
fn funnel_through_one_header(function: &mut Function, dominators: &Dominators<Block>, entries: &[Block]) {
    let header = function.add_block();
    let selector = function.add_parameter(header, Width::WORD);
    let passed: Vec<Arguments> = entries.iter().map(|&entry| copy_parameters(function, entry, header)).collect();
    let nothing = undefined_like(function, &function[header].parameters.clone());
    let (mut chooser, mut first) = (header, 1);
    for (index, (&entry, passed)) in entries.iter().zip(passed).enumerate() {
        let number = function.intern(Op::Constant(index as u64), Width::WORD);
        for &from in &dominators.predecessors[entry] {
            let mut arguments = nothing.clone();
            arguments[0] = number;
            arguments[first..][..passed.len()].copy_from_slice(function[from].terminator.arguments());
            function[from].terminator = Terminator::Jump(header, arguments);
        }
        first += passed.len();
        let mut chosen = chooser;
        if index + 1 < entries.len() {
            let is_chosen = function.append(chooser, Op::Compare(Predicate::Eq), Width::BOOL, &[selector, number]);
            let rest;
            (chosen, rest) = (function.add_block(), function.add_block());
            function[std::mem::replace(&mut chooser, rest)].terminator = Terminator::Branch(is_chosen, chosen, rest);
        }
        function[chosen].terminator = Terminator::Jump(entry, passed);
    }
}

/// Returns the latches.
fn give_loops_one_preheader_and_latch(function: &mut Function, dominators: &Dominators<Block>) -> Vec<Block> {
    let mut latches = Vec::new();
    for &header in &dominators.reverse_postorder {
        let predecessors = &dominators.predecessors[header];
        let (outside, inside) =
            predecessors.split_at(predecessors.partition_point(|&from| !dominators.dominates(header, from)));
        if !inside.is_empty() {
            gather_jumps(function, outside, header);
            latches.push(gather_jumps(function, inside, header));
        }
    }
    latches
}

/// The one block through which all of `sources` reach `target`.
fn gather_jumps(function: &mut Function, sources: &[Block], target: Block) -> Block {
    if let [only] = *sources {
        return only;
    }
    let gathering = function.add_block();
    function[gathering].terminator = Terminator::Jump(target, copy_parameters(function, target, gathering));
    for &source in sources {
        if let Terminator::Jump(old, _) = &mut function[source].terminator {
            *old = gathering;
        }
    }
    gathering
}

/// `unreachable` becomes a return, and an endless loop gets a way out that is never taken.
fn unify_returns(function: &mut Function, dominators: &Dominators<Block>, latches: &[Block]) {
    let blocks = dominators.reverse_postorder.iter().copied();
    let mut ends: Vec<Block> = blocks.filter(|&block| function[block].terminator.targets().is_empty()).collect();
    let mut can_end = SecondaryMap::<Block, bool>::new();
    let mut pending = ends.clone();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut can_end[block], true) {
            pending.extend(&dominators.predecessors[block]);
        }
    }
    for &latch in latches {
        if !can_end[function[latch].terminator.targets()[0]] {
            let (again, out) = (function.add_block(), function.add_block());
            let always = function.intern(Op::Constant(1), Width::BOOL);
            function[again].terminator =
                std::mem::replace(&mut function[latch].terminator, Terminator::Branch(always, again, out));
            ends.push(out);
        }
    }
    if let [only] = ends[..] {
        function[only].terminator = Terminator::Return(function[only].terminator.arguments().into());
        return;
    }
    let returned =
        ends.iter().map(|&end| Arguments::from(function[end].terminator.arguments())).max_by_key(Arguments::len);
    let nothing = undefined_like(function, &returned.unwrap_or_default());
    let last = function.add_block();
    function[last].terminator =
        Terminator::Return(nothing.iter().map(|_| function.add_parameter(last, Width::WORD)).collect());
    for end in ends {
        let arguments = if let Terminator::Return(values) = &function[end].terminator { values } else { &nothing };
        function[end].terminator = Terminator::Jump(last, arguments.clone());
    }
}
