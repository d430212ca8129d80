//! Orders each block: first so that it needs few registers, then so that loads start early.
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
//! `region` does that for the nodes between two barriers. The function's peak then says how many
//! waves fit on a SIMD, and that often leaves VGPRs to spare. `hoist` spends those on starting
//! loads earlier.

mod hoist;
mod pressure;
mod region;

use self::pressure::{Uses, ValueStates, count_uses, is_alias, is_barrier};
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
    let mut uses = count_uses(function, loops, uniformity);
    let total_uses = uses.states.clone();
    let peak = lower_pressure(function, &mut uses);
    let limit = function
        .machine
        .vgprs_at_same_occupancy(peak as u32)
        .min(budget.into()) as i32
        - SLACK;
    hoist::hoist_loads(function, &mut uses.states, &total_uses, limit);
    let peak = uses
        .states
        .values()
        .map(|state| state.pressure)
        .max()
        .unwrap_or(0);
    (limit - peak).clamp(0, u8::MAX.into()) as u8
}

/// Reorders each region, and notes the pressure after each node. Returns the highest.
fn lower_pressure(function: &mut Function, uses: &mut Uses) -> i32 {
    let states = &mut uses.states;
    let mut region = Region::default();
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
                region.reorder(function, states, &mut nodes[..length]);
            }
            for &value in &*nodes {
                live -= release(states, &function[value].arguments);
                live += i32::from(states[value].vgprs);
                states[value].pressure = live;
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
