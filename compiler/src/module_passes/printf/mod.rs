//! Lowers OpenCL's `printf`, for both back ends.
//!
//! A call appends a record to a buffer, which the runtime prints after the launch. The record is
//! the format's id and then the arguments. The format itself goes in the metadata, behind its id,
//! the number of arguments and the size of each:
//!
//! ```text
//! printf("%s: %d\n", ok ? "yes" : "no", n)      1:2:4:4:%s\72 %d\n
//! ```
//!
//! LLVM has a pass for this, which prints `???` for that string, loses the arguments after a `*`
//! and writes ids that no linker can change. Ours writes records of the same form. Each call is
//! given a function of its own that fills the record, and ids count from a word of data,
//! [`FIRST_ID_SYMBOL`], which the linker raises to keep objects apart.
//!
//! Those functions call our device library, so that must be linked afterwards.

mod format;
mod printer;
mod strings;

use wavekit_formats::printf::FIRST_ID_SYMBOL;
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{
    Cast, ConstantKind, Definition, Global, GlobalData, Instruction, Kind, Linkage, Location,
    Module, Op, ParameterAttributes, Space, Type, Value, Variable,
};

use self::printer::{Argument, Shared, add_printer};
use self::strings::{Tracer, in_circulation};

pub(crate) const FORMATS: &str = "llvm.printf.fmts";

/// One call of `printf`.
struct Site {
    caller: Global,
    /// Its place among the caller's instructions.
    index: usize,
    location: Location,
    /// The format comes first.
    arguments: Vec<Argument>,
}

pub(crate) fn lower(module: &mut Module) -> Result<()> {
    let Some(printf) = module
        .global_named("printf")
        .filter(|&printf| !module.globals[printf].is_defined())
    else {
        return Ok(());
    };
    let sites = find_sites(module, printf)?;
    // OpenMP has a printf of its own.
    let (Some(first), None) = (sites.first(), module.flag("openmp")) else {
        return Ok(());
    };
    let shared = Shared {
        circulating: in_circulation(module, printf),
        first_id: first_id(module, first.location),
    };
    for (number, site) in sites.iter().enumerate() {
        let printer = add_printer(module, &shared, number, &site.arguments, site.location);
        redirect(module, site, printer);
    }
    Ok(())
}

fn find_sites(module: &Module, printf: Global) -> Result<Vec<Site>> {
    let mut sites = Vec::new();
    for &caller in &module.order {
        let Some(function) = module.globals[caller].body() else {
            continue;
        };
        let mut tracer = None;
        for (index, call) in function.instructions.iter().enumerate() {
            if call.callee().and_then(|callee| module.global_of(callee)) != Some(printf) {
                continue;
            }
            let tracer = tracer.get_or_insert_with(|| Tracer::new(module, function));
            let argument = |&value: &Value| Argument {
                ty: module.type_of(function, value),
                origins: tracer.origins(value),
            };
            let arguments: Vec<Argument> = call.operands[..call.operands.len() - 1]
                .iter()
                .map(argument)
                .collect();
            let has_format = arguments
                .first()
                .is_some_and(|format| matches!(module.types.kind(format.ty), Kind::Pointer(_)));
            if !has_format
                || call.ty != Type::I32
                || arguments
                    .iter()
                    .any(|argument| !module.types.is_sized(argument.ty))
            {
                return invalid(
                    call.location,
                    "`printf` takes a format and values, and returns an i32",
                );
            }
            sites.push(Site {
                caller,
                index,
                location: call.location,
                arguments,
            });
        }
    }
    Ok(sites)
}

/// The word from which the ids count. There is none if LLVM has lowered other calls, since their
/// ids cannot move.
fn first_id(module: &mut Module, location: Location) -> Option<Global> {
    if !module.named_nodes(FORMATS).is_empty() {
        return module.global_named(FIRST_ID_SYMBOL);
    }
    let one = module.scalar(Type::I32, 1);
    // As it is initialised from outside, no optimiser takes the 1 for granted.
    let word = Variable {
        ty: Type::I32,
        initializer: Some(one),
        is_constant: true,
        is_externally_initialized: true,
    };
    let word = module.add_global(GlobalData {
        linkage: Linkage::Internal,
        space: Space::CONSTANT,
        definition: Definition::Variable(word),
        ..GlobalData::new(FIRST_ID_SYMBOL.to_owned(), location)
    });
    keep_alive(module, word);
    Some(word)
}

/// The formats stay even if every call is optimised away, so the linker must still find the word.
fn keep_alive(module: &mut Module, global: Global) {
    let Some(name) = ["llvm.compiler.used", "llvm.used"]
        .into_iter()
        .find(|list| module.global_named(list).is_none())
    else {
        return;
    };
    let location = module.globals[global].location;
    let pointer = module.types.pointer(Space::FLAT);
    let address = Value::Constant(module.address_of(global));
    let cast = Instruction::new(Op::Cast(Cast::AddrSpace), pointer, [address], location);
    let entry = module.add_constant(pointer, ConstantKind::Expression(Box::new(cast)));
    let ty = module.types.intern(Kind::Array(pointer, 1));
    let initializer = Some(module.add_constant(ty, ConstantKind::Aggregate(vec![entry])));
    module.add_global(GlobalData {
        linkage: Linkage::Appending,
        space: Space::GLOBAL,
        section: Some("llvm.metadata".to_owned()),
        definition: Definition::Variable(Variable {
            ty,
            initializer,
            is_constant: false,
            is_externally_initialized: false,
        }),
        ..GlobalData::new(name.to_owned(), location)
    });
}

fn redirect(module: &mut Module, site: &Site, printer: Global) {
    let callee = Value::Constant(module.address_of(printer));
    let Definition::Function(caller) = &mut module.globals[site.caller].definition else {
        return;
    };
    let instruction = &mut caller.instructions[site.index];
    instruction.operands[site.arguments.len()] = callee;
    if let Op::Call(call) = &mut instruction.op {
        call.fixed_arguments = None;
        call.arguments.fill(ParameterAttributes::default());
    }
}
