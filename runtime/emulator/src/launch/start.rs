//! What a wave finds in its registers when it starts.
//!
//! First come the *user SGPRs*, which are the same for the whole dispatch: the addresses of the
//! packet, the arguments and so on. The *system SGPRs* follow, with the group's id. The work-items'
//! ids are in the first VGPRs. The kernel descriptor says which of all these the code expects.

use super::{Launch, coordinates};
use crate::execute::SimdLevel;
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
/// There are at most 32 user SGPRs and five system ones. The rest make whole vectors.
const FIRST_SCALARS: usize = 48;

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

/// What a wave with some number starts with in every group.
struct Template {
    /// The user and the system SGPRs, without the group's id.
    first_scalars: [u32; FIRST_SCALARS],
    /// Its first VGPRs.
    item_ids: Vec<Row>,
    exec: u64,
    flat_scratch: u64,
}

/// Keeps what the groups of a dispatch have in common, since starting a wave must be quick.
pub struct Starter {
    layout: Layout,
    simd_level: SimdLevel,
    /// For each wave of a group.
    templates: Vec<Template>,
    /// Whether the waves and their templates are yet to be fitted to this dispatch.
    is_new: bool,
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
    pub fn new(simd_level: SimdLevel) -> Starter {
        Starter {
            layout: Layout::default(),
            simd_level,
            templates: Vec::new(),
            is_new: true,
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
        self.is_new = true;
    }

    /// Starts as many of `waves` as the group has, adding any that are missing. Gives their number.
    pub fn start_group(&mut self, launch: &Launch, id: [u32; 3], waves: &mut Vec<Wave>) -> usize {
        let layout = Layout {
            shape: launch.shape(id),
            wave_size: launch.wave_size() as usize,
            axes: launch.descriptor.system_vgpr_workitem_id.min(2) as usize + 1,
        };
        if self.layout != layout || self.is_new {
            self.fit(launch, layout, waves);
        }
        let waves = &mut waves[..self.templates.len()];
        if launch.manner.fills_with_junk {
            self.fill_with_junk(waves);
        }
        self.simd_level.enable(
            #[inline(always)]
            || {
                for (index, wave) in waves.iter_mut().enumerate() {
                    self.start_wave(launch, id, index, wave);
                }
            },
        );
        waves.len()
    }

    /// Sets all that a wave cannot change.
    #[cold]
    fn fit(&mut self, launch: &Launch, layout: Layout, waves: &mut Vec<Wave>) {
        let items = layout.shape.iter().product::<u32>() as usize;
        let count = items.div_ceil(layout.wave_size);
        if self.layout != layout {
            let templates = (0..items).step_by(layout.wave_size).map(|first| Template {
                first_scalars: [0; FIRST_SCALARS],
                item_ids: item_ids(launch, layout, first),
                exec: u64::MAX >> (LANES - (items - first).min(layout.wave_size)),
                flat_scratch: 0,
            });
            self.templates = templates.collect();
            self.layout = layout;
            waves.resize_with(waves.len().max(count), Wave::default);
        }
        self.is_new = false;
        let system = &self.system_sgprs;
        for (index, (wave, template)) in waves.iter_mut().zip(&mut self.templates).enumerate() {
            make_room(launch, wave);
            // No wave has the offset 0, so that code that forgets to add it fails at once.
            let scratch_offset =
                (index as u32 + 1) * (launch.private_bytes * LANES as u32).max(1024);
            wave.scratch_address = SCRATCH_BASE + u64::from(scratch_offset);
            wave.flat_scratch = self.flat_scratch;
            wave.all_lanes = u64::MAX >> (LANES - layout.wave_size);
            wave.set_scalar(WAVE_NUMBER, index as u32);

            let group_info = count as u32 | if index == 0 { IS_FIRST_WAVE } else { 0 };
            template
                .first_scalars
                .copy_from_slice(&self.scalars[..FIRST_SCALARS]);
            for (register, word) in [
                (system.group_info, group_info),
                (system.scratch_offset, scratch_offset),
            ] {
                if let Some(register) = register {
                    template.first_scalars[usize::from(register)] = word;
                }
            }
            // Where there is no register for the offset, the hardware has added it.
            let is_set_up =
                launch.descriptor.enable_private_segment && system.scratch_offset.is_none();
            template.flat_scratch = if is_set_up {
                wave.scratch_address
            } else {
                JUNK.into()
            };
        }
    }

    fn fill_with_junk(&self, waves: &mut [Wave]) {
        for wave in waves {
            wave.scalars()[..NAMED_SCALARS].copy_from_slice(&self.scalars);
            wave.rows.fill(junk_row());
            // Scratch is filled only as far as it is reached.
            wave.junked_scratch = 0;
        }
    }

    #[inline(always)]
    fn start_wave(&self, launch: &Launch, id @ [x, y, z]: [u32; 3], index: usize, wave: &mut Wave) {
        let template = &self.templates[index];
        let all_lanes = wave.all_lanes;
        for (row, ids) in wave.rows[TEMPORARY_ROWS.into()..]
            .iter_mut()
            .zip(&template.item_ids)
        {
            for_halves(all_lanes, |half, _| {
                row.write_half(half, ids.half(half), u32::MAX)
            });
        }
        wave.scalars()[..FIRST_SCALARS].copy_from_slice(&template.first_scalars);
        for (register, coordinate) in self.system_sgprs.group_id.into_iter().zip(id) {
            if let Some(register) = register {
                wave.set_scalar(register, coordinate);
            }
        }
        if self.has_ids_in_trap_registers {
            wave.set_scalar(TTMP7, BitField::HIGH_HALF.insert(y, z));
            wave.set_scalar(TTMP8, WAVE_ID.insert(0, index as u32));
            wave.set_scalar(TTMP9, x);
        }
        wave.set_scalar(Register::M0.0, self.scalars[usize::from(Register::M0.0)]);
        wave.set_pair(self.flat_scratch_pair, template.flat_scratch);
        wave.set_pair(Register::EXEC.0, template.exec);
        wave.scc = false;
        wave.mode = launch.mode;
        wave.next_op = self.first_op;
        wave.status = Status::Ready;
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
    wave.junked_scratch = scratch_words;
}
