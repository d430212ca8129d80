//! What a call of HIP means for the order of work and for the program's buffers.

use std::ops::Range;

/// A handle, an address or a number, as the program has passed it.
pub type Word = usize;

/// A `hipStream_t`, with its special values told apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stream {
    Null,
    /// The default stream of the thread with this id.
    OfThread(libc::pid_t),
    Created(Word),
}

impl Stream {
    const LEGACY: Word = 1;
    const PER_THREAD: Word = 2;

    pub fn new(handle: Word) -> Stream {
        match handle {
            0 | Stream::LEGACY => Stream::Null,
            // SAFETY: it takes nothing.
            Stream::PER_THREAD => Stream::OfThread(unsafe { libc::gettid() }),
            _ => Stream::Created(handle),
        }
    }

    /// In the functions that end in `_spt`, which `-fgpu-default-stream=per-thread` selects.
    pub fn per_thread(handle: Word) -> Stream {
        Stream::new(if handle == 0 {
            Stream::PER_THREAD
        } else {
            handle
        })
    }
}

/// One side of a copy or fill.
#[derive(Clone, Copy)]
pub struct Rows {
    pub address: Word,
    /// The bytes in a row, and from the start of one to the next.
    pub width: Word,
    pub pitch: Word,
    pub count: Word,
}

impl Rows {
    pub fn one(address: Word, bytes: Word) -> Rows {
        Rows::pitched(address, bytes, bytes, 1)
    }

    pub fn pitched(address: Word, pitch: Word, width: Word, count: Word) -> Rows {
        Rows {
            address,
            width,
            pitch,
            count,
        }
    }

    /// HIP has accepted them, so they lie within a buffer.
    pub fn ranges(self) -> Vec<Range<u64>> {
        let row = |start: Word, bytes: Word| start as u64..start.saturating_add(bytes) as u64;
        if self.width == self.pitch || self.width == 0 {
            return vec![row(self.address, self.width.saturating_mul(self.count))];
        }
        let starts = (0..self.count).map(|index| self.address + index * self.pitch);
        starts.map(|start| row(start, self.width)).collect()
    }
}

/// When a call that submits work returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returns {
    AtOnce,
    WhenDone,
}

/// Where a new buffer lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pool {
    /// An allocation of device memory to itself.
    Own,
    /// Device or managed memory, whose size HIP may round up or whose pages it may use again.
    Shared,
    /// Pinned memory of the host.
    Host,
}

pub enum Call {
    /// Of a kernel or a graph. Either event may be null.
    Launch {
        stream: Stream,
        start_event: Word,
        stop_event: Word,
    },
    /// A fill has nothing to read.
    Transfer {
        stream: Stream,
        from: Option<Rows>,
        to: Rows,
        returns: Returns,
    },
    Record {
        event: Word,
        stream: Stream,
    },
    DestroyEvent(Word),
    StreamWaits {
        stream: Stream,
        event: Word,
    },
    /// If one of these three succeeds, the host knows that the work has ended.
    HostWaitsForStream(Stream),
    HostWaitsForEvent(Word),
    HostWaitsForAll,
    /// HIP writes the handle at `result`.
    CreateStream {
        result: Word,
        flags: u32,
    },
    DestroyStream(Stream),
    BeginCapture,
    EndCapture,
    /// HIP writes the address at `result`.
    Allocate {
        result: Word,
        bytes: Word,
        pool: Pool,
    },
    /// The same, and it writes the bytes of a row at `pitch`.
    AllocateRows {
        result: Word,
        pitch: Word,
        rows: Word,
    },
    Free {
        address: Word,
        returns: Returns,
    },
    Reset,
    /// It may order streams in a way that is not followed.
    Unfollowed,
}

impl Call {
    pub fn launch(stream: Stream) -> Call {
        Call::Launch {
            stream,
            start_event: 0,
            stop_event: 0,
        }
    }

    pub fn copy(stream: Stream, to: Word, from: Word, bytes: Word, returns: Returns) -> Call {
        Call::copy_rows(
            stream,
            Rows::one(to, bytes),
            Rows::one(from, bytes),
            returns,
        )
    }

    pub fn copy_rows(stream: Stream, to: Rows, from: Rows, returns: Returns) -> Call {
        Call::Transfer {
            stream,
            from: Some(from),
            to,
            returns,
        }
    }

    pub fn fill(stream: Stream, to: Rows, returns: Returns) -> Call {
        Call::Transfer {
            stream,
            from: None,
            to,
            returns,
        }
    }
}
