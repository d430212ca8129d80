//! The types of a kernel's parameters, as far as its code object tells them.
//!
//! Three things can: the record that wavekit's compilers leave, the type names in OpenCL's metadata, and a mangled name.

use wavekit_formats::metadata::{self, ValueKind};
use wavekit_formats::{NumberType, demangle};

use crate::{Kernel, LaunchError};

/// What an argument holds, where that is one type of number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentType {
    Value(NumberType),
    Buffer(NumberType),
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    /// Its type in the source's words, such as `const float*`.
    pub spelling: Option<String>,
    holds: Option<ArgumentType>,
}

impl std::fmt::Display for ArgumentType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            ArgumentType::Value(number) => write!(f, "a value of {number}"),
            ArgumentType::Buffer(number) => write!(f, "a buffer of {number}"),
        }
    }
}

impl Kernel {
    /// Refuses an argument that holds other numbers than its parameter does. Arguments of the wrong count or kind are
    /// left for [`Kernel::prepare`] to report.
    #[inline]
    pub fn check_types(&self, given: impl ExactSizeIterator<Item = Option<ArgumentType>>) -> Result<(), LaunchError> {
        use ArgumentType::{Buffer, Value};
        let parameters = self.parameters();
        if parameters.len() != given.len() {
            return Ok(());
        }
        for (index, (parameter, given)) in parameters.iter().zip(given).enumerate() {
            if let Some((expected, given)) = parameter.holds.zip(given)
                && let (Value(wanted), Value(found)) | (Buffer(wanted), Buffer(found)) = (expected, given)
                && !wanted.accepts(found)
            {
                let argument = format!("{} is {expected}", self.name_argument(index));
                return Err(LaunchError::Argument { argument, given: given.to_string() });
            }
        }
        Ok(())
    }

    /// Such as "argument 1 (float* out)".
    #[cold]
    pub(crate) fn name_argument(&self, index: usize) -> String {
        let spelling = self.parameters()[index].spelling.as_deref();
        let name = self.metadata.args[self.explicit[index]].name.as_deref();
        match spelling.into_iter().chain(name).collect::<Vec<_>>()[..] {
            [] => format!("argument {index}"),
            ref words => format!("argument {index} ({})", words.join(" ")),
        }
    }

    /// They are worked out at the first launch, since a library can have thousands of long mangled names.
    #[inline]
    fn parameters(&self) -> &[Parameter] {
        self.parameters.get_or_init(|| {
            // A count that differs means that some parameter, such as an empty struct, takes no room.
            let count = self.explicit.len();
            let mangled = demangle::parameter_types(&self.metadata.name).filter(|types| types.len() == count);
            let recorded = Some(&self.recorded_types).filter(|types| types.len() == count);
            let read = |(index, &place): (usize, &usize)| {
                let spelling = mangled.as_ref().map(|types| types[index].as_str());
                parameter(&self.metadata.args[place], spelling, recorded.and_then(|types| types[index]))
            };
            self.explicit.iter().enumerate().map(read).collect()
        })
    }
}

fn parameter(slot: &metadata::Argument, mangled: Option<&str>, recorded: Option<NumberType>) -> Parameter {
    let spelling = slot.type_name.as_deref().or(mangled);
    let number = spelling.and_then(NumberType::in_source_type).or(recorded);
    let holds = match slot.value_kind {
        ValueKind::ByValue => number.map(ArgumentType::Value),
        ValueKind::GlobalBuffer => number.map(ArgumentType::Buffer),
        _ => None,
    };
    Parameter { spelling: spelling.map(str::to_owned), holds }
}
