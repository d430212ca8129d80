//! Mends two faults in what LLVM makes of OpenCL's `printf`, in the IR just before and after that pass.
//!
//! - Each module's formats are numbered from 1, with the numbers as constants in the code, so sources that are built
//!   together would clash. They are renumbered, and kept small, since ROCm indexes by them.
//! - A `%s` argument whose length is a multiple of 4 is stored without its NUL, although the metadata counts one, so all
//!   later arguments are read from the wrong place. Such a string is lengthened by a mark, whose word then becomes 0.

use std::collections::{HashMap, HashSet};

use crate::{Backend, Emit, Error, Language, OptLevel, Options, Output, Source, clang, compile_plainly};

/// A source's place among those that go into one code object.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub index: u32,
    pub count: u32,
}

/// Like [`compile`](crate::compile), with format ids that no other part has.
pub fn compile_part(source: &Source, part: Part, options: &Options) -> Result<Output, Error> {
    let output = compile_plainly(source, options)?;
    let has = |key: &str| output.bytes.windows(key.len()).any(|bytes| bytes == key.as_bytes());
    if source.language != Language::OpenCl || !(has("amdhsa.printf") || has("llvm.printf.fmts")) {
        return Ok(output);
    }
    let through_clang = |source: &Source, opt_level, words: &[&str]| {
        let mut options = Options { opt_level, ..options.clone() };
        options.clang_arguments.extend(words.iter().map(Into::into));
        Ok::<_, Error>(Source::new(&source.name, Language::Ir, clang::compile(source, &options, Emit::Ir)?.bytes)?)
    };
    let untouched = through_clang(source, options.opt_level, &["-Xclang", "-disable-llvm-passes"])?;
    let marked = mark_strings(&untouched.text());
    if part.count == 1 && marked.is_none() {
        return Ok(output);
    }
    let (marked, mark) = marked.unwrap_or_else(|| (untouched.text().into_owned(), 0));
    let numbered =
        through_clang(&Source::new(&source.name, Language::Ir, marked)?, OptLevel::O0, &["-fno-discard-value-names"])?;
    let numbered = numbered.text().replace(&format!("  store i32 {mark}, "), "  store i32 0, ");
    let Some(renumbered) = renumber(&numbered, part) else {
        let message = "this clang writes printf in a form that wavekit does not know".to_owned();
        return Err(crate::SourceError { name: source.name.clone(), message }.into());
    };
    let mut ir = Source::new(&source.name, Language::Ir, renumbered)?;
    let backend = options.backend.unwrap_or(source.language.default_backend());
    if backend == Backend::Native {
        ir = through_clang(&ir, options.opt_level, &[])?;
    }
    Ok(Output { bytes: compile_plainly(&ir, &Options { backend: Some(backend), ..options.clone() })?.bytes, ..output })
}

/// Passes a marked copy of each string that LLVM would cut short, if there is any. Gives the mark as a word, too.
fn mark_strings(ir: &str) -> Option<(String, u32)> {
    // Three bytes that are no UTF-8, and that stand nowhere in the module as a number.
    let mark = (0xf8_f8f8..=0xff_ffff_u32)
        .find(|mark| !mark.to_le_bytes()[..3].contains(&0) && !ir.contains(&mark.to_string()))?;
    let suffix: String = mark.to_le_bytes().iter().map(|byte| format!("\\{byte:02X}")).collect();
    let marked_copy = |line: &str| {
        let (name, rest) = line.split_once(" = ").filter(|(name, _)| name.starts_with("@.str"))?;
        let (size, text) = rest.split_once(" constant [")?.1.split_once(" x i8] c\"")?;
        let (size, text) =
            (size.parse::<usize>().ok().filter(|size| size % 4 == 1 && *size > 1)?, text.split_once("\\00\"")?.0);
        Some((
            name.to_owned(),
            format!("{name}.marked = private addrspace(4) constant [{} x i8] c\"{text}{suffix}\"\n", size + 3),
        ))
    };
    let copies: HashMap<String, String> = ir.lines().filter_map(marked_copy).collect();
    let (mut text, mut used) = (String::with_capacity(ir.len()), std::collections::BTreeSet::new());
    for line in ir.lines() {
        // The first argument is the format.
        let start = line.find(" @printf(").and_then(|call| Some(call + line[call..].find(',')?)).unwrap_or(line.len());
        text += &line[..start];
        for piece in line[start..].split_inclusive([' ', ',', ')']) {
            let name = piece.trim_end_matches([',', ')']);
            let copy = copies.get(name);
            used.extend(copy);
            text.extend([name, if copy.is_some() { ".marked" } else { "" }, &piece[name.len()..]]);
        }
        text.push('\n');
    }
    (!used.is_empty()).then(|| (used.into_iter().fold(text, |text, copy| text + copy), mark))
}

/// None unless each format has exactly one store of its id.
fn renumber(ir: &str, part: Part) -> Option<String> {
    let list = ir.lines().find_map(|line| line.strip_prefix("!llvm.printf.fmts = !{"))?;
    let nodes: HashSet<&str> = list.trim_end_matches('}').split(", ").collect();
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
