//! What must come before what in one region, and by how many cycles.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use wavekit_isa::{
    Flags, Form, Format, Hazard, Inst, Opcode, Operand, Pipe, Type, Unit, WaitCount,
};

use super::ReadyTimes;
use crate::native::lir::{Marker, MemoryEffect, MemoryOrder, ScheduleHint};
use crate::native::machine::Machine;
use crate::native::mir::{Constraint, Function, Instruction, Kind, VReg};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Only its operands hold it in place.
    Free,
    Memory(MemoryEffect),
    /// Nothing moves across it.
    Boundary,
}

pub(super) fn role_of(instruction: &Instruction) -> Role {
    let inst = match &instruction.kind {
        Kind::Machine(inst) => inst,
        Kind::Collect(_) | Kind::Split | Kind::Address { .. } => return Role::Free,
        Kind::Marker(Marker::Hint(hint)) if *hint != ScheduleHint::Barrier => return Role::Free,
        _ => return Role::Boundary,
    };
    match instruction.memory {
        // It sets EXEC, M0 or the stack pointer.
        _ if inst.dst[0] != Operand::Off => Role::Boundary,
        Some(effect) => Role::Memory(effect),
        None if !instruction.has_effect => Role::Free,
        None => Role::Boundary,
    }
}

/// One instruction, or those from a write of SCC to its last reader.
pub(super) struct Node {
    pub instructions: Range<usize>,
    /// Until the next one can start.
    pub issue: u32,
    /// The pipe that it keeps busy, and for how long.
    pub pipe: Option<(Pipe, u32)>,
    /// When its sources are ready, as far as their nodes have run.
    pub earliest: u32,
    /// The cycles on the longest way from its start to the region's end.
    pub height: u32,
    /// How many of the edges to it come from nodes that are yet to run.
    pub waiting_for: u32,
    last_edge: Option<u32>,
}

struct Edge {
    to: u32,
    cycles: u32,
    /// The one before it from the same node.
    previous: Option<u32>,
}

/// Nodes are numbered in the given order, so every edge leads to a higher number.
#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The region's results, each with its node and latency.
    pub results: Vec<(VReg, u32, u32)>,
    /// An index into `results`.
    definitions: SecondaryMap<VReg, Option<u32>>,
    memory: MemoryOrder,
}

impl Graph {
    pub fn build(&mut self, function: &Function, instructions: &[Instruction], times: &ReadyTimes) {
        for (vreg, ..) in self.results.drain(..) {
            self.definitions[vreg] = None;
        }
        self.edges.clear();
        self.memory.clear();
        self.group(instructions);
        for number in 0..self.nodes.len() as u32 {
            for index in self.nodes[number as usize].instructions.clone() {
                self.add(function.machine, number, &instructions[index], times);
            }
        }
        for number in (0..self.nodes.len()).rev() {
            let through = |(to, cycles): (u32, u32)| cycles + self.nodes[to as usize].height;
            let longest = self.successors(number as u32).map(through).max();
            let node = &mut self.nodes[number];
            node.height = node.height.max(longest.unwrap_or(0));
        }
    }

    /// The nodes that must follow one, each with the cycles from start to start.
    pub fn successors(&self, node: u32) -> impl Iterator<Item = (u32, u32)> {
        let at = |index: Option<u32>| Some(&self.edges[index? as usize]);
        let last = at(self.nodes[node as usize].last_edge);
        std::iter::successors(last, move |edge| at(edge.previous))
            .map(|edge| (edge.to, edge.cycles))
    }

    /// Notes that `node` starts at `time`, and calls `release` for each that now waits for no other.
    pub fn start(&mut self, node: u32, time: u32, mut release: impl FnMut(u32, &Node)) {
        let mut next = self.nodes[node as usize].last_edge;
        while let Some(index) = next {
            let edge = &self.edges[index as usize];
            let later = &mut self.nodes[edge.to as usize];
            later.earliest = later.earliest.max(time + edge.cycles);
            later.waiting_for -= 1;
            if later.waiting_for == 0 {
                release(edge.to, later);
            }
            next = edge.previous;
        }
    }

    /// Makes the nodes, without edges.
    fn group(&mut self, instructions: &[Instruction]) {
        self.nodes.clear();
        let mut scc_writer = 0;
        for (index, instruction) in instructions.iter().enumerate() {
            let flags = instruction.flags();
            let mut start = index;
            if flags.contains(Flags::READS_SCC) {
                while let Some(node) = self.nodes.pop_if(|node| node.instructions.end > scc_writer)
                {
                    start = node.instructions.start;
                }
            }
            if flags.contains(Flags::WRITES_SCC) {
                scc_writer = index;
            }
            self.nodes.push(Node {
                instructions: start..index + 1,
                issue: 0,
                pipe: None,
                earliest: 0,
                height: 0,
                waiting_for: 0,
                last_edge: None,
            });
        }
    }

