//! Kernels that enqueue kernels, through each clang, code object version, device library and code
//! generator.

use serde_json::Value;
use wavekit_testkit::{
    CLANG, CLANG_22, DEVICE_LIBS, DEVICE_LIBS_V6, LD_LLD, LD_LLD_22, Suite, Tool,
    device_is_emulator, tests,
};

use crate::{Shell, printed};

const ANY_FAILURE: i32 = -101;

pub fn add(suite: &mut Suite) {
    for (clang, version) in [
        (CLANG, 4),
        (CLANG, 5),
        (CLANG_22, 4),
        (CLANG_22, 5),
        (CLANG_22, 6),
    ] {
        let name = format!(
            "enqueue in objects of {} with ROCm's libraries, v{version}",
            clang.name
        );
        suite.test(
            name,
            &[clang, LD_LLD, LD_LLD_22, DEVICE_LIBS_V6],
            move || stock_objects_run_as_they_are(clang, version),
        );
    }
    for (clang, flags) in [
        (CLANG, "--backend llvm -O0 --code-object-version 5"),
        (CLANG, "--backend llvm -O1 --code-object-version 4"),
        (CLANG_22, "--backend llvm -O2 --code-object-version 6"),
        (CLANG, "--backend native -O2 --code-object-version 4"),
        (CLANG, "--backend native -O0 --code-object-version 5"),
        (CLANG_22, "--backend native -O2 --code-object-version 6"),
    ] {
        let name = format!("enqueue with ROCm's libraries, {} {flags}", clang.name);
        suite.test(name, &[clang, DEVICE_LIBS_V6], move || {
            _ = build_and_check(clang, flags, [ANY_FAILURE; 2])
        });
    }
    for (clang, flags) in [
        (CLANG, "--backend llvm -O0 --code-object-version 4"),
        (CLANG_22, "--backend llvm -O2 --code-object-version 5"),
        (CLANG, "--backend native -O2 --code-object-version 5"),
        (CLANG_22, "--backend native -O0 --code-object-version 4"),
    ] {
        let name = format!("enqueue with our library, {} {flags}", clang.name);
        suite.test(name, &[clang], move || {
            our_library_gives_specific_codes(clang, flags)
        });
    }
    tests!(suite, [CLANG]: plain_ir_gets_our_enqueue_library);
    tests!(suite, [CLANG, DEVICE_LIBS]: enqueue_is_found_in_a_header, enqueued_kernels_print);
    let on_mistakes: [(_, fn(&str)); 3] = [
        ("enqueue_mistakes_are_named", enqueue_mistakes_are_named),
        ("enqueue_slots_are_used_again", enqueue_slots_are_used_again),
        (
            "the_trace_has_every_enqueued_launch",
            the_trace_has_every_enqueued_launch,
        ),
    ];
    for (name, test) in on_mistakes {
        for backend in ["llvm", "native"] {
            suite.test(
                format!("{name} ({backend})"),
                &[CLANG, DEVICE_LIBS],
                move || test(backend),
            );
        }
    }
}

fn shell(clang: Tool) -> Shell {
    let shell = Shell::new()
        .on_test_device()
        .with("WAVEKIT_CLANG", clang.path());
    shell.files.write("common.h", include_str!("common.h"));
    shell
        .files
        .write("features.cl", include_str!("features.cl"));
    shell
        .files
        .write("mistakes.cl", include_str!("mistakes.cl"));
    shell
}

/// clang and its own linker do it all.
fn stock_objects_run_as_they_are(clang: Tool, version: u32) {
    let shell = shell(clang);
    let libs = DEVICE_LIBS_V6.path();
    let flags = format!(
        "-mcode-object-version={version} --rocm-device-lib-path={}",
        libs.display()
    );
    // clang 22 has another name for `enqueue_marker` than the libraries.
    let marker =
        "-Denqueue_marker(queue,count,list,event)=enqueue_kernel(queue,0,ONE,count,list,event,^{})";
    let has_markers = clang.name == CLANG.name;
    let marker = if has_markers { "" } else { marker };
    shell.judge(
        clang,
        &format!("--target=amdgcn-amd-amdhsa -mcpu=gfx900 -cl-std=CL2.0 -O2 -DSTOCK_ONLY {flags} {marker} features.cl -o k.hsaco"),
    );
    check_features(&shell, [ANY_FAILURE; 2], has_markers);
}

