//! The emulator as a device. It owns no memory, so this maps host pages and lends them to it.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use memmap2::MmapMut;
use wavekit_emulator::{
    Access, Checks, Dispatch, Emulator, FaultKind, LDS_APERTURE, Memory, Options, SCRATCH_APERTURE,
};
use wavekit_formats::{CodeObject, DispatchPacket};
use wavekit_isa::{Processor, Target};
use wavekit_loader::{Environment, Image, Kernel, Prepared, Program};

use super::{Backend, Code, LaunchOptions, Placement, Stats, Stop};
use crate::{Error, lock};

const PAGE_SIZE: usize = 4096;
/// Each allocation starts at a multiple of this, and at least this far from the last, so that overruns fault.
const SPACING: u64 = 2 << 20;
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
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Addresses are not used twice, so that a freed buffer faults.
    used_addresses: u64,
    /// The address and size of idle blocks for a packet and its arguments.
    launch_blocks: Vec<(u64, usize)>,
    dispatches: u64,
}

impl Emulated {
    pub fn processors() -> impl Iterator<Item = Processor> {
        Processor::all().filter(|&processor| !processor.is_generic() && Emulator::supports(processor))
    }

    pub fn new(target: Target) -> Result<Emulated, Error> {
        let emulator = Emulator::new(target.processor()).ok().filter(|_| !target.processor().is_generic());
        let emulator = emulator.ok_or_else(|| Error::NoDevice {
            name: format!("emu:{target}"),
            reason: match target.processor().members().find(|&member| Emulator::supports(member)) {
                Some(member) => format!("a device is one processor of the family, such as {member}"),
                None => format!("the emulator does not know the instructions of {}", target.processor()),
            },
        })?;
        let mut device = Emulated { target, emulator, queue: 0, state: Mutex::default() };
        device.queue = device.map(PAGE_SIZE, Access::ReadOnly, |record, _| {
            let apertures = [LDS_APERTURE, SCRATCH_APERTURE].map(|aperture| ((aperture >> 32) as u32).to_le_bytes());
            record[QUEUE_APERTURES_AT..][..8].copy_from_slice(apertures.as_flattened());
        })?;
        Ok(device)
    }

    /// Maps whole pages, which `fill` sees first, along with their device address.
    fn map(&self, size: usize, access: Access, fill: impl FnOnce(&mut [u8], u64)) -> Result<u64, Error> {
        let refuse = |reason: String| Error::OutOfMemory { size, reason };
        let pages = size.max(1).checked_next_multiple_of(PAGE_SIZE).unwrap_or(usize::MAX);
        let mut host = MmapMut::map_anon(pages).map_err(|error| refuse(error.to_string()))?;
        let address = {
            let mut state = lock(&self.state);
            let address = ADDRESSES.start + state.used_addresses;
            let span = (pages as u64).next_multiple_of(SPACING) + SPACING;
            if span > ADDRESSES.end - address {
                return Err(refuse("the device's addresses are used up".to_string()));
            }
            state.used_addresses += span;
            address
        };
        fill(&mut host, address);
        let bytes = &raw mut *host;
        // SAFETY: the pages live as long as their mapping, which nothing else has.
        unsafe { self.emulator.memory().map(address, bytes, access, Arc::new(host)) }
            .map_err(|error| refuse(error.to_string()))?;
        Ok(address)
    }

    /// An idle block that is large enough, or a new one.
    fn launch_block(&self, size: usize) -> Result<(u64, usize), Error> {
        let mut state = lock(&self.state);
        if let Some(index) = state.launch_blocks.iter().position(|&(_, room)| room >= size) {
            return Ok(state.launch_blocks.swap_remove(index));
        }
        drop(state);
        let room = size.next_power_of_two().max(PAGE_SIZE);
        Ok((self.map(room, Access::ReadOnly, |_, _| {})?, room))
    }

    fn run(self: &Arc<Self>, block: u64, dispatch: &Prepared, options: &LaunchOptions) -> Result<Stats, Stop> {
        let packet = DispatchPacket { kernarg_address: block + ARGUMENTS_AT as u64, ..dispatch.packet };
        self.write(block, &packet.to_bytes())?;
        self.write(packet.kernarg_address, &dispatch.arguments)?;
        let id = {
            let mut state = lock(&self.state);
            state.dispatches += 1;
            state.dispatches - 1
        };
        let start = Instant::now();
        let options = Options {
            checks: if options.check { Checks::ALL } else { Checks::NONE },
            threads: options.threads,
            cancel: options.cancel.clone(),
            deadline: options.timeout.and_then(|timeout| start.checked_add(timeout)),
        };
        match self.emulator.run(&Dispatch { packet_address: block, queue_address: self.queue, id }, &options) {
            Ok(stats) => Ok(Stats {
                elapsed: start.elapsed(),
                dispatches: 1,
                wave_instructions: Some(stats.wave_instructions),
                ..Stats::default()
            }),
            Err(fault) => Err(Stop::Fault {
                description: fault.to_string(),
                pc: fault.site.as_ref().map(|site| site.pc),
                address: if let FaultKind::Unmapped { address, .. } = fault.kind { Some(address) } else { None },
            }),
        }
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
            shared_aperture: LDS_APERTURE,
            private_aperture: SCRATCH_APERTURE,
            ..Environment::default()
        }
    }

    fn allocate(&self, size: usize, _placement: Placement) -> Result<u64, Error> {
        self.map(size, Access::ReadWrite, |_, _| {})
    }

    fn free(&self, address: u64) {
        self.emulator.memory().unmap(address);
    }

    fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Error> {
        self.emulator.memory().read(address, into).map_err(|_| Error::BadAddress { address, size: into.len() })
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.emulator.memory().write(address, bytes).map_err(|_| Error::BadAddress { address, size: bytes.len() })
    }

    fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), Error> {
        self.emulator
            .memory()
            .copy(to, from, size)
            .map_err(|unmapped| Error::BadAddress { address: unmapped.address, size })
    }

    fn live_memory(&self) -> Option<&Memory> {
        Some(self.emulator.memory())
    }

    fn load(&self, _file: &CodeObject, _program: &Program, image: &Image) -> Result<Box<dyn Code>, Error> {
        // AMD's loader also makes one writable allocation of all the segments.
        let base = self.map(image.size() as usize, Access::ReadWrite, |memory, base| image.write(memory, base))?;
        Ok(Box::new(Loaded { device: self.clone(), base }))
    }
}

struct Loaded {
    device: Arc<Emulated>,
    base: u64,
}

impl Code for Loaded {
    fn base(&self) -> u64 {
        self.base
    }

    fn dispatch(&self, _kernel: &Kernel, launch: &Prepared, options: &LaunchOptions) -> Result<Stats, Stop> {
        let block = self.device.launch_block(ARGUMENTS_AT + launch.arguments.len() + ARGUMENTS_SLACK)?;
        let result = self.device.run(block.0, launch, options);
        lock(&self.device.state).launch_blocks.push(block);
        result
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.device.free(self.base);
        self.device.emulator.forget_code();
    }
}
