//! The types of a kernel's parameters, as far as its code object tells them.
//!
//! Three things can: the record that wavekit's compilers leave, the type names in OpenCL's
//! metadata, and a mangled name.

use wavekit_formats::demangle;

use crate::parameter::{ArgumentType, Parameter};
use crate::{Kernel, LaunchError};

impl Kernel {
    /// Refuses an argument that holds other numbers than its parameter does. Arguments of the wrong
    /// count or kind are left for [`Kernel::prepare`] to report.
    #[inline]
    pub fn check_types(
        &self,
        given: impl ExactSizeIterator<Item = Option<ArgumentType>>,
    ) -> Result<(), LaunchError> {
        use ArgumentType::{Buffer, Value};
        let parameters = self.parameters();
        if parameters.len() != given.len() {
            return Ok(());
        }
        for (index, (parameter, given)) in parameters.iter().zip(given).enumerate() {
            if let Some((expected, given)) = parameter.holds.zip(given)
                && let (Value(wanted), Value(found)) | (Buffer(wanted), Buffer(found)) =
                    (expected, given)
                && !wanted.accepts(found)
            {
                let argument = format!("{} is {expected}", self.name_argument(index));
                return Err(LaunchError::Argument {
                    argument,
                    given: given.to_string(),
                });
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

    /// They are worked out at the first launch, since a library can have thousands of long mangled
    /// names.
    #[inline]
    fn parameters(&self) -> &[Parameter] {
        self.parameters.get_or_init(|| {
            // A count that differs means that some parameter, such as an empty struct, takes no
            // room.
            let count = self.explicit.len();
            let mangled =
                demangle::parameter_types(&self.metadata.name).filter(|types| types.len() == count);
            let recorded = Some(&self.recorded_types).filter(|types| types.len() == count);
            let read = |(index, &place): (usize, &usize)| {
                let spelling = mangled.as_ref().map(|types| types[index].as_str());
                Parameter::new(
                    &self.metadata.args[place],
                    spelling,
                    recorded.and_then(|types| types[index]),
                )
            };
            self.explicit.iter().enumerate().map(read).collect()
        })
    }
}
