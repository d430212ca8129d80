//! The kernels of a binary, as its metadata describes them.

use std::collections::BTreeSet;
use std::sync::Arc;

use wavekit_formats::fat::Label;
use wavekit_formats::metadata::{Argument, Kernel, Value};
use wavekit_isa::{Demand, Occupancy, Processor, Target};
use wavekit_loader::NoSuchKernel;

use crate::binary::Binary;
use crate::entry::Entry;
use crate::error::{Cause, Error};
use crate::names::Names;
use crate::selection::Selection;

/// One kernel in one code object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelInfo {
    /// Of the entry that it is in.
    pub label: Label,
    /// Its name as the source has it.
    pub name: Arc<str>,
    /// Its name as the code object has it.
    pub mangled_name: String,
    /// Vector registers.
    pub vgprs: u32,
    /// Accumulator registers.
    pub agprs: u32,
    /// Scalar registers.
    pub sgprs: u32,
    /// How many VGPRs the compiler spilled.
    pub vgpr_spills: u32,
    /// How many SGPRs it spilled.
    pub sgpr_spills: u32,
    /// Static LDS, in bytes for each work-group.
    pub lds: u32,
    /// Fixed private memory, in bytes for each work-item.
    pub scratch: u32,
    /// Whether it needs a stack of unknown size beyond that.
    pub has_dynamic_stack: bool,
    /// Work-items in a wave.
    pub wave_size: u32,
    /// The most work-items in a work-group.
    pub max_group_size: u32,
    /// The only size that its work-groups may have.
    pub required_group_size: Option<[u32; 3]>,
    /// Work-items in the largest work-group that both of those allow.
    pub largest_group_size: u32,
    /// With groups of that size and only its static LDS. `None` for a processor that wavekit does
    /// not know.
    pub occupancy: Option<Occupancy>,
    /// The most waves that a SIMD of its processor holds, if wavekit knows it.
    pub max_waves: Option<u32>,
    /// The symbol by which other kernels enqueue it.
    pub runtime_handle: Option<String>,
    /// With the hidden ones. [`Binary::kernels`] leaves this empty.
    pub arguments: Vec<ArgumentInfo>,
}

/// One of a kernel's arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArgumentInfo {
    /// Its name in the source, if the compiler kept it.
    pub name: Option<String>,
    /// Its type in the source, likewise.
    pub type_name: Option<String>,
    /// The metadata's `.value_kind`, such as `global_buffer`.
    pub kind: String,
    /// Whether the runtime fills it in, and not the caller.
    pub is_hidden: bool,
    /// What a pointer points into, such as `global`.
    pub address_space: Option<String>,
    /// Those of `const`, `volatile` and `restrict` that it has.
    pub qualifiers: Vec<&'static str>,
    /// In bytes from the first argument.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}

/// Which kernels are wanted. The default lets all through.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct KernelFilter {
    /// Only those with this text in their name, mangled or not.
    pub text: Option<String>,
    /// Only those of this name, mangled or not. It may leave out the parameters, the template
    /// arguments as well, and the namespaces.
    pub name: Option<String>,
    /// Only those that spill registers.
    pub only_spilling: bool,
}

impl KernelFilter {
    fn passes(&self, kernel: &Kernel, names: &Names) -> bool {
        let spills = kernel.vgpr_spill_count.max(kernel.sgpr_spill_count) > Some(0);
        let contains =
            |text: &String| kernel.name.contains(text) || names.get(&kernel.name).contains(text);
        (spills || !self.only_spilling)
            && self.text.as_ref().is_none_or(contains)
            && self
                .name
                .as_ref()
                .is_none_or(|name| names.is_called(&kernel.name, name))
    }
}

