//! Builds the function that stands in for one call of `printf`. It takes the call's arguments, and
//! returns 0, or -1 if the buffer is full.

use wavekit_ir::{
    Access, Attributes, Binary, Block, Call, Cast, ConstantKind, Float, FunctionBuilder, Global,
    GlobalData, Instruction, Kind, Linkage, Location, Metadata, Module, Name, Op, Parameter,
    ParameterAttributes, Predicate, Space, Type, Value,
};

use super::FORMATS;
use super::format::{Field, Format};
use super::strings::text_of;
use crate::library;

/// The bytes that a record has at least for a string whose origin is not known. OpenCL allows only
/// literals there.
const UNKNOWN_STRING_BYTES: u64 = 256;

/// Each part of a record is whole words.
const WORD_BYTES: u64 = 4;

pub(super) struct Argument {
    pub ty: Type,
    /// The strings that it may point to, if those are known.
    pub origins: Option<Vec<Global>>,
}

/// What all the calls of a module have in common.
pub(super) struct Shared {
    /// The strings that a pointer of unknown origin may point to.
    pub circulating: Vec<Global>,
    pub first_id: Option<Global>,
}

/// One argument's part of a record.
struct Slot {
    contents: Contents,
    bytes: u64,
}

enum Contents {
    Value(Value),
    /// The string that this points to.
    String(Value, Space),
}

struct Printer<'a> {
    module: &'a mut Module,
    shared: &'a Shared,
    arguments: &'a [Argument],
    builder: FunctionBuilder,
    location: Location,
}

pub(super) fn add_printer(
    module: &mut Module,
    shared: &Shared,
    number: usize,
    arguments: &[Argument],
    location: Location,
) -> Global {
    let mut builder = with_parameters(Type::I32, arguments.iter().map(|argument| argument.ty));
    builder.function.has_own_locations = false;
    builder
        .function
        .attributes
        .entries
        .push(("alwaysinline".to_owned(), None));
    let entry = builder.add_unnamed_block();
    builder.start_block(entry);

    let mut printer = Printer {
        module,
        shared,
        arguments,
        builder,
        location,
    };
    match arguments[0].origins.as_deref() {
        Some(&[only]) => printer.write_record(only),
        origins => printer.choose_format(origins.unwrap_or(&shared.circulating)),
    }
    let definition = printer.builder.finish();
    // A module that has been through here before has some already.
    let name = format!("wavekit.printf.{number}.{}", module.globals.len());
    module.add_global(GlobalData {
        linkage: Linkage::Internal,
        definition,
        ..GlobalData::new(name, location)
    })
}

fn with_parameters(result: Type, types: impl Iterator<Item = Type>) -> FunctionBuilder {
    let mut builder = FunctionBuilder::new(result);
    for (number, ty) in (0..).zip(types) {
        builder.add_parameter(
            Parameter {
                ty,
                attributes: ParameterAttributes::default(),
                pointee: None,
            },
            Name::Number(number),
        );
    }
    builder
}

