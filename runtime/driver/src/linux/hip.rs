//! The functions of HIP that are followed, each with what it means.
//!
//! All their arguments are integers or pointers, which x86-64 passes alike. So each is declared as a
//! word, and is passed on as it came.
//!
//! # Safety
//! Each asks of its caller what HIP's own does.

#![allow(clippy::missing_safety_doc, clippy::too_many_arguments, non_snake_case)]

use std::ffi::{CStr, c_int};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::follow::follow;
use super::host::call::Returns::{AtOnce, WhenDone};
use super::host::call::{Call, Pool, Rows, Stream, Word};
use super::rocm::{HIP, HIP_NOT_FOUND, original};

/// Gives the table to the macro `$then`, which makes either the functions or their symbols.
#[doc(hidden)]
#[macro_export]
macro_rules! with_hip_functions {
    ($($then:ident)::+) => {
        $($then)::+! {
            // Launches. A `dim3` takes two words.
            hipLaunchKernel(kernel, grid_xy, grid_z, block_xy, block_z, arguments, lds, stream) => Call::launch(Stream::new(stream));
            hipLaunchKernel_spt(kernel, grid_xy, grid_z, block_xy, block_z, arguments, lds, stream) => Call::launch(Stream::per_thread(stream));
            hipExtLaunchKernel(kernel, grid_xy, grid_z, block_xy, block_z, arguments, lds, stream, start_event, stop_event, flags) => Call::Launch { stream: Stream::new(stream), start_event, stop_event };
            hipModuleLaunchKernel(kernel, x, y, z, block_x, block_y, block_z, lds, stream, arguments, extra) => Call::launch(Stream::new(stream));
            hipExtModuleLaunchKernel(kernel, x, y, z, block_x, block_y, block_z, lds, stream, arguments, extra, start_event, stop_event, flags) => Call::Launch { stream: Stream::new(stream), start_event, stop_event };
            _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j(
                kernel, x, y, z, block_x, block_y, block_z, lds, stream, arguments, extra, start_event, stop_event, flags
            ) => Call::Launch { stream: Stream::new(stream), start_event, stop_event };
            hipGraphLaunch(graph, stream) => Call::launch(Stream::new(stream));
            hipGraphLaunch_spt(graph, stream) => Call::launch(Stream::per_thread(stream));

            // Copies and fills.
            hipMemcpy(to, from, bytes, kind) => Call::copy(Stream::Null, to, from, bytes, WhenDone);
            hipMemcpy_spt(to, from, bytes, kind) => Call::copy(Stream::per_thread(0), to, from, bytes, WhenDone);
            hipMemcpyAsync(to, from, bytes, kind, stream) => Call::copy(Stream::new(stream), to, from, bytes, AtOnce);
            hipMemcpyAsync_spt(to, from, bytes, kind, stream) => Call::copy(Stream::per_thread(stream), to, from, bytes, AtOnce);
            hipMemcpyWithStream(to, from, bytes, kind, stream) => Call::copy(Stream::new(stream), to, from, bytes, WhenDone);
            hipMemcpyHtoD(to, from, bytes) => Call::copy(Stream::Null, to, from, bytes, WhenDone);
            hipMemcpyHtoDAsync(to, from, bytes, stream) => Call::copy(Stream::new(stream), to, from, bytes, AtOnce);
            hipMemcpyDtoH(to, from, bytes) => Call::copy(Stream::Null, to, from, bytes, WhenDone);
            hipMemcpyDtoHAsync(to, from, bytes, stream) => Call::copy(Stream::new(stream), to, from, bytes, AtOnce);
            hipMemcpyDtoD(to, from, bytes) => Call::copy(Stream::Null, to, from, bytes, WhenDone);
            hipMemcpyDtoDAsync(to, from, bytes, stream) => Call::copy(Stream::new(stream), to, from, bytes, AtOnce);
            hipMemcpyPeer(to, to_gpu, from, from_gpu, bytes) => Call::copy(Stream::Null, to, from, bytes, WhenDone);
            hipMemcpyPeerAsync(to, to_gpu, from, from_gpu, bytes, stream) => Call::copy(Stream::new(stream), to, from, bytes, AtOnce);
            hipMemcpyToSymbol(symbol, from, bytes, offset, kind) => Call::copy(Stream::Null, variable(symbol, offset), from, bytes, WhenDone);
            hipMemcpyToSymbol_spt(symbol, from, bytes, offset, kind) => Call::copy(Stream::per_thread(0), variable(symbol, offset), from, bytes, WhenDone);
            hipMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, stream) => Call::copy(Stream::new(stream), variable(symbol, offset), from, bytes, AtOnce);
            hipMemcpyToSymbolAsync_spt(symbol, from, bytes, offset, kind, stream) => Call::copy(Stream::per_thread(stream), variable(symbol, offset), from, bytes, AtOnce);
            hipMemcpyFromSymbol(to, symbol, bytes, offset, kind) => Call::copy(Stream::Null, to, variable(symbol, offset), bytes, WhenDone);
            hipMemcpyFromSymbol_spt(to, symbol, bytes, offset, kind) => Call::copy(Stream::per_thread(0), to, variable(symbol, offset), bytes, WhenDone);
            hipMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, stream) => Call::copy(Stream::new(stream), to, variable(symbol, offset), bytes, AtOnce);
            hipMemcpyFromSymbolAsync_spt(to, symbol, bytes, offset, kind, stream) => Call::copy(Stream::per_thread(stream), to, variable(symbol, offset), bytes, AtOnce);
            hipMemcpy2D(to, to_pitch, from, from_pitch, width, rows, kind) => Call::copy_rows(
                Stream::Null, Rows::pitched(to, to_pitch, width, rows), Rows::pitched(from, from_pitch, width, rows), WhenDone
            );
            hipMemcpy2D_spt(to, to_pitch, from, from_pitch, width, rows, kind) => Call::copy_rows(
                Stream::per_thread(0), Rows::pitched(to, to_pitch, width, rows), Rows::pitched(from, from_pitch, width, rows), WhenDone
            );
            hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, rows, kind, stream) => Call::copy_rows(
                Stream::new(stream), Rows::pitched(to, to_pitch, width, rows), Rows::pitched(from, from_pitch, width, rows), AtOnce
            );
            hipMemcpy2DAsync_spt(to, to_pitch, from, from_pitch, width, rows, kind, stream) => Call::copy_rows(
                Stream::per_thread(stream), Rows::pitched(to, to_pitch, width, rows), Rows::pitched(from, from_pitch, width, rows), AtOnce
            );
            hipMemset(to, value, bytes) => Call::fill(Stream::Null, Rows::one(to, bytes), WhenDone);
            hipMemset_spt(to, value, bytes) => Call::fill(Stream::per_thread(0), Rows::one(to, bytes), WhenDone);
            hipMemsetAsync(to, value, bytes, stream) => Call::fill(Stream::new(stream), Rows::one(to, bytes), AtOnce);
            hipMemsetAsync_spt(to, value, bytes, stream) => Call::fill(Stream::per_thread(stream), Rows::one(to, bytes), AtOnce);
            hipMemsetD8(to, value, count) => Call::fill(Stream::Null, Rows::one(to, count), WhenDone);
            hipMemsetD8Async(to, value, count, stream) => Call::fill(Stream::new(stream), Rows::one(to, count), AtOnce);
            hipMemsetD16(to, value, count) => Call::fill(Stream::Null, Rows::one(to, count.saturating_mul(2)), WhenDone);
            hipMemsetD16Async(to, value, count, stream) => Call::fill(Stream::new(stream), Rows::one(to, count.saturating_mul(2)), AtOnce);
            hipMemsetD32(to, value, count) => Call::fill(Stream::Null, Rows::one(to, count.saturating_mul(4)), WhenDone);
            hipMemsetD32Async(to, value, count, stream) => Call::fill(Stream::new(stream), Rows::one(to, count.saturating_mul(4)), AtOnce);
            hipMemset2D(to, pitch, value, width, rows) => Call::fill(Stream::Null, Rows::pitched(to, pitch, width, rows), WhenDone);
            hipMemset2D_spt(to, pitch, value, width, rows) => Call::fill(Stream::per_thread(0), Rows::pitched(to, pitch, width, rows), WhenDone);
            hipMemset2DAsync(to, pitch, value, width, rows, stream) => Call::fill(Stream::new(stream), Rows::pitched(to, pitch, width, rows), AtOnce);
            hipMemset2DAsync_spt(to, pitch, value, width, rows, stream) => Call::fill(Stream::per_thread(stream), Rows::pitched(to, pitch, width, rows), AtOnce);

            // Events and waits.
            hipEventRecord(event, stream) => Call::Record { event, stream: Stream::new(stream) };
            hipEventRecord_spt(event, stream) => Call::Record { event, stream: Stream::per_thread(stream) };
            hipEventRecordWithFlags(event, stream, flags) => Call::Record { event, stream: Stream::new(stream) };
            hipEventDestroy(event) => Call::DestroyEvent(event);
            hipStreamWaitEvent(stream, event, flags) => Call::StreamWaits { stream: Stream::new(stream), event };
            hipStreamWaitEvent_spt(stream, event, flags) => Call::StreamWaits { stream: Stream::per_thread(stream), event };
            hipEventSynchronize(event) => Call::HostWaitsForEvent(event);
            hipEventQuery(event) => Call::HostWaitsForEvent(event);
            hipEventElapsedTime(result, start, stop) => Call::HostWaitsForEvent(stop);
            hipStreamSynchronize(stream) => Call::HostWaitsForStream(Stream::new(stream));
            hipStreamSynchronize_spt(stream) => Call::HostWaitsForStream(Stream::per_thread(stream));
            hipStreamQuery(stream) => Call::HostWaitsForStream(Stream::new(stream));
            hipStreamQuery_spt(stream) => Call::HostWaitsForStream(Stream::per_thread(stream));
            hipDeviceSynchronize() => Call::HostWaitsForAll;
            hipCtxSynchronize() => Call::HostWaitsForAll;
            hipHostUnregister(address) => Call::HostWaitsForAll;
            hipMemcpy3D(parameters) => Call::HostWaitsForStream(Stream::Null);

            // These let the host learn that a stream has come this far, at a time that cannot be seen.
            hipStreamAddCallback(stream, function, data, flags) => Call::HostWaitsForStream(Stream::new(stream));
            hipStreamAddCallback_spt(stream, function, data, flags) => Call::HostWaitsForStream(Stream::per_thread(stream));
            hipLaunchHostFunc(stream, function, data) => Call::HostWaitsForStream(Stream::new(stream));
            hipLaunchHostFunc_spt(stream, function, data) => Call::HostWaitsForStream(Stream::per_thread(stream));
            hipStreamWriteValue32(stream, address, value, flags) => Call::HostWaitsForStream(Stream::new(stream));
            hipStreamWriteValue64(stream, address, value, flags) => Call::HostWaitsForStream(Stream::new(stream));

            // Streams and graphs.
            hipStreamCreate(result) => Call::CreateStream { result, flags: 0 };
            hipStreamCreateWithFlags(result, flags) => Call::CreateStream { result, flags: flags as u32 };
            hipStreamCreateWithPriority(result, flags, priority) => Call::CreateStream { result, flags: flags as u32 };
            hipStreamDestroy(stream) => Call::DestroyStream(Stream::new(stream));
            hipStreamBeginCapture(stream, mode) => Call::BeginCapture;
            hipStreamBeginCapture_spt(stream, mode) => Call::BeginCapture;
            hipStreamBeginCaptureToGraph(stream, graph, nodes, edges, count, mode) => Call::BeginCapture;
            hipStreamEndCapture(stream, graph) => Call::EndCapture;
            hipStreamEndCapture_spt(stream, graph) => Call::EndCapture;
            hipStreamWaitValue32(stream, address, value, flags, mask) => Call::Unfollowed;
            hipStreamWaitValue64(stream, address, value, flags, mask) => Call::Unfollowed;
            hipStreamBatchMemOp(stream, count, operations, flags) => Call::Unfollowed;
            hipWaitExternalSemaphoresAsync(semaphores, parameters, count, stream) => Call::Unfollowed;
            hipGraphAddEventRecordNode(node, graph, after, count, what) => Call::Unfollowed;
            hipGraphAddEventWaitNode(node, graph, after, count, what) => Call::Unfollowed;
            hipGraphAddHostNode(node, graph, after, count, what) => Call::Unfollowed;
            hipGraphAddMemAllocNode(node, graph, after, count, what) => Call::Unfollowed;

            // Memory.
            hipMalloc(result, bytes) => Call::Allocate { result, bytes, pool: Pool::Own };
            hipExtMallocWithFlags(result, bytes, flags) => Call::Allocate { result, bytes, pool: Pool::Shared };
            hipMallocManaged(result, bytes, flags) => Call::Allocate { result, bytes, pool: Pool::Shared };
            hipMallocAsync(result, bytes, stream) => Call::Allocate { result, bytes, pool: Pool::Shared };
            hipMallocFromPoolAsync(result, bytes, pool, stream) => Call::Allocate { result, bytes, pool: Pool::Shared };
            hipMallocPitch(result, pitch, width, rows) => Call::AllocateRows { result, pitch, rows };
            hipHostMalloc(result, bytes, flags) => Call::Allocate { result, bytes, pool: Pool::Host };
            hipHostAlloc(result, bytes, flags) => Call::Allocate { result, bytes, pool: Pool::Host };
            hipFree(address) => Call::Free { address, returns: WhenDone };
            hipHostFree(address) => Call::Free { address, returns: WhenDone };
            hipFreeHost(address) => Call::Free { address, returns: WhenDone };
            hipFreeAsync(address, stream) => Call::Free { address, returns: AtOnce };
            hipDeviceReset() => Call::Reset;
        }
    };
}

