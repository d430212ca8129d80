//! A code object that HIP has loaded.

use std::collections::HashMap;
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::time::Instant;

use parking_lot::Mutex;
use wavekit_formats::metadata::{self, ValueKind};
use wavekit_formats::{CodeObject, KernelDescriptor};
use wavekit_isa::{CodeObjectVersion, Inst, Opcode};
use wavekit_loader::{Children, Environment, Grid, Image, Kernel, Prepared, Program};

use super::api::call;
use super::copy::Alias;
use super::queue::{Function, Queue, Shared, own};
use super::{Hip, Range, copy};
use crate::backend::{self, Backend, Code, Root, Step, Stop, Times};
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
    /// As the file has them.
    descriptors: Vec<[u8; KernelDescriptor::SIZE]>,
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

fn descriptors(program: &Program, image: &Image) -> Vec<[u8; KernelDescriptor::SIZE]> {
    let read = |kernel: &Kernel| {
        let mut segments = image.segments().iter();
        let bytes = segments.find_map(|segment| {
            let start = kernel.descriptor_offset.checked_sub(segment.address)?;
            segment.data.get(start as usize..)?.first_chunk().copied()
        });
        bytes.unwrap_or([0; KernelDescriptor::SIZE])
    };
    program.kernels.iter().map(read).collect()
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
        let mut module = Module::load_copy(
            hip,
            copy::make(file, program, image, hip.gpu.target, version_for(hip)),
        )?;
        module.descriptors = descriptors(program, image);
        for (offset, bytes) in image.relocations(module.base) {
            hip.write(module.base + offset, &bytes)?;
        }
        Ok(module)
    }

    /// HIP's own launches of those kernels would leave out the hidden arguments that we need, so each
    /// gets an alias.
    pub fn adopt(
        hip: &'static Hip,
        program: &Program,
        image: &Image,
        base: u64,
    ) -> Result<Module, Error> {
        let descriptors = descriptors(program, image);
        let aliases = program
            .kernels
            .iter()
            .zip(&descriptors)
            .map(|(kernel, &descriptor)| Alias {
                kernel,
                descriptor,
                private_bytes: kernel.private_bytes(None),
            });
        let aliases: Vec<Alias> = aliases.collect();
        let uses_heap = |alias: &&Alias| {
            (alias.kernel.metadata.args.iter())
                .any(|slot| slot.value_kind == ValueKind::HiddenHeapV1)
        };
        let is_parent = |alias: &&Alias| alias.kernel.children == Children::InList;
        if let Some(alias) = aliases
            .iter()
            .find(uses_heap)
            .or_else(|| aliases.iter().find(is_parent))
        {
            Module::launch_nothing(hip, alias)?;
        }
        let mut module = Module::load_aliases(hip, &aliases, base)?;
        module.base = base;
        module.descriptors = descriptors;
        Ok(module)
    }

    /// HIP makes its heap in the stream of the first launch that could use it, and all other such
    /// launches wait for that. At the first launch of any, it sets up managed variables through the
    /// default stream. Later the program's streams may be waiting for ours, so both must be done now. This
    /// launches a kernel's descriptor with code that ends at once.
    fn launch_nothing(hip: &'static Hip, alias: &Alias) -> Result<(), Error> {
        /// A kernel starts at a multiple of this, or this much later if its arguments are preloaded.
        const CODE_AT: usize = 256;
        let mut end = Vec::new();
        let encoded = wavekit_isa::encode(
            hip.gpu.target.processor(),
            &Inst::new(Opcode::s_endpgm, &[], &[]),
        );
        encoded.expect("every processor has it").write_to(&mut end);
        let code = end.repeat(3 * CODE_AT / end.len());
        let copy = copy::make_aliases(
            std::slice::from_ref(alias),
            &code,
            hip.gpu.target,
            version_for(hip),
        );
        // Unloading it would wait for the whole device.
        let module = ManuallyDrop::new(Module::load_copy(hip, copy)?);
        module.set_entries([module.base + CODE_AT as u64].into_iter())?;
        let kernel = alias.kernel;
        let launch = kernel.prepare_block(
            hip.gpu.target,
            0,
            &Grid::new(&[1]).local(&[1]),
            &[],
            &Environment::default(),
        );
        let launch = launch.map_err(|error| Error::Launch {
            kernel: kernel.metadata.name.clone(),
            error,
        })?;
        let queue = hip.borrow_queue()?;
        queue.launch(
            module.look_up(kernel, &module.copy.kernels[0])?,
            &launch,
            true,
        )?;
        backend::Queue::synchronize(&*queue)
    }

    /// Their kernels are in the code object at `base`.
    fn load_aliases(hip: &'static Hip, aliases: &[Alias], base: u64) -> Result<Module, Error> {
        let module = Module::load_copy(
            hip,
            copy::make_aliases(aliases, &[], hip.gpu.target, version_for(hip)),
        )?;
        let entry = |Alias { kernel, .. }: &Alias| {
            (base + kernel.descriptor_offset).wrapping_add_signed(kernel.descriptor.entry_offset)
        };
        module
            .set_entries(aliases.iter().map(entry))
            .map(|()| module)
    }

    /// Gives each of its aliases the address of some code.
    fn set_entries(&self, entries: impl ExactSizeIterator<Item = u64>) -> Result<(), Error> {
        let mut loaded = vec![[0; KernelDescriptor::SIZE]; entries.len()];
        self.hip.read(self.base, loaded.as_flattened_mut())?;
        let addresses = (self.base..).step_by(KernelDescriptor::SIZE);
        for ((entry, descriptor), address) in entries.zip(&mut loaded).zip(addresses) {
            let field = &mut descriptor[KernelDescriptor::ENTRY_OFFSET_AT as usize..][..8];
            field.copy_from_slice(&entry.wrapping_sub(address).to_le_bytes());
        }
        self.hip.write(self.base, loaded.as_flattened())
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
            descriptors: Vec::new(),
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
        let mut variants = self.variants.lock();
        if let Some((_, function)) = variants.get(&(kernel.index, private_bytes)) {
            return Ok(*function);
        }
        let alias = Alias {
            kernel,
            descriptor: self.descriptors[kernel.index],
            private_bytes,
        };
        let module = Module::load_aliases(self.hip, &[alias], self.base)?;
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
        steps: &[Step],
        _root: Root,
        options: &LaunchOptions,
        times: &mut [Times],
    ) -> Result<Stats, (usize, Stop)> {
        let queue = self.hip.borrow_queue().map_err(|error| (0, error.into()))?;
        let start = Instant::now();
        // A trace needs the times of each launch, and HIP tells only when all have ended.
        let at_once = if options.trace.is_some() {
            1
        } else {
            steps.len().max(1)
        };
        for (first, together) in (0..).step_by(at_once).zip(steps.chunks(at_once)) {
            let submitted_at = Instant::now();
            let submitted = together.iter().enumerate().try_for_each(|(index, step)| {
                let function = self.cached(step.kernel, &step.launch);
                let launched = function.and_then(|function| {
                    queue.launch(function, &step.launch, step.waits || together.len() == 1)
                });
                launched.map_err(|error| (first + index, error.into()))
            });
            let ended = queue.watch(options, start);
            times[first..][..together.len()].fill(Some(submitted_at..Instant::now()));
            submitted?;
            ended.map_err(|stop| match (stop, together.len() - 1) {
                (Stop::Fault(cause), others @ 1..) => (
                    first,
                    Stop::Fault(format!(
                        "{cause}; it may be one of the {others} launches that ran with it"
                    )),
                ),
                (stop, _) => (first, stop),
            })?;
        }
        Ok(Stats {
            elapsed: start.elapsed(),
            dispatches: steps.len() as u64,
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
        own::<Queue>(queue).launch(self.cached(kernel, launch)?, launch, true)?;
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
