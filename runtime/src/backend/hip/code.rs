//! A code object that HIP has loaded.

use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::time::Instant;

use wavekit_formats::CodeObject;
use wavekit_formats::metadata::ValueKind;
use wavekit_isa::{CodeObjectVersion, Generation};
use wavekit_loader::{Image, Kernel, Prepared, Program};

use super::api::call;
use super::queue::{Function, Shared};
use super::{Hip, Range, copy};
use crate::backend::{Backend, Code, Stop};
use crate::{Error, LaunchOptions, Stats};

/// A launch must fit one part of HIP's pool for arguments, and HIP does not check that it does.
const MAX_ARGUMENT_BYTES: u64 = 64 << 10;

pub struct Module {
    hip: &'static Hip,
    handle: Shared,
    /// Of the variable that covers the image, once it is known.
    image_address: Option<u64>,
    base: u64,
    /// HIP may read it at any time until the module is unloaded.
    copy: copy::Copy,
    /// Looked up at the first launch, since a library's module has thousands.
    functions: Vec<OnceLock<Function>>,
}

fn c_string(name: &str) -> CString {
    CString::new(name).expect("the copy has no such name")
}

impl Module {
    pub fn load(hip: &'static Hip, file: &CodeObject, program: &Program, image: &Image) -> Result<Module, Error> {
        let version = if hip.gpu.hip_major < 6 { CodeObjectVersion::V4 } else { CodeObjectVersion::V5 };
        let (copy, mut handle) = (copy::make(file, program, image, hip.gpu.target, version), null_mut());
        // SAFETY: the copy is a whole ELF file, and outlives the module.
        hip.gpu.with(|api| unsafe { call!(api, hipModuleLoadData(&mut handle, copy.bytes.as_ptr().cast())) })?;
        let functions = program.kernels.iter().map(|_| OnceLock::new()).collect();
        let mut module = Module { hip, handle: Shared(handle), image_address: None, base: 0, copy, functions };

        let (name, mut address, mut size) = (c_string(copy::IMAGE), null_mut(), 0);
        hip.gpu.with(|api| {
            // SAFETY: the copy has this variable.
            unsafe { call!(api, hipModuleGetGlobal(&mut address, &mut size, handle, name.as_ptr())) }
        })?;
        let address = address.expose_provenance() as u64;
        hip.ranges_mut().insert(address, Range { size, is_pinned: false });
        (module.image_address, module.base) = (Some(address), address - module.copy.image_offset);
        for (offset, bytes) in image.relocations(module.base) {
            hip.write(module.base + offset, &bytes)?;
        }
        Ok(module)
    }

    /// Refuses what would make HIP abort.
    fn look_up(&self, kernel: &Kernel) -> Result<Function, Error> {
        let (gpu, described) = (&self.hip.gpu, &self.copy.kernels[kernel.index]);
        let wave_limit: u32 =
            if gpu.target.processor().generation() < Generation::Gfx12 { 8191 << 10 } else { 64 << 20 };
        let private_limit = wave_limit / kernel.metadata.wavefront_size.max(32);
        let limits = [
            ("arguments", kernel.argument_bytes, MAX_ARGUMENT_BYTES),
            ("private memory for each work-item", kernel.private_bytes().into(), private_limit.into()),
        ];
        if let Some((what, bytes, limit)) = limits.into_iter().find(|(_, bytes, limit)| bytes > limit) {
            let reason = format!("it has {bytes} bytes of {what}, and the limit is {limit}");
            return Err(Error::BeyondDevice { kernel: kernel.metadata.name.clone(), device: self.hip.name(), reason });
        }
        let (name, mut handle) = (c_string(&described.name), null_mut());
        // SAFETY: the copy has this kernel.
        gpu.with(|api| unsafe { call!(api, hipModuleGetFunction(&mut handle, self.handle.0, name.as_ptr())) })?;
        let takes_arguments = described.args.iter().any(|argument| argument.value_kind == ValueKind::ByValue);
        Ok(Function { handle: Shared(handle), fixed_lds: kernel.fixed_lds(), takes_arguments })
    }

    #[inline]
    fn cached(&self, kernel: &Kernel) -> Result<Function, Error> {
        let slot = &self.functions[kernel.index];
        slot.get().copied().map_or_else(|| self.look_up(kernel).inspect(|&function| _ = slot.set(function)), Ok)
    }
}

impl Code for Module {
    fn base(&self) -> u64 {
        self.base
    }

    fn dispatch(
        &self,
        kernel: &Kernel,
        launch: &Prepared,
        _root: crate::backend::Root,
        options: &LaunchOptions,
    ) -> Result<Stats, Stop> {
        let (function, queue) = (self.cached(kernel)?, self.hip.borrow_queue()?);
        let start = Instant::now();
        queue.launch(function, launch)?;
        queue.watch(options, start)?;
        Ok(Stats { elapsed: start.elapsed(), dispatches: 1, ..Stats::default() })
    }

    fn function(&self, kernel: &Kernel) -> Result<Option<Function>, Error> {
        self.cached(kernel).map(Some)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.image_address.inspect(|address| _ = self.hip.ranges_mut().remove(address));
        // SAFETY: the handle is live and not used again, and no kernel of the module is left running.
        let unloaded = self.hip.gpu.with(|api| unsafe {
            call!(api, hipDeviceSynchronize()).and_then(|()| call!(api, hipModuleUnload(self.handle.0)))
        });
        if unloaded.is_err() {
            std::mem::forget(std::mem::take(&mut self.copy.bytes));
        }
    }
}
