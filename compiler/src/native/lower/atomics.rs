//! Atomics, fences and volatile accesses. `coherence` has what their orderings and scopes take.

use smallvec::smallvec;
use wavekit_isa::{Faults, Opcode};

use super::floats::{MAX, MIN};
use super::memory::{AccessKind, Place};
use super::{Lowering, Parts};
use crate::native::lir::{Coherence, Op, Segment, Value, Width, low_mask};
use wavekit_ir::error::Result;
use wavekit_ir::{
    self as ir, Access, Atomicity, Binary, Instruction, Ordering, Predicate, Rmw, Scope, Space,
    Type,
};

impl Lowering<'_> {
    pub(super) fn fence(&mut self, Atomicity { ordering, scope }: Atomicity) {
        if ordering.releases() {
            self.release(scope)
        } else {
            self.complete(scope)
        }
        if ordering.acquires() {
            self.invalidate(scope);
        }
    }

    /// Runs `perform` on the place that `pointer` names, between the waits that `access` calls for.
    pub(super) fn access_memory<T>(
        &mut self,
        ty: Type,
        pointer: ir::Value,
        access: Access,
        kind: AccessKind,
        perform: impl FnOnce(&mut Self, Place) -> Result<T>,
    ) -> Result<T> {
        let mut place = self.place(
            pointer,
            access.align.map_or(self.types.align(ty), u64::from),
        )?;
        let Atomicity { ordering, scope } = access.atomicity.unwrap_or(Atomicity {
            ordering: Ordering::Unordered,
            scope: Scope::Thread,
        });
        if access.atomicity.is_some()
            && !(matches!(self.types.bits(ty), 8 | 16 | 32 | 64)
                && place.align >= self.types.size(ty))
        {
            return self.unsupported(
                "an atomic access that is not 1, 2, 4 or 8 bytes and aligned to its size",
            );
        }
        // Only the work-group can see LDS, so only it can synchronise through an atomic there.
        let scope = match (scope, place.segment) {
            (Scope::Agent | Scope::System, Segment::Local) => Scope::Group,
            _ => scope,
        };
        place.is_ordered =
            access.is_volatile || access.atomicity.is_some() && place.segment != Segment::Private;
        if place.is_ordered && place.segment == Segment::Constant {
            place.segment = Segment::Global;
        }
        place.is_atomic = access.atomicity.is_some() && place.segment != Segment::Private;
        let is_volatile = access.is_volatile && access.atomicity.is_none();
        place.coherence = match place.is_atomic {
            true => Coherence::of(scope),
            false if is_volatile => Coherence::Volatile,
            false => Coherence::Any,
        };
        if ordering.releases() {
            if kind == AccessKind::Load {
                self.complete(scope)
            } else {
                self.release(scope)
            }
        }
        // GFX12 can let a store that leaves the device overtake earlier accesses.
        let goes_far = place.coherence >= Coherence::System && place.segment != Segment::Local;
        if kind == AccessKind::Store
            && goes_far
            && self.machine.has_fault(Faults::SYSTEM_STORE_OVERTAKES)
        {
            self.wait_for_memory(0);
        }
        let result = perform(self, place)?;
        if ordering.acquires() && kind != AccessKind::Store {
            self.complete(scope);
            self.invalidate(scope);
        } else if is_volatile && !matches!(place.segment, Segment::Local | Segment::Private) {
            self.wait_for_memory(u8::MAX);
        }
        Ok(result)
    }

    pub(super) fn read_modify_write(
        &mut self,
        instruction: &Instruction,
        op: Rmw,
        access: Access,
    ) -> Result<Parts> {
        let ty = instruction.ty;
        let operand = self.parts(instruction.operands[1])?;
        let change = |this: &mut Self, old: &[Value]| {
            old.iter()
                .zip(&operand)
                .map(|(&old, &operand)| Ok(this.modify(op, ty, old, operand)))
                .collect()
        };
        self.update_memory(instruction, ty, access, change, |this, place| {
            let Some(operation) = this.hardware_atomic(instruction, op, access, place) else {
                return this.compare_swap_loop(ty, place, change);
            };
            let words = this.pack(ty, &operand);
            let data = this.b.collect(&words);
            let memory = place.memory(this.types.size(ty));
            let old = this.access(
                Op::Atomic(operation, memory),
                this.b.width(data),
                place,
                &[data],
            );
            Ok(this.unpack_whole(ty, old))
        })
    }

    pub(super) fn compare_exchange(
        &mut self,
        instruction: &Instruction,
        access: Access,
    ) -> Result<Parts> {
        let ty = self.type_of(instruction.operands[1]);
        let bits = self.types.element_bits(ty);
        let expected = self.scalar(instruction.operands[1])?;
        let new = self.scalar(instruction.operands[2])?;
        let replace = |this: &mut Self, old: &[Value]| {
            let matches = this.compare_integers(Predicate::Eq, bits, old[0], expected);
            Ok(smallvec![this.b.select(matches, new, old[0])])
        };
        let old =
            self.update_memory(instruction, ty, access, replace, |this, place| match bits {
                32.. => Ok(smallvec![this.compare_swap(place, new, expected)]),
                _ => this.compare_swap_loop(ty, place, replace),
            })?[0];
        Ok(smallvec![
            old,
            self.compare_integers(Predicate::Eq, bits, old, expected)
        ])
    }

    /// Replaces a value in memory, and returns the old one. Private memory has no atomics and needs
    /// none, so there it stores what `change` makes of the value. Elsewhere `atomically` does the
    /// same.
    fn update_memory(
        &mut self,
        instruction: &Instruction,
        ty: Type,
        access: Access,
        change: impl FnOnce(&mut Self, &[Value]) -> Result<Parts>,
        atomically: impl FnOnce(&mut Self, Place) -> Result<Parts>,
    ) -> Result<Parts> {
        let plainly = |this: &mut Self, place| {
            let old = this.load_value(ty, place);
            let new = change(this, &old)?;
            this.store_value(ty, &new, place);
            Ok(old)
        };
        self.access_memory(
            ty,
            instruction.operands[0],
            access,
            AccessKind::Update,
            |this, place| match place.segment {
                Segment::Private => plainly(this, place),
                // The hardware drops a 64-bit flat atomic whose address turns out to be private.
                Segment::Flat
                    if this
                        .module
                        .may_update_private_pair(this.instance.function, instruction) =>
                {
                    let aperture = this.aperture(Space::PRIVATE)?;
                    let high = this.b.extract(place.address, 1);
                    let is_private = this.b.compare(Predicate::Eq, high, aperture);
                    let (private, shared) = this.b.branch(is_private);
                    let done = this.b.function.add_block();

                    this.b.switch_to(private);
                    let old = plainly(this, Place::new(Segment::Flat, place.address, place.align))?;
                    this.jump_with(done, ty, &old);

                    this.b.switch_to(shared);
                    let old = atomically(this, place)?;
                    this.jump_with(done, ty, &old);

                    this.b.switch_to(done);
                    Ok(this.receive(ty))
                }
                _ => atomically(this, place),
            },
        )
    }

    /// The scalars of a value of type `ty` whose bits are `whole`.
    fn unpack_whole(&mut self, ty: Type, whole: Value) -> Parts {
        if !self.types.is_vector(ty) && self.types.size(ty) >= 4 {
            return smallvec![whole];
        }
        let words = self.b.words(whole);
        self.unpack(ty, &words)
    }

    fn compare_swap(&mut self, place: Place, new: Value, expected: Value) -> Value {
        let width = self.b.width(new);
        let memory = place.memory(4 * u64::from(width.words()));
        self.access(Op::CompareSwap(memory), width, place, &[new, expected])
    }

    /// Replaces a value by what `change` makes of it, trying until nobody else came between.
    /// Returns the old value.
    fn compare_swap_loop(
        &mut self,
        ty: Type,
        mut place: Place,
        change: impl FnOnce(&mut Self, &[Value]) -> Result<Parts>,
    ) -> Result<Parts> {
        // A narrow value is swapped with the word around it.
        let bytes = self.types.size(ty);
        let mut shift = self.b.word(0);
        if place.align < 4 {
            let low = self.b.extract(place.address, 0);
            let position = self.b.with(Op::And, low, 3);
            shift = self.b.with(Op::ShiftLeft, position, 3);
            place.address = self.b.with(Op::And, place.address, !3);
            place.align = 4;
        }
        let first = self.load_at(place, bytes.max(4));
        let header = self.b.function.add_block();
        let seen = self.b.function.add_parameter(header, self.b.width(first));
        self.b.jump(header, &[first]);
        self.b.switch_to(header);

        let field = self.b.shr(seen, shift);
        let old = self.unpack_whole(ty, field);
        let new = change(self, &old)?;
        let words = self.pack(ty, &new);
        let mut new = self.b.collect(&words);
        if bytes < 4 {
            let mask = self.b.constant(Width::WORD, low_mask(8 * bytes as u32));
            let [mask, field] = [mask, new].map(|word| self.b.shl(word, shift));
            new = self.b.vector(Opcode::v_bfi_b32, &[mask, field, seen]);
        }
        let found = self.compare_swap(place, new, seen);
        let has_failed = self.b.compare(Predicate::Ne, found, seen);
        let (again, done) = self.b.branch(has_failed);
        self.b.switch_to(again);
        self.b.jump(header, &[found]);
        self.b.switch_to(done);
        Ok(old)
    }

    /// What `op` leaves in memory.
    pub(super) fn modify(&mut self, op: Rmw, ty: Type, old: Value, operand: Value) -> Value {
        let bits = self.types.element_bits(ty);
        match op {
            Rmw::Xchg => operand,
            Rmw::Add => self.b.add(old, operand),
            Rmw::Sub => self.b.sub(old, operand),
            Rmw::And => self.b.and(old, operand),
            Rmw::Or => self.b.or(old, operand),
            Rmw::Xor => self.b.xor(old, operand),
            Rmw::Nand => {
                let both = self.b.and(old, operand);
                self.b.not(both)
            }
            Rmw::Max => self.extremum(Predicate::Sgt, bits, old, operand),
            Rmw::Min => self.extremum(Predicate::Slt, bits, old, operand),
            Rmw::UMax => self.extremum(Predicate::Ugt, bits, old, operand),
            Rmw::UMin => self.extremum(Predicate::Ult, bits, old, operand),
            Rmw::FAdd | Rmw::FSub => {
                self.add_floats(self.float_of(ty), old, operand, op == Rmw::FSub, false)
            }
            Rmw::FMax => self.float_op(MAX, self.float_of(ty), &[old, operand]),
            Rmw::FMin => self.float_op(MIN, self.float_of(ty), &[old, operand]),
            Rmw::FMaximum => self.extremum_or_nan(MAX, self.float_of(ty), old, operand),
            Rmw::FMinimum => self.extremum_or_nan(MIN, self.float_of(ty), old, operand),
            Rmw::Increment => {
                let next = self.b.with(Op::Add, old, 1);
                let zero = self.b.constant(self.b.width(old), 0);
                let wraps = self.compare_integers(Predicate::Uge, bits, old, operand);
                self.b.select(wraps, zero, next)
            }
            // From 0 this wraps to the largest number, so the minimum is the bound, as it is from
            // above the bound.
            Rmw::Decrement => {
                let next = self.b.with(Op::Sub, old, 1);
                self.extremum(Predicate::Ult, bits, next, operand)
            }
            Rmw::SubIfPossible => {
                let (difference, borrows) =
                    self.with_overflow(Binary::Sub, false, bits, old, operand);
                self.b.select(borrows, old, difference)
            }
            Rmw::SubSaturating => self.saturating(Binary::Sub, false, bits, old, operand),
        }
    }
}
