//! Changes to a function in place, which keep it in SSA form.
//!
//! A node does not know its users. So to replace a value, a pass either turns its node into a copy,
//! or gathers its [`Replacements`] and applies them all in one sweep.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::{Arguments, Block, Function, Op, Terminator, Value};

/// Values that are to take the place of others. See [`Function::replace_uses`].
#[derive(Default)]
pub(crate) struct Replacements {
    new_values: SecondaryMap<Value, PackedOption<Value>>,
}

impl Replacements {
    /// `new` may be replaced in turn, as long as no cycle results.
    pub fn insert(&mut self, old: Value, new: Value) {
        self.new_values[old] = new.into();
    }

    pub fn contains(&self, old: Value) -> bool {
        self.new_values[old].is_some()
    }

    /// What stands for `value` in the end.
    pub fn resolve(&mut self, mut value: Value) -> Value {
        let mut last = value;
        while let Some(next) = self.new_values[last].expand() {
            last = next;
        }
        // Shorten the chain, so that long ones are walked only once.
        while value != last {
            value = std::mem::replace(&mut self.new_values[value], last.into()).unwrap();
        }
        last
    }
}

/// What [`Function::clone_region`] made.
pub(crate) struct ClonedRegion {
    pub blocks: FxHashMap<Block, Block>,
    pub values: FxHashMap<Value, Value>,
}

impl Function {
    /// Makes every use of a replaced value use its replacement, which must dominate that use.
    ///
    /// The old nodes stay in their blocks, unused, until `opt::clean_up` removes them.
    pub fn replace_uses(&mut self, replacements: &mut Replacements) {
        if replacements.new_values.is_empty() {
            return;
        }
        for block in self.blocks.keys() {
            self.map_uses_in(block, |_, value| replacements.resolve(value));
        }
    }

    /// Replaces each value that a block's nodes and its terminator use by what `map` makes of it.
    pub fn map_uses_in(
        &mut self,
        block: Block,
        mut map: impl FnMut(&mut Function, Value) -> Value,
    ) {
        for index in 0..self[block].body.len() {
            let user = self[block].body[index];
            for position in 0..self[user].arguments.len() {
                self[user].arguments[position] = map(self, self[user].arguments[position]);
            }
        }
        let mut terminator = std::mem::take(&mut self[block].terminator);
        for value in terminator.arguments_mut() {
            *value = map(self, *value);
        }
        self[block].terminator = terminator;
    }

    /// Gives a node another operation and arguments, which must yield the same value.
    pub fn rewrite(&mut self, value: Value, op: Op, arguments: &[Value]) {
        self[value].op = op;
        self[value].arguments = Arguments::from_slice(arguments);
    }

    /// Makes `old` a copy of `new`, which costs no instruction. Its users need not change.
    pub fn replace_with_copy(&mut self, old: Value, new: Value) {
        self[old].op = Op::Copy;
        self[old].arguments = smallvec![new];
    }

    /// Puts each value before the node at its index in the block. Those with one index keep their
    /// order.
    pub fn insert_all(&mut self, block: Block, mut values: Vec<(usize, Value)>) {
        if values.is_empty() {
            return;
        }
        values.sort_by_key(|&(index, _)| index);
        let mut values = values.into_iter().peekable();
        for (index, old) in std::mem::take(&mut self[block].body)
            .into_iter()
            .enumerate()
        {
            while let Some((_, new)) = values.next_if(|&(place, _)| place == index) {
                self[block].body.push(new);
            }
            self[block].body.push(old);
        }
        self[block].body.extend(values.map(|(_, new)| new));
    }

    /// Gives `to` a parameter like each of those of `from`, and returns the new ones.
    pub fn copy_parameters(&mut self, from: Block, to: Block) -> Arguments {
        let parameters = self[from].parameters.clone();
        parameters
            .into_iter()
            .map(|parameter| self.add_parameter(to, self[parameter].width))
            .collect()
    }

