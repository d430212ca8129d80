//! The pattern in the addresses of an access, and the vectors that cover them.
//!
//! Neighbouring lanes make up a *run*, whose addresses are at fixed distances from its lowest. So a
//! run needs one check of its range. Each chunk then moves a few whole vectors, its *windows*, and
//! shuffles their words.

use crate::jit::x86::Pick;
use crate::state::row::{LANES, Row, first_lane, lanes_of};
use crate::uop::Transfer;

/// With more kinds of step from lane to lane, the addresses probably depend on data.
const MOST_KINDS_OF_STEP: usize = 4;
/// From the lowest address of a run to its highest.
const MOST_BYTES: u32 = 1 << 24;

pub struct Pattern {
    pub run_lanes: usize,
    /// For each lane, the bytes from the lowest address of its run.
    pub distances: [u32; LANES],
    /// From each lane to the next, if that is the same throughout the wave.
    pub step: Option<u32>,
}

impl Pattern {
    /// One run with the same step throughout, if the active lanes fit that. For a single lane the
    /// step is `usual_step`.
    pub fn even(offsets: &Row, exec: u64, wave_size: usize, usual_step: u32) -> Option<Pattern> {
        let first = first_lane(exec);
        let from_first = |lane: usize| offsets[lane].wrapping_sub(offsets[first]);
        let second = lanes_of(exec).nth(1);
        let step = second.map_or(usual_step, |second| {
            from_first(second) / (second - first) as u32
        });
        let fits = step < MOST_BYTES / LANES as u32
            && lanes_of(exec).all(|lane| from_first(lane) == step * (lane - first) as u32);
        fits.then(|| Pattern {
            run_lanes: wave_size,
            distances: std::array::from_fn(|lane| step * lane as u32),
            step: Some(step),
        })
    }

    /// Of a wave whose lanes are all active.
    pub fn in_runs(offsets: &[u32], run_lanes: usize) -> Option<Pattern> {
        let mut distances = [0; LANES];
        let mut steps = Vec::new();
        for (run, distances) in offsets
            .chunks(run_lanes)
            .zip(distances.chunks_mut(run_lanes))
        {
            let lowest = run.iter().min()?;
            for (distance, offset) in distances.iter_mut().zip(run) {
                *distance = Some(offset - lowest).filter(|&distance| distance < MOST_BYTES)?;
            }
            steps.extend(
                run.array_windows()
                    .map(|[one, next]| next.wrapping_sub(*one)),
            );
        }
        steps.sort_unstable();
        steps.dedup();
        (steps.len() <= MOST_KINDS_OF_STEP).then_some(Pattern {
            run_lanes,
            distances,
            step: None,
        })
    }
}

/// The vectors that hold what the lanes of one chunk access.
pub struct Windows {
    /// For each word of the access and each lane, the bytes from the run's lowest address.
    places: Vec<Vec<u32>>,
    /// Likewise.
    pub starts: Vec<u32>,
    bytes: u32,
}

impl Windows {
    /// `None` if it would take so many that the interpreter's way is as quick, or if an element
    /// lies across two words.
    pub fn cover(distances: &[u32], transfer: &Transfer) -> Option<Windows> {
        let bytes = 4 * distances.len() as u32;
        let element = transfer.size().min(4);
        let of_word =
            |word: u32| Vec::from_iter(distances.iter().map(|at| at + word * transfer.stride));
        let places = Vec::from_iter((0..transfer.words.into()).map(of_word));
        let mut sorted = places.concat();
        sorted.sort_unstable();
        if sorted.iter().any(|place| place % 4 + element > 4) {
            return None;
        }
        let end = sorted.last()? / 4 * 4 + 4;
        let mut starts: Vec<u32> = Vec::new();
        for place in sorted {
            if starts.last().is_none_or(|start| place >= start + bytes) {
                starts.push(place / 4 * 4);
            }
        }
        // A load need not reach past its data, where its memory may end.
        if let Some(last) = starts.last_mut().filter(|_| !transfer.writes()) {
            *last = end.saturating_sub(bytes).min(*last);
        }
        (starts.len() <= 2 * places.len().max(2)).then_some(Windows {
            places,
            starts,
            bytes,
        })
    }

    /// The bytes from the run's lowest address to the end of the last one.
    pub fn end(&self) -> u32 {
        self.starts.last().map_or(0, |last| last + self.bytes)
    }

    pub fn place(&self, word: usize, lane: usize) -> u32 {
        self.places[word][lane]
    }

    /// Where all lanes have this word, if they share it.
    pub fn shared_place(&self, word: usize) -> Option<u32> {
        let [first, rest @ ..] = &self.places[word][..] else {
            return None;
        };
        rest.iter().all(|place| place == first).then_some(*first)
    }

    /// The element of a window that a lane loads.
    pub fn pick_for_lane(&self, word: usize, lane: usize) -> Option<Pick> {
        let place = self.places[word][lane];
        let holds = |&start: &u32| (start..start + self.bytes).contains(&place);
        let source = self.starts.iter().position(holds)?;
        let element = (place - self.starts[source]) as usize / 4;
        Some(Pick { source, element })
    }

    /// The word and the last lane that store to this element of the window at `start`.
    pub fn pick_for_window(&self, start: u32, element: usize) -> Option<Pick> {
        let place = start + 4 * element as u32;
        let mut words = self.places.iter().enumerate().rev();
        words.find_map(|(source, lanes)| {
            let element = lanes.iter().rposition(|&other| other == place)?;
            Some(Pick { source, element })
        })
    }
}
