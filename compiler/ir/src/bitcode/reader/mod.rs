//! Builds a module of some of a file's symbols.

mod attributes;
mod constants;
mod function;
mod instructions;
mod metadata;

use rustc_hash::FxHashMap;

use self::constants::Built;
use super::codes::{self, field, module};
use super::file::{File, Symbol};
use super::tables::{ConstantRecord, MetadataTable};
use super::types::TypeEntry;
use super::{OrDamaged, alignment, damaged};
use crate::error::{LocatedError, Result, invalid, unsupported};
use crate::{
    Definition, FunctionBuilder, Global, GlobalData, Kind, Location, Module, Name, Node, Parameter,
    Space, Type, Variable, Visibility,
};

impl File {
    /// The whole module.
    pub fn read(&self) -> std::result::Result<Module, Box<LocatedError>> {
        Reader::new(self).read(0..self.symbols.len(), true)
    }

    /// A module of those of `names` that the file defines, with all that they refer to.
    pub fn read_needed<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
    ) -> std::result::Result<Module, Box<LocatedError>> {
        Reader::new(self).read(
            names.filter_map(|name| self.exports.get(name).copied()),
            false,
        )
    }
}

struct Reader<'f> {
    pub file: &'f File,
    pub module: Module,
    /// Of the symbol or the instruction that is being read.
    pub location: Location,

    // What has been built, by its number in the file.
    globals: FxHashMap<usize, Global>,
    pub constants: FxHashMap<u64, Built>,
    pub nodes: FxHashMap<u64, Node>,

    // What has been referred to, and is still empty.
    pending_symbols: Vec<usize>,
    pub pending_nodes: Vec<u64>,

    // A function's body has constants and metadata of its own, whose numbers follow those of the
    // file.
    pub body_constants: Vec<ConstantRecord>,
    pub first_body_constant: usize,
    pub body_metadata: MetadataTable,
}

impl<'f> Reader<'f> {
    pub fn new(file: &'f File) -> Self {
        Reader {
            file,
            module: file.empty.clone(),
            location: Location::default(),
            globals: FxHashMap::default(),
            constants: FxHashMap::default(),
            nodes: FxHashMap::default(),
            pending_symbols: Vec::new(),
            pending_nodes: Vec::new(),
            body_constants: Vec::new(),
            first_body_constant: 0,
            body_metadata: MetadataTable::default(),
        }
    }

    /// Reads these symbols and all that they lead to, and for the whole module its named metadata
    /// too.
    pub fn read(
        mut self,
        roots: impl Iterator<Item = usize>,
        is_whole: bool,
    ) -> std::result::Result<Module, Box<LocatedError>> {
        match self.read_from(roots, is_whole) {
            Ok(()) => Ok(self.module),
            Err(error) => Err(self.module.sources.locate(*error)),
        }
    }

    fn read_from(&mut self, roots: impl Iterator<Item = usize>, is_whole: bool) -> Result<()> {
        for root in roots {
            self.symbol(root)?;
        }
        // So the first fault in the file is the one that is reported.
        self.pending_symbols.reverse();
        for (name, numbers) in self.file.metadata.named.iter().filter(|_| is_whole) {
            let nodes = numbers.iter().map(|&number| self.node(number)).collect();
            self.module.named_metadata.insert(name.clone(), nodes);
        }
        self.fill_nodes()?;
        while let Some(index) = self.pending_symbols.pop() {
            self.define(index)?;
            self.fill_nodes()?;
        }

        let mut in_order: Vec<(usize, Global)> = self
            .globals
            .iter()
            .map(|(&index, &global)| (index, global))
            .collect();
        in_order.sort_unstable();
        self.module.order = in_order.into_iter().map(|(_, global)| global).collect();
        self.module.types.lay_out();
        Ok(())
    }

    pub fn ty(&self, number: u64) -> Result<Type> {
        match *self
            .file
            .types
            .get(number as usize)
            .or_damaged("a type", self.location)?
        {
            TypeEntry::Known(ty) => Ok(ty),
            TypeEntry::Unsupported(keyword) => {
                unsupported(self.location, format!("the type `{keyword}`"))
            }
        }
    }

    /// The global for a symbol. It has its name and address space, and is defined later.
    pub fn symbol(&mut self, index: usize) -> Result<Global> {
        if let Some(&known) = self.globals.get(&index) {
            return Ok(known);
        }
        let symbol = &self.file.symbols[index];
        let space = match symbol.record.code {
            module::VARIABLE => symbol.field(field::variable::FLAGS) >> 2,
            module::FUNCTION => symbol.field(field::function::SPACE),
            _ => symbol.field(field::alias::SPACE),
        };
        let space = Space(
            space
                .try_into()
                .ok()
                .or_damaged("an address space", self.location)?,
        );
        let global = self.module.globals.push(GlobalData {
            space,
            ..GlobalData::new(symbol.name.clone(), self.location)
        });
        self.globals.insert(index, global);
        self.pending_symbols.push(index);
        Ok(global)
    }

