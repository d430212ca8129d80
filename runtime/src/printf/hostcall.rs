//! Calls from a running kernel to the host, through which HIP prints, asserts and gets memory for
//! `malloc`.
//!
//! A wave takes a packet from a free stack, fills eight words for each lane, pushes it on a ready
//! stack, and spins until the host has answered. A message may take many packets. The kernel wrote
//! all of this, so none of it is trusted.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use super::Output;
use super::format::{Arguments, Words, format};
use crate::{Buffer, Device, Error};

const READY_STACK_AT: u64 = 32;
/// A signal without a mailbox, so that ringing it raises no interrupt. The host polls instead.
const DOORBELL_AT: u64 = 64;
const HEADERS_AT: u64 = 128;
const HEADER_BYTES: u64 = 24;
const PAYLOAD_BYTES: u64 = 4096;

const PRINTF: u32 = 2;
const MEMORY: u32 = 3;

/// The first word of a packet of a message.
const BEGINS: u64 = 1;
const ENDS: u64 = 2;
const LENGTH_SHIFT: u32 = 5;
const LENGTH_MASK: u64 = 7;
const ID_SHIFT: u32 = 8;
/// The words of all unfinished messages together.
const MOST_WORDS: usize = 1 << 24;

#[derive(Debug)]
pub struct Hostcalls {
    pub memory: Buffer<u8>,
    pub packets: u64,
    messages: HashMap<u64, Vec<u64>>,
    words: usize,
    last_id: u64,
    /// What a kernel asked for and did not get.
    pub refused: Option<String>,
}

fn payloads_at(packets: u64) -> u64 {
    (HEADERS_AT + packets * HEADER_BYTES).next_multiple_of(PAYLOAD_BYTES)
}

impl Hostcalls {
    /// `packets` is a power of two, and must be enough for all waves that run at once.
    pub fn new(device: &Device, packets: u64) -> Result<Hostcalls, Error> {
        let memory =
            device.zeros::<u8>((payloads_at(packets) + packets * PAYLOAD_BYTES) as usize)?;
        let start = memory.address();
        // A link is an index with a tag above it, and 0 ends a stack. So packet 0 is linked to with
        // a tag of 1.
        let link = |index: u64| if index == 0 { packets } else { index };
        let mut words = vec![
            start + HEADERS_AT,
            start + payloads_at(packets),
            start + DOORBELL_AT,
            link(packets - 1),
            0,
            packets - 1,
        ];
        words.resize((HEADERS_AT + HEADER_BYTES) as usize / 8, 0);
        words.extend((1..packets).flat_map(|index| [link(index - 1), 0, 0]));
        device.backend.write(start, bytemuck::cast_slice(&words))?;
        Ok(Hostcalls {
            memory,
            packets,
            messages: HashMap::new(),
            words: 0,
            last_id: 0,
            refused: None,
        })
    }

    /// Answers the packets that are ready, and says whether there were any.
    pub fn serve(&mut self, device: &Device, output: &mut Output) -> Result<bool, Error> {
        let backend = &device.backend;
        let start = self.memory.address();
        let Some(memory) = backend.live_memory() else {
            return Ok(false);
        };
        let exchange = |address, value| {
            let swapped = memory.with_word(address, |word| word.swap(value, Ordering::AcqRel));
            swapped.map_err(|_| Error::BadAddress { address, size: 8 })
        };
        let mut link = exchange(start + READY_STACK_AT, 0)?;
        let mut ready = Vec::new();
        while link != 0 && (ready.len() as u64) < self.packets {
            let index = link % self.packets;
            let mut header = [0u64; 3];
            backend.read(
                start + HEADERS_AT + index * HEADER_BYTES,
                bytemuck::cast_slice_mut(&mut header),
            )?;
            link = header[0];
            ready.push((index, header[1], header[2] as u32));
        }
        for &(index, lanes, service) in ready.iter().rev() {
            let address = start + payloads_at(self.packets) + index * PAYLOAD_BYTES;
            let mut payload = [[0u64; 8]; 64];
            backend.read(address, bytemuck::cast_slice_mut(&mut payload))?;
            let is_active = |lane: usize| lanes & (1 << lane) != 0;
            for (_, words) in payload
                .iter_mut()
                .enumerate()
                .filter(|&(lane, _)| is_active(lane))
            {
                words[0] = self.answer(device, service, words, output);
            }
            backend.write(address, bytemuck::cast_slice(&payload))?;
            // Clearing the control word, which lies above the service, lets the wave go on.
            exchange(
                start + HEADERS_AT + index * HEADER_BYTES + 16,
                service.into(),
            )?;
        }
        Ok(!ready.is_empty())
    }

    fn answer(
        &mut self,
        device: &Device,
        service: u32,
        words: &[u64; 8],
        output: &mut Output,
    ) -> u64 {
        let refusal = match service {
            PRINTF if self.words < MOST_WORDS => return self.append(words, output),
            PRINTF => "more text in unfinished calls of printf than the host will hold".to_owned(),
            MEMORY => return device.backend.serve_heap(words[0], words[1]),
            other => format!("the host service {other}"),
        };
        self.refused.get_or_insert(refusal);
        0
    }

    /// Returns what the next packet of the message starts from, or after the last one what `printf`
    /// returns.
    fn append(&mut self, packet: &[u64; 8], output: &mut Output) -> u64 {
        let mut descriptor = packet[0];
        if descriptor & BEGINS != 0 {
            self.last_id += 1;
            descriptor = self.last_id << ID_SHIFT | descriptor & ((1 << ID_SHIFT) - 1) & !BEGINS;
        }
        let id = descriptor >> ID_SHIFT;
        let length = (descriptor >> LENGTH_SHIFT & LENGTH_MASK) as usize;
        self.messages
            .entry(id)
            .or_default()
            .extend(&packet[1..=length]);
        self.words += length;
        if descriptor & ENDS == 0 {
            return descriptor;
        }
        let message = self.messages.remove(&id).unwrap_or_default();
        self.words -= message.len();
        let Some((&control, rest)) = message.split_first() else {
            return u64::MAX;
        };
        let mut words = Words(bytemuck::cast_slice(rest));
        let out = output.stream(control);
        let (Some(template), before) = (words.string(), out.len()) else {
            return u64::MAX;
        };
        format(template, &mut words, out);
        (out.len() - before) as u64
    }
}
