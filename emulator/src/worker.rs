//! Runs work-groups on one thread, taking turns between their waves.

use crate::access::Resource;
use crate::dispatch::{Launch, Stop};
use crate::lanes::{LANES, Row};
use crate::memory::{SCRATCH_BASE, View};
use crate::op::Flow;
use crate::translate::Code;
use crate::wave::{FlatScratch, Group, HIDDEN_FLAT_SCRATCH, JUNK, State, TEMPORARY_ROWS, Wave};
use crate::{Checks, Emulator, Fault, Site};
use std::sync::atomic::Ordering;
use wavekit_isa::{Generation, InstructionSet, Register};

/// Instructions after which a wave lets the others of its group run, in case it is waiting for one of them.
const TURN_INSTRUCTIONS: u64 = 4096;
const TTMP7: usize = 115;

pub struct Worker {
    code: Code,
    code_version: u64,
    waves: Vec<Wave>,
    group: Group,
    /// The size of the current group, which is smaller than the packet's at the edge of the grid.
    shape: [u32; 3],
    /// The wave size that it was cut up by.
    wave_size: usize,
    /// For each of its waves, the work-items' three coordinates.
    item_ids: Vec<[Row; 3]>,
    /// The scalar registers that every wave of the dispatch starts with.
    first_scalars: [u32; 128],
    first_op: u32,
    /// Wave instructions in this dispatch.
    pub executed: u64,
}

fn junk_row() -> Row {
    Row::from_fn(|lane| JUNK + lane as u32)
}

impl Worker {
    pub fn new(emulator: &Emulator) -> Worker {
        Worker {
            code: Code::new(emulator.vectors),
            code_version: 0,
            waves: Vec::new(),
            group: Group {
                lds: Vec::new(),
                view: View::new(emulator.memory.clone()),
                fault: None,
                interrupts: emulator.interrupts.clone(),
            },
            shape: [0; 3],
            wave_size: 0,
            item_ids: Vec::new(),
            first_scalars: [JUNK; 128],
            first_op: 0,
            executed: 0,
        }
    }

    pub fn prepare(&mut self, emulator: &Emulator, launch: &Launch) {
        let code_version = emulator.code_version.load(Ordering::Acquire);
        if std::mem::replace(&mut self.code_version, code_version) != code_version {
            self.code = Code::new(emulator.vectors);
        }
        self.first_op = self.code.trace(&emulator.memory, launch.entry, launch.mode, launch.setting);
        self.executed = 0;
        self.group.lds.resize(launch.lds_bytes as usize / 4, JUNK);

        let (descriptor, pair) = (&launch.descriptor, |value: u64| [value as u32, (value >> 32) as u32]);
        let generation = launch.processor.generation();
        // Before GFX9 it is an offset from the start of all scratch, and a size.
        let flat_scratch = if generation < Generation::Gfx9 { [0, launch.private_bytes] } else { pair(SCRATCH_BASE) };
        let user_sgprs: [(bool, &[u32]); 8] = [
            (descriptor.user_sgpr_private_segment_buffer, &Resource::SCRATCH.0),
            (descriptor.user_sgpr_dispatch_ptr, &pair(launch.dispatch.packet_address)),
            (descriptor.user_sgpr_queue_ptr, &pair(launch.dispatch.queue_address)),
            (descriptor.user_sgpr_kernarg_segment_ptr, &pair(launch.packet.kernarg_address)),
            (descriptor.user_sgpr_dispatch_id, &pair(launch.dispatch.id)),
            (descriptor.user_sgpr_flat_scratch_init, &flat_scratch),
            (descriptor.user_sgpr_private_segment_size, &[launch.packet.private_segment_size.next_multiple_of(4)]),
            (true, &launch.preloaded),
        ];
        let words = user_sgprs.into_iter().filter(|(enabled, _)| *enabled).flat_map(|(_, words)| words);
        self.first_scalars.fill(JUNK);
        self.first_scalars.iter_mut().zip(words).for_each(|(register, &word)| *register = word);
        // So that code fails which forgets to set this limit on LDS.
        if generation < Generation::Gfx9 {
            self.first_scalars[usize::from(Register::M0.0)] = 0;
        }
    }

    /// Lets go of the memory that the dispatch used.
    pub fn finish(&mut self) {
        self.group.view.forget();
    }

