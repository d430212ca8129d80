//! Writes a module as text that LLVM 15 and later read.

use std::fmt::{Display, Formatter, Result};

use cranelift_entity::EntityRef;

use crate::module::escaped;
use crate::{
    Access, Atomicity, Attributes, Binary, Call, Constant, ConstantKind, Definition, Extension,
    Function, Global, GlobalData, Instruction, Kind, Linkage, Local, Metadata, Module, Name, Node,
    Op, ParameterAttributes, Promises, Scope, Space, Type, Value, Visibility,
};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if !self.data_layout.differences.is_empty() {
            writeln!(
                f,
                "target datalayout = \"{}-A5\"",
                self.data_layout.differences.join("-")
            )?;
        }
        writeln!(f, "target triple = \"amdgcn-amd-amdhsa\"\n")?;
        for (_, line) in &self.assembly {
            writeln!(f, "module asm \"{}\"", escaped(line.as_bytes()))?;
        }
        let mut printer = Printer::numbering_from(self, 0);
        printer.names_every_global = true;
        printer.type_definitions(f, 0)?;
        printer.globals(f, &self.order)?;
        let lists = self
            .named_metadata
            .iter()
            .filter(|(name, _)| *name != "llvm.dbg.cu");
        printer.metadata(f, lists.map(|(name, nodes)| (name, &nodes[..])).collect())
    }
}

pub(super) struct Printer<'a> {
    module: &'a Module,
    function: Option<&'a Function>,
    groups: Vec<&'a Attributes>,
    /// Nodes that have been mentioned.
    nodes: Vec<Node>,
    /// Added to the number of each attribute group and node.
    first_number: usize,
    /// If not, those without a name keep the numbers that the text gave them.
    names_every_global: bool,
}

fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

fn optional<T: Display>(prefix: &str, item: Option<T>) -> String {
    item.map_or(String::new(), |item| format!("{prefix}{item}"))
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn show_attributes(attributes: &Attributes) -> String {
    let show = |(key, value): &(String, Option<String>)| match value.as_deref() {
        None => format!(" {key}"),
        Some("") => format!(" \"{}\"", escaped(key.as_bytes())),
        Some(value) => format!(
            " \"{}\"=\"{}\"",
            escaped(key.as_bytes()),
            escaped(value.as_bytes())
        ),
    };
    attributes
        .entries
        .iter()
        .filter(|(key, _)| key != Call::MUST_BE_TAIL)
        .map(show)
        .collect()
}

fn show_extension(extension: Extension) -> &'static str {
    ["", " zeroext", " signext"][extension as usize]
}

fn show_atomicity(atomicity: Atomicity) -> String {
    let scope = (atomicity.scope != Scope::System)
        .then(|| format!("syncscope(\"{}\")", atomicity.scope.keyword()));
    format!("{} {}", optional(" ", scope), atomicity.ordering.keyword())
}

impl<'a> Printer<'a> {
    pub fn numbering_from(module: &'a Module, first_number: usize) -> Self {
        Printer {
            module,
            function: None,
            groups: Vec::new(),
            nodes: Vec::new(),
            first_number,
            names_every_global: false,
        }
    }

    /// For single instructions.
    pub fn within(module: &'a Module, function: &'a Function) -> Self {
        Printer {
            function: Some(function),
            ..Printer::numbering_from(module, 0)
        }
    }

    /// Of the named structs, all but the first `skipped`.
    pub fn type_definitions(&self, f: &mut Formatter, skipped: usize) -> Result {
        for (ty, name) in &self.module.types.names[skipped..] {
            write!(f, "%{name} = type ")?;
            self.module.types.write_body(f, *ty)?;
            writeln!(f)?;
        }
        Ok(())
    }

    /// The variables and aliases, then the functions, and then their attributes.
    pub fn globals(&mut self, f: &mut Formatter, globals: &[Global]) -> Result {
        let module = self.module;
        for &global in globals
            .iter()
            .filter(|&&global| module.globals[global].function().is_none())
        {
            self.variable_or_alias(f, global)?;
        }
        for &global in globals {
            let data = &module.globals[global];
            if let Some(function) = data.function().filter(|_| !data.is_annotation()) {
                self.function(f, global, function)?;
            }
        }
        writeln!(f)?;
        for (number, attributes) in (self.first_number..).zip(&self.groups) {
            writeln!(
                f,
                "attributes #{number} = {{{} }}",
                show_attributes(attributes)
            )?;
        }
        Ok(())
    }

