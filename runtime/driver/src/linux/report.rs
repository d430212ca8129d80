//! Says which kernel faulted or failed a check, and where.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use parking_lot::Mutex;
use wavekit_emulator::{Checks, Conventions, FaultKind, Memory, Outcome};
use wavekit_formats::DispatchPacket;
use wavekit_loader::{Kernel, MAX_ARGUMENT_BYTES};
use wavekit_report::{Explainer, Finding, demangled};

use super::code_objects::CodeObjects;
use super::memory::Allocations;
use super::system::{exit_with_error, print, print_error};
use crate::Settings;

unsafe extern "C" {
    /// glibc's `atexit` with an argument.
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

pub struct Reporter {
    checks: Checks,
    code_objects: CodeObjects,
    /// Of the whole process, which has this id.
    findings: Mutex<Vec<Finding>>,
    process: u32,
}

fn arguments_of(memory: &Memory, packet: &DispatchPacket, kernel: &Kernel) -> Vec<u8> {
    let mut arguments =
        vec![0; u64::from(kernel.metadata.kernarg_segment_size).min(MAX_ARGUMENT_BYTES) as usize];
    _ = memory.read(packet.kernarg_address, &mut arguments);
    arguments
}

impl Reporter {
    pub fn new(settings: &Settings, allocations: Arc<Allocations>) -> Reporter {
        Reporter {
            checks: settings.checks,
            code_objects: CodeObjects::new(settings, allocations),
            findings: Mutex::default(),
            process: std::process::id(),
        }
    }

    pub fn forget_code(&self) {
        self.code_objects.forget();
    }

    /// Tells the checks where the variables of the kernel's code object lie, and gives what else
    /// they must know of it.
    pub fn prepare(&self, memory: &Memory, packet: &DispatchPacket) -> Conventions {
        let Some(found) = self.code_objects.find(memory, packet.kernel_object) else {
            return Conventions::default();
        };
        let kernel = found.kernel();
        (found.symbolizer).conventions(kernel, &arguments_of(memory, packet, kernel))
    }

    /// Prints what is new, and gives any fault that the runtime must hear of.
    pub fn report(
        &'static self,
        memory: &Memory,
        packet: &DispatchPacket,
        outcome: Outcome,
    ) -> Result<(), FaultKind> {
        let result = outcome
            .fault
            .as_ref()
            .map_or(Ok(()), |fault| Err(fault.kind.clone()));
        if result == Err(FaultKind::Cancelled) || result.is_ok() && outcome.findings.is_empty() {
            return result;
        }
        if let Some(found) = self.code_objects.find(memory, packet.kernel_object) {
            let symbolizer = &found.symbolizer;
            let kernel = found.kernel();
            let arguments = &arguments_of(memory, packet, kernel);
            self.explain(
                &Explainer {
                    symbolizer,
                    kernel,
                    root: kernel,
                    arguments,
                    memory,
                },
                outcome,
            );
        } else if let Some(fault) = outcome.fault {
            print_error(&format!(
                "a kernel without a name, such as ROCr's copy and fill kernels: {fault}"
            ));
        }
        if let Err(FaultKind::OutOfMemory(_)) = result {
            exit_with_error()
        } else {
            result
        }
    }

    /// A fault after any finding ends the program here, since the runtime would abort it before the
    /// summary.
    fn explain(
        &'static self,
        explainer: &Explainer,
        Outcome {
            mut fault,
            mut findings,
            ..
        }: Outcome,
    ) {
        let name = &explainer.kernel.metadata.name;
        let has_faulted = fault.is_some();
        // HIP's own kernels may copy what was never written, and are not the program's to fix.
        if name.starts_with("__amd_rocclr_") {
            findings.clear();
        }
        let mut known = self.findings.lock();
        for finding in explainer.findings(findings, &mut fault, self.checks) {
            if known.is_empty() {
                // SAFETY: the handler's library is never unloaded, and its argument never freed.
                unsafe { on_exit(fail_at_exit, std::ptr::from_ref(self).cast_mut().cast()) };
            }
            let text = format!("{finding}\n");
            if finding.add_to(&mut known) {
                print(&text);
            }
        }
        if let Some(fault) = &fault {
            let notes = String::from_iter(
                explainer
                    .notes(fault)
                    .iter()
                    .map(|note| format!("\n  note: {note}")),
            );
            print_error(&format!("kernel `{}`: {fault}{notes}", demangled(name)));
        }
        if has_faulted && !known.is_empty() {
            summarise(&known);
            exit_with_error();
        }
    }
}

fn summarise(findings: &[Finding]) {
    let checks = findings
        .iter()
        .fold(Checks::NONE, |all, finding| all | finding.check());
    let count: u64 = findings.iter().map(Finding::count).sum();
    print_error(&format!(
        "the checks found mistakes: {checks} ({} reported, {count} with their repeats)",
        findings.len()
    ));
}

extern "C" fn fail_at_exit(_status: c_int, reporter: *mut c_void) {
    // SAFETY: it was registered with a reporter that is never freed.
    let reporter = unsafe { &*reporter.cast::<Reporter>() };
    // A forked child has its parent's handler, but is not to blame for its findings.
    if reporter.process == std::process::id() {
        summarise(&reporter.findings.lock());
        // SAFETY: glibc lets a handler call this. The other handlers still run, and the last status
        // counts.
        unsafe { libc::exit(1) };
    }
}
