//! Joins the loads, and the stores, of a block that are neighbours in memory.
//!
//! ```text
//! %1 = Load(bytes: 4) %0                         %3 = Load(bytes: 8) %0
//! %2 = Load(bytes: 4, offset: 4) %0    becomes   %1 = Extract(0) %3
//!                                                %2 = Extract(1) %3
//! ```
//!
//! Accesses are first gathered in groups with one base address. Loads move up to the first of their
//! group and stores down to the last, so a group ends at any other access that might overlap it.

use smallvec::{SmallVec, smallvec};

use crate::native::lir::{
    AliasClasses, Arguments, Block, Function, Memory, Op, Segment, TwoOffsets, Value, Width,
    low_mask,
};

/// The most bytes that one access of the vector unit moves.
const WIDEST: u8 = 16;

/// Groups that are open at once, and accesses in one. More would only be moved too far.
const OPEN_GROUPS: usize = 16;
const GROUP_SIZE: usize = 64;

#[derive(Clone, Copy)]
struct Access {
    memory: Memory,
    /// Its place in the block.
    index: usize,
}

impl Access {
    fn end(self) -> i64 {
        i64::from(self.memory.offset) + i64::from(self.memory.bytes)
    }
}

/// What the accesses of a group have in common.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    is_store: bool,
    base: Value,
    segment: Segment,
    classes: AliasClasses,
    is_invariant: bool,
}

impl Kind {
    /// If so, their offsets tell whether two accesses overlap.
    fn shares_base_with(self, other: Kind) -> bool {
        (self.base, self.segment) == (other.base, other.segment)
    }
}

struct Group {
    kind: Kind,
    accesses: SmallVec<[Access; 4]>,
    /// For loads: the stores from the same base that a later one would have to pass.
    passed: Vec<Memory>,
}

impl Group {
    /// Whether no later access may join the group, once this one has come.
    fn is_ended_by(&self, kind: Kind, access: Access) -> bool {
        let overlaps = |other: Memory| other.overlaps(access.memory);
        let hits_member = || self.accesses.iter().any(|other| overlaps(other.memory));
        if !self.kind.shares_base_with(kind) {
            return (kind.is_store || self.kind.is_store)
                && kind.classes.intersects(self.kind.classes);
        }
        let is_full = self.accesses.len().max(self.passed.len()) >= GROUP_SIZE;
        let conflicts = match (self.kind.is_store, kind.is_store) {
            (true, _) => hits_member(),
            (false, false) => self.passed.iter().copied().any(overlaps),
            (false, true) => false,
        };
        is_full || conflicts
    }
}

/// Leaves the new nodes unfolded, for `simplify` to follow.
pub(crate) fn merge_accesses(function: &mut Function) {
    for block in function.blocks.keys() {
        let groups = find_groups(function, block);
        let mut merger = Merger {
            function,
            block,
            inserted: Vec::new(),
            merged_stores: Vec::new(),
        };
        for group in groups {
            merger.merge_group(group);
        }
        let Merger {
            inserted,
            mut merged_stores,
            ..
        } = merger;
        function.insert_all(block, inserted);
        if !merged_stores.is_empty() {
            merged_stores.sort_unstable();
            function[block]
                .body
                .retain(|value| merged_stores.binary_search(value).is_err());
        }
    }
}

