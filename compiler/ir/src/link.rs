//! Links one module into another.
//!
//! Globals with the same name become one, and their linkage says whose definition stays:
//!
//! | The module has | The other has | What stays |
//! |---|---|---|
//! | A declaration | Anything | The other's |
//! | `linkonce`, `weak` or `common` | Something stronger, or a larger `common` | The other's |
//! | A member of a COMDAT | The same COMDAT | The module's, for every member |
//! | `appending` | `appending` | One list of both |
//! | `external` | `external` | Neither: it is an error |
//! | A local global | Anything | Both, and the local one is renamed |
//!
//! The other module is only read. Its types, constants and metadata are copied as the globals that
//! are taken need them.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Result, invalid};
use crate::{
    Constant, ConstantKind, DebugNode, Definition, Function, Global, GlobalData, Instruction, Kind,
    Linkage, Location, Metadata, Module, Node, Op, ParameterAttributes, Type, Value, Variable,
    Visibility,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    /// All of the other module, with its own locations.
    All,
    /// All of it, as if it stood at this location of the module.
    AllAt(Location),
    /// As from a library: what the module leaves undefined, and all that this needs in turn. It
    /// stands where the first such global is declared, since a message about a library's own lines
    /// would not help.
    Needed,
}

/// Where the copies stand.
#[derive(Clone, Copy)]
enum Placement {
    Shifted(u32),
    At(Location),
}

impl Module {
    /// Returns the globals whose definitions came from `other`.
    pub fn link(&mut self, other: &Module, selection: Selection) -> Result<Vec<Global>> {
        let mut roots: Vec<Global> = other.order.clone();
        let placement = match selection {
            Selection::All => match self.sources.append(&other.sources) {
                Some(shift) => Placement::Shifted(shift),
                None => {
                    return invalid(
                        Location::default(),
                        "the linked modules have more than 4 GiB of text",
                    );
                }
            },
            Selection::AllAt(location) => Placement::At(location),
            Selection::Needed => {
                let undefined: FxHashMap<&str, Location> = self
                    .undefined()
                    .map(|data| (&*data.name, data.location))
                    .collect();
                let wanted_at = |&global: &Global| {
                    let data = &other.globals[global];
                    undefined
                        .get(&*data.name)
                        .copied()
                        .filter(|_| data.is_defined() && !data.is_local())
                };
                let Some(first) = roots.iter().filter_map(wanted_at).min() else {
                    return Ok(Vec::new());
                };
                roots.retain(|global| wanted_at(global).is_some());
                Placement::At(first)
            }
        };

        let mut linker = Linker::new(self, other, selection, placement);
        if selection == Selection::All {
            linker.check_layouts()?;
        }
        for root in roots {
            linker.global(root);
        }
        if selection != Selection::Needed {
            linker.named_metadata()?;
        }
        linker.finish()
    }

    /// Hides these globals from other modules, so that what is not used can be dropped.
    pub fn internalize(&mut self, globals: &[Global]) {
        for &global in globals {
            let data = &mut self.globals[global];
            data.linkage = Linkage::Internal;
            data.visibility = Visibility::Default;
            data.comdat = None;
        }
    }
}

struct Linker<'a> {
    to: &'a mut Module,
    from: &'a Module,
    selection: Selection,
    placement: Placement,
    by_name: FxHashMap<String, Global>,
    /// The COMDATs that the module had before.
    comdats: FxHashSet<String>,

    // What each part of the other module has become.
    types: SecondaryMap<Type, Option<Type>>,
    constants: SecondaryMap<Constant, Option<Constant>>,
    globals: SecondaryMap<Global, Option<Global>>,
    nodes: SecondaryMap<Node, Option<Node>>,

    // Globals and nodes can refer to each other in long chains and cycles, so they are copied from
    // these lists.
    pending_globals: Vec<Global>,
    pending_nodes: Vec<Node>,
}

/// Which of two globals with one name stays.
enum Choice {
    Own,
    Other,
    Both,
}

