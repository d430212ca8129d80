//! Each target takes its seeds, and the inputs in `cases` with which it once failed, without a
//! panic.

use std::path::Path;

use wavekit_fuzz::TARGETS;
use wavekit_testkit::{Suite, Tool};

fn main() {
    let mut suite = Suite::default();
    for target in TARGETS {
        suite.test(
            format!("{} takes its seeds", target.name),
            target.tool.map(Tool::program).as_slice(),
            move || {
                let seeds = (target.seeds)();
                assert!(seeds.len() >= 4);
                seeds.iter().for_each(|seed| (target.run)(seed));
            },
        );
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("cases")
            .join(target.name);
        for case in folder.read_dir().into_iter().flatten().map(Result::unwrap) {
            let name = format!("{} survives {}", target.name, case.file_name().display());
            suite.test(name, &[], move || {
                (target.run)(&std::fs::read(case.path()).unwrap())
            });
        }
    }
    suite.run();
}
