//! The threads that dispatches share when they run together.

use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Scope};

/// The caller's thread, and those that may be started beside it.
pub struct Crew {
    size: usize,
    spare: AtomicUsize,
}

impl Crew {
    /// One for each core if `None`.
    pub fn new(threads: Option<NonZeroUsize>) -> Crew {
        static CORES: LazyLock<NonZeroUsize> =
            LazyLock::new(|| thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));
        let size = threads.unwrap_or_else(|| *CORES).get();
        Crew {
            size,
            spare: AtomicUsize::new(size - 1),
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Starts up to `wanted` spare threads on `work`, and says how many. Each is spare again after it.
    pub fn hire<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        wanted: u64,
        work: impl Fn() + Copy + Send + 'scope,
    ) -> u64 {
        let take_one = || {
            (self.spare).try_update(Ordering::Relaxed, Ordering::Relaxed, |spare| {
                spare.checked_sub(1)
            })
        };
        let mut hired = 0;
        while hired < wanted && take_one().is_ok() {
            hired += 1;
            // If the system refuses a thread, those that exist do its share.
            _ = thread::Builder::new()
                .name("emulator".to_owned())
                .spawn_scoped(scope, move || {
                    work();
                    self.spare.fetch_add(1, Ordering::Relaxed);
                });
        }
        hired
    }
}
