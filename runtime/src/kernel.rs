//! The kernels of a module.

use std::path::Path;
use std::sync::Arc;

use wavekit_formats::metadata::KernelKind;

use crate::device::Device;
use crate::error::Error;
use crate::module::{Loaded, Module};

/// A kernel of a [`Module`].
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(crate) module: Arc<Loaded>,
    index: usize,
}

impl Device {
    /// Loads the code object that has this kernel, also from a library or program with many
    /// bundles.
    pub fn load_kernel(&self, path: impl AsRef<Path>, name: &str) -> Result<Kernel, Error> {
        self.load_path(path.as_ref(), Some(name))?.kernel(name)
    }
}

impl Module {
    /// The kernel of that name, which for C++ is the mangled one.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let index = self
            .0
            .program
            .find_kernel(name)
            .map_err(|error| Error::NoKernel {
                file: self.0.name.clone(),
                error,
            })?;
        Ok(Kernel {
            module: self.0.clone(),
            index,
        })
    }

    /// The kernels that are meant for the host to launch: not init and fini kernels, nor enqueued
    /// blocks.
    pub fn kernels(&self) -> Vec<Kernel> {
        let is_for_host = |kernel: &&wavekit_loader::Kernel| {
            *kernel.kind() == KernelKind::Normal && kernel.metadata.device_enqueue_symbol.is_none()
        };
        let kernels = self.0.program.kernels.iter().filter(is_for_host);
        kernels
            .map(|kernel| Kernel {
                module: self.0.clone(),
                index: kernel.index,
            })
            .collect()
    }
}

impl Kernel {
    /// Its name, not demangled.
    pub fn name(&self) -> &str {
        &self.loaded().metadata.name
    }

    pub(crate) fn loaded(&self) -> &wavekit_loader::Kernel {
        &self.module.program.kernels[self.index]
    }
}
