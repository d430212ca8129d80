//! One emulated GPU.

use crate::checks::{
    Checker, Checks, Conventions, Counting, Finding, Footprint, InstFacts, Plan, States, Usage,
    WaveTrace,
};
use crate::execute::{Interrupts, SimdLevel};
use crate::fault::{Fault, FaultKind};
use crate::jit::Compiling;
use crate::launch::{
    BATCH_INSTRUCTIONS, Crew, Device, Dispatch, Ending, Launch, Limits, Manner, Schedule, Worker,
};
use crate::memory::Memory;
use crate::translate;
use crate::uop::Superblock;
use parking_lot::Mutex;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;
use wavekit_isa::{Processor, UnknownInstructionSet, check_instruction_set};

/// Dispatches of up to this many wave instructions gain nothing from more threads, which would only
/// contend for what it takes to start each.
const SHORT_DISPATCH: u64 = 200;

/// Why there is no such emulator.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    #[error("the emulator cannot be a {}: {}", .0.0.name(), .0)]
    Processor(UnknownInstructionSet),
    #[error("WAVEKIT_JIT is {0:?}, but must be `hot`, `never` or `always`")]
    Compiling(OsString),
}

fn compiling_from_environment() -> Result<Compiling, Unsupported> {
    let word = std::env::var_os("WAVEKIT_JIT").unwrap_or_default();
    match word.to_str() {
        Some("" | "hot") => Ok(Compiling::WhenHot),
        Some("never") => Ok(Compiling::Never),
        Some("always") => Ok(Compiling::AtOnce),
        _ => Err(Unsupported::Compiling(word)),
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// With SRAM ECC, a load into one half of a register clears the other half.
    pub has_sramecc: bool,
    pub checks: Checks,
    pub conventions: Conventions,
    /// Shuffles the groups, and the turns of their waves.
    pub seed: Option<u64>,
    pub counting: Counting,
    pub trace: Option<WaveTrace>,
    /// One for each core if `None`. A seed keeps to one, until a group waits for another.
    pub threads: Option<NonZeroUsize>,
    /// Stops the dispatch once it is set.
    pub cancel: Option<Arc<AtomicBool>>,
    pub deadline: Option<Instant>,
}

impl Options {
    /// A seed needs one because only observed waves take turns of single instructions.
    pub fn needs_observer(&self) -> bool {
        self.checks != Checks::NONE
            || self.seed.is_some()
            || self.counting != Counting::Nothing
            || self.trace.is_some()
    }
}

/// What became of a dispatch.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// What ended it early. Findings do not.
    pub fault: Option<Fault>,
    pub findings: Vec<Finding>,
    /// Instructions executed, counting each once for its whole wave.
    pub wave_instructions: u64,
    /// If anything is counted. An instruction comes once for each thread that ran it.
    pub usage: Vec<Usage>,
    /// If races are checked.
    pub footprint: Option<Footprint>,
}

/// One emulated GPU. Several dispatches may run on it at once.
pub struct Emulator {
    processor: Processor,
    device: Device,
    /// Kept between dispatches for their translated code and their buffers.
    idle_workers: Mutex<Vec<Worker<InstFacts>>>,
    /// What the checks have worked out about waits and hazards.
    states: Mutex<Arc<States>>,
}

impl Emulator {
    pub fn new(processor: Processor) -> Result<Emulator, Unsupported> {
        Ok(Emulator::variants(processor)?
            .last()
            .expect("every CPU has its baseline"))
    }

    /// One for each kind of vector instructions that this CPU has, the widest last.
    pub fn variants(processor: Processor) -> Result<impl Iterator<Item = Emulator>, Unsupported> {
        check_instruction_set(processor).map_err(Unsupported::Processor)?;
        let compiling = compiling_from_environment()?;
        Ok(SimdLevel::available().map(move |simd_level| Emulator {
            processor,
            device: Device::new(simd_level, compiling),
            idle_workers: Mutex::default(),
            states: Mutex::default(),
        }))
    }

    /// Otherwise an interrupt goes unheard, as on a GPU when nobody waits for one.
    pub fn with_interrupts(mut self, interrupts: Interrupts) -> Emulator {
        self.device.interrupts = Some(interrupts);
        self.idle_workers.get_mut().clear();
        self
    }

    pub fn with_compiling(mut self, compiling: Compiling) -> Emulator {
        self.device.compiling = compiling;
        self.forget_code();
        self
    }

    pub fn supports(processor: Processor) -> bool {
        check_instruction_set(processor).is_ok()
    }

    pub fn memory(&self) -> &Memory {
        &self.device.memory
    }

