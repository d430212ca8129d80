//! What goes into a launch beside its arguments, and what comes out.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use wavekit_emulator::Checks;
use wavekit_report::{CheckFilter, Profile, Trace, WaveTrace};

/// The limit of [`LaunchOptions::queue_size`].
pub(crate) const MAX_QUEUE_SIZE: u32 = 1 << 20;

/// How a launch is run and watched.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LaunchOptions {
    /// The mistakes that the emulator looks for. A launch with any runs to its end, and then gives
    /// [`Error::Fault`](crate::Error::Fault).
    pub checks: Checks,
    /// The kernels that are checked, by default all. A module's name counts as their library.
    pub filter: CheckFilter,
    /// Shuffles the emulator's work-groups and the turns of their waves, in the same way for the
    /// same number.
    pub seed: Option<u64>,
    /// Where the emulator counts the instructions that it runs.
    pub profile: Option<Profile>,
    /// Makes the emulator estimate [`Stats::wave_cycles`], and each instruction's part of them in a
    /// profile.
    pub cycles: bool,
    /// The wave whose instructions the emulator writes out.
    pub wave_trace: Option<WaveTrace>,
    /// How long the launch may take. A GPU cannot be stopped, so after this or a cancel it is lost
    /// to the process.
    pub timeout: Option<Duration>,
    /// Stops the launch when it becomes true.
    pub cancel: Option<Arc<AtomicBool>>,
    /// The emulator's threads. By default there is one for each core.
    pub threads: Option<NonZeroUsize>,
    /// How many unfinished commands a device queue holds, and how many events there are. By default
    /// 8,192.
    pub queue_size: Option<u32>,
    /// The bytes of stack that each work-item gets beyond the kernel's fixed private memory, also
    /// in the kernels that it enqueues. By default 16 KiB for a kernel that has a dynamic stack,
    /// and none for any other.
    pub stack_size: Option<u32>,
    /// Where to record the launch and those that it enqueues.
    pub trace: Option<Trace>,
}

/// What a launch did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// From launch to completion.
    pub elapsed: Duration,
    /// The number of kernels that ran.
    pub dispatches: u64,
    /// The instructions that all waves executed, where the device counts them.
    pub wave_instructions: Option<u64>,
    /// If [`LaunchOptions::cycles`] asked for it, the sum of the cycles that each wave would take
    /// alone. It is an estimate from LLVM's scheduling model, and not a GPU's time.
    pub wave_cycles: Option<u64>,
    /// Whether a device queue became full, so that `enqueue_kernel` may have returned an error.
    pub queue_was_full: bool,
    /// Whether all of the device's events were in use at once, so that a kernel may have been
    /// refused one.
    pub events_ran_out: bool,
    /// The enqueued kernels that did not run, because an event that they waited for had failed.
    pub skipped: u64,
    /// Whether the buffer of `printf` filled up, so that later output was dropped.
    pub output_was_dropped: bool,
}

impl Stats {
    /// All but the time, since launches may overlap or leave gaps.
    pub(crate) fn add(&mut self, other: &Stats) {
        self.dispatches += other.dispatches;
        let sum = |counts: [Option<u64>; 2]| counts.into_iter().flatten().reduce(|a, b| a + b);
        self.wave_instructions = sum([self.wave_instructions, other.wave_instructions]);
        self.wave_cycles = sum([self.wave_cycles, other.wave_cycles]);
        self.queue_was_full |= other.queue_was_full;
        self.events_ran_out |= other.events_ran_out;
        self.skipped += other.skipped;
        self.output_was_dropped |= other.output_was_dropped;
    }
}
