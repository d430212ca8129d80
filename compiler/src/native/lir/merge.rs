//! Joins the loads, and the stores, of a block that are neighbours in memory.
//!
//! Loads move up to the first of them and stores down to the last, so a group ends at any access that might overlap.

use smallvec::{SmallVec, smallvec};

use super::{Arguments, Block, Function, Memory, Op, Segment, Value, Width, low_mask};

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

struct Group {
    stores: bool,
    base: Value,
    accesses: SmallVec<[Access; 4]>,
}

/// Leaves new nodes unfolded, for `simplify` to follow.
pub(crate) fn merge_accesses(function: &mut Function) {
    for block in function.blocks.keys() {
        let mut merger = Merger { function, block, inserted: Vec::new() };
        for mut group in find_groups(merger.function, block) {
            merger.merge_group(&mut group);
        }
        let inserted = merger.inserted;
        function.insert_all(block, inserted);
    }
}

fn find_groups(function: &Function, block: Block) -> Vec<Group> {
    let (mut open, mut closed) = (Vec::<Group>::new(), Vec::new());
    for (index, node) in function[block].body.iter().map(|&value| &function[value]).enumerate() {
        let mut close = |open: &mut Vec<Group>, test: &dyn Fn(&Group) -> bool| {
            closed.extend(open.extract_if(.., |group| test(group)).filter(|group| group.accesses.len() > 1));
        };
        let (memory, stores) = match node.op {
            Op::Load(memory) if !memory.is_ordered => (memory, false),
            Op::Store(memory) if !memory.is_ordered => (memory, true),
            op if op.has_effect() => {
                close(&mut open, &|_| true);
                continue;
            }
            _ => continue,
        };
        let (access, base) = (Access { memory, index }, node.arguments[0]);
        let is_own = |group: &Group| {
            let other = group.accesses[0].memory;
            (group.stores, group.base, other.segment, other.is_unwritten)
                == (stores, base, memory.segment, memory.is_unwritten)
        };
        let overlaps = |other: &Access| other.end() > memory.offset.into() && access.end() > other.memory.offset.into();
        close(&mut open, &|group| match is_own(group) {
            true => group.accesses.len() == GROUP_SIZE || stores && group.accesses.iter().any(overlaps),
            false => (stores || group.stores) && group.accesses[0].memory.segment.reach() & memory.segment.reach() != 0,
        });
        if open.len() == OPEN_GROUPS {
            close(&mut open, &|group| !is_own(group));
        }
        match open.iter_mut().find(|group| is_own(group)) {
            Some(group) => group.accesses.push(access),
            None => open.push(Group { stores, base, accesses: smallvec![access] }),
        }
    }
    closed.extend(open.into_iter().filter(|group| group.accesses.len() > 1));
    closed
}

/// The offset fields of an LDS instruction with two addresses, and whether they count 64 elements each.
pub(crate) fn two_offsets(first: i32, stride: i32, element: i32) -> Option<(u8, u8, bool)> {
    let count = |offset: i32, unit: i32| u8::try_from(offset / unit).ok().filter(|_| offset % unit == 0);
    let both = |unit: i32| Some((count(first, unit)?, count(first.checked_add(stride)?, unit)?, unit > element));
    both(element).or_else(|| both(64 * element))
}

struct Merger<'a> {
    function: &'a mut Function,
    block: Block,
    /// New nodes, with the place before which each goes.
    inserted: Vec<(usize, Value)>,
}

