//! Which strings a pointer may point to.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use wavekit_ir::{
    ConstantKind, Function, Global, Instruction, Kind, Local, Module, Op, Type, Value,
};

/// The bytes before the first NUL, if the global is a constant array of them.
pub(super) fn text_of(module: &Module, global: Global) -> Option<&[u8]> {
    let variable = module.globals[global]
        .variable()
        .filter(|variable| variable.is_constant)?;
    match (
        &module.constants[variable.initializer?].kind,
        module.types.kind(variable.ty),
    ) {
        (ConstantKind::Bytes(bytes), _) => bytes.split(|&byte| byte == 0).next(),
        (ConstantKind::Zero, Kind::Array(Type::I8, _)) => Some(&[]),
        _ => None,
    }
}

pub(super) struct Tracer<'m> {
    module: &'m Module,
    definitions: SecondaryMap<Local, Option<&'m Instruction>>,
}

impl<'m> Tracer<'m> {
    pub fn new(module: &'m Module, function: &'m Function) -> Self {
        let mut definitions = SecondaryMap::new();
        for instruction in &function.instructions {
            if let Some(result) = instruction.result {
                definitions[result] = Some(instruction);
            }
        }
        Tracer {
            module,
            definitions,
        }
    }

    /// The string constants among which casts, selects and phis choose. None if the pointer may
    /// come from elsewhere.
    pub fn origins(&self, pointer: Value) -> Option<Vec<Global>> {
        let mut origins = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![pointer];
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            let Value::Local(local) = value else {
                let global = self
                    .module
                    .global_of(value)
                    .filter(|&global| text_of(self.module, global).is_some())?;
                origins.extend((!origins.contains(&global)).then_some(global));
                continue;
            };
            let definition = self.definitions[local]?;
            match definition.op {
                Op::Select => pending.extend(&definition.operands[1..]),
                Op::Phi | Op::Cast(_) => pending.extend(&definition.operands),
                _ => return None,
            }
        }
        Some(origins)
    }
}

/// Every string constant that the module uses for anything but the format of a call to `printf`.
pub(super) fn in_circulation(module: &Module, printf: Global) -> Vec<Global> {
    let mut used = std::collections::BTreeSet::new();
    let mut note = |global| _ = used.insert(global);
    for (global, data) in module.globals.iter() {
        let Some(function) = data.function() else {
            module.visit_references(global, &mut note);
            continue;
        };
        for instruction in &function.instructions {
            let prints = instruction
                .callee()
                .and_then(|callee| module.global_of(callee))
                == Some(printf);
            let operands = if prints {
                &instruction.operands[1..]
            } else {
                &instruction.operands[..]
            };
            operands
                .iter()
                .for_each(|&operand| module.visit_globals(operand, &mut note));
        }
    }
    used.into_iter()
        .filter(|&global| text_of(module, global).is_some())
        .collect()
}
