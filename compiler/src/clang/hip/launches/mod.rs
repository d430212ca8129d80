//! Launches from the device, which clang refuses in HIP.
//!
//! Which kernel `k<<<1, 1>>>(x)` means, and what becomes of `x`, is for C++ to say, so clang must
//! compile the launch as it is written. It does so inside a lambda, since a lambda serves both the
//! host and the device. It objects only later, when it finds that device code calls the lambda, and
//! it does not find a call through a constant pointer.
//!
//! 1. `launch.h` adds the device's functions to HIP's header, and the source is preprocessed.
//!    `pragmas` keeps the macros that the compiler has yet to expand.
//! 2. `rewrite` puts each launch in such a lambda.
//! 3. clang compiles it to IR, in which a launch is a plain call of the kernel.
//! 4. `lower` replaces that call with code that adds the launch to the runtime's list.

mod lower;
mod passing;
mod places;
mod pragmas;
mod reach;
mod rewrite;
mod tokens;

use std::collections::BTreeSet;
use std::ffi::OsString;

pub(super) use lower::{CONFIGURE, lower};
use rewrite::{Mention, rewrite, without_wrapping};

use crate::clang::arguments::Extras;
use crate::clang::run;
use crate::{Emit, Error, Language, Options, Output, Source};

/// A host object refers to this if its kernels launch. Only our library defines it, so a program
/// that lacks the library does not link.
pub const LINK_MARKER: &str = "wavekit_cc_must_link_programs_that_launch_from_the_device";

const HEADER: &str = concat!("#line 1 \"<wavekit>/launch.h\"\n", include_str!("launch.h"));

/// Parts of clang's messages that refuse a launch, or the address of a kernel.
const REFUSED_LAUNCH: [&str; 3] = [
    "'__hipPushCallConfiguration'",
    "call to __global__ function from",
    "device-side kernel call",
];
const REFUSED_ADDRESS: [&str; 3] = [
    "reference to __global__ function '",
    "address of overloaded function '",
    "no overload of '",
];

/// Sources that launch from the device come from CUDA, where it is usual to pass a shuffle a variable
/// that only one lane has set. clang would conclude that no other lane gets there.
const AS_TOLERANT_AS_CUDA: [&str; 2] = ["-Xclang", "-no-enable-noundef-analysis"];

const PREPROCESSOR_FLAGS: [&str; 6] = [
    "-D",
    "-include-pch",
    "-include",
    "--include",
    "-imacros",
    "-Wp,",
];
/// Flags that pass the next word on.
const PREFIXES: [&str; 4] = ["-Xclang", "-Xpreprocessor", "-Xarch_device", "-Xarch_host"];

/// Warnings that clang keeps quiet for what a macro wrote, which it cannot know of preprocessed
/// text, and those about lambdas and definitions that the user did not write there.
const SPURIOUS_WARNINGS: [&str; 13] = [
    "-Wno-builtin-macro-redefined",
    "-Wno-c++20-extensions",
    "-Wno-constant-logical-operand",
    "-Wno-gnu-line-marker",
    "-Wno-gnu-statement-expression",
    "-Wno-keyword-macro",
    "-Wno-macro-redefined",
    "-Wno-parentheses-equality",
    "-Wno-reserved-identifier",
    "-Wno-self-assign",
    "-Wno-tautological-compare",
    "-Wno-unused-macros",
    "-Wno-unused-value",
];

/// Whether clang has refused something that `launch.h` and the rewriting allow.
pub fn asks_for_launches(messages: &str) -> bool {
    let quotes = |before: &str, name: &str| messages.contains(&format!("{before}'{name}'"));
    let is_of_host = messages.contains("__host__ function");
    (REFUSED_LAUNCH.iter().chain(&REFUSED_ADDRESS)).any(|sign| messages.contains(sign))
        || names_after("#define ").any(|name| quotes("undeclared identifier ", name))
        || is_of_host && names_after("WAVEKIT_API ").any(|name| quotes("", name))
}

