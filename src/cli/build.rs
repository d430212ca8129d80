//! `compile`, `bundle` and `build`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use wavekit::{
    Backend, Built, CodeObjectVersion, Input, Language, OptLevel, Options, Source, Target,
};
use wavekit_compiler::Emit;
use wavekit_formats::fat::Magic;

use crate::compress::CompressFlags;
use crate::files::{self, InputFile};
use crate::passes::{self, PassFlags};
use crate::{dependencies, link, terminal};

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct CompileFlags {
    /// The code generator [default: native for .ll and .s, llvm for .cl, .hip and .bc]
    #[arg(long)]
    backend: Option<BackendName>,
    /// The language of sources whose names do not say [default for standard input: ll]
    #[arg(short = 'x', long, value_name = "EXTENSION", value_parser = ["ll", "bc", "s", "cl", "hip"])]
    language: Option<String>,
    /// How much to optimise, 0 to 3 [default: 2]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    #[arg(overrides_with = "opt_level")]
    opt_level: Option<u8>,
    /// Add debug information
    #[arg(short = 'g', overrides_with = "debug_info")]
    debug_info: bool,
    /// Leave gaps between arrays, so that --check bounds finds an overrun into the next [default: on
    /// for `run` with that check]
    #[arg(long)]
    array_gaps: bool,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    defines: Vec<String>,
    /// Look for headers and included assembly in a folder
    #[arg(short = 'I', value_name = "FOLDER")]
    include_folders: Vec<PathBuf>,
    /// The version to write, 3 to 6 [default: the one that the IR states, or else 5, or 6 for a
    /// generic processor]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(3..=6))]
    code_object_version: Option<u32>,
    /// Words for clang
    #[arg(last = true, value_name = "CLANG_ARG")]
    clang_arguments: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum BackendName {
    Native,
    Llvm,
}

impl From<BackendName> for Backend {
    fn from(name: BackendName) -> Backend {
        match name {
            BackendName::Native => Backend::Native,
            BackendName::Llvm => Backend::Llvm,
        }
    }
}

impl CompileFlags {
    /// `-` is standard input.
    pub fn read(&self, path: &Path) -> Result<Part> {
        if Language::of_path(path).is_some() {
            return Ok(Part::Source(Source::read(path)?));
        }
        let file = files::read(path)?;
        let start = &file.bytes[..file.bytes.len().min(32)];
        let is_binary = start
            .iter()
            .any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
        let stated = self
            .language
            .as_ref()
            .and_then(|extension| Language::of_path(format!("k.{extension}").as_ref()));
        let is_source = stated == Some(Language::Bitcode) && start.starts_with(b"BC")
            || start.is_empty()
            || !is_binary && Magic::of(start) == Magic::Unknown;
        Ok(match (stated, path.is_file()) {
            _ if !is_source || start.is_empty() && !files::is_stream(path) => Part::Binary(file),
            (Some(language), true) => Part::Source(Source::read_as(path, language)?),
            // This says which names sources have.
            (None, true) => Part::Source(Source::read(path)?),
            _ => Part::Source(Source::new(
                file.name,
                stated.unwrap_or(Language::Ir),
                &*file.bytes,
            )?),
        })
    }

    /// Names the flags that were given, but that none of the inputs has a use for.
    pub fn warn_if_unused(&self, sources: &[&Source]) {
        let for_clang = [
            ("-D", !self.defines.is_empty()),
            ("-I", !self.include_folders.is_empty()),
            ("what follows --", !self.clang_arguments.is_empty()),
        ];
        let for_any = [
            ("--backend", self.backend.is_some()),
            ("-O", self.opt_level.is_some()),
            ("-g", self.debug_info),
            ("--array-gaps", self.array_gaps),
            ("--code-object-version", self.code_object_version.is_some()),
        ];
        let (flags, reason) = match sources {
            [] => ([&for_any[..], &for_clang].concat(), "no input is a source"),
            _ if sources
                .iter()
                .any(|source| wavekit_compiler::calls_clang(source, self.backend())) =>
            {
                return;
            }
            _ => {
                let has_assembly = sources
                    .iter()
                    .any(|source| source.language() == Language::Assembly);
                let unused = for_clang
                    .into_iter()
                    .filter(|&(flag, _)| flag != "-I" || !has_assembly);
                (unused.collect(), "no input goes through clang")
            }
        };
        for (flag, _) in flags.into_iter().filter(|&(_, is_given)| is_given) {
            terminal::warning(&format!("{flag} has no effect, since {reason}"));
        }
    }

    fn backend(&self) -> Option<Backend> {
        self.backend.map(Backend::from)
    }

    pub fn options(&self, target: Target) -> Options {
        let mut options = Options::new(target);
        options.backend = self.backend();
        if let Some(level) = self.opt_level {
            options.opt_level =
                [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3][usize::from(level)];
        }
        options.debug_info = self.debug_info;
        options.array_gaps = self.array_gaps;
        if let Some(version) = self
            .code_object_version
            .and_then(CodeObjectVersion::from_number)
        {
            options.code_object_version = version;
            options.default_version = None;
        }
        options.defines.clone_from(&self.defines);
        options.include_folders.clone_from(&self.include_folders);
        options.clang_arguments.clone_from(&self.clang_arguments);
        options
    }
}

#[derive(Args)]
pub struct Compile {
    /// A .ll, .s, .cl, .hip or .bc file, or -
    #[arg(required_unless_present = "print_after")]
    input: Option<PathBuf>,
    /// A target id such as gfx900 or gfx90a:xnack-, or an old name such as tahiti
    #[arg(long, value_name = "TARGET", required_unless_present = "print_after")]
    arch: Option<String>,
    /// The file to write, or - [default: the input's name with .o; standard output for asm and ir]
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "obj")]
    emit: EmitName,
    /// Also write the files that the output was made from, as a rule for make and ninja
    #[arg(long, value_name = "PATH")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    flags: CompileFlags,
    #[command(flatten)]
    passes: PassFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum EmitName {
    Obj,
    Asm,
    Ir,
}

