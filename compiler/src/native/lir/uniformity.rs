//! Decides which values are the same in all lanes, and how a wave finds its way when its lanes disagree.
//!
//! A wave visits blocks in their order. When only some lanes take an edge, they *wait* at its target, and the wave
//! goes on to the earliest block where any lanes may be waiting. So each block has a set of later blocks with
//! waiting lanes, known at compile time, and branches on uniform conditions stay real branches. This is partial
//! linearisation (Moll and Hack, 2018), with a guard on each block whose lanes may be none, so that no block ever
//! runs without a lane.
//!
//! The sets also say where control flow makes values differ:
//! - A block's parameters differ if lanes can arrive while others already wait there.
//! - A value that is used outside its loop differs there if lanes can leave while others stay. Such uses go through
//!   an `LoopExitValue` node, which then keeps each lane's last value in a vector register.
//!
//! Branches decide the sets and the sets decide values, so both are refined in turn until nothing changes.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavekit_isa::Opcode;

use super::{Block, Function, Loops, Node, Op, Segment, Terminator, Value, Width};
use crate::native::limits::CONTROL_NESTING;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Uniformity {
    /// Uniform, and in scalar registers. Every uniform truth value is this, as a mask of all active lanes or none.
    #[default]
    Scalar,
    /// Uniform, but made by the vector unit.
    Vector,
    Divergent,
}

/// Sorted.
type BlockSet = SmallVec<[Block; 4]>;

#[derive(Clone, Default)]
pub(crate) struct Flow {
    /// The later blocks where lanes may be waiting while this one runs.
    pub waiting: BlockSet,
    /// Its lanes may differ from those that were active just before, so it must set EXEC.
    pub sets_lanes: bool,
    /// Lanes may arrive by several edges, or on several rounds of a loop, before it runs.
    pub gathers_lanes: bool,
    /// An earlier block that had exactly the same lanes, which saves gathering them.
    pub same_lanes_as: Option<Block>,
}

impl Flow {
    /// Where the wave goes if no lane has come, if that can happen.
    pub fn skip_target(&self) -> Option<Block> {
        self.waiting.first().copied().filter(|_| self.sets_lanes && self.same_lanes_as.is_none())
    }

    /// Where the wave goes from this block, once lanes have left for `target`.
    pub fn next(&self, target: Block) -> Block {
        self.waiting.first().map_or(target, |&first| first.min(target))
    }
}

pub(crate) struct UniformityInfo {
    pub levels: SecondaryMap<Value, Uniformity>,
    pub flow: SecondaryMap<Block, Flow>,
}

impl UniformityInfo {
    /// None if lanes wait in too many places.
    pub fn analyze(function: &mut Function, loops: &Loops) -> Option<Self> {
        insert_escapes(function, loops);
        let mut analysis = Analysis::new(function, loops);
        while analysis.walk()? {}
        let mut result = analysis.result;
        find_same_lanes(function, loops, &mut result.flow);
        Some(result)
    }

    pub fn is_divergent(&self, value: Value) -> bool {
        self.levels[value] == Uniformity::Divergent
    }
}

fn insert_escapes(function: &mut Function, loops: &Loops) {
    let mut homes = SecondaryMap::<Value, PackedOption<Block>>::new();
    for (block, data) in function.blocks.iter().filter(|&(block, _)| loops.around(block).next().is_some()) {
        let values = data.parameters.iter().chain(&data.body);
        values
            .filter(|&&value| !matches!(function[value].op, Op::LoopExitValue(_)))
            .for_each(|&value| homes[value] = block.into());
    }
    let mut escapes = FxHashMap::default();
    for block in function.blocks.keys() {
        let mut route = |function: &mut Function, value: Value| {
            let Some(home) = homes[value].expand() else { return value };
            match loops.left_between(home, block).count() {
                0 => value,
                // The end of the defining block serves: lanes leave a loop only at the end of a block.
                count => *escapes.entry((value, count)).or_insert_with(|| {
                    function.append(home, Op::LoopExitValue(count as u32), function[value].width, &[value])
                }),
            }
        };
        for index in 0..function[block].body.len() {
            let user = function[block].body[index];
            for position in 0..function[user].arguments.len() {
                function.nodes[user].arguments[position] = route(function, function[user].arguments[position]);
            }
        }
        let mut terminator = std::mem::take(&mut function[block].terminator);
        terminator.arguments_mut().iter_mut().for_each(|value| *value = route(function, *value));
        function[block].terminator = terminator;
    }
}

