//! Puts instructions in the order that `sched_group_barrier` and `iglp_opt` ask for.
//!
//! The hints of a region make a list of groups, such as "two LDS reads, then one matrix product".
//! Each group takes the first instructions of its kinds that are left, after whatever those need.

use wavekit_isa::{Access, Flags, Unit};

use super::graph::Graph;
use super::{ReadyTimes, permute, regions_of};
use crate::native::lir::{InstructionKinds, Marker, ScheduleHint};
use crate::native::mir::{Function, Instruction, Kind};

pub(crate) fn obey_hints(function: &mut Function) {
    let mut graph = Graph::default();
    for block in function.blocks.keys() {
        let data = &function.blocks[block];
        if data
            .instructions
            .iter()
            .all(|instruction| hint_of(instruction).is_none())
        {
            continue;
        }
        for region in regions_of(data) {
            let instructions = &function.blocks[block].instructions[region.clone()];
            graph.build(function, instructions, &ReadyTimes::new());
            let mut order = order_by_groups(&graph, instructions);
            permute(&mut function.blocks[block].instructions[region], &mut order);
        }
    }
}

fn hint_of(instruction: &Instruction) -> Option<ScheduleHint> {
    match instruction.kind {
        Kind::Marker(Marker::Hint(hint)) => Some(hint),
        _ => None,
    }
}

fn kinds_of(instruction: &Instruction) -> InstructionKinds {
    use InstructionKinds as Kinds;
    let Kind::Machine(inst) = instruction.kind else {
        return Kinds::empty();
    };
    let info = inst.opcode.info();
    let is_load = matches!(info.access, Some(Access::Load(_)));
    match info.unit() {
        Unit::VectorAlu if info.matrix.is_some() => Kinds::ALU | Kinds::MATRIX,
        Unit::VectorAlu if info.has(Flags::TRANSCENDENTAL) => {
            Kinds::ALU | Kinds::VALU | Kinds::TRANSCENDENTAL
        }
        Unit::VectorAlu => Kinds::ALU | Kinds::VALU,
        Unit::ScalarAlu if !instruction.has_effect => Kinds::ALU | Kinds::SALU,
        Unit::VectorMemory if is_load => Kinds::VMEM | Kinds::VMEM_READ,
        Unit::VectorMemory => Kinds::VMEM | Kinds::VMEM_WRITE,
        Unit::Lds if is_load => Kinds::LDS | Kinds::LDS_READ,
        Unit::Lds => Kinds::LDS | Kinds::LDS_WRITE,
        Unit::ScalarAlu | Unit::ScalarMemory => Kinds::empty(),
    }
}

/// Each with its kinds and its size.
fn groups(instructions: &[Instruction]) -> Vec<(InstructionKinds, u16)> {
    let mut groups = Vec::new();
    let hints = instructions.iter().filter_map(hint_of);
    for hint in hints.clone() {
        if let ScheduleHint::Group { kinds, size } = hint {
            groups.push((InstructionKinds::from_bits_truncate(kinds), size));
        }
    }
    if hints.clone().any(|hint| hint == ScheduleHint::Interleave) {
        let kinds = instructions.iter().map(kinds_of);
        let products = kinds.filter(|kinds| kinds.contains(InstructionKinds::MATRIX));
        groups.extend(
            products.flat_map(|_| [(InstructionKinds::LDS, 2), (InstructionKinds::MATRIX, 1)]),
        );
    }
    groups
}

/// The indices that the instructions had, in their new order.
fn order_by_groups(graph: &Graph, instructions: &[Instruction]) -> Vec<usize> {
    let count = graph.nodes.len();
    let mut predecessors = vec![Vec::new(); count];
    for from in 0..count {
        for (to, _) in graph.successors(from as u32) {
            predecessors[to as usize].push(from);
        }
    }
    let mut is_placed = vec![false; count];
    let mut order = Vec::with_capacity(instructions.len());
    let mut place = |is_placed: &mut [bool], node: usize| {
        let mut needed = Vec::new();
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_placed[node], true) {
                needed.push(node);
                pending.extend(&predecessors[node]);
            }
        }
        needed.sort_unstable();
        order.extend(
            needed
                .into_iter()
                .flat_map(|node| graph.nodes[node].instructions.clone()),
        );
    };
    let kinds_of_node = |node: usize| kinds_of(&instructions[graph.nodes[node].instructions.start]);
    // For each set of kinds, the nodes that are yet to be looked at.
    let mut searches = rustc_hash::FxHashMap::default();
    for (kinds, size) in groups(instructions) {
        let search = searches.entry(kinds.bits()).or_insert(0..count);
        for _ in 0..size {
            let Some(node) =
                search.find(|&node| !is_placed[node] && kinds_of_node(node).intersects(kinds))
            else {
                break;
            };
            place(&mut is_placed, node);
        }
    }
    (0..count).for_each(|node| place(&mut is_placed, node));
    order
}
