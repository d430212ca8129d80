//! The arguments of a kernel.

use bytemuck::Pod;
use smallvec::SmallVec;
use wavekit_formats::NumberType;
use wavekit_loader::{Argument, ArgumentType};

use crate::buffer::{Buffer, Span};
use crate::number::numbers_in;

/// One explicit argument of a kernel. Numbers and references to buffers convert to it.
#[derive(Clone, Debug)]
pub struct Arg {
    pub(crate) kind: ArgKind,
    /// What a value or a buffer holds, where that is one type of number.
    numbers: Option<NumberType>,
}

#[derive(Clone, Debug)]
pub(crate) enum ArgKind {
    Bytes(SmallVec<[u8; 32]>),
    Buffer(Span),
    Local(u32),
    Queue(u32),
    Null,
}

impl Arg {
    #[inline]
    fn untyped(kind: ArgKind) -> Arg {
        Arg {
            kind,
            numbers: None,
        }
    }

    /// An array or plain struct by value.
    #[inline]
    pub fn value<T: Pod>(value: &T) -> Arg {
        Arg {
            numbers: numbers_in::<T>(),
            ..Arg::bytes(bytemuck::bytes_of(value))
        }
    }

    /// These bytes by value, for a parameter of any type. There must be exactly as many as the
    /// kernel takes.
    #[inline]
    pub fn bytes(bytes: &[u8]) -> Arg {
        Arg::untyped(ArgKind::Bytes(SmallVec::from_slice(bytes)))
    }

    /// A pointer to this many bytes of LDS.
    pub fn local(bytes: u32) -> Arg {
        Arg::untyped(ArgKind::Local(bytes))
    }

    /// A `queue_t`: 0 is the default queue, and each other number a further queue of this launch.
    pub fn queue(number: u32) -> Arg {
        Arg::untyped(ArgKind::Queue(number))
    }

    /// A null pointer.
    pub fn null() -> Arg {
        Arg::untyped(ArgKind::Null)
    }

    /// Says what its bytes are, where that is known only at run time.
    #[doc(hidden)]
    pub fn holding(self, numbers: NumberType) -> Arg {
        Arg {
            numbers: Some(numbers),
            ..self
        }
    }

    #[inline]
    pub(crate) fn argument_type(&self) -> Option<ArgumentType> {
        match self.kind {
            ArgKind::Buffer(_) => self.numbers.map(ArgumentType::Buffer),
            _ => self.numbers.map(ArgumentType::Value),
        }
    }

    /// A device queue has no address until the launch runs.
    #[inline]
    pub(crate) fn lower(&self) -> Argument<'_> {
        match &self.kind {
            ArgKind::Buffer(span) => Argument::Address(span.address),
            ArgKind::Bytes(bytes) => Argument::Bytes(bytes),
            &ArgKind::Local(size) => Argument::Local(size),
            ArgKind::Queue(_) => Argument::Queue(0),
            ArgKind::Null => Argument::Null,
        }
    }

    #[inline]
    pub(crate) fn span(&self) -> Option<&Span> {
        if let ArgKind::Buffer(span) = &self.kind {
            Some(span)
        } else {
            None
        }
    }
}

impl<T> From<&Buffer<T>> for Arg {
    fn from(buffer: &Buffer<T>) -> Arg {
        Arg {
            kind: ArgKind::Buffer(buffer.span.clone()),
            numbers: buffer.numbers,
        }
    }
}

macro_rules! numbers_convert {
    ($($number:ty),*) => { $(
        impl From<$number> for Arg {
            #[inline]
            fn from(number: $number) -> Arg {
                Arg::value(&number)
            }
        }
    )* };
}

numbers_convert!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
