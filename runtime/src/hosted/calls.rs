//! The functions that stand in for HIP's.
//!
//! # Safety
//! Each asks of its caller what HIP's own does.

#![allow(clippy::missing_safety_doc, missing_docs)]

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use wavekit_loader::{Environment, Grid, Kernel, LaunchError};

use super::gates::{self, FAILURE, STREAM_OF_THREAD, Stream};
use super::programs::{self, HostKernel};
use super::real::{
    self, CAPTURE_INVALIDATED, CAPTURE_UNSUPPORTED, Dim3, INVALID_CONFIGURATION,
    INVALID_DEVICE_FUNCTION, INVALID_VALUE, NOT_SUPPORTED, check,
};
use crate::backend::hip::api::{Handle, SUCCESS, Status};
use crate::backend::hip::{Hip, Priority};
use crate::enqueue::{DEFAULT_LIMIT, explicit_size};
use crate::options::MAX_QUEUE_SIZE;
use crate::{Error, LaunchOptions};

/// Values of `hipLimit_t`.
const STACK_SIZE: c_int = 0;
/// Older CUDA programs set it to nest their launches, which here may go to any depth.
const SYNC_DEPTH: c_int = 3;
const PENDING_LAUNCHES: c_int = 4;

/// The stack that our runtime gives unasked.
const USUAL_STACK_SIZE: usize = 16 << 10;

type Arguments = *mut *mut c_void;

thread_local! {
    /// Of a call that never reached HIP.
    static LAST_ERROR: Cell<Status> = const { Cell::new(SUCCESS) };
}

/// By HIP's number.
static DEVICES: Mutex<BTreeMap<c_int, Settings>> = Mutex::new(BTreeMap::new());

static WAS_RESET: AtomicBool = AtomicBool::new(false);

/// The ids of the captures that were refused a launch, and so must give no graph.
static SPOILED_CAPTURES: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

#[derive(Default)]
struct Settings {
    hip: Option<&'static Hip>,
    options: LaunchOptions,
}

/// The start of `hipLaunchConfig_t`, and all that any other way to launch takes.
#[repr(C)]
#[derive(Clone, Copy)]
struct Configuration {
    grid: Dim3,
    group: Dim3,
    lds: usize,
    stream: Handle,
}

fn remember(result: Result<(), Status>) -> Status {
    result
        .err()
        .inspect(|&status| LAST_ERROR.set(status))
        .unwrap_or(SUCCESS)
}

fn or_failure(status: Status) -> Status {
    if status == SUCCESS {
        FAILURE.load(Ordering::Relaxed)
    } else {
        status
    }
}

fn current_device() -> c_int {
    let mut device = 0;
    // SAFETY: it only writes the number.
    unsafe { real::hipGetDevice(&mut device) };
    device
}

unsafe fn stream_of(handle: Handle) -> Stream {
    // SAFETY: HIP checks the handle.
    let own =
        (handle.addr() > STREAM_OF_THREAD).then(|| unsafe { real::hipGetStreamDeviceId(handle) });
    Stream::new(
        own.filter(|&device| device >= 0)
            .unwrap_or_else(current_device),
        handle,
    )
}

pub unsafe extern "C" fn register_fat_binary(wrapper: *const c_void) -> Handle {
    // SAFETY: clang's wrapper has a word of magic and version, and then the fat binary's address.
    unsafe {
        let handle = real::__hipRegisterFatBinary(wrapper);
        programs::add_binary(handle, wrapper.cast::<usize>().add(1).read());
        handle
    }
}

pub unsafe extern "C" fn register_function(
    module: Handle,
    stub: *const c_void,
    function: *const c_char,
    name: *const c_char,
    limit: c_uint,
    a: Handle,
    b: Handle,
    c: Handle,
    d: Handle,
    e: Handle,
) {
    // SAFETY: the arguments are the caller's own, and the name is a C string.
    unsafe {
        real::__hipRegisterFunction(module, stub, function, name, limit, a, b, c, d, e);
        programs::add_kernel(
            module,
            stub,
            CStr::from_ptr(name).to_string_lossy().into_owned(),
        );
    }
}

pub unsafe extern "C" fn unregister_fat_binary(module: Handle) {
    // This may be the end of the program, where HIP would warn of what is left.
    gates::without_any(release_streams);
    let was_adopted = programs::remove_binary(module);
    // HIP 5 aborts here if it has been reset since it gave the address of a variable, as it did to us.
    if !(was_adopted && WAS_RESET.load(Ordering::Relaxed) && real::is_hip_5()) {
        // SAFETY: the argument is the caller's own.
        unsafe { real::__hipUnregisterFatBinary(module) }
    }
}

fn release_streams() {
    gates::free_all();
    DEVICES
        .lock()
        .values()
        .filter_map(|settings| settings.hip)
        .for_each(Hip::release_queues);
}

