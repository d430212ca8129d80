//! Which virtual registers of one class are live where, along that class's edges.
//!
//! In SSA form no fixed point is needed: a value is live in each block on a way back from a use to
//! its definition.

use std::ops::{Range, RangeInclusive};

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use wavekit_ir::graph::Edges;

use super::{Block, Function, Kind, Loop, RegClass, VReg};

/// A *position* numbers the instructions and the ends of blocks, in layout order.
#[derive(Default)]
pub(crate) struct Liveness {
    pub predecessors: SecondaryMap<Block, Edges<Block>>,
    /// Sorted, without the block's own parameters.
    pub live_in: SecondaryMap<Block, Vec<VReg>>,
    pub crosses_call: SecondaryMap<VReg, bool>,
    /// The most words that are live at once.
    pub peak: u32,
    /// The position of each block's first instruction, and that of its end.
    pub block_starts: SecondaryMap<Block, u32>,
    block_ends: SecondaryMap<Block, u32>,
    /// The block of each virtual register, and the first position at which it is live.
    definitions: SecondaryMap<VReg, (PackedOption<Block>, u32)>,
    /// The positions of all uses, with each virtual register's together and in order.
    uses: Vec<u32>,
    use_ranges: SecondaryMap<VReg, Range<u32>>,
}

struct UseAt {
    vreg: VReg,
    position: u32,
    block: Block,
}

/// What the backward walk through a block knows of a virtual register.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// It is live if this is the current block, which saves clearing the marks between blocks.
    live_in_block: PackedOption<Block>,
    /// The calls between its last use and the end of that block.
    later_calls: u32,
}

impl Liveness {
    /// Also marks last uses and dead results.
    pub fn compute(function: &mut Function, class: RegClass) -> Self {
        let mut liveness = Self {
            predecessors: function.predecessors(class.edges()),
            ..Self::default()
        };
        liveness.definitions.resize(function.vregs.len());
        let mut uses = Vec::new();
        let mut position = 0;
        for (block, data) in &function.blocks {
            data.parameters[class].iter().for_each(|parameter| {
                liveness.definitions[parameter.vreg] = (block.into(), position)
            });
            liveness.block_starts[block] = position;
            for instruction in &data.instructions {
                instruction
                    .defs
                    .iter()
                    .for_each(|def| liveness.definitions[def.vreg] = (block.into(), position + 1));
                let used = instruction.uses.iter().map(|used| used.slice.vreg);
                let ours = used.filter(|&vreg| function.vregs[vreg].class == class);
                uses.extend(ours.map(|vreg| UseAt {
                    vreg,
                    position,
                    block,
                }));
                position += 1;
            }
            let passed = data.arguments[class]
                .iter()
                .filter_map(|argument| argument.slice());
            uses.extend(passed.map(|slice| UseAt {
                vreg: slice.vreg,
                position,
                block,
            }));
            liveness.block_ends[block] = position;
            position += 1;
        }
        let blocks = liveness.sort_uses(uses, function.vregs.len());
        liveness.find_live_in(&blocks);
        liveness.mark_ends(function, class);
        liveness
    }

    /// Fills `uses` and `use_ranges` by a counting sort. Returns the block of each entry of `uses`.
    fn sort_uses(&mut self, found: Vec<UseAt>, vreg_count: usize) -> Vec<Block> {
        self.use_ranges.resize(vreg_count);
        for used in &found {
            self.use_ranges[used.vreg].end += 1;
        }
        let mut start = 0;
        for range in self.use_ranges.values_mut() {
            let count = range.end;
            *range = start..start;
            start += count;
        }
        self.uses = vec![0; found.len()];
        let mut blocks = vec![Function::ENTRY; found.len()];
        for used in found {
            let range = &mut self.use_ranges[used.vreg];
            self.uses[range.end as usize] = used.position;
            blocks[range.end as usize] = used.block;
            range.end += 1;
        }
        blocks
    }

    /// Walks back from each use to the definition.
    fn find_live_in(&mut self, use_blocks: &[Block]) {
        let mut pending = Vec::new();
        for (vreg, range) in self.use_ranges.iter() {
            pending.extend(&use_blocks[range.start as usize..range.end as usize]);
            while let Some(block) = pending.pop() {
                if self.definitions[vreg].0.expand() != Some(block)
                    && self.live_in[block].last() != Some(&vreg)
                {
                    self.live_in[block].push(vreg);
                    pending.extend(&self.predecessors[block]);
                }
            }
        }
    }

