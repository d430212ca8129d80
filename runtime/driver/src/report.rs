//! Says which kernel faulted or failed a check, and where.
//!
//! A packet has only the address of a descriptor. The names come from the list of loaded code objects that ROCr keeps
//! for debuggers, which is read as a debugger would, through `/proc/self/mem`, since other threads may be changing it.

use std::collections::HashMap;
use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use wavekit_emulator::{Checks, Conventions, FaultKind, Memory, Outcome};
use wavekit_formats::{CodeObject, DispatchPacket, KernelDescriptor, metadata};
use wavekit_loader::{Kernel, MAX_ARGUMENT_BYTES, Program};
use wavekit_report::{Explainer, Finding, Guide, demangled, harmless};

use crate::kfd::{Driver, lock};

/// More than any process loads, so that a list that changes under us ends.
const MOST_CODE_OBJECTS: usize = 1 << 20;
/// A path with every byte escaped.
const LONGEST_URI: usize = 16 << 10;

pub fn say(message: &str) {
    write(&format!("wavekit: error: {message}"));
}

fn write(text: &str) {
    _ = std::io::stderr()
        .write_all(String::from_iter(text.split('\n').map(|line| format!("{}\n", harmless(line)))).as_bytes());
}

#[derive(Default)]
pub struct Reporter {
    /// By the address of a kernel's descriptor.
    guides: Mutex<HashMap<u64, Option<Arc<Guide>>>>,
    /// Of the whole process.
    findings: Mutex<Vec<Finding>>,
}

fn kernel_at(guide: &Guide, descriptor: u64) -> Option<&Kernel> {
    guide.program.kernels.iter().find(|kernel| guide.base + kernel.descriptor_offset == descriptor)
}

fn arguments_of(memory: &Memory, packet: &DispatchPacket, kernel: &Kernel) -> Vec<u8> {
    let mut arguments = vec![0; u64::from(kernel.metadata.kernarg_segment_size).min(MAX_ARGUMENT_BYTES) as usize];
    _ = memory.read(packet.kernarg_address, &mut arguments);
    arguments
}

impl Reporter {
    pub fn forget_code(&self) {
        lock(&self.guides).clear();
    }

    /// Tells the checks where the variables of the kernel's code object lie, and gives what else they must know of it.
    pub fn prepare(&self, memory: &Memory, packet: &DispatchPacket) -> Conventions {
        let Some(guide) = self.guide(memory, packet.kernel_object) else { return Conventions::default() };
        let kernel = kernel_at(&guide, packet.kernel_object);
        kernel.map(|kernel| guide.conventions(kernel, &arguments_of(memory, packet, kernel))).unwrap_or_default()
    }

    fn guide(&self, memory: &Memory, descriptor: u64) -> Option<Arc<Guide>> {
        let mut guides = lock(&self.guides);
        if let Some(known) = guides.get(&descriptor) {
            return known.clone();
        }
        let guide = load_guide(memory, descriptor).map(Arc::new);
        let others = guide
            .iter()
            .flat_map(|guide| guide.program.kernels.iter().map(|kernel| guide.base + kernel.descriptor_offset));
        guides.extend(others.chain([descriptor]).map(|descriptor| (descriptor, guide.clone())));
        guide
    }

    /// Prints what is new, and gives any fault that the runtime must hear of.
    pub fn report(
        &self,
        memory: &Memory,
        packet: &DispatchPacket,
        outcome: Outcome,
        checks: Checks,
    ) -> Result<(), FaultKind> {
        let Outcome { mut fault, mut findings, .. } = outcome;
        let result = fault.as_ref().map_or(Ok(()), |fault| Err(fault.kind.clone()));
        if result == Err(FaultKind::Cancelled) || fault.is_none() && findings.is_empty() {
            return result;
        }
        let is_out_of_memory = matches!(result, Err(FaultKind::OutOfMemory(_)));
        let guide = self.guide(memory, packet.kernel_object);
        let Some((guide, kernel)) =
            guide.as_deref().and_then(|guide| Some((guide, kernel_at(guide, packet.kernel_object)?)))
        else {
            fault.inspect(|fault| {
                say(&format!("a kernel without a name, such as ROCr's copy and fill kernels: {fault}"))
            });
            return if is_out_of_memory { exit_with_error() } else { result };
        };
        // HIP's own kernels may copy what was never written, and are not the program's to mend.
        findings.retain(|_| !kernel.metadata.name.starts_with("__amd_rocclr_"));
        let arguments = arguments_of(memory, packet, kernel);
        let explainer = Explainer { guide, kernel, root: kernel, arguments: &arguments, memory };
        let mut known = lock(&self.findings);
        for finding in explainer.findings(findings, &mut fault, checks) {
            if known.is_empty() {
                // SAFETY: it is a plain function of a library that is never unloaded.
                unsafe { libc::atexit(fail_at_exit) };
            }
            let text = format!("{finding}\n");
            finding.add_to(&mut known).then(|| write(&text));
        }
        if let Some(fault) = &fault {
            let notes = String::from_iter(explainer.notes(fault).iter().map(|note| format!("\n  note: {note}")));
            say(&format!("kernel `{}`: {fault}{notes}", demangled(&kernel.metadata.name)));
        }
        if result.is_err() && !known.is_empty() {
            summarise(&known);
            exit_with_error();
        }
        if is_out_of_memory { exit_with_error() } else { result }
    }
}

