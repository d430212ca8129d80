//! What stops a kernel, and what is then said.

use crate::rig::{CODE, DATA, DATA_BYTES, ENTRY, PROCESSOR, Rig};
use std::time::{Duration, Instant};
use wavekit_emulator::{Access, Emulator, FaultKind, MapError};
use wavekit_isa::{Processor, Register, decode};
use wavekit_testkit::Random;

#[test]
fn a_fault_names_the_work_item_and_the_instruction() {
    let text = "v_lshl_add_u32 v3, s8, 7, v0\nv_mul_u32_u24 v3, 0xc8, v3\nglobal_store_dword v3, v0, s[4:5]";
    let fault = Rig::new(text)
        .grid([1024, 1, 1], [128, 1, 1])
        .try_run()
        .unwrap_err();
    assert_eq!(
        fault.kind,
        FaultKind::Unmapped {
            address: DATA + 328 * 200,
            size: 4,
            is_write: true
        }
    );
    let place = "work-item (72, 0, 0) of work-group (2, 0, 0), at entry+0x10: global_store_dword v3, v0, s[4:5]";
    assert_eq!(fault.site.unwrap().to_string(), place);
}

#[test]
fn each_kind_of_fault() {
    let end = DATA + DATA_BYTES as u64;
    let with_scratch = |text: &str| format!("s_add_u32 s0, s0, s11\n{text}");
    let beyond = |register, count| FaultKind::RegisterBeyondCount { register, count };
    for (text, expected) in [
        (
            "v_mov_b32 v3, 0xfffc\nglobal_load_dwordx2 v[4:5], v3, s[4:5]",
            FaultKind::Unmapped {
                address: end - 4,
                size: 8,
                is_write: false,
            },
        ),
        (
            "s_load_dword s20, s[4:5], -4",
            FaultKind::Unmapped {
                address: DATA - 4,
                size: 4,
                is_write: false,
            },
        ),
        (
            "v_mov_b32 v1, 0x100000\nflat_store_byte v[1:2], v0",
            FaultKind::ReadOnly { address: CODE },
        ),
        (
            "v_lshlrev_b64 v[4:5], 0, src_shared_base\nflat_store_short v[4:5], v0 offset:1023",
            FaultKind::OutsideLds {
                offset: 1023,
                limit: 1024,
                is_write: true,
            },
        ),
        (
            "v_lshlrev_b64 v[4:5], 0, src_private_base\nflat_atomic_add_x2 v[4:5], v[0:1]",
            FaultKind::WidePrivateAtomic,
        ),
        (
            &with_scratch("buffer_load_dwordx2 v[4:5], off, s[0:3], 0 offset:60"),
            FaultKind::OutsideScratch {
                offset: 60,
                limit: 64,
                is_write: false,
            },
        ),
        (
            &with_scratch("buffer_store_short v0, off, s[0:3], 0 offset:63"),
            FaultKind::OutsideScratch {
                offset: 63,
                limit: 64,
                is_write: true,
            },
        ),
        (
            "global_atomic_add v0, v0, s[4:5]",
            FaultKind::MisalignedAtomic { size: 4 },
        ),
        ("v_add_f64 v[31:32], 0, 0", beyond(Register::vgpr(32), 32)),
        ("s_mov_b32 s20, s48", beyond(Register::sgpr(48), 48)),
        ("s_setpc_b64 s[8:9]", FaultKind::NoCode { address: 0 }),
        ("s_trap 3\ns_trap 2", FaultKind::Trap { code: 2 }),
        (
            "ds_gws_sema_v gds",
            FaultKind::UnsupportedInstruction("instructions on the global data share".to_owned()),
        ),
    ] {
        assert_eq!(Rig::new(text).fault(), expected, "{text}");
    }
    for text in [
        "buffer_load_dword v3, off, s[0:3], 0",
        "scratch_load_dword v3, v1, off",
    ] {
        assert!(
            matches!(Rig::new(text).fault(), FaultKind::BadScratchBase { .. }),
            "{text}"
        );
    }
}

