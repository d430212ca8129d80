//! Gets more out of the scalar cache: finds the loads that it may serve, and makes them few and
//! wide.
//!
//! A load with a uniform address can go through the scalar cache and into SGPRs. But that cache
//! does not see the vector unit's stores, so it may serve global memory only until the kernel could
//! have written any.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use wavekit_isa::{Opcode, WaitCount};

use crate::native::analysis::UniformityInfo;
use crate::native::lir::{
    AliasClasses, Block, BlockData, Function, Memory, Op, Segment, Value, Width,
};

/// Whether it may write global memory, or order others' writes.
fn may_write(op: Op) -> bool {
    match op {
        Op::Store(memory) | Op::Atomic(_, memory) | Op::CompareSwap(memory) => {
            let global = Segment::Global.alias_classes();
            memory.segment.alias_classes().intersects(global)
        }
        // If it acquires, a wait follows.
        Op::Load(memory) if matches!(memory.segment, Segment::Local | Segment::Private) => false,
        op => op.has_effect() && !matches!(op, Op::Effect(Opcode::s_setreg_imm32_b32, _)),
    }
}

/// The blocks that start before anything may have written global memory, or ordered others' writes,
/// each with the place where that ends if it does.
fn unwritten_part(function: &Function) -> Vec<(Block, Option<usize>)> {
    let may_write = |&value: &Value| may_write(function[value].op);
    let mut is_tainted = SecondaryMap::<Block, bool>::new();
    let writers = function
        .blocks
        .values()
        .filter(|data| data.body.iter().any(may_write));
    let mut pending: Vec<Block> = writers.flat_map(|data| data.terminator.targets()).collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_tainted[block], true) {
            pending.extend(function[block].terminator.targets());
        }
    }
    let end_in = |(block, data): (Block, &BlockData)| {
        let leaves = data
            .terminator
            .targets()
            .into_iter()
            .any(|target| is_tainted[target]);
        (
            block,
            data.body
                .iter()
                .position(may_write)
                .or(leaves.then_some(data.body.len())),
        )
    };
    function
        .blocks
        .iter()
        .filter(|&(block, _)| !is_tainted[block])
        .map(end_in)
        .collect()
}

/// In a kernel, global memory is as good as constant until it may have been written.
pub(crate) fn find_invariant_loads(function: &mut Function) {
    for (block, end) in unwritten_part(function) {
        let body = &function.blocks[block].body;
        for &value in &body[..end.unwrap_or(body.len())] {
            if let Op::Load(memory) = &mut function.nodes[value].op {
                memory.is_invariant = memory.segment == Segment::Global;
            }
        }
    }
}

/// Scalar loads are not ordered with vector stores, so they are waited for before the first of
/// those.
///
/// `schedule` may have put a load after a store to another object. That load is waited for before
/// its own object may be written.
pub(crate) fn wait_for_scalar_loads(function: &mut Function, uniformity: &UniformityInfo) {
    let is_at_risk = |function: &Function, value: Value| {
        matches!(function[value].op, Op::Load(memory) if memory.is_invariant)
            && uniformity.is_scalar(value)
    };
    if !function
        .blocks
        .values()
        .flat_map(|block| &block.body)
        .any(|&value| is_at_risk(function, value))
    {
        return;
    }
    let count = WaitCount {
        lgkm: 0,
        ..WaitCount::NONE
    };
    let wait = Op::Effect(
        Opcode::s_waitcnt,
        count.to_simm16(function.machine.generation()),
    );
    function.location = wavekit_ir::Location::default();
    for (block, index) in unwritten_part(function)
        .into_iter()
        .filter_map(|(block, end)| Some((block, end?)))
    {
        let mut places = vec![index];
        // What the loads since the last wait read.
        let mut pending = AliasClasses::NONE;
        for (index, &value) in function[block].body.iter().enumerate().skip(index) {
            let op = function[value].op;
            let reached = op.memory().map_or(pending, Memory::alias_classes);
            if is_at_risk(function, value) {
                pending = pending.union(reached);
            } else if may_write(op) && reached.intersects(pending) {
                places.push(index);
                pending = AliasClasses::NONE;
            }
        }
        if pending != AliasClasses::NONE && !function[block].terminator.targets().is_empty() {
            places.push(function[block].body.len());
        }
        let waits = places
            .into_iter()
            .map(|index| (index, function.add_node(wait, Width::NONE, &[])))
            .collect();
        function.insert_all(block, waits);
    }
}

/// The most bytes that a merged load takes. It stays in registers until its last part is used.
const MERGED_BYTES: i64 = 32;

/// A load's range of offsets, and its place in the block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    start: i64,
    end: i64,
    index: usize,
}

/// Joins the scalar loads of a block that are neighbours in memory.
pub(crate) fn merge_scalar_loads(function: &mut Function, uniformity: &UniformityInfo) {
    for block in function.blocks.keys() {
        let mut by_base = FxHashMap::<(Value, Segment), Vec<Load>>::default();
        for (index, &value) in function[block].body.iter().enumerate() {
            if let Op::Load(memory) = function[value].op
                && uniformity.is_scalar(value)
            {
                let start = i64::from(memory.offset);
                let load = Load {
                    start,
                    end: start + i64::from(memory.bytes),
                    index,
                };
                by_base
                    .entry((function[value].arguments[0], memory.segment))
                    .or_default()
                    .push(load);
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
        function.insert_all(block, inserted);
    }
}

/// How many of the first loads one instruction can cover, and its bytes. It may bridge a word
/// between them, but not read past them.
fn longest_run(loads: &[Load]) -> (usize, i64) {
    let Load { start, mut end, .. } = loads[0];
    let mut best = (1, end - start);
    for (count, next) in (2..).zip(&loads[1..]) {
        if next.start > end + 4 || next.end - start > MERGED_BYTES || (next.start - start) % 4 != 0
        {
            break;
        }
        end = end.max(next.end);
        if (end - start).unsigned_abs().is_power_of_two() {
            best = (count, end - start);
        }
    }
    best
}

/// Turns the loads into parts of a new one, and returns that with the place where it goes.
fn merge(function: &mut Function, block: Block, loads: &[Load], bytes: i64) -> (usize, Value) {
    let lowest = function[function[block].body[loads[0].index]].clone();
    let memory = Memory {
        bytes: bytes as u8,
        ..lowest.op.memory().expect("only loads are merged")
    };
    function.location = lowest.location;
    let merged = function.add_node(
        Op::Load(memory),
        Width::Words(memory.bytes / 4),
        &lowest.arguments,
    );
    for load in loads {
        let first_word = ((load.start - loads[0].start) / 4) as u8;
        function.rewrite(
            function[block].body[load.index],
            Op::Extract(first_word),
            &[merged],
        );
    }
    (
        loads.iter().map(|load| load.index).min().unwrap_or(0),
        merged,
    )
}
