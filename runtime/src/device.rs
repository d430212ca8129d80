use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use wavekit_isa::{Processor, Target};
use wavekit_loader::FileBytes;

use crate::backend::{Backend, Emulated, Placement, hip};
use crate::{Buffer, Error, Kernel, LaunchOptions, Module, Stream, lock};

/// Something that runs kernels. Clones are the same device.
#[derive(Clone)]
pub struct Device {
    pub(crate) backend: Arc<dyn Backend>,
}

impl Device {
    /// Opens `hip:N` or `emu:TARGET`. `hip` alone is the first GPU, and `emu` an emulated gfx900.
    ///
    /// A GPU is the same device each time that it is opened. An emulator is a new one.
    pub fn open(name: &str) -> Result<Device, Error> {
        match name.split_once(':') {
            Some(("emu", target)) => Device::emulate(target.parse()?),
            None if name == "emu" => Device::emulate(Target::new(Processor::GFX900)),
            Some(("hip", index)) if let Ok(index) = index.parse() => Device::gpu(index),
            None if name == "hip" => Device::gpu(0),
            _ => Err(Error::UnknownDevice { name: name.to_string() }),
        }
    }

    /// The number of GPUs. When there are none, the error says why.
    pub fn gpu_count() -> Result<u32, Error> {
        hip::count().map_err(|reason| Error::NoGpu { reason })
    }

    /// The major and minor number of the HIP runtime's release, or why there is no runtime.
    pub fn hip_version() -> Result<[u32; 2], Error> {
        hip::version()
    }

    /// `hip:0`, if it can be used. This is quick on a machine without a GPU.
    pub fn first_gpu() -> Option<Device> {
        hip::has_driver().then(|| Device::gpu(0).ok())?
    }

    fn gpu(index: u32) -> Result<Device, Error> {
        static OPEN: Mutex<BTreeMap<u32, Device>> = Mutex::new(BTreeMap::new());
        let mut open = lock(&OPEN);
        let device = open.get(&index).cloned();
        let device = device.map_or_else(|| hip::Hip::open(index).map(|hip| Device { backend: Arc::new(hip) }), Ok)?;
        Ok(open.entry(index).or_insert(device).clone())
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
                let reason = match labels.is_empty() {
                    true => format!("{name} has code for no AMD GPU"),
                    false => format!("{name} has code for {}, which it does not run", labels.join(", ")),
                };
                Err(Error::NoDevice { name: "the emulator".to_string(), reason })
            }
        }
    }

    /// The processors that the emulator runs.
    pub fn emulated_targets() -> Vec<Target> {
        Emulated::processors().map(Target::new).collect()
    }

    fn emulate(target: Target) -> Result<Device, Error> {
        Ok(Device { backend: Arc::new(Arc::new(Emulated::new(target)?)) })
    }

    /// A line about it, for people.
    pub fn description(&self) -> String {
        self.backend.description()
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
        self.load_path(path.as_ref(), None)
    }

    /// Loads the code object that has this kernel, also from a library or program with many bundles.
    pub fn load_kernel(&self, path: impl AsRef<Path>, name: &str) -> Result<Kernel, Error> {
        self.load_path(path.as_ref(), Some(name))?.kernel(name)
    }

    fn load_path(&self, path: &Path, kernel: Option<&str>) -> Result<Module, Error> {
        let name = path.display().to_string();
        let file = FileBytes::open(path).map_err(|error| Error::Io { file: name.clone(), error })?;
        self.load_for(&name, &file, kernel, &LaunchOptions::default())
    }

    /// Like [`Device::load`], with a name for messages, and options for the init and fini kernels.
    pub fn load_with(&self, name: &str, file: &[u8], options: &LaunchOptions) -> Result<Module, Error> {
        self.load_for(name, file, None, options)
    }

    /// `kernel` chooses among several bundles.
    #[doc(hidden)]
    pub fn load_for(
        &self,
        name: &str,
        file: &[u8],
        kernel: Option<&str>,
        options: &LaunchOptions,
    ) -> Result<Module, Error> {
        Module::load(self, name, file, kernel, options)
    }

    /// A buffer of `length` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, length: usize) -> Result<Buffer<T>, Error> {
        Buffer::allocate(self, length, Placement::Zeroed)
    }

    /// A buffer for kernels to fill. It starts with any bytes, and [`Checks::UNINIT`](crate::Checks::UNINIT) reports a use
    /// of those.
    pub fn unwritten<T: Pod>(&self, length: usize) -> Result<Buffer<T>, Error> {
        Buffer::allocate(self, length, Placement::Unwritten)
    }

    /// Like [`Device::zeros`], in host memory that the device can reach. Reading and writing it involve no GPU, and
    /// [`Stream::copy`] to or from it does not hold up the host. Kernels can take it too, but reach it slowly.
    pub fn pinned<T: Pod>(&self, length: usize) -> Result<Buffer<T>, Error> {
        Buffer::allocate(self, length, Placement::Pinned)
    }

    /// A buffer with a copy of `elements`.
    pub fn upload<T: Pod>(&self, elements: &[T]) -> Result<Buffer<T>, Error> {
        let buffer = Buffer::allocate(self, elements.len(), Placement::Overwritten)?;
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
