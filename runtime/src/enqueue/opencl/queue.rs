//! One queue in device memory, and the host's record of which of its slots are taken.
//!
//! Every address here comes from the host's own arithmetic. Those that the device could have
//! changed are compared with it, and never followed.
//!
//! On a GPU each read and write is a copy that must be waited for, so neighbouring slots are read
//! and freed together.

use std::sync::Arc;

use wavekit_formats::DispatchPacket;
use wavekit_formats::queue::{HIDDEN_ARGUMENT_BYTES, Header, SLOTS_PER_WORD, Wrap};

use super::events::Events;
use crate::Error;
use crate::backend::{Backend, Placement};
use crate::enqueue::memory::Region;

const WAIT_LIST_CAPACITY: u32 = 64;
/// That of `long16`, the most that an OpenCL type has.
const ARGUMENT_ALIGN: u64 = 128;
/// Kernels take the lowest free slots, so the mask is read in pieces until all the new ones are
/// found.
const MASK_WORDS_AT_ONCE: usize = 128;
const SLOTS_AT_ONCE: usize = 128;

/// A *wrap* is ROCm's record of one command, around its dispatch packet. The memory holds the
/// header, the wraps, one more wrap for the kernel that the host launches, the mask of taken slots,
/// and then for each slot its arguments and wait list.
pub struct Queue {
    region: Region,
    /// As the device should have it.
    header: Header,
    taken: Vec<u32>,
    taken_count: u32,
    /// Slots that the device still sees as taken.
    freed: Vec<u32>,
}

/// A command as a kernel left it.
pub struct Entry {
    pub slot: u32,
    pub wrap: Wrap,
    pub arguments: Vec<u8>,
    pub wait_list: Vec<u64>,
}

