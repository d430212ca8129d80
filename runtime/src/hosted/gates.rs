//! Holds a stream back while a thread runs a tree of launches in its place.

use std::ffi::{c_int, c_uint};
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, ThreadId};

use parking_lot::{Condvar, Mutex, RwLock};

use super::real::{self, check};
use crate::Error;
use crate::backend::hip::Backoff;
use crate::backend::hip::api::{
    Handle, ILLEGAL_ADDRESS, LAUNCH_FAILURE, NOT_READY, OUT_OF_MEMORY, SUCCESS, Status,
};

/// HIP's handles for the default stream by another name, and for that of each thread.
const LEGACY_STREAM: usize = 1;
pub const STREAM_OF_THREAD: usize = 2;

const SIGNAL_MEMORY: c_uint = 2;
const NON_BLOCKING: c_uint = 1;
const WITHOUT_TIMING: c_uint = 2;
const AT_LEAST: c_uint = 0;
const RELAXED_CAPTURE: c_int = 2;

static GATES: Mutex<Vec<Gate>> = Mutex::new(Vec::new());
static HAS_OPENED: Condvar = Condvar::new();

/// Whoever writes keeps gates from being put in streams.
static ADMISSION: RwLock<()> = RwLock::new(());

/// Why a tree failed. Like a fault in HIP, it stays for the rest of the process.
pub static FAILURE: AtomicU32 = AtomicU32::new(SUCCESS);

/// One of the program's streams.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stream {
    pub device: c_int,
    handle: usize,
    thread: Option<ThreadId>,
}

impl Stream {
    pub fn new(device: c_int, handle: Handle) -> Stream {
        Stream {
            device,
            handle: if handle.addr() == LEGACY_STREAM {
                0
            } else {
                handle.addr()
            },
            thread: (handle.addr() == STREAM_OF_THREAD).then(|| thread::current().id()),
        }
    }
}

/// It serves one stream for as long as that has trees to come, and then any other.
struct Gate {
    /// The address of the number that its stream waits for, which counts the trees that have ended.
    number: usize,
    stream: Stream,
    /// The trees that it has been taken for, and those of them that have ended or were never queued.
    taken: u64,
    returned: u64,
    queue: JobQueue,
    /// The stream of [`hold_through_relay`].
    relay: Option<usize>,
}

/// How many times a gate has been put in a stream, with the way to its thread. The lock keeps the jobs
/// in the stream's order.
type JobQueue = Arc<Mutex<(u64, Sender<Job>)>>;

type Tree = Box<dyn FnOnce() -> Result<(), Error> + Send>;

struct Job {
    /// The event after the stream's earlier work.
    event: usize,
    tree: Tree,
}

/// Runs `tree` once the stream's earlier work has ended, and before its later work starts.
///
/// # Safety
/// `handle` is that of `stream`, whose device is the current one.
pub unsafe fn run_in(stream: Stream, handle: Handle, tree: Tree) -> Result<(), Status> {
    let _admitted = ADMISSION.read();
    let (number, queue) = take_gate(stream)?;
    let mut closed = queue.lock();
    let mut event = null_mut();
    // SAFETY: the caller vouches for the stream, and the number is not freed while it is waited for.
    let queued = unsafe {
        check(real::hipEventCreateWithFlags(&mut event, WITHOUT_TIMING))
            .and_then(|()| check(real::hipEventRecord(event, handle)))
            .and_then(|()| match handle.addr() {
                STREAM_OF_THREAD if real::is_hip_5() => {
                    hold_through_relay(handle, number, closed.0 + 1)
                }
                _ => hold(handle, number, closed.0 + 1),
            })
    };
    if queued.is_err() {
        give_back(number);
        return queued;
    }
    closed.0 += 1;
    let event = event.expose_provenance();
    closed
        .1
        .send(Job { event, tree })
        .map_err(|_| LAUNCH_FAILURE)
}

/// Makes a stream wait until a gate's number has reached `value`.
unsafe fn hold(stream: Handle, number: usize, value: u64) -> Result<(), Status> {
    let number = with_exposed_provenance_mut(number);
    // SAFETY: the caller vouches for both.
    check(unsafe { real::hipStreamWaitValue64(stream, number, value, AT_LEAST, u64::MAX) })
}

/// HIP 5 crashes if a thread's own stream is to wait for a number. So it waits for another that does.
unsafe fn hold_through_relay(stream: Handle, number: usize, value: u64) -> Result<(), Status> {
    let mut gates = GATES.lock();
    let gate = gates.iter_mut().find(|gate| gate.number == number);
    let relay = &mut gate.expect("it has been taken").relay;
    // SAFETY: the caller vouches for the stream, and the relay and the event are ours.
    unsafe {
        let mut handle = relay.map_or(null_mut(), with_exposed_provenance_mut);
        if relay.is_none() {
            check(real::hipStreamCreateWithFlags(&mut handle, NON_BLOCKING))?;
            *relay = Some(handle.expose_provenance());
        }
        let mut event = null_mut();
        check(real::hipEventCreateWithFlags(&mut event, WITHOUT_TIMING))?;
        let queued = hold(handle, number, value)
            .and_then(|()| check(real::hipEventRecord(event, handle)))
            .and_then(|()| check(real::hipStreamWaitEvent(stream, event, 0)));
        real::hipEventDestroy(event);
        queued
    }
}

