//! HIP's own functions, in the libamdhip64 that the program has loaded.

use std::ffi::{CStr, OsStr, c_char, c_int, c_uint, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;

use crate::backend::hip::api::{Handle, OF_PROGRAM, SUCCESS, Status};

pub const INVALID_VALUE: Status = 1;
pub const INVALID_CONFIGURATION: Status = 9;
pub const INVALID_DEVICE_FUNCTION: Status = 98;
pub const NOT_SUPPORTED: Status = 801;
pub const CAPTURE_UNSUPPORTED: Status = 900;
pub const CAPTURE_INVALIDATED: Status = 901;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dim3(pub [u32; 3]);

/// Each is looked up when it is first called. One that this HIP lacks gives "not supported".
macro_rules! functions {
    ($($name:ident($($parameter:ident: $ty:ty),*) -> $result:ty $(= $missing:expr)?;)*) => { $(
        /// # Safety
        /// As HIP documents it.
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub unsafe fn $name($($parameter: $ty),*) -> $result {
            type Function = unsafe extern "C" fn($($ty),*) -> $result;
            // SAFETY: this is the signature in HIP's headers.
            static FUNCTION: LazyLock<Option<Function>> = LazyLock::new(|| unsafe {
                std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, concat!(stringify!($name), "\0").as_ptr().cast()))
            });
            match *FUNCTION {
                // SAFETY: the caller vouches for the arguments.
                Some(function) => unsafe { function($($parameter),*) },
                None => functions!(@missing $($missing)?),
            }
        }
    )* };
    (@missing) => { NOT_SUPPORTED };
    (@missing $missing:expr) => { $missing };
}

type Arguments = *mut *mut c_void;

functions! {
    __hipRegisterFatBinary(wrapper: *const c_void) -> Handle = std::ptr::null_mut();
    __hipUnregisterFatBinary(module: Handle) -> () = ();
    __hipRegisterFunction(module: Handle, stub: *const c_void, function: *const c_char, name: *const c_char,
        limit: c_uint, a: Handle, b: Handle, c: Handle, d: Handle, e: Handle) -> () = ();
    __hipRegisterVar(module: Handle, shadow: *const c_void, host_name: *const c_char, name: *const c_char,
        is_extern: c_int, size: usize, is_constant: c_int, is_global: c_int) -> () = ();
    hipGetSymbolAddress(address: *mut Handle, shadow: *const c_void) -> Status;
    hipLaunchKernel(stub: *const c_void, grid: Dim3, group: Dim3, arguments: Arguments, lds: usize, stream: Handle) -> Status;
    hipLaunchKernel_spt(stub: *const c_void, grid: Dim3, group: Dim3, arguments: Arguments, lds: usize, stream: Handle) -> Status;
    hipLaunchKernelExC(configuration: *const c_void, stub: *const c_void, arguments: Arguments) -> Status;
    hipExtLaunchKernel(stub: *const c_void, grid: Dim3, group: Dim3, arguments: Arguments, lds: usize, stream: Handle,
        start: Handle, stop: Handle, flags: c_int) -> Status;
    hipLaunchCooperativeKernel(stub: *const c_void, grid: Dim3, group: Dim3, arguments: Arguments, lds: c_uint, stream: Handle) -> Status;
    hipGraphAddKernelNode(node: Handle, graph: Handle, after: Handle, count: usize, parameters: *const c_void) -> Status;
    hipGetLastError() -> Status;
    hipPeekAtLastError() -> Status;
    hipDeviceSetLimit(limit: c_int, value: usize) -> Status;
    hipDeviceGetLimit(value: *mut usize, limit: c_int) -> Status;
    hipStreamCreateWithPriority(stream: *mut Handle, flags: c_uint, priority: c_int) -> Status;
    hipStreamCreateWithFlags(stream: *mut Handle, flags: c_uint) -> Status;
    hipStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint) -> Status;
    hipStreamSynchronize(stream: Handle) -> Status;
    hipStreamDestroy(stream: Handle) -> Status;
    hipStreamIsCapturing(stream: Handle, status: *mut c_int) -> Status;
    hipStreamGetCaptureInfo(stream: Handle, status: *mut c_int, id: *mut u64) -> Status;
    hipStreamEndCapture(stream: Handle, graph: *mut Handle) -> Status;
    hipGraphDestroy(graph: Handle) -> Status;
    hipRuntimeGetVersion(version: *mut c_int) -> Status;
    hipStreamWaitValue64(stream: Handle, number: Handle, value: u64, condition: c_uint, mask: u64) -> Status;
    hipThreadExchangeStreamCaptureMode(mode: *mut c_int) -> Status;
    hipGetStreamDeviceId(stream: Handle) -> c_int = -1;
    hipGetDevice(device: *mut c_int) -> Status;
    hipSetDevice(device: c_int) -> Status;
    hipDeviceSynchronize() -> Status;
    hipDeviceReset() -> Status;
    hipMemcpy(to: Handle, from: *const c_void, size: usize, kind: c_int) -> Status;
    hipFree(pointer: Handle) -> Status;
    hipHostFree(pointer: Handle) -> Status;
    hipExtMallocWithFlags(pointer: *mut Handle, size: usize, flags: c_uint) -> Status;
    hipEventCreateWithFlags(event: *mut Handle, flags: c_uint) -> Status;
    hipEventRecord(event: Handle, stream: Handle) -> Status;
    hipEventQuery(event: Handle) -> Status;
    hipEventDestroy(event: Handle) -> Status;
}

pub fn is_hip_5() -> bool {
    const FIRST_OF_6: c_int = 60_000_000;
    let mut version = 0;
    // SAFETY: it only writes the number.
    unsafe { hipRuntimeGetVersion(&mut version) };
    version < FIRST_OF_6
}

pub fn check(status: Status) -> Result<(), Status> {
    if status == SUCCESS {
        Ok(())
    } else {
        Err(status)
    }
}

/// Makes the rest of the runtime use this same library, whatever others are installed.
pub fn share_with_runtime() {
    // SAFETY: these only look things up, all zeros is such a record, and its name is a C string.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(
            libc::dlsym(libc::RTLD_DEFAULT, c"hipGetDeviceCount".as_ptr()),
            &mut found,
        ) != 0
        {
            OF_PROGRAM.get_or_init(|| {
                OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).to_owned()
            });
        }
    }
}
