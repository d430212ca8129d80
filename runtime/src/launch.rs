//! Putting a launch together, and starting it.

use smallvec::SmallVec;
use wavekit_loader::Grid;

use crate::argument::Arg;
use crate::error::Error;
use crate::kernel::Kernel;
use crate::options::{LaunchOptions, Stats};
use crate::ordering::{HOST_STREAM, Turn};
use crate::stream::Stream;
use crate::timeline::{Pending, Work};

/// A kernel with its grid and arguments, from [`Kernel::launch`]. It can be run any number of
/// times.
///
/// Putting it together allocates nothing, up to 16 arguments of 32 bytes each.
#[derive(Clone, Debug)]
#[must_use = "nothing happens until it is run or submitted"]
pub struct Launch {
    kernel: Kernel,
    grid: Grid,
    arguments: SmallVec<[Arg; 16]>,
    options: LaunchOptions,
}

impl Kernel {
    /// Starts putting a launch together.
    #[inline]
    pub fn launch(&self, grid: Grid) -> Launch {
        Launch {
            kernel: self.clone(),
            grid,
            arguments: SmallVec::new(),
            options: LaunchOptions::default(),
        }
    }
}

impl Launch {
    /// Adds the next argument.
    #[inline]
    pub fn arg(mut self, argument: impl Into<Arg>) -> Launch {
        self.arguments.push(argument.into());
        self
    }

    /// Adds the next arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item: Into<Arg>>) -> Launch {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Sets checks, a time limit and the like.
    pub fn options(self, options: &LaunchOptions) -> Launch {
        Launch {
            options: options.clone(),
            ..self
        }
    }

    /// The submitted work that may touch its buffers or its module's variables.
    fn pending(&self) -> impl Iterator<Item = &Pending> {
        let of_buffers = self
            .arguments
            .iter()
            .filter_map(Arg::span)
            .map(|span| span.owner.pending());
        of_buffers.chain([&self.kernel.module.pending])
    }

    /// Checks it against the kernel's metadata and runs it, after any submitted launch that shares
    /// a buffer or the module with it. Returns when it and all that it enqueued have ended.
    pub fn run(&self) -> Result<Stats, Error> {
        self.pending().try_for_each(Pending::wait)?;
        let ordering = self.kernel.module.device.backend.ordering();
        let turn = ordering.map(|ordering| ordering.submit(HOST_STREAM, Some(&self.options)));
        let result = self.run_now(turn.as_ref());
        turn.inspect(Turn::join);
        result
    }

    fn run_now(&self, turn: Option<&Turn>) -> Result<Stats, Error> {
        turn.inspect(|turn| turn.start());
        self.kernel.module.launch(
            self.kernel.loaded(),
            &self.grid,
            &self.arguments,
            &self.options,
            turn,
        )
    }

    /// Checks it against the kernel's metadata, and adds it to `stream`.
    pub fn submit(&self, stream: &Stream) -> Result<(), Error> {
        let module = &self.kernel.module;
        let kernel = self.kernel.loaded();
        if !stream.device().is(&module.device) {
            return Err(Error::OtherDevice {
                what: format!("the stream for `{}`", self.kernel.name()),
            });
        }
        let mut prepared = wavekit_loader::Prepared::default();
        module.prepare_in(
            &mut prepared,
            kernel,
            &self.grid,
            &self.arguments,
            &self.options,
        )?;
        let LaunchOptions {
            timeout,
            cancel,
            trace,
            ..
        } = &self.options;
        let needs_host = timeout.is_some()
            || cancel.is_some()
            || trace.is_some()
            || module.needs_host_for(kernel);
        let number = stream.timeline().add(
            Work::Launch,
            |queue| Ok(!needs_host && module.code.submit(queue, kernel, &prepared)?),
            || {
                let launch = self.clone();
                let turn = stream.timeline().turn(Some(&self.options));
                move || launch.run_now(turn.as_ref())
            },
        )?;
        self.pending()
            .for_each(|pending| pending.add(stream.timeline(), number));
        Ok(())
    }
}
