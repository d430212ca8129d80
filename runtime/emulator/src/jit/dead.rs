//! Removes the nodes that have no effect, in one pass from the end.
//!
//! Most writes to a wave's registers are dead: the trace has the value at hand, and overwrites the
//! slot or ends the wave before any exit. But a wave that fails a guard goes on with the same
//! instructions elsewhere, and reads from the slots. So a dead write moves into the guards between
//! it and the last use of its value.

use super::ir::{Node, Program, Slot, Value};
use super::liveness::Live;
use rustc_hash::FxHashMap;

/// What later nodes need of a slot.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    /// The lanes outside this mask.
    OtherLanes(Value),
    All,
}

pub fn remove_dead_nodes(program: &mut Program) {
    let nodes = &mut program.nodes;
    let mut is_used = vec![false; nodes.len()];
    let mut needs: FxHashMap<Slot, Need> = FxHashMap::default();
    // What the exits so far need of the slots that are not in `needs`.
    let mut live = Live::NOTHING;
    // The positions of the guards so far, and how many of them are in later instructions.
    let mut guards = Vec::new();
    let mut later_guards = 0;
    // For a slot that is used, how many guards come after its last use.
    let mut last_uses: FxHashMap<Slot, usize> = FxHashMap::default();
    for position in (0..nodes.len()).rev() {
        let is_live = match nodes[position] {
            Node::StartInstruction => {
                later_guards = guards.len();
                false
            }
            Node::Use(slot) => {
                last_uses.entry(slot).or_insert(later_guards);
                false
            }
            Node::Read(slot) => {
                needs.insert(slot, Need::All);
                is_used[position]
            }
            Node::Write(write) => {
                let leaves = write.mask.map_or(Need::Nothing, Need::OtherLanes);
                let need = needs.entry(write.slot).or_insert(if live.has(write.slot) {
                    Need::All
                } else {
                    Need::Nothing
                });
                let is_needed = *need != Need::Nothing && *need != leaves;
                let last_use = last_uses.remove(&write.slot);
                if is_needed {
                    *need = leaves;
                } else if let Some(last_use) = last_use {
                    for &guard in &guards[last_use..] {
                        if let Node::Guard(_, _, writes) = &mut nodes[guard] {
                            writes.insert(0, write);
                            write.values().for_each(|value| is_used[value.node] = true);
                        }
                    }
                }
                is_needed
            }
            Node::Guard(..) => {
                guards.push(position);
                true
            }
            Node::Leave(_, _, beyond) => {
                needs.retain(|&slot, _| !beyond.has(slot));
                live = live.union(beyond);
                true
            }
            Node::Call(..) => {
                needs.clear();
                live = Live::EVERYTHING;
                true
            }
            Node::Effect(_) => true,
            _ => is_used[position],
        };
        if is_live {
            nodes[position].for_values(|value| is_used[value.node] = true);
        } else {
            nodes[position] = Node::Removed;
        }
    }
}
