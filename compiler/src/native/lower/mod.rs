//! Turns a function of LLVM IR into the low-level IR, inlining its callees and legalising its types
//! on the way.
//!
//! A value becomes the list of its scalars. An `i1` is a truth value, and any other scalar is the
//! fewest words that hold it. Bits beyond a narrow type are undefined until an operation needs
//! them:
//!
//! ```text
//! %sum = add <2 x i8> %a, %b       two `Add`s on words, whose high 24 bits mean nothing
//! %big = icmp ugt i8 %x, 9         `And` with 255, then `Compare`
//! ```
//!
//! Lowering is generous with such masks, and `opt::simplify` removes those that were for nothing.

mod asm;
mod atomic_choice;
mod atomics;
mod buffers;
mod calls;
mod casts;
mod coherence;
mod control;
mod division;
mod floats;
mod integers;
mod intrinsics;
mod memory;
mod packed;
mod products;
mod provenance;
mod stack;
mod transcendentals;
mod transfers;
mod values;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::attributes::DenormalModes;
use crate::native::lir::{self, Arguments, Block, Builder, Value};
use crate::native::machine::Machine;
use crate::native::plan::ModulePlan;
use wavekit_ir::error::{Result, invalid, unsupported};
use wavekit_ir::graph::{Dominators, reverse_postorder};
use wavekit_ir::{self as ir, Global, Instruction, Location, Module, Op, Type, Types};

/// The scalars of one LLVM value.
type Parts = SmallVec<[Value; 2]>;

pub(crate) fn lower<'a>(
    plan: &'a ModulePlan<'a>,
    global: Global,
    function: &'a ir::Function,
) -> Result<lir::Function> {
    let mut builder = Builder::new(lir::Function::new(plan.machine));
    builder
        .function
        .nodes
        .reserve(2 * function.instructions.len() + 16);
    builder.function.add_block();
    builder.function.location = plan.module.globals[global].location;
    let mut lowering = Lowering {
        plan,
        machine: plan.machine,
        module: plan.module,
        types: &plan.module.types,
        global,
        root: function,
        b: builder,
        denormals: DenormalModes::read(function),
        contractible: FxHashMap::default(),
        result_pointer: None,
        stack_top: None,
        variable_arguments: None,
        instance: Instance::new(function, None),
    };
    let arguments = if function.is_kernel {
        lowering.kernel_arguments()?
    } else {
        lowering.function_arguments()?
    };
    if plan.info[global].grows_stack {
        lowering.prepare_stack()?;
    }
    lowering.body(arguments)?;
    Ok(lowering.b.function)
}

struct Lowering<'a> {
    plan: &'a ModulePlan<'a>,
    machine: Machine,
    module: &'a Module,
    types: &'a Types,
    /// The function being compiled, as opposed to one that is being inlined into it.
    global: Global,
    root: &'a ir::Function,
    b: Builder,
    denormals: DenormalModes,
    /// Whether each product may be fused into a sum.
    contractible: FxHashMap<Value, bool>,
    /// Where a result goes that is too large for registers.
    result_pointer: Option<Value>,
    /// Where each lane keeps the end of what it has allocated at run time.
    stack_top: Option<memory::Place>,
    /// The flat address of the variable arguments.
    variable_arguments: Option<Value>,
    instance: Instance<'a>,
}

/// The function whose instructions are being lowered.
struct Instance<'a> {
    function: &'a ir::Function,
    values: SecondaryMap<ir::Local, Parts>,
    definitions: SecondaryMap<ir::Local, Option<&'a Instruction>>,
    blocks: SecondaryMap<ir::Block, PackedOption<Block>>,
    /// Each block's place in reverse postorder, and by that the blocks that are reached but not yet
    /// lowered.
    ranks: SecondaryMap<ir::Block, u32>,
    pending: BinaryHeap<Reverse<(u32, usize)>>,
    /// For a phi with many operands, which one belongs to each block.
    phi_places: FxHashMap<Option<ir::Local>, FxHashMap<ir::Block, usize>>,
    /// For a target of a switch, the block that tests for it and one of its cases. See `control`.
    gates: FxHashMap<ir::Block, (Block, Value)>,
    dominators: Option<Box<Dominators<ir::Block>>>,
    /// The locals that are an operand somewhere, once that has been asked.
    used: OnceCell<FxHashSet<ir::Local>>,
    /// Where an inlined function's returns jump.
    continuation: Option<Block>,
}

