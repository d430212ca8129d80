//! Holds Ctrl-C back for as long as there is something to clean up.

use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

struct Signals {
    /// Whether one ends the program at once.
    ends: Arc<AtomicBool>,
    /// The last that came, or 0.
    received: Arc<AtomicUsize>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let signals = Signals {
        ends: Arc::new(true.into()),
        received: Arc::default(),
    };
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, signals.ends.clone())
            .and_then(|_| flag::register_usize(signal, signals.received.clone(), signal as usize))
            .expect("these two can be handled");
    }
    signals
});

/// Runs a job that removes its temporary files when it fails, and that calls [`check`] often. A
/// signal that came meanwhile then ends the program.
pub fn after<T>(job: impl FnOnce() -> T) -> T {
    SIGNALS.ends.store(false, SeqCst);
    let result = job();
    SIGNALS.ends.store(true, SeqCst);
    if let signal @ 1.. = SIGNALS.received.load(SeqCst) {
        _ = low_level::emulate_default_handler(signal as i32);
    }
    result
}

pub fn check() -> io::Result<()> {
    if SIGNALS.received.load(SeqCst) == 0 {
        Ok(())
    } else {
        Err(io::Error::other("interrupted"))
    }
}

/// While `job` runs, Ctrl-C sets its flag, so that it can say where the kernel was. The signal then
/// ends the program after all, because that is what tells a shell to stop its loop. A second Ctrl-C
/// ends it at once.
pub fn cancelling<T>(job: impl FnOnce(Arc<AtomicBool>) -> anyhow::Result<T>) -> anyhow::Result<T> {
    let cancel = Arc::new(AtomicBool::new(false));
    let handlers = [
        flag::register_conditional_default(SIGINT, cancel.clone())?,
        flag::register(SIGINT, cancel.clone())?,
    ];
    let result = job(cancel.clone());
    // Without any handler of ours, the signal would be ignored from here on.
    LazyLock::force(&SIGNALS);
    _ = handlers.map(low_level::unregister);
    if cancel.load(SeqCst) {
        result
            .as_ref()
            .err()
            .inspect(|error| crate::terminal::report(error));
        low_level::emulate_default_handler(SIGINT)?;
    }
    result
}
