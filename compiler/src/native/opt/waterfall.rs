//! Waterfall loops, for an operand that must be uniform but is not: a register index, a call's
//! target, or a buffer's resource or scalar offset.
//!
//! Each iteration takes the first remaining lane's value, runs the operation for the lanes that
//! share it, and lets those lanes leave:
//!
//! ```text
//! header:  %first = ReadFirstLane %key
//!          %served = Compare(Eq) %key, %first
//!          branch %served, run, skip
//! run:     %new = the operation, with %first for %key
//!          jump join(%new)
//! skip:    jump join(undefined)
//! join(%result):
//!          branch %served, after, latch
//! latch:   jump header
//! ```
//!
//! The operation needs a branch of its own, since a block that led out of the loop would run after
//! the loop.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use wavekit_ir::Predicate;
use wavekit_isa::Type;

use crate::native::analysis::UniformityInfo;
use crate::native::lir::{Arguments, Block, Function, Node, Op, Terminator, Value, Width};

/// Says whether it changed the function, whose loops and uniformity must then be worked out again.
pub(crate) fn loop_over_divergent_operands(
    function: &mut Function,
    uniformity: &UniformityInfo,
) -> bool {
    let mut changed = false;
    let mut used = None;
    for block in function.blocks.keys() {
        // From the end, so that each node moves to a new block only once.
        for index in (0..function[block].body.len()).rev() {
            let node = &function[function[block].body[index]];
            let mut keys = uniform_operands(node);
            keys.retain(|&mut key| uniformity.is_divergent(node.arguments[key]));
            if !keys.is_empty() {
                let used = used.get_or_insert_with(|| used_values(function));
                wrap_in_loop(function, block, index, &keys, used);
                changed = true;
            }
        }
    }
    changed
}

fn used_values(function: &Function) -> FxHashSet<Value> {
    let blocks = function.blocks.keys();
    blocks.flat_map(|block| function.uses_in(block)).collect()
}

/// The places of the arguments that must be uniform.
fn uniform_operands(node: &Node) -> SmallVec<[usize; 2]> {
    match node.op {
        Op::ReadIndexed | Op::WriteIndexed => smallvec![1],
        Op::Call { target: None, .. } => smallvec![node.arguments.len() - 1],
        Op::Exact(access) => {
            let sources = access.opcode.info().sources().iter().enumerate();
            let scalars = sources.filter(|(_, ty)| matches!(ty, Type::Resource | Type::Offset));
            scalars.map(|(index, _)| index).collect()
        }
        _ => SmallVec::new(),
    }
}

/// Appends a comparison for each word or pair of two values.
fn compare_parts(function: &mut Function, block: Block, values: [Value; 2]) -> Arguments {
    let words = function[values[0]].width.words();
    let mut results = Arguments::new();
    for first in (0..words).step_by(2) {
        let parts = values.map(|value| match words {
            ..=2 => value,
            _ => function.append(block, Op::Extract(first), Width::PAIR, &[value]),
        });
        results.push(function.append(block, Op::Compare(Predicate::Eq), Width::Bool, &parts));
    }
    results
}

fn wrap_in_loop(
    function: &mut Function,
    block: Block,
    index: usize,
    keys: &[usize],
    used: &FxHashSet<Value>,
) {
    // The operation and its `Result`s get a block to themselves, whose copy runs in the loop.
    let operation = function[block].body[index];
    let is_result = |&&value: &&Value| {
        matches!(function[value].op, Op::Result(_)) && function[value].arguments[0] == operation
    };
    let results = function[block].body[index + 1..]
        .iter()
        .take_while(is_result)
        .count();
    let after = function.split_block(block, index);
    let rest = function.split_block(after, 1 + results);
    let cloned = function.clone_region(&[after]);
    let run = cloned.blocks[&after];
    let [header, skip, join, latch] = std::array::from_fn(|_| function.add_block());

    function.location = function[operation].location;
    let mut matches = Arguments::new();
    for &position in keys {
        let key = function[operation].arguments[position];
        let first = function.append(header, Op::ReadFirstLane, function[key].width, &[key]);
        matches.extend(compare_parts(function, header, [key, first]));
        function[cloned.values[&operation]].arguments[position] = first;
    }
    let both = |a, b| function.append(header, Op::And, Width::Bool, &[a, b]);
    let is_served = matches.into_iter().reduce(both).expect("there is a key");

    // The originals become copies of what the loop leaves. A call itself has no value, and goes.
    // So does an unused result, which some atomics cannot give.
    let mut originals = std::mem::take(&mut function[after].body);
    originals.retain(|value| function[*value].width != Width::NONE && used.contains(value));
    let mut nothing = Arguments::new();
    for &original in &originals {
        let width = function[original].width;
        nothing.push(function.intern(Op::Undefined, width));
        let parameter = function.add_parameter(join, width);
        function.replace_with_copy(original, parameter);
    }

    function[block].terminator = Terminator::Jump(header, Arguments::new());
    function[header].terminator = Terminator::Branch(is_served, run, skip);
    function[run].terminator = Terminator::Jump(
        join,
        originals.iter().map(|value| cloned.values[value]).collect(),
    );
    function[skip].terminator = Terminator::Jump(join, nothing);
    function[join].terminator = Terminator::Branch(is_served, after, latch);
    function[latch].terminator = Terminator::Jump(header, Arguments::new());
    function[after] = std::mem::take(&mut function[rest]);
    function[after].body.splice(..0, originals);
}
