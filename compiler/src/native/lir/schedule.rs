//! Orders each block: first so that it needs few registers, then so that loads start early.
//!
//! Lowering takes a vector operation by operation, which keeps every element of every step alive. So two orders are
//! tried, the given one and one that finishes each result before it starts the next, and in both a node that frees as
//! much as it takes runs as soon as it can. Loads then move up into the registers that cost no wave.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Block, Function, Loops, Op, Uniformity, UniformityInfo, Value, Width};

/// How many nodes a load may move up by.
const WINDOW: usize = 64;
/// Left to the allocator, for copies and for the gaps between tuples.
const SLACK: i32 = 3;
/// What a VGPR costs, in SGPRs.
const VECTOR_COST: i32 = 4;

#[derive(Clone, Copy, Default)]
struct State {
    vgprs: u8,
    sgprs: u8,
    uses_left: u32,
    /// Its index in the whole function, counting from 1.
    position: u32,
    /// The positions of its users that are yet to run in this region, xored together, which finds the last of them.
    users: u32,
    /// The VGPRs that are live just after it.
    pressure: i32,
}

impl State {
    fn cost(self) -> i32 {
        VECTOR_COST * i32::from(self.vgprs) + i32::from(self.sgprs)
    }
}

type States = SecondaryMap<Value, State>;

/// Nothing moves across these.
fn is_barrier(op: Op) -> bool {
    op.has_effect() && access_of(op).is_none()
}

/// The kinds of memory that an access may meet a write in, and whether it must stay in order with loads too.
fn access_of(op: Op) -> Option<(u8, bool)> {
    match op {
        Op::Load(memory) | Op::Store(memory) | Op::Atomic(_, memory) | Op::CompareSwap(memory) => {
            Some((if memory.is_ordered { u8::MAX } else { memory.segment.reach() }, op.has_effect()))
        }
        _ => None,
    }
}

/// It only names registers that are there already.
fn is_alias(op: Op) -> bool {
    matches!(op, Op::Extract(_) | Op::Result(_))
}

/// Returns how many more VGPRs could be taken throughout without costing a wave.
pub(crate) fn schedule(function: &mut Function, loops: &Loops, uniformity: &UniformityInfo, budget: u16) -> u8 {
    let (mut states, held_by_loops) = count_uses(function, loops, uniformity);
    let (mut live, mut peak, mut region) = (0, 0, Region::default());
    for block in function.blocks.keys() {
        let mut body = std::mem::take(&mut function[block].body);
        live += function[block].parameters.iter().map(|&value| i32::from(states[value].vgprs)).sum::<i32>();
        for nodes in body.split_inclusive_mut(|&value| is_barrier(function[value].op)) {
            let length = nodes.len() - usize::from(is_barrier(function[nodes[nodes.len() - 1]].op));
            if length > 2 {
                region.reorder(function, &mut states, &mut nodes[..length]);
            }
            for &value in &*nodes {
                live -= release(&mut states, &function[value].arguments);
                live += i32::from(states[value].vgprs);
                states[value].pressure = live;
                peak = if is_alias(function[value].op) { peak } else { peak.max(live) };
                live -= if states[value].uses_left == 0 { states[value].vgprs.into() } else { 0 };
            }
        }
        live -=
            release(&mut states, function[block].terminator.arguments()) + release(&mut states, &held_by_loops[block]);
        function[block].body = body;
    }
    let limit = function.machine.vgprs_at_same_occupancy(peak as u32).min(budget.into()) as i32 - SLACK;
    let counts = count_uses(function, loops, uniformity).0;
    for block in function.blocks.keys() {
        let mut body = std::mem::take(&mut function[block].body);
        for index in 1..body.len() {
            if matches!(function[body[index]].op, Op::Load(memory) if !memory.is_ordered) {
                hoist(function, &mut states, &counts, &mut body[index.saturating_sub(WINDOW)..=index], limit);
            }
        }
        function[block].body = body;
    }
    (limit - states.values().map(|state| state.pressure).max().unwrap_or(0)).clamp(0, u8::MAX.into()) as u8
}

/// The VGPRs that these uses free.
fn release(states: &mut States, used: &[Value]) -> i32 {
    let free = |&value: &Value| {
        states[value].uses_left -= 1;
        if states[value].uses_left == 0 { states[value].vgprs.into() } else { 0 }
    };
    used.iter().map(free).sum()
}

