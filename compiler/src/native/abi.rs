//! What the hardware gives a kernel, and LLVM's convention for calls.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use wavekit_isa::{CodeObjectVersion, Operand, Register};

use super::machine::Machine;

/// The descriptor through which private memory is reached, where it has no instructions of its own.
pub(crate) const SCRATCH_RESOURCE: Operand = Operand::sgpr(0, 4);
pub(crate) const RETURN_ADDRESS: Register = Register::sgpr(30);
/// Beside that resource both pointers count bytes of the whole wave, and otherwise of one lane. The
/// stack grows up.
pub(crate) const STACK_POINTER: Operand = Operand::sgpr(32, 1);
pub(crate) const FRAME_POINTER: Operand = Operand::sgpr(33, 1);
pub(crate) const STACK_ALIGN: u32 = 16;

/// What `s_trap` tells the runtime's handler, for `llvm.trap` and `llvm.debugtrap`.
pub(crate) const TRAP_ID: u16 = 2;
pub(crate) const DEBUG_TRAP_ID: u16 = 3;

/// The address of a named barrier has its number from this bit on.
pub(crate) const BARRIER_NUMBER_SHIFT: u32 = 4;

/// Arguments go in v0 to v30, and then on the stack.
pub(crate) const ARGUMENT_WORDS: usize = 31;
/// A larger result is stored through a pointer, which comes before the arguments.
pub(crate) const RESULT_WORDS: usize = 32;

/// The most SGPRs that a dispatch can fill.
pub(crate) const USER_SGPRS: u16 = 16;

/// Where LLVM 22 passes `inreg` arguments. Those that find no room go with the others.
pub(crate) fn scalar_arguments(machine: Machine) -> impl Iterator<Item = Register> {
    let unused_resource = SCRATCH_RESOURCE
        .registers()
        .filter(move |_| !machine.has_scratch_resource());
    unused_resource.chain(16..30).map(Register::sgpr)
}

/// The SGPRs that LLVM 22 preserves across a call. LLVM 19 preserves all from s34 up.
const SGPRS_ALWAYS_PRESERVED: [RangeInclusive<u16>; 5] =
    [32..=39, 48..=55, 64..=71, 80..=87, 96..=105];

/// Whether our functions restore this register for their callers, as they do all that either LLVM
/// expects.
pub(crate) fn must_preserve(register: Register) -> bool {
    if register.is_vector() {
        survives_call(register)
    } else {
        (32..=105).contains(&register.0)
    }
}

/// Whether code from either LLVM leaves this register as it was. For an AGPR that holds only where
/// they are cut from one file with the VGPRs.
pub(crate) fn survives_call(register: Register) -> bool {
    if register.is_accumulator() {
        register.index() >= 32
    } else if register.is_vector() {
        register.index() >= 40 && register.index() % 16 >= 8
    } else {
        SGPRS_ALWAYS_PRESERVED
            .iter()
            .any(|range| range.contains(&register.0))
    }
}

/// A value that code is started with.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub(crate) enum Input {
    DispatchPointer,
    QueuePointer,
    HiddenArguments,
    DispatchId,
    GroupX,
    GroupY,
    GroupZ,
    /// The row in the table through which functions find the LDS that LLVM has placed.
    LdsKernelId,
    /// The three ids in ten bits each, as functions get them.
    WorkItems,
    // These reach kernels alone.
    Arguments,
    WorkItemX,
    WorkItemY,
    WorkItemZ,
}

impl Input {
    /// With the word in the attribute `amdgpu-no-*` that says it is not needed.
    const PASSED: [(Input, &str); 9] = [
        (Input::DispatchPointer, "dispatch-ptr"),
        (Input::QueuePointer, "queue-ptr"),
        (Input::HiddenArguments, "implicitarg-ptr"),
        (Input::DispatchId, "dispatch-id"),
        (Input::GroupX, "workgroup-id-x"),
        (Input::GroupY, "workgroup-id-y"),
        (Input::GroupZ, "workgroup-id-z"),
        (Input::LdsKernelId, "lds-kernel-id"),
        (Input::WorkItems, "workitem-id"),
    ];

    /// What an intrinsic reads, by its name after `llvm.amdgcn.`.
    pub fn read_by(intrinsic: &str) -> Option<Input> {
        Some(match intrinsic {
            "dispatch.ptr" => Input::DispatchPointer,
            "queue.ptr" => Input::QueuePointer,
            "implicitarg.ptr" => Input::HiddenArguments,
            "kernarg.segment.ptr" => Input::Arguments,
            "dispatch.id" => Input::DispatchId,
            "workgroup.id.x" => Input::GroupX,
            "workgroup.id.y" => Input::GroupY,
            "workgroup.id.z" => Input::GroupZ,
            "lds.kernel.id" => Input::LdsKernelId,
            "workitem.id.x" => Input::WorkItemX,
            "workitem.id.y" => Input::WorkItemY,
            "workitem.id.z" => Input::WorkItemZ,
            _ => return None,
        })
    }

    /// What leads to the high halves of LDS's and private memory's flat addresses, where no
    /// register has them.
    pub fn with_apertures(version: CodeObjectVersion) -> Input {
        if version < CodeObjectVersion::V5 {
            Input::QueuePointer
        } else {
            Input::HiddenArguments
        }
    }

    pub fn is_group_id(self) -> bool {
        matches!(self, Input::GroupX | Input::GroupY | Input::GroupZ)
    }

    pub fn is_per_lane(self) -> bool {
        matches!(
            self,
            Input::WorkItems | Input::WorkItemX | Input::WorkItemY | Input::WorkItemZ
        )
    }

    pub fn words(self) -> u8 {
        use Input::*;
        if matches!(
            self,
            DispatchPointer | QueuePointer | HiddenArguments | DispatchId | Arguments
        ) {
            2
        } else {
            1
        }
    }

    /// Where a call passes it.
    pub fn register_in_call(self) -> Register {
        const REGISTERS: [u16; 9] = [4, 6, 8, 10, 12, 13, 14, 15, Register::vgpr(31).0];
        Register(REGISTERS[self as usize])
    }
}

/// A set of the inputs that calls pass.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<Input>", into = "Vec<Input>")]
pub(crate) struct Inputs(u16);

impl From<Vec<Input>> for Inputs {
    fn from(list: Vec<Input>) -> Self {
        let mut inputs = Self::default();
        list.into_iter().for_each(|input| inputs.insert(input));
        inputs
    }
}

impl From<Inputs> for Vec<Input> {
    fn from(inputs: Inputs) -> Self {
        inputs.iter().collect()
    }
}

impl Inputs {
    /// All but those for which `is_ruled_out` accepts the name of an attribute.
    pub fn all_except(is_ruled_out: impl Fn(&str) -> bool) -> Self {
        let mut inputs = Self::default();
        for (input, name) in Input::PASSED {
            let axes: &[&str] = if input == Input::WorkItems {
                &["-x", "-y", "-z"]
            } else {
                &[""]
            };
            if !axes
                .iter()
                .all(|axis| is_ruled_out(&format!("amdgpu-no-{name}{axis}")))
            {
                inputs.insert(input);
            }
        }
        inputs
    }

    pub fn insert(&mut self, input: Input) {
        self.0 |= 1
            << if input.is_per_lane() {
                Input::WorkItems
            } else {
                input
            } as u16;
    }

    pub fn contains(self, input: Input) -> bool {
        self.0 >> input as u16 & 1 == 1
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Input> {
        Input::PASSED
            .into_iter()
            .map(|(input, _)| input)
            .filter(move |&input| self.contains(input))
    }
}
