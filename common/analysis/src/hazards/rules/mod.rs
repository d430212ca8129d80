//! The hazard rules, as LLVM's AMDGPU back end obeys them. Each is listed in `docs/hazards.md`.

mod gcn;
mod matrix;
mod rdna;
mod recent;

use wavekit_isa::Processor;

use crate::hazards::rule::{Rule, Window};
use crate::hazards::step::{Span, Spans};
use crate::hazards::{OLDEST_LLVM, Step};

/// Each with the first version of LLVM that obeys it. The caller picks those whose hazards hold.
pub(super) fn for_faults_of(processor: Processor) -> impl Iterator<Item = (u32, &'static Rule)> {
    let old = [gcn::RULES, matrix::RULES, rdna::RULES]
        .into_iter()
        .flatten()
        .map(|rule| (OLDEST_LLVM, rule));
    let recent = recent::RULES
        .iter()
        .filter(move |recent| (recent.applies_to)(processor));
    old.chain(recent.map(|recent| (recent.since_llvm, &recent.rule)))
}

/// A rule whose later instructions all need the same number of wait states.
macro_rules! fixed {
    ($states:literal, |$window:pat_param, $later:ident| $conflicts:expr) => {
        Closes::After {
            longest: $states,
            needed: |_, $window, $later| if $conflicts { $states } else { 0 },
            lasts: super::always,
        }
    };
}
use fixed;

fn always(_: &mut Window, _: &Step) -> bool {
    true
}

fn open_if(condition: bool, spans: &mut Spans, opened: impl IntoIterator<Item = Span>) {
    if condition {
        spans.extend(opened);
    }
}

fn valu_writes_scalar(step: &Step, spans: &mut Spans) {
    open_if(
        step.is_valu(),
        spans,
        step.writes.iter().copied().filter(|span| span.is_scalar()),
    );
}

fn valu_writes_vector(step: &Step, spans: &mut Spans) {
    open_if(
        step.is_valu(),
        spans,
        step.writes.iter().copied().filter(|span| span.is_vector()),
    );
}

fn valu_writes_exec(step: &Step, spans: &mut Spans) {
    open_if(
        step.is_valu() && step.changes(Span::EXEC),
        spans,
        [Span::EXEC],
    );
}

fn transcendental_writes(step: &Step, spans: &mut Spans) {
    open_if(
        step.is_transcendental(),
        spans,
        step.writes.first().copied(),
    );
}
