//! Where a kernel's arguments lie, and what its metadata says about them.

use std::ops::Range;

use cranelift_entity::EntityRef;
use wavekit_formats::metadata::{Access, AddressSpace, Argument, ValueKind};
use wavekit_isa::CodeObjectVersion;

use super::abi::Input;
use super::limits;
use super::plan::ModulePlan;
use crate::module_passes::enqueue::CALLS_ENQUEUE;
use crate::module_passes::printf;
use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{
    Float, Function, Global, Kind, Local, Module, Name, Parameter, Space, Type, Types,
};

pub(crate) struct ArgumentLayout {
    pub slots: Vec<Range<u32>>,
    pub align: u32,
}

impl ArgumentLayout {
    pub fn new(module: &Module, global: Global, kernel: &Function) -> Result<Self> {
        let mut layout = Self {
            slots: Vec::new(),
            align: 4,
        };
        let mut end = 0u64;
        for parameter in &kernel.parameters {
            let ty = parameter.attributes.by_reference.unwrap_or(parameter.ty);
            let stated = parameter
                .attributes
                .align
                .filter(|_| parameter.attributes.by_reference.is_some());
            let align = stated.map_or(module.types.align(ty), u64::from);
            let start = end.next_multiple_of(align);
            end = start + module.types.size(ty);
            if end > limits::ARGUMENT_BYTES {
                return invalid(
                    module.globals[global].location,
                    format!(
                        "a kernel's arguments can have at most {} bytes",
                        limits::ARGUMENT_BYTES
                    ),
                );
            }
            layout.slots.push(start as u32..end as u32);
            layout.align = layout.align.max(align as u32);
        }
        Ok(layout)
    }

    pub fn end(&self) -> u32 {
        self.slots.last().map_or(0, |slot| slot.end)
    }

    pub fn hidden_offset(&self) -> u32 {
        self.end().next_multiple_of(8)
    }
}

/// A kernel's arguments, hidden ones included, and the size of them all.
pub(crate) fn describe_arguments(
    plan: &ModulePlan,
    global: Global,
    kernel: &Function,
    layout: &ArgumentLayout,
) -> (Vec<Argument>, u32) {
    let explicit = |(index, slot): (usize, &Range<u32>)| Argument {
        offset: slot.start,
        size: slot.len() as u32,
        ..describe(plan, global, kernel, index)
    };
    let mut arguments: Vec<Argument> = layout.slots.iter().enumerate().map(explicit).collect();
    let (hidden, mut bytes) = hidden_arguments(plan, global, kernel);
    // The code may read as far as the module says.
    if plan.info[global].inputs.contains(Input::HiddenArguments) {
        let stated = kernel
            .attributes
            .get("amdgpu-implicitarg-num-bytes")
            .and_then(|text| text.parse::<u16>().ok());
        bytes = bytes.max(stated.map_or(0, u32::from).next_multiple_of(4));
    }
    for (value_kind, offset, size) in hidden {
        let mut argument = Argument {
            value_kind,
            offset: layout.hidden_offset() + offset,
            size,
            ..Argument::default()
        };
        if plan.options.code_object_version == CodeObjectVersion::V3 {
            let is_pointer = offset >= 24;
            argument.value_type = Some(if is_pointer { "i8" } else { "i64" }.to_owned());
            argument.address_space = is_pointer.then_some(AddressSpace::Global);
        }
        arguments.push(argument);
    }
    (
        arguments,
        if bytes == 0 {
            layout.end().next_multiple_of(4)
        } else {
            layout.hidden_offset() + bytes
        },
    )
}

