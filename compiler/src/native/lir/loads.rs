//! Gets more out of the scalar cache: finds the loads that it may serve, and makes them few and wide.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use wavekit_isa::{Generation, Opcode, WaitCount};

use super::{Block, Function, Level, Memory, Op, Segment, Uniformity, Value, Width};

/// In a kernel, global memory is as good as constant until something may have written it or ordered others' writes.
///
/// Scalar loads are not ordered with vector stores, so they are waited for wherever that part of the kernel ends.
pub(crate) fn find_constant_loads(function: &mut Function, generation: Generation) {
    let may_write = |op: Op| match op {
        Op::Store(memory) => matches!(memory.segment, Segment::Global | Segment::Flat) || memory.is_ordered,
        _ => op.has_effect(),
    };
    let mut is_tainted = SecondaryMap::<Block, bool>::new();
    let writers = function.blocks.values().filter(|data| data.body.iter().any(|&value| may_write(function[value].op)));
    let mut pending: Vec<Block> = writers.flat_map(|data| data.exit.targets()).collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_tainted[block], true) {
            pending.extend(function[block].exit.targets());
        }
    }
    let (mut ends, mut found_any) = (Vec::new(), false);
    for (block, data) in function.blocks.iter().filter(|&(block, _)| !is_tainted[block]) {
        let first_write = data.body.iter().position(|&value| may_write(function.nodes[value].op));
        for &value in &data.body[..first_write.unwrap_or(data.body.len())] {
            if let Op::Load(memory) = &mut function.nodes[value].op
                && memory.segment == Segment::Global
            {
                (memory.segment, found_any) = (Segment::Constant, true);
            }
        }
        let leaves = data.exit.targets().into_iter().any(|target| is_tainted[target]);
        ends.extend(first_write.or(leaves.then_some(data.body.len())).map(|index| (block, index)));
    }
    let wait = Op::Effect(Opcode::s_waitcnt, WaitCount { lgkm: 0, ..WaitCount::NONE }.to_simm16(generation));
    for (block, index) in ends.into_iter().filter(|_| found_any) {
        let wait = function.add_node(wait, Width::NONE, &[]);
        function[block].body.insert(index, wait);
    }
}

/// The most words that a merged load takes. It stays in registers until its last part is used.
const MERGED_WORDS: i64 = 8;

/// Joins the scalar loads of a block that are neighbours in memory.
pub(crate) fn merge_constant_loads(function: &mut Function, uniformity: &Uniformity) {
    for block in function.blocks.keys() {
        let mut by_base = FxHashMap::<Value, Vec<(i64, i64, usize)>>::default();
        for (index, &value) in function[block].body.iter().enumerate() {
            if let Op::Load(memory) = function[value].op
                && uniformity.levels[value] == Level::Scalar
            {
                let start = i64::from(memory.offset);
                by_base.entry(function[value].arguments[0]).or_default().push((
                    start,
                    start + i64::from(memory.bytes),
                    index,
                ));
            }
        }
        let mut inserted = Vec::new();
        for mut loads in by_base.into_values().filter(|loads| loads.len() > 1) {
            loads.sort_unstable();
            let mut rest = &loads[..];
            while !rest.is_empty() {
                let (count, bytes) = longest_run(rest);
                if count > 1 {
                    inserted.push(merge(function, block, &rest[..count], bytes));
                }
                rest = &rest[count..];
            }
        }
        if !inserted.is_empty() {
            inserted.sort_unstable();
            let (old, mut inserted) = (std::mem::take(&mut function[block].body), inserted.into_iter().peekable());
            for (index, value) in old.into_iter().enumerate() {
                function[block].body.extend(inserted.next_if(|&(at, _)| at == index).map(|(_, load)| load));
                function[block].body.push(value);
            }
        }
    }
}

/// How many of the first loads one instruction can cover, and its bytes. It may bridge a word, but not read past them.
fn longest_run(loads: &[(i64, i64, usize)]) -> (usize, i64) {
    let (start, mut end, _) = loads[0];
    let mut best = (1, end - start);
    for (index, &(next_start, next_end, _)) in loads.iter().enumerate().skip(1) {
        if next_start > end + 4 || next_end - start > 4 * MERGED_WORDS || (next_start - start) % 4 != 0 {
            break;
        }
        end = end.max(next_end);
        if (end - start).count_ones() == 1 {
            best = (index + 1, end - start);
        }
    }
    best
}

/// Turns the loads into parts of a new one, and returns that with the place where it goes.
fn merge(function: &mut Function, block: Block, loads: &[(i64, i64, usize)], bytes: i64) -> (usize, Value) {
    let (start, _, lowest) = loads[0];
    let lowest = function[function[block].body[lowest]].clone();
    let Op::Load(memory) = lowest.op else { unreachable!("only loads are merged") };
    let memory = Memory { bytes: bytes as u8, ..memory };
    let merged = function.add_node(Op::Load(memory), Width(memory.bytes / 4), &lowest.arguments);
    for &(offset, _, index) in loads {
        let node = &mut function.nodes[function.blocks[block].body[index]];
        (node.op, node.arguments) = (Op::Extract(((offset - start) / 4) as u8), smallvec![merged]);
    }
    (loads.iter().map(|&(.., index)| index).min().unwrap_or(0), merged)
}
