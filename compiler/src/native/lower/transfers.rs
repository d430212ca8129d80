//! `memcpy`, `memmove` and `memset`.

use super::Lowering;
use super::memory::Place;
use crate::native::lir::{Arguments, Op, Value, Width};
use wavekit_ir::Predicate;

/// Up to this many bytes are moved without a loop, all read before any is written.
const UNROLLED_BYTES: u64 = 128;
const STEP_BYTES: u64 = 16;

#[derive(Clone, Copy)]
pub(super) enum Origin {
    Memory { place: Place, may_overlap: bool },
    Byte(Value),
}

impl Lowering<'_> {
    /// The places do not overlap.
    pub(super) fn copy(&mut self, to: Place, from: Place, bytes: u64) {
        let length = self.b.constant(Width::WORD, bytes);
        self.transfer(
            to,
            Origin::Memory {
                place: from,
                may_overlap: false,
            },
            length,
        );
    }

    /// `length` is a word or a pair.
    pub(super) fn transfer(&mut self, destination: Place, origin: Origin, length: Value) {
        let known = self.b.function.constant(length);
        let start = self.b.constant(self.b.width(length), 0);
        if let Some(bytes @ ..=UNROLLED_BYTES) = known {
            return self.transfer_at(destination, origin, start, bytes, u64::MAX);
        }
        let done = self.b.function.add_block();
        if let Origin::Memory {
            place: source,
            may_overlap: true,
        } = origin
            && let Some([to, from]) = self.comparable_addresses(destination, source)
        {
            let overwrites_source = self.b.compare(Predicate::Ugt, to, from);
            let (backwards, forwards) = self.b.branch(overwrites_source);
            self.b.switch_to(backwards);
            self.repeat(start, length, 1, |this, count| {
                let rest = this.b.sub(length, count);
                let last = this.b.with(Op::Sub, rest, 1);
                this.transfer_at(destination, origin, last, 1, 1);
            });
            self.b.jump(done, &[]);
            self.b.switch_to(forwards);
        }
        let whole = self.b.with(Op::And, length, !(STEP_BYTES - 1));
        self.repeat(start, whole, STEP_BYTES, |this, offset| {
            this.transfer_at(destination, origin, offset, STEP_BYTES, STEP_BYTES)
        });
        match known {
            Some(bytes) => {
                self.transfer_at(destination, origin, whole, bytes % STEP_BYTES, STEP_BYTES)
            }
            None => self.repeat(whole, length, 1, |this, offset| {
                this.transfer_at(destination, origin, offset, 1, 1)
            }),
        }
        self.b.jump(done, &[]);
        self.b.switch_to(done);
    }

    /// None if the places cannot overlap. Where a flat address leads into a small segment, its low
    /// word is the offset.
    fn comparable_addresses(&mut self, a: Place, b: Place) -> Option<[Value; 2]> {
        let addresses = [a, b].map(|place| self.global_address(place));
        match addresses.map(|address| self.b.width(address)) {
            [Width::WORD, Width::WORD] if a.segment != b.segment => None,
            [first, second] if first == second => Some(addresses),
            _ => Some(addresses.map(|address| self.b.extract(address, 0))),
        }
    }

    /// Moves `bytes` at `offset`, which is a multiple of `align`.
    fn transfer_at(
        &mut self,
        destination: Place,
        origin: Origin,
        offset: Value,
        bytes: u64,
        align: u64,
    ) {
        let at_offset = |this: &mut Self, place: Place| {
            let offset = this.b.pad(offset, this.b.width(place.address));
            Place {
                address: this.b.add(place.address, offset),
                align: place.align.min(align),
                ..place
            }
        };
        let words = match origin {
            Origin::Memory { place, .. } => {
                let source = at_offset(self, place);
                self.load_bytes(source, bytes)
            }
            Origin::Byte(byte) => {
                let byte = self.extend(byte, 8, false);
                Arguments::from_elem(
                    self.b.with(Op::Mul, byte, 0x0101_0101),
                    bytes.div_ceil(4) as usize,
                )
            }
        };
        let destination = at_offset(self, destination);
        self.store_bytes(destination, &words, bytes);
    }

    fn repeat(&mut self, start: Value, end: Value, step: u64, body: impl FnOnce(&mut Self, Value)) {
        let has_more =
            |this: &mut Self, [counter]: [Value; 1]| this.b.compare(Predicate::Ult, counter, end);
        self.repeat_while([start], has_more, |this, [counter]| {
            body(this, counter);
            [this.b.with(Op::Add, counter, step)]
        });
    }
}
