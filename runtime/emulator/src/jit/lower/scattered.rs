//! Loads and stores whose addresses have no pattern. One guard checks the range of every lane.

use super::Lowering;
use super::access::Origin;
use crate::jit::context::Context;
use crate::jit::ir::{Comparison, Extension, Kind};
use crate::jit::x86::{Integer, Mask, Vector};
use crate::uop::{MemoryOp, Source, Transfer};
use std::mem::offset_of;
use wavekit_isa::Access;

/// The CPU takes an index for signed.
const LARGEST_INDEX: u64 = i32::MAX as u64;

/// The lanes of one chunk.
#[derive(Clone, Copy)]
pub(super) struct Scattered<'a> {
    /// Bytes from the host's address.
    pub indices: Vector<'a>,
    /// Those that access memory, unless that is all. Other active ones load 0.
    pub lanes: Option<Mask<'a>>,
}

/// Offsets that lie in memory that the kernel may use.
#[derive(Clone, Copy)]
pub(super) struct Reachable<'a> {
    least: Integer<'a>,
    /// From there to the greatest.
    room: Integer<'a>,
    /// Of the least.
    host: Integer<'a>,
}

/// The bytes that the code touches for each lane. It loads whole words.
pub(super) fn span(transfer: &Transfer) -> u32 {
    transfer.span().max(4)
}

/// Whether each lane moves four neighbouring words.
fn is_quad(transfer: &Transfer) -> bool {
    transfer.words == 4 && transfer.stride == 4
}

impl<'a> Lowering<'a> {
    /// Whether the CPU has the instructions for it.
    pub(super) fn can_scatter(&self, transfer: &Transfer) -> bool {
        !transfer.writes() || transfer.is_of_words() && self.builder.extension == Extension::Avx512
    }

    pub(super) fn access_scattered(
        &mut self,
        op: &MemoryOp,
        address: &Source,
        origin: Origin<'a>,
    ) -> Option<()> {
        let transfer = &op.transfer;
        // Another thread may see two words as one value.
        let may_tear = transfer.words == 2 && (transfer.writes() || self.has_fence);
        let is_shared = !matches!(origin, Origin::Lds);
        (self.can_scatter(transfer) && !(may_tear && is_shared)).then_some(())?;

        let builder = self.builder;
        let immediate = match origin {
            Origin::Lds | Origin::Buffer { .. } => op.offset as u32,
            Origin::Device(_) | Origin::HighWords => 0,
        };
        let offsets = self.whole_row(address, 0);
        let mut chunks =
            Vec::from_iter(
                offsets
                    .into_iter()
                    .enumerate()
                    .map(|(chunk, offsets)| Scattered {
                        indices: offsets + immediate,
                        lanes: self.registers.active(chunk),
                    }),
            );
        let reachable = match origin {
            Origin::Lds => {
                let [host, size] = [offset_of!(Context, lds), offset_of!(Context, lds_bytes)]
                    .map(|field| builder.context(field));
                self.reachable_from_start(host, size, span(transfer))?
            }
            Origin::Device(base) => self.reachable_in_range(base, transfer)?,
            Origin::HighWords => {
                let (base, strays) = self.common_high_word(op, address, builder.table(|_| 0));
                self.guard_zero(strays)?;
                self.reachable_in_range(base, transfer)?
            }
            Origin::Buffer {
                base,
                limit,
                skipped,
            } => {
                self.keep_within(&mut chunks, transfer, limit.wide() - skipped)?;
                self.reachable_in_range(base, transfer)?
            }
        };
        self.transfer_scattered(
            transfer,
            &chunks,
            reachable,
            matches!(origin, Origin::Buffer { .. }),
        )
    }

