//! Moves work that is the same on every round out of its loop.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Block, Function, Loops, Op, Value, Width};

/// Each result holds a register throughout the loop, so only this many nodes leave one.
const MOST_FROM_ONE_LOOP: u32 = 32;

pub(crate) fn hoist_invariants(function: &mut Function, loops: &Loops) {
    if !function.blocks.keys().any(|block| loops.is_header(block)) {
        return;
    }
    let (mut homes, mut counts) = (SecondaryMap::with_default(Function::ENTRY), SecondaryMap::<Block, u32>::new());
    for block in function.blocks.keys() {
        let values = function[block].parameters.iter().chain(&function[block].body);
        values.for_each(|&value: &Value| homes[value] = block);
        let Some(header) = loops.around(block).next() else { continue };
        // A block that a round may skip could be rare.
        if !loops.runs_on_every_round(block) {
            continue;
        }
        let (preheader, mut body) = (Block::new(header.index() - 1), std::mem::take(&mut function[block].body));
        body.retain(|&value| {
            let node = &function[value];
            let is_movable = function.is_movable(node.op) && node.width != Width::BOOL && !node.op.has_more_results();
            // A tuple that is merely put together would double the registers of its parts.
            let is_worthwhile = !matches!(node.op, Op::Collect | Op::Load(_)) && counts[header] < MOST_FROM_ONE_LOOP;
            let leaves = is_movable && is_worthwhile && node.arguments.iter().all(|&used| homes[used] < header);
            if leaves {
                (homes[value], counts[header]) = (preheader, counts[header] + 1);
                function[preheader].body.push(value);
            }
            !leaves
        });
        function[block].body = body;
    }
}