    fn node(&self, node: Node) -> String {
        format!("!{}", self.first_number + node.index())
    }

    fn promises(&self, mut promises: Promises) -> String {
        let spaces = promises.excluded_spaces.map(|node| self.node(node));
        let spaces = optional(&format!(", !{} ", Promises::EXCLUDED_SPACES), spaces);
        let marks = promises.marks().into_iter().filter(|(_, is_set)| **is_set);
        marks
            .map(|(name, _)| format!(", !{name} !{{}}"))
            .chain([spaces])
            .collect()
    }

    fn ty(&self, ty: Type) -> impl Display {
        self.module.types.display(ty)
    }

    fn global_name(&self, global: Global) -> String {
        let data = &self.module.globals[global];
        let name = match data.number {
            _ if !data.name.is_empty() => Name::Text(data.name.as_str().into()),
            Some(number) if !self.names_every_global => Name::Number(number),
            _ => Name::Text(self.module.symbol_name(global).into()),
        };
        format!("@{name}")
    }

    fn prefix(data: &GlobalData) -> String {
        let is_implied =
            data.linkage == Linkage::External && (data.is_defined() || data.function().is_some());
        let linkage = optional(" ", (!is_implied).then(|| data.linkage.keyword()));
        let visibility = optional(
            " ",
            (data.visibility != Visibility::Default).then(|| data.visibility.keyword()),
        );
        format!(
            "{linkage}{}{visibility}",
            when(data.is_dso_local, " dso_local")
        )
    }

    fn properties(&mut self, f: &mut Formatter, data: &GlobalData, separator: &str) -> Result {
        if let Some(section) = &data.section {
            write!(f, "{separator}section \"{}\"", escaped(section.as_bytes()))?;
        }
        if let Some(align) = data.align {
            write!(f, "{separator}align {align}")?;
        }
        for (kind, node) in data.attachments.iter().filter(|(kind, _)| kind != "dbg") {
            self.nodes.push(*node);
            write!(f, "{separator}!{kind} {}", self.node(*node))?;
        }
        Ok(())
    }

    fn variable_or_alias(&mut self, f: &mut Formatter, global: Global) -> Result {
        let data = &self.module.globals[global];
        write!(f, "{} ={}", self.global_name(global), Self::prefix(data))?;
        if let Some(variable) = data.variable() {
            if data.space != Space::FLAT {
                write!(f, " addrspace({})", data.space.0)?;
            }
            f.write_str(when(
                variable.is_externally_initialized,
                " externally_initialized",
            ))?;
            write!(
                f,
                " {} {}",
                if variable.is_constant {
                    "constant"
                } else {
                    "global"
                },
                self.ty(variable.ty)
            )?;
            f.write_str(&optional(
                " ",
                variable
                    .initializer
                    .map(|initializer| self.constant(initializer)),
            ))?;
        } else if let Definition::Alias(target) = data.definition {
            write!(f, " alias i8, {}", self.typed(Value::Constant(target)))?;
        }
        self.properties(f, data, ", ")?;
        writeln!(f)
    }

    fn parameter(&self, ty: Type, attributes: &ParameterAttributes) -> String {
        let mut text = format!("{}{}", self.ty(ty), show_extension(attributes.extension));
        text += when(attributes.in_register, " inreg");
        text += when(attributes.no_alias, " noalias");
        text += when(attributes.read_only, " readonly");
        text += when(attributes.write_only, " writeonly");
        text += &optional(
            " byval",
            attributes.by_value.map(|ty| format!("({})", self.ty(ty))),
        );
        text += &optional(
            " byref",
            attributes
                .by_reference
                .map(|ty| format!("({})", self.ty(ty))),
        );
        text + &optional(" align ", attributes.align)
    }

