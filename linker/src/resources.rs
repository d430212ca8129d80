//! Raises each kernel's registers and stack to cover the functions that it reaches in other
//! objects.
//!
//! A compiler can only guess what a function of another object takes, and hardware does not notice
//! a wave that uses more registers than it was granted. So a draft of the program is linked first,
//! and its machine code is read. Nothing is ever lowered, and a kernel that keeps to its own object
//! is left alone.

use wavekit_formats::metadata::Kernel;
use wavekit_formats::object::{Place, SectionKind, SymbolId, SymbolKind};
use wavekit_formats::{CodeObject, KernelDescriptor};
use wavekit_isa::{CodeObjectVersion, Faults, Features, Processor, Target};

use crate::calls::{self, Image};
use crate::files::File;
use crate::kernels::{may_call_anything, read_descriptor, write_descriptor};
use crate::output::{self, Program};
use crate::references::References;
use crate::symbols::{SymbolRef, Symbols};
use crate::{Error, Warning, threads};
use wavekit_analysis::usage::{ASSUMED_STACK, CallGraph, Usage};

/// The indices of the kernels that may run another object's code.
pub fn kernels_that_cross(
    files: &[File],
    symbols: &Symbols,
    kernels: &[Kernel],
    descriptors: &[SymbolRef],
) -> Vec<usize> {
    let is_code = |symbol: SymbolRef| match files[symbol.file].place(symbol.symbol) {
        Some(Place::Section { section, .. }) => {
            files[symbol.file].object[section].kind == SectionKind::Code
        }
        _ => false,
    };
    let is_foreign_code =
        |file: usize, definition: SymbolRef| definition.file != file && is_code(definition);
    let names_foreign_code = |file: usize| {
        let mut ids = (0..files[file].object.symbols.len() as u32).map(SymbolId);
        ids.any(|symbol| is_foreign_code(file, symbols.definition(SymbolRef { file, symbol })))
    };
    if files.len() == 1
        || !kernels.iter().any(may_call_anything) && !(0..files.len()).any(names_foreign_code)
    {
        return Vec::new();
    }
    let references = References::new(files, symbols);
    let crosses = references.leading_to(is_foreign_code);

    // A pointer to a function can come from any object that has more functions than kernels.
    let count_functions = |file: &File| {
        file.object
            .symbols
            .iter()
            .filter(|symbol| symbol.kind == SymbolKind::Function && symbol.size > 0)
            .count()
    };
    let mut functions: Vec<usize> = files.iter().map(count_functions).collect();
    descriptors.iter().for_each(|descriptor| {
        functions[descriptor.file] = functions[descriptor.file].saturating_sub(1)
    });
    let all_functions: usize = functions.iter().sum();

    let may_cross = |&index: &usize| {
        references
            .entry(descriptors[index])
            .is_some_and(|node| crosses[node])
            || may_call_anything(&kernels[index])
                && all_functions > functions[descriptors[index].file]
    };
    (0..descriptors.len()).filter(may_cross).collect()
}

pub fn raise(
    program: &mut Program,
    crossing: &[usize],
    warnings: &mut Vec<Warning>,
) -> Result<(), Error> {
    let unreadable = |error| Error::in_file("the code object", error);
    let draft = output::draft(program)?;
    let file = CodeObject::parse(&draft.bytes).map_err(unreadable)?;
    let graph = CallGraph::read(&file).map_err(unreadable)?;
    // A kernel without a descriptor gets the address 0, where no code is.
    let entry = |descriptor| file.descriptor(descriptor).map_or(0, |(_, code)| code);
    let size = draft.descriptors.len();
    let entries = threads::map(size, &draft.descriptors, entry);
    let image = Image {
        graph: graph.as_ref(),
        entries: &entries,
    };
    let read = |&index: &usize| {
        let descriptor = read_descriptor(&program.files, program.descriptors[index]);
        let bound = graph.as_ref().and_then(|graph| graph.bound(entries[index]));
        (descriptor, bound)
    };
    let (checked, known) = threads::join(
        size,
        || calls::check(program, image, crossing),
        || threads::map(size, crossing, read),
    );
    checked?;

    let mut guessed = Vec::new();
    for (&index, (descriptor, bound)) in crossing.iter().zip(known) {
        let symbol = program.descriptors[index];
        let kernel = &mut program.outline.metadata.kernels[index];
        let Some(mut descriptor) = descriptor else {
            continue;
        };
        let target = program.files[symbol.file].object.target;
        let version = program.version;
        let mut grant = Grant {
            kernel,
            descriptor: &mut descriptor,
            target,
            version,
            has_changed: false,
        };
        match bound {
            Some((usage, _)) if !usage.has_calls => continue,
            Some((usage, stack)) if !usage.is_partly_unknown => {
                grant.cover(usage, stack, warnings)?
            }
            known => {
                guessed.push(grant.kernel.name.clone());
                if let Some((usage, stack)) = known {
                    grant.cover(usage, stack, warnings)?;
                }
                grant.cover_anything();
            }
        }
        if grant.has_changed {
            write_descriptor(&mut program.files, symbol, &descriptor);
        }
    }
    if let Some(kernel) = guessed.first() {
        let kernel = kernel.clone();
        let others = guessed.len() - 1;
        warnings.push(Warning::GuessedRegisters {
            kernel,
            others,
            processor: program.target.processor(),
        });
    }
    Ok(())
}

