//! The fat binaries that the program has registered with HIP, and the kernels in them that launch.
//!
//! Nothing is read until one of a fat binary's kernels is launched.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{CString, c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use wavekit_formats::launch_list::MARK_SUFFIX;
use wavekit_formats::{CodeObject, FormatError, fat};
use wavekit_loader::{Children, Image, Program};

use super::real;
use crate::backend::hip::Hip;
use crate::backend::hip::api::{Api, Handle};
use crate::module::Loaded;
use crate::{Device, Error, LaunchOptions};

const NAME: &str = "the program's fat binary";

/// By HIP's handle, and by the address that stands for a kernel on the host.
static BINARIES: Mutex<BTreeMap<usize, Arc<FatBinary>>> = Mutex::new(BTreeMap::new());
static KERNELS: RwLock<BTreeMap<usize, Arc<HostKernel>>> = RwLock::new(BTreeMap::new());

struct FatBinary {
    handle: usize,
    /// Of its first byte.
    address: usize,
    /// The kernels that launch on any of its targets.
    parents: OnceLock<HashSet<String>>,
    /// By the address of the device's [`Hip`], which is never freed.
    adopted: Mutex<HashMap<usize, &'static Adopted>>,
}

pub struct HostKernel {
    binary: Arc<FatBinary>,
    name: String,
    launches: OnceLock<bool>,
}

/// A code object that HIP has loaded. Unloading it would wait for the device, so it never is.
pub struct Adopted {
    pub loaded: Loaded,
    indices: HashMap<String, usize>,
}

pub fn add_binary(handle: Handle, address: usize) {
    let binary = FatBinary {
        handle: handle.expose_provenance(),
        address,
        parents: OnceLock::new(),
        adopted: Mutex::default(),
    };
    BINARIES.lock().insert(handle.addr(), Arc::new(binary));
}

pub fn add_kernel(handle: Handle, stub: *const c_void, name: String) {
    if let Some(binary) = BINARIES.lock().get(&handle.addr()).cloned() {
        let launches = OnceLock::new();
        (KERNELS.write().entry(stub.addr())).or_insert(Arc::new(HostKernel {
            binary,
            name,
            launches,
        }));
    }
}

/// Says whether we had launched any of its kernels.
pub fn remove_binary(handle: Handle) -> bool {
    KERNELS
        .write()
        .retain(|_, kernel| kernel.binary.handle != handle.addr());
    let removed = BINARIES.lock().remove(&handle.addr());
    removed.is_some_and(|binary| !binary.adopted.lock().is_empty())
}

/// The kernel that this address stands for, if it may launch others.
pub fn find_parent(stub: *const c_void) -> Option<Arc<HostKernel>> {
    let kernels = KERNELS.read();
    let kernel = kernels.get(&stub.addr())?;
    let launches = kernel.launches.get_or_init(|| {
        // HIP will say what is wrong with one that cannot be read.
        let binary = &kernel.binary;
        (binary
            .parents
            .get_or_init(|| binary.read_parents().unwrap_or_default()))
        .contains(&kernel.name)
    });
    launches.then(|| kernel.clone())
}

impl HostKernel {
    /// The kernel on a device, which must be the current one. `None` if it launches nothing there.
    pub fn on(&self, hip: &'static Hip) -> Result<Option<(&'static Adopted, usize)>, Error> {
        let mut adopted = self.binary.adopted.lock();
        let key = std::ptr::from_ref(hip).addr();
        let module = match adopted.get(&key) {
            Some(&module) => module,
            None => match self.binary.adopt(hip)? {
                Some(module) => adopted.entry(key).or_insert(Box::leak(Box::new(module))),
                None => return Ok(None),
            },
        };
        Ok(module.indices.get(&self.name).map(|&index| (module, index)))
    }
}

