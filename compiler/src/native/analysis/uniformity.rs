//! Decides which values are the same in all lanes, and how a wave finds its way when its lanes
//! disagree.
//!
//! A wave has one program counter, so where its lanes take different sides of a branch it must run
//! both:
//!
//! ```text
//! block0: branch %divergent, block1, block2
//! block1: jump block3       runs while the other lanes wait at block2
//! block2: jump block3       runs while block1's lanes wait at block3
//! block3:                   has all the lanes again
//! ```
//!
//! The wave visits blocks in their order. Lanes that take an edge *wait* at its target, and the
//! wave goes on to the earliest block where any may be waiting. So each block has a set of later
//! blocks with waiting lanes, known at compile time, and a branch on a uniform condition stays a
//! real branch. This is partial linearisation (Moll and Hack, 2018). We add a guard to each block
//! that might get no lanes, so that no block ever runs without one.
//!
//! The sets also say where control flow makes values differ:
//! - A block's parameters differ if lanes can arrive while others already wait there, as at block3.
//! - A `LoopExitValue` differs if some lanes can leave its loop while others stay.
//!
//! Branches decide the sets and the sets decide values, so both are refined in turn until nothing
//! changes.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use wavekit_isa::{Format, Opcode};

use super::loops::Loops;
use crate::native::limits::CONTROL_NESTING;
use crate::native::lir::{Block, Function, Node, Op, Segment, Terminator, Value, Width};

/// Each is weaker than the one before.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Uniformity {
    /// Uniform, and in scalar registers. Every uniform truth value is this, as a mask of all active
    /// lanes or none.
    #[default]
    Scalar,
    /// Uniform, but made by the vector unit.
    Vector,
    Divergent,
}

/// Sorted.
type BlockSet = SmallVec<[Block; 4]>;

/// How a block gets its lanes, and where the others are meanwhile.
#[derive(Clone, Default)]
pub(crate) struct LanePlan {
    /// The later blocks where lanes may be waiting while this one runs.
    pub waiting: BlockSet,
    /// Its lanes may differ from those that were active just before, so it must set EXEC.
    pub sets_lanes: bool,
    /// Lanes may arrive by several edges, or on several iterations of a loop, before it runs.
    pub gathers_lanes: bool,
    /// An earlier block that had exactly the same lanes, which saves gathering them.
    pub same_lanes_as: Option<Block>,
}

impl LanePlan {
    /// Where the wave goes if no lane has come, if that can happen.
    pub fn skip_target(&self) -> Option<Block> {
        self.waiting
            .first()
            .copied()
            .filter(|_| self.sets_lanes && self.same_lanes_as.is_none())
    }

    /// Where the wave goes from this block, once lanes have left for `target`.
    pub fn next(&self, target: Block) -> Block {
        self.waiting
            .first()
            .map_or(target, |&first| first.min(target))
    }
}

#[derive(Default)]
pub(crate) struct UniformityInfo {
    /// A node that is added later counts as scalar until it is entered here.
    pub values: SecondaryMap<Value, Uniformity>,
    pub lanes: SecondaryMap<Block, LanePlan>,
}

impl UniformityInfo {
    /// Needs `LoopExitValue` nodes in place. None if lanes wait in too many places.
    pub fn analyze(function: &Function, loops: &Loops) -> Option<Self> {
        let mut analysis = Analysis::new(function, loops);
        while analysis.plan_lanes()? {}
        let mut result = analysis.result;
        find_same_lanes(function, loops, &mut result.lanes);
        Some(result)
    }

    pub fn is_divergent(&self, value: Value) -> bool {
        self.values[value] == Uniformity::Divergent
    }

    pub fn is_scalar(&self, value: Value) -> bool {
        self.values[value] == Uniformity::Scalar
    }

    /// Checks that no node is taken for uniform although it must be divergent.
    pub fn verify(&self, function: &Function) -> Result<(), String> {
        for value in function
            .blocks
            .keys()
            .flat_map(|block| function.values_of(block))
        {
            let node = &function[value];
            let must_diverge = match rule_for(function, node) {
                Rule::Always(uniformity) => uniformity == Uniformity::Divergent,
                Rule::AtLeast(_) => node
                    .arguments
                    .iter()
                    .any(|&argument| self.is_divergent(argument)),
            };
            if must_diverge && !self.is_divergent(value) {
                return Err(format!("{value} is divergent, but is not entered as such"));
            }
        }
        Ok(())
    }
}

