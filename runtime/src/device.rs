//! Opening devices.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use wavekit_isa::{Processor, Target};

use crate::backend::{Backend, Emulated, hip};
use crate::error::Error;

/// Something that runs kernels. Clones are the same device.
#[derive(Clone)]
pub struct Device {
    pub(crate) backend: Arc<dyn Backend>,
}

impl Device {
    /// What `emu` alone stands for.
    #[doc(hidden)]
    pub const DEFAULT_EMULATED_TARGET: Target = Target::new(Processor::GFX900);

    /// Opens `hip:N` or `emu:TARGET`. `hip` alone is the first GPU, and `emu` an emulated gfx900.
    ///
    /// A GPU is the same device each time that it is opened. An emulator is a new one.
    pub fn open(name: &str) -> Result<Device, Error> {
        match name.split_once(':') {
            Some(("emu", target)) => Device::emulate(target.parse()?),
            None if name == "emu" => Device::emulate(Device::DEFAULT_EMULATED_TARGET),
            Some(("hip", index)) if let Ok(index) = index.parse() => Device::gpu(index),
            None if name == "hip" => Device::gpu(0),
            _ => Err(Error::UnknownDevice {
                name: name.to_string(),
            }),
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
        let mut open = OPEN.lock();
        let device = open.get(&index).cloned();
        let device = device.map_or_else(
            || {
                hip::Hip::open(index, hip::Priority::Normal).map(|hip| Device {
                    backend: Arc::new(hip),
                })
            },
            Ok,
        )?;
        Ok(open.entry(index).or_insert(device).clone())
    }

    /// Opens the emulator for the first target that it can run among those of a code object or
    /// bundle. `name` is what messages call the file.
    #[doc(hidden)]
    pub fn emulator_for(name: &str, file: &[u8]) -> Result<Device, Error> {
        let candidates =
            wavekit_loader::candidates(file).map_err(|error| Error::load(name, error))?;
        let targets = candidates
            .iter()
            .filter_map(|candidate| candidate.target.as_ref().ok());
        let emulated = Device::emulated_targets();
        match targets
            .flat_map(|code| emulated.iter().find(|&&device| code.fit(device).is_ok()))
            .next()
        {
            Some(&target) => Device::emulate(target),
            None => {
                let labels: Vec<&str> = candidates
                    .iter()
                    .map(|candidate| candidate.label.as_str())
                    .collect();
                let reason = match labels.is_empty() {
                    true => format!("{name} has code for no AMD GPU"),
                    false => format!(
                        "{name} has code for {}, which it does not run",
                        labels.join(", ")
                    ),
                };
                Err(Error::NoDevice {
                    name: "the emulator".to_string(),
                    reason,
                })
            }
        }
    }

    /// The processors that the emulator runs.
    pub fn emulated_targets() -> Vec<Target> {
        Emulated::processors().map(Target::new).collect()
    }

    fn emulate(target: Target) -> Result<Device, Error> {
        Ok(Device {
            backend: Arc::new(Arc::new(Emulated::new(target)?)),
        })
    }

    /// A line about it, for people.
    pub fn description(&self) -> String {
        self.backend.description()
    }

    /// What code must be built for.
    pub fn target(&self) -> Target {
        self.backend.target()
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
