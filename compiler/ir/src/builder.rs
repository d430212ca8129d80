//! What the readers and the passes build a module with. Whatever text and bitcode must agree on is
//! decided here.

use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::smallvec;

use crate::error::{Result, invalid, unsupported};
use crate::{
    Atomicity, Attributes, Block, BlockData, Constant, ConstantKind, DataLayout, Definition,
    Extension, Function, Global, GlobalData, Instruction, Kind, Local, LocalData, Location, Module,
    Name, Node, Op, Ordering, Parameter, ParameterAttributes, Promises, Scope, Space, Type, Value,
    limits,
};

/// Builds a function block by block. Locals and blocks can be named before they are defined.
pub struct FunctionBuilder {
    pub function: Function,
    current: Option<Block>,
}

impl FunctionBuilder {
    /// Without blocks, the function is a declaration.
    pub fn new(result: Type) -> Self {
        let function = Function {
            is_kernel: false,
            is_variadic: false,
            has_own_locations: true,
            result,
            result_extension: Extension::None,
            parameters: Vec::new(),
            attributes: Attributes::default(),
            locals: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            instructions: Vec::new(),
        };
        FunctionBuilder {
            function,
            current: None,
        }
    }

    /// The parameters come before every other local.
    pub fn add_parameter(&mut self, parameter: Parameter, name: Name) -> Local {
        debug_assert_eq!(self.function.locals.len(), self.function.parameters.len());
        let local = self.add_local(parameter.ty, name);
        self.function.parameters.push(parameter);
        local
    }

    #[inline]
    pub fn add_local(&mut self, ty: Type, name: Name) -> Local {
        self.function.locals.push(LocalData { ty, name })
    }

    /// The first is the entry.
    pub fn add_block(&mut self, name: Name) -> Block {
        self.function.blocks.push(BlockData {
            name,
            instructions: 0..0,
        })
    }

    /// Instructions go in this block, up to its terminator.
    pub fn start_block(&mut self, block: Block) {
        let start = self.function.instructions.len();
        self.function.blocks[block].instructions = start..start;
        self.current = Some(block);
    }

    /// Whether a block has been started and has no terminator yet.
    #[inline]
    pub fn is_in_block(&self) -> bool {
        self.current.is_some()
    }

    #[inline]
    pub fn push(&mut self, instruction: Instruction) {
        let block = self.current.expect("a block has been started");
        self.function.blocks[block].instructions.end += 1;
        if instruction.is_terminator() {
            self.current = None;
        }
        self.function.instructions.push(instruction);
    }

    /// Like [`FunctionBuilder::push`], with a new local for its result.
    pub fn push_with_result(&mut self, instruction: Instruction) -> Value {
        let name = Name::Text(compact_str::format_compact!(
            "v{}",
            self.function.locals.len()
        ));
        let result = self.add_local(instruction.ty, name);
        self.push(Instruction {
            result: Some(result),
            ..instruction
        });
        Value::Local(result)
    }

    /// Like [`FunctionBuilder::add_block`], with a name of its own.
    pub fn add_unnamed_block(&mut self) -> Block {
        self.add_block(Name::Text(compact_str::format_compact!(
            "b{}",
            self.function.blocks.len()
        )))
    }

    pub fn parameter(&self, index: usize) -> Value {
        Value::Local(Local::new(index))
    }

    pub fn finish(self) -> Definition {
        Definition::Function(Box::new(self.function))
    }
}

impl Module {
    /// An integer or a float of at most 64 bits. Equal ones are one constant.
    #[inline]
    pub fn scalar(&mut self, ty: Type, bits: u64) -> Constant {
        let add = || {
            self.constants.push(crate::ConstantData {
                ty,
                kind: ConstantKind::Bits(smallvec![bits]),
            })
        };
        *self.scalars.entry((ty, bits)).or_insert_with(add)
    }

    /// Each use of a global has a constant of its own, so that a pass can redirect one use alone.
    pub fn address_of(&mut self, global: Global) -> Constant {
        let pointer = self.types.intern(Kind::Pointer(self.globals[global].space));
        self.add_constant(pointer, ConstantKind::Address(global))
    }

