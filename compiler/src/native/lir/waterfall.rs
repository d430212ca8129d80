//! Loops over the distinct values of an operand that must be uniform but is not: a register index or a call's target.
//!
//! Each round takes the first remaining lane's value, runs the operation for the lanes that share it, and lets those
//! lanes leave. The operation sits in a branch of its own, since a block that leads out of the loop would run after it.

use smallvec::smallvec;

use super::{Arguments, Block, Function, Op, Terminator, UniformityInfo, Value, Width};
use wavekit_ir::Predicate;

/// Says whether it changed the function, which must then be structured and analysed again.
pub(crate) fn loop_over_divergent_operands(function: &mut Function, uniformity: &UniformityInfo) -> bool {
    let before = function.blocks.len();
    for block in function.blocks.keys() {
        // From the end, so that each node moves to a new block only once.
        for index in (0..function[block].body.len()).rev() {
            let node = &function[function[block].body[index]];
            let position = match node.op {
                Op::ReadIndexed | Op::WriteIndexed => 1,
                Op::Call { target: None, .. } => node.arguments.len() - 1,
                _ => continue,
            };
            if uniformity.is_divergent(node.arguments[position]) {
                wrap_in_loop(function, block, index, position);
            }
        }
    }
    function.blocks.len() != before
}

fn wrap_in_loop(function: &mut Function, block: Block, index: usize, position: usize) {
    let [header, run, skip, join, latch, after] = [(); 6].map(|()| function.add_block());
    let mut rest = function[block].body.split_off(index);
    let (original, mut node) = (rest[0], function[rest[0]].clone());

    let key = node.arguments[position];
    let first = function.append(header, Op::ReadFirstLane, function[key].width, &[key]);
    let is_served = function.append(header, Op::Compare(Predicate::Eq), Width::BOOL, &[key, first]);
    node.arguments[position] = first;
    let operation = function.append(run, node.op, node.width, &node.arguments);

    // The old results become copies of what the loop leaves, so that their users need not change.
    let is_result =
        |value: &Value| matches!(function[*value].op, Op::Result(_)) && function[*value].arguments[0] == original;
    let old_results: Vec<Value> = if node.width == Width::NONE {
        rest.remove(0);
        rest.iter().copied().take_while(is_result).collect()
    } else {
        vec![original]
    };
    let (mut results, mut nothing) = (Arguments::new(), Arguments::new());
    for old in old_results {
        let (op, width) = (function[old].op, function[old].width);
        results.push(if old == original { operation } else { function.append(run, op, width, &[operation]) });
        nothing.push(function.intern(Op::Undefined, width));
        let parameter = function.add_parameter(join, width);
        (function.nodes[old].op, function.nodes[old].arguments) = (Op::Collect, smallvec![parameter]);
    }

    function[after].body = rest;
    function[after].terminator =
        std::mem::replace(&mut function[block].terminator, Terminator::Jump(header, Arguments::new()));
    function[header].terminator = Terminator::Branch(is_served, run, skip);
    function[run].terminator = Terminator::Jump(join, results);
    function[skip].terminator = Terminator::Jump(join, nothing);
    function[join].terminator = Terminator::Branch(is_served, after, latch);
    function[latch].terminator = Terminator::Jump(header, Arguments::new());
}
