//! Micro-ops that move values between lanes.

use super::Lowering;
use crate::jit::context::Context;
use crate::jit::entry::Lanes;
use crate::jit::ir::Kind;
use crate::jit::x86::{Integer, Pick, Vector};
use crate::state::row::{LANES, mask_where};
use crate::uop::{CrossLaneOp, Source, Uop};
use std::mem::offset_of;

impl<'a> Lowering<'a> {
    pub(super) fn cross_lane(&mut self, operation: CrossLaneOp, uop: &Uop) -> Option<()> {
        let builder = self.builder;
        let lanes = builder.extension.lanes();
        let wave_size = self.registers.wave_size;
        let result = uop.result?.index();
        match (operation, &uop.sources[..]) {
            (CrossLaneOp::ReadFirstLane, [source]) => {
                let row = self.whole_row(source, 0);
                let value = self.in_first_active_lane(&row);
                self.registers.set_scalar(result, value);
            }
            (CrossLaneOp::ReadLane, [source, Source::Constant(lane)]) => {
                let lane = *lane as u32 as usize % wave_size;
                let chunk = self.registers.word(source, 0, lane / lanes);
                let value = chunk.permute(chunk.like(lane as u32)).first();
                self.registers.set_scalar(result, value);
            }
            (CrossLaneOp::WriteLane, [source, Source::Constant(lane)]) => {
                let lane = *lane as u32 as usize % wave_size;
                let value = self.registers.uniform(source, Kind::B32).splat();
                let old = self.registers.row(result, lane / lanes);
                let new = builder
                    .lanes_where(|other| other == lane % lanes)
                    .select(value, old);
                self.registers.set_lanes(result, lane / lanes, new, None);
            }
            (
                CrossLaneOp::Shuffle {
                    writes_zeros,
                    enabled,
                    ..
                },
                [source, Source::Table(from)],
            ) if self.registers.lanes == Lanes::All => {
                let row = self.whole_row(source, 0);
                let reads = |lane: usize| (from[lane] as usize) < wave_size;
                for chunk in 0..row.len() {
                    let first = chunk * lanes;
                    let gathered = builder.shuffle(&row, |lane| {
                        reads(first + lane).then(|| Pick {
                            source: from[first + lane] as usize / lanes,
                            element: from[first + lane] as usize % lanes,
                        })
                    });
                    let kept = builder.table(|lane| u32::from(reads(first + lane)).wrapping_neg());
                    self.registers.set_row(result, chunk, gathered & kept);
                }
                if let Some(index) = uop.mask_result {
                    let written = if writes_zeros {
                        enabled
                    } else {
                        enabled & mask_where(reads)
                    };
                    let kind = if wave_size == LANES {
                        Kind::B64
                    } else {
                        Kind::B32
                    };
                    self.registers
                        .set_scalar(index, builder.constant(kind, written));
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// Every chunk of the source's low word at 0, or of its high one at 1.
    pub(super) fn whole_row(&mut self, source: &Source, word: u16) -> Vec<Vector<'a>> {
        (0..self.registers.chunks())
            .map(|chunk| self.registers.word(source, word, chunk))
            .collect()
    }

    /// Lane 0 if none is active.
    pub(super) fn first_active_lane(&mut self) -> Integer<'a> {
        let last = self.registers.wave_size as u64 - 1;
        (self.registers.exec().trailing_zeros() & last).wide()
    }

    pub(super) fn in_first_active_lane(&mut self, row: &[Vector<'a>]) -> Integer<'a> {
        if self.registers.lanes == Lanes::All
            || row.iter().all(|chunk| chunk.as_constant() == Some(0))
        {
            return row[0].first();
        }
        let copy = self.builder.context(offset_of!(Context, row_address));
        let offsets = (0..).step_by(self.builder.extension.kind().bytes());
        for (chunk, offset) in row.iter().zip(offsets) {
            chunk.store(copy, offset, None);
        }
        (copy + (self.first_active_lane() << 2)).load(Kind::B32, 0)
    }
}
