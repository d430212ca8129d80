//! What each function of a linked code object takes, with all that it calls: registers, stack and
//! LDS.
//!
//! No compiler leaves these figures for its functions in an object, so they are read from the
//! machine code.

mod calls;
mod function;
mod pointers;
mod reader;

use std::borrow::Cow;
use std::sync::OnceLock;

use function::Function;
use object::LittleEndian as LE;
use object::read::elf::SectionHeader as _;
use rayon::prelude::*;
use reader::Reader;
use rustc_hash::{FxHashMap, FxHashSet};
use wavekit_formats::object::{Place, Symbol, SymbolKind};
use wavekit_formats::{CodeObject, FormatError};
use wavekit_isa::{Dialect, Target};

/// What LLVM allows for a stack whose size it cannot know.
pub const ASSUMED_STACK: u32 = 16 << 10;

/// The section in which `-fstack-size-section` lists the frames.
pub const STACK_SIZES: &str = ".stack_sizes";

/// Fewer functions are read sooner than threads start.
const FUNCTIONS_WORTH_THREADS: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub vgprs: u32,
    pub agprs: u32,
    /// Without the named ones.
    pub sgprs: u32,
    uses_vcc: bool,
    uses_flat_scratch: bool,
    /// It reaches LDS otherwise than through a pointer that it was given.
    pub may_use_lds_variables: bool,
    /// Whether it names all of EXEC, or each half.
    names_exec: bool,
    names_exec_low: bool,
    names_exec_high: bool,
    pub has_calls: bool,
    calls_by_pointer: bool,
    /// It recurses, or takes an amount that is known only as it runs.
    pub is_stack_unbounded: bool,
    /// Some instructions could not be decoded.
    pub is_partly_unknown: bool,
}

impl Usage {
    /// With the named ones.
    pub fn sgpr_count(&self, target: Target) -> u32 {
        self.sgprs
            + target
                .processor()
                .reserved_sgprs(self.uses_vcc, self.uses_flat_scratch, false)
    }

    /// The vector registers that a wave must be granted. In a unified file the AGPRs begin at
    /// `accum_offset`.
    pub fn vgpr_count(&self, target: Target, accum_offset: u32) -> u32 {
        let first_agpr = if target.processor().has_unified_registers() && self.agprs > 0 {
            accum_offset
        } else {
            0
        };
        self.vgprs.max(first_agpr + self.agprs)
    }

    /// The wave size that the code was compiled for, where the way that it masks lanes shows that.
    pub fn wave_size(&self) -> Option<u32> {
        match (
            self.names_exec,
            self.names_exec_low && !self.names_exec_high,
        ) {
            (true, false) => Some(64),
            (false, true) => Some(32),
            _ => None,
        }
    }

    fn with(self, other: Usage) -> Usage {
        Usage {
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            sgprs: self.sgprs.max(other.sgprs),
            uses_vcc: self.uses_vcc | other.uses_vcc,
            uses_flat_scratch: self.uses_flat_scratch | other.uses_flat_scratch,
            may_use_lds_variables: self.may_use_lds_variables | other.may_use_lds_variables,
            names_exec: self.names_exec | other.names_exec,
            names_exec_low: self.names_exec_low | other.names_exec_low,
            names_exec_high: self.names_exec_high | other.names_exec_high,
            has_calls: self.has_calls | other.has_calls,
            calls_by_pointer: self.calls_by_pointer | other.calls_by_pointer,
            is_stack_unbounded: self.is_stack_unbounded | other.is_stack_unbounded,
            is_partly_unknown: self.is_partly_unknown | other.is_partly_unknown,
        }
    }
}

/// The code from one symbol to its end.
struct Extent<'a> {
    name: Cow<'a, str>,
    address: u64,
    code: &'a [u8],
    dialect: Dialect,
    /// Whether its symbol has no size, so that it may run on into the next.
    is_open: bool,
    is_kernel: bool,
}

pub struct CallGraph<'a> {
    /// In the order of their addresses.
    extents: Vec<Extent<'a>>,
    callees: Vec<Vec<usize>>,
    /// With the functions that each is sure to call.
    usages: Vec<Usage>,
    /// The bytes that a work-item takes on the deepest chain of those calls, going round no cycle
    /// twice.
    stacks: Vec<u64>,
    /// The worst that a call through a pointer can come to.
    any_function: (Usage, u64),
}

