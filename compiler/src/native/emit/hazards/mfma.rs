//! How far other instructions must keep from CDNA's matrix and dot products.
//!
//! An MFMA goes through its unit in several passes, and nothing holds back an instruction that uses
//! its result. Only a chain of sums in the same registers runs at full speed:
//!
//! ```text
//! v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]     4 passes on gfx942
//! v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[6:7], v[0:3]     at once: the sum is forwarded
//! s_nop 6
//! v_mov_b32 v10, v0                                          4 + 3 wait states
//! ```
//!
//! The hardware needs fewer wait states for some uses than for others. These rules take the most.

use wavekit_isa::Hazard::*;
use wavekit_isa::Opcode::*;
use wavekit_isa::{Faults, Format, Inst, MatrixShape, Operand, Unit};

use super::Distance;
use crate::native::emit::effects::{reads, results, writes};
use crate::native::machine::Machine;

/// No rule here needs more wait states.
pub(super) const LONGEST: u32 = 20;

/// The passes of the smallest products, whose sums are not forwarded in time.
const FEWEST_PASSES: u8 = 2;

/// Whether the rules here can concern it.
pub(super) fn is_mfma_or_dot(inst: &Inst) -> bool {
    is_mfma(inst) || is_dot(inst) || inst.dst[0].is_accumulator() || inst.src[0].is_accumulator()
}

/// The wait states that must lie between the two.
pub(super) fn wait_states(machine: Machine, earlier: &Inst, later: &Inst) -> u32 {
    let mut distance = Distance::new(machine);
    if let Some(shape) = earlier.matrix_shape(machine.info(earlier.opcode)) {
        after_mfma(&mut distance, shape, earlier, later);
    } else if earlier.opcode.info().unit() == Unit::VectorAlu {
        after_valu(&mut distance, earlier, later);
    }
    distance.wait_states
}

fn after_mfma(distance: &mut Distance, shape: MatrixShape, earlier: &Inst, later: &Inst) {
    if only_accumulates(earlier, later) {
        let wait_states = match shape.passes {
            _ if shape.is_f64() && shape.m == 4 => 4,
            FEWEST_PASSES => 2,
            _ => 0,
        };
        return distance.require(MfmaResult, wait_states, || true);
    }
    let latency = latency(distance.machine, shape);
    distance.require(MfmaResult, latency, || uses(later, earlier.dst[0]));
    distance.require(MfmaAddendOverwritten, latency, || {
        !is_mfma(later) && writes(later, earlier.addend(earlier.opcode.info()))
    });
    if shape.is_f64() {
        distance.require(ValuDgemmMemory, 2, || is_lane_memory(later));
        distance.require(DgemmToFmaF64, 2, || {
            matches!(later.opcode, v_fma_f64 | v_fmac_f64)
        });
    }
}

/// The wait states from an MFMA to when its result is there for anyone.
fn latency(machine: Machine, shape: MatrixShape) -> u32 {
    let lateness = if machine.has_fault(Faults::LATE_MFMA_RESULT) {
        1
    } else {
        0
    };
    match shape.passes {
        _ if shape.is_f64() && shape.m == 4 => 9,
        _ if shape.is_f64() => 18 + lateness,
        FEWEST_PASSES => 5,
        passes => u32::from(passes) + 3 + lateness,
    }
}

fn after_valu(distance: &mut Distance, earlier: &Inst, later: &Inst) {
    let result = earlier.dst[0];
    // On gfx908 the sums are in a file of their own, which only the matrix unit reaches.
    let has_own_file = !distance.machine.processor.has_unified_registers();
    let enters_unit = is_mfma(later) || has_own_file && later.opcode == v_accvgpr_write_b32;
    distance.require(ValuExecToMfma, 4, || {
        enters_unit && writes(earlier, Operand::EXEC)
    });
    distance.require(DotResult, 3, || {
        is_dot(earlier) && uses(later, result) && !only_accumulates(earlier, later)
    });
    distance.require(ValuVgprToMfma, 3, || {
        has_own_file && result.is_accumulator() && reads(later, result)
    });
    // A swap has two results.
    distance.require(ValuVgprToMfma, 2, || {
        enters_unit && results(earlier).any(|result| result.is_vector() && reads(later, result))
    });
    distance.require(AccvgprReadToMemory, 2, || {
        earlier.opcode == v_accvgpr_read_b32 && is_lane_memory(later)
    });
    distance.require(ValuAccvgprMemory, 2, || {
        earlier.opcode == v_accvgpr_write_b32 && is_lane_memory(later)
    });
}

/// Whatever lies beyond a call or a return may use the result.
fn uses(inst: &Inst, result: Operand) -> bool {
    reads(inst, result) || writes(inst, result) || matches!(inst.opcode, s_swappc_b64 | s_setpc_b64)
}

/// Whether the later product is of the same kind, and takes the result as its addend alone.
fn only_accumulates(earlier: &Inst, later: &Inst) -> bool {
    let result = earlier.dst[0];
    let info = later.opcode.info();
    let is_factor = |(index, source): (usize, &Operand)| {
        (index != 2 || info.is_sparse()) && source.overlaps(result)
    };
    later.opcode == earlier.opcode
        && later.addend(info) == result
        && !later.src.iter().enumerate().any(is_factor)
}

fn is_mfma(inst: &Inst) -> bool {
    inst.opcode.info().format == Format::Mfma
}

fn is_dot(inst: &Inst) -> bool {
    inst.opcode.info().dot.is_some()
}

fn is_lane_memory(inst: &Inst) -> bool {
    matches!(inst.opcode.info().unit(), Unit::VectorMemory | Unit::Lds)
}