/// Kernels have written to the queue other than by enqueueing. The text says how that shows.
pub struct Damage(pub &'static str);

impl Queue {
    /// As many slots as there are events, each of which holds `block_bytes` of explicit arguments.
    pub fn new(
        backend: &Arc<dyn Backend>,
        events: &Events,
        block_bytes: u32,
    ) -> Result<Queue, Error> {
        let count = events.count();
        let header = Header {
            wrap_count: count,
            event_count: count,
            event_mask: events.mask_address(),
            events: events.address(0),
            wait_list_capacity: WAIT_LIST_CAPACITY,
            argument_capacity: (block_bytes + HIDDEN_ARGUMENT_BYTES)
                .next_multiple_of(ARGUMENT_ALIGN as u32),
            mask_groups: 1,
            ..Header::default()
        };
        let region = Region::new(backend, arguments_offset(&header, count), Placement::Zeroed)?;
        let header = Header {
            wrap_mask: region.address(mask_offset(&header, 0)),
            ..header
        };
        let queue = Queue {
            region,
            header,
            taken: vec![0; (count / SLOTS_PER_WORD) as usize],
            taken_count: 0,
            freed: Vec::new(),
        };
        let wraps: Vec<_> = (0..count)
            .map(|slot| queue.free_wrap(slot).to_bytes())
            .collect();
        queue.region.write(0, &header.to_bytes())?;
        queue.region.write(wrap_offset(0), wraps.as_flattened())?;
        Ok(queue)
    }

    /// The `queue_t`.
    pub fn address(&self) -> u64 {
        self.region.address(0)
    }

    pub fn wrap_address(&self, slot: u32) -> u64 {
        self.region.address(wrap_offset(slot))
    }

    pub fn root_wrap_address(&self) -> u64 {
        self.wrap_address(self.header.wrap_count)
    }

    pub fn is_full(&self) -> bool {
        self.taken_count == self.header.wrap_count
    }

    /// What has been enqueued since the last call, oldest first. Sets `events_ran_out` if a kernel
    /// says so.
    pub fn take_new(
        &mut self,
        events_ran_out: &mut bool,
    ) -> Result<Result<Vec<Entry>, Damage>, Error> {
        let mut header = Header::from_bytes(&self.region.read(0)?);
        if std::mem::take(&mut header.events_ran_out) != 0 {
            *events_ran_out = true;
            self.region.write(0, &header.to_bytes())?;
        }
        let first_id = std::mem::replace(&mut self.header.next_command_id, header.next_command_id);
        if header != self.header {
            return Ok(Err(Damage("its header has changed")));
        }
        let count = header.next_command_id.wrapping_sub(first_id) as usize;
        let slots = self.take_slots(count)?;
        if slots.len() != count {
            return Ok(Err(Damage(
                "its mask of taken slots disagrees with its count of commands",
            )));
        }
        let mut entries = Vec::with_capacity(count);
        for run in runs(&slots).flat_map(|run| run.chunks(SLOTS_AT_ONCE)) {
            let mut wraps = vec![[0; Wrap::SIZE]; run.len()];
            self.region
                .read_into(wrap_offset(run[0]), wraps.as_flattened_mut())?;
            let slot_size = slot_size(&self.header) as usize;
            let mut contents = vec![0; run.len() * slot_size];
            self.region
                .read_into(arguments_offset(&self.header, run[0]), &mut contents)?;
            for ((&slot, wrap), contents) in run.iter().zip(&wraps).zip(contents.chunks(slot_size))
            {
                let wrap = Wrap::from_bytes(wrap);
                if let Err(damage) = self.check(slot, &wrap) {
                    return Ok(Err(damage));
                }
                let (arguments, events) = contents.split_at(self.header.argument_capacity as usize);
                let events = &events.as_chunks().0[..wrap.wait_list_length as usize];
                entries.push(Entry {
                    slot,
                    wrap,
                    arguments: arguments.to_vec(),
                    wait_list: events.iter().copied().map(u64::from_le_bytes).collect(),
                });
            }
        }
        entries.sort_unstable_by_key(|entry| entry.wrap.command_id.wrapping_sub(first_id));
        Ok(Ok(entries))
    }

    /// The device hears of it at the next [`Queue::flush`].
    pub fn free(&mut self, slot: u32) {
        self.taken[(slot / SLOTS_PER_WORD) as usize] &= !(1 << (slot % SLOTS_PER_WORD));
        self.taken_count -= 1;
        self.freed.push(slot);
    }

    /// Must come before a kernel that can reach the queue.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.freed.sort_unstable();
        for run in runs(&self.freed) {
            let wraps: Vec<_> = run
                .iter()
                .map(|&slot| self.free_wrap(slot).to_bytes())
                .collect();
            self.region
                .write(wrap_offset(run[0]), wraps.as_flattened())?;
            let [first, last] =
                [run[0], run[run.len() - 1]].map(|slot| (slot / SLOTS_PER_WORD) as usize);
            self.region.write(
                mask_offset(&self.header, first),
                bytemuck::cast_slice(&self.taken[first..=last]),
            )?;
        }
        self.freed.clear();
        Ok(())
    }

    /// The slots that the device has taken and the host has not seen. It looks no further once it
    /// has `wanted`.
    fn take_slots(&mut self, wanted: usize) -> Result<Vec<u32>, Error> {
        let mut slots = Vec::new();
        for (first, known) in (0..)
            .step_by(MASK_WORDS_AT_ONCE)
            .zip(self.taken.chunks_mut(MASK_WORDS_AT_ONCE))
        {
            if slots.len() >= wanted {
                break;
            }
            let words = &mut [0u32; MASK_WORDS_AT_ONCE][..known.len()];
            self.region.read_into(
                mask_offset(&self.header, first),
                bytemuck::cast_slice_mut(words),
            )?;
            for (index, (known, word)) in (first as u32..).zip(known.iter_mut().zip(words)) {
                while let new @ 1.. = *word & !*known {
                    slots.push(index * SLOTS_PER_WORD + new.trailing_zeros());
                    *known |= 1 << new.trailing_zeros();
                }
            }
        }
        self.taken_count += slots.len() as u32;
        Ok(slots)
    }

    fn check(&self, slot: u32, wrap: &Wrap) -> Result<(), Damage> {
        let preset = self.free_wrap(slot);
        if wrap.state != Wrap::READY && wrap.state != Wrap::MARKER {
            Err(Damage("a taken slot holds neither a kernel nor a marker"))
        } else if (wrap.wait_list, wrap.packet.kernarg_address)
            != (preset.wait_list, preset.packet.kernarg_address)
        {
            Err(Damage("a slot's pointers have changed"))
        } else if wrap.wait_list_length > WAIT_LIST_CAPACITY {
            Err(Damage("a wait list is longer than its slot"))
        } else {
            Ok(())
        }
    }

    fn free_wrap(&self, slot: u32) -> Wrap {
        let kernarg_address = self.region.address(arguments_offset(&self.header, slot));
        Wrap {
            wait_list: self.region.address(self.wait_list_offset(slot)),
            packet: DispatchPacket {
                kernarg_address,
                ..DispatchPacket::default()
            },
            ..Wrap::default()
        }
    }

    fn wait_list_offset(&self, slot: u32) -> u64 {
        arguments_offset(&self.header, slot) + u64::from(self.header.argument_capacity)
    }
}

fn runs(slots: &[u32]) -> impl Iterator<Item = &[u32]> {
    slots.chunk_by(|slot, next| slot + 1 == *next)
}

fn wrap_offset(slot: u32) -> u64 {
    Header::SIZE as u64 + u64::from(slot) * Wrap::SIZE as u64
}

fn mask_offset(header: &Header, word: usize) -> u64 {
    wrap_offset(header.wrap_count + 1) + 4 * word as u64
}

fn arguments_offset(header: &Header, slot: u32) -> u64 {
    let first = mask_offset(header, (header.wrap_count / SLOTS_PER_WORD) as usize)
        .next_multiple_of(ARGUMENT_ALIGN);
    first + u64::from(slot) * slot_size(header)
}

/// Its arguments and its wait list.
fn slot_size(header: &Header) -> u64 {
    u64::from(header.argument_capacity + 8 * WAIT_LIST_CAPACITY)
}
