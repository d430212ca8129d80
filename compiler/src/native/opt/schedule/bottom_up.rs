//! Orders a region from its end, each time taking the node that makes the fewest registers live.
//!
//! So a load comes right before its first user, and the products of a matrix that share a factor come
//! together.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::pressure::{ValueStates, is_alias};
use super::region::Region;
use crate::native::lir::{Function, Value};

/// A value that holds registers. Its parts count as the value itself.
#[derive(Default)]
struct Held {
    cost: i32,
    is_live: bool,
    /// The nodes that use it, each once.
    users: SmallVec<[u32; 4]>,
}

/// Each node's place in that order.
pub(super) fn ranks(
    region: &Region,
    function: &Function,
    states: &ValueStates,
    nodes: &[Value],
) -> Vec<u32> {
    let whole = |value: Value| match is_alias(function[value].op) {
        true => function[value].arguments[0],
        false => value,
    };
    let mut held = FxHashMap::<Value, Held>::default();
    let mut uses_here = FxHashMap::<Value, u32>::default();
    for (index, &value) in (0..).zip(nodes) {
        for &used in &function[value].arguments {
            *uses_here.entry(used).or_default() += 1;
            let entry = held.entry(whole(used)).or_default();
            entry.cost = states[whole(used)].cost();
            if entry.users.last() != Some(&index) && !is_alias(function[value].op) {
                entry.users.push(index);
            }
        }
    }
    let outlives = |value: &Value| states[*value].uses_left > *uses_here.get(value).unwrap_or(&0);
    for value in nodes
        .iter()
        .chain(uses_here.keys())
        .filter(|value| outlives(value))
    {
        held.entry(whole(*value)).or_default().is_live = true;
    }

    let own_cost = |&value: &Value| match is_alias(function[value].op) {
        true => i32::MAX,
        false => states[value].cost(),
    };
    // By node: the registers that it would free, less those that it would make live.
    let mut gains: Vec<i32> = nodes.iter().map(own_cost).collect();
    for entry in held.values().filter(|entry| !entry.is_live) {
        for &user in &entry.users {
            gains[user as usize] -= entry.cost;
        }
    }

    let mut ranks = vec![u32::MAX; nodes.len()];
    let mut waiting_for: Vec<usize> = (0..nodes.len())
        .map(|index| region.successors_of(index).len())
        .collect();
    // Among equals, the node that was entered last goes first. It may stand here more than once.
    let mut ready = BinaryHeap::new();
    let mut rank = nodes.len() as u32;
    for index in (0..nodes.len()).filter(|&index| waiting_for[index] == 0) {
        ready.push((gains[index], Reverse(rank), index));
    }
    while let Some((_, _, index)) = ready.pop() {
        if ranks[index] != u32::MAX {
            continue;
        }
        rank -= 1;
        ranks[index] = rank;
        let node = &function[nodes[index]];
        for &used in node.arguments.iter().filter(|_| !is_alias(node.op)) {
            let entry = held.entry(whole(used)).or_default();
            if std::mem::replace(&mut entry.is_live, true) || entry.cost == 0 {
                continue;
            }
            for user in entry.users.iter().map(|&user| user as usize) {
                gains[user] += entry.cost;
                if waiting_for[user] == 0 {
                    ready.push((gains[user], Reverse(rank), user));
                }
            }
        }
        for earlier in region.predecessors_of(index) {
            waiting_for[earlier] -= 1;
            if waiting_for[earlier] == 0 {
                ready.push((gains[earlier], Reverse(rank), earlier));
            }
        }
    }
    ranks
}
