use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// SplitMix64's whole state is a counter, which goes up by this for each number.
const STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// A seeded generator (SplitMix64), so that a failure can be repeated on any machine and any day.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        let bits = SplitMix64::seed_from_u64(self.0).next_u64();
        self.0 = self.0.wrapping_add(STEP);
        bits
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    /// A copy of `bytes` that is cut short or has a few bytes changed, often to an extreme value.
    pub fn damage(&mut self, bytes: &[u8]) -> Vec<u8> {
        if self.below(8) == 0 {
            return bytes[..self.below(bytes.len())].to_vec();
        }
        let mut damaged = bytes.to_vec();
        for _ in 0..=self.below(4) {
            let start = self.below(bytes.len());
            let end = bytes.len().min(start + [1, 1, 1, 4, 8][self.below(5)]);
            damaged[start..end].fill([0, 1, 0x7f, 0x80, 0xff, self.bits() as u8][self.below(6)]);
        }
        damaged
    }
}
