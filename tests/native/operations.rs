//! Each operation on each type, on edge values and random ones, must give on each generation what
//! LLVM's code gives on gfx900.
//!
//! Every operation runs twice: with an input for each lane, and with one for each work-group, which
//! the scalar unit computes.

use std::fmt::Write;

use wavekit_testkit::{CLANG, Random, Suite};

use crate::{GENERATIONS, Workspace};

const INPUTS: usize = 512;
/// Bytes for each operand and result, whatever its type.
const SLOT: usize = 32;

/// One operation: lines that turn `%a`, `%b` and `%c` into a `%r` of the result's type.
struct Case {
    result: String,
    body: String,
    /// In units of the last place. Any NaN equals any other.
    tolerance: u64,
}

fn case(result: &str, body: String) -> Case {
    Case {
        result: result.to_owned(),
        body,
        tolerance: 0,
    }
}

pub fn add(suite: &mut Suite) {
    for ty in [
        "i1",
        "i8",
        "i16",
        "i24",
        "i32",
        "i48",
        "i64",
        "i128",
        "<3 x i8>",
        "<2 x i16>",
        "<2 x i64>",
    ] {
        suite.test(format!("operations::on {ty}"), &[CLANG], move || {
            compare(ty, "", integer_cases(ty))
        });
    }
    for ty in ["half", "float", "double", "<2 x half>"] {
        suite.test(format!("operations::on {ty}"), &[CLANG], move || {
            compare(ty, "", float_cases(ty))
        });
    }
    suite.test(
        "operations::on float with denormals flushed",
        &[CLANG],
        || {
            compare(
                "float",
                r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#,
                float_cases("float"),
            )
        },
    );
}

/// The element type, the length, and the suffix of intrinsics' names.
fn shape(ty: &str) -> (&str, usize, String) {
    let suffix = |element| match element {
        "half" => "f16",
        "float" => "f32",
        "double" => "f64",
        integer => integer,
    };
    match ty.trim_matches(['<', '>']).split_once(" x ") {
        Some((length, element)) => (
            element,
            length.parse().unwrap(),
            format!("v{length}{}", suffix(element)),
        ),
        None => (ty, 1, suffix(ty).to_owned()),
    }
}

fn bits_of(element: &str) -> usize {
    shape(element).2[1..].parse().unwrap()
}

fn with_element(ty: &str, element: &str) -> String {
    if shape(ty).1 == 1 {
        element.to_owned()
    } else {
        format!("<{} x {element}>", shape(ty).1)
    }
}

fn splat(ty: &str, value: impl std::fmt::Display) -> String {
    if shape(ty).1 == 1 {
        value.to_string()
    } else {
        format!("splat ({} {value})", shape(ty).0)
    }
}

fn intrinsic(ty: &str, name: &str, count: usize, extra: &str) -> Case {
    let operands = ["%a", "%b", "%c"][..count]
        .iter()
        .map(|operand| format!("{ty} {operand}"))
        .collect::<Vec<_>>();
    case(
        ty,
        format!(
            "%r = call {ty} @llvm.{name}.{}({}{extra})",
            shape(ty).2,
            operands.join(", ")
        ),
    )
}

fn truth(ty: &str, operation: String) -> Case {
    let bytes = with_element(ty, "i8");
    case(
        &bytes,
        format!(
            "%t = {operation}\n%r = zext {} %t to {bytes}",
            with_element(ty, "i1")
        ),
    )
}

