//! Small changes to the text of a module, as LLVM printed it: a line for each declaration and each
//! instruction.

use std::collections::HashMap;
use std::ops::Range;

use logos::Logos;

use super::lexer::Token;
use super::print::Printer;
use crate::{Function, Global, Instruction, Location, Module, Value};

const KEPT: &str = "llvm.used";

pub struct Editor<'a> {
    module: &'a Module,
    text: &'a str,
    replacements: Vec<(Range<usize>, String)>,
    appended: String,
    kept: Vec<String>,
    /// What takes the place of each mention of a variable, by its name in the text.
    mentions: HashMap<&'a str, String>,
}

impl<'a> Editor<'a> {
    pub fn new(module: &'a Module) -> Editor<'a> {
        Editor {
            module,
            text: module
                .sources
                .first_text()
                .expect("it was parsed from text"),
            replacements: Vec::new(),
            appended: String::new(),
            kept: Vec::new(),
            mentions: HashMap::new(),
        }
    }

    /// As the text spells it, with its type.
    pub fn operand(&self, function: &Function, value: Value) -> String {
        Printer::within(self.module, function).typed(value)
    }

    pub fn replace_line(&mut self, location: Location, line: String) {
        self.replacements.push((self.line_around(location), line));
    }

    /// It keeps the name of its result and its attachments, which follow the last parenthesis.
    pub fn replace_call(&mut self, call: &Instruction, instruction: String) {
        let start = call.location.0 as usize;
        let line = &self.text[start..self.line_around(call.location).end];
        let arguments_end = line.rfind(')').unwrap_or(0);
        let length = line[arguments_end..]
            .find(", !")
            .map_or(line.len(), |attachments| arguments_end + attachments);
        self.replacements.push((start..start + length, instruction));
    }

    /// Puts an instruction without a result first in a function.
    pub fn begin_with(&mut self, function: Global, instruction: &str) {
        let body = self.module.globals[function].body().expect("it is defined");
        let start = self.line_around(body.instructions[0].location).start;
        self.replacements
            .push((start..start, format!("  {instruction}\n")));
    }

    /// Puts instructions before this one. They go on its line, so that later lines keep their numbers.
    pub fn begin_line_with(&mut self, instruction: &Instruction, instructions: &str) {
        let start = self.line_around(instruction.location).start;
        self.replacements
            .push((start..start, format!("{instructions} ")));
    }

    /// Removes a variable that [has its own line](Editor::has_own_line), and puts a constant in the
    /// place of each mention.
    pub fn replace_variable(&mut self, variable: Global, constant: String) {
        let location = self.module.globals[variable].location;
        let line = &self.text[self.line_around(location)];
        let mut lexer = Token::lexer(line);
        lexer.next();
        self.mentions.insert(lexer.slice(), constant);
        self.replace_line(location, String::new());
    }

    /// Whether a variable's line starts with it and defines nothing else. In text that a person wrote,
    /// that need not be so.
    pub fn has_own_line(&self, variable: Global) -> bool {
        let line = &self.text[self.line_around(self.module.globals[variable].location)];
        let tokens = Vec::from_iter(Token::lexer(line).flatten());
        let count = |wanted| tokens.iter().filter(|&&token| token == wanted).count();
        tokens.first() == Some(&Token::Global)
            && count(Token::Global) == 1
            && count(Token::Mark(b'=')) == 1
    }

    /// The same for the instructions of a function, which share no line with each other or with a label.
    pub fn has_line_for_each_instruction(&self, function: &Function) -> bool {
        let lines = function
            .instructions
            .iter()
            .map(|instruction| self.line_around(instruction.location));
        let mut last = None;
        lines.into_iter().all(|line| {
            let mut lexer = Token::lexer(&self.text[line.clone()]);
            let is_shared = lexer.next() == Some(Ok(Token::Label)) || lexer.slice() == "define";
            !is_shared && last.replace(line.start) != Some(line.start)
        })
    }

    fn replace_mentions(&mut self) {
        let replaced = Vec::from_iter(self.replacements.iter().map(|(range, _)| range.clone()));
        for (_, span) in Token::lexer(self.text)
            .spanned()
            .filter(|(token, _)| *token == Ok(Token::Global))
        {
            if let Some(constant) = self.mentions.get(&self.text[span.clone()])
                && !replaced.iter().any(|range| range.contains(&span.start))
            {
                self.replacements.push((span, constant.clone()));
            }
        }
    }

    pub fn append(&mut self, lines: &str) {
        self.appended += "\n";
        self.appended += lines;
    }

    /// Has LLVM keep a global that nothing uses. `address` has the type `ptr`.
    pub fn keep(&mut self, address: String) {
        self.kept.push(address);
    }

    pub fn finish(mut self) -> String {
        if !self.kept.is_empty() {
            self.write_kept();
        }
        if !self.mentions.is_empty() {
            self.replace_mentions();
        }
        self.replacements
            .sort_by_key(|(range, _)| (range.start, range.end));
        let mut edited = String::with_capacity(self.text.len());
        let mut copied = 0;
        for (range, replacement) in &self.replacements {
            edited += &self.text[copied..range.start];
            edited += replacement;
            copied = range.end;
        }
        edited + &self.text[copied..] + &self.appended + "\n"
    }

    fn write_kept(&mut self) {
        let module = self.module;
        let mut count = self.kept.len() as u64;
        if let Some(list) = module.global_named(KEPT).map(|list| &module.globals[list])
            && let Some(variable) = list.variable()
            && let Some((_, members)) = self.text[self.line_around(list.location)].split_once("] [")
            && let Some((members, _)) = members.rsplit_once(']')
        {
            count += module.types.member_count(variable.ty);
            self.kept.push(members.to_owned());
            self.replace_line(list.location, String::new());
        }
        let members = self.kept.join(", ");
        self.append(&format!(
            "@{KEPT} = appending global [{count} x ptr] [{members}], section \"llvm.metadata\""
        ));
    }

    fn line_around(&self, location: Location) -> Range<usize> {
        let offset = location.0 as usize;
        let start = self.text[..offset]
            .rfind('\n')
            .map_or(0, |newline| newline + 1);
        let end = self.text[offset..].find('\n');
        start..end.map_or(self.text.len(), |newline| offset + newline)
    }
}