/// `plain` is HIP's own launch, for a kernel that launches nothing.
unsafe fn launch(
    stub: *const c_void,
    configuration: Configuration,
    arguments: Arguments,
    plain: impl FnOnce() -> Status,
) -> Status {
    let Some(kernel) = programs::find_parent(stub) else {
        return plain();
    };
    // SAFETY: the arguments are the caller's own, and choosing a device only sets what is the thread's.
    unsafe {
        let stream = stream_of(configuration.stream);
        let device = current_device();
        let select = |wanted| {
            if device == stream.device {
                SUCCESS
            } else {
                real::hipSetDevice(wanted)
            }
        };
        let launched = check(select(stream.device))
            .and_then(|()| launch_parent(&kernel, stream, configuration, arguments));
        select(device);
        match launched {
            Ok(false) => plain(),
            result => remember(result.map(drop)),
        }
    }
}

/// Says whether the kernel launches anything on this device.
unsafe fn launch_parent(
    kernel: &HostKernel,
    stream: Stream,
    configuration: Configuration,
    arguments: Arguments,
) -> Result<bool, Status> {
    check(FAILURE.load(Ordering::Relaxed))?;
    let mut is_capturing = 0;
    // SAFETY: HIP checks the handle.
    unsafe {
        check(real::hipStreamIsCapturing(
            configuration.stream,
            &mut is_capturing,
        ))?;
        if is_capturing != 0 {
            SPOILED_CAPTURES
                .lock()
                .insert(capture_of(configuration.stream));
            return Err(CAPTURE_UNSUPPORTED);
        }
    }
    let (hip, options) = settings_of(stream.device).map_err(gates::report)?;
    let Some((module, index)) = kernel.on(hip).map_err(gates::report)? else {
        return Ok(false);
    };
    let loaded = &module.loaded;
    let kernel = &loaded.program.kernels[index];
    let grid = grid_of(configuration)?;
    // SAFETY: the caller has an argument for each of the kernel's parameters.
    let arguments = unsafe { lay_out(kernel, arguments) }?;
    let trial = kernel.prepare_block(
        loaded.device.target(),
        0,
        &grid,
        &arguments,
        &Environment::default(),
    );
    trial.map_err(|error| match error {
        LaunchError::TooMuchLds { .. } => INVALID_VALUE,
        LaunchError::UnknownHidden(_) => INVALID_DEVICE_FUNCTION,
        _ => INVALID_CONFIGURATION,
    })?;
    let tree = move || {
        loaded
            .launch_laid_out(kernel, &grid, &arguments, &options)
            .map(drop)
    };
    // SAFETY: the caller has chosen the stream's device.
    unsafe { gates::run_in(stream, configuration.stream, Box::new(tree)) }.map(|()| true)
}

fn settings_of(device: c_int) -> Result<(&'static Hip, LaunchOptions), Error> {
    let mut devices = DEVICES.lock();
    let settings = devices.entry(device).or_default();
    let hip = match settings.hip {
        Some(hip) => hip,
        None => {
            real::share_with_runtime();
            settings
                .hip
                .insert(Hip::open(device as u32, Priority::Low)?)
        }
    };
    Ok((hip, settings.options.clone()))
}

fn grid_of(
    Configuration {
        grid, group, lds, ..
    }: Configuration,
) -> Result<Grid, Status> {
    let items = [0, 1, 2].map(|axis| grid.0[axis].checked_mul(group.0[axis]));
    let [Some(x), Some(y), Some(z)] = items else {
        return Err(INVALID_CONFIGURATION);
    };
    let lds = lds.try_into().map_err(|_| INVALID_VALUE)?;
    Ok(Grid::new(&[x, y, z]).local(&group.0).shared_bytes(lds))
}

unsafe fn lay_out(kernel: &Kernel, pointers: Arguments) -> Result<Vec<u8>, Status> {
    let mut bytes = vec![0; explicit_size(kernel) as usize];
    for (index, slot) in kernel.metadata.explicit_args().enumerate() {
        if pointers.is_null() {
            return Err(INVALID_VALUE);
        }
        // SAFETY: the caller has a pointer to each argument.
        let argument = unsafe {
            std::slice::from_raw_parts(pointers.add(index).read().cast(), slot.size as usize)
        };
        bytes[slot.offset as usize..][..argument.len()].copy_from_slice(argument);
    }
    Ok(bytes)
}

pub unsafe extern "C" fn launch_kernel(
    stub: *const c_void,
    grid: Dim3,
    group: Dim3,
    arguments: Arguments,
    lds: usize,
    stream: Handle,
) -> Status {
    let configuration = Configuration {
        grid,
        group,
        lds,
        stream,
    };
    // SAFETY: the arguments are the caller's own.
    unsafe {
        launch(stub, configuration, arguments, || {
            real::hipLaunchKernel(stub, grid, group, arguments, lds, stream)
        })
    }
}

