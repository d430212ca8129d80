//! Loads and stores of private memory, which has a row for each of a work-item's words.

use super::Lowering;
use super::access::sample;
use super::pattern::Pattern;
use super::scattered::{Scattered, span};
use crate::jit::context::Context;
use crate::jit::entry::Speculation;
use crate::jit::x86::{Integer, Vector};
use crate::state::Wave;
use crate::state::row::{LANES, Row};
use crate::uop::{MemoryOp, Source, Transfer};
use std::mem::offset_of;

impl<'a> Lowering<'a> {
    /// `frame` is a device address, and `more` is added to each offset.
    pub(super) fn access_scratch(
        &mut self,
        op: &MemoryOp,
        address: &Source,
        frame: Integer<'a>,
        more: Integer<'a>,
        wave: &Wave,
    ) -> Option<()> {
        let builder = self.builder;
        let transfer = &op.transfer;
        let size = builder.context(offset_of!(Context, scratch_bytes));
        let frame = frame - builder.context(offset_of!(Context, scratch_address));
        self.guard_at_most(frame, size >> (LANES / wave.size()).ilog2())?;
        // Code counts a frame's place for as many lanes as its wave has, and we keep room for 64.
        let frame = frame << (LANES / wave.size()).ilog2();

        let offsets = self.whole_row(address, 0);
        let pattern = Pattern::even(&sample(wave, address)?, wave.exec(), wave.size(), 0);
        let is_likely = self.site.speculation == Speculation::Patterns && transfer.is_of_words();
        let Some(pattern) = pattern.filter(|pattern| is_likely && pattern.step == Some(0)) else {
            let offsets = Vec::from_iter(offsets.iter().map(|&offsets| offsets + more.splat()));
            return self.access_private_scattered(transfer, &offsets, frame);
        };
        // All lanes access the same words of their own memory, which lie together as rows.
        let (offset, strays) = self.match_pattern(&offsets, &pattern);
        self.guard_zero(strays)?;
        let offset = offset[0] + more;
        self.guard((offset & 3).equals(0))?;
        let place = frame + (offset.wide() << LANES.ilog2());
        let bytes = usize::from(transfer.words) * size_of::<Row>();
        self.guard_at_most(place + bytes as u64, size)?;
        let host = builder.context(offset_of!(Context, scratch)) + place;

        for (word, row) in (transfer.first_register() as u16..)
            .take(transfer.words.into())
            .enumerate()
        {
            for chunk in 0..self.registers.chunks() {
                let offset =
                    (word * size_of::<Row>() + chunk * builder.extension.kind().bytes()) as i32;
                if transfer.writes() {
                    let active = self.registers.active(chunk);
                    self.registers.row(row, chunk).store(host, offset, active);
                } else {
                    self.registers.set_row(row, chunk, host.load_vector(offset));
                }
            }
        }
        Some(())
    }

    /// Each lane has its own `offsets` from the frame at `place`.
    fn access_private_scattered(
        &mut self,
        transfer: &Transfer,
        offsets: &[Vector<'a>],
        place: Integer<'a>,
    ) -> Option<()> {
        /// Beyond this, an offset's place would not fit in a word.
        const OFFSET_BITS: u32 = 24;
        (self.can_scatter(transfer) && transfer.is_of_words()).then_some(())?;
        let builder = self.builder;
        let is_odd = |_: &mut Self, chunk: usize| {
            let offsets = offsets[chunk];
            !(offsets & (u32::MAX << OFFSET_BITS | 3)).equals(offsets.like(0))
        };
        self.rule_out(is_odd)?;
        let transfer = Transfer {
            stride: size_of::<Row>() as u32,
            ..*transfer
        };
        let lanes = builder.extension.lanes();
        let chunks =
            Vec::from_iter(
                offsets
                    .iter()
                    .enumerate()
                    .map(|(chunk, &offsets)| Scattered {
                        indices: offsets << (transfer.stride / 4).ilog2()
                            | builder.table(|lane| 4 * (chunk * lanes + lane) as u32),
                        lanes: self.registers.active(chunk),
                    }),
            );
        let host = builder.context(offset_of!(Context, scratch)) + place;
        let size = builder.context(offset_of!(Context, scratch_bytes)) - place;
        let reachable = self.reachable_from_start(host, size, span(&transfer))?;
        self.transfer_scattered(&transfer, &chunks, reachable, false)
    }
}
