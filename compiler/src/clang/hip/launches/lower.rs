//! Replaces each call of a kernel with code that adds a launch to the runtime's list.
//!
//! The module holds all of a program's device code, so the kernels that a pointer can lead to are
//! known, and so are those that may launch. It is edited as text, which keeps all that our
//! [`Module`] does not.

use std::collections::BTreeSet;
use std::fmt::Write;

use wavekit_formats::demangle::demangled;
use wavekit_formats::launch_list::{MARK_SUFFIX, VERSION};
use wavekit_ir::text::{self, Editor};
use wavekit_ir::{
    ConstantKind, Function, Global, Instruction, Module, Name, Op, Space, Type, Value,
};

use super::passing::{self, Mismatch, Passing};
use super::reach::References;
use crate::Error;

/// clang calls it before each launch, with the grid, the group, the LDS and the stream.
pub const CONFIGURE: &str = "__hipPushCallConfiguration";
const CONFIGURATION: [&str; 8] = ["i32", "i32", "i32", "i32", "i32", "i32", "i64", "ptr"];

/// Functions of `launch.h`.
const LIST: &str = "__wavekit_list";
const LAUNCH: &str = "__wavekit_launch";
const REFUSE_KERNEL: &str = "__wavekit_refuse_kernel";
const LAST_ERROR: &str = "__wavekit_last_error";
const CLEAR_ERROR: &str = "__wavekit_clear_error";
const IS_LOCAL: &str = "__wavekit_is_local";

const COPY: &str = "llvm.memcpy.p0.p5.i64";

const LARGEST_GROUP: u32 = 1024;
/// That of the arguments in the list.
const ARGUMENTS_ALIGN: u64 = 16;

/// `None` if the module was not made with `launch.h`.
pub fn lower(name: &str, text: &str) -> Result<Option<String>, Error> {
    if !text.contains(LIST) {
        return Ok(None);
    }
    let module = text::parse(&format!("{name} (as IR)"), text)?;
    let functions = module
        .order
        .iter()
        .filter_map(|&global| Some((global, module.globals[global].body()?)));
    let sites: Vec<Site> = functions
        .filter_map(|(global, function)| Site::find(&module, global, function))
        .collect();
    let calls: BTreeSet<_> = sites.iter().map(|site| site.call.location).collect();
    let references = References::of(&module, |call| calls.contains(&call.location));
    let mut editor = Editor::new(&module);

    let mut children = BTreeSet::new();
    for (number, site) in sites.iter().enumerate() {
        let callees = site.callees(&references)?;
        children.extend(callees.iter().map(|&(kernel, _)| kernel));
        site.replace(&mut editor, &format!("@__wavekit_site.{number}"), &callees);
    }
    for child in children {
        let descriptor = descriptor(&module, child);
        editor.append(&format!(
            "{descriptor} = external protected addrspace(4) constant [16 x i32]"
        ));
    }
    if module.global_named(COPY).is_none() {
        editor.append(&format!(
            "declare void @{COPY}(ptr, ptr addrspace(5), i64, i1)"
        ));
    }
    if let Some(configure) = module.global_named(CONFIGURE).filter(|_| !sites.is_empty()) {
        let types = CONFIGURATION.join(", ");
        let definition =
            format!("define internal i32 @{CONFIGURE}({types}) alwaysinline {{ ret i32 0 }}");
        editor.replace_line(module.globals[configure].location, definition);
    }

    for kernel in references.kernels_reaching(module.global_named(LAST_ERROR)) {
        editor.begin_with(kernel, &format!("call void @{CLEAR_ERROR}()"));
    }
    let launchers = sites
        .iter()
        .map(|site| site.owner)
        .chain(module.global_named(LIST));
    for kernel in references.kernels_reaching(launchers) {
        let mark = symbol(&(module.symbol_name(kernel) + MARK_SUFFIX));
        editor.append(&format!(
            "{mark} = weak_odr protected addrspace(1) global i32 {VERSION}"
        ));
        editor.keep(format!(
            "ptr addrspacecast (ptr addrspace(1) {mark} to ptr)"
        ));
    }
    Ok(Some(editor.finish()))
}

fn symbol(name: &str) -> String {
    format!("@{}", Name::Text(name.into()))
}

fn descriptor(module: &Module, kernel: Global) -> String {
    symbol(&format!("{}.kd", module.symbol_name(kernel)))
}

/// One launch, which has a function to itself.
struct Site<'a> {
    module: &'a Module,
    owner: Global,
    function: &'a Function,
    /// The call that gives the file and the line.
    annotation: &'a Instruction,
    configuration: &'a [Value],
    call: &'a Instruction,
}

