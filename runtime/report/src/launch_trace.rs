//! A record of launches, for a timeline viewer.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::{Value, json};
use wavekit_formats::DispatchPacket;

use crate::escape::escape_json_controls;

/// This many generations of launches have tracks of their own. The deeper ones share the last's.
const DEPTHS: usize = 32;

/// Collects every launch that is given it in its options, with all that those enqueue. Clones share
/// the record.
#[derive(Clone, Debug, Default)]
pub struct Trace(Arc<Mutex<Vec<Launch>>>);

#[derive(Debug)]
struct Launch {
    kernel: String,
    packet: DispatchPacket,
    parent: Option<usize>,
    depth: usize,
    start: Instant,
    end: Instant,
}

impl Trace {
    /// Returns the number by which its children name it.
    #[doc(hidden)]
    pub fn add(
        &self,
        kernel: &str,
        packet: DispatchPacket,
        parent: Option<usize>,
        Range { start, end }: Range<Instant>,
    ) -> usize {
        let mut launches = self.0.lock();
        let depth = parent.map_or(0, |parent| launches[parent].depth + 1);
        launches.push(Launch {
            kernel: kernel.to_string(),
            packet,
            parent,
            depth,
            start,
            end,
        });
        launches.len() - 1
    }

    /// Writes the Chrome trace format, which Perfetto opens: a slice for each launch and an arrow
    /// from its parent.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        write!(out, "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[")?;
        let mut separator = "";
        self.for_each_event(1, |event| {
            let before = std::mem::replace(&mut separator, ",");
            write!(out, "{before}\n{}", escape_json_controls(event.to_string()))
        })?;
        writeln!(out, "\n]}}")
    }

    /// The events of that format, as those of one process among several.
    #[doc(hidden)]
    pub fn events(&self, process: u32) -> Vec<Value> {
        let mut events = Vec::new();
        let Ok(()) = self.for_each_event::<Infallible>(process, |event| {
            events.push(event);
            Ok(())
        });
        events
    }

    fn for_each_event<E>(
        &self,
        process: u32,
        mut add: impl FnMut(Value) -> Result<(), E>,
    ) -> Result<(), E> {
        let launches = self.0.lock();
        let origin = launches
            .iter()
            .map(|launch| launch.start)
            .min()
            .unwrap_or_else(Instant::now);
        let microseconds = |time: Instant| (time - origin).as_nanos() as f64 / 1e3;
        let tracks = tracks(&launches);

        add(
            json!({ "ph": "M", "name": "process_name", "pid": process, "args": { "name": "launches" } }),
        )?;
        for track in BTreeSet::from_iter(&tracks) {
            let depth = (track - 1) % DEPTHS;
            let name = format!(
                "depth {depth}{}",
                if depth == DEPTHS - 1 {
                    " and below"
                } else {
                    ""
                }
            );
            add(
                json!({ "ph": "M", "name": "thread_name", "pid": process, "tid": track, "args": { "name": name } }),
            )?;
        }
        for (id, launch) in launches.iter().enumerate() {
            let Launch {
                start,
                end,
                ref packet,
                ..
            } = *launch;
            let axes = usize::from(packet.dimensions);
            add(json!({
                "ph": "X", "cat": "kernel", "name": launch.kernel, "pid": process, "tid": tracks[id],
                "ts": microseconds(start), "dur": (end - start).as_nanos() as f64 / 1e3,
                "args": {
                    "id": id, "parent": launch.parent,
                    "global": packet.grid_size[..axes], "local": packet.workgroup_size[..axes],
                },
            }))?;
            let Some(parent) = launch.parent else {
                continue;
            };
            // Each end of an arrow binds to the slice that encloses its time.
            for (phase, index) in [("s", parent), ("f", id)] {
                let Launch { start, end, .. } = launches[index];
                add(json!({
                    "ph": phase, "bp": "e", "cat": "enqueue", "name": "enqueue", "id": id, "pid": process,
                    "tid": tracks[index], "ts": microseconds(start + (end - start) / 2),
                }))?;
            }
        }
        Ok(())
    }
}

/// The track of each launch, from 1. Slices on one track may not overlap, so a depth has as many as it
/// had launches running at once.
fn tracks(launches: &[Launch]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..launches.len()).collect();
    order.sort_by_key(|&index| launches[index].start);
    let mut busy_until: [Vec<Instant>; DEPTHS] = Default::default();
    let mut tracks = vec![0; launches.len()];
    for index in order {
        let Launch {
            start, end, depth, ..
        } = launches[index];
        let depth = depth.min(DEPTHS - 1);
        let rows = &mut busy_until[depth];
        let row = rows
            .iter()
            .position(|&until| until <= start)
            .unwrap_or(rows.len());
        rows.resize(rows.len().max(row + 1), end);
        rows[row] = end;
        tracks[index] = row * DEPTHS + depth + 1;
    }
    tracks
}
