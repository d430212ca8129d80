use wavekit_formats::FormatError;
use wavekit_formats::demangle::demangled;
use wavekit_formats::object::RelocationKind;
use wavekit_isa::{Processor, Target};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("there is nothing to link")]
    NoInput,
    #[error(
        "the inputs are only archives, and nothing asks for their members; --whole-archive links them all"
    )]
    OnlyArchives,
    #[error("{file}: {error}")]
    Format { file: String, error: FormatError },
    #[error("the objects differ in their {what}: {} has {}, but {} has {}", files[0], values[0], files[1], values[1])]
    Clash {
        what: String,
        files: [String; 2],
        values: Box<[String; 2]>,
    },
    #[error("`{}` is defined in both {} and {}", demangled(name), files[0], files[1])]
    Duplicate { name: String, files: [String; 2] },
    #[error("{referrer} refers to `{}`, which no input defines", demangled(name))]
    Undefined { name: String, referrer: String },
    #[error("{referrer} cannot refer to `{name}` by {kind}: {reason}")]
    Reference {
        name: String,
        referrer: String,
        kind: RelocationKind,
        reason: &'static str,
    },
    #[error(
        "{file}: the metadata of kernel `{kernel}` names the descriptor `{symbol}`, which the file does not define"
    )]
    NoDescriptor {
        file: String,
        kernel: String,
        symbol: String,
    },
    #[error("{file}: the runtime handle `{name}` is local, but a runtime has to find it by name")]
    LocalHandle { file: String, name: String },
    #[error("`{name}` would end at byte {end} of LDS, but {processor} has {}", processor.lds_size())]
    TooMuchLds {
        name: String,
        end: u64,
        processor: Processor,
    },
    #[error(
        "there is no room in LDS for `{name}`: kernel `{kernel}` expects its dynamic LDS to follow its own"
    )]
    LdsInTheWay { name: String, kernel: String },
    #[error(
        "kernel `{kernel}` calls `{function}`, which {} LDS that was laid out for the kernels of {file} alone; put the \
         kernel and the function in one source, or give the function a source of its own and pass it a pointer",
        if *is_certain { "uses" } else { "seems to use" }
    )]
    ForeignLds {
        kernel: String,
        function: String,
        file: String,
        is_certain: bool,
    },
    #[error(
        "kernel `{kernel}` has waves of {size}, but calls `{function}` in {file}, which was compiled for waves of {other}"
    )]
    MixedWaves {
        kernel: String,
        size: u32,
        function: String,
        file: String,
        other: u32,
    },
    #[error(
        "{caller} was compiled by LLVM 20 or earlier, and calls `{function}` in {callee}, which was compiled by a later \
         LLVM and does not restore all the registers that the caller expects; compile both with one clang"
    )]
    MixedConventions {
        function: String,
        caller: String,
        callee: String,
    },
    #[error(
        "{} and {} both have a printf format {id}, and LLVM has fixed that number in their code; compile one of them \
         with wavekit, whose numbers the linker can change",
        files[0], files[1]
    )]
    SharedFormatId { id: u32, files: [String; 2] },
    #[error(
        "kernel `{kernel}` requires groups of {required} work-items, but with the {vgprs} VGPRs of the functions \
         that it calls only {most} fit"
    )]
    GroupTooLarge {
        kernel: String,
        vgprs: u32,
        most: u32,
        required: u32,
    },
    #[error(
        "kernel `{kernel}` calls functions that need a stack, but its descriptor asks for no scratch"
    )]
    NoScratch { kernel: String },
    #[error("the code object would take more than {limit} bytes")]
    TooLarge { limit: u64 },
    #[error("{file} is a relocatable object; link it before bundling it")]
    NotLinked { file: String },
    #[error("{} and {} are both for {target}", files[0], files[1])]
    RepeatedTarget { target: Target, files: [String; 2] },
}

impl Error {
    pub(crate) fn in_file(file: &str, error: FormatError) -> Error {
        Error::Format {
            file: file.to_string(),
            error,
        }
    }

    pub(crate) fn clash(what: impl Into<String>, sides: [(&str, String); 2]) -> Error {
        let files = sides.each_ref().map(|(file, _)| file.to_string());
        Error::Clash {
            what: what.into(),
            files,
            values: Box::new(sides.map(|(_, value)| value)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    #[error(
        "kernels `{first}` and `{second}` both claim the runtime handle `{handle}`; `{first}` keeps it"
    )]
    SharedHandle {
        handle: String,
        first: String,
        second: String,
    },
    #[error(
        "kernel `{kernel}` calls functions that use {vgprs} VGPRs, so its groups can have {most} work-items, not {before}"
    )]
    SmallerGroups {
        kernel: String,
        vgprs: u32,
        most: u32,
        before: u32,
    },
    #[error(
        "kernel `{kernel}`{} may call {processor} code of other objects that wavekit cannot analyse, and so gets all the \
         registers that its largest group allows, which may lower its occupancy",
        if *others == 0 { String::new() } else { format!(", like {others} more,") }
    )]
    GuessedRegisters {
        kernel: String,
        others: usize,
        processor: Processor,
    },
}
