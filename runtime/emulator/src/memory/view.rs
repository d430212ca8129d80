//! One thread's way into the table of ranges.

use super::{Access, Backing, Entry, Memory, Range};
use crate::fault::FaultKind;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// It remembers the ranges that the current dispatch has used, so that most accesses take no lock.
pub struct View {
    memory: Memory,
    /// Whether the dispatch keeps track of which bits have been written.
    pub tracks_writes: bool,
    /// What each instruction used last, by its address.
    hints: Box<[Range; View::HINTS]>,
    /// The places of those that are not empty.
    used_hints: Vec<usize>,
    recent: Vec<Range>,
    /// Of every range that the dispatch has used, by the backing's own address.
    backings: FxHashMap<usize, Backing>,
}

impl View {
    const HINTS: usize = 1024;
    const RECENT: usize = 32;

    pub fn new(memory: Memory) -> View {
        View {
            memory,
            tracks_writes: false,
            hints: Box::new([Range::EMPTY; View::HINTS]),
            used_hints: Vec::new(),
            recent: Vec::new(),
            backings: FxHashMap::default(),
        }
    }

    pub fn forget(&mut self) {
        for slot in self.used_hints.drain(..) {
            self.hints[slot] = Range::EMPTY;
        }
        self.recent.clear();
        self.backings.clear();
    }

    pub fn hints(&self) -> *const Range {
        self.hints.as_ptr()
    }

    /// The place among the hints of the instruction at `pc`.
    #[inline(always)]
    pub fn slot(pc: u64) -> usize {
        (pc / 8) as usize % View::HINTS
    }

    /// The range that the instruction at `pc` probably uses, if that allows the access.
    #[inline(always)]
    pub fn hint(&self, pc: u64, is_write: bool) -> Option<Range> {
        Some(self.hints[View::slot(pc)])
            .filter(|range| !is_write || range.access == Access::ReadWrite)
    }

    /// The range in which the instruction at `pc` may access `size` bytes at `address`.
    #[inline(always)]
    pub fn find(
        &mut self,
        pc: u64,
        address: u64,
        size: u32,
        is_write: bool,
    ) -> Result<Range, Box<FaultKind>> {
        let slot = View::slot(pc);
        if !self.hints[slot].holds(address, size.into()) {
            let range = self.search(address, size, is_write)?;
            if std::mem::replace(&mut self.hints[slot], range).size == 0 {
                self.used_hints.push(slot);
            }
        }
        match self.hints[slot] {
            Range {
                access: Access::ReadOnly,
                ..
            } if is_write => Err(Box::new(FaultKind::ReadOnly { address })),
            range => Ok(range),
        }
    }

    #[inline(never)]
    fn search(&mut self, address: u64, size: u32, is_write: bool) -> Result<Range, Box<FaultKind>> {
        if let Some(&range) = self
            .recent
            .iter()
            .find(|range| range.holds(address, size.into()))
        {
            return Ok(range);
        }
        let Entry {
            range,
            backing,
            contents,
        } = self
            .memory
            .find(address, size as usize)
            .or(Err(FaultKind::Unmapped {
                address,
                size,
                is_write,
            }))?;
        contents
            .filter(|_| !self.tracks_writes)
            .inspect(|contents| contents.stop_tracking());
        self.backings.insert(Arc::as_ptr(&backing).addr(), backing);
        if self.recent.len() == View::RECENT {
            self.recent.clear();
        }
        self.recent.push(range);
        Ok(range)
    }
}
