//! The driver itself. Each module uses only those below it:
//!
//! | Module | Job |
//! |---|---|
//! | `calls` | Takes over the functions of libc and libdrm through which ROCm reaches the driver |
//! | `rocm` | Wraps a few functions of HIP and ROCr |
//! | `kfd` | Answers the ioctls |
//! | `queue` | A thread for each hardware queue, which hands its packets to the emulator |
//! | `machine` | The GPUs, and all that the queues share |
//! | `report`, `code_objects` | Say which kernel went wrong, and where |
//! | `memory`, `events` | Device memory, and what the runtime's threads sleep on |
//! | `topology` | What ROCm finds under `/sys` |
//! | `abi`, `system` | The ioctls' records, and calls to the host's system |

mod abi;
pub mod calls;
mod code_objects;
mod events;
mod kfd;
mod machine;
mod memory;
mod queue;
mod report;
mod rocm;
mod system;
mod topology;
