//! Checks a launch's arguments against the metadata, and lays them out with the hidden ones.

use std::ops::Range;

use smallvec::SmallVec;
use wavekit_formats::DispatchPacket;
use wavekit_formats::metadata::{self, ValueKind};
use wavekit_isa::Target;

use crate::grid::Shape;
use crate::{Grid, Kernel, LaunchError};

/// HIP itself stops at 4 KiB.
pub const MAX_ARGUMENT_BYTES: u64 = 1 << 20;

/// The default stack of each work-item in a kernel that recurses or calls what its compiler could
/// not see. It is the most that HIP 6 will give.
const DYNAMIC_STACK_SIZE: u32 = 16 << 10;

/// Enough for any scalar, and used where the metadata does not say.
const DEFAULT_LDS_ALIGN: u32 = 16;

const ZEROS: &[u8] = &[0; 1024];

/// One explicit argument.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    Bytes(&'a [u8]),
    /// The device address of a buffer.
    Address(u64),
    /// This many bytes of LDS.
    Local(u32),
    /// The address of a device queue.
    Queue(u64),
    Null,
}

impl Argument<'_> {
    fn describe(self) -> String {
        match self {
            Argument::Bytes(bytes) => format!("a value of {} bytes", bytes.len()),
            Argument::Address(_) => "a buffer".to_string(),
            Argument::Local(_) => "LDS".to_string(),
            Argument::Queue(_) => "a queue".to_string(),
            Argument::Null => "a null pointer".to_string(),
        }
    }
}

/// The hidden arguments that come from the device and the runtime.
#[derive(Clone, Copy, Debug, Default)]
pub struct Environment {
    pub printf_buffer: u64,
    pub hostcall_buffer: u64,
    pub heap: u64,
    pub default_queue: u64,
    pub completion_action: u64,
    /// The hardware queue's record.
    pub queue: u64,
    /// Where LDS appears among flat addresses.
    pub shared_aperture: u64,
    pub private_aperture: u64,
    /// No argument, but it is the same for a launch and for all that it enqueues. See
    /// [`Kernel::private_bytes`].
    pub stack_size: Option<u32>,
    /// Nor is this: the bytes to leave unused before each argument's LDS, for the check of bounds.
    pub lds_gap: u32,
}

/// A launch that the kernel accepts.
#[derive(Clone, Debug, Default)]
pub struct Prepared {
    /// Complete but for the address of the arguments, which the device places.
    pub packet: DispatchPacket,
    /// Nearly all fit without an allocation.
    pub arguments: SmallVec<[u8; ZEROS.len()]>,
    /// Filled only if the environment asks for gaps.
    pub lds_arguments: Vec<LdsArgument>,
}

/// The LDS that one explicit argument points to.
#[derive(Clone, Debug)]
pub struct LdsArgument {
    pub index: usize,
    pub bytes: Range<u32>,
    /// What is unused before them starts here.
    pub gap_start: u32,
}

impl Kernel {
    /// Checks a launch of this kernel, whose code object is loaded at `base`.
    pub fn prepare(
        &self,
        device: Target,
        base: u64,
        grid: &Grid,
        arguments: &[Argument],
        environment: &Environment,
    ) -> Result<Prepared, LaunchError> {
        let mut prepared = Prepared::default();
        self.prepare_in(
            &mut prepared,
            device,
            base,
            grid,
            arguments.iter().copied(),
            environment,
        )
        .map(|()| prepared)
    }

