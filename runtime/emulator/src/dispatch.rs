//! Reads a dispatch packet, and spreads its work-groups over threads.

use crate::headroom::has_room_for;
use crate::lanes::LANES;
use crate::mode::Mode;
use crate::order::shuffled;
use crate::translate::{Setting, fetch};
use crate::watch::{DeviceHistory, Findings};
use crate::worker::Worker;
use crate::{
    Checks, Conventions, Dispatch, Emulator, Fault, FaultKind, Memory, Options, Outcome, Site, Usage, WaveTrace,
};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::Instant;
use wavekit_analysis::hazards::Hardware;
use wavekit_formats::{DispatchPacket, KernelDescriptor};
use wavekit_isa::{Dialect, Generation, Processor, Target};

const MAX_GROUP_ITEMS: u64 = 1024;
/// The hardware counts a wave's scratch in 13 bits of KiB.
const MAX_PRIVATE_BYTES: u32 = 8191 * 1024 / LANES as u32;
const PRIVATE_GRANULE: u32 = 1024 / LANES as u32;
/// Up to this much for each thread is taken without asking the host, which takes longer than a small launch.
const MODEST_PRIVATE_BYTES: usize = 16 << 20;
const LDS_GRANULE: u32 = 512;
/// Code for firmware that cannot preload arguments, which other firmware skips.
const PRELOAD_PROLOGUE: u64 = 256;

/// A dispatch that has been checked.
pub struct Launch {
    pub processor: Processor,
    pub dispatch: Dispatch,
    pub packet: DispatchPacket,
    pub descriptor: KernelDescriptor,
    pub entry: u64,
    /// The arguments that waves start with in SGPRs.
    pub preloaded: Vec<u32>,
    pub mode: Mode,
    pub setting: Setting,
    pub group_counts: [u32; 3],
    /// Rounded up as the hardware allocates them.
    pub lds_bytes: u32,
    pub private_bytes: u32,
    pub memory: Memory,
    pub checks: Checks,
    pub conventions: Conventions,
    pub seed: Option<u64>,
    pub is_profiled: bool,
    /// With the number of its group.
    pub traced: Option<(u64, WaveTrace)>,
    /// The rules, if waits or hazards are checked.
    pub hardware: Option<Hardware>,
    /// If races are checked. A wave holds it for its whole turn, so that it has accesses in the order of their effect.
    pub history: Option<Mutex<DeviceHistory>>,
}

