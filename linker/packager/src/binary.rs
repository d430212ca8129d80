//! A file with device code, and the walk over its bundles that every job makes.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use wavekit_formats::fat::{self, Container, Form, Magic};

use crate::error::{Cause, Error};
use crate::names::Names;

/// The unpacked size of the bundles that are worked on at one time, unless a single one is larger.
const BATCH_SIZE: u64 = 96 << 20;

/// Any file that holds device code: a code object, a bundle, an offload binary, or a host object,
/// executable, library or archive.
///
/// A binary holds bundles, usually one for each source that went into it. Each bundle has an
/// [`Entry`](crate::Entry) for each target. A code object alone counts as a bundle of one entry.
pub struct Binary<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) containers: Vec<Container<'a>>,
    pub(crate) names: Names,
    /// The unpacked size of the bundles that the current job has dealt with.
    bytes_done: AtomicU64,
}

/// What is around a binary's device code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// Nothing is.
    DeviceCode,
    /// An object, executable or shared library for the host.
    Host,
    /// A static library.
    Archive,
}

/// One of a binary's bundles.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bundle {
    /// How it is stored.
    pub format: BundleFormat,
    /// The bytes that it takes in the file.
    pub size: u64,
    /// Its size once it is decompressed.
    pub unpacked_size: u64,
    /// The member of an archive that it is in.
    pub member: Option<String>,
}

/// How the entries of a [`Bundle`] are stored.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BundleFormat {
    /// One code object, with nothing around it.
    Bare,
    /// An offload bundle, or a host object with a section for each entry.
    Plain,
    /// A compressed offload bundle.
    #[non_exhaustive]
    Compressed {
        /// `zlib` or `zstd`.
        method: String,
        /// Of the compressed format.
        version: u16,
    },
    /// LLVM's offload binaries, one after another.
    OffloadPackage,
}

impl Bundle {
    pub(crate) fn of(container: &Container) -> Bundle {
        let format = match container.form {
            Form::Bare => BundleFormat::Bare,
            Form::Bundle | Form::Sections => BundleFormat::Plain,
            Form::Compressed(header) => BundleFormat::Compressed {
                method: header.method.to_string(),
                version: header.version,
            },
            Form::OffloadBinaries => BundleFormat::OffloadPackage,
        };
        let member = container.member.as_deref().map(str::to_owned);
        Bundle {
            format,
            size: container.size(),
            unpacked_size: container.plain_size(),
            member,
        }
    }
}

impl<'a> Binary<'a> {
    /// Finds the bundles in a file, of which there must be some. This reads only tables.
    pub fn parse(bytes: &'a [u8]) -> Result<Binary<'a>, Error> {
        let containers = fat::scan(bytes)?;
        if containers.is_empty() {
            return Err(Cause::NoDeviceCode.into());
        }
        Ok(Binary {
            bytes,
            containers,
            names: Names::default(),
            bytes_done: AtomicU64::new(0),
        })
    }

    /// The whole file.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// What is around the device code.
    pub fn kind(&self) -> FileKind {
        match Magic::of(self.bytes) {
            Magic::HostElf => FileKind::Host,
            Magic::Archive => FileKind::Archive,
            _ => FileKind::DeviceCode,
        }
    }

    /// In the file's order.
    pub fn bundles(&self) -> impl ExactSizeIterator<Item = Bundle> {
        self.containers.iter().map(Bundle::of)
    }

    /// How far the current job is, from 0 to 1, for another thread to show.
    pub fn progress(&self) -> f64 {
        let total: u64 = self
            .containers
            .iter()
            .map(Container::plain_size)
            .fold(0, u64::saturating_add);
        self.bytes_done.load(Relaxed) as f64 / total.max(1) as f64
    }

    /// Runs `job` on several containers at a time, with the index of each, and hands the results to
    /// `take` in order.
    pub(crate) fn for_each_container<'c, T: Send, E: Send>(
        &'c self,
        job: impl Fn(usize, &'c Container<'a>) -> Result<T, E> + Sync,
        mut take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.bytes_done.store(0, Relaxed);
        let run = |index: usize| {
            let result = job(index, &self.containers[index]);
            self.bytes_done
                .fetch_add(self.containers[index].plain_size(), Relaxed);
            result
        };
        let mut start = 0;
        while start < self.containers.len() {
            let batch = start..start + batch_length(&self.containers[start..]);
            start = batch.end;
            let results: Vec<_> = batch.into_par_iter().with_max_len(1).map(run).collect();
            results.into_iter().try_for_each(|result| take(result?))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Binary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binary")
            .field("size", &self.bytes.len())
            .field("bundles", &self.containers.len())
            .finish()
    }
}

fn batch_length(containers: &[Container]) -> usize {
    let mut size = 0;
    let fits = |container: &&Container| {
        size = container.plain_size().saturating_add(size);
        size <= BATCH_SIZE
    };
    containers.iter().take_while(fits).count().max(1)
}
