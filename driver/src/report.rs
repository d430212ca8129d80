//! Says which kernel faulted, and where.
//!
//! A packet has only the address of a descriptor. The names come from the list of loaded code objects that ROCr keeps
//! for debuggers, which is read as a debugger would, through `/proc/self/mem`, since other threads may be changing it.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;

use wavekit_emulator::Fault;
use wavekit_formats::CodeObject;
use wavekit_loader::Program;

/// More than any process loads, so that a list that changes under us ends.
const MOST_CODE_OBJECTS: usize = 1 << 20;
/// A path with every byte escaped.
const LONGEST_URI: usize = 16 << 10;

pub fn say(message: &str) {
    // Names come from files, and must not be able to drive the terminal.
    let harmless = message.replace(|character: char| character.is_control() && character != '\n', "?");
    _ = std::io::stderr().write_all(format!("wavekit: error: {harmless}\n").as_bytes());
}

pub fn fault(fault: &Fault, descriptor: u64) {
    let loaded = Loaded::around(descriptor);
    let found = loaded.as_ref().and_then(|loaded| {
        let mut kernels = loaded.program.kernels.iter();
        Some((loaded, kernels.find(|kernel| loaded.base + kernel.descriptor_offset == descriptor)?))
    });
    let Some((loaded, kernel)) = found else {
        return say(&format!("a kernel without a name, such as ROCr's copy and fill kernels: {fault}"));
    };
    let mut message = format!("kernel `{}`: {fault}", demangled(&kernel.metadata.name));
    if let Some(offset) = fault.site.as_ref().map(|site| site.pc.wrapping_sub(loaded.base))
        && let Some(function) = loaded.program.function_at(offset)
    {
        let (name, within) = (demangled(&function.name), offset - function.offset);
        message += &format!("\n  note: the instruction is at {offset:#x} in its code object, which is `{name}`+{within:#x}");
    }
    say(&message);
}

fn demangled(name: &str) -> String {
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()?.demangle().ok());
    symbol.flatten().unwrap_or_else(|| name.to_owned())
}

struct Loaded {
    base: u64,
    program: Program,
}

impl Loaded {
    /// The code object that starts last at or below the address.
    fn around(address: u64) -> Option<Loaded> {
        let memory = File::open("/proc/self/mem").ok()?;
        let words = |address: u64| {
            let mut words = [0u64; 4];
            memory.read_exact_at(bytemuck::cast_slice_mut(&mut words), address).ok().map(|()| words)
        };
        // An `r_debug` has the first `link_map` in its second word. That has the base, the URI, and fourth the next.
        let links = std::iter::successors(words(words(debugger_record()?)?[1]), |link| words(link[3]));
        let [base, uri, ..] = links.take(MOST_CODE_OBJECTS).filter(|link| link[0] <= address).max()?;
        let mut text = vec![0; LONGEST_URI];
        memory.read_at(&mut text, uri).ok()?;
        let bytes = fetch(CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?, &memory)?;
        Some(Loaded { base, program: Program::read(&CodeObject::parse(&bytes).ok()?).ok()? })
    }
}

fn debugger_record() -> Option<u64> {
    // SAFETY: this loads nothing, and only looks up an address.
    let record = unsafe {
        let library = libc::dlopen(c"libhsa-runtime64.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        libc::dlsym(library, c"_amdgpu_r_debug".as_ptr())
    };
    (!record.is_null()).then_some(record.addr() as u64)
}

/// Reads `file://PATH#offset=N&size=N` or `memory://PID#offset=0xN&size=N`. A file may lack the range.
fn fetch(uri: &str, memory: &File) -> Option<Vec<u8>> {
    let (place, range) = uri.split_once("#offset=").unzip();
    let path = place.unwrap_or(uri).strip_prefix("file://").map(percent_encoding::percent_decode_str);
    let path: Option<Vec<u8>> = path.map(Iterator::collect);
    let path = path.as_deref().map(OsStr::from_bytes);
    let Some((offset, size)) = range.and_then(|range| range.split_once("&size=")) else {
        return std::fs::read(path?).ok();
    };
    let offset = offset.strip_prefix("0x").map_or_else(|| offset.parse(), |digits| u64::from_str_radix(digits, 16));
    let (file, mut bytes) = (path.map(File::open).transpose().ok()?, vec![0; size.parse().ok()?]);
    file.as_ref().unwrap_or(memory).read_exact_at(&mut bytes, offset.ok()?).ok().map(|()| bytes)
}
