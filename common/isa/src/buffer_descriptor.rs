//! The four SGPRs through which a buffer instruction reaches memory, which the manuals call V#.
//!
//! A buffer is an array of *records*, `stride` bytes apart. An access names a record by its index,
//! and a byte in it by its offset. The descriptor says how each of the two is checked.

use crate::{BufferFormat, Generation, Processor};

/// The words of a buffer descriptor.
#[derive(Clone, Copy)]
pub struct BufferDescriptor(pub [u32; 4]);

/// A field of a descriptor.
#[derive(Clone, Copy)]
struct Field {
    word: usize,
    shift: u32,
    bits: u32,
}

const BASE_HIGH: Field = Field {
    word: 1,
    shift: 0,
    bits: 16,
};
const STRIDE: Field = Field {
    word: 1,
    shift: 16,
    bits: 14,
};
const SWIZZLE: Field = Field {
    word: 1,
    shift: 31,
    bits: 1,
};
const SWIZZLE_FROM_GFX11: Field = Field {
    word: 1,
    shift: 30,
    bits: 2,
};
const NUMBER_FORMAT: Field = Field {
    word: 3,
    shift: 12,
    bits: 3,
};
const DATA_FORMAT: Field = Field {
    word: 3,
    shift: 15,
    bits: 4,
};
const FORMAT_OF_GFX10: Field = Field {
    word: 3,
    shift: 12,
    bits: 7,
};
const FORMAT_FROM_GFX11: Field = Field {
    word: 3,
    shift: 12,
    bits: 6,
};
const ELEMENT_SIZE_BEFORE_GFX9: Field = Field {
    word: 3,
    shift: 19,
    bits: 2,
};
const INDEX_STRIDE: Field = Field {
    word: 3,
    shift: 21,
    bits: 2,
};
const ADD_TID: Field = Field {
    word: 3,
    shift: 23,
    bits: 1,
};
const OOB_SELECT: Field = Field {
    word: 3,
    shift: 28,
    bits: 2,
};

/// Where a formatted load takes one component of its result from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComponentSource {
    Zero,
    One,
    /// That component of the element in memory.
    Memory(usize),
}

/// What an access must stay below. `None` is no limit.
#[derive(Clone, Copy)]
pub struct BufferLimits {
    pub index: Option<u32>,
    /// For its last byte.
    pub offset: Option<u32>,
}

impl BufferLimits {
    const NONE: BufferLimits = BufferLimits {
        index: None,
        offset: None,
    };
    const EMPTY: BufferLimits = BufferLimits {
        index: None,
        offset: Some(0),
    };
}

impl BufferDescriptor {
    const INDEX_STRIDE_64: u32 = 3 << INDEX_STRIDE.shift;
    /// Plain 32-bit words, in their own order.
    const WORD_FORMAT: u32 = 0x2_4fac;

    /// What a kernel is given for its scratch, before it adds its wave's offset to `base`.
    pub const fn for_scratch(base: u64) -> BufferDescriptor {
        BufferDescriptor([
            base as u32,
            (base >> 32) as u32 | 1 << SWIZZLE.shift,
            u32::MAX,
            1 << ADD_TID.shift | Self::INDEX_STRIDE_64 | Self::WORD_FORMAT,
        ])
    }

    #[inline(always)]
    fn get(self, field: Field) -> u32 {
        self.0[field.word] >> field.shift & ((1 << field.bits) - 1)
    }

    #[inline(always)]
    pub fn base(self) -> u64 {
        u64::from(self.get(BASE_HIGH)) << 32 | u64::from(self.0[0])
    }

    pub fn stride(self) -> u32 {
        self.get(STRIDE)
    }

    pub fn records(self) -> u32 {
        self.0[2]
    }

    /// That of a formatted access that is not typed. `None` if its code stands for none.
    pub fn format(self, processor: Processor) -> Option<BufferFormat> {
        let get = |field| self.get(field) as u8;
        match processor.generation() {
            generation @ Generation::Gfx10 => {
                BufferFormat::from_code(generation, get(FORMAT_OF_GFX10))
            }
            generation @ (Generation::Gfx11 | Generation::Gfx12) => {
                BufferFormat::from_code(generation, get(FORMAT_FROM_GFX11))
            }
            _ => Some(BufferFormat::from_fields(
                get(DATA_FORMAT),
                get(NUMBER_FORMAT),
            )),
        }
    }

