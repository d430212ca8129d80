//! The functions of libamdhip64 that are used, opened at run time or linked through `hip-sys`.

use std::ffi::{CStr, OsString, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use libloading::Library;

use crate::Error;

/// Never HIP's own enum, to which every release adds values.
pub type Status = u32;
pub const SUCCESS: Status = 0;
pub const OUT_OF_MEMORY: Status = 2;
pub const NO_DEVICE: Status = 100;
pub const ILLEGAL_STATE: Status = 401;
pub const NOT_READY: Status = 600;
/// From HIP 7 on, every call gives one of these once a kernel has faulted. Earlier releases abort
/// the process.
pub const ILLEGAL_ADDRESS: Status = 700;
pub const LAUNCH_FAILURE: Status = 719;

type CopyKind = u32;
/// HIP tells from the addresses which way a copy goes.
pub const COPY_ANY_WAY: CopyKind = 4;
pub const STREAM_NON_BLOCKING: c_uint = 1;
/// Lets a launch start before earlier ones in its stream have ended.
pub const ANY_ORDER: u32 = 1;
pub const HOST_COHERENT: c_uint = 0x4000_0000;

pub type Handle = *mut c_void;
type Stream = Handle;
type Event = Handle;
type Module = Handle;
type Function = Handle;

/// The layout of HIP 5, which later releases keep for the function without a suffix.
#[repr(C)]
pub struct Properties {
    pub name: [u8; 256],
    pub memory: usize,
    before_target: [u8; 132],
    pub target: [u8; 256],
    after_target: [u8; 140],
}

impl Properties {
    pub const EMPTY: Properties = Properties {
        name: [0; 256],
        memory: 0,
        before_target: [0; 132],
        target: [0; 256],
        after_target: [0; 140],
    };
}

/// Takes the grid in work-items, and so allows uneven groups. `hip-sys` lacks it.
#[rustfmt::skip]
pub type LaunchKernel = unsafe extern "C" fn(
    Function, u32, u32, u32, u32, u32, u32, usize, Stream, *mut *mut c_void, *mut *mut c_void, Event, Event, u32,
) -> Status;

/// HIP 5 exports only the second.
const LAUNCH_NAMES: [&str; 2] = [
    "hipExtModuleLaunchKernel",
    "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j",
];

macro_rules! functions {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> $result,)*
            pub hipExtModuleLaunchKernel: LaunchKernel,
        }

        impl Api {
            fn bind(library: &'static Library) -> Result<Api, String> {
                let [plain, mangled] = LAUNCH_NAMES;
                // SAFETY: these are the signatures in HIP's headers, and the library is never
                // unloaded.
                unsafe {
                    Ok(Api {
                        $(#[cfg(not(feature = "hip-sys"))]
                        $name: *library.get(stringify!($name)).map_err(explain)?,
                        #[cfg(feature = "hip-sys")]
                        $name: std::mem::transmute_copy(&linked::$name),)*
                        hipExtModuleLaunchKernel: *library.get(plain).or_else(|_| library.get(mangled)).map_err(explain)?,
                    })
                }
            }
        }

        /// The same signatures in the types of `hip-sys`, which the compiler checks against that
        /// crate's.
        #[cfg(feature = "hip-sys")]
        #[allow(non_upper_case_globals)]
        mod linked {
            use std::ffi::{c_char, c_int, c_uint, c_void};

            use hip_sys::hiprt::{self, hipDeviceProp_t as Properties, hipError_t as Status, hipEvent_t as Event};
            use hip_sys::hiprt::{hipFunction_t as Function, hipMemcpyKind as CopyKind};
            use hip_sys::hiprt::{hipModule_t as Module, hipStream_t as Stream};

            $(pub const $name: unsafe extern "C" fn($($argument),*) -> $result = hiprt::$name;)*
        }
    };
}

functions! {
    hipRuntimeGetVersion(*mut c_int) -> Status;
    hipGetErrorName(Status) -> *const c_char;
    hipGetErrorString(Status) -> *const c_char;
    hipGetDeviceCount(*mut c_int) -> Status;
    hipGetDeviceProperties(*mut Properties, c_int) -> Status;
    hipGetDevice(*mut c_int) -> Status;
    hipSetDevice(c_int) -> Status;
    hipDeviceSynchronize() -> Status;
    hipMalloc(*mut *mut c_void, usize) -> Status;
    hipFree(*mut c_void) -> Status;
    hipHostMalloc(*mut *mut c_void, usize, c_uint) -> Status;
    hipHostFree(*mut c_void) -> Status;
    hipMemsetD8Async(*mut c_void, u8, usize, Stream) -> Status;
    hipMemcpyAsync(*mut c_void, *const c_void, usize, CopyKind, Stream) -> Status;
    hipModuleLoadData(*mut Module, *const c_void) -> Status;
    hipModuleUnload(Module) -> Status;
    hipModuleGetFunction(*mut Function, Module, *const c_char) -> Status;
    hipModuleGetGlobal(*mut *mut c_void, *mut usize, Module, *const c_char) -> Status;
    hipStreamCreateWithPriority(*mut Stream, c_uint, c_int) -> Status;
    hipStreamDestroy(Stream) -> Status;
    hipStreamQuery(Stream) -> Status;
    hipStreamSynchronize(Stream) -> Status;
    hipStreamWaitEvent(Stream, Event, c_uint) -> Status;
    hipEventCreate(*mut Event) -> Status;
    hipEventDestroy(Event) -> Status;
    hipEventRecord(Event, Stream) -> Status;
    hipEventQuery(Event) -> Status;
    hipEventSynchronize(Event) -> Status;
    hipEventElapsedTime(*mut f32, Event, Event) -> Status;
}

