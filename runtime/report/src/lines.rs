//! Source lines, from DWARF and the files that it names.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use addr2line::Context;
use gimli::{
    AttributeValue, Dwarf, EndianArcSlice, LittleEndian, Reader as _, UnitOffset, UnitRef,
};
use object::LittleEndian as LE;
use wavekit_emulator::Array;
use wavekit_formats::CodeObject;

use crate::escape::escape_controls;
use crate::variables;

type Reader = EndianArcSlice<LittleEndian>;

const LARGEST_SOURCE: u64 = 64 << 20;
const LONGEST_LINE: usize = 160;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub file: String,
    pub number: u32,
    /// Empty if the file cannot be read.
    pub text: String,
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = Path::new(&self.file);
        let here = std::env::current_dir().unwrap_or_default();
        let separator = if self.text.is_empty() { "" } else { ": " };
        let file = path.strip_prefix(here).unwrap_or(path).to_string_lossy();
        write!(
            f,
            "{}:{}{separator}{}",
            escape_controls(&file),
            self.number,
            self.text
        )
    }
}

/// Debug information that is damaged counts as missing: the rest of a report is still worth having.
pub struct Lines {
    /// Until they are first needed.
    sections: Option<Dwarf<Reader>>,
    context: Option<Context<Reader>>,
    files: HashMap<String, Vec<String>>,
}

impl Lines {
    pub fn read(file: &CodeObject) -> Option<Lines> {
        let data = |name: &str| {
            Some(
                file.elf()
                    .data(file.elf().sections.section_by_name(LE, name.as_bytes())?.1),
            )
        };
        data(".debug_line")?;
        let section = |id: gimli::SectionId| {
            Ok::<_, ()>(Reader::new(
                Arc::from(data(id.name()).unwrap_or_default()),
                LittleEndian,
            ))
        };
        Some(Lines {
            sections: Dwarf::load(section).ok(),
            context: None,
            files: HashMap::new(),
        })
    }

    fn context(&mut self) -> Option<&Context<Reader>> {
        if let Some(sections) = self.sections.take() {
            self.context = Context::from_dwarf(sections).ok();
        }
        self.context.as_ref()
    }

    /// The instruction's own line, and then those of the calls that were inlined around it.
    pub fn at(&mut self, offset: u64) -> Vec<Line> {
        let mut places = Vec::new();
        if let Some(Ok(mut frames)) = self
            .context()
            .map(|context| context.find_frames(offset).skip_all_loads())
        {
            while let Ok(Some(frame)) = frames.next() {
                places.extend(
                    frame
                        .location
                        .and_then(|place| Some((place.file?.to_owned(), place.line?))),
                );
            }
        }
        places
            .into_iter()
            .map(|(file, number)| Line {
                text: self.text(&file, number),
                file,
                number,
            })
            .collect()
    }

    fn text(&mut self, file: &str, number: u32) -> String {
        let lines = self.files.entry(file.to_owned()).or_insert_with(|| {
            let is_source = std::fs::metadata(file)
                .is_ok_and(|found| found.is_file() && found.len() <= LARGEST_SOURCE);
            let bytes = is_source
                .then(|| std::fs::read(file).ok())
                .flatten()
                .unwrap_or_default();
            let shown = |line: &str| {
                line.trim_start_matches('\u{feff}')
                    .trim()
                    .chars()
                    .take(LONGEST_LINE)
                    .collect()
            };
            String::from_utf8_lossy(&bytes).lines().map(shown).collect()
        });
        lines
            .get((number as usize).wrapping_sub(1))
            .map(|line| escape_controls(line).into())
            .unwrap_or_default()
    }

    /// The entry of the function whose code is at `offset`, and not of one that is inlined into it.
    fn function(&mut self, offset: u64) -> Option<(UnitRef<'_, Reader>, UnitOffset)> {
        let context = self.context()?;
        let mut frames = context.find_frames(offset).skip_all_loads().ok()?;
        let mut outermost = None;
        while let Some(frame) = frames.next().ok()? {
            outermost = frame.dw_die_offset;
        }
        context
            .find_dwarf_and_unit(offset)
            .skip_all_loads()
            .zip(outermost)
    }

    /// The arrays in that function's frame.
    pub fn frame_arrays(&mut self, offset: u64) -> Option<Vec<Array>> {
        let (unit, function) = self.function(offset)?;
        variables::frame_arrays(unit, function)
    }

    /// The name of one of that function's parameters.
    pub fn parameter(&mut self, offset: u64, index: usize) -> Option<String> {
        let (unit, function) = self.function(offset)?;
        let mut tree = unit.entries_tree(Some(function)).ok()?;
        let mut children = tree.root().ok()?.children();
        let mut names = Vec::new();
        while let Some(child) = children.next().ok()? {
            let entry = child.entry();
            if entry.tag() == gimli::DW_TAG_formal_parameter {
                names.push(match entry.attr_value(gimli::DW_AT_abstract_origin) {
                    Some(AttributeValue::UnitRef(origin)) => {
                        unit.entry(origin).ok()?.attr_value(gimli::DW_AT_name)
                    }
                    _ => entry.attr_value(gimli::DW_AT_name),
                });
            }
        }
        Some(
            unit.attr_string(names.into_iter().nth(index)??)
                .ok()?
                .to_string_lossy()
                .ok()?
                .into_owned(),
        )
    }
}
