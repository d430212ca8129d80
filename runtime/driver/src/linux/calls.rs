//! The functions of libc and libdrm that the preloaded library replaces. What is not about the GPU
//! is passed on.
//!
//! Some are variadic in C. Their extra arguments are integers, which arrive as if they had been
//! declared.
//!
//! # Safety
//! Each asks of its caller what the function of the same name does.

#![allow(clippy::missing_safety_doc, non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_ulong, c_void};
use std::io::{Seek, Write};
use std::os::fd::IntoRawFd;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};
use std::{io, ptr};

use libc::{DIR, FILE, dirent64, mode_t, sem_t};
use parking_lot::Mutex;

use super::kfd::Driver;
pub use super::rocm::{agent_info, device_attribute, register_managed_variable, reserve_packets};
use super::system::memory_file;
use super::topology::{self, FIRST_RENDER_MINOR, Topology};
use crate::Settings;

/// Defines the symbols, as jumps to the functions here. Assembly keeps them through link-time
/// optimisation.
#[macro_export]
macro_rules! interpose {
    () => {
        $crate::interpose!(
            open = open, open64 = open, fopen = fopen, fopen64 = fopen, opendir = opendir, readdir = readdir,
            readdir64 = readdir, closedir = closedir, ioctl = ioctl, sem_open = sem_open, shm_open = shm_open,
            drmOpenRender = drmOpenRender, drmClose = drmClose,
            amdgpu_device_initialize = amdgpu_device_initialize, amdgpu_device_deinitialize = amdgpu_device_deinitialize,
            amdgpu_device_get_fd = amdgpu_device_get_fd, amdgpu_get_marketing_name = amdgpu_get_marketing_name,
            amdgpu_query_gpu_info = amdgpu_query_gpu_info, hsa_queue_add_write_index_screlease = reserve_packets,
            __hipRegisterManagedVar = register_managed_variable, hipDeviceGetAttribute = device_attribute,
            hsa_agent_get_info = agent_info
        );
        $crate::with_hip_functions!(wavekit_driver::interpose);
        std::arch::global_asm!(".pushsection .init_array, \"aw\"; .balign 8; .quad {}; .popsection", sym $crate::calls::on_load);
    };
    ($($symbol:ident = $function:ident),+) => { $($crate::interpose!(@jump $symbol, calls::$function);)+ };
    ($($symbol:ident $parameters:tt => $meaning:expr;)+) => { $($crate::interpose!(@jump $symbol, hip::$symbol);)+ };
    (@jump $symbol:ident, $module:ident::$function:ident) => {
        std::arch::global_asm!(
            concat!(".globl ", stringify!($symbol)),
            concat!(".type ", stringify!($symbol), ", @function"),
            concat!(stringify!($symbol), ": jmp {}"),
            sym $crate::$module::$function,
        );
    };
}

/// Calls the function that the program would have got without us.
macro_rules! next {
    ($name:literal as $signature:ty, $($argument:expr),*) => {{
        // No lock, since this may run in a signal handler or after a fork.
        static FUNCTION: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
        // SAFETY: libc has each of these, with this signature, and the arguments are the caller's
        // own.
        unsafe {
            if FUNCTION.load(Ordering::Relaxed).is_null() {
                FUNCTION.store(libc::dlsym(libc::RTLD_NEXT, $name.as_ptr()), Ordering::Relaxed);
            }
            std::mem::transmute::<*mut c_void, $signature>(FUNCTION.load(Ordering::Relaxed))($($argument),*)
        }
    }};
}

/// Without them there is no GPU.
static SETTINGS: LazyLock<Option<Settings>> =
    LazyLock::new(|| Settings::parse(&std::env::var(Settings::VARIABLE).ok()?));

pub(super) fn settings() -> Option<&'static Settings> {
    SETTINGS.as_ref()
}

