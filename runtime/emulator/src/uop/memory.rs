//! Micro-ops that access memory.

use super::Formatting;
use wavekit_isa::{Access, Element, Processor};

/// A load, a store or an atomic, in every active lane or once for the wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryOp {
    pub addressing: Addressing,
    /// Bytes that are added to every address.
    pub offset: i32,
    pub transfer: Transfer,
}

/// How an access finds its addresses. Each kind says what its sources are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// An offset into LDS.
    Lds,
    /// A 64-bit address in device memory.
    Global,
    /// A 64-bit address, which may also lie in the aperture of LDS or of private memory.
    Flat,
    /// A 32-bit offset, and a scalar base.
    GlobalFromBase,
    /// An offset into private memory, and a scalar one.
    Scratch,
    /// An offset, a buffer descriptor as this processor lays it out, and a scalar offset.
    Buffer(Processor),
    /// Likewise, with an index in the row before the offset.
    IndexedBuffer(Processor),
    /// As one of those two. It moves one element, whose format says how large that is.
    FormattedBuffer {
        formatting: Formatting,
        is_indexed: bool,
    },
    /// Once for the wave: a base and an offset.
    ScalarFromBase,
    /// Once for the wave: a buffer descriptor and an offset.
    ScalarFromBuffer,
}

impl Addressing {
    pub fn is_scalar(self) -> bool {
        matches!(
            self,
            Addressing::ScalarFromBase | Addressing::ScalarFromBuffer
        )
    }
}

/// What an access does at each address. Its registers are rows, or in a scalar access scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub access: Access,
    /// Words loaded or stored, or in an atomic's value.
    pub words: u8,
    /// Bytes from one word to the next.
    pub stride: u32,
    /// The first register to write, if any.
    pub result: Option<u16>,
    /// The first registers of what is stored. A compare-and-swap has the new value and then the
    /// expected one.
    pub data: [u16; 2],
}

impl Transfer {
    /// Bytes moved for each lane.
    #[inline(always)]
    pub fn size(&self) -> u32 {
        match self.access {
            Access::Load(Element::U8 | Element::I8) | Access::Store(Element::U8) => 1,
            Access::Load(Element::U16 | Element::I16) | Access::Store(Element::U16) => 2,
            _ => 4 * u32::from(self.words),
        }
    }

    /// Bytes from a lane's first to its last, inclusive.
    #[inline(always)]
    pub fn span(&self) -> u32 {
        (u32::from(self.words) - 1) * self.stride + self.size().min(4)
    }

    #[inline(always)]
    pub fn writes(&self) -> bool {
        !matches!(self.access, Access::Load(_))
    }

    #[inline(always)]
    pub fn is_atomic(&self) -> bool {
        matches!(self.access, Access::Atomic(_))
    }

    #[inline(always)]
    pub fn is_of_words(&self) -> bool {
        matches!(
            self.access,
            Access::Load(Element::Dwords) | Access::Store(Element::Dwords)
        )
    }

    /// The first register that is loaded or stored.
    #[inline(always)]
    pub fn first_register(&self) -> usize {
        self.result.unwrap_or(self.data[0]).into()
    }

    /// The same work as transfers of one word, each with its distance in bytes from the first. An
    /// atomic stays whole.
    pub fn pieces(self) -> impl Iterator<Item = (u32, Transfer)> {
        let words = if self.is_atomic() { self.words } else { 1 };
        (0..u16::from(self.words / words)).map(move |word| {
            let result = self.result.map(|row| row + word);
            let data = self.data.map(|row| row + word);
            (
                self.stride * u32::from(word),
                Transfer {
                    words,
                    stride: 4,
                    result,
                    data,
                    ..self
                },
            )
        })
    }
}
