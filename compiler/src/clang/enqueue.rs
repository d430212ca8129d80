//! Mends the IR of a source that enqueues kernels, between clang's front end and its optimiser.
//!
//! clang 19 passes the range of `__enqueue_kernel_basic` as `byval`, where ROCm 6's library takes it `byref`. Unless
//! the call is inlined, one side copies it to the stack and the other expects a pointer. A call without the attribute
//! follows its callee, so it is taken off. Our own library then supplies whatever is still undefined.

use super::compile_once;
use crate::{Emit, Error, Language, Options, Output, Source, library};

/// Parts of the names of OpenCL's enqueue functions and of block kernels, one of which survives any optimisation.
const SIGNS: [&str; 7] = [
    "enqueue_kernel",
    "enqueue_marker",
    "_block_invoke",
    "get_default_queue",
    "create_user_event",
    "ocl_clkevent",
    "_Z10ndrange_",
];

/// Whether a source, or what clang made of it, may use device enqueue.
pub fn may_be_in(source: &Source, bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    !matches!(source.language, Language::Assembly | Language::Hip) && SIGNS.iter().any(|sign| text.contains(sign))
}

/// The source as IR that has not been optimised, with the front end's warnings.
pub fn mend(source: &Source, options: &Options) -> Result<Output, Error> {
    let mut front_end = options.clone();
    front_end.clang_arguments.extend(["-Xclang".into(), "-disable-llvm-passes".into()]);
    let ir = compile_once(source, &front_end, Emit::Ir)?;
    let text: String = String::from_utf8_lossy(&ir.bytes).split_inclusive('\n').map(without_byval).collect();
    Ok(Output { bytes: library::supply(&text, options).into_bytes(), ..ir })
}

fn without_byval(line: &str) -> String {
    let is_call = line.starts_with(' ') && (line.contains("@__enqueue_kernel_") || line.contains("_for_ndrange_impl("));
    let parts = line.split_once(" byval(").and_then(|(before, rest)| Some([before, rest.split_once(')')?.1]));
    parts.filter(|_| is_call).map_or_else(|| line.to_string(), |parts| parts.concat())
}
