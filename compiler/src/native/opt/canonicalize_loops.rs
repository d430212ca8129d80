//! Gives control flow the shape that running lanes together needs, and finds its loops.
//!
//! Afterwards there is one return, which every block can reach. Each cycle is a loop with one
//! header, entered by one jump and repeated by one other. The blocks are in the order that
//! [`Loops`] describes.
//!
//! A cycle with several entries, as a `goto` into a loop makes, gets a new header that chooses
//! among them:
//!
//! ```text
//!    entry                    entry
//!    /   \                      |
//!   a <-> b      becomes     header(which) <-+
//!                              /   \         |
//!                             a     b -------+   (and likewise from a)
//! ```

use cranelift_entity::SecondaryMap;
use wavekit_ir::Predicate;
use wavekit_ir::graph::{Dominators, Edges};

use crate::native::analysis::Loops;
use crate::native::lir::{Arguments, Block, Function, Op, Terminator, Value, Width};

pub(crate) fn canonicalize_loops(function: &mut Function) -> Loops {
    let mut dominators = function.dominators();
    if !dominators.is_reducible {
        for entries in find_cycles_with_many_entries(&dominators, function) {
            funnel_through_one_header(function, &dominators, &entries);
        }
        dominators = function.dominators();
    }
    let blocks_before = function.blocks.len();
    let latches = give_loops_one_preheader_and_latch(function, &dominators);
    unify_returns(function, &dominators, &latches);
    if function.blocks.len() != blocks_before {
        dominators = function.dominators();
    }
    let may_reorder = function.blocks.len() > LONG_SIDE as usize
        || function
            .blocks
            .keys()
            .any(|block| side_with_defaults(function, block).is_some());
    if may_reorder {
        dominators = with_short_sides_first(function, &dominators);
    }
    let (loops, order) = Loops::with_block_order(&dominators);
    function.reorder_blocks(&order);
    loops
}

/// In blocks. Up to this, the two sides of a branch keep their order.
const LONG_SIDE: u32 = 16;

/// The lanes of one side wait in registers while the other runs. In a chain of early exits, all
/// would wait at once.
fn with_short_sides_first(
    function: &Function,
    dominators: &Dominators<Block>,
) -> Dominators<Block> {
    Dominators::new(Function::ENTRY, |block| {
        let mut targets = function[block].terminator.targets();
        let first = side_with_defaults(function, block);
        targets.sort_by_key(|&target| {
            (
                dominators.subtree_size(target).max(LONG_SIDE),
                Some(target) != first,
            )
        });
        targets
    })
}

/// The side of a branch that only passes on what stands for the other side's load, as in
/// `x = in_range ? *p : 0`.
///
/// It must come first. Both write one register, so after the load it would have to wait for that.
fn side_with_defaults(function: &Function, block: Block) -> Option<Block> {
    let Terminator::Branch(_, then, otherwise) = function[block].terminator else {
        return None;
    };
    let only_passes = |side: Block| {
        let data = &function[side];
        data.body.is_empty()
            && matches!(&data.terminator, Terminator::Jump(_, arguments) if !arguments.is_empty())
    };
    let loads = |side: Block| {
        function[side]
            .body
            .iter()
            .any(|&value| matches!(function[value].op, Op::Load(_)))
    };
    let orders = [(then, otherwise), (otherwise, then)];
    let found = orders
        .into_iter()
        .find(|&(first, second)| only_passes(first) && loads(second));
    found.map(|(first, _)| first)
}

/// The entries of each. They are siblings in the dominator tree that lead to each other, through
/// what they dominate.
fn find_cycles_with_many_entries(
    dominators: &Dominators<Block>,
    function: &Function,
) -> Vec<Vec<Block>> {
    let mut depths = SecondaryMap::<Block, usize>::new();
    for &block in &dominators.preorder[1..] {
        depths[block] = depths[dominators.parent(block)] + 1;
    }
    // An edge counts as one from the target's sibling that dominates its source.
    let mut reached_from = SecondaryMap::<Block, Edges<Block>>::new();
    let mut ancestors = Vec::new();
    for &block in &dominators.preorder {
        ancestors.truncate(depths[block]);
        ancestors.push(block);
        for target in function[block].terminator.targets() {
            reached_from[target].extend(ancestors.get(depths[target]).copied());
        }
    }
    // Kosaraju's second pass: taken in reverse postorder, what leads to a block and is left is in a
    // cycle with it.
    let mut is_taken = SecondaryMap::<Block, bool>::new();
    let mut cycles = Vec::new();
    for &block in &dominators.reverse_postorder {
        let mut members = Vec::new();
        let mut pending = vec![block];
        while let Some(member) = pending.pop() {
            if !std::mem::replace(&mut is_taken[member], true) {
                members.push(member);
                pending.extend(&reached_from[member]);
            }
        }
        if members.len() > 1 {
            cycles.push(members);
        }
    }
    cycles
}