fn describe(plan: &ModulePlan, global: Global, kernel: &Function, index: usize) -> Argument {
    let module = plan.module;
    let parameter = &kernel.parameters[index];
    let text = |kind: &str| {
        module
            .node_text(module.globals[global].attachment(kind)?, index)
            .filter(|text| !text.is_empty())
    };
    let own_name = if let Name::Text(name) = &kernel.locals[Local::new(index)].name {
        Some(name.as_str())
    } else {
        None
    };
    let is_qualified = |word: &str| {
        text("kernel_arg_type_qual")
            .is_some_and(|words| words.split(' ').any(|other| other == word))
    };
    let is_pointer = matches!(module.types.kind(parameter.ty), Kind::Pointer(_))
        && parameter.attributes.by_reference.is_none();
    let space = module.types.space(parameter.ty).filter(|_| is_pointer);
    let value_kind = match (text("kernel_arg_base_type").unwrap_or_default(), space) {
        _ if is_qualified("pipe") => ValueKind::Pipe,
        (base, _)
            if base.starts_with("image")
                && base.ends_with("_t")
                && base[5..].starts_with(['1', '2', '3']) =>
        {
            ValueKind::Image
        }
        ("sampler_t", _) => ValueKind::Sampler,
        ("queue_t", _) => ValueKind::Queue,
        (_, Some(Space::LOCAL)) => ValueKind::DynamicSharedPointer,
        // A pointer into a buffer is a resource and an offset, and no address.
        (_, Some(Space::BUFFER | Space::STRIDED_BUFFER) | None) => ValueKind::ByValue,
        (_, Some(_)) => ValueKind::GlobalBuffer,
    };
    let is_first_version = plan.options.code_object_version == CodeObjectVersion::V3;
    let is_buffer = matches!(
        value_kind,
        ValueKind::GlobalBuffer | ValueKind::DynamicSharedPointer
    );
    let attributes = parameter.attributes;
    let pointee_align = || {
        let of_pointee = parameter
            .pointee
            .map(|(direct, _)| module.types.align(direct) as u32);
        attributes.align.or(of_pointee).unwrap_or(1)
    };
    Argument {
        name: text("kernel_arg_name").or(own_name).map(str::to_owned),
        type_name: text("kernel_arg_type").map(str::to_owned),
        value_type: is_first_version.then(|| {
            value_type(
                &module.types,
                parameter,
                text("kernel_arg_base_type").unwrap_or_default(),
            )
        }),
        pointee_align: (space == Some(Space::LOCAL)).then(pointee_align),
        address_space: space
            .filter(|_| is_buffer || is_first_version)
            .and_then(address_space),
        access: match text("kernel_arg_access_qual") {
            Some("read_only") => Some(Access::ReadOnly),
            Some("write_only") => Some(Access::WriteOnly),
            Some("read_write") => Some(Access::ReadWrite),
            _ => None,
        },
        actual_access: match (
            is_pointer && attributes.no_alias,
            attributes.read_only,
            attributes.write_only,
        ) {
            (true, true, _) => Some(Access::ReadOnly),
            (true, _, true) => Some(Access::WriteOnly),
            _ => None,
        },
        is_const: is_qualified("const"),
        is_restrict: is_qualified("restrict"),
        is_volatile: is_qualified("volatile"),
        is_pipe: is_qualified("pipe"),
        value_kind,
        ..Argument::default()
    }
}

fn address_space(space: Space) -> Option<AddressSpace> {
    Some(match space {
        Space::FLAT => AddressSpace::Generic,
        Space::GLOBAL => AddressSpace::Global,
        Space::REGION => AddressSpace::Region,
        Space::LOCAL => AddressSpace::Local,
        Space::CONSTANT => AddressSpace::Constant,
        Space::PRIVATE => AddressSpace::Private,
        _ => return None,
    })
}

/// The scalar at the bottom of an argument's type. Only the source's name for it tells whether it
/// has a sign.
fn value_type(types: &Types, parameter: &Parameter, source_name: &str) -> String {
    match *types.element_kind(
        parameter
            .pointee
            .map_or(parameter.ty, |(_, innermost)| innermost),
    ) {
        Kind::Int(bits @ (8 | 16 | 32 | 64)) => {
            format!(
                "{}{bits}",
                if source_name.starts_with('u') {
                    'u'
                } else {
                    'i'
                }
            )
        }
        Kind::Float(float) if float != Float::Brain => format!("f{}", float.bits()),
        _ => "struct".to_owned(),
    }
}

/// The OpenCL name of a `vec_type_hint`.
pub(crate) fn type_hint_name(types: &Types, ty: Type, is_signed: bool) -> String {
    let sign = if is_signed { "" } else { "u" };
    match *types.kind(ty) {
        Kind::Int(bits @ (8 | 16 | 32 | 64)) => {
            format!(
                "{sign}{}",
                ["char", "short", "int", "long"][bits.ilog2() as usize - 3]
            )
        }
        Kind::Int(bits) => format!("{sign}i{bits}"),
        Kind::Float(Float::Half | Float::Single | Float::Double) => types.display(ty).to_string(),
        Kind::Vector(element, length) => {
            format!("{}{length}", type_hint_name(types, element, is_signed))
        }
        _ => "unknown".to_owned(),
    }
}