impl<'a> CallGraph<'a> {
    /// `None` for a processor whose instructions are not known.
    pub fn read(file: &CodeObject<'a>) -> Result<Option<CallGraph<'a>>, FormatError> {
        let Some(set) = file.target().processor().instruction_set() else {
            return Ok(None);
        };
        let extents = extents(file)?;
        let got = got_entries(file)?;
        let stated_frames = stated_frames(file);
        let mut graph = CallGraph {
            extents,
            callees: Vec::new(),
            usages: Vec::new(),
            stacks: Vec::new(),
            any_function: Default::default(),
        };
        let readers_by_wave_size = [const { OnceLock::new() }; 2];
        let read = |extent: &Extent| {
            let reader = &readers_by_wave_size[usize::from(extent.dialect.wave_size == 64)];
            let reader = reader.get_or_init(|| Reader::new(extent.dialect));
            Function::read(set, reader, extent, &got)
        };
        let functions: Vec<Function> = if graph.extents.len() < FUNCTIONS_WORTH_THREADS {
            graph.extents.iter().map(read).collect()
        } else {
            graph.extents.par_iter().map(read).collect()
        };
        for (
            extent,
            Function {
                mut usage,
                frame,
                targets,
            },
        ) in graph.extents.iter().zip(functions)
        {
            let callees: Vec<usize> = targets
                .iter()
                .filter_map(|&target| graph.index_of(target))
                .collect();
            usage.calls_by_pointer |= callees.len() < targets.len();
            graph.stacks.push(
                stated_frames
                    .get(&extent.address)
                    .copied()
                    .or(frame)
                    .unwrap_or(ASSUMED_STACK.into()),
            );
            graph.callees.push(callees);
            graph.usages.push(usage);
        }
        graph.add_up_stacks();
        graph.spread_usages();
        for index in (0..graph.extents.len()).filter(|&index| !graph.extents[index].is_kernel) {
            let (usage, stack) = graph.any_function;
            graph.any_function = (
                usage.with(graph.usages[index]),
                stack.max(graph.stacks[index]),
            );
        }
        Ok(Some(graph))
    }

    /// What the code at `address` takes, with the functions that it names in its calls.
    pub fn certain(&self, address: u64) -> Option<Usage> {
        Some(self.usages[self.index_of(address)?])
    }

    /// The most that it can take, and its stack. A call through a pointer may reach any function.
    pub fn bound(&self, address: u64) -> Option<(Usage, u64)> {
        let index = self.index_of(address)?;
        let usage = self.usages[index];
        let stack = self.stacks[index];
        let (any_usage, any_stack) = self.any_function;
        Some(match usage.calls_by_pointer {
            true => (
                Usage {
                    is_stack_unbounded: true,
                    ..usage.with(any_usage)
                },
                stack.saturating_add(any_stack),
            ),
            false => (usage, stack),
        })
    }

    /// What each function takes, with the functions that it names in its calls.
    pub fn usages_by_name(&self) -> FxHashMap<&str, Usage> {
        self.extents
            .iter()
            .map(|extent| &*extent.name)
            .zip(self.usages.iter().copied())
            .collect()
    }

    /// The addresses of the functions of these names, and of all that call them, however
    /// indirectly.
    pub fn leading_to(&self, names: &FxHashSet<&str>) -> FxHashSet<u64> {
        let callers = self.callers();
        let mut pending: Vec<usize> = (0..callers.len())
            .filter(|&index| names.contains(&*self.extents[index].name))
            .collect();
        let mut addresses = FxHashSet::default();
        while let Some(index) = pending.pop() {
            if addresses.insert(self.extents[index].address) {
                pending.extend(&callers[index]);
            }
        }
        addresses
    }

    fn callers(&self) -> Vec<Vec<usize>> {
        let mut callers = vec![Vec::new(); self.extents.len()];
        for (caller, callees) in self.callees.iter().enumerate() {
            callees
                .iter()
                .for_each(|&callee| callers[callee].push(caller));
        }
        callers
    }

    fn index_of(&self, address: u64) -> Option<usize> {
        let index = self
            .extents
            .partition_point(|extent| extent.address <= address)
            .checked_sub(1)?;
        (address - self.extents[index].address < self.extents[index].code.len() as u64)
            .then_some(index)
    }

    /// Turns each function's own frame into its deepest chain, and marks one function of each
    /// cycle.
    fn add_up_stacks(&mut self) {
        let count = self.extents.len();
        let mut is_seen = vec![false; count];
        let mut is_done = vec![false; count];
        let mut pending: Vec<(usize, bool)> = (0..count).map(|index| (index, false)).collect();
        while let Some((index, is_leaving)) = pending.pop() {
            if is_leaving {
                let callees = self.callees[index].iter();
                self.usages[index].is_stack_unbounded |=
                    callees.clone().any(|&callee| !is_done[callee]);
                let deepest = callees
                    .filter(|&&callee| is_done[callee])
                    .map(|&callee| self.stacks[callee])
                    .max();
                self.stacks[index] = self.stacks[index].saturating_add(deepest.unwrap_or(0));
                is_done[index] = true;
            } else if !std::mem::replace(&mut is_seen[index], true) {
                pending.push((index, true));
                pending.extend(self.callees[index].iter().map(|&callee| (callee, false)));
            }
        }
    }

    fn spread_usages(&mut self) {
        let callers = self.callers();
        let mut pending: Vec<usize> = (0..callers.len()).collect();
        while let Some(callee) = pending.pop() {
            for &caller in &callers[callee] {
                let usage = self.usages[caller].with(self.usages[callee]);
                if std::mem::replace(&mut self.usages[caller], usage) != usage {
                    pending.push(caller);
                }
            }
        }
    }
}

fn extents<'a>(file: &CodeObject<'a>) -> Result<Vec<Extent<'a>>, FormatError> {
    let symbols = file.symbols()?;
    let processor = file.target().processor();
    // Where the kernels differ, the smaller wave makes the frame of a function seem the larger.
    let wave_sizes = file.wave_sizes_among(&symbols);
    let mut extents = Vec::new();
    for code in file.code()? {
        for (symbol, range) in code.functions(&symbols) {
            let name = symbol.map_or(Cow::Borrowed(""), |symbol| symbol.name.clone());
            extents.push(Extent {
                address: code.address.wrapping_add(range.start as u64),
                code: &code.data[range],
                dialect: Dialect {
                    processor,
                    wave_size: wave_sizes.of(&name),
                },
                is_open: symbol.is_none_or(|symbol| symbol.size == 0),
                is_kernel: wave_sizes.is_kernel(&name),
                name,
            });
        }
    }
    extents.sort_by_key(|extent| extent.address);
    extents.dedup_by_key(|alias| alias.address);
    Ok(extents)
}

