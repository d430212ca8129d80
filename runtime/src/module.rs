//! Loaded code objects, and launching their kernels.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::Pod;
use smallvec::SmallVec;
use wavekit_formats::metadata::KernelKind;
use wavekit_loader::{Argument, Environment, Grid, Image, Prepared, Program};

use crate::backend::{Code, Stop};
use crate::buffer::{Owner, Span};
use crate::enqueue::Scheduler;
use crate::launch::ArgKind;
use crate::printf::Printer;
use crate::stream::Pending;
use crate::{Arg, Buffer, Device, Error, Fault, Launch, LaunchOptions, Stats, Stream};

/// A code object on a device. It is unloaded when it, its clones, kernels and variables are all dropped.
#[derive(Clone, Debug)]
pub struct Module(Arc<Loaded>);

struct Loaded {
    device: Device,
    name: String,
    program: Arc<Program>,
    code: Box<dyn Code>,
    base: u64,
    scheduler: Scheduler,
    printer: Printer,
    /// Any launch of its kernels may touch its variables.
    pending: Pending,
    /// For the init and fini kernels.
    options: LaunchOptions,
    needs_fini: AtomicBool,
}

/// A kernel of a [`Module`].
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(crate) module: Module,
    index: usize,
}

impl Module {
    pub(crate) fn load(
        device: &Device,
        name: &str,
        file: &[u8],
        kernel: Option<&str>,
        options: &LaunchOptions,
    ) -> Result<Module, Error> {
        let refuse = |error| Error::load(name, error);
        let bytes = wavekit_loader::choose_with_kernel(file, device.target(), kernel).map_err(refuse)?;
        let code_object = wavekit_formats::CodeObject::parse(&bytes).map_err(|error| refuse(error.into()))?;
        let program = Arc::new(Program::read(&code_object).map_err(refuse)?);
        let image = Image::read(&code_object).map_err(refuse)?;
        let code = device.backend.load(name, &code_object, &program, &image)?;
        let base = code.base();
        let loaded = Loaded {
            code,
            base,
            scheduler: Scheduler::new(&device.backend, &program, base),
            printer: Printer::new(&program, device),
            pending: Pending::default(),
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

    /// The memory of a global variable, as elements of `T`.
    pub fn global<T: Pod>(&self, name: &str) -> Result<Buffer<T>, Error> {
        // Local symbols come first, and an exported one of the same name is the one that is meant.
        let variable = self.0.program.variables.iter().rfind(|variable| variable.name == name);
        let variable =
            variable.ok_or_else(|| Error::NoVariable { file: self.0.name.clone(), name: name.to_string() })?;
        let (address, bytes) = (self.0.base + variable.offset, variable.size as usize);
        Buffer::over(Span { owner: Owner::Module(self.clone()), address, bytes })
    }

    /// Runs the fini kernels now. Otherwise they run when the module is unloaded, where a fault cannot be reported.
    pub fn finish(self) -> Result<(), Error> {
        self.0.pending.wait()?;
        self.0.finish()
    }

    pub(crate) fn device(&self) -> &Device {
        &self.0.device
    }

    pub(crate) fn pending(&self) -> &Pending {
        &self.0.pending
    }
}

impl Kernel {
    /// Its name, not demangled.
    pub fn name(&self) -> &str {
        &self.module.0.program.kernels[self.index].metadata.name
    }

    /// Starts putting a launch together.
    #[inline]
    pub fn launch(&self, grid: Grid) -> Launch {
        Launch { kernel: self.clone(), grid, arguments: SmallVec::new(), options: LaunchOptions::default() }
    }

    pub(crate) fn run(&self, launch: &Launch) -> Result<Stats, Error> {
        let module = &self.module.0;
        module.launch(&module.program.kernels[self.index], &launch.grid, &launch.arguments, &launch.options)
    }

    /// Returns the launch's number on the stream.
    pub(crate) fn submit(&self, launch: &Launch, stream: &Stream) -> Result<u64, Error> {
        let (module, options) = (&self.module.0, &launch.options);
        if !stream.device().is(&module.device) {
            return Err(Error::OtherDevice { what: format!("the stream for `{}`", self.name()) });
        }
        module.device.backend.accept(options)?;
        let kernel = &module.program.kernels[self.index];
        module.check_arguments(kernel, &launch.arguments)?;
        let (mut prepared, arguments) = (Prepared::default(), launch.arguments.iter().map(Arg::lower));
        kernel
            .prepare_in(
                &mut prepared,
                module.device.target(),
                module.base,
                &launch.grid,
                arguments,
                &module.environment(options),
            )
            .map_err(|error| refusal(kernel, error))?;

        let is_watched = options.timeout.is_some() || options.cancel.is_some() || options.trace.is_some();
        let needs_host = is_watched || kernel.reaches_queue || module.printer.is_needed();
        let function = module.code.function(kernel, &prepared)?.filter(|_| !needs_host);
        stream.give(
            |queue| function.map(|function| queue.launch(function, &prepared).map(|()| 1)).transpose(),
            || {
                let launch = launch.clone();
                move |_: &_| launch.kernel.run(&launch)
            },
        )
    }
}

impl std::fmt::Debug for Loaded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} on {}", self.name, self.device)
    }
}

