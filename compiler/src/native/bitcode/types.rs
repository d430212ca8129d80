//! Types, as the text spells them. No struct needs its name, since pointers are written as opaque ones.

use std::fmt;
use std::sync::Arc;

use super::stream::Record;
use crate::native::ir::Float;

#[derive(Clone)]
pub(super) struct Type(Arc<(String, Shape)>);

pub(super) enum Shape {
    Plain,
    Float(Float),
    Vector(Type, u64),
    Array(Type),
    Struct { fields: Vec<Type>, is_packed: bool },
    Function { result: Type, parameters: Vec<Type> },
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.0)
    }
}

pub(super) fn list(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Type {
    fn new(text: String, shape: Shape) -> Self {
        Self(Arc::new((text, shape)))
    }

    pub fn plain(text: &str) -> Self {
        Self::new(text.to_owned(), Shape::Plain)
    }

    pub fn pointer(space: u64) -> Self {
        Self::new(format!("ptr addrspace({space})"), Shape::Plain)
    }

    pub fn vector(element: Type, length: u64) -> Self {
        Self::new(format!("<{length} x {element}>"), Shape::Vector(element, length))
    }

    pub fn structure(fields: Vec<Type>, is_packed: bool) -> Self {
        let text = format!("{{ {} }}", list(&fields));
        Self::new(if is_packed { format!("<{text}>") } else { text }, Shape::Struct { fields, is_packed })
    }

    pub fn shape(&self) -> &Shape {
        &self.0.1
    }

    pub fn is(&self, text: &str) -> bool {
        self.0.0 == text
    }

    pub fn member(&self, index: u64) -> Option<&Type> {
        match self.shape() {
            Shape::Vector(element, _) | Shape::Array(element) => Some(element),
            Shape::Struct { fields, .. } => fields.get(index as usize),
            _ => None,
        }
    }

    pub fn holds_floats(&self) -> bool {
        matches!(self.member(0).unwrap_or(self).shape(), Shape::Float(_))
    }

    /// `element`, or a vector of it as long as this one.
    pub fn with_element(&self, element: Type) -> Self {
        if let Shape::Vector(_, length) = *self.shape() { Self::vector(element, length) } else { element }
    }
}

pub(super) fn read_types(records: &[Record]) -> Option<Vec<Type>> {
    const LONGEST_TEXT: usize = 1 << 16;
    let mut types: Vec<Type> = Vec::new();
    for record in records {
        let get = |&index: &u64| types.get(index as usize).cloned();
        let all = |indices: &[u64]| indices.iter().map(get).collect::<Option<Vec<_>>>();
        let float = |name: &str, float| Type::new(name.to_owned(), Shape::Float(float));
        let ty = match (record.code, &record.fields[..]) {
            // The number of types, and a struct's name.
            (1 | 19, _) => continue,
            (2, _) => Type::plain("void"),
            (3, _) => float("float", Float::Single),
            (4, _) => float("double", Float::Double),
            (7, [bits]) => Type::plain(&format!("i{bits}")),
            (8, &[_, space]) | (25, &[space]) => Type::pointer(space),
            (10, _) => float("half", Float::Half),
            (11, [length, element]) => {
                Type::new(format!("[{length} x {}]", get(element)?), Shape::Array(get(element)?))
            }
            (12, [length, element]) => Type::vector(get(element)?, *length),
            (16, _) => Type::plain("metadata"),
            (18 | 20, [is_packed, fields @ ..]) => Type::structure(all(fields)?, *is_packed == 1),
            (21, [_, result, parameters @ ..]) => {
                Type::new(String::new(), Shape::Function { result: get(result)?, parameters: all(parameters)? })
            }
            (23, _) => float("bfloat", Float::Brain),
            _ => Type::plain("token"),
        };
        types.push(Some(ty).filter(|ty| ty.0.0.len() <= LONGEST_TEXT)?);
    }
    Some(types)
}
