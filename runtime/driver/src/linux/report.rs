//! Chooses the checks of each dispatch, and says which kernel faulted or failed one, and where.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use wavekit_emulator::{Checks, Conventions, Counting, Fault, FaultKind, Memory, Options, Outcome};
use wavekit_formats::DispatchPacket;
use wavekit_loader::{Kernel, MAX_ARGUMENT_BYTES};
use wavekit_report::streams::{Accesses, LaunchAccesses};
use wavekit_report::{Explainer, Finding, Heap, HostStack, demangled, shortened};

use super::code_objects::{CodeObjects, Found};
use super::findings::Findings;
use super::host::{Host, Submission};
use super::measurements::Measurements;
use super::memory::Allocations;
use super::system::{exit_with_error, print, print_error};
use crate::Settings;

pub struct Reporter {
    settings: &'static Settings,
    host: Arc<Host>,
    code_objects: CodeObjects,
    pub heap: Heap,
    findings: Mutex<Findings>,
    measurements: Measurements,
    has_checked: AtomicBool,
    has_ignored: AtomicBool,
}

/// A packet that a queue runs.
pub struct Dispatched<'a> {
    pub memory: &'a Memory,
    pub packet: DispatchPacket,
    pub submission: Option<Arc<Submission>>,
}

impl Dispatched<'_> {
    fn arguments(&self, kernel: &Kernel) -> Vec<u8> {
        let size = u64::from(kernel.metadata.kernarg_segment_size).min(MAX_ARGUMENT_BYTES);
        let mut arguments = vec![0; size as usize];
        _ = self
            .memory
            .read(self.packet.kernarg_address, &mut arguments);
        arguments
    }
}

/// HIP's own kernels may copy what was never written, and are not the program's to fix.
fn is_of_hip(kernel: &Kernel) -> bool {
    kernel.metadata.name.starts_with("__amd_rocclr_")
}

impl Reporter {
    pub fn new(
        settings: &'static Settings,
        allocations: Arc<Allocations>,
        host: Arc<Host>,
    ) -> Reporter {
        Reporter {
            settings,
            host,
            code_objects: CodeObjects::new(settings, allocations),
            heap: Heap::default(),
            findings: Mutex::new(Findings::new(&settings.outputs)),
            measurements: Measurements::new(settings),
            has_checked: false.into(),
            has_ignored: false.into(),
        }
    }

    pub fn forget_code(&self) {
        self.code_objects.forget();
    }

    /// Whether the options differ from one dispatch to the next.
    pub fn prepares(&self) -> bool {
        self.settings.checks != Checks::NONE || self.measurements.counting() != Counting::Nothing
    }

    /// Sets the checks of a dispatch. It also tells them where the variables of the kernel's code
    /// object lie, and what else they must know of it.
    pub fn prepare(&self, dispatched: &Dispatched, options: &mut Options) {
        let found = self
            .code_objects
            .find(dispatched.memory, dispatched.packet.kernel_object);
        let Some(found) = found.filter(|found| !is_of_hip(found.kernel())) else {
            // A copy must carry along which bytes are unwritten.
            options.checks = self.settings.checks & Checks::UNINIT;
            options.conventions = Conventions::default();
            options.counting = Counting::Nothing;
            return;
        };
        let kernel = found.kernel();
        let checks = self.checks_for(&found, dispatched.submission.as_deref());
        let stack = (dispatched.submission.as_ref())
            .map(|launch| launch.stack.clone() as Arc<dyn HostStack>);
        let allocator =
            || (self.heap).allocator(&found.symbolizer, kernel, dispatched.memory, stack);
        options.counting = self.measurements.counting();
        options.checks = checks;
        options.conventions = Conventions {
            allocator: checks.contains(Checks::LEAKS).then(allocator).flatten(),
            ..(found.symbolizer).conventions(kernel, &dispatched.arguments(kernel))
        };
    }

    /// A kernel belongs to the file that holds its code, and to the one whose code launches it.
    fn checks_for(&self, found: &Found, submission: Option<&Submission>) -> Checks {
        let Settings { checks, filter, .. } = self.settings;
        if filter.is_empty() || *checks == Checks::NONE {
            return *checks;
        }
        let caller = submission.and_then(|launch| launch.stack.caller());
        let files = Vec::from_iter(
            found
                .symbolizer
                .path
                .iter()
                .chain(&caller)
                .map(String::as_str),
        );
        let chosen = filter.checks_for(*checks, &found.kernel().metadata.name, &files);
        let seen = if chosen == Checks::NONE {
            &self.has_ignored
        } else {
            &self.has_checked
        };
        seen.store(true, Ordering::Relaxed);
        chosen
    }