    /// Like [`Kernel::prepare`], into a new record. Moving one takes as long as filling it.
    #[inline]
    pub fn prepare_in<'a>(
        &self,
        prepared: &mut Prepared,
        device: Target,
        base: u64,
        grid: &Grid,
        arguments: impl ExactSizeIterator<Item = Argument<'a>>,
        environment: &Environment,
    ) -> Result<(), LaunchError> {
        let slots = self
            .explicit
            .iter()
            .map(|&place| &self.metadata.args[place])
            .enumerate();
        if slots.len() != arguments.len() {
            let expected = slots
                .map(|(index, slot)| self.describe(index, slot))
                .collect();
            return Err(LaunchError::ArgumentCount {
                expected,
                given: arguments.len(),
            });
        }
        let mut lds_arguments = Vec::new();
        self.prepare_with(prepared, device, base, grid, environment, |block, lds| {
            for ((index, slot), argument) in slots.zip(arguments) {
                let gap_start = *lds;
                // An overrun before the start of LDS is seen without a gap.
                if matches!(argument, Argument::Local(_)) && gap_start > 0 {
                    *lds += u64::from(environment.lds_gap);
                }
                if !store_explicit(field(block, slot), slot, argument, lds) {
                    return Err(LaunchError::Argument {
                        argument: self.describe(index, slot),
                        given: argument.describe(),
                    });
                }
                if let (Argument::Local(size), 1..) = (argument, environment.lds_gap) {
                    lds_arguments.push(LdsArgument {
                        index,
                        bytes: (*lds - u64::from(size)) as u32..*lds as u32,
                        gap_start: gap_start as u32,
                    });
                }
            }
            Ok(())
        })?;
        prepared.lds_arguments = lds_arguments;
        Ok(())
    }

    /// Like [`Kernel::prepare`], for an enqueued block, whose explicit arguments the device has
    /// laid out already.
    pub fn prepare_block(
        &self,
        device: Target,
        base: u64,
        grid: &Grid,
        explicit: &[u8],
        environment: &Environment,
    ) -> Result<Prepared, LaunchError> {
        let mut prepared = Prepared::default();
        self.prepare_with(
            &mut prepared,
            device,
            base,
            grid,
            environment,
            |block, _| {
                let size = explicit.len().min(block.len());
                block[..size].copy_from_slice(&explicit[..size]);
                Ok(())
            },
        )?;
        Ok(prepared)
    }

    /// The LDS that each group needs before any that a launch adds.
    #[inline]
    pub fn fixed_lds(&self) -> u32 {
        self.metadata
            .group_segment_fixed_size
            .max(self.descriptor.group_segment_fixed_size)
    }

    /// Whether it may need more private memory than its fixed size.
    #[inline]
    pub fn has_dynamic_stack(&self) -> bool {
        self.descriptor.uses_dynamic_stack || self.metadata.uses_dynamic_stack == Some(true)
    }

    /// The scratch of each work-item, with a stack of this size or else the default one.
    ///
    /// A size that is asked for is given to any kernel, since before code object v5 none says that
    /// its stack is dynamic.
    #[inline]
    pub fn private_bytes(&self, stack_size: Option<u32>) -> u32 {
        let fixed = self
            .metadata
            .private_segment_fixed_size
            .max(self.descriptor.private_segment_fixed_size);
        let default = if self.has_dynamic_stack() {
            DYNAMIC_STACK_SIZE
        } else {
            0
        };
        fixed.saturating_add(stack_size.unwrap_or(default))
    }

    /// `fill` stores the explicit arguments, and moves the first free byte of LDS past what they
    /// take.
    #[inline]
    fn prepare_with(
        &self,
        prepared: &mut Prepared,
        device: Target,
        base: u64,
        grid: &Grid,
        environment: &Environment,
        fill: impl FnOnce(&mut [u8], &mut u64) -> Result<(), LaunchError>,
    ) -> Result<(), LaunchError> {
        let metadata = &self.metadata;
        let size = self.argument_bytes;
        let shape = grid.check(metadata)?;
        if size > MAX_ARGUMENT_BYTES {
            return Err(LaunchError::ArgumentsTooLarge {
                size,
                limit: MAX_ARGUMENT_BYTES,
            });
        }
        match ZEROS.get(..size as usize) {
            Some(zeros) => prepared.arguments.extend_from_slice(zeros),
            None => prepared.arguments = SmallVec::from_elem(0, size as usize),
        }
        let block = &mut prepared.arguments[..];

        let fixed_lds = self.fixed_lds();
        let mut lds = u64::from(fixed_lds) + u64::from(grid.shared_bytes);
        fill(block, &mut lds)?;
        let limit = device.processor().lds_size();
        if lds > limit.into() {
            return Err(LaunchError::TooMuchLds {
                needed: lds,
                fixed: fixed_lds,
                limit,
                device,
            });
        }
        for slot in self.hidden.iter().map(|&place| &metadata.args[place]) {
            let value = hidden_value(
                &slot.value_kind,
                &shape,
                lds - u64::from(fixed_lds),
                environment,
            )?;
            store(field(block, slot), value);
        }

        prepared.packet = DispatchPacket {
            header: DispatchPacket::ORDERED_HEADER,
            dimensions: shape.dimensions,
            workgroup_size: shape.local.map(|size| size as u16),
            grid_size: shape.global,
            private_segment_size: self.private_bytes(environment.stack_size),
            group_segment_size: lds as u32,
            kernel_object: base + self.descriptor_offset,
            ..DispatchPacket::default()
        };
        Ok(())
    }

    /// Such as "argument 1 (float* out) is a buffer".
    fn describe(&self, index: usize, slot: &metadata::Argument) -> String {
        let kind = match &slot.value_kind {
            ValueKind::ByValue => format!("a value of {} bytes", slot.size),
            ValueKind::GlobalBuffer | ValueKind::Pipe if slot.size == 8 => "a buffer".to_string(),
            ValueKind::GlobalBuffer => {
                format!("a pointer of {} bytes, which can only be null", slot.size)
            }
            ValueKind::DynamicSharedPointer => "a pointer to LDS".to_string(),
            ValueKind::Queue => "a queue".to_string(),
            other => format!("of the unsupported kind `{other}`"),
        };
        format!("{} is {kind}", self.name_argument(index))
    }
}