pub unsafe extern "C" fn launch_kernel_per_thread(
    stub: *const c_void,
    grid: Dim3,
    group: Dim3,
    arguments: Arguments,
    lds: usize,
    stream: Handle,
) -> Status {
    let stream = if stream.is_null() {
        std::ptr::without_provenance_mut(STREAM_OF_THREAD)
    } else {
        stream
    };
    let configuration = Configuration {
        grid,
        group,
        lds,
        stream,
    };
    // SAFETY: the arguments are the caller's own.
    unsafe {
        launch(stub, configuration, arguments, || {
            real::hipLaunchKernel_spt(stub, grid, group, arguments, lds, stream)
        })
    }
}

pub unsafe extern "C" fn launch_kernel_with_attributes(
    configuration: *const c_void,
    stub: *const c_void,
    arguments: Arguments,
) -> Status {
    #[repr(C)]
    struct WithAttributes {
        plain: Configuration,
        attributes: Handle,
        attribute_count: c_uint,
    }
    // SAFETY: that is HIP's layout, and the arguments are the caller's own.
    unsafe {
        let plain = || real::hipLaunchKernelExC(configuration, stub, arguments);
        match configuration.cast::<WithAttributes>().as_ref() {
            Some(given) if given.attribute_count == 0 => {
                launch(stub, given.plain, arguments, plain)
            }
            _ => refuse_parent(stub, plain),
        }
    }
}

pub unsafe extern "C" fn launch_kernel_with_events(
    stub: *const c_void,
    grid: Dim3,
    group: Dim3,
    arguments: Arguments,
    lds: usize,
    stream: Handle,
    start: Handle,
    stop: Handle,
    flags: c_int,
) -> Status {
    // SAFETY: the arguments are the caller's own.
    unsafe {
        if programs::find_parent(stub).is_none() {
            return real::hipExtLaunchKernel(
                stub, grid, group, arguments, lds, stream, start, stop, flags,
            );
        }
        let record = |event: Handle| {
            check(if event.is_null() {
                SUCCESS
            } else {
                real::hipEventRecord(event, stream)
            })
        };
        let launch = |()| check(launch_kernel(stub, grid, group, arguments, lds, stream));
        remember(record(start).and_then(launch).and_then(|()| record(stop)))
    }
}

/// For the ways to launch in which nothing of ours could run the children.
fn refuse_parent(stub: *const c_void, plain: impl FnOnce() -> Status) -> Status {
    match programs::find_parent(stub) {
        Some(_) => remember(Err(NOT_SUPPORTED)),
        None => plain(),
    }
}

pub unsafe extern "C" fn launch_cooperative_kernel(
    stub: *const c_void,
    grid: Dim3,
    group: Dim3,
    arguments: Arguments,
    lds: c_uint,
    stream: Handle,
) -> Status {
    // SAFETY: the arguments are the caller's own.
    refuse_parent(stub, || unsafe {
        real::hipLaunchCooperativeKernel(stub, grid, group, arguments, lds, stream)
    })
}

pub unsafe extern "C" fn add_kernel_node(
    node: Handle,
    graph: Handle,
    after: Handle,
    count: usize,
    parameters: *const c_void,
) -> Status {
    #[repr(C)]
    struct Start {
        group: Dim3,
        extra: Handle,
        stub: *const c_void,
    }
    // SAFETY: that is how `hipKernelNodeParams` starts, and the arguments are the caller's own.
    unsafe {
        let stub = parameters
            .cast::<Start>()
            .as_ref()
            .map_or(std::ptr::null(), |start| start.stub);
        refuse_parent(stub, || {
            real::hipGraphAddKernelNode(node, graph, after, count, parameters)
        })
    }
}

pub unsafe extern "C" fn get_last_error() -> Status {
    // SAFETY: it takes nothing.
    let of_hip = unsafe { real::hipGetLastError() };
    let own = LAST_ERROR.take();
    or_failure(if own == SUCCESS { of_hip } else { own })
}

pub unsafe extern "C" fn peek_at_last_error() -> Status {
    match LAST_ERROR.get() {
        // SAFETY: it takes nothing.
        SUCCESS => or_failure(unsafe { real::hipPeekAtLastError() }),
        own => own,
    }
}

