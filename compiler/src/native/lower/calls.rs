//! Arguments, results and calls.

use smallvec::smallvec;
use wavekit_isa::Features;

use super::memory::Place;
use super::values::pieces;
use super::{Lowering, Parts};
use crate::attributes::{KernelLimits, group_size};
use crate::native::abi::{ARGUMENT_WORDS, Input, RESULT_WORDS, USER_SGPRS, scalar_arguments};
use crate::native::kernel::ArgumentLayout;
use crate::native::lir::{
    Arguments, FrameObjectData, Function, KnownBits, Op, Segment, Terminator, Value, Width,
};
use crate::native::machine::Machine;
use crate::native::plan::{inputs_of_unknown_call, known_callee};
use wavekit_ir::error::Result;
use wavekit_ir::{
    self as ir, Call, Extension, Float, Instruction, ParameterAttributes, Space, Type,
};

/// Hands out the places of a call's arguments, in order.
struct ArgumentPlaces {
    sgprs: u8,
    most_sgprs: u8,
    vgprs: u8,
    stack_bytes: u64,
}

/// Where one word of an argument goes, by its number among those of that kind or by its offset.
enum WordPlace {
    Sgpr(u8),
    Vgpr(u8),
    Stack(u64),
}

impl ArgumentPlaces {
    fn new(machine: Machine) -> Self {
        Self {
            sgprs: 0,
            most_sgprs: scalar_arguments(machine).count() as u8,
            vgprs: 0,
            stack_bytes: 0,
        }
    }

    fn word(&mut self, is_inreg: bool) -> WordPlace {
        if is_inreg && self.sgprs < self.most_sgprs {
            self.sgprs += 1;
            WordPlace::Sgpr(self.sgprs - 1)
        } else if usize::from(self.vgprs) < ARGUMENT_WORDS {
            self.vgprs += 1;
            WordPlace::Vgpr(self.vgprs - 1)
        } else {
            WordPlace::Stack(self.stack(4, 4))
        }
    }

    fn stack(&mut self, bytes: u64, align: u64) -> u64 {
        let offset = self.stack_bytes.next_multiple_of(align.max(4));
        self.stack_bytes = offset + bytes.max(4);
        offset
    }

    /// Frames that are too large are refused later.
    fn total(&self) -> u32 {
        self.stack_bytes.min(1 << 30) as u32
    }
}

impl<'a> Lowering<'a> {
    fn entry_value(&mut self, op: Op, width: Width) -> Value {
        let function = &mut self.b.function;
        if let Some(&known) = function[Function::ENTRY]
            .parameters
            .iter()
            .find(|&&value| function[value].op == op)
        {
            return known;
        }
        let value = function.add_node(op, width, &[]);
        function[Function::ENTRY].parameters.push(value);
        value
    }

    pub(super) fn input(&mut self, input: Input) -> Result<Value> {
        const AXES: [Input; 3] = [Input::WorkItemX, Input::WorkItemY, Input::WorkItemZ];
        let axis = AXES.iter().position(|&axis| axis == input);
        Ok(match (self.root.is_kernel, input, axis) {
            (true, _, Some(axis)) => {
                let most = KernelLimits::read(self.module, self.global, self.root)?.max_group_size;
                let size = group_size(self.module, self.global, "reqd_work_group_size")
                    .map_or(most, |size| size[axis]);
                if size <= 1 {
                    return Ok(self.b.word(0));
                }
                let id = self.entry_value(Op::Input(input), Width::WORD);
                self.b.function.nodes[id].known = KnownBits::up_to((size.min(1024) - 1).into());
                id
            }
            (true, Input::LdsKernelId, _) => {
                let stated =
                    self.module.globals[self.global].attachment("llvm.amdgcn.lds.kernel.id");
                match stated.and_then(|node| self.module.node_bits(node, 0)) {
                    Some(id) => self.b.word(id as u32),
                    None => self.b.undefined(Width::WORD),
                }
            }
            (true, Input::HiddenArguments, _) => {
                let start = self.input(Input::Arguments)?;
                let layout = ArgumentLayout::new(self.module, self.global, self.root)?;
                self.b.with(Op::Add, start, layout.hidden_offset().into())
            }
            (true, Input::WorkItems, _) => {
                let fields = AXES
                    .iter()
                    .map(|&axis| Ok((self.input(axis)?, 10)))
                    .collect::<Result<Vec<_>>>()?;
                self.b.pack(&fields)[0]
            }
            (false, Input::Arguments, _) => {
                // Only a kernel has it. Elsewhere it is null, as in LLVM.
                self.b.constant(Width::PAIR, 0)
            }
            (false, _, Some(axis)) => {
                let all = self.input(Input::WorkItems)?;
                let field = self.b.with(Op::ShiftRight, all, 10 * axis as u64);
                self.b.with(Op::And, field, 0x3ff)
            }
            _ => self.entry_value(Op::Input(input), Width::Words(input.words())),
        })
    }