/// Each hidden argument's kind, offset and size, and the size of the block.
fn hidden_arguments(
    plan: &ModulePlan,
    global: Global,
    kernel: &Function,
) -> (Vec<(ValueKind, u32, u32)>, u32) {
    use ValueKind::*;
    let attributes = &kernel.attributes;
    let enqueues = kernel.attributes.has(CALLS_ENQUEUE);
    let inputs = plan.info[global].inputs;
    let lists_apertures = !plan.machine.has_aperture_registers();
    let may_need_apertures = lists_apertures
        && plan.options.code_object_version >= CodeObjectVersion::V5
        && inputs.contains(Input::HiddenArguments);
    if attributes.has("amdgpu-no-implicitarg-ptr") && !enqueues && !may_need_apertures {
        return (Vec::new(), 0);
    }
    // A runtime does real work for some of these, so they are listed only if the code can reach
    // them.
    let may_read = |what: &str| {
        inputs.contains(Input::HiddenArguments) && !attributes.has(&format!("amdgpu-no-{what}"))
    };
    let printf =
        (!plan.module.named_nodes(printf::FORMATS).is_empty()).then_some(HiddenPrintfBuffer);
    let hostcall = may_read("hostcall-ptr").then_some(HiddenHostcallBuffer);
    let queue = (enqueues || may_read("default-queue")).then_some(HiddenDefaultQueue);
    let completion = (enqueues || may_read("completion-action")).then_some(HiddenCompletionAction);
    let multigrid = may_read("multigrid-sync-arg").then_some(HiddenMultigridSyncArg);
    let offsets = [
        HiddenGlobalOffsetX,
        HiddenGlobalOffsetY,
        HiddenGlobalOffsetZ,
    ]
    .map(Some);

    if plan.options.code_object_version < CodeObjectVersion::V5 {
        let mut kinds: Vec<_> = offsets
            .into_iter()
            .chain([printf.or(hostcall), queue, completion, multigrid])
            .collect();
        if plan.options.code_object_version == CodeObjectVersion::V3
            && !inputs.contains(Input::HiddenArguments)
        {
            while kinds.pop_if(|kind| kind.is_none()).is_some() {}
        }
        let bytes = 8 * kinds.len() as u32;
        return (
            kinds
                .into_iter()
                .zip((0..).step_by(8))
                .map(|(kind, offset)| (kind.unwrap_or(HiddenNone), offset, 8))
                .collect(),
            bytes,
        );
    }
    let sizes = [
        HiddenGroupSizeX,
        HiddenGroupSizeY,
        HiddenGroupSizeZ,
        HiddenRemainderX,
        HiddenRemainderY,
        HiddenRemainderZ,
    ];
    let is_lds_pointer = |parameter: &Parameter| {
        *plan.module.types.kind(parameter.ty) == Kind::Pointer(Space::LOCAL)
    };
    let has_dynamic_lds =
        plan.lds.has_dynamic_part(global) || kernel.parameters.iter().any(is_lds_pointer);
    let runs: [(u32, u32, Vec<Option<ValueKind>>); 8] = [
        (
            0,
            4,
            [HiddenBlockCountX, HiddenBlockCountY, HiddenBlockCountZ]
                .map(Some)
                .into(),
        ),
        (12, 2, sizes.map(Some).into()),
        (40, 8, offsets.into()),
        (64, 2, vec![Some(HiddenGridDims)]),
        (
            72,
            8,
            vec![
                printf,
                hostcall,
                multigrid,
                may_read("heap-ptr").then_some(HiddenHeapV1),
                queue,
                completion,
            ],
        ),
        (
            120,
            4,
            vec![has_dynamic_lds.then_some(HiddenDynamicLdsSize)],
        ),
        (
            192,
            4,
            [HiddenPrivateBase, HiddenSharedBase]
                .map(|kind| lists_apertures.then_some(kind))
                .into(),
        ),
        (
            200,
            8,
            vec![may_read("queue-ptr").then_some(HiddenQueuePtr)],
        ),
    ];
    let listed = runs.into_iter().flat_map(|(start, size, kinds)| {
        (0..)
            .zip(kinds)
            .filter_map(move |(index, kind)| Some((kind?, start + index * size, size)))
    });
    (listed.collect(), 256)
}
