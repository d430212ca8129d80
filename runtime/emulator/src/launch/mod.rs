//! Runs one dispatch: from its packet to the end of its last work-group.
//!
//! [`Launch`] is the packet and the kernel descriptor, read and checked. `schedule` spreads the
//! work-groups over threads. Each thread has a [`Worker`], which takes turns between the waves of
//! one group, and translates code as they come to it. An [`Observer`] may watch every instruction.

mod code;
mod crew;
mod device;
mod hot;
mod idling;
mod observed;
mod observer;
mod order;
mod schedule;
mod start;
mod worker;

pub use crew::Crew;
pub use device::Device;
pub use observer::{Instruction, Observer, WaveContext};
pub use schedule::{BATCH_INSTRUCTIONS, Ending, Limits, Schedule};
pub use worker::Worker;

use crate::fault::Site;
use crate::memory::Memory;
use crate::state::Mode;
use crate::state::row::LANES;
use crate::translate::{Machine, fetch};
use wavekit_formats::{DispatchPacket, KernelDescriptor};
use wavekit_isa::{Dialect, Features, Processor, Target};

const MAX_GROUP_ITEMS: u64 = 1024;
/// The hardware counts a wave's scratch in 13 bits of KiB.
const MAX_PRIVATE_BYTES: u32 = 8191 * 1024 / LANES as u32;
const PRIVATE_GRANULE: u32 = 1024 / LANES as u32;
const MAX_VGPRS: u16 = 256;
/// Code for firmware that cannot preload arguments, which other firmware skips.
const PRELOAD_PROLOGUE: u64 = 256;

/// What a queue tells a kernel beyond its packet.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dispatch {
    /// Where the 64-byte kernel dispatch packet lies in device memory.
    pub packet_address: u64,
    pub queue_address: u64,
    pub id: u64,
}

/// How a dispatch is run, beyond what its packet says.
#[derive(Clone, Copy, Default)]
pub struct Manner {
    pub has_sramecc: bool,
    /// Shuffles the groups, and the turns of their waves.
    pub seed: Option<u64>,
    /// Whether registers, LDS and private memory start out as junk, and not as an earlier group
    /// left them.
    pub fills_with_junk: bool,
    /// Whether the observer keeps track of which bits of memory have been written.
    pub tracks_writes: bool,
    /// Whether to keep to one thread, until a group is seen to wait for another.
    pub is_serial: bool,
    /// Whether the observer can see that.
    pub sees_spinning: bool,
}

/// A dispatch that has been checked.
pub struct Launch {
    pub dispatch: Dispatch,
    pub manner: Manner,
    pub memory: Memory,
    pub packet: DispatchPacket,
    pub descriptor: KernelDescriptor,
    pub machine: Machine,
    pub entry: u64,
    pub mode: Mode,
    /// The arguments that waves start with in SGPRs.
    pub preloaded: Vec<u32>,
    pub group_counts: [u32; 3],
    /// Rounded up as the hardware allocates them.
    pub lds_bytes: u32,
    pub private_bytes: u32,
}

impl Launch {
    /// The error says what is wrong with the dispatch.
    pub fn read(
        processor: Processor,
        memory: &Memory,
        dispatch: &Dispatch,
        manner: Manner,
    ) -> Result<Launch, String> {
        let record = |what: &str, address: u64| {
            let mut bytes = [0; 64];
            let read = memory.read(address, &mut bytes);
            read.map(|()| bytes)
                .map_err(|_| format!("the {what} at {address:#x} is outside device memory"))
        };
        let packet = DispatchPacket::from_bytes(&record("packet", dispatch.packet_address)?);
        let descriptor = KernelDescriptor::from_bytes(
            &record("kernel descriptor", packet.kernel_object)?,
            Target::new(processor),
        );
        check_limits(processor, &packet, &descriptor)?;
        let group_counts = [0, 1, 2]
            .map(|axis| packet.grid_size[axis].div_ceil(packet.workgroup_size[axis].into()));
        if group_counts.map(u128::from).iter().product::<u128>() > 1 << 62 {
            return Err("it has more than 2^62 work-groups".to_owned());
        }

        let mut preloaded = vec![0u32; descriptor.user_sgpr_kernarg_preload_length as usize];
        let first = packet
            .kernarg_address
            .wrapping_add(4 * u64::from(descriptor.user_sgpr_kernarg_preload_offset));
        memory
            .read(first, bytemuck::cast_slice_mut(&mut preloaded))
            .map_err(|unmapped| unmapped.to_string())?;
        let skipped = if preloaded.is_empty() {
            0
        } else {
            PRELOAD_PROLOGUE
        };
        Ok(Launch {
            dispatch: *dispatch,
            manner,
            memory: memory.clone(),
            machine: machine(processor, &descriptor, manner.has_sramecc),
            entry: packet
                .kernel_object
                .wrapping_add_signed(descriptor.entry_offset)
                .wrapping_add(skipped),
            mode: Mode::initial(&descriptor, processor),
            preloaded,
            group_counts,
            lds_bytes: packet
                .group_segment_size
                .next_multiple_of(processor.lds_granule()),
            private_bytes: packet
                .private_segment_size
                .next_multiple_of(PRIVATE_GRANULE),
            packet,
            descriptor,
        })
    }

