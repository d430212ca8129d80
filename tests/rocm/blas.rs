//! rocBLAS, whose gemm is assembly that no compiler wrote, against the host.

use wavekit_testkit::{CLANG_22, ROCBLAS, Suite, tests};

use crate::programs::build;
use crate::{exec_with, printed};

const PROCESSORS: [&str; 6] = ["gfx900", "gfx906", "gfx908", "gfx90a", "gfx1030", "gfx1100"];
const TYPES: [&str; 7] = ["f32", "f64", "c32", "f16", "f16+f32", "bf16", "i8"];
/// The transposes, then M, N and K. rocBLAS has other kernels for each layout, and for the edges of
/// a tile.
const SHAPES: [&str; 10] = [
    "NN 100 100 100",
    "NT 100 100 100",
    "TN 100 100 100",
    "TT 100 100 100",
    "NN 256 256 256",
    "NN 1 1 1",
    "TN 33 65 17",
    "NT 129 63 255",
    "NN 511 3 9",
    "TN 64 64 513",
];

pub fn add(suite: &mut Suite) {
    for processor in PROCESSORS {
        suite.test(
            format!("rocblas_is_right ({processor})"),
            &[ROCBLAS, CLANG_22],
            move || is_right(processor),
        );
    }
    tests!(suite, [ROCBLAS, CLANG_22]: rocblas_can_be_ignored);
}

fn is_right(processor: &str) {
    let program = build(ROCBLAS, "blas.cpp", &["-lrocblas"]);
    let products = TYPES
        .iter()
        .flat_map(|element| SHAPES.map(|shape| format!("gemm {element} {shape}")));
    let cases = Vec::from_iter(products.chain(["others 100".to_owned(), "others 257".to_owned()]));
    let expected = String::from_iter(cases.iter().map(|case| format!("{case}: wrong 0\n")));
    for checks in ["none", "bounds"] {
        let words = cases.iter().flat_map(|case| case.split(' '));
        let output = exec_with(
            ROCBLAS,
            &format!("--arch {processor} --check {checks}"),
            &program,
            words,
        );
        assert_eq!(printed(output), expected, "--check {checks}");
    }
}

/// Its products come from other files than the library itself.
fn rocblas_can_be_ignored() {
    let program = build(ROCBLAS, "blas.cpp", &["-lrocblas"]);
    let flags = "--arch gfx90a --check all,leaks --ignore-library rocblas";
    let output = exec_with(
        ROCBLAS,
        flags,
        &program,
        "gemm f32 NN 100 100 100 others 100".split(' '),
    );
    let text = String::from_utf8_lossy(&output.stderr);
    assert!(
        text.contains("none was checked") && !text.contains("librocblas"),
        "{text}"
    );
}