    /// How many of a kernel's first arguments the dispatch puts in SGPRs.
    fn preloaded_count(&self, layout: &ArgumentLayout) -> usize {
        if !self.machine.has_feature(Features::KERNARG_PRELOAD) {
            return 0;
        }
        // The pointer to the arguments comes first, and so may other pairs and what sets up scratch.
        let inputs = self.plan.info[self.global].inputs;
        let pairs = [
            Input::DispatchPointer,
            Input::QueuePointer,
            Input::DispatchId,
        ];
        let pairs = 1 + pairs.iter().filter(|&&pair| inputs.contains(pair)).count() as u16;
        let for_scratch = if self.machine.has_scratch_resource() {
            6
        } else {
            0
        };
        let room = 4 * u32::from(USER_SGPRS - 2 * pairs - for_scratch);
        let fits = |(parameter, slot): &(&ir::Parameter, &std::ops::Range<u32>)| {
            let attributes = parameter.attributes;
            attributes.in_register && attributes.by_reference.is_none() && slot.end <= room
        };
        let arguments = self.root.parameters.iter().zip(&layout.slots);
        arguments.take_while(fits).count()
    }

    /// The value that lies at `start` among the preloaded arguments.
    fn preloaded(&mut self, ty: Type, start: u32) -> Parts {
        let mut parts = Parts::new();
        for (piece, offset) in pieces(self.types, ty) {
            let first = 8 * (start + offset as u32);
            let end = first + self.types.bits(piece) as u32;
            let words: Arguments = (first / 32..end.div_ceil(32))
                .map(|word| self.entry_value(Op::ScalarArgument(word as u8), Width::WORD))
                .collect();
            let bits = self.types.element_bits(piece);
            for index in 0..self.types.element_count(piece) {
                parts.push(self.b.unpack(&words, first % 32 + index * bits, bits));
            }
        }
        parts
    }

    pub(super) fn kernel_arguments(&mut self) -> Result<Vec<Parts>> {
        let layout = ArgumentLayout::new(self.module, self.global, self.root)?;
        let preloaded_count = self.preloaded_count(&layout);
        let start = Place::new(Segment::Constant, self.input(Input::Arguments)?, 16);
        let mut arguments = Vec::new();
        for (parameter, slot) in self.root.parameters.iter().zip(&layout.slots) {
            let place = self.advance(start, slot.start.into());
            let space = self.types.space(parameter.ty);
            if parameter.attributes.by_reference.is_some() {
                let Some(space) = space else {
                    return self.unsupported("`byref` on an argument that is no pointer");
                };
                arguments.push(smallvec![self.change_space(
                    place.address,
                    Space::CONSTANT,
                    space
                )?]);
                continue;
            }
            let mut parts = if arguments.len() < preloaded_count {
                self.preloaded(parameter.ty, slot.start)
            } else {
                self.load_value(parameter.ty, place)
            };
            // A host has no other pointers to give, but the block of an enqueued kernel may.
            if space == Some(Space::FLAT) && !self.root.attributes.has("enqueued-block") {
                for pointer in &mut parts {
                    *pointer = self.b.emit(Op::FromGlobal, Width::PAIR, &[*pointer]);
                }
            }
            arguments.push(parts);
        }
        Ok(arguments)
    }

