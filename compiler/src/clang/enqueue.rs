//! Mends the IR of a source that enqueues kernels, between clang's front end and its optimiser.
//!
//! clang 19 passes the range of `__enqueue_kernel_basic` as `byval`, where ROCm 6's library takes it `byref`. Unless
//! the call is inlined, one side copies it to the stack and the other expects a pointer. A call without the attribute
//! follows its callee, so it is taken off. Our own library then supplies whatever is still undefined.

/// Parts of the names of OpenCL's enqueue functions and of block kernels, one of which survives any optimisation.
pub const SIGNS: [&str; 7] = [
    "enqueue_kernel",
    "enqueue_marker",
    "_block_invoke",
    "get_default_queue",
    "create_user_event",
    "ocl_clkevent",
    "_Z10ndrange_",
];

pub fn without_byval(module: &str) -> String {
    module.split_inclusive('\n').map(line_without_byval).collect()
}

fn line_without_byval(line: &str) -> String {
    let is_call = line.starts_with(' ') && (line.contains("@__enqueue_kernel_") || line.contains("_for_ndrange_impl("));
    let parts = line.split_once(" byval(").and_then(|(before, rest)| Some([before, rest.split_once(')')?.1]));
    parts.filter(|_| is_call).map_or_else(|| line.to_string(), |parts| parts.concat())
}
