//! Whether the host has memory to spare.
//!
//! A failed allocation aborts the process, and Linux mostly grants one and kills the process later.
//! So whatever may take much memory asks here first, and stops with an error while there is still
//! room to report it.

use sysinfo::{MemoryRefreshKind, System};

/// What must be left for the rest of the process.
const RESERVE: usize = 64 << 20;

/// Whether this many more bytes can be allocated, which takes no memory until they are used.
pub fn can_allocate(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let is_granted = probe
        .try_reserve_exact(bytes.saturating_add(RESERVE))
        .is_ok();
    // An allocation that nothing uses would be optimised away.
    std::hint::black_box(&probe);
    is_granted
}

/// Whether this many more bytes can be allocated and used.
pub fn has_room_for(bytes: usize) -> bool {
    can_allocate(bytes) && available().is_none_or(|available| available >= (bytes + RESERVE) as u64)
}

/// `None` where the system does not say.
fn available() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::everything());
    if system.total_memory() == 0 {
        return None;
    }
    // A container's own figure for free memory counts the file cache as used.
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| {
        limits.total_memory.saturating_sub(limits.rss)
    });
    Some(in_container.min(system.available_memory() + system.free_swap()))
}
