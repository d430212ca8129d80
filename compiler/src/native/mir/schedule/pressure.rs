//! Says whether a node can run ahead of its turn without taking too many registers.
//!
//! It keeps the pressure that each node would meet if the rest of the region ran in the given order.
//! A node that runs now adds its results to all that it overtakes. So the given order always remains
//! as a way to finish within the limits.

use cranelift_entity::SecondaryMap;

use super::graph::Graph;
use crate::native::machine::Machine;
use crate::native::mir::{Block, Function, Instruction, Liveness, RegClass, VReg};

/// What is left to the allocator, for copies and for the gaps between tuples.
const VGPR_SLACK: u32 = 4;
const SGPR_SLACK: u16 = 24;

pub(super) const CLASSES: [RegClass; 2] = [RegClass::Vector, RegClass::Scalar];

/// A count for each of `CLASSES`.
#[derive(Clone, Copy, Default)]
pub(super) struct Words([i16; 2]);

impl Words {
    /// What may be live in a function that has this many VGPRs.
    pub fn within(machine: Machine, vgprs: u32) -> Words {
        let vgprs = vgprs.saturating_sub(VGPR_SLACK + vgprs / 16);
        Words([vgprs as i16, (machine.sgprs() - SGPR_SLACK) as i16])
    }

    pub fn holds(self, class: RegClass, words: u32) -> bool {
        let mut counts = CLASSES.into_iter().zip(self.0);
        counts.any(|(own, count)| own == class && words <= count as u32)
    }

    fn of(function: &Function, vreg: VReg) -> Words {
        let data = function.vregs[vreg];
        Words(CLASSES.map(|class| {
            if class == data.class {
                data.words.into()
            } else {
                0
            }
        }))
    }

    fn add(&mut self, other: Words) {
        self.0 = [0, 1].map(|class| self.0[class].saturating_add(other.0[class]));
    }

    fn negated(self) -> Words {
        Words(self.0.map(|words| -words))
    }
}

/// One node's use of a virtual register.
#[derive(Clone, Copy)]
struct UseLink {
    vreg: VReg,
    node: u32,
    /// The use of the same one before it.
    previous: Option<u32>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    /// The last use by a node that is yet to run.
    last: Option<u32>,
    nodes_left: u32,
    /// What is free after that: nothing, if it outlives the region.
    frees: Words,
}

/// Stands for a node that has run.
const HAS_RUN: i16 = i16::MIN / 2;

#[derive(Default)]
pub(super) struct Pressure {
    limits: Words,
    /// After all that has been surveyed or passed.
    at_end: Words,
    /// After the nodes that have run.
    now: Words,
    /// By class and node: what is live after it.
    profiles: [Vec<i16>; 2],
    /// By node: its results that are used.
    defined: Vec<Words>,
    /// By node, and one more: where its `uses` start.
    first_uses: Vec<usize>,
    uses: Vec<UseLink>,
    usages: SecondaryMap<VReg, Usage>,
    has_run: Vec<bool>,
}

impl Pressure {
    pub fn new(limits: Words) -> Self {
        Self {
            limits,
            ..Self::default()
        }
    }

    /// `liveness` is that of each of `CLASSES`.
    pub fn enter(&mut self, function: &Function, block: Block, liveness: [&Liveness; 2]) {
        self.at_end = Words::default();
        for (class, liveness) in CLASSES.into_iter().zip(liveness) {
            let parameters = function.blocks[block].parameters[class].iter();
            let live_in = liveness.live_in[block].iter().copied();
            for vreg in live_in.chain(parameters.map(|parameter| parameter.vreg)) {
                self.at_end.add(Words::of(function, vreg));
            }
        }
    }

    /// Steps over instructions that stay where they are.
    pub fn pass(&mut self, function: &Function, instructions: &[Instruction]) {
        for instruction in instructions {
            self.at_end.add(results_of(function, instruction));
            for (index, used) in instruction.uses.iter().enumerate() {
                let vreg = used.slice.vreg;
                let mut earlier = instruction.uses[..index].iter();
                if used.is_last && earlier.all(|other| other.slice.vreg != vreg) {
                    self.at_end.add(Words::of(function, vreg).negated());
                }
            }
        }
    }