    fn add(
        &mut self,
        machine: Machine,
        number: u32,
        instruction: &Instruction,
        times: &ReadyTimes,
    ) {
        let cost = Cost::of(machine, instruction);
        for used in &instruction.uses {
            let vreg = used.slice.vreg;
            if let Some(result) = self.definitions[vreg] {
                let (_, from, latency) = self.results[result as usize];
                connect(
                    &mut self.nodes,
                    &mut self.edges,
                    from,
                    number,
                    latency + cost.lead,
                );
            } else {
                let node = &mut self.nodes[number as usize];
                node.earliest = node.earliest.max(times[vreg]);
            }
        }
        if let Role::Memory(effect) = role_of(instruction) {
            let waits = waits_for_vector_memory(machine, instruction);
            self.memory.add(number, effect, |from| {
                // So far a node's height is its own latency.
                let cycles = if waits {
                    self.nodes[from as usize].height
                } else {
                    0
                };
                connect(&mut self.nodes, &mut self.edges, from, number, cycles)
            });
        }
        let node = &mut self.nodes[number as usize];
        for (def, latency) in instruction.defs.iter().zip(cost.latencies()) {
            self.definitions[def.vreg] = Some(self.results.len() as u32);
            self.results.push((def.vreg, number, node.issue + latency));
        }
        node.height = node.height.max(node.issue + cost.latency);
        node.issue += cost.issue;
        node.pipe = node.pipe.or(cost.pipe);
    }
}

fn waits_for_vector_memory(machine: Machine, instruction: &Instruction) -> bool {
    let count = |inst: Inst| WaitCount::from_simm16(machine.generation(), inst.simm16);
    matches!(instruction.kind, Kind::Machine(inst) if inst.opcode == Opcode::s_waitcnt && count(inst).vm == 0)
}

fn connect(nodes: &mut [Node], edges: &mut Vec<Edge>, from: u32, to: u32, cycles: u32) {
    if from != to {
        let previous = nodes[from as usize].last_edge.replace(edges.len() as u32);
        nodes[to as usize].waiting_for += 1;
        edges.push(Edge {
            to,
            cycles,
            previous,
        });
    }
}

/// An instruction's [`Timing`](wavekit_isa::Timing), with the nops that hazards would add.
#[derive(Default)]
struct Cost {
    issue: u32,
    /// How long before its start its sources must be ready.
    lead: u32,
    latency: u32,
    second_latency: u32,
    pipe: Option<(Pipe, u32)>,
}

impl Cost {
    fn of(machine: Machine, instruction: &Instruction) -> Cost {
        let inst = match &instruction.kind {
            Kind::Machine(inst) => inst,
            Kind::Collect(constants) => {
                let copied = instruction.uses.iter();
                let copied = copied.filter(|used| used.constraint == Constraint::Any);
                let moves = constants.len() + copied.count();
                return Cost::of_moves(machine, moves as u32);
            }
            Kind::Address { .. } => return Cost::of_moves(machine, 3),
            _ => return Cost::default(),
        };
        let info = machine.info(inst.opcode);
        let timing = machine.dialect().timing(inst);
        let is_vector = info.unit() == Unit::VectorAlu;
        let nops_after = |ty: Option<&Type>| match ty {
            _ if info.format == Format::Mfma => u32::from(timing.latency) + 3,
            Some(Type::Mask | Type::Scalar32)
                if is_vector && machine.has_hazard(Hazard::ValuSgprToValu) =>
            {
                2
            }
            _ if info.has(Flags::TRANSCENDENTAL) => 1,
            _ if info.format == Format::Vop3p && machine.has_hazard(Hazard::PartialWriteToValu) => {
                1
            }
            _ => 0,
        };
        let at_least = |latency: u16, ty| u32::from(latency).max(1 + nops_after(ty));
        let is_late =
            matches!(inst.form, Form::Dpp(_)) && machine.has_hazard(Hazard::ValuVgprToDpp);
        Cost {
            issue: timing.issue.into(),
            lead: if is_late { 2 } else { 0 },
            latency: at_least(timing.latency, info.results().first()),
            second_latency: at_least(timing.second_latency, info.results().get(1)),
            pipe: timing.pipe.map(|pipe| (pipe, timing.busy.into())),
        }
    }

    fn of_moves(machine: Machine, count: u32) -> Cost {
        let one = Inst::new(Opcode::v_mov_b32, &[], &[]);
        let latency = match count {
            0 => 0,
            _ => count - 1 + u32::from(machine.dialect().timing(&one).latency),
        };
        Cost {
            issue: count,
            latency,
            second_latency: latency,
            ..Cost::default()
        }
    }

    /// For each result.
    fn latencies(&self) -> impl Iterator<Item = u32> {
        std::iter::once(self.latency).chain(std::iter::repeat(self.second_latency))
    }
}
