//! Builds the attributes of a function or a call from their list.

use super::Reader;
use crate::bitcode::attributes::{Argument, Attribute, AttributeList, FUNCTION_SLOT, RESULT_SLOT};
use crate::bitcode::{OrDamaged, codes, damaged};
use crate::builder::kept_alignment;
use crate::error::{Result, unsupported};
use crate::{Attributes, ParameterAttributes};

impl Reader<'_> {
    /// Lists count from 1, and 0 is the empty one.
    pub(super) fn attribute_list(
        &mut self,
        number: u64,
        parameters: usize,
    ) -> Result<AttributeList> {
        let mut list = AttributeList {
            parameters: vec![ParameterAttributes::default(); parameters],
            ..AttributeList::default()
        };
        let Some(index) = number.checked_sub(1) else {
            return Ok(list);
        };
        let table = &self.file.attributes;
        for group in table
            .lists
            .get(index as usize)
            .or_damaged("an attribute", self.location)?
        {
            let group = table
                .groups
                .get(group)
                .or_damaged("an attribute", self.location)?;
            for attribute in &group.attributes {
                match group.slot {
                    FUNCTION_SLOT => self.add_to_function(attribute, &mut list.function)?,
                    RESULT_SLOT => self.add_to_parameter(attribute, &mut list.result)?,
                    slot => {
                        let parameter = list.parameters.get_mut(slot as usize - 1);
                        self.add_to_parameter(
                            attribute,
                            parameter.or_damaged("an attribute", self.location)?,
                        )?;
                    }
                }
            }
        }
        Ok(list)
    }

    /// One that a later LLVM has added may change a result.
    fn keyword(&self, code: u64) -> Result<&'static str> {
        codes::attribute(code).map_or_else(
            || unsupported(self.location, format!("the attribute number {code}")),
            Ok,
        )
    }

    /// Keywords with an argument, such as `memory(none)`, are hints and are dropped.
    fn add_to_function(&self, attribute: &Attribute, attributes: &mut Attributes) -> Result<()> {
        match attribute {
            Attribute::Text { key, value } => {
                attributes.entries.push((key.clone(), Some(value.clone())))
            }
            &Attribute::Keyword { code, argument } => {
                let keyword = self.keyword(code)?;
                if argument == Argument::None {
                    attributes.entries.push((keyword.to_owned(), None));
                }
            }
        }
        Ok(())
    }

    fn add_to_parameter(
        &self,
        attribute: &Attribute,
        attributes: &mut ParameterAttributes,
    ) -> Result<()> {
        let &Attribute::Keyword { code, argument } = attribute else {
            return Ok(());
        };
        match (self.keyword(code)?, argument) {
            ("align", Argument::Number(bytes)) if bytes.is_power_of_two() => {
                attributes.align = Some(kept_alignment(bytes))
            }
            ("byval", Argument::Type(ty)) => attributes.by_value = Some(self.ty(ty)?),
            ("byref", Argument::Type(ty)) => attributes.by_reference = Some(self.ty(ty)?),
            ("align" | "byval" | "byref", _) => return Err(damaged("an attribute", self.location)),
            (keyword, _) => _ = attributes.add_keyword(keyword, self.location)?,
        }
        Ok(())
    }
}
