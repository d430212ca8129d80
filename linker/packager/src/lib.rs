//! Work on files that are already built: what is in them, whether they will run, and making them smaller.
//!
//! Inputs can be gigabytes, so they are borrowed rather than copied, and taken a few bundles at a time.
//!
//! This crate is internal to `wavekit`, and its interface may change in any release.

#![forbid(unsafe_code)]

pub mod check;
pub mod contents;
pub mod functions;
mod selection;
pub mod trim;

use rayon::prelude::*;
pub use selection::Selection;
use wavekit_formats::fat::Container;

/// Is told of each container that has been dealt with.
pub type Progress<'p> = &'p (dyn Fn(&Container) + Sync);

/// The plain size of the containers that are worked on at one time, unless a single one is larger.
const BATCH_SIZE: u64 = 96 << 20;

/// The index of one of `containers`.
pub fn position(containers: &[Container], container: &Container) -> usize {
    containers.partition_point(|earlier| std::ptr::from_ref(earlier).addr() < std::ptr::from_ref(container).addr())
}

/// Runs `job` on several containers at a time, and hands the results to `take` in order.
pub fn for_each<'c, 'a, T: Send, E: Send>(
    containers: &'c [Container<'a>],
    progress: Progress,
    job: impl Fn(&'c Container<'a>) -> Result<T, E> + Sync,
    mut take: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let mut rest = containers;
    while !rest.is_empty() {
        let mut size = 0;
        let fits = |container: &&Container| {
            size += container.plain_size();
            size <= BATCH_SIZE
        };
        let batch;
        (batch, rest) = rest.split_at(rest.iter().take_while(fits).count().max(1));
        let results: Vec<_> =
            batch.par_iter().with_max_len(1).map(|container| job(container).inspect(|_| progress(container))).collect();
        results.into_iter().try_for_each(|result| take(result?))?;
    }
    Ok(())
}
