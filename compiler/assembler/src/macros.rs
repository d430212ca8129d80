//! `.macro`, and the repeats `.rept`, `.irp` and `.irpc`.
//!
//! Each keeps its body as text. A use fills in the arguments, and the result is read like any other
//! text. So a body can define further macros, and one that is never used is never checked.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use wavekit_isa::syntax::Cursor;

use super::arguments::{Substitution, argument, bracketed};
use super::comments::Lines;
use super::reading::Flow;
use super::texts::{Origin, too_much_text};
use super::{Assembler, Result, problem};

const MAX_PARAMETERS: usize = 1024;

/// The directives that open and close one kind of body.
struct Brackets {
    openers: &'static [&'static str],
    closers: &'static [&'static str],
}

const MACRO: Brackets = Brackets {
    openers: &[".macro"],
    closers: &[".endm", ".endmacro"],
};
const REPEAT: Brackets = Brackets {
    openers: &[".rept", ".rep", ".irp", ".irpc"],
    closers: &[".endr"],
};

struct Body {
    /// Without comments.
    text: String,
    at: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ParameterKind {
    Optional,
    Required,
    /// Takes the rest of the line.
    Rest,
}

struct Parameter {
    name: String,
    kind: ParameterKind,
    default: String,
}

pub struct Macro {
    name: String,
    parameters: Vec<Parameter>,
    body: Body,
}

#[derive(Clone, Default)]
pub struct Macros {
    /// Each with how often it has been used.
    by_name: HashMap<String, (Arc<Macro>, u64)>,
    all_uses: u64,
    is_alternate: bool,
    /// How many bodies are being read.
    active: usize,
}

impl Macros {
    pub fn named(&self, name: &str) -> Option<Arc<Macro>> {
        self.by_name.get(name).map(|(found, _)| found.clone())
    }
}

impl Assembler {
    /// `None` if `name` is no directive about macros.
    pub(super) fn macro_directive(
        &mut self,
        name: &str,
        at: usize,
        line: &mut Cursor,
        lines: &mut Lines,
    ) -> Result<Option<Flow>> {
        match name {
            ".macro" => self.define_macro(at, line, lines)?,
            ".purgem" => {
                let purged = line.name()?;
                if self.macros.by_name.remove(&*purged).is_none() {
                    return problem(at, format!("there is no macro `{purged}`"));
                }
            }
            ".altmacro" => self.macros.is_alternate = true,
            ".noaltmacro" => self.macros.is_alternate = false,
            ".rept" | ".rep" => return self.repeat_body(at, line, lines).map(Some),
            ".irp" | ".irpc" => return self.repeat_for_each(name, at, line, lines).map(Some),
            // As in LLVM, an `.endm` that a conditional lets through ends its macro early.
            ".exitm" | ".endm" | ".endmacro" if self.macros.active > 0 => {
                return Ok(Some(Flow::Exit));
            }
            ".exitm" | ".endm" | ".endmacro" => {
                return problem(at, format!("`{name}` is outside any macro"));
            }
            ".endr" => return problem(at, "`.endr` has no `.rept`, `.irp` or `.irpc` before it"),
            _ => return Ok(None),
        }
        Ok(Some(Flow::Next))
    }

    /// `.macro NAME PARAMETER[:req|:vararg][=DEFAULT], ...`
    fn define_macro(&mut self, at: usize, line: &mut Cursor, lines: &mut Lines) -> Result<()> {
        let name = line.name()?.into_owned();
        line.eat(",");
        let mut parameters: Vec<Parameter> = Vec::new();
        while !line.at_end() {
            let start = line.at();
            let next = parameter(line)?;
            if parameters.len() == MAX_PARAMETERS {
                return problem(
                    start,
                    format!("a macro can have {MAX_PARAMETERS} parameters"),
                );
            }
            if parameters.iter().any(|earlier| earlier.name == next.name) {
                return problem(start, format!("`{}` is a parameter already", next.name));
            }
            if parameters
                .last()
                .is_some_and(|last| last.kind == ParameterKind::Rest)
            {
                return problem(start, "no parameter can follow one that is `:vararg`");
            }
            parameters.push(next);
            line.eat(",");
        }
        if self.macros.by_name.contains_key(&name) {
            return problem(at, format!("the macro `{name}` is already defined"));
        }
        let body = take_body(lines, &MACRO, at)?;
        let defined = Macro {
            name: name.clone(),
            parameters,
            body,
        };
        self.macros.by_name.insert(name, (Arc::new(defined), 0));
        Ok(())
    }