    fn check_convention(&self, ty: Type, attributes: &ParameterAttributes) -> Result<()> {
        if attributes.by_value.is_some() && self.types.space(ty) != Some(Space::PRIVATE) {
            return self.unsupported("`byval` outside the private address space");
        }
        Ok(())
    }

    fn by_value_layout(&self, attributes: &ParameterAttributes) -> Option<(u64, u64)> {
        let ty = attributes.by_value?;
        Some((
            self.types.size(ty),
            attributes.align.map_or(self.types.align(ty), u64::from),
        ))
    }

    /// Whether a vector's elements travel two to a word. Any other scalar has its own words.
    fn is_packed(&self, piece: Type) -> bool {
        self.types.is_vector(piece)
            && self.types.element_bits(piece) == 16
            && self.machine.has_feature(Features::HALF_ARITHMETIC)
    }

    /// Before GFX8 a 16-bit float travels as an f32.
    fn widened_float(&self, piece: Type) -> Option<Float> {
        self.types.float(piece).filter(|float| {
            float.bits() == 16 && !self.machine.has_feature(Features::HALF_ARITHMETIC)
        })
    }

    fn word_count(&self, ty: Type) -> usize {
        let of_piece = |&(piece, _): &(Type, u64)| match self.is_packed(piece) {
            true => self.types.element_count(piece).div_ceil(2),
            false => self.types.element_count(piece) * self.types.element_bits(piece).div_ceil(32),
        };
        pieces(self.types, ty).iter().map(of_piece).sum::<u32>() as usize
    }

    fn words_from_parts(
        &mut self,
        ty: Type,
        mut parts: &[Value],
        extension: Extension,
    ) -> Arguments {
        let mut words = Arguments::new();
        for (piece, _) in pieces(self.types, ty) {
            let bits = self.types.element_bits(piece);
            let own = parts.split_off(..self.types.element_count(piece) as usize);
            let own = own.expect("a value has all its scalars");
            if self.is_packed(piece) {
                words.extend(self.pack(piece, own));
                continue;
            }
            for &part in own {
                let part = self
                    .widened_float(piece)
                    .map_or(part, |float| self.convert_float(part, float, Float::Single));
                let is_defined = bits == 1 || extension != Extension::None;
                let part = if is_defined {
                    self.extend(part, bits, extension == Extension::Sign)
                } else {
                    part
                };
                words.extend(self.b.words(part));
            }
        }
        words
    }

    fn parts_from_words(&mut self, ty: Type, mut words: &[Value]) -> Parts {
        let mut parts = Parts::new();
        for (piece, _) in pieces(self.types, ty) {
            let bits = self.types.element_bits(piece);
            let own = words.split_off(..self.word_count(piece));
            let own = own.expect("a value has all its words");
            if let Some(float) = self.widened_float(piece) {
                parts.extend(
                    own.iter()
                        .map(|&word| self.convert_float(word, Float::Single, float)),
                );
                continue;
            }
            let stride = if self.is_packed(piece) {
                16
            } else {
                bits.next_multiple_of(32)
            };
            parts.extend(
                (0..self.types.element_count(piece))
                    .map(|index| self.b.unpack(own, index * stride, bits)),
            );
        }
        parts
    }

    fn incoming(&mut self, offset: u64, size: u64) -> Value {
        let data = FrameObjectData {
            size: size as u32,
            align: 4,
            incoming_offset: Some(offset.min(1 << 30) as u32),
        };
        let object = self.b.function.frame.push(data);
        self.b.function.intern(Op::Frame(object), Width::WORD)
    }