impl Compile {
    pub fn execute(self) -> Result<()> {
        if self.passes.asks_for_list() {
            return passes::print_list();
        }
        let (Some(input), Some(arch)) = (&self.input, &self.arch) else {
            bail!("`compile` needs an input and `--arch`, except with `--print-after list`");
        };
        let runner = self.passes.runner()?;
        let mut options = self.flags.options(arch.parse()?);
        let object_name = Path::new(input.file_name().unwrap_or_default()).with_extension("o");
        let (emit, default_output) = match self.emit {
            EmitName::Obj if files::is_stream(input) => (Emit::Object, "-".into()),
            EmitName::Obj => (Emit::Object, object_name),
            EmitName::Asm => (Emit::Assembly, "-".into()),
            EmitName::Ir => (Emit::Ir, "-".into()),
        };
        options.emit = emit;
        let path = self.output.unwrap_or(default_output);
        let inputs = std::slice::from_ref(input);
        files::refuse_to_overwrite(&path, inputs)?;
        let source = match self.flags.read(input)? {
            Part::Source(source) => source,
            Part::Binary(file) if files::is_stream(input) => {
                bail!("{}: it is not a source", file.name)
            }
            Part::Binary(_) => Source::read(input)?,
        };
        self.flags.warn_if_unused(&[&source]);
        let output = wavekit_compiler::compile_with(&source, &options, &runner)?;
        passes::print_times(runner);
        terminal::note(&output.warnings);
        if let Some(depfile) = &self.depfile {
            dependencies::write(depfile, &path, inputs, &[&source], &[options])?;
        }
        files::write_built(&path, &output.bytes)
    }
}

#[derive(Args)]
pub struct Bundle {
    /// Linked code objects, each for another target
    #[arg(required = true, value_name = "CODE_OBJECT")]
    inputs: Vec<PathBuf>,
    /// The fat binary to write
    #[arg(short, long)]
    output: PathBuf,
    #[command(flatten)]
    compress: CompressFlags,
}

impl Bundle {
    pub fn execute(self) -> Result<()> {
        let bundle = link::with_inputs(&self.inputs, &self.output, |inputs| {
            Ok(wavekit_linker::bundle(inputs)?)
        })?;
        files::write_built(&self.output, &self.compress.apply(bundle)?)
    }
}

#[derive(Args)]
pub struct Build {
    /// Sources, relocatable objects and archives
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Target ids, separated by commas
    #[arg(long, required = true, value_name = "TARGET", value_delimiter = ',')]
    arch: Vec<String>,
    /// The fat binary to write, or a bare code object if the name ends in .hsaco
    #[arg(short, long)]
    output: PathBuf,
    /// Also write the files that the output was made from, as a rule for make and ninja
    #[arg(long, value_name = "PATH")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    compress: CompressFlags,
    #[command(flatten)]
    flags: CompileFlags,
}

impl Build {
    pub fn execute(self) -> Result<()> {
        let targets = self
            .arch
            .iter()
            .map(|id| Ok(self.flags.options(id.trim().parse()?)))
            .collect::<Result<Vec<_>>>()?;
        files::refuse_to_overwrite(&self.output, &self.inputs)?;
        let parts = self
            .inputs
            .iter()
            .map(|path| self.flags.read(path))
            .collect::<Result<Vec<_>>>()?;
        let sources: Vec<_> = parts.iter().filter_map(Part::as_source).collect();
        self.flags.warn_if_unused(&sources);
        let inputs: Vec<Input> = parts.iter().map(Part::as_input).collect();
        let name = self.output.display();
        let looks_like_program = self.output.extension().is_none()
            && !files::is_stream(&self.output)
            && !self.output.starts_with("/dev");
        if looks_like_program
            && sources
                .iter()
                .any(|source| source.language() == Language::Hip)
        {
            terminal::note(&format!(
                "note: {name} will hold only the device's code; `wavekit cc` builds whole programs"
            ));
        }
        let bytes = match &targets[..] {
            _ if !files::has_extension(&self.output, "hsaco") => self
                .compress
                .apply(show_warnings(wavekit::build_bundle(&inputs, &targets)?))?,
            _ if self.compress.compression().is_some() => {
                bail!("{name}: only a bundle can be compressed; name it .hipfb")
            }
            [options] => show_warnings(wavekit::build(&inputs, options)?),
            _ => bail!(
                "{name}: a .hsaco file holds one target; name it .hipfb to hold {}",
                targets.len()
            ),
        };
        if let Some(depfile) = &self.depfile {
            dependencies::write(depfile, &self.output, &self.inputs, &sources, &targets)?;
        }
        files::write_built(&self.output, &bytes)
    }
}

pub fn show_warnings(built: Built) -> Vec<u8> {
    built
        .warnings
        .iter()
        .for_each(|warning| terminal::note(warning));
    built.bytes
}

/// A source, which is known by its name, or a binary, which is known by its content.
pub enum Part {
    Source(Source),
    Binary(InputFile),
}

impl Part {
    pub fn as_source(&self) -> Option<&Source> {
        if let Part::Source(source) = self {
            Some(source)
        } else {
            None
        }
    }

    pub fn as_input(&self) -> Input<'_> {
        match self {
            Part::Source(source) => Input::Source(source),
            Part::Binary(file) => Input::Object {
                name: &file.name,
                bytes: &file.bytes,
            },
        }
    }
}