impl FatBinary {
    fn bytes(&self) -> Result<&[u8], FormatError> {
        let size = bytes_in_segment_from(self.address);
        // SAFETY: they are part of a file that stays loaded until its fat binary is unregistered.
        fat::first_bundle(unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.address), size)
        })
    }

    fn read_parents(&self) -> Result<HashSet<String>, FormatError> {
        let mut parents = HashSet::new();
        for container in fat::scan(self.bytes()?)? {
            for entry in container.open()?.device_entries() {
                let symbols = CodeObject::parse(entry.bytes)
                    .and_then(|file| file.symbols())
                    .unwrap_or_default();
                parents.extend(
                    symbols.iter().filter_map(|symbol| {
                        Some(symbol.name.strip_suffix(MARK_SUFFIX)?.to_owned())
                    }),
                );
            }
        }
        Ok(parents)
    }

    fn adopt(&self, hip: &'static Hip) -> Result<Option<Adopted>, Error> {
        let device = Device {
            backend: Arc::new(hip),
        };
        let refuse = |error| Error::load(NAME, error);
        let bundle = self.bytes().map_err(|error| refuse(error.into()))?;
        let bytes =
            wavekit_loader::choose_with_kernel(bundle, device.target(), None).map_err(refuse)?;
        let file = CodeObject::parse(&bytes).map_err(|error| refuse(error.into()))?;
        let program = Arc::new(Program::read(&file).map_err(refuse)?);
        let Some(mark) = program
            .variables
            .iter()
            .find(|variable| variable.name.ends_with(MARK_SUFFIX))
        else {
            return Ok(None);
        };
        let base = self.address_of(&mark.name, mark.size)? - mark.offset;
        let code = hip.adopt(&program, &Image::read(&file).map_err(refuse)?, base)?;
        let parents = program
            .kernels
            .iter()
            .filter(|kernel| kernel.children == Children::InList);
        Ok(Some(Adopted {
            indices: parents
                .map(|kernel| (kernel.metadata.name.clone(), kernel.index))
                .collect(),
            loaded: Loaded::new(&device, NAME, program, code, &LaunchOptions::default()),
        }))
    }

    /// Of a variable on the current device. HIP tells that only of one that is registered with it.
    fn address_of(&self, variable: &str, size: u64) -> Result<u64, Error> {
        let api = Api::get().map_err(|reason| Error::NoGpu {
            reason: reason.to_owned(),
        })?;
        let name = CString::new(variable).unwrap_or_default().into_raw();
        let module = std::ptr::with_exposed_provenance_mut(self.handle);
        let mut address = null_mut();
        // SAFETY: the name is never freed, and so also serves as the variable's address on the host.
        unsafe {
            real::__hipRegisterVar(module, name.cast(), name, name, 0, size as usize, 0, 0);
            api.check(
                "hipGetSymbolAddress",
                real::hipGetSymbolAddress(&mut address, name.cast()),
            )?;
        }
        Ok(address.addr() as u64)
    }
}

/// A fat binary does not say where it ends until it has been read, so this bounds the reading.
fn bytes_in_segment_from(address: usize) -> usize {
    unsafe extern "C" fn look(
        file: *mut libc::dl_phdr_info,
        _size: usize,
        range: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a file, and the range is the one that was passed to it.
        let (file, range) = unsafe { (&*file, &mut *range.cast::<std::ops::Range<usize>>()) };
        // SAFETY: it has this many headers.
        let segments =
            unsafe { std::slice::from_raw_parts(file.dlpi_phdr, file.dlpi_phnum.into()) };
        for segment in segments
            .iter()
            .filter(|segment| segment.p_type == libc::PT_LOAD)
        {
            let start = file.dlpi_addr.wrapping_add(segment.p_vaddr) as usize;
            if (start..start + segment.p_memsz as usize).contains(&range.start) {
                range.end = start + segment.p_memsz as usize;
            }
        }
        0
    }
    let mut range = address..address;
    // SAFETY: the range outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(look), (&raw mut range).cast()) };
    range.len()
}
