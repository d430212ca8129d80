//! A hardware queue: a thread that does the work of the GPU's command processor.
//!
//! Launching a kernel takes no system call. The runtime and the GPU share a ring of 64-byte
//! packets, in the format that HSA calls AQL, and a *record* with the two ends of the ring:
//!
//! ```text
//! runtime                                    this thread
//! adds 1 to the write index
//! fills the packet, and its header last
//! stores the index in the doorbell    --->   sees the doorbell, and waits for the header
//!                                            runs the packet, and marks it invalid again
//!                                            adds 1 to the read index
//! sees the signal, or is woken        <---   takes 1 from the packet's completion signal
//! ```
//!
//! A *signal* is a number in memory. One that has a mailbox also has an event, for a thread that
//! sleeps until it changes. The queue tells the runtime of an error, or asks it for scratch,
//! through one more signal: the *inactive* one.
//!
//! A barrier packet waits for signals that other queues set, so each queue has a thread of its own.
//! It finishes one packet before it takes the next, which satisfies every fence. Only dispatches that
//! say that they need no order run together.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use wavekit_emulator::{Dispatch, Emulator, FaultKind, Options, Unmapped};
use wavekit_formats::{DispatchPacket, KernelDescriptor};

use super::abi::{CreateQueue, MemoryFault};
use super::machine::Machine;
use super::report::Dispatched;
use super::system::print_error;
use super::topology;

/// Fields of the queue's record, `amd_queue_t`.
const SLOT_COUNT_AT: u64 = 24;
const WRITE_INDEX_AT: u64 = 56;
const READ_INDEX_AT: u64 = 128;
const PROPERTIES_AT: u64 = 180;
const INACTIVE_SIGNAL_AT: u64 = 192;
const SCRATCH_IS_FOR_ONE_USE: u32 = 0x10;

/// Fields of a signal.
const VALUE_AT: u64 = 8;
const MAILBOX_AT: u64 = 16;
const EVENT_AT: u64 = 24;
const TIMES_AT: u64 = 32;

/// In the first word of a packet.
const HEADER_MASK: u64 = 0xffff;
const WAITS_FOR_EARLIER: u64 = 1 << 8;
const BARRIER_SIGNALS: usize = 5;

/// Types of packet, and of those that are AMD's own.
const VENDOR: u8 = 0;
const INVALID: u8 = 1;
const DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
const BARRIER_OR: u8 = 5;
const VENDOR_COMMANDS: u8 = 1;
const VENDOR_BARRIER_VALUE: u8 = 2;

/// What a queue tells ROCr through its inactive signal.
const NEEDS_SCRATCH: u64 = 1;
const FOR_WAVE32: u64 = 0x400;
const RETURNS_SCRATCH: u64 = 0x200;
const BAD_PACKET: u64 = 0x20;
const BAD_ADDRESS: u64 = 0x2000_0000;
const BAD_INSTRUCTION: u64 = 0x4000_0000;
const TRAP: u64 = 0x8000_0000;

/// Doorbells and signals are plain stores, so they must be polled. After a short spin, each sleep
/// is a fraction of the time already waited, which bounds both the delay and the cost of an idle
/// queue. Yielding instead would lose whole time slices on a busy machine.
const SPIN: Duration = Duration::from_micros(40);
const SLEEP_FRACTION: u32 = 16;
const LONGEST_SLEEP: Duration = Duration::from_millis(10);

pub struct Queue {
    shared: Arc<Shared>,
    thread: JoinHandle<()>,
}

struct Shared {
    /// The index of the last packet that the runtime has written.
    doorbell: &'static AtomicU64,
    /// The highest that it has been, plus 1.
    rung: AtomicU64,
    /// The number of packets that it has finished.
    retired: AtomicU64,
    is_paused: AtomicBool,
    is_stopped: Arc<AtomicBool>,
}

