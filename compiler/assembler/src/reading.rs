//! Reads texts line by line, and decides what each statement is.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use wavekit_isa::syntax::Cursor;

use super::comments::Lines;
use super::texts::{Origin, too_much_text};
use super::{Assembler, ParseError, Result, problem};

/// How deep macros, repeats and included files may lie within each other.
const MAX_NESTING: usize = 100;

/// Where reading goes on after a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// After the innermost macro or repeat.
    Exit,
    /// Nowhere.
    End,
}

impl Assembler {
    /// Reads the first text, with all that it brings in.
    pub(super) fn read_whole(&mut self, text: &str, origin: Origin) -> Result<()> {
        let start = self.texts.add(text.into(), origin, None);
        if self.read(text, start)? == Flow::Next {
            self.conditions.expect_closed()?;
        }
        match self.descriptors.last() {
            Some(descriptor) if self.is_in_descriptor => {
                problem(descriptor.at, "`.end_amdhsa_kernel` is missing")
            }
            _ => Ok(()),
        }
    }

    /// Reads a text that the statement at `caller` brought in.
    pub(super) fn read_nested(&mut self, text: &str, start: usize, caller: usize) -> Result<Flow> {
        if self.nesting == MAX_NESTING {
            return problem(
                caller,
                format!("macros, repeats and included files may nest {MAX_NESTING} deep"),
            );
        }
        self.nesting += 1;
        let flow = self.read(text, start);
        self.nesting -= 1;
        flow
    }

    fn read(&mut self, text: &str, start: usize) -> Result<Flow> {
        let mut lines = Lines::new(text, start);
        while let Some((code, at)) = lines.next() {
            let flow = self.statement(&mut Cursor::new(&code, at), &mut lines)?;
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        match lines.open_comment {
            Some(at) => problem(at, "this comment never ends"),
            None => Ok(Flow::Next),
        }
    }

    /// One that opens a block takes the block from `lines`.
    fn statement(&mut self, line: &mut Cursor, lines: &mut Lines) -> Result<Flow> {
        while !line.at_end() && !self.conditional(line)? && self.conditions.hold() {
            let start = *line;
            let at = start.at();
            let name = line.name()?;
            if line.eat(":") {
                let place = self.here();
                self.symbols
                    .define_label(&mut self.object, &name, place, at)?;
                continue;
            }
            let mut flow = Flow::Next;
            if line.eat("=") {
                self.assign(&name, at, line)?;
            } else if let Some(called) = self.macros.named(&name) {
                flow = self.use_macro(&called, at, line)?;
            } else if self.is_in_descriptor {
                self.kernel_directive(&name, at, line)?;
            } else if name.starts_with('.') {
                flow = self.any_directive(&name.to_ascii_lowercase(), at, line, lines)?;
            } else {
                return self.instruction(start).map(|()| Flow::Next);
            }
            return line.expect_end().map(|()| flow);
        }
        Ok(Flow::Next)
    }

    fn any_directive(
        &mut self,
        name: &str,
        at: usize,
        line: &mut Cursor,
        lines: &mut Lines,
    ) -> Result<Flow> {
        if let Some(flow) = self.macro_directive(name, at, line, lines)? {
            return Ok(flow);
        }
        self.check_snippet_directive(name, at)?;
        match name {
            ".include" => return self.include(at, line),
            ".incbin" => self.include_bytes(at, line)?,
            ".end" => return Ok(Flow::End),
            ".err" | ".error" | ".abort" => return problem(at, stated_message(name, line)?),
            ".warning" | ".print" => self
                .warnings
                .push(ParseError::new(at, stated_message(name, line)?)),
            ".amdgpu_metadata" => self.metadata(at, lines)?,
            _ => self.directive(name, at, line)?,
        }
        Ok(Flow::Next)
    }

    fn include(&mut self, at: usize, line: &mut Cursor) -> Result<Flow> {
        let (path, bytes) = self.named_file(line)?;
        line.expect_end()?;
        let text: Rc<str> = String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .into();
        let origin = Origin::File {
            name: path.display().to_string(),
            folder: path.parent().map(Path::to_path_buf),
        };
        let start = self.texts.add(text.clone(), origin, Some(at));
        self.read_nested(&text, start, at)
    }

    /// `.incbin "FILE"[, SKIPPED[, COUNT]]`
    fn include_bytes(&mut self, at: usize, line: &mut Cursor) -> Result<()> {
        let (_, bytes) = self.named_file(line)?;
        let skipped = self.optional(line, 0..=bytes.len() as i64)?.unwrap_or(0);
        let rest = &bytes[skipped as usize..];
        let count = self
            .optional(line, 0..=i64::MAX)?
            .map_or(rest.len(), |count| rest.len().min(count as usize));
        self.emit(&rest[..count], at).map(drop)
    }

    /// Looks beside the file that names it, then in the include folders, then in the working one.
    fn named_file(&mut self, line: &mut Cursor) -> Result<(PathBuf, Vec<u8>)> {
        let at = line.at();
        let name = line.quoted()?;
        let folders = self
            .texts
            .folder_of(at)
            .into_iter()
            .chain(&self.include_folders);
        let mut paths = folders
            .map(|folder| folder.join(&name))
            .chain([PathBuf::from(&name)]);
        let Some(path) = paths.find(|path| path.is_file()) else {
            return problem(
                at,
                format!("there is no file `{name}` beside this one or in a folder given with `-I`"),
            );
        };
        let room = self.texts.room() as u64;
        let mut bytes = Vec::new();
        if path.metadata().is_ok_and(|metadata| metadata.len() > room) {
            return too_much_text(at);
        }
        std::fs::File::open(&path)
            .and_then(|file| file.take(room).read_to_end(&mut bytes))
            .or_else(|error| problem(at, format!("{}: {error}", path.display())))?;
        self.texts.charge(bytes.len(), 1, at)?;
        Ok((path, bytes))
    }
}

fn stated_message(directive: &str, line: &mut Cursor) -> Result<String> {
    if line.rest().starts_with('"') {
        line.quoted()
    } else {
        Ok(format!("`{directive}` was reached"))
    }
}
