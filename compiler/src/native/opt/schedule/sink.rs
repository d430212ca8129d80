//! Moves work down to the region that needs it, so that its result holds no register on the way.
//!
//! A matrix product often works out where its results go before its loop, and stores them after it.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;

use super::pressure::{ValueStates, is_alias, is_barrier};
use crate::native::analysis::Loops;
use crate::native::lir::{Block, Function, Marker, Op, ScheduleHint, Value};

/// A node may keep slightly more than it frees, since its arguments can often follow it.
const TOLERANCE: f32 = 1.25;

/// A region: a block, and the index there of the node after a barrier, or 0.
type Place = (Block, usize);

/// The first and the last region that use a value.
#[derive(Clone, Copy)]
struct Users {
    first: Place,
    last: Place,
}

type UserMap = SecondaryMap<Value, Option<Users>>;

fn note_uses(users: &mut UserMap, used: &[Value], place: Place) {
    for &value in used {
        let known = users[value].get_or_insert(Users {
            first: place,
            last: place,
        });
        known.first = known.first.min(place);
        known.last = known.last.max(place);
    }
}

/// It goes backwards, so that a node's users have moved before it is looked at.
pub(super) fn sink(function: &mut Function, loops: &Loops, states: &ValueStates) {
    let mut nodes = function.blocks.values().flat_map(|data| &data.body);
    if nodes.any(|&value| function[value].op == Op::Marker(Marker::Hint(ScheduleHint::Barrier))) {
        return;
    }
    let mut users = UserMap::with_capacity(function.nodes.len());
    // By block, last first: what comes to it, each with the index of its region.
    let mut arrivals = SecondaryMap::<Block, Vec<(usize, Value)>>::new();
    let mut has_moved = SecondaryMap::<Value, bool>::new();
    for (block, data) in function.blocks.iter().rev() {
        let start_before = |end: usize| {
            let is_end = |&value: &Value| is_barrier(function[value].op);
            data.body[..end]
                .iter()
                .rposition(is_end)
                .map_or(0, |index| index + 1)
        };
        let mut here = (block, start_before(data.body.len()));
        note_uses(&mut users, data.terminator.arguments(), here);
        for (index, &value) in data.body.iter().enumerate().rev() {
            if index < here.1 {
                here.1 = start_before(index);
            }
            let to = users[value]
                .and_then(|own| destination(loops, here, own))
                .filter(|&to| pays(function, states, &users, value, to));
            note_uses(&mut users, &function[value].arguments, to.unwrap_or(here));
            if let Some((block, start)) = to {
                arrivals[block].push((start, value));
                has_moved[value] = true;
            }
        }
    }
    for (block, data) in function.blocks.iter_mut() {
        let mut arrivals = std::mem::take(&mut arrivals[block]);
        arrivals.sort_by_key(|&(start, _)| Reverse(start));
        for (index, value) in std::mem::take(&mut data.body).into_iter().enumerate() {
            while let Some((_, new)) = arrivals.pop_if(|(start, _)| *start == index) {
                data.body.push(new);
            }
            data.body.extend((!has_moved[value]).then_some(value));
        }
        data.body.extend(arrivals.iter().rev().map(|&(_, new)| new));
    }
}

/// The first region that uses a value, if that comes before all its uses and is in the same loop.
fn destination(loops: &Loops, home: Place, users: Users) -> Option<Place> {
    let (block, _) = users.first;
    let dominates = block == home.0 || block == users.last.0;
    let is_in_loop = loops.around(block).next() == loops.around(home.0).next();
    (users.first != home && dominates && is_in_loop).then_some(users.first)
}

/// Whether the node can move, and its arguments would hold hardly more VGPRs than it does.
fn pays(
    function: &Function,
    states: &ValueStates,
    users: &UserMap,
    value: Value,
    to: Place,
) -> bool {
    let node = &function[value];
    let vgprs = |value: Value| f32::from(states[value].vgprs);
    let arguments = node.arguments.iter().copied();
    let kept_longer = arguments.filter(|&used| users[used].is_none_or(|users| users.last < to));
    let can_move = function.is_movable(node.op)
        && !node.op.has_more_results()
        && !is_alias(node.op)
        && !matches!(node.op, Op::Load(_));
    // An argument's other users are likely to follow, so each bears a share.
    let share = |used: Value| vgprs(used) / states[used].uses_left as f32;
    can_move
        && vgprs(value) > 0.0
        && kept_longer.map(share).sum::<f32>() <= TOLERANCE * vgprs(value)
}
