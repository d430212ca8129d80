//! What passes can find out about a function of the low-level IR. Nothing here changes one.

mod demand;
mod loops;
mod uniformity;

pub(crate) use self::demand::{Demands, demand_on, demanded_words, find_demands};
pub(crate) use self::loops::Loops;
pub(crate) use self::uniformity::{Uniformity, UniformityInfo};
