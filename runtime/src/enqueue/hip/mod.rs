//! Launches from HIP's kernels, which streams put in order as CUDA's do.
//!
//! A stream belongs to the kernel that launches into it. That kernel has ended when its records are
//! read, so its streams and events become waits between its children, and are then forgotten.

mod list;

use std::collections::HashMap;

pub use list::List;
use wavekit_formats::DispatchPacket;
use wavekit_formats::launch_list::{Header, Kind, MAX_PARENTS, Record, Stream};
use wavekit_loader::{Environment, Grid, Prepared};

use super::commands::{Command, CommandId};
use super::explicit_size;
use super::run::{Batch, Protocol, State};
use crate::Error;

/// The launches that one kernel may make, unless its options say otherwise. CUDA allows 2,048 at a
/// time, but there the first may end before the last is made.
pub const DEFAULT_LIMIT: u32 = 65_536;
/// With the default limit, that is 256 bytes for each launch.
const LEAST_CAPACITY: u64 = 16 << 20;
/// Past this many commands that have not completed, launches fail, so that a runaway recursion ends.
const MOST_PENDING: usize = 1 << 21;
/// Parents share the list, so a batch takes only as many as leave each work-item this much of it.
const BYTES_FOR_EACH_ITEM: u64 = 1024;
/// From this depth on, a tail launch takes its parent's place, so that a loop of them takes no memory.
const DEPTH_OF_LOOPS: u32 = 1024;

/// The bytes of list for this limit, with room for an event beside each launch.
pub fn capacity_for(limit: Option<u32>, argument_bytes: u32) -> u64 {
    let each = 3 * Record::SIZE as u64 + u64::from(argument_bytes);
    (u64::from(limit.unwrap_or(0)) * each)
        .next_multiple_of(LEAST_CAPACITY)
        .max(LEAST_CAPACITY)
}

pub struct Hip<'a> {
    list: &'a List,
    /// As the last batch was given it.
    header: Header,
}

/// What one batch's records have said so far. The numbers are those of the parents.
#[derive(Default)]
struct Order {
    last_in_stream: HashMap<(u32, Stream), CommandId>,
    events: HashMap<(u32, u64), Option<CommandId>>,
    first_tail: HashMap<u32, CommandId>,
    /// All but the tail launches.
    others: Vec<(u32, CommandId)>,
    all: Vec<CommandId>,
}

impl<'a> Hip<'a> {
    pub fn new(list: &'a List) -> Hip<'a> {
        Hip {
            list,
            header: Header::default(),
        }
    }
}

impl Protocol for Hip<'_> {
    const LOOKS_AHEAD: bool = true;

    fn has_room_for(&self, state: &State, id: CommandId, batch: &Batch) -> Result<bool, Error> {
        let items = state.commands[id].work_items();
        let bytes = items
            .saturating_add(batch.items_of_parents)
            .saturating_mul(BYTES_FOR_EACH_ITEM);
        Ok(!state.may_have_children(id)
            || batch.parents.is_empty()
            || batch.parents.len() < MAX_PARENTS && bytes <= self.list.capacity())
    }

    fn start(
        &mut self,
        state: &mut State,
        id: CommandId,
        batch: &Batch,
    ) -> Result<Option<Prepared>, Error> {
        let Some(kernel) = state.kernel_of(id) else {
            return Ok(None);
        };
        let command = &mut state.commands[id];
        let arguments = std::mem::take(&mut command.arguments);
        let packet = command.packet;
        if command.is_tail && command.depth > DEPTH_OF_LOOPS {
            state.commands.replace_parent(id);
        }
        let grid = Grid::new(&packet.grid_size)
            .local(&packet.workgroup_size.map(u32::from))
            .shared_bytes(packet.group_segment_size);
        let environment = Environment {
            completion_action: self.list.parent_address(batch.parents.len()),
            ..state.environment
        };
        let scheduler = state.tree.scheduler;
        let launch = kernel.prepare_block(
            scheduler.backend.target(),
            scheduler.base,
            &grid,
            &arguments,
            &environment,
        );
        let refuse = |why| {
            state
                .report()
                .fault(id, format!("it cannot run as launched: {why}"))
        };
        launch.map(Some).map_err(refuse)
    }

