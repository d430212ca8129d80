//! What a wave finds in its registers when it starts.

use crate::Checks;
use crate::access::Resource;
use crate::dispatch::{Launch, coordinates};
use crate::lanes::{LANES, Row, for_halves};
use crate::memory::SCRATCH_BASE;
use crate::wave::{FlatScratch, HIDDEN_FLAT_SCRATCH, JUNK, State, TEMPORARY_ROWS, Wave};
use wavekit_isa::{Generation, InstructionSet, Register};

const TTMP7: u16 = 115;
const MOST_USER_SGPRS: usize = 32;

/// What the work-items' ids depend on.
#[derive(Clone, Copy, Default, PartialEq)]
struct Layout {
    /// The size of the group, which is smaller than the packet's at the edge of the grid.
    shape: [u32; 3],
    wave_size: usize,
    axes: usize,
}

pub struct Starter {
    layout: Layout,
    /// For each wave of a group, its first VGPRs.
    item_ids: Vec<Vec<Row>>,
    /// The scalar registers that every wave of the dispatch starts with.
    scalars: [u32; 128],
    /// Which of them hold the group's three ids, its size and the wave's offset in scratch.
    system_sgprs: [Option<u16>; 5],
    flat_scratch: FlatScratch,
    /// The pair that holds it.
    flat_scratch_pair: u16,
    generation: Generation,
    first_op: usize,
}

fn junk_row() -> Row {
    Row::from_fn(|lane| JUNK + lane as u32)
}

impl Starter {
    pub fn new() -> Starter {
        Starter {
            layout: Layout::default(),
            item_ids: Vec::new(),
            scalars: [JUNK; 128],
            system_sgprs: [None; 5],
            flat_scratch: FlatScratch::Address(HIDDEN_FLAT_SCRATCH),
            flat_scratch_pair: HIDDEN_FLAT_SCRATCH,
            generation: Generation::Gfx9,
            first_op: 0,
        }
    }

    pub fn prepare(&mut self, launch: &Launch, first_op: u32) {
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
        self.scalars.fill(JUNK);
        self.scalars.iter_mut().zip(words).for_each(|(register, &word)| *register = word);
        // So that code fails which forgets to set this limit on LDS.
        if generation < Generation::Gfx9 {
            self.scalars[usize::from(Register::M0.0)] = 0;
        }
        let enabled = [
            descriptor.system_sgpr_workgroup_id_x,
            descriptor.system_sgpr_workgroup_id_y,
            descriptor.system_sgpr_workgroup_id_z,
            descriptor.system_sgpr_workgroup_info,
            descriptor.enable_private_segment && !launch.processor.has_architected_scratch(),
        ];
        let mut free = descriptor.user_sgpr_count.unwrap_or(0) as u16..;
        self.system_sgprs = enabled.map(|is_enabled| if is_enabled { free.next() } else { None });
        let named = launch.processor.instruction_set().and_then(InstructionSet::flat_scratch);
        let pair = named.map_or(HIDDEN_FLAT_SCRATCH, |pair| pair.0);
        self.flat_scratch =
            if generation < Generation::Gfx9 { FlatScratch::Offset(pair + 1) } else { FlatScratch::Address(pair) };
        (self.flat_scratch_pair, self.generation, self.first_op) = (pair, generation, first_op as usize);
    }

