//! The stacks of the program's threads, at their calls of HIP.

use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::sync::LazyLock;

use parking_lot::Mutex;
use wavekit_report::{HostFrame, HostStack, demangled};

const MOST_FRAMES: usize = 32;
/// clang writes such a function for each kernel. It only passes the arguments on.
const LAUNCH_STUB: &str = "__device_stub__";

/// Return addresses, from the caller of HIP outwards.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stack(Vec<usize>);

/// The program or library that some code is in.
struct Library {
    path: String,
    base: usize,
}

fn library_info(address: usize) -> Option<libc::Dl_info> {
    let mut info = std::mem::MaybeUninit::uninit();
    // SAFETY: this only looks the address up, and fills the record if it finds it.
    unsafe {
        (libc::dladdr(std::ptr::without_provenance(address), info.as_mut_ptr()) != 0)
            .then(|| info.assume_init())
    }
}

fn library_of(address: usize) -> Option<Library> {
    let info = library_info(address).filter(|info| !info.dli_fname.is_null())?;
    Some(Library {
        // SAFETY: it is a C string of the dynamic loader's.
        path: unsafe { CStr::from_ptr(info.dli_fname) }
            .to_string_lossy()
            .into_owned(),
        base: info.dli_fbase.addr(),
    })
}

fn is_in_driver(address: usize) -> bool {
    // `dladdr` goes through every symbol of the library, which takes long in a large one.
    static KNOWN: LazyLock<Mutex<HashMap<usize, bool>>> = LazyLock::new(Mutex::default);
    let base_of = |address| library_info(address).map(|info| info.dli_fbase);
    let known = KNOWN.lock().get(&address).copied();
    known.unwrap_or_else(|| {
        let is_ours = base_of(address) == base_of((is_in_driver as *const ()).addr());
        KNOWN.lock().insert(address, is_ours);
        is_ours
    })
}

impl Stack {
    pub fn capture() -> Stack {
        let mut addresses = Vec::new();
        backtrace::trace(|frame| {
            let address = frame.ip().addr();
            if address != 0 && !(addresses.is_empty() && is_in_driver(address)) {
                addresses.push(address);
            }
            addresses.len() < MOST_FRAMES
        });
        Stack(addresses)
    }

    /// The path of the program or library that called HIP.
    pub fn caller(&self) -> Option<String> {
        Some(library_of(*self.0.first()?)?.path)
    }
}

/// One frame, or several where calls were inlined.
fn frames_at(address: usize) -> Vec<HostFrame> {
    let library = library_of(address);
    let unnamed = HostFrame {
        function: None,
        line: None,
        offset: (address - library.as_ref().map_or(0, |library| library.base)) as u64,
        library: library.map(|library| library.path).unwrap_or_default(),
    };
    let mut frames = Vec::new();
    backtrace::resolve(
        std::ptr::without_provenance_mut::<c_void>(address),
        |symbol| {
            let name = symbol.name().and_then(|name| name.as_str());
            let file = symbol.filename().map(|file| file.display().to_string());
            frames.push(HostFrame {
                function: name.map(|name| demangled(name).into_owned()),
                line: file.zip(symbol.lineno()),
                ..unnamed.clone()
            });
        },
    );
    if frames.is_empty() {
        frames.push(unnamed);
    }
    frames
}

impl HostStack for Stack {
    fn frames(&self) -> Vec<HostFrame> {
        static NAMED: LazyLock<Mutex<HashMap<usize, Vec<HostFrame>>>> =
            LazyLock::new(Mutex::default);
        let named = |&address: &usize| {
            let known = NAMED.lock().get(&address).cloned();
            known.unwrap_or_else(|| {
                let frames = frames_at(address);
                NAMED.lock().insert(address, frames.clone());
                frames
            })
        };
        let mut frames = Vec::new();
        for frame in self.0.iter().flat_map(named) {
            let function = frame.function.as_deref().unwrap_or_default();
            let is_outermost = function == "main";
            if !function.contains(LAUNCH_STUB) {
                frames.push(frame);
            }
            if is_outermost {
                break;
            }
        }
        frames
    }
}
