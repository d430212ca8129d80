//! The blocks that kernels have from `malloc`, and the leaks among them.
//!
//! The emulator reports each call of `malloc`. Whether a block is still in use is read from the
//! allocator's own records, so that a launch which frees it need not be checked.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use wavekit_emulator::{self as emulator, Allocator, Memory, Mistake};
use wavekit_formats::demangle::demangled;
use wavekit_loader::Kernel;

use crate::explain::Explainer;
use crate::finding::Finding;
use crate::host::HostStack;
use crate::symbolizer::Symbolizer;

/// The function of ROCm's device libraries behind `malloc` and `new`.
const MALLOC: &str = "__ockl_dm_alloc";

/// Small blocks come from slabs of this size and alignment. A slab starts with the number of its size
/// class, has a bit for each block that is in use after its header, and ends with the blocks.
const SLAB_BYTES: u64 = 2 << 20;
const SLAB_HEADER_BYTES: u64 = 16;
const SIZE_CLASSES: u32 = 16;
/// Large blocks come from the host, and only they start on such a page.
const PAGE_BYTES: u64 = 4096;

/// `None` if the memory is gone, or is not laid out as a slab.
fn is_in_use(memory: &Memory, address: u64) -> Option<bool> {
    if address.is_multiple_of(PAGE_BYTES) {
        return memory.data_near(address).map(|data| data.start == address);
    }
    let word_at = |address| {
        let mut bytes = [0; 4];
        (memory.read(address, &mut bytes).ok()).map(|()| u32::from_le_bytes(bytes))
    };
    let slab = address - address % SLAB_BYTES;
    let class = word_at(slab).filter(|&class| class < SIZE_CLASSES)?;
    // The sizes are 16, 24, 32, 48 and so on.
    let size = [16, 24][class as usize % 2] << (class / 2);
    let fits =
        |&count: &u64| SLAB_HEADER_BYTES + count.div_ceil(32) * 4 + count * size <= SLAB_BYTES;
    let count = (0..=SLAB_BYTES * 8 / (size * 8 + 1)).rev().find(fits)?;
    let index = (address - slab).checked_sub(SLAB_BYTES - count * size)? / size;
    Some(word_at(slab + SLAB_HEADER_BYTES + index / 32 * 4)? & 1 << (index % 32) != 0)
}

/// By address. Clones share the blocks.
#[derive(Clone, Default)]
pub struct Heap(Arc<Mutex<HashMap<u64, Block>>>);

struct Block {
    site: emulator::Site,
    launch: Arc<Launch>,
}

struct Launch {
    symbolizer: Arc<Symbolizer>,
    kernel: usize,
    memory: Memory,
    stack: Option<Arc<dyn HostStack>>,
}

impl Heap {
    /// What the emulator needs to add the blocks of a launch, if the code object has `malloc`.
    pub fn allocator(
        &self,
        symbolizer: &Arc<Symbolizer>,
        kernel: &Kernel,
        memory: &Memory,
        stack: Option<Arc<dyn HostStack>>,
    ) -> Option<Allocator> {
        let mut functions = symbolizer.program.functions.iter();
        let malloc = functions.find(|function| function.name == MALLOC)?;
        let blocks = self.0.clone();
        let launch = Arc::new(Launch {
            symbolizer: symbolizer.clone(),
            kernel: kernel.index,
            memory: memory.clone(),
            stack,
        });
        let listener = Arc::new(move |address, site| {
            // A library with other records would otherwise give false alarms.
            if is_in_use(&launch.memory, address) == Some(true) {
                let launch = launch.clone();
                blocks.lock().insert(address, Block { site, launch });
            }
        });
        Some(Allocator {
            entry: symbolizer.base + malloc.offset,
            listener,
        })
    }

    /// Drops the blocks that kernels have freed, whether those were checked or not.
    pub fn forget_freed(&self) {
        (self.0.lock())
            .retain(|&address, block| is_in_use(&block.launch.memory, address) == Some(true));
    }

    /// Takes out the blocks that kernels of these code objects have left, and gives a finding for
    /// each place that allocated some.
    pub fn take_leaks(&self, is_wanted: impl Fn(&Symbolizer) -> bool) -> Vec<Finding> {
        let mut by_call = BTreeMap::<_, Vec<Block>>::new();
        for (_, block) in (self.0.lock()).extract_if(|_, block| is_wanted(&block.launch.symbolizer))
        {
            let emulator::Site { pc, callers, .. } = &block.site;
            by_call
                .entry((*pc, callers.clone()))
                .or_default()
                .push(block);
        }
        let mut leaks = Vec::new();
        for blocks in by_call.into_values() {
            let count = blocks.len() as u64;
            let first = (blocks.into_iter())
                .min_by_key(|block| (block.site.work_group, block.site.work_item));
            if let Some(first) = first {
                Finding {
                    count,
                    ..first.leak()
                }
                .add_to(&mut leaks);
            }
        }
        leaks
    }

    /// The device has been reset, which frees them all.
    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

impl Block {
    fn leak(self) -> Finding {
        let symbolizer = &self.launch.symbolizer;
        let kernel = &symbolizer.program.kernels[self.launch.kernel];
        let explainer = Explainer {
            symbolizer,
            kernel,
            root: kernel,
            arguments: &[],
            memory: &self.launch.memory,
        };
        let mut site = explainer.site(self.site, None);
        site.host.kernel = Some(demangled(&kernel.metadata.name).into_owned());
        site.host.stack = (self.launch.stack.iter())
            .flat_map(|stack| stack.frames())
            .collect();
        Finding {
            file: symbolizer.path.clone(),
            ..Finding::of_host(Mistake::leak(None), site, None)
        }
    }
}
