//! The metadata values that are one word out of a list.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! words {
    ($($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident $word:literal,)* })*) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(from = "String", into = "String")]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* $variant,)*
            Other(String),
        }

        impl $name {
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $word,)*
                    Self::Other(word) => word,
                }
            }
        }

        impl From<String> for $name {
            fn from(word: String) -> Self {
                match word.as_str() {
                    $($word => Self::$variant,)*
                    _ => Self::Other(word),
                }
            }
        }

        impl From<$name> for String {
            fn from(word: $name) -> String {
                word.as_str().to_string()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}", self.as_str().escape_debug())
            }
        }
    )*};
}

words! {
    KernelKind {
        Normal "normal",
        Init "init",
        Fini "fini",
    }

    Access {
        ReadOnly "read_only",
        WriteOnly "write_only",
        ReadWrite "read_write",
    }

    AddressSpace {
        Private "private",
        Global "global",
        Constant "constant",
        Local "local",
        Generic "generic",
        Region "region",
    }

    #[derive(Default)]
    ValueKind {
        #[default]
        ByValue "by_value",
        GlobalBuffer "global_buffer",
        DynamicSharedPointer "dynamic_shared_pointer",
        Sampler "sampler",
        Image "image",
        Pipe "pipe",
        Queue "queue",
        HiddenBlockCountX "hidden_block_count_x",
        HiddenBlockCountY "hidden_block_count_y",
        HiddenBlockCountZ "hidden_block_count_z",
        HiddenGroupSizeX "hidden_group_size_x",
        HiddenGroupSizeY "hidden_group_size_y",
        HiddenGroupSizeZ "hidden_group_size_z",
        HiddenRemainderX "hidden_remainder_x",
        HiddenRemainderY "hidden_remainder_y",
        HiddenRemainderZ "hidden_remainder_z",
        HiddenGlobalOffsetX "hidden_global_offset_x",
        HiddenGlobalOffsetY "hidden_global_offset_y",
        HiddenGlobalOffsetZ "hidden_global_offset_z",
        HiddenGridDims "hidden_grid_dims",
        HiddenNone "hidden_none",
        HiddenPrintfBuffer "hidden_printf_buffer",
        HiddenHostcallBuffer "hidden_hostcall_buffer",
        HiddenMultigridSyncArg "hidden_multigrid_sync_arg",
        HiddenHeapV1 "hidden_heap_v1",
        HiddenDefaultQueue "hidden_default_queue",
        HiddenCompletionAction "hidden_completion_action",
        HiddenDynamicLdsSize "hidden_dynamic_lds_size",
        HiddenPrivateBase "hidden_private_base",
        HiddenSharedBase "hidden_shared_base",
        HiddenQueuePtr "hidden_queue_ptr",
    }
}

impl ValueKind {
    /// Whether the runtime supplies it rather than the caller.
    pub fn is_hidden(&self) -> bool {
        self.as_str().starts_with("hidden_")
    }
}