impl<'a> Linker<'a> {
    fn new(
        to: &'a mut Module,
        from: &'a Module,
        selection: Selection,
        placement: Placement,
    ) -> Self {
        let named = to.globals.iter().filter(|(_, data)| !data.name.is_empty());
        Linker {
            by_name: named
                .map(|(global, data)| (data.name.clone(), global))
                .collect(),
            comdats: to
                .globals
                .values()
                .filter_map(|data| data.comdat.clone())
                .collect(),
            to,
            from,
            selection,
            placement,
            types: SecondaryMap::new(),
            constants: SecondaryMap::new(),
            globals: SecondaryMap::new(),
            nodes: SecondaryMap::new(),
            pending_globals: Vec::new(),
            pending_nodes: Vec::new(),
        }
    }

    fn check_layouts(&self) -> Result<()> {
        if self.to.data_layout.differences == self.from.data_layout.differences {
            return Ok(());
        }
        invalid(
            self.location(self.from.data_layout.location),
            "the linked modules have different data layouts",
        )
    }

    /// Copies all that is pending. What was taken goes last, in the other module's order.
    fn finish(mut self) -> Result<Vec<Global>> {
        let mut is_taken = SecondaryMap::<Global, bool>::new();
        loop {
            if let Some(global) = self.pending_globals.pop() {
                is_taken[global] = self.merge(global)?;
            } else if let Some(node) = self.pending_nodes.pop() {
                self.fill_node(node);
            } else {
                break;
            }
        }
        for (location, line) in &self.from.assembly {
            let location = self.location(*location);
            self.to.assembly.push((location, line.clone()));
        }
        let taken = self.from.order.iter().filter(|&&global| is_taken[global]);
        let mut taken: Vec<Global> = taken.filter_map(|&global| self.globals[global]).collect();
        let moved: FxHashSet<Global> = taken.iter().copied().collect();
        self.to.order.retain(|global| !moved.contains(global));
        self.to.order.extend(&taken);
        self.to.types.lay_out();
        taken.retain(|&global| self.to.globals[global].is_defined());
        Ok(taken)
    }

    /// The global that stands for one of the other module's. Its definition is settled later.
    fn global(&mut self, global: Global) -> Global {
        if let Some(known) = self.globals[global] {
            return known;
        }
        let data = &self.from.globals[global];
        let namesake = self.by_name.get(&data.name).copied();
        let merged = match namesake {
            Some(own) if !data.is_local() && !self.to.globals[own].is_local() => own,
            _ => {
                let added = self.to.globals.push(GlobalData::new(
                    data.name.clone(),
                    self.location(data.location),
                ));
                if !data.name.is_empty() {
                    self.by_name.insert(data.name.clone(), added);
                }
                if let Some(own) = namesake {
                    self.rename_local(own, added, data.is_local());
                }
                added
            }
        };
        self.globals[global] = Some(merged);
        self.pending_globals.push(global);
        merged
    }

    /// Of two globals with one name, gives another name to one that is local.
    fn rename_local(&mut self, own: Global, added: Global, is_added_local: bool) {
        let name = self.to.globals[own].name.clone();
        let (renamed, kept) = if is_added_local {
            (added, own)
        } else {
            (own, added)
        };
        let mut candidates = (self.to.globals.len()..).map(|number| format!("{name}.{number}"));
        let unused = candidates
            .find(|name| !self.by_name.contains_key(name))
            .expect("there are more numbers than names");
        self.to.globals[renamed].name.clone_from(&unused);
        self.by_name.insert(unused, renamed);
        self.by_name.insert(name, kept);
    }

    /// Settles the definition of one global, and returns whether it is the other module's.
    fn merge(&mut self, global: Global) -> Result<bool> {
        let other = &self.from.globals[global];
        let merged = self.globals[global].expect("it was mapped when it became pending");
        let choice = self.choose(&self.to.globals[merged], other)?;
        let visibility = self.to.globals[merged]
            .visibility
            .stricter(other.visibility);
        match choice {
            Choice::Own => {}
            Choice::Other => self.take(merged, other),
            Choice::Both => self.append(merged, other)?,
        }
        self.to.globals[merged].visibility = visibility;
        Ok(matches!(choice, Choice::Other))
    }

