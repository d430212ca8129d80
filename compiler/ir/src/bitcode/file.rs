//! The tables of one file.

use rustc_hash::FxHashMap;

use super::attributes::AttributeTable;
use super::codes::{self, block, field, module};
use super::stream::{Block, Cursor, Item, Presets, Record};
use super::tables::{ConstantRecord, MetadataTable, read_constants};
use super::types::{TypeEntry, read_types};
use super::{OrDamaged, damaged, text_of};
use crate::error::{LocatedError, Result, unsupported};
use crate::{DataLayout, Linkage, Location, Module, Sources, Space};

/// A file with all but its functions' bodies decoded.
pub struct File {
    pub(super) bytes: Vec<u8>,
    pub(super) presets: Presets,
    /// It has the types and the data layout alone. Each reader starts from a clone.
    pub(super) empty: Module,
    pub(super) types: Vec<TypeEntry>,
    pub(super) attributes: AttributeTable,
    /// The values are these, and then the constants.
    pub(super) symbols: Vec<Symbol>,
    pub(super) constants: Vec<ConstantRecord>,
    pub(super) metadata: MetadataTable,
    pub(super) metadata_kinds: FxHashMap<u64, String>,
    pub(super) sections: Vec<String>,
    pub(super) comdats: Vec<String>,
    pub(super) scopes: Vec<String>,
    pub(super) bundle_tags: Vec<String>,
    /// The address space of an `alloca` that names none.
    pub(super) stack_space: Space,
    /// The symbols that it defines for other modules.
    pub(super) exports: FxHashMap<String, usize>,
    /// Any number of records could point at one long name, but only a symbol and its COMDAT do.
    name_bytes_left: u64,
}

/// A variable, a function or an alias.
pub(super) struct Symbol {
    pub name: String,
    /// Without the two fields that give its name.
    pub record: Record,
    pub body: Option<Block>,
}

/// Faults of the tables concern the file as a whole.
const WHOLE: Location = Location(0);

impl File {
    /// Messages call it `name`.
    pub fn open(name: &str, bytes: Vec<u8>) -> std::result::Result<File, Box<LocatedError>> {
        let mut file = File {
            bytes: Vec::new(),
            presets: Presets::default(),
            empty: Module::new(Sources::of_bitcode(name)),
            types: Vec::new(),
            attributes: AttributeTable::default(),
            symbols: Vec::new(),
            constants: Vec::new(),
            metadata: MetadataTable::default(),
            metadata_kinds: FxHashMap::default(),
            sections: Vec::new(),
            comdats: Vec::new(),
            scopes: Vec::new(),
            bundle_tags: Vec::new(),
            stack_space: Space::FLAT,
            exports: FxHashMap::default(),
            name_bytes_left: 2 * bytes.len() as u64,
        };
        match file.read_tables(&bytes) {
            Ok(()) => Ok(File { bytes, ..file }),
            Err(error) => Err(file.empty.sources.locate(*error)),
        }
    }

    /// The names that it defines for other modules.
    pub fn exports(&self) -> impl Iterator<Item = &str> {
        self.exports.keys().map(String::as_str)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.exports.contains_key(name)
    }

    pub fn data_layout(&self) -> &DataLayout {
        &self.empty.data_layout
    }

    fn read_tables(&mut self, bytes: &[u8]) -> Result<()> {
        let (module, names) = find_module(bytes).or_damaged("its first blocks", WHOLE)?;
        let mut cursor = Cursor::within(bytes, module, &self.presets);
        let mut bodies = Vec::new();
        loop {
            match cursor.next().or_damaged("the module", WHOLE)? {
                Item::End => break,
                Item::Record(record) => self.add_record(record, names)?,
                Item::Block(body) if body.kind == block::FUNCTION => bodies.push(body),
                Item::Block(inner) => self.add_block(bytes, inner)?,
            }
        }
        // The bodies come in the order of the functions that have one.
        let mut bodies = bodies.into_iter();
        for symbol in self
            .symbols
            .iter_mut()
            .filter(|symbol| symbol.record.code == module::FUNCTION && symbol.is_defined())
        {
            symbol.body = Some(bodies.next().or_damaged("a function's body", WHOLE)?);
        }
        for (index, symbol) in self.symbols.iter().enumerate() {
            let is_exported = !matches!(
                symbol.linkage(),
                Some(Linkage::Internal | Linkage::Private | Linkage::AvailableExternally)
            );
            if symbol.is_defined() && is_exported {
                self.exports.insert(symbol.name.clone(), index);
            }
        }
        Ok(())
    }

