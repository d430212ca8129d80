//! Turns a branch whose sides only compute a little into selects.
//!
//! ```text
//! branch %c, block1, block2
//! block1: %1 = Add %x, 1; jump block3(%1)      becomes      %1 = Add %x, 1
//! block2: jump block3(%x)                                   jump block3(Select %c, %1, %x)
//! ```
//!
//! That saves the masks and the branches, and leaves one block for the scheduler.

use super::clean_up;
use crate::native::lir::{Arguments, Block, Builder, Function, Op, Terminator, Width};

/// The most nodes of both sides and selects together. A branch costs about as much.
const MOST_NODES: usize = 8;

pub(crate) fn convert_ifs(function: &mut Function) {
    let mut builder = Builder::new(std::mem::take(function));
    let mut has_changed = false;
    for block in builder.function.blocks.keys() {
        has_changed |= convert(&mut builder, block).is_some();
    }
    *function = builder.function;
    if has_changed {
        clean_up(function);
    }
}

fn convert(builder: &mut Builder, block: Block) -> Option<()> {
    let function = &builder.function;
    let Terminator::Branch(condition, then, otherwise) = function[block].terminator else {
        return None;
    };
    let (Terminator::Jump(join, if_true), Terminator::Jump(other, if_false)) =
        (&function[then].terminator, &function[otherwise].terminator)
    else {
        return None;
    };
    let pairs: Vec<_> = if_true
        .iter()
        .copied()
        .zip(if_false.iter().copied())
        .collect();
    let nodes = function[then].body.iter().chain(&function[otherwise].body);
    let differing = pairs.iter().filter(|(a, b)| a != b);
    let selects: usize = differing
        .map(|&(a, _)| match function[a].width {
            Width::Bool => 1,
            Width::Words(words) => words.into(),
        })
        .sum();
    // A load may fault where it was not meant to run.
    let may_run = |op: Op| {
        function.is_movable(op)
            && !matches!(
                op,
                Op::Load(_) | Op::ReadIndexed | Op::WriteIndexed | Op::Scalar(_)
            )
    };
    if join != other
        || nodes.clone().count() + selects > MOST_NODES
        || !nodes.clone().all(|&value| may_run(function[value].op))
    {
        return None;
    }
    let join = *join;
    for side in [then, otherwise] {
        let mut body = std::mem::take(&mut builder.function[side].body);
        builder.function[block].body.append(&mut body);
    }
    builder.switch_to(block);
    builder.function.location = builder.function[block].terminator_location;
    let chosen = pairs
        .into_iter()
        .map(|(a, b)| builder.select(condition, a, b));
    let arguments: Arguments = chosen.collect();
    builder.jump(join, &arguments);
    Some(())
}
