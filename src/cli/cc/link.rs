//! Links a program or a shared library: its device code here, and the rest through clang.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use wavekit::{Input, Target};
use wavekit_compiler::hip::{self, LINK_MARKER};
use wavekit_compiler::{HostLink, Linked};
use wavekit_linker::host;

use super::command_line::Item;
use super::compile::{self, Compiled};
use super::toolchain::Toolchain;
use crate::{files, terminal};

/// As it is installed beside wavekit, and as programs ask for it.
const LAUNCH_LIBRARY: &str = "wavekit-launch";
const LAUNCH_LIBRARY_SONAME: &str = "libwavekit-launch.so.1";

macro_rules! names {
    ($($name:ident = $function:ident,)+) => { &[$(stringify!($name)),+] };
}

/// The functions of HIP that it stands in for.
const WRAPPED: &[&str] = wavekit_runtime::with_wrapped!(names);

/// Linker flags that begin so make no further files, and name no input that the linker keeps quiet about.
const PLAIN_FLAGS: [&str; 7] = [
    "-L",
    "-l",
    "-rdynamic",
    "-shared",
    "-Wl,-rpath,",
    "-Wl,--as-needed",
    "-Wl,--allow-shlib-undefined",
];

pub fn link(toolchain: &Toolchain) -> Result<ExitCode> {
    let line = toolchain.line;
    let output = line.output.as_deref().unwrap_or(Path::new("a.out"));
    let compiled = compile_sources(toolchain, output)?;
    let mut paths = static_libraries(&line.items);
    paths.extend(line.items.iter().filter_map(|item| match item {
        Item::File(path) => Some(path.clone()),
        _ => None,
    }));
    let files = files::read_all(&paths)?;
    let names: Vec<String> = line
        .hip_sources()
        .map(|source| source.display().to_string())
        .collect();
    let inputs = (names
        .iter()
        .zip(&compiled)
        .map(|(name, unit)| (name, &unit.bytes[..])))
    .chain(files.iter().map(|file| (&file.name, &file.bytes[..])));
    let needs = Needs::of(inputs.map(|(name, bytes)| wavekit_linker::Input { name, bytes }))?;
    let fat_binary = needs.fat_binary_object(toolchain)?;

    let clang = match compiled.first() {
        Some(unit) => unit.clang,
        None => toolchain.clangs()?[0],
    };
    let mut link = HostLink::new(clang, toolchain.flags());
    link.add(["--driver-mode=g++"]);
    // Objects that are already files are linked again only because one of them has changed.
    link.may_be_kept = !compiled.is_empty()
        && !line.links_partly()
        && !hip::has_side_effects(&line.flags)
        && line.items.iter().all(is_plain);
    let mut objects = compiled.iter();
    for item in &line.items {
        match item {
            Item::Hip(source) => {
                let name = format!("{}.o", source.file_stem().unwrap_or_default().display());
                link.add_object(&name, &objects.next().expect("each source has one").bytes);
            }
            Item::Other(path, language) => link.add([
                OsStr::new("-x"),
                language,
                path.as_ref(),
                "-x".as_ref(),
                "none".as_ref(),
            ]),
            Item::File(path) => link.add([path]),
            Item::LinkerFlag(words) => link.add(words),
        }
    }
    if let Some(object) = &fat_binary {
        link.add_object("fat-binary.o", object);
    }
    if needs.launches && !line.links_partly() {
        add_launch_library(&mut link, output)?;
    }
    if !line.omits_runtime && !line.links_partly() {
        add_runtime(&mut link, toolchain)?;
    }
    match link.run(output)? {
        Linked::Written(warnings) => terminal::note(&warnings),
        Linked::Kept(program) => files::write_program(output, &program)?,
        Linked::Failed(messages) => {
            terminal::note(&messages);
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn is_plain(item: &Item) -> bool {
    match item {
        Item::Hip(_) | Item::File(_) => true,
        Item::Other(..) => false,
        Item::LinkerFlag(words) => {
            let flag = words[0].to_string_lossy();
            PLAIN_FLAGS.iter().any(|plain| {
                flag.strip_prefix(plain)
                    .is_some_and(|rest| !rest.contains(','))
            })
        }
    }
}

fn compile_sources(toolchain: &Toolchain, output: &Path) -> Result<Vec<Compiled>> {
    let sources: Vec<PathBuf> = toolchain.line.hip_sources().map(Path::to_owned).collect();
    if sources.is_empty() {
        return Ok(Vec::new());
    }
    toolchain.targets()?;
    let results: Vec<_> = sources
        .par_iter()
        .map(|source| compile::compile(toolchain, source, None))
        .collect();
    let compiled = results.into_iter().collect::<Result<Vec<_>>>()?;
    let headers = compiled
        .iter()
        .flat_map(|unit| unit.headers.iter().cloned())
        .collect();
    compile::write_rule(toolchain.line, output, &sources, &headers)?;
    Ok(compiled)
}

/// The archives that the host's linker will take for the flags `-l`, `-L` and `-Wl`. Those in the
/// system's folders are left out.
fn static_libraries(items: &[Item]) -> Vec<PathBuf> {
    let mut words: Vec<String> = Vec::new();
    for item in items {
        let Item::LinkerFlag(flag) = item else {
            continue;
        };
        let text: String = flag.iter().map(|word| word.to_string_lossy()).collect();
        match text.strip_prefix("-Wl,") {
            Some(list) => words.extend(list.split(',').map(str::to_owned)),
            None => words.push(text.trim_start_matches("-Xlinker").to_owned()),
        }
    }
    let from_variable = std::env::var_os("LIBRARY_PATH").unwrap_or_default();
    let folders: Vec<PathBuf> = (words
        .iter()
        .filter_map(|word| word.strip_prefix("-L"))
        .map(PathBuf::from))
    .chain(std::env::split_paths(&from_variable))
    .collect();
    let mut is_static = false;
    let mut archives = Vec::new();
    for word in &words {
        is_static = word == "-Bstatic" || is_static && word != "-Bdynamic";
        let names = match word.strip_prefix("-l") {
            Some(name) if name.starts_with(':') => vec![name[1..].to_owned()],
            Some(name) if is_static => vec![format!("lib{name}.a")],
            Some(name) => vec![format!("lib{name}.so"), format!("lib{name}.a")],
            None => Vec::new(),
        };
        let mut paths = (folders.iter())
            .flat_map(|folder| names.iter().map(move |name| folder.join(name)))
            .chain((!word.starts_with('-')).then(|| word.into()));
        archives.extend(
            paths
                .find(|path| path.is_file())
                .filter(|path| files::has_extension(path, "a")),
        );
    }
    archives
}

/// What the objects of a program want from its link.
#[derive(Default)]
struct Needs<'a> {
    /// Those that carry device code to be linked, with their names.
    relocatable: Vec<(String, &'a [u8])>,
    /// The targets of the first of them.
    targets: Vec<Target>,
    fat_binary_symbols: BTreeSet<&'a str>,
    launches: bool,
}

impl<'a> Needs<'a> {
    fn of(inputs: impl Iterator<Item = wavekit_linker::Input<'a>>) -> Result<Needs<'a>> {
        let mut needs = Needs::default();
        let mut objects = Vec::new();
        for input in inputs {
            // What we cannot read, such as a thin archive, is for the host's linker to judge.
            for (name, bytes) in host::members(input).unwrap_or_default() {
                if host::is_object(bytes) {
                    objects.push((name, bytes));
                } else if wavekit_formats::is_bitcode(bytes) {
                    needs.launches |= String::from_utf8_lossy(bytes).contains(LINK_MARKER);
                }
            }
        }
        let defined = objects
            .iter()
            .flat_map(|(_, bytes)| host::fat_binaries_defined(bytes))
            .collect();
        for (name, bytes) in objects {
            needs.add(name, bytes, &defined)?;
        }
        Ok(needs)
    }

    fn add(&mut self, name: String, bytes: &'a [u8], fat_binaries: &BTreeSet<&str>) -> Result<()> {
        let undefined = host::undefined_symbols(bytes);
        self.launches |= undefined.contains(&LINK_MARKER);
        // An earlier link, with `-r` or `--emit-static-lib`, has then linked its device code.
        let is_linked = undefined.iter().any(|symbol| fat_binaries.contains(symbol))
            || !host::fat_binaries_defined(bytes).is_empty();
        if is_linked {
            return Ok(());
        }
        let pieces = host::pieces(wavekit_linker::Input { name: &name, bytes })?;
        // A library may be named more than once.
        if pieces.is_empty() || self.relocatable.iter().any(|&(_, known)| known == bytes) {
            return Ok(());
        }
        if self.targets.is_empty() {
            self.targets = pieces.iter().map(|piece| piece.target).collect();
        }
        (self.fat_binary_symbols).extend(
            undefined
                .into_iter()
                .filter(|symbol| host::is_of_fat_binary(symbol)),
        );
        self.relocatable.push((name.clone(), bytes));
        Ok(())
    }

    fn fat_binary_object(&self, toolchain: &Toolchain) -> Result<Option<Vec<u8>>> {
        let Some(&(_, model)) = self.relocatable.first() else {
            return Ok(None);
        };
        let targets = if toolchain.line.targets.is_empty() {
            &self.targets
        } else {
            toolchain.targets()?
        };
        let options = |&target: &Target| {
            let mut options = toolchain.device_options(target, None)?;
            // The bitcode says which version it was made for.
            options.default_version = Some(options.code_object_version)
                .filter(|_| toolchain.line.code_object_version.is_none());
            Ok(options)
        };
        let targets = targets.iter().map(options).collect::<Result<Vec<_>>>()?;
        let inputs: Vec<Input> = (self.relocatable.iter())
            .map(|(name, bytes)| Input::Object { name, bytes })
            .collect();
        let built = wavekit::build_bundle(&inputs, &targets)?;
        compile::show_once(&built.warnings);
        let fat_binary = toolchain.compress_if_asked(built.bytes)?;
        Ok(Some(host::fat_binary_object(
            model,
            self.fat_binary_symbols.iter().copied(),
            &fat_binary,
        )?))
    }
}

pub fn launch_library() -> Result<PathBuf> {
    ensure!(
        cfg!(preload),
        "a program that launches from the device needs Linux on x86-64 with glibc"
    );
    let library = std::env::current_exe()?.with_file_name(LAUNCH_LIBRARY);
    ensure!(
        library.is_file(),
        "{} is missing; it must be installed beside wavekit",
        library.display()
    );
    Ok(library)
}

/// Puts our library beside the output, and sends the program's launches through it.
fn add_launch_library(link: &mut HostLink, output: &Path) -> Result<()> {
    let installed = launch_library()?;
    let library = fs::read(&installed).with_context(|| installed.display().to_string())?;
    let copy = output.with_file_name(LAUNCH_LIBRARY_SONAME);
    if !output.starts_with("/dev") && !fs::read(&copy).is_ok_and(|present| present == library) {
        files::write_program(&copy, &library)?;
    }
    let wraps = WRAPPED.iter().map(|name| format!("-Wl,--wrap={name}"));
    link.add(wraps);
    link.add([installed.as_os_str(), "-Wl,-rpath,$ORIGIN".as_ref()]);
    Ok(())
}

fn add_runtime(link: &mut HostLink, toolchain: &Toolchain) -> Result<()> {
    let runtime = toolchain.hip.runtime()?;
    let folder = runtime.parent().unwrap_or(Path::new("/"));
    if !toolchain.hip.is_of_system() {
        link.add([Path::new("-L"), folder]);
        link.add([
            Path::new("-Xlinker"),
            "-rpath".as_ref(),
            "-Xlinker".as_ref(),
            folder,
        ]);
        // A ROCm that was unpacked with a libc of its own needs symbols that the system's lacks.
        if runtime.canonicalize()?.with_file_name("libc.so.6").exists() {
            link.add(["-Wl,--allow-shlib-undefined"]);
        }
    }
    link.add([
        Path::new("-Wl,--push-state,--no-as-needed"),
        &runtime,
        "-Wl,--pop-state".as_ref(),
    ]);
    Ok(())
}