    fn define(&mut self, index: usize) -> Result<()> {
        let symbol = &self.file.symbols[index];
        let global = self.globals[&index];
        self.location = self.module.sources.enter_symbol(&symbol.name);
        if symbol.name.contains('\0') {
            return invalid(self.location, "a name cannot contain a zero byte");
        }
        let mut data = GlobalData::new(symbol.name.clone(), self.location);
        data.space = self.module.globals[global].space;
        data.linkage = symbol.linkage().or_damaged("a linkage", self.location)?;
        if let Some(pairs) = self.file.metadata.attachments.get(&(index as u64)) {
            data.attachments = self.attachments(pairs)?;
        }
        data.definition = match symbol.record.code {
            module::VARIABLE => self.variable(symbol, &mut data)?,
            module::FUNCTION => self.function(symbol, &mut data)?,
            _ => {
                self.set_visibility(
                    &mut data,
                    symbol.field(field::alias::VISIBILITY),
                    symbol.field(field::alias::DSO_LOCAL),
                )?;
                Definition::Alias(self.constant(symbol.field(field::alias::TARGET))?)
            }
        };
        self.module.globals[global] = data;
        Ok(())
    }

    fn set_visibility(&self, data: &mut GlobalData, visibility: u64, dso_local: u64) -> Result<()> {
        data.visibility =
            codes::visibility(visibility).or_damaged("a visibility", self.location)?;
        // Text leaves it out where it is implied.
        data.is_dso_local =
            dso_local != 0 && data.visibility == Visibility::Default && !data.is_local();
        Ok(())
    }

    /// The field is one more than the index, or 0 for none.
    fn name_in(&self, table: &[String], field: u64) -> Result<Option<String>> {
        let name = |index: u64| {
            table
                .get(index as usize)
                .cloned()
                .or_damaged("a section or a COMDAT", self.location)
        };
        field.checked_sub(1).map(name).transpose()
    }

    fn variable(&mut self, symbol: &Symbol, data: &mut GlobalData) -> Result<Definition> {
        use field::variable::*;
        if symbol.field(THREAD_LOCAL) != 0 {
            return unsupported(self.location, "thread-local variables");
        }
        self.set_visibility(data, symbol.field(VISIBILITY), symbol.field(DSO_LOCAL))?;
        data.align = alignment(symbol.field(ALIGN));
        data.section = self.name_in(&self.file.sections, symbol.field(SECTION))?;
        data.comdat = self.name_in(&self.file.comdats, symbol.field(COMDAT))?;
        let ty = self.ty(symbol.field(field::TYPE))?;
        let initializer = symbol
            .field(INITIALIZER)
            .checked_sub(1)
            .map(|number| self.constant(number))
            .transpose()?;
        if initializer.is_some_and(|initializer| self.module.constants[initializer].ty != ty) {
            return Err(damaged("an initialiser", self.location));
        }
        Ok(Definition::Variable(Variable {
            ty,
            initializer,
            is_constant: symbol.field(FLAGS) % 2 == 1,
            is_externally_initialized: symbol.field(EXTERNALLY_INITIALIZED) != 0,
        }))
    }

    fn function(&mut self, symbol: &Symbol, data: &mut GlobalData) -> Result<Definition> {
        use field::function::*;
        if let Some((_, keyword)) = UNSUPPORTED
            .iter()
            .find(|&&(place, _)| symbol.field(place) != 0)
        {
            return unsupported(self.location, format!("`{keyword}` on a function"));
        }
        self.set_visibility(data, symbol.field(VISIBILITY), symbol.field(DSO_LOCAL))?;
        data.align = alignment(symbol.field(ALIGN));
        data.section = self.name_in(&self.file.sections, symbol.field(SECTION))?;
        data.comdat = self.name_in(&self.file.comdats, symbol.field(COMDAT))?;

        let (result, parameters, is_variadic) = self.signature(symbol.field(field::TYPE))?;
        let attributes = self.attribute_list(symbol.field(ATTRIBUTES), parameters.len())?;
        let mut builder = FunctionBuilder::new(result);
        builder.function.is_kernel = self.is_kernel_convention(symbol.field(CONVENTION))?;
        builder.function.is_variadic = is_variadic;
        builder.function.result_extension = attributes.result.extension;
        builder.function.attributes = attributes.function;
        for (number, (ty, attributes)) in
            (0..).zip(parameters.into_iter().zip(attributes.parameters))
        {
            builder.add_parameter(
                Parameter {
                    ty,
                    attributes,
                    pointee: None,
                },
                Name::Number(number),
            );
        }
        if let Some(body) = symbol.body {
            builder = self.body(builder, body, data)?;
        }
        Ok(builder.finish())
    }

    /// The result, the parameters, and whether more arguments may follow those.
    pub fn signature(&self, number: u64) -> Result<(Type, Vec<Type>, bool)> {
        match self.module.types.kind(self.ty(number)?) {
            Kind::Function {
                result,
                parameters,
                variadic,
            } => Ok((*result, parameters.clone(), *variadic)),
            _ => Err(damaged("a function's type", self.location)),
        }
    }

    pub fn is_kernel_convention(&self, code: u64) -> Result<bool> {
        codes::is_kernel_convention(code).map_or_else(
            || unsupported(self.location, format!("the calling convention `cc {code}`")),
            Ok,
        )
    }
}