unsafe extern "C" {
    /// glibc's `atexit`, without a tie to the library that calls it.
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// A handler that is registered this early runs after the program's destructors, which may still
/// launch kernels and free memory.
pub extern "C" fn on_load() {
    // SAFETY: the handler's library is never unloaded.
    unsafe { on_exit(finish, ptr::null_mut()) };
}

extern "C" fn finish(_status: c_int, _argument: *mut c_void) {
    // A forked child has its parent's handler, but not its driver.
    if Driver::current().is_some_and(|driver| !driver.machine.reporter.finish()) {
        // SAFETY: glibc lets a handler call this. The other handlers still run, and the last status
        // counts.
        unsafe { libc::exit(1) };
    }
}

static TOPOLOGY: LazyLock<Option<Topology>> = LazyLock::new(|| {
    // SAFETY: these only read figures.
    let host_memory =
        unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
    Some(Topology::new(SETTINGS.as_ref()?, host_memory as u64))
});

/// The value, or else `failure` with `errno` set.
fn or_errno<T>(result: io::Result<T>, failure: T) -> T {
    result.unwrap_or_else(|error| {
        // SAFETY: each thread has its own `errno`.
        unsafe { *libc::__errno_location() = error.raw_os_error().unwrap_or(libc::EIO) };
        failure
    })
}

fn not_found() -> io::Error {
    io::Error::from_raw_os_error(libc::ENOENT)
}

/// `None` for what no path of ours could be.
unsafe fn text<'a>(string: *const c_char) -> Option<&'a str> {
    // SAFETY: it is the caller's C string.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_str().ok())?
}

fn open_device() -> io::Result<c_int> {
    Ok(Driver::open(SETTINGS.as_ref().ok_or_else(not_found)?)?.into_raw_fd())
}

fn open_render_node(minor: Option<u32>) -> io::Result<c_int> {
    let gpus = settings().map_or(0, |settings| settings.gpus);
    minor
        .filter(|minor| minor.wrapping_sub(FIRST_RENDER_MINOR) < gpus)
        .ok_or_else(not_found)
        .and_then(|_| open_device())
}

fn open_topology(path: &str) -> io::Result<c_int> {
    let contents = TOPOLOGY
        .as_ref()
        .and_then(|topology| topology.file(path))
        .ok_or_else(not_found)?;
    let mut file = memory_file(c"wavekit-topology")?;
    file.write_all(contents.as_bytes())
        .and_then(|()| file.rewind())?;
    Ok(file.into_raw_fd())
}

pub unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: it is the caller's path.
    let opened = match unsafe { text(path) }.unwrap_or_default() {
        "/dev/kfd" => open_device(),
        path if let Some(minor) = path.strip_prefix("/dev/dri/renderD") => {
            open_render_node(minor.parse().ok())
        }
        path if let Some(path) = topology::inside(path) => open_topology(path),
        _ => {
            return next!(
                c"open" as unsafe extern "C" fn(*const c_char, c_int, ...) -> c_int,
                path,
                flags,
                mode
            );
        }
    };
    or_errno(opened, -1)
}

pub unsafe extern "C" fn fopen(path: *const c_char, mode: *const c_char) -> *mut FILE {
    // SAFETY: it is the caller's path.
    let Some(path) = unsafe { text(path) }.and_then(topology::inside) else {
        return next!(
            c"fopen" as unsafe extern "C" fn(*const c_char, *const c_char) -> *mut FILE,
            path,
            mode
        );
    };
    // SAFETY: the descriptor is new, and the mode is the caller's.
    or_errno(
        open_topology(path).map(|descriptor| unsafe { libc::fdopen(descriptor, mode) }),
        ptr::null_mut(),
    )
}

/// A folder of the topology that is being read. A real folder gives it a handle that the rest of
/// libc accepts.
struct Listing {
    handle: usize,
    entries: Vec<dirent64>,
    next: usize,
}

static LISTINGS: Mutex<Vec<Listing>> = Mutex::new(Vec::new());
/// Spares other folders the lock.
static LISTING_COUNT: AtomicUsize = AtomicUsize::new(0);

fn with_listings<R>(work: impl FnOnce(&mut Vec<Listing>) -> R) -> R {
    let mut listings = LISTINGS.lock();
    let result = work(&mut listings);
    LISTING_COUNT.store(listings.len(), Ordering::Release);
    result
}

pub unsafe extern "C" fn opendir(path: *const c_char) -> *mut DIR {
    let open = |path| {
        next!(
            c"opendir" as unsafe extern "C" fn(*const c_char) -> *mut DIR,
            path
        )
    };
    // SAFETY: it is the caller's path.
    let Some(folder) = unsafe { text(path) }.and_then(topology::inside) else {
        return open(path);
    };
    let entry = |(name, is_folder): (&str, bool)| {
        let mut d_name = [0; 256];
        d_name
            .iter_mut()
            .zip(name.bytes())
            .for_each(|(to, byte)| *to = byte as c_char);
        let d_type = if is_folder {
            libc::DT_DIR
        } else {
            libc::DT_REG
        };
        dirent64 {
            d_ino: 1,
            d_off: 0,
            d_reclen: size_of::<dirent64>() as u16,
            d_type,
            d_name,
        }
    };
    let entries: Vec<_> = TOPOLOGY
        .iter()
        .flat_map(|topology| topology.list(folder))
        .map(entry)
        .collect();
    if entries.is_empty() {
        return or_errno(Err(not_found()), ptr::null_mut());
    }
    let handle = open(c"/".as_ptr());
    if !handle.is_null() {
        with_listings(|listings| {
            listings.push(Listing {
                handle: handle.addr(),
                entries,
                next: 0,
            })
        });
    }
    handle
}

