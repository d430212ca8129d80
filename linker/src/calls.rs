//! Refuses calls across objects that would compute wrong values: into code for another wave size,
//! and into code that uses LDS which was laid out for other kernels.
//!
//! A compiler gives each LDS variable a constant address, among those of its own kernels. A kernel
//! of another object has its own variables at those addresses, or no LDS at all.
//!
//! wavekit's compilers record both facts in the object. Otherwise they are read from the machine
//! code.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use wavekit_formats::interface::Record;
use wavekit_formats::metadata::ValueKind;
use wavekit_formats::object::{Place, SymbolId, SymbolKind};

use crate::Error;
use crate::kernels::{has_argument, read_descriptor};
use crate::output::Program;
use crate::references::References;
use crate::symbols::SymbolRef;
use wavekit_analysis::usage::{CallGraph, Usage};

/// The code of the program's draft.
pub struct Image<'i> {
    /// None for a processor whose instructions are not known.
    pub graph: Option<&'i CallGraph<'i>>,
    /// The address of each kernel's code.
    pub entries: &'i [u64],
}

/// One that is no kernel. Even a local one can be called from another object, through a pointer.
struct Function<'p> {
    name: &'p str,
    definition: SymbolRef,
    /// With all that it calls. None where the code cannot be read.
    usage: Option<Usage>,
}

struct Checker<'c> {
    program: &'c Program<'c>,
    image: Image<'c>,
    /// Few links have a suspect whose callers must be found.
    references: OnceCell<References<'c>>,
}

/// `crossing` are the kernels that may run another object's code.
pub fn check(program: &Program, image: Image, crossing: &[usize]) -> Result<(), Error> {
    let checker = Checker {
        program,
        image,
        references: OnceCell::new(),
    };
    let functions = checker.functions();
    checker.check_wave_sizes(&functions, crossing)?;
    checker.check_lds(&functions, crossing)
}

