//! One loaded code object: its symbols, its lines, and where its data lies.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::SectionHeader as _;
use parking_lot::Mutex;
use wavekit_emulator::{Access, Array, Contents, Part};
use wavekit_formats::demangle::demangled;
use wavekit_formats::{CodeObject, KernelDescriptor};
use wavekit_loader::{NamedRange, Program};

use crate::arrays::{self, Layouts};
use crate::lines::{Line, Lines};
use crate::names::shortened;

/// Turns addresses into names and lines.
pub struct Symbolizer {
    /// What messages call the file.
    pub(crate) name: String,
    /// The file that the code came from, if that is known.
    pub path: Option<String>,
    /// Counts up through the process, since files may share a name and an address.
    pub(crate) number: u64,
    pub base: u64,
    pub program: Arc<Program>,
    lines: Option<Mutex<Lines>>,
    /// By the kernel's name.
    pub(crate) layouts: HashMap<String, Layouts>,
}

/// Not a kernel's descriptor, nor one of the settings that clang adds for ROCm's device libraries.
pub(crate) fn is_programs(variable: &NamedRange) -> bool {
    variable.size > 0 && !variable.name.ends_with(".kd") && !variable.name.starts_with("__oclc_")
}

impl Symbolizer {
    pub fn new(name: &str, file: &CodeObject, program: Arc<Program>, base: u64) -> Symbolizer {
        Symbolizer {
            lines: Lines::read(file).map(Mutex::new),
            layouts: arrays::recorded(file),
            ..Symbolizer::without_lines(name, program, base)
        }
    }

    pub fn without_lines(name: &str, program: Arc<Program>, base: u64) -> Symbolizer {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        Symbolizer {
            name: name.to_owned(),
            path: None,
            number,
            base,
            program,
            lines: None,
            layouts: HashMap::new(),
        }
    }

    /// Innermost first.
    pub(crate) fn lines_at(&self, pc: u64) -> Vec<Line> {
        self.lines
            .as_ref()
            .map(|lines| lines.lock().at(pc.wrapping_sub(self.base)))
            .unwrap_or_default()
    }

    pub(crate) fn parameter(&self, entry: u64, index: usize) -> Option<String> {
        self.lines
            .as_ref()?
            .lock()
            .parameter(entry.wrapping_sub(self.base), index)
    }

    pub(crate) fn frame_arrays(&self, entry: u64) -> Option<Vec<Array>> {
        self.lines
            .as_ref()?
            .lock()
            .frame_arrays(entry.wrapping_sub(self.base))
    }

    pub(crate) fn function_at(&self, pc: u64) -> Option<&NamedRange> {
        self.program.function_at(pc.wrapping_sub(self.base))
    }

    /// Such as `` `main`+0x10 ``.
    pub(crate) fn symbolic(&self, pc: u64) -> Option<String> {
        let function = self.function_at(pc)?;
        Some(format!(
            "`{}`+{:#x}",
            shortened(&demangled(&function.name)),
            pc - self.base - function.offset
        ))
    }

    /// The bytes that kernels may reach: each variable, and what lies between those, where
    /// constants have no names.
    pub fn contents(&self, file: &CodeObject) -> Contents {
        let mut variables = Vec::from_iter(
            self.program
                .variables
                .iter()
                .filter(|variable| variable.size > 0),
        );
        variables.sort_by_key(|variable| (variable.offset, std::cmp::Reverse(variable.size)));
        let has_launches = (self.program.kernels.iter())
            .any(|kernel| kernel.children == wavekit_loader::Children::InList);
        let mut parts = Vec::new();
        for section in file.elf().sections.iter() {
            let has = |flag: elf::SectionFlags| section.sh_flags(LE).0 & flag.0 != 0;
            let kinds = [
                elf::SHT_PROGBITS,
                elf::SHT_NOBITS,
                elf::SHT_INIT_ARRAY,
                elf::SHT_FINI_ARRAY,
            ];
            let is_unwinding = file
                .elf()
                .name(section)
                .is_ok_and(|name| name.starts_with(b".eh_frame"));
            if !has(elf::SHF_ALLOC) || !kinds.contains(&section.sh_type(LE)) || is_unwinding {
                continue;
            }
            let start = section.sh_addr(LE);
            let data = file.elf().data(section);
            let end = start.saturating_add(section.sh_size(LE));
            let access = if has(elf::SHF_WRITE) {
                Access::ReadWrite
            } else {
                Access::ReadOnly
            };
            let mut add = |from: u64, to: u64, is_object: bool| {
                let addresses = self.base.saturating_add(from)..self.base.saturating_add(to);
                parts.extend((from < to).then_some(Part {
                    addresses,
                    access,
                    is_object,
                }));
            };
            let mut next = start;
            let first = variables.partition_point(|variable| variable.offset < start);
            for variable in variables[first..]
                .iter()
                .take_while(|variable| variable.offset < end)
            {
                let gap = data.get((next - start) as usize..(variable.offset - start) as usize);
                let is_padding = |gap: &[u8]| {
                    gap.len() < KernelDescriptor::SIZE && gap.iter().all(|&byte| byte == 0)
                };
                if access == Access::ReadWrite || next == start || !gap.is_some_and(is_padding) {
                    add(next, variable.offset, false);
                }
                if !variable.name.ends_with(".kd") {
                    add(
                        next.max(variable.offset),
                        variable.offset + variable.size,
                        is_programs(variable),
                    );
                } else if has_launches {
                    // A launch from the device reads the size of LDS that a descriptor begins with.
                    add(variable.offset, variable.offset + 4, false);
                }
                next = next.max(variable.offset + variable.size);
            }
            add(next, end, false);
        }
        Contents::new(parts)
    }
}