    fn choose(&self, own: &GlobalData, other: &GlobalData) -> Result<Choice> {
        if matches!(own.definition, Definition::Missing) {
            return Ok(Choice::Other);
        }
        let refuse = |cause: &str| {
            invalid(
                self.location(other.location),
                format!("@{} {cause}", other.name),
            )
        };
        if own.space != other.space {
            return refuse("is in another address space in the module that it is linked with");
        }
        let is_in_lost_comdat = other
            .comdat
            .as_ref()
            .is_some_and(|comdat| self.comdats.contains(comdat));
        let size = |module: &Module, data: &GlobalData| {
            data.variable()
                .map(|variable| module.types.size(variable.ty))
        };
        Ok(match (own.linkage, other.linkage) {
            (Linkage::Appending, Linkage::Appending) => Choice::Both,
            (Linkage::Appending, _) | (_, Linkage::Appending) => {
                return refuse("is `appending` in only one module");
            }
            (Linkage::ExternWeak, Linkage::External) => Choice::Other,
            _ if !other.is_defined() => Choice::Own,
            _ if !own.is_defined() => Choice::Other,
            _ if is_in_lost_comdat || self.selection == Selection::Needed => Choice::Own,
            (Linkage::Common, Linkage::Common) if size(self.from, other) > size(self.to, own) => {
                Choice::Other
            }
            (Linkage::External, Linkage::External) => return refuse("is defined in both modules"),
            (own, other) if strength(other) > strength(own) => Choice::Other,
            _ => Choice::Own,
        })
    }

    fn take(&mut self, merged: Global, other: &GlobalData) {
        let definition = match &other.definition {
            Definition::Missing => Definition::Missing,
            Definition::Alias(target) => Definition::Alias(self.constant(*target)),
            Definition::Function(function) => {
                Definition::Function(Box::new(self.function(function)))
            }
            Definition::Variable(variable) => Definition::Variable(Variable {
                ty: self.ty(variable.ty),
                initializer: variable
                    .initializer
                    .map(|initializer| self.constant(initializer)),
                ..*variable
            }),
        };
        let keeps_debug_info = matches!(self.placement, Placement::Shifted(_));
        let attachments = other
            .attachments
            .iter()
            .filter(|(kind, _)| keeps_debug_info || kind != "dbg");
        let attachments = attachments
            .map(|(kind, node)| (kind.clone(), self.node(*node)))
            .collect();
        self.copy_debug_location(other.location);
        let location = self.location(other.location);
        let data = &mut self.to.globals[merged];
        *data = GlobalData {
            name: std::mem::take(&mut data.name),
            number: None,
            section: other.section.clone(),
            comdat: other.comdat.clone(),
            attachments,
            definition,
            location,
            ..*other
        };
    }

    /// Joins two lists such as `llvm.global_ctors`.
    fn append(&mut self, merged: Global, other: &GlobalData) -> Result<()> {
        let added = other
            .variable()
            .and_then(|variable| variable.initializer)
            .map(|list| self.constant(list));
        let own = self.to.globals[merged]
            .variable()
            .and_then(|variable| variable.initializer);
        let mut members = Vec::new();
        let mut elements = Vec::new();
        for list in [own, added].into_iter().flatten() {
            let list = &self.to.constants[list];
            match (self.to.types.kind(list.ty), &list.kind) {
                (&Kind::Array(element, _), ConstantKind::Aggregate(entries)) => {
                    elements.push(element);
                    members.extend(entries);
                }
                (&Kind::Array(element, 0), _) => elements.push(element),
                _ => {}
            }
        }
        let element = match elements[..] {
            [first, second] if first == second => first,
            _ => {
                return invalid(
                    self.location(other.location),
                    format!("@{} is not a list of one type in both modules", other.name),
                );
            }
        };
        let ty = self
            .to
            .types
            .intern(Kind::Array(element, members.len() as u64));
        let joined = self.to.add_constant(ty, ConstantKind::Aggregate(members));
        if let Definition::Variable(variable) = &mut self.to.globals[merged].definition {
            variable.ty = ty;
            variable.initializer = Some(joined);
        }
        Ok(())
    }