    /// Adds a global after all the others.
    pub fn add_global(&mut self, data: GlobalData) -> Global {
        let global = self.globals.push(data);
        self.order.push(global);
        global
    }

    pub(crate) fn set_triple(&mut self, triple: String, location: Location) -> Result<()> {
        if triple.is_empty() {
            return Ok(());
        } else if triple.starts_with("amdgcn") || triple.starts_with("amdgpu") {
            self.triple = Some((location, triple));
            return Ok(());
        }
        invalid(
            location,
            format!("this IR is for `{triple}`, not for `amdgcn-amd-amdhsa`"),
        )
    }

    pub(crate) fn set_data_layout(&mut self, layout: DataLayout) {
        if layout.aligns_i128() {
            self.types.max_integer_align = 16;
        }
        self.data_layout = layout;
    }

    /// The type of an operation's result, where its operands' types decide that. The verifier
    /// checks the operands.
    #[inline]
    pub(crate) fn result_type(
        &mut self,
        op: &Op,
        operands: &[Type],
        location: Location,
    ) -> Result<Type> {
        let types = &mut self.types;
        let first = operands[0];
        Ok(match op {
            Op::ICmp(_) | Op::FCmp(_) => types.shaped_like(first, Type::I1),
            Op::Select | Op::AtomicRmw(..) => operands[1],
            Op::CmpXchg(_) => types.intern(Kind::Struct {
                fields: vec![operands[1], Type::I1],
                packed: false,
            }),
            Op::ExtractElement => types.element_type(first),
            Op::ShuffleVector if types.is_vector(first) => {
                types.shaped_like(operands[2], types.element_type(first))
            }
            Op::GetElementPtr(_) if types.space(first).is_none() => {
                return invalid(
                    location,
                    format!(
                        "`getelementptr` needs a pointer, not `{}`",
                        types.display(first)
                    ),
                );
            }
            Op::GetElementPtr(_) => {
                let shape = operands.iter().copied().find(|&ty| types.is_vector(ty));
                types.shaped_like(shape.unwrap_or(first), types.element_type(first))
            }
            Op::ExtractValue(path) => self.member_at(first, path, location)?,
            Op::InsertValue(path) => {
                let member = self.member_at(first, path, location)?;
                if member != operands[1] {
                    return self.mismatch(location, "the inserted value", operands[1], member);
                }
                first
            }
            _ => first,
        })
    }

    fn member_at(&self, aggregate: Type, path: &[u32], location: Location) -> Result<Type> {
        path.iter().try_fold(aggregate, |outer, &index| {
            let exists =
                u64::from(index) < self.types.member_count(outer) && !self.types.is_vector(outer);
            match self.types.member(outer, index.into()) {
                Some(member) if exists => Ok(member),
                _ => invalid(
                    location,
                    format!("`{}` has no member {index}", self.types.display(outer)),
                ),
            }
        })
    }

    #[cold]
    pub(crate) fn mismatch<T>(
        &self,
        location: Location,
        what: &str,
        found: Type,
        wanted: Type,
    ) -> Result<T> {
        let found = self.types.display(found);
        let wanted = self.types.display(wanted);
        invalid(
            location,
            format!("{what} has type `{found}`, but `{wanted}` is needed"),
        )
    }

    pub(crate) fn integer_type(&mut self, bits: Option<u32>, location: Location) -> Result<Type> {
        match bits {
            Some(bits @ 1..=limits::INTEGER_BITS) => Ok(self.types.intern(Kind::Int(bits))),
            _ => invalid(
                location,
                format!("an integer has 1 to {} bits", limits::INTEGER_BITS),
            ),
        }
    }

    pub(crate) fn vector_type(
        &mut self,
        element: Type,
        length: u64,
        location: Location,
    ) -> Result<Type> {
        if self.types.is_vector(element) || self.types.element_bits(element) == 0 {
            return invalid(location, "a vector holds integers, floats or pointers");
        }
        if !(1..=limits::SCALARS_IN_VALUE).contains(&length) {
            return invalid(
                location,
                format!("a vector has 1 to {} elements", limits::SCALARS_IN_VALUE),
            );
        }
        Ok(self.types.intern(Kind::Vector(element, length as u32)))
    }