    pub fn processor(&self) -> Processor {
        self.machine.dialect.processor
    }

    pub fn wave_size(&self) -> u32 {
        self.machine.dialect.wave_size
    }

    /// Groups are numbered along x first.
    pub fn group_id(&self, number: u64) -> [u32; 3] {
        let [columns, rows, _] = self.group_counts.map(u64::from);
        [
            number % columns,
            number / columns % rows,
            number / columns / rows,
        ]
        .map(|id| id as u32)
    }

    /// `None` if the grid has no such group.
    pub fn group_number(&self, id: [u32; 3]) -> Option<u64> {
        let [x, y, z] = id.map(u64::from);
        let [columns, rows, _] = self.group_counts.map(u64::from);
        (0..3)
            .all(|axis| id[axis] < self.group_counts[axis])
            .then(|| (z * rows + y) * columns + x)
    }

    /// The size of a group, which is smaller than the packet's at the edge of the grid.
    pub fn shape(&self, id: [u32; 3]) -> [u32; 3] {
        let size = self.packet.workgroup_size.map(u32::from);
        [0, 1, 2].map(|axis| size[axis].min(self.packet.grid_size[axis] - id[axis] * size[axis]))
    }

    /// The number within its group of the work-item in this lane of this wave.
    pub fn item(&self, wave: usize, lane: usize) -> u32 {
        wave as u32 * self.wave_size() + lane as u32
    }

    /// `group` and `item` are numbers.
    pub fn site(&self, group: u64, item: u32, pc: u64) -> Site {
        let work_group = self.group_id(group);
        let dialect = self.machine.dialect;
        let instruction =
            fetch(dialect, &self.memory, pc).map(|(inst, _)| inst.display(dialect).to_string());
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

fn check_limits(
    processor: Processor,
    packet: &DispatchPacket,
    descriptor: &KernelDescriptor,
) -> Result<(), String> {
    let items: u64 = packet.workgroup_size.map(u64::from).iter().product();
    if !(1..=MAX_GROUP_ITEMS).contains(&items) {
        return Err(format!(
            "a work-group has {items} work-items, and must have from 1 to {MAX_GROUP_ITEMS}"
        ));
    }
    let limits = [
        (
            "LDS",
            packet.group_segment_size,
            descriptor.group_segment_fixed_size,
            processor.lds_size(),
        ),
        (
            "private memory",
            packet.private_segment_size,
            descriptor.private_segment_fixed_size,
            MAX_PRIVATE_BYTES,
        ),
    ];
    for (what, bytes, least, most) in limits {
        if bytes < least || bytes > most {
            return Err(format!(
                "it asks for {bytes} bytes of {what}; the kernel needs {least}, and the limit is {most}"
            ));
        }
    }
    let declared = descriptor.user_sgpr_count.unwrap_or(0);
    let implied = descriptor.implied_user_sgprs();
    if declared < implied {
        return Err(format!(
            "the kernel descriptor enables {implied} user SGPRs but counts {declared}"
        ));
    }
    Ok(())
}

/// Counts the registers that the descriptor grants each wave.
fn machine(processor: Processor, descriptor: &KernelDescriptor, has_sramecc: bool) -> Machine {
    let granted = descriptor.next_free_vgpr as u16;
    let first_agpr = descriptor.accum_offset as u16;
    let (vgprs, agprs) = if processor.has_unified_registers() {
        (granted.min(first_agpr), granted.saturating_sub(first_agpr))
    } else {
        (
            granted.min(MAX_VGPRS),
            if processor.has_accumulators() {
                granted
            } else {
                0
            },
        )
    };
    let mut sgprs = processor.addressable_sgprs();
    if !processor.has(Features::ALL_SGPRS) {
        sgprs = sgprs.min(descriptor.sgpr_count(Target::new(processor)));
    }
    let dialect = Dialect {
        processor,
        wave_size: descriptor.wave_size(),
    };
    Machine {
        dialect,
        vgprs,
        agprs,
        sgprs: sgprs as u16,
        has_sramecc,
    }
}

/// Of the work-item with this number in a group of this shape.
fn coordinates(shape: [u32; 3], item: u32) -> [u32; 3] {
    [
        item % shape[0],
        item / shape[0] % shape[1],
        item / shape[0] / shape[1],
    ]
}
