//! Links that are large enough to be shared among threads.

use wavekit_formats::CodeObject;
use wavekit_formats::metadata::{Argument, ValueKind};
use wavekit_formats::object::{Place, Relocation, RelocationKind, SectionKind, Symbol};
use wavekit_linker::{Error, Input, Linked};
use wavekit_testkit::{Suite, tests};

use crate::{BASE, Loaded, kernel_object};

const COUNT: usize = 300;

pub fn add(suite: &mut Suite) {
    tests!(suite, []: each_of_many_objects_keeps_what_is_its_own, the_first_of_many_faults_is_named);
}

fn arguments(index: usize) -> Vec<Argument> {
    let argument = |position| Argument {
        name: Some(format!("a{index}_{position}")),
        offset: 4 * position,
        size: 4,
        value_kind: ValueKind::ByValue,
        ..Argument::default()
    };
    (0..index as u32 % 4).map(argument).collect()
}

/// A kernel, and a pointer to the next object's that lies at an uneven distance from the last.
fn object(index: usize) -> Vec<u8> {
    let name = format!("k{index}");
    let mut object = kernel_object(&name, "gfx900");
    object.metadata.as_mut().unwrap().kernels[0].args = arguments(index);
    let section = object.add_section(".data", SectionKind::Data);
    let offset = object[section].append_zeros(8 + index as u64 % 5, 8);
    object.add_symbol(Symbol {
        name: format!("p{index}").into(),
        place: Place::Section { section, offset },
        ..Symbol::default()
    });
    let next = object.add_symbol(Symbol {
        name: format!("k{}", (index + 1) % COUNT).into(),
        ..Symbol::default()
    });
    object[section].relocations.push(Relocation {
        offset,
        kind: RelocationKind::Abs64,
        symbol: next,
        addend: 0,
    });
    object.to_bytes().unwrap()
}

fn link(objects: &[Vec<u8>]) -> Result<Linked, Error> {
    let names: Vec<String> = (0..COUNT).map(|index| format!("{index}.o")).collect();
    let inputs = (names.iter().zip(objects)).map(|(name, bytes)| Input { name, bytes });
    wavekit_linker::link(&inputs.collect::<Vec<_>>(), &Default::default())
}

fn each_of_many_objects_keeps_what_is_its_own() {
    let objects: Vec<_> = (0..COUNT).map(object).collect();
    let bytes = link(&objects).unwrap().bytes;
    let file = CodeObject::parse(&bytes).unwrap();
    let loaded = Loaded::new(&bytes);
    assert_eq!(loaded.metadata.kernels.len(), COUNT);
    for (index, kernel) in loaded.metadata.kernels.iter().enumerate() {
        assert_eq!(kernel.name, format!("k{index}"));
        assert_eq!(kernel.args, arguments(index));
        let (_, code) = file.descriptor(loaded.symbol(&kernel.symbol)).unwrap();
        assert_eq!(BASE + code, loaded.address(&kernel.name));
        assert_eq!(
            loaded.u64(loaded.address(&format!("p{index}"))),
            loaded.address(&format!("k{}", (index + 1) % COUNT))
        );
    }
}

fn the_first_of_many_faults_is_named() {
    let mut objects: Vec<_> = (0..COUNT).map(object).collect();
    for object in &mut objects[140..] {
        object.truncate(100);
    }
    let message = link(&objects).unwrap_err().to_string();
    assert!(message.starts_with("140.o: "), "{message}");
}