fn integer_cases(ty: &str) -> Vec<Case> {
    let (element, _, suffix) = shape(ty);
    let bits = bits_of(element);
    let flags = with_element(ty, "i1");
    let mut cases: Vec<Case> = ["add", "sub", "mul", "and", "or", "xor"]
        .map(|op| case(ty, format!("%r = {op} {ty} %a, %b")))
        .into();
    for predicate in [
        "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
    ] {
        cases.push(truth(ty, format!("icmp {predicate} {ty} %a, %b")));
    }
    // LLVM 19 crashes on storing some vectors of odd elements.
    let others: &[&str] = if ty == element {
        &["i1", "i8", "i32", "i40", "i64", "i96"]
    } else {
        &["i8", "i32", "i64"]
    };
    for &other in others.iter().filter(|&&other| other != element) {
        let to = with_element(ty, other);
        let casts: &[&str] = if bits_of(other) < bits {
            &["trunc"]
        } else {
            &["zext", "sext"]
        };
        cases.extend(
            casts
                .iter()
                .map(|cast| case(&to, format!("%r = {cast} {ty} %a to {to}"))),
        );
    }
    for float in ["half", "float", "double"]
        .map(|float| with_element(ty, float))
        .iter()
    {
        cases.extend(
            ["uitofp", "sitofp"].map(|cast| case(float, format!("%r = {cast} {ty} %a to {float}"))),
        );
    }
    if bits == 1 {
        return cases;
    }
    for op in ["shl", "lshr", "ashr"] {
        let mask = splat(ty, (1 << bits.ilog2()) - 1);
        cases.push(case(
            ty,
            format!("%n = and {ty} %b, {mask}\n%r = {op} {ty} %a, %n"),
        ));
        cases.extend(
            [1, bits / 2, bits - 1]
                .map(|amount| case(ty, format!("%r = {op} {ty} %a, {}", splat(ty, amount)))),
        );
    }
    for op in ["udiv", "urem", "sdiv", "srem"] {
        // Neither 0 nor -1.
        let one = splat(ty, 1);
        let two = splat(ty, 2);
        let three = splat(ty, 3);
        let divisor = format!(
            "%n = add {ty} %b, {one}\n%bad = icmp ult {ty} %n, {two}\n%d = select {flags} %bad, {ty} {three}, {ty} %b"
        );
        // LLVM 19 divides 24-bit numbers as floats, and makes 14908808 / 3 one too large.
        cases.extend((bits != 24).then(|| case(ty, format!("{divisor}\n%r = {op} {ty} %a, %d"))));
        cases.extend(
            [1, 7, 16, 100, -3]
                .map(|divisor| case(ty, format!("%r = {op} {ty} %a, {}", splat(ty, divisor)))),
        );
    }
    cases.extend(["smin", "smax", "umin", "umax"].map(|name| intrinsic(ty, name, 2, "")));
    cases.extend(["abs", "ctlz", "cttz"].map(|name| intrinsic(ty, name, 1, ", i1 false")));
    cases.extend(["ctpop", "bitreverse"].map(|name| intrinsic(ty, name, 1, "")));
    cases.extend((bits.is_multiple_of(16)).then(|| intrinsic(ty, "bswap", 1, "")));
    cases.extend(["fshl", "fshr"].map(|name| intrinsic(ty, name, 3, "")));
    for name in ["uadd", "sadd", "usub", "ssub", "umul", "smul"] {
        let pair = format!("{{ {ty}, {flags} }}");
        let bytes = with_element(ty, "i8");
        let call =
            format!("%p = call {pair} @llvm.{name}.with.overflow.{suffix}({ty} %a, {ty} %b)");
        cases.push(case(
            &bytes,
            format!("{call}\n%t = extractvalue {pair} %p, 1\n%r = zext {flags} %t to {bytes}"),
        ));
        cases
            .extend((!name.ends_with("mul")).then(|| intrinsic(ty, &format!("{name}.sat"), 2, "")));
    }
    cases
}