    /// Runs the group with this number, counting along x first. `poll` hears the count of instructions between turns.
    pub fn run_group(
        &mut self,
        launch: &Launch,
        number: u64,
        poll: &mut impl FnMut(u64) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let [columns, rows, _] = launch.group_counts.map(u64::from);
        let id = [number % columns, number / columns % rows, number / columns / rows].map(|id| id as u32);
        self.start_group(launch, id);
        let count = self.item_ids.len();
        loop {
            for index in 0..count {
                if self.waves[index].state == State::Ready {
                    let outcome =
                        self.take_turn(launch, index).and_then(|lane| poll(self.executed).map_err(|stop| (stop, lane)));
                    outcome.map_err(|(stop, lane)| self.locate(launch, stop, id, index, lane))?;
                }
            }
            let waves = &mut self.waves[..count];
            if waves.iter().all(|wave| wave.state == State::Ended) {
                return Ok(());
            }
            if waves.iter().all(|wave| wave.state != State::Ready) {
                waves
                    .iter_mut()
                    .filter(|wave| wave.state == State::AtBarrier)
                    .for_each(|wave| wave.state = State::Ready);
            }
        }
    }

    fn start_group(&mut self, launch: &Launch, id: [u32; 3]) {
        let size = launch.packet.workgroup_size.map(u32::from);
        let shape = [0, 1, 2].map(|axis| size[axis].min(launch.packet.grid_size[axis] - id[axis] * size[axis]));
        let items: u32 = shape.iter().product();
        let wave_size = launch.setting.dialect.wave_size as usize;
        if (self.shape, self.wave_size) != (shape, wave_size) {
            (self.shape, self.wave_size) = (shape, wave_size);
            let coordinates = |item: u32| [item % shape[0], item / shape[0] % shape[1], item / shape[0] / shape[1]];
            let wave = |first: u32| [0, 1, 2].map(|axis| Row::from_fn(|lane| coordinates(first + lane as u32)[axis]));
            self.item_ids = (0..items).step_by(wave_size).map(wave).collect();
            self.waves.resize_with(self.waves.len().max(self.item_ids.len()), Wave::default);
        }
        if launch.setting.checks != Checks::NONE {
            self.group.lds.fill(JUNK);
        }
        for index in 0..self.item_ids.len() {
            self.start_wave(launch, id, index, (items as usize - index * wave_size).min(wave_size));
        }
    }

