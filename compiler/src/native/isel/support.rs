//! Refuses what the IR asks for and the processor lacks. This comes after folding, since the device
//! libraries hold code for every processor.

use wavekit_isa::Opcode::*;
use wavekit_isa::{Counter, Dpp, Features, Form, Inst, MatrixLayout, MatrixShape, Operand, encode};

use crate::native::lir::{Function, Op, Segment};
use crate::native::machine::Machine;
use wavekit_ir::error::{Result, invalid};

pub(crate) fn check_support(function: &Function) -> Result<()> {
    let nodes = function
        .blocks
        .values()
        .flat_map(|block| &block.body)
        .map(|&value| &function[value]);
    for node in nodes {
        if let Some(missing) = missing_for(function.machine, node.op) {
            return invalid(
                node.location,
                format!(
                    "this needs {missing}, which {} lacks",
                    function.machine.processor
                ),
            );
        }
    }
    Ok(())
}

fn missing_for(machine: Machine, op: Op) -> Option<String> {
    let is_legal = |inst: Inst| encode(machine.dialect(), &inst).is_ok();
    let packs_sums = |shape: MatrixShape| shape.layout == MatrixLayout::WmmaSplit;
    let opcode = match op {
        Op::Load(memory) | Op::Store(memory) | Op::Atomic(_, memory) | Op::CompareSwap(memory) => {
            let is_missing =
                memory.segment == Segment::Flat && !machine.has_feature(Features::FLAT_ADDRESSING);
            return is_missing.then(|| "flat addressing".to_owned());
        }
        Op::Dpp { control, .. } => {
            let plain = Inst::new(v_mov_b32, &[Operand::vgpr(0, 1)], &[Operand::vgpr(0, 1)]);
            return (!is_legal(Inst {
                form: Form::Dpp(Dpp::new(control)),
                ..plain
            }))
            .then(|| format!("the DPP control {control:?}"));
        }
        Op::MatrixOrDot(product)
            if product
                .broadcast
                .into_iter()
                .zip([7, 15, 7])
                .any(|(field, most)| field > most) =>
        {
            return Some("larger fields for broadcasts".to_owned());
        }
        Op::MatrixOrDot(product)
            if product.high_halves && product.opcode.info().matrix.is_some_and(packs_sums) =>
        {
            return Some("sums in the high halves of words".to_owned());
        }
        // These become whatever waits and barriers the processor has.
        Op::Effect(s_barrier, _) => return None,
        Op::Effect(s_wait_storecnt, _) if machine.wait_counters().has(Counter::Store) => {
            return None;
        }
        Op::MatrixOrDot(product) => product.opcode,
        Op::Special(special) => special.opcode,
        Op::Exact(access) => access.opcode,
        Op::Scalar(opcode) | Op::SwapLanes(opcode, _) => opcode,
        Op::Vector(opcode) | Op::Modified(opcode, _) | Op::Effect(opcode, _) => opcode,
        Op::Permute(opcode, _) | Op::PermuteLanes(opcode, _) => opcode,
        _ => return None,
    };
    (!machine.has(opcode)).then(|| format!("the instruction `{opcode}`"))
}
