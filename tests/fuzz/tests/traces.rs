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
#[test] #[ignore]
fn sweep() {
    let v = |n| std::env::var(n).unwrap().parse::<u64>().unwrap();
    let mut fails = vec![];
    std::panic::set_hook(Box::new(|i| { *LAST.lock().unwrap() = i.to_string(); }));
    static LAST: std::sync::Mutex<String> = std::sync::Mutex::new(String::new());
    for seed in v("A")..v("B") { if std::panic::catch_unwind(|| run(&random_choices(seed))).is_err() { fails.push((seed, LAST.lock().unwrap().clone())); } }
    fails.sort_by_key(|f| f.1.len());
    println!("{} fails", fails.len());
    for (s, f) in fails.iter().take(v("N") as usize) { println!("== {s} {f}"); }
}
