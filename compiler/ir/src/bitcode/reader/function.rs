//! A function's body: its instructions, and around them its own constants, metadata and names.
//!
//! The values in a body are numbered on from those of the file: the parameters, its constants, and
//! then each instruction that has a result.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::Reader;
use crate::bitcode::codes::{block, function as code, value_name};
use crate::bitcode::stream::{self, Cursor, Item, Record};
use crate::bitcode::tables::MetadataTable;
use crate::bitcode::tables::read_constants;
use crate::bitcode::{OrDamaged, damaged, text_of};
use crate::error::Result;
use crate::{Block, FunctionBuilder, GlobalData, Local, Name, Node, Type, Value};

pub(super) struct Body<'r, 'f> {
    pub reader: &'r mut Reader<'f>,
    builder: FunctionBuilder,
    /// The number of the first parameter.
    first_number: u64,
    /// The results so far.
    results: Vec<Local>,
    /// Results that were used before their instruction, by their numbers.
    forward: FxHashMap<u64, Local>,
    started_blocks: usize,
    /// Where each instruction of the file is in the function. Those that were dropped are nowhere.
    places: Vec<Option<usize>>,
    last_debug_location: Option<Node>,
    /// The tags of the bundles of the next call.
    pub bundles: Vec<u64>,
}

impl Reader<'_> {
    /// `builder` has the function's parameters, and `data` gets its attachments.
    pub(super) fn body(
        &mut self,
        builder: FunctionBuilder,
        body: stream::Block,
        data: &mut GlobalData,
    ) -> Result<FunctionBuilder> {
        let file = self.file;
        let first_number = (file.symbols.len() + file.constants.len()) as u64;
        self.first_body_constant = first_number as usize + builder.function.parameters.len();
        let mut state = Body {
            reader: self,
            builder,
            first_number,
            results: Vec::new(),
            forward: FxHashMap::default(),
            started_blocks: 0,
            places: Vec::new(),
            last_debug_location: None,
            bundles: Vec::new(),
        };
        let mut cursor = Cursor::within(&file.bytes, body, &file.presets);
        loop {
            match cursor
                .next()
                .or_damaged("a function's body", state.reader.location)?
            {
                Item::End => break,
                Item::Record(record) => state.record(&record, body.words)?,
                Item::Block(inner) => state.block(inner, data)?,
            }
        }
        let builder = state.finish()?;

        self.module
            .debug
            .locations
            .extend(data.attachment("dbg").map(|node| (data.location, node)));
        self.fill_nodes()?;
        self.forget_body();
        Ok(builder)
    }

    /// The next body uses the same numbers for other things.
    fn forget_body(&mut self) {
        for index in 0..self.body_constants.len() {
            self.constants
                .remove(&((self.first_body_constant + index) as u64));
        }
        for index in 0..self.body_metadata.len() {
            self.nodes.remove(&(self.file.metadata.len() + index));
        }
        self.body_constants.clear();
        self.body_metadata = MetadataTable::default();
    }
}

impl Body<'_, '_> {
    pub fn damaged<T>(&self) -> Result<T> {
        Err(damaged("an instruction", self.reader.location))
    }

    fn first_result(&self) -> u64 {
        (self.reader.first_body_constant + self.reader.body_constants.len()) as u64
    }

    /// The number that the next result gets. Operands are counted back from it.
    pub fn next_number(&self) -> u64 {
        self.first_result() + self.results.len() as u64
    }

    fn defined_local(&self, number: u64) -> Option<Local> {
        let parameter = number.checked_sub(self.first_number)? as usize;
        if parameter < self.builder.function.parameters.len() {
            return Some(Local::new(parameter));
        }
        self.results
            .get(number.checked_sub(self.first_result())? as usize)
            .copied()
    }

    /// A value that is defined later needs its type, and any other must have that if it is given.
    pub fn value(&mut self, number: u64, ty: Option<Type>) -> Result<Value> {
        let value = match (self.defined_local(number), ty) {
            (Some(local), _) => Value::Local(local),
            _ if self.reader.is_constant(number) => Value::Constant(self.reader.constant(number)?),
            (None, Some(ty)) => Value::Local(
                *self
                    .forward
                    .entry(number)
                    .or_insert_with(|| self.builder.add_local(ty, Name::Number(0))),
            ),
            (None, None) => return self.damaged(),
        };
        if ty.is_some_and(|ty| ty != self.type_of(value)) {
            self.damaged()
        } else {
            Ok(value)
        }
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.reader.module.type_of(&self.builder.function, value)
    }

    pub fn block_numbered(&self, number: u64) -> Result<Block> {
        if number < self.builder.function.blocks.len() as u64 {
            Ok(Block::new(number as usize))
        } else {
            self.damaged()
        }
    }

