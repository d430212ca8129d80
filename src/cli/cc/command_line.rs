//! Reads a command line of hipcc's or clang's, and picks out what is ours to do.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use wavekit::{Backend, CodeObjectVersion};

use crate::files;

/// clang's flags whose value may be the next word, which is then no input.
const WITH_VALUE: [&str; 31] = [
    "-B",
    "-D",
    "-F",
    "-I",
    "-MJ",
    "-U",
    "-Xanalyzer",
    "-Xassembler",
    "-Xclang",
    "-Xpreprocessor",
    "-cxx-isystem",
    "-dumpdir",
    "-idirafter",
    "-imacros",
    "-include",
    "-include-pch",
    "-iprefix",
    "-iquote",
    "-isysroot",
    "-isystem",
    "-ivfsoverlay",
    "-iwithprefix",
    "-iwithprefixbefore",
    "-mllvm",
    "-resource-dir",
    "-target",
    "--config",
    "--param",
    "--serialize-diagnostics",
    "--std",
    "--sysroot",
];

/// The same for flags that only the host's linker takes, and those of its flags that have none.
const FOR_LINKER_WITH_VALUE: [&str; 8] = ["-L", "-T", "-Xlinker", "-e", "-l", "-rpath", "-u", "-z"];
const FOR_LINKER: [&str; 6] = ["-L", "-Wl,", "-l", "-rdynamic", "-shared", "-fuse-ld="];

/// They ask for what happens anyway. Messages are passed on as plain text, so they have no colours.
const IMPLIED: [&str; 9] = [
    "--hip-link",
    "--offload-link",
    "--offload-new-driver",
    "--no-offload-new-driver",
    "--gpu-bundle-output",
    "--cuda-compile-host-device",
    "--offload-host-device",
    "-fcolor-diagnostics",
    "-fdiagnostics-color",
];

/// hipcc takes the C++ ones for HIP too.
const HIP_EXTENSIONS: [&str; 7] = ["hip", "cu", "cpp", "cc", "cxx", "c++", "C"];
const OTHER_LANGUAGES: [(&str, &str); 6] = [
    ("c", "c"),
    ("i", "cpp-output"),
    ("ii", "c++-cpp-output"),
    ("s", "assembler"),
    ("S", "assembler-with-cpp"),
    ("ll", "ir"),
];

/// How far to go. Of several that are asked for, the first in this order holds.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Preprocess,
    CheckSyntax,
    Assembly,
    Object,
    #[default]
    Link,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Sides {
    #[default]
    Both,
    Host,
    Device,
}

/// The linker takes these in their order.
pub enum Item {
    Hip(PathBuf),
    /// A source for the host alone, with clang's name for its language.
    Other(PathBuf, OsString),
    /// An object or a library.
    File(PathBuf),
    LinkerFlag(Vec<OsString>),
}

/// What the flags that begin with `-M` ask for.
#[derive(Default)]
pub struct Rule {
    /// Those flags, for when clang writes the rule itself.
    pub words: Vec<OsString>,
    pub is_wanted: bool,
    pub omits_system_headers: bool,
    pub has_empty_rules: bool,
    pub path: Option<PathBuf>,
    /// Each with whether it has yet to be escaped for make.
    pub targets: Vec<(OsString, bool)>,
}

#[derive(Default)]
pub struct CommandLine {
    pub stage: Stage,
    pub sides: Sides,
    pub output: Option<PathBuf>,
    /// As they were spelled, and so `native` too.
    pub targets: Vec<String>,
    pub rocm: Option<PathBuf>,
    pub backend: Option<Backend>,
    pub array_gaps: bool,
    pub code_object_version: Option<CodeObjectVersion>,
    pub is_relocatable: bool,
    pub compresses: bool,
    pub compression_level: Option<i32>,
    pub omits_bundle: bool,
    pub omits_runtime: bool,
    pub emits_ir: bool,
    pub rule: Rule,
    /// For clang, whatever it is doing.
    pub flags: Vec<OsString>,
    pub items: Vec<Item>,
    /// What `-x` last said.
    language: Option<OsString>,
}

type Words = std::vec::IntoIter<OsString>;

