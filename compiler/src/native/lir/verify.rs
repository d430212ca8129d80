//! Checks the low-level IR's invariants. A failure is a bug in a pass, never in the user's input.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use wavekit_ir::graph::Dominators;
use wavekit_isa::Type;

use super::{Block, Function, Op, Special, Terminator, Value, Width};

/// Checks what always holds: each value is defined once and before its uses, each node has the
/// arguments that its operation takes, and no edge is critical. Blocks that cannot be reached are
/// passed over.
pub(crate) fn verify(function: &Function) -> Result<(), String> {
    let dominators = function.dominators();
    let mut homes = SecondaryMap::<Value, Option<Block>>::new();
    for &block in &dominators.reverse_postorder {
        let check_defined = |homes: &SecondaryMap<Value, Option<Block>>, values: &[Value]| {
            let is_defined =
                |value: Value| homes[value].is_some_and(|home| dominators.dominates(home, block));
            match values
                .iter()
                .find(|&&value| !function[value].op.is_blockless() && !is_defined(value))
            {
                Some(value) => Err(format!(
                    "{value} is used in {block}, where it is not yet defined"
                )),
                None => Ok(()),
            }
        };
        for value in function.values_of(block) {
            let node = &function[value];
            check_defined(&homes, &node.arguments)?;
            if !has_right_widths(node.op, node.width, &widths(function, &node.arguments)) {
                return Err(format!(
                    "{value} has the wrong arguments or width for {:?}",
                    node.op
                ));
            }
            if homes[value].replace(block).is_some() {
                return Err(format!("{value} is defined twice"));
            }
        }
        check_defined(&homes, function[block].terminator.arguments())?;
        check_terminator(function, &dominators, block)
            .map_err(|problem| format!("in {block}, {problem}"))?;
    }
    Ok(())
}

/// Checks that every block can be reached, and comes after those that dominate it.
pub(crate) fn verify_order(function: &Function) -> Result<(), String> {
    let dominators = function.dominators();
    for block in function.blocks.keys().skip(1) {
        if !dominators.is_reachable(block) {
            return Err(format!("nothing leads to {block}"));
        } else if dominators.parent(block) > block {
            return Err(format!("{block} comes before a block that dominates it"));
        }
    }
    Ok(())
}

fn widths(function: &Function, values: &[Value]) -> SmallVec<[Width; 4]> {
    values.iter().map(|&value| function[value].width).collect()
}

fn check_terminator(
    function: &Function,
    dominators: &Dominators<Block>,
    block: Block,
) -> Result<(), &'static str> {
    let is_shared = |target: Block| {
        dominators.predecessors[target].len() > 1 || !function[target].parameters.is_empty()
    };
    match &function[block].terminator {
        Terminator::Jump(target, arguments)
            if widths(function, arguments) != widths(function, &function[*target].parameters) =>
        {
            Err("the jump's arguments do not match its target's parameters")
        }
        Terminator::Branch(condition, ..) if function[*condition].width != Width::Bool => {
            Err("the condition is not a truth value")
        }
        Terminator::Branch(_, then, otherwise) if is_shared(*then) || is_shared(*otherwise) => {
            Err("a target of the branch has parameters or another predecessor")
        }
        Terminator::Return(values)
            if values
                .iter()
                .any(|&value| function[value].width != Width::WORD) =>
        {
            Err("something other than words is returned")
        }
        _ => Ok(()),
    }
}