pub unsafe extern "C" fn set_limit(limit: c_int, value: usize) -> Status {
    let status = if matches!(limit, PENDING_LAUNCHES | SYNC_DEPTH) {
        SUCCESS
    } else {
        // SAFETY: it takes only numbers.
        unsafe { real::hipDeviceSetLimit(limit, value) }
    };
    let mut devices = DEVICES.lock();
    let options = &mut devices.entry(current_device()).or_default().options;
    match (limit, status) {
        // As in CUDA, a limit may be rounded to one that can be kept.
        (PENDING_LAUNCHES, _) => {
            options.queue_size = Some(value.clamp(1, MAX_QUEUE_SIZE as usize) as u32)
        }
        (STACK_SIZE, SUCCESS) => {
            options.stack_size = (value > USUAL_STACK_SIZE).then_some(value as u32)
        }
        _ => {}
    }
    status
}

pub unsafe extern "C" fn get_limit(value: *mut usize, limit: c_int) -> Status {
    // SAFETY: the arguments are the caller's own.
    unsafe {
        let Some(value) = value.as_mut().filter(|_| limit == PENDING_LAUNCHES) else {
            return real::hipDeviceGetLimit(value, limit);
        };
        let set = DEVICES
            .lock()
            .get(&current_device())
            .and_then(|settings| settings.options.queue_size);
        *value = set.unwrap_or(DEFAULT_LIMIT) as usize;
        SUCCESS
    }
}

/// The low priority is ours. A gate in such a stream could hold up the tree that is to open it.
pub unsafe extern "C" fn create_stream(
    stream: *mut Handle,
    flags: c_uint,
    priority: c_int,
) -> Status {
    // SAFETY: the arguments are the caller's own.
    unsafe {
        real::hipStreamCreateWithPriority(stream, flags, priority.min(Priority::Normal as c_int))
    }
}

pub unsafe extern "C" fn synchronize_stream(handle: Handle) -> Status {
    // SAFETY: the argument is the caller's own.
    unsafe {
        gates::wait_for(|busy| {
            *busy == Stream::new(busy.device, handle) && *busy == stream_of(handle)
        });
        or_failure(real::hipStreamSynchronize(handle))
    }
}

unsafe fn capture_of(stream: Handle) -> u64 {
    let mut status = 0;
    let mut id = u64::MAX;
    // SAFETY: HIP checks the handle.
    unsafe { real::hipStreamGetCaptureInfo(stream, &mut status, &mut id) };
    id
}

pub unsafe extern "C" fn end_capture(stream: Handle, graph: *mut Handle) -> Status {
    // SAFETY: the arguments are the caller's own, and after a success there is a graph.
    unsafe {
        let mut spoiled = SPOILED_CAPTURES.lock();
        let is_spoiled = !spoiled.is_empty() && spoiled.remove(&capture_of(stream));
        match real::hipStreamEndCapture(stream, graph) {
            SUCCESS if is_spoiled => {
                real::hipGraphDestroy(graph.replace(std::ptr::null_mut()));
                remember(Err(CAPTURE_INVALIDATED))
            }
            status => status,
        }
    }
}

/// For a call that may wait for the device. In HIP 5 it then holds a lock that every launch needs,
/// ours too, so it must find no gate.
fn waiting(call: impl FnOnce() -> Status) -> Status {
    if real::is_hip_5() {
        gates::without_any(call)
    } else {
        call()
    }
}

pub unsafe extern "C" fn destroy_stream(stream: Handle) -> Status {
    // SAFETY: the argument is the caller's own.
    waiting(|| unsafe { real::hipStreamDestroy(stream) })
}

pub unsafe extern "C" fn synchronize_device() -> Status {
    gates::wait_for(|busy| busy.device == current_device());
    // SAFETY: it takes nothing.
    or_failure(waiting(|| unsafe { real::hipDeviceSynchronize() }))
}

pub unsafe extern "C" fn reset_device() -> Status {
    gates::without_any(|| {
        release_streams();
        DEVICES.lock().remove(&current_device());
        WAS_RESET.store(true, Ordering::Relaxed);
        // SAFETY: it takes nothing.
        unsafe { real::hipDeviceReset() }
    })
}

pub unsafe extern "C" fn copy(to: Handle, from: *const c_void, size: usize, kind: c_int) -> Status {
    // These are the copies that HIP waits for.
    const TO_OR_FROM_HOST: [c_int; 2] = [1, 2];
    if TO_OR_FROM_HOST.contains(&kind) && size > 0 {
        gates::wait_for(|busy| *busy == Stream::new(current_device(), std::ptr::null_mut()));
    }
    // SAFETY: the arguments are the caller's own.
    or_failure(unsafe { real::hipMemcpy(to, from, size, kind) })
}

pub unsafe extern "C" fn free(pointer: Handle) -> Status {
    // SAFETY: the argument is the caller's own.
    waiting(|| unsafe { real::hipFree(pointer) })
}

pub unsafe extern "C" fn free_on_host(pointer: Handle) -> Status {
    // SAFETY: the argument is the caller's own.
    waiting(|| unsafe { real::hipHostFree(pointer) })
}
