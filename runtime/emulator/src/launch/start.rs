//! What a wave finds in its registers when it starts.
//!
//! First come the *user SGPRs*, which are the same for the whole dispatch: the addresses of the
//! packet, the arguments and so on. The *system SGPRs* follow, with the group's id. The work-items'
//! ids are in the first VGPRs. The kernel descriptor says which of all these the code expects.

use super::{Launch, coordinates};
use crate::memory::SCRATCH_BASE;
use crate::state::row::{LANES, Row, for_halves};
use crate::state::{
    BitField, FlatScratch, HIDDEN_FLAT_SCRATCH, JUNK, NAMED_SCALARS, Status, TEMPORARY_ROWS,
    WAVE_NUMBER, Wave,
};
use wavekit_isa::{BufferDescriptor, Features, Register};

const TTMP7: u16 = 115;
const TTMP8: u16 = 116;
const TTMP9: u16 = 117;
/// In TTMP8.
const WAVE_ID: BitField = BitField::new(25, 5);
/// In the system SGPR that has the number of the group's waves.
const IS_FIRST_WAVE: u32 = 1 << 31;
const PACKED_ID_BITS: usize = 10;
const MOST_USER_SGPRS: usize = 32;

/// What the work-items' ids depend on.
#[derive(Clone, Copy, Default, PartialEq)]
struct Layout {
    /// The size of the group, which is smaller than the packet's at the edge of the grid.
    shape: [u32; 3],
    wave_size: usize,
    axes: usize,
}

/// The numbers of those that are enabled.
#[derive(Default)]
struct SystemSgprs {
    group_id: [Option<u16>; 3],
    group_info: Option<u16>,
    scratch_offset: Option<u16>,
}

