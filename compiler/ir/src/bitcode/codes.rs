//! The numbers by which bitcode names its blocks, its records and their keywords.

use crate::{
    Binary, Cast, FloatBinary, FloatPredicate, Linkage, Ordering, Predicate, Rmw, Visibility,
};

pub mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const VALUE_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRINGS: u64 = 23;
    pub const SCOPES: u64 = 26;
}

pub mod module {
    pub const VERSION: u64 = 1;
    pub const TRIPLE: u64 = 2;
    pub const DATA_LAYOUT: u64 = 3;
    pub const ASSEMBLY: u64 = 4;
    pub const SECTION_NAME: u64 = 5;
    pub const VARIABLE: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const COMDAT: u64 = 12;
    pub const ALIAS: u64 = 14;
    pub const IFUNC: u64 = 18;
}

/// Places in a symbol's record, after the two for its name.
pub mod field {
    pub const TYPE: usize = 0;
    pub const LINKAGE: usize = 3;

    pub mod variable {
        /// Whether it is constant, a bit that is always set, and then its address space.
        pub const FLAGS: usize = 1;
        pub const INITIALIZER: usize = 2;
        pub const ALIGN: usize = 4;
        pub const SECTION: usize = 5;
        pub const VISIBILITY: usize = 6;
        pub const THREAD_LOCAL: usize = 7;
        pub const EXTERNALLY_INITIALIZED: usize = 9;
        pub const COMDAT: usize = 11;
        pub const DSO_LOCAL: usize = 13;
    }

    pub mod function {
        pub const CONVENTION: usize = 1;
        pub const IS_DECLARATION: usize = 2;
        pub const ATTRIBUTES: usize = 4;
        pub const ALIGN: usize = 5;
        pub const SECTION: usize = 6;
        pub const VISIBILITY: usize = 7;
        pub const COMDAT: usize = 12;
        pub const DSO_LOCAL: usize = 15;
        pub const SPACE: usize = 16;

        pub const UNSUPPORTED: [(usize, &str); 4] = [
            (8, "gc"),
            (10, "prologue"),
            (13, "prefix"),
            (14, "personality"),
        ];
    }

    pub mod alias {
        pub const SPACE: usize = 1;
        pub const TARGET: usize = 2;
        pub const VISIBILITY: usize = 4;
        pub const DSO_LOCAL: usize = 8;
    }
}

pub mod ty {
    pub const COUNT: u64 = 1;
    pub const VOID: u64 = 2;
    pub const FLOAT: u64 = 3;
    pub const DOUBLE: u64 = 4;
    pub const LABEL: u64 = 5;
    pub const OPAQUE: u64 = 6;
    pub const INTEGER: u64 = 7;
    pub const TYPED_POINTER: u64 = 8;
    pub const HALF: u64 = 10;
    pub const ARRAY: u64 = 11;
    pub const VECTOR: u64 = 12;
    pub const METADATA: u64 = 16;
    pub const STRUCT: u64 = 18;
    pub const NAME: u64 = 19;
    pub const NAMED_STRUCT: u64 = 20;
    pub const FUNCTION: u64 = 21;
    pub const TOKEN: u64 = 22;
    pub const BFLOAT: u64 = 23;
    pub const POINTER: u64 = 25;

    pub const UNSUPPORTED: [(u64, &str); 6] = [
        (13, "x86_fp80"),
        (14, "fp128"),
        (15, "ppc_fp128"),
        (17, "x86_mmx"),
        (24, "x86_amx"),
        (26, "target"),
    ];
}

