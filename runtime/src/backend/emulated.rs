//! The emulator as a device. It owns no memory, so this maps host pages and lends them to it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use memmap2::MmapMut;
use parking_lot::Mutex;
use wavekit_emulator::{
    Access, Checks, Contents, Conventions, Counting, Dispatch, Emulator, LDS_APERTURE, Memory,
    Options, Outcome, Part, SCRATCH_APERTURE,
};
use wavekit_formats::{CodeObject, DispatchPacket};
use wavekit_isa::{Processor, Setting, Target};
use wavekit_loader::{Environment, Image, Kernel, Program};
use wavekit_report::streams::{Accesses, LaunchAccesses};
use wavekit_report::{Explainer, HEAP_TABLE_BYTES, Heap, Symbolizer};

use super::{Backend, Code, Placement, Root, Step, Stop, Times};
use crate::ordering::Ordering;
use crate::{Error, Fault, Finding, LaunchOptions, Stats};

const PAGE_SIZE: usize = 4096;
/// Each allocation starts at a multiple of this, and at least this far from the last, so that
/// overruns fault.
const SPACING: u64 = 2 << 20;
/// The same while addresses are plentiful, so that not even a wild 32-bit index reaches another
/// buffer.
const WIDE_SPACING: u64 = 16 << 30;
const PLENTIFUL: u64 = 1 << 46;
/// Above 4 GiB, so that a pointer cut to 32 bits faults.
const ADDRESSES: std::ops::Range<u64> = 1 << 44..1 << 47;

/// Where the hardware queue's record keeps the high halves of the LDS and scratch apertures.
const QUEUE_APERTURES_AT: usize = 64;
/// Where the arguments follow the packet. It is more than any argument's alignment.
const ARGUMENTS_AT: usize = 256;
/// Compilers widen the last load of the arguments.
const ARGUMENTS_SLACK: usize = 64;

pub struct Emulated {
    target: Target,
    emulator: Emulator,
    queue: u64,
    heap: u64,
    /// The blocks in the heap, for the check `leaks`.
    blocks: Heap,
    ordering: Arc<Ordering>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Addresses are not used twice, so that a freed buffer faults.
    used_addresses: u64,
    /// The address and size of idle blocks for a packet and its arguments.
    launch_blocks: Vec<(u64, usize)>,
    dispatches: u64,
    /// What `malloc` in a kernel has been given, which is all that `free` there may give back.
    heap_blocks: HashSet<u64>,
}

impl Emulated {
    pub fn processors() -> impl Iterator<Item = Processor> {
        Processor::all()
            .filter(|&processor| !processor.is_generic() && Emulator::supports(processor))
    }

    pub fn new(target: Target) -> Result<Emulated, Error> {
        let processor = target.processor();
        let refusal = |reason: String| Error::NoDevice {
            name: format!("emu:{target}"),
            reason,
        };
        if processor.is_generic() || !Emulator::supports(processor) {
            let member = processor
                .members()
                .find(|&member| Emulator::supports(member));
            return Err(refusal(match member {
                Some(member) => {
                    format!("a device is one processor of the family, such as {member}")
                }
                None => format!("the emulator does not know the instructions of {processor}"),
            }));
        }
        let emulator = Emulator::new(processor).map_err(|error| refusal(error.to_string()))?;
        let mut device = Emulated {
            target,
            ordering: Ordering::new(emulator.memory().clone()),
            blocks: Heap::default(),
            emulator,
            queue: 0,
            heap: 0,
            state: Mutex::default(),
        };
        device.queue = device.map(PAGE_SIZE, Access::ReadOnly, |record, _| {
            let apertures = [LDS_APERTURE, SCRATCH_APERTURE]
                .map(|aperture| ((aperture >> 32) as u32).to_le_bytes());
            record[QUEUE_APERTURES_AT..][..8].copy_from_slice(apertures.as_flattened());
        })?;
        // Zeros are an empty heap.
        device.heap = device.map(HEAP_TABLE_BYTES as usize, Access::ReadWrite, |_, _| {})?;
        Ok(device)
    }

    /// AMD's products have SRAM ECC on wherever the processor supports it. A device that leaves the
    /// setting open follows them, unless the code needs it off, as that for `gfx9-generic` does.
    fn has_sramecc_for(&self, code: Target) -> bool {
        match self.target.sramecc() {
            Setting::Any => code.processor().supports_sramecc() && code.sramecc() != Setting::Off,
            stated => stated == Setting::On,
        }
    }

