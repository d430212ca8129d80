//! The trace of one wave, as text.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use wavekit_emulator::{Change, Traced};
use wavekit_isa::Register;

use crate::lines::Line;
use crate::symbolizer::Symbolizer;

/// Writes each instruction that one wave runs on the emulator, with the registers that it changes.
/// It follows that wave in every launch that is given it in its options.
#[derive(Clone)]
pub struct WaveTrace {
    group: [u32; 3],
    wave: u32,
    writer: Arc<Mutex<Writer>>,
}

struct Writer {
    out: Box<dyn Write + Send>,
    line: Option<Line>,
    /// `None` until the wave has run something.
    outcome: Option<io::Result<()>>,
}

impl WaveTrace {
    /// Follows the wave with this number, from 0, in the work-group with these coordinates.
    pub fn new(group: [u32; 3], wave: u32, out: impl Write + Send + 'static) -> WaveTrace {
        WaveTrace {
            group,
            wave,
            writer: Arc::new(Mutex::new(Writer {
                out: Box::new(out),
                line: None,
                outcome: None,
            })),
        }
    }

    /// Flushes the output. It is an error if that could not be written, or if no launch had such a
    /// wave.
    pub fn finish(&self) -> io::Result<()> {
        let mut writer = self.writer.lock();
        match &writer.outcome {
            None => Err(io::Error::new(
                io::ErrorKind::NotFound,
                format!("there is no {self:?} to trace"),
            )),
            Some(Err(error)) => Err(io::Error::new(error.kind(), error.to_string())),
            Some(Ok(())) => writer.out.flush(),
        }
    }

    #[doc(hidden)]
    pub fn through(&self, symbolizer: Arc<Symbolizer>) -> wavekit_emulator::WaveTrace {
        let writer = self.writer.clone();
        let listener = move |traced: Traced| {
            let mut writer = writer.lock();
            if writer.outcome.as_ref().is_none_or(Result::is_ok) {
                writer.outcome = Some(writer.write(&symbolizer, &traced));
            }
        };
        wavekit_emulator::WaveTrace {
            group: self.group,
            wave: self.wave as usize,
            listener: Arc::new(listener),
        }
    }
}

impl Writer {
    fn write(
        &mut self,
        symbolizer: &Symbolizer,
        Traced {
            pc,
            instruction,
            is_float,
            changes,
        }: &Traced,
    ) -> io::Result<()> {
        if let Some(line) = symbolizer
            .lines_at(*pc)
            .into_iter()
            .next()
            .filter(|line| self.line.as_ref() != Some(line))
        {
            writeln!(self.out, "; {line}")?;
            self.line = Some(line);
        }
        let changes = Vec::from_iter(changes.iter().map(|change| describe(change, *is_float)));
        let text = format!(
            "{:#x}  {instruction:<52}  {}",
            pc.wrapping_sub(symbolizer.base),
            changes.join(", ")
        );
        writeln!(self.out, "{}", text.trim_end())
    }
}

fn describe(change: &Change, is_float: bool) -> String {
    match *change {
        Change::Vector(register, ref values) => format!("{register} = {}", lanes(values, is_float)),
        Change::Scalar(register, value) if is_half_of_mask(register) => {
            format!("{register} = {value:#010x}")
        }
        Change::Scalar(register, value) => format!("{register} = {}", number(value, is_float)),
        Change::Scc(true) => "scc = 1".to_owned(),
        Change::Scc(false) => "scc = 0".to_owned(),
    }
}

fn is_half_of_mask(register: Register) -> bool {
    [Register::VCC, Register::EXEC]
        .iter()
        .any(|mask| (mask.0..mask.0 + 2).contains(&register.0))
}

fn number(bits: u32, is_float: bool) -> String {
    match bits as i32 {
        _ if is_float => format!("{:?}", f32::from_bits(bits)),
        small @ -9999..=99999 => small.to_string(),
        _ => format!("{bits:#x}"),
    }
}

/// The lanes in order, with `-` for those that were not written. A run of equal values becomes
/// `7 ×64`, and one with a constant step `0, 4 .. 252`.
fn lanes(values: &[Option<u32>], is_float: bool) -> String {
    let text = |value: Option<u32>| value.map_or("-".to_owned(), |bits| number(bits, is_float));
    let step_within = |pair: &[Option<u32>]| match *pair {
        [Some(a), Some(b)] if a == b || !is_float => Some(b.wrapping_sub(a)),
        [None, None] => Some(0),
        _ => None,
    };
    let mut parts = Vec::new();
    let mut rest = values;
    while let [first, ..] = *rest {
        let mut steps = rest.windows(2).map(step_within).peekable();
        let step = steps.peek().copied().flatten();
        let length = 1 + steps
            .take_while(|&next| next.is_some() && next == step)
            .count();
        let (part, length) = match (step, length) {
            (Some(0), 3..) => (format!("{} ×{length}", text(first)), length),
            (_, 5..) => (
                format!(
                    "{}, {} .. {}",
                    text(first),
                    text(rest[1]),
                    text(rest[length - 1])
                ),
                length,
            ),
            _ => (text(first), 1),
        };
        parts.push(part);
        rest = &rest[length..];
    }
    format!("[{}]", parts.join(", "))
}

impl fmt::Debug for WaveTrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.group;
        write!(f, "wave {} of work-group ({x}, {y}, {z})", self.wave)
    }
}