    /// Runs one dispatch to its end, or to its first fault.
    ///
    /// LDS and scratch belong to the emulator, which sizes them from the packet. The packet's
    /// completion signal is left to the caller.
    pub fn run(&self, dispatch: &Dispatch, options: &Options) -> Outcome {
        self.run_with(dispatch, options, &Crew::new(options.threads), &|| ())
    }

    /// Runs dispatches that need no order among them, several at once where that is quicker. `done`
    /// is given each one's index, its start and its outcome. None starts after a fault.
    ///
    /// They share their options, so the checks, which must know each kernel, need [`Emulator::run`].
    pub fn run_together(
        &self,
        dispatches: &[Dispatch],
        options: &Options,
        done: &(dyn Fn(usize, Instant, Outcome) + Sync),
    ) {
        let crew = Crew::new(options.threads);
        let next = AtomicUsize::new(0);
        let work = |on_long_work: &(dyn Fn() + Sync)| {
            let mut worthwhile = 0;
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some(dispatch) = dispatches.get(index)
            {
                let start = Instant::now();
                let outcome = self.run_with(dispatch, options, &crew, on_long_work);
                if outcome.fault.is_some() {
                    next.store(dispatches.len(), Ordering::Relaxed);
                }
                worthwhile += outcome.wave_instructions.saturating_sub(SHORT_DISPATCH);
                done(index, start, outcome);
                if worthwhile >= BATCH_INSTRUCTIONS {
                    worthwhile = 0;
                    on_long_work();
                }
            }
        };
        // The caller's thread starts alone, so that short dispatches pay for no others.
        std::thread::scope(|scope| {
            work(&|| {
                let left = dispatches
                    .len()
                    .saturating_sub(next.load(Ordering::Relaxed));
                crew.hire(scope, left as u64, || work(&|| ()));
            });
        });
    }

    fn run_with(
        &self,
        dispatch: &Dispatch,
        options: &Options,
        crew: &Crew,
        on_long_work: &(dyn Fn() + Sync),
    ) -> Outcome {
        let limits = Limits {
            crew,
            on_long_work,
            cancel: options.cancel.as_deref(),
            deadline: options.deadline,
        };
        self.try_run(dispatch, options, limits)
            .unwrap_or_else(|kind| Outcome {
                fault: Some(kind.into()),
                ..Outcome::default()
            })
    }

    /// The micro-ops that a dispatch starts with when nothing observes it.
    pub fn first_superblock(
        &self,
        dispatch: &Dispatch,
        options: &Options,
    ) -> Result<Superblock, FaultKind> {
        let launch = self.launch(dispatch, options)?;
        let mut block = translate::superblock(
            self.memory(),
            launch.entry,
            launch.mode,
            launch.machine,
            |_| false,
        );
        translate::fuse_additions(&mut block);
        Ok(block)
    }

    /// Makes later dispatches translate their code again. Call it after writing or unloading code.
    pub fn forget_code(&self) {
        self.device.forget_code();
    }

    fn launch(&self, dispatch: &Dispatch, options: &Options) -> Result<Launch, FaultKind> {
        let manner = Manner {
            has_sramecc: options.has_sramecc,
            seed: options.seed,
            fills_with_junk: options.checks != Checks::NONE,
            tracks_writes: options.checks.contains(Checks::UNINIT),
            is_serial: options.seed.is_some(),
            sees_spinning: options.checks.contains(Checks::RACE),
        };
        Launch::read(self.processor, self.memory(), dispatch, manner)
            .map_err(FaultKind::BadDispatch)
    }

    fn states(&self) -> Arc<States> {
        let mut states = self.states.lock();
        if let Some(empty) = states.successor() {
            *states = Arc::new(empty);
        }
        states.clone()
    }

    /// Fails if no wave can start.
    fn try_run(
        &self,
        dispatch: &Dispatch,
        options: &Options,
        limits: Limits,
    ) -> Result<Outcome, FaultKind> {
        let launch = Arc::new(self.launch(dispatch, options)?);
        let schedule = Schedule::new(&self.device, &self.idle_workers, &launch, limits)?;
        let plan = options.needs_observer().then(|| {
            Plan::new(
                &launch,
                options.checks,
                &options.conventions,
                options.counting,
                options.trace.as_ref(),
                self.states(),
            )
        });
        let Ending {
            fault,
            wave_instructions,
        } = schedule.run(|| plan.as_ref().map(Checker::new));
        let (findings, usage, footprint) = plan
            .map(|plan| plan.into_results(&launch))
            .unwrap_or_default();
        Ok(Outcome {
            fault,
            findings,
            wave_instructions,
            usage,
            footprint,
        })
    }
}
