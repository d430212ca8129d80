//! Loaded code objects, and running their kernels.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::Pod;
use smallvec::SmallVec;
use wavekit_emulator::Checks;
use wavekit_formats::metadata::KernelKind;
use wavekit_loader::{
    Argument, Children, Environment, FileBytes, Grid, Image, LaunchError, Prepared, Program,
};

use crate::argument::{Arg, ArgKind};
use crate::backend::{Code, Root, Stop};
use crate::buffer::{Buffer, Owner, Span};
use crate::device::Device;
use crate::enqueue::{LaunchTree, Scheduler};
use crate::error::{Error, Fault};
use crate::options::{LaunchOptions, Stats};
use crate::ordering::Turn;
use crate::printf::Printer;
use crate::timeline::Pending;

/// Under the check of bounds, arguments in LDS are set apart by the first of these that fits.
const LDS_GAPS: [u32; 3] = [1024, 128, 16];

/// A code object on a device. It is unloaded when it, its clones, kernels and variables are all
/// dropped.
#[derive(Clone, Debug)]
pub struct Module(pub(crate) Arc<Loaded>);

pub(crate) struct Loaded {
    pub device: Device,
    pub name: String,
    pub program: Arc<Program>,
    pub code: Box<dyn Code>,
    base: u64,
    scheduler: Scheduler,
    printer: Printer,
    /// Any launch of its kernels may touch its variables.
    pub pending: Pending,
    /// For the init and fini kernels.
    options: LaunchOptions,
    needs_fini: AtomicBool,
}

impl Device {
    /// Loads a code object, or the one in a bundle that suits this device best, and runs its init
    /// kernels.
    pub fn load(&self, file: &[u8]) -> Result<Module, Error> {
        self.load_with("the code object", file, &LaunchOptions::default())
    }

    /// Like [`Device::load`], from a file, of which only the entry that is needed is read.
    pub fn load_file(&self, path: impl AsRef<Path>) -> Result<Module, Error> {
        self.load_path(path.as_ref(), None)
    }

    pub(crate) fn load_path(&self, path: &Path, kernel: Option<&str>) -> Result<Module, Error> {
        let name = path.display().to_string();
        let file = FileBytes::open(path).map_err(|error| Error::Io {
            file: name.clone(),
            error,
        })?;
        self.load_for(&name, &file, kernel, &LaunchOptions::default())
    }

    /// Like [`Device::load`], with a name for messages, and options for the init and fini kernels.
    pub fn load_with(
        &self,
        name: &str,
        file: &[u8],
        options: &LaunchOptions,
    ) -> Result<Module, Error> {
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
}

impl Module {
    fn load(
        device: &Device,
        name: &str,
        file: &[u8],
        kernel: Option<&str>,
        options: &LaunchOptions,
    ) -> Result<Module, Error> {
        let refuse = |error| Error::load(name, error);
        let bytes =
            wavekit_loader::choose_with_kernel(file, device.target(), kernel).map_err(refuse)?;
        let code_object =
            wavekit_formats::CodeObject::parse(&bytes).map_err(|error| refuse(error.into()))?;
        let program = Arc::new(Program::read(&code_object).map_err(refuse)?);
        let image = Image::read(&code_object).map_err(refuse)?;
        let code = device.backend.load(name, &code_object, &program, &image)?;
        let loaded = Loaded::new(device, name, program, code, options);
        loaded.scheduler.fill_handles(&loaded.program)?;
        loaded.run_each(&KernelKind::Init)?;
        loaded.needs_fini.store(true, Ordering::Relaxed);
        Ok(Module(Arc::new(loaded)))
    }

    /// The memory of a global variable, as elements of `T`.
    pub fn global<T: Pod>(&self, name: &str) -> Result<Buffer<T>, Error> {
        // Local symbols come first, and an exported one of the same name is the one that is meant.
        let variable = self
            .0
            .program
            .variables
            .iter()
            .rfind(|variable| variable.name == name);
        let variable = variable.ok_or_else(|| Error::NoVariable {
            file: self.0.name.clone(),
            name: name.to_string(),
        })?;
        Buffer::over(Span {
            owner: self.0.clone(),
            address: self.0.base + variable.offset,
            bytes: variable.size as usize,
        })
    }

    /// Runs the fini kernels now. Otherwise they run when the module is unloaded, where a fault
    /// cannot be reported.
    ///
    /// It also fails if launches with [`Checks::LEAKS`] have left blocks from
    /// `malloc` that nothing has freed.
    pub fn finish(self) -> Result<(), Error> {
        self.0.pending.wait()?;
        self.0.finish()?;
        Fault::of_findings(self.0.code.take_leaks())
    }
}

impl Owner for Loaded {
    fn device(&self) -> &Device {
        &self.device
    }

    fn pending(&self) -> &Pending {
        &self.pending
    }
}

impl std::fmt::Debug for Loaded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} on {}", self.name, self.device)
    }
}

impl Loaded {
    /// `options` are for the fini kernels.
    pub fn new(
        device: &Device,
        name: &str,
        program: Arc<Program>,
        code: Box<dyn Code>,
        options: &LaunchOptions,
    ) -> Loaded {
        let base = code.base();
        Loaded {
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
        }
    }

