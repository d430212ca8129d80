//! Follows the program's calls of HIP, for the checks and for seeds.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use wavekit_emulator::Checks;
use wavekit_report::streams::Accesses;

use super::host::call::{Call, Pool, Returns, Rows, Stream, Word};
use super::host::{Buffer, Stack, Submission};
use super::kfd::Driver;
use super::machine::Machine;
use super::system::print;

const SUCCESS: c_int = 0;
/// In the flags of a new stream.
const NON_BLOCKING: u32 = 1;

/// Under a seed, work waits for that of other streams. That may be a kernel that in turn waits for it.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_micros(50);

/// What a thread is doing in HIP.
#[derive(Clone, Copy)]
enum Inside {
    Nothing,
    /// A wrapped function, with its launch if it is one. That lives on the thread's stack.
    Call(Option<*const Arc<Submission>>),
}

thread_local! {
    // It has no destructor, since programs call HIP from theirs.
    static INSIDE: Cell<Inside> = const { Cell::new(Inside::Nothing) };
}

/// Makes the call `name` through `forward`, and notes what it does.
///
/// # Safety
/// The addresses of results in the call are those that HIP is given.
pub unsafe fn follow(
    name: &'static str,
    describe: impl FnOnce() -> Call,
    forward: impl FnOnce() -> c_int,
) -> c_int {
    let is_wanted = super::calls::settings()
        .is_some_and(|settings| settings.checks != Checks::NONE || settings.seed.is_some());
    // HIP calls some of its own functions.
    if !is_wanted || matches!(INSIDE.get(), Inside::Call(_)) {
        return forward();
    }
    INSIDE.set(Inside::Call(None));
    let call = describe();
    let submission = Driver::current().and_then(|driver| begin(driver, &call));
    if let Call::Launch { .. } = call {
        INSIDE.set(Inside::Call(submission.as_ref().map(std::ptr::from_ref)));
    }
    let status = forward();
    INSIDE.set(Inside::Nothing);
    // The first call opens the driver.
    if let (SUCCESS, Some(driver)) = (status, Driver::current()) {
        // SAFETY: the caller says so, and HIP has written the results.
        unsafe { end(&driver.machine, name, call, submission) };
    }
    status
}

/// This thread has reserved `count` packets of a queue, from the index `first`.
pub fn note_packets(queue: u64, first: u64, count: u64) {
    let is_wanted =
        super::calls::settings().is_some_and(|settings| settings.checks != Checks::NONE);
    let Some(Driver { machine, .. }) = is_wanted.then(Driver::current).flatten() else {
        return;
    };
    match INSIDE.get() {
        Inside::Call(Some(submission)) => {
            // SAFETY: `follow` keeps it for as long as the thread is in the call.
            let submission = unsafe { &*submission };
            machine
                .host
                .claim_packets(queue, first..first + count, submission);
        }
        Inside::Call(None) => {}
        // The function is not wrapped, or was looked up in HIP's own library. It may wait for anything.
        Inside::Nothing => machine.host.state.lock().streams.order.host_waits_for_all(),
    }
}

/// What must be noted before HIP acts, since a queue or another thread may learn of that at once.
fn begin(driver: &Driver, call: &Call) -> Option<Arc<Submission>> {
    let Machine { host, settings, .. } = &driver.machine;
    let (stream, start_event) = match *call {
        Call::Launch {
            stream,
            start_event,
            ..
        } => (stream, start_event),
        Call::Transfer { stream, .. } => (stream, 0),
        Call::Free { address, .. } => {
            let stack = Arc::new(Stack::capture());
            host.state.lock().buffers.free(address as u64, stack);
            return None;
        }
        Call::DestroyEvent(event) => {
            host.state.lock().streams.destroy_event(event);
            return None;
        }
        Call::DestroyStream(stream) => {
            host.state.lock().streams.destroy(stream);
            return None;
        }
        _ => return None,
    };
    let last_stream = host.state.lock().last_stream.replace(stream);
    if settings.seed.is_some() && last_stream != Some(stream) {
        wait_for_idle_queues(driver);
    }
    let stack = Arc::new(Stack::capture());
    let streams = &mut host.state.lock().streams;
    streams.record(start_event, stream);
    let ticket = streams.submit(stream);
    Some(Arc::new(Submission { stack, ticket }))
}

/// This makes work run in the order of its calls.
fn wait_for_idle_queues(driver: &Driver) {
    static IS_IMPATIENT: AtomicBool = AtomicBool::new(false);
    let start = Instant::now();
    while !IS_IMPATIENT.load(Ordering::Relaxed) && !driver.is_idle() {
        std::thread::sleep(POLL);
        if start.elapsed() > PATIENCE && !IS_IMPATIENT.swap(true, Ordering::Relaxed) {
            print(&format!(
                "wavekit: warning: a stream has been busy for {} seconds, and may be waiting for another; \
                 streams now run at the same time, so the seed may not make the program repeat",
                PATIENCE.as_secs()
            ));
        }
    }
}

/// # Safety
/// HIP has written a word at this address.
unsafe fn result_at(address: Word) -> Word {
    // SAFETY: the caller says so.
    unsafe { std::ptr::with_exposed_provenance::<Word>(address).read() }
}

