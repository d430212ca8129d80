fn main() -> Result<(), wavekit::BuildError> {
    wavekit::embed(
        "kernels",
        &["src/scale.ll"],
        &["gfx900", "gfx942", "gfx1100", "gfx1201"],
    )
}
