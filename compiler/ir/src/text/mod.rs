//! IR as text, as LLVM 6 to 22 print it.

mod attributes;
mod constants;
mod editor;
mod floats;
mod function;
mod globals;
mod instructions;
mod lexer;
mod metadata;
mod names;
mod outline;
mod parser;
mod print;
mod rewrite;
mod types;

pub use editor::Editor;
pub use outline::outline;
pub use parser::parse;
pub use rewrite::rewrite;
