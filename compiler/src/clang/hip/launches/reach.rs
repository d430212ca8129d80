//! Which kernels may come to run a function.

use cranelift_entity::{EntitySet, SecondaryMap};
use wavekit_ir::{Definition, Global, Instruction, Module, Value};

pub struct References<'a> {
    module: &'a Module,
    users: SecondaryMap<Global, Vec<Global>>,
    /// Mentioned other than by being called.
    address_taken: EntitySet<Global>,
    calls_through_pointers: Vec<Global>,
}

impl<'a> References<'a> {
    pub fn of(module: &'a Module, is_launch: impl Fn(&Instruction) -> bool) -> References<'a> {
        let mut references = References {
            module,
            users: SecondaryMap::new(),
            address_taken: EntitySet::new(),
            calls_through_pointers: Vec::new(),
        };
        for (user, data) in module
            .globals
            .iter()
            .filter(|(_, data)| !data.is_built_in())
        {
            module.visit_references(user, &mut |used| references.users[used].push(user));
            let mut take = |used| _ = references.address_taken.insert(used);
            let Definition::Function(function) = &data.definition else {
                module.visit_references(user, &mut take);
                continue;
            };
            for instruction in &function.instructions {
                let callee = instruction.callee();
                let others =
                    &instruction.operands[..instruction.operands.len() - callee.iter().len()];
                others
                    .iter()
                    .for_each(|&operand| module.visit_globals(operand, &mut take));
                if matches!(callee, Some(Value::Local(_))) && !is_launch(instruction) {
                    references.calls_through_pointers.push(user);
                }
            }
        }
        references
    }

    pub fn is_address_taken(&self, global: Global) -> bool {
        self.address_taken.contains(global)
    }

    /// A kernel that launches another does not run that one's code.
    pub fn kernels_reaching(&self, functions: impl IntoIterator<Item = Global>) -> Vec<Global> {
        let mut kernels = Vec::new();
        let mut seen = EntitySet::new();
        let mut pending: Vec<Global> = functions.into_iter().collect();
        let mut through_pointers = &self.calls_through_pointers[..];
        while let Some(global) = pending.pop() {
            if !seen.insert(global) {
                continue;
            }
            let function = self.module.globals[global].function();
            if function.is_some_and(|function| function.is_kernel) {
                kernels.push(global);
                continue;
            }
            pending.extend(&self.users[global]);
            if function.is_some() && self.is_address_taken(global) {
                pending.extend(std::mem::take(&mut through_pointers));
            }
        }
        kernels.sort();
        kernels
    }
}
