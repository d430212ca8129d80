//! `--stats`, `--trace` and `--profile`: what the program's launches have done.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::{Value, json};
use wavekit_emulator::{Counting, Outcome};
use wavekit_formats::DispatchPacket;
use wavekit_report::{Profile, Trace, demangled};

use super::code_objects::Found;
use super::shared_file;
use super::system::print;
use crate::{ProfileBy, Settings};

pub struct Measurements {
    settings: &'static Settings,
    /// Since they were last written.
    unwritten: Mutex<Option<Unwritten>>,
}

#[derive(Default)]
struct Unwritten {
    /// By the kernel's symbol.
    kernels: BTreeMap<String, Totals>,
    trace: Trace,
    profile: Profile,
}

#[derive(Default)]
struct Totals {
    seconds: f64,
    dispatches: u64,
    wave_instructions: u64,
    wave_cycles: u64,
}

impl Measurements {
    pub fn new(settings: &'static Settings) -> Measurements {
        Measurements {
            settings,
            unwritten: Mutex::default(),
        }
    }

    pub fn counting(&self) -> Counting {
        match (self.settings.cycles, self.settings.profile) {
            (true, _) => Counting::Cycles,
            (false, Some(_)) => Counting::Executions,
            (false, None) => Counting::Nothing,
        }
    }

    pub fn add(
        &self,
        found: &Found,
        packet: &DispatchPacket,
        times: Range<Instant>,
        outcome: &Outcome,
    ) {
        let symbol = &found.kernel().metadata.name;
        let mut unwritten = self.unwritten.lock();
        let Unwritten {
            kernels,
            trace,
            profile,
        } = unwritten.get_or_insert_default();
        let totals = kernels.entry(symbol.clone()).or_default();
        totals.seconds += (times.end - times.start).as_secs_f64();
        totals.dispatches += 1;
        totals.wave_instructions += outcome.wave_instructions;
        totals.wave_cycles += outcome.usage.iter().map(|usage| usage.cycles).sum::<u64>();
        if self.settings.outputs.trace.is_some() {
            trace.add(&demangled(symbol), *packet, None, times);
        }
        if self.settings.profile.is_some() {
            profile.add(&found.symbolizer, &outcome.usage);
        }
    }

    /// Adds them to their files, and says whether it could.
    pub fn write(&self) -> bool {
        let Some(Unwritten {
            kernels,
            trace,
            profile,
        }) = self.unwritten.lock().take()
        else {
            return true;
        };
        let Settings {
            outputs, cycles, ..
        } = self.settings;
        if let Some(by) = self.settings.profile {
            print_profile(&profile, by);
        } else if *cycles && outputs.stats.is_none() {
            let count: u64 = kernels.values().map(|totals| totals.wave_cycles).sum();
            print(&format!("wavekit: an estimated {count} wave cycles"));
        }
        let add_stats = |stats: &mut Value| {
            for (symbol, totals) in &kernels {
                totals.add_to(stats, *cycles);
                totals.add_to(
                    member(member(stats, "kernels"), &demangled(symbol)),
                    *cycles,
                );
            }
        };
        let has_stats =
            (outputs.stats.as_ref()).is_none_or(|path| shared_file::update(path, add_stats));
        let add_events = |document: &mut Value| add_trace(document, &trace);
        (outputs.trace.as_ref()).is_none_or(|path| shared_file::update(path, add_events))
            && has_stats
    }
}

/// The file may have been changed by anything, so a value that is no object is replaced.
fn member<'v>(object: &'v mut Value, name: &str) -> &'v mut Value {
    if !object.is_object() {
        *object = json!({});
    }
    &mut object[name]
}

impl Totals {
    fn add_to(&self, object: &mut Value, has_cycles: bool) {
        let seconds = member(object, "seconds");
        *seconds = (seconds.as_f64().unwrap_or(0.0) + self.seconds).into();
        let counts = [
            ("dispatches", self.dispatches),
            ("wave_instructions", self.wave_instructions),
        ];
        for (name, count) in counts
            .into_iter()
            .chain(has_cycles.then_some(("wave_cycles", self.wave_cycles)))
        {
            let sum = member(object, name);
            *sum = sum.as_u64().unwrap_or(0).saturating_add(count).into();
        }
    }
}

/// Each process has tracks of its own.
fn add_trace(document: &mut Value, trace: &Trace) {
    let list = member(document, "traceEvents");
    let mut events = list.as_array_mut().map(std::mem::take).unwrap_or_default();
    events.extend(trace.events(std::process::id()));
    *list = events.into();
}

/// Standard output is the program's.
fn print_profile(profile: &Profile, by: ProfileBy) {
    if by == ProfileBy::Lines && !profile.has_lines() {
        print("wavekit: warning: the code has no source lines; build it with -g");
    }
    let mut table = Vec::new();
    let written = match by == ProfileBy::Lines || by == ProfileBy::Default && profile.has_lines() {
        true => profile.write_lines(&mut table),
        false => profile.write_instructions(&mut table),
    };
    written.expect("memory can be written");
    print(String::from_utf8_lossy(&table).trim_end());
}
