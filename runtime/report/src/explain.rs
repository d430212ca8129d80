//! The text of findings and faults.

use std::fmt;

use wavekit_emulator::{Checks, Copied, Fault, FaultKind, Memory, Place, Site};
use wavekit_loader::Kernel;

use crate::lines::Line;
use crate::{Guide, demangled};

const SHOWN_CALLERS: usize = 8;
/// How far to look back from an instruction that the compiler gave no line, in words.
const NEAR_WORDS: usize = 16;

/// A mistake that one of the emulator's checks found. Its `Display` is the whole report.
#[derive(Clone, Debug)]
pub struct Finding {
    check: Checks,
    count: u64,
    line: Option<Line>,
    /// Findings with the same one are the same mistake in the source, such as the copies of an unrolled loop.
    identity: String,
    text: String,
}

impl Finding {
    /// The one check that found it.
    pub fn check(&self) -> Checks {
        self.check
    }

    /// How often it happened: in work-items for `bounds`, `race` and `uninit`, in groups for `barrier`, else in waves.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The source file and line, if the code was built with debug information.
    pub fn line(&self) -> Option<(&str, u32)> {
        self.line.as_ref().map(|line| (line.file.as_str(), line.number))
    }

    /// Adds it to a list, or to the count of the same one there. Says whether it was new.
    #[doc(hidden)]
    pub fn add_to(self, list: &mut Vec<Finding>) -> bool {
        let known = list.iter_mut().find(|known| known.identity == self.identity);
        let is_new = known.map(|known| known.count += self.count).is_none();
        list.extend(is_new.then_some(self));
        is_new
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.check, self.text)?;
        if self.count > 1 { write!(f, "\n  seen {} times", self.count) } else { Ok(()) }
    }
}

/// One launch.
pub struct Explainer<'a> {
    pub guide: &'a Guide,
    pub kernel: &'a Kernel,
    /// The kernel that the host launched, which is another one if it enqueued `kernel`, and the bytes that it was given.
    pub root: &'a Kernel,
    pub arguments: &'a [u8],
    pub memory: &'a Memory,
}

impl Explainer<'_> {
    /// The reports of a launch. With the check of bounds on, a fault that is about bounds becomes the last of them.
    pub fn findings(
        &self,
        found: Vec<wavekit_emulator::Finding>,
        fault: &mut Option<Fault>,
        checks: Checks,
    ) -> Vec<Finding> {
        use FaultKind::{OutsideLds, OutsideScratch, ReadOnly, Unmapped};
        let is_about_bounds = |kind: &FaultKind| {
            matches!(kind, Unmapped { .. } | ReadOnly { .. } | OutsideLds { .. } | OutsideScratch { .. })
        };
        let last = fault
            .take_if(|fault| checks.contains(Checks::BOUNDS) && fault.site.is_some() && is_about_bounds(&fault.kind));
        let last = last.and_then(|Fault { kind, site }| {
            let (check, summary, place) =
                (Checks::BOUNDS, format!("{kind}; the launch stops here"), kind.address().map(Place::Device));
            Some(wavekit_emulator::Finding {
                check,
                summary,
                site: *site?,
                place,
                earlier: None,
                count: 1,
                copied: None,
            })
        });
        let mut list = Vec::new();
        for finding in found.into_iter().chain(last) {
            let is_mistake = match (finding.copied, finding.place) {
                // Elsewhere it is likely to be a library that copies bytes whatever they are, as `enqueue_kernel` does.
                (Some(Copied::Alone), Some(Place::Device(address))) => self.is_given(address),
                (Some(Copied::LikePadding), Some(Place::Device(address))) => self.holds_no_padding(address),
                _ => true,
            };
            if is_mistake {
                self.finding(&finding).add_to(&mut list);
            }
        }
        list
    }

    fn finding(&self, found: &wavekit_emulator::Finding) -> Finding {
        let kernel = demangled(&self.kernel.metadata.name);
        let mut text = vec![found.summary.clone(), format!("in kernel `{kernel}`, {}", found.site)];
        let mut sites = Vec::new();
        let earlier = found.earlier.iter().map(|earlier| (Some(&earlier.role), &earlier.site, earlier.place));
        for (role, site, place) in [(None, &found.site, found.place)].into_iter().chain(earlier) {
            text.extend(role.map(|role| format!("{role} {site}")));
            let source = self.source(site);
            // The order of instructions is not a matter of the source.
            let is_of_source = self.line(site).is_some() && ![Checks::WAITS, Checks::HAZARDS].contains(&found.check);
            sites.push(if is_of_source { source.concat() } else { format!("{kernel} {:#x} {source:?}", site.pc) });
            text.extend(
                source.into_iter().chain(place.and_then(|place| self.describe(place))).map(|line| format!("  {line}")),
            );
        }
        sites.sort();
        Finding {
            check: found.check,
            count: found.count,
            line: self.line(&found.site),
            identity: format!(
                "{} {} {sites:?}",
                found.check,
                if found.earlier.is_some() { "" } else { &found.summary }
            ),
            text: text.join("\n  "),
        }
    }

    /// The innermost that is known.
    fn line(&self, site: &Site) -> Option<Line> {
        [site.pc].iter().chain(site.callers.iter().rev()).find_map(|&pc| self.lines_near(pc).1.into_iter().next())
    }

    /// With whether they are the instruction's own.
    fn lines_near(&self, pc: u64) -> (bool, Vec<Line>) {
        let start = self.guide.function_at(pc).map_or(pc, |function| self.guide.base + function.offset);
        let earlier = (start..=pc).rev().step_by(4).take(NEAR_WORDS);
        earlier.map(|at| (at == pc, self.guide.lines_at(at))).find(|(_, lines)| !lines.is_empty()).unwrap_or_default()
    }

    /// Where an instruction is in the source, and then each call that led to it.
    fn source(&self, site: &Site) -> Vec<String> {
        let mut shown = Vec::new();
        for (depth, &pc) in [site.pc].iter().chain(site.callers.iter().rev().take(SHOWN_CALLERS)).enumerate() {
            let (is_own, lines) = self.lines_near(pc);
            let is_kernel =
                self.guide.function_at(pc).is_none_or(|function| function.name == self.kernel.metadata.name);
            let symbol = self.guide.symbolic(pc).filter(|_| lines.is_empty() && (depth > 0 || !is_kernel));
            for (index, place) in lines.iter().map(Line::to_string).chain(symbol).enumerate() {
                let lead = match (depth + index, is_own || lines.is_empty()) {
                    (0, true) => "at",
                    (0, false) => "near",
                    _ => "called from",
                };
                shown.push(format!("{lead} {place}"));
            }
        }
        shown
    }

    /// What can be said about a fault, beyond its own words.
    pub fn notes(&self, fault: &Fault) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(site) = &fault.site {
            let (offset, name) = (site.pc.wrapping_sub(self.guide.base), &self.guide.name);
            let symbol = self.guide.symbolic(site.pc);
            notes
                .extend(symbol.map(|symbol| format!("the instruction is at {offset:#x} in {name}, which is {symbol}")));
            notes.extend(self.source(site).into_iter().filter(|line| !line.starts_with("at `")));
        }
        if matches!(fault.kind, FaultKind::OutsideScratch { .. }) && self.kernel.has_dynamic_stack() {
            let ways = "`--stack-size`, `LaunchOptions::stack_size` or, in a HIP program, `hipLimitStackSize`";
            notes.push(format!("the kernel has a dynamic stack, whose size is set by {ways}"));
        }
        notes.extend(fault.kind.address().and_then(|address| self.describe(Place::Device(address))));
        notes
    }
}
