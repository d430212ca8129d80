//! The emulator's quick paths beside its plain ones, on seeded random kernels. `scripts/fuzz 600
//! traces` tries many more.

use wavekit_fuzz::traces::{random_choices, run, run_product};

#[test]
fn compiled_traces_do_what_the_interpreter_does() {
    (0..2000).for_each(|seed| run(&random_choices(seed)));
}

#[test]
fn matrix_products_are_the_same_on_wide_vectors() {
    let products = (0..3000).filter(|&seed| run_product(&random_choices(seed)));
    assert!(products.count() > 500);
}