    /// Prints what is new, and gives any fault that the runtime must hear of. `checks` are those that
    /// the dispatch ran with.
    pub fn report(
        &self,
        dispatched: &Dispatched,
        checks: Checks,
        start: Instant,
        outcome: Outcome,
    ) -> Result<(), FaultKind> {
        let times = start..Instant::now();
        let result = (outcome.fault.as_ref()).map_or(Ok(()), |fault| Err(fault.kind.clone()));
        if result == Err(FaultKind::Cancelled) || result.is_ok() && !self.settings.watches() {
            return result;
        }
        if let Some(found) = self
            .code_objects
            .find(dispatched.memory, dispatched.packet.kernel_object)
        {
            if self.settings.measures() && !is_of_hip(found.kernel()) {
                self.measurements
                    .add(&found, &dispatched.packet, times, &outcome);
            }
            self.explain(&found, dispatched, checks, outcome);
        } else if let Some(fault) = outcome.fault {
            print_error(&format!(
                "a kernel without a name, such as ROCr's copy and fill kernels: {fault}"
            ));
        }
        // The runtime may abort the program after a fault, before the summary.
        if let Err(kind) = &result
            && (!self.conclude() || matches!(kind, FaultKind::OutOfMemory(_)))
        {
            exit_with_error()
        }
        result
    }

    fn explain(&self, found: &Found, dispatched: &Dispatched, checks: Checks, outcome: Outcome) {
        let Outcome {
            mut fault,
            mut findings,
            footprint,
            ..
        } = outcome;
        let kernel = found.kernel();
        let explainer = Explainer {
            symbolizer: &found.symbolizer,
            kernel,
            root: kernel,
            arguments: &dispatched.arguments(kernel),
            memory: dispatched.memory,
        };
        if is_of_hip(kernel) {
            findings.clear();
        } else if self.settings.checks.contains(Checks::LEAKS)
            && found
                .symbolizer
                .heap_table(kernel, explainer.arguments)
                .is_some()
        {
            // By the end of the program, HIP may have given the heap back.
            self.heap.forget_freed();
        }
        let submission = dispatched.submission.as_deref();
        let mut findings = explainer.findings(findings, &mut fault, checks);
        if let Some((submission, footprint)) = submission.zip(footprint) {
            let accesses = Accesses::Launch(LaunchAccesses {
                footprint,
                symbolizer: found.symbolizer.clone(),
                kernel: kernel.index,
                root: kernel.index,
                arguments: explainer.arguments.to_vec(),
            });
            findings.extend(self.host.compare(submission, accesses, dispatched.memory));
        }
        self.add(findings, submission);
        fault.inspect(|fault| print_fault(&explainer, fault, submission));
    }

    /// Prints those that are new, with the host's stacks, and counts the others.
    pub fn add(&self, findings: Vec<Finding>, launch: Option<&Submission>) {
        for mut finding in findings {
            // Naming a stack takes the dynamic loader's lock, so ours is not held meanwhile.
            if !finding.is_among(&self.findings.lock().list) {
                launch.inspect(|launch| finding.set_launch_stack(|| launch.stack.frames()));
                finding.set_buffer_stacks(|address| self.host.buffer_stacks(address));
            }
            let text = format!("{finding}\n");
            let mut known = self.findings.lock();
            if finding.add_to(&mut known.list) {
                print(&text);
                // The program may never reach its end.
                known.write();
            }
        }
    }

    /// The program has ended. Says whether all is well.
    pub fn finish(&self) -> bool {
        if self.settings.checks.contains(Checks::LEAKS) {
            self.add(self.host.leaks(&self.settings.filter), None);
            self.add(self.heap.take_leaks(|_| true), None);
        }
        if self.has_ignored.load(Ordering::Relaxed) && !self.has_checked.load(Ordering::Relaxed) {
            print(
                "wavekit: warning: the filter ignores every kernel that ran, so none was checked",
            );
        }
        self.conclude()
    }

    /// Writes the files and the summary. Says whether all is well.
    fn conclude(&self) -> bool {
        let is_written = self.measurements.write();
        let mut findings = self.findings.lock();
        if !findings.list.is_empty() {
            findings.write();
            findings.summarise();
        }
        is_written && findings.list.is_empty()
    }
}

fn print_fault(explainer: &Explainer, fault: &Fault, launch: Option<&Submission>) {
    let mut notes = explainer.notes(fault);
    let frames = launch
        .map(|launch| launch.stack.frames())
        .unwrap_or_default();
    let leads = ["launched by"]
        .into_iter()
        .chain(std::iter::repeat("called from"));
    notes.extend(
        leads
            .zip(frames)
            .map(|(lead, frame)| format!("{lead} {frame}")),
    );
    let notes = String::from_iter(notes.iter().map(|note| format!("\n  note: {note}")));
    let name = demangled(&explainer.kernel.metadata.name);
    print_error(&format!("kernel `{}`: {fault}{notes}", shortened(&name)));
}
