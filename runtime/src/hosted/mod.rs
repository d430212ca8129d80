//! What a HIP program calls in place of some of HIP's functions, when its kernels launch kernels.
//!
//! `wavekit cc` has the host's linker send those calls here. A launch of a kernel that cannot launch
//! goes straight on to HIP. For any other, the program's stream gets an event and then a *gate*, at
//! which it waits for a number in memory. The call returns, and a thread of ours does the rest:
//!
//! ```text
//! the program's stream    earlier work, event, gate ............................ later work
//! our thread                            sees the event, runs the tree, opens the gate
//! ```
//!
//! The tree runs through the usual scheduler, on streams of ours. Those have a priority to themselves,
//! and so hardware queues that no gate can hold up.

#[cfg(target_os = "linux")]
pub mod calls;
#[cfg(target_os = "linux")]
mod gates;
#[cfg(target_os = "linux")]
mod programs;
#[cfg(target_os = "linux")]
mod real;

/// Gives each wrapped function of HIP, and the one of [`calls`] that stands in for it, to a macro.
#[doc(hidden)]
#[macro_export]
macro_rules! with_wrapped {
    ($then:ident) => {
        $then! {
            __hipRegisterFatBinary = register_fat_binary,
            __hipRegisterFunction = register_function,
            __hipUnregisterFatBinary = unregister_fat_binary,
            hipLaunchKernel = launch_kernel,
            hipLaunchKernel_spt = launch_kernel_per_thread,
            hipLaunchKernelExC = launch_kernel_with_attributes,
            hipExtLaunchKernel = launch_kernel_with_events,
            hipLaunchCooperativeKernel = launch_cooperative_kernel,
            hipGraphAddKernelNode = add_kernel_node,
            hipGetLastError = get_last_error,
            hipPeekAtLastError = peek_at_last_error,
            hipDeviceSetLimit = set_limit,
            hipDeviceGetLimit = get_limit,
            hipStreamCreateWithPriority = create_stream,
            hipStreamSynchronize = synchronize_stream,
            hipStreamDestroy = destroy_stream,
            hipStreamEndCapture = end_capture,
            hipDeviceSynchronize = synchronize_device,
            hipDeviceReset = reset_device,
            hipMemcpy = copy,
            hipFree = free,
            hipHostFree = free_on_host,
        }
    };
}
