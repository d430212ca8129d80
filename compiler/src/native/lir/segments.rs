//! Turns flat accesses into those of the segment that their address is known to lead into.

use super::{Arguments, Builder, Memory, Op, Segment, Value, Width};

/// How many additions are looked through.
const DEPTH: u32 = 6;

impl Builder {
    /// The segment of a flat address, and the address there.
    pub fn segment_address(&mut self, flat: Value) -> Option<(Segment, Value)> {
        self.trace_address(flat, DEPTH)
    }

    fn trace_address(&mut self, flat: Value, depth: u32) -> Option<(Segment, Value)> {
        let function = &self.function;
        match (function[flat].op, &function[flat].arguments[..]) {
            (Op::FromGlobal, &[address]) => Some((Segment::Global, address)),
            (Op::Collect, &[low, high]) => {
                // A cast keeps a null pointer null, which nothing may access.
                let valid = |word: Value| match function[word].arguments[..] {
                    [_, valid, null]
                        if function[word].op == Op::Select
                            && function.constant(null) == Some(0) =>
                    {
                        valid
                    }
                    _ => word,
                };
                let Op::Aperture(segment) = function[valid(high)].op else {
                    return None;
                };
                let is_same_test = valid(high) != high
                    && function[low].arguments.first() == function[high].arguments.first();
                Some((segment, if is_same_test { valid(low) } else { low }))
            }
            (Op::Add, &[base, offset]) if depth > 0 => {
                let (segment, base) = self.trace_address(base, depth - 1)?;
                let offset = self.pad(offset, self.width(base));
                Some((segment, self.add(base, offset)))
            }
            _ => None,
        }
    }

    /// `op` is a load or a store.
    pub(super) fn access_in_segment(
        &mut self,
        op: Op,
        flat: Memory,
        arguments: &[Value],
    ) -> Option<Value> {
        let (segment, address) = self.segment_address(arguments[0])?;
        let memory = Memory { segment, ..flat };
        let step = if segment.supports_access(self.function.machine, memory.bytes, memory.align) {
            memory.bytes
        } else {
            4
        };
        if step < memory.bytes && memory.is_ordered {
            return None;
        }
        let mut results = Arguments::new();
        for start in (0..memory.bytes).step_by(step.into()) {
            let part = memory.part(start, step)?;
            results.push(if matches!(op, Op::Load(_)) {
                self.load(part, address)
            } else {
                let data = self.emit(
                    Op::Extract(start / 4),
                    Width::Words(step.div_ceil(4)),
                    &arguments[1..],
                );
                self.emit(Op::Store(part), Width::NONE, &[address, data])
            });
        }
        Some(if matches!(op, Op::Load(_)) {
            self.collect(&results)
        } else {
            results[0]
        })
    }
}
