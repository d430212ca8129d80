//! Unrolls innermost loops, so that the loads of several iterations are on their way at once.
//!
//! A loop with a small constant trip count becomes that many copies of its body. Any other counted
//! loop gets a second loop in front of it, which does several iterations with one test, for as long
//! as that many are left:
//!
//! ```text
//! do {                              while (n - i >= 4) {
//!     body(i++);        becomes         body(i); body(i + 1); body(i + 2); body(i + 3);
//! } while (i != n);                     if ((i += 4) == n) goto done;
//!                                   }
//!                                   do { body(i++); } while (i != n);
//! ```

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::trip_count::{CountedLoop, Direction};
use super::{Homes, InnerLoop, find_loops};
use crate::native::lir::{
    Arguments, Block, Builder, ClonedRegion, Function, MemoryEffect, Op, Terminator, Unrolling,
    Value,
};
use crate::native::opt::{clean_up, simplify};

/// The most nodes that unrolling makes of a loop, by itself and when it is asked for.
const LARGEST_UNASKED: usize = 160;
const LARGEST_ASKED: usize = 20_000;
/// The most copies in a loop, unless a number is asked for.
const MOST_COPIES: usize = 4;
const MOST_ROUNDS: usize = 3;

enum Plan {
    Fully(usize),
    Partly(u8, Direction),
}

/// Says whether any loop is gone, so that indices may have become constants.
pub(crate) fn unroll(function: &mut Function) -> bool {
    // Once an inner loop is gone, the one around it is innermost.
    let rounds = (0..MOST_ROUNDS).take_while(|_| unroll_innermost(function));
    rounds.count() > 0
}

fn unroll_innermost(function: &mut Function) -> bool {
    let Some((loops, inner_loops)) = find_loops(function) else {
        return false;
    };
    let homes = Homes::of(function);
    // Like inlining, it must not make the code grow without bound.
    let mut room = LARGEST_ASKED + function.nodes.len();
    let mut chosen = Vec::new();
    for inner in inner_loops {
        if let Some(counted) = CountedLoop::find(function, &loops, &homes, inner)
            && let Some(plan) = plan(function, inner, &counted)
            && let Some(left) = room.checked_sub(plan.copies() * inner.size(function))
        {
            room = left;
            chosen.push((inner, counted, plan));
        }
    }
    if chosen.is_empty() {
        clean_up(function);
        return false;
    }
    let escaping = escaping_values(function, &homes, &chosen);
    for (inner, counted, _) in &mut chosen {
        // Its bound or its step may have been among those values.
        *counted =
            CountedLoop::find(function, &loops, &homes, *inner).expect("it is still counted");
    }
    let mut builder = Builder::new(std::mem::take(function));
    let mut has_removed_loop = false;
    for ((inner, counted, plan), escaping) in chosen.into_iter().zip(escaping) {
        match plan {
            Plan::Fully(trips) => unroll_fully(&mut builder.function, inner, &counted, trips),
            Plan::Partly(copies, direction) => {
                unroll_partly(&mut builder, inner, &counted, copies, direction, &escaping)
            }
        }
        has_removed_loop |= matches!(plan, Plan::Fully(_));
    }
    *function = builder.function;
    clean_up(function);
    simplify(function);
    has_removed_loop
}

impl Plan {
    fn copies(&self) -> usize {
        match *self {
            Plan::Fully(trips) => trips,
            Plan::Partly(copies, _) => copies.into(),
        }
    }
}

fn plan(function: &Function, inner: InnerLoop, counted: &CountedLoop) -> Option<Plan> {
    let size = inner.size(function).max(1);
    let wish = function[inner.header].unrolling;
    let ops = inner.nodes(function).map(|value| function[value].op);
    // Assembly may have labels, which must not come twice.
    if ops.clone().any(|op| matches!(op, Op::Asm(_))) {
        return None;
    }
    let most_trips = match wish {
        Unrolling::Never => return None,
        Unrolling::Unspecified | Unrolling::OnlyFully => LARGEST_UNASKED / size,
        Unrolling::Wanted => LARGEST_ASKED / size,
        Unrolling::By(copies) => usize::from(copies).min(LARGEST_ASKED / size),
    };
    if let Some(trips) = counted.trip_count(function, most_trips) {
        return Some(Plan::Fully(trips));
    }
    // Lanes that have different counts would meet these in different loops.
    let needs_same_lanes = |op: Op| op.crosses_lanes() || op.has_effect() && op.memory().is_none();
    let copies = match wish {
        _ if ops.clone().any(needs_same_lanes) => return None,
        Unrolling::Unspecified if pays(function, inner, counted) => most_trips.min(MOST_COPIES),
        Unrolling::Wanted => most_trips.min(MOST_COPIES),
        Unrolling::By(_) => most_trips,
        _ => return None,
    };
    let direction = counted.direction(function)?;
    (copies > 1).then(|| Plan::Partly(1 << copies.ilog2(), direction))
}