fn build_and_check(clang: Tool, flags: &str, codes: [i32; 2]) -> Shell {
    let shell = shell(clang);
    shell.ok(&format!(
        "build features.cl --arch gfx900 -o k.hsaco {flags}"
    ));
    check_features(&shell, codes, true);
    assert_eq!(
        shell.ok("run k.hsaco --kernel sub_groups --global 1 --arg buf:i32:3 --print 0"),
        "3 64 20\n"
    );
    shell
}

const QUEUE_FULL_AND_NO_EVENT: [i32; 2] = [-161, -100];

fn our_library_gives_specific_codes(clang: Tool, flags: &str) {
    let shell = build_and_check(
        clang,
        &format!("{flags} -- -nogpulib"),
        QUEUE_FULL_AND_NO_EVENT,
    );
    let codes = shell.ok("run k.hsaco --kernel error_codes --global 1 --arg buf:i32:10 --print 0");
    assert_eq!(codes, "-102 -160 -160 -160 -57 -57 -5 -51 -5 0\n");
}

/// The native compiler links the library itself, where no clang has pasted it in.
fn plain_ir_gets_our_enqueue_library() {
    let shell = shell(CLANG);
    shell.judge(CLANG, "--target=amdgcn-amd-amdhsa -mcpu=gfx900 -cl-std=CL2.0 -O2 -nogpulib -S -emit-llvm features.cl");
    shell.ok("build features.ll --arch gfx900 -o k.hsaco");
    check_features(&shell, QUEUE_FULL_AND_NO_EVENT, true);
}

fn enqueue_is_found_in_a_header() {
    let shell = shell(CLANG);
    shell.files.write(
        "k.h",
        "#define LATER(job) enqueue_kernel(get_default_queue(), 0, ndrange_1D(3), ^{ job; })",
    );
    shell.files.write(
        "k.cl",
        "#include \"k.h\"\nkernel void k(global int *out) { LATER(out[get_global_id(0)] = 7); }",
    );
    assert_eq!(
        shell.ok("run k.cl -O0 --code-object-version 4 --global 1 --arg buf:i32:4 --print 0"),
        "7 7 7 0\n"
    );
}

fn enqueued_kernels_print() {
    let shell = shell(CLANG);
    let child = r#"^{ printf("%s %d\n", "child", n + (int)get_global_id(0)); }"#;
    let body = format!(
        r#"enqueue_kernel(get_default_queue(), 0, ndrange_1D(2), {child}); printf("parent\n");"#
    );
    shell
        .files
        .write("k.cl", format!("kernel void k(int n) {{ {body} }}"));
    for backend in ["llvm", "native"] {
        let printed = shell.ok(&format!(
            "run k.cl --backend {backend} --code-object-version 4 --global 1 --arg i32=7"
        ));
        assert_eq!(printed, "parent\nchild 7\nchild 8\n");
    }
}

/// What `survey` finds in a grid, worked out item by item.
fn survey(offset: &[i32], global: &[i32], local: &[i32]) -> Vec<i32> {
    let items: i32 = global.iter().product();
    let row = |axis: usize| {
        let [offset, size, group] =
            [(offset, 0), (global, 1), (local, 1)].map(|(of, or)| *of.get(axis).unwrap_or(&or));
        let sum = |of: &dyn Fn(i32) -> i32| (0..size).map(of).sum::<i32>() * (items / size);
        [
            sum(&|id| offset + id),
            (size - 1) / group,
            sum(&|id| group.min(size - id / group * group)),
            size,
            offset,
        ]
    };
    [global.len() as i32]
        .into_iter()
        .chain((0..3).flat_map(row))
        .collect()
}

