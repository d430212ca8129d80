//! The orders that a seed gives to groups and waves.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};

/// Scrambles the bits, and maps no two numbers to the same.
fn hash(bits: u64) -> u64 {
    /// The generator adds this to its state before it scrambles that.
    const STEP: u64 = 0x9e37_79b9_7f4a_7c15;
    SplitMix64::seed_from_u64(bits.wrapping_sub(STEP)).next_u64()
}

pub struct Rng(SplitMix64);

impl Rng {
    /// Each stream of a seed has numbers of its own.
    pub fn new(seed: u64, stream: u64) -> Rng {
        Rng(SplitMix64::seed_from_u64(hash(seed) ^ hash(!stream)))
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.0.next_u64() % limit
    }
}

/// The number at `position` in a permutation of `0..count`, which takes no memory.
///
/// A Feistel network permutes the numbers of some even width. Applying it again until the result is
/// in range leaves a permutation of the range.
pub fn shuffled(seed: u64, mut position: u64, count: u64) -> u64 {
    const ROUNDS: u64 = 4;
    let half_width = (count.ilog2() + 1).div_ceil(2);
    let half_mask = (1 << half_width) - 1;
    loop {
        for round in 0..ROUNDS {
            let high = position >> half_width;
            let low = position & half_mask;
            let scrambled = hash(hash(seed) ^ (low * ROUNDS + round)) & half_mask;
            position = low << half_width | high ^ scrambled;
        }
        if position < count {
            return position;
        }
    }
}