    /// Maps whole pages, which `fill` sees first, along with their device address.
    fn map(
        &self,
        size: usize,
        access: Access,
        fill: impl FnOnce(&mut [u8], u64),
    ) -> Result<u64, Error> {
        let refuse = |reason: String| Error::OutOfMemory { size, reason };
        let pages = size
            .max(1)
            .checked_next_multiple_of(PAGE_SIZE)
            .unwrap_or(usize::MAX);
        let mut host = MmapMut::map_anon(pages).map_err(|error| refuse(error.to_string()))?;
        // Faults on small pages take a third of a launch over a large new buffer. A small one may
        // stay mostly unused.
        #[cfg(target_os = "linux")]
        if pages >= 32 << 20 {
            _ = host.advise(memmap2::Advice::HugePage);
        }
        let address = {
            let mut state = self.state.lock();
            let address = ADDRESSES.start + state.used_addresses;
            let span = (pages as u64).next_multiple_of(SPACING)
                + if state.used_addresses < PLENTIFUL {
                    WIDE_SPACING
                } else {
                    SPACING
                };
            if span > ADDRESSES.end - address {
                return Err(refuse("the device's addresses are used up".to_string()));
            }
            state.used_addresses += span;
            address
        };
        fill(&mut host, address);
        let bytes = &raw mut *host;
        // SAFETY: the pages live as long as their mapping, which nothing else has.
        unsafe {
            self.emulator
                .memory()
                .map(address, bytes, access, Arc::new(host))
        }
        .map_err(|error| refuse(error.to_string()))?;
        Ok(address)
    }

    /// An idle block that is large enough, or a new one.
    fn launch_block(&self, size: usize) -> Result<(u64, usize), Error> {
        let mut state = self.state.lock();
        if let Some(index) = state
            .launch_blocks
            .iter()
            .position(|&(_, room)| room >= size)
        {
            return Ok(state.launch_blocks.swap_remove(index));
        }
        drop(state);
        let room = size.next_power_of_two().max(PAGE_SIZE);
        Ok((self.map(room, Access::ReadOnly, |_, _| {})?, room))
    }

    /// Runs launches that need no order among them. `done` is as for [`Emulator::run_together`].
    fn run(
        &self,
        steps: &[Step],
        options: &Options,
        done: &(dyn Fn(usize, Instant, Outcome) + Sync),
    ) -> Result<(), Error> {
        let room = |step: &Step| {
            (ARGUMENTS_AT + step.launch.arguments.len() + ARGUMENTS_SLACK)
                .next_multiple_of(ARGUMENTS_AT)
        };
        let block = self.launch_block(steps.iter().map(room).sum())?;
        let first_id = {
            let mut state = self.state.lock();
            state.dispatches += steps.len() as u64;
            state.dispatches - steps.len() as u64
        };
        let mut bytes = Vec::new();
        let mut dispatches = Vec::with_capacity(steps.len());
        for (step, id) in steps.iter().zip(first_id..) {
            let start = bytes.len();
            let packet_address = block.0 + start as u64;
            let packet = DispatchPacket {
                kernarg_address: packet_address + ARGUMENTS_AT as u64,
                ..step.launch.packet
            };
            bytes.resize(start + room(step), 0);
            bytes[start..][..DispatchPacket::SIZE].copy_from_slice(&packet.to_bytes());
            bytes[start + ARGUMENTS_AT..][..step.launch.arguments.len()]
                .copy_from_slice(&step.launch.arguments);
            dispatches.push(Dispatch {
                packet_address,
                queue_address: self.queue,
                id,
            });
        }
        let written = self.emulator.memory().write(block.0, &bytes);
        if written.is_ok() {
            self.emulator.run_together(&dispatches, options, done);
        }
        self.state.lock().launch_blocks.push(block);
        written.map_err(|_| Error::BadAddress {
            address: block.0,
            size: bytes.len(),
        })
    }
}

impl Backend for Arc<Emulated> {
    fn name(&self) -> String {
        format!("emu:{}", self.target)
    }

    fn description(&self) -> String {
        "the emulator, on this machine's CPU".to_owned()
    }

    fn target(&self) -> Target {
        self.target
    }

    fn environment(&self) -> Environment {
        Environment {
            queue: self.queue,
            heap: self.heap,
            shared_aperture: LDS_APERTURE,
            private_aperture: SCRATCH_APERTURE,
            ..Environment::default()
        }
    }

