//! Every row of each instruction set either runs or is one of those that the documentation lists.

use crate::rig::Rig;
use std::collections::{BTreeMap, BTreeSet};
use wavekit_emulator::FaultKind;
use wavekit_formats::KernelDescriptor;
use wavekit_isa::{Dialect, Flags, Info, Inst, Opcode, Operand, Processor, Register, Type, encode};
use wavekit_testkit::Random;

/// Besides those of [`is_of_refused_kind`].
#[rustfmt::skip]
const REFUSED: &[Opcode] = {
    use Opcode::*;
    &[
        // The `src2` forms of LDS, and the conditional exchange.
        ds_add_src2_f32, ds_add_src2_u32, ds_add_src2_u64, ds_and_src2_b32, ds_and_src2_b64,
        ds_dec_src2_u32, ds_dec_src2_u64, ds_inc_src2_u32, ds_inc_src2_u64, ds_max_src2_f32,
        ds_max_src2_f64, ds_max_src2_i32, ds_max_src2_i64, ds_max_src2_u32, ds_max_src2_u64,
        ds_min_src2_f32, ds_min_src2_f64, ds_min_src2_i32, ds_min_src2_i64, ds_min_src2_u32,
        ds_min_src2_u64, ds_or_src2_b32, ds_or_src2_b64, ds_rsub_src2_u32, ds_rsub_src2_u64,
        ds_sub_src2_u32, ds_sub_src2_u64, ds_write_src2_b32, ds_write_src2_b64, ds_xor_src2_b32,
        ds_xor_src2_b64, ds_condxchg32_rtn_b64,
        // Control flow that no compiler uses.
        s_cbranch_g_fork, s_cbranch_i_fork, s_cbranch_join, s_setvskip, s_subvector_loop_begin,
        s_subvector_loop_end, s_code_end,
        // For trap handlers and graphics.
        s_rfe_b64, s_rfe_restore_b64, s_sethalt, s_setkill, s_sendmsghalt, s_endpgm_saved,
        s_endpgm_ordered_ps_done, s_wait_event, v_mullit_f32, v_screen_partition_4se_b32,
        global_atomic_ordered_add_b64, ds_bvh_stack_rtn_b32, ds_bvh_stack_push4_pop1_rtn_b32,
        ds_bvh_stack_push8_pop1_rtn_b32, ds_bvh_stack_push8_pop2_rtn_b64,
        // Named barriers, and others that are rare.
        s_barrier_init, s_barrier_join, s_barrier_leave, s_get_barrier_state,
        s_alloc_vgpr, s_movrelsd_2_b32, v_movrelsd_2_b32, v_swaprel_b32, v_mfma_ld_scale_b32,
        // These run with some barriers, messages and registers, but not with those that are drawn
        // here.
        s_barrier_signal, s_barrier_signal_isfirst, s_barrier_wait, s_sendmsg, s_sendmsg_rtn_b32,
        s_sendmsg_rtn_b64, s_getreg_b32, s_setreg_b32, s_setreg_imm32_b32,
    ]
};

/// Accesses to the global data share, scalar ones to private memory, and stores from LDS.
fn is_of_refused_kind(info: &Info) -> bool {
    info.has(Flags::GDS | Flags::SCALAR_SCRATCH | Flags::FROM_LDS)
}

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
        let [results, sources] = [info.results(), info.sources()]
            .map(|types| Vec::from_iter(types.iter().map(&mut operand)));
        let inst = Inst::new(opcode, &results, &sources);
        let without_result = Inst {
            dst: [Operand::Off; 2],
            glc: false,
            ..inst
        };
        [inst, without_result]
            .iter()
            .find_map(|inst| encode(dialect, inst).ok())
    };
    let mut bytes = Vec::new();
    (0..10_000)
        .find_map(|_| draw())
        .unwrap_or_else(|| panic!("{opcode} on {dialect:?}"))
        .write_to(&mut bytes);
    bytes
}

#[test]
fn only_the_documented_instructions_are_refused() {
    let by_set: BTreeMap<_, _> = Processor::all()
        .filter_map(|one| Some((one.instruction_set()?, one)))
        .collect();
    let mut random = Random(1);
    let mut surprises = BTreeSet::new();
    for processor in by_set.into_values() {
        let dialect = Dialect::from(processor);
        let mut rig = Rig {
            processor,
            ..Rig::new("")
        };
        let entry_offset = rig.descriptor.entry_offset;
        let accum_offset = 64;
        let registers = KernelDescriptor {
            next_free_vgpr: 128,
            next_free_sgpr: 48,
            ..KernelDescriptor::new(processor)
        };
        rig.descriptor = KernelDescriptor {
            entry_offset,
            accum_offset,
            ..registers
        };
        let end = machine_code(
            &mut random,
            dialect,
            Opcode::s_endpgm,
            Opcode::s_endpgm.info(),
        );
        for (opcode, info) in Opcode::ALL
            .iter()
            .filter_map(|&opcode| Some((opcode, dialect.info(opcode)?)))
        {
            if info.has(Flags::OPAQUE) {
                continue;
            }
            rig.code = [
                machine_code(&mut random, dialect, opcode, info),
                end.clone(),
            ]
            .concat();
            let is_refused = matches!(
                rig.try_run().map_err(|fault| fault.kind),
                Err(FaultKind::UnsupportedInstruction(_))
            );
            if is_refused != (is_of_refused_kind(info) || REFUSED.contains(&opcode)) {
                surprises.insert((opcode.name(), is_refused));
            }
        }
    }
    assert!(surprises.is_empty(), "{surprises:?}");
}