/// # Safety
/// HIP has written the call's results.
unsafe fn end(
    machine: &Machine,
    name: &'static str,
    call: Call,
    submission: Option<Arc<Submission>>,
) {
    let state = || machine.host.state.lock();
    match call {
        Call::Launch {
            stream, stop_event, ..
        } => state().streams.record(stop_event, stream),
        Call::Transfer {
            stream,
            from,
            to,
            returns,
        } => {
            submission.inspect(|submission| transfer(machine, name, submission, from, to));
            // A copy to or from memory that is not pinned has ended when the call returns.
            let is_pageable = |rows: &Rows| memory_with(machine, rows).is_none();
            if returns == Returns::WhenDone || from.iter().chain([&to]).any(is_pageable) {
                state().streams.host_waits_for_stream(stream);
            }
        }
        Call::Record { event, stream } => state().streams.record(event, stream),
        Call::StreamWaits { stream, event } => state().streams.stream_waits(stream, event),
        Call::HostWaitsForStream(stream) => state().streams.host_waits_for_stream(stream),
        Call::HostWaitsForEvent(event) => state().streams.host_waits_for_event(event),
        Call::HostWaitsForAll
        | Call::Free {
            address: 1..,
            returns: Returns::WhenDone,
        } => {
            state().streams.order.host_waits_for_all();
        }
        Call::CreateStream { result, flags } => {
            // SAFETY: the caller says so.
            let stream = Stream::new(unsafe { result_at(result) });
            state().streams.create(stream, flags & NON_BLOCKING == 0);
        }
        Call::BeginCapture => state().captures += 1,
        Call::EndCapture => {
            let captures = &mut state().captures;
            *captures = captures.saturating_sub(1);
        }
        // A graph that allocates gives its memory out again in an order of its own.
        Call::Allocate {
            pool: Pool::Shared, ..
        } if state().captures > 0 => give_up_on_order(machine, name),
        Call::Allocate {
            result,
            bytes,
            pool,
        } => {
            // SAFETY: the caller says so.
            let address = unsafe { result_at(result) };
            allocate(machine, name, address, bytes, pool);
        }
        Call::AllocateRows {
            result,
            pitch,
            rows,
        } => {
            // SAFETY: the caller says so.
            let [address, pitch] = [result, pitch].map(|at| unsafe { result_at(at) });
            allocate(machine, name, address, pitch * rows, Pool::Shared);
        }
        Call::Reset => {
            let mut state = state();
            state.streams.order.host_waits_for_all();
            state.buffers = Default::default();
            machine.reporter.heap.clear();
        }
        Call::Unfollowed => give_up_on_order(machine, name),
        Call::Free { .. } | Call::DestroyEvent(_) | Call::DestroyStream(_) => {}
    }
}

fn give_up_on_order(machine: &Machine, name: &str) {
    let was_known = !std::mem::replace(&mut machine.host.state.lock().has_unknown_order, true);
    if was_known && machine.settings.checks.contains(Checks::RACE) {
        print(&format!(
            "wavekit: warning: the order that `{name}` gives is not followed, so races between streams \
             are not looked for from here on"
        ));
    }
}

/// The memory of a GPU that can reach these rows.
fn memory_with<'m>(machine: &'m Machine, rows: &Rows) -> Option<&'m wavekit_emulator::Memory> {
    let mut memories = machine.gpus.iter().map(|gpu| gpu.memory());
    memories.find(|memory| memory.data_near(rows.address as u64).is_some())
}

fn transfer(
    machine: &Machine,
    call: &'static str,
    submission: &Submission,
    from: Option<Rows>,
    to: Rows,
) {
    let Machine {
        host,
        settings,
        reporter,
        ..
    } = machine;
    let is_checked = settings.checks.contains(Checks::RACE)
        && host.state.lock().captures == 0
        && (settings.filter.is_empty()
            || (settings.filter).admits_library(&submission.stack.caller().unwrap_or_default()));
    let memory = from
        .iter()
        .chain([&to])
        .find_map(|rows| memory_with(machine, rows));
    let Some(memory) = memory.filter(|_| is_checked) else {
        return;
    };
    let [read, written] = [from, Some(to)].map(|side| {
        let on_device = side.filter(|rows| memory_with(machine, rows).is_some());
        on_device.map(Rows::ranges).unwrap_or_default()
    });
    let accesses = Accesses::Transfer {
        call,
        read,
        written,
    };
    reporter.add(host.compare(submission, accesses, memory), None);
}

fn allocate(machine: &Machine, call: &'static str, address: Word, bytes: Word, pool: Pool) {
    let [address, bytes] = [address, bytes].map(|word| word as u64);
    if address == 0 {
        return;
    }
    if pool == Pool::Own {
        // Only HIP knows the exact size. The driver is asked for whole pages.
        (machine.memory).describe(address, bytes, machine.settings.checks, &machine.gpus);
    }
    let allocated = Arc::new(Stack::capture());
    let mut state = machine.host.state.lock();
    let buffer = Buffer {
        bytes,
        is_of_host: pool == Pool::Host,
        call,
        allocated,
        freed: None,
        first_work: state.streams.order.next_serial(),
    };
    state.buffers.add(address, buffer);
}
