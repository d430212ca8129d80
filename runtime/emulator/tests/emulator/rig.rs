//! A device with one kernel and one buffer.

use std::sync::Arc;
use wavekit_assembler::assemble;
use wavekit_emulator::{
    Access, Checks, Dispatch, Emulator, Fault, FaultKind, Finding, Options, Outcome,
};
use wavekit_formats::{DispatchPacket, KernelDescriptor};
use wavekit_isa::{Processor, Target};

pub const PROCESSOR: Processor = Processor::GFX900;
/// Read-only: the packet, the descriptor and the code.
pub const CODE: u64 = 0x10_0000;
pub const ENTRY: u64 = CODE + 256;
/// Its middle lies on a 4 GiB boundary, where the high words of addresses differ.
pub const DATA: u64 = (7 << 32) - DATA_BYTES as u64 / 2;
pub const DATA_BYTES: usize = 1 << 16;

/// A wave starts with the scratch descriptor in s[0:3], [`DATA`] in s[4:5], the base of flat
/// scratch in s[6:7], the group's coordinates in s[8:10], its scratch offset in s11, and the
/// work-item's coordinates in v[0:2].
pub struct Rig {
    pub processor: Processor,
    pub descriptor: KernelDescriptor,
    pub packet: DispatchPacket,
    pub options: Options,
    pub code: Vec<u8>,
    pub data: Vec<u32>,
    /// Of the last run.
    pub findings: Vec<Finding>,
}

impl Rig {
    /// One wave that runs `text` and ends, with all checks on.
    pub fn new(text: &str) -> Rig {
        Rig::on(PROCESSOR, text)
    }

    /// Likewise on another processor, where only s[4:5] and v0 are sure to be the same.
    pub fn on(processor: Processor, text: &str) -> Rig {
        let descriptor = KernelDescriptor {
            user_sgpr_private_segment_buffer: true,
            user_sgpr_kernarg_segment_ptr: true,
            user_sgpr_flat_scratch_init: true,
            system_sgpr_workgroup_id_y: true,
            system_sgpr_workgroup_id_z: true,
            enable_private_segment: true,
            system_vgpr_workitem_id: 2,
            float_denorm_mode_32: 3,
            next_free_vgpr: 32,
            accum_offset: if processor.has_unified_registers() {
                32
            } else {
                0
            },
            next_free_sgpr: 42,
            entry_offset: (ENTRY - CODE - 64) as i64,
            ..KernelDescriptor::new(PROCESSOR)
        };
        let packet = DispatchPacket {
            workgroup_size: [64, 1, 1],
            grid_size: [64, 1, 1],
            private_segment_size: 64,
            group_segment_size: 1024,
            kernel_object: CODE + 64,
            kernarg_address: DATA,
            ..DispatchPacket::from_bytes(&[0; 64])
        };
        // These have no descriptor for scratch, so the address of the data comes first.
        let prologue = if processor.has_architected_scratch() {
            "s_mov_b64 s[4:5], s[0:1]\n"
        } else {
            ""
        };
        let code = assemble(processor, &format!("{prologue}{text}\ns_endpgm"))
            .unwrap_or_else(|error| panic!("{text}\n{error}"));
        let options = Options {
            checks: Checks::ALL,
            ..Options::default()
        };
        Rig {
            processor,
            descriptor,
            packet,
            options,
            code: code.bytes,
            data: vec![0; DATA_BYTES / 4],
            findings: Vec::new(),
        }
    }

    pub fn grid(mut self, grid: [u32; 3], group: [u16; 3]) -> Rig {
        self.packet.grid_size = grid;
        self.packet.workgroup_size = group;
        self
    }

    pub fn run_on(&mut self, emulator: Emulator) -> Result<Outcome, Fault> {
        let outcome = self.with_memory(&emulator, |dispatch, options| {
            emulator.run(dispatch, options)
        });
        self.findings.clone_from(&outcome.findings);
        outcome.fault.clone().map_or(Ok(outcome), Err)
    }

    /// Maps the kernel and its buffer while `work` runs, and then reads the buffer back.
    fn with_memory<T>(
        &mut self,
        emulator: &Emulator,
        work: impl FnOnce(&Dispatch, &Options) -> T,
    ) -> T {
        let mut code = vec![0u128; 4096];
        let mut data = vec![0u128; DATA_BYTES / 16];
        let memory = emulator.memory();
        // SAFETY: both vectors outlive every use of the emulator, and are not touched in between.
        unsafe {
            memory
                .map(
                    CODE,
                    bytemuck::cast_slice_mut(&mut code),
                    Access::ReadOnly,
                    Arc::new(()),
                )
                .unwrap();
            memory
                .map(
                    DATA,
                    bytemuck::cast_slice_mut(&mut data),
                    Access::ReadWrite,
                    Arc::new(()),
                )
                .unwrap();
        }
        memory.write(CODE, &self.packet.to_bytes()).unwrap();
        memory
            .write(
                CODE + 64,
                &self.descriptor.to_bytes(Target::new(self.processor)),
            )
            .unwrap();
        memory.write(ENTRY, &self.code).unwrap();
        memory
            .write(DATA, bytemuck::cast_slice(&self.data))
            .unwrap();
        let result = work(
            &Dispatch {
                packet_address: CODE,
                ..Dispatch::default()
            },
            &self.options,
        );
        memory
            .read(DATA, bytemuck::cast_slice_mut(&mut self.data))
            .unwrap();
        result
    }