    fn allocate(&self, size: usize, placement: Placement) -> Result<u64, Error> {
        let address = self.map(size, Access::ReadWrite, |_, _| {})?;
        let buffer = address..address + size as u64;
        let contents = match placement {
            Placement::Unwritten => Contents::unwritten(buffer).ok_or_else(|| {
                self.free(address);
                Error::OutOfMemory {
                    size,
                    reason: "the host has no room to track which of them are written".to_owned(),
                }
            })?,
            _ => Contents::new(vec![Part::buffer(buffer)]),
        };
        self.emulator.memory().describe(address, Arc::new(contents));
        Ok(address)
    }

    fn free(&self, address: u64) {
        self.emulator.memory().unmap(address);
    }

    fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Error> {
        self.emulator
            .memory()
            .read(address, into)
            .map_err(|_| Error::BadAddress {
                address,
                size: into.len(),
            })
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.emulator
            .memory()
            .write(address, bytes)
            .map_err(|_| Error::BadAddress {
                address,
                size: bytes.len(),
            })
    }

    fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), Error> {
        self.emulator
            .memory()
            .copy(to, from, size)
            .map_err(|unmapped| Error::BadAddress {
                address: unmapped.address,
                size,
            })
    }

    fn live_memory(&self) -> Option<&Memory> {
        Some(self.emulator.memory())
    }

    fn ordering(&self) -> Option<&Arc<Ordering>> {
        Some(&self.ordering)
    }

    fn serve_heap(&self, address: u64, size: u64) -> u64 {
        if address != 0 {
            if self.state.lock().heap_blocks.remove(&address) {
                self.free(address);
            }
            return 0;
        }
        // `free` finds a block's slab by rounding down to 2 MiB, which every allocation is aligned
        // to.
        let Ok(block) = self.allocate(size as usize, Placement::Zeroed) else {
            return 0;
        };
        self.state.lock().heap_blocks.insert(block);
        block
    }

    fn load(
        &self,
        name: &str,
        file: &CodeObject,
        program: &Arc<Program>,
        image: &Image,
    ) -> Result<Box<dyn Code>, Error> {
        // AMD's loader also makes one writable allocation of all the segments.
        let base = self.map(image.size() as usize, Access::ReadWrite, |memory, base| {
            image.write(memory, base)
        })?;
        let mut symbolizer = Symbolizer::new(name, file, program.clone(), base);
        symbolizer.path = Path::new(name).is_file().then(|| name.to_owned());
        let symbolizer = Arc::new(symbolizer);
        self.emulator
            .memory()
            .describe(base, Arc::new(symbolizer.contents(file)));
        Ok(Box::new(Loaded {
            device: self.clone(),
            name: name.to_owned(),
            symbolizer,
            has_sramecc: self.has_sramecc_for(file.target()),
        }))
    }
}

struct Loaded {
    device: Arc<Emulated>,
    name: String,
    symbolizer: Arc<Symbolizer>,
    has_sramecc: bool,
}

impl Loaded {
    /// Sets the checks of one step, and what they must know.
    fn choose_checks(&self, step: &Step, options: &LaunchOptions, wanted: &mut Options) {
        let symbol = &step.kernel.metadata.name;
        let checks = (options.filter).checks_for(options.checks, symbol, &[&self.name]);
        let Emulated {
            blocks, emulator, ..
        } = &*self.device;
        let allocator = || blocks.allocator(&self.symbolizer, step.kernel, emulator.memory(), None);
        wanted.checks = checks;
        wanted.conventions = match wanted.checks {
            Checks::NONE => Conventions::default(),
            _ => Conventions {
                allocator: checks.contains(Checks::LEAKS).then(allocator).flatten(),
                ..(self.symbolizer).conventions_of(step.kernel, &step.launch)
            },
        };
    }

    /// The races of a dispatch with the work of other streams.
    fn stream_races(&self, kernel: &Kernel, root: Root, outcome: &mut Outcome) -> Vec<Finding> {
        let Some((turn, footprint)) = root.turn.zip(outcome.footprint.take()) else {
            return Vec::new();
        };
        turn.compare(Accesses::Launch(LaunchAccesses {
            footprint,
            symbolizer: self.symbolizer.clone(),
            kernel: kernel.index,
            root: root.kernel.index,
            arguments: root.arguments.to_vec(),
        }))
    }

