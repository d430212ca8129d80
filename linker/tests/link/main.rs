//! The linker against ld.lld and LLVM's readers, on objects that LLVM made.

mod handles;
mod many;
mod refusals;
mod resources;
mod symbols;

use wavekit_formats::object::{Place, SectionKind, Symbol, SymbolKind};
use wavekit_formats::{CodeObject, KernelDescriptor, Metadata, Object, metadata};
use wavekit_isa::CodeObjectVersion;
use wavekit_linker::{Error, Input, Linked};
use wavekit_loader::Image;
use wavekit_testkit::{LD_LLD, LLVM_MC, Scratch, Suite, Tool, run, run_with_input};

fn main() {
    let mut suite = Suite::default();
    handles::add(&mut suite);
    many::add(&mut suite);
    refusals::add(&mut suite);
    resources::add(&mut suite);
    symbols::add(&mut suite);
    suite.run();
}

/// The inputs are called a.o, b.o and so on.
fn link(objects: &[Vec<u8>]) -> Result<Linked, Error> {
    let inputs = objects
        .iter()
        .zip(["a.o", "b.o", "c.o"])
        .map(|(bytes, name)| Input { name, bytes });
    wavekit_linker::link(&inputs.collect::<Vec<_>>(), &Default::default())
}

fn link_with_lld(objects: &[Vec<u8>]) -> Vec<u8> {
    let scratch = Scratch::default();
    let paths = objects
        .iter()
        .enumerate()
        .map(|(index, bytes)| scratch.write(&format!("{index}.o"), bytes));
    run(LD_LLD
        .command()
        .args(["-shared", "-o"])
        .arg(scratch.path("out"))
        .args(paths));
    scratch.read("out")
}

fn translate(judge: Tool, flags: &str, source: &str) -> Vec<u8> {
    let scratch = Scratch::default();
    let mut command = judge.command();
    command.args((!flags.contains("-mcpu")).then_some("-mcpu=gfx900"));
    command
        .args(flags.split(' '))
        .arg("-o")
        .arg(scratch.path("out.o"))
        .arg("-");
    run_with_input(&mut command, source.as_bytes());
    scratch.read("out.o")
}

fn assemble(source: &str) -> Vec<u8> {
    translate(LLVM_MC, "-triple=amdgcn-amd-amdhsa -filetype=obj", source)
}

/// An object with one kernel that does nothing, made without LLVM.
fn kernel_object<'a>(name: &'a str, target: &str) -> Object<'a> {
    let mut object = Object::new(target.parse().unwrap(), CodeObjectVersion::V5);
    let section = object.add_section(".text", SectionKind::Code);
    let place = Place::Section {
        section,
        offset: object[section].append(&0xbf81_0000u32.to_le_bytes(), 256),
    };
    let code = object.add_symbol(Symbol {
        name: name.into(),
        place,
        size: 4,
        kind: SymbolKind::Function,
        ..Symbol::default()
    });
    let rodata = object.add_section(".rodata", SectionKind::ReadOnly);
    object.add_descriptor(
        rodata,
        code,
        &KernelDescriptor::new(object.target.processor()),
    );
    let kernel = metadata::Kernel {
        name: name.into(),
        symbol: format!("{name}.kd"),
        ..Default::default()
    };
    object.metadata = Some(Metadata {
        kernels: vec![kernel],
        ..Metadata::new(object.target, object.version)
    });
    object
}

/// A code object as it lies in memory.
struct Loaded<'a> {
    memory: Vec<u8>,
    symbols: Vec<Symbol<'a>>,
    metadata: Metadata,
}

/// Both halves matter, and adding an offset carries from one to the other.
const BASE: u64 = 0x1234_ffff_f000;

impl Loaded<'_> {
    fn new(bytes: &[u8]) -> Loaded<'_> {
        let file = CodeObject::parse(bytes).unwrap();
        let image = Image::read(&file).unwrap();
        let mut memory = vec![0; image.size() as usize];
        image.write(&mut memory, BASE);
        Loaded {
            memory,
            symbols: file.symbols().unwrap(),
            metadata: file.metadata().unwrap().unwrap_or_default(),
        }
    }

    fn symbol(&self, name: &str) -> &Symbol<'_> {
        self.symbols
            .iter()
            .find(|symbol| symbol.name == name)
            .unwrap_or_else(|| panic!("no `{name}`"))
    }

    fn address(&self, name: &str) -> u64 {
        match self.symbol(name).place {
            Place::Section { offset, .. } => BASE + offset,
            place => panic!("`{name}` is {place:?}"),
        }
    }

    fn u32(&self, address: u64) -> u32 {
        u32::from_le_bytes(
            *self.memory[(address - BASE) as usize..]
                .first_chunk()
                .unwrap(),
        )
    }

    fn u64(&self, address: u64) -> u64 {
        u64::from(self.u32(address)) | u64::from(self.u32(address + 4)) << 32
    }
}