    fn function(&mut self, f: &mut Formatter, global: Global, function: &'a Function) -> Result {
        let data = &self.module.globals[global];
        self.function = Some(function);
        let has_body = !function.blocks.is_empty();
        let parameters = function
            .parameters
            .iter()
            .enumerate()
            .map(|(index, parameter)| {
                let name = has_body.then(|| &function.locals[Local::new(index)].name);
                self.parameter(parameter.ty, &parameter.attributes) + &optional(" %", name)
            });
        let parameters = joined(parameters.chain(function.is_variadic.then(|| "...".to_owned())));
        write!(
            f,
            "\n{}{}",
            if has_body { "define" } else { "declare" },
            Self::prefix(data)
        )?;
        write!(
            f,
            "{}{}",
            when(function.is_kernel, " amdgpu_kernel"),
            show_extension(function.result_extension)
        )?;
        write!(
            f,
            " {} {}({parameters})",
            self.ty(function.result),
            self.global_name(global)
        )?;
        if !function.attributes.entries.is_empty() {
            let known = self
                .groups
                .iter()
                .position(|&group| *group == function.attributes);
            write!(
                f,
                " #{}",
                self.first_number + known.unwrap_or(self.groups.len())
            )?;
            self.groups
                .extend(known.is_none().then_some(&function.attributes));
        }
        if !has_body {
            return writeln!(f);
        }
        self.properties(f, data, " ")?;
        writeln!(f, " {{")?;
        let mut blocks: Vec<_> = function.blocks.values().collect();
        blocks.sort_by_key(|block| block.instructions.start);
        for block in blocks {
            writeln!(f, "{}:", block.name)?;
            for instruction in &function.instructions[block.instructions.clone()] {
                let result = instruction
                    .result
                    .map(|local| format!("%{} = ", function.locals[local].name));
                let accuracy = optional(
                    ", !fpmath ",
                    instruction.accuracy.map(|node| self.node(node)),
                );
                let promises = instruction.promises().unwrap_or_default();
                self.nodes.extend(promises.excluded_spaces);
                let hints = instruction.loop_hints.map(|node| self.node(node));
                self.nodes.extend(instruction.loop_hints);
                let attachments =
                    accuracy + &optional(", !llvm.loop ", hints) + &self.promises(promises);
                writeln!(
                    f,
                    "  {}{}{attachments}",
                    result.unwrap_or_default(),
                    self.instruction(instruction, false)
                )?;
                self.nodes.extend(instruction.accuracy);
                for &operand in &instruction.operands {
                    if let Value::Constant(constant) = operand
                        && let ConstantKind::Metadata(Metadata::Node(node)) =
                            self.module.constants[constant].kind
                    {
                        self.nodes.push(node);
                    }
                }
            }
        }
        writeln!(f, "}}")
    }

    /// These named lists, and every node that has been mentioned.
    pub fn metadata(&mut self, f: &mut Formatter, mut lists: Vec<(&String, &[Node])>) -> Result {
        lists.sort_by_key(|&(name, _)| name);
        for (name, nodes) in lists {
            writeln!(
                f,
                "!{name} = !{{{}}}",
                joined(nodes.iter().map(|&node| self.node(node)))
            )?;
            self.nodes.extend(nodes);
        }
        let mut lines = std::collections::BTreeMap::new();
        while let Some(node) = self.nodes.pop() {
            if lines.contains_key(&node.index()) {
                continue;
            }
            let operands = &self.module.nodes[node];
            let line = joined(
                operands
                    .iter()
                    .map(|operand| self.metadata_operand(operand)),
            );
            lines.insert(node.index(), line);
            self.nodes.extend(operands.iter().filter_map(|o| {
                if let Metadata::Node(inner) = o {
                    Some(*inner)
                } else {
                    None
                }
            }));
        }
        lines.iter().try_for_each(|(number, line)| {
            writeln!(f, "!{} = !{{{line}}}", self.first_number + number)
        })
    }

    fn metadata_operand(&self, operand: &Metadata) -> String {
        match operand {
            Metadata::Nothing => "null".to_owned(),
            Metadata::Node(node) => self.node(*node),
            Metadata::Text(text) => format!("!\"{}\"", escaped(text.as_bytes())),
            Metadata::Constant(constant) => self.typed(Value::Constant(*constant)),
        }
    }

    fn type_of(&self, value: Value) -> Type {
        match value {
            Value::Constant(constant) => self.module.constants[constant].ty,
            Value::Local(local) => {
                self.function.expect("locals stand in functions").locals[local].ty
            }
        }
    }

