//! Choosing a code object, and laying out arguments.

use wavekit_formats::fat::bundle;
use wavekit_formats::metadata::{self, ValueKind};
use wavekit_formats::{CodeObject, KernelDescriptor, Object};
use wavekit_isa::{CodeObjectVersion, Target};
use wavekit_loader::{Argument, Environment, Grid, Kernel, NoSuchKernel, Prepared, choose};

fn target(id: &str) -> Target {
    id.parse().unwrap()
}

fn empty_object(id: &str) -> Vec<u8> {
    Object::new(target(id), CodeObjectVersion::V6)
        .to_bytes()
        .unwrap()
}

fn chosen(ids: &[&str], device: &str) -> String {
    let objects: Vec<_> = ids
        .iter()
        .map(|id| (target(id), empty_object(id)))
        .collect();
    let file = bundle::write(
        &objects
            .iter()
            .map(|(target, bytes)| (*target, &bytes[..]))
            .collect::<Vec<_>>(),
    )
    .unwrap()
    .to_vec();
    choose(&file, target(device)).map_or_else(
        |error| error.to_string(),
        |file| CodeObject::parse(&file).unwrap().target().to_string(),
    )
}

#[test]
fn the_closest_code_is_chosen() {
    let ids = [
        "gfx9-generic",
        "gfx906",
        "gfx906:xnack+",
        "gfx90a:xnack-",
        "gfx1100",
    ];
    assert_eq!(chosen(&ids, "gfx906:sramecc+:xnack+"), "gfx906:xnack+");
    assert_eq!(chosen(&ids, "gfx906:sramecc+:xnack-"), "gfx906");
    assert_eq!(chosen(&ids, "gfx900:xnack-"), "gfx9-generic");
    assert_eq!(chosen(&ids, "gfx90a"), "gfx90a:xnack-");
}

#[test]
fn each_misfit_is_explained() {
    assert_eq!(
        chosen(
            &["gfx90a:xnack-", "gfx1100", "gfx9-generic"],
            "gfx90a:xnack+"
        ),
        "there is no code for gfx90a:xnack+; the file has:
  gfx90a:xnack-: needs xnack off, and the device has it on
  gfx1100: built for another processor
  gfx9-generic: built for a family that gfx90a is not in"
    );
}

#[test]
fn a_false_label_is_caught() {
    let file = bundle::write(&[(target("gfx900"), &empty_object("gfx1030"))])
        .unwrap()
        .to_vec();
    assert_eq!(
        choose(&file, target("gfx900")).err().unwrap().to_string(),
        "the entry labelled gfx900 holds code for gfx1030"
    );
}

#[test]
fn near_names_come_first() {
    let names = ["a", "b", "c", "_Z5saxpyPff", "d", "saxby", "e"];
    assert_eq!(
        NoSuchKernel::new("saxpy", names.into_iter()).to_string(),
        "there is no kernel `saxpy`; the nearest of 7 are `_Z5saxpyPff`, `saxby`, `a`, `b`, `c`"
    );
}

/// A kernel with 10 bytes of LDS whose arguments lie one after another.
fn kernel(slots: &[(ValueKind, u32)]) -> Kernel {
    let mut metadata = metadata::Kernel {
        max_flat_workgroup_size: 256,
        group_segment_fixed_size: 10,
        ..Default::default()
    };
    for (value_kind, size) in slots.iter().cloned() {
        let offset = metadata.kernarg_segment_size;
        metadata.args.push(metadata::Argument {
            offset,
            size,
            value_kind,
            pointee_align: Some(8),
            ..Default::default()
        });
        metadata.kernarg_segment_size += size;
    }
    Kernel::new(
        0,
        metadata,
        KernelDescriptor::new(target("gfx900").processor()),
        0x40,
    )
}

