//! Keeps the `printf` formats of sources that are built together apart.
//!
//! LLVM numbers each module's formats from 1 and puts the numbers in the code as constants. So they are changed in the
//! IR, straight after that pass and before any other has disguised them. Ids stay small, since ROCm indexes by them.

use crate::{Backend, Emit, Error, Language, OptLevel, Options, Output, Source, clang, compile};

/// A source's place among those that go into one code object.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub index: u32,
    pub count: u32,
}

/// Like [`compile`], with format ids that no other part has.
pub fn compile_part(source: &Source, part: Part, options: &Options) -> Result<Output, Error> {
    const METADATA_KEY: &[u8] = b"amdhsa.printf";
    let output = compile(source, options)?;
    if part.count == 1
        || source.language != Language::OpenCl
        || !output.bytes.windows(METADATA_KEY.len()).any(|key| key == METADATA_KEY)
    {
        return Ok(output);
    }
    let through_clang = |source: &Source, opt_level, words: &[&str]| {
        let mut options = Options { opt_level, ..options.clone() };
        options.clang_arguments.extend(words.iter().map(Into::into));
        Source::new(&source.name, Language::Ir, clang::compile(source, &options, Emit::Ir)?.bytes)
    };
    let untouched = through_clang(source, options.opt_level, &["-Xclang", "-disable-llvm-passes"])?;
    let numbered = through_clang(&untouched, OptLevel::O0, &["-fno-discard-value-names"])?;
    let Some(renumbered) = renumber(&numbered.text(), part) else {
        let message = "this clang writes printf in a form that cannot be combined with other sources".to_owned();
        return Err(Error::Input { name: source.name.clone(), message });
    };
    let mut ir = Source::new(&source.name, Language::Ir, renumbered)?;
    let backend = options.backend.unwrap_or(source.language.default_backend());
    if backend == Backend::Native {
        ir = through_clang(&ir, options.opt_level, &[])?;
    }
    Ok(Output { bytes: compile(&ir, &Options { backend: Some(backend), ..options.clone() })?.bytes, ..output })
}

/// None unless each format has exactly one store of its id.
fn renumber(ir: &str, part: Part) -> Option<String> {
    let list = ir.lines().find_map(|line| line.strip_prefix("!llvm.printf.fmts = !{"))?;
    let nodes: std::collections::HashSet<&str> = list.trim_end_matches('}').split(", ").collect();
    let (mut text, mut stores) = (String::with_capacity(ir.len()), 0);
    for line in ir.lines() {
        let is_store = line.starts_with("  store i32 ") && line.contains(" %PrintBuffIdCast");
        let start = match line.split_once(" = !{!\"") {
            _ if is_store => "  store i32 ".len(),
            Some((node, rest)) if nodes.contains(node) => line.len() - rest.len(),
            _ => {
                text.extend([line, "\n"]);
                continue;
            }
        };
        stores += usize::from(is_store);
        let end = start + line[start..].find([',', ':'])?;
        let id = (line[start..end].parse::<u32>().ok()?.checked_sub(1)?).checked_mul(part.count)? + part.index + 1;
        text.extend([&line[..start], &id.to_string(), &line[end..], "\n"]);
    }
    (stores == nodes.len()).then_some(text)
}
