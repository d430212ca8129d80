//! Names, and what has been said about them so far. They live in the object, with a few more facts
//! here.

use std::collections::{HashMap, HashSet};

use wavekit_formats::Object;
use wavekit_formats::object::{Binding, Place, SectionId, Symbol, SymbolId};
use wavekit_isa::syntax::{is_numeric_label, numeric_label_in, predefined_constants};

use super::{Expression, Result, problem};

/// One more than the highest register that any instruction has used so far. `.set` can start them
/// afresh.
pub const NEXT_FREE_VGPR: &str = ".amdgcn.next_free_vgpr";
pub const NEXT_FREE_SGPR: &str = ".amdgcn.next_free_sgpr";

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
    /// Those that an expression has named while they had no constant value.
    awaited: HashSet<SymbolId>,
    /// Constants that are there from the start, unless the text defines their names itself.
    pub given: HashMap<String, i64>,
}

/// Such names never reach the object.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(".L") || name.starts_with(".amdgcn.")
}

fn numbered_name(number: &str, instance: u32) -> String {
    format!(".L{number} (no. {instance})")
}

impl Symbols {
    /// The predefined symbols, and those that `object` has already.
    pub fn of(object: &mut Object) -> Symbols {
        let mut symbols = Symbols::default();
        for (symbol, id) in object.symbols.iter_mut().zip((0..).map(SymbolId)) {
            if (symbol.place, symbol.binding) == (Place::Undefined, Binding::Global) {
                symbol.binding = Binding::Local;
            }
            symbols.by_name.insert(symbol.name.to_string(), id);
        }
        for name in [NEXT_FREE_VGPR, NEXT_FREE_SGPR] {
            symbols.raise(object, name, 0);
        }
        let predefined = predefined_constants(object.target.processor());
        symbols
            .given
            .extend(predefined.map(|(name, value)| (name.to_owned(), value)));
        symbols
    }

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
            None => {
                let id = self.named(object, name);
                self.awaited.insert(id);
                id
            }
        }
    }

    /// The symbol of a name that is about to be set, perhaps again. What has named it so far keeps
    /// the earlier value.
    pub fn assignable(&mut self, object: &mut Object, name: &str, at: usize) -> Result<SymbolId> {
        let id = self.named(object, name);
        if !self.assigned.contains_key(&id) {
            return self.undefined(object, name, at);
        }
        if !self.awaited.remove(&id) {
            return Ok(id);
        }
        let earlier = Symbol {
            name: format!(".L{name} (as set before)").into(),
            binding: Binding::Local,
            ..Symbol::default()
        };
        let symbol = std::mem::replace(&mut object[id], earlier);
        let id = object.add_symbol(symbol);
        self.by_name.insert(name.to_owned(), id);
        Ok(id)
    }

    pub fn is_defined(&self, object: &Object, name: &str) -> bool {
        let has_value =
            |id: SymbolId| object[id].place != Place::Undefined || self.assigned.contains_key(&id);
        self.find(name).is_some_and(has_value) || self.given.contains_key(name)
    }

    /// Says of every name that the text only uses that it is defined elsewhere.
    pub fn make_undefined_global(&self, object: &mut Object) {
        for (name, &id) in &self.by_name {
            if !self.is_defined(object, name) && !is_temporary(name) {
                object[id].binding = Binding::Global;
            }
        }
    }

    /// The names that have a constant value by now.
    pub fn constants(&self) -> HashMap<String, i64> {
        let named = self.by_name.iter();
        named
            .filter_map(|(name, &id)| Some((name.clone(), self.constant(id)?)))
            .collect()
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
        match self.find(name) {
            Some(id) => self.constant(id),
            None => self.given.get(name).copied(),
        }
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