    /// Walks each block backwards, for `is_last`, `is_dead`, `crosses_call` and `peak`.
    fn mark_ends(&mut self, function: &mut Function, class: RegClass) {
        let mut marks = SecondaryMap::<VReg, Mark>::with_capacity(function.vregs.len());
        let words = |vreg: VReg| u32::from(function.vregs[vreg].words);
        let is_ours = |vreg: VReg| function.vregs[vreg].class == class;
        for (block, data) in function.blocks.iter_mut() {
            let is_live = |mark: Mark| mark.live_in_block == block.into();
            let mut pressure = 0;
            let mut calls = 0;
            let live_out = data.successors[class.edges()]
                .iter()
                .flat_map(|&next| &self.live_in[next])
                .copied();
            let passed = data.arguments[class]
                .iter()
                .filter_map(|argument| Some(argument.slice()?.vreg));
            for vreg in live_out.chain(passed) {
                if !is_live(marks[vreg]) {
                    pressure += words(vreg);
                    marks[vreg] = Mark {
                        live_in_block: block.into(),
                        later_calls: 0,
                    };
                }
            }
            for instruction in data.instructions.iter_mut().rev() {
                self.peak = self.peak.max(pressure);
                for def in instruction.defs.iter_mut().filter(|def| is_ours(def.vreg)) {
                    def.is_dead = !is_live(marks[def.vreg]);
                    if !def.is_dead {
                        pressure -= words(def.vreg);
                        if marks[def.vreg].later_calls < calls {
                            self.crosses_call[def.vreg] = true;
                        }
                    }
                }
                if matches!(instruction.kind, Kind::Call { .. }) {
                    calls += 1;
                }
                // Two uses in one instruction are both the last.
                for used in instruction
                    .uses
                    .iter_mut()
                    .filter(|used| is_ours(used.slice.vreg))
                {
                    used.is_last = !is_live(marks[used.slice.vreg]);
                }
                for vreg in instruction
                    .uses
                    .iter()
                    .map(|used| used.slice.vreg)
                    .filter(|&vreg| is_ours(vreg))
                {
                    if !is_live(marks[vreg]) {
                        pressure += words(vreg);
                        marks[vreg] = Mark {
                            live_in_block: block.into(),
                            later_calls: calls,
                        };
                    }
                }
            }
            let parameters = data.parameters[class]
                .iter()
                .map(|parameter| parameter.vreg);
            for vreg in self.live_in[block].iter().copied().chain(parameters) {
                if marks[vreg].later_calls < calls {
                    self.crosses_call[vreg] = true;
                }
            }
        }
    }

    pub fn is_live_in(&self, block: Block, vreg: VReg) -> bool {
        self.live_in[block].binary_search(&vreg).is_ok()
    }

    /// Whether one is live where the other is defined.
    pub fn interfere(&self, function: &Function, class: RegClass, a: VReg, b: VReg) -> bool {
        let is_live_at_definition = |vreg: VReg, other: VReg| {
            let (block, position) = self.definitions[other];
            let (home, defined) = self.definitions[vreg];
            let block = block.unwrap();
            let mut successors = function.blocks[block].successors[class.edges()].iter();
            let is_there =
                self.is_live_in(block, vreg) || home == block.into() && defined <= position;
            let is_used_here = self
                .next_use(vreg, position)
                .is_some_and(|at| at <= self.block_ends[block]);
            is_there && (is_used_here || successors.any(|&next| self.is_live_in(next, vreg)))
        };
        self.definitions[a] == self.definitions[b]
            || is_live_at_definition(a, b)
            || is_live_at_definition(b, a)
    }

    pub fn positions_of(&self, around: &Loop) -> RangeInclusive<u32> {
        self.block_starts[around.header]..=self.block_ends[around.latch]
    }

    pub fn uses_of(&self, vreg: VReg) -> &[u32] {
        let range = &self.use_ranges[vreg];
        &self.uses[range.start as usize..range.end as usize]
    }

    /// The first use at or after `position`.
    pub fn next_use(&self, vreg: VReg, position: u32) -> Option<u32> {
        let uses = self.uses_of(vreg);
        uses.get(uses.partition_point(|&at| at < position)).copied()
    }

    /// The first use within a loop.
    pub fn first_use_in(&self, vreg: VReg, around: &Loop) -> Option<u32> {
        let positions = self.positions_of(around);
        self.next_use(vreg, *positions.start())
            .filter(|at| positions.contains(at))
    }
}