    /// Why the launch failed, if it did.
    fn explain(
        &self,
        kernel: &Kernel,
        root: Root,
        mut outcome: Outcome,
        checks: Checks,
    ) -> Option<Fault> {
        let stream_races = self.stream_races(kernel, root, &mut outcome);
        let Outcome {
            mut fault,
            findings,
            ..
        } = outcome;
        let memory = self.device.emulator.memory();
        let explainer = Explainer {
            symbolizer: &self.symbolizer,
            kernel,
            root: root.kernel,
            arguments: root.arguments,
            memory,
        };
        let mut findings = explainer.findings(findings, &mut fault, checks);
        findings.extend(stream_races);
        let description = fault
            .as_ref()
            .map(ToString::to_string)
            .or_else(|| (!findings.is_empty()).then(|| Fault::describe(&findings)))?;
        let notes = fault
            .map(|fault| explainer.notes(&fault))
            .unwrap_or_default();
        Some(Fault {
            notes,
            findings,
            ..Fault::new(kernel, description)
        })
    }
}

impl Code for Loaded {
    fn base(&self) -> u64 {
        self.symbolizer.base
    }

    fn take_leaks(&self) -> Vec<Finding> {
        self.device.blocks.forget_freed();
        (self.device.blocks).take_leaks(|owner| std::ptr::eq(owner, &*self.symbolizer))
    }

    fn dispatch(
        &self,
        steps: &[Step],
        root: Root,
        options: &LaunchOptions,
        times: &mut [Times],
    ) -> Result<Stats, (usize, Stop)> {
        let start = Instant::now();
        let mut wanted = Options {
            has_sramecc: self.has_sramecc,
            checks: options.checks,
            conventions: Conventions::default(),
            seed: options.seed,
            counting: match (options.cycles, &options.profile) {
                (true, _) => Counting::Cycles,
                (false, Some(_)) => Counting::Executions,
                (false, None) => Counting::Nothing,
            },
            trace: (options.wave_trace.as_ref())
                .map(|trace| trace.through(self.symbolizer.clone())),
            threads: options.threads,
            cancel: options.cancel.clone(),
            deadline: options
                .timeout
                .and_then(|timeout| start.checked_add(timeout)),
        };
        let progress = Mutex::new(Progress {
            times,
            wave_instructions: 0,
            wave_cycles: 0,
            to_explain: None,
        });
        // Launches that are watched run one by one, and so give the same findings each time.
        let is_watched = wanted.needs_observer();
        let mut first = 0;
        for together in steps.chunk_by(|_, next| !next.waits && !is_watched) {
            self.choose_checks(&together[0], options, &mut wanted);
            let done = |index: usize, start, outcome: Outcome| {
                let end = Instant::now();
                if let Some(profile) = &options.profile {
                    profile.add(&self.symbolizer, &outcome.usage);
                }
                progress.lock().add(first + index, start..end, outcome);
            };
            self.device
                .run(together, &wanted, &done)
                .map_err(|error| (first, error.into()))?;
            if let Some((index, outcome)) = progress.lock().to_explain.take()
                && let Some(fault) = self.explain(steps[index].kernel, root, outcome, wanted.checks)
            {
                return Err((index, Error::Fault(Box::new(fault)).into()));
            }
            first += together.len();
        }
        let progress = progress.into_inner();
        Ok(Stats {
            elapsed: start.elapsed(),
            dispatches: steps.len() as u64,
            wave_instructions: Some(progress.wave_instructions),
            wave_cycles: options.cycles.then_some(progress.wave_cycles),
            ..Stats::default()
        })
    }
}

/// What the steps of a batch have done so far.
struct Progress<'a> {
    times: &'a mut [Times],
    wave_instructions: u64,
    wave_cycles: u64,
    /// The first step with a fault, findings or a footprint.
    to_explain: Option<(usize, Outcome)>,
}

impl Progress<'_> {
    fn add(&mut self, index: usize, times: std::ops::Range<Instant>, outcome: Outcome) {
        self.times[index] = Some(times);
        self.wave_instructions += outcome.wave_instructions;
        self.wave_cycles += outcome.usage.iter().map(|usage| usage.cycles).sum::<u64>();
        let may_have_failed =
            outcome.fault.is_some() || !outcome.findings.is_empty() || outcome.footprint.is_some();
        if may_have_failed
            && self
                .to_explain
                .as_ref()
                .is_none_or(|&(first, _)| index < first)
        {
            self.to_explain = Some((index, outcome));
        }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.device.free(self.symbolizer.base);
        self.device.emulator.forget_code();
    }
}
