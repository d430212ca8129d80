//! What cannot be linked or bundled.

use wavekit_formats::object::{Place, Relocation, RelocationKind, SectionKind, Symbol};
use wavekit_formats::{CodeObject, Object};
use wavekit_isa::CodeObjectVersion;
use wavekit_linker::{Input, bundle};
use wavekit_loader::{Image, Program};
use wavekit_testkit::{Random, Suite, tests};

use crate::{kernel_object, link};

pub fn add(suite: &mut Suite) {
    tests!(suite, []: clashes_name_both_sides, bad_references_name_who_makes_them, bundles_take_one_linked_object_a_target);
    tests!(suite, []: damaged_files_do_not_panic);
}

fn message(objects: &[Object]) -> String {
    link(
        &objects
            .iter()
            .map(|object| object.to_bytes().unwrap())
            .collect::<Vec<_>>(),
    )
    .unwrap_err()
    .to_string()
}

fn clashes_name_both_sides() {
    let object = kernel_object;
    assert_eq!(
        message(&[object("k", "gfx900"), object("k", "gfx900")]),
        "`k` is defined in both a.o and b.o"
    );
    assert_eq!(
        message(&[
            object("a", "gfx900"),
            object("b", "gfx900:xnack+"),
            object("c", "gfx900:xnack-")
        ]),
        "the objects differ in their target: b.o has gfx900:xnack+, but c.o has gfx900:xnack-"
    );
    assert_eq!(
        message(&[
            object("a", "gfx900"),
            Object {
                version: CodeObjectVersion::V4,
                ..object("b", "gfx900")
            }
        ]),
        "the objects differ in their code object version: a.o has v5, but b.o has v4"
    );
    let printing = ["a", "b"].map(|name| {
        let mut object = object(name, "gfx900");
        object
            .metadata
            .as_mut()
            .unwrap()
            .printf
            .push(format!("1:0:{name}"));
        object
    });
    assert!(message(&printing).starts_with("a.o and b.o both have a printf format 1,"));
}

/// The kernel's only instruction refers to `x`.
fn referring(kind: RelocationKind, place: Place) -> Object<'static> {
    let mut object = kernel_object("k", "gfx900");
    let symbol = object.add_symbol(Symbol {
        name: "x".into(),
        place,
        ..Symbol::default()
    });
    object.sections[0].relocations.push(Relocation {
        offset: 0,
        kind,
        symbol,
        addend: 0,
    });
    object
}

fn far_data() -> Object<'static> {
    let mut object = kernel_object("other", "gfx900");
    let section = object.add_section(".bss", SectionKind::Zeroed);
    let place = Place::Section {
        section,
        offset: object[section].append_zeros(1 << 20, 4) + (1 << 19),
    };
    object.add_symbol(Symbol {
        name: "x".into(),
        place,
        ..Symbol::default()
    });
    object
}

fn bad_references_name_who_makes_them() {
    assert_eq!(
        message(&[referring(RelocationKind::Rel32Lo, Place::Undefined)]),
        "a.o: `k` refers to `x`, which no input defines"
    );
    assert_eq!(
        message(&[
            referring(RelocationKind::Rel16, Place::Undefined),
            far_data()
        ]),
        "a.o: `k` cannot refer to `x` by R_AMDGPU_REL16: the value does not fit"
    );
    assert!(
        message(&[referring(RelocationKind::Rel32Lo, Place::Absolute(1))])
            .contains("it is a constant")
    );
}

fn bundles_take_one_linked_object_a_target() {
    let object = kernel_object("k", "gfx900").to_bytes().unwrap();
    let linked = link(std::slice::from_ref(&object)).unwrap().bytes;
    let message = |second: &[u8]| {
        bundle(&[
            Input {
                name: "a",
                bytes: &linked,
            },
            Input {
                name: "b",
                bytes: second,
            },
        ])
        .unwrap_err()
        .to_string()
    };
    assert_eq!(message(&linked), "a and b are both for gfx900");
    assert_eq!(
        message(&object),
        "b is a relocatable object; link it before bundling it"
    );
    assert_eq!(
        message(b"text"),
        "b: not a code object: it is not an ELF file"
    );
}

fn damaged_files_do_not_panic() {
    let mut user = referring(RelocationKind::GotPcRel32Lo, Place::Undefined);
    user.metadata.as_mut().unwrap().kernels[0].device_enqueue_symbol = Some("handle".into());
    user.add_symbol(Symbol {
        name: "common".into(),
        place: Place::Common { align: 8 },
        size: 8,
        ..Symbol::default()
    });
    let objects = [user, far_data()].map(|object| object.to_bytes().unwrap());
    let linked = link(&objects).unwrap().bytes;
    let load = |bytes: &[u8]| {
        let file = CodeObject::parse(bytes).ok()?;
        let _ = Program::read(&file).ok()?;
        let image = Image::read(&file).ok()?;
        (image.size() < 4 << 20)
            .then(|| image.write(&mut vec![0; image.size() as usize], crate::BASE))
    };

    let mut random = Random(4);
    let mut accepted = 0;
    for round in 0..20_000 {
        let mut objects = objects.clone();
        objects[round % 2] = random.damage(&objects[round % 2]);
        accepted += usize::from(link(&objects).is_ok_and(|linked| load(&linked.bytes).is_some()));
        accepted += usize::from(load(&random.damage(&linked)).is_some());
    }
    assert!(
        (4000..36_000).contains(&accepted),
        "{accepted} were accepted"
    );
}