    /// Puts one new block on the edges from `sources` to `target`, and returns it.
    pub fn split_edges(&mut self, sources: &[Block], target: Block) -> Block {
        let between = self.add_block();
        self[between].terminator = Terminator::Jump(target, self.copy_parameters(target, between));
        for &source in sources {
            for old in self[source].terminator.targets_mut() {
                if *old == target {
                    *old = between;
                }
            }
        }
        between
    }

    /// Moves the nodes from `index` on, and the terminator, to a new block that `block` jumps to.
    pub fn split_block(&mut self, block: Block, index: usize) -> Block {
        let rest = self.add_block();
        let jump = Terminator::Jump(rest, Arguments::new());
        self[rest].body = self[block].body.split_off(index);
        self[rest].terminator = std::mem::replace(&mut self[block].terminator, jump);
        self[rest].terminator_location = self[block].terminator_location;
        rest
    }

    /// Copies these blocks. The copies use each other's values and lead to each other as the
    /// originals do.
    ///
    /// What lies outside the region is shared, and nothing leads to the copies yet. Where a branch
    /// leaves the region, the caller must give one of the two branches a new target.
    pub fn clone_region(&mut self, region: &[Block]) -> ClonedRegion {
        let mut cloned = ClonedRegion {
            blocks: FxHashMap::default(),
            values: FxHashMap::default(),
        };
        for &block in region {
            let mut data = self[block].clone();
            for value in data.parameters.iter_mut().chain(&mut data.body) {
                let copy = self.nodes.push(self[*value].clone());
                cloned.values.insert(*value, copy);
                *value = copy;
            }
            cloned.blocks.insert(block, self.blocks.push(data));
        }
        for block in region {
            let copy = cloned.blocks[block];
            self.map_uses_in(copy, |_, value| {
                *cloned.values.get(&value).unwrap_or(&value)
            });
            for target in self[copy].terminator.targets_mut() {
                *target = *cloned.blocks.get(target).unwrap_or(target);
            }
        }
        cloned
    }

    /// Keeps just these blocks, numbered in this order.
    pub fn reorder_blocks(&mut self, order: &[Block]) {
        let mut numbers = SecondaryMap::with_default(Self::ENTRY);
        let mut blocks = PrimaryMap::with_capacity(order.len());
        for &block in order {
            numbers[block] = blocks.push(std::mem::take(&mut self[block]));
        }
        for target in blocks
            .values_mut()
            .flat_map(|block| block.terminator.targets_mut())
        {
            *target = numbers[*target];
        }
        self.blocks = blocks;
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::super::{parse, verify};
    use super::*;

    const COUNTDOWN: &str = "
block0(%0: b32 = Argument(0), %1: b32 = Argument(1)):
  jump block1(%0)
block1(%2: b32):
  %3: b32 = Sub %2, %1
  jump block1(%3)
";

    fn countdown() -> Function {
        parse(COUNTDOWN, Default::default()).unwrap()
    }

    #[test]
    fn replacements_are_followed_to_their_end() {
        let mut function = countdown();
        let mut replacements = Replacements::default();
        replacements.insert(Value::new(3), Value::new(2));
        replacements.insert(Value::new(2), Value::new(0));
        function.replace_uses(&mut replacements);
        assert!(
            function
                .to_string()
                .ends_with("  %3: b32 = Sub %0, %1\n  jump block1(%0)\n"),
            "{function}"
        );
    }

    #[test]
    fn a_split_edge_passes_its_arguments_on() {
        let mut function = countdown();
        function.split_edges(&[Block::new(1)], Block::new(1));
        assert_eq!(verify(&function), Ok(()));
        assert!(
            function
                .to_string()
                .ends_with("jump block2(%3)\nblock2(%4: b32):\n  jump block1(%4)\n"),
            "{function}"
        );
    }

    #[test]
    fn a_cloned_loop_uses_its_own_values_and_shares_the_rest() {
        let mut function = countdown();
        function.clone_region(&[Block::new(1)]);
        let copy = "block2(%4: b32):\n  %5: b32 = Sub %4, %1\n  jump block2(%5)\n";
        assert_eq!(
            function.to_string(),
            COUNTDOWN.trim_start().to_owned() + copy
        );
    }
}
