//! The frame's objects, room that is allocated at run time, and variable arguments.
//!
//! Each lane has its own private memory, so each keeps its own top of the stack, in a frame object.
//! The wave's stack pointer, where a callee's frame starts, is kept above the tops of all lanes,
//! and falls only when the function returns.

use smallvec::smallvec;

use super::intrinsics::Site;
use super::intrinsics::TypeRule::{Pointer, Void};
use super::memory::Place;
use super::{Lowering, Parts};
use crate::native::abi::STACK_ALIGN;
use crate::native::limits;
use crate::native::lir::{FrameObjectData, Op, Segment, Value, Width};
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{self as ir, Call, Instruction, Predicate, Space, Type};

/// Of each variable argument, whatever its type.
const SLOT_ALIGN: u64 = 4;

impl Lowering<'_> {
    /// The address of new room in the frame.
    pub(super) fn frame_object(&mut self, size: u64, align: u64) -> Result<Value> {
        // A function's frame is aligned no better than the stack, so a stricter object finds its
        // place in a larger one.
        let slack = if self.root.is_kernel {
            0
        } else {
            align.saturating_sub(STACK_ALIGN.into())
        };
        if size.saturating_add(slack) > limits::FRAME_BYTES || align > limits::FRAME_BYTES {
            let limit = limits::FRAME_BYTES;
            return invalid(
                self.location(),
                format!(
                    "{size} bytes aligned to {align} exceed the {limit} that a work-item's frame can have"
                ),
            );
        }
        let data = FrameObjectData {
            size: (size + slack) as u32,
            align: (align - slack).max(4) as u32,
            incoming_offset: None,
        };
        let object = self.b.function.frame.push(data);
        let start = self.b.function.intern(Op::Frame(object), Width::WORD);
        Ok(if slack == 0 {
            start
        } else {
            self.round_up(start, align)
        })
    }

    fn round_up(&mut self, address: Value, align: u64) -> Value {
        let beyond = self.b.with(Op::Add, address, align - 1);
        self.b.with(Op::And, beyond, align.wrapping_neg())
    }

    pub(super) fn prepare_stack(&mut self) -> Result<()> {
        let top = Place::new(Segment::Private, self.frame_object(4, 4)?, 4);
        let end = self.stack_end();
        self.store_bytes(top, &[end], 4);
        self.stack_top = Some(top);
        self.b.function.grows_stack = true;
        Ok(())
    }

    /// Where the arguments of a call go that do not fit in registers.
    pub(super) fn outgoing_arguments(&mut self) -> Value {
        if self.stack_top.is_some() {
            self.stack_end()
        } else {
            self.b.function.intern(Op::StackTop, Width::WORD)
        }
    }

    fn stack_end(&mut self) -> Value {
        self.b.emit(Op::StackEnd, Width::WORD, &[])
    }

    pub(super) fn alloca(
        &mut self,
        instruction: &Instruction,
        element: Type,
        align: Option<u32>,
        block: ir::Block,
    ) -> Result<Value> {
        let size = self.types.size(element);
        let align = align.map_or(self.types.align(element), u64::from);
        let count = instruction.operands[0];
        if let Some(count) = self
            .module
            .bits_of(count)
            .filter(|_| block == ir::Function::ENTRY)
        {
            return self.frame_object(size.saturating_mul(count), align);
        }
        let top = self
            .stack_top
            .expect("a function that grows its stack is not inlined");
        let bits = self.types.element_bits(self.type_of(count));
        let count = self.scalar(count)?;
        let count = self.resize(count, bits, 32, false);
        let start = self.load_bytes(top, 4)[0];
        let start = if align > STACK_ALIGN.into() {
            self.round_up(start, align)
        } else {
            start
        };
        let bytes = self.b.with(Op::Mul, count, size);
        let bytes = self.round_up(bytes, STACK_ALIGN.into());
        let end = self.b.add(start, bytes);
        self.store_bytes(top, &[end], 4);
        let lacks_room = |this: &mut Self, []: [Value; 0]| {
            let granted = this.stack_end();
            this.b.compare(Predicate::Ugt, end, granted)
        };
        self.repeat_while([], lacks_room, |this, []| {
            let wanted = this.b.emit(Op::ReadFirstLane, Width::WORD, &[end]);
            this.b.emit(Op::GrowStack, Width::NONE, &[wanted]);
            []
        });
        Ok(start)
    }

    /// Copies a call's variable arguments to the frame, and returns their flat address, which is
    /// passed in their place.
    pub(super) fn gather_variable_arguments(
        &mut self,
        instruction: &Instruction,
        call: &Call,
        fixed: usize,
    ) -> Result<Value> {
        let arguments = || instruction.operands.iter().zip(&call.arguments).skip(fixed);
        let size =
            |this: &Self, (&argument, attributes): (&ir::Value, &ir::ParameterAttributes)| {
                this.types.size(
                    attributes
                        .by_value
                        .or(attributes.by_reference)
                        .unwrap_or(this.type_of(argument)),
                )
            };
        let total = arguments()
            .map(|argument| size(self, argument).next_multiple_of(SLOT_ALIGN))
            .fold(0, u64::saturating_add);
        let start = self.frame_object(total.max(SLOT_ALIGN), SLOT_ALIGN)?;
        let mut place = Place::new(Segment::Private, start, SLOT_ALIGN);
        for (&argument, attributes) in arguments() {
            let bytes = size(self, (&argument, attributes));
            if attributes.by_value.or(attributes.by_reference).is_some() {
                let source = self.place(argument, attributes.align.unwrap_or(1).into())?;
                self.copy(place, source, bytes);
            } else {
                let parts = self.parts(argument)?;
                self.store_value(self.type_of(argument), &parts, place);
            }
            place = self.advance(place, bytes.next_multiple_of(SLOT_ALIGN));
        }
        self.change_space(start, Space::PRIVATE, Space::FLAT)
    }

    /// None for another intrinsic.
    pub(super) fn stack_intrinsic(&mut self, site: &Site) -> Result<Option<Parts>> {
        let is_private = |ty: Type| self.types.space(ty) == Some(Space::PRIVATE);
        match site.name {
            "stacksave" if is_private(site.instruction.ty) => {
                self.check_signature(site, &[Pointer], &[])?;
                let top = self.stack_top.map(|top| self.load_bytes(top, 4)[0]);
                return Ok(Some(smallvec![top.unwrap_or_else(|| self.b.word(0))]));
            }
            "stackrestore" if is_private(self.argument_type(site, 0)) => {
                self.check_signature(site, &[Void], &[Pointer])?;
                let saved = self.scalar(site.arguments[0])?;
                self.stack_top
                    .into_iter()
                    .for_each(|top| self.store_bytes(top, &[saved], 4));
            }
            "va_start" => {
                self.check_signature(site, &[Void], &[Pointer])?;
                let Some(start) = self.variable_arguments else {
                    return invalid(
                        self.location(),
                        "`llvm.va_start` needs a function with variable arguments",
                    );
                };
                let list = self.place(site.arguments[0], SLOT_ALIGN)?;
                let words = self.b.words(start);
                self.store_bytes(list, &words, 8);
            }
            "va_copy" => {
                self.check_signature(site, &[Void], &[Pointer, Pointer])?;
                let to = self.place(site.arguments[0], SLOT_ALIGN)?;
                let from = self.place(site.arguments[1], SLOT_ALIGN)?;
                self.copy(to, from, 8);
            }
            "va_end" => self.check_signature(site, &[Void], &[Pointer])?,
            _ => return Ok(None),
        }
        Ok(Some(Parts::new()))
    }
}
