//! The GPUs of one process, and all that their queues share.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use wavekit_emulator::Emulator;

use super::events::Events;
use super::host::Host;
use super::memory::Allocations;
use super::report::Reporter;
use super::system::invalid;
use crate::Settings;

pub const TICKS_PER_SECOND: u64 = 1_000_000_000;

pub struct Machine {
    pub settings: &'static Settings,
    pub gpus: Vec<Emulator>,
    pub events: Arc<Events>,
    pub memory: Arc<Allocations>,
    pub host: Arc<Host>,
    pub reporter: Reporter,
    start: Instant,
}

impl Machine {
    pub fn new(settings: &'static Settings) -> io::Result<Machine> {
        let events = Arc::new(Events::default());
        let memory = Arc::new(Allocations::new(settings.gpus as usize)?);
        let gpu = |_| {
            let emulator = Emulator::new(settings.target.processor()).map_err(|error| {
                eprintln!("wavekit: {error}");
                invalid()
            })?;
            let events = events.clone();
            Ok(emulator.with_interrupts(Arc::new(move |m0| events.interrupt(m0))))
        };
        let host = Arc::<Host>::default();
        Ok(Machine {
            settings,
            gpus: (0..settings.gpus).map(gpu).collect::<io::Result<_>>()?,
            events,
            reporter: Reporter::new(settings, memory.clone(), host.clone()),
            host,
            memory,
            start: Instant::now(),
        })
    }

    /// Every clock of the GPU, in nanoseconds. It is never 0, which the runtimes take for no time.
    pub fn now(&self) -> u64 {
        TICKS_PER_SECOND + self.start.elapsed().as_nanos() as u64
    }
}