impl<'a> Instance<'a> {
    fn new(function: &'a ir::Function, continuation: Option<Block>) -> Self {
        let mut instance = Self {
            function,
            values: SecondaryMap::with_capacity(function.locals.len()),
            definitions: SecondaryMap::new(),
            blocks: SecondaryMap::new(),
            ranks: SecondaryMap::new(),
            pending: BinaryHeap::new(),
            phi_places: FxHashMap::default(),
            gates: FxHashMap::default(),
            dominators: None,
            used: OnceCell::new(),
            continuation,
        };
        instance.definitions.resize(function.locals.len());
        if function.blocks.len() > 1 {
            let order = reverse_postorder(ir::Function::ENTRY, |block| function.successors(block));
            (0..)
                .zip(order)
                .for_each(|(rank, block)| instance.ranks[block] = rank);
        }
        instance
            .pending
            .push(Reverse((0, ir::Function::ENTRY.index())));
        instance
    }
}

impl<'a> Lowering<'a> {
    fn unsupported<T>(&self, construct: impl std::fmt::Display) -> Result<T> {
        unsupported(self.location(), construct)
    }

    fn lacks<T>(&self, what: impl std::fmt::Display) -> Result<T> {
        let processor = self.machine.processor;
        invalid(
            self.location(),
            format!("this needs {what}, which {processor} lacks"),
        )
    }

    /// That of the current instruction.
    fn location(&self) -> Location {
        self.b.function.location
    }