    pub fn try_run(&mut self) -> Result<Outcome, Fault> {
        self.run_on(Emulator::new(self.processor).unwrap())
    }

    /// The buffer afterwards. The tests' code has its waits, but leaves out wait states and may
    /// race.
    #[track_caller]
    pub fn run(mut self) -> Vec<u32> {
        if let Err(fault) = self.try_run() {
            panic!("{fault}");
        }
        assert!(
            self.findings
                .iter()
                .all(|finding| finding.mistake.check() != Checks::WAITS),
            "{:#?}",
            self.findings
        );
        self.data
    }

    /// What one check finds.
    #[track_caller]
    pub fn found(mut self, check: Checks) -> Vec<Finding> {
        self.options.checks = check;
        self.try_run().unwrap().findings
    }

    /// The micro-ops of the kernel, as text.
    pub fn micro_ops(&mut self) -> String {
        let emulator = Emulator::new(self.processor).unwrap();
        self.with_memory(&emulator, |dispatch, options| {
            emulator
                .first_superblock(dispatch, options)
                .unwrap()
                .to_string()
        })
    }

    #[track_caller]
    pub fn fault(mut self) -> FaultKind {
        self.try_run().unwrap_err().kind
    }
}

/// What each lane has in v3 after `text`, which may leave EXEC as it likes.
#[track_caller]
pub fn v3_after(text: &str) -> Vec<u32> {
    v3_after_on(PROCESSOR, text)
}

/// Likewise, on another processor with waves of 64.
#[track_caller]
pub fn v3_after_on(processor: Processor, text: &str) -> Vec<u32> {
    let store = "s_mov_b64 exec, -1\ns_waitcnt 0\nv_lshlrev_b32 v31, 2, v0\nglobal_store_dword v31, v3, s[4:5]";
    Rig::on(processor, &format!("{text}\n{store}")).run()[..64].to_vec()
}

pub fn by_lane(value: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..64).map(value).collect()
}

/// [`evaluate_on`] gfx900.
pub fn evaluate(
    text: &str,
    inputs: &[[u64; 3]],
    setup: impl Fn(&mut KernelDescriptor),
) -> Vec<u64> {
    evaluate_on(PROCESSOR, text, inputs, setup)
}

/// Runs `text` on each triple, in v[4:5], v[6:7] and v[8:9], and gives v[10:11], which starts as
/// `OLD` twice. The routines for each kind of the CPU's vectors run, and must agree on all that is
/// not a NaN. The processor must have `global` instructions.
pub fn evaluate_on(
    processor: Processor,
    text: &str,
    inputs: &[[u64; 3]],
    setup: impl Fn(&mut KernelDescriptor),
) -> Vec<u64> {
    const GROUP_SIZE: usize = 1024;
    let text = format!(
        "v_lshlrev_b32 v0, 5, v0
        global_load_dwordx4 v[4:7], v0, s[4:5]
        global_load_dwordx2 v[8:9], v0, s[4:5] offset:16
        v_mov_b32 v10, {OLD}
        v_mov_b32 v11, {OLD}
        s_waitcnt 0
        {text}
        global_store_dwordx2 v0, v[10:11], s[4:5] offset:24"
    );
    let variants = || Emulator::variants(processor).unwrap();
    let on = |variant: usize| -> Vec<u64> {
        let batches = inputs.chunks(GROUP_SIZE).flat_map(|inputs| {
            let mut rig = Rig::on(processor, &text)
                .grid([inputs.len() as u32, 1, 1], [GROUP_SIZE as u16, 1, 1]);
            setup(&mut rig.descriptor);
            for (slot, input) in rig.data.chunks_mut(8).zip(inputs) {
                slot[..6].copy_from_slice(bytemuck::cast_slice(input));
            }
            rig.run_on(variants().nth(variant).unwrap())
                .unwrap_or_else(|fault| panic!("{text}\n{fault}"));
            let results = rig.data.chunks(8).take(inputs.len());
            results
                .map(|slot| u64::from(slot[7]) << 32 | u64::from(slot[6]))
                .collect::<Vec<_>>()
        });
        batches.collect()
    };
    let portable = on(0);
    let is_nan = |bits: u64| f64::from_bits(bits).is_nan() || f32::from_bits(bits as u32).is_nan();
    for wide in (1..variants().count()).map(on) {
        assert!(
            wide.iter()
                .zip(&portable)
                .all(|(&a, &b)| a == b || (is_nan(a) && is_nan(b))),
            "{text}"
        );
    }
    portable
}

/// What the result registers hold before an instruction.
pub const OLD: u32 = 0x1234_5678;

/// [`check_words_on`] gfx900.
#[track_caller]
pub fn check_words(setup: impl Fn(&mut KernelDescriptor), cases: &[(&str, [u32; 3], u32)]) {
    check_words_on(PROCESSOR, setup, cases);
}

/// Checks v10 after each line, given v4, v6 and v8.
#[track_caller]
pub fn check_words_on(
    processor: Processor,
    setup: impl Fn(&mut KernelDescriptor),
    cases: &[(&str, [u32; 3], u32)],
) {
    for &(text, input, expected) in cases {
        let got = evaluate_on(processor, text, &[input.map(u64::from)], &setup)[0] as u32;
        assert_eq!(
            got, expected,
            "{text} on {input:x?} gave {got:#x}, not {expected:#x}"
        );
    }
}