/// The level of a node whose arguments are all scalar, and whether it rises with theirs.
fn own_level(function: &Function, node: &Node) -> (Uniformity, bool) {
    let level = match node.op {
        Op::ReadFirstLane | Op::ReadLane | Op::Ballot | Op::Effect(..) | Op::GrowStack => {
            return (Uniformity::Scalar, false);
        }
        Op::Result(index) if let Op::Asm(asm) = function[node.arguments[0]].op => {
            let is_vector = function.assembly[asm as usize].outputs[usize::from(index)].is_vector();
            return (if is_vector { Uniformity::Divergent } else { Uniformity::Scalar }, false);
        }
        Op::Input(input) if input.is_per_lane() => Uniformity::Divergent,
        // Each lane has its own private memory, and a flat address may lead there.
        Op::Load(memory) if matches!(memory.segment, Segment::Private | Segment::Flat) => Uniformity::Divergent,
        Op::Load(memory) if !memory.suits_scalar_unit() => Uniformity::Vector,
        Op::Argument(_) | Op::Atomic(..) | Op::CompareSwap(_) | Op::Call { .. } => Uniformity::Divergent,
        op if op.crosses_lanes() => Uniformity::Divergent,
        Op::Vector(Opcode::v_mbcnt_lo_u32_b32 | Opcode::v_mbcnt_hi_u32_b32) => Uniformity::Divergent,
        Op::Vector(opcode) if function.machine.scalar_form(opcode).is_some() => Uniformity::Scalar,
        Op::Vector(_) | Op::Modified(..) | Op::Product(_) | Op::ReadIndexed | Op::WriteIndexed => Uniformity::Vector,
        Op::MulHigh | Op::MulHighSigned | Op::MulWide | Op::MulWideSigned
            if !function.machine.has(Opcode::s_mul_hi_u32) =>
        {
            Uniformity::Vector
        }
        _ => Uniformity::Scalar,
    };
    (level, true)
}

struct Analysis<'a> {
    function: &'a Function,
    loops: &'a Loops,
    result: UniformityInfo,
    /// The values that rise with each value, as linked lists of (user, next link).
    first_link: SecondaryMap<Value, u32>,
    links: Vec<(Value, u32)>,
    /// By header: the escapes that leave the loop, until it is found to be divergent.
    escapes: SecondaryMap<Block, Vec<Value>>,
    /// By header: blocks where lanes may be waiting when the loop repeats.
    carried: SecondaryMap<Block, BlockSet>,
}

const NO_LINK: u32 = u32::MAX;

fn insert(set: &mut BlockSet, block: Block) -> bool {
    set.binary_search(&block).map_err(|place| set.insert(place, block)).is_err()
}

impl<'a> Analysis<'a> {
    fn new(function: &'a Function, loops: &'a Loops) -> Self {
        let mut analysis = Self {
            function,
            loops,
            result: UniformityInfo {
                levels: SecondaryMap::with_capacity(function.nodes.len()),
                flow: SecondaryMap::new(),
            },
            first_link: SecondaryMap::with_default(NO_LINK),
            links: Vec::new(),
            escapes: SecondaryMap::new(),
            carried: SecondaryMap::new(),
        };
        let mut seeds = Vec::new();
        for (block, data) in &function.blocks {
            for &value in data.parameters.iter().chain(&data.body) {
                let (level, follows_arguments) = own_level(function, &function[value]);
                seeds.extend((level > Uniformity::Scalar).then_some((value, level)));
                if follows_arguments {
                    function[value].arguments.iter().for_each(|&argument| analysis.link(argument, value));
                }
                if let Op::LoopExitValue(count) = function[value].op {
                    loops.around(block).take(count as usize).for_each(|header| analysis.escapes[header].push(value));
                }
            }
            if let Terminator::Jump(target, arguments) = &data.terminator {
                arguments.iter().zip(&function[*target].parameters).for_each(|(&from, &to)| analysis.link(from, to));
            }
        }
        seeds.reverse();
        analysis.raise(seeds);
        analysis
    }