#[test]
fn bad_instructions_fault_only_when_reached() {
    for (branch, faults) in [("s_cbranch_execnz 1", false), ("s_cbranch_execz 1", true)] {
        let mut rig = Rig::new(&format!("{branch}\ns_nop 0"));
        rig.code[4..8].fill(0xff);
        let fault = rig.try_run().err();
        assert_eq!(fault.is_some(), faults);
        if let Some(fault) = fault {
            assert!(matches!(fault.kind, FaultKind::UnknownInstruction(_)));
            assert_eq!(fault.site.unwrap().pc, ENTRY + 4);
        }
    }
}

#[test]
fn bad_packets_are_refused() {
    type Case = (fn(&mut Rig), &'static str);
    let cases: [Case; 6] = [
        (|rig| rig.packet.workgroup_size = [0, 1, 1], "0 work-items"),
        (
            |rig| rig.packet.workgroup_size = [64, 17, 1],
            "1088 work-items",
        ),
        (
            |rig| rig.packet.group_segment_size = 65537,
            "65537 bytes of LDS",
        ),
        (
            |rig| rig.descriptor.private_segment_fixed_size = 68,
            "the kernel needs 68",
        ),
        (|rig| rig.descriptor.user_sgpr_count = Some(2), "user SGPRs"),
        (|rig| rig.packet.kernel_object = 64, "descriptor at 0x40"),
    ];
    for (spoil, message) in cases {
        let mut rig = Rig::new("");
        spoil(&mut rig);
        assert!(rig.fault().to_string().contains(message), "{message}");
    }
    assert!(Emulator::new(Processor::GFX1250).is_err());
}

#[test]
fn ranges_must_not_overlap() {
    let emulator = Emulator::new(PROCESSOR).unwrap();
    let mut bytes = [0u128; 2];
    let memory = emulator.memory();
    let host = bytes.as_mut_ptr().cast();
    // SAFETY: `bytes` outlives every use of the emulator.
    let map = |address| unsafe {
        memory.map(
            address,
            std::ptr::slice_from_raw_parts_mut(host, 32),
            Access::ReadWrite,
            std::sync::Arc::new(()),
        )
    };
    assert_eq!(map(0x1000), Ok(()));
    assert_eq!(
        map(0xff0),
        Err(MapError::Overlap {
            address: 0xff0,
            other: 0x1000
        })
    );
    assert_eq!(map(0x2004), Err(MapError::Misaligned { address: 0x2004 }));
    assert_eq!(map(1 << 48), Err(MapError::OutOfRange { address: 1 << 48 }));
    assert!(memory.write(0x101f, &[1]).is_ok() && memory.write(0x101f, &[1, 2]).is_err());
    assert!(memory.unmap(0x1000) && memory.read(0x1000, &mut [0]).is_err());
}

#[test]
fn random_instructions_end_or_fault() {
    let mut random = Random(4);
    let mut finished = 0;
    for _ in 0..30_000 {
        let (bytes, size) = loop {
            let bytes = (random.bits()
                & (random.bits() | random.bits() & 0xffff_0000 | 0xfe00_0000))
                .to_le_bytes();
            if let Ok((_, size)) = decode(PROCESSOR, &bytes) {
                break (bytes, size);
            }
        };
        let mode = random.bits() as u32 & 0x880_03ff;
        let mut rig = Rig::new(&format!("s_setreg_imm32_b32 hwreg(HW_REG_MODE), {mode}"));
        rig.descriptor.next_free_vgpr = 256;
        rig.descriptor.next_free_sgpr = 102;
        rig.code.splice(8..8, bytes[..size].iter().copied());
        rig.options.deadline = Some(Instant::now() + Duration::from_millis(2));
        finished += usize::from(rig.try_run().is_ok());
    }
    assert!(finished > 15_000, "{finished}");
}
