//! Finds the source of the emulator's findings and faults.

use wavekit_emulator::{self as emulator, Checks, Copied, Fault, FaultKind, Memory};
use wavekit_formats::demangle::demangled;
use wavekit_loader::Kernel;

use crate::addresses::Addresses;
use crate::finding::{Finding, Frame, FrameRole, Identity, Position, Site, SiteIdentity};
use crate::lines::Line;
use crate::render::describe;
use crate::symbolizer::Symbolizer;

const SHOWN_CALLERS: usize = 8;
/// How far to look back from an instruction that the compiler gave no line, in words.
const NEAR_WORDS: usize = 16;

/// One launch.
pub struct Explainer<'a> {
    pub symbolizer: &'a Symbolizer,
    pub kernel: &'a Kernel,
    /// The kernel that the host launched, which is another one if it enqueued `kernel`.
    pub root: &'a Kernel,
    /// The bytes that `root` was given.
    pub arguments: &'a [u8],
    pub memory: &'a Memory,
}

impl Explainer<'_> {
    fn addresses(&self) -> Addresses<'_> {
        Addresses {
            symbolizer: self.symbolizer,
            kernel: self.root,
            arguments: self.arguments,
            memory: self.memory,
        }
    }

    /// The findings of a launch. With the check of bounds on, a fault that is about bounds is taken
    /// from `fault`, and becomes the last of them.
    pub fn findings(
        &self,
        mut found: Vec<emulator::Finding>,
        fault: &mut Option<Fault>,
        checks: Checks,
    ) -> Vec<Finding> {
        if checks.contains(Checks::BOUNDS)
            && let Some(last) = fault.as_ref().and_then(emulator::Finding::of_fault)
        {
            found.push(last);
            *fault = None;
        }
        let mut list = Vec::new();
        for finding in found.into_iter().filter(|finding| self.is_mistake(finding)) {
            self.finding(finding).add_to(&mut list);
        }
        list
    }

    /// A copy of unwritten bytes is no mistake if they may be padding.
    fn is_mistake(&self, finding: &emulator::Finding) -> bool {
        match (finding.copied, finding.place) {
            // Elsewhere it is likely to be a library that copies bytes whatever they are, as
            // `enqueue_kernel` does.
            (Some(Copied::Alone), Some(emulator::Place::Device(address))) => {
                self.addresses().is_given(address)
            }
            (Some(Copied::LikePadding), Some(emulator::Place::Device(address))) => {
                self.addresses().holds_no_padding(address)
            }
            _ => true,
        }
    }

    fn finding(&self, found: emulator::Finding) -> Finding {
        let emulator::Finding {
            mistake,
            site,
            place,
            earlier,
            count,
            ..
        } = found;
        let kernel = demangled(&self.kernel.metadata.name).into_owned();
        let site = self.site(site, place);
        let other_site = earlier.map(|earlier| self.site(earlier.site, earlier.place));
        let check = mistake.check();
        let site_identity = |site: &Site| {
            // The order of instructions is not a matter of the source.
            let is_of_source =
                site.line.is_some() && !check.intersects(Checks::WAITS | Checks::HAZARDS);
            SiteIdentity {
                instruction: (!is_of_source).then(|| (kernel.clone(), site.raw.pc)),
                frames: site.frames.clone(),
            }
        };
        let mut sites = Vec::from_iter([&site].into_iter().chain(&other_site).map(site_identity));
        sites.sort();
        let identity = Identity {
            check,
            mistake: other_site.is_none().then(|| mistake.clone()),
            sites,
        };
        Finding {
            mistake,
            kernel,
            site,
            other_site,
            count,
            identity,
            file: self.symbolizer.path.clone(),
        }
    }

    pub(crate) fn site(&self, raw: emulator::Site, place: Option<emulator::Place>) -> Site {
        let line = call_stack(&raw).find_map(|pc| self.lines_near(pc)?.1.into_iter().next());
        Site {
            line,
            frames: self.frames(&raw),
            place: place
                .and_then(|place| self.addresses().resolve(place))
                .map(|place| (self.symbolizer).with_array(self.kernel, raw.kernel_entry, place)),
            address: match place {
                Some(emulator::Place::Device(address)) => Some(address),
                _ => None,
            },
            host: Default::default(),
            raw,
        }
    }

    /// The lines of the instruction at `pc` or of one just before it, with the address of that.
    fn lines_near(&self, pc: u64) -> Option<(u64, Vec<Line>)> {
        let start = self
            .symbolizer
            .function_at(pc)
            .map_or(pc, |function| self.symbolizer.base + function.offset);
        let earlier = (start..=pc).rev().step_by(4).take(NEAR_WORDS);
        earlier
            .map(|at| (at, self.symbolizer.lines_at(at)))
            .find(|(_, lines)| !lines.is_empty())
    }

    /// Where an instruction is in the source, and then each call that led to it.
    fn frames(&self, site: &emulator::Site) -> Vec<Frame> {
        let mut frames = Vec::new();
        for (depth, pc) in call_stack(site).take(1 + SHOWN_CALLERS).enumerate() {
            let role = if depth == 0 {
                FrameRole::At
            } else {
                FrameRole::Caller
            };
            if let Some((at, lines)) = self.lines_near(pc) {
                // Further lines are those of calls that were inlined.
                let innermost = if depth == 0 && at != pc {
                    FrameRole::Near
                } else {
                    role
                };
                let roles = [innermost]
                    .into_iter()
                    .chain(std::iter::repeat(FrameRole::Caller));
                frames.extend(roles.zip(lines).map(|(role, line)| Frame {
                    role,
                    position: Position::Line(line),
                }));
                continue;
            }
            // A site says by itself where in the kernel it is.
            let is_in_kernel = self
                .symbolizer
                .function_at(pc)
                .is_none_or(|function| function.name == self.kernel.metadata.name);
            if depth > 0 || !is_in_kernel {
                frames.extend(self.symbolizer.symbolic(pc).map(|symbol| Frame {
                    role,
                    position: Position::Symbol(symbol),
                }));
            }
        }
        frames
    }

    /// What can be said about a fault, beyond its own words.
    pub fn notes(&self, fault: &Fault) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(site) = &fault.site {
            if let Some(symbol) = self.symbolizer.symbolic(site.pc) {
                let offset = site.pc.wrapping_sub(self.symbolizer.base);
                notes.push(format!(
                    "the instruction is at {offset:#x} in {}, which is {symbol}",
                    self.symbolizer.name
                ));
            }
            let says_more = |frame: &&Frame| {
                !matches!(
                    frame,
                    Frame {
                        role: FrameRole::At,
                        position: Position::Symbol(_)
                    }
                )
            };
            notes.extend(
                self.frames(site)
                    .iter()
                    .filter(says_more)
                    .map(Frame::to_string),
            );
        }
        if matches!(fault.kind, FaultKind::OutsideScratch { .. }) && self.kernel.has_dynamic_stack()
        {
            let ways = "`--stack-size`, `LaunchOptions::stack_size` or, in a HIP program, `hipLimitStackSize`";
            notes.push(format!(
                "the kernel has a dynamic stack, whose size is set by {ways}"
            ));
        }
        let place = fault
            .kind
            .address()
            .and_then(|address| self.addresses().resolve(emulator::Place::Device(address)));
        notes.extend(place.map(|place| format!("that {}", describe(&place))));
        notes
    }
}

/// The site's instruction, and then the calls that led to it, innermost first.
fn call_stack(site: &emulator::Site) -> impl Iterator<Item = u64> {
    [site.pc]
        .into_iter()
        .chain(site.callers.iter().rev().copied())
}