    fn named_metadata(&mut self) -> Result<()> {
        const FLAGS: &str = "llvm.module.flags";
        /// The first operand of a flag that all modules must agree on.
        const MUST_AGREE: u64 = 1;
        let from = self.from;
        let mut names: Vec<&String> = from.named_metadata.keys().collect();
        names.sort();
        for name in names {
            for &node in from.named_nodes(name) {
                let flag = from.node_text(node, 1).filter(|_| name == FLAGS);
                if let Some((flag, own)) =
                    flag.and_then(|flag| Some((flag, self.to.flag_node(flag)?)))
                {
                    if from.node_bits(node, 0) == Some(MUST_AGREE)
                        && self.to.node_bits(own, 2) != from.node_bits(node, 2)
                    {
                        let location = from.flag_locations.get(&node).copied().unwrap_or_default();
                        return invalid(
                            self.location(location),
                            format!("the linked modules differ in the flag \"{flag}\""),
                        );
                    }
                    continue;
                }
                let copy = self.node(node);
                self.to
                    .named_metadata
                    .entry(name.clone())
                    .or_default()
                    .push(copy);
            }
        }
        Ok(())
    }

    fn location(&self, location: Location) -> Location {
        match self.placement {
            Placement::Shifted(shift) => Location(location.0 + shift),
            Placement::At(location) => location,
        }
    }

    fn copy_debug_location(&mut self, location: Location) {
        if let (Placement::Shifted(_), Some(&node)) =
            (self.placement, self.from.debug.locations.get(&location))
        {
            let copy = self.node(node);
            let location = self.location(location);
            self.to.debug.locations.insert(location, copy);
        }
    }

    fn function(&mut self, function: &Function) -> Function {
        let mut copy = function.clone();
        copy.has_own_locations &= matches!(self.placement, Placement::Shifted(_));
        copy.result = self.ty(copy.result);
        for parameter in &mut copy.parameters {
            parameter.ty = self.ty(parameter.ty);
            parameter.pointee = parameter
                .pointee
                .map(|(direct, innermost)| (self.ty(direct), self.ty(innermost)));
            self.adapt_attributes(&mut parameter.attributes);
        }
        for local in copy.locals.values_mut() {
            local.ty = self.ty(local.ty);
        }
        for instruction in &mut copy.instructions {
            self.copy_debug_location(instruction.location);
            self.adapt(instruction);
        }
        copy
    }

    fn adapt_attributes(&mut self, attributes: &mut ParameterAttributes) {
        attributes.by_value = attributes.by_value.map(|ty| self.ty(ty));
        attributes.by_reference = attributes.by_reference.map(|ty| self.ty(ty));
    }

    /// Makes a clone of one of the other module's instructions refer to the copies.
    fn adapt(&mut self, instruction: &mut Instruction) {
        instruction.ty = self.ty(instruction.ty);
        instruction.location = self.location(instruction.location);
        instruction.accuracy = instruction.accuracy.map(|node| self.node(node));
        instruction.loop_hints = instruction.loop_hints.map(|node| self.node(node));
        for operand in &mut instruction.operands {
            if let Value::Constant(constant) = operand {
                *constant = self.constant(*constant);
            }
        }
        match &mut instruction.op {
            Op::Alloca { element, .. } | Op::GetElementPtr(element) => *element = self.ty(*element),
            Op::AtomicRmw(_, access) | Op::CmpXchg(access) => {
                access.promises.excluded_spaces =
                    access.promises.excluded_spaces.map(|node| self.node(node));
            }
            Op::Call(call) => call
                .arguments
                .iter_mut()
                .for_each(|attributes| self.adapt_attributes(attributes)),
            _ => {}
        }
    }

