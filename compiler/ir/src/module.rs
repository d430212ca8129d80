//! A module of LLVM IR, as the text has it.
//!
//! Pointers are opaque, whichever way the text spelled them. Hints that change no code of ours,
//! such as `exact`, type-based alias information and debug records, are not kept. Of debug
//! information only the lines are.

use std::fmt;
use std::ops::Range;

use compact_str::CompactString;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::graph::Edges;
use crate::{
    Cast, DataLayout, Instruction, Linkage, Location, Op, Sources, Space, Type, Types, Visibility,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Local(u32);
entity_impl!(Local);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(u32);
entity_impl!(Block);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Constant(u32);
entity_impl!(Constant);

#[derive(
    Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Global(u32);
entity_impl!(Global, "@");

/// A metadata node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node(u32);
entity_impl!(Node, "!");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Value {
    Local(Local),
    Constant(Constant),
}

/// The name of a local, a block or a type. It displays as the text spells it, without the `%`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    Number(u32),
    Text(CompactString),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |text: &str| {
            text.starts_with(|c: char| !c.is_ascii_digit())
                && text
                    .bytes()
                    .all(|c| c.is_ascii_alphanumeric() || b"-$._".contains(&c))
        };
        match self {
            Name::Number(number) => write!(f, "{number}"),
            Name::Text(text) if is_plain(text) => f.write_str(text),
            Name::Text(text) => write!(f, "\"{}\"", escaped(text.as_bytes())),
        }
    }
}

/// As the text spells these bytes between quotes.
pub(crate) fn escaped(bytes: &[u8]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        bytes.iter().try_for_each(|&byte| match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => write!(f, "{}", char::from(byte)),
            _ => write!(f, "\\{byte:02X}"),
        })
    })
}

#[derive(Clone)]
pub enum ConstantKind {
    /// An integer's or a float's bits, low word first, cut to the type's width.
    Bits(SmallVec<[u64; 1]>),
    /// `zeroinitializer` or `null`.
    Zero,
    /// `undef` or `poison`.
    Undefined,
    Aggregate(Vec<Constant>),
    Bytes(Vec<u8>),
    Address(Global),
    Expression(Box<Instruction>),
    /// An argument of type `metadata`.
    Metadata(Metadata),
}

#[derive(Clone)]
pub struct ConstantData {
    pub ty: Type,
    pub kind: ConstantKind,
}

/// A function's or a call's attributes. String attributes have a value, which may be empty;
/// keywords have none.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Attributes {
    pub entries: Vec<(String, Option<String>)>,
    /// `#N` references, until the parser has seen their definitions.
    pub groups: SmallVec<[u32; 1]>,
}

impl Attributes {
    #[inline]
    pub fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|(name, _)| name == key)
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries
            .iter()
            .find(|(name, _)| name == key)?
            .1
            .as_deref()
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.entries.retain(|(name, _)| name != key);
        self.entries.push((key.to_owned(), Some(value.to_owned())));
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Extension {
    #[default]
    None,
    Zero,
    Sign,
}

#[derive(Clone, Copy, Default)]
pub struct ParameterAttributes {
    pub by_value: Option<Type>,
    pub by_reference: Option<Type>,
    pub align: Option<u32>,
    pub extension: Extension,
    pub in_register: bool,
    pub no_alias: bool,
    pub read_only: bool,
    pub write_only: bool,
}

#[derive(Clone)]
pub struct Parameter {
    pub ty: Type,
    pub attributes: ParameterAttributes,
    /// What a typed pointer points to, and what is left of the type without any `*`. Metadata
    /// reports both.
    pub pointee: Option<(Type, Type)>,
}

#[derive(Clone)]
pub struct LocalData {
    pub ty: Type,
    pub name: Name,
}

#[derive(Clone)]
pub struct BlockData {
    pub name: Name,
    pub instructions: Range<usize>,
}

/// The first locals are the parameters, and block 0 is the entry. A declaration has no blocks.
#[derive(Clone)]
pub struct Function {
    pub is_kernel: bool,
    pub is_variadic: bool,
    /// If not, it came from a library, and all of it stands at one location.
    pub has_own_locations: bool,
    pub result: Type,
    pub result_extension: Extension,
    pub parameters: Vec<Parameter>,
    pub attributes: Attributes,
    pub locals: PrimaryMap<Local, LocalData>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub instructions: Vec<Instruction>,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// Whether a feature is on or off in its "target-features", where the last word on it holds.
    pub fn feature(&self, name: &str) -> Option<bool> {
        let features = self.attributes.get("target-features")?;
        features
            .rsplit(',')
            .find(|feature| feature.get(1..) == Some(name))
            .map(|feature| feature.starts_with('+'))
    }

