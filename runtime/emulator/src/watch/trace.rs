//! Tells what each instruction of one wave changes.

use super::Notes;
use crate::dispatch::Launch;
use crate::lanes::Row;
use crate::wave::{TEMPORARY_ROWS, Wave};
use std::fmt;
use std::sync::Arc;
use wavekit_isa::{Register, Type};

/// The wave to follow, and who hears of it.
#[derive(Clone)]
pub struct WaveTrace {
    pub group: [u32; 3],
    /// Its number within the group.
    pub wave: usize,
    pub hear: Arc<dyn Fn(Traced) + Send + Sync>,
}

impl fmt::Debug for WaveTrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wave {} of work-group {:?}", self.wave, self.group)
    }
}

/// An instruction that has run.
pub struct Traced {
    pub pc: u64,
    pub instruction: String,
    /// Such as `s4 = 7`.
    pub changes: Vec<String>,
}

pub struct Registers {
    scalars: [u32; 128],
    scc: bool,
    rows: Vec<Row>,
    exec: u64,
}

impl Registers {
    pub fn of(wave: &Wave) -> Registers {
        let scalars = std::array::from_fn(|index| wave.scalar(index as u16));
        Registers { scalars, scc: wave.scc, rows: wave.rows.clone(), exec: wave.exec() }
    }
}

fn number(bits: u32, is_float: bool) -> String {
    match bits as i32 {
        _ if is_float => format!("{:?}", f32::from_bits(bits)),
        small @ -9999..=99999 => small.to_string(),
        _ => format!("{bits:#x}"),
    }
}

/// The lanes in order, with `-` for those that were not written. Runs with one step between them are shortened.
fn lanes(values: &[Option<u32>], is_float: bool) -> String {
    let text = |value: Option<u32>| value.map_or("-".to_owned(), |bits| number(bits, is_float));
    let step = |pair: &[Option<u32>]| match *pair {
        [Some(a), Some(b)] if a == b || !is_float => Some(b.wrapping_sub(a)),
        [None, None] => Some(0),
        _ => None,
    };
    let (mut parts, mut rest) = (Vec::new(), values);
    while let [first, ..] = *rest {
        let mut steps = rest.windows(2).map(step).peekable();
        let by = steps.peek().copied().flatten();
        let length = 1 + steps.take_while(|&next| next.is_some() && next == by).count();
        let (part, length) = match (by, length) {
            (Some(0), 3..) => (format!("{} ×{length}", text(first)), length),
            (_, 5..) => (format!("{}, {} .. {}", text(first), text(rest[1]), text(rest[length - 1])), length),
            _ => (text(first), 1),
        };
        parts.push(part);
        rest = &rest[length..];
    }
    format!("[{}]", parts.join(", "))
}

impl WaveTrace {
    pub(super) fn tell(&self, launch: &Launch, pc: u64, notes: &Notes, before: &Registers, wave: &Wave) {
        let is_float = notes.info.results().first() == Some(&Type::F32) && notes.inst.parts().is_none();
        let mut changes = Vec::new();
        let rows = before.rows.iter().zip(&wave.rows).skip(TEMPORARY_ROWS.into());
        for (index, (old, new)) in (0u16..).zip(rows).filter(|(_, (old, new))| old[..wave.size()] != new[..wave.size()])
        {
            let is_written = |lane: usize| notes.uses_lanes && before.exec >> lane & 1 != 0 || old[lane] != new[lane];
            let values = Vec::from_iter((0..wave.size()).map(|lane| is_written(lane).then_some(new[lane])));
            let accumulator = index.checked_sub(launch.setting.vgprs).map(|index| Register(Register::A0.0 + index));
            changes.push(format!("{} = {}", accumulator.unwrap_or(Register::vgpr(index)), lanes(&values, is_float)));
        }
        for (index, _) in (0..).zip(before.scalars).filter(|&(index, old)| wave.scalar(index) != old) {
            let is_mask = [Register::VCC.0, Register::EXEC.0].contains(&(index & !1));
            let value = wave.scalar(index);
            let value = if is_mask { format!("{value:#010x}") } else { number(value, is_float) };
            changes.push(format!("{} = {value}", Register(index)));
        }
        changes.extend((wave.scc != before.scc).then(|| format!("scc = {}", u8::from(wave.scc))));
        (self.hear)(Traced { pc, instruction: notes.text(), changes });
    }
}
