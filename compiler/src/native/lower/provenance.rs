//! Traces a pointer back to the kernel's argument or the variable that it comes from.

use cranelift_entity::EntityRef;
use wavekit_ir::{self as ir, Cast, Space};

use super::Lowering;
use crate::native::lir::OBJECTS;

/// How many instructions are looked through.
const DEPTH: usize = 8;

/// What may overlap: arguments without `noalias`, variables in global memory, and dynamic LDS.
const SHARED_OBJECT: u8 = 1;

impl Lowering<'_> {
    /// Whether `pointer` comes from an argument of the kernel through which alone its memory is
    /// reached, and only read.
    pub(super) fn is_read_only(&self, pointer: ir::Value) -> bool {
        self.kernel_parameter(self.base_of(pointer))
            .is_some_and(|(_, parameter)| {
                parameter.attributes.no_alias && parameter.attributes.read_only
            })
    }

    /// The [`Memory::object`](crate::native::lir::Memory::object) of an access through `pointer`.
    pub(super) fn object_of(&self, pointer: ir::Value) -> u8 {
        // Objects that get one number are merely not told apart.
        let own = |index: usize| SHARED_OBJECT + 1 + (index % usize::from(OBJECTS - 1)) as u8;
        let base = self.base_of(pointer);
        if let Some((index, parameter)) = self.kernel_parameter(base) {
            return match parameter.attributes.no_alias {
                true => own(index),
                false => SHARED_OBJECT,
            };
        }
        let Some(global) = self.module.global_of(base) else {
            return 0;
        };
        let data = &self.module.globals[global];
        let Some(variable) = data.variable() else {
            return 0;
        };
        let is_static_lds = data.space == Space::LOCAL
            && variable.initializer.is_some()
            && self.types.size(variable.ty) > 0;
        match self.module.absolute_address(global) {
            // Its place is not ours to choose, so it may lie on another.
            Some(_) => 0,
            None if is_static_lds => own(global.index()),
            None => SHARED_OBJECT,
        }
    }

    fn base_of(&self, pointer: ir::Value) -> ir::Value {
        let base = |&pointer: &ir::Value| {
            let step = self.definition(pointer)?;
            matches!(
                step.op,
                ir::Op::GetElementPtr(_) | ir::Op::Cast(Cast::AddrSpace)
            )
            .then(|| step.operands[0])
        };
        let steps = std::iter::successors(Some(pointer), base);
        steps.take(DEPTH).last().unwrap_or(pointer)
    }

    /// With its index.
    fn kernel_parameter(&self, value: ir::Value) -> Option<(usize, &ir::Parameter)> {
        let is_in_kernel = self.root.is_kernel && self.instance.continuation.is_none();
        match value {
            ir::Value::Local(local) if is_in_kernel => {
                Some((local.index(), self.root.parameters.get(local.index())?))
            }
            _ => None,
        }
    }
}