/// How a node's uniformity follows from that of its arguments.
enum Rule {
    Always(Uniformity),
    /// The weakest of this and theirs.
    AtLeast(Uniformity),
}

fn rule_for(function: &Function, node: &Node) -> Rule {
    let least = match node.op {
        Op::ReadFirstLane
        | Op::ReadLane
        | Op::Ballot
        | Op::Effect(..)
        | Op::Scalar(_)
        | Op::GrowStack => {
            return Rule::Always(Uniformity::Scalar);
        }
        Op::Result(index) if let Op::Asm(asm) = function[node.arguments[0]].op => {
            let is_vector = function.assembly[asm as usize].outputs[usize::from(index)].is_vector();
            return Rule::Always(if is_vector {
                Uniformity::Divergent
            } else {
                Uniformity::Scalar
            });
        }
        Op::Input(input) if input.is_per_lane() => Uniformity::Divergent,
        // Each lane has its own private memory, and a flat address may lead there.
        Op::Load(memory) if matches!(memory.segment, Segment::Private | Segment::Flat) => {
            Uniformity::Divergent
        }
        Op::Load(memory) if !memory.suits_scalar_unit() => Uniformity::Vector,
        Op::Exact(access) if access.opcode.info().format == Format::Smem => Uniformity::Scalar,
        // A resource can ask for each lane's number to be added to its index.
        Op::Exact(_) => Uniformity::Divergent,
        Op::Argument(_) | Op::Atomic(..) | Op::CompareSwap(_) | Op::Call { .. } => {
            Uniformity::Divergent
        }
        op if op.crosses_lanes() => Uniformity::Divergent,
        Op::Vector(Opcode::v_mbcnt_lo_u32_b32 | Opcode::v_mbcnt_hi_u32_b32) => {
            Uniformity::Divergent
        }
        Op::Vector(opcode) if function.machine.scalar_form(opcode).is_some() => Uniformity::Scalar,
        Op::Vector(_)
        | Op::Modified(..)
        | Op::MatrixOrDot(_)
        | Op::Special(_)
        | Op::ReadIndexed
        | Op::WriteIndexed => Uniformity::Vector,
        Op::MulHigh | Op::MulHighSigned | Op::MulWide | Op::MulWideSigned
            if !function.machine.has(Opcode::s_mul_hi_u32) =>
        {
            Uniformity::Vector
        }
        _ => Uniformity::Scalar,
    };
    Rule::AtLeast(least)
}

struct Analysis<'a> {
    function: &'a Function,
    loops: &'a Loops,
    result: UniformityInfo,
    /// The values that rise with each value, as linked lists of (user, next link).
    first_link: SecondaryMap<Value, u32>,
    links: Vec<(Value, u32)>,
    /// By header: the `LoopExitValue`s of the loop, until it is found to be divergent.
    exit_values: SecondaryMap<Block, Vec<Value>>,
    /// By header: blocks where lanes may be waiting when the loop repeats.
    carried: SecondaryMap<Block, BlockSet>,
}

const NO_LINK: u32 = u32::MAX;

/// Says whether the block is new to the set.
fn insert(set: &mut BlockSet, block: Block) -> bool {
    set.binary_search(&block)
        .map_err(|place| set.insert(place, block))
        .is_err()
}

