//! Turns a function of LLVM IR into the low-level IR, inlining its callees and legalising its types on the way.
//!
//! A value becomes the list of its scalars. An `i1` is a truth value, and any other scalar is the fewest words that
//! hold it. Bits beyond a narrow type are undefined until an operation needs them.

mod asm;
mod atomics;
mod calls;
mod casts;
mod division;
mod floats;
mod integers;
mod intrinsics;
mod memory;
mod target_intrinsics;
mod transcendentals;
mod transfers;
mod values;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::native::attributes::DenormalModes;
use crate::native::graph::reverse_postorder;
use crate::native::ir::{self, Global, Instruction, Module, Op, Predicate, Type, Types};
use crate::native::lir::{self, Arguments, Block, Builder, Value, Width};
use crate::native::problem::{Result, unsupported};
use crate::native::program::Program;

/// The scalars of one LLVM value.
type Parts = SmallVec<[Value; 2]>;

pub(crate) fn lower<'a>(
    program: &'a Program<'a>,
    global: Global,
    function: &'a ir::Function<'a>,
) -> Result<lir::Function> {
    let mut builder = Builder::new(lir::Function::default());
    builder.function.add_block();
    let mut lowering = Lowering {
        program,
        module: program.module,
        types: &program.module.types,
        global,
        root: function,
        b: builder,
        denormals: DenormalModes::read(function),
        offset: program.module.globals[global].offset,
        contractible: FxHashSet::default(),
        result_pointer: None,
        instance: Instance::new(function, None),
    };
    let arguments = if function.is_kernel { lowering.kernel_arguments()? } else { lowering.function_arguments()? };
    lowering.body(arguments)?;
    Ok(lowering.b.function)
}

struct Lowering<'a> {
    program: &'a Program<'a>,
    module: &'a Module<'a>,
    types: &'a Types,
    /// The function being compiled, as opposed to one that is being inlined into it.
    global: Global,
    root: &'a ir::Function<'a>,
    b: Builder,
    denormals: DenormalModes,
    /// Where the current instruction stands in the text.
    offset: u32,
    /// Products that may be fused into a sum.
    contractible: FxHashSet<Value>,
    /// Where a result goes that is too large for registers.
    result_pointer: Option<Value>,
    instance: Instance<'a>,
}

/// The function whose instructions are being lowered.
struct Instance<'a> {
    function: &'a ir::Function<'a>,
    values: SecondaryMap<ir::Local, Parts>,
    blocks: SecondaryMap<ir::Block, PackedOption<Block>>,
    /// Where an inlined function's returns jump.
    continuation: Option<Block>,
}

impl<'a> Instance<'a> {
    fn new(function: &'a ir::Function<'a>, continuation: Option<Block>) -> Self {
        Self {
            function,
            values: SecondaryMap::with_capacity(function.locals.len()),
            blocks: SecondaryMap::new(),
            continuation,
        }
    }
}

impl<'a> Lowering<'a> {
    fn unsupported<T>(&self, construct: impl std::fmt::Display) -> Result<T> {
        unsupported(self.offset, construct)
    }

    fn type_of(&self, value: ir::Value) -> Type {
        self.module.type_of(self.instance.function, value)
    }

    /// Lowers the current instance, going on in the current block.
    fn body(&mut self, arguments: Vec<Parts>) -> Result<()> {
        let function = self.instance.function;
        for (index, parts) in arguments.into_iter().enumerate() {
            self.instance.values[ir::Local::new(index)] = parts;
        }
        for block in reverse_postorder(ir::Function::ENTRY, |block| function.successors(block)) {
            if block != ir::Function::ENTRY {
                let lowered = self.block_for(block);
                self.b.switch_to(lowered);
            }
            for instruction in function.instructions_of(block) {
                self.offset = instruction.offset;
                let parts = match instruction.op {
                    Op::Phi => self.receive(instruction.ty),
                    Op::Alloca { element, align } => smallvec![self.alloca(instruction, element, align, block)?],
                    _ if instruction.is_terminator() => self.terminator(block, instruction).map(|()| Parts::new())?,
                    _ => self.operation(instruction)?,
                };
                if let Some(result) = instruction.result {
                    self.instance.values[result] = parts;
                }
            }
        }
        Ok(())
    }

