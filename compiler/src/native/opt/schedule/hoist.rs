//! Moves loads up, so that they are on their way while other work runs.
//!
//! A load takes the work on its address along. It stops at the load before it, so that loads keep
//! their order, at anything that it must stay behind, and where its result would push the pressure
//! over the limit.

use smallvec::{SmallVec, smallvec};

use super::pressure::{Access, ValueStates, is_alias, is_barrier};
use crate::native::lir::{Function, Op, Segment, Value};

/// How many nodes a load may move up by.
const WINDOW: usize = 64;
/// How many values the work on its address may use.
const MOST_NEEDED: usize = 24;

/// Loads of one kind come back in order, so one gains nothing by overtaking another.
#[derive(PartialEq)]
enum LoadKind {
    Scalar,
    Vector(Segment),
}

fn load_kind(function: &Function, states: &ValueStates, value: Value) -> Option<LoadKind> {
    let op = function[value].op;
    let memory = op
        .memory()
        .filter(|_| matches!(op, Op::Load(_)) || !op.has_effect())?;
    Some(match memory.segment {
        _ if states[value].vgprs == 0 => LoadKind::Scalar,
        Segment::Constant => LoadKind::Vector(Segment::Global),
        segment => LoadKind::Vector(segment),
    })
}

/// `total_uses` has the states from before any use was counted as done.
pub(super) fn hoist_loads(
    function: &mut Function,
    states: &mut ValueStates,
    total_uses: &ValueStates,
    limit: i32,
) {
    for block in function.blocks.keys() {
        let mut body = std::mem::take(&mut function[block].body);
        for index in 1..body.len() {
            let op = function[body[index]].op;
            if op.memory().is_some() && !op.has_effect() {
                hoist(
                    function,
                    states,
                    total_uses,
                    &mut body[index.saturating_sub(WINDOW)..=index],
                    limit,
                );
            }
        }
        function[block].body = body;
    }
}

/// Moves the load that ends `nodes`.
fn hoist(
    function: &Function,
    states: &mut ValueStates,
    total_uses: &ValueStates,
    nodes: &mut [Value],
    limit: i32,
) {
    let load = nodes[nodes.len() - 1];
    let classes = Access::of(function[load].op)
        .expect("a load is an access")
        .classes;
    let kind = load_kind(function, states, load);
    // The VGPRs that a node takes, less those that only it uses.
    let growth = |value: Value| {
        let dying = function[value]
            .arguments
            .iter()
            .filter(|&&used| total_uses[used].uses_left == 1);
        i32::from(states[value].vgprs)
            - dying
                .map(|&used| i32::from(states[used].vgprs))
                .sum::<i32>()
    };

    // Last first: the nodes that move, and those that they pass, with the pressure that these then
    // have.
    let mut moved: SmallVec<[Value; 16]> = smallvec![load];
    let mut passed = SmallVec::<[(Value, i32); WINDOW]>::new();
    let mut needed = SmallVec::<[Value; 16]>::from_slice(&function[load].arguments);
    let mut extra_vgprs = growth(load);
    // How many of `moved` lie below the last node that was passed. The others can stay where they
    // are.
    let mut moved_count = 0;
    for &value in nodes.iter().rev().skip(1) {
        let op = function[value].op;
        let is_needed = needed.contains(&value);
        let conflicts = Access::of(op)
            .is_some_and(|other| is_needed || other.writes && other.classes.intersects(classes));
        if is_barrier(op)
            || conflicts
            || load_kind(function, states, value) == kind
            || needed.len() > MOST_NEEDED
        {
            break;
        } else if is_needed {
            needed.extend_from_slice(&function[value].arguments);
            moved.push(value);
            extra_vgprs += growth(value);
        } else if extra_vgprs > 0 && !is_alias(op) && states[value].pressure + extra_vgprs > limit {
            break;
        } else {
            passed.push((value, states[value].pressure + extra_vgprs));
            moved_count = moved.len();
        }
    }

    let Some(&(_, top_pressure)) = passed.last() else {
        return;
    };
    let top = nodes.len() - passed.len() - moved_count;
    let moved = moved[..moved_count]
        .iter()
        .rev()
        .map(|&value| (value, top_pressure));
    for (place, (value, pressure)) in nodes[top..]
        .iter_mut()
        .zip(moved.chain(passed.into_iter().rev()))
    {
        *place = value;
        states[value].pressure = pressure;
    }
}