/// What a loop uses from outside it gets one more use, at its latch.
fn count_uses(
    function: &Function,
    loops: &Loops,
    uniformity: &UniformityInfo,
) -> (States, SecondaryMap<Block, Vec<Value>>) {
    let (mut states, mut held) = (States::new(), SecondaryMap::<Block, Vec<Value>>::new());
    states.resize(function.nodes.len());
    let (mut starts, mut position) = (SecondaryMap::<Block, u32>::new(), 1);
    for (block, data) in &function.blocks {
        starts[block] = position;
        for &value in data.parameters.iter().chain(&data.body) {
            let state = &mut states[value];
            match (function[value].width, uniformity.levels[value]) {
                (Width::BOOL, _) => state.sgprs = function.machine.mask_words(),
                (width, Uniformity::Scalar) => state.sgprs = width.0,
                (width, _) => state.vgprs = width.0,
            }
            (state.position, position) = (position, position + 1);
        }
        let header = loops.around(block).next();
        for &used in data.body.iter().flat_map(|&value| &function[value].arguments).chain(data.terminator.arguments()) {
            states[used].uses_left += 1;
            if let Some(header) = header.filter(|&header| (1..starts[header]).contains(&states[used].position)) {
                states[used].uses_left += 1;
                held[loops.latch(header)].push(used);
            }
        }
    }
    (states, held)
}

/// The nodes between two barriers, by their index there. The buffers serve one region after another.
#[derive(Default)]
struct Region {
    edges: Vec<(u32, u32)>,
    /// Each node's range in `successors` ends where the next one's starts.
    starts: Vec<u32>,
    successors: Vec<u32>,
    predecessors: Vec<u32>,
    depths: Vec<u32>,
    waiting_for: Vec<u32>,
    ready: BinaryHeap<Reverse<(u32, u32)>>,
}

const DONE: u32 = u32::MAX;

impl Region {
    fn reorder(&mut self, function: &Function, states: &mut States, nodes: &mut [Value]) {
        self.connect(function, states, nodes);
        let ranks = self.ranks_by_result(function, states, nodes);
        let given = self.simulate(function, states, nodes, |index| index);
        let by_result = self.simulate(function, states, nodes, |index| ranks[index as usize]);
        nodes.copy_from_slice(&if by_result.0 < given.0 { by_result.1 } else { given.1 });
    }

    fn connect(&mut self, function: &Function, states: &States, nodes: &[Value]) {
        let (first, mut writers, mut readers) = (states[nodes[0]].position, [None; 3], [const { Vec::new() }; 3]);
        self.edges.clear();
        self.depths.clear();
        for (index, node) in (0..).zip(nodes.iter().map(|&value| &function[value])) {
            let sources = node.arguments.iter().filter_map(|&used| states[used].position.checked_sub(first));
            self.depths.push(sources.clone().map(|source| self.depths[source as usize] + 1).max().unwrap_or(0));
            self.edges.extend(sources.map(|source| (source, index)));
            let Some((reach, writes)) = access_of(node.op) else { continue };
            for kind in (0..3).filter(|kind| reach >> kind & 1 == 1) {
                self.edges.extend(writers[kind].map(|writer| (writer, index)));
                if writes {
                    self.edges.extend(readers[kind].drain(..).map(|reader| (reader, index)));
                    writers[kind] = Some(index);
                } else {
                    readers[kind].push(index);
                }
            }
        }
        for (list, length) in [(&mut self.starts, nodes.len() + 1), (&mut self.predecessors, nodes.len())] {
            list.clear();
            list.resize(length, 0);
        }
        for &(from, to) in &self.edges {
            self.starts[from as usize] += 1;
            self.predecessors[to as usize] += 1;
        }
        (1..self.starts.len()).for_each(|index| self.starts[index] += self.starts[index - 1]);
        self.successors.resize(self.edges.len(), 0);
        for &(from, to) in &self.edges {
            self.starts[from as usize] -= 1;
            self.successors[self.starts[from as usize] as usize] = to;
        }
    }

    fn successors_of(&self, index: usize) -> std::ops::Range<usize> {
        self.starts[index] as usize..self.starts[index + 1] as usize
    }

    /// Each node's place when every result is finished in turn, its deepest argument first.
    fn ranks_by_result(&self, function: &Function, states: &States, nodes: &[Value]) -> Vec<u32> {
        const ENTERED: u32 = u32::MAX - 1;
        let (first, mut ranks, mut count) = (states[nodes[0]].position, vec![DONE; nodes.len()], 0);
        let is_result = |&index: &usize| {
            let mut users =
                self.successors[self.successors_of(index)].iter().map(|&user| &function[nodes[user as usize]]);
            function[nodes[index]].op.has_effect() || !users.any(|user| user.arguments.contains(&nodes[index]))
        };
        let mut stack: Vec<usize> = (0..nodes.len()).rev().filter(is_result).collect();
        while let Some(&index) = stack.last() {
            if ranks[index] == DONE {
                let start = stack.len();
                let sources = function[nodes[index]].arguments.iter().rev();
                let sources = sources.filter_map(|&used| Some(states[used].position.checked_sub(first)? as usize));
                stack.extend(sources.filter(|&source| ranks[source] == DONE));
                stack[start..].sort_by_key(|&source| self.depths[source]);
                ranks[index] = ENTERED;
            } else if stack.pop().is_some() && ranks[index] == ENTERED {
                (ranks[index], count) = (count, count + 1);
            }
        }
        ranks
    }

