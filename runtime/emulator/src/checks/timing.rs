//! Applies the rules for waits and hazards once for each situation, and not each time that it
//! recurs.
//!
//! What a wave has in flight depends on its path and hardly on its values, so wave after wave goes
//! through the same states. Each distinct state gets a number. An instruction remembers which state
//! it has led to from which, where it broke no rule. Checking it again is then one comparison.

use super::facts::InstFacts;
use super::finding::Mistake;
use super::reporter::{Findings, Reporter};
use super::selection::Checks;
use super::waits::{Waits, avoids_lds};
use crate::state::Wave;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use wavekit_analysis::hazards::{self, Hardware, Violation};
use wavekit_isa::Hazard;

/// Branches can multiply the states without end. A wave that finds no room goes on without numbers.
const MOST_STATES: usize = 1 << 16;
const MOST_TRANSITIONS: usize = 128;

/// What the hardware would still be working on for one wave.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct InFlight {
    waits: Waits,
    hazards: hazards::Wave,
}

/// No two tables of one emulator use the same number, so that transitions can outlive their table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StateId(u64);

impl StateId {
    /// Of a wave that holds its own state. No transition starts here.
    const UNNUMBERED: StateId = StateId(u64::MAX);
    /// Of no wave.
    const NEVER: StateId = StateId(u64::MAX - 1);
}

/// The states that an emulator's waves have been in. The first is that of a new wave.
pub struct States {
    first: StateId,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    states: Vec<Arc<InFlight>>,
    indices: FxHashMap<Arc<InFlight>, usize>,
}

impl Default for States {
    fn default() -> States {
        States::starting_at(StateId(0))
    }
}

impl States {
    fn starting_at(first: StateId) -> States {
        let states = States {
            first,
            table: Mutex::default(),
        };
        _ = states.number(InFlight::default());
        states
    }

    /// An empty table to take this one's place, if it is full.
    pub fn successor(&self) -> Option<States> {
        let is_full = self.table.lock().states.len() == MOST_STATES;
        is_full.then(|| States::starting_at(StateId(self.first.0 + MOST_STATES as u64)))
    }

    fn get(&self, id: StateId) -> InFlight {
        InFlight::clone(&self.table.lock().states[(id.0 - self.first.0) as usize])
    }

    /// Gives the state back if there is no room for it.
    fn number(&self, state: InFlight) -> Result<StateId, Box<InFlight>> {
        let Table { states, indices } = &mut *self.table.lock();
        let index = match indices.get(&state) {
            Some(&index) => index,
            None if states.len() == MOST_STATES => return Err(Box::new(state)),
            None => {
                let state = Arc::new(state);
                indices.insert(state.clone(), states.len());
                states.push(state);
                states.len() - 1
            }
        };
        Ok(StateId(self.first.0 + index as u64))
    }
}

#[derive(Clone, Copy)]
struct Transition {
    from: StateId,
    to: StateId,
    /// It holds for a flat access that does not lead to LDS.
    avoids_lds: bool,
}

/// Those that one instruction has made without breaking a rule.
pub struct Transitions {
    latest: Cell<Transition>,
    all: RefCell<Vec<Transition>>,
}

impl Default for Transitions {
    fn default() -> Transitions {
        let none = Transition {
            from: StateId::NEVER,
            to: StateId::NEVER,
            avoids_lds: false,
        };
        Transitions {
            latest: Cell::new(none),
            all: RefCell::default(),
        }
    }
}

impl Transitions {
    #[inline(always)]
    fn find(&self, from: StateId, avoids_lds: bool) -> Option<StateId> {
        let applies =
            move |known: &Transition| known.from == from && known.avoids_lds == avoids_lds;
        if !applies(&self.latest.get()) {
            self.latest
                .set(self.all.borrow().iter().copied().find(applies)?);
        }
        Some(self.latest.get().to)
    }