fn pays(function: &Function, inner: InnerLoop, counted: &CountedLoop) -> bool {
    let is_straight = inner.blocks().count() <= 2;
    let effects = inner
        .nodes(function)
        .filter_map(|value| MemoryEffect::of(&function[value]));
    let can_start_early = |load: MemoryEffect| {
        let mut writes = effects.clone().filter(|other| other.writes);
        !load.writes && !writes.any(|write| write.classes.intersects(load.classes))
    };
    // A loop that strides over the grid often runs just once, so the branches alone are no reason.
    is_straight && (counted.has_constant_step(function) || effects.clone().any(can_start_early))
}

/// For each loop that is unrolled partly, its values that are used after it. Each of those uses gets
/// a new parameter of the loop's exit instead, for which nothing is passed yet.
fn escaping_values(
    function: &mut Function,
    homes: &Homes,
    chosen: &[(InnerLoop, CountedLoop, Plan)],
) -> Vec<Arguments> {
    let mut escaping = vec![Arguments::new(); chosen.len()];
    let mut parameters = FxHashMap::default();
    for block in function.blocks.keys() {
        function.map_uses_in(block, |function, value| {
            let index = chosen.partition_point(|(inner, ..)| inner.latch < homes.0[value]);
            match chosen.get(index) {
                Some((inner, counted, Plan::Partly(..)))
                    if homes.is_inside(*inner, value)
                        && !(inner.header..=inner.latch).contains(&block) =>
                {
                    *parameters.entry(value).or_insert_with(|| {
                        escaping[index].push(value);
                        function.add_parameter(counted.exit, function[value].width)
                    })
                }
                _ => value,
            }
        });
    }
    escaping
}

/// Puts a copy of the loop's body on the jump from `from` to the header. The copy's test is left out.
fn copy_iteration(
    function: &mut Function,
    inner: InnerLoop,
    counted: &CountedLoop,
    from: Block,
) -> ClonedRegion {
    let blocks: Vec<Block> = inner.blocks().collect();
    let copy = function.clone_region(&blocks);
    function[copy.blocks[&counted.exiting]].terminator =
        Terminator::Jump(copy.blocks[&counted.stay], smallvec![]);
    *function[copy.blocks[&inner.latch]].terminator.targets_mut()[0] = inner.header;
    *function[from].terminator.targets_mut()[0] = copy.blocks[&inner.header];
    copy
}

/// The loop itself becomes the last iteration, so what comes after it stays as it is.
fn unroll_fully(function: &mut Function, inner: InnerLoop, counted: &CountedLoop, trips: usize) {
    let mut from = inner.preheader;
    for _ in 1..trips {
        from = copy_iteration(function, inner, counted, from).blocks[&inner.latch];
    }
    function[counted.exiting].terminator = Terminator::Jump(counted.exit, smallvec![]);
}

fn unroll_partly(
    builder: &mut Builder,
    inner: InnerLoop,
    counted: &CountedLoop,
    copies: u8,
    direction: Direction,
    escaping: &Arguments,
) {
    let function = &mut builder.function;
    function.location = function[counted.exiting].terminator_location;
    function[inner.header].unrolling = Unrolling::Never;
    let mut iterations = vec![copy_iteration(function, inner, counted, inner.preheader)];
    for index in 1..usize::from(copies) {
        let from = iterations[index - 1].blocks[&inner.latch];
        iterations.push(copy_iteration(function, inner, counted, from));
    }
    let first = &iterations[0];
    let last = &iterations[iterations.len() - 1];

    // Both loops leave through a block of their own.
    let mut test = function[counted.exiting].terminator.clone();
    let in_last = |value: &Value| *last.values.get(value).unwrap_or(value);
    let own_exit = function.add_block();
    function[own_exit].terminator = Terminator::Jump(counted.exit, escaping.clone());
    let new_exit = function.add_block();
    function[new_exit].terminator =
        Terminator::Jump(counted.exit, escaping.iter().map(in_last).collect());
    for target in function[counted.exiting].terminator.targets_mut() {
        if *target == counted.exit {
            *target = own_exit;
        }
    }
    test.arguments_mut()[0] = in_last(&test.arguments()[0]);
    for target in test.targets_mut() {
        *target = *last.blocks.get(target).unwrap_or(&new_exit);
    }
    function[last.blocks[&counted.exiting]].terminator = test;

    builder.switch_to(inner.preheader);
    // All tests but the last are left out.
    let span = counted.span(builder, direction, copies);
    for block in [inner.preheader, last.blocks[&inner.latch]] {
        let arguments = Arguments::from(builder.function[block].terminator.arguments());
        builder.switch_to(block);
        let has_enough = counted.will_stay(
            builder,
            direction,
            span,
            &arguments,
            block != inner.preheader,
        );
        let (enough, few) = builder.branch(has_enough);
        builder.function[enough].terminator =
            Terminator::Jump(first.blocks[&inner.header], arguments.clone());
        builder.function[few].terminator = Terminator::Jump(inner.header, arguments);
    }
}
