use std::fmt;
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use wavekit_isa::Target;
use wavekit_loader::FileBytes;

use crate::backend::{Backend, Emulated};
use crate::{Buffer, Error, LaunchOptions, Module, Stream};

/// Something that runs kernels. Clones are the same device.
#[derive(Clone)]
pub struct Device {
    pub(crate) backend: Arc<dyn Backend>,
}

impl Device {
    /// Opens `emu:TARGET`, or `emu` for the first processor that the emulator runs.
    pub fn open(name: &str) -> Result<Device, Error> {
        match name.split_once(':') {
            Some(("emu", target)) => Device::emulate(target.parse()?),
            None if name == "emu" => Device::emulate(Device::emulated_targets()[0]),
            _ if name == "hip" || name.strip_prefix("hip:").is_some_and(|index| index.parse::<u32>().is_ok()) => {
                let reason = "this version cannot launch through HIP; use the emulator, `emu`".to_string();
                Err(Error::NoDevice { name: name.to_string(), reason })
            }
            _ => Err(Error::UnknownDevice(name.to_string())),
        }
    }

    /// Opens the emulator for the first target that it can run among those of a code object or bundle.
    /// `name` is what messages call the file.
    #[doc(hidden)]
    pub fn emulator_for(name: &str, file: &[u8]) -> Result<Device, Error> {
        let candidates = wavekit_loader::candidates(file).map_err(|error| Error::load(name, error))?;
        let targets = candidates.iter().filter_map(|candidate| candidate.target.as_ref().ok());
        let emulated = Device::emulated_targets();
        match targets.flat_map(|code| emulated.iter().find(|&&device| code.fit(device).is_ok())).next() {
            Some(&target) => Device::emulate(target),
            None => {
                let labels: Vec<&str> = candidates.iter().map(|candidate| candidate.label.as_str()).collect();
                let has = if labels.is_empty() { "no AMD GPU".to_string() } else { labels.join(", ") };
                let reason = format!("it runs {}, but {name} has code for {has}", Emulated::processor_list());
                Err(Error::NoDevice { name: "the emulator".to_string(), reason })
            }
        }
    }

    /// The processors that the emulator runs.
    pub fn emulated_targets() -> Vec<Target> {
        Emulated::processors().map(Target::new).collect()
    }

    fn emulate(target: Target) -> Result<Device, Error> {
        Ok(Device { backend: Arc::new(Emulated::new(target)?) })
    }

    /// What code must be built for.
    pub fn target(&self) -> Target {
        self.backend.target()
    }

    /// Loads a code object, or the one in a bundle that suits this device best, and runs its init kernels.
    pub fn load(&self, file: &[u8]) -> Result<Module, Error> {
        self.load_with("the code object", file, &LaunchOptions::default())
    }

    /// Like [`Device::load`], from a file, of which only the entry that is needed is read.
    pub fn load_file(&self, path: impl AsRef<Path>) -> Result<Module, Error> {
        let name = path.as_ref().display().to_string();
        let file = FileBytes::open(path.as_ref()).map_err(|error| Error::Io { file: name.clone(), error })?;
        self.load_with(&name, &file, &LaunchOptions::default())
    }

    /// Like [`Device::load`], with a name for messages, and options for the init and fini kernels.
    pub fn load_with(&self, name: &str, file: &[u8], options: &LaunchOptions) -> Result<Module, Error> {
        Module::load(self, name, file, options)
    }

    /// A buffer of `length` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, length: usize) -> Result<Buffer<T>, Error> {
        Buffer::allocate(self, length)
    }

    /// A buffer with a copy of `elements`.
    pub fn upload<T: Pod>(&self, elements: &[T]) -> Result<Buffer<T>, Error> {
        let buffer = self.zeros(elements.len())?;
        buffer.write(elements)?;
        Ok(buffer)
    }

    /// A new stream, with nothing on it.
    pub fn stream(&self) -> Result<Stream, Error> {
        Stream::new(self)
    }

    pub(crate) fn is(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.backend, &other.backend)
    }
}

/// Shows the name that opens it.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.backend.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