impl CommandLine {
    pub fn parse(words: Vec<OsString>) -> Result<CommandLine> {
        let mut line = CommandLine::default();
        let mut words = files::expand_response_files(words)?.into_iter();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            if !text.starts_with('-') || text == "-" {
                line.add_input(word.into());
            } else if !line.take_switch(&text) && !line.take_setting(&word, &mut words)? {
                line.pass_on(word, &mut words)?;
            }
        }
        Ok(line)
    }

    pub fn hip_sources(&self) -> impl Iterator<Item = &Path> {
        self.items.iter().filter_map(|item| match item {
            Item::Hip(path) => Some(path.as_path()),
            _ => None,
        })
    }

    pub fn inputs(&self) -> Vec<PathBuf> {
        let paths = self.items.iter().filter_map(|item| match item {
            Item::Hip(path) | Item::Other(path, _) | Item::File(path) => Some(path.clone()),
            Item::LinkerFlag(_) => None,
        });
        paths.collect()
    }

    pub fn has_flag_starting(&self, start: &str) -> bool {
        (self.flags.iter()).any(|flag| flag.as_encoded_bytes().starts_with(start.as_bytes()))
    }

    /// Whether what it links is an object or an archive, which is to be linked again.
    pub fn links_partly(&self) -> bool {
        self.flags
            .iter()
            .any(|flag| flag == "-r" || flag == "--emit-static-lib")
    }

    fn add_input(&mut self, path: PathBuf) {
        let extension = path.extension().unwrap_or_default();
        let other = OTHER_LANGUAGES
            .iter()
            .find(|(known, _)| extension == *known);
        self.items.push(match (&self.language, other) {
            // Makefiles put these after `-x hip`.
            _ if ["o", "a", "so"].iter().any(|built| extension == *built) => Item::File(path),
            (Some(language), _) if language == "hip" || language == "cu" || language == "cuda" => {
                Item::Hip(path)
            }
            (Some(language), _) => Item::Other(path, language.clone()),
            (None, Some((_, language))) => Item::Other(path, language.into()),
            (None, None) if HIP_EXTENSIONS.iter().any(|known| extension == *known) => {
                Item::Hip(path)
            }
            (None, None) => Item::File(path),
        });
    }

    /// Says whether the flag is one of ours that has no value.
    fn take_switch(&mut self, flag: &str) -> bool {
        let mut stop_at = |stage: Stage| self.stage = self.stage.min(stage);
        match flag {
            "-E" => stop_at(Stage::Preprocess),
            "-fsyntax-only" => stop_at(Stage::CheckSyntax),
            "-S" => stop_at(Stage::Assembly),
            "-c" => stop_at(Stage::Object),
            "-M" | "-MM" | "-MG" => {
                stop_at(Stage::Preprocess);
                self.rule.words.push(flag.into());
            }
            "--genco" | "--cuda-device-only" | "--offload-device-only" => {
                stop_at(Stage::Object);
                self.sides = Sides::Device;
            }
            "--cuda-host-only" | "--offload-host-only" => self.sides = Sides::Host,
            "-MD" | "-MMD" => {
                self.rule.is_wanted = true;
                self.rule.omits_system_headers = flag == "-MMD";
                self.rule.words.push(flag.into());
            }
            "-MP" => {
                self.rule.has_empty_rules = true;
                self.rule.words.push(flag.into());
            }
            "-emit-llvm" => self.emits_ir = true,
            "-fgpu-rdc" | "-fno-gpu-rdc" => self.is_relocatable = flag == "-fgpu-rdc",
            "--offload-compress" | "--no-offload-compress" => {
                self.compresses = flag == "--offload-compress"
            }
            "--array-gaps" => self.array_gaps = true,
            "--no-gpu-bundle-output" => self.omits_bundle = true,
            "-no-hip-rt" => self.omits_runtime = true,
            _ => return IMPLIED.contains(&flag.split('=').next().unwrap_or(flag)),
        }
        true
    }

    /// The same for those that have one.
    fn take_setting(&mut self, word: &OsStr, words: &mut Words) -> Result<bool> {
        let mut value = |names: &[&str]| value_of(names, word, words);
        let text = |value: OsString| value.to_string_lossy().into_owned();
        if let Some(list) = value(&["--offload-arch", "--amdgpu-target", "--cuda-gpu-arch"])? {
            self.targets
                .extend(text(list).split(',').map(str::to_owned));
        } else if let Some(list) = value(&["--no-offload-arch"])?.map(text) {
            (self.targets)
                .retain(|target| !list.split(',').any(|name| name == "all" || name == target));
        } else if let Some(path) = value(&["--rocm-path", "--hip-path"])? {
            self.rocm = Some(path.into());
        } else if let Some(name) = value(&["--backend"])?.map(text) {
            self.backend = Some(match &*name {
                "native" => Backend::Native,
                "llvm" => Backend::Llvm,
                _ => bail!("--backend is `{name}`, but must be native or llvm"),
            });
        } else if let Some(number) = value(&["-mcode-object-version"])?.map(text) {
            let version = number.parse().ok().and_then(CodeObjectVersion::from_number);
            self.code_object_version = Some(version.with_context(|| {
                format!("-mcode-object-version is `{number}`, but must be 3 to 6")
            })?);
        } else if let Some(number) = value(&["--offload-compression-level"])?.map(text) {
            let level = number.parse().ok().filter(|level| (1..=19).contains(level));
            self.compression_level = Some(level.with_context(|| {
                format!("--offload-compression-level is `{number}`, but must be 1 to 19")
            })?);
        } else if let Some(path) = value(&["--output", "-o"])? {
            self.output = Some(path.into());
        } else if let Some(language) = value(&["-x"])? {
            self.language = Some(language).filter(|language| language != "none");
        } else if let Some(path) = value(&["-MF"])? {
            self.rule.words.extend(["-MF".into(), path.clone()]);
            self.rule.path = Some(path.into());
        } else if let Some(target) = value(&["-MT", "-MQ"])? {
            let needs_escaping = word.as_encoded_bytes().starts_with(b"-MQ");
            self.rule.words.extend([
                if needs_escaping { "-MQ" } else { "-MT" }.into(),
                target.clone(),
            ]);
            self.rule.targets.push((target, needs_escaping));
        } else if let Some(flag @ ("-MD" | "-MMD")) = word
            .to_str()
            .and_then(|word| word.strip_prefix("-Wp,")?.split(',').next())
        {
            let path = word
                .to_string_lossy()
                .splitn(3, ',')
                .nth(2)
                .unwrap_or_default()
                .to_owned();
            self.take_switch(flag);
            self.take_setting(format!("-MF{path}").as_ref(), words)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn pass_on(&mut self, word: OsString, words: &mut Words) -> Result<()> {
        let text = word.to_string_lossy().into_owned();
        let is_for_linker_with_value = FOR_LINKER_WITH_VALUE.contains(&&*text);
        let is_for_device_linker = text.starts_with("-Xoffload-linker");
        let mut flag = vec![word];
        if WITH_VALUE.contains(&&*text)
            || is_for_linker_with_value
            || is_for_device_linker
            || text.starts_with("-Xarch_")
        {
            flag.push(
                words
                    .next()
                    .with_context(|| format!("{text} needs a value"))?,
            );
        }
        if is_for_device_linker {
            bail!("{text} is for ld.lld, but wavekit links the device code itself");
        } else if is_for_linker_with_value || FOR_LINKER.iter().any(|start| text.starts_with(start))
        {
            self.items.push(Item::LinkerFlag(flag));
        } else {
            self.flags.extend(flag);
        }
        Ok(())
    }
}

/// The value of a flag with one of these names. A short name is joined to it, and a long one has a
/// `=` between. Either may stand alone before it.
fn value_of(names: &[&str], word: &OsStr, words: &mut Words) -> Result<Option<OsString>> {
    const LONGEST_SHORT_NAME: usize = 3;
    for name in names {
        let Some(rest) = clap_lex::OsStrExt::strip_prefix(word, name) else {
            continue;
        };
        if rest.is_empty() {
            return words
                .next()
                .with_context(|| format!("{name} needs a value"))
                .map(Some);
        } else if name.len() <= LONGEST_SHORT_NAME {
            return Ok(Some(rest.to_owned()));
        } else if let Some(value) = clap_lex::OsStrExt::strip_prefix(rest, "=") {
            return Ok(Some(value.to_owned()));
        }
    }
    Ok(None)
}