    pub fn stated_wave_size(&self) -> Option<u32> {
        let sizes = [("wavefrontsize64", 64), ("wavefrontsize32", 32)];
        sizes
            .into_iter()
            .find(|(name, _)| self.feature(name) == Some(true))
            .map(|(_, size)| size)
    }

    #[inline]
    pub fn instructions_of(&self, block: Block) -> &[Instruction] {
        &self.instructions[self.blocks[block].instructions.clone()]
    }

    #[inline]
    pub fn successors(&self, block: Block) -> Edges<Block> {
        self.instructions[self.blocks[block].instructions.end - 1]
            .blocks
            .clone()
    }
}

#[derive(Clone)]
pub struct Variable {
    pub ty: Type,
    pub initializer: Option<Constant>,
    pub is_constant: bool,
    pub is_externally_initialized: bool,
}

#[derive(Clone)]
pub enum Definition {
    /// Used, but not met yet. None is left when parsing ends.
    Missing,
    Variable(Variable),
    Function(Box<Function>),
    Alias(Constant),
}

#[derive(Clone)]
pub struct GlobalData {
    /// Empty for `@0` and the like.
    pub name: String,
    /// The number of one without a name, if the text gave it one.
    pub number: Option<u32>,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub is_dso_local: bool,
    pub space: Space,
    pub align: Option<u32>,
    pub section: Option<String>,
    /// The group of globals that a linker keeps or drops together.
    pub comdat: Option<String>,
    pub attachments: Vec<(String, Node)>,
    pub definition: Definition,
    pub location: Location,
}

impl GlobalData {
    pub fn new(name: String, location: Location) -> Self {
        Self {
            name,
            number: None,
            comdat: None,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            is_dso_local: false,
            space: Space::FLAT,
            align: None,
            section: None,
            attachments: Vec::new(),
            definition: Definition::Missing,
            location,
        }
    }

    #[inline]
    pub fn function(&self) -> Option<&Function> {
        if let Definition::Function(function) = &self.definition {
            Some(function)
        } else {
            None
        }
    }

    /// The function, if this module's code for it is the one that runs.
    #[inline]
    pub fn body(&self) -> Option<&Function> {
        self.function().filter(|_| self.is_defined())
    }

    #[inline]
    pub fn variable(&self) -> Option<&Variable> {
        if let Definition::Variable(variable) = &self.definition {
            Some(variable)
        } else {
            None
        }
    }

    #[inline]
    pub fn is_defined(&self) -> bool {
        self.linkage != Linkage::AvailableExternally
            && match &self.definition {
                Definition::Missing => false,
                Definition::Variable(variable) => variable.initializer.is_some(),
                Definition::Function(function) => !function.blocks.is_empty(),
                Definition::Alias(_) => true,
            }
    }

    /// Whether calls of it only carry metadata, as those of `llvm.dbg.value` do. They are dropped
    /// as they are read.
    pub fn is_annotation(&self) -> bool {
        self.name.starts_with("llvm.dbg.") || self.name == "llvm.experimental.noalias.scope.decl"
    }

    /// An intrinsic, or a list such as `llvm.used`. The variables that LLVM's own passes add for
    /// AMDGPU are plain data.
    pub fn is_built_in(&self) -> bool {
        self.name.starts_with("llvm.")
            && !(self.variable().is_some() && self.name.starts_with("llvm.amdgcn."))
    }

    #[inline]
    pub fn is_local(&self) -> bool {
        matches!(self.linkage, Linkage::Private | Linkage::Internal)
    }

    /// Whether the linker may put another object's different definition in this one's place.
    #[inline]
    pub fn is_replaceable(&self) -> bool {
        matches!(
            self.linkage,
            Linkage::Weak | Linkage::LinkOnce | Linkage::Common | Linkage::ExternWeak
        )
    }

    /// Whether no other object's copy can take its place, not even one that means the same.
    pub fn is_exact(&self) -> bool {
        self.is_local() || self.linkage == Linkage::External
    }

    pub fn attachment(&self, kind: &str) -> Option<Node> {
        self.attachments
            .iter()
            .find(|(name, _)| name == kind)
            .map(|&(_, node)| node)
    }
}

