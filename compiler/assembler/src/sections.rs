//! The directives that choose a section.

use std::collections::{HashMap, HashSet};

use wavekit_formats::Object;
use wavekit_formats::object::{Group, SectionId, SectionKind, SymbolId};
use wavekit_isa::syntax::Cursor;

use super::{Assembler, Result, problem};

/// Another way to write the first three flags, as in `.section .rodata, #alloc`.
const FLAG_WORDS: [(&str, char); 3] = [("alloc", 'a'), ("write", 'w'), ("execinstr", 'x')];

/// The sections of `object` that `.section NAME` stands for.
pub fn ungrouped(object: &Object) -> HashMap<(String, Option<SymbolId>, i64), SectionId> {
    let grouped: HashSet<_> = object
        .groups
        .iter()
        .flat_map(|group| &group.sections)
        .collect();
    let sections = object.sections.iter().zip((0..).map(SectionId));
    sections
        .filter(|(_, id)| !grouped.contains(id))
        .map(|(section, id)| ((section.name.to_string(), None, 0), id))
        .collect()
}

impl Assembler {
    pub(super) fn choose_section(
        &mut self,
        name: &str,
        at: usize,
        line: &mut Cursor,
    ) -> Result<()> {
        let section = match name {
            ".section" => self.section_directive(line)?,
            ".pushsection" => {
                self.section_stack
                    .push([self.section, self.previous_section]);
                self.section_directive(line)?
            }
            ".popsection" => {
                let Some(pushed) = self.section_stack.pop() else {
                    return problem(at, "`.popsection` has no `.pushsection` before it");
                };
                [self.section, self.previous_section] = pushed;
                return Ok(());
            }
            ".previous" => self.previous_section,
            _ => self.section_named(name, kind_by_name(name), None, 0),
        };
        self.previous_section = std::mem::replace(&mut self.section, section);
        Ok(())
    }

    pub(super) fn section_named(
        &mut self,
        name: &str,
        kind: SectionKind,
        group: Option<SymbolId>,
        unique: i64,
    ) -> SectionId {
        *self
            .sections
            .entry((name.to_string(), group, unique))
            .or_insert_with(|| {
                let section = self.object.add_section(name.to_string(), kind);
                if let Some(signature) = group {
                    match self
                        .object
                        .groups
                        .iter_mut()
                        .rfind(|group| group.signature == signature)
                    {
                        Some(group) => group.sections.push(section),
                        None => self.object.groups.push(Group {
                            signature,
                            sections: vec![section],
                        }),
                    }
                }
                section
            })
    }

    /// `.section NAME[, "FLAGS"[, @TYPE[, ENTRY_SIZE][, LINKED_SYMBOL][, GROUP, comdat][, unique,
    /// N]]]`
    fn section_directive(&mut self, line: &mut Cursor) -> Result<SectionId> {
        let name = line.name_of(|character| character != ',' && !character.is_whitespace())?;
        let mut kind = kind_by_name(&name);
        let mut group = None;
        let mut unique = 0;
        if line.eat(",") {
            let at = line.at();
            let flags = section_flags(line)?;
            if let Some(flag) = flags.chars().find(|&flag| !"awxMSGoR".contains(flag)) {
                return problem(at, format!("the section flag `{flag}` is not supported"));
            }
            let at = line.at();
            let section_type = if line.eat(",") {
                type_name(line)?
            } else {
                String::new()
            };
            kind = match section_type.as_str() {
                "" if !matches!(kind, SectionKind::Unloaded | SectionKind::ReadOnly) => kind,
                "nobits" => SectionKind::Zeroed,
                "init_array" => SectionKind::InitArray,
                "fini_array" => SectionKind::FiniArray,
                "note" if flags.contains('a') => SectionKind::Note,
                "" | "progbits" | "note" => kind_by_flags(&flags, kind),
                _ => {
                    return problem(
                        at,
                        format!("the section type `{section_type}` is not supported"),
                    );
                }
            };
            // Merging and link order only let a linker save room.
            for _ in flags.matches(['M', 'o']) {
                line.expect(",")?;
                line.name()?;
            }
            if flags.contains('G') {
                line.expect(",")?;
                group = Some(self.symbol_then_comma(line)?);
                line.expect("comdat")?;
            }
            if line.eat(",") {
                line.expect("unique").and_then(|()| line.expect(","))?;
                unique = self.integer(line, 0..=u32::MAX.into())? + 1;
            }
        }
        Ok(self.section_named(&name, kind, group, unique))
    }
}

/// As letters.
fn section_flags(line: &mut Cursor) -> Result<String> {
    if !line.eat("#") {
        return line.quoted();
    }
    let mut flags = String::from(line.named(&FLAG_WORDS)?);
    loop {
        let mut ahead = *line;
        if !(ahead.eat(",") && ahead.eat("#")) {
            return Ok(flags);
        }
        *line = ahead;
        flags.push(line.named(&FLAG_WORDS)?);
    }
}

/// Such as `@progbits`.
pub fn type_name(line: &mut Cursor) -> Result<String> {
    _ = line.eat("@") || line.eat("%");
    Ok(line.name()?.into_owned())
}

fn kind_by_name(name: &str) -> SectionKind {
    match name.split('.').nth(1) {
        _ if !name.starts_with('.') => SectionKind::Unloaded,
        Some("text") => SectionKind::Code,
        Some("rodata") => SectionKind::ReadOnly,
        Some("data") => SectionKind::Data,
        Some("bss") => SectionKind::Zeroed,
        Some("init_array") => SectionKind::InitArray,
        Some("fini_array") => SectionKind::FiniArray,
        _ => SectionKind::Unloaded,
    }
}

/// The flags add to those that the name implies.
fn kind_by_flags(flags: &str, by_name: SectionKind) -> SectionKind {
    match flags.contains('a') || by_name.is_loaded() {
        true if flags.contains('x') || by_name == SectionKind::Code => SectionKind::Code,
        true if flags.contains('w') || by_name.is_writable() => SectionKind::Data,
        true => SectionKind::ReadOnly,
        false if flags.contains('M') && flags.contains('S') => SectionKind::UnloadedStrings,
        false => SectionKind::Unloaded,
    }
}