/// Those with more than one access.
fn find_groups(function: &Function, block: Block) -> Vec<Group> {
    let mut open = Vec::<Group>::new();
    let mut closed = Vec::new();
    let mut close = |open: &mut Vec<Group>, ends: &dyn Fn(&Group) -> bool| {
        closed.extend(
            open.extract_if(.., |group| ends(group))
                .filter(|group| group.accesses.len() > 1),
        );
    };
    for (index, node) in function[block]
        .body
        .iter()
        .map(|&value| &function[value])
        .enumerate()
    {
        let memory = match node.op {
            Op::Load(memory) | Op::Store(memory) if !memory.is_ordered => memory,
            Op::Load(memory) | Op::Store(memory) | Op::Atomic(_, memory) => {
                let classes = memory.alias_classes();
                close(&mut open, &|group| group.kind.classes.intersects(classes));
                continue;
            }
            op if op.has_effect() || matches!(op, Op::Exact(_)) => {
                close(&mut open, &|_| true);
                continue;
            }
            _ => continue,
        };
        let access = Access { memory, index };
        let kind = Kind {
            is_store: matches!(node.op, Op::Store(_)),
            base: node.arguments[0],
            segment: memory.segment,
            classes: memory.alias_classes(),
            is_invariant: memory.is_invariant,
        };
        close(&mut open, &|group| group.is_ended_by(kind, access));
        if open.len() == OPEN_GROUPS {
            close(&mut open, &|group| group.kind != kind);
        }
        for group in &mut open {
            if kind.is_store && !group.kind.is_store && group.kind.shares_base_with(kind) {
                group.passed.push(memory);
            }
        }
        if let Some(group) = open.iter_mut().find(|group| group.kind == kind) {
            group.accesses.push(access);
            continue;
        }
        // The stores of an open group may yet move down past this.
        let stores = open
            .iter()
            .filter(|group| group.kind.is_store && group.kind.shares_base_with(kind));
        let passed = stores
            .flat_map(|group| &group.accesses)
            .map(|store| store.memory)
            .collect();
        open.push(Group {
            kind,
            accesses: smallvec![access],
            passed,
        });
    }
    close(&mut open, &|_| true);
    closed
}

struct Merger<'a> {
    function: &'a mut Function,
    block: Block,
    /// New nodes, with the place before which each goes.
    inserted: Vec<(usize, Value)>,
    /// Old nodes that are to go.
    merged_stores: Vec<Value>,
}

