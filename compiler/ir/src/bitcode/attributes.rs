//! Attributes. A group has those of one slot: the function, its result or one parameter. A list
//! names a group for each slot.

use rustc_hash::FxHashMap;

use super::stream::Record;
use super::text_of;
use crate::{Attributes, ParameterAttributes};

#[derive(Default)]
pub(super) struct AttributeTable {
    pub groups: FxHashMap<u64, Group>,
    /// The numbers of each list's groups.
    pub lists: Vec<Vec<u64>>,
}

pub(super) struct Group {
    pub slot: u64,
    pub attributes: Vec<Attribute>,
}

pub(super) const FUNCTION_SLOT: u64 = u32::MAX as u64;
pub(super) const RESULT_SLOT: u64 = 0;

pub(super) enum Attribute {
    Keyword { code: u64, argument: Argument },
    Text { key: String, value: String },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Argument {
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
        self.lists
            .extend(records.into_iter().map(|record| record.fields));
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
        let value = if form == KEY {
            String::new()
        } else {
            take_text(fields)?
        };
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

/// Passes over the two ends of a range of integers. Wide ones follow a field that has the number of
/// words in each.
pub(super) fn skip_range(fields: &mut &[u64], bits: u64) -> Option<()> {
    let mut words = 2;
    if bits > 64 {
        let counts = *fields.split_off_first()?;
        words = counts as u32 as usize + (counts >> 32) as usize;
    }
    fields.split_off(..words).map(drop)
}