    pub(super) fn function_arguments(&mut self) -> Result<Vec<Parts>> {
        let mut places = ArgumentPlaces::new(self.machine);
        let receive = |this: &mut Self, place: WordPlace| match place {
            WordPlace::Sgpr(index) => this.entry_value(Op::ScalarArgument(index), Width::WORD),
            WordPlace::Vgpr(index) => this.entry_value(Op::Argument(index), Width::WORD),
            WordPlace::Stack(offset) => {
                let address = this.incoming(offset, 4);
                this.load_bytes(Place::new(Segment::Private, address, 4), 4)[0]
            }
        };
        self.result_pointer = (self.word_count(self.root.result) > RESULT_WORDS)
            .then(|| receive(self, places.word(false)));
        let mut arguments = Vec::new();
        for parameter in &self.root.parameters {
            self.check_convention(parameter.ty, &parameter.attributes)?;
            arguments.push(
                if let Some((size, align)) = self.by_value_layout(&parameter.attributes) {
                    smallvec![self.incoming(places.stack(size, align), size)]
                } else {
                    let words: Arguments = (0..self.word_count(parameter.ty))
                        .map(|_| receive(self, places.word(parameter.attributes.in_register)))
                        .collect();
                    self.parts_from_words(parameter.ty, &words)
                },
            );
        }
        if self.root.is_variadic {
            let words = [(); 2].map(|()| receive(self, places.word(false)));
            self.variable_arguments = Some(self.b.collect(&words));
        }
        self.b.function.incoming_bytes = places.total();
        Ok(arguments)
    }

    pub(super) fn return_to_caller(&mut self, value: Option<ir::Value>) -> Result<()> {
        let ty = self.root.result;
        let parts = value
            .map(|value| self.parts(value))
            .transpose()?
            .unwrap_or_default();
        let mut words = Arguments::new();
        match self.result_pointer {
            Some(pointer) => self.store_value(
                ty,
                &parts,
                Place::new(Segment::Private, pointer, self.types.align(ty)),
            ),
            None => words = self.words_from_parts(ty, &parts, self.root.result_extension),
        }
        self.b.terminate(Terminator::Return(words));
        Ok(())
    }

    pub(super) fn call(&mut self, instruction: &'a Instruction, call: &'a Call) -> Result<Parts> {
        let Some(callee) = instruction.callee() else {
            return self.inline_asm(instruction, call);
        };
        let target = self
            .module
            .global_of(callee)
            .filter(|&global| self.module.globals[global].function().is_some());
        if let Some(name) =
            target.and_then(|target| self.module.globals[target].name.strip_prefix("llvm."))
        {
            return self.intrinsic(name, instruction, call);
        }
        let known = known_callee(self.module, instruction);
        if let Some((_, function)) = known.filter(|&(global, _)| self.plan.info[global].is_inlined)
        {
            let mut arguments = Vec::new();
            for (&argument, parameter) in instruction.operands.iter().zip(&function.parameters) {
                let mut parts = self.parts(argument)?;
                if let Some((size, align)) = self.by_value_layout(&parameter.attributes) {
                    self.check_convention(parameter.ty, &parameter.attributes)?;
                    let copy = self.frame_object(size, align)?;
                    self.copy_private(copy, std::mem::replace(&mut parts[0], copy), size, align);
                }
                arguments.push(parts);
            }
            return self.inline(function, arguments);
        }
        if target
            .and_then(|target| self.module.globals[target].function())
            .is_some_and(|function| function.is_kernel)
        {
            return self
                .unsupported("calling a kernel that cannot be inlined: it is external, recursive or of another type");
        }

        let inputs = match known {
            Some((global, _)) => self.plan.info[global].inputs,
            None => inputs_of_unknown_call(self.instance.function, instruction),
        };
        let mut arguments: Arguments = inputs
            .iter()
            .map(|input| self.input(input))
            .collect::<Result<_>>()?;
        let ty = instruction.ty;
        let result_words = self.word_count(instruction.ty);
        let result_pointer = (result_words > RESULT_WORDS)
            .then(|| self.frame_object(self.types.size(ty), self.types.align(ty)));
        let result_pointer = result_pointer.transpose()?;
        let (scalars, vectors) = self.pass_arguments(
            instruction,
            call,
            known.map(|(_, function)| function),
            result_pointer,
        )?;
        let scalar_words = scalars.len() as u8;
        arguments.extend(scalars.into_iter().chain(vectors));
        if target.is_none() {
            let pointer = self.scalar(callee)?;
            arguments.push(self.b.pad(pointer, Width::PAIR));
        }
        let node = self.b.emit(
            Op::Call {
                target,
                inputs,
                scalar_words,
            },
            Width::NONE,
            &arguments,
        );
        if let Some(pointer) = result_pointer {
            return Ok(self.load_value(
                ty,
                Place::new(Segment::Private, pointer, self.types.align(ty)),
            ));
        }
        let words: Arguments = (0..result_words)
            .map(|index| self.b.emit(Op::Result(index as u8), Width::WORD, &[node]))
            .collect();
        Ok(self.parts_from_words(ty, &words))
    }

