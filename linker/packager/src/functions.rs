//! The code of a code object, cut into functions for the hazard checker.

use std::collections::{BTreeMap, HashMap};

use wavekit_analysis::hazards::{Entry, Function, Hardware};
use wavekit_formats::descriptor::KernelDescriptor;
use wavekit_formats::object::{Place, Symbol, SymbolKind};
use wavekit_formats::{CodeObject, FormatError};
use wavekit_isa::{Target, UnknownInstructionSet};

pub struct Routine<'a> {
    /// `None` for code that no symbol covers.
    pub name: Option<String>,
    pub function: Function<'a>,
    target: Target,
    modes: Modes,
}

/// What a descriptor says about the rules that hold.
#[derive(Clone, Copy)]
struct Modes {
    wave_size: u32,
    splits_groups: bool,
    /// Unknown for a function, which any kernel may call.
    vgprs: Option<u16>,
}

impl Modes {
    fn of(descriptor: &KernelDescriptor) -> Modes {
        Modes {
            wave_size: descriptor.wave_size(),
            splits_groups: descriptor.tg_split,
            vgprs: descriptor.next_free_vgpr.try_into().ok(),
        }
    }

    /// Those that ask no more of the code than either does.
    fn least_strict(self, other: Modes) -> Modes {
        Modes {
            wave_size: self.wave_size.min(other.wave_size),
            splits_groups: self.splits_groups | other.splits_groups,
            vgprs: None,
        }
    }
}

impl Routine<'_> {
    pub fn hardware(&self) -> Result<Hardware, UnknownInstructionSet> {
        let mut hardware = Hardware::new(self.target, self.modes.wave_size)?;
        if let Some(granted) = self.modes.vgprs {
            hardware = hardware.with_vgprs(granted);
        }
        Ok(if self.modes.splits_groups {
            hardware.with_split_groups()
        } else {
            hardware
        })
    }
}

/// All of the file's code. Plain labels cut nothing, since hand-written kernels branch to them.
pub fn routines<'a>(file: &CodeObject<'a>) -> Result<Vec<Routine<'a>>, FormatError> {
    let target = file.target();
    let symbols = file.symbols()?;
    let kernels: HashMap<&str, Modes> = symbols
        .iter()
        .filter_map(|symbol| {
            Some((
                symbol.name.strip_suffix(".kd")?,
                Modes::of(&file.descriptor(symbol)?.0),
            ))
        })
        .collect();
    // A function has no descriptor, and runs as the kernels do.
    let default = Modes {
        wave_size: target.processor().default_wave_size(),
        splits_groups: false,
        vgprs: None,
    };
    let shared = Modes {
        vgprs: None,
        ..kernels
            .values()
            .copied()
            .reduce(Modes::least_strict)
            .unwrap_or(default)
    };

    let mut by_section: HashMap<_, Vec<(u64, &Symbol)>> = HashMap::new();
    for symbol in symbols
        .iter()
        .filter(|symbol| symbol.kind == SymbolKind::Function || kernels.contains_key(&*symbol.name))
    {
        if let Place::Section { section, offset } = symbol.place {
            by_section
                .entry(section)
                .or_default()
                .push((offset, symbol));
        }
    }
    let mut routines = Vec::new();
    for code in file.code()? {
        let mut cuts: BTreeMap<usize, Option<&Symbol>> = BTreeMap::from([(0, None)]);
        for (address, symbol) in by_section.remove(&code.section).unwrap_or_default() {
            let start = address.wrapping_sub(code.address) as usize;
            let named = cuts.entry(start).or_default();
            // Of several names for one place, a kernel's says most.
            if named.is_none() || kernels.contains_key(&*symbol.name) {
                *named = Some(symbol);
            }
            cuts.entry(start.saturating_add(symbol.size as usize))
                .or_default();
        }
        cuts.retain(|&start, _| start < code.data.len());
        let ends = cuts.keys().copied().skip(1).chain([code.data.len()]);
        for ((&start, symbol), end) in cuts.iter().zip(ends) {
            let kernel = symbol.and_then(|symbol| kernels.get(&*symbol.name));
            let entry = if symbol.is_some() && kernel.is_none() {
                Entry::Called
            } else {
                Entry::Fresh
            };
            routines.push(Routine {
                name: symbol.map(|symbol| symbol.name.to_string()),
                function: Function {
                    address: code.address.wrapping_add(start as u64),
                    code: &code.data[start..end],
                    entry,
                },
                target,
                modes: kernel.copied().unwrap_or(shared),
            });
        }
    }
    Ok(routines)
}
