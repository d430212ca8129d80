//! Events, on which the runtime's threads sleep until a signal changes.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::abi::{EVENT_LIMIT, EVENT_MEMORY, EVENT_SIGNAL, EventData, MemoryFault, WAIT_FOREVER};
use super::system::invalid;

/// These locks are the standard library's. ROCr keeps a thread asleep here, and `parking_lot` would
/// list it in a global table that a forked child inherits without the thread.
#[derive(Default)]
pub struct Events {
    table: Mutex<BTreeMap<u32, Event>>,
    changed: Condvar,
}

struct Event {
    kind: u32,
    resets_itself: bool,
    is_set: bool,
    /// How often it has been set. That wakes all who wait for it, even if the first of them resets
    /// it.
    age: u64,
    waiters: u32,
    fault: Option<MemoryFault>,
}

impl Events {
    fn table(&self) -> MutexGuard<'_, BTreeMap<u32, Event>> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn create(&self, kind: u32, resets_itself: bool) -> io::Result<u32> {
        let mut table = self.table();
        let after_last = table.last_key_value().map_or(1, |(id, _)| id + 1);
        let id = (after_last..EVENT_LIMIT)
            .chain(1..after_last)
            .find(|id| !table.contains_key(id));
        let id = id.ok_or(io::Error::from_raw_os_error(libc::ENOSPC))?;
        table.insert(
            id,
            Event {
                kind,
                resets_itself,
                is_set: false,
                age: 0,
                waiters: 0,
                fault: None,
            },
        );
        Ok(id)
    }

    pub fn destroy(&self, id: u32) {
        if self
            .table()
            .remove(&id)
            .is_some_and(|event| event.waiters > 0)
        {
            self.changed.notify_all();
        }
    }

    pub fn set(&self, id: u32) {
        self.set_each(self.table().get_mut(&id));
    }

    pub fn reset(&self, id: u32) {
        self.table()
            .entry(id)
            .and_modify(|event| event.is_set = false);
    }

    /// A wave sends only the low byte of an event's id. Waking the others that share it does no
    /// harm.
    pub fn interrupt(&self, m0: u32) {
        let mut table = self.table();
        let meant = table
            .iter_mut()
            .filter(|(id, event)| **id as u8 == m0 as u8 && event.kind == EVENT_SIGNAL);
        self.set_each(meant.map(|(_, event)| event));
    }

    pub fn report_fault(&self, fault: MemoryFault) {
        let mut table = self.table();
        for event in table
            .values_mut()
            .filter(|event| event.kind == EVENT_MEMORY)
        {
            event.fault = Some(fault);
            self.set_each([event]);
        }
    }

    fn set_each<'a>(&self, events: impl IntoIterator<Item = &'a mut Event>) {
        for event in events {
            event.is_set = true;
            event.age += 1;
            if event.waiters > 0 {
                self.changed.notify_all();
            }
        }
    }

    /// Says whether any or all of the events were set in time.
    pub fn wait(
        &self,
        list: &mut [EventData],
        for_all: bool,
        milliseconds: u32,
    ) -> io::Result<bool> {
        let mut table = self.table();
        let age_to_reach = |event: &Event| {
            if event.is_set {
                event.age
            } else {
                event.age + 1
            }
        };
        let ages: Option<Vec<u64>> = list
            .iter()
            .map(|entry| table.get(&entry.id).map(age_to_reach))
            .collect();
        let ages = ages.ok_or_else(invalid)?;
        list.iter()
            .for_each(|entry| _ = table.entry(entry.id).and_modify(|event| event.waiters += 1));

        let is_pending = |table: &mut BTreeMap<u32, Event>| {
            let is_ready = |(entry, &age): (&EventData, _)| {
                table.get(&entry.id).is_none_or(|event| event.age >= age)
            };
            let mut entries = list.iter().zip(&ages);
            !if for_all {
                entries.all(is_ready)
            } else {
                entries.any(is_ready)
            }
        };
        let limit = if milliseconds == WAIT_FOREVER {
            Duration::MAX
        } else {
            Duration::from_millis(milliseconds.into())
        };
        let (mut table, wait) = self
            .changed
            .wait_timeout_while(table, limit, is_pending)
            .unwrap_or_else(PoisonError::into_inner);

        let mut outcome = Ok(!wait.timed_out());
        for entry in list {
            let Some(event) = table.get_mut(&entry.id) else {
                outcome = Err(io::Error::from_raw_os_error(libc::EIO));
                continue;
            };
            event.waiters = event.waiters.saturating_sub(1);
            event.is_set &= wait.timed_out() || !event.resets_itself;
            entry.fault = event.fault.unwrap_or(entry.fault);
        }
        outcome
    }
}
