//! The text of a function's body. Operands are numbered backwards from the instruction's own result.

use std::fmt::Write;

use super::constants::{CASTS, Printer, Value, read_constants, signed};
use super::stream::{Block, Item, Reader};
use super::types::{Shape, Type, list};
use super::{ATTACHMENTS, CONSTANTS, METADATA, alignment, attachments};

const INTEGER_OPERATIONS: &str = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor";
const FLOAT_OPERATIONS: &str = "fadd fsub fmul - fdiv - frem";
const FLOAT_PREDICATES: &str = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
const INTEGER_PREDICATES: &str = "eq ne ugt uge ult ule sgt sge slt sle";
const ORDERINGS: &str = "- unordered monotonic acquire release acq_rel seq_cst";
const UPDATES: &str = "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin uinc_wrap udec_wrap";

fn word(words: &'static str, index: u64) -> Option<&'static str> {
    words.split(' ').nth(index as usize)
}

fn fast_math(flags: Option<u64>) -> String {
    let names = ["fast ", "nnan ", "ninf ", "nsz ", "arcp ", "contract ", "afn ", "reassoc "];
    (0..).zip(names).filter(|(bit, _)| flags.unwrap_or(0) >> bit & 1 == 1).map(|(_, name)| name).collect()
}

pub(super) fn write(
    printer: &mut Printer,
    name: &str,
    (result, parameters): (&Type, &[Type]),
    body: Block,
    out: &mut String,
) -> Option<()> {
    let (library, first) = (printer.library, printer.next_number());
    printer.locals.extend(parameters.iter().map(|ty| (ty.clone(), Value::Local)));
    let parameters = list((first..).zip(parameters).map(|(number, ty)| format!("{ty} %v{number}")));
    writeln!(out, "define internal {result} @\"{name}\"({parameters}) \"denormal-fp-math\"=\"dynamic\" {{").ok()?;

    let (mut reader, mut blocks, mut starts_block) = (Reader::within(&library.bytes, body, &library.presets), 0, true);
    // One for each instruction, with the label of the block that it starts.
    let mut lines = Vec::new();
    let mut metadata = None;
    loop {
        let record = match reader.next()? {
            Item::End => return writeln!(out, "{}\n}}", lines.join("\n")).ok(),
            Item::Block(block) if block.kind == METADATA => {
                metadata = Some(block);
                continue;
            }
            Item::Block(block) if block.kind == ATTACHMENTS => {
                attachments::append(printer, block, metadata, &mut lines)?;
                continue;
            }
            Item::Block(block) if block.kind == CONSTANTS => {
                let records = Reader::within(&library.bytes, block, &library.presets).records()?;
                read_constants(records, &library.types, &mut printer.locals)?;
                continue;
            }
            // The number of blocks, debug information and operand bundles.
            Item::Record(record) if !matches!(record.code, 1 | 33 | 35 | 55 | 61..=65) => record,
            _ => continue,
        };
        let mut line = String::new();
        if std::mem::replace(&mut starts_block, matches!(record.code, 10 | 11 | 12 | 15)) {
            writeln!(line, "b{blocks}:").ok()?;
            blocks += 1;
        }
        let (ty, text) = Fields { printer, rest: &record.fields }.instruction(record.code)?;
        if let Some(ty) = ty.filter(|ty| !ty.is("void")) {
            write!(line, "%v{} = ", printer.next_number()).ok()?;
            printer.locals.push((ty, Value::Local));
        }
        lines.push(line + &text);
    }
}

struct Fields<'a, 'b> {
    printer: &'a mut Printer<'b>,
    rest: &'a [u64],
}

impl Fields<'_, '_> {
    fn next(&mut self) -> Option<u64> {
        self.rest.split_off_first().copied()
    }

    fn ty(&mut self) -> Option<Type> {
        let index = self.next()?;
        self.printer.type_at(index)
    }

    fn number(&mut self) -> Option<u64> {
        Some((self.printer.next_number() as u32).wrapping_sub(self.next()? as u32).into())
    }

    /// An operand whose type is known from another.
    fn bare(&mut self) -> Option<String> {
        let number = self.number()?;
        self.printer.value(number)
    }

    /// An operand with its type, which follows it if it is defined later.
    fn operand(&mut self) -> Option<(Type, String)> {
        let number = self.number()?;
        let ty = self.printer.get(number).map(|(ty, _)| ty.clone()).or_else(|| self.ty())?;
        let text = format!("{ty} {}", self.printer.value(number)?);
        Some((ty, text))
    }

    fn atomicity(&mut self) -> Option<String> {
        let (ordering, scope) = (word(ORDERINGS, self.next()?)?, self.next()?);
        Some(format!("{} {ordering}", self.printer.scope(scope)?))
    }

    fn volatile(&mut self) -> Option<&'static str> {
        Some(if self.next()? == 1 { "volatile " } else { "" })
    }

    fn access(&mut self, name: &str, operands: String, is_atomic: bool) -> Option<String> {
        let (align, volatile) = (alignment(self.next()?), self.volatile()?);
        let (atomic, atomicity) = if is_atomic { ("atomic ", self.atomicity()?) } else { ("", String::new()) };
        Some(format!("{name} {atomic}{volatile}{operands} {atomicity}{align}"))
    }

    /// The type of its result, and its text.
    fn instruction(&mut self, code: u64) -> Option<(Option<Type>, String)> {
        let text = match (code, self.rest) {
            (10, []) => "ret void".to_owned(),
            (10, _) => format!("ret {}", self.operand()?.1),
            (11, [target]) => format!("br label %b{target}"),
            (11, [then, otherwise, condition @ ..]) => {
                self.rest = condition;
                format!("br i1 {}, label %b{then}, label %b{otherwise}", self.bare()?)
            }
            (12, _) => {
                let mut text = format!("switch {} {}, label %b{} [", self.ty()?, self.bare()?, self.next()?);
                while let Some(case) = self.next() {
                    text += &format!(" {}, label %b{}", self.printer.typed(case)?, self.next()?);
                }
                text + " ]"
            }
            (15, _) => "unreachable".to_owned(),
            (36, _) => format!("fence {}", self.atomicity()?),
            (44 | 45, _) => {
                let (pointer, value) = (self.operand()?.1, self.operand()?.1);
                self.access("store", format!("{value}, {pointer}"), code == 45)?
            }
            _ => return self.operation(code).map(|(ty, text)| (Some(ty), text)),
        };
        Some((None, text))
    }

    fn operation(&mut self, code: u64) -> Option<(Type, String)> {
        match code {
            16 => {
                let (ty, mut incoming) = (self.ty()?, Vec::new());
                for pair in self.rest.chunks_exact(2) {
                    let number = self.printer.next_number().checked_add_signed(signed(pair[0]).checked_neg()?)?;
                    incoming.push(format!("[ {}, %b{} ]", self.printer.value(number)?, pair[1]));
                }
                Some((ty.clone(), format!("phi {ty} {}", list(incoming))))
            }
            19 => {
                let (ty, _, count, flags) = (self.ty()?, self.next()?, self.next()?, self.next()?);
                let text =
                    format!("alloca {ty}, {}{}, addrspace(5)", self.printer.typed(count)?, alignment(flags & 31));
                Some((Type::pointer(5), text))
            }
            34 => self.call(),
            43 => {
                let (_, element, (ty, mut operands)) = (self.next()?, self.ty()?, self.operand()?);
                while !self.rest.is_empty() {
                    operands += &format!(", {}", self.operand()?.1);
                }
                Some((ty, format!("getelementptr {element}, {operands}")))
            }
            _ => {
                let (ty, first) = self.operand()?;
                self.operation_on(code, ty, first)
            }
        }
    }

    /// The operations whose record starts with an operand.
    fn operation_on(&mut self, code: u64, ty: Type, first: String) -> Option<(Type, String)> {
        let truth = Type::plain("i1");
        Some(match code {
            2 => {
                let (second, operation) = (self.bare()?, self.next()?);
                let name = match ty.holds_floats() {
                    true => format!("{} {}", word(FLOAT_OPERATIONS, operation)?, fast_math(self.next())),
                    false => format!("{} ", word(INTEGER_OPERATIONS, operation)?),
                };
                (ty, format!("{name}{first}, {second}"))
            }
            3 => {
                let to = self.ty()?;
                (to.clone(), format!("{} {first} to {to}", CASTS.get(self.next()? as usize)?))
            }
            6 => (ty.member(0)?.clone(), format!("extractelement {first}, {}", self.operand()?.1)),
            7 => {
                let text = format!("insertelement {first}, {} {}, {}", ty.member(0)?, self.bare()?, self.operand()?.1);
                (ty, text)
            }
            8 => {
                let (second, (mask_type, mask)) = (self.bare()?, self.operand()?);
                (mask_type.with_element(ty.member(0)?.clone()), format!("shufflevector {first}, {ty} {second}, {mask}"))
            }
            20 | 41 => {
                let loaded = self.ty()?;
                (loaded.clone(), self.access("load", format!("{loaded}, {first}"), code == 41)?)
            }
            26 => {
                let member = self.rest.iter().try_fold(&ty, |outer, &index| outer.member(index))?;
                (member.clone(), format!("extractvalue {first}, {}", list(self.rest)))
            }
            27 => (ty, format!("insertvalue {first}, {}, {}", self.operand()?.1, list(self.rest))),
            28 => {
                let name = match (self.bare()?, self.next()?) {
                    (second, predicate @ 32..) => ("icmp", word(INTEGER_PREDICATES, predicate - 32)?, second),
                    (second, predicate) => ("fcmp", word(FLOAT_PREDICATES, predicate)?, second),
                };
                (ty.with_element(truth), format!("{} {} {first}, {}", name.0, name.1, name.2))
            }
            29 => {
                let (second, condition) = (self.bare()?, self.operand()?.1);
                (ty.clone(), format!("select {condition}, {first}, {ty} {second}"))
            }
            46 => {
                let ((value, expected), new, volatile) = (self.operand()?, self.bare()?, self.volatile()?);
                let (success, failure) = (self.atomicity()?, word(ORDERINGS, self.next()?)?);
                let text = format!("cmpxchg {volatile}{first}, {expected}, {value} {new} {success} {failure}");
                (Type::structure(vec![value, truth], false), text)
            }
            56 => (ty, format!("fneg {first}")),
            58 => (ty, format!("freeze {first}")),
            59 => {
                let ((value, operand), update) = (self.operand()?, word(UPDATES, self.next()?)?);
                (value, format!("atomicrmw {}{update} {first}, {operand} {}", self.volatile()?, self.atomicity()?))
            }
            _ => return None,
        })
    }

    fn call(&mut self) -> Option<(Type, String)> {
        const HAS_FAST_MATH: u64 = 1 << 17;
        let (_, flags) = (self.next()?, self.next()?);
        let flags = fast_math(if flags & HAS_FAST_MATH != 0 { self.next() } else { None });
        let (ty, callee, mut arguments) = (self.ty()?, self.bare()?, Vec::new());
        let Shape::Function { result, parameters } = ty.shape() else { return None };
        for ty in parameters {
            let value = if ty.is("metadata") { self.next().map(|_| "!{}".to_owned()) } else { self.bare() };
            arguments.push(format!("{ty} {}", value?));
        }
        Some((result.clone(), format!("call {flags}{result} {callee}({})", list(arguments))))
    }
}