fn float_cases(ty: &str) -> Vec<Case> {
    let (element, _, suffix) = shape(ty);
    let mut cases: Vec<Case> = ["fadd", "fsub", "fmul"]
        .map(|op| case(ty, format!("%r = {op} {ty} %a, %b")))
        .into();
    // LLVM 19's f16 division is not correctly rounded.
    cases.push(Case {
        tolerance: (element == "half").into(),
        ..case(ty, format!("%r = fdiv {ty} %a, %b"))
    });
    cases.push(case(
        ty,
        format!(
            "%n = fneg {ty} %a\n%m = call {ty} @llvm.fabs.{suffix}({ty} %b)\n%r = fmul {ty} %n, %m"
        ),
    ));
    for predicate in "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split(' ')
    {
        cases.push(truth(ty, format!("fcmp {predicate} {ty} %a, %b")));
        cases.push(truth(
            ty,
            format!("fcmp {predicate} {ty} %a, {}", splat(ty, "1.5")),
        ));
    }
    for classes in [3, 0x90, 0x264] {
        cases.push(truth(
            ty,
            format!(
                "call {} @llvm.is.fpclass.{suffix}({ty} %a, i32 {classes})",
                with_element(ty, "i1")
            ),
        ));
    }
    for other in ["half", "float", "double"]
        .into_iter()
        .filter(|&other| other != element)
    {
        let to = with_element(ty, other);
        let cast = if bits_of(other) < bits_of(element) {
            "fptrunc"
        } else {
            "fpext"
        };
        cases.push(case(&to, format!("%r = {cast} {ty} %a to {to}")));
    }
    let wide = (element == ty && ty != "half").then_some(("i128", "0x47D0000000000000"));
    for (integer, limit) in [
        ("i8", "127.0"),
        ("i32", "2145386496.0"),
        ("i64", "0x43D0000000000000"),
    ]
    .into_iter()
    .chain(wide)
    {
        let to = with_element(ty, integer);
        let flags = with_element(ty, "i1");
        let limit = splat(
            ty,
            if element == "half" && integer != "i8" {
                "65504.0"
            } else {
                limit
            },
        );
        let size = format!(
            "%m = call {ty} @llvm.fabs.{suffix}({ty} %a)\n%fits = fcmp olt {ty} %m, {limit}"
        );
        for (cast, value) in [("fptosi", "%a"), ("fptoui", "%m")] {
            cases.push(case(
                &to,
                format!(
                    "{size}\n%v = select {flags} %fits, {ty} {value}, {ty} zeroinitializer\n%r = {cast} {ty} %v to {to}"
                ),
            ));
        }
    }
    cases.extend(
        [
            "fabs",
            "floor",
            "ceil",
            "trunc",
            "rint",
            "round",
            "sqrt",
            "canonicalize",
        ]
        .map(|name| intrinsic(ty, name, 1, "")),
    );
    cases.extend(
        ["copysign", "minnum", "maxnum", "minimum", "maximum"]
            .map(|name| intrinsic(ty, name, 2, "")),
    );
    cases.push(intrinsic(ty, "fma", 3, ""));
    if element == "float" {
        cases.extend(
            ["exp", "exp2", "exp10", "log", "log2", "log10"].map(|name| Case {
                tolerance: 2,
                ..intrinsic(ty, name, 1, "")
            }),
        );
        cases.push(Case {
            tolerance: 3,
            ..case(
                ty,
                "%r = fdiv float %a, %b, !fpmath !{float 2.5}".to_owned(),
            )
        });
    }
    cases
}

fn random_element(random: &mut Random, element: &str) -> u128 {
    let bits = bits_of(element);
    let any = u128::from(random.bits()) << 64 | u128::from(random.bits());
    let top = 1u128 << (bits - 1);
    if element.starts_with('i') {
        let power = 1u128 << random.below(bits);
        return [
            0,
            1,
            u128::MAX,
            top,
            top - 1,
            power,
            power - 1,
            any >> random.below(128),
            !(any >> random.below(128)),
            any,
        ][random.below(10)];
    }
    let fraction_bits = [10, 23, 52][bits / 32];
    let infinity = top - (1 << fraction_bits);
    let fraction = any & ((1 << fraction_bits) - 1);
    let moderate = (infinity >> (fraction_bits + 1))
        .saturating_add_signed(random.below(24) as i128 - 8)
        << fraction_bits;
    let short = fraction >> (fraction_bits - 3) << (fraction_bits - 3);
    // Signalling NaNs are left out, since LLVM's versions disagree about them.
    let sizes = [
        0,
        infinity,
        top - 1,
        fraction,
        any % infinity,
        any % infinity,
        moderate | fraction,
        moderate | fraction,
        moderate | short,
    ];
    sizes[random.below(sizes.len())] | (top * random.below(2) as u128)
}

fn source(ty: &str, attributes: &str, cases: &[Case]) -> String {
    let mut ir = String::new();
    for (name, index) in [("lanes", "%item"), ("groups", "%group")] {
        writeln!(ir, "define amdgpu_kernel void @{name}(ptr addrspace(1) %out, ptr addrspace(4) %in) {attributes} {{")
            .unwrap();
        ir += "%item = call i32 @llvm.amdgcn.workitem.id.x()\n%group = call i32 @llvm.amdgcn.workgroup.id.x()\n";
        for (position, operand) in ["a", "b", "c"].into_iter().enumerate() {
            writeln!(
                ir,
                "%at.{operand} = getelementptr [3 x [{SLOT} x i8]], ptr addrspace(4) %in, i32 {index}, i32 {position}"
            )
            .unwrap();
            // Bits beyond a type's width must be zero in memory, so load more and truncate.
            let (stored, cast) = match ty {
                "i1" => ("i8", "trunc"),
                _ => (ty, "bitcast"),
            };
            writeln!(
                ir,
                "%raw.{operand} = load {stored}, ptr addrspace(4) %at.{operand}, align {SLOT}"
            )
            .unwrap();
            writeln!(ir, "%{operand} = {cast} {stored} %raw.{operand} to {ty}").unwrap();
        }
        for (number, case) in cases.iter().enumerate() {
            let locals = ["%r", "%t", "%n", "%m", "%d", "%p", "%v", "%bad", "%fits"];
            let body = locals.iter().fold(case.body.clone(), |body, local| {
                body.replace(local, &format!("%c{number}.{}", &local[1..]))
            });
            let address = format!(
                "getelementptr [{} x [{SLOT} x i8]], ptr addrspace(1) %out, i32 {index}, i32 {number}",
                cases.len()
            );
            writeln!(
                ir,
                "{body}\n%out{number} = {address}\nstore {} %c{number}.r, ptr addrspace(1) %out{number}",
                case.result
            )
            .unwrap();
        }
        ir += "ret void\n}\n";
    }
    ir
}

