//! List scheduling for low register pressure, on the nodes between two barriers.
//!
//! A node is ready once all that it depends on has run. A ready node that frees as many registers
//! as it takes runs at once. Otherwise the one with the lowest rank does. The given order is the first
//! ranking. If that needs many registers, two more are tried, and the one with the lowest peak wins.
//!
//! Nodes are named here by their index in the region.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use smallvec::SmallVec;

use super::pressure::{ValueState, ValueStates, is_alias};
use crate::native::lir::{Function, MemoryEffect, MemoryOrder, Value};

/// The buffers serve one region after another.
#[derive(Default)]
pub(super) struct Region {
    /// Pairs of a node and one that must come after it.
    edges: Vec<(u32, u32)>,
    /// By node, and one more: where the edges to it start.
    edge_starts: Vec<usize>,
    memory: MemoryOrder,
    /// The second nodes of the edges, sorted by the first. See `successors_of`.
    successors: Vec<u32>,
    successor_starts: Vec<u32>,
    predecessor_counts: Vec<u32>,
    /// The length of the longest chain of arguments that leads to each node.
    depths: Vec<u32>,
    /// How many of each node's predecessors are yet to run, or `HAS_RUN`.
    waiting_for: Vec<u32>,
    /// Ranks and nodes.
    ready: BinaryHeap<Reverse<(u32, u32)>>,
}

const HAS_RUN: u32 = u32::MAX;

struct Schedule {
    order: Vec<Value>,
    /// The highest cost of the live registers, from 0 at the region's start.
    peak: i32,
}

/// The indices of the nodes in the region that `value` uses.
fn sources(
    function: &Function,
    states: &ValueStates,
    nodes: &[Value],
    value: Value,
) -> impl DoubleEndedIterator<Item = u32> + Clone {
    let first = states[nodes[0]].position;
    function[value]
        .arguments
        .iter()
        .filter_map(move |&used| states[used].position.checked_sub(first))
}

impl Region {
    /// A peak of up to `enough` costs no wave.
    pub fn reorder(
        &mut self,
        function: &Function,
        states: &mut ValueStates,
        nodes: &mut [Value],
        enough: i32,
    ) {
        self.find_edges(function, states, nodes);
        self.index_edges(nodes.len());
        let mut best = self.schedule(function, states, nodes, |index| index);
        for ranking in [Self::ranks_by_result, super::bottom_up::ranks] {
            if best.peak <= enough {
                break;
            }
            let ranks = ranking(self, function, states, nodes);
            let other = self.schedule(function, states, nodes, |index| ranks[index as usize]);
            if other.peak < best.peak {
                best = other;
            }
        }
        nodes.copy_from_slice(&best.order);
    }

    /// Fills `edges` and `depths`.
    fn find_edges(&mut self, function: &Function, states: &ValueStates, nodes: &[Value]) {
        self.memory.clear();
        self.edges.clear();
        self.edge_starts.clear();
        self.depths.clear();
        for (index, &value) in (0..).zip(nodes) {
            self.edge_starts.push(self.edges.len());
            let sources = sources(function, states, nodes, value);
            self.depths.push(
                sources
                    .clone()
                    .map(|source| self.depths[source as usize] + 1)
                    .max()
                    .unwrap_or(0),
            );
            self.edges.extend(sources.map(|source| (source, index)));
            if let Some(effect) = MemoryEffect::of(&function[value]) {
                let follows = |earlier| self.edges.push((earlier, index));
                self.memory.add(index, effect, follows);
            }
        }
        self.edge_starts.push(self.edges.len());
    }

    /// Fills `successors` by a counting sort, and `predecessor_counts`.
    fn index_edges(&mut self, node_count: usize) {
        self.successor_starts.clear();
        self.successor_starts.resize(node_count + 1, 0);
        self.predecessor_counts.clear();
        self.predecessor_counts.resize(node_count, 0);
        for &(from, to) in &self.edges {
            self.successor_starts[from as usize] += 1;
            self.predecessor_counts[to as usize] += 1;
        }
        // Each range is filled from its end.
        for index in 1..=node_count {
            self.successor_starts[index] += self.successor_starts[index - 1];
        }
        self.successors.resize(self.edges.len(), 0);
        for &(from, to) in &self.edges {
            self.successor_starts[from as usize] -= 1;
            self.successors[self.successor_starts[from as usize] as usize] = to;
        }
    }

    pub fn predecessors_of(&self, index: usize) -> impl DoubleEndedIterator<Item = usize> {
        let edges = &self.edges[self.edge_starts[index]..self.edge_starts[index + 1]];
        edges.iter().map(|&(from, _)| from as usize)
    }

    /// A node's range in `successors`.
    pub fn successors_of(&self, index: usize) -> Range<usize> {
        self.successor_starts[index] as usize..self.successor_starts[index + 1] as usize
    }