    fn open(&mut self, state: &State, parents: &[CommandId]) -> Result<(), Error> {
        let backend = &state.tree.scheduler.backend;
        self.header = Header {
            used: 0,
            capacity: self.list.capacity(),
            handles: self.header.handles,
            limit: if state.commands.pending() < MOST_PENDING {
                state.tree.queue_size()
            } else {
                0
            },
            lds_size: backend.target().processor().lds_size(),
            device: backend.index(),
        };
        self.list.clear(&self.header, parents.len())
    }

    fn admit(&mut self, state: &mut State, parents: &[CommandId]) -> Result<(), Error> {
        let contents = self.list.read(parents.len())?;
        let damaged = |state: &State, sign: &str| {
            let others = if parents.len() > 1 {
                ", or a kernel that ran with it,"
            } else {
                ""
            };
            (state.report()).fault(
                parents[0],
                format!("it{others} has overwritten the list of launches: {sign}"),
            )
        };
        self.header.used = contents.header.used;
        self.header.handles = contents.header.handles;
        if contents.header != self.header {
            return Err(damaged(state, "its header has changed"));
        }
        state.stats.queue_was_full |= self.header.used > self.header.capacity
            || contents
                .launches
                .iter()
                .any(|&count| count > self.header.limit);

        let mut order = Order::default();
        let mut rest = &contents.records[..];
        while let Some(start) = rest.first_chunk() {
            let record = Record::from_bytes(start)
                .ok_or_else(|| damaged(state, "a record is of no known kind"))?;
            if record.kind == Kind::End {
                break;
            }
            let size = record.size as usize;
            let (Some(arguments), Some(&parent)) = (
                rest.get(Record::SIZE..size),
                parents.get(record.parent as usize),
            ) else {
                return Err(damaged(state, "a record has a wrong size or parent"));
            };
            order
                .add(state, &record, parent, arguments)
                .map_err(|sign| damaged(state, sign))?;
            rest = &rest[size..];
        }
        for &(parent, id) in &order.others {
            if let Some(&tail) = order.first_tail.get(&parent) {
                state.commands.wait_for_command(tail, id);
            }
        }
        state.commands.submit(&order.all);
        Ok(())
    }

    fn stall(&self, _: &State) -> Error {
        unreachable!("a launch waits only for earlier ones, or as a tail for those that are none")
    }
}

impl Order {
    fn add(
        &mut self,
        state: &mut State,
        record: &Record,
        parent: CommandId,
        arguments: &[u8],
    ) -> Result<(), &'static str> {
        let stream = (record.parent, record.stream);
        let event = (record.parent, record.subject);
        let is_tail = record.stream == Stream::Tail;
        let (command, awaited) = match record.kind {
            Kind::Launch => (launch(state, record, arguments)?, None),
            _ if is_tail => return Err("the stream of tail launches has an event"),
            Kind::RecordEvent => {
                self.events
                    .insert(event, self.last_in_stream.get(&stream).copied());
                return Ok(());
            }
            // A command without a kernel stands in the stream until the event has come.
            _ => match self.events.get(&event) {
                Some(&Some(awaited)) => (Command::default(), Some(awaited)),
                _ => return Ok(()),
            },
        };
        let id = state.commands.add(Command {
            parent: Some(parent),
            is_tail,
            ..command
        });
        let previous = match record.stream {
            Stream::FireAndForget => None,
            _ => self.last_in_stream.insert(stream, id),
        };
        for earlier in previous.into_iter().chain(awaited) {
            state.commands.wait_for_command(id, earlier);
        }
        if is_tail {
            self.first_tail.entry(record.parent).or_insert(id);
        } else {
            self.others.push((record.parent, id));
        }
        self.all.push(id);
        Ok(())
    }
}

/// Until it starts, its packet has only the LDS that the launch adds.
fn launch(state: &State, record: &Record, arguments: &[u8]) -> Result<Command, &'static str> {
    let index = state
        .tree
        .scheduler
        .kernel_at(record.subject)
        .ok_or("a launch is of no kernel")?;
    let size = explicit_size(&state.tree.program.kernels[index]);
    let arguments = arguments
        .get(..size as usize)
        .ok_or("a launch lacks arguments")?;
    let items =
        |axis: usize| record.group_counts[axis].saturating_mul(record.group_size[axis].into());
    Ok(Command {
        kernel: Some(index),
        packet: DispatchPacket {
            dimensions: 3,
            grid_size: [0, 1, 2].map(items),
            workgroup_size: record.group_size,
            group_segment_size: record.lds,
            ..DispatchPacket::default()
        },
        arguments: arguments.to_vec(),
        ..Command::default()
    })
}
