//! Runs a kernel on a device that has nothing else.

use std::num::NonZeroUsize;
use std::sync::Arc;

use wavekit_emulator::{Access, Dispatch, Emulator, Options};
use wavekit_formats::{DispatchPacket, KernelDescriptor};
use wavekit_isa::Target;
use wavekit_testkit::Random;

use super::kernel::{DATA_BYTES, GROUPS, Kernel, LDS_BYTES, PRIVATE_BYTES, STATE_BYTES};

/// Read-only: the packet, the descriptor and the code.
const CODE: u64 = 0x10_0000;
const CODE_BYTES: usize = 1 << 16;
const DESCRIPTOR: u64 = CODE + 64;
const ENTRY: u64 = CODE + 256;
/// Its middle lies on a 4 GiB boundary, where the high words of addresses differ.
pub const DATA: u64 = (7 << 32) - DATA_BYTES as u64 / 2;
/// Each group's registers, before and after.
pub const STATE: u64 = 1 << 32;
/// The host's bytes on each side of the data, which no kernel may reach.
const MARGIN: usize = 1 << 12;

pub struct Results {
    pub fault: Option<String>,
    instructions: u64,
    state: Vec<u32>,
    data: Vec<u32>,
}

impl Results {
    pub fn assert_same(&self, other: &Results, kernel: &Kernel) {
        let Kernel { dialect, text, .. } = kernel;
        assert_eq!(self.fault, other.fault, "{dialect:?}\n{text}");
        assert_eq!(self.instructions, other.instructions, "{dialect:?}\n{text}");
        for (name, words, others) in [
            ("state", &self.state, &other.state),
            ("data", &self.data, &other.data),
        ] {
            if let Some(at) = words.iter().zip(others).position(|(a, b)| a != b) {
                let (plain, quick) = (words[at], others[at]);
                panic!(
                    "{dialect:?}\n{text}\nbyte {:#x} of the {name} has {quick:#x}, not {plain:#x}",
                    4 * at
                );
            }
        }
    }
}

/// Registers whose lanes are alike in kind, so that some guards hold and others fail.
fn first_state(random: &mut Random) -> Vec<u32> {
    const EDGES: [u32; 20] = [
        0,
        1,
        31,
        32,
        0x7c00,
        0x7d00,
        0x8000,
        0xffff,
        0x007f_ffff,
        0x0080_0000,
        0x3f80_0000,
        0x4f00_0000,
        0x4f80_0000,
        0x7f80_0000,
        0x7fa0_0000,
        0x7ff0_0000,
        0x7fff_ffff,
        0x8000_0000,
        0xff80_0000,
        u32::MAX,
    ];
    let usual_kind = random.below(8);
    let row = |_| {
        let kind = if random.below(4) == 0 {
            random.below(8)
        } else {
            usual_kind
        };
        let shared = random.bits() as u32;
        let word = |_| {
            let bits = random.bits() as u32;
            match kind {
                0 => EDGES[bits as usize % EDGES.len()],
                1 => bits % 64,
                2 => shared,
                3 | 4 => bits,
                // Moderate as f16, f32 and f64.
                _ => bits & 0x87ff_87ff | 0x3800_3800,
            }
        };
        Vec::from_iter((0..64).map(word))
    };
    (0..GROUPS * STATE_BYTES / 256).flat_map(row).collect()
}

pub fn run(emulator: Emulator, kernel: &Kernel) -> Results {
    let processor = kernel.dialect.processor;
    let lanes = kernel.dialect.wave_size;
    let descriptor = KernelDescriptor {
        user_sgpr_private_segment_buffer: !processor.has_architected_scratch(),
        enable_private_segment: true,
        float_denorm_mode_32: kernel.denormals,
        next_free_vgpr: 128,
        accum_offset: 128,
        next_free_sgpr: 64,
        wavefront_size32: lanes == 32,
        entry_offset: (ENTRY - DESCRIPTOR) as i64,
        ..KernelDescriptor::new(processor)
    };
    let packet = DispatchPacket {
        workgroup_size: [lanes as u16, 1, 1],
        grid_size: [lanes * GROUPS as u32, 1, 1],
        private_segment_size: PRIVATE_BYTES,
        group_segment_size: LDS_BYTES,
        kernel_object: DESCRIPTOR,
        ..DispatchPacket::from_bytes(&[0; 64])
    };
    let memory = emulator.memory();
    let map = |address: u64, bytes: usize, access: Access| {
        let mut backing = vec![u128::MAX; (bytes + 2 * MARGIN) / 16];
        let host = backing.as_mut_ptr().cast::<u8>().wrapping_add(MARGIN);
        let backing = Arc::new(backing);
        #[allow(unsafe_code)]
        // SAFETY: the backing keeps the bytes, and is read only once the kernel has ended.
        unsafe {
            memory.map(
                address,
                std::ptr::slice_from_raw_parts_mut(host, bytes),
                access,
                backing.clone(),
            )
        }
        .unwrap();
        backing
    };
    map(CODE, CODE_BYTES, Access::ReadOnly);
    let data = map(DATA, DATA_BYTES, Access::ReadWrite);
    let state = map(STATE, GROUPS * STATE_BYTES, Access::ReadWrite);
    let first_state = first_state(&mut Random(kernel.seed));
    let first_state: &[u8] = bytemuck::cast_slice(&first_state);
    let contents = [
        (CODE, &packet.to_bytes()[..]),
        (DESCRIPTOR, &descriptor.to_bytes(Target::new(processor))),
        (ENTRY, &kernel.code),
        (STATE, first_state),
        (DATA, &first_state[..DATA_BYTES]),
    ];
    for (address, bytes) in contents {
        memory.write(address, bytes).unwrap();
    }

    let dispatch = Dispatch {
        packet_address: CODE,
        ..Dispatch::default()
    };
    let options = Options {
        threads: NonZeroUsize::new(1),
        ..Options::default()
    };
    let outcome = emulator.run(&dispatch, &options);
    let [data, state] = [data, state].map(|backing| {
        let (before, rest) = backing.split_at(MARGIN / 16);
        let (contents, after) = rest.split_at(rest.len() - MARGIN / 16);
        assert!(before.iter().chain(after).all(|&bits| bits == u128::MAX));
        bytemuck::cast_slice(contents).to_vec()
    });
    Results {
        fault: outcome.fault.map(|fault| format!("{fault:?}")),
        instructions: outcome.wave_instructions,
        state,
        data,
    }
}