    /// Whether calls of it only carry metadata, as those of `llvm.dbg.value` do. They are dropped
    /// as they are read.
    pub(crate) fn is_annotation(&self, callee: Value) -> bool {
        self.global_of(callee)
            .is_some_and(|global| self.globals[global].is_annotation())
    }

    /// The bundles of a call that does nothing can be dropped. So can convergence tokens, since we
    /// move no convergent operation.
    pub(crate) fn check_operand_bundle(
        &self,
        tag: &str,
        callee: Option<Value>,
        location: Location,
    ) -> Result<()> {
        let callee = callee.and_then(|callee| self.global_of(callee));
        let is_hint = callee.is_some_and(|callee| {
            matches!(
                &*self.globals[callee].name,
                "llvm.assume" | "llvm.donothing"
            )
        });
        if is_hint || tag == "convergencectrl" {
            return Ok(());
        }
        unsupported(location, format!("the operand bundle \"{tag}\""))
    }
}

impl Instruction {
    /// Keeps an attachment that can change the code, and drops any other. `node` is asked for only
    /// where it is kept.
    pub(crate) fn attach(&mut self, kind: &str, node: impl FnOnce() -> Result<Node>) -> Result<()> {
        match (kind, &mut self.op) {
            ("fpmath", _) => self.accuracy = Some(node()?),
            ("llvm.loop", _) => self.loop_hints = Some(node()?),
            ("invariant.load", _) => self.flags.is_invariant = true,
            (Promises::EXCLUDED_SPACES, Op::AtomicRmw(_, access) | Op::CmpXchg(access)) => {
                access.promises.excluded_spaces = Some(node()?);
            }
            (_, Op::AtomicRmw(_, access) | Op::CmpXchg(access)) => access.promises.mark(kind),
            _ => {}
        }
        Ok(())
    }
}

impl ParameterAttributes {
    /// Takes in an attribute that is a single word. Returns whether it is one that is kept.
    #[inline]
    pub(crate) fn add_keyword(&mut self, word: &str, location: Location) -> Result<bool> {
        match word {
            "signext" => self.extension = Extension::Sign,
            "zeroext" => self.extension = Extension::Zero,
            "inreg" => self.in_register = true,
            "noalias" => self.no_alias = true,
            "readonly" => self.read_only = true,
            "writeonly" => self.write_only = true,
            "alignstack" | "inalloca" | "preallocated" | "swiftself" | "swiftasync"
            | "swifterror" => {
                return unsupported(location, format!("`{word}`"));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Scope {
    /// A `one-as` scope orders one address space alone. Ordering all of them is stronger.
    pub(crate) fn named(name: &str, location: Location) -> Result<Scope> {
        let reach = name.trim_end_matches("one-as").trim_end_matches('-');
        match Scope::from_keyword(reach) {
            Some(scope) => Ok(scope),
            // A cluster of work-groups lies within its agent.
            None if reach == "cluster" => Ok(Scope::Agent),
            None => unsupported(location, format!("the synchronisation scope `{name}`")),
        }
    }
}

impl Atomicity {
    /// One that also covers a `cmpxchg` that fails with this ordering.
    pub(crate) fn covering(self, on_failure: Ordering) -> Atomicity {
        let ordering = match (on_failure.acquires(), self.ordering.releases()) {
            (false, _) => self.ordering,
            (true, false) => on_failure,
            (true, true) => Ordering::Sequential,
        };
        Atomicity { ordering, ..self }
    }
}

/// LLVM gives a null pointer an alignment of 2^32, which is more than is kept.
pub(crate) fn kept_alignment(bytes: u64) -> u32 {
    bytes.min(1 << 31) as u32
}

impl crate::Types {
    pub fn pointer(&mut self, space: Space) -> Type {
        self.intern(Kind::Pointer(space))
    }

    /// `element`, or a vector of it as long as `shape`.
    pub fn shaped_like(&mut self, shape: Type, element: Type) -> Type {
        match *self.kind(shape) {
            Kind::Vector(_, length) => self.intern(Kind::Vector(element, length)),
            _ => element,
        }
    }
}
