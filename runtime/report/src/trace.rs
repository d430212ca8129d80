//! The trace of one wave, as text.

use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use wavekit_emulator::Traced;

use crate::lines::Line;
use crate::{Guide, lock};

/// Writes each instruction that one wave runs on the emulator, with the registers that it changes. It follows that wave
/// in every launch that is given it in its options.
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
            writer: Arc::new(Mutex::new(Writer { out: Box::new(out), line: None, outcome: None })),
        }
    }

    /// Flushes the output. It is an error if that could not be written, or if no launch had such a wave.
    pub fn finish(&self) -> io::Result<()> {
        let mut writer = lock(&self.writer);
        match &writer.outcome {
            None => Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no {self:?} to trace"))),
            Some(Err(error)) => Err(io::Error::new(error.kind(), error.to_string())),
            Some(Ok(())) => writer.out.flush(),
        }
    }

    #[doc(hidden)]
    pub fn through(&self, guide: Arc<Guide>) -> wavekit_emulator::WaveTrace {
        let writer = self.writer.clone();
        let hear = move |traced: Traced| {
            let mut writer = lock(&writer);
            if writer.outcome.as_ref().is_none_or(Result::is_ok) {
                writer.outcome = Some(writer.write(&guide, &traced));
            }
        };
        wavekit_emulator::WaveTrace { group: self.group, wave: self.wave as usize, hear: Arc::new(hear) }
    }
}

impl Writer {
    fn write(&mut self, guide: &Guide, Traced { pc, instruction, changes }: &Traced) -> io::Result<()> {
        if let Some(line) = guide.lines_at(*pc).into_iter().next().filter(|line| self.line.as_ref() != Some(line)) {
            writeln!(self.out, "; {line}")?;
            self.line = Some(line);
        }
        let text = format!("{:#x}  {instruction:<52}  {}", pc.wrapping_sub(guide.base), changes.join(", "));
        writeln!(self.out, "{}", text.trim_end())
    }
}

impl fmt::Debug for WaveTrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.group;
        write!(f, "wave {} of work-group ({x}, {y}, {z})", self.wave)
    }
}
