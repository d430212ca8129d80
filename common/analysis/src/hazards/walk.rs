//! Leads a [`Wave`] along every path through a function.
//!
//! Each block is run from the worst of what its predecessors leave in flight, and again whenever
//! that gets worse. It can get worse only so often, so the time is linear in the size of the code.
//!
//! Paths that know different things about a [comparison](super::comparisons) are not merged, so a
//! block can have a few waves at its start.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use wavekit_isa::{DecodeError, Hazard};

use super::comparisons::{Comparisons, Outcome};
use super::listing::{Block, Line, LineKind, Listing};
use super::{Hardware, Remedy, Violation, Wave, lds};

/// How many outcomes one block keeps apart. Further paths forget what they know.
const MOST_OUTCOMES: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub address: u64,
    pub code: &'a [u8],
    pub entry: Entry,
}

/// How the wave comes to the first instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// With nothing in flight, as in a kernel.
    Fresh,
    /// By LLVM's calling convention, in which it is the callee that waits for the caller's loads.
    Called,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// In the order of their addresses, at most one for an instruction and a rule.
    pub findings: Vec<Finding>,
    /// The instructions that could not be examined, by address.
    pub undecoded: Vec<(u64, DecodeError)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub address: u64,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: Hazard,
    /// The first version of LLVM that obeys the rule in this case.
    pub since_llvm: u32,
    pub site: Site,
    /// `None` for an instruction of the caller.
    pub earlier: Option<Site>,
    pub remedy: Remedy,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` at {:#x}", self.text, self.address)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} needs {}", self.rule, self.site, self.remedy)?;
        match &self.earlier {
            Some(earlier) => write!(f, " after {earlier}"),
            None if matches!(self.remedy, Remedy::Change(_)) => Ok(()),
            None => f.write_str(" after the call, since the caller does not wait"),
        }
    }
}

pub fn check(hardware: &Hardware, function: Function) -> Report {
    let mut listing = Listing::read(hardware.dialect, function.address, function.code);
    let blocks = listing.blocks();
    let roots = roots(&blocks);
    let is_kernel = function.entry == Entry::Fresh;
    lds::note_uses(hardware, &mut listing, &blocks, &roots, is_kernel);
    let comparisons = Comparisons::new(&listing, &blocks);
    let mut arrivals = Arrivals {
        waves: vec![Vec::new(); blocks.len()],
        stale: BTreeSet::new(),
    };
    for root in roots {
        let is_called = root == 0 && !is_kernel;
        arrivals.add(
            root,
            None,
            &if is_called {
                Wave::called(hardware)
            } else {
                Wave::default()
            },
        );
    }
    let mut violations: BTreeMap<(u64, Hazard), Violation> = BTreeMap::new();
    let mut report = |address, violation: Violation| {
        violations
            .entry((address, violation.rule))
            .and_modify(|old| keep_stricter(old, violation))
            .or_insert(violation);
    };
    // Going on to the end before turning back takes all the back edges of a loop in one sweep.
    let mut last = (0, 0);
    while let Some(&(index, slot)) = arrivals
        .stale
        .range(last..)
        .next()
        .or(arrivals.stale.first())
    {
        arrivals.stale.remove(&(index, slot));
        last = (index, slot + 1);
        let (known, mut wave) = arrivals.waves[index][slot].clone();
        for line in &listing.lines[blocks[index].lines.clone()] {
            run(hardware, line, &mut wave, &mut |violation| {
                report(line.address, violation)
            });
        }
        for (successor, known) in comparisons.successors(index, known) {
            arrivals.add(successor, known, &wave);
        }
    }
    let site = |address| Site {
        address,
        text: listing.text_at(address),
    };
    let finding = |(
        (address, _),
        Violation {
            rule,
            since_llvm,
            earlier,
            remedy,
        },
    )| Finding {
        rule,
        since_llvm,
        site: site(address),
        earlier: earlier.map(site),
        remedy,
    };
    Report {
        findings: violations.into_iter().map(finding).collect(),
        undecoded: listing.undecoded,
    }
}

/// The first block, and enough others to lead to the rest. A jump through a register may reach
/// those.
fn roots(blocks: &[Block]) -> Vec<usize> {
    let mut is_reached = vec![false; blocks.len()];
    let mut roots = Vec::new();
    for root in 0..blocks.len() {
        if is_reached[root] {
            continue;
        }
        roots.push(root);
        let mut pending = vec![root];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_reached[index], true) {
                pending.extend(blocks[index].next.into_iter().chain(blocks[index].target));
            }
        }
    }
    roots
}

/// What is in flight at the start of each block.
struct Arrivals {
    /// By block, a wave for each thing that a path there may know.
    waves: Vec<Vec<(Option<Outcome>, Wave)>>,
    /// The block and the index of each wave that has got worse since it was run.
    stale: BTreeSet<(usize, usize)>,
}

impl Arrivals {
    fn add(&mut self, block: usize, known: Option<Outcome>, wave: &Wave) {
        let waves = &mut self.waves[block];
        let slot = match waves.iter().position(|(other, _)| *other == known) {
            Some(slot) => slot,
            None if known.is_some() && waves.len() >= MOST_OUTCOMES => {
                return self.add(block, None, wave);
            }
            None => {
                self.stale.insert((block, waves.len()));
                waves.push((known, Wave::default()));
                waves.len() - 1
            }
        };
        if waves[slot].1.join(wave) {
            self.stale.insert((block, slot));
        }
    }
}

fn run(hardware: &Hardware, line: &Line, wave: &mut Wave, report: &mut impl FnMut(Violation)) {
    match &line.kind {
        LineKind::Step(step) => {
            wave.run(hardware, step, report);
            if step.is_return() {
                wave.leave(hardware, report);
            } else if step.is_call() {
                *wave = Wave::after_call(hardware);
            }
        }
        LineKind::Opaque => wave.pass_unknown(),
        LineKind::Unknown => *wave = Wave::default(),
    }
}

fn keep_stricter(old: &mut Violation, new: Violation) {
    let is_stricter = match (old.remedy, new.remedy) {
        _ if new.since_llvm != old.since_llvm => new.since_llvm < old.since_llvm,
        (
            Remedy::Counter { name, count },
            Remedy::Counter {
                name: other,
                count: fewer,
            },
        ) => name == other && fewer < count,
        (
            Remedy::WaitStates { needed, present },
            Remedy::WaitStates {
                needed: more,
                present: fewer,
            },
        ) => more - fewer > needed - present,
        _ => false,
    };
    if is_stricter {
        *old = new;
    }
}