/// Ends the program with the status 1, where the runtime might abort. Handlers at exit could wait for this queue.
pub fn exit_with_error() -> ! {
    // SAFETY: neither takes anything of ours.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(1)
    }
}

fn summarise(findings: &[Finding]) {
    let checks = findings.iter().fold(Checks::NONE, |all, finding| all | finding.check());
    let count: u64 = findings.iter().map(Finding::count).sum();
    say(&format!("the checks found mistakes: {checks} ({} reported, {count} with their repeats)", findings.len()));
}

extern "C" fn fail_at_exit() {
    // A forked child has the handler, but not its parent's driver.
    let findings = Driver::current().map(|driver| lock(&driver.reporter.findings).clone()).unwrap_or_default();
    if !findings.is_empty() {
        summarise(&findings);
        // SAFETY: glibc lets a handler call this. The other handlers still run, and the last status counts.
        unsafe { libc::exit(1) };
    }
}

/// Reads the code object that has this descriptor, and describes its data to `device`.
fn load_guide(device: &Memory, descriptor: u64) -> Option<Guide> {
    let memory = File::open("/proc/self/mem").ok()?;
    let words = |address: u64| {
        let mut words = [0u64; 4];
        memory.read_exact_at(bytemuck::cast_slice_mut(&mut words), address).ok().map(|()| words)
    };
    // An `r_debug` has the first `link_map` in its second word. That has the base, the URI, and fourth the next.
    let links = std::iter::successors(words(words(debugger_record()?)?[1]), |link| words(link[3]));
    let [base, uri, ..] = links.take(MOST_CODE_OBJECTS).filter(|link| link[0] <= descriptor).max()?;
    let read = || {
        let mut text = vec![0; LONGEST_URI];
        memory.read_at(&mut text, uri).ok()?;
        let bytes = fetch(CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?, &memory)?;
        let file = CodeObject::parse(&bytes).ok()?;
        let guide = Guide::new("its code object", &file, Arc::new(Program::read(&file).ok()?), base);
        kernel_at(&guide, descriptor)?;
        device.describe(descriptor, Arc::new(guide.contents(&file)));
        Some(guide)
    };
    read().or_else(|| nameless_guide(device, base, descriptor))
}

/// A program may free a code object once it is loaded. Its mistakes still count, so the kernel goes by its address.
fn nameless_guide(device: &Memory, base: u64, address: u64) -> Option<Guide> {
    // ROCr's own kernels are in no listed code object. That shows while checks keep allocations apart.
    let driver = Driver::current().filter(|driver| driver.settings.checks != Checks::NONE)?;
    let mut bytes = [0; KernelDescriptor::SIZE];
    device.read(address, &mut bytes).ok().filter(|()| driver.memory.holds_both(base, address))?;
    let descriptor = KernelDescriptor::from_bytes(&bytes, driver.settings.processor.into());
    let metadata = metadata::Kernel {
        name: format!("{address:#x}"),
        kernarg_segment_size: descriptor.kernarg_size,
        args: vec![metadata::Argument { size: descriptor.kernarg_size, ..Default::default() }],
        ..Default::default()
    };
    let program = Program { kernels: vec![Kernel::new(0, metadata, descriptor, address - base)], ..Program::default() };
    Some(Guide::without_lines("its code object", Arc::new(program), base))
}

fn debugger_record() -> Option<u64> {
    // SAFETY: this loads nothing, and only looks up an address.
    let record = unsafe {
        let library = libc::dlopen(c"libhsa-runtime64.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        libc::dlsym(library, c"_amdgpu_r_debug".as_ptr())
    };
    (!record.is_null()).then_some(record.addr() as u64)
}

/// When a program is started as `ld.so PROGRAM`, ROCr names the dynamic loader for the code that is in the program.
fn real_program(path: &OsStr) -> &OsStr {
    // SAFETY: these only read figures.
    let [loader, program] = [libc::AT_BASE, libc::AT_EXECFN].map(|entry| unsafe { libc::getauxval(entry) });
    if loader != 0 || program == 0 || !std::env::current_exe().is_ok_and(|running| running == path) {
        return path;
    }
    // SAFETY: it is a C string that lasts as long as the process.
    OsStr::from_bytes(unsafe { CStr::from_ptr(std::ptr::with_exposed_provenance(program as usize)) }.to_bytes())
}

/// Reads `file://PATH#offset=N&size=N` or `memory://PID#offset=0xN&size=N`. A file may lack the range.
fn fetch(uri: &str, memory: &File) -> Option<Vec<u8>> {
    let (place, range) = uri.split_once("#offset=").unzip();
    let path = place.unwrap_or(uri).strip_prefix("file://").map(percent_encoding::percent_decode_str);
    let path: Option<Vec<u8>> = path.map(Iterator::collect);
    let path = path.as_deref().map(OsStr::from_bytes).map(real_program);
    let Some((offset, size)) = range.and_then(|range| range.split_once("&size=")) else {
        return std::fs::read(path?).ok();
    };
    let offset = offset.strip_prefix("0x").map_or_else(|| offset.parse(), |digits| u64::from_str_radix(digits, 16));
    let (file, mut bytes) = (path.map(File::open).transpose().ok()?, vec![0; size.parse().ok()?]);
    file.as_ref().unwrap_or(memory).read_exact_at(&mut bytes, offset.ok()?).ok().map(|()| bytes)
}
