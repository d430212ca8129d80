//! How the low-level IR describes a memory access.

use serde::{Deserialize, Serialize};
use wavekit_ir::Scope;
use wavekit_isa::{Access, Element, Faults, Features, Flags, Format, Opcode};

use super::ScheduleHint;
use super::notation::{self, is_default};
use crate::native::machine::Machine;

/// The kind of memory that an address leads into.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub(crate) enum Segment {
    /// Any of the others. The address says which.
    Flat,
    Global,
    /// Global memory that nothing writes while the kernel runs, so the scalar cache may serve it.
    Constant,
    /// LDS.
    Local,
    Private,
    /// Global memory, by a resource and an offset. Only an [`ExactAccess`] reaches it.
    Buffer,
}

impl Segment {
    /// Whether one instruction can move this many bytes.
    pub fn supports_access(self, machine: Machine, bytes: u8, align: u8) -> bool {
        let most = match self {
            // From GFX7 on, HSA runs with unaligned access enabled for global memory.
            Segment::Global | Segment::Constant | Segment::Buffer
                if machine.has_feature(Features::UNALIGNED_GLOBAL_ACCESS) =>
            {
                16
            }
            Segment::Local if align < 4 && machine.has_fault(Faults::MISALIGNED_FLAT_LDS) => 4,
            Segment::Local if align < 4 && machine.has_feature(Features::UNALIGNED_LDS_ACCESS) => {
                16
            }
            _ if align < 4 => align,
            // It may lead to private memory, where GFX8 and earlier reach a word at a time.
            Segment::Flat if !machine.has_feature(Features::WIDE_FLAT_SCRATCH) => 4,
            // Or to LDS, where RDNA 1 gets a misaligned one wrong.
            Segment::Flat if machine.has_fault(Faults::MISALIGNED_FLAT_LDS) => align,
            // Two halves can be moved at once.
            Segment::Local => (2 * align).min(16),
            Segment::Private if machine.has_scratch_resource() => 4,
            _ => 16,
        };
        let has_triples = machine.has(Opcode::flat_load_dwordx3)
            && !matches!(self, Segment::Constant | Segment::Local);
        bytes <= most && (bytes.is_power_of_two() || bytes == 12 && has_triples)
    }
}

/// Who else must agree on what an access reads or writes, and so which caches it may stop at.
#[derive(
    Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize,
)]
pub(crate) enum Coherence {
    #[default]
    Any,
    Group,
    Agent,
    System,
    Volatile,
}

impl Coherence {
    pub fn of(scope: Scope) -> Self {
        match scope {
            Scope::Thread | Scope::Wave => Self::Any,
            Scope::Group => Self::Group,
            Scope::Agent => Self::Agent,
            Scope::System => Self::System,
        }
    }
}

/// How an access of one or two bytes uses its word.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub(crate) enum SubWord {
    /// A store takes the low bytes. A load fills them, and clears the rest.
    #[default]
    Low,
    /// A load extends its sign.
    SignExtended,
    /// A store takes its bytes from the high half.
    HighHalf,
}

/// One access that the hardware can make, at its node's first argument plus `offset`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Memory {
    pub segment: Segment,
    pub bytes: u8,
    pub align: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: i32,
    /// Volatile or atomic: it happens exactly as written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_ordered: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub coherence: Coherence,
    /// A load of global memory that the kernel cannot have written yet.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_invariant: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sub_word: SubWord,
    /// An LDS access may move two halves that lie apart. This is the distance between them, or 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stride: u16,
    /// Accesses with different numbers here reach different memory. 0 may reach any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub object: u8,
}

impl Memory {
    /// A plain access.
    pub fn new(segment: Segment, bytes: u8, align: u8) -> Self {
        Self {
            segment,
            bytes,
            align,
            offset: 0,
            is_ordered: false,
            coherence: Coherence::Any,
            is_invariant: false,
            sub_word: SubWord::Low,
            stride: 0,
            object: 0,
        }
    }