    /// Each node's place in a postorder from the region's results, which takes the deepest
    /// predecessor first.
    fn ranks_by_result(&self, function: &Function, _: &ValueStates, nodes: &[Value]) -> Vec<u32> {
        const UNSEEN: u32 = u32::MAX;
        const ENTERED: u32 = u32::MAX - 1;
        let is_result = |&index: &usize| {
            let mut successors = self.successors[self.successors_of(index)].iter();
            let is_user = |&next: &u32| {
                function[nodes[next as usize]]
                    .arguments
                    .contains(&nodes[index])
            };
            function[nodes[index]].op.has_effect() || !successors.any(is_user)
        };
        let mut ranks = vec![UNSEEN; nodes.len()];
        let mut next_rank = 0;
        let mut stack: Vec<usize> = (0..nodes.len()).rev().filter(is_result).collect();
        while let Some(&index) = stack.last() {
            if ranks[index] == UNSEEN {
                let start = stack.len();
                let sources = self.predecessors_of(index).rev();
                stack.extend(sources.filter(|&source| ranks[source] == UNSEEN));
                stack[start..].sort_by_key(|&source| self.depths[source]);
                ranks[index] = ENTERED;
                continue;
            }
            stack.pop();
            if ranks[index] == ENTERED {
                ranks[index] = next_rank;
                next_rank += 1;
            }
        }
        ranks
    }

    /// The order that `rank` leads to. It leaves `states` as it found them.
    fn schedule(
        &mut self,
        function: &Function,
        states: &mut ValueStates,
        nodes: &[Value],
        rank: impl Fn(u32) -> u32,
    ) -> Schedule {
        let first = states[nodes[0]].position;
        for (position, &value) in (first..).zip(nodes) {
            function[value]
                .arguments
                .iter()
                .for_each(|&used| states[used].pending_users ^= position);
        }
        let is_free = |states: &ValueStates, index: u32| {
            frees_what_it_takes(function, states, nodes[index as usize])
        };
        self.waiting_for.clone_from(&self.predecessor_counts);
        let roots =
            (0..nodes.len() as u32).filter(|&index| self.predecessor_counts[index as usize] == 0);
        // Ready nodes that go before all of `ready`, last first. A node may stand in both.
        let mut urgent: Vec<u32> = roots
            .clone()
            .rev()
            .filter(|&index| is_free(states, index))
            .collect();
        self.ready
            .extend(roots.map(|index| Reverse((rank(index), index))));

        let mut schedule = Schedule {
            order: Vec::with_capacity(nodes.len()),
            peak: 0,
        };
        let mut live = 0;
        while let Some(index) = urgent
            .pop()
            .or_else(|| self.ready.pop().map(|Reverse((_, index))| index))
        {
            if std::mem::replace(&mut self.waiting_for[index as usize], HAS_RUN) == HAS_RUN {
                continue;
            }
            let value = nodes[index as usize];
            let node = &function[value];
            schedule.order.push(value);
            live += states[value].cost();
            for &used in &node.arguments {
                let state = &mut states[used];
                state.uses_left -= 1;
                state.pending_users ^= first + index;
                if state.uses_left == 0 {
                    live -= state.cost();
                }
            }
            if !is_alias(node.op) {
                schedule.peak = schedule.peak.max(live);
            }

            // The last user of an argument now frees it, which may make that user urgent.
            for &used in node
                .arguments
                .iter()
                .filter(|&&used| states[used].uses_left == 1)
            {
                if let Some(last_user) = states[used].pending_users.checked_sub(first)
                    && self.waiting_for[last_user as usize] == 0
                    && is_free(states, last_user)
                {
                    urgent.push(last_user);
                }
            }
            let mut aliases = SmallVec::<[u32; 8]>::new();
            let successors = self.successors_of(index as usize);
            for &next in &self.successors[successors] {
                self.waiting_for[next as usize] -= 1;
                match self.waiting_for[next as usize] {
                    0 if is_alias(function[nodes[next as usize]].op) => aliases.push(next),
                    0 if is_free(states, next) => urgent.push(next),
                    0 => self.ready.push(Reverse((rank(next), next))),
                    _ => {}
                }
            }
            urgent.extend(aliases);
        }
        for &used in nodes.iter().flat_map(|&value| &function[value].arguments) {
            states[used].uses_left += 1;
        }
        schedule
    }
}

fn frees_what_it_takes(function: &Function, states: &ValueStates, value: Value) -> bool {
    let dying = function[value]
        .arguments
        .iter()
        .map(|&used| states[used])
        .filter(|used| used.uses_left == 1);
    is_alias(function[value].op)
        || dying.map(ValueState::cost).sum::<i32>() >= states[value].cost().max(1)
}