    fn constant(&mut self, constant: Constant) -> Constant {
        if let Some(known) = self.constants[constant] {
            return known;
        }
        let data = &self.from.constants[constant];
        let ty = self.ty(data.ty);
        let kind = match &data.kind {
            ConstantKind::Bits(words) if let [bits] = words[..] => return self.to.scalar(ty, bits),
            ConstantKind::Address(global) => ConstantKind::Address(self.global(*global)),
            ConstantKind::Aggregate(members) => ConstantKind::Aggregate(
                members
                    .iter()
                    .map(|&member| self.constant(member))
                    .collect(),
            ),
            ConstantKind::Expression(expression) => {
                let mut copy = expression.clone();
                self.adapt(&mut copy);
                ConstantKind::Expression(copy)
            }
            ConstantKind::Metadata(operand) => ConstantKind::Metadata(self.metadata(operand)),
            plain => plain.clone(),
        };
        *self.constants[constant].insert(self.to.add_constant(ty, kind))
    }

    fn ty(&mut self, ty: Type) -> Type {
        if let Some(known) = self.types[ty] {
            return known;
        }
        let types = &self.from.types;
        let kind = match types.kind(ty) {
            plain @ (Kind::Void | Kind::Other(_)) => plain.clone(),
            // It may contain itself, and nothing can be done with its members anyway.
            _ if !types.is_sized(ty) => Kind::Opaque,
            &Kind::Vector(element, length) => Kind::Vector(self.ty(element), length),
            &Kind::Array(element, length) => Kind::Array(self.ty(element), length),
            Kind::Struct { fields, packed } => Kind::Struct {
                fields: fields.iter().map(|&field| self.ty(field)).collect(),
                packed: *packed,
            },
            scalar => scalar.clone(),
        };
        let copy = match types.name(ty) {
            Some(name) => self.to.types.named_like(name, kind),
            None => self.to.types.intern(kind),
        };
        *self.types[ty].insert(copy)
    }

    fn node(&mut self, node: Node) -> Node {
        *self.nodes[node].get_or_insert_with(|| {
            self.pending_nodes.push(node);
            self.to.nodes.push(Vec::new())
        })
    }

    fn fill_node(&mut self, node: Node) {
        let from = self.from;
        let copy = self.node(node);
        self.to.nodes[copy] = from.nodes[node]
            .iter()
            .map(|operand| self.metadata(operand))
            .collect();
        if let Some(&location) = from.flag_locations.get(&node) {
            let location = self.location(location);
            self.to.flag_locations.insert(copy, location);
        }
        if let Some(fields) = from.debug.nodes.get(&node) {
            let scope = fields.scope.map(|scope| self.node(scope));
            let file = fields.file.map(|file| self.node(file));
            self.to.debug.nodes.insert(
                copy,
                DebugNode {
                    scope,
                    file,
                    ..fields.clone()
                },
            );
        }
    }

    fn metadata(&mut self, operand: &Metadata) -> Metadata {
        match operand {
            Metadata::Node(node) => Metadata::Node(self.node(*node)),
            Metadata::Constant(constant) => Metadata::Constant(self.constant(*constant)),
            plain => plain.clone(),
        }
    }
}

/// Of two definitions, the stronger stays, and of two that are as strong, the first.
fn strength(linkage: Linkage) -> u8 {
    match linkage {
        Linkage::LinkOnce | Linkage::LinkOnceOdr => 0,
        Linkage::Weak | Linkage::WeakOdr => 1,
        Linkage::Common => 2,
        _ => 3,
    }
}

impl Visibility {
    fn stricter(self, other: Visibility) -> Visibility {
        [Visibility::Hidden, Visibility::Protected]
            .into_iter()
            .find(|strict| [self, other].contains(strict))
            .unwrap_or(self)
    }
}
