//! Moves frame objects into registers, word by word. LLVM calls this SROA.
//!
//! An object qualifies when its address is only ever loaded from and stored to. Each of its words
//! becomes a variable, and a load becomes whatever was last stored there. A small object may be
//! indexed at run time:
//!
//! ```text
//! int a[2]; ... a[i] = x;     becomes     a0 = i == 0 ? x : a0;  a1 = i == 1 ? x : a1;
//! ```
//!
//! SSA form is built on demand (Braun et al., 2013), and `clean_up` removes the parameters that
//! turn out to be trivial.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavekit_ir::Predicate;
use wavekit_ir::graph::Edges;
use wavekit_isa::Opcode;

use super::clean_up::clean_up;
use super::rebuild::rebuild;
use crate::native::lir::{
    Arguments, Block, Builder, FrameObject, Function, Memory, Node, Op, Terminator, Value, Width,
    low_mask,
};

/// Each round can uncover more: an object's address may have been kept in another, and folding
/// finds offsets.
const ROUNDS: usize = 6;
/// The most words that one access may have to choose among.
const MOST_CHOICES: u32 = 16;

/// For each access to an object that is to be promoted, and each sum that gives an address in it,
/// that object.
type Objects = SecondaryMap<Value, PackedOption<FrameObject>>;

/// Objects that are indexed at run time get at most `indexed_words` in all.
pub(crate) fn promote_frame_objects(function: &mut Function, mut indexed_words: u32) {
    if function.frame.is_empty() {
        return;
    }
    let mut last_found_any = false;
    for _ in 0..ROUNDS {
        let objects = find_promotable(function, &mut indexed_words);
        let found_any = objects.values().any(PackedOption::is_some);
        // One round without objects still folds what the last clean-up uncovered.
        if !found_any && !last_found_any {
            return;
        }
        last_found_any = found_any;
        promote(function, &objects);
    }
}

fn promote(function: &mut Function, objects: &Objects) {
    let predecessors = function.dominators().predecessors;
    let mut variables = Variables {
        predecessors,
        contents: FxHashMap::default(),
        unfilled: Vec::new(),
    };
    let emit =
        |builder: &mut Builder, value: Value, node: &Node| match (node.op, objects[value].expand())
        {
            (Op::Load(memory), Some(object)) => {
                variables.load(builder, object, memory, node.arguments[0])
            }
            (Op::Store(memory), Some(object)) => {
                variables.store(builder, object, memory, &node.arguments)
            }
            (Op::Add, Some(_)) => {
                let a = offset_in_object(builder, node.arguments[0]);
                let b = offset_in_object(builder, node.arguments[1]);
                builder.add(a, b)
            }
            _ => builder.emit_like(node),
        };
    let mut builder = rebuild(std::mem::take(function), emit);
    variables.fill_parameters(&mut builder);
    *function = builder.function;
    clean_up(function);
}

/// Within a promoted object, an address is just the offset.
fn offset_in_object(builder: &mut Builder, address: Value) -> Value {
    if matches!(builder.function[address].op, Op::Frame(_)) {
        builder.word(0)
    } else {
        address
    }
}

fn find_promotable(function: &Function, indexed_words: &mut u32) -> Objects {
    let mut objects = Objects::with_capacity(function.nodes.len());
    // For a sum, the bits that its offset from the object may have.
    let mut offset_bits = FxHashMap::<Value, u64>::default();
    let mut escapes = SecondaryMap::<_, bool>::new();
    let mut is_indexed = SecondaryMap::<_, bool>::new();
    for block in function.blocks.values() {
        let object_of = |objects: &Objects, value: Value| match function[value].op {
            Op::Frame(object) => Some(object),
            Op::Add => objects[value].expand(),
            _ => None,
        };
        for &value in &block.body {
            let node = &function[value];
            for (index, &argument) in node.arguments.iter().enumerate() {
                let Some(object) = object_of(&objects, argument) else {
                    continue;
                };
                let data = &function.frame[object];
                let bits = offset_bits.get(&argument).copied();
                let is_simple = match node.op {
                    Op::Add => {
                        let other = node.arguments[1 - index];
                        offset_bits.insert(value, bits.unwrap_or(0) | function[other].known.ones);
                        object_of(&objects, other).is_none()
                    }
                    Op::Load(memory) | Op::Store(memory) if index == 0 && !memory.is_ordered => {
                        is_indexed[object] |= bits.is_some();
                        suits_registers(memory, data.size, bits)
                    }
                    _ => false,
                };
                escapes[object] |= !is_simple || data.incoming_offset.is_some();
                if is_simple {
                    objects[value] = object.into();
                }
            }
        }
        let passed_on = block
            .terminator
            .arguments()
            .iter()
            .filter_map(|&value| object_of(&objects, value));
        passed_on.for_each(|object| escapes[object] = true);
    }
    for (object, data) in function
        .frame
        .iter()
        .filter(|&(object, _)| is_indexed[object])
    {
        match indexed_words.checked_sub(data.size.div_ceil(4)) {
            Some(rest) if !escapes[object] => *indexed_words = rest,
            _ => escapes[object] = true,
        }
    }
    for object in objects
        .values_mut()
        .filter(|object| object.expand().is_some_and(|object| escapes[object]))
    {
        *object = None.into();
    }
    objects
}

