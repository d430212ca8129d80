//! The emulator's checks through the library.

use wavekit::findings::{AccessKind, AddressSpace, Mistake, Place, Sink};
use wavekit::{
    Buffer, Checks, Device, Error, Finding, Grid, Kernel, Language, LaunchOptions, Source,
};

/// Stores one more than the word at the address that it is given.
const NEXT: &str = "
    define amdgpu_kernel void @next(ptr addrspace(1) %out, i64 %address) {
      %from = inttoptr i64 %address to ptr addrspace(1)
      %old = load volatile i32, ptr addrspace(1) %from
      %new = add i32 %old, 1
      store i32 %new, ptr addrspace(1) %out
      ret void
    }";

fn next(device: &Device) -> Kernel {
    wavekit::compile(device, &Source::new("next.ll", Language::Ir, NEXT).unwrap())
        .unwrap()
        .kernel("next")
        .unwrap()
}

fn findings(kernel: &Kernel, out: &Buffer<u32>, from: u64, checks: Checks) -> Vec<Finding> {
    let mut options = LaunchOptions::default();
    options.checks = checks;
    match kernel
        .launch(Grid::new(&[3]))
        .arg(out)
        .arg(from)
        .options(&options)
        .run()
    {
        Ok(_) => Vec::new(),
        Err(Error::Fault(fault)) if !fault.findings().is_empty() => fault.findings().to_vec(),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn freed_and_host_memory_are_named() {
    let device = Device::open("emu").unwrap();
    let kernel = next(&device);
    let out = device.zeros(1).unwrap();
    let host = Box::new(7u32);
    let freed = device.zeros::<u32>(5).unwrap().address();
    let mut cases = vec![(
        freed + 8,
        "byte 8 of a buffer of 20 bytes that has been freed",
    )];
    cases.extend(
        cfg!(target_os = "linux")
            .then_some(((&raw const *host).addr() as u64, "the host's memory")),
    );
    for (address, words) in cases {
        let [finding] = &findings(&kernel, &out, address, Checks::BOUNDS)[..] else {
            panic!("not one finding")
        };
        assert!(
            finding.check() == Checks::BOUNDS && finding.to_string().contains(words),
            "{finding}"
        );
    }
}

#[test]
fn what_is_written_is_tracked_across_launches_and_copies() {
    let device = Device::open("emu").unwrap();
    let kernel = next(&device);
    let out = device.zeros(1).unwrap();
    let [first, second] = [(); 2].map(|()| device.unwritten::<u32>(3).unwrap());
    let unwritten = |buffer: &Buffer<u32>| {
        let count = |word: u64| {
            findings(&kernel, &out, buffer.address() + 4 * word, Checks::UNINIT)
                .first()
                .map(Finding::count)
        };
        [0, 1, 2].map(count)
    };
    assert_eq!(unwritten(&first), [Some(3); 3]);
    assert!(findings(&kernel, &first, out.address(), Checks::ALL).is_empty());
    first.slice(2..).unwrap().write(&[1]).unwrap();
    second.copy_from(&first).unwrap();
    assert_eq!(unwritten(&second), [None, Some(3), None]);
    // Nothing is known of what a launch without the check has done.
    findings(&kernel, &second, out.address(), Checks::NONE);
    assert_eq!(unwritten(&second), [None; 3]);
}

#[test]
fn a_finding_is_data() {
    let device = Device::open("emu").unwrap();
    let out = device.zeros::<u32>(2).unwrap();
    let [finding] = &findings(&next(&device), &out, out.address() + 12, Checks::ALL)[..] else {
        panic!("not one finding")
    };
    assert_eq!(finding.kernel(), "next");
    assert_eq!(finding.count(), 3);
    assert!(matches!(
        finding.mistake(),
        Mistake::OutOfBounds {
            access: AccessKind::Read,
            size: 4,
            memory: AddressSpace::Global,
            ..
        }
    ));
    let site = finding.site();
    assert_eq!([site.work_group(), site.work_item()], [[0; 3]; 2]);
    assert!(site.instruction().starts_with("global_load_dword") && site.offset() > 0);
    let Some(Place::Argument {
        parameter,
        offset: 12,
        size: 8,
        ..
    }) = site.place()
    else {
        panic!("{finding}")
    };
    assert_eq!(parameter.index, 0);
    assert_eq!(parameter.name.as_deref(), Some("out"));
    assert!(finding.other_site().is_none());
}

#[test]
fn a_finding_about_a_value_has_its_load_as_the_other_site() {
    let device = Device::open("emu").unwrap();
    let unwritten = device.unwritten::<u32>(1).unwrap();
    let found = findings(
        &next(&device),
        &device.zeros(1).unwrap(),
        unwritten.address(),
        Checks::ALL,
    );
    let [finding] = &found[..] else {
        panic!("not one finding")
    };
    assert!(matches!(
        finding.mistake(),
        Mistake::Uninitialized {
            sink: Sink::GlobalMemory,
            ..
        }
    ));
    let load = finding.other_site().unwrap();
    assert!(load.offset() < finding.site().offset());
    assert!(
        matches!(load.place(), Some(&Place::Allocation { start, offset: 0, .. }) if start == unwritten.address())
    );
}