pub mod constant {
    pub const SET_TYPE: u64 = 1;
    pub const NULL: u64 = 2;
    pub const UNDEF: u64 = 3;
    pub const INTEGER: u64 = 4;
    pub const WIDE_INTEGER: u64 = 5;
    pub const FLOAT: u64 = 6;
    pub const AGGREGATE: u64 = 7;
    pub const STRING: u64 = 8;
    pub const C_STRING: u64 = 9;
    pub const BINARY: u64 = 10;
    pub const CAST: u64 = 11;
    pub const GEP_WITHOUT_FLAGS: u64 = 12;
    pub const SELECT: u64 = 13;
    pub const EXTRACT_ELEMENT: u64 = 14;
    pub const INSERT_ELEMENT: u64 = 15;
    pub const SHUFFLE: u64 = 16;
    pub const COMPARE: u64 = 17;
    pub const RESIZING_SHUFFLE: u64 = 19;
    pub const INBOUNDS_GEP: u64 = 20;
    pub const DATA: u64 = 22;
    pub const GEP_WITH_RANGE_INDEX: u64 = 24;
    pub const NEGATE: u64 = 25;
    pub const POISON: u64 = 26;
    pub const INLINE_ASM: u64 = 30;
    pub const GEP_WITH_RANGE: u64 = 31;
    pub const GEP: u64 = 32;

    pub const UNSUPPORTED: [(u64, &str); 5] = [
        (21, "blockaddress"),
        (27, "dso_local_equivalent"),
        (29, "no_cfi"),
        (33, "ptrauth"),
        (34, "ptrauth"),
    ];
}

pub mod function {
    pub const BLOCK_COUNT: u64 = 1;
    pub const BINARY: u64 = 2;
    pub const CAST: u64 = 3;
    pub const EXTRACT_ELEMENT: u64 = 6;
    pub const INSERT_ELEMENT: u64 = 7;
    pub const SHUFFLE: u64 = 8;
    pub const RETURN: u64 = 10;
    pub const BRANCH: u64 = 11;
    pub const SWITCH: u64 = 12;
    pub const UNREACHABLE: u64 = 15;
    pub const PHI: u64 = 16;
    pub const ALLOCA: u64 = 19;
    pub const LOAD: u64 = 20;
    pub const EXTRACT_VALUE: u64 = 26;
    pub const INSERT_VALUE: u64 = 27;
    pub const COMPARE: u64 = 28;
    pub const SELECT: u64 = 29;
    pub const SAME_DEBUG_LOCATION: u64 = 33;
    pub const CALL: u64 = 34;
    pub const DEBUG_LOCATION: u64 = 35;
    pub const FENCE: u64 = 36;
    pub const ATOMIC_LOAD: u64 = 41;
    pub const GEP: u64 = 43;
    pub const STORE: u64 = 44;
    pub const ATOMIC_STORE: u64 = 45;
    pub const CMPXCHG: u64 = 46;
    pub const OPERAND_BUNDLE: u64 = 55;
    pub const NEGATE: u64 = 56;
    pub const FREEZE: u64 = 58;
    pub const ATOMIC_RMW: u64 = 59;
    /// They describe variables.
    pub const DEBUG_RECORDS: std::ops::RangeInclusive<u64> = 61..=66;

    pub const UNSUPPORTED: [(u64, &str); 6] = [
        (13, "invoke"),
        (23, "va_arg"),
        (31, "indirectbr"),
        (39, "resume"),
        (47, "landingpad"),
        (57, "callbr"),
    ];
}

pub mod value_name {
    pub const LOCAL: u64 = 1;
    pub const BLOCK: u64 = 2;
}

pub mod metadata {
    pub const VALUE: u64 = 2;
    pub const NODE: u64 = 3;
    pub const NAME: u64 = 4;
    pub const DISTINCT_NODE: u64 = 5;
    pub const KIND: u64 = 6;
    pub const NAMED_NODE: u64 = 10;
    pub const FILE: u64 = 16;
    pub const SUBPROGRAM: u64 = 21;
    pub const LEXICAL_BLOCK: u64 = 22;
    pub const LEXICAL_BLOCK_FILE: u64 = 23;
    pub const STRINGS: u64 = 35;
    pub const DECLARATION_ATTACHMENT: u64 = 36;
    pub const INDEX_OFFSET: u64 = 38;
    pub const INDEX: u64 = 39;
}

