//! Global constructors and destructors, as LLVM has them on this target.
//!
//! Their addresses go in sections that the linker sorts by priority and joins. A kernel, which a runtime launches once
//! for the whole code object, calls each in turn.

use super::ir::{ConstantKind, Definition, GlobalData, Linkage, Module, Space, Value, Variable};
use super::parse;
use super::problem::{Result, invalid};

const DEFAULT_PRIORITY: u64 = 65535;

/// `$from` and `$to` are the bounds in the order of the walk, and the address is read after `$before` is added.
macro_rules! kernel {
    ($kind:literal, $from:literal, $to:literal, $before:literal, $after:literal) => {
        concat!(
            "@__",
            $kind,
            "_array_start = external hidden addrspace(1) global [0 x ptr]\n",
            "@__",
            $kind,
            "_array_end = external hidden addrspace(1) global [0 x ptr]\n",
            "define weak_odr protected amdgpu_kernel void @amdgcn.device.",
            $kind,
            "() \"device-",
            $kind,
            "\"",
            " \"amdgpu-flat-work-group-size\"=\"1,1\" {\n",
            "  br label %test\n",
            "test:\n",
            "  %at = phi ptr addrspace(1) [ @__",
            $kind,
            "_array_",
            $from,
            ", %0 ], [ %next, %call ]\n",
            "  %is.done = icmp eq ptr addrspace(1) %at, @__",
            $kind,
            "_array_",
            $to,
            "\n",
            "  br i1 %is.done, label %done, label %call\n",
            "call:\n",
            "  %entry = getelementptr ptr, ptr addrspace(1) %at, i64 ",
            $before,
            "\n",
            "  %function = load ptr, ptr addrspace(1) %entry\n",
            "  call void %function()\n",
            "  %next = getelementptr ptr, ptr addrspace(1) %entry, i64 ",
            $after,
            "\n",
            "  br label %test\n",
            "done:\n",
            "  ret void\n",
            "}\n",
        )
    };
}

const LISTS: [(&str, &str, &str, &str); 2] = [
    ("llvm.global_ctors", ".init_array", "amdgcn.device.init", kernel!("init", "start", "end", 0, 1)),
    ("llvm.global_dtors", ".fini_array", "amdgcn.device.fini", kernel!("fini", "end", "start", -1, 0)),
];

pub(crate) fn is_list_section(name: &str) -> bool {
    LISTS.iter().any(|(_, section, ..)| name.starts_with(section))
}

pub(crate) fn lower_constructors(mut module: Module<'_>) -> Result<Module<'_>> {
    for (list, section, kernel_name, kernel) in LISTS {
        let Some(data) = module.globals.values().find(|data| data.name == list) else { continue };
        let (offset, initializer) = (data.offset, data.variable().and_then(|variable| variable.initializer));
        let Some(ConstantKind::Aggregate(entries)) = initializer.map(|list| &module.constants[list].kind) else {
            continue;
        };
        let entries = entries.clone();
        for (index, &entry) in entries.iter().enumerate() {
            let (priority, function) = match &module.constants[entry].kind {
                ConstantKind::Aggregate(fields) if let [priority, function, ..] = fields[..] => (priority, function),
                _ => return invalid(offset, format!("each entry of @{list} is a priority, a function and a pointer")),
            };
            let suffix = module.bits_of(Value::Constant(priority)).filter(|&priority| priority != DEFAULT_PRIORITY);
            let (ty, initializer) = (module.constants[function].ty, Some(function));
            let global = module.globals.push(GlobalData {
                linkage: Linkage::Internal,
                space: Space::GLOBAL,
                section: Some(suffix.map_or(section.to_owned(), |priority| format!("{section}.{priority}"))),
                definition: Definition::Variable(Variable {
                    ty,
                    initializer,
                    is_constant: false,
                    is_externally_initialized: false,
                }),
                ..GlobalData::new(format!("_{section}.{index}"), offset)
            });
            module.order.push(global);
        }
        if !entries.is_empty() && module.globals.values().all(|data| data.name != kernel_name) {
            module = parse::parse_into(module, kernel, Some(offset))?;
        }
    }
    Ok(module)
}
