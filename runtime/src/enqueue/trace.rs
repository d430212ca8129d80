//! A record of launches, for a timeline viewer.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::json;
use wavekit_formats::DispatchPacket;
use wavekit_report::harmless_json;

use crate::lock;

/// Each generation of launches has a track of its own, down to this one, which the deeper ones share.
const LAST_TRACK: usize = 31;

/// Collects every launch that is given it in its options, with all that those enqueue. Clones share the record.
#[derive(Clone, Debug, Default)]
pub struct Trace(Arc<Mutex<Vec<Launch>>>);

#[derive(Debug)]
struct Launch {
    kernel: String,
    packet: DispatchPacket,
    parent: Option<usize>,
    depth: usize,
    times: [Instant; 2],
}

impl Trace {
    /// Returns the number by which its children name it.
    pub(super) fn add(&self, kernel: &str, packet: DispatchPacket, parent: Option<usize>, start: Instant) -> usize {
        let (times, mut launches) = ([start, Instant::now()], lock(&self.0));
        let depth = parent.map_or(0, |parent| launches[parent].depth + 1);
        launches.push(Launch { kernel: kernel.to_string(), packet, parent, depth, times });
        launches.len() - 1
    }

    /// Writes the Chrome trace format, which Perfetto opens: a slice for each launch and an arrow from its parent.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        let launches = lock(&self.0);
        let origin = launches.iter().map(|launch| launch.times[0]).min().unwrap_or_else(Instant::now);
        let microseconds = |time: Instant| (time - origin).as_nanos() as f64 / 1e3;
        let track = |launch: &Launch| launch.depth.min(LAST_TRACK) + 1;

        let name = json!({ "ph": "M", "name": "process_name", "pid": 1, "args": { "name": "launches" } });
        write!(out, "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{name}")?;
        let mut add = |event: serde_json::Value| write!(out, ",\n{}", harmless_json(event.to_string()));
        for track in 1..=launches.iter().map(track).max().unwrap_or(0) {
            let name = format!("depth {}{}", track - 1, if track > LAST_TRACK { " and below" } else { "" });
            add(json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": track, "args": { "name": name } }))?;
        }
        for (id, launch) in launches.iter().enumerate() {
            let ([start, end], packet) = (launch.times, &launch.packet);
            let axes = usize::from(packet.dimensions);
            add(json!({
                "ph": "X", "cat": "kernel", "name": launch.kernel, "pid": 1, "tid": track(launch),
                "ts": microseconds(start), "dur": (end - start).as_nanos() as f64 / 1e3,
                "args": {
                    "id": id, "parent": launch.parent,
                    "global": packet.grid_size[..axes], "local": packet.workgroup_size[..axes],
                },
            }))?;
            let Some(parent) = launch.parent else { continue };
            // Each end of an arrow binds to the slice that encloses its time.
            for (phase, launch) in [("s", &launches[parent]), ("f", launch)] {
                let [start, end] = launch.times;
                add(json!({
                    "ph": phase, "bp": "e", "cat": "enqueue", "name": "enqueue", "id": id, "pid": 1,
                    "tid": track(launch), "ts": microseconds(start + (end - start) / 2),
                }))?;
            }
        }
        writeln!(out, "\n]}}")
    }
}
