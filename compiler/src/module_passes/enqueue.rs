//! Gives each enqueued block a runtime handle.
//!
//! Until LLVM 20 the front end passes a block kernel's own address to `__enqueue_kernel_*`. What
//! the device library needs instead is a 16-byte handle with the descriptor's address and the
//! segment sizes, which the linker fills.

use cranelift_entity::SecondaryMap;

use wavekit_ir::{
    Cast, ConstantKind, Definition, Global, GlobalData, Instruction, Kind, Linkage, Metadata,
    Module, Op, Space, Type, Value, Variable, Visibility,
};

pub(crate) const CALLS_ENQUEUE: &str = "calls-enqueue-kernel";
pub(crate) const ENQUEUED_BLOCK: &str = "enqueued-block";
const RUNTIME_HANDLE: &str = "runtime-handle";
const HANDLE_SECTION: &str = ".amdgpu.kernel.runtime.handle";

pub(crate) fn lower_enqueued_blocks(module: &mut Module) {
    let mut handles = SecondaryMap::<Global, Option<Global>>::new();
    let mut is_handle = SecondaryMap::<Global, bool>::new();
    for kernel in module.order.clone() {
        let data = &module.globals[kernel];
        if !data.body().is_some_and(|function| function.is_kernel) {
            continue;
        }
        let handle = if let Some(handle) = associated_handle(module, kernel) {
            handle
        } else if lacks_handle(module, kernel) {
            *handles[kernel].insert(add_handle(module, kernel))
        } else {
            continue;
        };
        // The runtime looks both up by name.
        let handle_name = module.symbol_name(handle);
        module.globals[handle].linkage = Linkage::External;
        let data = &mut module.globals[kernel];
        data.linkage = Linkage::External;
        if let Definition::Function(function) = &mut data.definition {
            function.attributes.set(RUNTIME_HANDLE, &handle_name);
        }
        is_handle[handle] = true;
    }
    if is_handle.is_empty() {
        return;
    }
    replace_addresses(module, &handles);
    mark_users(module, is_handle);
    module.types.lay_out();
}

/// Gives blocks their handles as the front end does since LLVM 21, whose back end ignores the older
/// attribute. Returns whether any lacked one.
pub(crate) fn associate_handles(module: &mut Module) -> bool {
    let mut handles = SecondaryMap::<Global, Option<Global>>::new();
    let pointer = module.types.intern(Kind::Pointer(Space::GLOBAL));
    let mut blocks = module.order.clone();
    blocks.retain(|&kernel| lacks_handle(module, kernel));
    for &kernel in &blocks {
        let handle = *handles[kernel].insert(add_handle(module, kernel));
        module.globals[handle].section = Some(HANDLE_SECTION.to_owned());
        let address = module.add_constant(pointer, ConstantKind::Address(handle));
        let node = module.nodes.push(vec![Metadata::Constant(address)]);
        let data = &mut module.globals[kernel];
        data.attachments.push(("associated".to_owned(), node));
        // Nothing refers to it any more, and it must stay.
        data.linkage = Linkage::External;
    }
    replace_addresses(module, &handles);
    module.types.lay_out();
    !blocks.is_empty()
}

fn lacks_handle(module: &Module, kernel: Global) -> bool {
    let is_marked = module.globals[kernel].body().is_some_and(|function| {
        function.is_kernel
            && function.attributes.has(ENQUEUED_BLOCK)
            && !function.attributes.has(RUNTIME_HANDLE)
    });
    is_marked && associated_handle(module, kernel).is_none()
}

/// The name of the handle through which `kernel` is enqueued.
pub(crate) fn handle_name(module: &Module, kernel: Global) -> Option<&str> {
    module.globals[kernel]
        .function()?
        .attributes
        .get(RUNTIME_HANDLE)
}

/// Since LLVM 21 the front end makes the handle itself.
fn associated_handle(module: &Module, kernel: Global) -> Option<Global> {
    let node = module.globals[kernel].attachment("associated")?;
    let handle = module.global_of(Value::Constant(module.node_constant(node, 0)?))?;
    (module.globals[handle].section.as_deref() == Some(HANDLE_SECTION)).then_some(handle)
}

fn unused_name(module: &Module, base: &str) -> String {
    let taken: rustc_hash::FxHashSet<&str> = module
        .globals
        .values()
        .map(|data| data.name.as_str())
        .filter(|name| name.starts_with(base))
        .collect();
    let mut names = (0..).map(|number| {
        if number == 0 {
            base.to_owned()
        } else {
            format!("{base}.{number}")
        }
    });
    names
        .find(|name| !taken.contains(name.as_str()))
        .expect("there are more numbers than names")
}