    fn link(&mut self, value: Value, user: Value) {
        self.links.push((user, self.first_link[value]));
        self.first_link[value] = self.links.len() as u32 - 1;
    }

    /// Raises values, and all that follow from them. Says whether any rose.
    fn raise(&mut self, mut pending: Vec<(Value, Uniformity)>) -> bool {
        let mut changed = false;
        while let Some((value, level)) = pending.pop() {
            if level <= self.result.levels[value]
                || level == Uniformity::Vector && self.function[value].width == Width::BOOL
            {
                continue;
            }
            (self.result.levels[value], changed) = (level, true);
            let mut link = self.first_link[value];
            while let Some(&(user, next)) = self.links.get(link as usize) {
                pending.push((user, level));
                link = next;
            }
        }
        changed
    }

    /// Works out the waiting sets from the branches known to diverge. Says whether to do so again.
    fn walk(&mut self) -> Option<bool> {
        self.result.flow.clear();
        let mut changed = false;
        for (block, data) in &self.function.blocks {
            let flow = &mut self.result.flow[block];
            for &later in &self.carried[block] {
                insert(&mut flow.waiting, later);
            }
            if flow.waiting.first() == Some(&block) {
                flow.waiting.remove(0);
                flow.sets_lanes = true;
            }
            if flow.waiting.len() > CONTROL_NESTING {
                return None;
            }
            let (waiting, skip_target) = (flow.waiting.clone(), flow.skip_target());
            if let Some(next) = skip_target {
                self.hand_on(next, &waiting);
            }
            match data.terminator {
                Terminator::Jump(header, _) if header <= block => {
                    for &later in waiting.iter().filter(|later| !self.result.flow[header].waiting.contains(later)) {
                        changed |= insert(&mut self.carried[header], later);
                    }
                }
                Terminator::Branch(condition, then, otherwise) if self.result.is_divergent(condition) => {
                    changed |= self.leave(block, &[then, otherwise], waiting);
                }
                _ => {
                    for target in data.terminator.targets() {
                        changed |= self.leave(block, &[target], waiting.clone());
                    }
                }
            }
        }
        Some(changed)
    }

    fn hand_on(&mut self, next: Block, waiting: &[Block]) {
        if self.result.flow[next].waiting.is_empty() {
            return self.result.flow[next].waiting.extend_from_slice(waiting);
        }
        for &later in waiting {
            insert(&mut self.result.flow[next].waiting, later);
        }
    }

    /// Follows one way for the wave to leave `block`, on which its lanes go to `targets`.
    fn leave(&mut self, block: Block, targets: &[Block], mut waiting: BlockSet) -> bool {
        if let [only] = *targets
            && waiting.first().is_none_or(|&first| only < first)
        {
            self.hand_on(only, &waiting);
            return false;
        }
        let mut divergent = Vec::new();
        for &target in targets {
            if !insert(&mut waiting, target) {
                self.result.flow[target].gathers_lanes = true;
                divergent.extend(&self.function[target].parameters);
            }
        }
        let next = waiting[0];
        for header in targets.iter().flat_map(|&target| self.loops.left_between(block, target)) {
            if self.loops.contains(header, next) {
                divergent.append(&mut self.escapes[header]);
            }
        }
        self.hand_on(next, &waiting);
        self.raise(divergent.into_iter().map(|value| (value, Uniformity::Divergent)).collect())
    }
}

/// A block has the lanes of its dominator if no edge from there on passes over it.
fn find_same_lanes(function: &Function, loops: &Loops, flow: &mut SecondaryMap<Block, Flow>) {
    // Blocks so far with their furthest target, keeping only those that reach further than all after them.
    let mut reaches: Vec<(Block, Block)> = Vec::new();
    for (block, data) in &function.blocks {
        if flow[block].sets_lanes {
            let dominator = loops.dominator[block];
            let start =
                loops.left_between(dominator, block).last().map_or(dominator, |header| Block::new(header.index() - 1));
            let (_, furthest) = reaches[reaches.partition_point(|&(from, _)| from < start)];
            flow[block].same_lanes_as = (furthest <= block).then_some(start);
        }
        let furthest = data.terminator.targets().into_iter().max().unwrap_or(block);
        while reaches.pop_if(|(_, other)| *other <= furthest).is_some() {}
        reaches.push((block, furthest));
    }
}