    fn copy_private(&mut self, to: Value, from: Value, size: u64, align: u64) {
        let [to, from] = [to, from].map(|address| Place::new(Segment::Private, address, align));
        self.copy(to, from, size);
    }

    /// Stores what goes on the stack, and returns the words that go in SGPRs and in VGPRs.
    fn pass_arguments(
        &mut self,
        instruction: &Instruction,
        call: &Call,
        callee: Option<&ir::Function>,
        first: Option<Value>,
    ) -> Result<(Arguments, Arguments)> {
        let mut places = ArgumentPlaces::new(self.machine);
        let mut scalars = Arguments::new();
        let mut vectors = Arguments::new();
        let top = self.outgoing_arguments();
        let mut pass = |this: &mut Self, place: WordPlace, word: Value| match place {
            WordPlace::Sgpr(_) => scalars.push(word),
            WordPlace::Vgpr(_) => vectors.push(word),
            WordPlace::Stack(offset) => {
                let place = this.advance(Place::new(Segment::Private, top, 4), offset);
                this.store_bytes(place, &[word], 4);
            }
        };
        if let Some(word) = first {
            pass(self, places.word(false), word);
        }
        let fixed = call.fixed_arguments.unwrap_or(usize::MAX);
        for (index, (&argument, &written)) in instruction
            .operands
            .iter()
            .zip(&call.arguments)
            .take(fixed)
            .enumerate()
        {
            let ty = self.type_of(argument);
            let parts = self.parts(argument)?;
            // Whether a copy or a pointer is passed is the callee's to say: front ends and
            // libraries disagree on it.
            let declared = callee
                .and_then(|callee| callee.parameters.get(index))
                .filter(|parameter| parameter.ty == ty);
            let attributes = declared.map_or(written, |parameter| parameter.attributes);
            self.check_convention(ty, &attributes)?;
            if let Some((size, align)) = self.by_value_layout(&attributes) {
                let copy = self.b.with(Op::Add, top, places.stack(size, align));
                self.copy_private(copy, parts[0], size, align);
                continue;
            }
            for word in self.words_from_parts(ty, &parts, attributes.extension) {
                pass(self, places.word(attributes.in_register), word);
            }
        }
        if call.fixed_arguments.is_some() {
            let pointer = self.gather_variable_arguments(instruction, call, fixed)?;
            self.b
                .words(pointer)
                .into_iter()
                .for_each(|word| pass(self, places.word(false), word));
        }
        self.b.function.outgoing_bytes = self.b.function.outgoing_bytes.max(places.total());
        Ok((scalars, vectors))
    }
}
