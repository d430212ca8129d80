//! The order in which a wave visits blocks, and the loops within it.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Block, Function};
use wavekit_ir::graph::Dominators;

/// A loop is named by its header. It is the range from there to its latch, and its preheader is the block before.
pub(crate) struct Loops {
    innermost: SecondaryMap<Block, PackedOption<Block>>,
    /// By header: the loop around it, and its latch.
    outer: SecondaryMap<Block, PackedOption<Block>>,
    latch: SecondaryMap<Block, PackedOption<Block>>,
    pub dominator: SecondaryMap<Block, Block>,
    dominates_latch: SecondaryMap<Block, bool>,
}

impl Loops {
    /// Renumbers the blocks so that all edges but those from latches lead forward, each loop is contiguous, and so
    /// are the blocks that any block dominates within one loop. `uniformity` relies on all three.
    pub(super) fn order_blocks(function: &mut Function, dominators: &Dominators<Block>) -> Self {
        let found = Self::find(dominators);
        // A preorder of the dominator tree has the first and last property. Pulling loops together keeps them.
        let mut members = SecondaryMap::<Block, Vec<Block>>::new();
        for &block in dominators.preorder.iter().rev() {
            let around = if found.is_header(block) { found.outer[block] } else { found.innermost[block] };
            members[around.expand().unwrap_or(Function::ENTRY)].push(block);
        }
        let mut pending = std::mem::take(&mut members[Function::ENTRY]);
        let (mut order, mut number) = (Vec::new(), SecondaryMap::with_default(Function::ENTRY));
        while let Some(block) = pending.pop() {
            number[block] = Block::new(order.len());
            order.push(block);
            pending.append(&mut members[block]);
        }
        function.reorder_blocks(&order);

        let renumber = |old: &SecondaryMap<Block, PackedOption<Block>>| {
            let mut new = SecondaryMap::<Block, PackedOption<Block>>::new();
            order.iter().for_each(|&block| new[number[block]] = old[block].map(|other| number[other]).into());
            new
        };
        let mut dominator = found.dominator;
        order.iter().for_each(|&block| dominator[number[block]] = number[dominators.parent(block)]);
        let mut dominates_latch = SecondaryMap::new();
        for &block in &order {
            let latch = found.innermost[block].expand().and_then(|header| found.latch[header].expand());
            dominates_latch[number[block]] = latch.is_some_and(|latch| dominators.dominates(block, latch));
        }
        Self {
            dominates_latch,
            innermost: renumber(&found.innermost),
            outer: renumber(&found.outer),
            latch: renumber(&found.latch),
            dominator,
        }
    }

    fn find(dominators: &Dominators<Block>) -> Self {
        let (innermost, outer, latch, dominates_latch) = Default::default();
        let mut loops =
            Self { innermost, outer, latch, dominates_latch, dominator: SecondaryMap::with_default(Function::ENTRY) };
        // Inner loops come first. The walk back from a latch steps over those, straight to their preheaders.
        for &header in dominators.reverse_postorder.iter().rev() {
            let Some(&latch) =
                dominators.predecessors[header].last().filter(|&&last| dominators.dominates(header, last))
            else {
                continue;
            };
            (loops.innermost[header], loops.latch[header]) = (header.into(), latch.into());
            let mut pending = vec![latch];
            while let Some(block) = pending.pop() {
                match loops.around(block).last() {
                    None => {
                        loops.innermost[block] = header.into();
                        pending.extend(&dominators.predecessors[block]);
                    }
                    Some(inner) if inner != header => {
                        loops.outer[inner] = header.into();
                        pending.push(dominators.predecessors[inner][0]);
                    }
                    Some(_) => {}
                }
            }
        }
        loops
    }

    /// How many loops lie around the most deeply nested block.
    pub fn depth(&self) -> usize {
        let mut depths = SecondaryMap::<Block, usize>::new();
        for (header, _) in self.latch.iter().filter(|(_, latch)| latch.is_some()) {
            depths[header] = 1 + self.outer[header].expand().map_or(0, |outer| depths[outer]);
        }
        depths.values().copied().max().unwrap_or(0)
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.latch[block].is_some()
    }

    /// Of its innermost loop.
    pub fn runs_on_every_round(&self, block: Block) -> bool {
        self.dominates_latch[block]
    }

    pub fn latch(&self, header: Block) -> Block {
        self.latch[header].unwrap()
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        (header..=self.latch(header)).contains(&block)
    }

    /// The loops around `block`, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost[block].expand(), |&header| self.outer[header].expand())
    }

    /// The loops that lie around `from` but not around `to`.
    pub fn left_between(&self, from: Block, to: Block) -> impl Iterator<Item = Block> {
        self.around(from).take_while(move |&header| !self.contains(header, to))
    }
}
