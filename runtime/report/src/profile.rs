//! Tables of how much each line or instruction ran.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use wavekit_emulator::Usage;
use wavekit_formats::demangle::demangled;

use crate::escape::escape_controls;
use crate::lines::Line;
use crate::names::shortened;
use crate::symbolizer::Symbolizer;

/// Counts the instructions of every launch that is given it in its options, on the emulator. Clones
/// share the counts.
#[derive(Clone, Debug, Default)]
pub struct Profile(Arc<Mutex<BTreeMap<(u64, u64), Row>>>);

/// One instruction. Its key is the number of its code object and its address there.
#[derive(Debug)]
struct Row {
    function: String,
    instruction: String,
    line: Option<Line>,
    counts: Counts,
}

#[derive(Clone, Copy, Debug, Default)]
struct Counts {
    executed: u64,
    active_lanes: u64,
    lanes: u64,
    cycles: u64,
}

impl Counts {
    /// Of a table with this total. It has cycles only if they were counted.
    fn heading(self) -> &'static str {
        match self.cycles {
            0 => "  executed   share   lanes",
            _ => "  executed   share   lanes       cycles",
        }
    }

    fn add(&mut self, other: Counts) {
        self.executed += other.executed;
        self.active_lanes += other.active_lanes;
        self.lanes += other.lanes;
        self.cycles += other.cycles;
    }

    fn columns(self, total: Counts) -> String {
        let percent = |part: u64, whole: u64| match whole {
            0 => "-".to_owned(),
            _ => format!("{:.1}%", 100.0 * part as f64 / whole as f64),
        };
        let share = percent(self.executed, total.executed);
        let lanes = percent(self.active_lanes, self.lanes);
        let counts = format!("{:>10} {share:>7} {lanes:>7}", self.executed);
        match total.cycles {
            0 => counts,
            _ => format!("{counts} {:>12}", self.cycles),
        }
    }
}

impl Profile {
    #[doc(hidden)]
    pub fn add(&self, symbolizer: &Symbolizer, usage: &[Usage]) {
        let mut rows = self.0.lock();
        for &Usage {
            pc,
            ref instruction,
            executed,
            active_lanes,
            lanes,
            cycles,
        } in usage
        {
            let row = rows
                .entry((symbolizer.number, pc.wrapping_sub(symbolizer.base)))
                .or_insert_with(|| Row {
                    function: escape_controls(&shortened(&demangled(
                        symbolizer
                            .function_at(pc)
                            .map_or("?", |function| &function.name),
                    )))
                    .into(),
                    instruction: instruction.clone(),
                    line: symbolizer.lines_at(pc).into_iter().next(),
                    counts: Counts::default(),
                });
            row.counts.add(Counts {
                executed,
                active_lanes,
                lanes,
                cycles,
            });
        }
    }

    /// Whether any of the instructions has a source line.
    pub fn has_lines(&self) -> bool {
        self.0.lock().values().any(|row| row.line.is_some())
    }

    fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.0.lock().values().for_each(|row| total.add(row.counts));
        total
    }

    /// Writes a table for people, with the busiest line first. Instructions without a line count
    /// under their function.
    pub fn write_lines(&self, mut out: impl Write) -> io::Result<()> {
        let total = self.total();
        let mut lines = BTreeMap::<_, Counts>::new();
        for row in self.0.lock().values() {
            lines
                .entry(row.line.clone().ok_or_else(|| row.function.clone()))
                .or_default()
                .add(row.counts);
        }
        let mut lines = Vec::from_iter(lines);
        lines.sort_by_key(|(_, counts)| std::cmp::Reverse((counts.cycles, counts.executed)));
        writeln!(out, "{}  line", total.heading())?;
        for (line, counts) in lines {
            let place = line.map_or_else(
                |function| format!("no line, in `{function}`"),
                |line| line.to_string(),
            );
            writeln!(out, "{}  {place}", counts.columns(total))?;
        }
        writeln!(out, "{}  in all", total.columns(total))
    }

    /// Writes a table for people, in the order of the code.
    pub fn write_instructions(&self, mut out: impl Write) -> io::Result<()> {
        let total = self.total();
        let rows = self.0.lock();
        let mut function = None;
        let mut line = None;
        let margin = total.heading().len();
        writeln!(out, "{}  instruction", total.heading())?;
        for ((_, address), row) in rows.iter() {
            if function.replace(&row.function) != Some(&row.function) {
                writeln!(out, "{:margin$}  {}:", "", row.function)?;
            }
            if let Some(new) = row
                .line
                .as_ref()
                .filter(|&new| line.replace(new) != Some(new))
            {
                writeln!(out, "{:margin$}  ; {new}", "")?;
            }
            writeln!(
                out,
                "{}  {address:#x}  {}",
                row.counts.columns(total),
                row.instruction
            )?;
        }
        writeln!(out, "{}  in all", total.columns(total))
    }
}
