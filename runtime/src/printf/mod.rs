//! What kernels print. It goes to the process's standard output and standard error.

mod format;
mod hostcall;
mod records;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hostcall::Hostcalls;
use parking_lot::Mutex;
use records::{Formats, HEADER_BYTES, OVERFLOW, ROOM};
use wavekit_formats::metadata::ValueKind;
use wavekit_loader::{Environment, Program};

use crate::{Buffer, Device, Error, LaunchOptions, Stats};

/// The most waves that one of the emulator's threads runs at once.
const WAVES_PER_THREAD: usize = 32;
/// How often the host looks for calls once a kernel has been quiet for a while.
const POLL: Duration = Duration::from_micros(200);

#[derive(Default)]
struct Output {
    standard: Vec<u8>,
    error: Vec<u8>,
}

impl Output {
    /// The one that the control word of a HIP message asks for.
    fn stream(&mut self, control: u64) -> &mut Vec<u8> {
        const TO_STANDARD_ERROR: u64 = 1;
        if control & TO_STANDARD_ERROR != 0 {
            &mut self.error
        } else {
            &mut self.standard
        }
    }

    /// As with C's `printf`, a closed pipe is not the kernel's failure.
    fn flush(&mut self) {
        let mut standard = std::io::stdout().lock();
        _ = standard
            .write_all(&std::mem::take(&mut self.standard))
            .and_then(|()| standard.flush());
        _ = std::io::stderr().write_all(&std::mem::take(&mut self.error));
    }
}

/// The device memory that one launch prints through.
#[derive(Debug, Default)]
struct Channels {
    records: Option<Buffer<u8>>,
    hostcalls: Option<Hostcalls>,
}

/// A module's means of printing.
#[derive(Debug)]
pub struct Printer {
    formats: Formats,
    /// Whether its kernels may call the host, on a device that does not answer them itself.
    calls_host: bool,
    idle: Mutex<Vec<Channels>>,
}

impl Printer {
    pub fn new(program: &Program, device: &Device) -> Printer {
        let mut arguments = program
            .kernels
            .iter()
            .flat_map(|kernel| &kernel.metadata.args);
        let calls_host = device.backend.live_memory().is_some()
            && arguments.any(|argument| argument.value_kind == ValueKind::HiddenHostcallBuffer);
        Printer {
            formats: Formats::new(&program.printf),
            calls_host,
            idle: Mutex::default(),
        }
    }

    /// Whether the module's launches must go through [`Printer::around`].
    pub fn is_needed(&self) -> bool {
        self.calls_host || !self.formats.is_empty()
    }

    /// Runs `launch` with the buffers in its environment, and prints what it writes, also if it
    /// then faults.
    pub fn around(
        &self,
        device: &Device,
        kernel: &str,
        options: &LaunchOptions,
        mut environment: Environment,
        launch: impl FnOnce(Environment) -> Result<Stats, Error>,
    ) -> Result<Stats, Error> {
        if !self.is_needed() {
            return launch(environment);
        }
        let mut channels = self.open(device, options)?;
        environment.printf_buffer = channels.records.as_ref().map_or(0, Buffer::address);
        environment.hostcall_buffer = channels
            .hostcalls
            .as_ref()
            .map_or(0, |calls| calls.memory.address());
        let launched = match &mut channels.hostcalls {
            Some(calls) => serve_during(device, calls, || launch(environment)),
            None => launch(environment),
        };
        let drained = channels
            .records
            .as_ref()
            .map_or(Ok(false), |records| self.drain(device, kernel, records));
        if let Some(service) = channels
            .hostcalls
            .as_mut()
            .and_then(|calls| calls.refused.take())
        {
            return Err(Error::Unsupported {
                kernel: kernel.to_owned(),
                service,
            });
        }
        // After a fault the buffers may hold half of something, so they are not used again.
        let stats = launched?;
        let stats = Stats {
            output_was_dropped: drained?,
            ..stats
        };
        self.idle.lock().push(channels);
        Ok(stats)
    }

    fn open(&self, device: &Device, options: &LaunchOptions) -> Result<Channels, Error> {
        let mut channels = self.idle.lock().pop().unwrap_or_default();
        if !self.formats.is_empty() {
            let records = channels
                .records
                .take()
                .map_or_else(|| device.zeros(HEADER_BYTES + ROOM + OVERFLOW), Ok)?;
            device.backend.write(
                records.address(),
                bytemuck::cast_slice(&[0, (ROOM + OVERFLOW) as u32]),
            )?;
            channels.records = Some(records);
        }
        if self.calls_host {
            let threads = options
                .threads
                .or_else(|| std::thread::available_parallelism().ok())
                .map_or(1, usize::from);
            let packets = (threads.min(1 << 12) * WAVES_PER_THREAD).next_power_of_two() as u64;
            let calls = channels
                .hostcalls
                .take()
                .filter(|calls| calls.packets >= packets);
            channels.hostcalls = Some(calls.map_or_else(|| Hostcalls::new(device, packets), Ok)?);
        }
        Ok(channels)
    }

    /// Says whether the buffer overflowed.
    fn drain(&self, device: &Device, kernel: &str, buffer: &Buffer<u8>) -> Result<bool, Error> {
        let mut used = [0; 4];
        device.backend.read(buffer.address(), &mut used)?;
        let mut records = vec![0; (u32::from_le_bytes(used) as usize).min(ROOM + OVERFLOW)];
        device
            .backend
            .read(buffer.address() + HEADER_BYTES as u64, &mut records)?;
        let mut output = Output::default();
        let printed = self.formats.print(&records, &mut output);
        output.flush();
        printed.map_err(|reason| Error::Printf {
            kernel: kernel.to_owned(),
            reason,
        })?;
        Ok(records.len() > ROOM)
    }
}

/// Answers the kernel's calls on another thread while `launch` runs.
fn serve_during(
    device: &Device,
    calls: &mut Hostcalls,
    launch: impl FnOnce() -> Result<Stats, Error>,
) -> Result<Stats, Error> {
    let has_ended = AtomicBool::new(false);
    let serve = || {
        // One message takes several calls in quick succession, so after a call the next is worth
        // spinning for.
        let mut output = Output::default();
        let mut patience = 0u32;
        while !has_ended.load(Ordering::Acquire) {
            patience = if calls.serve(device, &mut output)? {
                1000
            } else {
                patience.saturating_sub(1)
            };
            output.flush();
            if patience > 0 {
                std::thread::yield_now()
            } else {
                std::thread::park_timeout(POLL)
            }
        }
        Ok::<(), Error>(())
    };
    std::thread::scope(|scope| {
        let server = scope.spawn(serve);
        // The scope waits for the server, which must therefore be told to end after a panic too.
        let launched = catch_unwind(AssertUnwindSafe(launch));
        has_ended.store(true, Ordering::Release);
        server.thread().unpark();
        let served = server.join().unwrap_or_else(|panic| resume_unwind(panic));
        served.and(launched.unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic = "in the launch"]
    fn a_panic_ends_the_server() {
        let device = Device::open("emu").unwrap();
        _ = serve_during(&device, &mut Hostcalls::new(&device, 1).unwrap(), || {
            panic!("in the launch")
        });
    }
}