/// Runs every kernel of `features.cl`, built as `k.hsaco`. The codes are those for a full queue and
/// for no events.
fn check_features(shell: &Shell, [queue_full, no_event]: [i32; 2], has_markers: bool) {
    let check = |kernel: &str, flags: &str, expected: &[i32], warning: &str| {
        let buffer = format!("--arg buf:i32:{} --print 0", expected.len());
        let [out, messages] = shell.ends_with(
            0,
            &format!("run k.hsaco --check all --kernel {kernel} {buffer} {flags}"),
        );
        assert_eq!(out, printed(expected), "{kernel}");
        assert!(
            messages.contains(warning) && messages.contains("warning") != warning.is_empty(),
            "{kernel}: {messages}"
        );
    };
    let one = "--global 1";
    check(
        "flags",
        "--global 128 --local 128",
        &[128, 8128, 8128]
            .into_iter()
            .chain(0..128)
            .collect::<Vec<_>>(),
        "",
    );
    let offset = [100, 20, 3];
    let size = [13, 7, 5];
    let group = [4, 3, 2];
    let shapes = [
        (&[130][..], &[64][..]),
        (&size[..2], &[8, 7]),
        (&size, &[4, 4, 4]),
    ]
    .map(|(global, chosen)| {
        let axes = ..global.len();
        [
            survey(&[], global, chosen),
            survey(&[], &size[axes], &group[axes]),
            survey(&offset[axes], &size[axes], &group[axes]),
        ]
        .concat()
    });
    let mut shapes = shapes.concat();
    // Before v5 a kernel reads its dimensions from the packet, where HIP always says 3.
    if !device_is_emulator() && shell.json("k.hsaco")["code_objects"][0]["version"] == 4 {
        shapes.chunks_mut(16).for_each(|survey| survey[0] = 3);
    }
    check("shapes", one, &shapes, "");
    check(
        "local_memory",
        one,
        &(0..71)
            .map(|id| 3 * 1001 * (69 - id % 70))
            .collect::<Vec<_>>(),
        "",
    );
    check("captures", one, &[7, 43, 2100], "");
    check("recursion", one, &[55, 55], "");
    check("events", one, &[1234, 1], "");
    if has_markers {
        check("bare_marker", one, &[123], "");
    }
    check("failure", one, &[1], "of the enqueued kernels did not run");
    check("queries", one, &[256, 64, 256], "");
    let small = "--global 1 --queue-size 32";
    check(
        "queues",
        &format!("{small} --arg queue --arg queue:7"),
        &[12, 31, 31, 62],
        "became full",
    );
    check("overflow", small, &[queue_full, 32], "raise --queue-size");
    check("no_events", small, &[no_event, 32, 1], "events ran out");

    let times = shell.ok("run k.hsaco --kernel profiling --global 1 --arg buf:u64:4 --print 0");
    let times: Vec<u64> = times
        .split_whitespace()
        .map(|time| time.parse().unwrap())
        .collect();
    assert!(
        0 < times[0] && times[0] < times[1] && times[..2] == times[2..],
        "{times:?}"
    );
}

fn mistakes(backend: &str) -> Shell {
    let shell = shell(CLANG);
    shell.ok(&format!(
        "build mistakes.cl --arch gfx900 --code-object-version 4 -o k.hsaco --backend {backend}"
    ));
    shell
}

