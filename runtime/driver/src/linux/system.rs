//! What the driver asks of the host's system.

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::FromRawFd;

use wavekit_report::escape_controls;

/// What an ioctl fails with when its argument makes no sense.
pub fn invalid() -> io::Error {
    io::Error::from_raw_os_error(libc::EINVAL)
}

/// An empty file that lies in memory.
pub fn memory_file(name: &CStr) -> io::Result<File> {
    // SAFETY: the name is a C string, and a descriptor that comes back is new.
    match unsafe { libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: as above.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

pub fn print_error(message: &str) {
    print(&format!("wavekit: error: {message}"));
}

/// Writes lines to standard error in one piece, so that those of two queues do not mix.
pub fn print(text: &str) {
    let escaped = String::from_iter(
        text.split('\n')
            .map(|line| format!("{}\n", escape_controls(line))),
    );
    _ = io::stderr().write_all(escaped.as_bytes());
}

/// Ends the program with the status 1, where the runtime might abort. Handlers at exit could wait
/// for this queue.
pub fn exit_with_error() -> ! {
    // SAFETY: neither takes anything of ours.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(1)
    }
}
