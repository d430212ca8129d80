//! Lets a thread sleep while its only wave does nothing but wait for memory to change.
//!
//! HIP holds a stream back with such a wave, which would take a core from the work that it waits for.
//! A wave that ends two turns at the same place with the same registers has come no further.

use std::time::{Duration, Instant};

use crate::state::Wave;
use crate::state::row::Row;

/// So few turns are compared that other waves pay nothing for it.
const TURNS_BETWEEN_LOOKS: u32 = 64;
/// Each sleep is this fraction of the time already waited, which bounds the delay that it adds.
const SLEEP_FRACTION: u32 = 16;
const LONGEST_SLEEP: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Idling {
    turns: u32,
    next_op: usize,
    scalars: Vec<u64>,
    rows: Vec<Row>,
    since: Option<Instant>,
}

impl Idling {
    #[inline]
    pub fn end_turn(&mut self, wave: &Wave) {
        self.turns += 1;
        if self.turns >= TURNS_BETWEEN_LOOKS {
            self.look(wave);
        }
    }

    #[cold]
    fn look(&mut self, wave: &Wave) {
        let (scalars, rows) = wave.registers();
        if self.turns == TURNS_BETWEEN_LOOKS {
            self.next_op = wave.next_op;
            scalars.clone_into(&mut self.scalars);
            rows.clone_into(&mut self.rows);
        } else if self.next_op == wave.next_op && self.scalars == scalars && self.rows == rows {
            let waited = self.since.get_or_insert_with(Instant::now).elapsed();
            std::thread::sleep((waited / SLEEP_FRACTION).min(LONGEST_SLEEP));
            self.turns = 0;
        } else if self.turns == 2 * TURNS_BETWEEN_LOOKS {
            // Under a seed turns end anywhere, so the same place was given that long to come round.
            self.since = None;
            self.turns = 0;
        }
    }
}