fn has_right_widths(op: Op, width: Width, arguments: &[Width]) -> bool {
    use Width::Bool;
    const WORD: Width = Width::WORD;
    const PAIR: Width = Width::PAIR;
    let is_number = |width: Width| matches!(width, WORD | PAIR);
    let data_width = |bytes: u8| Width::Words(bytes.div_ceil(4));
    match op {
        Op::Constant(_) | Op::Undefined | Op::Frame(_) | Op::StackTop => false,
        Op::Parameter
        | Op::Input(_)
        | Op::Argument(_)
        | Op::ScalarArgument(_)
        | Op::Address(_)
        | Op::StackEnd
        | Op::Register(_)
        | Op::ReturnAddress
        | Op::Marker(_)
        | Op::Cache(..) => arguments.is_empty(),
        Op::Add | Op::Sub => is_number(width) && arguments == [width, width],
        Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned => {
            is_number(width) && arguments == [width, WORD]
        }
        Op::Compare(_) => width == Bool && matches!(arguments, [WORD, WORD] | [PAIR, PAIR]),
        Op::And | Op::Or | Op::Xor => matches!(width, WORD | Bool) && arguments == [width, width],
        Op::Mul
        | Op::MulHigh
        | Op::MulHighSigned
        | Op::Min
        | Op::Max
        | Op::MinSigned
        | Op::MaxSigned => width == WORD && arguments == [WORD, WORD],
        Op::MulWide | Op::MulWideSigned => width == PAIR && arguments == [WORD, WORD],
        Op::SignExtend(_)
        | Op::Bits { .. }
        | Op::CountOnes
        | Op::LeadingZeros
        | Op::TrailingZeros
        | Op::ReverseBits => width == WORD && arguments == [WORD],
        Op::Select => width == WORD && arguments == [Bool, WORD, WORD],
        Op::Vector(opcode)
        | Op::Modified(opcode, _)
        | Op::Scalar(opcode)
        | Op::Special(Special { opcode, .. }) => {
            let of_type = |&ty: &Type| {
                if ty == Type::Mask {
                    Bool
                } else {
                    Width::Words(ty.dwords(64))
                }
            };
            // One that adds to its result takes that as a further argument.
            let sources = opcode.info().sources();
            arguments.len() >= sources.len()
                && sources
                    .iter()
                    .map(of_type)
                    .zip(arguments)
                    .all(|(a, &b)| a == b)
        }
        Op::MatrixOrDot(_) => matches!(arguments, &[_, _, sum, ..] if sum == width),
        Op::Copy | Op::LoopExitValue(_) | Op::FromGlobal | Op::Opaque | Op::ReadFirstLane => {
            arguments == [width]
        }
        Op::Collect => {
            !arguments.contains(&Bool)
                && arguments.iter().map(|part| part.bits()).sum::<u32>() == width.bits()
        }
        Op::Extract(first) => {
            matches!(arguments, &[Width::Words(words)] if first + width.words() <= words)
        }
        Op::Result(_) => arguments.len() == 1,
        Op::ReadIndexed => width == WORD && matches!(arguments, [_, WORD]),
        Op::WriteIndexed => arguments == [width, WORD, WORD],
        Op::Aperture(_) => width == WORD && arguments.len() <= 1,
        Op::GrowStack => arguments == [WORD],
        Op::Load(memory) => width == data_width(memory.bytes) && matches!(arguments, [WORD | PAIR]),
        Op::Store(memory) | Op::Atomic(_, memory) => {
            matches!(arguments, &[WORD | PAIR, data] if data == data_width(memory.bytes))
        }
        Op::CompareSwap(_) => {
            matches!(arguments, &[WORD | PAIR, new, expected] if new == width && expected == width)
        }
        Op::ReadLane => arguments == [width, WORD],
        Op::WriteLane => arguments == [width, WORD, width],
        Op::Ballot => is_number(width) && arguments == [Bool],
        Op::Dpp { .. } | Op::SetInactive => arguments == [width, width],
        Op::WholeWave => width == WORD && arguments == [WORD],
        Op::Permute(..) | Op::PermuteLanes(..) | Op::SwapLanes(..) => {
            width == WORD && arguments.iter().all(|&argument| argument == WORD)
        }
        Op::Exact(access) => arguments.len() >= access.opcode.info().sources().len(),
        // These take as many arguments as their instruction, callee or template does.
        Op::Effect(..) | Op::Call { .. } | Op::Asm(_) => true,
    }
}
