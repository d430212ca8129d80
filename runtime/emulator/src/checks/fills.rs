//! The check that LDS is not used while a load may still be filling it.
//!
//! Only the wave that began such a load can wait for it. Other waves learn of that at a barrier:
//!
//! ```text
//! global_load_lds_dword v[0:1], off
//! s_waitcnt vmcnt(0)        from here on, this wave may read the data
//! s_barrier                 and from here on, the others
//! ```
//!
//! Pipelined loops keep several loads in flight, each to its own part of LDS. So every word
//! remembers the load that last filled it.

use super::finding::{Earlier, Mistake};
use super::reporter::{Details, Occurrence, Reporter, kind_of, place_of};
use super::selection::Checks;
use crate::execute::MemoryAccess;
use crate::state::row::lanes_of;

/// The state of one group.
#[derive(Default)]
pub struct Fills {
    /// For each word of LDS, as far as loads have reached.
    words: Vec<Option<Fill>>,
    barriers_passed: u32,
    /// For each wave, how many loads it had waited for by the last barrier.
    published: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Fill {
    pc: u64,
    /// Its place among its wave's loads, from 1.
    number: u64,
    barriers_passed: u32,
    wave: u8,
    lane: u8,
}

/// The numbers of the words of LDS that a lane reaches.
fn words_of(access: &MemoryAccess, lane: usize) -> impl Iterator<Item = usize> {
    access.words().flat_map(move |word| {
        let first = (access.offsets[lane] + word.offset) as usize;
        first / 4..(first + word.size as usize).div_ceil(4)
    })
}

impl Fills {
    pub fn start_group(&mut self) {
        self.words.clear();
        self.published.clear();
        self.barriers_passed = 0;
    }

    /// `finished` has for each wave how many loads it has waited for.
    pub fn pass_barrier(&mut self, finished: impl Iterator<Item = u64>) {
        self.barriers_passed = self.barriers_passed.wrapping_add(1);
        self.published.clear();
        self.published.extend(finished);
    }

    /// Notes the write to LDS by the wave's load with this number.
    pub fn begin(&mut self, reporter: &Reporter, access: &MemoryAccess, number: u64) {
        for lane in lanes_of(access.lanes) {
            for word in words_of(access, lane) {
                if word >= self.words.len() {
                    self.words.resize(word + 1, None);
                }
                self.words[word] = Some(Fill {
                    pc: reporter.pc,
                    number,
                    barriers_passed: self.barriers_passed,
                    wave: reporter.wave as u8,
                    lane: lane as u8,
                });
            }
        }
    }

    /// Checks any other access to LDS. `finished` gives how many loads a wave has waited for.
    pub fn check(
        &self,
        reporter: &mut Reporter,
        access: &MemoryAccess,
        finished: impl Fn(usize) -> u64,
    ) {
        if self.words.is_empty() {
            return;
        }
        let Reporter {
            launch,
            group,
            wave,
            ..
        } = *reporter;
        // Without a barrier since the load, it is for the check of races to say what orders them.
        let is_pending = |fill: &Fill| match usize::from(fill.wave) {
            other if other != wave && fill.barriers_passed != self.barriers_passed => {
                fill.number > self.published[other]
            }
            loader => fill.number > finished(loader),
        };
        let pending = lanes_of(access.lanes).find_map(|lane| {
            let mut fills = words_of(access, lane).filter_map(|word| *self.words.get(word)?);
            Some((lane, fills.find(is_pending)?))
        });
        let Some((lane, fill)) = pending else {
            return;
        };
        reporter.report(
            Occurrence::new(Checks::WAITS, 1 << lane, Some(fill.pc)),
            |lane| Details {
                mistake: Mistake::LdsStillFilling {
                    access: kind_of(access),
                    is_by_other_wave: usize::from(fill.wave) != wave,
                },
                place: Some(place_of(launch, access, access.address(lane))),
                earlier: Some(Earlier {
                    site: launch.site(
                        group,
                        launch.item(fill.wave.into(), fill.lane.into()),
                        fill.pc,
                    ),
                    place: None,
                }),
            },
        );
    }
}