    /// Starts as many of `waves` as the group has, adding any that are missing, and gives their number.
    pub fn start_group(&mut self, launch: &Launch, id: [u32; 3], waves: &mut Vec<Wave>) -> usize {
        let layout = Layout {
            shape: launch.shape(id),
            wave_size: launch.setting.dialect.wave_size as usize,
            axes: launch.descriptor.system_vgpr_workitem_id.min(2) as usize + 1,
        };
        let items = layout.shape.iter().product::<u32>() as usize;
        if self.layout != layout {
            self.layout = layout;
            let firsts = (0..items).step_by(layout.wave_size);
            self.item_ids = firsts.map(|first| item_ids(launch, layout, first)).collect();
            waves.resize_with(waves.len().max(self.item_ids.len()), Wave::default);
        }
        let all_lanes = if layout.wave_size == LANES { u64::MAX } else { u32::MAX.into() };
        for (index, (wave, ids)) in waves.iter_mut().zip(&self.item_ids).enumerate() {
            make_room(launch, wave);
            for (row, ids) in wave.rows[TEMPORARY_ROWS.into()..].iter_mut().zip(ids) {
                for_halves(all_lanes, |half, active| row.write_half(half, ids.half(half), active));
            }
            self.set_scalars(launch, id, index, wave);
            let lanes = (items - index * layout.wave_size).min(layout.wave_size);
            wave.set_pair(Register::EXEC.0, u64::MAX >> (LANES - lanes));
            wave.all_lanes = all_lanes;
            (wave.scc, wave.mode, wave.next_op, wave.state) = (false, launch.mode, self.first_op, State::Ready);
        }
        self.item_ids.len()
    }

    #[inline(always)]
    fn set_scalars(&self, launch: &Launch, [x, y, z]: [u32; 3], index: usize, wave: &mut Wave) {
        // No wave has the offset 0, so that code that forgets to add it fails at once.
        let scratch_offset = (index as u32 + 1) * (launch.private_bytes * LANES as u32).max(1024);
        let group_info = u32::from(index == 0) << 31 | self.item_ids.len() as u32;
        if launch.checks == Checks::NONE {
            wave.scalars()[..MOST_USER_SGPRS].copy_from_slice(&self.scalars[..MOST_USER_SGPRS]);
            wave.set_scalar(Register::M0.0, self.scalars[usize::from(Register::M0.0)]);
        } else {
            wave.scalars()[..128].copy_from_slice(&self.scalars);
        }
        for (register, word) in self.system_sgprs.into_iter().zip([x, y, z, group_info, scratch_offset]) {
            register.into_iter().for_each(|register| wave.set_scalar(register, word));
        }
        wave.scratch_address = SCRATCH_BASE + u64::from(scratch_offset);
        wave.flat_scratch = self.flat_scratch;
        // Where there is no register for the offset, the hardware has added it.
        let is_set_up = launch.descriptor.enable_private_segment && self.system_sgprs[4].is_none();
        wave.set_pair(self.flat_scratch_pair, if is_set_up { wave.scratch_address } else { JUNK.into() });
        // GFX12 gives the group's id and the wave's in registers of the trap handler.
        if self.generation == Generation::Gfx12 {
            let words = [y & 0xffff | z << 16, (index as u32) << 25, x];
            (TTMP7..).zip(words).for_each(|(register, word)| wave.set_scalar(register, word));
        }
    }
}

fn item_ids(launch: &Launch, Layout { shape, axes, .. }: Layout, first: usize) -> Vec<Row> {
    let id = |lane: usize, axis: usize| coordinates(shape, (first + lane) as u32)[axis];
    if launch.processor.has_packed_item_ids() {
        vec![Row::from_fn(|lane| (0..axes).fold(0, |ids, axis| ids | id(lane, axis) << (10 * axis)))]
    } else {
        (0..axes).map(|axis| Row::from_fn(|lane| id(lane, axis))).collect()
    }
}

#[inline(always)]
fn make_room(launch: &Launch, wave: &mut Wave) {
    let rows = usize::from(TEMPORARY_ROWS + launch.setting.vgprs + launch.setting.agprs) + 1;
    if wave.rows.len() != rows {
        wave.rows.resize(rows, junk_row());
    }
    let scratch_words = launch.private_bytes as usize / 4 * LANES;
    if wave.scratch.len() != scratch_words {
        // Zeroed pages cost nothing until they are touched, and most of a large stack never is.
        wave.scratch = vec![0; scratch_words];
    }
    if launch.checks != Checks::NONE {
        wave.rows.fill(junk_row());
    }
    wave.junked_scratch = if launch.checks == Checks::NONE { scratch_words } else { 0 };
}
