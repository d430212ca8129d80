//! rocPRIM's kernels, launched by its own host code in `tests/native/rocprim.hip`.
//!
//! AMD's runtime gives no counts, so the program is linked with `hip_proxy.cpp`, which passes each
//! call on to us. The program checks its results against the standard library's.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use wavekit::{Arg, Buffer, Device, Grid, Module, Target};
use wavekit_formats::metadata::{Kernel, ValueKind};
use wavekit_isa::Generation;
use wavekit_testkit::{CLANG, HIP_HEADERS, ROCPRIM, repository};

use super::cache;
use super::corpus::{Entry, Origin, Work};
use super::launch::{CountsByKernel, counting};
use super::selection::Part;
use crate::process::{find, run};

/// The host's code wants a fat binary to register, though the proxy does not look at it.
const HOST_FLAGS: &str = "-w -O2 -x hip --cuda-host-only --offload-arch=gfx900 -nogpulib -no-hip-rt \
                          -Xclang -fcuda-include-gpubinary -Xclang /dev/null";

#[derive(Clone, Copy)]
enum Request {
    WaveSize,
    Allocate,
    Write,
    Read,
    Launch,
}

/// By the numbers that the proxy sends.
const REQUESTS: [Request; 5] = [
    Request::WaveSize,
    Request::Allocate,
    Request::Write,
    Request::Read,
    Request::Launch,
];

pub fn entries(target: Target) -> Result<Vec<Entry>> {
    find(ROCPRIM).context("install Debian's librocprim-dev")?;
    find(HIP_HEADERS)?;
    let source = repository().join("tests/native/rocprim.hip");
    let proxy = repository().join("benches/speed/compiler/hip_proxy.cpp");
    // Debian's rocPRIM knows no processor after gfx1031. For later ones it would choose DPP
    // controls that ended with GFX9.
    let is_later = target.processor().generation() >= Generation::Gfx11;
    let origin = Origin::Clang {
        source: source.clone(),
        arguments: Vec::from_iter(is_later.then(|| "-D__gfx1030__".to_owned())),
    };
    let mut entry = Entry::new(target, Part::RocPrim, "rocprim".into(), origin);
    let program = entry.file("program");
    let texts = (std::fs::read(&source)?, std::fs::read(&proxy)?, HOST_FLAGS);
    cache::unless_made(&entry.file("program.json"), texts, || {
        run(Command::new(find(CLANG)?)
            .args(HOST_FLAGS.split_whitespace())
            .arg(&source)
            .args(["-x", "c++", "-D__HIP_PLATFORM_AMD__"])
            .arg(&proxy)
            .args(["-lstdc++", "-lm", "-o"])
            .arg(&program))
    })?;
    entry.work = Work::Program(program);
    Ok(vec![entry])
}

pub fn count(
    program: &Path,
    kernels: &[Kernel],
    device: &Device,
    module: &Module,
) -> Result<CountsByKernel> {
    let (socket, other_end) = UnixStream::pair()?;
    let child = Command::new(program)
        .stdin(OwnedFd::from(other_end))
        .stdout(Stdio::piped())
        .spawn()?;
    let server = Server {
        socket,
        kernels,
        device,
        module,
        buffers: Vec::new(),
        counts: CountsByKernel::new(),
    };
    let counts = server.serve();
    let output = child.wait_with_output()?;
    let counts = counts?;
    let printed = String::from_utf8_lossy(&output.stdout);
    ensure!(
        output.status.success(),
        "the program ended with {}",
        output.status
    );
    for line in printed.lines() {
        ensure!(line.ends_with(": right"), "{line}");
    }
    Ok(counts)
}

struct Server<'a> {
    socket: UnixStream,
    kernels: &'a [Kernel],
    device: &'a Device,
    module: &'a Module,
    buffers: Vec<Buffer<u8>>,
    counts: CountsByKernel,
}

impl Server<'_> {
    /// Until the program closes the socket.
    fn serve(mut self) -> Result<CountsByKernel> {
        while let Ok(number) = self.word() {
            let request = REQUESTS.get(number as usize);
            self.answer(*request.context("an unknown request")?)?;
        }
        Ok(self.counts)
    }

    fn answer(&mut self, request: Request) -> Result<()> {
        match request {
            Request::WaveSize => {
                self.reply(self.device.target().processor().default_wave_size().into())
            }
            Request::Allocate => {
                let size = self.word()? as usize;
                let address = self.buffers.push_mut(self.device.zeros(size)?).address();
                self.reply(address)
            }
            Request::Write => {
                let address = self.word()?;
                let bytes = self.bytes()?;
                Ok(self
                    .memory_from(address)?
                    .slice(..bytes.len())?
                    .write(&bytes)?)
            }
            Request::Read => {
                let address = self.word()?;
                let size = self.word()? as usize;
                let bytes = self.memory_from(address)?.slice(..size)?.read()?;
                Ok(self.socket.write_all(&bytes)?)
            }
            Request::Launch => self.launch(),
        }
    }

    fn launch(&mut self) -> Result<()> {
        let name = String::from_utf8(self.bytes()?)?;
        let groups = self.extent()?;
        let group_size = self.extent()?;
        let items = [0, 1, 2].map(|axis| groups[axis] * group_size[axis]);
        let grid = Grid::new(&items)
            .local(&group_size)
            .shared_bytes(self.word()?.try_into()?);
        let kernel = self.kernels.iter().find(|kernel| kernel.name == name);
        let kernel = kernel.with_context(|| format!("there is no kernel {name}"))?;
        self.reply(kernel.explicit_args().count() as u64)?;
        let mut arguments = Vec::new();
        for slot in kernel.explicit_args() {
            self.reply(slot.size.into())?;
            let bytes = self.bytes()?;
            arguments.push(match slot.value_kind {
                ValueKind::GlobalBuffer => match u64::from_ne_bytes(bytes[..].try_into()?) {
                    0 => Arg::null(),
                    address => Arg::from(&self.memory_from(address)?),
                },
                _ => Arg::bytes(&bytes),
            });
        }
        let stats = self
            .module
            .kernel(&name)?
            .launch(grid)
            .args(arguments)
            .options(&counting())
            .run()?;
        self.counts.entry(name).or_default().add(stats, &[]);
        Ok(())
    }

    /// The rest of the buffer that this address leads into.
    fn memory_from(&self, address: u64) -> Result<Buffer<u8>> {
        let rest = |buffer: &Buffer<u8>| {
            let start = address.checked_sub(buffer.address())? as usize;
            buffer.slice(start..).ok()
        };
        let found = self.buffers.iter().find_map(rest);
        found.with_context(|| format!("there is no buffer at {address:#x}"))
    }

    fn word(&mut self) -> Result<u64> {
        let mut bytes = [0; size_of::<u64>()];
        self.socket.read_exact(&mut bytes)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    fn extent(&mut self) -> Result<[u32; 3]> {
        let mut extent = [0; 3];
        for size in &mut extent {
            *size = self.word()?.try_into()?;
        }
        Ok(extent)
    }

    fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.word()? as usize];
        self.socket.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn reply(&mut self, word: u64) -> Result<()> {
        Ok(self.socket.write_all(&word.to_ne_bytes())?)
    }
}