    fn value(&self, value: Value) -> String {
        match value {
            Value::Constant(constant) => self.constant(constant),
            Value::Local(local) => format!(
                "%{}",
                self.function.expect("locals stand in functions").locals[local].name
            ),
        }
    }

    pub fn typed(&self, value: Value) -> String {
        format!("{} {}", self.ty(self.type_of(value)), self.value(value))
    }

    fn constant(&self, constant: Constant) -> String {
        let data = &self.module.constants[constant];
        match (&data.kind, self.module.types.kind(data.ty)) {
            (ConstantKind::Bits(words), Kind::Float(float)) => float.literal(words[0]),
            (ConstantKind::Bits(words), Kind::Int(1)) => (words[0] == 1).to_string(),
            (ConstantKind::Bits(words), &Kind::Int(bits @ ..=64)) => {
                ((words[0] << (64 - bits)) as i64 >> (64 - bits)).to_string()
            }
            (ConstantKind::Bits(words), _) => words
                .iter()
                .rev()
                .fold("u0x".to_owned(), |text, word| format!("{text}{word:016X}")),
            (ConstantKind::Zero, Kind::Pointer(_)) => "null".to_owned(),
            (ConstantKind::Zero, _) => "zeroinitializer".to_owned(),
            (ConstantKind::Undefined, _) => "undef".to_owned(),
            (ConstantKind::Metadata(operand), _) => self.metadata_operand(operand),
            (ConstantKind::Bytes(bytes), _) => format!("c\"{}\"", escaped(bytes)),
            (ConstantKind::Address(global), _) => self.global_name(*global),
            (ConstantKind::Expression(expression), _) => self.instruction(expression, true),
            (ConstantKind::Aggregate(members), kind) => {
                let members = joined(
                    members
                        .iter()
                        .map(|&member| self.typed(Value::Constant(member))),
                );
                match kind {
                    Kind::Vector(..) => format!("<{members}>"),
                    Kind::Array(..) => format!("[{members}]"),
                    Kind::Struct { packed: true, .. } => format!("<{{ {members} }}>"),
                    _ => format!("{{ {members} }}"),
                }
            }
        }
    }