fn add_handle(module: &mut Module, kernel: Global) -> Global {
    if module.globals[kernel].name.is_empty() {
        module.globals[kernel].name = unused_name(module, "__amdgpu_enqueued_kernel");
    }
    let name = unused_name(
        module,
        &format!("{}.runtime_handle", module.globals[kernel].name),
    );
    let ty = module.types.intern(Kind::Array(Type::I64, 2));
    let initializer = Some(module.add_constant(ty, ConstantKind::Zero));
    let handle = module.globals.push(GlobalData {
        space: Space::GLOBAL,
        visibility: Visibility::Default,
        definition: Definition::Variable(Variable {
            ty,
            initializer,
            is_constant: false,
            is_externally_initialized: false,
        }),
        ..GlobalData::new(name, module.globals[kernel].location)
    });
    module.order.push(handle);
    handle
}

fn replace_addresses(module: &mut Module, handles: &SecondaryMap<Global, Option<Global>>) {
    // A direct call still means the kernel.
    let mut is_callee = SecondaryMap::<_, bool>::new();
    for instruction in module
        .globals
        .values()
        .filter_map(GlobalData::function)
        .flat_map(|function| &function.instructions)
    {
        if let Some(Value::Constant(callee)) = instruction.callee() {
            is_callee[callee] = true;
        }
    }
    let pointer = module.types.intern(Kind::Pointer(Space::GLOBAL));
    for constant in module
        .constants
        .keys()
        .filter(|&constant| !is_callee[constant])
    {
        let ConstantKind::Address(kernel) = module.constants[constant].kind else {
            continue;
        };
        let Some(handle) = handles[kernel] else {
            continue;
        };
        let ty = module.constants[constant].ty;
        let location = module.globals[kernel].location;
        module.constants[constant].kind = if ty == pointer {
            ConstantKind::Address(handle)
        } else {
            let address =
                Value::Constant(module.add_constant(pointer, ConstantKind::Address(handle)));
            ConstantKind::Expression(Box::new(Instruction::new(
                Op::Cast(Cast::AddrSpace),
                ty,
                [address],
                location,
            )))
        };
    }
}

/// Marks the kernels that refer to a handle, themselves or through any chain of functions and
/// variables.
fn mark_users(module: &mut Module, mut uses_handle: SecondaryMap<Global, bool>) {
    let mut users = SecondaryMap::<Global, Vec<Global>>::new();
    for user in module.globals.keys() {
        module.visit_references(user, &mut |used| users[used].push(user));
    }
    let mut pending: Vec<Global> = module
        .globals
        .keys()
        .filter(|&global| uses_handle[global])
        .collect();
    while let Some(used) = pending.pop() {
        for &user in &users[used] {
            if std::mem::replace(&mut uses_handle[user], true) {
                continue;
            }
            pending.push(user);
            if let Definition::Function(function) = &mut module.globals[user].definition
                && function.is_kernel
            {
                function.attributes.set(CALLS_ENQUEUE, "");
            }
        }
    }
}

/// Takes `byval` off the range in calls of the library. clang 19 passes it so, where ROCm 6's
/// library takes it `byref`. Unless LLVM inlines the call, one side then copies it to the stack and
/// the other expects a pointer. Without the attribute, a call follows its callee.
pub(crate) fn pass_ranges_as_pointers(module: &mut Module) {
    let takes_range =
        |name: &str| name.starts_with("__enqueue_kernel_") || name.ends_with("_for_ndrange_impl");
    for caller in module.globals.keys() {
        let Some(function) = module.globals[caller].body() else {
            continue;
        };
        let calls_library = |&index: &usize| {
            let callee = function.instructions[index]
                .callee()
                .and_then(|callee| module.global_of(callee));
            callee.is_some_and(|callee| takes_range(&module.globals[callee].name))
        };
        let calls: Vec<usize> = (0..function.instructions.len())
            .filter(calls_library)
            .collect();
        let Definition::Function(function) = &mut module.globals[caller].definition else {
            continue;
        };
        for index in calls {
            if let Op::Call(call) = &mut function.instructions[index].op {
                call.arguments
                    .iter_mut()
                    .for_each(|argument| argument.by_value = None);
            }
        }
    }
}