impl Queue {
    pub fn start(
        machine: &'static Machine,
        gpu: usize,
        request: &CreateQueue,
        doorbell: &'static AtomicU64,
    ) -> io::Result<Queue> {
        doorbell.store(u64::MAX, Ordering::Relaxed);
        let shared = Arc::new(Shared {
            doorbell,
            rung: 0.into(),
            retired: 0.into(),
            is_paused: false.into(),
            is_stopped: Arc::default(),
        });
        let options = Options {
            has_sramecc: machine.settings.has_sramecc,
            seed: machine.settings.seed,
            threads: machine.settings.threads,
            cancel: Some(shared.is_stopped.clone()),
            ..Options::default()
        };
        let mut processor = CommandProcessor {
            machine,
            gpu_id: topology::gpu_id(gpu),
            gpu: &machine.gpus[gpu],
            shared: shared.clone(),
            options,
            ring: request.ring,
            record: request.read_pointer.wrapping_sub(READ_INDEX_AT),
            scratch: 0,
        };
        let thread = without_signals(|| {
            thread::Builder::new()
                .name("wavekit queue".into())
                .spawn(move || processor.run())
        });
        Ok(Queue {
            shared,
            thread: thread?,
        })
    }

    pub fn wake_if_rung(&self) {
        if self.shared.doorbell.load(Ordering::Relaxed).wrapping_add(1)
            > self.shared.rung.load(Ordering::Relaxed)
        {
            self.thread.thread().unpark();
        }
    }

    pub fn is_idle(&self) -> bool {
        let Shared {
            doorbell,
            rung,
            retired,
            ..
        } = &*self.shared;
        let written = doorbell
            .load(Ordering::Relaxed)
            .wrapping_add(1)
            .max(rung.load(Ordering::Relaxed));
        written <= retired.load(Ordering::Acquire) || self.thread.is_finished()
    }

    pub fn set_paused(&self, is_paused: bool) {
        self.shared.is_paused.store(is_paused, Ordering::Relaxed);
    }

    /// Abandons whatever it is running.
    pub fn stop(self) {
        self.shared.is_stopped.store(true, Ordering::Relaxed);
        self.thread.thread().unpark();
        _ = self.thread.join();
    }
}

/// The program's signal handlers, and its `sigwait`, expect to meet none but its own threads.
fn without_signals<R>(spawn: impl FnOnce() -> R) -> R {
    // SAFETY: both sets are ours, and all zeros is a set.
    unsafe {
        let mut all = std::mem::zeroed();
        let mut before = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        let spawned = spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        spawned
    }
}

/// Why a queue takes no more packets.
enum End {
    Stopped,
    BadPacket(String),
    /// It has been reported.
    Fault(FaultKind),
}

impl From<Unmapped> for End {
    fn from(unmapped: Unmapped) -> End {
        End::BadPacket(unmapped.to_string())
    }
}

struct CommandProcessor {
    machine: &'static Machine,
    gpu: &'static Emulator,
    gpu_id: u32,
    shared: Arc<Shared>,
    options: Options,
    ring: u64,
    record: u64,
    /// The bytes for each wave that ROCr has granted.
    scratch: u64,
}