impl Launch {
    fn read(emulator: &Emulator, dispatch: &Dispatch, options: &Options) -> Result<Launch, String> {
        let record = |what: &str, address: u64| {
            let mut bytes = [0; 64];
            let read = emulator.memory.read(address, &mut bytes);
            read.map(|()| bytes).map_err(|_| format!("the {what} at {address:#x} is outside device memory"))
        };
        let (processor, target) = (emulator.processor, Target::new(emulator.processor));
        let packet = DispatchPacket::from_bytes(&record("packet", dispatch.packet_address)?);
        let descriptor = KernelDescriptor::from_bytes(&record("kernel descriptor", packet.kernel_object)?, target);

        let items: u64 = packet.workgroup_size.map(u64::from).iter().product();
        if !(1..=MAX_GROUP_ITEMS).contains(&items) {
            return Err(format!("a work-group has {items} work-items, and must have from 1 to {MAX_GROUP_ITEMS}"));
        }
        let limits = [
            ("LDS", packet.group_segment_size, descriptor.group_segment_fixed_size, processor.lds_size()),
            ("private memory", packet.private_segment_size, descriptor.private_segment_fixed_size, MAX_PRIVATE_BYTES),
        ];
        if let Some((what, bytes, least, most)) =
            limits.iter().find(|(_, bytes, least, most)| bytes < least || bytes > most)
        {
            return Err(format!(
                "it asks for {bytes} bytes of {what}; the kernel needs {least}, and the limit is {most}"
            ));
        }
        let (declared, implied) = (descriptor.user_sgpr_count.unwrap_or(0), descriptor.implied_user_sgprs());
        if declared < implied {
            return Err(format!("the kernel descriptor enables {implied} user SGPRs but counts {declared}"));
        }
        let group_counts = [0, 1, 2].map(|axis| packet.grid_size[axis].div_ceil(packet.workgroup_size[axis].into()));
        if group_counts.map(u128::from).iter().product::<u128>() > 1 << 62 {
            return Err("it has more than 2^62 work-groups".to_owned());
        }
        let set = processor.instruction_set().expect("the emulator was made for it");
        let granted = descriptor.next_free_vgpr as u16;
        let (vgprs, agprs) = match (set.has_unified_registers(), processor.has_accumulators()) {
            (true, _) => {
                (granted.min(descriptor.accum_offset as u16), granted.saturating_sub(descriptor.accum_offset as u16))
            }
            (_, has_own_file) => (granted.min(256), if has_own_file { granted } else { 0 }),
        };
        // From GFX10 on every wave has them all.
        let sgprs = if set.generation() >= Generation::Gfx10 { u16::MAX } else { descriptor.sgpr_count(target) as u16 };
        let dialect = Dialect { processor, wave_size: if descriptor.wavefront_size32 { 32 } else { 64 } };

        let mut preloaded = vec![0u32; descriptor.user_sgpr_kernarg_preload_length as usize];
        let first = packet.kernarg_address.wrapping_add(4 * u64::from(descriptor.user_sgpr_kernarg_preload_offset));
        emulator
            .memory
            .read(first, bytemuck::cast_slice_mut(&mut preloaded))
            .map_err(|unmapped| unmapped.to_string())?;
        let skipped = if preloaded.is_empty() { 0 } else { PRELOAD_PROLOGUE };
        let checks = options.checks;
        let is_watched = checks != Checks::NONE || options.seed.is_some() || options.profile || options.trace.is_some();
        let mut launch = Launch {
            processor,
            dispatch: *dispatch,
            entry: packet.kernel_object.wrapping_add_signed(descriptor.entry_offset).wrapping_add(skipped),
            preloaded,
            mode: Mode::initial(&descriptor, set.generation()),
            setting: Setting {
                dialect,
                vgprs,
                agprs,
                sgprs: sgprs.min(set.sgprs()),
                has_sramecc: options.has_sramecc,
                is_watched,
            },
            group_counts,
            lds_bytes: packet.group_segment_size.next_multiple_of(LDS_GRANULE),
            private_bytes: packet.private_segment_size.next_multiple_of(PRIVATE_GRANULE),
            packet,
            descriptor,
            memory: emulator.memory.clone(),
            checks,
            conventions: options.conventions.clone(),
            seed: options.seed,
            is_profiled: options.profile,
            traced: None,
            hardware: (checks.contains(Checks::WAITS) || checks.contains(Checks::HAZARDS)).then(|| {
                // No access is ever replayed here.
                let target = format!("{processor}:xnack-").parse().unwrap_or(target);
                let hardware = Hardware::new(target, dialect.wave_size).expect("the emulator was made for it");
                // Otherwise nearly every kernel of an older clang would fail, through no fault of its author.
                hardware.with_rules_of_llvm(wavekit_analysis::hazards::OLDEST_LLVM)
            }),
            history: checks.contains(Checks::RACE).then(Mutex::default),
        };
        launch.traced = options.trace.as_ref().and_then(|trace| Some((launch.group_of(trace)?, trace.clone())));
        Ok(launch)
    }

    /// The most that one thread needs for the private memory of a group, and for tracking which bits of it are written.
    fn private_bytes_of_thread(&self) -> usize {
        let items: usize = self.packet.workgroup_size.map(usize::from).iter().product();
        let waves = items.div_ceil(self.setting.dialect.wave_size as usize);
        let copies = if self.checks.contains(Checks::UNINIT) { 2 } else { 1 };
        copies * waves * LANES * self.private_bytes as usize
    }

    /// How many threads the host has memory for, up to `wanted`.
    fn affordable_threads(&self, wanted: u64) -> u64 {
        let bytes = self.private_bytes_of_thread();
        let fits =
            |&threads: &u64| bytes <= MODEST_PRIVATE_BYTES || has_room_for(bytes.saturating_mul(threads as usize));
        std::iter::successors(Some(wanted), |threads| (*threads > 1).then_some(threads / 2)).find(fits).unwrap_or(0)
    }

