//! A code object that HIP has loaded.

use std::collections::HashMap;
use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::time::Instant;

use parking_lot::Mutex;
use wavekit_formats::metadata::{self, ValueKind};
use wavekit_formats::{CodeObject, KernelDescriptor};
use wavekit_isa::CodeObjectVersion;
use wavekit_loader::{Image, Kernel, Prepared, Program};

use super::api::call;
use super::queue::{Function, Queue, Shared, own};
use super::{Hip, Range, copy};
use crate::backend::{self, Backend, Code, Root, Stop};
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
    /// For launches that set the size of the stack, by the kernel's index and its private memory.
    variants: Mutex<HashMap<(usize, u32), (Module, Function)>>,
}

fn version_for(hip: &Hip) -> CodeObjectVersion {
    if hip.gpu.hip_major < 6 {
        CodeObjectVersion::V4
    } else {
        CodeObjectVersion::V5
    }
}

fn c_string(name: &str) -> CString {
    CString::new(name).expect("the copy has no such name")
}

impl Module {
    pub fn load(
        hip: &'static Hip,
        file: &CodeObject,
        program: &Program,
        image: &Image,
    ) -> Result<Module, Error> {
        let module = Module::load_copy(
            hip,
            copy::make(file, program, image, hip.gpu.target, version_for(hip)),
        )?;
        for (offset, bytes) in image.relocations(module.base) {
            hip.write(module.base + offset, &bytes)?;
        }
        Ok(module)
    }

    fn load_copy(hip: &'static Hip, copy: copy::Copy) -> Result<Module, Error> {
        let mut handle = null_mut();
        // SAFETY: the copy is a whole ELF file, and outlives the module.
        hip.gpu.with(|api| unsafe {
            call!(
                api,
                hipModuleLoadData(&mut handle, copy.bytes.as_ptr().cast())
            )
        })?;
        let functions = copy.kernels.iter().map(|_| OnceLock::new()).collect();
        let mut module = Module {
            hip,
            handle: Shared(handle),
            image_address: None,
            base: 0,
            copy,
            functions,
            variants: Mutex::default(),
        };

        let name = c_string(copy::IMAGE);
        let mut address = null_mut();
        let mut size = 0;
        hip.gpu.with(|api| {
            // SAFETY: the copy has this variable.
            unsafe {
                call!(
                    api,
                    hipModuleGetGlobal(&mut address, &mut size, handle, name.as_ptr())
                )
            }
        })?;
        let address = address.expose_provenance() as u64;
        hip.ranges.write().insert(
            address,
            Range {
                size,
                is_pinned: false,
            },
        );
        module.image_address = Some(address);
        module.base = address - module.copy.image_offset;
        Ok(module)
    }

    /// Refuses what would make HIP abort.
    fn look_up(&self, kernel: &Kernel, described: &metadata::Kernel) -> Result<Function, Error> {
        let gpu = &self.hip.gpu;
        let private_limit =
            gpu.target.processor().max_scratch_per_wave() / kernel.metadata.wavefront_size.max(32);
        let limits = [
            ("arguments", kernel.argument_bytes, MAX_ARGUMENT_BYTES),
            (
                "private memory for each work-item",
                described.private_segment_fixed_size.into(),
                private_limit.into(),
            ),
        ];
        if let Some((what, bytes, limit)) =
            limits.into_iter().find(|(_, bytes, limit)| bytes > limit)
        {
            let reason = format!("it has {bytes} bytes of {what}, and the limit is {limit}");
            return Err(Error::BeyondDevice {
                kernel: kernel.metadata.name.clone(),
                device: self.hip.name(),
                reason,
            });
        }
        let name = c_string(&described.name);
        let mut handle = null_mut();
        // SAFETY: the copy has this kernel.
        gpu.with(|api| unsafe {
            call!(
                api,
                hipModuleGetFunction(&mut handle, self.handle.0, name.as_ptr())
            )
        })?;
        let takes_arguments = described
            .args
            .iter()
            .any(|argument| argument.value_kind == ValueKind::ByValue);
        Ok(Function {
            handle: Shared(handle),
            fixed_lds: kernel.fixed_lds(),
            takes_arguments,
        })
    }

    #[inline]
    fn cached(&self, kernel: &Kernel, launch: &Prepared) -> Result<Function, Error> {
        let described = &self.copy.kernels[kernel.index];
        if launch.packet.private_segment_size != described.private_segment_fixed_size {
            return self.variant(kernel, launch.packet.private_segment_size);
        }
        let slot = &self.functions[kernel.index];
        slot.get().copied().map_or_else(
            || {
                self.look_up(kernel, described)
                    .inspect(|&function| _ = slot.set(function))
            },
            Ok,
        )
    }

    /// The kernel with another amount of private memory.
    ///
    /// HIP fixes that amount when it loads a kernel. Its own limit for the stack is missing in HIP
    /// 5, stops at 16 KiB in HIP 6, and would change the launches of the whole process. So a second
    /// descriptor is loaded for the same code.
    #[cold]
    fn variant(&self, kernel: &Kernel, private_bytes: u32) -> Result<Function, Error> {
        const ENTRY_OFFSET_AT: u64 = 16;
        let mut variants = self.variants.lock();
        if let Some((_, function)) = variants.get(&(kernel.index, private_bytes)) {
            return Ok(*function);
        }
        let hip = self.hip;
        let original = self.base + kernel.descriptor_offset;
        let mut descriptor = [0; KernelDescriptor::SIZE];
        hip.read(original, &mut descriptor)?;
        let copy = copy::make_variant(
            kernel,
            &descriptor,
            private_bytes,
            hip.gpu.target,
            version_for(hip),
        );
        let module = Module::load_copy(hip, copy)?;
        let entry = original.wrapping_add_signed(kernel.descriptor.entry_offset);
        hip.write(
            module.base + ENTRY_OFFSET_AT,
            &entry.wrapping_sub(module.base).to_le_bytes(),
        )?;
        let function = module.look_up(kernel, &module.copy.kernels[0])?;
        variants.insert((kernel.index, private_bytes), (module, function));
        Ok(function)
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
        _root: Root,
        options: &LaunchOptions,
    ) -> Result<Stats, Stop> {
        let function = self.cached(kernel, launch)?;
        let queue = self.hip.borrow_queue()?;
        let start = Instant::now();
        queue.launch(function, launch)?;
        queue.watch(options, start)?;
        Ok(Stats {
            elapsed: start.elapsed(),
            dispatches: 1,
            ..Stats::default()
        })
    }

    fn accept(&self, kernel: &Kernel, launch: &Prepared) -> Result<(), Error> {
        self.cached(kernel, launch).map(drop)
    }

    fn submit(
        &self,
        queue: &dyn backend::Queue,
        kernel: &Kernel,
        launch: &Prepared,
    ) -> Result<bool, Error> {
        own::<Queue>(queue).launch(self.cached(kernel, launch)?, launch)?;
        Ok(true)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.image_address
            .inspect(|address| _ = self.hip.ranges.write().remove(address));
        // SAFETY: the handle is live and not used again, and no kernel of the module is left
        // running.
        let unloaded = self.hip.gpu.with(|api| unsafe {
            call!(api, hipDeviceSynchronize())
                .and_then(|()| call!(api, hipModuleUnload(self.handle.0)))
        });
        if unloaded.is_err() {
            std::mem::forget(std::mem::take(&mut self.copy.bytes));
        }
    }
}
