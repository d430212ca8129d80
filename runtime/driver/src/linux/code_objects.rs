//! Finds the code object that a kernel is in.
//!
//! A packet has only the address of a descriptor, which may be a copy of the kernel's own. So a kernel
//! is known by the address of its code. The names come from the list of loaded code
//! objects that ROCr keeps for debuggers. It is read as a debugger would, through `/proc/self/mem`,
//! since other threads may be changing it.

use std::collections::HashMap;
use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use wavekit_emulator::Memory;
use wavekit_formats::{CodeObject, KernelDescriptor, metadata};
use wavekit_loader::{Kernel, Program};
use wavekit_report::Symbolizer;

use super::memory::Allocations;
use crate::Settings;

/// More than any process loads, so that a list that changes under us ends.
const MOST_CODE_OBJECTS: usize = 1 << 20;
/// A path with every byte escaped.
const LONGEST_URI: usize = 16 << 10;

/// What messages call the file.
const NAME: &str = "its code object";

pub struct CodeObjects {
    settings: &'static Settings,
    allocations: Arc<Allocations>,
    /// By the address of a kernel's code.
    known: Mutex<HashMap<u64, Option<Found>>>,
}

#[derive(Clone)]
pub struct Found {
    pub symbolizer: Arc<Symbolizer>,
    index: usize,
}

impl Found {
    pub fn kernel(&self) -> &Kernel {
        &self.symbolizer.program.kernels[self.index]
    }
}

fn entries(symbolizer: &Symbolizer) -> impl DoubleEndedIterator<Item = (u64, usize)> {
    symbolizer.program.kernels.iter().map(|kernel| {
        let descriptor = symbolizer.base.wrapping_add(kernel.descriptor_offset);
        (
            descriptor.wrapping_add_signed(kernel.descriptor.entry_offset),
            kernel.index,
        )
    })
}

impl CodeObjects {
    pub fn new(settings: &'static Settings, allocations: Arc<Allocations>) -> CodeObjects {
        CodeObjects {
            settings,
            allocations,
            known: Mutex::default(),
        }
    }

    pub fn forget(&self) {
        self.known.lock().clear();
    }

    /// The kernel with this descriptor. The first time, it also tells `device` where the data of its
    /// code object lies.
    pub fn find(&self, device: &Memory, address: u64) -> Option<Found> {
        let mut bytes = [0; KernelDescriptor::SIZE];
        device.read(address, &mut bytes).ok()?;
        let descriptor = KernelDescriptor::from_bytes(&bytes, self.settings.target);
        let entry = address.wrapping_add_signed(descriptor.entry_offset);
        let mut known = self.known.lock();
        if !known.contains_key(&entry)
            && let Some(symbolizer) = self.load(device, entry, descriptor).map(Arc::new)
        {
            for (entry, index) in entries(&symbolizer).rev() {
                let symbolizer = symbolizer.clone();
                known.insert(entry, Some(Found { symbolizer, index }));
            }
        }
        known.entry(entry).or_default().clone()
    }

    fn load(
        &self,
        device: &Memory,
        entry: u64,
        descriptor: KernelDescriptor,
    ) -> Option<Symbolizer> {
        let process = File::open("/proc/self/mem").ok()?;
        let LinkMap { base, uri, .. } = link_map_for(&process, entry)?;
        let read = || {
            let mut text = vec![0; LONGEST_URI];
            process.read_at(&mut text, uri).ok()?;
            let uri = CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?;
            let bytes = fetch(uri, &process)?;
            let file = CodeObject::parse(&bytes).ok()?;
            let mut symbolizer =
                Symbolizer::new(NAME, &file, Arc::new(Program::read(&file).ok()?), base);
            symbolizer.path = path_in(uri).map(|path| path.display().to_string());
            entries(&symbolizer).find(|&(known, _)| known == entry)?;
            device.describe(entry, Arc::new(symbolizer.contents(&file)));
            Some(symbolizer)
        };
        read().or_else(|| self.without_names(base, entry, descriptor))
    }

