//! The emulator's checks through the library.

use wavekit::{Buffer, Checks, Device, Error, Finding, Grid, Kernel, Language, LaunchOptions, Source};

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
    wavekit::compile(device, &Source::new("next.ll", Language::Ir, NEXT).unwrap()).unwrap().kernel("next").unwrap()
}

fn findings(kernel: &Kernel, out: &Buffer<u32>, from: u64, checks: Checks) -> Vec<Finding> {
    let mut options = LaunchOptions::default();
    options.checks = checks;
    match kernel.launch(Grid::new(&[3])).arg(out).arg(from).options(&options).run() {
        Ok(_) => Vec::new(),
        Err(Error::Fault(fault)) if !fault.findings().is_empty() => fault.findings().to_vec(),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn freed_and_host_memory_are_named() {
    let device = Device::open("emu").unwrap();
    let (kernel, out, host) = (next(&device), device.zeros(1).unwrap(), Box::new(7u32));
    let freed = device.zeros::<u32>(5).unwrap().address();
    let mut cases = vec![(freed + 8, "byte 8 of a buffer of 20 bytes that has been freed")];
    cases.extend(cfg!(target_os = "linux").then_some(((&raw const *host).addr() as u64, "the host's memory")));
    for (address, words) in cases {
        let [finding] = &findings(&kernel, &out, address, Checks::BOUNDS)[..] else { panic!("not one finding") };
        assert!(finding.check() == Checks::BOUNDS && finding.to_string().contains(words), "{finding}");
    }
}

#[test]
fn what_is_written_is_tracked_across_launches_and_copies() {
    let device = Device::open("emu").unwrap();
    let (kernel, out) = (next(&device), device.zeros(1).unwrap());
    let [first, second] = [(); 2].map(|()| device.unwritten::<u32>(3).unwrap());
    let unwritten = |buffer: &Buffer<u32>| {
        let count = |word: u64| {
            findings(&kernel, &out, buffer.address() + 4 * word, Checks::UNINIT).first().map(Finding::count)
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