    /// Whether the scalar unit can make this load, given a uniform address.
    pub fn suits_scalar_unit(self) -> bool {
        let is_stable = self.segment == Segment::Constant || self.is_invariant;
        is_stable && self.bytes.is_power_of_two() && self.bytes >= 4 && self.align >= 4
    }

    /// The access to `bytes` of these bytes, from `start` on. None if its offset overflows.
    pub fn part(self, start: u8, bytes: u8) -> Option<Self> {
        let align = 1 << (self.align | start).trailing_zeros();
        Some(Self {
            offset: self.offset.checked_add(start.into())?,
            bytes,
            align,
            ..self
        })
    }
}

/// An access whose instruction is settled, and that is never merged or split.
///
/// Its node's arguments are the sources of the instruction's row, and then what goes in M0, if
/// anything. A global access has its whole address first, and an undefined base.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExactAccess {
    #[serde(with = "notation::opcode")]
    pub opcode: Opcode,
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: i32,
    /// Whether a buffer's address has these parts. With neither, it is undefined.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_index: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_offset: bool,
    /// The code of a typed access's format.
    #[serde(default, skip_serializing_if = "is_default")]
    pub format: u8,
    /// The cache controls that the IR has asked for, as LLVM's intrinsics number them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub policy: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub coherence: Coherence,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_ordered: bool,
    /// A formatted load gives one more word, which says whether it failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reports_failure: bool,
}

impl ExactAccess {
    pub fn new(opcode: Opcode) -> Self {
        Self {
            opcode,
            offset: 0,
            has_index: false,
            has_offset: false,
            format: 0,
            policy: 0,
            coherence: Coherence::Any,
            is_ordered: false,
            reports_failure: false,
        }
    }

    /// Whether all that it does is to give a result.
    pub fn only_loads(self) -> bool {
        let info = self.opcode.info();
        matches!(info.access, Some(Access::Load(_))) && !info.has(Flags::TO_LDS) && !self.is_ordered
    }

    /// The plain access that keeps its order with the same others.
    pub fn memory(self) -> Memory {
        let info = self.opcode.info();
        let segment = if info.has(Flags::TO_LDS) {
            Segment::Flat
        } else if info.format == Format::Ds {
            Segment::Local
        } else {
            Segment::Global
        };
        let bytes = match info.access {
            Some(Access::Load(Element::U8)) => 1,
            Some(Access::Load(Element::U16)) => 2,
            _ => 16,
        };
        Memory {
            is_ordered: self.is_ordered || info.has(Flags::TO_LDS),
            ..Memory::new(segment, bytes, 1)
        }
    }
}

/// Tells the pass that inserts waits about loads into LDS, or the scheduler about a wish. It becomes
/// no instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub(crate) enum Marker {
    /// The loads so far must be complete before LDS is next used.
    BeforeLdsUse,
    /// The loads since the last such marker are a batch.
    EndOfBatch,
    /// All batches must be complete here, but for this many of the latest.
    WaitForBatches(u16),
    Hint(ScheduleHint),
}

/// The offset fields of an LDS instruction with two addresses, such as `ds_read2_b32`.
pub(crate) struct TwoOffsets {
    pub first: u8,
    pub second: u8,
    /// They count 64 elements each, as in `ds_read2st64_b32`, and otherwise single ones.
    pub is_st64: bool,
}

impl TwoOffsets {
    /// For elements of `element` bytes at `offset` and at `offset + stride`, if the fields can hold
    /// that.
    pub fn new(offset: i32, stride: i32, element: i32) -> Option<Self> {
        Self::with(offset, stride, element, false)
            .or_else(|| Self::with(offset, stride, element, true))
    }

    /// The same, for one kind of instruction.
    pub fn with(offset: i32, stride: i32, element: i32, is_st64: bool) -> Option<Self> {
        let unit = if is_st64 { 64 * element } else { element };
        let field = |bytes: i32| {
            u8::try_from(bytes / unit)
                .ok()
                .filter(|_| bytes % unit == 0)
        };
        Some(Self {
            first: field(offset)?,
            second: field(offset.checked_add(stride)?)?,
            is_st64,
        })
    }
}
