//! Names, and what has been said about them so far. They live in the object, with a few more facts
//! here.

use std::collections::{HashMap, HashSet};

use wavekit_formats::Object;
use wavekit_formats::object::{Binding, Place, SectionId, Symbol, SymbolId};
use wavekit_isa::syntax::{is_numeric_label, numeric_label_in};

use super::{Expression, Result, problem};

/// `plus - minus + offset`: as much as a relocation can say.
#[derive(Clone, Copy)]
pub struct Value {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub offset: i64,
}

impl Value {
    pub fn constant(offset: i64) -> Value {
        Value {
            plus: None,
            minus: None,
            offset,
        }
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.offset)
    }
}

/// What `.set` or `=` made of a name.
#[derive(Clone)]
pub enum Assigned {
    Pending(Expression),
    /// Being worked out, so that meeting it again is a cycle.
    Busy,
    Known(Value),
}

#[derive(Default)]
pub struct Symbols {
    by_name: HashMap<String, SymbolId>,
    pub assigned: HashMap<SymbolId, Assigned>,
    /// Those named by `.local`, which keeps `.comm` from making them global.
    pub declared_local: HashSet<SymbolId>,
    /// How often each label that is a number has been defined.
    numbered: HashMap<String, u32>,
}

/// Such names never reach the object.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(".L") || name.starts_with(".amdgcn.")
}

fn numbered_name(number: &str, instance: u32) -> String {
    format!(".L{number} (no. {instance})")
}

impl Symbols {
    /// A symbol starts out undefined and local. If it stays undefined, it becomes global at the
    /// end.
    pub fn named(&mut self, object: &mut Object, name: &str) -> SymbolId {
        if let Some(&id) = self.by_name.get(name) {
            return id;
        }
        let id = object.add_symbol(Symbol {
            name: name.to_string().into(),
            binding: Binding::Local,
            ..Symbol::default()
        });
        self.by_name.insert(name.to_string(), id);
        id
    }

    /// Like `named`, but `.` is `here`, and `1b` and `1f` are the nearest `1:` before and after.
    pub fn reference(
        &mut self,
        object: &mut Object,
        name: &str,
        here: (SectionId, u64),
    ) -> SymbolId {
        match numeric_label_in(name) {
            Some(number) => {
                let last = self.numbered.get(number).copied().unwrap_or(0);
                let instance = if name.ends_with('f') { last + 1 } else { last };
                self.named(object, &numbered_name(number, instance))
            }
            None if name == "." => anonymous(object, here),
            None => self.named(object, name),
        }
    }

    /// The symbol of a name that is about to be defined.
    pub fn undefined(&mut self, object: &mut Object, name: &str, at: usize) -> Result<SymbolId> {
        let id = self.named(object, name);
        if object[id].place != Place::Undefined || self.assigned.contains_key(&id) {
            return problem(at, format!("`{name}` is already defined"));
        }
        Ok(id)
    }

    pub fn define_label(
        &mut self,
        object: &mut Object,
        name: &str,
        here: (SectionId, u64),
        at: usize,
    ) -> Result<()> {
        let id = if is_numeric_label(name) {
            let instance = *self
                .numbered
                .entry(name.to_string())
                .and_modify(|count| *count += 1)
                .or_insert(1);
            self.named(object, &numbered_name(name, instance))
        } else {
            self.undefined(object, name, at)?
        };
        object[id].place = Place::Section {
            section: here.0,
            offset: here.1,
        };
        Ok(())
    }

    pub fn constant(&self, id: SymbolId) -> Option<i64> {
        match self.assigned.get(&id)? {
            Assigned::Known(value) => value.as_constant(),
            _ => None,
        }
    }

    pub fn constant_named(&self, name: &str) -> Option<i64> {
        self.constant(self.find(name)?)
    }

    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.by_name.get(name).copied()
    }

    /// Makes a constant at least `least`.
    pub fn raise(&mut self, object: &mut Object, name: &str, least: i64) {
        let id = self.named(object, name);
        let value = self.constant(id).unwrap_or(least).max(least);
        self.assigned
            .insert(id, Assigned::Known(Value::constant(value)));
    }
}

fn anonymous(object: &mut Object, (section, offset): (SectionId, u64)) -> SymbolId {
    let place = Place::Section { section, offset };
    object.add_symbol(Symbol {
        name: ".L".into(),
        place,
        binding: Binding::Local,
        ..Symbol::default()
    })
}
