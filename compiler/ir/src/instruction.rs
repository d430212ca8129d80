//! Instructions, and the keywords that spell them.

use smallvec::SmallVec;

use crate::{Attributes, Block, Local, Location, Node, ParameterAttributes, Type, Value};

macro_rules! keywords {
    ($($(#[$attribute:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? })*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum $name { $($variant),* }

        impl $name {
            #[inline]
            pub fn from_keyword(word: &str) -> Option<Self> {
                match word { $($text => Some(Self::$variant),)* _ => None }
            }

            pub fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }
        }
    )*};
}

keywords! {
    Binary {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
    }
    FloatBinary { Add = "fadd", Sub = "fsub", Mul = "fmul", Div = "fdiv", Rem = "frem" }
    Cast {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext", FpToUi = "fptoui",
        FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp", PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr",
        IntToPtr = "inttoptr", Bitcast = "bitcast", AddrSpace = "addrspacecast",
    }
    #[derive(serde::Serialize, serde::Deserialize)]
    Predicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
    Rmw {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor", Max = "max",
        Min = "min", UMax = "umax", UMin = "umin", FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin",
        FMaximum = "fmaximum", FMinimum = "fminimum", Increment = "uinc_wrap", Decrement = "udec_wrap",
        SubIfPossible = "usub_cond", SubSaturating = "usub_sat",
    }
    Ordering {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcquireRelease = "acq_rel", Sequential = "seq_cst",
    }
    /// The threads that an atomic operation synchronises with.
    Scope { Thread = "singlethread", Wave = "wavefront", Group = "workgroup", Agent = "agent", System = "" }
    Linkage {
        External = "external", Private = "private", Internal = "internal", Weak = "weak", WeakOdr = "weak_odr",
        LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr", Common = "common", Appending = "appending",
        ExternWeak = "extern_weak", AvailableExternally = "available_externally",
    }
    Visibility { Default = "default", Hidden = "hidden", Protected = "protected" }
}

impl Predicate {
    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
    }

    /// The predicate that gives the same answer for exchanged operands.
    #[inline]
    pub fn swapped(self) -> Self {
        use Predicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    #[inline]
    pub fn inverted(self) -> Self {
        use Predicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(
            self,
            Self::Acquire | Self::AcquireRelease | Self::Sequential
        )
    }

    pub fn releases(self) -> bool {
        matches!(
            self,
            Self::Release | Self::AcquireRelease | Self::Sequential
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Atomicity {
    pub ordering: Ordering,
    pub scope: Scope,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// In bytes; the type's own when left out.
    pub align: Option<u32>,
    pub is_volatile: bool,
    pub atomicity: Option<Atomicity>,
    pub promises: Promises,
}

/// What the metadata of an atomic update says about its memory. Each promise lets more of them be
/// one instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Promises {
    /// It is not in the host or in another device.
    pub is_not_remote: bool,
    pub is_not_fine_grained: bool,
    pub may_flush_denormals: bool,
    /// Ranges of the address spaces that a flat pointer does not lead into.
    pub excluded_spaces: Option<Node>,
}

impl Promises {
    pub const EXCLUDED_SPACES: &str = "noalias.addrspace";

    /// The attachments whose presence is all that they say.
    pub fn marks(&mut self) -> [(&'static str, &mut bool); 3] {
        [
            ("amdgpu.no.remote.memory", &mut self.is_not_remote),
            (
                "amdgpu.no.fine.grained.memory",
                &mut self.is_not_fine_grained,
            ),
            ("amdgpu.ignore.denormal.mode", &mut self.may_flush_denormals),
        ]
    }

    /// Notes an attachment, if it is one of [`Promises::marks`].
    pub(crate) fn mark(&mut self, kind: &str) {
        for (name, is_set) in self.marks() {
            *is_set |= name == kind;
        }
    }
}

/// The flags that change the code we write.
#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub contract: bool,
    pub approximate: bool,
    /// `nsw` and `nuw`. A `disjoint` or is a sum with both.
    pub keeps_sign: bool,
    pub never_carries: bool,
    /// A load of memory that nothing writes: `!invariant.load`.
    pub is_invariant: bool,
}

#[derive(Clone)]
pub struct InlineAsm {
    pub template: String,
    pub constraints: String,
    pub has_side_effects: bool,
}

/// A call's operands are its arguments, then the callee unless that is inline assembly.
#[derive(Clone)]
pub struct Call {
    pub asm: Option<InlineAsm>,
    pub arguments: Vec<ParameterAttributes>,
    pub attributes: Attributes,
    /// How many arguments come before the variable ones, if the callee takes those.
    pub fixed_arguments: Option<usize>,
}

impl Call {
    /// It stands before `call` in the text, and is kept among the attributes.
    pub const MUST_BE_TAIL: &str = "musttail";
}

/// Operands are in the order that the text has them.
#[derive(Clone)]
pub enum Op {
    Binary(Binary),
    FloatBinary(FloatBinary),
    FNeg,
    Cast(Cast),
    ICmp(Predicate),
    FCmp(FloatPredicate),
    Select,
    Freeze,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue(Box<[u32]>),
    InsertValue(Box<[u32]>),
    /// The operand is the number of elements.
    Alloca {
        element: Type,
        align: Option<u32>,
    },
    Load(Access),
    Store(Access),
    AtomicRmw(Rmw, Access),
    /// The ordering covers both success and failure.
    CmpXchg(Access),
    Fence(Atomicity),
    GetElementPtr(Type),
    Phi,
    Call(Box<Call>),
    Branch,
    /// The first block is the default.
    Switch,
    Return,
    Unreachable,
}

/// An instruction, or a constant expression.
#[derive(Clone)]
pub struct Instruction {
    pub op: Op,
    pub ty: Type,
    pub result: Option<Local>,
    pub operands: SmallVec<[Value; 2]>,
    /// A terminator's targets, or where each operand of a phi comes from.
    pub blocks: SmallVec<[Block; 2]>,
    pub flags: Flags,
    /// The `!fpmath` attachment.
    pub accuracy: Option<Node>,
    /// The `!llvm.loop` attachment, of a branch that repeats a loop.
    pub loop_hints: Option<Node>,
    pub location: Location,
}

impl Instruction {
    #[inline]
    pub fn new(
        op: Op,
        ty: Type,
        operands: impl IntoIterator<Item = Value>,
        location: Location,
    ) -> Self {
        Self {
            op,
            ty,
            result: None,
            operands: operands.into_iter().collect(),
            blocks: Default::default(),
            flags: Default::default(),
            accuracy: Default::default(),
            loop_hints: None,
            location,
        }
    }

    /// Those of `atomicrmw` and `cmpxchg`.
    pub fn promises(&self) -> Option<Promises> {
        if let Op::AtomicRmw(_, access) | Op::CmpXchg(access) = self.op {
            Some(access.promises)
        } else {
            None
        }
    }

    #[inline]
    pub fn is_terminator(&self) -> bool {
        matches!(
            self.op,
            Op::Branch | Op::Switch | Op::Return | Op::Unreachable
        )
    }

    /// What a call calls, unless that is inline assembly.
    #[inline]
    pub fn callee(&self) -> Option<Value> {
        matches!(&self.op, Op::Call(call) if call.asm.is_none())
            .then(|| self.operands[self.operands.len() - 1])
    }
}