    fn start_wave(&mut self, launch: &Launch, group_id: [u32; 3], index: usize, lanes: usize) {
        let (wave, descriptor) = (&mut self.waves[index], &launch.descriptor);
        let rows = usize::from(TEMPORARY_ROWS + launch.setting.vgprs + launch.setting.agprs) + 1;
        if wave.rows.len() != rows {
            wave.rows.resize(rows, junk_row());
        }
        let scratch_words = launch.private_bytes as usize / 4 * LANES;
        if wave.scratch.len() != scratch_words {
            // Zeroed pages cost nothing until they are touched, and most of a large stack never is.
            wave.scratch = vec![0; scratch_words];
        }
        if launch.setting.checks != Checks::NONE {
            wave.rows.fill(junk_row());
            wave.scratch.fill(JUNK);
            wave.waits.reset();
        }
        let axes = descriptor.system_vgpr_workitem_id.min(2) as usize + 1;
        let (processor, ids) = (launch.processor, &self.item_ids[index]);
        if processor.has_packed_item_ids() {
            let (given, [x, y, z]) = ((1 << (10 * axes)) - 1, ids);
            wave.rows[usize::from(TEMPORARY_ROWS)] =
                Row::from_fn(|lane| (x[lane] | y[lane] << 10 | z[lane] << 20) & given);
        } else {
            wave.rows[TEMPORARY_ROWS.into()..][..axes].copy_from_slice(&ids[..axes]);
        }

        // No wave has the offset 0, so that code that forgets to add it fails at once.
        let scratch_offset = (index as u32 + 1) * (launch.private_bytes * LANES as u32).max(1024);
        let group_info = u32::from(index == 0) << 31 | self.item_ids.len() as u32;
        let system_sgprs = [
            (descriptor.system_sgpr_workgroup_id_x, group_id[0]),
            (descriptor.system_sgpr_workgroup_id_y, group_id[1]),
            (descriptor.system_sgpr_workgroup_id_z, group_id[2]),
            (descriptor.system_sgpr_workgroup_info, group_info),
            (descriptor.enable_private_segment && !processor.has_architected_scratch(), scratch_offset),
        ];
        wave.scalars()[..128].copy_from_slice(&self.first_scalars);
        let words = system_sgprs.into_iter().filter(|(enabled, _)| *enabled);
        let first = descriptor.user_sgpr_count.unwrap_or(0) as u16;
        (first..).zip(words).for_each(|(register, (_, word))| wave.set_scalar(register, word));
        wave.set_pair(Register::EXEC.0, u64::MAX >> (LANES - lanes));
        wave.all_lanes = u64::MAX >> (LANES - self.wave_size);
        wave.scratch_address = SCRATCH_BASE + u64::from(scratch_offset);
        let pair = processor
            .instruction_set()
            .and_then(InstructionSet::flat_scratch)
            .map_or(HIDDEN_FLAT_SCRATCH, |pair| pair.0);
        let is_offset = processor.generation() < Generation::Gfx9;
        wave.flat_scratch = if is_offset { FlatScratch::Offset(pair + 1) } else { FlatScratch::Address(pair) };
        let is_set_up = processor.has_architected_scratch() && descriptor.enable_private_segment;
        wave.set_pair(pair, if is_set_up { wave.scratch_address } else { JUNK.into() });
        // GFX12 gives the group's id and the wave's in registers of the trap handler.
        if processor.generation() == Generation::Gfx12 {
            let words = [group_id[1] & 0xffff | group_id[2] << 16, (index as u32) << 25, group_id[0]];
            wave.scalars()[TTMP7..][..3].copy_from_slice(&words);
        }
        (wave.scc, wave.mode, wave.next_op, wave.state) = (false, launch.mode, self.first_op as usize, State::Ready);
    }

    /// Runs a wave until it ends, waits or has had its turn. Either way, gives the lane to name if it must stop there.
    fn take_turn(&mut self, launch: &Launch, index: usize) -> Result<usize, (Stop, usize)> {
        let (wave, group, code) = (&mut self.waves[index], &mut self.group, &mut self.code);
        let end_of_turn = self.executed + TURN_INSTRUCTIONS;
        loop {
            let mut ops = code.ops[wave.next_op..].iter();
            let (op, flow) = loop {
                let op = ops.next().expect("a trace ends with an op that leaves it");
                let flow = op.run(wave, group);
                if flow != Flow::Next {
                    break (op, flow);
                }
            };
            self.executed += u64::from(op.count);
            let at = code.ops.len() - ops.len() - 1;
            wave.next_op = match (flow, op.link) {
                (Flow::End | Flow::Fault, _) => at,
                (_, Some(link)) => link as usize,
                _ => {
                    let pc = if flow == Flow::JumpToPc { wave.pc } else { op.parameter };
                    let target = code.trace(&group.view.memory, pc, wave.mode, launch.setting);
                    code.ops[at].link = (flow != Flow::JumpToPc).then_some(target);
                    target as usize
                }
            };
            match flow {
                Flow::Next | Flow::Jump | Flow::JumpToPc if self.executed < end_of_turn => continue,
                Flow::Barrier => wave.state = State::AtBarrier,
                Flow::End => wave.state = State::Ended,
                _ => {}
            }
            return match group.fault.take() {
                Some(fault) => Err((Stop::Fault((*fault.kind).into()), fault.lane)),
                None => Ok(wave.first_active_lane()),
            };
        }
    }

    /// Adds to a fault where the wave at `index` stands.
    fn locate(&self, launch: &Launch, stop: Stop, work_group: [u32; 3], index: usize, lane: usize) -> Stop {
        let Stop::Fault(Fault { kind, .. }) = stop else { return stop };
        let origin = &self.code.ops[self.waves[index].next_op].origin;
        let site = Site {
            work_group,
            work_item: self.item_ids[index].each_ref().map(|row| row[lane]),
            pc: origin.pc,
            kernel_entry: launch.entry,
            instruction: origin.text(),
        };
        Stop::Fault(Fault { kind, site: Some(Box::new(site)) })
    }
}
