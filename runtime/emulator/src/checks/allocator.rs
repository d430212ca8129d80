//! Follows a kernel's calls of `malloc`, for an owner that looks for leaks. Blocks outlive a dispatch,
//! so only the owner can tell which are never freed.

use crate::fault::Site;
use crate::launch::{Launch, WaveContext};
use crate::state::TEMPORARY_ROWS;
use crate::state::row::lanes_of;
use rustc_hash::FxHashMap;
use std::fmt;
use std::sync::Arc;

/// The function of a code object that allocates, and who is told of its results.
#[derive(Clone)]
pub struct Allocator {
    /// The address of its first instruction.
    pub entry: u64,
    /// It is given each new block's address, and the call that asked for it.
    pub listener: Arc<dyn Fn(u64, Site) + Send + Sync>,
}

impl fmt::Debug for Allocator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an allocator at {:#x}", self.entry)
    }
}

/// The unfinished calls of `malloc` in one work-group, by wave.
#[derive(Default)]
pub struct HeapCalls(FxHashMap<usize, Request>);

struct Request {
    /// The calls on the wave's stack while it is in `malloc`.
    depth: usize,
    /// Each lane that asks, with its site.
    lanes: Vec<(usize, Site)>,
}

impl HeapCalls {
    /// The wave has called, jumped or returned at `pc`. `callers` are as that has left them.
    pub fn follow(
        &mut self,
        allocator: &Allocator,
        (launch, group): (&Launch, u64),
        context: &WaveContext,
        pc: u64,
        callers: &[u64],
    ) {
        let wave = &*context.wave;
        if wave.pc == allocator.entry {
            let site = |lane| Site {
                callers: callers.strip_suffix(&[pc]).unwrap_or(callers).to_vec(),
                ..launch.site(group, launch.item(context.index, lane), pc)
            };
            let request = Request {
                depth: callers.len(),
                lanes: Vec::from_iter(lanes_of(wave.exec()).map(|lane| (lane, site(lane)))),
            };
            self.0.insert(context.index, request);
        } else if (self.0.get(&context.index)).is_some_and(|request| callers.len() < request.depth)
            && let Some(request) = self.0.remove(&context.index)
        {
            for (lane, site) in request.lanes {
                // A function returns a pointer in `v[0:1]`.
                let [low, high] = [0, 1]
                    .map(|row| u64::from(wave.rows[usize::from(TEMPORARY_ROWS) + row].0[lane]));
                if let address @ 1.. = high << 32 | low {
                    (allocator.listener)(address, site);
                }
            }
        }
    }
}
