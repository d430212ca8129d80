//! Values by their numbers, and the text of constants.

use super::stream::Record;
use super::types::{Shape, Type, list};
use super::{Library, text_of};
use crate::native::limits;

pub(super) const CASTS: [&str; 13] = [
    "trunc",
    "zext",
    "sext",
    "fptoui",
    "fptosi",
    "uitofp",
    "sitofp",
    "fptrunc",
    "fpext",
    "ptrtoint",
    "inttoptr",
    "bitcast",
    "addrspacecast",
];

#[derive(Clone)]
pub(super) enum Value {
    Symbol(usize),
    Constant(Record),
    /// A parameter or an instruction's result, which is named after its number.
    Local,
}

pub(super) fn read_constants(records: Vec<Record>, types: &[Type], values: &mut Vec<(Type, Value)>) -> Option<()> {
    const SET_TYPE: u64 = 1;
    let mut ty = Type::plain("i32");
    for record in records {
        match record.code {
            SET_TYPE => ty = types.get(*record.fields.first()? as usize)?.clone(),
            _ => values.push((ty.clone(), Value::Constant(record))),
        }
    }
    Some(())
}

/// The sign is in the lowest bit.
pub(super) fn signed(number: u64) -> i64 {
    match number {
        1 => i64::MIN,
        _ if number & 1 == 1 => -((number >> 1) as i64),
        _ => (number >> 1) as i64,
    }
}

fn number(ty: &Type, bits: u64) -> String {
    match ty.shape() {
        Shape::Float(float) => float.literal(bits),
        _ => bits.to_string(),
    }
}

fn enclose(ty: &Type, members: Vec<String>) -> String {
    let (open, close) = match ty.shape() {
        Shape::Vector(..) => ("<", ">"),
        Shape::Array(_) => ("[", "]"),
        Shape::Struct { is_packed: true, .. } => ("<{", "}>"),
        _ => ("{", "}"),
    };
    format!("{open} {} {close}", list(members))
}

fn quoted(letters: &[u64]) -> String {
    format!("\"{}\"", letters.iter().map(|letter| format!("\\{:02X}", *letter as u8)).collect::<String>())
}

/// For one symbol. Constants share their members, so their text can double with each level.
const MOST_CONSTANT_TEXT: usize = 1 << 24;

pub(super) struct Printer<'a> {
    pub library: &'a Library,
    /// A function's own values, which are numbered after the library's.
    pub locals: Vec<(Type, Value)>,
    pub mentioned: Vec<usize>,
    nesting: u32,
    room: usize,
}

impl<'a> Printer<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self { library, locals: Vec::new(), mentioned: Vec::new(), nesting: 0, room: MOST_CONSTANT_TEXT }
    }

    pub fn next_number(&self) -> u64 {
        (self.library.values.len() + self.locals.len()) as u64
    }

    pub fn get(&self, number: u64) -> Option<&(Type, Value)> {
        let shared = &self.library.values;
        shared.get(number as usize).or_else(|| self.locals.get(number as usize - shared.len()))
    }

    pub fn type_at(&self, index: u64) -> Option<Type> {
        self.library.types.get(index as usize).cloned()
    }

    pub fn scope(&self, index: u64) -> Option<String> {
        Some(format!("syncscope(\"{}\")", self.library.scopes.get(index as usize)?))
    }

    pub fn typed(&mut self, number: u64) -> Option<String> {
        Some(format!("{} {}", self.get(number)?.0.clone(), self.value(number)?))
    }

    pub fn value(&mut self, number: u64) -> Option<String> {
        match self.get(number).cloned() {
            Some((_, Value::Symbol(index))) => {
                self.mentioned.push(index);
                Some(format!("@\"{}\"", self.library.symbols[index].name))
            }
            Some((ty, Value::Constant(record))) => {
                self.nesting = Some(self.nesting + 1).filter(|&nesting| nesting <= limits::NESTING)?;
                let text = self.constant(&ty, &record);
                self.nesting -= 1;
                text
            }
            _ => Some(format!("%v{number}")),
        }
    }

    fn all_typed(&mut self, numbers: impl Iterator<Item = u64>) -> Option<Vec<String>> {
        let member = |number| {
            let text = self.typed(number)?;
            self.room = self.room.checked_sub(text.len())?;
            Some(text)
        };
        numbers.map(member).collect()
    }

    fn constant(&mut self, ty: &Type, record: &Record) -> Option<String> {
        Some(match (record.code, &record.fields[..]) {
            (2, _) => "zeroinitializer".to_owned(),
            (3 | 26, _) => "poison".to_owned(),
            (4, &[number]) => signed(number).to_string(),
            (5, words) => {
                format!("u0x{}", words.iter().rev().map(|&word| format!("{:016x}", signed(word))).collect::<String>())
            }
            (6, &[bits]) => number(ty, bits),
            (7, members) => enclose(ty, self.all_typed(members.iter().copied())?),
            (8, letters) => format!("c{}", quoted(letters)),
            (9, letters) => format!("c{}", quoted(&[letters, &[0]].concat())),
            (11, &[cast, _, value]) => format!("{} ({} to {ty})", CASTS.get(cast as usize)?, self.typed(value)?),
            // Each operand follows its type, and the latest form has flags before them.
            (12 | 20, [element, operands @ ..]) | (32, [element, _, operands @ ..]) => {
                let operands = self.all_typed(operands.iter().copied().skip(1).step_by(2))?;
                format!("getelementptr ({}, {})", self.type_at(*element)?, list(operands))
            }
            (22, members) => {
                let element = ty.member(0).filter(|element| element.member(0).is_none())?;
                enclose(ty, members.iter().map(|&bits| format!("{element} {}", number(element, bits))).collect())
            }
            (30, [_, flags, length, rest @ ..]) => {
                let (template, rest) = rest.split_at_checked(*length as usize)?;
                let effect = if flags & 1 == 1 { "sideeffect" } else { "" };
                format!("asm {effect} {}, \"{}\"", quoted(template), text_of(rest.get(1..)?))
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_that_double_at_each_level_are_refused() {
        let constant = |code, fields| (Type::plain("i8"), Value::Constant(Record { code, fields }));
        let pairs = (0..100).map(|below| constant(7, vec![below, below]));
        let library =
            Library { values: [constant(4, vec![2])].into_iter().chain(pairs).collect(), ..Default::default() };
        assert_eq!(Printer::new(&library).value(1).as_deref(), Some("{ i8 1, i8 1 }"));
        assert_eq!(Printer::new(&library).value(100), None);
    }
}