    /// Starts on a region.
    pub fn survey(&mut self, function: &Function, graph: &Graph, instructions: &[Instruction]) {
        self.now = self.at_end;
        self.profiles.iter_mut().for_each(Vec::clear);
        self.defined.clear();
        self.first_uses.clear();
        for link in self.uses.drain(..) {
            self.usages[link.vreg] = Usage::default();
        }
        self.has_run.clear();
        self.has_run.resize(graph.nodes.len(), false);
        for (number, node) in (0..).zip(&graph.nodes) {
            let own = &instructions[node.instructions.clone()];
            let mut defined = Words::default();
            self.first_uses.push(self.uses.len());
            for instruction in own {
                defined.add(results_of(function, instruction));
                for used in &instruction.uses {
                    self.note_use(used.slice.vreg, number);
                    if used.is_last {
                        self.usages[used.slice.vreg].frees = Words::of(function, used.slice.vreg);
                    }
                }
            }
            self.defined.push(defined);
            self.pass(function, own);
            for (profile, live) in self.profiles.iter_mut().zip(self.at_end.0) {
                profile.push(live);
            }
        }
        self.first_uses.push(self.uses.len());
    }

    fn note_use(&mut self, vreg: VReg, node: u32) {
        let usage = &mut self.usages[vreg];
        let previous = usage.last;
        if previous.is_none_or(|link| self.uses[link as usize].node != node) {
            usage.last = Some(self.uses.len() as u32);
            usage.nodes_left += 1;
            self.uses.push(UseLink {
                vreg,
                node,
                previous,
            });
        }
    }

    fn uses_of(&self, node: u32) -> std::ops::Range<usize> {
        self.first_uses[node as usize]..self.first_uses[node as usize + 1]
    }

    fn growth(&self, node: u32) -> Words {
        let mut growth = self.defined[node as usize];
        for link in &self.uses[self.uses_of(node)] {
            let usage = self.usages[link.vreg];
            if usage.nodes_left == 1 {
                growth.add(usage.frees.negated());
            }
        }
        growth
    }

    /// The last node that must run before there is room for `node`, if any. `first` is the first that
    /// is yet to run.
    pub fn obstacle(&self, first: u32, node: u32) -> Option<u32> {
        let growth = self.growth(node);
        let in_class = |class: usize| {
            let most = self.limits.0[class] - growth.0[class];
            let overtaken = &self.profiles[class][first as usize..node as usize];
            // The search for a maximum is vectorised, and mostly enough.
            let is_crowded = overtaken.iter().copied().max()? > most;
            let crowded = is_crowded.then(|| overtaken.iter().rposition(|&live| live > most));
            let now = (self.now.0[class] > most).then_some(0);
            Some(first + crowded.flatten().or(now)? as u32)
        };
        let growing = (0..CLASSES.len()).filter(|&class| growth.0[class] > 0);
        growing.filter_map(in_class).max()
    }

    pub fn run(&mut self, first: u32, node: u32) {
        let growth = self.growth(node);
        self.now.add(growth);
        self.has_run[node as usize] = true;
        self.raise(first, node, growth);
        for index in self.uses_of(node) {
            let usage = &mut self.usages[self.uses[index].vreg];
            usage.nodes_left -= 1;
            if usage.nodes_left == 0 || usage.last != Some(index as u32) {
                continue;
            }
            // An earlier use is now the last.
            let mut link = self.uses[index];
            while self.has_run[link.node as usize] {
                usage.last = link.previous;
                link = self.uses[link.previous.expect("a use is left") as usize];
            }
            let freed = usage.frees.negated();
            self.raise(link.node, node, freed);
        }
        for profile in &mut self.profiles {
            profile[node as usize] = HAS_RUN;
        }
    }

    pub fn has_run(&self, node: u32) -> bool {
        self.has_run[node as usize]
    }

    fn raise(&mut self, start: u32, end: u32, by: Words) {
        for (profile, by) in self.profiles.iter_mut().zip(by.0) {
            if by != 0 {
                for live in &mut profile[start as usize..end as usize] {
                    *live = live.saturating_add(by);
                }
            }
        }
    }
}

fn results_of(function: &Function, instruction: &Instruction) -> Words {
    let mut words = Words::default();
    for def in instruction.defs.iter().filter(|def| !def.is_dead) {
        words.add(Words::of(function, def.vreg));
    }
    words
}