    /// Lowers a call by lowering its callee here.
    fn inline(&mut self, callee: &'a ir::Function<'a>, arguments: Vec<Parts>) -> Result<Parts> {
        let continuation = self.b.function.add_block();
        let caller = std::mem::replace(&mut self.instance, Instance::new(callee, Some(continuation)));
        self.body(arguments)?;
        self.instance = caller;
        self.b.switch_to(continuation);
        Ok(self.receive(callee.result))
    }

    fn block_for(&mut self, block: ir::Block) -> Block {
        let lowered = self.instance.blocks[block].expand().unwrap_or_else(|| self.b.function.add_block());
        self.instance.blocks[block] = lowered.into();
        lowered
    }

    /// Gives the current block parameters for a value. Scalars wider than a pair arrive word by word.
    fn receive(&mut self, ty: Type) -> Parts {
        let block = self.b.block();
        let parameter = |width: Width| match width {
            Width::BOOL | Width::WORD | Width::PAIR => self.b.function.add_parameter(block, width),
            _ => {
                let words: Arguments =
                    (0..width.0).map(|_| self.b.function.add_parameter(block, Width::WORD)).collect();
                self.b.collect(&words)
            }
        };
        values::scalar_widths(self.types, ty).into_iter().map(parameter).collect()
    }

    /// The counterpart of `receive`.
    fn send(&mut self, value: ir::Value, arguments: &mut Arguments) -> Result<()> {
        for part in self.parts(value)? {
            match self.b.width(part) {
                Width::BOOL | Width::WORD | Width::PAIR => arguments.push(part),
                _ => arguments.extend(self.b.words(part)),
            }
        }
        Ok(())
    }

    /// Ends the current block with the edge from `from` to `to`.
    fn edge(&mut self, from: ir::Block, to: ir::Block) -> Result<()> {
        let mut arguments = Arguments::new();
        for phi in self.instance.function.instructions_of(to).iter().take_while(|phi| matches!(phi.op, Op::Phi)) {
            let index = phi.blocks.iter().position(|&block| block == from).expect("phis were verified");
            self.send(phi.operands[index], &mut arguments)?;
        }
        let target = self.block_for(to);
        self.b.jump(target, &arguments);
        Ok(())
    }

    /// Takes the edge if `condition` holds, and otherwise goes on in a new block.
    fn edge_if(&mut self, condition: Value, from: ir::Block, to: ir::Block) -> Result<()> {
        let (then, otherwise) = self.b.branch(condition);
        self.b.switch_to(then);
        self.edge(from, to)?;
        self.b.switch_to(otherwise);
        Ok(())
    }

    fn terminator(&mut self, block: ir::Block, instruction: &'a Instruction) -> Result<()> {
        match (&instruction.op, &instruction.operands[..]) {
            (Op::Branch, []) => self.edge(block, instruction.blocks[0]),
            (Op::Branch, &[condition]) => {
                let condition = self.scalar(condition)?;
                self.edge_if(condition, block, instruction.blocks[0])?;
                self.edge(block, instruction.blocks[1])
            }
            (Op::Switch, &[value, ref cases @ ..]) => {
                let (bits, value) = (self.types.element_bits(self.type_of(value)), self.scalar(value)?);
                let mut cases: Vec<_> = instruction.blocks[1..].iter().zip(cases).collect();
                cases.sort_by_key(|(target, _)| target.index());
                for same_target in cases.chunk_by(|a, b| a.0 == b.0) {
                    let mut matches = self.b.truth(false);
                    for &(_, &case) in same_target {
                        let case = self.scalar(case)?;
                        let is_equal = self.compare_integers(Predicate::Eq, bits, value, case);
                        matches = self.b.or(matches, is_equal);
                    }
                    self.edge_if(matches, block, *same_target[0].0)?;
                }
                self.edge(block, instruction.blocks[0])
            }
            (Op::Return, returned) => match self.instance.continuation {
                Some(continuation) => {
                    let mut arguments = Arguments::new();
                    returned.iter().try_for_each(|&value| self.send(value, &mut arguments))?;
                    self.b.jump(continuation, &arguments);
                    Ok(())
                }
                None => self.return_to_caller(returned.first().copied()),
            },
            // A block ends in `unreachable` until it is given another exit.
            _ => Ok(()),
        }
    }