/// What each entry of the GOT points at, by the entry's address.
fn got_entries(file: &CodeObject) -> Result<FxHashMap<u64, u64>, FormatError> {
    let Some((_, got)) = file.elf().sections.section_by_name(LE, b".got") else {
        return Ok(FxHashMap::default());
    };
    let mut entries = FxHashMap::default();
    for relocation in file.dynamic_relocations()? {
        let origin = match relocation.symbol {
            None => 0,
            Some(Symbol {
                place: Place::Section { offset, .. },
                kind: SymbolKind::Function | SymbolKind::Untyped,
                ..
            }) => offset,
            Some(_) => continue,
        };
        if relocation.address.wrapping_sub(got.sh_addr(LE)) < got.sh_size(LE) {
            entries.insert(
                relocation.address,
                origin.wrapping_add_signed(relocation.addend),
            );
        }
    }
    Ok(entries)
}

/// The frames that `-fstack-size-section` lists: for each function its address, and a size in
/// LEB128.
fn stated_frames(file: &CodeObject) -> FxHashMap<u64, u64> {
    let section = file
        .elf()
        .sections
        .section_by_name(LE, STACK_SIZES.as_bytes());
    let mut rest = object::Bytes(section.map_or(&[], |(_, section)| file.elf().data(section)));
    std::iter::from_fn(|| {
        Some((
            rest.read::<object::U64<LE>>().ok()?.get(LE),
            rest.read_uleb128().ok()?,
        ))
    })
    .collect()
}