    /// `words` is the size of the body.
    fn record(&mut self, record: &Record, words: usize) -> Result<()> {
        match (record.code, &record.fields[..]) {
            // Each block has a terminator, which takes more than two bits.
            (code::BLOCK_COUNT, &[count])
                if count <= 16 * words as u64 && self.builder.function.blocks.is_empty() =>
            {
                (0..count).for_each(|_| _ = self.builder.add_block(Name::Number(0)));
            }
            (code::DEBUG_LOCATION, &[line, column, scope, ..]) => {
                let fields = self.reader.scope(scope, 0, line, column);
                let node = self.reader.module.nodes.push(Vec::new());
                self.reader.module.debug.nodes.insert(node, fields);
                self.last_debug_location = Some(node);
                self.note_debug_location();
            }
            (code::SAME_DEBUG_LOCATION, _) => self.note_debug_location(),
            (code::OPERAND_BUNDLE, &[tag, ..]) => self.bundles.push(tag),
            (other, _) if code::DEBUG_RECORDS.contains(&other) => {}
            _ => self.add_instruction(record)?,
        }
        Ok(())
    }

    /// It follows its instruction.
    fn note_debug_location(&mut self) {
        let reader = &mut *self.reader;
        reader
            .module
            .debug
            .locations
            .extend(self.last_debug_location.map(|node| (reader.location, node)));
    }

    fn add_instruction(&mut self, record: &Record) -> Result<()> {
        self.reader.location = self.reader.module.sources.next_in_bitcode();
        if !self.builder.is_in_block() {
            let block = self.block_numbered(self.started_blocks as u64)?;
            self.builder.start_block(block);
            self.started_blocks += 1;
        }
        let Some(mut instruction) = self.instruction(record)? else {
            self.places.push(None);
            return Ok(());
        };
        if instruction.ty != Type::VOID {
            let used_before = self.forward.remove(&self.next_number());
            let result = used_before
                .unwrap_or_else(|| self.builder.add_local(instruction.ty, Name::Number(0)));
            if self.builder.function.locals[result].ty != instruction.ty {
                return self.damaged();
            }
            instruction.result = Some(result);
            self.results.push(result);
        }
        self.places
            .push(Some(self.builder.function.instructions.len()));
        self.builder.push(instruction);
        Ok(())
    }

    fn block(&mut self, inner: stream::Block, data: &mut GlobalData) -> Result<()> {
        let file = self.reader.file;
        let location = self.reader.location;
        let mut cursor = Cursor::within(&file.bytes, inner, &file.presets);
        let mut records = || cursor.records().or_damaged("a function's body", location);
        match inner.kind {
            block::CONSTANTS if self.results.is_empty() => self
                .reader
                .body_constants
                .extend(read_constants(records()?)),
            block::METADATA => self
                .reader
                .body_metadata
                .add(cursor)
                .or_damaged("its metadata", location)?,
            block::VALUE_NAMES => records()?
                .iter()
                .try_for_each(|record| self.add_name(record))?,
            block::ATTACHMENTS => {
                for record in records()? {
                    // Pairs alone are the function's own.
                    match &record.fields[..] {
                        pairs if pairs.len() % 2 == 0 => {
                            data.attachments = self.reader.attachments(pairs)?
                        }
                        fields => self.attach(fields[0], &fields[1..])?,
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_name(&mut self, record: &Record) -> Result<()> {
        let Some((&number, letters)) = record.fields.split_first() else {
            return self.damaged();
        };
        let name = Name::Text(text_of(letters).into());
        match (record.code, self.defined_local(number)) {
            (value_name::LOCAL, Some(local)) => self.builder.function.locals[local].name = name,
            (value_name::BLOCK, _) => {
                let block = self.block_numbered(number)?;
                self.builder.function.blocks[block].name = name;
            }
            _ => return self.damaged(),
        }
        Ok(())
    }

    /// `pairs` has a kind and a node in turn.
    fn attach(&mut self, instruction: u64, pairs: &[u64]) -> Result<()> {
        let Some(&place) = self.places.get(instruction as usize) else {
            return self.damaged();
        };
        let Some(place) = place else { return Ok(()) };
        let reader = &mut *self.reader;
        for &[kind, node] in pairs.as_chunks().0 {
            let kind = reader
                .file
                .metadata_kinds
                .get(&kind)
                .or_damaged("an attachment", reader.location)?;
            self.builder.function.instructions[place].attach(kind, || Ok(reader.node(node)))?;
        }
        Ok(())
    }

    /// Checks that all is defined, and numbers what has no name as the text would.
    fn finish(mut self) -> Result<FunctionBuilder> {
        let function = &mut self.builder.function;
        let is_whole = self.started_blocks > 0
            && self.started_blocks == function.blocks.len()
            && self.forward.is_empty();
        let mut numbers = 0..;
        let mut renumber = |name: &mut Name| {
            if let Name::Number(number) = name {
                *number = numbers.next().unwrap_or_default();
            }
        };
        function
            .locals
            .values_mut()
            .take(function.parameters.len())
            .for_each(|parameter| renumber(&mut parameter.name));
        for block in function.blocks.values_mut() {
            renumber(&mut block.name);
            for result in function.instructions[block.instructions.clone()]
                .iter()
                .filter_map(|instruction| instruction.result)
            {
                renumber(&mut function.locals[result].name);
            }
        }
        if is_whole && !self.builder.is_in_block() {
            Ok(self.builder)
        } else {
            self.damaged()
        }
    }
}