/// Keeps what the groups of a dispatch have in common, since starting a wave must be quick.
pub struct Starter {
    layout: Layout,
    /// For each wave of a group, its first VGPRs.
    item_ids: Vec<Vec<Row>>,
    /// The scalar registers that every wave of the dispatch starts with.
    scalars: [u32; NAMED_SCALARS],
    system_sgprs: SystemSgprs,
    flat_scratch: FlatScratch,
    /// The pair that holds it.
    flat_scratch_pair: u16,
    has_ids_in_trap_registers: bool,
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
            scalars: [JUNK; NAMED_SCALARS],
            system_sgprs: SystemSgprs::default(),
            flat_scratch: FlatScratch::Address(HIDDEN_FLAT_SCRATCH),
            flat_scratch_pair: HIDDEN_FLAT_SCRATCH,
            has_ids_in_trap_registers: false,
            first_op: 0,
        }
    }

    pub fn prepare(&mut self, launch: &Launch, first_op: u32) {
        let descriptor = &launch.descriptor;
        let processor = launch.processor();
        let pair = |value: u64| [value as u32, (value >> 32) as u32];
        // Flat scratch is an address, or else an offset from the start of all scratch and a size.
        let is_pointer = processor.has(Features::FLAT_SCRATCH_POINTER);
        let flat_scratch = if is_pointer {
            pair(SCRATCH_BASE)
        } else {
            [0, launch.private_bytes]
        };
        let user_sgprs: [(bool, &[u32]); 8] = [
            (
                descriptor.user_sgpr_private_segment_buffer,
                &BufferDescriptor::for_scratch(SCRATCH_BASE).0,
            ),
            (
                descriptor.user_sgpr_dispatch_ptr,
                &pair(launch.dispatch.packet_address),
            ),
            (
                descriptor.user_sgpr_queue_ptr,
                &pair(launch.dispatch.queue_address),
            ),
            (
                descriptor.user_sgpr_kernarg_segment_ptr,
                &pair(launch.packet.kernarg_address),
            ),
            (descriptor.user_sgpr_dispatch_id, &pair(launch.dispatch.id)),
            (descriptor.user_sgpr_flat_scratch_init, &flat_scratch),
            (
                descriptor.user_sgpr_private_segment_size,
                &[launch.packet.private_segment_size.next_multiple_of(4)],
            ),
            (true, &launch.preloaded),
        ];
        let words = user_sgprs
            .into_iter()
            .filter(|(enabled, _)| *enabled)
            .flat_map(|(_, words)| words);
        self.scalars.fill(JUNK);
        self.scalars
            .iter_mut()
            .zip(words)
            .for_each(|(register, &word)| *register = word);
        // So that code fails which forgets to set this limit.
        if processor.has(Features::LDS_LIMIT_IN_M0) {
            self.scalars[usize::from(Register::M0.0)] = 0;
        }

        let mut free = descriptor.user_sgpr_count.unwrap_or(0) as u16..;
        let mut next_if = |is_enabled: bool| if is_enabled { free.next() } else { None };
        let has_id = [
            descriptor.system_sgpr_workgroup_id_x,
            descriptor.system_sgpr_workgroup_id_y,
            descriptor.system_sgpr_workgroup_id_z,
        ];
        self.system_sgprs = SystemSgprs {
            group_id: has_id.map(&mut next_if),
            group_info: next_if(descriptor.system_sgpr_workgroup_info),
            scratch_offset: next_if(
                descriptor.enable_private_segment && !processor.has_architected_scratch(),
            ),
        };
        let first = processor
            .instruction_set()
            .and_then(|set| set.flat_scratch())
            .map_or(HIDDEN_FLAT_SCRATCH, |register| register.0);
        self.flat_scratch_pair = first;
        self.flat_scratch = if is_pointer {
            FlatScratch::Address(first)
        } else {
            FlatScratch::Offset(first + 1)
        };
        self.has_ids_in_trap_registers = processor.has(Features::ARCHITECTED_SGPRS);
        self.first_op = first_op as usize;
    }

    /// Starts as many of `waves` as the group has, adding any that are missing. Gives their number.
    pub fn start_group(&mut self, launch: &Launch, id: [u32; 3], waves: &mut Vec<Wave>) -> usize {
        let layout = Layout {
            shape: launch.shape(id),
            wave_size: launch.wave_size() as usize,
            axes: launch.descriptor.system_vgpr_workitem_id.min(2) as usize + 1,
        };
        let items = layout.shape.iter().product::<u32>() as usize;
        if self.layout != layout {
            self.layout = layout;
            let firsts = (0..items).step_by(layout.wave_size);
            self.item_ids = firsts
                .map(|first| item_ids(launch, layout, first))
                .collect();
            waves.resize_with(waves.len().max(self.item_ids.len()), Wave::default);
        }
        let all_lanes = if layout.wave_size == LANES {
            u64::MAX
        } else {
            u32::MAX.into()
        };
        for (index, (wave, ids)) in waves.iter_mut().zip(&self.item_ids).enumerate() {
            make_room(launch, wave);
            for (row, ids) in wave.rows[TEMPORARY_ROWS.into()..].iter_mut().zip(ids) {
                for_halves(all_lanes, |half, active| {
                    row.write_half(half, ids.half(half), active)
                });
            }
            self.set_scalars(launch, id, index, wave);
            let lanes = (items - index * layout.wave_size).min(layout.wave_size);
            wave.set_pair(Register::EXEC.0, u64::MAX >> (LANES - lanes));
            wave.all_lanes = all_lanes;
            wave.scc = false;
            wave.mode = launch.mode;
            wave.next_op = self.first_op;
            wave.status = Status::Ready;
        }
        self.item_ids.len()
    }

    #[inline(always)]
    fn set_scalars(&self, launch: &Launch, [x, y, z]: [u32; 3], index: usize, wave: &mut Wave) {
        if launch.manner.fills_with_junk {
            wave.scalars()[..NAMED_SCALARS].copy_from_slice(&self.scalars);
        } else {
            wave.scalars()[..MOST_USER_SGPRS].copy_from_slice(&self.scalars[..MOST_USER_SGPRS]);
            wave.set_scalar(Register::M0.0, self.scalars[usize::from(Register::M0.0)]);
        }
        // No wave has the offset 0, so that code that forgets to add it fails at once.
        let scratch_offset = (index as u32 + 1) * (launch.private_bytes * LANES as u32).max(1024);
        let group_info = self.item_ids.len() as u32 | if index == 0 { IS_FIRST_WAVE } else { 0 };
        let system = &self.system_sgprs;
        let mut set = |register: Option<u16>, word: u32| {
            if let Some(register) = register {
                wave.set_scalar(register, word);
            }
        };
        set(system.group_id[0], x);
        set(system.group_id[1], y);
        set(system.group_id[2], z);
        set(system.group_info, group_info);
        set(system.scratch_offset, scratch_offset);

        wave.set_scalar(WAVE_NUMBER, index as u32);
        wave.scratch_address = SCRATCH_BASE + u64::from(scratch_offset);
        wave.flat_scratch = self.flat_scratch;
        // Where there is no register for the offset, the hardware has added it.
        let is_set_up = launch.descriptor.enable_private_segment && system.scratch_offset.is_none();
        wave.set_pair(
            self.flat_scratch_pair,
            if is_set_up {
                wave.scratch_address
            } else {
                JUNK.into()
            },
        );
        if self.has_ids_in_trap_registers {
            wave.set_scalar(TTMP7, BitField::HIGH_HALF.insert(y, z));
            wave.set_scalar(TTMP8, WAVE_ID.insert(0, index as u32));
            wave.set_scalar(TTMP9, x);
        }
    }
}

fn item_ids(launch: &Launch, Layout { shape, axes, .. }: Layout, first: usize) -> Vec<Row> {
    let id = |lane: usize, axis: usize| coordinates(shape, (first + lane) as u32)[axis];
    if launch.processor().has_packed_item_ids() {
        vec![Row::from_fn(|lane| {
            (0..axes).fold(0, |ids, axis| {
                ids | id(lane, axis) << (PACKED_ID_BITS * axis)
            })
        })]
    } else {
        (0..axes)
            .map(|axis| Row::from_fn(|lane| id(lane, axis)))
            .collect()
    }
}

#[inline(always)]
fn make_room(launch: &Launch, wave: &mut Wave) {
    let rows = usize::from(TEMPORARY_ROWS + launch.machine.vgprs + launch.machine.agprs) + 1;
    if wave.rows.len() != rows {
        wave.rows.resize(rows, junk_row());
    }
    let scratch_words = launch.private_bytes as usize / 4 * LANES;
    if wave.scratch.len() != scratch_words {
        // Zeroed pages cost nothing until they are touched, and most of a large stack never is.
        wave.scratch = vec![0; scratch_words];
    }
    if launch.manner.fills_with_junk {
        wave.rows.fill(junk_row());
    }
    // Scratch is filled only as far as it is reached.
    wave.junked_scratch = if launch.manner.fills_with_junk {
        0
    } else {
        scratch_words
    };
}
