//! LLVM's types, interned, and their layout on AMDGPU.

use std::fmt;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Name, limits};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);
entity_impl!(Type);

const NAMED_BARRIER: &str = "amdgcn.named.barrier";

/// An AMDGPU address space, by today's numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Space(pub u32);

impl Space {
    pub const FLAT: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const REGION: Self = Self(2);
    pub const LOCAL: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    pub const PRIVATE: Self = Self(5);
    pub const CONSTANT_32BIT: Self = Self(6);
    /// An offset in a buffer.
    pub const BUFFER: Self = Self(7);
    /// A whole buffer.
    pub const RESOURCE: Self = Self(8);
    /// An index and an offset in a buffer.
    pub const STRIDED_BUFFER: Self = Self(9);

    #[inline]
    pub fn pointer_bits(self) -> u32 {
        match self.0 {
            2 | 3 | 5 | 6 => 32,
            7 => 160,
            8 => 128,
            9 => 192,
            _ => 64,
        }
    }

    /// What the language's null pointer becomes here: offset 0 is a valid address in the small
    /// segments.
    pub fn null_address(self) -> u64 {
        if matches!(self, Self::REGION | Self::LOCAL | Self::PRIVATE) {
            u32::MAX.into()
        } else {
            0
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Float {
    Half,
    /// `bfloat`: the upper half of a single.
    Brain,
    Single,
    Double,
}

impl Float {
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::Brain => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    /// The number with this encoding, as IR text. A single is spelled as the double of the same
    /// value.
    pub fn literal(self, bits: u64) -> String {
        match (self, f32::from_bits(bits as u32)) {
            (Self::Half, _) => format!("0xH{bits:04X}"),
            (Self::Brain, _) => format!("0xR{bits:04X}"),
            // A conversion would make a signalling NaN quiet.
            (Self::Single, single) if single.is_nan() => {
                format!(
                    "0x{:016X}",
                    (bits >> 31) << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29
                )
            }
            (Self::Single, single) => format!("0x{:016X}", f64::from(single).to_bits()),
            (Self::Double, _) => format!("0x{bits:016X}"),
        }
    }

    /// The encoding of the nearest number to `value`.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::Half => half::f16::from_f64(value).to_bits().into(),
            Self::Brain => half::bf16::from_f64(value).to_bits().into(),
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    /// `label`, `metadata`, `token` and the like: nothing that a register holds.
    Other(&'static str),
    Int(u32),
    Float(Float),
    Pointer(Space),
    Vector(Type, u32),
    Array(Type, u64),
    Struct {
        fields: Vec<Type>,
        packed: bool,
    },
    /// A named struct without a body, so far or for good.
    Opaque,
    Function {
        result: Type,
        parameters: Vec<Type>,
        variadic: bool,
    },
}

#[derive(Clone, Default)]
struct Layout {
    size: u64,
    align: u64,
    /// How many scalars the type holds.
    leaves: u64,
    offsets: Vec<u64>,
    is_sized: bool,
}

#[derive(Clone)]
pub struct Types {
    kinds: PrimaryMap<Type, Kind>,
    interned: FxHashMap<Kind, Type>,
    /// Named structs, in rising order.
    pub(crate) names: Vec<(Type, Name)>,
    layouts: SecondaryMap<Type, Option<Layout>>,
    /// In bytes. Wider integers are aligned to no more than this.
    pub max_integer_align: u64,
}

impl Type {
    pub const VOID: Self = Self(0);
    pub const I1: Self = Self(1);
    pub const I8: Self = Self(2);
    pub const I32: Self = Self(3);
    pub const I64: Self = Self(4);
}

impl Types {
    pub(crate) fn new() -> Self {
        let mut types = Self {
            kinds: Default::default(),
            interned: Default::default(),
            names: Default::default(),
            layouts: Default::default(),
            max_integer_align: 8,
        };
        for kind in [
            Kind::Void,
            Kind::Int(1),
            Kind::Int(8),
            Kind::Int(32),
            Kind::Int(64),
        ] {
            types.intern(kind);
        }
        types
    }

    pub fn intern(&mut self, kind: Kind) -> Type {
        *self
            .interned
            .entry(kind)
            .or_insert_with_key(|kind| self.kinds.push(kind.clone()))
    }

    /// Whether the type of a pointer into `space` has come up.
    pub fn has_pointer_to(&self, space: Space) -> bool {
        self.interned.contains_key(&Kind::Pointer(space))
    }

    /// The type of a named barrier, which is laid out as four words. It prints as a struct.
    pub(crate) fn named_barrier(&mut self) -> Type {
        let fields = vec![self.intern(Kind::Vector(Type::I32, 4))];
        let body = Kind::Struct {
            fields,
            packed: false,
        };
        self.named_like(&Name::Text(NAMED_BARRIER.into()), body)
    }

    /// Whether it is a named barrier, or an array or struct that starts with one.
    pub fn holds_named_barriers(&self, ty: Type) -> bool {
        let mut firsts = std::iter::successors(Some(ty), |&outer| self.member(outer, 0));
        firsts.any(|ty| matches!(self.name(ty), Some(Name::Text(name)) if name == NAMED_BARRIER))
    }

    pub(crate) fn declare_named(&mut self, name: Name) -> Type {
        let ty = self.kinds.push(Kind::Opaque);
        self.names.push((ty, name));
        ty
    }

    pub(crate) fn name(&self, ty: Type) -> Option<&Name> {
        let index = self
            .names
            .binary_search_by_key(&ty.0, |(named, _)| named.0)
            .ok()?;
        Some(&self.names[index].1)
    }

    /// The struct of this name and body. If the name is taken by another, the new one gets a name
    /// like it.
    pub(crate) fn named_like(&mut self, name: &Name, body: Kind) -> Type {
        let name = match self.names.iter().find(|(_, known)| known == name) {
            Some(&(ty, _)) if self.kinds[ty] == body => return ty,
            None if matches!(name, Name::Text(_)) => name.clone(),
            _ => Name::Text(compact_str::format_compact!(
                "{name}.linked.{}",
                self.names.len()
            )),
        };
        let ty = self.declare_named(name);
        self.define_named(ty, body);
        ty
    }

    pub(crate) fn define_named(&mut self, ty: Type, body: Kind) {
        self.kinds[ty] = body;
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> &Kind {
        &self.kinds[ty]
    }

    /// A vector's element type and length. A scalar counts as one element.
    #[inline]
    pub fn elements(&self, ty: Type) -> (Type, u32) {
        match self.kinds[ty] {
            Kind::Vector(element, length) => (element, length),
            _ => (ty, 1),
        }
    }

    /// That of a vector's elements, or a scalar's own.
    pub fn element_type(&self, ty: Type) -> Type {
        let (element, _) = self.elements(ty);
        element
    }

    /// 1 for a scalar.
    pub fn element_count(&self, ty: Type) -> u32 {
        let (_, count) = self.elements(ty);
        count
    }

    #[inline]
    pub fn element_kind(&self, ty: Type) -> &Kind {
        self.kind(self.element_type(ty))
    }

    #[inline]
    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self.kinds[ty], Kind::Vector(..))
    }

    /// The width of a scalar or of a vector's element; 0 for anything else.
    #[inline]
    pub fn element_bits(&self, ty: Type) -> u32 {
        match *self.element_kind(ty) {
            Kind::Int(bits) => bits,
            Kind::Float(float) => float.bits(),
            Kind::Pointer(space) => space.pointer_bits(),
            _ => 0,
        }
    }

    /// The width of a scalar or of a whole vector; 0 for anything else.
    #[inline]
    pub fn bits(&self, ty: Type) -> u64 {
        u64::from(self.element_bits(ty)) * u64::from(self.element_count(ty))
    }

    #[inline]
    pub fn is_int(&self, ty: Type) -> bool {
        matches!(self.element_kind(ty), Kind::Int(_))
    }

    #[inline]
    pub fn float(&self, ty: Type) -> Option<Float> {
        if let Kind::Float(float) = *self.element_kind(ty) {
            Some(float)
        } else {
            None
        }
    }

    #[inline]
    pub fn space(&self, ty: Type) -> Option<Space> {
        if let Kind::Pointer(space) = *self.element_kind(ty) {
            Some(space)
        } else {
            None
        }
    }

    #[inline]
    pub fn member_count(&self, ty: Type) -> u64 {
        match &self.kinds[ty] {
            Kind::Vector(_, length) => (*length).into(),
            Kind::Array(_, length) => *length,
            Kind::Struct { fields, .. } => fields.len() as u64,
            _ => 0,
        }
    }

    /// The type of a member. Only a struct's index is checked.
    #[inline]
    pub fn member(&self, ty: Type, index: u64) -> Option<Type> {
        match &self.kinds[ty] {
            Kind::Vector(element, _) | Kind::Array(element, _) => Some(*element),
            Kind::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// Where a member of an array or struct starts.
    #[inline]
    pub fn member_offset(&self, ty: Type, index: u64) -> u64 {
        match self.kinds[ty] {
            Kind::Vector(element, _) | Kind::Array(element, _) => {
                self.size(element).wrapping_mul(index)
            }
            _ => self.layout(ty).offsets[index as usize],
        }
    }

    /// The distance between neighbours in an array.
    #[inline]
    pub fn size(&self, ty: Type) -> u64 {
        self.layout(ty).size
    }

    #[inline]
    pub fn align(&self, ty: Type) -> u64 {
        self.layout(ty).align
    }

    #[inline]
    pub fn leaves(&self, ty: Type) -> u64 {
        self.layout(ty).leaves
    }

    /// False also for a type that contains itself, nests too deeply or overflows the address space.
    #[inline]
    pub fn is_sized(&self, ty: Type) -> bool {
        self.layout(ty).is_sized
    }

    #[inline]
    fn layout(&self, ty: Type) -> &Layout {
        self.layouts[ty]
            .as_ref()
            .expect("types are laid out once their bodies are known")
    }

    /// Lays out each type that is not yet.
    pub fn lay_out(&mut self) {
        let mut depths = SecondaryMap::new();
        for ty in self.kinds.keys() {
            self.lay_out_one(ty, 0, &mut depths);
        }
    }

    fn lay_out_one(&mut self, ty: Type, nesting: u32, depths: &mut SecondaryMap<Type, u32>) {
        if self.layouts[ty].is_some() {
            return;
        }
        self.layouts[ty] = Some(Layout {
            align: 1,
            ..Layout::default()
        });
        let members = match &self.kinds[ty] {
            Kind::Array(element, _) => vec![*element],
            Kind::Struct { fields, .. } => fields.clone(),
            _ => Vec::new(),
        };
        if nesting > limits::NESTING {
            return;
        }
        for member in members {
            self.lay_out_one(member, nesting + 1, depths);
            depths[ty] = depths[ty].max(depths[member] + 1);
            if !self.is_sized(member) || depths[ty] > limits::NESTING {
                return;
            }
        }
        if let Some(layout) = self
            .compute_layout(ty)
            .filter(|layout| layout.size < 1 << 48)
        {
            self.layouts[ty] = Some(layout);
        }
    }

    fn compute_layout(&self, ty: Type) -> Option<Layout> {
        let mut layout = Layout {
            align: 1,
            is_sized: true,
            ..Layout::default()
        };
        match &self.kinds[ty] {
            Kind::Void | Kind::Other(_) | Kind::Opaque | Kind::Function { .. } => return None,
            kind @ (Kind::Int(_) | Kind::Float(_) | Kind::Pointer(_) | Kind::Vector(..)) => {
                layout.size = self.bits(ty).div_ceil(8);
                layout.align = layout.size.next_power_of_two();
                if matches!(kind, Kind::Int(_)) {
                    layout.align = layout.align.min(self.max_integer_align);
                }
                layout.leaves = self.element_count(ty).into();
            }
            Kind::Array(element, length) => {
                layout.size = self.size(*element).checked_mul(*length)?;
                layout.align = self.align(*element);
                layout.leaves = self.leaves(*element).max(1).saturating_mul(*length);
            }
            Kind::Struct { fields, packed } => {
                for &field in fields {
                    let align = if *packed { 1 } else { self.align(field) };
                    let offset = layout.size.checked_next_multiple_of(align)?;
                    layout.offsets.push(offset);
                    layout.size = offset.checked_add(self.size(field))?;
                    layout.align = layout.align.max(align);
                    layout.leaves = layout.leaves.saturating_add(self.leaves(field).max(1));
                }
            }
        }
        layout.size = layout.size.checked_next_multiple_of(layout.align)?;
        Some(layout)
    }

    pub fn display(&self, ty: Type) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.name(ty) {
            Some(name) => write!(f, "%{name}"),
            None => self.write_body(f, ty),
        })
    }

    pub fn write_body(&self, f: &mut dyn fmt::Write, ty: Type) -> fmt::Result {
        let list = |types: &[Type]| {
            types
                .iter()
                .map(|&ty| self.display(ty).to_string())
                .collect::<Vec<_>>()
        };
        match &self.kinds[ty] {
            Kind::Void => f.write_str("void"),
            Kind::Other(name) => f.write_str(name),
            Kind::Int(bits) => write!(f, "i{bits}"),
            Kind::Float(Float::Half) => f.write_str("half"),
            Kind::Float(Float::Brain) => f.write_str("bfloat"),
            Kind::Float(Float::Single) => f.write_str("float"),
            Kind::Float(Float::Double) => f.write_str("double"),
            Kind::Pointer(Space::FLAT) => f.write_str("ptr"),
            Kind::Pointer(space) => write!(f, "ptr addrspace({})", space.0),
            Kind::Vector(element, length) => write!(f, "<{length} x {}>", self.display(*element)),
            Kind::Array(element, length) => write!(f, "[{length} x {}]", self.display(*element)),
            Kind::Struct {
                fields,
                packed: false,
            } => write!(f, "{{ {} }}", list(fields).join(", ")),
            Kind::Struct {
                fields,
                packed: true,
            } => write!(f, "<{{ {} }}>", list(fields).join(", ")),
            Kind::Opaque => f.write_str("opaque"),
            Kind::Function {
                result,
                parameters,
                variadic,
            } => {
                let mut parameters = list(parameters);
                parameters.extend(variadic.then(|| "...".to_owned()));
                write!(f, "{} ({})", self.display(*result), parameters.join(", "))
            }
        }
    }
}
