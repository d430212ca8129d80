//! What the scheduler knows of each value: the registers that it takes, and the uses that keep it
//! alive.

use cranelift_entity::SecondaryMap;

use crate::native::analysis::{Loops, UniformityInfo};
use crate::native::lir::{Block, Function, Op, Value, Width};

/// What a VGPR costs, in SGPRs.
pub(super) const VECTOR_COST: i32 = 4;

#[derive(Clone, Copy, Default)]
pub(super) struct ValueState {
    pub vgprs: u8,
    pub sgprs: u8,
    pub uses_left: u32,
    /// Its index in the whole function, counting from 1. Blockless values have 0.
    pub position: u32,
    /// The positions of the users in the current region that are yet to run, xored together. Once
    /// only one is left this is its position, which saves keeping a list.
    pub pending_users: u32,
}

impl ValueState {
    pub fn cost(self) -> i32 {
        VECTOR_COST * i32::from(self.vgprs) + i32::from(self.sgprs)
    }
}

pub(super) type ValueStates = SecondaryMap<Value, ValueState>;

pub(super) struct Uses {
    pub states: ValueStates,
    /// By latch: what its loop uses from outside. The next iteration needs that too, which counts
    /// as a use here.
    pub held_by_loops: SecondaryMap<Block, Vec<Value>>,
}

pub(super) fn count_uses(function: &Function, loops: &Loops, uniformity: &UniformityInfo) -> Uses {
    let mut states = ValueStates::new();
    states.resize(function.nodes.len());
    let mut held_by_loops = SecondaryMap::<Block, Vec<Value>>::new();
    let mut block_starts = SecondaryMap::<Block, u32>::new();
    let mut position = 1;
    for block in function.blocks.keys() {
        block_starts[block] = position;
        for value in function.values_of(block) {
            let state = &mut states[value];
            match function[value].width {
                Width::Bool => state.sgprs = function.machine.mask_words(),
                Width::Words(words) if uniformity.is_scalar(value) => state.sgprs = words,
                Width::Words(words) => state.vgprs = words,
            }
            state.position = position;
            position += 1;
        }
        let header = loops.around(block).next();
        for used in function.uses_in(block) {
            states[used].uses_left += 1;
            if let Some(header) = header
                && (1..block_starts[header]).contains(&states[used].position)
            {
                states[used].uses_left += 1;
                held_by_loops[loops.latch(header)].push(used);
            }
        }
    }
    Uses {
        states,
        held_by_loops,
    }
}

/// Nothing moves across these.
pub(super) fn is_barrier(op: Op) -> bool {
    op.has_effect() && op.memory().is_none()
}

/// It only names registers that are there already.
pub(super) fn is_alias(op: Op) -> bool {
    matches!(op, Op::Extract(_) | Op::Result(_))
}