    pub fn instruction(&self, instruction: &Instruction, is_constant: bool) -> String {
        let operands = &instruction.operands;
        let all = || joined(operands.iter().map(|&operand| self.typed(operand)));
        let pair = || {
            if is_constant {
                all()
            } else {
                format!("{}, {}", self.typed(operands[0]), self.value(operands[1]))
            }
        };
        let block = |index: usize| {
            &self.function.expect("blocks stand in functions").blocks[instruction.blocks[index]]
                .name
        };
        let label = |index| format!("label %{}", block(index));
        let fast = [
            when(instruction.flags.contract, " contract"),
            when(instruction.flags.approximate, " afn"),
        ]
        .concat();
        let head = |name: &str, access: &Access, marks_atomic: bool| {
            let atomic = when(marks_atomic && access.atomicity.is_some(), " atomic");
            format!("{name}{atomic}{}", when(access.is_volatile, " volatile"))
        };
        let tail = |access: &Access, failure: &str| {
            optional("", access.atomicity.map(show_atomicity))
                + failure
                + &optional(", align ", access.align)
        };
        let ty = self.ty(instruction.ty);
        let (name, rest): (String, String) = match &instruction.op {
            Op::Binary(Binary::Or) => (
                format!("or{}", when(instruction.flags.keeps_sign, " disjoint")),
                pair(),
            ),
            Op::Binary(op) => {
                let flags = [
                    when(instruction.flags.never_carries, " nuw"),
                    when(instruction.flags.keeps_sign, " nsw"),
                ];
                (format!("{}{}", op.keyword(), flags.concat()), pair())
            }
            Op::FloatBinary(op) => (format!("{}{fast}", op.keyword()), pair()),
            Op::FNeg => ("fneg".into(), all()),
            Op::Cast(cast) => (cast.keyword().into(), format!("{} to {ty}", all())),
            Op::ICmp(predicate) => (format!("icmp {}", predicate.keyword()), pair()),
            Op::FCmp(predicate) => (format!("fcmp {}", predicate.keyword()), pair()),
            Op::Select => ("select".into(), all()),
            Op::Freeze => ("freeze".into(), all()),
            Op::ExtractElement => ("extractelement".into(), all()),
            Op::InsertElement => ("insertelement".into(), all()),
            Op::ShuffleVector => ("shufflevector".into(), all()),
            Op::ExtractValue(path) => (
                "extractvalue".into(),
                format!("{}, {}", all(), joined(path)),
            ),
            Op::InsertValue(path) => ("insertvalue".into(), format!("{}, {}", all(), joined(path))),
            Op::Alloca { element, align } => (
                "alloca".into(),
                format!(
                    "{}, {}{}, addrspace(5)",
                    self.ty(*element),
                    all(),
                    optional(", align ", *align)
                ),
            ),
            Op::Load(access) => (
                head("load", access, true),
                format!("{ty}, {}{}", all(), tail(access, "")),
            ),
            Op::Store(access) => (head("store", access, true), all() + &tail(access, "")),
            Op::AtomicRmw(op, access) => (
                head("atomicrmw", access, false),
                format!("{} {}{}", op.keyword(), all(), tail(access, "")),
            ),
            Op::CmpXchg(access) => {
                let acquires = access
                    .atomicity
                    .is_some_and(|atomicity| atomicity.ordering.acquires());
                (
                    head("cmpxchg", access, false),
                    all() + &tail(access, if acquires { " acquire" } else { " monotonic" }),
                )
            }
            Op::Fence(atomicity) => return format!("fence{}", show_atomicity(*atomicity)),
            Op::GetElementPtr(element) => (
                "getelementptr".into(),
                format!("{}, {}", self.ty(*element), all()),
            ),
            Op::Phi => {
                let entries = operands
                    .iter()
                    .enumerate()
                    .map(|(n, &value)| format!("[ {}, %{} ]", self.value(value), block(n)));
                ("phi".into(), format!("{ty} {}", joined(entries)))
            }
            Op::Call(call) => {
                let tail = when(call.attributes.has(Call::MUST_BE_TAIL), "musttail ");
                (format!("{tail}call{fast}"), self.call(instruction, call))
            }
            Op::Branch if operands.is_empty() => ("br".into(), label(0)),
            Op::Branch => (
                "br".into(),
                format!("{}, {}, {}", all(), label(0), label(1)),
            ),
            Op::Switch => {
                let cases = (1..operands.len())
                    .map(|n| format!("    {}, {}\n", self.typed(operands[n]), label(n)));
                (
                    "switch".into(),
                    format!(
                        "{}, {} [\n{}  ]",
                        self.typed(operands[0]),
                        label(0),
                        cases.collect::<String>()
                    ),
                )
            }
            Op::Return => (
                "ret".into(),
                if operands.is_empty() {
                    "void".into()
                } else {
                    all()
                },
            ),
            Op::Unreachable => return "unreachable".into(),
        };
        if is_constant {
            format!("{name} ({rest})")
        } else {
            format!("{name} {rest}")
        }
    }

    fn call(&self, instruction: &Instruction, call: &Call) -> String {
        let callee = match &call.asm {
            Some(asm) => {
                let template = escaped(asm.template.as_bytes());
                let constraints = escaped(asm.constraints.as_bytes());
                format!(
                    "asm{} \"{template}\", \"{constraints}\"",
                    when(asm.has_side_effects, " sideeffect")
                )
            }
            None => optional("", instruction.callee().map(|callee| self.value(callee))),
        };
        let arguments = instruction.operands.iter().zip(&call.arguments);
        let arguments = arguments.map(|(&value, attributes)| {
            format!(
                "{} {}",
                self.parameter(self.type_of(value), attributes),
                self.value(value)
            )
        });
        let fixed_types = |count| {
            let types = instruction
                .operands
                .iter()
                .take(count)
                .map(|&value| self.ty(self.type_of(value)).to_string());
            format!(" ({})", joined(types.chain(["...".to_owned()])))
        };
        let ty = self.ty(instruction.ty);
        let variadic = call.fixed_arguments.map(fixed_types).unwrap_or_default();
        let space = instruction
            .callee()
            .and_then(|callee| self.module.types.space(self.type_of(callee)));
        let space = space
            .filter(|&space| space != Space::FLAT)
            .map(|space| format!("addrspace({}) ", space.0));
        let space = space.unwrap_or_default();
        format!(
            "{space}{ty}{variadic} {callee}({}){}",
            joined(arguments),
            show_attributes(&call.attributes)
        )
    }
}
