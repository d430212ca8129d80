//! List scheduling: of the nodes that can start now, the one with the longest way to the end does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wavekit_isa::Pipe;

use super::ReadyTimes;
use super::graph::Graph;
use super::pressure::Pressure;
use crate::native::mir::{Block, EdgeKind, Function, RegClass};

/// A node overtakes no more than this many, which keeps the time linear.
const WINDOW: u32 = 512;

/// Nodes, each with the number that it waits for. The lowest comes first.
type Queue = BinaryHeap<Reverse<(u32, u32)>>;

#[derive(Default)]
pub(super) struct ListScheduler {
    pub ready_times: ReadyTimes,
    pub now: u32,
    /// When each is free.
    pipes: [u32; Pipe::COUNT],
    /// Until a time.
    stalled: Queue,
    /// Until a node and all before it have run.
    crowded_out: Queue,
    /// With their heights.
    available: BinaryHeap<(u32, Reverse<u32>)>,
    /// By node.
    starts: Vec<u32>,
    /// Each instruction's index in its region, in their new order.
    pub order: Vec<usize>,
    /// Some node had to wait for registers.
    pub is_crowded: bool,
}

impl ListScheduler {
    pub fn run(&mut self, graph: &mut Graph, pressure: &mut Pressure) {
        let count = graph.nodes.len() as u32;
        let nodes = (0..).zip(&graph.nodes);
        let roots = nodes.filter(|(_, node)| node.waiting_for == 0);
        self.stalled
            .extend(roots.map(|(number, node)| Reverse((node.earliest, number))));
        self.starts.resize(graph.nodes.len(), 0);
        let mut first = 0;
        while first < count {
            let number = self.choose(graph, pressure, first);
            pressure.run(first, number);
            self.start(graph, number);
            while first < count && pressure.has_run(first) {
                first += 1;
            }
        }
        for &(vreg, node, latency) in &graph.results {
            self.ready_times[vreg] = self.starts[node as usize] + latency;
        }
    }

    /// `first` is the first node that is yet to run. There is always room for that one.
    fn choose(&mut self, graph: &Graph, pressure: &Pressure, first: u32) -> u32 {
        let entry = |number: u32| (graph.nodes[number as usize].height, Reverse(number));
        while let Some(number) = pop_below(&mut self.crowded_out, first) {
            self.available.push(entry(number));
        }
        loop {
            while let Some(number) = pop_below(&mut self.stalled, self.now + 1) {
                self.available.push(entry(number));
            }
            let Some((_, Reverse(number))) = self.available.pop() else {
                let Reverse((time, _)) = self.stalled.peek().expect("the first node can run");
                self.now = *time;
                continue;
            };
            let pipe = graph.nodes[number as usize].pipe;
            let pipe_is_free = pipe.map_or(0, |(pipe, _)| self.pipes[pipe as usize]);
            if number > first + WINDOW {
                self.crowded_out.push(Reverse((number - WINDOW, number)));
            } else if let Some(obstacle) = pressure.obstacle(first, number) {
                self.is_crowded = true;
                self.crowded_out.push(Reverse((obstacle, number)));
            } else if pipe_is_free > self.now {
                self.stalled.push(Reverse((pipe_is_free, number)));
            } else {
                return number;
            }
        }
    }

    fn start(&mut self, graph: &mut Graph, number: u32) {
        graph.start(number, self.now, |number, node| {
            self.stalled.push(Reverse((node.earliest, number)))
        });
        let node = &graph.nodes[number as usize];
        self.order.extend(node.instructions.clone());
        self.starts[number as usize] = self.now;
        if let Some((pipe, busy)) = node.pipe {
            self.pipes[pipe as usize] = self.now + busy;
        }
        self.now += node.issue;
    }

    /// A load may still be on its way when its result has become the next block's parameter.
    pub fn leave(&mut self, function: &Function, block: Block) {
        let data = &function.blocks[block];
        let [next] = data.successors[EdgeKind::Lane][..] else {
            return;
        };
        let parameters = &function.blocks[next].parameters[RegClass::Vector];
        for (argument, parameter) in data.arguments[RegClass::Vector].iter().zip(parameters) {
            if let Some(slice) = argument.slice() {
                let ready = self.ready_times[slice.vreg].max(self.ready_times[parameter.vreg]);
                self.ready_times[parameter.vreg] = ready;
            }
        }
    }
}

fn pop_below(queue: &mut Queue, end: u32) -> Option<u32> {
    let &Reverse((key, number)) = queue.peek()?;
    (key < end).then(|| {
        queue.pop();
        number
    })
}