/// Sleeps until the streams that `is_meant` have no trees left. HIP's own waits spin, which on an
/// emulated GPU takes a core from the tree.
pub fn wait_for(is_meant: impl Fn(&Stream) -> bool) {
    let mut gates = GATES.lock();
    let busy = gates
        .iter()
        .filter(|gate| !gate.is_idle() && is_meant(&gate.stream));
    // Trees that other threads add from now on are not waited for.
    let awaited: Vec<(usize, u64)> = busy.map(|gate| (gate.number, gate.taken)).collect();
    let is_awaited = |gate: &Gate| {
        !gate.is_idle()
            && awaited
                .iter()
                .any(|&(number, taken)| gate.number == number && gate.returned < taken)
    };
    HAS_OPENED.wait_while(&mut gates, |gates| gates.iter().any(is_awaited));
}

/// Makes a call while no stream has a gate.
pub fn without_any<T>(call: impl FnOnce() -> T) -> T {
    let _closed = ADMISSION.write();
    wait_for(|_| true);
    call()
}

/// Frees them all, and ends their threads. It is for [`without_any`].
pub fn free_all() {
    for gate in std::mem::take(&mut *GATES.lock()) {
        // SAFETY: no stream waits for it, and its thread has no job left.
        unsafe {
            if let Some(relay) = gate.relay {
                real::hipStreamDestroy(with_exposed_provenance_mut(relay));
            }
            real::hipFree(with_exposed_provenance_mut(gate.number));
        }
    }
}

fn take_gate(stream: Stream) -> Result<(usize, JobQueue), Status> {
    let mut gates = GATES.lock();
    let own = gates.iter().position(|gate| gate.stream == stream);
    let idle = || {
        gates
            .iter()
            .position(|gate| gate.is_idle() && gate.stream.device == stream.device)
    };
    let index = match own.or_else(idle) {
        Some(index) => index,
        None => {
            gates.push(Gate::start(stream)?);
            gates.len() - 1
        }
    };
    let gate = &mut gates[index];
    gate.stream = stream;
    gate.taken += 1;
    Ok((gate.number, gate.queue.clone()))
}

fn give_back(number: usize) {
    let mut gates = GATES.lock();
    if let Some(gate) = gates.iter_mut().find(|gate| gate.number == number) {
        gate.returned += 1;
    }
    HAS_OPENED.notify_all();
}

impl Gate {
    fn start(stream: Stream) -> Result<Gate, Status> {
        let mut word = null_mut();
        // SAFETY: HIP gives a word that the host can reach.
        unsafe {
            check(real::hipExtMallocWithFlags(
                &mut word,
                size_of::<u64>(),
                SIGNAL_MEMORY,
            ))?;
            word.cast::<u64>().write(0);
        }
        let number = word.expose_provenance();
        let (sender, jobs) = mpsc::channel();
        let thread = thread::Builder::new().name("wavekit trees".to_owned());
        thread
            .spawn(move || serve(stream.device, number, &jobs))
            .map_err(|_| OUT_OF_MEMORY)?;
        Ok(Gate {
            number,
            stream,
            taken: 0,
            returned: 0,
            queue: Arc::new(Mutex::new((0, sender))),
            relay: None,
        })
    }

    fn is_idle(&self) -> bool {
        self.taken == self.returned
    }
}

fn serve(device: c_int, number: usize, jobs: &Receiver<Job>) {
    let mut mode = RELAXED_CAPTURE;
    // SAFETY: both only set what is this thread's. By default our waits would spoil a graph that
    // another thread is capturing.
    unsafe {
        real::hipSetDevice(device);
        real::hipThreadExchangeStreamCaptureMode(&mut mode);
    }
    for Job { event, tree } in jobs {
        let failure = match wait_for_event(with_exposed_provenance_mut(event)) {
            SUCCESS if FAILURE.load(Ordering::Relaxed) == SUCCESS => {
                tree().err().map_or(SUCCESS, report)
            }
            status => status,
        };
        _ = FAILURE.compare_exchange(SUCCESS, failure, Ordering::Relaxed, Ordering::Relaxed);
        // SAFETY: it is not freed until the gate has been given back.
        unsafe { AtomicU64::from_ptr(with_exposed_provenance_mut(number)) }
            .fetch_add(1, Ordering::Release);
        give_back(number);
    }
}

fn wait_for_event(event: Handle) -> Status {
    let backoff = Backoff::start();
    // SAFETY: the event is ours, and is not used again.
    unsafe {
        let mut status = real::hipEventQuery(event);
        while status == NOT_READY {
            backoff.pause();
            status = real::hipEventQuery(event);
        }
        real::hipEventDestroy(event);
        status
    }
}

/// The program gets only a number, so the cause is printed.
pub fn report(error: Error) -> Status {
    eprintln!(
        "wavekit: error: {}",
        wavekit_report::escape_controls(&error.to_string())
    );
    match error {
        Error::Hip { code, .. } => code,
        Error::OutOfMemory { .. } => OUT_OF_MEMORY,
        // SAFETY: it takes nothing.
        _ if unsafe { real::hipPeekAtLastError() } == ILLEGAL_ADDRESS => ILLEGAL_ADDRESS,
        _ => LAUNCH_FAILURE,
    }
}
