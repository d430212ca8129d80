//! Checks the types of a call of an intrinsic. The module's own declaration of one can say
//! anything.

use smallvec::SmallVec;
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{Float, Kind, Type, Types};

use super::Site;
use crate::native::lir::{Value, Width};
use crate::native::lower::{Lowering, Parts};

/// What the type of one result or argument must be.
///
/// The first `Same`, `Floats` or `Ints` of a signature gives its *main type*, which the others must
/// equal. So `llvm.ldexp` returns `Floats`, and takes `Floats` and `AnyInts`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TypeRule {
    /// The main type, whatever it is.
    Same,
    /// The main type, which is a float or a vector of them.
    Floats,
    /// The main type, which is an integer of 2 bits or more, or a vector of them.
    Ints,
    /// As many integers as the main type has elements. An argument may be a single one.
    AnyInts,
    /// The same, of `i1`.
    Bools,
    I1,
    I8,
    I32,
    I64,
    F32,
    F64,
    /// One integer of any size.
    Int,
    /// The same, and a constant.
    Immediate,
    Pointer,
    Any,
    Void,
}

/// A result or an argument of a call.
struct Slot {
    rule: TypeRule,
    ty: Type,
    is_argument: bool,
    is_constant: bool,
}

impl Slot {
    fn fits(&self, types: &Types, main: Type) -> bool {
        let ty = self.ty;
        let is_scalar = !types.is_vector(ty);
        let is_shaped =
            types.element_count(ty) == types.element_count(main) || is_scalar && self.is_argument;
        match self.rule {
            TypeRule::Same => ty == main,
            TypeRule::Floats => ty == main && types.float(ty).is_some(),
            TypeRule::Ints => ty == main && types.is_int(ty) && types.element_bits(ty) > 1,
            TypeRule::AnyInts => types.is_int(ty) && is_shaped,
            TypeRule::Bools => types.element_type(ty) == Type::I1 && is_shaped,
            TypeRule::I1 => ty == Type::I1,
            TypeRule::I8 => ty == Type::I8,
            TypeRule::I32 => ty == Type::I32,
            TypeRule::I64 => ty == Type::I64,
            TypeRule::F32 => *types.kind(ty) == Kind::Float(Float::Single),
            TypeRule::F64 => *types.kind(ty) == Kind::Float(Float::Double),
            TypeRule::Int => types.is_int(ty) && is_scalar,
            TypeRule::Immediate => types.is_int(ty) && is_scalar && self.is_constant,
            TypeRule::Pointer => types.space(ty).is_some() && is_scalar,
            TypeRule::Any => true,
            TypeRule::Void => ty == Type::VOID,
        }
    }
}

impl Lowering<'_> {
    /// Several results are the fields of a struct.
    pub(in crate::native::lower) fn check_signature(
        &self,
        site: &Site,
        results: &[TypeRule],
        arguments: &[TypeRule],
    ) -> Result<()> {
        let types = self.types;
        let refuse = || self.wrong_types(site);
        let result_types = match types.kind(site.instruction.ty) {
            Kind::Struct { fields, .. } if results.len() > 1 => &fields[..],
            _ => std::slice::from_ref(&site.instruction.ty),
        };
        if result_types.len() != results.len() || site.arguments.len() != arguments.len() {
            return refuse();
        }
        let mut slots = SmallVec::<[Slot; 8]>::new();
        for (&rule, &ty) in results.iter().zip(result_types) {
            slots.push(Slot {
                rule,
                ty,
                is_argument: false,
                is_constant: false,
            });
        }
        for (&rule, &value) in arguments.iter().zip(site.arguments) {
            let is_constant = self.module.bits_of(value).is_some();
            slots.push(Slot {
                rule,
                ty: self.type_of(value),
                is_argument: true,
                is_constant,
            });
        }
        let main = slots.iter().find(|slot| {
            matches!(
                slot.rule,
                TypeRule::Same | TypeRule::Floats | TypeRule::Ints
            )
        });
        let main = main.map_or(Type::VOID, |slot| slot.ty);
        if slots.iter().all(|slot| slot.fits(types, main)) {
            Ok(())
        } else if slots
            .iter()
            .any(|slot| slot.rule == TypeRule::Ints && types.element_type(slot.ty) == Type::I1)
        {
            self.unsupported(format!("`llvm.{}` on i1", site.name))
        } else {
            refuse()
        }
    }

    /// Checks the signature, and applies `each` to the arguments' elements.
    pub(super) fn map_elements(
        &mut self,
        site: &Site,
        result: TypeRule,
        arguments: &[TypeRule],
        each: impl FnMut(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Option<Parts>> {
        self.check_signature(site, &[result], arguments)?;
        self.for_each_element(site.instruction.ty, site.arguments, each)
            .map(Some)
    }

    /// The bits of an argument, in the fewest words.
    pub(in crate::native::lower) fn packed_argument(
        &mut self,
        site: &Site,
        index: usize,
    ) -> Result<Value> {
        let ty = self.argument_type(site, index);
        if self.types.bits(ty) == 0 || self.types.bits(ty) > 1024 {
            return self.wrong_types(site);
        }
        let parts = self.parts(site.arguments[index])?;
        let words = self.pack(ty, &parts);
        Ok(self.b.collect(&words))
    }

    /// The same, for an argument that must have this width.
    pub(in crate::native::lower) fn argument_of_width(
        &mut self,
        site: &Site,
        index: usize,
        width: Width,
    ) -> Result<Value> {
        let value = self.packed_argument(site, index)?;
        if self.b.width(value) == width {
            Ok(value)
        } else {
            self.wrong_types(site)
        }
    }

    /// The call's result, whose bits are in `value`.
    pub(in crate::native::lower) fn unpacked_result(
        &mut self,
        site: &Site,
        value: Value,
    ) -> Result<Option<Parts>> {
        let ty = site.instruction.ty;
        if self.types.bits(ty).div_ceil(32) != self.b.width(value).words().into() {
            return self.wrong_types(site);
        }
        let words = self.b.words(value);
        Ok(Some(self.unpack(ty, &words)))
    }

    pub(in crate::native::lower) fn wrong_types<T>(&self, site: &Site) -> Result<T> {
        invalid(
            self.location(),
            format!("`llvm.{}` does not take or return these types", site.name),
        )
    }

    /// Like `map_elements`, for an intrinsic with two results.
    pub(super) fn map_to_pairs(
        &mut self,
        site: &Site,
        results: [TypeRule; 2],
        arguments: &[TypeRule],
        mut each: impl FnMut(&mut Self, &[Value]) -> (Value, Value),
    ) -> Result<Option<Parts>> {
        self.check_signature(site, &results, arguments)?;
        let mut seconds = Parts::new();
        let mut parts = self.for_each_element(
            self.type_of(site.arguments[0]),
            site.arguments,
            |this, operands| {
                let (first, second) = each(this, operands);
                seconds.push(second);
                Ok(first)
            },
        )?;
        parts.extend(seconds);
        Ok(Some(parts))
    }
}