    /// The number of the wave's group, if the grid has such a wave.
    fn group_of(&self, &WaveTrace { group, wave, .. }: &WaveTrace) -> Option<u64> {
        let items = || self.shape(group).iter().product::<u32>();
        let exists = (0..3).all(|axis| group[axis] < self.group_counts[axis])
            && wave < items().div_ceil(self.setting.dialect.wave_size) as usize;
        let ([x, y, z], [columns, rows, _]) = (group.map(u64::from), self.group_counts.map(u64::from));
        exists.then(|| (z * rows + y) * columns + x)
    }

    /// Groups are numbered along x first.
    pub fn group_id(&self, number: u64) -> [u32; 3] {
        let [columns, rows, _] = self.group_counts.map(u64::from);
        [number % columns, number / columns % rows, number / columns / rows].map(|id| id as u32)
    }

    /// The size of a group, which is smaller than the packet's at the edge of the grid.
    pub fn shape(&self, id: [u32; 3]) -> [u32; 3] {
        let size = self.packet.workgroup_size.map(u32::from);
        [0, 1, 2].map(|axis| size[axis].min(self.packet.grid_size[axis] - id[axis] * size[axis]))
    }

    pub fn site(&self, group: u64, item: u32, pc: u64) -> Site {
        let (work_group, dialect) = (self.group_id(group), self.setting.dialect);
        let instruction = fetch(dialect, &self.memory, pc).map(|(inst, _)| inst.display(dialect).to_string());
        Site {
            work_group,
            work_item: coordinates(self.shape(work_group), item),
            pc,
            callers: Vec::new(),
            kernel_entry: self.entry,
            instruction: instruction.unwrap_or_default(),
        }
    }
}

/// Of the work-item with this number in a group of this shape.
pub fn coordinates(shape: [u32; 3], item: u32) -> [u32; 3] {
    [item % shape[0], item / shape[0] % shape[1], item / shape[0] / shape[1]]
}

/// Wave instructions in a batch of groups, and before more threads start: long enough to hide what either costs.
const BATCH_INSTRUCTIONS: u64 = 16_384;

/// What the threads of one dispatch share.
struct Schedule<'a> {
    emulator: &'a Emulator,
    launch: &'a Launch,
    options: &'a Options,
    threads: u64,
    groups: u64,
    next_group: AtomicU64,
    wave_instructions: AtomicU64,
    stopped: AtomicBool,
    /// The fault of the lowest group that had one.
    fault: Mutex<Option<(u64, Fault)>>,
    observed: Mutex<(Findings, Vec<Usage>)>,
}

/// Why a work-group did not finish.
pub enum Stop {
    Fault(Fault),
    /// Another thread has the fault to report.
    Abandoned,
}

pub fn run(emulator: &Emulator, dispatch: &Dispatch, options: &Options) -> Outcome {
    let launch = match Launch::read(emulator, dispatch, options) {
        Ok(launch) => launch,
        Err(why) => return Outcome { fault: Some(FaultKind::BadDispatch(why).into()), ..Outcome::default() },
    };
    static CORES: LazyLock<NonZeroUsize> =
        LazyLock::new(|| thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));
    let threads = launch.affordable_threads(options.threads.unwrap_or_else(|| *CORES).get() as u64);
    if threads == 0 {
        let what = format!("the {} MiB of private memory of a work-group", launch.private_bytes_of_thread() >> 20);
        return Outcome { fault: Some(FaultKind::OutOfMemory(what).into()), ..Outcome::default() };
    }
    let schedule = Schedule {
        threads,
        emulator,
        launch: &launch,
        options,
        groups: launch.group_counts.map(u64::from).iter().product(),
        next_group: AtomicU64::new(0),
        wave_instructions: AtomicU64::new(0),
        stopped: AtomicBool::new(false),
        fault: Mutex::new(None),
        observed: Mutex::default(),
    };
    // The caller's thread starts alone, so that a short dispatch pays for no others.
    thread::scope(|scope| {
        let mut helpers_started = false;
        schedule.work(&mut || {
            if !std::mem::replace(&mut helpers_started, true) {
                for _ in 0..(schedule.threads - 1).min(schedule.groups_left()) {
                    // If the system refuses a thread, those that exist do its share.
                    _ = thread::Builder::new()
                        .name("emulator".to_owned())
                        .spawn_scoped(scope, || schedule.work(&mut || ()));
                }
            }
        });
    });
    let (findings, usage) = schedule.observed.into_inner().unwrap_or_else(PoisonError::into_inner);
    Outcome {
        fault: schedule.fault.into_inner().unwrap_or_else(PoisonError::into_inner).map(|(_, fault)| fault),
        findings: findings.into_list(),
        wave_instructions: schedule.wave_instructions.into_inner(),
        usage,
    }
}