macro_rules! define {
    (@word $parameter:ident) => { Word };
    ($($name:ident($($parameter:ident),*) => $meaning:expr;)+) => { $(
        pub unsafe extern "C" fn $name($($parameter: Word),*) -> c_int {
            type Function = unsafe extern "C" fn($(define!(@word $parameter)),*) -> c_int;
            static ADDRESS: AtomicUsize = AtomicUsize::new(0);
            let Some(address) = address_of(&ADDRESS, concat!(stringify!($name), "\0")) else {
                return HIP_NOT_FOUND;
            };
            // SAFETY: it has this signature in every HIP, and the arguments are the caller's own.
            unsafe {
                let function = std::mem::transmute::<usize, Function>(address);
                follow(stringify!($name), || $meaning, || function($($parameter),*))
            }
        }
    )+ };
}

with_hip_functions!(define);

/// Of HIP's own function, which `known` keeps. `name` ends in a zero.
fn address_of(known: &AtomicUsize, name: &str) -> Option<usize> {
    if known.load(Ordering::Relaxed) == 0 {
        let name = CStr::from_bytes_with_nul(name.as_bytes()).ok()?;
        // SAFETY: it is not called here.
        let function = unsafe { original::<unsafe extern "C" fn()>(HIP, name) }?;
        known.store(function as usize, Ordering::Relaxed);
    }
    Some(known.load(Ordering::Relaxed))
}

/// The address of a byte of a `__device__` variable, or 0 if HIP does not know the symbol.
fn variable(symbol: Word, offset: Word) -> Word {
    type Function = unsafe extern "C" fn(&mut Word, Word) -> c_int;
    let mut address = 0;
    // SAFETY: it has this signature in every HIP, which only looks the symbol up.
    let status = unsafe {
        original::<Function>(HIP, c"hipGetSymbolAddress").map(|find| find(&mut address, symbol))
    };
    if status == Some(0) {
        address.saturating_add(offset)
    } else {
        0
    }
}
