//! Loop-invariant code motion: moves work that is the same on every iteration to the loop's
//! preheader.

use cranelift_entity::SecondaryMap;
use wavekit_isa::Type;

use crate::native::analysis::Loops;
use crate::native::lir::{Block, Function, Node, Op, Value, Width};

/// Each result holds a register throughout the loop, so only this many nodes leave one.
const MOST_FROM_ONE_LOOP: u32 = 32;

pub(crate) fn hoist_invariants(function: &mut Function, loops: &Loops) {
    if !function.blocks.keys().any(|block| loops.is_header(block)) {
        return;
    }
    let mut homes = SecondaryMap::with_default(Function::ENTRY);
    let is_resource = find_resources(function);
    let mut counts = SecondaryMap::<Block, u32>::new();
    for block in function.blocks.keys() {
        function
            .values_of(block)
            .for_each(|value| homes[value] = block);
        let Some(header) = loops.around(block).next() else {
            continue;
        };
        // A block that an iteration may skip could be rare.
        if !loops.runs_on_every_iteration(block) {
            continue;
        }
        let preheader = loops.preheader(header);
        for value in std::mem::take(&mut function[block].body) {
            let node = &function[value];
            let is_invariant = node.arguments.iter().all(|&used| homes[used] < header);
            if is_invariant
                && (is_resource[value] || is_worth_moving(function, node))
                && counts[header] < MOST_FROM_ONE_LOOP
            {
                homes[value] = preheader;
                counts[header] += 1;
            }
            function[homes[value]].body.push(value);
        }
    }
}

fn is_worth_moving(function: &Function, node: &Node) -> bool {
    let can_move =
        function.is_movable(node.op) && node.width != Width::Bool && !node.op.has_more_results();
    // A tuple that is merely put together would double the registers of its parts.
    can_move && !matches!(node.op, Op::Collect | Op::Copy | Op::Load(_))
}

/// The tuples that describe buffers. Those are worth their SGPRs, since half of each is constant.
fn find_resources(function: &Function) -> SecondaryMap<Value, bool> {
    let mut is_resource = SecondaryMap::new();
    let nodes = function.blocks.values().flat_map(|data| &data.body);
    for node in nodes.map(|&value| &function[value]) {
        if let Op::Exact(access) = node.op {
            for (&ty, &operand) in access.opcode.info().sources().iter().zip(&node.arguments) {
                is_resource[operand] |= ty == Type::Resource && function[operand].op == Op::Collect;
            }
        }
    }
    is_resource
}
