//! The registers and private memory of a wave. Nothing here knows about instructions.

mod bit_field;
mod mode;
pub mod row;
mod wave;

pub use bit_field::BitField;
pub use mode::Mode;
pub use wave::{
    FlatScratch, Flow, HIDDEN_FLAT_SCRATCH, JUNK, Location, NAMED_SCALARS, SINK_SCALAR, Status,
    TEMPORARY_ROWS, TEMPORARY_SCALARS, WAVE_NUMBER, Wave, ZERO_SCALAR,
};