fn prepare(kernel: &Kernel, grid: &Grid, arguments: &[Argument]) -> Result<Prepared, String> {
    let environment = Environment {
        shared_aperture: 7 << 32,
        queue: 9,
        ..Environment::default()
    };
    kernel
        .prepare(target("gfx900"), 0x1000, grid, arguments, &environment)
        .map_err(|error| error.to_string())
}

#[test]
fn arguments_are_laid_out() {
    use ValueKind::*;
    let kinds = [
        ByValue,
        DynamicSharedPointer,
        DynamicSharedPointer,
        DynamicSharedPointer,
        HiddenBlockCountX,
        HiddenGroupSizeY,
        HiddenRemainderX,
        HiddenGlobalOffsetY,
        HiddenGridDims,
        HiddenDynamicLdsSize,
        HiddenSharedBase,
        HiddenQueuePtr,
    ];
    let grid = Grid::new(&[100, 6])
        .local(&[16, 3])
        .offset(&[0, 5])
        .shared_bytes(7);
    let arguments = [
        Argument::Bytes(&[1, 1, 0, 0]),
        Argument::Local(3),
        Argument::Null,
        Argument::Local(100),
    ];
    let Prepared {
        packet, arguments, ..
    } = prepare(&kernel(&kinds.map(|kind| (kind, 4))), &grid, &arguments).unwrap();
    let words: Vec<u32> = arguments
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect();
    assert_eq!(words, [257, 24, u32::MAX, 32, 6, 3, 4, 5, 2, 122, 7, 9]);
    assert_eq!(
        (packet.grid_size, packet.workgroup_size, packet.dimensions),
        ([100, 6, 1], [16, 3, 1], 2)
    );
    assert_eq!(
        (packet.group_segment_size, packet.kernel_object),
        (132, 0x1040)
    );
}

#[test]
fn wrong_arguments_are_refused() {
    let mut kernel = kernel(&[
        (ValueKind::ByValue, 4),
        (ValueKind::DynamicSharedPointer, 4),
    ]);
    kernel.metadata.args[0].name = Some("count".into());
    let message =
        |arguments: &[Argument]| prepare(&kernel, &Grid::new(&[1]), arguments).unwrap_err();
    let count = Argument::Bytes(&[0; 4]);
    assert_eq!(
        message(&[count]),
        "it takes 2 arguments, but was given 1\n  argument 0 (count) is a value of 4 bytes\n  argument 1 is a pointer to LDS"
    );
    assert_eq!(
        message(&[Argument::Bytes(&[0; 8]), Argument::Null]),
        "argument 0 (count) is a value of 4 bytes, but was given a value of 8 bytes"
    );
    assert_eq!(
        message(&[count, Argument::Address(8)]),
        "argument 1 is a pointer to LDS, but was given a buffer"
    );
    assert_eq!(
        message(&[count, Argument::Local(65536)]),
        "it needs 65552 bytes of LDS, 10 of them its own, but gfx900 has 65536"
    );
}

#[test]
fn a_kernel_chooses_among_bundles() {
    let gfx900 = target("gfx900");
    let objects = ["first", "second"].map(|name| {
        let kernels = vec![metadata::Kernel {
            name: name.into(),
            ..Default::default()
        }];
        let metadata = Some(metadata::Metadata {
            kernels,
            ..Default::default()
        });
        Object {
            metadata,
            ..Object::new(gfx900, CodeObjectVersion::V5)
        }
        .to_bytes()
        .unwrap()
    });
    let file = objects
        .each_ref()
        .map(|object| bundle::write(&[(gfx900, object)]).unwrap().to_vec())
        .concat();
    let with_kernel = |name| {
        wavekit_loader::choose_with_kernel(&file, gfx900, name).map_err(|error| error.to_string())
    };
    assert_eq!(with_kernel(Some("second")).unwrap(), objects[1]);
    assert!(
        with_kernel(Some("third"))
            .unwrap_err()
            .starts_with("there is no kernel `third`")
    );
    assert!(
        with_kernel(None)
            .unwrap_err()
            .starts_with("2 bundles in it have code for gfx900")
    );
}