fn agrees(case: &Case, ours: &[u8], theirs: &[u8]) -> bool {
    let (element, length, _) = shape(&case.result);
    let bits = bits_of(element);
    if element.starts_with('i') {
        let spare = (length * bits).wrapping_neg() % 8;
        let last = (length * bits - 1) / 8;
        return ours[..last] == theirs[..last] && ours[last] << spare == theirs[last] << spare;
    }
    let infinity = (1u64 << (bits - 1)) - (1 << [10, 23, 52][bits / 32]);
    let number = |bytes: &[u8]| {
        bytes
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | u64::from(byte))
    };
    let is_nan = |number: u64| number & !(1 << (bits - 1)) > infinity;
    let pairs = ours
        .chunks(bits / 8)
        .zip(theirs.chunks(bits / 8))
        .take(length);
    pairs
        .map(|(a, b)| (number(a), number(b)))
        .all(|(a, b)| is_nan(a) && is_nan(b) || a.abs_diff(b) <= case.tolerance)
}

fn compare(ty: &str, attributes: &str, cases: Vec<Case>) {
    let workspace = Workspace::new(&source(ty, attributes, &cases));
    let mut random = Random(7);
    let (element, length, _) = shape(ty);
    let operand = |_| {
        let element = |_| {
            random_element(&mut random, element)
                .to_le_bytes()
                .into_iter()
                .take(bits_of(element).div_ceil(8))
        };
        (0..length)
            .flat_map(element)
            .chain(std::iter::repeat(0))
            .take(SLOT)
            .collect::<Vec<u8>>()
    };
    let inputs: Vec<u8> = (0..3 * INPUTS).flat_map(operand).collect();
    workspace.files.write("in", &inputs);
    workspace.run("build k.ll --arch $ARCH --backend llvm -o theirs.hsaco");
    let results = |file: &str, processor: &str, kernel: &str, group: usize| {
        let arguments = format!(
            "--arg buf:u8:{} --arg buf=in --save 0=out",
            INPUTS * cases.len() * SLOT
        );
        workspace.run(&format!("run {file}.hsaco --device emu:{processor} --check waits,hazards --kernel {kernel} --global {INPUTS} --local {group} {arguments}"));
        workspace.files.read("out")
    };
    let expected = results("theirs", "gfx900", "lanes", INPUTS);
    let mut report = String::new();
    for (processor, (kernel, group)) in GENERATIONS
        .into_iter()
        .flat_map(|on| [(on, ("lanes", INPUTS)), (on, ("groups", 1))])
    {
        if kernel == "lanes" {
            workspace.run(&format!("build k.ll --arch {processor} -o ours.hsaco"));
            workspace.run(&format!("check ours.hsaco --arch {processor}"));
        }
        let found = results("ours", processor, kernel, group);
        for (number, case) in cases.iter().enumerate() {
            let slot = |bytes: &[u8], input: usize| {
                bytes[(input * cases.len() + number) * SLOT..][..SLOT].to_vec()
            };
            if let Some(input) = (0..INPUTS)
                .find(|&input| !agrees(case, &slot(&found, input), &slot(&expected, input)))
            {
                let show = |bytes: &[u8]| {
                    format!(
                        "{:#x}",
                        u128::from_le_bytes(bytes[..16].try_into().unwrap())
                    )
                };
                let operands: Vec<_> = inputs[3 * SLOT * input..]
                    .chunks(SLOT)
                    .take(3)
                    .map(show)
                    .collect();
                let ours = show(&slot(&found, input));
                let theirs = show(&slot(&expected, input));
                writeln!(
                    report,
                    "{kernel} on {processor}: {} on {operands:?} is {ours}, not {theirs}",
                    case.body.replace('\n', "; ")
                )
                .unwrap();
            }
        }
    }
    assert!(report.is_empty(), "{report}");
}
