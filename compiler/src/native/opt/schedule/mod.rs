//! Orders each block so that it needs few registers.
//!
//! Lowering takes a vector one operation at a time, which keeps every element of every step alive.
//! Finishing one element before starting the next needs fewer registers:
//!
//! ```text
//! a0 = x0 * y      a0 = x0 * y
//! a1 = x1 * y      store a0
//! store a0         a1 = x1 * y
//! store a1         store a1
//! ```
//!
//! `region` does that for the nodes between two barriers, and `sink` across those. The function's peak then says how many
//! waves fit on a SIMD, and that often leaves VGPRs to spare. `mir::schedule` spends those on
//! hiding latency.

mod bottom_up;
mod pressure;
mod region;
mod sink;

use self::pressure::{VECTOR_COST, ValueStates, count_uses, is_alias, is_barrier};
use self::region::Region;
use crate::native::analysis::{Loops, UniformityInfo};
use crate::native::lir::{Function, Value};

/// VGPRs that are left to the allocator, for copies and for the gaps between tuples.
const SLACK: i32 = 3;

/// Returns how many more VGPRs could be taken throughout the function without costing a wave.
pub(crate) fn schedule(
    function: &mut Function,
    loops: &Loops,
    uniformity: &UniformityInfo,
    budget: u16,
) -> u8 {
    // The rest of what costs no wave is left for hiding latency.
    let harmless = function.machine.vgprs_at_same_occupancy(0) as i32 / 3;
    let mut peak = walk(function, loops, uniformity, |_, _, _, _| {});
    if peak > harmless {
        sink::sink(
            function,
            loops,
            &count_uses(function, loops, uniformity).states,
        );
        let mut region = Region::default();
        peak = walk(
            function,
            loops,
            uniformity,
            |function, states, nodes, live| {
                region.reorder(function, states, nodes, VECTOR_COST * (harmless - live))
            },
        );
    }
    let limit = function
        .machine
        .vgprs_at_same_occupancy(peak as u32)
        .min(budget.into()) as i32
        - SLACK;
    (limit - peak).clamp(0, u8::MAX.into()) as u8
}

/// Lets `reorder` change each region, telling it the VGPRs that are live at its start. Returns the most
/// that are then live anywhere.
fn walk(
    function: &mut Function,
    loops: &Loops,
    uniformity: &UniformityInfo,
    mut reorder: impl FnMut(&Function, &mut ValueStates, &mut [Value], i32),
) -> i32 {
    let mut uses = count_uses(function, loops, uniformity);
    let states = &mut uses.states;
    let mut live = 0;
    let mut peak = 0;
    for block in function.blocks.keys() {
        let mut body = std::mem::take(&mut function[block].body);
        live += function[block]
            .parameters
            .iter()
            .map(|&value| i32::from(states[value].vgprs))
            .sum::<i32>();
        for nodes in body.split_inclusive_mut(|&value| is_barrier(function[value].op)) {
            let length = nodes
                .iter()
                .take_while(|&&value| !is_barrier(function[value].op))
                .count();
            if length > 2 {
                reorder(function, states, &mut nodes[..length], live);
            }
            for &value in &*nodes {
                live -= release(states, &function[value].arguments);
                live += i32::from(states[value].vgprs);
                if !is_alias(function[value].op) {
                    peak = peak.max(live);
                }
                if states[value].uses_left == 0 {
                    live -= i32::from(states[value].vgprs);
                }
            }
        }
        live -= release(states, function[block].terminator.arguments());
        live -= release(states, &uses.held_by_loops[block]);
        function[block].body = body;
    }
    peak
}

/// Counts these uses as done, and returns the VGPRs which that frees.
fn release(states: &mut ValueStates, used: &[Value]) -> i32 {
    let mut freed = 0;
    for &value in used {
        states[value].uses_left -= 1;
        if states[value].uses_left == 0 {
            freed += i32::from(states[value].vgprs);
        }
    }
    freed
}