impl CommandProcessor {
    fn run(&mut self) {
        // A panic is our bug, and has been printed. The runtime must still hear of it, or it would
        // wait for ever.
        let end = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            loop {
                if let Err(end) = self.take_packet() {
                    break end;
                }
            }
        }));
        let code = match end {
            Ok(End::Stopped | End::Fault(FaultKind::Cancelled)) => return,
            Err(_) => BAD_PACKET,
            Ok(End::BadPacket(why)) => {
                print_error(&format!("a queue cannot take its next packet: {why}"));
                BAD_PACKET
            }
            Ok(End::Fault(kind)) => {
                let at = |address| MemoryFault {
                    address,
                    gpu_id: self.gpu_id,
                    ..bytemuck::Zeroable::zeroed()
                };
                match kind {
                    FaultKind::Unmapped { address, .. } | FaultKind::NoCode { address } => {
                        return self.machine.events.report_fault(MemoryFault {
                            not_present: 1,
                            ..at(address)
                        });
                    }
                    FaultKind::ReadOnly { address } => {
                        return self.machine.events.report_fault(MemoryFault {
                            read_only: 1,
                            ..at(address)
                        });
                    }
                    FaultKind::BadDispatch(_) => BAD_PACKET,
                    FaultKind::OutsideLds { .. } | FaultKind::OutsideScratch { .. } => BAD_ADDRESS,
                    FaultKind::UnknownInstruction(_) | FaultKind::UnsupportedInstruction(_) => {
                        BAD_INSTRUCTION
                    }
                    _ => TRAP,
                }
            }
        };
        _ = self.tell_runtime(code);
    }

    /// Waits until the ring has a packet, and gives its index.
    fn wait_for_doorbell(&self) -> Result<u64, End> {
        let shared = &self.shared;
        let mut read_index = None;
        self.poll(|| {
            let bell = shared.doorbell.load(Ordering::Acquire).wrapping_add(1);
            let rung = shared.rung.fetch_max(bell, Ordering::Relaxed).max(bell);
            // The record is not read before the first ring, since ROCr fills it after it has made
            // the queue.
            if rung > 0 && read_index.is_none() {
                read_index = Some(self.load(self.record + READ_INDEX_AT)?);
            }
            let Some(read_index) = read_index else {
                return Ok(false);
            };
            // The write index counts, and not the doorbell: two threads may ring out of order, and
            // the lower number then hides the higher.
            Ok(read_index < self.load(self.record + WRITE_INDEX_AT)?
                && !shared.is_paused.load(Ordering::Relaxed))
        })?;
        Ok(read_index.unwrap_or(0))
    }

    fn take_packet(&mut self) -> Result<(), End> {
        let index = self.wait_for_doorbell()?;
        let slots = u32::from_le_bytes(self.read(self.record + SLOT_COUNT_AT)?).max(1);
        let ring = self.ring;
        let address_of = |index: u64| ring + index % u64::from(slots) * DispatchPacket::SIZE as u64;
        let address = address_of(index);
        self.poll(|| Ok(self.load(address)? as u8 != INVALID))?;

        let bytes: [u8; DispatchPacket::SIZE] = self.read(address)?;
        let start = self.machine.now();
        let mut count = 1;
        let [first_word, body @ .., _completion_signal]: [u64; 8] = bytemuck::cast(bytes);
        let [kind, _fences, vendor_kind, ..] = bytes;
        match (kind, vendor_kind) {
            (DISPATCH, _) => {
                let limit = if self.options.needs_observer() || self.machine.reporter.prepares() {
                    1
                } else {
                    u64::from(slots)
                };
                if limit > 1 && first_word & WAITS_FOR_EARLIER == 0 {
                    self.wait_for_company(index)?;
                }
                let end = self.load(self.record + WRITE_INDEX_AT)?.min(index + limit);
                let first = DispatchPacket::from_bytes(&bytes);
                while index + count < end && self.can_join(address_of(index + count), &first)? {
                    count += 1;
                }
                let dispatches = (index..index + count).map(|id| Dispatch {
                    packet_address: address_of(id),
                    queue_address: self.record,
                    id,
                });
                self.dispatch(&dispatches.collect::<Vec<_>>())?;
            }
            (BARRIER_AND | BARRIER_OR, _) => {
                self.barrier(&body[..BARRIER_SIGNALS], kind == BARRIER_AND)?
            }
            (VENDOR, VENDOR_BARRIER_VALUE) => {
                let [signal, wanted, mask, condition, ..] = body;
                self.barrier_value(signal, wanted, mask, condition as u32)?;
            }
            // ROCr sends these to flush the caches once it has loaded code.
            (VENDOR, VENDOR_COMMANDS) => {
                self.gpu.forget_code();
                self.machine.reporter.forget_code();
            }
            _ => {
                return Err(End::BadPacket(format!(
                    "its header is {:#x}",
                    first_word as u32
                )));
            }
        }
        (index..index + count).try_for_each(|index| self.retire(index, address_of(index), start))
    }

    /// A packet that needs no order is seldom the only one, and the next may be on its way. Once this
    /// one has started, that would have to wait for it.
    fn wait_for_company(&self, index: u64) -> Result<(), End> {
        const ENOUGH: u64 = 8;
        let start = Instant::now();
        while self.load(self.record + WRITE_INDEX_AT)? < index + ENOUGH && start.elapsed() < SPIN {
            std::hint::spin_loop();
        }
        Ok(())
    }

    /// Whether a packet can run with the one before. ROCr gives scratch only for the one at the read
    /// index, so it must need no more than that has.
    fn can_join(&self, address: u64, first: &DispatchPacket) -> Result<bool, End> {
        let first_word = self.load(address)?;
        if first_word as u8 != DISPATCH || first_word & WAITS_FOR_EARLIER != 0 {
            return Ok(false);
        }
        let (needed, _) = self.scratch_for(&DispatchPacket::from_bytes(&self.read(address)?))?;
        Ok(needed <= self.scratch || needed <= self.scratch_for(first)?.0)
    }

    fn retire(&self, index: u64, address: u64, start: u64) -> Result<(), End> {
        let [first_word, .., completion_signal]: [u64; 8] =
            bytemuck::cast(self.read::<{ DispatchPacket::SIZE }>(address)?);
        let memory = self.gpu.memory();
        self.machine.host.retire_packet(self.record, index);
        let invalidated = first_word & !HEADER_MASK | u64::from(INVALID);
        memory.with_word(address, |word| word.store(invalidated, Ordering::Release))?;
        memory.with_word(self.record + READ_INDEX_AT, |word| {
            word.store(index + 1, Ordering::Release)
        })?;
        if completion_signal != 0 {
            memory.write(
                completion_signal + TIMES_AT,
                bytemuck::cast_slice(&[start, self.machine.now()]),
            )?;
            self.change_signal(completion_signal, |value| {
                _ = value.fetch_sub(1, Ordering::AcqRel)
            })?;
        }
        self.shared.retired.store(index + 1, Ordering::Release);
        Ok(())
    }

    fn dispatch(&mut self, dispatches: &[Dispatch]) -> Result<(), End> {
        let read = |dispatch: &Dispatch| {
            Ok(Dispatched {
                memory: self.gpu.memory(),
                packet: DispatchPacket::from_bytes(&self.read(dispatch.packet_address)?),
                submission: self.machine.host.submission_of(self.record, dispatch.id),
            })
        };
        let packets = dispatches
            .iter()
            .map(read)
            .collect::<Result<Vec<_>, End>>()?;
        let first = &packets[0];
        let is_borrowed = self.take_scratch(&first.packet)?;
        let reporter = &self.machine.reporter;
        if reporter.prepares() {
            reporter.prepare(first, &mut self.options);
        }
        let checks = self.options.checks;
        let fault = OnceLock::new();
        self.gpu
            .run_together(dispatches, &self.options, &|index, start, outcome| {
                if fault.get().is_none()
                    && let Err(kind) = reporter.report(&packets[index], checks, start, outcome)
                {
                    _ = fault.set(kind);
                }
            });
        fault
            .into_inner()
            .map_or(Ok(()), |kind| Err(End::Fault(kind)))?;
        if is_borrowed {
            self.ask_runtime(RETURNS_SCRATCH)?;
            self.poll(|| Ok(!self.scratch_is_for_one_use()?))?;
        }
        Ok(())
    }

    /// The emulator has scratch of its own. ROCr is asked all the same, so that it refuses what it
    /// would on a GPU. Says whether it must be given back.
    fn take_scratch(&mut self, packet: &DispatchPacket) -> Result<bool, End> {
        let (needed, is_wave32) = self.scratch_for(packet)?;
        if needed <= self.scratch {
            return Ok(false);
        }
        self.ask_runtime(NEEDS_SCRATCH | if is_wave32 { FOR_WAVE32 } else { 0 })?;
        let is_borrowed = self.scratch_is_for_one_use()?;
        self.scratch = if is_borrowed { 0 } else { needed };
        Ok(is_borrowed)
    }

    /// The bytes for each wave, and whether those are waves of 32.
    fn scratch_for(&self, packet: &DispatchPacket) -> Result<(u64, bool), End> {
        if packet.private_segment_size == 0 {
            return Ok((0, false));
        }
        let target = self.machine.settings.target;
        let is_wave32 = KernelDescriptor::from_bytes(&self.read(packet.kernel_object)?, target)
            .wavefront_size32;
        Ok((
            u64::from(packet.private_segment_size) * if is_wave32 { 32 } else { 64 },
            is_wave32,
        ))
    }

    fn scratch_is_for_one_use(&self) -> Result<bool, End> {
        Ok(
            u32::from_le_bytes(self.read(self.record + PROPERTIES_AT)?) & SCRATCH_IS_FOR_ONE_USE
                != 0,
        )
    }

    /// Waits until all of the signals, or any, have been 0.
    fn barrier(&self, signals: &[u64], for_all: bool) -> Result<(), End> {
        let mut listed = signals.iter().filter(|&&signal| signal != 0).peekable();
        let is_zero = |signal: &u64| Ok(self.load(signal + VALUE_AT)? == 0);
        if for_all || listed.peek().is_none() {
            return listed.try_for_each(|signal| self.poll(|| is_zero(signal)));
        }
        self.poll(|| {
            listed
                .clone()
                .try_fold(false, |any, signal| Ok(any || is_zero(signal)?))
        })
    }

    fn barrier_value(
        &self,
        signal: u64,
        wanted: u64,
        mask: u64,
        condition: u32,
    ) -> Result<(), End> {
        self.poll(|| {
            if signal == 0 {
                return Ok(true);
            }
            let order = ((self.load(signal + VALUE_AT)? & mask) as i64).cmp(&(wanted as i64));
            Ok(
                [order.is_eq(), order.is_ne(), order.is_lt(), order.is_ge()]
                    [condition as usize % 4],
            )
        })
    }

    /// Returns the inactive signal.
    fn tell_runtime(&self, code: u64) -> Result<u64, End> {
        let signal = self.load(self.record + INACTIVE_SIGNAL_AT)?;
        self.change_signal(signal, |value| value.store(code, Ordering::Release))
            .map(|()| signal)
    }

    fn ask_runtime(&self, code: u64) -> Result<(), End> {
        let signal = self.tell_runtime(code)?;
        self.poll(|| Ok(self.load(signal + VALUE_AT)? == 0))
    }

    fn change_signal(&self, signal: u64, change: impl FnOnce(&AtomicU64)) -> Result<(), End> {
        // These come first, since the owner may free the signal as soon as it changes.
        let mailbox = self.load(signal + MAILBOX_AT)?;
        let event = self.load(signal + EVENT_AT)? as u32;
        self.gpu.memory().with_word(signal + VALUE_AT, change)?;
        if mailbox != 0 {
            self.machine.events.set(event);
        }
        Ok(())
    }

    fn poll(&self, mut is_done: impl FnMut() -> Result<bool, End>) -> Result<(), End> {
        let mut start = None;
        while !is_done()? {
            if self.shared.is_stopped.load(Ordering::Relaxed) {
                return Err(End::Stopped);
            }
            match start.get_or_insert_with(Instant::now).elapsed() {
                waited if waited < SPIN => std::hint::spin_loop(),
                waited => thread::park_timeout((waited / SLEEP_FRACTION).min(LONGEST_SLEEP)),
            }
        }
        Ok(())
    }

    fn load(&self, address: u64) -> Result<u64, End> {
        Ok(self
            .gpu
            .memory()
            .with_word(address, |word| word.load(Ordering::Acquire))?)
    }

    fn read<const SIZE: usize>(&self, address: u64) -> Result<[u8; SIZE], End> {
        let mut bytes = [0; SIZE];
        Ok(self
            .gpu
            .memory()
            .read(address, &mut bytes)
            .map(|()| bytes)?)
    }
}