impl Schedule<'_> {
    fn groups_left(&self) -> u64 {
        self.groups.saturating_sub(self.next_group.load(Ordering::Relaxed))
    }

    fn take_groups(&self, count: u64) -> Range<u64> {
        let first = self.next_group.fetch_add(count, Ordering::Relaxed);
        first..self.groups.min(first + count)
    }

    fn should_go_on(&self) -> Result<(), Stop> {
        if self.stopped.load(Ordering::Relaxed) {
            Err(Stop::Abandoned)
        } else if self.options.cancel.as_ref().is_some_and(|cancel| cancel.load(Ordering::Relaxed)) {
            Err(Stop::Fault(FaultKind::Cancelled.into()))
        } else if self.options.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Stop::Fault(FaultKind::TimedOut.into()))
        } else {
            Ok(())
        }
    }

    /// Runs groups until none are left, and calls `is_long` now and then once that has taken a while.
    fn work(&self, is_long: &mut dyn FnMut()) {
        let idle = || self.emulator.idle_workers.lock().unwrap_or_else(PoisonError::into_inner);
        let mut worker = idle().pop().unwrap_or_else(|| Worker::new(self.emulator));
        worker.prepare(self.emulator, self.launch);
        let mut next_poll = BATCH_INSTRUCTIONS;
        // One thread gives the same findings each time, and the history of accesses serves only one at a time.
        let is_serial = self.launch.seed.is_some() || self.launch.history.is_some();
        let mut poll = |executed: u64, is_spinning: bool| {
            if executed < next_poll {
                return Ok(());
            }
            next_poll = executed + BATCH_INSTRUCTIONS;
            if is_spinning || !is_serial {
                is_long();
            }
            self.should_go_on()
        };
        let mut batch_size = 1;
        while let batch = self.take_groups(batch_size)
            && !batch.is_empty()
        {
            let before = worker.executed;
            let number = |place| self.launch.seed.map_or(place, |seed| shuffled(seed, place, self.groups));
            let mut outcomes = batch.map(|place| (place, worker.run_group(self.launch, number(place), &mut poll)));
            if let Some((group, Err(stop))) = outcomes.find(|(_, outcome)| outcome.is_err()) {
                self.stop(group, stop);
                break;
            }
            // Batches grow while they are short, and shrink towards the end so that the threads finish together.
            let wanted = batch_size * BATCH_INSTRUCTIONS / (worker.executed - before).max(1);
            let wanted = if is_serial { 1 } else { wanted };
            batch_size = wanted.min(2 * batch_size).min(self.groups_left() / 8 / self.threads).max(1);
        }
        self.wave_instructions.fetch_add(worker.executed, Ordering::Relaxed);
        if let Some(watcher) = worker.finish() {
            let (findings, usage) = &mut *self.observed.lock().unwrap_or_else(PoisonError::into_inner);
            findings.merge(watcher.findings);
            usage.extend(watcher.usage.into_values());
        }
        idle().push(worker);
    }

    fn stop(&self, group: u64, stop: Stop) {
        self.stopped.store(true, Ordering::Relaxed);
        let mut first = self.fault.lock().unwrap_or_else(PoisonError::into_inner);
        if let Stop::Fault(fault) = stop
            && first.as_ref().is_none_or(|(lowest, _)| group < *lowest)
        {
            *first = Some((group, fault));
        }
    }
}
