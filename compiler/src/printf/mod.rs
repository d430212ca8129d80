//! Lowers OpenCL's `printf`, for both back ends.
//!
//! A call appends a record to a buffer, which the runtime prints after the launch. The record is the format's id and then
//! the arguments. The format itself goes in the metadata, behind its id, the number of arguments and the size of each:
//!
//! ```text
//! printf("%s: %d\n", ok ? "yes" : "no", n)      1:2:4:4:%s\72 %d\n
//! ```
//!
//! LLVM has a pass for this, which prints `???` for that string, loses the arguments after a `*` and writes ids that no
//! linker can change. Ours writes records of the same form. Each call gets a function of its own that fills the record,
//! and ids count from a word of data, [`FIRST_ID_SYMBOL`], which the linker raises to keep objects apart.

mod format;
mod strings;

use std::fmt::Write;

use wavekit_formats::printf::FIRST_ID_SYMBOL;

use self::format::{Field, Format};
use self::strings::{Tracer, in_circulation, text_of};
use crate::native::ir::{Float, Global, Instruction, Kind, Module, Type, escaped};
use crate::native::problem::{Result, invalid};

/// The bytes that a record has at least for a string whose origin is not known. OpenCL allows only literals there.
const UNKNOWN_STRING_BYTES: u64 = 256;

/// The numbers of our metadata nodes start here, far above those of any front end.
const FIRST_NODE: usize = 2_000_000_000;

const CALLEE: &str = "@printf";

/// The module's text with every call lowered, or None if it has none. Each of its lines stays where it is.
pub(crate) fn lower(module: &Module, text: &str) -> Result<Option<String>> {
    let is_printf = |&global: &Global| module.globals[global].name == "printf" && !module.globals[global].is_defined();
    let Some(printf) = module.globals.keys().find(is_printf) else { return Ok(None) };
    // OpenMP has a printf of its own.
    if module.flag("openmp").is_some() {
        return Ok(None);
    }
    let mut lowering = Lowering::new(module, printf);
    let mut lowered = String::with_capacity(text.len());
    let mut copied = 0;
    for (_, function) in module.definitions() {
        let prints = |call: &&Instruction| call.callee().and_then(|callee| module.global_of(callee)) == Some(printf);
        let mut tracer = None;
        for call in function.instructions.iter().filter(prints) {
            let start = call.offset as usize;
            let head = text[start..].lines().next().and_then(|line| line.split_once(&format!("{CALLEE}(")));
            let types: Vec<Type> = call.operands.iter().map(|&value| module.type_of(function, value)).collect();
            let types = &types[..types.len() - 1];
            let has_format = types.first().is_some_and(|&ty| matches!(module.types.kind(ty), Kind::Pointer(_)));
            let Some((head, _)) = head.filter(|_| has_format && call.ty == Type::I32) else {
                return invalid(call.offset, "`printf` takes a format and returns an i32, and is called by its name");
            };
            if !module.named_nodes("llvm.printf.fmts").is_empty() {
                return invalid(call.offset, "the module's other calls of `printf` are already lowered");
            }
            let tracer = tracer.get_or_insert_with(|| Tracer::new(module, function));
            let origins: Vec<_> = call.operands[..types.len()].iter().map(|&value| tracer.origins(value)).collect();
            let name = lowering.add_printer(types, &origins);
            lowered += &text[copied..start];
            lowered += &format!("call i32 {name}");
            copied = start + head.len() + CALLEE.len();
        }
    }
    Ok((copied > 0).then(|| lowered + &text[copied..] + &lowering.finish()))
}

struct Lowering<'m> {
    module: &'m Module<'m>,
    /// The strings that a pointer of unknown origin may point to.
    circulating: Vec<Global>,
    /// The metadata's entry for each id, from 1.
    entries: Vec<String>,
    /// The address spaces from which strings are copied.
    string_pointers: Vec<Type>,
    printers: usize,
    /// The functions so far.
    out: String,
}

/// One argument's place in a record.
struct Slot {
    bytes: u64,
    /// Instructions that store it at `%at`, where `#` stands for a suffix that keeps their names apart.
    code: String,
}

