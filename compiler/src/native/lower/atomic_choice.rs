//! Decides whether an `atomicrmw` can be one instruction. If not, it becomes a loop around
//! compare-and-swap.
//!
//! Having the instruction is not enough. Fine-grained memory of the host or of another device is
//! reached over PCIe, which has only swap, add and compare-and-swap; any other atomic there does
//! nothing, or is not atomic. Most float atomics fail even on the device's own fine-grained memory.
//! So the IR has to promise where the memory is, by metadata. The conditions are those of LLVM 22.

use wavekit_isa::{Atomic, Faults, Features};

use super::Lowering;
use super::memory::Place;
use crate::native::isel::atomic_instruction;
use crate::native::lir::Segment;
use wavekit_ir::{self as ir, Access, Float, Instruction, Rmw, Scope, Type};

impl Lowering<'_> {
    /// The hardware's operation for `instruction`, if it has one that works at `place`.
    pub(super) fn hardware_atomic(
        &self,
        instruction: &Instruction,
        op: Rmw,
        access: Access,
        place: Place,
    ) -> Option<Atomic> {
        let operation = self.atomic_operation(op, instruction.ty)?;
        let memory = place.memory(self.types.size(instruction.ty));
        atomic_instruction(self.machine, operation, memory, true)?;
        let works = match op {
            _ if place.segment == Segment::Local => true,
            Rmw::Xchg | Rmw::Add => true,
            Rmw::FAdd | Rmw::FMin | Rmw::FMax => {
                self.float_atomic_works(instruction, operation, access)
            }
            _ => self.integer_atomic_works(access),
        };
        // LLVM's optimiser writes an update that changes nothing as `or` with 0.
        let adds_zero = matches!(op, Rmw::Sub | Rmw::Or | Rmw::Xor)
            && self.module.bits_of(instruction.operands[1]) == Some(0);
        if works {
            Some(operation)
        } else {
            adds_zero.then_some(Atomic::Add)
        }
    }

    pub(super) fn atomic_operation(&self, op: Rmw, ty: Type) -> Option<Atomic> {
        let is_vector = self.types.is_vector(ty);
        Some(match (op, self.types.float(ty)) {
            (Rmw::Xchg, _) => Atomic::Swap,
            (Rmw::FAdd, Some(Float::Half)) if is_vector => Atomic::AddHalves,
            (Rmw::FAdd, Some(Float::Brain)) if is_vector => Atomic::AddBrainHalves,
            _ if is_vector => return None,
            (Rmw::FAdd, _) => Atomic::AddFloat,
            (Rmw::FMin, _) => Atomic::MinFloat,
            (Rmw::FMax, _) => Atomic::MaxFloat,
            (Rmw::Add, _) => Atomic::Add,
            (Rmw::Sub, _) => Atomic::Sub,
            (Rmw::And, _) => Atomic::And,
            (Rmw::Or, _) => Atomic::Or,
            (Rmw::Xor, _) => Atomic::Xor,
            (Rmw::Max, _) => Atomic::MaxSigned,
            (Rmw::Min, _) => Atomic::MinSigned,
            (Rmw::UMax, _) => Atomic::MaxUnsigned,
            (Rmw::UMin, _) => Atomic::MinUnsigned,
            (Rmw::Increment, _) => Atomic::Increment,
            (Rmw::Decrement, _) => Atomic::Decrement,
            _ => return None,
        })
    }

    /// Whether the processor makes every atomic work at the scope of `access`, wherever the memory
    /// is.
    fn reaches_any_memory(&self, access: Access) -> bool {
        self.machine
            .processor
            .has(Features::AGENT_SCOPE_REMOTE_ATOMICS)
            && access
                .atomicity
                .is_some_and(|atomicity| atomicity.scope != Scope::System)
    }

    fn integer_atomic_works(&self, access: Access) -> bool {
        access.promises.is_not_remote
            || access.promises.is_not_fine_grained
            || self.reaches_any_memory(access)
    }

    fn float_atomic_works(
        &self,
        instruction: &Instruction,
        operation: Atomic,
        access: Access,
    ) -> bool {
        let processor = self.machine.processor;
        let suits_memory = access.promises.is_not_fine_grained
            || access.promises.is_not_remote && processor.has(Features::AGENT_SCOPE_REMOTE_ATOMICS)
            || self.reaches_any_memory(access);
        let flushes = operation == Atomic::AddFloat
            && self.types.float(instruction.ty) == Some(Float::Single)
            && !processor.has(Features::ATOMIC_F32_DENORMALS);
        let may_flush = access.promises.may_flush_denormals
            || self.denormals.single == 0 && !self.denormals.is_dynamic
            || self
                .instance
                .function
                .attributes
                .get("amdgpu-unsafe-fp-atomics")
                == Some("true");
        suits_memory && (may_flush || !flushes) && !self.lacks_atomic_result(instruction, operation)
    }

    /// Whether the old value is used, and this atomic in global memory cannot give it.
    pub(super) fn lacks_atomic_result(&self, instruction: &Instruction, operation: Atomic) -> bool {
        matches!(operation, Atomic::AddFloat | Atomic::AddHalves)
            && self.machine.has_fault(Faults::FLOAT_ATOMIC_RESULT)
            && self.is_used(instruction)
    }

    fn is_used(&self, instruction: &Instruction) -> bool {
        let used = self.instance.used.get_or_init(|| {
            let operands = self
                .instance
                .function
                .instructions
                .iter()
                .flat_map(|user| &user.operands);
            operands
                .filter_map(|&operand| {
                    if let ir::Value::Local(local) = operand {
                        Some(local)
                    } else {
                        None
                    }
                })
                .collect()
        });
        instruction
            .result
            .is_some_and(|result| used.contains(&result))
    }
}
