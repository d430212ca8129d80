//! The stacks of the program's threads, at their calls of HIP.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};

use parking_lot::Mutex;
use wavekit_report::{HostFrame, HostStack, demangled};

const MOST_FRAMES: usize = 32;
/// clang writes such a function for each kernel. It only passes the arguments on.
const LAUNCH_STUB: &str = "__device_stub__";

/// Return addresses, from the caller of HIP outwards.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Stack(Vec<usize>);

/// The program or library that some code is in.
#[derive(Clone)]
struct Library {
    path: String,
    base: usize,
}

/// The value for an address, which is worked out only once. The lock is not held meanwhile, since that
/// takes the dynamic loader's.
fn remembered<T: Clone>(
    known: &Mutex<BTreeMap<usize, T>>,
    address: usize,
    find: fn(usize) -> T,
) -> T {
    let found = known.lock().get(&address).cloned();
    found.unwrap_or_else(|| {
        let value = find(address);
        known.lock().insert(address, value.clone());
        value
    })
}

fn library_of(address: usize) -> Option<Library> {
    // `dladdr` goes through every symbol of the library, which takes long in a large one.
    static KNOWN: Mutex<BTreeMap<usize, Option<Library>>> = Mutex::new(BTreeMap::new());
    remembered(&KNOWN, address, |address| {
        let mut info = std::mem::MaybeUninit::uninit();
        // SAFETY: this only looks the address up, and fills the record if it finds it.
        let info: libc::Dl_info = unsafe {
            (libc::dladdr(std::ptr::without_provenance(address), info.as_mut_ptr()) != 0)
                .then(|| info.assume_init())
        }?;
        // SAFETY: it is a C string of the dynamic loader's.
        let path =
            (!info.dli_fname.is_null()).then(|| unsafe { CStr::from_ptr(info.dli_fname) })?;
        Some(Library {
            path: path.to_string_lossy().into_owned(),
            base: info.dli_fbase.addr(),
        })
    })
}

fn is_in_driver(address: usize) -> bool {
    let base_of = |address| library_of(address).map(|library| library.base);
    base_of(address) == base_of((is_in_driver as *const ()).addr())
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
        static NAMED: Mutex<BTreeMap<usize, Vec<HostFrame>>> = Mutex::new(BTreeMap::new());
        let named = |&address: &usize| remembered(&NAMED, address, frames_at);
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