#[cfg(feature = "hip-sys")]
const _: () = {
    use std::mem::offset_of;

    use hip_sys::hiprt::{self, hipDeviceProp_t as Theirs, hipError_t::*};

    assert!(
        size_of::<Properties>() == size_of::<Theirs>()
            && align_of::<Properties>() == align_of::<Theirs>()
    );
    assert!(offset_of!(Properties, name) == offset_of!(Theirs, name));
    assert!(offset_of!(Properties, memory) == offset_of!(Theirs, totalGlobalMem));
    assert!(offset_of!(Properties, target) == offset_of!(Theirs, gcnArchName));
    assert!(size_of::<Status>() == size_of::<hiprt::hipError_t>());
    assert!(SUCCESS == hipSuccess as u32 && OUT_OF_MEMORY == hipErrorOutOfMemory as u32);
    assert!(NO_DEVICE == hipErrorNoDevice as u32 && NOT_READY == hipErrorNotReady as u32);
    assert!(
        ILLEGAL_ADDRESS == hipErrorIllegalAddress as u32
            && LAUNCH_FAILURE == hipErrorLaunchFailure as u32
    );
    assert!(ILLEGAL_STATE == hipErrorIllegalState as u32);
    assert!(COPY_ANY_WAY == hiprt::hipMemcpyKind::hipMemcpyDefault as u32);
    assert!(
        STREAM_NON_BLOCKING == hiprt::hipStreamNonBlocking
            && HOST_COHERENT == hiprt::hipHostMallocCoherent
    );
};

/// Calls a function of HIP that gives a status, and makes an error of any but success.
macro_rules! call {
    ($api:expr, $name:ident($($argument:expr),*)) => {
        $api.check(stringify!($name), ($api.$name)($($argument),*))
    };
}
pub(crate) use call;

impl Api {
    /// The library, or why there is none.
    pub fn get() -> Result<&'static Api, &'static str> {
        static API: OnceLock<Result<Api, String>> = OnceLock::new();
        // It is never unloaded, since its threads go on running.
        API.get_or_init(|| Api::bind(Box::leak(Box::new(open()?))))
            .as_ref()
            .map_err(String::as_str)
    }

    #[inline]
    pub fn check(&self, call: &'static str, status: Status) -> Result<(), Error> {
        if status == SUCCESS {
            Ok(())
        } else {
            Err(self.error(call, status))
        }
    }

    #[cold]
    fn error(&self, call: &'static str, code: Status) -> Error {
        // SAFETY: both give a static string for any number.
        let [name, text] = [self.hipGetErrorName, self.hipGetErrorString]
            .map(|words| unsafe { CStr::from_ptr(words(code)) }.to_string_lossy());
        let mut reason = if name == text {
            name.into()
        } else {
            format!("{text} ({name})")
        };
        if matches!(code, ILLEGAL_ADDRESS | LAUNCH_FAILURE) {
            reason += "; a kernel has faulted, so this process cannot use the GPU again. The emulator shows where";
        }
        Error::Hip { call, code, reason }
    }

    /// The major and minor number of the release.
    pub fn version(&self) -> Result<[u32; 2], Error> {
        let mut version = 0;
        // SAFETY: it only writes the number.
        unsafe { call!(self, hipRuntimeGetVersion(&mut version)) }?;
        Ok([version as u32 / 10_000_000, version as u32 / 100_000 % 100])
    }
}

fn explain(error: libloading::Error) -> String {
    std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
}

/// The HIP of the program that we are a part of, if that has one.
pub static OF_PROGRAM: OnceLock<OsString> = OnceLock::new();

fn open() -> Result<Library, String> {
    const NAMES: [&str; 4] = [
        "libamdhip64.so.7",
        "libamdhip64.so.6",
        "libamdhip64.so.5",
        "libamdhip64.so",
    ];
    #[cfg(unix)]
    if cfg!(feature = "hip-sys") {
        return Ok(libloading::os::unix::Library::this().into());
    }
    // SAFETY: what runs on loading is AMD's start-up code, or whatever the user has named.
    let open = |name: OsString| unsafe { Library::new(name) }.map_err(explain);
    if let Some(path) = OF_PROGRAM.get() {
        return open(path.clone());
    }
    if let Some(path) = std::env::var_os("WAVEKIT_HIP") {
        return open(path).map_err(|error| {
            format!("the library that WAVEKIT_HIP names cannot be opened: {error}")
        });
    }
    let rocm = std::path::Path::new(&std::env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into()))
        .join("lib");
    let mut broken = None;
    for path in NAMES
        .map(OsString::from)
        .into_iter()
        .chain(NAMES.map(|name| rocm.join(name).into()))
    {
        match open(path.clone()) {
            Ok(library) => return Ok(library),
            Err(error)
                if error.starts_with(&*path.to_string_lossy())
                    && error.contains("No such file") => {}
            Err(error) => {
                broken = broken.or(Some(format!(
                    "{} cannot be opened: {error}",
                    path.display()
                )))
            }
        }
    }
    let remedy = "install ROCm's HIP runtime, or name the library in WAVEKIT_HIP";
    Err(broken.unwrap_or(format!(
        "libamdhip64 is neither on the library path nor in {}; {remedy}",
        rocm.display()
    )))
}
