//! Writes a function anew through a [`Builder`], so that each node folds with all that is now
//! known, and equal nodes become one. A pass that replaces nodes by other code is most easily built
//! on this.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::native::lir::{Builder, Function, Node, Value};

/// `emit` gets each old value and its node, with new arguments, and returns what stands for it. The
/// result needs `clean_up`, since folding leaves dead nodes and may remove edges.
pub(super) fn rebuild(
    mut function: Function,
    mut emit: impl FnMut(&mut Builder, Value, &Node) -> Value,
) -> Builder {
    let mut old = function.take_nodes();
    let mut new_values = SecondaryMap::<Value, PackedOption<Value>>::with_capacity(old.len());
    for parameter in function
        .blocks
        .values_mut()
        .flat_map(|block| &mut block.parameters)
    {
        let new = function.nodes.push(old[*parameter].clone());
        new_values[*parameter] = new.into();
        *parameter = new;
    }
    let dominators = function.dominators();
    let order = dominators.preorder.clone();
    let mut builder = Builder::across_blocks(function, dominators, old.len());
    for block in order {
        builder.switch_to(block);
        let data = &mut builder.function[block];
        let fresh = Vec::with_capacity(data.body.len());
        let body = std::mem::replace(&mut data.body, fresh);
        let mut terminator = std::mem::take(&mut data.terminator);
        for value in body {
            let mut arguments = std::mem::take(&mut old[value].arguments);
            for argument in &mut arguments {
                *argument = renew(
                    &mut builder.function,
                    &old[*argument],
                    new_values[*argument],
                );
            }
            builder.function.location = old[value].location;
            new_values[value] = emit(
                &mut builder,
                value,
                &Node {
                    arguments,
                    ..old[value]
                },
            )
            .into();
        }
        for argument in terminator.arguments_mut() {
            *argument = renew(
                &mut builder.function,
                &old[*argument],
                new_values[*argument],
            );
        }
        builder.function.location = builder.function[block].terminator_location;
        builder.terminate(terminator);
    }
    builder
}

/// The new value for an old node. A blockless one has none yet, and is made when it is used.
fn renew(function: &mut Function, old: &Node, new: PackedOption<Value>) -> Value {
    new.expand()
        .unwrap_or_else(|| function.intern(old.op, old.width))
}