/// Finds the keyword of something that is not supported.
pub fn keyword_in(table: &[(u64, &'static str)], code: u64) -> Option<&'static str> {
    table
        .iter()
        .find(|&&(known, _)| known == code)
        .map(|&(_, keyword)| keyword)
}

fn nth<T: Copy>(table: &[T], code: u64) -> Option<T> {
    table.get(usize::try_from(code).ok()?).copied()
}

pub fn binary(code: u64) -> Option<Binary> {
    use Binary::*;
    nth(
        &[
            Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor,
        ],
        code,
    )
}

/// They have the codes of the signed operations on integers.
pub fn float_binary(code: u64) -> Option<FloatBinary> {
    Some(match binary(code)? {
        Binary::Add => FloatBinary::Add,
        Binary::Sub => FloatBinary::Sub,
        Binary::Mul => FloatBinary::Mul,
        Binary::SDiv => FloatBinary::Div,
        Binary::SRem => FloatBinary::Rem,
        _ => return None,
    })
}

pub fn cast(code: u64) -> Option<Cast> {
    use Cast::*;
    let casts = [
        Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr,
        Bitcast, AddrSpace, PtrToAddr,
    ];
    nth(&casts, code)
}

pub fn float_predicate(code: u64) -> Option<FloatPredicate> {
    use FloatPredicate::*;
    nth(
        &[
            False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True,
        ],
        code,
    )
}

pub fn predicate(code: u64) -> Option<Predicate> {
    use Predicate::*;
    const FIRST: u64 = 32;
    nth(
        &[Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle],
        code.checked_sub(FIRST)?,
    )
}

/// 0 is for an access that is not atomic.
pub fn ordering(code: u64) -> Option<Ordering> {
    use Ordering::*;
    nth(
        &[
            Unordered,
            Monotonic,
            Acquire,
            Release,
            AcquireRelease,
            Sequential,
        ],
        code.checked_sub(1)?,
    )
}

pub fn rmw(code: u64) -> Option<Rmw> {
    use Rmw::*;
    let operations = [
        Xchg,
        Add,
        Sub,
        And,
        Nand,
        Or,
        Xor,
        Max,
        Min,
        UMax,
        UMin,
        FAdd,
        FSub,
        FMax,
        FMin,
        Increment,
        Decrement,
        SubIfPossible,
        SubSaturating,
        FMaximum,
        FMinimum,
    ];
    nth(&operations, code)
}

pub fn linkage(code: u64) -> Option<Linkage> {
    Some(match code {
        0 => Linkage::External,
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        16 => Linkage::Weak,
        17 => Linkage::WeakOdr,
        18 => Linkage::LinkOnce,
        19 => Linkage::LinkOnceOdr,
        _ => return None,
    })
}

pub fn visibility(code: u64) -> Option<Visibility> {
    nth(
        &[
            Visibility::Default,
            Visibility::Hidden,
            Visibility::Protected,
        ],
        code,
    )
}

/// Whether a calling convention is a kernel's. None for those of shaders and other targets.
pub fn is_kernel_convention(code: u64) -> Option<bool> {
    const C: u64 = 0;
    const FAST: u64 = 8;
    const COLD: u64 = 9;
    const SPIR_FUNCTION: u64 = 75;
    const SPIR_KERNEL: u64 = 76;
    const AMDGPU_KERNEL: u64 = 91;
    match code {
        C | FAST | COLD | SPIR_FUNCTION => Some(false),
        SPIR_KERNEL | AMDGPU_KERNEL => Some(true),
        _ => None,
    }
}

/// The keyword of an attribute. The first has the code 1.
pub fn attribute(code: u64) -> Option<&'static str> {
    #[rustfmt::skip]
    const KEYWORDS: [&str; 105] = [
        "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias", "nobuiltin",
        "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn", "nounwind",
        "optsize", "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq",
        "sspstrong", "sret", "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
        "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable", "dereferenceable_or_null",
        "convergent", "safestack", "argmemonly", "swiftself", "swifterror", "norecurse", "inaccessiblememonly",
        "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable", "strictfp", "sanitize_hwaddress",
        "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn",
        "nofree", "nosync", "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref",
        "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage",
        "elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds", "allocalign", "allocptr", "allockind",
        "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile", "memory", "nofpclass", "optdebug", "writable",
        "coro_only_destroy_when_complete", "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes",
        "hybrid_patchable", "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
        "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
        "nocreateundeforpoison",
    ];
    nth(&KEYWORDS, code.checked_sub(1)?)
}
