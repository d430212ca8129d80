//! The functions of HIP and ROCr that the preloaded library wraps, for what a kernel driver cannot
//! learn or say.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use super::follow::note_packets;
use super::memory::MANAGED_VARIABLES;

pub const HIP: &[&CStr] = &[
    c"libamdhip64.so",
    c"libamdhip64.so.7",
    c"libamdhip64.so.6",
    c"libamdhip64.so.5",
];
const ROCR: &[&CStr] = &[c"libhsa-runtime64.so.1"];

/// HIP 5 has only the second name. A program that tries the first finds our wrapper all the same.
const EXTENDED_LAUNCH: &CStr = c"hipExtModuleLaunchKernel";
const EXTENDED_LAUNCH_OF_HIP_5: &CStr =
    c"_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j";

pub const HIP_NOT_FOUND: c_int = 500;
const HSA_NOT_INITIALIZED: c_int = 0x100b;

/// The function that the program would have got without us. A library that was opened privately is
/// not searched for the next one, so it is also asked by name.
///
/// # Safety
/// `Function` is a function pointer with the signature of `name`.
pub unsafe fn original<Function>(libraries: &[&CStr], name: &CStr) -> Option<Function> {
    // SAFETY: this loads nothing, and the caller vouches for the signature.
    unsafe {
        let loaded = libraries
            .iter()
            .map(|name| libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD));
        let places = [libc::RTLD_NEXT]
            .into_iter()
            .chain(loaded.filter(|library| !library.is_null()));
        let function = places
            .map(|place| libc::dlsym(place, name.as_ptr()))
            .find(|found| !found.is_null());
        match function {
            Some(function) => Some(std::mem::transmute_copy(&function)),
            None if name == EXTENDED_LAUNCH => original(libraries, EXTENDED_LAUNCH_OF_HIP_5),
            None => None,
        }
    }
}

/// HIP reserves its packets with this, on the thread of the call that they belong to.
///
/// # Safety
/// As for ROCr's own.
pub unsafe extern "C" fn reserve_packets(queue: u64, count: u64) -> u64 {
    type Function = unsafe extern "C" fn(u64, u64) -> u64;
    static FUNCTION: OnceLock<Function> = OnceLock::new();
    let reserve = FUNCTION.get_or_init(|| {
        // SAFETY: it has this signature in every ROCr.
        unsafe { original(ROCR, c"hsa_queue_add_write_index_screlease") }
            .expect("the queue is ROCr's")
    });
    // SAFETY: the arguments are the caller's own.
    let first = unsafe { reserve(queue, count) };
    note_packets(queue, first, count);
    first
}

/// HIP 7 puts such a variable in plain host memory, and gives kernels its host address. That takes
/// shared virtual memory for granted, so the driver must know which memory to treat so.
///
/// # Safety
/// As for HIP's own.
pub unsafe extern "C" fn register_managed_variable(
    module: *mut c_void,
    pointer: *mut *mut c_void,
    initial: *mut c_void,
    name: *const c_char,
    size: usize,
    align: c_uint,
) {
    type Function = unsafe extern "C" fn(
        *mut c_void,
        *mut *mut c_void,
        *mut c_void,
        *const c_char,
        usize,
        c_uint,
    );
    // SAFETY: it has this signature in every HIP, the arguments are the caller's own, and HIP
    // writes the pointer.
    unsafe {
        if let Some(register) = original::<Function>(HIP, c"__hipRegisterManagedVar") {
            register(module, pointer, initial, name, size, align);
            let address = pointer.read().addr() as u64;
            MANAGED_VARIABLES.lock().push(address);
        }
    }
}

/// The emulator has no images, and programs that are told so skip them. So their limits are 0, as
/// ROCr has them on gfx942. Turning ROCr's whole extension off would not do, since `hipMallocPitch`
/// needs it.
///
/// # Safety
/// As for ROCr's own.
pub unsafe extern "C" fn agent_info(agent: u64, attribute: c_int, value: *mut c_void) -> c_int {
    type Function = unsafe extern "C" fn(u64, c_int, *mut c_void) -> c_int;
    const FIRST_IMAGE_LIMIT: c_int = 0x3000;
    const WRITABLE_IMAGES: c_int = 0x300a;
    /// The numbers in each: eight extents from 1D to 3D, then the layers, two kinds of handle and
    /// the samplers.
    const LIMIT_WORDS: [usize; 12] = [1, 1, 1, 2, 2, 2, 2, 3, 1, 1, 1, 1];
    // SAFETY: it has this signature in every ROCr, and the arguments are the caller's own.
    let status = unsafe {
        original::<Function>(ROCR, c"hsa_agent_get_info")
            .map_or(HSA_NOT_INITIALIZED, |ask| ask(agent, attribute, value))
    };
    // HIP 5 refuses `hipMallocPitch` as well unless there are some of these.
    if attribute == WRITABLE_IMAGES && is_hip_5() {
        return status;
    }
    if let (0, Some(&words)) = (
        status,
        LIMIT_WORDS.get(attribute.wrapping_sub(FIRST_IMAGE_LIMIT) as usize),
    ) {
        // SAFETY: the caller has room for the attribute that it asks for.
        unsafe { value.cast::<u32>().write_bytes(0, words) };
    }
    status
}

/// This is asked while HIP starts, when its own function for the version cannot be called.
fn is_hip_5() -> bool {
    // SAFETY: it is not called.
    let has = |name| unsafe { original::<unsafe extern "C" fn()>(HIP, name) }.is_some();
    has(c"hipInit") && !has(c"hipGetDevicePropertiesR0600")
}

/// HIP 7 does not ask ROCr whether there are images, and goes by the processor's name.
///
/// # Safety
/// As for HIP's own.
pub unsafe extern "C" fn device_attribute(
    value: *mut c_int,
    attribute: c_int,
    device: c_int,
) -> c_int {
    type Function = unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int;
    const IMAGE_SUPPORT: c_int = 10_014;
    // SAFETY: it has this signature in every HIP, and the arguments are the caller's own.
    let status = unsafe {
        original::<Function>(HIP, c"hipDeviceGetAttribute")
            .map_or(HIP_NOT_FOUND, |ask| ask(value, attribute, device))
    };
    if status == 0 && attribute == IMAGE_SUPPORT {
        // SAFETY: HIP has just written it.
        unsafe { value.write(0) };
    }
    status
}
