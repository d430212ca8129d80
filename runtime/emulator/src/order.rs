//! The orders that a seed gives to groups and waves.

/// SplitMix64's mixing function.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64, stream: u64) -> Dice {
        Dice(mix(seed) ^ mix(!stream))
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0) % limit
    }
}

/// The number at `position` in a permutation of `0..count`, which takes no memory.
///
/// A Feistel network permutes the numbers of some even width. Applying it again until the result is in range leaves a
/// permutation of the range.
pub fn shuffled(seed: u64, mut position: u64, count: u64) -> u64 {
    let half = (count.ilog2() + 1).div_ceil(2);
    let mask = (1 << half) - 1;
    loop {
        for round in 0..4 {
            let (high, low) = (position >> half, position & mask);
            position = low << half | high ^ mix(mix(seed) ^ (low << 2 | round)) & mask;
        }
        if position < count {
            return position;
        }
    }
}
