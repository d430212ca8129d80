//! Compiles `life.ll`, links and bundles it, runs it, and checks the board against the same game
//! played on the CPU.

use anyhow::{Context, ensure};
use wavekit::{Grid, Input, Language, Source};

const WIDTH: usize = 64;
const HEIGHT: usize = 16;

/// Seven cells, known as the acorn, that go on to fill the board.
const START: [(usize, usize); 7] = [
    (29, 7),
    (31, 8),
    (28, 9),
    (29, 9),
    (32, 9),
    (33, 9),
    (34, 9),
];

fn main() -> anyhow::Result<()> {
    let generations = std::env::args()
        .nth(1)
        .map_or(Ok(100u32), |text| text.parse())
        .context("usage: life [GENERATIONS]")?;
    let mut start = vec![0u8; WIDTH * HEIGHT];
    START.iter().for_each(|&(x, y)| start[y * WIDTH + x] = 1);

    let device = wavekit_samples::device()?;
    let source = Source::new("life.ll", Language::Ir, include_str!("life.ll"))?;
    let fat_binary = wavekit::build_bundle(
        &[Input::Source(&source)],
        &[wavekit_samples::options(device.target())?],
    )?;
    let kernel = device.load(&fat_binary.bytes)?.kernel("life")?;

    let cells = device.upload(&start)?;
    kernel
        .launch(Grid::new(&[WIDTH as u32, HEIGHT as u32]))
        .arg(&cells)
        .arg(generations)
        .options(&wavekit_samples::checks()?)
        .run()?;
    let board = cells.read()?;

    for row in board.chunks(WIDTH) {
        println!(
            "{}",
            row.iter()
                .map(|&alive| if alive == 1 { '#' } else { '.' })
                .collect::<String>()
        );
    }
    ensure!(
        board == (0..generations).fold(start, |board, _| step(&board)),
        "the CPU's board is different"
    );
    println!("{generations} generations on {device}: the CPU's board is the same");
    Ok(())
}

fn step(board: &[u8]) -> Vec<u8> {
    let next = |cell: usize| {
        let at = |dx: usize, dy: usize| {
            board[(cell / WIDTH + HEIGHT + dy - 1) % HEIGHT * WIDTH
                + (cell + WIDTH + dx - 1) % WIDTH]
        };
        let neighbours = (0..9).map(|place| at(place % 3, place / 3)).sum::<u8>() - board[cell];
        u8::from(neighbours == 3 || neighbours == 2 && board[cell] == 1)
    };
    (0..board.len()).map(next).collect()
}