impl Loaded {
    fn launch(
        &self,
        kernel: &wavekit_loader::Kernel,
        grid: &Grid,
        arguments: &[Arg],
        options: &LaunchOptions,
    ) -> Result<Stats, Error> {
        self.device.backend.accept(options)?;
        let mut family = self.scheduler.family(&self.program, kernel, options)?;
        self.check_arguments(kernel, arguments)?;
        let lower = arguments.iter().map(|argument| match argument.kind {
            ArgKind::Queue(number) => family.queue(number).map(Argument::Queue),
            _ => Ok(argument.lower()),
        });
        let lowered: SmallVec<[Argument; 32]> = lower.collect::<Result<_, _>>()?;
        let environment = family.add_to(self.environment(options));
        self.printer.around(&self.device, &kernel.metadata.name, options, environment, |environment| {
            let prepared = kernel.prepare(self.device.target(), self.base, grid, &lowered, &environment);
            let prepared = prepared.map_err(|error| refusal(kernel, error))?;
            let root = (kernel, &prepared);
            family.run(&prepared, environment, &mut |kernel, prepared, options| {
                self.code.dispatch(kernel, prepared, root, options).map_err(|stop| match stop {
                    Stop::Error(error) => error,
                    Stop::Fault(description) => Error::Fault(Box::new(Fault::new(kernel, description))),
                })
            })
        })
    }

    fn environment(&self, options: &LaunchOptions) -> Environment {
        Environment { stack_size: options.stack_size, ..self.device.backend.environment() }
    }

    /// Checks what the loader cannot see in the arguments' bytes: their types, and the device of each buffer.
    #[inline]
    fn check_arguments(&self, kernel: &wavekit_loader::Kernel, arguments: &[Arg]) -> Result<(), Error> {
        kernel.check_types(arguments.iter().map(Arg::argument_type)).map_err(|error| refusal(kernel, error))?;
        let is_foreign = |argument: &Arg| argument.span().is_some_and(|span| !span.owner.device().is(&self.device));
        match arguments.iter().position(is_foreign) {
            Some(index) => Err(Error::OtherDevice { what: format!("argument {index} of `{}`", kernel.metadata.name) }),
            None => Ok(()),
        }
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
        // A stream's jobs keep the module alive, but launches on a device's own queue do not.
        self.pending.wait_for_queues();
        _ = self.finish();
    }
}

#[cold]
fn refusal(kernel: &wavekit_loader::Kernel, error: wavekit_loader::LaunchError) -> Error {
    Error::Launch { kernel: kernel.metadata.name.clone(), error }
}