    /// The order that `rank` leads to, after its highest cost.
    fn simulate(
        &mut self,
        function: &Function,
        states: &mut States,
        nodes: &[Value],
        rank: impl Fn(u32) -> u32,
    ) -> (i32, Vec<Value>) {
        let (first, mut order) = (states[nodes[0]].position, Vec::with_capacity(nodes.len()));
        for (position, &value) in (first..).zip(nodes) {
            function[value].arguments.iter().for_each(|&used| states[used].users ^= position);
        }
        let is_free = |states: &States, index: u32| {
            let value = nodes[index as usize];
            let dying = function[value].arguments.iter().map(|&used| states[used]).filter(|used| used.uses_left == 1);
            is_alias(function[value].op) || dying.map(State::cost).sum::<i32>() >= states[value].cost().max(1)
        };
        self.waiting_for.clone_from(&self.predecessors);
        let sources = (0..nodes.len() as u32).filter(|&index| self.predecessors[index as usize] == 0);
        let mut urgent: Vec<u32> = sources.clone().rev().filter(|&index| is_free(states, index)).collect();
        self.ready.extend(sources.map(|index| Reverse((rank(index), index))));

        let (mut live, mut peak) = (0, 0);
        while let Some(index) = urgent.pop().or_else(|| Some(self.ready.pop()?.0.1)) {
            if std::mem::replace(&mut self.waiting_for[index as usize], DONE) == DONE {
                continue;
            }
            let value = nodes[index as usize];
            order.push(value);
            live += states[value].cost();
            for &used in &function[value].arguments {
                let state = &mut states[used];
                (state.uses_left, state.users) = (state.uses_left - 1, state.users ^ (first + index));
                live -= if state.uses_left == 0 { state.cost() } else { 0 };
            }
            peak = if is_alias(function[value].op) { peak } else { peak.max(live) };
            for used in function[value].arguments.iter().map(|&used| states[used]).filter(|used| used.uses_left == 1) {
                let last = used.users.checked_sub(first);
                urgent.extend(last.filter(|&last| self.waiting_for[last as usize] == 0 && is_free(states, last)));
            }
            let (start, mut aliases) = (self.successors_of(index as usize), SmallVec::<[u32; 8]>::new());
            for &next in &self.successors[start] {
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
        nodes.iter().flat_map(|&value| &function[value].arguments).for_each(|&used| states[used].uses_left += 1);
        (peak, order)
    }
}

/// Moves the load that ends `nodes` up, with the work on its address, as far as the load before it.
fn hoist(function: &Function, states: &mut States, counts: &States, nodes: &mut [Value], limit: i32) {
    let load = nodes[nodes.len() - 1];
    let kind = |value: Value| match function[value].op {
        Op::Load(memory) => Some((states[value].vgprs > 0).then_some(memory.segment.reach() | 1)),
        _ => None,
    };
    let reach = access_of(function[load].op).map_or(0, |(reach, _)| reach);
    let only_here = |value: &Value| if counts[*value].uses_left == 1 { i32::from(states[*value].vgprs) } else { 0 };
    let growth =
        |value: Value| i32::from(states[value].vgprs) - function[value].arguments.iter().map(only_here).sum::<i32>();
    let mut needed = SmallVec::<[Value; 16]>::from_slice(&function[load].arguments);
    // Each node that it passes, with the registers that are then taken while that runs.
    let (mut extra, mut passed, mut top) = (growth(load), SmallVec::<[(Value, i32); WINDOW]>::new(), None);
    let mut moved = SmallVec::<[Value; 16]>::from_slice(&[load]);
    for (index, &value) in nodes.iter().enumerate().rev().skip(1) {
        let (op, is_needed) = (function[value].op, needed.contains(&value));
        let conflicts = access_of(op).is_some_and(|(other, writes)| writes && other & reach != 0 || is_needed);
        if is_barrier(op) || conflicts || kind(value) == kind(load) || needed.len() > 24 {
            break;
        } else if is_needed {
            needed.extend_from_slice(&function[value].arguments);
            moved.push(value);
            extra += growth(value);
        } else if extra > 0 && !is_alias(op) && states[value].pressure + extra > limit {
            break;
        } else {
            passed.push((value, states[value].pressure + extra));
            top = Some((index, moved.len()));
        }
    }
    let (Some((top, count)), Some(&(_, pressure))) = (top, passed.last()) else { return };
    let reordered = moved[..count].iter().rev().map(|&value| (value, pressure)).chain(passed.into_iter().rev());
    for (place, (value, pressure)) in nodes[top..].iter_mut().zip(reordered) {
        (*place, states[value].pressure) = (value, pressure);
    }
}