impl<'a> Site<'a> {
    fn find(module: &'a Module, owner: Global, function: &'a Function) -> Option<Site<'a>> {
        let callee_name = |call: &Instruction| {
            let global = module.global_of(call.callee()?);
            Some(global.map_or("", |global| &module.globals[global].name))
        };
        let instructions = &function.instructions;
        let index = instructions
            .iter()
            .position(|call| callee_name(call) == Some(CONFIGURE))?;
        let annotation = instructions[..index].iter().find(|call| {
            callee_name(call).is_some_and(|name| name.starts_with("llvm.annotation."))
        })?;
        // If configuring fails the launch is skipped, so it is the last call before that branch's
        // target.
        let skip = instructions[index..]
            .iter()
            .find(|branch| matches!(branch.op, Op::Branch))?;
        let end = function.blocks[*skip.blocks.first()?].instructions.start;
        let call = (instructions.get(index + 1..end)?.iter())
            .rfind(|call| callee_name(call).is_some_and(|name| !name.starts_with("llvm.")))?;
        Some(Site {
            module,
            owner,
            function,
            annotation,
            configuration: instructions[index].operands.get(..CONFIGURATION.len())?,
            call,
        })
    }

    fn operands(&self) -> &[Value] {
        &self.call.operands[..self.call.operands.len() - 1]
    }

    fn operand_types(&self) -> Vec<Type> {
        let operands = self.operands().iter();
        operands
            .map(|&operand| self.module.type_of(self.function, operand))
            .collect()
    }

    /// The kernel that it names, unless it goes through a pointer.
    fn named_kernel(&self) -> Option<Global> {
        self.module.global_of(self.call.callee()?)
    }

    /// Such as `tree.hip:12`.
    fn place(&self) -> String {
        let module = self.module;
        let [_, _, file, line, ..] = self.annotation.operands[..] else {
            return String::new();
        };
        let file = module
            .global_of(file)
            .and_then(|file| module.globals[file].variable()?.initializer);
        let name = match file.map(|file| &module.constants[file].kind) {
            Some(ConstantKind::Bytes(name)) => String::from_utf8_lossy(name),
            _ => "".into(),
        };
        format!(
            "{}:{}",
            name.trim_end_matches('\0'),
            module.bits_of(line).unwrap_or(0)
        )
    }

    /// The kernels that it may launch.
    fn callees(&self, references: &References) -> Result<Vec<(Global, Passing)>, Error> {
        let module = self.module;
        let named = self.named_kernel();
        let message = |kernel: Global, cause: &str| {
            let name = demangled(&module.globals[kernel].name);
            format!(
                "{}: `{name}` cannot be launched from the device: {cause}",
                self.place()
            )
        };
        if let Some(kernel) = named.filter(|&kernel| !module.globals[kernel].is_defined()) {
            let cause = "it is not defined here. If another source defines it, compile and link both with -fgpu-rdc";
            return Err(Error::KernelElsewhere(message(kernel, cause)));
        }
        let is_in_lds = |&operand: &Value| {
            let variable = module.global_of(operand);
            variable.is_some_and(|variable| module.globals[variable].space == Space::LOCAL)
        };
        if let Some(kernel) = named.filter(|_| self.operands().iter().any(is_in_lds)) {
            let cause =
                "an argument points to __shared__ memory, which only its own block can reach";
            return Err(Error::Unsupported(message(kernel, cause)));
        }

        let candidates = match named {
            Some(kernel) => vec![kernel],
            None => (module.order.iter().copied())
                .filter(|&global| references.is_address_taken(global))
                .collect(),
        };
        let operands = self.operand_types();
        let mut callees = Vec::new();
        for global in candidates {
            let kernel = module.globals[global]
                .body()
                .filter(|function| function.is_kernel);
            let passing = kernel
                .map(|kernel| passing::work_out(&module.types, &kernel.parameters, &operands));
            let cause = match passing {
                Some(Ok(passing)) => {
                    callees.push((global, passing));
                    continue;
                }
                None | Some(Err(Mismatch::OtherTypes)) if named.is_none() => continue,
                None => "it is not a kernel",
                Some(Err(Mismatch::OtherTypes)) => {
                    "it is defined with other parameters than it is declared with"
                }
                Some(Err(Mismatch::Ambiguous)) => {
                    "its empty structs cannot be told from those of one byte; give one of them an int"
                }
            };
            return Err(Error::Unsupported(message(global, cause)));
        }
        Ok(callees)
    }

    /// Calls a new function instead, which takes the kernel, the configuration and the operands.
    fn replace(&self, editor: &mut Editor, name: &str, callees: &[(Global, Passing)]) {
        let pointer = self.call.callee().filter(|_| self.named_kernel().is_none());
        let values = pointer
            .iter()
            .chain(self.configuration)
            .chain(self.operands());
        let arguments: Vec<String> = values
            .map(|&value| editor.operand(self.function, value))
            .collect();
        editor.replace_call(
            self.call,
            format!("call void {name}({})", arguments.join(", ")),
        );
        editor.replace_call(self.annotation, "add i32 0, 0".to_owned());

        let types = self.operand_types();
        let operands = (types.iter().enumerate())
            .map(|(index, &ty)| format!("{} %operand{index}", self.module.types.display(ty)));
        let parameters: Vec<String> = (pointer.map(|_| "ptr %kernel".to_owned()).into_iter())
            .chain([configuration()])
            .chain(operands)
            .collect();
        let mut body = String::new();
        for (number, (kernel, passing)) in callees.iter().enumerate() {
            let is_it = match pointer {
                Some(_) => format!(
                    "icmp eq ptr %kernel, {}",
                    symbol(&self.module.globals[*kernel].name)
                ),
                None => "or i1 true, true".to_owned(),
            };
            body += &format!(
                "  %is{number} = {is_it}\n  br i1 %is{number}, label %launch{number}, label %next{number}\n\
                 launch{number}:\n{}next{number}:\n",
                self.launch_code(number, *kernel, passing, &types)
            );
        }
        editor.append(&format!(
            "define internal void {name}({}) alwaysinline convergent {{\nstart:\n{body}  call void @{REFUSE_KERNEL}()\n  \
             br label %end\nend:\n  ret void\n}}",
            parameters.join(", ")
        ));
    }

    /// Asks for room in the list, and stores the arguments there.
    fn launch_code(
        &self,
        number: usize,
        kernel: Global,
        passing: &Passing,
        operands: &[Type],
    ) -> String {
        let types = &self.module.types;
        let mut code = String::new();
        let mut add = |line: String| writeln!(code, "  {line}").expect("a string takes any text");

        let mut has_local = "0".to_owned();
        for piece in &passing.pieces {
            if piece.is_whole && types.space(operands[piece.operand]) == Some(Space::FLAT) {
                let id = format!("{number}.{}", piece.operand);
                add(format!(
                    "%is.local{id} = call i32 @{IS_LOCAL}(ptr %operand{})",
                    piece.operand
                ));
                add(format!(
                    "%has.local{id} = or i32 %is.local{id}, {has_local}"
                ));
                has_local = format!("%has.local{id}");
            }
        }
        add(format!(
            "%room{number} = call ptr @{LAUNCH}(ptr addrspacecast (ptr addrspace(4) {} to ptr), i32 {}, i32 {}, \
             i32 {has_local}, {})",
            descriptor(self.module, kernel),
            largest_group(self.module, kernel),
            passing.bytes,
            configuration()
        ));
        add(format!("%failed{number} = icmp eq ptr %room{number}, null"));
        add(format!(
            "br i1 %failed{number}, label %end, label %store{number}\nstore{number}:"
        ));

        for piece in &passing.pieces {
            let id = format!("{number}.{}", piece.offset);
            let ty = operands[piece.operand];
            let operand = format!("{} %operand{}", types.display(ty), piece.operand);
            let align = 1 << (piece.offset | ARGUMENTS_ALIGN).trailing_zeros();
            add(format!(
                "%to{id} = getelementptr i8, ptr %room{number}, i64 {}",
                piece.offset
            ));
            let value = match piece.copied_bytes {
                Some(bytes) => {
                    add(format!(
                        "call void @{COPY}(ptr align {align} %to{id}, {operand}, i64 {bytes}, i1 false)"
                    ));
                    continue;
                }
                None if ty == Type::I1 => {
                    add(format!("%byte{id} = zext {operand} to i8"));
                    format!("i8 %byte{id}")
                }
                None => operand,
            };
            add(format!("store {value}, ptr %to{id}, align {align}"));
        }
        add("br label %end".to_owned());
        code
    }
}

/// As parameters, or as the arguments that pass those on.
fn configuration() -> String {
    let parts = CONFIGURATION.iter().enumerate();
    let parts: Vec<String> = parts
        .map(|(index, ty)| format!("{ty} %configuration{index}"))
        .collect();
    parts.join(", ")
}

/// What `__launch_bounds__` allows.
fn largest_group(module: &Module, kernel: Global) -> u32 {
    let function = module.globals[kernel].function();
    let range =
        function.and_then(|function| function.attributes.get("amdgpu-flat-work-group-size"));
    range
        .and_then(|range| range.split_once(',')?.1.parse().ok())
        .unwrap_or(LARGEST_GROUP)
}