    pub(super) fn use_macro(
        &mut self,
        called: &Macro,
        at: usize,
        line: &mut Cursor,
    ) -> Result<Flow> {
        let given = self.macro_arguments(called, line)?;
        let mut values = Vec::new();
        for (parameter, value) in called.parameters.iter().zip(&given) {
            if value.is_empty() && parameter.kind == ParameterKind::Required {
                return problem(
                    at,
                    format!(
                        "the macro `{}` needs a value for `{}`",
                        called.name, parameter.name
                    ),
                );
            }
            let value = if value.is_empty() {
                &parameter.default
            } else {
                value
            };
            values.push((parameter.name.as_str(), value.as_str()));
        }
        let uses = self
            .macros
            .by_name
            .get_mut(&called.name)
            .map(|(_, uses)| uses);
        let own_uses = uses.map_or(0, |uses| std::mem::replace(uses, *uses + 1));
        let substitution = Substitution {
            values: &values,
            all_uses: Some(self.macros.all_uses),
            own_uses,
            is_alternate: self.macros.is_alternate,
        };
        self.macros.all_uses += 1;
        let (text, start) = self.expand(&called.body, Some(&called.name), &substitution, at)?;
        self.read_body(&text, start, at).map(after_body)
    }

    /// One for each parameter. Those that are not given are empty.
    fn macro_arguments(&mut self, called: &Macro, line: &mut Cursor) -> Result<Vec<String>> {
        let parameters = &called.parameters;
        let mut values = vec![String::new(); parameters.len()];
        let mut next = Some(0);
        while !line.at_end() {
            let at = line.at();
            let index = match (keyword(line), next) {
                (Some(name), _) => {
                    next = None;
                    let index = parameters
                        .iter()
                        .position(|parameter| parameter.name == name);
                    index.map_or_else(
                        || {
                            problem(
                                at,
                                format!("the macro `{}` has no parameter `{name}`", called.name),
                            )
                        },
                        Ok,
                    )?
                }
                (None, Some(index)) if index < parameters.len() => {
                    next = Some(index + 1);
                    index
                }
                // As in LLVM, a macro without parameters ignores what it is given.
                (None, Some(_)) if parameters.is_empty() => {
                    line.take_rest();
                    break;
                }
                (None, Some(_)) => {
                    return problem(
                        at,
                        format!(
                            "the macro `{}` has only {} parameters",
                            called.name,
                            parameters.len()
                        ),
                    );
                }
                (None, None) => {
                    return problem(
                        at,
                        "an argument without a name cannot follow one with a name",
                    );
                }
            };
            values[index] = match parameters[index].kind {
                ParameterKind::Rest => line.take_rest().to_owned(),
                _ => self.any_argument(line)?,
            };
            line.eat(",");
        }
        Ok(values)
    }

    /// After `.altmacro`, `%` asks for the value of an expression, and `<>` can quote.
    fn any_argument(&mut self, line: &mut Cursor) -> Result<String> {
        if !self.macros.is_alternate {
            argument(line)
        } else if line.eat("%") {
            Ok(self.any_integer(line)?.to_string())
        } else {
            bracketed(line).map_or_else(|| argument(line), Ok)
        }
    }

    /// `.rept COUNT`
    fn repeat_body(&mut self, at: usize, line: &mut Cursor, lines: &mut Lines) -> Result<Flow> {
        let count = self.integer(line, 0..=i64::MAX)? as u64;
        line.expect_end()?;
        let body = take_body(lines, &REPEAT, at)?;
        self.texts.charge(body.text.len(), count as usize, at)?;
        let counts_itself = body.text.contains("\\+");
        let mut last = None;
        for own_uses in 0..count {
            let substitution = Substitution {
                values: &[],
                all_uses: None,
                own_uses,
                is_alternate: false,
            };
            let (text, start) = match last.take() {
                Some(same) if !counts_itself => same,
                _ => self.expand(&body, None, &substitution, at)?,
            };
            match self.read_body(&text, start, at)? {
                Flow::Next => last = Some((text, start)),
                flow => return Ok(after_body(flow)),
            }
        }
        Ok(Flow::Next)
    }