    fn add(&self, transition: Transition) {
        let mut all = self.all.borrow_mut();
        all.truncate(MOST_TRANSITIONS - 1);
        all.insert(0, transition);
    }
}

/// What is needed if waits or hazards are checked.
pub struct Rules {
    pub hardware: Hardware,
    pub states: Arc<States>,
    pub checks: Checks,
}

/// The state of one wave.
pub struct Timing {
    id: StateId,
    /// If it has no number.
    own: Option<Box<InFlight>>,
}

impl Timing {
    pub fn new(rules: Option<&Rules>) -> Timing {
        Timing {
            id: rules.map_or(StateId::UNNUMBERED, |rules| rules.states.first),
            own: None,
        }
    }

    /// Takes an instruction that is no flat access, if it is known to be safe in this state.
    #[inline(always)]
    pub fn try_step(&mut self, facts: &InstFacts) -> bool {
        facts
            .transitions
            .find(self.id, false)
            .map(|to| self.id = to)
            .is_some()
    }

    /// Takes an instruction that is about to run.
    #[inline]
    pub fn step(&mut self, rules: &Rules, reporter: &mut Reporter, wave: &Wave, facts: &InstFacts) {
        let avoids_lds = avoids_lds(wave, facts);
        match facts.transitions.find(self.id, avoids_lds) {
            Some(to) => self.id = to,
            None => self.apply_rules(rules, reporter, wave, facts),
        }
    }

    #[inline(never)]
    fn apply_rules(
        &mut self,
        rules: &Rules,
        reporter: &mut Reporter,
        wave: &Wave,
        facts: &InstFacts,
    ) {
        if let Some(own) = &mut self.own {
            own.run(rules, reporter, wave, facts);
            return;
        }
        let from = self.id;
        let mut state = rules.states.get(from);
        let is_safe = state.run(rules, reporter, wave, facts);
        match rules.states.number(state) {
            Ok(to) => {
                self.id = to;
                if is_safe && !facts.is_indexed {
                    facts.transitions.add(Transition {
                        from,
                        to,
                        avoids_lds: avoids_lds(wave, facts),
                    });
                }
            }
            Err(own) => {
                *self = Timing {
                    id: StateId::UNNUMBERED,
                    own: Some(own),
                }
            }
        }
    }
}

impl InFlight {
    /// Says whether the instruction breaks no rule. That is so whichever checks are on, since
    /// transitions serve later dispatches too.
    fn run(
        &mut self,
        rules: &Rules,
        reporter: &mut Reporter,
        wave: &Wave,
        facts: &InstFacts,
    ) -> bool {
        let mut findings = Findings::at(reporter.findings.now);
        let all = &mut Reporter {
            findings: &mut findings,
            ..*reporter
        };
        self.waits.check(all, wave, facts);
        self.hazards
            .run(&rules.hardware, &facts.step, &mut |violation| {
                report_hazard(all, wave, violation)
            });
        if facts.changes_function {
            self.hazards.change_function();
        }
        let is_safe = findings.is_empty();
        findings.keep(rules.checks);
        reporter.findings.merge(findings);
        is_safe
    }
}

fn report_hazard(reporter: &mut Reporter, wave: &Wave, violation: Violation) {
    let Violation {
        rule,
        earlier,
        remedy,
        ..
    } = violation;
    // `waits` finds these two, and knows more than the code shows: where flat addresses point, and
    // which registers M0 selects.
    if matches!(rule, Hazard::UseBeforeWait | Hazard::OverwriteBeforeWait) {
        return;
    }
    let is_missing_wait = rule.is_missing_wait();
    let check = if is_missing_wait {
        Checks::WAITS
    } else {
        Checks::HAZARDS
    };
    let mistake = || Mistake::Hazard {
        rule: rule.name(),
        is_missing_wait,
        remedy: remedy.to_string(),
    };
    reporter.report_order(check, wave.first_active_lane(), earlier, mistake);
}
