//! Every row of each instruction set either runs or is one of those that the documentation lists.

use crate::rig::Rig;
use std::collections::{BTreeMap, BTreeSet};
use wavekit_emulator::FaultKind;
use wavekit_formats::KernelDescriptor;
use wavekit_isa::{Access, Dialect, Element, Flags, Info, Inst, Opcode, Operand, Processor, Register, Type, encode};
use wavekit_testkit::Random;

/// Parts of names. Barriers are drawn with operands that name another than the work-group's.
const REFUSED: &str = "fork join s_rfe s_setvskip s_setkill s_sethalt s_sendmsg s_endpgm_ s_scratch _src2 ds_gws \
    ds_ordered ds_condxchg v_screen reg_ fp8 bf8 smfmac swmmac dword_addtid s_alloc_vgpr s_barrier_ s_get_ s_code_end \
    movrelsd_2 v_swaprel s_subvector s_wait_event v_mullit";

/// Draws operands until the encoder takes them.
fn machine_code(random: &mut Random, dialect: Dialect, opcode: Opcode, info: &Info) -> Vec<u8> {
    let mut operand = |&ty: &Type| {
        let count = ty.dwords(dialect.wave_size);
        match random.below(6) {
            _ if ty.is_literal() => Operand::Literal(1),
            _ if ty == Type::Mask => dialect.vcc(),
            0 | 1 if ty == Type::Address => [Operand::Off, Operand::vgpr(0, 2)][random.below(2)],
            0 => Operand::register(Register::A0, count),
            1 | 2 => Operand::sgpr(16, count),
            _ => Operand::vgpr(4, count),
        }
    };
    let mut draw = || {
        let [results, sources] =
            [info.results(), info.sources()].map(|types| Vec::from_iter(types.iter().map(&mut operand)));
        let inst = Inst::new(opcode, &results, &sources);
        let without_result = Inst { dst: [Operand::Off; 2], glc: false, ..inst };
        [inst, without_result].iter().find_map(|inst| encode(dialect, inst).ok())
    };
    let mut bytes = Vec::new();
    (0..10_000).find_map(|_| draw()).unwrap_or_else(|| panic!("{opcode} on {dialect:?}")).write_to(&mut bytes);
    bytes
}

#[test]
fn only_the_documented_instructions_are_refused() {
    let by_set: BTreeMap<_, _> = Processor::all().filter_map(|one| Some((one.instruction_set()?, one))).collect();
    let (mut random, mut surprises) = (Random(1), BTreeSet::new());
    for processor in by_set.into_values() {
        let dialect = Dialect::from(processor);
        let mut rig = Rig { processor, ..Rig::new("") };
        let (entry_offset, accum_offset) = (rig.descriptor.entry_offset, 64);
        let registers =
            KernelDescriptor { next_free_vgpr: 128, next_free_sgpr: 48, ..KernelDescriptor::new(processor) };
        rig.descriptor = KernelDescriptor { entry_offset, accum_offset, ..registers };
        let end = machine_code(&mut random, dialect, Opcode::s_endpgm, Opcode::s_endpgm.info());
        for (opcode, info) in Opcode::ALL.iter().filter_map(|&opcode| Some((opcode, dialect.info(opcode)?))) {
            if info.has(Flags::OPAQUE) {
                continue;
            }
            rig.code = [machine_code(&mut random, dialect, opcode, info), end.clone()].concat();
            let is_refused =
                matches!(rig.try_run().map_err(|fault| fault.kind), Err(FaultKind::UnsupportedInstruction(_)));
            let is_formatted =
                matches!(info.access, Some(Access::Load(Element::Formatted) | Access::Store(Element::Formatted)));
            if is_refused != (is_formatted || REFUSED.split(' ').any(|part| opcode.name().contains(part))) {
                surprises.insert((opcode.name(), is_refused));
            }
        }
    }
    assert!(surprises.is_empty(), "{surprises:?}");
}