/// `offset_bits` are the bits that the address may add to the object's own, if it is a sum.
fn suits_registers(memory: Memory, size: u32, offset_bits: Option<u64>) -> bool {
    let offset = memory.offset;
    let bytes = u32::from(memory.bytes);
    match offset_bits {
        None => offset >= 0 && offset as u32 + bytes <= size && offset as u32 % 4 + bytes <= 4,
        Some(bits) => {
            let step = 1 << bits.trailing_zeros().clamp(2, 30);
            bytes <= 4 && memory.align >= memory.bytes && size.div_ceil(step) <= MOST_CHOICES
        }
    }
}

/// One word of an object.
type Variable = (FrameObject, u32);

struct Variables {
    predecessors: SecondaryMap<Block, Edges<Block>>,
    /// What a variable holds at the end of a block, or so far in the current one.
    contents: FxHashMap<(Block, Variable), Value>,
    /// New parameters, in order, whose jumps do not pass them yet.
    unfilled: Vec<(Block, Variable)>,
}

/// The words of an object that an access may fall in.
struct Candidates {
    /// At equal distances.
    words: SmallVec<[u32; 4]>,
    /// Which of them it is, from bit `index_shift` up.
    index: Value,
    index_shift: u32,
    /// The bit where it starts in that word.
    position: Value,
}

impl Candidates {
    fn of(builder: &mut Builder, object: FrameObject, memory: Memory, address: Value) -> Self {
        let varying = offset_in_object(builder, address);
        let offset = builder.with(Op::Add, varying, memory.offset as u64);
        let byte = builder.with(
            Op::And,
            offset,
            3 & !u64::from(memory.bytes.min(memory.align) - 1),
        );
        let size = builder.function.frame[object].size;
        if let Some(known) = builder.function.constant(offset) {
            let position = builder.word(known as u32 % 4 * 8);
            return Self {
                words: [known as u32 / 4][..].into(),
                index: varying,
                index_shift: 0,
                position,
            };
        }
        let index_shift = builder.function[varying]
            .known
            .ones
            .trailing_zeros()
            .clamp(2, 30);
        let first = memory.offset as u32 % (1 << index_shift);
        // Accesses to the words of one element then share their index.
        let is_aligned = builder.function[varying].known.ones & 3 == 0;
        let index = if is_aligned {
            builder.with(Op::Sub, offset, first.into())
        } else {
            offset
        };
        let words = (first / 4..size.div_ceil(4))
            .step_by(1 << (index_shift - 2))
            .collect();
        Self {
            words,
            index,
            index_shift,
            position: builder.with(Op::ShiftLeft, byte, 3),
        }
    }
}

impl Variables {
    fn fill_parameters(&mut self, builder: &mut Builder) {
        let mut next = 0;
        while let Some(&(block, variable)) = self.unfilled.get(next) {
            for from in self.predecessors[block].clone() {
                let value = self.read(builder, from, variable);
                if let Terminator::Jump(_, arguments) = &mut builder.function[from].terminator {
                    arguments.push(value);
                }
            }
            next += 1;
        }
    }

    fn read(&mut self, builder: &mut Builder, mut block: Block, variable: Variable) -> Value {
        let mut passed = SmallVec::<[Block; 8]>::new();
        let value = loop {
            if let Some(&value) = self.contents.get(&(block, variable)) {
                break value;
            }
            passed.push(block);
            match self.predecessors[block][..] {
                [] => break builder.undefined(Width::WORD),
                [only] => block = only,
                _ => {
                    self.unfilled.push((block, variable));
                    break builder.function.add_parameter(block, Width::WORD);
                }
            }
        };
        self.contents
            .extend(passed.into_iter().map(|block| ((block, variable), value)));
        value
    }

    fn load(
        &mut self,
        builder: &mut Builder,
        object: FrameObject,
        memory: Memory,
        address: Value,
    ) -> Value {
        let candidates = Candidates::of(builder, object, memory, address);
        let block = builder.block();
        let words: Arguments = candidates
            .words
            .iter()
            .map(|&word| self.read(builder, block, (object, word)))
            .collect();
        let word = builder.choose(&words, candidates.index, candidates.index_shift);
        let field = builder.shr(word, candidates.position);
        builder.with(Op::And, field, low_mask(8 * u32::from(memory.bytes)))
    }

    fn store(
        &mut self,
        builder: &mut Builder,
        object: FrameObject,
        memory: Memory,
        arguments: &[Value],
    ) -> Value {
        let candidates = Candidates::of(builder, object, memory, arguments[0]);
        let block = builder.block();
        let fills_word = u32::from(memory.bytes) >= builder.function.frame[object].size.min(4);
        let mask = builder.constant(Width::WORD, low_mask(8 * u32::from(memory.bytes)));
        let [mask, field] = [mask, arguments[1]].map(|word| builder.shl(word, candidates.position));
        for (place, &word) in (0u64..).zip(&candidates.words) {
            let mut new = field;
            if !fills_word || candidates.words.len() > 1 {
                let old = self.read(builder, block, (object, word));
                new = match builder.function.constant(mask) {
                    Some(bits) => {
                        let parts = [builder.with(Op::And, old, !bits), builder.and(field, mask)];
                        builder.or(parts[0], parts[1])
                    }
                    None => builder.vector(Opcode::v_bfi_b32, &[mask, field, old]),
                };
                if candidates.words.len() > 1 {
                    let index = builder.with(
                        Op::And,
                        candidates.index,
                        u64::MAX << candidates.index_shift,
                    );
                    let is_hit = builder.with(
                        Op::Compare(Predicate::Eq),
                        index,
                        place << candidates.index_shift,
                    );
                    new = builder.select(is_hit, new, old);
                }
            }
            self.contents.insert((block, (object, word)), new);
        }
        field
    }
}