    /// A program may free a code object once it is loaded. Its mistakes still count, so the kernel
    /// goes by its address.
    fn without_names(
        &self,
        base: u64,
        address: u64,
        descriptor: KernelDescriptor,
    ) -> Option<Symbolizer> {
        // ROCr's own kernels are in no listed code object. That shows only while allocations are
        // kept apart.
        if !self.settings.watches() || !self.allocations.holds_both(base, address) {
            return None;
        }
        let descriptor = KernelDescriptor {
            entry_offset: 0,
            ..descriptor
        };
        let metadata = metadata::Kernel {
            name: format!("{address:#x}"),
            kernarg_segment_size: descriptor.kernarg_size,
            args: vec![metadata::Argument {
                size: descriptor.kernarg_size,
                ..Default::default()
            }],
            ..Default::default()
        };
        let program = Program {
            kernels: vec![Kernel::new(0, metadata, descriptor, address - base)],
            ..Program::default()
        };
        Some(Symbolizer::without_lines(NAME, Arc::new(program), base))
    }
}

/// An entry of ROCr's list, which has the layout of the dynamic loader's `link_map`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LinkMap {
    base: u64,
    /// The address of a C string.
    uri: u64,
    next: u64,
}

/// The code object that is loaded closest below `address`.
fn link_map_for(process: &File, address: u64) -> Option<LinkMap> {
    let words = |address: u64| {
        let mut words = [0u64; 4];
        process
            .read_exact_at(bytemuck::cast_slice_mut(&mut words), address)
            .ok()
            .map(|()| words)
    };
    let entry = |address: u64| {
        words(address).map(|[base, uri, _dynamic, next]| LinkMap { base, uri, next })
    };
    let [_version, first, ..] = words(debugger_record()?)?;
    let entries = std::iter::successors(entry(first), |previous| entry(previous.next));
    entries
        .take(MOST_CODE_OBJECTS)
        .filter(|entry| entry.base <= address)
        .max()
}

/// The address of ROCr's `r_debug`.
fn debugger_record() -> Option<u64> {
    // SAFETY: this loads nothing, and only looks up an address.
    let record = unsafe {
        let library = libc::dlopen(
            c"libhsa-runtime64.so.1".as_ptr(),
            libc::RTLD_LAZY | libc::RTLD_NOLOAD,
        );
        libc::dlsym(library, c"_amdgpu_r_debug".as_ptr())
    };
    (!record.is_null()).then_some(record.addr() as u64)
}

/// When a program is started as `ld.so PROGRAM`, ROCr names the dynamic loader for the code that is
/// in the program.
fn real_program(path: &OsStr) -> &OsStr {
    // SAFETY: these only read figures.
    let [loader, program] =
        [libc::AT_BASE, libc::AT_EXECFN].map(|entry| unsafe { libc::getauxval(entry) });
    if loader != 0 || program == 0 || !std::env::current_exe().is_ok_and(|running| running == path)
    {
        return path;
    }
    // SAFETY: it is a C string that lasts as long as the process.
    OsStr::from_bytes(
        unsafe { CStr::from_ptr(std::ptr::with_exposed_provenance(program as usize)) }.to_bytes(),
    )
}

/// The file that a URI names, unless it names memory.
fn path_in(uri: &str) -> Option<PathBuf> {
    let place = uri.split_once("#offset=").map_or(uri, |(place, _)| place);
    let path = Vec::from_iter(percent_encoding::percent_decode_str(
        place.strip_prefix("file://")?,
    ));
    Some(real_program(OsStr::from_bytes(&path)).into())
}

/// Reads `file://PATH#offset=N&size=N` or `memory://PID#offset=0xN&size=N`. A file may lack the
/// range.
fn fetch(uri: &str, memory: &File) -> Option<Vec<u8>> {
    let path = path_in(uri);
    let range = uri.split_once("#offset=").map(|(_, range)| range);
    let Some((offset, size)) = range.and_then(|range| range.split_once("&size=")) else {
        return std::fs::read(path?).ok();
    };
    let offset = offset
        .strip_prefix("0x")
        .map_or_else(|| offset.parse(), |digits| u64::from_str_radix(digits, 16));
    let file = path.map(File::open).transpose().ok()?;
    let mut bytes = vec![0; size.parse().ok()?];
    file.as_ref()
        .unwrap_or(memory)
        .read_exact_at(&mut bytes, offset.ok()?)
        .ok()
        .map(|()| bytes)
}
