//! `doctor`: what is installed, what that enables, and what to install for the rest.

use std::fmt::Display;
use std::io::Write;

use anyhow::{Result, anyhow};
use wavekit::{Backend, Device, Input, Language, Options, Source};

use crate::{cc, exec, terminal};

struct Part {
    name: &'static str,
    /// What there is, or why there is nothing.
    found: Result<Vec<String>>,
    enables: &'static str,
    remedy: &'static str,
}

pub fn examine() -> Result<()> {
    let parts = [
        Part {
            name: "clang",
            found: listed(
                wavekit_compiler::clangs(),
                "none is on the PATH or in ROCm's folder",
            ),
            enables: "`--backend llvm`",
            remedy: "install clang 19 or later (Debian: clang-19), or name one in WAVEKIT_CLANG",
        },
        Part {
            name: "device libraries",
            found: listed(
                wavekit_compiler::device_libs(),
                "there are none in the usual places",
            ),
            enables: "IR that calls `__ocml_*` or `__ockl_*`",
            remedy: "install rocm-device-libs (conda-forge's 6.4 suits clang 19), or name their folder in WAVEKIT_DEVICE_LIBS",
        },
        Part {
            name: "OpenCL C",
            found: compiles(
                Language::OpenCl,
                "kernel void k(global float *x) { *x = sin(*x); }",
            ),
            enables: "`.cl` sources",
            remedy: "install a clang that is no older than the device libraries",
        },
        Part {
            name: "HIP C++",
            found: compiles(
                Language::Hip,
                "#include <hip/hip_runtime.h>\n__global__ void k(int *x) { *x = threadIdx.x; }",
            ),
            enables: "`.hip` sources",
            remedy: "install what OpenCL C needs, and HIP's headers (Debian: libamdhip64-dev)",
        },
        Part {
            name: "HIP runtime",
            found: Device::hip_version()
                .map(|[major, minor]| vec![format!("HIP {major}.{minor}")])
                .map_err(Into::into),
            enables: "launches on GPUs",
            remedy: "install ROCm's HIP runtime (Debian: libamdhip64-5), or name the library in WAVEKIT_HIP",
        },
        Part {
            name: "HIP programs",
            found: cc::examine(),
            enables: "`wavekit cc`",
            remedy: "install HIP's headers and runtime (Debian: libamdhip64-dev), and keep wavekit-launch in the folder of wavekit",
        },
        Part {
            name: "GPUs",
            found: gpus(),
            enables: "`--device hip:N`",
            remedy: "kernels run on the emulator without one",
        },
        Part {
            name: "driver library",
            found: exec::library().map(|path| vec![path.display().to_string()]),
            enables: "`wavekit exec`",
            remedy: "keep wavekit-driver in the folder of wavekit",
        },
    ];
    terminal::print(|out| {
        writeln!(
            out,
            "LLVM IR, assembly, linking, fat binaries and the emulator need nothing but wavekit."
        )?;
        for Part {
            name,
            found,
            enables,
            remedy,
        } in parts
        {
            let (verdict, lines) = match found {
                Ok(items) => (
                    "found",
                    [items, vec![format!("enables {enables}")]].concat(),
                ),
                Err(cause) => (
                    "missing",
                    vec![
                        format!("{cause:#}"),
                        format!("needed for {enables}; {remedy}"),
                    ],
                ),
            };
            writeln!(out, "\n{name}: {verdict}")?;
            for line in lines.iter().flat_map(|text| text.lines()) {
                writeln!(out, "  {}", terminal::escape_controls(line))?;
            }
        }
        Ok(())
    })
}

fn listed(
    found: Result<&[impl Display], wavekit_compiler::Error>,
    if_none: &'static str,
) -> Result<Vec<String>> {
    match found? {
        [] => Err(anyhow!(if_none)),
        items => Ok(items.iter().map(ToString::to_string).collect()),
    }
}

/// Only trying shows whether a clang, the libraries and the headers suit each other.
fn compiles(language: Language, text: &str) -> Result<Vec<String>> {
    let mut options = Options::new(Device::DEFAULT_EMULATED_TARGET);
    options.backend = Some(Backend::Llvm);
    match wavekit::build(
        &[Input::Source(&Source::new(
            "a small kernel",
            language,
            text,
        )?)],
        &options,
    ) {
        Ok(_) => Ok(vec!["a small kernel compiles".to_owned()]),
        Err(error) => Err(anyhow!(
            "{}",
            error
                .to_string()
                .split("\nhelp: ")
                .next()
                .unwrap_or_default()
        )),
    }
}

fn gpus() -> Result<Vec<String>> {
    let describe = |index| {
        Ok(format!(
            "hip:{index}: {}",
            Device::open(&format!("hip:{index}"))?.description()
        ))
    };
    match Device::gpu_count()? {
        0 => Err(anyhow!("HIP sees none")),
        count => (0..count).map(describe).collect(),
    }
}