impl<'m> Lowering<'m> {
    fn new(module: &'m Module<'m>, printf: Global) -> Self {
        Lowering {
            module,
            circulating: in_circulation(module, printf),
            entries: Vec::new(),
            string_pointers: Vec::new(),
            printers: 0,
            out: String::new(),
        }
    }

    fn line(&mut self, line: std::fmt::Arguments) {
        writeln!(self.out, "{line}").expect("a string takes any text");
    }

    /// Adds the function for one call, and returns its name. A format that is chosen at run time is compared with each
    /// string that it may be.
    fn add_printer(&mut self, types: &[Type], origins: &[Option<Vec<Global>>]) -> String {
        let module = self.module;
        let name = format!("@wavekit.printf.{}", self.printers);
        self.printers += 1;
        let parameter = |(index, &ty): (usize, &Type)| format!("{} %a{index}", module.types.display(ty));
        let parameters: Vec<String> = types.iter().enumerate().map(parameter).collect();
        self.line(format_args!("define internal i32 {name}({}) alwaysinline {{", parameters.join(", ")));
        match origins[0].as_deref() {
            Some(&[only]) => self.write_record(only, types, origins),
            _ => {
                for format in origins[0].clone().unwrap_or_else(|| self.circulating.clone()) {
                    self.write_choice(format, types, origins);
                }
                self.line(format_args!("  call void @llvm.trap()\n  unreachable"));
            }
        }
        self.line(format_args!("}}"));
        name
    }

    fn write_choice(&mut self, format: Global, types: &[Type], origins: &[Option<Vec<Global>>]) {
        let id = self.entries.len() + 1;
        let data = &self.module.globals[format];
        let address = format!("ptr addrspace({}) @\"{}\"", data.space.0, escaped(data.name.as_bytes()));
        let pointer = self.module.types.display(types[0]);
        let cast = if self.module.types.space(types[0]) == Some(data.space) { "bitcast" } else { "addrspacecast" };
        self.line(format_args!("  %format.{id} = {cast} {address} to {pointer}"));
        self.line(format_args!("  %is.{id} = icmp eq {pointer} %a0, %format.{id}"));
        self.line(format_args!("  br i1 %is.{id}, label %print.{id}, label %other.{id}\nprint.{id}:"));
        self.write_record(format, types, origins);
        self.line(format_args!("other.{id}:"));
    }

    /// Writes blocks that append one record and return 0, or -1 if the buffer is full.
    fn write_record(&mut self, format: Global, types: &[Type], origins: &[Option<Vec<Global>>]) {
        let format = Format::new(text_of(self.module, format).expect("origins are strings"));
        let mut slots = Vec::new();
        let mut arguments = 1..types.len();
        for &field in &format.fields {
            slots.push(match field {
                Field::Character(byte) => Slot::storing(4, "", &format!("i32 {byte}")),
                _ if let Some(index) = arguments.next() => self.slot(field, index, types[index], &origins[index]),
                // The runtime shows a conversion without an argument as it stands.
                _ => break,
            });
        }
        let id = self.entries.len() + 1;
        let sizes: String = slots.iter().map(|slot| format!("{}:", slot.bytes)).collect();
        self.entries.push(format!("{id}:{}:{sizes}{}", slots.len(), format.text));

        let total = 4 + slots.iter().map(|slot| slot.bytes).sum::<u64>();
        self.line(format_args!(
            "  %record.{id} = call ptr addrspace(1) @__printf_alloc(i32 {total})
  %is.full.{id} = icmp eq ptr addrspace(1) %record.{id}, null
  br i1 %is.full.{id}, label %full.{id}, label %fill.{id}
full.{id}:
  ret i32 -1
fill.{id}:
  %first.{id} = load i32, ptr addrspace(4) @{FIRST_ID_SYMBOL}
  %id.{id} = add i32 %first.{id}, {}
  store i32 %id.{id}, ptr addrspace(1) %record.{id}",
            id - 1
        ));
        let mut offset = 4;
        for slot in slots {
            let suffix = format!(".{id}.{offset}");
            self.line(format_args!("  %at{suffix} = getelementptr i8, ptr addrspace(1) %record.{id}, i32 {offset}"));
            self.line(format_args!("{}", slot.code.replace('#', &suffix)));
            offset += slot.bytes;
        }
        self.line(format_args!("  ret i32 0"));
    }

