//! Uses threads only for a link that is large enough to pay for starting them.
//!
//! Each function is told the `size` of the work, in objects or kernels. Results come in the order
//! of the items, so the output and the errors are the same on any number of threads.

use rayon::prelude::*;

const ENOUGH: usize = 64;

pub fn join<A: Send, B: Send>(
    size: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if size < ENOUGH {
        (first(), second())
    } else {
        rayon::join(first, second)
    }
}

pub fn map<Items, T, R: Send>(
    size: usize,
    items: Items,
    job: impl Fn(T) -> R + Sync + Send,
) -> Vec<R>
where
    Items: IntoIterator<Item = T> + IntoParallelIterator<Item = T>,
{
    if size < ENOUGH {
        items.into_iter().map(job).collect()
    } else {
        items.into_par_iter().map(job).collect()
    }
}

/// The error is that of the first item that fails.
pub fn try_map<Items, T, R: Send, E: Send>(
    size: usize,
    items: Items,
    job: impl Fn(T) -> Result<R, E> + Sync + Send,
) -> Result<Vec<R>, E>
where
    Items: IntoIterator<Item = T> + IntoParallelIterator<Item = T>,
{
    map(size, items, job).into_iter().collect()
}