    /// `.irp NAME, VALUE...` and `.irpc NAME, CHARACTERS`
    fn repeat_for_each(
        &mut self,
        directive: &str,
        at: usize,
        line: &mut Cursor,
        lines: &mut Lines,
    ) -> Result<Flow> {
        let name = line.name()?;
        line.expect(",")?;
        let mut values = Vec::new();
        while !line.at_end() {
            values.push(self.any_argument(line)?);
            line.eat(",");
        }
        if directive == ".irpc" {
            values = values.concat().chars().map(String::from).collect();
        }
        let body = take_body(lines, &REPEAT, at)?;
        for (value, own_uses) in values.iter().zip(0..) {
            let substitution = Substitution {
                values: &[(&name, value)],
                all_uses: Some(self.macros.all_uses),
                own_uses,
                is_alternate: self.macros.is_alternate,
            };
            let (text, start) = self.expand(&body, None, &substitution, at)?;
            match self.read_body(&text, start, at)? {
                Flow::Next => {}
                flow => return Ok(after_body(flow)),
            }
        }
        Ok(Flow::Next)
    }

    /// Gives the new text and its place.
    fn expand(
        &mut self,
        body: &Body,
        name: Option<&str>,
        substitution: &Substitution,
        at: usize,
    ) -> Result<(Rc<str>, usize)> {
        let Some(text) = substitution.apply(&body.text, self.texts.room()) else {
            return too_much_text(at);
        };
        self.texts.charge(text.len().max(body.text.len()), 1, at)?;
        let text: Rc<str> = text.into();
        let origin = Origin::Expansion {
            name: name.map(Rc::from),
            body: body.at,
        };
        let start = self.texts.add(text.clone(), origin, Some(at));
        Ok((text, start))
    }

    fn read_body(&mut self, text: &str, start: usize, caller: usize) -> Result<Flow> {
        let depth = self.conditions.depth();
        self.macros.active += 1;
        let flow = self.read_nested(text, start, caller)?;
        self.macros.active -= 1;
        if flow == Flow::Exit {
            self.conditions.return_to(depth);
        }
        Ok(flow)
    }
}

/// `.exitm` leaves only the innermost macro or repeat.
fn after_body(flow: Flow) -> Flow {
    if flow == Flow::Exit { Flow::Next } else { flow }
}

fn parameter(line: &mut Cursor) -> Result<Parameter> {
    let name = line.name()?.into_owned();
    let kinds = [
        ("req", ParameterKind::Required),
        ("vararg", ParameterKind::Rest),
    ];
    let kind = if line.eat(":") {
        line.named(&kinds)?
    } else {
        ParameterKind::Optional
    };
    let default = if line.eat("=") {
        argument(line)?
    } else {
        String::new()
    };
    Ok(Parameter {
        name,
        kind,
        default,
    })
}

/// Takes `NAME=`, if that is next.
fn keyword<'t>(line: &mut Cursor<'t>) -> Option<&'t str> {
    let mut ahead = *line;
    let name = ahead.word();
    if name.is_empty() || ahead.eat("==") || !ahead.eat("=") {
        return None;
    }
    *line = ahead;
    Some(name)
}

/// Takes the lines up to the closer that matches the opener at `at`.
fn take_body(lines: &mut Lines, brackets: &Brackets, at: usize) -> Result<Body> {
    let mut body = Body {
        text: String::new(),
        at: lines.at,
    };
    let mut depth = 0;
    for (code, start) in lines {
        let mut line = Cursor::new(&code, start);
        let first = line.word();
        let is_among = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(first));
        if is_among(brackets.openers) {
            depth += 1;
        } else if is_among(brackets.closers) {
            if depth == 0 {
                return line.expect_end().map(|()| body);
            }
            depth -= 1;
        }
        body.text.push_str(&code);
        body.text.push('\n');
    }
    problem(at, format!("`{}` is missing", brackets.closers[0]))
}
