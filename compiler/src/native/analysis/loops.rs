//! The loops of a function whose blocks are in the order that a wave visits them.
//!
//! `opt::canonicalize_loops` makes that order. Each loop is then one range of blocks:
//!
//! ```text
//! block1   preheader   the only way in
//! block2   header      names the loop
//! block3
//! block4   latch       the only way back to the header
//! ```

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use wavekit_ir::graph::Dominators;

use crate::native::lir::{Block, Function, Terminator};

type BlockMap = SecondaryMap<Block, PackedOption<Block>>;

#[derive(Default)]
pub(crate) struct Loops {
    /// The header of the innermost loop around each block.
    innermost: BlockMap,
    /// By header: the header of the loop around that loop.
    outer: BlockMap,
    /// By header.
    latch: BlockMap,
    dominator: BlockMap,
    dominates_latch: SecondaryMap<Block, bool>,
}

impl Loops {
    /// Finds the loops, each of which must have one preheader and one latch. Also returns the order
    /// of blocks that they are numbered by, which the caller must give the function.
    ///
    /// In that order only latches lead backwards, each loop is contiguous, and so are the blocks
    /// that any block dominates within one loop. `uniformity` relies on all three.
    pub fn with_block_order(dominators: &Dominators<Block>) -> (Self, Vec<Block>) {
        let found = Self::find(dominators);
        let order = found.block_order(dominators);
        let mut numbers = BlockMap::new();
        for (index, &block) in order.iter().enumerate() {
            numbers[block] = Block::new(index).into();
        }
        let renumber =
            |block: PackedOption<Block>| block.expand().map_or(block, |block| numbers[block]);
        let mut loops = Self::default();
        for (index, &old) in order.iter().enumerate() {
            let new = Block::new(index);
            loops.innermost[new] = renumber(found.innermost[old]);
            loops.outer[new] = renumber(found.outer[old]);
            loops.latch[new] = renumber(found.latch[old]);
            loops.dominator[new] = numbers[dominators.parent(old)];
            let latch = found.around(old).next().map(|header| found.latch(header));
            loops.dominates_latch[new] =
                latch.is_some_and(|latch| dominators.dominates(old, latch));
        }
        (loops, order)
    }

    /// Fills `innermost`, `outer` and `latch`.
    fn find(dominators: &Dominators<Block>) -> Self {
        let mut loops = Self::default();
        // Inner loops come first. The walk back from a latch steps over those, straight to their
        // preheaders.
        for &header in dominators.reverse_postorder.iter().rev() {
            let last = dominators.predecessors[header].last();
            let Some(&latch) = last.filter(|&&last| dominators.dominates(header, last)) else {
                continue;
            };
            loops.innermost[header] = header.into();
            loops.latch[header] = latch.into();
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

    /// A preorder of the dominator tree, in which the blocks of each loop are pulled up behind its
    /// header.
    fn block_order(&self, dominators: &Dominators<Block>) -> Vec<Block> {
        // By header, last first. The entry stands for the whole function.
        let mut members = SecondaryMap::<Block, Vec<Block>>::new();
        for &block in dominators.preorder.iter().rev() {
            let around = if self.is_header(block) {
                self.outer[block]
            } else {
                self.innermost[block]
            };
            members[around.expand().unwrap_or(Function::ENTRY)].push(block);
        }
        let mut pending = std::mem::take(&mut members[Function::ENTRY]);
        let mut order = Vec::new();
        while let Some(block) = pending.pop() {
            order.push(block);
            pending.append(&mut members[block]);
        }
        order
    }

    /// Checks that the function still has these loops, and the shape that `canonicalize_loops`
    /// left.
    pub fn verify(&self, function: &Function) -> Result<(), String> {
        let dominators = function.dominators();
        for (block, data) in &function.blocks {
            let predecessors = &dominators.predecessors[block];
            if self.dominator[block] != dominators.parent(block).into() {
                return Err(format!(
                    "{block} has another dominator than when the loops were found"
                ));
            } else if self.is_header(block)
                && predecessors[..] != [self.preheader(block), self.latch(block)]
            {
                return Err(format!(
                    "the loop at {block} is not entered by just its preheader and its latch"
                ));
            } else if !self.is_header(block) && predecessors.iter().any(|&from| from >= block) {
                return Err(format!(
                    "an edge leads back to {block}, which heads no loop"
                ));
            } else if matches!(data.terminator, Terminator::Unreachable) {
                return Err(format!("{block} ends in `unreachable`"));
            }
        }
        match function
            .blocks
            .values()
            .filter(|data| matches!(data.terminator, Terminator::Return(_)))
            .count()
        {
            1 => Ok(()),
            count => Err(format!("there are {count} returns")),
        }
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

    /// Whether no iteration of the innermost loop around `block` can repeat without running it.
    pub fn runs_on_every_iteration(&self, block: Block) -> bool {
        self.dominates_latch[block]
    }

    pub fn immediate_dominator(&self, block: Block) -> Block {
        self.dominator[block].unwrap()
    }

    pub fn preheader(&self, header: Block) -> Block {
        Block::new(header.index() - 1)
    }

    pub fn latch(&self, header: Block) -> Block {
        self.latch[header].unwrap()
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        (header..=self.latch(header)).contains(&block)
    }

    /// The headers of the loops around `block`, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost[block].expand(), |&header| {
            self.outer[header].expand()
        })
    }

    /// The headers of the loops that lie around `from` but not around `to`.
    pub fn left_between(&self, from: Block, to: Block) -> impl Iterator<Item = Block> {
        self.around(from)
            .take_while(move |&header| !self.contains(header, to))
    }
}
