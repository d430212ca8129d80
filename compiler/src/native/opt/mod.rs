//! The passes over the low-level IR, one in each file. `pipeline` gives their order.

mod canonicalize_loops;
mod clean_up;
mod forward_memory;
mod if_convert;
mod licm;
mod loop_exit_values;
mod loops;
mod merge_accesses;
mod merge_parameters;
mod promote;
mod rebuild;
mod scalar_loads;
mod schedule;
mod simplify;
mod waterfall;

pub(crate) use self::canonicalize_loops::canonicalize_loops;
pub(crate) use self::clean_up::clean_up;
pub(crate) use self::forward_memory::forward_memory;
pub(crate) use self::if_convert::convert_ifs;
pub(crate) use self::licm::hoist_invariants;
pub(crate) use self::loop_exit_values::{insert_loop_exit_values, verify_loop_exit_values};
pub(crate) use self::loops::{reduce_strength, unroll};
pub(crate) use self::merge_accesses::merge_accesses;
pub(crate) use self::merge_parameters::merge_parameters;
pub(crate) use self::promote::promote_frame_objects;
pub(crate) use self::scalar_loads::{
    find_invariant_loads, merge_scalar_loads, wait_for_scalar_loads,
};
pub(crate) use self::schedule::schedule;
pub(crate) use self::simplify::simplify;
pub(crate) use self::waterfall::loop_over_divergent_operands;