struct Grant<'g> {
    kernel: &'g mut Kernel,
    descriptor: &'g mut KernelDescriptor,
    target: Target,
    version: CodeObjectVersion,
    has_changed: bool,
}

impl Grant<'_> {
    fn cover(
        &mut self,
        mut usage: Usage,
        stack: u64,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), Error> {
        let name = |grant: &Grant| grant.kernel.name.clone();
        if self.processor().has_accumulators() {
            let stated = self.kernel.agpr_count.get_or_insert(0);
            self.has_changed |= raise_to(stated, usage.agprs);
            usage.agprs = *stated;
        }
        if self.processor().has_unified_registers() {
            self.has_changed |= raise_to(
                &mut self.descriptor.accum_offset,
                usage.vgprs.next_multiple_of(4),
            );
        }
        let vgprs = usage.vgpr_count(self.target, self.descriptor.accum_offset);
        if vgprs > self.descriptor.next_free_vgpr && vgprs > self.vgpr_budget() {
            let most = self.processor().waves_with_vgprs(vgprs, self.wave_size())
                * self.simds()
                * self.wave_size();
            if self.kernel.required_group_size().is_some() {
                return Err(Error::GroupTooLarge {
                    kernel: name(self),
                    vgprs,
                    most,
                    required: self.group_size(),
                });
            }
            warnings.push(Warning::SmallerGroups {
                kernel: name(self),
                vgprs,
                most,
                before: self.group_size(),
            });
            self.kernel.max_flat_workgroup_size = most;
        }
        self.raise_registers(vgprs, usage.sgprs);
        if stack > 0 && !self.descriptor.enable_private_segment {
            return Err(Error::NoScratch { kernel: name(self) });
        }
        self.raise_stack(
            u32::try_from(stack).unwrap_or(u32::MAX),
            usage.is_stack_unbounded,
        );
        Ok(())
    }

    /// For code that cannot be read: all the registers with which the largest group still fits.
    fn cover_anything(&mut self) {
        const MOST_OF_ONE_KIND: u32 = 256;
        let budget = self.vgpr_budget();
        if self.processor().has_unified_registers() {
            // The accumulation registers begin after the others, wherever that is.
            let offset = budget
                .saturating_sub(self.kernel.agpr_count.unwrap_or(0))
                .min(MOST_OF_ONE_KIND)
                / 4
                * 4;
            self.has_changed |= raise_to(&mut self.descriptor.accum_offset, offset);
        }
        self.raise_registers(budget, self.processor().addressable_sgprs());
        self.raise_stack(0, true);
    }

    fn raise_registers(&mut self, vgprs: u32, numbered_sgprs: u32) {
        let sgprs = numbered_sgprs + self.processor().reserved_sgprs(true, true, true);
        // Those that start waves wrongly with any other number have it fixed.
        if !self.processor().has_fault(Faults::SGPR_INIT) {
            self.has_changed |= raise_to(&mut self.kernel.sgpr_count, sgprs);
        }
        if !self.processor().has(Features::ALL_SGPRS) {
            let missing = self
                .kernel
                .sgpr_count
                .saturating_sub(self.descriptor.sgpr_count(self.target));
            self.descriptor.next_free_sgpr += missing.min(sgprs);
            self.has_changed |= missing > 0;
        }
        self.has_changed |= raise_to(&mut self.kernel.vgpr_count, vgprs);
        self.has_changed |= raise_to(&mut self.descriptor.next_free_vgpr, vgprs);
    }

    fn raise_stack(&mut self, mut bytes: u32, is_unbounded: bool) {
        if !self.descriptor.enable_private_segment {
            return;
        }
        if is_unbounded && self.version >= CodeObjectVersion::V5 {
            self.has_changed |=
                !self.descriptor.uses_dynamic_stack || self.kernel.uses_dynamic_stack != Some(true);
            self.descriptor.uses_dynamic_stack = true;
            self.kernel.uses_dynamic_stack = Some(true);
        } else if is_unbounded {
            bytes = bytes.saturating_add(ASSUMED_STACK);
        }
        self.has_changed |= raise_to(&mut self.kernel.private_segment_fixed_size, bytes);
        self.has_changed |= raise_to(&mut self.descriptor.private_segment_fixed_size, bytes);
    }

    /// The most VGPRs with which the largest group fits.
    fn vgpr_budget(&self) -> u32 {
        let waves = self
            .group_size()
            .div_ceil(self.wave_size())
            .div_ceil(self.simds());
        self.processor().vgprs_for_waves(waves, self.wave_size())
    }

    fn group_size(&self) -> u32 {
        self.kernel.largest_group_size()
    }

    fn wave_size(&self) -> u32 {
        self.descriptor.wave_size()
    }

    fn simds(&self) -> u32 {
        self.processor()
            .simds_for_group(!self.descriptor.workgroup_processor_mode)
    }

    fn processor(&self) -> Processor {
        self.target.processor()
    }
}

/// Returns whether the value was lower.
fn raise_to(value: &mut u32, least: u32) -> bool {
    std::mem::replace(value, least.max(*value)) < least
}
