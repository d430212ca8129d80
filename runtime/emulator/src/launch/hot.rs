//! Takes a wave back and forth between a worker's ops and the device's compiled traces.
//!
//! A wave can enter a trace at the start of a superblock. Wherever it comes out, one is made to
//! start.

use super::Launch;
use super::worker::{TURN_INSTRUCTIONS, Worker};
use crate::jit::{Context, Entry, Lanes, Outcome, Site, Speculation, Traces};
use crate::state::{Flow, Mode, Wave};
use crate::translate::Machine;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

pub struct HotCode {
    traces: Arc<Traces>,
    /// For the first op of each superblock, its entries with all lanes and with some.
    entries: Vec<Option<[Arc<Entry>; 2]>>,
    /// For each entry by its number, the op at its place, once that has been looked up.
    ops: Vec<Option<u32>>,
    /// It is large, and so waits until there is hot code.
    context: Option<Box<Context>>,
}

impl HotCode {
    pub fn new(traces: Arc<Traces>) -> HotCode {
        HotCode {
            traces,
            entries: Vec::new(),
            ops: Vec::new(),
            context: None,
        }
    }

    pub fn add_superblock(&mut self, first_op: u32, pc: u64, mode: Mode, machine: Machine) {
        let entry = |lanes: Lanes| {
            self.traces.entry(Site {
                pc,
                mode,
                machine,
                lanes,
                speculation: Speculation::Patterns,
            })
        };
        let entries = [Lanes::All, Lanes::Some].map(entry);
        self.entries.resize(first_op as usize, None);
        self.entries.push(Some(entries));
    }

    #[inline(always)]
    fn entry(&self, wave: &Wave) -> Option<&Entry> {
        Some(&self.entries.get(wave.next_op)?.as_ref()?[Lanes::of(wave) as usize])
    }
}

impl<Facts> Worker<Facts> {
    /// Whether these waves, which are at the same op, have come to hot code.
    #[inline(always)]
    pub(super) fn is_hot(&self, waves: Range<usize>) -> bool {
        self.code.hot.as_ref().is_some_and(|hot| {
            let entry = hot.entry(&self.waves[waves.start]);
            entry.is_some_and(|entry| hot.traces.is_hot(entry, waves.len()))
        })
    }

    /// Runs one wave until it ends, waits, faults or has had its turn. Says whether it has faulted.
    #[inline(always)]
    pub(super) fn take_hot_turn(&mut self, launch: &Launch, index: usize) -> bool {
        let end_of_turn = self.executed + TURN_INSTRUCTIONS;
        // Where a trace has sent the wave, which may be an entry with less speculation.
        let mut next = None;
        while self.executed < end_of_turn {
            let can_go_on = match self.run_traces(launch, index, &mut next, end_of_turn) {
                Some(flow) => self.waves[index].follow(flow),
                None => self.interpret(launch, index..index + 1).is_continue(),
            };
            if !can_go_on {
                break;
            }
        }
        self.group.fault.is_some()
    }

    /// Gives why the wave has left the traces, or `None` if it has not come to one.
    #[inline(always)]
    fn run_traces(
        &mut self,
        launch: &Launch,
        index: usize,
        next: &mut Option<NonNull<Entry>>,
        end_of_turn: u64,
    ) -> Option<Flow> {
        let wave = &mut self.waves[index];
        let hot = self.code.hot.as_mut()?;
        let entry = next.take().or_else(|| hot.entry(wave).map(NonNull::from))?;
        // SAFETY: an entry lives as long as the traces.
        let entry = unsafe { entry.as_ref() };
        if !hot.traces.is_hot(entry, 1) {
            return None;
        }
        let context = hot.context.get_or_insert_with(Context::new);
        let state = (&mut **context, &mut *wave, &mut self.group);
        let left = end_of_turn - self.executed;
        // SAFETY: the entry is of the wave's superblock and lanes, or a trace has sent it there.
        let Outcome {
            instructions,
            next: entry,
        } = unsafe { hot.traces.run(entry, &launch.memory, state, left)? };
        self.executed += instructions;
        let flow = std::mem::take(&mut wave.flow);
        let Some(entry) = entry else {
            if flow != Flow::End {
                wave.next_op = self.code.superblock(launch, wave.pc, wave.mode) as usize;
            }
            return Some(flow);
        };
        *next = Some(entry.into());
        let (number, pc) = (entry.number, entry.site.pc);
        let known = hot.ops.get(number).copied().flatten();
        self.waves[index].next_op =
            known.unwrap_or_else(|| self.look_up(launch, index, number, pc)) as usize;
        Some(flow)
    }

    /// The op for the entry with this number, to which this wave has come.
    #[cold]
    fn look_up(&mut self, launch: &Launch, index: usize, number: usize, pc: u64) -> u32 {
        let op = self.code.superblock(launch, pc, self.waves[index].mode);
        if let Some(HotCode { ops, .. }) = &mut self.code.hot {
            ops.resize(ops.len().max(number + 1), None);
            ops[number] = Some(op);
        }
        op
    }
}
