//! Sends each value that is used outside its loop through a `LoopExitValue` node. LLVM calls this
//! form LCSSA.
//!
//! A counter is uniform inside its loop. But if lanes leave on different iterations, each takes
//! another value of it along:
//!
//! ```text
//! for (i = 0; i < count[id]; i++) {}    // `i` can live in an SGPR here,
//! out[id] = i;                          // but not here.
//! ```
//!
//! The new node gives the second value a name of its own. Where it is divergent, it becomes a copy
//! to a VGPR on every iteration, which keeps each lane's last value.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use crate::native::analysis::Loops;
use crate::native::lir::{Block, Function, Op, Value};

pub(crate) fn insert_loop_exit_values(function: &mut Function, loops: &Loops) {
    let homes = definitions_in_loops(function, loops);
    if homes.is_empty() {
        return;
    }
    let mut made = FxHashMap::default();
    for block in function.blocks.keys() {
        function.map_uses_in(block, |function, value| {
            let Some(home) = homes[value].expand() else {
                return value;
            };
            match loops.left_between(home, block).count() {
                0 => value,
                // The end of the defining block serves: lanes leave a loop only at the end of a
                // block.
                count => *made.entry((value, count)).or_insert_with(|| {
                    function.append(
                        home,
                        Op::LoopExitValue(count as u32),
                        function[value].width,
                        &[value],
                    )
                }),
            }
        });
    }
}

/// Checks that no other value is used outside its loop.
pub(crate) fn verify_loop_exit_values(function: &Function, loops: &Loops) -> Result<(), String> {
    let homes = definitions_in_loops(function, loops);
    for block in function.blocks.keys() {
        let is_outside = |home: Block| loops.left_between(home, block).next().is_some();
        if let Some(value) = function
            .uses_in(block)
            .find(|&value| homes[value].expand().is_some_and(is_outside))
        {
            return Err(format!("{value} is used in {block}, outside its loop"));
        }
    }
    Ok(())
}

/// The block of each value that lies in a loop, other than a `LoopExitValue`.
fn definitions_in_loops(
    function: &Function,
    loops: &Loops,
) -> SecondaryMap<Value, PackedOption<Block>> {
    let mut homes = SecondaryMap::new();
    for block in function
        .blocks
        .keys()
        .filter(|&block| loops.around(block).next().is_some())
    {
        for value in function.values_of(block) {
            if !matches!(function[value].op, Op::LoopExitValue(_)) {
                homes[value] = block.into();
            }
        }
    }
    homes
}
