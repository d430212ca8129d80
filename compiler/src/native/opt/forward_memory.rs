//! Removes the loads and stores that another access makes needless.
//!
//! A load gives what the last load or store of the same place had, unless something between may have
//! written there. A store is dropped if a later one in its block overwrites it before anything may
//! have read it, or if its data is undefined.

use cranelift_entity::SecondaryMap;

use crate::native::lir::{Block, Function, Memory, Op, Terminator, Value, Width, low_mask};

/// How many accesses are remembered. Each holds its value in registers until it is used again.
const MOST_KNOWN: usize = 32;

/// An access whose bytes nothing may have changed since.
#[derive(Clone, Copy)]
struct Known {
    base: Value,
    memory: Memory,
    contents: Value,
    /// If it is a store in this block that nothing may have read yet.
    unread_store: Option<Value>,
}

impl Known {
    fn is_at(&self, base: Value, memory: Memory) -> bool {
        let place = |memory: Memory| (memory.segment, memory.offset, memory.bytes);
        self.base == base && place(self.memory) == place(memory)
    }

    fn may_overlap(&self, base: Value, memory: Memory) -> bool {
        if self.base == base && self.memory.segment == memory.segment {
            self.memory.overlaps(memory)
        } else {
            self.memory
                .alias_classes()
                .intersects(memory.alias_classes())
        }
    }
}

pub(crate) fn forward_memory(function: &mut Function) {
    // Each side of a branch has no other predecessor, so it knows what the branch did.
    let mut inherited = SecondaryMap::<Block, Vec<Known>>::new();
    let mut is_overwritten = SecondaryMap::<Value, bool>::new();
    for block in function.blocks.keys() {
        let mut known = std::mem::take(&mut inherited[block]);
        let mut body = std::mem::take(&mut function[block].body);
        for &value in &body {
            if let Some(store) = step(function, &mut known, value) {
                is_overwritten[store] = true;
            }
        }
        body.retain(|&value| !is_overwritten[value]);
        function[block].body = body;
        if let Terminator::Branch(_, then, otherwise) = function[block].terminator {
            known.iter_mut().for_each(|entry| entry.unread_store = None);
            inherited[then] = known.clone();
            inherited[otherwise] = known;
        }
    }
}

/// Returns the store that this node makes needless, if any.
fn step(function: &mut Function, known: &mut Vec<Known>, value: Value) -> Option<Value> {
    let op = function[value].op;
    let (Op::Load(memory) | Op::Store(memory)) = op else {
        if op.has_effect() || op.memory().is_some() {
            known.clear();
        }
        return None;
    };
    if memory.is_ordered {
        known.clear();
        return None;
    }
    let base = function[value].arguments[0];
    let same = known
        .iter()
        .find(|entry| entry.is_at(base, memory))
        .copied();
    let mut entry = Known {
        base,
        memory,
        contents: value,
        unread_store: None,
    };
    let mut overwritten = None;
    if let Op::Store(_) = op {
        if function[function[value].arguments[1]].op == Op::Undefined {
            return Some(value);
        }
        overwritten = same.and_then(|same| same.unread_store);
        known.retain(|entry| !entry.may_overlap(base, memory));
        entry.contents = function[value].arguments[1];
        entry.unread_store = Some(value);
    } else if let Some(same) = same {
        replace_load(function, value, memory, same.contents);
        return None;
    } else {
        let read = known
            .iter_mut()
            .filter(|entry| entry.may_overlap(base, memory));
        read.for_each(|entry| entry.unread_store = None);
    }
    if known.len() == MOST_KNOWN {
        known.remove(0);
    }
    known.push(entry);
    overwritten
}

/// A small load clears the bits above its own, which a stored word may have.
fn replace_load(function: &mut Function, load: Value, memory: Memory, contents: Value) {
    if memory.bytes < 4 {
        let mask = Op::Constant(low_mask(8 * u32::from(memory.bytes)));
        let mask = function.intern(mask, Width::WORD);
        function.rewrite(load, Op::And, &[contents, mask]);
    } else {
        function.replace_with_copy(load, contents);
    }
}