    fn definition(&self, value: ir::Value) -> Option<&'a Instruction> {
        if let ir::Value::Local(local) = value {
            self.instance.definitions[local]
        } else {
            None
        }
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
        while let Some(Reverse((_, block))) = self.instance.pending.pop() {
            let block = ir::Block::new(block);
            if block != ir::Function::ENTRY {
                let lowered = self.block_for(block);
                self.b.switch_to(lowered);
            }
            for instruction in function.instructions_of(block) {
                // All of a library has one location, which says less than that of the call.
                if function.has_own_locations || self.instance.continuation.is_none() {
                    self.b.function.location = instruction.location;
                }
                let parts = match instruction.op {
                    Op::Phi => self.receive(instruction.ty),
                    Op::Alloca { element, align } => {
                        smallvec![self.alloca(instruction, element, align, block)?]
                    }
                    _ if instruction.is_terminator() => {
                        self.terminator(block, instruction).map(|()| Parts::new())?
                    }
                    _ => self.operation(instruction)?,
                };
                if let Some(result) = instruction.result {
                    self.instance.values[result] = parts;
                    self.instance.definitions[result] = Some(instruction);
                }
            }
        }
        Ok(())
    }

    /// Lowers a call by lowering its callee here.
    fn inline(&mut self, callee: &'a ir::Function, arguments: Vec<Parts>) -> Result<Parts> {
        let continuation = self.b.function.add_block();
        let caller = std::mem::replace(
            &mut self.instance,
            Instance::new(callee, Some(continuation)),
        );
        let location = self.location();
        self.body(arguments)?;
        self.instance = caller;
        self.b.function.location = location;
        self.b.switch_to(continuation);
        Ok(self.receive(callee.result))
    }

    /// Lowers an instruction that has no place in the control flow, or a constant expression.
    fn operation(&mut self, instruction: &'a Instruction) -> Result<Parts> {
        let ty = instruction.ty;
        let operands = &instruction.operands[..];
        let first_type = operands
            .first()
            .map_or(Type::VOID, |&first| self.type_of(first));
        let bits = self.types.element_bits(first_type);
        if self.is_packed_vector(ty)
            && let Some(parts) = self.packed_operation(instruction)?
        {
            return Ok(parts);
        } else if self.is_paired_vector(ty)
            && let Some(parts) = self.paired_operation(instruction)?
        {
            return Ok(parts);
        }
        match &instruction.op {
            &Op::Binary(op) => self.for_each_element(ty, operands, |this, x| {
                Ok(this.integer_instruction(op, instruction.flags, bits, x[0], x[1]))
            }),
            &Op::FloatBinary(op) => self.for_each_element(ty, operands, |this, x| {
                Ok(this.float_binary(op, instruction, x[0], x[1]))
            }),
            Op::FNeg => {
                self.for_each_element(ty, operands, |this, x| Ok(this.negate_float(bits, x[0])))
            }
            &Op::ICmp(predicate) => self.for_each_element(ty, operands, |this, x| {
                Ok(this.compare_integers(predicate, bits, x[0], x[1]))
            }),
            &Op::FCmp(predicate) => {
                let float = self.float_of(first_type);
                self.for_each_element(ty, operands, |this, x| {
                    Ok(this.compare_floats(predicate, float, x[0], x[1]))
                })
            }
            &Op::Cast(cast) => self.cast(cast, operands[0], ty),
            Op::Select => {
                self.for_each_element(ty, operands, |this, x| Ok(this.b.select(x[0], x[1], x[2])))
            }
            Op::Freeze => self.for_each_element(ty, operands, |this, x| {
                this.forget_no_wrap(x[0]);
                Ok(this.freeze(x[0]))
            }),
            Op::ExtractElement => self.extract_element(operands[0], operands[1]),
            Op::InsertElement => self.insert_element(operands[0], operands[1], operands[2]),
            Op::ShuffleVector => self.shuffle(operands[0], operands[1], operands[2]),
            Op::ExtractValue(path) => Ok(self.parts(operands[0])?
                [values::member_range(self.types, first_type, path)]
            .into()),
            Op::InsertValue(path) => {
                let mut parts = self.parts(operands[0])?;
                parts[values::member_range(self.types, ty, path)]
                    .copy_from_slice(&self.parts(operands[1])?);
                Ok(parts)
            }
            &Op::GetElementPtr(element) => self.for_each_element(ty, operands, |this, x| {
                this.element_pointer(instruction, element, x)
            }),
            &Op::Load(access) => self.load(instruction, access),
            &Op::Store(access) => self
                .store(operands[0], operands[1], access)
                .map(|()| Parts::new()),
            &Op::AtomicRmw(op, access) => self.read_modify_write(instruction, op, access),
            &Op::CmpXchg(access) => self.compare_exchange(instruction, access),
            &Op::Fence(atomicity) => {
                self.fence(atomicity);
                Ok(Parts::new())
            }
            Op::Call(call) => self.call(instruction, call),
            Op::Alloca { .. }
            | Op::Phi
            | Op::Branch
            | Op::Switch
            | Op::Return
            | Op::Unreachable => {
                unreachable!("`body` lowers what depends on its block")
            }
        }
    }

    /// Makes each scalar of the result from those of the operands. An operand that is one scalar
    /// serves for all.
    fn for_each_element(
        &mut self,
        result: Type,
        operands: &[ir::Value],
        mut each: impl FnMut(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Parts> {
        let count = values::scalar_count(self.types, result);
        if count == 1 {
            let mut scalars = Arguments::new();
            for &operand in operands {
                scalars.push(self.scalar(operand)?);
            }
            return Ok(smallvec![each(self, &scalars)?]);
        }
        let operands: SmallVec<[Parts; 3]> = operands
            .iter()
            .map(|&operand| self.parts(operand))
            .collect::<Result<_>>()?;
        let element = |index: usize| {
            let scalars: Arguments = operands
                .iter()
                .map(|parts| parts[index.min(parts.len() - 1)])
                .collect();
            each(self, &scalars)
        };
        (0..count).map(element).collect()
    }
}