pub unsafe extern "C" fn readdir(handle: *mut DIR) -> *mut dirent64 {
    let advance = |listings: &mut Vec<Listing>| {
        let listing = listings
            .iter_mut()
            .find(|listing| listing.handle == handle.addr())?;
        listing.next += 1;
        Some(
            listing
                .entries
                .get_mut(listing.next - 1)
                .map_or(ptr::null_mut(), ptr::from_mut),
        )
    };
    let ours = (LISTING_COUNT.load(Ordering::Acquire) > 0)
        .then(|| with_listings(advance))
        .flatten();
    ours.unwrap_or_else(|| {
        next!(
            c"readdir64" as unsafe extern "C" fn(*mut DIR) -> *mut dirent64,
            handle
        )
    })
}

pub unsafe extern "C" fn closedir(handle: *mut DIR) -> c_int {
    if LISTING_COUNT.load(Ordering::Acquire) > 0 {
        with_listings(|listings| listings.retain(|listing| listing.handle != handle.addr()));
    }
    next!(
        c"closedir" as unsafe extern "C" fn(*mut DIR) -> c_int,
        handle
    )
}

pub unsafe extern "C" fn ioctl(
    descriptor: c_int,
    request: c_ulong,
    argument: *mut c_void,
) -> c_int {
    // A request has its number, its driver's letter, and then the size of its argument.
    const SIZE_BITS: u32 = 14;
    let [number, kind, ..] = request.to_le_bytes();
    let size = (request >> 16) as usize % (1 << SIZE_BITS);
    match (kind == b'K' && !argument.is_null())
        .then(|| Driver::behind(descriptor))
        .flatten()
    {
        // SAFETY: the request gives the size of its argument, whose pointers are as the driver's
        // header says.
        Some(driver) => or_errno(
            unsafe { driver.ioctl(number, argument.cast(), size) }.map(|()| 0),
            -1,
        ),
        None => next!(
            c"ioctl" as unsafe extern "C" fn(c_int, c_ulong, ...) -> c_int,
            descriptor,
            request,
            argument
        ),
    }
}

/// ROCm 5 would leave files for performance counters in `/dev/shm`, and carries on without them.
unsafe fn is_for_counters(name: *const c_char) -> bool {
    // SAFETY: it is the caller's name.
    unsafe { text(name) }.is_some_and(|name| name.contains("hsakmt"))
}

pub unsafe extern "C" fn sem_open(
    name: *const c_char,
    flags: c_int,
    mode: c_uint,
    value: c_uint,
) -> *mut sem_t {
    // SAFETY: it is the caller's name.
    if unsafe { is_for_counters(name) } {
        return or_errno(
            Err(io::Error::from_raw_os_error(libc::EACCES)),
            libc::SEM_FAILED,
        );
    }
    next!(
        c"sem_open" as unsafe extern "C" fn(*const c_char, c_int, ...) -> *mut sem_t,
        name,
        flags,
        mode,
        value
    )
}

pub unsafe extern "C" fn shm_open(name: *const c_char, flags: c_int, mode: mode_t) -> c_int {
    // SAFETY: it is the caller's name.
    if unsafe { is_for_counters(name) } {
        return or_errno(Err(io::Error::from_raw_os_error(libc::EACCES)), -1);
    }
    next!(
        c"shm_open" as unsafe extern "C" fn(*const c_char, c_int, mode_t) -> c_int,
        name,
        flags,
        mode
    )
}

// libdrm insists on a real character device, so the little that ROCm needs of it is replaced whole.

pub extern "C" fn drmOpenRender(minor: c_int) -> c_int {
    or_errno(open_render_node(minor.try_into().ok()), -1)
}

pub unsafe extern "C" fn drmClose(descriptor: c_int) -> c_int {
    // SAFETY: the descriptor is the caller's.
    unsafe { libc::close(descriptor) }
}

pub extern "C" fn amdgpu_device_initialize(
    _: c_int,
    major: &mut u32,
    minor: &mut u32,
    device: &mut usize,
) -> c_int {
    // The version of the kernel's amdgpu driver.
    *major = 3;
    *minor = 57;
    // The handle only has to be other than null.
    *device = 1;
    0
}

pub extern "C" fn amdgpu_device_deinitialize(_device: usize) -> c_int {
    0
}

pub extern "C" fn amdgpu_device_get_fd(_device: usize) -> c_int {
    or_errno(open_device(), -1)
}

pub extern "C" fn amdgpu_get_marketing_name(_device: usize) -> *const c_char {
    c"wavekit emulator".as_ptr()
}

pub unsafe extern "C" fn amdgpu_query_gpu_info(_device: usize, info: *mut [u32; 104]) -> c_int {
    const FAMILY: usize = 3;
    const COUNTER_KILOHERTZ: usize = 18;
    let mut words = [0; 104];
    words[FAMILY] = settings().map_or(0, |settings| topology::family(settings.target.processor()));
    words[COUNTER_KILOHERTZ] = 1_000_000;
    // SAFETY: it is the caller's record, which has this size.
    unsafe { info.write(words) };
    0
}