    fn add_record(&mut self, mut record: Record, names: &[u8]) -> Result<()> {
        /// From this version on, names are in a table of strings and operands are relative.
        const VERSION: u64 = 2;
        let mut name = |fields: &[u64]| {
            let &[start, length] = fields.first_chunk()?;
            self.name_bytes_left = self.name_bytes_left.checked_sub(length)?;
            let name = names
                .get(usize::try_from(start).ok()?..)?
                .get(..usize::try_from(length).ok()?)?;
            Some(String::from_utf8_lossy(name).into_owned())
        };
        match record.code {
            module::VERSION if record.fields != [VERSION] => {
                return Err(damaged("this version", WHOLE));
            }
            module::TRIPLE => self.empty.set_triple(text_of(&record.fields), WHOLE)?,
            module::DATA_LAYOUT => {
                let text = text_of(&record.fields);
                let stack_space = text
                    .split('-')
                    .find_map(|entry| entry.strip_prefix('A')?.parse().ok());
                self.stack_space = Space(stack_space.unwrap_or(0));
                self.empty
                    .set_data_layout(DataLayout::read(&text, WHOLE, Space));
            }
            module::ASSEMBLY => {
                let text = text_of(&record.fields);
                let lines = text.lines().map(|line| (WHOLE, line.to_owned()));
                self.empty.assembly.extend(lines);
            }
            module::IFUNC => return unsupported(WHOLE, "`ifunc`"),
            module::SECTION_NAME => self.sections.push(text_of(&record.fields)),
            module::COMDAT => {
                let name = name(&record.fields).or_damaged("a COMDAT's name", WHOLE)?;
                self.comdats.push(name);
            }
            module::VARIABLE | module::FUNCTION | module::ALIAS => {
                let name = name(&record.fields).or_damaged("a symbol's name", WHOLE)?;
                record.fields.drain(..2);
                self.symbols.push(Symbol {
                    name,
                    record,
                    body: None,
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn add_block(&mut self, bytes: &[u8], inner: Block) -> Result<()> {
        let mut cursor = Cursor::within(bytes, inner, &self.presets);
        let mut records = || cursor.records().or_damaged("a table", WHOLE);
        let texts = |records: Vec<Record>| {
            records
                .iter()
                .map(|record| text_of(&record.fields))
                .collect()
        };
        match inner.kind {
            block::INFO => {
                self.presets = cursor.presets().or_damaged("its abbreviations", WHOLE)?
            }
            block::TYPES => self.types = read_types(&records()?, &mut self.empty)?,
            block::ATTRIBUTE_GROUPS => self
                .attributes
                .add_groups(&records()?)
                .or_damaged("an attribute", WHOLE)?,
            block::ATTRIBUTE_LISTS => self.attributes.add_lists(records()?),
            block::CONSTANTS => self.constants.extend(read_constants(records()?)),
            block::METADATA => self
                .metadata
                .add(cursor)
                .or_damaged("its metadata", WHOLE)?,
            block::SCOPES => self.scopes = texts(records()?),
            block::BUNDLE_TAGS => self.bundle_tags = texts(records()?),
            block::METADATA_KINDS => {
                for record in records()? {
                    let (&kind, name) = record
                        .fields
                        .split_first()
                        .or_damaged("a kind of metadata", WHOLE)?;
                    self.metadata_kinds.insert(kind, text_of(name));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The module's block, and the table of strings that follows it.
fn find_module(bytes: &[u8]) -> Option<(Block, &[u8])> {
    let mut cursor = Cursor::new(bytes)?;
    let mut module = None;
    loop {
        match cursor.next()? {
            Item::Block(found) if found.kind == block::MODULE => module = module.or(Some(found)),
            Item::Block(found) if found.kind == block::STRINGS => {
                let mut table = Cursor::within(bytes, found, &Presets::default());
                table.next()?;
                return Some((module?, table.blob));
            }
            _ => {}
        }
    }
}

impl Symbol {
    /// Fields at the end are left out while they are 0.
    pub fn field(&self, index: usize) -> u64 {
        self.record.fields.get(index).copied().unwrap_or(0)
    }

    pub fn linkage(&self) -> Option<Linkage> {
        codes::linkage(self.field(field::LINKAGE))
    }

    fn is_defined(&self) -> bool {
        match self.record.code {
            module::VARIABLE => self.field(field::variable::INITIALIZER) != 0,
            module::FUNCTION => self.field(field::function::IS_DECLARATION) == 0,
            _ => true,
        }
    }
}