#[inline]
fn field<'b>(block: &'b mut [u8], slot: &metadata::Argument) -> &'b mut [u8] {
    &mut block[slot.offset as usize..][..slot.size as usize]
}

#[inline]
fn store(field: &mut [u8], value: u64) {
    match field.first_chunk_mut() {
        Some(whole) => *whole = value.to_le_bytes(),
        None => field
            .iter_mut()
            .zip(value.to_le_bytes())
            .for_each(|(to, byte)| *to = byte),
    }
}

/// Says whether the argument fits the slot. `lds` is the first free byte of LDS.
#[inline]
fn store_explicit(
    field: &mut [u8],
    slot: &metadata::Argument,
    argument: Argument,
    lds: &mut u64,
) -> bool {
    use ValueKind::{ByValue, DynamicSharedPointer, GlobalBuffer, Pipe, Queue};
    match (&slot.value_kind, argument) {
        (ByValue, Argument::Bytes(bytes)) if bytes.len() == field.len() => {
            field.copy_from_slice(bytes)
        }
        (GlobalBuffer | Pipe, Argument::Address(address)) if field.len() == 8 => {
            store(field, address)
        }
        (Queue, Argument::Queue(address)) if field.len() == 8 => store(field, address),
        (GlobalBuffer | Pipe, Argument::Null) => {}
        (DynamicSharedPointer, Argument::Local(size)) => {
            let start = lds.next_multiple_of(
                slot.pointee_align
                    .unwrap_or(DEFAULT_LDS_ALIGN)
                    .max(1)
                    .into(),
            );
            store(field, start);
            *lds = start + u64::from(size);
        }
        // 0 is a valid address in LDS.
        (DynamicSharedPointer, Argument::Null) => field.fill(0xff),
        _ => return false,
    }
    true
}

#[inline]
fn hidden_value(
    kind: &ValueKind,
    shape: &Shape,
    dynamic_lds: u64,
    environment: &Environment,
) -> Result<u64, LaunchError> {
    // Only whole groups are counted. The last, partial one is described by the remainder.
    let whole_groups = |axis: usize| (shape.global[axis] / shape.local[axis]).into();
    let remainder = |axis: usize| (shape.global[axis] % shape.local[axis]).into();
    Ok(match kind {
        ValueKind::HiddenBlockCountX => whole_groups(0),
        ValueKind::HiddenBlockCountY => whole_groups(1),
        ValueKind::HiddenBlockCountZ => whole_groups(2),
        ValueKind::HiddenGroupSizeX => shape.local[0].into(),
        ValueKind::HiddenGroupSizeY => shape.local[1].into(),
        ValueKind::HiddenGroupSizeZ => shape.local[2].into(),
        ValueKind::HiddenRemainderX => remainder(0),
        ValueKind::HiddenRemainderY => remainder(1),
        ValueKind::HiddenRemainderZ => remainder(2),
        ValueKind::HiddenGlobalOffsetX => shape.offset[0],
        ValueKind::HiddenGlobalOffsetY => shape.offset[1],
        ValueKind::HiddenGlobalOffsetZ => shape.offset[2],
        ValueKind::HiddenGridDims => shape.dimensions.into(),
        // No launch spans several devices.
        ValueKind::HiddenNone | ValueKind::HiddenMultigridSyncArg => 0,
        ValueKind::HiddenPrintfBuffer => environment.printf_buffer,
        ValueKind::HiddenHostcallBuffer => environment.hostcall_buffer,
        ValueKind::HiddenHeapV1 => environment.heap,
        ValueKind::HiddenDefaultQueue => environment.default_queue,
        ValueKind::HiddenCompletionAction => environment.completion_action,
        ValueKind::HiddenDynamicLdsSize => dynamic_lds,
        ValueKind::HiddenPrivateBase => environment.private_aperture >> 32,
        ValueKind::HiddenSharedBase => environment.shared_aperture >> 32,
        ValueKind::HiddenQueuePtr => environment.queue,
        other => return Err(LaunchError::UnknownHidden(other.to_string())),
    })
}
