//! Orders the instructions of each block so that the wave stalls little.
//!
//! An instruction stalls until its sources are ready. So loads start as early as they can, and other
//! work fills the time until a result comes:
//!
//! ```text
//! %1 = load %a                 %1 = load %a
//! %2 = v_add %1, 1   stalls    %3 = load %b
//! %3 = load %b                 %2 = v_add %1, 1   stalls for both
//! %4 = v_add %3, 1   stalls    %4 = v_add %3, 1
//! ```
//!
//! That keeps more values alive. The given order needs few registers, and its peak says how many
//! waves fit on a SIMD. An instruction goes ahead of its turn only if that costs none of those,
//! unless the gain is large.
//!
//! `graph` finds what must come before what, `pressure` counts registers, and `list` chooses.
//! `hints` then has the last word.

mod graph;
mod hints;
mod list;
mod pressure;

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use wavekit_isa::{Flags, Operand};

use self::graph::{Graph, Role, role_of};
pub(crate) use self::hints::obey_hints;
use self::list::ListScheduler;
use self::pressure::{Pressure, Words};
use super::{BlockData, Function, Instruction, Kind, Liveness, VReg};
use crate::native::machine::Budget;

/// When each result can be used, in cycles from the start if every block ran once.
type ReadyTimes = SecondaryMap<VReg, u32>;

/// The next lower occupancy is taken if each wave is then this many times as fast, and enough
/// faster to make up for those that are lost.
const CLEAR_GAIN: f64 = 1.2;
/// A loop is taken to run this often.
const ITERATIONS: u64 = 8;
const DEEPEST: usize = 4;

/// A new order for a whole function.
struct Schedule {
    /// For each region in turn, the indices that its instructions had.
    order: Vec<usize>,
    cycles: u64,
    /// Some instruction had to wait for registers.
    is_crowded: bool,
}

pub(crate) fn schedule(function: &mut Function, budget: Budget) {
    let machine = function.machine;
    // What could all be live at once needs no counting.
    let plenty = Words::within(
        machine,
        machine.vgprs_at_same_occupancy(0).min(budget.vgprs.into()),
    );
    let [vectors, scalars] = pressure::CLASSES.map(|class| {
        let vregs = function.vregs.values().filter(|data| data.class == class);
        let words = vregs.map(|data| u32::from(data.words)).sum();
        match plenty.holds(class, words) {
            true => Liveness::default(),
            false => Liveness::compute(function, class),
        }
    });
    let regions: Vec<_> = function.blocks.values().map(regions_of).collect();
    let with_vgprs = |vgprs| plan(function, &regions, [&vectors, &scalars], vgprs);
    let room_for = |used| {
        machine
            .vgprs_at_same_occupancy(used)
            .min(budget.vgprs.into())
    };

    let vgprs = room_for(vectors.peak);
    let mut best = with_vgprs(vgprs);
    let more = room_for(vgprs + 1);
    if best.is_crowded && more > vgprs {
        let roomier = with_vgprs(more);
        let waves = |vgprs| f64::from(machine.processor.waves_with_vgprs(vgprs, machine.wave_size));
        let wanted_gain = CLEAR_GAIN.max(waves(vgprs) / waves(more));
        if wanted_gain * (roomier.cycles as f64) < best.cycles as f64 {
            best = roomier;
        }
    }

    let mut order = &mut best.order[..];
    for (block, regions) in function.blocks.values_mut().zip(regions) {
        for region in regions {
            let own;
            (own, order) = order.split_at_mut(region.len());
            permute(&mut block.instructions[region], own);
        }
    }
}

fn plan(
    function: &Function,
    regions: &[Vec<Range<usize>>],
    liveness: [&Liveness; 2],
    vgprs: u32,
) -> Schedule {
    let mut pressure = Pressure::new(Words::within(function.machine, vgprs));
    let mut graph = Graph::default();
    let mut scheduler = ListScheduler::default();
    let mut cycles = 0u64;
    for ((block, data), regions) in function.blocks.iter().zip(regions) {
        pressure.enter(function, block, liveness);
        let start = scheduler.now;
        let mut done = 0;
        for region in regions {
            pressure.pass(function, &data.instructions[done..region.start]);
            done = region.end;
            let instructions = &data.instructions[region.clone()];
            graph.build(function, instructions, &scheduler.ready_times);
            pressure.survey(function, &graph, instructions);
            scheduler.run(&mut graph, &mut pressure);
        }
        scheduler.leave(function, block);
        let depth = function.loops_around(block).take(DEEPEST).count();
        cycles += u64::from(scheduler.now - start) * ITERATIONS.pow(depth as u32);
    }
    Schedule {
        order: scheduler.order,
        cycles,
        is_crowded: scheduler.is_crowded,
    }
}

/// The runs of instructions between boundaries.
fn regions_of(block: &BlockData) -> Vec<Range<usize>> {
    let instructions = &block.instructions;
    let mut regions = Vec::new();
    let mut is_scc_needed = block
        .condition
        .is_some_and(|branch| branch.info().has(Flags::READS_SCC));
    let mut end = instructions.len();
    for (index, instruction) in instructions.iter().enumerate().rev() {
        // EXEC is saved and set by one instruction, if the two stay neighbours.
        let stays_with_next = index + 1 == end && names_exec(instruction);
        if is_scc_needed || stays_with_next || role_of(instruction) == Role::Boundary {
            regions.push(index + 1..end);
            end = index;
            let flags = instruction.flags();
            is_scc_needed &= !flags.contains(Flags::WRITES_SCC);
            is_scc_needed |= flags.contains(Flags::READS_SCC);
        }
    }
    regions.push(0..end);
    regions.retain(|region| !region.is_empty());
    regions.reverse();
    regions
}

fn names_exec(instruction: &Instruction) -> bool {
    let is_exec = |source: &Operand| source.overlaps(Operand::EXEC);
    matches!(&instruction.kind, Kind::Machine(inst) if inst.src.iter().any(is_exec))
}

/// Puts at each index what stood at `order[index]`, by following the cycles of that permutation.
fn permute<T>(items: &mut [T], order: &mut [usize]) {
    for start in 0..items.len() {
        let mut index = start;
        loop {
            let from = std::mem::replace(&mut order[index], index);
            if from == start || from == index {
                break;
            }
            items.swap(index, from);
            index = from;
        }
    }
}