impl Printer<'_> {
    /// A format that is chosen at run time is compared with each string that it may be.
    fn choose_format(&mut self, candidates: &[Global]) {
        let pointer = self.arguments[0].ty;
        for &format in candidates {
            let mut address = Value::Constant(self.module.address_of(format));
            if self.type_of(address) != pointer {
                address = self.compute(Op::Cast(Cast::AddrSpace), pointer, [address]);
            }
            let is_this = self.compute(
                Op::ICmp(Predicate::Eq),
                Type::I1,
                [self.builder.parameter(0), address],
            );
            let otherwise = self.branch(is_this);
            self.write_record(format);
            self.builder.start_block(otherwise);
        }
        self.call("llvm.trap", Type::VOID, &[]);
        self.perform(Op::Unreachable, []);
    }

    /// Appends one record, and returns from the function.
    fn write_record(&mut self, format: Global) {
        let format = Format::new(text_of(self.module, format).expect("origins are strings"));
        let slots = self.slots(&format);
        let id = self.add_format(&format, &slots);
        let size = self.word(WORD_BYTES + slots.iter().map(|slot| slot.bytes).sum::<u64>());
        let pointer = self.module.types.pointer(Space::GLOBAL);
        let record = self
            .call(library::BEGIN_RECORD, pointer, &[size, id])
            .expect("it has a result");

        let null = Value::Constant(self.module.add_constant(pointer, ConstantKind::Zero));
        let is_full = self.compute(Op::ICmp(Predicate::Eq), Type::I1, [record, null]);
        let fill = self.branch(is_full);
        let failure = self.word(u32::MAX.into());
        self.perform(Op::Return, [failure]);

        self.builder.start_block(fill);
        let mut offset = WORD_BYTES;
        for slot in slots {
            let distance = self.word(offset);
            let place = self.compute(Op::GetElementPtr(Type::I8), pointer, [record, distance]);
            match slot.contents {
                Contents::Value(value) => {
                    self.perform(
                        Op::Store(Access {
                            align: Some(WORD_BYTES as u32),
                            ..Access::default()
                        }),
                        [value, place],
                    );
                }
                Contents::String(string, space) => {
                    let room = self.word(slot.bytes);
                    self.call(
                        &library::string_copier(space),
                        Type::VOID,
                        &[place, string, room],
                    );
                }
            }
            offset += slot.bytes;
        }
        let success = self.word(0);
        self.perform(Op::Return, [success]);
    }

    fn slots(&mut self, format: &Format) -> Vec<Slot> {
        let mut indices = 1..self.arguments.len();
        let mut slots = Vec::new();
        for &field in &format.fields {
            slots.push(match field {
                Field::Character(byte) => Slot {
                    contents: Contents::Value(self.word(byte.into())),
                    bytes: WORD_BYTES,
                },
                _ if let Some(index) = indices.next() => self.slot(field, index),
                // The runtime shows a conversion without an argument as it stands.
                _ => break,
            });
        }
        slots
    }

    fn slot(&mut self, field: Field, index: usize) -> Slot {
        let Argument { ty, ref origins } = self.arguments[index];
        let mut value = self.builder.parameter(index);
        let types = &self.module.types;
        if let (Field::String, &Kind::Pointer(space)) = (field, types.kind(ty))
            && library::STRING_SPACES.contains(&space)
        {
            let strings = origins.as_ref().unwrap_or(&self.shared.circulating).iter();
            let longest = strings
                .filter_map(|&string| text_of(self.module, string))
                .map(<[u8]>::len)
                .max();
            let least = if origins.is_some() {
                0
            } else {
                UNKNOWN_STRING_BYTES
            };
            let bytes = (longest.unwrap_or(0) as u64 + 1)
                .next_multiple_of(WORD_BYTES)
                .max(least);
            return Slot {
                contents: Contents::String(value, space),
                bytes,
            };
        }
        let widening = match (types.element_kind(ty), field) {
            _ if types.size(ty).is_multiple_of(WORD_BYTES) => None,
            (Kind::Float(Float::Half | Float::Brain), _) => {
                Some((Cast::FpExt, Kind::Float(Float::Single)))
            }
            (Kind::Int(..32), Field::Number { is_signed: true }) => {
                Some((Cast::SExt, Kind::Int(32)))
            }
            (Kind::Int(..32), _) => Some((Cast::ZExt, Kind::Int(32))),
            _ => None,
        };
        if let Some((cast, word)) = widening {
            let word = self.module.types.intern(word);
            let wide = self.module.types.shaped_like(ty, word);
            value = self.compute(Op::Cast(cast), wide, [value]);
            self.module.types.lay_out();
        }
        let bytes = self
            .module
            .types
            .size(self.type_of(value))
            .next_multiple_of(WORD_BYTES);
        Slot {
            contents: Contents::Value(value),
            bytes,
        }
    }

    /// Adds it to the metadata, and returns its id.
    fn add_format(&mut self, format: &Format, slots: &[Slot]) -> Value {
        let earlier = self.module.named_nodes(FORMATS).len() as u64;
        let sizes: String = slots
            .iter()
            .map(|slot| format!("{}:", slot.bytes))
            .collect();
        let entry = format!("{}:{}:{sizes}{}", earlier + 1, slots.len(), format.text);
        let node = self.module.nodes.push(vec![Metadata::Text(entry)]);
        self.module
            .named_metadata
            .entry(FORMATS.to_owned())
            .or_default()
            .push(node);

        let Some(first_id) = self.shared.first_id else {
            return self.word(earlier + 1);
        };
        let address = Value::Constant(self.module.address_of(first_id));
        let first = self.compute(Op::Load(Access::default()), Type::I32, [address]);
        let earlier = self.word(earlier);
        self.compute(Op::Binary(Binary::Add), Type::I32, [first, earlier])
    }

    fn type_of(&self, value: Value) -> Type {
        self.module.type_of(&self.builder.function, value)
    }

    fn word(&mut self, number: u64) -> Value {
        Value::Constant(self.module.scalar(Type::I32, number))
    }

    fn compute(&mut self, op: Op, ty: Type, operands: impl IntoIterator<Item = Value>) -> Value {
        self.builder
            .push_with_result(Instruction::new(op, ty, operands, self.location))
    }

    fn perform(&mut self, op: Op, operands: impl IntoIterator<Item = Value>) {
        self.builder
            .push(Instruction::new(op, Type::VOID, operands, self.location));
    }

    /// Goes on in a block for when the condition holds, and returns the one for when it does not.
    fn branch(&mut self, condition: Value) -> Block {
        let then = self.builder.add_unnamed_block();
        let otherwise = self.builder.add_unnamed_block();
        let mut branch = Instruction::new(Op::Branch, Type::VOID, [condition], self.location);
        branch.blocks.extend([then, otherwise]);
        self.builder.push(branch);
        self.builder.start_block(then);
        otherwise
    }

    /// The function is declared if the module lacks it.
    fn call(&mut self, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
        let callee = self.module.global_named(name).unwrap_or_else(|| {
            let definition = with_parameters(
                result,
                arguments.iter().map(|&argument| self.type_of(argument)),
            )
            .finish();
            self.module.add_global(GlobalData {
                definition,
                ..GlobalData::new(name.to_owned(), self.location)
            })
        });
        let operands = arguments
            .iter()
            .copied()
            .chain([Value::Constant(self.module.address_of(callee))]);
        let arguments = vec![ParameterAttributes::default(); arguments.len()];
        let op = Op::Call(Box::new(Call {
            asm: None,
            arguments,
            attributes: Attributes::default(),
            fixed_arguments: None,
        }));
        if result == Type::VOID {
            self.perform(op, operands);
            return None;
        }
        Some(self.compute(op, result, operands))
    }
}
