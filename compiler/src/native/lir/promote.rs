//! Moves frame objects into registers, word by word.
//!
//! An object qualifies when its address is only ever loaded from and stored to, at constant offsets. SSA form is
//! built on demand (Braun et al., 2013), and `clean_up` removes the parameters that turn out to be trivial.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use super::{Arguments, Block, Builder, Exit, FrameObject, Function, Memory, Op, Value, Width, clean_up, low_mask};
use crate::native::graph::Edges;

/// Each round can uncover more: an object's address may have been kept in another, and folding finds offsets.
const ROUNDS: usize = 4;

/// Needs the blocks in reverse postorder, and leaves them so.
pub(crate) fn promote_frame_objects(function: &mut Function) {
    let mut follows_promotion = false;
    for _ in 0..ROUNDS {
        let promotable = find_promotable(function);
        let found_any = promotable.values().any(|&is_promotable| is_promotable == Some(true));
        // A round without objects still folds what the last clean-up uncovered.
        if !found_any && !follows_promotion {
            return;
        }
        follows_promotion = found_any;
        let mut rewriter = Rewriter {
            predecessors: function.dominators().predecessors,
            builder: Builder::new(std::mem::take(function)),
            promotable,
            contents: FxHashMap::default(),
            unfilled: Vec::new(),
        };
        rewriter.rewrite();
        *function = rewriter.builder.function;
        clean_up(function);
    }
}

/// None for objects that nothing refers to.
fn find_promotable(function: &Function) -> SecondaryMap<FrameObject, Option<bool>> {
    let mut promotable = SecondaryMap::<FrameObject, Option<bool>>::new();
    let mut note = |value: Value, access: Option<Memory>| {
        let Op::Frame(object) = function[value].op else { return };
        let data = &function.frame[object];
        let is_simple = access.is_some_and(|Memory { offset, bytes, is_ordered, .. }| {
            let is_inside = offset >= 0 && offset as u32 + u32::from(bytes) <= data.size;
            is_inside && offset % 4 + i32::from(bytes) <= 4 && !is_ordered && data.incoming_offset.is_none()
        });
        promotable[object] = Some(promotable[object].unwrap_or(true) && is_simple);
    };
    for block in function.blocks.values().filter(|_| !function.frame.is_empty()) {
        for node in block.body.iter().map(|&value| &function[value]) {
            let access = if let Op::Load(memory) | Op::Store(memory) = node.op { Some(memory) } else { None };
            node.arguments.iter().enumerate().for_each(|(index, &value)| note(value, access.filter(|_| index == 0)));
        }
        block.exit.arguments().iter().for_each(|&value| note(value, None));
    }
    promotable
}

/// One word of an object.
type Variable = (FrameObject, u32);

struct Rewriter {
    builder: Builder,
    predecessors: SecondaryMap<Block, Edges<Block>>,
    promotable: SecondaryMap<FrameObject, Option<bool>>,
    /// What a variable holds at the end of a block, or so far in the current one.
    contents: FxHashMap<(Block, Variable), Value>,
    /// New parameters, in order, whose jumps do not pass them yet.
    unfilled: Vec<(Block, Variable)>,
}

impl Rewriter {
    /// Emits every node afresh, so that it folds with what is now known.
    fn rewrite(&mut self) {
        let mut replacements = SecondaryMap::<Value, PackedOption<Value>>::new();
        for block in self.builder.function.blocks.keys() {
            self.builder.switch_to(block);
            for value in std::mem::take(&mut self.builder.function[block].body) {
                let node = self.builder.function[value].clone();
                let arguments: Arguments =
                    node.arguments.iter().map(|&old| replacements[old].expand().unwrap_or(old)).collect();
                let object = node.arguments.first().and_then(|&address| match self.builder.function[address].op {
                    Op::Frame(object) if self.promotable[object] == Some(true) => Some(object),
                    _ => None,
                });
                replacements[value] = match (node.op, object) {
                    (Op::Load(memory), Some(object)) => self.load(object, memory),
                    (Op::Store(memory), Some(object)) => self.store(object, memory, arguments[1]),
                    _ => self.builder.emit(node.op, node.width, &arguments),
                }
                .into();
            }
            let mut exit = std::mem::take(&mut self.builder.function[block].exit);
            exit.arguments_mut().iter_mut().for_each(|old| *old = replacements[*old].expand().unwrap_or(*old));
            self.builder.exit(exit);
        }
        let mut next = 0;
        while let Some(&(block, variable)) = self.unfilled.get(next) {
            for from in self.predecessors[block].clone() {
                let value = self.read(from, variable);
                if let Exit::Jump(_, arguments) = &mut self.builder.function[from].exit {
                    arguments.push(value);
                }
            }
            next += 1;
        }
    }

    fn read(&mut self, mut block: Block, variable: Variable) -> Value {
        let mut passed = Vec::new();
        let value = loop {
            if let Some(&value) = self.contents.get(&(block, variable)) {
                break value;
            }
            passed.push(block);
            match self.predecessors[block][..] {
                [] => break self.builder.undefined(Width::WORD),
                [only] => block = only,
                _ => {
                    self.unfilled.push((block, variable));
                    break self.builder.function.add_parameter(block, Width::WORD);
                }
            }
        };
        self.contents.extend(passed.into_iter().map(|block| ((block, variable), value)));
        value
    }

    fn load(&mut self, object: FrameObject, memory: Memory) -> Value {
        let word = self.read(self.builder.block(), (object, memory.offset as u32 / 4));
        let field = self.builder.with(Op::ShiftRight, word, memory.offset as u64 % 4 * 8);
        self.builder.with(Op::And, field, low_mask(8 * u32::from(memory.bytes)))
    }

    fn store(&mut self, object: FrameObject, memory: Memory, mut value: Value) -> Value {
        let (block, variable) = (self.builder.block(), (object, memory.offset as u32 / 4));
        if memory.bytes < 4 {
            let (mask, shift) = (low_mask(8 * u32::from(memory.bytes)), memory.offset as u64 % 4 * 8);
            let field = self.builder.with(Op::And, value, mask);
            value = self.builder.with(Op::ShiftLeft, field, shift);
            if u32::from(memory.bytes) < self.builder.function.frame[object].size {
                let old = self.read(block, variable);
                let kept = self.builder.with(Op::And, old, !(mask << shift));
                value = self.builder.or(kept, value);
            }
        }
        self.contents.insert((block, variable), value);
        value
    }
}