impl Merger<'_> {
    fn merge_group(&mut self, group: &mut Group) {
        group.accesses.sort_by_key(|access| access.memory.offset);
        let (mut rest, mut unpaired) = (&group.accesses[..], None::<Access>);
        while let Some(&first) = rest.first() {
            let (count, whole) = self.longest_run(group.base, rest);
            if count > 1 {
                self.merge(group, &rest[..count], whole);
            } else if let Some((before, both)) = unpaired.and_then(|before| Some((before, as_pair(before, first)?))) {
                self.merge(group, &[before, first], both);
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
        let known_align = 1 << (self.function[base].known.ones | first.offset as u64 | 16).trailing_zeros();
        let (mut best, mut whole) = ((1, first), Memory { align: first.align.max(known_align), ..first });
        for (count, pair) in (2..).zip(accesses.windows(2)) {
            // A small access may not straddle two words of the whole.
            let (next, start) = (pair[1].memory, whole.bytes);
            if pair[0].end() != next.offset.into() || start + next.bytes > 16 || start % next.bytes.min(4) != 0 {
                break;
            }
            whole.bytes += next.bytes;
            let is_double = whole.segment == Segment::Local && whole.align < whole.bytes;
            let half = i32::from(whole.bytes / 2);
            // What the scalar unit could load in parts, it must be able to load whole.
            let stays_scalar = whole.suits_scalar_unit() || !first.suits_scalar_unit();
            if whole.segment.takes(self.function.machine, whole.bytes, whole.align)
                && stays_scalar
                && (!is_double || two_offsets(whole.offset, half, half).is_some())
            {
                best = (count, whole);
            }
        }
        best
    }

    fn add(&mut self, index: usize, op: Op, width: Width, arguments: &[Value]) -> Value {
        let value = self.function.add_node(op, width, arguments);
        self.inserted.push((index, value));
        value
    }

    fn with(&mut self, index: usize, op: Op, word: Value, constant: u64) -> Value {
        let constant = self.function.intern(Op::Constant(constant), Width::WORD);
        self.add(index, op, Width::WORD, &[word, constant])
    }

    fn merge(&mut self, group: &Group, parts: &[Access], whole: Memory) {
        let (places, width) = (parts.iter().map(|part| part.index), Width(whole.bytes.div_ceil(4)));
        let at = if group.stores { places.max() } else { places.min() }.unwrap_or(0);
        self.function.location = self.function[self.function[self.block].body[at]].location;
        let loaded = (!group.stores).then(|| self.add(at, Op::Load(whole), width, &[group.base]));
        let (mut start, mut data) = (0, Arguments::new());
        for part in parts {
            let (old, bytes) = (self.function[self.block].body[part.index], part.memory.bytes);
            let (shift, mask) = (8 * u64::from(start % 4), low_mask(8 * u32::from(bytes)));
            let replacement = if let Some(loaded) = loaded {
                let mut field = self.add(at, Op::Extract(start / 4), Width(bytes.div_ceil(4)), &[loaded]);
                if bytes < 4 {
                    field = self.with(at, Op::ShiftRight, field, shift);
                    field = self.with(at, Op::And, field, mask);
                }
                (Op::Collect, smallvec![field])
            } else {
                let mut field = self.function[old].arguments[1];
                if bytes < 4 {
                    field = self.with(at, Op::And, field, mask);
                    field = self.with(at, Op::ShiftLeft, field, shift);
                }
                if let Some(below) = (shift > 0).then(|| data.pop()).flatten() {
                    field = self.add(at, Op::Or, Width::WORD, &[below, field]);
                }
                data.push(field);
                // Nothing needs this, so it will go.
                (Op::Collect, Arguments::new())
            };
            (self.function.nodes[old].op, self.function.nodes[old].arguments) = replacement;
            start += bytes;
        }
        if group.stores {
            let data = self.add(at, Op::Collect, width, &data);
            self.add(at, Op::Store(whole), Width::NONE, &[group.base, data]);
        }
    }
}

/// One LDS access that reaches both places.
fn as_pair(first: Access, second: Access) -> Option<Memory> {
    let (a, b) = (first.memory, second.memory);
    let (stride, suits) = (b.offset.checked_sub(a.offset)?, a.bytes == b.bytes && a.align.min(b.align) >= a.bytes);
    if a.segment != Segment::Local || !matches!(a.bytes, 4 | 8) || !suits {
        return None;
    }
    // Where the offsets are too large, the address takes the first.
    two_offsets(a.offset, stride, a.bytes.into())
        .or(two_offsets(0, stride, a.bytes.into()).filter(|fields| !fields.2))?;
    Some(Memory { bytes: 2 * a.bytes, align: a.bytes, stride: u16::try_from(stride).ok().filter(|&s| s > 0)?, ..a })
}