#[derive(Clone)]
pub enum Metadata {
    /// `null`, or debug information.
    Nothing,
    Node(Node),
    Text(String),
    Constant(Constant),
}

/// The fields of a `!DILocation`, a scope or a `!DIFile` that lead to a line of a file.
#[derive(Clone, Default)]
pub struct DebugNode {
    pub line: u32,
    pub column: u32,
    pub scope: Option<Node>,
    pub file: Option<Node>,
    pub filename: String,
    pub directory: String,
}

#[derive(Clone, Default)]
pub struct DebugInfo {
    /// The `!dbg` of the instruction or function at each location.
    pub locations: FxHashMap<Location, Node>,
    pub nodes: FxHashMap<Node, DebugNode>,
}

#[derive(Clone)]
pub struct Module {
    pub types: Types,
    pub constants: PrimaryMap<Constant, ConstantData>,
    pub globals: PrimaryMap<Global, GlobalData>,
    /// The globals as the text defines them; their numbers follow their first mention.
    pub order: Vec<Global>,
    pub nodes: PrimaryMap<Node, Vec<Metadata>>,
    pub named_metadata: FxHashMap<String, Vec<Node>>,
    pub debug: DebugInfo,
    pub data_layout: DataLayout,
    /// The `target triple`, if it has one.
    pub triple: Option<(Location, String)>,
    /// The lines of `module asm`.
    pub assembly: Vec<(Location, String)>,
    /// Where each tuple that has the shape of a module flag stands.
    pub(crate) flag_locations: FxHashMap<Node, Location>,
    pub sources: Sources,
    pub(crate) scalars: FxHashMap<(Type, u64), Constant>,
}

impl Module {
    pub(crate) fn new(sources: Sources) -> Self {
        Module {
            sources,
            scalars: FxHashMap::default(),
            types: Types::new(),
            constants: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            order: Vec::new(),
            nodes: PrimaryMap::new(),
            named_metadata: FxHashMap::default(),
            debug: DebugInfo::default(),
            data_layout: DataLayout::default(),
            triple: None,
            assembly: Vec::new(),
            flag_locations: FxHashMap::default(),
        }
    }

    /// The functions that it defines, in the order of the text.
    pub fn definitions(&self) -> impl Iterator<Item = (&GlobalData, &Function)> {
        self.order
            .iter()
            .filter_map(|&global| Some((&self.globals[global], self.globals[global].body()?)))
    }

    /// The functions and variables that it refers to, and leaves for another module to define.
    pub fn undefined(&self) -> impl Iterator<Item = &GlobalData> {
        self.globals
            .values()
            .filter(|data| !data.is_defined() && !data.is_built_in())
    }

    pub fn global_named(&self, name: &str) -> Option<Global> {
        self.globals
            .keys()
            .find(|&global| self.globals[global].name == name)
    }

    pub(crate) fn flag_node(&self, name: &str) -> Option<Node> {
        self.named_nodes("llvm.module.flags")
            .iter()
            .copied()
            .find(|&flag| self.node_text(flag, 1) == Some(name))
    }

    /// The location and the number of an entry in `!llvm.module.flags`.
    pub fn flag(&self, name: &str) -> Option<(Location, u64)> {
        let flag = self.flag_node(name)?;
        Some((
            self.flag_locations.get(&flag).copied().unwrap_or_default(),
            self.node_bits(flag, 2)?,
        ))
    }

    /// The address that `!absolute_symbol` gives a global, if its range holds just one.
    pub fn absolute_address(&self, global: Global) -> Option<u64> {
        let range = self.globals[global].attachment("absolute_symbol")?;
        self.node_bits(range, 0)
            .filter(|start| self.node_bits(range, 1) == start.checked_add(1))
    }

    #[inline]
    pub fn type_of(&self, function: &Function, value: Value) -> Type {
        match value {
            Value::Local(local) => function.locals[local].ty,
            Value::Constant(constant) => self.constants[constant].ty,
        }
    }

    #[inline]
    pub fn add_constant(&mut self, ty: Type, kind: ConstantKind) -> Constant {
        self.constants.push(ConstantData { ty, kind })
    }

    /// The low 64 bits of a scalar constant.
    #[inline]
    pub fn bits_of(&self, value: Value) -> Option<u64> {
        let Value::Constant(constant) = value else {
            return None;
        };
        match &self.constants[constant].kind {
            ConstantKind::Bits(words) => Some(words[0]),
            ConstantKind::Zero => Some(0),
            _ => None,
        }
    }

