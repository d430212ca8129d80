//! Loaded code objects, and launching their kernels.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::Pod;
use wavekit_formats::metadata::KernelKind;
use wavekit_loader::{Argument, Grid, Image, Prepared, Program};

use crate::backend::Stop;
use crate::enqueue::Scheduler;
use crate::{Buffer, Device, Error, Fault, LaunchOptions, Stats, services};

/// A code object on a device. It is unloaded when it, its clones, kernels and variables are all dropped.
#[derive(Clone, Debug)]
pub struct Module(Arc<Loaded>);

#[derive(Debug)]
struct Loaded {
    device: Device,
    name: String,
    program: Program,
    base: u64,
    scheduler: Scheduler,
    /// For the init and fini kernels.
    options: LaunchOptions,
    needs_fini: AtomicBool,
}

/// A kernel of a [`Module`].
#[derive(Clone, Debug)]
pub struct Kernel {
    module: Module,
    index: usize,
}

/// One explicit argument of a launch.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Arg<'a> {
    /// These bytes by value. There must be exactly as many as the kernel takes.
    Bytes(&'a [u8]),
    /// A pointer to the start of the buffer.
    Buffer(&'a Buffer),
    /// A pointer to this many bytes of LDS.
    Local(u32),
    /// A `queue_t`: 0 is the default queue, and each other number a further queue of this launch.
    Queue(u32),
    /// A null pointer.
    Null,
}

impl<'a> Arg<'a> {
    /// A number, array or plain struct by value.
    pub fn value<T: Pod>(value: &'a T) -> Arg<'a> {
        Arg::Bytes(bytemuck::bytes_of(value))
    }
}

impl Module {
    pub(crate) fn load(device: &Device, name: &str, file: &[u8], options: &LaunchOptions) -> Result<Module, Error> {
        let refuse = |error| Error::load(name, error);
        let code_object = wavekit_loader::choose(file, device.target()).map_err(refuse)?;
        let program = Program::read(&code_object).map_err(refuse)?;
        let image = Image::read(&code_object).map_err(refuse)?;
        let base = device.backend.load(&code_object, &image)?;
        let loaded = Loaded {
            base,
            scheduler: Scheduler::new(&device.backend, &program, base),
            device: device.clone(),
            name: name.to_string(),
            program,
            options: options.clone(),
            needs_fini: AtomicBool::new(false),
        };
        loaded.scheduler.fill_handles(&loaded.program)?;
        loaded.run_each(&KernelKind::Init)?;
        loaded.needs_fini.store(true, Ordering::Relaxed);
        Ok(Module(Arc::new(loaded)))
    }

    /// The kernel of that name, which for C++ is the mangled one.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let index = self.0.program.find_kernel(name);
        Ok(Kernel {
            module: self.clone(),
            index: index.map_err(|error| Error::NoKernel { file: self.0.name.clone(), error })?,
        })
    }

    /// The kernels that are meant for the host to launch: not init and fini kernels, nor enqueued blocks.
    pub fn kernels(&self) -> Vec<Kernel> {
        let kernels = self.0.program.kernels.iter().enumerate();
        kernels
            .filter(|(_, kernel)| {
                *kernel.kind() == KernelKind::Normal && kernel.metadata.device_enqueue_symbol.is_none()
            })
            .map(|(index, _)| Kernel { module: self.clone(), index })
            .collect()
    }

    /// The memory of a global variable.
    pub fn variable(&self, name: &str) -> Result<Buffer, Error> {
        // Local symbols come first, and an exported one of the same name is the one that is meant.
        let variable = self.0.program.variables.iter().rfind(|variable| variable.name == name);
        let variable =
            variable.ok_or_else(|| Error::NoVariable { file: self.0.name.clone(), name: name.to_string() })?;
        Ok(Buffer {
            device: self.0.device.clone(),
            address: self.0.base + variable.offset,
            size: variable.size as usize,
            module: Some(self.clone()),
        })
    }

    /// Runs the fini kernels now. Otherwise they run when the module is unloaded, where a fault cannot be reported.
    pub fn finish(self) -> Result<(), Error> {
        self.0.finish()
    }
}

impl Kernel {
    /// Not demangled.
    pub fn name(&self) -> &str {
        &self.module.0.program.kernels[self.index].metadata.name
    }

    /// Checks the launch against the kernel's metadata, runs it, and returns when it has ended.
    pub fn launch(&self, grid: &Grid, arguments: &[Arg]) -> Result<Stats, Error> {
        self.launch_with(grid, arguments, &LaunchOptions::default())
    }

    /// Like [`Kernel::launch`], with checks, a time limit or a way to stop it.
    pub fn launch_with(&self, grid: &Grid, arguments: &[Arg], options: &LaunchOptions) -> Result<Stats, Error> {
        self.module.0.launch(&self.module.0.program.kernels[self.index], grid, arguments, options)
    }
}

impl Loaded {
    fn launch<'a>(
        &self,
        kernel: &wavekit_loader::Kernel,
        grid: &Grid,
        arguments: &[Arg<'a>],
        options: &LaunchOptions,
    ) -> Result<Stats, Error> {
        let (backend, name) = (&self.device.backend, || kernel.metadata.name.clone());
        let mut family = self.scheduler.family(&self.program, kernel, options)?;
        let lower = |(index, argument): (usize, &Arg<'a>)| match *argument {
            Arg::Buffer(buffer) if !Arc::ptr_eq(&buffer.device.backend, backend) => {
                Err(Error::ForeignBuffer { kernel: name(), index })
            }
            Arg::Buffer(buffer) => Ok(Argument::Address(buffer.address)),
            Arg::Bytes(bytes) => Ok(Argument::Bytes(bytes)),
            Arg::Local(size) => Ok(Argument::Local(size)),
            Arg::Queue(number) => family.queue(number).map(Argument::Queue),
            Arg::Null => Ok(Argument::Null),
        };
        let lowered: Vec<Argument> = arguments.iter().enumerate().map(lower).collect::<Result<_, _>>()?;
        let environment = family.add_to(services::add_to(backend.environment()));
        let prepared = kernel.prepare(backend.target(), self.base, grid, &lowered, &environment);
        let prepared = prepared.map_err(|error| Error::Launch { kernel: name(), error })?;
        family.run(&prepared, environment, &mut |kernel, prepared, options| {
            self.dispatch(kernel, prepared, arguments, options)
        })
    }

    /// `arguments` are those of the host's launch, which a fault is explained by.
    fn dispatch(
        &self,
        kernel: &wavekit_loader::Kernel,
        prepared: &Prepared,
        arguments: &[Arg],
        options: &LaunchOptions,
    ) -> Result<Stats, Error> {
        self.device.backend.dispatch(prepared, options).map_err(|stop| match stop {
            Stop::Error(error) => error,
            Stop::Fault { description, pc, address } => {
                let place = pc.and_then(|pc| self.describe_instruction(pc));
                let cause = address.and_then(|address| describe_address(address, arguments));
                Error::Fault(Box::new(Fault {
                    kernel: kernel.metadata.name.clone(),
                    description,
                    notes: place.into_iter().chain(cause).collect(),
                }))
            }
        })
    }

    fn describe_instruction(&self, pc: u64) -> Option<String> {
        let offset = pc.checked_sub(self.base)?;
        let function = self.program.function_at(offset)?;
        Some(format!(
            "the instruction is at {offset:#x} in {}, which is `{}`+{:#x}",
            self.name,
            function.name,
            offset - function.offset
        ))
    }

    fn run_each(&self, kind: &KernelKind) -> Result<(), Error> {
        let mut kernels = self.program.kernels.iter().filter(|kernel| kernel.kind() == kind);
        kernels.try_for_each(|kernel| self.launch(kernel, &Grid::new(&[1]), &[], &self.options).map(drop))
    }

    fn finish(&self) -> Result<(), Error> {
        if self.needs_fini.swap(false, Ordering::Relaxed) { self.run_each(&KernelKind::Fini) } else { Ok(()) }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        _ = self.finish();
        self.device.backend.unload(self.base);
    }
}

/// What the kernel was probably after when it touched an address where there is nothing.
fn describe_address(address: u64, arguments: &[Arg]) -> Option<String> {
    const NEAR: u64 = 1 << 20;
    if let Some(service) = services::wanted_at(address) {
        return Some(format!("the kernel uses {service}, which this version does not support"));
    }
    if address < NEAR {
        return Some("that looks like a null pointer".to_string());
    }
    arguments.iter().enumerate().find_map(|(index, argument)| {
        let Arg::Buffer(buffer) = argument else { return None };
        let offset = address.wrapping_sub(buffer.address) as i64;
        let is_near = (-(NEAR as i64)..(buffer.size as u64 + NEAR) as i64).contains(&offset);
        is_near.then(|| format!("that is byte {offset} of argument {index}, a buffer of {} bytes", buffer.size))
    })
}
