//! Which accesses may reach the same memory, and so must keep their order.

use wavekit_isa::Opcode::{s_barrier, s_wait_storecnt, s_waitcnt};

use super::{Memory, Node, Op, Segment, Value};

/// How many objects are told apart in one segment. See [`Memory::object`].
pub(crate) const OBJECTS: u8 = 7;

/// Parts of memory that can be written, with a bit for each. Two accesses can conflict only if they
/// have one in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct AliasClasses(u16);

impl AliasClasses {
    pub const NONE: Self = Self(0);
    const GLOBAL: Self = Self((1 << OBJECTS) - 1);
    const LOCAL: Self = Self(Self::GLOBAL.0 << OBJECTS);
    const PRIVATE: Self = Self(1 << (2 * OBJECTS));
    const MEMORY: Self = Self(Self::GLOBAL.0 | Self::LOCAL.0 | Self::PRIVATE.0);
    /// No memory, but what all volatile and atomic accesses have in common.
    const ORDERED: Self = Self(Self::PRIVATE.0 << 1);
    const ALL: Self = Self(Self::MEMORY.0 | Self::ORDERED.0);
    const COUNT: usize = Self::ALL.0.count_ones() as usize;

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn indices(self) -> impl Iterator<Item = usize> {
        (0..Self::COUNT).filter(move |index| self.0 >> index & 1 == 1)
    }
}

impl Segment {
    pub fn alias_classes(self) -> AliasClasses {
        match self {
            Segment::Flat => AliasClasses::MEMORY,
            Segment::Global | Segment::Buffer => AliasClasses::GLOBAL,
            Segment::Constant => AliasClasses::NONE,
            Segment::Local => AliasClasses::LOCAL,
            Segment::Private => AliasClasses::PRIVATE,
        }
    }
}

impl Memory {
    /// Whether two accesses from one base have a byte in common.
    pub fn overlaps(self, other: Memory) -> bool {
        let end = |memory: Memory| {
            i64::from(memory.offset) + i64::from(memory.bytes) + i64::from(memory.stride)
        };
        end(other) > self.offset.into() && end(self) > other.offset.into()
    }

    pub fn alias_classes(self) -> AliasClasses {
        let of_segment = self.segment.alias_classes();
        match self.object.checked_sub(1) {
            _ if self.is_ordered => AliasClasses(of_segment.0 | AliasClasses::ORDERED.0),
            None => of_segment,
            Some(index) => {
                let of_object = 1 << index | 1 << (OBJECTS + index) | AliasClasses::PRIVATE.0;
                AliasClasses(of_segment.0 & of_object)
            }
        }
    }
}

/// What keeps an access or a fence in order with others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct MemoryEffect {
    pub classes: AliasClasses,
    /// It must stay in order with loads too. A volatile load counts as a write.
    pub writes: bool,
    /// The bytes of a plain access.
    extent: Option<Extent>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Extent {
    base: Value,
    segment: Segment,
    offset: i32,
    bytes: u8,
}

impl Extent {
    fn is_apart_from(self, other: Extent) -> bool {
        let ends_before =
            |a: Extent, b: Extent| i64::from(a.offset) + i64::from(a.bytes) <= b.offset.into();
        (self.base, self.segment) == (other.base, other.segment)
            && (ends_before(self, other) || ends_before(other, self))
    }
}

impl MemoryEffect {
    const FENCE: Self = Self {
        classes: AliasClasses::ALL,
        writes: true,
        extent: None,
    };

    pub fn of(node: &Node) -> Option<Self> {
        let op = node.op;
        if matches!(
            op,
            Op::Cache(..) | Op::Effect(s_barrier | s_waitcnt | s_wait_storecnt, _)
        ) {
            return Some(Self::FENCE);
        }
        let memory = op.memory()?;
        let is_plain =
            matches!(op, Op::Load(_) | Op::Store(_)) && !memory.is_ordered && memory.stride == 0;
        Some(Self {
            classes: memory.alias_classes(),
            writes: op.has_effect(),
            extent: is_plain.then(|| Extent {
                base: node.arguments[0],
                segment: memory.segment,
                offset: memory.offset,
                bytes: memory.bytes,
            }),
        })
    }
}

/// Takes a run of numbered accesses, and finds for each the earlier ones that it must follow.
#[derive(Default)]
pub(crate) struct MemoryOrder([History; AliasClasses::COUNT]);

/// A load is let past at most this many stores.
const MOST_PASSED: usize = 8;

/// Of one alias class.
#[derive(Default)]
struct History {
    /// Each follows the one before it.
    writes: Vec<(u32, Option<Extent>)>,
    reads_since: Vec<u32>,
}

impl History {
    /// The last write that an access cannot pass.
    fn obstacle(&self, effect: MemoryEffect) -> Option<u32> {
        let can_pass = |&&(_, extent): &&(u32, Option<Extent>)| {
            !effect.writes
                && effect
                    .extent
                    .zip(extent)
                    .is_some_and(|(own, other)| own.is_apart_from(other))
        };
        let passed = self
            .writes
            .iter()
            .rev()
            .take(MOST_PASSED)
            .take_while(can_pass)
            .count();
        Some(self.writes.iter().nth_back(passed)?.0)
    }
}

impl MemoryOrder {
    pub fn clear(&mut self) {
        for history in &mut self.0 {
            history.writes.clear();
            history.reads_since.clear();
        }
    }

    /// `follows` may get an access more than once.
    pub fn add(&mut self, number: u32, effect: MemoryEffect, mut follows: impl FnMut(u32)) {
        // Where the objects are unknown, all classes of a segment have the same history.
        let mut last_obstacle = None;
        let mut last_reads: &[u32] = &[];
        for history in effect.classes.indices().map(|index| &self.0[index]) {
            let obstacle = history.obstacle(effect);
            if std::mem::replace(&mut last_obstacle, obstacle) != obstacle {
                obstacle.into_iter().for_each(&mut follows);
            }
            let reads = &history.reads_since[..];
            if effect.writes
                && !reads.is_empty()
                && std::mem::replace(&mut last_reads, reads) != reads
            {
                reads.iter().copied().for_each(&mut follows);
            }
        }
        for index in effect.classes.indices() {
            let history = &mut self.0[index];
            if effect.writes {
                history.writes.push((number, effect.extent));
                history.reads_since.clear();
            } else {
                history.reads_since.push(number);
            }
        }
    }
}