    /// The global that `value` is the address of, seen through casts and aliases.
    #[inline]
    pub fn global_of(&self, mut value: Value) -> Option<Global> {
        for _ in 0..crate::limits::NESTING {
            let Value::Constant(constant) = value else {
                return None;
            };
            value = match &self.constants[constant].kind {
                ConstantKind::Address(global) => match self.globals[*global].definition {
                    Definition::Alias(target) if !self.globals[*global].is_replaceable() => {
                        Value::Constant(target)
                    }
                    _ => return Some(*global),
                },
                ConstantKind::Expression(cast)
                    if matches!(cast.op, Op::Cast(Cast::Bitcast | Cast::AddrSpace)) =>
                {
                    cast.operands[0]
                }
                _ => return None,
            };
        }
        None
    }

    /// Calls `visit` for each global whose address is part of `value`.
    pub fn visit_globals(&self, value: Value, visit: &mut dyn FnMut(Global)) {
        let Value::Constant(constant) = value else {
            return;
        };
        match &self.constants[constant].kind {
            ConstantKind::Address(global) => visit(*global),
            ConstantKind::Aggregate(members) => {
                members
                    .iter()
                    .for_each(|&member| self.visit_globals(Value::Constant(member), visit));
            }
            ConstantKind::Expression(expression) => {
                expression
                    .operands
                    .iter()
                    .for_each(|&operand| self.visit_globals(operand, visit));
            }
            _ => {}
        }
    }

    /// Calls `visit` for each mention of a global in the definition of `user`.
    pub fn visit_references(&self, user: Global, visit: &mut dyn FnMut(Global)) {
        match &self.globals[user].definition {
            Definition::Function(function) => {
                let operands = function
                    .instructions
                    .iter()
                    .flat_map(|instruction| &instruction.operands);
                operands.for_each(|&operand| self.visit_globals(operand, visit));
            }
            Definition::Variable(Variable {
                initializer: Some(constant),
                ..
            })
            | Definition::Alias(constant) => {
                self.visit_globals(Value::Constant(*constant), visit);
            }
            _ => {}
        }
    }

    /// The name in the object file.
    pub fn symbol_name(&self, global: Global) -> String {
        let name = &self.globals[global].name;
        // A leading \01 only says that the name is not to be decorated.
        if name.is_empty() {
            format!("__unnamed_{}", global.0)
        } else {
            name.trim_start_matches('\u{1}').to_owned()
        }
    }

    pub fn node_text(&self, node: Node, index: usize) -> Option<&str> {
        if let Metadata::Text(text) = self.nodes[node].get(index)? {
            Some(text)
        } else {
            None
        }
    }

    pub fn node_constant(&self, node: Node, index: usize) -> Option<Constant> {
        if let Metadata::Constant(constant) = self.nodes[node].get(index)? {
            Some(*constant)
        } else {
            None
        }
    }

    pub fn node_bits(&self, node: Node, index: usize) -> Option<u64> {
        self.bits_of(Value::Constant(self.node_constant(node, index)?))
    }

    /// Whether `instruction` is a 64-bit atomic update through a flat pointer that may lead into
    /// private memory.
    pub fn may_update_private_pair(&self, function: &Function, instruction: &Instruction) -> bool {
        let Some(promises) = instruction.promises() else {
            return false;
        };
        let [pointer, value] =
            [0, 1].map(|index| self.type_of(function, instruction.operands[index]));
        self.types.space(pointer) == Some(Space::FLAT)
            && self.types.bits(value) == 64
            && !promises
                .excluded_spaces
                .is_some_and(|ranges| self.ranges_contain(ranges, Space::PRIVATE.0.into()))
    }

    /// `ranges` holds pairs of a first number and one beyond the last. A range may wrap around.
    fn ranges_contain(&self, ranges: Node, number: u64) -> bool {
        (0..self.nodes[ranges].len()).step_by(2).any(|index| {
            let (Some(start), Some(end)) = (
                self.node_bits(ranges, index),
                self.node_bits(ranges, index + 1),
            ) else {
                return false;
            };
            number.wrapping_sub(start) < end.wrapping_sub(start)
        })
    }

    pub fn named_nodes(&self, name: &str) -> &[Node] {
        self.named_metadata.get(name).map_or(&[], Vec::as_slice)
    }
}
