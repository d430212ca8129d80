//! Passes each matrix sum from block to block as one tuple.
//!
//! Lowering gives each element of a vector a parameter of its own. A matrix product needs its sum
//! in neighbouring registers, so a loop would put it together and take it apart each time:
//!
//! ```text
//! block1(%0: b32, %1: b32):              block1(%4: b64):
//!   %2 = Collect %0, %1                    %0 = Extract(0) %4
//!   %3 = MatrixOrDot %a, %b, %2            %1 = Extract(1) %4
//!                                          %2 = Collect %0, %1
//! ```
//!
//! On the right, `simplify` folds `%2` to `%4`, and the sum stays where it is.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use wavekit_ir::graph::Edges;

use crate::native::lir::{Arguments, Block, Function, MatrixOrDot, Op, Terminator, Value};

pub(crate) fn merge_parameters(function: &mut Function) {
    let nodes = function.blocks.values().flat_map(|block| &block.body);
    let addend = |&value: &Value| match function[value].op {
        Op::MatrixOrDot(product) if product.is_matrix() => {
            Some(function[value].arguments[MatrixOrDot::ADDEND])
        }
        _ => None,
    };
    let mut tuples: Vec<Value> = nodes.filter_map(addend).collect();
    if tuples.is_empty() {
        return;
    }
    // The block of each parameter that is still one, and its index there.
    let mut homes = SecondaryMap::<Value, Option<(Block, usize)>>::new();
    let mut predecessors = SecondaryMap::<Block, Edges<Block>>::new();
    for (block, data) in &function.blocks {
        for (index, &parameter) in data.parameters.iter().enumerate() {
            homes[parameter] = Some((block, index)).filter(|_| block != Function::ENTRY);
        }
        for target in data.terminator.targets() {
            predecessors[target].push(block);
        }
    }
    let mut extracts = SecondaryMap::<Block, Vec<Value>>::new();
    while let Some(tuple) = tuples.pop() {
        let Some((block, indices)) = as_parameters(function, &homes, tuple) else {
            continue;
        };
        let width = function[tuple].width;
        function.location = function[tuple].location;
        for &from in &predecessors[block] {
            let passed = function[from].terminator.arguments();
            let parts: Arguments = indices.iter().map(|&index| passed[index]).collect();
            let whole = function.append(from, Op::Collect, width, &parts);
            if let Terminator::Jump(_, arguments) = &mut function[from].terminator {
                arguments.push(whole);
            }
            // Those may be parameters in turn, as in nested loops.
            tuples.push(whole);
        }
        let whole = function.add_parameter(block, width);
        let mut first = 0;
        for index in indices {
            // An unused parameter keeps the place, until `clean_up` removes it.
            let part = function[block].parameters[index];
            let width = function[part].width;
            function[block].parameters[index] = function.add_node(Op::Parameter, width, &[]);
            function.rewrite(part, Op::Extract(first), &[whole]);
            homes[part] = None;
            extracts[block].push(part);
            first += width.words();
        }
    }
    for (block, extracts) in extracts.iter_mut() {
        function[block].body.splice(..0, extracts.drain(..));
    }
}

/// The block and the indices of a tuple's parts, if they are different parameters of one block.
fn as_parameters(
    function: &Function,
    homes: &SecondaryMap<Value, Option<(Block, usize)>>,
    tuple: Value,
) -> Option<(Block, Vec<usize>)> {
    let node = &function[tuple];
    if node.op != Op::Collect {
        return None;
    }
    let (block, _) = homes[node.arguments[0]]?;
    let mut seen = FxHashSet::default();
    let index = |&part: &Value| {
        let (home, index) = homes[part]?;
        (home == block && seen.insert(index)).then_some(index)
    };
    let indices = node.arguments.iter().map(index).collect::<Option<_>>()?;
    Some((block, indices))
}