impl<'c> Checker<'c> {
    fn functions(&self) -> Vec<Function<'c>> {
        let Program {
            files,
            symbols,
            outline,
            ..
        } = self.program;
        let kernels: FxHashSet<&str> = outline
            .metadata
            .kernels
            .iter()
            .map(|kernel| kernel.name.as_str())
            .collect();
        let usages = self
            .image
            .graph
            .map(CallGraph::usages_by_name)
            .unwrap_or_default();
        let mut functions = Vec::new();
        for (index, file) in files.iter().enumerate() {
            for (id, symbol) in (0..).map(SymbolId).zip(&file.object.symbols) {
                let definition = SymbolRef {
                    file: index,
                    symbol: id,
                };
                let is_chosen = symbol.place != Place::Undefined
                    && symbols.definition(definition) == definition;
                if symbol.kind == SymbolKind::Function
                    && is_chosen
                    && !kernels.contains(&*symbol.name)
                {
                    functions.push(Function {
                        name: &symbol.name,
                        definition,
                        usage: usages.get(&*symbol.name).copied(),
                    });
                }
            }
        }
        functions
    }

    /// Those of `kernels` that call one of the functions, however indirectly, or get at its
    /// address.
    fn callers(&self, functions: &[&Function], kernels: &[usize]) -> Vec<usize> {
        let references = self
            .references
            .get_or_init(|| References::new(&self.program.files, &self.program.symbols));
        let refers =
            references.leading_to_any(functions.iter().map(|function| function.definition));
        // A call within one section needs no relocation, so only the code shows it.
        let names: FxHashSet<&str> = functions.iter().map(|function| function.name).collect();
        let calls = self
            .image
            .graph
            .map(|graph| graph.leading_to(&names))
            .unwrap_or_default();
        let is_caller = |&kernel: &usize| {
            references
                .entry(self.program.descriptors[kernel])
                .is_some_and(|node| refers[node])
                || calls.contains(&self.image.entries[kernel])
        };
        kernels.iter().copied().filter(is_caller).collect()
    }

    /// The first of `kernels` that reaches one of the functions, and that function.
    fn first_call<'e>(
        &self,
        functions: &[&'e Function],
        kernels: &[usize],
    ) -> Option<(usize, &'e Function<'e>)> {
        let &kernel = self.callers(functions, kernels).first()?;
        let mut suspects = functions;
        while suspects.len() > 1 {
            let (front, back) = suspects.split_at(suspects.len() / 2);
            suspects = if self.callers(front, &[kernel]).is_empty() {
                back
            } else {
                front
            };
        }
        Some((kernel, suspects[0]))
    }

    fn wave_size_of_kernel(&self, kernel: usize) -> Option<u32> {
        Some(read_descriptor(&self.program.files, self.program.descriptors[kernel])?.wave_size())
    }

    fn check_wave_sizes(&self, functions: &[Function], crossing: &[usize]) -> Result<(), Error> {
        let Program {
            files,
            descriptors,
            target,
            ..
        } = self.program;
        if target.processor().default_wave_size() == 64 {
            return Ok(());
        }
        let mut of_kernels: FxHashMap<usize, Option<u32>> = FxHashMap::default();
        for (kernel, descriptor) in descriptors.iter().enumerate() {
            let size = self.wave_size_of_kernel(kernel);
            of_kernels
                .entry(descriptor.file)
                .and_modify(|known| *known = known.filter(|_| *known == size))
                .or_insert(size);
        }
        let recorded = |file: &crate::files::File| {
            file.object.interface().find_map(|record| {
                if let Record::WaveSize(size) = record {
                    Some(size)
                } else {
                    None
                }
            })
        };
        let recorded: Vec<Option<u32>> = files.iter().map(recorded).collect();
        let size_of = |function: &Function| {
            let file = function.definition.file;
            let of_neighbours = || of_kernels.get(&file).copied().flatten();
            recorded[file]
                .or_else(|| function.usage?.wave_size())
                .or_else(of_neighbours)
        };

        for (size, other) in [(64, 32), (32, 64)] {
            let kernels = crossing
                .iter()
                .copied()
                .filter(|&kernel| self.wave_size_of_kernel(kernel) == Some(size));
            let functions: Vec<&Function> = functions
                .iter()
                .filter(|function| size_of(function) == Some(other))
                .collect();
            if !functions.is_empty()
                && let Some((kernel, function)) =
                    self.first_call(&functions, &kernels.collect::<Vec<_>>())
            {
                let (kernel, function, file) = self.names(kernel, function);
                return Err(Error::MixedWaves {
                    kernel,
                    size,
                    function,
                    file,
                    other,
                });
            }
        }
        Ok(())
    }

    fn check_lds(&self, functions: &[Function], crossing: &[usize]) -> Result<(), Error> {
        let Program {
            files, descriptors, ..
        } = self.program;
        let mut by_file: Vec<Vec<&Function>> = vec![Vec::new(); files.len()];
        functions
            .iter()
            .for_each(|function| by_file[function.definition.file].push(function));
        let mut kernels_by_file: Vec<Vec<usize>> = vec![Vec::new(); files.len()];
        for (kernel, descriptor) in descriptors.iter().enumerate() {
            kernels_by_file[descriptor.file].push(kernel);
        }

        for (home, mut functions) in by_file.into_iter().enumerate() {
            let recorded: FxHashMap<&str, bool> =
                files[home].object.interface().filter_map(own_lds).collect();
            let is_certain = !recorded.is_empty();
            functions.retain(|function| match is_certain {
                true => recorded.get(function.name) == Some(&true),
                false => function
                    .usage
                    .is_none_or(|usage| usage.may_use_lds_variables),
            });
            if functions.is_empty() {
                continue;
            }
            let neighbours = &mut kernels_by_file[home];
            neighbours.retain(|&kernel| self.has_lds(kernel));
            if !is_certain && neighbours.is_empty() {
                continue;
            }
            let strangers: Vec<usize> = crossing
                .iter()
                .copied()
                .filter(|&kernel| descriptors[kernel].file != home)
                .collect();
            let strangers = self.callers(&functions, &strangers);
            if strangers.is_empty() {
                continue;
            }
            // A variable that a function uses takes room in each of its own object's kernels that
            // call it.
            functions
                .retain(|function| is_certain || !self.callers(&[function], neighbours).is_empty());
            if let Some((kernel, function)) = self.first_call(&functions, &strangers) {
                let (kernel, function, file) = self.names(kernel, function);
                return Err(Error::ForeignLds {
                    kernel,
                    function,
                    file,
                    is_certain,
                });
            }
        }
        Ok(())
    }

    /// Whether its compiler placed any, as opposed to the linker or a launch.
    fn has_lds(&self, kernel: usize) -> bool {
        let arguments = self.program.outline.arguments[kernel];
        let is_dynamic_variable = || {
            has_argument(arguments, &[ValueKind::HiddenDynamicLdsSize])
                && !has_argument(arguments, &[ValueKind::DynamicSharedPointer])
        };
        self.program.compiled_lds[kernel] > 0 || is_dynamic_variable()
    }

    fn names(&self, kernel: usize, function: &Function) -> (String, String, String) {
        let file = self.program.files[function.definition.file].name;
        (
            self.program.outline.metadata.kernels[kernel].name.clone(),
            function.name.to_owned(),
            file.to_owned(),
        )
    }
}

fn own_lds(record: Record<'_>) -> Option<(&str, bool)> {
    if let Record::OwnLds { function, is_used } = record {
        Some((function, is_used))
    } else {
        None
    }
}
