//! Global constructors and destructors, as LLVM has them on this target.
//!
//! Their addresses go in sections that the linker sorts by priority and joins. A kernel, which a
//! runtime launches once for the whole code object, calls each in turn.

use wavekit_ir::error::{Result, invalid};
use wavekit_ir::{
    ConstantKind, Definition, GlobalData, Linkage, Module, Selection, Space, Value, Variable,
};

const DEFAULT_PRIORITY: u64 = 65535;

const INIT: &str = r#"
@__init_array_start = external hidden addrspace(1) global [0 x ptr]
@__init_array_end = external hidden addrspace(1) global [0 x ptr]
define weak_odr protected amdgpu_kernel void @amdgcn.device.init() "device-init" "amdgpu-flat-work-group-size"="1,1" {
  br label %test
test:
  %entry = phi ptr addrspace(1) [ @__init_array_start, %0 ], [ %next, %call ]
  %is.done = icmp eq ptr addrspace(1) %entry, @__init_array_end
  br i1 %is.done, label %done, label %call
call:
  %function = load ptr, ptr addrspace(1) %entry
  call void %function()
  %next = getelementptr ptr, ptr addrspace(1) %entry, i64 1
  br label %test
done:
  ret void
}"#;

/// Destructors run from the last to the first.
const FINI: &str = r#"
@__fini_array_start = external hidden addrspace(1) global [0 x ptr]
@__fini_array_end = external hidden addrspace(1) global [0 x ptr]
define weak_odr protected amdgpu_kernel void @amdgcn.device.fini() "device-fini" "amdgpu-flat-work-group-size"="1,1" {
  br label %test
test:
  %end = phi ptr addrspace(1) [ @__fini_array_end, %0 ], [ %entry, %call ]
  %is.done = icmp eq ptr addrspace(1) %end, @__fini_array_start
  br i1 %is.done, label %done, label %call
call:
  %entry = getelementptr ptr, ptr addrspace(1) %end, i64 -1
  %function = load ptr, ptr addrspace(1) %entry
  call void %function()
  br label %test
done:
  ret void
}"#;

/// The list in the IR, its section, and the name and text of its kernel.
const LISTS: [(&str, &str, &str, &str); 2] = [
    (
        "llvm.global_ctors",
        ".init_array",
        "amdgcn.device.init",
        INIT,
    ),
    (
        "llvm.global_dtors",
        ".fini_array",
        "amdgcn.device.fini",
        FINI,
    ),
];

pub(crate) fn is_list_section(name: &str) -> bool {
    LISTS
        .iter()
        .any(|(_, section, ..)| name.starts_with(section))
}

pub(crate) fn lower_constructors(module: &mut Module) -> Result<()> {
    for (list, section, kernel_name, kernel) in LISTS {
        let Some(data) = module.globals.values().find(|data| data.name == list) else {
            continue;
        };
        let location = data.location;
        let initializer = data.variable().and_then(|variable| variable.initializer);
        let Some(ConstantKind::Aggregate(entries)) =
            initializer.map(|list| &module.constants[list].kind)
        else {
            continue;
        };
        let entries = entries.clone();
        for (index, &entry) in entries.iter().enumerate() {
            let (priority, function) = match &module.constants[entry].kind {
                ConstantKind::Aggregate(fields) if let [priority, function, ..] = fields[..] => {
                    (priority, function)
                }
                _ => {
                    return invalid(
                        location,
                        format!("each entry of @{list} is a priority, a function and a pointer"),
                    );
                }
            };
            let suffix = module
                .bits_of(Value::Constant(priority))
                .filter(|&priority| priority != DEFAULT_PRIORITY);
            let ty = module.constants[function].ty;
            let initializer = Some(function);
            let global = module.globals.push(GlobalData {
                linkage: Linkage::Internal,
                space: Space::GLOBAL,
                section: Some(suffix.map_or(section.to_owned(), |priority| {
                    format!("{section}.{priority}")
                })),
                definition: Definition::Variable(Variable {
                    ty,
                    initializer,
                    is_constant: false,
                    is_externally_initialized: false,
                }),
                ..GlobalData::new(format!("_{section}.{index}"), location)
            });
            module.order.push(global);
        }
        if !entries.is_empty() && module.globals.values().all(|data| data.name != kernel_name) {
            let kernel = wavekit_ir::text::parse(kernel_name, kernel).expect("it is valid");
            module.link(&kernel, Selection::AllAt(location))?;
        }
    }
    module.types.lay_out();
    Ok(())
}
