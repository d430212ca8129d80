//! The passes that rewrite innermost loops, and what both need to know of one.

mod affine;
mod strength;
mod trip_count;
mod unroll;

use cranelift_entity::{EntityRef, SecondaryMap};

pub(crate) use self::strength::reduce_strength;
pub(crate) use self::unroll::unroll;
use super::canonicalize_loops;
use crate::native::analysis::Loops;
use crate::native::limits::CONTROL_NESTING;
use crate::native::lir::{Block, Function, NoWrap, Op, Terminator, Value};

/// A loop with no other inside it.
#[derive(Clone, Copy)]
struct InnerLoop {
    preheader: Block,
    header: Block,
    latch: Block,
}

/// Gives the loops their fixed shape, if there are any. The blocks must be ordered.
fn find_loops(function: &mut Function) -> Option<(Loops, Vec<InnerLoop>)> {
    let mut blocks = function.blocks.iter();
    if !blocks.any(|(block, data)| data.terminator.targets().iter().any(|&next| next <= block)) {
        return None;
    }
    let loops = canonicalize_loops(function);
    let mut headers = function
        .blocks
        .keys()
        .filter(|&block| loops.is_header(block))
        .peekable();
    let mut inner = Vec::new();
    while let Some(header) = headers.next() {
        let latch = loops.latch(header);
        if headers.peek().is_none_or(|&next| next > latch) {
            inner.push(InnerLoop {
                preheader: loops.preheader(header),
                header,
                latch,
            });
        }
    }
    drop(headers);
    (loops.depth() <= CONTROL_NESTING).then_some((loops, inner))
}

/// The block of each value. A blockless one, or one that is made later, counts as the entry's.
struct Homes(SecondaryMap<Value, Block>);

impl Homes {
    fn of(function: &Function) -> Self {
        let mut homes = SecondaryMap::with_default(Function::ENTRY);
        for block in function.blocks.keys() {
            function
                .values_of(block)
                .for_each(|value| homes[value] = block);
        }
        Self(homes)
    }

    fn is_inside(&self, inner: InnerLoop, value: Value) -> bool {
        (inner.header..=inner.latch).contains(&self.0[value])
    }
}

/// A parameter of the header to which each iteration adds the same.
#[derive(Clone, Copy)]
struct InductionVariable {
    start: Value,
    step: Value,
    /// What goes round for the next iteration.
    next: Value,
    no_wrap: NoWrap,
}

impl InnerLoop {
    fn blocks(self) -> impl Iterator<Item = Block> + Clone {
        (self.header.index()..=self.latch.index()).map(Block::new)
    }

    fn nodes(self, function: &Function) -> impl Iterator<Item = Value> + Clone {
        self.blocks()
            .flat_map(|block| function[block].body.iter().copied())
    }

    /// The latch, or the block that branches to it if it has no work of its own.
    fn last_with_work(self, function: &Function) -> Block {
        let branches_to_latch = |&block: &Block| matches!(function[block].terminator, Terminator::Branch(_, a, b) if [a, b].contains(&self.latch));
        let before = self.blocks().find(branches_to_latch);
        before
            .filter(|_| function[self.latch].body.is_empty())
            .unwrap_or(self.latch)
    }

    /// Roughly in instructions.
    fn size(self, function: &Function) -> usize {
        let is_work = |&value: &Value| !matches!(function[value].op, Op::Extract(_) | Op::Collect);
        self.nodes(function).filter(is_work).count()
    }

    fn induction_variable(
        self,
        function: &Function,
        homes: &Homes,
        parameter: Value,
    ) -> Option<InductionVariable> {
        if function[parameter].op != Op::Parameter {
            return None;
        }
        let mut parameters = function[self.header].parameters.iter();
        let index = parameters.position(|&other| other == parameter)?;
        let next = function[self.latch].terminator.arguments()[index];
        let step = match (function[next].op, &function[next].arguments[..]) {
            (Op::Add, &[a, b]) if a == parameter => b,
            (Op::Add, &[a, b]) if b == parameter => a,
            _ => return None,
        };
        (!homes.is_inside(self, step)).then(|| InductionVariable {
            start: function[self.preheader].terminator.arguments()[index],
            step,
            next,
            no_wrap: function[next].no_wrap,
        })
    }
}
