//! Attributes. A group has those of one slot: the function, its result or one parameter. A list names a group for each slot.

use rustc_hash::FxHashMap;

use super::reader::Reader;
use super::stream::Record;
use super::{OrDamaged, codes, text_of};
use crate::builder::kept_alignment;
use crate::error::{Result, unsupported};
use crate::{Attributes, ParameterAttributes};

#[derive(Default)]
pub(super) struct AttributeTable {
    groups: FxHashMap<u64, Group>,
    /// The numbers of each list's groups.
    lists: Vec<Vec<u64>>,
}

struct Group {
    slot: u64,
    attributes: Vec<Attribute>,
}

const FUNCTION_SLOT: u64 = u32::MAX as u64;
const RESULT_SLOT: u64 = 0;

enum Attribute {
    Keyword { code: u64, argument: Argument },
    Text { key: String, value: String },
}

#[derive(Clone, Copy, PartialEq)]
enum Argument {
    None,
    Number(u64),
    Type(u64),
    Ranges,
}

/// Those of a function or a call.
#[derive(Default)]
pub(super) struct AttributeList {
    pub function: Attributes,
    pub result: ParameterAttributes,
    pub parameters: Vec<ParameterAttributes>,
}

impl AttributeTable {
    pub fn add_lists(&mut self, records: Vec<Record>) {
        self.lists.extend(records.into_iter().map(|record| record.fields));
    }

    pub fn add_groups(&mut self, records: &[Record]) -> Option<()> {
        for record in records {
            let (&[number, slot], mut rest) = record.fields.split_first_chunk()?;
            let mut attributes = Vec::new();
            while !rest.is_empty() {
                attributes.push(take_attribute(&mut rest)?);
            }
            self.groups.insert(number, Group { slot, attributes });
        }
        Some(())
    }
}

fn take_attribute(fields: &mut &[u64]) -> Option<Attribute> {
    const PLAIN: u64 = 0;
    const WITH_NUMBER: u64 = 1;
    const KEY: u64 = 3;
    const KEY_AND_VALUE: u64 = 4;
    const WITHOUT_ITS_TYPE: u64 = 5;
    const WITH_TYPE: u64 = 6;
    const WITH_RANGE: u64 = 7;
    const WITH_RANGES: u64 = 8;
    let take = |fields: &mut &[u64]| fields.split_off_first().copied();
    let form = take(fields)?;
    if matches!(form, KEY | KEY_AND_VALUE) {
        let key = take_text(fields)?;
        let value = if form == KEY { String::new() } else { take_text(fields)? };
        return Some(Attribute::Text { key, value });
    }
    let code = take(fields)?;
    let argument = match form {
        PLAIN | WITHOUT_ITS_TYPE => Argument::None,
        WITH_NUMBER => Argument::Number(take(fields)?),
        WITH_TYPE => Argument::Type(take(fields)?),
        WITH_RANGE | WITH_RANGES => {
            let count = if form == WITH_RANGE { 1 } else { take(fields)? };
            let bits = take(fields)?;
            (0..count).try_for_each(|_| skip_range(fields, bits))?;
            Argument::Ranges
        }
        _ => return None,
    };
    Some(Attribute::Keyword { code, argument })
}

fn take_text(fields: &mut &[u64]) -> Option<String> {
    let text = fields.split_off(..fields.iter().position(|&letter| letter == 0)?)?;
    fields.split_off_first();
    Some(text_of(text))
}

/// Passes over the two ends of a range of integers. Wide ones follow a field that has the number of words in each.
pub(super) fn skip_range(fields: &mut &[u64], bits: u64) -> Option<()> {
    let mut words = 2;
    if bits > 64 {
        let counts = *fields.split_off_first()?;
        words = counts as u32 as usize + (counts >> 32) as usize;
    }
    fields.split_off(..words).map(drop)
}

impl Reader<'_> {
    /// Lists count from 1, and 0 is the empty one.
    pub(super) fn attribute_list(&mut self, number: u64, parameters: usize) -> Result<AttributeList> {
        let mut list =
            AttributeList { parameters: vec![ParameterAttributes::default(); parameters], ..AttributeList::default() };
        let Some(index) = number.checked_sub(1) else { return Ok(list) };
        let table = &self.file.attributes;
        for group in table.lists.get(index as usize).or_damaged("an attribute", self.location)? {
            let group = table.groups.get(group).or_damaged("an attribute", self.location)?;
            for attribute in &group.attributes {
                match group.slot {
                    FUNCTION_SLOT => self.add_to_function(attribute, &mut list.function)?,
                    RESULT_SLOT => self.add_to_parameter(attribute, &mut list.result)?,
                    slot => {
                        let parameter = list.parameters.get_mut(slot as usize - 1);
                        self.add_to_parameter(attribute, parameter.or_damaged("an attribute", self.location)?)?;
                    }
                }
            }
        }
        Ok(list)
    }

    /// One that a later LLVM has added may change a result.
    fn keyword(&self, code: u64) -> Result<&'static str> {
        codes::attribute(code).map_or_else(|| unsupported(self.location, format!("the attribute number {code}")), Ok)
    }

    /// Keywords with an argument, such as `memory(none)`, are hints and are dropped.
    fn add_to_function(&self, attribute: &Attribute, attributes: &mut Attributes) -> Result<()> {
        match attribute {
            Attribute::Text { key, value } => attributes.entries.push((key.clone(), Some(value.clone()))),
            &Attribute::Keyword { code, argument } => {
                let keyword = self.keyword(code)?;
                if argument == Argument::None {
                    attributes.entries.push((keyword.to_owned(), None));
                }
            }
        }
        Ok(())
    }

    fn add_to_parameter(&self, attribute: &Attribute, attributes: &mut ParameterAttributes) -> Result<()> {
        let &Attribute::Keyword { code, argument } = attribute else { return Ok(()) };
        match (self.keyword(code)?, argument) {
            ("align", Argument::Number(bytes)) if bytes.is_power_of_two() => {
                attributes.align = Some(kept_alignment(bytes))
            }
            ("byval", Argument::Type(ty)) => attributes.by_value = Some(self.ty(ty)?),
            ("byref", Argument::Type(ty)) => attributes.by_reference = Some(self.ty(ty)?),
            ("align" | "byval" | "byref", _) => return Err(super::damaged("an attribute", self.location)),
            (keyword, _) => _ = attributes.add_keyword(keyword, self.location)?,
        }
        Ok(())
    }
}