    /// Lowers an instruction that has no place in the control flow, or a constant expression.
    fn operation(&mut self, instruction: &'a Instruction) -> Result<Parts> {
        let (ty, operands) = (instruction.ty, &instruction.operands[..]);
        let first_type = operands.first().map_or(Type::VOID, |&first| self.type_of(first));
        let bits = self.types.element_bits(first_type);
        match &instruction.op {
            &Op::Binary(op) => self.for_each_element(ty, operands, |this, x| this.integer_binary(op, bits, x[0], x[1])),
            &Op::FloatBinary(op) => {
                self.for_each_element(ty, operands, |this, x| this.float_binary(op, instruction, x[0], x[1]))
            }
            Op::FNeg => self.for_each_element(ty, operands, |this, x| Ok(this.negate_float(bits, x[0]))),
            &Op::ICmp(predicate) => {
                self.for_each_element(ty, operands, |this, x| Ok(this.compare_integers(predicate, bits, x[0], x[1])))
            }
            &Op::FCmp(predicate) => {
                let float = self.float_of(first_type);
                self.for_each_element(ty, operands, |this, x| Ok(this.compare_floats(predicate, float, x[0], x[1])))
            }
            &Op::Cast(cast) => self.cast(cast, operands[0], ty),
            Op::Select => self.for_each_element(ty, operands, |this, x| Ok(this.b.select(x[0], x[1], x[2]))),
            Op::Freeze => self.for_each_element(ty, operands, |this, x| Ok(this.freeze(x[0]))),
            Op::ExtractElement => self.extract_element(operands[0], operands[1]),
            Op::InsertElement => self.insert_element(operands[0], operands[1], operands[2]),
            Op::ShuffleVector => self.shuffle(operands[0], operands[1], operands[2]),
            Op::ExtractValue(path) => {
                Ok(self.parts(operands[0])?[values::member_range(self.types, first_type, path)].into())
            }
            Op::InsertValue(path) => {
                let mut parts = self.parts(operands[0])?;
                parts[values::member_range(self.types, ty, path)].copy_from_slice(&self.parts(operands[1])?);
                Ok(parts)
            }
            &Op::GetElementPtr(element) => {
                self.for_each_element(ty, operands, |this, x| this.element_pointer(instruction, element, x))
            }
            &Op::Load(access) => self.load(ty, operands[0], access),
            &Op::Store(access) => self.store(operands[0], operands[1], access).map(|()| Parts::new()),
            &Op::AtomicRmw(op, access) => self.read_modify_write(op, operands[0], operands[1], access),
            &Op::CmpXchg(access) => self.compare_exchange(operands, access),
            &Op::Fence(atomicity) => {
                self.fence(atomicity);
                Ok(Parts::new())
            }
            Op::Call(call) => self.call(instruction, call),
            Op::Alloca { .. } | Op::Phi | Op::Branch | Op::Switch | Op::Return | Op::Unreachable => {
                unreachable!("`body` lowers what depends on its block")
            }
        }
    }

    /// Makes each scalar of the result from those of the operands. An operand that is one scalar serves for all.
    fn for_each_element(
        &mut self,
        result: Type,
        operands: &[ir::Value],
        mut each: impl FnMut(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Parts> {
        let operands: SmallVec<[Parts; 3]> =
            operands.iter().map(|&operand| self.parts(operand)).collect::<Result<_>>()?;
        let count = values::scalar_count(self.types, result);
        let element = |index: usize| {
            let scalars: Arguments = operands.iter().map(|parts| parts[index.min(parts.len() - 1)]).collect();
            each(self, &scalars)
        };
        (0..count).map(element).collect()
    }
}