fn undefined_like(function: &mut Function, values: &[Value]) -> Arguments {
    values
        .iter()
        .map(|&value| function.intern(Op::Undefined, function[value].width))
        .collect()
}

/// Sends every jump to one of `entries` through a new header, which is told where to go on to.
fn funnel_through_one_header(
    function: &mut Function,
    dominators: &Dominators<Block>,
    entries: &[Block],
) {
    let header = function.add_block();
    let selector = function.add_parameter(header, Width::WORD);
    let passed: Vec<Arguments> = entries
        .iter()
        .map(|&entry| function.copy_parameters(entry, header))
        .collect();
    let nothing = undefined_like(function, &function[header].parameters.clone());
    let mut chooser = header;
    // Where the current entry's arguments start among the header's.
    let mut first = 1;
    for (index, (&entry, passed)) in entries.iter().zip(passed).enumerate() {
        let number = function.intern(Op::Constant(index as u64), Width::WORD);
        for &from in &dominators.predecessors[entry] {
            let mut arguments = nothing.clone();
            arguments[0] = number;
            arguments[first..][..passed.len()]
                .copy_from_slice(function[from].terminator.arguments());
            function[from].terminator = Terminator::Jump(header, arguments);
        }
        first += passed.len();
        let mut chosen = chooser;
        if index + 1 < entries.len() {
            let is_chosen = function.append(
                chooser,
                Op::Compare(Predicate::Eq),
                Width::Bool,
                &[selector, number],
            );
            chosen = function.add_block();
            let rest = function.add_block();
            function[chooser].terminator = Terminator::Branch(is_chosen, chosen, rest);
            chooser = rest;
        }
        function[chosen].terminator = Terminator::Jump(entry, passed);
    }
}

/// Returns the latches.
fn give_loops_one_preheader_and_latch(
    function: &mut Function,
    dominators: &Dominators<Block>,
) -> Vec<Block> {
    let mut latches = Vec::new();
    for &header in &dominators.reverse_postorder {
        let predecessors = &dominators.predecessors[header];
        let (outside, inside) = predecessors
            .split_at(predecessors.partition_point(|&from| !dominators.dominates(header, from)));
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
        only
    } else {
        function.split_edges(sources, target)
    }
}

/// `unreachable` becomes a return, and an endless loop gets a way out that is never taken.
fn unify_returns(function: &mut Function, dominators: &Dominators<Block>, latches: &[Block]) {
    let blocks = dominators.reverse_postorder.iter().copied();
    let mut ends: Vec<Block> = blocks
        .filter(|&block| function[block].terminator.targets().is_empty())
        .collect();
    let mut can_end = SecondaryMap::<Block, bool>::new();
    let mut pending = ends.clone();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut can_end[block], true) {
            pending.extend(&dominators.predecessors[block]);
        }
    }
    for &latch in latches {
        if !can_end[function[latch].terminator.targets()[0]] {
            let again = function.add_block();
            let out = function.add_block();
            let always = function.intern(Op::Constant(1), Width::Bool);
            function[again].terminator = std::mem::replace(
                &mut function[latch].terminator,
                Terminator::Branch(always, again, out),
            );
            ends.push(out);
        }
    }
    if let [only] = ends[..] {
        function[only].terminator =
            Terminator::Return(function[only].terminator.arguments().into());
        return;
    }
    let returned = ends
        .iter()
        .map(|&end| Arguments::from(function[end].terminator.arguments()))
        .max_by_key(Arguments::len);
    let nothing = undefined_like(function, &returned.unwrap_or_default());
    let last = function.add_block();
    function[last].terminator = Terminator::Return(
        nothing
            .iter()
            .map(|_| function.add_parameter(last, Width::WORD))
            .collect(),
    );
    for end in ends {
        let arguments = if let Terminator::Return(values) = &function[end].terminator {
            values
        } else {
            &nothing
        };
        function[end].terminator = Terminator::Jump(last, arguments.clone());
    }
}