/// The names of HIP's kind that the header declares on lines with this word.
fn names_after(word: &'static str) -> impl Iterator<Item = &'static str> {
    HEADER.lines().filter_map(move |line| {
        let (_, rest) = line.split_once(word)?;
        let declarator = rest.split('(').next()?;
        (declarator.split([' ', '*'])).rfind(|name| name.starts_with("hip"))
    })
}

/// Steps 1 to 3, for the side that `extras` says.
pub(super) fn compile(
    source: &Source,
    options: &Options,
    emit: Emit,
    extras: &Extras,
) -> Result<Output, Error> {
    let version = options.code_object_version.number();
    let header = format!(
        "#define WAVEKIT_CODE_OBJECT_VERSION {version}\n#define WAVEKIT_LINK_MARKER {LINK_MARKER}\n{HEADER}"
    );
    let with_header = Extras {
        headers: &[("hip/hip_runtime_api.h", &header)],
        ..extras.clone()
    };
    let with_definitions = options.with_clang_arguments([pragmas::KEEP_DEFINITIONS]);
    let preprocessed = run(source, &with_definitions, Emit::Preprocessed, &with_header)?;
    let text = pragmas::with_their_macros(&preprocessed.output.bytes)?;
    let options = Options {
        clang: Some(preprocessed.toolchain.0),
        ..after_preprocessing(source, options)
    };
    let extras = Extras {
        is_preprocessed: true,
        ..extras.clone()
    };
    let compile = |options: &Options, addresses: &BTreeSet<Mention>| {
        let text = rewrite(&text, addresses, extras.host.is_none());
        run(
            &Source::new(&source.name, Language::Hip, text)?,
            options,
            emit,
            &extras,
        )
    };

    // Before clang 22 a kernel's address must be hidden too. Only clang knows which names are
    // kernels.
    let mut addresses = BTreeSet::new();
    let compiled = loop {
        let mut error = match compile(&options, &addresses) {
            Ok(compiled) => break compiled.output,
            Err(error) => error,
        };
        let known = addresses.len();
        if !refused_addresses(&error).is_empty() {
            let with_own_lines = [
                "-Xclang",
                "-fno-diagnostics-use-presumed-location",
                "-ferror-limit=0",
            ];
            let again = compile(&options.with_clang_arguments(with_own_lines), &addresses);
            addresses.extend(again.err().iter().flat_map(refused_addresses));
        }
        if addresses.len() == known {
            if let Error::Clang { output, .. } = &mut error {
                *output = without_wrapping(output);
            }
            return Err(error);
        }
    };
    Ok(Output {
        bytes: compiled.bytes,
        warnings: preprocessed.output.warnings + &without_wrapping(&compiled.warnings),
        headers: preprocessed.output.headers,
        launches: true,
    })
}

/// clang takes preprocessed HIP for a bundle of texts. So it is given plain HIP, and nothing with which
/// to preprocess that again.
fn after_preprocessing(source: &Source, options: &Options) -> Options {
    let mut kept = Vec::new();
    let mut words = options.clang_arguments.iter();
    while let Some(word) = words.next() {
        let bytes = word.as_encoded_bytes();
        match PREPROCESSOR_FLAGS
            .iter()
            .find(|flag| bytes.starts_with(flag.as_bytes()))
        {
            Some(flag) => {
                // It may have been meant for one side, or for the front end.
                kept.pop_if(|before: &mut OsString| PREFIXES.iter().any(|prefix| before == prefix));
                if bytes.len() == flag.len() {
                    words.find(|value| !PREFIXES.iter().any(|prefix| value == prefix));
                }
            }
            None => kept.push(word.clone()),
        }
    }
    let options = Options {
        defines: Vec::new(),
        clang_arguments: kept,
        ..options.clone()
    };
    let own = [
        "-undef",
        "-nogpuinc",
        "-Xclang",
        "-main-file-name",
        "-Xclang",
        &source.name,
    ];
    options.with_clang_arguments(
        own.into_iter()
            .chain(AS_TOLERANT_AS_CUDA)
            .chain(SPURIOUS_WARNINGS),
    )
}

fn refused_addresses(error: &Error) -> Vec<Mention> {
    let Error::Clang { output, .. } = error else {
        return Vec::new();
    };
    let mut mentions = Vec::new();
    // A note may name the kernel, but its line is that of the error before it.
    let mut error_line = None;
    for message in output.lines() {
        if let Some((place, _)) = message.split_once(": error: ") {
            error_line = place.rsplit(':').nth(1).and_then(|line| line.parse().ok());
        }
        let name = REFUSED_ADDRESS
            .iter()
            .find_map(|sign| message.split_once(sign)?.1.split(['<', '\'']).next());
        mentions.extend(error_line.zip(name).map(|(line, name)| Mention {
            line,
            name: name.to_owned(),
        }));
    }
    mentions
}
