//! Races between the streams of an emulated device.

use wavekit::findings::{AccessKind, Mistake};
use wavekit::{
    Buffer, Checks, Device, Error, FilterRule, Finding, Grid, Kernel, Language, Launch,
    LaunchOptions, Source, Stream,
};

/// Stores one more than each word of `from`.
const NEXT: &str = "
    define amdgpu_kernel void @next(ptr addrspace(1) %to, ptr addrspace(1) %from) {
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %source = getelementptr i32, ptr addrspace(1) %from, i32 %id
      %old = load i32, ptr addrspace(1) %source
      %new = add i32 %old, 1
      %target = getelementptr i32, ptr addrspace(1) %to, i32 %id
      store i32 %new, ptr addrspace(1) %target
      ret void
    }";

struct Bench {
    kernel: Kernel,
    options: LaunchOptions,
    first: Stream,
    second: Stream,
    x: Buffer<u32>,
    y: Buffer<u32>,
    z: Buffer<u32>,
}

impl Bench {
    fn new() -> Bench {
        let device = Device::open("emu").unwrap();
        let source = Source::new("next.ll", Language::Ir, NEXT).unwrap();
        let mut options = LaunchOptions::default();
        options.checks = Checks::ALL;
        let [x, y, z] = [(); 3].map(|()| device.zeros(64).unwrap());
        Bench {
            kernel: wavekit::compile(&device, &source)
                .unwrap()
                .kernel("next")
                .unwrap(),
            options,
            first: device.stream().unwrap(),
            second: device.stream().unwrap(),
            x,
            y,
            z,
        }
    }

    fn next(&self, to: &Buffer<u32>, from: &Buffer<u32>) -> Launch {
        let grid = Grid::new(&[to.len() as u32]);
        self.kernel
            .launch(grid)
            .arg(to)
            .arg(from)
            .options(&self.options)
    }

    /// The first stream writes `y`, and after `between` the second reads it.
    fn hand_over(&self, between: impl FnOnce(&Bench)) -> Vec<Finding> {
        self.next(&self.y, &self.x).submit(&self.first).unwrap();
        between(self);
        self.next(&self.z, &self.y).submit(&self.second).unwrap();
        self.findings()
    }

    /// A race is always the failure of the work that was submitted later.
    fn findings(&self) -> Vec<Finding> {
        self.first.synchronize().unwrap();
        match self.second.synchronize() {
            Ok(_) => Vec::new(),
            Err(Error::Stream(ref error)) if let Error::Fault(fault) = &**error => {
                fault.findings().to_vec()
            }
            Err(error) => panic!("{error}"),
        }
    }
}

#[test]
fn launches_in_no_order_race() {
    let too_early = |bench: &Bench| {
        let event = bench.second.record().unwrap();
        event.wait().unwrap();
        bench.first.wait_for(&event).unwrap();
    };
    for findings in [
        Bench::new().hand_over(|_| {}),
        Bench::new().hand_over(too_early),
    ] {
        let [race] = &findings[..] else {
            panic!("{findings:?}")
        };
        assert_eq!((race.check(), race.kernel()), (Checks::RACE, "next"));
        assert!(matches!(
            race.mistake(),
            Mistake::StreamRace {
                access: AccessKind::Read,
                other_access: AccessKind::Write,
                ..
            }
        ));
        assert_eq!(
            [race.site(), race.other_site().unwrap()].map(|site| site.stream()),
            [Some(2), Some(1)]
        );
    }
}

#[test]
fn each_kind_of_wait_gives_an_order() {
    let waits: [fn(&Bench); 6] = [
        |bench| _ = bench.first.synchronize().unwrap(),
        |bench| {
            bench
                .second
                .wait_for(&bench.first.record().unwrap())
                .unwrap()
        },
        |bench| bench.first.record().unwrap().wait().unwrap(),
        |bench| {
            let event = bench.first.record().unwrap();
            while !event.is_reached() {
                std::thread::yield_now();
            }
        },
        |bench| _ = bench.x.read().unwrap(),
        |bench| _ = bench.next(&bench.z, &bench.z).run().unwrap(),
    ];
    for (index, wait) in waits.into_iter().enumerate() {
        let findings = Bench::new().hand_over(wait);
        assert!(findings.is_empty(), "{index}: {findings:?}");
    }
}

#[test]
fn parts_of_a_buffer_and_shared_inputs_do_not_race() {
    let bench = Bench::new();
    for (stream, half) in [(&bench.first, 0..32), (&bench.second, 32..64)] {
        let [y, z] = [&bench.y, &bench.z].map(|buffer| buffer.slice(half.clone()).unwrap());
        bench.next(&y, &bench.x).submit(stream).unwrap();
        stream.copy(&y, &z).unwrap();
    }
    assert!(bench.findings().is_empty());
    assert_eq!(bench.z.read().unwrap(), [1; 64]);
}

#[test]
fn copies_race_with_launches_and_with_each_other() {
    let calls = |bench: &Bench| {
        let [race] = &bench.findings()[..] else {
            panic!("not one finding")
        };
        [race.site(), race.other_site().unwrap()].map(|site| site.call().is_some())
    };
    let bench = Bench::new();
    bench.first.copy(&bench.x, &bench.y).unwrap();
    bench
        .next(&bench.z, &bench.y)
        .submit(&bench.second)
        .unwrap();
    assert_eq!(calls(&bench), [false, true]);

    let bench = Bench::new();
    bench.next(&bench.y, &bench.x).submit(&bench.first).unwrap();
    bench.second.copy(&bench.y, &bench.z).unwrap();
    assert_eq!(calls(&bench), [false, true]);

    let bench = Bench::new();
    bench.next(&bench.x, &bench.x).run().unwrap();
    bench.first.copy(&bench.x, &bench.y).unwrap();
    bench.second.copy(&bench.y, &bench.z).unwrap();
    assert_eq!(calls(&bench), [true, true]);
}

#[test]
fn an_ignored_kernel_is_not_compared() {
    let mut bench = Bench::new();
    bench
        .options
        .filter
        .add(FilterRule::IgnoreLibrary, "next.ll");
    assert!(bench.hand_over(|_| {}).is_empty());
}

#[test]
fn a_seed_runs_work_in_the_order_of_its_submission() {
    let mut bench = Bench::new();
    bench.options.checks = Checks::NONE;
    bench.options.seed = Some(1);
    for _ in 0..200 {
        bench.next(&bench.y, &bench.y).submit(&bench.first).unwrap();
    }
    bench
        .next(&bench.z, &bench.y)
        .submit(&bench.second)
        .unwrap();
    assert_eq!(bench.z.read().unwrap(), [201; 64]);
}
