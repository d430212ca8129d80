//! Passes over a whole module of LLVM IR. They run before the native back end, and some also before
//! LLVM's.

pub(crate) mod agreement;
pub(crate) mod constructors;
pub(crate) mod enqueue;
pub(crate) mod libraries;
pub(crate) mod mangling;
pub(crate) mod printf;