impl<'a> Analysis<'a> {
    fn new(function: &'a Function, loops: &'a Loops) -> Self {
        let mut analysis = Self {
            function,
            loops,
            result: UniformityInfo {
                values: SecondaryMap::with_capacity(function.nodes.len()),
                lanes: SecondaryMap::new(),
            },
            first_link: SecondaryMap::with_default(NO_LINK),
            links: Vec::new(),
            exit_values: SecondaryMap::new(),
            carried: SecondaryMap::new(),
        };
        let mut seeds = Vec::new();
        for (block, data) in &function.blocks {
            for &value in data.parameters.iter().chain(&data.body) {
                let rule = rule_for(function, &function[value]);
                let (Rule::Always(least) | Rule::AtLeast(least)) = rule;
                if least > Uniformity::Scalar {
                    seeds.push((value, least));
                }
                if let Rule::AtLeast(_) = rule {
                    function[value]
                        .arguments
                        .iter()
                        .for_each(|&argument| analysis.link(argument, value));
                }
                if let Op::LoopExitValue(count) = function[value].op {
                    loops
                        .around(block)
                        .take(count as usize)
                        .for_each(|header| analysis.exit_values[header].push(value));
                }
            }
            if let Terminator::Jump(target, arguments) = &data.terminator {
                arguments
                    .iter()
                    .zip(&function[*target].parameters)
                    .for_each(|(&from, &to)| analysis.link(from, to));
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
        while let Some((value, uniformity)) = pending.pop() {
            if uniformity <= self.result.values[value]
                || uniformity == Uniformity::Vector && self.function[value].width == Width::Bool
            {
                continue;
            }
            self.result.values[value] = uniformity;
            changed = true;
            let mut link = self.first_link[value];
            while let Some(&(user, next)) = self.links.get(link as usize) {
                pending.push((user, uniformity));
                link = next;
            }
        }
        changed
    }

    /// Works out the waiting sets from the branches known to diverge. Says whether to do so again,
    /// or None if a set grows past the limit.
    fn plan_lanes(&mut self) -> Option<bool> {
        self.result.lanes.clear();
        let mut changed = false;
        for (block, data) in &self.function.blocks {
            let plan = &mut self.result.lanes[block];
            for &later in &self.carried[block] {
                insert(&mut plan.waiting, later);
            }
            if plan.waiting.first() == Some(&block) {
                plan.waiting.remove(0);
                plan.sets_lanes = true;
            }
            if plan.waiting.len() > CONTROL_NESTING {
                return None;
            }
            let waiting = plan.waiting.clone();
            let skip_target = plan.skip_target();
            if let Some(next) = skip_target {
                self.hand_on(next, &waiting);
            }
            match data.terminator {
                Terminator::Jump(header, _) if header <= block => {
                    for &later in waiting
                        .iter()
                        .filter(|later| !self.result.lanes[header].waiting.contains(later))
                    {
                        changed |= insert(&mut self.carried[header], later);
                    }
                }
                Terminator::Branch(condition, then, otherwise)
                    if self.result.is_divergent(condition) =>
                {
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

    /// Notes that lanes may be waiting at these blocks when the wave comes to `next`.
    fn hand_on(&mut self, next: Block, waiting: &[Block]) {
        if self.result.lanes[next].waiting.is_empty() {
            return self.result.lanes[next].waiting.extend_from_slice(waiting);
        }
        for &later in waiting {
            insert(&mut self.result.lanes[next].waiting, later);
        }
    }

    /// Follows one way for the wave to leave `block`, on which its lanes go to `targets`. Says
    /// whether that made any value divergent.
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
                self.result.lanes[target].gathers_lanes = true;
                divergent.extend(&self.function[target].parameters);
            }
        }
        let next = waiting[0];
        for header in targets
            .iter()
            .flat_map(|&target| self.loops.left_between(block, target))
        {
            if self.loops.contains(header, next) {
                divergent.append(&mut self.exit_values[header]);
            }
        }
        self.hand_on(next, &waiting);
        self.raise(
            divergent
                .into_iter()
                .map(|value| (value, Uniformity::Divergent))
                .collect(),
        )
    }
}

/// A block has the lanes of its dominator if no edge from there on passes over it.
fn find_same_lanes(function: &Function, loops: &Loops, plans: &mut SecondaryMap<Block, LanePlan>) {
    // Blocks so far with their furthest target, keeping only those that reach further than all
    // after them.
    let mut reaches: Vec<(Block, Block)> = Vec::new();
    for (block, data) in &function.blocks {
        if plans[block].sets_lanes {
            let dominator = loops.immediate_dominator(block);
            let start = loops
                .left_between(dominator, block)
                .last()
                .map_or(dominator, |header| loops.preheader(header));
            let (_, furthest) = reaches[reaches.partition_point(|&(from, _)| from < start)];
            plans[block].same_lanes_as = (furthest <= block).then_some(start);
        }
        let furthest = data.terminator.targets().into_iter().max().unwrap_or(block);
        while reaches.pop_if(|(_, other)| *other <= furthest).is_some() {}
        reaches.push((block, furthest));
    }
}