    /// Switches off the lanes that are beyond the end of a buffer. None may lie across it.
    fn keep_within(
        &mut self,
        chunks: &mut [Scattered<'a>],
        transfer: &Transfer,
        size: Integer<'a>,
    ) -> Option<()> {
        let last = size - u64::from(transfer.size());
        self.guard(last.is(Comparison::BelowOrEqual, last.like(u32::MAX.into())))?;
        let is_beyond = |indices: Vector<'a>| last.splat().is_below(indices);
        self.rule_out(|_, chunk| {
            let indices = chunks[chunk].indices;
            is_beyond(indices) & indices.is_below(size.splat())
        })?;
        for chunk in chunks {
            let within = !is_beyond(chunk.indices);
            chunk.lanes = Some(chunk.lanes.map_or(within, |active| active & within));
        }
        Some(())
    }

    pub(super) fn reachable_from_start(
        &mut self,
        host: Integer<'a>,
        size: Integer<'a>,
        span: u32,
    ) -> Option<Reachable<'a>> {
        let room = size - u64::from(span);
        self.guard(room.is(Comparison::BelowOrEqual, room.like(LARGEST_INDEX)))?;
        let least = room.like(0);
        Some(Reachable { least, room, host })
    }

    /// In the range that the instruction used last.
    fn reachable_in_range(
        &mut self,
        base: Integer<'a>,
        transfer: &Transfer,
    ) -> Option<Reachable<'a>> {
        let range = self.hinted_range(transfer.writes())?;
        self.guard(
            !range
                .size
                .is(Comparison::Below, range.size.like(span(transfer).into())),
        )?;
        let lesser = |a: Integer<'a>, b: Integer<'a>| a.provided(a.is(Comparison::Less, b), b);
        // These are signed. One that overflows leaves no room.
        let start = range.start - base;
        let zero = start.like(0);
        let least = zero.provided(start.is(Comparison::Less, zero), start);
        let last = start + range.size - u64::from(span(transfer));
        let most = lesser(last, last.like(u32::MAX.into()));
        self.guard(least.is(Comparison::LessOrEqual, most))?;
        Some(Reachable {
            least,
            room: lesser(most - least, most.like(LARGEST_INDEX)),
            host: range.host + (least - start),
        })
    }

    pub(super) fn transfer_scattered(
        &mut self,
        transfer: &Transfer,
        chunks: &[Scattered<'a>],
        reachable: Reachable<'a>,
        clears: bool,
    ) -> Option<()> {
        let Reachable { least, room, host } = reachable;
        // A lane without an access gets an index that is safe to load from.
        let chunks = Vec::from_iter(chunks.iter().map(|&Scattered { indices, lanes }| {
            let indices = indices - least.splat();
            let indices = lanes.map_or(indices, |lanes| lanes.select(indices, indices.like(0)));
            Scattered { indices, lanes }
        }));
        let furthest = chunks
            .iter()
            .map(|chunk| chunk.indices)
            .reduce(Vector::max)?;
        self.guard(room.splat().is_below(furthest).is_empty())?;

        let first = transfer.first_register() as u16;
        let offsets = || {
            (0..u16::from(transfer.words))
                .map(|word| (first + word, (u32::from(word) * transfer.stride) as i32))
        };
        for (chunk, &Scattered { indices, lanes }) in chunks.iter().enumerate() {
            match transfer.access {
                Access::Load(element) => {
                    let words: Vec<Vector> = match is_quad(transfer) {
                        true => Vector::gather_quads(&self.lane_addresses(host, indices)).into(),
                        false => offsets()
                            .map(|(_, offset)| indices.gather(host, offset, lanes))
                            .collect(),
                    };
                    for (row, word) in (first..).zip(words) {
                        let word = match lanes {
                            Some(lanes) if clears => lanes.select(word, word.like(0)),
                            _ => word,
                        };
                        self.registers
                            .set_row(row, chunk, super::access::extended(element, word));
                    }
                }
                _ if is_quad(transfer) && lanes.is_none() => {
                    let words = [0, 1, 2, 3].map(|word| self.registers.row(first + word, chunk));
                    Vector::scatter_quads(words, &self.lane_addresses(host, indices));
                }
                _ => {
                    for (row, offset) in offsets() {
                        self.registers
                            .row(row, chunk)
                            .scatter(host, indices, offset, lanes);
                    }
                }
            }
        }
        Some(())
    }

    /// Gives the address of each lane, which must be asked for before the next call.
    fn lane_addresses(
        &self,
        host: Integer<'a>,
        indices: Vector<'a>,
    ) -> impl Fn(usize) -> Integer<'a> + use<'a> {
        let copy = self.builder.context(offset_of!(Context, row_address));
        indices.store(copy, 0, None);
        move |lane| copy.load(Kind::B32, 4 * lane as i32).wide() + host
    }
}
