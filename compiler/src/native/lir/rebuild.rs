//! Emits a function afresh, so that each node folds with all that is now known, and equal nodes become one.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::demand::{demanded_words, find_demands};
use super::{Arguments, Builder, Function, Memory, Node, Op, Value, Width, clean_up, low_mask};

/// `emit` gets each old value and its node, with new arguments, and returns what stands for it.
pub(super) fn rebuild(mut function: Function, mut emit: impl FnMut(&mut Builder, Value, &Node) -> Value) -> Builder {
    let capacity = function.nodes.len();
    let mut old = std::mem::replace(&mut function.nodes, PrimaryMap::with_capacity(capacity));
    let mut replacements = SecondaryMap::<Value, PackedOption<Value>>::with_capacity(capacity);
    function.floating.clear();
    for parameter in function.blocks.values_mut().flat_map(|block| &mut block.parameters) {
        let new = function.nodes.push(old[*parameter].clone());
        replacements[std::mem::replace(parameter, new)] = new.into();
    }
    let dominators = function.dominators();
    let order = dominators.preorder.clone();
    let mut builder = Builder::across_blocks(function, dominators, capacity);
    for block in order {
        builder.switch_to(block);
        let (body, mut terminator) = (&mut builder.function[block].body, Default::default());
        let body = std::mem::replace(body, Vec::with_capacity(body.len()));
        std::mem::swap(&mut builder.function[block].terminator, &mut terminator);
        for value in body.into_iter().map(Some).chain([None]) {
            let mut arguments = value.map_or(Arguments::new(), |value| std::mem::take(&mut old[value].arguments));
            for argument in if value.is_some() { &mut arguments[..] } else { terminator.arguments_mut() } {
                let floating = || builder.function.intern(old[*argument].op, old[*argument].width);
                *argument = replacements[*argument].expand().unwrap_or_else(floating);
            }
            if let Some(value) = value {
                builder.function.location = old[value].location;
                replacements[value] = emit(&mut builder, value, &Node { arguments, ..old[value] }).into();
            }
        }
        builder.function.location = builder.function[block].exit_location;
        builder.terminate(terminator);
    }
    builder
}

/// Leaves out the work on bits that nothing needs. Needs the blocks in reverse postorder, and leaves them so.
pub(crate) fn simplify(function: &mut Function) {
    let demands = find_demands(function);
    let emit = |builder: &mut Builder, value: Value, node: &Node| match demands[value] {
        0 if !node.op.has_effect() => builder.undefined(node.width),
        demand => {
            builder.demanded_part(node, demand).unwrap_or_else(|| builder.emit(node.op, node.width, &node.arguments))
        }
    };
    *function = rebuild(std::mem::take(function), emit).function;
    clean_up(function);
}

impl Builder {
    /// Something cheaper than `node` that agrees with it in the bits of `demand`.
    fn demanded_part(&mut self, node: &Node, demand: u64) -> Option<Value> {
        if let Op::Load(memory) = node.op {
            return self.shorter_load(memory, node.arguments[0], demanded_words(node.width, demand));
        }
        let demand = demand & node.width.ones();
        match (node.width, node.op, &node.arguments[..]) {
            (Width::WORD, Op::SignExtend(bits), &[a]) if demand >> bits == 0 => Some(a),
            (Width::WORD, op, &[a, b]) => match (op, self.function.constant(b)?) {
                (Op::And, mask) if demand & !mask & self.function[a].known.ones == 0 => Some(a),
                (Op::Or | Op::Xor, bits) if demand & bits == 0 => Some(a),
                (Op::ShiftRightSigned, amount @ ..32) if demand <= low_mask(32 - amount as u32) => Some(self.shr(a, b)),
                _ => None,
            },
            (Width::PAIR, op, &[a, b]) => {
                let (words, nothing) = (demanded_words(Width::PAIR, demand), self.undefined(Width::WORD));
                let op = match (op, words) {
                    (Op::Add | Op::Sub, 1) => op,
                    (Op::ShiftLeft, 1) if self.significant_bits(b) <= 5 => op,
                    (Op::MulWide | Op::MulWideSigned, 1) => Op::Mul,
                    (Op::MulWide, 2) => Op::MulHigh,
                    (Op::MulWideSigned, 2) => Op::MulHighSigned,
                    _ => return None,
                };
                let low = [self.extract(a, 0), self.extract(b, 0)];
                let word = self.emit(op, Width::WORD, &low);
                Some(self.collect(&if words == 1 { [word, nothing] } else { [nothing, word] }))
            }
            _ => None,
        }
    }

    fn shorter_load(&mut self, memory: Memory, address: Value, words: u64) -> Option<Value> {
        let (first, total) = (words.trailing_zeros() as u8, memory.bytes / 4);
        let count = (64 - words.leading_zeros() as u8).checked_sub(first)?;
        if memory.is_ordered || memory.stride != 0 || count >= total || !count.is_power_of_two() {
            return None;
        }
        let shorter = memory.part(4 * first, 4 * count)?;
        let (loaded, nothing) = (self.load(shorter, address), self.undefined(Width::WORD));
        let mut parts = Arguments::from_elem(nothing, usize::from(total - count));
        parts.insert(first.into(), loaded);
        Some(self.collect(&parts))
    }
}
