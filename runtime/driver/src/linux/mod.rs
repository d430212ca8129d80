//! The driver itself. Each module uses only those below it:
//!
//! | Module | Job |
//! |---|---|
//! | `calls` | Takes over the functions of libc and libdrm through which ROCm reaches the driver |
//! | `hip`, `rocm` | Wrap functions of HIP and ROCr |
//! | `follow` | Notes what each call of HIP does |
//! | `kfd` | Answers the ioctls |
//! | `queue` | A thread for each hardware queue, which hands its packets to the emulator |
//! | `machine` | The GPUs, and all that the queues share |
//! | `report`, `code_objects` | Say which kernel went wrong, and where |
//! | `findings`, `measurements`, `shared_file` | The files that `exec` was asked for |
//! | `host` | The program's streams, buffers and stacks |
//! | `memory`, `events` | Device memory, and what the runtime's threads sleep on |
//! | `topology` | What ROCm finds under `/sys` |
//! | `abi`, `system` | The ioctls' records, and calls to the host's system |

mod abi;
pub mod calls;
mod code_objects;
mod events;
mod findings;
mod follow;
pub mod hip;
mod host;
mod kfd;
mod machine;
mod measurements;
mod memory;
mod queue;
mod report;
mod rocm;
mod shared_file;
mod system;
mod topology;