impl Merger<'_> {
    fn merge_group(&mut self, mut group: Group) {
        group.accesses.sort_by_key(|access| access.memory.offset);
        let mut rest = &group.accesses[..];
        // In LDS, two accesses without neighbours can still share an instruction.
        let mut unpaired = None::<Access>;
        while let Some(&first) = rest.first() {
            let (count, whole) = self.longest_run(group.kind.base, rest);
            if count > 1 {
                self.merge(group.kind, &rest[..count], whole);
            } else if let Some(before) = unpaired
                && let Some(both) = as_pair(before.memory, first.memory)
            {
                self.merge(group.kind, &[before, first], both);
                unpaired = None;
            } else {
                unpaired = Some(first);
            }
            rest = &rest[count..];
        }
    }

    /// How many of the first accesses one can replace, and that one.
    fn longest_run(&self, base: Value, accesses: &[Access]) -> (usize, Memory) {
        let first = accesses[0].memory;
        let address_bits = self.function[base].known.ones | first.offset as u64;
        let known_align = 1 << (address_bits | u64::from(WIDEST)).trailing_zeros();
        let mut best = (1, first);
        let mut whole = Memory {
            align: first.align.max(known_align),
            ..first
        };
        for (count, pair) in (2..).zip(accesses.windows(2)) {
            let next = pair[1].memory;
            let straddles_words = !whole.bytes.is_multiple_of(next.bytes.min(4));
            if pair[0].end() != next.offset.into()
                || whole.bytes + next.bytes > WIDEST
                || straddles_words
            {
                break;
            }
            whole.bytes += next.bytes;
            let has_two_addresses = whole.segment == Segment::Local && whole.align < whole.bytes;
            let is_slow = has_two_addresses && whole.align < 4;
            let half = i32::from(whole.bytes / 2);
            // What the scalar unit could load in parts, it must be able to load whole.
            let stays_scalar = whole.suits_scalar_unit() || !first.suits_scalar_unit();
            if whole
                .segment
                .supports_access(self.function.machine, whole.bytes, whole.align)
                && stays_scalar
                && !is_slow
                && (!has_two_addresses || TwoOffsets::new(whole.offset, half, half).is_some())
            {
                best = (count, whole);
            }
        }
        best
    }

    fn merge(&mut self, kind: Kind, parts: &[Access], whole: Memory) {
        let places = parts.iter().map(|part| part.index);
        let at = if kind.is_store {
            places.max()
        } else {
            places.min()
        }
        .unwrap_or(0);
        self.function.location = self.function[self.node_at(at)].location;
        if kind.is_store {
            self.merge_stores(at, kind.base, parts, whole);
        } else {
            self.merge_loads(at, kind.base, parts, whole);
        }
    }

    fn merge_loads(&mut self, at: usize, base: Value, parts: &[Access], whole: Memory) {
        let loaded = self.add(
            at,
            Op::Load(whole),
            Width::Words(whole.bytes.div_ceil(4)),
            &[base],
        );
        let mut start = 0;
        for part in parts {
            let bytes = part.memory.bytes;
            let mut field = self.add(
                at,
                Op::Extract(start / 4),
                Width::Words(bytes.div_ceil(4)),
                &[loaded],
            );
            if bytes < 4 {
                field = self.with(at, Op::ShiftRight, field, 8 * u64::from(start % 4));
                field = self.with(at, Op::And, field, low_mask(8 * u32::from(bytes)));
            }
            self.function
                .replace_with_copy(self.node_at(part.index), field);
            start += bytes;
        }
    }

    fn merge_stores(&mut self, at: usize, base: Value, parts: &[Access], whole: Memory) {
        let mut data = Arguments::new();
        let mut start = 0;
        for part in parts {
            let store = self.node_at(part.index);
            let bytes = part.memory.bytes;
            let mut field = self.function[store].arguments[1];
            if bytes < 4 {
                field = self.with(at, Op::And, field, low_mask(8 * u32::from(bytes)));
                field = self.with(at, Op::ShiftLeft, field, 8 * u64::from(start % 4));
            }
            if start % 4 > 0
                && let Some(below) = data.pop()
            {
                field = self.add(at, Op::Or, Width::WORD, &[below, field]);
            }
            data.push(field);
            self.merged_stores.push(store);
            start += bytes;
        }
        let data = self.add(
            at,
            Op::Collect,
            Width::Words(whole.bytes.div_ceil(4)),
            &data,
        );
        self.add(at, Op::Store(whole), Width::NONE, &[base, data]);
    }

    fn node_at(&self, index: usize) -> Value {
        self.function[self.block].body[index]
    }

    /// A new node, before the one at `index`.
    fn add(&mut self, index: usize, op: Op, width: Width, arguments: &[Value]) -> Value {
        let value = self.function.add_node(op, width, arguments);
        self.inserted.push((index, value));
        value
    }

    /// The same, on a word and a constant.
    fn with(&mut self, index: usize, op: Op, word: Value, constant: u64) -> Value {
        let constant = self.function.intern(Op::Constant(constant), Width::WORD);
        self.add(index, op, Width::WORD, &[word, constant])
    }
}

/// One LDS access that reaches both places.
fn as_pair(a: Memory, b: Memory) -> Option<Memory> {
    let are_alike = a.bytes == b.bytes && a.align.min(b.align) >= a.bytes;
    if a.segment != Segment::Local || !matches!(a.bytes, 4 | 8) || !are_alike {
        return None;
    }
    let stride = u16::try_from(b.offset.checked_sub(a.offset)?)
        .ok()
        .filter(|&stride| stride > 0)?;
    let fields_from = |offset| TwoOffsets::new(offset, stride.into(), a.bytes.into());
    // Where the offsets are too large, the address takes the first.
    let fits =
        fields_from(a.offset).is_some() || fields_from(0).is_some_and(|fields| !fields.is_st64);
    fits.then_some(Memory {
        bytes: 2 * a.bytes,
        align: a.bytes,
        stride,
        ..a
    })
}
