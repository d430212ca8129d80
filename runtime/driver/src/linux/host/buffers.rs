//! The buffers that the program has from HIP, and where it allocated and freed them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use wavekit_report::{CheckFilter, Finding, HostStack};

use super::stack::Stack;

pub struct Buffer {
    pub bytes: u64,
    pub is_of_host: bool,
    /// The function of HIP that made it.
    pub call: &'static str,
    pub allocated: Arc<Stack>,
    pub freed: Option<Arc<Stack>>,
    /// The serial number of the first work that could use it.
    pub first_work: u64,
}

/// By address. One that has been freed stays until its addresses are used again.
#[derive(Default)]
pub struct Buffers(BTreeMap<u64, Buffer>);

impl Buffers {
    pub fn add(&mut self, address: u64, buffer: Buffer) {
        let first = self.start_of(address).unwrap_or(address);
        (self
            .0
            .extract_if(first..address + buffer.bytes, |_, _| true))
        .for_each(drop);
        self.0.insert(address, buffer);
    }

    pub fn free(&mut self, address: u64, stack: Arc<Stack>) {
        if let Some(buffer) = self.0.get_mut(&address) {
            buffer.freed.get_or_insert(stack);
        }
    }

    fn start_of(&self, address: u64) -> Option<u64> {
        let (&start, buffer) = self.0.range(..=address).next_back()?;
        (address - start < buffer.bytes).then_some(start)
    }

    pub fn at(&self, address: u64) -> Option<&Buffer> {
        self.0.get(&self.start_of(address)?)
    }

    pub fn has_any_of_host(&self) -> bool {
        self.0
            .values()
            .any(|buffer| buffer.is_of_host && buffer.freed.is_none())
    }

    /// The device memory that has not been freed, by the stack that allocated it.
    pub fn unfreed(&self) -> Vec<Unfreed> {
        let mut by_stack = HashMap::<&Stack, Unfreed>::new();
        let live = self
            .0
            .values()
            .filter(|buffer| buffer.freed.is_none() && !buffer.is_of_host);
        for buffer in live {
            let sum = by_stack
                .entry(&buffer.allocated)
                .or_insert_with(|| Unfreed {
                    call: buffer.call,
                    stack: buffer.allocated.clone(),
                    buffers: 0,
                    bytes: 0,
                });
            sum.buffers += 1;
            sum.bytes += buffer.bytes;
        }
        by_stack.into_values().collect()
    }
}

/// What is left of the buffers that were allocated with one stack.
pub struct Unfreed {
    call: &'static str,
    stack: Arc<Stack>,
    buffers: u64,
    bytes: u64,
}

/// A finding for each place in the source, the largest first. The copies of an unrolled loop are one.
pub fn leaks(unfreed: Vec<Unfreed>, filter: &CheckFilter) -> Vec<Finding> {
    let mut by_place = BTreeMap::new();
    for sum in unfreed {
        if filter.admits_library(&sum.stack.caller().unwrap_or_default()) {
            let frames = sum.stack.frames();
            let place = Vec::from_iter(frames.iter().map(ToString::to_string));
            let (_, buffers, bytes) = by_place.entry((place, sum.call)).or_insert((frames, 0, 0));
            *buffers += sum.buffers;
            *bytes += sum.bytes;
        }
    }
    let mut places = Vec::from_iter(by_place);
    places.sort_by_key(|&(_, (_, _, bytes))| std::cmp::Reverse(bytes));
    (places.into_iter())
        .map(|((_, call), (frames, buffers, bytes))| Finding::leak(call, frames, buffers, bytes))
        .collect()
}
