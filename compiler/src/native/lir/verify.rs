//! Checks the low-level IR's invariants. A failure is a bug in a pass, never in the input.

use cranelift_entity::SecondaryMap;
use wavekit_isa::Type;

use super::{Block, Function, Node, Op, Terminator, Value, Width};

/// Does nothing unless debug assertions are on.
pub(crate) fn verify(function: &Function, pass: &str) {
    if cfg!(debug_assertions)
        && let Err(problem) = check(function)
    {
        panic!("after {pass}: {problem}\n{function}");
    }
}

fn check(function: &Function) -> Result<(), String> {
    let dominators = function.dominators();
    let mut homes = SecondaryMap::<Value, Option<Block>>::new();
    let widths = |values: &[Value]| values.iter().map(|&value| function[value].width).collect::<Vec<_>>();
    for &block in &dominators.reverse_postorder {
        let data = &function[block];
        let check_defined = |homes: &SecondaryMap<Value, Option<Block>>, values: &[Value]| {
            let is_defined = |value: Value| homes[value].is_some_and(|home| dominators.dominates(home, block));
            let missing = values.iter().find(|&&value| !function[value].op.is_blockless() && !is_defined(value));
            missing.map_or(Ok(()), |value| Err(format!("{value} is used in {block} before it is defined")))
        };
        for &value in data.parameters.iter().chain(&data.body) {
            check_defined(&homes, &function[value].arguments)?;
            if !has_right_widths(&function[value], &widths(&function[value].arguments)) {
                return Err(format!("{value} has the wrong widths"));
            }
            homes[value] = Some(block);
        }
        check_defined(&homes, data.terminator.arguments())?;
        let is_sound = match &data.terminator {
            Terminator::Jump(target, arguments) => widths(arguments) == widths(&function[*target].parameters),
            &Terminator::Branch(condition, then, otherwise) => {
                let is_private = |target: Block| {
                    dominators.predecessors[target].len() == 1 && function[target].parameters.is_empty()
                };
                function[condition].width == Width::BOOL && is_private(then) && is_private(otherwise)
            }
            Terminator::Return(values) => values.iter().all(|&value| function[value].width == Width::WORD),
            Terminator::Unreachable => true,
        };
        if !is_sound {
            return Err(format!("{block} has a malformed terminator"));
        }
    }
    Ok(())
}

fn has_right_widths(node: &Node, arguments: &[Width]) -> bool {
    let (width, is_number) = (node.width, |width| matches!(width, Width::WORD | Width::PAIR));
    match node.op {
        Op::Add | Op::Sub => is_number(width) && arguments == [width, width],
        Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned => is_number(width) && arguments == [width, Width::WORD],
        Op::Compare(_) => width == Width::BOOL && is_number(arguments[0]) && arguments[0] == arguments[1],
        Op::And | Op::Or | Op::Xor => matches!(width, Width::WORD | Width::BOOL) && arguments == [width, width],
        Op::Mul | Op::MulHigh | Op::MulHighSigned | Op::Min | Op::Max | Op::MinSigned | Op::MaxSigned => {
            width == Width::WORD && arguments == [width, width]
        }
        Op::MulWide | Op::MulWideSigned => width == Width::PAIR && arguments == [Width::WORD; 2],
        Op::Select => width == Width::WORD && arguments == [Width::BOOL, width, width],
        Op::Collect => arguments.iter().map(|part| part.bits()).sum::<u32>() == width.bits(),
        Op::Extract(index) => arguments[0] != Width::BOOL && index + width.0 <= arguments[0].0,
        Op::Store(memory) => arguments[1] == Width(memory.bytes.div_ceil(4)),
        Op::Vector(opcode) | Op::Modified(opcode, _) => opcode
            .info()
            .sources()
            .iter()
            .zip(arguments)
            .all(|(ty, width)| if *ty == Type::Mask { *width == Width::BOOL } else { ty.dwords(64) == width.0 }),
        _ => true,
    }
}
