//! A record of launches, for a timeline viewer.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::json;
use wavekit_formats::DispatchPacket;
use wavekit_report::escape_json_controls;

/// Each generation of launches has a track of its own, down to this one, which the deeper ones
/// share.
const LAST_TRACK: usize = 31;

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
    pub(crate) fn add(
        &self,
        kernel: &str,
        packet: DispatchPacket,
        parent: Option<usize>,
        start: Instant,
    ) -> usize {
        let end = Instant::now();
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
        let launches = self.0.lock();
        let origin = launches
            .iter()
            .map(|launch| launch.start)
            .min()
            .unwrap_or_else(Instant::now);
        let microseconds = |time: Instant| (time - origin).as_nanos() as f64 / 1e3;
        let track = |launch: &Launch| launch.depth.min(LAST_TRACK) + 1;

        let name =
            json!({ "ph": "M", "name": "process_name", "pid": 1, "args": { "name": "launches" } });
        write!(
            out,
            "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{name}"
        )?;
        let mut add = |event: serde_json::Value| {
            write!(out, ",\n{}", escape_json_controls(event.to_string()))
        };
        for track in 1..=launches.iter().map(track).max().unwrap_or(0) {
            let name = format!(
                "depth {}{}",
                track - 1,
                if track > LAST_TRACK { " and below" } else { "" }
            );
            add(
                json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": track, "args": { "name": name } }),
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
                "ph": "X", "cat": "kernel", "name": launch.kernel, "pid": 1, "tid": track(launch),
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
            for (phase, launch) in [("s", &launches[parent]), ("f", launch)] {
                let Launch { start, end, .. } = *launch;
                add(json!({
                    "ph": phase, "bp": "e", "cat": "enqueue", "name": "enqueue", "id": id, "pid": 1,
                    "tid": track(launch), "ts": microseconds(start + (end - start) / 2),
                }))?;
            }
        }
        writeln!(out, "\n]}}")
    }
}
