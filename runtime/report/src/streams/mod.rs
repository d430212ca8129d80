//! Races between launches and copies in different streams.
//!
//! Whether two pieces of work are in order follows from the calls that the host made, and not from
//! when they happened to run. `order` keeps that with vector clocks. `history` keeps the bytes that
//! each piece has accessed, and compares those of the pieces that are in no order.

mod history;
mod order;

pub use history::{Accesses, LaunchAccesses, StreamHistory, Submitted};
pub use order::{Clock, StreamOrder, Ticket};