impl Binary<'_> {
    /// The kernels in the file's order, without their arguments. Those would take several times as
    /// long, and ten times the memory.
    pub fn kernels(
        &self,
        selection: &Selection,
        filter: &KernelFilter,
    ) -> Result<Vec<KernelInfo>, Error> {
        let mut all = Vec::new();
        let read = |entry: &Entry| {
            let kernels = entry
                .contents
                .kernels_without_arguments()
                .map_err(|error| entry.locate(error))?;
            Ok::<_, Error>(entry.describe(kernels, filter, entry.label().target()))
        };
        self.for_each_entry(selection, read, |kernels| {
            all.extend(kernels);
            Ok(())
        })?;
        Ok(all)
    }

    /// The kernels of this [name](KernelFilter::name), with their arguments: each instance of a
    /// template, for each target. If there are none, the error lists the nearest names.
    pub fn find_kernel(&self, selection: &Selection, name: &str) -> Result<Vec<KernelInfo>, Error> {
        let filter = KernelFilter {
            name: Some(name.to_owned()),
            ..KernelFilter::default()
        };
        let read = |entry: &Entry| {
            let kernels = entry
                .contents
                .kernels()
                .map_err(|error| entry.locate(error))?;
            let names: Vec<Arc<str>> = kernels
                .iter()
                .map(|kernel| self.names.get(&kernel.name))
                .collect();
            Ok::<_, Error>((
                entry.describe(kernels, &filter, entry.label().target()),
                names,
            ))
        };
        let mut found = Vec::new();
        let mut all_names = BTreeSet::new();
        self.for_each_entry(selection, read, |(kernels, names)| {
            found.extend(kernels);
            all_names.extend(names);
            Ok(())
        })?;
        if found.is_empty() {
            return Err(Cause::from(NoSuchKernel::new(
                name,
                all_names.iter().map(|name| &**name),
            ))
            .into());
        }
        Ok(found)
    }
}

impl Entry<'_> {
    /// Its kernels, with their arguments.
    pub fn kernels(&self, filter: &KernelFilter) -> Result<Vec<KernelInfo>, Error> {
        let kernels = self
            .contents
            .kernels()
            .map_err(|error| self.locate(error))?;
        Ok(self.describe(kernels, filter, self.target()))
    }

    fn describe(
        &self,
        kernels: Vec<Kernel>,
        filter: &KernelFilter,
        target: Option<Target>,
    ) -> Vec<KernelInfo> {
        let processor = target.map(Target::processor);
        let describe = |kernel: Kernel| KernelInfo {
            label: self.label().clone(),
            name: self.names.get(&kernel.name),
            vgprs: kernel.vgpr_count,
            agprs: kernel.agpr_count.unwrap_or(0),
            sgprs: kernel.sgpr_count,
            vgpr_spills: kernel.vgpr_spill_count.unwrap_or(0),
            sgpr_spills: kernel.sgpr_spill_count.unwrap_or(0),
            lds: kernel.group_segment_fixed_size,
            scratch: kernel.private_segment_fixed_size,
            has_dynamic_stack: kernel.uses_dynamic_stack == Some(true),
            wave_size: kernel.wavefront_size,
            max_group_size: kernel.max_flat_workgroup_size,
            required_group_size: kernel.required_group_size(),
            largest_group_size: kernel.largest_group_size(),
            occupancy: processor.map(|processor| occupancy(&kernel, processor)),
            max_waves: processor.map(Processor::max_waves),
            runtime_handle: kernel.device_enqueue_symbol,
            arguments: kernel.args.into_iter().map(ArgumentInfo::of).collect(),
            mangled_name: kernel.name,
        };
        kernels
            .into_iter()
            .filter(|kernel| filter.passes(kernel, self.names))
            .map(describe)
            .collect()
    }
}

impl KernelInfo {
    /// The arguments that a caller passes.
    pub fn explicit_arguments(&self) -> impl Iterator<Item = &ArgumentInfo> {
        self.arguments.iter().filter(|argument| !argument.is_hidden)
    }
}

impl ArgumentInfo {
    fn of(argument: Argument) -> ArgumentInfo {
        let qualifiers = [
            (argument.is_const, "const"),
            (argument.is_volatile, "volatile"),
            (argument.is_restrict, "restrict"),
        ];
        ArgumentInfo {
            name: argument.name,
            type_name: argument.type_name,
            kind: argument.value_kind.as_str().to_owned(),
            is_hidden: argument.value_kind.is_hidden(),
            address_space: argument
                .address_space
                .map(|space| space.as_str().to_owned()),
            qualifiers: qualifiers
                .into_iter()
                .filter_map(|(is_set, word)| is_set.then_some(word))
                .collect(),
            offset: argument.offset,
            size: argument.size,
        }
    }
}

fn occupancy(kernel: &Kernel, processor: Processor) -> Occupancy {
    let mode = kernel.other.get(".workgroup_processor_mode");
    processor.occupancy(Demand {
        vgprs: kernel.vgpr_count,
        sgprs: kernel.sgpr_count,
        lds_bytes: kernel.group_segment_fixed_size,
        group_size: kernel.largest_group_size(),
        wave_size: kernel.wavefront_size,
        cu_mode: mode.is_some_and(|mode| [Value::from(0), Value::from(false)].contains(mode)),
    })
}