    /// For the four components of such an access.
    pub fn component_sources(self) -> [ComponentSource; 4] {
        [0, 3, 6, 9].map(|shift| {
            match self.get(Field {
                word: 3,
                shift,
                bits: 3,
            }) {
                1 => ComponentSource::One,
                select @ 4.. => ComponentSource::Memory(select as usize - 4),
                _ => ComponentSource::Zero,
            }
        })
    }

    /// Whether each lane's number is added to its index.
    pub fn adds_lane(self) -> bool {
        self.get(ADD_TID) != 0
    }

    /// The bytes of one record that lie together, if the records are interleaved.
    pub fn swizzle_element(self, processor: Processor) -> Option<u32> {
        let (field, size) = match processor.generation() {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => {
                (SWIZZLE, 2 << self.get(ELEMENT_SIZE_BEFORE_GFX9))
            }
            Generation::Gfx9 | Generation::Gfx10 => (SWIZZLE, 4),
            Generation::Gfx11 | Generation::Gfx12 => {
                (SWIZZLE_FROM_GFX11, 2 << self.get(SWIZZLE_FROM_GFX11))
            }
        };
        (self.get(field) != 0).then_some(size)
    }

    /// What an access must stay below. A descriptor with the format 0 stands for no buffer at all.
    pub fn limits(
        self,
        processor: Processor,
        is_indexed: bool,
        scalar_offset: u32,
    ) -> BufferLimits {
        let records = self.records();
        let stride = self.stride();
        let remaining = records.saturating_sub(scalar_offset);
        let raw = BufferLimits {
            index: None,
            offset: Some(remaining),
        };
        let by_index = BufferLimits {
            index: Some(records),
            offset: None,
        };
        let format = match processor.generation() {
            Generation::Gfx10 => FORMAT_OF_GFX10,
            Generation::Gfx11 | Generation::Gfx12 => FORMAT_FROM_GFX11,
            // These have no field that chooses the check.
            _ if self.adds_lane() && !is_indexed => return BufferLimits::NONE,
            _ if self.get(DATA_FORMAT) == 0 && !self.adds_lane() => return BufferLimits::EMPTY,
            _ => {
                return if is_indexed && stride != 0 {
                    by_index
                } else {
                    raw
                };
            }
        };
        const STRUCTURED: u32 = 0;
        const INDEX_ONLY: u32 = 1;
        const ANY_RECORDS: u32 = 2;
        let is_swizzled = stride != 0 && self.swizzle_element(processor).is_some();
        match self.get(OOB_SELECT) {
            _ if self.get(format) == 0 => BufferLimits::EMPTY,
            STRUCTURED if stride == 0 && processor.generation() == Generation::Gfx10 => {
                BufferLimits {
                    index: None,
                    offset: Some(records),
                }
            }
            STRUCTURED => BufferLimits {
                index: Some(records),
                offset: Some(stride),
            },
            INDEX_ONLY => by_index,
            ANY_RECORDS if records == 0 => BufferLimits::EMPTY,
            ANY_RECORDS => BufferLimits::NONE,
            _ if is_swizzled => BufferLimits {
                index: Some(remaining),
                offset: Some(stride),
            },
            _ => raw,
        }
    }

    /// The distance from the base to byte `offset` of record `index`.
    #[inline(always)]
    pub fn place(self, swizzle_element: Option<u32>, index: u32, offset: u32) -> u32 {
        let Some(element) = swizzle_element else {
            return index.wrapping_mul(self.stride()).wrapping_add(offset);
        };
        let interleaved = 8 << self.get(INDEX_STRIDE);
        let block = (index / interleaved)
            .wrapping_mul(self.stride())
            .wrapping_add(offset - offset % element);
        block
            .wrapping_mul(interleaved)
            .wrapping_add(index % interleaved * element + offset % element)
    }
}
