//! HIP's `hipMalloc`, which is the only one to know the exact size of a buffer. The driver is asked for whole pages.

use std::ffi::{c_int, c_void};

use crate::kfd::Driver;

const NOT_FOUND: c_int = 500;

/// The function that the program would have got without us. A library that was opened privately is not searched for the
/// next one, so it is also asked by name.
fn original() -> Option<unsafe extern "C" fn(*mut *mut c_void, usize) -> c_int> {
    let names = [c"libamdhip64.so", c"libamdhip64.so.7", c"libamdhip64.so.6", c"libamdhip64.so.5"];
    // SAFETY: this loads nothing, and the symbol has this signature in every HIP.
    unsafe {
        let loaded = names.into_iter().map(|name| libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD));
        let places = [libc::RTLD_NEXT].into_iter().chain(loaded.filter(|library| !library.is_null()));
        let function = places.map(|place| libc::dlsym(place, c"hipMalloc".as_ptr())).find(|found| !found.is_null())?;
        Some(std::mem::transmute::<*mut c_void, unsafe extern "C" fn(*mut *mut c_void, usize) -> c_int>(function))
    }
}

/// # Safety
/// As for HIP's own.
pub unsafe extern "C" fn malloc(pointer: *mut *mut c_void, size: usize) -> c_int {
    // SAFETY: the arguments are the caller's own.
    let status = original().map_or(NOT_FOUND, |original| unsafe { original(pointer, size) });
    if let (0, Some(driver)) = (status, Driver::current()) {
        // SAFETY: HIP has just written it.
        let address = unsafe { pointer.read() }.addr() as u64;
        driver.memory.describe(address, size as u64, driver.settings.checks, &driver.gpus);
    }
    status
}
