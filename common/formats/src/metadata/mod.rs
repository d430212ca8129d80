//! The metadata of a code object: its kernels, their arguments and what they need.
//!
//! Fields are named after their keys and listed in the order that LLVM writes them. Keys and words
//! that we do not know are kept, so that a file from a newer compiler passes through the linker
//! whole.

mod note;
mod outline;
mod words;
mod yaml;

use std::collections::BTreeMap;

pub use note::count_kernels;
pub(crate) use note::notes;
pub use outline::{EncodedKernel, Outline, PackedArguments};
pub use rmpv::Value;
use serde::{Deserialize, Serialize};
use wavekit_isa::{CodeObjectVersion, Target};
pub use words::{Access, AddressSpace, KernelKind, ValueKind};
pub use yaml::YamlError;

use crate::FormatError;

/// The keys that have no field, with their leading dot.
pub type OtherKeys = BTreeMap<String, Value>;

/// Real metadata nests five deep.
const MAX_DEPTH: usize = 32;

/// Defines a map: `required` and `optional` keys, then the `other` ones.
macro_rules! map {
    ($(#[$doc:meta])* $name:ident { $($fields:tt)* }) => { map!(@next $(#[$doc])* $name [] $($fields)*); };
    (@next $(#[$doc:meta])* $name:ident [$($done:tt)*]) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct $name {
            $($done)*
            #[serde(flatten)]
            pub other: OtherKeys,
        }
    };
    (@next $(#[$doc:meta])* $name:ident [$($done:tt)*]
     $(#[$meta:meta])* $key:literal $field:ident: optional $type:ty, $($rest:tt)*) => {
        map!(@next $(#[$doc])* $name [
            $($done)* $(#[$meta])* #[serde(rename = $key, default, skip_serializing_if = "is_default")] pub $field: $type,
        ] $($rest)*);
    };
    (@next $(#[$doc:meta])* $name:ident [$($done:tt)*]
     $(#[$meta:meta])* $key:literal $field:ident: required $type:ty, $($rest:tt)*) => {
        map!(@next $(#[$doc])* $name [$($done)* $(#[$meta])* #[serde(rename = $key)] pub $field: $type,] $($rest)*);
    };
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

map! {
    Metadata {
        "amdhsa.kernels" kernels: required Vec<Kernel>,
        /// One `id:count:size:...:format` for each call of `printf`.
        "amdhsa.printf" printf: optional Vec<String>,
        /// With its triple. v3 has none.
        "amdhsa.target" target: optional Option<String>,
        "amdhsa.version" version: required [u32; 2],
    }
}

map! {
    Kernel {
        ".agpr_count" agpr_count: optional Option<u32>,
        #[serde(default)]
        ".args" args: required Vec<Argument>,
        /// The runtime handle through which other kernels enqueue this one.
        ".device_enqueue_symbol" device_enqueue_symbol: optional Option<String>,
        ".group_segment_fixed_size" group_segment_fixed_size: required u32,
        ".kernarg_segment_align" kernarg_segment_align: required u32,
        ".kernarg_segment_size" kernarg_segment_size: required u32,
        ".kind" kind: optional Option<KernelKind>,
        ".language" language: optional Option<String>,
        ".language_version" language_version: optional Option<[u32; 2]>,
        ".max_flat_workgroup_size" max_flat_workgroup_size: required u32,
        ".max_num_workgroups_x" max_num_workgroups_x: optional Option<u32>,
        ".max_num_workgroups_y" max_num_workgroups_y: optional Option<u32>,
        ".max_num_workgroups_z" max_num_workgroups_z: optional Option<u32>,
        ".name" name: required String,
        ".private_segment_fixed_size" private_segment_fixed_size: required u32,
        ".reqd_workgroup_size" reqd_workgroup_size: optional Option<[u32; 3]>,
        ".sgpr_count" sgpr_count: required u32,
        ".sgpr_spill_count" sgpr_spill_count: optional Option<u32>,
        /// The descriptor's symbol, usually the name and `.kd`.
        ".symbol" symbol: required String,
        /// 1 where the group size must divide the grid.
        ".uniform_work_group_size" uniform_work_group_size: optional Option<u32>,
        ".uses_dynamic_stack" uses_dynamic_stack: optional Option<bool>,
        ".vec_type_hint" vec_type_hint: optional Option<String>,
        ".vgpr_count" vgpr_count: required u32,
        ".vgpr_spill_count" vgpr_spill_count: optional Option<u32>,
        ".wavefront_size" wavefront_size: required u32,
        ".workgroup_size_hint" workgroup_size_hint: optional Option<[u32; 3]>,
    }
}

map! {
    Argument {
        ".access" access: optional Option<Access>,
        ".actual_access" actual_access: optional Option<Access>,
        ".address_space" address_space: optional Option<AddressSpace>,
        ".is_const" is_const: optional bool,
        ".is_pipe" is_pipe: optional bool,
        ".is_restrict" is_restrict: optional bool,
        ".is_volatile" is_volatile: optional bool,
        ".name" name: optional Option<String>,
        ".offset" offset: required u32,
        ".pointee_align" pointee_align: optional Option<u32>,
        ".size" size: required u32,
        ".type_name" type_name: optional Option<String>,
        ".value_kind" value_kind: required ValueKind,
        /// Such as `i32` or `struct`. Only older compilers write it.
        ".value_type" value_type: optional Option<String>,
    }
}

fn deserializer(
    bytes: &[u8],
) -> rmp_serde::Deserializer<rmp_serde::decode::ReadRefReader<'_, [u8]>> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
    deserializer.set_max_depth(MAX_DEPTH);
    deserializer
}

impl Metadata {
    /// Metadata without kernels.
    pub fn new(target: Target, version: CodeObjectVersion) -> Metadata {
        Metadata {
            target: (version >= CodeObjectVersion::V4).then(|| target.with_triple()),
            version: [1, version.min(CodeObjectVersion::V5).number() - 3],
            ..Metadata::default()
        }
    }

    pub fn from_msgpack(bytes: &[u8]) -> Result<Metadata, FormatError> {
        Metadata::deserialize(&mut deserializer(bytes))
            .map_err(|error| FormatError::Metadata(error.to_string()))
    }

    pub fn to_msgpack(&self) -> Vec<u8> {
        rmp_serde::to_vec_named(self).expect("every field has a MessagePack form")
    }

    /// Adds the kernels and formats of another note. Where both have some other key, this one's
    /// value stays.
    pub fn append(&mut self, other: Metadata) {
        match self.kernels.capacity() == 0 {
            true => self.kernels = other.kernels,
            false => self.kernels.extend(other.kernels),
        }
        self.printf.extend(other.printf);
        for (key, value) in other.other {
            self.other.entry(key).or_insert(value);
        }
    }
}

impl Kernel {
    /// Zeros are the field's default, and require nothing.
    pub fn required_group_size(&self) -> Option<[u32; 3]> {
        self.reqd_workgroup_size.filter(|&sizes| sizes != [0; 3])
    }

    /// In work-items.
    pub fn largest_group_size(&self) -> u32 {
        let required = self
            .required_group_size()
            .map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
        required.unwrap_or(self.max_flat_workgroup_size)
    }

    /// The arguments that the caller supplies.
    pub fn explicit_args(&self) -> impl Iterator<Item = &Argument> + Clone {
        self.args
            .iter()
            .filter(|argument| !argument.value_kind.is_hidden())
    }
}