fn enqueue_mistakes_are_named(backend: &str) {
    let shell = mistakes(backend);
    let fails = |kernel: &str, parts: &[&str]| {
        shell.fails(
            &format!("run k.hsaco --global 1 --arg buf:u8:8 --kernel {kernel}"),
            parts,
        );
    };
    fails(
        "unset",
        &[
            "no kernel is left to set user event 0",
            "`__unset_block_invoke_kernel` (3 times), a marker",
        ],
    );
    fails(
        "circle",
        &["that of `__circle_block_invoke_kernel`, depends on a circle of waits"],
    );
    // On a GPU, a fault aborts the process.
    if device_is_emulator() {
        let parts = [
            "kernel `__descend_block_invoke_kernel`",
            "byte 20000 of argument 0",
            "enqueued by `__descend_block_invoke_kernel` over [2]",
            "through 8 more launches",
            "enqueued by `deep` over [1], which the host launched",
        ];
        fails("deep", &parts);
    }
    fails(
        "released",
        &["kernel `released`", "no event, or a released one"],
    );
    fails(
        "bad_profile",
        &["its profile cannot be stored", "not device memory"],
    );
    fails(
        "tree --arg i32=60 --timeout 0.05",
        &["time", "enqueued by `tree`"],
    );
    fails("tree --arg queue", &["argument 1", "but was given a queue"]);

    let wrap = 64;
    let packet = 128;
    for (at, value, cause) in [
        (0, 1 << 30, "its header has changed"),
        (32, 5, "disagrees with its count of commands"),
        (wrap, 9, "neither a kernel nor a marker"),
        (wrap + 4, 3, "the flags 3"),
        (wrap + 16, 8, "0x8, which is no event"),
        (wrap + 32, 0, "pointers have changed"),
        (wrap + 40, 1000, "wait list is longer"),
        (packet, 0, "1 to 3 dimensions"),
        (packet + 4, 0, "the group size is 0"),
        (packet + 4, 2000 | 1 << 16, "not 2000"),
        (packet + 28, 1 << 20, "bytes of LDS"),
        (packet + 32, 64, "not the descriptor of a block"),
        (packet + 40, 0, "pointers have changed"),
        (!0, 400, "takes 28 bytes of arguments, but was given 404"),
        (!24, 4096, "a local pointer is 4096"),
    ] {
        fails(
            &format!("overwrite --arg i32={at} --arg i32={value}"),
            &[cause, "`overwrite`"],
        );
    }
}

fn enqueue_slots_are_used_again(backend: &str) {
    let shell = mistakes(backend);
    let line = "run k.hsaco --kernel tree --global 1 --queue-size 32 --arg buf:i32:1 --arg i32=12 --print 0 --stats s.json";
    assert_eq!(shell.ok(line), "8191\n");
    assert_eq!(
        serde_json::from_slice::<Value>(&shell.files.read("s.json")).unwrap()["dispatches"],
        4096
    );
    assert_eq!(
        shell.ok("run k.hsaco --kernel wide --global 8192 --arg buf:i32:2 --print 0"),
        "0 8192\n"
    );
}

fn the_trace_has_every_enqueued_launch(backend: &str) {
    let shell = mistakes(backend);
    let events = |phase: &str| {
        let trace: Value = serde_json::from_slice(&shell.files.read("t.json")).unwrap();
        trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|event| event["ph"] == phase)
            .cloned()
            .collect::<Vec<_>>()
    };
    shell.ok("run k.hsaco --kernel tree --global 1 --arg buf:i32:1 --arg i32=3 --trace t.json");
    let slices = events("X");
    let slice_at = |end: &Value| {
        let time = |event: &Value, key: &str| event[key].as_f64().unwrap();
        let holds = |slice: &Value| {
            (0.0..time(slice, "dur")).contains(&(time(end, "ts") - time(slice, "ts")))
        };
        slices
            .iter()
            .position(|slice| slice["tid"] == end["tid"] && holds(slice))
            .unwrap()
    };
    let arrow = |(from, to): (&Value, &Value)| {
        assert_eq!(from["id"], to["id"]);
        (slice_at(from), slice_at(to))
    };
    let arrows: Vec<_> = events("s").iter().zip(&events("f")).map(arrow).collect();
    assert_eq!(
        arrows,
        [(0, 1), (1, 2), (2, 3), (2, 4), (1, 5), (5, 6), (5, 7)]
    );
    assert_eq!(
        [&slices[0]["name"], &slices[7]["name"]],
        ["tree", "__branch_block_invoke_kernel"]
    );

    if device_is_emulator() {
        shell.ends_with(
            1,
            "run k.hsaco --kernel deep --global 1 --arg buf:i32:1 --trace t.json",
        );
        assert_eq!(events("X").len(), 21);
    }
}
