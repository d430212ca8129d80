//! What the checks must know of a kernel's language and libraries, which its machine code does not
//! show.

use std::ops::Range;

use wavekit_emulator::{Array, BarrierRule, Conventions};
use wavekit_formats::metadata::ValueKind;
use wavekit_loader::{Kernel, LdsArgument, Prepared};

use crate::arrays::Layouts;
use crate::symbolizer::Symbolizer;

/// What HIP sets aside for the tables of the device libraries' `malloc`, which take most of it.
pub const HEAP_TABLE_BYTES: u64 = 128 << 10;

/// In the name of every matrix product that Tensile writes for rocBLAS and hipBLASLt.
const TENSILE_MARK: &str = "Cijk_";

impl Symbolizer {
    /// Of a launch with these bytes of arguments.
    pub fn conventions(&self, kernel: &Kernel, arguments: &[u8]) -> Conventions {
        let Layouts { lds, private } = self
            .layouts
            .get(&kernel.metadata.name)
            .cloned()
            .unwrap_or_default();
        Conventions {
            lds,
            private,
            barrier_rule: self.barrier_rule(kernel),
            heap_table: self.heap_table(kernel, arguments),
            relies_on_ranges: kernel.metadata.name.contains(TENSILE_MARK),
            ..Conventions::default()
        }
    }

    /// The same, where the launch may have left gaps between its arguments in LDS.
    pub fn conventions_of(&self, kernel: &Kernel, launch: &Prepared) -> Conventions {
        let mut conventions = self.conventions(kernel, &launch.arguments);
        let lds = &mut conventions.lds;
        let fixed = kernel.fixed_lds();
        if lds.arrays.is_empty() && fixed > 0 && !launch.lds_arguments.is_empty() {
            // Otherwise an overrun of the kernel's own variables would be put down to an argument.
            let name = "the kernel's own variables".to_owned();
            lds.arrays.push(Array {
                name,
                bytes: 0..fixed,
            });
        }
        let explicit = (kernel.metadata.args.iter()).filter(|slot| !slot.value_kind.is_hidden());
        for LdsArgument {
            index,
            bytes,
            gap_start,
        } in launch.lds_arguments.iter().cloned()
        {
            let name = explicit
                .clone()
                .nth(index)
                .and_then(|slot| slot.name.clone());
            lds.gaps.push(gap_start..bytes.start);
            lds.arrays.push(Array {
                name: name.unwrap_or_else(|| format!("argument {index}")),
                bytes,
            });
        }
        conventions
    }

    /// HIP kernels claim to be OpenCL C too, which they inherit from the device libraries. But only
    /// a kernel that was written in it has the names of its arguments' types.
    fn barrier_rule(&self, kernel: &Kernel) -> BarrierRule {
        let metadata = &kernel.metadata;
        let has_marks_of_hip = || {
            let mut variables = self.program.variables.iter();
            metadata.name.starts_with("_Z")
                || variables.any(|variable| variable.name.starts_with("__hip_cuid"))
        };
        let first_argument = metadata
            .args
            .iter()
            .find(|argument| !argument.value_kind.is_hidden());
        let is_open_cl = metadata.language.as_deref() == Some("OpenCL C")
            && first_argument.map_or_else(
                || !has_marks_of_hip(),
                |argument| argument.type_name.is_some(),
            );
        if is_open_cl {
            BarrierRule::AllWorkItems
        } else {
            BarrierRule::RunningWorkItems
        }
    }

    /// Where `malloc` keeps its tables, if the kernel may call that or `free`.
    ///
    /// A hidden argument points to it. Before code object v5 it is a variable, which has no name of
    /// its own.
    pub fn heap_table(&self, kernel: &Kernel, arguments: &[u8]) -> Option<Range<u64>> {
        if let Some(slot) = kernel
            .metadata
            .args
            .iter()
            .find(|slot| slot.value_kind == ValueKind::HiddenHeapV1)
        {
            let address =
                u64::from_le_bytes(*arguments.get(slot.offset as usize..)?.first_chunk()?);
            return Some(address..address.saturating_add(HEAP_TABLE_BYTES));
        }
        let sizes = HEAP_TABLE_BYTES / 2..=HEAP_TABLE_BYTES;
        let mut variables = self.program.variables.iter();
        let table = variables.find(|variable| {
            sizes.contains(&variable.size) && variable.name.starts_with("__unnamed_")
        })?;
        let address = self.base + table.offset;
        Some(address..address + table.size)
    }
}
