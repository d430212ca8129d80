//! Gaps in a kernel's own frame.
//!
//! A private pointer is an offset into the work-item's memory, and the kernel's frame comes first
//! there. A code generator may still put a few words of its own before the kernel's one object. So the
//! object is made that much larger, and the arrays get fixed offsets that lie within it either way:
//!
//! ```text
//! offset  0            START
//!         | theirs | unused | gap | array | gap | array | gap | scalars | unused | spills, calls
//!                  |<--------------------- the object ------------------------->|
//! ```

use wavekit_formats::interface::ArraySpace;
use wavekit_ir::text::Editor;
use wavekit_ir::{Function, Global, Instruction, Kind, Module, Name, Op};

use super::{Array, Block, LEAST_ALIGN, Part, kernels};

const START: u64 = 64;
/// A gap is as large as its array, within these bounds.
const SMALLEST_GAP: u64 = 64;
const LARGEST_GAP: u64 = 256;
/// This leaves room for spills and a stack below the limit of a work-item's private memory.
const LARGEST_BLOCK: u64 = 96 << 10;

struct Object<'m> {
    alloca: &'m Instruction,
    name: &'m Name,
    part: Part,
    is_aggregate: bool,
}

pub fn set_apart(module: &Module, editor: &mut Editor) -> Vec<Array> {
    let arrays = |kernel| set_apart_in(module, kernel, editor).unwrap_or_default();
    kernels(module).flat_map(arrays).collect()
}

fn set_apart_in(module: &Module, kernel: Global, editor: &mut Editor) -> Option<Vec<Array>> {
    let function = module.globals[kernel].body()?;
    let objects = function.instructions_of(Function::ENTRY).iter();
    let objects = objects.filter_map(|instruction| object(module, function, instruction));
    let (arrays, scalars): (Vec<_>, Vec<_>) = objects.partition(|object| object.is_aggregate);
    if arrays.is_empty() || !editor.has_line_for_each_instruction(function) {
        return None;
    }
    let (arrays, array_parts): (Vec<_>, Vec<_>) = arrays.into_iter().map(Object::split).unzip();
    let (scalars, scalar_parts): (Vec<_>, Vec<_>) = scalars.into_iter().map(Object::split).unzip();
    if (array_parts.iter().chain(&scalar_parts))
        .any(|part| part.size.max(part.align) > LARGEST_BLOCK)
    {
        return None;
    }
    let block = Block::new(START + SMALLEST_GAP, &array_parts, |part| {
        part.size.clamp(SMALLEST_GAP, LARGEST_GAP)
    });
    let rest = Block::new(block.end, &scalar_parts, |_| 0);
    if rest.end > LARGEST_BLOCK {
        return None;
    }

    // The volatile store keeps the object in memory.
    let prologue = format!(
        "%wavekit.object = alloca [{} x i8], align {LEAST_ALIGN}, addrspace(5) \
         store volatile ptr addrspace(5) %wavekit.object, ptr addrspace(5) %wavekit.object, align 4 \
         %wavekit.offset = ptrtoint ptr addrspace(5) %wavekit.object to i32 \
         %wavekit.back = sub i32 0, %wavekit.offset \
         %wavekit.zero = getelementptr i8, ptr addrspace(5) %wavekit.object, i32 %wavekit.back",
        rest.end
    );
    editor.begin_line_with(&function.instructions[0], &prologue);
    let places = block.parts.iter().chain(&rest.parts);
    for ((alloca, name), bytes) in arrays.into_iter().chain(scalars).zip(places) {
        let line = format!(
            "  %{name} = getelementptr i8, ptr addrspace(5) %wavekit.zero, i32 {}",
            bytes.start
        );
        editor.replace_line(alloca.location, line);
    }
    // They would now speak of the whole object.
    for instruction in &function.instructions {
        let callee = instruction
            .callee()
            .and_then(|callee| module.global_of(callee));
        if callee.is_some_and(|callee| module.globals[callee].name.starts_with("llvm.lifetime.")) {
            editor.replace_line(instruction.location, String::new());
        }
    }
    Some(block.arrays(kernel, ArraySpace::Private, START, &array_parts))
}

/// The object of an `alloca` whose size is known.
fn object<'m>(
    module: &Module,
    function: &'m Function,
    alloca: &'m Instruction,
) -> Option<Object<'m>> {
    let Op::Alloca { element, align } = alloca.op else {
        return None;
    };
    let count = module.bits_of(alloca.operands[0])?;
    let name = &function.locals[alloca.result?].name;
    let size = module.types.size(element).saturating_mul(count);
    let is_aggregate = count > 1
        || matches!(
            module.types.kind(element),
            Kind::Array(..) | Kind::Struct { .. }
        );
    let shown = match name {
        // Inlining and splitting add to the name, as in `digits.i`.
        Name::Text(text) => text
            .split('.')
            .find(|piece| !piece.is_empty())
            .unwrap_or("?")
            .to_owned(),
        Name::Number(number) => format!("%{number}"),
    };
    Some(Object {
        alloca,
        name,
        is_aggregate: is_aggregate && size > 0,
        part: Part {
            name: shown,
            size,
            align: align.map_or(module.types.align(element), u64::from),
        },
    })
}

impl<'m> Object<'m> {
    fn split(self) -> ((&'m Instruction, &'m Name), Part) {
        ((self.alloca, self.name), self.part)
    }
}