    /// Each slot is whole words.
    fn slot(&mut self, field: Field, index: usize, ty: Type, origins: &Option<Vec<Global>>) -> Slot {
        let types = &self.module.types;
        let argument = format!("{} %a{index}", types.display(ty));
        if field == Field::String && matches!(types.kind(ty), Kind::Pointer(_)) {
            let lengths = origins.as_ref().unwrap_or(&self.circulating).iter();
            let longest = lengths.filter_map(|&string| text_of(self.module, string)).map(<[u8]>::len).max();
            let least = if origins.is_some() { 0 } else { UNKNOWN_STRING_BYTES };
            let bytes = (longest.unwrap_or(0) as u64 + 1).next_multiple_of(4).max(least);
            self.string_pointers.extend((!self.string_pointers.contains(&ty)).then_some(ty));
            let code = format!("  call void {}(ptr addrspace(1) %at#, {argument}, i32 {bytes})", self.copier(ty));
            return Slot { bytes, code };
        }
        let conversion = match (types.element_kind(ty), field) {
            _ if types.size(ty).is_multiple_of(4) => None,
            (Kind::Float(Float::Half | Float::Brain), _) => Some(("fpext", "float")),
            (Kind::Int(..32), Field::Number { is_signed: true }) => Some(("sext", "i32")),
            (Kind::Int(..32), _) => Some(("zext", "i32")),
            _ => None,
        };
        let Some((cast, word)) = conversion else {
            return Slot::storing(types.size(ty).next_multiple_of(4), "", &argument);
        };
        let lanes = types.elements(ty).1;
        let wide = if types.is_vector(ty) { format!("<{lanes} x {word}>") } else { word.to_owned() };
        let widen = format!("  %wide# = {cast} {argument} to {wide}\n");
        Slot::storing(4 * u64::from(lanes.next_power_of_two()), &widen, &format!("{wide} %wide#"))
    }

    fn copier(&self, pointer: Type) -> String {
        format!("@wavekit.printf.copy.p{}", self.module.types.space(pointer).map_or(0, |space| space.0))
    }

    /// The text to append to the module.
    fn finish(mut self) -> String {
        let module = self.module;
        let has = |name: &str| module.globals.values().any(|data| data.name == name);
        for pointer in std::mem::take(&mut self.string_pointers) {
            let copier = include_str!("copy_string.ll").replace("@copy", &self.copier(pointer));
            self.out += &copier.replace("POINTER", &module.types.display(pointer).to_string());
        }
        if !has("__printf_alloc") {
            self.line(format_args!("declare ptr addrspace(1) @__printf_alloc(i32)"));
        }
        if !has("llvm.trap") {
            self.line(format_args!("declare void @llvm.trap()"));
        }
        self.line(format_args!("@{FIRST_ID_SYMBOL} = internal addrspace(4) externally_initialized constant i32 1"));
        // The formats stay even if every call is optimised away, so the linker must still find the word.
        if let Some(list) = ["llvm.compiler.used", "llvm.used"].into_iter().find(|list| !has(list)) {
            let word = format!("ptr addrspacecast (ptr addrspace(4) @{FIRST_ID_SYMBOL} to ptr)");
            self.line(format_args!(
                "@{list} = appending addrspace(1) global [1 x ptr] [{word}], section \"llvm.metadata\""
            ));
        }
        let mut nodes = Vec::new();
        for (number, entry) in (FIRST_NODE..).zip(std::mem::take(&mut self.entries)) {
            self.line(format_args!("!{number} = !{{!\"{}\"}}", escaped(entry.as_bytes())));
            nodes.push(format!("!{number}"));
        }
        format!("\n{}!llvm.printf.fmts = !{{{}}}\n", self.out, nodes.join(", "))
    }
}

impl Slot {
    fn storing(bytes: u64, before: &str, value: &str) -> Slot {
        Slot { bytes, code: format!("{before}  store {value}, ptr addrspace(1) %at#, align 4") }
    }
}
