//! What the linker and the loader need to know about the object's functions, beyond the metadata.

use wavekit_formats::interface::Record;

use crate::native::compiled::Compiled;
use crate::native::plan::ModulePlan;
use crate::parameters;
use wavekit_ir::{Global, Space};

pub(super) fn records<'a>(plan: &ModulePlan<'a>, functions: &[Compiled]) -> Vec<Record<'a>> {
    let module = plan.module;
    let mut records = parameters::records(module);
    let callable = functions
        .iter()
        .filter(|function| function.kernel.is_none())
        .map(|function| function.global);
    let callable: Vec<Global> = callable
        .filter(|&global| !plan.info[global].is_only_called)
        .collect();
    if !callable.is_empty() && plan.machine.processor.default_wave_size() == 32 {
        records.push(Record::WaveSize(plan.machine.wave_size));
    }
    let has_lds = module
        .globals
        .values()
        .any(|data| data.space == Space::LOCAL);
    for global in callable.into_iter().filter(|_| has_lds) {
        let mut is_used = false;
        for function in plan.reachable_from(global) {
            module.visit_references(function, &mut |used| {
                is_used |= module.globals[used].space == Space::LOCAL
            });
        }
        records.push(Record::OwnLds {
            function: &module.globals[global].name,
            is_used,
        });
    }
    records
}
