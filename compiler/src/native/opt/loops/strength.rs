//! Strength reduction: an address that moves by the same distance on each iteration becomes a pointer
//! that is stepped.
//!
//! ```text
//! for (i = 0; i < n; i++)                  for (i = 0, p = &a[row * n]; i < n; i++, p++)
//!     sum += a[row * n + i];     becomes       sum += *p;
//! ```
//!
//! Addresses that differ by a constant share one pointer, which lets their accesses merge.

use super::affine::{Affine, Term};
use super::{Homes, InductionVariable, InnerLoop, find_loops};
use crate::native::lir::{Builder, Function, Op, Terminator, Value, Width};
use crate::native::opt::{clean_up, hoist_invariants};

/// Each holds up to two registers throughout its loop.
const MOST_POINTERS: usize = 12;
/// A larger loop gains little, and is more likely to be short of registers.
const LARGEST_LOOP: usize = 400;

struct Pointer {
    sum: Affine,
    value: Value,
}

pub(crate) fn reduce_strength(function: &mut Function) {
    let Some((loops, inner_loops)) = find_loops(function) else {
        return;
    };
    hoist_invariants(function, &loops);
    let homes = Homes::of(function);
    let mut builder = Builder::new(std::mem::take(function));
    for inner in inner_loops {
        if inner.size(&builder.function) <= LARGEST_LOOP {
            builder.switch_to(inner.preheader);
            reduce_in(&mut builder, &homes, inner);
        }
    }
    *function = builder.function;
    clean_up(function);
}

fn reduce_in(builder: &mut Builder, homes: &Homes, inner: InnerLoop) {
    let nodes: Vec<Value> = inner.nodes(&builder.function).collect();
    let mut pointers = Vec::<Pointer>::new();
    for access in nodes {
        let node = &builder.function[access];
        if node.op.memory().is_none() || matches!(node.op, Op::Exact(_)) {
            continue;
        }
        let address = node.arguments[0];
        let width = builder.width(address);
        let Some(sum) = Affine::of(&builder.function, homes, inner, address) else {
            continue;
        };
        builder.function.location = builder.function[access].location;
        let constant = sum.constant;
        let mut index = pointers
            .iter()
            .position(|pointer| pointer.sum.terms == sum.terms);
        if index.is_none()
            && pointers.len() < MOST_POINTERS
            && let Some(value) = add_pointer(builder, homes, inner, &sum, width)
        {
            index = Some(pointers.len());
            pointers.push(Pointer { sum, value });
        }
        if let Some(pointer) = index.map(|index| &pointers[index]) {
            let distance = constant.wrapping_sub(pointer.sum.constant);
            redirect(&mut builder.function, access, pointer.value, distance);
        }
    }
}

/// Gives the loop a parameter that always equals `sum`, if that can be stepped and is worth it.
fn add_pointer(
    builder: &mut Builder,
    homes: &Homes,
    inner: InnerLoop,
    sum: &Affine,
    width: Width,
) -> Option<Value> {
    let classify = |&term: &Term| -> Option<(Term, Option<InductionVariable>)> {
        if !homes.is_inside(inner, term.factor.value) {
            return Some((term, None));
        }
        let variable = inner.induction_variable(&builder.function, homes, term.factor.value)?;
        let passes = term.factor.extension.passes(variable.no_wrap);
        passes.then_some((term, Some(variable)))
    };
    let terms = sum.terms.iter().map(classify).collect::<Option<Vec<_>>>()?;
    // Stepping takes one node too.
    if sum.nodes < 2 || terms.iter().all(|(_, variable)| variable.is_none()) {
        return None;
    }
    let mut start = builder.constant(width, 0);
    let mut step = start;
    for (term, variable) in terms {
        let first = variable.map_or(term.factor.value, |variable| variable.start);
        let part = term.emit_with(builder, first);
        start = builder.add(start, part);
        if let Some(variable) = variable {
            let part = term.emit_with(builder, variable.step);
            step = builder.add(step, part);
        }
    }
    let start = builder.with(Op::Add, start, sum.constant);
    let function = &mut builder.function;
    let pointer = function.add_parameter(inner.header, width);
    // Where the latch only leads back, the step can overlap the work of the block before it.
    let next = function.append(
        inner.last_with_work(function),
        Op::Add,
        width,
        &[pointer, step],
    );
    for (block, argument) in [(inner.preheader, start), (inner.latch, next)] {
        if let Terminator::Jump(_, arguments) = &mut function[block].terminator {
            arguments.push(argument);
        }
    }
    Some(pointer)
}

/// Makes an access use `pointer + distance`, unless its offset cannot hold that.
fn redirect(function: &mut Function, access: Value, pointer: Value, distance: u64) {
    let distance = match function[pointer].width {
        Width::WORD => Ok(distance as i32),
        _ => i32::try_from(distance as i64),
    };
    let node = &mut function[access];
    if let Op::Load(memory) | Op::Store(memory) | Op::Atomic(_, memory) | Op::CompareSwap(memory) =
        &mut node.op
        && let Some(offset) = distance
            .ok()
            .and_then(|distance| distance.checked_add(memory.offset))
    {
        memory.offset = offset;
        node.arguments[0] = pointer;
    }
}