    /// Runs a kernel, and all that it enqueues, to the end.
    pub fn launch(
        &self,
        kernel: &wavekit_loader::Kernel,
        grid: &Grid,
        arguments: &[Arg],
        options: &LaunchOptions,
        turn: Option<&Turn>,
    ) -> Result<Stats, Error> {
        self.device.backend.accept(options)?;
        let mut tree = self.scheduler.tree(&self.program, kernel, options)?;
        self.check_arguments(kernel, arguments)?;
        let lower = arguments.iter().map(|argument| match argument.kind {
            ArgKind::Queue(number) => tree.queue(number).map(Argument::Queue),
            _ => Ok(argument.lower()),
        });
        let lowered: SmallVec<[Argument; 32]> = lower.collect::<Result<_, _>>()?;
        self.run_tree(tree, kernel, options, turn, |environment| {
            let prepare = |lds_gap| {
                let environment = &Environment {
                    lds_gap,
                    ..*environment
                };
                kernel.prepare(self.device.target(), self.base, grid, &lowered, environment)
            };
            let gaps = LDS_GAPS
                .into_iter()
                .filter(|_| options.checks.contains(Checks::BOUNDS));
            gaps.map(prepare)
                .find(Result::is_ok)
                .unwrap_or_else(|| prepare(0))
        })
    }

    /// The same, with the explicit arguments laid out already.
    pub fn launch_laid_out(
        &self,
        kernel: &wavekit_loader::Kernel,
        grid: &Grid,
        arguments: &[u8],
        options: &LaunchOptions,
    ) -> Result<Stats, Error> {
        let tree = self.scheduler.tree(&self.program, kernel, options)?;
        self.run_tree(tree, kernel, options, None, |environment| {
            kernel.prepare_block(
                self.device.target(),
                self.base,
                grid,
                arguments,
                environment,
            )
        })
    }

    fn run_tree(
        &self,
        tree: LaunchTree,
        kernel: &wavekit_loader::Kernel,
        options: &LaunchOptions,
        turn: Option<&Turn>,
        prepare: impl FnOnce(&Environment) -> Result<Prepared, LaunchError>,
    ) -> Result<Stats, Error> {
        let environment = tree.add_to(self.environment(options));
        let run = |environment| {
            let prepared = prepare(&environment).map_err(|error| refusal(kernel, error))?;
            let arguments = &prepared.arguments.clone();
            let root = Root {
                kernel,
                arguments,
                turn,
            };
            tree.run(prepared, environment, &mut |steps, options, times| {
                (self.code.dispatch(steps, root, options, times)).map_err(
                    |(index, stop)| match stop {
                        Stop::Error(error) => (index, error),
                        Stop::Fault(description) => (
                            index,
                            Error::Fault(Box::new(Fault::new(steps[index].kernel, description))),
                        ),
                    },
                )
            })
        };
        self.printer.around(
            &self.device,
            &kernel.metadata.name,
            options,
            environment,
            run,
        )
    }

    /// Checks a launch that is to be submitted, and lays out its packet and arguments.
    #[inline]
    pub fn prepare_in(
        &self,
        prepared: &mut Prepared,
        kernel: &wavekit_loader::Kernel,
        grid: &Grid,
        arguments: &[Arg],
        options: &LaunchOptions,
    ) -> Result<(), Error> {
        self.device.backend.accept(options)?;
        self.check_arguments(kernel, arguments)?;
        let arguments = arguments.iter().map(Arg::lower);
        kernel
            .prepare_in(
                prepared,
                self.device.target(),
                self.base,
                grid,
                arguments,
                &self.environment(options),
            )
            .map_err(|error| refusal(kernel, error))?;
        self.code.accept(kernel, prepared)
    }

    /// Whether the host must schedule the kernel's children, or print for it.
    pub fn needs_host_for(&self, kernel: &wavekit_loader::Kernel) -> bool {
        kernel.children != Children::None || self.printer.is_needed()
    }

    fn environment(&self, options: &LaunchOptions) -> Environment {
        Environment {
            stack_size: options.stack_size,
            ..self.device.backend.environment()
        }
    }

    /// Checks what the loader cannot see in the arguments' bytes: their types, and the device of
    /// each buffer.
    #[inline]
    fn check_arguments(
        &self,
        kernel: &wavekit_loader::Kernel,
        arguments: &[Arg],
    ) -> Result<(), Error> {
        kernel
            .check_types(arguments.iter().map(Arg::argument_type))
            .map_err(|error| refusal(kernel, error))?;
        let is_foreign = |argument: &Arg| {
            argument
                .span()
                .is_some_and(|span| !span.owner.device().is(&self.device))
        };
        match arguments.iter().position(is_foreign) {
            Some(index) => Err(Error::OtherDevice {
                what: format!("argument {index} of `{}`", kernel.metadata.name),
            }),
            None => Ok(()),
        }
    }

    fn run_each(&self, kind: &KernelKind) -> Result<(), Error> {
        let mut kernels = self
            .program
            .kernels
            .iter()
            .filter(|kernel| kernel.kind() == kind);
        kernels.try_for_each(|kernel| {
            self.launch(kernel, &Grid::new(&[1]), &[], &self.options, None)
                .map(drop)
        })
    }

    fn finish(&self) -> Result<(), Error> {
        if self.needs_fini.swap(false, Ordering::Relaxed) {
            self.run_each(&KernelKind::Fini)
        } else {
            Ok(())
        }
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
fn refusal(kernel: &wavekit_loader::Kernel, error: LaunchError) -> Error {
    Error::Launch {
        kernel: kernel.metadata.name.clone(),
        error,
    }
}
